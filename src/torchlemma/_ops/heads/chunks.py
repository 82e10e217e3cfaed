"""Make the logits of a few tokens at a time, and use them up."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor

from ...runtime.dispatch import Plan
from ...runtime.modes import is_capturing
from ...runtime.operator import load, working_dtype
from .job import SOFTCAP, Inputs, Job, by_model, silenced
from .products import aligned, fill_logits, through_product, without_autocast

# Bytes for a chunk's logits and their gradients. Each chunk reads the whole weight, and a GPU
# needs about a thousand tokens to keep busy meanwhile.
_CPU_BUDGET, _ACCELERATOR_BUDGET = 160 << 20, 2 << 30
_TILE = 64  # tokens; matrix products are quickest on multiples of it

#: From the gradient in a formula's values to those in its operands.
Backward = Callable[[Tensor], list[Any]]


def chunk_size(job: Job, inputs: Inputs, needs: Sequence[bool], classes: int) -> int:
    """The most tokens that fit the budget, for a sweep that makes these gradients."""
    if job.chunk_size:
        return job.chunk_size
    trained = [any(each) for each in by_model(needs)[0]]
    caps = sum(map(bool, job.caps))
    held = len(trained) + caps + sum(trained) + (any(trained) and (job.entropy or caps > 0))
    budget = _CPU_BUDGET if inputs[0].is_cpu else _ACCELERATOR_BUDGET
    tokens = budget // (held * max(classes, 1) * working_dtype(inputs).itemsize)
    return max(tokens // _TILE, 1) * _TILE


def _chunks(tokens: int, counts: Tensor | None, size: int) -> list[Any]:
    """Slices or indices, which leave out the tokens that do not count."""
    if counts is not None and len(kept := counts.nonzero()[:, 0]) < tokens:
        return list(kept.split(size)) if len(kept) else []
    return [slice(k, k + size) for k in range(0, tokens, size)]


def empty_results(job: Job, inputs: Inputs, needs: Sequence[bool]) -> list[Tensor]:
    """The values, and each gradient that is needed. Half precision is summed in float32."""
    shapes = [x.shape for x, needed in zip(inputs, needs, strict=True) if needed]
    dtype = working_dtype(inputs)
    return [inputs[0].new_zeros(s, dtype=dtype) for s in (job.value_shape(inputs), *shapes)]


def _run(
    job: Job, formula: str, settings: Any, operands: list[Tensor], needs: Sequence[bool]
) -> tuple[Tensor, Backward]:
    operator = load(formula)
    merge = job.merge if operator.rows else None
    plan = Plan(operator, job.backend, operands, tuple(settings), tuple(needs), merge=merge)
    value, saved = plan.forward(operands)
    # The torch code that stands in for a kernel when someone is watching knows of no other ranks.
    if merge:
        return value, lambda upstream: plan.kernel.backward(operands, upstream, saved, plan.call)
    return value, lambda upstream: plan.backward(operands, upstream, saved)


def _of_logits(
    job: Job, inputs: Inputs, operands: list[Tensor], wanted: list[bool], upstream: Sequence[Any]
) -> tuple[list[Tensor], list[Any]]:
    """Each term's values, and the gradients in the operands. A term with no upstream adds none."""
    operands, uncap = [*operands], {}
    for k, cap in enumerate(job.caps):
        if cap:
            operands[k], uncap[k] = _run(job, SOFTCAP, [cap], [operands[k]], [wanted[k]])
    values = []
    slopes: list[Any] = [None] * len(operands)
    for (formula, settings, places), arriving in zip(job.terms(inputs), upstream, strict=True):
        needs = [wanted[k] and arriving is not None for k in places]
        value, backward = _run(job, formula, settings, [operands[k] for k in places], needs)
        values.append(value)
        if any(needs):
            for k, slope in zip(places, backward(arriving), strict=True):
                slopes[k] = slope if slopes[k] is None else slopes[k].add_(slope)
            del slope
    for k, backward in uncap.items():
        if wanted[k]:
            (slopes[k],) = backward(slopes[k])
    return values, slopes


@torch.no_grad()
def sweep(
    job: Job, inputs: Inputs, needs: Sequence[bool], counts: Tensor | None, upstream: Tensor | None
) -> list[Tensor]:
    """Fill `empty_results`. The gradients are those of the values times `upstream`."""
    values, *found = results = empty_results(job, inputs, needs)
    totals, totals_by_token = by_model([found.pop(0) if needed else None for needed in needs])
    (models, by_token), (trained, wanted) = by_model(inputs), by_model(needs)
    wanted, values = [*map(any, trained), *wanted], torch.atleast_2d(values)
    tokens, classes, blind = len(inputs[0]), len(inputs[1]), is_capturing(values)
    arriving: list[Any] = (
        [None] * len(values) if upstream is None else [*torch.atleast_2d(upstream)]
    )
    if job.entropy and upstream is not None and not blind and not arriving[1].any():
        arriving[1] = None  # an entropy is often only logged
    chunks = _chunks(tokens, None if blind else counts, chunk_size(job, inputs, needs, classes))
    size = len(values[0, chunks[0]]) if chunks else 0
    buffers = [aligned(values, size, classes, values.dtype) for _ in models]
    with without_autocast(values):
        for rows in chunks:
            kept = counts[rows] if blind and counts is not None else None
            states = [silenced(hidden[rows], kept) for hidden, *_ in models]
            operands = [buffer[: len(states[0])] for buffer in buffers]
            for logits, state, (_, weight, bias) in zip(operands, states, models, strict=True):
                fill_logits(logits, state, weight, bias)
            operands += [x[rows] for x in by_token]
            parts = [x if x is None else x[rows] for x in arriving]
            found, slopes = _of_logits(job, inputs, operands, wanted, parts)
            values[:, rows] = torch.stack(found)
            for state, (_, weight, _), gradients in zip(states, models, totals, strict=True):
                _collect(gradients, rows, slopes.pop(0), state, weight)
            for total, slope in zip(totals_by_token, slopes, strict=True):
                if total is not None:
                    total[rows] = slope
    return results


def _collect(totals: Sequence[Any], rows: Any, slope: Any, hidden: Tensor, weight: Tensor) -> None:
    """Take the gradient in one model's logits, if there is one, to its three inputs."""
    in_hidden, in_weight, in_bias = totals
    if slope is None:
        return
    found = through_product(slope, hidden, weight, in_weight, in_hidden is not None)
    if in_hidden is not None:
        in_hidden[rows] = found
    if in_bias is not None:
        in_bias += slope.sum(0)
