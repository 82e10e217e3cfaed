"""Algebra that leaves the arguments of functions alone, which SymPy's own would multiply out."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import reduce
from typing import Any

import sympy
from sympy import Add, Expr, Mul, exp

from ..language.symbols import hold

_MOST_TERMS, _MOST_TO_FACTOR, _HIGHEST_DEGREE = 120, 16, 12


class TooLargeError(Exception):
    """A rewrite would outgrow what is worth evaluating."""


def bottom_up(expr: Any, rule: Callable[[Any], Any]) -> Any:
    if not expr.args or expr.is_number:
        return expr
    args = [bottom_up(arg, rule) for arg in expr.args]
    rebuilt = expr if args == list(expr.args) else expr.func(*args)
    return rebuilt if rebuilt.is_number else rule(rebuilt)


def size_of(expr: Any) -> int:
    return 1 + sum(map(size_of, expr.args))


def powers(product: Expr) -> list[tuple[Expr, Any]]:
    """Each factor as a base and a power. An exponential is a base."""
    return [f.as_base_exp() if f.is_Pow else (f, sympy.S.One) for f in Mul.make_args(product)]


def one_exponential(product: Expr) -> Expr:
    """exp(a) exp(b) as exp(a + b)."""
    factors = Mul.make_args(product)
    found = {
        f: base.args[0] * k
        for f, (base, k) in zip(factors, powers(product), strict=True)
        if isinstance(base, exp)
    }
    if len(found) < 2 and not any(f.is_Pow for f in found):
        return product
    total = Add(*found.values())
    total = min(total, multiplied_out(total), key=size_of)
    return exp(total) * Mul(*(f for f in factors if f not in found))


def multiplied_out(expr: Expr) -> Expr:
    if isinstance(expr, hold):
        return multiplied_out(expr.args[0])
    if expr.is_Add:
        return Add(*map(multiplied_out, expr.args))
    if expr.is_Pow and expr.base.is_Add and expr.exp.is_Rational and expr.exp > 1:
        whole = int(expr.exp)
        factors = [multiplied_out(expr.base)] * whole + [expr.base ** (expr.exp - whole)]
    elif expr.is_Mul:
        factors = [multiplied_out(factor) for factor in expr.args]
    else:
        return expr
    result = sympy.S.One
    for factor in factors:
        left, right = Add.make_args(result), Add.make_args(factor)
        if len(left) * len(right) > 4 * _MOST_TERMS:
            raise TooLargeError
        result = Add(*(one_exponential(a * b) for a in left for b in right))
    # Two roots may have met, and set a sum free.
    again = any(f.is_Add for term in Add.make_args(result) for f in Mul.make_args(term))
    return multiplied_out(result) if again else result


def _masked(expr: Expr) -> tuple[Expr, dict[Expr, Expr]]:
    """A rational function of symbols, and what the new ones stand for."""
    hidden: dict[Expr, Expr] = {}
    units: dict[Expr, list[Any]] = {}

    def split(argument: Expr) -> tuple[Any, Expr]:
        content, rest = argument.as_content_primitive()
        return (-content, -rest) if rest.could_extract_minus_sign() else (content, rest)

    def symbol_for(part: Expr) -> Expr:
        return hidden.setdefault(part, sympy.Dummy(f"h{len(hidden):03}"))

    for call in expr.atoms(exp):
        multiple, unit = split(call.args[0])
        units.setdefault(unit, []).append(multiple)

    def mask(part: Expr) -> Expr:
        if part.is_Rational:
            return part
        if part.is_Add or part.is_Mul or (part.is_Pow and part.exp.is_Integer):
            return part.func(*map(mask, sympy.ordered(part.args) if not part.is_Pow else part.args))
        if isinstance(part, hold):
            return mask(part.args[0])
        if isinstance(part, exp):
            multiple, unit = split(part.args[0])
            step = reduce(sympy.gcd, map(abs, units[unit]))
            if abs(multiple / step) <= _HIGHEST_DEGREE:
                return symbol_for(exp(step * unit)) ** (multiple / step)
        if part.is_Pow and part.exp.is_Rational and part.exp.q <= 4:
            root = part.base ** sympy.Rational(1, part.exp.q)
            return mask(part.base) ** (part.exp.p // part.exp.q) * symbol_for(root) ** (
                part.exp.p % part.exp.q
            )
        return symbol_for(part)

    return mask(expr), {symbol: part for part, symbol in hidden.items()}


def _unmasked(expr: Expr, meanings: dict[Expr, Expr]) -> Expr:
    return bottom_up(expr.xreplace(meanings), one_exponential)


def factored(expr: Expr) -> Expr:
    masked, meanings = _masked(expr)
    degree = max((abs(power.exp) for power in masked.atoms(sympy.Pow)), default=1)
    simple = masked.is_polynomial() and not any(t.has(Add) for t in Add.make_args(masked))
    if simple and len(masked.args) <= _MOST_TO_FACTOR and degree <= _HIGHEST_DEGREE:
        whole = sympy.factor(masked)
        if math.prod(map(abs, whole.as_coeff_Mul()[0].as_numer_denom())) < 10**40:
            return _unmasked(whole, meanings)
    return _unmasked(sympy.factor_terms(masked), meanings)


def as_fraction(expr: Expr) -> Expr:
    """Over a common denominator, with all that cancels exactly in the numerator gone."""
    masked, meanings = _masked(expr)
    above, below = (_unmasked(part, meanings) for part in sympy.fraction(sympy.together(masked)))
    below = Mul(*(factored(base) ** k for base, k in powers(below)))
    return one_exponential(factored(multiplied_out(above)) / below)
