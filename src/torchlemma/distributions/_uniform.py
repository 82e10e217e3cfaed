"""The classes of the chapter uniform."""

from __future__ import annotations

__all__: list[str] = []
