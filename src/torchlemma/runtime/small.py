"""The shortest way to a kernel, for small tensors on the CPU that need gradients.

There the Python around a kernel costs ten times what the kernel does. Such a call works on copies,
as `held` would make them. Nobody else can reach those, so their layouts are worked out once, and
they need none of a launch's checks.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from itertools import compress
from typing import Any

import torch
from torch import Tensor

from .choice import chosen
from .dispatch import Plan, picker
from .modes import PLAIN_TENSORS, is_observed
from .operator import Operator, load

_MOST_ENTRIES, _MOST_KINDS = 1 << 13, 256
_address, _clone = Tensor.data_ptr, Tensor.clone
_empty_like, _has_storage = torch.empty_like, torch._C._has_storage
_is_compiling, _is_grad_enabled = torch.compiler.is_compiling, torch.is_grad_enabled


def _operands(operator: Operator, tensors: Sequence[Tensor], numbers: Sequence[float]) -> list[Any]:
    if not operator.rows:
        return [*torch.broadcast_tensors(*tensors)]
    return [tensors[0], *numbers, *tensors[1:]]


class _Launches:
    def __init__(self, plan: Plan, operands: Sequence[Any]) -> None:
        self.plan, self.operands, needs = plan, operands, plan.kernel.variant.needs
        value, saved = plan.forward(operands)
        self.value, *self.statistics = [x.new_empty(x.shape) for x in (value, *saved)]
        self.gradients = [x.new_empty(x.shape) for x in compress(operands, needs)]
        # From the gradients and a None, to what backward returns.
        places = [sum(needs[:k]) if need else -1 for k, need in enumerate(needs)]
        self.spread = picker(-1, *plan.tensors(places))
        self.forward = self.launch("forward", [], [self.value, *self.statistics])
        self.backward: dict[tuple[int, ...], Callable[..., bool]] = {}  # by the upstream's strides

    def launch(self, task: str, more: Sequence[Tensor], outputs: Sequence[Tensor]) -> Any:
        """It checks the first of `more`, and takes addresses for the other inputs."""
        launcher, inputs = self.plan.kernel.launch[task], [*self.operands, *more]  # type: ignore[attr-defined]
        views = [(x.dtype, x.shape, x.stride()) if isinstance(x, Tensor) else None for x in inputs]
        # A key of its own: any other call lays its outputs out as its inputs are.
        layout = launcher.describe((1, (self.value.dtype, "small"), *views), outputs)
        checked = [extent for extent in layout.extents if extent[0] == len(self.operands)]
        numbers = launcher.numbers(self.plan.call.settings)
        return partial(launcher.launch, layout._replace(extents=checked), numbers)


class _Small(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, launches: _Launches, *held: Tensor) -> Tensor:
        inputs, outputs = [*map(_address, held)], [_empty_like(launches.value)]
        after: list[int] = []  # what backward reads after the upstream gradient
        if launches.statistics:
            inputs[1:1] = launches.plan.numbers
            outputs.append(statistics := _empty_like(launches.statistics[0]))
            held, after = (*held, statistics), [_address(statistics)]
        launches.forward(inputs, outputs)
        ctx.launches, ctx.first = launches, (inputs, after, held)
        ctx.save_for_backward(*held)
        return outputs[0]

    @staticmethod
    def backward(ctx: Any, upstream: Tensor) -> Any:
        launches, first, ctx.first = ctx.launches, ctx.first, None
        if (
            first
            and type(upstream) is Tensor
            and _has_storage(upstream)
            and not (_is_grad_enabled() or is_observed())
        ):
            if (launch := launches.backward.get(strides := upstream.stride())) is None:
                more = [upstream, *launches.statistics]
                launch = launches.launch("backward", more, launches.gradients)
                launches.backward[strides] = launch
            gradients: list[Any] = [*map(_empty_like, launches.gradients)]
            if launch([*first[0], upstream, *first[1]], gradients):
                gradients.append(None)
                return launches.spread(gradients)  # autograd sums what was broadcast
        plan, held = launches.plan, ctx.saved_tensors
        count = len(held) - len(launches.statistics)
        operands = _operands(plan.kernel.operator, held[:count], plan.numbers)
        return None, *plan.tensors(plan.backward(operands, upstream, held[count:]))


_apply: Callable[..., Tensor] = super(torch.autograd.Function, _Small).apply
_known: dict[tuple[Any, ...], _Launches | None] = {}


def _launches(
    name: str, tensors: Sequence[Tensor], numbers: Sequence[float], settings: tuple[float, ...]
) -> _Launches | None:
    operator, dtype = load(name), tensors[0].dtype
    allowed = (dtype, torch.int64) if operator.rows else (dtype,)
    if dtype not in (torch.float32, torch.float64) or any(x.dtype not in allowed for x in tensors):
        return None
    operands = _operands(operator, tensors, numbers)
    needs = tuple(isinstance(x, Tensor) and x.requires_grad for x in operands)
    if not (True in needs and 0 < operands[0].numel() <= _MOST_ENTRIES) or operator.linear:
        return None
    copies = [x.detach().clone() for x in tensors]
    if not all(x.is_contiguous() for x in copies):
        return None
    operands = _operands(operator, copies, numbers)
    plan = Plan(operator, chosen.name, operands, settings, needs, None, 1, dtype)
    usable = plan.kernel.variant.backend == "cpp" and (plan.kernel.statistics or not numbers)
    return _Launches(plan, operands) if usable else None


def apply_small(
    name: str,
    tensors: Sequence[Tensor],
    numbers: tuple[float, ...] = (),
    settings: tuple[float, ...] = (),
    private: bool = False,
) -> Tensor | None:
    """A formula's value, or None if this is not such a call.

    The tensors of an elementwise one broadcast. One of rows may take `numbers` after its first.
    With `private`, that first is a contiguous copy already, which nobody can change.
    """
    if _is_compiling() or not _is_grad_enabled() or is_observed():
        return None
    kind: list[Any] = [name, chosen.name, numbers, settings]
    for x in tensors:
        if not (type(x) in PLAIN_TENSORS and x.is_cpu and _has_storage(x)) or x.is_nested:
            return None
        kind += x.dtype, x.shape, x.stride(), x.requires_grad
    if (launches := _known.get(key := tuple(kind))) is None and key not in _known:
        if len(_known) >= _MOST_KINDS:
            _known.clear()
        launches = _known[key] = _launches(name, tensors, numbers, settings)
    if launches is None:
        return None
    if private:
        return _apply(launches, tensors[0], *map(_clone, tensors[1:]))
    return _apply(launches, *map(_clone, tensors))
