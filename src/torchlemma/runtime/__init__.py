"""Runs generated formulas: picks a back end and wires autograd. Internal; imports no SymPy."""

from .choice import use_backend
from .entry import apply, apply_broadcasting
from .modes import can_look, holds_nan, look, warn
from .planning import planned

__all__ = [
    "apply",
    "apply_broadcasting",
    "can_look",
    "holds_nan",
    "look",
    "planned",
    "use_backend",
    "warn",
]
