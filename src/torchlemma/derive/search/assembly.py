"""Put the chosen rewrites together as a program in the chapters' vocabulary."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import sympy
from sympy import Expr

from ...codegen import ir
from ...codegen.ir import Node
from ..language.display import latex
from ..language.marks import Step, beneath, weakest
from ..language.symbols import Name, Operation, Where, exact, level_of, names_in, new_name
from ..proof.intervals import Enclosure, UndefinedError, exactly
from ..proof.needs import needs
from .algebra import bottom_up
from .checking import how_known
from .remainders import Remainder
from .report import Branch, Rewrite
from .rules import MEASURED
from .samples import ends_of
from .seams import Seam
from .search import Candidate


class _Apart(Operation):
    """A branch, on its own copies of the inputs. It then shares nothing, and is gated whole."""

    def exact_value(self, *args: Expr) -> Expr:
        return args[0]

    def to_node(self, args: Sequence[Node]) -> Node:
        return on_copies(args[0], args[1].attr)


def on_copies(root: Node, number: float) -> Node:
    def copied(_old: Node, new: Node) -> Node:
        return ir.node("copy", new, attr=number) if new.op == "input" else new

    return ir.rewrite([root], copied)[0]


def claimed(name: str, body: Expr, means: Expr, steps: Sequence[Rewrite]) -> Name:
    """Like `let`, for a meaning that these steps have led to."""
    known = weakest(step.known for step in steps)
    result = new_name(name, "computed", level_of(body), {}, body=body, meaning=exact(means))
    result.step = Step(f"{latex(result)} &= {latex(means)}", known, "", beneath(body))
    result.needs = needs(means)
    return result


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

    def piece(self, expr: Expr, tree: Candidate | Seam, outer: Sequence[tuple[Any, bool]]) -> Expr:
        """The program for a smooth piece."""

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
                return self._leaf(expr, tree, tests)
            guard = sympy.And(*unsure)
            inside = self._leaf(expr, tree, [*tests, (guard, True)])
            return Where(
                guard,
                inside,
                self._leaf(expr, Candidate(expr, ()), [*tests, (guard, False)]),
            )

        # A seam may divide by 0, and leaves it to the marks of its branches to say so.
        program = build(tree, [])
        return claimed("", program, expr, []) if isinstance(program, Where) else program

    def _leaf(self, expr: Expr, chosen: Candidate, tests: list[Any]) -> Expr:
        steps, before, where = [], expr, _describe(tests)
        for rule, after in chosen.path:
            is_checked = rule not in MEASURED
            known = how_known(before, after, sympy.And(*where)) if is_checked else "numerical"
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
