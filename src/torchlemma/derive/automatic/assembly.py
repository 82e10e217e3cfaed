"""Check the chosen rewrites, and put them together as a program in the chapters' vocabulary."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import sympy
from mpmath.libmp import libmpi
from sympy import Expr

from ...codegen import ir
from ...codegen.ir import Node
from ..display import latex
from ..prover import vanishes
from ..steps import Known, Step, StepError
from ..symbols import Name, Operation, Where, exact, level_of, names_in, new_name
from .algebra import TooLargeError, as_fraction, bottom_up, size_of
from .enclosure import Enclosure, Interval, UndefinedError, exactly, sign
from .remainders import Remainder
from .report import Branch, Rewrite
from .rules import INEXACT
from .samples import ends_of
from .seams import Seam
from .search import Candidate

_LARGEST_PROOF, _CHECK_BITS = 160, 1200


class _Apart(Operation):
    """A branch, on its own copies of the inputs. It then shares nothing, and is gated whole."""

    def exact_value(self, *args: Expr) -> Expr:
        return args[0]

    def to_node(self, args: Sequence[Node]) -> Node:
        def copied(_old: Node, new: Node) -> Node:
            return ir.node("copy", new, attr=args[1].attr) if new.op == "input" else new

        return ir.rewrite(args[:1], copied)[0]


def claimed(name: str, body: Expr, means: Expr, steps: Sequence[Rewrite]) -> Name:
    """Like `let`, for a meaning that these steps have led to."""
    known: Known = "numerical" if any(step.known == "numerical" for step in steps) else "proved"
    result = new_name(name, "computed", level_of(body), {}, body=body, meaning=exact(means))
    result.step = Step(f"{latex(result)} &= {latex(means)}", known)
    return result


def _positive(x: Name) -> Name:
    return new_name(x.name, "input", x.level, {"positive": True})


def _split_root(e: Expr) -> Expr:
    is_root = e.is_Pow and e.base.is_Add and not e.exp.is_Integer
    return sympy.expand_power_base(as_fraction(e.base) ** e.exp, deep=False) if is_root else e


def _is_zero(difference: Expr) -> bool:
    tested = [x for w in difference.atoms(Where) for x in names_in(w.args[0])]
    if unsigned := [x for x in sympy.ordered(tested) if not (x.is_positive or x.domain)]:
        x = unsigned[0]
        return all(_is_zero(difference.xreplace({x: side * _positive(x)})) for side in (1, -1))
    try:
        if size_of(difference) <= 4 * _LARGEST_PROOF and 0 in (
            as_fraction(difference),
            as_fraction(bottom_up(difference, _split_root)),
        ):
            return True
    except TooLargeError:
        return False
    powers = [c.args[0].as_content_primitive()[0] for c in difference.atoms(sympy.exp)]
    awkward = any(
        max(r.p, r.q) > 100 for e in difference.atoms(sympy.exp) for r in e.atoms(sympy.Rational)
    )
    if size_of(difference) > _LARGEST_PROOF or awkward or len(set(powers)) > 6:
        return False
    if difference.has(sympy.sin, sympy.cos):
        waves = difference.rewrite([sympy.sin, sympy.cos], sympy.exp)
        return bool(sympy.expand(sympy.numer(sympy.together(waves))) == 0)
    return vanishes(difference)


def check(
    before: Expr, after: Expr, points: Sequence[dict[Name, Interval]], signs: dict[Name, Name]
) -> Known:
    """Refute the step at the points if it is wrong there, and then try to prove it."""
    for point in points:
        at = Enclosure(point, _CHECK_BITS)
        try:
            if sign(libmpi.mpi_sub(at(before), at(after), _CHECK_BITS)):
                raise StepError(f"a rule went wrong: {before} is not {after}")
        except UndefinedError:
            continue
    return "proved" if _is_zero((exact(before) - exact(after)).xreplace(signs)) else "numerical"


def _box(
    inputs: Sequence[Name], sides: Sequence[tuple[Seam, bool]]
) -> dict[Name, tuple[float, float]]:
    """Bounds on each input, on these sides of these seams."""
    box = {x: ends_of(x) for x in inputs}
    for seam, below in sides:
        t, u = float(seam.threshold), seam.feature
        if u in box:
            box[u] = (box[u][0], min(box[u][1], t)) if below else (max(box[u][0], t), box[u][1])
        elif isinstance(u, sympy.Abs) and (x := u.args[0]) in box and below:
            box[x] = max(box[x][0], -t), min(box[x][1], t)
    return box


def _describe(sides: Sequence[tuple[Any, bool]]) -> list[Any]:
    return [test if holds else ~test for test, holds in sides]


class Assembly:
    """Builds one output, and keeps the account of its branches."""

    def __init__(self, inputs: Sequence[Name]) -> None:
        self.inputs = inputs
        self.branches: list[Branch] = []

    def piece(
        self, expr: Expr, tree: Candidate | Seam, outer: Sequence[tuple[Any, bool]], points: Any
    ) -> Expr:
        """The program for a smooth piece. `points` gives samples at which some tests hold."""

        def build(tree: Candidate | Seam, sides: list[tuple[Seam, bool]]) -> Expr:
            if isinstance(tree, Seam):
                below, above = (
                    build(tree.below, [*sides, (tree, True)]),
                    build(tree.above, [*sides, (tree, False)]),
                )
                return Where(tree.test, below, above)
            tests, box = (
                [*outer, *((seam.test, below) for seam, below in sides)],
                _box(self.inputs, sides),
            )
            unsure = [guard for guard in tree.guards if not _follows(guard, sides, box)]
            if not unsure:
                return self._leaf(expr, tree, tests, box, points)
            guard = sympy.And(*unsure)
            inside = self._leaf(expr, tree, [*tests, (guard, True)], box, points)
            return Where(
                guard,
                inside,
                self._leaf(expr, Candidate(expr, ()), [*tests, (guard, False)], box, points),
            )

        return build(tree, [])

    def _leaf(self, expr: Expr, chosen: Candidate, tests: list[Any], box: Any, points: Any) -> Expr:
        signs = {}
        for x, (low, high) in box.items():
            if (low >= 0 or high <= 0) and not x.domain:
                signs[x] = _positive(x) if low >= 0 else -_positive(x)
        steps, before, samples = [], expr, points(tests)
        for rule, after in chosen.path:
            known = "numerical" if rule in INEXACT else check(before, after, samples, signs)
            steps.append(Rewrite(rule, known, str(after), latex(after)))
            before = after
        for series in dict.fromkeys(
            r.bounded() for r in sympy.ordered(chosen.form.atoms(Remainder))
        ):
            text = f"{series.polynomial.__name__}(t) = {series.polynomial.definition.expr}"
            steps.append(
                Rewrite(
                    f"replace by a polynomial ({series.note})",
                    "bounded",
                    text,
                    series.tex.replace("&", ""),
                )
            )
        where = _describe(tests)
        self.branches.append(
            Branch(
                " and ".join(map(str, where)),
                r",\ ".join(map(latex, where)),
                str(expr),
                tuple(steps),
            )
        )

        form = bottom_up(
            chosen.form,
            lambda e: e.bounded().polynomial(*e.args) if isinstance(e, Remainder) else e,
        )
        if not steps and not names_in(form):
            return form
        if not (tests and names_in(form)):
            return claimed("result", form, expr, steps)
        count = len(self.branches)
        return claimed(f"branch{count}", _Apart(form, count), expr, steps)


def _follows(guard: Any, sides: Sequence[tuple[Seam, bool]], box: Any) -> bool:
    """Whether the seams already keep a series in range."""
    if any(
        below and seam.feature == guard.lhs and seam.threshold <= guard.rhs for seam, below in sides
    ):
        return True
    intervals = {x: (exactly(low)[0], exactly(high)[0]) for x, (low, high) in box.items()}
    try:
        return bool(Enclosure(intervals, 64).holds(sympy.Le(guard.lts, guard.gts, evaluate=False)))
    except UndefinedError:
        return False
