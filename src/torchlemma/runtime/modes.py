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

#: The classes whose operations are torch's own, on real memory.
PLAIN_TENSORS = (Tensor, torch.nn.Parameter)
_has_storage: Callable[[Any], bool] = torch._C._has_storage
_C, _forward_ad = torch._C, torch.autograd.forward_ad
Found = TypeVar("Found")


class Step(NamedTuple):
    """Something that a `planned` function did, and that its plan can do again."""

    function: Callable[..., Any]
    arguments: Sequence[Any]
    result: Any
    is_test: bool  # the plan holds only while the result stays the same


class _Watch(threading.local):
    """What a `planned` function has done so far. None is a step that cannot be repeated."""

    steps: list[Step | None] | None = None

    def note(self, step: Step | None) -> None:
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
        if (of := type(x)) is not float and not (
            _has_storage(x) if of in PLAIN_TENSORS else not isinstance(x, Tensor)
        ):
            return False
    return True


def is_watched(upstream: Tensor, operands: Sequence[Operand]) -> bool:
    """Whether a backward pass must be made of operations that torch can see."""
    return torch.is_grad_enabled() or is_transformed() or not is_concrete((upstream, *operands))


def saving_is_hooked() -> bool:
    """Whether what is saved for backward is being checkpointed, offloaded or the like."""
    return torch._C._autograd._top_saved_tensors_default_hooks(True) is not None


def is_observed() -> Any:
    """Whether a transform, a tracer or a hook is at work. Three calls would be too slow."""
    return (
        _C._are_functorch_transforms_active()
        or _forward_ad._current_level >= 0
        or _C._len_torch_dispatch_stack()
        or _C._get_tracing_state()
        or _C._autograd._top_saved_tensors_default_hooks(True)
    )


def is_capturing(x: Tensor) -> bool:
    """Whether work on x goes into a CUDA graph, so that nothing can be read back."""
    return x.is_cuda and torch.cuda.is_current_stream_capturing()


def can_look(x: Tensor) -> bool:
    """Whether the values of x can be read: not while compiling or capturing, nor under vmap."""
    if readable := has_values(x):
        watch.note(None)
    return readable


def look(test: Callable[..., Found], x: Tensor, *numbers: float) -> Found | None:
    """`test(x, *numbers)` if the values can be read. A plan holds while it gives the same."""
    if not has_values(x):
        return None
    found = test(x, *numbers)
    watch.note(Step(test, (x, *numbers), found, is_test=True))
    return found


def step(function: Callable[..., Found], *arguments: Any) -> Found:
    """`function(*arguments)`, which a plan repeats. It gives a tensor or a newly made object."""
    result = function(*arguments)
    if not torch.compiler.is_compiling():
        watch.note(Step(function, arguments, result, is_test=False))
    return result


def _total(x: Tensor) -> float:
    """One look at a sum is cheaper than a search."""
    if not x.ndim:
        return x.item()
    return sum(x.tolist()) if is_short(x) else x.detach().sum().item()


def is_short(x: Tensor) -> bool:
    """Whether Python would be through with its entries before one of torch's operators began."""
    return x.ndim == 1 and x.numel() <= 128 and type(x) is Tensor and _has_storage(x)


def holds_nan(x: Tensor) -> bool:
    """Whether it does, or holds both infinities."""
    return math.isnan(_total(x))


def is_finite(x: Tensor) -> bool:
    """Whether every entry is, and their sum too."""
    return math.isfinite(_total(x))


def warn(message: str, depth: int) -> None:
    """Warn at the line that called a planned function, from `depth` frames inside it."""
    if not torch.compiler.is_compiling():
        # A plan is two frames from that line.
        watch.note(Step(warnings.warn, (message, None, 3), None, is_test=True))
        warnings.warn(message, stacklevel=depth + 3)


def has_values(x: Tensor) -> bool:
    """`can_look`, for a caller that reads them only in a `look` or a `step`."""
    if torch.compiler.is_compiling() or x.is_meta or torch._C._get_tracing_state():
        return False
    if torch._C._are_functorch_transforms_active():
        stack = torch._C._functorch.get_interpreter_stack()
        if any(level.key() == torch._C._functorch.TransformType.Vmap for level in stack):
            return False
    modes = torch._C._TorchDispatchModeKey
    traced = torch._C._len_torch_dispatch_stack() and any(
        torch._C._get_dispatch_mode(key) is not None for key in (modes.FAKE, modes.PROXY)
    )
    return not (traced or is_capturing(x))
