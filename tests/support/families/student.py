"""Student's t and Fisher's F."""

import itertools

from mpmath import mp

from torchlemma.accuracy import incomplete

from .beta import log_beta
from .case import SIZES, near
from .gamma import SHAPES, case, tail_cases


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


def fisher_tails(x, first, second):
    total = first * x + second
    return incomplete.beta_tails(first / 2, second / 2, first * x / total, second / total)


def fisher_quantile(p, q, first, second):
    return mp.fdiv(*incomplete.beta_root(first / 2, second / 2, p, q)) * second / first


def student_tails(x, df, m, s):
    inner, outer = fisher_tails(((x - m) / s) ** 2, mp.one, df)
    with mp.workprec(1500):  # to keep a tiny area beside a half, or 1
        beyond = outer / 2 if outer < inner else (1 - inner) / 2
        return (beyond, 1 - beyond) if x < m else (1 - beyond, beyond)


def student_quantile(p, q, df, m, s):
    size = mp.sqrt(fisher_quantile(abs(p - q), 2 * min(p, q), mp.one, df))
    return mp.fadd(m, s * mp.sign(p - q) * size, prec=1500)


def _tails(dtype):
    sets = [(df, 0, 0.7) for df in (1.1e-6, 0.3, 2.3, 23.9, 24.1, 1.1e3, 1.1e7)]
    points = [(x, *own) for own in sets for x in (1e-9, -0.6, 2.1, -40, 1e30)[own[0] > 30 :]]
    points += [(-1e30, 3, 0, 1e-30), (1e-22, 1e7, 0, 1), (1000.1, 5, 1000.2, 0.1)]
    sets[0] = (1.1, 0, 0.7)  # at the tiniest df every quantile overflows, and so has no slope
    smooth = [[0.1, 1.3, -3.0], [0.6, 7.5, 300.0], [0.1] * 3, [1.2] * 3]
    yield from tail_cases("StudentT", student_tails, student_quantile, points, sets, smooth, dtype)
    sets = [
        (1.1e-6, 0.3),
        (2.3, 23.9),
        (11, 24.5),
        (5, 1.1e7),
        (1.1e7, 0.7),
        (390, 380),
        (3e5, 2e5),
    ]
    points = [(x, *own) for own in sets for x in (1e-30, 0.7, 1.001, 3.1, 1e30)]
    smooth = [[0.1, 1.0, 3.0], [0.6, 300.0, 7.5], [2.0, 3.0, 400.0]]
    yield from tail_cases(
        "FisherSnedecor", fisher_tails, fisher_quantile, points, sets, smooth, dtype
    )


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
            *_tails(dtype),
        ]
    )
