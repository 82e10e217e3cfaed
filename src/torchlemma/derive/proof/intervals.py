"""Interval arithmetic on an expression at one point. It knows when it has lost its digits."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from functools import reduce
from typing import Any

import sympy
from mpmath import libmp, mp
from mpmath.libmp import finf, fninf, fone, fzero, libmpi, mpf_lt, mpf_shift
from sympy.core.relational import Relational

from ..language.symbols import Name, Operation, Where

#: Its ends, as mpmath's raw numbers.
Interval = tuple[Any, Any]

ANYTHING: Interval = (fninf, finf)
_HUGE = 1 << 40
_BEYOND_EXP = 4400  # bits; the fourth power of a float64 has fewer
_SPECIAL_BITS = 1400  # erf is slow beyond


class UndefinedError(ArithmeticError):
    """The expression has no real value at the point."""


class SingularError(UndefinedError):
    """It divides by 0 there, or takes the logarithm of 0. It may still have a limit."""


def exactly(value: Any) -> Interval:
    raw = mp.convert(value)._mpf_
    return raw, raw


def bits_of(raw: Any) -> float:
    """About log2 of the magnitude."""
    _, mantissa, shift, count = raw
    if not mantissa:
        return -math.inf if raw == fzero else math.inf
    return float(max(min(shift + count, _HUGE), -_HUGE) + math.log2(mantissa / (1 << count)))


def size(x: Interval) -> float:
    return max(bits_of(x[0]), bits_of(x[1]))


def width(x: Interval) -> float:
    return bits_of(libmp.mpf_sub(x[1], x[0], 20))


def sign(x: Interval) -> int:
    """0 if it is not known."""
    return mpf_lt(fzero, x[0]) - mpf_lt(x[1], fzero)  # type: ignore[no-any-return]


def _nonnegative(x: Interval) -> Interval:
    if sign(x) < 0:
        raise UndefinedError
    return (x[0] if sign(x) else fzero), x[1]


def _padded(x: Interval, bits: int) -> Any:
    """mpmath rounds its functions outward from approximations, which can miss the last bit."""
    slack = mpf_shift(fone, 1 - bits)
    factor = libmp.mpf_sub(fone, slack), libmp.mpf_add(fone, slack)
    return libmpi.mpi_mul(x, factor, bits)


def _log_of(raw: Any, bits: int) -> Any:
    if abs(bits_of(raw)) < 2:
        t = libmp.mpf_sub(raw, fone)
        if -math.inf < (depth := bits_of(t)) < -bits / 40:  # mpmath is very slow this near to 1
            total = fzero
            for k in range(int((bits + 20) / -depth) + 2, 0, -1):
                rest = libmp.mpf_sub(libmp.from_rational(1, k, bits + 20), total, bits + 20)
                total = libmp.mpf_mul(t, rest, bits + 20)
            return total
    return libmp.mpf_log(raw, bits)


def _log(x: Interval, bits: int) -> Any:
    if x == (fzero, fzero):
        raise SingularError
    ends = [_log_of(end, bits) for end in dict.fromkeys(_nonnegative(x))]
    return _padded((ends[0], ends[-1]), bits)


def _exp_of(raw: Any, bits: int) -> Interval:
    if bits_of(raw) >= _BEYOND_EXP:
        negative = mpf_lt(raw, fzero)
        return (fzero, mpf_shift(fone, -_HUGE)) if negative else (mpf_shift(fone, _HUGE), finf)
    # mpmath's own would raise e to a large whole number by squaring, a thousand times over.
    wide = bits + int(max(bits_of(raw), 0)) + 20
    whole = libmp.to_int(libmp.mpf_div(raw, libmp.mpf_ln2(wide), wide))
    rest = libmp.mpf_sub(raw, libmp.mpf_mul_int(libmp.mpf_ln2(wide), whole, wide), wide)
    result = mpf_shift(libmp.mpf_exp(rest, bits), whole)
    return result, result


def _exp(x: Interval, bits: int) -> Any:
    if x == (fzero, fzero):
        return fone, fone
    ends = [_exp_of(end, bits) for end in dict.fromkeys(x)]
    return _padded((ends[0][0], ends[-1][1]), bits)


def _monotonic(function: Callable[[Any], Any]) -> Callable[[Interval, int], Interval]:
    """For the functions that mpmath has only on numbers."""

    def enclose(x: Interval, bits: int) -> Interval:
        bits = bits if size(x) < -50 else min(bits, _SPECIAL_BITS)
        with mp.workprec(bits + 20):
            values = [function(mp.make_mpf(end)) for end in dict.fromkeys(x)]
            low, high = min(values), max(values)
            slack = [
                abs(end) * mp.ldexp(1, -bits) if mp.isfinite(end) else 0 for end in (low, high)
            ]
            return (low - slack[0])._mpf_, (high + slack[1])._mpf_

    return enclose


def _erfcx(x: Any) -> Any:
    if x < 60:
        return mp.exp(x * x) * mp.erfc(x)
    # The asymptotic series alternates, and from 60 on gives 5,000 bits before it turns.
    total, term, k = mp.zero, mp.one, 1
    while abs(term) > mp.eps:
        total, term, k = total + term, -term * k / (2 * x * x), k + 2
    return total / (x * mp.sqrt(mp.pi))


def _erfc(x: Interval, bits: int) -> Any:
    if sign(x) and min(map(bits_of, x)) > 5:
        far = x if sign(x) > 0 else libmpi.mpi_neg(x)
        bell = _exp(libmpi.mpi_neg(libmpi.mpi_square(far, bits)), bits)
        tail = libmpi.mpi_mul(bell, _monotonic(_erfcx)(far, bits), bits)
        return tail if sign(x) > 0 else libmpi.mpi_sub(exactly(2), tail, bits)
    return _monotonic(mp.erfc)(x, bits) if size(x) < 6 else (fzero, exactly(2)[0])


def _scaled_erfc(x: Interval, bits: int) -> Any:
    if sign(x) > 0:
        return _monotonic(_erfcx)(x, bits)
    return libmpi.mpi_mul(_exp(libmpi.mpi_square(x, bits), bits), _erfc(x, bits), bits)


def _erf(x: Interval, bits: int) -> Any:
    if size(x) < 2:
        return _monotonic(mp.erf)(x, bits)
    return libmpi.mpi_sub((fone, fone), _erfc(x, bits), bits)


def _periodic(function: Callable[..., Any]) -> Callable[[Interval, int], Any]:
    def enclose(x: Interval, bits: int) -> Any:
        if size(x) >= _BEYOND_EXP:
            return ANYTHING
        return function(x, bits) if x == (fzero, fzero) else _padded(function(x, bits), bits)

    return enclose


_FUNCTIONS: dict[str, Callable[[Interval, int], Any]] = {
    "exp": _exp,
    "log": _log,
    "sin": _periodic(libmpi.mpi_sin),
    "cos": _periodic(libmpi.mpi_cos),
    "atan": lambda x, bits: _padded(libmpi.mpi_atan(x, bits), bits),
    "erf": _erf,
    "erfc": _erfc,
    "erfcx": _scaled_erfc,
    "Abs": libmpi.mpi_abs,
}


class Enclosure:
    """Intervals that hold the exact values of expressions, at inputs that are intervals too."""

    def __init__(self, inputs: Mapping[Name, Interval], bits: int) -> None:
        self.bits = bits
        self._known: dict[Any, Any] = dict(inputs)

    def __call__(self, expr: Any) -> Interval:
        found = self._known.get(expr)
        if found is None:
            found = self._known[expr] = self._compute(expr)
        return found  # type: ignore[no-any-return]

    def holds(self, test: Any) -> bool | None:
        """None if the intervals overlap."""
        if isinstance(test, Relational):
            difference = libmpi.mpi_sub(self(test.lhs), self(test.rhs), self.bits)
            ends = [libmp.mpf_sign(end) for end in difference]
            truths = {bool(test.func(side, 0)) for side in range(ends[0], ends[1] + 1)}
            return truths.pop() if len(truths) == 1 else None
        truths = [self.holds(arg) for arg in test.args]  # type: ignore[assignment]
        return None if None in truths else bool(test.func(*truths) if truths else test)

    def _compute(self, expr: Any) -> Any:
        bits, kind = self.bits, type(expr).__name__
        if expr.is_Add or expr.is_Mul:
            join = libmpi.mpi_add if expr.is_Add else libmpi.mpi_mul
            return reduce(lambda a, b: join(a, b, bits), map(self, expr.args))
        if expr.is_Pow:
            return self._power(self(expr.base), expr.exp)
        if isinstance(expr, Where):
            truth = self.holds(expr.args[0])
            return ANYTHING if truth is None else self(expr.args[1 if truth else 2])
        if not expr.args:
            return self._constant(expr)
        if kind in ("log1p", "expm1"):
            return self._near_one(kind, self(expr.args[0]))
        if kind in _FUNCTIONS:
            return _FUNCTIONS[kind](self(expr.args[0]), bits)
        if isinstance(expr, Operation):
            return self(expr.exact_value(*expr.args))
        raise ValueError(f"there is no interval arithmetic for {kind}")

    def _near_one(self, kind: str, x: Interval) -> Any:
        one, bits = (fone, fone), 2 * self.bits
        if size(x) < -self.bits:  # both are x, to within x**2
            slack = mpf_shift(fone, -self.bits)
            factor = libmpi.mpi_add(one, (libmp.mpf_neg(slack), slack), bits)
            return libmpi.mpi_mul(x, factor, bits)
        if kind == "log1p":
            return _log(libmpi.mpi_add(one, x, bits), bits)
        return libmpi.mpi_sub(_exp(x, bits), one, bits)

    def _constant(self, expr: Any) -> Any:
        if expr.is_Rational:
            return tuple(libmp.from_rational(expr.p, expr.q, self.bits, side) for side in "fc")
        if expr is sympy.nan or expr is sympy.zoo:
            raise UndefinedError
        if expr.is_infinite:
            return exactly(float(expr))
        value = expr._as_mpf_val(self.bits + 10)
        return tuple(
            libmp.mpf_add(value, mpf_shift(libmp.from_int(side), -self.bits), 2 * self.bits)
            for side in (-1, 1)
        )

    def _power(self, base: Interval, power: Any) -> Any:
        if base == (fzero, fzero):
            if power.is_negative:
                raise SingularError
            return base
        if not power.is_Rational or power.q > 2:
            return _exp(libmpi.mpi_mul(self(power), _log(base, self.bits), self.bits), self.bits)
        if power.q == 2:
            base = libmpi.mpi_sqrt(_nonnegative(base), self.bits)
        return libmpi.mpi_pow_int(base, power.p, self.bits)
