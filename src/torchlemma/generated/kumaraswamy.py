# Generated from notebooks/kumaraswamy.py. Do not edit: change that file and run `make book`.
"""Derived in the chapter "Kumaraswamy"."""

import math

import torch
from torch import Tensor

from ._prelude import Elements, gate, horner, operands
from .bregman import trigamma
from .large import digamma_lag
from .special import capped, digamma_rise, log_ratio
from .tails import chances, decay_quantile, decay_slopes, decay_tails
from .unit import peak

L_SERIES = {
    torch.float32: (
        -0.14781108498573303,
        0.1574801355600357,
        -0.11668895930051804,
        0.13584944605827332,
        -0.16727310419082642,
        0.20041608810424805,
        -0.24998223781585693,
        0.3333248198032379,
        -0.5000001192092896,
        1.0,
    ),
    torch.float64: (
        -0.11167802703405874,
        0.11212944204919412,
        -0.019030580764727748,
        0.02413816873258259,
        -0.06318629800645457,
        0.06541696166644209,
        -0.061354973108664994,
        0.06574678997240287,
        -0.07153889035940862,
        0.07700430877412621,
        -0.08332642761660713,
        0.09090452329580855,
        -0.10000027606031561,
        0.11111127036041449,
        -0.12499999328338637,
        0.14285713963000826,
        -0.166666666757214,
        0.20000000003345153,
        -0.2499999999994377,
        0.33333333333319837,
        -0.500000000000001,
        1.0,
    ),
}


def complement(top: Tensor, bottom: Tensor) -> tuple[Tensor, ...]:
    """For s = top / bottom, log(1 - exp(-s)) is -scaled_m root**2. With P and mu.

        root = exp(-top/(2*bottom))
        scaled_m = -exp(top/bottom)*log(1 - exp(-top/bottom))
        P = top/(bottom*(1 - exp(-top/bottom)))
        mu = bottom/top - 1/(exp(top/bottom) - 1)

    Derived in "Kumaraswamy". Its weakest step is bounded.
    """
    dtype = top.dtype
    s = capped(top / bottom)
    root = torch.exp(-0.5 * s)
    part = root * root
    near = part < 0.4
    P, mu = peak(s)
    part_2 = gate(near, top, False) / gate(near, P, False)
    m = log_ratio(part_2, gate(near, bottom, False))
    part_3 = horner(-gate(near, part), L_SERIES[dtype])
    scaled_m = torch.where(near, part_3, -m / gate(near, part, False))
    return root, scaled_m, P, mu


def kumaraswamy_entropy(concentration1: Elements, concentration0: Elements) -> Tensor:
    """The entropy of the Kumaraswamy distribution.

        H = -log(concentration0*concentration1) + h*(concentration1 - 1)/concentration1 +
            (concentration0 - 1)/concentration0
        h = polygamma(0, concentration0 + 1) + EulerGamma

    Derived in "Kumaraswamy". Its weakest step is only checked numerically.
    """
    concentration1, concentration0 = operands((concentration1, concentration0))
    test = concentration0 < 2.0
    h = digamma_rise(concentration1.new_full((), 1.0), concentration0)
    concentration1_gated = gate(test, concentration1)
    concentration0_gated = gate(test, concentration0)
    part = gate(test, h) * ((concentration1_gated - 1.0) / concentration1_gated)
    part_2 = part + (concentration0_gated - 1.0) / concentration0_gated
    part_3 = digamma_lag(gate(test, concentration0, False))
    part_4 = gate(test, h, False) / gate(test, concentration1, False)
    part_5 = ((0.5772156649015329 + 1.0) - part_3) - part_4
    part_6 = torch.where(test, part_2 - torch.log(concentration0_gated), part_5)
    return part_6 - torch.log(concentration1)


def kumaraswamy_entropy_grad(
    concentration1: Elements,
    concentration0: Elements,
    needs: tuple[bool, ...] = (True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `kumaraswamy_entropy` in concentration1, concentration0. Each is None if
    it is not needed.

        H = -log(concentration0*concentration1) + h*(concentration1 - 1)/concentration1 +
            (concentration0 - 1)/concentration0
        h = polygamma(0, concentration0 + 1) + EulerGamma

    Derived in "Kumaraswamy". Its weakest step is only checked numerically.
    """
    concentration1, concentration0 = operands((concentration1, concentration0))
    grad_concentration1: Tensor | None = None
    grad_concentration0: Tensor | None = None
    if needs[0]:
        h = digamma_rise(concentration1.new_full((), 1.0), concentration0)
        grad_concentration1 = (h / concentration1 - 1.0) / concentration1
    if needs[1]:
        epsilon, _ = trigamma(concentration0)
        part = 1.0 + concentration0
        epsilon_1, _ = trigamma(part)
        grad_concentration0 = epsilon / concentration0 - (1.0 + epsilon_1) / part / concentration1
    return grad_concentration1, grad_concentration0


def kumaraswamy_log_prob(x: Elements, concentration1: Elements, concentration0: Elements) -> Tensor:
    """The log_prob of the Kumaraswamy distribution.

        f = log(concentration0*concentration1*exp(concentration0*log(1 -
            exp(concentration1*log(x))))*exp(concentration1*log(x))/(x*(1 -
            exp(concentration1*log(x)))))

    Derived in "Kumaraswamy". Its weakest step is bounded.
    """
    x, concentration1, concentration0 = operands((x, concentration1, concentration0))
    outside = (x > 1.0) | (x < 0.0) | (abs(x) == math.inf)
    small_a = (x > 0.0) & (concentration1 < 0.5) & (x < 1.0)
    x_gated = gate(outside, x, False)
    ell = -torch.log(x_gated)
    part = 1.0 / concentration1
    root, scaled_m, P, _ = complement(ell, part)
    ell_gated = gate(small_a, ell)
    rho = gate(small_a, P) / ell_gated
    ends = (x == 0.0) | (x == 1.0)
    root_gated = gate(ends, root, False)
    part_2 = -root_gated * (root_gated * gate(ends, scaled_m, False))
    m = torch.where(ends, torch.log(1.0 - gate(ends, x_gated)), part_2)
    part_3 = gate(small_a, concentration0, False) - 1.0
    test = ends & (part_3 == 0.0)
    part_4 = gate(small_a, concentration1, False) - 1.0
    test_2 = ends & (part_4 == 0.0)
    part_5 = torch.where(small_a, gate(small_a, x_gated) / rho, part)
    part_6 = gate(small_a, concentration0) * gate(small_a, m)
    part_7 = gate(test, gate(small_a, m, False), False) * gate(test, part_3, False)
    ell_gated_2 = gate(test_2, gate(small_a, ell, False), False)
    part_8 = torch.where(test_2, 0.0, ell_gated_2 * gate(test_2, part_4, False))
    part_9 = part_6 - gate(small_a, concentration1) * ell_gated
    part_10 = torch.where(small_a, part_9, torch.where(test, 0.0, part_7) - part_8)
    part_11 = log_ratio(concentration0, part_5) + part_10
    return torch.where(outside, -math.inf, part_11)


def kumaraswamy_log_prob_grad(
    x: Elements,
    concentration1: Elements,
    concentration0: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `kumaraswamy_log_prob` in x, concentration1, concentration0. Each is None
    if it is not needed.

        f = log(concentration0*concentration1*exp(concentration0*log(1 -
            exp(concentration1*log(x))))*exp(concentration1*log(x))/(x*(1 -
            exp(concentration1*log(x)))))

    Derived in "Kumaraswamy". Its weakest step is bounded.
    """
    x, concentration1, concentration0 = operands((x, concentration1, concentration0))
    grad_x: Tensor | None = None
    grad_concentration1: Tensor | None = None
    grad_concentration0: Tensor | None = None
    outside = (x > 1.0) | (x < 0.0) | (abs(x) == math.inf)
    ends = (x == 0.0) | (x == 1.0)
    x_gated = gate(ends, gate(outside, x, False), False)
    ell = -torch.log(x_gated)
    root, scaled_m, P, mu = complement(ell, 1.0 / concentration1)
    if needs[0]:
        rho = P / ell
        part = (concentration1 - 1.0) - rho * root * (root * (concentration0 - 1.0))
        grad_x = torch.where(outside, 0.0, torch.where(ends, 0.0, part / x_gated))
    if needs[1]:
        part_2 = P * root / concentration1 * (concentration0 * root) - ell * (1.0 - mu)
        grad_concentration1 = torch.where(outside, 0.0, torch.where(ends, 0.0, part_2))
    if needs[2]:
        part_3 = torch.log(1.0 - gate(ends, x_gated))
        m = torch.where(ends, part_3, -root * (root * scaled_m))
        part_4 = torch.where(ends, 0.0, m + 1.0 / concentration0)
        grad_concentration0 = torch.where(outside, 0.0, part_4)
    return grad_x, grad_concentration1, grad_concentration0


def kumaraswamy_cdf(x: Elements, concentration1: Elements, concentration0: Elements) -> Tensor:
    """The cdf of the Kumaraswamy distribution.

        f = 1 - exp(concentration0*log(1 - exp(concentration1*log(x))))

    Derived in "Kumaraswamy". Its weakest step is bounded.
    """
    x, concentration1, concentration0 = operands((x, concentration1, concentration0))
    test = x < 0.0
    test_2 = x > 1.0
    ell = -torch.log(gate(test_2, gate(test, x, False), False))
    part = concentration1 * ell
    test_3 = part < 60.0
    root, scaled_m, _, _ = complement(ell, 1.0 / concentration1)
    log_power = torch.log(concentration0) - part
    part_2 = torch.sqrt(gate(test_3, concentration0)) * gate(test_3, root)
    part_3 = torch.exp(0.5 * gate(test_3, log_power, False))
    root_power = torch.where(test_3, part_2, part_3)
    z = root_power * (root_power * scaled_m)
    F, _, _, _ = decay_tails(z, log_power + torch.log(scaled_m))
    return torch.where(test, 0.0, torch.where(test_2, 1.0, F))


def kumaraswamy_cdf_grad(
    x: Elements,
    concentration1: Elements,
    concentration0: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `kumaraswamy_cdf` in x, concentration1, concentration0. Each is None if it
    is not needed.

        f = 1 - exp(concentration0*log(1 - exp(concentration1*log(x))))

    Derived in "Kumaraswamy". Its weakest step is bounded.
    """
    x, concentration1, concentration0 = operands((x, concentration1, concentration0))
    grad_x: Tensor | None = None
    grad_concentration1: Tensor | None = None
    grad_concentration0: Tensor | None = None
    ends = (x == 0.0) | (x == 1.0)
    still = ends | (x > 1.0) | (x < 0.0)
    x_gated = gate(still, x, False)
    ell = -torch.log(x_gated)
    part = concentration1 * ell
    test = part < 60.0
    root, scaled_m, P, _ = complement(ell, 1.0 / concentration1)
    log_power = torch.log(gate(test, concentration0, False)) - gate(test, part, False)
    part_2 = torch.sqrt(gate(test, concentration0)) * gate(test, root)
    root_power = torch.where(test, part_2, torch.exp(0.5 * log_power))
    z = root_power * (root_power * scaled_m)
    f, f_2, _, _ = decay_slopes(z)
    if needs[0]:
        rho = P / ell
        part_3 = f * root_power * (f_2 * (rho * root_power) / x_gated)
        grad_x = torch.where(still, 0.0, part_3)
    if needs[1]:
        part_4 = -f * root_power * (f_2 * (P * root_power) / concentration1)
        grad_concentration1 = torch.where(still, 0.0, part_4)
    if needs[2]:
        grad_concentration0 = torch.where(still, 0.0, f * root * (f_2 * root * scaled_m))
    return grad_x, grad_concentration1, grad_concentration0


def kumaraswamy_log_cdf(x: Elements, concentration1: Elements, concentration0: Elements) -> Tensor:
    """The log_cdf of the Kumaraswamy distribution.

        f = log(1 - exp(concentration0*log(1 - exp(concentration1*log(x)))))

    Derived in "Kumaraswamy". Its weakest step is bounded.
    """
    x, concentration1, concentration0 = operands((x, concentration1, concentration0))
    test = x < 0.0
    test_2 = x > 1.0
    ell = -torch.log(gate(test_2, gate(test, x, False), False))
    part = concentration1 * ell
    test_3 = part < 60.0
    root, scaled_m, _, _ = complement(ell, 1.0 / concentration1)
    log_power = torch.log(concentration0) - part
    part_2 = torch.sqrt(gate(test_3, concentration0)) * gate(test_3, root)
    part_3 = torch.exp(0.5 * gate(test_3, log_power, False))
    root_power = torch.where(test_3, part_2, part_3)
    z = root_power * (root_power * scaled_m)
    _, _, log_F, _ = decay_tails(z, log_power + torch.log(scaled_m))
    return torch.where(test, -math.inf, torch.where(test_2, 0.0, log_F))


def kumaraswamy_log_cdf_grad(
    x: Elements,
    concentration1: Elements,
    concentration0: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `kumaraswamy_log_cdf` in x, concentration1, concentration0. Each is None
    if it is not needed.

        f = log(1 - exp(concentration0*log(1 - exp(concentration1*log(x)))))

    Derived in "Kumaraswamy". Its weakest step is bounded.
    """
    x, concentration1, concentration0 = operands((x, concentration1, concentration0))
    grad_x: Tensor | None = None
    grad_concentration1: Tensor | None = None
    grad_concentration0: Tensor | None = None
    test = x == 0.0
    ends = test | (x == 1.0)
    still = ends | test | (x > 1.0) | (x < 0.0)
    x_gated = gate(still, x, False)
    ell = -torch.log(x_gated)
    part = concentration1 * ell
    test_2 = part < 60.0
    root, scaled_m, P, _ = complement(ell, 1.0 / concentration1)
    part_2 = torch.log(gate(test_2, concentration0, False))
    log_power = part_2 - gate(test_2, part, False)
    part_3 = torch.sqrt(gate(test_2, concentration0)) * gate(test_2, root)
    root_power = torch.where(test_2, part_3, torch.exp(0.5 * log_power))
    z = root_power * (root_power * scaled_m)
    _, _, up, up_2 = decay_slopes(z)
    if needs[0]:
        rho = P / ell
        grad_x = torch.where(still, 0.0, up_2 / x_gated * (rho * up / scaled_m))
    if needs[1]:
        grad_concentration1 = torch.where(still, 0.0, up_2 / concentration1 * (-P * up / scaled_m))
    if needs[2]:
        grad_concentration0 = torch.where(still, 0.0, up * (up_2 / concentration0))
    return grad_x, grad_concentration1, grad_concentration0


def kumaraswamy_sf(x: Elements, concentration1: Elements, concentration0: Elements) -> Tensor:
    """The sf of the Kumaraswamy distribution.

        f = exp(concentration0*log(1 - exp(concentration1*log(x))))

    Derived in "Kumaraswamy". Its weakest step is bounded.
    """
    x, concentration1, concentration0 = operands((x, concentration1, concentration0))
    test = x > 1.0
    test_2 = x < 0.0
    ell = -torch.log(gate(test_2, gate(test, x, False), False))
    part = concentration1 * ell
    test_3 = part < 60.0
    root, scaled_m, _, _ = complement(ell, 1.0 / concentration1)
    log_power = torch.log(concentration0) - part
    part_2 = torch.sqrt(gate(test_3, concentration0)) * gate(test_3, root)
    part_3 = torch.exp(0.5 * gate(test_3, log_power, False))
    root_power = torch.where(test_3, part_2, part_3)
    z = root_power * (root_power * scaled_m)
    _, S, _, _ = decay_tails(z, log_power + torch.log(scaled_m))
    return torch.where(test, 0.0, torch.where(test_2, 1.0, S))


def kumaraswamy_sf_grad(
    x: Elements,
    concentration1: Elements,
    concentration0: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `kumaraswamy_sf` in x, concentration1, concentration0. Each is None if it
    is not needed.

        f = exp(concentration0*log(1 - exp(concentration1*log(x))))

    Derived in "Kumaraswamy". Its weakest step is bounded.
    """
    x, concentration1, concentration0 = operands((x, concentration1, concentration0))
    grad_x: Tensor | None = None
    grad_concentration1: Tensor | None = None
    grad_concentration0: Tensor | None = None
    ends = (x == 0.0) | (x == 1.0)
    still = ends | (x > 1.0) | (x < 0.0)
    x_gated = gate(still, x, False)
    ell = -torch.log(x_gated)
    part = concentration1 * ell
    test = part < 60.0
    root, scaled_m, P, _ = complement(ell, 1.0 / concentration1)
    log_power = torch.log(gate(test, concentration0, False)) - gate(test, part, False)
    part_2 = torch.sqrt(gate(test, concentration0)) * gate(test, root)
    root_power = torch.where(test, part_2, torch.exp(0.5 * log_power))
    z = root_power * (root_power * scaled_m)
    f, f_2, _, _ = decay_slopes(z)
    if needs[0]:
        rho = P / ell
        part_3 = -(f * root_power) * (f_2 * (rho * root_power) / x_gated)
        grad_x = torch.where(still, 0.0, part_3)
    if needs[1]:
        part_4 = -(-f * root_power) * (f_2 * (P * root_power) / concentration1)
        grad_concentration1 = torch.where(still, 0.0, part_4)
    if needs[2]:
        grad_concentration0 = torch.where(still, 0.0, -(f * root) * (f_2 * root * scaled_m))
    return grad_x, grad_concentration1, grad_concentration0


def kumaraswamy_log_sf(x: Elements, concentration1: Elements, concentration0: Elements) -> Tensor:
    """The log_sf of the Kumaraswamy distribution.

        f = log(exp(concentration0*log(1 - exp(concentration1*log(x)))))

    Derived in "Kumaraswamy". Its weakest step is bounded.
    """
    x, concentration1, concentration0 = operands((x, concentration1, concentration0))
    test = x > 1.0
    test_2 = x < 0.0
    ell = -torch.log(gate(test_2, gate(test, x, False), False))
    part = concentration1 * ell
    test_3 = part < 60.0
    root, scaled_m, _, _ = complement(ell, 1.0 / concentration1)
    log_power = torch.log(concentration0) - part
    part_2 = torch.sqrt(gate(test_3, concentration0)) * gate(test_3, root)
    part_3 = torch.exp(0.5 * gate(test_3, log_power, False))
    root_power = torch.where(test_3, part_2, part_3)
    z = root_power * (root_power * scaled_m)
    _, _, _, log_S = decay_tails(z, log_power + torch.log(scaled_m))
    return torch.where(test, -math.inf, torch.where(test_2, 0.0, log_S))


def kumaraswamy_log_sf_grad(
    x: Elements,
    concentration1: Elements,
    concentration0: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `kumaraswamy_log_sf` in x, concentration1, concentration0. Each is None if
    it is not needed.

        f = log(exp(concentration0*log(1 - exp(concentration1*log(x)))))

    Derived in "Kumaraswamy". Its weakest step is bounded.
    """
    x, concentration1, concentration0 = operands((x, concentration1, concentration0))
    grad_x: Tensor | None = None
    grad_concentration1: Tensor | None = None
    grad_concentration0: Tensor | None = None
    test = x == 1.0
    ends = (x == 0.0) | test
    still = ends | test | (x > 1.0) | (x < 0.0)
    x_gated = gate(still, x, False)
    ell = -torch.log(x_gated)
    root, scaled_m, P, _ = complement(ell, 1.0 / concentration1)
    if needs[0] or needs[1]:
        part = concentration1 * ell
        test_2 = part < 60.0
        part_2 = torch.log(gate(test_2, concentration0, False))
        log_power = part_2 - gate(test_2, part, False)
        part_3 = torch.sqrt(gate(test_2, concentration0)) * gate(test_2, root)
        root_power = torch.where(test_2, part_3, torch.exp(0.5 * log_power))
    if needs[0]:
        rho = P / ell
        grad_x = torch.where(still, 0.0, -root_power * (rho * root_power / x_gated))
    if needs[1]:
        grad_concentration1 = (
            torch.where(still, 0.0, root_power * (P * root_power / concentration1))
        )
    if needs[2]:
        grad_concentration0 = torch.where(still, 0.0, -root * (root * scaled_m))
    return grad_x, grad_concentration1, grad_concentration0


def kumaraswamy_icdf(p: Elements, concentration1: Elements, concentration0: Elements) -> Tensor:
    """The icdf of the Kumaraswamy distribution.

        f = exp(log(1 - exp(log(1 - p)/concentration0))/concentration1)

    Derived in "Kumaraswamy". Its weakest step is bounded.
    """
    p, concentration1, concentration0 = operands((p, concentration1, concentration0))
    given, rest = chances(p)
    z, _ = decay_quantile(given, rest)
    root, scaled_m, _, _ = complement(z, concentration0)
    root_x = torch.exp(-0.5 * (root / concentration1) * (root * scaled_m))
    return root_x * root_x


def kumaraswamy_icdf_grad(
    p: Elements,
    concentration1: Elements,
    concentration0: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `kumaraswamy_icdf` in p, concentration1, concentration0. Each is None if
    it is not needed.

        f = exp(log(1 - exp(log(1 - p)/concentration0))/concentration1)

    Derived in "Kumaraswamy". Its weakest step is bounded.
    """
    p, concentration1, concentration0 = operands((p, concentration1, concentration0))
    grad_p: Tensor | None = None
    grad_concentration1: Tensor | None = None
    grad_concentration0: Tensor | None = None
    given, rest = chances(p)
    z, bottom = decay_quantile(given, rest)
    test = (bottom == 0.0) | (z == 0.0)
    z_gated = gate(test, z, False)
    root, scaled_m, P, _ = complement(z_gated, concentration0)
    root_x = torch.exp(-0.5 * (root / concentration1) * (root * scaled_m))
    roots = root * root_x
    if needs[0] or needs[2]:
        with_P = P * roots / concentration1
    if needs[0]:
        part = with_P * (roots / (gate(test, bottom, False) * z_gated))
        grad_p = torch.where(test, 0.0, part)
    if needs[1]:
        over_a = roots / concentration1
        grad_concentration1 = torch.where(test, 0.0, over_a * (over_a * scaled_m))
    if needs[2]:
        grad_concentration0 = torch.where(test, 0.0, -with_P * (roots / concentration0))
    return grad_p, grad_concentration1, grad_concentration0


def kumaraswamy_isf(p: Elements, concentration1: Elements, concentration0: Elements) -> Tensor:
    """The isf of the Kumaraswamy distribution.

        f = exp(log(1 - exp(log(p)/concentration0))/concentration1)

    Derived in "Kumaraswamy". Its weakest step is bounded.
    """
    p, concentration1, concentration0 = operands((p, concentration1, concentration0))
    given, rest = chances(p)
    z, _ = decay_quantile(rest, given)
    root, scaled_m, _, _ = complement(z, concentration0)
    root_x = torch.exp(-0.5 * (root / concentration1) * (root * scaled_m))
    return root_x * root_x


def kumaraswamy_isf_grad(
    p: Elements,
    concentration1: Elements,
    concentration0: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `kumaraswamy_isf` in p, concentration1, concentration0. Each is None if it
    is not needed.

        f = exp(log(1 - exp(log(p)/concentration0))/concentration1)

    Derived in "Kumaraswamy". Its weakest step is bounded.
    """
    p, concentration1, concentration0 = operands((p, concentration1, concentration0))
    grad_p: Tensor | None = None
    grad_concentration1: Tensor | None = None
    grad_concentration0: Tensor | None = None
    given, rest = chances(p)
    z, bottom = decay_quantile(rest, given)
    test = (bottom == 0.0) | (z == 0.0)
    z_gated = gate(test, z, False)
    root, scaled_m, P, _ = complement(z_gated, concentration0)
    root_x = torch.exp(-0.5 * (root / concentration1) * (root * scaled_m))
    roots = root * root_x
    if needs[0] or needs[2]:
        with_P = P * roots / concentration1
        part = -with_P
    if needs[0]:
        part_2 = part * (roots / (gate(test, bottom, False) * z_gated))
        grad_p = torch.where(test, 0.0, part_2)
    if needs[1]:
        over_a = roots / concentration1
        grad_concentration1 = torch.where(test, 0.0, over_a * (over_a * scaled_m))
    if needs[2]:
        grad_concentration0 = torch.where(test, 0.0, part * (roots / concentration0))
    return grad_p, grad_concentration1, grad_concentration0
