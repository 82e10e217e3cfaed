"""The checker accepts what is true, and nothing else."""

import pytest
import sympy
from mpmath import mp
from sympy import Rational, exp, log, oo, sqrt

from torchlemma.derive import (
    Derivation,
    Formula,
    Lemma,
    RowMax,
    RowSum,
    StepError,
    Where,
    define,
    derivative,
    elements,
    equal,
    function,
    given,
    guess,
    identity,
    inequality,
    let,
    limit,
    nearest,
    per_row,
    series,
    setting,
    show,
)
from torchlemma.derive.proof.prover import vanishes

x, y, c = elements("x"), elements("y"), per_row("c")
u, v = elements("u", positive=True), elements("v", positive=True)
w = setting("w", domain=(0, 1))
p = define("p", exp(x) / RowSum(exp(x)))
n = RowSum(1)
peak = guess("peak", RowMax(x))

TRUE = [
    (RowSum(p), 1),
    (RowSum(c * x + y), c * RowSum(x) + RowSum(y)),
    (RowSum(x - RowSum(x) / n), 0),
    (RowSum((x - c) ** 2), RowSum(x**2) - 2 * c * RowSum(x) + n * c**2),
    (log(RowSum(exp(x))), peak + log(RowSum(exp(x - peak)))),
    (log(u / (u + v)), -log(1 + v / u)),
    (sqrt(u + 1) - sqrt(u), 1 / (sqrt(u + 1) + sqrt(u))),
    (RowSum(Where(x < 0, y, 0)) + RowSum(Where(x < 0, 0, y)), RowSum(y)),
    (sympy.Max(x, 0) - sympy.Max(-x, 0) + abs(x), 2 * Where(x < 0, 0, x)),
    (sqrt(w**2 * (1 - w) ** 2), w - w**2),
]
FALSE = [
    (RowSum(x * y), RowSum(x) * RowSum(y)),
    (RowSum(x * y), x * RowSum(y)),
    (RowSum(x + c), RowSum(x) + c),
    (RowSum(p**2), 1),
    (sqrt(x**2), x),
    (exp(log(x**2) / 2), x),
    (log(u + v), log(u) + log(v)),
    (exp(x - peak) / RowSum(exp(x)), p),
    (RowSum(Where(x < 0, y, 0)) * RowSum(Where(x < 0, 0, y)), 0),  # true if all take one branch
    (Where(x < 0, RowSum(Where(x < 0, y, 0)), RowSum(y)), RowSum(y)),
    (Where(x < 50, x, 0), x),  # wrong only where no sample falls
    (x + Rational(1, 10**80), x),  # wrong by less than the samples can see
    (Where(equal(c, 1), 0, c), c),
    (RowMax(Where(x < 50, y, 0)), Where(x < 50, RowMax(y), 0)),
    (log(1 + exp(x)), Where(x < 50, log(1 + exp(x)), x + log(-1 - exp(-x)))),
    (Where(equal(x, 0), RowSum(x) + 1, 1), 1),
]


@pytest.mark.parametrize(("lhs", "rhs"), TRUE, ids=str)
def test_a_true_identity_is_proved(lhs, rhs):
    assert identity(lhs, rhs).known == "proved"


@pytest.mark.parametrize(("lhs", "rhs"), FALSE, ids=str)
def test_a_wrong_step_fails(lhs, rhs):
    assert not vanishes(lhs - rhs)  # the prover refuses it without help from the samples
    with pytest.raises(StepError):
        Derivation(lhs).step(rhs)
    with pytest.raises(StepError):
        let("claim", lhs, means=rhs)


def test_a_wrong_step_comes_with_a_counterexample():
    with pytest.raises(StepError, match=r"is false: at u = \[.*the left side is"):
        identity(log(u + 1), log(u))


def test_an_undecided_step_fails_unless_it_is_marked_and_then_shows_the_mark():
    # Legendre's duplication formula is true, and beyond the prover.
    halves = sympy.gamma(u) * sympy.gamma(u + sympy.S.Half)
    claim = (halves * 4**u, 2 * sympy.sqrt(sympy.pi) * sympy.gamma(2 * u))
    with pytest.raises(StepError, match="could not decide"):
        identity(*claim)
    assert "only checked numerically" in identity(*claim, numerical=True)._repr_markdown_()
    with pytest.raises(StepError, match="is false"):
        identity(sympy.gamma(u + 1), sympy.gamma(u), numerical=True)


def test_steps_render_with_an_index_for_each_sum():
    page = show(p, identity(RowSum(p * RowSum(p * x)), RowSum(p * x)))._repr_markdown_()
    assert r"p_i &= \frac{e^{x_i}}{\sum_j e^{x_j}}" in page
    assert r"\sum_i p_i \sum_j p_j x_j" in page and "proved" in page


class TestInequalitiesAndLimits:
    def test_true_ones(self):
        f = function("f", c, exp(c) - 1 - c)
        fact = inequality(0, f(c), touching=(c, 0))
        assert (
            inequality(n + RowSum(x), RowSum(exp(x)), gap=RowSum(f(x)), using=[fact]).known
            == "proved"
        )
        assert limit((exp(c) - 1) / c, c, 0, 1).known == "proved"

    @pytest.mark.parametrize(
        "attempt",
        [
            lambda: inequality(0, x),
            lambda: inequality(0, x + 1000),  # no sample refutes it
            lambda: inequality(0, RowSum(u) + 1, gap=RowSum(u)),
            lambda: inequality(0, c**2 - c**4 / 10**6, touching=(c, 0)),
            lambda: inequality(0, exp(c), touching=(c, 0)),
            lambda: inequality(0, u, using=[inequality(0, function("f", u, u)(u))]),
            lambda: inequality(0, x**2).enforce(x),
            lambda: inequality(0, x**2).enforce(-(x**2), times=-1),
            lambda: limit((exp(c) - 1) / c, c, 0, 0),
            lambda: inequality(0, c**2 - Where(c > 50, 9000, 0), touching=(c, 0)),
            lambda: limit(nearest(c), c, Rational(1, 2), nearest(Rational(1, 2))),
            lambda: limit(1 / c, c, 0, oo, side="-"),
        ],
    )
    def test_wrong_ones(self, attempt):
        with pytest.raises(StepError):
            attempt()


class TestGradients:
    logsumexp = log(RowSum(exp(x)))

    def test_through_sums_and_broadcasts(self):
        mean = RowSum(x) / n
        assert derivative(self.logsumexp, x).step(p).steps[0].known == "proved"
        assert derivative(RowSum((x - mean) ** 2), x).step(2 * (x - mean)).steps
        assert derivative(RowSum(exp(c * x)), c).step(RowSum(x * exp(c * x))).steps

    def test_a_wrong_gradient_fails(self):
        with pytest.raises(StepError, match="is false"):
            derivative(self.logsumexp, x).step(p * (1 - p))

    def test_only_the_definitions_own_derivative_can_be_emitted(self):
        value = Derivation(self.logsumexp)
        with pytest.raises(StepError, match="does not start from"):
            Formula("f", "", [x], value, {x: Derivation(2 * p)})
        with pytest.raises(StepError, match="no gradient in x"):
            Formula("f", "", [x], value, {})
        with pytest.raises(TypeError, match="bare expression"):
            Formula("f", "", [x], value, {x: p})
        with pytest.raises(AttributeError):
            value.last = x


class TestSeries:
    S = series("S", log(1 + c) - c, c, ("-0.25", "0.5"), order=2)

    @pytest.mark.parametrize(("index", "eps"), [(0, 2**-23), (1, 2**-52)])
    def test_the_bound_holds_and_is_not_idle(self, index, eps):
        with mp.workdps(50):
            points = [t for t in mp.linspace(-0.25, 0.5, 500) if t]
            stored = self.S.polynomial.coefficients[index]
            worst = max(abs(mp.polyval(stored, t) * t**2 / (mp.log1p(t) - t) - 1) for t in points)
        assert self.S.bounds[index] / 20 < worst / eps <= self.S.bounds[index] < 2

    def test_it_cannot_be_used_out_of_range(self):
        near, value = self.S.near(x)
        Lemma("t.f", "", [x], let("f", Where(near, value, 0)))
        with pytest.raises(StepError, match="outside the branch"):
            Lemma("t.f", "", [x], let("f", Where(near, 0, value)))
        k = guess("k", nearest(x))
        self.S.confined((x - k) / 2)
        for argument in (x, x - k):
            with pytest.raises(StepError, match="not known to stay within"):
                self.S.confined(argument)

    def test_the_order_must_be_true(self):
        with pytest.raises(StepError, match="must start at"):
            series("S", exp(c) - 1, c, (-1, 1), order=2)


class TestLemmas:
    def test_what_a_lemma_is_given_is_checked_at_each_use(self):
        square = given("square", x**2)
        cube = Lemma("t.cube", "", [x, square], let("cube", x * square, means=x**3))
        assert identity(cube(y + 1, y**2 + 2 * y + 1), (y + 1) ** 3).known == "proved"
        with pytest.raises(StepError, match="is false"):
            cube(y, y)

    def test_so_are_its_assumptions(self):
        root = Lemma("t.root", "", [u, c], let("root", c * u, means=c * sqrt(u**2)))
        with pytest.raises(StepError, match="needs 0 < u"):
            root(x, c)
        with pytest.raises(StepError, match="same along a row"):
            root(v, y)

    def test_a_meaning_cannot_hide_a_guess(self):
        with pytest.raises(StepError, match="depends on"):
            Lemma("t.shifted", "", [x], let("shifted", x - peak))


def test_every_kind_of_step_can_be_marked_numerical_and_is_still_checked():
    u = per_row("u", positive=True)
    makers = [
        lambda claim: Derivation(exp(u)).step(claim, numerical=True).steps[0],
        lambda claim: let("v", exp(u), means=claim, numerical=True).step,
        lambda claim: inequality(exp(u), claim, numerical=True),
    ]
    for make in makers:
        assert make(sympy.cosh(u) + sympy.sinh(u)).known == "numerical"
        with pytest.raises(StepError, match="false"):
            make(sympy.cosh(u))
