"""Formulas over rows of any length, steps that are checked, and the way from them to code.

`to_torch` and `audit`, and what they return, are stable. The rest are the tools of the book's
chapters. They are provisional: a release may change them.
"""

from .automatic.api import AccuracyWarning, audit, to_torch
from .automatic.function import TorchFunction
from .automatic.report import Report
from .calculus import derivative
from .chebyshev import fitted, solution
from .display import notation, show, without_indices
from .emit import emit
from .formula import Formula
from .inequalities import inequality
from .integrals import integral
from .lemma import Definition, Lemma, recall
from .names import approximately, assume, define, function, given, guess, let, machine
from .series import series
from .steps import Derivation, StepError, by_cases, identity, limit
from .symbols import (
    Phi,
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
    "AccuracyWarning",
    "Definition",
    "Derivation",
    "Formula",
    "Lemma",
    "Phi",
    "Report",
    "RowMax",
    "RowSum",
    "StepError",
    "TorchFunction",
    "Where",
    "approximately",
    "assume",
    "audit",
    "by_cases",
    "define",
    "derivative",
    "elements",
    "emit",
    "equal",
    "exponent",
    "fitted",
    "fma",
    "function",
    "given",
    "guess",
    "hold",
    "identity",
    "inequality",
    "integral",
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
    "solution",
    "to_torch",
    "without_indices",
]
