"""Expressions as JSON. A name is stored by its place among those that are `known`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import sympy
from sympy import oo

from .incomplete import Incomplete
from .names import machine
from .symbols import Name, Phi, RowMax, RowSum, Where, exponent, nearest, position

_CONSTANTS = {
    str(constant): constant
    for constant in (oo, -oo, sympy.pi, sympy.E, sympy.EulerGamma, sympy.nan)
}
_HEADS = {f.__name__: f for f in (RowSum, RowMax, Where, Phi, nearest, exponent, position)}
_HEADS |= {f.__name__: f for f in Incomplete.__subclasses__()}


def dump(expr: sympy.Basic, known: Sequence[Name]) -> Any:
    if isinstance(expr, Name) and expr.role == "machine":
        return {"name": expr.name, "values": [dump(value, known) for value in expr.body]}
    if isinstance(expr, Name):
        return known.index(expr)
    if not expr.args:
        return str(expr)
    return [expr.func.__name__, *(dump(arg, known) for arg in expr.args)]


def load(stored: Any, known: Sequence[Name]) -> Any:
    if isinstance(stored, list):
        head = _HEADS.get(stored[0]) or getattr(sympy, stored[0])
        return head(*(load(arg, known) for arg in stored[1:]))
    if isinstance(stored, dict):
        return machine(stored["name"], *(load(value, known) for value in stored["values"]))
    if isinstance(stored, str):
        return _CONSTANTS[stored] if stored in _CONSTANTS else sympy.Rational(stored)
    return None if stored is None else known[stored]
