"""Definite integrals: found by SymPy and confirmed by quadrature, or from an antiderivative."""

from __future__ import annotations

import random
from dataclasses import dataclass
from functools import cache
from typing import Any

import sympy
from mpmath import mp
from sympy import Expr
from sympy.core.relational import Relational

from ..language.display import latex
from ..language.marks import Step, beneath
from ..language.symbols import Name, Where, names_in, unfolded
from .cases import has_sign
from .evaluate import Evaluation
from .limits import ends_of, limit, limit_of, plainly, require_range
from .needs import is_smooth, needs, under
from .samples import StepError, random_point
from .steps import check, prove_equal, provided, refuse_guesses


@dataclass(frozen=True, repr=False, kw_only=True)
class Integral(Step):
    value: Expr
    integrand: Expr
    limits: tuple[Name, Expr, Expr]


@cache
def _of_term(term: Expr, t: Name, low: Expr, high: Expr) -> Expr:
    def integrate(term: Expr, *limits: Expr) -> Expr:
        term = term.replace(Where, lambda test, a, b: sympy.Piecewise((a, test), (b, True)))
        log_t = sympy.log(limits[0])  # exp(c log t) is integrated only when written as a power
        term = sympy.expand(term).replace(
            sympy.exp, lambda x: limits[0] ** (x / log_t) if x.has(log_t) else sympy.exp(x)
        )
        return sympy.integrate(sympy.piecewise_fold(term), limits)

    found = plainly(integrate, term, t, low, high)
    if found.has(
        sympy.Integral, sympy.AccumBounds, sympy.Piecewise, sympy.oo, -sympy.oo, sympy.nan
    ):
        raise StepError(f"SymPy finds no plain value for the integral of {term}: {found}")
    _confirm(term, t, low, high, found)
    return found


def _confirm(term: Expr, t: Name, low: Expr, high: Expr, found: Expr) -> None:
    """SymPy's integrator has known faults, so try its answer at one choice of the parameters."""
    unknowns = [name for name in names_in(sympy.Tuple(term, low, high)) if name != t]
    point = random_point(unknowns, random.Random(1), 1)

    def at(expr: Expr, more: Any = ()) -> Any:
        return mp.matrix([Evaluation(point | dict(more))(expr)])[0]

    kinks = [x for test in term.atoms(Relational) for x in sympy.solve(test.lhs - test.rhs, t)]
    with mp.workdps(15):
        first, last = sorted([at(low), at(high)])
        cuts = sorted({first, last, *(x for x in (0, *map(at, kinks)) if first < x < last)})
        wanted = mp.quad(lambda x: at(term, {t: x}), cuts) * mp.sign(at(high) - at(low))
        if not abs(at(found) - wanted) <= 1e-8 * (1 + abs(wanted)):
            raise StepError(f"SymPy integrates {term} to {found}, but quadrature disagrees")


def _by_terms(integrand: Expr, t: Name, low: Expr, high: Expr) -> Expr:
    value = sympy.S.Zero
    for term in sympy.Add.make_args(sympy.expand(unfolded(integrand))):
        constant, rest = term.as_independent(t, as_Add=False)
        value += constant * _of_term(sympy.powsimp(rest), t, unfolded(low), unfolded(high))
    return value


def _by_ends(F: Expr, integrand: Expr, t: Name, low: Expr, high: Expr) -> tuple[Expr, list[Step]]:
    """The fundamental theorem, for an F that is smooth for every value of t."""
    refuse_guesses(F, t)
    if not is_smooth(F, t):
        raise StepError(f"{F} is not known to be smooth in {t}")
    steps, values = [check("", integrand, unfolded(F).diff(t))], []
    for end in (low, high):
        side = "-" if end == ends_of(t)[1] else "+"
        if end in ends_of(t):
            values.append(limit_of(unfolded(F), t, end, side))
            steps.append(limit(F, t, end, values[-1], side))
        else:
            values.append(unfolded(F).xreplace({t: unfolded(end)}))
    if (value := values[1] - values[0]).has(sympy.AccumBounds, sympy.oo, -sympy.oo, sympy.nan):
        raise StepError(f"the integral of {integrand} has no finite value")
    return value, [weaker for step in steps for weaker in step.rests_on]


def _tex(integrand: Expr, t: Name, low: Expr, high: Expr) -> str:
    return rf"\int_{{{latex(low)}}}^{{{latex(high)}}} {latex(integrand)} \, d{latex(t)}"


def integral(
    integrand: Expr,
    t: Name,
    low: Any,
    high: Any,
    tex: str | None = None,
    *,
    antiderivative: Expr | None = None,
    equals: Any = None,
) -> Integral:
    """The integral over t: from an `antiderivative`, which is checked, or else term by term.

    `tex` stands for it on the page, if given. What it `equals` is checked, and is then its value.
    """
    low, high = sympy.sympify(low), sympy.sympify(high)
    require_range(t, low, high)
    refuse_guesses(integrand, t)
    # SymPy integrates across a pole as if it were not there.
    beyond = [sympy.Lt(a, b, evaluate=False) for a, b in ((low, t), (t, high), (high, t), (t, low))]
    inside = unfolded((beyond[0] & beyond[1]) | (beyond[2] & beyond[3]))
    found = [*under(inside, needs(integrand)), *needs(low), *needs(high)]
    rests_on = provided(Step("", "proved", "", beneath(integrand, low, high)), found).rests_on
    if antiderivative is None:
        value = _by_terms(integrand, t, low, high)
    else:
        value, more = _by_ends(antiderivative, integrand, t, low, high)
        rests_on += tuple(more)
    found = [*needs(value)]
    if equals is not None:
        equals = sympy.sympify(equals, strict=True)
        rests_on, value = rests_on + check("", value, equals).rests_on, equals
    tex = f"{tex or _tex(integrand, t, low, high)} &= {latex(value)}"
    facts = {"value": value, "integrand": integrand, "limits": (t, low, high)}
    return provided(Integral(tex, "proved", "", rests_on, **facts), found)


def swapped(inner: Integral, across: Integral, outer: Integral) -> Integral:
    """The integral over z of `inner`, which is one over t, taken in the other order.

    That is Tonelli's theorem, so the integrand must not be negative. `across` integrates it over z,
    and `outer` the result over t. `across` may carry a factor: a polynomial in t that starts with
    a number, and so is 0 at too few places to matter.
    """
    (t, *t_ends), (z, *z_ends) = inner.limits, across.limits
    if t == z or outer.limits != inner.limits or unfolded(sympy.Tuple(*t_ends, *z_ends)).has(t, z):
        raise StepError("the two orders must cover the same rectangle")
    for low, high in (t_ends, z_ends):
        if not (low == -sympy.oo or high == sympy.oo or has_sign(high - low, strict=False)):
            raise StepError(f"{low} is not known to be under {high}")
    if not has_sign(inner.integrand, strict=False):
        raise StepError(f"{inner.integrand} may be negative, and then the order can matter")
    factor = sympy.cancel(unfolded(across.integrand / inner.integrand))
    polynomial = factor.as_poly(t)
    if factor.has(z) or polynomial is None or not (polynomial.LC().is_number and factor != 0):
        raise StepError(f"the two orders have different integrands, by the factor {factor}")
    prove_equal(factor * outer.integrand, across.value)
    facts = {"value": outer.value, "integrand": inner.value, "limits": across.limits}
    tex = f"{_tex(inner.value, *across.limits)} &= {latex(outer.value)}"
    rests_on = (*inner.rests_on, *across.rests_on, *outer.rests_on)
    return Integral(tex, "proved", "", rests_on, **facts)
