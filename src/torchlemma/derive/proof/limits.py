"""Limits, which SymPy finds."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

import sympy
from sympy import Expr, oo

from ..language.display import latex
from ..language.marks import Step, beneath
from ..language.symbols import (
    Name,
    Operation,
    Phi,
    RowMax,
    RowSum,
    Where,
    exact,
    names_in,
    unfolded,
)
from .cases import follows
from .needs import GAMMAS, SIGNS_ONLY, SMOOTH, Need, defined, granted, needs, unmet
from .prover import vanishes
from .samples import StepError
from .signs import declared, positive_symbol
from .steps import provided, refuse_guesses


def plainly(algorithm: Callable[..., Expr], *args: sympy.Basic) -> Expr:
    """Run one of SymPy's algorithms that copy symbols, and know only their own functions."""
    together = sympy.Tuple(*args).replace(lambda e: isinstance(e, Phi), lambda e: e.by_erf())
    plain = {name: sympy.Dummy(**name.assumptions0) for name in names_in(together)}
    found = algorithm(*together.xreplace(plain))
    return found.xreplace({symbol: name for name, symbol in plain.items()})


def limit_of(expr: Expr, variable: Name, point: Expr, side: str) -> Expr:
    if expr.has(Where, Operation, RowSum, RowMax):
        raise StepError(
            f"SymPy would take {expr} for a smooth function; give it one entry's branch"
        )
    try:
        return plainly(lambda *args: sympy.limit(*args, side), expr, variable, point)
    except NotImplementedError as error:
        raise StepError(f"SymPy finds no limit of {expr}: {error}") from None


def ends_of(x: Name) -> tuple[Expr, Expr]:
    """Of the interval that a variable ranges over."""
    low, high = x.domain or (-oo, oo)
    return (
        sympy.Max(low, 0) if x.is_nonnegative else low,
        sympy.Min(high, 0) if x.is_nonpositive else high,
    )


def interval_of(x: Name, low: Expr, high: Expr) -> sympy.Set:
    """The values of x, given these ends. It reaches one only by being declared nonnegative, say."""
    reaches = 0 in declared(x) and 0 not in (x.domain or ())
    return sympy.Interval(low, high, not (reaches and low == 0), not (reaches and high == 0))


def require_range(x: Name, *points: Expr, gap: bool = False) -> None:
    """Raise unless x is an input that can move freely up to these points, but for a `gap` at 0."""
    low, high = ends_of(x)
    pairs = [pair for point in points for pair in ((low, point), (point, high))]
    ordered = all(a == b or follows(exact(sympy.Le(a, b, evaluate=False))) for a, b in pairs)
    free = x.assumptions0 in SIGNS_ONLY and (gap or declared(x) != {-1, 1})
    if x.role != "input" or x.meaning is not None or not (free and ordered):
        raise StepError(f"{x} is not known to be an input that ranges up to {list(points)}")


def _generic(expr: Expr, t: Name) -> Iterator[Need]:
    """SymPy takes parameters for generic. As t falls to 0 they are, if these hold."""
    for part in sympy.preorder_traversal(expr):
        if part.is_Function or (part.is_Pow and not (part.exp.is_Integer and part.exp > 0)):
            for arg in (arg for arg in part.args if arg.has(t) and len(names_in(arg)) > 1):
                try:
                    first, power = plainly(lambda f, x: sympy.Tuple(*f.leadterm(x)), arg, t)
                except (ValueError, NotImplementedError, sympy.PoleError):
                    yield Need("claim", sympy.Ne(defined(arg), 0))
                    continue
                if isinstance(part, SMOOTH) and power.is_nonnegative and not first.has(t):
                    continue
                if not isinstance(part, (*SMOOTH, *GAMMAS, sympy.log, sympy.Pow)):
                    first = defined(part)
                relation = sympy.Gt if isinstance(part, GAMMAS) else sympy.Ne
                first = first.as_independent(t)[0] if first.is_Mul else first
                yield Need("claim", relation(first, 0, evaluate=False))


def limit(expr: Expr, variable: Name, point: Any, value: Any, side: str = "+") -> Step:
    """Check that `expr` tends to `value` as the variable tends to `point` from that side."""
    point, value = sympy.sympify(point, strict=True), sympy.sympify(value, strict=True)
    require_range(variable, point, gap=True)
    refuse_guesses(expr, variable)
    found = limit_of(unfolded(expr), variable, unfolded(point), side)
    if found != exact(value) and (found.has(sympy.Limit, oo, -oo) or not vanishes(found - value)):
        raise StepError(f"as {variable} -> {point}, SymPy finds {expr} -> {found}, not {value}")
    target = latex(point) + (f"^{side}" if point.is_finite else "")
    shown = f"\\left({latex(expr)}\\right)" if expr.is_Add else latex(expr)
    tex = f"\\lim_{{{latex(variable)} \\to {target}}} {shown} &= {latex(value)}"
    t = positive_symbol(variable.level)
    near = sympy.sign(point) / t if point.is_infinite else point + (-t if side == "-" else t)
    approach = {variable: unfolded(near)}
    doubts = unmet(_generic(unfolded(expr).xreplace(approach), t), granted(value))
    rests_on = (*beneath(expr, value, point), *(Step("", "assumed", n.note) for n in doubts))
    firm = [need for need in needs(expr) if need.kind != "domain"]
    return provided(Step(tex, "proved", "", rests_on), [*firm, *needs(value)], granted(value))
