# Generated from notebooks/densities.py. Do not edit: change that file and run `make book`.
"""Derived in the chapter "Ten densities"."""

import math

import torch
from torch import Tensor

from ._prelude import Elements, gate, operands
from .special import log_ratio, standard


def halving(low: Tensor, high: Tensor) -> Tensor:
    """A half if high - low overflows, and else 1.

    Derived in "Ten densities".
    """
    fits = high - low < math.inf
    half = torch.where(fits, low.new_full((), 1.0), 0.5).detach()
    return half


def log1p_square(x: Tensor, loc: Tensor, scale: Tensor) -> tuple[Tensor, ...]:
    """log(1 + z**2), the shares of z**2 and of 1 in that sum, and half its slope in x.

        L = log(1 + (-loc + x)**2/scale**2)
        share = (-loc + x)**2/(scale**2*(1 + (-loc + x)**2/scale**2))
        rest = 1/(1 + (-loc + x)**2/scale**2)
        pull = (-loc + x)/(scale**2*(1 + (-loc + x)**2/scale**2))

    Derived in "Ten densities".
    """
    z = standard(x, loc, scale)
    part = z * z
    huge = part > 1.2676506002282294e+30
    part_2 = 2.0 * torch.log(abs(0.5 * gate(huge, loc) - 0.5 * gate(huge, x)))
    part_3 = (1.3862943611198906 - 2.0 * torch.log(gate(huge, scale))) + part_2
    part_4 = torch.log1p(torch.where(huge, 1.0 / gate(huge, part), part))
    L = torch.where(huge, part_3, 0.0) + part_4
    far = part > 1.0
    part_5 = gate(far, x) - gate(far, loc)
    small = torch.where(far, gate(far, scale) / part_5, z)
    part_6 = small * small
    bulk = 1.0 / (1.0 + part_6)
    part_7 = part_6 * bulk
    share = torch.where(far, bulk, part_7)
    rest = torch.where(far, part_7, bulk)
    part_8 = gate(far, bulk, False) * gate(far, z, False) / gate(far, scale, False)
    pull = torch.where(far, gate(far, bulk) / part_5, part_8)
    return L, share, rest, pull


def normal_log_prob(x: Elements, loc: Elements, scale: Elements) -> Tensor:
    """The logarithm of the normal density.

        f = log(sqrt(2)*exp(-(-loc + x)**2/(2*scale**2))/(2*scale*sqrt(pi)))

    Derived in "Ten densities".
    """
    x, loc, scale = operands((x, loc, scale))
    outside = abs(x) == math.inf
    z = standard(gate(outside, x, False), loc, scale)
    part = -z * (0.5 * z) - (0.9189385332046728 + torch.log(scale))
    return torch.where(outside, -math.inf, part)


def normal_log_prob_grad(
    x: Elements,
    loc: Elements,
    scale: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `normal_log_prob` in x, loc, scale. Each is None if it is not needed.

        f = log(sqrt(2)*exp(-(-loc + x)**2/(2*scale**2))/(2*scale*sqrt(pi)))

    Derived in "Ten densities".
    """
    x, loc, scale = operands((x, loc, scale))
    grad_x: Tensor | None = None
    grad_loc: Tensor | None = None
    grad_scale: Tensor | None = None
    outside = abs(x) == math.inf
    z = standard(gate(outside, x, False), loc, scale)
    pull = z / scale
    if needs[0]:
        grad_x = torch.where(outside, 0.0, -pull)
    if needs[1]:
        grad_loc = torch.where(outside, 0.0, pull)
    if needs[2]:
        grad_scale = torch.where(outside, 0.0, pull * z - 1.0 / scale)
    return grad_x, grad_loc, grad_scale


def half_normal_log_prob(x: Elements, scale: Elements) -> Tensor:
    """The logarithm of the half-normal density.

        f = log(sqrt(2)*exp(-x**2/(2*scale**2))/(scale*sqrt(pi)))

    Derived in "Ten densities".
    """
    x, scale = operands((x, scale))
    outside = (x == math.inf) | (x < 0.0)
    z = gate(outside, x, False) / scale
    part = -z * (0.5 * z) - (0.22579135264472744 + torch.log(scale))
    return torch.where(outside, -math.inf, part)


def half_normal_log_prob_grad(
    x: Elements,
    scale: Elements,
    needs: tuple[bool, ...] = (True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `half_normal_log_prob` in x, scale. Each is None if it is not needed.

        f = log(sqrt(2)*exp(-x**2/(2*scale**2))/(scale*sqrt(pi)))

    Derived in "Ten densities".
    """
    x, scale = operands((x, scale))
    grad_x: Tensor | None = None
    grad_scale: Tensor | None = None
    outside = (x == math.inf) | (x < 0.0)
    z = gate(outside, x, False) / scale
    pull = z / scale
    if needs[0]:
        grad_x = torch.where(outside, 0.0, -pull)
    if needs[1]:
        grad_scale = torch.where(outside, 0.0, pull * z - 1.0 / scale)
    return grad_x, grad_scale


def log_normal_log_prob(x: Elements, loc: Elements, scale: Elements) -> Tensor:
    """The logarithm of the log-normal density.

        f = log(sqrt(2)*exp(-(-loc + log(x))**2/(2*scale**2))/(2*scale*x*sqrt(pi)))

    Derived in "Ten densities".
    """
    x, loc, scale = operands((x, loc, scale))
    outside = (x == math.inf) | (x <= 0.0)
    log_x = torch.log(gate(outside, x, False))
    z = (log_x - loc) / scale
    part = (-log_x - z * (0.5 * z)) - (0.9189385332046728 + torch.log(scale))
    return torch.where(outside, -math.inf, part)


def log_normal_log_prob_grad(
    x: Elements,
    loc: Elements,
    scale: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `log_normal_log_prob` in x, loc, scale. Each is None if it is not needed.

        f = log(sqrt(2)*exp(-(-loc + log(x))**2/(2*scale**2))/(2*scale*x*sqrt(pi)))

    Derived in "Ten densities".
    """
    x, loc, scale = operands((x, loc, scale))
    grad_x: Tensor | None = None
    grad_loc: Tensor | None = None
    grad_scale: Tensor | None = None
    outside = (x == math.inf) | (x <= 0.0)
    x_gated = gate(outside, x, False)
    log_x = torch.log(x_gated)
    z = (log_x - loc) / scale
    pull = z / scale
    if needs[0]:
        grad_x = torch.where(outside, 0.0, (-1.0 - pull) / x_gated)
    if needs[1]:
        grad_loc = torch.where(outside, 0.0, pull)
    if needs[2]:
        grad_scale = torch.where(outside, 0.0, pull * z - 1.0 / scale)
    return grad_x, grad_loc, grad_scale


def exponential_log_prob(x: Elements, rate: Elements) -> Tensor:
    """The logarithm of the exponential density.

        f = log(rate*exp(-rate*x))

    Derived in "Ten densities".
    """
    x, rate = operands((x, rate))
    outside = (x == math.inf) | (x < 0.0)
    part = torch.log(rate) - rate * gate(outside, x, False)
    return torch.where(outside, -math.inf, part)


def exponential_log_prob_grad(
    x: Elements,
    rate: Elements,
    needs: tuple[bool, ...] = (True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `exponential_log_prob` in x, rate. Each is None if it is not needed.

        f = log(rate*exp(-rate*x))

    Derived in "Ten densities".
    """
    x, rate = operands((x, rate))
    grad_x: Tensor | None = None
    grad_rate: Tensor | None = None
    outside = (x == math.inf) | (x < 0.0)
    if needs[0]:
        grad_x = torch.where(outside, 0.0, -rate)
    if needs[1]:
        grad_rate = torch.where(outside, 0.0, 1.0 / rate - x)
    return grad_x, grad_rate


def laplace_log_prob(x: Elements, loc: Elements, scale: Elements) -> Tensor:
    """The logarithm of the laplace density.

        f = -log(2*scale) - (loc - x if -loc + x < 0 else (0 if -loc + x == 0 else -loc + x))/scale

    Derived in "Ten densities".
    """
    x, loc, scale = operands((x, loc, scale))
    outside = abs(x) == math.inf
    z = standard(gate(outside, x, False), loc, scale)
    part = -(0.6931471805599453 + torch.log(scale)) - abs(z)
    return torch.where(outside, -math.inf, part)


def laplace_log_prob_grad(
    x: Elements,
    loc: Elements,
    scale: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `laplace_log_prob` in x, loc, scale. Each is None if it is not needed.

        f = -log(2*scale) - (loc - x if -loc + x < 0 else (0 if -loc + x == 0 else -loc + x))/scale

    Derived in "Ten densities".
    """
    x, loc, scale = operands((x, loc, scale))
    grad_x: Tensor | None = None
    grad_loc: Tensor | None = None
    grad_scale: Tensor | None = None
    outside = abs(x) == math.inf
    if needs[0] or needs[1]:
        part = torch.where(loc < x, x.new_full((), -1.0), 1.0)
        slope = torch.where(x - loc == 0.0, 0.0, part) / scale
    if needs[0]:
        grad_x = torch.where(outside, 0.0, slope)
    if needs[1]:
        grad_loc = torch.where(outside, 0.0, -slope)
    if needs[2]:
        z = standard(gate(outside, x, False), loc, scale)
        grad_scale = torch.where(outside, 0.0, (abs(z) - 1.0) / scale)
    return grad_x, grad_loc, grad_scale


def gumbel_log_prob(x: Elements, loc: Elements, scale: Elements) -> Tensor:
    """The logarithm of the gumbel density.

        f = log(exp(-exp(-(-loc + x)/scale) - (-loc + x)/scale)/scale)

    Derived in "Ten densities".
    """
    x, loc, scale = operands((x, loc, scale))
    outside = abs(x) == math.inf
    z = standard(gate(outside, x, False), loc, scale)
    return torch.where(outside, -math.inf, -(z + torch.exp(-z)) - torch.log(scale))


def gumbel_log_prob_grad(
    x: Elements,
    loc: Elements,
    scale: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `gumbel_log_prob` in x, loc, scale. Each is None if it is not needed.

        f = log(exp(-exp(-(-loc + x)/scale) - (-loc + x)/scale)/scale)

    Derived in "Ten densities".
    """
    x, loc, scale = operands((x, loc, scale))
    grad_x: Tensor | None = None
    grad_loc: Tensor | None = None
    grad_scale: Tensor | None = None
    outside = abs(x) == math.inf
    z = standard(gate(outside, x, False), loc, scale)
    excess = torch.expm1(-z)
    slope = excess / scale
    if needs[1] or needs[2]:
        part = -slope
    if needs[0]:
        grad_x = torch.where(outside, 0.0, slope)
    if needs[1]:
        grad_loc = torch.where(outside, 0.0, part)
    if needs[2]:
        grad_scale = torch.where(outside, 0.0, part * z - 1.0 / scale)
    return grad_x, grad_loc, grad_scale


def uniform_log_prob(x: Elements, low: Elements, high: Elements) -> Tensor:
    """The logarithm of the uniform density.

        f = log(1/(high - low))

    Derived in "Ten densities".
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

    Derived in "Ten densities".
    """
    x, low, high = operands((x, low, high))
    grad_x: Tensor | None = None
    grad_low: Tensor | None = None
    grad_high: Tensor | None = None
    outside = (high <= x) | (x < low) | (abs(x) == math.inf)
    if needs[1] or needs[2]:
        half = halving(low, high).detach()
        width = half * gate(outside, high, False) - half * gate(outside, low, False)
    if needs[0]:
        part = torch.where(x == x, x.new_full((), 0.0), math.nan)
        grad_x = torch.where(outside, 0.0, part)
    if needs[1]:
        grad_low = torch.where(outside, 0.0, half / width)
    if needs[2]:
        grad_high = torch.where(outside, 0.0, -half / width)
    return grad_x, grad_low, grad_high


def pareto_log_prob(x: Elements, scale: Elements, alpha: Elements) -> Tensor:
    """The logarithm of the pareto density.

        f = log(scale**alpha*x**(-alpha - 1)*alpha)

    Derived in "Ten densities".
    """
    x, scale, alpha = operands((x, scale, alpha))
    outside = (x < scale) | (abs(x) == math.inf)
    x_gated = gate(outside, x, False)
    L = log_ratio(x_gated, gate(outside, scale, False))
    return torch.where(outside, -math.inf, log_ratio(alpha, x_gated) - L * alpha)


def pareto_log_prob_grad(
    x: Elements,
    scale: Elements,
    alpha: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `pareto_log_prob` in x, scale, alpha. Each is None if it is not needed.

        f = log(scale**alpha*x**(-alpha - 1)*alpha)

    Derived in "Ten densities".
    """
    x, scale, alpha = operands((x, scale, alpha))
    grad_x: Tensor | None = None
    grad_scale: Tensor | None = None
    grad_alpha: Tensor | None = None
    outside = (x < scale) | (abs(x) == math.inf)
    if needs[0] or needs[2]:
        x_gated = gate(outside, x, False)
    if needs[1] or needs[2]:
        scale_gated = gate(outside, scale, False)
    if needs[0]:
        grad_x = torch.where(outside, 0.0, (-1.0 - alpha) / x_gated)
    if needs[1]:
        grad_scale = torch.where(outside, 0.0, alpha / scale_gated)
    if needs[2]:
        L = log_ratio(x_gated, scale_gated)
        grad_alpha = torch.where(outside, 0.0, 1.0 / alpha - L)
    return grad_x, grad_scale, grad_alpha


def weibull_log_prob(x: Elements, scale: Elements, concentration: Elements) -> Tensor:
    """The logarithm of the weibull density.

        f = log(concentration*(x/scale)**(concentration - 1)*exp(-(x/scale)**concentration)/scale)

    Derived in "Ten densities".
    """
    x, scale, concentration = operands((x, scale, concentration))
    outside = (x == math.inf) | (x <= 0.0)
    L = log_ratio(gate(outside, x, False), scale)
    w = L * concentration
    power = torch.exp(w)
    part = (L * (concentration - 1.0) - power) + log_ratio(concentration, scale)
    return torch.where(outside, -math.inf, part)


def weibull_log_prob_grad(
    x: Elements,
    scale: Elements,
    concentration: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `weibull_log_prob` in x, scale, concentration. Each is None if it is not
    needed.

        f = log(concentration*(x/scale)**(concentration - 1)*exp(-(x/scale)**concentration)/scale)

    Derived in "Ten densities".
    """
    x, scale, concentration = operands((x, scale, concentration))
    grad_x: Tensor | None = None
    grad_scale: Tensor | None = None
    grad_concentration: Tensor | None = None
    outside = (x == math.inf) | (x <= 0.0)
    x_gated = gate(outside, x, False)
    L = log_ratio(x_gated, scale)
    w = L * concentration
    if needs[1] or needs[2]:
        excess = torch.expm1(w)
    if needs[0]:
        power = torch.exp(w)
        part = ((concentration - 1.0) - concentration * power) / x_gated
        grad_x = torch.where(outside, 0.0, part)
    if needs[1]:
        grad_scale = torch.where(outside, 0.0, concentration * excess / scale)
    if needs[2]:
        grad_concentration = torch.where(outside, 0.0, 1.0 / concentration - L * excess)
    return grad_x, grad_scale, grad_concentration


def cauchy_log_prob(x: Elements, loc: Elements, scale: Elements) -> Tensor:
    """The logarithm of the cauchy density.

        f = log(1/(scale*pi*(1 + (-loc + x)**2/scale**2)))

    Derived in "Ten densities".
    """
    x, loc, scale = operands((x, loc, scale))
    outside = abs(x) == math.inf
    L, _, _, _ = log1p_square(gate(outside, x, False), loc, scale)
    part = -L - (1.1447298858494002 + torch.log(scale))
    return torch.where(outside, -math.inf, part)


def cauchy_log_prob_grad(
    x: Elements,
    loc: Elements,
    scale: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `cauchy_log_prob` in x, loc, scale. Each is None if it is not needed.

        f = log(1/(scale*pi*(1 + (-loc + x)**2/scale**2)))

    Derived in "Ten densities".
    """
    x, loc, scale = operands((x, loc, scale))
    grad_x: Tensor | None = None
    grad_loc: Tensor | None = None
    grad_scale: Tensor | None = None
    outside = abs(x) == math.inf
    _, share, rest, pull = log1p_square(gate(outside, x, False), loc, scale)
    if needs[0]:
        grad_x = torch.where(outside, 0.0, -2.0 * pull)
    if needs[1]:
        grad_loc = torch.where(outside, 0.0, 2.0 * pull)
    if needs[2]:
        grad_scale = torch.where(outside, 0.0, (share - rest) / scale)
    return grad_x, grad_loc, grad_scale
