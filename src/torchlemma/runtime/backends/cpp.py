"""Run a formula as a fused C++ kernel."""

from __future__ import annotations

import ctypes
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import cache, partial
from typing import Any

import torch
from torch import Tensor

from ...codegen.printers.cpp.printer import print_driver, print_kernels
from ..layout import Layout, lost_storage
from ..operator import Operand, Operator, Variant
from . import toolchain
from .fused import Early, Fused, Launcher, in_memory
from .interface import Again, BackendError, Kernel, Launch, Task

_REAL = {torch.float32: "float", torch.float64: "double"}
_CPU = torch.device("cpu")
# On x86, g++ leaves independent chains one after the other unless asked. clang lacks the options.
_INTERLEAVE = ("-fschedule-insns", "-fsched-pressure")
_MAX_OPERANDS, _MAX_REDUCTIONS = 64, 24  # as in driver.cpp


@cache
def driver(dtype: torch.dtype) -> Callable[..., int]:
    # With OpenMP the kernels run on torch's own threads; without, they start theirs.
    run = toolchain.build(print_driver(_REAL[dtype]), attempts=(("-fopenmp",), ("-pthread",))).run
    run.argtypes = (ctypes.c_void_p, ctypes.c_void_p, ctypes.c_char_p, ctypes.c_int, ctypes.c_int)
    return run


def require() -> None:
    driver(torch.float32)


class _Launcher(Launcher):
    def __init__(self, task: Task, entry: ctypes.c_char, run: Callable[..., int]) -> None:
        super().__init__(task)
        held = self.operands + len(self.program.reusable)
        if held > _MAX_OPERANDS or any(len(p) > _MAX_REDUCTIONS for p in self.program.passes):
            raise BackendError("the formula has too many reductions for a kernel")
        self.address, self.run = ctypes.addressof(entry), run

    def __call__(
        self,
        inputs: Sequence[Operand],
        settings: tuple[float, ...],
        outputs: Sequence[Tensor],
        span: int,
    ) -> Again | None:
        views = [(x.dtype, x.shape, x.stride()) if isinstance(x, Tensor) else None for x in inputs]
        key = (span, outputs[0].dtype, *views)
        layout = self.layouts.get(key) or self.describe(key, outputs)
        if layout is None:
            outputs[0].zero_()  # a sum of nothing
            return None
        again = partial(self.launch, layout, self.numbers(settings))
        if not again(inputs, outputs):
            self(
                [in_memory(x, _CPU) if isinstance(x, Tensor) else x for x in inputs],
                settings,
                outputs,
                span,
            )
        return again

    def launch(
        self, layout: Layout, numbers: list[float], inputs: Sequence[Any], outputs: Sequence[Tensor]
    ) -> bool:
        """It declines tensors whose values are not in this machine's memory as they stand."""
        arguments = [*inputs, *numbers, *map(Tensor.data_ptr, outputs)]
        for k, entries, size in layout.extents:
            x = inputs[k]
            arguments[k] = address = x.data_ptr()
            if not x.is_cpu or x.is_neg() or (not address and x._is_zerotensor()):
                return False
            if x.untyped_storage().nbytes() < (x.storage_offset() + entries) * size:
                raise lost_storage(x)
        packed = layout.arguments.pack(*arguments)
        if self.run(self.address, layout.address, packed, self.summed, torch.get_num_threads()):
            raise MemoryError("a torchlemma kernel could not allocate its work space")
        return True


def _build_with_driver(source: str, dtype: torch.dtype) -> ctypes.CDLL:
    """Build a kernel, and meanwhile the driver if that is missing too."""

    def build_driver() -> None:
        with suppress(BackendError):  # whoever asks for it next meets the error, and reports it
            driver(dtype)

    meanwhile = threading.Thread(target=build_driver)
    meanwhile.start()
    try:
        return toolchain.build(source, attempts=(_INTERLEAVE, ()))
    finally:
        meanwhile.join()


def build(tasks: Mapping[str, Task], variant: Variant) -> Mapping[str, Launch]:
    programs = {name: task.program for name, task in tasks.items()}
    source = print_kernels(_REAL[variant.dtype], programs, variant.reuse)
    library = _build_with_driver(source, variant.dtype)  # ctypes never unloads it
    return {
        name: _Launcher(task, ctypes.c_char.in_dll(library, name), driver(variant.dtype))
        for name, task in tasks.items()
    }


def kernel(operator: Operator, variant: Variant) -> Kernel:
    return (Early if variant.early else Fused)(build, operator, variant)
