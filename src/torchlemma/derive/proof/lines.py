"""Names that are checked as they are made: notation, and the lines of a program."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import sympy
from mpmath import mp
from sympy import Expr
from sympy.core.relational import Relational

from ..language.display import latex
from ..language.marks import Step, beneath
from ..language.symbols import Name, exact, level_of, new_name
from .evaluate import Evaluation
from .needs import Need, needs, under
from .samples import StepError
from .signs import evident, with_signs
from .steps import check


def define(name: str, expr: Expr, tex: str | None = None) -> Name:
    """A piece of mathematical notation. Proofs look inside it only when they have to."""
    assumptions = {"positive": True} if evident(with_signs(exact(expr))) == {1} else {}
    return new_name(name, "defined", level_of(expr), assumptions, body=expr, tex=tex)


def claimed(line: Name, means: Expr, step: Step, where: Any = sympy.true) -> Name:
    """The line, from now on known by the meaning that this step has shown."""
    guards = [need for need in needs(line.body) if need.kind == "guard"]
    guards = [*under(exact(where), guards), *[Need("guard", exact(where))] * (where != sympy.true)]
    line.meaning, line.step, line.needs = exact(means), step, (*guards, *needs(means))
    return line


def let(
    name: str,
    expr: Any,
    means: Any = None,
    *,
    numerical: bool = False,
    where: Any = sympy.true,
    assuming: Any = sympy.true,
) -> Name:
    """A line of the program: `expr` is computed, rounded, and kept under this name.

    If it is claimed to mean something, the claim is checked now, and later steps rely on it.
    A claim that holds only `where` some condition does may be used only on that branch. One that
    holds `assuming` a condition may be used anywhere, and all that rests on it is marked assumed.
    """
    expr = sympy.sympify(expr, strict=True)
    line = new_name(name, "computed", level_of(expr), {}, body=expr, meaning=exact(expr))
    if means is None or isinstance(expr, Relational):
        return line
    means = sympy.sympify(means, strict=True)
    tex = f"{latex(line)} &= {latex(means)}"
    step = check(tex, means, expr, numerical, where=where & assuming, guarded_later=True)
    if where != sympy.true:
        step = replace(step, note=f"where ${latex(where)}$")
    if assuming != sympy.true:
        assumed = Step("", "assumed", f"that ${latex(assuming)}$")
        step = replace(step, rests_on=(*step.rests_on, assumed))
    return claimed(line, means, step, where)


def approximately(
    name: str,
    expr: Expr,
    means: Expr,
    points: Sequence[Mapping[Name, Any]],
    *,
    within: float = 0.1,
    bits: int = 1400,
) -> Name:
    """A line that ends an iteration or a truncated expansion, and so is not quite what it means.

    Computed with `bits`, it must be `within` so many of float64's eps at each of the points.
    """
    if not points:
        raise StepError(f"{name} is checked at no point")
    if bits < 80:
        raise ValueError(f"{bits} bits cannot see a fraction of a float64 eps; use 80 or more")
    worst = mp.ldexp(1, -bits)
    with mp.workprec(bits):
        for point in points:
            at = Evaluation(point)
            found, wanted = (mp.matrix([at(side)])[0] for side in (expr, means))
            if not (error := abs(found / wanted - 1)) <= mp.ldexp(within, -52):
                raise StepError(f"{name} is off by {mp.nstr(error, 3)} at {mp.nstr(point, 5)}")
            worst = max(worst, error)
    line = new_name(name, "computed", level_of(expr), {}, body=expr)
    note = f"relative error under $10^{{{int(mp.ceil(mp.log10(worst)))}}}$ at {len(points)} points"
    tex = f"{latex(line)} &\\approx {latex(means)}"
    return claimed(line, means, Step(tex, "numerical", note, beneath(expr, means)))
