"""A generated formula, as the runtime sees it."""

from __future__ import annotations

import importlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any, NamedTuple

import torch
from torch import Tensor

from ..codegen.ir import Level, Node
from ..codegen.trace import parameters, trace

#: A tensor argument of a formula. A number stands for a tensor filled with it.
Operand = Tensor | float


class Variant(NamedTuple):
    """What tells one kernel of a formula from another."""

    dtype: torch.dtype
    needs: tuple[bool, ...]  # for each operand, whether its gradient is wanted
    summed: bool = False  # the result is a weighted sum of the values
    reuse: bool = False  # passes hand element values on in scratch rows


@dataclass(frozen=True, eq=False)
class Operator:
    value: Callable[..., Tensor]
    gradient: Callable[..., tuple[Tensor | None, ...]]
    inputs: tuple[Node, ...]  # the operands, and then the settings
    level: Level  # of the value
    kernels: dict[tuple[Any, ...], Any] = field(default_factory=dict)  # by Variant

    def value_shape(self, operands: Sequence[Operand]) -> torch.Size:
        shape = first_tensor(operands).shape
        return shape[:-1] if self.level == Level.ROW else shape


@cache
def load(name: str) -> Operator:
    """The formula "topic.function" from `torchlemma.generated`."""
    topic, function = name.split(".")
    module = importlib.import_module(f"torchlemma.generated.{topic}")
    value, gradient = getattr(module, function), getattr(module, f"{function}_grad")
    inputs = parameters(value)
    (result,) = trace(value, inputs, torch.float32)
    return Operator(value, gradient, tuple(inputs), result.level)


def first_tensor(operands: Sequence[Operand]) -> Tensor:
    for operand in operands:
        if isinstance(operand, Tensor):
            return operand
    raise TypeError("at least one operand must be a tensor")


def working_dtype(operands: Sequence[Operand]) -> torch.dtype:
    for operand in operands:
        if isinstance(operand, Tensor) and operand.dtype == torch.float64:
            return torch.float64
    return torch.float32
