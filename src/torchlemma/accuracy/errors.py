"""Errors in units of eps, measured as the accuracy budgets measure them."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache, partial

import torch
from mpmath import mp
from mpmath.libmp import libmpi, mpf_shift
from torch import Tensor

from .formula import Formula, Point, Reference
from .intervals import Interval
from .oracle import Exact, Quantity, error_in_eps, exact

_NUDGE = 100  # bits; a slope is taken over a relative step this small


def _nudged(point: Point) -> Iterator[Point]:
    """Whole numbers after the first input are labels or counts: exact, and adding nothing to S."""
    for k, row in enumerate(point):
        for i, x in enumerate(row):
            if not (k and float(x).is_integer()):
                moved = mp.fadd(x, mp.ldexp(x, -_NUDGE), exact=True)
                yield (*point[:k], (*row[:i], moved, *row[i + 1 :]), *point[k + 1 :])


def _slope(before: Quantity, after: Quantity, bits: int) -> Iterator[Interval]:
    for a, b in zip(before(bits), after(bits), strict=True):
        low, high = libmpi.mpi_sub(b, a, bits)
        yield mpf_shift(low, _NUDGE), mpf_shift(high, _NUDGE)


@lru_cache(maxsize=4096)
def _outputs(
    reference: Reference, point: Point, upstream: tuple[float, ...], dtype: torch.dtype, slack: bool
) -> list[Exact]:
    moved = [reference.at(other, upstream, dtype) for other in (_nudged(point) if slack else ())]
    results = []
    for entries, *others in zip(reference.at(point, upstream, dtype), *moved, strict=True):
        slopes = [[partial(_slope, *pair) for pair in zip(entries, x, strict=True)] for x in others]
        try:
            results.append(exact(entries, slopes, dtype))
        except ArithmeticError:
            raise ValueError(
                f"the exact answer is NaN at {point}, so there is nothing to compare with"
            ) from None
    return results


def errors(
    function: Callable[..., Tensor],
    formula: Formula,
    *inputs: Tensor,
    slack: bool | None = None,
    **options: float,
) -> Tensor:
    """How far `function(*inputs)` and its gradients are from the formula's definition.

    The first dimension of the inputs counts samples. The result has a line for each, with the
    error of the value and then of each gradient. `options` are the formula's other inputs.
    `slack` allows for the sensitivity to the inputs, as elementwise formulas do by default.
    An error is NaN where no precision could tell the exact answer.
    """
    pairs = list(zip(inputs, formula.inputs, strict=False))
    leaves = [x.detach().requires_grad_(name.differentiable) for x, name in pairs]
    value = function(*leaves)
    upstream = torch.ones_like(value)
    if formula.upstream is not None:  # ones would probe a map of rows in one direction only
        upstream = (upstream.cumsum(-1) ** 2 % 7) - 3
    wanted = [x for x in leaves if x.requires_grad]
    results = (value, *torch.autograd.grad(value, wanted, upstream))
    dtype, count = inputs[0].dtype, len(value)
    slack = formula.per_entry if slack is None else slack
    reference = formula.reference(len(inputs), options)
    weights = tuple(upstream[0].reshape(-1).tolist())

    def lines(tensors: Sequence[Tensor]) -> Iterator[Point]:
        return zip(*(map(tuple, x.reshape(count, -1).tolist()) for x in tensors), strict=True)

    def error(found: Sequence[float], line: Exact) -> float:
        if not line.counts:
            return math.nan if line.undecided else 0.0
        return error_in_eps(found, line.entries, dtype, line.slack, inputs[0][0].numel())

    table = [
        list(map(error, found, _outputs(reference, point, weights, dtype, slack)))
        for point, found in zip(lines(inputs), lines(results), strict=True)
    ]
    return torch.tensor(table, dtype=torch.float64)
