"""Mixtures, and independent coordinates; see the chapter intervals."""

from __future__ import annotations

from typing import TypeVar

import torch
from torch import Tensor
from torch import distributions as theirs

from .._ops.arguments import TensorLike
from .._ops.softmax import logsumexp
from ..runtime import apply
from ._adopted import adopt
from ._base import OPPOSITE, Derived, check_shape
from ._composed import Composed, has_tails, with_tails
from ._dice import log_with_empty, mixing_weights, with_empty
from ._mass import Interval
from ._values import as_value, is_foreign, tensors_in

__all__ = ["Independent", "MixtureSameFamily"]
Base = TypeVar("Base", bound=theirs.Distribution)


@adopt
class Independent(Composed, theirs.Independent[Base]):
    """``Independent(base_distribution, reinterpreted_batch_ndims)``, with joint tails.

    Each is about the event that holds in **every** coordinate, so ``cdf`` and ``sf`` do not add up
    to 1, and ``log_interval`` is about a box. See :doc:`/notebooks/intervals`.

    >>> D.Independent(D.Normal(torch.zeros(2), 1), 1).sf([0, 6])
    tensor(4.9329e-10)
    """

    def _joined(self, each: Tensor, in_logarithms: bool) -> Tensor:
        for _ in range(self.reinterpreted_batch_ndims):
            each = each.sum(-1) if in_logarithms else each.prod(-1)
        return each

    def _answer(self, method: str, value: Tensor) -> Tensor:
        each = getattr(with_tails(self.base_dist), method)(value)
        return self._joined(each, method.startswith("log"))

    def _log_mass(self, interval: Interval) -> Tensor:
        return self._joined(with_tails(self.base_dist)._log_mass(interval), True)


@adopt
class MixtureSameFamily(Composed, theirs.MixtureSameFamily):
    """``MixtureSameFamily(mixture_distribution, component_distribution)``, with no clamp.

    It has the tails that its components have. See :doc:`/notebooks/intervals`.

    >>> weights = D.Categorical(torch.tensor([1, 1e-12]))
    >>> D.MixtureSameFamily(weights, D.Normal(torch.tensor([0.0, 20]), 1)).log_prob(20)
    tensor(-28.5500)
    """

    def log_prob(self, x: TensorLike) -> Tensor:
        x = as_value(x, tensors_in(self))
        if self._validate_args:
            self._validate_sample(x)
        each = self.component_distribution.log_prob(self._pad(x))
        if is_foreign([each]):
            return super().log_prob(x)  # type: ignore[no-any-return]
        logs, weights = mixing_weights(self.mixture_distribution)
        found = logsumexp(each + logs, -1)
        return found if weights is None else log_with_empty(weights, each, found)

    def cdf(self, x: TensorLike) -> Tensor:  # PyTorch's name for the argument
        return super().cdf(x)

    def _check_value(self, method: str, value: Tensor) -> None:
        parts = self.component_distribution
        if method == "cdf" and isinstance(parts, Derived) and has_tails(parts):
            parts._check(method, self._pad(value))  # PyTorch leaves this check to the components
        else:
            check_shape(self, value)

    def _log_average(self, each: Tensor) -> Tensor:
        logs, weights = mixing_weights(self.mixture_distribution)
        found = apply("intervals.log_average", torch.broadcast_tensors(logs, each))
        found = found.to(torch.result_type(logs, each))
        return found if weights is None else log_with_empty(weights, each, found)

    def _answer(self, method: str, value: Tensor) -> Tensor:
        from ..generated.intervals import by_smaller  # generated code loads on first use

        parts, value = with_tails(self.component_distribution), self._pad(value)
        if method.startswith("log"):
            return self._log_average(getattr(parts, method)(value))
        logs, weights = mixing_weights(self.mixture_distribution)
        shares = logs.exp()

        def average(name: str) -> Tensor:
            each = getattr(parts, name)(value)
            mean: Tensor = (shares * each).sum(-1)
            return mean if weights is None else with_empty(weights, each - mean[..., None], mean)

        if self.event_shape:  # joint tails do not add up to 1
            return average(method).clamp(max=1)
        return by_smaller(average(method), average(OPPOSITE[method]))

    def _log_mass(self, interval: Interval) -> Tensor:
        whole = interval.width.new_zeros(self.event_shape)  # one bound may serve all coordinates
        padded = Interval(*map(self._pad, torch.broadcast_tensors(*interval, whole)[:3]))
        return self._log_average(with_tails(self.component_distribution)._log_mass(padded))
