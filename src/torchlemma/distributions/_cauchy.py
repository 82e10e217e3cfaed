"""The classes of the chapter cauchy."""

from __future__ import annotations

__all__: list[str] = []
