"""Arrange a formula's graphs as a forward and a backward program of passes over a row."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial, reduce

from . import ir
from .ir import Level, Node

_WORTH_KEEPING = 5  # operations; a store and a load from cache cost about as much


@dataclass(frozen=True)
class Program:
    """What one kernel computes. Its operands are the inputs, the settings, then the outputs."""

    inputs: tuple[Node, ...]
    outputs: tuple[Node, ...]

    def is_operand(self, current: Node) -> bool:
        return current in self.inputs or current.level == Level.SETTING

    @cached_property
    def nodes(self) -> list[Node]:
        return ir.walk(self.outputs, stop=self.is_operand)

    @cached_property
    def settings(self) -> list[Node]:
        """Values that depend on Python numbers alone, which the caller works out."""
        return [current for current in self.nodes if current.level == Level.SETTING]

    @cached_property
    def depth(self) -> dict[Node, int]:
        """How many passes must end before each node can be computed."""
        depth: dict[Node, int] = {}
        for current in self.nodes:
            args = () if self.is_operand(current) else current.args
            waits = bool(args) and current.op in ir.REDUCTIONS
            depth[current] = max((depth[arg] for arg in args), default=0) + waits
        return depth

    @cached_property
    def passes(self) -> list[list[Node]]:
        """The reductions of each pass. A last pass without any writes the element outputs."""
        found = [n for n in self.nodes if n.op in ir.REDUCTIONS and not self.is_operand(n)]
        count = max((self.depth[reduction] for reduction in found), default=0)
        passes = [[n for n in found if self.depth[n] == k + 1] for k in range(count)]
        writes = any(output.level == Level.ELEMENT for output in self.outputs)
        return [*passes, []] if writes else passes

    def roots(self, index: int) -> list[Node]:
        """What a pass computes for each entry: terms to reduce, or else the element outputs."""
        terms = [reduction.args[0] for reduction in self.passes[index]]
        return terms or [output for output in self.outputs if output.level == Level.ELEMENT]

    @cached_property
    def reusable(self) -> dict[Node, int]:
        """Element values worth keeping for later passes, and the pass that makes each."""
        made: dict[Node, int] = {}
        kept: dict[Node, int] = {}

        def at_hand(current: Node) -> bool:
            return current.level < Level.ELEMENT or current in self.inputs or current in kept

        def keep_below(roots: Sequence[Node], earlier: set[Node]) -> None:
            for current in ir.walk(roots, stop=lambda n: at_hand(n) or n in earlier):
                if current in earlier and not at_hand(current):
                    work = sum(not at_hand(n) for n in ir.walk([current], stop=at_hand))
                    if work >= _WORTH_KEEPING and not current.is_boolean:
                        kept[current] = made[current]
                    else:
                        keep_below(current.args, earlier)

        for index in range(len(self.passes)):
            keep_below(self.roots(index), set(made))
            for current in ir.walk(self.roots(index), stop=at_hand):
                made.setdefault(current, index)
        return kept


def split(
    inputs: Sequence[Node],
    value: Node,
    derivatives: Sequence[Node],
    weight: Node | None = None,
    masks: Sequence[Node] = (),
) -> tuple[Program, Program]:
    """The forward and the backward program for `value` and these partial derivatives.

    Forward does every reduction that either needs, while the row is in cache, and saves the
    results. Backward takes them and the upstream gradient, and recomputes the elements.
    With a `weight`, forward gives each row's share of the weighted sum of all the values.
    """
    upstream = arrived = ir.variable("(upstream)", value.level if weight is None else Level.ROW)
    if weight is not None:
        upstream, value = ir.node("mul", upstream, weight), ir.node("mul", value, weight)
        value = ir.node("row_sum", value) if value.level == Level.ELEMENT else value
    zero = ir.constant(0.0)
    # No gradient arrives where none was sent, even through an infinite or NaN derivative.
    silent = ir.node("eq", upstream, zero)
    if masks:
        masked = reduce(partial(ir.node, "and"), [ir.node("eq", mask, zero) for mask in masks])
        upstream = ir.node("where", masked, zero, upstream)
    gradients = tuple(
        ir.node("where", silent, zero, ir.node("mul", upstream, local)) for local in derivatives
    )
    reached = ir.walk(derivatives, stop=lambda current: current.op in ir.REDUCTIONS)
    saved = tuple(current for current in reached if current.op in ir.REDUCTIONS)
    return Program(tuple(inputs), (value, *saved)), Program((*inputs, arrived, *saved), gradients)


def split_map(
    inputs: Sequence[Node], value: Node, gradients: Sequence[Node], upstream: Node
) -> tuple[Program, Program]:
    """The same for a map from rows to rows, whose `gradients` already hold the upstream one."""
    late = {upstream}  # what must wait for backward
    for current in ir.walk(gradients):
        if late.intersection(current.args):
            late.add(current)

    def can_be_saved(current: Node) -> bool:
        return current.op in ir.REDUCTIONS and current not in late

    saved = tuple(filter(can_be_saved, ir.walk(gradients, stop=can_be_saved)))
    zero = ir.constant(0.0)
    silent = ir.node("eq", ir.node("row_max", ir.node("abs", upstream)), zero)
    outputs = tuple(ir.node("where", silent, zero, gradient) for gradient in gradients)
    return Program(tuple(inputs), (value, *saved)), Program((*inputs, upstream, *saved), outputs)
