"""Inequalities as checked steps, and the clamps that keep rounding on their right side."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import sympy
from sympy import Expr

from ..language.display import latex
from ..language.symbols import Defined, Name, Operation, level_of, new_name, unfolded
from .prover import has_sign, vanishes
from .steps import (
    NUMERICAL_CHECKS,
    SPOT_CHECKS,
    Step,
    StepError,
    check_equal,
    limit_of,
    refute,
    undecided,
)


class Clamp(Operation):
    """A value held on the right side of a bound that it is known to respect."""

    from_above: bool

    def exact_value(self, *args: Expr) -> Expr:
        return args[0]


class AtMost(Clamp):
    from_above = True


class AtLeast(Clamp):
    from_above = False


@dataclass(frozen=True, repr=False, kw_only=True)
class Inequality(Step):
    small: Expr
    large: Expr

    def enforce(self, value: Expr, times: Any = 1) -> Expr:
        """Keep rounding from carrying `value` over the bound.

        `value` must mean one side of the inequality, multiplied by the non-negative `times`.
        """
        if has_sign(sympy.sympify(times, strict=True), strict=False):
            if vanishes(value - times * self.small):
                return AtMost(value, times * self.large)
            if vanishes(value - times * self.large):
                return AtLeast(value, times * self.small)
        raise StepError(f"{value} is neither side of {self.small} <= {self.large}, times {times}")


def _touches_from_above(gap: Expr, t: Name, point: Expr) -> bool:
    gap = unfolded(gap)
    flat = all(vanishes(limit_of(gap.diff(t, order), t, point, "+")) for order in (0, 1))
    return flat and has_sign(sympy.factor(gap.diff(t, 2)), strict=False)


def _without_known_signs(expr: Expr, facts: Sequence[Inequality]) -> Expr:
    """`expr`, with a non-negative symbol for each use of a function known to be non-negative."""
    for fact in facts:
        call = fact.large
        variable = call.args[0] if isinstance(call, Defined) and len(call.args) == 1 else None
        unrestricted = (
            isinstance(variable, Name)
            and variable.role == "input"
            and variable.domain is None
            and variable.assumptions0 == sympy.Dummy(real=True).assumptions0
        )
        if not (fact.known == "proved" and fact.small == 0 and unrestricted):
            raise StepError("`using` takes proved facts of the form 0 <= f(t), for every real t")
        sign = {"nonnegative": True}
        expr = expr.xreplace(
            {use: new_name("f", "input", level_of(use), sign) for use in expr.atoms(call.func)}
        )
    return expr


def inequality(
    small: Any,
    large: Any,
    *,
    gap: Expr | None = None,
    using: Sequence[Inequality] = (),
    touching: tuple[Name, Any] | None = None,
    numerical: bool = False,
) -> Inequality:
    """Check that small <= large for all inputs.

    Either the difference equals `gap`, whose parts are non-negative by their assumptions or by
    the facts in `using`; or it is convex in a variable, with value and slope 0 at the point
    `touching=(variable, point)`.
    """
    small, large = sympy.sympify(small, strict=True), sympy.sympify(large, strict=True)
    refute(small, large, "<=", NUMERICAL_CHECKS if numerical else SPOT_CHECKS)
    tex, note = f"{latex(small)} &\\le {latex(large)}", ""
    if numerical:
        return Inequality(tex, "numerical", small=small, large=large)
    if gap is not None:
        check_equal(large - small, gap)
        tex = f"{latex(large - small)} &= {latex(gap)} \\ge 0"
    if touching:
        variable, point = touching[0], sympy.sympify(touching[1], strict=True)
        decided = _touches_from_above(large - small, variable, point)
        note = f"convex, with value and slope 0 at ${latex(variable)} = {latex(point)}$"
    else:
        decided = has_sign(_without_known_signs(gap or large - small, using), strict=False)
    if not decided:
        raise undecided(f"{small} <= {large}")
    return Inequality(tex, "proved", note, small=small, large=large)
