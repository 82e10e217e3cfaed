"""The ways to name a quantity. They differ in what a proof may know about the name."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import sympy
from mpmath import mp
from sympy import Expr
from sympy.core.relational import Relational

from ...codegen.ir import Level
from ..proof.evaluate import Evaluation
from ..proof.prover import has_sign
from ..proof.steps import Step, StepError, check_equal
from .display import latex
from .symbols import Defined, Name, exact, level_of, names_in, new_name, unfolded


def define(name: str, expr: Expr, tex: str | None = None) -> Name:
    """A piece of mathematical notation. Proofs look inside it only when they have to."""
    assumptions = {"positive": True} if has_sign(expr, strict=True) else {}
    return new_name(name, "defined", level_of(expr), assumptions, body=expr, tex=tex)


def assume(name: str, expr: Expr, **assumptions: bool) -> Name:
    """Notation for a quantity with no derivative. Proofs know its assumptions and nothing else.

    They hold wherever those do, and the chapter says what happens elsewhere.
    """
    if any(x.differentiable and x.level >= Level.ROW for x in names_in(unfolded(expr))):
        raise ValueError(f"{name} may depend on labels and settings alone")
    return new_name(name, "assumed", level_of(expr), assumptions, body=expr, differentiable=False)


def function(name: str, variable: Name, expr: Expr) -> type[Defined]:
    """Notation for a function of one variable."""
    return type(name, (Defined,), {"definition": sympy.Lambda(variable, expr)})


def let(name: str, expr: Any, means: Any = None, *, numerical: bool = False) -> Name:
    """A line of the program: `expr` is computed, rounded, and kept under this name.

    If it is claimed to mean something, the claim is checked now, and later steps rely on it.
    """
    expr = sympy.sympify(expr, strict=True)
    result = new_name(name, "computed", level_of(expr), {}, body=expr, meaning=exact(expr))
    if means is not None and not isinstance(expr, Relational):
        means = sympy.sympify(means, strict=True)
        result.step = Step(
            f"{latex(result)} &= {latex(means)}", check_equal(expr, means, numerical)
        )
        result.meaning = exact(means)
    return result


def approximately(name: str, expr: Expr, means: Expr, points: Sequence[Mapping[Name, Any]]) -> Name:
    """A line that ends an iteration or a truncated expansion, and so is not quite what it means.

    In exact arithmetic it must be within a tenth of a float64 eps at each of the points.
    """
    worst = mp.zero
    with mp.workprec(1400):
        for point in points:
            at = Evaluation(point)
            found, wanted = (mp.matrix([at(side)])[0] for side in (expr, means))
            if not (error := abs(found / wanted - 1)) <= mp.ldexp(0.1, -52):
                raise StepError(f"{name} is off by {mp.nstr(error, 3)} at {mp.nstr(point, 5)}")
            worst = max(worst, error)
    result = new_name(name, "computed", level_of(expr), {}, body=expr, meaning=exact(means))
    note = f"relative error under $10^{{{int(mp.ceil(mp.log10(worst)))}}}$ at {len(points)} points"
    result.step = Step(f"{latex(result)} &\\approx {latex(means)}", "numerical", note)
    return result


def guess(name: str, expr: Any, **assumptions: bool) -> Name:
    """A value that is chosen for accuracy's sake, such as a shift or a scale.

    Proofs must hold whatever it is, so it needs no proof itself, and has no derivative.
    """
    expr = sympy.sympify(expr, strict=True)
    return new_name(name, "guess", level_of(expr), assumptions, body=expr)


def given(name: str, means: Any) -> Name:
    """A lemma's parameter that must mean this in terms of the others. Each use is checked."""
    meaning = exact(sympy.sympify(means, strict=True))
    level = Level.SETTING if level_of(meaning) == Level.SETTING else Level.ELEMENT
    return new_name(name, "input", level, {}, meaning=meaning)


def machine(name: str, float32: Any, float64: Any, *, ideally: Any = None) -> Name:
    """A constant of the number format.

    `ideally` is its value in exact arithmetic, where no number is too large or too small.
    Without one it is a guess, and must be positive.
    """
    body = sympy.Tuple(
        *(sympy.Rational(v) if isinstance(v, float) else v for v in (float32, float64))
    )
    if ideally is None:
        if not all(value.is_positive for value in body):
            raise ValueError(f"{name} must be positive, or else have an ideal value")
        return new_name(name, "machine", Level.CONSTANT, {"positive": True}, body=body)
    meaning = sympy.sympify(ideally, strict=True)
    return new_name(name, "machine", Level.CONSTANT, {}, body=body, meaning=meaning)
