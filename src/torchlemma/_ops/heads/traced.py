"""The sweep as one opaque operator, so that a compiler does not unroll it and keep the logits."""

from typing import Any

import torch
from torch import Tensor

from .chunks import Job, empty_results, sweep


@torch.library.custom_op(
    "torchlemma::linear",
    mutates_args=(),
    schema="(str formula, str backend, int chunk_size, float[] settings, bool[] needs, "
    "Tensor?[] inputs, Tensor? counts, Tensor? upstream) -> Tensor[]",
)
def opaque_sweep(formula: str, backend: str, chunk_size: int, *call: Any) -> list[Tensor]:
    settings, needs, inputs, counts, upstream = call
    job = Job(formula, tuple(settings), backend, chunk_size)
    return sweep(job, inputs, needs, counts, upstream)


opaque_sweep.register_fake(lambda *call: empty_results(call[5], call[4]))
