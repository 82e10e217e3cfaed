# Generated from notebooks/student.py. Do not edit: change that file and run `make book`.
"""Derived in the chapter "Student's t and Fisher's F"."""

import math

import torch
from torch import Tensor

from ._prelude import Elements, filled, gate, operands
from .cauchy import log1p_square
from .large import bregman, digamma_lag, trigamma
from .special import deviance, digamma_rise, stirling

FLOOR = {
    torch.float32: 1e-25,
    torch.float64: 1e-280,
}


def constant(df: Tensor) -> tuple[Tensor, ...]:
    """The logarithm of Student's density at 0, and its slope.

        C = -log(df*pi)/2 - loggamma(df/2) + loggamma(df/2 + 1/2)
        C_nu = -polygamma(0, df/2)/2 + polygamma(0, df/2 + 1/2)/2 - 1/(2*df)

    Derived in "Student's t and Fisher's F". Its weakest step is only checked numerically.
    """
    part = 0.5 * df
    delta_up, epsilon_up = stirling(0.5 + part)
    delta_down, epsilon_down = stirling(part)
    test = df < 1.0
    df_gated = gate(test, df)
    part_2 = torch.log1p(df_gated) - torch.log(df_gated)
    step = torch.where(test, part_2, torch.log1p(1.0 / gate(test, df, False)))
    C = ((delta_up - delta_down) - 0.9189385332046728) + (part * step - 0.5)
    paired = deviance(df.new_full((), 1.0), step, -1.0 / (1.0 + df))
    C_nu = 0.5 * paired + 0.5 * (epsilon_down - epsilon_up)
    return C, C_nu


def shares(odds: Tensor, rough: Tensor) -> tuple[Tensor, ...]:
    """The two shares that have these odds, and their logarithms.

        given rough = log(odds)
        X = odds/(odds + 1)
        Y = 1/(odds + 1)
        log_X = log(odds/(odds + 1))
        log_Y = log(1/(odds + 1))

    Derived in "Student's t and Fisher's F".
    """
    dtype = odds.dtype
    big = odds > 1.0
    least = torch.where(big, 1.0 / gate(big, odds), odds)
    most = 1.0 / (1.0 + least)
    part = least * most
    X = torch.where(big, most, part)
    Y = torch.where(big, part, most)
    log_most = -torch.log1p(least)
    test = least < FLOOR[dtype]
    part_2 = torch.log(gate(test, least, False))
    log_least = torch.where(test, torch.where(big, -rough, rough), part_2)
    part_3 = log_least + log_most
    log_X = torch.where(big, log_most, part_3)
    log_Y = torch.where(big, part_3, log_most)
    return X, Y, log_X, log_Y


def student_t_log_prob(x: Elements, df: Elements, loc: Elements, scale: Elements) -> Tensor:
    """The log_prob of the student-t distribution.

        f = -(df/2 + 1/2)*log(1 + (-loc + x)**2/(df*scale**2)) - log(scale) - log(df*pi)/2 -
            loggamma(df/2) + loggamma(df/2 + 1/2)

    Derived in "Student's t and Fisher's F". Its weakest step is only checked numerically.
    """
    x, df, loc, scale = operands((x, df, loc, scale))
    outside = abs(x) == math.inf
    C, _ = constant(df)
    width = torch.sqrt(df) * scale
    L, _, _, _ = log1p_square(gate(outside, x, False), loc, width)
    part = (C - L * (0.5 + 0.5 * df)) - torch.log(scale)
    return torch.where(outside, -math.inf, part)


def student_t_log_prob_grad(
    x: Elements,
    df: Elements,
    loc: Elements,
    scale: Elements,
    needs: tuple[bool, ...] = (True, True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `student_t_log_prob` in x, df, loc, scale. Each is None if it is not
    needed.

        f = -(df/2 + 1/2)*log(1 + (-loc + x)**2/(df*scale**2)) - log(scale) - log(df*pi)/2 -
            loggamma(df/2) + loggamma(df/2 + 1/2)

    Derived in "Student's t and Fisher's F". Its weakest step is only checked numerically.
    """
    x, df, loc, scale = operands((x, df, loc, scale))
    grad_x: Tensor | None = None
    grad_df: Tensor | None = None
    grad_loc: Tensor | None = None
    grad_scale: Tensor | None = None
    outside = abs(x) == math.inf
    width = torch.sqrt(df) * scale
    L, share, rest, pull = log1p_square(gate(outside, x, False), loc, width)
    if needs[0] or needs[2]:
        pull_2 = pull * (1.0 + df)
    if needs[0]:
        grad_x = torch.where(outside, 0.0, -pull_2)
    if needs[1]:
        _, C_nu = constant(df)
        paired = deviance(x.new_full((), 1.0), L, -share)
        grad_df = torch.where(outside, 0.0, C_nu + 0.5 * (share / df - paired))
    if needs[2]:
        grad_loc = torch.where(outside, 0.0, pull_2)
    if needs[3]:
        grad_scale = torch.where(outside, 0.0, (df * share - rest) / scale)
    return grad_x, grad_df, grad_loc, grad_scale


def student_t_entropy(df: Elements, loc: Elements, scale: Elements) -> Tensor:
    """The entropy of the student-t distribution.

        H = (df/2 + 1/2)*(-polygamma(0, df/2) + polygamma(0, df/2 + 1/2)) + log(scale) +
            log(df*pi)/2 + loggamma(df/2) - loggamma(df/2 + 1/2)

    Derived in "Student's t and Fisher's F". Its weakest step is only checked numerically.
    """
    df, loc, scale = operands((df, loc, scale))
    part = 0.5 * df
    rise = digamma_rise(part, df.new_full((), 0.5))
    C, _ = constant(df)
    return (rise * (0.5 + part) - C) + torch.log(scale)


def student_t_entropy_grad(
    df: Elements,
    loc: Elements,
    scale: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `student_t_entropy` in df, loc, scale. Each is None if it is not needed.

        H = (df/2 + 1/2)*(-polygamma(0, df/2) + polygamma(0, df/2 + 1/2)) + log(scale) +
            log(df*pi)/2 + loggamma(df/2) - loggamma(df/2 + 1/2)

    Derived in "Student's t and Fisher's F". Its weakest step is only checked numerically.
    """
    df, loc, scale = operands((df, loc, scale))
    grad_df: Tensor | None = None
    grad_loc: Tensor | None = None
    grad_scale: Tensor | None = None
    if needs[0]:
        part = 0.5 * df
        _, curvature = trigamma(0.5 + part)
        _, curvature_2 = trigamma(part)
        part_2 = (curvature - (1.0 + 0.5 / df) / df) / (1.0 + df)
        grad_df = part_2 - curvature_2 * ((1.0 + 1.0 / df) / df)
    if needs[1]:
        grad_loc = filled(loc, 0.0)
    if needs[2]:
        grad_scale = 1.0 / scale
    return grad_df, grad_loc, grad_scale


def fisher_snedecor_log_prob(x: Elements, df1: Elements, df2: Elements) -> Tensor:
    """The log_prob of the fisher-snedecor distribution.

        f = df1*log(df1*x/df2)/2 - (df1 + df2)*log(df1*x/df2 + 1)/2 - log(x) - loggamma(df1/2) -
            loggamma(df2/2) + loggamma(df1/2 + df2/2)

    Derived in "Student's t and Fisher's F". Its weakest step is only checked numerically.
    """
    x, df1, df2 = operands((x, df1, df2))
    dtype = x.dtype
    outside = (x == math.inf) | (x < 0.0)
    zero = x == 0.0
    flat = df1 == 2.0
    a = 0.5 * gate(zero, df1, False)
    b = 0.5 * df2
    n = a + b
    part = b / n
    delta, _ = stirling(b)
    delta_2, _ = stirling(a)
    delta_3, _ = stirling(n)
    part_2 = 0.5 * torch.log(0.15915494309189535 * a * part)
    width = part_2 - (delta + (delta_2 - delta_3))
    x_gated = gate(zero, gate(outside, x, False), False)
    log_x = torch.log(x_gated)
    ratio = a / b
    X, Y, log_X, log_Y = shares(ratio * x_gated, log_x + torch.log(ratio))
    test = X < FLOOR[dtype]
    part_3 = gate(test, X, False) * (gate(test, n, False) / gate(test, a, False))
    part_4 = torch.log(gate(test, a) / gate(test, n)) - gate(test, log_X)
    r = torch.where(test, part_4, -torch.log(part_3))
    test_2 = x < 1.0
    part_5 = 1.0 - x_gated
    part_6 = gate(test_2, part_5, False) / gate(test_2, x_gated, False)
    part_7 = gate(test_2, Y) * gate(test_2, a) * gate(test_2, part_5)
    part_8 = gate(test_2, X, False) * gate(test_2, b, False) * part_6
    gap = torch.where(test_2, part_7, part_8)
    D = deviance(a, r, -gap)
    test_3 = Y < FLOOR[dtype]
    part_9 = gate(test_3, n, False) / gate(test_3, b, False)
    part_10 = torch.log(gate(test_3, part)) - gate(test_3, log_Y)
    part_11 = -torch.log(gate(test_3, Y, False) * part_9)
    r_2 = torch.where(test_3, part_10, part_11)
    D_2 = deviance(b, r_2, gap)
    part_12 = torch.where(df1 < 2.0, x.new_full((), math.inf), -math.inf)
    part_13 = torch.where(flat, 0.0, part_12)
    part_14 = torch.where(zero, part_13, (width - log_x) - (D + D_2))
    return torch.where(outside, -math.inf, part_14)


def fisher_snedecor_log_prob_grad(
    x: Elements,
    df1: Elements,
    df2: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `fisher_snedecor_log_prob` in x, df1, df2. Each is None if it is not
    needed.

        f = df1*log(df1*x/df2)/2 - (df1 + df2)*log(df1*x/df2 + 1)/2 - log(x) - loggamma(df1/2) -
            loggamma(df2/2) + loggamma(df1/2 + df2/2)

    Derived in "Student's t and Fisher's F". Its weakest step is only checked numerically.
    """
    x, df1, df2 = operands((x, df1, df2))
    dtype = x.dtype
    grad_x: Tensor | None = None
    grad_df1: Tensor | None = None
    grad_df2: Tensor | None = None
    outside = (x == math.inf) | (x < 0.0)
    zero = x == 0.0
    a = 0.5 * df1
    b = 0.5 * df2
    ratio = a / b
    x_gated = gate(zero, gate(outside, x, False), False)
    log_x = torch.log(x_gated)
    X, Y, log_X, log_Y = shares(ratio * x_gated, log_x + torch.log(ratio))
    test = x < 1.0
    Y_gated = gate(test, Y)
    X_gated = gate(test, X, False)
    x_gated_2 = gate(test, x_gated, False)
    if needs[1] or needs[2]:
        n = a + b
        part = 1.0 - x_gated
        part_2 = X_gated * gate(test, b, False) * (gate(test, part, False) / x_gated_2)
        gap = torch.where(test, Y_gated * gate(test, a) * gate(test, part), part_2)
    if needs[0]:
        part_3 = torch.where(test, Y_gated * gate(test, ratio), X_gated / x_gated_2)
        part_4 = torch.where(zero, 0.0, Y / x_gated * (a - 1.0) - (1.0 + b) * part_3)
        grad_x = torch.where(outside, 0.0, part_4)
    if needs[1]:
        _, closing = bregman(a, n, b)
        test_2 = X < FLOOR[dtype]
        part_5 = gate(test_2, n, False) / gate(test_2, a, False)
        part_6 = torch.log(gate(test_2, a) / gate(test_2, n)) - gate(test_2, log_X)
        r = torch.where(test_2, part_6, -torch.log(gate(test_2, X, False) * part_5))
        D = deviance(a, r, -gap)
        part_7 = torch.where(zero, 0.0, 0.5 * closing - 0.5 * D / a)
        grad_df1 = torch.where(outside, 0.0, part_7)
    if needs[2]:
        _, closing_2 = bregman(b, n, a)
        test_3 = Y < FLOOR[dtype]
        part_8 = gate(test_3, n, False) / gate(test_3, b, False)
        part_9 = torch.log(gate(test_3, b) / gate(test_3, n)) - gate(test_3, log_Y)
        r_2 = torch.where(test_3, part_9, -torch.log(gate(test_3, Y, False) * part_8))
        D_2 = deviance(b, r_2, gap)
        part_10 = torch.where(zero, 0.0, 0.5 * closing_2 - 0.5 * D_2 / b)
        grad_df2 = torch.where(outside, 0.0, part_10)
    return grad_x, grad_df1, grad_df2


def fisher_snedecor_entropy(df1: Elements, df2: Elements) -> Tensor:
    """The entropy of the fisher-snedecor distribution.

        H = n*polygamma(0, n) + (1 - a)*polygamma(0, a) - (b + 1)*polygamma(0, b) + log(b/a) +
            loggamma(df1/2) + loggamma(df2/2) - loggamma(df1/2 + df2/2)

    Derived in "Student's t and Fisher's F". Its weakest step is only checked numerically.
    """
    df1, df2 = operands((df1, df2))
    a = 0.5 * df1
    lag = digamma_lag(a)
    b = 0.5 * df2
    lag_2 = digamma_lag(b)
    n = a + b
    lag_3 = digamma_lag(n)
    delta, _ = stirling(b)
    delta_2, _ = stirling(a)
    delta_3, _ = stirling(n)
    part = 0.5 * torch.log(0.15915494309189535 * a * (b / n))
    width = part - (delta + (delta_2 - delta_3))
    return ((lag * (a - 1.0) + lag_2 * (1.0 + b)) - lag_3 * n) - width


def fisher_snedecor_entropy_grad(
    df1: Elements,
    df2: Elements,
    needs: tuple[bool, ...] = (True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `fisher_snedecor_entropy` in df1, df2. Each is None if it is not needed.

        H = n*polygamma(0, n) + (1 - a)*polygamma(0, a) - (b + 1)*polygamma(0, b) + log(b/a) +
            loggamma(df1/2) + loggamma(df2/2) - loggamma(df1/2 + df2/2)

    Derived in "Student's t and Fisher's F". Its weakest step is only checked numerically.
    """
    df1, df2 = operands((df1, df2))
    grad_df1: Tensor | None = None
    grad_df2: Tensor | None = None
    a = 0.5 * df1
    b = 0.5 * df2
    n = a + b
    _, curvature = trigamma(n)
    part = 0.5 * curvature / n
    if needs[0]:
        excess, curvature_2 = trigamma(a)
        grad_df1 = part + 0.5 * ((excess - curvature_2) - 0.5 * (b / n)) / a
    if needs[1]:
        excess_2, curvature_3 = trigamma(b)
        grad_df2 = part + 0.5 * ((-curvature_3 - excess_2) - 0.5 * (a / n)) / b
    return grad_df1, grad_df2
