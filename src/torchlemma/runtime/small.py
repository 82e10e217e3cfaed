"""The shortest way to an elementwise kernel, for small tensors on the CPU that need gradients.

There the Python around a kernel costs ten times what the kernel does. Such a call works on copies,
as `held` would make them. Nobody else can reach those, so their layouts are worked out once, and
they need none of a launch's checks.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import torch
from torch import Tensor

from .choice import chosen
from .dispatch import Plan, picker
from .operator import load

_MOST_ENTRIES, _MOST_KINDS = 1 << 13, 256
_ORDINARY = (Tensor, torch.nn.Parameter)
_address, _clone = Tensor.data_ptr, Tensor.clone
_empty_like, _has_storage = torch.empty_like, torch._C._has_storage
_is_compiling, _is_grad_enabled = torch.compiler.is_compiling, torch.is_grad_enabled
_forward_ad, _C = torch.autograd.forward_ad, torch._C


def _is_observed() -> Any:
    """What `modes` asks in three calls: is a transform, a tracer or a hook at work?"""
    return (
        _C._are_functorch_transforms_active()
        or _forward_ad._current_level >= 0
        or _C._len_torch_dispatch_stack()
        or _C._get_tracing_state()
        or _C._autograd._top_saved_tensors_default_hooks(True)
    )


class _Launches:
    def __init__(self, plan: Plan, copies: Sequence[Tensor]) -> None:
        self.plan, self.launchers = plan, plan.kernel.launch  # type: ignore[attr-defined]
        self.views = [(x.dtype, x.shape, x.stride()) for x in torch.broadcast_tensors(*copies)]
        self.like = copies[0].new_empty(self.views[0][1])
        needs = plan.kernel.variant.needs
        self.blanks = [self.like] * sum(needs)
        # From the gradients and a None, to what backward returns.
        self.spread = picker(-1, *(sum(needs[:k]) if need else -1 for k, need in enumerate(needs)))
        self.forward = self.launch("forward", self.views, [self.like])
        self.backward: dict[tuple[int, ...], Callable[..., bool]] = {}  # by the upstream's strides

    def launch(self, task: str, views: Sequence[Any], outputs: Sequence[Tensor]) -> Any:
        launcher = self.launchers[task]
        # A key of its own: any other call lays its outputs out as its inputs are.
        layout = launcher.describe((1, (self.like.dtype, "small"), *views), outputs)
        unchecked = layout._replace(extents=layout.extents[len(self.views) :])
        return partial(launcher.launch, unchecked, launcher.numbers(()))


class _Small(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, launches: _Launches, *copies: Tensor) -> Tensor:
        ctx.launches, ctx.copies = launches, copies
        ctx.save_for_backward(*copies)
        value = _empty_like(launches.like)
        launches.forward(map(_address, copies), (value,))
        return value

    @staticmethod
    def backward(ctx: Any, upstream: Tensor) -> Any:
        launches, copies, ctx.copies = ctx.launches, ctx.copies, None
        if (
            copies
            and type(upstream) is Tensor
            and _has_storage(upstream)
            and not (_is_grad_enabled() or _is_observed())
        ):
            if (launch := launches.backward.get(strides := upstream.stride())) is None:
                views = [*launches.views, (launches.like.dtype, launches.like.shape, strides)]
                launch = launches.launch("backward", views, launches.blanks)
                launches.backward[strides] = launch
            gradients = [*map(_empty_like, launches.blanks)]
            if launch(
                (*map(_address, copies), upstream), gradients
            ):  # autograd sums what was broadcast
                return launches.spread((*gradients, None))
        return None, *launches.plan.backward(
            torch.broadcast_tensors(*ctx.saved_tensors), upstream, ()
        )


_apply: Callable[..., Tensor] = super(torch.autograd.Function, _Small).apply
_known: dict[tuple[Any, ...], _Launches | None] = {}


def _launches(name: str, tensors: Sequence[Tensor]) -> _Launches | None:
    dtype, needs = tensors[0].dtype, tuple(x.requires_grad for x in tensors)
    if dtype not in (torch.float32, torch.float64) or any(x.dtype != dtype for x in tensors):
        return None
    operands, operator = torch.broadcast_tensors(*tensors), load(name)
    if not (True in needs and 0 < operands[0].numel() <= _MOST_ENTRIES) or operator.linear:
        return None
    plan = Plan(operator, chosen.name, operands, (), needs, None, 1, dtype)
    if plan.kernel.variant.backend != "cpp" or plan.kernel.statistics:
        return None
    copies = [x.detach().clone() for x in tensors]
    return _Launches(plan, copies) if all(x.is_contiguous() for x in copies) else None


def apply_small(name: str, tensors: Sequence[Tensor]) -> Tensor | None:
    """An elementwise formula of tensors that broadcast, or None if this is not such a call."""
    if _is_compiling() or not _is_grad_enabled() or _is_observed():
        return None
    kind: list[Any] = [name, chosen.name]
    for x in tensors:
        if not (type(x) in _ORDINARY and x.is_cpu and _has_storage(x)) or x.is_nested:
            return None
        kind += x.dtype, x.shape, x.stride(), x.requires_grad
    if (launches := _known.get(key := tuple(kind), False)) is False:
        if len(_known) >= _MOST_KINDS:
            _known.clear()
        launches = _known[key] = _launches(name, tensors)
    return _apply(launches, *map(_clone, tensors)) if launches else None
