"""Steps of a derivation. Making one checks it, and it records how it is known."""

from __future__ import annotations

import copy
import inspect
import random
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any, Literal

import sympy
from mpmath import mp
from sympy import Expr

from ...codegen.ir import Level
from ..language.display import Shown, latex, markdown
from ..language.symbols import (
    Name,
    Operation,
    Phi,
    RowMax,
    RowSum,
    Where,
    exact,
    names_in,
    unfolded,
)
from .evaluate import Evaluation
from .prover import vanishes

Known = Literal["proved", "bounded", "numerical"]
SPOT_CHECKS, NUMERICAL_CHECKS = 4, 200


class StepError(Exception):
    """A step is wrong, or could not be decided."""


@dataclass(frozen=True, repr=False)
class Step(Shown):
    """A checked statement. It shows as mathematics, with how it is known."""

    tex: str
    known: Known
    note: str = ""

    def _repr_markdown_(self) -> str:
        return markdown([self.tex], [self])


def _draw(name: Name, rng: random.Random, ends: Sequence[Any]) -> Any:
    size = mp.mpf(rng.gauss(0, rng.choice((0.3, 1, 3))))
    if ends:
        (low, high), t = ends, mp.exp(size)
        if high == mp.inf or low == -mp.inf:
            return low + t if high == mp.inf else high - t
        return (low + high * t) / (1 + t)
    if name.is_integer:
        return rng.randint(1 if name.is_positive else 0, 2)
    return mp.exp(size) if name.is_nonnegative else -mp.exp(size) if name.is_nonpositive else size


def _with_ends(names: Iterable[Name]) -> list[Name]:
    """These names and those that bound their domains, oldest first."""
    found = set(names)
    for name in list(found):
        found.update(_with_ends(names_in(sympy.Tuple(*name.domain or ()))))
    return sorted(found, key=lambda name: name.dummy_index)


def random_point(unknowns: Iterable[Name], rng: random.Random, length: int) -> dict[Name, Any]:
    """A list of `length` values for each name with entries, and a number for each other."""
    values: dict[Name, Any] = {}
    for name in _with_ends(unknowns):
        ends = [Evaluation(values)(sympy.sympify(end)) for end in name.domain or ()]
        drawn = [
            _draw(name, rng, [end[i] if isinstance(end, list) else end for end in ends])
            for i in range(length if name.level == Level.ELEMENT else 1)
        ]
        values[name] = drawn if name.level == Level.ELEMENT else drawn[0]
    return values


def _samples(lhs: Expr, rhs: Expr, count: int) -> Iterator[tuple[Any, Any, str]]:
    """Both sides at seeded random points, to many more digits than any dtype has."""
    rng = random.Random(0)
    unknowns = names_in(sympy.Tuple(unfolded(lhs), unfolded(rhs)))
    for _ in range(count):
        length = rng.randint(2, 4)
        values = random_point(unknowns, rng, length)
        with mp.workdps(120):
            at = Evaluation(values)
            sides = [
                side if isinstance(side, list) else [side] * length for side in map(at, (lhs, rhs))
            ]
        point = ", ".join(f"{name} = {mp.nstr(value, 4)}" for name, value in values.items())
        yield from ((left, right, point) for left, right in zip(*sides, strict=False))


def refute(lhs: Expr, rhs: Expr, relation: Literal["=", "<="], count: int) -> None:
    for left, right, point in _samples(lhs, rhs, count):
        slack = 1e-60 * (1 + abs(left))
        real = not (mp.im(left) or mp.im(right))
        if not (real and (abs(left - right) if relation == "=" else left - right) <= slack):
            raise StepError(
                f"{lhs} {relation} {rhs} is false: at {point} the left side is "
                f"{mp.nstr(left, 8)} and the right side is {mp.nstr(right, 8)}"
            )


def undecided(claim: str) -> StepError:
    return StepError(
        f"SymPy could not decide {claim}. It held at the points tried: split it into smaller "
        "steps, or pass numerical=True to accept it with that mark on the page."
    )


def check_equal(lhs: Expr, rhs: Expr, numerical: bool = False) -> Known:
    if exact(lhs) == exact(rhs) and not numerical:
        return "proved"
    # Numbers first: they refute a slip at once, and they would catch the prover out.
    refute(lhs, rhs, "=", NUMERICAL_CHECKS if numerical else SPOT_CHECKS)
    if numerical:
        return "numerical"
    if not vanishes(lhs - rhs):
        raise undecided(f"{lhs} = {rhs}")
    return "proved"


def identity(lhs: Any, rhs: Any, *, numerical: bool = False) -> Step:
    """Check that lhs = rhs for all inputs."""
    lhs, rhs = sympy.sympify(lhs, strict=True), sympy.sympify(rhs, strict=True)
    return Step(f"{latex(lhs)} &= {latex(rhs)}", check_equal(lhs, rhs, numerical))


def plainly(algorithm: Callable[..., Expr], *args: sympy.Basic) -> Expr:
    """Run one of SymPy's algorithms that copy symbols, and know only their own functions."""
    together = sympy.Tuple(*args).replace(lambda e: isinstance(e, Phi), lambda e: e.by_erf())
    plain = {name: sympy.Dummy(**name.assumptions0) for name in names_in(together)}
    found = algorithm(*together.xreplace(plain))
    return found.xreplace({symbol: name for name, symbol in plain.items()})


def limit_of(expr: Expr, variable: Name, point: Expr, side: str) -> Expr:
    if expr.has(Where, Operation, RowSum, RowMax):
        raise StepError(
            f"SymPy would take {expr} for a smooth function; give it one entry's branch"
        )
    return plainly(lambda *args: sympy.limit(*args, side), expr, variable, point)


def limit(expr: Expr, variable: Name, point: Any, value: Any, side: str = "+") -> Step:
    """Check that `expr` tends to `value` as the variable tends to `point` from that side."""
    point, value = sympy.sympify(point, strict=True), sympy.sympify(value, strict=True)
    found = limit_of(unfolded(expr), variable, point, side)
    if found != exact(value) and (
        found.has(sympy.Limit, sympy.oo, -sympy.oo) or not vanishes(found - value)
    ):
        raise StepError(f"as {variable} -> {point}, SymPy finds {expr} -> {found}, not {value}")
    target = latex(point) + (f"^{side}" if point.is_finite else "")
    shown = f"\\left({latex(expr)}\\right)" if expr.is_Add else latex(expr)
    return Step(f"\\lim_{{{latex(variable)} \\to {target}}} {shown} &= {latex(value)}", "proved")


def by_cases(tex: str, claim: Callable[..., Any], cases: Sequence[Any]) -> Step:
    """Check a claim with every choice of its arguments from `cases`; SymPy must find it true.

    That the cases stand for all inputs is for the chapter to argue.
    """
    choices = list(product(cases, repeat=len(inspect.signature(claim).parameters)))
    for choice in choices:
        if claim(*choice) is not sympy.true:
            raise StepError(f"false, or not decided, for {', '.join(map(str, choice))}")
    if not choices:
        raise StepError("there are no cases")
    return Step(tex, "proved", f"in all {len(choices)} cases")


class Derivation(Shown):
    """A chain of equal expressions that starts from a definition.

    Only its last expression can become code, and only `step` can change what that is.
    """

    def __init__(self, definition: Expr, tex: str | None = None) -> None:
        self._forms: tuple[Expr, ...] = (definition,)
        self._tex = tex or latex(definition)
        self._steps: tuple[Step, ...] = ()

    @property
    def definition(self) -> Expr:
        return self._forms[0]

    @property
    def last(self) -> Expr:
        return self._forms[-1]

    @property
    def forms(self) -> tuple[Expr, ...]:
        return self._forms

    @property
    def steps(self) -> tuple[Step, ...]:
        return self._steps

    @property
    def subject(self) -> str:
        """What the chain is about, as TeX."""
        return self._tex

    @property
    def opening(self) -> str:
        return f"{self._tex} &= {latex(self.definition)}"

    def step(self, expr: Any, *, numerical: bool = False) -> Derivation:
        """The chain, one checked equality longer."""
        expr = sympy.sympify(expr, strict=True)
        step = Step(f"{self._tex} &= {latex(expr)}", check_equal(self.last, expr, numerical))
        longer = copy.copy(self)
        longer._forms, longer._steps = (*self._forms, expr), (*self._steps, step)
        return longer

    def _repr_markdown_(self) -> str:
        if self._steps:
            return self._steps[-1]._repr_markdown_()
        return markdown([self.opening], [])
