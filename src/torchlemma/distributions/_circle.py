"""The von Mises distribution, which :doc:`/notebooks/circle` derives."""

from __future__ import annotations

from torch import Tensor
from torch import distributions as theirs

from ._adopted import adopt
from ._base import HasDensity, HasEntropy, register_kl
from ._values import evaluate

__all__ = ["VonMises"]


@register_kl
@adopt
class VonMises(HasDensity, HasEntropy, theirs.VonMises):
    """``VonMises(loc, concentration)``, with an entropy and a KL; see :doc:`/notebooks/circle`.

    >>> D.VonMises(0, 1e8).log_prob(1e-4), D.VonMises(0, 1e8).variance
    (tensor(7.7914), tensor(5.0000e-09))
    """

    _formulas, _parameters = "circle.von_mises", ("loc", "concentration")

    def entropy(self) -> Tensor:
        """The entropy, in nats. It does not depend on ``loc``."""
        return evaluate("circle.von_mises_entropy", self.concentration)

    @property
    def variance(self) -> Tensor:
        """The circular variance: 1 less the mean of ``cos(x - loc)``."""
        return evaluate("circle.von_mises_variance", self.concentration)
