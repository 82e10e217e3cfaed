"""The KL of two multivariate normals, and the bound on every KL that stays PyTorch's."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

import torch
from torch import Tensor
from torch import distributions as theirs
from torch.distributions.multivariate_normal import _batch_mahalanobis

from ..runtime import apply
from ._adopted import adopt
from ._base import KL_RULES, Derived, register_kl
from ._copies import OURS, unchecked
from ._values import evaluate, is_foreign

__all__ = ["MultivariateNormal"]


@adopt
class MultivariateNormal(theirs.MultivariateNormal):
    """PyTorch's ``MultivariateNormal``, with a derived KL; see :doc:`/notebooks/multivariate`.

    >>> p = D.MultivariateNormal(torch.zeros(2), scale_tril=torch.eye(2))
    >>> D.kl_divergence(p, D.MultivariateNormal(p.loc, scale_tril=1.0001 * p.scale_tril))
    tensor(2.0003e-08)
    """


def _multivariate_normal(p: Any, q: Any) -> Tensor:
    if p.event_shape != q.event_shape:
        raise ValueError(
            f"KL needs equal event shapes, but they are {p.event_shape} and {q.event_shape}"
        )
    first, second = p._unbroadcasted_scale_tril, q._unbroadcasted_scale_tril
    below = torch.linalg.solve_triangular(second, first - second, upper=False).tril(-1)
    shear = apply("multivariate.sum_of_squares", [below.flatten(-2)])
    distance = _batch_mahalanobis(second, q.loc - p.loc)
    shape = distance.shape + p.event_shape
    diagonals = [factor.diagonal(0, -2, -1).expand(shape) for factor in (first, second)]
    operands = [*diagonals, shear.expand_as(distance), distance]
    return apply("multivariate.multivariate_normal_kl", operands, dtype=distance.dtype)


register_kl(MultivariateNormal, _multivariate_normal)


def _not_negative(rule: tuple[type, type]) -> Callable[[Any, Any], Tensor]:
    def divergence(p: Any, q: Any) -> Tensor:
        found: Tensor = theirs.kl._KL_REGISTRY[rule](p, q)  # a program may replace it
        if is_foreign([found]):
            return found
        return evaluate("multivariate.not_negative", found).to(found.dtype)

    return divergence


def _of_the_bases(rule: tuple[type, type]) -> Callable[[Any, Any], Tensor]:
    """A wrapper's rule. Inside one of ours, PyTorch's families get our formulas."""

    def divergence(p: Any, q: Any) -> Tensor:
        if type(p.base_dist) in OURS and type(q.base_dist) in OURS and not isinstance(p, Derived):
            p, q = unchecked([p, q])
        return theirs.kl._KL_REGISTRY[rule](p, q)  # type: ignore[no-any-return]

    return divergence


def bound_the_rest(ours: Mapping[type, type]) -> None:
    """Hold PyTorch's other rules at or above 0, for pairs with one of our classes in them."""
    registry = theirs.kl._KL_REGISTRY
    rules = {pair: pair for pair in registry if {*pair} <= ours.keys()}
    through = theirs.TransformedDistribution, theirs.TransformedDistribution
    wrappers = through, (theirs.Independent, theirs.Independent)
    rules[theirs.LogisticNormal, theirs.LogisticNormal] = through
    rules[theirs.Wishart, theirs.Wishart] = theirs.ExponentialFamily, theirs.ExponentialFamily
    for (first, second), rule in rules.items():
        bounded = _of_the_bases(rule) if (first, second) in wrappers else _not_negative(rule)
        for pair in [(ours[first], ours[second]), (ours[first], second), (first, ours[second])]:
            if pair not in registry:
                KL_RULES[pair] = theirs.register_kl(*pair)(bounded)
