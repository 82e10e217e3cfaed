"""The signs that an expression can have, read off its parts. They hold wherever it is defined."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import cache, reduce
from typing import Any

import sympy
from sympy import Add, Expr, Mul, S, oo

from ...codegen.ir import Level
from ..language.incomplete import BetaI, GammaP, GammaQ
from ..language.symbols import (
    Name,
    Phi,
    RowMax,
    RowSum,
    Where,
    exact,
    level_of,
    names_in,
    new_name,
)

Signs = frozenset[int]
ANY: Signs = frozenset({-1, 0, 1})
_ASSUMPTIONS = {
    "positive": {1},
    "negative": {-1},
    "nonnegative": {0, 1},
    "nonpositive": {-1, 0},
    "nonzero": {-1, 1},
}
_LARGEST_TO_FACTOR = 120  # operations


def declared(expr: Expr) -> Signs:
    """What SymPy's assumptions say."""
    return ANY.intersection(*(s for fact, s in _ASSUMPTIONS.items() if getattr(expr, f"is_{fact}")))


def positive_symbol(level: Level) -> Name:
    return new_name("size", "input", level, {"positive": True})


@cache
def _onto_domain(name: Name) -> Expr:
    """A function of a positive symbol that ranges over the name's domain."""
    low, high = (with_signs(exact(end)) for end in name.domain or ())
    t = positive_symbol(name.level)
    return low + t if high == oo else high - t if low == -oo else (low + high * t) / (1 + t)


def with_signs(expr: Any) -> Any:
    """The expression in symbols whose signs say all that the domains did."""
    return expr.xreplace({name: _onto_domain(name) for name in names_in(expr) if name.domain})


def _masked(expr: Expr, stand_in: Callable[[Expr], Expr]) -> Expr:
    """A rational function, with a stand-in for each other part."""
    if expr.is_Add or expr.is_Mul or (expr.is_Pow and expr.exp.is_Integer):
        return expr.func(*(_masked(arg, stand_in) for arg in expr.args))
    return expr if expr.is_Rational or isinstance(expr, Name) else stand_in(expr)


@cache
def _symbol_for(part: Expr) -> Name:
    facts = {fact: True for fact, signs in _ASSUMPTIONS.items() if evident(part) <= signs}
    return new_name(
        "part", "input", level_of(part), {} if evident(part) <= {0} else facts, body=part
    )


def _factored(rational: Expr) -> list[tuple[Expr, Any]]:
    if sympy.count_ops(rational) <= _LARGEST_TO_FACTOR:
        # Factoring would look for a prime above the largest coefficient.
        numbers = [
            n for n in sympy.ordered(rational.atoms(sympy.Rational)) if abs(n.p * n.q) > 2**64
        ]
        hidden = {n: sympy.Dummy() for n in numbers}
        product = Mul.make_args(sympy.factor(rational.xreplace(hidden)))
        back = {symbol: n for n, symbol in hidden.items()}
        rational = Mul(*(factor.xreplace(back) for factor in product), evaluate=False)
    return [f.args if f.is_Pow else (f, S.One) for f in Mul.make_args(rational)]


def _is_tie(test: Any) -> bool:
    """Whether it says that an entry is its row's largest, as some entry is."""
    return isinstance(test, sympy.Eq) and any(
        RowMax(a) == b for a, b in (test.args, test.args[::-1])
    )


def _is_root(expr: Expr) -> bool:
    return bool(expr.is_Pow and expr.exp.is_Rational and not expr.exp.is_Integer)


def _with_same_sign(expr: Expr) -> Expr:
    """A plainer expression that has the same sign, or else this one."""
    if isinstance(expr, sympy.log):
        return expr.args[0] - 1
    if isinstance(expr, sympy.atan | sympy.erf) or _is_root(expr):
        return expr.args[0]
    for term in expr.args if expr.is_Add and not expr.has(sympy.Function) else ():
        has_root = any(map(_is_root, Mul.make_args(term)))
        if has_root and _of_terms(sympy.expand(term**2 - (expr - term) ** 2)) == {1}:
            return term  # it outweighs the others
    for side in (1, -1):
        if isinstance(rise := side * expr + 1, sympy.exp):
            return side * rise.args[0]
    if isinstance(expr, RowSum) and not expr.args[0].is_number:
        parts = [base**power for base, power in factors(expr.args[0])]
        if same := [part for part in parts if level_of(part) < Level.ELEMENT and part != 1]:
            return Mul(*same) * RowSum(Mul(*(part for part in parts if part not in same)))
        if isinstance(term := expr.args[0], Where):
            sides = [evident(side) for side in term.args[1:]]
            if all(side in ({0}, {1}) for side in sides):  # only whether a term counts matters
                return RowSum(Where(term.args[0], *map(max, sides)))
    return expr


@cache
def factors(expr: Expr) -> tuple[tuple[Expr, Any], ...]:
    """Irreducible factors and their powers. The product has the value of `expr`."""
    rational = _masked(expr, _symbol_for)
    back = {n: n.body for n in names_in(rational) if n.role == "input" and n.body is not None}
    return tuple((base.xreplace(back), power) for base, power in _factored(rational))


@cache
def deciding(expr: Expr) -> tuple[int, Expr]:
    """A sign, and as few and as plain factors as can be found. Together they have `expr`'s sign."""
    sign, parts = 1, list[Expr]()
    for base, power in factors(expr):
        if len(signs := evident(base)) == 1:
            side, base = max(signs), S.One
        elif (plainer := _with_same_sign(base)) != base:
            side, base = deciding(plainer)
        else:
            side, base = (-1, -base) if base.could_extract_minus_sign() else (1, base)
        # Where a divisor is 0 the expression is undefined, and any sign will do.
        power = 2 - int(power) % 2
        sign, parts = sign * side**power, [*parts, base**power]
    return sign, Mul(*parts)


def _in_range(part: Expr) -> Expr:
    """A stand-in that knows the range of a bounded function."""
    if isinstance(part, GammaP | GammaQ | BetaI):
        return 1 / (1 + _size_of(part, "positive"))
    if not isinstance(part, sympy.exp | sympy.atan | sympy.erf | Phi):
        return _symbol_for(part)
    signs = evident(part.args[0])
    side = 1 if signs <= {0, 1} else -1 if signs <= {-1, 0} else 0
    t = _size_of(part, "nonnegative" if side and 0 in signs else "positive")
    if isinstance(part, sympy.exp):
        return (1 + t) ** side if side else t
    share = side * t / (1 + t) if side else (t - 1) / (t + 1)
    if isinstance(part, sympy.atan):
        return share * _symbol_for(sympy.pi) / 2
    return (1 + share) / 2 if isinstance(part, Phi) else share


@cache
def _size_of(part: Expr, fact: str) -> Name:
    return new_name("size", "input", level_of(part), {fact: True})


def _product(parts: Iterable[Signs]) -> Signs:
    return reduce(lambda a, b: frozenset(x * y for x in a for y in b), parts)


def _power(base: Signs, power: Expr) -> Signs:
    found = (
        {s ** abs(int(power)) for s in base} if power.is_Integer else {s for s in base if s >= 0}
    )
    if not power.is_Rational:  # (-1)**k is real for a whole k, and 0**0 is 1
        found = {1} if base == {1} else {0, 1} if -1 not in base else set(ANY)
    return frozenset(found - {0} if power.is_negative else found) or ANY


def _of_terms(total: Expr) -> Signs:
    terms = [evident(term) for term in Add.make_args(total)]
    found = frozenset().union(*terms)
    if {-1, 1} <= found:
        return ANY
    return found if all(0 in term for term in terms) else found - {0}


def _on_branch(test: Any, value: Expr) -> Signs:
    """A branch that holds the very difference that was tested has the sign that it had."""
    for side in (1, -1) if test.is_Relational else ():
        if value == side * (test.lhs - test.rhs):
            return evident(value) & {side * sign for sign in ANY if test.func(sign, 0)}
    return evident(value)


def _by_structure(expr: Expr) -> Signs:
    if isinstance(expr, Name):
        return evident(with_signs(exact(expr.body))) if expr.role == "defined" else ANY
    if expr.is_Mul:
        return _product(map(evident, expr.args))
    if expr.is_Pow:
        return _power(evident(expr.base), expr.exp)
    if expr.is_Add:
        if (found := _of_terms(expr)) != ANY:
            return found
        parts = _factored(_masked(expr, _in_range))
        return _product(_power(_of_terms(base), power) for base, power in parts)
    if isinstance(expr, Where):
        test, *sides = expr.args
        return _on_branch(test, sides[0]) | _on_branch(~test, sides[1])
    if isinstance(expr, RowSum | RowMax):
        term = expr.args[0]
        sides = term.args[1:] if isinstance(term, Where) else (term,)
        # A maximum of nothing but -inf does not count as defined.
        found = frozenset().union(*(evident(side) for side in sides if side != -oo))
        if found <= {0, 1} and len(sides) > 1 and _is_tie(term.args[0]):
            found -= set() if 0 in evident(sides[0]) else {0}
        return ANY if {-1, 1} <= found else found
    if isinstance(expr, sympy.exp):
        return frozenset({1})
    if isinstance(expr, sympy.besseli) and expr.order.is_Integer and evident(expr.argument) == {1}:
        return frozenset({1})
    plainer = _with_same_sign(expr)
    return ANY if plainer == expr else evident(plainer)


@cache
def evident(expr: Expr) -> Signs:
    """The signs that `expr` may have, with no cases considered. It must be free of domains."""
    if expr in (oo, -oo):
        return frozenset({int(sympy.sign(expr))})
    found = declared(expr)
    return found if len(found) == 1 else found & _by_structure(expr) or found
