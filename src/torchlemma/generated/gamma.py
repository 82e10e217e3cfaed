# Generated from notebooks/gamma.py. Do not edit: change that file and run `make book`.
"""Derived in the chapter "Gamma, chi-squared and inverse Gamma"."""

import math

import torch
from torch import Tensor

from ._prelude import Elements, exponent, gate, operands, product_error, scale
from .large import bregman, digamma_lag, gamma_kernel, mismatch, surprise, trigamma
from .special import capped, gamma_bend, log_ratio, stirling

FLOOR = {
    torch.float32: 1e-25,
    torch.float64: 1e-280,
}


def gamma_log_prob(x: Elements, concentration: Elements, rate: Elements) -> Tensor:
    """The log_prob of the gamma distribution.

        f = concentration*log(rate) - rate*x + (concentration - 1)*log(x) - loggamma(concentration)

    Derived in "Gamma, chi-squared and inverse Gamma". Its weakest step is only checked numerically.
    """
    x, concentration, rate = operands((x, concentration, rate))
    dtype = x.dtype
    z = rate * x
    outside = (x == math.inf) | (z == math.inf) | (x < 0.0)
    z_gated = gate(outside, z, False)
    test = z < FLOOR[dtype]
    part = torch.log(gate(outside, rate, False))
    part_2 = gate(test, part) + torch.log(gate(test, gate(outside, x, False)))
    log_z = torch.where(test, part_2, torch.log(gate(test, z_gated, False)))
    part_3 = z_gated - (concentration - 1.0)
    T, _ = gamma_kernel(concentration, z_gated, part_3, log_z)
    return torch.where(outside, -math.inf, T + part)


def gamma_log_prob_grad(
    x: Elements,
    concentration: Elements,
    rate: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `gamma_log_prob` in x, concentration, rate. Each is None if it is not
    needed.

        f = concentration*log(rate) - rate*x + (concentration - 1)*log(x) - loggamma(concentration)

    Derived in "Gamma, chi-squared and inverse Gamma". Its weakest step is only checked numerically.
    """
    x, concentration, rate = operands((x, concentration, rate))
    dtype = x.dtype
    grad_x: Tensor | None = None
    grad_concentration: Tensor | None = None
    grad_rate: Tensor | None = None
    z = rate * x
    outside = (x == math.inf) | (z == math.inf) | (x < 0.0)
    test = x == 0.0
    concentration_gated = gate(test, concentration, False)
    if needs[0] or needs[1]:
        part = concentration_gated - 1.0
        x_gated = gate(test, gate(outside, x, False), False)
    if needs[0] or needs[2]:
        test_2 = concentration == 1.0
    if needs[1] or needs[2]:
        rate_gated = gate(outside, rate, False)
        rate_gated_2 = gate(test, rate_gated, False)
    if needs[0]:
        part_2 = torch.where(test_2, -rate, 0.0)
        part_3 = torch.where(test, part_2, part / x_gated - rate)
        grad_x = torch.where(outside, 0.0, part_3)
    if needs[1]:
        z_gated = gate(test, gate(outside, z, False), False)
        test_3 = z < FLOOR[dtype]
        part_4 = torch.log(gate(test_3, rate_gated_2)) + torch.log(gate(test_3, x_gated))
        log_z = torch.where(test_3, part_4, torch.log(gate(test_3, z_gated, False)))
        _, in_a = gamma_kernel(concentration_gated, z_gated, z_gated - part, log_z)
        grad_concentration = torch.where(outside, 0.0, torch.where(test, 0.0, in_a))
    if needs[2]:
        part_5 = torch.where(test_2, 1.0 / gate(test_2, gate(test, rate_gated)), 0.0)
        part_6 = torch.where(test, part_5, concentration_gated / rate_gated_2 - x)
        grad_rate = torch.where(outside, 0.0, part_6)
    return grad_x, grad_concentration, grad_rate


def gamma_entropy(concentration: Elements, rate: Elements) -> Tensor:
    """The entropy of the gamma distribution.

        H = concentration + (1 - concentration)*polygamma(0, concentration) - log(rate) +
            loggamma(concentration)

    Derived in "Gamma, chi-squared and inverse Gamma". Its weakest step is only checked numerically.
    """
    concentration, rate = operands((concentration, rate))
    lag = digamma_lag(concentration)
    delta, _ = stirling(concentration)
    small = 0.9189385332046728 + delta
    part = log_ratio(torch.sqrt(concentration), rate)
    return (lag * (concentration - 1.0) + small) + part


def gamma_entropy_grad(
    concentration: Elements,
    rate: Elements,
    needs: tuple[bool, ...] = (True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `gamma_entropy` in concentration, rate. Each is None if it is not needed.

        H = concentration + (1 - concentration)*polygamma(0, concentration) - log(rate) +
            loggamma(concentration)

    Derived in "Gamma, chi-squared and inverse Gamma". Its weakest step is only checked numerically.
    """
    concentration, rate = operands((concentration, rate))
    grad_concentration: Tensor | None = None
    grad_rate: Tensor | None = None
    if needs[0]:
        excess, _ = trigamma(concentration)
        grad_concentration = (1.0 + excess * (1.0 - concentration)) / concentration
    if needs[1]:
        grad_rate = -1.0 / rate
    return grad_concentration, grad_rate


def gamma_kl(
    concentration_p: Elements,
    rate_p: Elements,
    concentration_q: Elements,
    rate_q: Elements,
) -> Tensor:
    """KL(p || q) within the family of the gamma distribution.

        KL = concentration_p*(-1 + rate_q/rate_p) + concentration_q*log(rate_p/rate_q) +
            (concentration_p - concentration_q)*polygamma(0, concentration_p) -
            loggamma(concentration_p) + loggamma(concentration_q)

    Derived in "Gamma, chi-squared and inverse Gamma". Its weakest step is only checked numerically.
    """
    concentration_p, rate_p, concentration_q, rate_q = operands(
        (concentration_p, rate_p, concentration_q, rate_q),
    )
    k = (1.0 + exponent(rate_p)).detach()
    part = -k
    new = scale(rate_q, part)
    part_2 = concentration_p * new
    old = scale(rate_p, part)
    m = part_2 / old
    test = m == math.inf
    concentration_p_gated = gate(test, concentration_p, False)
    part_3 = concentration_q - concentration_p_gated
    B_G, _ = bregman(concentration_p_gated, concentration_q, part_3)
    old_gated = gate(test, old, False)
    part_4 = gate(test, part_2, False) - concentration_q * old_gated
    part_5 = part_4 + product_error(concentration_p, new)
    e = (part_5 - product_error(concentration_q, old)) / old_gated
    part_6 = torch.log(gate(test, rate_q, False))
    part_7 = part_6 - torch.log(gate(test, rate_p, False))
    part_8 = part_7 + torch.log(concentration_p_gated)
    D, _ = mismatch(concentration_q, gate(test, m, False), e, part_8)
    return torch.where(test, math.inf, B_G + D)


def gamma_kl_grad(
    concentration_p: Elements,
    rate_p: Elements,
    concentration_q: Elements,
    rate_q: Elements,
    needs: tuple[bool, ...] = (True, True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `gamma_kl` in concentration_p, rate_p, concentration_q, rate_q. Each is
    None if it is not needed.

        KL = concentration_p*(-1 + rate_q/rate_p) + concentration_q*log(rate_p/rate_q) +
            (concentration_p - concentration_q)*polygamma(0, concentration_p) -
            loggamma(concentration_p) + loggamma(concentration_q)

    Derived in "Gamma, chi-squared and inverse Gamma". Its weakest step is only checked numerically.
    """
    concentration_p, rate_p, concentration_q, rate_q = operands(
        (concentration_p, rate_p, concentration_q, rate_q),
    )
    grad_concentration_p: Tensor | None = None
    grad_rate_p: Tensor | None = None
    grad_concentration_q: Tensor | None = None
    grad_rate_q: Tensor | None = None
    k = (1.0 + exponent(rate_p)).detach()
    part = -k
    new = scale(rate_q, part)
    part_2 = concentration_p * new
    old = scale(rate_p, part)
    m = part_2 / old
    test = m == math.inf
    old_gated = gate(test, old, False)
    part_3 = gate(test, part_2, False) - concentration_q * old_gated
    part_4 = part_3 + product_error(concentration_p, new)
    e = (part_4 - product_error(concentration_q, old)) / old_gated
    if needs[0] or needs[2]:
        concentration_p_gated = gate(test, concentration_p, False)
        part_5 = concentration_q - concentration_p_gated
    if needs[1] or needs[2]:
        rate_p_gated = gate(test, rate_p, False)
    if needs[2] or needs[3]:
        rate_q_gated = gate(test, rate_q, False)
    if needs[0]:
        excess, _ = trigamma(concentration_p_gated)
        grad_concentration_p = torch.where(test, 0.0, (e - excess * part_5) / concentration_p_gated)
    if needs[1]:
        grad_rate_p = torch.where(test, 0.0, -e / rate_p_gated)
    if needs[2]:
        part_6 = torch.log(rate_q_gated) - torch.log(rate_p_gated)
        part_7 = part_6 + torch.log(concentration_p_gated)
        _, r = mismatch(concentration_q, gate(test, m, False), e, part_7)
        _, rise = bregman(concentration_p_gated, concentration_q, part_5)
        grad_concentration_q = torch.where(test, 0.0, r + rise)
    if needs[3]:
        grad_rate_q = torch.where(test, 0.0, e / rate_q_gated)
    return grad_concentration_p, grad_rate_p, grad_concentration_q, grad_rate_q


def inverse_gamma_log_prob(x: Elements, concentration: Elements, rate: Elements) -> Tensor:
    """The log_prob of the inverse-gamma distribution.

        f_inverse = concentration*log(rate) - rate/x + (concentration - 1)*log(1/x) - 2*log(x) -
            loggamma(concentration)

    Derived in "Gamma, chi-squared and inverse Gamma". Its weakest step is only checked numerically.
    """
    x, concentration, rate = operands((x, concentration, rate))
    z = rate / x
    outside = (x == math.inf) | (x < 0.0) | (abs(z) == math.inf)
    delta, _ = stirling(concentration)
    z_gated = gate(outside, z, False)
    part = torch.log(gate(outside, x, False))
    part_2 = torch.log(gate(outside, rate, False)) - part
    D, _ = surprise(concentration, z_gated, z_gated - concentration, part_2)
    part_3 = ((-0.9189385332046728 - delta) + 0.5 * torch.log(concentration)) - D
    return torch.where(outside, -math.inf, part_3 - part)


def inverse_gamma_log_prob_grad(
    x: Elements,
    concentration: Elements,
    rate: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `inverse_gamma_log_prob` in x, concentration, rate. Each is None if it is
    not needed.

        f_inverse = concentration*log(rate) - rate/x + (concentration - 1)*log(1/x) - 2*log(x) -
            loggamma(concentration)

    Derived in "Gamma, chi-squared and inverse Gamma". Its weakest step is only checked numerically.
    """
    x, concentration, rate = operands((x, concentration, rate))
    grad_x: Tensor | None = None
    grad_concentration: Tensor | None = None
    grad_rate: Tensor | None = None
    z = rate / x
    outside = (x == math.inf) | (x < 0.0) | (abs(z) == math.inf)
    z_gated = gate(outside, z, False)
    if needs[0] or needs[1]:
        part = z_gated - concentration
        x_gated = gate(outside, x, False)
    if needs[1] or needs[2]:
        rate_gated = gate(outside, rate, False)
    if needs[0]:
        grad_x = torch.where(outside, 0.0, (part - 1.0) / x_gated)
    if needs[1]:
        lag = digamma_lag(concentration)
        part_2 = torch.log(rate_gated) - torch.log(x_gated)
        _, r = surprise(concentration, z_gated, part, part_2)
        grad_concentration = torch.where(outside, 0.0, lag - r)
    if needs[2]:
        grad_rate = torch.where(outside, 0.0, (concentration - z_gated) / rate_gated)
    return grad_x, grad_concentration, grad_rate


def inverse_gamma_entropy(concentration: Elements, rate: Elements) -> Tensor:
    """The entropy of the inverse-gamma distribution.

        H = concentration - (concentration + 1)*polygamma(0, concentration) + log(rate) +
            loggamma(concentration)

    Derived in "Gamma, chi-squared and inverse Gamma". Its weakest step is only checked numerically.
    """
    concentration, rate = operands((concentration, rate))
    lag = digamma_lag(concentration)
    delta, _ = stirling(concentration)
    small = 0.9189385332046728 + delta
    part = log_ratio(rate, concentration) - 0.5 * torch.log(concentration)
    return (lag * (1.0 + concentration) + small) + part


def inverse_gamma_entropy_grad(
    concentration: Elements,
    rate: Elements,
    needs: tuple[bool, ...] = (True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `inverse_gamma_entropy` in concentration, rate. Each is None if it is not
    needed.

        H = concentration - (concentration + 1)*polygamma(0, concentration) + log(rate) +
            loggamma(concentration)

    Derived in "Gamma, chi-squared and inverse Gamma". Its weakest step is only checked numerically.
    """
    concentration, rate = operands((concentration, rate))
    grad_concentration: Tensor | None = None
    grad_rate: Tensor | None = None
    if needs[0]:
        excess, _ = trigamma(concentration)
        grad_concentration = (-1.0 - excess * (1.0 + concentration)) / concentration
    if needs[1]:
        grad_rate = 1.0 / rate
    return grad_concentration, grad_rate


def level_at(concentration: Tensor, z: Tensor, u: Tensor) -> Tensor:
    """log(u P), for the lower tail P of a Gamma of shape a at a tiny z.

        level = concentration*log(z) + log(u) - loggamma(concentration + 1)

    Derived in "Gamma, chi-squared and inverse Gamma". Its weakest step is only checked numerically.
    """
    bend, _ = gamma_bend(concentration)
    part = bend + 0.42278433509846713 * concentration
    log_factorial = part - torch.log1p(concentration)
    level = (concentration * torch.log(z) - log_factorial) + torch.log(u)
    return level


def point_at(log_P: Elements, concentration: Elements) -> Tensor:
    """The logarithm of the tiny point where a Gamma of shape a has this logarithm of its cdf.

        log_z = (log_P + loggamma(concentration + 1))/concentration

    Derived in "Gamma, chi-squared and inverse Gamma". Its weakest step is only checked numerically.
    """
    log_P, concentration = operands((log_P, concentration))
    bend, _ = gamma_bend(concentration)
    part = bend + 0.42278433509846713 * concentration
    log_factorial = part - torch.log1p(concentration)
    log_z = capped((log_P + log_factorial) / concentration)
    return log_z


def point_at_grad(
    log_P: Elements,
    concentration: Elements,
    needs: tuple[bool, ...] = (True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `point_at` in log_P, concentration. Each is None if it is not needed.

        log_z = (log_P + loggamma(concentration + 1))/concentration

    Derived in "Gamma, chi-squared and inverse Gamma". Its weakest step is only checked numerically.
    """
    log_P, concentration = operands((log_P, concentration))
    grad_log_P: Tensor | None = None
    grad_concentration: Tensor | None = None
    if needs[0]:
        grad_log_P = 1.0 / concentration
    if needs[1]:
        bend, lean = gamma_bend(concentration)
        psi = (concentration / (1.0 + concentration) + lean) - 0.5772156649015329
        part = bend + 0.42278433509846713 * concentration
        log_factorial = part - torch.log1p(concentration)
        log_z = capped((log_P + log_factorial) / concentration)
        grad_concentration = capped((psi - log_z) / concentration)
    return grad_log_P, grad_concentration
