"""Kumaraswamy's distribution, which :doc:`/notebooks/kumaraswamy` derives."""

from __future__ import annotations

from typing import Any

import torch
from torch import Tensor
from torch import distributions as theirs

from ._adopted import adopt
from ._base import FullyDerived
from ._transformed import TransformedDistribution

__all__ = ["Kumaraswamy"]


@adopt
class Kumaraswamy(FullyDerived, theirs.Kumaraswamy, TransformedDistribution):
    """``Kumaraswamy(concentration1, concentration0)``; see :doc:`/notebooks/kumaraswamy`.

    >>> D.Kumaraswamy(5, 2).cdf(0.01)
    tensor(2.0000e-10)
    """

    _formulas, _parameters = "kumaraswamy.kumaraswamy", ("concentration1", "concentration0")

    def rsample(self, sample_shape: Any = ()) -> Tensor:
        """From the same uniform draws as PyTorch's, which are upper tails."""
        return self._at("isf", self.base_dist.rsample(sample_shape))

    @torch.no_grad()
    def sample(self, sample_shape: Any = ()) -> Tensor:
        return self.rsample(sample_shape)
