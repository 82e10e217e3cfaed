"""The classes of the chapter circle."""

from __future__ import annotations

__all__: list[str] = []
