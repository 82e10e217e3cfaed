"""Enclosures hold what mpmath finds at points inside them, and samples behave like floats."""

from itertools import combinations_with_replacement

import pytest
import sympy
from mpmath import mp
from sympy import Rational, cos, erf, exp, log, sin, sqrt
from sympy.codegen.cfunctions import expm1, log1p

from torchlemma.derive import (
    Phi,
    RowMax,
    RowSum,
    Where,
    elements,
    equal,
    exponent,
    less,
    nearest,
    per_row,
    position,
)
from torchlemma.derive.language.symbols import erfcx
from torchlemma.derive.proof.evaluate import Evaluation
from torchlemma.derive.proof.intervals import Enclosure, UndefinedError, exactly

x, s, k = elements("x"), per_row("s"), per_row("k")
ENDS = [-mp.inf, -70, -3, -1, -0.3, 0, 1e-30, 0.5, 1, 1.4, 2, 33, 70, mp.inf]
INSIDE = [*ENDS[1:-1], -1e4, -2, -0.9, -1e-40, 0.999, 1.4616, mp.pi / 2, 3, 11, 1e4]
CASES = {
    exp(s): mp.exp,
    log(s): mp.log,
    expm1(s): mp.expm1,
    log1p(s): mp.log1p,
    sin(s): mp.sin,
    cos(s): mp.cos,
    sympy.tan(s): mp.tan,
    sympy.sec(s): mp.sec,
    sympy.atan(s): mp.atan,
    sympy.tanh(s): mp.tanh,
    erf(s): mp.erf,
    sympy.erfc(s): mp.erfc,
    erfcx(s): lambda t: mp.exp(t * t) * mp.erfc(t),
    Phi(s): mp.ncdf,
    sympy.erfinv(s): lambda t: mp.erfinv(t) if abs(t) < 1 else mp.nan,
    sympy.loggamma(exp(s / 8) + 1 / 4): lambda t: mp.loggamma(mp.exp(t / 8) + 0.25),
    sympy.polygamma(1, s**2 + 1): lambda t: mp.psi(1, t**2 + 1),
    nearest(s): mp.nint,
    exponent(s): lambda t: mp.frexp(t)[1] - 1 if t else mp.nan,
    sympy.Max(s, 1 - s) - abs(s): lambda t: max(t, 1 - t) - abs(t),
    Where(s < 1, s**2, -s): lambda t: t**2 if t < 1 else -t,
    s**-3 + sqrt(s): lambda t: t**-3 + mp.sqrt(t) if t else mp.nan,
    s ** Rational(1, 3): lambda t: mp.cbrt(t),
    s**s: lambda t: t**t,
}


def between(low, high):
    return exactly(low)[0], exactly(high)[0]


def numbers(interval):
    return [mp.make_mpf(end) for end in interval]


@pytest.mark.parametrize("expr", CASES, ids=str)
def test_an_enclosure_holds_every_value_on_thin_wide_and_unbounded_intervals(expr):
    with mp.workprec(400):
        values = {t: CASES[expr](mp.mpf(t)) for t in INSIDE}
    values = {t: y for t, y in values.items() if not mp.im(y) and mp.isfinite(y)}
    assert values
    for low, high in combinations_with_replacement(ENDS, 2):
        if inside := [mp.re(y) for t, y in values.items() if low <= t <= high]:
            least, most = numbers(Enclosure({s: between(low, high)}, 64)(expr))
            assert least <= min(inside) and max(inside) <= most, (low, high)
            if low == high:
                assert most - least <= 1e-12 * max(abs(most), 1), low


def test_a_function_is_known_by_its_class_and_an_unknown_one_is_refused():
    for expr in (sympy.Function("exp")(s), sympy.Function("zeta")(s)):
        with pytest.raises(ValueError, match="no interval arithmetic"):
            Enclosure({s: exactly(2)}, 64)(expr)
        with pytest.raises(ValueError, match="no interval arithmetic"):
            Evaluation({s: 2})(expr)
    for expr in (sympy.zeta(s), sympy.gamma(-s)):  # mpmath has them, but only on numbers
        with pytest.raises(ValueError):
            Enclosure({s: between(2, 3)}, 64)(expr)
    assert mp.almosteq(Evaluation({s: 2})(sympy.zeta(s)), mp.pi**2 / 6)
    assert mp.almosteq(Evaluation({s: 0.5})(sympy.gamma(-s)), -2 * mp.sqrt(mp.pi))


def test_a_condition_holds_only_if_it_does_on_the_whole_interval():
    at = Enclosure({s: between(0, mp.inf), x: [exactly(1), exactly(3)]}, 64)
    tests = [s >= 0, s < -1, s > 0, (s > 0) & (s < -1), (s > 0) | (s > -1), x > 0, x > 2, x > 3]
    assert [at.holds(test) for test in tests] == [True, False, None, False, True, True, None, False]
    with pytest.raises(UndefinedError):
        at(log(-1 - s))


def test_rows():
    at = Enclosure({x: [between(0, 1), exactly(2), between(-1, 5)], s: exactly(10)}, 64)
    assert numbers(at(RowSum(s * x))) == [10, 80] and numbers(at(RowMax(x))) == [2, 5]
    assert list(map(numbers, at(x + s * position(x)))) == [[0, 1], [12, 12], [19, 25]]


def test_a_sample_takes_overlap_for_a_tie_and_an_enclosure_does_not():
    tie = equal(sin(s) ** 2 + cos(s) ** 2, 1)
    assert Enclosure({s: exactly(0.7)}, 64).holds(tie) is None
    at = Evaluation({s: 0.7, x: [0.3, 0.7]})
    assert at(tie) is True and at(less(*tie.args)) is False
    assert at(equal(exp(x), RowMax(exp(x)))) == [False, True]
    assert at(exponent(2 * tie.lhs)) == 1


def test_a_sample_has_the_working_precision_and_the_infinities_of_a_float():
    at = Evaluation({s: -mp.inf, k: 0, x: [-1, mp.nan]})
    for digits in (15, 60):
        with mp.workdps(digits):
            assert mp.almosteq(at(exp(k + 1) + sympy.pi), mp.e + mp.pi)
    assert [at(e) for e in (exp(s), 1 / s, log(k), s**2, Phi(s))] == [0, 0, -mp.inf, mp.inf, 0]
    assert at(Where(s < 0, 1, s * k)) == 1
    assert all(map(mp.isnan, [at(s * k), at(exp(s + s**2)), at(1 / k), at(sin(s)), *at(sqrt(x))]))
    assert at(x < 0) == [True, False]


def test_a_sample_takes_more_bits_where_it_loses_them():
    vast = exp(exp(s))
    ratio = (vast + 1) / (vast - 1)
    assert mp.almosteq(Evaluation({s: 400})(ratio), 1)


def test_a_sample_may_pass_through_complex_numbers():
    at = Evaluation({s: 2})
    assert mp.almosteq(at(1 / ((s + sympy.I) * (s - sympy.I))), 0.2) and mp.isnan(at(s + sympy.I))
