"""One way through a program: its branches, its overflows, and the facts that led there.

The program is run once for each case. A run repeats the choices that it was given, and at each new
one takes the first option that it cannot rule out and leaves the others for later runs.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from .algebra import Algebra
from .facts import NOTHING, Fact, Relation, Size, Term, factors_of
from .search import Search

Effort = tuple[float, int]
#: How near the search comes to the truth, and how many boxes it may take.
QUICK, USUAL, FINE, THOROUGH = (0.25, 60), (0.02, 400), (2**-13, 600), (2**-13, 10_000)


class Impossible(Exception):
    """No input takes this case."""


@dataclass
class Cases:
    algebra: Algebra = field(default_factory=Algebra)
    waiting: list[tuple[int, ...]] = field(default_factory=lambda: [()])
    answers: dict[Any, Any] = field(default_factory=dict)
    search: Search = field(default_factory=Search)
    tick: Callable[[], None] = lambda: None

    def __iter__(self) -> Iterator[Case]:
        while self.waiting:
            yield Case(self, self.waiting.pop())


class Case:
    def __init__(self, cases: Cases, script: tuple[int, ...]) -> None:
        self.cases, self.script, self.algebra = cases, script, cases.algebra
        self.algebra.relations, self.algebra.absolute = {}, self.absolute
        self.facts: list[Fact] = []
        self.learnt: list[Size] = []  # what follows from the facts, and saves proving it again
        self.choices: tuple[int, ...] = ()
        self.questions = 0
        self.signs: dict[Any, int] = {}

    def _relevant(self, facts: Sequence[Fact]) -> list[Fact]:
        """With the relation that brought in each of their factors, and any among those factors."""
        origin = {f: r for r in reversed(self.algebra.relations) for f in r.factors}
        left = [f for fact in facts for f in factors_of(fact)]
        left += self.algebra.constants
        seen, found = set(), [*facts]
        while left:
            if (factor := left.pop()) not in seen:
                seen.add(factor)
                found += (axioms := self.algebra.axioms.get(factor, []))
                left += [f for fact in axioms for f in factors_of(fact)]
                if factor in origin and not any(isinstance(x, Relation) for x in axioms):
                    left += origin[factor].factors if factor not in self.algebra.constants else ()
        others: list[Fact] = [*self.algebra.relations, *self.learnt]
        return [fact for fact in others if seen.issuperset(factors_of(fact))] + found

    def possible(self, facts: Sequence[Fact], effort: Effort = USUAL) -> bool:
        """False only if it is proved that they cannot hold. A repeated run is not asked again."""
        self.questions += 1
        if (key := (self.choices, self.questions)) not in self.cases.answers:
            self.cases.tick()
            relevant = self._relevant([*self.facts, *facts])
            self.cases.answers[key] = not self.cases.search.refutes(relevant, facts, *effort)
        found: bool = self.cases.answers[key]
        match facts:
            case [Size(powers, low, math.inf)] if powers and not found:
                self.learnt.append(Size(powers, -math.inf, low))
            case [Size(powers, low, high)] if powers and low == -math.inf and not found:
                self.learnt.append(Size(powers, high, math.inf))
        return found

    def takes(self, x: Term, size: Any) -> bool:
        """Whether this is the case in which x is of at least that size."""
        large = [x.within(size)]
        return self.possible(large) and self.choose([x.within(high=size)], large) == 1

    def choose(self, *options: Sequence[Fact], effort: Effort = USUAL) -> int:
        """Which of these holds. Every input must meet one."""
        open_ = [k for k, option in enumerate(options) if self.possible(option, effort)]
        if not open_:
            raise Impossible
        if len(self.choices) < len(self.script):
            chosen = self.script[len(self.choices)]
        else:
            chosen = open_[0]
            self.cases.waiting += [(*self.choices, k) for k in open_[:0:-1]]
        self.choices += (chosen,)
        self.facts += options[chosen]
        return chosen

    def sign(self, x: Term, least: Any = 0) -> int:
        """-1, 0 or 1. It is 0, or else of at least this size."""
        side = (x.coefficient > 0) - (x.coefficient < 0)
        if (value := self.algebra.value(x)) is not None and (not x or value != 0):
            return int(value > 0) - int(value < 0)
        apart: list[Fact] = [x.within(least)] if least else []
        if x.powers not in self.signs:
            options = [x.positive, *apart], [~x.positive, *apart], [x.within(high=NOTHING)]
            self.signs[x.powers] = side * (1, -1, 0)[self.choose(*options)]
        elif self.signs[x.powers]:
            self.facts += apart
        return int(side * self.signs[x.powers])

    def absolute(self, x: Term) -> Term:
        return -x if self.sign(x) < 0 else x
