"""The exact value of a SymPy expression, in the case in hand."""

from __future__ import annotations

from collections.abc import Mapping
from functools import reduce
from typing import Any

import sympy
from flint import arb, fmpq
from sympy.core.relational import Relational

from ..language.symbols import Where
from .algebra import Unsupported, product
from .cases import Case, Impossible
from .facts import ONE, ZERO, Term


class Undefined(Impossible):
    """There is no exact value in this case, so nothing is claimed of it."""


class Exact:
    """It also lists what must not be 0 or negative, and each comparison with its terms."""

    def __init__(self, case: Case, values: Mapping[Any, Term]) -> None:
        self.case, self.algebra = case, case.algebra
        self.values: dict[Any, Term] = dict(values)
        self.nonzero: list[Term] = []
        self.positive: list[Term] = []
        self.kinks: list[tuple[Term, Term]] = []

    def __call__(self, expr: Any) -> Term:
        if expr not in self.values:
            self.values[expr] = self._value(expr)
        return self.values[expr]

    def _value(self, expr: Any) -> Term:
        if expr.is_Rational:
            return Term(fmpq(expr.p, expr.q))
        if expr is sympy.pi:
            return self.algebra.variable("pi", arb.pi())
        if expr is sympy.nan:
            raise Undefined
        if isinstance(expr, Where):
            return self(expr.args[1 if self._holds(expr.args[0]) else 2])
        if expr.is_Add:
            return reduce(self.algebra.add, map(self, expr.as_ordered_terms()))
        if expr.is_Mul:
            return product(map(self, expr.args))
        if isinstance(expr, sympy.log):
            self.positive.append(self(expr.args[0]))
            return self._log_size(expr.args[0])
        if isinstance(expr, sympy.exp) or expr is sympy.E:
            return self.algebra.exp(self(expr.as_base_exp()[1]))
        if not expr.is_Pow:
            raise Unsupported(f"the function {expr.func.__name__}" if expr.args else str(expr))
        base, power = map(self, expr.args)
        if expr.exp.is_Integer:
            self.nonzero += [base or self(sympy.nan)] if expr.exp < 0 else []
            return base ** int(expr.exp)
        if (sign := self.case.sign(base)) <= 0:  # a base of 0 may have no positive neighbours
            side = self.case.sign(power)
            return self(sympy.nan) if sign < 0 or side < 0 else ZERO if side else ONE
        if (2 * expr.exp).is_Integer:
            self.nonzero += [base] if expr.exp < 0 else []
            return self.algebra.sqrt(base) ** int(2 * expr.exp)
        return self.algebra.exp(power * self._log_size(expr.base))

    def _log_size(self, expr: Any) -> Term:
        """log |expr|, a factor at a time: the relations are then those that a reader would use."""
        if expr.is_Mul:
            return reduce(self.algebra.add, map(self._log_size, expr.args))
        if isinstance(expr, sympy.exp):
            return self(expr.args[0])
        if expr.is_Pow:
            return self(expr.exp) * self._log_size(expr.base)
        self.nonzero.append(value := self(expr) or self(sympy.nan))
        return self.algebra.log(self.case.absolute(value))

    def _holds(self, condition: Any) -> bool:
        if isinstance(condition, sympy.And | sympy.Or):
            return (all if condition.func is sympy.And else any)(map(self._holds, condition.args))
        if not isinstance(condition, Relational):
            raise Unsupported(f"the condition {condition}")
        difference = self.algebra.add(self(condition.lhs), -self(condition.rhs))
        terms = [term for side in condition.args for term in sympy.Add.make_args(side)]
        self.kinks += [(difference, self(term)) for term in terms if difference and self(term)]
        return bool(condition.func(self.case.sign(difference), 0))
