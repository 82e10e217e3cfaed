"""Pick the code for a call on real tensors, and fall back when a kernel cannot be had."""

from __future__ import annotations

import math
import warnings
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import torch
from torch import Tensor

from . import plain
from .backend import BackendError
from .modes import is_concrete, is_transformed
from .operator import (
    Operand,
    Operator,
    Variant,
    first_tensor,
    flattened,
    truths,
    with_scalars,
    working_dtype,
)

if TYPE_CHECKING:
    from .backends.kernel import Kernel

#: The kernels that "auto" takes on each kind of device.
_KERNELS = {"cpu": "cpp", "cuda": "triton"}
#: Why a back end could not be had at all. What failed once would fail again, and slowly.
_failures: dict[str, BackendError] = {}
_warned: set[str] = set()


def backend_for(device: torch.device) -> str:
    """What "auto" runs on this device, as far as is known."""
    name = _KERNELS.get(device.type, "torch")
    return "torch" if name in _failures else name


def _warn(backend: str, error: BackendError) -> None:
    if backend not in _warned:
        _warned.add(backend)
        message = f"torchlemma is running its slower torch code, because {error}"
        warnings.warn(message, RuntimeWarning, stacklevel=2)


def _build(operator: Operator, variant: Variant, optional: bool) -> Kernel | None:
    backend = "triton" if variant.triton else "cpp"
    if optional and backend in _failures:
        return None
    from .backends.cpp import CppKernel
    from .backends.triton import TritonKernel

    try:
        kernel = (TritonKernel if variant.triton else CppKernel)(operator, variant)
    except BackendError as error:
        if not optional:
            raise
        _failures[backend] = error
        _warn(backend, error)
        return None
    return operator.kernels.setdefault(variant, kernel)  # type: ignore[no-any-return]


def _is_capturing(device: torch.device) -> bool:
    return device.type == "cuda" and torch.cuda.is_current_stream_capturing()


class Plan:
    """How one call runs. `weight` and `span` are those of `apply`."""

    __slots__ = (
        "dense",
        "dtype",
        "kernel",
        "kernel_settings",
        "needs",
        "operator",
        "optional",
        "settings",
        "span",
        "weight",
    )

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
        self.dtype: torch.dtype | None = None  # that a kernel may round its entries to
        self.operator, self.settings, self.needs, self.weight = operator, settings, needs, weight
        self.kernel_settings = settings if weight is None else (*settings, weight)
        self.kernel: Kernel | None = None
        like = first_tensor(operands)
        # Autograd would copy an expanded gradient into a fresh leaf, more slowly than a kernel.
        self.dense = operator.linear and like.is_leaf and like.grad is None and like.is_contiguous()
        self.optional = backend == "auto"
        if self.optional:
            backend = _KERNELS.get("cpu" if like.is_cpu else like.device.type, "torch")
        if backend == "torch" or like.is_meta:
            return
        # Scratch rows pay while they stay in cache. Strided rows are worked on many at a time.
        triton, reuse = backend == "triton", False
        if operator.rows and not triton:
            length = like.shape[-1] if span == 1 else math.prod(like.shape[-span:])
            reuse = length <= (1 << 18 if like.stride(-1) == 1 else 1 << 8)
        decided = truths(operator, settings) if operator.switches else ()
        variant = (working_dtype(operands), needs, weight is not None, reuse, triton, decided)
        # A plain tuple finds its Variant, and is quicker to make.
        self.kernel = operator.kernels.get(variant) or _build(
            operator, Variant(*variant), self.optional
        )
        if triton and self.optional and self.kernel:
            self._vet(self.kernel, operands)

    def _vet(self, kernel: Kernel, operands: Sequence[Operand]) -> None:
        """A Triton kernel is not trusted until it has agreed with the torch code on its device."""
        from .probe import probe

        like = first_tensor(operands)
        if kernel.failed or like.device not in kernel.probed:
            if kernel.failed or not like.numel() or _is_capturing(like.device):  # a probe syncs
                self.kernel, kernel.gave_way = None, kernel.gave_way or bool(like.numel())
                return
            try:
                probe(self, operands)
                kernel.probed.add(like.device)
            except BackendError as error:
                self._give_up(kernel, error)

    def _give_up(self, kernel: Kernel, error: BackendError) -> None:
        if not (self.optional and kernel.variant.triton):
            raise error
        self.kernel, kernel.failed, kernel.gave_way = None, True, True
        _warn("triton", error)

    def _for_torch(self, operands: Sequence[Operand]) -> tuple[Operator, Sequence[Operand]]:
        """The call in the form that the torch code takes: no span, and no scalars."""
        if self.span == 1 and self.operator.rows:
            return self.operator, operands
        if self.operator.rows:
            return self.operator, flattened(operands, self.span)
        shape = first_tensor(operands).shape
        spread = [x.expand(shape) if isinstance(x, Tensor) else x for x in operands]
        return with_scalars(self.operator, (False,) * len(operands)), spread

    def forward(self, operands: Sequence[Operand]) -> tuple[Tensor, Sequence[Tensor]]:
        if self.kernel:
            try:
                return self.kernel.forward(operands, self.kernel_settings, self.span, self.dtype)
            except BackendError as error:  # Triton compiles anew for each kind of layout
                self._give_up(self.kernel, error)
        value = plain.forward(*self._for_torch(operands), self.settings, self.weight)
        reshape = self.operator.is_map and self.span > 1
        return value.reshape(first_tensor(operands).shape).clone() if reshape else value, ()

    def backward(
        self, operands: Sequence[Operand], upstream: Tensor, saved: Sequence[Tensor]
    ) -> list[Tensor | None]:
        concrete = is_concrete((upstream, *operands))
        watched = torch.is_grad_enabled() or is_transformed() or not concrete
        if self.kernel and not watched:
            # The private name is torch's test for `.backward()`, as against `autograd.grad`.
            dense = self.dense and torch.autograd._is_checkpoint_valid()
            try:
                return self.kernel.backward(
                    operands, self.kernel_settings, upstream, saved, self.span, dense
                )
            except BackendError as error:
                self._give_up(self.kernel, error)
        operator, whole = self._for_torch(operands)
        shape = operator.value_shape(whole)
        upstream = upstream.to(working_dtype(operands))
        if self.weight is not None:
            upstream = (upstream * self.weight).expand(shape)
        method = plain.pull_back if watched else plain.backward
        found = method(operator, whole, self.settings, self.needs, upstream.reshape(shape))
        pairs: Any = zip(found, operands, strict=True)
        return [g if g is None else g.reshape(x.shape) if x.ndim else g.sum() for g, x in pairs]
