"""Seeded inputs from the regions where formulas go wrong."""

from __future__ import annotations

import math
import operator
from fractions import Fraction

import torch
from torch import Tensor


def _normal(generator: torch.Generator, *shape: int) -> Tensor:
    return torch.randn(shape, generator=generator, dtype=torch.float64)


def magnitudes(dtype: torch.dtype, count: int = 200, seed: int = 0) -> Tensor:
    """Numbers of both signs: half over the dtype's whole range, half where exp is in range."""
    generator, info = torch.Generator().manual_seed(seed), torch.finfo(dtype)
    ranges = [(info.tiny, info.max), (info.eps, 1.2 * math.log(info.max))]
    sizes = [
        torch.empty(count // 2, dtype=torch.float64)
        .uniform_(math.log(low), math.log(high), generator=generator)
        .exp()
        for low, high in ranges
    ]
    return (torch.cat(sizes) * _normal(generator, count // 2 * 2).sign()).to(dtype)


def nearby_rows(
    distances: Tensor, dtype: torch.dtype = torch.float32, length: int = 16, seed: int = 0
) -> tuple[Tensor, Tensor]:
    """For each distance, a row of logits and a copy with noise of that size."""
    generator = torch.Generator().manual_seed(seed)
    x = 2 * _normal(generator, len(distances), length)
    return x.to(dtype), (x + distances[:, None] * _normal(generator, *x.shape)).to(dtype)


def hard_pairs(
    dtype: torch.dtype, space: str = "logits", length: int = 6, seed: int = 0
) -> tuple[Tensor, Tensor]:
    """Pairs of rows that are nearly equal, far apart, confident, offset, or several of these."""
    generator, info = torch.Generator().manual_seed(seed), torch.finfo(dtype)
    depth = -math.log(info.tiny)  # how far a logit can lie below the top and still count
    first = torch.eye(1, length, dtype=torch.float64)[0]
    pairs = []
    for distance in (30 * info.eps, math.sqrt(info.eps), 0.02, 1.0, 10.0):
        base, noise = _normal(generator, length), distance * _normal(generator, length)
        pairs += [
            (3 * base, 3 * base + noise),
            (info.eps * base, info.eps * (base + noise)),  # nearly uniform
            (base + 12 * first, base + 12 * first + noise),  # confident
            (base - 0.6 * depth * (1 - first), base - 0.6 * depth * (1 - first) + noise),
            (base, base + noise * first),  # one class differs
            (base - 0.5 * depth * first, base + noise + 3 * first),  # all but one agree
            (base - 0.4 * depth * first, base + noise - 0.4 * depth * (1 - first)),  # disjoint
        ]
    x, y = (torch.stack(rows) for rows in zip(*pairs, strict=True))
    # A third of the pairs get a common offset, and a third get two different ones.
    turn = torch.arange(len(x))[:, None] % 3
    if space == "probs":
        x, y = x.exp() * 1e3**turn, y.exp() * torch.tensor([1, 1e3, 7.0])[turn]
    else:
        x, y = x + 1e3 * turn, y + torch.tensor([0, 1e3, -7.0])[turn]
    x, y = x.to(dtype), y.to(dtype)
    # Rounding makes some pairs one distribution, where a distance has no gradient to compare.
    compare = operator.truediv if space == "probs" else operator.sub
    differ = [
        len({compare(Fraction(a), Fraction(b)) for a, b in zip(*rows, strict=True)}) > 1
        for rows in zip(x.tolist(), y.tolist(), strict=True)
    ]
    return x[differ], y[differ]


def hard_samples(dtype: torch.dtype, length: int = 5, seed: int = 0) -> Tensor:
    """Rows for a statistic: far from 0, a last digit apart, lopsided, huge and tiny."""
    generator, info = torch.Generator().manual_seed(seed), torch.finfo(dtype)
    first, noise = torch.eye(1, length, dtype=torch.float64)[0], _normal(generator, length)
    shapes = [
        noise,
        3e4 + noise,
        1 + 9 * info.eps * noise,
        1 + info.eps * first,
        first + 1e-6 * noise,
    ]
    sizes = [1, -info.max, math.sqrt(info.max), math.sqrt(info.tiny), 4 * info.tiny]
    return torch.stack([row / row.abs().max() * size for size in sizes for row in shapes]).to(dtype)
