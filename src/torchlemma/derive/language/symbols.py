"""The vocabulary of formulas: symbols for rows, and operations that mind their rounding.

An expression has two readings. As code, it says what to compute and in which order.
In exact arithmetic it has a meaning, which `exact` gives and which proofs are about.
"""

from __future__ import annotations

from functools import cache
from typing import Any, Literal

import sympy
from sympy import Expr, oo
from sympy.codegen.cfunctions import expm1, log1p
from sympy.core.relational import Relational

from ...codegen.ir import Level

Role = Literal["input", "defined", "assumed", "computed", "guess", "machine"]


class Name(sympy.Dummy):
    """A named quantity. At the level ELEMENT it stands for a typical entry of a row."""

    role: Role
    level: Level
    tex: str | None = None
    body: Any = None  # how it is computed
    meaning: Any = None  # its exact value; proofs treat a name without one as unknown
    step: Any = None  # how the meaning is known, where it was claimed
    needs: Any = None  # what that meaning needs, in place of what the body does
    whole = False  # a guess that a lemma has shown to be a whole number
    domain: tuple[Any, Any] | None = None  # an open interval, where assumptions cannot say it
    default: float | None = None
    differentiable = True
    mask = False
    guards_roots = False

    def _sympystr(self, _printer: Any) -> str:
        return str(self.name)

    def _eval_power(self, power: Expr) -> Expr | None:
        if self.guards_roots and power.is_Rational and not power.is_Integer:
            return _Root(self, power, evaluate=False)
        return None


class _Root(sympy.Pow):
    """A root of an input that may be negative. SymPy would square it away before a step saw it."""

    func = property(lambda _self: sympy.Pow)

    def _eval_power(self, power: Expr) -> Expr:
        whole = (self.exp * power).is_Integer
        return sympy.Pow(self, power, evaluate=False) if whole else self.base ** (self.exp * power)


def new_name(
    name: str, role: Role, level: Level, assumptions: dict[str, bool], **facts: Any
) -> Name:
    result = Name(name, **{"real": True, **assumptions})
    for fact, value in {**facts, "role": role, "level": level}.items():
        setattr(result, fact, value)
    return result


def _input(
    name: str,
    level: Level,
    tex: str | None = None,
    default: float | None = None,
    domain: tuple[Any, Any] | None = None,
    **assumptions: bool,
) -> Name:
    result = new_name(name, "input", level, assumptions, tex=tex, default=default)
    if not result.is_real:
        raise ValueError(f"{name} must be real")
    if domain is not None and (ends := sympy.Tuple(*domain)) != (-oo, oo):
        if ends.has(sympy.nan) or (ends[1] <= ends[0]) is sympy.true or level_of(ends) > level:
            raise ValueError(f"{name} cannot lie between {ends[0]} and {ends[1]}")
        result.domain = tuple(ends)
    result.guards_roots = not (result.is_nonnegative or result.domain)
    return result


def elements(name: str, **options: Any) -> Name:
    """An input with a value for each entry of a row, whose length stays unspecified.

    The options are SymPy's assumptions, `tex`, `default`, and `domain`: an open interval,
    whose ends may be earlier inputs.
    """
    return _input(name, Level.ELEMENT, **options)


def per_row(name: str, **options: Any) -> Name:
    """An input with one value for each row."""
    return _input(name, Level.ROW, **options)


def label(name: str, *, each_row: bool = False, mask: bool = False, **options: Any) -> Name:
    """An input that only selects, such as a class index. It has no gradient.

    Where every `mask` of a formula is 0, its gradients must be, and an upstream NaN is dropped.
    """
    result = _input(name, Level.ROW if each_row else Level.ELEMENT, **options)
    result.differentiable, result.mask = False, mask
    return result


def setting(name: str, **options: Any) -> Name:
    """An input that is a Python number. What depends on settings alone is computed in double."""
    return _input(name, Level.SETTING, **options)


class _Reduction(sympy.Function):
    nargs = 1
    is_number = False

    def _eval_is_real(self) -> bool | None:
        return self.args[0].is_real or None

    def _eval_is_extended_positive(self) -> bool | None:
        return self.args[0].is_extended_positive or None

    def _eval_is_extended_nonnegative(self) -> bool | None:
        return self.args[0].is_extended_nonnegative or None


class RowSum(_Reduction):
    """The sum over the entries of a row."""


class RowMax(_Reduction):
    """The largest entry of a row."""


class Where(sympy.Function):
    """`Where(condition, a, b)` is a if the condition holds and b if not."""

    nargs = 3
    is_commutative = True

    @classmethod
    def eval(cls, condition: Any, if_true: Expr, if_false: Expr) -> Expr | None:
        if condition is sympy.true or if_true == if_false:
            return if_true
        return if_false if condition is sympy.false else None

    def _eval_is_real(self) -> bool | None:
        return all(branch.is_real for branch in self.args[1:]) or None

    def _eval_is_extended_positive(self) -> bool | None:
        return all(branch.is_extended_positive for branch in self.args[1:]) or None

    def _eval_derivative(self, x: Expr) -> Expr:
        return Where(self.args[0], self.args[1].diff(x), self.args[2].diff(x))


class Phi(sympy.Function):
    """The standard normal cdf. SymPy's erfc(-x) turns into 2 - erfc(x), which has no left tail."""

    nargs = 1
    is_positive = True

    def fdiff(self, _index: int = 1) -> Expr:
        return sympy.exp(-(self.args[0] ** 2) / 2) / sympy.sqrt(2 * sympy.pi)

    def by_erf(self) -> Expr:
        return (1 + sympy.erf(self.args[0] / sympy.sqrt(2))) / 2


def equal(a: Any, b: Any) -> Relational:
    """a == b, kept even if it cannot hold inside the domain: code meets the edges too."""
    return sympy.Eq(a, b, evaluate=False)


def less(a: Any, b: Any) -> Relational:
    """a < b, kept in the same way as `equal`."""
    return sympy.Lt(a, b, evaluate=False)


class Operation(sympy.Function):
    """A function that SymPy leaves as it is written, and whose exact value is known."""

    is_real = is_commutative = True
    is_number = False

    def exact_value(self, *args: Expr) -> Expr:
        raise NotImplementedError

    @classmethod
    def _should_evalf(cls, _arg: Expr) -> int:
        return -1


class hold(Operation):
    """Brackets that stay. SymPy would flatten (a + b) + c, and rounding would notice."""

    def exact_value(self, *args: Expr) -> Expr:
        return args[0]


class fma(Operation):
    """a * b + c, in one instruction where there is one."""

    def exact_value(self, *args: Expr) -> Expr:
        return args[0] * args[1] + args[2]


class product_error(Operation):
    """What rounding a * b loses. In exact arithmetic that is nothing."""

    def exact_value(self, *args: Expr) -> Expr:
        return sympy.S.Zero


class scale(Operation):
    """x * 2**k for an integer k, which rounds only if the result is out of range."""

    def exact_value(self, *args: Expr) -> Expr:
        return args[0] * 2 ** args[1]


class nearest(Operation):
    """The nearest integer."""

    def exact_value(self, *args: Expr) -> Expr:
        return args[0] if args[0].is_integer else nearest(*args)


class exponent(Operation):
    """The integer k with 2**k <= |x| < 2**(k + 1)."""

    def exact_value(self, *args: Expr) -> Expr:
        return exponent(*args)


class scale_by_normal(scale):
    """The same in fewer instructions, for code that does not use it unless 2**k is normal."""


class exponent_of_normal(exponent):
    """The same in fewer instructions, for code that does not use it unless x is normal."""


class gpu_reciprocal(Operation):
    """1 / x, by a GPU's approximate instruction where there is one."""

    def exact_value(self, *args: Expr) -> Expr:
        return 1 / args[0]


class gpu_exp2(Operation):
    """2**x by a GPU's approximate instruction, and elsewhere by a form that means the same."""

    def exact_value(self, *args: Expr) -> Expr:
        return args[1]


class position(Operation):
    """The index of an entry in the row of x, counted from 0."""

    def exact_value(self, *args: Expr) -> Expr:
        return position(*args)

    def result_level(self) -> Level:
        return Level.ELEMENT

    def _eval_derivative(self, _x: Expr) -> Expr:
        return sympy.S.Zero


class erfc(Operation):
    """1 - erf(x). SymPy's own turns erfc(-x) into 2 - erfc(x), which has no left tail."""

    def exact_value(self, *args: Expr) -> Expr:
        return 1 - sympy.erf(args[0])


class erfcx(Operation):
    """exp(x**2) erfc(x), which neither underflows nor overflows for a large x."""

    def exact_value(self, *args: Expr) -> Expr:
        return sympy.exp(args[0] ** 2) * (1 - sympy.erf(args[0]))


class Defined(Operation):
    """A function with a name of its own in the text, and a definition behind it."""

    definition: sympy.Lambda

    def exact_value(self, *args: Expr) -> Expr:
        return exact(self.definition(*args))

    def result_level(self) -> Level:
        return max(map(level_of, (*self.definition.free_symbols, *self.args)))


#: These look at a whole row, so what has one is no function of an entry's value.
OF_ROWS = (RowSum, RowMax, position)


@cache
def level_of(expr: sympy.Basic) -> Level:
    if isinstance(expr, Name):
        return expr.level
    if isinstance(expr, _Reduction):
        return Level.ROW
    if isinstance(expr, sympy.Symbol):
        raise ValueError(f"{expr} is a plain symbol; make it with elements, per_row or setting")
    if hasattr(expr, "result_level"):
        return Level(expr.result_level())
    return max(map(level_of, expr.args), default=Level.CONSTANT)


def as_branches(expr: sympy.Basic) -> Any:
    """SymPy's Piecewise as a chain of `Where`, and anything else as it is."""
    if not isinstance(expr, sympy.Piecewise):
        return expr
    result = sympy.nan
    for value, condition in reversed(expr.args):
        result = Where(condition, value, result)
    return result


@cache
def exact(expr: sympy.Basic) -> Any:
    """What `expr` means when nothing is rounded, for inputs inside their domains."""
    if isinstance(expr, Name):
        return expr if expr.meaning is None else expr.meaning
    if isinstance(expr, sympy.Float):  # SymPy would round what it does with one
        return sympy.Rational(expr)
    if isinstance(expr, sympy.Piecewise):
        return exact(as_branches(expr))
    if expr.is_Pow and isinstance(expr.base, _Root):
        return exact(expr.base.base ** (expr.base.exp * expr.exp))
    args = [exact(arg) for arg in expr.args]
    if isinstance(expr, Operation):
        return expr.exact_value(*args)
    if isinstance(expr, Relational) and (args[0] in (oo, -oo)) != (args[1] in (oo, -oo)):
        return expr.func(*(arg if arg in (oo, -oo) else 0 for arg in args))  # the other is finite
    if isinstance(expr, log1p | expm1):
        return sympy.log(1 + args[0]) if isinstance(expr, log1p) else sympy.exp(args[0]) - 1
    if expr.is_Pow and args[0].is_Pow and args[0].exp == 2 and (2 * args[1]).is_odd:
        root = args[0].base  # every value here is real, though SymPy may not know it
        return Where(root < 0, -root, root) ** (2 * args[1])
    if isinstance(expr, sympy.Abs):
        return Where(args[0] < 0, -args[0], args[0])
    if isinstance(expr, sympy.Max | sympy.Min):
        result = args[0]
        for arg in args[1:]:
            pair = (result, arg) if isinstance(expr, sympy.Max) else (arg, result)
            result = Where(arg - result < 0, *pair)
        return result
    return expr.func(*args) if args else expr


def names_in(expr: sympy.Basic) -> list[Name]:
    """The names that stand in `expr`, oldest first."""
    return sorted(expr.atoms(Name), key=lambda name: name.dummy_index)


@cache
def unfolded(expr: sympy.Basic) -> Any:
    """The exact value of `expr`, with every defined name replaced by its definition."""
    expr = exact(expr)
    return expr.xreplace({n: unfolded(n.body) for n in names_in(expr) if n.role == "defined"})


@cache
def unknowns_in(expr: sympy.Basic) -> frozenset[Name]:
    """The names that a proof does not see through, even those that cancel once unfolded."""
    names = names_in(exact(expr))
    return frozenset().union(*(unknowns_in(n.body) if n.role == "defined" else {n} for n in names))


def guesses_from(expr: sympy.Basic, x: Name) -> list[Name]:
    """The names that proofs take for unknowns in `expr`, although they move with x."""

    @cache
    def moves(name: Name) -> bool:
        return name == x or (name.body is not None and any(map(moves, names_in(name.body))))

    return [name for name in names_in(unfolded(expr)) if name != x and moves(name)]
