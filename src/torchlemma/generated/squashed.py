# Generated from notebooks/squashed.py. Do not edit: change that file and run `make book`.
"""Derived in the chapter "Squashed distributions"."""

import math

import torch
from torch import Tensor

from ._prelude import Elements, gate, operands
from .normal import bell_quantile, bell_slopes, bell_tails
from .special import capped
from .tails import chances


def logistic(z: Tensor, sqrt_odds: Tensor) -> tuple[Tensor, ...]:
    """The logistic tails, their logarithms, and the larger tail.

        given sqrt_odds = exp(-(-z if z < 0 else z)/2)
        F = 1/(1 + exp(-z))
        S = 1 - 1/(1 + exp(-z))
        log_F = log(1/(1 + exp(-z)))
        log_S = log(1 - 1/(1 + exp(-z)))
        larger = 1/(1 + exp(-(-z if z < 0 else z)))

    Derived in "Squashed distributions".
    """
    part = sqrt_odds * sqrt_odds
    larger = 1.0 / (1.0 + part)
    negative = z < 0.0
    F = larger * torch.where(negative, part, 1.0)
    S = larger * torch.where(negative, 1.0, part)
    log_larger = -torch.log1p(part)
    log_F = log_larger + torch.where(negative, z, 0.0)
    log_S = log_larger + torch.where(negative, 0.0, -z)
    return F, S, log_F, log_S, larger


def log_density(z: Tensor) -> tuple[Tensor, ...]:
    """The logistic log-density, and minus its slope, which is tanh(z / 2).

        log_f = log(exp(-z)/(1 + exp(-z))**2)
        tanh_half = -1 + 2/(1 + exp(-z))

    Derived in "Squashed distributions".
    """
    negative = z < 0.0
    abs_z = torch.where(negative, -z, z)
    part = -abs_z
    odds_less_one = torch.expm1(part)
    part_2 = 2.0 + odds_less_one
    log_f = part - 2.0 * torch.log(part_2)
    tanh_half = torch.where(negative, odds_less_one, -odds_less_one) / part_2
    return log_f, tanh_half


def tanh_normal_log_prob(y: Elements, loc: Elements, scale: Elements) -> Tensor:
    """The log_prob of the TanhNormal distribution.

        f = log(sqrt(2)*exp(-(-loc + x)**2/(2*scale**2))/(2*scale*sqrt(pi)*(1 - y**2)))
        x = log((y + 1)/(1 - y))/2

    Derived in "Squashed distributions".
    """
    y, loc, scale = operands((y, loc, scale))
    jacobian = (1.0 - y) * (1.0 + y)
    outside = (jacobian <= 0.0) | (abs(y) == math.inf)
    test = y < 0.0
    sign = torch.where(test, y.new_full((), -1.0), 1.0)
    y_gated = gate(outside, y, False)
    abs_y = torch.where(test, -gate(test, y_gated), y_gated)
    x = 0.5 * sign * torch.log1p(2.0 * abs_y / (1.0 - abs_y))
    z = (x - loc) / scale
    part = -z * (0.5 * z) - (0.9189385332046728 + torch.log(scale))
    part_2 = part - torch.log(gate(outside, jacobian, False))
    return torch.where(outside, -math.inf, part_2)


def tanh_normal_log_prob_grad(
    y: Elements,
    loc: Elements,
    scale: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `tanh_normal_log_prob` in y, loc, scale. Each is None if it is not needed.

        f = log(sqrt(2)*exp(-(-loc + x)**2/(2*scale**2))/(2*scale*sqrt(pi)*(1 - y**2)))
        x = log((y + 1)/(1 - y))/2

    Derived in "Squashed distributions".
    """
    y, loc, scale = operands((y, loc, scale))
    grad_y: Tensor | None = None
    grad_loc: Tensor | None = None
    grad_scale: Tensor | None = None
    jacobian = (1.0 - y) * (1.0 + y)
    outside = (jacobian <= 0.0) | (abs(y) == math.inf)
    y_gated = gate(outside, y, False)
    test = y < 0.0
    sign = torch.where(test, y.new_full((), -1.0), 1.0)
    abs_y = torch.where(test, -gate(test, y_gated), y_gated)
    x = 0.5 * sign * torch.log1p(2.0 * abs_y / (1.0 - abs_y))
    z = (x - loc) / scale
    z_per_scale = z / scale
    if needs[0]:
        part = (2.0 * y_gated - z_per_scale) / gate(outside, jacobian, False)
        grad_y = torch.where(outside, 0.0, part)
    if needs[1]:
        grad_loc = torch.where(outside, 0.0, z_per_scale)
    if needs[2]:
        grad_scale = torch.where(outside, 0.0, z * z_per_scale - 1.0 / scale)
    return grad_y, grad_loc, grad_scale


def tanh_normal_squash(x: Elements) -> Tensor:
    """The squash of the TanhNormal distribution.

        f = 2*F(2*x) - 1

    Derived in "Squashed distributions".
    """
    (x,) = operands((x,))
    _, y = log_density(2.0 * x)
    return y


def tanh_normal_squash_grad(
    x: Elements,
    needs: tuple[bool, ...] = (True,),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `tanh_normal_squash` in x. Each is None if it is not needed.

        f = 2*F(2*x) - 1

    Derived in "Squashed distributions".
    """
    (x,) = operands((x,))
    grad_x: Tensor | None = None
    if needs[0]:
        abs_x = torch.where(x < 0.0, -x, x)
        sqrt_odds = torch.exp(-abs_x)
        sech = 2.0 * sqrt_odds / (1.0 + sqrt_odds * sqrt_odds)
        grad_x = sech * sech
    return (grad_x,)


def tanh_normal_cdf(y: Elements, loc: Elements, scale: Elements) -> Tensor:
    """The cdf of the TanhNormal distribution.

        f = Phi((-loc + log((y + 1)/(1 - y))/2)/scale)

    Derived in "Squashed distributions". Its weakest step is bounded.
    """
    y, loc, scale = operands((y, loc, scale))
    test = y < -1.0
    test_2 = y > 1.0
    test_3 = y < 0.0
    sign = torch.where(test_3, y.new_full((), -1.0), 1.0)
    y_gated = gate(test_2, gate(test, y, False), False)
    abs_y = torch.where(test_3, -gate(test_3, y_gated), y_gated)
    x = 0.5 * sign * torch.log1p(2.0 * abs_y / (1.0 - abs_y))
    z = (x - loc) / scale
    F, _, _, _ = bell_tails(z)
    return torch.where(test, 0.0, torch.where(test_2, 1.0, F))


def tanh_normal_cdf_grad(
    y: Elements,
    loc: Elements,
    scale: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `tanh_normal_cdf` in y, loc, scale. Each is None if it is not needed.

        f = Phi((-loc + log((y + 1)/(1 - y))/2)/scale)

    Derived in "Squashed distributions".
    """
    y, loc, scale = operands((y, loc, scale))
    grad_y: Tensor | None = None
    grad_loc: Tensor | None = None
    grad_scale: Tensor | None = None
    jacobian = (1.0 - y) * (1.0 + y)
    still = (jacobian == 0.0) | (y > 1.0) | (y < -1.0)
    test = y < 0.0
    sign = torch.where(test, y.new_full((), -1.0), 1.0)
    y_gated = gate(still, y, False)
    abs_y = torch.where(test, -gate(test, y_gated), y_gated)
    x = 0.5 * sign * torch.log1p(2.0 * abs_y / (1.0 - abs_y))
    z = (x - loc) / scale
    f, f_2, _, _, _, _ = bell_slopes(z)
    if needs[1] or needs[2]:
        part = -f
        part_2 = f_2 / scale
    if needs[0]:
        part_3 = f_2 / gate(still, jacobian, False) * (f / scale)
        grad_y = torch.where(still, 0.0, part_3)
    if needs[1]:
        grad_loc = torch.where(still, 0.0, part * part_2)
    if needs[2]:
        grad_scale = torch.where(still, 0.0, part_2 * (part * capped(z)))
    return grad_y, grad_loc, grad_scale


def tanh_normal_log_cdf(y: Elements, loc: Elements, scale: Elements) -> Tensor:
    """The log_cdf of the TanhNormal distribution.

        f = log(Phi((-loc + log((y + 1)/(1 - y))/2)/scale))

    Derived in "Squashed distributions". Its weakest step is bounded.
    """
    y, loc, scale = operands((y, loc, scale))
    test = y < -1.0
    test_2 = y > 1.0
    test_3 = y < 0.0
    sign = torch.where(test_3, y.new_full((), -1.0), 1.0)
    y_gated = gate(test_2, gate(test, y, False), False)
    abs_y = torch.where(test_3, -gate(test_3, y_gated), y_gated)
    x = 0.5 * sign * torch.log1p(2.0 * abs_y / (1.0 - abs_y))
    z = (x - loc) / scale
    _, _, log_F, _ = bell_tails(z)
    return torch.where(test, -math.inf, torch.where(test_2, 0.0, log_F))


def tanh_normal_log_cdf_grad(
    y: Elements,
    loc: Elements,
    scale: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `tanh_normal_log_cdf` in y, loc, scale. Each is None if it is not needed.

        f = log(Phi((-loc + log((y + 1)/(1 - y))/2)/scale))

    Derived in "Squashed distributions". Its weakest step is bounded.
    """
    y, loc, scale = operands((y, loc, scale))
    grad_y: Tensor | None = None
    grad_loc: Tensor | None = None
    grad_scale: Tensor | None = None
    jacobian = (1.0 - y) * (1.0 + y)
    still = (jacobian == 0.0) | (y == -1.0) | (y > 1.0) | (y < -1.0)
    test = y < 0.0
    sign = torch.where(test, y.new_full((), -1.0), 1.0)
    y_gated = gate(still, y, False)
    abs_y = torch.where(test, -gate(test, y_gated), y_gated)
    x = 0.5 * sign * torch.log1p(2.0 * abs_y / (1.0 - abs_y))
    z = (x - loc) / scale
    _, _, up, up_2, _, _ = bell_slopes(z)
    if needs[1] or needs[2]:
        part = -up
        part_2 = up_2 / scale
    if needs[0]:
        part_3 = up_2 / gate(still, jacobian, False) * (up / scale)
        grad_y = torch.where(still, 0.0, part_3)
    if needs[1]:
        grad_loc = torch.where(still, 0.0, part * part_2)
    if needs[2]:
        grad_scale = torch.where(still, 0.0, part_2 * (part * capped(z)))
    return grad_y, grad_loc, grad_scale


def tanh_normal_sf(y: Elements, loc: Elements, scale: Elements) -> Tensor:
    """The sf of the TanhNormal distribution.

        f = Phi(-(-loc + log((y + 1)/(1 - y))/2)/scale)

    Derived in "Squashed distributions". Its weakest step is bounded.
    """
    y, loc, scale = operands((y, loc, scale))
    test = y > 1.0
    test_2 = y < -1.0
    test_3 = y < 0.0
    sign = torch.where(test_3, y.new_full((), -1.0), 1.0)
    y_gated = gate(test_2, gate(test, y, False), False)
    abs_y = torch.where(test_3, -gate(test_3, y_gated), y_gated)
    x = 0.5 * sign * torch.log1p(2.0 * abs_y / (1.0 - abs_y))
    z = (x - loc) / scale
    _, S, _, _ = bell_tails(z)
    return torch.where(test, 0.0, torch.where(test_2, 1.0, S))


def tanh_normal_sf_grad(
    y: Elements,
    loc: Elements,
    scale: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `tanh_normal_sf` in y, loc, scale. Each is None if it is not needed.

        f = Phi(-(-loc + log((y + 1)/(1 - y))/2)/scale)

    Derived in "Squashed distributions".
    """
    y, loc, scale = operands((y, loc, scale))
    grad_y: Tensor | None = None
    grad_loc: Tensor | None = None
    grad_scale: Tensor | None = None
    jacobian = (1.0 - y) * (1.0 + y)
    still = (jacobian == 0.0) | (y > 1.0) | (y < -1.0)
    test = y < 0.0
    sign = torch.where(test, y.new_full((), -1.0), 1.0)
    y_gated = gate(still, y, False)
    abs_y = torch.where(test, -gate(test, y_gated), y_gated)
    x = 0.5 * sign * torch.log1p(2.0 * abs_y / (1.0 - abs_y))
    z = (x - loc) / scale
    f, f_2, _, _, _, _ = bell_slopes(z)
    if needs[1] or needs[2]:
        part = -f
        part_2 = f_2 / scale
    if needs[0]:
        part_3 = -(f_2 / gate(still, jacobian, False)) * (f / scale)
        grad_y = torch.where(still, 0.0, part_3)
    if needs[1]:
        grad_loc = torch.where(still, 0.0, -part * part_2)
    if needs[2]:
        grad_scale = torch.where(still, 0.0, -part_2 * (part * capped(z)))
    return grad_y, grad_loc, grad_scale


def tanh_normal_log_sf(y: Elements, loc: Elements, scale: Elements) -> Tensor:
    """The log_sf of the TanhNormal distribution.

        f = log(Phi(-(-loc + log((y + 1)/(1 - y))/2)/scale))

    Derived in "Squashed distributions". Its weakest step is bounded.
    """
    y, loc, scale = operands((y, loc, scale))
    test = y > 1.0
    test_2 = y < -1.0
    test_3 = y < 0.0
    sign = torch.where(test_3, y.new_full((), -1.0), 1.0)
    y_gated = gate(test_2, gate(test, y, False), False)
    abs_y = torch.where(test_3, -gate(test_3, y_gated), y_gated)
    x = 0.5 * sign * torch.log1p(2.0 * abs_y / (1.0 - abs_y))
    z = (x - loc) / scale
    _, _, _, log_S = bell_tails(z)
    return torch.where(test, -math.inf, torch.where(test_2, 0.0, log_S))


def tanh_normal_log_sf_grad(
    y: Elements,
    loc: Elements,
    scale: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `tanh_normal_log_sf` in y, loc, scale. Each is None if it is not needed.

        f = log(Phi(-(-loc + log((y + 1)/(1 - y))/2)/scale))

    Derived in "Squashed distributions". Its weakest step is bounded.
    """
    y, loc, scale = operands((y, loc, scale))
    grad_y: Tensor | None = None
    grad_loc: Tensor | None = None
    grad_scale: Tensor | None = None
    jacobian = (1.0 - y) * (1.0 + y)
    still = (jacobian == 0.0) | (y == 1.0) | (y > 1.0) | (y < -1.0)
    test = y < 0.0
    sign = torch.where(test, y.new_full((), -1.0), 1.0)
    y_gated = gate(still, y, False)
    abs_y = torch.where(test, -gate(test, y_gated), y_gated)
    x = 0.5 * sign * torch.log1p(2.0 * abs_y / (1.0 - abs_y))
    z = (x - loc) / scale
    _, _, _, _, down, down_2 = bell_slopes(z)
    if needs[1] or needs[2]:
        part = down_2 / scale
    if needs[0]:
        part_2 = down_2 / gate(still, jacobian, False) * (-down / scale)
        grad_y = torch.where(still, 0.0, part_2)
    if needs[1]:
        grad_loc = torch.where(still, 0.0, down * part)
    if needs[2]:
        grad_scale = torch.where(still, 0.0, part * (down * capped(z)))
    return grad_y, grad_loc, grad_scale


def tanh_normal_icdf(p: Elements, loc: Elements, scale: Elements) -> Tensor:
    """The icdf of the TanhNormal distribution.

        f = -1 + 2/(exp(-2*loc - 2*sqrt(2)*scale*erfinv((2*(p if p < 1 - p else 1 - p) - 1 if p < 1
            - p else 1 - 2*(p if p < 1 - p else 1 - p)))) + 1)

    Derived in "Squashed distributions". Its weakest step is only checked numerically.
    """
    p, loc, scale = operands((p, loc, scale))
    given, rest = chances(p)
    z, _, _ = bell_quantile(given, rest)
    _, y = log_density(2.0 * loc + 2.0 * scale * z)
    return y


def tanh_normal_icdf_grad(
    p: Elements,
    loc: Elements,
    scale: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `tanh_normal_icdf` in p, loc, scale. Each is None if it is not needed.

        f = -1 + 2/(exp(-2*loc - 2*sqrt(2)*scale*erfinv((2*(p if p < 1 - p else 1 - p) - 1 if p < 1
            - p else 1 - 2*(p if p < 1 - p else 1 - p)))) + 1)

    Derived in "Squashed distributions". Its weakest step is only checked numerically.
    """
    p, loc, scale = operands((p, loc, scale))
    grad_p: Tensor | None = None
    grad_loc: Tensor | None = None
    grad_scale: Tensor | None = None
    given, rest = chances(p)
    z, bottom, top = bell_quantile(given, rest)
    test = abs(z) == math.inf
    z_gated = gate(test, z, False)
    part = scale * z_gated
    part_2 = loc + part
    test_2 = part_2 < 0.0
    abs_x = torch.where(test_2, -gate(test_2, loc) - gate(test_2, part), part_2)
    sqrt_odds = torch.exp(-abs_x)
    sech = 2.0 * sqrt_odds / (1.0 + sqrt_odds * sqrt_odds)
    if needs[0]:
        part_3 = scale * sech * gate(test, top, False)
        grad_p = torch.where(test, 0.0, sech / gate(test, bottom, False) * part_3)
    if needs[1]:
        grad_loc = torch.where(test, 0.0, sech * sech)
    if needs[2]:
        grad_scale = torch.where(test, 0.0, sech * (sech * z_gated))
    return grad_p, grad_loc, grad_scale


def tanh_normal_isf(p: Elements, loc: Elements, scale: Elements) -> Tensor:
    """The isf of the TanhNormal distribution.

        f = -1 + 2/(exp(-2*loc - 2*sqrt(2)*scale*erfinv((2*(1 - p if 1 - p < p else p) - 1 if 1 - p
            < p else 1 - 2*(1 - p if 1 - p < p else p)))) + 1)

    Derived in "Squashed distributions". Its weakest step is only checked numerically.
    """
    p, loc, scale = operands((p, loc, scale))
    given, rest = chances(p)
    z, _, _ = bell_quantile(rest, given)
    _, y = log_density(2.0 * loc + 2.0 * scale * z)
    return y


def tanh_normal_isf_grad(
    p: Elements,
    loc: Elements,
    scale: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `tanh_normal_isf` in p, loc, scale. Each is None if it is not needed.

        f = -1 + 2/(exp(-2*loc - 2*sqrt(2)*scale*erfinv((2*(1 - p if 1 - p < p else p) - 1 if 1 - p
            < p else 1 - 2*(1 - p if 1 - p < p else p)))) + 1)

    Derived in "Squashed distributions". Its weakest step is only checked numerically.
    """
    p, loc, scale = operands((p, loc, scale))
    grad_p: Tensor | None = None
    grad_loc: Tensor | None = None
    grad_scale: Tensor | None = None
    given, rest = chances(p)
    z, bottom, top = bell_quantile(rest, given)
    test = abs(z) == math.inf
    z_gated = gate(test, z, False)
    part = scale * z_gated
    part_2 = loc + part
    test_2 = part_2 < 0.0
    abs_x = torch.where(test_2, -gate(test_2, loc) - gate(test_2, part), part_2)
    sqrt_odds = torch.exp(-abs_x)
    sech = 2.0 * sqrt_odds / (1.0 + sqrt_odds * sqrt_odds)
    if needs[0]:
        part_3 = scale * sech * gate(test, top, False)
        grad_p = torch.where(test, 0.0, -(sech / gate(test, bottom, False)) * part_3)
    if needs[1]:
        grad_loc = torch.where(test, 0.0, sech * sech)
    if needs[2]:
        grad_scale = torch.where(test, 0.0, sech * (sech * z_gated))
    return grad_p, grad_loc, grad_scale


from ._moved import forwarding  # noqa: E402

__getattr__ = forwarding("squashed")
