"""Names that claim nothing when they are made. They differ in what a proof may know of them."""

from __future__ import annotations

from typing import Any

import sympy
from sympy import Expr

from ...codegen.ir import Level
from .display import latex
from .marks import Step
from .symbols import Defined, Name, exact, level_of, names_in, new_name, unfolded


def assume(name: str, expr: Expr, **assumptions: bool) -> Any:
    """Notation for a quantity with no derivative. Proofs know its assumptions and nothing else.

    A step that uses it is marked as assumed, unless they follow from `expr`.
    """
    if expr in (sympy.oo, -sympy.oo):  # proofs would take a name for a real number
        return expr
    if any(x.differentiable and x.level >= Level.ROW for x in names_in(unfolded(expr))):
        raise ValueError(f"{name} may depend on labels and settings alone")
    return new_name(name, "assumed", level_of(expr), assumptions, body=expr, differentiable=False)


def function(name: str, variable: Name, expr: Expr) -> type[Defined]:
    """Notation for a function of one variable."""

    def written_out(part: Any) -> Any:  # an argument must reach the variable inside a name too
        inner = [n for n in names_in(part) if n.role in ("defined", "computed")]
        return part.xreplace({n: written_out(n.body) for n in inner if unfolded(n).has(variable)})

    body = written_out(sympy.sympify(expr, strict=True))
    return type(name, (Defined,), {"definition": sympy.Lambda(variable, body)})


def guess(name: str, expr: Any, **assumptions: bool) -> Name:
    """A value that is chosen for accuracy's sake, such as a shift or a scale.

    Proofs must hold whatever it is, and it has no derivative. They need only that it is a real
    number with the assumptions given, which each step that uses it checks.
    """
    expr = sympy.sympify(expr, strict=True)
    return new_name(name, "guess", level_of(expr), assumptions, body=expr)


def given(name: str, means: Any) -> Name:
    """A lemma's parameter that must mean this in terms of the others. Each use is checked."""
    meaning = exact(sympy.sympify(means, strict=True))
    level = Level.SETTING if level_of(meaning) == Level.SETTING else Level.ELEMENT
    return new_name(name, "input", level, {}, meaning=meaning)


def machine(name: str, float32: Any, float64: Any, *, ideally: Any = None) -> Name:
    """A positive constant of the number format, whose two values proofs know.

    With `ideally`, proofs take it for that value instead, and are marked as assumed.
    """
    body = sympy.Tuple(*map(exact, sympy.Tuple(float32, float64)))
    if ideally is None:
        if not all(value.is_positive and value.is_number for value in body):
            raise ValueError(f"{name} must be positive, or else have an ideal value")
        return new_name(name, "machine", Level.CONSTANT, {"positive": True}, body=body)
    meaning = sympy.sympify(ideally, strict=True)
    result = new_name(name, "machine", Level.CONSTANT, {}, body=body, meaning=meaning)
    result.step = Step("", "assumed", f"that ${latex(result)}$ acts as ${latex(meaning)}$")
    return result
