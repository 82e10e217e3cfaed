"""Print programs as C++ over the vectors of simd.h, in the form that driver.cpp runs."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from importlib import resources

from ... import ir
from ...ir import Level, Node
from ...schedule import Program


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


class _Printer:
    def __init__(self, program: Program, reuse: bool) -> None:
        self.program = program
        self.kept = program.reusable if reuse else {}
        self.operands = [*program.inputs, *program.settings]
        self.names = {current: f"v{k}" for k, current in enumerate(program.nodes)}
        # Row values outlive the function that computes them in numbered slots.
        slots = [*self.operands, *(n for reductions in program.passes for n in reductions)]
        for current in program.nodes:
            if current.level > Level.CONSTANT and not program.is_operand(current):
                elsewhere = [a for a in current.args if self.stage(a) != self.stage(current)]
                slots += [arg for arg in elsewhere if arg.level == Level.ROW]
        slots += [output for output in program.outputs if output.level == Level.ROW]
        self.slots = {current: k for k, current in enumerate(dict.fromkeys(slots))}
        # Tiles are numbered as the operands are, and the scratch rows come after them.
        self.first_scratch = len(self.operands) + len(program.outputs)
        self.tiles = {current: k for k, current in enumerate(self.operands)}
        self.tiles |= {current: self.first_scratch + k for k, current in enumerate(self.kept)}

    def stage(self, current: Node) -> tuple[Level, int]:
        return current.level, self.program.depth[current]

    def expression(self, current: Node) -> str:
        op, args = current.op, [self.names[arg] for arg in current.args]
        if op == "constant":
            return f"splat({_literal(current.attr)})"
        if op == "filled":
            return args[1]
        if op == "position":
            return "tile.first + splat(i / LANES * tile.advance)"
        if op in ir.OPERATORS:
            return f"{args[0]} {ir.OPERATORS[op]} {args[1]}"
        if op == "where" and current.args[0].op == "lt":
            # The pattern of a clamp is one instruction.
            low, high = current.args[0].args
            if current.args[1:] in ((low, high), (high, low)):
                return f"{'lesser' if current.args[1] is low else 'greater'}({args[1]}, {args[2]})"
        return f"{op}({', '.join(args)})"

    def place(self, k: int) -> str:
        return f"tile{k}.data, {'NATIVE' if k >= self.first_scratch else f'tile{k}.type'}, i"

    def define(self, current: Node, loaded: bool) -> str:
        if not loaded:
            text = self.expression(current)
        elif current.level == Level.ELEMENT:
            text = f"load({self.place(self.tiles[current])})"
        else:
            text = f"row[{self.slots[current]}]" + " != splat(0)" * current.is_boolean
        return f"const auto {self.names[current]} = {text};"

    def advance(self, depth: int) -> list[str]:
        """Compute the row values that become known once `depth` passes have ended."""

        def known(current: Node) -> bool:
            if self.program.is_operand(current) or current.op in ir.REDUCTIONS:
                return True
            return current.level == Level.ROW and self.program.depth[current] < depth

        targets = [n for n in self.slots if not known(n) and self.program.depth[n] == depth]
        lines = [self.define(current, known(current)) for current in ir.walk(targets, known)]
        for target in targets:
            name = self.names[target]
            value = f"where({name}, splat(1), splat(0))" if target.is_boolean else name
            lines.append(f"row[{self.slots[target]}] = {value};")
        return lines

    def sweep(self, index: int) -> tuple[list[str], int]:
        """One pass over a tile, and the set of tiles that it touches, as bits."""
        reductions = self.program.passes[index]
        stores = {
            len(self.operands) + k: output
            for k, output in enumerate(self.program.outputs)
            if output.level == Level.ELEMENT and not reductions
        }
        stores |= {self.tiles[n]: n for n, made_in in self.kept.items() if made_in == index}

        def known(current: Node) -> bool:
            left_for_us = self.kept.get(current, index) < index
            return left_for_us or self.program.is_operand(current) or current.level == Level.ROW

        nodes = ir.walk([*self.program.roots(index), *stores.values()], known)
        elements = [n for n in nodes if n.level == Level.ELEMENT]
        touched = [*(self.tiles[n] for n in elements if known(n)), *stores]
        lines = [f"const Tile tile{k} = tiles[{k}];" for k in touched]
        lines += [self.define(n, known(n)) for n in nodes if n.level < Level.ELEMENT]
        # Loads and stores branch on the type, so they stand outside the arithmetic.
        elements.sort(key=lambda n: not (known(n) and self.program.is_operand(n)))
        body = [self.define(n, known(n)) for n in elements]
        for k, reduction in enumerate(reductions):
            lines.append(f"Vector partial{k} = neutral({reduction.op.upper()});")
            term = self.names[reduction.args[0]]
            body.append(f"partial{k} = merge({reduction.op.upper()}, partial{k}, {term});")
        body += [f"store({self.place(k)}, {self.names[output]});" for k, output in stores.items()]
        lines += [
            "for (int i = 0; i < tile.count * LANES; i += LANES) {",
            *map("  {}".format, body),
            "}",
        ]
        lines += [f"partials[{k}] = partial{k};" for k in range(len(reductions))]
        return lines, sum(1 << k for k in touched)

    def text(self, name: str) -> str:
        program, lines, passes = self.program, [f"namespace {name}_code {{"], []
        for k in range(len(program.passes) + 1):
            lines += [f"static void advance{k}(Vector* row) {{", *self.advance(k), "}"]
        for k, reductions in enumerate(program.passes):
            body, touched = self.sweep(k)
            arguments = "const Vector* row, const Tile* tiles, const Span tile, Vector* partials"
            lines += [f"static void sweep{k}({arguments}) {{", *body, "}"]
            kinds = _array(reduction.op.upper() for reduction in reductions)
            lines.append(f"static const int kinds{k}[] = {kinds};")
            first = self.slots[reductions[0]] if reductions else 0
            passes.append(
                f"{{sweep{k}, advance{k + 1}, {touched}ull, {len(reductions)}, {first}, kinds{k}}}"
            )
        operands = [*self.operands, *program.outputs]
        slots = _array(-1 if n.level == Level.ELEMENT else self.slots[n] for n in operands)
        lines += [
            f"static const Pass passes[] = {{{', '.join(passes)}}};",
            f"static const int slots[] = {slots};",
            f'extern "C" const Kernel {name} = {{advance0, passes, {len(passes)}, slots,',
            f"    {len(self.operands)}, {len(operands)}, {len(self.slots)}, {len(self.kept)}}};",
            "}",
        ]
        return "\n".join(lines)
