# Generated from notebooks/coins.py. Do not edit: change that file and run `make book`.
"""Derived in the chapter "Coins and dice"."""

import math

import torch
from torch import Tensor

from ._prelude import Elements, PerRow, gate, operands, position, row_sum
from .large import digamma_lag, surprise
from .special import capped, deviance, log_ratio, stirling


def binomial_kl(n: Tensor, coin_kl: Tensor) -> Tensor:
    """KL between two binomials of n tosses, from that between their coins.

        total = coin_kl*n

    Derived in "Coins and dice".
    """
    total = n * torch.where(n > 0.0, coin_kl, 0.0)
    return total


def bernoulli_logits_log_prob(k: Elements, x: Elements) -> Tensor:
    """The logarithm of the probability of a toss k.

        f = k*log(1/(1 + exp(-x))) + (1 - k)*log(1 - 1/(1 + exp(-x)))

    Derived in "Coins and dice".
    """
    k, x = operands((k, x))
    stray = (k > 1.0) | (k < 0.0)
    negative = x < 0.0
    part = -gate(negative, x, False)
    small = torch.exp(torch.where(negative, x, part))
    log_likely = -torch.log1p(small)
    log_p = log_likely + torch.where(negative, x, 0.0)
    test = (k == 0.0) & (abs(log_p) == math.inf)
    k_gated = gate(stray, k, False)
    log_q = log_likely + torch.where(negative, 0.0, part)
    part_2 = 1.0 - k_gated
    test_2 = (abs(log_q) == math.inf) & (part_2 == 0.0)
    part_3 = gate(test, k_gated, False) * gate(test, log_p, False)
    part_4 = gate(test_2, log_q, False) * gate(test_2, part_2, False)
    part_5 = torch.where(test, 0.0, part_3) + torch.where(test_2, 0.0, part_4)
    return torch.where(stray, -math.inf, part_5)


def bernoulli_logits_log_prob_grad(
    k: Elements,
    x: Elements,
    needs: tuple[bool, ...] = (True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `bernoulli_logits_log_prob` in k, x. Each is None if it is not needed.

        f = k*log(1/(1 + exp(-x))) + (1 - k)*log(1 - 1/(1 + exp(-x)))

    Derived in "Coins and dice".
    """
    k, x = operands((k, x))
    grad_k: Tensor | None = None
    grad_x: Tensor | None = None
    stray = (k > 1.0) | (k < 0.0)
    if needs[0]:
        grad_k = torch.where(stray, 0.0, torch.where(abs(x) == math.inf, 0.0, x))
    if needs[1]:
        k_gated = gate(stray, k, False)
        negative = x < 0.0
        small = torch.exp(torch.where(negative, x, -gate(negative, x, False)))
        likely = 1.0 / (1.0 + small)
        q = likely * torch.where(negative, 1.0, small)
        p = likely * torch.where(negative, small, 1.0)
        grad_x = torch.where(stray, 0.0, k_gated * q - p * (1.0 - k_gated))
    return grad_k, grad_x


def bernoulli_logits_entropy(x: Elements) -> Tensor:
    """The entropy of a coin.

        f = -(1 - 1/(1 + exp(-x)))*log(1 - 1/(1 + exp(-x))) - log(1/(1 + exp(-x)))/(1 + exp(-x))

    Derived in "Coins and dice".
    """
    (x,) = operands((x,))
    negative = x < 0.0
    part = -gate(negative, x, False)
    small = torch.exp(torch.where(negative, x, part))
    likely = 1.0 / (1.0 + small)
    p = likely * torch.where(negative, small, 1.0)
    test = p == 0.0
    log_likely = -torch.log1p(small)
    part_2 = torch.where(negative, gate(test, x, False), 0.0)
    log_p = gate(test, log_likely, False) + part_2
    q = likely * torch.where(negative, 1.0, small)
    test_2 = q == 0.0
    part_3 = torch.where(negative, 0.0, gate(test_2, part, False))
    log_q = gate(test_2, log_likely, False) + part_3
    part_4 = torch.where(test_2, 0.0, -log_q * gate(test_2, q, False))
    return torch.where(test, 0.0, -log_p * gate(test, p, False)) + part_4


def bernoulli_logits_entropy_grad(
    x: Elements,
    needs: tuple[bool, ...] = (True,),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `bernoulli_logits_entropy` in x. Each is None if it is not needed.

        f = -(1 - 1/(1 + exp(-x)))*log(1 - 1/(1 + exp(-x))) - log(1/(1 + exp(-x)))/(1 + exp(-x))

    Derived in "Coins and dice".
    """
    (x,) = operands((x,))
    grad_x: Tensor | None = None
    if needs[0]:
        negative = x < 0.0
        small = torch.exp(torch.where(negative, x, -x))
        likely = 1.0 / (1.0 + small)
        p = likely * torch.where(negative, small, 1.0)
        q = likely * torch.where(negative, 1.0, small)
        grad_x = -capped(x) * (p * q)
    return (grad_x,)


def bernoulli_probs_log_prob(k: Elements, x: Elements) -> Tensor:
    """The logarithm of the probability of a toss k.

        f = k*log(x) + (1 - k)*log(1 - x)

    Derived in "Coins and dice".
    """
    k, x = operands((k, x))
    stray = (k > 1.0) | (k < 0.0)
    log_p = torch.log(x)
    test = (k == 0.0) & (abs(log_p) == math.inf)
    k_gated = gate(stray, k, False)
    log_q = torch.log1p(-x)
    part = 1.0 - k_gated
    test_2 = (abs(log_q) == math.inf) & (part == 0.0)
    part_2 = gate(test, k_gated, False) * gate(test, log_p, False)
    part_3 = gate(test_2, log_q, False) * gate(test_2, part, False)
    part_4 = torch.where(test, 0.0, part_2) + torch.where(test_2, 0.0, part_3)
    return torch.where(stray, -math.inf, part_4)


def bernoulli_probs_log_prob_grad(
    k: Elements,
    x: Elements,
    needs: tuple[bool, ...] = (True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `bernoulli_probs_log_prob` in k, x. Each is None if it is not needed.

        f = k*log(x) + (1 - k)*log(1 - x)

    Derived in "Coins and dice".
    """
    k, x = operands((k, x))
    grad_k: Tensor | None = None
    grad_x: Tensor | None = None
    stray = (k > 1.0) | (k < 0.0)
    if needs[0]:
        log_p = torch.log(x)
        log_q = torch.log1p(-x)
        part = log_p - log_q
        grad_k = torch.where(stray, 0.0, torch.where(abs(part) == math.inf, 0.0, part))
    if needs[1]:
        part_2 = 1.0 / x
        test = (k == 0.0) & (abs(part_2) == math.inf)
        k_gated = gate(stray, k, False)
        part_3 = 1.0 - k_gated
        q = 1.0 - x
        part_4 = -1.0 / q
        test_2 = (part_3 == 0.0) & (abs(part_4) == math.inf)
        part_6 = gate(test, k_gated, False) * gate(test, part_2, False)
        part_7 = gate(test_2, part_3, False) * gate(test_2, part_4, False)
        part_5 = torch.where(test, 0.0, part_6) + torch.where(test_2, 0.0, part_7)
        part_8 = torch.where(abs(part_5) == math.inf, 0.0, part_5)
        grad_x = torch.where(stray, 0.0, part_8)
    return grad_k, grad_x


def bernoulli_probs_entropy(x: Elements) -> Tensor:
    """The entropy of a coin.

        f = -x*log(x) - (1 - x)*log(1 - x)

    Derived in "Coins and dice".
    """
    (x,) = operands((x,))
    test = x == 0.0
    p_gated = gate(test, x, False)
    log_p = torch.log(p_gated)
    q = 1.0 - x
    test_2 = q == 0.0
    log_q = torch.log1p(-gate(test_2, x, False))
    part = torch.where(test_2, 0.0, -log_q * gate(test_2, q, False))
    return torch.where(test, 0.0, -log_p * p_gated) + part


def bernoulli_probs_entropy_grad(
    x: Elements,
    needs: tuple[bool, ...] = (True,),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `bernoulli_probs_entropy` in x. Each is None if it is not needed.

        f = -x*log(x) - (1 - x)*log(1 - x)

    Derived in "Coins and dice".
    """
    (x,) = operands((x,))
    grad_x: Tensor | None = None
    if needs[0]:
        q = 1.0 - x
        test = x * q == 0.0
        p_gated = gate(test, x, False)
        log_q = torch.log1p(-p_gated)
        log_p = torch.log(p_gated)
        grad_x = torch.where(test, 0.0, log_q - log_p)
    return (grad_x,)


def bernoulli_probs_probs_kl(x: Elements, y: Elements) -> Tensor:
    """KL between a coin x and a coin y.

        f = x*log(x/y) + (1 - x)*log((1 - x)/(1 - y))

    Derived in "Coins and dice". Its weakest step is bounded.
    """
    x, y = operands((x, y))
    log_p = torch.log(x)
    test = log_p == -math.inf
    e = y - x
    p_gated = gate(test, x, False)
    r_p = log_ratio(p_gated, gate(test, y, False))
    test_2 = r_p == math.inf
    log_q = torch.log1p(-x)
    test_3 = log_q == -math.inf
    part = -e
    q = 1.0 - gate(test_3, x, False)
    q_2 = 1.0 - gate(test_3, y, False)
    r_q = log_ratio(q, q_2)
    test_4 = r_q == math.inf
    e_gated = gate(test_2, gate(test, e, False), False)
    p_gated_2 = gate(test_2, p_gated, False)
    part_2 = deviance(p_gated_2, gate(test_2, r_p, False), e_gated)
    part_gated = gate(test_4, gate(test_3, part, False), False)
    part_3 = deviance(gate(test_4, q, False), gate(test_4, r_q, False), part_gated)
    part_4 = torch.where(test_3, part, torch.where(test_4, math.inf, part_3))
    return torch.where(test, e, torch.where(test_2, math.inf, part_2)) + part_4


def bernoulli_probs_probs_kl_grad(
    x: Elements,
    y: Elements,
    needs: tuple[bool, ...] = (True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `bernoulli_probs_probs_kl` in x, y. Each is None if it is not needed.

        f = x*log(x/y) + (1 - x)*log((1 - x)/(1 - y))

    Derived in "Coins and dice".
    """
    x, y = operands((x, y))
    grad_x: Tensor | None = None
    grad_y: Tensor | None = None
    q = 1.0 - y
    if needs[0]:
        log_p = torch.log(x)
        log_q = torch.log1p(-x)
        sure = (log_p == -math.inf) | (log_q == -math.inf)
        p_gated = gate(sure, x, False)
        r_p = log_ratio(p_gated, gate(sure, y, False))
        q_2 = 1.0 - p_gated
        r_q = log_ratio(q_2, gate(sure, q, False))
        lead = r_p - r_q
        grad_x = torch.where(sure, 0.0, torch.where(abs(lead) == math.inf, 0.0, lead))
    if needs[1]:
        part = y * q
        test = part == 0.0
        e = gate(test, y, False) - gate(test, x, False)
        grad_y = torch.where(test, 0.0, e / gate(test, part, False))
    return grad_x, grad_y


def bernoulli_probs_logits_kl(x: Elements, y: Elements) -> Tensor:
    """KL between a coin x and a coin y.

        f = x*log(x*(1 + exp(-y))) + (1 - x)*log((1 - x)/(1 - 1/(1 + exp(-y))))

    Derived in "Coins and dice". Its weakest step is bounded.
    """
    x, y = operands((x, y))
    log_p = torch.log(x)
    test = log_p == -math.inf
    q = 1.0 - x
    test_2 = x < q
    negative = y < 0.0
    part = -gate(negative, y, False)
    small = torch.exp(torch.where(negative, y, part))
    likely = 1.0 / (1.0 + small)
    p = gate(test_2, likely) * torch.where(negative, gate(test_2, small), 1.0)
    part_2 = torch.where(negative, 1.0, gate(test_2, small, False))
    q_2 = gate(test_2, likely, False) * part_2
    e = torch.where(test_2, p - x, q - q_2)
    log_likely = -torch.log1p(small)
    part_3 = torch.where(negative, gate(test, y, False), 0.0)
    log_p_2 = gate(test, log_likely, False) + part_3
    r_p = gate(test, log_p, False) - log_p_2
    test_3 = r_p == math.inf
    log_q = torch.log1p(-x)
    test_4 = log_q == -math.inf
    part_4 = -e
    part_5 = torch.where(negative, 0.0, gate(test_4, part, False))
    log_q_2 = gate(test_4, log_likely, False) + part_5
    r_q = gate(test_4, log_q, False) - log_q_2
    test_5 = r_q == math.inf
    p_gated = gate(test_3, gate(test, x, False), False)
    e_gated = gate(test_3, gate(test, e, False), False)
    part_6 = deviance(p_gated, gate(test_3, r_p, False), e_gated)
    part_gated = gate(test_5, gate(test_4, part_4, False), False)
    q_gated = gate(test_5, gate(test_4, q, False), False)
    part_7 = deviance(q_gated, gate(test_5, r_q, False), part_gated)
    part_8 = torch.where(test_4, part_4, torch.where(test_5, math.inf, part_7))
    return torch.where(test, e, torch.where(test_3, math.inf, part_6)) + part_8


def bernoulli_probs_logits_kl_grad(
    x: Elements,
    y: Elements,
    needs: tuple[bool, ...] = (True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `bernoulli_probs_logits_kl` in x, y. Each is None if it is not needed.

        f = x*log(x*(1 + exp(-y))) + (1 - x)*log((1 - x)/(1 - 1/(1 + exp(-y))))

    Derived in "Coins and dice".
    """
    x, y = operands((x, y))
    grad_x: Tensor | None = None
    grad_y: Tensor | None = None
    negative = y < 0.0
    part = -y
    small = torch.exp(torch.where(negative, y, part))
    if needs[0]:
        log_p = torch.log(x)
        log_q = torch.log1p(-x)
        sure = (log_p == -math.inf) | (log_q == -math.inf)
        log_likely = -torch.log1p(gate(sure, small, False))
        log_p_2 = log_likely + torch.where(negative, y, 0.0)
        r_p = log_p - log_p_2
        log_q_2 = log_likely + torch.where(negative, 0.0, part)
        r_q = log_q - log_q_2
        lead = r_p - r_q
        grad_x = torch.where(sure, 0.0, torch.where(abs(lead) == math.inf, 0.0, lead))
    if needs[1]:
        q = 1.0 - x
        test = x < q
        likely = 1.0 / (1.0 + small)
        p = gate(test, likely) * torch.where(negative, gate(test, small), 1.0)
        part_2 = torch.where(negative, 1.0, gate(test, small, False))
        q_2 = gate(test, likely, False) * part_2
        e = torch.where(test, p - x, q - q_2)
        grad_y = e
    return grad_x, grad_y


def bernoulli_logits_probs_kl(x: Elements, y: Elements) -> Tensor:
    """KL between a coin x and a coin y.

        f = (1 - 1/(1 + exp(-x)))*log((1 - 1/(1 + exp(-x)))/(1 - y)) + log(1/(y*(1 + exp(-x))))/(1 +
            exp(-x))

    Derived in "Coins and dice". Its weakest step is bounded.
    """
    x, y = operands((x, y))
    negative = x < 0.0
    part = -x
    small = torch.exp(torch.where(negative, x, part))
    log_likely = -torch.log1p(small)
    log_p = log_likely + torch.where(negative, x, 0.0)
    test = log_p == -math.inf
    likely = 1.0 / (1.0 + small)
    p = likely * torch.where(negative, small, 1.0)
    q = likely * torch.where(negative, 1.0, small)
    q_2 = 1.0 - y
    e = torch.where(p < q, y - p, q - q_2)
    log_p_2 = torch.log(gate(test, y, False))
    r_p = gate(test, log_p, False) - log_p_2
    test_2 = r_p == math.inf
    log_q = log_likely + torch.where(negative, 0.0, part)
    test_3 = log_q == -math.inf
    part_2 = -e
    log_q_2 = torch.log1p(-gate(test_3, y, False))
    r_q = gate(test_3, log_q, False) - log_q_2
    test_4 = r_q == math.inf
    p_gated = gate(test_2, gate(test, p, False), False)
    e_gated = gate(test_2, gate(test, e, False), False)
    part_3 = deviance(p_gated, gate(test_2, r_p, False), e_gated)
    part_gated = gate(test_4, gate(test_3, part_2, False), False)
    q_gated = gate(test_4, gate(test_3, q, False), False)
    part_4 = deviance(q_gated, gate(test_4, r_q, False), part_gated)
    part_5 = torch.where(test_3, part_2, torch.where(test_4, math.inf, part_4))
    return torch.where(test, e, torch.where(test_2, math.inf, part_3)) + part_5


def bernoulli_logits_probs_kl_grad(
    x: Elements,
    y: Elements,
    needs: tuple[bool, ...] = (True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `bernoulli_logits_probs_kl` in x, y. Each is None if it is not needed.

        f = (1 - 1/(1 + exp(-x)))*log((1 - 1/(1 + exp(-x)))/(1 - y)) + log(1/(y*(1 + exp(-x))))/(1 +
            exp(-x))

    Derived in "Coins and dice".
    """
    x, y = operands((x, y))
    grad_x: Tensor | None = None
    grad_y: Tensor | None = None
    negative = x < 0.0
    part = -x
    small = torch.exp(torch.where(negative, x, part))
    likely = 1.0 / (1.0 + small)
    p = likely * torch.where(negative, small, 1.0)
    q = likely * torch.where(negative, 1.0, small)
    if needs[0]:
        log_likely = -torch.log1p(small)
        log_p = log_likely + torch.where(negative, x, 0.0)
        log_q = log_likely + torch.where(negative, 0.0, part)
        sure = (log_p == -math.inf) | (log_q == -math.inf)
        p_gated = gate(sure, y, False)
        log_p_2 = torch.log(p_gated)
        r_p = gate(sure, log_p, False) - log_p_2
        log_q_2 = torch.log1p(-p_gated)
        r_q = gate(sure, log_q, False) - log_q_2
        lead = r_p - r_q
        part_2 = torch.where(abs(lead) == math.inf, 0.0, lead)
        part_3 = gate(sure, p, False) * gate(sure, q, False) * part_2
        grad_x = torch.where(sure, 0.0, part_3)
    if needs[1]:
        q_2 = 1.0 - y
        part_4 = y * q_2
        test = part_4 == 0.0
        test_2 = p < q
        q_gated = gate(test_2, gate(test, q_2, False), False)
        part_5 = gate(test_2, gate(test, y, False)) - gate(test_2, gate(test, p, False))
        part_6 = gate(test_2, gate(test, q, False), False) - q_gated
        e = torch.where(test_2, part_5, part_6)
        grad_y = torch.where(test, 0.0, e / gate(test, part_4, False))
    return grad_x, grad_y


def bernoulli_logits_logits_kl(x: Elements, y: Elements) -> Tensor:
    """KL between a coin x and a coin y.

        f = (1 - 1/(1 + exp(-x)))*log((1 - 1/(1 + exp(-x)))/(1 - 1/(1 + exp(-y)))) + log((1 +
            exp(-y))/(1 + exp(-x)))/(1 + exp(-x))

    Derived in "Coins and dice". Its weakest step is bounded.
    """
    x, y = operands((x, y))
    negative = x < 0.0
    part = -x
    small = torch.exp(torch.where(negative, x, part))
    log_likely = -torch.log1p(small)
    log_p = log_likely + torch.where(negative, x, 0.0)
    test = log_p == -math.inf
    test_2 = abs(x - y) < 1.0
    likely = 1.0 / (1.0 + small)
    p = likely * torch.where(negative, small, 1.0)
    negative_2 = y < 0.0
    part_2 = -gate(negative_2, y, False)
    small_2 = torch.exp(torch.where(negative_2, y, part_2))
    likely_2 = 1.0 / (1.0 + small_2)
    q = likely_2 * torch.where(negative_2, 1.0, small_2)
    q_2 = likely * torch.where(negative, 1.0, small)
    test_3 = p < q_2
    part_3 = torch.where(negative_2, gate(test_3, gate(test_2, small_2, False)), 1.0)
    p_2 = gate(test_3, gate(test_2, likely_2, False)) * part_3
    part_4 = torch.expm1(gate(test_2, y) - gate(test_2, x))
    part_5 = gate(test_2, p) * gate(test_2, q) * part_4
    e = torch.where(test_2, part_5, torch.where(test_3, p_2 - p, q_2 - q))
    log_likely_2 = -torch.log1p(small_2)
    part_6 = torch.where(negative_2, gate(test, y, False), 0.0)
    log_p_2 = gate(test, log_likely_2, False) + part_6
    r_p = gate(test, log_p, False) - log_p_2
    test_4 = r_p == math.inf
    log_q = log_likely + torch.where(negative, 0.0, part)
    test_5 = log_q == -math.inf
    part_7 = -e
    part_8 = torch.where(negative_2, 0.0, gate(test_5, part_2, False))
    log_q_2 = gate(test_5, log_likely_2, False) + part_8
    r_q = gate(test_5, log_q, False) - log_q_2
    test_6 = r_q == math.inf
    p_gated = gate(test_4, gate(test, p, False), False)
    e_gated = gate(test_4, gate(test, e, False), False)
    part_9 = deviance(p_gated, gate(test_4, r_p, False), e_gated)
    part_gated = gate(test_6, gate(test_5, part_7, False), False)
    q_gated = gate(test_6, gate(test_5, q_2, False), False)
    part_10 = deviance(q_gated, gate(test_6, r_q, False), part_gated)
    part_11 = torch.where(test_5, part_7, torch.where(test_6, math.inf, part_10))
    return torch.where(test, e, torch.where(test_4, math.inf, part_9)) + part_11


def bernoulli_logits_logits_kl_grad(
    x: Elements,
    y: Elements,
    needs: tuple[bool, ...] = (True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `bernoulli_logits_logits_kl` in x, y. Each is None if it is not needed.

        f = (1 - 1/(1 + exp(-x)))*log((1 - 1/(1 + exp(-x)))/(1 - 1/(1 + exp(-y)))) + log((1 +
            exp(-y))/(1 + exp(-x)))/(1 + exp(-x))

    Derived in "Coins and dice".
    """
    x, y = operands((x, y))
    grad_x: Tensor | None = None
    grad_y: Tensor | None = None
    negative = x < 0.0
    part = -x
    small = torch.exp(torch.where(negative, x, part))
    likely = 1.0 / (1.0 + small)
    p = likely * torch.where(negative, small, 1.0)
    q = likely * torch.where(negative, 1.0, small)
    lead = x - y
    part_2 = abs(lead)
    if needs[0]:
        log_likely = -torch.log1p(small)
        log_p = log_likely + torch.where(negative, x, 0.0)
        log_q = log_likely + torch.where(negative, 0.0, part)
        sure = (log_p == -math.inf) | (log_q == -math.inf)
        part_3 = torch.where(part_2 == math.inf, 0.0, gate(sure, lead, False))
        part_4 = gate(sure, p, False) * gate(sure, q, False) * part_3
        grad_x = torch.where(sure, 0.0, part_4)
    if needs[1]:
        test = part_2 < 1.0
        negative_2 = y < 0.0
        small_2 = torch.exp(torch.where(negative_2, y, -y))
        likely_2 = 1.0 / (1.0 + small_2)
        q_2 = likely_2 * torch.where(negative_2, 1.0, small_2)
        test_2 = p < q
        part_5 = torch.where(negative_2, gate(test_2, gate(test, small_2, False)), 1.0)
        p_2 = gate(test_2, gate(test, likely_2, False)) * part_5
        part_6 = torch.expm1(gate(test, y) - gate(test, x))
        part_7 = gate(test, p) * gate(test, q_2) * part_6
        e = torch.where(test, part_7, torch.where(test_2, p_2 - p, q - q_2))
        grad_y = e
    return grad_x, grad_y


def binomial_probs_log_prob(k: Elements, n: Elements, x: Elements) -> Tensor:
    """The logarithm of the probability of k heads in n tosses.

        f = k*log(x) + (-k + n)*log(1 - x) - loggamma(k + 1) + loggamma(n + 1) - loggamma(-k + n +
            1)

    Derived in "Coins and dice". Its weakest step is only checked numerically.
    """
    k, n, x = operands((k, n, x))
    others = n - k
    log_p = torch.log(x)
    log_q = torch.log1p(-x)
    test = (k < 0.0) | (others < 0.0) | (log_p == -math.inf) & (k > 0.0)
    impossible = test | (log_q == -math.inf) & (others > 0.0)
    none = k == 0.0
    every = others == 0.0
    log_q_gated = gate(impossible, log_q, False)
    n_gated = gate(impossible, n, False)
    log_p_gated = gate(none, gate(impossible, log_p, False), False)
    n_gated_2 = gate(none, n_gated, False)
    k_gated = gate(every, gate(none, gate(impossible, k, False), False), False)
    n_gated_3 = gate(every, n_gated_2, False)
    p_gated = gate(every, gate(none, gate(impossible, x, False), False), False)
    part = n_gated_3 * p_gated
    q = 1.0 - p_gated
    test_2 = x < q
    others_gated = gate(every, gate(none, gate(impossible, others, False), False), False)
    part_2 = n_gated_3 * q
    part_3 = gate(test_2, others_gated, False) - gate(test_2, part_2, False)
    e = torch.where(test_2, gate(test_2, part) - gate(test_2, k_gated), part_3)
    log_n = torch.log(n_gated_3)
    heads, _ = surprise(k_gated, part, e, log_n + gate(every, log_p_gated, False))
    part_4 = log_n + gate(every, gate(none, log_q_gated, False), False)
    tails, _ = surprise(others_gated, part_2, -e, part_4)
    part_5 = 0.5 * torch.log(k_gated * (others_gated / n_gated_3))
    width = 0.9189385332046728 + part_5
    delta, _ = stirling(k_gated)
    delta_2, _ = stirling(n_gated_3)
    delta_3, _ = stirling(others_gated)
    log_q_gated_2 = gate(every, gate(none, log_q_gated), False)
    part_6 = log_q_gated_2 * gate(every, gate(none, n_gated), False)
    part_7 = -(heads + tails) - (width + ((delta - delta_2) + delta_3))
    part_8 = gate(every, log_p_gated) * gate(every, n_gated_2)
    part_9 = torch.where(every, part_8, part_7)
    part_10 = torch.where(none, torch.where(every, 0.0, part_6), part_9)
    return torch.where(impossible, -math.inf, part_10)


def binomial_probs_log_prob_grad(
    k: Elements,
    n: Elements,
    x: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `binomial_probs_log_prob` in k, n, x. Each is None if it is not needed.

        f = k*log(x) + (-k + n)*log(1 - x) - loggamma(k + 1) + loggamma(n + 1) - loggamma(-k + n +
            1)

    Derived in "Coins and dice". Its weakest step is only checked numerically.
    """
    k, n, x = operands((k, n, x))
    grad_k: Tensor | None = None
    grad_n: Tensor | None = None
    grad_x: Tensor | None = None
    others = n - k
    log_p = torch.log(x)
    log_q = torch.log1p(-x)
    test = (k < 0.0) | (others < 0.0) | (log_p == -math.inf) & (k > 0.0)
    impossible = test | (log_q == -math.inf) & (others > 0.0)
    k_gated = gate(impossible, k, False)
    others_gated = gate(impossible, others, False)
    if needs[0] or needs[1]:
        part = 1.0 + others_gated
        part_2 = digamma_lag(part)
    if needs[0] or needs[2]:
        p_gated = gate(impossible, x, False)
        q = 1.0 - p_gated
    if needs[1] or needs[2]:
        n_gated = gate(impossible, n, False)
    if needs[0]:
        part_3 = 1.0 + k_gated
        lags_k = digamma_lag(part_3) - part_2
        part_4 = lags_k + log_ratio(p_gated * part, q * part_3)
        part_5 = torch.where(abs(part_4) == math.inf, 0.0, part_4)
        grad_k = torch.where(impossible, 0.0, part_5)
    if needs[1]:
        lags_n = part_2 - digamma_lag(1.0 + n_gated)
        part_6 = log_q + (lags_n + torch.log1p(k_gated / part))
        part_7 = torch.where(abs(part_6) == math.inf, 0.0, part_6)
        grad_n = torch.where(impossible, 0.0, part_7)
    if needs[2]:
        every = others == 0.0
        none = k == 0.0
        test_2 = every | none
        part_8 = 1.0 / gate(test_2, p_gated)
        test_3 = none & (abs(part_8) == math.inf)
        part_9 = 1.0 / gate(test_2, q)
        test_4 = every & (abs(part_9) == math.inf)
        test_5 = x < q
        n_gated_2 = gate(test_2, n_gated, False)
        p_gated_2 = gate(test_2, p_gated, False)
        q_gated = gate(test_2, q, False)
        part_10 = gate(test_5, n_gated_2) * gate(test_5, p_gated_2)
        part_11 = gate(test_5, n_gated_2, False) * gate(test_5, q_gated, False)
        part_12 = gate(test_5, gate(test_2, others_gated, False), False) - part_11
        part_13 = part_10 - gate(test_5, gate(test_2, k_gated, False))
        e = torch.where(test_5, part_13, part_12)
        part_15 = gate(test_3, gate(test_2, k_gated), False) * gate(test_3, part_8, False)
        others_gated_2 = gate(test_4, gate(test_2, others_gated), False)
        part_16 = torch.where(test_4, 0.0, others_gated_2 * gate(test_4, part_9, False))
        part_17 = torch.where(test_3, 0.0, part_15) - part_16
        part_14 = torch.where(test_2, part_17, -e / (p_gated_2 * q_gated))
        part_18 = torch.where(abs(part_14) == math.inf, 0.0, part_14)
        grad_x = torch.where(impossible, 0.0, part_18)
    return grad_k, grad_n, grad_x


def binomial_logits_log_prob(k: Elements, n: Elements, x: Elements) -> Tensor:
    """The logarithm of the probability of k heads in n tosses.

        f = k*log(1/(1 + exp(-x))) + (-k + n)*log(1 - 1/(1 + exp(-x))) - loggamma(k + 1) +
            loggamma(n + 1) - loggamma(-k + n + 1)

    Derived in "Coins and dice". Its weakest step is only checked numerically.
    """
    k, n, x = operands((k, n, x))
    others = n - k
    negative = x < 0.0
    part = -x
    small = torch.exp(torch.where(negative, x, part))
    log_likely = -torch.log1p(small)
    log_p = log_likely + torch.where(negative, x, 0.0)
    log_q = log_likely + torch.where(negative, 0.0, part)
    test = (k < 0.0) | (others < 0.0) | (log_p == -math.inf) & (k > 0.0)
    impossible = test | (log_q == -math.inf) & (others > 0.0)
    none = k == 0.0
    every = others == 0.0
    log_q_gated = gate(impossible, log_q, False)
    n_gated = gate(impossible, n, False)
    log_p_gated = gate(none, gate(impossible, log_p, False), False)
    n_gated_2 = gate(none, n_gated, False)
    k_gated = gate(every, gate(none, gate(impossible, k, False), False), False)
    n_gated_3 = gate(every, n_gated_2, False)
    small_gated = gate(every, gate(none, gate(impossible, small, False), False), False)
    likely = 1.0 / (1.0 + small_gated)
    p = likely * torch.where(negative, small_gated, 1.0)
    part_2 = n_gated_3 * p
    test_2 = abs(x) < 1.0
    part_3 = 0.5 * gate(test_2, n_gated_3)
    x_gated = gate(every, gate(none, gate(impossible, x, False), False), False)
    rise = torch.expm1(gate(test_2, x_gated))
    q = likely * torch.where(negative, 1.0, small_gated)
    test_3 = p < q
    others_gated = gate(every, gate(none, gate(impossible, others, False), False), False)
    part_4 = n_gated_3 * q
    k_gated_2 = gate(test_3, gate(test_2, k_gated, False))
    others_gated_2 = gate(test_3, gate(test_2, others_gated, False), False)
    part_5 = others_gated_2 - gate(test_3, gate(test_2, part_4, False), False)
    part_6 = gate(test_3, gate(test_2, part_2, False)) - k_gated_2
    part_7 = part_3 * (rise / (2.0 + rise)) + (part_3 - gate(test_2, k_gated))
    e = torch.where(test_2, part_7, torch.where(test_3, part_6, part_5))
    log_n = torch.log(n_gated_3)
    heads, _ = surprise(k_gated, part_2, e, log_n + gate(every, log_p_gated, False))
    part_8 = log_n + gate(every, gate(none, log_q_gated, False), False)
    tails, _ = surprise(others_gated, part_4, -e, part_8)
    part_9 = 0.5 * torch.log(k_gated * (others_gated / n_gated_3))
    width = 0.9189385332046728 + part_9
    delta, _ = stirling(k_gated)
    delta_2, _ = stirling(n_gated_3)
    delta_3, _ = stirling(others_gated)
    log_q_gated_2 = gate(every, gate(none, log_q_gated), False)
    part_10 = log_q_gated_2 * gate(every, gate(none, n_gated), False)
    part_11 = -(heads + tails) - (width + ((delta - delta_2) + delta_3))
    part_12 = gate(every, log_p_gated) * gate(every, n_gated_2)
    part_13 = torch.where(every, part_12, part_11)
    part_14 = torch.where(none, torch.where(every, 0.0, part_10), part_13)
    return torch.where(impossible, -math.inf, part_14)


def binomial_logits_log_prob_grad(
    k: Elements,
    n: Elements,
    x: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `binomial_logits_log_prob` in k, n, x. Each is None if it is not needed.

        f = k*log(1/(1 + exp(-x))) + (-k + n)*log(1 - 1/(1 + exp(-x))) - loggamma(k + 1) +
            loggamma(n + 1) - loggamma(-k + n + 1)

    Derived in "Coins and dice". Its weakest step is only checked numerically.
    """
    k, n, x = operands((k, n, x))
    grad_k: Tensor | None = None
    grad_n: Tensor | None = None
    grad_x: Tensor | None = None
    others = n - k
    negative = x < 0.0
    part = -x
    small = torch.exp(torch.where(negative, x, part))
    log_likely = -torch.log1p(small)
    log_p = log_likely + torch.where(negative, x, 0.0)
    log_q = log_likely + torch.where(negative, 0.0, part)
    test = (k < 0.0) | (others < 0.0) | (log_p == -math.inf) & (k > 0.0)
    impossible = test | (log_q == -math.inf) & (others > 0.0)
    k_gated = gate(impossible, k, False)
    others_gated = gate(impossible, others, False)
    if needs[0] or needs[1]:
        part_2 = 1.0 + others_gated
        part_3 = digamma_lag(part_2)
    if needs[1] or needs[2]:
        test_2 = abs(x) < 1.0
        n_gated = gate(impossible, n, False)
        part_4 = 0.5 * gate(test_2, n_gated)
        rise = torch.expm1(gate(test_2, gate(impossible, x, False)))
        small_gated = gate(impossible, small, False)
        likely = 1.0 / (1.0 + small_gated)
        p = likely * torch.where(negative, small_gated, 1.0)
        part_5 = torch.where(negative, 1.0, gate(test_2, small_gated, False))
        q = gate(test_2, likely, False) * part_5
        test_3 = p < q
        n_gated_2 = gate(test_2, n_gated, False)
        part_6 = gate(test_3, n_gated_2) * gate(test_3, gate(test_2, p, False))
        part_7 = gate(test_3, n_gated_2, False) * gate(test_3, q, False)
        part_8 = gate(test_3, gate(test_2, others_gated, False), False) - part_7
        part_9 = part_6 - gate(test_3, gate(test_2, k_gated, False))
        part_10 = part_4 * (rise / (2.0 + rise)) + (part_4 - gate(test_2, k_gated))
        e = torch.where(test_2, part_10, torch.where(test_3, part_9, part_8))
        part_11 = -e
    if needs[0]:
        part_12 = 1.0 + k_gated
        lags_k = digamma_lag(part_12) - part_3
        part_13 = x + (lags_k + log_ratio(part_2, part_12))
        part_14 = torch.where(abs(part_13) == math.inf, 0.0, part_13)
        grad_k = torch.where(impossible, 0.0, part_14)
    if needs[1]:
        test_4 = test_2 & (abs(e) < 0.5 * others)
        lags_n = part_3 - digamma_lag(1.0 + n_gated)
        part_16 = (gate(test_4, part_11) - gate(test_4, p)) / gate(test_4, part_2)
        part_17 = torch.log1p(gate(test_4, k_gated, False) / gate(test_4, part_2, False))
        part_18 = lags_n + torch.log1p(part_16)
        part_15 = torch.where(test_4, part_18, log_q + (lags_n + part_17))
        part_19 = torch.where(abs(part_15) == math.inf, 0.0, part_15)
        grad_n = torch.where(impossible, 0.0, part_19)
    if needs[2]:
        grad_x = torch.where(impossible, 0.0, part_11)
    return grad_k, grad_n, grad_x


def categorical_of_class(x: Elements, index: PerRow) -> Tensor:
    """The logarithm of the share of the weight at one index.

        f = log(sum((x if position(x) == index else 0))/sum(x))

    Derived in "Coins and dice". Its weakest step is assumed.
    """
    x, index = operands((x,), (index,))
    test = position(x) == index
    odds = row_sum(torch.where(test, 0.0, x)) / row_sum(torch.where(test, x, 0.0))
    return (-torch.log1p(odds)).squeeze(-1)


def categorical_of_class_grad(
    x: Elements,
    index: PerRow,
    needs: tuple[bool, ...] = (True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `categorical_of_class` in x, index. Each is None if it is not needed, or a
    label.

        f = log(sum((x if position(x) == index else 0))/sum(x))

    Derived in "Coins and dice". Its weakest step is assumed.
    """
    x, index = operands((x,), (index,))
    grad_x: Tensor | None = None
    grad_index: Tensor | None = None
    if needs[0]:
        test = position(x) == index
        part = row_sum(torch.where(test, x, 0.0))
        odds = row_sum(torch.where(test, 0.0, x)) / part
        part_2 = 1.0 + odds
        part_3 = odds / part_2 / part
        part_4 = -1.0 / part_2 / part
        part_5 = torch.where(abs(part_3) == math.inf, 0.0, part_3)
        part_6 = torch.where(abs(part_4) == math.inf, 0.0, part_4)
        grad_x = torch.where(test, part_5, part_6)
    return grad_x, grad_index


def categorical_peak(x: Elements, top: PerRow, peak: PerRow) -> Tensor:
    """The logarithm of the share of the largest weight, `top`, which is at the index `peak`.

        f = log(top/(top + sum((0 if position(x) == peak else x))))

    Derived in "Coins and dice".
    """
    x, top, peak = operands((x,), (top, peak))
    test = position(x) == peak
    part = torch.where(test, 0.0, gate(test, x, False) / gate(test, top, False))
    rest = row_sum(part)
    return (-torch.log1p(rest)).squeeze(-1)


def categorical_peak_grad(
    x: Elements,
    top: PerRow,
    peak: PerRow,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `categorical_peak` in x, top, peak. Each is None if it is not needed, or a
    label.

        f = log(top/(top + sum((0 if position(x) == peak else x))))

    Derived in "Coins and dice".
    """
    x, top, peak = operands((x,), (top, peak))
    grad_x: Tensor | None = None
    grad_top: Tensor | None = None
    grad_peak: Tensor | None = None
    test = position(x) == peak
    part = torch.where(test, 0.0, gate(test, x, False) / gate(test, top, False))
    rest = row_sum(part)
    slope = 1.0 / (1.0 + rest) / top
    if needs[0]:
        grad_x = torch.where(test, 0.0, -slope)
    if needs[1]:
        grad_top = (rest * slope).squeeze(-1)
    return grad_x, grad_top, grad_peak


def categorical_logits_log_prob(
    x: Elements,
    top: Elements,
    log_top: Elements,
    other: Elements,
) -> Tensor:
    """A class's log-probability from that of the peak; `other` is 0 if it is the peak.

        f = log_top - top + x

    Derived in "Coins and dice".
    """
    x, top, log_top, other = operands((x, top, log_top, other))
    return log_top + (x - top)


def categorical_logits_log_prob_grad(
    x: Elements,
    top: Elements,
    log_top: Elements,
    other: Elements,
    needs: tuple[bool, ...] = (True, True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `categorical_logits_log_prob` in x, top, log_top, other. Each is None if
    it is not needed, or a label.

        f = log_top - top + x

    Derived in "Coins and dice".
    """
    x, top, log_top, other = operands((x, top, log_top, other))
    grad_x: Tensor | None = None
    grad_top: Tensor | None = None
    grad_log_top: Tensor | None = None
    grad_other: Tensor | None = None
    test = x == -math.inf
    if needs[0] or needs[1]:
        test_2 = (other == 0.0) | test
    if needs[0]:
        grad_x = torch.where(test_2, x.new_full((), 0.0), 1.0)
    if needs[1]:
        grad_top = torch.where(test_2, x.new_full((), 0.0), -1.0)
    if needs[2]:
        grad_log_top = torch.where(test, x.new_full((), 0.0), 1.0)
    return grad_x, grad_top, grad_log_top, grad_other


def categorical_probs_log_prob(
    x: Elements,
    top: Elements,
    log_top: Elements,
    other: Elements,
) -> Tensor:
    """A class's log-probability from that of the peak; `other` is 0 if it is the peak.

        f = log_top + log(x/top)

    Derived in "Coins and dice".
    """
    x, top, log_top, other = operands((x, top, log_top, other))
    return log_top + log_ratio(x, top)


def categorical_probs_log_prob_grad(
    x: Elements,
    top: Elements,
    log_top: Elements,
    other: Elements,
    needs: tuple[bool, ...] = (True, True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `categorical_probs_log_prob` in x, top, log_top, other. Each is None if it
    is not needed, or a label.

        f = log_top + log(x/top)

    Derived in "Coins and dice".
    """
    x, top, log_top, other = operands((x, top, log_top, other))
    grad_x: Tensor | None = None
    grad_top: Tensor | None = None
    grad_log_top: Tensor | None = None
    grad_other: Tensor | None = None
    test = x == 0.0
    if needs[0] or needs[1]:
        test_2 = (other == 0.0) | test
    if needs[0]:
        part = 1.0 / gate(test_2, x, False)
        grad_x = torch.where(test_2, 0.0, torch.where(abs(part) == math.inf, 0.0, part))
    if needs[1]:
        part_2 = -1.0 / top
        part_3 = torch.where(abs(part_2) == math.inf, 0.0, part_2)
        grad_top = torch.where(test_2, 0.0, part_3)
    if needs[2]:
        grad_log_top = torch.where(test, x.new_full((), 0.0), 1.0)
    return grad_x, grad_top, grad_log_top, grad_other


from ._moved import forwarding  # noqa: E402

__getattr__ = forwarding("coins")
