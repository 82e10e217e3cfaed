"""The classes of the chapter exponential."""

from __future__ import annotations

__all__: list[str] = []
