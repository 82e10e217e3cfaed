"""Derivatives of formulas over rows.

A sum and a broadcast are each other's adjoints. With that rule for crossing between an entry
and its row, SymPy only ever differentiates scalar expressions.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache

import sympy
from sympy import Expr

from ...codegen.ir import Level
from .symbols import Name, RowMax, RowSum, Where, equal, exact, level_of, unfolded


def _leaves(expr: sympy.Basic) -> Iterator[Expr]:
    if isinstance(expr, Name | RowSum | RowMax):
        yield expr
    else:  # a condition has no derivative
        for arg in expr.args[isinstance(expr, Where) :]:
            yield from _leaves(arg)


def _partials(expr: Expr, x: Name) -> Iterator[tuple[Expr, Expr]]:
    """Each name and each reduction in `expr` that moves with x, and the derivative in it."""
    leaves = [leaf for leaf in dict.fromkeys(_leaves(expr)) if unfolded(leaf).has(x)]
    scalars = {leaf: sympy.Dummy(**leaf.assumptions0) for leaf in leaves}
    body, back = expr.xreplace(scalars), {symbol: leaf for leaf, symbol in scalars.items()}
    for leaf in leaves:
        yield leaf, body.diff(scalars[leaf]).xreplace(back)


def _tied(share: Expr, largest: Expr) -> Expr:
    """Entries that tie for a maximum share its derivative evenly."""
    tied = Where(equal(largest.args[0], largest), 1, 0)
    return share * tied / RowSum(tied)


def _pull_back(expr: Expr, adjoint: Expr, level: Level, x: Name) -> Expr:
    """The derivative in x of adjoint * expr, summed over the row if `level` is ELEMENT."""
    total = sympy.S.Zero
    for leaf, partial in _partials(expr, x):
        share = adjoint * partial
        if level == Level.ELEMENT and level_of(leaf) < Level.ELEMENT:
            share = RowSum(share)
        if isinstance(leaf, RowMax):
            share = _tied(share, leaf)
        if isinstance(leaf, RowSum | RowMax):
            share = _pull_back(leaf.args[0], share, Level.ELEMENT, x)
        elif leaf != x:
            share = _pull_back(exact(leaf.body), share, leaf.level, x)
        total += share
    return total


def tangent_of(definition: Expr, x: Name, along: Name) -> Expr:
    """How fast the value changes while x moves at the rates `along`."""
    total = sympy.S.Zero
    for leaf, partial in _partials(exact(definition), x):
        if isinstance(leaf, Name):
            total += partial * (along if leaf == x else tangent_of(leaf.body, x, along))
        else:
            terms = tangent_of(leaf.args[0], x, along)
            total += partial * RowSum(_tied(terms, leaf) if isinstance(leaf, RowMax) else terms)
    return total


@cache
def differentiate(definition: Expr, x: Name) -> Expr:
    """The partial derivative in x, or in one entry of x, of a row's value or of an entry's."""
    meaning = unfolded(definition)
    if level_of(definition) == Level.ELEMENT and (
        x.level < Level.ELEMENT or meaning.has(RowSum, RowMax)
    ):
        raise ValueError("this value depends on other entries: its derivative needs an upstream")
    return _pull_back(exact(definition), sympy.S.One, level_of(definition), x)


def gradient_of(definition: Expr, x: Name, upstream: Name | None = None) -> Expr:
    return differentiate(definition if upstream is None else RowSum(upstream * definition), x)
