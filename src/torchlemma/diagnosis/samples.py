"""A few rows of a call's tensors."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import torch
from torch import Tensor

ENTRIES = 2**16  # of one tensor, in a sample of short rows
_ROWS, _MOST_ENTRIES = 8, 2**20  # long rows get that many, as far as they fit in this


class CannotCheck(Exception):
    """Its message says why, to the user."""


class Rows(NamedTuple):
    """A tensor whose last `own` dimensions make one row. With none, each entry is a row."""

    tensor: Tensor
    own: int = 0

    @property
    def batch(self) -> torch.Size:
        return self.tensor.shape[: self.tensor.ndim - self.own]

    @property
    def row(self) -> torch.Size:
        return self.tensor.shape[self.tensor.ndim - self.own :]

    def take(self, index: Tensor, batch: torch.Size | None = None) -> Tensor:
        """Detached copies of these rows on the CPU, counted after broadcasting to `batch`."""
        batch = self.batch if batch is None else batch
        whole = self.tensor.detach().expand((*batch, *self.row))[None]
        return whole[_unravel(index, (1, *batch))].cpu()

    def extremes(self) -> Tensor:
        """The rows that hold its least and its greatest entry."""
        x = self.tensor.detach()
        dims = [*range(x.ndim - self.own, x.ndim)]
        low, high = (x.amin(dims), x.amax(dims)) if dims else (x, x)
        return torch.stack([low.argmin(), high.argmax()]).cpu()


def _unravel(index: Tensor, shape: Sequence[int]) -> tuple[Tensor, ...]:
    return tuple(index // math.prod(shape[k + 1 :]) % size for k, size in enumerate(shape))


def along(x: Tensor, dims: int | Iterable[int] | None) -> Rows:
    """Rows that lie along these dimensions. None is each entry by itself."""
    if dims is None or not x.ndim:
        return Rows(x)
    dims = [dims] if isinstance(dims, int) else [*dims]
    return Rows(x.movedim(dims, [*range(-len(dims), 0)]), len(dims))


def shortened(rows: Rows) -> Rows:
    """With every second entry left out until a row is short, for a statistic of its entries."""
    x = rows.tensor
    while (row := Rows(x, rows.own).row).numel() > ENTRIES:
        longest = row.index(max(row)) - len(row)
        x = x.movedim(longest, 0)[::2].movedim(0, longest)
    return Rows(x, rows.own)


def spread(count: int, length: int) -> Tensor:
    """Which rows to take. It draws no random number, and a shorter list begins a longer one."""
    if length > _MOST_ENTRIES:
        raise CannotCheck(f"its rows have more than {_MOST_ENTRIES:,} entries")
    wanted = max(ENTRIES // length, min(_ROWS, _MOST_ENTRIES // length))
    if count <= wanted:
        return torch.arange(count)
    golden = int(count * (math.sqrt(5) - 1) / 2)
    step = next(k for k in itertools.count(golden) if math.gcd(k, count) == 1)
    return torch.arange(wanted) * step % count


def whole(name: str, x: Tensor) -> Tensor:
    """A copy of a tensor that all rows share."""
    if x.numel() > 4 * _MOST_ENTRIES:
        raise CannotCheck(f"its {name} is too large to copy")
    return x.detach().to("cpu", copy=True)
