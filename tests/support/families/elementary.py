"""Hard inputs for the families whose every method is elementary."""

import itertools
import math
from functools import partial

import torch
from mpmath import mp

import torchlemma.distributions as D
from torchlemma.accuracy import method_of

from .case import METHODS, Case, log_of

FULL = {}


def elementary(family):
    """A class of textbook formulas for all nine methods, which then gets the inputs below."""
    FULL[family.__name__] = family
    return family


def scales(far, _top):
    return [(0.7,), (1.3 / far,), (0.9 * far,)]


def _locations_and_scales(far, _top):
    return [(0.3, 0.7), (0.1 / far, 1.3 / far), (-2.1 * far, 0.9 * far)]


def formula(name, method):
    """The textbook's, as a function of numbers."""
    family = FULL[name]
    return {
        "cdf": lambda *xs: family.tails(*xs)[0],
        "sf": lambda *xs: family.tails(*xs)[1],
        "log_cdf": lambda *xs: log_of(*family.tails(*xs)),
        "log_sf": lambda *xs: log_of(*family.tails(*xs)[::-1]),
        "icdf": lambda p, *xs: family.quantile(p, 1 - p, *xs),
        "isf": lambda q, *xs: family.quantile(1 - q, q, *xs),
    }.get(method) or getattr(family, method)


def parameters(name, dtype):
    """Ordinary ones, and then tiny and huge ones."""
    far = 1e30 if dtype == torch.float32 else 1e100
    return getattr(FULL[name], "parameters", _locations_and_scales)(far, torch.finfo(dtype).max)


def _values(name, own, dtype):
    """From the middle to where a tail underflows, and beyond."""
    info = torch.finfo(dtype)
    shares = [0.5001, 0.3, 0.2, 1e-3, 30 * info.eps, math.sqrt(info.tiny), mp.mpf(info.tiny) ** 1.3]
    with mp.workprec(1500):
        pairs = [(mp.mpf(s), 1 - mp.mpf(s)) for s in shares]
        found = [FULL[name].quantile(*pair[::side], *own) for pair in pairs for side in (1, -1)]
    if name not in ("Uniform", "Gumbel", "Weibull"):
        found += [1e5 * own[-1], -1e8 * own[-1]] + [3 * info.tiny] * (name in HALF_LINE)
        if name in _HEAVY or dtype == torch.float32:  # or mpmath is slow
            found.append(info.max / 3)
    rounded, own = (
        torch.tensor(list(map(float, x)), dtype=torch.float64).to(dtype) for x in (found, own)
    )
    low = {"Uniform": own[0], "Pareto": own[0]}.get(name, 0 if name in HALF_LINE else -math.inf)
    return rounded[
        (rounded > low) & (rounded < (own[1] if name == "Uniform" else math.inf))
    ].tolist()


_HEAVY = ("Cauchy", "HalfCauchy", "LogNormal", "Pareto")
HALF_LINE = ("Exponential", "LogNormal", "HalfNormal", "HalfCauchy", "Weibull")


def nudges(name, own, dtype):
    """Pairs of parameters of which one differs, so that KL is finite."""
    for k, step in itertools.product(
        range(len(own)), [2 * torch.finfo(dtype).eps, 1e-4, 0.05, 0.5]
    ):
        for sign in {"Uniform": [2 * k - 1], "Pareto": [-1] + [1] * k}.get(name, [-1, 1]):
            other = list(own)
            other[k] += sign * step * (abs(own[k]) or own[-1])
            if abs(other[k]) < torch.finfo(dtype).max and not (name == "Weibull" and step > 0.1):
                yield (*own, *other)


def hard(name, method, dtype):
    info, sets = torch.finfo(dtype), parameters(name, dtype)
    if method == "entropy":
        rows = sets
    elif method == "kl":
        rows = [row for own in sets[:2] for row in list(nudges(name, own, dtype))[::3]]
        for own, factor in itertools.product(sets, (1e-3, 0.3, 7.3, 1e9)):
            if name == "Uniform" and abs(own[0]) < 1e30:
                rows.append((*own, own[0] - factor * own[1], own[1] * (1 + factor)))
            elif (
                name != "Uniform"
                and factor * own[-1] < info.max
                and (name != "Weibull" or factor * own[-1] < 20)
            ):
                rows.append((*own, *[0.6 * x for x in own[:-1]], factor * own[-1]))
        rows += [(1e30, 1e-10), (1e-10, 1e25)] * (name == "Exponential")
    elif method in ("icdf", "isf"):
        shares = [3 * info.tiny, 1e-9, 0.01, 0.24, 0.26, 0.4999, 0.6, 0.9, 1 - info.eps]
        rows = [(p, *own) for own in sets for p in shares]
    else:
        rows = [(x, *own) for own in sets for x in _values(name, own, dtype)]
    return rows


def smooth(name, method):
    """Points on both sides of the seams, and on those that can be hit exactly."""
    shares, own = (
        torch.tensor([0.01, 0.25, 0.5, 0.6, 0.97], dtype=torch.float64),
        torch.tensor(parameters(name, torch.float64)[0], dtype=torch.float64),
    )
    if name == "Laplace":  # its density has a kink at the median
        shares[2] = 0.45
    own = [x.expand(5).clone() for x in own]
    if method == "kl":
        moves = [-0.1, 0.1] if name in ("Uniform", "Pareto") else [0.1] * len(own)
        steps = torch.tensor([float(name in ("Uniform", "Pareto", "Laplace")), 0.1, 1, 3, 6])
        own += [x + move * steps for x, move in zip(own, moves, strict=True)]
        return torch.stack(own).tolist()
    value = (
        shares
        if method in ("icdf", "isf")
        else getattr(torch.distributions, name)(*own).icdf(shares)
    )
    return torch.stack(own if method == "entropy" else [value, *own]).tolist()


#: What `make test` tries: each standard law and each map, there and back.
_QUICK = {
    "Uniform": "log_sf",
    "Normal": "log_prob log_cdf icdf kl",
    "LogNormal": "isf",
    "HalfNormal": "log_cdf",
    "Exponential": "log_cdf",
    "Laplace": "log_sf",
    "Pareto": "cdf",
    "Gumbel": "log_sf",
    "Weibull": "log_prob icdf",
    "Cauchy": "log_cdf kl",
    "HalfCauchy": "log_cdf icdf",
}


def cases(dtype):
    return {
        f"{name}.{method}": Case(
            method_of(getattr(D, name), method),
            formula(name, method),
            partial(hard, name, method, dtype),
            partial(smooth, name, method),
            quick=method in _QUICK[name].split(),
        )
        for name in FULL
        for method in METHODS
    }
