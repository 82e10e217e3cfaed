"""The generalised Pareto distribution, which :doc:`/notebooks/excess` derives."""

from __future__ import annotations

from torch import Tensor
from torch import distributions as theirs

from .._ops.arguments import TensorLike
from ._adopted import adopt
from ._base import FullyDerived
from ._values import as_value

__all__ = ["GeneralizedPareto"]


@adopt
class GeneralizedPareto(FullyDerived, theirs.GeneralizedPareto):
    """``GeneralizedPareto(loc, scale, concentration)``, smooth through a concentration of 0.

    See :doc:`/notebooks/excess`.

    >>> D.GeneralizedPareto(0, 1, 0.5).log_prob(2)
    tensor(-2.0794)
    """

    _formulas, _parameters = "excess.generalized_pareto", ("loc", "scale", "concentration")

    def log_survival_function(self, value: TensorLike) -> Tensor:
        """PyTorch's name for :meth:`log_sf`. As there, validation checks the value."""
        if self._validate_args:
            self._check("cdf", as_value(value, self._read(self)[1]))
        return self._at("log_sf", value)
