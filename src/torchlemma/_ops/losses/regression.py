"""Losses of a difference."""

from __future__ import annotations

from collections.abc import Callable

import torch
import torch.nn.functional as F
from torch import Tensor

from ..means import weighted
from .common import evaluate, reduction_from, result_dtype, warn


def _warn_of_broadcasting(input: Tensor, target: Tensor, depth: int = 2) -> None:
    if input.shape != target.shape:
        warn(
            f"Using a target size ({target.shape}) that is different to the input size "
            f"({input.shape}): the two are broadcast, which is rarely what is meant.",
            depth,
        )


def _parts(x: Tensor) -> tuple[Tensor, Tensor]:
    if x.is_complex():
        return torch.view_as_real(x.resolve_conj()).unbind(-1)  # type: ignore[return-value]
    return x, x.new_zeros(())


def _of_modulus(
    theirs: Callable[..., Tensor],
    name: str,
    input: Tensor,
    target: Tensor,
    reduction: str,
    weight: Tensor | None,
) -> Tensor:
    arguments = (input, target, None, None, reduction, weight)
    tensors = isinstance(input, Tensor) and isinstance(target, Tensor)
    is_complex = tensors and (input.is_complex() or target.is_complex())
    # PyTorch has complex L1 only. Its rules serve both.
    dtype = result_dtype(F.l1_loss if is_complex else theirs, *arguments)
    if dtype is None:
        return theirs(*arguments)
    _warn_of_broadcasting(input, target, depth=3)
    inputs = (*_parts(input), *_parts(target)) if is_complex else (input, target)
    formula = f"regression.{name}_complex" if is_complex else f"regression.{name}"
    if weight is not None and reduction == "mean":
        mean = evaluate(formula, (*inputs, weight), (), "mean", divisor=weight.numel())
        return weighted(mean, weight.to(mean.dtype).mean()).to(dtype)
    return evaluate(formula, (*inputs, weight), (), reduction, dtype)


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
    return _of_modulus(F.mse_loss, "mse", input, target, reduction, weight)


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
    return _of_modulus(F.l1_loss, "l1", input, target, reduction, weight)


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
    if beta == 0:
        return _of_modulus(F.l1_loss, "l1", input, target, reduction, None)
    arguments = (input, target, None, None, reduction, beta)
    dtype = result_dtype(F.smooth_l1_loss, *arguments)
    if dtype is None:
        return F.smooth_l1_loss(*arguments)
    _warn_of_broadcasting(input, target)
    return evaluate("regression.smooth_l1", (input, target), (float(beta),), reduction, dtype)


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
    dtype = result_dtype(F.huber_loss, input, target, reduction, delta, weight)
    if dtype is None:
        return F.huber_loss(input, target, reduction, delta, weight)  # type: ignore[call-arg]
    _warn_of_broadcasting(input, target)
    return evaluate("regression.huber", (input, target, weight), (float(delta),), reduction, dtype)
