"""Floats: an exact value, and a bound on how far the computed one is from it."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import permutations
from typing import Any

import numpy as np
from flint import arb

from .cases import FINE, QUICK, USUAL, Case, Effort
from .facts import ONE, Fact, Powers, Relation, Term, number, summing

#: A sum of sizes of products, each with a weight. A part with a source is that rounding's own
#: error, with its sign, so that a correction can cancel it.
Error = Mapping[tuple[Hashable, Powers], arb]
SLIVER = arb(2) ** -13  # a relative error that comparisons need not look into
SMALL = arb(2) ** -9  # the relative error up to which an operation is linearised


class Lost(Exception):
    """The error has no bound in this case, for this reason."""


def part(x: Term, weight: arb, source: Hashable = None) -> Error:
    return {(source, x.powers): abs(weight * x.coefficient)} if x and weight != 0 else {}


def total(*errors: Error) -> Error:
    found: dict[tuple[Hashable, Powers], arb] = {}
    for key, weight in (item for error in errors for item in error.items()):
        found[key] = found.get(key, 0) + (weight if key[0] else abs(weight))
    return {key: weight for key, weight in found.items() if not weight.is_zero()}


def parts(error: Error) -> list[tuple[Term, arb]]:
    merged = total(*(part(Term(ONE.coefficient, powers), w) for (_, powers), w in error.items()))
    return [(Term(ONE.coefficient, powers), w.upper()) for (_, powers), w in merged.items()]


def times(error: Error, x: Term, weight: arb | int = 1) -> Error:
    return total(*(part(term * x, w * weight) for term, w in parts(error)))


def _divides(a: Term, b: Term) -> bool:
    powers = dict(b.powers)
    return all(powers.get(factor, 0) >= n for factor, n in a.powers)


@dataclass(frozen=True, eq=False)
class Float:
    ideal: Term
    error: Error = field(default_factory=dict)
    top: float = math.inf  # the computed value is no larger than this, by a glance at its operands
    special: float | None = None  # the computed value, if it is infinite or NaN
    whole: bool = False  # an integer, computed exactly
    steady: bool = False  # the exact value is under `top` too, and never far under it

    @property
    def binary(self) -> float:
        """Its size, if it is a constant and a power of two; else 0."""
        c = abs(self.ideal.coefficient)
        fixed = not (self.ideal.powers or self.error) and self.special is None
        return float(c) if fixed and int(c.p * c.q).bit_count() == 1 else 0

    @property
    def size(self) -> Term:
        """No smaller than the exact value."""
        return number(self.top) if self.steady else self.ideal

    def __neg__(self) -> Float:
        error = {key: -weight if key[0] else weight for key, weight in self.error.items()}
        special = self.special and -self.special
        return replace(self, ideal=-self.ideal, error=error, special=special)


class Format:
    """The rules of a dtype, in the case in hand."""

    def __init__(self, case: Case, dtype: str) -> None:
        self.case, self.algebra, self.type = case, case.algebra, np.dtype(dtype).type
        info = np.finfo(self.type)
        self.eps, self.tiny, self.max = map(float, (info.eps, info.smallest_normal, info.max))
        self.unit = arb(self.eps / 2 * (1 + 2**-20))  # a setting is rounded twice
        self.spacing = arb(float(info.smallest_subnormal))
        self._rough: dict[Float, list[tuple[Term, arb]]] = {}
        self._names: dict[Float, Hashable] = {}

    def exceeds(
        self, error: Error, scale: Term, share: Any, effort: Effort = QUICK
    ) -> Iterator[tuple[Term, arb]]:
        """The parts that are not shown to be, all together, under this share of the scale."""
        for term, weight in (found := parts(error)):
            if self.case.possible([(term / scale).within(share / len(found) / weight)], effort):
                yield term, weight

    def tidied(self, error: Error, scale: Term) -> Error:
        """With one part for all those that are nothing beside this scale."""
        if len(parts(error)) < 2 or not scale:
            return error
        large = [*self.exceeds(error, scale, share := self.unit / 64)]
        rest = part(scale, share * (len(large) < len(parts(error))))
        return total(rest, *(part(term, weight) for term, weight in large))

    def rough(self, x: Float) -> list[tuple[Term, arb]]:
        """The parts of its error that may be more than a sliver of its value."""
        if x not in self._rough:
            self._rough[x] = (
                [*self.exceeds(x.error, x.ideal, SLIVER)] if x.ideal else parts(x.error)
            )
        return self._rough[x]

    def computed(self, x: Float) -> Term:
        """The computed value: the exact one, changed by unknowns that are within the error."""
        value, axioms = x.ideal, self.algebra.axioms
        if len(self.rough(x)) < len(parts(x.error)):
            value *= (change := self._unknown(x, "change"))
            axioms[change.factor] = [change.positive, change.within(1 - SLIVER, 1 + SLIVER)]
        if not (rough := self.rough(x)):
            return value
        noise, after = self._unknown(x, "noise"), self._unknown(x, "sum")
        limits = [(noise / term).within(high=len(rough) * weight) for term, weight in rough]
        axioms.setdefault(noise.factor, [Relation(tuple(limits)) if limits[1:] else limits[0]])
        if value:
            self.algebra.relations[
                self.algebra.once(after, lambda: summing(value, noise, after))
            ] = None
        return after if value else noise

    def _unknown(self, x: Float, *key: Hashable) -> Term:
        name = self._names.setdefault(x, (self.case.choices, len(self._names)))
        return self.algebra.unknown((name, *key))

    def sign(self, x: Float) -> float:
        """Of the computed value, which is a float or a difference of two; or that, if special."""
        if x.special is not None:
            return x.special
        if not self.rough(x):
            return self.case.sign(x.ideal, self.spacing / 2)
        return self.case.sign(self.computed(x), self.spacing)

    def require_small(self, error: Error, scale: Term, what: str) -> None:
        """Go on only where the error is a small part of the scale."""
        if not scale:
            raise Lost(f"{what} has lost its digits")
        for term, weight in (found := parts(error)):
            if self.case.takes(term / scale, SMALL / len(found) / weight):
                raise Lost(f"{what} has lost its digits")

    def _overflow(self, x: Float, relative: arb, needs: Sequence[Fact]) -> Float:
        """x with a finite `top`, or its overflow. That happens only if `needs` hold."""
        case, whole = self.case, total(part(x.ideal, arb(1)), x.error)
        if not any(self.exceeds(whole, ONE, arb(2**12))):
            return replace(x, top=2**13)
        if any(self.exceeds(whole, ONE, arb(self.max / 2), USUAL)):
            value = self.computed(x)
            over = [value.within(self.max * (1 - relative)), *needs]
            under = [value.within(high=self.max * (1 + self.unit + relative))]
            sides = [*over, value.positive], [*over, ~value.positive]
            if case.possible(over, FINE) and (side := case.choose(under, *sides, effort=FINE)):
                return Float(x.ideal, special=math.inf if side == 1 else -math.inf)
        return replace(x, top=self.max)

    def underflow(self, x: Float, most: arb, *nearer: Float) -> Error:
        """What x may lose among the subnormal numbers. It is no more than any of `nearer`."""
        if not (x.ideal or x.error) or not all(each.ideal or each.error for each in nearer):
            return {}
        if not self.rough(x) and not self.case.possible(
            [x.ideal.within(high=2 * self.tiny)], QUICK
        ):
            return {}
        limits = [*map(self.computed, nearer)]
        if limits := [y for y in limits if self.case.possible([y.within(high=most)], QUICK)]:
            share = self._unknown(x, "underflow")
            facts = [(share / y).within(high=1 / most) for y in limits]
            self.algebra.axioms[share.factor] = [share.within(high=1), *facts]
            return part(share, most)
        return part(ONE, most)

    def rounded(
        self,
        x: Float,
        relative: arb,
        lost: Error | None = None,
        needs: Sequence[Fact] = (),
        source: Hashable = None,
    ) -> Float:
        """x with a relative error, and what it has `lost` to underflow; or else its overflow."""
        if x.top == math.inf and (x := self._overflow(x, relative, needs)).special is not None:
            return x
        own = [part(term, relative * w, source) for term, w in [(x.ideal, arb(1)), *parts(x.error)]]
        return Float(x.ideal, self._pruned(total(x.error, *own, lost or {})), x.top)

    def _pruned(self, error: Error) -> Error:
        """A part that is another times something tiny joins that other."""
        found = dict(parts(error))
        if len(found) < 5 or any(source for source, _ in error):
            return error
        for term, other in permutations([*found], 2):
            if term in found and other in found and _divides(other, term):
                large = (term / other).within(SMALL * found[other] / found[term])
                if not self.case.possible([large], (QUICK[0], 12)):
                    found[other] *= 1 + SMALL
                    del found[term]
        return total(*(part(term, weight) for term, weight in found.items()))
