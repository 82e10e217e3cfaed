"""Pick the code for a call on real tensors, and fall back when a kernel cannot be had."""

from __future__ import annotations

import math
import warnings
from collections.abc import Sequence

import torch
from torch import Tensor

from .backends import backend_named
from .backends.interface import BackendError, Call, Kernel, Merge
from .modes import is_watched
from .operator import Operand, Operator, Variant, first_tensor, truths, working_dtype
from .probe import probe
from .staged import Staged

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


def _kernel(operator: Operator, variant: Variant, optional: bool = False) -> Kernel:
    """The variant's kernel, built if need be. The torch code stands in for an `optional` one."""
    if variant not in operator.kernels:
        if optional and variant.backend in _failures:
            return _kernel(operator, variant._replace(backend="torch"))
        try:
            make = Staged if variant.staged else backend_named(variant.backend).kernel
            operator.kernels.setdefault(variant, make(operator, variant))
        except BackendError as error:
            if not optional:
                raise
            _failures[variant.backend] = error
            _warn(variant.backend, error)
            return _kernel(operator, variant, optional)
    return operator.kernels[variant]  # type: ignore[no-any-return]


def stand_in(kernel: Kernel) -> Kernel:
    """The same variant in the torch code."""
    return _kernel(kernel.operator, kernel.variant._replace(backend="torch"))


def _is_capturing(device: torch.device) -> bool:
    return device.type == "cuda" and torch.cuda.is_current_stream_capturing()


class Plan:
    """How one call runs. `weight`, `span` and `dtype` are those of `apply`."""

    __slots__ = ("call", "kernel")

    def __init__(
        self,
        operator: Operator,
        backend: str,
        operands: Sequence[Operand],
        settings: tuple[float, ...],
        needs: tuple[bool, ...],
        weight: float | None = None,
        span: int = 1,
        dtype: torch.dtype | None = None,
        merge: Merge | None = None,
    ) -> None:
        like, optional = first_tensor(operands), backend == "auto"
        # Autograd would copy an expanded gradient into a fresh leaf, more slowly than a kernel.
        dense = operator.linear and like.is_leaf and like.grad is None and like.is_contiguous()
        self.call = Call(settings, weight, span, dtype, dense, optional, merge)
        if optional:
            backend = _KERNELS.get("cpu" if like.is_cpu else like.device.type, "torch")
        elif like.is_meta:
            backend = "torch"
        # Scratch rows pay while they stay in cache. Strided rows are worked on many at a time.
        reuse = False
        if operator.rows and backend == "cpp":
            length = like.shape[-1] if span == 1 else math.prod(like.shape[-span:])
            reuse = length <= (1 << 18 if like.stride(-1) == 1 else 1 << 8)
        decided = truths(operator, settings) if operator.switches else ()
        summed, staged = weight is not None, merge is not None
        # A plain tuple finds its Variant, and is quicker to make.
        key = (backend, working_dtype(operands), needs, summed, reuse, staged, decided)
        self.kernel: Kernel = operator.kernels.get(key) or _kernel(
            operator, Variant(*key), optional
        )
        if optional and backend == "triton" == self.kernel.variant.backend:
            self._vet(self.kernel, operands, like)

    def _vet(self, kernel: Kernel, operands: Sequence[Operand], like: Tensor) -> None:
        """A Triton kernel is not trusted until it has agreed with the torch code on its device."""
        if like.device in kernel.probed and not kernel.failed:
            return
        if kernel.failed or not like.numel() or _is_capturing(like.device):  # a probe syncs
            self.kernel, kernel.gave_way = stand_in(kernel), kernel.gave_way or bool(like.numel())
            return
        try:
            probe(kernel, stand_in(kernel), operands, self.call)
            kernel.probed.add(like.device)
        except BackendError as error:
            self._give_up(error)

    def _give_up(self, error: BackendError) -> Kernel:
        """Triton compiles anew for each kind of layout, so any of its launches may fail."""
        if not (self.call.optional and self.kernel.variant.backend == "triton"):
            raise error
        self.kernel.failed = self.kernel.gave_way = True
        self.kernel = stand_in(self.kernel)
        _warn("triton", error)
        return self.kernel

    def forward(self, operands: Sequence[Operand]) -> tuple[Tensor, Sequence[Tensor]]:
        try:
            return self.kernel.forward(operands, self.call)
        except BackendError as error:
            return self._give_up(error).forward(operands, self.call)

    def backward(
        self, operands: Sequence[Operand], upstream: Tensor, saved: Sequence[Tensor]
    ) -> list[Tensor | None]:
        kernel = stand_in(self.kernel) if is_watched(upstream, operands) else self.kernel
        try:
            return kernel.backward(operands, upstream, saved, self.call)
        except BackendError as error:
            return self._give_up(error).backward(operands, upstream, saved, self.call)
