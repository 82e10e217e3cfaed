# Generated from notebooks/beta.py. Do not edit: change that file and run `make book`.
"""Derived in the chapter "Beta and Dirichlet"."""

import math

import torch
from torch import Tensor

from ._prelude import Elements, filled, gate, nearest, operands, row_sum
from .dirichlet_kl import ordered
from .incomplete import beta_parts_twins, beta_tails
from .incomplete_inverse import beta_quantile, beta_quantile_slopes
from .special import deviance, digamma_rise, stirling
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
    log_height = torch.log(a / w / torch.sqrt(w)) - (0.9189385332046728 + delta)
    test = abs(e) < 0.4 * w
    L = torch.log(x * (N / w))
    test_2 = (a == 1.0) & (x == 0.0)
    part = gate(test_2, gate(test, a, False), False) - 1.0
    part_2 = gate(test_2, gate(test, L, False), False) * part
    part_3 = -2.0 * L - deviance(gate(test, w), -gate(test, L), gate(test, e))
    part_4 = torch.where(test, part_3, torch.where(test_2, 0.0, part_2) - e)
    value = log_height + part_4
    slope = L + ((epsilon + 0.5 / w) + 1.0 / a)
    return value, slope


def beta_kl(a_p: Elements, b_p: Elements, a_q: Elements, b_q: Elements) -> Tensor:
    """KL(p || q) between two Beta distributions.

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
    """The entropy of the Beta distribution.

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
    """The cdf of the Beta distribution.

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
        density = root * (root / (x_gated * y_gated))
        grad_x = torch.where(still, 0.0, density)
    if needs[1]:
        grad_a = torch.where(still, 0.0, I_a)
    if needs[2]:
        grad_b = torch.where(still, 0.0, I_b)
    return grad_x, grad_a, grad_b


def beta_log_cdf(x: Elements, a: Elements, b: Elements) -> Tensor:
    """The log_cdf of the Beta distribution.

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
        density = root_gated * (root_gated / gate(test, part_2, False))
        part_3 = gate(test, up) / gate(test, part_2)
        part_4 = torch.where(test, part_3, density / gate(test, I, False))
        grad_x = torch.where(still, 0.0, part_4)
    if needs[1]:
        grad_a = torch.where(still, 0.0, log_I_a)
    if needs[2]:
        grad_b = torch.where(still, 0.0, log_I_b)
    return grad_x, grad_a, grad_b


def beta_sf(x: Elements, a: Elements, b: Elements) -> Tensor:
    """The sf of the Beta distribution.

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
        density = root * (root / (x_gated * y_gated))
        grad_x = torch.where(still, 0.0, -density)
    if needs[1]:
        grad_a = torch.where(still, 0.0, -I_a)
    if needs[2]:
        grad_b = torch.where(still, 0.0, -I_b)
    return grad_x, grad_a, grad_b


def beta_log_sf(x: Elements, a: Elements, b: Elements) -> Tensor:
    """The log_sf of the Beta distribution.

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
        density = root_gated * (root_gated / gate(test, part_2, False))
        part_3 = gate(test, down) / gate(test, part_2)
        part_4 = -torch.where(test, part_3, density / gate(test, J, False))
        grad_x = torch.where(still, 0.0, part_4)
    if needs[1]:
        grad_a = torch.where(still, 0.0, log_J_a)
    if needs[2]:
        grad_b = torch.where(still, 0.0, log_J_b)
    return grad_x, grad_a, grad_b


def beta_icdf(p: Elements, a: Elements, b: Elements) -> Tensor:
    """The icdf of the Beta distribution.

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
    _, _, log_x, log_y, inverse_hazard, t_a, t_b = (
        beta_quantile_slopes(a, b, given_gated, gate(test, rest, False))
    )
    root = torch.exp(0.5 * log_x + 0.5 * log_y)
    if needs[0]:
        part = root / gate(test, least, False) * (inverse_hazard * root)
        grad_p = torch.where(test, 0.0, part)
    if needs[1]:
        grad_a = torch.where(test, 0.0, root * (root * t_a))
    if needs[2]:
        grad_b = torch.where(test, 0.0, root * (root * t_b))
    return grad_p, grad_a, grad_b


def beta_isf(p: Elements, a: Elements, b: Elements) -> Tensor:
    """The isf of the Beta distribution.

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
    _, _, log_x, log_y, inverse_hazard, t_a, t_b = (
        beta_quantile_slopes(a, b, gate(test, rest, False), given_gated)
    )
    root = torch.exp(0.5 * log_x + 0.5 * log_y)
    if needs[0]:
        part = -(root / gate(test, least, False)) * (inverse_hazard * root)
        grad_p = torch.where(test, 0.0, part)
    if needs[1]:
        grad_a = torch.where(test, 0.0, root * (root * t_a))
    if needs[2]:
        grad_b = torch.where(test, 0.0, root * (root * t_b))
    return grad_p, grad_a, grad_b


def beta_log_prob(x: Elements, a: Elements, b: Elements) -> Tensor:
    """The log_prob of the Beta distribution.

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


from ._moved import forwarding  # noqa: E402

__getattr__ = forwarding("beta")
