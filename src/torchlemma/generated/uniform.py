# Generated from notebooks/uniform.py. Do not edit: change that file and run `make book`.
"""Derived in the chapter "The uniform, and the rules for values"."""

import math

import torch
from torch import Tensor

from ._prelude import Elements, gate, operands
from .special import log_ratio
from .tails import chances


def halving(low: Tensor, high: Tensor) -> Tensor:
    """A half if high - low overflows, and else 1.

    Derived in "The uniform, and the rules for values".
    """
    fits = high - low < math.inf
    half = torch.where(fits, low.new_full((), 1.0), 0.5).detach()
    return half


def uniform_cdf(x: Elements, low: Elements, high: Elements) -> Tensor:
    """The cdf of the Uniform distribution.

        f = (-low + x)/(high - low)

    Derived in "The uniform, and the rules for values".
    """
    x, low, high = operands((x, low, high))
    test = x < low
    test_2 = high < x
    half = halving(low, high).detach()
    part = half * gate(test_2, gate(test, low, False), False)
    before = half * gate(test_2, gate(test, x, False), False) - part
    width = half * gate(test_2, high, False) - part
    F = before / width
    return torch.where(test, 0.0, torch.where(test_2, 1.0, F))


def uniform_cdf_grad(
    x: Elements,
    low: Elements,
    high: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `uniform_cdf` in x, low, high. Each is None if it is not needed.

        f = (-low + x)/(high - low)

    Derived in "The uniform, and the rules for values".
    """
    x, low, high = operands((x, low, high))
    grad_x: Tensor | None = None
    grad_low: Tensor | None = None
    grad_high: Tensor | None = None
    still = (high < x) | (x < low)
    half = halving(low, high).detach()
    part = half * gate(still, high, False)
    part_2 = half * gate(still, low, False)
    width = part - part_2
    per_width = half / width
    if needs[1] or needs[2]:
        part_3 = half * gate(still, x, False)
    if needs[0]:
        grad_x = torch.where(still, 0.0, per_width)
    if needs[1]:
        after = part - part_3
        S = after / width
        grad_low = torch.where(still, 0.0, -S * per_width)
    if needs[2]:
        before = part_3 - part_2
        F = before / width
        grad_high = torch.where(still, 0.0, -F * per_width)
    return grad_x, grad_low, grad_high


def uniform_log_cdf(x: Elements, low: Elements, high: Elements) -> Tensor:
    """The log_cdf of the Uniform distribution.

        f = log((-low + x)/(high - low))

    Derived in "The uniform, and the rules for values".
    """
    x, low, high = operands((x, low, high))
    test = x < low
    test_2 = high < x
    half = halving(low, high).detach()
    part = half * gate(test_2, gate(test, x, False), False)
    part_2 = half * gate(test_2, gate(test, low, False), False)
    before = part - part_2
    part_3 = half * gate(test_2, high, False)
    width = part_3 - part_2
    F = before / width
    test_3 = F < 0.5
    after = gate(test_3, part_3, False) - gate(test_3, part, False)
    S = after / gate(test_3, width, False)
    part_4 = log_ratio(gate(test_3, before), gate(test_3, width))
    part_5 = torch.where(test_2, 0.0, torch.where(test_3, part_4, torch.log1p(-S)))
    return torch.where(test, -math.inf, part_5)


def uniform_log_cdf_grad(
    x: Elements,
    low: Elements,
    high: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `uniform_log_cdf` in x, low, high. Each is None if it is not needed.

        f = log((-low + x)/(high - low))

    Derived in "The uniform, and the rules for values".
    """
    x, low, high = operands((x, low, high))
    grad_x: Tensor | None = None
    grad_low: Tensor | None = None
    grad_high: Tensor | None = None
    still = (x == low) | (high < x) | (x < low)
    half = halving(low, high).detach()
    part = half * gate(still, low, False)
    if needs[0] or needs[1]:
        part_2 = half * gate(still, x, False)
        before = part_2 - part
    if needs[1] or needs[2]:
        part_3 = half * gate(still, high, False)
        width = part_3 - part
    if needs[0]:
        grad_x = torch.where(still, 0.0, half / before)
    if needs[1]:
        after = part_3 - part_2
        S = after / width
        grad_low = torch.where(still, 0.0, -S * half / before)
    if needs[2]:
        per_width = half / width
        grad_high = torch.where(still, 0.0, -per_width)
    return grad_x, grad_low, grad_high


def uniform_sf(x: Elements, low: Elements, high: Elements) -> Tensor:
    """The sf of the Uniform distribution.

        f = (high - x)/(high - low)

    Derived in "The uniform, and the rules for values".
    """
    x, low, high = operands((x, low, high))
    test = high < x
    test_2 = x < low
    half = halving(low, high).detach()
    part = half * gate(test_2, gate(test, high, False), False)
    after = part - half * gate(test_2, gate(test, x, False), False)
    width = part - half * gate(test_2, low, False)
    S = after / width
    return torch.where(test, 0.0, torch.where(test_2, 1.0, S))


def uniform_sf_grad(
    x: Elements,
    low: Elements,
    high: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `uniform_sf` in x, low, high. Each is None if it is not needed.

        f = (high - x)/(high - low)

    Derived in "The uniform, and the rules for values".
    """
    x, low, high = operands((x, low, high))
    grad_x: Tensor | None = None
    grad_low: Tensor | None = None
    grad_high: Tensor | None = None
    still = (high < x) | (x < low)
    half = halving(low, high).detach()
    part = half * gate(still, high, False)
    part_2 = half * gate(still, low, False)
    width = part - part_2
    per_width = half / width
    if needs[1] or needs[2]:
        part_3 = half * gate(still, x, False)
    if needs[0]:
        grad_x = torch.where(still, 0.0, -per_width)
    if needs[1]:
        after = part - part_3
        S = after / width
        grad_low = torch.where(still, 0.0, S * per_width)
    if needs[2]:
        before = part_3 - part_2
        F = before / width
        grad_high = torch.where(still, 0.0, F * per_width)
    return grad_x, grad_low, grad_high


def uniform_log_sf(x: Elements, low: Elements, high: Elements) -> Tensor:
    """The log_sf of the Uniform distribution.

        f = log((high - x)/(high - low))

    Derived in "The uniform, and the rules for values".
    """
    x, low, high = operands((x, low, high))
    test = high < x
    test_2 = x < low
    half = halving(low, high).detach()
    part = half * gate(test_2, gate(test, high, False), False)
    part_2 = half * gate(test_2, gate(test, x, False), False)
    after = part - part_2
    part_3 = half * gate(test_2, low, False)
    width = part - part_3
    S = after / width
    test_3 = S < 0.5
    before = gate(test_3, part_2, False) - gate(test_3, part_3, False)
    F = before / gate(test_3, width, False)
    part_4 = log_ratio(gate(test_3, after), gate(test_3, width))
    part_5 = torch.where(test_2, 0.0, torch.where(test_3, part_4, torch.log1p(-F)))
    return torch.where(test, -math.inf, part_5)


def uniform_log_sf_grad(
    x: Elements,
    low: Elements,
    high: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `uniform_log_sf` in x, low, high. Each is None if it is not needed.

        f = log((high - x)/(high - low))

    Derived in "The uniform, and the rules for values".
    """
    x, low, high = operands((x, low, high))
    grad_x: Tensor | None = None
    grad_low: Tensor | None = None
    grad_high: Tensor | None = None
    still = (x == high) | (high < x) | (x < low)
    half = halving(low, high).detach()
    part = half * gate(still, high, False)
    if needs[0] or needs[2]:
        part_2 = half * gate(still, x, False)
        after = part - part_2
    if needs[1] or needs[2]:
        part_3 = half * gate(still, low, False)
        width = part - part_3
    if needs[0]:
        grad_x = torch.where(still, 0.0, -half / after)
    if needs[1]:
        per_width = half / width
        grad_low = torch.where(still, 0.0, per_width)
    if needs[2]:
        before = part_2 - part_3
        F = before / width
        grad_high = torch.where(still, 0.0, F * half / after)
    return grad_x, grad_low, grad_high


def uniform_icdf(p: Elements, low: Elements, high: Elements) -> Tensor:
    """The icdf of the Uniform distribution.

        f = low + p*(high - low)

    Derived in "The uniform, and the rules for values".
    """
    p, low, high = operands((p, low, high))
    given, rest = chances(p)
    test = given < rest
    half = halving(low, high).detach()
    width = half * high - half * low
    part = high - gate(test, rest, False) * gate(test, width, False) / half
    part_2 = low + gate(test, given) * gate(test, width) / half
    x = torch.where(test, part_2, part)
    return x


def uniform_icdf_grad(
    p: Elements,
    low: Elements,
    high: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `uniform_icdf` in p, low, high. Each is None if it is not needed.

        f = low + p*(high - low)

    Derived in "The uniform, and the rules for values".
    """
    p, low, high = operands((p, low, high))
    grad_p: Tensor | None = None
    grad_low: Tensor | None = None
    grad_high: Tensor | None = None
    if needs[1] or needs[2]:
        given, rest = chances(p)
    if needs[0]:
        half = halving(low, high).detach()
        width = half * high - half * low
        grad_p = width / half
    if needs[1]:
        grad_low = rest
    if needs[2]:
        grad_high = given
    return grad_p, grad_low, grad_high


def uniform_isf(p: Elements, low: Elements, high: Elements) -> Tensor:
    """The isf of the Uniform distribution.

        f = low + (1 - p)*(high - low)

    Derived in "The uniform, and the rules for values".
    """
    p, low, high = operands((p, low, high))
    given, rest = chances(p)
    test = rest < given
    half = halving(low, high).detach()
    width = half * high - half * low
    part = high - gate(test, given, False) * gate(test, width, False) / half
    part_2 = low + gate(test, rest) * gate(test, width) / half
    x = torch.where(test, part_2, part)
    return x


def uniform_isf_grad(
    p: Elements,
    low: Elements,
    high: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `uniform_isf` in p, low, high. Each is None if it is not needed.

        f = low + (1 - p)*(high - low)

    Derived in "The uniform, and the rules for values".
    """
    p, low, high = operands((p, low, high))
    grad_p: Tensor | None = None
    grad_low: Tensor | None = None
    grad_high: Tensor | None = None
    if needs[1] or needs[2]:
        given, rest = chances(p)
    if needs[0]:
        half = halving(low, high).detach()
        width = half * high - half * low
        grad_p = -width / half
    if needs[1]:
        grad_low = given
    if needs[2]:
        grad_high = rest
    return grad_p, grad_low, grad_high


def uniform_entropy(low: Elements, high: Elements) -> Tensor:
    """The entropy of the Uniform distribution.

        H = log(high - low)

    Derived in "The uniform, and the rules for values".
    """
    low, high = operands((low, high))
    half = halving(low, high).detach()
    width = half * high - half * low
    return log_ratio(width, half)


def uniform_entropy_grad(
    low: Elements,
    high: Elements,
    needs: tuple[bool, ...] = (True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `uniform_entropy` in low, high. Each is None if it is not needed.

        H = log(high - low)

    Derived in "The uniform, and the rules for values".
    """
    low, high = operands((low, high))
    grad_low: Tensor | None = None
    grad_high: Tensor | None = None
    half = halving(low, high).detach()
    width = half * high - half * low
    per_width = half / width
    if needs[0]:
        grad_low = -per_width
    if needs[1]:
        grad_high = per_width
    return grad_low, grad_high


def uniform_log_prob(x: Elements, low: Elements, high: Elements) -> Tensor:
    """The log_prob of the Uniform distribution.

        f = log(1/(high - low))

    Derived in "The uniform, and the rules for values".
    """
    x, low, high = operands((x, low, high))
    outside = (high <= x) | (x < low) | (abs(x) == math.inf)
    half = halving(low, high).detach()
    width = half * gate(outside, high, False) - half * gate(outside, low, False)
    part = torch.where(x == x, x.new_full((), 0.0), math.nan)
    return torch.where(outside, -math.inf, log_ratio(half, width) + part)


def uniform_log_prob_grad(
    x: Elements,
    low: Elements,
    high: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `uniform_log_prob` in x, low, high. Each is None if it is not needed.

        f = log(1/(high - low))

    Derived in "The uniform, and the rules for values".
    """
    x, low, high = operands((x, low, high))
    grad_x: Tensor | None = None
    grad_low: Tensor | None = None
    grad_high: Tensor | None = None
    outside = (high <= x) | (x < low) | (abs(x) == math.inf)
    if needs[1] or needs[2]:
        half = halving(low, high).detach()
        width = half * gate(outside, high, False) - half * gate(outside, low, False)
        per_width = half / width
    if needs[0]:
        part = torch.where(x == x, x.new_full((), 0.0), math.nan)
        grad_x = torch.where(outside, 0.0, part)
    if needs[1]:
        grad_low = torch.where(outside, 0.0, per_width)
    if needs[2]:
        grad_high = torch.where(outside, 0.0, -per_width)
    return grad_x, grad_low, grad_high


def uniform_kl(low_p: Elements, high_p: Elements, low_q: Elements, high_q: Elements) -> Tensor:
    """KL(p || q) between two Uniform distributions.

        KL = -log(high_p - low_p) + log(high_q - low_q)

    Derived in "The uniform, and the rules for values".
    """
    low_p, high_p, low_q, high_q = operands((low_p, high_p, low_q, high_q))
    uncovered = (high_q < high_p) | (low_p < low_q)
    half = halving(low_q, high_q).detach()
    part = half * gate(uncovered, high_q, False)
    part_2 = half * gate(uncovered, high_p, False)
    part_3 = half * gate(uncovered, low_p, False)
    part_4 = half * gate(uncovered, low_q, False)
    margins = (part - part_2) + (part_3 - part_4)
    inner = part_2 - part_3
    test = margins < inner
    outer = gate(test, part, False) - gate(test, part_4, False)
    part_5 = torch.log1p(gate(test, margins) / gate(test, inner))
    part_6 = torch.where(test, part_5, log_ratio(outer, gate(test, inner, False)))
    return torch.where(uncovered, math.inf, part_6)


def uniform_kl_grad(
    low_p: Elements,
    high_p: Elements,
    low_q: Elements,
    high_q: Elements,
    needs: tuple[bool, ...] = (True, True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `uniform_kl` in low_p, high_p, low_q, high_q. Each is None if it is not
    needed.

        KL = -log(high_p - low_p) + log(high_q - low_q)

    Derived in "The uniform, and the rules for values".
    """
    low_p, high_p, low_q, high_q = operands((low_p, high_p, low_q, high_q))
    grad_low_p: Tensor | None = None
    grad_high_p: Tensor | None = None
    grad_low_q: Tensor | None = None
    grad_high_q: Tensor | None = None
    uncovered = (high_q < high_p) | (low_p < low_q)
    half = halving(low_q, high_q).detach()
    if needs[0] or needs[1]:
        part = half * gate(uncovered, high_p, False)
        inner = part - half * gate(uncovered, low_p, False)
    if needs[1] or needs[2]:
        part_2 = -half
    if needs[2] or needs[3]:
        part_3 = half * gate(uncovered, high_q, False)
        outer = part_3 - half * gate(uncovered, low_q, False)
    if needs[0]:
        grad_low_p = torch.where(uncovered, 0.0, half / inner)
    if needs[1]:
        grad_high_p = torch.where(uncovered, 0.0, part_2 / inner)
    if needs[2]:
        grad_low_q = torch.where(uncovered, 0.0, part_2 / outer)
    if needs[3]:
        grad_high_q = torch.where(uncovered, 0.0, half / outer)
    return grad_low_p, grad_high_p, grad_low_q, grad_high_q
