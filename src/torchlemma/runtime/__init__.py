"""Runs generated formulas: picks a back end and wires autograd. Internal; imports no SymPy."""

from . import exported as exported  # a saved program needs its operator before any call
from .choice import use_backend
from .entry import apply, apply_broadcasting, held
from .modes import (
    can_look,
    has_values,
    holds_nan,
    is_finite,
    is_observed,
    is_short,
    look,
    step,
    warn,
)
from .planning import planned
from .small import apply_small

__all__ = [
    "apply",
    "apply_broadcasting",
    "apply_small",
    "can_look",
    "has_values",
    "held",
    "holds_nan",
    "is_finite",
    "is_observed",
    "is_short",
    "look",
    "planned",
    "step",
    "use_backend",
    "warn",
]
