# Generated from notebooks/excess.py. Do not edit: change that file and run `make book`.
"""Derived in the chapter "Excesses over a threshold"."""

import math

import torch
from torch import Tensor

from ._prelude import Elements, filled, gate, horner, operands
from .special import capped, log_ratio, standard
from .tails import chances, decay_quantile, decay_slopes, decay_tails

K_SERIES = {
    torch.float32: (
        -0.1351771503686905,
        0.1426434963941574,
        -0.1034092828631401,
        0.11854928731918335,
        -0.14341937005519867,
        0.16704986989498138,
        -0.19998352229595184,
        0.24999214708805084,
        -0.33333346247673035,
        0.5,
    ),
    torch.float64: (
        0.10714803755944466,
        -0.10716739923859583,
        0.01310183247936966,
        -0.01782213071922979,
        0.05846105858660338,
        -0.05997494703796904,
        0.054196149063066926,
        -0.05772148506191701,
        0.06264198390477102,
        -0.06677285351967288,
        0.07141876935177205,
        -0.0769164294491365,
        0.08333377619589784,
        -0.09090935665868298,
        0.09999998736612918,
        -0.11111110464511594,
        0.12500000021204685,
        -0.14285714294431426,
        0.16666666666483185,
        -0.19999999999945867,
        0.2500000000000062,
        -0.3333333333333343,
        0.5,
    ),
}
E_SERIES = {
    torch.float32: (
        2.812099182847305e-06,
        2.535860585339833e-05,
        0.00019837042782455683,
        0.0013885395601391792,
        0.00833334494382143,
        0.04166673496365547,
        0.1666666716337204,
        0.5,
    ),
    torch.float64: (
        7.753292132853737e-13,
        1.1639198744885928e-11,
        1.6057448417036126e-10,
        2.0874435387992307e-09,
        2.5052120586020453e-08,
        2.755733507137971e-07,
        2.755731917404168e-06,
        2.4801587246082984e-05,
        0.0001984126984137477,
        0.001388888888898144,
        0.008333333333333236,
        0.04166666666666609,
        0.16666666666666666,
        0.5,
    ),
}


def hazard(x: Tensor, loc: Tensor, scale: Tensor, concentration: Tensor) -> tuple[Tensor, ...]:
    """The cumulative hazard, and 1 + concentration z.

        H = log(concentration*(-loc + x)/scale + 1)/concentration
        log_H = log(log(concentration*(-loc + x)/scale + 1)/concentration)
        base = concentration*(-loc + x)/scale + 1

    Derived in "Excesses over a threshold". Its weakest step is bounded.
    """
    dtype = x.dtype
    z = standard(x, loc, scale)
    test = (concentration == 0.0) & (z == math.inf)
    part = gate(test, concentration, False) * gate(test, z, False)
    u = torch.where(test, 0.0, part)
    near = abs(u) < 0.4
    u_gated = gate(near, u)
    R = 1.0 - u_gated * horner(u_gated, K_SERIES[dtype])
    huge = u > 1.2676506002282294e+30
    log_z = 0.6931471805599453 + log_ratio(0.5 * x - 0.5 * loc, scale)
    concentration_gated = gate(near, concentration, False)
    u_gated_2 = gate(near, u, False)
    part_2 = torch.log(gate(huge, concentration_gated))
    part_3 = torch.log1p(torch.where(huge, 1.0 / gate(huge, u_gated_2), u_gated_2))
    part_4 = torch.where(huge, gate(huge, gate(near, log_z, False)) + part_2, 0.0)
    L = part_4 + part_3
    H = torch.where(near, R * gate(near, z), L / concentration_gated)
    log_H = torch.where(near, log_z + torch.log(R), torch.log(gate(near, H, False)))
    base = 1.0 + u
    return H, log_H, base


def hazard_slopes(
    x: Tensor,
    loc: Tensor,
    scale: Tensor,
    concentration: Tensor,
) -> tuple[Tensor, ...]:
    """Its slope in log z, that and the slope in the concentration over H; its slope in x.

        r = (-loc + x)/(scale*(concentration*(-loc + x)/scale + 1))
        eta = concentration*(-loc + x)/(scale*(concentration*(-loc + x)/scale +
            1)*log(concentration*(-loc + x)/scale + 1))
        tau = ((-loc + x)/(scale*(concentration*(-loc + x)/scale + 1)) - log(concentration*(-loc +
            x)/scale + 1)/concentration)/log(concentration*(-loc + x)/scale + 1)
        top = ((-loc + x)/(scale*(concentration*(-loc + x)/scale + 1)) if concentration*(-loc +
            x)/scale > 1 else 1/(concentration*(-loc + x)/scale + 1))
        bottom = (-loc + x if concentration*(-loc + x)/scale > 1 else scale)

    Derived in "Excesses over a threshold". Its weakest step is bounded.
    """
    dtype = x.dtype
    z = standard(x, loc, scale)
    test = (concentration == 0.0) & (z == math.inf)
    part = gate(test, concentration, False) * gate(test, z, False)
    u = torch.where(test, 0.0, part)
    large = u > 1.0
    base = 1.0 + u
    base_gated = gate(large, base, False)
    part_2 = 1.0 / (gate(large, concentration) + 1.0 / gate(large, z))
    r = torch.where(large, part_2, gate(large, z, False) / base_gated)
    near = abs(u) < 0.4
    u_gated = gate(near, u)
    part_3 = horner(u_gated, K_SERIES[dtype])
    R = 1.0 - u_gated * part_3
    huge = u > 1.2676506002282294e+30
    part_4 = 0.5 * gate(huge, gate(near, loc, False))
    part_5 = 0.5 * gate(huge, gate(near, x, False)) - part_4
    part_6 = log_ratio(part_5, gate(huge, gate(near, scale, False)))
    log_z = 0.6931471805599453 + part_6
    concentration_gated = gate(near, concentration, False)
    u_gated_2 = gate(near, u, False)
    part_7 = log_z + torch.log(gate(huge, concentration_gated))
    part_8 = torch.log1p(torch.where(huge, 1.0 / gate(huge, u_gated_2), u_gated_2))
    L = torch.where(huge, part_7, 0.0) + part_8
    part_9 = gate(near, R, False) * gate(near, gate(near, z, False))
    H = torch.where(near, part_9, L / concentration_gated)
    part_10 = 1.0 / (R * gate(near, base))
    eta = torch.where(near, part_10, gate(near, r, False) / H)
    part_11 = (gate(near, eta, False) - 1.0) / concentration_gated
    part_12 = gate(near, z) * (part_3 / R - gate(near, eta))
    tau = torch.where(near, part_12, part_11)
    top = torch.where(large, r, 1.0 / base_gated)
    bottom = torch.where(large, x - loc, scale)
    return r, eta, tau, top, bottom


def generalized_pareto_entropy(loc: Elements, scale: Elements, concentration: Elements) -> Tensor:
    """The entropy of the GeneralizedPareto distribution.

        H = concentration + log(scale) + 1

    Derived in "Excesses over a threshold".
    """
    loc, scale, concentration = operands((loc, scale, concentration))
    return (1.0 + concentration) + torch.log(scale)


def generalized_pareto_entropy_grad(
    loc: Elements,
    scale: Elements,
    concentration: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `generalized_pareto_entropy` in loc, scale, concentration. Each is None if
    it is not needed.

        H = concentration + log(scale) + 1

    Derived in "Excesses over a threshold".
    """
    loc, scale, concentration = operands((loc, scale, concentration))
    grad_loc: Tensor | None = None
    grad_scale: Tensor | None = None
    grad_concentration: Tensor | None = None
    if needs[0]:
        grad_loc = filled(loc, 0.0)
    if needs[1]:
        grad_scale = 1.0 / scale
    if needs[2]:
        grad_concentration = filled(concentration, 1.0)
    return grad_loc, grad_scale, grad_concentration


def generalized_pareto_log_prob(
    x: Elements,
    loc: Elements,
    scale: Elements,
    concentration: Elements,
) -> Tensor:
    """The log_prob of the GeneralizedPareto distribution.

        f = log(exp(H*(-concentration - 1))/scale)
        H = log(Z*concentration + 1)/concentration
        Z = (-loc + x)/scale

    Derived in "Excesses over a threshold". Its weakest step is bounded.
    """
    x, loc, scale, concentration = operands((x, loc, scale, concentration))
    H, _, base = hazard(x, loc, scale, concentration)
    outside = (x < loc) | (abs(x) == math.inf) | (base < 0.0) & (concentration < 0.0)
    test = (H == math.inf) & (concentration == -1.0)
    part = 1.0 + gate(test, gate(outside, concentration, False), False)
    part_2 = gate(test, gate(outside, H, False), False) * part
    part_3 = -torch.log(gate(outside, scale, False)) - torch.where(test, 0.0, part_2)
    return torch.where(outside, -math.inf, part_3)


def generalized_pareto_log_prob_grad(
    x: Elements,
    loc: Elements,
    scale: Elements,
    concentration: Elements,
    needs: tuple[bool, ...] = (True, True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `generalized_pareto_log_prob` in x, loc, scale, concentration. Each is
    None if it is not needed.

        f = log(exp(H*(-concentration - 1))/scale)
        H = log(Z*concentration + 1)/concentration
        Z = (-loc + x)/scale

    Derived in "Excesses over a threshold". Its weakest step is bounded.
    """
    x, loc, scale, concentration = operands((x, loc, scale, concentration))
    grad_x: Tensor | None = None
    grad_loc: Tensor | None = None
    grad_scale: Tensor | None = None
    grad_concentration: Tensor | None = None
    H, _, base = hazard(x, loc, scale, concentration)
    outside = (x < loc) | (abs(x) == math.inf) | (base < 0.0) & (concentration < 0.0)
    test = H == math.inf
    scale_gated = gate(test, gate(outside, scale, False), False)
    concentration_gated = gate(test, gate(outside, concentration, False), False)
    loc_gated = gate(test, gate(outside, loc, False), False)
    x_gated = gate(test, gate(outside, x, False), False)
    r, _, tau, top, bottom = hazard_slopes(x_gated, loc_gated, scale_gated, concentration_gated)
    if needs[0] or needs[1]:
        in_loc = top * (1.0 + concentration_gated) / bottom
    if needs[0]:
        grad_x = torch.where(outside, 0.0, torch.where(test, 0.0, -in_loc))
    if needs[1]:
        grad_loc = torch.where(outside, 0.0, torch.where(test, 0.0, in_loc))
    if needs[2]:
        part = (r - 1.0 / gate(test, gate(outside, base, False), False)) / scale_gated
        grad_scale = torch.where(outside, 0.0, torch.where(test, 0.0, part))
    if needs[3]:
        part_2 = -gate(test, gate(outside, H, False), False) * tau - r
        grad_concentration = torch.where(outside, 0.0, torch.where(test, 0.0, part_2))
    return grad_x, grad_loc, grad_scale, grad_concentration


def generalized_pareto_cdf(
    x: Elements,
    loc: Elements,
    scale: Elements,
    concentration: Elements,
) -> Tensor:
    """The cdf of the GeneralizedPareto distribution.

        f = 1 - exp(-log(concentration*(-loc + x)/scale + 1)/concentration)

    Derived in "Excesses over a threshold". Its weakest step is bounded.
    """
    x, loc, scale, concentration = operands((x, loc, scale, concentration))
    test = x < loc
    loc_gated = gate(test, loc, False)
    H, log_H, base = hazard(gate(test, x, False), loc_gated, scale, concentration)
    test_2 = (base < 0.0) & (concentration < 0.0)
    F, _, _, _ = decay_tails(gate(test_2, H, False), gate(test_2, log_H, False))
    return torch.where(test, 0.0, torch.where(test_2, 1.0, F))


def generalized_pareto_cdf_grad(
    x: Elements,
    loc: Elements,
    scale: Elements,
    concentration: Elements,
    needs: tuple[bool, ...] = (True, True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `generalized_pareto_cdf` in x, loc, scale, concentration. Each is None if
    it is not needed.

        f = 1 - exp(-log(concentration*(-loc + x)/scale + 1)/concentration)

    Derived in "Excesses over a threshold". Its weakest step is bounded.
    """
    x, loc, scale, concentration = operands((x, loc, scale, concentration))
    grad_x: Tensor | None = None
    grad_loc: Tensor | None = None
    grad_scale: Tensor | None = None
    grad_concentration: Tensor | None = None
    H, _, base = hazard(x, loc, scale, concentration)
    test = (H == math.inf) | (x == math.inf) | (x < loc)
    still = test | (base < 0.0) & (concentration < 0.0)
    H_gated = gate(still, H, False)
    f, f_2, _, _ = decay_slopes(H_gated)
    scale_gated = gate(still, scale, False)
    concentration_gated = gate(still, concentration, False)
    loc_gated = gate(still, loc, False)
    x_gated = gate(still, x, False)
    r, _, tau, top, bottom = hazard_slopes(x_gated, loc_gated, scale_gated, concentration_gated)
    if needs[0] or needs[1]:
        part = f_2 / bottom
    if needs[1] or needs[2]:
        part_2 = -f
    if needs[0]:
        grad_x = torch.where(still, 0.0, part * (f * top))
    if needs[1]:
        grad_loc = torch.where(still, 0.0, part * (part_2 * top))
    if needs[2]:
        grad_scale = torch.where(still, 0.0, f_2 / scale_gated * (part_2 * r))
    if needs[3]:
        grad_concentration = torch.where(still, 0.0, H_gated * f * (f_2 * tau))
    return grad_x, grad_loc, grad_scale, grad_concentration


def generalized_pareto_log_cdf(
    x: Elements,
    loc: Elements,
    scale: Elements,
    concentration: Elements,
) -> Tensor:
    """The log_cdf of the GeneralizedPareto distribution.

        f = log(1 - exp(-log(concentration*(-loc + x)/scale + 1)/concentration))

    Derived in "Excesses over a threshold". Its weakest step is bounded.
    """
    x, loc, scale, concentration = operands((x, loc, scale, concentration))
    test = x < loc
    loc_gated = gate(test, loc, False)
    H, log_H, base = hazard(gate(test, x, False), loc_gated, scale, concentration)
    test_2 = (base < 0.0) & (concentration < 0.0)
    _, _, log_F, _ = decay_tails(gate(test_2, H, False), gate(test_2, log_H, False))
    return torch.where(test, -math.inf, torch.where(test_2, 0.0, log_F))


def generalized_pareto_log_cdf_grad(
    x: Elements,
    loc: Elements,
    scale: Elements,
    concentration: Elements,
    needs: tuple[bool, ...] = (True, True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `generalized_pareto_log_cdf` in x, loc, scale, concentration. Each is None
    if it is not needed.

        f = log(1 - exp(-log(concentration*(-loc + x)/scale + 1)/concentration))

    Derived in "Excesses over a threshold". Its weakest step is bounded.
    """
    x, loc, scale, concentration = operands((x, loc, scale, concentration))
    grad_x: Tensor | None = None
    grad_loc: Tensor | None = None
    grad_scale: Tensor | None = None
    grad_concentration: Tensor | None = None
    H, _, base = hazard(x, loc, scale, concentration)
    test = (H == math.inf) | (x == math.inf) | (x == loc) | (x < loc)
    still = test | (base < 0.0) & (concentration < 0.0)
    x_gated = gate(still, x, False)
    loc_gated = gate(still, loc, False)
    scale_gated = gate(still, scale, False)
    concentration_gated = gate(still, concentration, False)
    _, eta, tau, _, _ = hazard_slopes(x_gated, loc_gated, scale_gated, concentration_gated)
    _, _, up, up_2 = decay_slopes(gate(still, H, False))
    if needs[0] or needs[1]:
        part = up_2 / (x_gated - loc_gated)
    if needs[1] or needs[2]:
        part_2 = -eta * up
    if needs[0]:
        grad_x = torch.where(still, 0.0, eta * up * part)
    if needs[1]:
        grad_loc = torch.where(still, 0.0, part_2 * part)
    if needs[2]:
        grad_scale = torch.where(still, 0.0, up_2 / scale_gated * part_2)
    if needs[3]:
        grad_concentration = torch.where(still, 0.0, up * (tau * up_2))
    return grad_x, grad_loc, grad_scale, grad_concentration


def generalized_pareto_sf(
    x: Elements,
    loc: Elements,
    scale: Elements,
    concentration: Elements,
) -> Tensor:
    """The sf of the GeneralizedPareto distribution.

        f = exp(-log(concentration*(-loc + x)/scale + 1)/concentration)

    Derived in "Excesses over a threshold". Its weakest step is bounded.
    """
    x, loc, scale, concentration = operands((x, loc, scale, concentration))
    H, log_H, base = hazard(x, loc, scale, concentration)
    test = (base < 0.0) & (concentration < 0.0)
    test_2 = x < loc
    log_H_gated = gate(test_2, gate(test, log_H, False), False)
    _, S, _, _ = decay_tails(gate(test_2, gate(test, H, False), False), log_H_gated)
    return torch.where(test, 0.0, torch.where(test_2, 1.0, S))


def generalized_pareto_sf_grad(
    x: Elements,
    loc: Elements,
    scale: Elements,
    concentration: Elements,
    needs: tuple[bool, ...] = (True, True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `generalized_pareto_sf` in x, loc, scale, concentration. Each is None if
    it is not needed.

        f = exp(-log(concentration*(-loc + x)/scale + 1)/concentration)

    Derived in "Excesses over a threshold". Its weakest step is bounded.
    """
    x, loc, scale, concentration = operands((x, loc, scale, concentration))
    grad_x: Tensor | None = None
    grad_loc: Tensor | None = None
    grad_scale: Tensor | None = None
    grad_concentration: Tensor | None = None
    H, _, base = hazard(x, loc, scale, concentration)
    test = (H == math.inf) | (x == math.inf) | (x < loc)
    still = test | (base < 0.0) & (concentration < 0.0)
    H_gated = gate(still, H, False)
    f, f_2, _, _ = decay_slopes(H_gated)
    scale_gated = gate(still, scale, False)
    concentration_gated = gate(still, concentration, False)
    loc_gated = gate(still, loc, False)
    x_gated = gate(still, x, False)
    r, _, tau, top, bottom = hazard_slopes(x_gated, loc_gated, scale_gated, concentration_gated)
    if needs[0] or needs[1]:
        part = -(f_2 / bottom)
    if needs[1] or needs[2]:
        part_2 = -f
    if needs[0]:
        grad_x = torch.where(still, 0.0, part * (f * top))
    if needs[1]:
        grad_loc = torch.where(still, 0.0, part * (part_2 * top))
    if needs[2]:
        grad_scale = torch.where(still, 0.0, -(f_2 / scale_gated) * (part_2 * r))
    if needs[3]:
        grad_concentration = torch.where(still, 0.0, -(H_gated * f) * (f_2 * tau))
    return grad_x, grad_loc, grad_scale, grad_concentration


def generalized_pareto_log_sf(
    x: Elements,
    loc: Elements,
    scale: Elements,
    concentration: Elements,
) -> Tensor:
    """The log_sf of the GeneralizedPareto distribution.

        f = log(exp(-log(concentration*(-loc + x)/scale + 1)/concentration))

    Derived in "Excesses over a threshold". Its weakest step is bounded.
    """
    x, loc, scale, concentration = operands((x, loc, scale, concentration))
    H, log_H, base = hazard(x, loc, scale, concentration)
    test = (base < 0.0) & (concentration < 0.0)
    test_2 = x < loc
    log_H_gated = gate(test_2, gate(test, log_H, False), False)
    _, _, _, log_S = decay_tails(gate(test_2, gate(test, H, False), False), log_H_gated)
    return torch.where(test, -math.inf, torch.where(test_2, 0.0, log_S))


def generalized_pareto_log_sf_grad(
    x: Elements,
    loc: Elements,
    scale: Elements,
    concentration: Elements,
    needs: tuple[bool, ...] = (True, True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `generalized_pareto_log_sf` in x, loc, scale, concentration. Each is None
    if it is not needed.

        f = log(exp(-log(concentration*(-loc + x)/scale + 1)/concentration))

    Derived in "Excesses over a threshold". Its weakest step is bounded.
    """
    x, loc, scale, concentration = operands((x, loc, scale, concentration))
    grad_x: Tensor | None = None
    grad_loc: Tensor | None = None
    grad_scale: Tensor | None = None
    grad_concentration: Tensor | None = None
    H, _, base = hazard(x, loc, scale, concentration)
    test = (H == math.inf) | (x == math.inf) | (x < loc)
    still = test | (base < 0.0) & (concentration < 0.0)
    scale_gated = gate(still, scale, False)
    concentration_gated = gate(still, concentration, False)
    loc_gated = gate(still, loc, False)
    x_gated = gate(still, x, False)
    r, _, tau, top, bottom = hazard_slopes(x_gated, loc_gated, scale_gated, concentration_gated)
    if needs[0] or needs[1]:
        part = 1.0 / bottom
    if needs[0]:
        grad_x = torch.where(still, 0.0, part * -top)
    if needs[1]:
        grad_loc = torch.where(still, 0.0, part * top)
    if needs[2]:
        grad_scale = torch.where(still, 0.0, 1.0 / scale_gated * r)
    if needs[3]:
        grad_concentration = torch.where(still, 0.0, -gate(still, H, False) * tau)
    return grad_x, grad_loc, grad_scale, grad_concentration


def generalized_pareto_icdf(
    p: Elements,
    loc: Elements,
    scale: Elements,
    concentration: Elements,
) -> Tensor:
    """The icdf of the GeneralizedPareto distribution.

        f = loc + scale*(-1 + exp(-concentration*log(1 - p)))/concentration

    Derived in "Excesses over a threshold". Its weakest step is bounded.
    """
    p, loc, scale, concentration = operands((p, loc, scale, concentration))
    dtype = p.dtype
    given, rest = chances(p)
    z, _ = decay_quantile(given, rest)
    test = (concentration == 0.0) & (z == math.inf)
    part = gate(test, concentration, False) * gate(test, z, False)
    y = capped(torch.where(test, 0.0, part))
    near = abs(y) < 1.0
    y_gated = gate(near, y)
    G = 1.0 + y_gated * horner(y_gated, E_SERIES[dtype])
    scale_t = gate(near, scale) * gate(near, z)
    test_2 = y < 0.0
    root = torch.exp(0.5 * gate(near, y, False))
    root_gated = gate(test_2, root)
    scale_gated = gate(near, scale, False)
    concentration_gated = gate(near, concentration, False)
    root_gated_2 = gate(test_2, root, False)
    root_over_xi = root_gated_2 / gate(test_2, concentration_gated, False)
    scaled_root = root_over_xi * gate(test_2, scale_gated, False)
    part_2 = gate(test_2, scale_gated) / gate(test_2, concentration_gated)
    part_3 = scaled_root * (root_gated_2 - 1.0 / root_gated_2)
    part_4 = torch.where(test_2, (root_gated * root_gated - 1.0) * part_2, part_3)
    x = loc + torch.where(near, G * scale_t, part_4)
    return x


def generalized_pareto_icdf_grad(
    p: Elements,
    loc: Elements,
    scale: Elements,
    concentration: Elements,
    needs: tuple[bool, ...] = (True, True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `generalized_pareto_icdf` in p, loc, scale, concentration. Each is None if
    it is not needed.

        f = loc + scale*(-1 + exp(-concentration*log(1 - p)))/concentration

    Derived in "Excesses over a threshold". Its weakest step is bounded.
    """
    p, loc, scale, concentration = operands((p, loc, scale, concentration))
    dtype = p.dtype
    grad_p: Tensor | None = None
    grad_loc: Tensor | None = None
    grad_scale: Tensor | None = None
    grad_concentration: Tensor | None = None
    given, rest = chances(p)
    z, bottom = decay_quantile(given, rest)
    test = abs(z) == math.inf
    if needs[0] or needs[2] or needs[3]:
        test_2 = (concentration == 0.0) & (z == math.inf)
        z_gated = gate(test, z, False)
        part = gate(test_2, concentration, False) * gate(test_2, z_gated, False)
        y = capped(torch.where(test_2, 0.0, part))
        root = torch.exp(0.5 * y)
    if needs[2] or needs[3]:
        near = abs(y) < 1.0
        y_gated = gate(near, y)
        part_2 = horner(y_gated, E_SERIES[dtype])
        G = 1.0 + y_gated * part_2
        z_gated_2 = gate(near, z_gated)
        root_gated = gate(near, root, False)
        concentration_gated = gate(near, concentration, False)
        root_over_xi = root_gated / concentration_gated
    if needs[0]:
        factor = root / torch.sqrt(gate(test, bottom, False))
        grad_p = torch.where(test, 0.0, factor * (factor * scale))
    if needs[1]:
        grad_loc = torch.where(test, p.new_full((), 0.0), 1.0)
    if needs[2]:
        part_3 = root_gated * root_over_xi - 1.0 / concentration_gated
        grad_scale = torch.where(test, 0.0, torch.where(near, G * z_gated_2, part_3))
    if needs[3]:
        scale_t = gate(near, scale) * z_gated_2
        test_3 = y < 0.0
        scale_gated = gate(near, scale, False)
        concentration_gated_2 = gate(test_3, concentration_gated)
        part_4 = root_gated * root_gated
        part_5 = gate(near, y, False) - 1.0
        root_over_xi_gated = gate(test_3, root_over_xi, False)
        scaled_root = root_over_xi_gated * gate(test_3, scale_gated, False)
        part_6 = 1.0 + gate(test_3, part_4) * gate(test_3, part_5)
        part_7 = gate(test_3, scale_gated) / concentration_gated_2
        part_8 = gate(test_3, part_5, False) + 1.0 / gate(test_3, part_4, False)
        part_9 = scaled_root * (root_over_xi_gated * part_8)
        part_10 = torch.where(test_3, part_7 * (part_6 / concentration_gated_2), part_9)
        part_11 = torch.where(near, scale_t * (z_gated_2 * (G - part_2)), part_10)
        grad_concentration = torch.where(test, 0.0, part_11)
    return grad_p, grad_loc, grad_scale, grad_concentration


def generalized_pareto_isf(
    p: Elements,
    loc: Elements,
    scale: Elements,
    concentration: Elements,
) -> Tensor:
    """The isf of the GeneralizedPareto distribution.

        f = loc + scale*(-1 + exp(-concentration*log(p)))/concentration

    Derived in "Excesses over a threshold". Its weakest step is bounded.
    """
    p, loc, scale, concentration = operands((p, loc, scale, concentration))
    dtype = p.dtype
    given, rest = chances(p)
    z, _ = decay_quantile(rest, given)
    test = (concentration == 0.0) & (z == math.inf)
    part = gate(test, concentration, False) * gate(test, z, False)
    y = capped(torch.where(test, 0.0, part))
    near = abs(y) < 1.0
    y_gated = gate(near, y)
    G = 1.0 + y_gated * horner(y_gated, E_SERIES[dtype])
    scale_t = gate(near, scale) * gate(near, z)
    test_2 = y < 0.0
    root = torch.exp(0.5 * gate(near, y, False))
    root_gated = gate(test_2, root)
    scale_gated = gate(near, scale, False)
    concentration_gated = gate(near, concentration, False)
    root_gated_2 = gate(test_2, root, False)
    root_over_xi = root_gated_2 / gate(test_2, concentration_gated, False)
    scaled_root = root_over_xi * gate(test_2, scale_gated, False)
    part_2 = gate(test_2, scale_gated) / gate(test_2, concentration_gated)
    part_3 = scaled_root * (root_gated_2 - 1.0 / root_gated_2)
    part_4 = torch.where(test_2, (root_gated * root_gated - 1.0) * part_2, part_3)
    x = loc + torch.where(near, G * scale_t, part_4)
    return x


def generalized_pareto_isf_grad(
    p: Elements,
    loc: Elements,
    scale: Elements,
    concentration: Elements,
    needs: tuple[bool, ...] = (True, True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `generalized_pareto_isf` in p, loc, scale, concentration. Each is None if
    it is not needed.

        f = loc + scale*(-1 + exp(-concentration*log(p)))/concentration

    Derived in "Excesses over a threshold". Its weakest step is bounded.
    """
    p, loc, scale, concentration = operands((p, loc, scale, concentration))
    dtype = p.dtype
    grad_p: Tensor | None = None
    grad_loc: Tensor | None = None
    grad_scale: Tensor | None = None
    grad_concentration: Tensor | None = None
    given, rest = chances(p)
    z, bottom = decay_quantile(rest, given)
    test = abs(z) == math.inf
    if needs[0] or needs[2] or needs[3]:
        test_2 = (concentration == 0.0) & (z == math.inf)
        z_gated = gate(test, z, False)
        part = gate(test_2, concentration, False) * gate(test_2, z_gated, False)
        y = capped(torch.where(test_2, 0.0, part))
        root = torch.exp(0.5 * y)
    if needs[2] or needs[3]:
        near = abs(y) < 1.0
        y_gated = gate(near, y)
        part_2 = horner(y_gated, E_SERIES[dtype])
        G = 1.0 + y_gated * part_2
        z_gated_2 = gate(near, z_gated)
        root_gated = gate(near, root, False)
        concentration_gated = gate(near, concentration, False)
        root_over_xi = root_gated / concentration_gated
    if needs[0]:
        factor = root / torch.sqrt(gate(test, bottom, False))
        grad_p = torch.where(test, 0.0, -factor * (factor * scale))
    if needs[1]:
        grad_loc = torch.where(test, p.new_full((), 0.0), 1.0)
    if needs[2]:
        part_3 = root_gated * root_over_xi - 1.0 / concentration_gated
        grad_scale = torch.where(test, 0.0, torch.where(near, G * z_gated_2, part_3))
    if needs[3]:
        scale_t = gate(near, scale) * z_gated_2
        test_3 = y < 0.0
        scale_gated = gate(near, scale, False)
        concentration_gated_2 = gate(test_3, concentration_gated)
        part_4 = root_gated * root_gated
        part_5 = gate(near, y, False) - 1.0
        root_over_xi_gated = gate(test_3, root_over_xi, False)
        scaled_root = root_over_xi_gated * gate(test_3, scale_gated, False)
        part_6 = 1.0 + gate(test_3, part_4) * gate(test_3, part_5)
        part_7 = gate(test_3, scale_gated) / concentration_gated_2
        part_8 = gate(test_3, part_5, False) + 1.0 / gate(test_3, part_4, False)
        part_9 = scaled_root * (root_over_xi_gated * part_8)
        part_10 = torch.where(test_3, part_7 * (part_6 / concentration_gated_2), part_9)
        part_11 = torch.where(near, scale_t * (z_gated_2 * (G - part_2)), part_10)
        grad_concentration = torch.where(test, 0.0, part_11)
    return grad_p, grad_loc, grad_scale, grad_concentration
