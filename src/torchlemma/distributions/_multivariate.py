"""The classes of the chapter multivariate."""

from __future__ import annotations

__all__: list[str] = []
