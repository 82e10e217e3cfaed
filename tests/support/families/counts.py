"""Poisson and Binomial."""

import torch
from mpmath import mp

import torchlemma.distributions as D
from torchlemma.accuracy import method_of

from .case import SIZES, Case, near
from .coins import SPACES, at, chances, logs, points, written


def _binomial(space, dtype):
    def log_prob(k, n, x):
        return mp.log(mp.binomial(n, k)) + mp.fdot((k, n - k), logs(space, x))

    xs = points(space, dtype)
    means = [(n, x, n * float(chances(space, mp.mpf(x))[0])) for n in (1, 7, 10**7) for x in xs]
    hard = [(k, n, x) for n, x, m in means for k in {0, 1, min(n, round(m + m**0.5)), n - 1, n}]
    smooth = [[0, 2, 5], [5, 5, 5], written(space, [0.1, 0.4, 0.5])]
    ours = at(D.Binomial, space, "log_prob")
    yield "log_prob", Case(ours, log_prob, hard, smooth, counts=2, quick=True)


def cases(dtype):
    factors = (1e-15, 0.55, 1 - 1e-4, 1 + 2 * torch.finfo(dtype).eps, 1.45, 1e25)
    table = {
        "Poisson.log_prob": Case(
            method_of(D.Poisson, "log_prob"),
            lambda k, r: k * mp.log(r) - r - mp.loggamma(k + 1),
            [(round(k), r) for r in [1e-30, *SIZES] for k in [1, *near(r, r**0.5)]],
            [[0, 1, 9], [0.6, 1.0, 7.5]],
            counts=1,
            quick=True,
        ),
        "Poisson.kl": Case(
            method_of(D.Poisson, "kl"),
            lambda p, q: p * mp.log(p / q) - p + q,
            [(p, p * f) for p in (1e-20, 0.7, 1e7) for f in factors],
            [[0.5, 1.0, 9], [0.6, 1.0, 2.5]],
            quick=True,
        ),
    }
    for space in SPACES:
        table |= {f"Binomial.{method}-{space}": it for method, it in _binomial(space, dtype)}
    return table
