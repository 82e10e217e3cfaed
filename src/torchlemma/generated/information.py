# Generated from notebooks/information.py. Do not edit: change that file and run `make book`.
"""Derived in the chapter "Entropy and KL within a family"."""

import math

import torch
from torch import Tensor

from ._prelude import Elements, filled, gate, operands
from .densities import halving, log1p_square
from .special import capped, deviance, gamma_bend, log_ratio, standard


def normal_entropy(loc: Elements, scale: Elements) -> Tensor:
    """The entropy of a normal distribution.

        H = log(scale) + log(2)/2 + 1/2 + log(pi)/2

    Derived in "Entropy and KL within a family".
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

    Derived in "Entropy and KL within a family".
    """
    loc, scale = operands((loc, scale))
    grad_loc: Tensor | None = None
    grad_scale: Tensor | None = None
    if needs[0]:
        grad_loc = filled(loc, 0.0)
    if needs[1]:
        grad_scale = 1.0 / scale
    return grad_loc, grad_scale


def half_normal_entropy(scale: Elements) -> Tensor:
    """The entropy of a half-normal distribution.

        H = log(scale) - log(2)/2 + 1/2 + log(pi)/2

    Derived in "Entropy and KL within a family".
    """
    (scale,) = operands((scale,))
    return 0.7257913526447274 + torch.log(scale)


def half_normal_entropy_grad(
    scale: Elements,
    needs: tuple[bool, ...] = (True,),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `half_normal_entropy` in scale. Each is None if it is not needed.

        H = log(scale) - log(2)/2 + 1/2 + log(pi)/2

    Derived in "Entropy and KL within a family".
    """
    (scale,) = operands((scale,))
    grad_scale: Tensor | None = None
    if needs[0]:
        grad_scale = 1.0 / scale
    return (grad_scale,)


def laplace_entropy(loc: Elements, scale: Elements) -> Tensor:
    """The entropy of a laplace distribution.

        H = log(2*scale) + 1

    Derived in "Entropy and KL within a family".
    """
    loc, scale = operands((loc, scale))
    return 1.6931471805599454 + torch.log(scale)


def laplace_entropy_grad(
    loc: Elements,
    scale: Elements,
    needs: tuple[bool, ...] = (True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `laplace_entropy` in loc, scale. Each is None if it is not needed.

        H = log(2*scale) + 1

    Derived in "Entropy and KL within a family".
    """
    loc, scale = operands((loc, scale))
    grad_loc: Tensor | None = None
    grad_scale: Tensor | None = None
    if needs[0]:
        grad_loc = filled(loc, 0.0)
    if needs[1]:
        grad_scale = 1.0 / scale
    return grad_loc, grad_scale


def cauchy_entropy(loc: Elements, scale: Elements) -> Tensor:
    """The entropy of a cauchy distribution.

        H = log(4*scale*pi)

    Derived in "Entropy and KL within a family".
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

    Derived in "Entropy and KL within a family".
    """
    loc, scale = operands((loc, scale))
    grad_loc: Tensor | None = None
    grad_scale: Tensor | None = None
    if needs[0]:
        grad_loc = filled(loc, 0.0)
    if needs[1]:
        grad_scale = 1.0 / scale
    return grad_loc, grad_scale


def gumbel_entropy(loc: Elements, scale: Elements) -> Tensor:
    """The entropy of a gumbel distribution.

        H = log(scale) + EulerGamma + 1

    Derived in "Entropy and KL within a family".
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

    Derived in "Entropy and KL within a family".
    """
    loc, scale = operands((loc, scale))
    grad_loc: Tensor | None = None
    grad_scale: Tensor | None = None
    if needs[0]:
        grad_loc = filled(loc, 0.0)
    if needs[1]:
        grad_scale = 1.0 / scale
    return grad_loc, grad_scale


def log_normal_entropy(loc: Elements, scale: Elements) -> Tensor:
    """The entropy of a log-normal distribution.

        H = loc + log(scale) + log(2)/2 + 1/2 + log(pi)/2

    Derived in "Entropy and KL within a family".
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

    Derived in "Entropy and KL within a family".
    """
    loc, scale = operands((loc, scale))
    grad_loc: Tensor | None = None
    grad_scale: Tensor | None = None
    if needs[0]:
        grad_loc = filled(loc, 1.0)
    if needs[1]:
        grad_scale = 1.0 / scale
    return grad_loc, grad_scale


def exponential_entropy(rate: Elements) -> Tensor:
    """The entropy of a exponential distribution.

        H = 1 - log(rate)

    Derived in "Entropy and KL within a family".
    """
    (rate,) = operands((rate,))
    return 1.0 - torch.log(rate)


def exponential_entropy_grad(
    rate: Elements,
    needs: tuple[bool, ...] = (True,),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `exponential_entropy` in rate. Each is None if it is not needed.

        H = 1 - log(rate)

    Derived in "Entropy and KL within a family".
    """
    (rate,) = operands((rate,))
    grad_rate: Tensor | None = None
    if needs[0]:
        grad_rate = -1.0 / rate
    return (grad_rate,)


def weibull_entropy(scale: Elements, concentration: Elements) -> Tensor:
    """The entropy of a weibull distribution.

        H = log(scale/concentration) + EulerGamma + 1 - EulerGamma/concentration

    Derived in "Entropy and KL within a family".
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

    Derived in "Entropy and KL within a family".
    """
    scale, concentration = operands((scale, concentration))
    grad_scale: Tensor | None = None
    grad_concentration: Tensor | None = None
    if needs[0]:
        grad_scale = 1.0 / scale
    if needs[1]:
        grad_concentration = (0.5772156649015329 / concentration - 1.0) / concentration
    return grad_scale, grad_concentration


def pareto_entropy(scale: Elements, alpha: Elements) -> Tensor:
    """The entropy of a pareto distribution.

        H = log(scale/alpha) + 1 + 1/alpha

    Derived in "Entropy and KL within a family".
    """
    scale, alpha = operands((scale, alpha))
    return (1.0 + 1.0 / alpha) + log_ratio(scale, alpha)


def pareto_entropy_grad(
    scale: Elements,
    alpha: Elements,
    needs: tuple[bool, ...] = (True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `pareto_entropy` in scale, alpha. Each is None if it is not needed.

        H = log(scale/alpha) + 1 + 1/alpha

    Derived in "Entropy and KL within a family".
    """
    scale, alpha = operands((scale, alpha))
    grad_scale: Tensor | None = None
    grad_alpha: Tensor | None = None
    if needs[0]:
        grad_scale = 1.0 / scale
    if needs[1]:
        grad_alpha = -(1.0 + 1.0 / alpha) / alpha
    return grad_scale, grad_alpha


def exponential_kl(rate_p: Elements, rate_q: Elements) -> Tensor:
    """KL(p || q) within the family of the exponential distribution.

        KL = log(rate_p) - log(rate_q) - 1 + rate_q/rate_p

    Derived in "Entropy and KL within a family". Its weakest step is bounded.
    """
    rate_p, rate_q = operands((rate_p, rate_q))
    u = (rate_q - rate_p) / rate_p
    mismatch = deviance(rate_p.new_full((), 1.0), log_ratio(rate_p, rate_q), u)
    return mismatch


def exponential_kl_grad(
    rate_p: Elements,
    rate_q: Elements,
    needs: tuple[bool, ...] = (True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `exponential_kl` in rate_p, rate_q. Each is None if it is not needed.

        KL = log(rate_p) - log(rate_q) - 1 + rate_q/rate_p

    Derived in "Entropy and KL within a family".
    """
    rate_p, rate_q = operands((rate_p, rate_q))
    grad_rate_p: Tensor | None = None
    grad_rate_q: Tensor | None = None
    part = rate_q - rate_p
    u = part / rate_p
    if needs[0]:
        grad_rate_p = -u / rate_p
    if needs[1]:
        test = rate_p < rate_q
        part_2 = gate(test, part) / gate(test, rate_q) / gate(test, rate_p)
        part_3 = gate(test, u, False) / gate(test, rate_q, False)
        grad_rate_q = torch.where(test, part_2, part_3)
    return grad_rate_p, grad_rate_q


def pareto_kl(scale_p: Elements, alpha_p: Elements, scale_q: Elements, alpha_q: Elements) -> Tensor:
    """KL(p || q) within the family of the pareto distribution.

        KL = alpha_q*log(scale_p) - alpha_q*log(scale_q) - log(alpha_q) + log(scale_p) -
            log(scale_p/alpha_p) - 1 + alpha_q/alpha_p

    Derived in "Entropy and KL within a family". Its weakest step is bounded.
    """
    scale_p, alpha_p, scale_q, alpha_q = operands((scale_p, alpha_p, scale_q, alpha_q))
    early = scale_p < scale_q
    shift = log_ratio(gate(early, scale_p, False), gate(early, scale_q, False))
    u = (alpha_q - alpha_p) / alpha_p
    mismatch = deviance(scale_p.new_full((), 1.0), log_ratio(alpha_p, alpha_q), u)
    return torch.where(early, math.inf, alpha_q * shift + mismatch)


def pareto_kl_grad(
    scale_p: Elements,
    alpha_p: Elements,
    scale_q: Elements,
    alpha_q: Elements,
    needs: tuple[bool, ...] = (True, True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `pareto_kl` in scale_p, alpha_p, scale_q, alpha_q. Each is None if it is
    not needed.

        KL = alpha_q*log(scale_p) - alpha_q*log(scale_q) - log(alpha_q) + log(scale_p) -
            log(scale_p/alpha_p) - 1 + alpha_q/alpha_p

    Derived in "Entropy and KL within a family".
    """
    scale_p, alpha_p, scale_q, alpha_q = operands((scale_p, alpha_p, scale_q, alpha_q))
    grad_scale_p: Tensor | None = None
    grad_alpha_p: Tensor | None = None
    grad_scale_q: Tensor | None = None
    grad_alpha_q: Tensor | None = None
    early = scale_p < scale_q
    if needs[0] or needs[3]:
        scale_p_gated = gate(early, scale_p, False)
    if needs[1] or needs[3]:
        part = alpha_q - alpha_p
        u = part / alpha_p
    if needs[2] or needs[3]:
        scale_q_gated = gate(early, scale_q, False)
    if needs[0]:
        grad_scale_p = torch.where(early, 0.0, alpha_q / scale_p_gated)
    if needs[1]:
        grad_alpha_p = torch.where(early, 0.0, -u / alpha_p)
    if needs[2]:
        grad_scale_q = torch.where(early, 0.0, -alpha_q / scale_q_gated)
    if needs[3]:
        shift = log_ratio(scale_p_gated, scale_q_gated)
        test = alpha_p < alpha_q
        part_2 = gate(test, part) / gate(test, alpha_q) / gate(test, alpha_p)
        part_3 = gate(test, u, False) / gate(test, alpha_q, False)
        grad_alpha_q = torch.where(early, 0.0, shift + torch.where(test, part_2, part_3))
    return grad_scale_p, grad_alpha_p, grad_scale_q, grad_alpha_q


def half_normal_kl(scale_p: Elements, scale_q: Elements) -> Tensor:
    """KL(p || q) within the family of the half-normal distribution.

        KL = scale_p**2/(2*scale_q**2) - log(scale_p) + log(scale_q) - 1/2

    Derived in "Entropy and KL within a family". Its weakest step is bounded.
    """
    scale_p, scale_q = operands((scale_p, scale_q))
    u = (scale_p - scale_q) / scale_q
    mismatch = deviance(scale_p.new_full((), 1.0), log_ratio(scale_q, scale_p), u)
    return mismatch + u * (0.5 * u)


def half_normal_kl_grad(
    scale_p: Elements,
    scale_q: Elements,
    needs: tuple[bool, ...] = (True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `half_normal_kl` in scale_p, scale_q. Each is None if it is not needed.

        KL = scale_p**2/(2*scale_q**2) - log(scale_p) + log(scale_q) - 1/2

    Derived in "Entropy and KL within a family".
    """
    scale_p, scale_q = operands((scale_p, scale_q))
    grad_scale_p: Tensor | None = None
    grad_scale_q: Tensor | None = None
    rho = scale_p / scale_q
    part = 1.0 + rho
    u = (scale_p - scale_q) / scale_q
    if needs[0]:
        grad_scale_p = part * (u / scale_p)
    if needs[1]:
        grad_scale_q = -part * (u / scale_q)
    return grad_scale_p, grad_scale_q


def log_normal_kl(loc_p: Elements, scale_p: Elements, loc_q: Elements, scale_q: Elements) -> Tensor:
    """KL(p || q) within the family of the log-normal distribution.

        KL = loc_p**2/(2*scale_q**2) - loc_p*loc_q/scale_q**2 + loc_q**2/(2*scale_q**2) +
            scale_p**2/(2*scale_q**2) - log(scale_p) + log(scale_q) - 1/2

    Derived in "Entropy and KL within a family". Its weakest step is bounded.
    """
    loc_p, scale_p, loc_q, scale_q = operands((loc_p, scale_p, loc_q, scale_q))
    u = (scale_p - scale_q) / scale_q
    mismatch = deviance(loc_p.new_full((), 1.0), log_ratio(scale_q, scale_p), u)
    z = standard(loc_p, loc_q, scale_q)
    return (mismatch + u * (0.5 * u)) + z * (0.5 * z)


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

    Derived in "Entropy and KL within a family".
    """
    loc_p, scale_p, loc_q, scale_q = operands((loc_p, scale_p, loc_q, scale_q))
    grad_loc_p: Tensor | None = None
    grad_scale_p: Tensor | None = None
    grad_loc_q: Tensor | None = None
    grad_scale_q: Tensor | None = None
    if needs[0] or needs[2] or needs[3]:
        z = standard(loc_p, loc_q, scale_q)
        pull = z / scale_q
    if needs[1] or needs[3]:
        rho = scale_p / scale_q
        part = 1.0 + rho
        u = (scale_p - scale_q) / scale_q
    if needs[2] or needs[3]:
        part_2 = -pull
    if needs[0]:
        grad_loc_p = pull
    if needs[1]:
        grad_scale_p = part * (u / scale_p)
    if needs[2]:
        grad_loc_q = part_2
    if needs[3]:
        grad_scale_q = part_2 * z - part * (u / scale_q)
    return grad_loc_p, grad_scale_p, grad_loc_q, grad_scale_q


def normal_kl(loc_p: Elements, scale_p: Elements, loc_q: Elements, scale_q: Elements) -> Tensor:
    """KL(p || q) within the family of the normal distribution.

        KL = loc_p**2/(2*scale_q**2) - loc_p*loc_q/scale_q**2 + loc_q**2/(2*scale_q**2) +
            scale_p**2/(2*scale_q**2) - log(scale_p) + log(scale_q) - 1/2

    Derived in "Entropy and KL within a family". Its weakest step is bounded.
    """
    loc_p, scale_p, loc_q, scale_q = operands((loc_p, scale_p, loc_q, scale_q))
    u = (scale_p - scale_q) / scale_q
    mismatch = deviance(loc_p.new_full((), 1.0), log_ratio(scale_q, scale_p), u)
    z = standard(loc_p, loc_q, scale_q)
    return (mismatch + u * (0.5 * u)) + z * (0.5 * z)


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

    Derived in "Entropy and KL within a family".
    """
    loc_p, scale_p, loc_q, scale_q = operands((loc_p, scale_p, loc_q, scale_q))
    grad_loc_p: Tensor | None = None
    grad_scale_p: Tensor | None = None
    grad_loc_q: Tensor | None = None
    grad_scale_q: Tensor | None = None
    if needs[0] or needs[2] or needs[3]:
        z = standard(loc_p, loc_q, scale_q)
        pull = z / scale_q
    if needs[1] or needs[3]:
        rho = scale_p / scale_q
        part = 1.0 + rho
        u = (scale_p - scale_q) / scale_q
    if needs[2] or needs[3]:
        part_2 = -pull
    if needs[0]:
        grad_loc_p = pull
    if needs[1]:
        grad_scale_p = part * (u / scale_p)
    if needs[2]:
        grad_loc_q = part_2
    if needs[3]:
        grad_scale_q = part_2 * z - part * (u / scale_q)
    return grad_loc_p, grad_scale_p, grad_loc_q, grad_scale_q


def laplace_kl(loc_p: Elements, scale_p: Elements, loc_q: Elements, scale_q: Elements) -> Tensor:
    """KL(p || q) within the family of the laplace distribution.

        KL = -log(2*scale_p) + log(scale_q) - 1 + log(2) + (2*scale_p*exp(-Abs(loc_p -
            loc_q)/scale_p) + 2*Abs(loc_p - loc_q))/(2*scale_q)

    Derived in "Entropy and KL within a family". Its weakest step is bounded.
    """
    loc_p, scale_p, loc_q, scale_q = operands((loc_p, scale_p, loc_q, scale_q))
    left = loc_p < loc_q
    part = torch.where(left, loc_p.new_full((), -1.0), 1.0)
    t = standard(loc_p, loc_q, scale_p) * part
    close = t < 1.0
    part_2 = loc_p.new_full((), 1.0)
    fall = torch.expm1(-t)
    bend = deviance(part_2, gate(close, t), gate(close, fall))
    rho = scale_p / scale_q
    scale_q_gated = gate(close, scale_q, False)
    loc_p_gated = gate(close, loc_p, False)
    t_2 = standard(loc_p_gated, gate(close, loc_q, False), scale_q_gated) * part
    part_3 = gate(close, fall, False) * gate(close, rho, False) + t_2
    apart = torch.where(close, bend * gate(close, rho), part_3)
    u = (scale_p - scale_q) / scale_q
    mismatch = deviance(part_2, log_ratio(scale_q, scale_p), u)
    return apart + mismatch


def laplace_kl_grad(
    loc_p: Elements,
    scale_p: Elements,
    loc_q: Elements,
    scale_q: Elements,
    needs: tuple[bool, ...] = (True, True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `laplace_kl` in loc_p, scale_p, loc_q, scale_q. Each is None if it is not
    needed.

        KL = -log(2*scale_p) + log(scale_q) - 1 + log(2) + (2*scale_p*exp(-Abs(loc_p -
            loc_q)/scale_p) + 2*Abs(loc_p - loc_q))/(2*scale_q)

    Derived in "Entropy and KL within a family". Its weakest step is bounded.
    """
    loc_p, scale_p, loc_q, scale_q = operands((loc_p, scale_p, loc_q, scale_q))
    grad_loc_p: Tensor | None = None
    grad_scale_p: Tensor | None = None
    grad_loc_q: Tensor | None = None
    grad_scale_q: Tensor | None = None
    left = loc_p < loc_q
    part = torch.where(left, loc_p.new_full((), -1.0), 1.0)
    t = standard(loc_p, loc_q, scale_p) * part
    fall = torch.expm1(-t)
    if needs[0] or needs[2]:
        pull = torch.where(left, fall, -fall) / scale_q
    if needs[1] or needs[3]:
        close = t < 1.0
        t_gated = gate(close, t)
        fall_gated = gate(close, fall)
        bend = deviance(loc_p.new_full((), 1.0), t_gated, fall_gated)
        u = (scale_p - scale_q) / scale_q
        scale_q_gated = gate(close, scale_q, False)
    if needs[0]:
        grad_loc_p = pull
    if needs[1]:
        t_gated_2 = gate(close, t, False)
        root = torch.exp(-0.5 * t_gated_2)
        part_2 = (bend + fall_gated * t_gated) / gate(close, scale_q)
        part_3 = root / scale_q_gated * (root * (1.0 + capped(t_gated_2)))
        part_4 = part_2 + gate(close, u) / gate(close, scale_p)
        grad_scale_p = torch.where(close, part_4, part_3 - 1.0 / gate(close, scale_p, False))
    if needs[2]:
        grad_loc_q = -pull
    if needs[3]:
        rho = scale_p / scale_q
        loc_p_gated = gate(close, loc_p, False)
        t_2 = standard(loc_p_gated, gate(close, loc_q, False), scale_q_gated) * part
        part_5 = gate(close, fall, False) * gate(close, rho, False) + t_2
        apart = torch.where(close, bend * gate(close, rho), part_5)
        grad_scale_q = (-apart - u) / scale_q
    return grad_loc_p, grad_scale_p, grad_loc_q, grad_scale_q


def cauchy_kl(loc_p: Elements, scale_p: Elements, loc_q: Elements, scale_q: Elements) -> Tensor:
    """KL(p || q) within the family of the cauchy distribution.

        KL = -log(4*scale_p*pi) + log(scale_p**2*pi/scale_q) + log((1 + scale_q/scale_p)**2 +
            (-loc_p + loc_q)**2/scale_p**2)

    Derived in "Entropy and KL within a family".
    """
    loc_p, scale_p, loc_q, scale_q = operands((loc_p, scale_p, loc_q, scale_q))
    both = scale_p + scale_q
    L, _, _, _ = log1p_square(loc_p, loc_q, both)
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

        KL = -log(4*scale_p*pi) + log(scale_p**2*pi/scale_q) + log((1 + scale_q/scale_p)**2 +
            (-loc_p + loc_q)**2/scale_p**2)

    Derived in "Entropy and KL within a family".
    """
    loc_p, scale_p, loc_q, scale_q = operands((loc_p, scale_p, loc_q, scale_q))
    grad_loc_p: Tensor | None = None
    grad_scale_p: Tensor | None = None
    grad_loc_q: Tensor | None = None
    grad_scale_q: Tensor | None = None
    both = scale_p + scale_q
    _, share, _, pull = log1p_square(loc_p, loc_q, both)
    if needs[1] or needs[3]:
        lean = (scale_p - scale_q) / both
        spread = 2.0 * share / both
    if needs[0]:
        grad_loc_p = 2.0 * pull
    if needs[1]:
        grad_scale_p = lean / scale_p - spread
    if needs[2]:
        grad_loc_q = -2.0 * pull
    if needs[3]:
        grad_scale_q = -lean / scale_q - spread
    return grad_loc_p, grad_scale_p, grad_loc_q, grad_scale_q


def weibull_kl(
    scale_p: Elements,
    concentration_p: Elements,
    scale_q: Elements,
    concentration_q: Elements,
) -> Tensor:
    """KL(p || q) within the family of the weibull distribution.

        KL = scale_p**concentration_q*gamma(1 +
            concentration_q/concentration_p)/scale_q**concentration_q - concentration_q*log(scale_p)
            + concentration_q*log(scale_q) - log(concentration_q) + log(scale_p) -
            log(scale_p/concentration_p) - 1 - EulerGamma +
            EulerGamma*concentration_q/concentration_p

    Derived in "Entropy and KL within a family". Its weakest step is only checked numerically.
    """
    scale_p, concentration_p, scale_q, concentration_q = operands(
        (scale_p, concentration_p, scale_q, concentration_q),
    )
    u = (concentration_q - concentration_p) / concentration_p
    B, _ = gamma_bend(u)
    part = scale_p.new_full((), 1.0)
    mismatch = deviance(part, log_ratio(concentration_p, concentration_q), u)
    z = concentration_q * log_ratio(scale_q, scale_p)
    rho = concentration_q / concentration_p
    test = rho < 0.5
    rho_gated = gate(test, rho)
    B_0, _ = gamma_bend(rho_gated)
    part_2 = (B_0 + 0.42278433509846713 * rho) - torch.log1p(rho_gated)
    G = torch.where(test, part_2, B + 0.42278433509846713 * u)
    r = z - G
    fall = torch.expm1(-r)
    shifts = deviance(part, r, fall)
    return (B + mismatch) + shifts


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

    Derived in "Entropy and KL within a family". Its weakest step is only checked numerically.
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
    u = (concentration_q - concentration_p) / concentration_p
    B, lean = gamma_bend(u)
    part = (B_0 + 0.42278433509846713 * rho) - torch.log1p(rho_gated)
    G = torch.where(test, part, B + 0.42278433509846713 * u)
    r = z - G
    part_2 = -r
    fall = torch.expm1(part_2)
    if needs[0] or needs[2]:
        part_3 = -concentration_q * fall
    if needs[1] or needs[3]:
        test_2 = r < 1.0
        psi = 0.42278433509846713 + lean
        part_4 = gate(test_2, fall) * gate(test_2, psi) + gate(test_2, lean)
        part_5 = gate(test_2, psi, False) * torch.exp(gate(test_2, part_2, False))
        part_6 = gate(test_2, rho, False) * (0.5772156649015329 + part_5) - 1.0
        stretch = torch.where(test_2, gate(test_2, rho) * part_4 + u, part_6)
    if needs[0]:
        grad_scale_p = -part_3 / scale_p
    if needs[1]:
        grad_concentration_p = -stretch / concentration_p
    if needs[2]:
        grad_scale_q = part_3 / scale_q
    if needs[3]:
        grad_concentration_q = (stretch - fall * z) / concentration_q
    return grad_scale_p, grad_concentration_p, grad_scale_q, grad_concentration_q


def gumbel_kl(loc_p: Elements, scale_p: Elements, loc_q: Elements, scale_q: Elements) -> Tensor:
    """KL(p || q) within the family of the gumbel distribution.

        KL = loc_p/scale_q - loc_q/scale_q + EulerGamma*scale_p/scale_q - log(scale_p) +
            log(scale_q) - 1 - EulerGamma +
            exp(-loc_p/scale_q)*exp(loc_q/scale_q)*gamma(scale_p/scale_q + 1)

    Derived in "Entropy and KL within a family". Its weakest step is only checked numerically.
    """
    loc_p, scale_p, loc_q, scale_q = operands((loc_p, scale_p, loc_q, scale_q))
    u = (scale_p - scale_q) / scale_q
    B, _ = gamma_bend(u)
    part = loc_p.new_full((), 1.0)
    mismatch = deviance(part, log_ratio(scale_q, scale_p), u)
    z = standard(loc_p, loc_q, scale_q)
    rho = scale_p / scale_q
    test = rho < 0.5
    rho_gated = gate(test, rho)
    B_0, _ = gamma_bend(rho_gated)
    part_2 = (B_0 + 0.42278433509846713 * rho) - torch.log1p(rho_gated)
    G = torch.where(test, part_2, B + 0.42278433509846713 * u)
    r = z - G
    fall = torch.expm1(-r)
    shifts = deviance(part, r, fall)
    return (B + mismatch) + shifts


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

    Derived in "Entropy and KL within a family". Its weakest step is only checked numerically.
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
    u = (scale_p - scale_q) / scale_q
    B, lean = gamma_bend(u)
    part = (B_0 + 0.42278433509846713 * rho) - torch.log1p(rho_gated)
    G = torch.where(test, part, B + 0.42278433509846713 * u)
    r = z - G
    part_2 = -r
    fall = torch.expm1(part_2)
    if needs[1] or needs[3]:
        test_2 = r < 1.0
        psi = 0.42278433509846713 + lean
        part_3 = gate(test_2, fall) * gate(test_2, psi) + gate(test_2, lean)
        part_4 = gate(test_2, psi, False) * torch.exp(gate(test_2, part_2, False))
        part_5 = gate(test_2, rho, False) * (0.5772156649015329 + part_4) - 1.0
        stretch = torch.where(test_2, gate(test_2, rho) * part_3 + u, part_5)
    if needs[0]:
        grad_loc_p = -fall / scale_q
    if needs[1]:
        grad_scale_p = stretch / scale_p
    if needs[2]:
        grad_loc_q = fall / scale_q
    if needs[3]:
        grad_scale_q = (fall * z - stretch) / scale_q
    return grad_loc_p, grad_scale_p, grad_loc_q, grad_scale_q


def uniform_entropy(low: Elements, high: Elements) -> Tensor:
    """The entropy of a uniform distribution.

        H = log(high - low)

    Derived in "Entropy and KL within a family".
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

    Derived in "Entropy and KL within a family".
    """
    low, high = operands((low, high))
    grad_low: Tensor | None = None
    grad_high: Tensor | None = None
    half = halving(low, high).detach()
    width = half * high - half * low
    slope = half / width
    if needs[0]:
        grad_low = -slope
    if needs[1]:
        grad_high = slope
    return grad_low, grad_high


def uniform_kl(low_p: Elements, high_p: Elements, low_q: Elements, high_q: Elements) -> Tensor:
    """KL(p || q) within the family of the uniform distribution.

        KL = -log(high_p - low_p) + log(high_q - low_q)

    Derived in "Entropy and KL within a family".
    """
    low_p, high_p, low_q, high_q = operands((low_p, high_p, low_q, high_q))
    uncovered = (high_q < high_p) | (low_p < low_q)
    half = halving(low_q, high_q).detach()
    part = half * gate(uncovered, low_p, False)
    part_2 = half * gate(uncovered, low_q, False)
    width = part - part_2
    part_3 = half * gate(uncovered, high_q, False)
    part_4 = half * gate(uncovered, high_p, False)
    width_2 = part_3 - part_4
    margins = width + width_2
    width_3 = part_4 - part
    test = margins < width_3
    width_4 = gate(test, part_3, False) - gate(test, part_2, False)
    part_5 = torch.log1p(gate(test, margins) / gate(test, width_3))
    part_6 = log_ratio(width_4, gate(test, width_3, False))
    return torch.where(uncovered, math.inf, torch.where(test, part_5, part_6))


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

    Derived in "Entropy and KL within a family".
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
        width = part - half * gate(uncovered, low_p, False)
    if needs[1] or needs[2]:
        part_2 = -half
    if needs[2] or needs[3]:
        part_3 = half * gate(uncovered, high_q, False)
        width_2 = part_3 - half * gate(uncovered, low_q, False)
    if needs[0]:
        grad_low_p = torch.where(uncovered, 0.0, half / width)
    if needs[1]:
        grad_high_p = torch.where(uncovered, 0.0, part_2 / width)
    if needs[2]:
        grad_low_q = torch.where(uncovered, 0.0, part_2 / width_2)
    if needs[3]:
        grad_high_q = torch.where(uncovered, 0.0, half / width_2)
    return grad_low_p, grad_high_p, grad_low_q, grad_high_q
