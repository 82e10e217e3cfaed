"""The exact values of a formula and its gradients at sampled points, and errors against them."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import sympy
import torch
from mpmath import libmp, mp
from sympy import Expr
from sympy.core.relational import Relational
from torch import Tensor

from ...codegen.ir import Level
from ..language.symbols import Name, RowMax, RowSum, Where, level_of, names_in, new_name
from ..proof.intervals import (
    Enclosure,
    Interval,
    SingularError,
    UndefinedError,
    bits_of,
    exactly,
    sign,
    size,
    width,
)
from .rules import without_cancelling_tails
from .samples import ROW_LENGTH, Point, as_tensors, sample
from .spot import Spot

_BITS = (128, 640, 2400, 9600)
_MOST_FORMS = 6
_NUDGE = 200  # bits below the smallest float; a limit is taken this near


@dataclass(frozen=True)
class Truth:
    """One output at some points. The tensors are float64, and count the points first."""

    high: Tensor
    low: Tensor  # what rounding the exact value to `high` lost
    scale: Tensor  # |exact| + S
    counts: Tensor  # the exact value is real and fits the dtype
    undecided: Tensor  # no precision that was tried could tell it

    def errors(self, found: Tensor, dtype: torch.dtype) -> Tensor:
        """In eps, and 0 at a point that does not count."""
        info, found = torch.finfo(dtype), found.detach().cpu().double().reshape(self.high.shape)
        apart = ((found - self.high) - self.low).abs()
        distance = apart[:, 0]
        for column in apart.T[1:]:
            distance = torch.hypot(distance, column)
        excess = distance - apart.shape[1] * info.tiny
        errors = torch.where(excess <= 0, 0, excess / self.scale / info.eps)
        errors = torch.where(
            found.isfinite().all(1), errors.nan_to_num(math.inf, math.inf), math.inf
        )
        return errors.where(self.counts, 0)


@dataclass(frozen=True)
class Samples:
    dtype: torch.dtype
    points: list[Point]
    tensors: list[Tensor]  # one for each input
    truths: list[Truth]  # one for each output


@dataclass
class _Quantity:
    """A scalar expression, and equal forms of it that keep their digits in a far tail."""

    forms: list[Expr]
    tried: set[Any] = field(default_factory=set)


def _blank(output: list[Expr], undecided: bool = False) -> tuple[Any, ...]:
    """The fields of `Truth` at a point that does not count."""
    return [0.0] * len(output), [0.0] * len(output), 0.0, False, undecided


def _entry(expr: Any, entries: dict[Name, list[Name]], i: int) -> Any:
    """The expression for entry i, with its rows written out."""
    if isinstance(expr, RowSum | RowMax):
        first, *terms = (_entry(expr.args[0], entries, j) for j in range(ROW_LENGTH))
        for term in terms:
            first = first + term if isinstance(expr, RowSum) else Where(first < term, term, first)
        return first
    if isinstance(expr, Name):
        return entries[expr][i if expr.level == Level.ELEMENT else 0]
    return expr.func(*(_entry(arg, entries, i) for arg in expr.args)) if expr.args else expr


def _landmarks(expr: Expr) -> Iterator[float]:
    """Where a sum or a comparison that is linear in one input vanishes, and the turns of a sine."""
    if expr.has(sympy.sin, sympy.cos):
        yield from (k * math.pi / 2 for k in (-4, -2, -1, 1, 2, 4))
    for part in sympy.preorder_traversal(expr):
        line = part.lhs - part.rhs if part.is_Relational else part
        if line.is_Add and len(names := names_in(line)) == 1:
            offset, rest = line.as_independent(*names)
            if (slope := rest / names[0]).is_number and offset.is_finite:
                yield float(-offset / slope)


class Oracle:
    """Evaluates the definitions of some outputs, with as many digits as each point needs."""

    def __init__(
        self,
        inputs: Sequence[Name],
        outputs: Sequence[Expr],
        tick: Callable[[], None],
        kinks: bool = True,
    ) -> None:
        self.inputs, self.tick = inputs, tick
        self.rows = outputs[0].has(RowSum, RowMax)
        self.landmarks = list(dict.fromkeys(_landmarks(outputs[0])))
        entries = {x: [x] for x in inputs}
        for x in inputs if self.rows else ():
            count = ROW_LENGTH if x.level == Level.ELEMENT else 1
            facts = {"differentiable": x.differentiable}
            entries[x] = [
                new_name(f"{x}{i}", "input", Level.ELEMENT, x.assumptions0, **facts)
                for i in range(count)
            ]
        self.scalars = [x for each in entries.values() for x in each]
        levels = [level_of(outputs[0]), *(x.level for x in inputs if x.differentiable)]
        self._quantities: dict[Expr, _Quantity] = {}
        self.outputs, self.slopes = [], {}
        for output, level in zip(outputs, levels, strict=False):
            length = ROW_LENGTH if self.rows and level == Level.ELEMENT else 1
            self.outputs.append(
                [_entry(output, entries, i) if self.rows else output for i in range(length)]
            )
            for scalar in self.outputs[-1]:
                tick()
                self.slopes[scalar] = [x * scalar.diff(x) for x in self.scalars if x.differentiable]
        # Gradients are not judged where one of these is 0.
        tests = () if kinks else self.outputs[0][0].atoms(Relational)
        self.kinks = [test.lhs - test.rhs for test in sympy.ordered(tests)]

    def points(self, dtype: torch.dtype, count: int, seed: int) -> list[Point]:
        points = sample(self.inputs, self.rows, self.landmarks, dtype, count, seed)
        if not points:
            raise ValueError(f"the domain holds no number of {dtype}")
        return points

    def at(self, points: list[Point], dtype: torch.dtype) -> Samples:
        lines = [self._lines([x for row in point for x in row], dtype) for point in points]
        truths = []
        for output in zip(*lines, strict=True):
            *numbers, counts, undecided = zip(*output, strict=True)
            high, low, scale = (torch.tensor(each, dtype=torch.float64) for each in numbers)
            truths.append(Truth(high, low, scale, torch.tensor(counts), torch.tensor(undecided)))
        return Samples(dtype, points, as_tensors(points, dtype), truths)

    def nudged(
        self, numbers: Sequence[float], dtype: torch.dtype, side: int
    ) -> dict[Name, Interval]:
        """The point, or one so near it that a continuous function cannot tell them apart."""
        inputs = {}
        with mp.workprec(4000):
            for k, (x, number) in enumerate(zip(self.scalars, numbers, strict=True)):
                step = mp.ldexp(abs(number) or torch.finfo(dtype).tiny, -_NUDGE) * (k + 1) * side
                inputs[x] = exactly(number + step if x.differentiable else number)
        return inputs

    def _lines(self, numbers: list[float], dtype: torch.dtype) -> list[tuple[Any, ...]]:
        self.tick()
        site = _Site(self, self.nudged(numbers, dtype, 0), dtype)
        lines: list[tuple[Any, ...]] = []
        for output in self.outputs:
            try:
                line = None if lines and any(map(site.is_zero, self.kinks)) else site.line(output)
            except SingularError:
                line = self._limit(output, numbers, dtype)
            except UndefinedError:
                line = None
            if not lines and line is None:  # outside the domain, a gradient means nothing either
                return list(map(_blank, self.outputs))
            lines.append(line or _blank(output))
        return lines

    def _limit(self, output: list[Expr], numbers: list[float], dtype: torch.dtype) -> Any:
        """The line of a removable singularity: the sides on which it is defined must agree."""
        sides = []
        for side in (1, -2):
            try:
                sides.append(_Site(self, self.nudged(numbers, dtype, side), dtype).line(output))
            except UndefinedError:
                sides.append(
                    _Site(self, self.nudged(numbers, dtype, -side * 64), dtype).or_none(output)
                )
        if None in sides or not all(line[3] for line in sides):
            return None
        pairs, tiny = zip(sides[0][0], sides[1][0], strict=True), torch.finfo(dtype).tiny
        return sides[0] if all(abs(a - b) <= 1e-15 * abs(a) + tiny for a, b in pairs) else None

    def quantity(self, expr: Expr) -> _Quantity:
        return self._quantities.setdefault(expr, _Quantity([expr]))


class _Site:
    """The work at one point."""

    def __init__(self, oracle: Oracle, inputs: dict[Name, Interval], dtype: torch.dtype) -> None:
        self.oracle, self.dtype = oracle, dtype
        self.enclosures = [Enclosure(inputs, bits) for bits in _BITS]
        info = torch.finfo(dtype)
        self.top, self.floor = math.log2(info.max), math.log2(info.tiny) - 12
        self.digits = 12 - math.log2(info.eps)

    def _attempts(self, expr: Expr) -> Iterator[Interval]:
        quantity = self.oracle.quantity(expr)
        for enclosure in self.enclosures:
            yield enclosure(expr)
            if enclosure.bits == _BITS[1] and len(quantity.forms) < _MOST_FORMS:
                spot = Spot(enclosure, self.dtype)
                if (kind := spot.tails(expr)) not in quantity.tried:
                    quantity.tried.add(kind)
                    if (form := without_cancelling_tails(expr, spot)) not in quantity.forms:
                        quantity.forms.append(form)
            for form in quantity.forms[1:]:
                try:
                    yield enclosure(form)
                except UndefinedError:  # it was made for other signs
                    continue

    def resolve(self, expr: Expr, digits: float, floor: float) -> tuple[Interval, bool]:
        """An interval, and whether it is narrow: to these digits, or below the floor."""
        for found in self._attempts(expr):
            least = min(map(bits_of, found)) if found[0][0] == found[1][0] else -math.inf
            if width(found) <= max(least - digits, floor) or least > self.top + self.digits:
                return found, True
        return found, False

    def is_zero(self, expr: Expr) -> bool:
        try:
            return not sign(self.enclosures[1](expr))
        except UndefinedError:
            return False

    def or_none(self, output: list[Expr]) -> Any:
        try:
            return self.line(output)
        except UndefinedError:
            return None

    def line(self, output: list[Expr]) -> tuple[Any, ...]:
        """The fields of `Truth` at this point."""
        values, known = zip(
            *(self.resolve(e, self.digits, self.floor) for e in output), strict=True
        )
        largest = max(map(size, values))
        if not all(known) or largest > self.top:
            return _blank(output, undecided=not all(known))
        high = [libmp.to_float(x[0], rnd="n") if size(x) > -1100 else 0.0 for x in values]
        rests = [
            libmp.mpf_sub(x[0], libmp.from_float(h), 53) for x, h in zip(values, high, strict=True)
        ]
        scale = math.hypot(*high)
        for slopes in zip(*(self.oracle.slopes[expr] for expr in output), strict=True):
            scale += math.hypot(
                *(self._least(slope, max(largest - 8, self.floor)) for slope in slopes)
            )
        return high, [_as_float(rest) for rest in rests], scale, True, False

    def _least(self, slope: Expr, floor: float) -> float:
        try:
            low, high = self.resolve(slope, 8, floor)[0]
        except UndefinedError:  # then the budget allows nothing for it
            return 0.0
        return min(abs(_as_float(low)), abs(_as_float(high))) if low[0] == high[0] else 0.0


def _as_float(raw: Any) -> float:
    if abs(bits_of(raw)) < 1100:
        return float(libmp.to_float(raw))
    return 0.0 if bits_of(raw) < 0 else math.inf
