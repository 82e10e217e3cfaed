# Generated from notebooks/student.py. Do not edit: change that file and run `make book`.
"""Derived in the chapter "Student's t"."""

import math

import torch
from torch import Tensor

from ._prelude import Elements, filled, gate, operands
from .bregman import trigamma
from .cauchy import log1p_square
from .degrees_of_freedom import fourth_root, shares, slopes, velocity
from .incomplete import beta_tails
from .incomplete_inverse import beta_quantile, beta_quantile_gap
from .special import deviance, digamma_rise, standard, stirling
from .tails import chances


def constant(df: Tensor) -> tuple[Tensor, ...]:
    """The logarithm of Student's density at 0, and its slope.

        C = -log(df*pi)/2 - loggamma(df/2) + loggamma(df/2 + 1/2)
        C_nu = -polygamma(0, df/2)/2 + polygamma(0, df/2 + 1/2)/2 - 1/(2*df)

    Derived in "Student's t". Its weakest step is only checked numerically.
    """
    part = 0.5 * df
    delta_up, epsilon_up = stirling(0.5 + part)
    delta_down, epsilon_down = stirling(part)
    test = df < 1.0
    df_gated = gate(test, df)
    part_2 = torch.log1p(df_gated) - torch.log(df_gated)
    r = torch.where(test, part_2, torch.log1p(1.0 / gate(test, df, False)))
    C = ((delta_up - delta_down) - 0.9189385332046728) + (part * r - 0.5)
    h_r = deviance(df.new_full((), 1.0), r, -1.0 / (1.0 + df))
    C_nu = 0.5 * h_r + 0.5 * (epsilon_down - epsilon_up)
    return C, C_nu


def core(df: Tensor, scale: Tensor) -> Tensor:
    """The width of Student's peak.

        core = (sqrt(df)*scale if df < 1 else scale)

    Derived in "Student's t".
    """
    test = df < 1.0
    width = torch.sqrt(gate(test, df)) * gate(test, scale)
    core_2 = torch.where(test, width, scale)
    return core_2


def unfold(
    size: Tensor,
    scale: Tensor,
    V: Tensor,
    first: Tensor,
    second: Tensor,
    half_distance: Tensor,
    density: Tensor,
) -> tuple[Tensor, ...]:
    """From the density of log z**2, as two factors, to the slopes in x, -scale and df.

        given half_distance = scale*size/2
        given density = first*second/size
        in_x = first*second/(scale*size)
        in_scale = first*second/scale
        in_nu = V*first*second

    Derived in "Student's t".
    """
    test = size < 1.0
    scale_gated = gate(test, scale)
    part = 0.5 * first * (second / half_distance)
    in_x = torch.where(test, density / scale_gated, part)
    part_2 = density * gate(test, size)
    part_3 = first * (second / gate(test, scale, False))
    in_scale = torch.where(test, part_2 / scale_gated, part_3)
    part_4 = first * (gate(test, V, False) * second)
    in_nu = torch.where(test, gate(test, V) * part_2, part_4)
    return in_x, in_scale, in_nu


def student_t_log_prob(x: Elements, df: Elements, loc: Elements, scale: Elements) -> Tensor:
    """The log_prob of the StudentT distribution.

        f = -(df/2 + 1/2)*log(1 + (-loc + x)**2/(df*scale**2)) - log(scale) - log(df*pi)/2 -
            loggamma(df/2) + loggamma(df/2 + 1/2)

    Derived in "Student's t". Its weakest step is only checked numerically.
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

    Derived in "Student's t". Its weakest step is only checked numerically.
    """
    x, df, loc, scale = operands((x, df, loc, scale))
    grad_x: Tensor | None = None
    grad_df: Tensor | None = None
    grad_loc: Tensor | None = None
    grad_scale: Tensor | None = None
    outside = abs(x) == math.inf
    width = torch.sqrt(df) * scale
    L, X, Y, g = log1p_square(gate(outside, x, False), loc, width)
    if needs[0] or needs[2]:
        part = g * (1.0 + df)
    if needs[0]:
        grad_x = torch.where(outside, 0.0, -part)
    if needs[1]:
        _, C_nu = constant(df)
        h_L = deviance(x.new_full((), 1.0), L, -X)
        grad_df = torch.where(outside, 0.0, C_nu + 0.5 * (X / df - h_L))
    if needs[2]:
        grad_loc = torch.where(outside, 0.0, part)
    if needs[3]:
        grad_scale = torch.where(outside, 0.0, (X * df - Y) / scale)
    return grad_x, grad_df, grad_loc, grad_scale


def student_t_entropy(df: Elements, loc: Elements, scale: Elements) -> Tensor:
    """The entropy of the StudentT distribution.

        H = (df/2 + 1/2)*(-polygamma(0, df/2) + polygamma(0, df/2 + 1/2)) + log(scale) +
            log(df*pi)/2 + loggamma(df/2) - loggamma(df/2 + 1/2)

    Derived in "Student's t". Its weakest step is only checked numerically.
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

    Derived in "Student's t". Its weakest step is only checked numerically.
    """
    df, loc, scale = operands((df, loc, scale))
    grad_df: Tensor | None = None
    grad_loc: Tensor | None = None
    grad_scale: Tensor | None = None
    if needs[0]:
        part = 0.5 * df
        _, curvature_up = trigamma(0.5 + part)
        _, curvature_down = trigamma(part)
        part_2 = (curvature_up - (1.0 + 0.5 / df) / df) / (1.0 + df)
        grad_df = part_2 - curvature_down * ((1.0 + 1.0 / df) / df)
    if needs[1]:
        grad_loc = filled(loc, 0.0)
    if needs[2]:
        grad_scale = 1.0 / scale
    return grad_df, grad_loc, grad_scale


def student_t_cdf(x: Elements, df: Elements, loc: Elements, scale: Elements) -> Tensor:
    """The cdf of the StudentT distribution.

        f = (exp(2*(-loc + x)*exp(-loggamma(df/2) + loggamma(df/2 +
            1/2))/(sqrt(df)*scale*sqrt(pi)))/2 if (-loc + x)/scale == 0 else (BetaI(df/2, 1/2, 1 -
            (1 if (-loc + x)/scale == 0 else (-(-loc + x)/scale if (-loc + x)/scale < 0 else (-loc +
            x)/scale))**2/(df*(1 + (1 if (-loc + x)/scale == 0 else (-(-loc + x)/scale if (-loc +
            x)/scale < 0 else (-loc + x)/scale))**2/df)))/2 if (-loc + x)/scale < 0 else BetaI(1/2,
            df/2, (1 if (-loc + x)/scale == 0 else (-(-loc + x)/scale if (-loc + x)/scale < 0 else
            (-loc + x)/scale))**2/(df*(1 + (1 if (-loc + x)/scale == 0 else (-(-loc + x)/scale if
            (-loc + x)/scale < 0 else (-loc + x)/scale))**2/df)))/2 + 1/2))

    Derived in "Student's t". Its weakest step is only checked numerically.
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
    half_distance = torch.where(centre, 0.5 * gate(centre, scale_gated), part_5)
    part_6 = (0.6931471805599453 + torch.log(half_distance)) - torch.log(scale_gated)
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

    Derived in "Student's t". Its weakest step is only checked numerically.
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
    half_distance = torch.where(centre, 0.5 * gate(centre, scale_gated), part_7)
    part_8 = 0.6931471805599453 + torch.log(gate(test_2, half_distance))
    part_9 = part_8 - torch.log(gate(test_2, scale_gated))
    log_size = torch.where(test_2, part_9, torch.log(gate(test_2, size, False)))
    X, Y, log_X, log_Y = shares(odds, 2.0 * log_size - torch.log(df_gated))
    gap = 0.5 * Y - 0.5 * X * df_gated
    _, _, root, _, _, _, in_b = slopes(part_2, part_3, X, Y, log_X, log_Y, gap)
    V = velocity(part_2, part_3, odds, gap, in_b - 2.0 / df_gated)
    density = torch.exp(gate(centre, C, False) + log_Y * (0.5 + part_3))
    in_x, in_scale, in_nu = unfold(size, scale_gated, 0.25 * V, root, root, half_distance, density)
    if needs[0] or needs[2] or needs[3]:
        scale_gated_2 = gate(centre, scale)
    if needs[1] or needs[3]:
        z_gated_2 = gate(centre, z)
    if needs[2] or needs[3]:
        part_10 = -peak
    if needs[0]:
        grad_x = torch.where(test, 0.0, torch.where(centre, peak / scale_gated_2, in_x))
    if needs[1]:
        part_11 = gate(centre, C_nu) * peak * z_gated_2
        part_12 = torch.where(centre, part_11, torch.where(left, -in_nu, in_nu))
        grad_df = torch.where(test, 0.0, part_12)
    if needs[2]:
        part_13 = torch.where(centre, part_10 / scale_gated_2, -in_x)
        grad_loc = torch.where(test, 0.0, part_13)
    if needs[3]:
        part_14 = torch.where(left, in_scale, -in_scale)
        part_15 = torch.where(centre, part_10 * z_gated_2 / scale_gated_2, part_14)
        grad_scale = torch.where(test, 0.0, part_15)
    return grad_x, grad_df, grad_loc, grad_scale


def student_t_log_cdf(x: Elements, df: Elements, loc: Elements, scale: Elements) -> Tensor:
    """The log_cdf of the StudentT distribution.

        f = log((exp(2*(-loc + x)*exp(-loggamma(df/2) + loggamma(df/2 +
            1/2))/(sqrt(df)*scale*sqrt(pi)))/2 if (-loc + x)/scale == 0 else (BetaI(df/2, 1/2, 1 -
            (1 if (-loc + x)/scale == 0 else (-(-loc + x)/scale if (-loc + x)/scale < 0 else (-loc +
            x)/scale))**2/(df*(1 + (1 if (-loc + x)/scale == 0 else (-(-loc + x)/scale if (-loc +
            x)/scale < 0 else (-loc + x)/scale))**2/df)))/2 if (-loc + x)/scale < 0 else BetaI(1/2,
            df/2, (1 if (-loc + x)/scale == 0 else (-(-loc + x)/scale if (-loc + x)/scale < 0 else
            (-loc + x)/scale))**2/(df*(1 + (1 if (-loc + x)/scale == 0 else (-(-loc + x)/scale if
            (-loc + x)/scale < 0 else (-loc + x)/scale))**2/df)))/2 + 1/2)))

    Derived in "Student's t". Its weakest step is only checked numerically.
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
    half_distance = torch.where(centre, 0.5 * gate(centre, scale_gated), part_5)
    part_6 = (0.6931471805599453 + torch.log(half_distance)) - torch.log(scale_gated)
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

    Derived in "Student's t". Its weakest step is only checked numerically.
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
    half_distance = torch.where(centre, 0.5 * gate(centre, scale_gated), part_7)
    part_8 = 0.6931471805599453 + torch.log(gate(test_2, half_distance))
    part_9 = part_8 - torch.log(gate(test_2, scale_gated))
    log_size = torch.where(test_2, part_9, torch.log(gate(test_2, size, False)))
    X, Y, log_X, log_Y = shares(odds, 2.0 * log_size - torch.log(df_gated))
    gap = 0.5 * Y - 0.5 * X * df_gated
    I, J, root, _, down, _, in_b = slopes(part_2, part_3, X, Y, log_X, log_Y, gap)
    V = velocity(part_2, part_3, odds, gap, in_b - 2.0 / df_gated)
    part_10 = 0.25 * V
    density = torch.exp(gate(centre, C, False) + log_Y * (0.5 + part_3))
    part_11 = 2.0 * gate(left, density) / gate(left, J)
    half_distance_gated = gate(left, half_distance)
    scale_gated_2 = gate(left, scale_gated)
    part_12 = 2.0 * gate(left, down)
    part_gated = gate(left, part_10)
    part_13 = x.new_full((), 1.0)
    size_gated = gate(left, size)
    in_x, in_scale, in_nu = (
        unfold(size_gated, scale_gated_2, part_gated, part_12, part_13, half_distance_gated,
        part_11)
    )
    root_gated = gate(left, root, False)
    larger = 0.5 + 0.5 * gate(left, I, False)
    part_14 = gate(left, density, False) / larger
    half_distance_gated_2 = gate(left, half_distance, False)
    scale_gated_3 = gate(left, scale_gated, False)
    part_gated_2 = gate(left, part_10, False)
    size_gated_2 = gate(left, size, False)
    part_15 = root_gated / larger
    in_x_2, in_scale_2, in_nu_2 = (
        unfold(size_gated_2, scale_gated_3, part_gated_2, root_gated, part_15,
        half_distance_gated_2, part_14)
    )
    if needs[0] or needs[2] or needs[3]:
        part_16 = gate(centre, scale) * tail
    if needs[2] or needs[3]:
        part_17 = -peak
    if needs[0]:
        part_18 = torch.where(centre, peak / part_16, torch.where(left, in_x, in_x_2))
        grad_x = torch.where(test, 0.0, part_18)
    if needs[1]:
        part_19 = gate(centre, C_nu) * peak * z_gated / tail
        part_20 = torch.where(centre, part_19, torch.where(left, -in_nu, in_nu_2))
        grad_df = torch.where(test, 0.0, part_20)
    if needs[2]:
        part_21 = torch.where(left, -in_x, -in_x_2)
        grad_loc = torch.where(test, 0.0, torch.where(centre, part_17 / part_16, part_21))
    if needs[3]:
        part_22 = torch.where(left, in_scale, -in_scale_2)
        part_23 = torch.where(centre, part_17 * z_gated / part_16, part_22)
        grad_scale = torch.where(test, 0.0, part_23)
    return grad_x, grad_df, grad_loc, grad_scale


def student_t_sf(x: Elements, df: Elements, loc: Elements, scale: Elements) -> Tensor:
    """The sf of the StudentT distribution.

        f = (exp(-2*(-loc + x)*exp(-loggamma(df/2) + loggamma(df/2 +
            1/2))/(sqrt(df)*scale*sqrt(pi)))/2 if (-loc + x)/scale == 0 else (BetaI(1/2, df/2, (1 if
            (-loc + x)/scale == 0 else (-(-loc + x)/scale if (-loc + x)/scale < 0 else (-loc +
            x)/scale))**2/(df*(1 + (1 if (-loc + x)/scale == 0 else (-(-loc + x)/scale if (-loc +
            x)/scale < 0 else (-loc + x)/scale))**2/df)))/2 + 1/2 if (-loc + x)/scale < 0 else
            BetaI(df/2, 1/2, 1 - (1 if (-loc + x)/scale == 0 else (-(-loc + x)/scale if (-loc +
            x)/scale < 0 else (-loc + x)/scale))**2/(df*(1 + (1 if (-loc + x)/scale == 0 else
            (-(-loc + x)/scale if (-loc + x)/scale < 0 else (-loc + x)/scale))**2/df)))/2))

    Derived in "Student's t". Its weakest step is only checked numerically.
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
    half_distance = torch.where(centre, 0.5 * gate(centre, scale_gated), part_5)
    part_6 = (0.6931471805599453 + torch.log(half_distance)) - torch.log(scale_gated)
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

    Derived in "Student's t". Its weakest step is only checked numerically.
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
    half_distance = torch.where(centre, 0.5 * gate(centre, scale_gated), part_7)
    part_8 = 0.6931471805599453 + torch.log(gate(test_2, half_distance))
    part_9 = part_8 - torch.log(gate(test_2, scale_gated))
    log_size = torch.where(test_2, part_9, torch.log(gate(test_2, size, False)))
    X, Y, log_X, log_Y = shares(odds, 2.0 * log_size - torch.log(df_gated))
    gap = 0.5 * Y - 0.5 * X * df_gated
    _, _, root, _, _, _, in_b = slopes(part_2, part_3, X, Y, log_X, log_Y, gap)
    V = velocity(part_2, part_3, odds, gap, in_b - 2.0 / df_gated)
    density = torch.exp(gate(centre, C, False) + log_Y * (0.5 + part_3))
    in_x, in_scale, in_nu = unfold(size, scale_gated, 0.25 * V, root, root, half_distance, density)
    if needs[0] or needs[2] or needs[3]:
        scale_gated_2 = gate(centre, scale)
    if needs[1] or needs[3]:
        z_gated_2 = gate(centre, z)
    if needs[2] or needs[3]:
        part_10 = -peak
    if needs[0]:
        grad_x = torch.where(test, 0.0, -torch.where(centre, peak / scale_gated_2, in_x))
    if needs[1]:
        part_11 = gate(centre, C_nu) * peak * z_gated_2
        part_12 = -torch.where(centre, part_11, torch.where(left, -in_nu, in_nu))
        grad_df = torch.where(test, 0.0, part_12)
    if needs[2]:
        part_13 = -torch.where(centre, part_10 / scale_gated_2, -in_x)
        grad_loc = torch.where(test, 0.0, part_13)
    if needs[3]:
        part_14 = torch.where(left, in_scale, -in_scale)
        part_15 = -torch.where(centre, part_10 * z_gated_2 / scale_gated_2, part_14)
        grad_scale = torch.where(test, 0.0, part_15)
    return grad_x, grad_df, grad_loc, grad_scale


def student_t_log_sf(x: Elements, df: Elements, loc: Elements, scale: Elements) -> Tensor:
    """The log_sf of the StudentT distribution.

        f = log((exp(-2*(-loc + x)*exp(-loggamma(df/2) + loggamma(df/2 +
            1/2))/(sqrt(df)*scale*sqrt(pi)))/2 if (-loc + x)/scale == 0 else (BetaI(1/2, df/2, (1 if
            (-loc + x)/scale == 0 else (-(-loc + x)/scale if (-loc + x)/scale < 0 else (-loc +
            x)/scale))**2/(df*(1 + (1 if (-loc + x)/scale == 0 else (-(-loc + x)/scale if (-loc +
            x)/scale < 0 else (-loc + x)/scale))**2/df)))/2 + 1/2 if (-loc + x)/scale < 0 else
            BetaI(df/2, 1/2, 1 - (1 if (-loc + x)/scale == 0 else (-(-loc + x)/scale if (-loc +
            x)/scale < 0 else (-loc + x)/scale))**2/(df*(1 + (1 if (-loc + x)/scale == 0 else
            (-(-loc + x)/scale if (-loc + x)/scale < 0 else (-loc + x)/scale))**2/df)))/2)))

    Derived in "Student's t". Its weakest step is only checked numerically.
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
    half_distance = torch.where(centre, 0.5 * gate(centre, scale_gated), part_5)
    part_6 = (0.6931471805599453 + torch.log(half_distance)) - torch.log(scale_gated)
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

    Derived in "Student's t". Its weakest step is only checked numerically.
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
    half_distance = torch.where(centre, 0.5 * gate(centre, scale_gated), part_7)
    part_8 = 0.6931471805599453 + torch.log(gate(test_2, half_distance))
    part_9 = part_8 - torch.log(gate(test_2, scale_gated))
    log_size = torch.where(test_2, part_9, torch.log(gate(test_2, size, False)))
    X, Y, log_X, log_Y = shares(odds, 2.0 * log_size - torch.log(df_gated))
    gap = 0.5 * Y - 0.5 * X * df_gated
    I, J, root, _, down, _, in_b = slopes(part_2, part_3, X, Y, log_X, log_Y, gap)
    V = velocity(part_2, part_3, odds, gap, in_b - 2.0 / df_gated)
    part_10 = 0.25 * V
    root_gated = gate(left, root)
    larger = 0.5 + 0.5 * gate(left, I)
    density = torch.exp(gate(centre, C, False) + log_Y * (0.5 + part_3))
    part_11 = gate(left, density) / larger
    half_distance_gated = gate(left, half_distance)
    scale_gated_2 = gate(left, scale_gated)
    part_gated = gate(left, part_10)
    part_12 = root_gated / larger
    size_gated = gate(left, size)
    in_x, in_scale, in_nu = (
        unfold(size_gated, scale_gated_2, part_gated, root_gated, part_12, half_distance_gated,
        part_11)
    )
    part_13 = 2.0 * gate(left, density, False) / gate(left, J, False)
    half_distance_gated_2 = gate(left, half_distance, False)
    scale_gated_3 = gate(left, scale_gated, False)
    part_14 = 2.0 * gate(left, down, False)
    part_gated_2 = gate(left, part_10, False)
    size_gated_2 = gate(left, size, False)
    part_15 = x.new_full((), 1.0)
    in_x_2, in_scale_2, in_nu_2 = (
        unfold(size_gated_2, scale_gated_3, part_gated_2, part_14, part_15, half_distance_gated_2,
        part_13)
    )
    if needs[0] or needs[2] or needs[3]:
        part_16 = gate(centre, scale) * tail
    if needs[0]:
        part_17 = torch.where(centre, -peak / part_16, torch.where(left, -in_x, -in_x_2))
        grad_x = torch.where(test, 0.0, part_17)
    if needs[1]:
        part_18 = -gate(centre, C_nu) * peak * z_gated / tail
        part_19 = torch.where(centre, part_18, torch.where(left, in_nu, -in_nu_2))
        grad_df = torch.where(test, 0.0, part_19)
    if needs[2]:
        part_20 = torch.where(centre, peak / part_16, torch.where(left, in_x, in_x_2))
        grad_loc = torch.where(test, 0.0, part_20)
    if needs[3]:
        part_21 = torch.where(left, -in_scale, in_scale_2)
        part_22 = torch.where(centre, peak * z_gated / part_16, part_21)
        grad_scale = torch.where(test, 0.0, part_22)
    return grad_x, grad_df, grad_loc, grad_scale


def student_t_icdf(p: Elements, df: Elements, loc: Elements, scale: Elements) -> Tensor:
    """The icdf of the StudentT distribution.

        f = loc + (sqrt(df)*scale*sqrt(pi)*(2*p - 1)*exp(loggamma(df/2) - loggamma(df/2 + 1/2))/2 if
            p == 1 - p else sqrt(df)*scale*sqrt(1/(1 - 1/(1 + 1/BetaOdds(1/2, df/2, 1 - (1/2 if p ==
            1 - p else 2*(p if p < 1 - p else 1 - p))))))*(-1 if p < 1 - p else 1)/sqrt(1 +
            1/BetaOdds(1/2, df/2, 1 - (1/2 if p == 1 - p else 2*(p if p < 1 - p else 1 - p)))))

    Derived in "Student's t". Its weakest step is only checked numerically.
    """
    p, df, loc, scale = operands((p, df, loc, scale))
    given, rest = chances(p)
    centre = given == rest
    C, _ = constant(gate(centre, df))
    tangent = 0.5 * (gate(centre, given) - gate(centre, rest)) * torch.exp(-C)
    test = given < rest
    sign = torch.where(test, p.new_full((), -1.0), 1.0)
    df_gated = gate(centre, df, False)
    part = torch.where(test, gate(centre, given, False), gate(centre, rest, False))
    beyond = torch.where(centre, 0.5, 2.0 * part)
    between = 1.0 - beyond
    X, Y, log_X, log_Y = beta_quantile(p.new_full((), 0.5), 0.5 * df_gated, between, beyond)
    sqrt_size = fourth_root(df_gated, X, Y, log_X, log_Y)
    part_2 = sign * sqrt_size * (gate(centre, scale, False) * sqrt_size)
    return loc + torch.where(centre, gate(centre, scale) * tangent, part_2)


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

    Derived in "Student's t". Its weakest step is only checked numerically.
    """
    p, df, loc, scale = operands((p, df, loc, scale))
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
    X, Y, log_X, log_Y, inverse_hazard, _, t_b, gap = (
        beta_quantile_gap(part, part_2, between, beyond)
    )
    sqrt_size = fourth_root(df, X, Y, log_X, log_Y)
    stretched = scale * sqrt_size
    test_2 = (beyond == 0.0) | (sqrt_size * stretched == math.inf)
    if needs[0] or needs[1] or needs[3]:
        df_gated = gate(test_2, df, False)
        C, C_nu = constant(gate(centre, df_gated))
        part_3 = torch.exp(-C)
        sqrt_size_gated = gate(centre, gate(test_2, sqrt_size, False), False)
    if needs[0] or needs[1]:
        scale_gated = gate(centre, gate(test_2, scale, False))
        stretched_gated = gate(centre, gate(test_2, stretched, False), False)
    if needs[1] or needs[3]:
        given_gated = gate(centre, gate(test_2, given, False))
        tangent = 0.5 * (given_gated - gate(centre, gate(test_2, rest, False))) * part_3
        sign = torch.where(test, p.new_full((), -1.0), 1.0)
    if needs[0]:
        between_gated = gate(centre, gate(test_2, between, False), False)
        beyond_gated = gate(centre, gate(test_2, beyond, False), False)
        least = torch.where(between < beyond, between_gated, beyond_gated)
        inverse_hazard_gated = gate(centre, gate(test_2, inverse_hazard, False), False)
        part_4 = sqrt_size_gated / least * (inverse_hazard_gated * stretched_gated)
        part_5 = torch.where(centre, scale_gated * part_3, part_4)
        grad_p = torch.where(test_2, 0.0, part_5)
    if needs[1]:
        X_gated = gate(centre, gate(test_2, X, False), False)
        part_6 = -gate(centre, gate(test_2, t_b, False), False)
        part_7 = X_gated / gate(centre, gate(test_2, Y, False), False)
        part_gated = gate(centre, gate(test_2, part_2, False), False)
        gap_gated = gate(centre, gate(test_2, gap, False), False)
        part_8 = part_6 - 2.0 / gate(centre, df_gated, False)
        V = velocity(part, part_gated, part_7, gap_gated, part_8)
        part_9 = -0.25 * sign * stretched_gated * (V * sqrt_size_gated)
        part_10 = torch.where(centre, -C_nu * scale_gated * tangent, part_9)
        grad_df = torch.where(test_2, 0.0, part_10)
    if needs[2]:
        grad_loc = torch.where(test_2, p.new_full((), 0.0), 1.0)
    if needs[3]:
        part_11 = torch.where(centre, tangent, sqrt_size_gated * sqrt_size_gated * sign)
        grad_scale = torch.where(test_2, 0.0, part_11)
    return grad_p, grad_df, grad_loc, grad_scale


def student_t_isf(p: Elements, df: Elements, loc: Elements, scale: Elements) -> Tensor:
    """The isf of the StudentT distribution.

        f = loc + (sqrt(df)*scale*sqrt(pi)*(1 - 2*p)*exp(loggamma(df/2) - loggamma(df/2 + 1/2))/2 if
            1 - p == p else sqrt(df)*scale*sqrt(1/(1 - 1/(1 + 1/BetaOdds(1/2, df/2, 1 - (1/2 if 1 -
            p == p else 2*(1 - p if 1 - p < p else p))))))*(-1 if 1 - p < p else 1)/sqrt(1 +
            1/BetaOdds(1/2, df/2, 1 - (1/2 if 1 - p == p else 2*(1 - p if 1 - p < p else p)))))

    Derived in "Student's t". Its weakest step is only checked numerically.
    """
    p, df, loc, scale = operands((p, df, loc, scale))
    given, rest = chances(p)
    centre = rest == given
    C, _ = constant(gate(centre, df))
    tangent = 0.5 * (gate(centre, rest) - gate(centre, given)) * torch.exp(-C)
    test = rest < given
    sign = torch.where(test, p.new_full((), -1.0), 1.0)
    df_gated = gate(centre, df, False)
    part = torch.where(test, gate(centre, rest, False), gate(centre, given, False))
    beyond = torch.where(centre, 0.5, 2.0 * part)
    between = 1.0 - beyond
    X, Y, log_X, log_Y = beta_quantile(p.new_full((), 0.5), 0.5 * df_gated, between, beyond)
    sqrt_size = fourth_root(df_gated, X, Y, log_X, log_Y)
    part_2 = sign * sqrt_size * (gate(centre, scale, False) * sqrt_size)
    return loc + torch.where(centre, gate(centre, scale) * tangent, part_2)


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

    Derived in "Student's t". Its weakest step is only checked numerically.
    """
    p, df, loc, scale = operands((p, df, loc, scale))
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
    X, Y, log_X, log_Y, inverse_hazard, _, t_b, gap = (
        beta_quantile_gap(part, part_2, between, beyond)
    )
    sqrt_size = fourth_root(df, X, Y, log_X, log_Y)
    stretched = scale * sqrt_size
    test_2 = (beyond == 0.0) | (sqrt_size * stretched == math.inf)
    if needs[0] or needs[1] or needs[3]:
        df_gated = gate(test_2, df, False)
        C, C_nu = constant(gate(centre, df_gated))
        part_3 = torch.exp(-C)
        sqrt_size_gated = gate(centre, gate(test_2, sqrt_size, False), False)
    if needs[0] or needs[1]:
        scale_gated = gate(centre, gate(test_2, scale, False))
        stretched_gated = gate(centre, gate(test_2, stretched, False), False)
    if needs[1] or needs[3]:
        given_gated = gate(centre, gate(test_2, given, False))
        tangent = 0.5 * (gate(centre, gate(test_2, rest, False)) - given_gated) * part_3
        sign = torch.where(test, p.new_full((), -1.0), 1.0)
    if needs[0]:
        between_gated = gate(centre, gate(test_2, between, False), False)
        beyond_gated = gate(centre, gate(test_2, beyond, False), False)
        least = torch.where(between < beyond, between_gated, beyond_gated)
        inverse_hazard_gated = gate(centre, gate(test_2, inverse_hazard, False), False)
        part_4 = sqrt_size_gated / least * (inverse_hazard_gated * stretched_gated)
        part_5 = -torch.where(centre, scale_gated * part_3, part_4)
        grad_p = torch.where(test_2, 0.0, part_5)
    if needs[1]:
        X_gated = gate(centre, gate(test_2, X, False), False)
        part_6 = -gate(centre, gate(test_2, t_b, False), False)
        part_7 = X_gated / gate(centre, gate(test_2, Y, False), False)
        part_gated = gate(centre, gate(test_2, part_2, False), False)
        gap_gated = gate(centre, gate(test_2, gap, False), False)
        part_8 = part_6 - 2.0 / gate(centre, df_gated, False)
        V = velocity(part, part_gated, part_7, gap_gated, part_8)
        part_9 = -0.25 * sign * stretched_gated * (V * sqrt_size_gated)
        part_10 = torch.where(centre, -C_nu * scale_gated * tangent, part_9)
        grad_df = torch.where(test_2, 0.0, part_10)
    if needs[2]:
        grad_loc = torch.where(test_2, p.new_full((), 0.0), 1.0)
    if needs[3]:
        part_11 = torch.where(centre, tangent, sqrt_size_gated * sqrt_size_gated * sign)
        grad_scale = torch.where(test_2, 0.0, part_11)
    return grad_p, grad_df, grad_loc, grad_scale


from ._moved import forwarding  # noqa: E402

__getattr__ = forwarding("student")
