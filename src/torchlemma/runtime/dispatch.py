"""Pick the code for a call on real tensors, and fall back when a kernel cannot be had."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Sequence
from functools import cache
from itertools import compress
from operator import itemgetter
from typing import Any

import torch
from torch import Tensor

from ..codegen.ir import Level
from .backends import backend_named
from .backends.interface import BackendError, Call, Kernel, Merge, warn_of_fallback
from .backends.probe import NotProbed
from .modes import is_capturing, is_watched, saving_is_hooked
from .operator import Operand, Operator, Variant, first_tensor, truths, working_dtype
from .staged import Staged

#: The kernels that "auto" takes on each kind of device.
_KERNELS = {"cpu": "cpp", "cuda": "triton"}
#: When to try again for a kernel that could not be had. The fault may pass, as no memory does.
_failures: dict[tuple[Operator, Variant], float] = {}
_out_of_order: set[str] = set()  # back ends whose latest kernel could not be had
_RESPITE = 60  # seconds


def backend_for(device: torch.device) -> str:
    """What "auto" runs on this device, as far as is known."""
    name = _KERNELS.get(device.type, "torch")
    return "torch" if name in _out_of_order else name


def _later(start: float) -> float:
    """After a failure that began then. Trying again takes at most a hundredth of the time."""
    return start + _RESPITE + 100 * (time.monotonic() - start)


def _kernel(operator: Operator, variant: Variant, optional: bool = False) -> Kernel:
    """The variant's kernel, built if need be. The torch code stands in for an `optional` one."""
    if variant not in operator.kernels:
        start = time.monotonic()
        if optional and start < _failures.get((operator, variant), start):
            return _kernel(operator, variant._replace(backend="torch", early=False))
        try:
            make = Staged if variant.staged else backend_named(variant.backend).kernel
            operator.kernels.setdefault(variant, make(operator, variant))
            _out_of_order.discard(variant.backend)
        except BackendError as error:
            if not optional:
                raise
            _failures[operator, variant] = _later(start)
            _out_of_order.add(variant.backend)
            warn_of_fallback(variant.backend, error)
            return _kernel(operator, variant, optional)
    return operator.kernels[variant]  # type: ignore[no-any-return]


def stand_in(kernel: Kernel) -> Kernel:
    """The same variant in the torch code."""
    return _kernel(kernel.operator, kernel.variant._replace(backend="torch", early=False))


def _can_be_early(operands: Sequence[Any], needs: Sequence[bool]) -> bool:
    """Whether forward may write the gradients.

    In float16 they would underflow before a gradient scaler scales them. And whoever has put hooks
    on saved tensors, to checkpoint or offload them, wants nothing of their size held.
    """
    dtypes = [x.dtype for x in compress(operands, needs)]
    return bool(dtypes) and torch.float16 not in dtypes and not saving_is_hooked()


def will_be_early(backend: str, operands: Sequence[Operand], needs: Sequence[bool]) -> bool:
    """Whether a sum's forward will write them, as far as is known before its kernel is built."""
    backend = backend_for(first_tensor(operands).device) if backend == "auto" else backend
    return backend == "cpp" and _can_be_early(operands, needs)


def picker(*places: int) -> Callable[[Sequence[Any]], Sequence[Any]]:
    """A function that takes the items at these places."""
    if len(places) > 1:
        return itemgetter(*places)
    return itemgetter(slice(places[0], places[0] + 1) if places else slice(0))


@cache
def _pickers(*is_tensor: bool) -> list[Callable[[Sequence[Any]], Sequence[Any]]]:
    """For the tensors among operands, for the numbers, and back from numbers + tensors."""
    numbers, tensors = ([k for k, it in enumerate(is_tensor) if it == kind] for kind in (0, 1))
    back = map((numbers + tensors).index, range(len(is_tensor)))
    return [picker(*tensors), picker(*numbers), picker(*back)]


class Plan:
    """How a call runs, and any other with the same numbers and tensors of the same kind.

    `weight`, `span`, `dtype` and `kept` are those of `apply`.
    """

    __slots__ = ("call", "kernel", "lasting", "numbers", "shape_only", "spread", "tensors")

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
        kept: Tensor | None = None,
        merge: Merge | None = None,
    ) -> None:
        like, optional = first_tensor(operands), backend == "auto"
        self.tensors, numbers, self.spread = _pickers(*[isinstance(x, Tensor) for x in operands])
        self.numbers = tuple(numbers(operands))
        self.shape_only = (
            operator.for_backward(operands)[0] if operator.linear and needs[0] else None
        )
        # Autograd would copy an expanded gradient into a fresh leaf, more slowly than a kernel.
        dense = operator.linear and like.is_leaf and like.grad is None and like.is_contiguous()
        self.call = Call(settings, weight, span, dtype, kept, dense, optional, merge)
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
        early = summed and backend == "cpp" and not staged and _can_be_early(operands, needs)
        # A plain tuple finds its Variant, and is quicker to make.
        key = (
            backend,
            working_dtype(operands),
            needs,
            summed,
            reuse,
            staged,
            decided,
            early,
            # With a label for each row some may be ignored, and one kernel serves either way.
            kept is not None or (early and operator.inputs[len(needs) - 1].level == Level.ROW),
            operator.shared(operands),
        )
        self.kernel: Kernel = operator.kernels.get(key) or _kernel(
            operator, Variant(*key), optional
        )
        self.lasting = self.kernel.variant.backend == backend
        if optional and (staged or backend == "triton") and self.lasting:
            self._vet(self.kernel, like)

    def keeping(self, weight: float | None, kept: Tensor | None) -> Plan:
        """The same plan for another mask."""
        new, call = object.__new__(Plan), self.call
        new.kernel, new.shape_only, new.lasting = self.kernel, self.shape_only, self.lasting
        new.tensors, new.numbers, new.spread = self.tensors, self.numbers, self.spread
        new.call = Call(
            call.settings, weight, call.span, call.dtype, kept, call.dense, call.optional, None
        )
        return new

    def _vet(self, kernel: Kernel, like: Tensor) -> None:
        """A kernel rests after a failed launch, and is not first compiled during a capture."""
        if kernel.failed and kernel.failed < time.monotonic():
            kernel.failed = 0.0
        if kernel.failed or (like.device not in kernel.probed and is_capturing(like)):
            self._give_way()

    def _give_way(self) -> Kernel:
        self.kernel.gave_way = True
        self.kernel, self.lasting = stand_in(self.kernel), False
        return self.kernel

    def _give_up(self, error: BackendError) -> Kernel:
        """Triton compiles anew for each kind of layout, so any of its launches may fail."""
        if not (self.call.optional and self.kernel.variant.backend == "triton"):
            raise error
        if not isinstance(error, NotProbed):
            self.kernel.fail(error)
        return self._give_way()

    def forward(self, operands: Sequence[Operand]) -> tuple[Tensor, Sequence[Tensor]]:
        try:
            return self.kernel.forward(operands, self.call)
        except BackendError as error:
            return self._give_up(error).forward(operands, self.call)

    def needs_torch(self, upstream: Tensor, operands: Sequence[Operand]) -> bool:
        """Whether backward must be the torch code's. NaN would spoil an early gradient's zeros."""
        if is_watched(upstream, operands):
            return True
        return self.kernel.variant.early and not math.isfinite(upstream.item())

    def backward(
        self, operands: Sequence[Operand], upstream: Tensor, saved: Sequence[Tensor]
    ) -> list[Tensor | None]:
        kernel = stand_in(self.kernel) if self.needs_torch(upstream, operands) else self.kernel
        try:
            return kernel.backward(operands, upstream, saved, self.call)
        except BackendError as error:
            return self._give_up(error).backward(operands, upstream, saved, self.call)
