"""Keep autograd out of the branches that were not taken.

Each node is computed for the sake of some set of branches. Where a value enters a branch
whose derivative might be infinite, it passes through a gate on that branch's condition.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from .ir import Level, Node, node, walk, with_args

#: The branches that a node lies in, outermost first: (condition, whether it holds).
Branches = tuple[tuple[Node, bool], ...]

_NO_DERIVATIVE = {"detach", "nearest", "exponent", "product_error", "position", "filled"}
_TAME = {"add", "sub", "neg", "abs", "where", "item", "row_sum", "row_max", "copy"}


def _carries_derivative(current: Node) -> bool:
    return current.level >= Level.ROW and not (current.is_boolean or current.op in _NO_DERIVATIVE)


def _may_blow_up(current: Node) -> bool:
    if current.op == "mul":
        return all(arg.level > Level.CONSTANT for arg in current.args)
    return current.op not in _TAME


def _uses(current: Node, branches: Branches) -> Iterator[tuple[Node, Branches]]:
    """Each operand, with the branches in which `current` uses it."""
    for position, arg in enumerate(current.args):
        if current.op == "where" and position and current.args[0].level >= Level.ROW:
            branch = (current.args[0], position == 1)
            yield arg, branches if branch in branches else (*branches, branch)
        else:
            yield arg, branches


def enclosing_branches(roots: Sequence[Node]) -> dict[Node, Branches]:
    """For every node under `roots`, the branches that all its uses lie in."""
    inside: dict[Node, Branches] = dict.fromkeys(roots, ())
    for current in reversed(walk(roots)):
        for arg, branches in _uses(current, inside[current]):
            # A row's statistic serves all its entries, whichever branches they take.
            branches = tuple(branch for branch in branches if branch[0].level <= arg.level)
            inside[arg] = tuple(b for b in inside.get(arg, branches) if b in branches)
    # A call's results are made together, so a branch begins only after they are taken apart.
    return {n: inside[n.args[0]] if n.op == "item" else found for n, found in inside.items()}


def insert_gates(roots: Sequence[Node]) -> dict[Node, Node]:
    """Map every node under `roots` to its gated version."""
    order, inside = walk(roots), enclosing_branches(roots)
    differentiated = set(roots)
    unsafe: set[Node] = set()  # the gradient leaving these may be NaN in an untaken branch
    for current in reversed(order):
        if current not in differentiated or not _carries_derivative(current):
            continue
        differentiated.update(current.args)
        if inside[current] and (current in unsafe or _may_blow_up(current)):
            unsafe.update((current, *(arg for arg in current.args if inside[arg])))

    varying: set[Node] = set()
    gated: dict[Node, Node] = {}
    for current in order:
        if _carries_derivative(current) and (not current.args or varying & set(current.args)):
            varying.add(current)
        args = []
        for arg in current.args:
            new = gated[arg]
            if arg in varying and current in unsafe and _carries_derivative(current):
                for condition, holds in inside[current]:
                    if (condition, holds) not in inside[arg]:
                        new = node("gate", gated[condition], new, attr=holds)
            args.append(new)
        gated[current] = with_args(current, args)
    return gated
