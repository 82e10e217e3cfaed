# Generated from notebooks/counts.py. Do not edit: change that file and run `make book`.
"""Derived in the chapter "Counts"."""

import math

import torch
from torch import Tensor

from ._prelude import Elements, gate, horner, nearest, operands, product_error, scale
from .coins import finite, of_logits, of_probs, shortfall_logits, shortfall_probs, times
from .incomplete import beta_parts, beta_slopes, gamma_slopes, gamma_tails
from .large import digamma_lag, surprise
from .special import deviance, gamma_bend, log_ratio, stirling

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


def misfit(
    k: Tensor,
    j: Tensor,
    n: Tensor,
    e: Tensor,
    p: Tensor,
    q: Tensor,
    log_p: Tensor,
    log_q: Tensor,
) -> Tensor:
    """The deviances of k heads and j tails, and Stirling's remainders.

        given n = j + k
        given e = -k + p*(j + k)
        given q = 1 - p
        given log_p = log(p)
        given log_q = log(1 - p)
        M = j*(log(j/((1 - p)*(j + k))) - 1 + (1 - p)*(j + k)/j) + k*(log(k/(p*(j + k))) - 1 + p*(j
            + k)/k) - (j - 1/2)*log(j) - (k - 1/2)*log(k) + (j + k - 1/2)*log(j + k) + loggamma(j) +
            loggamma(k) - loggamma(j + k) - log(2*pi)/2

    Derived in "Counts". Its weakest step is only checked numerically.
    """
    part = torch.log(n)
    heads, _ = surprise(k, n * p, e, log_p + part)
    tails, _ = surprise(j, n * q, -e, log_q + part)
    delta_j, _ = stirling(j)
    delta_k, _ = stirling(k)
    delta_n, _ = stirling(n)
    M = (heads + tails) + ((delta_j + delta_k) - delta_n)
    return M


def score(a: Tensor, n: Tensor, e: Tensor, p: Tensor, log_p: Tensor) -> Tensor:
    """The slope of a log-probability in a count.

        given e = -a + n*p
        given log_p = log(p)
        score = log(p) - polygamma(0, a) + polygamma(0, n)

    Derived in "Counts". Its weakest step is only checked numerically.
    """
    test = abs(e) < 0.5 * a
    n_gated = gate(test, n, False)
    part = log_p + torch.log(n_gated)
    _, r = surprise(gate(test, a, False), n_gated * p, gate(test, e, False), part)
    part_2 = torch.where(test, torch.log1p(gate(test, e) / gate(test, a)), -r)
    score_2 = (digamma_lag(a) - digamma_lag(n)) + part_2
    return score_2


def binomial_kl(n: Tensor, coin_kl: Tensor) -> Tensor:
    """KL between two laws of n independent repeats, from that of one.

        total = coin_kl*n

    Derived in "Counts".
    """
    total = n * torch.where(n > 0.0, coin_kl, 0.0)
    return total


def long_term(a: Tensor, m: Tensor) -> tuple[Tensor, ...]:
    """a log(a / m), as a pair.

        term = a*log(a/m)
        lost = 0

    Derived in "Counts". Its weakest step is bounded.
    """
    dtype = a.dtype
    halvings = nearest(1.4426950408889634 * torch.log(a / m))
    part = LOG_2[dtype] * halvings
    moved = scale(a, -halvings)
    above = moved - m
    total = m + moved
    s = above / total
    part_2 = 2.0 * s
    total_2 = part + part_2
    near = abs(s) < 0.18
    part_3 = s * s
    s_gated = gate(near, s)
    part_4 = torch.log(gate(near, moved, False) / gate(near, m, False)) - part_2
    part_5 = gate(near, part_3) * s_gated * horner(s_gated, R_SERIES[dtype])
    rest = torch.where(near, part_5, part_4)
    part_6 = total - moved
    lost = (m - part_6) + (moved - (total - part_6))
    part_8 = (((above - s * total) - product_error(s, total)) - lost * s) / total
    part_7 = rest + (LOG_2_2[dtype] * halvings + 2.0 * (1.0 + part_3) * part_8)
    total_3 = total_2 + part_7
    term = a * total_3
    part_9 = total_2 - part
    lost_2 = (part_2 - part_9) + (part - (total_2 - part_9))
    part_10 = total_3 - total_2
    lost_3 = lost_2 + ((part_7 - part_10) + (total_2 - (total_3 - part_10)))
    lost_4 = a * lost_3 + product_error(a, total_3)
    return term, lost_4


def fair_root(a: Tensor, b: Tensor, x: Tensor) -> Tensor:
    """The root of the weight of a race, for a logit x near 0.

        root = exp(a*x/2 - (a + b)*log(exp(x) + 1)/2 - loggamma(a)/2 - loggamma(b)/2 + loggamma(a +
            b)/2)

    Derived in "Counts". Its weakest step is only checked numerically.
    """
    total = a + b
    part = 0.5 * total
    term, lost = long_term(a, part)
    term_2, lost_2 = long_term(b, part)
    total_2 = term + term_2
    part_2 = 0.5 * x
    part_3 = torch.expm1(part_2)
    log_cosh = torch.log1p(0.5 * torch.exp(-0.5 * x) * (part_3 * part_3))
    part_4 = log_cosh * total - part_2 * (a - b)
    total_3 = total_2 + part_4
    delta, _ = stirling(a)
    delta_2, _ = stirling(b)
    delta_3, _ = stirling(total)
    part_5 = 0.25 * torch.log(0.15915494309189535 * a * (b / total))
    peak = 0.5 * ((-delta - delta_2) + delta_3) + part_5
    part_6 = total - a
    lost_3 = (a - (total - part_6)) + (b - part_6)
    part_7 = total_2 - term
    part_8 = (term_2 - part_7) + (term - (total_2 - part_7))
    lost_4 = ((lost + lost_2) - lost_3) + part_8
    part_9 = total_3 - total_2
    lost_5 = lost_4 + ((part_4 - part_9) + (total_2 - (total_3 - part_9)))
    root = torch.exp(-0.5 * total_3) * torch.exp(peak - 0.5 * lost_5)
    return root


def poisson_log_prob(count: Elements, rate: Elements) -> Tensor:
    """The logarithm of the Poisson probability of a count.

        f = count*log(rate) - rate - loggamma(count + 1)

    Derived in "Counts". Its weakest step is only checked numerically.
    """
    count, rate = operands((count, rate))
    idle = rate == 0.0
    impossible = (count == math.inf) | (count < 0.0) | idle & (count > 0.0)
    none = count == 0.0
    test = count < 1.0
    count_gated = gate(none, gate(impossible, count, False), False)
    count_gated_2 = gate(test, count_gated)
    rate_gated = gate(none, gate(impossible, rate, False), False)
    u = torch.where(test, count_gated_2, 0.5)
    bend, _ = gamma_bend(u)
    count_gated_3 = gate(test, count_gated, False)
    rate_gated_2 = gate(test, rate_gated, False)
    part = log_ratio(count_gated_3, rate_gated_2)
    D = deviance(count_gated_3, part, rate_gated_2 - count_gated_3)
    delta, _ = stirling(count_gated_3)
    part_2 = count_gated_2 * torch.log(gate(test, rate_gated)) - rate
    part_3 = -D - ((0.9189385332046728 + delta) + 0.5 * torch.log(count_gated_3))
    part_4 = part_2 - ((bend + 0.42278433509846713 * u) - torch.log1p(u))
    part_5 = torch.where(none, -rate, torch.where(test, part_4, part_3))
    return torch.where(impossible, -math.inf, part_5)


def poisson_log_prob_grad(
    count: Elements,
    rate: Elements,
    needs: tuple[bool, ...] = (True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `poisson_log_prob` in count, rate. Each is None if it is not needed.

        f = count*log(rate) - rate - loggamma(count + 1)

    Derived in "Counts". Its weakest step is only checked numerically.
    """
    count, rate = operands((count, rate))
    grad_count: Tensor | None = None
    grad_rate: Tensor | None = None
    idle = rate == 0.0
    impossible = (count == math.inf) | (count < 0.0) | idle & (count > 0.0)
    if needs[0]:
        test = idle | impossible
        part = 1.0 + gate(test, count, False)
        part_2 = digamma_lag(part) + log_ratio(gate(test, rate, False), part)
        grad_count = torch.where(test, 0.0, part_2)
    if needs[1]:
        none = count == 0.0
        test_2 = none & (idle | (rate == math.inf))
        rate_gated = gate(test_2, gate(impossible, rate, False), False)
        part_3 = gate(test_2, gate(impossible, count, False), False) - rate_gated
        part_4 = torch.where(test_2, -1.0, part_3 / rate_gated)
        grad_rate = torch.where(impossible, 0.0, part_4)
    return grad_count, grad_rate


def poisson_kl(rate_p: Elements, rate_q: Elements) -> Tensor:
    """KL(p || q) between two Poisson distributions.

        f = rate_p*log(rate_p) - rate_p*log(rate_q) - rate_p + rate_q

    Derived in "Counts". Its weakest step is bounded.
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

        f = rate_p*log(rate_p) - rate_p*log(rate_q) - rate_p + rate_q

    Derived in "Counts".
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


def binomial_probs_log_prob(k: Elements, n: Elements, x: Elements) -> Tensor:
    """The logarithm of the probability of k heads in n tosses.

        f = k*log(x) + (-k + n)*log(1 - x) - loggamma(k + 1) + loggamma(n + 1) - loggamma(-k + n +
            1)

    Derived in "Counts". Its weakest step is only checked numerically.
    """
    k, n, x = operands((k, n, x))
    j = n - k
    p, q, log_p, log_q = of_probs(x)
    test = (j < 0.0) | (k < 0.0) | (log_p == -math.inf) & (k > 0.0)
    impossible = test | (log_q == -math.inf) & (j > 0.0)
    none = k == 0.0
    n_gated = gate(impossible, n, False)
    log_q_gated = gate(impossible, log_q, False)
    every = j == 0.0
    log_p_gated = gate(none, gate(impossible, log_p, False), False)
    n_gated_2 = gate(none, n_gated, False)
    k_gated = gate(every, gate(none, gate(impossible, k, False), False), False)
    j_gated = gate(every, gate(none, gate(impossible, j, False), False), False)
    n_gated_3 = gate(every, n_gated_2, False)
    width = 0.9189385332046728 + 0.5 * torch.log(k_gated * (j_gated / n_gated_3))
    x_gated = gate(every, gate(none, gate(impossible, x, False), False), False)
    e = shortfall_probs(k_gated, j_gated, n_gated_3 - 2.0 * k_gated, x_gated)
    p_gated = gate(every, gate(none, gate(impossible, p, False), False), False)
    q_gated = gate(every, gate(none, gate(impossible, q, False), False), False)
    log_q_gated_2 = gate(every, gate(none, log_q_gated, False), False)
    log_p_gated_2 = gate(every, log_p_gated, False)
    part = misfit(k_gated, j_gated, n_gated_3, e, p_gated, q_gated, log_p_gated_2, log_q_gated_2)
    part_2 = gate(every, log_p_gated) * gate(every, n_gated_2)
    part_3 = times(gate(none, n_gated), gate(none, log_q_gated))
    part_4 = torch.where(none, part_3, torch.where(every, part_2, -width - part))
    return torch.where(impossible, -math.inf, part_4)


def binomial_probs_log_prob_grad(
    k: Elements,
    n: Elements,
    x: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `binomial_probs_log_prob` in k, n, x. Each is None if it is not needed.

        f = k*log(x) + (-k + n)*log(1 - x) - loggamma(k + 1) + loggamma(n + 1) - loggamma(-k + n +
            1)

    Derived in "Counts". Its weakest step is only checked numerically.
    """
    k, n, x = operands((k, n, x))
    grad_k: Tensor | None = None
    grad_n: Tensor | None = None
    grad_x: Tensor | None = None
    j = n - k
    p, q, log_p, log_q = of_probs(x)
    test = (j < 0.0) | (k < 0.0) | (log_p == -math.inf) & (k > 0.0)
    impossible = test | (log_q == -math.inf) & (j > 0.0)
    k_gated = gate(impossible, k, False)
    j_gated = gate(impossible, j, False)
    p_gated = gate(impossible, p, False)
    q_gated = gate(impossible, q, False)
    if needs[0] or needs[1]:
        part = 1.0 + j_gated
    if needs[1] or needs[2]:
        n_gated = gate(impossible, n, False)
        x_gated = gate(impossible, x, False)
        e = shortfall_probs(k_gated, j_gated, n_gated - 2.0 * k_gated, x_gated)
        part_2 = -e
    if needs[0]:
        part_3 = 1.0 + k_gated
        part_4 = log_ratio(p_gated * part, q_gated * part_3)
        part_5 = finite((digamma_lag(part_3) - digamma_lag(part)) + part_4)
        grad_k = torch.where(impossible, 0.0, part_5)
    if needs[1]:
        log_q_gated = gate(impossible, log_q, False)
        part_6 = score(part, 1.0 + n_gated, part_2 - p_gated, q_gated, log_q_gated)
        grad_n = torch.where(impossible, 0.0, finite(part_6))
    if needs[2]:
        every = j == 0.0
        none = k == 0.0
        test_2 = every | none
        part_7 = times(gate(test_2, k_gated), 1.0 / gate(test_2, p_gated))
        part_8 = gate(test_2, p_gated, False) * gate(test_2, q_gated, False)
        part_9 = part_7 - times(gate(test_2, j_gated), 1.0 / gate(test_2, q_gated))
        part_10 = torch.where(test_2, part_9, gate(test_2, part_2, False) / part_8)
        grad_x = torch.where(impossible, 0.0, finite(part_10))
    return grad_k, grad_n, grad_x


def binomial_logits_log_prob(k: Elements, n: Elements, x: Elements) -> Tensor:
    """The logarithm of the probability of k heads in n tosses.

        f = k*log(1/(1 + exp(-x))) + (-k + n)*log(1 - 1/(1 + exp(-x))) - loggamma(k + 1) +
            loggamma(n + 1) - loggamma(-k + n + 1)

    Derived in "Counts". Its weakest step is only checked numerically.
    """
    k, n, x = operands((k, n, x))
    j = n - k
    p, q, log_p, log_q = of_logits(x)
    test = (j < 0.0) | (k < 0.0) | (log_p == -math.inf) & (k > 0.0)
    impossible = test | (log_q == -math.inf) & (j > 0.0)
    none = k == 0.0
    n_gated = gate(impossible, n, False)
    log_q_gated = gate(impossible, log_q, False)
    every = j == 0.0
    log_p_gated = gate(none, gate(impossible, log_p, False), False)
    n_gated_2 = gate(none, n_gated, False)
    k_gated = gate(every, gate(none, gate(impossible, k, False), False), False)
    j_gated = gate(every, gate(none, gate(impossible, j, False), False), False)
    n_gated_3 = gate(every, n_gated_2, False)
    width = 0.9189385332046728 + 0.5 * torch.log(k_gated * (j_gated / n_gated_3))
    x_gated = gate(every, gate(none, gate(impossible, x, False), False), False)
    e = shortfall_logits(k_gated, j_gated, n_gated_3 - 2.0 * k_gated, x_gated)
    p_gated = gate(every, gate(none, gate(impossible, p, False), False), False)
    q_gated = gate(every, gate(none, gate(impossible, q, False), False), False)
    log_q_gated_2 = gate(every, gate(none, log_q_gated, False), False)
    log_p_gated_2 = gate(every, log_p_gated, False)
    part = misfit(k_gated, j_gated, n_gated_3, e, p_gated, q_gated, log_p_gated_2, log_q_gated_2)
    part_2 = gate(every, log_p_gated) * gate(every, n_gated_2)
    part_3 = times(gate(none, n_gated), gate(none, log_q_gated))
    part_4 = torch.where(none, part_3, torch.where(every, part_2, -width - part))
    return torch.where(impossible, -math.inf, part_4)


def binomial_logits_log_prob_grad(
    k: Elements,
    n: Elements,
    x: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `binomial_logits_log_prob` in k, n, x. Each is None if it is not needed.

        f = k*log(1/(1 + exp(-x))) + (-k + n)*log(1 - 1/(1 + exp(-x))) - loggamma(k + 1) +
            loggamma(n + 1) - loggamma(-k + n + 1)

    Derived in "Counts". Its weakest step is only checked numerically.
    """
    k, n, x = operands((k, n, x))
    grad_k: Tensor | None = None
    grad_n: Tensor | None = None
    grad_x: Tensor | None = None
    j = n - k
    p, q, log_p, log_q = of_logits(x)
    test = (j < 0.0) | (k < 0.0) | (log_p == -math.inf) & (k > 0.0)
    impossible = test | (log_q == -math.inf) & (j > 0.0)
    x_gated = gate(impossible, x, False)
    k_gated = gate(impossible, k, False)
    j_gated = gate(impossible, j, False)
    if needs[0] or needs[1]:
        part = 1.0 + j_gated
    if needs[1] or needs[2]:
        n_gated = gate(impossible, n, False)
        e = shortfall_logits(k_gated, j_gated, n_gated - 2.0 * k_gated, x_gated)
        part_2 = -e
    if needs[0]:
        part_3 = 1.0 + k_gated
        part_4 = x_gated + (digamma_lag(part_3) - digamma_lag(part))
        grad_k = torch.where(impossible, 0.0, finite(part_4 + log_ratio(part, part_3)))
    if needs[1]:
        part_5 = part_2 - gate(impossible, p, False)
        log_q_gated = gate(impossible, log_q, False)
        q_gated = gate(impossible, q, False)
        part_6 = finite(score(part, 1.0 + n_gated, part_5, q_gated, log_q_gated))
        grad_n = torch.where(impossible, 0.0, part_6)
    if needs[2]:
        grad_x = torch.where(impossible, 0.0, finite(part_2))
    return grad_k, grad_n, grad_x


def poisson_cdf(k: Elements, rate: Elements) -> Tensor:
    """The cdf of the poisson distribution.

        f = GammaQ(k + 1, rate)

    Derived in "Counts". Its weakest step is only checked numerically.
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

    Derived in "Counts". Its weakest step is only checked numerically.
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
        root, _, _, _, _, _ = gamma_slopes(a, rate_gated, torch.log(rate_gated), a - rate_gated)
        part_2 = torch.where((k == 0.0) & test, k.new_full((), 1.0), 0.0)
        rise = torch.where(test_2, part_2, root * (root / rate_gated))
        grad_rate = torch.where(still, 0.0, -rise)
    return grad_k, grad_rate


def poisson_log_cdf(k: Elements, rate: Elements) -> Tensor:
    """The log_cdf of the poisson distribution.

        f = log(GammaQ(k + 1, rate))

    Derived in "Counts". Its weakest step is only checked numerically.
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

    Derived in "Counts". Its weakest step is only checked numerically.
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
        root, _, down, _, _, _ = gamma_slopes(a, rate_gated, part, part_2)
        test_3 = rate == 0.0
        test_4 = test_3 | test
        root_gated = gate(test_4, gate(test_2, root, False), False)
        part_3 = root_gated / gate(test_4, gate(test_2, rate_gated, False), False)
        part_4 = torch.where((k == 0.0) & test_3, k.new_full((), 1.0), 0.0)
        rise = torch.where(test_4, part_4, root_gated * part_3)
        part_5 = gate(test_2, down) / gate(test_2, rate_gated)
        part_6 = finite(torch.where(test_2, part_5, rise / gate(test_2, F, False)))
        grad_rate = torch.where(still, 0.0, -torch.where(test, 0.0, part_6))
    return grad_k, grad_rate


def poisson_sf(k: Elements, rate: Elements) -> Tensor:
    """The sf of the poisson distribution.

        f = GammaP(k + 1, rate)

    Derived in "Counts". Its weakest step is only checked numerically.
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

    Derived in "Counts". Its weakest step is only checked numerically.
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
        root, _, _, _, _, _ = gamma_slopes(a, rate_gated, torch.log(rate_gated), a - rate_gated)
        part_2 = torch.where((k == 0.0) & test, k.new_full((), 1.0), 0.0)
        rise = torch.where(test_2, part_2, root * (root / rate_gated))
        grad_rate = torch.where(still, 0.0, rise)
    return grad_k, grad_rate


def poisson_log_sf(k: Elements, rate: Elements) -> Tensor:
    """The log_sf of the poisson distribution.

        f = log(GammaP(k + 1, rate))

    Derived in "Counts". Its weakest step is only checked numerically.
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

    Derived in "Counts". Its weakest step is only checked numerically.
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
        root, up, _, _, _, _ = gamma_slopes(a, rate_gated, part, part_2)
        test_3 = test | (rate == math.inf)
        root_gated = gate(test_3, gate(test_2, root, False), False)
        part_3 = root_gated / gate(test_3, gate(test_2, rate_gated, False), False)
        part_4 = torch.where((k == 0.0) & test, k.new_full((), 1.0), 0.0)
        rise = torch.where(test_3, part_4, root_gated * part_3)
        part_5 = gate(test_2, up) / gate(test_2, rate_gated)
        part_6 = finite(torch.where(test_2, part_5, rise / gate(test_2, S, False)))
        grad_rate = torch.where(still, 0.0, torch.where(test, 0.0, part_6))
    return grad_k, grad_rate


def race_probs_cdf(k: Elements, j: Elements, x: Elements) -> Tensor:
    """The cdf of the race-probs distribution.

        f = BetaI(j, k + 1, 1 - x)

    Derived in "Counts". Its weakest step is only checked numerically.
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

    Derived in "Counts". Its weakest step is only checked numerically.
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
    root, _, _, _, S_j, _, _, _, _ = (
        beta_slopes(a_gated, b_gated, p_gated, q_gated, log_p_gated, log_q_gated, part)
    )
    if needs[1]:
        grad_j = torch.where(still, 0.0, torch.where(test_2, 0.0, -S_j))
    if needs[2]:
        part_2 = torch.where(a == 1.0, b, 0.0)
        part_3 = torch.where(test, part_2, torch.where(b == 1.0, a, 0.0))
        rise = torch.where(test_2, part_3, root * (root / (p_gated * q_gated)))
        grad_x = torch.where(still, 0.0, -rise)
    return grad_k, grad_j, grad_x


def race_probs_log_cdf(k: Elements, j: Elements, x: Elements) -> Tensor:
    """The log_cdf of the race-probs distribution.

        f = log(BetaI(j, k + 1, 1 - x))

    Derived in "Counts". Its weakest step is only checked numerically.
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

    Derived in "Counts". Its weakest step is only checked numerically.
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
    root, _, down, _, _, _, _, _, log_F_j = beta_slopes(a, b, p, q, log_p, log_q, part)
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
        root_gated = gate(test_3, gate(test_4, gate(test_2, root, False), False), False)
        b_gated_2 = gate(test, gate(test_3, gate(test_4, b_gated, False)))
        a_gated_2 = gate(test, gate(test_3, gate(test_4, a_gated, False)), False)
        part_3 = torch.where(a == 1.0, b_gated_2, 0.0)
        part_4 = root_gated / gate(test_3, gate(test_4, part_2, False), False)
        part_5 = torch.where(test, part_3, torch.where(b == 1.0, a_gated_2, 0.0))
        rise = torch.where(test_3, part_5, root_gated * part_4)
        part_6 = gate(test_4, gate(test_2, down, False)) / gate(test_4, part_2)
        part_7 = finite(torch.where(test_4, part_6, rise / gate(test_4, F, False)))
        grad_x = torch.where(still, 0.0, -torch.where(test_2, 0.0, part_7))
    return grad_k, grad_j, grad_x


def race_probs_sf(k: Elements, j: Elements, x: Elements) -> Tensor:
    """The sf of the race-probs distribution.

        f = BetaI(k + 1, j, x)

    Derived in "Counts". Its weakest step is only checked numerically.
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

    Derived in "Counts". Its weakest step is only checked numerically.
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
    root, _, _, _, S_j, _, _, _, _ = (
        beta_slopes(a_gated, b_gated, p_gated, q_gated, log_p_gated, log_q_gated, part)
    )
    if needs[1]:
        grad_j = torch.where(still, 0.0, -torch.where(test_2, 0.0, -S_j))
    if needs[2]:
        part_2 = torch.where(a == 1.0, b, 0.0)
        part_3 = torch.where(test, part_2, torch.where(b == 1.0, a, 0.0))
        rise = torch.where(test_2, part_3, root * (root / (p_gated * q_gated)))
        grad_x = torch.where(still, 0.0, rise)
    return grad_k, grad_j, grad_x


def race_probs_log_sf(k: Elements, j: Elements, x: Elements) -> Tensor:
    """The log_sf of the race-probs distribution.

        f = log(BetaI(k + 1, j, x))

    Derived in "Counts". Its weakest step is only checked numerically.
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

    Derived in "Counts". Its weakest step is only checked numerically.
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
    root, up, _, _, _, _, log_S_j, _, _ = beta_slopes(a, b, p, q, log_p, log_q, part)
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
        root_gated = gate(test_2, gate(test_3, gate(test, root, False), False), False)
        b_gated_2 = gate(test, gate(test_2, gate(test_3, b_gated, False)))
        part_3 = torch.where(b == 1.0, gate(test_2, gate(test_3, a_gated, False)), 0.0)
        part_4 = root_gated / gate(test_2, gate(test_3, part_2, False), False)
        part_5 = torch.where(test, torch.where(a == 1.0, b_gated_2, 0.0), part_3)
        rise = torch.where(test_2, part_5, root_gated * part_4)
        part_6 = gate(test_3, gate(test, up, False)) / gate(test_3, part_2)
        part_7 = finite(torch.where(test_3, part_6, rise / gate(test_3, S, False)))
        grad_x = torch.where(still, 0.0, torch.where(test, 0.0, part_7))
    return grad_k, grad_j, grad_x


def race_logits_cdf(k: Elements, j: Elements, x: Elements) -> Tensor:
    """The cdf of the race-logits distribution.

        f = BetaI(j, k + 1, 1 - 1/(1 + exp(-x)))

    Derived in "Counts". Its weakest step is only checked numerically.
    """
    k, j, x = operands((k, j, x))
    test = k < 0.0
    over = (k == math.inf) | (j <= 0.0) & (k > -1.0)
    unused = over | test
    b = torch.where(unused, 1.0, gate(over, j, False))
    part = 1.0 + gate(unused, gate(over, gate(test, k, False), False), False)
    a = torch.where(unused, 1.0, part)
    p, q, log_p, log_q = of_logits(x)
    S, F, log_S, log_F, _, up, down = (
        beta_parts(a, b, p, q, log_p, log_q, -shortfall_logits(a, b, b - a, x))
    )
    rare = S < F
    depth = -torch.where(rare, log_S, log_F)
    test_2 = (b > 9.094947017729282e-13) & (depth > 8.0) & (depth < 800.0)
    fair = test_2 & (2.0 * (a + b) * abs(x) < abs(a - b))
    a_gated = gate(rare, gate(fair, a), False)
    b_gated = gate(rare, gate(fair, b), False)
    finer = fair_root(a_gated, b_gated, gate(rare, gate(fair, x), False))
    down_gated = gate(rare, gate(fair, down), False)
    part_2 = finer / torch.where(rare, gate(rare, gate(fair, up), False), down_gated)
    small = finer * part_2
    F_2 = torch.where(fair, torch.where(rare, F, small), F)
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

    Derived in "Counts". Its weakest step is only checked numerically.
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
    S, F, log_S, log_F, _, up, down = (
        beta_parts(a, b, p_gated, q_gated, log_p_gated, log_q_gated, part)
    )
    rare = S < F
    depth = -torch.where(rare, log_S, log_F)
    test_2 = (b > 9.094947017729282e-13) & (depth > 8.0) & (depth < 800.0)
    fair = test_2 & (2.0 * (a + b) * abs(x) < abs(a - b))
    finer = fair_root(gate(fair, a), gate(fair, b), gate(fair, x_gated))
    root, _, _, _, S_j, _, log_S_j, _, log_F_j = (
        beta_slopes(a, b, p_gated, q_gated, log_p_gated, log_q_gated, part)
    )
    if needs[1]:
        small = finer * (finer / torch.where(rare, gate(fair, up), gate(fair, down)))
        moved = small * torch.where(rare, gate(fair, log_S_j), gate(fair, log_F_j))
        S_j_2 = torch.where(fair, torch.where(rare, moved, -moved), S_j)
        grad_j = torch.where(still, 0.0, torch.where(test, 0.0, -S_j_2))
    if needs[2]:
        root_2 = torch.where(fair, finer, root)
        rise = torch.where(test, 0.0, root_2 * root_2)
        grad_x = torch.where(still, 0.0, -rise)
    return grad_k, grad_j, grad_x


def race_logits_log_cdf(k: Elements, j: Elements, x: Elements) -> Tensor:
    """The log_cdf of the race-logits distribution.

        f = log(BetaI(j, k + 1, 1 - 1/(1 + exp(-x))))

    Derived in "Counts". Its weakest step is only checked numerically.
    """
    k, j, x = operands((k, j, x))
    test = k < 0.0
    over = (k == math.inf) | (j <= 0.0) & (k > -1.0)
    unused = over | test
    b = torch.where(unused, 1.0, gate(over, j, False))
    part = 1.0 + gate(unused, gate(over, gate(test, k, False), False), False)
    a = torch.where(unused, 1.0, part)
    p, q, log_p, log_q = of_logits(x)
    S, F, log_S, log_F, _, up, down = (
        beta_parts(a, b, p, q, log_p, log_q, -shortfall_logits(a, b, b - a, x))
    )
    rare = S < F
    depth = -torch.where(rare, log_S, log_F)
    test_2 = (b > 9.094947017729282e-13) & (depth > 8.0) & (depth < 800.0)
    fair = test_2 & (2.0 * (a + b) * abs(x) < abs(a - b))
    a_gated = gate(rare, gate(fair, a))
    finer = fair_root(a_gated, gate(rare, gate(fair, b)), gate(rare, gate(fair, x)))
    down_gated = gate(rare, gate(fair, down))
    part_2 = finer / torch.where(rare, gate(rare, gate(fair, up)), down_gated)
    small = finer * part_2
    log_F_2 = torch.where(fair, torch.where(rare, torch.log1p(-small), log_F), log_F)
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

    Derived in "Counts". Its weakest step is only checked numerically.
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
    S, F, log_S, log_F, _, up, down = beta_parts(a, b, p, q, log_p, log_q, part)
    rare = S < F
    depth = -torch.where(rare, log_S, log_F)
    test_3 = (b > 9.094947017729282e-13) & (depth > 8.0) & (depth < 800.0)
    fair = test_3 & (2.0 * (a + b) * abs(x) < abs(a - b))
    finer = fair_root(gate(fair, a), gate(fair, b), gate(fair, x))
    small = finer * (finer / torch.where(rare, gate(fair, up), gate(fair, down)))
    root, _, down_2, _, _, _, log_S_j, _, log_F_j = beta_slopes(a, b, p, q, log_p, log_q, part)
    if needs[1]:
        log_S_j_gated = gate(rare, gate(fair, gate(test_2, log_S_j, False)))
        log_F_j_gated = gate(rare, gate(fair, gate(test_2, log_F_j, False)))
        part_2 = torch.where(rare, log_S_j_gated, log_F_j_gated)
        moved = gate(rare, gate(test_2, small, False)) * part_2
        part_3 = -moved / gate(rare, gate(fair, gate(test_2, F, False)))
        log_F_j_2 = torch.where(fair, torch.where(rare, part_3, log_F_j), log_F_j)
        grad_j = torch.where(still, 0.0, torch.where(test_2, 0.0, log_F_j_2))
    if needs[2]:
        F_gated = gate(test, F, False)
        part_4 = torch.where(rare, gate(fair, F_gated), gate(test, small, False))
        F_2 = torch.where(fair, part_4, F_gated)
        S_2 = torch.where(fair, torch.where(rare, small, S), S)
        test_4 = F_2 < S_2
        finer_gated = gate(test_2, gate(test_4, gate(test, finer, False), False), False)
        root_gated = gate(test_2, gate(test_4, gate(test, root, False), False), False)
        root_2 = torch.where(fair, finer_gated, root_gated)
        rise = torch.where(test_2, 0.0, root_2 * root_2)
        part_5 = rise / gate(test_4, F_2, False)
        part_6 = finite(torch.where(test_4, gate(test, down_2, False), part_5))
        grad_x = torch.where(still, 0.0, -torch.where(test, 0.0, part_6))
    return grad_k, grad_j, grad_x


def race_logits_sf(k: Elements, j: Elements, x: Elements) -> Tensor:
    """The sf of the race-logits distribution.

        f = BetaI(k + 1, j, 1/(1 + exp(-x)))

    Derived in "Counts". Its weakest step is only checked numerically.
    """
    k, j, x = operands((k, j, x))
    over = (k == math.inf) | (j <= 0.0) & (k > -1.0)
    test = k < 0.0
    unused = over | test
    b = torch.where(unused, 1.0, gate(test, gate(over, j, False), False))
    part = 1.0 + gate(unused, gate(test, gate(over, k, False), False), False)
    a = torch.where(unused, 1.0, part)
    p, q, log_p, log_q = of_logits(x)
    S, F, log_S, log_F, _, up, down = (
        beta_parts(a, b, p, q, log_p, log_q, -shortfall_logits(a, b, b - a, x))
    )
    rare = S < F
    depth = -torch.where(rare, log_S, log_F)
    test_2 = (b > 9.094947017729282e-13) & (depth > 8.0) & (depth < 800.0)
    fair = test_2 & (2.0 * (a + b) * abs(x) < abs(a - b))
    a_gated = gate(rare, gate(fair, a))
    finer = fair_root(a_gated, gate(rare, gate(fair, b)), gate(rare, gate(fair, x)))
    down_gated = gate(rare, gate(fair, down))
    part_2 = finer / torch.where(rare, gate(rare, gate(fair, up)), down_gated)
    small = finer * part_2
    S_2 = torch.where(fair, torch.where(rare, small, S), S)
    return torch.where(over, 0.0, torch.where(test, 1.0, S_2))


def race_logits_sf_grad(
    k: Elements,
    j: Elements,
    x: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `race_logits_sf` in k, j, x. Each is None if it is not needed, or a label.

        f = BetaI(k + 1, j, 1/(1 + exp(-x)))

    Derived in "Counts". Its weakest step is only checked numerically.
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
    S, F, log_S, log_F, _, up, down = (
        beta_parts(a, b, p_gated, q_gated, log_p_gated, log_q_gated, part)
    )
    rare = S < F
    depth = -torch.where(rare, log_S, log_F)
    test_2 = (b > 9.094947017729282e-13) & (depth > 8.0) & (depth < 800.0)
    fair = test_2 & (2.0 * (a + b) * abs(x) < abs(a - b))
    finer = fair_root(gate(fair, a), gate(fair, b), gate(fair, x_gated))
    root, _, _, _, S_j, _, log_S_j, _, log_F_j = (
        beta_slopes(a, b, p_gated, q_gated, log_p_gated, log_q_gated, part)
    )
    if needs[1]:
        small = finer * (finer / torch.where(rare, gate(fair, up), gate(fair, down)))
        moved = small * torch.where(rare, gate(fair, log_S_j), gate(fair, log_F_j))
        S_j_2 = torch.where(fair, torch.where(rare, moved, -moved), S_j)
        grad_j = torch.where(still, 0.0, -torch.where(test, 0.0, -S_j_2))
    if needs[2]:
        root_2 = torch.where(fair, finer, root)
        rise = torch.where(test, 0.0, root_2 * root_2)
        grad_x = torch.where(still, 0.0, rise)
    return grad_k, grad_j, grad_x


def race_logits_log_sf(k: Elements, j: Elements, x: Elements) -> Tensor:
    """The log_sf of the race-logits distribution.

        f = log(BetaI(k + 1, j, 1/(1 + exp(-x))))

    Derived in "Counts". Its weakest step is only checked numerically.
    """
    k, j, x = operands((k, j, x))
    over = (k == math.inf) | (j <= 0.0) & (k > -1.0)
    test = k < 0.0
    unused = over | test
    b = torch.where(unused, 1.0, gate(test, gate(over, j, False), False))
    part = 1.0 + gate(unused, gate(test, gate(over, k, False), False), False)
    a = torch.where(unused, 1.0, part)
    p, q, log_p, log_q = of_logits(x)
    S, F, log_S, log_F, _, up, down = (
        beta_parts(a, b, p, q, log_p, log_q, -shortfall_logits(a, b, b - a, x))
    )
    rare = S < F
    depth = -torch.where(rare, log_S, log_F)
    test_2 = (b > 9.094947017729282e-13) & (depth > 8.0) & (depth < 800.0)
    fair = test_2 & (2.0 * (a + b) * abs(x) < abs(a - b))
    a_gated = gate(rare, gate(fair, a), False)
    b_gated = gate(rare, gate(fair, b), False)
    finer = fair_root(a_gated, b_gated, gate(rare, gate(fair, x), False))
    down_gated = gate(rare, gate(fair, down), False)
    part_2 = finer / torch.where(rare, gate(rare, gate(fair, up), False), down_gated)
    small = finer * part_2
    log_S_2 = torch.where(fair, torch.where(rare, log_S, torch.log1p(-small)), log_S)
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

    Derived in "Counts". Its weakest step is only checked numerically.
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
    S, F, log_S, log_F, _, up, down = beta_parts(a, b, p, q, log_p, log_q, part)
    rare = S < F
    depth = -torch.where(rare, log_S, log_F)
    test_3 = (b > 9.094947017729282e-13) & (depth > 8.0) & (depth < 800.0)
    fair = test_3 & (2.0 * (a + b) * abs(x) < abs(a - b))
    root, up_2, _, _, _, _, log_S_j, _, log_F_j = beta_slopes(a, b, p, q, log_p, log_q, part)
    finer = fair_root(gate(fair, a), gate(fair, b), gate(fair, x))
    small = finer * (finer / torch.where(rare, gate(fair, up), gate(fair, down)))
    if needs[1]:
        log_S_j_gated = gate(rare, gate(fair, gate(test_2, log_S_j, False)), False)
        log_F_j_gated = gate(rare, gate(fair, gate(test_2, log_F_j, False)), False)
        part_2 = torch.where(rare, log_S_j_gated, log_F_j_gated)
        moved = gate(rare, gate(test_2, small, False), False) * part_2
        part_3 = -moved / gate(rare, gate(fair, gate(test_2, S, False)), False)
        log_S_j_2 = torch.where(fair, torch.where(rare, log_S_j, part_3), log_S_j)
        grad_j = torch.where(still, 0.0, torch.where(test_2, 0.0, log_S_j_2))
    if needs[2]:
        S_gated = gate(test, S, False)
        part_4 = torch.where(rare, gate(test, small, False), gate(fair, S_gated))
        S_2 = torch.where(fair, part_4, S_gated)
        F_2 = torch.where(fair, torch.where(rare, F, small), F)
        test_4 = S_2 < F_2
        finer_gated = gate(test_2, gate(test_4, gate(test, finer, False), False), False)
        root_gated = gate(test_2, gate(test_4, gate(test, root, False), False), False)
        root_2 = torch.where(fair, finer_gated, root_gated)
        rise = torch.where(test_2, 0.0, root_2 * root_2)
        part_5 = rise / gate(test_4, S_2, False)
        part_6 = finite(torch.where(test_4, gate(test, up_2, False), part_5))
        grad_x = torch.where(still, 0.0, torch.where(test, 0.0, part_6))
    return grad_k, grad_j, grad_x
