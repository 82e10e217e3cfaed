"""A formula's wiring into autograd.

Ordinary calls, calls under torch.func and traced calls each get their own thin wrapper:
a wrapper that served all three would double the cost of a small ordinary call.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor

from .derivatives import pull_back, push_forward
from .dispatch import Plan
from .modes import is_concrete, is_transformed, step
from .operator import Operand, load


def run(name: str, backend: str, settings: tuple[float, ...], *operands: Operand) -> Tensor:
    if is_transformed():
        operands = (*load(name).unshared(operands),)
        return _Transformed.apply(name, backend, settings, *operands)  # type: ignore[no-any-return]
    return _run_untransformed(name, backend, settings, operands)


def _run_untransformed(
    name: str, backend: str, settings: tuple[float, ...], operands: Sequence[Operand]
) -> Tensor:
    needs = needs_of(operands)
    if not is_concrete(operands):
        from .traced import run_traced  # registering its operators would slow start-up

        return run_traced(name, backend, settings, operands, needs)
    operands = savable(operands, needs)
    return run_plan(Plan(load(name), backend, operands, settings, needs), *operands)


def needs_of(operands: Sequence[Operand]) -> tuple[bool, ...]:
    recording = torch.is_grad_enabled()
    return tuple([recording and isinstance(x, Tensor) and x.requires_grad for x in operands])


def savable(operands: Sequence[Operand], needs: Sequence[bool]) -> Sequence[Operand]:
    """Autograd refuses to save what was made under `inference_mode`, and takes a copy of it."""
    if True not in needs:
        return operands
    return [copied(x) if isinstance(x, Tensor) and x.is_inference() else x for x in operands]


def copied(x: Tensor) -> Tensor:
    """A broadcast tensor stays as small as it is, unless each entry needs its own gradient."""
    return step(torch.clone if x.requires_grad or all(x.stride()) else _copied_narrowly, x)


def _copied_narrowly(x: Tensor) -> Tensor:
    return x[tuple(slice(None if stride else 1) for stride in x.stride())].clone().expand(x.shape)


def run_plan(plan: Plan, *operands: Operand) -> Tensor:
    variant, dtype = plan.kernel.variant, plan.call.dtype
    if variant.early:
        value = _apply_early(plan, *operands)
    elif True in variant.needs:
        value = _apply_ordinary(plan, *operands)
    else:
        value = plan.forward(operands)[0]
    return value if dtype is None or value.dtype is dtype else value.to(dtype)


def keep(ctx: Any, operands: Sequence[Operand], saved: Sequence[Tensor] = ()) -> list[Any]:
    """Save the tensors through autograd, which guards them, and the numbers beside them."""
    tensors: list[Any] = [*operands]
    ctx.numbers = numbers = {}
    for k, x in enumerate(operands):
        if not isinstance(x, Tensor):
            numbers[k], tensors[k] = x, None
    ctx.count = len(tensors)
    ctx.save_for_backward(*tensors, *saved)
    return tensors


def kept_by(ctx: Any) -> tuple[list[Operand], Sequence[Tensor]]:
    kept, count = [*ctx.saved_tensors], ctx.count
    for k, number in ctx.numbers.items():
        kept[k] = number
    return kept[:count], kept[count:]


class _Ordinary(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, plan: Plan, *operands: Operand) -> Tensor:
        value, saved = plan.forward(operands)
        ctx.plan, tensors = plan, plan.tensors(operands)
        if plan.shape_only is not None:
            tensors = (plan.shape_only, *tensors[1:])
        ctx.save_for_backward(*tensors, *saved)
        return value

    @staticmethod
    def backward(ctx: Any, upstream: Tensor) -> tuple[Tensor | None, ...]:
        plan = ctx.plan
        held = plan.numbers + ctx.saved_tensors
        operands = plan.spread(held)
        return None, *plan.backward(operands, upstream, held[len(operands) :])


class _Early(torch.autograd.Function):
    """Forward has the gradients already. The first backward needs nothing else."""

    @staticmethod
    def forward(ctx: Any, plan: Plan, *operands: Operand) -> Tensor:
        value, ctx.gradients = plan.forward(operands)
        ctx.plan = plan
        ctx.save_for_backward(*plan.tensors(operands))
        return value

    @staticmethod
    def backward(ctx: Any, upstream: Tensor) -> tuple[Tensor | None, ...]:
        plan, gradients = ctx.plan, vars(ctx).pop("gradients", ())
        if gradients and not plan.needs_torch(upstream, ()):
            return None, *plan.kernel.backward((), upstream, gradients, plan.call)
        return None, *plan.backward(plan.spread(plan.numbers + ctx.saved_tensors), upstream, ())


# `Function.apply` first looks for torch.func's wrappers, which has been done by now.
_apply_ordinary: Callable[..., Tensor] = super(torch.autograd.Function, _Ordinary).apply
_apply_early: Callable[..., Tensor] = super(torch.autograd.Function, _Early).apply


class _Transformed(torch.autograd.Function):
    @staticmethod
    def forward(name: str, backend: str, settings: tuple[float, ...], *operands: Operand) -> Tensor:
        return _run_untransformed(name, backend, settings, operands)

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Any, ...], output: Tensor) -> None:
        name, _, ctx.settings, *operands = inputs
        ctx.operator = load(name)
        ctx.set_materialize_grads(False)
        ctx.save_for_forward(*keep(ctx, ctx.operator.for_backward(operands)))

    @staticmethod
    def backward(ctx: Any, upstream: Tensor | None) -> tuple[Tensor | None, ...]:
        operands, needs = kept_by(ctx)[0], ctx.needs_input_grad[3:]
        if upstream is None:
            return (None,) * len(ctx.needs_input_grad)
        return None, None, None, *pull_back(ctx.operator, operands, ctx.settings, needs, upstream)

    @staticmethod
    def jvp(ctx: Any, *tangents: Tensor | None) -> Tensor:
        # Torch turns forward mode off in here, and a jvp of a jvp would silently be 0.
        # Turn it back on for the outer levels, and hide this level's own tangents.
        forward_ad = torch.autograd.forward_ad
        with forward_ad._set_fwd_grad_enabled(True):
            operands = [
                forward_ad.unpack_dual(x, level=0).primal if isinstance(x, Tensor) else x
                for x in kept_by(ctx)[0]
            ]
            return push_forward(ctx.operator, operands, ctx.settings, tangents[3:])

    @staticmethod
    def vmap(info: Any, dims: tuple[int | None, ...], *inputs: Any) -> tuple[Tensor, int]:
        def batch_first(x: Operand, dim: int | None) -> Operand:
            if not isinstance(x, Tensor):
                return x
            return x.expand(info.batch_size, *x.shape) if dim is None else x.movedim(dim, 0)

        return run(*inputs[:3], *map(batch_first, inputs[3:], dims[3:])), 0
