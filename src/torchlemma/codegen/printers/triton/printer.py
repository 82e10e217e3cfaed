"""Print a program as a Triton kernel over tiles of ROWS rows and BLOCK entries.

Unless the kernel is SPLIT, one launch does every pass, and each row stays with one instance. When
rows are too few for that, each is cut into segments, and a launch does just the pass STAGE. It
leaves its partial results in `partials`, and later launches merge them in a fixed order.

An output that is summed over the rows has a row of sums for each row of each instance, which then
takes several tiles in turn. The caller adds those rows up.
"""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ... import ir
from ...ir import Level, Node
from ...schedule import Program

CONSTANTS = ("ROWS", "BLOCK", "SPLIT", "STAGE", "LONG", "NARROW")
_PLAIN_TERMS = 32  # that a lane adds up before compensation takes over
_BUILT_IN = {"abs": "tl.abs", "where": "tl.where", "fma": "tl.fma", "sqrt": "tl.sqrt"}
_BUILT_IN |= {op: f"tl.{op}" for op in ir.TRIGONOMETRIC}
_NEUTRAL = {"row_sum": "0.0", "row_max": 'float("-inf")'}
_HEAD = """import triton
import triton.language as tl

from torchlemma.codegen.printers.triton.operations import *
"""


class Form(NamedTuple):
    """What a kernel's source needs to know of its operands."""

    real: str  # "float32" or "float64"
    numbers: tuple[bool, ...]  # for each operand, whether it is a number and not a tensor
    rank: int  # dimensions that count the rows
    depth: int  # dimensions that count the runs of a row
    summed: bool  # the first output is a plain list of each row's share


def parameters(form: Form) -> list[str]:
    """The kernel's arguments, in the order of a layout's table, before its constants."""
    dims = range(form.rank + form.depth)
    names = ["partials", "rows", "segments", "segment_length", "length", "run"]
    names += [f"size{d}" for d in dims]
    for k, is_number in enumerate(form.numbers):
        tensor = [f"data{k}", f"start{k}", f"step{k}", *(f"stride{k}_{d}" for d in dims)]
        names += [f"high{k}", f"low{k}"] if is_number else tensor
    return names


def print_kernel(program: Program, form: Form) -> str:
    """A module that defines `kernel`."""
    names = parameters(form)
    # Triton compiles anew for an integer that is 1 or a multiple of 16, which only entries gain by.
    operands = [*program.inputs, *program.settings, *program.outputs]
    by_row = "|".join(str(k) for k, x in enumerate(operands) if x.level < Level.ELEMENT)
    pattern = rf"rows|segments|(size|high|low)\d+|(start|step|stride)({by_row})(_\d+)?"
    varying = [name for name in names if re.fullmatch(pattern, name)]
    signature = ", ".join([*names, *(f"{name}: tl.constexpr" for name in CONSTANTS)])
    printer = _Printer(program, form, loops={})
    head = [f"@triton.jit(do_not_specialize={varying})", f"def kernel({signature}):"]
    body = _indented(printer.body())
    return "\n".join([_HEAD, *printer.loops.values(), *head, *body]) + "\n"


def _indented(lines: Iterable[str]) -> list[str]:
    return [f"    {line}" for line in lines]


def _when(condition: str, lines: Sequence[str]) -> list[str]:
    return [f"if {condition}:", *_indented(lines)] if lines else []


def _unravel(index: str, dims: range) -> list[str]:
    """Split an index into one for each of these dimensions."""
    lines = [f"at{dims[-1]} = {index}"]
    for d in reversed(dims[1:]):
        lines += [f"at{d - 1} = at{d} // size{d}", f"at{d} = at{d} % size{d}"]
    return lines


class _Printer:
    def __init__(self, program: Program, form: Form, loops: dict[ir.Body, str]) -> None:
        self.loops = loops  # the function that has been printed for each
        self.program, self.form, self.real = program, form, f"tl.{form.real}"
        self.operands = [*program.inputs, *program.settings]
        self.numbers = {current: k for k, current in enumerate(program.nodes)}
        self.slots = {n: k for k, n in enumerate(n for each in program.passes for n in each)}
        self.columns = {len(self.operands) + k for k in program.columns}
        self.index = 0  # of the pass that is being printed
        self.ragged = True  # whether the loop that is being printed may run past the row's end

    def varies(self, current: Node) -> bool:
        """Whether it is computed inside the loops."""
        is_number = current in self.operands and self.form.numbers[self.operands.index(current)]
        return current.level == Level.ELEMENT and not is_number

    @property
    def is_rare(self) -> bool:
        """A pass for rows in doubt has one narrow loop, to leave the registers to the others."""
        return self.program.when(self.index) is False

    @property
    def block(self) -> str:
        return "NARROW" if self.is_rare else "BLOCK"

    @property
    def lane(self) -> str:
        return f"tl.arange(0, {self.block})[None, :]"

    @property
    def suffix(self) -> str:
        return f"_{self.index}{'r' * self.ragged}"

    def name(self, current: Node) -> str:
        # Triton would carry a name that two loops share from one into the other.
        return f"v{self.numbers[current]}" + self.suffix * self.varies(current)

    def address(self, k: int, each_entry: bool) -> str:
        if not each_entry:
            return f"base{k}"
        rank, depth = self.form.rank, self.form.depth
        runs = [f" + at{d} * stride{k}_{d}" for d in range(rank, rank + depth)]
        entry = f"entry{self.suffix}"
        return f"base{k} + {f'({entry} % run)' if depth else entry} * step{k}{''.join(runs)}"

    def read(self, current: Node) -> str:
        k = self.operands.index(current)
        if self.form.numbers[k]:
            value = f"number(high{k}, low{k}, {self.real})"
        else:
            varies = self.varies(current)
            mask = f", live{self.suffix}, 1" * (varies and self.ragged)
            value = f"widened(tl.load({self.address(k, varies)}{mask}), {self.real})"
        return value + " != 0" * current.is_boolean

    def write(self, k: int, current: Node, mask: str) -> str:
        varies = current.level == Level.ELEMENT
        value = f"narrowed({self.name(current)}, data{k}.dtype.element_ty)"
        value += f" + tl.load({self.address(k, varies)}, {mask}, 0)" * (k in self.columns)
        return f"tl.store({self.address(k, varies)}, {value}, {mask})"

    def filled(self, number: str) -> str:
        return f"tl.full([1, 1], {number}, {self.real})"

    def product(self, current: Node) -> str:
        """Two factors of a number that is about to be rounded, if this is a shortcut's."""
        if current.op == "mul" and current in self.program.always and self.program.tests:
            return ", ".join(map(self.name, current.args))
        return f"{self.name(current)}, {self.filled('1.0')}"

    def expression(self, current: Node) -> str:
        if self.program.is_operand(current):
            return self.read(current)
        op, args = current.op, [self.name(arg) for arg in current.args]
        if op == "constant":
            value = (
                repr(current.attr) if math.isfinite(current.attr) else f'float("{current.attr}")'
            )
            return self.filled(value)
        if op == "loop":
            if current.attr not in self.loops:
                self.loops[current.attr] = ""  # its number is taken before an inner loop's is
                self.loops[current.attr] = _Loop(current.attr, self).text()
            return f"loop{[*self.loops].index(current.attr)}({', '.join(args)})"
        if op == "item":
            return f"{args[0]}[{current.attr}]"
        if op == "nearest":
            return f"nearest({self.product(current.args[0])})"
        if op == "scale_by_normal":
            k, *less = current.args[1].args if current.args[1].op == "sub" else current.args[1:]
            if k.op == "nearest":
                offset = self.name(less[0]) if less else self.filled("0.0")
                return f"scale_by_nearest({args[0]}, {self.product(k.args[0])}, {offset})"
        if self.form.real == "float32" and op in ("div", "sqrt"):  # the plain ones are approximate
            return f"tl.{op}_rn({', '.join(args)})"
        if op in ir.OPERATORS:
            return f"{args[0]} {ir.OPERATORS[op]} {args[1]}"
        if op == "position":
            first = "(first + tl.zeros([1, 1], tl.int64))"
            return f"{first}.to({self.real}) + {self.lane}.to({self.real})"
        # Triton negates by subtracting from 0, which loses the sign of a zero.
        special = {"neg": f"{args[0]} * -1", "filled": args[-1]}
        return special.get(op) or f"{_BUILT_IN.get(op, op)}({', '.join(args)})"

    def define(self, nodes: Iterable[Node]) -> list[str]:
        return [f"{self.name(current)} = {self.expression(current)}" for current in nodes]

    def advance(self, depth: int) -> list[str]:
        """The row values that become known once `depth` passes have ended."""
        ready = [n for n in self.program.nodes if self.program.depth[n] == depth]
        return self.define(n for n in ready if not self.varies(n) and n not in self.slots)

    def loop(self, start: str, stop: str) -> list[str]:
        """The work of a pass on each entry. Only the last block of a row pays for a mask."""
        lines, rest = [], start
        if not self.is_rare:
            self.ragged, rest = False, f"rest{self.index}"
            whole = [f"{rest} = {stop} - ({stop} - {start}) % BLOCK", *self.blocks(start, rest)]
            lines = [*_when("LONG", whole), "else:", f"    {rest} = {start}"]
        self.ragged = True
        return lines + self.blocks(rest, stop)

    def blocks(self, start: str, stop: str) -> list[str]:
        def at_hand(current: Node) -> bool:
            return not self.varies(current) or self.program.is_operand(current)

        program, rank, depth = self.program, self.form.rank, self.form.depth
        entry, live = f"entry{self.suffix}", f"live{self.suffix}"
        body = [
            f"{entry} = first + {self.lane}",
            f"{live} = live_rows" + f" & ({entry} < stop)" * self.ragged,
        ]
        body += _unravel(f"{entry} // run", range(rank, rank + depth)) if depth else []
        body += self.define(filter(self.varies, ir.walk(program.roots(self.index), at_hand)))
        for k, output in program.written(self.index).items():
            body.append(self.write(len(self.operands) + k, output, live))
        for reduction in program.passes[self.index]:
            part, terms = (
                f"part{self.slots[reduction]}",
                [*map(self.name, program.factors(reduction))],
            )
            new = f"tl.fma({', '.join(terms)}, {part})" if terms[1:] else f"{part} + {terms[0]}"
            new = f"larger({part}, {terms[0]})" if reduction.op == "row_max" else new
            body.append(f"{part} = " + (f"tl.where({live}, {new}, {part})" if self.ragged else new))
        unrolled = f"loop_unroll_factor={1 if self.ragged else 2}"
        return [
            f"for first in tl.range({start}, {stop}, {self.block}, {unrolled}):",
            *_indented(body),
        ]

    def end(self) -> str:
        """Where a pass ends. One that is skipped loops over nothing."""
        when = self.program.when(self.index)
        if when is None or self.program.sure is None:
            return "stop"
        ends = "begin, stop" if when else "stop, begin"
        return f"tl.where(any_of(~{self.name(self.program.sure)}), {ends})"

    def reduce(self, reductions: Sequence[Node]) -> list[str]:
        """One pass, or else the merge of what an earlier launch made of it."""
        start, reset, add, finish, keep, merge, fresh = ([] for _ in range(7))
        for reduction in reductions:
            op, slot, result = reduction.op, self.slots[reduction], self.name(reduction)
            total, error, part = f"total{slot}", f"error{slot}", f"part{slot}"
            fresh.append(f"{part} = tl.full([ROWS, {self.block}], {_NEUTRAL[op]}, {self.real})")
            if op == "row_sum":
                # Each thread keeps a total of its own, and they meet only at the end.
                start.append(f"{total} = tl.zeros([ROWS, NARROW], {self.real})")
                start.append(f"{error} = {total}")
                reset.append(fresh[-1])
                add.append(f"{total}, {error} = accumulate({total}, {error}, {part})")
                whole = f"{total} + tl.where({error} == {error}, {error}, 0)"
                finish.append(f"{result} = row_sum({whole})")
            else:
                start.append(fresh[-1])
                finish.append(f"{result} = row_max({part})")
            place = f"partials + (row * {len(self.slots)} + {slot}) * segments"
            keep.append(f"tl.store({place} + segment, {result}, live_rows)")
            found = f"tl.load({place} + each, each < segments, {_NEUTRAL[op]})"
            merge.append(
                f"{part} = "
                + (f"{part} + {found}" if op == "row_sum" else f"larger({part}, {found})")
            )
        stretch, near, far = (
            f"{_PLAIN_TERMS} * {self.block}",
            f"near{self.index}",
            f"far{self.index}",
        )
        body = [
            *reset,
            f"{far} = tl.minimum({near} + {stretch}, stop)",
            *self.loop(near, far),
            *add,
        ]
        sweep = [*start, f"for {near} in range(begin, {self.end()}, {stretch}):", *_indented(body)]
        sweep += [*finish, *_when("SPLIT", keep)]
        merge = [f"each = some + {self.lane}", *merge]
        merge = [*fresh, f"for some in range(0, segments, {self.block}):", *_indented(merge)]
        merge += [f"{self.name(n)} = {n.op}(part{self.slots[n]})" for n in reductions]
        earlier = _when(f"SPLIT and STAGE > {self.index}", merge)
        return [*earlier, f"elif STAGE >= {self.index}:", *_indented(sweep)]

    def body(self) -> list[str]:
        lines = [
            "instance = tl.program_id(0).to(tl.int64)",
            "segment = instance % segments",
        ]
        if not self.columns:
            return lines + self.tile("instance // segments")
        turns = "instance // segments, tl.cdiv(rows, ROWS), tl.num_programs(0) // segments"
        # Another thread may add to a sum in the next turn.
        body = _indented([*self.tile("turn"), "tl.debug_barrier()"])
        return [*lines, f"for turn in range({turns}):", *body]

    def tile(self, index: str) -> list[str]:
        program, form = self.program, self.form
        lines = [
            f"row = {index} * ROWS + tl.arange(0, ROWS)[:, None]",
            "live_rows, row = row < rows, tl.minimum(row, rows - 1)",  # idle rows repeat the last
            "begin = segment * segment_length",
            "stop = tl.minimum(begin + segment_length, length)",
            *_unravel("row", range(form.rank)),
        ]
        for k in (k for k, is_number in enumerate(form.numbers) if not is_number):
            offset = " + ".join(f"at{d} * stride{k}_{d}" for d in range(form.rank))
            offset = "row" if form.summed and k == len(self.operands) else offset
            if k in self.columns:
                offset = "(instance // segments * ROWS + tl.arange(0, ROWS)[:, None]) * length"
            lines.append(f"base{k} = data{k} + start{k} + {offset}")
        lines += self.advance(0)
        for reductions in filter(None, program.passes):
            lines += self.reduce(reductions)
            self.index += 1
            lines += _when(f"STAGE >= {self.index}", self.advance(self.index))
        stage, first = self.index, len(self.operands)
        last = [
            self.write(k, n, "live_rows & (segment == 0)")
            for k, n in enumerate(program.outputs, first)
            if n.level < Level.ELEMENT
        ]
        for self.index in range(stage, len(program.passes)):
            last += [f"end{self.index} = {self.end()}", *self.loop("begin", f"end{self.index}")]
        return lines + _when(f"STAGE == {stage}", last)


class _Loop(_Printer):
    """A function that takes steps until no entry of the tile goes on."""

    def __init__(self, repeated: ir.Body, outer: _Printer) -> None:
        super().__init__(Program(repeated.parameters, repeated.updates), outer.form, outer.loops)
        self.repeated = repeated
        self.numbers = {n: k for k, n in enumerate([*repeated.parameters, *repeated.nodes])}

    def varies(self, current: Node) -> bool:
        return False

    def text(self) -> str:
        loop = self.repeated
        given = [*map(self.name, loop.parameters)]
        state = given[: len(loop.updates)]
        pairs = [
            f"tl.where(going, {self.name(new)}, {old})"
            for old, new in zip(state, loop.updates, strict=True)
        ]
        step = [f"going = {state[0]} > 0", *self.define(loop.nodes), "steps += 1"]
        step.append(f"{', '.join(state)} = {', '.join(pairs)}")
        ends = [f'tl.where({state[0]} > 0, float("nan"), {x})' for x in state]
        lines = [
            f"tile = {' + '.join(given)}",  # only its shape is used
            *(f"{x} = tl.broadcast_to({x}, tile.shape)" for x in state),
            "steps = tl.zeros([], tl.int32)",
            f"while any_of({state[0]} > 0) & (steps < {loop.cap}):",
            *_indented(step),
            f"return {', '.join(ends)}",
        ]
        name = f"loop{[*self.loops].index(loop)}"
        return "\n".join(["@triton.jit", f"def {name}({', '.join(given)}):", *_indented(lines), ""])
