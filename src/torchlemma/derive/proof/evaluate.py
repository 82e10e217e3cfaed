"""The exact meaning of an expression at one point: an enclosure that gives up rigour for reach."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cache, partial
from typing import Any

import sympy
from mpmath import libmp, mp
from sympy.core.relational import Relational

from ...accuracy.intervals import Interval, sign, size, width
from ...accuracy.oracle import LADDER
from ...codegen.ir import Level
from ..language.incomplete import Incomplete
from ..language.symbols import Name, exact, exponent, level_of, nearest
from .intervals import (
    ANYTHING,
    EITHER,
    ONE,
    ZERO,
    Enclosure,
    NoEnclosureError,
    UndefinedError,
    exactly,
    monotonic,
)
from .numbers import enclose

_GUARD_BITS = 20
_INFINITIES = (exactly(mp.inf), exactly(-mp.inf))


def _middle(x: Interval, bits: int) -> Any:
    return libmp.mpf_shift(libmp.mpf_add(*x, bits, "n"), -1)


def _is_thin(x: Interval, bits: float) -> bool:
    return x[0] == x[1] or width(x) < max(size(x), 0) - bits


class Sample(Enclosure):
    """At numbers, with any function that mpmath has, and a float's infinities and comparisons.

    With `ties`, thin intervals that overlap are taken to be equal. A constant of the machine
    has its float64 value, unless it is given one.
    """

    def __init__(self, values: Mapping[Name, Any], bits: int, ties: bool = True) -> None:
        rows = {x: list(map(exactly, v)) for x, v in values.items() if isinstance(v, list)}
        super().__init__({x: rows.get(x) or exactly(v) for x, v in values.items()}, bits)
        self.length, self.ties = self.length or 1, ties

    def _name(self, name: Any, i: int) -> Any:
        if name in self.inputs:
            return super()._name(name, i)
        return self.entry(name.body[1] if name.role == "machine" else exact(name.body), i)

    def _compute(self, expr: Any, i: int) -> Any:
        if hasattr(expr, "loop"):
            return expr.enclose([self.entry(arg, i) for arg in expr.args], self.bits)
        try:
            return super()._compute(expr, i)
        except UndefinedError:
            if not isinstance(expr, Relational):
                raise
            return ONE if isinstance(expr, sympy.Ne) else ZERO

    def _is_tied(self, args: Sequence[Interval]) -> bool:
        return self.ties and all(_is_thin(x, self.bits / 2) for x in args)

    def _apply(self, function: Any, args: Sequence[Interval]) -> Any:
        if function is sympy.log and args == [ZERO]:
            return exactly(-mp.inf)
        if issubclass(function, Incomplete):
            return enclose(function, args, self.bits)
        if function in (nearest, exponent) and self._is_tied(args):
            args = [(_middle(args[0], self.bits - _GUARD_BITS),) * 2]
        try:
            found = super()._apply(function, args)
        except NoEnclosureError:
            name = function.__name__
            if getattr(sympy, name, None) is not function or not hasattr(mp, name):
                raise
            try:  # on a thin interval, any smooth function is as good as monotonic
                return monotonic(getattr(mp, name))(*args, self.bits)
            except (ValueError, ZeroDivisionError):  # a pole
                raise UndefinedError from None
        if found == EITHER and issubclass(function, Relational) and self._is_tied(args):
            return super()._apply(function, [ZERO, ZERO])
        lost = found == ANYTHING or function in (sympy.sin, sympy.cos)
        if lost and any(x in _INFINITIES for x in args):  # inf - inf, and its kin
            raise UndefinedError
        return found


def _is_condition(expr: Any) -> bool:
    if isinstance(expr, Name):
        return expr.body is not None and _is_condition(expr.body)
    return not isinstance(expr, sympy.Expr)


class Evaluation:
    """Values at the working precision. `values` holds a list for each row, and numbers."""

    def __init__(self, values: Mapping[Name, Any]) -> None:
        self._sample = cache(partial(Sample, dict(values)))

    def __call__(self, expr: sympy.Basic) -> Any:
        """A number, NaN or a bool, or a list of them if `expr` has a value for each entry."""
        length = self._sample(mp.prec + _GUARD_BITS).length
        if level_of(expr) == Level.ELEMENT:
            return [self._entry(exact(expr), i) for i in range(length)]
        return self._entry(exact(expr), 0)

    def _entry(self, expr: Any, i: int) -> Any:
        try:
            if expr.has(sympy.I):  # a residue is real, though its parts are not
                expr, imaginary = expr.as_real_imag()
                if sign(self._enclose(imaginary, i)):
                    return mp.nan
            found = self._enclose(expr, i)
        except UndefinedError:
            return mp.nan
        return found == ONE if _is_condition(expr) else mp.make_mpf(_middle(found, mp.prec))

    def _enclose(self, expr: Any, i: int) -> Interval:
        """With more bits, if over a quarter of them were lost."""
        for bits in (mp.prec + _GUARD_BITS, *(more for more in LADDER if more > 2 * mp.prec)):
            if _is_thin(found := self._sample(bits).entry(expr, i), 0.75 * mp.prec):
                break
        return found
