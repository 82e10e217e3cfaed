"""Arrange a formula's graphs as a forward and a backward program of passes over a row."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial, reduce

from . import ir
from .ir import Level, Node
from .switches import decide

_WORTH_KEEPING = 5  # operations; a store and a load from cache cost about as much


@dataclass(frozen=True)
class Program:
    """What one kernel computes. Its operands are the inputs, the settings, then the outputs.

    `tests` are conditions on a row that seldom fail. What is needed only if one does is left to
    passes of its own, which a kernel skips where it is sure of all the rows in hand.
    """

    inputs: tuple[Node, ...]
    outputs: tuple[Node, ...]
    tests: tuple[Node, ...] = ()
    spare: frozenset[Node] = frozenset()  # outputs that nobody reads unless a test fails
    columns: tuple[int, ...] = ()  # places of the outputs that are summed over the rows

    @cached_property
    def sure(self) -> Node | None:
        return reduce(partial(ir.node, "and"), self.tests) if self.tests else None

    @cached_property
    def quick(self) -> list[Node]:
        """The outputs of a row that passes the tests."""
        return decide(self.outputs, dict.fromkeys(self.tests, True))

    def is_operand(self, current: Node) -> bool:
        return current in self.inputs or current.level == Level.SETTING

    @cached_property
    def nodes(self) -> list[Node]:
        quick = [self.sure, *(n for n in self.quick if n not in self.spare)] if self.sure else []
        return ir.walk([*quick, *self.outputs], stop=self.is_operand)

    @cached_property
    def settings(self) -> list[Node]:
        """Values that depend on Python numbers alone, which the caller works out."""
        return [current for current in self.nodes if current.level == Level.SETTING]

    @cached_property
    def depth(self) -> dict[Node, int]:
        """How many passes must end before each node can be computed."""
        depth: dict[Node, int] = {}
        for nodes in (self.always, self.nodes):
            earliest = max(depth.values(), default=0)
            for current in (n for n in nodes if n not in depth):
                args = () if self.is_operand(current) else current.args
                depth[current] = max((depth[arg] for arg in args), default=0)
                if args and current.op in ir.REDUCTIONS:
                    depth[current] = max(depth[current], earliest) + 1
        return depth

    @cached_property
    def always(self) -> list[Node]:
        """What every row needs."""
        if self.sure is None:
            return self.nodes
        roots = [n for n in self.quick if n not in self.spare]
        return ir.walk([self.sure, *roots], stop=self.is_operand)

    @cached_property
    def passes(self) -> list[list[Node]]:
        """The reductions of each pass. Those without any come last, for entries that must wait."""
        found = [n for n in self.nodes if n.op in ir.REDUCTIONS and not self.is_operand(n)]
        count = max((self.depth[reduction] for reduction in found), default=0)
        passes = [[n for n in found if self.depth[n] == k + 1] for k in range(count)]
        depths = [self.depth[n] for n in self.outputs if n.level == Level.ELEMENT]
        if self.tests:
            return passes + [[], []] * bool(depths)
        return passes + [[]] * (count in depths)

    def when(self, index: int) -> bool | None:
        """Whether a pass is for rows in hand that are all sure, or are not; None is for any."""
        if self.sure is None or not {*self.passes[index]}.isdisjoint(self.always):
            return None
        return not self.passes[index] and index < len(self.passes) - 1

    def written(self, index: int) -> dict[int, Node]:
        """What a pass stores for each entry, by its place among the outputs."""
        last = index == len(self.passes) - 1
        outputs = self.quick if self.when(index) else self.outputs if last else ()
        return {k: output for k, output in enumerate(outputs) if output.level == Level.ELEMENT}

    def factors(self, reduction: Node) -> tuple[Node, ...]:
        """Its term; or the two factors of that, where a shortcut's sum can take them in an fma."""
        (term,) = reduction.args
        fused = self.tests and reduction.op == "row_sum" and term.op == "mul"
        return term.args if fused and reduction in self.always else (term,)

    def roots(self, index: int) -> list[Node]:
        """What a pass computes for each entry: terms to reduce, and outputs."""
        return [
            *(x for n in self.passes[index] for x in self.factors(n)),
            *self.written(index).values(),
        ]

    def has_run(self, earlier: int, index: int) -> bool:
        """Whether one pass is sure to have run before another."""
        return earlier < index and self.when(earlier) in (None, self.when(index))

    @cached_property
    def reusable(self) -> dict[Node, int]:
        """Element values worth keeping for later passes, and the pass that makes each."""
        made: dict[Node, int] = {}
        kept: dict[Node, int] = {}

        def at_hand(current: Node) -> bool:
            is_kept = current in kept and self.has_run(kept[current], index)
            return current.level < Level.ELEMENT or current in self.inputs or is_kept

        def keep_below(roots: Sequence[Node], earlier: set[Node]) -> None:
            for current in ir.walk(roots, stop=lambda n: at_hand(n) or n in earlier):
                if current in earlier and not at_hand(current):
                    work = sum(not at_hand(n) for n in ir.walk([current], stop=at_hand))
                    if work >= _WORTH_KEEPING and not (current.is_boolean or current.op == "loop"):
                        kept[current] = made[current]
                    else:
                        keep_below(current.args, earlier)

        for index in range(len(self.passes)):
            keep_below(self.roots(index), {n for n, k in made.items() if self.has_run(k, index)})
            for current in ir.walk(self.roots(index), stop=at_hand) if self.passes[index] else ():
                made.setdefault(current, index)
        return kept


def _reductions(roots: Sequence[Node]) -> list[Node]:
    reached = ir.walk(roots, stop=lambda current: current.op in ir.REDUCTIONS)
    return [current for current in reached if current.op in ir.REDUCTIONS]


def split(
    inputs: Sequence[Node],
    value: Node,
    derivatives: Sequence[Node],
    weight: Node | None = None,
    masks: Sequence[Node] = (),
    tests: Sequence[Node] = (),
    left_out: Node | None = None,
) -> tuple[Program, Program]:
    """The forward and the backward program for `value` and these partial derivatives.

    Forward does every reduction that either needs, while the row is in cache, and saves the
    results. Backward takes them and the upstream gradient, and recomputes the elements.
    With a `weight`, forward gives each row's share of the weighted sum of the values, but
    for those that are `left_out`.
    `tests` are those that choose a shortcut, for the value and then for each derivative.
    """
    upstream = arrived = ir.variable("(upstream)", value.level if weight is None else Level.ROW)
    zero = ir.constant(0.0)
    if weight is not None:
        upstream, value = ir.node("mul", upstream, weight), ir.node("mul", value, weight)
        if left_out:
            upstream, value = (ir.node("where", left_out, zero, n) for n in (upstream, value))
        value = ir.node("row_sum", value) if value.level == Level.ELEMENT else value
    # No gradient arrives where none was sent, even through an infinite or NaN derivative.
    silent = ir.node("eq", upstream, zero)
    if masks:
        masked = reduce(partial(ir.node, "and"), [ir.node("eq", mask, zero) for mask in masks])
        upstream = ir.node("where", masked, zero, upstream)

    def chained(local: Node) -> Node:
        careful = ir.node("where", silent, zero, ir.node("mul", upstream, local))
        if not tests or left_out:
            return careful
        test, quick, _ = local.args  # what has passed its test is finite
        return ir.node("where", test, ir.node("mul", upstream, quick), careful)

    gradients = tuple(map(chained, derivatives))
    saved, quick = map(_reductions, (derivatives, decide(derivatives, dict.fromkeys(tests, True))))
    forward = Program(tuple(inputs), (value, *saved), tuple(tests), frozenset(saved) - {*quick})
    return forward, Program((*inputs, arrived, *saved), gradients, tuple(tests[1:]))


def joined(forward: Program, backward: Program) -> Program:
    """One program for a weighted sum and its gradients, with an upstream gradient of 1."""
    upstream = backward.inputs[len(forward.inputs)]
    one = ir.constant(1.0)

    def rule(old: Node, new: Node) -> Node:
        if old.op == "mul" and old.args[0] is upstream:
            return ir.node("filled", new.args[1], new.args[1], level=old.level)
        return ir.node("filled", one, one, level=old.level) if old is upstream else new

    outputs = (forward.outputs[0], *ir.rewrite(backward.outputs, rule))
    return Program(forward.inputs, outputs, forward.tests)


def split_map(
    inputs: Sequence[Node],
    value: Node,
    gradients: Sequence[Node],
    upstream: Node,
    tests: Sequence[Node] = (),
) -> tuple[Program, Program]:
    """The same for a map from rows to rows, whose `gradients` already hold the upstream one.

    Backward may doubt a row that forward was sure of. So where there is a shortcut only its
    statistics are saved, and the careful form finds its own again.
    """
    usual = [*decide(gradients, dict.fromkeys(tests, True)), *tests[1:]]
    late = {upstream}  # what must wait for backward
    for current in ir.walk(usual):
        if late.intersection(current.args):
            late.add(current)

    def can_be_saved(current: Node) -> bool:
        return current.op in ir.REDUCTIONS and current not in late

    saved = tuple(filter(can_be_saved, ir.walk(usual, stop=can_be_saved)))
    zero = ir.constant(0.0)
    silent = ir.node("eq", ir.node("row_max", ir.node("abs", upstream)), zero)

    def silenced(gradient: Node) -> Node:
        *quick, careful = gradient.args if tests else (gradient,)
        careful = ir.node("where", silent, zero, careful)
        return ir.node("where", *quick, careful) if tests else careful

    forward = Program(tuple(inputs), (value, *saved), tuple(tests[:1]))
    outputs = tuple(map(silenced, gradients))
    return forward, Program((*inputs, upstream, *saved), outputs, tuple(tests[1:]))
