"""The sweep in a program from `torch.export`. Decomposed, it keeps all the logits at once."""

from __future__ import annotations

from typing import Any

import torch
from torch import Tensor

from .autograd import evaluate, weighed
from .chunks import Inputs, Job, of_chunk


def _head(formula: str, backend: str, chunk_size: int, settings: Any, *call: Any) -> Tensor:
    job, (inputs, counts, shares) = Job(formula, tuple(settings), backend, chunk_size), call
    if torch.compiler.is_exporting():
        return weighed(of_chunk(job, inputs, counts, slice(None)), counts, shares)
    return evaluate(job, inputs, counts, shares)


_library = torch.library.Library("torchlemma", "FRAGMENT")
_library.define(
    "head(str formula, str backend, int chunk_size, float[] settings, Tensor?[] inputs, "
    "Tensor? counts, Tensor? shares) -> Tensor"
)
_library.impl("head", _head, "CompositeImplicitAutograd")


def exported(job: Job, inputs: Inputs, counts: Tensor | None, shares: Tensor | None) -> Tensor:
    call = (job.formula, job.backend, job.chunk_size, job.settings, inputs, counts, shares)
    return torch.ops.torchlemma.head(*call)  # type: ignore[no-any-return]
