"""The uniform."""

from mpmath import mp

from .elementary import elementary


@elementary
class Uniform:
    scipy = lambda stats, a, b: stats.uniform(a, b - a)
    log_prob = lambda x, a, b: -mp.log(b - a)
    tails = lambda x, a, b: ((x - a) / (b - a), (b - x) / (b - a))
    quantile = lambda p, q, a, b: q * a + p * b
    entropy = lambda a, b: mp.log(b - a)
    kl = lambda a, b, c, d: mp.log((d - c) / (b - a))

    def parameters(far, top):
        return [(-0.3, 1.1), (1000.1, 1000.3), (0.1 / far, 1.3 / far), (-0.9 * top, 0.8 * top)]
