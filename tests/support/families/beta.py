"""Beta, and the textbook's Dirichlet."""

import itertools

import torch
from mpmath import mp

from torchlemma.accuracy import incomplete

from .case import near
from .gamma import SHAPES, case, first_of, nearby, tail_cases


def log_beta(shapes):
    return mp.fsum(map(mp.loggamma, shapes)) - mp.loggamma(mp.fsum(shapes))


def dirichlet_log_prob(x, shapes):
    return mp.fsum((a - 1) * mp.log(y) for y, a in zip(x, shapes, strict=True)) - log_beta(shapes)


def _mean_logs(shapes):
    total = mp.digamma(mp.fsum(shapes))
    return [mp.digamma(a) - total for a in shapes]


def dirichlet_entropy(shapes):
    return log_beta(shapes) - mp.fdot([a - 1 for a in shapes], _mean_logs(shapes))


def dirichlet_kl(p, q):
    moves = [a - c for a, c in zip(p, q, strict=True)]
    return log_beta(q) - log_beta(p) + mp.fdot(moves, _mean_logs(p))


def log_prob(x, a, b):
    return (a - 1) * mp.log(x) + (b - 1) * mp.log1p(-x) - log_beta([a, b])


def kl(a, b, c, d):
    return dirichlet_kl([a, b], [c, d])


def cases(dtype):
    eps = torch.finfo(dtype).eps
    points = [
        (x, a, b)
        for a, b in itertools.product([1e-6, 1, 2.3, 1e7], [0.02, 1.7, 1e3, 3e7, 1e12])
        for x in [*near(a / (a + b), (a * b / (a + b) ** 3) ** 0.5)[::2], 1 - 4 * eps]
        if x < 1 - eps
    ]
    own = [*itertools.product(SHAPES, repeat=2), (1, 1), (1.001, 1), (1, 1e20), (1e30, 3e30)]
    pairs = [*nearby(own[:36:5], dtype)][::7] + [(*p, *q) for p in own[:36:7] for q in own[1:36:8]]
    a, b = [0.6, 1.0, 7.5], [2.0, 1.0, 3.5]
    sets = [(1.1e-6, 2e-3), (0.03, 41.7), (0.5, 0.9), (2.3, 1.1e7), (1.1e4, 0.2), (3e3, 7e3)]
    places = [
        (x, *own) for own in sets for x in [1e-30, 0.999 * own[0] / sum(own), 0.6, 1 - 4 * eps]
    ]
    tails = tail_cases(
        "Beta",
        lambda x, a, b: incomplete.beta_tails(a, b, x, 1 - x),
        lambda p, q, a, b: first_of(*incomplete.beta_root(a, b, p, q)),
        places,
        sets,
        [[0.2, 0.5, 0.7], a, b],
        dtype,
    )
    return dict(
        [
            case("Beta.log_prob", log_prob, points, [[0.2, 0.5, 0.7], a, b], quick=True),
            case("Beta.entropy", lambda *shapes: dirichlet_entropy(shapes), own, [a, b]),
            case("Beta.kl", kl, pairs, [a, b, [0.6, 1.5, 1.5], [2.0, 1.1, 9.0]]),
            *tails,
        ]
    )
