"""PyTorch's own methods, made to follow this package's rules for values and for the support."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial, wraps
from typing import Any, TypeVar

import torch
from torch import Tensor
from torch import distributions as theirs

from ._copies import to
from ._values import as_value, tensors_in

Family = TypeVar("Family", bound=type[theirs.Distribution])

_METHODS = ("log_prob", "cdf", "icdf", "log_cdf", "log_survival_function")
# These leave the support to what they wrap. A transform's cache needs the very tensor it made.
_WRAPPERS = ("Independent", "MixtureSameFamily", "TransformedDistribution")


def support_of(family: Any) -> Any:
    """Someone's own distribution need not have one."""
    try:
        return family.support or theirs.constraints.real
    except NotImplementedError:
        return theirs.constraints.real


def ends(support: Any, like: Tensor) -> tuple[Tensor, Tensor]:
    """The ends of a support, which are infinite where it does not say."""
    if isinstance(support, theirs.constraints.MixtureSameFamilyConstraint):
        first, last = ends(support.base_constraint, like)
        return first.amin(-1), last.amax(-1)
    low, high = (
        getattr(support, "lower_bound", -math.inf),
        getattr(support, "upper_bound", math.inf),
    )
    zero = like.new_zeros(())
    return zero + low, zero + high


def inner_point(support: Any, like: Tensor) -> Tensor:
    """A harmless value, with no gradient."""
    low, high = (end.detach() for end in ends(support, like))
    if support.is_discrete:
        return torch.where(low > -math.inf, low, high.clamp(max=0))
    inside = low + ((high - low) / 2).clamp(max=1)
    return torch.where(low > -math.inf, inside, (high - 1).clamp(max=0))


def within_support(name: str, method: Callable[..., Tensor], self: Any, value: Tensor) -> Tensor:
    """`log_prob` or `cdf`, with its limit outside the support, and with no sync."""
    support = self.support
    low, high = getattr(support, "lower_bound", None), getattr(support, "upper_bound", math.inf)
    if low is None:
        return method(self, value)
    # A harmless value stands in for those outside, so that no NaN reaches a gradient.
    inner = inner_point(support, value)
    if support.is_discrete:  # between whole numbers, PyTorch's formula is a continuous extension
        outside = (value < low) | (value > high) | (value == math.inf)
    else:
        outside = ~support.check(value) & (value == value)
    result = method(self, torch.where(outside, inner, value))
    if name == "log_prob":
        return result.masked_fill(outside, -math.inf)
    return torch.where(outside, (value > inner).to(result.dtype), result)


def _with_ends(self: Any, share: Tensor, quantile: Tensor) -> Tensor:
    for level, end in enumerate(("lower_bound", "upper_bound")):
        if hasattr(self.support, "lower_bound"):
            quantile = torch.where(share == level, getattr(self.support, end, math.inf), quantile)
    return quantile


def _following_the_rules(name: str, method: Callable[..., Tensor], guard: bool) -> Any:
    @wraps(method)
    def wrapper(self: Any, *args: Any, **keywords: Any) -> Tensor:
        if len(args) + len(keywords) != 1 or not {*keywords} <= {method.__code__.co_varnames[1]}:
            return method(self, *args, **keywords)  # for its error
        value = as_value((*args, *keywords.values())[0], tensors_in(self))
        if guard and name == "icdf":
            return _with_ends(self, value, method(self, value))
        if guard and not self._validate_args and not self.event_shape:
            return within_support(name, method, self, value)
        return method(self, value)

    return wrapper


def _missing(name: str) -> Callable[..., Tensor]:
    def method(self: Any, *_args: Any, **_keywords: Any) -> Tensor:
        raise NotImplementedError(f"{type(self).__name__} has no {name}")

    method.__name__ = method.__qualname__ = name
    return method


def adopt(family: Family) -> Family:
    """Finish a subclass: the methods that it still has from PyTorch get the rules."""
    family.__module__ = __package__  # where pickles look for it
    for name in filter(partial(hasattr, family), _METHODS):
        owner = next(base for base in family.__mro__ if name in vars(base))
        method = getattr(vars(owner)[name], "__wrapped__", vars(owner)[name])
        if method.__module__.startswith("torch.") and owner is not theirs.Distribution:
            guard = name in _METHODS[:3] and family.__name__ not in _WRAPPERS
            setattr(family, name, _following_the_rules(name, method, guard))
    for name in ("log_cdf", "sf", "log_sf", "isf", "log_interval"):
        if not hasattr(family, name):
            setattr(family, name, _missing(name))
    if not hasattr(family, "to"):
        family.to = to  # type: ignore[attr-defined]
    return family
