"""The classes of the chapter normal."""

from __future__ import annotations

__all__: list[str] = []
