"""Formulas as custom operators, for torch.compile, torch.export and other tracers.

A compiler may reorder and fuse what it can see, so it is shown one opaque operator each way.
Numbers enter as tensors, so that a schedule for one of them does not compile the step anew.
"""

from collections.abc import Sequence
from functools import cache
from typing import Any

import torch
from torch import Tensor

from ..codegen.ir import Level
from .backends.fused import programs
from .derivatives import pull_back
from .dispatch import Plan, stand_in
from .operator import Operand, Variant, first_tensor, load, working_dtype

# In both operators the call is (name, backend, needs, fixed, varying, operands). The settings are
# `fixed`, unless one of them is symbolic: then they are all in the CPU tensor `varying`.
_CALL = "str name, str backend, int[] needs, float[] fixed, Tensor? varying, Tensor[] operands"


def _settings(fixed: Sequence[float], varying: Tensor | None) -> tuple[float, ...]:
    return tuple(fixed if varying is None else varying.tolist())


def _plan(name: str, backend: str, needs: Any, fixed: Any, varying: Any, operands: Any) -> Plan:
    return Plan(load(name), backend, operands, _settings(fixed, varying), tuple(map(bool, needs)))


@cache
def _saved_count(name: str, dtype: torch.dtype, needs: tuple[bool, ...]) -> int:
    return len(programs(load(name), Variant("torch", dtype, needs))[0].outputs) - 1


def _empty_outputs(*call: Any) -> tuple[Tensor, Tensor]:
    name, _, needs, *_, operands = call
    shape, dtype = load(name).value_shape(operands), working_dtype(operands)
    count = _saved_count(name, dtype, tuple(map(bool, needs)))
    like = operands[0]
    rows = like.shape[:-1] if load(name).rows else shape
    return like.new_empty(shape, dtype=dtype), like.new_empty((count, *rows), dtype=dtype)


def _forward(*call: Any) -> tuple[Tensor, Tensor]:
    value, saved = _plan(*call).forward(call[-1])
    stack = _empty_outputs(*call)[1].zero_()  # a tracer cannot know how much of it will be used
    if saved:
        stack[: len(saved[0])] = saved[0]
    return value.contiguous(), stack


def _backward(upstream: Tensor, saved: Tensor, *call: Any) -> list[Tensor]:
    plan = _plan(*call)
    if plan.kernel.gave_way:  # then `saved` may not be a kernel's
        plan.kernel = stand_in(plan.kernel)
    used = [saved[: plan.kernel.statistics]] if plan.kernel.statistics else []
    with torch.no_grad():
        gradients = plan.backward(call[-1], upstream, used)
    return [gradient for gradient in gradients if gradient is not None]


def _empty_gradients(_upstream: Tensor, _saved: Tensor, *call: Any) -> list[Tensor]:
    _, _, needs, *_, operands = call
    return [torch.empty_like(x) for x, needed in zip(operands, needs, strict=True) if needed]


def _setup_context(ctx: Any, inputs: tuple[Any, ...], output: tuple[Tensor, Tensor]) -> None:
    *ctx.call, varying, operands = inputs
    ctx.mark_non_differentiable(output[1])
    ctx.save_for_backward(output[1], varying, *load(ctx.call[0]).for_backward(operands))


def _differentiate(ctx: Any, upstream: Tensor, _saved_gradient: Tensor) -> tuple[Any, ...]:
    (name, _, traced_needs, fixed), (saved, varying, *operands) = ctx.call, ctx.saved_tensors
    needs = list(ctx.needs_input_grad[-1])
    # An exported program may be asked for other gradients than it was traced with.
    if torch.is_grad_enabled() or needs != [*map(bool, traced_needs)]:
        gradients = pull_back(load(name), operands, _settings(fixed, varying), needs, upstream)
    else:
        _, backward = _FIXED if varying is None else _VARYING
        found = iter(backward(upstream, saved, *ctx.call, varying, operands))
        gradients = [next(found) if needed else None for needed in needs]
    return None, None, None, None if fixed else [], None, gradients


def _operators(suffix: str, *tags: torch.Tag) -> tuple[Any, Any]:
    def define(name: str, function: Any, schema: str) -> Any:
        return torch.library.custom_op(
            f"torchlemma::{name}{suffix}", function, mutates_args=(), schema=schema, tags=tags
        )

    forward = define("forward", _forward, f"({_CALL}) -> (Tensor, Tensor)")
    backward = define(
        "backward", _backward, f"(Tensor upstream, Tensor saved, {_CALL}) -> Tensor[]"
    )
    forward.register_fake(_empty_outputs)
    backward.register_fake(_empty_gradients)
    forward.register_autograd(_differentiate, setup_context=_setup_context)
    return forward, backward


# A CUDA graph would go on replaying the settings that were read when it was captured.
_FIXED, _VARYING = _operators(""), _operators("_varying", torch.Tag.cudagraph_unsafe)


def as_tensors(name: str, operands: Sequence[Operand]) -> list[Tensor]:
    like, dtype = first_tensor(operands), working_dtype(operands)
    shapes = {Level.ELEMENT: like.shape, Level.ROW: like.shape[:-1]}
    # A product is the one way into a tensor that leaves a symbolic number symbolic.
    return [
        x
        if isinstance(x, Tensor)
        else (like.new_ones((), dtype=dtype) * x).expand(shapes[node.level])
        for x, node in zip(operands, load(name).inputs, strict=False)
    ]


def run_traced(
    name: str,
    backend: str,
    settings: Sequence[Any],
    operands: Sequence[Operand],
    needs: Sequence[bool],
) -> Tensor:
    tensors, dtype = as_tensors(name, operands), working_dtype(operands)
    fixed, varying = list(settings), None
    if torch._C._get_tracing_state():  # torch.jit.trace checks its graph under no_grad
        needs = [False] * len(needs)
    if not all(isinstance(setting, float | int) for setting in settings):
        one = torch.ones((), dtype=torch.float64, device="cpu")
        fixed, varying = [], torch.stack([one * setting for setting in settings])
    # Inductor's cache on disk outlives a release, and knows a call by its arguments alone.
    flags = [needed * (1 + _saved_count(name, dtype, tuple(needs))) for needed in needs]
    forward, _ = _FIXED if varying is None else _VARYING
    return forward(name, backend, flags, fixed, varying, tensors)[0]  # type: ignore[no-any-return]
