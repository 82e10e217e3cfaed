"""The normal and its relatives. Derived in :doc:`/notebooks/normal`."""

from __future__ import annotations

from torch import Tensor
from torch import distributions as theirs

from .._ops.arguments import TensorLike
from ._adopted import adopt
from ._base import FullyDerived, OpenAtZero, register_kl
from ._transformed import TransformedDistribution

__all__ = ["HalfNormal", "LogNormal", "Normal"]


@register_kl
@adopt
class Normal(FullyDerived, theirs.Normal):
    """``Normal(loc, scale)``.

    >>> D.Normal(0, 1).cdf(-6), D.Normal(0, 1).log_sf(10)
    (tensor(9.8659e-10), tensor(-53.2313))
    """

    _formulas, _parameters = "normal.normal", ("loc", "scale")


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
