"""Run a formula of rows along any dimensions."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import torch
from torch import Tensor

from ..runtime import apply, step
from ..runtime.operator import Operand


def along(
    formula: str,
    x: Tensor,
    masks: Sequence[Tensor | None],
    dims: list[int],
    settings: tuple[float, ...] = (),
    dtype: torch.dtype | None = None,
    run: Callable[..., Tensor] = apply,
) -> Tensor:
    """A value for each row, or for each entry. Only views of x are made, and None keeps all."""
    order = [d for d in range(x.ndim) if d not in dims] + dims
    moved = order != list(range(x.ndim))

    def as_rows(tensor: Tensor) -> Tensor:
        if not dims:
            return tensor.unsqueeze(-1)
        return step(torch.permute, tensor, tuple(order)) if moved else tensor

    operands: list[Operand] = [1.0 if each is None else as_rows(each) for each in (x, *masks)]
    found = run(formula, operands, settings, None, max(len(dims), 1), dtype)
    if found.ndim == x.ndim - len(dims):
        return found
    if not dims:
        return found.squeeze(-1)
    return step(torch.permute, found, tuple(map(order.index, range(x.ndim)))) if moved else found
