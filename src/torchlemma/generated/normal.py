# Generated from notebooks/normal.py. Do not edit: change that file and run `make book`.
"""Derived in the chapter "The normal and its relatives"."""

import math

import torch
from torch import Tensor

from ._prelude import Elements, filled, gate, operands
from .mills_ratio import central, mills, probit
from .special import capped, log_ratio, standard
from .tails import chances, mismatch, shifted, unshifted

LEAST_WIDTH = {
    torch.float32: 7.888609052210118e-31,
    torch.float64: 1.4932217896051502e-300,
}
CUTOFF = {
    torch.float32: 1e-20,
    torch.float64: 1e-150,
}


def bell_tails(z: Tensor) -> tuple[Tensor, ...]:
    """The standard normal's tails.

        F = Phi(z)
        S = Phi(-z)
        log_F = log(Phi(z))
        log_S = log(Phi(-z))

    Derived in "The normal and its relatives". Its weakest step is bounded.
    """
    part = z * z
    near = part < 0.5
    root = torch.exp(-0.25 * part)
    height = 0.3989422804014327 * root
    middle = gate(near, root) * (gate(near, height) * central(gate(near, z)))
    left = z < 0.0
    M = mills(z)
    tail = root * (M * height)
    part_2 = 1.0 - tail
    F = torch.where(near, 0.5 + middle, torch.where(left, tail, part_2))
    S = torch.where(near, 0.5 - middle, torch.where(left, part_2, tail))
    log_tail = torch.log(0.3989422804014327 * M) - z * (0.5 * z)
    part_3 = torch.log1p(-tail)
    log_F = torch.where(left, log_tail, part_3)
    log_S = torch.where(left, part_3, log_tail)
    return F, S, log_F, log_S


def bell_slopes(z: Tensor) -> tuple[Tensor, ...]:
    """Their slopes.

        root = exp(-z**2/4)
        height = sqrt(2)*exp(-z**2/4)/(2*sqrt(pi))
        up = (1 if z < 0 else exp(-z**2/4))
        up_2 = (sqrt(2)*exp(-(-z if z < 0 else z)**2/2)/(2*sqrt(pi)*Phi(-(-z if z < 0 else z))) if z
            < 0 else sqrt(2)*exp(-z**2/4)/(2*sqrt(pi)*(1 - exp(-z**2/2)*exp((-z if z < 0 else
            z)**2/2)*Phi(-(-z if z < 0 else z)))))
        down = (exp(-z**2/4) if z < 0 else 1)
        down_2 = (sqrt(2)*exp(-z**2/4)/(2*sqrt(pi)*(1 - exp(-z**2/2)*exp((-z if z < 0 else
            z)**2/2)*Phi(-(-z if z < 0 else z)))) if z < 0 else sqrt(2)*exp(-(-z if z < 0 else
            z)**2/2)/(2*sqrt(pi)*Phi(-(-z if z < 0 else z))))

    Derived in "The normal and its relatives". Its weakest step is bounded.
    """
    root = torch.exp(-0.25 * (z * z))
    height = 0.3989422804014327 * root
    left = z < 0.0
    up = torch.where(left, 1.0, root)
    M = mills(z)
    part = 1.0 / M
    tail = root * (M * height)
    part_2 = height / (1.0 - tail)
    up_2 = torch.where(left, part, part_2)
    down = torch.where(left, root, 1.0)
    down_2 = torch.where(left, part_2, part)
    return root, height, up, up_2, down, down_2


def bell_quantile(p: Tensor, q: Tensor) -> tuple[Tensor, ...]:
    """Its quantile and slope.

        given q = 1 - p
        z = sqrt(2)*erfinv((2*(p if p < 1 - p else 1 - p) - 1 if p < 1 - p else 1 - 2*(p if p < 1 -
            p else 1 - p)))
        least = (p if p < 1 - p else 1 - p)
        M = sqrt(2)*sqrt(pi)*(1 - (-(2*(p if p < 1 - p else 1 - p) - 1 if p < 1 - p else 1 - 2*(p if
            p < 1 - p else 1 - p)) if (2*(p if p < 1 - p else 1 - p) - 1 if p < 1 - p else 1 - 2*(p
            if p < 1 - p else 1 - p)) < 0 else (2*(p if p < 1 - p else 1 - p) - 1 if p < 1 - p else
            1 - 2*(p if p < 1 - p else 1 - p))))*exp(erfinv((2*(p if p < 1 - p else 1 - p) - 1 if p
            < 1 - p else 1 - 2*(p if p < 1 - p else 1 - p)))**2)/2

    Derived in "The normal and its relatives". Its weakest step is only checked numerically.
    """
    test = p < q
    least = torch.where(test, p, q)
    part = 2.0 * least
    z, M = probit(torch.where(test, part - 1.0, 1.0 - part), part)
    return z, least, M


def normal_log_prob(x: Elements, loc: Elements, scale: Elements) -> Tensor:
    """The log_prob of the Normal distribution.

        f = log(sqrt(2)*exp(-(-loc + x)**2/(2*scale**2))/(2*scale*sqrt(pi)))

    Derived in "The normal and its relatives".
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

    Derived in "The normal and its relatives".
    """
    x, loc, scale = operands((x, loc, scale))
    grad_x: Tensor | None = None
    grad_loc: Tensor | None = None
    grad_scale: Tensor | None = None
    outside = abs(x) == math.inf
    z = standard(gate(outside, x, False), loc, scale)
    g = z / scale
    if needs[0]:
        grad_x = torch.where(outside, 0.0, -g)
    if needs[1]:
        grad_loc = torch.where(outside, 0.0, g)
    if needs[2]:
        grad_scale = torch.where(outside, 0.0, g * z - 1.0 / scale)
    return grad_x, grad_loc, grad_scale


def normal_cdf(x: Elements, loc: Elements, scale: Elements) -> Tensor:
    """The cdf of the Normal distribution.

        f = Phi(Z)
        Z = (-loc + x)/scale

    Derived in "The normal and its relatives". Its weakest step is bounded.
    """
    x, loc, scale = operands((x, loc, scale))
    z = standard(x, loc, scale)
    F, _, _, _ = bell_tails(z)
    return F


def normal_cdf_grad(
    x: Elements,
    loc: Elements,
    scale: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `normal_cdf` in x, loc, scale. Each is None if it is not needed.

        f = Phi(Z)
        Z = (-loc + x)/scale

    Derived in "The normal and its relatives".
    """
    x, loc, scale = operands((x, loc, scale))
    grad_x: Tensor | None = None
    grad_loc: Tensor | None = None
    grad_scale: Tensor | None = None
    z = standard(x, loc, scale)
    f, f_2, _, _, _, _ = bell_slopes(z)
    in_x, in_scale = shifted(f, f_2, z, scale)
    if needs[0]:
        grad_x = in_x
    if needs[1]:
        grad_loc = -in_x
    if needs[2]:
        grad_scale = in_scale
    return grad_x, grad_loc, grad_scale


def normal_log_cdf(x: Elements, loc: Elements, scale: Elements) -> Tensor:
    """The log_cdf of the Normal distribution.

        f = log(Phi(Z))
        Z = (-loc + x)/scale

    Derived in "The normal and its relatives". Its weakest step is bounded.
    """
    x, loc, scale = operands((x, loc, scale))
    z = standard(x, loc, scale)
    _, _, log_F, _ = bell_tails(z)
    return log_F


def normal_log_cdf_grad(
    x: Elements,
    loc: Elements,
    scale: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `normal_log_cdf` in x, loc, scale. Each is None if it is not needed.

        f = log(Phi(Z))
        Z = (-loc + x)/scale

    Derived in "The normal and its relatives". Its weakest step is bounded.
    """
    x, loc, scale = operands((x, loc, scale))
    grad_x: Tensor | None = None
    grad_loc: Tensor | None = None
    grad_scale: Tensor | None = None
    test = x == -math.inf
    z = standard(gate(test, x, False), loc, scale)
    _, _, up, up_2, _, _ = bell_slopes(z)
    in_x, in_scale = shifted(up, up_2, z, scale)
    if needs[0]:
        grad_x = torch.where(test, 0.0, in_x)
    if needs[1]:
        grad_loc = torch.where(test, 0.0, -in_x)
    if needs[2]:
        grad_scale = torch.where(test, 0.0, in_scale)
    return grad_x, grad_loc, grad_scale


def normal_sf(x: Elements, loc: Elements, scale: Elements) -> Tensor:
    """The sf of the Normal distribution.

        f = Phi(-Z)
        Z = (-loc + x)/scale

    Derived in "The normal and its relatives". Its weakest step is bounded.
    """
    x, loc, scale = operands((x, loc, scale))
    z = standard(x, loc, scale)
    _, S, _, _ = bell_tails(z)
    return S


def normal_sf_grad(
    x: Elements,
    loc: Elements,
    scale: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `normal_sf` in x, loc, scale. Each is None if it is not needed.

        f = Phi(-Z)
        Z = (-loc + x)/scale

    Derived in "The normal and its relatives".
    """
    x, loc, scale = operands((x, loc, scale))
    grad_x: Tensor | None = None
    grad_loc: Tensor | None = None
    grad_scale: Tensor | None = None
    z = standard(x, loc, scale)
    f, f_2, _, _, _, _ = bell_slopes(z)
    in_x, in_scale = shifted(f, f_2, z, scale)
    if needs[0]:
        grad_x = -in_x
    if needs[1]:
        grad_loc = in_x
    if needs[2]:
        grad_scale = -in_scale
    return grad_x, grad_loc, grad_scale


def normal_log_sf(x: Elements, loc: Elements, scale: Elements) -> Tensor:
    """The log_sf of the Normal distribution.

        f = log(Phi(-Z))
        Z = (-loc + x)/scale

    Derived in "The normal and its relatives". Its weakest step is bounded.
    """
    x, loc, scale = operands((x, loc, scale))
    z = standard(x, loc, scale)
    _, _, _, log_S = bell_tails(z)
    return log_S


def normal_log_sf_grad(
    x: Elements,
    loc: Elements,
    scale: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `normal_log_sf` in x, loc, scale. Each is None if it is not needed.

        f = log(Phi(-Z))
        Z = (-loc + x)/scale

    Derived in "The normal and its relatives". Its weakest step is bounded.
    """
    x, loc, scale = operands((x, loc, scale))
    grad_x: Tensor | None = None
    grad_loc: Tensor | None = None
    grad_scale: Tensor | None = None
    test = x == math.inf
    z = standard(gate(test, x, False), loc, scale)
    _, _, _, _, down, down_2 = bell_slopes(z)
    in_x, in_scale = shifted(-down, down_2, z, scale)
    if needs[0]:
        grad_x = torch.where(test, 0.0, in_x)
    if needs[1]:
        grad_loc = torch.where(test, 0.0, -in_x)
    if needs[2]:
        grad_scale = torch.where(test, 0.0, in_scale)
    return grad_x, grad_loc, grad_scale


def normal_icdf(p: Elements, loc: Elements, scale: Elements) -> Tensor:
    """The icdf of the Normal distribution.

        f = loc + sqrt(2)*scale*erfinv((2*(p if p < 1 - p else 1 - p) - 1 if p < 1 - p else 1 - 2*(p
            if p < 1 - p else 1 - p)))

    Derived in "The normal and its relatives". Its weakest step is only checked numerically.
    """
    p, loc, scale = operands((p, loc, scale))
    given, rest = chances(p)
    z, bottom, top = bell_quantile(given, rest)
    x, _ = unshifted(z, top, bottom, loc, scale)
    return x


def normal_icdf_grad(
    p: Elements,
    loc: Elements,
    scale: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `normal_icdf` in p, loc, scale. Each is None if it is not needed.

        f = loc + sqrt(2)*scale*erfinv((2*(p if p < 1 - p else 1 - p) - 1 if p < 1 - p else 1 - 2*(p
            if p < 1 - p else 1 - p)))

    Derived in "The normal and its relatives". Its weakest step is only checked numerically.
    """
    p, loc, scale = operands((p, loc, scale))
    grad_p: Tensor | None = None
    grad_loc: Tensor | None = None
    grad_scale: Tensor | None = None
    given, rest = chances(p)
    z, bottom, top = bell_quantile(given, rest)
    test = abs(z) == math.inf
    if needs[0]:
        bottom_gated = gate(test, bottom, False)
        top_gated = gate(test, top, False)
        _, slope = unshifted(gate(test, z, False), top_gated, bottom_gated, loc, scale)
        grad_p = torch.where(test, 0.0, slope)
    if needs[1]:
        grad_loc = torch.where(test, p.new_full((), 0.0), 1.0)
    if needs[2]:
        grad_scale = torch.where(test, 0.0, z)
    return grad_p, grad_loc, grad_scale


def normal_isf(p: Elements, loc: Elements, scale: Elements) -> Tensor:
    """The isf of the Normal distribution.

        f = loc + sqrt(2)*scale*erfinv((2*(1 - p if 1 - p < p else p) - 1 if 1 - p < p else 1 - 2*(1
            - p if 1 - p < p else p)))

    Derived in "The normal and its relatives". Its weakest step is only checked numerically.
    """
    p, loc, scale = operands((p, loc, scale))
    given, rest = chances(p)
    z, bottom, top = bell_quantile(rest, given)
    x, _ = unshifted(z, top, bottom, loc, scale)
    return x


def normal_isf_grad(
    p: Elements,
    loc: Elements,
    scale: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `normal_isf` in p, loc, scale. Each is None if it is not needed.

        f = loc + sqrt(2)*scale*erfinv((2*(1 - p if 1 - p < p else p) - 1 if 1 - p < p else 1 - 2*(1
            - p if 1 - p < p else p)))

    Derived in "The normal and its relatives". Its weakest step is only checked numerically.
    """
    p, loc, scale = operands((p, loc, scale))
    grad_p: Tensor | None = None
    grad_loc: Tensor | None = None
    grad_scale: Tensor | None = None
    given, rest = chances(p)
    z, bottom, top = bell_quantile(rest, given)
    test = abs(z) == math.inf
    if needs[0]:
        bottom_gated = gate(test, bottom, False)
        top_gated = gate(test, top, False)
        _, slope = unshifted(gate(test, z, False), top_gated, bottom_gated, loc, scale)
        grad_p = torch.where(test, 0.0, -slope)
    if needs[1]:
        grad_loc = torch.where(test, p.new_full((), 0.0), 1.0)
    if needs[2]:
        grad_scale = torch.where(test, 0.0, z)
    return grad_p, grad_loc, grad_scale


def normal_entropy(loc: Elements, scale: Elements) -> Tensor:
    """The entropy of the Normal distribution.

        H = log(scale) + log(2)/2 + 1/2 + log(pi)/2

    Derived in "The normal and its relatives".
    """
    loc, scale = operands((loc, scale))
    return 1.4189385332046727 + torch.log(scale)


def normal_entropy_grad(
    loc: Elements,
    scale: Elements,
    needs: tuple[bool, ...] = (True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `normal_entropy` in loc, scale. Each is None if it is not needed.

        H = log(scale) + log(2)/2 + 1/2 + log(pi)/2

    Derived in "The normal and its relatives".
    """
    loc, scale = operands((loc, scale))
    grad_loc: Tensor | None = None
    grad_scale: Tensor | None = None
    if needs[0]:
        grad_loc = filled(loc, 0.0)
    if needs[1]:
        grad_scale = 1.0 / scale
    return grad_loc, grad_scale


def normal_kl(loc_p: Elements, scale_p: Elements, loc_q: Elements, scale_q: Elements) -> Tensor:
    """KL(p || q) between two Normal distributions.

        KL = loc_p**2/(2*scale_q**2) - loc_p*loc_q/scale_q**2 + loc_q**2/(2*scale_q**2) +
            scale_p**2/(2*scale_q**2) - log(scale_p) + log(scale_q) - 1/2

    Derived in "The normal and its relatives". Its weakest step is bounded.
    """
    loc_p, scale_p, loc_q, scale_q = operands((loc_p, scale_p, loc_q, scale_q))
    mismatch_2, u, _ = mismatch(scale_q, scale_p)
    z = standard(loc_p, loc_q, scale_q)
    return (mismatch_2 + u * (0.5 * u)) + z * (0.5 * z)


def normal_kl_grad(
    loc_p: Elements,
    scale_p: Elements,
    loc_q: Elements,
    scale_q: Elements,
    needs: tuple[bool, ...] = (True, True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `normal_kl` in loc_p, scale_p, loc_q, scale_q. Each is None if it is not
    needed.

        KL = loc_p**2/(2*scale_q**2) - loc_p*loc_q/scale_q**2 + loc_q**2/(2*scale_q**2) +
            scale_p**2/(2*scale_q**2) - log(scale_p) + log(scale_q) - 1/2

    Derived in "The normal and its relatives".
    """
    loc_p, scale_p, loc_q, scale_q = operands((loc_p, scale_p, loc_q, scale_q))
    grad_loc_p: Tensor | None = None
    grad_scale_p: Tensor | None = None
    grad_loc_q: Tensor | None = None
    grad_scale_q: Tensor | None = None
    if needs[0] or needs[2] or needs[3]:
        z = standard(loc_p, loc_q, scale_q)
        g = z / scale_q
    if needs[1] or needs[3]:
        rho = scale_p / scale_q
        part = 1.0 + rho
        _, u, _ = mismatch(scale_q, scale_p)
    if needs[2] or needs[3]:
        part_2 = -g
    if needs[0]:
        grad_loc_p = g
    if needs[1]:
        grad_scale_p = part * (u / scale_p)
    if needs[2]:
        grad_loc_q = part_2
    if needs[3]:
        grad_scale_q = part_2 * z - part * (u / scale_q)
    return grad_loc_p, grad_scale_p, grad_loc_q, grad_scale_q


def log_normal_entropy(loc: Elements, scale: Elements) -> Tensor:
    """The entropy of the LogNormal distribution.

        H = loc + log(scale) + log(2)/2 + 1/2 + log(pi)/2

    Derived in "The normal and its relatives".
    """
    loc, scale = operands((loc, scale))
    return (1.4189385332046727 + loc) + torch.log(scale)


def log_normal_entropy_grad(
    loc: Elements,
    scale: Elements,
    needs: tuple[bool, ...] = (True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `log_normal_entropy` in loc, scale. Each is None if it is not needed.

        H = loc + log(scale) + log(2)/2 + 1/2 + log(pi)/2

    Derived in "The normal and its relatives".
    """
    loc, scale = operands((loc, scale))
    grad_loc: Tensor | None = None
    grad_scale: Tensor | None = None
    if needs[0]:
        grad_loc = filled(loc, 1.0)
    if needs[1]:
        grad_scale = 1.0 / scale
    return grad_loc, grad_scale


def log_normal_kl(loc_p: Elements, scale_p: Elements, loc_q: Elements, scale_q: Elements) -> Tensor:
    """KL(p || q) between two LogNormal distributions.

        KL = loc_p**2/(2*scale_q**2) - loc_p*loc_q/scale_q**2 + loc_q**2/(2*scale_q**2) +
            scale_p**2/(2*scale_q**2) - log(scale_p) + log(scale_q) - 1/2

    Derived in "The normal and its relatives". Its weakest step is bounded.
    """
    loc_p, scale_p, loc_q, scale_q = operands((loc_p, scale_p, loc_q, scale_q))
    mismatch_2, u, _ = mismatch(scale_q, scale_p)
    z = standard(loc_p, loc_q, scale_q)
    return (mismatch_2 + u * (0.5 * u)) + z * (0.5 * z)


def log_normal_kl_grad(
    loc_p: Elements,
    scale_p: Elements,
    loc_q: Elements,
    scale_q: Elements,
    needs: tuple[bool, ...] = (True, True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `log_normal_kl` in loc_p, scale_p, loc_q, scale_q. Each is None if it is
    not needed.

        KL = loc_p**2/(2*scale_q**2) - loc_p*loc_q/scale_q**2 + loc_q**2/(2*scale_q**2) +
            scale_p**2/(2*scale_q**2) - log(scale_p) + log(scale_q) - 1/2

    Derived in "The normal and its relatives".
    """
    loc_p, scale_p, loc_q, scale_q = operands((loc_p, scale_p, loc_q, scale_q))
    grad_loc_p: Tensor | None = None
    grad_scale_p: Tensor | None = None
    grad_loc_q: Tensor | None = None
    grad_scale_q: Tensor | None = None
    if needs[0] or needs[2] or needs[3]:
        z = standard(loc_p, loc_q, scale_q)
        g = z / scale_q
    if needs[1] or needs[3]:
        rho = scale_p / scale_q
        part = 1.0 + rho
        _, u, _ = mismatch(scale_q, scale_p)
    if needs[2] or needs[3]:
        part_2 = -g
    if needs[0]:
        grad_loc_p = g
    if needs[1]:
        grad_scale_p = part * (u / scale_p)
    if needs[2]:
        grad_loc_q = part_2
    if needs[3]:
        grad_scale_q = part_2 * z - part * (u / scale_q)
    return grad_loc_p, grad_scale_p, grad_loc_q, grad_scale_q


def log_normal_log_prob(x: Elements, loc: Elements, scale: Elements) -> Tensor:
    """The log_prob of the LogNormal distribution.

        f = log(sqrt(2)*exp(-(-loc + log(x))**2/(2*scale**2))/(2*scale*x*sqrt(pi)))

    Derived in "The normal and its relatives".
    """
    x, loc, scale = operands((x, loc, scale))
    dtype = x.dtype
    outside = (x == math.inf) | (x <= 0.0)
    x_gated = gate(outside, x, False)
    log_x = torch.log(x_gated)
    z = (log_x - loc) / scale
    width = scale * x_gated
    in_range = (width > LEAST_WIDTH[dtype]) & (width < math.inf)
    part = torch.log(torch.where(in_range, width, scale))
    log_width = part + torch.where(in_range, 0.0, log_x)
    part_2 = -z * (0.5 * z) - (0.9189385332046728 + log_width)
    return torch.where(outside, -math.inf, part_2)


def log_normal_log_prob_grad(
    x: Elements,
    loc: Elements,
    scale: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `log_normal_log_prob` in x, loc, scale. Each is None if it is not needed.

        f = log(sqrt(2)*exp(-(-loc + log(x))**2/(2*scale**2))/(2*scale*x*sqrt(pi)))

    Derived in "The normal and its relatives".
    """
    x, loc, scale = operands((x, loc, scale))
    grad_x: Tensor | None = None
    grad_loc: Tensor | None = None
    grad_scale: Tensor | None = None
    outside = (x == math.inf) | (x <= 0.0)
    x_gated = gate(outside, x, False)
    log_x = torch.log(x_gated)
    z = (log_x - loc) / scale
    g = z / scale
    if needs[0]:
        grad_x = torch.where(outside, 0.0, (-1.0 - g) / x_gated)
    if needs[1]:
        grad_loc = torch.where(outside, 0.0, g)
    if needs[2]:
        grad_scale = torch.where(outside, 0.0, g * z - 1.0 / scale)
    return grad_x, grad_loc, grad_scale


def log_normal_cdf(x: Elements, loc: Elements, scale: Elements) -> Tensor:
    """The cdf of the LogNormal distribution.

        f = Phi((-loc + log(x))/scale)

    Derived in "The normal and its relatives". Its weakest step is bounded.
    """
    x, loc, scale = operands((x, loc, scale))
    test = x <= 0.0
    log_x = torch.log(gate(test, x, False))
    z = (log_x - loc) / scale
    F, _, _, _ = bell_tails(z)
    return torch.where(test, 0.0, F)


def log_normal_cdf_grad(
    x: Elements,
    loc: Elements,
    scale: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `log_normal_cdf` in x, loc, scale. Each is None if it is not needed.

        f = Phi((-loc + log(x))/scale)

    Derived in "The normal and its relatives".
    """
    x, loc, scale = operands((x, loc, scale))
    grad_x: Tensor | None = None
    grad_loc: Tensor | None = None
    grad_scale: Tensor | None = None
    test = x <= 0.0
    x_gated = gate(test, x, False)
    log_x = torch.log(x_gated)
    z = (log_x - loc) / scale
    f, f_2, _, _, _, _ = bell_slopes(z)
    if needs[1] or needs[2]:
        part = -f
        part_2 = f_2 / scale
    if needs[0]:
        per_root = 1.0 / torch.sqrt(x_gated)
        grad_x = torch.where(test, 0.0, f_2 * per_root * (f * per_root / scale))
    if needs[1]:
        grad_loc = torch.where(test, 0.0, part * part_2)
    if needs[2]:
        grad_scale = torch.where(test, 0.0, part_2 * (part * capped(z)))
    return grad_x, grad_loc, grad_scale


def log_normal_log_cdf(x: Elements, loc: Elements, scale: Elements) -> Tensor:
    """The log_cdf of the LogNormal distribution.

        f = log(Phi((-loc + log(x))/scale))

    Derived in "The normal and its relatives". Its weakest step is bounded.
    """
    x, loc, scale = operands((x, loc, scale))
    test = x <= 0.0
    log_x = torch.log(gate(test, x, False))
    z = (log_x - loc) / scale
    _, _, log_F, _ = bell_tails(z)
    return torch.where(test, -math.inf, log_F)


def log_normal_log_cdf_grad(
    x: Elements,
    loc: Elements,
    scale: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `log_normal_log_cdf` in x, loc, scale. Each is None if it is not needed.

        f = log(Phi((-loc + log(x))/scale))

    Derived in "The normal and its relatives". Its weakest step is bounded.
    """
    x, loc, scale = operands((x, loc, scale))
    grad_x: Tensor | None = None
    grad_loc: Tensor | None = None
    grad_scale: Tensor | None = None
    still = (x == 0.0) | (x <= 0.0)
    x_gated = gate(still, x, False)
    log_x = torch.log(x_gated)
    z = (log_x - loc) / scale
    _, _, up, up_2, _, _ = bell_slopes(z)
    if needs[1] or needs[2]:
        part = -up
        part_2 = up_2 / scale
    if needs[0]:
        per_root = 1.0 / torch.sqrt(x_gated)
        grad_x = torch.where(still, 0.0, per_root * up_2 * (per_root * up / scale))
    if needs[1]:
        grad_loc = torch.where(still, 0.0, part * part_2)
    if needs[2]:
        grad_scale = torch.where(still, 0.0, part_2 * (part * capped(z)))
    return grad_x, grad_loc, grad_scale


def log_normal_sf(x: Elements, loc: Elements, scale: Elements) -> Tensor:
    """The sf of the LogNormal distribution.

        f = Phi(-(-loc + log(x))/scale)

    Derived in "The normal and its relatives". Its weakest step is bounded.
    """
    x, loc, scale = operands((x, loc, scale))
    test = x <= 0.0
    log_x = torch.log(gate(test, x, False))
    z = (log_x - loc) / scale
    _, S, _, _ = bell_tails(z)
    return torch.where(test, 1.0, S)


def log_normal_sf_grad(
    x: Elements,
    loc: Elements,
    scale: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `log_normal_sf` in x, loc, scale. Each is None if it is not needed.

        f = Phi(-(-loc + log(x))/scale)

    Derived in "The normal and its relatives".
    """
    x, loc, scale = operands((x, loc, scale))
    grad_x: Tensor | None = None
    grad_loc: Tensor | None = None
    grad_scale: Tensor | None = None
    test = x <= 0.0
    x_gated = gate(test, x, False)
    log_x = torch.log(x_gated)
    z = (log_x - loc) / scale
    f, f_2, _, _, _, _ = bell_slopes(z)
    if needs[1] or needs[2]:
        part = -f
        part_2 = f_2 / scale
    if needs[0]:
        per_root = 1.0 / torch.sqrt(x_gated)
        grad_x = torch.where(test, 0.0, -(f_2 * per_root) * (f * per_root / scale))
    if needs[1]:
        grad_loc = torch.where(test, 0.0, -part * part_2)
    if needs[2]:
        grad_scale = torch.where(test, 0.0, -part_2 * (part * capped(z)))
    return grad_x, grad_loc, grad_scale


def log_normal_log_sf(x: Elements, loc: Elements, scale: Elements) -> Tensor:
    """The log_sf of the LogNormal distribution.

        f = log(Phi(-(-loc + log(x))/scale))

    Derived in "The normal and its relatives". Its weakest step is bounded.
    """
    x, loc, scale = operands((x, loc, scale))
    test = x <= 0.0
    log_x = torch.log(gate(test, x, False))
    z = (log_x - loc) / scale
    _, _, _, log_S = bell_tails(z)
    return torch.where(test, 0.0, log_S)


def log_normal_log_sf_grad(
    x: Elements,
    loc: Elements,
    scale: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `log_normal_log_sf` in x, loc, scale. Each is None if it is not needed.

        f = log(Phi(-(-loc + log(x))/scale))

    Derived in "The normal and its relatives". Its weakest step is bounded.
    """
    x, loc, scale = operands((x, loc, scale))
    grad_x: Tensor | None = None
    grad_loc: Tensor | None = None
    grad_scale: Tensor | None = None
    still = (x == math.inf) | (x <= 0.0)
    x_gated = gate(still, x, False)
    log_x = torch.log(x_gated)
    z = (log_x - loc) / scale
    _, _, _, _, down, down_2 = bell_slopes(z)
    if needs[1] or needs[2]:
        part = down_2 / scale
    if needs[0]:
        per_root = 1.0 / torch.sqrt(x_gated)
        grad_x = torch.where(still, 0.0, down_2 * per_root * (-down * per_root / scale))
    if needs[1]:
        grad_loc = torch.where(still, 0.0, down * part)
    if needs[2]:
        grad_scale = torch.where(still, 0.0, part * (down * capped(z)))
    return grad_x, grad_loc, grad_scale


def log_normal_icdf(p: Elements, loc: Elements, scale: Elements) -> Tensor:
    """The icdf of the LogNormal distribution.

        f = exp(loc + sqrt(2)*scale*erfinv((2*(p if p < 1 - p else 1 - p) - 1 if p < 1 - p else 1 -
            2*(p if p < 1 - p else 1 - p))))

    Derived in "The normal and its relatives". Its weakest step is only checked numerically.
    """
    p, loc, scale = operands((p, loc, scale))
    given, rest = chances(p)
    z, _, _ = bell_quantile(given, rest)
    root_x = torch.exp(0.5 * loc + 0.5 * scale * z)
    return root_x * root_x


def log_normal_icdf_grad(
    p: Elements,
    loc: Elements,
    scale: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `log_normal_icdf` in p, loc, scale. Each is None if it is not needed.

        f = exp(loc + sqrt(2)*scale*erfinv((2*(p if p < 1 - p else 1 - p) - 1 if p < 1 - p else 1 -
            2*(p if p < 1 - p else 1 - p))))

    Derived in "The normal and its relatives". Its weakest step is only checked numerically.
    """
    p, loc, scale = operands((p, loc, scale))
    grad_p: Tensor | None = None
    grad_loc: Tensor | None = None
    grad_scale: Tensor | None = None
    given, rest = chances(p)
    z, bottom, top = bell_quantile(given, rest)
    test = abs(z) == math.inf
    z_gated = gate(test, z, False)
    root_x = torch.exp(0.5 * loc + 0.5 * scale * z_gated)
    if needs[0]:
        factor = root_x / torch.sqrt(gate(test, bottom, False))
        part = factor * (gate(test, top, False) * (factor * scale))
        grad_p = torch.where(test, 0.0, part)
    if needs[1]:
        grad_loc = torch.where(test, 0.0, root_x * root_x)
    if needs[2]:
        grad_scale = torch.where(test, 0.0, root_x * (root_x * z_gated))
    return grad_p, grad_loc, grad_scale


def log_normal_isf(p: Elements, loc: Elements, scale: Elements) -> Tensor:
    """The isf of the LogNormal distribution.

        f = exp(loc + sqrt(2)*scale*erfinv((2*(1 - p if 1 - p < p else p) - 1 if 1 - p < p else 1 -
            2*(1 - p if 1 - p < p else p))))

    Derived in "The normal and its relatives". Its weakest step is only checked numerically.
    """
    p, loc, scale = operands((p, loc, scale))
    given, rest = chances(p)
    z, _, _ = bell_quantile(rest, given)
    root_x = torch.exp(0.5 * loc + 0.5 * scale * z)
    return root_x * root_x


def log_normal_isf_grad(
    p: Elements,
    loc: Elements,
    scale: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `log_normal_isf` in p, loc, scale. Each is None if it is not needed.

        f = exp(loc + sqrt(2)*scale*erfinv((2*(1 - p if 1 - p < p else p) - 1 if 1 - p < p else 1 -
            2*(1 - p if 1 - p < p else p))))

    Derived in "The normal and its relatives". Its weakest step is only checked numerically.
    """
    p, loc, scale = operands((p, loc, scale))
    grad_p: Tensor | None = None
    grad_loc: Tensor | None = None
    grad_scale: Tensor | None = None
    given, rest = chances(p)
    z, bottom, top = bell_quantile(rest, given)
    test = abs(z) == math.inf
    z_gated = gate(test, z, False)
    root_x = torch.exp(0.5 * loc + 0.5 * scale * z_gated)
    if needs[0]:
        factor = root_x / torch.sqrt(gate(test, bottom, False))
        part = -factor * (gate(test, top, False) * (factor * scale))
        grad_p = torch.where(test, 0.0, part)
    if needs[1]:
        grad_loc = torch.where(test, 0.0, root_x * root_x)
    if needs[2]:
        grad_scale = torch.where(test, 0.0, root_x * (root_x * z_gated))
    return grad_p, grad_loc, grad_scale


def half_bell_tails(z: Tensor, log_z: Tensor) -> tuple[Tensor, ...]:
    """The tails of |z|.

        given log_z = log(z)
        F = erf(sqrt(2)*z/2)
        S = 2*Phi(-z)
        log_F = log(erf(sqrt(2)*z/2))
        log_S = log(2*Phi(-z))

    Derived in "The normal and its relatives". Its weakest step is bounded.
    """
    dtype = z.dtype
    part = z * z
    near = part < 0.5
    root = torch.exp(-0.25 * part)
    height = 0.3989422804014327 * root
    middle = gate(near, root) * (gate(near, height) * central(gate(near, z)))
    part_2 = 2.0 * middle
    z_gated = gate(near, z, False)
    M = mills(z_gated)
    tail = gate(near, root, False) * (M * gate(near, height, False))
    part_3 = 2.0 * tail
    F = torch.where(near, part_2, 1.0 - part_3)
    S = torch.where(near, 1.0 - part_2, part_3)
    test = F < 0.5
    test_2 = z < CUTOFF[dtype]
    part_4 = torch.log(gate(test_2, gate(test, F), False))
    log_low = torch.where(test_2, -0.22579135264472744 + log_z, part_4)
    log_F = torch.where(test, log_low, torch.log1p(-gate(test, S, False)))
    log_tail = torch.log(0.3989422804014327 * M) - z_gated * (0.5 * z_gated)
    part_5 = 0.6931471805599453 + log_tail
    log_S = torch.where(near, torch.log1p(-gate(near, F)), part_5)
    return F, S, log_F, log_S


def half_bell_slopes(z: Tensor) -> tuple[Tensor, ...]:
    """Their slopes.

        root = exp(-z**2/4)
        twice_height = sqrt(2)*exp(-z**2/4)/sqrt(pi)
        up = z*exp(-z**2/4)/erf(sqrt(2)*z/2)
        twice_height = sqrt(2)*exp(-z**2/4)/sqrt(pi)
        down = sqrt(2)*exp(-z**2/2)/(2*sqrt(pi)*Phi(-z))

    Derived in "The normal and its relatives". Its weakest step is bounded.
    """
    dtype = z.dtype
    part = z * z
    root = torch.exp(-0.25 * part)
    height = 0.3989422804014327 * root
    twice_height = 2.0 * height
    test = z < CUTOFF[dtype]
    z_gated = gate(test, z, False)
    near = part < 0.5
    root_gated = gate(test, root, False)
    height_gated = gate(test, height, False)
    part_2 = gate(near, height_gated) * central(gate(near, z_gated))
    middle = gate(near, root_gated) * part_2
    M = mills(z)
    M_gated = gate(near, gate(test, M, False), False)
    part_3 = M_gated * gate(near, height_gated, False)
    tail = gate(near, root_gated, False) * part_3
    F = torch.where(near, 2.0 * middle, 1.0 - 2.0 * tail)
    ratio = torch.where(test, 1.2533141373155003, capped(z_gated) / F)
    up = ratio * root
    down = 1.0 / M
    return root, twice_height, up, twice_height, down


def half_bell_quantile(p: Tensor, q: Tensor) -> tuple[Tensor, ...]:
    """Its quantile.

        given q = 1 - p
        z = sqrt(2)*erfinv(p)
        q = 1 - p
        M = sqrt(2)*sqrt(pi)*(1 - (-p if p < 0 else p))*exp(erfinv(p)**2)/2

    Derived in "The normal and its relatives". Its weakest step is only checked numerically.
    """
    z, M = probit(p, q)
    return z, q, M


def half_normal_log_prob(x: Elements, scale: Elements) -> Tensor:
    """The log_prob of the HalfNormal distribution.

        f = log(sqrt(2)*exp(-x**2/(2*scale**2))/(scale*sqrt(pi)))

    Derived in "The normal and its relatives".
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

    Derived in "The normal and its relatives".
    """
    x, scale = operands((x, scale))
    grad_x: Tensor | None = None
    grad_scale: Tensor | None = None
    outside = (x == math.inf) | (x < 0.0)
    z = gate(outside, x, False) / scale
    g = z / scale
    if needs[0]:
        grad_x = torch.where(outside, 0.0, -g)
    if needs[1]:
        grad_scale = torch.where(outside, 0.0, g * z - 1.0 / scale)
    return grad_x, grad_scale


def half_normal_entropy(scale: Elements) -> Tensor:
    """The entropy of the HalfNormal distribution.

        H = log(scale) - log(2)/2 + 1/2 + log(pi)/2

    Derived in "The normal and its relatives".
    """
    (scale,) = operands((scale,))
    return 0.7257913526447274 + torch.log(scale)


def half_normal_entropy_grad(
    scale: Elements,
    needs: tuple[bool, ...] = (True,),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `half_normal_entropy` in scale. Each is None if it is not needed.

        H = log(scale) - log(2)/2 + 1/2 + log(pi)/2

    Derived in "The normal and its relatives".
    """
    (scale,) = operands((scale,))
    grad_scale: Tensor | None = None
    if needs[0]:
        grad_scale = 1.0 / scale
    return (grad_scale,)


def half_normal_kl(scale_p: Elements, scale_q: Elements) -> Tensor:
    """KL(p || q) between two HalfNormal distributions.

        KL = scale_p**2/(2*scale_q**2) - log(scale_p) + log(scale_q) - 1/2

    Derived in "The normal and its relatives". Its weakest step is bounded.
    """
    scale_p, scale_q = operands((scale_p, scale_q))
    mismatch_2, u, _ = mismatch(scale_q, scale_p)
    return mismatch_2 + u * (0.5 * u)


def half_normal_kl_grad(
    scale_p: Elements,
    scale_q: Elements,
    needs: tuple[bool, ...] = (True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `half_normal_kl` in scale_p, scale_q. Each is None if it is not needed.

        KL = scale_p**2/(2*scale_q**2) - log(scale_p) + log(scale_q) - 1/2

    Derived in "The normal and its relatives".
    """
    scale_p, scale_q = operands((scale_p, scale_q))
    grad_scale_p: Tensor | None = None
    grad_scale_q: Tensor | None = None
    rho = scale_p / scale_q
    part = 1.0 + rho
    _, u, _ = mismatch(scale_q, scale_p)
    if needs[0]:
        grad_scale_p = part * (u / scale_p)
    if needs[1]:
        grad_scale_q = -part * (u / scale_q)
    return grad_scale_p, grad_scale_q


def half_normal_cdf(x: Elements, scale: Elements) -> Tensor:
    """The cdf of the HalfNormal distribution.

        f = erf(sqrt(2)*x/(2*scale))

    Derived in "The normal and its relatives". Its weakest step is bounded.
    """
    x, scale = operands((x, scale))
    test = x < 0.0
    x_gated = gate(test, x, False)
    z = x_gated / scale
    F, _, _, _ = half_bell_tails(z, log_ratio(x_gated, scale))
    return torch.where(test, 0.0, F)


def half_normal_cdf_grad(
    x: Elements,
    scale: Elements,
    needs: tuple[bool, ...] = (True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `half_normal_cdf` in x, scale. Each is None if it is not needed.

        f = erf(sqrt(2)*x/(2*scale))

    Derived in "The normal and its relatives".
    """
    x, scale = operands((x, scale))
    grad_x: Tensor | None = None
    grad_scale: Tensor | None = None
    test = x < 0.0
    z = gate(test, x, False) / scale
    f, f_2, _, _, _ = half_bell_slopes(z)
    part = f_2 / scale
    if needs[0]:
        grad_x = torch.where(test, 0.0, f * part)
    if needs[1]:
        grad_scale = torch.where(test, 0.0, part * (-f * capped(z)))
    return grad_x, grad_scale


def half_normal_log_cdf(x: Elements, scale: Elements) -> Tensor:
    """The log_cdf of the HalfNormal distribution.

        f = log(erf(sqrt(2)*x/(2*scale)))

    Derived in "The normal and its relatives". Its weakest step is bounded.
    """
    x, scale = operands((x, scale))
    test = x < 0.0
    x_gated = gate(test, x, False)
    z = x_gated / scale
    _, _, log_F, _ = half_bell_tails(z, log_ratio(x_gated, scale))
    return torch.where(test, -math.inf, log_F)


def half_normal_log_cdf_grad(
    x: Elements,
    scale: Elements,
    needs: tuple[bool, ...] = (True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `half_normal_log_cdf` in x, scale. Each is None if it is not needed.

        f = log(erf(sqrt(2)*x/(2*scale)))

    Derived in "The normal and its relatives". Its weakest step is bounded.
    """
    x, scale = operands((x, scale))
    grad_x: Tensor | None = None
    grad_scale: Tensor | None = None
    still = (x == 0.0) | (x < 0.0)
    x_gated = gate(still, x, False)
    z = x_gated / scale
    _, _, up, up_2, _ = half_bell_slopes(z)
    if needs[0]:
        grad_x = torch.where(still, 0.0, up * (up_2 / x_gated))
    if needs[1]:
        grad_scale = torch.where(still, 0.0, -up * (up_2 / scale))
    return grad_x, grad_scale


def half_normal_sf(x: Elements, scale: Elements) -> Tensor:
    """The sf of the HalfNormal distribution.

        f = 2*Phi(-x/scale)

    Derived in "The normal and its relatives". Its weakest step is bounded.
    """
    x, scale = operands((x, scale))
    test = x < 0.0
    x_gated = gate(test, x, False)
    z = x_gated / scale
    _, S, _, _ = half_bell_tails(z, log_ratio(x_gated, scale))
    return torch.where(test, 1.0, S)


def half_normal_sf_grad(
    x: Elements,
    scale: Elements,
    needs: tuple[bool, ...] = (True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `half_normal_sf` in x, scale. Each is None if it is not needed.

        f = 2*Phi(-x/scale)

    Derived in "The normal and its relatives".
    """
    x, scale = operands((x, scale))
    grad_x: Tensor | None = None
    grad_scale: Tensor | None = None
    test = x < 0.0
    z = gate(test, x, False) / scale
    f, f_2, _, _, _ = half_bell_slopes(z)
    part = -f
    part_2 = f_2 / scale
    if needs[0]:
        grad_x = torch.where(test, 0.0, part * part_2)
    if needs[1]:
        grad_scale = torch.where(test, 0.0, -part_2 * (part * capped(z)))
    return grad_x, grad_scale


def half_normal_log_sf(x: Elements, scale: Elements) -> Tensor:
    """The log_sf of the HalfNormal distribution.

        f = log(2*Phi(-x/scale))

    Derived in "The normal and its relatives". Its weakest step is bounded.
    """
    x, scale = operands((x, scale))
    test = x < 0.0
    x_gated = gate(test, x, False)
    z = x_gated / scale
    _, _, _, log_S = half_bell_tails(z, log_ratio(x_gated, scale))
    return torch.where(test, 0.0, log_S)


def half_normal_log_sf_grad(
    x: Elements,
    scale: Elements,
    needs: tuple[bool, ...] = (True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `half_normal_log_sf` in x, scale. Each is None if it is not needed.

        f = log(2*Phi(-x/scale))

    Derived in "The normal and its relatives". Its weakest step is bounded.
    """
    x, scale = operands((x, scale))
    grad_x: Tensor | None = None
    grad_scale: Tensor | None = None
    still = (x == math.inf) | (x < 0.0)
    z = gate(still, x, False) / scale
    _, _, _, _, down = half_bell_slopes(z)
    if needs[0]:
        grad_x = torch.where(still, 0.0, -down / scale)
    if needs[1]:
        grad_scale = torch.where(still, 0.0, down / scale * capped(z))
    return grad_x, grad_scale


def half_normal_icdf(p: Elements, scale: Elements) -> Tensor:
    """The icdf of the HalfNormal distribution.

        f = sqrt(2)*scale*erfinv(p)

    Derived in "The normal and its relatives". Its weakest step is only checked numerically.
    """
    p, scale = operands((p, scale))
    given, rest = chances(p)
    z, _, _ = half_bell_quantile(given, rest)
    return scale * z


def half_normal_icdf_grad(
    p: Elements,
    scale: Elements,
    needs: tuple[bool, ...] = (True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `half_normal_icdf` in p, scale. Each is None if it is not needed.

        f = sqrt(2)*scale*erfinv(p)

    Derived in "The normal and its relatives". Its weakest step is only checked numerically.
    """
    p, scale = operands((p, scale))
    grad_p: Tensor | None = None
    grad_scale: Tensor | None = None
    given, rest = chances(p)
    z, bottom, top = half_bell_quantile(given, rest)
    test = abs(z) == math.inf
    if needs[0]:
        part = scale * gate(test, top, False) / gate(test, bottom, False)
        grad_p = torch.where(test, 0.0, part)
    if needs[1]:
        grad_scale = torch.where(test, 0.0, z)
    return grad_p, grad_scale


def half_normal_isf(p: Elements, scale: Elements) -> Tensor:
    """The isf of the HalfNormal distribution.

        f = sqrt(2)*scale*erfinv(1 - p)

    Derived in "The normal and its relatives". Its weakest step is only checked numerically.
    """
    p, scale = operands((p, scale))
    given, rest = chances(p)
    z, _, _ = half_bell_quantile(rest, given)
    return scale * z


def half_normal_isf_grad(
    p: Elements,
    scale: Elements,
    needs: tuple[bool, ...] = (True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `half_normal_isf` in p, scale. Each is None if it is not needed.

        f = sqrt(2)*scale*erfinv(1 - p)

    Derived in "The normal and its relatives". Its weakest step is only checked numerically.
    """
    p, scale = operands((p, scale))
    grad_p: Tensor | None = None
    grad_scale: Tensor | None = None
    given, rest = chances(p)
    z, bottom, top = half_bell_quantile(rest, given)
    test = abs(z) == math.inf
    if needs[0]:
        part = -(scale * gate(test, top, False)) / gate(test, bottom, False)
        grad_p = torch.where(test, 0.0, part)
    if needs[1]:
        grad_scale = torch.where(test, 0.0, z)
    return grad_p, grad_scale
