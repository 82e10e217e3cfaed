"""Formulas as custom operators, for torch.compile, torch.export and other tracers.

A compiler may reorder and fuse what it can see, so it is shown one opaque operator each way.
"""

from collections.abc import Sequence
from functools import cache
from typing import Any

import torch
from torch import Tensor

from ..codegen.ir import Level
from . import plain
from .cpp import programs
from .dispatch import Plan
from .operator import Operand, Variant, first_tensor, load, working_dtype


@cache
def _saved_count(name: str, dtype: torch.dtype, needs: tuple[bool, ...]) -> int:
    return len(programs(load(name), Variant(dtype, needs))[0].outputs) - 1


def _empty_outputs(
    name: str, backend: str, settings: list[float], operands: list[Tensor], needs: list[bool]
) -> tuple[Tensor, Tensor]:
    shape, dtype = load(name).value_shape(operands), working_dtype(operands)
    count = _saved_count(name, dtype, tuple(needs))
    return operands[0].new_empty(shape, dtype=dtype), operands[0].new_empty(
        (count, *shape), dtype=dtype
    )


@torch.library.custom_op("torchlemma::forward", mutates_args=())
def _forward(
    name: str, backend: str, settings: list[float], operands: list[Tensor], needs: list[bool]
) -> tuple[Tensor, Tensor]:
    value, saved = Plan(load(name), backend, operands, tuple(settings), tuple(needs)).forward(
        operands
    )
    if saved:
        return value.contiguous(), saved[0]
    return value.contiguous(), _empty_outputs(name, backend, settings, operands, needs)[1].zero_()


@torch.library.custom_op("torchlemma::backward", mutates_args=())
def _backward(
    name: str,
    backend: str,
    settings: list[float],
    operands: list[Tensor],
    needs: list[bool],
    upstream: Tensor,
    saved: Tensor,
) -> list[Tensor]:
    call = Plan(load(name), backend, operands, tuple(settings), tuple(needs))
    statistics = [saved] if call.operator.level == Level.ROW else []
    with torch.no_grad():
        return [g for g in call.backward(operands, upstream, statistics) if g is not None]


def _empty_gradients(
    name: str,
    backend: str,
    settings: list[float],
    operands: list[Tensor],
    needs: list[bool],
    *_: Tensor,
) -> list[Tensor]:
    return [torch.empty_like(x) for x, needed in zip(operands, needs, strict=True) if needed]


def _setup_context(ctx: Any, inputs: tuple[Any, ...], output: tuple[Tensor, Tensor]) -> None:
    ctx.name, ctx.backend, ctx.settings, operands, ctx.needs = inputs
    ctx.mark_non_differentiable(output[1])
    ctx.save_for_backward(*operands, output[1])


def _differentiate(ctx: Any, upstream: Tensor, _saved_gradient: Tensor) -> tuple[Any, ...]:
    *operands, saved = ctx.saved_tensors
    needs = list(ctx.needs_input_grad[3])
    # An exported program may be asked for other gradients than it was traced with.
    if torch.is_grad_enabled() or needs != list(ctx.needs):
        gradients = plain.pull_back(load(ctx.name), operands, ctx.settings, needs, upstream)
    else:
        found = iter(
            _backward(ctx.name, ctx.backend, ctx.settings, operands, needs, upstream, saved)
        )
        gradients = [next(found) if needed else None for needed in needs]
    return None, None, None if ctx.settings else [], gradients, None


_forward.register_fake(_empty_outputs)
_backward.register_fake(_empty_gradients)
_forward.register_autograd(_differentiate, setup_context=_setup_context)


def run_traced(
    name: str,
    backend: str,
    settings: Sequence[float],
    operands: Sequence[Operand],
    needs: Sequence[bool],
) -> Tensor:
    like, dtype, inputs = first_tensor(operands), working_dtype(operands), load(name).inputs
    tensors = [
        x
        if isinstance(x, Tensor)
        else like.new_full((), x, dtype=dtype).expand(
            like.shape[: None if node.level == Level.ELEMENT else -1]
        )
        for x, node in zip(operands, inputs, strict=False)
    ]
    return _forward(name, backend, [float(s) for s in settings], tensors, list(needs))[0]  # type: ignore[no-any-return]
