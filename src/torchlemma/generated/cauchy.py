# Generated from notebooks/cauchy.py. Do not edit: change that file and run `make book`.
"""Derived in the chapter "Heavy tails: Cauchy"."""

import math

import torch
from torch import Tensor

from ._prelude import Elements, filled, gate, horner, operands
from .mills_ratio import turn
from .special import log_ratio, standard
from .tails import chances, unshifted

A_SERIES = {
    torch.float32: (
        0.00043016497511416674,
        -0.0032614872325211763,
        0.011602326296269894,
        -0.026271579787135124,
        0.04390287399291992,
        -0.06038548797369003,
        0.07502231746912003,
        -0.09051137417554855,
        0.11105655878782272,
        -0.14285261929035187,
        0.19999980926513672,
        -0.3333333432674408,
        1.0,
    ),
    torch.float64: (
        -3.6641424019656643e-06,
        4.7712016092694987e-05,
        -0.0002963049701099514,
        0.0011722975877249877,
        -0.003335667328368673,
        0.007323862432319106,
        -0.013043846339334312,
        0.019642671124270074,
        -0.025992783413219086,
        0.03137134198282143,
        -0.03574510184877066,
        0.039555826727279086,
        -0.04335310439203405,
        0.04759048173285313,
        -0.05262637234941718,
        0.05882278499620159,
        -0.06666658507416512,
        0.07692307027203318,
        -0.09090909052217105,
        0.11111111109596034,
        -0.14285714285677725,
        0.1999999999999953,
        -0.3333333333333333,
        1.0,
    ),
}
LEAST_WIDTH = {
    torch.float32: 7.888609052210118e-31,
    torch.float64: 1.4932217896051502e-300,
}


def log1p_square(x: Tensor, loc: Tensor, scale: Tensor) -> tuple[Tensor, ...]:
    """log(1 + z**2), the shares of z**2 and 1 in that sum, and half its slope in x.

        L = log(1 + (-loc + x)**2/scale**2)
        share = (-loc + x)**2/(scale**2*(1 + (-loc + x)**2/scale**2))
        rest = 1/(1 + (-loc + x)**2/scale**2)
        half_slope = (-loc + x)/(scale**2*(1 + (-loc + x)**2/scale**2))

    Derived in "Heavy tails: Cauchy".
    """
    z = standard(x, loc, scale)
    part = z * z
    huge = part > 1.2676506002282294e+30
    part_2 = torch.log(abs(0.5 * gate(huge, loc) - 0.5 * gate(huge, x)))
    log_size = (0.6931471805599453 - torch.log(gate(huge, scale))) + part_2
    part_3 = torch.log1p(torch.where(huge, 1.0 / gate(huge, part), part))
    L = torch.where(huge, 2.0 * log_size, 0.0) + part_3
    far = part > 1.0
    part_4 = gate(far, x) - gate(far, loc)
    t = torch.where(far, gate(far, scale) / part_4, z)
    part_5 = t * t
    C = 1.0 / (1.0 + part_5)
    part_6 = part_5 * C
    share = torch.where(far, C, part_6)
    rest = torch.where(far, part_6, C)
    part_7 = gate(far, C, False) * gate(far, z, False) / gate(far, scale, False)
    half_slope = torch.where(far, gate(far, C) / part_4, part_7)
    return L, share, rest, half_slope


def arc(z: Tensor) -> tuple[Tensor, ...]:
    """The standard Cauchy tail beyond |z|, and for a large z that times |z|.

        tail = -atan((-z if z < 0 else z))/pi + 1/2
        R = atan((-(1/(-z if z < 0 else z) if z**2 > 1 else (-z if z < 0 else z)) if (1/(-z if z < 0
            else z) if z**2 > 1 else (-z if z < 0 else z)) < 0 else (1/(-z if z < 0 else z) if z**2
            > 1 else (-z if z < 0 else z))))/(pi*(-(1/(-z if z < 0 else z) if z**2 > 1 else (-z if z
            < 0 else z)) if (1/(-z if z < 0 else z) if z**2 > 1 else (-z if z < 0 else z)) < 0 else
            (1/(-z if z < 0 else z) if z**2 > 1 else (-z if z < 0 else z))))

    Derived in "Heavy tails: Cauchy". Its weakest step is bounded.
    """
    dtype = z.dtype
    test = z * z > 1.0
    size = torch.where(z < 0.0, -z, z)
    abs_t = torch.where(test, 1.0 / gate(test, size), size)
    R = 0.3183098861837907 * horner(abs_t * abs_t, A_SERIES[dtype])
    part = R * abs_t
    tail = torch.where(test, part, 0.5 - part)
    return tail, R


def beyond(x: Tensor, loc: Tensor, scale: Tensor) -> tuple[Tensor, ...]:
    """The Cauchy tail beyond |z|, and its logarithm.

        tail = -atan((-(-loc + x)/scale if (-loc + x)/scale < 0 else (-loc + x)/scale))/pi + 1/2
        log_tail = log(-atan((-(-loc + x)/scale if (-loc + x)/scale < 0 else (-loc + x)/scale))/pi +
            1/2)

    Derived in "Heavy tails: Cauchy". Its weakest step is bounded.
    """
    z = standard(x, loc, scale)
    tail, R = arc(z)
    huge = z * z > 1.2676506002282294e+30
    part = torch.log(abs(0.5 * gate(huge, loc) - 0.5 * gate(huge, x)))
    log_size = (0.6931471805599453 - torch.log(gate(huge, scale))) + part
    log_tail = torch.log(torch.where(huge, R, tail)) - torch.where(huge, log_size, 0.0)
    return tail, log_tail


def beyond_slopes(x: Tensor, loc: Tensor, scale: Tensor) -> tuple[Tensor, ...]:
    """The density, z times it, and the slopes of the small tail's logarithm.

        density = ((-loc + x)*(scale/(-loc + x) if (-loc + x)**2/scale**2 > 1 else (-loc +
            x)/scale)/(scale**2*pi*(1 + (-loc + x)**2/scale**2)) if (-loc + x)**2/scale**2 > 1 else
            1/(scale*pi*((scale/(-loc + x) if (-loc + x)**2/scale**2 > 1 else (-loc + x)/scale)**2 +
            1)))
        density_z = (-loc + x)/(scale**2*pi*(1 + (-loc + x)**2/scale**2))
        in_x = -((-loc + x)*(-1 if (-loc + x)/scale < 0 else 1)/(scale**2*pi*(1 + (-loc +
            x)**2/scale**2)) if (-loc + x)**2/scale**2 > 1 else ((-loc + x)*(scale/(-loc + x) if
            (-loc + x)**2/scale**2 > 1 else (-loc + x)/scale)/(scale**2*pi*(1 + (-loc +
            x)**2/scale**2)) if (-loc + x)**2/scale**2 > 1 else 1/(scale*pi*((scale/(-loc + x) if
            (-loc + x)**2/scale**2 > 1 else (-loc + x)/scale)**2 + 1))))*(-1 if (-loc + x)/scale < 0
            else 1)/(atan((-(1/(-(-loc + x)/scale if (-loc + x)/scale < 0 else (-loc + x)/scale) if
            (-loc + x)**2/scale**2 > 1 else (-(-loc + x)/scale if (-loc + x)/scale < 0 else (-loc +
            x)/scale)) if (1/(-(-loc + x)/scale if (-loc + x)/scale < 0 else (-loc + x)/scale) if
            (-loc + x)**2/scale**2 > 1 else (-(-loc + x)/scale if (-loc + x)/scale < 0 else (-loc +
            x)/scale)) < 0 else (1/(-(-loc + x)/scale if (-loc + x)/scale < 0 else (-loc + x)/scale)
            if (-loc + x)**2/scale**2 > 1 else (-(-loc + x)/scale if (-loc + x)/scale < 0 else (-loc
            + x)/scale))))/(pi*(-(1/(-(-loc + x)/scale if (-loc + x)/scale < 0 else (-loc +
            x)/scale) if (-loc + x)**2/scale**2 > 1 else (-(-loc + x)/scale if (-loc + x)/scale < 0
            else (-loc + x)/scale)) if (1/(-(-loc + x)/scale if (-loc + x)/scale < 0 else (-loc +
            x)/scale) if (-loc + x)**2/scale**2 > 1 else (-(-loc + x)/scale if (-loc + x)/scale < 0
            else (-loc + x)/scale)) < 0 else (1/(-(-loc + x)/scale if (-loc + x)/scale < 0 else
            (-loc + x)/scale) if (-loc + x)**2/scale**2 > 1 else (-(-loc + x)/scale if (-loc +
            x)/scale < 0 else (-loc + x)/scale)))) if (-loc + x)**2/scale**2 > 1 else -atan((-(-loc
            + x)/scale if (-loc + x)/scale < 0 else (-loc + x)/scale))/pi + 1/2)
        in_scale = (1/(scale*pi*((scale/(-loc + x) if (-loc + x)**2/scale**2 > 1 else (-loc +
            x)/scale)**2 + 1)) if (-loc + x)**2/scale**2 > 1 else (-loc + x)*(-1 if (-loc + x)/scale
            < 0 else 1)/(scale**2*pi*(1 + (-loc + x)**2/scale**2)))/(atan((-(1/(-(-loc + x)/scale if
            (-loc + x)/scale < 0 else (-loc + x)/scale) if (-loc + x)**2/scale**2 > 1 else (-(-loc +
            x)/scale if (-loc + x)/scale < 0 else (-loc + x)/scale)) if (1/(-(-loc + x)/scale if
            (-loc + x)/scale < 0 else (-loc + x)/scale) if (-loc + x)**2/scale**2 > 1 else (-(-loc +
            x)/scale if (-loc + x)/scale < 0 else (-loc + x)/scale)) < 0 else (1/(-(-loc + x)/scale
            if (-loc + x)/scale < 0 else (-loc + x)/scale) if (-loc + x)**2/scale**2 > 1 else
            (-(-loc + x)/scale if (-loc + x)/scale < 0 else (-loc + x)/scale))))/(pi*(-(1/(-(-loc +
            x)/scale if (-loc + x)/scale < 0 else (-loc + x)/scale) if (-loc + x)**2/scale**2 > 1
            else (-(-loc + x)/scale if (-loc + x)/scale < 0 else (-loc + x)/scale)) if (1/(-(-loc +
            x)/scale if (-loc + x)/scale < 0 else (-loc + x)/scale) if (-loc + x)**2/scale**2 > 1
            else (-(-loc + x)/scale if (-loc + x)/scale < 0 else (-loc + x)/scale)) < 0 else
            (1/(-(-loc + x)/scale if (-loc + x)/scale < 0 else (-loc + x)/scale) if (-loc +
            x)**2/scale**2 > 1 else (-(-loc + x)/scale if (-loc + x)/scale < 0 else (-loc +
            x)/scale)))) if (-loc + x)**2/scale**2 > 1 else -atan((-(-loc + x)/scale if (-loc +
            x)/scale < 0 else (-loc + x)/scale))/pi + 1/2)

    Derived in "Heavy tails: Cauchy". Its weakest step is bounded.
    """
    z = standard(x, loc, scale)
    far = z * z > 1.0
    part = gate(far, x) - gate(far, loc)
    t = torch.where(far, gate(far, scale) / part, z)
    C = 1.0 / (1.0 + t * t)
    part_2 = gate(far, C, False) * gate(far, z, False) / gate(far, scale, False)
    half_slope = torch.where(far, gate(far, C) / part, part_2)
    density_z = 0.3183098861837907 * half_slope
    part_3 = 0.3183098861837907 * C / scale
    density = torch.where(far, gate(far, density_z) * gate(far, t), part_3)
    side = torch.where(z < 0.0, x.new_full((), -1.0), 1.0)
    part_4 = density_z * side
    tail, R = arc(z)
    divisor = torch.where(far, R, tail)
    in_x = -side * torch.where(far, part_4, density) / divisor
    in_scale = torch.where(far, part_3, part_4) / divisor
    return density, density_z, in_x, in_scale


def cauchy_entropy(loc: Elements, scale: Elements) -> Tensor:
    """The entropy of the Cauchy distribution.

        H = log(4*scale*pi)

    Derived in "Heavy tails: Cauchy".
    """
    loc, scale = operands((loc, scale))
    return 2.5310242469692907 + torch.log(scale)


def cauchy_entropy_grad(
    loc: Elements,
    scale: Elements,
    needs: tuple[bool, ...] = (True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `cauchy_entropy` in loc, scale. Each is None if it is not needed.

        H = log(4*scale*pi)

    Derived in "Heavy tails: Cauchy".
    """
    loc, scale = operands((loc, scale))
    grad_loc: Tensor | None = None
    grad_scale: Tensor | None = None
    if needs[0]:
        grad_loc = filled(loc, 0.0)
    if needs[1]:
        grad_scale = 1.0 / scale
    return grad_loc, grad_scale


def cauchy_log_prob(x: Elements, loc: Elements, scale: Elements) -> Tensor:
    """The log_prob of the Cauchy distribution.

        f = log(1/(scale*pi*(1 + (-loc + x)**2/scale**2)))

    Derived in "Heavy tails: Cauchy".
    """
    x, loc, scale = operands((x, loc, scale))
    dtype = x.dtype
    outside = abs(x) == math.inf
    x_gated = gate(outside, x, False)
    z = standard(x_gated, loc, scale)
    width = scale + z * (x_gated - loc)
    in_range = (width > LEAST_WIDTH[dtype]) & (width < math.inf)
    x_gated_2 = gate(in_range, x_gated, False)
    scale_gated = gate(in_range, scale, False)
    L, _, _, _ = log1p_square(x_gated_2, gate(in_range, loc, False), scale_gated)
    part = torch.log(torch.where(in_range, width, scale))
    part_2 = -1.1447298858494002 - (part + torch.where(in_range, 0.0, L))
    return torch.where(outside, -math.inf, part_2)


def cauchy_log_prob_grad(
    x: Elements,
    loc: Elements,
    scale: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `cauchy_log_prob` in x, loc, scale. Each is None if it is not needed.

        f = log(1/(scale*pi*(1 + (-loc + x)**2/scale**2)))

    Derived in "Heavy tails: Cauchy".
    """
    x, loc, scale = operands((x, loc, scale))
    grad_x: Tensor | None = None
    grad_loc: Tensor | None = None
    grad_scale: Tensor | None = None
    outside = abs(x) == math.inf
    _, share, rest, g = log1p_square(gate(outside, x, False), loc, scale)
    if needs[0]:
        grad_x = torch.where(outside, 0.0, -2.0 * g)
    if needs[1]:
        grad_loc = torch.where(outside, 0.0, 2.0 * g)
    if needs[2]:
        grad_scale = torch.where(outside, 0.0, (share - rest) / scale)
    return grad_x, grad_loc, grad_scale


def cauchy_kl(loc_p: Elements, scale_p: Elements, loc_q: Elements, scale_q: Elements) -> Tensor:
    """KL(p || q) between two Cauchy distributions.

        KL = -2*log(scale_q/scale_p) - log(4*scale_p*pi) + log(scale_q*pi) + log((1 +
            scale_q/scale_p)**2 + (-loc_p + loc_q)**2/scale_p**2)

    Derived in "Heavy tails: Cauchy".
    """
    loc_p, scale_p, loc_q, scale_q = operands((loc_p, scale_p, loc_q, scale_q))
    total = scale_p + scale_q
    L, _, _, _ = log1p_square(loc_p, loc_q, total)
    part = scale_p - scale_q
    w = 0.25 * (part / scale_p) * (part / scale_q)
    test = w < 1.0
    scale_q_gated = gate(test, scale_q, False)
    scale_p_gated = gate(test, scale_p, False)
    test_2 = scale_q < scale_p
    part_2 = torch.where(test_2, loc_p.new_full((), -1.0), 1.0)
    part_3 = gate(test_2, scale_p_gated, False) / gate(test_2, scale_q_gated, False)
    part_4 = gate(test_2, scale_q_gated) / gate(test_2, scale_p_gated)
    part_5 = 2.0 * torch.log(0.5 + 0.5 * torch.where(test_2, part_4, part_3))
    part_6 = log_ratio(scale_q_gated, scale_p_gated) * part_2 + part_5
    scales = torch.where(test, torch.log1p(gate(test, w)), part_6)
    return L + scales


def cauchy_kl_grad(
    loc_p: Elements,
    scale_p: Elements,
    loc_q: Elements,
    scale_q: Elements,
    needs: tuple[bool, ...] = (True, True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `cauchy_kl` in loc_p, scale_p, loc_q, scale_q. Each is None if it is not
    needed.

        KL = -2*log(scale_q/scale_p) - log(4*scale_p*pi) + log(scale_q*pi) + log((1 +
            scale_q/scale_p)**2 + (-loc_p + loc_q)**2/scale_p**2)

    Derived in "Heavy tails: Cauchy".
    """
    loc_p, scale_p, loc_q, scale_q = operands((loc_p, scale_p, loc_q, scale_q))
    grad_loc_p: Tensor | None = None
    grad_scale_p: Tensor | None = None
    grad_loc_q: Tensor | None = None
    grad_scale_q: Tensor | None = None
    total = scale_p + scale_q
    _, share, _, g = log1p_square(loc_p, loc_q, total)
    if needs[1] or needs[3]:
        in_log_scale = (scale_p - scale_q) / total
        in_total = 2.0 * share / total
    if needs[0]:
        grad_loc_p = 2.0 * g
    if needs[1]:
        grad_scale_p = in_log_scale / scale_p - in_total
    if needs[2]:
        grad_loc_q = -2.0 * g
    if needs[3]:
        grad_scale_q = -in_log_scale / scale_q - in_total
    return grad_loc_p, grad_scale_p, grad_loc_q, grad_scale_q


def cauchy_cdf(x: Elements, loc: Elements, scale: Elements) -> Tensor:
    """The cdf of the Cauchy distribution.

        f = atan(Z)/pi + 1/2
        Z = (-loc + x)/scale

    Derived in "Heavy tails: Cauchy". Its weakest step is bounded.
    """
    x, loc, scale = operands((x, loc, scale))
    z = standard(x, loc, scale)
    tail, _ = beyond(x, loc, scale)
    F = torch.where(z < 0.0, tail, 1.0 - tail)
    return F


def cauchy_cdf_grad(
    x: Elements,
    loc: Elements,
    scale: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `cauchy_cdf` in x, loc, scale. Each is None if it is not needed.

        f = atan(Z)/pi + 1/2
        Z = (-loc + x)/scale

    Derived in "Heavy tails: Cauchy".
    """
    x, loc, scale = operands((x, loc, scale))
    grad_x: Tensor | None = None
    grad_loc: Tensor | None = None
    grad_scale: Tensor | None = None
    density, density_z, _, _ = beyond_slopes(x, loc, scale)
    if needs[0]:
        grad_x = density
    if needs[1]:
        grad_loc = -density
    if needs[2]:
        grad_scale = -density_z
    return grad_x, grad_loc, grad_scale


def cauchy_log_cdf(x: Elements, loc: Elements, scale: Elements) -> Tensor:
    """The log_cdf of the Cauchy distribution.

        f = log(atan(Z)/pi + 1/2)
        Z = (-loc + x)/scale

    Derived in "Heavy tails: Cauchy". Its weakest step is bounded.
    """
    x, loc, scale = operands((x, loc, scale))
    z = standard(x, loc, scale)
    test = z < 0.0
    tail, log_tail = beyond(x, loc, scale)
    return torch.where(test, log_tail, torch.log1p(-gate(test, tail, False)))


def cauchy_log_cdf_grad(
    x: Elements,
    loc: Elements,
    scale: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `cauchy_log_cdf` in x, loc, scale. Each is None if it is not needed.

        f = log(atan(Z)/pi + 1/2)
        Z = (-loc + x)/scale

    Derived in "Heavy tails: Cauchy". Its weakest step is bounded.
    """
    x, loc, scale = operands((x, loc, scale))
    grad_x: Tensor | None = None
    grad_loc: Tensor | None = None
    grad_scale: Tensor | None = None
    test = x == -math.inf
    z = standard(x, loc, scale)
    test_2 = z < 0.0
    x_gated = gate(test, x, False)
    density, density_z, in_x, in_scale = beyond_slopes(x_gated, loc, scale)
    side = torch.where(test_2, x.new_full((), -1.0), 1.0)
    x_gated_2 = gate(test_2, x_gated, False)
    tail, _ = beyond(x_gated_2, gate(test_2, loc, False), gate(test_2, scale, False))
    part = 1.0 - tail
    if needs[0] or needs[1]:
        density_gated = gate(test_2, density, False)
    if needs[0]:
        part_2 = torch.where(test_2, in_x, density_gated * side / part)
        grad_x = torch.where(test, 0.0, part_2)
    if needs[1]:
        part_3 = torch.where(test_2, -in_x, -density_gated * side / part)
        grad_loc = torch.where(test, 0.0, part_3)
    if needs[2]:
        part_4 = -gate(test_2, density_z, False) * side / part
        grad_scale = torch.where(test, 0.0, torch.where(test_2, in_scale, part_4))
    return grad_x, grad_loc, grad_scale


def cauchy_sf(x: Elements, loc: Elements, scale: Elements) -> Tensor:
    """The sf of the Cauchy distribution.

        f = -atan(Z)/pi + 1/2
        Z = (-loc + x)/scale

    Derived in "Heavy tails: Cauchy". Its weakest step is bounded.
    """
    x, loc, scale = operands((x, loc, scale))
    z = standard(x, loc, scale)
    tail, _ = beyond(x, loc, scale)
    S = torch.where(z < 0.0, 1.0 - tail, tail)
    return S


def cauchy_sf_grad(
    x: Elements,
    loc: Elements,
    scale: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `cauchy_sf` in x, loc, scale. Each is None if it is not needed.

        f = -atan(Z)/pi + 1/2
        Z = (-loc + x)/scale

    Derived in "Heavy tails: Cauchy".
    """
    x, loc, scale = operands((x, loc, scale))
    grad_x: Tensor | None = None
    grad_loc: Tensor | None = None
    grad_scale: Tensor | None = None
    density, density_z, _, _ = beyond_slopes(x, loc, scale)
    if needs[0]:
        grad_x = -density
    if needs[1]:
        grad_loc = density
    if needs[2]:
        grad_scale = density_z
    return grad_x, grad_loc, grad_scale


def cauchy_log_sf(x: Elements, loc: Elements, scale: Elements) -> Tensor:
    """The log_sf of the Cauchy distribution.

        f = log(-atan(Z)/pi + 1/2)
        Z = (-loc + x)/scale

    Derived in "Heavy tails: Cauchy". Its weakest step is bounded.
    """
    x, loc, scale = operands((x, loc, scale))
    z = standard(x, loc, scale)
    test = z < 0.0
    tail, log_tail = beyond(x, loc, scale)
    return torch.where(test, torch.log1p(-gate(test, tail)), log_tail)


def cauchy_log_sf_grad(
    x: Elements,
    loc: Elements,
    scale: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `cauchy_log_sf` in x, loc, scale. Each is None if it is not needed.

        f = log(-atan(Z)/pi + 1/2)
        Z = (-loc + x)/scale

    Derived in "Heavy tails: Cauchy". Its weakest step is bounded.
    """
    x, loc, scale = operands((x, loc, scale))
    grad_x: Tensor | None = None
    grad_loc: Tensor | None = None
    grad_scale: Tensor | None = None
    test = x == math.inf
    z = standard(x, loc, scale)
    test_2 = z < 0.0
    x_gated = gate(test, x, False)
    density, density_z, in_x, in_scale = beyond_slopes(x_gated, loc, scale)
    side = torch.where(test_2, x.new_full((), -1.0), 1.0)
    tail, _ = beyond(gate(test_2, x_gated), gate(test_2, loc), gate(test_2, scale))
    part = 1.0 - tail
    if needs[0] or needs[1]:
        density_gated = gate(test_2, density)
    if needs[0]:
        part_2 = torch.where(test_2, density_gated * side / part, in_x)
        grad_x = torch.where(test, 0.0, part_2)
    if needs[1]:
        part_3 = torch.where(test_2, -density_gated * side / part, -in_x)
        grad_loc = torch.where(test, 0.0, part_3)
    if needs[2]:
        part_4 = torch.where(test_2, -gate(test_2, density_z) * side / part, in_scale)
        grad_scale = torch.where(test, 0.0, part_4)
    return grad_x, grad_loc, grad_scale


def cauchy_icdf(p: Elements, loc: Elements, scale: Elements) -> Tensor:
    """The icdf of the Cauchy distribution.

        f = loc - scale*cos(p*pi)/sin(p*pi)

    Derived in "Heavy tails: Cauchy". Its weakest step is bounded.
    """
    p, loc, scale = operands((p, loc, scale))
    given, rest = chances(p)
    sine, cosine = turn(given, rest)
    z = -cosine / sine
    part = 3.141592653589793 * (cosine * cosine / sine + sine)
    x, _ = unshifted(z, part, sine, loc, scale)
    return x


def cauchy_icdf_grad(
    p: Elements,
    loc: Elements,
    scale: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `cauchy_icdf` in p, loc, scale. Each is None if it is not needed.

        f = loc - scale*cos(p*pi)/sin(p*pi)

    Derived in "Heavy tails: Cauchy". Its weakest step is bounded.
    """
    p, loc, scale = operands((p, loc, scale))
    grad_p: Tensor | None = None
    grad_loc: Tensor | None = None
    grad_scale: Tensor | None = None
    given, rest = chances(p)
    sine, cosine = turn(given, rest)
    z = -cosine / sine
    test = abs(z) == math.inf
    if needs[0]:
        cosine_gated = gate(test, cosine, False)
        sine_gated = gate(test, sine, False)
        part = cosine_gated * cosine_gated / sine_gated + sine_gated
        part_2 = 3.141592653589793 * part
        _, slope = unshifted(gate(test, z, False), part_2, sine_gated, loc, scale)
        grad_p = torch.where(test, 0.0, slope)
    if needs[1]:
        grad_loc = torch.where(test, p.new_full((), 0.0), 1.0)
    if needs[2]:
        grad_scale = torch.where(test, 0.0, z)
    return grad_p, grad_loc, grad_scale


def cauchy_isf(p: Elements, loc: Elements, scale: Elements) -> Tensor:
    """The isf of the Cauchy distribution.

        f = loc - scale*cos(pi*(1 - p))/sin(pi*(1 - p))

    Derived in "Heavy tails: Cauchy". Its weakest step is bounded.
    """
    p, loc, scale = operands((p, loc, scale))
    given, rest = chances(p)
    sine, cosine = turn(rest, given)
    z = -cosine / sine
    part = 3.141592653589793 * (cosine * cosine / sine + sine)
    x, _ = unshifted(z, part, sine, loc, scale)
    return x


def cauchy_isf_grad(
    p: Elements,
    loc: Elements,
    scale: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `cauchy_isf` in p, loc, scale. Each is None if it is not needed.

        f = loc - scale*cos(pi*(1 - p))/sin(pi*(1 - p))

    Derived in "Heavy tails: Cauchy". Its weakest step is bounded.
    """
    p, loc, scale = operands((p, loc, scale))
    grad_p: Tensor | None = None
    grad_loc: Tensor | None = None
    grad_scale: Tensor | None = None
    given, rest = chances(p)
    sine, cosine = turn(rest, given)
    z = -cosine / sine
    test = abs(z) == math.inf
    if needs[0]:
        cosine_gated = gate(test, cosine, False)
        sine_gated = gate(test, sine, False)
        part = cosine_gated * cosine_gated / sine_gated + sine_gated
        part_2 = 3.141592653589793 * part
        _, slope = unshifted(gate(test, z, False), part_2, sine_gated, loc, scale)
        grad_p = torch.where(test, 0.0, -slope)
    if needs[1]:
        grad_loc = torch.where(test, p.new_full((), 0.0), 1.0)
    if needs[2]:
        grad_scale = torch.where(test, 0.0, z)
    return grad_p, grad_loc, grad_scale


def half_cauchy_entropy(scale: Elements) -> Tensor:
    """The entropy of the HalfCauchy distribution.

        H = log(2*scale*pi)

    Derived in "Heavy tails: Cauchy".
    """
    (scale,) = operands((scale,))
    return 1.8378770664093456 + torch.log(scale)


def half_cauchy_entropy_grad(
    scale: Elements,
    needs: tuple[bool, ...] = (True,),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `half_cauchy_entropy` in scale. Each is None if it is not needed.

        H = log(2*scale*pi)

    Derived in "Heavy tails: Cauchy".
    """
    (scale,) = operands((scale,))
    grad_scale: Tensor | None = None
    if needs[0]:
        grad_scale = 1.0 / scale
    return (grad_scale,)


def half_cauchy_log_prob(x: Elements, scale: Elements) -> Tensor:
    """The log_prob of the HalfCauchy distribution.

        f = log(2/(scale*pi*(1 + x**2/scale**2)))

    Derived in "Heavy tails: Cauchy".
    """
    x, scale = operands((x, scale))
    dtype = x.dtype
    outside = (x == math.inf) | (x < 0.0)
    x_gated = gate(outside, x, False)
    z = x_gated / scale
    width = scale + z * x_gated
    in_range = (width > LEAST_WIDTH[dtype]) & (width < math.inf)
    x_gated_2 = gate(in_range, x_gated, False)
    scale_gated = gate(in_range, scale, False)
    L, _, _, _ = log1p_square(x_gated_2, x.new_full((), 0.0), scale_gated)
    part = torch.log(torch.where(in_range, width, scale))
    part_2 = -0.4515827052894549 - (part + torch.where(in_range, 0.0, L))
    return torch.where(outside, -math.inf, part_2)


def half_cauchy_log_prob_grad(
    x: Elements,
    scale: Elements,
    needs: tuple[bool, ...] = (True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `half_cauchy_log_prob` in x, scale. Each is None if it is not needed.

        f = log(2/(scale*pi*(1 + x**2/scale**2)))

    Derived in "Heavy tails: Cauchy".
    """
    x, scale = operands((x, scale))
    grad_x: Tensor | None = None
    grad_scale: Tensor | None = None
    outside = (x == math.inf) | (x < 0.0)
    _, share, rest, g = log1p_square(gate(outside, x, False), x.new_full((), 0.0), scale)
    if needs[0]:
        grad_x = torch.where(outside, 0.0, -2.0 * g)
    if needs[1]:
        grad_scale = torch.where(outside, 0.0, (share - rest) / scale)
    return grad_x, grad_scale


def half_cauchy_kl(scale_p: Elements, scale_q: Elements) -> Tensor:
    """KL(p || q) between two HalfCauchy distributions.

        KL = -2*log(scale_q/scale_p) - log(2*scale_p*pi) + log(scale_q*pi) + log((1 +
            scale_q/scale_p)**2) - log(2)

    Derived in "Heavy tails: Cauchy".
    """
    scale_p, scale_q = operands((scale_p, scale_q))
    part = scale_p - scale_q
    w = 0.25 * (part / scale_p) * (part / scale_q)
    test = w < 1.0
    scale_q_gated = gate(test, scale_q, False)
    scale_p_gated = gate(test, scale_p, False)
    test_2 = scale_q < scale_p
    part_2 = torch.where(test_2, scale_p.new_full((), -1.0), 1.0)
    part_3 = gate(test_2, scale_p_gated, False) / gate(test_2, scale_q_gated, False)
    part_4 = gate(test_2, scale_q_gated) / gate(test_2, scale_p_gated)
    part_5 = 2.0 * torch.log(0.5 + 0.5 * torch.where(test_2, part_4, part_3))
    part_6 = log_ratio(scale_q_gated, scale_p_gated) * part_2 + part_5
    scales = torch.where(test, torch.log1p(gate(test, w)), part_6)
    return scales


def half_cauchy_kl_grad(
    scale_p: Elements,
    scale_q: Elements,
    needs: tuple[bool, ...] = (True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `half_cauchy_kl` in scale_p, scale_q. Each is None if it is not needed.

        KL = -2*log(scale_q/scale_p) - log(2*scale_p*pi) + log(scale_q*pi) + log((1 +
            scale_q/scale_p)**2) - log(2)

    Derived in "Heavy tails: Cauchy".
    """
    scale_p, scale_q = operands((scale_p, scale_q))
    grad_scale_p: Tensor | None = None
    grad_scale_q: Tensor | None = None
    in_log_scale = (scale_p - scale_q) / (scale_p + scale_q)
    if needs[0]:
        grad_scale_p = in_log_scale / scale_p
    if needs[1]:
        grad_scale_q = -in_log_scale / scale_q
    return grad_scale_p, grad_scale_q


def half_cauchy_cdf(x: Elements, scale: Elements) -> Tensor:
    """The cdf of the HalfCauchy distribution.

        f = 2*atan(x/scale)/pi

    Derived in "Heavy tails: Cauchy". Its weakest step is bounded.
    """
    x, scale = operands((x, scale))
    test = x < 0.0
    lower, _ = beyond(scale, x.new_full((), 0.0), gate(test, x, False))
    F = 2.0 * lower
    return torch.where(test, 0.0, F)


def half_cauchy_cdf_grad(
    x: Elements,
    scale: Elements,
    needs: tuple[bool, ...] = (True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `half_cauchy_cdf` in x, scale. Each is None if it is not needed.

        f = 2*atan(x/scale)/pi

    Derived in "Heavy tails: Cauchy".
    """
    x, scale = operands((x, scale))
    grad_x: Tensor | None = None
    grad_scale: Tensor | None = None
    test = x < 0.0
    density, density_z, _, _ = beyond_slopes(gate(test, x, False), x.new_full((), 0.0), scale)
    if needs[0]:
        grad_x = torch.where(test, 0.0, 2.0 * density)
    if needs[1]:
        grad_scale = torch.where(test, 0.0, -2.0 * density_z)
    return grad_x, grad_scale


def half_cauchy_log_cdf(x: Elements, scale: Elements) -> Tensor:
    """The log_cdf of the HalfCauchy distribution.

        f = log(2*atan(x/scale)/pi)

    Derived in "Heavy tails: Cauchy". Its weakest step is bounded.
    """
    x, scale = operands((x, scale))
    test = x < 0.0
    test_2 = x < scale
    part = x.new_full((), 0.0)
    x_gated = gate(test, x, False)
    _, log_lower = beyond(gate(test_2, scale), part, gate(test_2, x_gated))
    upper, _ = beyond(gate(test_2, x_gated, False), part, gate(test_2, scale, False))
    S = 2.0 * upper
    part_2 = torch.where(test_2, 0.6931471805599453 + log_lower, torch.log1p(-S))
    return torch.where(test, -math.inf, part_2)


def half_cauchy_log_cdf_grad(
    x: Elements,
    scale: Elements,
    needs: tuple[bool, ...] = (True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `half_cauchy_log_cdf` in x, scale. Each is None if it is not needed.

        f = log(2*atan(x/scale)/pi)

    Derived in "Heavy tails: Cauchy". Its weakest step is bounded.
    """
    x, scale = operands((x, scale))
    grad_x: Tensor | None = None
    grad_scale: Tensor | None = None
    still = (x == 0.0) | (x < 0.0)
    _, _, in_scale, in_x = beyond_slopes(scale, x.new_full((), 0.0), gate(still, x, False))
    if needs[0]:
        grad_x = torch.where(still, 0.0, in_x)
    if needs[1]:
        grad_scale = torch.where(still, 0.0, in_scale)
    return grad_x, grad_scale


def half_cauchy_sf(x: Elements, scale: Elements) -> Tensor:
    """The sf of the HalfCauchy distribution.

        f = -2*atan(x/scale)/pi + 1

    Derived in "Heavy tails: Cauchy". Its weakest step is bounded.
    """
    x, scale = operands((x, scale))
    test = x < 0.0
    upper, _ = beyond(gate(test, x, False), x.new_full((), 0.0), scale)
    S = 2.0 * upper
    return torch.where(test, 1.0, S)


def half_cauchy_sf_grad(
    x: Elements,
    scale: Elements,
    needs: tuple[bool, ...] = (True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `half_cauchy_sf` in x, scale. Each is None if it is not needed.

        f = -2*atan(x/scale)/pi + 1

    Derived in "Heavy tails: Cauchy".
    """
    x, scale = operands((x, scale))
    grad_x: Tensor | None = None
    grad_scale: Tensor | None = None
    test = x < 0.0
    density, density_z, _, _ = beyond_slopes(gate(test, x, False), x.new_full((), 0.0), scale)
    if needs[0]:
        grad_x = torch.where(test, 0.0, -2.0 * density)
    if needs[1]:
        grad_scale = torch.where(test, 0.0, 2.0 * density_z)
    return grad_x, grad_scale


def half_cauchy_log_sf(x: Elements, scale: Elements) -> Tensor:
    """The log_sf of the HalfCauchy distribution.

        f = log(-2*atan(x/scale)/pi + 1)

    Derived in "Heavy tails: Cauchy". Its weakest step is bounded.
    """
    x, scale = operands((x, scale))
    test = x < 0.0
    test_2 = x < scale
    part = x.new_full((), 0.0)
    x_gated = gate(test, x, False)
    lower, _ = beyond(gate(test_2, scale), part, gate(test_2, x_gated))
    F = 2.0 * lower
    _, log_upper = beyond(gate(test_2, x_gated, False), part, gate(test_2, scale, False))
    part_2 = torch.where(test_2, torch.log1p(-F), 0.6931471805599453 + log_upper)
    return torch.where(test, 0.0, part_2)


def half_cauchy_log_sf_grad(
    x: Elements,
    scale: Elements,
    needs: tuple[bool, ...] = (True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `half_cauchy_log_sf` in x, scale. Each is None if it is not needed.

        f = log(-2*atan(x/scale)/pi + 1)

    Derived in "Heavy tails: Cauchy". Its weakest step is bounded.
    """
    x, scale = operands((x, scale))
    grad_x: Tensor | None = None
    grad_scale: Tensor | None = None
    still = (x == math.inf) | (x < 0.0)
    _, _, in_x, in_scale = beyond_slopes(gate(still, x, False), x.new_full((), 0.0), scale)
    if needs[0]:
        grad_x = torch.where(still, 0.0, in_x)
    if needs[1]:
        grad_scale = torch.where(still, 0.0, in_scale)
    return grad_x, grad_scale


def half_cauchy_icdf(p: Elements, scale: Elements) -> Tensor:
    """The icdf of the HalfCauchy distribution.

        f = scale*sin(p*pi/2)/sin(pi*(1/2 - p/2))

    Derived in "Heavy tails: Cauchy". Its weakest step is bounded.
    """
    p, scale = operands((p, scale))
    given, rest = chances(p)
    part = 0.5 * given
    sine, _ = turn(part, 1.0 - part)
    part_2 = 0.5 * rest
    cosine, _ = turn(part_2, 1.0 - part_2)
    z = sine / cosine
    return scale * z


def half_cauchy_icdf_grad(
    p: Elements,
    scale: Elements,
    needs: tuple[bool, ...] = (True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `half_cauchy_icdf` in p, scale. Each is None if it is not needed.

        f = scale*sin(p*pi/2)/sin(pi*(1/2 - p/2))

    Derived in "Heavy tails: Cauchy". Its weakest step is bounded.
    """
    p, scale = operands((p, scale))
    grad_p: Tensor | None = None
    grad_scale: Tensor | None = None
    given, rest = chances(p)
    part = 0.5 * given
    sine, _ = turn(part, 1.0 - part)
    part_2 = 0.5 * rest
    cosine, _ = turn(part_2, 1.0 - part_2)
    z = sine / cosine
    test = z == math.inf
    if needs[0]:
        cosine_gated = gate(test, cosine, False)
        part_3 = scale / cosine_gated * (1.5707963267948966 / cosine_gated)
        grad_p = torch.where(test, 0.0, part_3)
    if needs[1]:
        grad_scale = torch.where(test, 0.0, z)
    return grad_p, grad_scale


def half_cauchy_isf(p: Elements, scale: Elements) -> Tensor:
    """The isf of the HalfCauchy distribution.

        f = scale*sin(pi*(1/2 - p/2))/sin(p*pi/2)

    Derived in "Heavy tails: Cauchy". Its weakest step is bounded.
    """
    p, scale = operands((p, scale))
    given, rest = chances(p)
    part = 0.5 * rest
    sine, _ = turn(part, 1.0 - part)
    part_2 = 0.5 * given
    cosine, _ = turn(part_2, 1.0 - part_2)
    z = sine / cosine
    return scale * z


def half_cauchy_isf_grad(
    p: Elements,
    scale: Elements,
    needs: tuple[bool, ...] = (True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `half_cauchy_isf` in p, scale. Each is None if it is not needed.

        f = scale*sin(pi*(1/2 - p/2))/sin(p*pi/2)

    Derived in "Heavy tails: Cauchy". Its weakest step is bounded.
    """
    p, scale = operands((p, scale))
    grad_p: Tensor | None = None
    grad_scale: Tensor | None = None
    given, rest = chances(p)
    part = 0.5 * rest
    sine, _ = turn(part, 1.0 - part)
    part_2 = 0.5 * given
    cosine, _ = turn(part_2, 1.0 - part_2)
    z = sine / cosine
    test = z == math.inf
    if needs[0]:
        cosine_gated = gate(test, cosine, False)
        part_3 = -(scale / cosine_gated) * (1.5707963267948966 / cosine_gated)
        grad_p = torch.where(test, 0.0, part_3)
    if needs[1]:
        grad_scale = torch.where(test, 0.0, z)
    return grad_p, grad_scale
