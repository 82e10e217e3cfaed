"""What the generic tests need to know of a method of a distribution, or of a special function."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from mpmath import mp

TAILS = ["cdf", "sf", "log_cdf", "log_sf"]
METHODS = ["log_prob", *TAILS, "icdf", "isf", "entropy", "kl"]


class Case(NamedTuple):
    ours: Callable  # of tensors: the value, if it takes one, and then the parameters
    exact: Callable  # the textbook's, of mpmath's numbers; its gradients are found by differences
    hard: Sequence | Callable  # rows of inputs, or a function that gives them
    smooth: Sequence | Callable  # columns of inputs, on both sides of each seam, for gradcheck
    counts: int = 0  # so many of the first inputs are exact, and gradcheck leaves them alone
    budget: int = 16
    bits: int | None = None  # of the textbook's arithmetic, if the usual number is too slow
    quick: bool = False  # `make test` runs it in float32; `make test-all` runs everything


def log_of(p, q):
    """log p, given q = 1 - p too."""
    return mp.log(p) if p < q else mp.log1p(-q)


SIZES = [1e-3, 0.4, 1, 1.7, 2, 2.3, 11.1, 1e3, 1e7, 1e12]


def near(mean, spread):
    return [mean + t * min(spread, mean) for t in (-0.9, 0, 0.2, 3)] + [mean * 1e-12, mean * 30]
