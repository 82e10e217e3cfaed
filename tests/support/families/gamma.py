"""Gamma and its relatives."""

import itertools
from functools import cache

import torch
from mpmath import mp

import torchlemma.distributions as D
from torchlemma.accuracy import incomplete, method_of

from .case import SIZES, Case, log_of, near

SHAPES = [1.1e-6, 0.03, 0.9, 2.3, 41.7, 1.1e7]


def log_prob(x, a, r):
    return a * mp.log(r) + (a - 1) * mp.log(x) - r * x - mp.loggamma(a)


def entropy(a, r):
    return a - mp.log(r) + mp.loggamma(a) + (1 - a) * mp.digamma(a)


def kl(a, r, c, s):
    shapes = (a - c) * mp.digamma(a) - mp.loggamma(a) + mp.loggamma(c)
    return shapes + c * mp.log(r / s) + a * (s - r) / r


def nearby(points, dtype):
    """Pairs of points in which one parameter moves, or all move together, or against each other."""
    steps = [2 * torch.finfo(dtype).eps, -1e-5, 1e-3, -0.05, 0.4]
    for point, step in itertools.product(points, steps):
        count = len(point)
        ways = [*torch.eye(count).tolist(), [1] * count, [(-1) ** k for k in range(count)]]
        for way in ways:
            yield (*point, *(x * (1 + step * w) for x, w in zip(point, way, strict=True)))


def case(label, exact, hard, smooth, quick=False, **options):
    name, method = label.split(".")
    ours = method_of(getattr(D, name), method)
    return label, Case(ours, exact, hard, smooth, quick=quick, **{"bits": 600, **options})


def first_of(p, q):
    """p, with room for its differences where it is nearly 1."""
    return p if p <= q else mp.fsub(1, q, prec=1500)


def tail_cases(name, tails, quantile, points, sets, smooth, dtype):
    """The six methods, from the textbook's pair of tails, and its quantile for such a pair."""
    exact = {
        "cdf": lambda *xs: first_of(*tails(*xs)),
        "sf": lambda *xs: first_of(*tails(*xs)[::-1]),
        "log_cdf": lambda *xs: log_of(*tails(*xs)),
        "log_sf": lambda *xs: log_of(*tails(*xs)[::-1]),
        "icdf": lambda p, *xs: quantile(p, 1 - p, *xs),
        "isf": lambda q, *xs: quantile(1 - q, q, *xs),
    }
    tails, shares = cache(tails), [1e-30, 0.003, 0.4999, 0.8, 1 - torch.finfo(dtype).eps]
    rows = [(p, *own) for k, own in enumerate(sets) for p in shares[k % 2 :: 2]]
    for method, function in exact.items():
        inputs = (rows, [[0.5, 0.1, 0.97], *smooth[1:]]) if "i" in method else (points, smooth)
        yield case(f"{name}.{method}", function, *inputs, budget=64, bits=280)


def _tails(dtype, smooth):
    def tails(x, a, r):
        return incomplete.gamma_tails(a, r * x)

    def quantile(p, q, a, r):
        return incomplete.gamma_root(a, p, q) / r

    sets = [(1.1e-6, 0.7), (0.03, 1e-20), (0.5, 0.7), (2.3, 1e20), (41.7, 0.7), (1.1e5, 3.1)]
    points = [(x / r, a, r) for a, r in sets for x in [*near(a, a**0.5)[::2], 30 * a + 80]]
    points += [(1e-30, 0.5, 1e-30), (1e-25, 2.3, 1.1), (1.0003e7, 1e7, 1)]
    yield from tail_cases("Gamma", tails, quantile, points, sets, smooth, dtype)
    yield from tail_cases(
        "InverseGamma",
        lambda x, a, r: tails(1 / x, a, r)[::-1],
        lambda p, q, a, r: 1 / quantile(q, p, a, r),
        [(1 / x, a, r) for x, a, r in points],
        sets,
        smooth,
        dtype,
    )
    yield from tail_cases(
        "Chi2",
        lambda x, df: tails(x, df / 2, mp.mpf(0.5)),
        lambda p, q, df: quantile(p, q, df / 2, mp.mpf(0.5)),
        [(x, df) for df in (1, 83) for x in near(df, df**0.5)],
        [(1,), (83,)],
        smooth[:2],
        dtype,
    )


def cases(dtype):
    points = [
        (x / r, a, r)
        for a in [1e-6, *SIZES]
        for r in [0.3 if a < 2 else 1e-9]
        for x in near(a, a**0.5)
    ]
    points += [(1e-30, 3.5, 1e-30), (1e-30, 0.5, 1e-30)]
    own = [(a, r) for a in [1e-15, *SHAPES, 1, 1e30] for r in (1e-20, 0.7, a**0.5)]
    pairs = [*nearby([(a, 0.7) for a in SHAPES], dtype)][::7]
    pairs += [
        (a, 0.7, c, 0.7 * f) for a in SHAPES[::2] for c in SHAPES[1::2] for f in (1e-9, 3, c / a)
    ]
    pairs += [(2.5, 1e30, 3.5, 1e-30), (2.5, 1e-30, 3.5, 1e-25), (1e20, 1e30, 2e20, 2e30)]
    x, a, r = [0.4, 1.3, 9.0], [0.6, 2.0, 7.5], [1.2] * 3
    both = [a, r, [0.6, 2.1, 1.5], [1.2, 1.3, 4.0]]
    return dict(
        [
            case("Gamma.log_prob", log_prob, points, [x, a, r], quick=True),
            case("Gamma.entropy", entropy, own, [a, r], quick=True),
            case("Gamma.kl", kl, pairs, both),
            case(
                "Chi2.log_prob",
                lambda x, df: log_prob(x, df / 2, mp.mpf(0.5)),
                [(x, df) for df in SHAPES for x in near(df, df**0.5)],
                [x, a],
            ),
            case("Chi2.entropy", lambda df: entropy(df / 2, 0.5), [(df,) for df in SHAPES], [a]),
            case(
                "Chi2.kl",
                lambda p, q: kl(p / 2, 1, q / 2, 1),
                [*itertools.product(SHAPES, [1.001 * df for df in SHAPES])],
                both[::2],
            ),
            case(
                "InverseGamma.log_prob",
                lambda x, a, r: log_prob(1 / x, a, r) - 2 * mp.log(x),
                [(1 / x, a, r) for x, a, r in points],
                [x, a, r],
                quick=True,
            ),
            case(
                "InverseGamma.entropy",
                lambda a, r: a + mp.log(r) + mp.loggamma(a) - (1 + a) * mp.digamma(a),
                [*own, (1e7, 1e7**1.5)],
                [a, r],
            ),
            case("InverseGamma.kl", kl, pairs[::5], both),
            *_tails(dtype, [x, a, r]),
        ]
    )
