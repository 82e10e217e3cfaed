"""The exponential and its relatives. Derived in :doc:`/notebooks/exponential`."""

from __future__ import annotations

from torch import distributions as theirs

from ._adopted import adopt
from ._base import FullyDerived, register_kl
from ._transformed import TransformedDistribution

__all__ = ["Exponential", "Laplace", "Pareto"]


@register_kl
@adopt
class Exponential(FullyDerived, theirs.Exponential):
    """``Exponential(rate)``.

    >>> D.Exponential(0.5).cdf([1e-10, 1])
    tensor([5.0000e-11, 3.9347e-01])
    """

    _formulas, _parameters = "exponential.exponential", ("rate",)


@register_kl
@adopt
class Laplace(FullyDerived, theirs.Laplace):
    """``Laplace(loc, scale)``.

    >>> D.Laplace(0, 1).isf(1e-30)
    tensor(68.3844)
    """

    _formulas, _parameters = "exponential.laplace", ("loc", "scale")


@register_kl
@adopt
class Pareto(FullyDerived, theirs.Pareto, TransformedDistribution):
    """``Pareto(scale, alpha)``.

    >>> D.Pareto(1, 2).sf(1e6)
    tensor(1.0000e-12)
    """

    _formulas, _parameters = "exponential.pareto", ("scale", "alpha")
