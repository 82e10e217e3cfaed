"""The continuous Bernoulli distribution, and helpers for tables of tails."""

import itertools
from functools import partial

import torch
from mpmath import mp

import torchlemma.distributions as D
from torchlemma.accuracy import method_of

from .case import Case, log_of

SHARES = [0.01, 0.25, 0.5, 0.6, 0.97]
LOGIT = {"logits": lambda z: z, "probs": lambda z: mp.log(z / (1 - z))}


def shares(dtype):
    info = torch.finfo(dtype)
    return [3 * info.tiny, 1e-9, 0.03, 0.4999, 0.6, 1 - info.eps]


def of_tails(tails, quantile, values, levels):
    """The textbook's six methods, each with its hard and its smooth inputs."""
    return {
        "cdf": (lambda *xs: tails(*xs)[0], *values),
        "sf": (lambda *xs: tails(*xs)[1], *values),
        "log_cdf": (lambda *xs: log_of(*tails(*xs)), *values),
        "log_sf": (lambda *xs: log_of(*tails(*xs)[::-1]), *values),
        "icdf": (lambda p, *xs: quantile(p, 1 - p, *xs), *levels),
        "isf": (lambda q, *xs: quantile(1 - q, q, *xs), *levels),
    }


def coin(family, space):
    """Our class, with its last parameter in this space."""
    return lambda *xs, **options: family(*xs[:-1], **{space: xs[-1]}, **options)


def by_logit(exact, space):
    return lambda *xs: exact(*xs[:-1], LOGIT[space](xs[-1]))


def _log_normaliser(t):
    return mp.log(mp.expm1(t) / t)


def _mean(t):
    return -1 / mp.expm1(-t) - 1 / t


def _kl(t, u):
    return _log_normaliser(u) - _log_normaliser(t) - _mean(t) * (u - t)


def cases(dtype):
    eps = torch.finfo(dtype).eps
    hard = {
        "logits": [-1e30, -200, -4.01, -0.005, 1e-20, 0.7, 3.99, 17, 95, 1e5],
        "probs": [1e3 * torch.finfo(dtype).tiny, 1e-9, 0.017, 0.3, 0.5 - eps, 0.502, 0.9, 1 - eps],
    }
    seams = {"logits": [0, -4, 4, 0.3, -9], "probs": [0.5, 0.01, 0.98, 0.6, 0.4]}
    table = {}
    for space, zs in hard.items():
        family, own = coin(D.ContinuousBernoulli, space), ([(z,) for z in zs], [seams[space]])
        at = list(itertools.product(shares(dtype), zs)), [SHARES, seams[space]]
        methods = of_tails(
            lambda x, t: (mp.expm1(t * x) / mp.expm1(t), mp.expm1(t * x - t) / mp.expm1(-t)),
            lambda p, q, t: mp.log(q + p * mp.exp(t)) / t,
            at,
            at,
        )
        methods["log_prob"] = lambda x, t: t * x - _log_normaliser(t), *at
        methods["entropy"] = lambda t: _log_normaliser(t) - t * _mean(t), *own
        methods["mean"] = _mean, *own
        methods["variance"] = lambda t: 1 / t**2 - 1 / (2 * mp.sinh(t / 2)) ** 2, *own
        for method, (exact, *inputs) in methods.items():
            ours = method_of(family, method)
            if method in ("mean", "variance"):
                ours = partial(lambda f, name, z: getattr(f(z), name), family, method)
            quick = (space, method) in [("logits", "log_prob"), ("probs", "icdf")]
            table[f"{method}-{space}"] = Case(ours, by_logit(exact, space), *inputs, quick=quick)
        for other, ys in hard.items():
            close = [(z, z * f) for z in zs for f in (1 - 2 * eps, 0.99, 0.68, 0.3)]
            table[f"kl-{space}-{other}"] = Case(
                partial(
                    lambda f, g, z, y: D.kl_divergence(f(z), g(y)),
                    family,
                    coin(D.ContinuousBernoulli, other),
                ),
                lambda z, y, a=LOGIT[space], b=LOGIT[other]: _kl(a(z), b(y)),
                list(itertools.product(zs, ys)) + close * (space == other),
                [seams[space], [*seams[other][:2], *seams[other][:1:-1]]],
            )
    return {f"ContinuousBernoulli.{label}": case for label, case in table.items()}
