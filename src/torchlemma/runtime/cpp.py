"""Run a formula as a fused C++ kernel."""

from __future__ import annotations

import ctypes
import importlib
import struct
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache, lru_cache
from typing import Any

import torch
from torch import Tensor

from ..codegen import ir
from ..codegen.cpp_printer import print_driver, print_kernels
from ..codegen.ir import Level, Node
from ..codegen.schedule import Program, evaluate_settings, split
from ..codegen.trace import trace
from .backend import BackendError
from .layout import describe
from .operator import Operand, Operator
from .toolchain import build

_REAL = {torch.float32: "float", torch.float64: "double"}
_MAX_OPERANDS, _MAX_REDUCTIONS = 64, 16  # as in driver.cpp


@cache
def driver(dtype: torch.dtype) -> Callable[..., int]:
    # With OpenMP the kernels run on torch's own threads; without, they start theirs.
    run = build(print_driver(_REAL[dtype]), attempts=(("-fopenmp",), ("-pthread",))).run
    run.argtypes = (ctypes.c_void_p, ctypes.c_void_p, ctypes.c_char_p, ctypes.c_int)
    return run


def _expand(roots: Sequence[Node], dtype: torch.dtype) -> list[Node]:
    """Replace exp, log and their kin by the polynomials that the book derives."""
    polynomials = importlib.import_module("torchlemma.generated.elementary")

    def rule(_old: Node, new: Node) -> Node:
        if new.op in ir.ELEMENTARY and new.level != Level.SETTING:
            return trace(getattr(polynomials, new.op), new.args, dtype)[0]
        return new

    return ir.rewrite(roots, rule)


def programs(operator: Operator, dtype: torch.dtype, needs: Sequence[bool]) -> tuple[Program, Program]:
    roots = trace(operator.value, operator.inputs, dtype)
    if any(needs):
        derivatives = trace(operator.gradient, operator.inputs, dtype)
        roots += [local for local, needed in zip(derivatives, needs, strict=True) if needed]
    value, *derivatives = _expand(roots, dtype)
    return split(operator.inputs[: len(needs)], value, derivatives)


class _Launcher:
    """One compiled program."""

    def __init__(self, program: Program, settings: Sequence[Node], address: int, run: Any) -> None:
        operands = (*program.inputs, *program.settings, *program.outputs)
        if len(operands) + len(program.reusable) > _MAX_OPERANDS or any(len(p) > _MAX_REDUCTIONS for p in program.passes):
            raise BackendError("the formula has too many reductions for a kernel")
        self.levels = tuple(operand.level for operand in operands)
        self.address, self.run = address, run
        self.derive_settings = lru_cache(maxsize=64)(
            lambda values: evaluate_settings(program.settings, dict(zip(settings, values, strict=True)))
        )

    def __call__(
        self, inputs: Sequence[Operand], settings: tuple[float, ...], outputs: Sequence[Tensor]
    ) -> None:
        views: list[Any] = []
        arguments: list[float] = []
        for operand in (*inputs, *self.derive_settings(settings), *outputs):
            if isinstance(operand, Tensor):
                views.append((operand.dtype, operand.shape, operand.stride()))
                arguments.append(operand.data_ptr())
            else:
                views.append(None)
                arguments.append(operand)
        if plan := describe(self.levels, tuple(views)):
            layout, packed = plan[0].buffer_info()[0], struct.pack(plan[1], *arguments)
            if self.run(self.address, layout, packed, torch.get_num_threads()):
                raise MemoryError("a torchlemma kernel could not allocate its work space")


def _in_memory(operand: Operand) -> Operand:
    """The operand with its values really stored: torch has lazy negations and lazy zeros."""
    if not isinstance(operand, Tensor):
        return operand
    if not operand.is_cpu:
        raise BackendError(f"the 'cpp' back end needs tensors on the CPU, not on {operand.device}")
    if operand._is_zerotensor():
        return torch.zeros(operand.shape, dtype=operand.dtype, device="cpu")
    if operand.numel() and not operand.data_ptr():
        raise RuntimeError("a tensor's storage has been freed")
    return operand.resolve_neg() if operand.is_neg() else operand


class Kernel:
    """The forward and backward pass of a formula, for one dtype and one set of gradients."""

    def __init__(self, operator: Operator, dtype: torch.dtype, needs: tuple[bool, ...], reuse: bool) -> None:
        self.operator, self.dtype, self.needs = operator, dtype, needs
        forward, backward = programs(operator, dtype, needs)
        self.saved = len(forward.outputs) - 1
        named = {"forward": forward, "backward": backward} if any(needs) else {"forward": forward}

        def build_driver() -> None:
            with suppress(BackendError):  # the call below meets the same error, and reports it
                driver(dtype)

        meanwhile = threading.Thread(target=build_driver)
        meanwhile.start()
        try:
            self.library = build(print_kernels(_REAL[dtype], named, reuse))
        finally:
            meanwhile.join()
        self.launch = {
            name: _Launcher(
                program,
                operator.inputs[len(needs) :],
                ctypes.addressof(ctypes.c_char.in_dll(self.library, name)),
                driver(dtype),
            )
            for name, program in named.items()
        }

    def forward(
        self, operands: Sequence[Operand], settings: tuple[float, ...]
    ) -> tuple[Tensor, list[Tensor]]:
        """The value, and the row statistics that backward needs."""
        operands = list(map(_in_memory, operands))
        like = next(operand for operand in operands if isinstance(operand, Tensor))
        if self.operator.level == Level.ROW:
            value = torch.empty(like.shape[:-1], dtype=self.dtype, device="cpu")
        else:
            value = torch.empty_like(like, dtype=self.dtype)
        saved = [torch.empty_like(value) for _ in range(self.saved)]
        self.launch["forward"](operands, settings, (value, *saved))
        return value, saved

    def backward(
        self,
        operands: Sequence[Operand],
        settings: tuple[float, ...],
        upstream: Tensor,
        saved: Sequence[Tensor],
    ) -> list[Tensor | None]:
        gradients = [
            torch.empty_like(operand) if needed else None  # type: ignore[arg-type]
            for operand, needed in zip(operands, self.needs, strict=True)
        ]
        inputs = list(map(_in_memory, (*operands, upstream, *saved)))
        self.launch["backward"](inputs, settings, [g for g in gradients if g is not None])
        return gradients
