"""The derived continuous families. Each is PyTorch's class, with other methods."""

from __future__ import annotations

from typing import Any, ClassVar

from torch import Tensor
from torch import distributions as theirs

from .._ops.arguments import TensorLike
from ._adopted import adopt
from ._values import as_value, evaluate, is_foreign


class Derived:
    """A family whose methods are generated formulas of its parameters."""

    #: The start of its formulas' names, and the attributes that they take after the value.
    _formulas: ClassVar[str]
    _parameters: ClassVar[tuple[str, ...]]
    _validate_args: bool

    @classmethod
    def _read(cls, instance: Any) -> tuple[str, list[Tensor]]:
        """Those two for an instance, which may be of PyTorch's class."""
        return cls._formulas, [getattr(instance, name) for name in cls._parameters]

    def _check(self, method: str, value: Tensor) -> None:
        if method not in ("icdf", "isf"):  # PyTorch does not check a probability either
            self._validate_sample(value)  # type: ignore[attr-defined]

    def _at(self, topic: str, method: str, value: TensorLike) -> Tensor:
        stem, parameters = self._read(self)
        value = as_value(value, parameters)
        if is_foreign((value, *parameters)) and hasattr(theirs.Distribution, method):
            return getattr(super(), method)(value)  # type: ignore[no-any-return]
        if self._validate_args:
            self._check(method, value)
        return evaluate(f"{topic}.{stem}_{method}", value, *parameters)

    def _entropy(self, topic: str) -> Tensor:
        stem, parameters = self._read(self)
        if is_foreign(parameters):
            return super().entropy()  # type: ignore[misc,no-any-return]
        return evaluate(f"{topic}.{stem}_entropy", *parameters)


class FullyDerived(Derived):
    """The methods of the ten families that are derived in full.

    Each takes a tensor, a Python number, nested lists or a NumPy value, and has derivatives in
    the value and in every parameter.
    """

    def log_prob(self, value: TensorLike) -> Tensor:
        """The logarithm of the density. Derived in :doc:`/notebooks/densities`."""
        return self._at("densities", "log_prob", value)

    def cdf(self, value: TensorLike) -> Tensor:
        r""":math:`P(X \le x)`. This and the next five are derived in :doc:`/notebooks/tails`."""
        return self._at("tails", "cdf", value)

    def log_cdf(self, value: TensorLike) -> Tensor:
        """The logarithm of :meth:`cdf`, even where that is too small for a float."""
        return self._at("tails", "log_cdf", value)

    def sf(self, value: TensorLike) -> Tensor:
        """The survival function :math:`P(X > x)`, with none of the loss of ``1 - cdf``."""
        return self._at("tails", "sf", value)

    def log_sf(self, value: TensorLike) -> Tensor:
        """The logarithm of :meth:`sf`: the log-likelihood of a right-censored value."""
        return self._at("tails", "log_sf", value)

    def icdf(self, value: TensorLike) -> Tensor:
        """The inverse of :meth:`cdf`: the ends of the support at 0 and 1, and NaN beyond them."""
        return self._at("tails", "icdf", value)

    def isf(self, value: TensorLike) -> Tensor:
        """The inverse of :meth:`sf`, for quantiles too high for ``icdf(1 - value)``."""
        return self._at("tails", "isf", value)

    def entropy(self) -> Tensor:
        """The differential entropy, in nats. Derived in :doc:`/notebooks/information`."""
        return self._entropy("information")


class _OpenAtZero(FullyDerived):
    def _check(self, method: str, value: Tensor) -> None:
        # 0 is not in the support, but as in PyTorch it has a cdf.
        super()._check(method, value if method == "log_prob" else value.masked_fill(value == 0, 1))


class _OfGammaFunctions(Derived):
    def log_prob(self, value: TensorLike) -> Tensor:
        """The logarithm of the density. Derived in :doc:`/notebooks/large`."""
        return self._at("large", "log_prob", value)


@adopt
class TransformedDistribution(theirs.TransformedDistribution):
    __doc__ = theirs.TransformedDistribution.__doc__


@adopt
class Uniform(FullyDerived, theirs.Uniform):
    """``Uniform(low, high)``. Its density is on [low, high).

    >>> D.Uniform(0, 4).log_prob(0.5)
    tensor(-1.3863)
    """

    _formulas, _parameters = "uniform", ("low", "high")


@adopt
class Normal(FullyDerived, theirs.Normal):
    """``Normal(loc, scale)``.

    >>> D.Normal(0, 1).cdf(-6), D.Normal(0, 1).log_sf(10)
    (tensor(9.8659e-10), tensor(-53.2313))
    """

    _formulas, _parameters = "normal", ("loc", "scale")


@adopt
class Exponential(FullyDerived, theirs.Exponential):
    """``Exponential(rate)``.

    >>> D.Exponential(0.5).cdf([1e-10, 1])
    tensor([5.0000e-11, 3.9347e-01])
    """

    _formulas, _parameters = "exponential", ("rate",)


@adopt
class Laplace(FullyDerived, theirs.Laplace):
    """``Laplace(loc, scale)``.

    >>> D.Laplace(0, 1).isf(1e-30)
    tensor(68.3844)
    """

    _formulas, _parameters = "laplace", ("loc", "scale")


@adopt
class Cauchy(FullyDerived, theirs.Cauchy):
    """``Cauchy(loc, scale)``.

    >>> D.Cauchy(0, 1).icdf([0, 1e-9, 1])
    tensor([       -inf, -3.1831e+08,         inf])
    """

    _formulas, _parameters = "cauchy", ("loc", "scale")


@adopt
class Gumbel(FullyDerived, theirs.Gumbel, TransformedDistribution):
    """``Gumbel(loc, scale)``.

    >>> D.Gumbel(0, 1).sf(50)
    tensor(1.9287e-22)
    """

    _formulas, _parameters = "gumbel", ("loc", "scale")


@adopt
class LogNormal(_OpenAtZero, theirs.LogNormal, TransformedDistribution):
    """``LogNormal(loc, scale)``.

    >>> D.LogNormal(0, 1).icdf([0, 0.5])
    tensor([0., 1.])
    """

    _formulas, _parameters = "log_normal", ("loc", "scale")


@adopt
class HalfNormal(FullyDerived, theirs.HalfNormal, TransformedDistribution):
    """``HalfNormal(scale)``.

    >>> D.HalfNormal(1).cdf(1e-10)
    tensor(7.9788e-11)
    """

    _formulas, _parameters = "half_normal", ("scale",)

    def icdf(self, prob: TensorLike) -> Tensor:  # PyTorch's name for the argument
        return super().icdf(prob)


@adopt
class Weibull(_OpenAtZero, theirs.Weibull, TransformedDistribution):
    """``Weibull(scale, concentration)``.

    >>> D.Weibull(2, 3).log_sf(20)
    tensor(-1000.000...)
    """

    _formulas, _parameters = "weibull", ("scale", "concentration")


@adopt
class Pareto(FullyDerived, theirs.Pareto, TransformedDistribution):
    """``Pareto(scale, alpha)``.

    >>> D.Pareto(1, 2).sf(1e6)
    tensor(1.0000e-12)
    """

    _formulas, _parameters = "pareto", ("scale", "alpha")


@adopt
class Gamma(_OfGammaFunctions, theirs.Gamma):
    """``Gamma(concentration, rate)``, with a derived ``log_prob``.

    >>> D.Gamma(1e7, 1).log_prob(1e7)
    tensor(-8.9780)
    """

    _formulas, _parameters = "gamma", ("concentration", "rate")


@adopt
class Beta(_OfGammaFunctions, theirs.Beta):
    """``Beta(concentration1, concentration0)``, with a derived ``log_prob``.

    >>> D.Beta(1e7, 1e7).log_prob(0.5)
    tensor(8.1798)
    """

    _formulas, _parameters = "beta", ("concentration1", "concentration0")


@adopt
class StudentT(_OfGammaFunctions, theirs.StudentT):
    """``StudentT(df, loc, scale)``, with a derived ``log_prob``.

    >>> D.StudentT(1e8).log_prob(0)
    tensor(-0.9189)
    """

    _formulas, _parameters = "student_t", ("df", "loc", "scale")

    def __init__(
        self,
        df: Tensor | float,
        loc: Tensor | float = 0.0,
        scale: Tensor | float = 1.0,
        validate_args: bool | None = None,
    ) -> None:
        # PyTorch's validates its sampler, and so syncs, even when told not to.
        self.df, self.loc, self.scale = theirs.utils.broadcast_all(df, loc, scale)
        self._chi2 = theirs.Chi2(self.df, validate_args=False)
        theirs.Distribution.__init__(self, self.df.shape, validate_args=validate_args)

    def expand(self, batch_shape: Any, _instance: Any = None) -> Any:
        return super().expand(batch_shape, self._get_checked_instance(StudentT, _instance))
