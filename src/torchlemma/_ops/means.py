"""Reduce a value for each row to the result, with or without a mask."""

from __future__ import annotations

from typing import Literal

import torch
from torch import Tensor

from ..runtime import can_look

Reduction = Literal["none", "mean", "sum"]
REDUCTIONS = ("none", "mean", "sum")


def weight_of(reduction: str, count: int) -> float | None:
    """What lets a kernel reduce as it goes, where there is no mask."""
    return {"none": None, "sum": 1.0}.get(reduction, 1 / max(count, 1))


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
    if count.is_cpu and can_look(count) and (kept := count.item()):
        return values / kept  # a plain mean, for three operations fewer than the lemma takes
    from ..generated.regression import per_kept  # generated code loads on first use

    return per_kept(values, count.to(dtype=values.dtype))


def reduced(values: Tensor, mask: Tensor | None, reduction: str) -> Tensor:
    values = terms(values, mask, reduction)
    return values if reduction == "none" else values.sum()


def weighted(values: Tensor, total: Tensor) -> Tensor:
    """For each unit of the weights' total. A total of 0 gives NaN or inf, as in PyTorch."""
    from ..generated.regression import per_weight  # generated code loads on first use

    return per_weight(values, total)
