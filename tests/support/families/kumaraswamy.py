"""Kumaraswamy's distribution."""

import itertools

from mpmath import mp

import torchlemma.distributions as D
from torchlemma.accuracy import method_of

from .case import Case, log_of
from .unit import SHARES, of_tails, shares


def _log1mexp(x):
    return log_of(-mp.expm1(x), mp.exp(x))


def cases(dtype):
    def tails(x, a, b):
        log_sf = b * _log1mexp(a * mp.log(x))
        return -mp.expm1(log_sf), mp.exp(log_sf)

    def log_prob(x, a, b):
        return mp.log(a * b) + (a - 1) * mp.log(x) + (b - 1) * _log1mexp(a * mp.log(x))

    def entropy(a, b):
        return 1 - 1 / b + (1 - 1 / a) * (mp.digamma(b + 1) + mp.euler) - mp.log(a * b)

    sizes = [1e-30, 1e-3, 0.49, 1, 2.3, 1e4]
    sets = list(itertools.product(sizes, [1e-30, 0.01, 1, 1.001, 7.7, 1e25]))
    seams = [[0.5, 1, 2.3, 0.1, 9], [1, 0.3, 2, 1.5, 5]]
    at = [(x, *own) for x in shares(dtype) for own in sets], [SHARES, *seams]
    methods = of_tails(tails, lambda p, q, a, b: mp.exp(_log1mexp(log_of(q, p) / b) / a), at, at)
    methods |= {"log_prob": (log_prob, *at), "entropy": (entropy, sets, seams)}
    return {
        f"Kumaraswamy.{method}": Case(
            method_of(D.Kumaraswamy, method), *rest, quick=method == "log_cdf"
        )
        for method, rest in methods.items()
    }
