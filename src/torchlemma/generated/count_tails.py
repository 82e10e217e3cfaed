# Generated from notebooks/count_tails.py. Do not edit: change that file and run `make book`.
"""Derived in the chapter "The tails of counts"."""

import math

import torch
from torch import Tensor

from ._prelude import Elements, gate, horner, nearest, operands, product_error, scale
from .coins import finite, of_logits, of_probs, shortfall_logits, shortfall_probs
from .incomplete import beta_parts, beta_slopes, gamma_slopes, gamma_tails
from .special import stirling

LOG_2 = {
    torch.float32: 0.693145751953125,
    torch.float64: 0.6931471805592082,
}
R_SERIES = {
    torch.float32: (
        0.23447385430335999,
        0.0,
        0.28546297550201416,
        0.0,
        0.4000016450881958,
        0.0,
        0.6666666865348816,
    ),
    torch.float64: (
        0.13230050636623272,
        0.0,
        0.13254358068414132,
        0.0,
        0.15386805955382965,
        0.0,
        0.18181784678182414,
        0.0,
        0.22222222499834535,
        0.0,
        0.2857142857030046,
        0.0,
        0.40000000000001745,
        0.0,
        0.6666666666666666,
    ),
}
LOG_2_2 = {
    torch.float32: 1.4286068203094173e-06,
    torch.float64: 7.371002565167799e-13,
}


def long_term(a: Tensor, m: Tensor) -> tuple[Tensor, ...]:
    """a log(a / m), as a pair.

        term = a*log(a/m)
        error = 0

    Derived in "The tails of counts". Its weakest step is bounded.
    """
    dtype = a.dtype
    halvings = nearest(1.4426950408889634 * torch.log(a / m))
    part = LOG_2[dtype] * halvings
    a_scaled = scale(a, -halvings)
    top = a_scaled - m
    total = a_scaled + m
    s = top / total
    part_2 = 2.0 * s
    total_2 = part + part_2
    near = abs(s) < 0.18
    part_3 = s * s
    s_gated = gate(near, s)
    part_4 = torch.log(gate(near, a_scaled, False) / gate(near, m, False)) - part_2
    part_5 = gate(near, part_3) * s_gated * horner(s_gated, R_SERIES[dtype])
    series_part = torch.where(near, part_5, part_4)
    part_6 = total - a_scaled
    error = (a_scaled - (total - part_6)) + (m - part_6)
    part_8 = (((top - s * total) - product_error(s, total)) - error * s) / total
    part_9 = LOG_2_2[dtype] * halvings + 2.0 * (1.0 + part_3) * part_8
    part_7 = series_part + part_9
    total_3 = total_2 + part_7
    term = a * total_3
    part_10 = total_2 - part
    error_2 = (part_2 - part_10) + (part - (total_2 - part_10))
    part_11 = total_3 - total_2
    error_3 = error_2 + ((part_7 - part_11) + (total_2 - (total_3 - part_11)))
    error_4 = a * error_3 + product_error(a, total_3)
    return term, error_4


def fair_root(a: Tensor, b: Tensor, x: Tensor) -> Tensor:
    """The root of the weight of a race, for a logit x near 0.

        sqrt_K = exp(a*x/2 - (a + b)*log(exp(x) + 1)/2 - loggamma(a)/2 - loggamma(b)/2 + loggamma(a
            + b)/2)

    Derived in "The tails of counts". Its weakest step is only checked numerically.
    """
    total = a + b
    part = 0.5 * total
    term, error = long_term(a, part)
    term_2, error_2 = long_term(b, part)
    total_2 = term + term_2
    part_2 = 0.5 * x
    part_3 = torch.expm1(part_2)
    log_cosh = torch.log1p(0.5 * torch.exp(-0.5 * x) * (part_3 * part_3))
    part_4 = log_cosh * total - part_2 * (a - b)
    total_3 = total_2 + part_4
    delta_a, _ = stirling(a)
    delta_b, _ = stirling(b)
    delta_n, _ = stirling(total)
    part_5 = 0.25 * torch.log(0.15915494309189535 * a * (b / total))
    C = 0.5 * ((-delta_a - delta_b) + delta_n) + part_5
    part_6 = total - a
    error_3 = (a - (total - part_6)) + (b - part_6)
    part_7 = total_2 - term
    part_8 = (term_2 - part_7) + (term - (total_2 - part_7))
    error_4 = ((error + error_2) - error_3) + part_8
    part_9 = total_3 - total_2
    error_5 = error_4 + ((part_4 - part_9) + (total_2 - (total_3 - part_9)))
    sqrt_K = torch.exp(-0.5 * total_3) * torch.exp(C - 0.5 * error_5)
    return sqrt_K


def poisson_cdf(k: Elements, rate: Elements) -> Tensor:
    """The cdf of the Poisson distribution.

        f = GammaQ(k + 1, rate)

    Derived in "The tails of counts". Its weakest step is only checked numerically.
    """
    k, rate = operands((k, rate))
    test = k < 0.0
    test_2 = k == math.inf
    test_3 = test_2 | test
    part = 1.0 + gate(test_3, gate(test_2, gate(test, k, False), False), False)
    a = torch.where(test_3, 1.0, part)
    _, F, _, _ = gamma_tails(a, rate, torch.log(rate), a - rate)
    return torch.where(test, 0.0, torch.where(test_2, 1.0, F))


def poisson_cdf_grad(
    k: Elements,
    rate: Elements,
    needs: tuple[bool, ...] = (True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `poisson_cdf` in k, rate. Each is None if it is not needed, or a label.

        f = GammaQ(k + 1, rate)

    Derived in "The tails of counts". Its weakest step is only checked numerically.
    """
    k, rate = operands((k, rate))
    grad_k: Tensor | None = None
    grad_rate: Tensor | None = None
    if needs[1]:
        still = (k == math.inf) | (k < 0.0)
        test = rate == 0.0
        test_2 = test | (rate == math.inf)
        part = 1.0 + gate(test_2, gate(still, k, False), False)
        a = torch.where(still, 1.0, part)
        rate_gated = gate(test_2, rate, False)
        sqrt_K, _, _, _, _, _ = gamma_slopes(a, rate_gated, torch.log(rate_gated), a - rate_gated)
        part_2 = torch.where((k == 0.0) & test, k.new_full((), 1.0), 0.0)
        dS = torch.where(test_2, part_2, sqrt_K * (sqrt_K / rate_gated))
        grad_rate = torch.where(still, 0.0, -dS)
    return grad_k, grad_rate


def poisson_log_cdf(k: Elements, rate: Elements) -> Tensor:
    """The log_cdf of the Poisson distribution.

        f = log(GammaQ(k + 1, rate))

    Derived in "The tails of counts". Its weakest step is only checked numerically.
    """
    k, rate = operands((k, rate))
    test = k < 0.0
    test_2 = k == math.inf
    test_3 = test_2 | test
    part = 1.0 + gate(test_3, gate(test_2, gate(test, k, False), False), False)
    a = torch.where(test_3, 1.0, part)
    _, _, _, log_F = gamma_tails(a, rate, torch.log(rate), a - rate)
    return torch.where(test, -math.inf, torch.where(test_2, 0.0, log_F))


def poisson_log_cdf_grad(
    k: Elements,
    rate: Elements,
    needs: tuple[bool, ...] = (True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `poisson_log_cdf` in k, rate. Each is None if it is not needed, or a
    label.

        f = log(GammaQ(k + 1, rate))

    Derived in "The tails of counts". Its weakest step is only checked numerically.
    """
    k, rate = operands((k, rate))
    grad_k: Tensor | None = None
    grad_rate: Tensor | None = None
    if needs[1]:
        still = (k == math.inf) | (k < 0.0)
        test = rate == math.inf
        a = torch.where(still, 1.0, 1.0 + gate(test, gate(still, k, False), False))
        rate_gated = gate(test, rate, False)
        part = torch.log(rate_gated)
        part_2 = a - rate_gated
        S, F, _, _ = gamma_tails(a, rate_gated, part, part_2)
        test_2 = F < S
        sqrt_K, _, K_over_F, _, _, _ = gamma_slopes(a, rate_gated, part, part_2)
        test_3 = rate == 0.0
        test_4 = test_3 | test
        sqrt_K_gated = gate(test_4, gate(test_2, sqrt_K, False), False)
        part_3 = sqrt_K_gated / gate(test_4, gate(test_2, rate_gated, False), False)
        part_4 = torch.where((k == 0.0) & test_3, k.new_full((), 1.0), 0.0)
        dS = torch.where(test_4, part_4, sqrt_K_gated * part_3)
        part_5 = gate(test_2, K_over_F) / gate(test_2, rate_gated)
        part_6 = finite(torch.where(test_2, part_5, dS / gate(test_2, F, False)))
        grad_rate = torch.where(still, 0.0, -torch.where(test, 0.0, part_6))
    return grad_k, grad_rate


def poisson_sf(k: Elements, rate: Elements) -> Tensor:
    """The sf of the Poisson distribution.

        f = GammaP(k + 1, rate)

    Derived in "The tails of counts". Its weakest step is only checked numerically.
    """
    k, rate = operands((k, rate))
    test = k == math.inf
    test_2 = k < 0.0
    test_3 = test | test_2
    part = 1.0 + gate(test_3, gate(test_2, gate(test, k, False), False), False)
    a = torch.where(test_3, 1.0, part)
    S, _, _, _ = gamma_tails(a, rate, torch.log(rate), a - rate)
    return torch.where(test, 0.0, torch.where(test_2, 1.0, S))


def poisson_sf_grad(
    k: Elements,
    rate: Elements,
    needs: tuple[bool, ...] = (True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `poisson_sf` in k, rate. Each is None if it is not needed, or a label.

        f = GammaP(k + 1, rate)

    Derived in "The tails of counts". Its weakest step is only checked numerically.
    """
    k, rate = operands((k, rate))
    grad_k: Tensor | None = None
    grad_rate: Tensor | None = None
    if needs[1]:
        still = (k == math.inf) | (k < 0.0)
        test = rate == 0.0
        test_2 = test | (rate == math.inf)
        part = 1.0 + gate(test_2, gate(still, k, False), False)
        a = torch.where(still, 1.0, part)
        rate_gated = gate(test_2, rate, False)
        sqrt_K, _, _, _, _, _ = gamma_slopes(a, rate_gated, torch.log(rate_gated), a - rate_gated)
        part_2 = torch.where((k == 0.0) & test, k.new_full((), 1.0), 0.0)
        dS = torch.where(test_2, part_2, sqrt_K * (sqrt_K / rate_gated))
        grad_rate = torch.where(still, 0.0, dS)
    return grad_k, grad_rate


def poisson_log_sf(k: Elements, rate: Elements) -> Tensor:
    """The log_sf of the Poisson distribution.

        f = log(GammaP(k + 1, rate))

    Derived in "The tails of counts". Its weakest step is only checked numerically.
    """
    k, rate = operands((k, rate))
    test = k == math.inf
    test_2 = k < 0.0
    test_3 = test | test_2
    part = 1.0 + gate(test_3, gate(test_2, gate(test, k, False), False), False)
    a = torch.where(test_3, 1.0, part)
    _, _, log_S, _ = gamma_tails(a, rate, torch.log(rate), a - rate)
    return torch.where(test, -math.inf, torch.where(test_2, 0.0, log_S))


def poisson_log_sf_grad(
    k: Elements,
    rate: Elements,
    needs: tuple[bool, ...] = (True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `poisson_log_sf` in k, rate. Each is None if it is not needed, or a label.

        f = log(GammaP(k + 1, rate))

    Derived in "The tails of counts". Its weakest step is only checked numerically.
    """
    k, rate = operands((k, rate))
    grad_k: Tensor | None = None
    grad_rate: Tensor | None = None
    if needs[1]:
        still = (k == math.inf) | (k < 0.0)
        test = rate == 0.0
        a = torch.where(still, 1.0, 1.0 + gate(test, gate(still, k, False), False))
        rate_gated = gate(test, rate, False)
        part = torch.log(rate_gated)
        part_2 = a - rate_gated
        S, F, _, _ = gamma_tails(a, rate_gated, part, part_2)
        test_2 = S < F
        sqrt_K, K_over_S, _, _, _, _ = gamma_slopes(a, rate_gated, part, part_2)
        test_3 = test | (rate == math.inf)
        sqrt_K_gated = gate(test_3, gate(test_2, sqrt_K, False), False)
        part_3 = sqrt_K_gated / gate(test_3, gate(test_2, rate_gated, False), False)
        part_4 = torch.where((k == 0.0) & test, k.new_full((), 1.0), 0.0)
        dS = torch.where(test_3, part_4, sqrt_K_gated * part_3)
        part_5 = gate(test_2, K_over_S) / gate(test_2, rate_gated)
        part_6 = finite(torch.where(test_2, part_5, dS / gate(test_2, S, False)))
        grad_rate = torch.where(still, 0.0, torch.where(test, 0.0, part_6))
    return grad_k, grad_rate


def race_probs_cdf(k: Elements, j: Elements, x: Elements) -> Tensor:
    """The cdf of the Race distribution, given probs.

        f = BetaI(j, k + 1, 1 - x)

    Derived in "The tails of counts". Its weakest step is only checked numerically.
    """
    k, j, x = operands((k, j, x))
    test = k < 0.0
    over = (k == math.inf) | (j <= 0.0) & (k > -1.0)
    unused = over | test
    part = 1.0 + gate(unused, gate(over, gate(test, k, False), False), False)
    a = torch.where(unused, 1.0, part)
    b = torch.where(unused, 1.0, gate(over, j, False))
    p, q, log_p, log_q = of_probs(x)
    _, F, _, _, _, _, _ = beta_parts(a, b, p, q, log_p, log_q, -shortfall_probs(a, b, b - a, x))
    return torch.where(test, 0.0, torch.where(over, 1.0, F))


def race_probs_cdf_grad(
    k: Elements,
    j: Elements,
    x: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `race_probs_cdf` in k, j, x. Each is None if it is not needed, or a label.

        f = BetaI(j, k + 1, 1 - x)

    Derived in "The tails of counts". Its weakest step is only checked numerically.
    """
    k, j, x = operands((k, j, x))
    grad_k: Tensor | None = None
    grad_j: Tensor | None = None
    grad_x: Tensor | None = None
    over = (k == math.inf) | (j <= 0.0) & (k > -1.0)
    still = over | (k < 0.0)
    p, q, log_p, log_q = of_probs(x)
    test = log_p == -math.inf
    test_2 = test | (log_q == -math.inf)
    a = torch.where(still, 1.0, 1.0 + gate(still, k, False))
    a_gated = gate(test_2, a, False)
    b = torch.where(still, 1.0, gate(still, j, False))
    b_gated = gate(test_2, b, False)
    p_gated = gate(test_2, p, False)
    q_gated = gate(test_2, q, False)
    x_gated = gate(test_2, x, False)
    part = -shortfall_probs(a_gated, b_gated, b_gated - a_gated, x_gated)
    log_p_gated = gate(test_2, log_p, False)
    log_q_gated = gate(test_2, log_q, False)
    sqrt_K, _, _, _, S_j, _, _, _, _ = (
        beta_slopes(a_gated, b_gated, p_gated, q_gated, log_p_gated, log_q_gated, part)
    )
    if needs[1]:
        grad_j = torch.where(still, 0.0, torch.where(test_2, 0.0, -S_j))
    if needs[2]:
        part_2 = torch.where(a == 1.0, b, 0.0)
        part_3 = torch.where(test, part_2, torch.where(b == 1.0, a, 0.0))
        dS = torch.where(test_2, part_3, sqrt_K * (sqrt_K / (p_gated * q_gated)))
        grad_x = torch.where(still, 0.0, -dS)
    return grad_k, grad_j, grad_x


def race_probs_log_cdf(k: Elements, j: Elements, x: Elements) -> Tensor:
    """The log_cdf of the Race distribution, given probs.

        f = log(BetaI(j, k + 1, 1 - x))

    Derived in "The tails of counts". Its weakest step is only checked numerically.
    """
    k, j, x = operands((k, j, x))
    test = k < 0.0
    over = (k == math.inf) | (j <= 0.0) & (k > -1.0)
    unused = over | test
    part = 1.0 + gate(unused, gate(over, gate(test, k, False), False), False)
    a = torch.where(unused, 1.0, part)
    b = torch.where(unused, 1.0, gate(over, j, False))
    p, q, log_p, log_q = of_probs(x)
    _, _, _, log_F, _, _, _ = beta_parts(a, b, p, q, log_p, log_q, -shortfall_probs(a, b, b - a, x))
    return torch.where(test, -math.inf, torch.where(over, 0.0, log_F))


def race_probs_log_cdf_grad(
    k: Elements,
    j: Elements,
    x: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `race_probs_log_cdf` in k, j, x. Each is None if it is not needed, or a
    label.

        f = log(BetaI(j, k + 1, 1 - x))

    Derived in "The tails of counts". Its weakest step is only checked numerically.
    """
    k, j, x = operands((k, j, x))
    grad_k: Tensor | None = None
    grad_j: Tensor | None = None
    grad_x: Tensor | None = None
    over = (k == math.inf) | (j <= 0.0) & (k > -1.0)
    still = over | (k < 0.0)
    p, q, log_p, log_q = of_probs(x)
    test = log_p == -math.inf
    test_2 = log_q == -math.inf
    test_3 = test | test_2
    a = torch.where(still, 1.0, 1.0 + gate(still, k, False))
    b = torch.where(still, 1.0, gate(still, j, False))
    part = -shortfall_probs(a, b, b - a, x)
    sqrt_K, _, K_over_F, _, _, _, _, _, log_F_j = beta_slopes(a, b, p, q, log_p, log_q, part)
    if needs[1]:
        grad_j = torch.where(still, 0.0, torch.where(test_3, 0.0, log_F_j))
    if needs[2]:
        a_gated = gate(test_2, a, False)
        b_gated = gate(test_2, b, False)
        p_gated = gate(test_2, p, False)
        q_gated = gate(test_2, q, False)
        log_p_gated = gate(test_2, log_p, False)
        log_q_gated = gate(test_2, log_q, False)
        part_gated = gate(test_2, part, False)
        S, F, _, _, _, _, _ = (
            beta_parts(a_gated, b_gated, p_gated, q_gated, log_p_gated, log_q_gated, part_gated)
        )
        test_4 = F < S
        part_2 = p_gated * q_gated
        sqrt_K_gated = gate(test_3, gate(test_4, gate(test_2, sqrt_K, False), False), False)
        b_gated_2 = gate(test, gate(test_3, gate(test_4, b_gated, False)))
        a_gated_2 = gate(test, gate(test_3, gate(test_4, a_gated, False)), False)
        part_3 = torch.where(a == 1.0, b_gated_2, 0.0)
        part_4 = sqrt_K_gated / gate(test_3, gate(test_4, part_2, False), False)
        part_5 = torch.where(test, part_3, torch.where(b == 1.0, a_gated_2, 0.0))
        dS = torch.where(test_3, part_5, sqrt_K_gated * part_4)
        part_6 = gate(test_4, gate(test_2, K_over_F, False)) / gate(test_4, part_2)
        part_7 = finite(torch.where(test_4, part_6, dS / gate(test_4, F, False)))
        grad_x = torch.where(still, 0.0, -torch.where(test_2, 0.0, part_7))
    return grad_k, grad_j, grad_x


def race_probs_sf(k: Elements, j: Elements, x: Elements) -> Tensor:
    """The sf of the Race distribution, given probs.

        f = BetaI(k + 1, j, x)

    Derived in "The tails of counts". Its weakest step is only checked numerically.
    """
    k, j, x = operands((k, j, x))
    over = (k == math.inf) | (j <= 0.0) & (k > -1.0)
    test = k < 0.0
    unused = over | test
    part = 1.0 + gate(unused, gate(test, gate(over, k, False), False), False)
    a = torch.where(unused, 1.0, part)
    b = torch.where(unused, 1.0, gate(test, gate(over, j, False), False))
    p, q, log_p, log_q = of_probs(x)
    S, _, _, _, _, _, _ = beta_parts(a, b, p, q, log_p, log_q, -shortfall_probs(a, b, b - a, x))
    return torch.where(over, 0.0, torch.where(test, 1.0, S))


def race_probs_sf_grad(
    k: Elements,
    j: Elements,
    x: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `race_probs_sf` in k, j, x. Each is None if it is not needed, or a label.

        f = BetaI(k + 1, j, x)

    Derived in "The tails of counts". Its weakest step is only checked numerically.
    """
    k, j, x = operands((k, j, x))
    grad_k: Tensor | None = None
    grad_j: Tensor | None = None
    grad_x: Tensor | None = None
    over = (k == math.inf) | (j <= 0.0) & (k > -1.0)
    still = over | (k < 0.0)
    p, q, log_p, log_q = of_probs(x)
    test = log_p == -math.inf
    test_2 = test | (log_q == -math.inf)
    a = torch.where(still, 1.0, 1.0 + gate(still, k, False))
    a_gated = gate(test_2, a, False)
    b = torch.where(still, 1.0, gate(still, j, False))
    b_gated = gate(test_2, b, False)
    p_gated = gate(test_2, p, False)
    q_gated = gate(test_2, q, False)
    x_gated = gate(test_2, x, False)
    part = -shortfall_probs(a_gated, b_gated, b_gated - a_gated, x_gated)
    log_p_gated = gate(test_2, log_p, False)
    log_q_gated = gate(test_2, log_q, False)
    sqrt_K, _, _, _, S_j, _, _, _, _ = (
        beta_slopes(a_gated, b_gated, p_gated, q_gated, log_p_gated, log_q_gated, part)
    )
    if needs[1]:
        grad_j = torch.where(still, 0.0, -torch.where(test_2, 0.0, -S_j))
    if needs[2]:
        part_2 = torch.where(a == 1.0, b, 0.0)
        part_3 = torch.where(test, part_2, torch.where(b == 1.0, a, 0.0))
        dS = torch.where(test_2, part_3, sqrt_K * (sqrt_K / (p_gated * q_gated)))
        grad_x = torch.where(still, 0.0, dS)
    return grad_k, grad_j, grad_x


def race_probs_log_sf(k: Elements, j: Elements, x: Elements) -> Tensor:
    """The log_sf of the Race distribution, given probs.

        f = log(BetaI(k + 1, j, x))

    Derived in "The tails of counts". Its weakest step is only checked numerically.
    """
    k, j, x = operands((k, j, x))
    over = (k == math.inf) | (j <= 0.0) & (k > -1.0)
    test = k < 0.0
    unused = over | test
    part = 1.0 + gate(unused, gate(test, gate(over, k, False), False), False)
    a = torch.where(unused, 1.0, part)
    b = torch.where(unused, 1.0, gate(test, gate(over, j, False), False))
    p, q, log_p, log_q = of_probs(x)
    _, _, log_S, _, _, _, _ = beta_parts(a, b, p, q, log_p, log_q, -shortfall_probs(a, b, b - a, x))
    return torch.where(over, -math.inf, torch.where(test, 0.0, log_S))


def race_probs_log_sf_grad(
    k: Elements,
    j: Elements,
    x: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `race_probs_log_sf` in k, j, x. Each is None if it is not needed, or a
    label.

        f = log(BetaI(k + 1, j, x))

    Derived in "The tails of counts". Its weakest step is only checked numerically.
    """
    k, j, x = operands((k, j, x))
    grad_k: Tensor | None = None
    grad_j: Tensor | None = None
    grad_x: Tensor | None = None
    over = (k == math.inf) | (j <= 0.0) & (k > -1.0)
    still = over | (k < 0.0)
    p, q, log_p, log_q = of_probs(x)
    test = log_p == -math.inf
    test_2 = test | (log_q == -math.inf)
    a = torch.where(still, 1.0, 1.0 + gate(still, k, False))
    b = torch.where(still, 1.0, gate(still, j, False))
    part = -shortfall_probs(a, b, b - a, x)
    sqrt_K, K_over_S, _, _, _, _, log_S_j, _, _ = beta_slopes(a, b, p, q, log_p, log_q, part)
    if needs[1]:
        grad_j = torch.where(still, 0.0, torch.where(test_2, 0.0, log_S_j))
    if needs[2]:
        a_gated = gate(test, a, False)
        b_gated = gate(test, b, False)
        p_gated = gate(test, p, False)
        q_gated = gate(test, q, False)
        log_p_gated = gate(test, log_p, False)
        log_q_gated = gate(test, log_q, False)
        part_gated = gate(test, part, False)
        S, F, _, _, _, _, _ = (
            beta_parts(a_gated, b_gated, p_gated, q_gated, log_p_gated, log_q_gated, part_gated)
        )
        test_3 = S < F
        part_2 = p_gated * q_gated
        sqrt_K_gated = gate(test_2, gate(test_3, gate(test, sqrt_K, False), False), False)
        b_gated_2 = gate(test, gate(test_2, gate(test_3, b_gated, False)))
        part_3 = torch.where(b == 1.0, gate(test_2, gate(test_3, a_gated, False)), 0.0)
        part_4 = sqrt_K_gated / gate(test_2, gate(test_3, part_2, False), False)
        part_5 = torch.where(test, torch.where(a == 1.0, b_gated_2, 0.0), part_3)
        dS = torch.where(test_2, part_5, sqrt_K_gated * part_4)
        part_6 = gate(test_3, gate(test, K_over_S, False)) / gate(test_3, part_2)
        part_7 = finite(torch.where(test_3, part_6, dS / gate(test_3, S, False)))
        grad_x = torch.where(still, 0.0, torch.where(test, 0.0, part_7))
    return grad_k, grad_j, grad_x


def race_logits_cdf(k: Elements, j: Elements, x: Elements) -> Tensor:
    """The cdf of the Race distribution, given logits.

        f = BetaI(j, k + 1, 1 - 1/(1 + exp(-x)))

    Derived in "The tails of counts". Its weakest step is only checked numerically.
    """
    k, j, x = operands((k, j, x))
    test = k < 0.0
    over = (k == math.inf) | (j <= 0.0) & (k > -1.0)
    unused = over | test
    b = torch.where(unused, 1.0, gate(over, j, False))
    part = 1.0 + gate(unused, gate(over, gate(test, k, False), False), False)
    a = torch.where(unused, 1.0, part)
    p, q, log_p, log_q = of_logits(x)
    S, F, log_S, log_F, _, K_over_S, K_over_F = (
        beta_parts(a, b, p, q, log_p, log_q, -shortfall_logits(a, b, b - a, x))
    )
    upper = S < F
    exponent_2 = -torch.where(upper, log_S, log_F)
    test_2 = (b > 9.094947017729282e-13) & (exponent_2 > 8.0) & (exponent_2 < 800.0)
    fair = test_2 & (2.0 * (a + b) * abs(x) < abs(a - b))
    a_gated = gate(upper, gate(fair, a), False)
    b_gated = gate(upper, gate(fair, b), False)
    fair_sqrt_K = fair_root(a_gated, b_gated, gate(upper, gate(fair, x), False))
    K_over_S_gated = gate(upper, gate(fair, K_over_S), False)
    K_over_F_gated = gate(upper, gate(fair, K_over_F), False)
    part_2 = fair_sqrt_K / torch.where(upper, K_over_S_gated, K_over_F_gated)
    small = fair_sqrt_K * part_2
    F_2 = torch.where(fair, torch.where(upper, F, small), F)
    return torch.where(test, 0.0, torch.where(over, 1.0, F_2))


def race_logits_cdf_grad(
    k: Elements,
    j: Elements,
    x: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `race_logits_cdf` in k, j, x. Each is None if it is not needed, or a
    label.

        f = BetaI(j, k + 1, 1 - 1/(1 + exp(-x)))

    Derived in "The tails of counts". Its weakest step is only checked numerically.
    """
    k, j, x = operands((k, j, x))
    grad_k: Tensor | None = None
    grad_j: Tensor | None = None
    grad_x: Tensor | None = None
    over = (k == math.inf) | (j <= 0.0) & (k > -1.0)
    still = over | (k < 0.0)
    p, q, log_p, log_q = of_logits(x)
    test = (log_p == -math.inf) | (log_q == -math.inf)
    b = torch.where(still, 1.0, gate(test, gate(still, j, False), False))
    a = torch.where(still, 1.0, 1.0 + gate(test, gate(still, k, False), False))
    p_gated = gate(test, p, False)
    q_gated = gate(test, q, False)
    log_p_gated = gate(test, log_p, False)
    log_q_gated = gate(test, log_q, False)
    x_gated = gate(test, x, False)
    part = -shortfall_logits(a, b, b - a, x_gated)
    S, F, log_S, log_F, _, K_over_S, K_over_F = (
        beta_parts(a, b, p_gated, q_gated, log_p_gated, log_q_gated, part)
    )
    upper = S < F
    exponent_2 = -torch.where(upper, log_S, log_F)
    test_2 = (b > 9.094947017729282e-13) & (exponent_2 > 8.0) & (exponent_2 < 800.0)
    fair = test_2 & (2.0 * (a + b) * abs(x) < abs(a - b))
    fair_sqrt_K = fair_root(gate(fair, a), gate(fair, b), gate(fair, x_gated))
    sqrt_K, _, _, _, S_j, _, log_S_j, _, log_F_j = (
        beta_slopes(a, b, p_gated, q_gated, log_p_gated, log_q_gated, part)
    )
    if needs[1]:
        part_2 = torch.where(upper, gate(fair, K_over_S), gate(fair, K_over_F))
        small = fair_sqrt_K * (fair_sqrt_K / part_2)
        small_j = small * torch.where(upper, gate(fair, log_S_j), gate(fair, log_F_j))
        S_j_2 = torch.where(fair, torch.where(upper, small_j, -small_j), S_j)
        grad_j = torch.where(still, 0.0, torch.where(test, 0.0, -S_j_2))
    if needs[2]:
        sqrt_K_2 = torch.where(fair, fair_sqrt_K, sqrt_K)
        dS = torch.where(test, 0.0, sqrt_K_2 * sqrt_K_2)
        grad_x = torch.where(still, 0.0, -dS)
    return grad_k, grad_j, grad_x


def race_logits_log_cdf(k: Elements, j: Elements, x: Elements) -> Tensor:
    """The log_cdf of the Race distribution, given logits.

        f = log(BetaI(j, k + 1, 1 - 1/(1 + exp(-x))))

    Derived in "The tails of counts". Its weakest step is only checked numerically.
    """
    k, j, x = operands((k, j, x))
    test = k < 0.0
    over = (k == math.inf) | (j <= 0.0) & (k > -1.0)
    unused = over | test
    b = torch.where(unused, 1.0, gate(over, j, False))
    part = 1.0 + gate(unused, gate(over, gate(test, k, False), False), False)
    a = torch.where(unused, 1.0, part)
    p, q, log_p, log_q = of_logits(x)
    S, F, log_S, log_F, _, K_over_S, K_over_F = (
        beta_parts(a, b, p, q, log_p, log_q, -shortfall_logits(a, b, b - a, x))
    )
    upper = S < F
    exponent_2 = -torch.where(upper, log_S, log_F)
    test_2 = (b > 9.094947017729282e-13) & (exponent_2 > 8.0) & (exponent_2 < 800.0)
    fair = test_2 & (2.0 * (a + b) * abs(x) < abs(a - b))
    a_gated = gate(upper, gate(fair, a))
    b_gated = gate(upper, gate(fair, b))
    fair_sqrt_K = fair_root(a_gated, b_gated, gate(upper, gate(fair, x)))
    K_over_S_gated = gate(upper, gate(fair, K_over_S))
    part_2 = torch.where(upper, K_over_S_gated, gate(upper, gate(fair, K_over_F)))
    small = fair_sqrt_K * (fair_sqrt_K / part_2)
    log_F_2 = torch.where(fair, torch.where(upper, torch.log1p(-small), log_F), log_F)
    return torch.where(test, -math.inf, torch.where(over, 0.0, log_F_2))


def race_logits_log_cdf_grad(
    k: Elements,
    j: Elements,
    x: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `race_logits_log_cdf` in k, j, x. Each is None if it is not needed, or a
    label.

        f = log(BetaI(j, k + 1, 1 - 1/(1 + exp(-x))))

    Derived in "The tails of counts". Its weakest step is only checked numerically.
    """
    k, j, x = operands((k, j, x))
    grad_k: Tensor | None = None
    grad_j: Tensor | None = None
    grad_x: Tensor | None = None
    over = (k == math.inf) | (j <= 0.0) & (k > -1.0)
    still = over | (k < 0.0)
    p, q, log_p, log_q = of_logits(x)
    test = log_q == -math.inf
    test_2 = (log_p == -math.inf) | test
    b = torch.where(still, 1.0, gate(still, j, False))
    a = torch.where(still, 1.0, 1.0 + gate(still, k, False))
    part = -shortfall_logits(a, b, b - a, x)
    S, F, log_S, log_F, _, K_over_S, K_over_F = beta_parts(a, b, p, q, log_p, log_q, part)
    upper = S < F
    exponent_2 = -torch.where(upper, log_S, log_F)
    test_3 = (b > 9.094947017729282e-13) & (exponent_2 > 8.0) & (exponent_2 < 800.0)
    fair = test_3 & (2.0 * (a + b) * abs(x) < abs(a - b))
    fair_sqrt_K = fair_root(gate(fair, a), gate(fair, b), gate(fair, x))
    part_2 = torch.where(upper, gate(fair, K_over_S), gate(fair, K_over_F))
    small = fair_sqrt_K * (fair_sqrt_K / part_2)
    sqrt_K, _, K_over_F_2, _, _, _, log_S_j, _, log_F_j = (
        beta_slopes(a, b, p, q, log_p, log_q, part)
    )
    if needs[1]:
        log_S_j_gated = gate(upper, gate(fair, gate(test_2, log_S_j, False)))
        log_F_j_gated = gate(upper, gate(fair, gate(test_2, log_F_j, False)))
        part_3 = torch.where(upper, log_S_j_gated, log_F_j_gated)
        small_j = gate(upper, gate(test_2, small, False)) * part_3
        part_4 = -small_j / gate(upper, gate(fair, gate(test_2, F, False)))
        log_F_j_2 = torch.where(fair, torch.where(upper, part_4, log_F_j), log_F_j)
        grad_j = torch.where(still, 0.0, torch.where(test_2, 0.0, log_F_j_2))
    if needs[2]:
        F_gated = gate(test, F, False)
        part_5 = torch.where(upper, gate(fair, F_gated), gate(test, small, False))
        F_2 = torch.where(fair, part_5, F_gated)
        S_2 = torch.where(fair, torch.where(upper, small, S), S)
        test_4 = F_2 < S_2
        fair_sqrt_K_gated = gate(test_2, gate(test_4, gate(test, fair_sqrt_K, False), False), False)
        sqrt_K_gated = gate(test_2, gate(test_4, gate(test, sqrt_K, False), False), False)
        sqrt_K_2 = torch.where(fair, fair_sqrt_K_gated, sqrt_K_gated)
        dS = torch.where(test_2, 0.0, sqrt_K_2 * sqrt_K_2)
        K_over_F_gated = gate(test, K_over_F_2, False)
        part_6 = torch.where(test_4, K_over_F_gated, dS / gate(test_4, F_2, False))
        grad_x = torch.where(still, 0.0, -torch.where(test, 0.0, finite(part_6)))
    return grad_k, grad_j, grad_x


def race_logits_sf(k: Elements, j: Elements, x: Elements) -> Tensor:
    """The sf of the Race distribution, given logits.

        f = BetaI(k + 1, j, 1/(1 + exp(-x)))

    Derived in "The tails of counts". Its weakest step is only checked numerically.
    """
    k, j, x = operands((k, j, x))
    over = (k == math.inf) | (j <= 0.0) & (k > -1.0)
    test = k < 0.0
    unused = over | test
    b = torch.where(unused, 1.0, gate(test, gate(over, j, False), False))
    part = 1.0 + gate(unused, gate(test, gate(over, k, False), False), False)
    a = torch.where(unused, 1.0, part)
    p, q, log_p, log_q = of_logits(x)
    S, F, log_S, log_F, _, K_over_S, K_over_F = (
        beta_parts(a, b, p, q, log_p, log_q, -shortfall_logits(a, b, b - a, x))
    )
    upper = S < F
    exponent_2 = -torch.where(upper, log_S, log_F)
    test_2 = (b > 9.094947017729282e-13) & (exponent_2 > 8.0) & (exponent_2 < 800.0)
    fair = test_2 & (2.0 * (a + b) * abs(x) < abs(a - b))
    a_gated = gate(upper, gate(fair, a))
    b_gated = gate(upper, gate(fair, b))
    fair_sqrt_K = fair_root(a_gated, b_gated, gate(upper, gate(fair, x)))
    K_over_S_gated = gate(upper, gate(fair, K_over_S))
    part_2 = torch.where(upper, K_over_S_gated, gate(upper, gate(fair, K_over_F)))
    small = fair_sqrt_K * (fair_sqrt_K / part_2)
    S_2 = torch.where(fair, torch.where(upper, small, S), S)
    return torch.where(over, 0.0, torch.where(test, 1.0, S_2))


def race_logits_sf_grad(
    k: Elements,
    j: Elements,
    x: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `race_logits_sf` in k, j, x. Each is None if it is not needed, or a label.

        f = BetaI(k + 1, j, 1/(1 + exp(-x)))

    Derived in "The tails of counts". Its weakest step is only checked numerically.
    """
    k, j, x = operands((k, j, x))
    grad_k: Tensor | None = None
    grad_j: Tensor | None = None
    grad_x: Tensor | None = None
    over = (k == math.inf) | (j <= 0.0) & (k > -1.0)
    still = over | (k < 0.0)
    p, q, log_p, log_q = of_logits(x)
    test = (log_p == -math.inf) | (log_q == -math.inf)
    b = torch.where(still, 1.0, gate(test, gate(still, j, False), False))
    a = torch.where(still, 1.0, 1.0 + gate(test, gate(still, k, False), False))
    p_gated = gate(test, p, False)
    q_gated = gate(test, q, False)
    log_p_gated = gate(test, log_p, False)
    log_q_gated = gate(test, log_q, False)
    x_gated = gate(test, x, False)
    part = -shortfall_logits(a, b, b - a, x_gated)
    S, F, log_S, log_F, _, K_over_S, K_over_F = (
        beta_parts(a, b, p_gated, q_gated, log_p_gated, log_q_gated, part)
    )
    upper = S < F
    exponent_2 = -torch.where(upper, log_S, log_F)
    test_2 = (b > 9.094947017729282e-13) & (exponent_2 > 8.0) & (exponent_2 < 800.0)
    fair = test_2 & (2.0 * (a + b) * abs(x) < abs(a - b))
    fair_sqrt_K = fair_root(gate(fair, a), gate(fair, b), gate(fair, x_gated))
    sqrt_K, _, _, _, S_j, _, log_S_j, _, log_F_j = (
        beta_slopes(a, b, p_gated, q_gated, log_p_gated, log_q_gated, part)
    )
    if needs[1]:
        part_2 = torch.where(upper, gate(fair, K_over_S), gate(fair, K_over_F))
        small = fair_sqrt_K * (fair_sqrt_K / part_2)
        small_j = small * torch.where(upper, gate(fair, log_S_j), gate(fair, log_F_j))
        S_j_2 = torch.where(fair, torch.where(upper, small_j, -small_j), S_j)
        grad_j = torch.where(still, 0.0, -torch.where(test, 0.0, -S_j_2))
    if needs[2]:
        sqrt_K_2 = torch.where(fair, fair_sqrt_K, sqrt_K)
        dS = torch.where(test, 0.0, sqrt_K_2 * sqrt_K_2)
        grad_x = torch.where(still, 0.0, dS)
    return grad_k, grad_j, grad_x


def race_logits_log_sf(k: Elements, j: Elements, x: Elements) -> Tensor:
    """The log_sf of the Race distribution, given logits.

        f = log(BetaI(k + 1, j, 1/(1 + exp(-x))))

    Derived in "The tails of counts". Its weakest step is only checked numerically.
    """
    k, j, x = operands((k, j, x))
    over = (k == math.inf) | (j <= 0.0) & (k > -1.0)
    test = k < 0.0
    unused = over | test
    b = torch.where(unused, 1.0, gate(test, gate(over, j, False), False))
    part = 1.0 + gate(unused, gate(test, gate(over, k, False), False), False)
    a = torch.where(unused, 1.0, part)
    p, q, log_p, log_q = of_logits(x)
    S, F, log_S, log_F, _, K_over_S, K_over_F = (
        beta_parts(a, b, p, q, log_p, log_q, -shortfall_logits(a, b, b - a, x))
    )
    upper = S < F
    exponent_2 = -torch.where(upper, log_S, log_F)
    test_2 = (b > 9.094947017729282e-13) & (exponent_2 > 8.0) & (exponent_2 < 800.0)
    fair = test_2 & (2.0 * (a + b) * abs(x) < abs(a - b))
    a_gated = gate(upper, gate(fair, a), False)
    b_gated = gate(upper, gate(fair, b), False)
    fair_sqrt_K = fair_root(a_gated, b_gated, gate(upper, gate(fair, x), False))
    K_over_S_gated = gate(upper, gate(fair, K_over_S), False)
    K_over_F_gated = gate(upper, gate(fair, K_over_F), False)
    part_2 = fair_sqrt_K / torch.where(upper, K_over_S_gated, K_over_F_gated)
    small = fair_sqrt_K * part_2
    log_S_2 = torch.where(fair, torch.where(upper, log_S, torch.log1p(-small)), log_S)
    return torch.where(over, -math.inf, torch.where(test, 0.0, log_S_2))


def race_logits_log_sf_grad(
    k: Elements,
    j: Elements,
    x: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `race_logits_log_sf` in k, j, x. Each is None if it is not needed, or a
    label.

        f = log(BetaI(k + 1, j, 1/(1 + exp(-x))))

    Derived in "The tails of counts". Its weakest step is only checked numerically.
    """
    k, j, x = operands((k, j, x))
    grad_k: Tensor | None = None
    grad_j: Tensor | None = None
    grad_x: Tensor | None = None
    over = (k == math.inf) | (j <= 0.0) & (k > -1.0)
    still = over | (k < 0.0)
    p, q, log_p, log_q = of_logits(x)
    test = log_p == -math.inf
    test_2 = test | (log_q == -math.inf)
    b = torch.where(still, 1.0, gate(still, j, False))
    a = torch.where(still, 1.0, 1.0 + gate(still, k, False))
    part = -shortfall_logits(a, b, b - a, x)
    S, F, log_S, log_F, _, K_over_S, K_over_F = beta_parts(a, b, p, q, log_p, log_q, part)
    upper = S < F
    exponent_2 = -torch.where(upper, log_S, log_F)
    test_3 = (b > 9.094947017729282e-13) & (exponent_2 > 8.0) & (exponent_2 < 800.0)
    fair = test_3 & (2.0 * (a + b) * abs(x) < abs(a - b))
    sqrt_K, K_over_S_2, _, _, _, _, log_S_j, _, log_F_j = (
        beta_slopes(a, b, p, q, log_p, log_q, part)
    )
    fair_sqrt_K = fair_root(gate(fair, a), gate(fair, b), gate(fair, x))
    part_2 = torch.where(upper, gate(fair, K_over_S), gate(fair, K_over_F))
    small = fair_sqrt_K * (fair_sqrt_K / part_2)
    if needs[1]:
        log_S_j_gated = gate(upper, gate(fair, gate(test_2, log_S_j, False)), False)
        log_F_j_gated = gate(upper, gate(fair, gate(test_2, log_F_j, False)), False)
        part_3 = torch.where(upper, log_S_j_gated, log_F_j_gated)
        small_j = gate(upper, gate(test_2, small, False), False) * part_3
        part_4 = -small_j / gate(upper, gate(fair, gate(test_2, S, False)), False)
        log_S_j_2 = torch.where(fair, torch.where(upper, log_S_j, part_4), log_S_j)
        grad_j = torch.where(still, 0.0, torch.where(test_2, 0.0, log_S_j_2))
    if needs[2]:
        S_gated = gate(test, S, False)
        part_5 = torch.where(upper, gate(test, small, False), gate(fair, S_gated))
        S_2 = torch.where(fair, part_5, S_gated)
        F_2 = torch.where(fair, torch.where(upper, F, small), F)
        test_4 = S_2 < F_2
        fair_sqrt_K_gated = gate(test_2, gate(test_4, gate(test, fair_sqrt_K, False), False), False)
        sqrt_K_gated = gate(test_2, gate(test_4, gate(test, sqrt_K, False), False), False)
        sqrt_K_2 = torch.where(fair, fair_sqrt_K_gated, sqrt_K_gated)
        dS = torch.where(test_2, 0.0, sqrt_K_2 * sqrt_K_2)
        K_over_S_gated = gate(test, K_over_S_2, False)
        part_6 = torch.where(test_4, K_over_S_gated, dS / gate(test_4, S_2, False))
        grad_x = torch.where(still, 0.0, torch.where(test, 0.0, finite(part_6)))
    return grad_k, grad_j, grad_x
