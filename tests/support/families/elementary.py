"""The ten elementary families."""

import itertools
import math
from functools import lru_cache, partial

import torch
from mpmath import mp

import torchlemma.distributions as D
from torchlemma.accuracy import method_of

from .case import METHODS, Case, log_of


@lru_cache(maxsize=4096)
def _normal_beyond(tail):
    """The z that has this probability above it."""
    if tail > 0.01:
        return -mp.sqrt(2) * mp.erfinv(2 * tail - 1)
    with mp.workprec(400):
        start = mp.sqrt(-2 * mp.log(tail))
        return mp.findroot(lambda z: mp.log(mp.ncdf(-z) / tail), (start, start - 0.5))


@lru_cache(maxsize=4096)
def _normal_tails(z):
    with mp.workprec(
        400 if abs(z) > 1e-9 else mp.prec
    ):  # it is slow, and only the subtraction from 1 needs more
        tail = mp.ncdf(-abs(z))
    return (tail, 1 - tail) if z < 0 else (1 - tail, tail)


def _probit(p, q):
    return _normal_beyond(q) if q < p else -_normal_beyond(p)


class Uniform:
    log_prob = lambda x, a, b: -mp.log(b - a)
    tails = lambda x, a, b: ((x - a) / (b - a), (b - x) / (b - a))
    quantile = lambda p, q, a, b: q * a + p * b
    entropy = lambda a, b: mp.log(b - a)
    kl = lambda a, b, c, d: mp.log((d - c) / (b - a))


class Normal:
    log_prob = lambda x, m, s: -(((x - m) / s) ** 2) / 2 - mp.log(s * mp.sqrt(2 * mp.pi))
    tails = lambda x, m, s: _normal_tails((x - m) / s)
    quantile = lambda p, q, m, s: m + s * _probit(p, q)
    entropy = lambda m, s: mp.log(2 * mp.pi * mp.e * s**2) / 2
    kl = lambda m, s, n, t: mp.log(t / s) + (s**2 + (m - n) ** 2) / (2 * t**2) - 0.5


class Exponential:
    log_prob = lambda x, r: mp.log(r) - r * x
    tails = lambda x, r: (-mp.expm1(-r * x), mp.exp(-r * x))
    quantile = lambda p, q, r: -log_of(q, p) / r
    entropy = lambda r: 1 - mp.log(r)
    kl = lambda r, s: mp.log(r / s) + s / r - 1


class Laplace:
    log_prob = lambda x, m, s: -abs(x - m) / s - mp.log(2 * s)
    quantile = lambda p, q, m, s: m + s * (mp.log(2 * p) if p < q else -mp.log(2 * q))
    entropy = lambda m, s: mp.log(2 * s * mp.e)
    kl = lambda m, s, n, t: (s * mp.exp(-abs(m - n) / s) + abs(m - n)) / t + mp.log(t / s) - 1

    def tails(x, m, s):
        tail = mp.exp(-abs(x - m) / s) / 2
        return (tail, 1 - tail) if x < m else (1 - tail, tail)


class Cauchy:
    log_prob = lambda x, m, s: mp.log(s / (mp.pi * (s**2 + (x - m) ** 2)))
    tails = lambda x, m, s: (mp.atan2(s, m - x) / mp.pi, mp.atan2(s, x - m) / mp.pi)
    quantile = lambda p, q, m, s: m + s * (-mp.cot(mp.pi * p) if p < q else mp.cot(mp.pi * q))
    entropy = lambda m, s: mp.log(4 * mp.pi * s)
    kl = lambda m, s, n, t: mp.log(((s + t) ** 2 + (m - n) ** 2) / (4 * s * t))


class Gumbel:
    log_prob = lambda x, m, s: (m - x) / s - mp.exp((m - x) / s) - mp.log(s)
    tails = lambda x, m, s: Exponential.tails(mp.exp((m - x) / s), 1)[::-1]
    quantile = lambda p, q, m, s: m - s * mp.log(-log_of(p, q))
    entropy = lambda m, s: mp.log(s) + mp.euler + 1

    def kl(m, s, n, t):
        moment = mp.exp((n - m) / t) * mp.gamma(1 + s / t)
        return mp.log(t / s) + mp.euler * (s / t - 1) + (m - n) / t + moment - 1


class LogNormal:
    log_prob = lambda x, m, s: Normal.log_prob(mp.log(x), m, s) - mp.log(x)
    tails = lambda x, m, s: Normal.tails(mp.log(x), m, s)
    quantile = lambda p, q, m, s: mp.exp(Normal.quantile(p, q, m, s))
    entropy = lambda m, s: Normal.entropy(m, s) + m
    kl = Normal.kl


class HalfNormal:
    log_prob = lambda x, s: Normal.log_prob(x, 0, s) + mp.log(2)
    quantile = lambda p, q, s: s * _normal_beyond(q / 2)
    entropy = lambda s: Normal.entropy(0, s) - mp.log(2)
    kl = lambda s, t: Normal.kl(0, s, 0, t)

    def tails(x, s):
        tail = 2 * _normal_tails(x / s)[1]
        return mp.erf(x / s / mp.sqrt(2)) if x < 1e-9 * s else 1 - tail, tail


class Weibull:
    log_prob = lambda x, s, k: mp.log(k / s) + (k - 1) * mp.log(x / s) - (x / s) ** k
    tails = lambda x, s, k: Exponential.tails((x / s) ** k, 1)
    quantile = lambda p, q, s, k: s * (-log_of(q, p)) ** (1 / k)
    entropy = lambda s, k: mp.euler * (1 - 1 / k) + mp.log(s / k) + 1

    def kl(s, k, t, j):
        logs = mp.log(k / j) - k * mp.log(s) + j * mp.log(t) + (k - j) * (mp.log(s) - mp.euler / k)
        return logs + (s / t) ** j * mp.gamma(j / k + 1) - 1


class Pareto:
    log_prob = lambda x, s, a: mp.log(a / x) + a * mp.log(s / x)
    tails = lambda x, s, a: Exponential.tails(mp.log(x / s), a)
    quantile = lambda p, q, s, a: s * mp.exp(-log_of(q, p) / a)
    entropy = lambda s, a: mp.log(s / a) + 1 + 1 / a
    kl = lambda s, a, t, b: b * mp.log(s / t) + mp.log(a / b) + b / a - 1


FULL = {
    family.__name__: family
    for family in (
        Uniform,
        Normal,
        Exponential,
        Laplace,
        Cauchy,
        Gumbel,
        LogNormal,
        HalfNormal,
        Weibull,
        Pareto,
    )
}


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
    scales = [0.7, 1.3 / far, 0.9 * far]
    return {
        "Uniform": [
            (-0.3, 1.1),
            (1000.1, 1000.3),
            (0.1 / far, scales[1]),
            (-0.9 * torch.finfo(dtype).max, 0.8 * torch.finfo(dtype).max),
        ],
        "Exponential": [(s,) for s in scales],
        "HalfNormal": [(s,) for s in scales],
        "LogNormal": [(0.3, 0.7), (1e-5, 0.011), (-40.1, 2.3)],
        "Weibull": [(0.7, 1.9), (scales[1], 0.31), (scales[2], 23.1)],
        "Pareto": [(0.7, 1.9), (scales[1], 0.031), (1.1e10, 230.1)],
    }.get(name, [(0.3, 0.7), (0.1 / far, scales[1]), (-2.1 * far, scales[2])])


def _values(name, own, dtype):
    """From the middle to where a tail underflows, and beyond."""
    info = torch.finfo(dtype)
    shares = [0.5001, 0.3, 0.2, 1e-3, 30 * info.eps, math.sqrt(info.tiny), mp.mpf(info.tiny) ** 1.3]
    with mp.workprec(1500):
        pairs = [(mp.mpf(s), 1 - mp.mpf(s)) for s in shares]
        found = [FULL[name].quantile(*pair[::side], *own) for pair in pairs for side in (1, -1)]
    if name not in ("Uniform", "Gumbel", "Weibull"):
        found += [1e5 * own[-1], -1e8 * own[-1]] + [3 * info.tiny] * (name in HALF_LINE)
        if name in ("Cauchy", "LogNormal", "Pareto") or dtype == torch.float32:  # or mpmath is slow
            found.append(info.max / 3)
    rounded, own = (
        torch.tensor(list(map(float, x)), dtype=torch.float64).to(dtype) for x in (found, own)
    )
    low = {"Uniform": own[0], "Pareto": own[0]}.get(name, 0 if name in HALF_LINE else -math.inf)
    return rounded[
        (rounded > low) & (rounded < (own[1] if name == "Uniform" else math.inf))
    ].tolist()


HALF_LINE = ("Exponential", "LogNormal", "HalfNormal", "Weibull")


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


def cases(dtype):
    return {
        f"{name}.{method}": Case(
            method_of(getattr(D, name), method),
            formula(name, method),
            partial(hard, name, method, dtype),
            partial(smooth, name, method),
            quick=name == "Normal" or method in ("log_prob", "log_sf", "icdf", "kl"),
        )
        for name in FULL
        for method in METHODS
    }
