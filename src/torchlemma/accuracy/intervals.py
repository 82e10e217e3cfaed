"""Intervals as pairs of mpmath's raw numbers, and how large and how wide they are."""

from __future__ import annotations

import math
from typing import Any

from mpmath.libmp import fzero, mpf_sub

Interval = tuple[Any, Any]
HUGE = 1 << 40  # bits; magnitudes are not told apart beyond


def bits_of(raw: Any) -> float:
    """About log2 of the magnitude."""
    _, mantissa, shift, count = raw
    if not mantissa:
        return -math.inf if raw == fzero else math.inf
    return float(max(min(shift + count, HUGE), -HUGE) + math.log2(int(mantissa) / (1 << count)))


def size(x: Interval) -> float:
    return max(bits_of(x[0]), bits_of(x[1]))


def width(x: Interval) -> float:
    return bits_of(mpf_sub(x[1], x[0], 20))


def sign(x: Interval) -> int:
    """0 if it is not known."""
    low, high = x
    return -1 if high[0] else int(not low[0] and low != fzero)  # a raw number starts with its sign
