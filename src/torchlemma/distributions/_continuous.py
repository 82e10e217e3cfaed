"""The ten elementary families."""

from __future__ import annotations

from torch import Tensor
from torch import distributions as theirs

from .._ops.arguments import TensorLike
from ._adopted import adopt
from ._base import FullyDerived, OpenAtZero, register_kl
from ._transformed import TransformedDistribution

__all__: list[str] = [
    "Cauchy",
    "Exponential",
    "Gumbel",
    "HalfNormal",
    "Laplace",
    "LogNormal",
    "Normal",
    "Pareto",
    "Uniform",
    "Weibull",
]


class _Elementary(FullyDerived):
    @classmethod
    def _path(cls, stem: str, method: str) -> str:
        topics = {"log_prob": "densities", "entropy": "information", "kl": "information"}
        return f"{topics.get(method, 'tails')}.{stem}_{method}"


@register_kl
@adopt
class Uniform(_Elementary, theirs.Uniform):
    """``Uniform(low, high)``. Its density is on [low, high).

    >>> D.Uniform(0, 4).log_prob(0.5)
    tensor(-1.3863)
    """

    _formulas, _parameters = "uniform", ("low", "high")


@register_kl
@adopt
class Normal(_Elementary, theirs.Normal):
    """``Normal(loc, scale)``.

    >>> D.Normal(0, 1).cdf(-6), D.Normal(0, 1).log_sf(10)
    (tensor(9.8659e-10), tensor(-53.2313))
    """

    _formulas, _parameters = "normal", ("loc", "scale")


@register_kl
@adopt
class Exponential(_Elementary, theirs.Exponential):
    """``Exponential(rate)``.

    >>> D.Exponential(0.5).cdf([1e-10, 1])
    tensor([5.0000e-11, 3.9347e-01])
    """

    _formulas, _parameters = "exponential", ("rate",)


@register_kl
@adopt
class Laplace(_Elementary, theirs.Laplace):
    """``Laplace(loc, scale)``.

    >>> D.Laplace(0, 1).isf(1e-30)
    tensor(68.3844)
    """

    _formulas, _parameters = "laplace", ("loc", "scale")


@register_kl
@adopt
class Cauchy(_Elementary, theirs.Cauchy):
    """``Cauchy(loc, scale)``.

    >>> D.Cauchy(0, 1).icdf([0, 1e-9, 1])
    tensor([       -inf, -3.1831e+08,         inf])
    """

    _formulas, _parameters = "cauchy", ("loc", "scale")


@register_kl
@adopt
class Gumbel(_Elementary, theirs.Gumbel, TransformedDistribution):
    """``Gumbel(loc, scale)``.

    >>> D.Gumbel(0, 1).sf(50)
    tensor(1.9287e-22)
    """

    _formulas, _parameters = "gumbel", ("loc", "scale")


@register_kl
@adopt
class LogNormal(OpenAtZero, _Elementary, theirs.LogNormal, TransformedDistribution):
    """``LogNormal(loc, scale)``.

    >>> D.LogNormal(0, 1).icdf([0, 0.5])
    tensor([0., 1.])
    """

    _formulas, _parameters = "log_normal", ("loc", "scale")


@register_kl
@adopt
class HalfNormal(_Elementary, theirs.HalfNormal, TransformedDistribution):
    """``HalfNormal(scale)``.

    >>> D.HalfNormal(1).cdf(1e-10)
    tensor(7.9788e-11)
    """

    _formulas, _parameters = "half_normal", ("scale",)

    def icdf(self, prob: TensorLike) -> Tensor:  # PyTorch's name for the argument
        return super().icdf(prob)


@register_kl
@adopt
class Weibull(OpenAtZero, _Elementary, theirs.Weibull, TransformedDistribution):
    """``Weibull(scale, concentration)``.

    >>> D.Weibull(2, 3).log_sf(20)
    tensor(-1000.000...)
    """

    _formulas, _parameters = "weibull", ("scale", "concentration")


@register_kl
@adopt
class Pareto(_Elementary, theirs.Pareto, TransformedDistribution):
    """``Pareto(scale, alpha)``.

    >>> D.Pareto(1, 2).sf(1e6)
    tensor(1.0000e-12)
    """

    _formulas, _parameters = "pareto", ("scale", "alpha")
