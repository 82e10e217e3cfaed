"""A formula's definition and its gradients, in the form that `accuracy` measures against."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import torch
from sympy import Expr

from ...accuracy.formula import Point
from ...accuracy.intervals import Interval
from ...accuracy.oracle import Quantity
from ...codegen.ir import Level
from ..language.calculus import gradient_of
from ..language.symbols import Name, exact, level_of
from ..proof.evaluate import Sample


@dataclass(frozen=True)
class Reference:
    definition: Expr
    varied: tuple[Name, ...]
    fixed: tuple[tuple[Name, Any], ...]
    upstream: Name | None

    @classmethod
    def of(cls, formula: Any, count: int, options: Mapping[str, float]) -> Reference:
        varied, fixed = formula.inputs[:count], formula.inputs[count:]
        if unknown := set(options) - {x.name for x in fixed}:
            raise TypeError(f"{formula.name} has no option {sorted(unknown)}")
        values = tuple((x, options.get(x.name, x.default)) for x in fixed)
        return cls(formula.definition, tuple(varied), values, formula.upstream)

    def at(
        self, point: Point, upstream: Sequence[float], dtype: torch.dtype
    ) -> list[list[Quantity]]:
        values = dict(self.fixed)
        for x, row in zip(self.varied, point, strict=True):
            values[x] = list(row) if x.level == Level.ELEMENT else row[0]
        if self.upstream is not None:
            values[self.upstream] = list(upstream)

        @cache
        def sample(bits: int) -> Sample:
            # With fewer bits than the dtype's range spans, an overlap is no sign of a tie.
            return Sample(values, bits, ties=bits >= 2 * math.log2(torch.finfo(dtype).max))

        def entry(expr: Expr, i: int, bits: int) -> list[Interval]:
            return [sample(bits).entry(exact(expr), i)]

        outputs = [(self.definition, level_of(self.definition))] + [
            (gradient_of(self.definition, x, self.upstream), x.level)
            for x in self.varied
            if x.differentiable
        ]
        return [
            [partial(entry, expr, i) for i in range(len(point[0]) if level == Level.ELEMENT else 1)]
            for expr, level in outputs
        ]
