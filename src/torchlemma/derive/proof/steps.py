"""Steps of a derivation. Making one checks it, and it records how it is known."""

from __future__ import annotations

import copy
import inspect
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import product
from typing import Any, TypeVar

import sympy
from sympy import Expr

from ..language.calculus import gradient_of, tangent_of
from ..language.display import latex
from ..language.marks import Shown, Step, beneath, markdown
from ..language.symbols import Name, Where, exact, guesses_from, new_name, unfolded
from .needs import Need, granted, needs, under, unmet
from .prover import vanishes
from .samples import NUMERICAL_CHECKS, SPOT_CHECKS, StepError, counterexample, refute

_Step = TypeVar("_Step", bound=Step)


def undecided(claim: str) -> StepError:
    return StepError(
        f"SymPy could not decide {claim}. It held at the points tried: split it into smaller "
        "steps, or pass numerical=True to accept it with that mark on the page."
    )


def prove_equal(lhs: Expr, rhs: Expr, facts: Sequence[Any] = (), where: Any = sympy.true) -> None:
    """Raise unless the exact values agree. Whether they are defined is left to `check`."""
    if exact(lhs) != exact(rhs):
        # Numbers first: they refute a slip at once, and they would catch the prover out.
        refute(lhs, rhs, "=", SPOT_CHECKS, where, facts)
        if not vanishes(lhs, (exact(where), *facts), less=rhs):
            raise undecided(f"{lhs} = {rhs}")


def provided(step: _Step, found: Iterable[Need], facts: tuple[Any, ...] = ()) -> _Step:
    """The step, if these needs are met. One that is neither met nor refuted is marked assumed."""
    for need in unmet(found, facts):
        if need.kind == "guard":
            raise StepError(f"a series or a line is used outside the branch where {need.claim}")
        if need.kind != "assumed" and (place := counterexample(need, facts)):
            raise StepError(f"the step is false at {place}: to be defined it needs {need}")
        if need.kind != "domain" or step.own != "numerical":
            step = replace(step, rests_on=(*step.rests_on, Step("", "assumed", need.note)))
    return step


def _without_i(expr: Expr) -> Expr:
    """A residue is real, though its parts are not. Steps are about real numbers alone."""
    if not expr.has(sympy.I) or unfolded(expr) != expr:
        return expr
    real, imaginary = expr.as_real_imag()
    return real if vanishes(imaginary) else expr


def check(
    tex: str,
    lhs: Expr,
    rhs: Expr,
    numerical: bool = False,
    *,
    given: Sequence[Expr] = (),
    where: Any = sympy.true,
    guarded_later: bool = False,
) -> Step:
    """Check that rhs is defined and equals lhs, where `where` holds and lhs is defined.

    Expressions that are `given` take the place of lhs in that.
    """
    lhs, given = _without_i(lhs), [*map(_without_i, given)]
    facts = granted(*given or [lhs])
    if numerical:
        refute(lhs, rhs, "=", NUMERICAL_CHECKS, where, facts)
    else:
        prove_equal(lhs, rhs, facts, where)
    step = Step(tex, "numerical" if numerical else "proved", "", beneath(lhs, rhs, where, *given))
    guards = [need for each in given for need in needs(each) if need.kind == "guard"]
    found = [*under(exact(where), (*needs(lhs), *needs(rhs), *guards)), *needs(where)]
    return provided(step, [n for n in found if not (guarded_later and n.kind == "guard")], facts)


def identity(lhs: Any, rhs: Any, *, numerical: bool = False) -> Step:
    """Check that lhs = rhs for all inputs at which lhs is defined."""
    lhs, rhs = sympy.sympify(lhs, strict=True), sympy.sympify(rhs, strict=True)
    step = check(f"{latex(lhs)} &= {latex(rhs)}", lhs, rhs, numerical)
    if not granted(lhs):
        return step
    partial = Where(sympy.And(*granted(lhs)), lhs, sympy.nan)  # a hole may be too small to find
    refute(partial, rhs, "=", SPOT_CHECKS, facts=granted(rhs))
    return replace(step, note="where the left side is defined")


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
    """A chain of equal expressions that starts from a definition, and holds where that is defined.

    Only its last expression can become code, and only `step` can change what that is.
    """

    def __init__(self, definition: Expr, tex: str | None = None) -> None:
        self._forms: tuple[Expr, ...] = (sympy.sympify(definition, strict=True),)
        self._given: tuple[Expr, ...] = self._forms
        self._tex, self._note = tex or latex(self.definition), ""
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
    def facts(self) -> set[Any]:
        """What its steps take for granted."""
        return {*granted(*self._given)}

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
        step = check(f"{self._tex} &= {latex(expr)}", self.last, expr, numerical, given=self._given)
        earlier = [s for last in self._steps[-1:] for s in (last, *last.rests_on)]
        rests_on = dict.fromkeys(s for s in (*earlier, *step.rests_on) if s.own != "proved")
        longer = copy.copy(self)
        longer._forms = (*self._forms, expr)
        longer._steps = (*self._steps, replace(step, note=self._note, rests_on=tuple(rests_on)))
        return longer

    def _repr_markdown_(self) -> str:
        if self._steps:
            return self._steps[-1]._repr_markdown_()
        return markdown([self.opening], [])


def refuse_guesses(expr: Expr, x: Name) -> None:
    """Calculus in x takes a guess for a constant, which is right only if the guess cancels."""
    for name in guesses_from(expr, x):
        other = {name: new_name("other", "input", name.level, name.assumptions0)}
        if not vanishes(unfolded(expr), less=unfolded(expr).xreplace(other)):
            raise StepError(f"{expr} depends on {x} through the guess {name}")


def derivative(
    definition: Expr, x: Name, upstream: Name | None = None, *, along: Name | None = None
) -> Derivation:
    """Start a derivation from the derivative of `definition` in x.

    A map from rows to rows has no one derivative for each entry. Its derivation starts from the
    gradient of a loss L, whose gradient in the map's values is `upstream`. Or it starts from the
    rate at which the values change while x moves at the rates `along`.
    """
    shown = latex(definition) if isinstance(definition, Name) else "f"
    tex = rf"\frac{{\partial {shown if upstream is None else 'L'}}}{{\partial {latex(x)}}}"
    if x.role != "input" or x.meaning is not None:
        raise StepError(f"{x} is no input, so there is no derivative in it")
    refuse_guesses(definition, x)
    if along is None:
        chain = Derivation(gradient_of(definition, x, upstream), tex)
    elif upstream is None and along.level == x.level and not unfolded(definition).has(along):
        chain = Derivation(tangent_of(definition, x, along), rf"\mathrm{{d}}{shown}")
    else:
        raise ValueError(f"`along` must be a new input like {x}, and comes without an upstream")
    chain._given = (definition, *chain._given)
    if any(branch.args[0].has(x) for branch in unfolded(definition).atoms(Where)):
        chain._note = "branch by branch"
    return chain
