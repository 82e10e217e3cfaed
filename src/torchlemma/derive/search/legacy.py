"""Recover the IR from torch code, by running it on stand-ins for tensors.

Pickles of format 1 hold only that code. Nothing else is traced.
"""

from __future__ import annotations

import inspect
import math
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import torch

from ...codegen import ir
from ...codegen.ir import Level, Node
from ...codegen.store import Function, Module

_LEVELS = {"PerRow": Level.ROW, "float": Level.SETTING}


def _lift(value: Any) -> Node:
    return value.node if isinstance(value, _Value) else ir.constant(value)


def _operation(op: str, swapped: bool = False) -> Callable[..., Any]:
    return lambda *args: _Value(ir.node(op, *map(_lift, args[::-1] if swapped else args)))


class _Value:
    """Stands for a tensor, a setting or a table, and records what is done to it."""

    dtype = None

    def __init__(self, node: Node) -> None:
        self.node = node

    __add__, __radd__ = _operation("add"), _operation("add", True)
    __sub__, __rsub__ = _operation("sub"), _operation("sub", True)
    __mul__, __rmul__ = _operation("mul"), _operation("mul", True)
    __truediv__, __rtruediv__ = _operation("div"), _operation("div", True)
    __lt__, __gt__ = _operation("lt"), _operation("lt", True)
    __le__, __ge__ = _operation("le"), _operation("le", True)
    __eq__, __ne__ = _operation("eq"), _operation("ne")
    __and__, __or__ = _operation("and"), _operation("or")
    __neg__, __abs__ = _operation("neg"), _operation("abs")

    def __bool__(self) -> bool:
        raise TypeError("generated code must not branch on its arguments")

    def _itself(self, *_: Any) -> _Value:
        return self

    detach = squeeze = __getitem__ = _itself

    def new_full(self, _shape: tuple[()], value: Any) -> _Value:
        return _Value(ir.node("tensor", _lift(value), level=Level.ROW))


_FUNCTIONS = {
    op: _operation(op) for op in (*ir.ELEMENTARY, *ir.BORROWED, *ir.TRIGONOMETRIC, "sqrt", "where")
}
_VOCABULARY: dict[str, Any] = {
    **{op: _operation(op) for op in (*ir.REDUCTIONS, *ir.INSTRUCTIONS, "filled", "horner")},
    "torch": SimpleNamespace(
        **_FUNCTIONS, pow=_FUNCTIONS["power"], special=SimpleNamespace(**_FUNCTIONS)
    ),
    "math": SimpleNamespace(**_FUNCTIONS, inf=math.inf, nan=math.nan),
    "choose": _operation("where"),
    "gate": lambda _condition, value, _when=True: value,
    "operands": lambda elements, per_row=(): (*elements, *per_row),
}


def recovered(source: str) -> Module:
    """The source's `formula` and its gradient, with their lemmas written out."""
    scope: dict[str, Any] = {}
    exec(source, scope)  # this file's `from __future__` leaves the annotations as text
    for name, table in scope.items():
        if isinstance(table, dict) and torch.float32 in table:
            attr = (name, table[torch.float32], table[torch.float64])
            scope[name] = _Value(ir.node("table", attr=attr, level=Level.CONSTANT))
    scope |= _VOCABULARY
    inputs = tuple(
        ir.variable(name, _LEVELS.get(parameter.annotation, Level.ELEMENT))
        for name, parameter in inspect.signature(scope["formula"]).parameters.items()
    )
    value, slopes = (scope[name](*map(_Value, inputs)) for name in ("formula", "formula_grad"))
    labels = tuple(x for x, slope in zip(inputs, slopes, strict=False) if slope is None)
    outputs = tuple(_lift(slope) for slope in slopes if slope is not None)
    functions = [
        Function("value", "formula", "", inputs, (_lift(value),), {}),
        Function("gradient", "formula_grad", "", inputs, outputs, {}, labels=labels),
    ]
    return Module.of("", functions)
