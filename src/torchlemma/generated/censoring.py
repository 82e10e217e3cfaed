# Generated from notebooks/censoring.py. Do not edit: change that file and run `make book`.
"""Derived in the chapter "Truncated, censored, zero-inflated"."""

import math

import torch
from torch import Tensor

from ._prelude import Elements, gate, operands

HALF_DIGITS = {
    torch.float32: 8.0,
    torch.float64: 18.0,
}


def log_share(u: Elements, v: Elements) -> Tensor:
    """The logarithm of one term's share of a sum, from the logarithms of both.

        f = log(exp(u)/(exp(u) + exp(v)))

    Derived in "Truncated, censored, zero-inflated".
    """
    u, v = operands((u, v))
    never = u == -math.inf
    minor = u < v
    u_gated = gate(never, u, False)
    part = gate(minor, u_gated) - gate(minor, v)
    part_2 = gate(minor, v, False) - gate(minor, u_gated, False)
    odds = torch.exp(torch.where(minor, part, part_2))
    part_3 = torch.where(minor, part, 0.0) - torch.log1p(odds)
    return torch.where(never, -math.inf, part_3)


def log_share_grad(
    u: Elements,
    v: Elements,
    needs: tuple[bool, ...] = (True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `log_share` in u, v. Each is None if it is not needed.

        f = log(exp(u)/(exp(u) + exp(v)))

    Derived in "Truncated, censored, zero-inflated".
    """
    u, v = operands((u, v))
    grad_u: Tensor | None = None
    grad_v: Tensor | None = None
    never = u == -math.inf
    minor = u < v
    u_gated = gate(never, u, False)
    part = gate(minor, v, False) - gate(minor, u_gated, False)
    part_2 = torch.where(minor, gate(minor, u_gated) - gate(minor, v), part)
    odds = torch.exp(part_2)
    slope = torch.where(never, 0.0, torch.where(minor, 1.0, odds) / (1.0 + odds))
    if needs[0]:
        grad_u = slope
    if needs[1]:
        grad_v = -slope
    return grad_u, grad_v


def inflated_probs(log_p: Elements, gate_2: Elements, holds: Elements) -> Tensor:
    """The log-probability of an event, after inflation at zero.

        f = (log(gate + (1 - gate)*exp(log_p)) if at_zero else log((1 - gate)*exp(log_p)))

    Derived in "Truncated, censored, zero-inflated".
    """
    log_p, gate_2, holds = operands((log_p, gate_2, holds))
    rest = log_p + torch.log1p(-gate_2)
    log_g = torch.log(gate_2)
    never = (rest == -math.inf) & ((log_g == -math.inf) | (holds <= 0.5))
    at_zero = holds > 0.5
    h = 1.0 - gate(at_zero, gate(never, gate_2, False))
    lack = torch.expm1(gate(at_zero, gate(never, log_p, False)))
    part = h * lack
    test = part > -0.5
    minor = rest < log_g
    rest_gated = gate(test, gate(at_zero, gate(never, rest, False)), False)
    log_g_gated = gate(test, gate(at_zero, gate(never, log_g, False)), False)
    part_2 = gate(minor, log_g_gated, False) - gate(minor, rest_gated, False)
    part_3 = gate(minor, rest_gated) - gate(minor, log_g_gated)
    odds = torch.exp(torch.where(minor, part_3, part_2))
    part_4 = torch.where(minor, log_g, rest) + torch.log1p(odds)
    part_5 = torch.where(test, torch.log1p(gate(test, part)), part_4)
    return torch.where(never, -math.inf, torch.where(at_zero, part_5, rest))


def inflated_probs_grad(
    log_p: Elements,
    gate_2: Elements,
    holds: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `inflated_probs` in log_p, gate, holds. Each is None if it is not needed,
    or a label.

        f = (log(gate + (1 - gate)*exp(log_p)) if at_zero else log((1 - gate)*exp(log_p)))

    Derived in "Truncated, censored, zero-inflated".
    """
    log_p, gate_2, holds = operands((log_p, gate_2, holds))
    grad_log_p: Tensor | None = None
    grad_gate_2: Tensor | None = None
    grad_holds: Tensor | None = None
    rest = log_p + torch.log1p(-gate_2)
    log_g = torch.log(gate_2)
    never = (rest == -math.inf) & ((log_g == -math.inf) | (holds <= 0.5))
    at_zero = holds > 0.5
    if needs[0]:
        minor = rest < log_g
        rest_gated = gate(at_zero, gate(never, rest, False))
        log_g_gated = gate(at_zero, gate(never, log_g, False))
        part = gate(minor, log_g_gated, False) - gate(minor, rest_gated, False)
        part_2 = gate(minor, rest_gated) - gate(minor, log_g_gated)
        odds = torch.exp(torch.where(minor, part_2, part))
        part_3 = torch.where(at_zero, torch.where(minor, odds, 1.0) / (1.0 + odds), 1.0)
        grad_log_p = torch.where(never, 0.0, part_3)
    if needs[1]:
        log_p_gated = gate(at_zero, gate(never, log_p, False))
        lack = torch.expm1(log_p_gated)
        gate_2_gated = gate(never, gate_2, False)
        h = 1.0 - gate_2_gated
        part_4 = gate(at_zero, gate_2_gated) + gate(at_zero, h) * torch.exp(log_p_gated)
        part_5 = torch.where(at_zero, -lack / part_4, -1.0 / gate(at_zero, h, False))
        grad_gate_2 = torch.where(never, 0.0, part_5)
    return grad_log_p, grad_gate_2, grad_holds


def inflated_logits(log_p: Elements, logit: Elements, holds: Elements) -> Tensor:
    """The log-probability of an event, after inflation at zero.

        f = (log((1 - 1/(1 + exp(-logit)))*exp(log_p) + 1/(1 + exp(-logit))) if at_zero else log((1
            - 1/(1 + exp(-logit)))*exp(log_p)))

    Derived in "Truncated, censored, zero-inflated".
    """
    log_p, logit, holds = operands((log_p, logit, holds))
    test = logit < 0.0
    part = -logit
    small = torch.exp(torch.where(test, logit, part))
    part_2 = torch.log1p(small)
    log_h = torch.where(test, 0.0, part) - part_2
    rest = log_h + log_p
    log_g = torch.where(test, logit, 0.0) - part_2
    never = (rest == -math.inf) & ((log_g == -math.inf) | (holds <= 0.5))
    at_zero = holds > 0.5
    small_gated = gate(at_zero, gate(never, small, False))
    h = torch.where(test, 1.0, small_gated) / (1.0 + small_gated)
    lack = torch.expm1(gate(at_zero, gate(never, log_p, False)))
    part_3 = h * lack
    test_2 = part_3 > -0.5
    minor = rest < log_g
    rest_gated = gate(test_2, gate(at_zero, gate(never, rest, False)), False)
    log_g_gated = gate(test_2, gate(at_zero, gate(never, log_g, False)), False)
    part_4 = gate(minor, log_g_gated, False) - gate(minor, rest_gated, False)
    part_5 = gate(minor, rest_gated) - gate(minor, log_g_gated)
    odds = torch.exp(torch.where(minor, part_5, part_4))
    part_6 = torch.where(minor, log_g, rest) + torch.log1p(odds)
    part_7 = torch.where(test_2, torch.log1p(gate(test_2, part_3)), part_6)
    return torch.where(never, -math.inf, torch.where(at_zero, part_7, rest))


def inflated_logits_grad(
    log_p: Elements,
    logit: Elements,
    holds: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `inflated_logits` in log_p, logit, holds. Each is None if it is not
    needed, or a label.

        f = (log((1 - 1/(1 + exp(-logit)))*exp(log_p) + 1/(1 + exp(-logit))) if at_zero else log((1
            - 1/(1 + exp(-logit)))*exp(log_p)))

    Derived in "Truncated, censored, zero-inflated".
    """
    log_p, logit, holds = operands((log_p, logit, holds))
    grad_log_p: Tensor | None = None
    grad_logit: Tensor | None = None
    grad_holds: Tensor | None = None
    test = logit < 0.0
    part = -logit
    small = torch.exp(torch.where(test, logit, part))
    part_2 = torch.log1p(small)
    log_h = torch.where(test, 0.0, part) - part_2
    rest = log_h + log_p
    log_g = torch.where(test, logit, 0.0) - part_2
    never = (rest == -math.inf) & ((log_g == -math.inf) | (holds <= 0.5))
    at_zero = holds > 0.5
    minor = rest < log_g
    rest_gated = gate(at_zero, gate(never, rest, False))
    log_g_gated = gate(at_zero, gate(never, log_g, False))
    part_3 = gate(minor, log_g_gated, False) - gate(minor, rest_gated, False)
    part_4 = gate(minor, rest_gated) - gate(minor, log_g_gated)
    odds = torch.exp(torch.where(minor, part_4, part_3))
    part_5 = 1.0 + odds
    if needs[0]:
        part_6 = torch.where(at_zero, torch.where(minor, odds, 1.0) / part_5, 1.0)
        grad_log_p = torch.where(never, 0.0, part_6)
    if needs[1]:
        lack = torch.expm1(gate(at_zero, gate(never, log_p, False)))
        small_gated = gate(never, small, False)
        part_7 = 1.0 + small_gated
        part_8 = torch.where(test, 1.0, gate(at_zero, small_gated))
        h = part_8 / gate(at_zero, part_7)
        part_9 = torch.where(test, gate(at_zero, small_gated, False), 1.0)
        g = part_9 / gate(at_zero, part_7, False)
        part_10 = -lack * (h * torch.where(minor, 1.0, odds) / part_5)
        grad_logit = torch.where(never, 0.0, torch.where(at_zero, part_10, -g))
    return grad_log_p, grad_logit, grad_holds


def given(log_p: Tensor, log_Z: Tensor) -> Tensor:
    """A log-density, given an event of this log-probability.

        log_q = -log_Z + log_p

    Derived in "Truncated, censored, zero-inflated".
    """
    log_q = log_p - log_Z
    return log_q


def portion(p: Tensor, log_Z: Tensor) -> Tensor:
    """log(p Z).

        log_part = log_Z + log(p)

    Derived in "Truncated, censored, zero-inflated".
    """
    log_part = log_Z + torch.log(p)
    return log_part


def reach(u: Tensor, p: Tensor, log_Z: Tensor) -> Tensor:
    """The logarithm of a tail that has the share p of Z more than exp(u).

        total = log(p*exp(log_Z) + exp(u))

    Derived in "Truncated, censored, zero-inflated".
    """
    test = u == -math.inf
    log_part = log_Z + torch.log(p)
    minor = u < log_part
    u_gated = gate(test, u, False)
    log_part_gated = gate(test, log_part, False)
    part = gate(minor, log_part_gated, False) - gate(minor, u_gated, False)
    part_2 = gate(minor, u_gated) - gate(minor, log_part_gated)
    part_3 = torch.log1p(torch.exp(torch.where(minor, part_2, part)))
    total = torch.where(test, log_part, torch.where(minor, log_part, u) + part_3)
    return total


def outward(
    x: Tensor,
    pole: Tensor,
    u: Tensor,
    goal: Tensor,
    log_p: Tensor,
    side: Tensor,
) -> Tensor:
    """One of Newton's steps towards the x where the logarithm u of a tail is the goal.

        moved = pole + (-pole + x)*exp((goal - u)*exp(-log_p + u)*(-side if -pole + x < 0 else
            side)/(pole - x if -pole + x < 0 else -pole + x))

    Derived in "Truncated, censored, zero-inflated".
    """
    r = x - pole
    per_slope = torch.exp(u - log_p) / abs(r)
    dt = per_slope * (goal - u) * torch.where(r < 0.0, -side, side)
    test = dt < -1.0
    part = gate(test, r, False) * torch.expm1(gate(test, dt, False)) + x
    part_2 = pole + gate(test, r) * torch.exp(gate(test, dt))
    moved = torch.where(test, part_2, part)
    return moved


def widening(log_mass: Tensor, goal: Tensor, log_p: Tensor) -> Tensor:
    """How much wider an interval must be to hold exp(goal), by one of Newton's steps.

        step = -(exp(-goal + log_mass) - 1)*exp(goal - log_p)

    Derived in "Truncated, censored, zero-inflated".
    """
    step = -torch.exp(goal - log_p) * torch.expm1(log_mass - goal)
    return step


def stepped(x: Tensor, width: Tensor, side: Tensor, step: Tensor) -> tuple[Tensor, ...]:
    """The quantile and its distance from the bound, after a step away from that.

        moved = side*step + x
        wider = step + width

    Derived in "Truncated, censored, zero-inflated".
    """
    moved = side * step + x
    wider = step + width
    return moved, wider


def starting(x: Tensor, bound: Tensor, side: Tensor, goal: Tensor, u: Tensor) -> tuple[Tensor, ...]:
    """Where those steps start, its distance from the bound, and 1 if it is the bound.

        start = (bound if goal - u < -half_digits else x)
        width = (0 if goal - u < -half_digits else side*(-bound + x))
        is_bound = (1 if goal - u < -half_digits else 0)

    Derived in "Truncated, censored, zero-inflated".
    """
    dtype = x.dtype
    close = (abs(bound) < math.inf) & (goal - u < -HALF_DIGITS[dtype])
    start = torch.where(close, bound, x)
    width = torch.where(close, 0.0, side * (x - gate(close, bound, False)))
    is_bound = torch.where(close, x.new_full((), 1.0), 0.0)
    return start, width, is_bound


def variance(gate_2: Tensor, h: Tensor, mean: Tensor, base_variance: Tensor) -> Tensor:
    """The variance after inflation at zero, where h is 1 - gate.

        spread = h*(base_variance + mean**2*gate)

    Derived in "Truncated, censored, zero-inflated".
    """
    spread = h * (base_variance + mean * (gate_2 * mean))
    return spread


def gates(logit: Tensor) -> tuple[Tensor, ...]:
    """The gate of a logit, and 1 less it.

        g = 1/(1 + exp(-logit))
        h = 1 - 1/(1 + exp(-logit))

    Derived in "Truncated, censored, zero-inflated".
    """
    test = logit < 0.0
    small = torch.exp(torch.where(test, logit, -logit))
    part = 1.0 + small
    g = torch.where(test, small, 1.0) / part
    h = torch.where(test, 1.0, small) / part
    return g, h
