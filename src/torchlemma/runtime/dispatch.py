"""Pick the code for a call on real tensors, and fall back when a kernel cannot be had."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import torch
from torch import Tensor

from ..codegen.ir import Level
from . import plain
from .backend import BackendError
from .operator import Operand, Operator, first_tensor, working_dtype

if TYPE_CHECKING:
    from .cpp import Kernel

_failures: list[BackendError] = []


def _kernel(
    operator: Operator, backend: str, operands: Sequence[Operand], needs: tuple[bool, ...]
) -> Kernel | None:
    like = first_tensor(operands)
    if backend == "torch" or like.is_meta or (backend == "auto" and not like.is_cpu):
        return None
    # Scratch rows pay while they stay in cache. Strided rows are worked on many at a time.
    reuse = operator.level == Level.ROW and like.shape[-1] <= (1 << 18 if like.stride(-1) == 1 else 1 << 12)
    key = (working_dtype(operands), needs, reuse)
    if key not in operator.kernels:
        if backend == "auto" and _failures:
            return None  # what failed once would fail again, and slowly
        from .cpp import Kernel

        try:
            operator.kernels[key] = Kernel(operator, *key)
        except BackendError as error:
            if backend != "auto":
                raise
            _failures.append(error)
            if _failures[0] is error:
                message = f"torchlemma is running its slower torch code, because {error}"
                warnings.warn(message, RuntimeWarning, stacklevel=2)
            return None
    return operator.kernels[key]  # type: ignore[no-any-return]


class Plan(NamedTuple):
    """A call's formula and settings, the gradients it needs, and its kernel if it has one."""

    operator: Operator
    settings: tuple[float, ...]
    needs: tuple[bool, ...]
    kernel: Kernel | None

    def forward(self, operands: Sequence[Operand]) -> tuple[Tensor, list[Tensor]]:
        if self.kernel:
            return self.kernel.forward(operands, self.settings)
        return plain.forward(self.operator, operands, self.settings), []

    def backward(
        self, operands: Sequence[Operand], upstream: Tensor, saved: Sequence[Tensor]
    ) -> list[Tensor | None]:
        if self.kernel:
            return self.kernel.backward(operands, self.settings, upstream, saved)
        return plain.backward(self.operator, operands, self.settings, self.needs, upstream)


def plan(
    operator: Operator,
    backend: str,
    operands: Sequence[Operand],
    settings: tuple[float, ...],
    needs: tuple[bool, ...],
) -> Plan:
    return Plan(operator, settings, needs, _kernel(operator, backend, operands, needs))


def is_transformed() -> bool:
    """Whether torch.func or forward-mode autograd is at work."""
    return torch._C._are_functorch_transforms_active() or torch.autograd.forward_ad._current_level >= 0


def is_concrete(operands: Sequence[Operand]) -> bool:
    """Whether the operands are ordinary memory, and no tracer needs to see what happens to it."""
    if torch._C._len_torch_dispatch_stack() or torch._C._get_tracing_state():
        return False
    for x in operands:
        if isinstance(x, Tensor) and not (type(x) in _ORDINARY and torch._C._has_storage(x)):
            return False
    return True


_ORDINARY = (Tensor, torch.nn.Parameter)
