"""Student's t and Fisher's F."""

import itertools

from mpmath import mp

from .beta import log_beta
from .case import SIZES, near
from .gamma import SHAPES, case


def student(x, df, m, s):
    body = (df + 1) / 2 * mp.log1p(((x - m) / s) ** 2 / df)
    return -body - mp.log(s * mp.sqrt(df)) - log_beta([0.5, df / 2])


def student_entropy(df, _, s):
    rise = mp.digamma((df + 1) / 2) - mp.digamma(df / 2)
    return (df + 1) / 2 * rise + mp.log(s * mp.sqrt(df)) + log_beta([0.5, df / 2])


def fisher(x, first, second):
    a, b = first / 2, second / 2
    return a * mp.log(a * x / b) - (a + b) * mp.log1p(a * x / b) - mp.log(x) - log_beta([a, b])


def fisher_entropy(first, second):
    a, b = first / 2, second / 2
    slopes = (1 - a) * mp.digamma(a) - (1 + b) * mp.digamma(b) + (a + b) * mp.digamma(a + b)
    return mp.log(b / a) + log_beta([a, b]) + slopes


def cases(dtype):
    points = [(x, df, 0.1, 0.7) for df in [1e-6, *SIZES] for x in (0.1, -0.3, 2, 1e4, 1e30)]
    x, df, loc, scale = [0.1, 0.5, 9.0], [0.6, 2.0, 7.5], [0.1] * 3, [1.2] * 3
    both = [*itertools.product(SHAPES, repeat=2), (2, 5), (3e11, 1e12)]
    ratios = [
        (x, a, b)
        for a, b in both[::3]
        for x in [*near(1, (2 / a + 2 / b) ** 0.5)[::2], 1, 1e-35, 1e35]
    ]
    return dict(
        [
            case(
                "StudentT.log_prob",
                student,
                [*points, (1e30, 3, 0, 1e-30)],
                [x, df, loc, scale],
                quick=True,
            ),
            case(
                "StudentT.entropy",
                student_entropy,
                [(df, 0.1, s) for df in [1e-15, *SIZES, 1e30] for s in (1e-20, 0.24)],
                [df, loc, scale],
                quick=True,
            ),
            case(
                "FisherSnedecor.log_prob", fisher, ratios, [[0.1, 1, 9], df, df[::-1]], quick=True
            ),
            case("FisherSnedecor.entropy", fisher_entropy, both, [df, df[::-1]]),
        ]
    )
