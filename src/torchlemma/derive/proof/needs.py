"""What must hold for an expression to have its exact value.

`exact` cancels freely, so x * (1 / x) means 1 and a polynomial means its function. The needs are
what it forgets on the way: that x is not 0, and that the polynomial's argument is in range.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any, Literal, NamedTuple

import sympy
from sympy import Expr, Ge, Gt, Ne, S, oo
from sympy.codegen.cfunctions import expm1, log1p
from sympy.core.relational import Relational

from ...codegen.ir import Level
from ..language.display import latex
from ..language.incomplete import Incomplete
from ..language.symbols import (
    Defined,
    Name,
    Operation,
    Phi,
    RowMax,
    RowSum,
    Where,
    as_branches,
    exact,
    exponent,
    gpu_exp2,
    gpu_reciprocal,
    hold,
    level_of,
    nearest,
    position,
    scale,
    unfolded,
)
from .cases import follows, in_each_dtype, settled
from .signs import ANY, declared, with_signs

#: - "domain": a function is defined. On the left of an equation that may be taken for granted.
#: - "claim": something that was declared is true, or that must be shown on either side.
#: - "guard": a line that is valid on one branch alone is used there.
#: - "finite": a value is not infinite, which matters once something is computed from it.
#: - "assumed": what was declared with `assume`. If that is not shown, the step says so.
Kind = Literal["domain", "claim", "guard", "finite", "assumed"]

SMOOTH = (sympy.exp, expm1, sympy.sin, sympy.cos, sympy.sinh, sympy.cosh, sympy.tanh, sympy.atan)
SMOOTH += (sympy.erf, sympy.erfc, Phi, sympy.Add, sympy.Mul)  # type: ignore[assignment]
GAMMAS = (sympy.gamma, sympy.loggamma, sympy.polygamma)
_SMOOTH_IN_DOMAIN = (*SMOOTH, *GAMMAS, sympy.log, sympy.Pow, sympy.erfinv)
_TOTAL = (*SMOOTH, sympy.Abs, sympy.Max, sympy.Min, sympy.sign, Operation, RowSum, RowMax)
_RELATIONS = {(1,): Gt, (0, 1): Ge, (-1,): sympy.Lt, (-1, 0): sympy.Le, (-1, 1): Ne}
#: 1 where its argument is defined, or is whole. Nothing else is known of them.
defined, whole = sympy.Function("defined"), sympy.Function("whole")


class Need(NamedTuple):
    kind: Kind
    claim: Any
    path: tuple[Any, ...] = ()  # it is needed only where all of these hold
    in_row: bool = False  # at every entry, whichever one is being computed

    def moved(self, values: dict[Name, Expr]) -> Need:
        claim, *path = (exact(unfolded(test).xreplace(values)) for test in (self.claim, *self.path))
        return self._replace(claim=claim, path=tuple(path))

    @property
    def statement(self) -> Any:
        return sympy.Or(self.claim, *(~test for test in self.path))

    def __str__(self) -> str:
        return f"{self.claim}" + f", where {sympy.And(*self.path)}" * bool(self.path)

    @property
    def note(self) -> str:
        tex = latex(self.statement)
        return f"that ${tex}$" if len(tex) < 200 else "that each operation is defined"


Needs = tuple[Need, ...]


def _is_false(claim: Any) -> bool:
    return settled(with_signs(claim)) is S.false


def under(condition: Any, found: Iterable[Need]) -> Iterator[Need]:
    """The needs of a branch that is taken where the condition holds."""
    truth = settled(with_signs(condition))
    for need in () if truth is S.false else found:
        if truth is S.true:
            yield need
        elif need.in_row and level_of(condition) == Level.ELEMENT:
            yield need._replace(kind="claim") if need.kind == "domain" else need
        elif condition != need.claim:
            # A branch on which a function is never defined is a slip, and no restriction.
            slip = need.kind == "domain" and need.claim.args and _is_false(need.claim)
            yield need._replace(path=(*need.path, condition), kind="claim" if slip else need.kind)


def _as_claims(found: Iterable[Need], kind: Kind) -> Iterator[Need]:
    return (need._replace(kind="claim") if need.kind == kind else need for need in found)


@cache
def is_whole(expr: Expr) -> bool:
    if expr.is_integer or isinstance(expr, nearest | exponent | position):
        return True
    if isinstance(expr, Name) and expr.role == "machine":
        return all(map(is_whole, in_each_dtype(expr)))
    if isinstance(expr, Name):
        return expr.whole or (expr.body is not None and is_whole(expr.body))
    if isinstance(expr, hold):
        return is_whole(expr.args[0])
    parts = expr.args[1:] if isinstance(expr, Where) else expr.args
    return isinstance(expr, sympy.Add | sympy.Mul | Where) and all(map(is_whole, parts))


def _of_name(name: Name) -> Iterator[Need]:
    if name.needs is not None:
        yield from name.needs
    elif name.role in ("guess", "assumed"):  # proofs take it for a real number with its signs
        yield from _as_claims(_as_claims(needs(name.body), "domain"), "finite")
        if (signs := declared(name)) != ANY:
            relation = _RELATIONS.get(tuple(sorted(signs)), sympy.Eq)
            kind: Kind = "assumed" if name.role == "assumed" else "claim"
            yield Need(kind, relation(exact(name.body), 0, evaluate=False))
        if name.assumptions0 not in SIGNS_ONLY and not (
            name.assumptions0 in _WHOLE and is_whole(name.body)
        ):
            yield Need("claim", Ne(whole(name), 0))
    elif name.role in ("defined", "computed"):
        yield from needs(name.body)


_FACTS = ("real", "positive", "negative", "nonnegative", "nonpositive", "nonzero")
SIGNS_ONLY = [sympy.Dummy(**{fact: True}).assumptions0 for fact in _FACTS]
_WHOLE = [sympy.Dummy(**{fact: True, "integer": True}).assumptions0 for fact in _FACTS]


def _own(expr: Any) -> Iterator[Need]:
    """What one operation asks of its arguments."""
    if expr in (oo, -oo):
        yield Need("finite", S.false)
    elif not expr.args or isinstance(expr, sympy.logic.boolalg.Boolean):
        yield from [Need("domain", S.false)] * (expr in (S.NaN, S.ComplexInfinity, S.ImaginaryUnit))
    elif isinstance(expr, scale) and not is_whole(expr.args[1]):
        yield Need("claim", Ne(whole(exact(expr.args[1])), 0))
    elif isinstance(expr, gpu_reciprocal):
        yield Need("domain", Ne(exact(expr.args[0]), 0, evaluate=False))
    elif isinstance(expr, gpu_exp2):
        x, otherwise = map(unfolded, expr.args)
        if sympy.expand(sympy.exp(x * sympy.log(2)) - otherwise) != 0:
            yield Need("claim", S.false)
    elif isinstance(expr, Incomplete):
        yield from (Need("domain", Gt(exact(x), 0, evaluate=False)) for x in expr.margins())
    elif hasattr(expr, "requires"):
        yield from expr.requires()
    elif isinstance(expr, Defined):
        yield from needs(expr.definition(*expr.args))
    elif not isinstance(expr, _TOTAL):
        x, unknown = exact(expr.args[0]), Ne(defined(exact(expr)), 0)
        if expr.is_Pow and is_whole(expr.exp):
            test = True if exact(expr.exp).is_nonnegative else Ne(x, 0, evaluate=False)
        elif expr.is_Pow:  # the code of any other power goes through a logarithm
            test = (Ge if expr.exp.is_Rational and expr.exp > 0 else Gt)(x, 0, evaluate=False)
        elif isinstance(expr, sympy.log | log1p | sympy.erfinv):
            inside = (
                1 - x**2 if isinstance(expr, sympy.erfinv) else x + int(isinstance(expr, log1p))
            )
            test = Gt(inside, 0, evaluate=False)
        elif isinstance(expr, GAMMAS):
            test = Gt(exact(expr.args[-1]), 0, evaluate=False) | unknown
        else:
            test = (isinstance(expr, sympy.besseli) and x.is_Integer) or unknown
        yield Need("domain", S(test))


def _of_parts(expr: Any) -> Iterator[Need]:
    if isinstance(expr, Where):
        test, if_true, if_false = expr.args
        yield from needs(test)
        yield from under(exact(test), needs(if_true))
        yield from under(~exact(test), needs(if_false))
    elif isinstance(expr, RowSum | RowMax):
        term = expr.args[0]
        if isinstance(expr, RowMax) and isinstance(term, Where) and -oo in term.args:
            counted = Where(exact(term.args[0]), *(int(side != -oo) for side in term.args[1:]))
            yield Need("claim", Gt(RowSum(counted), 0, evaluate=False))
            term = Where(term.args[0], *(0 if side == -oo else side for side in term.args[1:]))
        for need in _as_claims(needs(term), "finite"):
            yield need._replace(in_row=level_of(need.statement) == Level.ELEMENT)
    else:
        for arg in expr.args:
            if not (isinstance(expr, Relational) and arg in (oo, -oo)):
                yield from _as_claims(needs(arg), "finite")
        yield from _own(expr)


@cache
def needs(expr: sympy.Basic) -> Needs:
    """Those that the signs of the parts do not meet already."""
    found = _of_name(expr) if isinstance(expr, Name) else _of_parts(as_branches(expr))
    return tuple(n for n in dict.fromkeys(found) if settled(with_signs(n.claim)) is not S.true)


def granted(*exprs: sympy.Basic) -> tuple[Any, ...]:
    """What is true wherever these are defined, at every entry of a row."""
    found = [need for expr in exprs for need in needs(expr) if need.kind == "domain"]
    return tuple(dict.fromkeys(need.statement for need in found if not _is_met(need, ())))


@cache
def _is_met(need: Need, facts: tuple[Any, ...]) -> bool:
    return need.statement in facts or follows(need.claim, (*need.path, *facts))


def unmet(found: Iterable[Need], facts: tuple[Any, ...] = ()) -> list[Need]:
    return [n for n in dict.fromkeys(found) if n.kind != "finite" and not _is_met(n, facts)]


def is_smooth(expr: Expr, t: Name, region: Any = S.true) -> bool:
    """Whether it and its slope in t have no jump, kink or pole where `region` holds."""
    plain = unfolded(expr)
    parts = [part for part in sympy.preorder_traversal(plain) if part.args and part.has(t)]
    if not all(isinstance(part, _SMOOTH_IN_DOMAIN) for part in parts):
        return False
    roots = [Need("claim", Ne(p.base, 0)) for p in parts if p.is_Pow and not p.exp.is_Integer]
    found = [*_as_claims(needs(expr), "finite"), *roots]
    return not unmet(under(region, found))
