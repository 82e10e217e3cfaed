"""Decide with SymPy whether an expression over rows is zero.

The method is a normal form. Branches are split into cases. Exponentials, logarithms of
irreducible factors and sums of monomials become new symbols, so that what remains is a
rational function, and SymPy expands its numerator. A "no" only means "not decided".
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from typing import Any

import sympy
from sympy import Add, Expr, Mul, S, oo

from ...codegen.ir import Level
from ..language.incomplete import Incomplete, reduced
from ..language.symbols import (
    Name,
    Phi,
    RowSum,
    Where,
    exact,
    level_of,
    names_in,
    new_name,
    unfolded,
)
from .cases import assuming, cases, conditions, in_each_dtype, settled
from .signs import with_signs

_INFINITY = new_name("infinity", "input", Level.CONSTANT, {"positive": True})


def vanishes(expr: Expr, facts: Sequence[Any] = (), less: Expr = S.Zero) -> bool:
    """Whether `expr - less` is zero wherever it is defined and the facts hold.

    That is, for all inputs and guesses, at every row length. An infinite branch equals its like.
    """
    whole = sympy.Tuple(exact(expr), exact(less), *facts)
    while True:
        left, right, *tests = with_signs(whole)
        left, right = (side.xreplace({oo: _INFINITY, -oo: -_INFINITY}) for side in (left, right))
        if _holds(left - right, tests):
            return True
        # Definitions are opened one layer at a time: most steps never need the lower ones.
        defined = [name for name in names_in(whole) if name.role == "defined"]
        if not defined:
            return False
        top = max(map(_height, defined))
        whole = whole.xreplace({n: exact(n.body) for n in defined if _height(n) == top})


@cache
def _height(name: Name) -> int:
    below = [n for n in names_in(exact(name.body)) if n.role == "defined"]
    return 1 + max(map(_height, below), default=0)


def _holds(expr: Expr, tests: Sequence[Any]) -> bool:
    condition = next(conditions(expr), None)
    if condition is not None:
        return all(
            settled(test) is S.false or _holds(assuming(expr, condition, holds), [test, *tests])
            for holds, test in ((True, condition), (False, ~condition))
        )
    # The branches taken may exclude each other, meet on a seam, or tell a root its sign.
    return _is_zero(expr) or all(
        _is_zero(case)
        for goal, *known in in_each_dtype(sympy.Tuple(expr, *tests))
        for case in cases(goal, known)
    )


@cache
def _is_zero(expr: Expr) -> bool:
    numerator = sympy.numer(sympy.together(normal(expr)))
    atoms = [*names_in(numerator), *sympy.ordered(numerator.atoms(sympy.NumberSymbol))]
    with suppress(ValueError):  # a plain polynomial expands far faster in a ring
        return not sympy.ring(atoms, sympy.QQ)[0].from_expr(numerator)
    numerator = sympy.expand(numerator)
    if numerator.has(sympy.sin, sympy.cos):
        waves = numerator.rewrite([sympy.sin, sympy.cos], sympy.exp)
        numerator = sympy.expand(sympy.numer(sympy.together(waves)))
    return bool(numerator == 0)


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
    if isinstance(expr, Where):  # only inside a sum; `_holds` has split the others
        if_true, if_false = normal(expr.args[1]), normal(expr.args[2])
        return if_false + _atom("indicator", expr.args[0]) * (if_true - if_false)
    if isinstance(expr, sympy.erfc):
        return 1 - normal(sympy.erf(expr.args[0]))
    if isinstance(expr, Phi):
        return normal(expr.by_erf())
    if isinstance(expr, sympy.gamma) and expr.args[0].is_positive:
        return _exp(_gamma(normal(expr.args[0]), order=-1))
    args = [normal(arg) for arg in expr.args]
    if isinstance(expr, sympy.loggamma):
        return _gamma(args[0], order=-1)
    if isinstance(expr, sympy.polygamma) and args[0] in (0, 1):
        return _gamma(args[1], order=int(args[0]))
    if isinstance(expr, sympy.sin | sympy.cos) and len(args[0].free_symbols) == 1:
        # With the constant part set apart, SymPy takes off whole right angles.
        above, below = sympy.fraction(sympy.cancel(args[0]))
        whole, rest = sympy.div(above, below, *args[0].free_symbols)
        return expr.func(sympy.expand(whole) + sympy.cancel(rest / below))
    if isinstance(expr, sympy.besseli) and args[0].is_Integer:
        return _bessel(abs(args[0]), sympy.cancel(args[1]))
    if isinstance(expr, Incomplete):
        return reduced(expr.func, [*map(sympy.cancel, args)])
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


def _gamma(argument: Expr, order: int) -> Expr:
    """log Gamma (order -1) or a polygamma, moved by the recurrence until nothing whole is added."""
    constant, rest = sympy.expand(sympy.cancel(argument)).as_coeff_Add(rational=True)
    steps = sympy.floor(constant) if rest else 0
    x = rest + constant - steps
    between = [x + k for k in range(min(steps, 0), max(steps, 0))]
    change = Add(*(_log(y) if order < 0 else (-1) ** order / y ** (order + 1) for y in between))
    moved = _atom(("loggamma", "digamma", "trigamma")[order + 1], x)
    return moved + sympy.sign(steps) * change


def _bessel(order: Expr, x: Expr) -> Expr:
    """The modified Bessel function, brought down to the orders 0 and 1 by its recurrence."""
    if order < 2 or not x.is_nonzero:
        return sympy.besseli(order, x)
    return _bessel(order - 2, x) - 2 * (order - 1) / x * _bessel(order - 1, x)


def _atan(x: Expr) -> Expr:
    """Of x and 1 / x, always the same one stands under the arctangent."""
    if x.is_positive or x.is_negative:
        size, side = abs(x), sympy.sign(x)
        first = min(size, sympy.cancel(1 / size), key=sympy.default_sort_key)
        return side * (sympy.atan(first) if first == size else sympy.pi / 2 - sympy.atan(first))
    return sympy.atan(x)


def _factored(expr: Expr) -> Expr:
    """A case such as x = 700 makes exp(x) a power of e that SymPy would work on for hours."""
    is_high = any(x.exp.is_Integer and abs(x.exp) > 200 for x in expr.atoms(sympy.Pow))
    return sympy.together(expr) if is_high else sympy.factor(expr)


def _factors(expr: Expr) -> Iterator[tuple[Expr, Expr]]:
    """The irreducible factors and their powers, each with a canonical sign."""
    for factor in Mul.make_args(_factored(expr)):
        base, power = factor.as_base_exp()
        if base.is_Rational:
            yield from ((S(prime), k * power) for prime, k in sympy.factorrat(base).items())
        elif base.is_negative or (not base.is_positive and base.could_extract_minus_sign()):
            yield from ((-base, power), (S.NegativeOne, power))
        else:
            yield base, power


def _log(argument: Expr) -> Expr:
    # A real logarithm has a positive argument, so the signs of the factors cancel.
    if _factored(argument).is_nonpositive:
        return new_name("undefined", "input", level_of(argument), {})
    total = S.Zero
    for base, power in _factors(argument):
        kind, of = _ORIGIN.get(base, ("", None))
        if base != -1:
            total += power * (of if kind == "exp" else _atom("log", base))
    return total


def _divided(rational: Expr) -> Expr:
    """With its polynomial part set apart, so that x t / (1 + t) and x / (1 + t) share a term."""
    above, below = sympy.fraction(rational)
    names = names_in(rational)
    if not (below.is_Add and names and rational.is_rational_function(*names)):
        return rational
    (whole,), rest = sympy.reduced(above, [below], *names, field=True)
    return whole + rest / below


def _exp(argument: Expr) -> Expr:
    result = S.One
    for term in Add.make_args(sympy.expand(_divided(sympy.cancel(argument)))):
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
        total = sympy.cancel(normal(RowSum(with_signs(unfolded(monomial)))))
        if total.is_Rational:
            return total
    return _atom("sum", monomial)
