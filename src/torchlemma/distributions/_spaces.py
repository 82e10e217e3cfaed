"""Families that take `probs` or `logits`: which of them to read, and what 0 and 1 mean."""

from __future__ import annotations

import math
import warnings
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from inspect import getattr_static
from typing import Any

import torch
from torch import Tensor
from torch.distributions.utils import lazy_property, probs_to_logits

from .._ops.arguments import as_flag
from ..runtime import can_look

_SPACES = ("logits", "probs")
_state = {"clamp": False, "warned": False}


def set_default_clamp(value: bool) -> None:
    r"""Whether a probability of exactly 0 or 1 is read as the nearest normal float inside.

    It is off at first, so an impossible event has the ``log_prob`` :math:`-\infty`. With it on,
    such a probability has no gradient, as in PyTorch, and no other is touched. It holds in every
    thread, for the families of coins, counts and dice that take ``probs``.

    Example:
        >>> D.set_default_clamp(True)
        >>> D.Bernoulli(torch.tensor([1.0, 0.0])).log_prob([0, 1])
        tensor([-16.6355, -87.3365])
        >>> D.set_default_clamp(False)
    """
    _state["clamp"] = as_flag("value", value)


@contextmanager
def _outside_inference() -> Iterator[None]:
    with torch.inference_mode(False), torch.no_grad():
        yield


def counting_changes() -> AbstractContextManager[Any]:
    """Where to make a tensor whose changes must show: an inference tensor counts none."""
    if torch.compiler.is_compiling() or not torch.is_inference_mode_enabled():
        return nullcontext()
    return _outside_inference()


def _stamp(x: Tensor) -> Any:
    """What shows a later change: the count of changes, or where there is none, the entries."""
    if torch.compiler.is_compiling() or torch._C._are_functorch_transforms_active():
        return x.detach().clone()
    return None if x.is_inference() else x._version


class TwoSpaces:
    """PyTorch stores conversions beside what it was given, and a program may change any of them.

    A conversion has lost digits, so it is read only once it is no longer as it was made.
    """

    _made: dict[str, tuple[Tensor, Any]]
    #: The space that PyTorch's `log_prob` reads, and whether a subclass computes that itself.
    _read_first = "logits"
    _has_its_own = False

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        space = cls._read_first
        cls._has_its_own = getattr_static(cls, space) is not getattr_static(cls, f"_{space}")

    def _note(self, space: str, x: Tensor) -> Tensor:
        self._made = {**vars(self).get("_made", {}), space: (x, _stamp(x))}  # copies share it
        return x

    def _is_as_made(self, space: str) -> bool:
        """As far as is known without comparing entries."""
        if space not in vars(self).get("_made", ()):
            return False
        x, stamp = self._made[space]
        if x is not vars(self).get(space):
            return False
        if torch.compiler.is_compiling() or type(stamp) is not int:
            return True
        return x._version == stamp and not x.retains_grad

    @lazy_property
    def logits(self) -> Tensor:
        binary = not isinstance(self, torch.distributions.Categorical)
        with counting_changes():
            return self._note("logits", probs_to_logits(self.probs, binary))  # type: ignore[attr-defined]

    _logits = logits

    def __getstate__(self) -> dict[str, Any]:
        """A copy of a tensor counts its changes anew."""
        made = {space: (vars(self)[space], None) for space in _SPACES if self._is_as_made(space)}
        return {**vars(self), "_made": made}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _made={})
        spaces = state.get("_made")
        if spaces is None:  # format 1 took a change for one only if it replaced the parameter
            param = _parameter_in(state)
            whole = any(param is state.get(space) for space in _SPACES)
            converted = {self._read_first} if param is not state.get(self._read_first) else set()
            spaces = state.keys() & (_SPACES if "_given" in state else converted) if whole else ()
        for space in spaces:
            self._note(space, state[space])


def _parameter_in(state: dict[str, Any]) -> Any:
    """What PyTorch's class was given. A Geometric does not say, but has stored that first."""
    return state["_param"] if "_param" in state else next(state[s] for s in state if s in _SPACES)


def _as_given(instance: Any) -> tuple[str, Tensor]:
    state = vars(instance)
    if not isinstance(instance, TwoSpaces):  # of PyTorch's class, in a KL
        space = "probs" if _parameter_in(state) is state.get("probs") else "logits"
        return space, getattr(instance, space)
    first = instance._read_first
    if instance._has_its_own or (first in state and not instance._is_as_made(first)):
        return first, getattr(instance, first)
    if first == "probs":
        return "logits", instance.logits
    if "_given" in state and instance._is_as_made(state["_given"][0]):
        space, row = state["_given"]
        now, stamp = instance._made[space]
        if isinstance(stamp, Tensor):
            row = torch.where((now == stamp).all(-1, keepdim=True), row, now)
        return space, row
    return ("probs", state["probs"]) if "probs" in state else ("logits", instance.logits)


def given(instance: Any, clamp: bool = True) -> tuple[str, Tensor]:
    """The space and the value of the parameter that the distribution now goes by."""
    space, x = _as_given(instance)
    if space == "probs" and clamp and _state["clamp"] and x.is_floating_point():
        info = torch.finfo(x.dtype)
        x = x.masked_fill(x == 0, info.tiny)
        if not isinstance(instance, torch.distributions.Categorical):  # whose 1 is only a weight
            x = x.masked_fill(x == 1, 1 - info.eps / 2)
    return space, x


def warn_if_saturated(instance: Any, log_prob: Tensor) -> Tensor:
    """A probability that is being learnt is seldom meant to be exactly 0 or 1."""
    if not (instance._validate_args and log_prob.requires_grad) or _state["warned"]:
        return log_prob
    space, x = given(instance)
    if space == "probs" and x.requires_grad and can_look(x) and (log_prob == -math.inf).any():
        _state["warned"] = True
        warnings.warn(
            f"{type(instance).__name__}.log_prob is -inf, because a probability that needs a "
            "gradient is exactly 0 or 1. A sigmoid or softmax has probably saturated: pass its "
            "input as logits= instead, or call torchlemma.distributions.set_default_clamp(True).",
            RuntimeWarning,
            stacklevel=3,
        )
    return log_prob
