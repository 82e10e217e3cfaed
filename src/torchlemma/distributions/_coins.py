"""One toss of a coin."""

from __future__ import annotations

from typing import Any

import torch
from torch import Tensor
from torch import distributions as theirs

from .._ops.arguments import TensorLike
from ._adopted import adopt
from ._base import Derived, HasEntropy, register_kl
from ._spaces import TwoSpaces, given, warn_if_saturated
from ._values import evaluate

__all__: list[str] = ["Bernoulli"]


def is_half(x: Any) -> bool:
    return isinstance(x, Tensor) and x.dtype in (torch.float16, torch.bfloat16)


def _as_in_a_loss(x: Any) -> Any:
    """PyTorch's Bernoulli is a cross entropy, which autocast widens on the CPU too."""
    return x.float() if is_half(x) and x.is_cpu and torch.is_autocast_enabled("cpu") else x


class Coin(TwoSpaces, Derived):
    def expand(self, batch_shape: Any, _instance: Any = None) -> Any:
        new = super().expand(batch_shape, _instance)  # type: ignore[misc]
        space = given(self, clamp=False)[0]
        new._param = getattr(new, space)  # PyTorch's would prefer cached, clamped logits
        if space == "probs" and "logits" in vars(new):
            new._note("logits", new.logits)
        return new


@adopt
class Bernoulli(Coin, HasEntropy, theirs.Bernoulli):
    """``Bernoulli(probs, logits)``, with no clamp; see :doc:`/notebooks/coins`.

    >>> D.Bernoulli(probs=1e-10).log_prob(1)
    tensor(-23.0259)
    """

    @classmethod
    def _read(cls, instance: Any) -> tuple[str, list[Tensor]]:
        space, parameter = given(instance)
        return f"coins.bernoulli_{space}", [_as_in_a_loss(parameter)]

    def log_prob(self, value: TensorLike) -> Tensor:
        return warn_if_saturated(self, self._at("log_prob", _as_in_a_loss(value)))


def kl_of_coins(p: Any, q: Any) -> Tensor:
    (first, x), (second, y) = given(p), given(q)
    return evaluate(f"coins.bernoulli_{first}_{second}_kl", x, y)


register_kl(Bernoulli, kl_of_coins)
