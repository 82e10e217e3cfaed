"""The uniform. Derived in :doc:`/notebooks/uniform`."""

from __future__ import annotations

from typing import Any

import torch
from torch import Tensor
from torch import distributions as theirs

from ._adopted import adopt
from ._base import FullyDerived, register_kl

__all__ = ["Uniform"]


@register_kl
@adopt
class Uniform(FullyDerived, theirs.Uniform):
    """``Uniform(low, high)``. Its density is on [low, high).

    >>> D.Uniform(0, 4).log_prob(0.5)
    tensor(-1.3863)
    """

    _formulas, _parameters = "uniform.uniform", ("low", "high")

    def __init__(
        self, low: Tensor | float, high: Tensor | float, validate_args: bool | None = None
    ) -> None:
        plain = type(self) is Uniform and not torch.compiler.is_compiling()
        if plain and type(low) is Tensor and type(high) is Tensor and low.shape == high.shape:
            self.low, self.high = low, high  # a broadcast would take a tenth of a small step
            theirs.Distribution.__init__(self, low.shape, validate_args=validate_args)
        else:
            super().__init__(low, high, validate_args)

    def expand(self, batch_shape: Any, _instance: Any = None) -> Any:
        return super().expand(batch_shape, self._get_checked_instance(Uniform, _instance))
