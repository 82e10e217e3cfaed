"""What torch is doing around a call: transforming it, tracing it, or just running it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor

from .operator import Operand

_ORDINARY = (Tensor, torch.nn.Parameter)
_has_storage: Callable[[Any], bool] = torch._C._has_storage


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


def can_look(x: Tensor) -> bool:
    """Whether the values of x can be read: not while compiling, under vmap, or without data."""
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
