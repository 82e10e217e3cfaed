"""The classes of the chapter unit."""

from __future__ import annotations

__all__: list[str] = []
