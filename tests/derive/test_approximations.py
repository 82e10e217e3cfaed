"""Integrals, fitted polynomials and case checks: what they accept, and what they must refuse."""

import pytest
import sympy
from mpmath import mp
from sympy import Rational, atan, exp, log, loggamma, oo, pi, sin, sqrt

from torchlemma.derive import (
    Derivation,
    Formula,
    Phi,
    RowMax,
    RowSum,
    StepError,
    Where,
    approximately,
    assume,
    by_cases,
    derivative,
    elements,
    fitted,
    identity,
    integral,
    series,
    solution,
)
from torchlemma.derive.proof.prover import vanishes

x, a = elements("x"), elements("a", positive=True)
u = elements("u", positive=True, domain=(0, 1))
ARCTANGENT = atan(sqrt(u)) / sqrt(u)


def test_an_integral_is_found_or_refused(monkeypatch):
    assert identity(integral(x**2 * exp(-a * x), x, 0, oo).value, 2 / a**3).known == "proved"
    for divergent in (sin(x), x):
        with pytest.raises(StepError, match="no plain value"):
            integral(divergent, x, 0, oo)
    monkeypatch.setattr(sympy, "integrate", lambda *_: Rational(1, 3))
    with pytest.raises(StepError, match="quadrature disagrees"):
        integral(x**3, x, 0, 1)


@pytest.mark.parametrize("known", ["bounded", "numerical"])
def test_a_polynomial_is_as_good_as_it_says(known):
    found = fitted("A", ARCTANGENT, u)
    if known == "bounded":
        found = solution("A", ARCTANGENT, u, a=2 * u * (1 + u), b=1 + u)
    assert found.known == known
    with mp.workdps(40):
        for coefficients, bound, bits in zip(
            found.polynomial.coefficients, found.bounds, (23, 52), strict=True
        ):
            roots = mp.linspace(1e-9, 1, 301)
            worst = max(abs(mp.polyval(coefficients, t**2) * t / mp.atan(t) - 1) for t in roots)
            assert worst * 2**bits <= float(bound) < 2


@pytest.mark.parametrize(
    ("f", "slope", "weight", "message"),
    [
        (ARCTANGENT, 2 * u, 1 + u, "is false"),
        (ARCTANGENT + Rational(1, 10**30) / sqrt(u), 2 * u * (1 + u), 1 + u, "bounded at 0"),
        (1 + exp(-u), Rational(1), Rational(1), "point out of the interval"),
    ],
)
def test_an_equation_that_gives_no_bound_is_refused(f, slope, weight, message):
    with pytest.raises(StepError, match=message):
        solution("A", f, u, slope, weight)


def test_a_polynomial_is_used_only_in_its_range():
    polynomial = series("E", exp(x), x, (-1, 1))
    assert vanishes(polynomial.at(Where(x**2 > 1, 1 / x, x)) - exp(Where(x**2 > 1, 1 / x, x)))
    for stray in (x, 2 * u, Where(x > 1, 1 / x, x), Where(x**2 > 2, 1 / x, x)):
        with pytest.raises(StepError, match="not known to stay within"):
            polynomial.at(stray)


def test_an_iteration_must_have_converged_and_is_marked():
    root = (1 + a) / 2
    with pytest.raises(StepError, match="root is off by"):
        approximately("root", root, sqrt(a), [{a: 1.1}])
    for _ in range(3):
        root = (root + a / root) / 2
    assert approximately("root", root, sqrt(a), [{a: 1.1}]).step.known == "numerical"


def test_a_claim_must_be_decided_true_in_every_case():
    assert by_cases("", lambda i, j: i + j >= 0, [sympy.S(0), oo]).note == "in all 4 cases"
    for cases in ([sympy.S(1), sympy.S(-1)], [x], []):
        with pytest.raises(StepError):
            by_cases("", lambda i: i >= 0, cases)


def test_the_prover_alone_tells_special_functions_apart():
    """Without the spot check, which would catch these first."""
    between = elements("between", domain=(a, 2 * a))
    true = [loggamma(a + 2) - loggamma(a) - log(a * (a + 1)), atan(a) + atan(1 / a) - pi / 2]
    true += [Phi(x) + Phi(-x) - 1, sin(pi * u) - sin(pi - pi * u), Where(between < a, 1, 0)]
    false = [loggamma(a + 1) - loggamma(a), atan(x) + atan(1 / x) - pi / 2, Phi(x) - Phi(-x)]
    false += [sin(pi * u) - sin(pi * u + pi), Where(2 * between < 3 * a, 1, 0), sqrt(x**2) - x]
    assert all(map(vanishes, true)) and not any(map(vanishes, false))


def test_an_assumed_quantity_cannot_hide_a_derivative():
    with pytest.raises(ValueError, match="labels and settings alone"):
        assume("n", RowSum(x), positive=True)


def test_a_map_of_rows_needs_its_tangent_unless_its_jacobian_is_symmetric():
    g, share = elements("g"), a / RowSum(a)
    gradient = derivative(share, a, g).step((g - RowSum(g * a) / RowSum(a)) / RowSum(a))
    with pytest.raises(StepError, match="is false"):
        Formula("share", "", [a], Derivation(share).step(share), {a: gradient}, upstream=g)
    parts = "share", "", [a], Derivation(share).step(share), {a: gradient}, g
    tangent = derivative(share, a, along=g).step((g - share * RowSum(g)) / RowSum(a))
    functions = Formula(*parts, tangents={a: tangent}).functions("")
    assert [f.name for f in functions] == ["share", "share_grad", "share_tangent"]
    with pytest.raises(StepError, match="does not start from the derivative"):
        Formula(*parts, tangents={a: gradient})
    with pytest.raises(StepError, match="is false"):
        tangent.step(gradient.last)


def test_a_tangent_and_a_gradient_are_transposes_through_a_maximum_too():
    g, v, scaled = elements("g"), elements("v"), a**2 / RowMax(a) + RowSum(a)
    forth, back = derivative(scaled, a, along=v).last, derivative(scaled, a, g).last
    assert identity(RowSum(g * forth), RowSum(v * back)).known == "proved"
