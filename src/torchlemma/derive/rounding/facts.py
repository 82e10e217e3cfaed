"""What the certifier knows about real numbers: the signs and the sizes of products.

Each quantity is a rational times powers of unknown *factors*. The logarithm of its size is then
linear in theirs, and its sign is a parity of theirs. Sums and exponentials are not, so each is a
*relation*: a curve, which is covered by pieces that say only such things.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

from flint import arb, fmpq

Powers = tuple[tuple[int, int], ...]  # each factor's number, and its exponent
Point = Mapping[int, float]  # the logarithm of each factor's size
FAR = 30_000.0  # no logarithm is told apart beyond this
#: A number that is 0 is taken for one this small. See "Zeros" in the chapter.
NOTHING = arb(-FAR / 2).exp()
_SLACK = 1e-9  # widens every bound, by far more than converting it to a float could narrow it


@dataclass(frozen=True)
class Term:
    """A rational number times powers of factors."""

    coefficient: fmpq
    powers: Powers = ()

    def __mul__(self, other: Term) -> Term:
        powers = dict(self.powers)
        for factor, n in other.powers:
            powers[factor] = powers.get(factor, 0) + n
        product = self.coefficient * other.coefficient
        return Term(product, tuple(sorted(p for p in powers.items() if p[1] and product)))

    def __pow__(self, n: int) -> Term:
        return Term(self.coefficient**n, tuple((f, k * n) for f, k in self.powers if n))

    def __truediv__(self, other: Term) -> Term:
        return self * other**-1

    def __neg__(self) -> Term:
        return Term(-self.coefficient, self.powers)

    def __bool__(self) -> bool:
        return bool(self.coefficient)

    @property
    def factor(self) -> int:
        """The number of its first factor."""
        return self.powers[0][0]

    @cached_property
    def log(self) -> arb:
        return abs(arb(self.coefficient)).log()

    @cached_property
    def _roughly(self) -> float:
        return float(self.log)

    @cached_property
    def positive(self) -> Sign:
        return Sign(sum(1 << factor for factor, n in self.powers if n % 2), self.coefficient < 0)

    def at(self, point: Point) -> float:
        log = self._roughly
        for factor, n in self.powers:
            log += n * point[factor]
        return log

    def within(self, low: Any = 0, high: Any = math.inf) -> Size:
        """The fact that low <= |self| <= high."""
        return self.log_within(arb(low).log(), arb(high).log())

    def among(self, values: arb) -> list[Fact]:
        """The facts that it lies in this ball."""
        signs = [self.positive] * (values > 0) + [~self.positive] * (values < 0)
        return [self.within(values.abs_lower(), values.abs_upper()), *signs]

    def log_within(self, low: arb, high: arb) -> Size:
        least = float((low - self.log).lower()) - _SLACK if low.is_finite() else -math.inf
        most = float((high - self.log).upper()) + _SLACK if high.is_finite() else math.inf
        least, most = min(least, FAR), max(most, -FAR)
        return Size(self.powers, *(x if abs(x) <= FAR else x * math.inf for x in (least, most)))


def number(value: Any) -> Term:
    return Term(fmpq(*value.as_integer_ratio()))


ZERO, ONE = number(0), number(1)


class Sign(NamedTuple):
    """The fact that an odd, or an even, number of these factors are negative."""

    factors: int  # as bits
    odd: bool

    def __invert__(self) -> Sign:
        return Sign(self.factors, not self.odd)


class Size(NamedTuple):
    """The fact that the logarithm of a product's size lies in an interval."""

    powers: Powers
    low: float
    high: float


class Curve(NamedTuple):
    """An increasing, positive function that is 1 at 0, by its logarithm."""

    log: Callable[[arb], arb]
    roughly: Callable[[float], float]  # this only steers the search


def _log_exprel(x: float) -> float:
    return max(x, 0) + math.log(-math.expm1(-abs(x)) / abs(x)) if x else 0


ONE_PLUS = Curve(arb.log1p, math.log1p)
EXP = Curve(arb, float)
EXPREL = Curve(lambda x: (x.expm1() / x).log() if x != 0 else x, _log_exprel)


@dataclass(frozen=True, eq=False)
class Piece:
    """The facts that low <= x <= high, and that each y is its curve at x."""

    x: Term
    ys: tuple[tuple[Term, Curve], ...]
    low: float = -math.inf
    high: float = math.inf

    @cached_property
    def facts(self) -> list[Sign | Size]:
        low, high = self.low, self.high
        facts: list[Sign | Size] = [self.x.within(max(low, -high, 0), max(high, -low))]
        facts += [self.x.positive] * (low >= 0) + [~self.x.positive] * (high <= 0)
        for y, curve in self.ys:
            facts += [y.positive, y.log_within(curve.log(arb(low)), curve.log(arb(high)))]
        return facts

    @lru_cache(1 << 16)  # noqa: B019
    def cut(self, *cuts: float) -> tuple[Piece, ...]:
        """Pieces that together cover this one."""
        ends = [self.low, *sorted(c for c in cuts if self.low < c < self.high), self.high]
        return tuple(Piece(self.x, self.ys, a, b) for a, b in itertools.pairwise(ends))


@dataclass(frozen=True, eq=False)
class Relation:
    """The fact that one of these options holds."""

    options: tuple[Piece | Size, ...]

    @cached_property
    def factors(self) -> frozenset[int]:
        first = self.options[0]
        terms: Any = [first.x, first.ys[0][0]] if isinstance(first, Piece) else self.options
        return frozenset(factor for term in terms for factor, _ in term.powers)


Fact = Sign | Size | Relation


def summing(a: Term, b: Term, total: Term) -> Relation:
    """a + b = total. Whichever of the three is smallest, the other two are within a factor of 2."""
    orders = [(a, b, total), (b, a, total), (-b, total, a)]
    return Relation(tuple(Piece(y / x, ((z / x, ONE_PLUS),), -0.5, 1) for x, y, z in orders))


def exponential(x: Term, power: Term, excess: Term) -> Relation:
    """exp(x) = power = 1 + excess."""
    return Relation((Piece(x, ((power, EXP), (excess / x, EXPREL))),))


def spaced(x: Term, *steps: Any) -> Relation:
    """The size of x is 0, one of these, or more than the last."""
    exactly = [x.within(step, step) for step in steps[:-1]]
    return Relation((x.within(high=NOTHING), *exactly, x.within(steps[-1])))


def factors_of(fact: Fact) -> Iterator[int]:
    if isinstance(fact, Sign):
        return (k for k in range(fact.factors.bit_length()) if fact.factors >> k & 1)
    return iter(fact.factors) if isinstance(fact, Relation) else (f for f, _ in fact.powers)
