"""The incomplete gamma and beta functions and their inverses, at mpmath's working precision.

mpmath's own give up at large shapes. These sum the textbook's series (DLMF 8.7.1, 8.17.8) with as
many more bits as the other tail will lose, and far out take its continued fractions (8.9.2,
8.17.22). Each gives both tails, since neither can be had from the other.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from itertools import count
from typing import Any

from mpmath import mp

_FAR = 150  # a tail under exp(-150) is left to a continued fraction
_PATIENT = {"maxterms": 10**8, "maxprec": 10**6}


def _fraction(numerators: Iterable[Any]) -> Any:
    """1 / (1 + d1 / (1 + d2 / ...)), by Lentz's method."""
    value, above, below, quiet = mp.one, mp.one, mp.zero, 0
    for d in numerators:
        above, below = (1 + d / above) or mp.eps**2, 1 / ((1 + d * below) or mp.eps**2)
        value *= (change := above * below)
        quiet = quiet + 1 if abs(change - 1) < 1024 * mp.eps else 0
        if quiet == 2:  # every other term may be far smaller than its neighbours
            break
    return 1 / value


def _spare_bits(*sizes: Any) -> int:
    return 40 + 2 * max(abs(int(mp.mag(size))) for size in sizes)


def _log_gamma_weight(a: Any, z: Any) -> Any:
    return a * mp.log(z) - z - mp.loggamma(a)


def _log_beta_weight(a: Any, b: Any, x: Any, y: Any) -> Any:
    log_x, log_y = (mp.log(x), mp.log1p(-x)) if x < y else (mp.log1p(-y), mp.log(y))
    return a * log_x + b * log_y + mp.loggamma(a + b) - mp.loggamma(a) - mp.loggamma(b)


def gamma_tails(a: Any, z: Any) -> tuple[Any, Any]:
    """P(a, z) and Q(a, z)."""
    a, z = mp.convert(a), mp.convert(z)
    if z in (0, mp.inf):
        return (mp.one, mp.zero) if z else (mp.zero, mp.one)
    with mp.extraprec(_spare_bits(a, z + 1)):
        depth = -_log_gamma_weight(a, z)
        if depth > _FAR and z > a + 1:
            pairs = (((m - a) / z, m / z) for m in count(1))
            upper = mp.exp(-depth) / z * _fraction(d for pair in pairs for d in pair)
            return 1 - upper, upper
        with mp.extraprec(int(1.5 * max(depth, 0)) if z > a + 1 else 0):
            lower = mp.exp(_log_gamma_weight(a, z)) / a * mp.hyp1f1(1, a + 1, z, **_PATIENT)
            return lower, 1 - lower


def beta_tails(a: Any, b: Any, x: Any, y: Any) -> tuple[Any, Any]:
    """I(a, b, x) and its complement. Of x and y = 1 - x, only the smaller need be exact."""
    a, b, x, y = map(mp.convert, (a, b, x, y))
    if x > y:
        return beta_tails(b, a, y, x)[::-1]
    if not x:
        return mp.zero, mp.one

    def far_out(a: Any, b: Any, x: Any) -> Any:
        def numerators() -> Iterable[Any]:
            for m in count():
                yield -(a + m) * (a + b + m) * x / ((a + 2 * m) * (a + 2 * m + 1))
                yield (m + 1) * (b - m - 1) * x / ((a + 2 * m + 1) * (a + 2 * m + 2))

        return mp.exp(-depth) / a * _fraction(numerators())

    with mp.extraprec(_spare_bits(a, b)):
        depth, beyond = -_log_beta_weight(a, b, x, y), x * (a + b + 2) > a + 1
        if depth > _FAR and beyond:
            upper = far_out(b, a, 1 - x)
            return 1 - upper, upper
        with mp.extraprec(int(1.5 * max(depth, 0)) if beyond else 0):
            series = mp.hypsum(2, 1, "RRR", [a + b, mp.one, a + 1], x, **_PATIENT)
            lower = mp.exp(_log_beta_weight(a, b, x, y)) / a * series
            return lower, 1 - lower


def _solve(
    tails: Callable[[Any], Any], log_weight: Callable[[Any], Any], p: Any, q: Any, t: Any, unit: Any
) -> Any:
    """The t with these tails. Their logarithms are concave, so Newton's method cannot fail.

    Until it has passed the root, a step is at most a `unit`, which doubles each time.
    """
    side, bits, wanted = int(q < p), 60, mp.prec
    while True:
        with mp.workprec(bits + _spare_bits(unit, abs(t) + 1)):
            tail = tails(t)[side]
            miss = mp.log(tail / min(p, q))
            step = miss * tail / mp.exp(log_weight(t)) * (2 * side - 1)
            t, unit = (t + step, unit) if abs(step) < unit else (t + unit * mp.sign(step), 2 * unit)
        if abs(miss) < mp.ldexp(1, -bits // 2):
            if bits >= wanted:
                return t
            bits = min(2 * bits, wanted)


def gamma_root(a: Any, p: Any, q: Any) -> Any:
    """The z with the tails p and q = 1 - p, of which only the smaller need be exact."""
    if not p * q:
        return mp.inf if p else mp.zero
    with mp.extraprec(_spare_bits(a := mp.convert(a))):
        least = ((mp.log(p) if p < q else mp.log1p(-q)) + mp.loggamma(a + 1)) / a
        start = max(least, mp.log(a)) if a > 1 else least
        t = _solve(
            lambda t: gamma_tails(a, mp.exp(t)),
            lambda t: _log_gamma_weight(a, mp.exp(t)),
            *(p, q, start, 1 / mp.sqrt(a + 1)),
        )
        return mp.exp(t)


def beta_root(a: Any, b: Any, p: Any, q: Any) -> tuple[Any, Any]:
    """The x with those tails, and 1 - x."""
    if not p * q:
        return (mp.one, mp.zero) if p else (mp.zero, mp.one)

    def point(t: Any) -> tuple[Any, Any]:
        return 1 / (1 + mp.exp(-t)), 1 / (1 + mp.exp(t))

    with mp.extraprec(_spare_bits(a := mp.convert(a), b := mp.convert(b))):
        t = _solve(
            lambda t: beta_tails(a, b, *point(t)),
            lambda t: _log_beta_weight(a, b, *point(t)),
            *(p, q, mp.log((a + 1) / (b + 1)), 1 / mp.sqrt(min(a, b) + 1)),
        )
        return point(t)
