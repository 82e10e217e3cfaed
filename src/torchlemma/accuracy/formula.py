"""What measuring needs to know of a formula. `derive.Formula` has it all."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import Any, Protocol

import torch

from .oracle import Quantity

#: For each input, its entries: one, unless it is a row.
Point = tuple[tuple[Any, ...], ...]


class Reference(Hashable, Protocol):
    """A definition with its options fixed. Equal ones hash alike, so that results can be kept."""

    def at(
        self, point: Point, upstream: Sequence[float], dtype: torch.dtype
    ) -> list[list[Quantity]]:
        """The entries of the value, and then of each gradient."""


class Formula(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def inputs(self) -> Sequence[Any]:
        """Symbols, each with its `domain`, and whether it is `differentiable`."""

    @property
    def upstream(self) -> object:
        """None, unless it maps rows to rows."""

    @property
    def per_entry(self) -> bool:
        """Whether it has a value for each entry, and not one for each row."""

    def reference(self, count: int, options: dict[str, float]) -> Reference:
        """The first `count` inputs vary. The others come from `options` or their defaults."""
