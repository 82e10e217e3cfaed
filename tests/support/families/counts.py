"""Coins and counts."""

import itertools

import torch
from mpmath import mp

import torchlemma.distributions as D
from torchlemma.accuracy import method_of

from .case import SIZES, Case, log_of, near

SMOOTH = {
    "Poisson.log_prob": [[0, 1, 9], [0.6, 1.0, 7.5]],
    "Poisson.kl": [[0.5, 1.0, 9], [0.6, 1.0, 2.5]],
    "Binomial": [[0, 2, 5], [5, 5, 5], [0.1, 0.4, 0.5]],
    "Bernoulli.log_prob": [[0, 1, 1], [0.1, 0.4, 0.5]],
    "Bernoulli.entropy": [[0.1, 0.5, 0.9]],
    "Bernoulli.kl": [[0.1, 0.5, 0.9], [0.8, 0.5, 0.85]],
}


def _chances(space, x):
    return (x, 1 - x) if space == "probs" else (1 / (1 + mp.exp(-x)), 1 / (1 + mp.exp(x)))


def _made(family, space):
    return lambda *xs: family(*xs[:-1], **{space: xs[-1]}, validate_args=False)


def _smooth(label):
    rows = SMOOTH.get(label.split(".")[0]) or SMOOTH[label.split("-")[0]]
    rows = torch.tensor(rows, dtype=torch.float64)
    for k, space in enumerate(reversed(label.split("-")[1:]), 1):
        rows[-k] = rows[-k].logit() if space == "logits" else rows[-k]
    return rows.tolist()


def cases(dtype):
    eps = torch.finfo(dtype).eps

    table = {
        "Poisson.log_prob": (
            method_of(D.Poisson, "log_prob"),
            lambda k, r: k * mp.log(r) - r - mp.loggamma(k + 1),
            1,
            [(round(k), r) for r in [1e-30, *SIZES] for k in [1, *near(r, r**0.5)]],
        ),
        "Poisson.kl": (
            method_of(D.Poisson, "kl"),
            lambda p, q: p * mp.log(p / q) - p + q,
            0,
            [
                (p, p * f)
                for p in (1e-20, 0.7, 1e7)
                for f in (1e-15, 0.55, 1 - 1e-4, 1 + 2 * eps, 1.45, 1e25)
            ],
        ),
    }
    points = {
        "logits": [-200, -17, -0.9, 1e-3, 1.1, 30],
        "probs": [1e-35, 1e-6, 0.3, 0.501, 1 - 4 * eps],
    }
    for space, xs in points.items():

        def tosses(k, n, x, space=space):
            p, q = _chances(space, x)
            return k * log_of(p, q) + (n - k) * log_of(q, p)

        def entropy(x, space=space):
            p, q = _chances(space, x)
            return -p * log_of(p, q) - q * log_of(q, p)

        coin, coins = _made(D.Bernoulli, space), _made(D.Binomial, space)
        means = [
            (n, x, n * float(_chances(space, mp.mpf(x))[0])) for n in (1, 7, 10**7) for x in xs
        ]
        table[f"Binomial.log_prob-{space}"] = (
            lambda k, n, x, coins=coins: coins(n, x).log_prob(k),
            lambda k, n, x, tosses=tosses: mp.log(mp.binomial(n, k)) + tosses(k, n, x),
            2,
            [(k, n, x) for n, x, m in means for k in {0, 1, min(n, round(m + m**0.5)), n - 1, n}],
        )
        table[f"Bernoulli.log_prob-{space}"] = (
            lambda k, x, coin=coin: coin(x).log_prob(k),
            lambda k, x, tosses=tosses: tosses(k, 1, x),
            1,
            list(itertools.product((0, 1), xs)),
        )
        table[f"Bernoulli.entropy-{space}"] = (
            lambda x, coin=coin: coin(x).entropy(),
            entropy,
            0,
            [(x,) for x in xs],
        )
        for other, ys in points.items():

            def kl(x, y, spaces=(space, other)):
                (p, q), (r, s) = map(_chances, spaces, (x, y))
                return p * (log_of(p, q) - log_of(r, s)) + q * (log_of(q, p) - log_of(s, r))

            second = _made(D.Bernoulli, other)
            table[f"Bernoulli.kl-{space}-{other}"] = (
                lambda x, y, p=coin, q=second: D.kl_divergence(p(x), q(y)),
                kl,
                0,
                list(itertools.product(xs, ys))
                + [(x, x * (1 - 1e-4)) for x in xs if space == other],
            )
    return {
        label: Case(ours, exact, rows, _smooth(label), counts, quick=True)
        for label, (ours, exact, counts, rows) in table.items()
    }
