"""Register the derived KL divergences, for every pair with at least one of our classes in it."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch import distributions as theirs

from .._ops.divergences import kl_divergence
from . import _continuous as continuous
from ._categorical import Categorical
from ._discrete import Bernoulli, Binomial, Poisson
from ._spaces import given
from ._values import evaluate, is_foreign, tensors_in

Rule = Callable[[Any, Any], Tensor]
_rules: dict[tuple[type, type], Rule] = {}


def _register(ours: Any, rule: Rule) -> None:
    original = getattr(theirs, ours.__name__)

    def divergence(p: Any, q: Any) -> Tensor:
        if is_foreign(tensors_in([p, q])):
            fallback = theirs.kl._dispatch_kl(original, original)
            return fallback(p, q)  # type: ignore[no-any-return]
        return rule(p, q)

    for pair in [(ours, ours), (ours, original), (original, ours)]:
        theirs.register_kl(*pair)(divergence)
        _rules[pair] = divergence


def _of_parameters(family: Any, formula: str) -> Rule:
    return lambda p, q: evaluate(formula, *family._read(p)[1], *family._read(q)[1])


def _bernoulli(p: Any, q: Any) -> Tensor:
    (first, x), (second, y) = given(p), given(q)
    return evaluate(f"coins.bernoulli_{first}_{second}_kl", x, y)


def _binomial(p: Any, q: Any) -> Tensor:
    """So many independent coins, under PyTorch's rules for unequal counts."""
    if (p.total_count < q.total_count).any():
        raise NotImplementedError(
            "KL between Binomials where q.total_count > p.total_count is not implemented"
        )
    from ..generated.coins import binomial_kl  # generated code loads on first use

    total = binomial_kl(p.total_count, _bernoulli(p, q))
    return total.masked_fill(p.total_count > q.total_count, math.inf)


def _categorical(p: Any, q: Any) -> Tensor:
    (first, x), (second, y) = given(p), given(q)
    x, y = torch.broadcast_tensors(x, y)  # for PyTorch's error
    found = kl_divergence(x, y, space=(first, second), validate=False)  # type: ignore[arg-type]
    return found.to(torch.promote_types(x.dtype, y.dtype))


for _family in vars(continuous).values():
    if getattr(_family, "_formulas", None) and issubclass(_family, continuous.FullyDerived):
        _register(_family, _of_parameters(_family, f"information.{_family._formulas}_kl"))
_register(Poisson, _of_parameters(Poisson, "large.poisson_kl"))
_register(Bernoulli, _bernoulli)
_register(Binomial, _binomial)
_register(Categorical, _categorical)
# torch.compile cannot trace the search for the most specific rule, but can read its result.
theirs.kl._KL_MEMOIZE.update(_rules)
