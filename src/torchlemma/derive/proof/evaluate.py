"""Evaluate the exact meaning of an expression with mpmath, at the working precision."""

from __future__ import annotations

import operator
from collections.abc import Mapping
from typing import Any

import sympy
from mpmath import mp

from ...codegen.ir import Level
from ..language.symbols import (
    Name,
    Phi,
    RowMax,
    RowSum,
    Where,
    exact,
    exponent,
    level_of,
    nearest,
    position,
)

# Special functions are slow at thousands of bits, and no definition cancels that many of theirs.
_SPECIAL_BITS = 480


def _special(function: Any) -> Any:
    def evaluate(*args: Any) -> Any:
        with mp.workprec(min(mp.prec, _SPECIAL_BITS)):
            return function(*args)

    return evaluate


def _erfinv(c: Any) -> Any:
    """mpmath's own gives up near 1. Newton's method on log erfc, which is concave, does not."""
    outside = 1 - abs(c)
    with mp.workprec(min(mp.prec, _SPECIAL_BITS)):
        if outside > 0.01:
            return mp.erfinv(c)
        x, step = mp.sqrt(-mp.log(outside)), 1
        while abs(step) > mp.sqrt(mp.eps) / 1000:
            tail = mp.erfc(x)
            step = mp.log(tail / outside) * tail * mp.exp(x * x) * mp.sqrt(mp.pi) / 2
            x += step
        return x * mp.sign(c)


def _exp(x: Any) -> Any:
    """A double exponential can outgrow even mpmath."""
    return mp.exp(x) if not mp.mag(x) > 5000 else mp.inf if x > 0 else mp.zero


_normal_tail = _special(mp.ncdf)
_FUNCTIONS: dict[Any, Any] = {
    sympy.Add: lambda *terms: mp.fsum(terms),
    sympy.Mul: lambda *factors: mp.fprod(factors),
    sympy.Pow: operator.pow,
    sympy.Lt: operator.lt,
    sympy.Le: operator.le,
    sympy.Gt: operator.gt,
    sympy.Ge: operator.ge,
    sympy.Eq: operator.eq,
    sympy.Ne: operator.ne,
    sympy.And: lambda *conditions: all(conditions),
    sympy.Or: lambda *conditions: any(conditions),
    sympy.Not: operator.not_,
    Phi: lambda z: _normal_tail(z) if z < 0 else 1 - _normal_tail(-z),
    sympy.erf: lambda x: (
        _special(mp.erf)(x) if abs(x) < 1 else mp.sign(x) * (1 - _special(mp.erfc)(abs(x)))
    ),
    sympy.exp: _exp,
    sympy.erfinv: _erfinv,
    sympy.gamma: _special(mp.gamma),
    sympy.loggamma: _special(mp.loggamma),
    sympy.polygamma: _special(mp.psi),
    nearest: mp.nint,
    exponent: lambda x: mp.frexp(x)[1] - 1,
}


class Evaluation:
    """Values at one point. `values` holds a list for each row, and a number for the rest."""

    def __init__(self, values: Mapping[Name, Any]) -> None:
        self.values = values
        self.length = max((len(v) for v in values.values() if isinstance(v, list)), default=1)
        self._known: dict[tuple[sympy.Basic, int], Any] = {}

    def __call__(self, expr: sympy.Basic) -> Any:
        """A number, or a list of them if `expr` has a value for each entry."""
        meaning = exact(expr)
        if level_of(expr) == Level.ELEMENT:
            return [self._at(meaning, i) for i in range(self.length)]
        return self._at(meaning, 0)

    def _at(self, expr: sympy.Basic, i: int) -> Any:
        key = (expr, i if level_of(expr) == Level.ELEMENT else 0)
        if key not in self._known:
            self._known[key] = self._compute(*key)
        return self._known[key]

    def _compute(self, expr: sympy.Basic, i: int) -> Any:
        if isinstance(expr, Name):
            if expr not in self.values:
                return self._at(exact(expr.body), i)
            value = self.values[expr]
            return mp.mpf(value[i] if isinstance(value, list) else value)
        if isinstance(expr, RowSum | RowMax):
            terms = [self._at(expr.args[0], j) for j in range(self.length)]
            return mp.fsum(terms) if isinstance(expr, RowSum) else max(terms)
        if isinstance(expr, position):
            return i
        if isinstance(expr, Where):
            return self._at(expr.args[1 if self._at(expr.args[0], i) else 2], i)
        if not expr.args:
            return expr._to_mpmath(mp.prec, allow_ints=False)
        function = _FUNCTIONS.get(expr.func) or getattr(mp, expr.func.__name__)
        return function(*(self._at(arg, i) for arg in expr.args))
