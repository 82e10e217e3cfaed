"""Distributions made of others, and the tails that they ask of their parts."""

from __future__ import annotations

from typing import Any, ClassVar

import torch
from torch import Tensor
from torch import distributions as theirs

from .._ops.arguments import TensorLike
from .._ops.elementwise import dtype_of, unrounded
from ._adopted import inner_point, support_of, within_support
from ._base import QUANTILES, TAILS, HasIntervals, check_value
from ._copies import unchecked
from ._mass import Interval, is_spare, log_mass
from ._values import (
    as_value,
    tensors_in,
)
from ._widening import in_float64


class Composed(HasIntervals):
    """A distribution made of others. Its `_answer` runs on a copy that validates nothing."""

    #: Whether that copy is in float64, because the answers are small differences.
    _widens: ClassVar[bool] = False

    def _answer(self, method: str, value: Tensor) -> Tensor:
        raise NotImplementedError

    def _check_value(self, method: str, value: Tensor) -> None:
        check_value(self, method, value)

    def _ask(self, method: str, value: TensorLike) -> Tensor:
        def answer(copy: Any, x: Tensor) -> Tensor:
            if self._validate_args:
                copy._check_value(method, x)
            return copy._answer(method, x)  # type: ignore[no-any-return]

        is_probability, parameters = method in QUANTILES, [*tensors_in(self)]
        if self._widens or unrounded(value, dtype_of(parameters), is_probability) is not None:
            return in_float64(self, answer, value, is_probability=is_probability)
        value = as_value(value, parameters)
        if not (value.is_floating_point() or value.is_complex()):
            value = value.to(dtype_of(parameters))
        return answer(unchecked(self), value)

    def cdf(self, value: TensorLike) -> Tensor:
        r""":math:`P(X \le x)`."""
        return self._ask("cdf", value)

    def log_cdf(self, value: TensorLike) -> Tensor:
        """The logarithm of :meth:`cdf`."""
        return self._ask("log_cdf", value)

    def sf(self, value: TensorLike) -> Tensor:
        """The survival function :math:`P(X > x)`."""
        return self._ask("sf", value)

    def log_sf(self, value: TensorLike) -> Tensor:
        """The logarithm of :meth:`sf`."""
        return self._ask("log_sf", value)


class ComposedQuantiles(Composed):
    def icdf(self, value: TensorLike) -> Tensor:
        """The inverse of :meth:`cdf`."""
        return self._ask("icdf", value)

    def isf(self, value: TensorLike) -> Tensor:
        """The inverse of :meth:`sf`."""
        return self._ask("isf", value)


class FromCdf(HasIntervals):
    """Someone's own distribution, with the methods that it lacks made from `cdf` and `icdf`."""

    def __init__(self, family: Any) -> None:
        self.family, self._spare = family, is_spare(family)
        self.support, self.batch_shape = support_of(family), family.batch_shape
        self.own = getattr(family, "_redefined", ())

    def _inside(self, method: str, value: Tensor) -> Tensor:
        return within_support(method, lambda d, x: getattr(d.family, method)(x), self, value)

    def log_prob(self, value: Tensor) -> Tensor:
        return self._inside("log_prob", value)

    def cdf(self, value: Tensor) -> Tensor:
        if self.family.event_shape:
            return self.family.cdf(value)  # type: ignore[no-any-return]
        far = value.isinf()
        found = self._inside("cdf", torch.where(far, inner_point(self.support, value), value))
        return torch.where(far, (value > 0).to(found.dtype), found)

    def _other(self, method: str, value: Tensor) -> Tensor:
        from ..generated.intervals import from_cdf  # generated code loads on first use

        if method in self.own:
            return getattr(self.family, method)(value)  # type: ignore[no-any-return]
        return from_cdf(self.cdf(value))[TAILS.index(method) - 1]

    def sf(self, value: Tensor) -> Tensor:
        return self._other("sf", value)

    def log_cdf(self, value: Tensor) -> Tensor:
        return self._other("log_cdf", value)

    def log_sf(self, value: Tensor) -> Tensor:
        return self._other("log_sf", value)

    def icdf(self, value: Tensor) -> Tensor:
        return self.family.icdf(value)  # type: ignore[no-any-return]

    def isf(self, value: Tensor) -> Tensor:
        return self.family.isf(value) if "isf" in self.own else self.icdf(1 - value)

    def _log_mass(self, interval: Interval) -> Tensor:
        return log_mass(self, interval)


def has_tails(family: Any) -> bool:
    """Whether it has all of them, and they agree with its `cdf` and `icdf`."""
    return isinstance(family, HasIntervals) and not family._has_stale_tails


def with_tails(family: Any) -> Any:
    """Something with all the tails of a distribution that is `unchecked`."""
    if has_tails(family):
        return family
    if type(family).cdf is theirs.Distribution.cdf:
        raise NotImplementedError(f"{type(family).__name__} has no cdf")
    return FromCdf(family)
