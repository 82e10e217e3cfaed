# Generated from notebooks/beta.py. Do not edit: change that file and run `make book`.
"""Derived in the chapter "Beta and Dirichlet"."""

import math

import torch
from torch import Tensor

from ._prelude import Elements, PerRow, filled, gate, nearest, operands, product_error, row_sum
from .incomplete import beta_parts_twins, beta_quantile, beta_quantile_slopes, beta_tails
from .large import bregman, chord, chord_fall, mismatch, shortfall, trigamma
from .special import capped, deviance, digamma_rise, gamma_bend, stirling
from .tails import chances


def stretched(a: Tensor, x: Tensor, N: Tensor, e: Tensor) -> tuple[Tensor, ...]:
    """The log-density of the Gamma of shape a at N x, and its slope in a.

        given e = N*x - a - 1
        value = -N*x + (a - 1)*log(N*x) - loggamma(a)
        slope = log(N*x) - polygamma(0, a)

    Derived in "Beta and Dirichlet". Its weakest step is only checked numerically.
    """
    w = 1.0 + a
    delta, epsilon = stirling(w)
    test = abs(e) < 0.4 * w
    L = torch.log(x * (N / w))
    test_2 = (a == 1.0) & (x == 0.0)
    part = gate(test_2, gate(test, a, False), False) - 1.0
    part_2 = gate(test_2, gate(test, L, False), False) * part
    part_3 = -2.0 * L - deviance(gate(test, w), -gate(test, L), gate(test, e))
    part_4 = torch.log(a / w / torch.sqrt(w)) - (0.9189385332046728 + delta)
    value = part_4 + torch.where(test, part_3, torch.where(test_2, 0.0, part_2) - e)
    slope = L + ((epsilon + 0.5 / w) + 1.0 / a)
    return value, slope


def entry(x: Tensor, y: Tensor, rho: Tensor, e: Tensor) -> tuple[Tensor, ...]:
    """An entry's part of the KL between two Dirichlets, and its slopes at a fixed rho.

        given e = rho*x - y
        term = x*(rho - 1) - y*log(rho) - (-x + y)*polygamma(0, x) - loggamma(x) + loggamma(y)
        in_x = rho - (-x + y)*polygamma(1, x) - 1
        in_y = -log(rho) - polygamma(0, x) + polygamma(0, y)

    Derived in "Beta and Dirichlet". Its weakest step is only checked numerically.
    """
    t = y - x
    B_G, rise = bregman(x, y, t)
    D, r = mismatch(y, rho * x, e, torch.log(rho) + torch.log(x))
    term = B_G + D
    excess, _ = trigamma(x)
    in_x = (e - excess * t) / x
    in_y = r + rise
    return term, in_x, in_y


def largest(a: Tensor, c: Tensor, b: Tensor, d: Tensor, s: Tensor) -> tuple[Tensor, ...]:
    """What the largest shape and the total leave of the KL between two Dirichlets, and its slopes.

        given s = -b + d
        value = b - d - (-a + c)*polygamma(0, a) - (c + 1)*log((c + 1)/(a + 1)) + (c + d + 1)*log((c
            + d + 1)/(a + b + 1)) + (-a - b + c + d)*polygamma(0, a + b) - loggamma(a) + loggamma(c)
            + loggamma(a + b) - loggamma(c + d)
        in_a = -(-a + c)*polygamma(1, a) + (-a - b + c + d)*polygamma(1, a + b) - (c + d + 1)/(a + b
            + 1) + (c + 1)/(a + 1)
        in_c = -log((c + 1)/(a + 1)) + log((c + d + 1)/(a + b + 1)) - polygamma(0, a) + polygamma(0,
            c) + polygamma(0, a + b) - polygamma(0, c + d)
        in_b = (-a - b + c + d)*polygamma(1, a + b) + 1 - (c + d + 1)/(a + b + 1)
        in_d = log((c + d + 1)/(a + b + 1)) + polygamma(0, a + b) - polygamma(0, c + d)

    Derived in "Beta and Dirichlet". Its weakest step is only checked numerically.
    """
    t = c - a
    part = t / (1.5 + a)
    part_2 = chord_fall(a, c, b, d) * part
    n = a + b
    m = c + d
    part_3 = chord(n, m)
    part_4 = 1.5 + n
    part_5 = s / part_4
    total = s + t
    value = part_2 * t - part_3 * part_5 * (t + total)
    v = total / n
    test = abs(t) < 0.5 * a
    u = t / a
    part_6 = b / m
    s_gated = gate(test, s)
    part_7 = d / m
    part_8 = gate(test, c, False) / gate(test, a, False) * gate(test, part_6, False)
    part_9 = gate(test, u) * gate(test, part_6) - s_gated / gate(test, m)
    w = torch.where(test, part_9, part_8 - part_7)
    part_10 = a / n
    part_11 = 1.0 + n
    v_2 = total / part_11
    part_12 = 1.0 + a
    u_2 = t / part_12
    part_13 = 1.0 + m
    part_14 = b / part_13
    part_15 = 1.0 + c
    part_16 = d / part_13
    part_17 = gate(test, part_15, False) / gate(test, part_12, False)
    part_18 = gate(test, u_2) * gate(test, part_14) - s_gated / gate(test, part_13)
    part_19 = part_17 * gate(test, part_14, False) - part_16
    w_2 = torch.where(test, part_18, part_19)
    part_20 = part_12 / part_11
    part_21 = 0.5 * (v_2 * w_2 + shortfall(w_2, part_15 / part_13 / part_20))
    value_2 = (value + (v * w + shortfall(w, c / m / part_10))) + part_21
    part_22 = chord(n, n)
    in_a = 2.0 * (part_22 * part_5) - 2.0 * (chord_fall(a, a, b, b) * part)
    own = s / part_11
    part_23 = b / part_11
    own_2 = s / n
    part_24 = b / n
    part_25 = own / part_11 - (1.0 / part_11 + 1.0 / part_12) * (u_2 * part_23)
    part_26 = own_2 / n - (1.0 / n + 1.0 / a) * (u * part_24)
    in_a_2 = (in_a + 0.5 * part_25) + part_26
    mean = part_3 * (1.0 / part_4) + chord(m, n) * (1.0 / (1.5 + m))
    in_c = (part_2 + chord_fall(c, a, d, b) * (t / (1.5 + c))) - mean * s
    part_27 = 0.5 * (u_2 * ((part_20 * part_16 + part_23) / part_15) - own / part_13)
    in_c_2 = (in_c + (u * ((part_24 + part_7 * part_10) / c) - own_2 / m)) + part_27
    in_b = 2.0 * (part_22 * (total / part_4))
    in_b_2 = (in_b + 0.5 * (v_2 / part_11)) + v / n
    in_d = -mean * total
    in_d_2 = (in_d + 0.5 * (-v_2 / part_13)) + -v / m
    return value_2, in_a_2, in_c_2, in_b_2, in_d_2


def ordered(a: Tensor, b: Tensor, c: Tensor, d: Tensor) -> tuple[Tensor, ...]:
    """The KL between two Betas, and its slopes. It is accurate if a is the larger of a and b.

        value = -(-a + c)*polygamma(0, a) - (-b + d)*polygamma(0, b) + (-a - b + c + d)*polygamma(0,
            a + b) - loggamma(a) - loggamma(b) + loggamma(c) + loggamma(d) + loggamma(a + b) -
            loggamma(c + d)
        in_a = -(-a + c)*polygamma(1, a) + (-a - b + c + d)*polygamma(1, a + b)
        in_b = -(-b + d)*polygamma(1, b) + (-a - b + c + d)*polygamma(1, a + b)
        in_c = -polygamma(0, a) + polygamma(0, c) + polygamma(0, a + b) - polygamma(0, c + d)
        in_d = -polygamma(0, b) + polygamma(0, d) + polygamma(0, a + b) - polygamma(0, c + d)

    Derived in "Beta and Dirichlet". Its weakest step is only checked numerically.
    """
    N = 1.0 + (a + b)
    rho = (1.0 + (c + d)) / N
    close = abs(rho - 1.0) < 0.25
    s = d - b
    kappa = torch.where(close, (s + (c - a)) / N, rho).detach()
    one = torch.where(close, a.new_full((), 1.0), 0.0).detach()
    rough = (b * kappa - (d - b * one)) + product_error(kappa, b)
    rough_2 = (a * kappa - (c - a * one)) + product_error(kappa, a)
    error = rough + (rough_2 + (kappa - (1.0 - one)))
    e = rough - b * (error / N)
    term, in_x, in_y = entry(b, d, rho, e)
    part = 1.0 + a
    e_a = -e
    D, r = mismatch(1.0 + c, rho * part, e_a, torch.log(rho) + torch.log1p(a))
    J, J_a, J_c, J_b, J_d = largest(a, c, b, d, s)
    value = term + (D + J)
    in_a = J_a + e_a / part
    in_b = J_b + in_x
    near = abs(a - c) < 0.5 * a
    near_2 = abs(b - d) < 0.5 * b
    test = near & near_2
    a_gated = gate(test, a, False)
    b_gated = gate(test, b, False)
    c_gated = gate(test, c, False)
    d_gated = gate(test, d, False)
    part_2 = digamma_rise(a_gated, b_gated) - digamma_rise(c_gated, d_gated)
    in_c = torch.where(test, J_c + r, part_2)
    part_3 = digamma_rise(b_gated, a_gated) - digamma_rise(d_gated, c_gated)
    in_d = torch.where(test, J_d + in_y, part_3)
    return value, in_a, in_b, in_c, in_d


def normalised(z: Tensor) -> Tensor:
    """A Dirichlet's sample, from a row of Gamma draws.

        x = z/sum(z)

    Derived in "Beta and Dirichlet".
    """
    x = z / row_sum(z)
    return x


def lifted_by(log_x: Tensor, log_least: Tensor) -> Tensor:
    """How far, in logarithms, an entry was lifted.

        depth = (log_least - log_x if log_x < log_least else 0)

    Derived in "Beta and Dirichlet".
    """
    depth = torch.where(log_x < log_least, log_least - log_x, 0.0)
    return depth


def pulled_back(
    g: Tensor,
    x: Tensor,
    concentration: Tensor,
    slope: Tensor,
    depth: Tensor,
    top: Tensor,
) -> Tensor:
    """The gradient in a Dirichlet's shapes, from the gradient g in its sample.

        pulled = (slope + depth*x/concentration)*(g - top - sum(x*(g - top)))

    Derived in "Beta and Dirichlet".
    """
    true_slope = slope + x * capped(depth / concentration)
    excess = g - top
    pulled = true_slope * (excess - row_sum(excess * x))
    return pulled


def beta_log_prob(x: Elements, a: Elements, b: Elements) -> Tensor:
    """The log_prob of the beta distribution.

        f = (a - 1)*log(x) + (b - 1)*log(1 - x) - loggamma(a) - loggamma(b) + loggamma(a + b)

    Derived in "Beta and Dirichlet". Its weakest step is only checked numerically.
    """
    x, a, b = operands((x, a, b))
    outside = (x > 1.0) | (x < 0.0) | (abs(x) == math.inf)
    n = a + b
    part = 1.0 + n
    delta, _ = stirling(part)
    part_2 = (0.9189385332046728 + delta) + torch.log(part / n)
    C = part_2 + 1.5 * torch.log1p(n)
    x_gated = gate(outside, x, False)
    y = 1.0 - x_gated
    gap = a * y - b * x_gated
    T_a, _ = stretched(a, x_gated, part, -gap - y)
    T_b, _ = stretched(b, y, part, gap - x_gated)
    return torch.where(outside, -math.inf, C + (T_a + T_b))


def beta_log_prob_grad(
    x: Elements,
    a: Elements,
    b: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `beta_log_prob` in x, a, b. Each is None if it is not needed.

        f = (a - 1)*log(x) + (b - 1)*log(1 - x) - loggamma(a) - loggamma(b) + loggamma(a + b)

    Derived in "Beta and Dirichlet". Its weakest step is only checked numerically.
    """
    x, a, b = operands((x, a, b))
    grad_x: Tensor | None = None
    grad_a: Tensor | None = None
    grad_b: Tensor | None = None
    outside = (x > 1.0) | (x < 0.0) | (abs(x) == math.inf)
    x_gated = gate(outside, x, False)
    y = 1.0 - x_gated
    one = y == 0.0
    part = b - 1.0
    zero = x == 0.0
    part_2 = a - 1.0
    infinite = one & (abs(part) > 0.0) | zero & (abs(part_2) > 0.0)
    x_gated_2 = gate(infinite, x_gated, False)
    if needs[0] or needs[1]:
        x_gated_3 = gate(zero, x_gated_2, False)
    if needs[1] or needs[2]:
        a_gated = gate(infinite, a, False)
        b_gated = gate(infinite, b, False)
    if needs[0]:
        part_3 = gate(zero, gate(infinite, part_2, False), False) / x_gated_3
        part_gated = gate(one, gate(infinite, part, False), False)
        part_4 = part_gated / gate(one, gate(infinite, y, False), False)
        part_5 = torch.where(zero, 0.0, part_3) - torch.where(one, 0.0, part_4)
        grad_x = torch.where(outside, 0.0, torch.where(infinite, 0.0, part_5))
    if needs[1]:
        part_6 = digamma_rise(gate(zero, a_gated, False), gate(zero, b_gated, False))
        part_7 = torch.where(zero, 0.0, part_6 + torch.log(x_gated_3))
        grad_a = torch.where(outside, 0.0, torch.where(infinite, 0.0, part_7))
    if needs[2]:
        part_8 = digamma_rise(gate(one, b_gated, False), gate(one, a_gated, False))
        part_9 = part_8 + torch.log1p(-gate(one, x_gated_2, False))
        part_10 = torch.where(infinite, 0.0, torch.where(one, 0.0, part_9))
        grad_b = torch.where(outside, 0.0, part_10)
    return grad_x, grad_a, grad_b


def beta_kl(a_p: Elements, b_p: Elements, a_q: Elements, b_q: Elements) -> Tensor:
    """KL(p || q) within the family of the beta distribution.

        KL = -(-a_p + a_q)*polygamma(0, a_p) - (-b_p + b_q)*polygamma(0, b_p) + (-a_p + a_q - b_p +
            b_q)*polygamma(0, a_p + b_p) - loggamma(a_p) + loggamma(a_q) - loggamma(b_p) +
            loggamma(b_q) + loggamma(a_p + b_p) - loggamma(a_q + b_q)

    Derived in "Beta and Dirichlet". Its weakest step is only checked numerically.
    """
    a_p, b_p, a_q, b_q = operands((a_p, b_p, a_q, b_q))
    swap = a_p < b_p
    part = torch.where(swap, b_p, a_p)
    part_2 = torch.where(swap, a_p, b_p)
    part_3 = torch.where(swap, b_q, a_q)
    KL, _, _, _, _ = ordered(part, part_2, part_3, torch.where(swap, a_q, b_q))
    return KL


def beta_kl_grad(
    a_p: Elements,
    b_p: Elements,
    a_q: Elements,
    b_q: Elements,
    needs: tuple[bool, ...] = (True, True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `beta_kl` in a_p, b_p, a_q, b_q. Each is None if it is not needed.

        KL = -(-a_p + a_q)*polygamma(0, a_p) - (-b_p + b_q)*polygamma(0, b_p) + (-a_p + a_q - b_p +
            b_q)*polygamma(0, a_p + b_p) - loggamma(a_p) + loggamma(a_q) - loggamma(b_p) +
            loggamma(b_q) + loggamma(a_p + b_p) - loggamma(a_q + b_q)

    Derived in "Beta and Dirichlet". Its weakest step is only checked numerically.
    """
    a_p, b_p, a_q, b_q = operands((a_p, b_p, a_q, b_q))
    grad_a_p: Tensor | None = None
    grad_b_p: Tensor | None = None
    grad_a_q: Tensor | None = None
    grad_b_q: Tensor | None = None
    swap = a_p < b_p
    part = torch.where(swap, b_p, a_p)
    part_2 = torch.where(swap, a_p, b_p)
    part_3 = torch.where(swap, b_q, a_q)
    _, in_a, in_b, in_c, in_d = ordered(part, part_2, part_3, torch.where(swap, a_q, b_q))
    if needs[0]:
        grad_a_p = torch.where(swap, in_b, in_a)
    if needs[1]:
        grad_b_p = torch.where(swap, in_a, in_b)
    if needs[2]:
        grad_a_q = torch.where(swap, in_d, in_c)
    if needs[3]:
        grad_b_q = torch.where(swap, in_c, in_d)
    return grad_a_p, grad_b_p, grad_a_q, grad_b_q


def beta_entropy(a: Elements, b: Elements) -> Tensor:
    """The entropy of the beta distribution.

        H = -(a - 1)*polygamma(0, a) - (b - 1)*polygamma(0, b) + (a + b - 2)*polygamma(0, a + b) +
            loggamma(a) + loggamma(b) - loggamma(a + b)

    Derived in "Beta and Dirichlet". Its weakest step is only checked numerically.
    """
    a, b = operands((a, b))
    swap = a < b
    part = a.new_full((), 1.0)
    KL, _, _, _, _ = ordered(torch.where(swap, b, a), torch.where(swap, a, b), part, part)
    return -KL


def beta_entropy_grad(
    a: Elements,
    b: Elements,
    needs: tuple[bool, ...] = (True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `beta_entropy` in a, b. Each is None if it is not needed.

        H = -(a - 1)*polygamma(0, a) - (b - 1)*polygamma(0, b) + (a + b - 2)*polygamma(0, a + b) +
            loggamma(a) + loggamma(b) - loggamma(a + b)

    Derived in "Beta and Dirichlet". Its weakest step is only checked numerically.
    """
    a, b = operands((a, b))
    grad_a: Tensor | None = None
    grad_b: Tensor | None = None
    swap = a < b
    part = a.new_full((), 1.0)
    _, in_a, in_b, _, _ = ordered(torch.where(swap, b, a), torch.where(swap, a, b), part, part)
    if needs[0]:
        grad_a = -torch.where(swap, in_b, in_a)
    if needs[1]:
        grad_b = -torch.where(swap, in_a, in_b)
    return grad_a, grad_b


def beta_cdf(x: Elements, a: Elements, b: Elements) -> Tensor:
    """The cdf of the beta distribution.

        f = BetaI(a, b, x)

    Derived in "Beta and Dirichlet". Its weakest step is only checked numerically.
    """
    x, a, b = operands((x, a, b))
    test = x < 0.0
    test_2 = x > 1.0
    x_gated = gate(test_2, gate(test, x, False), False)
    y = 1.0 - x_gated
    gap = a * y - b * x_gated
    part = torch.log1p(-x_gated)
    I, _, _, _ = beta_tails(a, b, x_gated, y, torch.log(x_gated), part, gap)
    return torch.where(test, 0.0, torch.where(test_2, 1.0, I))


def beta_cdf_grad(
    x: Elements,
    a: Elements,
    b: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `beta_cdf` in x, a, b. Each is None if it is not needed.

        f = BetaI(a, b, x)

    Derived in "Beta and Dirichlet". Its weakest step is only checked numerically.
    """
    x, a, b = operands((x, a, b))
    grad_x: Tensor | None = None
    grad_a: Tensor | None = None
    grad_b: Tensor | None = None
    y = 1.0 - x
    one = y == 0.0
    zero = x == 0.0
    still = one | zero | (x > 1.0) | (x < 0.0)
    x_gated = gate(still, x, False)
    y_gated = gate(still, y, False)
    gap = a * y_gated - b * x_gated
    part = torch.log1p(-x_gated)
    _, _, _, _, root, _, _, I_a, _, _, I_b, _, _ = (
        beta_parts_twins(a, b, x_gated, y_gated, torch.log(x_gated), part, gap)
    )
    if needs[0]:
        in_x = root * (root / (x_gated * y_gated))
        grad_x = torch.where(still, 0.0, in_x)
    if needs[1]:
        grad_a = torch.where(still, 0.0, I_a)
    if needs[2]:
        grad_b = torch.where(still, 0.0, I_b)
    return grad_x, grad_a, grad_b


def beta_log_cdf(x: Elements, a: Elements, b: Elements) -> Tensor:
    """The log_cdf of the beta distribution.

        f = log(BetaI(a, b, x))

    Derived in "Beta and Dirichlet". Its weakest step is only checked numerically.
    """
    x, a, b = operands((x, a, b))
    test = x < 0.0
    test_2 = x > 1.0
    x_gated = gate(test_2, gate(test, x, False), False)
    y = 1.0 - x_gated
    gap = a * y - b * x_gated
    part = torch.log1p(-x_gated)
    _, _, log_I, _ = beta_tails(a, b, x_gated, y, torch.log(x_gated), part, gap)
    return torch.where(test, -math.inf, torch.where(test_2, 0.0, log_I))


def beta_log_cdf_grad(
    x: Elements,
    a: Elements,
    b: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `beta_log_cdf` in x, a, b. Each is None if it is not needed.

        f = log(BetaI(a, b, x))

    Derived in "Beta and Dirichlet". Its weakest step is only checked numerically.
    """
    x, a, b = operands((x, a, b))
    grad_x: Tensor | None = None
    grad_a: Tensor | None = None
    grad_b: Tensor | None = None
    y = 1.0 - x
    one = y == 0.0
    zero = x == 0.0
    still = one | zero | zero | (x > 1.0) | (x < 0.0)
    x_gated = gate(still, x, False)
    y_gated = gate(still, y, False)
    gap = a * y_gated - b * x_gated
    part = torch.log1p(-x_gated)
    I, _, _, _, root, up, _, _, log_I_a, _, _, log_I_b, _ = (
        beta_parts_twins(a, b, x_gated, y_gated, torch.log(x_gated), part, gap)
    )
    if needs[0]:
        test = I < 0.5
        part_2 = x_gated * y_gated
        root_gated = gate(test, root, False)
        in_x = root_gated * (root_gated / gate(test, part_2, False))
        part_3 = gate(test, up) / gate(test, part_2)
        part_4 = torch.where(test, part_3, in_x / gate(test, I, False))
        grad_x = torch.where(still, 0.0, part_4)
    if needs[1]:
        grad_a = torch.where(still, 0.0, log_I_a)
    if needs[2]:
        grad_b = torch.where(still, 0.0, log_I_b)
    return grad_x, grad_a, grad_b


def beta_sf(x: Elements, a: Elements, b: Elements) -> Tensor:
    """The sf of the beta distribution.

        f = BetaI(b, a, 1 - x)

    Derived in "Beta and Dirichlet". Its weakest step is only checked numerically.
    """
    x, a, b = operands((x, a, b))
    test = x > 1.0
    test_2 = x < 0.0
    x_gated = gate(test_2, gate(test, x, False), False)
    y = 1.0 - x_gated
    gap = a * y - b * x_gated
    part = torch.log1p(-x_gated)
    _, J, _, _ = beta_tails(a, b, x_gated, y, torch.log(x_gated), part, gap)
    return torch.where(test, 0.0, torch.where(test_2, 1.0, J))


def beta_sf_grad(
    x: Elements,
    a: Elements,
    b: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `beta_sf` in x, a, b. Each is None if it is not needed.

        f = BetaI(b, a, 1 - x)

    Derived in "Beta and Dirichlet". Its weakest step is only checked numerically.
    """
    x, a, b = operands((x, a, b))
    grad_x: Tensor | None = None
    grad_a: Tensor | None = None
    grad_b: Tensor | None = None
    y = 1.0 - x
    one = y == 0.0
    zero = x == 0.0
    still = one | zero | (x > 1.0) | (x < 0.0)
    x_gated = gate(still, x, False)
    y_gated = gate(still, y, False)
    gap = a * y_gated - b * x_gated
    part = torch.log1p(-x_gated)
    _, _, _, _, root, _, _, I_a, _, _, I_b, _, _ = (
        beta_parts_twins(a, b, x_gated, y_gated, torch.log(x_gated), part, gap)
    )
    if needs[0]:
        in_x = root * (root / (x_gated * y_gated))
        grad_x = torch.where(still, 0.0, -in_x)
    if needs[1]:
        grad_a = torch.where(still, 0.0, -I_a)
    if needs[2]:
        grad_b = torch.where(still, 0.0, -I_b)
    return grad_x, grad_a, grad_b


def beta_log_sf(x: Elements, a: Elements, b: Elements) -> Tensor:
    """The log_sf of the beta distribution.

        f = log(BetaI(b, a, 1 - x))

    Derived in "Beta and Dirichlet". Its weakest step is only checked numerically.
    """
    x, a, b = operands((x, a, b))
    test = x > 1.0
    test_2 = x < 0.0
    x_gated = gate(test_2, gate(test, x, False), False)
    y = 1.0 - x_gated
    gap = a * y - b * x_gated
    part = torch.log1p(-x_gated)
    _, _, _, log_J = beta_tails(a, b, x_gated, y, torch.log(x_gated), part, gap)
    return torch.where(test, -math.inf, torch.where(test_2, 0.0, log_J))


def beta_log_sf_grad(
    x: Elements,
    a: Elements,
    b: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `beta_log_sf` in x, a, b. Each is None if it is not needed.

        f = log(BetaI(b, a, 1 - x))

    Derived in "Beta and Dirichlet". Its weakest step is only checked numerically.
    """
    x, a, b = operands((x, a, b))
    grad_x: Tensor | None = None
    grad_a: Tensor | None = None
    grad_b: Tensor | None = None
    y = 1.0 - x
    one = y == 0.0
    zero = x == 0.0
    still = one | zero | (x == 1.0) | (x > 1.0) | (x < 0.0)
    x_gated = gate(still, x, False)
    y_gated = gate(still, y, False)
    gap = a * y_gated - b * x_gated
    part = torch.log1p(-x_gated)
    _, J, _, _, root, _, down, _, _, log_J_a, _, _, log_J_b = (
        beta_parts_twins(a, b, x_gated, y_gated, torch.log(x_gated), part, gap)
    )
    if needs[0]:
        test = J < 0.5
        part_2 = x_gated * y_gated
        root_gated = gate(test, root, False)
        in_x = root_gated * (root_gated / gate(test, part_2, False))
        part_3 = gate(test, down) / gate(test, part_2)
        part_4 = -torch.where(test, part_3, in_x / gate(test, J, False))
        grad_x = torch.where(still, 0.0, part_4)
    if needs[1]:
        grad_a = torch.where(still, 0.0, log_J_a)
    if needs[2]:
        grad_b = torch.where(still, 0.0, log_J_b)
    return grad_x, grad_a, grad_b


def beta_icdf(p: Elements, a: Elements, b: Elements) -> Tensor:
    """The icdf of the beta distribution.

        f = 1/(1 + 1/BetaOdds(a, b, p))

    Derived in "Beta and Dirichlet". Its weakest step is only checked numerically.
    """
    p, a, b = operands((p, a, b))
    given, rest = chances(p)
    x, _, _, _ = beta_quantile(a, b, given, rest)
    return x


def beta_icdf_grad(
    p: Elements,
    a: Elements,
    b: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `beta_icdf` in p, a, b. Each is None if it is not needed.

        f = 1/(1 + 1/BetaOdds(a, b, p))

    Derived in "Beta and Dirichlet". Its weakest step is only checked numerically.
    """
    p, a, b = operands((p, a, b))
    grad_p: Tensor | None = None
    grad_a: Tensor | None = None
    grad_b: Tensor | None = None
    given, rest = chances(p)
    least = torch.where(given < rest, given, rest)
    test = least == 0.0
    given_gated = gate(test, given, False)
    _, _, log_x, log_y, spread, t_a, t_b = (
        beta_quantile_slopes(a, b, given_gated, gate(test, rest, False))
    )
    root = torch.exp(0.5 * log_x + 0.5 * log_y)
    if needs[0]:
        part = root / gate(test, least, False) * (root * spread)
        grad_p = torch.where(test, 0.0, part)
    if needs[1]:
        grad_a = torch.where(test, 0.0, root * (root * t_a))
    if needs[2]:
        grad_b = torch.where(test, 0.0, root * (root * t_b))
    return grad_p, grad_a, grad_b


def beta_isf(p: Elements, a: Elements, b: Elements) -> Tensor:
    """The isf of the beta distribution.

        f = 1/(1 + 1/BetaOdds(a, b, 1 - p))

    Derived in "Beta and Dirichlet". Its weakest step is only checked numerically.
    """
    p, a, b = operands((p, a, b))
    given, rest = chances(p)
    x, _, _, _ = beta_quantile(a, b, rest, given)
    return x


def beta_isf_grad(
    p: Elements,
    a: Elements,
    b: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `beta_isf` in p, a, b. Each is None if it is not needed.

        f = 1/(1 + 1/BetaOdds(a, b, 1 - p))

    Derived in "Beta and Dirichlet". Its weakest step is only checked numerically.
    """
    p, a, b = operands((p, a, b))
    grad_p: Tensor | None = None
    grad_a: Tensor | None = None
    grad_b: Tensor | None = None
    given, rest = chances(p)
    least = torch.where(rest < given, rest, given)
    test = least == 0.0
    given_gated = gate(test, given, False)
    _, _, log_x, log_y, spread, t_a, t_b = (
        beta_quantile_slopes(a, b, gate(test, rest, False), given_gated)
    )
    root = torch.exp(0.5 * log_x + 0.5 * log_y)
    if needs[0]:
        part = -(root / gate(test, least, False)) * (root * spread)
        grad_p = torch.where(test, 0.0, part)
    if needs[1]:
        grad_a = torch.where(test, 0.0, root * (root * t_a))
    if needs[2]:
        grad_b = torch.where(test, 0.0, root * (root * t_b))
    return grad_p, grad_a, grad_b


def dirichlet_log_prob(x: Elements, concentration: Elements) -> Tensor:
    """The logarithm of the Dirichlet density.

        f = sum((concentration - 1)*log(x) - loggamma(concentration)) + loggamma(sum(concentration))

    Derived in "Beta and Dirichlet". Its weakest step is only checked numerically.
    """
    x, concentration = operands((x, concentration))
    part = torch.where((x == math.inf) | (x < 0.0), x.new_full((), 1.0), 0.0)
    outside = row_sum(part) > 0.0
    leading = (9.5367431640625e-07 * nearest(1048576.0 * x)).detach()
    x_gated = gate(outside, x, False)
    excess = (row_sum(leading) - 1.0) + row_sum(x_gated - leading)
    n = row_sum(concentration)
    part_2 = 1.0 + n
    K = row_sum(filled(concentration, 1.0))
    delta, _ = stirling(part_2)
    part_3 = (K - 0.5) * torch.log1p(n) + (0.9189385332046728 + delta)
    C = part_3 + torch.log(part_2 / n)
    part_4 = part_2 * x_gated - (1.0 + concentration)
    T, _ = stretched(concentration, x_gated, part_2, part_4)
    value = torch.where(outside, -math.inf, excess * part_2 + (C + row_sum(T)))
    return value.squeeze(-1)


def dirichlet_log_prob_grad(
    x: Elements,
    concentration: Elements,
    needs: tuple[bool, ...] = (True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `dirichlet_log_prob` in x, concentration. Each is None if it is not
    needed.

        f = sum((concentration - 1)*log(x) - loggamma(concentration)) + loggamma(sum(concentration))

    Derived in "Beta and Dirichlet". Its weakest step is only checked numerically.
    """
    x, concentration = operands((x, concentration))
    grad_x: Tensor | None = None
    grad_concentration: Tensor | None = None
    part = torch.where((x == math.inf) | (x < 0.0), x.new_full((), 1.0), 0.0)
    outside = row_sum(part) > 0.0
    test = x == 0.0
    part_2 = concentration - 1.0
    part_3 = torch.where(test & (abs(part_2) > 0.0), x.new_full((), 1.0), 0.0)
    still = outside | (row_sum(part_3) > 0.0)
    test_2 = still | test
    x_gated = gate(test_2, x, False)
    if needs[0]:
        grad_x = torch.where(test_2, 0.0, gate(test_2, part_2, False) / x_gated)
    if needs[1]:
        concentration_gated = gate(test_2, concentration, False)
        n = row_sum(concentration)
        part_4 = 1.0 + n
        part_gated = gate(test_2, part_4, False)
        part_5 = part_gated * x_gated - (1.0 + concentration_gated)
        _, slope = stretched(concentration_gated, x_gated, part_gated, part_5)
        _, epsilon = stirling(part_4)
        C_n = (epsilon + 0.5 / part_4) + 1.0 / n
        grad_concentration = torch.where(test_2, 0.0, slope - C_n)
    return grad_x, grad_concentration


def dirichlet_entropy(x: Elements, a: PerRow) -> Tensor:
    """The entropy of a Dirichlet, whose largest shape a stands apart from the row.

        H = -(a - 1)*polygamma(0, a) + (-K + a + sum(x))*polygamma(0, a + sum(x)) + sum(-(x -
            1)*polygamma(0, x) + loggamma(x)) + loggamma(a) - loggamma(a + sum(x))

    Derived in "Beta and Dirichlet". Its weakest step is only checked numerically.
    """
    x, a = operands((x,), (a,))
    d = row_sum(filled(x, 1.0))
    K = 1.0 + d
    part = K - 2.0
    bend, _ = gamma_bend(part)
    uniform = bend + 0.42278433509846713 * part
    b = row_sum(x)
    N = 1.0 + (a + b)
    rho = (1.0 + K) / N
    close = abs(rho - 1.0) < 0.25
    s = row_sum(1.0 - x)
    kappa = torch.where(close, (s + (1.0 - a)) / N, rho).detach()
    one = torch.where(close, x.new_full((), 1.0), 0.0).detach()
    rough = (kappa * x - (1.0 - one * x)) + product_error(kappa, x)
    rough_2 = (a * kappa - (1.0 - a * one)) + product_error(kappa, a)
    error = (rough_2 + (kappa - (1.0 - one))) + row_sum(rough)
    e = rough - error / N * x
    e_a = -row_sum(e)
    part_2 = torch.log(rho) + torch.log1p(a)
    D, _ = mismatch(x.new_full((), 2.0), rho * (1.0 + a), e_a, part_2)
    part_3 = x.new_full((), 1.0)
    J, _, _, _, _ = largest(a, part_3, b, d, s)
    term, _, _ = entry(x, part_3, rho, e)
    return ((-uniform - (D + J)) - row_sum(term)).squeeze(-1)


def dirichlet_entropy_grad(
    x: Elements,
    a: PerRow,
    needs: tuple[bool, ...] = (True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `dirichlet_entropy` in x, a. Each is None if it is not needed.

        H = -(a - 1)*polygamma(0, a) + (-K + a + sum(x))*polygamma(0, a + sum(x)) + sum(-(x -
            1)*polygamma(0, x) + loggamma(x)) + loggamma(a) - loggamma(a + sum(x))

    Derived in "Beta and Dirichlet". Its weakest step is only checked numerically.
    """
    x, a = operands((x,), (a,))
    grad_x: Tensor | None = None
    grad_a: Tensor | None = None
    part = x.new_full((), 1.0)
    b = row_sum(x)
    d = row_sum(filled(x, 1.0))
    s = row_sum(1.0 - x)
    _, J_a, _, J_b, _ = largest(a, part, b, d, s)
    N = 1.0 + (a + b)
    rho = (1.0 + (1.0 + d)) / N
    close = abs(rho - 1.0) < 0.25
    kappa = torch.where(close, (s + (1.0 - a)) / N, rho).detach()
    one = torch.where(close, x.new_full((), 1.0), 0.0).detach()
    rough = (kappa * x - (1.0 - one * x)) + product_error(kappa, x)
    rough_2 = (a * kappa - (1.0 - a * one)) + product_error(kappa, a)
    error = (rough_2 + (kappa - (1.0 - one))) + row_sum(rough)
    e = rough - error / N * x
    if needs[0]:
        _, in_x, _ = entry(x, part, rho, e)
        grad_x = -J_b - in_x
    if needs[1]:
        e_a = -row_sum(e)
        grad_a = (-J_a - e_a / (1.0 + a)).squeeze(-1)
    return grad_x, grad_a


def dirichlet_kl(x: Elements, y: Elements, a: PerRow, c: PerRow) -> Tensor:
    """KL(p || q) between two Dirichlets. p's largest shape a, and q's there, stand apart from the
    rows.

        KL = -(-a + c)*polygamma(0, a) + (-a + c - sum(x) + sum(y))*polygamma(0, a + sum(x)) +
            sum(-(-x + y)*polygamma(0, x) - loggamma(x) + loggamma(y)) - loggamma(a) + loggamma(c) +
            loggamma(a + sum(x)) - loggamma(c + sum(y))

    Derived in "Beta and Dirichlet". Its weakest step is only checked numerically.
    """
    x, y, a, c = operands((x, y), (a, c))
    d = row_sum(y)
    b = row_sum(x)
    N = 1.0 + (a + b)
    rho = (1.0 + (c + d)) / N
    close = abs(rho - 1.0) < 0.25
    s = row_sum(y - x)
    kappa = torch.where(close, (s + (c - a)) / N, rho).detach()
    one = torch.where(close, x.new_full((), 1.0), 0.0).detach()
    rough = (kappa * x - (y - one * x)) + product_error(kappa, x)
    rough_2 = (a * kappa - (c - a * one)) + product_error(kappa, a)
    error = (rough_2 + (kappa - (1.0 - one))) + row_sum(rough)
    e = rough - error / N * x
    e_a = -row_sum(e)
    D, _ = mismatch(1.0 + c, rho * (1.0 + a), e_a, torch.log(rho) + torch.log1p(a))
    J, _, _, _, _ = largest(a, c, b, d, s)
    term, _, _ = entry(x, y, rho, e)
    return ((D + J) + row_sum(term)).squeeze(-1)


def dirichlet_kl_grad(
    x: Elements,
    y: Elements,
    a: PerRow,
    c: PerRow,
    needs: tuple[bool, ...] = (True, True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `dirichlet_kl` in x, y, a, c. Each is None if it is not needed.

        KL = -(-a + c)*polygamma(0, a) + (-a + c - sum(x) + sum(y))*polygamma(0, a + sum(x)) +
            sum(-(-x + y)*polygamma(0, x) - loggamma(x) + loggamma(y)) - loggamma(a) + loggamma(c) +
            loggamma(a + sum(x)) - loggamma(c + sum(y))

    Derived in "Beta and Dirichlet". Its weakest step is only checked numerically.
    """
    x, y, a, c = operands((x, y), (a, c))
    grad_x: Tensor | None = None
    grad_y: Tensor | None = None
    grad_a: Tensor | None = None
    grad_c: Tensor | None = None
    b = row_sum(x)
    d = row_sum(y)
    s = row_sum(y - x)
    _, J_a, J_c, J_b, J_d = largest(a, c, b, d, s)
    N = 1.0 + (a + b)
    rho = (1.0 + (c + d)) / N
    close = abs(rho - 1.0) < 0.25
    kappa = torch.where(close, (s + (c - a)) / N, rho).detach()
    one = torch.where(close, x.new_full((), 1.0), 0.0).detach()
    rough = (kappa * x - (y - one * x)) + product_error(kappa, x)
    rough_2 = (a * kappa - (c - a * one)) + product_error(kappa, a)
    error = (rough_2 + (kappa - (1.0 - one))) + row_sum(rough)
    e = rough - error / N * x
    if needs[0] or needs[1]:
        _, in_x, in_y = entry(x, y, rho, e)
    if needs[2] or needs[3]:
        e_a = -row_sum(e)
        part = 1.0 + a
    if needs[0]:
        grad_x = J_b + in_x
    if needs[1]:
        grad_y = J_d + in_y
    if needs[2]:
        grad_a = (J_a + e_a / part).squeeze(-1)
    if needs[3]:
        _, r = mismatch(1.0 + c, rho * part, e_a, torch.log(rho) + torch.log1p(a))
        grad_c = (J_c + r).squeeze(-1)
    return grad_x, grad_y, grad_a, grad_c
