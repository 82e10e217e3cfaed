"""Truncation, censoring and inflation at zero; see the chapter censoring."""

from __future__ import annotations

import math
from typing import Any, ClassVar

import torch
from torch import Tensor
from torch import distributions as theirs
from torch.distributions import constraints

from .._ops.arguments import TensorLike, as_like
from .._ops.elementwise import dtype_of
from ._adopted import adopt, ends, inner_point
from ._base import QUANTILES, Composed, ComposedQuantiles, in_float64, with_tails
from ._copies import OURS
from ._mass import Interval, has_atoms, just_below, log_sum, may_hold, next_to, tail
from ._quantiles import quantile_between
from ._values import device_of, evaluate, require_real, tensors_in

__all__ = ["Censored", "Truncated", "ZeroInflated"]


class _Wrapper(theirs.Distribution):
    """A scalar base, and tensors of the wrapper's own that broadcast with its batch."""

    base_dist: Any
    _own: tuple[str, ...]

    def __init__(self, base: Any, own: dict[str, TensorLike], validate_args: bool | None) -> None:
        name = type(self).__name__
        if not isinstance(base, theirs.Distribution):
            raise TypeError(f"base must be a Distribution, not {type(base).__name__}")
        if base.event_shape:
            raise ValueError(
                f"base must be scalar, and has the event shape {tuple(base.event_shape)}; "
                f"put Independent around {name}, not inside it"
            )
        tensors = [*tensors_in(base), *(x for x in own.values() if isinstance(x, Tensor))]
        dtype, device = dtype_of(tensors), device_of(tensors)
        require_real(tensors, device)
        for key, x in own.items():
            if not isinstance(x, Tensor):
                own[key] = as_like(key, x, dtype, device)
            elif not x.is_floating_point() or x.device != device:
                own[key] = x.to(device, x.dtype if x.is_floating_point() else dtype)
        try:
            shape = torch.broadcast_shapes(base.batch_shape, *(x.shape for x in own.values()))
        except RuntimeError:
            shapes = " and ".join(f"{key} {tuple(x.shape)}" for key, x in own.items())
            raise ValueError(
                f"{shapes} must broadcast with the base's batch shape {tuple(base.batch_shape)}"
            ) from None
        self.base_dist = base if base.batch_shape == shape else base.expand(shape)
        self._own = (*own,)
        for key, x in own.items():
            setattr(self, key, x)
        super().__init__(shape, validate_args=validate_args)

    def expand(self, batch_shape: Any, _instance: Any = None) -> Any:
        family = next(each for each in type(self).__mro__ if each.__module__ == __package__)
        new, shape = self._get_checked_instance(family, _instance), torch.Size(batch_shape)
        new.base_dist, new._own = self.base_dist.expand(shape), self._own
        for key in self._own:
            setattr(new, key, getattr(self, key).expand(shape))
        theirs.Distribution.__init__(new, shape, validate_args=False)
        new._validate_args = self._validate_args
        return new

    def __repr__(self) -> str:
        own = {key: getattr(self, key) for key in self._own}
        shown = [f"{key}: {x if x.numel() == 1 else x.size()}" for key, x in own.items()]
        return f"{type(self).__name__}({self.base_dist}, {', '.join(shown)})"


class _Bounded(ComposedQuantiles, _Wrapper):
    arg_constraints: ClassVar[Any] = {"low": constraints.real, "high": constraints.real}
    low: Tensor
    high: Tensor

    def __init__(
        self,
        base: theirs.Distribution,
        low: TensorLike | None = None,
        high: TensorLike | None = None,
        validate_args: bool | None = None,
    ) -> None:
        own = {"low": -math.inf if low is None else low, "high": math.inf if high is None else high}
        self._is_given = low is not None, high is not None
        super().__init__(base, own, validate_args)
        if OURS.get(type(base), type(base)).cdf is theirs.Distribution.cdf:  # type: ignore[attr-defined]
            raise NotImplementedError(
                f"{type(self).__name__} needs a base with a cdf, and {type(base).__name__} has none"
            )
        if self._validate_args:
            if not torch._is_all_true(self.low < self.high):
                raise ValueError(f"low must be less than high, and they are {low} and {high}")
            self._check_bounds()

    def expand(self, batch_shape: Any, _instance: Any = None) -> Any:
        new = super().expand(batch_shape, _instance)
        new._is_given = self._is_given
        return new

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
            given or hasattr(self.base_dist.support, name)
            for given, name in zip(self._is_given, ("lower_bound", "upper_bound"), strict=True)
        )
        if stops:
            return constraints.interval(first, last) if starts else _AtMost(last)
        return constraints.greater_than_eq(first) if starts else constraints.real

    def log_prob(self, value: TensorLike) -> Tensor:
        """The logarithm of the density, or of the probability of a value that has one."""
        return self._ask("log_prob", value)


class _AtMost(constraints.less_than):
    def check(self, value: Tensor) -> Tensor:
        return value <= self.upper_bound  # type: ignore[no-any-return]


for _registry in (theirs.biject_to, theirs.transform_to):
    _registry.register(
        _AtMost, lambda c, registry=_registry: registry(constraints.less_than(c.upper_bound))
    )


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

        base = with_tails(self.base_dist)
        early = x <= self.low if has_atoms(self.base_dist) else x < self.low
        outside = early | (x > self.high)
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
        with torch.no_grad():
            return self.rsample(sample_shape) if self.has_rsample else self._draw(sample_shape)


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
        return torch.where(x < self.low, self.low, torch.where(x > self.high, self.high, x))

    def _ends(self) -> tuple[Tensor, Tensor]:
        first, last = ends(self.base_dist.support, self.low)
        return self._clamped(first), self._clamped(last)

    def _check_bounds(self) -> None:
        for name, x in {"low": self.low, "high": self.high}.items():
            if self.base_dist.support.is_discrete and not torch._is_all_true(x == x.floor()):
                raise ValueError(f"{name} must be a whole number for a count, not {x}")

    def _released(self, x: Tensor) -> Tensor:
        """Where the base has the tails that we have at x."""
        return torch.where(x < self.low, -math.inf, torch.where(x >= self.high, math.inf, x))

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
        found = base.log_prob(value)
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


class _OrZero(constraints.Constraint):
    def __init__(self, others: constraints.Constraint) -> None:
        self.others, self.is_discrete = others, others.is_discrete
        for name, sign in (("lower_bound", 1), ("upper_bound", -1)):
            if (end := getattr(others, name, None)) is not None:
                beyond = sign * end > 0
                setattr(
                    self,
                    name,
                    end.masked_fill(beyond, 0) if isinstance(end, Tensor) else 0 if beyond else end,
                )

    def check(self, value: Tensor) -> Tensor:
        return self.others.check(value) | (value == 0)  # type: ignore[no-any-return]

    def __repr__(self) -> str:
        return f"{self.others} or 0"


@adopt
class ZeroInflated(Composed, _Wrapper):
    """``ZeroInflated(base, gate, gate_logits)``: 0 with probability ``gate``, else the base.

    Give one of ``gate`` and its log-odds. With a continuous base, ``log_prob(0)`` is the logarithm
    of the gate. See :doc:`/notebooks/censoring`.

    >>> D.ZeroInflated(D.Poisson(2**-30), gate=0.25).log_prob(0)
    tensor(-6.9849e-10)
    """

    _has_atoms = True

    def __init__(
        self,
        base: theirs.Distribution,
        gate: TensorLike | None = None,
        gate_logits: TensorLike | None = None,
        validate_args: bool | None = None,
    ) -> None:
        if (gate is None) == (gate_logits is None):
            raise ValueError("Either `gate` or `gate_logits` must be specified, but not both.")
        own = {"gate_logits": gate_logits} if gate is None else {"gate": gate}
        super().__init__(base, own, validate_args)

    @property
    def arg_constraints(self) -> Any:
        both = {"gate": constraints.unit_interval, "gate_logits": constraints.real}
        return {key: both[key] for key in self._own}

    def __getattr__(self, name: str) -> Tensor:
        """The one that was not given. It is never stored, and so is never stale."""
        if name == "gate" and "gate_logits" in vars(self):
            return self._gates()[0]
        if name == "gate_logits" and "gate" in vars(self):
            return self.gate.logit()
        raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")

    def _gates(self) -> tuple[Tensor, ...]:
        from ..generated.censoring import gates  # generated code loads on first use

        return (self.gate, 1 - self.gate) if "gate" in self._own else gates(self.gate_logits)

    @constraints.dependent_property(event_dim=0)
    def support(self) -> constraints.Constraint:
        return _OrZero(self.base_dist.support)

    @property
    def mean(self) -> Tensor:
        return self._gates()[1] * self.base_dist.mean  # type: ignore[no-any-return]

    @property
    def variance(self) -> Tensor:
        from ..generated.censoring import variance

        gate, rest = self._gates()
        return variance(gate, rest, self.base_dist.mean, self.base_dist.variance)

    def _inflated(self, log_p: Tensor, holds: Tensor) -> Tensor:
        formula = "censoring.inflated_probs" if "gate" in self._own else "censoring.inflated_logits"
        return evaluate(formula, log_p, getattr(self, self._own[0]), holds.to(log_p.dtype))

    def log_prob(self, value: TensorLike) -> Tensor:
        """The logarithm of the probability of 0, and elsewhere of the base's share."""
        return self._ask("log_prob", value)

    def _log_mass(self, interval: Interval) -> Tensor:
        holds = (interval.low < 0) & (interval.high >= 0)
        return self._inflated(with_tails(self.base_dist)._log_mass(interval), holds)

    def _answer(self, method: str, value: Tensor) -> Tensor:
        base = self.base_dist
        if method == "log_prob":
            zero = value == 0
            if has_atoms(base) and not base.support.is_discrete:
                below = just_below(base, value)
                atom = with_tails(base)._log_mass(Interval.of(below, value))
                return self._inflated(torch.where(zero, atom, base.log_prob(value)), zero)
            # A density at 0 is no probability, and may be anything.
            absent = zero & ~base.support.check(value) if base.support.is_discrete else zero
            log_p = base.log_prob(torch.where(absent, inner_point(base.support, value), value))
            return self._inflated(torch.where(absent, -math.inf, log_p), zero)
        base = with_tails(base)
        if "cdf" in method:
            found = self._inflated(base.log_cdf(value), value >= 0)
        else:
            found = self._inflated(base.log_sf(value), value < 0)
        return found if method.startswith("log") else found.exp()

    def sample(self, sample_shape: Any = ()) -> Tensor:
        with torch.no_grad():
            x: Tensor = self.base_dist.sample(sample_shape)
            return x.masked_fill(torch.bernoulli(self.gate.expand(x.shape)) == 1, 0)
