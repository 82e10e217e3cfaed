# Generated from notebooks/extremes.py. Do not edit: change that file and run `make book`.
"""Derived in the chapter "Extremes: Gumbel and Weibull"."""

import math

import torch
from torch import Tensor

from ._prelude import Elements, filled, gate, operands
from .exponential import power
from .special import capped, deviance, gamma_bend, log_ratio, standard
from .tails import chances, decay_quantile, decay_slopes, decay_tails, mismatch, shifted, unshifted


def gumbel_log_prob(x: Elements, loc: Elements, scale: Elements) -> Tensor:
    """The log_prob of the Gumbel distribution.

        f = log(exp(-exp(-(-loc + x)/scale) - (-loc + x)/scale)/scale)

    Derived in "Extremes: Gumbel and Weibull".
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

    Derived in "Extremes: Gumbel and Weibull".
    """
    x, loc, scale = operands((x, loc, scale))
    grad_x: Tensor | None = None
    grad_loc: Tensor | None = None
    grad_scale: Tensor | None = None
    outside = abs(x) == math.inf
    z = standard(gate(outside, x, False), loc, scale)
    g = torch.expm1(-z) / scale
    if needs[1] or needs[2]:
        part = -g
    if needs[0]:
        grad_x = torch.where(outside, 0.0, g)
    if needs[1]:
        grad_loc = torch.where(outside, 0.0, part)
    if needs[2]:
        grad_scale = torch.where(outside, 0.0, part * z - 1.0 / scale)
    return grad_x, grad_loc, grad_scale


def gumbel_cdf(x: Elements, loc: Elements, scale: Elements) -> Tensor:
    """The cdf of the Gumbel distribution.

        f = exp(-exp(-Z))
        Z = (-loc + x)/scale

    Derived in "Extremes: Gumbel and Weibull".
    """
    x, loc, scale = operands((x, loc, scale))
    z = standard(x, loc, scale)
    part = -z
    w = torch.exp(part)
    _, S, _, _ = decay_tails(w, part)
    return S


def gumbel_cdf_grad(
    x: Elements,
    loc: Elements,
    scale: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `gumbel_cdf` in x, loc, scale. Each is None if it is not needed.

        f = exp(-exp(-Z))
        Z = (-loc + x)/scale

    Derived in "Extremes: Gumbel and Weibull".
    """
    x, loc, scale = operands((x, loc, scale))
    grad_x: Tensor | None = None
    grad_loc: Tensor | None = None
    grad_scale: Tensor | None = None
    z = standard(x, loc, scale)
    w = torch.exp(-z)
    f, f_2, _, _ = decay_slopes(w)
    root = capped(torch.exp(-0.5 * z))
    in_x, in_scale = shifted(-f * root, f_2 * root, z, scale)
    if needs[0]:
        grad_x = -in_x
    if needs[1]:
        grad_loc = in_x
    if needs[2]:
        grad_scale = -in_scale
    return grad_x, grad_loc, grad_scale


def gumbel_log_cdf(x: Elements, loc: Elements, scale: Elements) -> Tensor:
    """The log_cdf of the Gumbel distribution.

        f = -exp(-Z)
        Z = (-loc + x)/scale

    Derived in "Extremes: Gumbel and Weibull".
    """
    x, loc, scale = operands((x, loc, scale))
    z = standard(x, loc, scale)
    part = -z
    w = torch.exp(part)
    _, _, _, log_S = decay_tails(w, part)
    return log_S


def gumbel_log_cdf_grad(
    x: Elements,
    loc: Elements,
    scale: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `gumbel_log_cdf` in x, loc, scale. Each is None if it is not needed.

        f = -exp(-Z)
        Z = (-loc + x)/scale

    Derived in "Extremes: Gumbel and Weibull".
    """
    x, loc, scale = operands((x, loc, scale))
    grad_x: Tensor | None = None
    grad_loc: Tensor | None = None
    grad_scale: Tensor | None = None
    test = x == -math.inf
    z = standard(gate(test, x, False), loc, scale)
    root = capped(torch.exp(-0.5 * z))
    in_x, in_scale = shifted(root, root, z, scale)
    if needs[0]:
        grad_x = torch.where(test, 0.0, in_x)
    if needs[1]:
        grad_loc = torch.where(test, 0.0, -in_x)
    if needs[2]:
        grad_scale = torch.where(test, 0.0, in_scale)
    return grad_x, grad_loc, grad_scale


def gumbel_sf(x: Elements, loc: Elements, scale: Elements) -> Tensor:
    """The sf of the Gumbel distribution.

        f = 1 - exp(-exp(-Z))
        Z = (-loc + x)/scale

    Derived in "Extremes: Gumbel and Weibull".
    """
    x, loc, scale = operands((x, loc, scale))
    z = standard(x, loc, scale)
    part = -z
    w = torch.exp(part)
    F, _, _, _ = decay_tails(w, part)
    return F


def gumbel_sf_grad(
    x: Elements,
    loc: Elements,
    scale: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `gumbel_sf` in x, loc, scale. Each is None if it is not needed.

        f = 1 - exp(-exp(-Z))
        Z = (-loc + x)/scale

    Derived in "Extremes: Gumbel and Weibull".
    """
    x, loc, scale = operands((x, loc, scale))
    grad_x: Tensor | None = None
    grad_loc: Tensor | None = None
    grad_scale: Tensor | None = None
    z = standard(x, loc, scale)
    w = torch.exp(-z)
    f, f_2, _, _ = decay_slopes(w)
    root = capped(torch.exp(-0.5 * z))
    in_x, in_scale = shifted(-f * root, f_2 * root, z, scale)
    if needs[0]:
        grad_x = in_x
    if needs[1]:
        grad_loc = -in_x
    if needs[2]:
        grad_scale = in_scale
    return grad_x, grad_loc, grad_scale


def gumbel_log_sf(x: Elements, loc: Elements, scale: Elements) -> Tensor:
    """The log_sf of the Gumbel distribution.

        f = log(1 - exp(-exp(-Z)))
        Z = (-loc + x)/scale

    Derived in "Extremes: Gumbel and Weibull". Its weakest step is bounded.
    """
    x, loc, scale = operands((x, loc, scale))
    z = standard(x, loc, scale)
    part = -z
    w = torch.exp(part)
    _, _, log_F, _ = decay_tails(w, part)
    return log_F


def gumbel_log_sf_grad(
    x: Elements,
    loc: Elements,
    scale: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `gumbel_log_sf` in x, loc, scale. Each is None if it is not needed.

        f = log(1 - exp(-exp(-Z)))
        Z = (-loc + x)/scale

    Derived in "Extremes: Gumbel and Weibull". Its weakest step is bounded.
    """
    x, loc, scale = operands((x, loc, scale))
    grad_x: Tensor | None = None
    grad_loc: Tensor | None = None
    grad_scale: Tensor | None = None
    test = x == math.inf
    z = standard(gate(test, x, False), loc, scale)
    w = torch.exp(-z)
    _, _, up, up_2 = decay_slopes(w)
    in_x, in_scale = shifted(-up, up_2, z, scale)
    if needs[0]:
        grad_x = torch.where(test, 0.0, in_x)
    if needs[1]:
        grad_loc = torch.where(test, 0.0, -in_x)
    if needs[2]:
        grad_scale = torch.where(test, 0.0, in_scale)
    return grad_x, grad_loc, grad_scale


def gumbel_icdf(p: Elements, loc: Elements, scale: Elements) -> Tensor:
    """The icdf of the Gumbel distribution.

        f = loc - scale*log(-log(p))

    Derived in "Extremes: Gumbel and Weibull".
    """
    p, loc, scale = operands((p, loc, scale))
    given, rest = chances(p)
    z, bottom = decay_quantile(rest, given)
    log_w = torch.log(z)
    bottom_2 = bottom * z
    x, _ = unshifted(-log_w, p.new_full((), 1.0), bottom_2, loc, scale)
    return x


def gumbel_icdf_grad(
    p: Elements,
    loc: Elements,
    scale: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `gumbel_icdf` in p, loc, scale. Each is None if it is not needed.

        f = loc - scale*log(-log(p))

    Derived in "Extremes: Gumbel and Weibull".
    """
    p, loc, scale = operands((p, loc, scale))
    grad_p: Tensor | None = None
    grad_loc: Tensor | None = None
    grad_scale: Tensor | None = None
    given, rest = chances(p)
    z, bottom = decay_quantile(rest, given)
    log_w = torch.log(z)
    test = abs(log_w) == math.inf
    if needs[0] or needs[2]:
        part = -gate(test, log_w, False)
    if needs[0]:
        bottom_2 = gate(test, bottom, False) * gate(test, z, False)
        _, slope = unshifted(part, p.new_full((), 1.0), bottom_2, loc, scale)
        grad_p = torch.where(test, 0.0, slope)
    if needs[1]:
        grad_loc = torch.where(test, p.new_full((), 0.0), 1.0)
    if needs[2]:
        grad_scale = torch.where(test, 0.0, part)
    return grad_p, grad_loc, grad_scale


def gumbel_isf(p: Elements, loc: Elements, scale: Elements) -> Tensor:
    """The isf of the Gumbel distribution.

        f = loc - scale*log(-log(1 - p))

    Derived in "Extremes: Gumbel and Weibull".
    """
    p, loc, scale = operands((p, loc, scale))
    given, rest = chances(p)
    z, bottom = decay_quantile(given, rest)
    log_w = torch.log(z)
    bottom_2 = bottom * z
    x, _ = unshifted(-log_w, p.new_full((), 1.0), bottom_2, loc, scale)
    return x


def gumbel_isf_grad(
    p: Elements,
    loc: Elements,
    scale: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `gumbel_isf` in p, loc, scale. Each is None if it is not needed.

        f = loc - scale*log(-log(1 - p))

    Derived in "Extremes: Gumbel and Weibull".
    """
    p, loc, scale = operands((p, loc, scale))
    grad_p: Tensor | None = None
    grad_loc: Tensor | None = None
    grad_scale: Tensor | None = None
    given, rest = chances(p)
    z, bottom = decay_quantile(given, rest)
    log_w = torch.log(z)
    test = abs(log_w) == math.inf
    if needs[0] or needs[2]:
        part = -gate(test, log_w, False)
    if needs[0]:
        bottom_2 = gate(test, bottom, False) * gate(test, z, False)
        _, slope = unshifted(part, p.new_full((), 1.0), bottom_2, loc, scale)
        grad_p = torch.where(test, 0.0, -slope)
    if needs[1]:
        grad_loc = torch.where(test, p.new_full((), 0.0), 1.0)
    if needs[2]:
        grad_scale = torch.where(test, 0.0, part)
    return grad_p, grad_loc, grad_scale


def gumbel_entropy(loc: Elements, scale: Elements) -> Tensor:
    """The entropy of the Gumbel distribution.

        H = log(scale) + EulerGamma + 1

    Derived in "Extremes: Gumbel and Weibull".
    """
    loc, scale = operands((loc, scale))
    return 1.5772156649015328 + torch.log(scale)


def gumbel_entropy_grad(
    loc: Elements,
    scale: Elements,
    needs: tuple[bool, ...] = (True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `gumbel_entropy` in loc, scale. Each is None if it is not needed.

        H = log(scale) + EulerGamma + 1

    Derived in "Extremes: Gumbel and Weibull".
    """
    loc, scale = operands((loc, scale))
    grad_loc: Tensor | None = None
    grad_scale: Tensor | None = None
    if needs[0]:
        grad_loc = filled(loc, 0.0)
    if needs[1]:
        grad_scale = 1.0 / scale
    return grad_loc, grad_scale


def gumbel_kl(loc_p: Elements, scale_p: Elements, loc_q: Elements, scale_q: Elements) -> Tensor:
    """KL(p || q) between two Gumbel distributions.

        KL = loc_p/scale_q - loc_q/scale_q + EulerGamma*scale_p/scale_q - log(scale_p) +
            log(scale_q) - 1 - EulerGamma +
            exp(-loc_p/scale_q)*exp(loc_q/scale_q)*gamma(scale_p/scale_q + 1)

    Derived in "Extremes: Gumbel and Weibull". Its weakest step is only checked numerically.
    """
    loc_p, scale_p, loc_q, scale_q = operands((loc_p, scale_p, loc_q, scale_q))
    mismatch_2, u, _ = mismatch(scale_q, scale_p)
    B, _ = gamma_bend(u)
    z = standard(loc_p, loc_q, scale_q)
    rho = scale_p / scale_q
    test = rho < 0.5
    rho_gated = gate(test, rho)
    B_0, _ = gamma_bend(rho_gated)
    part = (B_0 + 0.42278433509846713 * rho) - torch.log1p(rho_gated)
    G = torch.where(test, part, B + 0.42278433509846713 * u)
    r = z - G
    expm1_r = torch.expm1(-r)
    shifts = deviance(loc_p.new_full((), 1.0), r, expm1_r)
    return (B + mismatch_2) + shifts


def gumbel_kl_grad(
    loc_p: Elements,
    scale_p: Elements,
    loc_q: Elements,
    scale_q: Elements,
    needs: tuple[bool, ...] = (True, True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `gumbel_kl` in loc_p, scale_p, loc_q, scale_q. Each is None if it is not
    needed.

        KL = loc_p/scale_q - loc_q/scale_q + EulerGamma*scale_p/scale_q - log(scale_p) +
            log(scale_q) - 1 - EulerGamma +
            exp(-loc_p/scale_q)*exp(loc_q/scale_q)*gamma(scale_p/scale_q + 1)

    Derived in "Extremes: Gumbel and Weibull". Its weakest step is only checked numerically.
    """
    loc_p, scale_p, loc_q, scale_q = operands((loc_p, scale_p, loc_q, scale_q))
    grad_loc_p: Tensor | None = None
    grad_scale_p: Tensor | None = None
    grad_loc_q: Tensor | None = None
    grad_scale_q: Tensor | None = None
    z = standard(loc_p, loc_q, scale_q)
    rho = scale_p / scale_q
    test = rho < 0.5
    rho_gated = gate(test, rho)
    B_0, _ = gamma_bend(rho_gated)
    _, u, _ = mismatch(scale_q, scale_p)
    B, B_slope = gamma_bend(u)
    part = (B_0 + 0.42278433509846713 * rho) - torch.log1p(rho_gated)
    G = torch.where(test, part, B + 0.42278433509846713 * u)
    r = z - G
    part_2 = -r
    expm1_r = torch.expm1(part_2)
    if needs[1] or needs[3]:
        test_2 = r < 1.0
        psi = 0.42278433509846713 + B_slope
        part_3 = gate(test_2, B_slope) + gate(test_2, expm1_r) * gate(test_2, psi)
        part_4 = gate(test_2, psi, False) * torch.exp(gate(test_2, part_2, False))
        part_5 = gate(test_2, rho, False) * (0.5772156649015329 + part_4) - 1.0
        in_log_rho = torch.where(test_2, gate(test_2, rho) * part_3 + u, part_5)
    if needs[0]:
        grad_loc_p = -expm1_r / scale_q
    if needs[1]:
        grad_scale_p = in_log_rho / scale_p
    if needs[2]:
        grad_loc_q = expm1_r / scale_q
    if needs[3]:
        grad_scale_q = (expm1_r * z - in_log_rho) / scale_q
    return grad_loc_p, grad_scale_p, grad_loc_q, grad_scale_q


def weibull_log_prob(x: Elements, scale: Elements, concentration: Elements) -> Tensor:
    """The log_prob of the Weibull distribution.

        f = log(concentration*(x/scale)**(concentration - 1)*exp(-(x/scale)**concentration)/scale)

    Derived in "Extremes: Gumbel and Weibull".
    """
    x, scale, concentration = operands((x, scale, concentration))
    outside = (x == math.inf) | (x <= 0.0)
    x_gated = gate(outside, x, False)
    L = log_ratio(x_gated, scale)
    small_k = concentration < 0.5
    log_w = L * concentration
    w = torch.exp(log_w)
    part = gate(small_k, concentration, False) - 1.0
    part_2 = log_ratio(concentration, torch.where(small_k, x_gated, scale))
    part_3 = (L * torch.where(small_k, concentration, part) - w) + part_2
    return torch.where(outside, -math.inf, part_3)


def weibull_log_prob_grad(
    x: Elements,
    scale: Elements,
    concentration: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `weibull_log_prob` in x, scale, concentration. Each is None if it is not
    needed.

        f = log(concentration*(x/scale)**(concentration - 1)*exp(-(x/scale)**concentration)/scale)

    Derived in "Extremes: Gumbel and Weibull".
    """
    x, scale, concentration = operands((x, scale, concentration))
    grad_x: Tensor | None = None
    grad_scale: Tensor | None = None
    grad_concentration: Tensor | None = None
    outside = (x == math.inf) | (x <= 0.0)
    x_gated = gate(outside, x, False)
    L = log_ratio(x_gated, scale)
    log_w = L * concentration
    if needs[1] or needs[2]:
        w_less_1 = torch.expm1(log_w)
    if needs[0]:
        w = torch.exp(log_w)
        part = ((concentration - 1.0) - concentration * w) / x_gated
        grad_x = torch.where(outside, 0.0, part)
    if needs[1]:
        grad_scale = torch.where(outside, 0.0, concentration * w_less_1 / scale)
    if needs[2]:
        grad_concentration = torch.where(outside, 0.0, 1.0 / concentration - L * w_less_1)
    return grad_x, grad_scale, grad_concentration


def weibull_cdf(x: Elements, scale: Elements, concentration: Elements) -> Tensor:
    """The cdf of the Weibull distribution.

        f = 1 - exp(-exp(concentration*log(x/scale)))

    Derived in "Extremes: Gumbel and Weibull".
    """
    x, scale, concentration = operands((x, scale, concentration))
    test = x <= 0.0
    L = log_ratio(gate(test, x, False), scale)
    log_w = L * concentration
    w = torch.exp(log_w)
    F, _, _, _ = decay_tails(w, log_w)
    return torch.where(test, 0.0, F)


def weibull_cdf_grad(
    x: Elements,
    scale: Elements,
    concentration: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `weibull_cdf` in x, scale, concentration. Each is None if it is not
    needed.

        f = 1 - exp(-exp(concentration*log(x/scale)))

    Derived in "Extremes: Gumbel and Weibull".
    """
    x, scale, concentration = operands((x, scale, concentration))
    grad_x: Tensor | None = None
    grad_scale: Tensor | None = None
    grad_concentration: Tensor | None = None
    test = x <= 0.0
    x_gated = gate(test, x, False)
    L = log_ratio(x_gated, scale)
    log_w = L * concentration
    w = torch.exp(log_w)
    f, f_2, _, _ = decay_slopes(w)
    root = capped(torch.exp(0.5 * log_w))
    part = f_2 * root
    if needs[0]:
        grad_x = torch.where(test, 0.0, part / x_gated * (concentration * f * root))
    if needs[1]:
        grad_scale = torch.where(test, 0.0, part / scale * (-concentration * f * root))
    if needs[2]:
        grad_concentration = torch.where(test, 0.0, part * (f * root * capped(L)))
    return grad_x, grad_scale, grad_concentration


def weibull_log_cdf(x: Elements, scale: Elements, concentration: Elements) -> Tensor:
    """The log_cdf of the Weibull distribution.

        f = log(1 - exp(-exp(concentration*log(x/scale))))

    Derived in "Extremes: Gumbel and Weibull". Its weakest step is bounded.
    """
    x, scale, concentration = operands((x, scale, concentration))
    test = x <= 0.0
    L = log_ratio(gate(test, x, False), scale)
    log_w = L * concentration
    w = torch.exp(log_w)
    _, _, log_F, _ = decay_tails(w, log_w)
    return torch.where(test, -math.inf, log_F)


def weibull_log_cdf_grad(
    x: Elements,
    scale: Elements,
    concentration: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `weibull_log_cdf` in x, scale, concentration. Each is None if it is not
    needed.

        f = log(1 - exp(-exp(concentration*log(x/scale))))

    Derived in "Extremes: Gumbel and Weibull". Its weakest step is bounded.
    """
    x, scale, concentration = operands((x, scale, concentration))
    grad_x: Tensor | None = None
    grad_scale: Tensor | None = None
    grad_concentration: Tensor | None = None
    still = (x == 0.0) | (x <= 0.0)
    x_gated = gate(still, x, False)
    L = log_ratio(x_gated, scale)
    log_w = L * concentration
    w = torch.exp(log_w)
    _, _, up, up_2 = decay_slopes(w)
    if needs[0]:
        grad_x = torch.where(still, 0.0, up_2 / x_gated * (concentration * up))
    if needs[1]:
        grad_scale = torch.where(still, 0.0, up_2 / scale * (-concentration * up))
    if needs[2]:
        grad_concentration = torch.where(still, 0.0, up_2 * (up * capped(L)))
    return grad_x, grad_scale, grad_concentration


def weibull_sf(x: Elements, scale: Elements, concentration: Elements) -> Tensor:
    """The sf of the Weibull distribution.

        f = exp(-exp(concentration*log(x/scale)))

    Derived in "Extremes: Gumbel and Weibull".
    """
    x, scale, concentration = operands((x, scale, concentration))
    test = x <= 0.0
    L = log_ratio(gate(test, x, False), scale)
    log_w = L * concentration
    w = torch.exp(log_w)
    _, S, _, _ = decay_tails(w, log_w)
    return torch.where(test, 1.0, S)


def weibull_sf_grad(
    x: Elements,
    scale: Elements,
    concentration: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `weibull_sf` in x, scale, concentration. Each is None if it is not needed.

        f = exp(-exp(concentration*log(x/scale)))

    Derived in "Extremes: Gumbel and Weibull".
    """
    x, scale, concentration = operands((x, scale, concentration))
    grad_x: Tensor | None = None
    grad_scale: Tensor | None = None
    grad_concentration: Tensor | None = None
    test = x <= 0.0
    x_gated = gate(test, x, False)
    L = log_ratio(x_gated, scale)
    log_w = L * concentration
    w = torch.exp(log_w)
    f, f_2, _, _ = decay_slopes(w)
    root = capped(torch.exp(0.5 * log_w))
    part = f_2 * root
    if needs[0]:
        grad_x = torch.where(test, 0.0, -(part / x_gated) * (concentration * f * root))
    if needs[1]:
        grad_scale = torch.where(test, 0.0, -(part / scale) * (-concentration * f * root))
    if needs[2]:
        grad_concentration = torch.where(test, 0.0, -part * (f * root * capped(L)))
    return grad_x, grad_scale, grad_concentration


def weibull_log_sf(x: Elements, scale: Elements, concentration: Elements) -> Tensor:
    """The log_sf of the Weibull distribution.

        f = -exp(concentration*log(x/scale))

    Derived in "Extremes: Gumbel and Weibull".
    """
    x, scale, concentration = operands((x, scale, concentration))
    test = x <= 0.0
    L = log_ratio(gate(test, x, False), scale)
    log_w = L * concentration
    w = torch.exp(log_w)
    _, _, _, log_S = decay_tails(w, log_w)
    return torch.where(test, 0.0, log_S)


def weibull_log_sf_grad(
    x: Elements,
    scale: Elements,
    concentration: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `weibull_log_sf` in x, scale, concentration. Each is None if it is not
    needed.

        f = -exp(concentration*log(x/scale))

    Derived in "Extremes: Gumbel and Weibull".
    """
    x, scale, concentration = operands((x, scale, concentration))
    grad_x: Tensor | None = None
    grad_scale: Tensor | None = None
    grad_concentration: Tensor | None = None
    still = (x == math.inf) | (x <= 0.0)
    x_gated = gate(still, x, False)
    L = log_ratio(x_gated, scale)
    log_w = L * concentration
    root = capped(torch.exp(0.5 * log_w))
    if needs[0]:
        grad_x = torch.where(still, 0.0, root / x_gated * (-concentration * root))
    if needs[1]:
        grad_scale = torch.where(still, 0.0, root / scale * (concentration * root))
    if needs[2]:
        grad_concentration = torch.where(still, 0.0, root * (-root * capped(L)))
    return grad_x, grad_scale, grad_concentration


def weibull_icdf(p: Elements, scale: Elements, concentration: Elements) -> Tensor:
    """The icdf of the Weibull distribution.

        f = scale*exp(log(-log(1 - p))/concentration)

    Derived in "Extremes: Gumbel and Weibull".
    """
    p, scale, concentration = operands((p, scale, concentration))
    given, rest = chances(p)
    z, bottom = decay_quantile(given, rest)
    log_w = torch.log(z)
    bottom_2 = bottom * z
    x, _, _, _ = power(log_w, bottom_2, scale, concentration)
    return x


def weibull_icdf_grad(
    p: Elements,
    scale: Elements,
    concentration: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `weibull_icdf` in p, scale, concentration. Each is None if it is not
    needed.

        f = scale*exp(log(-log(1 - p))/concentration)

    Derived in "Extremes: Gumbel and Weibull".
    """
    p, scale, concentration = operands((p, scale, concentration))
    grad_p: Tensor | None = None
    grad_scale: Tensor | None = None
    grad_concentration: Tensor | None = None
    given, rest = chances(p)
    z, bottom = decay_quantile(given, rest)
    log_w = torch.log(z)
    test = abs(log_w) == math.inf
    bottom_2 = gate(test, bottom, False) * gate(test, z, False)
    _, in_p, in_scale, in_k = power(gate(test, log_w, False), bottom_2, scale, concentration)
    if needs[0]:
        grad_p = torch.where(test, 0.0, in_p)
    if needs[1]:
        grad_scale = torch.where(test, 0.0, in_scale)
    if needs[2]:
        grad_concentration = torch.where(test, 0.0, in_k)
    return grad_p, grad_scale, grad_concentration


def weibull_isf(p: Elements, scale: Elements, concentration: Elements) -> Tensor:
    """The isf of the Weibull distribution.

        f = scale*exp(log(-log(p))/concentration)

    Derived in "Extremes: Gumbel and Weibull".
    """
    p, scale, concentration = operands((p, scale, concentration))
    given, rest = chances(p)
    z, bottom = decay_quantile(rest, given)
    log_w = torch.log(z)
    bottom_2 = bottom * z
    x, _, _, _ = power(log_w, bottom_2, scale, concentration)
    return x


def weibull_isf_grad(
    p: Elements,
    scale: Elements,
    concentration: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `weibull_isf` in p, scale, concentration. Each is None if it is not
    needed.

        f = scale*exp(log(-log(p))/concentration)

    Derived in "Extremes: Gumbel and Weibull".
    """
    p, scale, concentration = operands((p, scale, concentration))
    grad_p: Tensor | None = None
    grad_scale: Tensor | None = None
    grad_concentration: Tensor | None = None
    given, rest = chances(p)
    z, bottom = decay_quantile(rest, given)
    log_w = torch.log(z)
    test = abs(log_w) == math.inf
    bottom_2 = gate(test, bottom, False) * gate(test, z, False)
    _, in_p, in_scale, in_k = power(gate(test, log_w, False), bottom_2, scale, concentration)
    if needs[0]:
        grad_p = torch.where(test, 0.0, -in_p)
    if needs[1]:
        grad_scale = torch.where(test, 0.0, in_scale)
    if needs[2]:
        grad_concentration = torch.where(test, 0.0, in_k)
    return grad_p, grad_scale, grad_concentration


def weibull_entropy(scale: Elements, concentration: Elements) -> Tensor:
    """The entropy of the Weibull distribution.

        H = log(scale/concentration) + EulerGamma + 1 - EulerGamma/concentration

    Derived in "Extremes: Gumbel and Weibull".
    """
    scale, concentration = operands((scale, concentration))
    part = (0.5772156649015329 + 1.0) - 0.5772156649015329 / concentration
    return part + log_ratio(scale, concentration)


def weibull_entropy_grad(
    scale: Elements,
    concentration: Elements,
    needs: tuple[bool, ...] = (True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `weibull_entropy` in scale, concentration. Each is None if it is not
    needed.

        H = log(scale/concentration) + EulerGamma + 1 - EulerGamma/concentration

    Derived in "Extremes: Gumbel and Weibull".
    """
    scale, concentration = operands((scale, concentration))
    grad_scale: Tensor | None = None
    grad_concentration: Tensor | None = None
    if needs[0]:
        grad_scale = 1.0 / scale
    if needs[1]:
        grad_concentration = (0.5772156649015329 / concentration - 1.0) / concentration
    return grad_scale, grad_concentration


def weibull_kl(
    scale_p: Elements,
    concentration_p: Elements,
    scale_q: Elements,
    concentration_q: Elements,
) -> Tensor:
    """KL(p || q) between two Weibull distributions.

        KL = scale_p**concentration_q*gamma(1 +
            concentration_q/concentration_p)/scale_q**concentration_q - concentration_q*log(scale_p)
            + concentration_q*log(scale_q) - log(concentration_q) + log(scale_p) -
            log(scale_p/concentration_p) - 1 - EulerGamma +
            EulerGamma*concentration_q/concentration_p

    Derived in "Extremes: Gumbel and Weibull". Its weakest step is only checked numerically.
    """
    scale_p, concentration_p, scale_q, concentration_q = operands(
        (scale_p, concentration_p, scale_q, concentration_q),
    )
    mismatch_2, u, _ = mismatch(concentration_p, concentration_q)
    B, _ = gamma_bend(u)
    z = concentration_q * log_ratio(scale_q, scale_p)
    rho = concentration_q / concentration_p
    test = rho < 0.5
    rho_gated = gate(test, rho)
    B_0, _ = gamma_bend(rho_gated)
    part = (B_0 + 0.42278433509846713 * rho) - torch.log1p(rho_gated)
    G = torch.where(test, part, B + 0.42278433509846713 * u)
    r = z - G
    expm1_r = torch.expm1(-r)
    shifts = deviance(scale_p.new_full((), 1.0), r, expm1_r)
    return (B + mismatch_2) + shifts


def weibull_kl_grad(
    scale_p: Elements,
    concentration_p: Elements,
    scale_q: Elements,
    concentration_q: Elements,
    needs: tuple[bool, ...] = (True, True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `weibull_kl` in scale_p, concentration_p, scale_q, concentration_q. Each
    is None if it is not needed.

        KL = scale_p**concentration_q*gamma(1 +
            concentration_q/concentration_p)/scale_q**concentration_q - concentration_q*log(scale_p)
            + concentration_q*log(scale_q) - log(concentration_q) + log(scale_p) -
            log(scale_p/concentration_p) - 1 - EulerGamma +
            EulerGamma*concentration_q/concentration_p

    Derived in "Extremes: Gumbel and Weibull". Its weakest step is only checked numerically.
    """
    scale_p, concentration_p, scale_q, concentration_q = operands(
        (scale_p, concentration_p, scale_q, concentration_q),
    )
    grad_scale_p: Tensor | None = None
    grad_concentration_p: Tensor | None = None
    grad_scale_q: Tensor | None = None
    grad_concentration_q: Tensor | None = None
    z = concentration_q * log_ratio(scale_q, scale_p)
    rho = concentration_q / concentration_p
    test = rho < 0.5
    rho_gated = gate(test, rho)
    B_0, _ = gamma_bend(rho_gated)
    _, u, _ = mismatch(concentration_p, concentration_q)
    B, B_slope = gamma_bend(u)
    part = (B_0 + 0.42278433509846713 * rho) - torch.log1p(rho_gated)
    G = torch.where(test, part, B + 0.42278433509846713 * u)
    r = z - G
    part_2 = -r
    expm1_r = torch.expm1(part_2)
    if needs[0] or needs[2]:
        part_3 = -concentration_q * expm1_r
    if needs[1] or needs[3]:
        test_2 = r < 1.0
        psi = 0.42278433509846713 + B_slope
        part_4 = gate(test_2, B_slope) + gate(test_2, expm1_r) * gate(test_2, psi)
        part_5 = gate(test_2, psi, False) * torch.exp(gate(test_2, part_2, False))
        part_6 = gate(test_2, rho, False) * (0.5772156649015329 + part_5) - 1.0
        in_log_rho = torch.where(test_2, gate(test_2, rho) * part_4 + u, part_6)
    if needs[0]:
        grad_scale_p = -part_3 / scale_p
    if needs[1]:
        grad_concentration_p = -in_log_rho / concentration_p
    if needs[2]:
        grad_scale_q = part_3 / scale_q
    if needs[3]:
        grad_concentration_q = (in_log_rho - expm1_r * z) / concentration_q
    return grad_scale_p, grad_concentration_p, grad_scale_q, grad_concentration_q
