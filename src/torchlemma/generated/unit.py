# Generated from notebooks/unit.py. Do not edit: change that file and run `make book`.
"""Derived in the chapter "The continuous Bernoulli"."""

import math

import torch
from torch import Tensor

from ._prelude import Elements, gate, horner, operands
from .special import capped
from .tails import chances

C_SERIES = {
    torch.float32: (
        2.92801303203305e-07,
        0.0,
        2.475807377777528e-05,
        0.0,
        0.00138892384711653,
        0.0,
        0.0416666604578495,
    ),
    torch.float64: (
        1.6290653617229728e-16,
        0.0,
        4.7750828391589664e-14,
        0.0,
        1.147089484566032e-11,
        0.0,
        2.087675418370283e-09,
        0.0,
        2.7557319252576607e-07,
        0.0,
        2.4801587301444207e-05,
        0.0,
        0.0013888888888889163,
        0.0,
        0.041666666666666664,
    ),
}
R_SERIES = {
    torch.float32: (
        2.6371862915652855e-08,
        0.0,
        2.7524031338543864e-06,
        0.0,
        0.00019841537869069725,
        0.0,
        0.00833333283662796,
    ),
    torch.float64: (
        8.539794099232898e-18,
        0.0,
        2.8093696599599414e-15,
        0.0,
        7.647234610715591e-13,
        0.0,
        1.6059042505340386e-10,
        0.0,
        2.505210839901563e-08,
        0.0,
        2.755731922391796e-06,
        0.0,
        0.00019841269841269971,
        0.0,
        0.008333333333333333,
    ),
}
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


def peak(s: Tensor) -> tuple[Tensor, ...]:
    """The height and the mean of a decay on [0, 1].

        P = s/(1 - exp(-s))
        mu = -1/(exp(s) - 1) + 1/s

    Derived in "The continuous Bernoulli". Its weakest step is bounded.
    """
    dtype = s.dtype
    t = 0.5 * s
    near = abs(t) < 2.0
    t_gated = gate(near, t)
    part = t_gated * t_gated
    part_2 = horner(t_gated, R_SERIES[dtype])
    R_3 = 0.16666666666666666 + part * part_2
    sinhc = 1.0 + part * R_3
    part_3 = 0.3333333333333333 + part * (horner(t_gated, C_SERIES[dtype]) - part_2)
    langevin = t_gated * part_3 / sinhc
    s_gated = gate(near, s, False)
    decay = torch.exp(-s_gated)
    odds = decay / (1.0 - decay)
    mu = torch.where(near, 0.5 - 0.5 * langevin, 1.0 / s_gated - odds)
    P = 1.0 + s * (1.0 - mu)
    return P, mu


def shape(s: Tensor) -> tuple[Tensor, ...]:
    """Its entropy, and the slope of its variance.

        H = s*(-1/(exp(s) - 1) + 1/s) - log(s/(1 - exp(-s)))
        V_slope = -exp(s)/(exp(s) - 1)**2 + 2*exp(2*s)/(exp(s) - 1)**3 - 2/s**3

    Derived in "The continuous Bernoulli". Its weakest step is bounded.
    """
    dtype = s.dtype
    t = 0.5 * s
    near = abs(t) < 2.0
    t_gated = gate(near, t)
    part = t_gated * t_gated
    part_2 = horner(t_gated, R_SERIES[dtype])
    R_3 = 0.16666666666666666 + part * part_2
    part_3 = part * R_3
    part_4 = horner(t_gated, C_SERIES[dtype])
    sinhc = 1.0 + part_3
    langevin = t_gated * (0.3333333333333333 + part * (part_4 - part_2)) / sinhc
    s_gated = gate(near, s, False)
    part_5 = 1.0 / s_gated
    decay = torch.exp(-s_gated)
    odds = decay / (1.0 - decay)
    part_6 = 0.5 - 0.5 * gate(near, langevin, False)
    mu = torch.where(near, part_6, part_5 - odds)
    P = 1.0 + s_gated * (1.0 - mu)
    part_7 = torch.log1p(part_3) - langevin * t_gated
    H = torch.where(near, part_7, mu * s_gated - torch.log(P))
    odds_slope = odds * (1.0 + odds)
    part_8 = 0.25 * t_gated * ((part_4 - R_3 * R_3 * (3.0 + part_3)) - 3.0 * part_2)
    part_9 = odds_slope * (1.0 + 2.0 * odds) - 2.0 * (part_5 * part_5 * part_5)
    V_slope = torch.where(near, part_8 / (sinhc * sinhc * sinhc), part_9)
    return H, V_slope


def variance(factor: Tensor, s: Tensor) -> Tensor:
    """Its variance, times a factor.

        V = factor*(-exp(s)/(exp(s) - 1)**2 + s**(-2))

    Derived in "The continuous Bernoulli". Its weakest step is bounded.
    """
    dtype = factor.dtype
    t = 0.5 * s
    near = abs(t) < 2.0
    t_gated = gate(near, t)
    part = t_gated * t_gated
    R_3 = 0.16666666666666666 + part * horner(t_gated, R_SERIES[dtype])
    sinhc = 1.0 + part * R_3
    s_gated = gate(near, s, False)
    decay = torch.exp(-s_gated)
    odds = decay / (1.0 - decay)
    odds_slope = odds * (1.0 + odds)
    part_2 = 1.0 / s_gated - odds_slope * s_gated
    part_3 = gate(near, factor) * (0.25 * R_3 * (1.0 + sinhc) / (sinhc * sinhc))
    V = torch.where(near, part_3, gate(near, factor, False) / s_gated * part_2)
    return V


def tilt(theta: Tensor, x: Tensor, y: Tensor) -> Tensor:
    """The slope of log F in theta.

        given y = 1 - x
        in_theta = (x*exp(theta*x)/(exp(theta) - 1) - (exp(theta*x) - 1)*exp(theta)/(exp(theta) -
            1)**2)*(exp(theta) - 1)/(exp(theta*x) - 1)

    Derived in "The continuous Bernoulli". Its weakest step is bounded.
    """
    falls = theta < 0.0
    s = capped(torch.where(falls, -theta, theta))
    _, mu_x = peak(s * x)
    part = mu_x * x
    _, mu = peak(s)
    in_theta = torch.where(falls, part - mu, (mu - part) - y)
    return in_theta


def lower(theta: Tensor, x: Tensor, y: Tensor) -> tuple[Tensor, ...]:
    """The cdf, its logarithm, the slope of that in x, and the density.

        given y = 1 - x
        F = (exp(theta*x) - 1)/(exp(theta) - 1)
        log_F = log((exp(theta*x) - 1)/(exp(theta) - 1))
        in_x = theta*exp(theta*x)/(exp(theta*x) - 1)
        density = theta*exp(theta*x)/(exp(theta) - 1)

    Derived in "The continuous Bernoulli". Its weakest step is bounded.
    """
    falls = theta < 0.0
    s = capped(torch.where(falls, -theta, theta))
    P, _ = peak(s)
    P_x, _ = peak(s * x)
    quotient = x * (P / P_x)
    root = torch.exp(-0.5 * s * torch.where(falls, x, y))
    root_gated = gate(falls, root, False)
    part = root_gated * root_gated * gate(falls, quotient, False)
    F = torch.where(falls, quotient, part)
    log_F = torch.log(quotient) - torch.where(falls, 0.0, gate(falls, s, False) * y)
    root_gated_2 = gate(falls, root)
    part_2 = root_gated_2 / gate(falls, x) * (gate(falls, P_x) * root_gated_2)
    part_3 = gate(falls, P_x, False) / gate(falls, x, False)
    in_x = torch.where(falls, part_2, part_3)
    density = root * (P * root)
    return F, log_F, in_x, density


def tails(theta: Tensor, x: Tensor) -> tuple[Tensor, ...]:
    """Both tails, and their logarithms.

        F = (exp(theta*x) - 1)/(exp(theta) - 1)
        S = 1 - (exp(theta*x) - 1)/(exp(theta) - 1)
        log_F = log((exp(theta*x) - 1)/(exp(theta) - 1))
        log_S = log(1 - (exp(theta*x) - 1)/(exp(theta) - 1))

    Derived in "The continuous Bernoulli". Its weakest step is bounded.
    """
    part = 1.0 - x
    F, log_F, _, _ = lower(theta, x, part)
    left = F < 0.5
    S, log_S, _, _ = lower(-theta, part, x)
    F_2 = torch.where(left, F, 1.0 - S)
    S_2 = torch.where(left, 1.0 - F, S)
    test = S < 0.5
    log_F_2 = torch.where(test, torch.log1p(-gate(test, S)), log_F)
    log_S_2 = torch.where(left, torch.log1p(-gate(left, F)), log_S)
    return F_2, S_2, log_F_2, log_S_2


def slopes(theta: Tensor, x: Tensor) -> tuple[Tensor, ...]:
    """Those of F, log F and log S.

        in_x = theta*exp(theta*x)/(exp(theta) - 1)
        in_theta = x*exp(theta*x)/(exp(theta) - 1) - (exp(theta*x) - 1)*exp(theta)/(exp(theta) -
            1)**2
        in_x = theta*exp(theta*x)/(exp(theta*x) - 1)
        in_theta = (x*exp(theta*x)/(exp(theta) - 1) - (exp(theta*x) - 1)*exp(theta)/(exp(theta) -
            1)**2)*(exp(theta) - 1)/(exp(theta*x) - 1)
        in_x = -theta*exp(theta*x)/((1 - (exp(theta*x) - 1)/(exp(theta) - 1))*(exp(theta) - 1))
        in_theta = (-x*exp(theta*x)/(exp(theta) - 1) + (exp(theta*x) - 1)*exp(theta)/(exp(theta) -
            1)**2)/(1 - (exp(theta*x) - 1)/(exp(theta) - 1))

    Derived in "The continuous Bernoulli". Its weakest step is bounded.
    """
    part = 1.0 - x
    F, _, F_x, density = lower(theta, x, part)
    left = F < 0.5
    F_t = tilt(gate(left, theta), gate(left, x), gate(left, part))
    part_2 = -theta
    S, _, S_y, _ = lower(part_2, part, x)
    part_gated = gate(left, part_2, False)
    S_t = tilt(part_gated, gate(left, part, False), gate(left, x, False))
    in_theta = torch.where(left, gate(left, F) * F_t, gate(left, S, False) * S_t)
    part_3 = gate(left, in_theta, False) / gate(left, F, False)
    in_theta_2 = torch.where(left, F_t, part_3)
    in_x = -S_y
    in_theta_3 = -torch.where(left, gate(left, in_theta) / gate(left, S), S_t)
    return density, in_theta, F_x, in_theta_2, in_x, in_theta_3


def from_0(theta: Tensor, root: Tensor, p: Tensor, q: Tensor) -> tuple[Tensor, ...]:
    """The quantile, and its slope in p.

        given root = exp(-(-theta if theta < 0 else theta)/2)
        given q = 1 - p
        Q = log(p*(exp(theta) - 1) + 1)/theta
        slope = (exp(theta) - 1)/(theta*(p*(exp(theta) - 1) + 1))

    Derived in "The continuous Bernoulli". Its weakest step is bounded.
    """
    dtype = theta.dtype
    test = (p == 0.0) | (q == 0.0)
    falls = theta < 0.0
    p_gated = gate(test, p, False)
    root_gated = gate(falls, gate(test, root, False), False)
    s = capped(torch.where(falls, -theta, theta))
    P, _ = peak(s)
    part = gate(falls, p_gated, False) / root_gated / root_gated
    linear = torch.where(falls, p_gated, part) / gate(test, P, False)
    theta_gated = gate(test, theta, False)
    v = linear * theta_gated
    near = abs(v) < 0.4
    mixture = root * root * torch.where(falls, p, q) + torch.where(falls, q, p)
    part_2 = torch.log(gate(near, gate(test, mixture, False), False))
    part_3 = torch.where(falls, theta.new_full((), 0.0), 1.0)
    part_4 = gate(near, linear) * horner(gate(near, v), L_SERIES[dtype])
    part_5 = part_3 + part_2 / gate(near, theta_gated, False)
    Q = torch.where(test, p, torch.where(near, part_4, part_5))
    slope = 1.0 / (P * mixture)
    return Q, slope


def quantile(theta: Tensor, root: Tensor, p: Tensor, q: Tensor) -> tuple[Tensor, ...]:
    """The quantile, its slope in p, and that in theta over the smaller tail.

        given root = exp(-(-theta if theta < 0 else theta)/2)
        given q = 1 - p
        x = log(p*(exp(theta) - 1) + 1)/theta
        slope = (exp(theta) - 1)/(theta*(p*(exp(theta) - 1) + 1))
        in_theta = (p*exp(theta)/(theta*(p*(exp(theta) - 1) + 1)) - log(p*(exp(theta) - 1) +
            1)/theta**2)/(p if p < 1 - p else 1 - p)

    Derived in "The continuous Bernoulli". Its weakest step is bounded.
    """
    x, slope = from_0(theta, root, p, q)
    part = -theta
    y, _ = from_0(part, root, q, p)
    x_2 = torch.where(x < y, x, 1.0 - y)
    test = p < q
    test_2 = torch.where(test, p, q) == 0.0
    x_gated = gate(test_2, x, False)
    y_gated = gate(test_2, y, False)
    theta_gated = gate(test, gate(test_2, theta, False))
    part_gated = gate(test, gate(test_2, part, False), False)
    part_2 = tilt(part_gated, gate(test, y_gated, False), gate(test, x_gated, False))
    part_3 = tilt(theta_gated, gate(test, x_gated), gate(test, y_gated))
    part_4 = -gate(test_2, slope, False) * torch.where(test, part_3, part_2)
    in_theta = torch.where(test_2, 0.0, part_4)
    return x_2, slope, in_theta


def logit(p: Tensor) -> Tensor:
    """The logarithm of the odds.

        logit = log(p/(1 - p))

    Derived in "The continuous Bernoulli".
    """
    test = 4.0 * p < 1.0
    part = 1.0 - p
    part_2 = (2.0 * gate(test, p, False) - 1.0) / gate(test, part, False)
    part_3 = torch.log(gate(test, p) / gate(test, part))
    logit_2 = torch.where(test, part_3, torch.log1p(part_2))
    return logit_2


def continuous_bernoulli_logits_log_prob(x: Elements, logits: Elements) -> Tensor:
    """The log_prob of the ContinuousBernoulli distribution, given logits.

        f = log(P(-logits)*exp(logits*x))

    Derived in "The continuous Bernoulli". Its weakest step is bounded.
    """
    x, logits = operands((x, logits))
    outside = (x > 1.0) | (x < 0.0) | (abs(x) == math.inf)
    falls = logits < 0.0
    s = capped(torch.where(falls, -gate(falls, logits), logits))
    _, mu = peak(s)
    x_gated = gate(outside, x, False)
    y = 1.0 - gate(falls, x_gated, False)
    u = torch.where(falls, x_gated, y)
    return torch.where(outside, -math.inf, torch.log1p(s * (1.0 - mu)) - s * u)


def continuous_bernoulli_logits_log_prob_grad(
    x: Elements,
    logits: Elements,
    needs: tuple[bool, ...] = (True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `continuous_bernoulli_logits_log_prob` in x, logits. Each is None if it is
    not needed.

        f = log(P(-logits)*exp(logits*x))

    Derived in "The continuous Bernoulli". Its weakest step is bounded.
    """
    x, logits = operands((x, logits))
    grad_x: Tensor | None = None
    grad_logits: Tensor | None = None
    outside = (x > 1.0) | (x < 0.0) | (abs(x) == math.inf)
    if needs[0]:
        grad_x = torch.where(outside, 0.0, logits)
    if needs[1]:
        falls = logits < 0.0
        s = capped(torch.where(falls, -gate(falls, logits), logits))
        _, mu = peak(s)
        x_gated = gate(outside, x, False)
        y = 1.0 - gate(falls, x_gated, False)
        u = torch.where(falls, x_gated, y)
        part = (mu - u) * torch.where(falls, x.new_full((), -1.0), 1.0)
        grad_logits = torch.where(outside, 0.0, part)
    return grad_x, grad_logits


def continuous_bernoulli_logits_entropy(logits: Elements) -> Tensor:
    """The entropy of the ContinuousBernoulli distribution, given logits.

        H = logits*mu(logits) - log(P(logits))

    Derived in "The continuous Bernoulli". Its weakest step is bounded.
    """
    (logits,) = operands((logits,))
    falls = logits < 0.0
    s = capped(torch.where(falls, -logits, logits))
    H, _ = shape(s)
    return H


def continuous_bernoulli_logits_entropy_grad(
    logits: Elements,
    needs: tuple[bool, ...] = (True,),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `continuous_bernoulli_logits_entropy` in logits. Each is None if it is not
    needed.

        H = logits*mu(logits) - log(P(logits))

    Derived in "The continuous Bernoulli". Its weakest step is bounded.
    """
    (logits,) = operands((logits,))
    grad_logits: Tensor | None = None
    if needs[0]:
        falls = logits < 0.0
        s = capped(torch.where(falls, -logits, logits))
        grad_logits = -variance(capped(logits), s)
    return (grad_logits,)


def continuous_bernoulli_logits_mean(logits: Elements) -> Tensor:
    """The mean of the ContinuousBernoulli distribution, given logits.

        f = mu(-logits)

    Derived in "The continuous Bernoulli". Its weakest step is bounded.
    """
    (logits,) = operands((logits,))
    falls = logits < 0.0
    s = capped(torch.where(falls, -logits, logits))
    _, mu = peak(s)
    return torch.where(falls, mu, 1.0 - mu)


def continuous_bernoulli_logits_mean_grad(
    logits: Elements,
    needs: tuple[bool, ...] = (True,),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `continuous_bernoulli_logits_mean` in logits. Each is None if it is not
    needed.

        f = mu(-logits)

    Derived in "The continuous Bernoulli". Its weakest step is bounded.
    """
    (logits,) = operands((logits,))
    grad_logits: Tensor | None = None
    if needs[0]:
        falls = logits < 0.0
        s = capped(torch.where(falls, -logits, logits))
        grad_logits = variance(logits.new_full((), 1.0), s)
    return (grad_logits,)


def continuous_bernoulli_logits_variance(logits: Elements) -> Tensor:
    """The variance of the ContinuousBernoulli distribution, given logits.

        f = V(logits)

    Derived in "The continuous Bernoulli". Its weakest step is bounded.
    """
    (logits,) = operands((logits,))
    falls = logits < 0.0
    s = capped(torch.where(falls, -logits, logits))
    return variance(logits.new_full((), 1.0), s)


def continuous_bernoulli_logits_variance_grad(
    logits: Elements,
    needs: tuple[bool, ...] = (True,),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `continuous_bernoulli_logits_variance` in logits. Each is None if it is
    not needed.

        f = V(logits)

    Derived in "The continuous Bernoulli". Its weakest step is bounded.
    """
    (logits,) = operands((logits,))
    grad_logits: Tensor | None = None
    if needs[0]:
        falls = logits < 0.0
        s = capped(torch.where(falls, -logits, logits))
        _, V_slope = shape(s)
        grad_logits = V_slope * torch.where(falls, logits.new_full((), -1.0), 1.0)
    return (grad_logits,)


def continuous_bernoulli_logits_cdf(x: Elements, logits: Elements) -> Tensor:
    """The cdf of the ContinuousBernoulli distribution, given logits.

        f = (exp(logits*x) - 1)/(exp(logits) - 1)

    Derived in "The continuous Bernoulli". Its weakest step is bounded.
    """
    x, logits = operands((x, logits))
    test = x < 0.0
    test_2 = x > 1.0
    F, _, _, _ = tails(logits, gate(test_2, gate(test, x, False), False))
    return torch.where(test, 0.0, torch.where(test_2, 1.0, F))


def continuous_bernoulli_logits_cdf_grad(
    x: Elements,
    logits: Elements,
    needs: tuple[bool, ...] = (True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `continuous_bernoulli_logits_cdf` in x, logits. Each is None if it is not
    needed.

        f = (exp(logits*x) - 1)/(exp(logits) - 1)

    Derived in "The continuous Bernoulli". Its weakest step is bounded.
    """
    x, logits = operands((x, logits))
    grad_x: Tensor | None = None
    grad_logits: Tensor | None = None
    still = (x > 1.0) | (x < 0.0)
    F_x, F_theta, _, _, _, _ = slopes(logits, gate(still, x, False))
    if needs[0]:
        grad_x = torch.where(still, 0.0, F_x)
    if needs[1]:
        grad_logits = torch.where(still, 0.0, F_theta)
    return grad_x, grad_logits


def continuous_bernoulli_logits_log_cdf(x: Elements, logits: Elements) -> Tensor:
    """The log_cdf of the ContinuousBernoulli distribution, given logits.

        f = log((exp(logits*x) - 1)/(exp(logits) - 1))

    Derived in "The continuous Bernoulli". Its weakest step is bounded.
    """
    x, logits = operands((x, logits))
    test = x < 0.0
    test_2 = x > 1.0
    _, _, log_F, _ = tails(logits, gate(test_2, gate(test, x, False), False))
    return torch.where(test, -math.inf, torch.where(test_2, 0.0, log_F))


def continuous_bernoulli_logits_log_cdf_grad(
    x: Elements,
    logits: Elements,
    needs: tuple[bool, ...] = (True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `continuous_bernoulli_logits_log_cdf` in x, logits. Each is None if it is
    not needed.

        f = log((exp(logits*x) - 1)/(exp(logits) - 1))

    Derived in "The continuous Bernoulli". Its weakest step is bounded.
    """
    x, logits = operands((x, logits))
    grad_x: Tensor | None = None
    grad_logits: Tensor | None = None
    still = (x == 0.0) | (x > 1.0) | (x < 0.0)
    _, _, log_F_x, log_F_theta, _, _ = slopes(logits, gate(still, x, False))
    if needs[0]:
        grad_x = torch.where(still, 0.0, log_F_x)
    if needs[1]:
        grad_logits = torch.where(still, 0.0, log_F_theta)
    return grad_x, grad_logits


def continuous_bernoulli_logits_sf(x: Elements, logits: Elements) -> Tensor:
    """The sf of the ContinuousBernoulli distribution, given logits.

        f = 1 - (exp(logits*x) - 1)/(exp(logits) - 1)

    Derived in "The continuous Bernoulli". Its weakest step is bounded.
    """
    x, logits = operands((x, logits))
    test = x > 1.0
    test_2 = x < 0.0
    _, S, _, _ = tails(logits, gate(test_2, gate(test, x, False), False))
    return torch.where(test, 0.0, torch.where(test_2, 1.0, S))


def continuous_bernoulli_logits_sf_grad(
    x: Elements,
    logits: Elements,
    needs: tuple[bool, ...] = (True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `continuous_bernoulli_logits_sf` in x, logits. Each is None if it is not
    needed.

        f = 1 - (exp(logits*x) - 1)/(exp(logits) - 1)

    Derived in "The continuous Bernoulli". Its weakest step is bounded.
    """
    x, logits = operands((x, logits))
    grad_x: Tensor | None = None
    grad_logits: Tensor | None = None
    still = (x > 1.0) | (x < 0.0)
    F_x, F_theta, _, _, _, _ = slopes(logits, gate(still, x, False))
    if needs[0]:
        grad_x = torch.where(still, 0.0, -F_x)
    if needs[1]:
        grad_logits = torch.where(still, 0.0, -F_theta)
    return grad_x, grad_logits


def continuous_bernoulli_logits_log_sf(x: Elements, logits: Elements) -> Tensor:
    """The log_sf of the ContinuousBernoulli distribution, given logits.

        f = log(1 - (exp(logits*x) - 1)/(exp(logits) - 1))

    Derived in "The continuous Bernoulli". Its weakest step is bounded.
    """
    x, logits = operands((x, logits))
    test = x > 1.0
    test_2 = x < 0.0
    _, _, _, log_S = tails(logits, gate(test_2, gate(test, x, False), False))
    return torch.where(test, -math.inf, torch.where(test_2, 0.0, log_S))


def continuous_bernoulli_logits_log_sf_grad(
    x: Elements,
    logits: Elements,
    needs: tuple[bool, ...] = (True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `continuous_bernoulli_logits_log_sf` in x, logits. Each is None if it is
    not needed.

        f = log(1 - (exp(logits*x) - 1)/(exp(logits) - 1))

    Derived in "The continuous Bernoulli". Its weakest step is bounded.
    """
    x, logits = operands((x, logits))
    grad_x: Tensor | None = None
    grad_logits: Tensor | None = None
    still = (x == 1.0) | (x > 1.0) | (x < 0.0)
    _, _, _, _, log_S_x, log_S_theta = slopes(logits, gate(still, x, False))
    if needs[0]:
        grad_x = torch.where(still, 0.0, log_S_x)
    if needs[1]:
        grad_logits = torch.where(still, 0.0, log_S_theta)
    return grad_x, grad_logits


def continuous_bernoulli_logits_icdf(p: Elements, logits: Elements) -> Tensor:
    """The icdf of the ContinuousBernoulli distribution, given logits.

        f = log(p*(exp(logits) - 1) + 1)/logits

    Derived in "The continuous Bernoulli". Its weakest step is bounded.
    """
    p, logits = operands((p, logits))
    falls = logits < 0.0
    s = capped(torch.where(falls, -logits, logits))
    given, rest = chances(p)
    x, _, _ = quantile(logits, torch.exp(-0.5 * s), given, rest)
    return x


def continuous_bernoulli_logits_icdf_grad(
    p: Elements,
    logits: Elements,
    needs: tuple[bool, ...] = (True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `continuous_bernoulli_logits_icdf` in p, logits. Each is None if it is not
    needed.

        f = log(p*(exp(logits) - 1) + 1)/logits

    Derived in "The continuous Bernoulli". Its weakest step is bounded.
    """
    p, logits = operands((p, logits))
    grad_p: Tensor | None = None
    grad_logits: Tensor | None = None
    falls = logits < 0.0
    s = capped(torch.where(falls, -logits, logits))
    given, rest = chances(p)
    _, in_p, in_theta = quantile(logits, torch.exp(-0.5 * s), given, rest)
    test = in_p == math.inf
    if needs[0]:
        grad_p = torch.where(test, 0.0, in_p)
    if needs[1]:
        given_gated = gate(test, given, False)
        part = torch.where(given < rest, given_gated, gate(test, rest, False))
        grad_logits = torch.where(test, 0.0, gate(test, in_theta, False) * part)
    return grad_p, grad_logits


def continuous_bernoulli_logits_isf(p: Elements, logits: Elements) -> Tensor:
    """The isf of the ContinuousBernoulli distribution, given logits.

        f = log((1 - p)*(exp(logits) - 1) + 1)/logits

    Derived in "The continuous Bernoulli". Its weakest step is bounded.
    """
    p, logits = operands((p, logits))
    falls = logits < 0.0
    s = capped(torch.where(falls, -logits, logits))
    given, rest = chances(p)
    x, _, _ = quantile(logits, torch.exp(-0.5 * s), rest, given)
    return x


def continuous_bernoulli_logits_isf_grad(
    p: Elements,
    logits: Elements,
    needs: tuple[bool, ...] = (True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `continuous_bernoulli_logits_isf` in p, logits. Each is None if it is not
    needed.

        f = log((1 - p)*(exp(logits) - 1) + 1)/logits

    Derived in "The continuous Bernoulli". Its weakest step is bounded.
    """
    p, logits = operands((p, logits))
    grad_p: Tensor | None = None
    grad_logits: Tensor | None = None
    falls = logits < 0.0
    s = capped(torch.where(falls, -logits, logits))
    given, rest = chances(p)
    _, in_p, in_theta = quantile(logits, torch.exp(-0.5 * s), rest, given)
    test = in_p == math.inf
    if needs[0]:
        grad_p = torch.where(test, 0.0, -in_p)
    if needs[1]:
        given_gated = gate(test, given, False)
        part = torch.where(rest < given, gate(test, rest, False), given_gated)
        grad_logits = torch.where(test, 0.0, gate(test, in_theta, False) * part)
    return grad_p, grad_logits


def continuous_bernoulli_probs_log_prob(x: Elements, probs: Elements) -> Tensor:
    """The log_prob of the ContinuousBernoulli distribution, given probs.

        f = log(P(-theta)*exp(theta*x))
        theta = log(probs/(1 - probs))

    Derived in "The continuous Bernoulli". Its weakest step is bounded.
    """
    x, probs = operands((x, probs))
    outside = (x > 1.0) | (x < 0.0) | (abs(x) == math.inf)
    theta = logit(probs)
    falls = theta < 0.0
    s = capped(torch.where(falls, -gate(falls, theta), theta))
    _, mu = peak(s)
    x_gated = gate(outside, x, False)
    y = 1.0 - gate(falls, x_gated, False)
    u = torch.where(falls, x_gated, y)
    return torch.where(outside, -math.inf, torch.log1p(s * (1.0 - mu)) - s * u)


def continuous_bernoulli_probs_log_prob_grad(
    x: Elements,
    probs: Elements,
    needs: tuple[bool, ...] = (True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `continuous_bernoulli_probs_log_prob` in x, probs. Each is None if it is
    not needed.

        f = log(P(-theta)*exp(theta*x))
        theta = log(probs/(1 - probs))

    Derived in "The continuous Bernoulli". Its weakest step is bounded.
    """
    x, probs = operands((x, probs))
    grad_x: Tensor | None = None
    grad_probs: Tensor | None = None
    outside = (x > 1.0) | (x < 0.0) | (abs(x) == math.inf)
    theta = logit(probs)
    if needs[0]:
        grad_x = torch.where(outside, 0.0, theta)
    if needs[1]:
        falls = theta < 0.0
        s = capped(torch.where(falls, -gate(falls, theta), theta))
        _, mu = peak(s)
        x_gated = gate(outside, x, False)
        y = 1.0 - gate(falls, x_gated, False)
        u = torch.where(falls, x_gated, y)
        part = (mu - u) * torch.where(falls, x.new_full((), -1.0), 1.0)
        grad_probs = torch.where(outside, 0.0, part / (probs * (1.0 - probs)))
    return grad_x, grad_probs


def continuous_bernoulli_probs_entropy(probs: Elements) -> Tensor:
    """The entropy of the ContinuousBernoulli distribution, given probs.

        H = theta*mu(theta) - log(P(theta))
        theta = log(probs/(1 - probs))

    Derived in "The continuous Bernoulli". Its weakest step is bounded.
    """
    (probs,) = operands((probs,))
    theta = logit(probs)
    falls = theta < 0.0
    s = capped(torch.where(falls, -theta, theta))
    H, _ = shape(s)
    return H


def continuous_bernoulli_probs_entropy_grad(
    probs: Elements,
    needs: tuple[bool, ...] = (True,),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `continuous_bernoulli_probs_entropy` in probs. Each is None if it is not
    needed.

        H = theta*mu(theta) - log(P(theta))
        theta = log(probs/(1 - probs))

    Derived in "The continuous Bernoulli". Its weakest step is bounded.
    """
    (probs,) = operands((probs,))
    grad_probs: Tensor | None = None
    if needs[0]:
        theta = logit(probs)
        falls = theta < 0.0
        s = capped(torch.where(falls, -theta, theta))
        grad_probs = -variance(capped(theta), s) / (probs * (1.0 - probs))
    return (grad_probs,)


def continuous_bernoulli_probs_mean(probs: Elements) -> Tensor:
    """The mean of the ContinuousBernoulli distribution, given probs.

        f = mu(-theta)
        theta = log(probs/(1 - probs))

    Derived in "The continuous Bernoulli". Its weakest step is bounded.
    """
    (probs,) = operands((probs,))
    theta = logit(probs)
    falls = theta < 0.0
    s = capped(torch.where(falls, -theta, theta))
    _, mu = peak(s)
    return torch.where(falls, mu, 1.0 - mu)


def continuous_bernoulli_probs_mean_grad(
    probs: Elements,
    needs: tuple[bool, ...] = (True,),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `continuous_bernoulli_probs_mean` in probs. Each is None if it is not
    needed.

        f = mu(-theta)
        theta = log(probs/(1 - probs))

    Derived in "The continuous Bernoulli". Its weakest step is bounded.
    """
    (probs,) = operands((probs,))
    grad_probs: Tensor | None = None
    if needs[0]:
        theta = logit(probs)
        falls = theta < 0.0
        s = capped(torch.where(falls, -theta, theta))
        grad_probs = variance(probs.new_full((), 1.0), s) / (probs * (1.0 - probs))
    return (grad_probs,)


def continuous_bernoulli_probs_variance(probs: Elements) -> Tensor:
    """The variance of the ContinuousBernoulli distribution, given probs.

        f = V(theta)
        theta = log(probs/(1 - probs))

    Derived in "The continuous Bernoulli". Its weakest step is bounded.
    """
    (probs,) = operands((probs,))
    theta = logit(probs)
    falls = theta < 0.0
    s = capped(torch.where(falls, -theta, theta))
    return variance(probs.new_full((), 1.0), s)


def continuous_bernoulli_probs_variance_grad(
    probs: Elements,
    needs: tuple[bool, ...] = (True,),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `continuous_bernoulli_probs_variance` in probs. Each is None if it is not
    needed.

        f = V(theta)
        theta = log(probs/(1 - probs))

    Derived in "The continuous Bernoulli". Its weakest step is bounded.
    """
    (probs,) = operands((probs,))
    grad_probs: Tensor | None = None
    if needs[0]:
        theta = logit(probs)
        falls = theta < 0.0
        s = capped(torch.where(falls, -theta, theta))
        _, V_slope = shape(s)
        part = V_slope * torch.where(falls, probs.new_full((), -1.0), 1.0)
        grad_probs = part / (probs * (1.0 - probs))
    return (grad_probs,)


def continuous_bernoulli_probs_cdf(x: Elements, probs: Elements) -> Tensor:
    """The cdf of the ContinuousBernoulli distribution, given probs.

        f = (exp(theta*x) - 1)/(exp(theta) - 1)
        theta = log(probs/(1 - probs))

    Derived in "The continuous Bernoulli". Its weakest step is bounded.
    """
    x, probs = operands((x, probs))
    test = x < 0.0
    test_2 = x > 1.0
    theta = logit(probs)
    F, _, _, _ = tails(theta, gate(test_2, gate(test, x, False), False))
    return torch.where(test, 0.0, torch.where(test_2, 1.0, F))


def continuous_bernoulli_probs_cdf_grad(
    x: Elements,
    probs: Elements,
    needs: tuple[bool, ...] = (True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `continuous_bernoulli_probs_cdf` in x, probs. Each is None if it is not
    needed.

        f = (exp(theta*x) - 1)/(exp(theta) - 1)
        theta = log(probs/(1 - probs))

    Derived in "The continuous Bernoulli". Its weakest step is bounded.
    """
    x, probs = operands((x, probs))
    grad_x: Tensor | None = None
    grad_probs: Tensor | None = None
    still = (x > 1.0) | (x < 0.0)
    theta = logit(probs)
    F_x, F_theta, _, _, _, _ = slopes(theta, gate(still, x, False))
    if needs[0]:
        grad_x = torch.where(still, 0.0, F_x)
    if needs[1]:
        grad_probs = torch.where(still, 0.0, F_theta / (probs * (1.0 - probs)))
    return grad_x, grad_probs


def continuous_bernoulli_probs_log_cdf(x: Elements, probs: Elements) -> Tensor:
    """The log_cdf of the ContinuousBernoulli distribution, given probs.

        f = log((exp(theta*x) - 1)/(exp(theta) - 1))
        theta = log(probs/(1 - probs))

    Derived in "The continuous Bernoulli". Its weakest step is bounded.
    """
    x, probs = operands((x, probs))
    test = x < 0.0
    test_2 = x > 1.0
    theta = logit(probs)
    _, _, log_F, _ = tails(theta, gate(test_2, gate(test, x, False), False))
    return torch.where(test, -math.inf, torch.where(test_2, 0.0, log_F))


def continuous_bernoulli_probs_log_cdf_grad(
    x: Elements,
    probs: Elements,
    needs: tuple[bool, ...] = (True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `continuous_bernoulli_probs_log_cdf` in x, probs. Each is None if it is
    not needed.

        f = log((exp(theta*x) - 1)/(exp(theta) - 1))
        theta = log(probs/(1 - probs))

    Derived in "The continuous Bernoulli". Its weakest step is bounded.
    """
    x, probs = operands((x, probs))
    grad_x: Tensor | None = None
    grad_probs: Tensor | None = None
    still = (x == 0.0) | (x > 1.0) | (x < 0.0)
    theta = logit(probs)
    _, _, log_F_x, log_F_theta, _, _ = slopes(theta, gate(still, x, False))
    if needs[0]:
        grad_x = torch.where(still, 0.0, log_F_x)
    if needs[1]:
        grad_probs = torch.where(still, 0.0, log_F_theta / (probs * (1.0 - probs)))
    return grad_x, grad_probs


def continuous_bernoulli_probs_sf(x: Elements, probs: Elements) -> Tensor:
    """The sf of the ContinuousBernoulli distribution, given probs.

        f = 1 - (exp(theta*x) - 1)/(exp(theta) - 1)
        theta = log(probs/(1 - probs))

    Derived in "The continuous Bernoulli". Its weakest step is bounded.
    """
    x, probs = operands((x, probs))
    test = x > 1.0
    test_2 = x < 0.0
    theta = logit(probs)
    _, S, _, _ = tails(theta, gate(test_2, gate(test, x, False), False))
    return torch.where(test, 0.0, torch.where(test_2, 1.0, S))


def continuous_bernoulli_probs_sf_grad(
    x: Elements,
    probs: Elements,
    needs: tuple[bool, ...] = (True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `continuous_bernoulli_probs_sf` in x, probs. Each is None if it is not
    needed.

        f = 1 - (exp(theta*x) - 1)/(exp(theta) - 1)
        theta = log(probs/(1 - probs))

    Derived in "The continuous Bernoulli". Its weakest step is bounded.
    """
    x, probs = operands((x, probs))
    grad_x: Tensor | None = None
    grad_probs: Tensor | None = None
    still = (x > 1.0) | (x < 0.0)
    theta = logit(probs)
    F_x, F_theta, _, _, _, _ = slopes(theta, gate(still, x, False))
    if needs[0]:
        grad_x = torch.where(still, 0.0, -F_x)
    if needs[1]:
        grad_probs = torch.where(still, 0.0, -F_theta / (probs * (1.0 - probs)))
    return grad_x, grad_probs


def continuous_bernoulli_probs_log_sf(x: Elements, probs: Elements) -> Tensor:
    """The log_sf of the ContinuousBernoulli distribution, given probs.

        f = log(1 - (exp(theta*x) - 1)/(exp(theta) - 1))
        theta = log(probs/(1 - probs))

    Derived in "The continuous Bernoulli". Its weakest step is bounded.
    """
    x, probs = operands((x, probs))
    test = x > 1.0
    test_2 = x < 0.0
    theta = logit(probs)
    _, _, _, log_S = tails(theta, gate(test_2, gate(test, x, False), False))
    return torch.where(test, -math.inf, torch.where(test_2, 0.0, log_S))


def continuous_bernoulli_probs_log_sf_grad(
    x: Elements,
    probs: Elements,
    needs: tuple[bool, ...] = (True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `continuous_bernoulli_probs_log_sf` in x, probs. Each is None if it is not
    needed.

        f = log(1 - (exp(theta*x) - 1)/(exp(theta) - 1))
        theta = log(probs/(1 - probs))

    Derived in "The continuous Bernoulli". Its weakest step is bounded.
    """
    x, probs = operands((x, probs))
    grad_x: Tensor | None = None
    grad_probs: Tensor | None = None
    still = (x == 1.0) | (x > 1.0) | (x < 0.0)
    theta = logit(probs)
    _, _, _, _, log_S_x, log_S_theta = slopes(theta, gate(still, x, False))
    if needs[0]:
        grad_x = torch.where(still, 0.0, log_S_x)
    if needs[1]:
        grad_probs = torch.where(still, 0.0, log_S_theta / (probs * (1.0 - probs)))
    return grad_x, grad_probs


def continuous_bernoulli_probs_icdf(p: Elements, probs: Elements) -> Tensor:
    """The icdf of the ContinuousBernoulli distribution, given probs.

        f = log(p*(exp(theta) - 1) + 1)/theta
        theta = log(probs/(1 - probs))

    Derived in "The continuous Bernoulli". Its weakest step is bounded.
    """
    p, probs = operands((p, probs))
    theta = logit(probs)
    falls = theta < 0.0
    part = 1.0 - probs
    given, rest = chances(p)
    part_2 = gate(falls, part, False) / gate(falls, probs, False)
    part_3 = torch.where(falls, gate(falls, probs) / gate(falls, part), part_2)
    x, _, _ = quantile(theta, torch.sqrt(part_3), given, rest)
    return x


def continuous_bernoulli_probs_icdf_grad(
    p: Elements,
    probs: Elements,
    needs: tuple[bool, ...] = (True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `continuous_bernoulli_probs_icdf` in p, probs. Each is None if it is not
    needed.

        f = log(p*(exp(theta) - 1) + 1)/theta
        theta = log(probs/(1 - probs))

    Derived in "The continuous Bernoulli". Its weakest step is bounded.
    """
    p, probs = operands((p, probs))
    grad_p: Tensor | None = None
    grad_probs: Tensor | None = None
    theta = logit(probs)
    falls = theta < 0.0
    part = 1.0 - probs
    given, rest = chances(p)
    part_2 = gate(falls, part, False) / gate(falls, probs, False)
    part_3 = torch.where(falls, gate(falls, probs) / gate(falls, part), part_2)
    _, in_p, in_theta = quantile(theta, torch.sqrt(part_3), given, rest)
    test = in_p == math.inf
    if needs[0]:
        grad_p = torch.where(test, 0.0, in_p)
    if needs[1]:
        given_gated = gate(test, given, False)
        part_4 = torch.where(given < rest, given_gated, gate(test, rest, False))
        part_5 = part_4 / (gate(test, probs, False) * gate(test, part, False))
        grad_probs = torch.where(test, 0.0, gate(test, in_theta, False) * part_5)
    return grad_p, grad_probs


def continuous_bernoulli_probs_isf(p: Elements, probs: Elements) -> Tensor:
    """The isf of the ContinuousBernoulli distribution, given probs.

        f = log((1 - p)*(exp(theta) - 1) + 1)/theta
        theta = log(probs/(1 - probs))

    Derived in "The continuous Bernoulli". Its weakest step is bounded.
    """
    p, probs = operands((p, probs))
    theta = logit(probs)
    falls = theta < 0.0
    part = 1.0 - probs
    given, rest = chances(p)
    part_2 = gate(falls, part, False) / gate(falls, probs, False)
    part_3 = torch.where(falls, gate(falls, probs) / gate(falls, part), part_2)
    x, _, _ = quantile(theta, torch.sqrt(part_3), rest, given)
    return x


def continuous_bernoulli_probs_isf_grad(
    p: Elements,
    probs: Elements,
    needs: tuple[bool, ...] = (True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `continuous_bernoulli_probs_isf` in p, probs. Each is None if it is not
    needed.

        f = log((1 - p)*(exp(theta) - 1) + 1)/theta
        theta = log(probs/(1 - probs))

    Derived in "The continuous Bernoulli". Its weakest step is bounded.
    """
    p, probs = operands((p, probs))
    grad_p: Tensor | None = None
    grad_probs: Tensor | None = None
    theta = logit(probs)
    falls = theta < 0.0
    part = 1.0 - probs
    given, rest = chances(p)
    part_2 = gate(falls, part, False) / gate(falls, probs, False)
    part_3 = torch.where(falls, gate(falls, probs) / gate(falls, part), part_2)
    _, in_p, in_theta = quantile(theta, torch.sqrt(part_3), rest, given)
    test = in_p == math.inf
    if needs[0]:
        grad_p = torch.where(test, 0.0, -in_p)
    if needs[1]:
        given_gated = gate(test, given, False)
        part_4 = torch.where(rest < given, gate(test, rest, False), given_gated)
        part_5 = part_4 / (gate(test, probs, False) * gate(test, part, False))
        grad_probs = torch.where(test, 0.0, gate(test, in_theta, False) * part_5)
    return grad_p, grad_probs


from ._moved import forwarding  # noqa: E402

__getattr__ = forwarding("unit")
