"""Loops: a few lines that are repeated on each entry until it is done, or a cap is reached.

A proof does not look inside one. What its results mean is claimed by `approximately`.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from typing import Any

import sympy
from mpmath import libmp
from sympy import Expr

from ...accuracy.intervals import Interval
from ...codegen import ir
from ...codegen.ir import Level, Node
from ...codegen.store import Function
from ..language.marks import Step
from ..language.symbols import Name, Operation, Where, elements, hold, level_of, names_in
from ..proof.evaluate import Sample
from ..proof.intervals import UndefinedError
from ..proof.lines import let
from .formula import docstring
from .translate import Translation


class _Lines(Sample):
    """It follows a program line by line. A line's whole meaning would be too large a tree."""

    def _name(self, name: Any, i: int) -> Any:
        if name.role == "computed":
            return self.entry(name.body, i)
        return super()._name(name, i)

    def _compute(self, expr: Any, i: int) -> Any:
        if hasattr(expr, "statement"):
            args = [self.entry(arg, i) for arg in expr.args]
            inner = self.beside(dict(zip(expr.statement.parameters, args, strict=True)))
            return inner.entry(expr.statement.results[expr.index].meaning, i)
        return super()._compute(expr, i)

    def beside(self, inputs: Mapping[Name, Interval]) -> _Lines:
        other = _Lines({}, self.bits)
        other.inputs = inputs
        return other


class _Result(Operation):
    """One of a loop's variables at its end, from their starts and the fixed values."""

    loop: Loop
    index: int

    def exact_value(self, *args: Expr) -> Expr:
        return self.func(*args)

    def enclose(self, args: Sequence[Interval], bits: int) -> Interval:
        return self.loop.trace(tuple(args), bits)[-1][self.index]

    def to_node(self, args: Sequence[Node]) -> Node:
        loop, count = self.loop, len(self.loop.variables)
        attr = (loop.topic, loop.name, count, loop.cap)
        return ir.node(
            "item", ir.node("repeat", *map(_tensor, args), attr=attr), attr=(self.index, count)
        )


def _tensor(x: Node) -> Node:
    return ir.node("tensor", x, level=Level.ROW) if x.level < Level.ROW else x


class Loop:
    """`updates` gives each variable's next value, from all of them and from the `fixed` inputs.

    An entry goes on while the first variable is positive, so it may take no step at all. If that
    still holds after `cap` steps, all its variables are NaN.
    """

    def __init__(
        self, path: str, summary: str, updates: Mapping[Name, Any], fixed: Sequence[Name], cap: int
    ) -> None:
        self.topic, self.name = path.split(".")
        self.summary, self.cap = summary, cap
        self.variables, self.parameters = [*updates], [*updates, *fixed]
        self.updates = [sympy.sympify(update, strict=True) for update in updates.values()]
        self.graph = Translation(self.parameters, self.updates)
        self.steps = [*self.graph.steps, Step("", "numerical")]
        if any(level_of(x) != Level.ELEMENT for x in self.parameters) or any(
            node.op in (*ir.REDUCTIONS, "position") for node in ir.walk(self.graph.outputs)
        ):
            raise ValueError(f"{path} must work on each entry alone")
        self._results = [
            type(f"{self.name}_{k}", (_Result,), {"loop": self, "index": k})
            for k in range(len(updates))
        ]
        self.trace = cache(self._trace)

    def differentiate(
        self,
        directions: Sequence[Rates],
        moving: Sequence[Name],
        unsettled: Callable[[Rates], Any] = lambda _: sympy.false,
    ) -> Loop:
        """The loop in which each input that is `moving` has a twin: its rate, in each direction.

        It also goes on while `unsettled` holds for one of them. `run` takes it when given rates.
        """
        updates = dict(zip(self.variables, self.updates, strict=True))
        fixed, going = self.parameters[len(updates) :], self.variables[0]
        self._twins = [{x: rate.twin(x) for x in moving} for rate in directions]
        for rate, twins in zip(directions, self._twins, strict=True):
            fixed += [twin for x, twin in twins.items() if x not in self.variables]
            updates |= {twin: rate(updates[x]) for x, twin in twins.items() if x in self.variables}
            updates[going] = Where(unsettled(rate), 1, updates[going])
        path, summary = f"{self.topic}.{self.name}_twins", f"{self.summary} It has rates too."
        self._with_twins = Loop(path, summary, updates, fixed, self.cap)
        return self._with_twins

    def run(self, given: Mapping[Name, Any], directions: Sequence[Rates] = ()) -> dict[Name, Name]:
        """The variables at the end. `given` has the fixed values, and each start that is not 0.

        Each of the `directions` learns the rates of those results.
        """
        given = dict.fromkeys(self.variables, 0) | dict(given)
        if not directions:
            args = [given[x] for x in self.parameters]
            pairs = zip(self.variables, self._results, strict=True)
            return {x: let(x.name, end(*args)) for x, end in pairs}
        both = list(zip(directions, self._twins, strict=True))
        starts = {twin: rate(given[x]) for rate, twins in both for x, twin in twins.items()}
        ends = self._with_twins.run(given | starts)
        for rate, twins in both:
            rate.known |= {ends[x]: ends[twin] for x, twin in twins.items() if x in ends}
        return ends

    def _trace(self, args: tuple[Interval, ...], bits: int) -> list[Sequence[Interval]]:
        """The variables before each step, and after the last."""
        states: list[Sequence[Interval]] = [args[: len(self.variables)]]
        while libmp.mpf_gt(states[-1][0][0], libmp.fzero):
            if len(states) > self.cap:
                raise UndefinedError
            known = [*states[-1], *args[len(self.variables) :]]
            at = _Lines({}, bits).beside(dict(zip(self.parameters, known, strict=True)))
            # Intervals would grow with each step, although the errors of an iteration do not.
            states.append([(at.entry(update, 0)[0],) * 2 for update in self.updates])
        return states

    def functions(self, chapter: str) -> Iterator[Function]:
        graph, doc = self.graph, docstring(self.summary, [], chapter, self.steps)
        outputs = tuple(map(_tensor, graph.outputs))
        yield Function("lemma", self.name, doc, graph.parameters, outputs, graph.names)


class Rates:
    """The chain rule, line by line: how fast each line changes, given how fast the inputs do.

    A lemma's result has no rate until one is put into `known`.
    """

    def __init__(self, tag: str, known: Mapping[Name, Any]) -> None:
        self.tag, self.known = tag, dict(known)

    def twin(self, x: Name) -> Name:
        """A new input, which is the rate of x."""
        self.known[x] = elements(f"{x.name}_{self.tag}")
        return self.known[x]  # type: ignore[no-any-return]

    def _of_line(self, line: Name) -> Any:
        if line.body.is_Pow and line.body.exp == -1:  # with no square to overflow
            inner = self(line.body.base)
            return -line * hold(line * inner) if inner != 0 else inner
        return self(line.body)

    def __call__(self, expr: Any) -> Any:
        expr = sympy.sympify(expr)
        if isinstance(expr, Name):
            if expr not in self.known:
                rate = self._of_line(expr) if expr.role == "computed" else sympy.S.Zero
                self.known[expr] = let(f"{expr.name}_{self.tag}", rate) if rate.args else rate
            return self.known[expr]
        if isinstance(expr, Where):
            return Where(expr.args[0], *map(self, expr.args[1:]))
        plain = expr.replace(hold, lambda inside: inside)
        return sum((plain.diff(x) * self(x) for x in names_in(plain) if self(x) != 0), sympy.S.Zero)
