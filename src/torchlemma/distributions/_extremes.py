"""The classes of the chapter extremes."""

from __future__ import annotations

__all__: list[str] = []
