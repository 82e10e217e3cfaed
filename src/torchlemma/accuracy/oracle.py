"""Exact values, to as many digits as each needs, and errors against them in eps."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any, NamedTuple

import torch
from mpmath import mp
from mpmath.libmp import libmpi
from torch import Tensor

from .intervals import Interval, bits_of, sign, size, width

#: From a precision in bits to intervals that hold one exact number. It raises ArithmeticError if
#: there is no such number.
Quantity = Callable[[int], Iterable[Interval]]
#: The precisions that are tried in turn. The last lets a definition cancel from the fourth power
#: of float64's largest number to that of its smallest.
LADDER = (128, 640, 2400, 9600)
_SPARE_BITS, _SLOPE_BITS = 12, 8  # a value is found this far below eps, and S to this many


class Exact(NamedTuple):
    """One output at one point."""

    entries: Sequence[Any]
    slack: Any = 0  # the sum S
    counts: bool = False  # the exact value is real and fits the dtype
    undecided: bool = False  # no precision that was tried could tell it


def _resolve(quantity: Quantity, digits: float, floor: float, top: float) -> tuple[Interval, bool]:
    """An interval, and whether it will do: to these digits, below the floor, or above the top."""
    for bits in LADDER:
        for found in quantity(bits):
            least = min(map(bits_of, found)) if sign(found) else -math.inf
            if width(found) <= max(least - digits, floor) or least > top:
                return found, True
    return found, False


def _least(slope: Quantity, floor: float, top: float) -> Any:
    try:
        found, _ = _resolve(slope, _SLOPE_BITS, floor, top)
    except ArithmeticError:  # then the budget allows nothing for it
        return 0
    return mp.make_mpf(libmpi.mpi_abs(found)[0])


def _norm(entries: Sequence[Any]) -> Any:
    return abs(entries[0]) if len(entries) == 1 else mp.norm(entries)


def exact(
    entries: Sequence[Quantity], slopes: Iterable[Sequence[Quantity]], dtype: torch.dtype
) -> Exact:
    """`slopes` has x df/dx of these entries for each input x that adds to the sum S."""
    info = torch.finfo(dtype)
    digits, floor = _SPARE_BITS - math.log2(info.eps), math.log2(info.tiny) - _SPARE_BITS
    top = math.log2(info.max) + digits
    found, known = zip(*(_resolve(each, digits, floor, top) for each in entries), strict=True)
    if not all(known) or (largest := max(map(size, found))) > math.log2(info.max):
        return Exact([0] * len(entries), undecided=not all(known))
    floor = max(largest - _SLOPE_BITS, floor)
    slack = sum(_norm([_least(slope, floor, top) for slope in each]) for each in slopes)
    return Exact([mp.make_mpf(low) for low, _ in found], slack, counts=True)


def error_in_eps(
    found: Sequence[float],
    wanted: Sequence[Any],
    dtype: torch.dtype,
    slack: Any = 0,
    length: int = 1,
) -> float:
    """(|found - wanted| - length * tiny) / (eps * (|wanted| + slack)), by Euclidean norm.

    It is 0 where the wanted value does not fit the dtype, and infinite for a NaN that should.
    """
    info = torch.finfo(dtype)
    if any(map(mp.isnan, wanted)):
        raise ValueError("the exact answer is NaN, so there is nothing to compare with")
    if any(abs(value) > info.max for value in wanted):
        return 0.0
    if not all(map(math.isfinite, found)):
        return math.inf
    distance = _norm([a - mp.convert(b) for a, b in zip(found, wanted, strict=True)])
    excess, scale = distance - length * info.tiny, mp.convert(_norm(wanted)) + slack
    return 0.0 if excess <= 0 else float(excess / scale / info.eps) if scale else math.inf


@dataclass(frozen=True)
class Truth:
    """One output at some points. The tensors are float64, and count the points first."""

    high: Tensor
    low: Tensor  # what rounding the exact value to `high` lost
    scale: Tensor  # |exact| + S
    counts: Tensor
    undecided: Tensor

    @classmethod
    def of(cls, points: Sequence[Exact]) -> Truth:
        high = [[float(x) for x in point.entries] for point in points]
        low = [[float(x - float(x)) for x in point.entries] for point in points]
        scale = [math.hypot(*x) + float(p.slack) for x, p in zip(high, points, strict=True)]
        flags = [p.counts for p in points], [p.undecided for p in points]
        numbers = (torch.tensor(each, dtype=torch.float64) for each in (high, low, scale))
        return cls(*numbers, *map(torch.tensor, flags))

    def errors(self, found: Tensor, dtype: torch.dtype) -> Tensor:
        """`error_in_eps` at all the points at once, and 0 at one that does not count."""
        info, found = torch.finfo(dtype), found.detach().cpu().double().reshape(self.high.shape)
        apart = ((found - self.high) - self.low).abs()
        excess = reduce(torch.hypot, apart.T) - apart.shape[1] * info.tiny
        errors = torch.where(excess <= 0, 0, excess / self.scale / info.eps)
        errors = errors.nan_to_num(math.inf, math.inf).where(found.isfinite().all(1), math.inf)
        return errors.where(self.counts, 0)
