"""The classes of the chapter excess."""

from __future__ import annotations

__all__: list[str] = []
