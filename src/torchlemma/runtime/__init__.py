"""Runs generated formulas: picks a back end and wires autograd. Internal; imports no SymPy."""

from .autograd import apply
from .backend import use_backend

__all__ = ["apply", "use_backend"]
