"""How near a stored polynomial is to a function, and what Horner's rule loses in evaluating it."""

from __future__ import annotations

import math
import operator
from collections.abc import Sequence
from functools import cache, reduce
from typing import Any, NamedTuple

import sympy
from flint import arb, arb_series, ctx, fmpq

from .algebra import Unsupported
from .floats import SMALL

_PIECES, _EXTRA_TERMS = 64, 12


def enclose(expr: sympy.Expr, t: Any = None) -> Any:
    """A constant as a ball, or a function of one symbol as a series."""
    if expr.is_Symbol:
        return t
    if expr.is_Rational or expr is sympy.pi or expr is sympy.E:
        named = arb.pi() if expr is sympy.pi else arb(1).exp()
        return arb(fmpq(expr.p, expr.q)) if expr.is_Rational else named
    args = [enclose(arg, t) for arg in expr.args]
    if expr.is_Add or expr.is_Mul:
        return reduce(operator.add if expr.is_Add else operator.mul, args)
    if expr.is_Pow:
        return args[0] ** args[1]
    if isinstance(expr, sympy.exp | sympy.log):
        return getattr(args[0], expr.func.__name__)()
    raise Unsupported(f"the function {expr.func.__name__}")


def _horner(coefficients: Sequence[Any], t: Any) -> Any:
    return reduce(lambda result, c: result * t + c, coefficients, arb(0))


class Fit(NamedTuple):
    """Bounds over an interval, for an argument that may have an error of `SMALL`."""

    values: arb  # of the function
    slope: arb  # of the polynomial
    error: arb  # of the computed polynomial, from the function


def _quotient(expr: sympy.Expr) -> tuple[sympy.Expr, int]:
    """The function times the power of its argument that it divides by, and that power."""
    order = -min([0, *(n for x, n in expr.as_powers_dict().items() if x.is_Symbol)])
    return expr * next(iter(expr.free_symbols)) ** order, int(order)


def distance(expr: sympy.Expr, coefficients: Sequence[float]) -> float:
    """At one point: enough to tell which function a polynomial stands for."""
    gap = enclose(expr, arb(0.125)) - _horner(coefficients, arb(0.125))
    return abs(float(gap)) if gap.is_finite() else math.inf


@cache
def fit(
    expr: sympy.Expr,
    coefficients: tuple[float, ...],
    low: float,
    high: float,
    unit: float,
    spacing: float,
    fused: bool,
) -> Fit:
    """Each piece has Taylor's polynomial of the difference, and Lagrange's remainder."""
    top, order = _quotient(expr)
    terms = len(coefficients) + order + _EXTRA_TERMS
    derivative = [c * arb(len(coefficients) - 1 - k) for k, c in enumerate(coefficients[:-1])]
    radius, whole = max(-low, high) / _PIECES / 2, arb(low).union(arb(high))
    values, slope, error, cap, ctx.cap = [], arb(0), arb(0), ctx.cap, terms + 1

    def taylor(at: arb, less: arb) -> list[arb]:
        t = arb_series([at, 1], prec=terms + 1)
        gap = enclose(top, t) - t**order * (_horner(coefficients, t) + less)
        return [*gap.coeffs(), *[arb(0)] * (terms + 1)]

    try:
        for k in range(-_PIECES, _PIECES + 1):
            centre = 2 * k * arb(radius)
            if not (around := centre + arb(0, radius)).overlaps(whole):
                continue
            step = (t := around.intersection(whole)) - centre
            # A ball that is divided by t widens, so the gap at the centre is first set aside.
            gap = (taylor(centre, arb(0))[0] / centre**order).mid() if k else arb(0)
            series = [*taylor(centre, gap)[:terms], taylor(around, gap)[terms]]
            if k == 0 and all(c.is_zero() for c in series[:order]):
                gap += _horner(series[order:][::-1], step)
            else:
                gap += reduce(operator.truediv, [t] * order, _horner(series[::-1], step))
            value, lost, near = arb(coefficients[0]), arb(0), t + arb(0, SMALL)
            for c in coefficients[1:]:
                lost = abs(near) * (lost + unit * (abs(value) + lost) * (not fused))
                value = value * near + c
                lost += unit * (abs(value) + lost) + spacing
            values.append(value + gap)
            slope, error = slope.max(abs(_horner(derivative, near))), error.max(abs(gap) + lost)
    finally:
        ctx.cap = cap
    return Fit(reduce(arb.union, values), slope.upper(), error.upper())
