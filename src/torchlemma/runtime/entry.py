"""The entrance to a formula."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from .autograd import copied, needs_of, run, run_plan, savable
from .choice import chosen
from .dispatch import Plan, will_be_early
from .modes import Step, is_concrete, is_transformed, saving_is_hooked, watch
from .operator import Operand, first_tensor, flattened, load, with_scalars

_WORTH_A_KERNEL = 1 << 14  # entries; below that, one kernel serves every broadcast
_WORTH_A_COPY = 1 << 18  # entries, at most


def apply(
    name: str,
    operands: Sequence[Operand],
    settings: tuple[float, ...] = (),
    weight: float | None = None,
    span: int = 1,
    dtype: torch.dtype | None = None,
    kept: Tensor | None = None,
) -> Tensor:
    """Evaluate the generated formula "topic.function", with its derived gradient attached.

    Operands with a value for each entry have one shape, and a row covers its last `span`
    dimensions. Those with a value for each row have the shape without these. A map of rows
    with a span of 1 also takes a single row for all, such as a layer's bias. With a `weight`,
    the result is the sum of all the values times it: weighting first keeps a mean finite.
    That sum leaves out the values where `kept` is False, which must not change afterwards.
    The result is float32 or float64, unless it is rounded to a `dtype`.
    """
    if _is_ordinary(operands):
        operands = savable(operands, needs := needs_of(operands))
        plan = Plan(load(name), chosen.name, operands, settings, needs, weight, span, dtype, kept)
        return _run_watched(plan, operands)
    # Only a Plan can walk rows of several dimensions where they lie.
    flat = flattened(operands, span) if span > 1 else operands
    if torch.compiler.is_dynamo_compiling() or torch.compiler.is_exporting():
        from .compiled import opaque_export, opaque_run  # it imports Dynamo, which takes seconds

        opaque = opaque_export if torch.compiler.is_exporting() else opaque_run
        value: Tensor = opaque(name, chosen.name, settings, *flat)
    else:
        value = run(name, chosen.name, settings, *flat)
    shape = first_tensor(operands).shape
    if weight is not None:  # times a Python number, a 0-d tensor would get a float64 tangent
        value = value if kept is None else torch.where(kept, value, 0.0)
        value = (torch.atleast_1d(value) * weight).sum()
    elif span > 1 and value.ndim > len(shape) - span:
        value = value.reshape(shape)
    return value if dtype is None else value.to(dtype)


def apply_broadcasting(
    name: str, tensors: Sequence[Tensor], dtype: torch.dtype | None = None
) -> Tensor:
    """Evaluate an elementwise formula on tensors that broadcast together.

    If all but the first are scalars or like it, a kernel does a scalar's arithmetic once, and
    sums its gradient as it goes.
    """
    first = tensors[0]
    if not torch.compiler.is_compiling() and first.numel() >= _WORTH_A_KERNEL:
        scalars = tuple(x.numel() == 1 and x.ndim <= first.ndim for x in tensors)
        full = [x for x, scalar in zip(tensors, scalars, strict=True) if not scalar]
        alike = all(x.shape == first.shape for x in full)
        if any(scalars) and alike and _is_ordinary(tensors):
            operands = [x.reshape(()) if x.ndim and x.numel() == 1 else x for x in tensors]
            operator, needs = with_scalars(load(name), scalars), needs_of(operands)
            held = savable(operands, needs)
            plan = Plan(operator, chosen.name, held, (), needs, None, first.ndim, dtype)
            if plan.kernel.variant.backend != "torch":
                return _run_watched(plan, held)
    return apply(name, torch.broadcast_tensors(*tensors), dtype=dtype)


def held(operands: Sequence[Any], summed: bool = False) -> Sequence[Any]:
    """The operands of a drop-in, which a program may change in place before its backward.

    PyTorch's graph often holds only intermediates. So small tensors are copied, unless forward
    will write the gradients. A copy of a large one would cost more than the formula does.
    """
    if torch.compiler.is_exporting() or not torch.is_grad_enabled():
        return operands
    needs = needs_of(operands)
    if torch.compiler.is_compiling():  # Inductor drops the copies that nothing needs
        return [x.clone() if True in needs and isinstance(x, Tensor) else x for x in operands]
    if torch._C._get_tracing_state():
        return operands
    if not is_transformed():  # vmap hides what needs a gradient
        early = summed and is_concrete(operands) and will_be_early(chosen.name, operands, needs)
        if early or True not in needs:
            return operands
    return [copied(x) if isinstance(x, Tensor) and _is_worth_a_copy(x) else x for x in operands]


def _is_worth_a_copy(x: Tensor) -> bool:
    """Offloading leaves a tensor on the CPU where it is, and autograd then misses its change."""
    size = x.numel()  # a tracer's is a symbol
    return type(size) is int and (size <= _WORTH_A_COPY or (x.is_cpu and saving_is_hooked()))


def _run_watched(plan: Plan, operands: Sequence[Operand]) -> Tensor:
    result, (weight, kept) = run_plan(plan, *operands), (plan.call.weight, plan.call.kept)
    if not plan.lasting:
        watch.note(None)
    elif kept is None:
        watch.note(Step(run_plan, (plan, *operands), result, is_test=False))
    else:
        arguments = plan.keeping(None, None), weight, kept, *operands
        watch.note(Step(_run_keeping, arguments, result, is_test=False))
    return result


def _run_keeping(plan: Plan, weight: float, kept: Tensor, *operands: Operand) -> Tensor:
    return run_plan(plan.keeping(weight, kept), *operands)


def _is_ordinary(operands: Sequence[Operand]) -> bool:
    return not (torch.compiler.is_dynamo_compiling() or is_transformed()) and is_concrete(operands)
