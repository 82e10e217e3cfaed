"""An elementwise formula, of arguments as people write them."""

from __future__ import annotations

from functools import reduce

import torch
from torch import Tensor

from ..runtime import apply_broadcasting, planned
from .arguments import TensorLike, as_floats, refuse_sharded, under_autocast


def _promoted(tensors: list[Tensor]) -> torch.dtype:
    """As in torch, a 0-d tensor has a say only among its kind."""
    dtypes = [x.dtype for x in tensors if x.ndim] or [x.dtype for x in tensors]
    return reduce(torch.promote_types, dtypes)


@planned
def of_arguments(formula: str, **arguments: TensorLike) -> Tensor:
    refuse_sharded(arguments)
    tensors = as_floats(arguments)
    try:
        torch.broadcast_shapes(*(x.shape for x in tensors))
    except RuntimeError:
        shapes = [
            f"{name} has shape {[*x.shape]}" for name, x in zip(arguments, tensors, strict=True)
        ]
        raise ValueError(f"{' and '.join(shapes)}; they must broadcast together") from None
    typed = [x for x in arguments.values() if isinstance(x, Tensor) and x.is_floating_point()]
    numbers = all(isinstance(x, Tensor | int | float) for x in arguments.values())
    dtype = _promoted(typed if typed and numbers else tensors)
    return apply_broadcasting(formula, tensors, under_autocast(dtype, tensors[0].device))
