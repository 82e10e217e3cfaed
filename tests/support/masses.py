"""Textbook tails in mpmath, and places to ask about, for the tests of intervals and wrappers."""

import itertools
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import textbook
import torch
from families.case import log_of
from helpers import expected, measured_errors
from mpmath import mp

import torchlemma.distributions as D
from torchlemma.accuracy.incomplete import beta_tails, gamma_tails


class Law(NamedTuple):
    ours: Callable  # of the parameters
    tails: Callable  # of a value and the parameters: the cdf and the survival function
    places: list  # pairs of parameters and ascending values, inside the support
    is_count: bool = False


def normal(z):
    return mp.ncdf(z), mp.ncdf(-z)


def decay(t):
    return -mp.expm1(-t), mp.exp(-t)


def symmetric(z, tail):
    return (tail, 1 - tail) if z < 0 else (1 - tail, tail)


def logistic(z):
    return mp.sigmoid(z), mp.sigmoid(-z)


def beta(a, b, x, y):
    return (0, 1) if x <= 0 else (1, 0) if y <= 0 else beta_tails(a, b, x, y)


def student(x, df, loc, scale):
    z = (x - loc) / scale
    return symmetric(z, beta(df / 2, mp.mpf(0.5), df / (df + z * z), z * z / (df + z * z))[0] / 2)


def mixed(x, logit, loc):
    parts = zip(normal(x), normal((x - loc) * 2), strict=True)
    return [mp.sigmoid(-logit) * a + mp.sigmoid(logit) * b for a, b in parts]


def mixture(logit, loc):
    weights = D.Categorical(logits=torch.stack([0 * logit, logit], -1))
    parts = D.Normal(torch.stack([0 * loc, loc], -1), loc.new_tensor([1, 0.5]))
    return D.MixtureSameFamily(weights, parts)


def mirrored(scale, slope):
    base = D.Normal(torch.zeros_like(scale), scale)
    return D.TransformedDistribution(base, [D.ExpTransform(), D.AffineTransform(0, slope)])


LINE = [-21, -3, -0.4, -1e-5, 0, 0.05, 0.9, 6, 20]
SHIFTED = [((0, 1), LINE), ((-7.3, 0.01), [-7.35, -7.301, -7.29])]
HALF_LINE = [1e-20, 1e-4, 0.3, 1.1, 9, 40]
UNIT = [1e-20, 1e-4, 0.3, 0.49, 0.6, 1 - 2**-10, 1 - 2**-22]
LAWS = {
    "Normal": Law(D.Normal, lambda x, m, s: normal((x - m) / s), SHIFTED),
    "Laplace": Law(
        D.Laplace, lambda x, m, s: symmetric(x - m, mp.exp(-abs(x - m) / s) / 2), SHIFTED
    ),
    "Cauchy": Law(
        D.Cauchy,
        lambda x, m, s: (mp.atan2(s, m - x) / mp.pi, mp.atan2(s, x - m) / mp.pi),
        [*SHIFTED, ((0, 1), [-1e12, 1e6, 1e20])],
    ),
    "Gumbel": Law(D.Gumbel, lambda x, m, s: decay(mp.exp((m - x) / s))[::-1], [((0, 1), LINE[1:])]),
    "Uniform": Law(
        D.Uniform,
        lambda x, a, b: ((x - a) / (b - a), (b - x) / (b - a)),
        [((0, 1), UNIT), ((-3, 0.7), [-2.9, 0, 0.6])],
    ),
    "Exponential": Law(D.Exponential, lambda x, r: decay(r * x), [((1.3,), HALF_LINE)]),
    "HalfNormal": Law(
        D.HalfNormal,
        lambda x, s: (mp.erf(x / s / mp.sqrt(2)), mp.erfc(x / s / mp.sqrt(2))),
        [((2.1,), HALF_LINE)],
    ),
    "LogNormal": Law(
        D.LogNormal,
        lambda x, m, s: normal((mp.log(x) - m) / s),
        [((0.2, 3), HALF_LINE), ((0, 0.01), [0.9, 0.999, 1.02])],
    ),
    "Weibull": Law(
        D.Weibull,
        lambda x, s, k: decay((x / s) ** k),
        [((1.5, 0.02), [*HALF_LINE, 1e20]), ((2, 30), [0.1, 1.9, 2.1])],
    ),
    "Pareto": Law(
        D.Pareto, lambda x, s, a: decay(a * mp.log(x / s)), [((1, 0.3), [1.0001, 1.1, 9, 1e20])]
    ),
    "Kumaraswamy": Law(
        D.Kumaraswamy, lambda x, a, b: decay(-b * mp.log1p(-(x**a))), [((0.3, 0.2), UNIT)]
    ),
    "GeneralizedPareto": Law(
        D.GeneralizedPareto,
        lambda x, m, s, c: decay(mp.log1p(c * (x - m) / s) / c),
        [((0, 1, 3), HALF_LINE), ((1, 1, -2), [1.001, 1.2, 1.45, 1.4999])],
    ),
    "TanhNormal": Law(
        D.TanhNormal,
        lambda x, m, s: normal((mp.atanh(x) - m) / s),
        [((0.2, 3), [-0.99999, -0.5, 0, *UNIT[2:]]), ((0, 0.01), [-0.1, -0.001, 0.02])],
    ),
    "RelaxedBernoulli": Law(
        lambda heat, logit: D.RelaxedBernoulli(heat, logits=logit),
        lambda x, heat, logit: logistic(heat * mp.log(x / (1 - x)) - logit),
        [((0.05, 0.3), UNIT), ((20, -1), [0.3, 0.49, 0.6])],
    ),
    "Gamma": Law(
        D.Gamma,
        lambda x, a, r: gamma_tails(a, r * x),
        [
            ((1e-6, 1), HALF_LINE[1:]),
            ((1e-6, 1), [1e-20, 1e-19]),
            ((0.01, 1), HALF_LINE),
            ((3, 2), HALF_LINE),
            ((1e7, 1), [9.99e6, 1e7, 1.0003e7]),
        ],
    ),
    "Beta": Law(
        D.Beta,
        lambda x, a, b: beta(a, b, x, 1 - x),
        [((2, 3), UNIT), ((0.1, 0.02), UNIT), ((1e5, 3e5), [0.24, 0.25, 0.251])],
    ),
    "StudentT": Law(D.StudentT, student, [((3, 0, 1), LINE), ((0.1, 0, 1), [-1e9, 0.01, 2, 1e3])]),
    "Poisson": Law(
        D.Poisson,
        lambda k, rate: gamma_tails(k + 1, rate)[::-1],
        [((0.5,), [0, 1, 3, 50]), ((1e3,), [900, 990, 1010]), ((1e7,), [9.99e6, 1e7, 1.0003e7])],
        is_count=True,
    ),
    "Geometric": Law(
        D.Geometric,
        lambda k, p: decay(-(k + 1) * mp.log1p(-p)),
        [((0.3,), [0, 2, 90]), ((1e-6,), [0, 30, 1e5, 5e6])],
        is_count=True,
    ),
    "Binomial": Law(
        lambda p: D.Binomial(10**4, p),
        lambda k, p: beta(10**4 - k, k + 1, 1 - p, p),
        [((0.3,), [2500, 2990, 3020, 3200]), ((1e-4,), [0, 2, 9])],
        is_count=True,
    ),
    "NegativeBinomial": Law(
        D.NegativeBinomial,
        lambda k, n, p: beta(n, k + 1, 1 - p, p),
        [((5, 0.7), [0, 9, 200]), ((0.01, 1 - 2**-20), [0, 3, 40, 1e3, 1e6])],
        is_count=True,
    ),
    "mixture": Law(mixture, mixed, [((-20, 8), [-2, 0.1, 3, 8.2, 12]), ((0.4, 1), LINE[1:-1])]),
    "mirrored": Law(
        mirrored,
        lambda x, s, c: normal(mp.log(x / c) / s)[:: int(mp.sign(c))],
        [((1.5, -2.5), [-300, -2.4, -1e-5]), ((1.5, 0.3), [1e-5, 0.31, 300])],
    ),
}


@lru_cache(maxsize=1 << 16)
def _tails(name, precision, *inputs):
    return LAWS[name].tails(*inputs)


def mass(name, low, high, *parameters):
    """P(low < X <= high), and 1 less it. None is no bound."""

    def tails(x):
        x = mp.floor(x + mp.mpf(0.25)) if LAWS[name].is_count else x
        return (0, 1) if LAWS[name].is_count and x < 0 else _tails(name, mp.prec, x, *parameters)

    (before, after), (upto, beyond) = (
        (0, 1) if low is None else tails(low),
        (1, 0) if high is None else tails(high),
    )
    return upto - before if upto < after else after - beyond, before + beyond


def log_mass(name, *inputs):
    return log_of(*mass(name, *inputs))


def density(name, x, *parameters):
    """Or for a count, its probability."""
    if LAWS[name].is_count:
        return mass(name, x - 1, x, *parameters)[0]
    h = mp.ldexp(abs(x) or 1, -130)
    return mass(name, x - h, x + h, *parameters)[0] / (2 * h)


def intervals(name, dtype):
    """Rows of low, high and the parameters: between the places, and short ones at each."""
    law, eps, rows = LAWS[name], torch.finfo(dtype).eps, []
    for parameters, xs in law.places:
        rows += [(*pair, *parameters) for pair in itertools.combinations(xs, 2)]
        for x, following in itertools.pairwise(xs):
            shares = (1e-9, 1e-4, 0.02, 0.3)
            widths = [2 * eps * abs(x) or 1e-12, *(share * (following - x) for share in shares)]
            widths = (1, 2, 4, 5, 16, 17, 40, 700) if law.is_count else widths
            rows += [(x, x + width, *parameters) for width in widths]
    rows = torch.tensor(rows, dtype=torch.float64).to(dtype)
    return rows[rows[:, 0] < rows[:, 1]]


def errors(ours, exact, rows, exact_inputs=0):
    """For each row, the error in eps of the value and of each gradient."""
    inputs = rows.unbind(1)
    lines = expected(textbook.elementwise(exact), inputs, True, 520, exact_inputs)
    return torch.tensor(measured_errors(ours, inputs, lines), dtype=torch.float64)


def double(*rows):
    return [torch.tensor(row, dtype=torch.float64) for row in rows]


def assert_within(budget, errors, rows):
    worst = errors.amax(1).argmax()
    assert errors.max() <= budget, f"{errors[worst].tolist()} eps at {rows[worst].tolist()}"
