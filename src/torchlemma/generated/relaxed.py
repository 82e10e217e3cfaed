# Generated from notebooks/relaxed.py. Do not edit: change that file and run `make book`.
"""Derived in the chapter "Relaxed coins"."""

import math

import torch
from torch import Tensor

from ._prelude import Elements, filled, gate, horner, operands
from .special import capped, log_ratio
from .squashed import log_density, logistic
from .tails import chances
from .unit import logit, peak, variance

G_SERIES = {
    torch.float32: (
        -2.244422425690118e-08,
        2.4380540253332583e-07,
        -2.198243691964308e-06,
        1.9225153664592654e-05,
        -0.0001488206908106804,
        0.000992156914435327,
        -0.005555547773838043,
        0.0249999538064003,
        -0.0833333358168602,
        0.1666666716337204,
    ),
    torch.float64: (
        -7.744201415213055e-18,
        1.466013685358923e-16,
        -2.4962877992498727e-15,
        4.2120085131971985e-14,
        -6.691390568334776e-13,
        9.941523048205524e-12,
        -1.3764891530429985e-10,
        1.766494325450213e-09,
        -2.0876757038020243e-08,
        2.2546897615762665e-07,
        -2.2045855378725286e-06,
        1.929012345625392e-05,
        -0.000148809523809547,
        0.000992063492063701,
        -0.0055555555555555506,
        0.02499999999999997,
        -0.08333333333333333,
        0.16666666666666666,
    ),
}
TINY = {
    torch.float32: 1.1754943508222875e-38,
    torch.float64: 2.2250738585072014e-308,
}
BELOW_ONE = {
    torch.float32: 0.9999998807907104,
    torch.float64: 0.9999999999999998,
}


def divergence(d: Tensor) -> tuple[Tensor, ...]:
    """KL between two logistic laws of scale 1 that are d apart, and its slope.

        KL = d*(exp(d) + 1)/(exp(d) - 1) - 2
        slope = d*exp(d)/(exp(d) - 1) - d*(exp(d) + 1)*exp(d)/(exp(d) - 1)**2 + (exp(d) + 1)/(exp(d)
            - 1)

    Derived in "Relaxed coins". Its weakest step is bounded.
    """
    dtype = d.dtype
    test = d < 0.0
    abs_d = torch.where(test, -d, d)
    s = capped(abs_d)
    near = abs(s) < 2.0
    P, _ = peak(s)
    s_gated = gate(near, s)
    P_gated = gate(near, P, False)
    s_gated_2 = gate(near, s, False)
    part = gate(near, P) * s_gated * horner(s_gated, G_SERIES[dtype])
    part_2 = ((P_gated - 2.0) + (P_gated - s_gated_2)) / s_gated_2
    L = torch.where(near, part, part_2)
    KL = L * abs_d
    part_3 = torch.where(test, d.new_full((), -1.0), 1.0)
    slope = (L + 2.0 * variance(s, s)) * part_3
    return KL, slope


def temperature_tangent(T_p: Tensor, T_q: Tensor, theta_p: Tensor, theta_q: Tensor) -> Tensor:
    """How KL grows as the second temperature moves away from the first.

        tangent = (-T_p + T_q)*((theta_p/2 + theta_q/2)*((theta_p - theta_q)*exp(theta_p -
            theta_q)/(exp(theta_p - theta_q) - 1) - (theta_p - theta_q)*(exp(theta_p - theta_q) +
            1)*exp(theta_p - theta_q)/(exp(theta_p - theta_q) - 1)**2 + (exp(theta_p - theta_q) +
            1)/(exp(theta_p - theta_q) - 1)) + (theta_p - theta_q)*(exp(theta_p - theta_q) +
            1)/(2*(exp(theta_p - theta_q) - 1)) - 1)/T_p

    Derived in "Relaxed coins". Its weakest step is bounded.
    """
    test = (abs(theta_p) == math.inf) | (abs(theta_q) == math.inf)
    theta_p_gated = gate(test, theta_p, False)
    theta_q_gated = gate(test, theta_q, False)
    KL, slope = divergence(theta_p_gated - theta_q_gated)
    part = 0.5 * KL + slope * (0.5 * theta_p_gated + 0.5 * theta_q_gated)
    in_ratio = torch.where(test, 0.0, part)
    tangent = capped(in_ratio) * ((T_q - T_p) / T_p)
    return tangent


def relaxed_logits_logits_kl(logits_p: Elements, logits_q: Elements) -> Tensor:
    """KL(p || q) between two relaxed coins of one temperature.

        KL = K(logits_p - logits_q)

    Derived in "Relaxed coins". Its weakest step is bounded.
    """
    logits_p, logits_q = operands((logits_p, logits_q))
    test = (logits_p == logits_q) & (abs(logits_p) == math.inf)
    difference = torch.where(test, 0.0, logits_p - logits_q)
    KL, _ = divergence(difference)
    return KL


def relaxed_logits_logits_kl_grad(
    logits_p: Elements,
    logits_q: Elements,
    needs: tuple[bool, ...] = (True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `relaxed_logits_logits_kl` in logits_p, logits_q. Each is None if it is
    not needed.

        KL = K(logits_p - logits_q)

    Derived in "Relaxed coins". Its weakest step is bounded.
    """
    logits_p, logits_q = operands((logits_p, logits_q))
    grad_logits_p: Tensor | None = None
    grad_logits_q: Tensor | None = None
    test = (logits_p == logits_q) & (abs(logits_p) == math.inf)
    difference = torch.where(test, 0.0, logits_p - logits_q)
    _, slope = divergence(difference)
    if needs[0]:
        grad_logits_p = slope
    if needs[1]:
        grad_logits_q = -slope
    return grad_logits_p, grad_logits_q


def relaxed_logits_probs_kl(logits_p: Elements, probs_q: Elements) -> Tensor:
    """KL(p || q) between two relaxed coins of one temperature.

        KL = K(logits_p - theta_q)
        theta_q = log(probs_q/(1 - probs_q))

    Derived in "Relaxed coins". Its weakest step is bounded.
    """
    logits_p, probs_q = operands((logits_p, probs_q))
    theta = logit(probs_q)
    test = (logits_p == theta) & (abs(logits_p) == math.inf)
    difference = torch.where(test, 0.0, logits_p - theta)
    KL, _ = divergence(difference)
    return KL


def relaxed_logits_probs_kl_grad(
    logits_p: Elements,
    probs_q: Elements,
    needs: tuple[bool, ...] = (True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `relaxed_logits_probs_kl` in logits_p, probs_q. Each is None if it is not
    needed.

        KL = K(logits_p - theta_q)
        theta_q = log(probs_q/(1 - probs_q))

    Derived in "Relaxed coins". Its weakest step is bounded.
    """
    logits_p, probs_q = operands((logits_p, probs_q))
    grad_logits_p: Tensor | None = None
    grad_probs_q: Tensor | None = None
    theta = logit(probs_q)
    test = (logits_p == theta) & (abs(logits_p) == math.inf)
    difference = torch.where(test, 0.0, logits_p - theta)
    _, slope = divergence(difference)
    if needs[0]:
        grad_logits_p = slope
    if needs[1]:
        grad_probs_q = -slope / (probs_q * (1.0 - probs_q))
    return grad_logits_p, grad_probs_q


def relaxed_probs_logits_kl(probs_p: Elements, logits_q: Elements) -> Tensor:
    """KL(p || q) between two relaxed coins of one temperature.

        KL = K(-logits_q + theta_p)
        theta_p = log(probs_p/(1 - probs_p))

    Derived in "Relaxed coins". Its weakest step is bounded.
    """
    probs_p, logits_q = operands((probs_p, logits_q))
    theta = logit(probs_p)
    test = (theta == logits_q) & (abs(theta) == math.inf)
    difference = torch.where(test, 0.0, theta - logits_q)
    KL, _ = divergence(difference)
    return KL


def relaxed_probs_logits_kl_grad(
    probs_p: Elements,
    logits_q: Elements,
    needs: tuple[bool, ...] = (True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `relaxed_probs_logits_kl` in probs_p, logits_q. Each is None if it is not
    needed.

        KL = K(-logits_q + theta_p)
        theta_p = log(probs_p/(1 - probs_p))

    Derived in "Relaxed coins". Its weakest step is bounded.
    """
    probs_p, logits_q = operands((probs_p, logits_q))
    grad_probs_p: Tensor | None = None
    grad_logits_q: Tensor | None = None
    theta = logit(probs_p)
    test = (theta == logits_q) & (abs(theta) == math.inf)
    difference = torch.where(test, 0.0, theta - logits_q)
    _, slope = divergence(difference)
    if needs[0]:
        grad_probs_p = slope / (probs_p * (1.0 - probs_p))
    if needs[1]:
        grad_logits_q = -slope
    return grad_probs_p, grad_logits_q


def relaxed_probs_probs_kl(probs_p: Elements, probs_q: Elements) -> Tensor:
    """KL(p || q) between two relaxed coins of one temperature.

        KL = K(theta_p - theta_q)
        theta_p = log(probs_p/(1 - probs_p))
        theta_q = log(probs_q/(1 - probs_q))

    Derived in "Relaxed coins". Its weakest step is bounded.
    """
    probs_p, probs_q = operands((probs_p, probs_q))
    theta = logit(probs_p)
    theta_2 = logit(probs_q)
    test = (theta == theta_2) & (abs(theta) == math.inf)
    difference = torch.where(test, 0.0, theta - theta_2)
    test_2 = abs(difference) < 1.0
    probs_q_gated = gate(test_2, probs_q)
    part = 1.0 - probs_p
    probs_q_gated_2 = gate(test_2, probs_q, False)
    part_2 = (gate(test_2, probs_p) - probs_q_gated) / probs_q_gated
    part_3 = gate(test_2, probs_p, False) / gate(test_2, part, False)
    part_4 = log_ratio(part_3, probs_q_gated_2 / (1.0 - probs_q_gated_2))
    d = torch.where(test_2, torch.log1p(part_2 / gate(test_2, part)), part_4)
    KL, _ = divergence(d)
    return KL


def relaxed_probs_probs_kl_grad(
    probs_p: Elements,
    probs_q: Elements,
    needs: tuple[bool, ...] = (True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `relaxed_probs_probs_kl` in probs_p, probs_q. Each is None if it is not
    needed.

        KL = K(theta_p - theta_q)
        theta_p = log(probs_p/(1 - probs_p))
        theta_q = log(probs_q/(1 - probs_q))

    Derived in "Relaxed coins". Its weakest step is bounded.
    """
    probs_p, probs_q = operands((probs_p, probs_q))
    grad_probs_p: Tensor | None = None
    grad_probs_q: Tensor | None = None
    theta = logit(probs_p)
    theta_2 = logit(probs_q)
    test = (theta == theta_2) & (abs(theta) == math.inf)
    difference = torch.where(test, 0.0, theta - theta_2)
    test_2 = abs(difference) < 1.0
    probs_q_gated = gate(test_2, probs_q)
    part = 1.0 - probs_p
    part_2 = 1.0 - probs_q
    part_3 = (gate(test_2, probs_p) - probs_q_gated) / probs_q_gated
    part_4 = gate(test_2, probs_q, False) / gate(test_2, part_2, False)
    part_5 = gate(test_2, probs_p, False) / gate(test_2, part, False)
    part_6 = torch.log1p(part_3 / gate(test_2, part))
    d = torch.where(test_2, part_6, log_ratio(part_5, part_4))
    _, slope = divergence(d)
    if needs[0]:
        grad_probs_p = slope / (probs_p * part)
    if needs[1]:
        grad_probs_q = -slope / (probs_q * part_2)
    return grad_probs_p, grad_probs_q


def logit_relaxed_bernoulli_logits_log_prob(
    x: Elements,
    temperature: Elements,
    logits: Elements,
) -> Tensor:
    """The log_prob of the LogitRelaxedBernoulli distribution, given logits.

        f = log(temperature*f(-logits + temperature*x))

    Derived in "Relaxed coins".
    """
    x, temperature, logits = operands((x, temperature, logits))
    outside = abs(x) == math.inf
    z = temperature * gate(outside, x, False) - logits
    log_f, _ = log_density(z)
    return torch.where(outside, -math.inf, log_f + torch.log(temperature))


def logit_relaxed_bernoulli_logits_log_prob_grad(
    x: Elements,
    temperature: Elements,
    logits: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `logit_relaxed_bernoulli_logits_log_prob` in x, temperature, logits. Each
    is None if it is not needed.

        f = log(temperature*f(-logits + temperature*x))

    Derived in "Relaxed coins".
    """
    x, temperature, logits = operands((x, temperature, logits))
    grad_x: Tensor | None = None
    grad_temperature: Tensor | None = None
    grad_logits: Tensor | None = None
    outside = abs(x) == math.inf
    x_gated = gate(outside, x, False)
    z = temperature * x_gated - logits
    _, tanh_half = log_density(z)
    if needs[0]:
        grad_x = torch.where(outside, 0.0, -tanh_half * temperature)
    if needs[1]:
        grad_temperature = torch.where(outside, 0.0, 1.0 / temperature - tanh_half * x_gated)
    if needs[2]:
        grad_logits = torch.where(outside, 0.0, tanh_half)
    return grad_x, grad_temperature, grad_logits


def logit_relaxed_bernoulli_logits_cdf(
    x: Elements,
    temperature: Elements,
    logits: Elements,
) -> Tensor:
    """The cdf of the LogitRelaxedBernoulli distribution, given logits.

        f = 1/(exp(logits - temperature*x) + 1)

    Derived in "Relaxed coins".
    """
    x, temperature, logits = operands((x, temperature, logits))
    z = temperature * x - logits
    abs_z = torch.where(z < 0.0, -z, z)
    sqrt_odds = torch.exp(-0.5 * abs_z)
    F, _, _, _, _ = logistic(z, sqrt_odds)
    return F


def logit_relaxed_bernoulli_logits_cdf_grad(
    x: Elements,
    temperature: Elements,
    logits: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `logit_relaxed_bernoulli_logits_cdf` in x, temperature, logits. Each is
    None if it is not needed.

        f = 1/(exp(logits - temperature*x) + 1)

    Derived in "Relaxed coins".
    """
    x, temperature, logits = operands((x, temperature, logits))
    grad_x: Tensor | None = None
    grad_temperature: Tensor | None = None
    grad_logits: Tensor | None = None
    z = temperature * x - logits
    abs_z = torch.where(z < 0.0, -z, z)
    sqrt_odds = torch.exp(-0.5 * abs_z)
    _, _, _, _, larger = logistic(z, sqrt_odds)
    part = larger * sqrt_odds
    if needs[0]:
        grad_x = part * temperature * part
    if needs[1]:
        grad_temperature = part * capped(x) * part
    if needs[2]:
        grad_logits = -larger * sqrt_odds * part
    return grad_x, grad_temperature, grad_logits


def logit_relaxed_bernoulli_logits_log_cdf(
    x: Elements,
    temperature: Elements,
    logits: Elements,
) -> Tensor:
    """The log_cdf of the LogitRelaxedBernoulli distribution, given logits.

        f = log(1/(exp(logits - temperature*x) + 1))

    Derived in "Relaxed coins".
    """
    x, temperature, logits = operands((x, temperature, logits))
    z = temperature * x - logits
    abs_z = torch.where(z < 0.0, -z, z)
    sqrt_odds = torch.exp(-0.5 * abs_z)
    _, _, log_F, _, _ = logistic(z, sqrt_odds)
    return log_F


def logit_relaxed_bernoulli_logits_log_cdf_grad(
    x: Elements,
    temperature: Elements,
    logits: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `logit_relaxed_bernoulli_logits_log_cdf` in x, temperature, logits. Each
    is None if it is not needed.

        f = log(1/(exp(logits - temperature*x) + 1))

    Derived in "Relaxed coins".
    """
    x, temperature, logits = operands((x, temperature, logits))
    grad_x: Tensor | None = None
    grad_temperature: Tensor | None = None
    grad_logits: Tensor | None = None
    test = x == -math.inf
    x_gated = gate(test, x, False)
    z = temperature * x_gated - logits
    test_2 = z < 0.0
    abs_z = torch.where(test_2, -gate(test_2, z), z)
    sqrt_odds = torch.exp(-0.5 * abs_z)
    of_S = torch.where(test_2, 1.0, sqrt_odds)
    _, _, _, _, larger = logistic(z, sqrt_odds)
    part = larger * of_S
    if needs[0]:
        grad_x = torch.where(test, 0.0, of_S * temperature * part)
    if needs[1]:
        grad_temperature = torch.where(test, 0.0, of_S * capped(x_gated) * part)
    if needs[2]:
        grad_logits = torch.where(test, 0.0, -of_S * part)
    return grad_x, grad_temperature, grad_logits


def logit_relaxed_bernoulli_logits_sf(
    x: Elements,
    temperature: Elements,
    logits: Elements,
) -> Tensor:
    """The sf of the LogitRelaxedBernoulli distribution, given logits.

        f = 1 - 1/(exp(logits - temperature*x) + 1)

    Derived in "Relaxed coins".
    """
    x, temperature, logits = operands((x, temperature, logits))
    z = temperature * x - logits
    abs_z = torch.where(z < 0.0, -z, z)
    sqrt_odds = torch.exp(-0.5 * abs_z)
    _, S, _, _, _ = logistic(z, sqrt_odds)
    return S


def logit_relaxed_bernoulli_logits_sf_grad(
    x: Elements,
    temperature: Elements,
    logits: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `logit_relaxed_bernoulli_logits_sf` in x, temperature, logits. Each is
    None if it is not needed.

        f = 1 - 1/(exp(logits - temperature*x) + 1)

    Derived in "Relaxed coins".
    """
    x, temperature, logits = operands((x, temperature, logits))
    grad_x: Tensor | None = None
    grad_temperature: Tensor | None = None
    grad_logits: Tensor | None = None
    z = temperature * x - logits
    abs_z = torch.where(z < 0.0, -z, z)
    sqrt_odds = torch.exp(-0.5 * abs_z)
    _, _, _, _, larger = logistic(z, sqrt_odds)
    part = larger * sqrt_odds
    if needs[0]:
        grad_x = -(part * temperature) * part
    if needs[1]:
        grad_temperature = -(part * capped(x)) * part
    if needs[2]:
        grad_logits = -(-larger * sqrt_odds) * part
    return grad_x, grad_temperature, grad_logits


def logit_relaxed_bernoulli_logits_log_sf(
    x: Elements,
    temperature: Elements,
    logits: Elements,
) -> Tensor:
    """The log_sf of the LogitRelaxedBernoulli distribution, given logits.

        f = log(1 - 1/(exp(logits - temperature*x) + 1))

    Derived in "Relaxed coins".
    """
    x, temperature, logits = operands((x, temperature, logits))
    z = temperature * x - logits
    abs_z = torch.where(z < 0.0, -z, z)
    sqrt_odds = torch.exp(-0.5 * abs_z)
    _, _, _, log_S, _ = logistic(z, sqrt_odds)
    return log_S


def logit_relaxed_bernoulli_logits_log_sf_grad(
    x: Elements,
    temperature: Elements,
    logits: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `logit_relaxed_bernoulli_logits_log_sf` in x, temperature, logits. Each is
    None if it is not needed.

        f = log(1 - 1/(exp(logits - temperature*x) + 1))

    Derived in "Relaxed coins".
    """
    x, temperature, logits = operands((x, temperature, logits))
    grad_x: Tensor | None = None
    grad_temperature: Tensor | None = None
    grad_logits: Tensor | None = None
    test = x == math.inf
    x_gated = gate(test, x, False)
    z = temperature * x_gated - logits
    test_2 = z < 0.0
    abs_z = torch.where(test_2, -gate(test_2, z), z)
    sqrt_odds = torch.exp(-0.5 * abs_z)
    of_F = torch.where(test_2, sqrt_odds, 1.0)
    _, _, _, _, larger = logistic(z, sqrt_odds)
    part = larger * of_F
    if needs[0] or needs[1]:
        part_2 = -of_F
    if needs[0]:
        grad_x = torch.where(test, 0.0, part_2 * temperature * part)
    if needs[1]:
        grad_temperature = torch.where(test, 0.0, part_2 * capped(x_gated) * part)
    if needs[2]:
        grad_logits = torch.where(test, 0.0, of_F * part)
    return grad_x, grad_temperature, grad_logits


def logit_relaxed_bernoulli_logits_icdf(
    p: Elements,
    temperature: Elements,
    logits: Elements,
) -> Tensor:
    """The icdf of the LogitRelaxedBernoulli distribution, given logits.

        f = (logits + log(p/(1 - p)))/temperature

    Derived in "Relaxed coins".
    """
    p, temperature, logits = operands((p, temperature, logits))
    given, rest = chances(p)
    x = (logits + torch.log(given / rest)) / temperature
    return x


def logit_relaxed_bernoulli_logits_icdf_grad(
    p: Elements,
    temperature: Elements,
    logits: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `logit_relaxed_bernoulli_logits_icdf` in p, temperature, logits. Each is
    None if it is not needed.

        f = (logits + log(p/(1 - p)))/temperature

    Derived in "Relaxed coins".
    """
    p, temperature, logits = operands((p, temperature, logits))
    grad_p: Tensor | None = None
    grad_temperature: Tensor | None = None
    grad_logits: Tensor | None = None
    given, rest = chances(p)
    part = given * rest
    test = part == 0.0
    if needs[0]:
        grad_p = torch.where(test, 0.0, 1.0 / (temperature * gate(test, part, False)))
    if needs[1]:
        part_2 = logits + torch.log(gate(test, given, False) / gate(test, rest, False))
        x = part_2 / temperature
        grad_temperature = torch.where(test, 0.0, -x / temperature)
    if needs[2]:
        grad_logits = torch.where(test, 0.0, 1.0 / temperature)
    return grad_p, grad_temperature, grad_logits


def logit_relaxed_bernoulli_logits_isf(
    p: Elements,
    temperature: Elements,
    logits: Elements,
) -> Tensor:
    """The isf of the LogitRelaxedBernoulli distribution, given logits.

        f = (logits + log((1 - p)/p))/temperature

    Derived in "Relaxed coins".
    """
    p, temperature, logits = operands((p, temperature, logits))
    given, rest = chances(p)
    x = (logits + torch.log(rest / given)) / temperature
    return x


def logit_relaxed_bernoulli_logits_isf_grad(
    p: Elements,
    temperature: Elements,
    logits: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `logit_relaxed_bernoulli_logits_isf` in p, temperature, logits. Each is
    None if it is not needed.

        f = (logits + log((1 - p)/p))/temperature

    Derived in "Relaxed coins".
    """
    p, temperature, logits = operands((p, temperature, logits))
    grad_p: Tensor | None = None
    grad_temperature: Tensor | None = None
    grad_logits: Tensor | None = None
    given, rest = chances(p)
    part = given * rest
    test = part == 0.0
    if needs[0]:
        grad_p = torch.where(test, 0.0, -1.0 / (temperature * gate(test, part, False)))
    if needs[1]:
        part_2 = logits + torch.log(gate(test, rest, False) / gate(test, given, False))
        x = part_2 / temperature
        grad_temperature = torch.where(test, 0.0, -x / temperature)
    if needs[2]:
        grad_logits = torch.where(test, 0.0, 1.0 / temperature)
    return grad_p, grad_temperature, grad_logits


def logit_relaxed_bernoulli_logits_entropy(temperature: Elements, logits: Elements) -> Tensor:
    """The entropy of the LogitRelaxedBernoulli distribution, given logits.

        H = 2 - log(temperature)

    Derived in "Relaxed coins".
    """
    temperature, logits = operands((temperature, logits))
    return 2.0 - torch.log(temperature)


def logit_relaxed_bernoulli_logits_entropy_grad(
    temperature: Elements,
    logits: Elements,
    needs: tuple[bool, ...] = (True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `logit_relaxed_bernoulli_logits_entropy` in temperature, logits. Each is
    None if it is not needed.

        H = 2 - log(temperature)

    Derived in "Relaxed coins".
    """
    temperature, logits = operands((temperature, logits))
    grad_temperature: Tensor | None = None
    grad_logits: Tensor | None = None
    if needs[0]:
        grad_temperature = -1.0 / temperature
    if needs[1]:
        grad_logits = filled(logits, 0.0)
    return grad_temperature, grad_logits


def logit_relaxed_bernoulli_probs_log_prob(
    x: Elements,
    temperature: Elements,
    probs: Elements,
) -> Tensor:
    """The log_prob of the LogitRelaxedBernoulli distribution, given probs.

        f = log(temperature*f(temperature*x - theta))
        theta = log(probs/(1 - probs))

    Derived in "Relaxed coins".
    """
    x, temperature, probs = operands((x, temperature, probs))
    outside = abs(x) == math.inf
    theta = logit(probs)
    z = temperature * gate(outside, x, False) - theta
    log_f, _ = log_density(z)
    return torch.where(outside, -math.inf, log_f + torch.log(temperature))


def logit_relaxed_bernoulli_probs_log_prob_grad(
    x: Elements,
    temperature: Elements,
    probs: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `logit_relaxed_bernoulli_probs_log_prob` in x, temperature, probs. Each is
    None if it is not needed.

        f = log(temperature*f(temperature*x - theta))
        theta = log(probs/(1 - probs))

    Derived in "Relaxed coins".
    """
    x, temperature, probs = operands((x, temperature, probs))
    grad_x: Tensor | None = None
    grad_temperature: Tensor | None = None
    grad_probs: Tensor | None = None
    outside = abs(x) == math.inf
    x_gated = gate(outside, x, False)
    theta = logit(probs)
    z = temperature * x_gated - theta
    _, tanh_half = log_density(z)
    if needs[0]:
        grad_x = torch.where(outside, 0.0, -tanh_half * temperature)
    if needs[1]:
        grad_temperature = torch.where(outside, 0.0, 1.0 / temperature - tanh_half * x_gated)
    if needs[2]:
        grad_probs = torch.where(outside, 0.0, tanh_half / (probs * (1.0 - probs)))
    return grad_x, grad_temperature, grad_probs


def logit_relaxed_bernoulli_probs_cdf(
    x: Elements,
    temperature: Elements,
    probs: Elements,
) -> Tensor:
    """The cdf of the LogitRelaxedBernoulli distribution, given probs.

        f = 1/(exp(-temperature*x + theta) + 1)
        theta = log(probs/(1 - probs))

    Derived in "Relaxed coins".
    """
    x, temperature, probs = operands((x, temperature, probs))
    part = temperature * x
    theta = logit(probs)
    z = part - theta
    moderate = abs(part) < 60.0
    test = z < 0.0
    abs_z = torch.where(test, -z, z)
    probs_gated = gate(moderate, probs)
    part_2 = 1.0 - probs_gated
    part_3 = 0.5 * torch.where(moderate, torch.where(test, part, -part), -abs_z)
    part_4 = gate(test, probs_gated, False) / gate(test, part_2, False)
    part_5 = torch.where(test, gate(test, part_2) / gate(test, probs_gated), part_4)
    sqrt_odds = torch.exp(part_3) * torch.sqrt(torch.where(moderate, part_5, 1.0))
    F, _, _, _, _ = logistic(z, sqrt_odds)
    return F


def logit_relaxed_bernoulli_probs_cdf_grad(
    x: Elements,
    temperature: Elements,
    probs: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `logit_relaxed_bernoulli_probs_cdf` in x, temperature, probs. Each is None
    if it is not needed.

        f = 1/(exp(-temperature*x + theta) + 1)
        theta = log(probs/(1 - probs))

    Derived in "Relaxed coins".
    """
    x, temperature, probs = operands((x, temperature, probs))
    grad_x: Tensor | None = None
    grad_temperature: Tensor | None = None
    grad_probs: Tensor | None = None
    part = temperature * x
    theta = logit(probs)
    z = part - theta
    moderate = abs(part) < 60.0
    test = z < 0.0
    abs_z = torch.where(test, -z, z)
    part_2 = 1.0 - probs
    part_gated = gate(moderate, part_2)
    probs_gated = gate(moderate, probs)
    part_3 = 0.5 * torch.where(moderate, torch.where(test, part, -part), -abs_z)
    part_4 = gate(test, probs_gated, False) / gate(test, part_gated, False)
    part_5 = gate(test, part_gated) / gate(test, probs_gated)
    part_6 = torch.where(moderate, torch.where(test, part_5, part_4), 1.0)
    sqrt_odds = torch.exp(part_3) * torch.sqrt(part_6)
    _, _, _, _, larger = logistic(z, sqrt_odds)
    part_7 = larger * sqrt_odds
    if needs[0]:
        grad_x = part_7 * temperature * part_7
    if needs[1]:
        grad_temperature = part_7 * capped(x) * part_7
    if needs[2]:
        grad_probs = -larger * sqrt_odds * (part_7 / (probs * part_2))
    return grad_x, grad_temperature, grad_probs


def logit_relaxed_bernoulli_probs_log_cdf(
    x: Elements,
    temperature: Elements,
    probs: Elements,
) -> Tensor:
    """The log_cdf of the LogitRelaxedBernoulli distribution, given probs.

        f = log(1/(exp(-temperature*x + theta) + 1))
        theta = log(probs/(1 - probs))

    Derived in "Relaxed coins".
    """
    x, temperature, probs = operands((x, temperature, probs))
    part = temperature * x
    theta = logit(probs)
    z = part - theta
    moderate = abs(part) < 60.0
    test = z < 0.0
    abs_z = torch.where(test, -z, z)
    probs_gated = gate(moderate, probs)
    part_2 = 1.0 - probs_gated
    part_3 = 0.5 * torch.where(moderate, torch.where(test, part, -part), -abs_z)
    part_4 = gate(test, probs_gated, False) / gate(test, part_2, False)
    part_5 = torch.where(test, gate(test, part_2) / gate(test, probs_gated), part_4)
    sqrt_odds = torch.exp(part_3) * torch.sqrt(torch.where(moderate, part_5, 1.0))
    _, _, log_F, _, _ = logistic(z, sqrt_odds)
    return log_F


def logit_relaxed_bernoulli_probs_log_cdf_grad(
    x: Elements,
    temperature: Elements,
    probs: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `logit_relaxed_bernoulli_probs_log_cdf` in x, temperature, probs. Each is
    None if it is not needed.

        f = log(1/(exp(-temperature*x + theta) + 1))
        theta = log(probs/(1 - probs))

    Derived in "Relaxed coins".
    """
    x, temperature, probs = operands((x, temperature, probs))
    grad_x: Tensor | None = None
    grad_temperature: Tensor | None = None
    grad_probs: Tensor | None = None
    test = x == -math.inf
    x_gated = gate(test, x, False)
    part = temperature * x_gated
    theta = logit(probs)
    z = part - theta
    test_2 = z < 0.0
    moderate = abs(part) < 60.0
    part_gated = gate(moderate, part)
    z_gated = gate(moderate, z, False)
    abs_z = torch.where(test_2, -gate(test_2, z_gated), z_gated)
    part_2 = 1.0 - probs
    part_gated_2 = gate(moderate, part_2)
    probs_gated = gate(moderate, probs)
    part_3 = torch.where(test_2, part_gated, -gate(test_2, part_gated, False))
    part_4 = gate(test_2, probs_gated, False) / gate(test_2, part_gated_2, False)
    part_5 = gate(test_2, part_gated_2) / gate(test_2, probs_gated)
    part_6 = torch.where(moderate, torch.where(test_2, part_5, part_4), 1.0)
    part_7 = torch.exp(0.5 * torch.where(moderate, part_3, -abs_z))
    sqrt_odds = part_7 * torch.sqrt(part_6)
    of_S = torch.where(test_2, 1.0, sqrt_odds)
    _, _, _, _, larger = logistic(z, sqrt_odds)
    part_8 = larger * of_S
    if needs[0]:
        grad_x = torch.where(test, 0.0, of_S * temperature * part_8)
    if needs[1]:
        grad_temperature = torch.where(test, 0.0, of_S * capped(x_gated) * part_8)
    if needs[2]:
        grad_probs = torch.where(test, 0.0, -of_S * (part_8 / (probs * part_2)))
    return grad_x, grad_temperature, grad_probs


def logit_relaxed_bernoulli_probs_sf(x: Elements, temperature: Elements, probs: Elements) -> Tensor:
    """The sf of the LogitRelaxedBernoulli distribution, given probs.

        f = 1 - 1/(exp(-temperature*x + theta) + 1)
        theta = log(probs/(1 - probs))

    Derived in "Relaxed coins".
    """
    x, temperature, probs = operands((x, temperature, probs))
    part = temperature * x
    theta = logit(probs)
    z = part - theta
    moderate = abs(part) < 60.0
    test = z < 0.0
    abs_z = torch.where(test, -z, z)
    probs_gated = gate(moderate, probs)
    part_2 = 1.0 - probs_gated
    part_3 = 0.5 * torch.where(moderate, torch.where(test, part, -part), -abs_z)
    part_4 = gate(test, probs_gated, False) / gate(test, part_2, False)
    part_5 = torch.where(test, gate(test, part_2) / gate(test, probs_gated), part_4)
    sqrt_odds = torch.exp(part_3) * torch.sqrt(torch.where(moderate, part_5, 1.0))
    _, S, _, _, _ = logistic(z, sqrt_odds)
    return S


def logit_relaxed_bernoulli_probs_sf_grad(
    x: Elements,
    temperature: Elements,
    probs: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `logit_relaxed_bernoulli_probs_sf` in x, temperature, probs. Each is None
    if it is not needed.

        f = 1 - 1/(exp(-temperature*x + theta) + 1)
        theta = log(probs/(1 - probs))

    Derived in "Relaxed coins".
    """
    x, temperature, probs = operands((x, temperature, probs))
    grad_x: Tensor | None = None
    grad_temperature: Tensor | None = None
    grad_probs: Tensor | None = None
    part = temperature * x
    theta = logit(probs)
    z = part - theta
    moderate = abs(part) < 60.0
    test = z < 0.0
    abs_z = torch.where(test, -z, z)
    part_2 = 1.0 - probs
    part_gated = gate(moderate, part_2)
    probs_gated = gate(moderate, probs)
    part_3 = 0.5 * torch.where(moderate, torch.where(test, part, -part), -abs_z)
    part_4 = gate(test, probs_gated, False) / gate(test, part_gated, False)
    part_5 = gate(test, part_gated) / gate(test, probs_gated)
    part_6 = torch.where(moderate, torch.where(test, part_5, part_4), 1.0)
    sqrt_odds = torch.exp(part_3) * torch.sqrt(part_6)
    _, _, _, _, larger = logistic(z, sqrt_odds)
    part_7 = larger * sqrt_odds
    if needs[0]:
        grad_x = -(part_7 * temperature) * part_7
    if needs[1]:
        grad_temperature = -(part_7 * capped(x)) * part_7
    if needs[2]:
        grad_probs = -(-larger * sqrt_odds) * (part_7 / (probs * part_2))
    return grad_x, grad_temperature, grad_probs


def logit_relaxed_bernoulli_probs_log_sf(
    x: Elements,
    temperature: Elements,
    probs: Elements,
) -> Tensor:
    """The log_sf of the LogitRelaxedBernoulli distribution, given probs.

        f = log(1 - 1/(exp(-temperature*x + theta) + 1))
        theta = log(probs/(1 - probs))

    Derived in "Relaxed coins".
    """
    x, temperature, probs = operands((x, temperature, probs))
    part = temperature * x
    theta = logit(probs)
    z = part - theta
    moderate = abs(part) < 60.0
    test = z < 0.0
    abs_z = torch.where(test, -z, z)
    probs_gated = gate(moderate, probs)
    part_2 = 1.0 - probs_gated
    part_3 = 0.5 * torch.where(moderate, torch.where(test, part, -part), -abs_z)
    part_4 = gate(test, probs_gated, False) / gate(test, part_2, False)
    part_5 = torch.where(test, gate(test, part_2) / gate(test, probs_gated), part_4)
    sqrt_odds = torch.exp(part_3) * torch.sqrt(torch.where(moderate, part_5, 1.0))
    _, _, _, log_S, _ = logistic(z, sqrt_odds)
    return log_S


def logit_relaxed_bernoulli_probs_log_sf_grad(
    x: Elements,
    temperature: Elements,
    probs: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `logit_relaxed_bernoulli_probs_log_sf` in x, temperature, probs. Each is
    None if it is not needed.

        f = log(1 - 1/(exp(-temperature*x + theta) + 1))
        theta = log(probs/(1 - probs))

    Derived in "Relaxed coins".
    """
    x, temperature, probs = operands((x, temperature, probs))
    grad_x: Tensor | None = None
    grad_temperature: Tensor | None = None
    grad_probs: Tensor | None = None
    test = x == math.inf
    x_gated = gate(test, x, False)
    part = temperature * x_gated
    theta = logit(probs)
    z = part - theta
    test_2 = z < 0.0
    moderate = abs(part) < 60.0
    part_gated = gate(moderate, part)
    z_gated = gate(moderate, z, False)
    abs_z = torch.where(test_2, -gate(test_2, z_gated), z_gated)
    part_2 = 1.0 - probs
    part_gated_2 = gate(moderate, part_2)
    probs_gated = gate(moderate, probs)
    part_3 = torch.where(test_2, part_gated, -gate(test_2, part_gated, False))
    part_4 = gate(test_2, probs_gated, False) / gate(test_2, part_gated_2, False)
    part_5 = gate(test_2, part_gated_2) / gate(test_2, probs_gated)
    part_6 = torch.where(moderate, torch.where(test_2, part_5, part_4), 1.0)
    part_7 = torch.exp(0.5 * torch.where(moderate, part_3, -abs_z))
    sqrt_odds = part_7 * torch.sqrt(part_6)
    of_F = torch.where(test_2, sqrt_odds, 1.0)
    _, _, _, _, larger = logistic(z, sqrt_odds)
    part_8 = larger * of_F
    if needs[0] or needs[1]:
        part_9 = -of_F
    if needs[0]:
        grad_x = torch.where(test, 0.0, part_9 * temperature * part_8)
    if needs[1]:
        grad_temperature = torch.where(test, 0.0, part_9 * capped(x_gated) * part_8)
    if needs[2]:
        grad_probs = torch.where(test, 0.0, of_F * (part_8 / (probs * part_2)))
    return grad_x, grad_temperature, grad_probs


def logit_relaxed_bernoulli_probs_icdf(
    p: Elements,
    temperature: Elements,
    probs: Elements,
) -> Tensor:
    """The icdf of the LogitRelaxedBernoulli distribution, given probs.

        f = log(p*probs/((1 - p)*(1 - probs)))/temperature

    Derived in "Relaxed coins".
    """
    p, temperature, probs = operands((p, temperature, probs))
    given, rest = chances(p)
    x = log_ratio(given / rest, (1.0 - probs) / probs) / temperature
    return x


def logit_relaxed_bernoulli_probs_icdf_grad(
    p: Elements,
    temperature: Elements,
    probs: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `logit_relaxed_bernoulli_probs_icdf` in p, temperature, probs. Each is
    None if it is not needed.

        f = log(p*probs/((1 - p)*(1 - probs)))/temperature

    Derived in "Relaxed coins".
    """
    p, temperature, probs = operands((p, temperature, probs))
    grad_p: Tensor | None = None
    grad_temperature: Tensor | None = None
    grad_probs: Tensor | None = None
    given, rest = chances(p)
    part = given * rest
    test = part == 0.0
    if needs[1] or needs[2]:
        part_2 = 1.0 - probs
    if needs[0]:
        grad_p = torch.where(test, 0.0, 1.0 / (temperature * gate(test, part, False)))
    if needs[1]:
        part_3 = gate(test, given, False) / gate(test, rest, False)
        x = log_ratio(part_3, part_2 / probs) / temperature
        grad_temperature = torch.where(test, 0.0, -x / temperature)
    if needs[2]:
        grad_probs = torch.where(test, 0.0, 1.0 / (temperature * (probs * part_2)))
    return grad_p, grad_temperature, grad_probs


def logit_relaxed_bernoulli_probs_isf(
    p: Elements,
    temperature: Elements,
    probs: Elements,
) -> Tensor:
    """The isf of the LogitRelaxedBernoulli distribution, given probs.

        f = log(probs*(1 - p)/(p*(1 - probs)))/temperature

    Derived in "Relaxed coins".
    """
    p, temperature, probs = operands((p, temperature, probs))
    given, rest = chances(p)
    x = log_ratio(rest / given, (1.0 - probs) / probs) / temperature
    return x


def logit_relaxed_bernoulli_probs_isf_grad(
    p: Elements,
    temperature: Elements,
    probs: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `logit_relaxed_bernoulli_probs_isf` in p, temperature, probs. Each is None
    if it is not needed.

        f = log(probs*(1 - p)/(p*(1 - probs)))/temperature

    Derived in "Relaxed coins".
    """
    p, temperature, probs = operands((p, temperature, probs))
    grad_p: Tensor | None = None
    grad_temperature: Tensor | None = None
    grad_probs: Tensor | None = None
    given, rest = chances(p)
    part = given * rest
    test = part == 0.0
    if needs[1] or needs[2]:
        part_2 = 1.0 - probs
    if needs[0]:
        grad_p = torch.where(test, 0.0, -1.0 / (temperature * gate(test, part, False)))
    if needs[1]:
        part_3 = gate(test, rest, False) / gate(test, given, False)
        x = log_ratio(part_3, part_2 / probs) / temperature
        grad_temperature = torch.where(test, 0.0, -x / temperature)
    if needs[2]:
        grad_probs = torch.where(test, 0.0, 1.0 / (temperature * (probs * part_2)))
    return grad_p, grad_temperature, grad_probs


def logit_relaxed_bernoulli_probs_entropy(temperature: Elements, probs: Elements) -> Tensor:
    """The entropy of the LogitRelaxedBernoulli distribution, given probs.

        H = 2 - log(temperature)

    Derived in "Relaxed coins".
    """
    temperature, probs = operands((temperature, probs))
    return 2.0 - torch.log(temperature)


def logit_relaxed_bernoulli_probs_entropy_grad(
    temperature: Elements,
    probs: Elements,
    needs: tuple[bool, ...] = (True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `logit_relaxed_bernoulli_probs_entropy` in temperature, probs. Each is
    None if it is not needed.

        H = 2 - log(temperature)

    Derived in "Relaxed coins".
    """
    temperature, probs = operands((temperature, probs))
    grad_temperature: Tensor | None = None
    grad_probs: Tensor | None = None
    if needs[0]:
        grad_temperature = -1.0 / temperature
    if needs[1]:
        grad_probs = filled(probs, 0.0)
    return grad_temperature, grad_probs


def relaxed_bernoulli_logits_log_prob(
    y: Elements,
    temperature: Elements,
    logits: Elements,
) -> Tensor:
    """The log_prob of the RelaxedBernoulli distribution, given logits.

        f = log(temperature*f(-logits + temperature*x)/(y*(1 - y)))
        x = log(y/(1 - y))

    Derived in "Relaxed coins".
    """
    y, temperature, logits = operands((y, temperature, logits))
    dtype = y.dtype
    outside = (y > 1.0) | (y < 0.0) | (abs(y) == math.inf)
    test = y == 0.0
    y_gated = gate(test, gate(outside, y, False), False)
    part = torch.where(y == 1.0, BELOW_ONE[dtype], y_gated)
    inside = torch.where(test, TINY[dtype], part)
    x = logit(inside)
    log_f, _ = log_density(temperature * x - logits)
    jacobian = inside * (1.0 - inside)
    part_2 = log_f + log_ratio(temperature, jacobian)
    return torch.where(outside, -math.inf, part_2)


def relaxed_bernoulli_logits_log_prob_grad(
    y: Elements,
    temperature: Elements,
    logits: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `relaxed_bernoulli_logits_log_prob` in y, temperature, logits. Each is
    None if it is not needed.

        f = log(temperature*f(-logits + temperature*x)/(y*(1 - y)))
        x = log(y/(1 - y))

    Derived in "Relaxed coins".
    """
    y, temperature, logits = operands((y, temperature, logits))
    dtype = y.dtype
    grad_y: Tensor | None = None
    grad_temperature: Tensor | None = None
    grad_logits: Tensor | None = None
    outside = (y > 1.0) | (y < 0.0) | (abs(y) == math.inf)
    test = y == 0.0
    test_2 = y == 1.0
    y_gated = gate(outside, y, False)
    part = torch.where(test_2, BELOW_ONE[dtype], gate(test, y_gated, False))
    inside = torch.where(test, TINY[dtype], part)
    x = logit(inside)
    _, tanh_half = log_density(temperature * x - logits)
    if needs[0]:
        ends = test | test_2
        inside_gated = gate(ends, inside, False)
        jacobian = inside_gated * (1.0 - inside_gated)
        part_2 = gate(ends, tanh_half, False) * gate(ends, temperature, False)
        part_3 = ((2.0 * gate(ends, y_gated, False) - 1.0) - part_2) / jacobian
        grad_y = torch.where(outside, 0.0, torch.where(ends, 0.0, part_3))
    if needs[1]:
        grad_temperature = torch.where(outside, 0.0, 1.0 / temperature - tanh_half * x)
    if needs[2]:
        grad_logits = torch.where(outside, 0.0, tanh_half)
    return grad_y, grad_temperature, grad_logits


def relaxed_bernoulli_logits_cdf(y: Elements, temperature: Elements, logits: Elements) -> Tensor:
    """The cdf of the RelaxedBernoulli distribution, given logits.

        f = 1/(exp(logits - temperature*x) + 1)
        x = log(y/(1 - y))

    Derived in "Relaxed coins".
    """
    y, temperature, logits = operands((y, temperature, logits))
    test = y < 0.0
    test_2 = y > 1.0
    x = logit(gate(test_2, gate(test, y, False), False))
    z = temperature * x - logits
    test_3 = z < 0.0
    abs_z = torch.where(test_3, -gate(test_3, z), z)
    sqrt_odds = torch.exp(-0.5 * abs_z)
    F, _, _, _, _ = logistic(z, sqrt_odds)
    return torch.where(test, 0.0, torch.where(test_2, 1.0, F))


def relaxed_bernoulli_logits_cdf_grad(
    y: Elements,
    temperature: Elements,
    logits: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `relaxed_bernoulli_logits_cdf` in y, temperature, logits. Each is None if
    it is not needed.

        f = 1/(exp(logits - temperature*x) + 1)
        x = log(y/(1 - y))

    Derived in "Relaxed coins".
    """
    y, temperature, logits = operands((y, temperature, logits))
    dtype = y.dtype
    grad_y: Tensor | None = None
    grad_temperature: Tensor | None = None
    grad_logits: Tensor | None = None
    test = y == 0.0
    test_2 = y == 1.0
    ends = test | test_2
    still = ends | (y > 1.0) | (y < 0.0)
    y_gated = gate(still, y, False)
    x = logit(y_gated)
    z = temperature * x - logits
    test_3 = z < 0.0
    abs_z = torch.where(test_3, -gate(test_3, z), z)
    sqrt_odds = torch.exp(-0.5 * abs_z)
    _, _, _, _, larger = logistic(z, sqrt_odds)
    part = larger * sqrt_odds
    if needs[0]:
        part_2 = torch.where(test_2, BELOW_ONE[dtype], gate(test, y_gated, False))
        inside = torch.where(test, TINY[dtype], part_2)
        jacobian = inside * (1.0 - inside)
        per_sqrt_J = 1.0 / torch.sqrt(jacobian)
        part_3 = per_sqrt_J * part * (part * capped(per_sqrt_J * temperature))
        grad_y = torch.where(still, 0.0, part_3)
    if needs[1]:
        grad_temperature = torch.where(still, 0.0, part * x * part)
    if needs[2]:
        grad_logits = torch.where(still, 0.0, -larger * sqrt_odds * part)
    return grad_y, grad_temperature, grad_logits


def relaxed_bernoulli_logits_log_cdf(
    y: Elements,
    temperature: Elements,
    logits: Elements,
) -> Tensor:
    """The log_cdf of the RelaxedBernoulli distribution, given logits.

        f = log(1/(exp(logits - temperature*x) + 1))
        x = log(y/(1 - y))

    Derived in "Relaxed coins".
    """
    y, temperature, logits = operands((y, temperature, logits))
    test = y < 0.0
    test_2 = y > 1.0
    x = logit(gate(test_2, gate(test, y, False), False))
    z = temperature * x - logits
    test_3 = z < 0.0
    abs_z = torch.where(test_3, -gate(test_3, z), z)
    sqrt_odds = torch.exp(-0.5 * abs_z)
    _, _, log_F, _, _ = logistic(z, sqrt_odds)
    return torch.where(test, -math.inf, torch.where(test_2, 0.0, log_F))


def relaxed_bernoulli_logits_log_cdf_grad(
    y: Elements,
    temperature: Elements,
    logits: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `relaxed_bernoulli_logits_log_cdf` in y, temperature, logits. Each is None
    if it is not needed.

        f = log(1/(exp(logits - temperature*x) + 1))
        x = log(y/(1 - y))

    Derived in "Relaxed coins".
    """
    y, temperature, logits = operands((y, temperature, logits))
    dtype = y.dtype
    grad_y: Tensor | None = None
    grad_temperature: Tensor | None = None
    grad_logits: Tensor | None = None
    test = y == 0.0
    test_2 = y == 1.0
    ends = test | test_2
    still = ends | test | (y > 1.0) | (y < 0.0)
    y_gated = gate(still, y, False)
    x = logit(y_gated)
    z = temperature * x - logits
    test_3 = z < 0.0
    abs_z = torch.where(test_3, -gate(test_3, z), z)
    sqrt_odds = torch.exp(-0.5 * abs_z)
    of_S = torch.where(test_3, 1.0, sqrt_odds)
    _, _, _, _, larger = logistic(z, sqrt_odds)
    part = larger * of_S
    if needs[0]:
        part_2 = torch.where(test_2, BELOW_ONE[dtype], gate(test, y_gated, False))
        inside = torch.where(test, TINY[dtype], part_2)
        jacobian = inside * (1.0 - inside)
        per_sqrt_J = 1.0 / torch.sqrt(jacobian)
        part_3 = of_S * capped(per_sqrt_J * temperature) * (per_sqrt_J * part)
        grad_y = torch.where(still, 0.0, part_3)
    if needs[1]:
        grad_temperature = torch.where(still, 0.0, of_S * x * part)
    if needs[2]:
        grad_logits = torch.where(still, 0.0, -of_S * part)
    return grad_y, grad_temperature, grad_logits


def relaxed_bernoulli_logits_sf(y: Elements, temperature: Elements, logits: Elements) -> Tensor:
    """The sf of the RelaxedBernoulli distribution, given logits.

        f = 1 - 1/(exp(logits - temperature*x) + 1)
        x = log(y/(1 - y))

    Derived in "Relaxed coins".
    """
    y, temperature, logits = operands((y, temperature, logits))
    test = y > 1.0
    test_2 = y < 0.0
    x = logit(gate(test_2, gate(test, y, False), False))
    z = temperature * x - logits
    test_3 = z < 0.0
    abs_z = torch.where(test_3, -gate(test_3, z), z)
    sqrt_odds = torch.exp(-0.5 * abs_z)
    _, S, _, _, _ = logistic(z, sqrt_odds)
    return torch.where(test, 0.0, torch.where(test_2, 1.0, S))


def relaxed_bernoulli_logits_sf_grad(
    y: Elements,
    temperature: Elements,
    logits: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `relaxed_bernoulli_logits_sf` in y, temperature, logits. Each is None if
    it is not needed.

        f = 1 - 1/(exp(logits - temperature*x) + 1)
        x = log(y/(1 - y))

    Derived in "Relaxed coins".
    """
    y, temperature, logits = operands((y, temperature, logits))
    dtype = y.dtype
    grad_y: Tensor | None = None
    grad_temperature: Tensor | None = None
    grad_logits: Tensor | None = None
    test = y == 0.0
    test_2 = y == 1.0
    ends = test | test_2
    still = ends | (y > 1.0) | (y < 0.0)
    y_gated = gate(still, y, False)
    x = logit(y_gated)
    z = temperature * x - logits
    test_3 = z < 0.0
    abs_z = torch.where(test_3, -gate(test_3, z), z)
    sqrt_odds = torch.exp(-0.5 * abs_z)
    _, _, _, _, larger = logistic(z, sqrt_odds)
    part = larger * sqrt_odds
    if needs[0]:
        part_2 = torch.where(test_2, BELOW_ONE[dtype], gate(test, y_gated, False))
        inside = torch.where(test, TINY[dtype], part_2)
        jacobian = inside * (1.0 - inside)
        per_sqrt_J = 1.0 / torch.sqrt(jacobian)
        part_3 = -(per_sqrt_J * part) * (part * capped(per_sqrt_J * temperature))
        grad_y = torch.where(still, 0.0, part_3)
    if needs[1]:
        grad_temperature = torch.where(still, 0.0, -(part * x) * part)
    if needs[2]:
        grad_logits = torch.where(still, 0.0, -(-larger * sqrt_odds) * part)
    return grad_y, grad_temperature, grad_logits


def relaxed_bernoulli_logits_log_sf(y: Elements, temperature: Elements, logits: Elements) -> Tensor:
    """The log_sf of the RelaxedBernoulli distribution, given logits.

        f = log(1 - 1/(exp(logits - temperature*x) + 1))
        x = log(y/(1 - y))

    Derived in "Relaxed coins".
    """
    y, temperature, logits = operands((y, temperature, logits))
    test = y > 1.0
    test_2 = y < 0.0
    x = logit(gate(test_2, gate(test, y, False), False))
    z = temperature * x - logits
    test_3 = z < 0.0
    abs_z = torch.where(test_3, -gate(test_3, z), z)
    sqrt_odds = torch.exp(-0.5 * abs_z)
    _, _, _, log_S, _ = logistic(z, sqrt_odds)
    return torch.where(test, -math.inf, torch.where(test_2, 0.0, log_S))


def relaxed_bernoulli_logits_log_sf_grad(
    y: Elements,
    temperature: Elements,
    logits: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `relaxed_bernoulli_logits_log_sf` in y, temperature, logits. Each is None
    if it is not needed.

        f = log(1 - 1/(exp(logits - temperature*x) + 1))
        x = log(y/(1 - y))

    Derived in "Relaxed coins".
    """
    y, temperature, logits = operands((y, temperature, logits))
    dtype = y.dtype
    grad_y: Tensor | None = None
    grad_temperature: Tensor | None = None
    grad_logits: Tensor | None = None
    test = y == 0.0
    test_2 = y == 1.0
    ends = test | test_2
    still = ends | test_2 | (y > 1.0) | (y < 0.0)
    y_gated = gate(still, y, False)
    x = logit(y_gated)
    z = temperature * x - logits
    test_3 = z < 0.0
    abs_z = torch.where(test_3, -gate(test_3, z), z)
    sqrt_odds = torch.exp(-0.5 * abs_z)
    of_F = torch.where(test_3, sqrt_odds, 1.0)
    _, _, _, _, larger = logistic(z, sqrt_odds)
    part = larger * of_F
    if needs[0] or needs[1]:
        part_2 = -of_F
    if needs[0]:
        part_3 = torch.where(test_2, BELOW_ONE[dtype], gate(test, y_gated, False))
        inside = torch.where(test, TINY[dtype], part_3)
        jacobian = inside * (1.0 - inside)
        per_sqrt_J = 1.0 / torch.sqrt(jacobian)
        part_4 = part_2 * capped(per_sqrt_J * temperature) * (per_sqrt_J * part)
        grad_y = torch.where(still, 0.0, part_4)
    if needs[1]:
        grad_temperature = torch.where(still, 0.0, part_2 * x * part)
    if needs[2]:
        grad_logits = torch.where(still, 0.0, of_F * part)
    return grad_y, grad_temperature, grad_logits


def relaxed_bernoulli_logits_icdf(p: Elements, temperature: Elements, logits: Elements) -> Tensor:
    """The icdf of the RelaxedBernoulli distribution, given logits.

        f = 1/(1 + exp(-(logits + log(p/(1 - p)))/temperature))

    Derived in "Relaxed coins".
    """
    p, temperature, logits = operands((p, temperature, logits))
    given, rest = chances(p)
    x = capped((logits + torch.log(given / rest)) / temperature)
    abs_z = torch.where(x < 0.0, -x, x)
    sqrt_odds = torch.exp(-0.5 * abs_z)
    y, _, _, _, _ = logistic(x, sqrt_odds)
    return y


def relaxed_bernoulli_logits_icdf_grad(
    p: Elements,
    temperature: Elements,
    logits: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `relaxed_bernoulli_logits_icdf` in p, temperature, logits. Each is None if
    it is not needed.

        f = 1/(1 + exp(-(logits + log(p/(1 - p)))/temperature))

    Derived in "Relaxed coins".
    """
    p, temperature, logits = operands((p, temperature, logits))
    grad_p: Tensor | None = None
    grad_temperature: Tensor | None = None
    grad_logits: Tensor | None = None
    given, rest = chances(p)
    part = given * rest
    test = part == 0.0
    part_2 = logits + torch.log(gate(test, given, False) / gate(test, rest, False))
    x = capped(part_2 / temperature)
    test_2 = x < 0.0
    abs_z = torch.where(test_2, -gate(test_2, x), x)
    sqrt_odds = torch.exp(-0.5 * abs_z)
    _, _, _, _, larger = logistic(x, sqrt_odds)
    sqrt_J = larger * sqrt_odds
    sqrt_J_per_T = sqrt_J / temperature
    if needs[0]:
        part_3 = sqrt_J_per_T * (sqrt_J / gate(test, part, False))
        grad_p = torch.where(test, 0.0, part_3)
    if needs[1]:
        grad_temperature = torch.where(test, 0.0, -sqrt_J_per_T * (sqrt_J * x))
    if needs[2]:
        grad_logits = torch.where(test, 0.0, sqrt_J_per_T * sqrt_J)
    return grad_p, grad_temperature, grad_logits


def relaxed_bernoulli_logits_isf(p: Elements, temperature: Elements, logits: Elements) -> Tensor:
    """The isf of the RelaxedBernoulli distribution, given logits.

        f = 1/(1 + exp(-(logits + log((1 - p)/p))/temperature))

    Derived in "Relaxed coins".
    """
    p, temperature, logits = operands((p, temperature, logits))
    given, rest = chances(p)
    x = capped((logits + torch.log(rest / given)) / temperature)
    abs_z = torch.where(x < 0.0, -x, x)
    sqrt_odds = torch.exp(-0.5 * abs_z)
    y, _, _, _, _ = logistic(x, sqrt_odds)
    return y


def relaxed_bernoulli_logits_isf_grad(
    p: Elements,
    temperature: Elements,
    logits: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `relaxed_bernoulli_logits_isf` in p, temperature, logits. Each is None if
    it is not needed.

        f = 1/(1 + exp(-(logits + log((1 - p)/p))/temperature))

    Derived in "Relaxed coins".
    """
    p, temperature, logits = operands((p, temperature, logits))
    grad_p: Tensor | None = None
    grad_temperature: Tensor | None = None
    grad_logits: Tensor | None = None
    given, rest = chances(p)
    part = given * rest
    test = part == 0.0
    part_2 = logits + torch.log(gate(test, rest, False) / gate(test, given, False))
    x = capped(part_2 / temperature)
    test_2 = x < 0.0
    abs_z = torch.where(test_2, -gate(test_2, x), x)
    sqrt_odds = torch.exp(-0.5 * abs_z)
    _, _, _, _, larger = logistic(x, sqrt_odds)
    sqrt_J = larger * sqrt_odds
    sqrt_J_per_T = sqrt_J / temperature
    if needs[0] or needs[1]:
        part_3 = -sqrt_J_per_T
    if needs[0]:
        grad_p = torch.where(test, 0.0, part_3 * (sqrt_J / gate(test, part, False)))
    if needs[1]:
        grad_temperature = torch.where(test, 0.0, part_3 * (sqrt_J * x))
    if needs[2]:
        grad_logits = torch.where(test, 0.0, sqrt_J_per_T * sqrt_J)
    return grad_p, grad_temperature, grad_logits


def relaxed_bernoulli_probs_log_prob(y: Elements, temperature: Elements, probs: Elements) -> Tensor:
    """The log_prob of the RelaxedBernoulli distribution, given probs.

        f = log(temperature*f(temperature*x - theta)/(y*(1 - y)))
        x = log(y/(1 - y))

    Derived in "Relaxed coins".
    """
    y, temperature, probs = operands((y, temperature, probs))
    dtype = y.dtype
    outside = (y > 1.0) | (y < 0.0) | (abs(y) == math.inf)
    test = y == 0.0
    y_gated = gate(test, gate(outside, y, False), False)
    part = torch.where(y == 1.0, BELOW_ONE[dtype], y_gated)
    inside = torch.where(test, TINY[dtype], part)
    x = logit(inside)
    theta = logit(probs)
    log_f, _ = log_density(temperature * x - theta)
    jacobian = inside * (1.0 - inside)
    part_2 = log_f + log_ratio(temperature, jacobian)
    return torch.where(outside, -math.inf, part_2)


def relaxed_bernoulli_probs_log_prob_grad(
    y: Elements,
    temperature: Elements,
    probs: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `relaxed_bernoulli_probs_log_prob` in y, temperature, probs. Each is None
    if it is not needed.

        f = log(temperature*f(temperature*x - theta)/(y*(1 - y)))
        x = log(y/(1 - y))

    Derived in "Relaxed coins".
    """
    y, temperature, probs = operands((y, temperature, probs))
    dtype = y.dtype
    grad_y: Tensor | None = None
    grad_temperature: Tensor | None = None
    grad_probs: Tensor | None = None
    outside = (y > 1.0) | (y < 0.0) | (abs(y) == math.inf)
    test = y == 0.0
    test_2 = y == 1.0
    y_gated = gate(outside, y, False)
    part = torch.where(test_2, BELOW_ONE[dtype], gate(test, y_gated, False))
    inside = torch.where(test, TINY[dtype], part)
    x = logit(inside)
    theta = logit(probs)
    _, tanh_half = log_density(temperature * x - theta)
    if needs[0]:
        ends = test | test_2
        inside_gated = gate(ends, inside, False)
        jacobian = inside_gated * (1.0 - inside_gated)
        part_2 = gate(ends, tanh_half, False) * gate(ends, temperature, False)
        part_3 = ((2.0 * gate(ends, y_gated, False) - 1.0) - part_2) / jacobian
        grad_y = torch.where(outside, 0.0, torch.where(ends, 0.0, part_3))
    if needs[1]:
        grad_temperature = torch.where(outside, 0.0, 1.0 / temperature - tanh_half * x)
    if needs[2]:
        grad_probs = torch.where(outside, 0.0, tanh_half / (probs * (1.0 - probs)))
    return grad_y, grad_temperature, grad_probs


def relaxed_bernoulli_probs_cdf(y: Elements, temperature: Elements, probs: Elements) -> Tensor:
    """The cdf of the RelaxedBernoulli distribution, given probs.

        f = 1/(exp(-temperature*x + theta) + 1)
        x = log(y/(1 - y))
        theta = log(probs/(1 - probs))

    Derived in "Relaxed coins".
    """
    y, temperature, probs = operands((y, temperature, probs))
    test = y < 0.0
    test_2 = y > 1.0
    x = logit(gate(test_2, gate(test, y, False), False))
    part = temperature * x
    theta = logit(probs)
    z = part - theta
    moderate = abs(part) < 60.0
    test_3 = z < 0.0
    part_gated = gate(moderate, part)
    z_gated = gate(moderate, z, False)
    abs_z = torch.where(test_3, -gate(test_3, z_gated), z_gated)
    probs_gated = gate(moderate, probs)
    part_2 = 1.0 - probs_gated
    part_3 = torch.where(test_3, part_gated, -gate(test_3, part_gated, False))
    part_4 = gate(test_3, probs_gated, False) / gate(test_3, part_2, False)
    part_5 = gate(test_3, part_2) / gate(test_3, probs_gated)
    part_6 = torch.where(moderate, torch.where(test_3, part_5, part_4), 1.0)
    part_7 = torch.exp(0.5 * torch.where(moderate, part_3, -abs_z))
    sqrt_odds = part_7 * torch.sqrt(part_6)
    F, _, _, _, _ = logistic(z, sqrt_odds)
    return torch.where(test, 0.0, torch.where(test_2, 1.0, F))


def relaxed_bernoulli_probs_cdf_grad(
    y: Elements,
    temperature: Elements,
    probs: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `relaxed_bernoulli_probs_cdf` in y, temperature, probs. Each is None if it
    is not needed.

        f = 1/(exp(-temperature*x + theta) + 1)
        x = log(y/(1 - y))
        theta = log(probs/(1 - probs))

    Derived in "Relaxed coins".
    """
    y, temperature, probs = operands((y, temperature, probs))
    dtype = y.dtype
    grad_y: Tensor | None = None
    grad_temperature: Tensor | None = None
    grad_probs: Tensor | None = None
    test = y == 0.0
    test_2 = y == 1.0
    ends = test | test_2
    still = ends | (y > 1.0) | (y < 0.0)
    y_gated = gate(still, y, False)
    x = logit(y_gated)
    part = temperature * x
    theta = logit(probs)
    z = part - theta
    moderate = abs(part) < 60.0
    test_3 = z < 0.0
    part_gated = gate(moderate, part)
    z_gated = gate(moderate, z, False)
    abs_z = torch.where(test_3, -gate(test_3, z_gated), z_gated)
    part_2 = 1.0 - probs
    part_gated_2 = gate(moderate, part_2)
    probs_gated = gate(moderate, probs)
    part_3 = torch.where(test_3, part_gated, -gate(test_3, part_gated, False))
    part_4 = gate(test_3, probs_gated, False) / gate(test_3, part_gated_2, False)
    part_5 = gate(test_3, part_gated_2) / gate(test_3, probs_gated)
    part_6 = torch.where(moderate, torch.where(test_3, part_5, part_4), 1.0)
    part_7 = torch.exp(0.5 * torch.where(moderate, part_3, -abs_z))
    sqrt_odds = part_7 * torch.sqrt(part_6)
    _, _, _, _, larger = logistic(z, sqrt_odds)
    part_8 = larger * sqrt_odds
    if needs[0]:
        part_9 = torch.where(test_2, BELOW_ONE[dtype], gate(test, y_gated, False))
        inside = torch.where(test, TINY[dtype], part_9)
        jacobian = inside * (1.0 - inside)
        per_sqrt_J = 1.0 / torch.sqrt(jacobian)
        part_10 = per_sqrt_J * part_8 * (part_8 * capped(per_sqrt_J * temperature))
        grad_y = torch.where(still, 0.0, part_10)
    if needs[1]:
        grad_temperature = torch.where(still, 0.0, part_8 * x * part_8)
    if needs[2]:
        part_11 = -larger * sqrt_odds * (part_8 / (probs * part_2))
        grad_probs = torch.where(still, 0.0, part_11)
    return grad_y, grad_temperature, grad_probs


def relaxed_bernoulli_probs_log_cdf(y: Elements, temperature: Elements, probs: Elements) -> Tensor:
    """The log_cdf of the RelaxedBernoulli distribution, given probs.

        f = log(1/(exp(-temperature*x + theta) + 1))
        x = log(y/(1 - y))
        theta = log(probs/(1 - probs))

    Derived in "Relaxed coins".
    """
    y, temperature, probs = operands((y, temperature, probs))
    test = y < 0.0
    test_2 = y > 1.0
    x = logit(gate(test_2, gate(test, y, False), False))
    part = temperature * x
    theta = logit(probs)
    z = part - theta
    moderate = abs(part) < 60.0
    test_3 = z < 0.0
    part_gated = gate(moderate, part)
    z_gated = gate(moderate, z, False)
    abs_z = torch.where(test_3, -gate(test_3, z_gated), z_gated)
    probs_gated = gate(moderate, probs)
    part_2 = 1.0 - probs_gated
    part_3 = torch.where(test_3, part_gated, -gate(test_3, part_gated, False))
    part_4 = gate(test_3, probs_gated, False) / gate(test_3, part_2, False)
    part_5 = gate(test_3, part_2) / gate(test_3, probs_gated)
    part_6 = torch.where(moderate, torch.where(test_3, part_5, part_4), 1.0)
    part_7 = torch.exp(0.5 * torch.where(moderate, part_3, -abs_z))
    sqrt_odds = part_7 * torch.sqrt(part_6)
    _, _, log_F, _, _ = logistic(z, sqrt_odds)
    return torch.where(test, -math.inf, torch.where(test_2, 0.0, log_F))


def relaxed_bernoulli_probs_log_cdf_grad(
    y: Elements,
    temperature: Elements,
    probs: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `relaxed_bernoulli_probs_log_cdf` in y, temperature, probs. Each is None
    if it is not needed.

        f = log(1/(exp(-temperature*x + theta) + 1))
        x = log(y/(1 - y))
        theta = log(probs/(1 - probs))

    Derived in "Relaxed coins".
    """
    y, temperature, probs = operands((y, temperature, probs))
    dtype = y.dtype
    grad_y: Tensor | None = None
    grad_temperature: Tensor | None = None
    grad_probs: Tensor | None = None
    test = y == 0.0
    test_2 = y == 1.0
    ends = test | test_2
    still = ends | test | (y > 1.0) | (y < 0.0)
    y_gated = gate(still, y, False)
    x = logit(y_gated)
    part = temperature * x
    theta = logit(probs)
    z = part - theta
    test_3 = z < 0.0
    moderate = abs(part) < 60.0
    part_gated = gate(moderate, part)
    z_gated = gate(moderate, z, False)
    abs_z = torch.where(test_3, -gate(test_3, z_gated), z_gated)
    part_2 = 1.0 - probs
    part_gated_2 = gate(moderate, part_2)
    probs_gated = gate(moderate, probs)
    part_3 = torch.where(test_3, part_gated, -gate(test_3, part_gated, False))
    part_4 = gate(test_3, probs_gated, False) / gate(test_3, part_gated_2, False)
    part_5 = gate(test_3, part_gated_2) / gate(test_3, probs_gated)
    part_6 = torch.where(moderate, torch.where(test_3, part_5, part_4), 1.0)
    part_7 = torch.exp(0.5 * torch.where(moderate, part_3, -abs_z))
    sqrt_odds = part_7 * torch.sqrt(part_6)
    of_S = torch.where(test_3, 1.0, sqrt_odds)
    _, _, _, _, larger = logistic(z, sqrt_odds)
    part_8 = larger * of_S
    if needs[0]:
        part_9 = torch.where(test_2, BELOW_ONE[dtype], gate(test, y_gated, False))
        inside = torch.where(test, TINY[dtype], part_9)
        jacobian = inside * (1.0 - inside)
        per_sqrt_J = 1.0 / torch.sqrt(jacobian)
        part_10 = of_S * capped(per_sqrt_J * temperature) * (per_sqrt_J * part_8)
        grad_y = torch.where(still, 0.0, part_10)
    if needs[1]:
        grad_temperature = torch.where(still, 0.0, of_S * x * part_8)
    if needs[2]:
        grad_probs = torch.where(still, 0.0, -of_S * (part_8 / (probs * part_2)))
    return grad_y, grad_temperature, grad_probs


def relaxed_bernoulli_probs_sf(y: Elements, temperature: Elements, probs: Elements) -> Tensor:
    """The sf of the RelaxedBernoulli distribution, given probs.

        f = 1 - 1/(exp(-temperature*x + theta) + 1)
        x = log(y/(1 - y))
        theta = log(probs/(1 - probs))

    Derived in "Relaxed coins".
    """
    y, temperature, probs = operands((y, temperature, probs))
    test = y > 1.0
    test_2 = y < 0.0
    x = logit(gate(test_2, gate(test, y, False), False))
    part = temperature * x
    theta = logit(probs)
    z = part - theta
    moderate = abs(part) < 60.0
    test_3 = z < 0.0
    part_gated = gate(moderate, part)
    z_gated = gate(moderate, z, False)
    abs_z = torch.where(test_3, -gate(test_3, z_gated), z_gated)
    probs_gated = gate(moderate, probs)
    part_2 = 1.0 - probs_gated
    part_3 = torch.where(test_3, part_gated, -gate(test_3, part_gated, False))
    part_4 = gate(test_3, probs_gated, False) / gate(test_3, part_2, False)
    part_5 = gate(test_3, part_2) / gate(test_3, probs_gated)
    part_6 = torch.where(moderate, torch.where(test_3, part_5, part_4), 1.0)
    part_7 = torch.exp(0.5 * torch.where(moderate, part_3, -abs_z))
    sqrt_odds = part_7 * torch.sqrt(part_6)
    _, S, _, _, _ = logistic(z, sqrt_odds)
    return torch.where(test, 0.0, torch.where(test_2, 1.0, S))


def relaxed_bernoulli_probs_sf_grad(
    y: Elements,
    temperature: Elements,
    probs: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `relaxed_bernoulli_probs_sf` in y, temperature, probs. Each is None if it
    is not needed.

        f = 1 - 1/(exp(-temperature*x + theta) + 1)
        x = log(y/(1 - y))
        theta = log(probs/(1 - probs))

    Derived in "Relaxed coins".
    """
    y, temperature, probs = operands((y, temperature, probs))
    dtype = y.dtype
    grad_y: Tensor | None = None
    grad_temperature: Tensor | None = None
    grad_probs: Tensor | None = None
    test = y == 0.0
    test_2 = y == 1.0
    ends = test | test_2
    still = ends | (y > 1.0) | (y < 0.0)
    y_gated = gate(still, y, False)
    x = logit(y_gated)
    part = temperature * x
    theta = logit(probs)
    z = part - theta
    moderate = abs(part) < 60.0
    test_3 = z < 0.0
    part_gated = gate(moderate, part)
    z_gated = gate(moderate, z, False)
    abs_z = torch.where(test_3, -gate(test_3, z_gated), z_gated)
    part_2 = 1.0 - probs
    part_gated_2 = gate(moderate, part_2)
    probs_gated = gate(moderate, probs)
    part_3 = torch.where(test_3, part_gated, -gate(test_3, part_gated, False))
    part_4 = gate(test_3, probs_gated, False) / gate(test_3, part_gated_2, False)
    part_5 = gate(test_3, part_gated_2) / gate(test_3, probs_gated)
    part_6 = torch.where(moderate, torch.where(test_3, part_5, part_4), 1.0)
    part_7 = torch.exp(0.5 * torch.where(moderate, part_3, -abs_z))
    sqrt_odds = part_7 * torch.sqrt(part_6)
    _, _, _, _, larger = logistic(z, sqrt_odds)
    part_8 = larger * sqrt_odds
    if needs[0]:
        part_9 = torch.where(test_2, BELOW_ONE[dtype], gate(test, y_gated, False))
        inside = torch.where(test, TINY[dtype], part_9)
        jacobian = inside * (1.0 - inside)
        per_sqrt_J = 1.0 / torch.sqrt(jacobian)
        part_10 = -(per_sqrt_J * part_8) * (part_8 * capped(per_sqrt_J * temperature))
        grad_y = torch.where(still, 0.0, part_10)
    if needs[1]:
        grad_temperature = torch.where(still, 0.0, -(part_8 * x) * part_8)
    if needs[2]:
        part_11 = -(-larger * sqrt_odds) * (part_8 / (probs * part_2))
        grad_probs = torch.where(still, 0.0, part_11)
    return grad_y, grad_temperature, grad_probs


def relaxed_bernoulli_probs_log_sf(y: Elements, temperature: Elements, probs: Elements) -> Tensor:
    """The log_sf of the RelaxedBernoulli distribution, given probs.

        f = log(1 - 1/(exp(-temperature*x + theta) + 1))
        x = log(y/(1 - y))
        theta = log(probs/(1 - probs))

    Derived in "Relaxed coins".
    """
    y, temperature, probs = operands((y, temperature, probs))
    test = y > 1.0
    test_2 = y < 0.0
    x = logit(gate(test_2, gate(test, y, False), False))
    part = temperature * x
    theta = logit(probs)
    z = part - theta
    moderate = abs(part) < 60.0
    test_3 = z < 0.0
    part_gated = gate(moderate, part)
    z_gated = gate(moderate, z, False)
    abs_z = torch.where(test_3, -gate(test_3, z_gated), z_gated)
    probs_gated = gate(moderate, probs)
    part_2 = 1.0 - probs_gated
    part_3 = torch.where(test_3, part_gated, -gate(test_3, part_gated, False))
    part_4 = gate(test_3, probs_gated, False) / gate(test_3, part_2, False)
    part_5 = gate(test_3, part_2) / gate(test_3, probs_gated)
    part_6 = torch.where(moderate, torch.where(test_3, part_5, part_4), 1.0)
    part_7 = torch.exp(0.5 * torch.where(moderate, part_3, -abs_z))
    sqrt_odds = part_7 * torch.sqrt(part_6)
    _, _, _, log_S, _ = logistic(z, sqrt_odds)
    return torch.where(test, -math.inf, torch.where(test_2, 0.0, log_S))


def relaxed_bernoulli_probs_log_sf_grad(
    y: Elements,
    temperature: Elements,
    probs: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `relaxed_bernoulli_probs_log_sf` in y, temperature, probs. Each is None if
    it is not needed.

        f = log(1 - 1/(exp(-temperature*x + theta) + 1))
        x = log(y/(1 - y))
        theta = log(probs/(1 - probs))

    Derived in "Relaxed coins".
    """
    y, temperature, probs = operands((y, temperature, probs))
    dtype = y.dtype
    grad_y: Tensor | None = None
    grad_temperature: Tensor | None = None
    grad_probs: Tensor | None = None
    test = y == 0.0
    test_2 = y == 1.0
    ends = test | test_2
    still = ends | test_2 | (y > 1.0) | (y < 0.0)
    y_gated = gate(still, y, False)
    x = logit(y_gated)
    part = temperature * x
    theta = logit(probs)
    z = part - theta
    test_3 = z < 0.0
    moderate = abs(part) < 60.0
    part_gated = gate(moderate, part)
    z_gated = gate(moderate, z, False)
    abs_z = torch.where(test_3, -gate(test_3, z_gated), z_gated)
    part_2 = 1.0 - probs
    part_gated_2 = gate(moderate, part_2)
    probs_gated = gate(moderate, probs)
    part_3 = torch.where(test_3, part_gated, -gate(test_3, part_gated, False))
    part_4 = gate(test_3, probs_gated, False) / gate(test_3, part_gated_2, False)
    part_5 = gate(test_3, part_gated_2) / gate(test_3, probs_gated)
    part_6 = torch.where(moderate, torch.where(test_3, part_5, part_4), 1.0)
    part_7 = torch.exp(0.5 * torch.where(moderate, part_3, -abs_z))
    sqrt_odds = part_7 * torch.sqrt(part_6)
    of_F = torch.where(test_3, sqrt_odds, 1.0)
    _, _, _, _, larger = logistic(z, sqrt_odds)
    part_8 = larger * of_F
    if needs[0] or needs[1]:
        part_9 = -of_F
    if needs[0]:
        part_10 = torch.where(test_2, BELOW_ONE[dtype], gate(test, y_gated, False))
        inside = torch.where(test, TINY[dtype], part_10)
        jacobian = inside * (1.0 - inside)
        per_sqrt_J = 1.0 / torch.sqrt(jacobian)
        part_11 = part_9 * capped(per_sqrt_J * temperature) * (per_sqrt_J * part_8)
        grad_y = torch.where(still, 0.0, part_11)
    if needs[1]:
        grad_temperature = torch.where(still, 0.0, part_9 * x * part_8)
    if needs[2]:
        grad_probs = torch.where(still, 0.0, of_F * (part_8 / (probs * part_2)))
    return grad_y, grad_temperature, grad_probs


def relaxed_bernoulli_probs_icdf(p: Elements, temperature: Elements, probs: Elements) -> Tensor:
    """The icdf of the RelaxedBernoulli distribution, given probs.

        f = 1/(1 + exp(-log(p*probs/((1 - p)*(1 - probs)))/temperature))

    Derived in "Relaxed coins".
    """
    p, temperature, probs = operands((p, temperature, probs))
    given, rest = chances(p)
    x = capped(log_ratio(given / rest, (1.0 - probs) / probs) / temperature)
    abs_z = torch.where(x < 0.0, -x, x)
    sqrt_odds = torch.exp(-0.5 * abs_z)
    y, _, _, _, _ = logistic(x, sqrt_odds)
    return y


def relaxed_bernoulli_probs_icdf_grad(
    p: Elements,
    temperature: Elements,
    probs: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `relaxed_bernoulli_probs_icdf` in p, temperature, probs. Each is None if
    it is not needed.

        f = 1/(1 + exp(-log(p*probs/((1 - p)*(1 - probs)))/temperature))

    Derived in "Relaxed coins".
    """
    p, temperature, probs = operands((p, temperature, probs))
    grad_p: Tensor | None = None
    grad_temperature: Tensor | None = None
    grad_probs: Tensor | None = None
    given, rest = chances(p)
    part = given * rest
    test = part == 0.0
    part_2 = 1.0 - probs
    part_3 = gate(test, given, False) / gate(test, rest, False)
    x = capped(log_ratio(part_3, part_2 / probs) / temperature)
    test_2 = x < 0.0
    abs_z = torch.where(test_2, -gate(test_2, x), x)
    sqrt_odds = torch.exp(-0.5 * abs_z)
    _, _, _, _, larger = logistic(x, sqrt_odds)
    sqrt_J = larger * sqrt_odds
    sqrt_J_per_T = sqrt_J / temperature
    if needs[0]:
        part_4 = sqrt_J_per_T * (sqrt_J / gate(test, part, False))
        grad_p = torch.where(test, 0.0, part_4)
    if needs[1]:
        grad_temperature = torch.where(test, 0.0, -sqrt_J_per_T * (sqrt_J * x))
    if needs[2]:
        grad_probs = torch.where(test, 0.0, sqrt_J_per_T * (sqrt_J / (probs * part_2)))
    return grad_p, grad_temperature, grad_probs


def relaxed_bernoulli_probs_isf(p: Elements, temperature: Elements, probs: Elements) -> Tensor:
    """The isf of the RelaxedBernoulli distribution, given probs.

        f = 1/(1 + exp(-log(probs*(1 - p)/(p*(1 - probs)))/temperature))

    Derived in "Relaxed coins".
    """
    p, temperature, probs = operands((p, temperature, probs))
    given, rest = chances(p)
    x = capped(log_ratio(rest / given, (1.0 - probs) / probs) / temperature)
    abs_z = torch.where(x < 0.0, -x, x)
    sqrt_odds = torch.exp(-0.5 * abs_z)
    y, _, _, _, _ = logistic(x, sqrt_odds)
    return y


def relaxed_bernoulli_probs_isf_grad(
    p: Elements,
    temperature: Elements,
    probs: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `relaxed_bernoulli_probs_isf` in p, temperature, probs. Each is None if it
    is not needed.

        f = 1/(1 + exp(-log(probs*(1 - p)/(p*(1 - probs)))/temperature))

    Derived in "Relaxed coins".
    """
    p, temperature, probs = operands((p, temperature, probs))
    grad_p: Tensor | None = None
    grad_temperature: Tensor | None = None
    grad_probs: Tensor | None = None
    given, rest = chances(p)
    part = given * rest
    test = part == 0.0
    part_2 = 1.0 - probs
    part_3 = gate(test, rest, False) / gate(test, given, False)
    x = capped(log_ratio(part_3, part_2 / probs) / temperature)
    test_2 = x < 0.0
    abs_z = torch.where(test_2, -gate(test_2, x), x)
    sqrt_odds = torch.exp(-0.5 * abs_z)
    _, _, _, _, larger = logistic(x, sqrt_odds)
    sqrt_J = larger * sqrt_odds
    sqrt_J_per_T = sqrt_J / temperature
    if needs[0] or needs[1]:
        part_4 = -sqrt_J_per_T
    if needs[0]:
        grad_p = torch.where(test, 0.0, part_4 * (sqrt_J / gate(test, part, False)))
    if needs[1]:
        grad_temperature = torch.where(test, 0.0, part_4 * (sqrt_J * x))
    if needs[2]:
        grad_probs = torch.where(test, 0.0, sqrt_J_per_T * (sqrt_J / (probs * part_2)))
    return grad_p, grad_temperature, grad_probs
