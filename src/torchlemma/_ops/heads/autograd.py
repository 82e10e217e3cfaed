"""Wire the sweep over the chunks into autograd."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from ...runtime.autograd import needs_of
from ...runtime.modes import is_concrete, is_transformed
from ..means import terms, total
from .chunks import Inputs, Job, composed, sweep


def weighed(values: Tensor, counts: Tensor | None, shares: Tensor | None) -> Tensor:
    values = terms(values, counts, "none")
    return values if shares is None else total(values * shares)


def _sweep(job: Job, inputs: Inputs, needs: Sequence[bool], *rows: Tensor | None) -> list[Tensor]:
    if not torch.compiler.is_compiling():
        with torch.autocast(inputs[0].device.type, enabled=False):
            return sweep(job, inputs, needs, *rows)
    from .traced import opaque_sweep  # registering an operator would slow every start

    call = (job.formula, job.backend, job.chunk_size, job.settings, needs, inputs, *rows)
    return opaque_sweep(*call)  # type: ignore[no-any-return]


def _seen_through(
    job: Job, inputs: Inputs, needs: Sequence[bool], rows: Sequence[Any], upstream: Tensor
) -> Sequence[Tensor]:
    """The gradients, for a caller that will differentiate or batch them."""
    watched = torch.is_grad_enabled()
    with torch.enable_grad(), torch.autocast(upstream.device.type, enabled=False):
        # Tied weights are one tensor, and each use must get its own share.
        aliases: list[Any] = [x if x is None else x.view_as(x) for x in inputs]
        result = weighed(composed(job, aliases, rows[0]), *rows)
    wanted = [x for x, needed in zip(aliases, needs, strict=True) if needed]
    return torch.autograd.grad(result, wanted, upstream, create_graph=watched)


class _Chunked(torch.autograd.Function):
    """With `shares`, the result is the sum of the values times them."""

    @staticmethod
    def forward(
        ctx: Any, job: Job, needs: tuple[bool, ...], counts: Any, shares: Any, *inputs: Any
    ) -> Tensor:
        # In float16 the gradient of the logits would underflow before a loss scale reached it.
        early = shares is not None and any(needs)
        early = early and torch.float16 not in (inputs[0].dtype, inputs[3].dtype)
        now = needs if early else (False,) * len(needs)
        values, *gradients = _sweep(job, inputs, now, counts, shares if early else None)
        ctx.job, ctx.needs, ctx.gradients = job, needs, gradients
        ctx.save_for_backward(counts, shares, *inputs)
        return weighed(values, counts, shares)

    @staticmethod
    def backward(ctx: Any, upstream: Tensor) -> tuple[Tensor | None, ...]:
        (counts, shares, *inputs), job, needs = ctx.saved_tensors, ctx.job, ctx.needs
        compiling, found = torch.compiler.is_compiling(), ctx.gradients
        if not compiling and (torch.is_grad_enabled() or not _is_ordinary([upstream])):
            found = _seen_through(job, inputs, needs, (counts, shares), upstream)
        elif found and compiling:
            found = [torch.where(upstream == 0, 0.0, g * upstream) for g in found]
        elif found:
            ctx.gradients = []  # they become the caller's; another backward makes its own
            found = [g.mul_(upstream).masked_fill_(upstream == 0, 0) for g in found]
        else:
            arriving = terms(upstream if shares is None else upstream * shares, counts, "none")
            found = _sweep(job, inputs, needs, arriving != 0, arriving)[1:]
        left = list(found)
        pairs = zip(inputs, needs, strict=True)
        return None, None, None, None, *(left.pop(0).to(x.dtype) if n else None for x, n in pairs)


def _is_ordinary(tensors: Inputs) -> bool:
    return not is_transformed() and is_concrete(tensors) and not tensors[0].is_meta


def evaluate(job: Job, inputs: Inputs, counts: Tensor | None, shares: Tensor | None) -> Tensor:
    compiling = torch.compiler.is_compiling()
    if torch._C._are_functorch_transforms_active() or not (compiling or _is_ordinary(inputs)):
        return weighed(composed(job, inputs, counts), counts, shares)
    needs = needs_of(inputs)
    if compiling:  # Dynamo refuses a tensor that is passed twice
        inputs = [x if x is None else x.view_as(x) for x in inputs]
    elif any(needs):  # a teacher may have run under inference_mode, and backward may need it
        inputs = [x.clone() if x is not None and x.is_inference() else x for x in inputs]
    return _Chunked.apply(job, needs, counts, shares, *inputs)  # type: ignore[no-any-return]
