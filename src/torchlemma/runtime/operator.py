"""A generated formula, as the runtime sees it."""

from __future__ import annotations

import importlib
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, lru_cache
from types import ModuleType
from typing import Any, NamedTuple

import torch
from torch import Tensor

from ..codegen.ir import REDUCTIONS, Level, Node, variable, walk
from ..codegen.schedule import evaluate_settings
from ..codegen.switches import switches
from ..codegen.trace import parameters, trace

#: A tensor argument of a formula. A number stands for a tensor filled with it.
Operand = Tensor | float
#: The first argument of the gradient of a map from rows to rows.
UPSTREAM = variable("(upstream)", Level.ELEMENT)


class Variant(NamedTuple):
    """What tells one kernel of a formula from another."""

    dtype: torch.dtype
    needs: tuple[bool, ...]  # for each operand, whether its gradient is wanted
    summed: bool = False  # the result is a weighted sum of the values
    reuse: bool = False  # passes hand element values on in scratch rows
    triton: bool = False
    truths: tuple[float, ...] = ()  # of the operator's switches; none leaves them all open


@dataclass(frozen=True, eq=False)
class Operator:
    value: Callable[..., Tensor]
    gradient: Callable[..., tuple[Tensor | None, ...]]
    inputs: tuple[Node, ...]  # the operands, and then the settings
    level: Level  # of the value
    rows: bool  # entries of a row affect each other
    masks: tuple[int, ...]  # operands; where all are 0, so is the gradient, whatever arrives
    kernels: dict[tuple[Any, ...], Any] = field(default_factory=dict)  # by Variant

    @property
    def is_map(self) -> bool:
        """Whether it takes rows to rows. Its gradient then multiplies by a symmetric Jacobian."""
        return self.rows and self.level == Level.ELEMENT

    def graphs(self, dtype: torch.dtype) -> list[Node]:
        """The value, and then the derivative in each operand."""
        arguments = [*[UPSTREAM] * self.is_map, *self.inputs]
        return trace(self.value, self.inputs, dtype) + trace(self.gradient, arguments, dtype)

    @cached_property
    def linear(self) -> bool:
        """Whether it reduces rows, and its gradient does not read the first operand."""
        return self.level == Level.ROW and self.inputs[0] not in walk(
            self.graphs(torch.float32)[1:]
        )

    @cached_property
    def switches(self) -> list[Node]:
        has_settings = self.inputs[-1].level == Level.SETTING
        return switches(self.graphs(torch.float32)) if has_settings else []

    def value_shape(self, operands: Sequence[Operand]) -> torch.Size:
        shape = first_tensor(operands).shape
        return shape[:-1] if self.level == Level.ROW else shape

    def for_backward(self, operands: Sequence[Operand]) -> Sequence[Operand]:
        """The operands to keep. One that is not read again may be freed, or changed in place."""
        if not self.linear:
            return operands
        x = first_tensor(operands)
        return [x.new_zeros(()).expand(x.shape), *operands[1:]]


_REGISTERED: dict[str, ModuleType] = {}


def register(source: str) -> str:
    """Run a generated module that is no part of the package, and give the topic that it goes by."""
    import hashlib

    topic = f"own_{hashlib.sha256(source.encode()).hexdigest()[:24]}"
    if topic not in _REGISTERED:
        module = ModuleType(topic)
        exec(compile(source, f"<{topic}>", "exec"), vars(module))
        _REGISTERED[topic] = module
    return topic


@cache
def load(name: str) -> Operator:
    """The formula "topic.function", from `torchlemma.generated` or from a registered module."""
    topic, function = name.split(".")
    module = _REGISTERED.get(topic) or importlib.import_module(f"torchlemma.generated.{topic}")
    value, gradient = getattr(module, function), getattr(module, f"{function}_grad")
    inputs = parameters(value)
    (result,) = trace(value, inputs, torch.float32)
    rows = any(current.op in REDUCTIONS for current in walk([result]))
    # The chapters keep that name for masks. A reader's own formula may use it for anything.
    masks = [
        k for k, x in enumerate(inputs) if x.attr.endswith("mask") and topic not in _REGISTERED
    ]
    return Operator(value, gradient, tuple(inputs), result.level, rows, tuple(masks))


@lru_cache(maxsize=64)
def truths(operator: Operator, settings: tuple[float, ...]) -> tuple[float, ...]:
    """How these settings set the operator's switches."""
    given = dict(zip(operator.inputs[-len(settings) :], settings, strict=True))
    return tuple(evaluate_settings(operator.switches, given))


@cache
def with_scalars(operator: Operator, scalars: tuple[bool, ...]) -> Operator:
    """An elementwise formula, for kernels in which these operands have one value for the call."""
    inputs = list(operator.inputs)
    for k, scalar in enumerate(scalars):
        inputs[k] = variable(inputs[k].attr, Level.ROW if scalar else Level.ELEMENT)
    return replace(operator, inputs=tuple(inputs), kernels={})


def flattened(operands: Sequence[Operand], span: int) -> Sequence[Operand]:
    """The operands with rows that covered `span` dimensions in one, copied if need be."""
    whole = first_tensor(operands).shape
    shape = (*whole[:-span], math.prod(whole[-span:]))
    return [x.reshape(shape) if getattr(x, "ndim", 0) == len(whole) else x for x in operands]  # type: ignore[union-attr]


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
