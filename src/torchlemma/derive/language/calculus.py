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


def _pull_back(expr: Expr, adjoint: Expr, level: Level, x: Name) -> Expr:
    """The derivative in x of adjoint * expr, summed over the row if `level` is ELEMENT."""
    leaves = [leaf for leaf in dict.fromkeys(_leaves(expr)) if unfolded(leaf).has(x)]
    scalars = {leaf: sympy.Dummy(**leaf.assumptions0) for leaf in leaves}
    body, back = expr.xreplace(scalars), {symbol: leaf for leaf, symbol in scalars.items()}
    total = sympy.S.Zero
    for leaf in leaves:
        share = adjoint * body.diff(scalars[leaf]).xreplace(back)
        if level == Level.ELEMENT and level_of(leaf) < Level.ELEMENT:
            share = RowSum(share)
        if isinstance(leaf, RowMax):  # entries that tie for it share its derivative evenly
            tied = Where(equal(leaf.args[0], leaf), 1, 0)
            share = share * tied / RowSum(tied)
        if isinstance(leaf, RowSum | RowMax):
            share = _pull_back(leaf.args[0], share, Level.ELEMENT, x)
        elif leaf != x:
            share = _pull_back(exact(leaf.body), share, leaf.level, x)
        total += share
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
