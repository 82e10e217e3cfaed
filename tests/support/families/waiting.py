"""Geometric and NegativeBinomial."""

from mpmath import mp

import torchlemma.distributions as D

from .case import TAILS, Case
from .coins import SPACES, at, chances, divergences, logs, made, points, tail, written
from .counts import races


def _around(mean, spread):
    """Whole counts: the first few, near the mean, and far from it."""
    counts = (0, 1, 4, mean / 3, mean + spread, 30 * mean)
    return {round(k) for k in counts if k < 1e15}


def _negative_binomial(space, dtype):
    def log_prob(k, n, x):
        ways = mp.loggamma(k + n) - mp.loggamma(k + 1) - mp.loggamma(n)
        return ways + mp.fdot((k, n), logs(space, x))

    def hard(sizes):
        for n in sizes:
            for x in points(space, dtype):
                p, q = map(float, chances(space, mp.mpf(x)))
                yield from ((k, n, x) for k in _around(n * p / q, (n * p) ** 0.5 / q))

    smooth = [[0, 2, 5, 1], [0.4, 1, 5, 30], written(space, [0.1, 0.4, 0.5, 0.9])]
    ours, rows = at(D.NegativeBinomial, space, "log_prob"), lambda: [*hard((1e-6, 1, 7.3, 1e7))]
    yield "log_prob", Case(ours, log_prob, rows, smooth, 1, bits=900, quick=space == "logits")
    rows = lambda: [row for row in hard((1e-6, 7.3, 1e7)) if row[0] <= 1e7]
    yield from races(D.NegativeBinomial, space, dtype, lambda _, n: n, rows, smooth)


def _geometric(space, dtype):
    def entropy(x):
        return -mp.fdot(chances(space, x), logs(space, x)) / chances(space, x)[0]

    xs, smooth = points(space, dtype), written(space, [0.1, 0.4, 0.5, 0.9])
    waits = [(x, float(1 / chances(space, mp.mpf(x))[0])) for x in xs]
    hard = [(k, x) for x, wait in waits for k in _around(wait - 1, wait)]
    yield (
        "log_prob",
        Case(
            at(D.Geometric, space, "log_prob"),
            lambda k, x: mp.fdot((1, k), logs(space, x)),
            hard,
            [[0, 2, 1, 7], smooth],
            counts=1,
            quick=space == "probs",
        ),
    )
    ours = lambda x: made(D.Geometric, space)(x).entropy()
    yield (
        "entropy",
        Case(
            ours,
            entropy,
            [(x,) for x in xs] + [(-100,)] * (space == "logits"),
            [smooth],
            quick=space == "logits",
        ),
    )

    def both(k, x):
        log_sf = (k + 1) * logs(space, x)[1]
        return -mp.expm1(log_sf), mp.exp(log_sf)

    if space == "logits":
        hard += [(k, x) for k in (100, 990) for x in (0, 1e-3, -0.14, 0.16, 0.26)] + [(1e30, -100)]
    for method in TAILS:
        ours, quick = at(D.Geometric, space, method), (space, method) == ("logits", "log_cdf")
        gentle = [[0, 2.5, 1, 7], smooth]
        yield method, Case(ours, tail(method, both), hard, gentle, counts=1, quick=quick)


def cases(dtype):
    def geometric(chances, _, logs, others):
        return logs[0] - others[0] + chances[1] / chances[0] * (logs[1] - others[1])

    def negative_binomial(*pairs):
        return 2.5 * geometric(*(pair[::-1] for pair in pairs))

    table = dict(divergences("Geometric", geometric, dtype))
    for label, it in divergences("NegativeBinomial", negative_binomial, dtype, 2.5):
        table[label] = it._replace(quick=False)
    for space in SPACES:
        for name, rows in {"Geometric": _geometric, "NegativeBinomial": _negative_binomial}.items():
            table |= {f"{name}.{method}-{space}": it for method, it in rows(space, dtype)}
    return table
