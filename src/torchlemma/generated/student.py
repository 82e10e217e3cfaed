# Generated from notebooks/student.py. Do not edit: change that file and run `make book`.
"""Derived in the chapter "Student's t and Fisher's F"."""

import math

import torch
from torch import Tensor

from ._prelude import Elements, filled, gate, operands, repeat
from .cauchy import log1p_square
from .incomplete import beta_parts_twins, beta_quantile, beta_quantile_gap, beta_tails
from .large import bregman, digamma_lag, trigamma
from .special import deviance, digamma_rise, standard, stirling
from .tails import chances

FLOOR = {
    torch.float32: 1e-25,
    torch.float64: 1e-280,
}
TOLERANCE = {
    torch.float32: 2.384185791015625e-07,
    torch.float64: 4.440892098500626e-16,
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


def core(df: Tensor, scale: Tensor) -> Tensor:
    """The width of Student's peak.

        core = (sqrt(df)*scale if df < 1 else scale)

    Derived in "Student's t and Fisher's F".
    """
    test = df < 1.0
    width = torch.sqrt(gate(test, df)) * gate(test, scale)
    core_2 = torch.where(test, width, scale)
    return core_2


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


def series(
    going: Tensor,
    j: Tensor,
    power: Tensor,
    before: Tensor,
    R: Tensor,
    total: Tensor,
    a: Tensor,
    b: Tensor,
    u: Tensor,
) -> tuple[Tensor, ...]:
    """A term of b times the velocity.

    Derived in "Student's t and Fisher's F". Its weakest step is only checked numerically.
    """
    dtype = going.dtype
    part = a + b
    per = 1.0 / (part + j)
    part_2 = j * (R * (per * (b - a)) + before * (a * per)) / b
    after = power * (per * part) + part_2
    part_3 = 1.0 + j
    return (
        (abs(R) - TOLERANCE[dtype] * (abs(total) + 1.0 / b)) + abs(after),
        part_3,
        power * u,
        R,
        after,
        after / part_3 + total,
    )


def velocity(a: Tensor, b: Tensor, odds: Tensor, gap: Tensor, plain: Tensor) -> Tensor:
    """The slope in b of F's cdf, over the density of log x. `plain` is that, less accurately.

        given gap = (a - b*odds)/(odds + 1)
        given plain = -BetaSlope(b, a, -odds/(odds + 1) + 1)*exp(-(a - 1)*log(odds/(odds + 1)) - (b
            - 1)*log(-odds/(odds + 1) + 1) + loggamma(a) + loggamma(b) - loggamma(a +
            b))/(odds*(-odds/(odds + 1)**2 + 1/(odds + 1))) - 1/b
        V = -BetaSlope(b, a, -odds/(odds + 1) + 1)*exp(-(a - 1)*log(odds/(odds + 1)) - (b -
            1)*log(-odds/(odds + 1) + 1) + loggamma(a) + loggamma(b) - loggamma(a +
            b))/(odds*(-odds/(odds + 1)**2 + 1/(odds + 1))) - 1/b

    Derived in "Student's t and Fisher's F". Its weakest step is only checked numerically.
    """
    summed = (abs(gap) < 0.3 * b) & ((b > 200.0) | (b > 12.0) & (2.0 * a < b))
    part = a.new_full((), 1.0)
    b_gated = gate(summed, b)
    part_2 = -gate(summed, gap) / b_gated
    part_3 = a.new_full((), 0.0)
    part_4 = torch.where(summed, a.new_full((), 1.0), 0.0)
    a_gated = gate(summed, a)
    ends = repeat(
        series,
        6,
        300,
        part_4,
        part,
        part_2,
        part_3,
        part,
        part_3,
        a_gated,
        b_gated,
        part_2,
    )
    total = ends[5]
    V = torch.where(summed, total / b_gated, plain)
    return V


def unfold(
    size: Tensor,
    scale: Tensor,
    V: Tensor,
    first: Tensor,
    second: Tensor,
    half: Tensor,
    density: Tensor,
) -> tuple[Tensor, ...]:
    """From the density of log |z|, as two factors, to the slopes in x, log(1 / scale) and df.

        given half = scale*size/2
        given density = first*second/size
        slope = first*second/(scale*size)
        slope = first*second/scale
        slope = V*first*second

    Derived in "Student's t and Fisher's F".
    """
    test = size < 1.0
    scale_gated = gate(test, scale)
    slope = torch.where(test, density / scale_gated, 0.5 * first * (second / half))
    part = density * gate(test, size)
    part_2 = first * (second / gate(test, scale, False))
    slope_2 = torch.where(test, part / scale_gated, part_2)
    part_3 = first * (gate(test, V, False) * second)
    slope_3 = torch.where(test, gate(test, V) * part, part_3)
    return slope, slope_2, slope_3


def ratio(y: Tensor, z: Tensor, df1: Tensor, df2: Tensor) -> Tensor:
    """Fisher's F, from two draws.

        x = df2*y/(df1*z)

    Derived in "Student's t and Fisher's F".
    """
    x = y / df1 / (z / df2)
    return x


def log_of_ratio(log_y: Tensor, log_z: Tensor, df1: Tensor, df2: Tensor) -> Tensor:
    """The same in logarithms.

        x = log_y - log_z - log(df1) + log(df2)

    Derived in "Student's t and Fisher's F".
    """
    x = (log_y - log_z) + (torch.log(df2) - torch.log(df1))
    return x


def mean_square(z: Tensor, df: Tensor) -> Tensor:
    """A chi-squared over df, from a draw.

        x = 2*z/df

    Derived in "Student's t and Fisher's F".
    """
    x = 2.0 * z / df
    return x


def log_distance(log_z: Tensor, size: Tensor, df: Tensor) -> Tensor:
    """The logarithm of |t|, from that of a draw and the size of a normal.

        x = -log_z/2 + log(df/2)/2 + log(size)

    Derived in "Student's t and Fisher's F".
    """
    x = 0.5 * (torch.log(0.5 * df) - log_z) + torch.log(size)
    return x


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


def student_t_cdf(x: Elements, df: Elements, loc: Elements, scale: Elements) -> Tensor:
    """The cdf of the student-t distribution.

        f = (exp(2*(-loc + x)*exp(-loggamma(df/2) + loggamma(df/2 +
            1/2))/(sqrt(df)*scale*sqrt(pi)))/2 if (-loc + x)/scale == 0 else (BetaI(df/2, 1/2, 1 -
            (1 if (-loc + x)/scale == 0 else (-(-loc + x)/scale if (-loc + x)/scale < 0 else (-loc +
            x)/scale))**2/(df*(1 + (1 if (-loc + x)/scale == 0 else (-(-loc + x)/scale if (-loc +
            x)/scale < 0 else (-loc + x)/scale))**2/df)))/2 if (-loc + x)/scale < 0 else BetaI(1/2,
            df/2, (1 if (-loc + x)/scale == 0 else (-(-loc + x)/scale if (-loc + x)/scale < 0 else
            (-loc + x)/scale))**2/(df*(1 + (1 if (-loc + x)/scale == 0 else (-(-loc + x)/scale if
            (-loc + x)/scale < 0 else (-loc + x)/scale))**2/df)))/2 + 1/2))

    Derived in "Student's t and Fisher's F". Its weakest step is only checked numerically.
    """
    x, df, loc, scale = operands((x, df, loc, scale))
    z = standard(x, loc, scale)
    centre = z == 0.0
    C, _ = constant(gate(centre, df))
    peak = torch.exp(C)
    tail = 0.5 * torch.exp(2.0 * peak * gate(centre, z))
    left = z < 0.0
    df_gated = gate(centre, df, False)
    z_gated = gate(centre, z, False)
    part = torch.where(left, -gate(left, z_gated), z_gated)
    size = torch.where(centre, 1.0, part)
    odds = size * (size / df_gated)
    test = size == math.inf
    scale_gated = gate(test, gate(centre, scale, False))
    part_2 = 0.5 * gate(test, gate(centre, loc, False))
    part_3 = 0.5 * gate(test, gate(centre, x, False))
    part_4 = gate(left, part_3, False) - gate(left, part_2, False)
    part_5 = torch.where(left, gate(left, part_2) - gate(left, part_3), part_4)
    half = torch.where(centre, 0.5 * gate(centre, scale_gated), part_5)
    part_6 = (0.6931471805599453 + torch.log(half)) - torch.log(scale_gated)
    log_size = torch.where(test, part_6, torch.log(gate(test, size, False)))
    X, Y, log_X, log_Y = shares(odds, 2.0 * log_size - torch.log(df_gated))
    gap = 0.5 * Y - 0.5 * X * df_gated
    I, J, _, _ = beta_tails(x.new_full((), 0.5), 0.5 * df_gated, X, Y, log_X, log_Y, gap)
    return torch.where(centre, tail, torch.where(left, 0.5 * J, 0.5 + 0.5 * I))


def student_t_cdf_grad(
    x: Elements,
    df: Elements,
    loc: Elements,
    scale: Elements,
    needs: tuple[bool, ...] = (True, True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `student_t_cdf` in x, df, loc, scale. Each is None if it is not needed.

        f = (exp(2*(-loc + x)*exp(-loggamma(df/2) + loggamma(df/2 +
            1/2))/(sqrt(df)*scale*sqrt(pi)))/2 if (-loc + x)/scale == 0 else (BetaI(df/2, 1/2, 1 -
            (1 if (-loc + x)/scale == 0 else (-(-loc + x)/scale if (-loc + x)/scale < 0 else (-loc +
            x)/scale))**2/(df*(1 + (1 if (-loc + x)/scale == 0 else (-(-loc + x)/scale if (-loc +
            x)/scale < 0 else (-loc + x)/scale))**2/df)))/2 if (-loc + x)/scale < 0 else BetaI(1/2,
            df/2, (1 if (-loc + x)/scale == 0 else (-(-loc + x)/scale if (-loc + x)/scale < 0 else
            (-loc + x)/scale))**2/(df*(1 + (1 if (-loc + x)/scale == 0 else (-(-loc + x)/scale if
            (-loc + x)/scale < 0 else (-loc + x)/scale))**2/df)))/2 + 1/2))

    Derived in "Student's t and Fisher's F". Its weakest step is only checked numerically.
    """
    x, df, loc, scale = operands((x, df, loc, scale))
    grad_x: Tensor | None = None
    grad_df: Tensor | None = None
    grad_loc: Tensor | None = None
    grad_scale: Tensor | None = None
    test = abs(x) == math.inf
    x_gated = gate(test, x, False)
    z = standard(x_gated, loc, scale)
    centre = z == 0.0
    C, C_nu = constant(df)
    peak = torch.exp(gate(centre, C))
    left = z < 0.0
    z_gated = gate(centre, z, False)
    part = torch.where(left, -gate(left, z_gated), z_gated)
    size = torch.where(centre, 1.0, part)
    scale_gated = gate(centre, scale, False)
    part_2 = x.new_full((), 0.5)
    df_gated = gate(centre, df, False)
    part_3 = 0.5 * df_gated
    odds = size * (size / df_gated)
    test_2 = size == math.inf
    part_4 = 0.5 * gate(centre, loc, False)
    part_5 = 0.5 * gate(centre, x_gated, False)
    part_6 = gate(left, part_5, False) - gate(left, part_4, False)
    part_7 = torch.where(left, gate(left, part_4) - gate(left, part_5), part_6)
    half = torch.where(centre, 0.5 * gate(centre, scale_gated), part_7)
    part_8 = 0.6931471805599453 + torch.log(gate(test_2, half))
    part_9 = part_8 - torch.log(gate(test_2, scale_gated))
    log_size = torch.where(test_2, part_9, torch.log(gate(test_2, size, False)))
    X, Y, log_X, log_Y = shares(odds, 2.0 * log_size - torch.log(df_gated))
    gap = 0.5 * Y - 0.5 * X * df_gated
    I, _, _, _, root, up, down, _, _, _, _, log_I_b, log_J_b = (
        beta_parts_twins(part_2, part_3, X, Y, log_X, log_Y, gap)
    )
    test_3 = I < 0.5
    part_10 = -gate(test_3, log_J_b, False) / gate(test_3, down, False)
    part_11 = torch.where(test_3, gate(test_3, log_I_b) / gate(test_3, up), part_10)
    V_b = velocity(part_2, part_3, odds, gap, part_11 - 2.0 / df_gated)
    density = torch.exp(gate(centre, C, False) + log_Y * (0.5 + part_3))
    in_x, in_scale, in_nu = unfold(size, scale_gated, 0.25 * V_b, root, root, half, density)
    if needs[0] or needs[2] or needs[3]:
        scale_gated_2 = gate(centre, scale)
    if needs[1] or needs[3]:
        z_gated_2 = gate(centre, z)
    if needs[2] or needs[3]:
        part_12 = -peak
    if needs[0]:
        grad_x = torch.where(test, 0.0, torch.where(centre, peak / scale_gated_2, in_x))
    if needs[1]:
        part_13 = gate(centre, C_nu) * peak * z_gated_2
        part_14 = torch.where(centre, part_13, torch.where(left, -in_nu, in_nu))
        grad_df = torch.where(test, 0.0, part_14)
    if needs[2]:
        part_15 = torch.where(centre, part_12 / scale_gated_2, -in_x)
        grad_loc = torch.where(test, 0.0, part_15)
    if needs[3]:
        part_16 = torch.where(left, in_scale, -in_scale)
        part_17 = torch.where(centre, part_12 * z_gated_2 / scale_gated_2, part_16)
        grad_scale = torch.where(test, 0.0, part_17)
    return grad_x, grad_df, grad_loc, grad_scale


def student_t_log_cdf(x: Elements, df: Elements, loc: Elements, scale: Elements) -> Tensor:
    """The log_cdf of the student-t distribution.

        f = log((exp(2*(-loc + x)*exp(-loggamma(df/2) + loggamma(df/2 +
            1/2))/(sqrt(df)*scale*sqrt(pi)))/2 if (-loc + x)/scale == 0 else (BetaI(df/2, 1/2, 1 -
            (1 if (-loc + x)/scale == 0 else (-(-loc + x)/scale if (-loc + x)/scale < 0 else (-loc +
            x)/scale))**2/(df*(1 + (1 if (-loc + x)/scale == 0 else (-(-loc + x)/scale if (-loc +
            x)/scale < 0 else (-loc + x)/scale))**2/df)))/2 if (-loc + x)/scale < 0 else BetaI(1/2,
            df/2, (1 if (-loc + x)/scale == 0 else (-(-loc + x)/scale if (-loc + x)/scale < 0 else
            (-loc + x)/scale))**2/(df*(1 + (1 if (-loc + x)/scale == 0 else (-(-loc + x)/scale if
            (-loc + x)/scale < 0 else (-loc + x)/scale))**2/df)))/2 + 1/2)))

    Derived in "Student's t and Fisher's F". Its weakest step is only checked numerically.
    """
    x, df, loc, scale = operands((x, df, loc, scale))
    z = standard(x, loc, scale)
    centre = z == 0.0
    C, _ = constant(gate(centre, df))
    peak = torch.exp(C)
    left = z < 0.0
    df_gated = gate(centre, df, False)
    z_gated = gate(centre, z, False)
    part = torch.where(left, -gate(left, z_gated), z_gated)
    size = torch.where(centre, 1.0, part)
    odds = size * (size / df_gated)
    test = size == math.inf
    scale_gated = gate(test, gate(centre, scale, False))
    part_2 = 0.5 * gate(test, gate(centre, loc, False))
    part_3 = 0.5 * gate(test, gate(centre, x, False))
    part_4 = gate(left, part_3, False) - gate(left, part_2, False)
    part_5 = torch.where(left, gate(left, part_2) - gate(left, part_3), part_4)
    half = torch.where(centre, 0.5 * gate(centre, scale_gated), part_5)
    part_6 = (0.6931471805599453 + torch.log(half)) - torch.log(scale_gated)
    log_size = torch.where(test, part_6, torch.log(gate(test, size, False)))
    X, Y, log_X, log_Y = shares(odds, 2.0 * log_size - torch.log(df_gated))
    gap = 0.5 * Y - 0.5 * X * df_gated
    I, J, _, log_J = beta_tails(x.new_full((), 0.5), 0.5 * df_gated, X, Y, log_X, log_Y, gap)
    part_7 = -torch.log1p(gate(left, J, False) / (1.0 + gate(left, I, False)))
    part_8 = torch.where(left, log_J - 0.6931471805599453, part_7)
    part_9 = 2.0 * peak * gate(centre, z) - 0.6931471805599453
    return torch.where(centre, part_9, part_8)


def student_t_log_cdf_grad(
    x: Elements,
    df: Elements,
    loc: Elements,
    scale: Elements,
    needs: tuple[bool, ...] = (True, True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `student_t_log_cdf` in x, df, loc, scale. Each is None if it is not
    needed.

        f = log((exp(2*(-loc + x)*exp(-loggamma(df/2) + loggamma(df/2 +
            1/2))/(sqrt(df)*scale*sqrt(pi)))/2 if (-loc + x)/scale == 0 else (BetaI(df/2, 1/2, 1 -
            (1 if (-loc + x)/scale == 0 else (-(-loc + x)/scale if (-loc + x)/scale < 0 else (-loc +
            x)/scale))**2/(df*(1 + (1 if (-loc + x)/scale == 0 else (-(-loc + x)/scale if (-loc +
            x)/scale < 0 else (-loc + x)/scale))**2/df)))/2 if (-loc + x)/scale < 0 else BetaI(1/2,
            df/2, (1 if (-loc + x)/scale == 0 else (-(-loc + x)/scale if (-loc + x)/scale < 0 else
            (-loc + x)/scale))**2/(df*(1 + (1 if (-loc + x)/scale == 0 else (-(-loc + x)/scale if
            (-loc + x)/scale < 0 else (-loc + x)/scale))**2/df)))/2 + 1/2)))

    Derived in "Student's t and Fisher's F". Its weakest step is only checked numerically.
    """
    x, df, loc, scale = operands((x, df, loc, scale))
    grad_x: Tensor | None = None
    grad_df: Tensor | None = None
    grad_loc: Tensor | None = None
    grad_scale: Tensor | None = None
    test = (x == -math.inf) | (abs(x) == math.inf)
    x_gated = gate(test, x, False)
    z = standard(x_gated, loc, scale)
    centre = z == 0.0
    C, C_nu = constant(df)
    peak = torch.exp(gate(centre, C))
    z_gated = gate(centre, z)
    tail = 0.5 * torch.exp(2.0 * peak * z_gated)
    left = z < 0.0
    z_gated_2 = gate(centre, z, False)
    part = torch.where(left, -gate(left, z_gated_2), z_gated_2)
    size = torch.where(centre, 1.0, part)
    scale_gated = gate(centre, scale, False)
    part_2 = x.new_full((), 0.5)
    df_gated = gate(centre, df, False)
    part_3 = 0.5 * df_gated
    odds = size * (size / df_gated)
    test_2 = size == math.inf
    part_4 = 0.5 * gate(centre, loc, False)
    part_5 = 0.5 * gate(centre, x_gated, False)
    part_6 = gate(left, part_5, False) - gate(left, part_4, False)
    part_7 = torch.where(left, gate(left, part_4) - gate(left, part_5), part_6)
    half = torch.where(centre, 0.5 * gate(centre, scale_gated), part_7)
    part_8 = 0.6931471805599453 + torch.log(gate(test_2, half))
    part_9 = part_8 - torch.log(gate(test_2, scale_gated))
    log_size = torch.where(test_2, part_9, torch.log(gate(test_2, size, False)))
    X, Y, log_X, log_Y = shares(odds, 2.0 * log_size - torch.log(df_gated))
    gap = 0.5 * Y - 0.5 * X * df_gated
    I, J, _, _, root, up, down, _, _, _, _, log_I_b, log_J_b = (
        beta_parts_twins(part_2, part_3, X, Y, log_X, log_Y, gap)
    )
    test_3 = I < 0.5
    part_10 = -gate(test_3, log_J_b, False) / gate(test_3, down, False)
    part_11 = torch.where(test_3, gate(test_3, log_I_b) / gate(test_3, up), part_10)
    V_b = velocity(part_2, part_3, odds, gap, part_11 - 2.0 / df_gated)
    part_12 = 0.25 * V_b
    density = torch.exp(gate(centre, C, False) + log_Y * (0.5 + part_3))
    part_13 = 2.0 * gate(left, density) / gate(left, J)
    scale_gated_2 = gate(left, scale_gated)
    part_14 = 2.0 * gate(left, down)
    part_gated = gate(left, part_12)
    part_15 = x.new_full((), 1.0)
    size_gated = gate(left, size)
    half_gated = gate(left, half)
    in_x, in_scale, in_nu = (
        unfold(size_gated, scale_gated_2, part_gated, part_14, part_15, half_gated, part_13)
    )
    root_gated = gate(left, root, False)
    before = 0.5 + 0.5 * gate(left, I, False)
    part_16 = gate(left, density, False) / before
    scale_gated_3 = gate(left, scale_gated, False)
    part_gated_2 = gate(left, part_12, False)
    size_gated_2 = gate(left, size, False)
    half_gated_2 = gate(left, half, False)
    part_17 = root_gated / before
    in_x_2, in_scale_2, in_nu_2 = (
        unfold(size_gated_2, scale_gated_3, part_gated_2, root_gated, part_17, half_gated_2,
        part_16)
    )
    if needs[0] or needs[2] or needs[3]:
        part_18 = gate(centre, scale) * tail
    if needs[2] or needs[3]:
        part_19 = -peak
    if needs[0]:
        part_20 = torch.where(centre, peak / part_18, torch.where(left, in_x, in_x_2))
        grad_x = torch.where(test, 0.0, part_20)
    if needs[1]:
        part_21 = gate(centre, C_nu) * peak * z_gated / tail
        part_22 = torch.where(centre, part_21, torch.where(left, -in_nu, in_nu_2))
        grad_df = torch.where(test, 0.0, part_22)
    if needs[2]:
        part_23 = torch.where(left, -in_x, -in_x_2)
        grad_loc = torch.where(test, 0.0, torch.where(centre, part_19 / part_18, part_23))
    if needs[3]:
        part_24 = torch.where(left, in_scale, -in_scale_2)
        part_25 = torch.where(centre, part_19 * z_gated / part_18, part_24)
        grad_scale = torch.where(test, 0.0, part_25)
    return grad_x, grad_df, grad_loc, grad_scale


def student_t_sf(x: Elements, df: Elements, loc: Elements, scale: Elements) -> Tensor:
    """The sf of the student-t distribution.

        f = (exp(-2*(-loc + x)*exp(-loggamma(df/2) + loggamma(df/2 +
            1/2))/(sqrt(df)*scale*sqrt(pi)))/2 if (-loc + x)/scale == 0 else (BetaI(1/2, df/2, (1 if
            (-loc + x)/scale == 0 else (-(-loc + x)/scale if (-loc + x)/scale < 0 else (-loc +
            x)/scale))**2/(df*(1 + (1 if (-loc + x)/scale == 0 else (-(-loc + x)/scale if (-loc +
            x)/scale < 0 else (-loc + x)/scale))**2/df)))/2 + 1/2 if (-loc + x)/scale < 0 else
            BetaI(df/2, 1/2, 1 - (1 if (-loc + x)/scale == 0 else (-(-loc + x)/scale if (-loc +
            x)/scale < 0 else (-loc + x)/scale))**2/(df*(1 + (1 if (-loc + x)/scale == 0 else
            (-(-loc + x)/scale if (-loc + x)/scale < 0 else (-loc + x)/scale))**2/df)))/2))

    Derived in "Student's t and Fisher's F". Its weakest step is only checked numerically.
    """
    x, df, loc, scale = operands((x, df, loc, scale))
    z = standard(x, loc, scale)
    centre = z == 0.0
    C, _ = constant(gate(centre, df))
    peak = torch.exp(C)
    tail = 0.5 * torch.exp(-2.0 * peak * gate(centre, z))
    left = z < 0.0
    df_gated = gate(centre, df, False)
    z_gated = gate(centre, z, False)
    part = torch.where(left, -gate(left, z_gated), z_gated)
    size = torch.where(centre, 1.0, part)
    odds = size * (size / df_gated)
    test = size == math.inf
    scale_gated = gate(test, gate(centre, scale, False))
    part_2 = 0.5 * gate(test, gate(centre, loc, False))
    part_3 = 0.5 * gate(test, gate(centre, x, False))
    part_4 = gate(left, part_3, False) - gate(left, part_2, False)
    part_5 = torch.where(left, gate(left, part_2) - gate(left, part_3), part_4)
    half = torch.where(centre, 0.5 * gate(centre, scale_gated), part_5)
    part_6 = (0.6931471805599453 + torch.log(half)) - torch.log(scale_gated)
    log_size = torch.where(test, part_6, torch.log(gate(test, size, False)))
    X, Y, log_X, log_Y = shares(odds, 2.0 * log_size - torch.log(df_gated))
    gap = 0.5 * Y - 0.5 * X * df_gated
    I, J, _, _ = beta_tails(x.new_full((), 0.5), 0.5 * df_gated, X, Y, log_X, log_Y, gap)
    return torch.where(centre, tail, torch.where(left, 0.5 + 0.5 * I, 0.5 * J))


def student_t_sf_grad(
    x: Elements,
    df: Elements,
    loc: Elements,
    scale: Elements,
    needs: tuple[bool, ...] = (True, True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `student_t_sf` in x, df, loc, scale. Each is None if it is not needed.

        f = (exp(-2*(-loc + x)*exp(-loggamma(df/2) + loggamma(df/2 +
            1/2))/(sqrt(df)*scale*sqrt(pi)))/2 if (-loc + x)/scale == 0 else (BetaI(1/2, df/2, (1 if
            (-loc + x)/scale == 0 else (-(-loc + x)/scale if (-loc + x)/scale < 0 else (-loc +
            x)/scale))**2/(df*(1 + (1 if (-loc + x)/scale == 0 else (-(-loc + x)/scale if (-loc +
            x)/scale < 0 else (-loc + x)/scale))**2/df)))/2 + 1/2 if (-loc + x)/scale < 0 else
            BetaI(df/2, 1/2, 1 - (1 if (-loc + x)/scale == 0 else (-(-loc + x)/scale if (-loc +
            x)/scale < 0 else (-loc + x)/scale))**2/(df*(1 + (1 if (-loc + x)/scale == 0 else
            (-(-loc + x)/scale if (-loc + x)/scale < 0 else (-loc + x)/scale))**2/df)))/2))

    Derived in "Student's t and Fisher's F". Its weakest step is only checked numerically.
    """
    x, df, loc, scale = operands((x, df, loc, scale))
    grad_x: Tensor | None = None
    grad_df: Tensor | None = None
    grad_loc: Tensor | None = None
    grad_scale: Tensor | None = None
    test = abs(x) == math.inf
    x_gated = gate(test, x, False)
    z = standard(x_gated, loc, scale)
    centre = z == 0.0
    C, C_nu = constant(df)
    peak = torch.exp(gate(centre, C))
    left = z < 0.0
    z_gated = gate(centre, z, False)
    part = torch.where(left, -gate(left, z_gated), z_gated)
    size = torch.where(centre, 1.0, part)
    scale_gated = gate(centre, scale, False)
    part_2 = x.new_full((), 0.5)
    df_gated = gate(centre, df, False)
    part_3 = 0.5 * df_gated
    odds = size * (size / df_gated)
    test_2 = size == math.inf
    part_4 = 0.5 * gate(centre, loc, False)
    part_5 = 0.5 * gate(centre, x_gated, False)
    part_6 = gate(left, part_5, False) - gate(left, part_4, False)
    part_7 = torch.where(left, gate(left, part_4) - gate(left, part_5), part_6)
    half = torch.where(centre, 0.5 * gate(centre, scale_gated), part_7)
    part_8 = 0.6931471805599453 + torch.log(gate(test_2, half))
    part_9 = part_8 - torch.log(gate(test_2, scale_gated))
    log_size = torch.where(test_2, part_9, torch.log(gate(test_2, size, False)))
    X, Y, log_X, log_Y = shares(odds, 2.0 * log_size - torch.log(df_gated))
    gap = 0.5 * Y - 0.5 * X * df_gated
    I, _, _, _, root, up, down, _, _, _, _, log_I_b, log_J_b = (
        beta_parts_twins(part_2, part_3, X, Y, log_X, log_Y, gap)
    )
    test_3 = I < 0.5
    part_10 = -gate(test_3, log_J_b, False) / gate(test_3, down, False)
    part_11 = torch.where(test_3, gate(test_3, log_I_b) / gate(test_3, up), part_10)
    V_b = velocity(part_2, part_3, odds, gap, part_11 - 2.0 / df_gated)
    density = torch.exp(gate(centre, C, False) + log_Y * (0.5 + part_3))
    in_x, in_scale, in_nu = unfold(size, scale_gated, 0.25 * V_b, root, root, half, density)
    if needs[0] or needs[2] or needs[3]:
        scale_gated_2 = gate(centre, scale)
    if needs[1] or needs[3]:
        z_gated_2 = gate(centre, z)
    if needs[2] or needs[3]:
        part_12 = -peak
    if needs[0]:
        grad_x = torch.where(test, 0.0, -torch.where(centre, peak / scale_gated_2, in_x))
    if needs[1]:
        part_13 = gate(centre, C_nu) * peak * z_gated_2
        part_14 = -torch.where(centre, part_13, torch.where(left, -in_nu, in_nu))
        grad_df = torch.where(test, 0.0, part_14)
    if needs[2]:
        part_15 = -torch.where(centre, part_12 / scale_gated_2, -in_x)
        grad_loc = torch.where(test, 0.0, part_15)
    if needs[3]:
        part_16 = torch.where(left, in_scale, -in_scale)
        part_17 = -torch.where(centre, part_12 * z_gated_2 / scale_gated_2, part_16)
        grad_scale = torch.where(test, 0.0, part_17)
    return grad_x, grad_df, grad_loc, grad_scale


def student_t_log_sf(x: Elements, df: Elements, loc: Elements, scale: Elements) -> Tensor:
    """The log_sf of the student-t distribution.

        f = log((exp(-2*(-loc + x)*exp(-loggamma(df/2) + loggamma(df/2 +
            1/2))/(sqrt(df)*scale*sqrt(pi)))/2 if (-loc + x)/scale == 0 else (BetaI(1/2, df/2, (1 if
            (-loc + x)/scale == 0 else (-(-loc + x)/scale if (-loc + x)/scale < 0 else (-loc +
            x)/scale))**2/(df*(1 + (1 if (-loc + x)/scale == 0 else (-(-loc + x)/scale if (-loc +
            x)/scale < 0 else (-loc + x)/scale))**2/df)))/2 + 1/2 if (-loc + x)/scale < 0 else
            BetaI(df/2, 1/2, 1 - (1 if (-loc + x)/scale == 0 else (-(-loc + x)/scale if (-loc +
            x)/scale < 0 else (-loc + x)/scale))**2/(df*(1 + (1 if (-loc + x)/scale == 0 else
            (-(-loc + x)/scale if (-loc + x)/scale < 0 else (-loc + x)/scale))**2/df)))/2)))

    Derived in "Student's t and Fisher's F". Its weakest step is only checked numerically.
    """
    x, df, loc, scale = operands((x, df, loc, scale))
    z = standard(x, loc, scale)
    centre = z == 0.0
    C, _ = constant(gate(centre, df))
    peak = torch.exp(C)
    left = z < 0.0
    df_gated = gate(centre, df, False)
    z_gated = gate(centre, z, False)
    part = torch.where(left, -gate(left, z_gated), z_gated)
    size = torch.where(centre, 1.0, part)
    odds = size * (size / df_gated)
    test = size == math.inf
    scale_gated = gate(test, gate(centre, scale, False))
    part_2 = 0.5 * gate(test, gate(centre, loc, False))
    part_3 = 0.5 * gate(test, gate(centre, x, False))
    part_4 = gate(left, part_3, False) - gate(left, part_2, False)
    part_5 = torch.where(left, gate(left, part_2) - gate(left, part_3), part_4)
    half = torch.where(centre, 0.5 * gate(centre, scale_gated), part_5)
    part_6 = (0.6931471805599453 + torch.log(half)) - torch.log(scale_gated)
    log_size = torch.where(test, part_6, torch.log(gate(test, size, False)))
    X, Y, log_X, log_Y = shares(odds, 2.0 * log_size - torch.log(df_gated))
    gap = 0.5 * Y - 0.5 * X * df_gated
    I, J, _, log_J = beta_tails(x.new_full((), 0.5), 0.5 * df_gated, X, Y, log_X, log_Y, gap)
    part_7 = -torch.log1p(gate(left, J) / (1.0 + gate(left, I)))
    part_8 = torch.where(left, part_7, log_J - 0.6931471805599453)
    part_9 = -0.6931471805599453 - 2.0 * peak * gate(centre, z)
    return torch.where(centre, part_9, part_8)


def student_t_log_sf_grad(
    x: Elements,
    df: Elements,
    loc: Elements,
    scale: Elements,
    needs: tuple[bool, ...] = (True, True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `student_t_log_sf` in x, df, loc, scale. Each is None if it is not needed.

        f = log((exp(-2*(-loc + x)*exp(-loggamma(df/2) + loggamma(df/2 +
            1/2))/(sqrt(df)*scale*sqrt(pi)))/2 if (-loc + x)/scale == 0 else (BetaI(1/2, df/2, (1 if
            (-loc + x)/scale == 0 else (-(-loc + x)/scale if (-loc + x)/scale < 0 else (-loc +
            x)/scale))**2/(df*(1 + (1 if (-loc + x)/scale == 0 else (-(-loc + x)/scale if (-loc +
            x)/scale < 0 else (-loc + x)/scale))**2/df)))/2 + 1/2 if (-loc + x)/scale < 0 else
            BetaI(df/2, 1/2, 1 - (1 if (-loc + x)/scale == 0 else (-(-loc + x)/scale if (-loc +
            x)/scale < 0 else (-loc + x)/scale))**2/(df*(1 + (1 if (-loc + x)/scale == 0 else
            (-(-loc + x)/scale if (-loc + x)/scale < 0 else (-loc + x)/scale))**2/df)))/2)))

    Derived in "Student's t and Fisher's F". Its weakest step is only checked numerically.
    """
    x, df, loc, scale = operands((x, df, loc, scale))
    grad_x: Tensor | None = None
    grad_df: Tensor | None = None
    grad_loc: Tensor | None = None
    grad_scale: Tensor | None = None
    test = (x == math.inf) | (abs(x) == math.inf)
    x_gated = gate(test, x, False)
    z = standard(x_gated, loc, scale)
    centre = z == 0.0
    C, C_nu = constant(df)
    peak = torch.exp(gate(centre, C))
    z_gated = gate(centre, z)
    tail = 0.5 * torch.exp(-2.0 * peak * z_gated)
    left = z < 0.0
    z_gated_2 = gate(centre, z, False)
    part = torch.where(left, -gate(left, z_gated_2), z_gated_2)
    size = torch.where(centre, 1.0, part)
    scale_gated = gate(centre, scale, False)
    part_2 = x.new_full((), 0.5)
    df_gated = gate(centre, df, False)
    part_3 = 0.5 * df_gated
    odds = size * (size / df_gated)
    test_2 = size == math.inf
    part_4 = 0.5 * gate(centre, loc, False)
    part_5 = 0.5 * gate(centre, x_gated, False)
    part_6 = gate(left, part_5, False) - gate(left, part_4, False)
    part_7 = torch.where(left, gate(left, part_4) - gate(left, part_5), part_6)
    half = torch.where(centre, 0.5 * gate(centre, scale_gated), part_7)
    part_8 = 0.6931471805599453 + torch.log(gate(test_2, half))
    part_9 = part_8 - torch.log(gate(test_2, scale_gated))
    log_size = torch.where(test_2, part_9, torch.log(gate(test_2, size, False)))
    X, Y, log_X, log_Y = shares(odds, 2.0 * log_size - torch.log(df_gated))
    gap = 0.5 * Y - 0.5 * X * df_gated
    I, J, _, _, root, up, down, _, _, _, _, log_I_b, log_J_b = (
        beta_parts_twins(part_2, part_3, X, Y, log_X, log_Y, gap)
    )
    test_3 = I < 0.5
    part_10 = -gate(test_3, log_J_b, False) / gate(test_3, down, False)
    part_11 = torch.where(test_3, gate(test_3, log_I_b) / gate(test_3, up), part_10)
    V_b = velocity(part_2, part_3, odds, gap, part_11 - 2.0 / df_gated)
    part_12 = 0.25 * V_b
    root_gated = gate(left, root)
    before = 0.5 + 0.5 * gate(left, I)
    density = torch.exp(gate(centre, C, False) + log_Y * (0.5 + part_3))
    part_13 = gate(left, density) / before
    scale_gated_2 = gate(left, scale_gated)
    part_gated = gate(left, part_12)
    part_14 = root_gated / before
    size_gated = gate(left, size)
    half_gated = gate(left, half)
    in_x, in_scale, in_nu = (
        unfold(size_gated, scale_gated_2, part_gated, root_gated, part_14, half_gated, part_13)
    )
    part_15 = 2.0 * gate(left, density, False) / gate(left, J, False)
    scale_gated_3 = gate(left, scale_gated, False)
    part_16 = 2.0 * gate(left, down, False)
    part_gated_2 = gate(left, part_12, False)
    size_gated_2 = gate(left, size, False)
    half_gated_2 = gate(left, half, False)
    part_17 = x.new_full((), 1.0)
    in_x_2, in_scale_2, in_nu_2 = (
        unfold(size_gated_2, scale_gated_3, part_gated_2, part_16, part_17, half_gated_2, part_15)
    )
    if needs[0] or needs[2] or needs[3]:
        part_18 = gate(centre, scale) * tail
    if needs[0]:
        part_19 = torch.where(centre, -peak / part_18, torch.where(left, -in_x, -in_x_2))
        grad_x = torch.where(test, 0.0, part_19)
    if needs[1]:
        part_20 = -gate(centre, C_nu) * peak * z_gated / tail
        part_21 = torch.where(centre, part_20, torch.where(left, in_nu, -in_nu_2))
        grad_df = torch.where(test, 0.0, part_21)
    if needs[2]:
        part_22 = torch.where(centre, peak / part_18, torch.where(left, in_x, in_x_2))
        grad_loc = torch.where(test, 0.0, part_22)
    if needs[3]:
        part_23 = torch.where(left, -in_scale, in_scale_2)
        part_24 = torch.where(centre, peak * z_gated / part_18, part_23)
        grad_scale = torch.where(test, 0.0, part_24)
    return grad_x, grad_df, grad_loc, grad_scale


def student_t_icdf(p: Elements, df: Elements, loc: Elements, scale: Elements) -> Tensor:
    """The icdf of the student-t distribution.

        f = loc + (sqrt(df)*scale*sqrt(pi)*(2*p - 1)*exp(loggamma(df/2) - loggamma(df/2 + 1/2))/2 if
            p == 1 - p else sqrt(df)*scale*sqrt(1/(1 - 1/(1 + 1/BetaOdds(1/2, df/2, 1 - (1/2 if p ==
            1 - p else 2*(p if p < 1 - p else 1 - p))))))*(-1 if p < 1 - p else 1)/sqrt(1 +
            1/BetaOdds(1/2, df/2, 1 - (1/2 if p == 1 - p else 2*(p if p < 1 - p else 1 - p)))))

    Derived in "Student's t and Fisher's F". Its weakest step is only checked numerically.
    """
    p, df, loc, scale = operands((p, df, loc, scale))
    dtype = p.dtype
    given, rest = chances(p)
    centre = given == rest
    C, _ = constant(gate(centre, df))
    tangent = 0.5 * (gate(centre, given) - gate(centre, rest)) * torch.exp(-C)
    df_gated = gate(centre, df, False)
    test = given < rest
    part = torch.where(test, gate(centre, given, False), gate(centre, rest, False))
    beyond = torch.where(centre, 0.5, 2.0 * part)
    between = 1.0 - beyond
    X, Y, log_X, log_Y = beta_quantile(p.new_full((), 0.5), 0.5 * df_gated, between, beyond)
    x = X * df_gated / Y
    test_3 = (x == math.inf) | (X < FLOOR[dtype]) | (Y < FLOOR[dtype])
    test_2 = test_3 | (x < FLOOR[dtype])
    part_2 = gate(test_2, log_X) - gate(test_2, log_Y)
    part_3 = torch.exp(0.25 * (part_2 + torch.log(gate(test_2, df_gated))))
    part_4 = torch.sqrt(torch.sqrt(gate(test_2, x, False)))
    root = torch.where(test_2, part_3, part_4)
    sign = torch.where(test, p.new_full((), -1.0), 1.0)
    part_5 = root * sign * (root * gate(centre, scale, False))
    return loc + torch.where(centre, gate(centre, scale) * tangent, part_5)


def student_t_icdf_grad(
    p: Elements,
    df: Elements,
    loc: Elements,
    scale: Elements,
    needs: tuple[bool, ...] = (True, True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `student_t_icdf` in p, df, loc, scale. Each is None if it is not needed.

        f = loc + (sqrt(df)*scale*sqrt(pi)*(2*p - 1)*exp(loggamma(df/2) - loggamma(df/2 + 1/2))/2 if
            p == 1 - p else sqrt(df)*scale*sqrt(1/(1 - 1/(1 + 1/BetaOdds(1/2, df/2, 1 - (1/2 if p ==
            1 - p else 2*(p if p < 1 - p else 1 - p))))))*(-1 if p < 1 - p else 1)/sqrt(1 +
            1/BetaOdds(1/2, df/2, 1 - (1/2 if p == 1 - p else 2*(p if p < 1 - p else 1 - p)))))

    Derived in "Student's t and Fisher's F". Its weakest step is only checked numerically.
    """
    p, df, loc, scale = operands((p, df, loc, scale))
    dtype = p.dtype
    grad_p: Tensor | None = None
    grad_df: Tensor | None = None
    grad_loc: Tensor | None = None
    grad_scale: Tensor | None = None
    given, rest = chances(p)
    centre = given == rest
    test = given < rest
    beyond = torch.where(centre, 0.5, 2.0 * torch.where(test, given, rest))
    part = p.new_full((), 0.5)
    part_2 = 0.5 * df
    between = 1.0 - beyond
    X, Y, log_X, log_Y, spread, _, t_b, gap = beta_quantile_gap(part, part_2, between, beyond)
    x = X * df / Y
    test_3 = (x == math.inf) | (X < FLOOR[dtype]) | (Y < FLOOR[dtype])
    test_2 = test_3 | (x < FLOOR[dtype])
    part_3 = gate(test_2, log_X) - gate(test_2, log_Y)
    part_4 = torch.exp(0.25 * (part_3 + torch.log(gate(test_2, df))))
    part_5 = torch.sqrt(torch.sqrt(gate(test_2, x, False)))
    root = torch.where(test_2, part_4, part_5)
    wide = root * scale
    test_4 = (beyond == 0.0) | (root * wide == math.inf)
    if needs[0] or needs[1] or needs[3]:
        df_gated = gate(test_4, df, False)
        C, C_nu = constant(gate(centre, df_gated))
        part_6 = torch.exp(-C)
        root_gated = gate(centre, gate(test_4, root, False), False)
    if needs[0] or needs[1]:
        scale_gated = gate(centre, gate(test_4, scale, False))
        wide_gated = gate(centre, gate(test_4, wide, False), False)
    if needs[1] or needs[3]:
        given_gated = gate(centre, gate(test_4, given, False))
        tangent = 0.5 * (given_gated - gate(centre, gate(test_4, rest, False))) * part_6
        sign = torch.where(test, p.new_full((), -1.0), 1.0)
    if needs[0]:
        between_gated = gate(centre, gate(test_4, between, False), False)
        beyond_gated = gate(centre, gate(test_4, beyond, False), False)
        least = torch.where(between < beyond, between_gated, beyond_gated)
        part_7 = gate(centre, gate(test_4, spread, False), False) * wide_gated
        part_8 = torch.where(centre, scale_gated * part_6, root_gated / least * part_7)
        grad_p = torch.where(test_4, 0.0, part_8)
    if needs[1]:
        X_gated = gate(centre, gate(test_4, X, False), False)
        part_9 = -gate(centre, gate(test_4, t_b, False), False)
        part_10 = X_gated / gate(centre, gate(test_4, Y, False), False)
        part_gated = gate(centre, gate(test_4, part_2, False), False)
        gap_gated = gate(centre, gate(test_4, gap, False), False)
        part_11 = part_9 - 2.0 / gate(centre, df_gated, False)
        V_b = velocity(part, part_gated, part_10, gap_gated, part_11)
        part_12 = -0.25 * sign * wide_gated * (V_b * root_gated)
        part_13 = torch.where(centre, -C_nu * scale_gated * tangent, part_12)
        grad_df = torch.where(test_4, 0.0, part_13)
    if needs[2]:
        grad_loc = torch.where(test_4, p.new_full((), 0.0), 1.0)
    if needs[3]:
        part_14 = torch.where(centre, tangent, root_gated * root_gated * sign)
        grad_scale = torch.where(test_4, 0.0, part_14)
    return grad_p, grad_df, grad_loc, grad_scale


def student_t_isf(p: Elements, df: Elements, loc: Elements, scale: Elements) -> Tensor:
    """The isf of the student-t distribution.

        f = loc + (sqrt(df)*scale*sqrt(pi)*(1 - 2*p)*exp(loggamma(df/2) - loggamma(df/2 + 1/2))/2 if
            1 - p == p else sqrt(df)*scale*sqrt(1/(1 - 1/(1 + 1/BetaOdds(1/2, df/2, 1 - (1/2 if 1 -
            p == p else 2*(1 - p if 1 - p < p else p))))))*(-1 if 1 - p < p else 1)/sqrt(1 +
            1/BetaOdds(1/2, df/2, 1 - (1/2 if 1 - p == p else 2*(1 - p if 1 - p < p else p)))))

    Derived in "Student's t and Fisher's F". Its weakest step is only checked numerically.
    """
    p, df, loc, scale = operands((p, df, loc, scale))
    dtype = p.dtype
    given, rest = chances(p)
    centre = rest == given
    C, _ = constant(gate(centre, df))
    tangent = 0.5 * (gate(centre, rest) - gate(centre, given)) * torch.exp(-C)
    df_gated = gate(centre, df, False)
    test = rest < given
    part = torch.where(test, gate(centre, rest, False), gate(centre, given, False))
    beyond = torch.where(centre, 0.5, 2.0 * part)
    between = 1.0 - beyond
    X, Y, log_X, log_Y = beta_quantile(p.new_full((), 0.5), 0.5 * df_gated, between, beyond)
    x = X * df_gated / Y
    test_3 = (x == math.inf) | (X < FLOOR[dtype]) | (Y < FLOOR[dtype])
    test_2 = test_3 | (x < FLOOR[dtype])
    part_2 = gate(test_2, log_X) - gate(test_2, log_Y)
    part_3 = torch.exp(0.25 * (part_2 + torch.log(gate(test_2, df_gated))))
    part_4 = torch.sqrt(torch.sqrt(gate(test_2, x, False)))
    root = torch.where(test_2, part_3, part_4)
    sign = torch.where(test, p.new_full((), -1.0), 1.0)
    part_5 = root * sign * (root * gate(centre, scale, False))
    return loc + torch.where(centre, gate(centre, scale) * tangent, part_5)


def student_t_isf_grad(
    p: Elements,
    df: Elements,
    loc: Elements,
    scale: Elements,
    needs: tuple[bool, ...] = (True, True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `student_t_isf` in p, df, loc, scale. Each is None if it is not needed.

        f = loc + (sqrt(df)*scale*sqrt(pi)*(1 - 2*p)*exp(loggamma(df/2) - loggamma(df/2 + 1/2))/2 if
            1 - p == p else sqrt(df)*scale*sqrt(1/(1 - 1/(1 + 1/BetaOdds(1/2, df/2, 1 - (1/2 if 1 -
            p == p else 2*(1 - p if 1 - p < p else p))))))*(-1 if 1 - p < p else 1)/sqrt(1 +
            1/BetaOdds(1/2, df/2, 1 - (1/2 if 1 - p == p else 2*(1 - p if 1 - p < p else p)))))

    Derived in "Student's t and Fisher's F". Its weakest step is only checked numerically.
    """
    p, df, loc, scale = operands((p, df, loc, scale))
    dtype = p.dtype
    grad_p: Tensor | None = None
    grad_df: Tensor | None = None
    grad_loc: Tensor | None = None
    grad_scale: Tensor | None = None
    given, rest = chances(p)
    centre = rest == given
    test = rest < given
    beyond = torch.where(centre, 0.5, 2.0 * torch.where(test, rest, given))
    part = p.new_full((), 0.5)
    part_2 = 0.5 * df
    between = 1.0 - beyond
    X, Y, log_X, log_Y, spread, _, t_b, gap = beta_quantile_gap(part, part_2, between, beyond)
    x = X * df / Y
    test_3 = (x == math.inf) | (X < FLOOR[dtype]) | (Y < FLOOR[dtype])
    test_2 = test_3 | (x < FLOOR[dtype])
    part_3 = gate(test_2, log_X) - gate(test_2, log_Y)
    part_4 = torch.exp(0.25 * (part_3 + torch.log(gate(test_2, df))))
    part_5 = torch.sqrt(torch.sqrt(gate(test_2, x, False)))
    root = torch.where(test_2, part_4, part_5)
    wide = root * scale
    test_4 = (beyond == 0.0) | (root * wide == math.inf)
    if needs[0] or needs[1] or needs[3]:
        df_gated = gate(test_4, df, False)
        C, C_nu = constant(gate(centre, df_gated))
        part_6 = torch.exp(-C)
        root_gated = gate(centre, gate(test_4, root, False), False)
    if needs[0] or needs[1]:
        scale_gated = gate(centre, gate(test_4, scale, False))
        wide_gated = gate(centre, gate(test_4, wide, False), False)
    if needs[1] or needs[3]:
        given_gated = gate(centre, gate(test_4, given, False))
        tangent = 0.5 * (gate(centre, gate(test_4, rest, False)) - given_gated) * part_6
        sign = torch.where(test, p.new_full((), -1.0), 1.0)
    if needs[0]:
        between_gated = gate(centre, gate(test_4, between, False), False)
        beyond_gated = gate(centre, gate(test_4, beyond, False), False)
        least = torch.where(between < beyond, between_gated, beyond_gated)
        part_7 = gate(centre, gate(test_4, spread, False), False) * wide_gated
        part_8 = -torch.where(centre, scale_gated * part_6, root_gated / least * part_7)
        grad_p = torch.where(test_4, 0.0, part_8)
    if needs[1]:
        X_gated = gate(centre, gate(test_4, X, False), False)
        part_9 = -gate(centre, gate(test_4, t_b, False), False)
        part_10 = X_gated / gate(centre, gate(test_4, Y, False), False)
        part_gated = gate(centre, gate(test_4, part_2, False), False)
        gap_gated = gate(centre, gate(test_4, gap, False), False)
        part_11 = part_9 - 2.0 / gate(centre, df_gated, False)
        V_b = velocity(part, part_gated, part_10, gap_gated, part_11)
        part_12 = -0.25 * sign * wide_gated * (V_b * root_gated)
        part_13 = torch.where(centre, -C_nu * scale_gated * tangent, part_12)
        grad_df = torch.where(test_4, 0.0, part_13)
    if needs[2]:
        grad_loc = torch.where(test_4, p.new_full((), 0.0), 1.0)
    if needs[3]:
        part_14 = torch.where(centre, tangent, root_gated * root_gated * sign)
        grad_scale = torch.where(test_4, 0.0, part_14)
    return grad_p, grad_df, grad_loc, grad_scale


def fisher_snedecor_log_prob(x: Elements, df1: Elements, df2: Elements) -> Tensor:
    """The log_prob of the fisher-snedecor distribution.

        f = df1*log(df1*x/df2)/2 - (df1 + df2)*log(df1*x/df2 + 1)/2 - log(x) - loggamma(df1/2) -
            loggamma(df2/2) + loggamma(df1/2 + df2/2)

    Derived in "Student's t and Fisher's F". Its weakest step is only checked numerically.
    """
    x, df1, df2 = operands((x, df1, df2))
    outside = (x == math.inf) | (x < 0.0)
    zero = x == 0.0
    flat = df1 == 2.0
    a = 0.5 * gate(zero, df1, False)
    b = 0.5 * df2
    n = a + b
    part_b = b / n
    delta_b, _ = stirling(b)
    delta_a, _ = stirling(a)
    delta_n, _ = stirling(n)
    part = 0.5 * torch.log(0.15915494309189535 * a * part_b)
    width = part - (delta_b + (delta_a - delta_n))
    x_gated = gate(zero, gate(outside, x, False), False)
    log_x = torch.log(x_gated)
    part_a = a / n
    mix = part_a * x_gated + part_b
    part_2 = mix * mix
    first = (x > 1.0) & (x < part_2) | (x < 1.0) & (part_2 < x)
    part_3 = torch.where(first, gate(first, mix) / gate(first, x_gated), mix)
    r = torch.log(part_3)
    r_a = torch.where(first, r, gate(first, r, False) - gate(first, log_x, False))
    gap = (1.0 - x_gated) / mix * (a * part_b)
    D_a = deviance(a, r_a, -gap)
    r_b = torch.where(first, gate(first, log_x) + gate(first, r), r)
    D_b = deviance(b, r_b, gap)
    part_4 = torch.where(df1 < 2.0, x.new_full((), math.inf), -math.inf)
    part_5 = torch.where(flat, 0.0, part_4)
    part_6 = torch.where(zero, part_5, (width - log_x) - (D_a + D_b))
    return torch.where(outside, -math.inf, part_6)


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
    grad_x: Tensor | None = None
    grad_df1: Tensor | None = None
    grad_df2: Tensor | None = None
    outside = (x == math.inf) | (x < 0.0)
    zero = x == 0.0
    b = 0.5 * df2
    a = 0.5 * df1
    n = a + b
    part_b = b / n
    x_gated = gate(zero, gate(outside, x, False), False)
    part_a = a / n
    mix = part_a * x_gated + part_b
    if needs[1] or needs[2]:
        part = mix * mix
        first = (x > 1.0) & (x < part) | (x < 1.0) & (part < x)
        part_2 = torch.where(first, gate(first, mix) / gate(first, x_gated), mix)
        r = torch.log(part_2)
        log_x = torch.log(x_gated)
        gap = (1.0 - x_gated) / mix * (a * part_b)
    if needs[0]:
        part_3 = (part_b * (a - 1.0) / x_gated - part_a * (1.0 + b)) / mix
        grad_x = torch.where(outside, 0.0, torch.where(zero, 0.0, part_3))
    if needs[1]:
        _, closing = bregman(a, n, b)
        r_a = torch.where(first, r, gate(first, r, False) - gate(first, log_x, False))
        D_a = deviance(a, r_a, -gap)
        part_4 = torch.where(zero, 0.0, 0.5 * closing - 0.5 * D_a * (1.0 / a))
        grad_df1 = torch.where(outside, 0.0, part_4)
    if needs[2]:
        _, closing_2 = bregman(b, n, a)
        r_b = torch.where(first, gate(first, log_x) + gate(first, r), r)
        D_b = deviance(b, r_b, gap)
        part_5 = torch.where(zero, 0.0, 0.5 * closing_2 - 0.5 * D_b * (1.0 / b))
        grad_df2 = torch.where(outside, 0.0, part_5)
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
    delta_b, _ = stirling(b)
    delta_a, _ = stirling(a)
    delta_n, _ = stirling(n)
    part = 0.5 * torch.log(0.15915494309189535 * a * (b / n))
    width = part - (delta_b + (delta_a - delta_n))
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


def fisher_snedecor_cdf(x: Elements, df1: Elements, df2: Elements) -> Tensor:
    """The cdf of the fisher-snedecor distribution.

        f = BetaI(df1/2, df2/2, df1*x/(df2*(df1*x/df2 + 1)))

    Derived in "Student's t and Fisher's F". Its weakest step is only checked numerically.
    """
    x, df1, df2 = operands((x, df1, df2))
    test = x < 0.0
    a = 0.5 * df1
    b = 0.5 * df2
    x_gated = gate(test, x, False)
    part = a / b
    log_x = torch.log(x_gated)
    X, Y, log_X, log_Y = shares(x_gated * part, log_x + torch.log(part))
    test_2 = x == math.inf
    x_gated_2 = gate(test_2, x_gated, False)
    a_gated = gate(test_2, a, False)
    b_gated = gate(test_2, b, False)
    n = a_gated + b_gated
    part_a = a_gated / n
    part_b = b_gated / n
    mix = part_a * x_gated_2 + part_b
    gap = (1.0 - x_gated_2) / mix * (a_gated * part_b)
    gap_2 = torch.where(test_2, -gate(test_2, b), gap)
    I, _, _, _ = beta_tails(a, b, X, Y, log_X, log_Y, gap_2)
    return torch.where(test, 0.0, I)


def fisher_snedecor_cdf_grad(
    x: Elements,
    df1: Elements,
    df2: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `fisher_snedecor_cdf` in x, df1, df2. Each is None if it is not needed.

        f = BetaI(df1/2, df2/2, df1*x/(df2*(df1*x/df2 + 1)))

    Derived in "Student's t and Fisher's F". Its weakest step is only checked numerically.
    """
    x, df1, df2 = operands((x, df1, df2))
    grad_x: Tensor | None = None
    grad_df1: Tensor | None = None
    grad_df2: Tensor | None = None
    zero = x == 0.0
    test = x == math.inf
    still = zero | test | (x < 0.0)
    a = 0.5 * df1
    b = 0.5 * df2
    x_gated = gate(still, x, False)
    part = a / b
    part_2 = x_gated * part
    log_x = torch.log(x_gated)
    X, Y, log_X, log_Y = shares(part_2, log_x + torch.log(part))
    x_gated_2 = gate(test, x_gated, False)
    a_gated = gate(test, a, False)
    b_gated = gate(test, b, False)
    n = a_gated + b_gated
    part_a = a_gated / n
    part_b = b_gated / n
    mix = part_a * x_gated_2 + part_b
    gap = (1.0 - x_gated_2) / mix * (a_gated * part_b)
    gap_2 = torch.where(test, -gate(test, b), gap)
    I, _, _, _, root, up, down, _, log_I_a, log_J_a, _, log_I_b, log_J_b = (
        beta_parts_twins(a, b, X, Y, log_X, log_Y, gap_2)
    )
    if needs[1] or needs[2]:
        test_2 = I < 0.5
        up_gated = gate(test_2, up)
        down_gated = gate(test_2, down, False)
    if needs[0]:
        grad_x = torch.where(still, 0.0, root * (root / x_gated))
    if needs[1]:
        part_3 = -gate(test_2, log_J_a, False) / down_gated
        part_4 = -torch.where(test_2, gate(test_2, log_I_a) / up_gated, part_3) - 1.0 / a
        V_a = velocity(b, a, 1.0 / part_2, -gap_2, part_4)
        grad_df1 = torch.where(still, 0.0, root * (-0.5 * V_a * root))
    if needs[2]:
        part_5 = -gate(test_2, log_J_b, False) / down_gated
        part_6 = torch.where(test_2, gate(test_2, log_I_b) / up_gated, part_5) - 1.0 / b
        V_b = velocity(a, b, part_2, gap_2, part_6)
        grad_df2 = torch.where(still, 0.0, root * (0.5 * V_b * root))
    return grad_x, grad_df1, grad_df2


def fisher_snedecor_log_cdf(x: Elements, df1: Elements, df2: Elements) -> Tensor:
    """The log_cdf of the fisher-snedecor distribution.

        f = log(BetaI(df1/2, df2/2, df1*x/(df2*(df1*x/df2 + 1))))

    Derived in "Student's t and Fisher's F". Its weakest step is only checked numerically.
    """
    x, df1, df2 = operands((x, df1, df2))
    test = x < 0.0
    a = 0.5 * df1
    b = 0.5 * df2
    x_gated = gate(test, x, False)
    part = a / b
    log_x = torch.log(x_gated)
    X, Y, log_X, log_Y = shares(x_gated * part, log_x + torch.log(part))
    test_2 = x == math.inf
    x_gated_2 = gate(test_2, x_gated, False)
    a_gated = gate(test_2, a, False)
    b_gated = gate(test_2, b, False)
    n = a_gated + b_gated
    part_a = a_gated / n
    part_b = b_gated / n
    mix = part_a * x_gated_2 + part_b
    gap = (1.0 - x_gated_2) / mix * (a_gated * part_b)
    gap_2 = torch.where(test_2, -gate(test_2, b), gap)
    _, _, log_I, _ = beta_tails(a, b, X, Y, log_X, log_Y, gap_2)
    return torch.where(test, -math.inf, log_I)


def fisher_snedecor_log_cdf_grad(
    x: Elements,
    df1: Elements,
    df2: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `fisher_snedecor_log_cdf` in x, df1, df2. Each is None if it is not
    needed.

        f = log(BetaI(df1/2, df2/2, df1*x/(df2*(df1*x/df2 + 1))))

    Derived in "Student's t and Fisher's F". Its weakest step is only checked numerically.
    """
    x, df1, df2 = operands((x, df1, df2))
    grad_x: Tensor | None = None
    grad_df1: Tensor | None = None
    grad_df2: Tensor | None = None
    zero = x == 0.0
    test = x == math.inf
    still = zero | zero | test | (x < 0.0)
    a = 0.5 * df1
    b = 0.5 * df2
    x_gated = gate(still, x, False)
    part = a / b
    part_2 = x_gated * part
    log_x = torch.log(x_gated)
    X, Y, log_X, log_Y = shares(part_2, log_x + torch.log(part))
    x_gated_2 = gate(test, x_gated, False)
    a_gated = gate(test, a, False)
    b_gated = gate(test, b, False)
    n = a_gated + b_gated
    part_a = a_gated / n
    part_b = b_gated / n
    mix = part_a * x_gated_2 + part_b
    gap = (1.0 - x_gated_2) / mix * (a_gated * part_b)
    gap_2 = torch.where(test, -gate(test, b), gap)
    I, _, _, _, root, up, down, _, log_I_a, log_J_a, _, log_I_b, log_J_b = (
        beta_parts_twins(a, b, X, Y, log_X, log_Y, gap_2)
    )
    test_2 = I < 0.5
    up_gated = gate(test_2, up)
    root_gated = gate(test_2, root, False)
    I_gated = gate(test_2, I, False)
    if needs[1] or needs[2]:
        down_gated = gate(test_2, down, False)
    if needs[0]:
        part_3 = root_gated * (root_gated / (I_gated * gate(test_2, x_gated, False)))
        part_4 = torch.where(test_2, 1.0 / gate(test_2, x_gated) * up_gated, part_3)
        grad_x = torch.where(still, 0.0, part_4)
    if needs[1]:
        part_5 = -gate(test_2, log_J_a, False) / down_gated
        part_6 = -torch.where(test_2, gate(test_2, log_I_a) / up_gated, part_5) - 1.0 / a
        V_a = velocity(b, a, 1.0 / part_2, -gap_2, part_6)
        part_7 = -0.5 * V_a
        part_8 = root_gated * (gate(test_2, part_7, False) * root_gated / I_gated)
        part_9 = torch.where(test_2, gate(test_2, part_7) * up_gated, part_8)
        grad_df1 = torch.where(still, 0.0, part_9)
    if needs[2]:
        part_10 = -gate(test_2, log_J_b, False) / down_gated
        part_11 = torch.where(test_2, gate(test_2, log_I_b) / up_gated, part_10) - 1.0 / b
        V_b = velocity(a, b, part_2, gap_2, part_11)
        part_12 = 0.5 * V_b
        part_13 = root_gated * (gate(test_2, part_12, False) * root_gated / I_gated)
        part_14 = torch.where(test_2, gate(test_2, part_12) * up_gated, part_13)
        grad_df2 = torch.where(still, 0.0, part_14)
    return grad_x, grad_df1, grad_df2


def fisher_snedecor_sf(x: Elements, df1: Elements, df2: Elements) -> Tensor:
    """The sf of the fisher-snedecor distribution.

        f = BetaI(df2/2, df1/2, -df1*x/(df2*(df1*x/df2 + 1)) + 1)

    Derived in "Student's t and Fisher's F". Its weakest step is only checked numerically.
    """
    x, df1, df2 = operands((x, df1, df2))
    test = x < 0.0
    a = 0.5 * df1
    b = 0.5 * df2
    x_gated = gate(test, x, False)
    part = a / b
    log_x = torch.log(x_gated)
    X, Y, log_X, log_Y = shares(x_gated * part, log_x + torch.log(part))
    test_2 = x == math.inf
    x_gated_2 = gate(test_2, x_gated, False)
    a_gated = gate(test_2, a, False)
    b_gated = gate(test_2, b, False)
    n = a_gated + b_gated
    part_a = a_gated / n
    part_b = b_gated / n
    mix = part_a * x_gated_2 + part_b
    gap = (1.0 - x_gated_2) / mix * (a_gated * part_b)
    gap_2 = torch.where(test_2, -gate(test_2, b), gap)
    _, J, _, _ = beta_tails(a, b, X, Y, log_X, log_Y, gap_2)
    return torch.where(test, 1.0, J)


def fisher_snedecor_sf_grad(
    x: Elements,
    df1: Elements,
    df2: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `fisher_snedecor_sf` in x, df1, df2. Each is None if it is not needed.

        f = BetaI(df2/2, df1/2, -df1*x/(df2*(df1*x/df2 + 1)) + 1)

    Derived in "Student's t and Fisher's F". Its weakest step is only checked numerically.
    """
    x, df1, df2 = operands((x, df1, df2))
    grad_x: Tensor | None = None
    grad_df1: Tensor | None = None
    grad_df2: Tensor | None = None
    zero = x == 0.0
    test = x == math.inf
    still = zero | test | (x < 0.0)
    a = 0.5 * df1
    b = 0.5 * df2
    x_gated = gate(still, x, False)
    part = a / b
    part_2 = x_gated * part
    log_x = torch.log(x_gated)
    X, Y, log_X, log_Y = shares(part_2, log_x + torch.log(part))
    x_gated_2 = gate(test, x_gated, False)
    a_gated = gate(test, a, False)
    b_gated = gate(test, b, False)
    n = a_gated + b_gated
    part_a = a_gated / n
    part_b = b_gated / n
    mix = part_a * x_gated_2 + part_b
    gap = (1.0 - x_gated_2) / mix * (a_gated * part_b)
    gap_2 = torch.where(test, -gate(test, b), gap)
    I, _, _, _, root, up, down, _, log_I_a, log_J_a, _, log_I_b, log_J_b = (
        beta_parts_twins(a, b, X, Y, log_X, log_Y, gap_2)
    )
    part_3 = -root
    if needs[1] or needs[2]:
        test_2 = I < 0.5
        up_gated = gate(test_2, up)
        down_gated = gate(test_2, down, False)
    if needs[0]:
        grad_x = torch.where(still, 0.0, part_3 * (root / x_gated))
    if needs[1]:
        part_4 = -gate(test_2, log_J_a, False) / down_gated
        part_5 = -torch.where(test_2, gate(test_2, log_I_a) / up_gated, part_4) - 1.0 / a
        V_a = velocity(b, a, 1.0 / part_2, -gap_2, part_5)
        grad_df1 = torch.where(still, 0.0, part_3 * (-0.5 * V_a * root))
    if needs[2]:
        part_6 = -gate(test_2, log_J_b, False) / down_gated
        part_7 = torch.where(test_2, gate(test_2, log_I_b) / up_gated, part_6) - 1.0 / b
        V_b = velocity(a, b, part_2, gap_2, part_7)
        grad_df2 = torch.where(still, 0.0, part_3 * (0.5 * V_b * root))
    return grad_x, grad_df1, grad_df2


def fisher_snedecor_log_sf(x: Elements, df1: Elements, df2: Elements) -> Tensor:
    """The log_sf of the fisher-snedecor distribution.

        f = log(BetaI(df2/2, df1/2, -df1*x/(df2*(df1*x/df2 + 1)) + 1))

    Derived in "Student's t and Fisher's F". Its weakest step is only checked numerically.
    """
    x, df1, df2 = operands((x, df1, df2))
    test = x < 0.0
    a = 0.5 * df1
    b = 0.5 * df2
    x_gated = gate(test, x, False)
    part = a / b
    log_x = torch.log(x_gated)
    X, Y, log_X, log_Y = shares(x_gated * part, log_x + torch.log(part))
    test_2 = x == math.inf
    x_gated_2 = gate(test_2, x_gated, False)
    a_gated = gate(test_2, a, False)
    b_gated = gate(test_2, b, False)
    n = a_gated + b_gated
    part_a = a_gated / n
    part_b = b_gated / n
    mix = part_a * x_gated_2 + part_b
    gap = (1.0 - x_gated_2) / mix * (a_gated * part_b)
    gap_2 = torch.where(test_2, -gate(test_2, b), gap)
    _, _, _, log_J = beta_tails(a, b, X, Y, log_X, log_Y, gap_2)
    return torch.where(test, 0.0, log_J)


def fisher_snedecor_log_sf_grad(
    x: Elements,
    df1: Elements,
    df2: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `fisher_snedecor_log_sf` in x, df1, df2. Each is None if it is not needed.

        f = log(BetaI(df2/2, df1/2, -df1*x/(df2*(df1*x/df2 + 1)) + 1))

    Derived in "Student's t and Fisher's F". Its weakest step is only checked numerically.
    """
    x, df1, df2 = operands((x, df1, df2))
    grad_x: Tensor | None = None
    grad_df1: Tensor | None = None
    grad_df2: Tensor | None = None
    zero = x == 0.0
    test = x == math.inf
    still = zero | test | (x < 0.0)
    a = 0.5 * df1
    b = 0.5 * df2
    x_gated = gate(still, x, False)
    part = a / b
    part_2 = x_gated * part
    log_x = torch.log(x_gated)
    X, Y, log_X, log_Y = shares(part_2, log_x + torch.log(part))
    x_gated_2 = gate(test, x_gated, False)
    a_gated = gate(test, a, False)
    b_gated = gate(test, b, False)
    n = a_gated + b_gated
    part_a = a_gated / n
    part_b = b_gated / n
    mix = part_a * x_gated_2 + part_b
    gap = (1.0 - x_gated_2) / mix * (a_gated * part_b)
    gap_2 = torch.where(test, -gate(test, b), gap)
    I, J, _, _, root, up, down, _, log_I_a, log_J_a, _, log_I_b, log_J_b = (
        beta_parts_twins(a, b, X, Y, log_X, log_Y, gap_2)
    )
    test_2 = J < 0.5
    down_gated = gate(test_2, down)
    root_gated = gate(test_2, root, False)
    J_gated = gate(test_2, J, False)
    if needs[1] or needs[2]:
        test_3 = I < 0.5
        up_gated = gate(test_3, up)
        down_gated_2 = gate(test_3, down, False)
    if needs[0]:
        part_3 = root_gated * (root_gated / (J_gated * gate(test_2, x_gated, False)))
        part_4 = -torch.where(test_2, 1.0 / gate(test_2, x_gated) * down_gated, part_3)
        grad_x = torch.where(still, 0.0, part_4)
    if needs[1]:
        part_5 = -gate(test_3, log_J_a, False) / down_gated_2
        part_6 = -torch.where(test_3, gate(test_3, log_I_a) / up_gated, part_5) - 1.0 / a
        V_a = velocity(b, a, 1.0 / part_2, -gap_2, part_6)
        part_7 = -0.5 * V_a
        part_8 = root_gated * (gate(test_2, part_7, False) * root_gated / J_gated)
        part_9 = -torch.where(test_2, gate(test_2, part_7) * down_gated, part_8)
        grad_df1 = torch.where(still, 0.0, part_9)
    if needs[2]:
        part_10 = -gate(test_3, log_J_b, False) / down_gated_2
        part_11 = torch.where(test_3, gate(test_3, log_I_b) / up_gated, part_10) - 1.0 / b
        V_b = velocity(a, b, part_2, gap_2, part_11)
        part_12 = 0.5 * V_b
        part_13 = root_gated * (gate(test_2, part_12, False) * root_gated / J_gated)
        part_14 = -torch.where(test_2, gate(test_2, part_12) * down_gated, part_13)
        grad_df2 = torch.where(still, 0.0, part_14)
    return grad_x, grad_df1, grad_df2


def fisher_snedecor_icdf(p: Elements, df1: Elements, df2: Elements) -> Tensor:
    """The icdf of the fisher-snedecor distribution.

        f = df2/(df1*(1 - 1/(1 + 1/BetaOdds(df1/2, df2/2, p)))*(1 + 1/BetaOdds(df1/2, df2/2, p)))

    Derived in "Student's t and Fisher's F". Its weakest step is only checked numerically.
    """
    p, df1, df2 = operands((p, df1, df2))
    dtype = p.dtype
    a = 0.5 * df1
    b = 0.5 * df2
    given, rest = chances(p)
    X, Y, log_X, log_Y = beta_quantile(a, b, given, rest)
    part = b / a
    x = X * part / Y
    test_2 = (x == math.inf) | (X < FLOOR[dtype]) | (Y < FLOOR[dtype])
    test = test_2 | (x < FLOOR[dtype])
    part_2 = (gate(test, log_X) - gate(test, log_Y)) + torch.log(gate(test, part))
    part_3 = torch.sqrt(gate(test, x, False))
    root = torch.where(test, torch.exp(0.5 * part_2), part_3)
    return root * root


def fisher_snedecor_icdf_grad(
    p: Elements,
    df1: Elements,
    df2: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `fisher_snedecor_icdf` in p, df1, df2. Each is None if it is not needed.

        f = df2/(df1*(1 - 1/(1 + 1/BetaOdds(df1/2, df2/2, p)))*(1 + 1/BetaOdds(df1/2, df2/2, p)))

    Derived in "Student's t and Fisher's F". Its weakest step is only checked numerically.
    """
    p, df1, df2 = operands((p, df1, df2))
    dtype = p.dtype
    grad_p: Tensor | None = None
    grad_df1: Tensor | None = None
    grad_df2: Tensor | None = None
    given, rest = chances(p)
    least = torch.where(given < rest, given, rest)
    a = 0.5 * df1
    b = 0.5 * df2
    X, Y, log_X, log_Y, spread, t_a, t_b, gap = beta_quantile_gap(a, b, given, rest)
    part = b / a
    x = X * part / Y
    test_2 = (x == math.inf) | (X < FLOOR[dtype]) | (Y < FLOOR[dtype])
    test = test_2 | (x < FLOOR[dtype])
    part_2 = (gate(test, log_X) - gate(test, log_Y)) + torch.log(gate(test, part))
    part_3 = torch.sqrt(gate(test, x, False))
    root = torch.where(test, torch.exp(0.5 * part_2), part_3)
    test_3 = (least == 0.0) | (root * root == math.inf)
    root_gated = gate(test_3, root, False)
    if needs[1] or needs[2]:
        b_gated = gate(test_3, b, False)
        a_gated = gate(test_3, a, False)
        Y_gated = gate(test_3, Y, False)
        X_gated = gate(test_3, X, False)
        gap_gated = gate(test_3, gap, False)
    if needs[0]:
        part_4 = root_gated * gate(test_3, spread, False)
        part_5 = root_gated / gate(test_3, least, False) * part_4
        grad_p = torch.where(test_3, 0.0, part_5)
    if needs[1]:
        part_6 = gate(test_3, t_a, False) - 1.0 / a_gated
        V_a = velocity(b_gated, a_gated, Y_gated / X_gated, -gap_gated, part_6)
        grad_df1 = torch.where(test_3, 0.0, 0.5 * root_gated * (V_a * root_gated))
    if needs[2]:
        part_7 = -gate(test_3, t_b, False) - 1.0 / b_gated
        V_b = velocity(a_gated, b_gated, X_gated / Y_gated, gap_gated, part_7)
        grad_df2 = torch.where(test_3, 0.0, -0.5 * root_gated * (V_b * root_gated))
    return grad_p, grad_df1, grad_df2


def fisher_snedecor_isf(p: Elements, df1: Elements, df2: Elements) -> Tensor:
    """The isf of the fisher-snedecor distribution.

        f = df2/(df1*(1 - 1/(1 + 1/BetaOdds(df1/2, df2/2, 1 - p)))*(1 + 1/BetaOdds(df1/2, df2/2, 1 -
            p)))

    Derived in "Student's t and Fisher's F". Its weakest step is only checked numerically.
    """
    p, df1, df2 = operands((p, df1, df2))
    dtype = p.dtype
    a = 0.5 * df1
    b = 0.5 * df2
    given, rest = chances(p)
    X, Y, log_X, log_Y = beta_quantile(a, b, rest, given)
    part = b / a
    x = X * part / Y
    test_2 = (x == math.inf) | (X < FLOOR[dtype]) | (Y < FLOOR[dtype])
    test = test_2 | (x < FLOOR[dtype])
    part_2 = (gate(test, log_X) - gate(test, log_Y)) + torch.log(gate(test, part))
    part_3 = torch.sqrt(gate(test, x, False))
    root = torch.where(test, torch.exp(0.5 * part_2), part_3)
    return root * root


def fisher_snedecor_isf_grad(
    p: Elements,
    df1: Elements,
    df2: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `fisher_snedecor_isf` in p, df1, df2. Each is None if it is not needed.

        f = df2/(df1*(1 - 1/(1 + 1/BetaOdds(df1/2, df2/2, 1 - p)))*(1 + 1/BetaOdds(df1/2, df2/2, 1 -
            p)))

    Derived in "Student's t and Fisher's F". Its weakest step is only checked numerically.
    """
    p, df1, df2 = operands((p, df1, df2))
    dtype = p.dtype
    grad_p: Tensor | None = None
    grad_df1: Tensor | None = None
    grad_df2: Tensor | None = None
    given, rest = chances(p)
    least = torch.where(rest < given, rest, given)
    a = 0.5 * df1
    b = 0.5 * df2
    X, Y, log_X, log_Y, spread, t_a, t_b, gap = beta_quantile_gap(a, b, rest, given)
    part = b / a
    x = X * part / Y
    test_2 = (x == math.inf) | (X < FLOOR[dtype]) | (Y < FLOOR[dtype])
    test = test_2 | (x < FLOOR[dtype])
    part_2 = (gate(test, log_X) - gate(test, log_Y)) + torch.log(gate(test, part))
    part_3 = torch.sqrt(gate(test, x, False))
    root = torch.where(test, torch.exp(0.5 * part_2), part_3)
    test_3 = (least == 0.0) | (root * root == math.inf)
    root_gated = gate(test_3, root, False)
    if needs[1] or needs[2]:
        b_gated = gate(test_3, b, False)
        a_gated = gate(test_3, a, False)
        Y_gated = gate(test_3, Y, False)
        X_gated = gate(test_3, X, False)
        gap_gated = gate(test_3, gap, False)
    if needs[0]:
        part_4 = -(root_gated / gate(test_3, least, False))
        part_5 = part_4 * (root_gated * gate(test_3, spread, False))
        grad_p = torch.where(test_3, 0.0, part_5)
    if needs[1]:
        part_6 = gate(test_3, t_a, False) - 1.0 / a_gated
        V_a = velocity(b_gated, a_gated, Y_gated / X_gated, -gap_gated, part_6)
        grad_df1 = torch.where(test_3, 0.0, 0.5 * root_gated * (V_a * root_gated))
    if needs[2]:
        part_7 = -gate(test_3, t_b, False) - 1.0 / b_gated
        V_b = velocity(a_gated, b_gated, X_gated / Y_gated, gap_gated, part_7)
        grad_df2 = torch.where(test_3, 0.0, -0.5 * root_gated * (V_b * root_gated))
    return grad_p, grad_df1, grad_df2
