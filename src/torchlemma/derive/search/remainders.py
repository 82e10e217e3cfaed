"""A function as its first Taylor terms and an exact remainder.

Where a sum cancels, the first terms then cancel in SymPy and not in floating point. A remainder is
computed by a polynomial, whose error `series` bounds.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import sympy
from sympy import Expr, Rational, factorial

from ...codegen import ir
from ...codegen.ir import Level, Node
from ..approximation.series import Series, series
from ..language.symbols import Operation, elements

_TERMS = 40  # are beyond float64 at each radius


class Expansion(NamedTuple):
    function: Callable[[Expr], Expr]
    coefficient: Callable[[int], Expr]
    radius: Expr


def _alternating(parity: int, divisor: Callable[[int], Any]) -> Callable[[int], Expr]:
    return lambda n: Rational((-1) ** (n // 2) * (n % 2 == parity), divisor(n) or 1)


EXPANSIONS = {
    "exp": Expansion(sympy.exp, lambda n: 1 / factorial(n), Rational(2)),
    "log": Expansion(
        lambda u: sympy.log(1 + u),
        lambda n: Rational(-((-1) ** n) * (n > 0), n or 1),
        Rational(3, 8),
    ),
    "atanh": Expansion(
        lambda u: (sympy.log(1 + u) - sympy.log(1 - u)) / 2,
        lambda n: Rational(n % 2, n or 1),
        Rational(3, 8),
    ),
    "sin": Expansion(sympy.sin, _alternating(1, factorial), Rational(2)),
    "cos": Expansion(sympy.cos, _alternating(0, factorial), Rational(2)),
    "atan": Expansion(sympy.atan, _alternating(1, int), Rational(3, 8)),
    "erf": Expansion(
        lambda u: sympy.erf(u) * sympy.sqrt(sympy.pi) / 2,
        _alternating(1, lambda n: n * factorial(n // 2)),
        Rational(1),
    ),
}


def _taylor(kind: str, u: Expr, order: int) -> Expr:
    return sympy.Add(*(EXPANSIONS[kind].coefficient(n) * u**n for n in range(order)))


class Guarded(Operation):
    """Its code is right only where its `guard` holds."""

    guard: Any


class Remainder(Guarded):
    """What follows the terms below `order`, over u**order."""

    kind: str
    order: int

    def exact_value(self, *args: Expr) -> Expr:
        (u,) = args
        return (
            EXPANSIONS[self.kind].function(u) - _taylor(self.kind, u, self.order)
        ) / u**self.order

    @property
    def guard(self) -> Any:
        return abs(self.args[0]) < EXPANSIONS[self.kind].radius

    def to_node(self, args: list[Node]) -> Node:
        """A long Taylor polynomial. It serves the search, and `bounded` replaces it."""
        table = ir.node(
            "table", attr=("", *[_terms(self.kind, self.order)] * 2), level=Level.CONSTANT
        )
        return ir.node("horner", args[0], table)

    def bounded(self) -> Series:
        return _series(self.kind, self.order)


@cache
def _terms(kind: str, order: int) -> tuple[float, ...]:
    return tuple(float(EXPANSIONS[kind].coefficient(order + n)) for n in reversed(range(_TERMS)))


@cache
def _remainder(kind: str, order: int) -> type[Remainder]:
    return type(f"{kind}_rest{order}", (Remainder,), {"kind": kind, "order": order})


@cache
def _series(kind: str, order: int) -> Series:
    t, (function, _, radius) = elements("t"), EXPANSIONS[kind]
    rest = function(t) - _taylor(kind, t, order)
    return series(_remainder(kind, order).__name__, rest, t, (-radius, radius), order=order)


def expanded(kind: str, u: Expr, order: int) -> Expr:
    """The function of u (for atanh, twice it), with its terms below `order` written out."""
    while not EXPANSIONS[kind].coefficient(order):
        order += 1
    result = _taylor(kind, u, order) + u**order * _remainder(kind, order)(u)
    return result * {"erf": 2 / sympy.sqrt(sympy.pi), "atanh": 2}.get(kind, 1)
