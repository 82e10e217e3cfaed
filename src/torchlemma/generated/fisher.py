# Generated from notebooks/fisher.py. Do not edit: change that file and run `make book`.
"""Derived in the chapter "Fisher's F"."""

import math

import torch
from torch import Tensor

from ._prelude import Elements, gate, operands
from .bregman import bregman, trigamma
from .degrees_of_freedom import shares, slopes, square_root, velocity
from .incomplete import beta_tails
from .incomplete_inverse import beta_quantile, beta_quantile_gap
from .large import digamma_lag
from .special import deviance, stirling
from .tails import chances


def fisher_snedecor_entropy(df1: Elements, df2: Elements) -> Tensor:
    """The entropy of the FisherSnedecor distribution.

        H = n*polygamma(0, n) + (1 - a)*polygamma(0, a) - (b + 1)*polygamma(0, b) + log(b/a) +
            loggamma(df1/2) + loggamma(df2/2) - loggamma(df1/2 + df2/2)

    Derived in "Fisher's F". Its weakest step is only checked numerically.
    """
    df1, df2 = operands((df1, df2))
    a = 0.5 * df1
    lag_a = digamma_lag(a)
    b = 0.5 * df2
    lag_b = digamma_lag(b)
    n = a + b
    lag_n = digamma_lag(n)
    delta_b, _ = stirling(b)
    delta_a, _ = stirling(a)
    delta_n, _ = stirling(n)
    part = 0.5 * torch.log(0.15915494309189535 * a * (b / n))
    log_peak = part - (delta_b + (delta_a - delta_n))
    return ((lag_a * (a - 1.0) + lag_b * (1.0 + b)) - lag_n * n) - log_peak


def fisher_snedecor_entropy_grad(
    df1: Elements,
    df2: Elements,
    needs: tuple[bool, ...] = (True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `fisher_snedecor_entropy` in df1, df2. Each is None if it is not needed.

        H = n*polygamma(0, n) + (1 - a)*polygamma(0, a) - (b + 1)*polygamma(0, b) + log(b/a) +
            loggamma(df1/2) + loggamma(df2/2) - loggamma(df1/2 + df2/2)

    Derived in "Fisher's F". Its weakest step is only checked numerically.
    """
    df1, df2 = operands((df1, df2))
    grad_df1: Tensor | None = None
    grad_df2: Tensor | None = None
    a = 0.5 * df1
    b = 0.5 * df2
    n = a + b
    _, curvature_n = trigamma(n)
    part = 0.5 * curvature_n / n
    if needs[0]:
        excess, curvature = trigamma(a)
        grad_df1 = part + 0.5 * ((excess - curvature) - 0.5 * (b / n)) / a
    if needs[1]:
        excess_2, curvature_2 = trigamma(b)
        grad_df2 = part + 0.5 * ((-curvature_2 - excess_2) - 0.5 * (a / n)) / b
    return grad_df1, grad_df2


def fisher_snedecor_log_prob(x: Elements, df1: Elements, df2: Elements) -> Tensor:
    """The log_prob of the FisherSnedecor distribution.

        f = df1*log(df1*x/df2)/2 - (df1 + df2)*log(df1*x/df2 + 1)/2 - log(x) - loggamma(df1/2) -
            loggamma(df2/2) + loggamma(df1/2 + df2/2)

    Derived in "Fisher's F". Its weakest step is only checked numerically.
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
    log_peak = part - (delta_b + (delta_a - delta_n))
    x_gated = gate(zero, gate(outside, x, False), False)
    log_x = torch.log(x_gated)
    part_a = a / n
    mix = part_a * x_gated + part_b
    part_2 = mix * mix
    a_is_smaller = (x > 1.0) & (x < part_2) | (x < 1.0) & (part_2 < x)
    part_3 = gate(a_is_smaller, mix) / gate(a_is_smaller, x_gated)
    r = torch.log(torch.where(a_is_smaller, part_3, mix))
    part_4 = gate(a_is_smaller, r, False) - gate(a_is_smaller, log_x, False)
    r_a = torch.where(a_is_smaller, r, part_4)
    gap = (1.0 - x_gated) / mix * (a * part_b)
    D_a = deviance(a, r_a, -gap)
    part_5 = gate(a_is_smaller, log_x) + gate(a_is_smaller, r)
    r_b = torch.where(a_is_smaller, part_5, r)
    D_b = deviance(b, r_b, gap)
    part_6 = torch.where(df1 < 2.0, x.new_full((), math.inf), -math.inf)
    part_7 = (log_peak - log_x) - (D_a + D_b)
    part_8 = torch.where(zero, torch.where(flat, 0.0, part_6), part_7)
    return torch.where(outside, -math.inf, part_8)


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

    Derived in "Fisher's F". Its weakest step is only checked numerically.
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
        a_is_smaller = (x > 1.0) & (x < part) | (x < 1.0) & (part < x)
        part_2 = gate(a_is_smaller, mix) / gate(a_is_smaller, x_gated)
        r = torch.log(torch.where(a_is_smaller, part_2, mix))
        log_x = torch.log(x_gated)
        gap = (1.0 - x_gated) / mix * (a * part_b)
    if needs[0]:
        part_3 = (part_b * (a - 1.0) / x_gated - part_a * (1.0 + b)) / mix
        grad_x = torch.where(outside, 0.0, torch.where(zero, 0.0, part_3))
    if needs[1]:
        _, fall_a = bregman(a, n, b)
        part_4 = gate(a_is_smaller, r, False) - gate(a_is_smaller, log_x, False)
        r_a = torch.where(a_is_smaller, r, part_4)
        D_a = deviance(a, r_a, -gap)
        part_5 = torch.where(zero, 0.0, 0.5 * fall_a - 0.5 * D_a * (1.0 / a))
        grad_df1 = torch.where(outside, 0.0, part_5)
    if needs[2]:
        _, fall_b = bregman(b, n, a)
        part_6 = gate(a_is_smaller, log_x) + gate(a_is_smaller, r)
        r_b = torch.where(a_is_smaller, part_6, r)
        D_b = deviance(b, r_b, gap)
        part_7 = torch.where(zero, 0.0, 0.5 * fall_b - 0.5 * D_b * (1.0 / b))
        grad_df2 = torch.where(outside, 0.0, part_7)
    return grad_x, grad_df1, grad_df2


def fisher_snedecor_cdf(x: Elements, df1: Elements, df2: Elements) -> Tensor:
    """The cdf of the FisherSnedecor distribution.

        f = BetaI(df1/2, df2/2, df1*x/(df2*(df1*x/df2 + 1)))

    Derived in "Fisher's F". Its weakest step is only checked numerically.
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

    Derived in "Fisher's F". Its weakest step is only checked numerically.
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
    _, _, root, _, _, in_a, in_b = slopes(a, b, X, Y, log_X, log_Y, gap_2)
    if needs[0]:
        grad_x = torch.where(still, 0.0, root * (root / x_gated))
    if needs[1]:
        V_a = velocity(b, a, 1.0 / part_2, -gap_2, -in_a - 1.0 / a)
        grad_df1 = torch.where(still, 0.0, root * (-0.5 * V_a * root))
    if needs[2]:
        V_b = velocity(a, b, part_2, gap_2, in_b - 1.0 / b)
        grad_df2 = torch.where(still, 0.0, root * (0.5 * V_b * root))
    return grad_x, grad_df1, grad_df2


def fisher_snedecor_log_cdf(x: Elements, df1: Elements, df2: Elements) -> Tensor:
    """The log_cdf of the FisherSnedecor distribution.

        f = log(BetaI(df1/2, df2/2, df1*x/(df2*(df1*x/df2 + 1))))

    Derived in "Fisher's F". Its weakest step is only checked numerically.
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

    Derived in "Fisher's F". Its weakest step is only checked numerically.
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
    I, _, root, up, _, in_a, in_b = slopes(a, b, X, Y, log_X, log_Y, gap_2)
    test_2 = I < 0.5
    up_gated = gate(test_2, up)
    root_gated = gate(test_2, root, False)
    I_gated = gate(test_2, I, False)
    if needs[0]:
        part_3 = root_gated * (root_gated / (I_gated * gate(test_2, x_gated, False)))
        part_4 = torch.where(test_2, 1.0 / gate(test_2, x_gated) * up_gated, part_3)
        grad_x = torch.where(still, 0.0, part_4)
    if needs[1]:
        V_a = velocity(b, a, 1.0 / part_2, -gap_2, -in_a - 1.0 / a)
        part_5 = -0.5 * V_a
        part_6 = root_gated * (gate(test_2, part_5, False) * root_gated / I_gated)
        part_7 = torch.where(test_2, gate(test_2, part_5) * up_gated, part_6)
        grad_df1 = torch.where(still, 0.0, part_7)
    if needs[2]:
        V_b = velocity(a, b, part_2, gap_2, in_b - 1.0 / b)
        part_8 = 0.5 * V_b
        part_9 = root_gated * (gate(test_2, part_8, False) * root_gated / I_gated)
        part_10 = torch.where(test_2, gate(test_2, part_8) * up_gated, part_9)
        grad_df2 = torch.where(still, 0.0, part_10)
    return grad_x, grad_df1, grad_df2


def fisher_snedecor_sf(x: Elements, df1: Elements, df2: Elements) -> Tensor:
    """The sf of the FisherSnedecor distribution.

        f = BetaI(df2/2, df1/2, -df1*x/(df2*(df1*x/df2 + 1)) + 1)

    Derived in "Fisher's F". Its weakest step is only checked numerically.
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

    Derived in "Fisher's F". Its weakest step is only checked numerically.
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
    _, _, root, _, _, in_a, in_b = slopes(a, b, X, Y, log_X, log_Y, gap_2)
    part_3 = -root
    if needs[0]:
        grad_x = torch.where(still, 0.0, part_3 * (root / x_gated))
    if needs[1]:
        V_a = velocity(b, a, 1.0 / part_2, -gap_2, -in_a - 1.0 / a)
        grad_df1 = torch.where(still, 0.0, part_3 * (-0.5 * V_a * root))
    if needs[2]:
        V_b = velocity(a, b, part_2, gap_2, in_b - 1.0 / b)
        grad_df2 = torch.where(still, 0.0, part_3 * (0.5 * V_b * root))
    return grad_x, grad_df1, grad_df2


def fisher_snedecor_log_sf(x: Elements, df1: Elements, df2: Elements) -> Tensor:
    """The log_sf of the FisherSnedecor distribution.

        f = log(BetaI(df2/2, df1/2, -df1*x/(df2*(df1*x/df2 + 1)) + 1))

    Derived in "Fisher's F". Its weakest step is only checked numerically.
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

    Derived in "Fisher's F". Its weakest step is only checked numerically.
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
    _, J, root, _, down, in_a, in_b = slopes(a, b, X, Y, log_X, log_Y, gap_2)
    test_2 = J < 0.5
    down_gated = gate(test_2, down)
    root_gated = gate(test_2, root, False)
    J_gated = gate(test_2, J, False)
    if needs[0]:
        part_3 = root_gated * (root_gated / (J_gated * gate(test_2, x_gated, False)))
        part_4 = -torch.where(test_2, 1.0 / gate(test_2, x_gated) * down_gated, part_3)
        grad_x = torch.where(still, 0.0, part_4)
    if needs[1]:
        V_a = velocity(b, a, 1.0 / part_2, -gap_2, -in_a - 1.0 / a)
        part_5 = -0.5 * V_a
        part_6 = root_gated * (gate(test_2, part_5, False) * root_gated / J_gated)
        part_7 = -torch.where(test_2, gate(test_2, part_5) * down_gated, part_6)
        grad_df1 = torch.where(still, 0.0, part_7)
    if needs[2]:
        V_b = velocity(a, b, part_2, gap_2, in_b - 1.0 / b)
        part_8 = 0.5 * V_b
        part_9 = root_gated * (gate(test_2, part_8, False) * root_gated / J_gated)
        part_10 = -torch.where(test_2, gate(test_2, part_8) * down_gated, part_9)
        grad_df2 = torch.where(still, 0.0, part_10)
    return grad_x, grad_df1, grad_df2


def fisher_snedecor_icdf(p: Elements, df1: Elements, df2: Elements) -> Tensor:
    """The icdf of the FisherSnedecor distribution.

        f = df2/(df1*(1 - 1/(1 + 1/BetaOdds(df1/2, df2/2, p)))*(1 + 1/BetaOdds(df1/2, df2/2, p)))

    Derived in "Fisher's F". Its weakest step is only checked numerically.
    """
    p, df1, df2 = operands((p, df1, df2))
    b = 0.5 * df2
    a = 0.5 * df1
    given, rest = chances(p)
    X, Y, log_X, log_Y = beta_quantile(a, b, given, rest)
    sqrt_x = square_root(b / a, X, Y, log_X, log_Y)
    return sqrt_x * sqrt_x


def fisher_snedecor_icdf_grad(
    p: Elements,
    df1: Elements,
    df2: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `fisher_snedecor_icdf` in p, df1, df2. Each is None if it is not needed.

        f = df2/(df1*(1 - 1/(1 + 1/BetaOdds(df1/2, df2/2, p)))*(1 + 1/BetaOdds(df1/2, df2/2, p)))

    Derived in "Fisher's F". Its weakest step is only checked numerically.
    """
    p, df1, df2 = operands((p, df1, df2))
    grad_p: Tensor | None = None
    grad_df1: Tensor | None = None
    grad_df2: Tensor | None = None
    given, rest = chances(p)
    least = torch.where(given < rest, given, rest)
    b = 0.5 * df2
    a = 0.5 * df1
    X, Y, log_X, log_Y, inverse_hazard, t_a, t_b, gap = beta_quantile_gap(a, b, given, rest)
    sqrt_x = square_root(b / a, X, Y, log_X, log_Y)
    test = (least == 0.0) | (sqrt_x * sqrt_x == math.inf)
    sqrt_x_gated = gate(test, sqrt_x, False)
    if needs[1] or needs[2]:
        b_gated = gate(test, b, False)
        a_gated = gate(test, a, False)
        Y_gated = gate(test, Y, False)
        X_gated = gate(test, X, False)
        gap_gated = gate(test, gap, False)
    if needs[0]:
        part = gate(test, inverse_hazard, False) * sqrt_x_gated
        grad_p = torch.where(test, 0.0, sqrt_x_gated / gate(test, least, False) * part)
    if needs[1]:
        part_2 = gate(test, t_a, False) - 1.0 / a_gated
        V_a = velocity(b_gated, a_gated, Y_gated / X_gated, -gap_gated, part_2)
        grad_df1 = torch.where(test, 0.0, 0.5 * sqrt_x_gated * (V_a * sqrt_x_gated))
    if needs[2]:
        part_3 = -gate(test, t_b, False) - 1.0 / b_gated
        V_b = velocity(a_gated, b_gated, X_gated / Y_gated, gap_gated, part_3)
        grad_df2 = torch.where(test, 0.0, -0.5 * sqrt_x_gated * (V_b * sqrt_x_gated))
    return grad_p, grad_df1, grad_df2


def fisher_snedecor_isf(p: Elements, df1: Elements, df2: Elements) -> Tensor:
    """The isf of the FisherSnedecor distribution.

        f = df2/(df1*(1 - 1/(1 + 1/BetaOdds(df1/2, df2/2, 1 - p)))*(1 + 1/BetaOdds(df1/2, df2/2, 1 -
            p)))

    Derived in "Fisher's F". Its weakest step is only checked numerically.
    """
    p, df1, df2 = operands((p, df1, df2))
    b = 0.5 * df2
    a = 0.5 * df1
    given, rest = chances(p)
    X, Y, log_X, log_Y = beta_quantile(a, b, rest, given)
    sqrt_x = square_root(b / a, X, Y, log_X, log_Y)
    return sqrt_x * sqrt_x


def fisher_snedecor_isf_grad(
    p: Elements,
    df1: Elements,
    df2: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `fisher_snedecor_isf` in p, df1, df2. Each is None if it is not needed.

        f = df2/(df1*(1 - 1/(1 + 1/BetaOdds(df1/2, df2/2, 1 - p)))*(1 + 1/BetaOdds(df1/2, df2/2, 1 -
            p)))

    Derived in "Fisher's F". Its weakest step is only checked numerically.
    """
    p, df1, df2 = operands((p, df1, df2))
    grad_p: Tensor | None = None
    grad_df1: Tensor | None = None
    grad_df2: Tensor | None = None
    given, rest = chances(p)
    least = torch.where(rest < given, rest, given)
    b = 0.5 * df2
    a = 0.5 * df1
    X, Y, log_X, log_Y, inverse_hazard, t_a, t_b, gap = beta_quantile_gap(a, b, rest, given)
    sqrt_x = square_root(b / a, X, Y, log_X, log_Y)
    test = (least == 0.0) | (sqrt_x * sqrt_x == math.inf)
    sqrt_x_gated = gate(test, sqrt_x, False)
    if needs[1] or needs[2]:
        b_gated = gate(test, b, False)
        a_gated = gate(test, a, False)
        Y_gated = gate(test, Y, False)
        X_gated = gate(test, X, False)
        gap_gated = gate(test, gap, False)
    if needs[0]:
        part = gate(test, inverse_hazard, False) * sqrt_x_gated
        part_2 = -(sqrt_x_gated / gate(test, least, False)) * part
        grad_p = torch.where(test, 0.0, part_2)
    if needs[1]:
        part_3 = gate(test, t_a, False) - 1.0 / a_gated
        V_a = velocity(b_gated, a_gated, Y_gated / X_gated, -gap_gated, part_3)
        grad_df1 = torch.where(test, 0.0, 0.5 * sqrt_x_gated * (V_a * sqrt_x_gated))
    if needs[2]:
        part_4 = -gate(test, t_b, False) - 1.0 / b_gated
        V_b = velocity(a_gated, b_gated, X_gated / Y_gated, gap_gated, part_4)
        grad_df2 = torch.where(test, 0.0, -0.5 * sqrt_x_gated * (V_b * sqrt_x_gated))
    return grad_p, grad_df1, grad_df2
