"""Products with a formula's Jacobian, in torch code that autograd can differentiate again."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from typing import Any

import torch
from torch import Tensor

from ..codegen.printers.torch.prelude import gate
from .operator import Operand, Operator, first_tensor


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
            matters = operator.value(*operands, *settings).isfinite()
            matters = matters if upstream is None else matters | (upstream != 0)
        operands = [
            gate(_spread(operator, k, matters), x) if isinstance(x, Tensor) else x
            for k, x in enumerate(operands)
        ]
    return operator.gradient(*operands, *settings, tuple(needs))


def _spread(operator: Operator, k: int, like_value: Tensor) -> Tensor:
    """A tensor of the value's shape, made to broadcast against operand k."""
    return like_value.unsqueeze(-1) if operator.inputs[k].level > operator.level else like_value


def _times_jacobians(
    operator: Operator,
    operands: Sequence[Operand],
    settings: Sequence[float],
    needs: Sequence[bool],
    vector: Tensor,
    forward: bool,
) -> list[Any]:
    """A map's gradients, or `forward` its tangents. As in `_times`, a row of zeros silences NaN."""

    def transposed(k: int) -> Tensor:
        watched, only = torch.is_grad_enabled(), _only(k, operands)
        with torch.enable_grad():
            probe = torch.ones_like(first_tensor(operands), requires_grad=True)
            other = _times_jacobians(operator, operands, settings, only, probe, not forward)[k]
        return torch.autograd.grad(other, probe, vector, create_graph=watched)[0]

    if not torch.compiler.is_compiling() and torch._C._functorch.is_legacy_batchedtensor(vector):
        # `is_grads_batched` can batch few operations. Autograd's transpose needs only those.
        return [transposed(k) if needed else None for k, needed in enumerate(needs)]
    silent = (vector == 0).all(-1, keepdim=True)
    with torch.no_grad():
        silent = silent & operator.value(*operands, *settings).isnan().any(-1, keepdim=True)
    x = torch.where(silent, 0.0, first_tensor(operands))
    product = operator.tangent if forward else operator.gradient
    found = product(vector, x, *operands[1:], *settings, tuple(needs))
    return [y if y is None else torch.where(silent, 0.0, y) for y in found]


def _only(k: int, operands: Sequence[Operand]) -> list[bool]:
    return [j == k for j in range(len(operands))]


def pull_back(
    operator: Operator,
    operands: Sequence[Operand],
    settings: Sequence[float],
    needs: Sequence[bool],
    upstream: Tensor,
) -> list[Tensor | None]:
    """The gradients, in operations that autograd and torch.func can see through."""
    if operator.is_map:
        found = _times_jacobians(operator, operands, settings, needs, upstream, forward=False)
        pairs = zip(found, operands, strict=True)
        return [g if g is None else g.sum_to_size(x.shape).to(x.dtype) for g, x in pairs]  # type: ignore[union-attr]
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
        shares: list[Tensor] = [
            _times_jacobians(operator, operands, settings, _only(k, operands), t, forward=True)[k]
            for k, t in enumerate(tangents)
            if t is not None and operator.inputs[k] not in operator.functions[1].labels
        ]
        return sum(shares[1:], shares[0])
    derivatives = _derivatives(operator, operands, settings, [t is not None for t in tangents])
    shares = []
    for x, tangent, local in zip(operator.inputs, tangents, derivatives, strict=False):
        if tangent is not None and local is not None:
            share = _times(tangent, local)
            shares.append(share.sum(-1) if x.level > operator.level else share)
    return sum(shares[1:], shares[0])
