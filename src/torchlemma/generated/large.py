# Generated from notebooks/large.py. Do not edit: change that file and run `make book`.
"""Derived in the chapter "Large parameters"."""

import math

import torch
from torch import Tensor

from ._prelude import Elements, gate, nearest, operands
from .densities import log1p_square
from .special import deviance, digamma_rise, gamma_bend, log_ratio, stirling

WHOLE = {
    torch.float32: 4194304.0,
    torch.float64: 2251799813685248.0,
}
FLOOR = {
    torch.float32: 1e-25,
    torch.float64: 1e-280,
}


def off_lattice(x: Tensor) -> Tensor:
    """Positive if x is no count.

        flaw = (1 if x < 0 else ((-x + nearest(x) if x - nearest(x) < 0 else x - nearest(x)) if x <
            whole else 0))

    Derived in "Large parameters".
    """
    dtype = x.dtype
    part = torch.where(x == math.inf, x.new_full((), 1.0), 0.0)
    part_2 = torch.where(x < WHOLE[dtype], abs(x - nearest(x)), part)
    flaw = torch.where(x < 0.0, 1.0, part_2)
    return flaw


def digamma_lag(z: Tensor) -> Tensor:
    """How far digamma lies below the logarithm.

        lag = log(z) - polygamma(0, z)

    Derived in "Large parameters". Its weakest step is only checked numerically.
    """
    _, epsilon = stirling(z)
    lag = epsilon + 0.5 / z
    return lag


def surprise(k: Tensor, m: Tensor, e: Tensor, log_m: Tensor) -> tuple[Tensor, ...]:
    """The deviance of a count k from a mean m, and their log-ratio.

        given e = -k + m
        given log_m = log(m)
        D = k*(log(k/m) - 1 + m/k)
        r = log(k/m)

    Derived in "Large parameters". Its weakest step is bounded.
    """
    dtype = k.dtype
    faint = m < FLOOR[dtype]
    part = torch.where(faint, 1.0, gate(faint, m, False))
    part_2 = log_ratio(gate(faint, k, False), part)
    r = torch.where(faint, torch.log(gate(faint, k)) - log_m, part_2)
    D = deviance(k, r, e)
    return D, r


def gamma_kernel(a: Tensor, m: Tensor, e: Tensor, log_m: Tensor) -> tuple[Tensor, ...]:
    """The log-density of the Gamma distribution of shape a and rate 1 at m, and its slope in a.

        given e = -a + m + 1
        given log_m = log(m)
        T = -m + (a - 1)*log(m) - loggamma(a)
        slope = log(m) - polygamma(0, a)

    Derived in "Large parameters". Its weakest step is only checked numerically.
    """
    low = a < 2.0
    u = a - 1.0
    u_gated = gate(low, u)
    bend, lean = gamma_bend(u_gated)
    a_gated = gate(low, a)
    log_gamma = (bend + 0.42278433509846713 * u) - torch.log(a_gated)
    test = (log_m == -math.inf) & (u == 0.0)
    k = torch.where(low, 1.0, gate(low, u, False))
    m_gated = gate(low, m, False)
    part = torch.where(low, gate(low, m_gated) - 1.0, e)
    D, r = surprise(k, m_gated, part, gate(low, log_m, False))
    delta, epsilon = stirling(k)
    part_2 = gate(test, gate(low, log_m), False) * gate(test, u_gated, False)
    part_3 = -D - ((0.9189385332046728 + delta) + 0.5 * torch.log(k))
    part_4 = (-log_gamma - m) + torch.where(test, 0.0, part_2)
    T = torch.where(low, part_4, part_3)
    psi = (lean + u_gated / a_gated) - 0.5772156649015329
    slope = torch.where(low, log_m - psi, (epsilon - r) - 0.5 / k)
    return T, slope


def poisson_kl(rate_p: Elements, rate_q: Elements) -> Tensor:
    """KL(p || q) between two Poisson distributions.

        KL = rate_p*log(rate_p) - rate_p*log(rate_q) - rate_p + rate_q

    Derived in "Large parameters". Its weakest step is bounded.
    """
    rate_p, rate_q = operands((rate_p, rate_q))
    idle = rate_p == 0.0
    rate_p_gated = gate(idle, rate_p, False)
    rate_q_gated = gate(idle, rate_q, False)
    r = log_ratio(rate_p_gated, rate_q_gated)
    part = deviance(rate_p_gated, r, rate_q_gated - rate_p_gated)
    return torch.where(idle, rate_q, part)


def poisson_kl_grad(
    rate_p: Elements,
    rate_q: Elements,
    needs: tuple[bool, ...] = (True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `poisson_kl` in rate_p, rate_q. Each is None if it is not needed.

        KL = rate_p*log(rate_p) - rate_p*log(rate_q) - rate_p + rate_q

    Derived in "Large parameters".
    """
    rate_p, rate_q = operands((rate_p, rate_q))
    grad_rate_p: Tensor | None = None
    grad_rate_q: Tensor | None = None
    idle = rate_p == 0.0
    test = rate_q == 0.0
    if needs[0]:
        test_2 = idle | test
        r = log_ratio(gate(test_2, rate_p, False), gate(test_2, rate_q, False))
        grad_rate_p = torch.where(test_2, 0.0, r)
    if needs[1]:
        rate_q_gated = gate(test, gate(idle, rate_q, False), False)
        part = rate_q_gated - gate(test, gate(idle, rate_p, False), False)
        grad_rate_q = torch.where(idle, 1.0, torch.where(test, 0.0, part / rate_q_gated))
    return grad_rate_p, grad_rate_q


def poisson_log_prob(count: Elements, rate: Elements) -> Tensor:
    """The logarithm of the Poisson probability of a count.

        f = count*log(rate) - rate - loggamma(count + 1)

    Derived in "Large parameters". Its weakest step is only checked numerically.
    """
    count, rate = operands((count, rate))
    impossible = (count == math.inf) | (count < 0.0) | (rate == 0.0) & (count > 0.0)
    none = count == 0.0
    few = count < 1.0
    count_gated = gate(none, gate(impossible, count, False), False)
    count_gated_2 = gate(few, count_gated)
    rate_gated = gate(none, gate(impossible, rate, False), False)
    u = torch.where(few, count_gated_2, 0.5)
    bend, _ = gamma_bend(u)
    count_gated_3 = gate(few, count_gated, False)
    rate_gated_2 = gate(few, rate_gated, False)
    part = log_ratio(count_gated_3, rate_gated_2)
    D = deviance(count_gated_3, part, rate_gated_2 - count_gated_3)
    delta, _ = stirling(count_gated_3)
    part_2 = count_gated_2 * torch.log(gate(few, rate_gated)) - rate
    part_3 = -D - ((0.9189385332046728 + delta) + 0.5 * torch.log(count_gated_3))
    part_4 = part_2 - ((bend + 0.42278433509846713 * u) - torch.log1p(u))
    part_5 = torch.where(none, -rate, torch.where(few, part_4, part_3))
    return torch.where(impossible, -math.inf, part_5)


def poisson_log_prob_grad(
    count: Elements,
    rate: Elements,
    needs: tuple[bool, ...] = (True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `poisson_log_prob` in count, rate. Each is None if it is not needed.

        f = count*log(rate) - rate - loggamma(count + 1)

    Derived in "Large parameters". Its weakest step is only checked numerically.
    """
    count, rate = operands((count, rate))
    grad_count: Tensor | None = None
    grad_rate: Tensor | None = None
    test = rate == 0.0
    impossible = (count == math.inf) | (count < 0.0) | test & (count > 0.0)
    if needs[0]:
        test_2 = impossible | test
        part = 1.0 + gate(test_2, count, False)
        in_count = digamma_lag(part) + log_ratio(gate(test_2, rate, False), part)
        grad_count = torch.where(test_2, 0.0, in_count)
    if needs[1]:
        none = count == 0.0
        test_3 = none & (test | (rate == math.inf))
        rate_gated = gate(test_3, gate(impossible, rate, False), False)
        part_2 = gate(test_3, gate(impossible, count, False), False) - rate_gated
        part_3 = torch.where(test_3, -1.0, part_2 / rate_gated)
        grad_rate = torch.where(impossible, 0.0, part_3)
    return grad_count, grad_rate


def gamma_log_prob(x: Elements, concentration: Elements, rate: Elements) -> Tensor:
    """The logarithm of the Gamma density.

        f = concentration*log(rate) - rate*x + (concentration - 1)*log(x) - loggamma(concentration)

    Derived in "Large parameters". Its weakest step is only checked numerically.
    """
    x, concentration, rate = operands((x, concentration, rate))
    dtype = x.dtype
    outside = (x == math.inf) | (x < 0.0)
    x_gated = gate(outside, x, False)
    m = rate * x_gated
    test = m < FLOOR[dtype]
    log_rate = torch.log(rate)
    part = gate(test, log_rate) + torch.log(gate(test, x_gated))
    log_m = torch.where(test, part, torch.log(gate(test, m, False)))
    T, _ = gamma_kernel(concentration, m, m - (concentration - 1.0), log_m)
    return torch.where(outside, -math.inf, T + log_rate)


def gamma_log_prob_grad(
    x: Elements,
    concentration: Elements,
    rate: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `gamma_log_prob` in x, concentration, rate. Each is None if it is not
    needed.

        f = concentration*log(rate) - rate*x + (concentration - 1)*log(x) - loggamma(concentration)

    Derived in "Large parameters". Its weakest step is only checked numerically.
    """
    x, concentration, rate = operands((x, concentration, rate))
    dtype = x.dtype
    grad_x: Tensor | None = None
    grad_concentration: Tensor | None = None
    grad_rate: Tensor | None = None
    outside = (x == math.inf) | (x < 0.0)
    edge = x == 0.0
    concentration_gated = gate(edge, concentration, False)
    if needs[0] or needs[1]:
        part = concentration_gated - 1.0
        x_gated = gate(edge, gate(outside, x, False), False)
    if needs[0] or needs[2]:
        test = concentration == 1.0
    if needs[1] or needs[2]:
        rate_gated = gate(edge, rate, False)
    if needs[0]:
        part_2 = torch.where(edge, torch.where(test, -rate, 0.0), part / x_gated - rate)
        grad_x = torch.where(outside, 0.0, part_2)
    if needs[1]:
        m = rate_gated * x_gated
        test_2 = m < FLOOR[dtype]
        log_rate = torch.log(gate(test_2, rate_gated))
        part_3 = log_rate + torch.log(gate(test_2, x_gated))
        log_m = torch.where(test_2, part_3, torch.log(gate(test_2, m, False)))
        _, slope = gamma_kernel(concentration_gated, m, m - part, log_m)
        grad_concentration = torch.where(outside, 0.0, torch.where(edge, 0.0, slope))
    if needs[2]:
        part_4 = torch.where(test, 1.0 / gate(test, gate(edge, rate)), 0.0)
        part_5 = torch.where(edge, part_4, concentration_gated / rate_gated - x)
        grad_rate = torch.where(outside, 0.0, part_5)
    return grad_x, grad_concentration, grad_rate


def beta_log_prob(x: Elements, a: Elements, b: Elements) -> Tensor:
    """The logarithm of the Beta density.

        f = (a - 1)*log(x) + (b - 1)*log(1 - x) - loggamma(a) - loggamma(b) + loggamma(a + b)

    Derived in "Large parameters". Its weakest step is only checked numerically.
    """
    x, a, b = operands((x, a, b))
    outside = (x > 1.0) | (x < 0.0)
    n = a + b
    x_gated = gate(outside, x, False)
    y = 1.0 - x_gated
    miss = b * x_gated - a * y
    log_n = torch.log(n)
    log_x = torch.log(x_gated)
    T_a, _ = gamma_kernel(a, n * x_gated, 1.0 + miss, log_n + log_x)
    log_y = torch.log1p(-x_gated)
    T_b, _ = gamma_kernel(b, n * y, 1.0 - miss, log_n + log_y)
    delta, _ = stirling(n)
    part = (T_a + T_b) + ((0.9189385332046728 + delta) + 1.5 * log_n)
    return torch.where(outside, -math.inf, part)


def beta_log_prob_grad(
    x: Elements,
    a: Elements,
    b: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `beta_log_prob` in x, a, b. Each is None if it is not needed.

        f = (a - 1)*log(x) + (b - 1)*log(1 - x) - loggamma(a) - loggamma(b) + loggamma(a + b)

    Derived in "Large parameters". Its weakest step is only checked numerically.
    """
    x, a, b = operands((x, a, b))
    grad_x: Tensor | None = None
    grad_a: Tensor | None = None
    grad_b: Tensor | None = None
    outside = (x > 1.0) | (x < 0.0)
    test = x == 0.0
    part = a - 1.0
    y = 1.0 - x
    test_2 = y == 0.0
    part_2 = b - 1.0
    still = outside | test & (abs(part) > 0.0) | test_2 & (abs(part_2) > 0.0)
    if needs[0]:
        part_gated = gate(test, gate(still, part, False), False)
        part_3 = part_gated / gate(test, gate(still, x, False), False)
        part_gated_2 = gate(test_2, gate(still, part_2, False), False)
        part_4 = part_gated_2 / gate(test_2, gate(still, y, False), False)
        part_5 = torch.where(test, 0.0, part_3) - torch.where(test_2, 0.0, part_4)
        grad_x = torch.where(still, 0.0, part_5)
    if needs[1]:
        test_3 = still | test
        log_x = torch.log(gate(test_3, x, False))
        part_6 = log_x + digamma_rise(gate(test_3, a, False), gate(test_3, b, False))
        grad_a = torch.where(test_3, 0.0, part_6)
    if needs[2]:
        test_4 = still | test_2
        log_y = torch.log1p(-gate(test_4, x, False))
        part_7 = log_y + digamma_rise(gate(test_4, b, False), gate(test_4, a, False))
        grad_b = torch.where(test_4, 0.0, part_7)
    return grad_x, grad_a, grad_b


def student_t_log_prob(x: Elements, df: Elements, loc: Elements, scale: Elements) -> Tensor:
    """The logarithm of Student's t density.

        f = C - (df/2 + 1/2)*log(1 + (-loc + x)**2/(df*scale**2)) - log(scale)
        C = -log(df*pi)/2 - loggamma(df/2) + loggamma(df/2 + 1/2)

    Derived in "Large parameters". Its weakest step is only checked numerically.
    """
    x, df, loc, scale = operands((x, df, loc, scale))
    part = 0.5 * df
    part_2 = 0.5 + part
    delta_up, _ = stirling(part_2)
    delta_down, _ = stirling(part)
    test = df < 1.0
    df_gated = gate(test, df)
    part_3 = torch.log1p(df_gated) - torch.log(df_gated)
    step = torch.where(test, part_3, torch.log1p(1.0 / gate(test, df, False)))
    C = ((delta_up - delta_down) - 0.9189385332046728) + (part * step - 0.5)
    width = torch.sqrt(df) * scale
    L, _, _, _ = log1p_square(x, loc, width)
    return (C - L * part_2) - torch.log(scale)


def student_t_log_prob_grad(
    x: Elements,
    df: Elements,
    loc: Elements,
    scale: Elements,
    needs: tuple[bool, ...] = (True, True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `student_t_log_prob` in x, df, loc, scale. Each is None if it is not
    needed.

        f = C - (df/2 + 1/2)*log(1 + (-loc + x)**2/(df*scale**2)) - log(scale)
        C = -log(df*pi)/2 - loggamma(df/2) + loggamma(df/2 + 1/2)

    Derived in "Large parameters". Its weakest step is only checked numerically.
    """
    x, df, loc, scale = operands((x, df, loc, scale))
    grad_x: Tensor | None = None
    grad_df: Tensor | None = None
    grad_loc: Tensor | None = None
    grad_scale: Tensor | None = None
    test = abs(x) == math.inf
    width = torch.sqrt(df) * scale
    L, share, rest, pull = log1p_square(gate(test, x, False), loc, width)
    if needs[0] or needs[1] or needs[2]:
        part = 1.0 + df
    if needs[0] or needs[2]:
        pull_2 = pull * part
    if needs[0]:
        grad_x = torch.where(test, 0.0, -pull_2)
    if needs[1]:
        part_2 = x.new_full((), 1.0)
        in_body = deviance(part_2, L, -share)
        test_2 = df < 1.0
        df_gated = gate(test_2, df)
        part_3 = torch.log1p(df_gated) - torch.log(df_gated)
        step = torch.where(test_2, part_3, torch.log1p(1.0 / gate(test_2, df, False)))
        in_constant = deviance(part_2, step, -1.0 / part)
        part_4 = 0.5 * df
        _, epsilon_down = stirling(part_4)
        _, epsilon_up = stirling(0.5 + part_4)
        part_5 = 0.5 * (in_constant + (epsilon_down - epsilon_up))
        grad_df = torch.where(test, 0.0, 0.5 * (share / df - in_body) + part_5)
    if needs[2]:
        grad_loc = torch.where(test, 0.0, pull_2)
    if needs[3]:
        grad_scale = torch.where(test, 0.0, (df * share - rest) / scale)
    return grad_x, grad_df, grad_loc, grad_scale
