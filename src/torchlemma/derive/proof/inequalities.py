"""Inequalities as checked steps, and the clamps that keep rounding on their right side."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import sympy
from sympy import Expr

from ..language.display import latex
from ..language.marks import Step, beneath
from ..language.symbols import (
    OF_ROWS,
    Defined,
    Name,
    Operation,
    elements,
    level_of,
    names_in,
    new_name,
    unfolded,
)
from .cases import has_sign
from .limits import ends_of, limit, require_range
from .needs import Need, granted, is_smooth, needs
from .prover import vanishes
from .samples import NUMERICAL_CHECKS, SPOT_CHECKS, StepError, refute
from .steps import check, provided, undecided


class Clamp(Operation):
    """A value held on the right side of a bound that it is known to respect."""

    from_above: bool
    step: Step
    sides: tuple[Expr, Expr]  # of the inequality
    checked: tuple[Expr, Expr]  # the arguments for which it is known

    def requires(self) -> Iterator[Need]:
        if self.args != self.checked:
            raise StepError(f"the bound was shown for {self.checked}, and not for {self.args}")
        yield from (need for side in self.sides for need in needs(side))

    def exact_value(self, *args: Expr) -> Expr:
        return args[0]


@dataclass(frozen=True, repr=False, kw_only=True)
class Inequality(Step):
    small: Expr
    large: Expr

    def enforce(self, value: Expr, times: Any = 1) -> Expr:
        """Keep rounding from carrying `value` over the bound.

        `value` must mean one side of the inequality, multiplied by the non-negative `times`.
        """
        value, times = sympy.sympify(value, strict=True), sympy.sympify(times, strict=True)
        sides = self.small, self.large
        for own, other in (sides, sides[::-1]) if has_sign(times, strict=False) else ():
            if vanishes(value, less=times * own):
                facts = {"step": self, "sides": sides, "checked": (value, times * other)}
                clamp = type("clamp", (Clamp,), {"from_above": own is self.small, **facts})
                return clamp(value, times * other)
        raise StepError(f"{value} is neither side of {self.small} <= {self.large}, times {times}")


def _touches_from_above(gap: Expr, t: Name, point: Expr) -> bool:
    require_range(t, point)
    plain, side = unfolded(gap), "-" if point == ends_of(t)[1] else "+"
    others = sympy.Tuple(point, *(end for x in names_in(plain) if x != t for end in x.domain or ()))
    if unfolded(others).has(t) or not is_smooth(gap, t):
        return False
    flat = all(limit(plain.diff(t, k), t, point, 0, side).known == "proved" for k in (0, 1))
    return flat and has_sign(sympy.factor(plain.diff(t, 2)), strict=False)


def _without_known_signs(expr: Expr, facts: Sequence[Inequality]) -> Expr:
    """`expr`, with a non-negative symbol for each use of a function known to be non-negative."""
    for fact in facts:
        call = fact.large
        variable = call.args[0] if isinstance(call, Defined) and len(call.args) == 1 else None
        unrestricted = (
            isinstance(variable, Name)
            and variable.role == "input"
            and variable.domain is None
            and variable.meaning is None
            and names_in(general := unfolded(call.func(t := elements("t")))) == [t]
            and not general.has(*OF_ROWS)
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
    """Check that small <= large wherever both are defined.

    Either the difference equals `gap`, whose parts are non-negative by their assumptions or by
    the facts in `using`; or it is smooth and convex in a variable, with value and slope 0 at the
    point `touching=(variable, point)`.
    """
    small, large = sympy.sympify(small, strict=True), sympy.sympify(large, strict=True)
    refute(small, large, "<=", NUMERICAL_CHECKS if numerical else SPOT_CHECKS)
    tex, note, rests_on = f"{latex(small)} &\\le {latex(large)}", "", beneath(small, large)
    if gap is not None and not numerical:
        tex = f"{latex(large - small)} &= {latex(gap)} \\ge 0"
        rests_on = check(tex, large - small, gap, given=[small, large]).rests_on
    if touching and not numerical:
        variable, point = touching[0], sympy.sympify(touching[1], strict=True)
        decided = _touches_from_above(large - small, variable, point)
        note = f"convex, with value and slope 0 at ${latex(variable)} = {latex(point)}$"
    else:
        plain = _without_known_signs(large - small if gap is None else gap, using)
        decided = numerical or has_sign(plain, strict=False)
    if not decided:
        raise undecided(f"{small} <= {large}")
    step = Inequality(
        tex, "numerical" if numerical else "proved", note, rests_on, small=small, large=large
    )
    return provided(step, (*needs(small), *needs(large)), granted(small, large))
