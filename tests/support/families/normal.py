"""The normal and its relatives."""

import math
from functools import lru_cache

from mpmath import mp

from .elementary import elementary, scales


@lru_cache(maxsize=4096)
def _normal_beyond(tail):
    """The z that has this probability above it."""
    if tail > 0.01:
        return -mp.sqrt(2) * mp.erfinv(2 * tail - 1)
    with mp.workprec(400):
        start = mp.sqrt(-2 * mp.log(tail))
        return mp.findroot(lambda z: mp.log(mp.ncdf(-z) / tail), (start, start - 0.5))


@lru_cache(maxsize=4096)
def _normal_tails(z):
    with mp.workprec(
        400 if abs(z) > 1e-9 else mp.prec
    ):  # it is slow, and only the subtraction from 1 needs more
        tail = mp.ncdf(-abs(z))
    return (tail, 1 - tail) if z < 0 else (1 - tail, tail)


def _probit(p, q):
    return _normal_beyond(q) if q < p else -_normal_beyond(p)


@elementary
class Normal:
    scipy = lambda stats, m, s: stats.norm(m, s)
    log_prob = lambda x, m, s: -(((x - m) / s) ** 2) / 2 - mp.log(s * mp.sqrt(2 * mp.pi))
    tails = lambda x, m, s: _normal_tails((x - m) / s)
    quantile = lambda p, q, m, s: m + s * _probit(p, q)
    entropy = lambda m, s: mp.log(2 * mp.pi * mp.e * s**2) / 2
    kl = lambda m, s, n, t: mp.log(t / s) + (s**2 + (m - n) ** 2) / (2 * t**2) - 0.5


@elementary
class LogNormal:
    scipy = lambda stats, m, s: stats.lognorm(s, 0, math.exp(m))
    parameters = lambda far, top: [(0.3, 0.7), (1e-5, 0.011), (-40.1, 2.3)]
    log_prob = lambda x, m, s: Normal.log_prob(mp.log(x), m, s) - mp.log(x)
    tails = lambda x, m, s: Normal.tails(mp.log(x), m, s)
    quantile = lambda p, q, m, s: mp.exp(Normal.quantile(p, q, m, s))
    entropy = lambda m, s: Normal.entropy(m, s) + m
    kl = Normal.kl


@elementary
class HalfNormal:
    scipy = lambda stats, s: stats.halfnorm(0, s)
    parameters = scales
    log_prob = lambda x, s: Normal.log_prob(x, 0, s) + mp.log(2)
    quantile = lambda p, q, s: s * _normal_beyond(q / 2)
    entropy = lambda s: Normal.entropy(0, s) - mp.log(2)
    kl = lambda s, t: Normal.kl(0, s, 0, t)

    def tails(x, s):
        tail = 2 * _normal_tails(x / s)[1]
        return mp.erf(x / s / mp.sqrt(2)) if x < 1e-9 * s else 1 - tail, tail
