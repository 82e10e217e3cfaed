"""Seeded inputs over a formula's whole domain, thick where formulas go wrong."""

from __future__ import annotations

import math
import random
import struct
from collections.abc import Sequence
from functools import cache

import sympy
import torch
from torch import Tensor

from ...accuracy.formula import Point
from ...codegen.ir import Level
from ..language.symbols import Name

DTYPES = (torch.float32, torch.float64)
ROW_LENGTH = 3


def ends_of(x: Name) -> tuple[float, float]:
    if x.domain and all(sympy.sympify(end).is_number for end in x.domain):
        return float(x.domain[0]), float(x.domain[1])
    return 0.0 if x.is_nonnegative else -math.inf, 0.0 if x.is_nonpositive else math.inf


def as_tensors(points: Sequence[Point], dtype: torch.dtype) -> list[Tensor]:
    """One for each input, with the points along its first dimension."""
    return [torch.tensor(column, dtype=dtype).squeeze(-1) for column in zip(*points, strict=True)]


class _Draws:
    def __init__(self, dtype: torch.dtype, landmarks: Sequence[float], seed: int) -> None:
        self.dtype, self.info, self.rng = dtype, torch.finfo(dtype), random.Random(seed)
        self.landmarks = [1.0, -1.0, *landmarks]
        self.reach = 1.3 * math.log(self.info.max)  # of the exponential
        self.ends_of = cache(ends_of)
        self.finite_ends = cache(lambda x: [end for end in ends_of(x) if math.isfinite(end)])

    def rounded(self, x: float) -> float:
        if not abs(x) <= self.info.max:
            return math.nan
        return struct.unpack("f", struct.pack("f", x))[0] if self.dtype == torch.float32 else x

    def signed(self, low: float, high: float) -> float:
        size = math.exp(self.rng.uniform(math.log(low), math.log(high)))
        return self.rng.choice((-size, size))

    def beside(self, x: float) -> float:
        return x * (1 + self.signed(self.info.eps, 0.5))

    def anywhere(self, x: Name, share: float) -> float:
        """`share` picks the kind of place, from 0 to 1."""
        ends, info, rng, reach = self.finite_ends(x), self.info, self.rng, self.reach
        if x.is_integer:
            return round(rng.choice([0, *ends]) + self.signed(0.2, 30 if share < 0.8 else 1e6))
        if share < 0.2:
            return rng.uniform(*ends) if len(ends) == 2 else rng.gauss(sum(ends), 3)
        if share < 0.45:
            return rng.choice([0, *ends]) + self.signed(0.03, reach)
        if share < 0.5:  # the exponential, or a Gaussian, is about to overflow or underflow
            edge = reach * rng.uniform(0.7, 0.85) * rng.choice((1, 2))
            return rng.choice((-1, 1)) * (edge if rng.random() < 0.5 else math.sqrt(edge))
        if share < 0.68:
            return self.signed(info.eps, 1 / info.eps)
        if share < 0.78:
            return self.beside(rng.choice([*self.landmarks, *ends]))
        if share < 0.8:
            return rng.choice([0.0, 0.0, *self.landmarks, *ends])
        if share < 0.82:
            return self.signed(info.max / 4, info.max * 0.99)
        if share < 0.83:
            return rng.choice((-1, 1)) * rng.choice((info.max, info.tiny))
        return self.signed(info.tiny, info.max * 0.99)

    def related(self, x: Name, other: float) -> float:
        kind = self.rng.randrange(7)
        if kind == 6:  # their product is where a single argument would be
            return self.anywhere(x, self.rng.uniform(0.2, 0.5)) / (other or 1)
        if kind < 3:
            return other + self.signed(1e-3, 100) if kind == 0 else self.beside(other)
        return (other, -self.beside(other), other * self.signed(0.1, 10))[kind - 3]

    def value(self, x: Name, share: float, others: Sequence[float]) -> float:
        low, high = self.ends_of(x)
        for attempt in range(500):
            near = others and attempt < 3 and not x.is_integer and self.rng.random() < 0.35
            share = share if attempt < 6 else self.rng.random()
            wanted = self.related(x, self.rng.choice(others)) if near else self.anywhere(x, share)
            found = self.rounded(float(wanted))
            if low <= found <= high and (found or not x.is_nonzero):
                return found
        return math.nan


def sample(
    inputs: Sequence[Name],
    rows: bool,
    landmarks: Sequence[float],
    dtype: torch.dtype,
    count: int,
    seed: int,
) -> list[Point]:
    """Distinct points that the dtype can hold: at most `count` of them."""
    draws, points = _Draws(dtype, landmarks, seed), []
    for _ in range(count):
        common, together = draws.rng.random(), draws.rng.random() < (0.8 if rows else 0.5)
        drawn: list[float] = []
        point = []
        for x in inputs:
            length = ROW_LENGTH if rows and x.level == Level.ELEMENT else 1
            for _ in range(length):
                drawn.append(draws.value(x, common if together else draws.rng.random(), drawn))
            point.append(tuple(drawn[-length:]))
        if any(map(math.isnan, drawn)):
            break
        points.append(tuple(point))
    return list(dict.fromkeys(points))
