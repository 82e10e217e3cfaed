"""The classes of the chapter intervals."""

from __future__ import annotations

__all__: list[str] = []
