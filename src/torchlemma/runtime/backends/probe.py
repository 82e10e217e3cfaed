"""Compare the first result of each GPU binary with the torch code's, on a corner of the input.

Triton compiles anew for each kind of layout, so only the real call shows which binary will run.
"""

from __future__ import annotations

import math
import threading
from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import compress
from typing import Any

import torch
from torch import Tensor

from ..modes import is_capturing
from ..operator import Operand, first_tensor
from . import torch as torch_code
from .fused import Fused
from .interface import BackendError, Call, Kernel

_ROWS, _ENTRIES = 3, 1100  # more than a tile, and not a whole number of them
_TOLERANCE = 1e-3  # this looks for a kernel that is wrong, and leaves accuracy to the tests
_NUDGE = 2**-15
Cut = Callable[[Any], Any]


class NotProbed(BackendError):
    """A probe syncs, so there is none while a graph is captured."""


class _Launched(threading.local):
    def __init__(self) -> None:
        self.binaries: set[Hashable] = set()


launched = _Launched()


def _corner(ndim: int, span: int, x: Any) -> Any:
    """The last few rows, which are whole if they span any dimension."""
    if not isinstance(x, Tensor) or x.ndim == 0:
        return x
    sizes = [1] * ndim + [_ROWS] + ([0] * span if span else [_ENTRIES])
    return x[tuple(slice(-size, None) for size in sizes[-ndim:][: x.ndim])]


def _agree(found: Tensor, wanted: Tensor, nudged: Tensor) -> bool:
    """A result that cancels is judged by how far a nudge of the input moves it."""
    info, finite = torch.finfo(found.dtype), wanted.to(found.dtype).isfinite()
    error, size, slack = (
        x.where(finite, 0).nan_to_num(0, 0, 0).norm()
        for x in (found.double() - wanted, wanted.double(), nudged.double() - wanted)
    )
    underflow = max(info.tiny * info.eps, 1e-30) * math.sqrt(found.numel())
    allowed = max(_TOLERANCE, 2 * info.eps) * size + slack + underflow
    return bool((found.isfinite() == finite).all() & (error <= allowed))


@torch.no_grad()
def probe(
    kernel: Kernel,
    like: Tensor,
    span: int,
    results: Sequence[Tensor | None],
    trusted: Callable[[Cut], Sequence[Tensor | None]],
    whole: bool = False,
) -> None:
    """Raise BackendError if a new binary was `launched`, and its results are not the trusted ones.

    `trusted` is given a function that cuts each input down, unless a result needs them `whole`.
    """
    if launched.binaries <= kernel.probed.get(like.device, set()):
        return
    if is_capturing(like):
        raise NotProbed
    cut = partial(_corner, like.ndim, like.ndim if whole else span * kernel.operator.rows)

    def nudge(x: Any) -> Any:
        if x is not like or not x.is_floating_point():
            return cut(x)
        x = cut(x).to(kernel.variant.dtype)
        return x - x.abs() * _NUDGE

    with suppress(torch.OutOfMemoryError):  # a row so long has only the kernel to run it
        for found, wanted, nudged in zip(results, trusted(cut), trusted(nudge), strict=True):
            if wanted is not None and nudged is not None and not _agree(cut(found), wanted, nudged):
                name = kernel.operator.value.__name__
                raise BackendError(
                    f"the kernel of {name} disagrees with the torch code on {like.device}"
                )
    kernel.probed.setdefault(like.device, set()).update(launched.binaries)


class Probed(Fused):
    """A kernel that probes itself, where the torch code may stand in."""

    def forward(self, operands: Sequence[Operand], call: Call) -> tuple[Tensor, Sequence[Tensor]]:
        def trusted(cut: Cut) -> Sequence[Tensor]:
            code = torch_code.kernel(self.operator, self.variant)
            return code.forward([*map(cut, operands)], call)[:1]

        launched.binaries.clear()
        value, saved = super().forward(operands, call)
        if call.optional:
            whole = self.variant.summed or any(self.variant.shared)
            probe(self, first_tensor(operands), call.span, [value], trusted, whole)
        return value, saved

    def backward(
        self, operands: Sequence[Any], upstream: Tensor, saved: Sequence[Tensor], call: Call
    ) -> list[Tensor | None]:
        def trusted(cut: Cut) -> Sequence[Tensor | None]:
            code, part = torch_code.kernel(self.operator, self.variant), cut(call.kept)
            return code.backward([*map(cut, operands)], cut(upstream), (), replace(call, kept=part))

        launched.binaries.clear()
        gradients = super().backward(operands, upstream, saved, call)
        if call.optional:
            scalars = not all(x.ndim for x in compress(operands, self.variant.needs))
            whole = scalars or any(self.variant.shared)
            probe(self, first_tensor(operands), call.span, gradients, trusted, whole)
        return gradients
