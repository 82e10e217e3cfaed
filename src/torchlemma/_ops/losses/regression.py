"""Losses of a difference."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from ...runtime import planned, warn
from ..means import reduced, weighted
from .common import evaluate, reduction_from, result_dtype


def _parts(x: Tensor) -> tuple[Tensor, Tensor]:
    if x.is_complex():
        return torch.view_as_real(x.resolve_conj()).unbind(-1)  # type: ignore[return-value]
    return x, x.new_zeros(())


def _of_difference(
    theirs: Callable[..., Tensor],
    arguments: tuple[Any, ...],
    name: str,
    reduction: str,
    weights: tuple[Tensor | None, ...],
    *settings: float,
) -> Tensor:
    """Stand in for `theirs(*arguments)`. `weights` is empty if the formula takes no weight."""
    input, target = inputs = arguments[:2]
    modulus = name in ("mse", "l1")
    tensors = modulus and isinstance(input, Tensor) and isinstance(target, Tensor)
    is_complex = tensors and (input.is_complex() or target.is_complex())
    # PyTorch has complex L1 only. Its rules serve both.
    dtype = result_dtype(F.l1_loss if is_complex else theirs, *arguments)
    if dtype is None:
        return theirs(*arguments)
    if input.shape != target.shape:
        warn(
            f"Using a target size ({target.shape}) that is different to the input size "
            f"({input.shape}): the two are broadcast, which is rarely what is meant.",
            depth=2,
        )
    formula = f"regression.{name}"
    if is_complex:
        formula, inputs = f"{formula}_complex", (*_parts(input), *_parts(target))
    if modulus and reduction == "mean" and (weight := weights[0]) is not None:
        mean = evaluate(formula, (*inputs, weight), (), "mean", divisor=weight.numel())
        return weighted(mean, reduced(weight.to(dtype=mean.dtype), None, "mean")).to(dtype=dtype)
    return evaluate(formula, inputs + weights, tuple(map(float, settings)), reduction, dtype)


@planned
def mse_loss(
    input: Tensor,
    target: Tensor,
    size_average: bool | None = None,
    reduce: bool | None = None,
    reduction: str = "mean",
    weight: Tensor | None = None,
) -> Tensor:
    r"""The squared error :math:`|x - y|^2`, of complex numbers too.

    With a ``weight``, the mean divides by its sum. Derived in :doc:`/notebooks/regression`.

    Example:
        >>> F.mse_loss(torch.tensor([3 + 4j]), torch.tensor([0j]))
        tensor(25.)
    """
    reduction = reduction_from(size_average, reduce, reduction)
    arguments = (input, target, None, None, reduction, weight)
    return _of_difference(F.mse_loss, arguments, "mse", reduction, (weight,))


@planned
def l1_loss(
    input: Tensor,
    target: Tensor,
    size_average: bool | None = None,
    reduce: bool | None = None,
    reduction: str = "mean",
    weight: Tensor | None = None,
) -> Tensor:
    r"""The absolute error :math:`|x - y|`, whose gradient is 0 where they are equal.

    With a ``weight``, the mean divides by its sum. Derived in :doc:`/notebooks/regression`.

    Example:
        >>> F.l1_loss(torch.tensor([3e38, 3e38]), torch.zeros(2))
        tensor(3.0000e+38)
    """
    reduction = reduction_from(size_average, reduce, reduction)
    arguments = (input, target, None, None, reduction, weight)
    return _of_difference(F.l1_loss, arguments, "l1", reduction, (weight,))


@planned
def smooth_l1_loss(
    input: Tensor,
    target: Tensor,
    size_average: bool | None = None,
    reduce: bool | None = None,
    reduction: str = "mean",
    beta: float = 1.0,
) -> Tensor:
    r""":math:`d^2 / 2\beta` if :math:`|d| = |x - y| < \beta`, and :math:`|d| - \beta / 2` else.

    ``beta=0`` is :func:`l1_loss`. Derived in :doc:`/notebooks/regression`.

    Example:
        >>> F.smooth_l1_loss(torch.tensor([0.5, 3.0]), torch.zeros(2), reduction="none")
        tensor([0.1250, 2.5000])
    """
    reduction = reduction_from(size_average, reduce, reduction)
    shared = (input, target, None, None, reduction)
    if beta == 0:
        return _of_difference(F.l1_loss, (*shared, None), "l1", reduction, (None,))
    return _of_difference(F.smooth_l1_loss, (*shared, beta), "smooth_l1", reduction, (), beta)


@planned
def huber_loss(
    input: Tensor,
    target: Tensor,
    reduction: str = "mean",
    delta: float = 1.0,
    weight: Tensor | None = None,
) -> Tensor:
    r""":math:`\delta` times :func:`smooth_l1_loss` with :math:`\beta = \delta`.

    The mean divides by the number of entries, with a ``weight`` too.
    Derived in :doc:`/notebooks/regression`.

    Example:
        >>> F.huber_loss(torch.tensor([0.5, 3.0]), torch.zeros(2), reduction="none", delta=2)
        tensor([0.1250, 4.0000])
    """
    reduction = reduction_from(None, None, reduction)
    arguments = (input, target, reduction, delta, weight)
    return _of_difference(F.huber_loss, arguments, "huber", reduction, (weight,), delta)
