"""What torch is doing around a call: transforming it, tracing it, or just running it."""

from __future__ import annotations

import math
import threading
import warnings
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeVar

import torch
from torch import Tensor

from .operator import Operand

_ORDINARY = (Tensor, torch.nn.Parameter)
_has_storage: Callable[[Any], bool] = torch._C._has_storage
Found = TypeVar("Found")


class Run(NamedTuple):
    plan: Any
    operands: Sequence[Operand]
    result: Tensor


class Look(NamedTuple):
    test: Callable[..., Any]
    at: int  # the tensor's id
    numbers: tuple[float, ...]
    found: Any


class _Watch(threading.local):
    """What a `planned` function has done so far. None is a step that cannot be repeated."""

    steps: list[Run | Look | None] | None = None

    def note(self, step: Run | Look | None) -> None:
        if self.steps is not None:
            self.steps.append(step)


watch = _Watch()


def is_transformed() -> bool:
    """Whether torch.func or forward-mode autograd is at work."""
    return (
        torch._C._are_functorch_transforms_active() or torch.autograd.forward_ad._current_level >= 0
    )


def is_concrete(operands: Sequence[Operand]) -> bool:
    """Whether the operands are ordinary memory, and no tracer needs to see what happens to it."""
    if torch._C._len_torch_dispatch_stack() or torch._C._get_tracing_state():
        return False
    for x in operands:
        if not (_has_storage(x) if type(x) in _ORDINARY else not isinstance(x, Tensor)):
            return False
    return True


def is_watched(upstream: Tensor, operands: Sequence[Operand]) -> bool:
    """Whether a backward pass must be made of operations that torch can see."""
    return torch.is_grad_enabled() or is_transformed() or not is_concrete((upstream, *operands))


def saving_is_hooked() -> bool:
    """Whether what is saved for backward is being checkpointed, offloaded or the like."""
    return torch._C._autograd._top_saved_tensors_default_hooks(True) is not None


def can_look(x: Tensor) -> bool:
    """Whether the values of x can be read: not while compiling, under vmap, or without data."""
    if readable := _has_values(x):
        watch.note(None)
    return readable


def look(test: Callable[..., Found], x: Tensor, *numbers: float) -> Found | None:
    """`test(x, *numbers)` if the values can be read. A plan holds while it gives the same."""
    if not _has_values(x):
        return None
    found = test(x, *numbers)
    watch.note(Look(test, id(x), numbers, found))
    return found


def holds_nan(x: Tensor) -> bool:
    """Whether it does, or holds both infinities. One look at a sum is cheaper than a search."""
    return math.isnan((x.detach().sum() if x.ndim else x).item())


def warn(message: str, depth: int) -> None:
    """Warn at the line that called a planned function, from `depth` frames inside it."""
    if not torch.compiler.is_compiling():
        watch.note(None)
        warnings.warn(message, stacklevel=depth + 3)


def _has_values(x: Tensor) -> bool:
    if torch.compiler.is_compiling() or x.is_meta or torch._C._get_tracing_state():
        return False
    if torch._C._are_functorch_transforms_active():
        stack = torch._C._functorch.get_interpreter_stack()
        if any(level.key() == torch._C._functorch.TransformType.Vmap for level in stack):
            return False
    modes = torch._C._TorchDispatchModeKey
    return not torch._C._len_torch_dispatch_stack() or all(
        torch._C._get_dispatch_mode(key) is None for key in (modes.FAKE, modes.PROXY)
    )
