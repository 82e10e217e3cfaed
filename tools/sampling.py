"""Errors on seeded samples of a certificate's own region, by mpmath on its definition."""

import math
import random

import sympy
import torch
from certified import kernel
from mpmath import mp

from torchlemma.derive import Where
from torchlemma.derive.rounding.claim import KINK, ROOM
from torchlemma.runtime import apply


def _exp(x):
    if not -(2**5000) < x < 3000:
        raise OverflowError  # the exponential of this would not fit in memory
    return mp.exp(x)


def function_of(claim, expr):
    plain = sympy.S(expr).replace(Where, lambda c, a, b: sympy.Piecewise((a, c), (b, True)))
    return sympy.lambdify([*claim.inputs.values()], plain, [{"exp": _exp}, "mpmath"])


def draw(rng, claim, dtype):
    """Ordinary, tiny, huge and special floats, and neighbours of those already drawn."""
    info, point = torch.finfo(dtype), []
    limits = {x: (low, high) for x, low, high in claim.sizes}
    for x in claim.inputs.values():
        low, high = limits.get(x, (0, math.inf))
        low, high = max(low, info.tiny * info.eps), min(high, info.max)
        anywhere = math.exp(rng.uniform(math.log(low), math.log(high)) * 0.999999)
        close = rng.choice(point or [1.0]) * (1 + rng.gauss(0, 1) * 10 ** rng.uniform(-8, 0))
        kinds = [anywhere, anywhere, rng.random(), 10 ** rng.uniform(-2, 2), close, low, high, 0, 1]
        positive = any(pair[:2] == (0, x) for pair in claim.domain)
        point.append(rng.choice(kinds) * (1 if positive else rng.choice([1, -1])))
    return torch.tensor(point, dtype=dtype).tolist()


def judged(claim, dtype, count):
    """Points at which the claim says something, with the exact answer and the budget's scale."""
    rng, info = random.Random(0), torch.finfo(dtype)
    exact = function_of(claim, claim.definition)
    slack = function_of(claim, sum(abs(x * slope) for x, slope in claim.slopes))
    gaps = [(function_of(claim, high - low), strict) for low, high, strict in claim.domain]
    sizes = [(function_of(claim, expr), low, high) for expr, low, high in claim.sizes]
    kinks = [
        (function_of(claim, c.lhs - c.rhs), function_of(claim, term))
        for c in (claim.definition.atoms(sympy.Rel) if claim.away_from_kinks else ())
        for side in c.args
        for term in sympy.Add.make_args(side)
    ]
    for _ in range(40 * count):
        point = draw(rng, claim, dtype)
        at = [*map(mp.mpf, point)]
        if not all(map(math.isfinite, point)):
            continue
        if not all(gap(*at) > 0 if strict else gap(*at) >= 0 for gap, strict in gaps):
            continue
        try:
            if any(size(*at) and not low <= abs(size(*at)) <= high for size, low, high in sizes):
                continue
            if any(abs(g(*at)) < max(KINK * info.eps * abs(t(*at)), info.tiny) for g, t in kinks):
                continue
            value = mp.mpf(exact(*at))
            scale = abs(value) + slack(*at)
        except (ZeroDivisionError, OverflowError, TypeError):
            continue
        if abs(value) <= ROOM * info.max and mp.isfinite(scale):
            yield point, value, scale
            if not (count := count - 1):
                return


def computed(path, output, claim, point, dtype):
    pairs = list(zip(claim.inputs, point, strict=True))
    tensors = {x.attr: torch.tensor([v], dtype=dtype) for x, v in pairs if x.level > 1}
    if claim.kernel:
        return kernel(path.partition(".")[2])(*tensors.values()).item()
    if output != "(value)":
        tensors[output].requires_grad_()
    value = apply(path, [*tensors.values()], tuple(v for x, v in pairs if x.level == 1))
    return (value if output == "(value)" else torch.autograd.grad(value, tensors[output])[0]).item()


def errors(path, output, claim, count):
    """At each of up to `count` points, in the units of the bound."""
    dtype, found = getattr(torch, claim.dtype), {}
    info = torch.finfo(dtype)
    with mp.workprec(2400 if dtype == torch.float64 else 400):
        tiny = mp.mpf(info.tiny) * (1 if claim.underflow is None else info.eps * claim.underflow)
        for point, exact, scale in judged(claim, dtype, count):
            excess = abs(computed(path, output, claim, point, dtype) - exact) - tiny
            error = 0 if excess <= 0 else excess / scale / info.eps if scale else math.inf
            found[*point,] = float(error) if mp.isfinite(error) else math.inf
    return found
