"""The Cauchy and its right half. Derived in :doc:`/notebooks/cauchy`."""

from __future__ import annotations

from torch import Tensor
from torch import distributions as theirs

from .._ops.arguments import TensorLike
from ._adopted import adopt
from ._base import FullyDerived, register_kl
from ._transformed import TransformedDistribution

__all__ = ["Cauchy", "HalfCauchy"]


@register_kl
@adopt
class Cauchy(FullyDerived, theirs.Cauchy):
    """``Cauchy(loc, scale)``.

    >>> D.Cauchy(0, 1).icdf([0, 1e-9, 1])
    tensor([       -inf, -3.1831e+08,         inf])
    """

    _formulas, _parameters = "cauchy.cauchy", ("loc", "scale")


@register_kl
@adopt
class HalfCauchy(FullyDerived, theirs.HalfCauchy, TransformedDistribution):
    """``HalfCauchy(scale)``.

    >>> D.HalfCauchy(1).cdf(1e-10), D.HalfCauchy(1).isf(1e-10)
    (tensor(6.3662e-11), tensor(6.3662e+09))
    """

    _formulas, _parameters = "cauchy.half_cauchy", ("scale",)

    def icdf(self, prob: TensorLike) -> Tensor:  # PyTorch's name for the argument
        return super().icdf(prob)
