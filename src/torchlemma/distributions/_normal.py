"""The normal and its relatives. Derived in :doc:`/notebooks/normal`."""

from __future__ import annotations

import torch
from torch import Tensor
from torch import distributions as theirs

from .._ops.arguments import TensorLike
from .._ops.elementwise import dtype_of, unrounded
from ..runtime import is_observed
from ._adopted import adopt
from ._base import QUANTILES, FullyDerived, OpenAtZero, register_kl
from ._transformed import TransformedDistribution
from ._values import as_value, evaluate, is_foreign

__all__ = ["HalfNormal", "LogNormal", "Normal"]
_MANY, _WIDE = 1 << 14, (torch.float32, torch.float64)


def _is_worth_keeping(p: Tensor, loc: Tensor, scale: Tensor) -> bool:
    """Whether one kernel would repeat the standard quantile: in backward, or for each location."""
    if torch.compiler.is_compiling() or is_observed() or is_foreign((p, loc, scale)):
        return False
    if p.requires_grad or not (loc.is_cpu and p.dtype == loc.dtype == scale.dtype in _WIDE):
        return False
    again = torch.is_grad_enabled() and (loc.requires_grad or scale.requires_grad)
    return max(p.numel(), loc.numel()) >= _MANY and (again or p.numel() < loc.numel())


@register_kl
@adopt
class Normal(FullyDerived, theirs.Normal):
    """``Normal(loc, scale)``.

    >>> D.Normal(0, 1).cdf(-6), D.Normal(0, 1).log_sf(10)
    (tensor(9.8659e-10), tensor(-53.2313))
    """

    _formulas, _parameters = "normal.normal", ("loc", "scale")

    def _at(self, method: str, value: TensorLike) -> Tensor:
        if method in QUANTILES:
            own = self.loc, self.scale
            if unrounded(value, dtype_of(own), is_probability=True) is None:
                value = as_value(value, own)
            if isinstance(value, Tensor) and _is_worth_keeping(value, *own):
                standard = value.new_zeros(()), value.new_ones(())
                z = evaluate(self._path(self._formulas, method), value, *standard)
                return evaluate("tails.placed", z, *own)
        return super()._at(method, value)


@register_kl
@adopt
class LogNormal(OpenAtZero, FullyDerived, theirs.LogNormal, TransformedDistribution):
    """``LogNormal(loc, scale)``.

    >>> D.LogNormal(0, 1).icdf([0, 0.5])
    tensor([0., 1.])
    """

    _formulas, _parameters = "normal.log_normal", ("loc", "scale")


@register_kl
@adopt
class HalfNormal(FullyDerived, theirs.HalfNormal, TransformedDistribution):
    """``HalfNormal(scale)``.

    >>> D.HalfNormal(1).cdf(1e-10)
    tensor(7.9788e-11)
    """

    _formulas, _parameters = "normal.half_normal", ("scale",)

    def icdf(self, prob: TensorLike) -> Tensor:  # PyTorch's name for the argument
        return super().icdf(prob)
