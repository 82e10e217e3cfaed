"""Run a formula as a fused C++ kernel."""

from __future__ import annotations

import ctypes
import importlib
import sys
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache, lru_cache
from itertools import compress
from typing import Any

import torch
from torch import Tensor

from ..codegen import ir
from ..codegen.cpp_printer import print_driver, print_kernels
from ..codegen.ir import Level, Node
from ..codegen.schedule import Program, evaluate_settings, split, split_map
from ..codegen.trace import trace
from .backend import BackendError
from .layout import Layout, Role, View, describe
from .operator import UPSTREAM, Operand, Operator, Variant, first_tensor
from .toolchain import build

_REAL = {torch.float32: "float", torch.float64: "double"}
_CPU = torch.device("cpu")
_NUMBERS = (float, int)
_ROLES: dict[Level, Role] = {Level.ELEMENT: "elements", Level.ROW: "rows"}
_WEIGHT = ir.variable("(weight)", Level.SETTING)
_MAX_OPERANDS, _MAX_REDUCTIONS = 64, 16  # as in driver.cpp


@cache
def driver(dtype: torch.dtype) -> Callable[..., int]:
    # With OpenMP the kernels run on torch's own threads; without, they start theirs.
    run = build(print_driver(_REAL[dtype]), attempts=(("-fopenmp",), ("-pthread",))).run
    run.argtypes = (ctypes.c_void_p, ctypes.c_void_p, ctypes.c_char_p, ctypes.c_int, ctypes.c_int)
    return run


def _expand(roots: Sequence[Node], dtype: torch.dtype) -> list[Node]:
    """Replace exp, log and their kin by the polynomials that the book derives."""
    polynomials = importlib.import_module("torchlemma.generated.elementary")

    def rule(_old: Node, new: Node) -> Node:
        if new.op in ir.ELEMENTARY and new.level != Level.SETTING:
            return trace(getattr(polynomials, new.op), new.args, dtype)[0]
        return new

    return ir.rewrite(roots, rule)


def programs(operator: Operator, variant: Variant) -> tuple[Program, Program]:
    dtype, needs = variant.dtype, variant.needs
    roots = trace(operator.value, operator.inputs, dtype)
    if any(needs):
        arguments = [*[UPSTREAM] * operator.is_map, *operator.inputs]
        derivatives = trace(operator.gradient, arguments, dtype)
        roots += [local for local, needed in zip(derivatives, needs, strict=True) if needed]
    value, *derivatives = _expand(roots, dtype)
    if operator.is_map:
        return split_map(operator.inputs[: len(needs)], value, derivatives, UPSTREAM)
    weight = _WEIGHT if variant.summed else None
    masks = [operator.inputs[k] for k in operator.masks]
    inputs = operator.inputs[: len(needs)]
    forward, backward = split(inputs, value, derivatives, weight, masks)
    # A scalar that served every entry collects all their gradients.
    pairs = zip(backward.outputs, compress(inputs, needs), strict=True)
    gradients = [ir.node("row_sum", g) if g.level > x.level else g for g, x in pairs]
    return forward, Program(backward.inputs, tuple(gradients))


def _in_memory(x: Tensor) -> Tensor:
    """The tensor with its values really stored: torch has lazy negations and lazy zeros."""
    if not x.is_cpu:
        raise BackendError(f"the 'cpp' back end needs tensors on the CPU, not on {x.device}")
    if x._is_zerotensor():
        return torch.zeros(x.shape, dtype=x.dtype, device="cpu")
    return x.resolve_neg()


class _Launcher:
    """One compiled program, and the roles of the tensors that it reads and writes."""

    def __init__(
        self,
        program: Program,
        address: int,
        run: Callable[..., int],
        settings: Sequence[Node],
        roles: tuple[Sequence[Role], Sequence[Role]],
    ) -> None:
        self.operands = len(program.inputs) + len(program.settings) + len(program.outputs)
        reductions = max(map(len, program.passes), default=0)
        if self.operands + len(program.reusable) > _MAX_OPERANDS or reductions > _MAX_REDUCTIONS:
            raise BackendError("the formula has too many reductions for a kernel")
        one: Role = "one"
        self.roles = (*roles[0], *[one] * len(program.settings), *roles[1])
        self.layouts: dict[tuple[Any, ...], Layout | None] = {}
        self.setting_views = [None] * len(program.settings)
        self.address, self.run, self.summed = address, run, roles[1][0] == "one"

        @lru_cache(maxsize=64)
        def derive_settings(values: tuple[float, ...]) -> list[float]:
            return evaluate_settings(program.settings, dict(zip(settings, values, strict=True)))

        self.derive_settings = derive_settings

    def __call__(
        self,
        inputs: Sequence[Operand],
        settings: tuple[float, ...],
        outputs: Sequence[Tensor],
        span: int,
    ) -> None:
        views: list[View] = []
        arguments: list[float] = []
        alive = []
        for x in inputs:
            if isinstance(x, _NUMBERS):
                views.append(None)
                arguments.append(x)
                continue
            address = x.data_ptr()
            if not (address and x.is_cpu) or x.is_neg():
                alive.append(x := _in_memory(x))
                address = x.data_ptr()
            storage = x.untyped_storage()
            views.append(
                (x.dtype, x.shape, x.stride(), storage.data_ptr() + storage.nbytes() - address)
            )
            arguments.append(address)
        key = (span, *views)
        layout = self.layouts.get(key) or self._describe(key, outputs)
        if layout is None:
            outputs[0].zero_()  # a sum of nothing
            return
        packed = layout.arguments.pack(
            *arguments, *self.derive_settings(settings), *map(Tensor.data_ptr, outputs)
        )
        if self.run(self.address, layout.address, packed, self.summed, torch.get_num_threads()):
            raise MemoryError("a torchlemma kernel could not allocate its work space")

    def _describe(self, key: tuple[Any, ...], outputs: Sequence[Tensor]) -> Layout | None:
        # The outputs were allocated to match the inputs, so those alone are the key to the layout.
        fresh = [(x.dtype, x.shape, x.stride(), sys.maxsize) for x in outputs]
        layout = describe(self.roles, (*key[1:], *self.setting_views, *fresh), key[0])
        if layout and layout.operands != self.operands:
            raise ValueError("the saved statistics are not those of this kernel")
        if len(self.layouts) > 256:
            self.layouts.clear()
        self.layouts[key] = layout
        return layout


def _build_with_driver(source: str, dtype: torch.dtype) -> ctypes.CDLL:
    """Build a kernel, and meanwhile the driver if that is missing too."""

    def build_driver() -> None:
        with suppress(BackendError):  # whoever asks for it next meets the error, and reports it
            driver(dtype)

    meanwhile = threading.Thread(target=build_driver)
    meanwhile.start()
    try:
        return build(source)
    finally:
        meanwhile.join()


class Kernel:
    """The forward and backward pass of one variant of a formula.

    The settings that its methods take end with the weight of the sum, if there is one.
    """

    def __init__(self, operator: Operator, variant: Variant) -> None:
        self.operator, self.variant = operator, variant
        forward, backward = programs(operator, variant)
        needs, self.statistics = variant.needs, len(forward.outputs) - 1
        named = {"forward": forward, "backward": backward} if any(needs) else {"forward": forward}
        source = print_kernels(_REAL[variant.dtype], named, variant.reuse)
        self.library = _build_with_driver(source, variant.dtype)

        inputs = [_ROLES[x.level] for x in operator.inputs[: len(needs)]]
        results: list[Role] = ["one" if variant.summed else _ROLES[operator.level]]
        if operator.rows:
            results.append("stack")
        gradients = [role for role, needed in zip(inputs, needs, strict=True) if needed]
        roles = {"forward": (inputs, results), "backward": (inputs + results, gradients)}
        settings = [*operator.inputs[len(needs) :], *[_WEIGHT] * variant.summed]
        self.launch = {}
        for name, program in named.items():
            address = ctypes.addressof(ctypes.c_char.in_dll(self.library, name))
            self.launch[name] = _Launcher(
                program, address, driver(variant.dtype), settings, roles[name]
            )

    def forward(
        self, operands: Sequence[Operand], settings: tuple[float, ...], span: int
    ) -> tuple[Tensor, Sequence[Tensor]]:
        """The value, and what backward needs: a stack of row statistics, if there are rows."""
        like, dtype = first_tensor(operands), self.variant.dtype
        saved = []
        if self.operator.rows:
            rows = [*like.shape][:-span]
            saved.append(torch.empty(self.statistics, *rows, dtype=dtype, device=_CPU))
        if self.variant.summed:
            value = torch.empty((), dtype=dtype, device=_CPU)
        elif self.operator.level == Level.ROW:
            value = torch.empty(rows, dtype=dtype, device=_CPU)
        else:
            value = torch.empty_like(like, dtype=dtype)
        self.launch["forward"](operands, settings, (value, *saved), span)
        return value, saved

    def backward(
        self,
        operands: Sequence[Any],
        settings: tuple[float, ...],
        upstream: Tensor,
        saved: Sequence[Tensor],
        span: int,
    ) -> list[Tensor | None]:
        needs, first = self.variant.needs, operands[0]
        # A gradient that reads no entries is the same along its row, and one entry will do.
        repeats = self.operator.linear and not any(isinstance(x, Tensor) for x in operands[1:])
        if repeats:
            operands = [first[(..., *[slice(1)] * span)], *operands[1:]]
        gradients = [
            torch.empty_like(x) if n else None for x, n in zip(operands, needs, strict=True)
        ]
        outputs = [gradient for gradient in gradients if gradient is not None]
        self.launch["backward"]((*operands, upstream, *saved), settings, outputs, span)
        if repeats:
            gradients[0] = outputs[0].expand(first.shape)
        return gradients
