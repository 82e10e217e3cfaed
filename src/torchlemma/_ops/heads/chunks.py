"""Make the logits of a few tokens at a time, and use them up."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from ...runtime import apply
from ...runtime.choice import chosen_as
from ...runtime.dispatch import Plan
from ...runtime.operator import load, working_dtype

#: Hidden states by token, weight and bias, for each of two models; then each token's temperature.
Inputs = Sequence[Any]


class Job(NamedTuple):
    formula: str
    settings: tuple[float, ...]
    backend: str
    chunk_size: int

    def chunks(self, tokens: int) -> list[slice]:
        return [slice(k, k + self.chunk_size) for k in range(0, max(tokens, 1), self.chunk_size)]


def _silenced(hidden: Tensor, counts: Tensor | None) -> Tensor:
    """A token that does not count may hold NaN, which a matrix product would spread."""
    return hidden if counts is None else torch.where(counts.unsqueeze(-1), hidden, 0.0)


def of_chunk(job: Job, inputs: Inputs, counts: Tensor | None, rows: slice) -> Tensor:
    """These tokens' values, in operations that autograd can see through. It keeps the logits."""
    kept = None if counts is None else counts[rows]
    logits, temperature = [], inputs[6][rows]
    for hidden, weight, bias in (inputs[:3], inputs[3:6]):
        # A NaN goes round the product, by the temperature, where a gradient of 0 can stop it.
        state = _silenced(hidden[rows], kept)
        logits.append(F.linear(torch.where(state.isfinite(), state, 0.0), weight, bias))
        temperature = temperature.masked_fill(~state.isfinite().all(-1), math.nan)
    with chosen_as(job.backend):
        return apply(job.formula, [*logits, temperature], job.settings)


def composed(job: Job, inputs: Inputs, counts: Tensor | None) -> Tensor:
    return torch.cat([of_chunk(job, inputs, counts, rows) for rows in job.chunks(len(inputs[0]))])


def empty_results(inputs: Inputs, needs: Sequence[bool]) -> list[Tensor]:
    """The values, and each gradient that is needed. Half precision is summed in float32."""
    wanted = [x for x, needed in zip(inputs, needs, strict=True) if needed]
    values = inputs[0].new_empty(len(inputs[0]), dtype=working_dtype(inputs))
    return [values, *(x.new_zeros(x.shape, dtype=working_dtype([x])) for x in wanted)]


def _collect(
    totals: Sequence[Any], slope: Tensor, hidden: Tensor, weight: Tensor, rows: slice
) -> None:
    """Take the gradient in one chunk's logits back through their product."""
    in_hidden, in_weight, in_bias = totals
    if in_hidden is not None:
        in_hidden[rows] = slope @ weight
    if in_weight is not None and in_weight.dtype == slope.dtype:
        in_weight.addmm_(slope.T, hidden)
    elif in_weight is not None:
        for part, columns in zip(in_weight.chunk(8), slope.T.chunk(8), strict=True):
            part += columns @ hidden
    if in_bias is not None:
        in_bias += slope.sum(0, dtype=in_bias.dtype)


@torch.no_grad()
def sweep(
    job: Job, inputs: Inputs, needs: Sequence[bool], counts: Tensor | None, upstream: Tensor | None
) -> list[Tensor]:
    """Fill `empty_results`. The gradients are those of the values times `upstream`."""
    values, *found = results = empty_results(inputs, needs)
    totals: list[Any] = [found.pop(0) if needed else None for needed in needs]
    models, wanted = (inputs[:3], inputs[3:6]), (any(needs[:3]), any(needs[3:6]), needs[6])
    size = min(job.chunk_size, len(values))
    buffers = [weight.new_empty(size, len(weight)) for _, weight, _ in models]
    for rows in job.chunks(len(values)):
        states = [_silenced(h[rows], None if counts is None else counts[rows]) for h, *_ in models]
        operands = [buffer[: len(states[0])] for buffer in buffers]
        for state, (_, weight, bias), logits in zip(states, models, operands, strict=True):
            if bias is None:
                torch.mm(state, weight.T, out=logits)
            else:
                torch.addmm(bias, state, weight.T, out=logits)
        operands.append(inputs[6][rows])
        plan = Plan(load(job.formula), job.backend, operands, job.settings, wanted)
        values[rows], saved = plan.forward(operands)
        if upstream is not None:
            slopes: list[Any] = plan.backward(operands, upstream[rows], saved)
            for k in (0, 1):
                if wanted[k]:
                    _collect(totals[3 * k : 3 * k + 3], slopes[k], states[k], models[k][1], rows)
            if wanted[2]:
                totals[6][rows] = slopes[2]
            del slopes  # before the next chunk's are made
    return results
