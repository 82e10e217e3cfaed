# Generated from notebooks/waiting.py. Do not edit: change that file and run `make book`.
"""Derived in the chapter "Waiting for a coin"."""

import math

import torch
from torch import Tensor

from ._prelude import Elements, gate, nearest, operands, scale
from .coins import finite, of_logits, of_probs, shortfall_logits, shortfall_probs, times
from .counts import misfit, score
from .special import deviance, log_ratio
from .tails import decay_slopes, decay_tails

FLOOR = {
    torch.float32: 1e-30,
    torch.float64: 1e-290,
}
MOST = {
    torch.float32: 240.0,
    torch.float64: 2000.0,
}


def count_tangent(apart: Tensor, log_q1: Tensor, log_q2: Tensor) -> Tensor:
    """How KL grows as the second count moves `apart` from the first.

        tangent = apart*(log_q1 - log_q2)

    Derived in "Waiting for a coin".
    """
    slope = log_q1 - log_q2
    tangent = apart * finite(slope)
    return tangent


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
    none = k == 0.0
    n_gated = gate(impossible, n, False)
    log_q_gated = gate(impossible, log_q, False)
    k_gated = gate(none, gate(impossible, k, False), False)
    n_gated_2 = gate(none, n_gated, False)
    part = k_gated / n_gated_2
    test_3 = part < math.inf
    part_2 = torch.log(k_gated)
    part_3 = part_2 - torch.log(gate(test_3, n_gated_2, False))
    growth = torch.where(test_3, torch.log1p(gate(test_3, part)), part_3)
    width = (0.9189385332046728 + 0.5 * growth) + 0.5 * part_2
    N = k_gated + n_gated_2
    x_gated = gate(none, gate(impossible, x, False), False)
    e = shortfall_probs(k_gated, n_gated_2, n_gated_2 - k_gated, x_gated)
    log_p_gated = gate(none, gate(impossible, log_p, False), False)
    p_gated = gate(none, gate(impossible, p, False), False)
    q_gated = gate(none, gate(impossible, q, False), False)
    log_q_gated_2 = gate(none, log_q_gated, False)
    part_4 = misfit(k_gated, n_gated_2, N, e, p_gated, q_gated, log_p_gated, log_q_gated_2)
    part_5 = times(gate(none, n_gated), gate(none, log_q_gated))
    part_6 = torch.where(none, part_5, -width - part_4)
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
        none = k == 0.0
        test_4 = none & (n < 9.5367431640625e-07)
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
    none = k == 0.0
    n_gated = gate(impossible, n, False)
    log_q_gated = gate(impossible, log_q, False)
    k_gated = gate(none, gate(impossible, k, False), False)
    n_gated_2 = gate(none, n_gated, False)
    part = k_gated / n_gated_2
    test_3 = part < math.inf
    part_2 = torch.log(k_gated)
    part_3 = part_2 - torch.log(gate(test_3, n_gated_2, False))
    growth = torch.where(test_3, torch.log1p(gate(test_3, part)), part_3)
    width = (0.9189385332046728 + 0.5 * growth) + 0.5 * part_2
    N = k_gated + n_gated_2
    x_gated = gate(none, gate(impossible, x, False), False)
    e = shortfall_logits(k_gated, n_gated_2, n_gated_2 - k_gated, x_gated)
    log_p_gated = gate(none, gate(impossible, log_p, False), False)
    p_gated = gate(none, gate(impossible, p, False), False)
    q_gated = gate(none, gate(impossible, q, False), False)
    log_q_gated_2 = gate(none, log_q_gated, False)
    part_4 = misfit(k_gated, n_gated_2, N, e, p_gated, q_gated, log_p_gated, log_q_gated_2)
    part_5 = times(gate(none, n_gated), gate(none, log_q_gated))
    part_6 = torch.where(none, part_5, -width - part_4)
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
        none = k == 0.0
        test_4 = none & (n < 9.5367431640625e-07)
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


def geometric_probs_entropy(x: Elements) -> Tensor:
    """The entropy of the number of tails before the first head.

        f = -log(x) + (x - 1)*log(1 - x)/x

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

        f = -log(x) + (x - 1)*log(1 - x)/x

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


def geometric_logits_entropy(x: Elements) -> Tensor:
    """The entropy of the number of tails before the first head.

        f = (-1 + 1/(1 + exp(-x)))*(1 + exp(-x))*log(1 - 1/(1 + exp(-x))) - log(1/(1 + exp(-x)))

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

        f = (-1 + 1/(1 + exp(-x)))*(1 + exp(-x))*log(1 - 1/(1 + exp(-x))) - log(1/(1 + exp(-x)))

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


def geometric_probs_probs_kl(x: Elements, y: Elements) -> Tensor:
    """KL between the waits for one toss of a coin x, and of a coin y.

        f = log(x/y) + (1 - x)*log((1 - x)/(1 - y))/x

    Derived in "Waiting for a coin". Its weakest step is bounded.
    """
    x, y = operands((x, y))
    p, q, _, log_q = of_probs(x)
    at_once = log_q == -math.inf
    p_2, q_2, _, _ = of_probs(y)
    r = log_ratio(p, p_2)
    q_gated = gate(at_once, q, False)
    s = log_ratio(q_gated, gate(at_once, q_2, False))
    p_gated = gate(at_once, p, False)
    u = (gate(at_once, y, False) - gate(at_once, x, False)) / p_gated
    endless = (r == math.inf) | (s == math.inf) | (u == math.inf)
    m = gate(endless, q_gated, False) / gate(endless, p_gated, False)
    u_gated = gate(endless, u, False)
    going = deviance(m, gate(endless, s, False), -u_gated)
    r_gated = gate(endless, gate(at_once, r, False), False)
    part = going + deviance(x.new_full((), 1.0), r_gated, u_gated)
    return torch.where(at_once, r, torch.where(endless, math.inf, part))


def geometric_probs_probs_kl_grad(
    x: Elements,
    y: Elements,
    needs: tuple[bool, ...] = (True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `geometric_probs_probs_kl` in x, y. Each is None if it is not needed.

        f = log(x/y) + (1 - x)*log((1 - x)/(1 - y))/x

    Derived in "Waiting for a coin". Its weakest step is bounded.
    """
    x, y = operands((x, y))
    grad_x: Tensor | None = None
    grad_y: Tensor | None = None
    p, q, _, log_q = of_probs(x)
    at_once = log_q == -math.inf
    p_2, q_2, _, _ = of_probs(y)
    r = log_ratio(p, p_2)
    s = log_ratio(q, q_2)
    u = (y - x) / p
    endless = (r == math.inf) | (s == math.inf) | (u == math.inf)
    if needs[0]:
        test = at_once | endless
        q_gated = gate(test, q, False)
        p_gated = gate(test, p, False)
        m = q_gated / p_gated
        test_2 = abs(u) < 0.25 * m
        s_gated = gate(test, s, False)
        u_gated = gate(test_2, gate(test, u, False))
        going = deviance(gate(test_2, m), gate(test_2, s_gated), -u_gated)
        part = gate(test_2, m, False) * gate(test_2, s_gated, False)
        ms = torch.where(test_2, going + u_gated, part)
        grad_x = torch.where(test, 0.0, finite(-ms / (p_gated * q_gated)))
    if needs[1]:
        test_3 = at_once & (q_2 * u == 0.0)
        p_gated_2 = gate(endless, p_2, False)
        q_gated_2 = gate(test_3, gate(endless, q_2, False), False)
        u_gated_2 = gate(test_3, gate(endless, u, False), False)
        part_2 = u_gated_2 / (gate(test_3, p_gated_2, False) * q_gated_2)
        part_3 = finite(torch.where(test_3, -1.0 / gate(test_3, p_gated_2), part_2))
        grad_y = torch.where(endless, 0.0, part_3)
    return grad_x, grad_y


def geometric_probs_logits_kl(x: Elements, y: Elements) -> Tensor:
    """KL between the waits for one toss of a coin x, and of a coin y.

        f = log(x*(1 + exp(-y))) + (1 - x)*log((1 - x)/(1 - 1/(1 + exp(-y))))/x

    Derived in "Waiting for a coin". Its weakest step is bounded.
    """
    x, y = operands((x, y))
    p, q, log_p, log_q = of_probs(x)
    at_once = log_q == -math.inf
    p_2, q_2, log_p_2, log_q_2 = of_logits(y)
    r = log_p - log_p_2
    s = gate(at_once, log_q, False) - gate(at_once, log_q_2, False)
    test = p < q
    p_gated = gate(at_once, p, False)
    q_gated = gate(at_once, q, False)
    q_gated_2 = gate(test, gate(at_once, q_2, False), False)
    part = gate(test, gate(at_once, p_2, False)) - gate(test, p_gated)
    part_2 = torch.where(test, part, gate(test, q_gated, False) - q_gated_2)
    u = part_2 / p_gated
    endless = (r == math.inf) | (s == math.inf) | (u == math.inf)
    m = gate(endless, q_gated, False) / gate(endless, p_gated, False)
    u_gated = gate(endless, u, False)
    going = deviance(m, gate(endless, s, False), -u_gated)
    r_gated = gate(endless, gate(at_once, r, False), False)
    part_3 = going + deviance(x.new_full((), 1.0), r_gated, u_gated)
    return torch.where(at_once, r, torch.where(endless, math.inf, part_3))


def geometric_probs_logits_kl_grad(
    x: Elements,
    y: Elements,
    needs: tuple[bool, ...] = (True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `geometric_probs_logits_kl` in x, y. Each is None if it is not needed.

        f = log(x*(1 + exp(-y))) + (1 - x)*log((1 - x)/(1 - 1/(1 + exp(-y))))/x

    Derived in "Waiting for a coin". Its weakest step is bounded.
    """
    x, y = operands((x, y))
    grad_x: Tensor | None = None
    grad_y: Tensor | None = None
    p, q, log_p, log_q = of_probs(x)
    at_once = log_q == -math.inf
    p_2, q_2, log_p_2, log_q_2 = of_logits(y)
    r = log_p - log_p_2
    s = log_q - log_q_2
    u = torch.where(p < q, p_2 - p, q - q_2) / p
    endless = (r == math.inf) | (s == math.inf) | (u == math.inf)
    if needs[0]:
        test = at_once | endless
        q_gated = gate(test, q, False)
        p_gated = gate(test, p, False)
        m = q_gated / p_gated
        test_2 = abs(u) < 0.25 * m
        s_gated = gate(test, s, False)
        u_gated = gate(test_2, gate(test, u, False))
        going = deviance(gate(test_2, m), gate(test_2, s_gated), -u_gated)
        part = gate(test_2, m, False) * gate(test_2, s_gated, False)
        ms = torch.where(test_2, going + u_gated, part)
        grad_x = torch.where(test, 0.0, finite(-ms / (p_gated * q_gated)))
    if needs[1]:
        part_2 = torch.where(at_once & (q_2 * u == 0.0), 0.0, gate(endless, u, False))
        grad_y = torch.where(endless, 0.0, finite(part_2))
    return grad_x, grad_y


def geometric_logits_probs_kl(x: Elements, y: Elements) -> Tensor:
    """KL between the waits for one toss of a coin x, and of a coin y.

        f = (1 - 1/(1 + exp(-x)))*(1 + exp(-x))*log((1 - 1/(1 + exp(-x)))/(1 - y)) + log(1/(y*(1 +
            exp(-x))))

    Derived in "Waiting for a coin". Its weakest step is bounded.
    """
    x, y = operands((x, y))
    p, q, log_p, log_q = of_logits(x)
    at_once = log_q == -math.inf
    _, _, log_p_2, log_q_2 = of_probs(y)
    r = log_p - log_p_2
    s = gate(at_once, log_q, False) - gate(at_once, log_q_2, False)
    u = torch.expm1(gate(at_once, log_p_2, False) - gate(at_once, log_p, False))
    endless = (r == math.inf) | (s == math.inf) | (u == math.inf)
    q_gated = gate(endless, gate(at_once, q, False), False)
    m = q_gated / gate(endless, gate(at_once, p, False), False)
    u_gated = gate(endless, u, False)
    going = deviance(m, gate(endless, s, False), -u_gated)
    r_gated = gate(endless, gate(at_once, r, False), False)
    part = going + deviance(x.new_full((), 1.0), r_gated, u_gated)
    return torch.where(at_once, r, torch.where(endless, math.inf, part))


def geometric_logits_probs_kl_grad(
    x: Elements,
    y: Elements,
    needs: tuple[bool, ...] = (True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `geometric_logits_probs_kl` in x, y. Each is None if it is not needed.

        f = (1 - 1/(1 + exp(-x)))*(1 + exp(-x))*log((1 - 1/(1 + exp(-x)))/(1 - y)) + log(1/(y*(1 +
            exp(-x))))

    Derived in "Waiting for a coin". Its weakest step is bounded.
    """
    x, y = operands((x, y))
    grad_x: Tensor | None = None
    grad_y: Tensor | None = None
    p, q, log_p, log_q = of_logits(x)
    at_once = log_q == -math.inf
    p_2, q_2, log_p_2, log_q_2 = of_probs(y)
    r = log_p - log_p_2
    s = log_q - log_q_2
    u = torch.expm1(log_p_2 - log_p)
    endless = (r == math.inf) | (s == math.inf) | (u == math.inf)
    if needs[0]:
        test = at_once | endless
        m = gate(test, q, False) / gate(test, p, False)
        test_2 = abs(u) < 0.25 * m
        s_gated = gate(test, s, False)
        u_gated = gate(test_2, gate(test, u, False))
        going = deviance(gate(test_2, m), gate(test_2, s_gated), -u_gated)
        part = gate(test_2, m, False) * gate(test_2, s_gated, False)
        ms = torch.where(test_2, going + u_gated, part)
        grad_x = torch.where(test, 0.0, finite(-ms))
    if needs[1]:
        test_3 = at_once & (q_2 * u == 0.0)
        p_gated = gate(endless, p_2, False)
        q_gated = gate(test_3, gate(endless, q_2, False), False)
        u_gated_2 = gate(test_3, gate(endless, u, False), False)
        part_2 = u_gated_2 / (gate(test_3, p_gated, False) * q_gated)
        part_3 = finite(torch.where(test_3, -1.0 / gate(test_3, p_gated), part_2))
        grad_y = torch.where(endless, 0.0, part_3)
    return grad_x, grad_y


def geometric_logits_logits_kl(x: Elements, y: Elements) -> Tensor:
    """KL between the waits for one toss of a coin x, and of a coin y.

        f = (1 - 1/(1 + exp(-x)))*(1 + exp(-x))*log((1 - 1/(1 + exp(-x)))/(1 - 1/(1 + exp(-y)))) +
            log((1 + exp(-y))/(1 + exp(-x)))

    Derived in "Waiting for a coin". Its weakest step is bounded.
    """
    x, y = operands((x, y))
    p, q, log_p, log_q = of_logits(x)
    at_once = log_q == -math.inf
    _, q_2, log_p_2, log_q_2 = of_logits(y)
    r = log_p - log_p_2
    s = gate(at_once, log_q, False) - gate(at_once, log_q_2, False)
    test = abs(x - y) < 1.0
    y_gated = gate(test, gate(at_once, y, False))
    part = torch.expm1(y_gated - gate(test, gate(at_once, x, False)))
    log_p_gated = gate(test, gate(at_once, log_p_2, False), False)
    part_2 = log_p_gated - gate(test, gate(at_once, log_p, False), False)
    part_3 = gate(test, gate(at_once, q_2, False)) * part
    u = torch.where(test, part_3, torch.expm1(part_2))
    endless = (r == math.inf) | (s == math.inf) | (u == math.inf)
    q_gated = gate(endless, gate(at_once, q, False), False)
    m = q_gated / gate(endless, gate(at_once, p, False), False)
    u_gated = gate(endless, u, False)
    going = deviance(m, gate(endless, s, False), -u_gated)
    r_gated = gate(endless, gate(at_once, r, False), False)
    part_4 = going + deviance(x.new_full((), 1.0), r_gated, u_gated)
    return torch.where(at_once, r, torch.where(endless, math.inf, part_4))


def geometric_logits_logits_kl_grad(
    x: Elements,
    y: Elements,
    needs: tuple[bool, ...] = (True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `geometric_logits_logits_kl` in x, y. Each is None if it is not needed.

        f = (1 - 1/(1 + exp(-x)))*(1 + exp(-x))*log((1 - 1/(1 + exp(-x)))/(1 - 1/(1 + exp(-y)))) +
            log((1 + exp(-y))/(1 + exp(-x)))

    Derived in "Waiting for a coin". Its weakest step is bounded.
    """
    x, y = operands((x, y))
    grad_x: Tensor | None = None
    grad_y: Tensor | None = None
    p, q, log_p, log_q = of_logits(x)
    at_once = log_q == -math.inf
    _, q_2, log_p_2, log_q_2 = of_logits(y)
    r = log_p - log_p_2
    s = log_q - log_q_2
    test = abs(x - y) < 1.0
    part = torch.expm1(gate(test, log_p_2, False) - gate(test, log_p, False))
    part_2 = gate(test, q_2) * torch.expm1(gate(test, y) - gate(test, x))
    u = torch.where(test, part_2, part)
    endless = (r == math.inf) | (s == math.inf) | (u == math.inf)
    if needs[0]:
        test_2 = at_once | endless
        m = gate(test_2, q, False) / gate(test_2, p, False)
        test_3 = abs(u) < 0.25 * m
        s_gated = gate(test_2, s, False)
        u_gated = gate(test_3, gate(test_2, u, False))
        going = deviance(gate(test_3, m), gate(test_3, s_gated), -u_gated)
        part_3 = gate(test_3, m, False) * gate(test_3, s_gated, False)
        ms = torch.where(test_3, going + u_gated, part_3)
        grad_x = torch.where(test_2, 0.0, finite(-ms))
    if needs[1]:
        part_4 = torch.where(at_once & (q_2 * u == 0.0), 0.0, gate(endless, u, False))
        grad_y = torch.where(endless, 0.0, finite(part_4))
    return grad_x, grad_y


def negative_binomial_probs_probs_kl(x: Elements, y: Elements) -> Tensor:
    """KL between the waits for one toss of a coin x, and of a coin y.

        f = x*log(x/y)/(1 - x) + log((1 - x)/(1 - y))

    Derived in "Waiting for a coin". Its weakest step is bounded.
    """
    x, y = operands((x, y))
    p, q, log_p, _ = of_probs(x)
    at_once = log_p == -math.inf
    p_2, q_2, _, _ = of_probs(y)
    r = log_ratio(q, q_2)
    p_gated = gate(at_once, p, False)
    s = log_ratio(p_gated, gate(at_once, p_2, False))
    q_gated = gate(at_once, q, False)
    u = -(gate(at_once, y, False) - gate(at_once, x, False)) / q_gated
    endless = (r == math.inf) | (s == math.inf) | (u == math.inf)
    m = gate(endless, p_gated, False) / gate(endless, q_gated, False)
    u_gated = gate(endless, u, False)
    going = deviance(m, gate(endless, s, False), -u_gated)
    r_gated = gate(endless, gate(at_once, r, False), False)
    part = going + deviance(x.new_full((), 1.0), r_gated, u_gated)
    return torch.where(at_once, r, torch.where(endless, math.inf, part))


def negative_binomial_probs_probs_kl_grad(
    x: Elements,
    y: Elements,
    needs: tuple[bool, ...] = (True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `negative_binomial_probs_probs_kl` in x, y. Each is None if it is not
    needed.

        f = x*log(x/y)/(1 - x) + log((1 - x)/(1 - y))

    Derived in "Waiting for a coin". Its weakest step is bounded.
    """
    x, y = operands((x, y))
    grad_x: Tensor | None = None
    grad_y: Tensor | None = None
    p, q, log_p, _ = of_probs(x)
    at_once = log_p == -math.inf
    p_2, q_2, _, _ = of_probs(y)
    r = log_ratio(q, q_2)
    s = log_ratio(p, p_2)
    u = -(y - x) / q
    endless = (r == math.inf) | (s == math.inf) | (u == math.inf)
    part = -u
    if needs[0]:
        test = at_once | endless
        p_gated = gate(test, p, False)
        q_gated = gate(test, q, False)
        m = p_gated / q_gated
        test_2 = abs(u) < 0.25 * m
        s_gated = gate(test, s, False)
        part_gated = gate(test_2, gate(test, part, False))
        going = deviance(gate(test_2, m), gate(test_2, s_gated), part_gated)
        part_2 = gate(test_2, m, False) * gate(test_2, s_gated, False)
        ms = torch.where(test_2, going + gate(test_2, gate(test, u, False)), part_2)
        grad_x = torch.where(test, 0.0, finite(ms / (p_gated * q_gated)))
    if needs[1]:
        test_3 = at_once & (p_2 * u == 0.0)
        q_gated_2 = gate(endless, q_2, False)
        p_gated_2 = gate(test_3, gate(endless, p_2, False), False)
        part_gated_2 = gate(test_3, gate(endless, part, False), False)
        part_3 = part_gated_2 / (p_gated_2 * gate(test_3, q_gated_2, False))
        part_4 = finite(torch.where(test_3, 1.0 / gate(test_3, q_gated_2), part_3))
        grad_y = torch.where(endless, 0.0, part_4)
    return grad_x, grad_y


def negative_binomial_probs_logits_kl(x: Elements, y: Elements) -> Tensor:
    """KL between the waits for one toss of a coin x, and of a coin y.

        f = x*log(x*(1 + exp(-y)))/(1 - x) + log((1 - x)/(1 - 1/(1 + exp(-y))))

    Derived in "Waiting for a coin". Its weakest step is bounded.
    """
    x, y = operands((x, y))
    p, q, log_p, log_q = of_probs(x)
    at_once = log_p == -math.inf
    p_2, q_2, log_p_2, log_q_2 = of_logits(y)
    r = log_q - log_q_2
    s = gate(at_once, log_p, False) - gate(at_once, log_p_2, False)
    test = q < p
    q_gated = gate(at_once, q, False)
    p_gated = gate(at_once, p, False)
    p_gated_2 = gate(test, gate(at_once, p_2, False), False)
    part = gate(test, gate(at_once, q_2, False)) - gate(test, q_gated)
    part_2 = torch.where(test, part, gate(test, p_gated, False) - p_gated_2)
    u = part_2 / q_gated
    endless = (r == math.inf) | (s == math.inf) | (u == math.inf)
    m = gate(endless, p_gated, False) / gate(endless, q_gated, False)
    u_gated = gate(endless, u, False)
    going = deviance(m, gate(endless, s, False), -u_gated)
    r_gated = gate(endless, gate(at_once, r, False), False)
    part_3 = going + deviance(x.new_full((), 1.0), r_gated, u_gated)
    return torch.where(at_once, r, torch.where(endless, math.inf, part_3))


def negative_binomial_probs_logits_kl_grad(
    x: Elements,
    y: Elements,
    needs: tuple[bool, ...] = (True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `negative_binomial_probs_logits_kl` in x, y. Each is None if it is not
    needed.

        f = x*log(x*(1 + exp(-y)))/(1 - x) + log((1 - x)/(1 - 1/(1 + exp(-y))))

    Derived in "Waiting for a coin". Its weakest step is bounded.
    """
    x, y = operands((x, y))
    grad_x: Tensor | None = None
    grad_y: Tensor | None = None
    p, q, log_p, log_q = of_probs(x)
    at_once = log_p == -math.inf
    p_2, q_2, log_p_2, log_q_2 = of_logits(y)
    r = log_q - log_q_2
    s = log_p - log_p_2
    u = torch.where(q < p, q_2 - q, p - p_2) / q
    endless = (r == math.inf) | (s == math.inf) | (u == math.inf)
    part = -u
    if needs[0]:
        test = at_once | endless
        p_gated = gate(test, p, False)
        q_gated = gate(test, q, False)
        m = p_gated / q_gated
        test_2 = abs(u) < 0.25 * m
        s_gated = gate(test, s, False)
        part_gated = gate(test_2, gate(test, part, False))
        going = deviance(gate(test_2, m), gate(test_2, s_gated), part_gated)
        part_2 = gate(test_2, m, False) * gate(test_2, s_gated, False)
        ms = torch.where(test_2, going + gate(test_2, gate(test, u, False)), part_2)
        grad_x = torch.where(test, 0.0, finite(ms / (p_gated * q_gated)))
    if needs[1]:
        part_3 = torch.where(at_once & (p_2 * u == 0.0), 0.0, gate(endless, part, False))
        grad_y = torch.where(endless, 0.0, finite(part_3))
    return grad_x, grad_y


def negative_binomial_logits_probs_kl(x: Elements, y: Elements) -> Tensor:
    """KL between the waits for one toss of a coin x, and of a coin y.

        f = log((1 - 1/(1 + exp(-x)))/(1 - y)) + log(1/(y*(1 + exp(-x))))/((1 - 1/(1 + exp(-x)))*(1
            + exp(-x)))

    Derived in "Waiting for a coin". Its weakest step is bounded.
    """
    x, y = operands((x, y))
    p, q, log_p, log_q = of_logits(x)
    at_once = log_p == -math.inf
    _, _, log_p_2, log_q_2 = of_probs(y)
    r = log_q - log_q_2
    s = gate(at_once, log_p, False) - gate(at_once, log_p_2, False)
    u = torch.expm1(gate(at_once, log_q_2, False) - gate(at_once, log_q, False))
    endless = (r == math.inf) | (s == math.inf) | (u == math.inf)
    p_gated = gate(endless, gate(at_once, p, False), False)
    m = p_gated / gate(endless, gate(at_once, q, False), False)
    u_gated = gate(endless, u, False)
    going = deviance(m, gate(endless, s, False), -u_gated)
    r_gated = gate(endless, gate(at_once, r, False), False)
    part = going + deviance(x.new_full((), 1.0), r_gated, u_gated)
    return torch.where(at_once, r, torch.where(endless, math.inf, part))


def negative_binomial_logits_probs_kl_grad(
    x: Elements,
    y: Elements,
    needs: tuple[bool, ...] = (True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `negative_binomial_logits_probs_kl` in x, y. Each is None if it is not
    needed.

        f = log((1 - 1/(1 + exp(-x)))/(1 - y)) + log(1/(y*(1 + exp(-x))))/((1 - 1/(1 + exp(-x)))*(1
            + exp(-x)))

    Derived in "Waiting for a coin". Its weakest step is bounded.
    """
    x, y = operands((x, y))
    grad_x: Tensor | None = None
    grad_y: Tensor | None = None
    p, q, log_p, log_q = of_logits(x)
    at_once = log_p == -math.inf
    p_2, q_2, log_p_2, log_q_2 = of_probs(y)
    r = log_q - log_q_2
    s = log_p - log_p_2
    u = torch.expm1(log_q_2 - log_q)
    endless = (r == math.inf) | (s == math.inf) | (u == math.inf)
    part = -u
    if needs[0]:
        test = at_once | endless
        m = gate(test, p, False) / gate(test, q, False)
        test_2 = abs(u) < 0.25 * m
        s_gated = gate(test, s, False)
        part_gated = gate(test_2, gate(test, part, False))
        going = deviance(gate(test_2, m), gate(test_2, s_gated), part_gated)
        part_2 = gate(test_2, m, False) * gate(test_2, s_gated, False)
        ms = torch.where(test_2, going + gate(test_2, gate(test, u, False)), part_2)
        grad_x = torch.where(test, 0.0, finite(ms))
    if needs[1]:
        test_3 = at_once & (p_2 * u == 0.0)
        q_gated = gate(endless, q_2, False)
        p_gated = gate(test_3, gate(endless, p_2, False), False)
        part_gated_2 = gate(test_3, gate(endless, part, False), False)
        part_3 = part_gated_2 / (p_gated * gate(test_3, q_gated, False))
        part_4 = finite(torch.where(test_3, 1.0 / gate(test_3, q_gated), part_3))
        grad_y = torch.where(endless, 0.0, part_4)
    return grad_x, grad_y


def negative_binomial_logits_logits_kl(x: Elements, y: Elements) -> Tensor:
    """KL between the waits for one toss of a coin x, and of a coin y.

        f = log((1 - 1/(1 + exp(-x)))/(1 - 1/(1 + exp(-y)))) + log((1 + exp(-y))/(1 + exp(-x)))/((1
            - 1/(1 + exp(-x)))*(1 + exp(-x)))

    Derived in "Waiting for a coin". Its weakest step is bounded.
    """
    x, y = operands((x, y))
    p, q, log_p, log_q = of_logits(x)
    at_once = log_p == -math.inf
    p_2, _, log_p_2, log_q_2 = of_logits(y)
    r = log_q - log_q_2
    s = gate(at_once, log_p, False) - gate(at_once, log_p_2, False)
    test = abs(x - y) < 1.0
    y_gated = gate(test, gate(at_once, y, False))
    part = torch.expm1(-(y_gated - gate(test, gate(at_once, x, False))))
    log_q_gated = gate(test, gate(at_once, log_q_2, False), False)
    part_2 = log_q_gated - gate(test, gate(at_once, log_q, False), False)
    part_3 = gate(test, gate(at_once, p_2, False)) * part
    u = torch.where(test, part_3, torch.expm1(part_2))
    endless = (r == math.inf) | (s == math.inf) | (u == math.inf)
    p_gated = gate(endless, gate(at_once, p, False), False)
    m = p_gated / gate(endless, gate(at_once, q, False), False)
    u_gated = gate(endless, u, False)
    going = deviance(m, gate(endless, s, False), -u_gated)
    r_gated = gate(endless, gate(at_once, r, False), False)
    part_4 = going + deviance(x.new_full((), 1.0), r_gated, u_gated)
    return torch.where(at_once, r, torch.where(endless, math.inf, part_4))


def negative_binomial_logits_logits_kl_grad(
    x: Elements,
    y: Elements,
    needs: tuple[bool, ...] = (True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `negative_binomial_logits_logits_kl` in x, y. Each is None if it is not
    needed.

        f = log((1 - 1/(1 + exp(-x)))/(1 - 1/(1 + exp(-y)))) + log((1 + exp(-y))/(1 + exp(-x)))/((1
            - 1/(1 + exp(-x)))*(1 + exp(-x)))

    Derived in "Waiting for a coin". Its weakest step is bounded.
    """
    x, y = operands((x, y))
    grad_x: Tensor | None = None
    grad_y: Tensor | None = None
    p, q, log_p, log_q = of_logits(x)
    at_once = log_p == -math.inf
    p_2, _, log_p_2, log_q_2 = of_logits(y)
    r = log_q - log_q_2
    s = log_p - log_p_2
    test = abs(x - y) < 1.0
    part = torch.expm1(gate(test, log_q_2, False) - gate(test, log_q, False))
    part_2 = gate(test, p_2) * torch.expm1(-(gate(test, y) - gate(test, x)))
    u = torch.where(test, part_2, part)
    endless = (r == math.inf) | (s == math.inf) | (u == math.inf)
    part_3 = -u
    if needs[0]:
        test_2 = at_once | endless
        m = gate(test_2, p, False) / gate(test_2, q, False)
        test_3 = abs(u) < 0.25 * m
        s_gated = gate(test_2, s, False)
        part_gated = gate(test_3, gate(test_2, part_3, False))
        going = deviance(gate(test_3, m), gate(test_3, s_gated), part_gated)
        part_4 = gate(test_3, m, False) * gate(test_3, s_gated, False)
        part_5 = going + gate(test_3, gate(test_2, u, False))
        ms = torch.where(test_3, part_5, part_4)
        grad_x = torch.where(test_2, 0.0, finite(ms))
    if needs[1]:
        part_gated_2 = gate(endless, part_3, False)
        part_6 = finite(torch.where(at_once & (p_2 * u == 0.0), 0.0, part_gated_2))
        grad_y = torch.where(endless, 0.0, part_6)
    return grad_x, grad_y


def geometric_probs_cdf(k: Elements, x: Elements) -> Tensor:
    """The cdf of the geometric-probs distribution.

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
    """The log_cdf of the geometric-probs distribution.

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
    """The sf of the geometric-probs distribution.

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
    """The log_sf of the geometric-probs distribution.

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


def geometric_logits_cdf(k: Elements, x: Elements) -> Tensor:
    """The cdf of the geometric-logits distribution.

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
        even = (part < 0.25) & (m * part < 150.0)
        m_gated = gate(even, m)
        x_gated = gate(still, x, False)
        halvings = nearest(torch.where(m < MOST[dtype], m, MOST[dtype]))
        part_2 = m_gated * torch.log1p(0.5 * torch.expm1(gate(even, x_gated)))
        rest = part_2 + 0.6931471805599453 * (m_gated - halvings)
        p, _, log_p, log_q = of_logits(x_gated)
        test = p < FLOOR[dtype]
        m_gated_2 = gate(even, m, False)
        part_3 = gate(even, log_p, False) + torch.log(m_gated_2)
        p_gated = gate(even, p, False)
        part_4 = gate(test, m_gated_2, False) * gate(test, p_gated, False)
        mp = torch.where(test, torch.exp(gate(test, part_3)), part_4)
        part_5 = -gate(even, log_q, False)
        test_2 = part_5 < FLOOR[dtype]
        part_6 = gate(test_2, part_5, False) / gate(test_2, p_gated, False)
        ratio = torch.where(test_2, 1.0, part_6)
        z = mp * ratio
        log_z = gate(even, part_3) + torch.log(gate(even, ratio))
        _, S, _, _ = decay_tails(gate(even, z), log_z)
        S_2 = torch.where(even, scale(torch.exp(-rest), -halvings), S)
        f, f_2, _, _ = decay_slopes(z)
        part_7 = torch.where(even, S_2 * m_gated * gate(even, p), f_2 * (f * mp))
        grad_x = torch.where(still, 0.0, part_7)
    return grad_k, grad_x


def geometric_logits_log_cdf(k: Elements, x: Elements) -> Tensor:
    """The log_cdf of the geometric-logits distribution.

        f = log(1 - exp((k + 1)*log(1 - 1/(1 + exp(-x)))))

    Derived in "Waiting for a coin". Its weakest step is bounded.
    """
    k, x = operands((k, x))
    dtype = k.dtype
    test = k < 0.0
    test_2 = k == math.inf
    part = abs(x)
    m = 1.0 + gate(test_2, gate(test, k, False), False)
    even = (part < 0.25) & (m * part < 150.0)
    m_gated = gate(even, m)
    halvings = nearest(torch.where(m < MOST[dtype], m, MOST[dtype]))
    part_2 = m_gated * torch.log1p(0.5 * torch.expm1(gate(even, x)))
    rest = part_2 + 0.6931471805599453 * (m_gated - halvings)
    p, _, log_p, log_q = of_logits(gate(even, x, False))
    test_3 = p < FLOOR[dtype]
    m_gated_2 = gate(even, m, False)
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
    S_2 = torch.where(even, scale(torch.exp(-rest), -halvings), gate(even, S))
    log_F_2 = torch.where(even, torch.log1p(-S_2), log_F)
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
        even = (part < 0.25) & (m * part < 150.0)
        m_gated = gate(even, m)
        x_gated = gate(still, x, False)
        halvings = nearest(torch.where(m < MOST[dtype], m, MOST[dtype]))
        part_2 = m_gated * torch.log1p(0.5 * torch.expm1(gate(even, x_gated)))
        rest = part_2 + 0.6931471805599453 * (m_gated - halvings)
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
        log_z = gate(even, part_3) + torch.log(gate(even, ratio))
        F, S, _, _ = decay_tails(gate(even, z), log_z)
        S_2 = torch.where(even, scale(torch.exp(-rest), -halvings), S)
        _, _, up, up_2 = decay_slopes(gate(even, z, False))
        part_7 = up_2 * (up / gate(even, ratio, False))
        part_8 = torch.where(even, S_2 * m_gated * gate(even, p) / F, part_7)
        grad_x = torch.where(still, 0.0, part_8)
    return grad_k, grad_x


def geometric_logits_sf(k: Elements, x: Elements) -> Tensor:
    """The sf of the geometric-logits distribution.

        f = exp((k + 1)*log(1 - 1/(1 + exp(-x))))

    Derived in "Waiting for a coin". Its weakest step is bounded.
    """
    k, x = operands((k, x))
    dtype = k.dtype
    test = k == math.inf
    test_2 = k < 0.0
    part = abs(x)
    m = 1.0 + gate(test_2, gate(test, k, False), False)
    even = (part < 0.25) & (m * part < 150.0)
    m_gated = gate(even, m)
    halvings = nearest(torch.where(m < MOST[dtype], m, MOST[dtype]))
    part_2 = m_gated * torch.log1p(0.5 * torch.expm1(gate(even, x)))
    rest = part_2 + 0.6931471805599453 * (m_gated - halvings)
    p, _, log_p, log_q = of_logits(gate(even, x, False))
    test_3 = p < FLOOR[dtype]
    m_gated_2 = gate(even, m, False)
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
    S_2 = torch.where(even, scale(torch.exp(-rest), -halvings), S)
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
        even = (part < 0.25) & (m * part < 150.0)
        m_gated = gate(even, m)
        x_gated = gate(still, x, False)
        halvings = nearest(torch.where(m < MOST[dtype], m, MOST[dtype]))
        part_2 = m_gated * torch.log1p(0.5 * torch.expm1(gate(even, x_gated)))
        rest = part_2 + 0.6931471805599453 * (m_gated - halvings)
        p, _, log_p, log_q = of_logits(x_gated)
        test = p < FLOOR[dtype]
        m_gated_2 = gate(even, m, False)
        part_3 = gate(even, log_p, False) + torch.log(m_gated_2)
        p_gated = gate(even, p, False)
        part_4 = gate(test, m_gated_2, False) * gate(test, p_gated, False)
        mp = torch.where(test, torch.exp(gate(test, part_3)), part_4)
        part_5 = -gate(even, log_q, False)
        test_2 = part_5 < FLOOR[dtype]
        part_6 = gate(test_2, part_5, False) / gate(test_2, p_gated, False)
        ratio = torch.where(test_2, 1.0, part_6)
        z = mp * ratio
        log_z = gate(even, part_3) + torch.log(gate(even, ratio))
        _, S, _, _ = decay_tails(gate(even, z), log_z)
        S_2 = torch.where(even, scale(torch.exp(-rest), -halvings), S)
        f, f_2, _, _ = decay_slopes(z)
        part_7 = -torch.where(even, S_2 * m_gated * gate(even, p), f_2 * (f * mp))
        grad_x = torch.where(still, 0.0, part_7)
    return grad_k, grad_x


def geometric_logits_log_sf(k: Elements, x: Elements) -> Tensor:
    """The log_sf of the geometric-logits distribution.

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
