"""Gamma and its relatives."""

import itertools

import torch
from mpmath import mp

import torchlemma.distributions as D
from torchlemma.accuracy import method_of

from .case import SIZES, Case, near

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
            case("Gamma.kl", kl, pairs, both, quick=True),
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
        ]
    )
