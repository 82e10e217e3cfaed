"""Reduce a value for each row to the result, with or without a mask."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal

import torch
from torch import Tensor

from ..runtime import apply, has_values, step
from ..runtime.operator import Operand

Reduction = Literal["none", "mean", "sum"]
REDUCTIONS = ("none", "mean", "sum")
_SHARED = 1 << 15  # entries, from which torch splits a sum among threads


def weight_of(reduction: str, count: int) -> float | None:
    """What lets a kernel reduce as it goes."""
    return {"none": None, "sum": 1.0}.get(reduction, 1 / max(count, 1))


def weight_among(kept: Tensor) -> float:
    """`weight_of` a mean, as a `step`."""
    return 1 / max(int(kept.count_nonzero()), 1)


def reducing(
    formula: str,
    operands: Sequence[Operand],
    settings: tuple[float, ...],
    count: int,
    mask: Tensor | None,
    reduction: str,
) -> Tensor:
    """`reduced`, for the `count` values of a formula. Its kernel does that where it can."""
    if mask is None:
        return apply(formula, operands, settings, weight_of(reduction, count))
    if reduction != "none" and mask.is_cpu and has_values(mask):
        weight = step(weight_among, mask) if reduction == "mean" else 1.0
        return apply(formula, operands, settings, weight, kept=step(torch.clone, mask))
    return reduced(apply(formula, operands, settings), mask, reduction)


def terms(
    values: Tensor, mask: Tensor | None, reduction: str, count: Tensor | int | None = None
) -> Tensor:
    """What each value adds to the result. `count` is for a mean that goes on in other ranks."""
    if mask is not None:
        values = torch.where(mask, values, 0.0)
    if reduction != "mean":
        return values
    if count is None:
        count = values.numel() if mask is None else mask.sum()
    if not isinstance(count, Tensor):
        return values / count  # it is 0 only if there is nothing to divide
    from ..generated.regression import per_kept  # generated code loads on first use

    return per_kept(values, count.to(dtype=values.dtype))


def reduced(values: Tensor, mask: Tensor | None, reduction: str) -> Tensor:
    values = terms(values, mask, reduction)
    return values if reduction == "none" else total(values)


def total(values: Tensor) -> Tensor:
    """Their sum. The last bits of torch's own depend on how many threads share it."""
    if values.is_cpu and has_values(values) and values.numel() >= _SHARED:
        return apply("variance.sum", [values.reshape(-1), 1.0], dtype=values.dtype)
    return values.sum()


def weighted(values: Tensor, weights: Tensor) -> Tensor:
    """For each unit of the weights' total. A total of 0 gives NaN or inf, as in PyTorch."""
    from ..generated.regression import per_weight  # generated code loads on first use

    return per_weight(values, weights)
