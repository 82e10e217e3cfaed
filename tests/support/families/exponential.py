"""The exponential and its relatives."""

from mpmath import mp

from .case import log_of
from .elementary import elementary, scales


@elementary
class Exponential:
    scipy = lambda stats, rate: stats.expon(0, 1 / rate)
    parameters = scales
    log_prob = lambda x, r: mp.log(r) - r * x
    tails = lambda x, r: (-mp.expm1(-r * x), mp.exp(-r * x))
    quantile = lambda p, q, r: -log_of(q, p) / r
    entropy = lambda r: 1 - mp.log(r)
    kl = lambda r, s: mp.log(r / s) + s / r - 1


@elementary
class Laplace:
    scipy = lambda stats, m, s: stats.laplace(m, s)
    log_prob = lambda x, m, s: -abs(x - m) / s - mp.log(2 * s)
    quantile = lambda p, q, m, s: m + s * (mp.log(2 * p) if p < q else -mp.log(2 * q))
    entropy = lambda m, s: mp.log(2 * s * mp.e)
    kl = lambda m, s, n, t: (s * mp.exp(-abs(m - n) / s) + abs(m - n)) / t + mp.log(t / s) - 1

    def tails(x, m, s):
        tail = mp.exp(-abs(x - m) / s) / 2
        return (tail, 1 - tail) if x < m else (1 - tail, tail)


@elementary
class Pareto:
    scipy = lambda stats, s, a: stats.pareto(a, 0, s)
    parameters = lambda far, top: [(0.7, 1.9), (1.3 / far, 0.031), (1.1e10, 230.1)]
    log_prob = lambda x, s, a: mp.log(a / x) + a * mp.log(s / x)
    tails = lambda x, s, a: Exponential.tails(mp.log(x / s), a)
    quantile = lambda p, q, s, a: s * mp.exp(-log_of(q, p) / a)
    entropy = lambda s, a: mp.log(s / a) + 1 + 1 / a
    kl = lambda s, a, t, b: b * mp.log(s / t) + mp.log(a / b) + b / a - 1
