"""Look for a counterexample at seeded random points."""

from __future__ import annotations

import random
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import cycle, islice
from typing import Any, Literal

import sympy
from mpmath import mp
from sympy import Expr
from sympy.core.relational import Relational

from ...accuracy.intervals import size, width
from ...codegen.ir import Level
from ..language.symbols import Name, Where, equal, exact, names_in, nearest, unfolded, unknowns_in
from .evaluate import Evaluation, Sample
from .intervals import UndefinedError
from .needs import Need, defined, whole
from .signs import declared

SPOT_CHECKS, NUMERICAL_CHECKS = 4, 200
_BITS = 420


class StepError(Exception):
    """A step is wrong, or could not be decided."""


def _draw(name: Name, rng: random.Random, ends: Sequence[Any]) -> Any:
    size = mp.mpf(rng.gauss(0, rng.choice((0.3, 1, 3))))
    if ends:
        (low, high), t = ends, mp.exp(size)
        if high == mp.inf or low == -mp.inf:
            return low + t if high == mp.inf else high - t
        return (low + high * t) / (1 + t)
    if name.role == "machine":
        return Evaluation({})(name.body[0])
    if name.is_integer:
        return rng.randint(1 if name.is_positive else 0, 2)
    return mp.exp(size) if name.is_nonnegative else -mp.exp(size) if name.is_nonpositive else size


def _with_ends(names: Iterable[Name]) -> list[Name]:
    """These names and those that bound their domains, oldest first."""
    found = set(names)
    for name in list(found):
        found.update(_with_ends(unknowns_in(sympy.Tuple(*name.domain or ()))))
    return sorted(found, key=lambda name: name.dummy_index)


def random_point(unknowns: Iterable[Name], rng: random.Random, length: int) -> dict[Name, Any]:
    """A list of `length` values for each name with entries, and a number for each other."""
    values: dict[Name, Any] = {}
    for name in _with_ends(unknowns):
        ends = [Evaluation(values)(end) for end in name.domain or ()]
        drawn = [
            _draw(name, rng, [end[i] if isinstance(end, list) else end for end in ends])
            for i in range(length if name.level == Level.ELEMENT else 1)
        ]
        values[name] = drawn if name.level == Level.ELEMENT else drawn[0]
    return values


def _is_real(value: Expr) -> Expr:
    return Where(value**2 > -1, 1, 0)


def _values(at: Sample, expr: Any) -> Iterator[Any]:
    """At each entry: a number, NaN, or None if too many digits cancelled to tell."""
    expr = exact(expr.replace(defined, _is_real) if expr.has(defined) else expr)
    for i in range(at.length):
        try:
            low, high = found = at.entry(expr, i)
            is_thin = low == high or width(found) < max(size(found), 0) - _BITS / 1.9
            yield mp.make_mpf(low) if is_thin else None
        except UndefinedError:
            yield mp.nan


def _place(values: Mapping[Name, Any]) -> str:
    return ", ".join(f"{name} = {mp.nstr(value, 4)}" for name, value in values.items())


def _all_hold(values: Mapping[Name, Any], tests: Iterable[Any]) -> bool:
    at = Sample(values, _BITS)
    return all(truth == 1 for test in tests for truth in _values(at, Where(test, 1, 0)))


def refute(
    lhs: Expr,
    rhs: Expr,
    relation: Literal["=", "<="],
    count: int,
    where: Any = sympy.true,
    facts: Sequence[Any] = (),
) -> None:
    """Raise if the relation fails at a point, where both sides have more digits than any dtype."""
    rng, unknowns = random.Random(0), unknowns_in(sympy.Tuple(lhs, rhs, where, *facts))
    drawn = (random_point(unknowns, rng, rng.randint(2, 4)) for _ in range(25 * count))
    compared = 0
    for values in islice((values for values in drawn if _all_hold(values, facts)), count):
        at = Sample(values, _BITS)
        sides = (_values(at, Where(where, side, 0)) for side in (lhs, rhs))
        for left, right in (pair for pair in zip(*sides, strict=True) if None not in pair):
            excess, compared = abs(left - right) if relation == "=" else left - right, compared + 1
            if not (left == right or excess - 1e-60 * abs(left) <= 1e-60):
                raise StepError(
                    f"{lhs} {relation} {rhs} is false: at {_place(values)} the left side is "
                    f"{mp.nstr(left, 8)} and the right side is {mp.nstr(right, 8)}"
                )
    if not compared:
        raise StepError(f"{lhs} {relation} {rhs} is false, or has a value at no point tried")


def _inside(x: Name) -> Any:
    low, high = x.domain or (-sympy.oo, sympy.oo)
    return sympy.Lt(low, x, evaluate=False) & sympy.Lt(x, high, evaluate=False)


def _as_computed(expr: Any) -> Any:
    """With the value that each guess really has, unless that is hidden in a lemma."""
    guesses = [x for x in names_in(unfolded(expr)) if x.role == "guess" and x.needs is None]
    return unfolded(expr).xreplace({x: _as_computed(x.body) for x in guesses})


def counterexample(need: Need, facts: Sequence[Any]) -> str | None:
    """A point that fails the need. It is sought at and beside the roots of its comparisons too."""
    claim = need.claim.replace(whole, lambda k: Where(equal(k, nearest(k)), 1, 0))
    tests = _as_computed(sympy.Tuple(~claim, *need.path, *facts))
    names = _with_ends(names_in(tests))
    if tests.has(defined) or any(x.role not in ("input", "machine") or x.is_integer for x in names):
        return None
    lines = [test.lhs - test.rhs for test in sympy.ordered(tests.atoms(Relational))]
    lines += sympy.ordered(tests.atoms(sympy.Add))
    roots = [
        (x, -line.xreplace({x: 0}) / slope + beside)
        for line in lines
        for x in names_in(line)
        if x.role == "input" and line.is_polynomial(x)
        if not (slope := line.diff(x)).has(x) and slope.is_nonzero
        for beside in (0, -1, 1)
    ]
    rng = random.Random(0)
    for x, root in islice(cycle([(None, None), *roots]), NUMERICAL_CHECKS):
        values = random_point(names, rng, 1)
        if x is not None:
            (value,) = _values(Sample(values, _BITS), root)
            if value is None or mp.isnan(value) or mp.sign(value) not in declared(x):
                continue
            values[x] = [value] if x.level == Level.ELEMENT else value
        if _all_hold(values, (*map(_inside, names), *tests[::-1])):
            return _place(values) or "every point"
    return None
