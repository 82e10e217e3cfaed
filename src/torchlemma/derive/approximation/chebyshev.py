"""Polynomials from a function's values, for intervals too wide for its Taylor series."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import Any

import sympy
from mpmath import mp
from sympy import QQ, Expr, Poly, Rational

from ..language.marks import Known
from ..language.symbols import Name, unfolded
from ..proof.evaluate import Evaluation
from ..proof.limits import limit_of
from ..proof.needs import is_smooth
from ..proof.samples import StepError
from ..proof.steps import prove_equal
from .series import EPS, Series, assemble, enclosure, rounded

_NODES, _CHECKS, _BITS = 56, 200, 200


def _rational(x: Any) -> Rational:
    return Rational(int(mp.nint(mp.ldexp(x, 100))), 2**100)


def _values(f: Expr, t: Name, count: int) -> list[tuple[Any, Any]]:
    """f at Chebyshev's points, which crowd towards the ends of t's domain."""
    low, high = (mp.mpf(Rational(end).p) / Rational(end).q for end in t.domain or ())
    angles = [mp.pi * (k + 0.5) / count for k in range(count)]
    points = [(low + high + (high - low) * mp.cos(angle)) / 2 for angle in angles]
    return list(zip(points, Evaluation({t: points})(f), strict=True))


def _basis(t: Name, degree: int) -> list[Poly]:
    """Chebyshev's polynomials on t's domain, where each lies between -1 and 1."""
    low, high = map(Rational, t.domain or ())
    centred = Poly((2 * t - low - high) / (high - low), t, domain=QQ)
    basis = [centred.one, centred]
    while len(basis) <= degree:
        basis.append(2 * centred * basis[-1] - basis[-2])
    return basis


def _expansions(f: Expr, t: Name) -> Iterator[Poly]:
    """Ever longer Chebyshev expansions of f."""
    values, total = [value for _, value in _values(f, t, _NODES)], Poly(0, t, domain=QQ)
    for n, term in enumerate(_basis(t, _NODES - 10)):
        weights = [mp.cos(n * mp.pi * (k + 0.5) / _NODES) for k in range(_NODES)]
        total += term * _rational(mp.fdot(weights, values) * (2 if n else 1) / _NODES)
        if n > 1:
            yield total
    raise StepError(f"no polynomial of a modest degree is near enough to {f}")


def _most(polynomial: Poly, t: Name) -> Rational:
    """A bound on a polynomial's size: the sum of its coefficients in Chebyshev's basis."""
    total = Rational(0)
    for n, term in reversed(list(enumerate(_basis(t, polynomial.degree())))):
        share = polynomial.nth(n) / term.LC()
        polynomial, total = polynomial - share * term, total + abs(share)
    return total


def _least(polynomial: Poly, t: Name) -> Rational:
    low, high = map(Rational, t.domain or ())
    cuts, nested = [low + (high - low) * k / 32 for k in range(33)], polynomial.LC()
    for coefficient in polynomial.all_coeffs()[1:]:
        nested = sympy.Add(sympy.Mul(nested, t, evaluate=False), coefficient, evaluate=False)
    least = min(enclosure(nested, t, a, b)[0] for a, b in pairwise(cuts))
    if least <= 0:
        raise StepError(f"{polynomial.as_expr()} is not known to be positive on [{low}, {high}]")
    return least


def _shortest(
    name: str, f: Expr, t: Name, error: Callable[[Poly], Rational], known: Known
) -> Series:
    """For each dtype, the first expansion whose `error` is under half an eps of its least value."""
    low, high = map(Rational, t.domain or ())
    fits = []
    with mp.workprec(_BITS):
        expansions = _expansions(f, t)
        for dtype, eps in EPS.items():
            for polynomial in expansions:
                bound = error(polynomial)
                if bound < eps * min(map(polynomial.eval, (low, high))) / 2:
                    break
            stored, rounding = rounded(polynomial, dtype, max(-low, high))
            fits.append((stored, (bound + rounding) / (_least(polynomial, t) - bound) / eps))
    return assemble(name, f, t, (low, high), fits, known)


def solution(name: str, f: Expr, t: Name, a: Expr, b: Expr) -> Series:
    """A polynomial for a positive f that is smooth on t's closed domain, with a f' + b f = 1.

    a and b are polynomials; b is positive, and a is not positive at the left end nor negative at
    the right. The error e then obeys a e' + b e = r, where r is what the polynomial leaves over.
    Wherever |e| is largest, a e' is 0 or has the sign of e, so |e| <= max |r| / min b.
    """
    prove_equal(a * unfolded(f).diff(t) + b * f, sympy.S.One)
    if not is_smooth(f, t):
        raise StepError(f"{f} is not known to be smooth on the domain of {t}")
    slope, weight = Poly(a, t, domain=QQ), Poly(b, t, domain=QQ)
    left, right = (slope.eval(Rational(end)) for end in t.domain or ())
    if not left <= 0 <= right:
        raise StepError(f"{a} must point out of the interval at both ends")
    for end, side, value in zip(t.domain or (), "+-", (left, right), strict=True):
        # Where a is 0, the equation has unbounded solutions too.
        if value == 0 and not limit_of(unfolded(f), t, Rational(end), side).is_finite:
            raise StepError(f"{f} is not known to be bounded at {end}")
    least = _least(weight, t)
    return _shortest(
        name, f, t, lambda p: _most(slope * p.diff() + weight * p - 1, t) / least, "bounded"
    )


def fitted(name: str, f: Expr, t: Name) -> Series:
    """A polynomial for a positive f on t's domain. Its error is measured, not bounded."""
    with mp.workprec(_BITS):
        checks = _values(f, t, _CHECKS)

    def error(polynomial: Poly) -> Rational:
        coefficients = [mp.mpf(c.p) / c.q for c in polynomial.all_coeffs()]
        return _rational(max(abs(mp.polyval(coefficients, x) - y) for x, y in checks))

    return _shortest(name, f, t, error, "numerical")
