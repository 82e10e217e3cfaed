"""Branch and bound: can any point meet these facts?

A box holds one piece of each relation. If its point is off a curve, that piece is cut and each part
is tried. What is trusted here is that the parts cover the piece, and that facts which contradict
each other once do so again. `_misfit`, `_cuts` and `_worst` only steer.
"""

from __future__ import annotations

import math
import operator
from collections import defaultdict
from collections.abc import Hashable, Sequence
from contextlib import suppress
from functools import cache, reduce

from .boxes import Box, Empty, Solver, Undecided
from .facts import FAR, Fact, Piece, Point, Relation, Sign, Size, factors_of

Option = Piece | Size
State = dict[Relation, tuple[tuple[Option, ...], int, int]]  # options, their reasons, cuts so far


@cache
def _without_last_curve(piece: Piece) -> Piece:
    return Piece(piece.x, piece.ys[:1], piece.low, piece.high)


def _misfit(option: Option, point: Point, box: Box) -> tuple[float, list[Sign]]:
    """How far the point is from this option, and the signs that it needs to be that near."""
    if isinstance(option, Size):
        log = sum(n * point[factor] for factor, n in option.powers)
        return min(max(option.low - log, log - option.high, 0), 1), []
    size = math.exp(min(option.x.at(point), 700))
    best: tuple[float, list[Sign]] = 2, []
    for x, sign in (size, option.x.positive), (-size, ~option.x.positive):
        inside = min(max(x, option.low), option.high)
        errors = [abs(y.at(point) - curve.roughly(inside)) for y, curve in option.ys]
        error = max(errors) / (1 + abs(inside) / 512) * (max(option.low, -option.high) < FAR / 3)
        if (misfit := min(error + abs(x - inside), 1)) < best[0]:
            signs = [y.positive for y, _ in option.ys] + [sign] * (size > 1e-5)
            if all(box.reduced(each)[:2] != (0, True) for each in signs):
                best = misfit, signs
    return best


def _cuts(piece: Piece, box: Box) -> tuple[float, ...]:
    near, far = sorted(map(abs, (piece.low, piece.high)))
    if piece.low < 0 < piece.high:
        step = min(near, 4) / 4
        return (-step, step) if box.reduced(piece.x.positive)[0] else (0,)
    cut = (near + far) / 2 if far <= 4 * near else min(8 * near or 1, far / 4 + near, FAR / 2)
    return (math.copysign(cut, piece.low + piece.high),)


class Search:
    """It remembers each contradiction that it finds, as the set of the facts that make it."""

    def __init__(self) -> None:
        self.bits: dict[Hashable, int] = {}
        self.known: dict[int, list[int]] = defaultdict(list)  # by the last of their facts
        self.uses: dict[Relation, float] = defaultdict(lambda: 1)
        self.boxes = 0
        self.witness: tuple[Point, Box] | None = None

    def _bit(self, fact: Hashable) -> int:
        return self.bits.get(fact) or self.bits.setdefault(fact, 1 << len(self.bits))

    def refutes(
        self, facts: Sequence[Fact], asked: Sequence[Fact], tolerance: float, limit: int
    ) -> bool:
        """It gives up at a point within `tolerance` of every curve, or after `limit` boxes."""
        factors = {factor for fact in facts for factor in factors_of(fact)}
        box, state, self.tolerance, self.last = Box(), {}, tolerance, self.boxes + limit
        given = reduce(operator.or_, map(self._bit, facts), 0)
        for relation in self.uses:
            self.uses[relation] = 1 + 0.9 * (self.uses[relation] - 1)
        about = {factor for fact in asked for factor in factors_of(fact)}
        self.near = {r: 3 for r in facts if isinstance(r, Relation) and r.factors & about}
        try:
            for fact in facts:
                if not isinstance(fact, Relation):
                    box.add([fact], self._bit(fact))
                    continue
                first, *others = fact.options
                if isinstance(first, Piece) and not others:
                    if not factors.issuperset(f for f, _ in first.ys[-1][0].powers):
                        first = _without_last_curve(first)  # nothing else meets it
                    box.add(first.facts, self._bit(fact))
                state[fact] = (first, *others), self._bit(fact), 0
            self.solver = Solver([0, *sorted(factors)])
            self._visit(box, state, given)
        except Empty:
            return True
        except (Undecided, RecursionError):
            pass
        return False

    def _worst(self, box: Box, state: State, point: Point) -> Relation:
        """The relation to cut: one that is far off, has had few cuts, and has served in proofs."""
        scores, box = {}, box.copy()
        for relation, (options, _, cuts) in state.items():
            misfit, signs = min(_misfit(option, point, box) for option in options)
            if misfit > self.tolerance:
                scores[relation] = (
                    misfit * self.near.get(relation, 1) * self.uses[relation] / (1 + cuts) ** 2
                )
            elif not scores:
                with suppress(Empty):
                    box.add(signs, 0)
        self.witness = point, box
        if not scores:
            raise Undecided
        return max(scores, key=scores.__getitem__)

    def _visit(self, box: Box, state: State, given: int) -> None:
        """It ends only by raising."""
        self.boxes += 1
        if self.boxes > self.last:
            raise Undecided
        relation = self._worst(box, state, point := self.solver.point(box))
        options, reasons, cuts = state[relation]
        if len(options) == 1 and isinstance(piece := options[0], Piece):
            options = piece.cut(*_cuts(piece, box))
        for option in sorted(options, key=lambda option: _misfit(option, point, box)):
            bit = self._bit(option)
            proof = next((each for each in self.known[bit] if not each & ~(given | bit)), 0)
            if not proof:
                try:
                    (narrower := box.copy()).add(getattr(option, "facts", [option]), bit)
                    self._visit(
                        narrower, state | {relation: ((option,), bit, cuts + 1)}, given | bit
                    )
                except Empty as found:
                    if not (proof := found.reasons) & bit:
                        raise
                    self.known[bit].append(proof)
            reasons |= proof & ~bit
        self.uses[relation] += 0.3
        raise Empty(reasons)
