"""Gamma and its relatives."""

from __future__ import annotations

from torch import distributions as theirs

from ._adopted import adopt
from ._base import HasDensity

__all__: list[str] = ["Gamma"]


@adopt
class Gamma(HasDensity, theirs.Gamma):
    """``Gamma(concentration, rate)``, with a derived ``log_prob``.

    >>> D.Gamma(1e7, 1).log_prob(1e7)
    tensor(-8.9780)
    """

    _formulas, _parameters = "large.gamma", ("concentration", "rate")
