"""The generalised Pareto distribution."""

import itertools

from mpmath import mp

import torchlemma.distributions as D
from torchlemma.accuracy import method_of

from .case import Case, log_of
from .unit import SHARES, of_tails, shares


def _hazard(x, m, s, k):
    return mp.log1p(k * (x - m) / s) / k if k else (x - m) / s


def _quantile(p, q, m, s, k):
    return m + s * (mp.expm1(-k * log_of(q, p)) / k if k else -log_of(q, p))


def cases(dtype):
    shapes = [0, 1e-30, -1e-9, 1e-4, 0.3, -0.3, -1, -2.7, 11, 1e20]
    sets = [(m, s, k) for m, s in [(0, 0.7), (1e-30, 1e-30)] for k in shapes]
    sets += [(-3e25, 1e25, k) for k in shapes[:5]]
    sizes = [1e-6, 0.2, 0.36, 0.99, 1.3, 1.4, 3.3, 110, 1e15]
    rows = [(m + s * z, m, s, k) for m, s, k in sets for z in sizes if k * z > -1 and s * z < 1e38]
    rows += [(1e30, 0, 1e-30, 0.5), (1e30, 0, 1, 1e20), (3e-30, 1e-30, 1e30, 0.5)]
    parameters = [[0.1] * 5, [0.8] * 5, [0, 1e-9, 0.4, -0.2, 1]]
    values = [[1.3, 0.2, 0.9, 3.9, 0.9], *parameters]
    levels = [(p, *own) for p, own in itertools.product(shares(dtype), sets[:15]) if own[2] < 3]
    table = of_tails(
        lambda *xs: (-mp.expm1(-_hazard(*xs)), mp.exp(-_hazard(*xs))),
        _quantile,
        (rows, values),
        (levels, [SHARES, *parameters]),
    )
    table["log_prob"] = lambda x, m, s, k: -mp.log(s) - (1 + k) * _hazard(x, m, s, k), rows, values
    table["entropy"] = lambda m, s, k: mp.log(s) + k + 1, sets, parameters
    return {
        f"GeneralizedPareto.{method}": Case(
            method_of(D.GeneralizedPareto, method), *rest, quick=method == "log_prob"
        )
        for method, rest in table.items()
    }
