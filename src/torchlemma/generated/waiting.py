# Generated from notebooks/waiting.py. Do not edit: change that file and run `make book`.
"""Derived in the chapter "Waiting for a coin"."""

import math

import torch
from torch import Tensor

from ._prelude import Elements, gate, nearest, operands, scale
from .coins import finite, of_logits, of_probs, shortfall_logits, shortfall_probs, times
from .counts import misfit, score
from .tails import decay_slopes, decay_tails

FLOOR = {
    torch.float32: 1e-30,
    torch.float64: 1e-290,
}
MOST_HALVINGS = {
    torch.float32: 240.0,
    torch.float64: 2000.0,
}


def negative_binomial_probs_log_prob(k: Elements, n: Elements, x: Elements) -> Tensor:
    """The logarithm of the probability of k heads before the n-th tail.

        f = k*log(x) + n*log(1 - x) - loggamma(n) - loggamma(k + 1) + loggamma(k + n)

    Derived in "Waiting for a coin". Its weakest step is only checked numerically.
    """
    k, n, x = operands((k, n, x))
    p, q, log_p, log_q = of_probs(x)
    test = (log_q == -math.inf) & (k > -1.0) & (n > 0.0)
    test_2 = (k > 0.0) & ((log_p == -math.inf) | (n == 0.0))
    impossible = (k == math.inf) | (k < 0.0) | test | test_2
    zero_count = k == 0.0
    n_gated = gate(impossible, n, False)
    log_q_gated = gate(impossible, log_q, False)
    k_gated = gate(zero_count, gate(impossible, k, False), False)
    n_gated_2 = gate(zero_count, n_gated, False)
    part = k_gated / n_gated_2
    test_3 = part < math.inf
    part_2 = torch.log(k_gated)
    part_3 = part_2 - torch.log(gate(test_3, n_gated_2, False))
    log_N_over_n = torch.where(test_3, torch.log1p(gate(test_3, part)), part_3)
    log_width = (0.9189385332046728 + 0.5 * log_N_over_n) + 0.5 * part_2
    N = k_gated + n_gated_2
    x_gated = gate(zero_count, gate(impossible, x, False), False)
    e = shortfall_probs(k_gated, n_gated_2, n_gated_2 - k_gated, x_gated)
    log_p_gated = gate(zero_count, gate(impossible, log_p, False), False)
    p_gated = gate(zero_count, gate(impossible, p, False), False)
    q_gated = gate(zero_count, gate(impossible, q, False), False)
    log_q_gated_2 = gate(zero_count, log_q_gated, False)
    part_4 = misfit(k_gated, n_gated_2, N, e, p_gated, q_gated, log_p_gated, log_q_gated_2)
    part_5 = times(gate(zero_count, n_gated), gate(zero_count, log_q_gated))
    part_6 = torch.where(zero_count, part_5, -log_width - part_4)
    return torch.where(impossible, -math.inf, part_6)


def negative_binomial_probs_log_prob_grad(
    k: Elements,
    n: Elements,
    x: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `negative_binomial_probs_log_prob` in k, n, x. Each is None if it is not
    needed.

        f = k*log(x) + n*log(1 - x) - loggamma(n) - loggamma(k + 1) + loggamma(k + n)

    Derived in "Waiting for a coin". Its weakest step is only checked numerically.
    """
    k, n, x = operands((k, n, x))
    grad_k: Tensor | None = None
    grad_n: Tensor | None = None
    grad_x: Tensor | None = None
    p, q, log_p, log_q = of_probs(x)
    test = (log_q == -math.inf) & (k > -1.0) & (n > 0.0)
    test_2 = (k > 0.0) & ((log_p == -math.inf) | (n == 0.0))
    impossible = (k == math.inf) | (k < 0.0) | test | test_2
    k_gated = gate(impossible, k, False)
    n_gated = gate(impossible, n, False)
    if needs[0] or needs[1]:
        N = k_gated + n_gated
        x_gated = gate(impossible, x, False)
        e = shortfall_probs(k_gated, n_gated, n_gated - k_gated, x_gated)
    if needs[0] or needs[2]:
        p_gated = gate(impossible, p, False)
    if needs[1] or needs[2]:
        q_gated = gate(impossible, q, False)
    if needs[0]:
        test_3 = N == 0.0
        log_p_gated = gate(test_3, gate(impossible, log_p, False), False)
        part = 1.0 + gate(test_3, k_gated, False)
        part_2 = gate(test_3, e, False) - 1.0
        p_gated_2 = gate(test_3, p_gated, False)
        part_3 = score(part, gate(test_3, N, False), part_2, p_gated_2, log_p_gated)
        grad_k = torch.where(impossible, 0.0, finite(torch.where(test_3, 0.0, part_3)))
    if needs[1]:
        zero_count = k == 0.0
        test_4 = zero_count & (n < 9.5367431640625e-07)
        log_q_gated = gate(impossible, log_q, False)
        log_q_gated_2 = gate(test_4, log_q_gated, False)
        n_gated_2 = gate(test_4, n_gated, False)
        q_gated_2 = gate(test_4, q_gated, False)
        part_4 = -gate(test_4, e, False)
        N_gated = gate(test_4, N, False)
        part_5 = score(n_gated_2, N_gated, part_4, q_gated_2, log_q_gated_2)
        part_6 = finite(torch.where(test_4, log_q_gated, part_5))
        grad_n = torch.where(impossible, 0.0, part_6)
    if needs[2]:
        part_7 = finite(times(k_gated, 1.0 / p_gated) - times(n_gated, 1.0 / q_gated))
        grad_x = torch.where(impossible, 0.0, part_7)
    return grad_k, grad_n, grad_x


def negative_binomial_logits_log_prob(k: Elements, n: Elements, x: Elements) -> Tensor:
    """The logarithm of the probability of k heads before the n-th tail.

        f = k*log(1/(1 + exp(-x))) + n*log(1 - 1/(1 + exp(-x))) - loggamma(n) - loggamma(k + 1) +
            loggamma(k + n)

    Derived in "Waiting for a coin". Its weakest step is only checked numerically.
    """
    k, n, x = operands((k, n, x))
    p, q, log_p, log_q = of_logits(x)
    test = (log_q == -math.inf) & (k > -1.0) & (n > 0.0)
    test_2 = (k > 0.0) & ((log_p == -math.inf) | (n == 0.0))
    impossible = (k == math.inf) | (k < 0.0) | test | test_2
    zero_count = k == 0.0
    n_gated = gate(impossible, n, False)
    log_q_gated = gate(impossible, log_q, False)
    k_gated = gate(zero_count, gate(impossible, k, False), False)
    n_gated_2 = gate(zero_count, n_gated, False)
    part = k_gated / n_gated_2
    test_3 = part < math.inf
    part_2 = torch.log(k_gated)
    part_3 = part_2 - torch.log(gate(test_3, n_gated_2, False))
    log_N_over_n = torch.where(test_3, torch.log1p(gate(test_3, part)), part_3)
    log_width = (0.9189385332046728 + 0.5 * log_N_over_n) + 0.5 * part_2
    N = k_gated + n_gated_2
    x_gated = gate(zero_count, gate(impossible, x, False), False)
    e = shortfall_logits(k_gated, n_gated_2, n_gated_2 - k_gated, x_gated)
    log_p_gated = gate(zero_count, gate(impossible, log_p, False), False)
    p_gated = gate(zero_count, gate(impossible, p, False), False)
    q_gated = gate(zero_count, gate(impossible, q, False), False)
    log_q_gated_2 = gate(zero_count, log_q_gated, False)
    part_4 = misfit(k_gated, n_gated_2, N, e, p_gated, q_gated, log_p_gated, log_q_gated_2)
    part_5 = times(gate(zero_count, n_gated), gate(zero_count, log_q_gated))
    part_6 = torch.where(zero_count, part_5, -log_width - part_4)
    return torch.where(impossible, -math.inf, part_6)


def negative_binomial_logits_log_prob_grad(
    k: Elements,
    n: Elements,
    x: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `negative_binomial_logits_log_prob` in k, n, x. Each is None if it is not
    needed.

        f = k*log(1/(1 + exp(-x))) + n*log(1 - 1/(1 + exp(-x))) - loggamma(n) - loggamma(k + 1) +
            loggamma(k + n)

    Derived in "Waiting for a coin". Its weakest step is only checked numerically.
    """
    k, n, x = operands((k, n, x))
    grad_k: Tensor | None = None
    grad_n: Tensor | None = None
    grad_x: Tensor | None = None
    p, q, log_p, log_q = of_logits(x)
    test = (log_q == -math.inf) & (k > -1.0) & (n > 0.0)
    test_2 = (k > 0.0) & ((log_p == -math.inf) | (n == 0.0))
    impossible = (k == math.inf) | (k < 0.0) | test | test_2
    k_gated = gate(impossible, k, False)
    n_gated = gate(impossible, n, False)
    x_gated = gate(impossible, x, False)
    e = shortfall_logits(k_gated, n_gated, n_gated - k_gated, x_gated)
    if needs[0] or needs[1]:
        N = k_gated + n_gated
    if needs[1] or needs[2]:
        part = -e
    if needs[0]:
        test_3 = N == 0.0
        log_p_gated = gate(test_3, gate(impossible, log_p, False), False)
        p_gated = gate(test_3, gate(impossible, p, False), False)
        part_2 = 1.0 + gate(test_3, k_gated, False)
        part_3 = gate(test_3, e, False) - 1.0
        part_4 = score(part_2, gate(test_3, N, False), part_3, p_gated, log_p_gated)
        grad_k = torch.where(impossible, 0.0, finite(torch.where(test_3, 0.0, part_4)))
    if needs[1]:
        zero_count = k == 0.0
        test_4 = zero_count & (n < 9.5367431640625e-07)
        log_q_gated = gate(impossible, log_q, False)
        q_gated = gate(test_4, gate(impossible, q, False), False)
        log_q_gated_2 = gate(test_4, log_q_gated, False)
        n_gated_2 = gate(test_4, n_gated, False)
        part_gated = gate(test_4, part, False)
        N_gated = gate(test_4, N, False)
        part_5 = score(n_gated_2, N_gated, part_gated, q_gated, log_q_gated_2)
        part_6 = finite(torch.where(test_4, log_q_gated, part_5))
        grad_n = torch.where(impossible, 0.0, part_6)
    if needs[2]:
        grad_x = torch.where(impossible, 0.0, finite(part))
    return grad_k, grad_n, grad_x


def geometric_probs_log_prob(k: Elements, x: Elements) -> Tensor:
    """The logarithm of the probability of k tails before the first head.

        f = k*log(1 - x) + log(x)

    Derived in "Waiting for a coin".
    """
    k, x = operands((k, x))
    _, _, log_p, log_q = of_probs(x)
    test = (k == math.inf) | (k < 0.0) | (log_p == -math.inf) & (k > -1.0)
    impossible = test | (log_q == -math.inf) & (k > 0.0)
    part = times(gate(impossible, k, False), gate(impossible, log_q, False))
    return torch.where(impossible, -math.inf, log_p + part)


def geometric_probs_log_prob_grad(
    k: Elements,
    x: Elements,
    needs: tuple[bool, ...] = (True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `geometric_probs_log_prob` in k, x. Each is None if it is not needed.

        f = k*log(1 - x) + log(x)

    Derived in "Waiting for a coin".
    """
    k, x = operands((k, x))
    grad_k: Tensor | None = None
    grad_x: Tensor | None = None
    p, q, log_p, log_q = of_probs(x)
    test = (k == math.inf) | (k < 0.0) | (log_p == -math.inf) & (k > -1.0)
    impossible = test | (log_q == -math.inf) & (k > 0.0)
    if needs[0]:
        grad_k = torch.where(impossible, 0.0, finite(gate(impossible, log_q, False)))
    if needs[1]:
        part = times(gate(impossible, k, False), 1.0 / gate(impossible, q, False))
        part_2 = finite(1.0 / gate(impossible, p, False) - part)
        grad_x = torch.where(impossible, 0.0, part_2)
    return grad_k, grad_x


def geometric_probs_entropy(x: Elements) -> Tensor:
    """The entropy of the number of tails before the first head.

        H = -log(x) + (x - 1)*log(1 - x)/x

    Derived in "Waiting for a coin". Its weakest step is bounded.
    """
    (x,) = operands((x,))
    dtype = x.dtype
    p, q, log_p, log_q = of_probs(x)
    part = -log_q
    test = part < FLOOR[dtype]
    ratio = torch.where(test, 1.0, gate(test, part, False) / gate(test, p, False))
    return times(q, ratio) - log_p


def geometric_probs_entropy_grad(
    x: Elements,
    needs: tuple[bool, ...] = (True,),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `geometric_probs_entropy` in x. Each is None if it is not needed.

        H = -log(x) + (x - 1)*log(1 - x)/x

    Derived in "Waiting for a coin". Its weakest step is bounded.
    """
    (x,) = operands((x,))
    dtype = x.dtype
    grad_x: Tensor | None = None
    if needs[0]:
        p, _, log_p, log_q = of_probs(x)
        test = log_p == -math.inf
        part = -gate(test, log_q, False)
        test_2 = part < FLOOR[dtype]
        p_gated = gate(test, p, False)
        part_2 = gate(test_2, part, False) / gate(test_2, p_gated, False)
        ratio = torch.where(test_2, 1.0, part_2)
        grad_x = torch.where(test, 0.0, finite(-ratio / p_gated))
    return (grad_x,)


def geometric_logits_log_prob(k: Elements, x: Elements) -> Tensor:
    """The logarithm of the probability of k tails before the first head.

        f = k*log(1 - 1/(1 + exp(-x))) + log(1/(1 + exp(-x)))

    Derived in "Waiting for a coin".
    """
    k, x = operands((k, x))
    _, _, log_p, log_q = of_logits(x)
    test = (k == math.inf) | (k < 0.0) | (log_p == -math.inf) & (k > -1.0)
    impossible = test | (log_q == -math.inf) & (k > 0.0)
    part = times(gate(impossible, k, False), gate(impossible, log_q, False))
    return torch.where(impossible, -math.inf, log_p + part)


def geometric_logits_log_prob_grad(
    k: Elements,
    x: Elements,
    needs: tuple[bool, ...] = (True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `geometric_logits_log_prob` in k, x. Each is None if it is not needed.

        f = k*log(1 - 1/(1 + exp(-x))) + log(1/(1 + exp(-x)))

    Derived in "Waiting for a coin".
    """
    k, x = operands((k, x))
    grad_k: Tensor | None = None
    grad_x: Tensor | None = None
    _, _, log_p, log_q = of_logits(x)
    test = (k == math.inf) | (k < 0.0) | (log_p == -math.inf) & (k > -1.0)
    impossible = test | (log_q == -math.inf) & (k > 0.0)
    if needs[0]:
        grad_k = torch.where(impossible, 0.0, finite(gate(impossible, log_q, False)))
    if needs[1]:
        k_gated = gate(impossible, k, False)
        x_gated = gate(impossible, x, False)
        part = -shortfall_logits(k.new_full((), 1.0), k_gated, k_gated - 1.0, x_gated)
        grad_x = torch.where(impossible, 0.0, finite(part))
    return grad_k, grad_x


def geometric_logits_entropy(x: Elements) -> Tensor:
    """The entropy of the number of tails before the first head.

        H = (-1 + 1/(1 + exp(-x)))*(1 + exp(-x))*log(1 - 1/(1 + exp(-x))) - log(1/(1 + exp(-x)))

    Derived in "Waiting for a coin". Its weakest step is bounded.
    """
    (x,) = operands((x,))
    dtype = x.dtype
    p, q, log_p, log_q = of_logits(x)
    part = -log_q
    test = part < FLOOR[dtype]
    ratio = torch.where(test, 1.0, gate(test, part, False) / gate(test, p, False))
    return times(q, ratio) - log_p


def geometric_logits_entropy_grad(
    x: Elements,
    needs: tuple[bool, ...] = (True,),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `geometric_logits_entropy` in x. Each is None if it is not needed.

        H = (-1 + 1/(1 + exp(-x)))*(1 + exp(-x))*log(1 - 1/(1 + exp(-x))) - log(1/(1 + exp(-x)))

    Derived in "Waiting for a coin". Its weakest step is bounded.
    """
    (x,) = operands((x,))
    dtype = x.dtype
    grad_x: Tensor | None = None
    if needs[0]:
        p, q, log_p, log_q = of_logits(x)
        test = log_p == -math.inf
        part = -gate(test, log_q, False)
        test_2 = part < FLOOR[dtype]
        part_2 = gate(test_2, part, False) / gate(test_2, gate(test, p, False), False)
        ratio = torch.where(test_2, 1.0, part_2)
        grad_x = torch.where(test, 0.0, finite(-times(gate(test, q, False), ratio)))
    return (grad_x,)


def geometric_logits_cdf(k: Elements, x: Elements) -> Tensor:
    """The cdf of the Geometric distribution, given logits.

        f = 1 - exp((k + 1)*log(1 - 1/(1 + exp(-x))))

    Derived in "Waiting for a coin". Its weakest step is bounded.
    """
    k, x = operands((k, x))
    dtype = k.dtype
    test = k < 0.0
    test_2 = k == math.inf
    p, _, log_p, log_q = of_logits(x)
    test_3 = p < FLOOR[dtype]
    m = 1.0 + gate(test_2, gate(test, k, False), False)
    part = log_p + torch.log(m)
    part_2 = gate(test_3, m, False) * gate(test_3, p, False)
    mp = torch.where(test_3, torch.exp(gate(test_3, part)), part_2)
    part_3 = -log_q
    test_4 = part_3 < FLOOR[dtype]
    part_4 = gate(test_4, part_3, False) / gate(test_4, p, False)
    ratio = torch.where(test_4, 1.0, part_4)
    z = mp * ratio
    log_z = part + torch.log(ratio)
    F, _, _, _ = decay_tails(z, log_z)
    return torch.where(test, 0.0, torch.where(test_2, 1.0, F))


def geometric_logits_cdf_grad(
    k: Elements,
    x: Elements,
    needs: tuple[bool, ...] = (True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `geometric_logits_cdf` in k, x. Each is None if it is not needed, or a
    label.

        f = 1 - exp((k + 1)*log(1 - 1/(1 + exp(-x))))

    Derived in "Waiting for a coin". Its weakest step is bounded.
    """
    k, x = operands((k, x))
    dtype = k.dtype
    grad_k: Tensor | None = None
    grad_x: Tensor | None = None
    if needs[1]:
        part = abs(x)
        still = (k == math.inf) | (k < 0.0) | (part == math.inf)
        m = 1.0 + gate(still, k, False)
        fair = (part < 0.25) & (m * part < 150.0)
        m_gated = gate(fair, m)
        x_gated = gate(still, x, False)
        halvings = nearest(torch.where(m < MOST_HALVINGS[dtype], m, MOST_HALVINGS[dtype]))
        part_2 = m_gated * torch.log1p(0.5 * torch.expm1(gate(fair, x_gated)))
        z_rest = part_2 + 0.6931471805599453 * (m_gated - halvings)
        p, _, log_p, log_q = of_logits(x_gated)
        test = p < FLOOR[dtype]
        m_gated_2 = gate(fair, m, False)
        part_3 = gate(fair, log_p, False) + torch.log(m_gated_2)
        p_gated = gate(fair, p, False)
        part_4 = gate(test, m_gated_2, False) * gate(test, p_gated, False)
        mp = torch.where(test, torch.exp(gate(test, part_3)), part_4)
        part_5 = -gate(fair, log_q, False)
        test_2 = part_5 < FLOOR[dtype]
        part_6 = gate(test_2, part_5, False) / gate(test_2, p_gated, False)
        ratio = torch.where(test_2, 1.0, part_6)
        z = mp * ratio
        log_z = gate(fair, part_3) + torch.log(gate(fair, ratio))
        _, S, _, _ = decay_tails(gate(fair, z), log_z)
        S_2 = torch.where(fair, scale(torch.exp(-z_rest), -halvings), S)
        f, f_2, _, _ = decay_slopes(z)
        part_7 = torch.where(fair, S_2 * m_gated * gate(fair, p), f_2 * (f * mp))
        grad_x = torch.where(still, 0.0, part_7)
    return grad_k, grad_x


def geometric_logits_log_cdf(k: Elements, x: Elements) -> Tensor:
    """The log_cdf of the Geometric distribution, given logits.

        f = log(1 - exp((k + 1)*log(1 - 1/(1 + exp(-x)))))

    Derived in "Waiting for a coin". Its weakest step is bounded.
    """
    k, x = operands((k, x))
    dtype = k.dtype
    test = k < 0.0
    test_2 = k == math.inf
    part = abs(x)
    m = 1.0 + gate(test_2, gate(test, k, False), False)
    fair = (part < 0.25) & (m * part < 150.0)
    m_gated = gate(fair, m)
    halvings = nearest(torch.where(m < MOST_HALVINGS[dtype], m, MOST_HALVINGS[dtype]))
    part_2 = m_gated * torch.log1p(0.5 * torch.expm1(gate(fair, x)))
    z_rest = part_2 + 0.6931471805599453 * (m_gated - halvings)
    p, _, log_p, log_q = of_logits(gate(fair, x, False))
    test_3 = p < FLOOR[dtype]
    m_gated_2 = gate(fair, m, False)
    part_3 = log_p + torch.log(m_gated_2)
    part_4 = gate(test_3, m_gated_2, False) * gate(test_3, p, False)
    mp = torch.where(test_3, torch.exp(gate(test_3, part_3)), part_4)
    part_5 = -log_q
    test_4 = part_5 < FLOOR[dtype]
    part_6 = gate(test_4, part_5, False) / gate(test_4, p, False)
    ratio = torch.where(test_4, 1.0, part_6)
    z = mp * ratio
    log_z = part_3 + torch.log(ratio)
    _, S, log_F, _ = decay_tails(z, log_z)
    S_2 = torch.where(fair, scale(torch.exp(-z_rest), -halvings), gate(fair, S))
    log_F_2 = torch.where(fair, torch.log1p(-S_2), log_F)
    return torch.where(test, -math.inf, torch.where(test_2, 0.0, log_F_2))


def geometric_logits_log_cdf_grad(
    k: Elements,
    x: Elements,
    needs: tuple[bool, ...] = (True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `geometric_logits_log_cdf` in k, x. Each is None if it is not needed, or a
    label.

        f = log(1 - exp((k + 1)*log(1 - 1/(1 + exp(-x)))))

    Derived in "Waiting for a coin". Its weakest step is bounded.
    """
    k, x = operands((k, x))
    dtype = k.dtype
    grad_k: Tensor | None = None
    grad_x: Tensor | None = None
    if needs[1]:
        part = abs(x)
        still = (k == math.inf) | (k < 0.0) | (part == math.inf)
        m = 1.0 + gate(still, k, False)
        fair = (part < 0.25) & (m * part < 150.0)
        m_gated = gate(fair, m)
        x_gated = gate(still, x, False)
        halvings = nearest(torch.where(m < MOST_HALVINGS[dtype], m, MOST_HALVINGS[dtype]))
        part_2 = m_gated * torch.log1p(0.5 * torch.expm1(gate(fair, x_gated)))
        z_rest = part_2 + 0.6931471805599453 * (m_gated - halvings)
        p, _, log_p, log_q = of_logits(x_gated)
        test = p < FLOOR[dtype]
        part_3 = log_p + torch.log(m)
        part_4 = gate(test, m, False) * gate(test, p, False)
        mp = torch.where(test, torch.exp(gate(test, part_3)), part_4)
        part_5 = -log_q
        test_2 = part_5 < FLOOR[dtype]
        part_6 = gate(test_2, part_5, False) / gate(test_2, p, False)
        ratio = torch.where(test_2, 1.0, part_6)
        z = mp * ratio
        log_z = gate(fair, part_3) + torch.log(gate(fair, ratio))
        F, S, _, _ = decay_tails(gate(fair, z), log_z)
        S_2 = torch.where(fair, scale(torch.exp(-z_rest), -halvings), S)
        _, _, up, up_2 = decay_slopes(gate(fair, z, False))
        part_7 = up_2 * (up / gate(fair, ratio, False))
        part_8 = torch.where(fair, S_2 * m_gated * gate(fair, p) / F, part_7)
        grad_x = torch.where(still, 0.0, part_8)
    return grad_k, grad_x


def geometric_logits_sf(k: Elements, x: Elements) -> Tensor:
    """The sf of the Geometric distribution, given logits.

        f = exp((k + 1)*log(1 - 1/(1 + exp(-x))))

    Derived in "Waiting for a coin". Its weakest step is bounded.
    """
    k, x = operands((k, x))
    dtype = k.dtype
    test = k == math.inf
    test_2 = k < 0.0
    part = abs(x)
    m = 1.0 + gate(test_2, gate(test, k, False), False)
    fair = (part < 0.25) & (m * part < 150.0)
    m_gated = gate(fair, m)
    halvings = nearest(torch.where(m < MOST_HALVINGS[dtype], m, MOST_HALVINGS[dtype]))
    part_2 = m_gated * torch.log1p(0.5 * torch.expm1(gate(fair, x)))
    z_rest = part_2 + 0.6931471805599453 * (m_gated - halvings)
    p, _, log_p, log_q = of_logits(gate(fair, x, False))
    test_3 = p < FLOOR[dtype]
    m_gated_2 = gate(fair, m, False)
    part_3 = log_p + torch.log(m_gated_2)
    part_4 = gate(test_3, m_gated_2, False) * gate(test_3, p, False)
    mp = torch.where(test_3, torch.exp(gate(test_3, part_3)), part_4)
    part_5 = -log_q
    test_4 = part_5 < FLOOR[dtype]
    part_6 = gate(test_4, part_5, False) / gate(test_4, p, False)
    ratio = torch.where(test_4, 1.0, part_6)
    z = mp * ratio
    log_z = part_3 + torch.log(ratio)
    _, S, _, _ = decay_tails(z, log_z)
    S_2 = torch.where(fair, scale(torch.exp(-z_rest), -halvings), S)
    return torch.where(test, 0.0, torch.where(test_2, 1.0, S_2))


def geometric_logits_sf_grad(
    k: Elements,
    x: Elements,
    needs: tuple[bool, ...] = (True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `geometric_logits_sf` in k, x. Each is None if it is not needed, or a
    label.

        f = exp((k + 1)*log(1 - 1/(1 + exp(-x))))

    Derived in "Waiting for a coin". Its weakest step is bounded.
    """
    k, x = operands((k, x))
    dtype = k.dtype
    grad_k: Tensor | None = None
    grad_x: Tensor | None = None
    if needs[1]:
        part = abs(x)
        still = (k == math.inf) | (k < 0.0) | (part == math.inf)
        m = 1.0 + gate(still, k, False)
        fair = (part < 0.25) & (m * part < 150.0)
        m_gated = gate(fair, m)
        x_gated = gate(still, x, False)
        halvings = nearest(torch.where(m < MOST_HALVINGS[dtype], m, MOST_HALVINGS[dtype]))
        part_2 = m_gated * torch.log1p(0.5 * torch.expm1(gate(fair, x_gated)))
        z_rest = part_2 + 0.6931471805599453 * (m_gated - halvings)
        p, _, log_p, log_q = of_logits(x_gated)
        test = p < FLOOR[dtype]
        m_gated_2 = gate(fair, m, False)
        part_3 = gate(fair, log_p, False) + torch.log(m_gated_2)
        p_gated = gate(fair, p, False)
        part_4 = gate(test, m_gated_2, False) * gate(test, p_gated, False)
        mp = torch.where(test, torch.exp(gate(test, part_3)), part_4)
        part_5 = -gate(fair, log_q, False)
        test_2 = part_5 < FLOOR[dtype]
        part_6 = gate(test_2, part_5, False) / gate(test_2, p_gated, False)
        ratio = torch.where(test_2, 1.0, part_6)
        z = mp * ratio
        log_z = gate(fair, part_3) + torch.log(gate(fair, ratio))
        _, S, _, _ = decay_tails(gate(fair, z), log_z)
        S_2 = torch.where(fair, scale(torch.exp(-z_rest), -halvings), S)
        f, f_2, _, _ = decay_slopes(z)
        part_7 = -torch.where(fair, S_2 * m_gated * gate(fair, p), f_2 * (f * mp))
        grad_x = torch.where(still, 0.0, part_7)
    return grad_k, grad_x


def geometric_logits_log_sf(k: Elements, x: Elements) -> Tensor:
    """The log_sf of the Geometric distribution, given logits.

        f = log(exp((k + 1)*log(1 - 1/(1 + exp(-x)))))

    Derived in "Waiting for a coin". Its weakest step is bounded.
    """
    k, x = operands((k, x))
    dtype = k.dtype
    test = k == math.inf
    test_2 = k < 0.0
    p, _, log_p, log_q = of_logits(x)
    test_3 = p < FLOOR[dtype]
    m = 1.0 + gate(test_2, gate(test, k, False), False)
    part = log_p + torch.log(m)
    part_2 = gate(test_3, m, False) * gate(test_3, p, False)
    mp = torch.where(test_3, torch.exp(gate(test_3, part)), part_2)
    part_3 = -log_q
    test_4 = part_3 < FLOOR[dtype]
    part_4 = gate(test_4, part_3, False) / gate(test_4, p, False)
    ratio = torch.where(test_4, 1.0, part_4)
    z = mp * ratio
    log_z = part + torch.log(ratio)
    _, _, _, log_S = decay_tails(z, log_z)
    return torch.where(test, -math.inf, torch.where(test_2, 0.0, log_S))


def geometric_logits_log_sf_grad(
    k: Elements,
    x: Elements,
    needs: tuple[bool, ...] = (True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `geometric_logits_log_sf` in k, x. Each is None if it is not needed, or a
    label.

        f = log(exp((k + 1)*log(1 - 1/(1 + exp(-x)))))

    Derived in "Waiting for a coin".
    """
    k, x = operands((k, x))
    dtype = k.dtype
    grad_k: Tensor | None = None
    grad_x: Tensor | None = None
    if needs[1]:
        still = (k == math.inf) | (k < 0.0) | (abs(x) == math.inf)
        p, _, log_p, _ = of_logits(gate(still, x, False))
        test = p < FLOOR[dtype]
        m = 1.0 + gate(still, k, False)
        part = torch.exp(gate(test, log_p) + torch.log(gate(test, m)))
        mp = torch.where(test, part, gate(test, m, False) * gate(test, p, False))
        grad_x = torch.where(still, 0.0, -mp)
    return grad_k, grad_x


def geometric_probs_cdf(k: Elements, x: Elements) -> Tensor:
    """The cdf of the Geometric distribution, given probs.

        f = 1 - exp((k + 1)*log(1 - x))

    Derived in "Waiting for a coin". Its weakest step is bounded.
    """
    k, x = operands((k, x))
    dtype = k.dtype
    test = k < 0.0
    test_2 = k == math.inf
    p, _, log_p, log_q = of_probs(x)
    test_3 = p < FLOOR[dtype]
    m = 1.0 + gate(test_2, gate(test, k, False), False)
    part = log_p + torch.log(m)
    part_2 = gate(test_3, m, False) * gate(test_3, p, False)
    mp = torch.where(test_3, torch.exp(gate(test_3, part)), part_2)
    part_3 = -log_q
    test_4 = part_3 < FLOOR[dtype]
    part_4 = gate(test_4, part_3, False) / gate(test_4, p, False)
    ratio = torch.where(test_4, 1.0, part_4)
    z = mp * ratio
    log_z = part + torch.log(ratio)
    F, _, _, _ = decay_tails(z, log_z)
    return torch.where(test, 0.0, torch.where(test_2, 1.0, F))


def geometric_probs_cdf_grad(
    k: Elements,
    x: Elements,
    needs: tuple[bool, ...] = (True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `geometric_probs_cdf` in k, x. Each is None if it is not needed, or a
    label.

        f = 1 - exp((k + 1)*log(1 - x))

    Derived in "Waiting for a coin". Its weakest step is bounded.
    """
    k, x = operands((k, x))
    dtype = k.dtype
    grad_k: Tensor | None = None
    grad_x: Tensor | None = None
    if needs[1]:
        still = (k == math.inf) | (k < 0.0) | (abs(x) == math.inf)
        p, q, log_p, log_q = of_probs(gate(still, x, False))
        test = p < FLOOR[dtype]
        m = 1.0 + gate(still, k, False)
        part = torch.exp(gate(test, log_p) + torch.log(gate(test, m)))
        mp = torch.where(test, part, gate(test, m, False) * gate(test, p, False))
        part_2 = -log_q
        test_2 = part_2 < FLOOR[dtype]
        part_3 = gate(test_2, part_2, False) / gate(test_2, p, False)
        ratio = torch.where(test_2, 1.0, part_3)
        z = mp * ratio
        f, f_2, _, _ = decay_slopes(z)
        part_4 = torch.where((k == 0.0) & (q == 0.0), k.new_full((), 1.0), 0.0)
        grad_x = torch.where(still, 0.0, f_2 * (f * finite(m / q)) + part_4)
    return grad_k, grad_x


def geometric_probs_log_cdf(k: Elements, x: Elements) -> Tensor:
    """The log_cdf of the Geometric distribution, given probs.

        f = log(1 - exp((k + 1)*log(1 - x)))

    Derived in "Waiting for a coin". Its weakest step is bounded.
    """
    k, x = operands((k, x))
    dtype = k.dtype
    test = k < 0.0
    test_2 = k == math.inf
    p, _, log_p, log_q = of_probs(x)
    test_3 = p < FLOOR[dtype]
    m = 1.0 + gate(test_2, gate(test, k, False), False)
    part = log_p + torch.log(m)
    part_2 = gate(test_3, m, False) * gate(test_3, p, False)
    mp = torch.where(test_3, torch.exp(gate(test_3, part)), part_2)
    part_3 = -log_q
    test_4 = part_3 < FLOOR[dtype]
    part_4 = gate(test_4, part_3, False) / gate(test_4, p, False)
    ratio = torch.where(test_4, 1.0, part_4)
    z = mp * ratio
    log_z = part + torch.log(ratio)
    _, _, log_F, _ = decay_tails(z, log_z)
    return torch.where(test, -math.inf, torch.where(test_2, 0.0, log_F))


def geometric_probs_log_cdf_grad(
    k: Elements,
    x: Elements,
    needs: tuple[bool, ...] = (True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `geometric_probs_log_cdf` in k, x. Each is None if it is not needed, or a
    label.

        f = log(1 - exp((k + 1)*log(1 - x)))

    Derived in "Waiting for a coin". Its weakest step is bounded.
    """
    k, x = operands((k, x))
    dtype = k.dtype
    grad_k: Tensor | None = None
    grad_x: Tensor | None = None
    if needs[1]:
        still = (k == math.inf) | (k < 0.0) | (abs(x) == math.inf)
        p, q, log_p, log_q = of_probs(gate(still, x, False))
        test = p < FLOOR[dtype]
        m = 1.0 + gate(still, k, False)
        part = torch.exp(gate(test, log_p) + torch.log(gate(test, m)))
        mp = torch.where(test, part, gate(test, m, False) * gate(test, p, False))
        part_2 = -log_q
        test_2 = part_2 < FLOOR[dtype]
        part_3 = gate(test_2, part_2, False) / gate(test_2, p, False)
        ratio = torch.where(test_2, 1.0, part_3)
        z = mp * ratio
        _, _, up, up_2 = decay_slopes(z)
        part_4 = torch.where((k == 0.0) & (q == 0.0), k.new_full((), 1.0), 0.0)
        part_5 = up_2 * (up * finite(-1.0 / times(q, log_q))) + part_4
        grad_x = torch.where(still, 0.0, part_5)
    return grad_k, grad_x


def geometric_probs_sf(k: Elements, x: Elements) -> Tensor:
    """The sf of the Geometric distribution, given probs.

        f = exp((k + 1)*log(1 - x))

    Derived in "Waiting for a coin". Its weakest step is bounded.
    """
    k, x = operands((k, x))
    dtype = k.dtype
    test = k == math.inf
    test_2 = k < 0.0
    p, _, log_p, log_q = of_probs(x)
    test_3 = p < FLOOR[dtype]
    m = 1.0 + gate(test_2, gate(test, k, False), False)
    part = log_p + torch.log(m)
    part_2 = gate(test_3, m, False) * gate(test_3, p, False)
    mp = torch.where(test_3, torch.exp(gate(test_3, part)), part_2)
    part_3 = -log_q
    test_4 = part_3 < FLOOR[dtype]
    part_4 = gate(test_4, part_3, False) / gate(test_4, p, False)
    ratio = torch.where(test_4, 1.0, part_4)
    z = mp * ratio
    log_z = part + torch.log(ratio)
    _, S, _, _ = decay_tails(z, log_z)
    return torch.where(test, 0.0, torch.where(test_2, 1.0, S))


def geometric_probs_sf_grad(
    k: Elements,
    x: Elements,
    needs: tuple[bool, ...] = (True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `geometric_probs_sf` in k, x. Each is None if it is not needed, or a
    label.

        f = exp((k + 1)*log(1 - x))

    Derived in "Waiting for a coin". Its weakest step is bounded.
    """
    k, x = operands((k, x))
    dtype = k.dtype
    grad_k: Tensor | None = None
    grad_x: Tensor | None = None
    if needs[1]:
        still = (k == math.inf) | (k < 0.0) | (abs(x) == math.inf)
        p, q, log_p, log_q = of_probs(gate(still, x, False))
        test = p < FLOOR[dtype]
        m = 1.0 + gate(still, k, False)
        part = torch.exp(gate(test, log_p) + torch.log(gate(test, m)))
        mp = torch.where(test, part, gate(test, m, False) * gate(test, p, False))
        part_2 = -log_q
        test_2 = part_2 < FLOOR[dtype]
        part_3 = gate(test_2, part_2, False) / gate(test_2, p, False)
        ratio = torch.where(test_2, 1.0, part_3)
        z = mp * ratio
        f, f_2, _, _ = decay_slopes(z)
        part_4 = torch.where((k == 0.0) & (q == 0.0), k.new_full((), 1.0), 0.0)
        grad_x = torch.where(still, 0.0, -f_2 * (f * finite(m / q)) - part_4)
    return grad_k, grad_x


def geometric_probs_log_sf(k: Elements, x: Elements) -> Tensor:
    """The log_sf of the Geometric distribution, given probs.

        f = log(exp((k + 1)*log(1 - x)))

    Derived in "Waiting for a coin". Its weakest step is bounded.
    """
    k, x = operands((k, x))
    dtype = k.dtype
    test = k == math.inf
    test_2 = k < 0.0
    p, _, log_p, log_q = of_probs(x)
    test_3 = p < FLOOR[dtype]
    m = 1.0 + gate(test_2, gate(test, k, False), False)
    part = log_p + torch.log(m)
    part_2 = gate(test_3, m, False) * gate(test_3, p, False)
    mp = torch.where(test_3, torch.exp(gate(test_3, part)), part_2)
    part_3 = -log_q
    test_4 = part_3 < FLOOR[dtype]
    part_4 = gate(test_4, part_3, False) / gate(test_4, p, False)
    ratio = torch.where(test_4, 1.0, part_4)
    z = mp * ratio
    log_z = part + torch.log(ratio)
    _, _, _, log_S = decay_tails(z, log_z)
    return torch.where(test, -math.inf, torch.where(test_2, 0.0, log_S))


def geometric_probs_log_sf_grad(
    k: Elements,
    x: Elements,
    needs: tuple[bool, ...] = (True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `geometric_probs_log_sf` in k, x. Each is None if it is not needed, or a
    label.

        f = log(exp((k + 1)*log(1 - x)))

    Derived in "Waiting for a coin".
    """
    k, x = operands((k, x))
    grad_k: Tensor | None = None
    grad_x: Tensor | None = None
    if needs[1]:
        still = (k == math.inf) | (k < 0.0) | (abs(x) == math.inf)
        m = 1.0 + gate(still, k, False)
        _, q, _, _ = of_probs(gate(still, x, False))
        grad_x = torch.where(still, 0.0, -finite(m / q))
    return grad_k, grad_x


from ._moved import forwarding  # noqa: E402

__getattr__ = forwarding("waiting")
