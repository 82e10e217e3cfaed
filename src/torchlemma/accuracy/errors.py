"""Errors in units of eps, measured as the accuracy budgets measure them."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

import torch
from mpmath import mp
from torch import Tensor

from ..codegen.ir import Level
from ..derive.emit.formula import Formula
from ..derive.language.symbols import level_of
from .oracle import exact, working_bits

#: The most error allowed, in eps, for a value for each entry and for a value for each row.
BUDGETS = {Level.ELEMENT: 16, Level.ROW: 100}


def error_in_eps(
    found: Sequence[float],
    wanted: Sequence[Any],
    dtype: torch.dtype,
    slack: Any = 0,
    length: int = 1,
) -> float:
    """(|found - wanted| - length * tiny) / (eps * (|wanted| + slack)), by Euclidean norm.

    It is 0 where the wanted value does not fit the dtype, and infinite for a NaN that should.
    """
    info = torch.finfo(dtype)
    if any(map(mp.isnan, wanted)):
        raise ValueError("the exact answer is NaN, so there is nothing to compare with")
    if any(abs(value) > info.max for value in wanted):
        return 0.0
    if not all(map(math.isfinite, found)):
        return math.inf
    distance = mp.norm([a - b for a, b in zip(found, wanted, strict=True)]) - length * mp.mpf(
        info.tiny
    )
    size = mp.norm(wanted) + slack
    return 0.0 if distance <= 0 else float(distance / (info.eps * size)) if size else math.inf


def _sensitivity(
    evaluate: Callable[[Any], list[list[Any]]], point: Sequence[Sequence[Any]]
) -> list[Any]:
    """The sum of |x df/dx| over the inputs, for the value and for each gradient.

    Whole numbers after the first input are labels or counts: exact, and adding nothing.
    """
    nudge, centre = mp.ldexp(1, -100), evaluate(point)
    totals = [mp.zero] * len(centre)
    for k, row in enumerate(point):
        for i, x in enumerate(row):
            if k and float(x).is_integer():
                continue
            moved = evaluate(
                [*point[:k], [*row[:i], x * (1 + nudge), *row[i + 1 :]], *point[k + 1 :]]
            )
            for r, (before, after) in enumerate(zip(centre, moved, strict=True)):
                totals[r] += mp.norm([a - b for a, b in zip(before, after, strict=True)]) / nudge
    return totals


def errors(
    function: Callable[..., Tensor],
    formula: Formula,
    *inputs: Tensor,
    slack: bool | None = None,
    **options: float,
) -> Tensor:
    """How far `function(*inputs)` and its gradients are from the formula's definition.

    The first dimension of the inputs counts samples. The result has a line for each, with the
    error of the value and then of each gradient. `options` are the formula's other inputs.
    `slack` allows for the sensitivity to the inputs, as elementwise formulas do by default.
    """
    pairs = list(zip(inputs, formula.inputs, strict=False))
    leaves = [x.detach().requires_grad_(name.differentiable) for x, name in pairs]
    value = function(*leaves)
    upstream = torch.ones_like(value)
    if formula.upstream is not None:  # ones would probe a map of rows in one direction only
        upstream = (upstream.cumsum(-1) ** 2 % 7) - 3
    wanted = [x for x in leaves if x.requires_grad]
    results = (value, *torch.autograd.grad(value, wanted, upstream))
    dtype, count = inputs[0].dtype, len(value)
    slack = level_of(formula.definition) == Level.ELEMENT if slack is None else slack

    def lines(tensors: Sequence[Tensor]) -> list[Any]:
        return list(zip(*(x.detach().reshape(count, -1).tolist() for x in tensors), strict=True))

    def evaluate(point: Any) -> list[list[Any]]:
        return exact(formula, point, options, dtype, upstream[0].reshape(-1).tolist())

    table = []
    with mp.workprec(working_bits(dtype)):
        for point, found in zip(lines(inputs), lines(results), strict=True):
            slacks = _sensitivity(evaluate, point) if slack else [0] * len(found)
            triples = zip(found, evaluate(point), slacks, strict=True)
            table.append([error_in_eps(a, b, dtype, s, len(point[0])) for a, b, s in triples])
    return torch.tensor(table, dtype=torch.float64)
