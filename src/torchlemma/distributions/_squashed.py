"""The classes of the chapter squashed."""

from __future__ import annotations

__all__: list[str] = []
