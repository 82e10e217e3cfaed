"""Formulas over rows of any length, steps that are checked, and the way from them to code.

These are the tools of the book's chapters. They are provisional: a release may change them.
"""

from .calculus import derivative
from .display import notation, show
from .emit import emit
from .formula import Formula
from .lemma import Lemma, recall
from .names import assume, define, function, given, guess, let, machine
from .series import series
from .steps import Derivation, StepError, by_cases, identity, inequality, limit
from .symbols import (
    RowMax,
    RowSum,
    Where,
    elements,
    equal,
    exponent,
    fma,
    hold,
    label,
    less,
    nearest,
    per_row,
    position,
    product_error,
    scale,
    setting,
)

__all__ = [
    "Derivation",
    "Formula",
    "Lemma",
    "RowMax",
    "RowSum",
    "StepError",
    "Where",
    "assume",
    "by_cases",
    "define",
    "derivative",
    "elements",
    "emit",
    "equal",
    "exponent",
    "fma",
    "function",
    "given",
    "guess",
    "hold",
    "identity",
    "inequality",
    "label",
    "less",
    "let",
    "limit",
    "machine",
    "nearest",
    "notation",
    "per_row",
    "position",
    "product_error",
    "recall",
    "scale",
    "series",
    "setting",
    "show",
]
