# Generated from notebooks/likelihood.py. Do not edit: change that file and run `make book`.
"""Derived in the chapter "Likelihood losses"."""

import math

import torch
from torch import Tensor

from ._prelude import Elements, fma, gate, operands


def poisson_log(x: Elements, y: Elements) -> Tensor:
    """The Poisson loss of a log-rate x and a count y.

        f = -x*y + exp(x)

    Derived in "Likelihood losses".
    """
    x, y = operands((x, y))
    none = y == 0.0
    rate = torch.exp(x)
    rate_gated = gate(none, rate, False)
    part = fma(-gate(none, y, False), gate(none, x, False), rate_gated)
    plain = torch.where(none, rate, part)
    return plain


def poisson_log_grad(
    x: Elements,
    y: Elements,
    needs: tuple[bool, ...] = (True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `poisson_log` in x, y. Each is None if it is not needed.

        f = -x*y + exp(x)

    Derived in "Likelihood losses".
    """
    x, y = operands((x, y))
    grad_x: Tensor | None = None
    grad_y: Tensor | None = None
    if needs[0]:
        test = x < -1.0
        rate = torch.exp(gate(test, x))
        part = (1.0 - y) + torch.expm1(gate(test, x, False))
        excess = torch.where(test, rate - y, part)
        grad_x = excess
    if needs[1]:
        grad_y = -x
    return grad_x, grad_y


def poisson_rate(x: Elements, y: Elements, eps: float = 1e-08) -> Tensor:
    """The Poisson loss of a rate x and a count y.

        f = x - y*log(eps + x)

    Derived in "Likelihood losses".
    """
    x, y = operands((x, y))
    none = y == 0.0
    rate = eps + x
    nothing = none & (rate == 0.0)
    log_rate = torch.log(gate(nothing, rate, False))
    part = fma(-gate(nothing, y, False), log_rate, gate(nothing, x, False))
    plain = torch.where(nothing, x, part)
    return plain


def poisson_rate_grad(
    x: Elements,
    y: Elements,
    eps: float = 1e-08,
    needs: tuple[bool, ...] = (True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `poisson_rate` in x, y. Each is None if it is not needed.

        f = x - y*log(eps + x)

    Derived in "Likelihood losses".
    """
    x, y = operands((x, y))
    grad_x: Tensor | None = None
    grad_y: Tensor | None = None
    rate = eps + x
    if needs[0]:
        none = y == 0.0
        nothing = none & (rate == 0.0)
        excess = eps + (gate(nothing, x, False) - gate(nothing, y, False))
        grad_x = torch.where(nothing, 1.0, excess / gate(nothing, rate, False))
    if needs[1]:
        log_rate = torch.log(rate)
        grad_y = -log_rate
    return grad_x, grad_y


def poisson_log_full(x: Elements, y: Elements) -> Tensor:
    """The Poisson loss of a log-rate x and a count y. With Stirling's term where y > 1.

        f + (s(y) if y > 1 else 0)
        f = -x*y + exp(x)

    Derived in "Likelihood losses".
    """
    x, y = operands((x, y))
    counted = y > 1.0
    y_gated = gate(counted, y)
    log_y = torch.log(y_gated)
    width = 0.9189385332046728 + 0.5 * log_y
    part = -y
    rate = torch.exp(x)
    difference = gate(counted, rate) - y_gated
    test = abs(difference) < 0.5 * y
    part_2 = gate(test, gate(counted, x), False) - gate(test, log_y, False)
    part_3 = torch.log1p(gate(test, difference) / gate(test, y_gated))
    L = torch.where(test, part_3, part_2)
    none = y == 0.0
    part_gated = gate(none, gate(counted, part, False), False)
    rate_gated = gate(none, gate(counted, rate, False), False)
    part_4 = fma(part_gated, gate(none, gate(counted, x, False), False), rate_gated)
    plain = torch.where(none, rate, part_4)
    part_5 = width + fma(gate(counted, part), L, difference)
    return torch.where(counted, part_5, plain)


def poisson_log_full_grad(
    x: Elements,
    y: Elements,
    needs: tuple[bool, ...] = (True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `poisson_log_full` in x, y. Each is None if it is not needed.

        f + (s(y) if y > 1 else 0)
        f = -x*y + exp(x)

    Derived in "Likelihood losses".
    """
    x, y = operands((x, y))
    grad_x: Tensor | None = None
    grad_y: Tensor | None = None
    rate = torch.exp(x)
    difference = rate - y
    if needs[0]:
        test = x < -1.0
        part = (1.0 - y) + torch.expm1(gate(test, x, False))
        excess = torch.where(test, difference, part)
        grad_x = excess
    if needs[1]:
        counted = y > 1.0
        y_gated = gate(counted, y)
        test_2 = abs(difference) < 0.5 * y
        log_y = torch.log(gate(test_2, y_gated, False))
        part_2 = gate(test_2, gate(counted, difference)) / gate(test_2, y_gated)
        L = torch.where(test_2, torch.log1p(part_2), x - log_y)
        grad_y = torch.where(counted, 0.5 / y_gated - L, -x)
    return grad_x, grad_y


def poisson_rate_full(x: Elements, y: Elements, eps: float = 1e-08) -> Tensor:
    """The Poisson loss of a rate x and a count y. With Stirling's term where y > 1.

        f + (s(y) if y > 1 else 0)
        f = x - y*log(eps + x)

    Derived in "Likelihood losses".
    """
    x, y = operands((x, y))
    counted = y > 1.0
    y_gated = gate(counted, y)
    log_y = torch.log(y_gated)
    width = 0.9189385332046728 + 0.5 * log_y
    part = -y
    part_2 = gate(counted, x) - y_gated
    excess = eps + part_2
    test = abs(excess) < 0.5 * y
    rate = eps + x
    ratio = gate(test, gate(counted, rate), False) / gate(test, y_gated, False)
    test_2 = ratio < 1e-30
    log_rate = torch.log(rate)
    log_rate_gated = gate(test_2, gate(test, gate(counted, log_rate), False))
    part_3 = log_rate_gated - gate(test_2, gate(test, log_y, False))
    part_4 = torch.where(test_2, part_3, torch.log(gate(test_2, ratio, False)))
    part_5 = torch.log1p(gate(test, excess) / gate(test, y_gated))
    L = torch.where(test, part_5, part_4)
    none = y == 0.0
    nothing = none & (rate == 0.0)
    log_rate_gated_2 = gate(nothing, gate(counted, log_rate, False), False)
    part_gated = gate(nothing, gate(counted, part, False), False)
    x_gated = gate(nothing, gate(counted, x, False), False)
    plain = torch.where(nothing, x, fma(part_gated, log_rate_gated_2, x_gated))
    return torch.where(counted, width + fma(gate(counted, part), L, part_2), plain)


def poisson_rate_full_grad(
    x: Elements,
    y: Elements,
    eps: float = 1e-08,
    needs: tuple[bool, ...] = (True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `poisson_rate_full` in x, y. Each is None if it is not needed.

        f + (s(y) if y > 1 else 0)
        f = x - y*log(eps + x)

    Derived in "Likelihood losses".
    """
    x, y = operands((x, y))
    grad_x: Tensor | None = None
    grad_y: Tensor | None = None
    rate = eps + x
    excess = eps + (x - y)
    if needs[0]:
        none = y == 0.0
        nothing = none & (rate == 0.0)
        part = gate(nothing, excess, False) / gate(nothing, rate, False)
        grad_x = torch.where(nothing, 1.0, part)
    if needs[1]:
        counted = y > 1.0
        y_gated = gate(counted, y)
        test = abs(excess) < 0.5 * y
        y_gated_2 = gate(test, y_gated, False)
        ratio = gate(test, gate(counted, rate), False) / y_gated_2
        test_2 = ratio < 1e-30
        log_rate = torch.log(rate)
        log_y = torch.log(gate(test_2, y_gated_2))
        part_2 = torch.log(gate(test_2, ratio, False))
        part_3 = torch.log1p(gate(test, gate(counted, excess)) / gate(test, y_gated))
        L = torch.where(test, part_3, torch.where(test_2, log_rate - log_y, part_2))
        grad_y = torch.where(counted, 0.5 / y_gated - L, -log_rate)
    return grad_x, grad_y


def gaussian_nll(
    x: Elements,
    y: Elements,
    var: Elements,
    eps: float = 1e-06,
    full: float = 0.0,
) -> Tensor:
    """The Gaussian loss of a mean x, a target y and a variance of at least eps.

        f = full*log(2*pi)/2 + log(var)/2 + (x - y)**2/(2*var)

    Derived in "Likelihood losses".
    """
    x, y, var = operands((x, y, var))
    test = var < 0.0
    miss = x - y
    fits = abs(miss) < math.inf
    miss_gated = gate(fits, miss)
    part = 0.5 * gate(fits, x, False) - 0.5 * gate(fits, y, False)
    half = torch.where(fits, 0.5 * miss_gated, part)
    test_2 = var < eps
    var_gated = gate(test, var, False)
    frozen = var.detach()
    V = torch.where(test_2, eps + (gate(test_2, var_gated) - frozen), var_gated)
    part_2 = 2.0 * (gate(fits, half, False) / gate(fits, V, False))
    pull = torch.where(fits, miss_gated / gate(fits, V), part_2)
    vagueness = 0.9189385332046728 * full + 0.5 * torch.log(V)
    return torch.where(test, math.nan, fma(half, pull, vagueness))


def gaussian_nll_grad(
    x: Elements,
    y: Elements,
    var: Elements,
    eps: float = 1e-06,
    full: float = 0.0,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `gaussian_nll` in x, y, var. Each is None if it is not needed.

        f = full*log(2*pi)/2 + log(var)/2 + (x - y)**2/(2*var)

    Derived in "Likelihood losses".
    """
    x, y, var = operands((x, y, var))
    grad_x: Tensor | None = None
    grad_y: Tensor | None = None
    grad_var: Tensor | None = None
    miss = x - y
    fits = abs(miss) < math.inf
    frozen = var.detach()
    V = torch.where(var < eps, eps + (var - frozen), var)
    part = 0.5 * gate(fits, x, False) - 0.5 * gate(fits, y, False)
    half = torch.where(fits, 0.5 * gate(fits, gate(fits, miss, False)), part)
    part_2 = 2.0 * (half / gate(fits, V, False))
    pull = torch.where(fits, gate(fits, miss) / gate(fits, V), part_2)
    if needs[0]:
        grad_x = pull
    if needs[1]:
        grad_y = -pull
    if needs[2]:
        grad_var = 0.5 / V - pull * (0.5 * pull)
    return grad_x, grad_y, grad_var


def kl_div(x: Elements, y: Elements) -> Tensor:
    """One term of KL, for a target y and a log-probability x.

        y*(-x + log(y))

    Derived in "Likelihood losses".
    """
    x, y = operands((x, y))
    none = y == 0.0
    zero = torch.where(x == x, x.new_full((), 0.0), math.nan)
    y_gated = gate(none, y, False)
    log_y = torch.log(y_gated)
    gap = log_y - gate(none, x, False)
    return torch.where(none, zero, gap * y_gated)


def kl_div_grad(
    x: Elements,
    y: Elements,
    needs: tuple[bool, ...] = (True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `kl_div` in x, y. Each is None if it is not needed.

        y*(-x + log(y))

    Derived in "Likelihood losses".
    """
    x, y = operands((x, y))
    grad_x: Tensor | None = None
    grad_y: Tensor | None = None
    if needs[0]:
        grad_x = -y
    if needs[1]:
        none = y == 0.0
        log_y = torch.log(gate(none, y, False))
        gap = log_y - x
        grad_y = torch.where(none, 0.0, 1.0 + gap)
    return grad_x, grad_y


def kl_div_log_target(x: Elements, v: Elements) -> Tensor:
    """One term of KL, for a log-target v and a log-probability x.

        (v - x)*exp(v)

    Derived in "Likelihood losses".
    """
    x, v = operands((x, v))
    root = torch.exp(0.5 * v)
    test = root == 0.0
    zero = torch.where(x == x, x.new_full((), 0.0), math.nan)
    root_gated = gate(test, root, False)
    gap = gate(test, v, False) - gate(test, x, False)
    part = torch.where((x == -math.inf) & (v > -math.inf), math.inf, zero)
    return torch.where(test, part, root_gated * (gap * root_gated))


def kl_div_log_target_grad(
    x: Elements,
    v: Elements,
    needs: tuple[bool, ...] = (True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `kl_div_log_target` in x, v. Each is None if it is not needed.

        (v - x)*exp(v)

    Derived in "Likelihood losses".
    """
    x, v = operands((x, v))
    grad_x: Tensor | None = None
    grad_v: Tensor | None = None
    root = torch.exp(0.5 * v)
    if needs[0]:
        grad_x = -(root * root)
    if needs[1]:
        test = root == 0.0
        zero = torch.where(x == x, x.new_full((), 0.0), math.nan)
        root_gated = gate(test, root, False)
        gap = gate(test, v, False) - gate(test, x, False)
        part = torch.where((x == -math.inf) & (v > -math.inf), math.inf, zero)
        grad_v = torch.where(test, part, root_gated * (root_gated * (1.0 + gap)))
    return grad_x, grad_v
