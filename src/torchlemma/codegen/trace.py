"""Read a generated function back into a graph, by running it on stand-ins for tensors.

So the kernels are printed from the very code that is committed and that readers see.
"""

from __future__ import annotations

import inspect
import math
from collections.abc import Callable, Iterable
from types import FunctionType, SimpleNamespace
from typing import Any

import torch

from . import ir
from .ir import Level, Node
from .printers.torch import prelude


def _lift(value: Any) -> Node:
    return value.node if isinstance(value, _Value) else ir.constant(value)


def _operation(op: str, swapped: bool = False) -> Callable[..., Any]:
    def record(*args: Any) -> _Value:
        nodes = [_lift(arg) for arg in (reversed(args) if swapped else args)]
        return _Value(ir.node(op, *nodes), next(a.dtype for a in args if isinstance(a, _Value)))

    return record


class _Value:
    """Stands for a tensor or a setting, and records what is done to it."""

    def __init__(self, node: Node, dtype: torch.dtype) -> None:
        self.node, self.dtype = node, dtype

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

    def detach(self) -> _Value:
        return self

    def squeeze(self, _dim: int) -> _Value:
        return self

    def new_full(self, _shape: tuple[()], value: Any) -> _Value:
        return _Value(_lift(value), self.dtype)


_FUNCTIONS = {
    op: _operation(op) for op in (*ir.ELEMENTARY, *ir.BORROWED, *ir.TRIGONOMETRIC, "sqrt", "where")
}
_VOCABULARY: dict[str, Any] = {
    **{op: _operation(op) for op in (*ir.REDUCTIONS, *ir.INSTRUCTIONS)},
    "torch": SimpleNamespace(
        **_FUNCTIONS, pow=_FUNCTIONS["power"], special=SimpleNamespace(**_FUNCTIONS)
    ),
    "math": SimpleNamespace(**_FUNCTIONS, inf=math.inf, nan=math.nan),
    "filled": _operation("filled"),
    "choose": _operation("where"),
    "gate": lambda _condition, value, _when=True: value,
    "operands": lambda elements, per_row=(): (*elements, *per_row),
}


def _rebind(function: Any) -> Callable[..., Any]:
    """A copy of `function`, and of those it calls, that sees the recording vocabulary."""
    namespace = {}
    for name in function.__code__.co_names:
        if name in _VOCABULARY:
            namespace[name] = _VOCABULARY[name]
        elif name in function.__globals__:
            value = function.__globals__[name]
            namespace[name] = _rebind(value) if isinstance(value, FunctionType) else value
    return FunctionType(function.__code__, namespace, argdefs=function.__defaults__)


def parameters(function: Callable[..., Any]) -> list[Node]:
    """The inputs of a generated value function, with the levels that its annotations give."""
    levels: dict[Any, Level] = {
        prelude.Elements: Level.ELEMENT,
        prelude.PerRow: Level.ROW,
        float: Level.SETTING,
    }
    levels[prelude.Weights] = Level.ELEMENT
    signature = inspect.signature(function, eval_str=True)
    return [ir.variable(name, levels[p.annotation]) for name, p in signature.parameters.items()]


def trace(function: Callable[..., Any], args: Iterable[Node], dtype: torch.dtype) -> list[Node]:
    """The outputs of `function` as nodes over `args`, with the constants of `dtype`."""
    result = _rebind(function)(*(_Value(arg, dtype) for arg in args))
    values = result if isinstance(result, tuple) else (result,)
    return [
        _lift(math.nan if value is None else value) for value in values
    ]  # a label has no gradient
