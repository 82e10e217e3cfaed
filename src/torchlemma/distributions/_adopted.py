"""PyTorch's own methods, made to follow this package's rules for values and for the support."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar

import torch
from torch import Tensor
from torch import distributions as theirs

from ._copies import to
from ._values import as_value, tensors_in

Family = TypeVar("Family", bound=type[theirs.Distribution])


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


def _taking_numbers(method: Callable[..., Tensor]) -> Any:
    @wraps(method)
    def wrapper(self: Any, *args: Any, **keywords: Any) -> Tensor:
        if len(args) + len(keywords) != 1 or not {*keywords} <= {method.__code__.co_varnames[1]}:
            return method(self, *args, **keywords)  # for its error
        return method(self, as_value((*args, *keywords.values())[0], tensors_in(self)))

    return wrapper


def _missing(name: str) -> Callable[..., Tensor]:
    def method(self: Any, *_args: Any, **_keywords: Any) -> Tensor:
        raise NotImplementedError(f"{type(self).__name__} has no {name}")

    method.__name__ = method.__qualname__ = name
    return method


def adopt(family: Family) -> Family:
    """Finish a subclass: the methods that it still has from PyTorch get the rules."""
    family.__module__ = __package__  # where pickles look for it
    if family.log_prob.__module__.startswith("torch."):
        method = getattr(family.log_prob, "__wrapped__", family.log_prob)
        family.log_prob = _taking_numbers(method)  # type: ignore[method-assign]
    if hasattr(family, "_answer"):  # PyTorch's own error does not say what is missing
        for name in ("icdf", "entropy", "mean", "variance"):
            if (found := getattr(family, name)) is getattr(theirs.Distribution, name):
                refusal = _missing(name)
                is_property = isinstance(found, property)
                setattr(family, name, property(refusal) if is_property else wraps(found)(refusal))
    for name in ("log_cdf", "sf", "log_sf", "isf", "log_interval"):
        if not hasattr(family, name):
            setattr(family, name, _missing(name))
    if not hasattr(family, "to"):
        family.to = to  # type: ignore[attr-defined]
    return family
