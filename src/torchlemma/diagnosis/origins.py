"""Which tensors came from a softmax, a sigmoid or a logarithm, and from what.

A tensor is recognised by the values in its sampled rows. So nothing is attached to it or keeps it
alive; it may be reshaped, cast or cloned on its way; and once it is changed it is not known.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import partial

import torch
from torch import Tensor

from .samples import Rows, along, spread

Step = tuple[Callable[[Tensor], Tensor], torch.dtype]  # an operation, and the dtype it ran in


class Kind(Enum):
    SOFTMAX = auto()
    LOG_SOFTMAX = auto()
    SIGMOID = auto()
    LOG = auto()  # of something that is none of those


def _sigmoid_in(dtype: torch.dtype, x: Tensor) -> Tensor:
    """With PyTorch's gradient. Its own value skips floats near 1, which this one can reach."""
    fixed = x.detach()
    p = torch.where(fixed > 0, 1 - (-fixed).sigmoid(), fixed.sigmoid()).to(dtype)
    return p + ((x - fixed) * (p * (1 - p))).to(dtype)


@dataclass(frozen=True)
class Origin:
    """Some rows of a result, the same rows of its `source`, and the `steps` between them."""

    kind: Kind
    source: Tensor
    steps: tuple[Step, ...]
    result: Tensor
    index: Tensor  # of those rows. If they are not all, the last two hold the source's extremes
    count: int  # of all the rows
    address: int  # of the result, to choose between equals
    negated: bool = False  # the source is minus the program's logits
    dim: int | None = None  # where the rows lie, in the tensor that was recognised

    @classmethod
    def of(
        cls, kind: Kind, step: Callable[[Tensor], Tensor], x: Tensor, y: Tensor, dim: int | None
    ) -> Origin:
        rows = along(x, dim)
        index = spread(count := rows.batch.numel(), rows.row.numel())
        index = index if len(index) == count else torch.cat([index, rows.extremes()])
        result = along(y, dim).take(index)
        return cls(kind, rows.take(index), ((step, y.dtype),), result, index, count, y.data_ptr())

    @classmethod
    def supposed(cls, p: Tensor) -> Origin | None:
        """For probabilities whose logits were not seen: the mildest whose sigmoid they are."""
        found, info = cls.of(Kind.SIGMOID, torch.sigmoid, p, p, None), torch.finfo(p.dtype)
        if (found.result % 1 == 0).all():  # these are decisions
            return None
        wide, kept = torch.promote_types(p.dtype, torch.float32), found.result.double()
        gone = math.log(info.eps / 8)
        logits = kept.log().clamp(math.log(info.tiny) + gone) - (-kept).log1p().clamp(gone)
        steps = ((partial(_sigmoid_in, p.dtype), wide),)
        return replace(found, source=logits.to(wide), steps=steps)

    def then(self, kind: Kind, step: Callable[[Tensor], Tensor], y: Tensor) -> Origin:
        """The origin of y, which one more step has made of the recognised tensor."""
        steps, result = (*self.steps, (step, y.dtype)), along(y, self.dim).take(self.index)
        return replace(self, kind=kind, steps=steps, result=result, address=y.data_ptr())

    @property
    def is_whole(self) -> bool:
        return len(self.source) == self.count and bool(self.index.diff().eq(1).all())

    def replay(self, source: Tensor, widened: bool = False) -> Tensor:
        """What PyTorch made of it; or would have, with float32 in place of half precision."""
        for step, dtype in self.steps:
            source = step(
                source.to(torch.promote_types(dtype, torch.float32) if widened else dtype)
            )
        return source

    def take(self, rows: Rows, index: Tensor, batch: torch.Size) -> Tensor | None:
        """The source of these rows of the recognised tensor, if it was kept."""
        if self.is_whole:
            return Rows(self.source.reshape(rows.tensor.shape), rows.own).take(index, batch)
        kept = batch.numel() == self.count and torch.equal(self.index[: len(index)], index)
        return self.source[: len(index)] if kept else None


def recognise(
    origins: Iterable[Origin],
    x: Tensor,
    dims: Iterable[int | None],
    change: Callable[[Tensor], Tensor] | None = None,
) -> Origin | None:
    """The latest origin of x, with its rows along one of `dims`, after a `change` that rounds."""
    dims, address = [*dims], x.data_ptr()
    for origin in sorted(origins, key=lambda origin: origin.address != address):
        for dim in dims if origin.count * origin.result[0].numel() == x.numel() else ():
            if (rows := along(x, dim)).row != origin.result.shape[1:]:
                continue
            known, near = origin.result.to(x.dtype), 4 * torch.finfo(x.dtype).eps * bool(change)
            known = change(known) if change else known
            if torch.allclose(rows.take(origin.index), known, near, 0, equal_nan=True):
                steps = (*origin.steps, (change or torch.clone, x.dtype))
                return replace(origin, steps=steps, dim=dim)
    return None
