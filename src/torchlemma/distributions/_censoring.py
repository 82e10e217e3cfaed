"""The classes of the chapter censoring."""

from __future__ import annotations

__all__: list[str] = []
