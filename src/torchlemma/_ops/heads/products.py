"""A head's three matrix products, summed and kept in float32 even if its factors are narrower."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from functools import cache
from typing import Any

import torch
from torch import Tensor

from ...runtime.operator import working_dtype

# Entries of a weight that are widened at a time. On the CPU they then stay in cache.
_CPU_BLOCK, _ACCELERATOR_BLOCK = 1 << 21, 1 << 25
_ALIGNMENT = 64  # entries


def without_autocast(x: Tensor) -> AbstractContextManager[Any]:
    """Autocast would round the logits."""
    return nullcontext() if x.is_meta else torch.autocast(x.device.type, enabled=False)


def autocast_factors(hidden: Tensor, weight: Tensor, bias: Tensor | None) -> list[Any]:
    """The three, rounded as autocast has `F.linear` round them."""
    tensors: list[Any] = [hidden, weight, bias]
    if weight.is_meta or not torch.is_autocast_enabled(place := weight.device.type):
        return tensors
    if working_dtype(tensors) == torch.float64:
        return tensors
    return [x if x is None else x.to(torch.get_autocast_dtype(place)) for x in tensors]


def aligned(like: Tensor, tokens: int, classes: int, dtype: torch.dtype) -> Tensor:
    """Room for logits. A product is slow into packed rows of an odd length, such as GPT-2's."""
    return like.new_empty(tokens, -(-classes // _ALIGNMENT) * _ALIGNMENT, dtype=dtype)[:, :classes]


@cache
def _has_wide_output(device: torch.device, dtype: torch.dtype) -> bool:
    """Whether `mm` takes `out_dtype` there. That depends on the build and on the card."""
    x = torch.zeros(8, 8, dtype=dtype, device=device)
    try:
        torch.mm(x, x, out_dtype=torch.float32, out=x.float())
    except RuntimeError:
        return False
    return True


def stays_narrow(hidden: Tensor, weight: Tensor, dtype: torch.dtype) -> bool:
    """Whether the device multiplies these half-precision factors as they are, into `dtype`."""
    halves = hidden.dtype == weight.dtype != dtype == torch.float32
    return halves and _has_wide_output(weight.device, weight.dtype)


def _blocks(weight: Tensor) -> Iterator[slice]:
    """Its rows, so few at a time that no wide copy of the whole is made."""
    entries = _CPU_BLOCK if weight.is_cpu else _ACCELERATOR_BLOCK
    size = max(entries // max(weight.shape[1], 1) // _ALIGNMENT, 1) * _ALIGNMENT
    return (slice(k, k + size) for k in range(0, len(weight), size))


def fill_logits(logits: Tensor, hidden: Tensor, weight: Tensor, bias: Tensor | None) -> None:
    dtype = logits.dtype
    if weight.dtype == dtype:
        torch.mm(hidden.to(dtype), weight.T, out=logits)
    elif stays_narrow(hidden, weight, dtype):
        torch.mm(hidden, weight.T, out_dtype=dtype, out=logits)
    else:
        hidden = hidden.to(dtype)
        for part in _blocks(weight):
            torch.mm(hidden, weight[part].to(dtype).T, out=logits[:, part])
    if bias is not None:
        logits += bias


def through_product(
    slope: Tensor, hidden: Tensor, weight: Tensor, in_weight: Tensor | None, wanted: bool
) -> Tensor | None:
    """From the logits' gradient, add to `in_weight`, and give that of `hidden` if `wanted`."""
    dtype = slope.dtype
    if stays_narrow(hidden, weight, dtype):
        slope = aligned(slope, len(slope), len(weight), weight.dtype).copy_(slope)
        if in_weight is not None:
            for part in _blocks(weight):
                in_weight[part] += torch.mm(slope[:, part].T, hidden, out_dtype=dtype)
        return torch.mm(slope, weight, out_dtype=dtype) if wanted else None
    if in_weight is not None:
        in_weight.addmm_(slope.T, hidden.to(dtype))
    if not wanted:
        return None
    if weight.dtype == dtype:
        return slope @ weight
    in_hidden = torch.zeros_like(hidden, dtype=dtype)
    for part in _blocks(weight):
        in_hidden.addmm_(slope[:, part], weight[part].to(dtype))
    return in_hidden
