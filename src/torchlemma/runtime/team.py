"""What the ranks of a mesh say to each other during one call."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from functools import reduce
from types import TracebackType
from typing import Any

import torch
import torch.distributed as dist
from torch import Tensor
from torch.distributed.device_mesh import DeviceMesh

from .autograd import keep, kept_by, needs_of
from .choice import chosen
from .dispatch import Plan
from .entry import apply
from .operator import Operand, load, working_dtype

_FAILED = -1
_KINDS = (IndexError, ValueError, TypeError, RuntimeError)


def gathered(x: Tensor, group: dist.ProcessGroup) -> Tensor:
    """Every rank's x, stacked in the order of the ranks."""
    stack = x.new_empty(group.size(), *x.shape)
    if x.numel():
        dist.all_gather(list(stack.unbind()), x.contiguous(), group)
    return stack


class _Total(torch.autograd.Function):
    """The sum over a group. Its gradient is known on every rank, so backward sends nothing."""

    @staticmethod
    def forward(_ctx: Any, x: Tensor, group: dist.ProcessGroup) -> Tensor:
        return gathered(x, group).sum(0, dtype=x.dtype)

    @staticmethod
    def backward(_ctx: Any, upstream: Tensor) -> tuple[Tensor, None]:
        return upstream, None


class _Merged(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, plan: Plan, *operands: Operand) -> Tensor:
        value, saved = plan.forward(operands)
        ctx.plan = plan
        keep(ctx, operands, saved)
        return value

    @staticmethod
    def backward(ctx: Any, upstream: Tensor) -> tuple[Tensor | None, ...]:
        if torch.is_grad_enabled():
            raise RuntimeError("create_graph=True needs whole rows, and these are cut across ranks")
        operands, saved = kept_by(ctx)
        return None, *ctx.plan.kernel.backward(operands, upstream, saved, ctx.plan.call)


class Team:
    """The ranks that make one call together. As a context, it makes their errors common.

    No rank starts to exchange statistics, or leaves the block, until each has said that it is
    about to do the same, or that it has failed. So none waits for a rank that has raised.
    """

    def __init__(self, mesh: DeviceMesh) -> None:
        self.mesh, self._given_up = mesh, False
        self.shape: tuple[int, ...] = ()  # of the whole input
        self.sharing: list[dist.ProcessGroup] = []  # the groups that hold the same rows
        self._call: Any = None

    def begin(self, shape: tuple[int, ...], cutting: Sequence[int], call: Any) -> None:
        """The repr of `call` must be the same on every rank."""
        self.shape, self._call = shape, (shape, call)
        self.sharing = [self.mesh.get_group(m) for m in cutting]

    def __enter__(self) -> Team:
        return self

    def __exit__(self, _kind: Any, error: BaseException | None, _at: TracebackType | None) -> None:
        if not self._given_up and isinstance(error, Exception | None):
            self.agree("finish", error)

    def agree(self, step: Any, error: Exception | None = None) -> None:
        """Raise on every rank, unless all have come here with the same repr of `step`."""
        intention = repr((self._call, step))
        digest = int.from_bytes(hashlib.sha256(intention.encode()).digest()[:7])
        codes = torch.tensor(digest if error is None else _FAILED, device=self.mesh.device_type)
        for group in self.mesh.get_all_groups():
            codes = gathered(codes, group)
        if (found := set(codes.flatten().tolist())) == {digest} and error is None:
            return
        self._given_up = True
        kind = next((kind for kind in _KINDS if isinstance(error, kind)), RuntimeError)
        reports = [(dist.get_rank(), error is not None, kind, str(error or intention))]
        for group in self.mesh.get_all_groups():
            lists: list[Any] = [None] * group.size()
            dist.all_gather_object(lists, reports, group)
            reports = [report for each in lists for report in each]
        if _FAILED not in found:
            calls = "".join(f"\n  rank {rank}: {text}" for rank, _, _, text in reports)
            raise ValueError(f"the ranks were called with different shapes or options:{calls}")
        if error is None:  # otherwise this rank's own goes on its way
            rank, _, kind, text = next(report for report in reports if report[1])
            raise kind(f"on rank {rank}: {text}")

    def is_common(self, x: Tensor) -> bool:
        """Whether all the ranks that share rows have this same x."""
        for group in self.sharing:
            x = gathered(x, group)
        return bool((x == x.flatten()[0]).all())

    def merge(self, stack: Tensor, maxima: Sequence[bool]) -> Tensor:
        """Every rank merges the same numbers in the same order, and so gets the same bits."""
        for group in self.sharing:
            parts = gathered(stack, group).unbind(1)
            pairs = zip(parts, maxima, strict=True)
            stack = torch.stack([reduce(torch.maximum if m else torch.add, x) for x, m in pairs])
        return stack

    def add(self, x: Tensor, groups: Sequence[dist.ProcessGroup] | None = None) -> Tensor:
        if groups is None:
            self.agree(("add", x.dtype))
        for group in self.sharing if groups is None else groups:
            x = _Total.apply(x, group)
        return x

    def apply(
        self,
        name: str,
        operands: Sequence[Operand],
        settings: tuple[float, ...],
        weight: None = None,
        span: int = 1,
        dtype: torch.dtype | None = None,
    ) -> Tensor:
        """The runtime's `apply`, on this rank's part of each row."""
        needs = needs_of(operands)
        numbers = [x for x in operands if not isinstance(x, Tensor)]
        step = (name, numbers, settings, working_dtype(operands), needs)
        if not self.sharing:
            self._call = (self._call, step)
            return apply(name, operands, settings, weight, span, dtype)
        plan = Plan(load(name), chosen.name, operands, settings, needs, span=span, merge=self.merge)
        self.agree(step)
        value: Tensor = _Merged.apply(plan, *operands)
        return value if dtype is None else value.to(dtype)
