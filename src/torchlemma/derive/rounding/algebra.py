"""Exact real arithmetic in a normal form, so that equal quantities cancel.

A quantity is a `Term`, whose factors are irreducible polynomials. Their variables are the inputs,
exponentials of monomials, and logarithms and square roots of factors. Each sum and each
exponential leaves a relation behind, which is all that the search learns of the factors.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Iterable, Iterator
from functools import partial, reduce
from itertools import count, permutations
from typing import Any

from flint import arb, fmpq, fmpq_mpoly_ctx

from .facts import ONE, ZERO, Fact, Relation, Term, exponential, number, summing

_RING = fmpq_mpoly_ctx.get(("v", 40), "lex")
_HALF = number(0.5)


class Unsupported(Exception):
    """The program or its definition has something that the certifier does not know."""


def product(terms: Iterator[Term]) -> Term:
    return reduce(Term.__mul__, terms, ONE)


class Algebra:
    """`absolute` is given by the case in hand, which knows signs; it also collects `relations`."""

    absolute: Callable[[Term], Term]

    def __init__(self) -> None:
        self.relations: dict[Relation, None] = {}
        self.axioms: dict[int, list[Fact]] = {}  # what always holds of a factor
        self.constants: dict[int, arb] = {}
        self.polynomials: dict[int, Any] = {}
        self._numbers, self._unused = count(1), list(_RING.gens())
        self._known: dict[Hashable, Any] = {}
        self._variables: dict[int, Term] = {}  # by their place in the ring
        self._logarithms: dict[int, Term] = {}  # of the variables that are exponentials or roots
        self._exponentials: dict[Term, Term] = {}  # of those that are logarithms, but for sign
        self._roots: list[Any] = []  # polynomials that vanish

    def once(self, key: Hashable, make: Callable[[], Any]) -> Any:
        if key not in self._known:
            self._known[key] = make()
        return self._known[key]

    def unknown(self, key: Hashable) -> Term:
        """A factor that takes no part in algebra."""
        return self.once(key, lambda: Term(fmpq(1), ((next(self._numbers), 1),)))  # type: ignore[no-any-return]

    def variable(self, key: Hashable, value: arb | None = None) -> Term:
        def make() -> Term:
            if not self._unused:
                raise Unsupported("too many different exponentials and logarithms")
            term = self._variables[len(self._unused)] = self._factor(self._unused.pop(), value)
            return term

        return self.once(("variable", key), make)  # type: ignore[no-any-return]

    def _factor(self, polynomial: Any, value: arb | None = None) -> Term:
        term = self.unknown(str(polynomial))
        if (factor := term.factor) not in self.polynomials:
            self.polynomials[factor] = polynomial
            if len(polynomial) > 1:
                values = [self.value(part) for part in self._monomials(polynomial)]
                value = None if any(x is None for x in values) else sum(values)  # type: ignore[arg-type]
            if value is not None:
                self.constants[factor] = value
                self.axioms[factor] = term.among(value)
        return term

    def value(self, term: Term) -> arb | None:
        """If it is a constant."""
        if any(factor not in self.constants for factor, _ in term.powers):
            return None
        return math.prod(
            (self.constants[f] ** n for f, n in term.powers), start=arb(term.coefficient)
        )

    def degree(self, factor: Term, variables: Iterable[Term]) -> int:
        """If it is a polynomial in these with whole coefficients; and otherwise 0."""
        allowed = {x.factor for x in variables}
        monomials = [*self._monomials(self.polynomials[factor.factor])]
        if any(x.coefficient.q != 1 or dict(x.powers).keys() - allowed for x in monomials):
            return 0
        return max(sum(n for _, n in x.powers) for x in monomials)

    def _monomials(self, polynomial: Any) -> Iterator[Term]:
        for exponents, c in polynomial.terms():
            powers = (self._variables[k] ** int(n) for k, n in enumerate(exponents) if n)
            yield Term(fmpq(c)) * product(powers)

    def _expanded(self, term: Term) -> Any:
        one = _RING.constant(term.coefficient)
        return math.prod((self.polynomials[f] ** n for f, n in term.powers), start=one)

    def _sum(self, a: Term, b: Term) -> Term:
        if not (a and b):
            return a or b
        left, right = dict(a.powers), dict(b.powers)
        least = [(f, min(left.get(f, 0), right.get(f, 0))) for f in sorted({*left, *right})]
        common = Term(fmpq(1, a.coefficient.q * b.coefficient.q), tuple(p for p in least if p[1]))
        total = self._expanded(a / common) + self._expanded(b / common)
        content, factors = reduce(lambda p, q: p % q, self._roots[::-1], total).factor()
        return Term(fmpq(content)) * common * product(self._factor(p) ** n for p, n in factors)

    def add(self, a: Term, b: Term) -> Term:
        total: Term = self.once(("sum", a, b), lambda: self._sum(a, b))
        if a and b and total and self.value(a / b) is None:
            ratios = self.once(
                ("ratios", a, b),
                lambda: frozenset(x / y for x, y in permutations((a, b, -total), 2)),
            )
            self.relations[self.once(ratios, lambda: summing(a, b, total))] = None
        return total

    def spell_out(self, term: Term) -> None:
        """Relate each short factor to its own terms: the sum that made it may have cancelled."""
        for factor, _ in term.powers:
            if len(polynomial := self.polynomials[factor]) == 2:
                self.add(*self._monomials(polynomial))

    def _relate(self, x: Term, power: Term) -> None:
        def make() -> Relation:
            return exponential(x, power, self._sum(power, -ONE))

        if x.coefficient < 0:
            x, power = -x, power**-1
        if self.value(x) is None:
            self.relations[self.once(("exponential", x, power), make)] = None

    def _positive(self, key: Hashable, log: Term) -> Term:
        """A variable with this logarithm."""
        term = self.variable(key, None if (value := self.value(log)) is None else value.exp())
        self._logarithms[term.factor] = log
        self.axioms.setdefault(term.factor, [term.positive])
        return term

    def _primes(self, term: Term) -> list[tuple[Term, int]]:
        top, bottom = abs(term.coefficient.p).factor(), term.coefficient.q.factor()
        primes = [(number(int(p)), n) for p, n in [*top, *((p, -n) for p, n in bottom)]]
        return primes + [(Term(fmpq(1), ((factor, 1),)), n) for factor, n in term.powers]

    def _log_size(self, prime: Term) -> Term:
        if prime.powers and (log := self._logarithms.get(prime.factor)):
            return log
        log = self.variable(
            ("log", prime), None if (v := self.value(prime)) is None else abs(v).log()
        )
        self._exponentials[log] = prime
        return log

    def log(self, x: Term) -> Term:
        """Of a positive x."""
        log = reduce(self._sum, (number(n) * self._log_size(p) for p, n in self._primes(x)), ZERO)
        self._relate(log, x)
        return log

    def exp(self, x: Term) -> Term:
        self._relate(x, power := self.power(x))
        return power

    def power(self, x: Term) -> Term:
        """The exponential, with no relation."""
        below = Term(fmpq(1, x.coefficient.q), tuple(p for p in x.powers if p[1] < 0))
        power = ONE
        for part in (below * top for top in self._monomials(self._expanded(x / below))):
            c, unit = part.coefficient, Term(fmpq(1), part.powers)
            if unit in self._exponentials and c.q == 1 and abs(c) < 4096:
                power *= self.absolute(self._exponentials[unit] ** int(c.p))
            else:  # exp(x / 2) and exp(2 x) are powers of one variable
                step = Term(
                    _HALF.coefficient if c.q <= 2 and abs(c) <= 8 and unit != ONE else abs(c)
                )
                n = int((c / step.coefficient).p)
                power *= self._positive(("exp", step * unit), step * unit) ** n
        return power

    def sqrt(self, x: Term) -> Term:
        """Of a positive x."""
        root = ONE
        for prime, n in self._primes(x):
            size = self.absolute(prime)
            root *= size ** (n // 2)
            root *= self.once(("root", size), partial(self._root, size)) if n % 2 else ONE
        return root

    def _root(self, size: Term) -> Term:
        log = self._log_size(Term(abs(size.coefficient), size.powers))
        root = self._positive(("sqrt", size), _HALF * log)
        self.axioms[root.factor].append((root**2 / size).within(1, 1))
        self._roots.append(self._expanded(root**2) - self._expanded(size))
        return root
