"""Compare a kernel with the torch code, on a corner of its first input."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import torch
from torch import Tensor

from .backends.interface import BackendError, Call, Kernel
from .operator import Operand, first_tensor

_ROWS, _ENTRIES = 3, 1100  # more than a tile, and not a whole number of them
_TOLERANCE = 1e-3  # this looks for a kernel that is wrong, and leaves accuracy to the tests


def _corner(x: Operand, ndim: int, span: int) -> Any:
    if not isinstance(x, Tensor) or x.ndim == 0:
        return x
    sizes = [1] * ndim
    sizes[max(ndim - span - 1, 0)], sizes[-1] = _ROWS, _ENTRIES
    return x.detach()[tuple(slice(size) for size in sizes[: x.ndim])]


def _agree(found: Tensor, wanted: Tensor, scale: Tensor) -> bool:
    finite = wanted.isfinite()
    error = (found.double() - wanted.double()).where(finite, 0).norm()
    allowed = max(_TOLERANCE, 2 * torch.finfo(found.dtype).eps)
    size = wanted.double().where(finite, 0).norm() + scale
    return bool((found.isfinite() == finite).all() & (error <= allowed * size + 1e-30))


def _results(kernel: Kernel, operands: Sequence[Operand], call: Call) -> list[Tensor]:
    value, saved = kernel.forward(operands, call)
    upstream = torch.ones_like(value).flatten().cumsum(0).cos().reshape(value.shape)
    gradients = (
        kernel.backward(operands, upstream, saved, call) if any(kernel.variant.needs) else []
    )
    return [value, *(gradient for gradient in gradients if gradient is not None)]


@torch.no_grad()
def probe(kernel: Kernel, trusted: Kernel, operands: Sequence[Operand], call: Call) -> None:
    """Raise BackendError unless the two agree, in value and in each gradient."""
    small = [_corner(x, first_tensor(operands).ndim, call.span) for x in operands]
    kept = None if call.kept is None else _corner(call.kept, first_tensor(operands).ndim, call.span)
    # No other rank takes part.
    call = replace(call, dtype=None, kept=kept, optional=False, merge=None)
    # A result that cancels to nothing is judged against a small part of the input's size.
    scale = first_tensor(small).double().nan_to_num(0, 0, 0).norm().clamp(max=1) * _TOLERANCE
    pairs = zip(_results(kernel, small, call), _results(trusted, small, call), strict=True)
    if not all(_agree(ours, theirs, scale) for ours, theirs in pairs):
        name, device = kernel.operator.value.__name__, scale.device
        raise BackendError(f"the kernel of {name} disagrees with the torch code on {device}")
