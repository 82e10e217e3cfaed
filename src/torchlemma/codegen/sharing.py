"""Let the two sides of a branch share one call of a costly function.

A kernel computes both sides. Where one needs exp(a) and the other exp(b), it can choose between a
and b first, and get the same bits for half the work.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import combinations

from . import ir
from .gates import enclosing_branches
from .ir import Level, Node

_COSTLY = {*ir.ELEMENTARY, *ir.BORROWED, *ir.TRIGONOMETRIC}


def _shareable(roots: Sequence[Node]) -> dict[Node, Node]:
    """Two calls that are never both needed, and the one that can stand for either."""
    inside = enclosing_branches(roots)
    calls = [n for n in ir.walk(roots) if n.op in _COSTLY and n.level == Level.ELEMENT]
    for first, second in combinations(calls, 2):
        for condition, holds in inside[first] if first.op == second.op else ():
            if (condition, not holds) not in inside[second]:
                continue
            if {first, second}.isdisjoint(ir.walk([condition, *first.args, *second.args])):
                sides = (first.args, second.args) if holds else (second.args, first.args)
                args = [ir.node("where", condition, *pair) for pair in zip(*sides, strict=True)]
                return dict.fromkeys((first, second), ir.node(first.op, *args))
    return {}


def share_calls(roots: Sequence[Node]) -> list[Node]:
    result = list(roots)
    while shared := _shareable(result):
        result = ir.rewrite(result, shared.get)
    return result
