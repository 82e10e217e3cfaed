"""The sweep in a program from `torch.export`. Decomposed, it keeps all the logits at once."""

from __future__ import annotations

from typing import Any

import torch
from torch import Tensor

from .autograd import evaluate, weighed
from .job import Inputs, Job, composed


def _head(*call: Any, caps: Any = (), entropy: bool = False) -> Tensor:
    formula, backend, chunk_size, settings, inputs, counts, shares = call
    job = Job(formula, tuple(settings), backend, chunk_size, tuple(caps), entropy)
    if torch.compiler.is_exporting():
        return weighed(composed(job, inputs, counts), counts, shares)
    return evaluate(job, inputs, counts, shares)


_library = torch.library.Library("torchlemma", "FRAGMENT")
_library.define(
    "head(str formula, str backend, int chunk_size, float[] settings, Tensor?[] inputs, "
    "Tensor? counts, Tensor? shares, *, float[] caps=[], bool entropy=False) -> Tensor"
)
_library.impl("head", _head, "CompositeImplicitAutograd")


def exported(job: Job, inputs: Inputs, counts: Tensor | None, shares: Tensor | None) -> Tensor:
    call = (job.formula, job.backend, job.chunk_size, job.settings, inputs, counts, shares)
    options = {"caps": job.caps, "entropy": job.entropy}
    return torch.ops.torchlemma.head(*call, **options)  # type: ignore[no-any-return]
