"""Run a formula as a fused C++ kernel."""

from __future__ import annotations

import ctypes
from collections.abc import Callable, Mapping, Sequence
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
_MAX_OPERANDS, _MAX_REDUCTIONS = 64, 24  # as in driver.cpp


def _entrance(driver: ctypes.CDLL) -> Callable[..., int]:
    """Kernels run on torch's own threads if it has GNU's OpenMP, and otherwise start theirs."""
    if parallel := getattr(ctypes.CDLL(torch._C.__file__), "GOMP_parallel", None):
        address = ctypes.cast(parallel, ctypes.c_void_p).value
        ctypes.c_void_p.in_dll(driver, "run_on_team").value = address
    return driver.run  # it gets pointers, bytes and ints: `argtypes` would convert each anew


@cache
def require() -> None:
    toolchain.build("the driver of its kernels", print_driver("float"))


class _Launcher(Launcher):
    def __init__(self, task: Task, entry: ctypes.c_char, run: Callable[..., int]) -> None:
        super().__init__(task)
        held = self.operands + len(self.program.reusable)
        if held > _MAX_OPERANDS or any(len(p) > _MAX_REDUCTIONS for p in self.program.passes):
            raise BackendError("the formula has too many reductions for a kernel")
        self.address, self.run = ctypes.c_void_p(ctypes.addressof(entry)), run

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
            torch._foreach_zero_(list(outputs))  # sums of nothing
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


def build(
    tasks: Mapping[str, Task], variant: Variant, formula: str = "a formula"
) -> Mapping[str, Launch]:
    real, programs = _REAL[variant.dtype], {name: task.program for name, task in tasks.items()}
    sources = print_driver(real), print_kernels(real, programs, variant.reuse)
    driver, library = toolchain.build(f"a kernel of {formula}", *sources)  # ctypes never unloads
    run = _entrance(driver)
    return {
        name: _Launcher(task, ctypes.c_char.in_dll(library, name), run)
        for name, task in tasks.items()
    }


def kernel(operator: Operator, variant: Variant) -> Kernel:
    named = partial(build, formula=operator.value.__name__)
    return (Early if variant.early else Fused)(named, operator, variant)
