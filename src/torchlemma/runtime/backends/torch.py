"""Run a formula as its generated torch code, and a single pass in the interpreter."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import torch
from torch import Tensor

from ...codegen.interpreter import evaluate
from ...codegen.ir import Level, Node
from ..derivatives import pull_back
from ..modes import is_watched
from ..operator import Operand, Operator, Variant, first_tensor, flattened, with_scalars
from .interface import Call, Kernel, Launch, Task

# The code keeps some dozens of temporaries alive, so a chunk is a small part of the input,
# unless that would make it too small to keep the device busy.
_PARTS = 64
_SMALLEST_CHUNK = {"cpu": 1 << 17, "meta": 1 << 62}
_SMALLEST_ACCELERATOR_CHUNK = 1 << 22
_INTERPRETED_CHUNK = 1 << 16  # the interpreter keeps every intermediate


def require() -> None:
    """It runs wherever torch does."""


def _indices(sizes: Sequence[int], each: int, limit: int) -> Iterator[tuple[Any, ...]]:
    """Indices that cut `sizes` positions, of `each` entries each, into chunks of about `limit`."""
    inner = math.prod(sizes[1:]) * each
    if not sizes or sizes[0] * inner <= limit:
        yield ()
    elif inner <= limit:
        yield from ((slice(i, i + limit // inner),) for i in range(0, sizes[0], limit // inner))
    else:
        yield from (
            (i, *rest) for i in range(sizes[0]) for rest in _indices(sizes[1:], each, limit)
        )


def _chunks(operator: Operator, operands: Sequence[Operand]) -> Iterator[tuple[Any, list[Operand]]]:
    like = first_tensor(operands)
    smallest = _SMALLEST_CHUNK.get(like.device.type, _SMALLEST_ACCELERATOR_CHUNK)
    sizes, each = (like.shape[:-1], like.shape[-1]) if operator.rows else (like.shape, 1)
    for index in _indices(sizes, each, max(smallest, like.numel() // _PARTS)):
        yield index, [x[index] if isinstance(x, Tensor) else x for x in operands]


def _gathered(gradient: Tensor, x: Tensor) -> Tensor:
    """In the shape of x, which may have been flattened, or have served many entries."""
    if gradient.numel() == x.numel():
        return gradient.reshape(x.shape).to(x.dtype)
    return gradient.sum_to_size(x.shape).to(x.dtype)


class _Chunked(Kernel):
    """Works on a few rows at a time, unless autograd or a tracer is watching."""

    def _flat(self, operands: Sequence[Operand], span: int) -> tuple[Operator, Sequence[Any]]:
        """The call in the form that the torch code takes: no span, and no scalars."""
        if self.operator.rows:
            return self.operator, flattened(operands, span) if span > 1 else self.operator.unshared(
                operands
            )
        shape = first_tensor(operands).shape
        spread = [x.expand(shape) if isinstance(x, Tensor) else x for x in operands]
        return with_scalars(self.operator, (False,) * len(operands)), spread

    def forward(self, operands: Sequence[Operand], call: Call) -> tuple[Tensor, Sequence[Tensor]]:
        like, (operator, flat) = first_tensor(operands), self._flat(operands, call.span)
        parts = ((k, operator.value(*xs, *call.settings)) for k, xs in _chunks(operator, flat))
        with torch.no_grad():
            if call.kept is not None:
                parts = ((k, torch.where(call.kept[k], part, 0.0)) for k, part in parts)
            if call.weight is not None:
                return torch.stack([(part * call.weight).sum() for _, part in parts]).sum(), ()
            value = like.new_empty(operator.value_shape(flat), dtype=self.variant.dtype)
            for index, part in parts:
                value[index] = part
        return value.reshape(like.shape).clone() if operator.is_map and call.span > 1 else value, ()

    def backward(
        self, operands: Sequence[Any], upstream: Tensor, saved: Sequence[Tensor], call: Call
    ) -> list[Tensor | None]:
        watched, needs = is_watched(upstream, operands), self.variant.needs
        operator, flat = self._flat(operands, call.span)
        shape, upstream = operator.value_shape(flat), upstream.to(self.variant.dtype)
        if call.weight is not None:
            upstream = (upstream * call.weight).expand(shape)
        upstream = upstream.reshape(shape)
        if call.kept is not None:
            upstream = torch.where(call.kept, upstream, 0.0)
        if watched:
            found = pull_back(operator, flat, call.settings, needs, upstream)
        else:
            found = [torch.empty_like(x) if n else None for x, n in zip(flat, needs, strict=True)]
            for index, chunk in _chunks(operator, flat):
                parts = pull_back(operator, chunk, call.settings, needs, upstream[index])
                for gradient, part in zip(found, parts, strict=True):
                    if gradient is not None and part is not None:
                        gradient[index] = part
        pairs = zip(found, operands, strict=True)
        return [g if g is None else _gathered(g, x) for g, x in pairs]


def _interpret(
    task: Task,
    dtype: torch.dtype,
    inputs: Sequence[Operand],
    settings: tuple[float, ...],
    outputs: Sequence[Tensor],
    span: int,
) -> None:
    program, like = task.program, first_tensor(inputs)
    count, length = like.shape[:-span].numel(), like.shape[-span:].numel()

    def table(node: Node, value: Operand) -> Tensor:
        shape = count, length if node.level == Level.ELEMENT else 1
        if isinstance(value, Tensor):
            return value.reshape(shape)  # of an output this is a view, since it is contiguous
        return torch.full((), value, dtype=torch.float64, device=like.device).expand(shape)

    given = zip(
        [*program.inputs, *program.settings], [*inputs, *task.numbers(settings)], strict=True
    )
    used = {x: table(x, y) for x, y in given if x in program.nodes}
    wide = any(x.level == Level.ELEMENT for x in used)
    step = max(_INTERPRETED_CHUNK // max(length if wide else 1, 1), 1)
    for k in range(0, count, step):
        known = {
            x: y[k : k + step].to(torch.bool if x.is_boolean else dtype) for x, y in used.items()
        }
        for node, output in zip(program.outputs, outputs, strict=True):
            table(node, output)[k : k + step] = evaluate(node, known, dtype)


def build(tasks: Mapping[str, Task], variant: Variant) -> Mapping[str, Launch]:
    return {name: partial(_interpret, task, variant.dtype) for name, task in tasks.items()}


kernel = _Chunked
