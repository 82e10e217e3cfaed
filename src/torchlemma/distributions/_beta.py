"""Beta and its relatives."""

from __future__ import annotations

from torch import distributions as theirs

from ._adopted import adopt
from ._base import HasDensity

__all__: list[str] = ["Beta"]


@adopt
class Beta(HasDensity, theirs.Beta):
    """``Beta(concentration1, concentration0)``, with a derived ``log_prob``.

    >>> D.Beta(1e7, 1e7).log_prob(0.5)
    tensor(8.1798)
    """

    _formulas, _parameters = "large.beta", ("concentration1", "concentration0")
