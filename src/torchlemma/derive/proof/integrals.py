"""Definite integrals, which SymPy finds and quadrature confirms."""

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
from .evaluate import Evaluation
from .limits import plainly, require_range
from .needs import needs, under
from .samples import StepError, random_point
from .steps import provided, refuse_guesses


@dataclass(frozen=True, repr=False, kw_only=True)
class Integral(Step):
    value: Expr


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


def integral(integrand: Expr, t: Name, low: Any, high: Any, tex: str | None = None) -> Integral:
    """The integral over t, found term by term. `tex` stands for it on the page, if given."""
    low, high, value = sympy.sympify(low), sympy.sympify(high), sympy.S.Zero
    require_range(t, low, high)
    refuse_guesses(integrand, t)
    # SymPy integrates across a pole as if it were not there.
    beyond = [sympy.Lt(a, b, evaluate=False) for a, b in ((low, t), (t, high), (high, t), (t, low))]
    inside = unfolded((beyond[0] & beyond[1]) | (beyond[2] & beyond[3]))
    found = [*under(inside, needs(integrand)), *needs(low), *needs(high)]
    checked = provided(Step("", "proved", "", beneath(integrand, low, high)), found)
    for term in sympy.Add.make_args(sympy.expand(unfolded(integrand))):
        constant, rest = term.as_independent(t, as_Add=False)
        value += constant * _of_term(sympy.powsimp(rest), t, unfolded(low), unfolded(high))
    tex = tex or rf"\int_{{{latex(low)}}}^{{{latex(high)}}} {latex(integrand)} \, d{latex(t)}"
    step = Integral(f"{tex} &= {latex(value)}", "proved", "", checked.rests_on, value=value)
    return provided(step, needs(value))
