"""The laws of extremes. Derived in :doc:`/notebooks/extremes`."""

from __future__ import annotations

from typing import Any

import torch
from torch import Tensor
from torch import distributions as theirs

from ._adopted import adopt
from ._base import FullyDerived, OpenAtZero, register_kl
from ._transformed import TransformedDistribution

__all__ = ["Gumbel", "Weibull"]


@register_kl
@adopt
class Gumbel(FullyDerived, theirs.Gumbel, TransformedDistribution):
    """``Gumbel(loc, scale)``.

    >>> D.Gumbel(0, 1).sf(50)
    tensor(1.9287e-22)
    """

    _formulas, _parameters = "extremes.gumbel", ("loc", "scale")

    def _after_moving(self) -> None:
        """The bounds of the sampler's uniform draws depend on the dtype."""
        self.base_dist = theirs.Gumbel(self.loc, self.scale, validate_args=False).base_dist


@register_kl
@adopt
class Weibull(OpenAtZero, FullyDerived, theirs.Weibull, TransformedDistribution):
    """``Weibull(scale, concentration)``.

    >>> D.Weibull(2, 3).log_sf(20)
    tensor(-1000.000...)
    """

    _formulas, _parameters = "extremes.weibull", ("scale", "concentration")

    @property
    def concentration_reciprocal(self) -> Tensor:
        return self.concentration.reciprocal()

    @concentration_reciprocal.setter
    def concentration_reciprocal(self, _value: Tensor) -> None:
        pass  # PyTorch stores it, and it goes stale

    def rsample(self, sample_shape: Any = ()) -> Tensor:
        """PyTorch's samples, from the parameters as they are now."""
        draws = self.base_dist.rsample(sample_shape)
        return self.scale * draws.pow(self.concentration_reciprocal)

    @torch.no_grad()
    def sample(self, sample_shape: Any = ()) -> Tensor:
        return self.rsample(sample_shape)
