"""Losses that are negative log-likelihoods."""

from __future__ import annotations

import torch.nn.functional as F
from torch import Tensor

from ...runtime import planned, warn
from .common import evaluate, reduction_from, result_dtype


@planned
def kl_div(
    input: Tensor,
    target: Tensor,
    size_average: bool | None = None,
    reduce: bool | None = None,
    reduction: str = "mean",
    log_target: bool = False,
) -> Tensor:
    r"""The terms :math:`y (\log y - x)` of KL(target || exp(input)), in PyTorch's order.

    Nothing is normalised, and the terms have both signs, so for nearly equal rows their sum is
    no better than the log-probabilities that went in. For the divergence itself use
    :func:`torchlemma.kl_divergence`. Derived in :doc:`/notebooks/likelihood`.

    Example:
        >>> p, q = torch.tensor([[0.75, 0.25, 0]]), torch.tensor([[0.125, 0.875, 0]])
        >>> F.kl_div(q.log(), p, reduction="batchmean")
        tensor(1.0306)
    """
    how = reduction_from(size_average, reduce, reduction)
    dtype = result_dtype(F.kl_div, input, target, None, None, how, log_target)
    if dtype is None:
        return F.kl_div(input, target, size_average, reduce, reduction, log_target)
    if reduction == "mean" and size_average is None and reduce is None:
        warn("reduction: 'mean' divides by the number of classes too; 'batchmean' gives the KL.", 1)
    formula = "likelihood.kl_div_log_target" if log_target else "likelihood.kl_div"
    batch = None
    if how == "batchmean":
        how, batch = "mean", input.shape[0] if input.ndim else 1
    return evaluate(formula, (input, target), (), how, dtype, divisor=batch)


@planned
def poisson_nll_loss(
    input: Tensor,
    target: Tensor,
    log_input: bool = True,
    full: bool = False,
    size_average: bool | None = None,
    eps: float = 1e-8,
    reduce: bool | None = None,
    reduction: str = "mean",
) -> Tensor:
    r""":math:`e^x - y x`, or :math:`x - y \log(x + \epsilon)` if the input is the rate itself.

    ``full`` adds Stirling's approximation of :math:`\log y!` where :math:`y > 1`.
    Derived in :doc:`/notebooks/likelihood`.

    Example:
        >>> rate = torch.tensor([1e7])
        >>> F.poisson_nll_loss(rate, rate, log_input=False, full=True)
        tensor(8.9780)
    """
    reduction = reduction_from(size_average, reduce, reduction)
    arguments = (input, target, log_input, full, None, eps, None, reduction)
    dtype = result_dtype(F.poisson_nll_loss, *arguments)
    if dtype is None:
        return F.poisson_nll_loss(*arguments)
    formula = "likelihood.poisson" + ("_log" if log_input else "_rate") + ("_full" if full else "")
    settings = () if log_input else (float(eps),)
    return evaluate(formula, (input, target), settings, reduction, dtype)
