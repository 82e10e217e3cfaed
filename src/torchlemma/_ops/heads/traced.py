"""The sweep as one opaque operator, so that a compiler does not unroll it and keep the logits."""

from typing import Any

import torch
from torch import Tensor

from .chunks import empty_results, sweep
from .job import Job


def _read(*call: Any, caps: Any = (), entropy: bool = False) -> tuple[Any, ...]:
    formula, backend, chunk_size, settings, needs, inputs, *rows = call
    return (
        Job(formula, tuple(settings), backend, chunk_size, tuple(caps), entropy),
        inputs,
        needs,
        *rows,
    )


# Saved programs name this operator, so it may only gain arguments that have defaults.
@torch.library.custom_op(
    "torchlemma::linear",
    mutates_args=(),
    schema="(str formula, str backend, int chunk_size, float[] settings, bool[] needs, "
    "Tensor?[] inputs, Tensor? counts, Tensor? upstream, *, float[] caps=[], bool entropy=False) "
    "-> Tensor[]",
)
def opaque_sweep(*call: Any, **options: Any) -> list[Tensor]:
    return sweep(*_read(*call, **options))


opaque_sweep.register_fake(lambda *call, **options: empty_results(*_read(*call, **options)[:3]))
