"""Boxes: sets of points that signs and sizes describe, and proofs that one is empty.

Each fact carries its *reasons*: as bits, the given facts and the choices that it rests on. HiGHS
looks for a point of a box, and is not trusted: if it finds none, its multipliers are checked.
"""

from __future__ import annotations

import math
import operator
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import reduce
from typing import NamedTuple

from highspy import Highs, HighsModelStatus

from .facts import Point, Powers, Sign, Size

_COMMON_DENOMINATOR = 720_720


class Empty(Exception):
    """No point meets the facts that rest on these choices."""

    def __init__(self, reasons: int) -> None:
        self.reasons = reasons


class Undecided(Exception):
    """The search has found a point that it cannot rule out, or has run out of boxes."""


class End(NamedTuple):
    """A lower bound on a logarithm, or on its negative, and the weaker one that it replaced."""

    value: float = -math.inf
    reasons: int = 0
    earlier: End | None = None
    depth: int = 0


def _refute(weighted: list[tuple[int, End]]) -> None:
    """They are lower bounds on terms that add up to 0. The earliest that suffice are blamed."""
    terms = [weight * end.value for weight, end in weighted]
    if (spare := math.fsum(terms) - 1e-14 * math.fsum(map(abs, terms))) > 0:
        blamed = []
        for weight, end in sorted(weighted, key=lambda pair: -pair[1].depth):
            while end.earlier and (cost := weight * (end.value - end.earlier.value)) < spare * 0.99:
                spare, end = spare - cost, end.earlier
            blamed.append(end.reasons)
        raise Empty(reduce(operator.or_, blamed))


@dataclass(frozen=True)
class Box:
    ends: dict[Powers, tuple[End, End]] = field(default_factory=dict)
    signs: dict[int, tuple[int, bool, int]] = field(default_factory=dict)  # by the last factor
    depth: int = 0

    def reduced(self, sign: Sign) -> tuple[int, bool, int]:
        """Gaussian elimination modulo 2. With no factors left, "odd" is a contradiction."""
        factors, odd, reasons = *sign, 0
        while row := self.signs.get(factors.bit_length()):
            factors, odd, reasons = factors ^ row[0], odd ^ row[1], reasons | row[2]
        return factors, odd, reasons

    def copy(self) -> Box:
        return Box(self.ends.copy(), self.signs.copy(), self.depth + 1)

    def add(self, facts: Iterable[Sign | Size], reasons: int) -> None:
        for fact in facts:
            if isinstance(fact, Sign):
                factors, odd, others = self.reduced(fact)
                if factors:
                    self.signs[factors.bit_length()] = factors, odd, reasons | others
                elif odd:
                    raise Empty(reasons | others)
                continue
            low, high = self.ends.get(fact.powers) or [End() if fact.powers else End(0)] * 2
            low = End(fact.low, reasons, low, self.depth) if fact.low > low.value else low
            high = End(-fact.high, reasons, high, self.depth) if -fact.high > high.value else high
            if low.value > -high.value:
                _refute([(1, low), (1, high)])
            self.ends[fact.powers] = low, high

    def refute(self, weights: dict[Powers, int]) -> None:
        """Farkas' lemma: if the weighted products multiply to 1, their logarithms add up to 0."""
        exponents: Counter[int] = Counter()
        for powers, weight in weights.items():
            exponents.update({factor: weight * n for factor, n in powers})
        for side in () if any(exponents.values()) else (1, -1):
            _refute([(abs(w), self.ends[p][side * w < 0]) for p, w in weights.items()])


class Solver:
    """Finds a point of a box, starting from the last that it found."""

    def __init__(self, factors: list[int]) -> None:
        self.columns = {factor: k for k, factor in enumerate(factors)}
        self.rows: dict[Powers, int] = {}
        self.loaded, self.highs = Box(), Highs()
        for option in [("output_flag", False), ("presolve", "off"), ("solver", "simplex")]:
            self.highs.setOptionValue(*option)
        self.highs.addVars(len(factors), [-math.inf] * len(factors), [math.inf] * len(factors))

    def point(self, box: Box) -> Point:
        for powers in self.loaded.ends | box.ends:
            if (ends := box.ends.get(powers)) is not self.loaded.ends.get(powers):
                if powers not in self.rows:
                    self.rows[powers] = len(self.rows)
                    columns = [self.columns[factor] for factor, _ in powers]
                    self.highs.addRow(0, 0, len(powers), columns, [n for _, n in powers])
                low, high = ends or (End(), End())
                self.highs.changeRowBounds(self.rows[powers], low.value, -high.value)
        self.loaded = box
        for _ in range(2):
            self.highs.run()
            if self.highs.getModelStatus() == HighsModelStatus.kOptimal:
                return dict(zip(self.columns, self.highs.getSolution().col_value, strict=True))
            _, found, ray = self.highs.getDualRay()
            pairs = zip(self.rows, ray.tolist(), strict=True) if found else ()
            if weights := {p: y for p, y in pairs if abs(y) > 1e-9 and p in box.ends}:
                unit = min(map(abs, weights.values())) / _COMMON_DENOMINATOR
                box.refute({powers: round(y / unit) for powers, y in weights.items()})
            self.highs.clearSolver()
        raise Undecided
