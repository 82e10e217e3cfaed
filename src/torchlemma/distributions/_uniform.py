"""The uniform. Derived in :doc:`/notebooks/uniform`."""

from __future__ import annotations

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
