"""The exact value and gradients of a formula's definition, at inputs as they were rounded."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

import torch
from mpmath import mp

from ..codegen.ir import Level
from ..derive.emit.formula import Formula
from ..derive.language.calculus import gradient_of
from ..derive.language.symbols import Name
from ..derive.proof.evaluate import Evaluation


def working_bits(dtype: torch.dtype) -> int:
    """Enough for a naive definition to cancel from the square of the dtype's range to its floor."""
    return 128 + 4 * round(math.log2(torch.finfo(dtype).max))


@lru_cache(maxsize=4096)
def _evaluate(
    expressions: tuple[Any, ...], point: tuple[tuple[Name, Any], ...], bits: int
) -> list[Any]:
    with mp.workprec(bits):
        at = Evaluation({x: list(v) if isinstance(v, tuple) else v for x, v in point})
        results = [at(expression) for expression in expressions]
    return [result if isinstance(result, list) else [result] for result in results]


def exact(
    formula: Formula,
    rows: Sequence[Sequence[Any]],
    options: Mapping[str, float],
    dtype: torch.dtype,
    upstream: Sequence[float] = (),
) -> list[list[Any]]:
    """The value, and then the gradient in each of the first inputs, which take these rows.

    The other inputs come from `options` or their defaults. Only the definition is used.
    """
    varied, fixed = formula.inputs[: len(rows)], formula.inputs[len(rows) :]
    if unknown := set(options) - {x.name for x in fixed}:
        raise TypeError(f"{formula.name} has no option {sorted(unknown)}")
    point: list[tuple[Name, Any]] = [
        (x, tuple(row) if x.level == Level.ELEMENT else row[0])
        for x, row in zip(varied, rows, strict=True)
    ]
    values = {**{x.name: x.default for x in fixed}, **options}
    point += [(x, values[x.name]) for x in fixed]
    if formula.upstream is not None:
        point.append((formula.upstream, tuple(upstream)))
    expressions = (
        formula.definition,
        *(gradient_of(formula.definition, x, formula.upstream) for x in varied if x.differentiable),
    )
    return _evaluate(expressions, tuple(point), working_bits(dtype))
