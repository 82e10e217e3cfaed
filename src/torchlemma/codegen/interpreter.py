"""Run a graph on tensors, an operation at a time, rounded as its torch code would round it."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from . import ir
from .ir import Level, Node
from .printers.torch import prelude

_IN_TORCH = (*ir.ELEMENTARY, *ir.TRIGONOMETRIC, *ir.INFIX, *ir.COMPARISONS, "sqrt", "abs", "neg")
_OPERATIONS: dict[str, Callable[..., Any]] = {
    **{op: getattr(torch, op) for op in (*_IN_TORCH, "where", "erf", "erfc", "atan", "detach")},
    **{op: getattr(prelude, op) for op in (*ir.REDUCTIONS, *ir.INSTRUCTIONS, "horner")},
    "erfcx": torch.special.erfcx,
    "power": torch.pow,
    "and": operator.and_,
    "or": operator.or_,
    "copy": lambda x: x,
    "filled": lambda x, number: number.expand_as(x),
}


def _constant(leaf: Node, dtype: torch.dtype) -> Any:
    value = leaf.attr if leaf.op == "constant" else leaf.attr[2 if dtype == torch.float64 else 1]
    if isinstance(value, tuple):
        return value
    return torch.tensor(value, dtype=torch.float64, device="cpu").to(dtype)


def evaluate(root: Node, values: dict[Node, Any], dtype: torch.dtype) -> Tensor:
    """`values` holds the inputs, and gains all that is computed. Rows keep a last size of 1."""
    for current in ir.walk([root], stop=values.__contains__):
        if current in values:
            continue
        if current.level == Level.CONSTANT and not current.args:
            values[current] = _constant(current, dtype)
        elif current.op == "div" and current.args[0].level == Level.CONSTANT:
            # Torch divides a Python number by a tensor through the tensor's reciprocal.
            values[current] = values[current.args[0]] * values[current.args[1]].reciprocal()
        else:
            values[current] = _OPERATIONS[current.op](*(values[arg] for arg in current.args))
    return values[root]  # type: ignore[no-any-return]
