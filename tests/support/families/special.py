"""The special functions."""

import itertools
from functools import lru_cache, partial

import torch
from mpmath import mp

from torchlemma import special
from torchlemma.accuracy import incomplete

from .case import Case, log_of

#: On both sides of each border between two methods.
SHAPES = [1e-6, 0.02, 0.49, 0.51, 1, 3, 17.3, 99, 101, 2e4]
PAIRS = [(1e-6, 1e-6), (1e-6, 3), (0.3, 1e7), (0.49, 0.02), (0.51, 150), (1, 1), (2, 7.5)]
PAIRS += [(1e7, 1e-6), (1e7, 2.5), (190, 205), (201, 202), (110, 1e7), (3e4, 1e4)]
LARGEST = 1e7


def _remembered(function):
    """Several methods, and their differences, ask for the same points."""
    at_precision = lru_cache(maxsize=None)(lambda _, *args: function(*args))
    return lambda *args: at_precision(mp.prec, *args)


gamma_tails = _remembered(incomplete.gamma_tails)
beta_tails = _remembered(lambda a, b, x: incomplete.beta_tails(a, b, x, 1 - x))


def _first(tail, other):
    """With the bits that its differences need, if it is nearly 1."""
    return tail if tail < other else mp.fsub(1, other, prec=1400)


def _gamma_rows(dtype):
    rows = [(a, max(a + w * a**0.5, a / 9)) for a in SHAPES for w in (-3.1, -2.9, 0, 2.9, 3.1)]
    rows += [(a, x) for a in SHAPES[:7] for x in (1e-30, a + 0.99, a + 1.01, 70)]
    rows += [(2, 1000), (3, 1e30), (1e30, 3), (0.4, 3 * torch.finfo(dtype).tiny)]
    return [*rows, (LARGEST, LARGEST + 2000), (LARGEST, 0.99 * LARGEST)]


def _beta_rows(dtype):
    eps, rows = torch.finfo(dtype).eps, []
    for a, b in PAIRS:
        mean, turn = a / (a + b), (a + 1) / (a + b + 2)
        spread = (mean * (1 - mean) / (a + b + 1)) ** 0.5
        points = [mean - 2.9 * spread, mean + 3.1 * spread, 0.999 * turn, 1.001 * turn]
        rows += [(a, b, x) for x in [*points, 1e-30, 1 - 2 * eps] if 0 < x < 1 - eps]
    return [*rows, (200, 3, 0.25), (LARGEST, LARGEST, 0.5001)]


def _shares(dtype):
    return [1e-35, 0.04, 0.5, 1 - 2 * torch.finfo(dtype).eps]


def _incomplete(dtype):
    gamma_smooth = [[0.2, 0.5, 1, 3, 3, 100, 150, 150], [0.7, 0.4, 2, 2, 7, 101, 150, 190]]
    beta_smooth = [[0.2, 1, 2, 3, 5, 300], [3, 1, 0.3, 2, 2, 300], [0.1, 0.5, 0.9, 0.3, 0.9, 0.5]]
    for name, tails, rows, smooth in [
        ("gammainc", gamma_tails, _gamma_rows, gamma_smooth),
        ("betainc", beta_tails, _beta_rows, beta_smooth),
    ]:
        for c, side in [("", 1), ("c", -1)]:
            exact = lambda *xs, tails=tails, side=side: tails(*xs)[::side]
            yield f"{name}{c}", lambda *xs, f=exact: _first(*f(*xs)), partial(rows, dtype), smooth
            yield (
                f"log_{name}{c}",
                lambda *xs, f=exact: log_of(*f(*xs)),
                partial(rows, dtype),
                smooth,
            )

    for c, side in [("", 1), ("c", -1)]:
        yield (
            f"gammainc{c}inv",
            lambda a, p, side=side: incomplete.gamma_root(a, *(p, 1 - p)[::side]),
            [*itertools.product(SHAPES, _shares(dtype)), (LARGEST, 0.1)],
            [[0.2, 1, 3, 3, 150], [0.7, 0.5, 0.01, 0.9, 0.5]],
        )
        yield (
            f"betainc{c}inv",
            lambda a, b, p, side=side: incomplete.beta_root(a, b, *(p, 1 - p)[::side])[0],
            [(*pair, p) for pair in PAIRS for p in _shares(dtype)[::side][:3]],
            [[0.3, 1, 2, 3, 300], [3, 1, 0.4, 2, 300], [0.6, 0.5, 0.3, 0.9, 0.5]],
        )


def cases(dtype):
    top = mp.log(torch.finfo(dtype).max)
    sizes = [1e-35, 1e-6, 0.3, 1, 2.3, 1e7, 1e35]
    table = {
        "log1mexp": Case(
            special.log1mexp,
            lambda x: log_of(-mp.expm1(x), mp.exp(x)),
            [(-x,) for x in (1e-35, 1e-9, 0.69, 0.7, 3, 80, 1e30)],
            [[-0.01, -float(mp.log(2)), -5]],
            quick=True,
        ),
        "exprel": Case(
            special.exprel,
            lambda x: mp.expm1(x) / x,
            [(x * s,) for x in (1e-35, 1e-4, 0.99, 1.01, 30, float(top + 2)) for s in (1, -1)]
            + [(-1e18,)],
            [[-3, -1, 0, 0.3, 1, 4]],
            quick=True,
        ),
        "lbeta": Case(
            special.lbeta,
            lambda a, b: mp.loggamma(a) + mp.loggamma(b) - mp.loggamma(a + b),
            [*itertools.product(sizes, sizes), (0.5, 3.38)],
            [[0.3, 1, 2, 40], [5, 1, 2, 0.7]],
            bits=600,
            quick=True,
        ),
    }
    for name, exact, rows, smooth in _incomplete(dtype):
        quick = name in ("log_gammaincc", "log_betainc", "gammaincinv")
        table[name] = Case(getattr(special, name), exact, rows, smooth, 0, 64, 300, quick)
    return {f"special.{name}": case for name, case in table.items()}
