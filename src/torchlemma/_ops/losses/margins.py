"""Losses that ask for a margin, and no more."""

from __future__ import annotations

import math

import torch.nn.functional as F
from torch import Tensor

from ...runtime import planned
from .common import evaluate, reduction_from, result_dtype


def _are_rows_of_one_length(*vectors: Tensor) -> bool:
    """If not, PyTorch broadcasts them pair by pair, or there is nothing to compute."""
    return all(x.numel() and x.shape[-1] == vectors[0].shape[-1] for x in vectors)


@planned
def hinge_embedding_loss(
    input: Tensor,
    target: Tensor,
    margin: float = 1.0,
    size_average: bool | None = None,
    reduce: bool | None = None,
    reduction: str = "mean",
) -> Tensor:
    r""":math:`x` for the label 1, and :math:`\max(0, \text{margin} - x)` for -1.

    Any other label gets the sum of the two. Derived in :doc:`/notebooks/margins`.

    Example:
        >>> x, y = torch.tensor([0.25, 0.25]), torch.tensor([1, -1])
        >>> F.hinge_embedding_loss(x, y, reduction="none")
        tensor([0.2500, 0.7500])
    """
    reduction = reduction_from(size_average, reduce, reduction)
    dtype = result_dtype(F.hinge_embedding_loss, input, target, margin, None, None, reduction)
    if dtype is None:
        return F.hinge_embedding_loss(input, target, margin, None, None, reduction)
    elements = (input, target.detach() if target.requires_grad else target)
    return evaluate("margins.hinge_embedding", elements, (float(margin),), reduction, dtype)


@planned
def margin_ranking_loss(
    input1: Tensor,
    input2: Tensor,
    target: Tensor,
    margin: float = 0,
    size_average: bool | None = None,
    reduce: bool | None = None,
    reduction: str = "mean",
) -> Tensor:
    r""":math:`\max(0, \text{margin} - y\,(x_1 - x_2))`. Derived in :doc:`/notebooks/margins`.

    Example:
        >>> F.margin_ranking_loss(torch.tensor([1.0]), torch.tensor([3.0]), torch.tensor([1]))
        tensor(2.)
    """
    reduction = reduction_from(size_average, reduce, reduction)
    arguments = (input1, input2, target, margin, None, None, reduction)
    dtype = result_dtype(F.margin_ranking_loss, *arguments)
    if dtype is None:
        return F.margin_ranking_loss(*arguments)
    elements = (input1, input2, target)
    return evaluate("margins.margin_ranking", elements, (float(margin),), reduction, dtype)


@planned
def cosine_embedding_loss(
    input1: Tensor,
    input2: Tensor,
    target: Tensor,
    margin: float = 0,
    size_average: bool | None = None,
    reduce: bool | None = None,
    reduction: str = "mean",
) -> Tensor:
    r""":math:`1 - \cos` for the label 1, :math:`\max(0, \cos - \text{margin})` for -1, and else 0.

    As in PyTorch, 1e-12 is added to each squared norm. Derived in :doc:`/notebooks/margins`.

    Example:
        >>> a, b = torch.tensor([[3e20, 4e20], [4, 3]])
        >>> F.cosine_embedding_loss(a, b, torch.tensor(1))
        tensor(0.0400)
    """
    reduction = reduction_from(size_average, reduce, reduction)
    arguments = (input1, input2, target, margin, None, None, reduction)
    dtype = result_dtype(F.cosine_embedding_loss, *arguments)
    if dtype is None or not (target.numel() and _are_rows_of_one_length(input1, input2)):
        return F.cosine_embedding_loss(*arguments)
    if target.ndim and input1.shape[0] < target.shape[0]:
        input1 = input1.expand(target.shape[0], -1)
    labels = target.detach() if target.requires_grad else target
    inputs, settings = (input1, input2), (float(margin),)
    return evaluate(
        "margins.cosine_embedding", inputs, settings, reduction, dtype, rows=True, labels=labels
    )


@planned
def triplet_margin_loss(
    anchor: Tensor,
    positive: Tensor,
    negative: Tensor,
    margin: float = 1.0,
    p: float = 2,
    eps: float = 1e-6,
    swap: bool = False,
    size_average: bool | None = None,
    reduce: bool | None = None,
    reduction: str = "mean",
) -> Tensor:
    r""":math:`\max(0, \text{margin} + d(a, p) - d(a, n))`, for rows along the last dimension.

    Here :math:`d(u, v) = \|u - v + \epsilon\|_p`. With ``swap``, :math:`d(p, n)` stands in for
    :math:`d(a, n)` if it is smaller. Derived in :doc:`/notebooks/margins`.

    Example:
        >>> a, p, n = torch.tensor([[0, 0], [3e20, 4e20], [1e20, 0]])
        >>> F.triplet_margin_loss(a, p, n)
        tensor(4.0000e+20)
    """
    reduction = reduction_from(size_average, reduce, reduction)
    arguments = (anchor, positive, negative, margin, p, eps, swap, None, None, reduction)
    dtype = result_dtype(F.triplet_margin_loss, *arguments)
    if dtype is not None and not anchor.ndim:
        anchor, positive, negative = anchor[None], positive[None], negative[None]
    # The order 0 counts entries, which needs no derivation.
    if dtype is None or p == 0 or not _are_rows_of_one_length(anchor, positive, negative):
        return F.triplet_margin_loss(*arguments)
    norm = "l1" if p == 1 else "l2" if p == 2 else "max" if abs(p) == math.inf else "lp"
    settings = (float(margin), float(eps), float(swap), *([] if p in (1, 2) else [float(p)]))
    inputs = (anchor, positive, negative)
    return evaluate(f"margins.triplet_{norm}", inputs, settings, reduction, dtype, rows=True)
