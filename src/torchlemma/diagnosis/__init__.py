"""Watch a program's calls of PyTorch, and say which of them lose digits."""

from .. import _public
from .report import Finding, Report, Unchecked
from .watch import diagnose

__all__ = ["Finding", "Report", "Unchecked", "diagnose"]

_public.publish(__name__)
