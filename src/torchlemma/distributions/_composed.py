"""Distributions made of others, and the tails that they ask of their parts."""

from __future__ import annotations

from typing import Any, ClassVar

from torch import Tensor
from torch import distributions as theirs

from .._ops.arguments import TensorLike
from .._ops.elementwise import dtype_of, unrounded
from ._base import QUANTILES, FromCdf, HasIntervals, check_value
from ._copies import is_unchecked, unchecked
from ._values import (
    as_value,
    tensors_in,
)
from ._widening import in_float64


class Composed(HasIntervals):
    """A distribution made of others. Its `_answer` runs on a copy if a part would validate."""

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

        is_probability = method in QUANTILES
        if self._widens:
            return in_float64(self, answer, value, is_probability=is_probability)
        if not (isinstance(value, Tensor) and (value.is_floating_point() or value.is_complex())):
            dtype = dtype_of(parameters := [*tensors_in(self)])
            if unrounded(value, dtype, is_probability) is not None:
                return in_float64(self, answer, value, is_probability=is_probability)
            value = as_value(value, parameters).to(dtype)
        return answer(self if is_unchecked(self) else unchecked(self), value)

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
