"""Decide with SymPy whether an expression over rows is zero, or positive.

The method is a normal form. Branches are split into cases. Exponentials, logarithms of
irreducible factors and sums of monomials become new symbols, so that what remains is a
rational function, and SymPy expands its numerator. A "no" only means "not decided".
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache
from typing import Any

import sympy
from sympy import Add, Expr, Mul, S, oo
from sympy.core.relational import Relational

from ...codegen.ir import Level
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
    unfolded,
)

_ROW = (RowSum, RowMax)


def vanishes(expr: Expr) -> bool:
    """Whether `expr` is zero for all inputs and guesses, at every row length."""
    expr = exact(expr)
    while not _holds(_with_signs(expr)):
        # Definitions are opened one layer at a time: most steps never need the lower ones.
        defined = [name for name in names_in(expr) if name.role == "defined"]
        if not defined:
            return False
        top = max(map(_height, defined))
        expr = expr.xreplace({n: exact(n.body) for n in defined if _height(n) == top})
    return True


def has_sign(expr: Expr, strict: bool) -> bool:
    """Whether `expr` is positive (or, if not strict, never negative) by the signs of its parts."""
    sign = "is_positive" if strict else "is_nonnegative"

    def shows(plain: Expr) -> bool:
        tidied = plain.replace(lambda part: part.is_Add and not part.has(Where), sympy.together)
        spread = plain.replace(sympy.log, lambda x: sympy.log(sympy.expand_mul(x)))
        return any(getattr(form, sign) for form in (plain, tidied, spread)) or (
            plain.is_rational_function() and bool(getattr(sympy.factor(plain), sign))
        )

    whole = _with_signs(exact(expr))
    return shows(whole) or (whole.has(Where) and all(map(shows, _by_sign(whole))))


@cache
def _height(name: Name) -> int:
    below = [n for n in names_in(exact(name.body)) if n.role == "defined"]
    return 1 + max(map(_height, below), default=0)


@cache
def _onto_domain(name: Name) -> Expr:
    """A function of a positive symbol that ranges over the name's domain."""
    low, high = (_with_signs(sympy.sympify(end)) for end in name.domain or (0, oo))
    t = new_name(f"{name.name}'", "input", name.level, {"positive": True})
    return low + t if high == oo else high - t if low == -oo else (low + high * t) / (1 + t)


def _with_signs(expr: Expr) -> Expr:
    moves = {name: _onto_domain(name) for name in names_in(expr) if name.domain}
    if not moves:
        return expr
    tests = [t for t in expr.atoms(Relational) if t.has(*moves) and not t.has(Where, *_ROW)]
    return expr.xreplace(moves | {test: _reduced(test.xreplace(moves)) for test in tests})


@cache
def _reduced(test: Any) -> Any:
    """A comparison without its positive factors, so that equivalent ones look alike."""
    if not isinstance(test, Relational) or test.has(oo, -oo):
        return test
    factors = Mul.make_args(sympy.factor(test.lhs - test.rhs))
    return test.func(sympy.expand_mul(Mul(*(f for f in factors if not f.is_positive))), 0)


def _conditions(expr: sympy.Basic, in_sum: bool = False) -> Iterator[Any]:
    """The conditions that have one truth value wherever they are seen from outside."""
    if isinstance(expr, Where) and not (in_sum and level_of(expr.args[0]) == Level.ELEMENT):
        yield expr.args[0]
    for arg in expr.args:
        yield from _conditions(arg, in_sum or isinstance(expr, _ROW))


def assuming(expr: sympy.Basic, condition: Any, holds: bool) -> Any:
    if not expr.has(Where) or (isinstance(expr, _ROW) and level_of(condition) == Level.ELEMENT):
        return expr  # one entry's branch says nothing of the other entries of a sum
    if isinstance(expr, Where) and expr.args[0] in (condition, ~condition):
        return assuming(
            expr.args[1 if (expr.args[0] == condition) == holds else 2], condition, holds
        )
    return expr.func(*(assuming(arg, condition, holds) for arg in expr.args))


def _possible(condition: Any) -> tuple[bool, ...]:
    simple = all(name.level <= Level.SETTING or name.is_positive for name in names_in(condition))
    if isinstance(condition, Relational) and simple and not condition.has(Where, *_ROW):
        factors = Mul.make_args(sympy.factor(condition.lhs - condition.rhs))
        signs = [sympy.factor(f.args[0] - 1) if isinstance(f, sympy.log) else f for f in factors]
        decided = condition.func(Mul(*signs), 0)
        if decided in (sympy.true, sympy.false):
            return (bool(decided),)
    return (True, False)


def _cases(expr: Expr) -> Iterator[Expr]:
    condition = next(_conditions(expr), None)
    if condition is None:
        yield expr
        return
    for holds in _possible(condition):
        case = assuming(expr, condition, holds)
        yield from _cases(_solved(case, condition) if holds else case)


def _solved(expr: Expr, condition: Any) -> Expr:
    """`expr`, with 0 for the name that the condition says is 0, if it says so of one."""
    if isinstance(condition, sympy.Eq):
        factors = Mul.make_args(sympy.factor(condition.lhs - condition.rhs))
        unknown = [factor for factor in factors if not factor.is_nonzero]
        if len(unknown) == 1 and isinstance(unknown[0], Name):
            # One entry being 0 says nothing of the others in a sum.
            sums = expr.atoms(*_ROW) if unknown[0].level == Level.ELEMENT else ()
            return expr.xreplace({unknown[0]: S.Zero, **{total: total for total in sums}})
    return expr


def _by_sign(expr: Expr) -> Iterator[Expr]:
    """Split on the sign of a linear condition by a change of variable, which settles its kin."""
    in_sums = {name for total in expr.atoms(RowSum, RowMax) for name in names_in(total)}
    for condition in _conditions(expr):
        if not isinstance(condition, Relational) or condition.has(Where):
            continue
        difference = sympy.expand(condition.lhs - condition.rhs)
        level = level_of(difference)
        slopes = {n: difference.diff(n) for n in names_in(difference) if n not in in_sums}
        linear = [
            name for name, slope in slopes.items() if slope.is_nonzero and not slope.has(name)
        ]
        if not linear:
            continue
        size = new_name("size", "input", level, {"positive": True})
        for value in (size, S.Zero, -size):
            solutions = {n: sympy.expand(n + (value - difference) / slopes[n]) for n in linear}
            # Any of them covers the case. Prefer one that forgets nothing about a sign.
            name = min(
                linear, key=lambda n: bool(n.is_nonnegative and not solutions[n].is_nonnegative)
            )
            case = assuming(expr, condition, bool(condition.func(value, 0)))
            yield from _by_sign(case.xreplace({name: solutions[name]}))
        return
    yield expr


def _holds(expr: Expr) -> bool:
    if all(map(_is_zero, _cases(expr))):
        return True
    # Some of those cases may be impossible, or lie on a seam where two branches meet.
    pieces = list(_by_sign(expr))
    return len(pieces) > 1 and all(_is_zero(case) for piece in pieces for case in _cases(piece))


def _is_zero(expr: Expr) -> bool:
    return bool(sympy.expand(sympy.numer(sympy.together(normal(expr)))) == 0)


_ORIGIN: dict[Name, tuple[str, Any]] = {}


@cache
def _atom(kind: str, of: Any) -> Name:
    """The symbol for exp(of), log|of| and the like, its row sum, or 1 where it holds and else 0."""
    if kind == "log":
        positive = (of - 1).is_positive
    else:
        positive = kind == "exp" or (kind == "sum" and of.is_positive)
    level = Level.ROW if kind == "sum" else level_of(of)
    signs = {"positive": True} if positive else {}
    if not positive and kind == "sum" and of.is_nonnegative:
        signs = {"nonnegative": True}
    atom = new_name(f"{kind}{len(_ORIGIN)}", "input", level, signs)
    _ORIGIN[atom] = (kind, of)
    return atom


@cache
def normal(expr: Expr) -> Expr:
    if not expr.args:
        return _exp(S.One) if expr is S.Exp1 else expr
    if isinstance(expr, Where):  # only inside a sum; `_cases` has split the others
        if_true, if_false = normal(expr.args[1]), normal(expr.args[2])
        return if_false + _atom("indicator", expr.args[0]) * (if_true - if_false)
    if isinstance(expr, sympy.erfc):
        return 1 - normal(sympy.erf(expr.args[0]))
    if isinstance(expr, Phi):
        return normal(expr.by_erf())
    if isinstance(expr, sympy.gamma) and expr.args[0].is_positive:
        return _exp(_gamma(normal(expr.args[0]), derivative=False))
    args = [normal(arg) for arg in expr.args]
    if isinstance(expr, sympy.loggamma) or (isinstance(expr, sympy.polygamma) and args[0] == 0):
        return _gamma(args[-1], derivative=len(args) > 1)
    if isinstance(expr, sympy.sin | sympy.cos) and len(args[0].free_symbols) == 1:
        # With the constant part set apart, SymPy takes off whole right angles.
        above, below = sympy.fraction(sympy.cancel(args[0]))
        whole, rest = sympy.div(above, below, *args[0].free_symbols)
        return expr.func(sympy.expand(whole) + sympy.cancel(rest / below))
    if isinstance(expr, sympy.atan):
        return _atan(sympy.cancel(args[0]))
    if isinstance(expr, sympy.exp):
        return _exp(args[0])
    if isinstance(expr, sympy.log):
        return _log(args[0])
    if isinstance(expr, RowSum):
        return _sum(args[0])
    if expr.is_Pow and not args[1].is_Integer:
        return _power(*args)
    return expr.func(
        *(args if expr.is_Add or expr.is_Mul or expr.is_Pow else map(sympy.cancel, args))
    )


def _gamma(argument: Expr, derivative: bool) -> Expr:
    """log Gamma or its derivative, moved by the recurrence until no whole number is added."""
    constant, rest = sympy.expand(sympy.cancel(argument)).as_coeff_Add(rational=True)
    steps = sympy.floor(constant) if rest else 0
    x = rest + constant - steps
    between = [x + k for k in range(min(steps, 0), max(steps, 0))]
    change = Add(*(1 / y if derivative else _log(y) for y in between))
    moved = _atom("digamma" if derivative else "loggamma", x)
    return moved + sympy.sign(steps) * change


def _atan(x: Expr) -> Expr:
    """Of x and 1 / x, always the same one stands under the arctangent."""
    if x.is_positive or x.is_negative:
        size, side = abs(x), sympy.sign(x)
        first = min(size, sympy.cancel(1 / size), key=sympy.default_sort_key)
        return side * (sympy.atan(first) if first == size else sympy.pi / 2 - sympy.atan(first))
    return sympy.atan(x)


def _factors(expr: Expr) -> Iterator[tuple[Expr, Expr]]:
    """The irreducible factors and their powers, each with a canonical sign."""
    for factor in Mul.make_args(sympy.factor(expr)):
        base, power = factor.as_base_exp()
        if base.is_Rational:
            yield from ((S(prime), k * power) for prime, k in sympy.factorrat(base).items())
        elif base.is_negative or (not base.is_positive and base.could_extract_minus_sign()):
            yield from ((-base, power), (S.NegativeOne, power))
        else:
            yield base, power


def _log(argument: Expr) -> Expr:
    # A real logarithm has a positive argument, so the signs of the factors cancel.
    if sympy.factor(argument).is_nonpositive:
        return new_name("undefined", "input", level_of(argument), {})
    total = S.Zero
    for base, power in _factors(argument):
        kind, of = _ORIGIN.get(base, ("", None))
        if base != -1:
            total += power * (of if kind == "exp" else _atom("log", base))
    return total


def _exp(argument: Expr) -> Expr:
    result = S.One
    for term in Add.make_args(sympy.expand(sympy.cancel(argument))):
        power, rest = term.as_coeff_Mul(rational=True)
        kind, of = _ORIGIN.get(rest, ("", None))
        result *= (
            of if kind == "log" and (of.is_positive or power.is_even) else _atom("exp", rest)
        ) ** power
    return result


def _power(base: Expr, power: Expr) -> Expr:
    if not power.is_Rational:
        return _exp(power * _log(base)) if base.is_positive else sympy.Pow(base, power)
    factors = list(_factors(base))
    rest = Mul(*(factor**k for factor, k in factors if not factor.is_positive))
    return rest**power * Mul(*(f ** (k * power) for f, k in factors if f.is_positive))


def _split(product: Expr) -> tuple[Expr, Expr]:
    """The factors that are the same along the row, and the others."""
    factors = Mul.make_args(product)
    varying = [factor for factor in factors if level_of(factor) == Level.ELEMENT]
    return Mul(*(factor for factor in factors if factor not in varying)), Mul(*varying)


def _sum(body: Expr) -> Expr:
    numerator, denominator = sympy.fraction(sympy.cancel(body))
    fixed_below, varying_below = _split(sympy.factor(denominator))
    coefficients: dict[Expr, Expr] = {}
    for term in Add.make_args(sympy.expand(numerator)):
        fixed, varying = _split(term)
        coefficients[varying] = coefficients.get(varying, S.Zero) + fixed
    terms = (c * _sum_of(varying / varying_below) for varying, c in coefficients.items())
    return Add(*terms) / fixed_below


@cache
def _sum_of(monomial: Expr) -> Expr:
    if isinstance(monomial, Name) and monomial.role == "defined":
        # Probabilities sum to 1, and a proof should know it without opening them.
        total = sympy.cancel(normal(RowSum(_with_signs(unfolded(monomial)))))
        if total.is_Rational:
            return total
    return _atom("sum", monomial)
