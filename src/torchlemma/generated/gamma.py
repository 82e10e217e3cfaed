# Generated from notebooks/gamma.py. Do not edit: change that file and run `make book`.
"""Derived in the chapter "Gamma, chi-squared and inverse Gamma"."""

import math

import torch
from torch import Tensor

from ._prelude import Elements, exponent, gate, operands, product_error, scale
from .bregman import bregman, trigamma
from .incomplete import gamma_parts_twins, gamma_tails
from .incomplete_inverse import gamma_quantile, gamma_quantile_slopes
from .large import digamma_lag, gamma_kernel, mismatch, surprise
from .special import log_ratio, stirling
from .tails import chances

FLOOR = {
    torch.float32: 1e-25,
    torch.float64: 1e-280,
}


def gamma_entropy(concentration: Elements, rate: Elements) -> Tensor:
    """The entropy of the Gamma distribution.

        H = concentration + (1 - concentration)*polygamma(0, concentration) - log(rate) +
            loggamma(concentration)

    Derived in "Gamma, chi-squared and inverse Gamma". Its weakest step is only checked numerically.
    """
    concentration, rate = operands((concentration, rate))
    lag = digamma_lag(concentration)
    delta, _ = stirling(concentration)
    offset = 0.9189385332046728 + delta
    part = log_ratio(torch.sqrt(concentration), rate)
    return (lag * (concentration - 1.0) + offset) + part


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
    """KL(p || q) between two Gamma distributions.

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
    scaled_q = scale(rate_q, part)
    part_2 = concentration_p * scaled_q
    scaled_p = scale(rate_p, part)
    m = part_2 / scaled_p
    test = m == math.inf
    concentration_p_gated = gate(test, concentration_p, False)
    part_3 = concentration_q - concentration_p_gated
    B_G, _ = bregman(concentration_p_gated, concentration_q, part_3)
    scaled_p_gated = gate(test, scaled_p, False)
    part_4 = gate(test, part_2, False) - concentration_q * scaled_p_gated
    part_5 = part_4 + product_error(concentration_p, scaled_q)
    e = (part_5 - product_error(concentration_q, scaled_p)) / scaled_p_gated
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
    scaled_q = scale(rate_q, part)
    part_2 = concentration_p * scaled_q
    scaled_p = scale(rate_p, part)
    m = part_2 / scaled_p
    test = m == math.inf
    scaled_p_gated = gate(test, scaled_p, False)
    part_3 = gate(test, part_2, False) - concentration_q * scaled_p_gated
    part_4 = part_3 + product_error(concentration_p, scaled_q)
    e = (part_4 - product_error(concentration_q, scaled_p)) / scaled_p_gated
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


def gamma_log_prob(x: Elements, concentration: Elements, rate: Elements) -> Tensor:
    """The log_prob of the Gamma distribution.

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
        _, T_a = gamma_kernel(concentration_gated, z_gated, z_gated - part, log_z)
        grad_concentration = torch.where(outside, 0.0, torch.where(test, 0.0, T_a))
    if needs[2]:
        part_5 = torch.where(test_2, 1.0 / gate(test_2, gate(test, rate_gated)), 0.0)
        part_6 = torch.where(test, part_5, concentration_gated / rate_gated_2 - x)
        grad_rate = torch.where(outside, 0.0, part_6)
    return grad_x, grad_concentration, grad_rate


def gamma_cdf(x: Elements, concentration: Elements, rate: Elements) -> Tensor:
    """The cdf of the Gamma distribution.

        f = GammaP(concentration, rate*x)

    Derived in "Gamma, chi-squared and inverse Gamma". Its weakest step is only checked numerically.
    """
    x, concentration, rate = operands((x, concentration, rate))
    dtype = x.dtype
    test = x < 0.0
    x_gated = gate(test, x, False)
    z = rate * x_gated
    test_2 = (z == math.inf) | (z < FLOOR[dtype])
    part = torch.log(gate(test_2, rate)) + torch.log(gate(test_2, x_gated))
    log_z = torch.where(test_2, part, torch.log(gate(test_2, z, False)))
    P, _, _, _ = gamma_tails(concentration, z, log_z, concentration - z)
    return torch.where(test, 0.0, P)


def gamma_cdf_grad(
    x: Elements,
    concentration: Elements,
    rate: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `gamma_cdf` in x, concentration, rate. Each is None if it is not needed.

        f = GammaP(concentration, rate*x)

    Derived in "Gamma, chi-squared and inverse Gamma". Its weakest step is only checked numerically.
    """
    x, concentration, rate = operands((x, concentration, rate))
    dtype = x.dtype
    grad_x: Tensor | None = None
    grad_concentration: Tensor | None = None
    grad_rate: Tensor | None = None
    z = rate * x
    test = z == math.inf
    ends = (x == 0.0) | (x == math.inf) | test
    still = ends | (x < 0.0)
    z_gated = gate(still, z, False)
    test_2 = test | (z < FLOOR[dtype])
    rate_gated = gate(still, rate, False)
    x_gated = gate(still, x, False)
    part = torch.log(gate(test_2, rate_gated)) + torch.log(gate(test_2, x_gated))
    log_z = torch.where(test_2, part, torch.log(gate(test_2, z_gated, False)))
    part_2 = concentration - z_gated
    _, _, _, _, root, _, _, P_a, _, _ = gamma_parts_twins(concentration, z_gated, log_z, part_2)
    if needs[0]:
        grad_x = torch.where(still, 0.0, root * (root / x_gated))
    if needs[1]:
        grad_concentration = torch.where(still, 0.0, P_a)
    if needs[2]:
        grad_rate = torch.where(still, 0.0, root * (root / rate_gated))
    return grad_x, grad_concentration, grad_rate


def gamma_log_cdf(x: Elements, concentration: Elements, rate: Elements) -> Tensor:
    """The log_cdf of the Gamma distribution.

        f = log(GammaP(concentration, rate*x))

    Derived in "Gamma, chi-squared and inverse Gamma". Its weakest step is only checked numerically.
    """
    x, concentration, rate = operands((x, concentration, rate))
    dtype = x.dtype
    test = x < 0.0
    x_gated = gate(test, x, False)
    z = rate * x_gated
    test_2 = (z == math.inf) | (z < FLOOR[dtype])
    part = torch.log(gate(test_2, rate)) + torch.log(gate(test_2, x_gated))
    log_z = torch.where(test_2, part, torch.log(gate(test_2, z, False)))
    _, _, log_P, _ = gamma_tails(concentration, z, log_z, concentration - z)
    return torch.where(test, -math.inf, log_P)


def gamma_log_cdf_grad(
    x: Elements,
    concentration: Elements,
    rate: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `gamma_log_cdf` in x, concentration, rate. Each is None if it is not
    needed.

        f = log(GammaP(concentration, rate*x))

    Derived in "Gamma, chi-squared and inverse Gamma". Its weakest step is only checked numerically.
    """
    x, concentration, rate = operands((x, concentration, rate))
    dtype = x.dtype
    grad_x: Tensor | None = None
    grad_concentration: Tensor | None = None
    grad_rate: Tensor | None = None
    test = x == 0.0
    z = rate * x
    test_2 = z == math.inf
    ends = test | (x == math.inf) | test_2
    still = ends | test | (x < 0.0)
    z_gated = gate(still, z, False)
    test_3 = test_2 | (z < FLOOR[dtype])
    rate_gated = gate(still, rate, False)
    x_gated = gate(still, x, False)
    part = torch.log(gate(test_3, rate_gated)) + torch.log(gate(test_3, x_gated))
    log_z = torch.where(test_3, part, torch.log(gate(test_3, z_gated, False)))
    part_2 = concentration - z_gated
    P, _, _, _, root, up, _, _, log_P_a, _ = (
        gamma_parts_twins(concentration, z_gated, log_z, part_2)
    )
    if needs[0] or needs[2]:
        test_4 = P < 0.5
        up_gated = gate(test_4, up)
        root_gated = gate(test_4, root, False)
        P_gated = gate(test_4, P, False)
    if needs[0]:
        part_3 = root_gated * (root_gated / (P_gated * gate(test_4, x_gated, False)))
        part_4 = torch.where(test_4, 1.0 / gate(test_4, x_gated) * up_gated, part_3)
        grad_x = torch.where(still, 0.0, part_4)
    if needs[1]:
        grad_concentration = torch.where(still, 0.0, log_P_a)
    if needs[2]:
        part_5 = root_gated * (root_gated / (P_gated * gate(test_4, rate_gated, False)))
        part_6 = torch.where(test_4, 1.0 / gate(test_4, rate_gated) * up_gated, part_5)
        grad_rate = torch.where(still, 0.0, part_6)
    return grad_x, grad_concentration, grad_rate


def gamma_sf(x: Elements, concentration: Elements, rate: Elements) -> Tensor:
    """The sf of the Gamma distribution.

        f = GammaQ(concentration, rate*x)

    Derived in "Gamma, chi-squared and inverse Gamma". Its weakest step is only checked numerically.
    """
    x, concentration, rate = operands((x, concentration, rate))
    dtype = x.dtype
    test = x < 0.0
    x_gated = gate(test, x, False)
    z = rate * x_gated
    test_2 = (z == math.inf) | (z < FLOOR[dtype])
    part = torch.log(gate(test_2, rate)) + torch.log(gate(test_2, x_gated))
    log_z = torch.where(test_2, part, torch.log(gate(test_2, z, False)))
    _, Q, _, _ = gamma_tails(concentration, z, log_z, concentration - z)
    return torch.where(test, 1.0, Q)


def gamma_sf_grad(
    x: Elements,
    concentration: Elements,
    rate: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `gamma_sf` in x, concentration, rate. Each is None if it is not needed.

        f = GammaQ(concentration, rate*x)

    Derived in "Gamma, chi-squared and inverse Gamma". Its weakest step is only checked numerically.
    """
    x, concentration, rate = operands((x, concentration, rate))
    dtype = x.dtype
    grad_x: Tensor | None = None
    grad_concentration: Tensor | None = None
    grad_rate: Tensor | None = None
    z = rate * x
    test = z == math.inf
    ends = (x == 0.0) | (x == math.inf) | test
    still = ends | (x < 0.0)
    z_gated = gate(still, z, False)
    test_2 = test | (z < FLOOR[dtype])
    rate_gated = gate(still, rate, False)
    x_gated = gate(still, x, False)
    part = torch.log(gate(test_2, rate_gated)) + torch.log(gate(test_2, x_gated))
    log_z = torch.where(test_2, part, torch.log(gate(test_2, z_gated, False)))
    part_2 = concentration - z_gated
    _, _, _, _, root, _, _, P_a, _, _ = gamma_parts_twins(concentration, z_gated, log_z, part_2)
    if needs[0] or needs[2]:
        part_3 = -root
    if needs[0]:
        grad_x = torch.where(still, 0.0, part_3 * (root / x_gated))
    if needs[1]:
        grad_concentration = torch.where(still, 0.0, -P_a)
    if needs[2]:
        grad_rate = torch.where(still, 0.0, part_3 * (root / rate_gated))
    return grad_x, grad_concentration, grad_rate


def gamma_log_sf(x: Elements, concentration: Elements, rate: Elements) -> Tensor:
    """The log_sf of the Gamma distribution.

        f = log(GammaQ(concentration, rate*x))

    Derived in "Gamma, chi-squared and inverse Gamma". Its weakest step is only checked numerically.
    """
    x, concentration, rate = operands((x, concentration, rate))
    dtype = x.dtype
    test = x < 0.0
    x_gated = gate(test, x, False)
    z = rate * x_gated
    test_2 = (z == math.inf) | (z < FLOOR[dtype])
    part = torch.log(gate(test_2, rate)) + torch.log(gate(test_2, x_gated))
    log_z = torch.where(test_2, part, torch.log(gate(test_2, z, False)))
    _, _, _, log_Q = gamma_tails(concentration, z, log_z, concentration - z)
    return torch.where(test, 0.0, log_Q)


def gamma_log_sf_grad(
    x: Elements,
    concentration: Elements,
    rate: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `gamma_log_sf` in x, concentration, rate. Each is None if it is not
    needed.

        f = log(GammaQ(concentration, rate*x))

    Derived in "Gamma, chi-squared and inverse Gamma". Its weakest step is only checked numerically.
    """
    x, concentration, rate = operands((x, concentration, rate))
    dtype = x.dtype
    grad_x: Tensor | None = None
    grad_concentration: Tensor | None = None
    grad_rate: Tensor | None = None
    test = x == math.inf
    z = rate * x
    test_2 = z == math.inf
    ends = (x == 0.0) | test | test_2
    still = ends | test | (x < 0.0)
    z_gated = gate(still, z, False)
    test_3 = test_2 | (z < FLOOR[dtype])
    rate_gated = gate(still, rate, False)
    x_gated = gate(still, x, False)
    part = torch.log(gate(test_3, rate_gated)) + torch.log(gate(test_3, x_gated))
    log_z = torch.where(test_3, part, torch.log(gate(test_3, z_gated, False)))
    part_2 = concentration - z_gated
    _, Q, _, _, root, _, down, _, _, log_Q_a = (
        gamma_parts_twins(concentration, z_gated, log_z, part_2)
    )
    if needs[0] or needs[2]:
        test_4 = Q < 0.5
        down_gated = gate(test_4, down)
        root_gated = gate(test_4, root, False)
        Q_gated = gate(test_4, Q, False)
    if needs[0]:
        part_3 = root_gated * (root_gated / (Q_gated * gate(test_4, x_gated, False)))
        part_4 = -torch.where(test_4, 1.0 / gate(test_4, x_gated) * down_gated, part_3)
        grad_x = torch.where(still, 0.0, part_4)
    if needs[1]:
        grad_concentration = torch.where(still, 0.0, log_Q_a)
    if needs[2]:
        part_5 = root_gated * (root_gated / (Q_gated * gate(test_4, rate_gated, False)))
        part_6 = torch.where(test_4, 1.0 / gate(test_4, rate_gated) * down_gated, part_5)
        grad_rate = torch.where(still, 0.0, -part_6)
    return grad_x, grad_concentration, grad_rate


def gamma_icdf(p: Elements, concentration: Elements, rate: Elements) -> Tensor:
    """The icdf of the Gamma distribution.

        f = GammaRoot(concentration, p)/rate

    Derived in "Gamma, chi-squared and inverse Gamma". Its weakest step is only checked numerically.
    """
    p, concentration, rate = operands((p, concentration, rate))
    dtype = p.dtype
    given, rest = chances(p)
    z, log_z = gamma_quantile(concentration, given, rest)
    test = z < FLOOR[dtype]
    part = torch.exp(gate(test, log_z) - torch.log(gate(test, rate)))
    x = torch.where(test, part, gate(test, z, False) / gate(test, rate, False))
    return x


def gamma_icdf_grad(
    p: Elements,
    concentration: Elements,
    rate: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `gamma_icdf` in p, concentration, rate. Each is None if it is not needed.

        f = GammaRoot(concentration, p)/rate

    Derived in "Gamma, chi-squared and inverse Gamma". Its weakest step is only checked numerically.
    """
    p, concentration, rate = operands((p, concentration, rate))
    dtype = p.dtype
    grad_p: Tensor | None = None
    grad_concentration: Tensor | None = None
    grad_rate: Tensor | None = None
    given, rest = chances(p)
    least = torch.where(given < rest, given, rest)
    z, log_z, inverse_hazard, t_a = gamma_quantile_slopes(concentration, given, rest)
    test = z < FLOOR[dtype]
    part = log_z - torch.log(rate)
    part_2 = gate(test, z, False) / gate(test, rate, False)
    x = torch.where(test, torch.exp(gate(test, part)), part_2)
    test_2 = (x == math.inf) | (x < FLOOR[dtype]) | test
    part_3 = torch.exp(0.5 * gate(test_2, part))
    root = torch.where(test_2, part_3, torch.sqrt(gate(test_2, x, False)))
    test_3 = (least == 0.0) | (root * root == math.inf)
    root_gated = gate(test_3, root, False)
    if needs[0]:
        part_4 = gate(test_3, inverse_hazard, False) * root_gated
        part_5 = root_gated / gate(test_3, least, False) * part_4
        grad_p = torch.where(test_3, 0.0, part_5)
    if needs[1]:
        part_6 = root_gated * (root_gated * gate(test_3, t_a, False))
        grad_concentration = torch.where(test_3, 0.0, part_6)
    if needs[2]:
        part_7 = -root_gated * (root_gated / gate(test_3, rate, False))
        grad_rate = torch.where(test_3, 0.0, part_7)
    return grad_p, grad_concentration, grad_rate


def gamma_isf(p: Elements, concentration: Elements, rate: Elements) -> Tensor:
    """The isf of the Gamma distribution.

        f = GammaRoot(concentration, 1 - p)/rate

    Derived in "Gamma, chi-squared and inverse Gamma". Its weakest step is only checked numerically.
    """
    p, concentration, rate = operands((p, concentration, rate))
    dtype = p.dtype
    given, rest = chances(p)
    z, log_z = gamma_quantile(concentration, rest, given)
    test = z < FLOOR[dtype]
    part = torch.exp(gate(test, log_z) - torch.log(gate(test, rate)))
    x = torch.where(test, part, gate(test, z, False) / gate(test, rate, False))
    return x


def gamma_isf_grad(
    p: Elements,
    concentration: Elements,
    rate: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `gamma_isf` in p, concentration, rate. Each is None if it is not needed.

        f = GammaRoot(concentration, 1 - p)/rate

    Derived in "Gamma, chi-squared and inverse Gamma". Its weakest step is only checked numerically.
    """
    p, concentration, rate = operands((p, concentration, rate))
    dtype = p.dtype
    grad_p: Tensor | None = None
    grad_concentration: Tensor | None = None
    grad_rate: Tensor | None = None
    given, rest = chances(p)
    least = torch.where(rest < given, rest, given)
    z, log_z, inverse_hazard, t_a = gamma_quantile_slopes(concentration, rest, given)
    test = z < FLOOR[dtype]
    part = log_z - torch.log(rate)
    part_2 = gate(test, z, False) / gate(test, rate, False)
    x = torch.where(test, torch.exp(gate(test, part)), part_2)
    test_2 = (x == math.inf) | (x < FLOOR[dtype]) | test
    part_3 = torch.exp(0.5 * gate(test_2, part))
    root = torch.where(test_2, part_3, torch.sqrt(gate(test_2, x, False)))
    test_3 = (least == 0.0) | (root * root == math.inf)
    root_gated = gate(test_3, root, False)
    if needs[0]:
        part_4 = gate(test_3, inverse_hazard, False) * root_gated
        part_5 = -(root_gated / gate(test_3, least, False)) * part_4
        grad_p = torch.where(test_3, 0.0, part_5)
    if needs[1]:
        part_6 = root_gated * (root_gated * gate(test_3, t_a, False))
        grad_concentration = torch.where(test_3, 0.0, part_6)
    if needs[2]:
        part_7 = -root_gated * (root_gated / gate(test_3, rate, False))
        grad_rate = torch.where(test_3, 0.0, part_7)
    return grad_p, grad_concentration, grad_rate


def inverse_gamma_log_prob(x: Elements, concentration: Elements, rate: Elements) -> Tensor:
    """The log_prob of the InverseGamma distribution.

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
    """The entropy of the InverseGamma distribution.

        H = concentration - (concentration + 1)*polygamma(0, concentration) + log(rate) +
            loggamma(concentration)

    Derived in "Gamma, chi-squared and inverse Gamma". Its weakest step is only checked numerically.
    """
    concentration, rate = operands((concentration, rate))
    lag = digamma_lag(concentration)
    delta, _ = stirling(concentration)
    offset = 0.9189385332046728 + delta
    part = log_ratio(rate, concentration) - 0.5 * torch.log(concentration)
    return (lag * (1.0 + concentration) + offset) + part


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


def inverse_gamma_cdf(x: Elements, concentration: Elements, rate: Elements) -> Tensor:
    """The cdf of the InverseGamma distribution.

        f = GammaQ(concentration, rate/x)

    Derived in "Gamma, chi-squared and inverse Gamma". Its weakest step is only checked numerically.
    """
    x, concentration, rate = operands((x, concentration, rate))
    dtype = x.dtype
    test = (x == 0.0) | (x < 0.0)
    x_gated = gate(test, x, False)
    z = rate / x_gated
    test_2 = (z == math.inf) | (z < FLOOR[dtype])
    part = torch.log(gate(test_2, rate)) - torch.log(gate(test_2, x_gated))
    log_z = torch.where(test_2, part, torch.log(gate(test_2, z, False)))
    _, Q, _, _ = gamma_tails(concentration, z, log_z, concentration - z)
    return torch.where(test, 0.0, Q)


def inverse_gamma_cdf_grad(
    x: Elements,
    concentration: Elements,
    rate: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `inverse_gamma_cdf` in x, concentration, rate. Each is None if it is not
    needed.

        f = GammaQ(concentration, rate/x)

    Derived in "Gamma, chi-squared and inverse Gamma". Its weakest step is only checked numerically.
    """
    x, concentration, rate = operands((x, concentration, rate))
    dtype = x.dtype
    grad_x: Tensor | None = None
    grad_concentration: Tensor | None = None
    grad_rate: Tensor | None = None
    test = x == 0.0
    z = rate / x
    test_2 = z == math.inf
    ends = test | (x == math.inf) | test_2
    still = ends | test | (x < 0.0)
    z_gated = gate(still, z, False)
    test_3 = test_2 | (z < FLOOR[dtype])
    rate_gated = gate(still, rate, False)
    x_gated = gate(still, x, False)
    part = torch.log(gate(test_3, rate_gated)) - torch.log(gate(test_3, x_gated))
    log_z = torch.where(test_3, part, torch.log(gate(test_3, z_gated, False)))
    part_2 = concentration - z_gated
    _, _, _, _, root, _, _, P_a, _, _ = gamma_parts_twins(concentration, z_gated, log_z, part_2)
    if needs[0] or needs[2]:
        part_3 = -root
    if needs[0]:
        grad_x = torch.where(still, 0.0, -part_3 * (root / x_gated))
    if needs[1]:
        grad_concentration = torch.where(still, 0.0, -P_a)
    if needs[2]:
        grad_rate = torch.where(still, 0.0, part_3 * (root / rate_gated))
    return grad_x, grad_concentration, grad_rate


def inverse_gamma_log_cdf(x: Elements, concentration: Elements, rate: Elements) -> Tensor:
    """The log_cdf of the InverseGamma distribution.

        f = log(GammaQ(concentration, rate/x))

    Derived in "Gamma, chi-squared and inverse Gamma". Its weakest step is only checked numerically.
    """
    x, concentration, rate = operands((x, concentration, rate))
    dtype = x.dtype
    test = (x == 0.0) | (x < 0.0)
    x_gated = gate(test, x, False)
    z = rate / x_gated
    test_2 = (z == math.inf) | (z < FLOOR[dtype])
    part = torch.log(gate(test_2, rate)) - torch.log(gate(test_2, x_gated))
    log_z = torch.where(test_2, part, torch.log(gate(test_2, z, False)))
    _, _, _, log_Q = gamma_tails(concentration, z, log_z, concentration - z)
    return torch.where(test, -math.inf, log_Q)


def inverse_gamma_log_cdf_grad(
    x: Elements,
    concentration: Elements,
    rate: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `inverse_gamma_log_cdf` in x, concentration, rate. Each is None if it is
    not needed.

        f = log(GammaQ(concentration, rate/x))

    Derived in "Gamma, chi-squared and inverse Gamma". Its weakest step is only checked numerically.
    """
    x, concentration, rate = operands((x, concentration, rate))
    dtype = x.dtype
    grad_x: Tensor | None = None
    grad_concentration: Tensor | None = None
    grad_rate: Tensor | None = None
    test = x == 0.0
    z = rate / x
    test_2 = z == math.inf
    ends = test | (x == math.inf) | test_2
    still = ends | test | (x < 0.0)
    z_gated = gate(still, z, False)
    test_3 = test_2 | (z < FLOOR[dtype])
    rate_gated = gate(still, rate, False)
    x_gated = gate(still, x, False)
    part = torch.log(gate(test_3, rate_gated)) - torch.log(gate(test_3, x_gated))
    log_z = torch.where(test_3, part, torch.log(gate(test_3, z_gated, False)))
    part_2 = concentration - z_gated
    _, Q, _, _, root, _, down, _, _, log_Q_a = (
        gamma_parts_twins(concentration, z_gated, log_z, part_2)
    )
    if needs[0] or needs[2]:
        test_4 = Q < 0.5
        down_gated = gate(test_4, down)
        root_gated = gate(test_4, root, False)
        Q_gated = gate(test_4, Q, False)
    if needs[0]:
        part_3 = -root_gated * (root_gated / (Q_gated * gate(test_4, x_gated, False)))
        part_4 = torch.where(test_4, -down_gated * (1.0 / gate(test_4, x_gated)), part_3)
        grad_x = torch.where(still, 0.0, -part_4)
    if needs[1]:
        grad_concentration = torch.where(still, 0.0, log_Q_a)
    if needs[2]:
        part_5 = root_gated * (root_gated / (Q_gated * gate(test_4, rate_gated, False)))
        part_6 = torch.where(test_4, 1.0 / gate(test_4, rate_gated) * down_gated, part_5)
        grad_rate = torch.where(still, 0.0, -part_6)
    return grad_x, grad_concentration, grad_rate


def inverse_gamma_sf(x: Elements, concentration: Elements, rate: Elements) -> Tensor:
    """The sf of the InverseGamma distribution.

        f = GammaP(concentration, rate/x)

    Derived in "Gamma, chi-squared and inverse Gamma". Its weakest step is only checked numerically.
    """
    x, concentration, rate = operands((x, concentration, rate))
    dtype = x.dtype
    test = (x == 0.0) | (x < 0.0)
    x_gated = gate(test, x, False)
    z = rate / x_gated
    test_2 = (z == math.inf) | (z < FLOOR[dtype])
    part = torch.log(gate(test_2, rate)) - torch.log(gate(test_2, x_gated))
    log_z = torch.where(test_2, part, torch.log(gate(test_2, z, False)))
    P, _, _, _ = gamma_tails(concentration, z, log_z, concentration - z)
    return torch.where(test, 1.0, P)


def inverse_gamma_sf_grad(
    x: Elements,
    concentration: Elements,
    rate: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `inverse_gamma_sf` in x, concentration, rate. Each is None if it is not
    needed.

        f = GammaP(concentration, rate/x)

    Derived in "Gamma, chi-squared and inverse Gamma". Its weakest step is only checked numerically.
    """
    x, concentration, rate = operands((x, concentration, rate))
    dtype = x.dtype
    grad_x: Tensor | None = None
    grad_concentration: Tensor | None = None
    grad_rate: Tensor | None = None
    test = x == 0.0
    z = rate / x
    test_2 = z == math.inf
    ends = test | (x == math.inf) | test_2
    still = ends | test | (x < 0.0)
    z_gated = gate(still, z, False)
    test_3 = test_2 | (z < FLOOR[dtype])
    rate_gated = gate(still, rate, False)
    x_gated = gate(still, x, False)
    part = torch.log(gate(test_3, rate_gated)) - torch.log(gate(test_3, x_gated))
    log_z = torch.where(test_3, part, torch.log(gate(test_3, z_gated, False)))
    part_2 = concentration - z_gated
    _, _, _, _, root, _, _, P_a, _, _ = gamma_parts_twins(concentration, z_gated, log_z, part_2)
    if needs[0]:
        grad_x = torch.where(still, 0.0, -root * (root / x_gated))
    if needs[1]:
        grad_concentration = torch.where(still, 0.0, P_a)
    if needs[2]:
        grad_rate = torch.where(still, 0.0, root * (root / rate_gated))
    return grad_x, grad_concentration, grad_rate


def inverse_gamma_log_sf(x: Elements, concentration: Elements, rate: Elements) -> Tensor:
    """The log_sf of the InverseGamma distribution.

        f = log(GammaP(concentration, rate/x))

    Derived in "Gamma, chi-squared and inverse Gamma". Its weakest step is only checked numerically.
    """
    x, concentration, rate = operands((x, concentration, rate))
    dtype = x.dtype
    test = (x == 0.0) | (x < 0.0)
    x_gated = gate(test, x, False)
    z = rate / x_gated
    test_2 = (z == math.inf) | (z < FLOOR[dtype])
    part = torch.log(gate(test_2, rate)) - torch.log(gate(test_2, x_gated))
    log_z = torch.where(test_2, part, torch.log(gate(test_2, z, False)))
    _, _, log_P, _ = gamma_tails(concentration, z, log_z, concentration - z)
    return torch.where(test, 0.0, log_P)


def inverse_gamma_log_sf_grad(
    x: Elements,
    concentration: Elements,
    rate: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `inverse_gamma_log_sf` in x, concentration, rate. Each is None if it is
    not needed.

        f = log(GammaP(concentration, rate/x))

    Derived in "Gamma, chi-squared and inverse Gamma". Its weakest step is only checked numerically.
    """
    x, concentration, rate = operands((x, concentration, rate))
    dtype = x.dtype
    grad_x: Tensor | None = None
    grad_concentration: Tensor | None = None
    grad_rate: Tensor | None = None
    test = x == 0.0
    test_2 = x == math.inf
    z = rate / x
    test_3 = z == math.inf
    ends = test | test_2 | test_3
    still = ends | test | test_2 | (x < 0.0)
    z_gated = gate(still, z, False)
    test_4 = test_3 | (z < FLOOR[dtype])
    rate_gated = gate(still, rate, False)
    x_gated = gate(still, x, False)
    part = torch.log(gate(test_4, rate_gated)) - torch.log(gate(test_4, x_gated))
    log_z = torch.where(test_4, part, torch.log(gate(test_4, z_gated, False)))
    part_2 = concentration - z_gated
    P, _, _, _, root, up, _, _, log_P_a, _ = (
        gamma_parts_twins(concentration, z_gated, log_z, part_2)
    )
    if needs[0] or needs[2]:
        test_5 = P < 0.5
        up_gated = gate(test_5, up)
        root_gated = gate(test_5, root, False)
        P_gated = gate(test_5, P, False)
    if needs[0]:
        part_3 = -root_gated * (root_gated / (P_gated * gate(test_5, x_gated, False)))
        part_4 = torch.where(test_5, -up_gated * (1.0 / gate(test_5, x_gated)), part_3)
        grad_x = torch.where(still, 0.0, part_4)
    if needs[1]:
        grad_concentration = torch.where(still, 0.0, log_P_a)
    if needs[2]:
        part_5 = root_gated * (root_gated / (P_gated * gate(test_5, rate_gated, False)))
        part_6 = torch.where(test_5, 1.0 / gate(test_5, rate_gated) * up_gated, part_5)
        grad_rate = torch.where(still, 0.0, part_6)
    return grad_x, grad_concentration, grad_rate


def inverse_gamma_icdf(p: Elements, concentration: Elements, rate: Elements) -> Tensor:
    """The icdf of the InverseGamma distribution.

        f = rate/GammaRoot(concentration, 1 - p)

    Derived in "Gamma, chi-squared and inverse Gamma". Its weakest step is only checked numerically.
    """
    p, concentration, rate = operands((p, concentration, rate))
    dtype = p.dtype
    given, rest = chances(p)
    z, log_z = gamma_quantile(concentration, rest, given)
    test = z < FLOOR[dtype]
    part = torch.exp(-(gate(test, log_z) - torch.log(gate(test, rate))))
    x = torch.where(test, part, gate(test, rate, False) / gate(test, z, False))
    return x


def inverse_gamma_icdf_grad(
    p: Elements,
    concentration: Elements,
    rate: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `inverse_gamma_icdf` in p, concentration, rate. Each is None if it is not
    needed.

        f = rate/GammaRoot(concentration, 1 - p)

    Derived in "Gamma, chi-squared and inverse Gamma". Its weakest step is only checked numerically.
    """
    p, concentration, rate = operands((p, concentration, rate))
    dtype = p.dtype
    grad_p: Tensor | None = None
    grad_concentration: Tensor | None = None
    grad_rate: Tensor | None = None
    given, rest = chances(p)
    least = torch.where(rest < given, rest, given)
    z, log_z, inverse_hazard, t_a = gamma_quantile_slopes(concentration, rest, given)
    test = z < FLOOR[dtype]
    part = log_z - torch.log(rate)
    part_2 = gate(test, rate, False) / gate(test, z, False)
    x = torch.where(test, torch.exp(-gate(test, part)), part_2)
    test_2 = (x == math.inf) | (x < FLOOR[dtype]) | test
    part_3 = torch.exp(-0.5 * gate(test_2, part))
    root = torch.where(test_2, part_3, torch.sqrt(gate(test_2, x, False)))
    test_3 = (least == 0.0) | (root * root == math.inf)
    root_gated = gate(test_3, root, False)
    if needs[0]:
        part_4 = gate(test_3, inverse_hazard, False) * root_gated
        part_5 = root_gated / gate(test_3, least, False) * part_4
        grad_p = torch.where(test_3, 0.0, part_5)
    if needs[1]:
        part_6 = -root_gated * (root_gated * gate(test_3, t_a, False))
        grad_concentration = torch.where(test_3, 0.0, part_6)
    if needs[2]:
        part_7 = root_gated * (root_gated / gate(test_3, rate, False))
        grad_rate = torch.where(test_3, 0.0, part_7)
    return grad_p, grad_concentration, grad_rate


def inverse_gamma_isf(p: Elements, concentration: Elements, rate: Elements) -> Tensor:
    """The isf of the InverseGamma distribution.

        f = rate/GammaRoot(concentration, p)

    Derived in "Gamma, chi-squared and inverse Gamma". Its weakest step is only checked numerically.
    """
    p, concentration, rate = operands((p, concentration, rate))
    dtype = p.dtype
    given, rest = chances(p)
    z, log_z = gamma_quantile(concentration, given, rest)
    test = z < FLOOR[dtype]
    part = torch.exp(-(gate(test, log_z) - torch.log(gate(test, rate))))
    x = torch.where(test, part, gate(test, rate, False) / gate(test, z, False))
    return x


def inverse_gamma_isf_grad(
    p: Elements,
    concentration: Elements,
    rate: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `inverse_gamma_isf` in p, concentration, rate. Each is None if it is not
    needed.

        f = rate/GammaRoot(concentration, p)

    Derived in "Gamma, chi-squared and inverse Gamma". Its weakest step is only checked numerically.
    """
    p, concentration, rate = operands((p, concentration, rate))
    dtype = p.dtype
    grad_p: Tensor | None = None
    grad_concentration: Tensor | None = None
    grad_rate: Tensor | None = None
    given, rest = chances(p)
    least = torch.where(given < rest, given, rest)
    z, log_z, inverse_hazard, t_a = gamma_quantile_slopes(concentration, given, rest)
    test = z < FLOOR[dtype]
    part = log_z - torch.log(rate)
    part_2 = gate(test, rate, False) / gate(test, z, False)
    x = torch.where(test, torch.exp(-gate(test, part)), part_2)
    test_2 = (x == math.inf) | (x < FLOOR[dtype]) | test
    part_3 = torch.exp(-0.5 * gate(test_2, part))
    root = torch.where(test_2, part_3, torch.sqrt(gate(test_2, x, False)))
    test_3 = (least == 0.0) | (root * root == math.inf)
    root_gated = gate(test_3, root, False)
    if needs[0]:
        part_4 = gate(test_3, inverse_hazard, False) * root_gated
        part_5 = -(root_gated / gate(test_3, least, False)) * part_4
        grad_p = torch.where(test_3, 0.0, part_5)
    if needs[1]:
        part_6 = -root_gated * (root_gated * gate(test_3, t_a, False))
        grad_concentration = torch.where(test_3, 0.0, part_6)
    if needs[2]:
        part_7 = root_gated * (root_gated / gate(test_3, rate, False))
        grad_rate = torch.where(test_3, 0.0, part_7)
    return grad_p, grad_concentration, grad_rate


from ._moved import forwarding  # noqa: E402

__getattr__ = forwarding("gamma")
