"""Poisson and Binomial."""

import torch
from mpmath import mp

import torchlemma.distributions as D
from torchlemma.accuracy import incomplete, method_of

from .case import SIZES, TAILS, Case, near
from .coins import SPACES, at, chances, logs, points, tail, written


def _bits(method, dtype):
    """The slope of a tail near 1 is found from differences as small as the least float."""
    return 400 if dtype == torch.float32 or "log" in method else 1300


def races(family, space, dtype, tails_until, hard, smooth):
    """The four tails of a count of heads. `tails_until` says which tail ends the count."""

    def both(k, n, x):
        return incomplete.beta_tails(k + 1, tails_until(k, n), *chances(space, x))[::-1]

    for method in TAILS:
        ours = at(family, space, method)
        yield (
            method,
            Case(ours, tail(method, both), hard, smooth, 1, 64, _bits(method, dtype)),
        )


def _binomial(space, dtype):
    def log_prob(k, n, x):
        return mp.log(mp.binomial(n, k)) + mp.fdot((k, n - k), logs(space, x))

    xs = points(space, dtype)
    means = [(n, x, n * float(chances(space, mp.mpf(x))[0])) for n in (1, 7, 10**7) for x in xs]
    hard = [(k, n, x) for n, x, m in means for k in {0, 1, min(n, round(m + m**0.5)), n - 1, n}]
    smooth = [[0, 2, 5], [5, 5, 5], written(space, [0.1, 0.4, 0.5])]
    ours = at(D.Binomial, space, "log_prob")
    yield "log_prob", Case(ours, log_prob, hard, smooth, counts=2, quick=True)
    inside = [(k, n, x) for k, n, x in hard if k < n]
    smooth = [[0, 2.5, 4], [5, 5, 5], smooth[-1]]
    yield from races(D.Binomial, space, dtype, lambda k, n: n - k, inside, smooth)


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
    hard = [(round(k), r) for r in [1e-30, *SIZES[:-1]] for k in [0, 1, *near(r, r**0.5)]]
    for method in TAILS:
        exact = tail(method, lambda k, rate: incomplete.gamma_tails(k + 1, rate)[::-1])
        smooth = [[0, 1.5, 9], [0.6, 2.0, 7.5]]
        ours = method_of(D.Poisson, method)
        table[f"Poisson.{method}"] = Case(ours, exact, hard, smooth, 1, 64, _bits(method, dtype))
    for space in SPACES:
        table |= {f"Binomial.{method}-{space}": it for method, it in _binomial(space, dtype)}
    return table
