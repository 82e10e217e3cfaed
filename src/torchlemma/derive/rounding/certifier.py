"""Show that a program is within so many eps of its definition, for every input of a domain."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import combinations, combinations_with_replacement
from typing import Any

from flint import arb, ctx

from ...codegen.ir import Level
from .algebra import Unsupported, product
from .cases import QUICK, THOROUGH, Case, Cases, Effort, Impossible
from .claim import KINK, ROOM, Claim, Verdict
from .definitions import Exact
from .execution import Execution
from .facts import ONE, Fact, Term, spaced
from .floats import Float, Lost, part, parts, total

_PATIENCE = 30_000  # boxes, after which any bound within the budget will do
_NEGLIGIBLE, _SPLITS = 0.01, 4  # eps; how often a case is split to tighten its bound


class _OutOfBoxes(Exception):
    pass


class _Run:
    """One case of a claim."""

    def __init__(self, claim: Claim, case: Case) -> None:
        self.claim, self.case, self.algebra = claim, case, case.algebra
        self.machine = machine = Execution(case, claim)
        self.inputs: dict[Any, Term] = {}
        self.floats: list[Term] = []  # a Python number is none in float32; we take a normal one
        for leaf, x in claim.inputs.items():
            if x.is_number:
                machine.values[leaf] = machine.constant(float(x))
                continue
            self.inputs[x] = term = self.algebra.variable(x)
            rounded = leaf.level == Level.SETTING and claim.dtype != "float64"
            self.floats += [term] * (not rounded)
            machine.values[leaf] = Float(term, part(term, machine.unit * rounded), machine.max)
            least = machine.tiny if rounded else machine.spacing
            floats: list[Fact] = [term.within(high=machine.max), spaced(term, least)]
            self.algebra.axioms.setdefault(term.factor, floats)
        self.exact = Exact(case, self.inputs)

    def _nonzero(self, x: Term) -> list[Fact]:
        """Floats are multiples of their spacing, so a polynomial in them is one of its power."""
        factors = (Term(ONE.coefficient, ((factor, 1),)) for factor, _ in x.powers)
        inputs, spacing = self.inputs.values(), self.machine.spacing
        degrees = {f: f in inputs or self.algebra.degree(f, self.floats) for f in factors}
        return [factor.within(spacing ** int(n)) for factor, n in degrees.items() if n]

    def _sizes(self, of_inputs: bool) -> Iterator[Fact]:
        for expr, low, high in self.claim.sizes:
            if expr.is_Symbol == of_inputs and (x := self.exact(expr)):
                yield x.within(high=high)
                yield from [spaced(x, low)] * bool(low)

    def _enter_domain(self) -> None:
        for low, high, strict in self.claim.domain:
            if not (gap := self.algebra.add(self.exact(high), -self.exact(low))) and strict:
                raise Impossible
            self.case.facts += [gap.positive] * bool(gap) + self._nonzero(gap) * strict
        self.case.facts += self._sizes(of_inputs=True)

    def _definition(self) -> Term:
        """From here on the definition has a value, and that fits the dtype."""
        exact, facts, machine = self.exact, self.case.facts, self.machine
        value = exact(self.claim.definition)
        facts += [*self._sizes(of_inputs=False), *(x.positive for x in exact.positive)]
        facts += [fact for x in exact.nonzero for fact in self._nonzero(x)]
        if self.claim.away_from_kinks:
            facts += [(gap / term).within(KINK * machine.eps) for gap, term in exact.kinks]
            facts += [gap.within(machine.tiny) for gap, _ in exact.kinks]
        facts += [value.within(high=ROOM * machine.max)] if value else []
        return value

    def _scale(self, value: Term) -> Term:
        """An unknown for |f| + S: a sum is at least each weighted geometric mean of its terms."""
        terms, scale = [value], self.algebra.unknown("scale")
        for x, slope in self.claim.slopes:
            with suppress(Impossible):
                terms.append(self.exact(x) * self.exact(slope))
        sizes = dict(parts(total(*(part(term, arb(1)) for term in terms))))
        means = [*combinations_with_replacement(sizes, 3), *combinations(sizes, 2)]
        for some in [*means, *combinations(sizes, 4)]:
            shares = (sizes[term].lower() * len(some) / some.count(term) for term in some)
            least = math.prod(shares, start=arb(1 - 2**-40))
            self.case.facts.append((scale ** len(some) / product(iter(some))).within(least))
        return scale

    def bound(self, aim: float) -> float:
        """In eps. It takes no pains to come under `aim`."""
        machine, case, claim = self.machine, self.case, self.claim
        self._enter_domain()
        try:
            if (result := machine(claim.program)).special is not None:
                raise Lost(f"the result is {abs(result.special)}")
        except Lost:
            self._definition()
            if case.possible([], THOROUGH):
                raise
            raise Impossible from None
        value = self._definition()
        if not (apart := self.algebra.add(result.ideal, -value)):
            value = result.ideal  # with roots, equal values may have different factors
        self.algebra.spell_out(apart)
        error = dict(parts(total(result.error, part(apart, arb(1)))))
        if not case.possible([]):
            raise Impossible
        if not error:
            return 0
        spare = arb(machine.tiny) if claim.underflow is None else machine.spacing * claim.underflow
        for term, weight in [*error.items()]:  # what is always tiny takes no more than it needs
            for most in (2**-10, 1.001) if weight < spare / 2 else ():
                if term in error and not case.possible([term.within(most)], QUICK):
                    spare -= error.pop(term) * most
        return self._shares(error, self._scale(value), spare, aim)

    def _shares(self, error: dict[Term, arb], scale: Term, spare: arb, aim: float) -> float:
        """Each part of the error is within its share of tiny, or else so many eps of the scale."""
        case, budget, finely = self.case, self.claim.budget, self.claim.kernel

        def reaches(term: Term, share: float, effort: Effort) -> bool:
            large = (term / scale).within(share * self.machine.eps / error[term])
            return case.possible([large, term.within(spare / len(error) / error[term])], effort)

        highs = {
            term: budget if reaches(term, _NEGLIGIBLE, QUICK) else _NEGLIGIBLE for term in error
        }
        if any(high == budget and reaches(term, budget, THOROUGH) for term, high in highs.items()):
            raise Lost("the error may be over the budget")
        for splits in range(_SPLITS + 1):
            lows, effort = dict.fromkeys(error, _NEGLIGIBLE), (0.02, 400 << splits)
            near, effort = (0.95, (0.004, 3000)) if finely or splits > 2 else (0.85, effort)
            while sum(highs.values()) > max(aim, sum(lows.values()) / near):
                term = max(error, key=lambda term: highs[term] - lows[term])
                middle = max(math.sqrt(lows[term] * highs[term]), highs[term] / 3)
                (lows if reaches(term, middle, effort) else highs)[term] = middle
            if (found := sum(highs.values())) <= budget:
                return found
            if len(error) > 1 and splits < _SPLITS:  # the largest parts may peak far apart
                a, b = sorted(error, key=highs.__getitem__)[-2:]
                even = (highs[a] / highs[b] * error[b] / error[a]).mid()
                case.choose([(a / b).within(high=even)], [(a / b).within(even)])
        raise Lost(f"the bound is {found:.0f} eps")

    def place(self) -> dict[str, float]:
        """A point of the box in which the last search ended."""
        if not (witness := self.case.cases.search.witness):
            return {}
        (point, box), near = witness, {}
        for x, term in self.inputs.items():
            negative = box.reduced(term.positive)[:2] == (0, True)
            box.add([~term.positive if negative else term.positive], 0)
            size = math.exp(min(point.get(term.factor, 0), math.log(self.machine.max) - 0.005))
            near[x.name] = float(f"{-size if negative else size:.3g}")
        return near


def certify(claim: Claim, tick: Callable[[], None] = lambda: None) -> Verdict:
    """`tick` is called often, and may raise."""

    def watch() -> None:
        tick()
        if cases.search.boxes > claim.boxes:
            raise _OutOfBoxes("the search ran out of boxes")

    cases, worst, count = Cases(tick=watch), -1.0, 0
    with ctx.workprec(192):
        for count, case in enumerate(cases, 1):
            run, tired = _Run(claim, case), cases.search.boxes > _PATIENCE and not claim.kernel
            try:
                with suppress(Impossible):
                    worst = max(worst, run.bound(max(worst, claim.budget * tired)))
            except (Lost, _OutOfBoxes) as reason:
                return Verdict(None, count, cases.search.boxes, str(reason), run.place())
            except Unsupported as what:
                return Verdict(None, count, 0, f"the certifier does not know {what}")
    if worst < 0:
        return Verdict(None, count, cases.search.boxes, "the definition has no value there")
    return Verdict(math.ceil(100 * worst) / 100, count, cases.search.boxes)
