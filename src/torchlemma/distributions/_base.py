"""What a derived family's class is made of: a mixin for each group of methods that it has."""

from __future__ import annotations

import math
from collections.abc import Callable
from contextlib import suppress
from typing import Any, ClassVar

import torch
from torch import Tensor
from torch import distributions as theirs

from .._ops.arguments import TensorLike
from .._ops.elementwise import dtype_of, unrounded
from ..runtime import apply_small
from ._adopted import inner_point, support_of, within_support
from ._copies import unchecked
from ._mass import Interval, is_spare, log_mass
from ._values import (
    as_value,
    evaluate,
    evaluate_any,
    is_foreign,
    tensors_in,
)
from ._widening import in_float64

QUANTILES = ("icdf", "isf")
TAILS = ("cdf", "sf", "log_cdf", "log_sf")
_PAIRS = [("cdf", "sf"), ("log_cdf", "log_sf"), QUANTILES]
#: What each method becomes in a mirror.
OPPOSITE = dict(_PAIRS) | {b: a for a, b in _PAIRS}


def check_value(family: Any, method: str, value: Tensor) -> None:
    """A method that PyTorch has in this family refuses a value outside the support, as there."""
    if method in QUANTILES:  # PyTorch does not check a probability either
        return
    if method == "log_prob" or _is_pytorchs(type(family), method):
        family._validate_sample(value)
    else:
        check_shape(family, value)


def _is_pytorchs(family: type, method: str) -> bool:
    for base in family.__mro__:
        if base.__module__.startswith("torch.") and base is not theirs.Distribution:
            return getattr(base, method, None) is not getattr(theirs.Distribution, method, None)
    return False


def check_shape(family: Any, value: Tensor, whole_event: bool = True) -> None:
    event, shape = family.event_shape, family.batch_shape + family.event_shape
    if whole_event and value.shape[value.ndim - len(event) :] != event:
        raise ValueError(
            f"The right-most size of value must match event_shape: {value.shape} vs {event}."
        )
    if not _broadcast(value.shape, shape):
        raise ValueError(
            f"Value is not broadcastable with batch_shape+event_shape: {value.shape} vs {shape}."
        )


def _broadcast(first: torch.Size, second: torch.Size) -> bool:
    pairs = zip(reversed(first), reversed(second), strict=False)
    return all(i == 1 or j == 1 or i == j for i, j in pairs)


class Derived:
    """A family whose methods are generated formulas of its parameters.

    Each takes a tensor, a Python number, nested lists or a NumPy value, and has derivatives in
    the value and in every parameter.
    """

    #: The start of its formulas' paths, and the attributes that they take after the value.
    _formulas: ClassVar[str]
    _parameters: ClassVar[tuple[str, ...]]
    _validate_args: bool

    @classmethod
    def _read(cls, instance: Any) -> tuple[str, list[Tensor]]:
        """Those two for an instance, which may be of PyTorch's class."""
        return cls._formulas, [getattr(instance, name) for name in cls._parameters]

    @classmethod
    def _path(cls, stem: str, method: str) -> str:
        return f"{stem}_{method}"

    def _check(self, method: str, value: Tensor) -> None:
        check_value(self, method, value)

    def _at(self, method: str, value: TensorLike) -> Tensor:
        stem, parameters = self._read(self)
        if not isinstance(value, Tensor):
            if unrounded(value, dtype_of(parameters), method in QUANTILES) is not None:
                return self._at_unrounded(method, value)
            value = as_value(value, parameters)
        if self._validate_args:
            self._check(method, value)
        path, tensors = self._path(stem, method), (value, *parameters)
        if (found := apply_small(path, tensors)) is not None:
            return found
        if is_foreign(tensors) and hasattr(theirs.Distribution, method):
            with suppress(NotImplementedError):
                return getattr(super(), method)(value)  # type: ignore[no-any-return]
        return evaluate_any(path, *tensors)

    def _at_unrounded(self, method: str, value: TensorLike) -> Tensor:
        def answer(copy: Any, x: Tensor) -> Tensor:
            copy._validate_args = self._validate_args
            return copy._at(method, x)  # type: ignore[no-any-return]

        return in_float64(self, answer, value, is_probability=method in QUANTILES)


class OpenAtZero(Derived):
    def _check(self, method: str, value: Tensor) -> None:
        # 0 is not in the support, but as in PyTorch it has a cdf.
        super()._check(method, value if method == "log_prob" else value.masked_fill(value == 0, 1))


class HasDensity(Derived):
    def log_prob(self, value: TensorLike) -> Tensor:
        """The logarithm of the density, or of the probability of a count."""
        return self._at("log_prob", value)


class HasEntropy(Derived):
    def entropy(self) -> Tensor:
        """The entropy, in nats."""
        stem, parameters = self._read(self)
        if is_foreign(parameters):
            return super().entropy()  # type: ignore[misc,no-any-return]
        return evaluate(self._path(stem, "entropy"), *parameters)


def _is_redefined(family: type, name: str) -> bool:
    owner = next((base for base in family.__mro__ if name in vars(base)), HasIntervals)
    is_someones = owner.__module__.partition(".")[0] not in ("torch", "torchlemma")
    return is_someones and vars(owner)[name] is not _STAND_INS.get(name)


def _stand_in(method: str) -> Callable[[Any, TensorLike], Tensor]:
    def from_cdf(self: Any, value: TensorLike) -> Tensor:
        if self.event_shape:
            raise NotImplementedError(f"a joint {method} does not follow from a subclass's cdf")
        value = as_value(value, parameters := [*tensors_in(self)])
        value = value if value.is_floating_point() else value.to(dtype_of(parameters))
        if self._validate_args and method in TAILS:
            check_shape(self, value)
        made = FromCdf(unchecked(self))
        made.own = ()  # an heir's own method may have called this one
        return getattr(made, method)(value)  # type: ignore[no-any-return]

    return from_cdf


#: For a subclass with its own `cdf` or `icdf`, in place of its parent's formulas.
_STAND_INS: dict[str, Any] = {name: _stand_in(name) for name in (*TAILS[1:], "isf")}
_STAND_INS["_log_mass"] = lambda self, interval: FromCdf(self)._log_mass(interval)


class HasIntervals:
    """`log_interval`, for a class with a `_log_mass` that takes an `Interval`."""

    _validate_args: bool
    #: The tails and quantiles that someone's subclass defines, and whether others are left stale.
    _redefined: ClassVar[tuple[str, ...]] = ()
    _has_stale_tails: ClassVar[bool] = False

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        own = cls._redefined = tuple(x for x in TAILS + QUANTILES if _is_redefined(cls, x))
        stale = [x for first, *rest in (TAILS, QUANTILES) if first in own for x in rest]
        stale = [x for x in stale if x not in own]
        cls._has_stale_tails = bool(stale)
        for name in stale + ["_log_mass"] * any(x in TAILS for x in stale):
            if not _is_pytorchs(cls, name):  # a program's `cdf` may rest on PyTorch's method
                setattr(cls, name, _STAND_INS[name])

    def log_interval(self, low: TensorLike | None, high: TensorLike | None) -> Tensor:
        r""":math:`\log P(\text{low} < X \le \text{high})`, however narrow or remote the interval.

        A bound may be None, infinite, or outside the support, and a Python number is not rounded.
        An empty interval gives ``-inf``, with gradient 0. Derived in :doc:`/notebooks/intervals`.

        >>> D.Normal(0, 1).log_interval([20, 0], [21, 1e-30])
        tensor([-203.9172,  -69.9965])
        """

        def answer(copy: Any, low: Tensor, high: Tensor) -> Tensor:
            if not _broadcast(low.shape, high.shape):
                raise ValueError(
                    f"low has shape {[*low.shape]} and high has shape {[*high.shape]}; "
                    "they must broadcast together"
                )
            interval = Interval.of(low, high)
            if self._validate_args:
                check_shape(self, interval.width, whole_event=False)
            return copy._log_mass(interval)  # type: ignore[no-any-return]

        low, high = -math.inf if low is None else low, math.inf if high is None else high
        return in_float64(self, answer, low, high, exact=True)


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


class HasTails(Derived, HasIntervals):
    def _log_mass(self, interval: Interval) -> Tensor:
        return log_mass(self, interval)

    def cdf(self, value: TensorLike) -> Tensor:
        r""":math:`P(X \le x)`."""
        return self._at("cdf", value)

    def log_cdf(self, value: TensorLike) -> Tensor:
        """The logarithm of :meth:`cdf`, even where that is too small for a float."""
        return self._at("log_cdf", value)

    def sf(self, value: TensorLike) -> Tensor:
        """The survival function :math:`P(X > x)`, with none of the loss of ``1 - cdf``."""
        return self._at("sf", value)

    def log_sf(self, value: TensorLike) -> Tensor:
        """The logarithm of :meth:`sf`: the log-likelihood of a right-censored value."""
        return self._at("log_sf", value)


class HasQuantiles(Derived):
    def icdf(self, value: TensorLike) -> Tensor:
        """The inverse of :meth:`cdf`: the ends of the support at 0 and 1, and NaN beyond them."""
        return self._at("icdf", value)

    def isf(self, value: TensorLike) -> Tensor:
        """The inverse of :meth:`sf`, for quantiles too high for ``icdf(1 - value)``."""
        return self._at("isf", value)


class FullyDerived(HasDensity, HasEntropy, HasTails, HasQuantiles):
    pass


def original_of(family: type) -> type | None:
    """PyTorch's class of the same name, if this is a subclass of one."""
    for base in family.__mro__[1:]:
        if base.__name__ == family.__name__ and base.__module__.startswith("torch."):
            return base
    return None


#: The rules of KL that have been registered, by the pair of classes.
KL_RULES: dict[tuple[type, type], Callable[[Any, Any], Tensor]] = {}


def register_kl(family: Any, rule: Callable[[Any, Any], Tensor] | None = None) -> Any:
    """Give every pair with our class in it this rule: by default, the formula of the parameters."""
    original = original_of(family) or family

    def divergence(p: Any, q: Any) -> Tensor:
        if original is not family and is_foreign(tensors_in([p, q])):
            fallback = theirs.kl._dispatch_kl(original, original)
            if fallback is not NotImplemented:
                return fallback(p, q)  # type: ignore[no-any-return]
        if rule is not None:
            return rule(p, q)
        (stem, first), (_, second) = family._read(p), family._read(q)
        return evaluate(family._path(stem, "kl"), *first, *second)

    for pair in [(family, family), (family, original), (original, family)]:
        theirs.register_kl(*pair)(divergence)
        KL_RULES[pair] = divergence
    return family
