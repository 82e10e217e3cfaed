"""Answers that are small differences, computed on a copy in float64."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from .._ops.arguments import TensorLike, as_like
from .._ops.elementwise import dtype_of, has_float64, unrounded
from ._copies import unchecked
from ._mass import is_spare
from ._values import (
    as_value,
    device_of,
    moved,
    narrower,
    require_real,
    tensors_in,
)


def in_float64(
    family: Any,
    answer: Callable[..., Tensor],
    *values: TensorLike,
    is_probability: bool = False,
    exact: bool = False,
) -> Tensor:
    """`answer(copy, *values)` with digits to spare, and then in the dtype that torch would give.

    A device with no float64 stays in float32, unless that would lose a number: then the CPU helps.
    Python's numbers are rounded as the parameters were, unless they are `exact`.
    """
    parameters = [*tensors_in(family), *(x for x in values if isinstance(x, Tensor))]
    dtype, device = dtype_of(parameters), device_of(parameters)
    require_real(parameters, device)
    if exact and has_float64(device):
        values = tuple(
            x if isinstance(x, Tensor) else as_like("value", x, torch.float64, device)
            for x in values
        )
    kept = [unrounded(x, dtype, is_probability, exact) for x in values]
    tensors = [
        as_value(x, parameters) if y is None else y for x, y in zip(values, kept, strict=True)
    ]
    place, wide = device, torch.float64
    if not has_float64(device):
        if all(x is None for x in kept):
            wide = torch.float32
        else:
            place = torch.device("cpu")
    spare = wide == torch.float64 != dtype or is_spare(family)
    came_in = narrower(dtype_of_values(family), *[x.dtype for x in tensors])
    copy = unchecked(family, place, wide, _spare=spare, _value_dtype=came_in)
    return answer(copy, *(moved(x, place).to(wide) for x in tensors)).to(dtype).to(device)


def dtype_of_values(family: Any) -> torch.dtype:
    """What the values were in before they were widened for this copy."""
    return getattr(family, "_value_dtype", torch.float64)
