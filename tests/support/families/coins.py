"""One coin, and what the tables of the families that toss it share."""

import itertools

import torch
from mpmath import mp

import torchlemma.distributions as D

from .case import TAILS, Case, log_of

SPACES = ("logits", "probs")


def points(space, dtype):
    if space == "logits":
        return [-200, -17, -0.9, 1e-3, 1.1, 30]
    return [1e-35, 1e-6, 0.3, 0.501, 1 - 4 * torch.finfo(dtype).eps]


def written(space, chances):
    """Probabilities, in that space."""
    return [float(mp.log(mp.mpf(p) / (1 - p))) if space == "logits" else p for p in chances]


def chances(space, x):
    return (x, 1 - x) if space == "probs" else (1 / (1 + mp.exp(-x)), 1 / (1 + mp.exp(x)))


def logs(space, x):
    p, q = chances(space, x)
    return log_of(p, q), log_of(q, p)


def made(family, space):
    return lambda *xs: family(*xs[:-1], **{space: xs[-1]}, validate_args=False)


def at(family, space, method):
    return lambda k, *xs: getattr(made(family, space)(*xs), method)(k)


def tail(method, both):
    """One of the four tails, from a function that gives the cdf and the survival function."""

    def exact(k, *xs):
        pair = both(mp.nint(float(k)), *xs)[:: -1 if "sf" in method else 1]  # k stays on its step
        return log_of(*pair) if "log" in method else pair[0]

    return exact


def divergences(name, exact, dtype, *counts):
    """The cases of KL in each pair of spaces. `exact` takes the two coins' four numbers."""
    for pair in itertools.product(SPACES, SPACES):
        first, second = (made(getattr(D, name), space) for space in pair)
        xs, ys = (points(space, dtype) for space in pair)
        close = [(x, x * (1 - step)) for x in xs for step in (1e-4, 0.02, 0.3)]
        smooth = [0.1, 0.5, 0.9, 0.02], [0.8, 0.5, 0.85, 0.01]

        def textbook(x, y, pair=pair):
            return exact(*map(chances, pair, (x, y)), *map(logs, pair, (x, y)))

        yield (
            f"{name}.kl-{pair[0]}-{pair[1]}",
            Case(
                lambda x, y, p=first, q=second: D.kl_divergence(p(*counts, x), q(*counts, y)),
                textbook,
                list(itertools.product(xs, ys)) + close * (pair[0] == pair[1]),
                list(map(written, pair, smooth)),
                quick=pair == ("logits", "logits"),
            ),
        )


def _of_space(space, dtype):
    xs, smooth = points(space, dtype), written(space, [0.1, 0.4, 0.5])
    yield (
        "log_prob",
        Case(
            at(D.Bernoulli, space, "log_prob"),
            lambda k, x: mp.fdot((k, 1 - k), logs(space, x)),
            list(itertools.product((0, 1), xs)),
            [[0, 1, 1], smooth],
            counts=1,
            quick=True,
        ),
    )
    yield (
        "entropy",
        Case(
            lambda x: made(D.Bernoulli, space)(x).entropy(),
            lambda x: -mp.fdot(chances(space, x), logs(space, x)),
            [(x,) for x in xs],
            [smooth],
            quick=space == "logits",
        ),
    )
    for method in TAILS:
        exact = tail(method, lambda _, x: chances(space, x)[::-1])
        ours, hard = at(D.Bernoulli, space, method), [(0, x) for x in xs]
        yield method, Case(ours, exact, hard, [[0, 0.5, 0], smooth], counts=1)


def cases(dtype):
    def kl(chances, _, logs, others):
        return mp.fdot(chances, logs) - mp.fdot(chances, others)

    table = dict(divergences("Bernoulli", kl, dtype))
    for space in SPACES:
        table |= {f"Bernoulli.{method}-{space}": it for method, it in _of_space(space, dtype)}
    return table
