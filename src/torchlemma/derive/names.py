"""The ways to name a quantity. They differ in what a proof may know about the name."""

from __future__ import annotations

from typing import Any

import sympy
from sympy import Expr
from sympy.core.relational import Relational

from ..codegen.ir import Level
from .display import latex
from .prover import has_sign
from .steps import Step, check_equal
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
