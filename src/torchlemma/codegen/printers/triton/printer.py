"""Print a program as a Triton kernel over tiles of ROWS rows and BLOCK entries.

Unless the kernel is SPLIT, one launch does every pass, and each row stays with one instance. When
rows are too few for that, each is cut into segments, and a launch does just the pass STAGE. It
leaves its partial results in `partials`, and later launches merge them in a fixed order.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ... import ir
from ...ir import Level, Node
from ...schedule import Program

CONSTANTS = ("ROWS", "BLOCK", "SPLIT", "STAGE", "SEGMENTS", "COMPENSATED")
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
    # A kernel that was compiled for the bits of one number would be compiled again for the next.
    varying = [name for name in names if name.startswith(("high", "low"))]
    signature = ", ".join([*names, *(f"{name}: tl.constexpr" for name in CONSTANTS)])
    head = [_HEAD, f"@triton.jit(do_not_specialize={varying})", f"def kernel({signature}):"]
    return "\n".join([*head, *_indented(_Printer(program, form).body())]) + "\n"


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
    def __init__(self, program: Program, form: Form) -> None:
        self.program, self.form, self.real = program, form, f"tl.{form.real}"
        self.operands = [*program.inputs, *program.settings]
        self.numbers = {current: k for k, current in enumerate(program.nodes)}
        self.slots = {n: k for k, n in enumerate(n for each in program.passes for n in each)}
        self.stage = 0

    def varies(self, current: Node) -> bool:
        """Whether it is computed inside the loops."""
        is_number = current in self.operands and self.form.numbers[self.operands.index(current)]
        return current.level == Level.ELEMENT and not is_number

    def name(self, current: Node) -> str:
        # Triton would carry a name that two loops share from one into the other.
        return f"v{self.numbers[current]}" + f"_{self.stage}" * self.varies(current)

    def address(self, k: int, each_entry: bool) -> str:
        if not each_entry:
            return f"base{k}"
        rank, depth = self.form.rank, self.form.depth
        runs = [f" + at{d} * stride{k}_{d}" for d in range(rank, rank + depth)]
        return f"base{k} + {'(entry % run)' if depth else 'entry'} * step{k}{''.join(runs)}"

    def read(self, current: Node) -> str:
        k = self.operands.index(current)
        if self.form.numbers[k]:
            value = f"number(high{k}, low{k}, {self.real})"
        else:
            varies = self.varies(current)
            mask = "live" if varies else "live_rows"
            value = f"tl.load({self.address(k, varies)}, {mask}, 1).to({self.real})"
        return value + " != 0" * current.is_boolean

    def write(self, k: int, current: Node, mask: str) -> str:
        varies = current.level == Level.ELEMENT
        value = f"narrowed({self.name(current)}, data{k}.dtype.element_ty)"
        return f"tl.store({self.address(k, varies)}, {value}, {mask})"

    def expression(self, current: Node) -> str:
        if self.program.is_operand(current):
            return self.read(current)
        op, args = current.op, [self.name(arg) for arg in current.args]
        if op == "constant":
            value = (
                repr(current.attr) if math.isfinite(current.attr) else f'float("{current.attr}")'
            )
            return f"tl.full([1, 1], {value}, {self.real})"
        if self.form.real == "float32" and op in ("div", "sqrt"):  # the plain ones are approximate
            return f"tl.{op}_rn({', '.join(args)})"
        if op in ir.OPERATORS:
            return f"{args[0]} {ir.OPERATORS[op]} {args[1]}"
        # Triton negates by subtracting from 0, which loses the sign of a zero.
        special = {
            "neg": f"{args[0]} * -1",
            "filled": args[-1],
            "position": f"entry.to({self.real})",
        }
        return special.get(op) or f"{_BUILT_IN.get(op, op)}({', '.join(args)})"

    def define(self, nodes: Iterable[Node]) -> list[str]:
        return [f"{self.name(current)} = {self.expression(current)}" for current in nodes]

    def advance(self, depth: int) -> list[str]:
        """The row values that become known once `depth` passes have ended."""
        ready = [n for n in self.program.nodes if self.program.depth[n] == depth]
        return self.define(n for n in ready if not self.varies(n) and n not in self.slots)

    def loop(self, roots: Sequence[Node], ending: Sequence[str]) -> list[str]:
        def at_hand(current: Node) -> bool:
            return not self.varies(current) or self.program.is_operand(current)

        rank, depth = self.form.rank, self.form.depth
        body = ["entry = first + lane", "live = live_rows & (entry < stop)"]
        body += _unravel("entry // run", range(rank, rank + depth)) if depth else []
        body += self.define(filter(self.varies, ir.walk(roots, at_hand)))
        return ["for first in range(begin, stop, BLOCK):", *_indented([*body, *ending])]

    def reduce(self, reductions: Sequence[Node]) -> list[str]:
        """One pass, or else the merge of what an earlier launch made of it."""
        start, add, finish, keep, merge = [], [], [], [], []
        for reduction in reductions:
            op, slot, result = reduction.op, self.slots[reduction], self.name(reduction)
            total, error, term = f"total{slot}", f"error{slot}", f"term{slot}"
            start.append(f"{total} = tl.full([ROWS, BLOCK], {_NEUTRAL[op]}, {self.real})")
            add.append(f"{term} = tl.where(live, {self.name(reduction.args[0])}, {_NEUTRAL[op]})")
            if op == "row_sum":
                start.append(f"{error} = {total}")
                add += _when(
                    "COMPENSATED", [f"{total}, {error} = accumulate({total}, {error}, {term})"]
                )
                add += ["else:", f"    {total} += {term}"]
                finish += _when(
                    "COMPENSATED", [f"{total} += tl.where({error} == {error}, {error}, 0)"]
                )
            else:
                add.append(
                    f"{total} = tl.where(({term} != {term}) | ({term} > {total}), {term}, {total})"
                )
            finish.append(f"{result} = {op}({total})")
            place = f"partials + (row * {len(self.slots)} + {slot}) * segments"
            keep.append(f"tl.store({place} + segment, {result}, live_rows)")
            found = f"tl.load({place} + each, live_rows & (each < segments), {_NEUTRAL[op]})"
            merge.append(f"{result} = {op}({found})")
        loop = self.loop([reduction.args[0] for reduction in reductions], add)
        sweep = [*start, *loop, *finish, *_when("SPLIT", keep)]
        earlier = _when(f"SPLIT and STAGE > {self.stage}", merge)
        return [*earlier, f"elif STAGE >= {self.stage}:", *_indented(sweep)]

    def body(self) -> list[str]:
        program, form = self.program, self.form
        lines = [
            "instance = tl.program_id(0).to(tl.int64)",
            "segment = instance % segments",
            "row = instance // segments * ROWS + tl.arange(0, ROWS)[:, None]",
            "live_rows = row < rows",
            "lane, each = tl.arange(0, BLOCK)[None, :], tl.arange(0, SEGMENTS)[None, :]",
            "begin = segment * segment_length",
            "stop = tl.minimum(begin + segment_length, length)",
            *_unravel("row", range(form.rank)),
        ]
        for k in (k for k, is_number in enumerate(form.numbers) if not is_number):
            offset = " + ".join(f"at{d} * stride{k}_{d}" for d in range(form.rank))
            offset = "row" if form.summed and k == len(self.operands) else offset
            lines.append(f"base{k} = data{k} + start{k} + {offset}")
        lines += self.advance(0)
        for reductions in filter(None, program.passes):
            lines += self.reduce(reductions)
            self.stage += 1
            lines += _when(f"STAGE >= {self.stage}", self.advance(self.stage))
        outputs = list(enumerate(program.outputs, len(self.operands)))
        entries = [(k, n) for k, n in outputs if n.level == Level.ELEMENT]
        last = [
            self.write(k, n, "live_rows & (segment == 0)")
            for k, n in outputs
            if n.level < Level.ELEMENT
        ]
        if entries:
            last += self.loop(
                [n for _, n in entries], [self.write(k, n, "live") for k, n in entries]
            )
        return lines + _when(f"STAGE == {self.stage}", last)
