"""Print programs as C++ over the vectors of simd.h, in the form that driver.cpp runs."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from importlib import resources

from ... import ir
from ...ir import Level, Node
from ...schedule import Program

_LIGHT = 16  # operations on each entry, up to which a pass waits for memory
_WHEN = {None: "ALWAYS", True: "IF_SURE", False: "IF_IN_DOUBT"}


def _source(real: str, *files: str) -> str:
    texts = [(resources.files(__package__) / name).read_text("utf-8") for name in files]
    return "\n".join([f"#define REAL_BITS {32 if real == 'float' else 64}", *texts])


def print_driver(real: str) -> str:
    """The library that walks tensors and feeds kernels, for "float" or "double"."""
    return _source(real, "simd.h", "kernel.h", "tiles.h", "driver.cpp")


def print_kernels(real: str, programs: Mapping[str, Program], reuse: bool) -> str:
    """A library that exports one `Kernel` under each name.

    With `reuse`, a pass leaves costly element values in scratch rows for the later passes.
    """
    kernels = [_Printer(program, reuse).text(name) for name, program in programs.items()]
    return "\n".join([_source(real, "simd.h", "kernel.h"), *kernels])


def _literal(value: float) -> str:
    if math.isfinite(value):
        return value.hex()
    return '__builtin_nan("")' if math.isnan(value) else "-" * (value < 0) + "__builtin_inf()"


def _array(items: Iterable[object]) -> str:
    return "{" + ", ".join([*map(str, items), "0"]) + "}"  # C++ has no empty arrays


def _indented(lines: Iterable[str]) -> list[str]:
    return [f"  {line}" for line in lines]


def _expression(current: Node, names: Mapping[Node, str]) -> str:
    op, args = current.op, [names[arg] for arg in current.args]
    if op == "constant":
        return f"splat({_literal(current.attr)})"
    if op == "loop":
        return _loop(current.attr, args)
    if op == "item":
        return f"{args[0]}.at[{current.attr}]"
    if op == "filled":
        return args[1]
    if op == "position":
        return "first + tile.moved(i)"
    if op in ir.OPERATORS:
        return f"{args[0]} {ir.OPERATORS[op]} {args[1]}"
    if op == "where" and current.args[0].op == "lt":
        # The pattern of a clamp is one instruction.
        low, high = current.args[0].args
        if current.args[1:] in ((low, high), (high, low)):
            return f"{'lesser' if current.args[1] is low else 'greater'}({args[1]}, {args[2]})"
    return f"{op}({', '.join(args)})"


def _loop(body: ir.Body, args: Sequence[str]) -> str:
    count = len(body.updates)
    names = {current: f"w{k}" for k, current in enumerate([*body.parameters, *body.nodes])}
    parameters = ", ".join(f"Vector {names[x]}" for x in body.parameters)
    lines = [f"auto {names[n]} = {_expression(n, names)};" for n in body.nodes]
    lines.append(f"return State<{count}>{{{{{', '.join(names[n] for n in body.updates)}}}}};")
    step = "\n".join([f"[]({parameters}) HOT {{", *_indented(lines), "}"])
    state = f"State<{count}>{{{{{', '.join(args[:count])}}}}}"
    now = ", ".join([*(f"s.at[{k}]" for k in range(count)), *args[count:]])
    return (
        f"repeat({body.cap}, {state}, [&](const State<{count}>& s) HOT {{ return {step}({now}); }})"
    )


class _Printer:
    def __init__(self, program: Program, reuse: bool) -> None:
        self.program = program
        self.kept = program.reusable if reuse else {}
        self.always = {*program.always}
        self.tested_after = max(program.depth[n] for n in self.always) if program.sure else -1
        self.operands = [*program.inputs, *program.settings]
        self.names = {current: f"v{k}" for k, current in enumerate(program.nodes)}
        # Row values outlive the function that computes them in numbered slots.
        slots = [*self.operands, *(n for reductions in program.passes for n in reductions)]
        for current in program.nodes:
            if current.level > Level.CONSTANT and not program.is_operand(current):
                elsewhere = [a for a in current.args if self.stage(a) != self.stage(current)]
                slots += [arg for arg in elsewhere if arg.level == Level.ROW]
        slots += [output for output in program.outputs if output.level == Level.ROW]
        slots += filter(None, [program.sure])
        self.slots = {current: k for k, current in enumerate(dict.fromkeys(slots))}
        # Tiles are numbered as the operands are, and the scratch rows come after them.
        self.columns = {len(self.operands) + k for k in program.columns}
        self.first_scratch = len(self.operands) + len(program.outputs)
        self.tiles = {current: k for k, current in enumerate(self.operands)}
        self.tiles |= {current: self.first_scratch + k for k, current in enumerate(self.kept)}

    def stage(self, current: Node) -> tuple[Level, int]:
        return current.level, self.program.depth[current]

    def place(self, k: int) -> str:
        dtype = "NATIVE" if k >= self.first_scratch else f"PLAIN ? NATIVE : tile{k}.type"
        return f"tile{k}.data, {dtype}, i"

    def store(self, k: int, value: str) -> str:
        if k not in self.columns:
            return f"store({self.place(k)}, {value});"
        # A ragged end has a vector of its own here, so that nothing is added twice.
        place = f"tile{k}.data, NATIVE, i + block.again"
        return f"store({place}, load({place}) + {value});"

    def define(self, current: Node, loaded: bool) -> str:
        if not loaded:
            text = _expression(current, self.names)
        elif current.level == Level.ELEMENT:
            text = f"load({self.place(self.tiles[current])})"
        else:
            text = f"row[{self.slots[current]}]" + " != splat(0)" * current.is_boolean
        # Not const: g++ would keep such a pair of registers in memory.
        return f"auto {self.names[current]} = {text};"

    def assign(self, values: Mapping[Node, Node], known: Callable[[Node], bool]) -> list[str]:
        """Compute a row value for the slot of each of these nodes."""
        lines = [
            self.define(current, known(current)) for current in ir.walk(values.values(), known)
        ]
        for target, current in values.items():
            name = self.names[current]
            value = f"where({name}, splat(1), splat(0))" if current.is_boolean else name
            lines.append(f"row[{self.slots[target]}] = {value};")
        return lines

    def is_given(self, current: Node) -> bool:
        return self.program.is_operand(current) or current.op in ir.REDUCTIONS

    def advance(self, depth: int) -> list[str]:
        """Compute the row values that become known once `depth` passes have ended."""

        def known(current: Node) -> bool:
            if self.is_given(current):
                return True
            return current.level == Level.ROW and self.program.depth[current] < depth

        lines = []
        for k, reduction in enumerate(self.program.passes[depth - 1] if depth else ()):
            total = f"totals[{k}].result()" if reduction.op == "row_sum" else f"totals[{k}].value"
            merged = f"merge_lanes({reduction.op.upper()}, {total})"
            lines.append(f"row[{self.slots[reduction]}] = across ? {total} : {merged};")
        targets = [n for n in self.slots if not known(n) and self.program.depth[n] == depth]
        return lines + self.assign({n: n for n in targets if not self.can_wait(n)}, known)

    def can_wait(self, current: Node) -> bool:
        """Whether a row value is known before the test is, and needed only if that fails."""
        return current not in self.always and self.program.depth[current] <= self.tested_after

    def doubt(self) -> list[str]:
        """Compute the row values that have waited."""
        targets = [n for n in self.slots if not self.is_given(n) and self.can_wait(n)]
        ready = self.always.intersection(self.slots)
        return self.assign({n: n for n in targets}, lambda n: n in ready or self.is_given(n))

    def accept(self) -> list[str]:
        """Compute the row outputs that would otherwise wait for a pass that is skipped."""
        program = self.program
        pairs = zip(program.outputs, program.quick, strict=True)
        values = {
            n: quick
            for n, quick in pairs
            if n.level == Level.ROW and n is not quick and n not in program.spare
        }
        return self.assign(values, lambda n: n in self.slots or self.is_given(n))

    def stores(self, index: int) -> dict[int, Node]:
        """What a pass writes, by its tile."""
        stores = {len(self.operands) + k: n for k, n in self.program.written(index).items()}
        return stores | {self.tiles[n]: n for n, made_in in self.kept.items() if made_in == index}

    def is_at_hand(self, index: int, current: Node) -> bool:
        left_for_us = self.program.has_run(self.kept.get(current, index), index)
        return left_for_us or self.program.is_operand(current) or current.level == Level.ROW

    def needed(self, index: int) -> list[Node]:
        roots = [*self.program.roots(index), *self.stores(index).values()]
        return ir.walk(roots, partial(self.is_at_hand, index))

    def elements(self, index: int) -> list[Node]:
        return [current for current in self.needed(index) if current.level == Level.ELEMENT]

    def is_light(self, index: int) -> bool:
        """Whether a pass of a shortcut is so short that a test of a dtype, or a fetch, slows it."""
        usual = bool(self.program.tests) and self.program.when(index) is not False
        return usual and len(self.elements(index)) <= _LIGHT

    def fetched(self, index: int) -> list[int]:
        """The tiles that a pass fetches ahead: all the operands', if it has the most work."""
        program = self.program
        usual = [
            k for k in range(len(program.passes)) if program.passes[k] and program.when(k) is None
        ]
        used = [*self.operands, *program.outputs]
        wanted = [k for k, n in enumerate(used) if n.level == Level.ELEMENT and n in program.depth]
        wanted = [k for k in wanted if k not in self.columns]
        longest = max(usual, key=lambda k: len(self.elements(k)), default=0)
        return wanted if index == longest and not self.is_light(index) else []

    def sweep(self, index: int) -> tuple[list[str], int]:
        """One pass over a tile, and the set of tiles that it touches, as bits."""
        reductions, stores = self.program.passes[index], self.stores(index)
        known = partial(self.is_at_hand, index)
        nodes, elements = self.needed(index), self.elements(index)
        touched = [*(self.tiles[n] for n in elements if known(n)), *stores]
        lines = [f"const Tile tile{k} = tiles[{k}];" for k in {*touched, *self.fetched(index)}]
        if self.is_light(index):
            plain = " && ".join(f"tile{k}.type == NATIVE" for k in dict.fromkeys(touched))
            again = f"sweep{index}<true>(row, tiles, tile, totals)"
            lines.append(f"if (!PLAIN && {plain}) return {again};")
        lines.append("Vector first = tile.positions();")
        lines += [self.define(n, known(n)) for n in nodes if n.level < Level.ELEMENT]
        # Loads and stores branch on the type, so they stand outside the arithmetic.
        elements.sort(key=lambda n: not (known(n) and self.program.is_operand(n)))
        body = [f"fetch_ahead(tile{k}, i);" for k in self.fetched(index)]
        body += [self.define(n, known(n)) for n in elements]
        before, after = [], []
        for k, reduction in enumerate(reductions):
            kind = reduction.op.upper()
            terms = [self.names[x] for x in self.program.factors(reduction)]
            merged = f"merge({kind}, partial{k}, {terms[0]})"
            fused = f"fma({', '.join(terms)}, partial{k})"
            before.append(f"Vector partial{k} = neutral({kind});")
            body.append(f"partial{k} = {fused if terms[1:] else merged};")
            after.append(f"block.add({kind}, partial{k}, totals[{k}]);")
        body += [self.store(k, self.names[output]) for k, output in stores.items()]
        loop = ["for (i = block.start; i < block.stop; i += LANES) {", *_indented(body), "}"]
        blocks = ["const Block block(i, tile.size);", *before, *loop, *after]
        lines += ["for (int i = 0; i < tile.size;) {", *_indented(blocks), "}"]
        return lines, sum(1 << k for k in {*touched})

    def text(self, name: str) -> str:
        program, lines, passes = self.program, [f"namespace {name}_code {{"], []
        for k in range(len(program.passes) + 1):
            arguments = "Vector* row" + ", const Total* totals, bool across" * bool(k)
            lines += [f"static void advance{k}({arguments}) {{", *self.advance(k), "}"]
        for k, reductions in enumerate(program.passes):
            body, touched = self.sweep(k)
            arguments = "const Vector* row, const Tile* tiles, const Span tile, Total* totals"
            lines += ["template <bool PLAIN>", f"static void sweep{k}({arguments}) {{", *body, "}"]
            ops = _array(reduction.op.upper() for reduction in reductions)
            lines.append(f"static const int kinds{k}[] = {ops};")
            fetched = sum(1 << j for j in self.fetched(k))
            fields = f"{touched}ull, {fetched}ull, {len(reductions)}, kinds{k}"
            fields += f", {_WHEN[program.when(k)]}"
            passes.append(f"{{sweep{k}<false>, advance{k + 1}, {fields}}}")
        lines += ["static void accept(Vector* row) {", *self.accept(), "}"]
        lines += ["static void doubt(Vector* row) {", *self.doubt(), "}"]
        sure = self.slots[program.sure] if program.sure else 0
        operands = [*self.operands, *program.outputs]
        kinds = {True: "COLUMNS", False: "ELEMENTS"}
        slots = _array(
            kinds[k in self.columns] if n.level == Level.ELEMENT else self.slots[n]
            for k, n in enumerate(operands)
        )
        lines += [
            f"static const Pass passes[] = {{{', '.join(passes)}}};",
            f"static const int slots[] = {slots};",
            f'extern "C" const Kernel {name} = {{advance0, passes, {len(passes)}, slots,',
            f"    {len(self.operands)}, {len(operands)}, {len(self.slots)}, {len(self.kept)},",
            f"    {sure}, {self.tested_after}, accept, doubt}};",
            "}",
        ]
        return "\n".join(lines)
