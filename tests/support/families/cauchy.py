"""The Cauchy and its right half."""

from mpmath import mp

from .elementary import elementary, scales


@elementary
class Cauchy:
    scipy = lambda stats, m, s: stats.cauchy(m, s)
    log_prob = lambda x, m, s: mp.log(s / (mp.pi * (s**2 + (x - m) ** 2)))
    tails = lambda x, m, s: (mp.atan2(s, m - x) / mp.pi, mp.atan2(s, x - m) / mp.pi)
    quantile = lambda p, q, m, s: m + s * (-mp.cot(mp.pi * p) if p < q else mp.cot(mp.pi * q))
    entropy = lambda m, s: mp.log(4 * mp.pi * s)
    kl = lambda m, s, n, t: mp.log(((s + t) ** 2 + (m - n) ** 2) / (4 * s * t))


@elementary
class HalfCauchy:
    scipy = lambda stats, s: stats.halfcauchy(0, s)
    parameters = scales
    log_prob = lambda x, s: mp.log(2 * s / (mp.pi * (s**2 + x**2)))
    tails = lambda x, s: (2 * mp.atan2(x, s) / mp.pi, 2 * mp.atan2(s, x) / mp.pi)
    quantile = lambda p, q, s: s * (mp.tan(mp.pi * p / 2) if p < q else mp.cot(mp.pi * q / 2))
    entropy = lambda s: mp.log(2 * mp.pi * s)
    kl = lambda s, t: mp.log((s + t) ** 2 / (4 * s * t))
