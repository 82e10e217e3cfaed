"""Truncation and censoring; see the chapter censoring."""

from __future__ import annotations

import math
from typing import Any, ClassVar

import torch
from torch import Tensor
from torch import distributions as theirs
from torch.distributions import constraints

from .._ops.arguments import TensorLike
from ..runtime import can_look
from ._adopted import adopt, ends, support_of
from ._base import QUANTILES, check_shape
from ._composed import ComposedQuantiles, with_tails
from ._copies import OURS
from ._mass import Interval, has_atoms, just_below, log_sum, may_hold, next_to, tail
from ._quantiles import quantile_between
from ._supports import AtLeast, AtMost, Between
from ._values import evaluate, narrower
from ._widening import dtype_of_values, in_float64
from ._wrapper import Wrapper

__all__ = ["Censored", "Truncated"]


_NO_BOUND = {"low": -math.inf, "high": math.inf}


def _is_bound(x: TensorLike | None) -> bool:
    return not (x is None or (isinstance(x, float) and abs(x) == math.inf))


def _draws_classes(family: Any) -> bool:
    """Whether its samples are indices."""
    if isinstance(family, theirs.MixtureSameFamily):
        return _draws_classes(family.component_distribution)
    if isinstance(family, Wrapper):
        return _draws_classes(family.base_dist)
    return isinstance(family, theirs.Categorical)


class _Bounded(ComposedQuantiles, Wrapper):
    arg_constraints: ClassVar[Any] = {"low": constraints.real, "high": constraints.real}
    low: Tensor
    high: Tensor
    #: The bounds that there are, each with the dtype that it was rounded to.
    _given: dict[str, torch.dtype]

    def __init__(
        self,
        base: theirs.Distribution,
        low: TensorLike | None = None,
        high: TensorLike | None = None,
        validate_args: bool | None = None,
    ) -> None:
        own = {"low": -math.inf if low is None else low, "high": math.inf if high is None else high}
        super().__init__(base, own, validate_args)
        self._given = {key: getattr(self, key).dtype for key, x in own.items() if _is_bound(x)}
        if OURS.get(type(base), type(base)).cdf is theirs.Distribution.cdf:  # type: ignore[attr-defined]
            raise NotImplementedError(
                f"{type(self).__name__} needs a base with a cdf, and {type(base).__name__} has none"
            )
        if self._validate_args:
            if not torch._is_all_true(self.low < self.high):
                raise ValueError(
                    f"low must be less than high, and they are {self.low} and {self.high} "
                    f"as {narrower(self.low.dtype, self.high.dtype)}; "
                    "a number is rounded to the dtype of the tensors beside it"
                )
            self._check_bounds()

    def __setattr__(self, name: str, x: Any) -> None:
        if name in _NO_BOUND and "_given" in vars(self):
            bound = self._assigned(name, _NO_BOUND[name] if x is None else x)
            others = {key: dtype for key, dtype in self._given.items() if key != name}
            self._given, x = {**others, name: bound.dtype} if _is_bound(x) else others, bound
        super().__setattr__(name, x)

    def expand(self, batch_shape: Any, _instance: Any = None) -> Any:
        new = super().expand(batch_shape, _instance)
        new._given = self._given
        return new

    def _compared(self, x: Tensor) -> Tensor:
        """x, or a bound that it equals in the narrower of their dtypes."""
        own = narrower(x.dtype, dtype_of_values(self))
        for name, given in self._given.items():
            bound = getattr(self, name)
            dtype = narrower(bound.dtype, given)
            if dtype != own and not support_of(self.base_dist).is_discrete:
                dtype = narrower(dtype, own)
                same = (x.to(dtype) == bound.to(dtype)) & bound.isfinite() & (bound != 0)
                x = torch.where(same, bound, x)
        return x

    def _check_value(self, method: str, value: Tensor) -> None:
        if method == "log_prob":
            check_shape(self, value)
            value = self._compared(value)
        super()._check_value(method, value)

    def _check_bounds(self) -> None:
        raise NotImplementedError

    def _ends(self) -> tuple[Tensor, Tensor]:
        raise NotImplementedError

    @constraints.dependent_property(event_dim=0)
    def support(self) -> constraints.Constraint:
        first, last = self._ends()
        if self.base_dist.support.is_discrete:
            return constraints.integer_interval(first, last)
        # `biject_to` has no transform for an interval with an infinite end.
        starts, stops = (
            key in self._given or hasattr(self.base_dist.support, name)
            for key, name in (("low", "lower_bound"), ("high", "upper_bound"))
        )
        if stops:
            return Between(first, last) if starts else AtMost(last)
        return AtLeast(first) if starts else constraints.real

    def log_prob(self, value: TensorLike) -> Tensor:
        """The logarithm of the density, or of the probability of a value that has one."""
        return self._ask("log_prob", value)


@adopt
class Truncated(_Bounded):
    """``Truncated(base, low, high)``: the base, given ``low < X <= high``. None is no bound.

    The base is any scalar distribution with a cdf. If it is continuous there are quantiles, and
    ``rsample`` has gradients in its parameters and in the bounds. See :doc:`/notebooks/censoring`.

    >>> far = D.Truncated(D.Normal(0, 1), low=30)
    >>> far.log_prob(30.5), far.icdf(0.5)
    (tensor(-11.7227), tensor(30.0231))
    """

    _widens = True

    @property
    def has_rsample(self) -> bool:  # type: ignore[override]
        return not has_atoms(self.base_dist)

    def _ends(self) -> tuple[Tensor, Tensor]:
        low, high, support = self.low, self.high, self.base_dist.support
        if support.is_discrete:
            low, high = low.detach().floor() + 1, high.detach().floor()
        first, last = ends(support, low)
        return torch.where(low < first, first, low), torch.where(high > last, last, high)

    def _check_bounds(self) -> None:
        first, last = self._ends()
        if not torch._is_all_true(first <= last if has_atoms(self.base_dist) else first < last):
            raise ValueError(
                f"nothing of the base's support, {self.base_dist.support}, "
                f"is above low = {self.low} and up to high = {self.high}"
            )

    def _mass(self, low: Tensor, high: Tensor) -> Tensor:
        part = Interval.of(low, high).within(self.low, self.high)
        return with_tails(self.base_dist)._log_mass(part)  # type: ignore[no-any-return]

    def _log_mass(self, interval: Interval) -> Tensor:
        inside = with_tails(self.base_dist)._log_mass(interval.within(self.low, self.high))
        rest = log_sum(self._mass(self.low, interval.low), self._mass(interval.high, self.high))
        return evaluate("censoring.log_share", inside, rest)

    def _log_prob(self, x: Tensor) -> Tensor:
        from ..generated.censoring import given  # generated code loads on first use

        base, y = with_tails(self.base_dist), self._compared(x)
        early = y <= self.low if has_atoms(self.base_dist) else y < self.low
        outside = early | (y > self.high)
        found = given(base.log_prob(x), self._mass(self.low, self.high))
        found = found.masked_fill(outside, -math.inf)
        if base.support.is_discrete and may_hold(likely := (found > -0.5) & (x == x.floor())):
            found = torch.where(likely, self._log_mass(Interval.of(x - 1, x)), found)
        return found

    def _answer(self, method: str, value: Tensor) -> Tensor:
        if method == "log_prob":
            return self._log_prob(value)
        if method in QUANTILES:
            if not self.has_rsample:
                raise NotImplementedError(f"{method} needs a continuous base")
            return self._quantile(*((value, 1 - value) if method == "icdf" else (1 - value, value)))
        sides = self._mass(self.low, value), self._mass(value, self.high)
        found = evaluate("censoring.log_share", *(sides if "cdf" in method else sides[::-1]))
        return found if method.startswith("log") else found.exp()

    def _quantile(self, p: Tensor, q: Tensor) -> Tensor:
        return quantile_between(self.base_dist, self.low, self.high, *self._ends(), p, q)

    def _draw(self, sample_shape: Any) -> Tensor:
        def answer(copy: Truncated) -> Tensor:
            shape = self._extended_shape(sample_shape)
            p = torch.rand(shape, dtype=copy.low.dtype, device=copy.low.device)
            p = p.clamp(min=torch.finfo(p.dtype).eps / 4)
            return copy._quantile(p, 1 - p)

        return in_float64(self, answer)

    def rsample(self, sample_shape: Any = ()) -> Tensor:
        """Samples strictly between the bounds, with gradients."""
        if not self.has_rsample:
            raise NotImplementedError("rsample needs a continuous base; use sample")
        x = self._draw(sample_shape)
        first, last = (end.to(x.dtype) for end in self._ends())
        inside = x.detach().minimum(next_to(last, -math.inf)).maximum(next_to(first, math.inf))
        return torch.where(x.isinf(), inside, x + (inside - x.detach()))

    def sample(self, sample_shape: Any = ()) -> Tensor:
        """Where the base has no probability between the bounds, a sample is NaN.

        A class cannot be, so that raises, or is -1 where values cannot be read.
        """
        with torch.no_grad():
            x = self.rsample(sample_shape) if self.has_rsample else self._draw(sample_shape)
        if not _draws_classes(self):
            return x
        if can_look(x) and x.isnan().any():
            raise ValueError(f"no class above {self.low} and up to {self.high} has any probability")
        return x.nan_to_num(-1).long()


@adopt
class Censored(_Bounded):
    r"""``Censored(base, low, high)``: ``clamp(X, low, high)``, with a mass at each bound.

    ``log_prob`` is :math:`\log P(X \le x)` at ``low``, and :math:`\log P(X \ge x)` at ``high``.
    None is no bound, and so is an infinite entry. See :doc:`/notebooks/censoring`.

    >>> D.Censored(D.Poisson(0.5), high=50).log_prob([1, 50])
    tensor([  -1.1931, -183.6253])
    """

    _has_atoms = True

    @property
    def has_rsample(self) -> bool:  # type: ignore[override]
        return self.base_dist.has_rsample  # type: ignore[no-any-return]

    def _clamped(self, x: Tensor) -> Tensor:
        low, high = self.low, self.high
        if not x.is_floating_point() and _draws_classes(self):
            low, high = low.to(x.dtype), high.to(x.dtype)  # an infinite one is never chosen
        return torch.where(x < self.low, low, torch.where(x > self.high, high, x))

    def _ends(self) -> tuple[Tensor, Tensor]:
        first, last = ends(self.base_dist.support, self.low)
        return self._clamped(first), self._clamped(last)

    def _check_bounds(self) -> None:
        for name, x in {"low": self.low, "high": self.high}.items():
            if self.base_dist.support.is_discrete and not torch._is_all_true(x == x.floor()):
                raise ValueError(f"{name} must be a whole number for a count, not {x}")

    def _released(self, x: Tensor) -> Tensor:
        """Where the base has the tails that we have at x."""
        y = self._compared(x)
        return torch.where(y < self.low, -math.inf, torch.where(y >= self.high, math.inf, x))

    def _log_mass(self, interval: Interval) -> Tensor:
        low, high, width = Interval.of(*map(self._released, interval[:2]))
        width = torch.where((low == interval.low) & (high == interval.high), interval.width, width)
        return with_tails(self.base_dist)._log_mass(Interval(low, high, width))  # type: ignore[no-any-return]

    def _answer(self, method: str, value: Tensor) -> Tensor:
        base = with_tails(self.base_dist)
        if method in QUANTILES:
            return self._clamped(getattr(base, method)(value))
        if method != "log_prob":
            return tail(base, method, self._released(value))
        found, value = base.log_prob(value), self._compared(value)
        if may_hold(at_low := value == self.low):
            found = torch.where(at_low, base.log_cdf(self.low), found)
        if may_hold(at_high := value == self.high):
            found = torch.where(at_high, base.log_sf(just_below(self.base_dist, self.high)), found)
        return torch.where((value < self.low) | (value > self.high), -math.inf, found)

    def rsample(self, sample_shape: Any = ()) -> Tensor:
        return self._clamped(self.base_dist.rsample(sample_shape))

    def sample(self, sample_shape: Any = ()) -> Tensor:
        with torch.no_grad():
            return self._clamped(self.base_dist.sample(sample_shape))
