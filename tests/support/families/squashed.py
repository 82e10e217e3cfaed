"""Relaxed coins, and the squashed normal."""

import itertools
from functools import partial

import torch
from mpmath import mp

import torchlemma.distributions as D
from torchlemma.accuracy import method_of

from .case import Case
from .normal import Normal
from .unit import LOGIT, SHARES, by_logit, coin, of_tails, shares

logit = LOGIT["probs"]


def _sigmoid(z):
    return 1 / (1 + mp.exp(-z))


def _tails(x, T, t):
    return _sigmoid(T * x - t), _sigmoid(t - T * x)


def _log_prob(x, T, t):
    return mp.log(T * mp.fprod(_tails(x, T, t)))


def _quantile(p, q, T, t):
    return (mp.log(p / q) + t) / T


def _relaxed(dtype, space):
    eps, tiny = torch.finfo(dtype).eps, torch.finfo(dtype).tiny
    coins = [0, 1e-6, -2.3, 120] if space == "logits" else [1e3 * tiny, 0.3, 0.5, 1 - eps]
    sets = list(itertools.product([1e-20, 0.1, 1, 1e20], coins))
    seams = [[0.4, 1, 2, 0.7, 1.5], [-1, 2, 0, 0.1, 3] if space == "logits" else SHARES[::-1]]
    seams[1][2] = 0 if space == "logits" else 0.5
    inside = [(p, *own) for p in shares(dtype) for own in sets], [SHARES, *seams]
    line = [(z / T, T, c) for z in (-200, -61, -1e-7, 0, 0.8, 59, 1e10) for T, c in sets]
    line = line, [[-3, 0.2, 0, 1, 40], *seams]
    logistic = of_tails(_tails, _quantile, line, inside) | {"log_prob": (_log_prob, *line)}
    logistic["entropy"] = lambda T, t: 2 - mp.log(T), sets, seams
    squashed = of_tails(
        lambda y, *own: _tails(logit(y), *own), lambda *xs: _sigmoid(_quantile(*xs)), inside, inside
    )
    squashed["log_prob"] = lambda y, *own: _log_prob(logit(y), *own) - mp.log(y * (1 - y)), *inside
    return {
        f"{family.__name__}.{method}-{space}": Case(
            method_of(coin(family, space), method),
            by_logit(exact, space),
            *inputs,
            quick=(family, method, space) == (D.RelaxedBernoulli, "log_prob", "probs"),
        )
        for family, methods in [(D.LogitRelaxedBernoulli, logistic), (D.RelaxedBernoulli, squashed)]
        for method, (exact, *inputs) in methods.items()
    }


def _kl(t, u):
    """test_squashed.py compares this with the defining integral."""
    return (t - u) * mp.coth((t - u) / 2) - 2 if t != u else mp.zero


def _two_coins(dtype, first, second):
    eps, tiny = torch.finfo(dtype).eps, torch.finfo(dtype).tiny
    hard = {"logits": [-1e30, -120, -2.1, 1e-6, 1.9], "probs": [1e3 * tiny, 0.3, 0.51, 1 - eps]}
    seams = {"logits": [0, -2, 2, 0.3, -9], "probs": [0.5, 0.01, 0.98, 0.6, 0.4]}
    close = [(z, z * f) for z in hard[first] for f in (1 - 2 * eps, 0.99, 0.3)]
    p, q = (partial(coin(D.RelaxedBernoulli, space), 0.5) for space in (first, second))
    return Case(
        lambda a, b: D.kl_divergence(p(a), q(b)),
        lambda a, b: _kl(LOGIT[first](a), LOGIT[second](b)),
        list(itertools.product(hard[first], hard[second])) + close * (first == second),
        [seams[first], [seams[second][0], *seams[second][:0:-1]]],
    )


def _tanh_normal(dtype):
    last = 1 - torch.finfo(dtype).eps / 2
    sets = [(0.3, 0.7), (0, 1e-20), (1e-30, 1e-30), (8, 0.05), (-30, 2), (1, 1e20)]
    rows = [(y, *own) for y in (-last, -0.5, 2e-30, 1.3e-19, 0.3, 0.9999, last) for own in sets]
    seams = [[0.2, -1, 0, 0.4, 3], [0.7, 1, 1.2, 0.3, 2]]
    values = rows, [[-0.99, -0.3, 0, 0.5, 0.9], *seams]
    levels = [(p, *own) for p in shares(dtype) for own in sets], [SHARES, *seams]
    methods = of_tails(
        lambda y, *own: Normal.tails(mp.atanh(y), *own),
        lambda *xs: mp.tanh(Normal.quantile(*xs)),
        values,
        levels,
    )
    methods["log_prob"] = (
        lambda y, *own: Normal.log_prob(mp.atanh(y), *own) - mp.log(1 - y**2),
        *values,
    )
    return {
        f"TanhNormal.{method}": Case(
            method_of(D.TanhNormal, method),
            *rest,
            counts=int(method not in ("icdf", "isf")),  # the value excuses no error
            quick=method == "log_prob",
        )
        for method, rest in methods.items()
    }


def cases(dtype):
    kls = {
        "RelaxedBernoulli.kl-{}-{}".format(*spaces): _two_coins(dtype, *spaces)
        for spaces in itertools.product(LOGIT, repeat=2)
    }
    return _relaxed(dtype, "logits") | _relaxed(dtype, "probs") | kls | _tanh_normal(dtype)
