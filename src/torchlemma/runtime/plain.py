"""Run a formula as its generated torch code."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from functools import reduce
from typing import Any

import torch
from torch import Tensor

from ..codegen.printers.torch.prelude import gate
from .operator import Operand, Operator, first_tensor, working_dtype

# The code keeps some dozens of temporaries alive, so a chunk is a small part of the input,
# unless that would make it too small to keep the device busy.
_PARTS = 64
_SMALLEST_CHUNK = {"cpu": 1 << 17, "meta": 1 << 62}
_SMALLEST_ACCELERATOR_CHUNK = 1 << 22


def _times(factor: Tensor, derivative: Tensor) -> Tensor:
    """The product, where 0 times an infinite or NaN derivative is 0.

    Only such a derivative is replaced. Zeroing the product wherever the factor is 0 would also
    zero its derivative in the factor, and with it whole Hessians.
    """
    return factor * torch.where((factor == 0) & ~derivative.isfinite(), 0.0, derivative)


def _derivatives(
    operator: Operator,
    operands: Sequence[Operand],
    settings: Sequence[float],
    needs: Sequence[bool],
    upstream: Tensor | None = None,
) -> tuple[Tensor | None, ...]:
    if torch.is_grad_enabled():
        # A masked row may hold NaN, which must not reach a second derivative either.
        with torch.no_grad():
            counts = operator.value(*operands, *settings).isfinite()
            counts = counts if upstream is None else counts | (upstream != 0)
        operands = [
            gate(_spread(operator, k, counts), x) if isinstance(x, Tensor) else x
            for k, x in enumerate(operands)
        ]
    return operator.gradient(*operands, *settings, tuple(needs))


def _spread(operator: Operator, k: int, like_value: Tensor) -> Tensor:
    """A tensor of the value's shape, made to broadcast against operand k."""
    return like_value.unsqueeze(-1) if operator.inputs[k].level > operator.level else like_value


def _times_jacobian(
    operator: Operator, operands: Sequence[Operand], settings: Sequence[float], vector: Tensor
) -> Tensor:
    """The product for a map of rows. As in `_times`, a row of zeros silences NaN."""
    if not torch.compiler.is_compiling() and torch._C._functorch.is_legacy_batchedtensor(vector):
        # `is_grads_batched` can batch few operations. Autograd's transpose needs only those.
        watched = torch.is_grad_enabled()
        with torch.enable_grad():
            probe = torch.ones_like(first_tensor(operands), requires_grad=True)
            product = _times_jacobian(operator, operands, settings, probe)
        return torch.autograd.grad(product, probe, vector, create_graph=watched)[0]
    silent = (vector == 0).all(-1, keepdim=True)
    with torch.no_grad():
        silent = silent & ~operator.value(*operands, *settings).isfinite().all(-1, keepdim=True)
    x = torch.where(silent, 0.0, first_tensor(operands))
    return operator.gradient(vector, x, *operands[1:], *settings)[0]  # type: ignore[return-value]


def pull_back(
    operator: Operator,
    operands: Sequence[Operand],
    settings: Sequence[float],
    needs: Sequence[bool],
    upstream: Tensor,
) -> list[Tensor | None]:
    """The gradients, in operations that autograd and torch.func can see through."""
    if operator.is_map:
        product = _times_jacobian(operator, operands, settings, upstream)
        return [product.to(first_tensor(operands).dtype), *[None] * len(operands[1:])]
    derivatives = _derivatives(operator, operands, settings, needs, upstream)
    masks = [mask != 0 for k in operator.masks if isinstance(mask := operands[k], Tensor)]

    def arriving(k: int) -> Tensor:
        spread = _spread(operator, k, upstream)
        return torch.where(reduce(torch.logical_or, masks), spread, 0.0) if masks else spread

    return [
        None if local is None else _times(arriving(k), local).to(x.dtype)  # type: ignore[union-attr]
        for k, (x, local) in enumerate(zip(operands, derivatives, strict=True))
    ]


def push_forward(
    operator: Operator,
    operands: Sequence[Operand],
    settings: Sequence[float],
    tangents: Sequence[Tensor | None],
) -> Tensor:
    """The derivative of the value along the tangents."""
    if operator.is_map:
        return _times_jacobian(operator, operands, settings, tangents[0])  # type: ignore[arg-type]
    derivatives = _derivatives(operator, operands, settings, [t is not None for t in tangents])
    shares = []
    for x, tangent, local in zip(operator.inputs, tangents, derivatives, strict=False):
        if tangent is not None and local is not None:
            share = _times(tangent, local)
            shares.append(share.sum(-1) if x.level > operator.level else share)
    return sum(shares[1:], shares[0])


def _indices(sizes: Sequence[int], each: int, limit: int) -> Iterator[tuple[Any, ...]]:
    """Indices that cut `sizes` positions, of `each` entries each, into chunks of about `limit`."""
    inner = math.prod(sizes[1:]) * each
    if not sizes or sizes[0] * inner <= limit:
        yield ()
    elif inner <= limit:
        yield from ((slice(i, i + limit // inner),) for i in range(0, sizes[0], limit // inner))
    else:
        yield from (
            (i, *rest) for i in range(sizes[0]) for rest in _indices(sizes[1:], each, limit)
        )


def _chunks(operator: Operator, operands: Sequence[Operand]) -> Iterator[tuple[Any, list[Operand]]]:
    like = first_tensor(operands)
    smallest = _SMALLEST_CHUNK.get(like.device.type, _SMALLEST_ACCELERATOR_CHUNK)
    sizes, each = (like.shape[:-1], like.shape[-1]) if operator.rows else (like.shape, 1)
    for index in _indices(sizes, each, max(smallest, like.numel() // _PARTS)):
        yield index, [x[index] if isinstance(x, Tensor) else x for x in operands]


def forward(
    operator: Operator, operands: Sequence[Operand], settings: Sequence[float], weight: float | None
) -> Tensor:
    """The values, or their weighted sum, a few rows at a time."""
    parts = (
        (index, operator.value(*chunk, *settings)) for index, chunk in _chunks(operator, operands)
    )
    with torch.no_grad():
        if weight is not None:
            return torch.stack([(part * weight).sum() for _, part in parts]).sum()
        shape, dtype = operator.value_shape(operands), working_dtype(operands)
        value = first_tensor(operands).new_empty(shape, dtype=dtype)
        for index, part in parts:
            value[index] = part
    return value


def backward(
    operator: Operator,
    operands: Sequence[Operand],
    settings: Sequence[float],
    needs: Sequence[bool],
    upstream: Tensor,
) -> list[Tensor | None]:
    """The gradients, a few rows at a time."""
    gradients = [
        torch.empty_like(x) if needed else None  # type: ignore[arg-type]
        for x, needed in zip(operands, needs, strict=True)
    ]
    with torch.no_grad():
        for index, chunk in _chunks(operator, operands):
            parts = pull_back(operator, chunk, settings, needs, upstream[index])
            for gradient, part in zip(gradients, parts, strict=True):
                if gradient is not None and part is not None:
                    gradient[index] = part
    return gradients
