"""A formula as a graph of floating-point operations.

Equal subexpressions are the same object, and nothing here reassociates or simplifies:
the graph is the order of evaluation that a chapter chose.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from enum import IntEnum
from typing import Any, NamedTuple


class Level(IntEnum):
    """How often a value changes, which decides where it is computed."""

    CONSTANT = 0
    SETTING = 1  # once per call, from Python numbers, in double precision
    ROW = 2
    ELEMENT = 3


INFIX = {"add": "+", "sub": "-", "mul": "*", "div": "/"}
COMPARISONS = {"lt": "<", "le": "<=", "eq": "==", "ne": "!="}
CONNECTIVES = {"and": "&", "or": "|"}
OPERATORS = INFIX | COMPARISONS | CONNECTIVES
REDUCTIONS = ("row_sum", "row_max")
#: Functions that torch and math both have. Kernels expand them into polynomials.
ELEMENTARY = ("exp", "expm1", "log", "log1p")
#: Functions that only a reader's own formula calls. Kernels expand these too.
BORROWED = ("erf", "erfc", "erfcx", "atan", "power")
#: Kernels leave these to the machine's library.
TRIGONOMETRIC = ("sin", "cos")
#: What processors do in one instruction and torch does not offer; see prelude.py.
INSTRUCTIONS = (
    *("fma", "product_error", "nearest", "exponent", "scale", "position"),
    *("exponent_of_normal", "scale_by_normal", "gpu_exp2", "gpu_reciprocal"),
)


@dataclass(frozen=True, eq=False)
class Node:
    """One operation. Build it with `node`, so that equal nodes are identical."""

    op: str
    args: tuple[Node, ...]
    attr: Any
    level: Level

    @property
    def is_boolean(self) -> bool:
        return self.op in COMPARISONS or self.op in CONNECTIVES

    def __repr__(self) -> str:
        return f"<{self.op} {self.attr if self.attr is not None else len(self.args)}>"


class Body(NamedTuple):
    """What a "loop" node repeats. Its operands are the variables' starts, and then fixed values.

    An entry takes steps while its first variable is positive. If it still is after `cap` steps,
    all its variables are NaN. An "item" takes one of them out. The stored form is a "repeat",
    which names a function in place of holding its graph.
    """

    parameters: tuple[Node, ...]
    updates: tuple[Node, ...]  # the next value of each variable
    cap: int

    @property
    def nodes(self) -> list[Node]:
        """Those that each step computes."""
        return [current for current in walk(self.updates) if current.op != "input"]


_NODES: dict[Hashable, Node] = {}


def node(op: str, *args: Node, attr: Hashable = None, level: Level | None = None) -> Node:
    if level is None:
        level = Level.ROW if op in REDUCTIONS else max(arg.level for arg in args)
    # repr keeps 0.0 apart from -0.0, and lets NaN find itself.
    key = (op, args, repr(attr) if op == "constant" else attr, level)
    return _NODES.get(key) or _NODES.setdefault(key, Node(op, args, attr, level))


def constant(value: float) -> Node:
    return node("constant", attr=float(value), level=Level.CONSTANT)


def variable(name: str, level: Level) -> Node:
    return node("input", attr=name, level=level)


def value_of(leaf: Node, double: bool) -> Any:
    """A constant's number, or a table's number or coefficients for float32 or float64."""
    return leaf.attr if leaf.op == "constant" else leaf.attr[2 if double else 1]


def walk(roots: Iterable[Node], stop: Callable[[Node], bool] = lambda _: False) -> list[Node]:
    """Every node under `roots`, operands first. Nodes where `stop` holds count as leaves."""
    order: list[Node] = []
    seen: set[Node] = set()
    stack = [(root, False) for root in reversed(list(roots))]
    while stack:
        current, expanded = stack.pop()
        if expanded:
            order.append(current)
        elif current not in seen:
            seen.add(current)
            stack.append((current, True))
            if not stop(current):
                stack.extend((arg, False) for arg in reversed(current.args))
    return order


def with_args(old: Node, args: Iterable[Node]) -> Node:
    """`old`, applied to other operands."""
    args = tuple(args)
    return node(old.op, *args, attr=old.attr, level=old.level)


def rewrite(roots: Iterable[Node], rule: Callable[[Node, Node], Node]) -> list[Node]:
    """Rebuild a graph from the leaves up; `rule(old, rebuilt)` gives each node's replacement."""
    roots = list(roots)
    new: dict[Node, Node] = {}
    for old in walk(roots):
        new[old] = rule(old, with_args(old, (new[arg] for arg in old.args)))
    return [new[root] for root in roots]
