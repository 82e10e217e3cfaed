"""Pick the code for a call on real tensors, and fall back when a kernel cannot be had."""

from __future__ import annotations

import math
import warnings
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import torch
from torch import Tensor

from ..codegen.ir import Level
from . import plain
from .backend import BackendError
from .operator import (
    Operand,
    Operator,
    Variant,
    first_tensor,
    flattened,
    with_scalars,
    working_dtype,
)

if TYPE_CHECKING:
    from .cpp import Kernel

_ORDINARY = (Tensor, torch.nn.Parameter)
_has_storage: Callable[[Any], bool] = torch._C._has_storage
_failures: list[BackendError] = []


def _build(operator: Operator, variant: Variant, backend: str) -> Kernel | None:
    if backend == "auto" and _failures:
        return None  # what failed once would fail again, and slowly
    from .cpp import Kernel

    try:
        return operator.kernels.setdefault(variant, Kernel(operator, variant))  # type: ignore[no-any-return]
    except BackendError as error:
        if backend != "auto":
            raise
        _failures.append(error)
        if _failures[0] is error:
            message = f"torchlemma is running its slower torch code, because {error}"
            warnings.warn(message, RuntimeWarning, stacklevel=2)
        return None


class Plan:
    """How one call runs. `weight` and `span` are those of `apply`; only a kernel takes a span."""

    __slots__ = ("kernel", "kernel_settings", "needs", "operator", "settings", "span", "weight")

    def __init__(
        self,
        operator: Operator,
        backend: str,
        operands: Sequence[Operand],
        settings: tuple[float, ...],
        needs: tuple[bool, ...],
        weight: float | None = None,
        span: int = 1,
    ) -> None:
        self.span = span
        self.operator, self.settings, self.needs, self.weight = operator, settings, needs, weight
        self.kernel_settings = settings if weight is None else (*settings, weight)
        self.kernel: Kernel | None = None
        like = first_tensor(operands)
        if backend != "torch" and (like.is_cpu or (backend != "auto" and not like.is_meta)):
            # Scratch rows pay while they stay in cache. Strided rows are worked on many at a time.
            reuse = operator.rows and (
                like.shape[-1] if span == 1 else math.prod(like.shape[-span:])
            ) <= (1 << 18 if like.stride(-1) == 1 else 1 << 8)
            variant = (working_dtype(operands), needs, weight is not None, reuse)
            # A plain tuple finds its Variant, and is quicker to make.
            self.kernel = operator.kernels.get(variant) or _build(
                operator, Variant(*variant), backend
            )

    def forward(self, operands: Sequence[Operand]) -> tuple[Tensor, Sequence[Tensor]]:
        if self.kernel:
            return self.kernel.forward(operands, self.kernel_settings, self.span)
        return plain.forward(self.operator, operands, self.settings, self.weight), ()

    def backward(
        self, operands: Sequence[Operand], upstream: Tensor, saved: Sequence[Tensor]
    ) -> list[Tensor | None]:
        concrete = is_concrete((upstream, *operands))
        watched = torch.is_grad_enabled() or is_transformed() or not concrete
        if self.kernel and not watched:
            return self.kernel.backward(operands, self.kernel_settings, upstream, saved, self.span)
        shapes = [x.shape if isinstance(x, Tensor) else () for x in operands]
        if not self.operator.rows and any(x.level == Level.ROW for x in self.operator.inputs):
            return self._backward_of_scalars(operands, upstream)
        if self.span > 1:
            *operands, upstream = flattened([*operands, upstream], self.span)  # type: ignore[assignment]
        if self.weight is not None:
            upstream = (upstream * self.weight).expand(self.operator.value_shape(operands))
        method = plain.pull_back if watched else plain.backward
        found = method(self.operator, operands, self.settings, self.needs, upstream)
        return [g if g is None else g.reshape(s) for g, s in zip(found, shapes, strict=True)]

    def _backward_of_scalars(self, operands: Any, upstream: Tensor) -> list[Tensor | None]:
        operator = with_scalars(self.operator, (False,) * len(operands))
        spread = torch.broadcast_tensors(*operands)
        found = plain.pull_back(operator, spread, self.settings, self.needs, upstream)
        return [
            g if g is None else g.sum_to_size(x.shape) for g, x in zip(found, operands, strict=True)
        ]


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
