"""Single points that no rewrite can mend: the ends of a domain, kinks, and NaN."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

import sympy
import torch
from sympy import Expr, nan, oo
from torch import Tensor

from ...codegen.ir import Level
from ..language.symbols import Name, RowMax, RowSum, Where, equal, exact
from ..proof.limits import limit_of
from ..proof.samples import StepError
from .assembly import claimed
from .lowering import in_pieces
from .reading import Problem
from .samples import ends_of


def _is_finite(expr: Expr) -> bool:
    return not expr.has(nan, sympy.zoo, oo, -oo, sympy.Limit, sympy.AccumBounds, sympy.I)


def with_limits_at_ends(problem: Problem) -> Problem:
    """0 log 0 and its kin take their limit. An infinite slope there counts as 0."""
    smooth = result = problem.definition
    for x in () if smooth.has(Where, RowSum, RowMax) else problem.inputs:
        for k, end in enumerate(x.domain or map(sympy.nsimplify, ends_of(x))):
            logs = [call.args[0].xreplace({x: end}) for call in smooth.atoms(sympy.log)]
            singular = any(u == 0 or u.has(sympy.zoo) for u in logs)
            if not (end.is_finite and singular) or (end == 0 and x.is_nonzero):
                continue
            try:
                value, slope = (limit_of(f, x, end, "+-"[k]) for f in (smooth, smooth.diff(x)))
            except StepError:
                continue
            if _is_finite(value):
                tangent = value + slope * (x - end) if _is_finite(slope) else value
                result = Where(x >= end if k else x <= end, tangent, result)
    return problem if result == smooth else replace(problem, definition=in_pieces(result))


def with_conventions(
    programs: Sequence[Expr],
    inputs: Sequence[Name],
    landmarks: Sequence[float],
    run: Callable[[list[Tensor]], list[Tensor]],
) -> list[Expr]:
    """A gradient that is 0/0 at a kink becomes 0, and no branch swallows a NaN argument.

    Each costs a kernel some work, so `run` shows where it is needed.
    """

    def at(numbers: Sequence[float], spoilt: Name | None = None) -> list[Tensor]:
        columns = [
            torch.tensor(numbers).clamp(*ends_of(x)) + (math.nan if x is spoilt else 0)
            for x in inputs
        ]
        pairs = zip(columns, inputs, strict=True)
        return run([c[:, None] if rows and x.level == Level.ELEMENT else c for c, x in pairs])

    def guarded(program: Expr, body: Expr) -> Expr:
        return claimed("guarded", body, exact(program), [])

    value, *gradients = programs
    rows = exact(value).has(RowSum, RowMax)
    found, *slopes = at([0.0, 1.0, *landmarks])
    for k, (g, slope) in enumerate(zip(gradients, slopes, strict=True)):
        if (found.isfinite() & slope.flatten().isnan()).any():
            gradients[k] = guarded(g, Where(equal(g, g), g, Where(equal(value, value), 0, g)))
    results = [value, *gradients]
    for x in () if rows else inputs:
        if x.differentiable and not at([-0.5, 0.5], spoilt=x)[0].isnan().all():
            results = [guarded(f, Where(equal(x, x), f, nan)) for f in results]
    return results
