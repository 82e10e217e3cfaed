"""The laws of extremes."""

from mpmath import mp

from .case import log_of
from .elementary import elementary
from .exponential import Exponential


@elementary
class Gumbel:
    scipy = lambda stats, m, s: stats.gumbel_r(m, s)
    log_prob = lambda x, m, s: (m - x) / s - mp.exp((m - x) / s) - mp.log(s)
    tails = lambda x, m, s: Exponential.tails(mp.exp((m - x) / s), 1)[::-1]
    quantile = lambda p, q, m, s: m - s * mp.log(-log_of(p, q))
    entropy = lambda m, s: mp.log(s) + mp.euler + 1

    def kl(m, s, n, t):
        moment = mp.exp((n - m) / t) * mp.gamma(1 + s / t)
        return mp.log(t / s) + mp.euler * (s / t - 1) + (m - n) / t + moment - 1


@elementary
class Weibull:
    scipy = lambda stats, s, k: stats.weibull_min(k, 0, s)
    parameters = lambda far, top: [(0.7, 1.9), (1.3 / far, 0.31), (0.9 * far, 23.1)]
    log_prob = lambda x, s, k: mp.log(k / s) + (k - 1) * mp.log(x / s) - (x / s) ** k
    tails = lambda x, s, k: Exponential.tails((x / s) ** k, 1)
    quantile = lambda p, q, s, k: s * (-log_of(q, p)) ** (1 / k)
    entropy = lambda s, k: mp.euler * (1 - 1 / k) + mp.log(s / k) + 1

    def kl(s, k, t, j):
        logs = mp.log(k / j) - k * mp.log(s) + j * mp.log(t) + (k - j) * (mp.log(s) - mp.euler / k)
        return logs + (s / t) ** j * mp.gamma(j / k + 1) - 1
