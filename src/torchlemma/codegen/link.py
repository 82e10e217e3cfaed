"""Turn a stored function into the graph that runs: one dtype, no calls, and no tables."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any

import torch

from . import ir
from .interpreter import ON_NUMBERS
from .ir import Level, Node
from .store import Function, Module, stored

#: Finds the module of a topic.
Library = Callable[[str], Module]
#: These matter to autograd and to the torch code's dtypes. A kernel has no use for them.
_TRANSPARENT = ("detach", "copy", "tensor")


def _horner(x: Node, coefficients: Sequence[Node]) -> Node:
    return reduce(lambda result, c: ir.node("fma", result, x, c), coefficients)


def link(
    function: Function,
    args: Sequence[Node],
    dtype: torch.dtype,
    library: Library = stored,
    horner: Callable[[Node, Sequence[Node]], Node] = _horner,
) -> list[Node]:
    """The function's outputs at these arguments, whose levels decide those of all the nodes."""
    new: dict[Node, Any] = dict(zip(function.parameters, args, strict=True))
    results: dict[Node, list[Node]] = {}
    for old in ir.walk(function.outputs):
        op, operands = old.op, [new[arg] for arg in old.args]
        if op in ("constant", "table"):
            value = ir.value_of(old, dtype == torch.float64)
            new[old] = (
                [*map(ir.constant, value)] if isinstance(value, tuple) else ir.constant(value)
            )
        elif op == "call":
            lemma = library(old.attr[0]).function(old.attr[1])
            results[old] = link(lemma, operands, dtype, library, horner)
            new[old] = results[old][0]
        elif op == "repeat":
            topic, name, count, cap = old.attr
            step = library(topic).function(name)
            body = ir.Body(step.parameters, (*link(step, step.parameters, dtype, library),), cap)
            new[old] = ir.node("loop", *operands, attr=body)
            results[old] = [ir.node("item", new[old], attr=k) for k in range(count)]
        elif op == "item":
            new[old] = results[old.args[0]][old.attr[0]]
        elif op == "horner":
            new[old] = horner(*operands)
        elif op in _TRANSPARENT:
            new[old] = operands[0]
        elif op == "input":
            continue
        elif old.level <= Level.SETTING and all(x.op == "constant" for x in operands):
            # The torch code does this in Python, and so in double precision.
            new[old] = ir.constant(ON_NUMBERS[op](*(x.attr for x in operands)))
        else:
            new[old] = ir.node(op, *operands)
    return [new[output] for output in function.outputs]
