"""Settings that switch off so much of a formula that each position deserves its own kernel.

A kernel computes both sides of every branch. That is waste when one side is never taken.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from . import ir
from .ir import Level, Node

_WORTH_A_KERNEL = 0.85  # of the work on each entry, at most this much remains


def decide(roots: Sequence[Node], truths: Mapping[Node, bool]) -> list[Node]:
    """The graphs without the branches that these conditions rule out."""

    def rule(old: Node, new: Node) -> Node:
        if old.op == "where" and old.args[0] in truths:
            taken = new.args[1 if truths[old.args[0]] else 2]
            same_shape = taken.level == old.level
            return taken if same_shape else ir.node("filled", taken, taken, level=old.level)
        return new

    return ir.rewrite(roots, rule)


def _work(roots: Sequence[Node]) -> int:
    return sum(current.level == Level.ELEMENT for current in ir.walk(roots))


def switches(roots: Sequence[Node], worth: float = _WORTH_A_KERNEL) -> list[Node]:
    """The conditions on settings that are worth deciding before a kernel is printed."""
    branches = [n for n in ir.walk(roots) if n.op == "where" and n.level > Level.SETTING]
    conditions = dict.fromkeys(n.args[0] for n in branches if n.args[0].level == Level.SETTING)
    return [
        condition
        for condition in conditions
        if min(_work(decide(roots, {condition: truth})) for truth in (True, False))
        < worth * _work(roots)
    ]
