"""One toss of a coin."""

from __future__ import annotations

from functools import partial
from typing import Any, ClassVar

import torch
from torch import Tensor
from torch import distributions as theirs

from .._ops.arguments import TensorLike, as_like
from .._ops.elementwise import dtype_of
from ._adopted import adopt
from ._base import Derived, HasEntropy, HasTails, register_kl
from ._spaces import TwoSpaces, given, warn_if_saturated
from ._values import device_of, evaluate, moved

__all__: list[str] = ["Bernoulli"]


def is_half(x: Any) -> bool:
    return isinstance(x, Tensor) and x.dtype in (torch.float16, torch.bfloat16)


def widened(x: Tensor) -> Tensor:
    return x.float() if is_half(x) else x


def _as_in_a_loss(x: Any) -> Any:
    """PyTorch's Bernoulli is a cross entropy, which autocast widens on the CPU too."""
    return x.float() if is_half(x) and x.is_cpu and torch.is_autocast_enabled("cpu") else x


class Steps(HasTails):
    """The tails of a law on the whole numbers. They take any real value, and read its floor."""

    def _at(self, method: str, value: TensorLike) -> Tensor:
        if method == "log_prob":
            return super()._at(method, value)
        if not isinstance(value, Tensor):  # rounding first could carry it over a step
            parameters = self._read(self)[1]
            whole = as_like("value", value, torch.float64, torch.device("cpu")).floor()
            value = moved(whole.to(dtype_of(parameters)), device_of(parameters))
        return self._tail(method, value.detach().floor() if value.is_floating_point() else value)

    def _tail(self, method: str, k: Tensor) -> Tensor:
        return super()._at(method, k)


class Coin(TwoSpaces, Derived):
    """A family whose last parameter is a coin's `probs` or `logits`."""

    _parameters: ClassVar[tuple[str, ...]] = ()

    @classmethod
    def _read(cls, instance: Any) -> tuple[str, list[Tensor]]:
        space, parameter = given(instance)
        counts = [getattr(instance, name) for name in cls._parameters]
        return f"{cls._formulas}_{space}", [*counts, parameter]

    def expand(self, batch_shape: Any, _instance: Any = None) -> Any:
        new = super().expand(batch_shape, _instance)  # type: ignore[misc]
        space, first = given(self, clamp=False)[0], self._read_first
        new._param = getattr(new, space)  # PyTorch's would prefer cached, clamped logits
        if space != first and first in vars(new):
            new._note(first, vars(new)[first])
        return new


def kl_of_coins(stem: str, p: Any, q: Any) -> Tensor:
    (first, x), (second, y) = given(p), given(q)
    return evaluate(f"{stem}_{first}_{second}_kl", x, y)


@adopt
class Bernoulli(Coin, Steps, HasEntropy, theirs.Bernoulli):
    """``Bernoulli(probs, logits)``, with no clamp; see :doc:`/notebooks/coins`.

    >>> D.Bernoulli(probs=1e-10).log_prob(1)
    tensor(-23.0259)
    """

    _formulas = "coins.bernoulli"

    @classmethod
    def _read(cls, instance: Any) -> tuple[str, list[Tensor]]:
        stem, (parameter,) = super()._read(instance)
        return stem, [_as_in_a_loss(parameter)]

    def log_prob(self, value: TensorLike) -> Tensor:
        return warn_if_saturated(self, self._at("log_prob", _as_in_a_loss(value)))


register_kl(Bernoulli, partial(kl_of_coins, Bernoulli._formulas))
