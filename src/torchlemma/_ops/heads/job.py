"""What a head computes from each token's logits, and the same in plain operations."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from ...runtime import apply
from ...runtime.backends.interface import Merge
from ...runtime.choice import chosen_as
from ...runtime.operator import working_dtype
from .products import without_autocast

#: Hidden states by token, weight and bias, for each model; then the formula's operands by token.
Inputs = Sequence[Any]
SOFTCAP = "heads.softcap"


class Term(NamedTuple):
    """A formula, and its operands' places among the models' logits and the operands by token."""

    formula: str
    settings: tuple[float, ...]
    places: Sequence[int]


class Job(NamedTuple):
    formula: str
    settings: tuple[float, ...]
    backend: str
    chunk_size: int  # 0 leaves it to the budget
    caps: tuple[float, ...] = ()  # for each model; 0 is no cap
    entropy: bool = False  # a second value for each token, whose temperature is the last input
    merge: Merge | None = None  # for classes that are cut across ranks

    def terms(self, inputs: Inputs) -> list[Term]:
        models, by_token = by_model(inputs)
        count = len(models) + len(by_token)
        first = Term(self.formula, self.settings, range(count))
        second = Term("entropy.entropy_logits", (math.e,), (0, count - 1))
        return [first, second] if self.entropy else [first]

    def value_shape(self, inputs: Inputs) -> tuple[int, ...]:
        tokens = inputs[0].shape[0]
        return (2, tokens) if self.entropy else (tokens,)


def by_model(items: Sequence[Any]) -> tuple[list[Sequence[Any]], Sequence[Any]]:
    """Inputs, or something for each: the three of each model, and the one or two by token."""
    end = len(items) // 3 * 3
    return [items[k : k + 3] for k in range(0, end, 3)], items[end:]


def silenced(hidden: Tensor, counts: Tensor | None) -> Tensor:
    """A token that does not count may hold NaN, which a matrix product would spread."""
    return hidden if counts is None else torch.where(counts.unsqueeze(-1), hidden, 0.0)


def composed(job: Job, inputs: Inputs, counts: Tensor | None) -> Tensor:
    """The values, in operations that autograd and tracers can see through. It holds all logits."""
    (models, by_token), dtype, operands = by_model(inputs), working_dtype(inputs), []
    with chosen_as(job.backend), without_autocast(inputs[0]):
        for k, (hidden, weight, bias) in enumerate(models):
            state = silenced(hidden, counts).to(dtype)
            bias, finite = bias if bias is None else bias.to(dtype), state.isfinite()
            # A NaN goes round the product, so that a gradient of 0 can stop it.
            logits = F.linear(torch.where(finite, state, 0.0), weight.to(dtype), bias)
            logits = logits + torch.where(finite.all(-1, keepdim=True), 0.0, math.nan).to(dtype)
            capped = job.caps and job.caps[k]
            operands.append(apply(SOFTCAP, [logits], (job.caps[k],)) if capped else logits)
        operands += by_token
        values = [
            apply(term.formula, [operands[k] for k in term.places], term.settings)
            for term in job.terms(inputs)
        ]
    return torch.stack(values) if job.entropy else values[0]
