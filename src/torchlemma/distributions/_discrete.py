"""The derived families of counts. They take fractions too, if validation is off."""

from __future__ import annotations

from typing import Any

import torch
from torch import Tensor
from torch import distributions as theirs

from .._ops.arguments import TensorLike
from .._ops.divergences import entropy
from ._adopted import adopt
from ._continuous import Derived
from ._spaces import TwoSpaces, given, warn_if_saturated


def _is_half(x: Any) -> bool:
    return isinstance(x, Tensor) and x.dtype in (torch.float16, torch.bfloat16)


def _count(value: Any, parameter: Tensor) -> Any:
    """PyTorch's factorial of an integer is float32, and so widens a half-precision result."""
    whole = _is_half(parameter) and isinstance(value, Tensor) and not value.is_floating_point()
    return value.float() if whole else value


def _as_in_a_loss(x: Any) -> Any:
    """PyTorch's Bernoulli is a cross entropy, which autocast widens on the CPU too."""
    return x.float() if _is_half(x) and x.is_cpu and torch.is_autocast_enabled("cpu") else x


class _Coin(TwoSpaces, Derived):
    def expand(self, batch_shape: Any, _instance: Any = None) -> Any:
        new = super().expand(batch_shape, _instance)  # type: ignore[misc]
        space = given(self, clamp=False)[0]
        new._param = getattr(new, space)  # PyTorch's would prefer cached, clamped logits
        if space == "probs" and "logits" in vars(new):
            new._note("logits", new.logits)
        return new


@adopt
class Poisson(Derived, theirs.Poisson):
    """``Poisson(rate)``, with a derived ``log_prob`` and KL; see :doc:`/notebooks/large`.

    >>> D.Poisson(1e7).log_prob(1e7)
    tensor(-8.9780)
    """

    _formulas, _parameters = "poisson", ("rate",)

    def log_prob(self, value: TensorLike) -> Tensor:
        return self._at("large", "log_prob", _count(value, self.rate))


@adopt
class Bernoulli(_Coin, theirs.Bernoulli):
    """``Bernoulli(probs, logits)``, with no clamp; see :doc:`/notebooks/coins`.

    >>> D.Bernoulli(probs=1e-10).log_prob(1)
    tensor(-23.0259)
    """

    @classmethod
    def _read(cls, instance: Any) -> tuple[str, list[Tensor]]:
        space, parameter = given(instance)
        return f"bernoulli_{space}", [_as_in_a_loss(parameter)]

    def log_prob(self, value: TensorLike) -> Tensor:
        return warn_if_saturated(self, self._at("coins", "log_prob", _as_in_a_loss(value)))

    def entropy(self) -> Tensor:
        return self._entropy("coins")


@adopt
class Binomial(_Coin, theirs.Binomial):
    """``Binomial(total_count, probs, logits)``, with a derived ``log_prob`` and KL.

    See :doc:`/notebooks/coins`.

    >>> D.Binomial(10**7, probs=0.5).log_prob(5 * 10**6)
    tensor(-8.2848)
    """

    @classmethod
    def _read(cls, instance: Any) -> tuple[str, list[Tensor]]:
        space, parameter = given(instance)
        return f"binomial_{space}", [instance.total_count, parameter]

    def log_prob(self, value: TensorLike) -> Tensor:
        return warn_if_saturated(self, self._at("coins", "log_prob", _count(value, self._param)))

    def entropy(self) -> Tensor:
        # PyTorch's sum over the support, which would take 0 log 0 for NaN without its clamp.
        logs = self.log_prob(self.enumerate_support(expand=False))
        return entropy(logs, space="logits", dim=0, validate=False).to(logs.dtype)
