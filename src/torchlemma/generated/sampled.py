# Generated from notebooks/sampled.py. Do not edit: change that file and run `make book`.
"""Derived in the chapter "KL from samples"."""

import math

import torch
from torch import Tensor

from ._prelude import Elements, PerRow, filled, gate, horner, operands, position, row_sum
from .softmax import (
    compare_logits_logits,
    compare_logits_probs,
    compare_probs_logits,
    compare_probs_probs,
    lever_logits,
    lever_probs,
    offset_logits,
    offset_probs,
    root_weight,
    total_less_one,
)

S_SERIES = {
    torch.float32: (
        -2.812099182847305e-06,
        2.535860585339833e-05,
        -0.00019837042782455683,
        0.0013885395601391792,
        -0.00833334494382143,
        0.04166673496365547,
        -0.1666666716337204,
        0.5,
    ),
    torch.float64: (
        -7.753292132853737e-13,
        1.1639198744885928e-11,
        -1.6057448417036126e-10,
        2.0874435387992307e-09,
        -2.5052120586020453e-08,
        2.755733507137971e-07,
        -2.755731917404168e-06,
        2.4801587246082984e-05,
        -0.0001984126984137477,
        0.001388888888898144,
        -0.008333333333333236,
        0.04166666666666609,
        -0.16666666666666666,
        0.5,
    ),
}


def k1(r: Elements) -> Tensor:
    """An estimate of KL(p || q) from the log-ratio r at a sample of p.

    Derived in "KL from samples".
    """
    (r,) = operands((r,))
    return r


def k1_grad(r: Elements, needs: tuple[bool, ...] = (True,)) -> tuple[Tensor | None, ...]:
    """The derivatives of `k1` in r. Each is None if it is not needed.

    Derived in "KL from samples".
    """
    (r,) = operands((r,))
    grad_r: Tensor | None = None
    if needs[0]:
        grad_r = filled(r, 1.0)
    return (grad_r,)


def k2(r: Elements) -> Tensor:
    """An estimate of KL(p || q) from the log-ratio r at a sample of p.

        r**2/2

    Derived in "KL from samples".
    """
    (r,) = operands((r,))
    return r * (0.5 * r)


def k2_grad(r: Elements, needs: tuple[bool, ...] = (True,)) -> tuple[Tensor | None, ...]:
    """The derivatives of `k2` in r. Each is None if it is not needed.

        r**2/2

    Derived in "KL from samples".
    """
    (r,) = operands((r,))
    grad_r: Tensor | None = None
    if needs[0]:
        grad_r = r
    return (grad_r,)


def k3(r: Elements) -> Tensor:
    """An estimate of KL(p || q) from the log-ratio r at a sample of p.

        r - 1 + exp(-r)

    Derived in "KL from samples". Its weakest step is bounded.
    """
    (r,) = operands((r,))
    dtype = r.dtype
    near = abs(r) < 1.0
    r_gated = gate(near, r)
    test = r == -math.inf
    slope = -torch.expm1(-gate(test, gate(near, r, False), False))
    direct = torch.where(test, math.inf, r - slope)
    part = r_gated * (r_gated * horner(r_gated, S_SERIES[dtype]))
    return torch.where(near, part, direct)


def k3_grad(r: Elements, needs: tuple[bool, ...] = (True,)) -> tuple[Tensor | None, ...]:
    """The derivatives of `k3` in r. Each is None if it is not needed.

        r - 1 + exp(-r)

    Derived in "KL from samples".
    """
    (r,) = operands((r,))
    grad_r: Tensor | None = None
    if needs[0]:
        slope = -torch.expm1(-r)
        grad_r = slope
    return (grad_r,)


def log_ratio_logits_logits(
    x: Elements,
    y: Elements,
    index: PerRow,
    temperature: PerRow = 1.0,
    base: float = math.e,
) -> Tensor:
    """log(p / q) at one class, for p from logits x and q from logits y.

        f/log(base)
        f = sum(s*log(p/q))
        p = exp(x/temperature)/sum(exp(x/temperature))
        q = exp(y/temperature)/sum(exp(y/temperature))
        s = (1 if position(x) == index else 0)

    Derived in "KL from samples". Its weakest step is bounded.
    """
    x, y, index, temperature = operands((x, y), (index, temperature))
    unit = 1.0 / math.log(base)
    hit = position(x) == index
    _, _, _, _, _, _, r = compare_logits_logits(gate(hit, x), y, gate(hit, temperature))
    part = r + torch.where(x == -math.inf, x.new_full((), -math.inf), 0.0)
    part_2 = part + torch.where(y == -math.inf, x.new_full((), math.inf), 0.0)
    picked = row_sum(torch.where(hit, part_2, 0.0))
    return (unit * picked).squeeze(-1)


def log_ratio_logits_logits_grad(
    x: Elements,
    y: Elements,
    index: PerRow,
    temperature: PerRow = 1.0,
    base: float = math.e,
    needs: tuple[bool, ...] = (True, True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `log_ratio_logits_logits` in x, y, index, temperature. Each is None if it
    is not needed, or a label.

        f/log(base)
        f = sum(s*log(p/q))
        p = exp(x/temperature)/sum(exp(x/temperature))
        q = exp(y/temperature)/sum(exp(y/temperature))
        s = (1 if position(x) == index else 0)

    Derived in "KL from samples". Its weakest step is bounded.
    """
    x, y, index, temperature = operands((x, y), (index, temperature))
    grad_x: Tensor | None = None
    grad_y: Tensor | None = None
    grad_index: Tensor | None = None
    grad_temperature: Tensor | None = None
    unit = 1.0 / math.log(base)
    gain = unit / temperature
    peak_x, peak_y, _, _, _, _, _ = compare_logits_logits(x, y, temperature)
    hit = position(x) == index
    hits = row_sum(torch.where(hit, x.new_full((), 1.0), 0.0))
    if needs[0] or needs[1]:
        part = x.new_full((), 1.0)
        part_2 = -hits
    if needs[0] or needs[3]:
        u_x, lo_x = offset_logits(x, peak_x)
        root_x = root_weight(u_x, lo_x, temperature)
        excess_x = total_less_one(x, root_x, peak_x)
        share_x = 1.0 / (1.0 + excess_x)
    if needs[1] or needs[3]:
        u_y, lo_y = offset_logits(y, peak_y)
        root_y = root_weight(u_y, lo_y, temperature)
        excess_y = total_less_one(y, root_y, peak_y)
        share_y = 1.0 / (1.0 + excess_y)
    if needs[0]:
        unit_x = lever_logits(part, x)
        unit_x_gated = gate(hit, unit_x)
        root_x_gated = gate(hit, root_x)
        own_x = root_x_gated * root_x_gated
        others_x = gate(hit, excess_x) + (1.0 - hits * own_x)
        lever_x = lever_logits(gate(hit, root_x, False), gate(hit, x, False))
        part_3 = unit_x_gated * (unit_x_gated * others_x)
        part_4 = share_x * torch.where(hit, part_3, part_2 * (lever_x * lever_x))
        grad_x = gain * part_4
    if needs[1]:
        unit_y = lever_logits(part, y)
        unit_y_gated = gate(hit, unit_y)
        root_y_gated = gate(hit, root_y)
        own_y = root_y_gated * root_y_gated
        others_y = gate(hit, excess_y) + (1.0 - hits * own_y)
        lever_y = lever_logits(gate(hit, root_y, False), gate(hit, y, False))
        part_5 = unit_y_gated * (unit_y_gated * others_y)
        part_6 = share_y * torch.where(hit, part_5, part_2 * (lever_y * lever_y))
        grad_y = -gain * part_6
    if needs[3]:
        rate = 8.0 / temperature
        part_7 = row_sum(root_y * (root_y * torch.where(root_y == 0.0, 0.0, u_y)))
        depth_y = row_sum(torch.where(hit, u_y, 0.0)) - hits * share_y * part_7
        part_8 = row_sum(root_x * (root_x * torch.where(root_x == 0.0, 0.0, u_x)))
        depth_x = row_sum(torch.where(hit, u_x, 0.0)) - hits * share_x * part_8
        grad_temperature = (gain * (rate * (depth_y - depth_x))).squeeze(-1)
    return grad_x, grad_y, grad_index, grad_temperature


def log_ratio_logits_probs(
    x: Elements,
    y: Elements,
    index: PerRow,
    temperature: PerRow = 1.0,
    base: float = math.e,
) -> Tensor:
    """log(p / q) at one class, for p from logits x and q from probs y.

        f/log(base)
        f = sum(s*log(p/q))
        p = exp(x/temperature)/sum(exp(x/temperature))
        q = y**(1/temperature)/sum(y**(1/temperature))
        s = (1 if position(x) == index else 0)

    Derived in "KL from samples". Its weakest step is bounded.
    """
    x, y, index, temperature = operands((x, y), (index, temperature))
    unit = 1.0 / math.log(base)
    hit = position(x) == index
    _, _, _, _, _, _, r = compare_logits_probs(gate(hit, x), y, gate(hit, temperature))
    part = r + torch.where(x == -math.inf, x.new_full((), -math.inf), 0.0)
    part_2 = part + torch.where(y == 0.0, x.new_full((), math.inf), 0.0)
    picked = row_sum(torch.where(hit, part_2, 0.0))
    return (unit * picked).squeeze(-1)


def log_ratio_logits_probs_grad(
    x: Elements,
    y: Elements,
    index: PerRow,
    temperature: PerRow = 1.0,
    base: float = math.e,
    needs: tuple[bool, ...] = (True, True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `log_ratio_logits_probs` in x, y, index, temperature. Each is None if it
    is not needed, or a label.

        f/log(base)
        f = sum(s*log(p/q))
        p = exp(x/temperature)/sum(exp(x/temperature))
        q = y**(1/temperature)/sum(y**(1/temperature))
        s = (1 if position(x) == index else 0)

    Derived in "KL from samples". Its weakest step is bounded.
    """
    x, y, index, temperature = operands((x, y), (index, temperature))
    grad_x: Tensor | None = None
    grad_y: Tensor | None = None
    grad_index: Tensor | None = None
    grad_temperature: Tensor | None = None
    unit = 1.0 / math.log(base)
    gain = unit / temperature
    peak_x, peak_y, _, _, _, _, _ = compare_logits_probs(x, y, temperature)
    hit = position(x) == index
    hits = row_sum(torch.where(hit, x.new_full((), 1.0), 0.0))
    if needs[0] or needs[1]:
        part = x.new_full((), 1.0)
        part_2 = -hits
    if needs[0] or needs[3]:
        u_x, lo_x = offset_logits(x, peak_x)
        root_x = root_weight(u_x, lo_x, temperature)
        excess_x = total_less_one(x, root_x, peak_x)
        share_x = 1.0 / (1.0 + excess_x)
    if needs[1] or needs[3]:
        u_y, lo_y = offset_probs(y, peak_y)
        root_y = root_weight(u_y, lo_y, temperature)
        excess_y = total_less_one(y, root_y, peak_y)
        share_y = 1.0 / (1.0 + excess_y)
    if needs[0]:
        unit_x = lever_logits(part, x)
        unit_x_gated = gate(hit, unit_x)
        root_x_gated = gate(hit, root_x)
        own_x = root_x_gated * root_x_gated
        others_x = gate(hit, excess_x) + (1.0 - hits * own_x)
        lever_x = lever_logits(gate(hit, root_x, False), gate(hit, x, False))
        part_3 = unit_x_gated * (unit_x_gated * others_x)
        part_4 = share_x * torch.where(hit, part_3, part_2 * (lever_x * lever_x))
        grad_x = gain * part_4
    if needs[1]:
        unit_y = lever_probs(part, gate(hit, y))
        root_y_gated = gate(hit, root_y)
        own_y = root_y_gated * root_y_gated
        others_y = gate(hit, excess_y) + (1.0 - hits * own_y)
        lever_y = lever_probs(gate(hit, root_y, False), gate(hit, y, False))
        part_5 = unit_y * (others_y * unit_y)
        part_6 = share_y * torch.where(hit, part_5, part_2 * (lever_y * lever_y))
        grad_y = -gain * part_6
    if needs[3]:
        rate = 8.0 / temperature
        part_7 = row_sum(root_y * (root_y * torch.where(root_y == 0.0, 0.0, u_y)))
        depth_y = row_sum(torch.where(hit, u_y, 0.0)) - hits * share_y * part_7
        part_8 = row_sum(root_x * (root_x * torch.where(root_x == 0.0, 0.0, u_x)))
        depth_x = row_sum(torch.where(hit, u_x, 0.0)) - hits * share_x * part_8
        grad_temperature = (gain * (rate * (depth_y - depth_x))).squeeze(-1)
    return grad_x, grad_y, grad_index, grad_temperature


def log_ratio_probs_logits(
    x: Elements,
    y: Elements,
    index: PerRow,
    temperature: PerRow = 1.0,
    base: float = math.e,
) -> Tensor:
    """log(p / q) at one class, for p from probs x and q from logits y.

        f/log(base)
        f = sum(s*log(p/q))
        p = x**(1/temperature)/sum(x**(1/temperature))
        q = exp(y/temperature)/sum(exp(y/temperature))
        s = (1 if position(x) == index else 0)

    Derived in "KL from samples". Its weakest step is bounded.
    """
    x, y, index, temperature = operands((x, y), (index, temperature))
    unit = 1.0 / math.log(base)
    hit = position(x) == index
    _, _, _, _, _, _, r = compare_probs_logits(gate(hit, x), y, gate(hit, temperature))
    part = torch.where(y == -math.inf, x.new_full((), math.inf), 0.0)
    part_2 = (r + torch.where(x == 0.0, x.new_full((), -math.inf), 0.0)) + part
    picked = row_sum(torch.where(hit, part_2, 0.0))
    return (unit * picked).squeeze(-1)


def log_ratio_probs_logits_grad(
    x: Elements,
    y: Elements,
    index: PerRow,
    temperature: PerRow = 1.0,
    base: float = math.e,
    needs: tuple[bool, ...] = (True, True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `log_ratio_probs_logits` in x, y, index, temperature. Each is None if it
    is not needed, or a label.

        f/log(base)
        f = sum(s*log(p/q))
        p = x**(1/temperature)/sum(x**(1/temperature))
        q = exp(y/temperature)/sum(exp(y/temperature))
        s = (1 if position(x) == index else 0)

    Derived in "KL from samples". Its weakest step is bounded.
    """
    x, y, index, temperature = operands((x, y), (index, temperature))
    grad_x: Tensor | None = None
    grad_y: Tensor | None = None
    grad_index: Tensor | None = None
    grad_temperature: Tensor | None = None
    unit = 1.0 / math.log(base)
    gain = unit / temperature
    peak_x, peak_y, _, _, _, _, _ = compare_probs_logits(x, y, temperature)
    hit = position(x) == index
    hits = row_sum(torch.where(hit, x.new_full((), 1.0), 0.0))
    if needs[0] or needs[1]:
        part = x.new_full((), 1.0)
        part_2 = -hits
    if needs[0] or needs[3]:
        u_x, lo_x = offset_probs(x, peak_x)
        root_x = root_weight(u_x, lo_x, temperature)
        excess_x = total_less_one(x, root_x, peak_x)
        share_x = 1.0 / (1.0 + excess_x)
    if needs[1] or needs[3]:
        u_y, lo_y = offset_logits(y, peak_y)
        root_y = root_weight(u_y, lo_y, temperature)
        excess_y = total_less_one(y, root_y, peak_y)
        share_y = 1.0 / (1.0 + excess_y)
    if needs[0]:
        unit_x = lever_probs(part, gate(hit, x))
        root_x_gated = gate(hit, root_x)
        own_x = root_x_gated * root_x_gated
        others_x = gate(hit, excess_x) + (1.0 - hits * own_x)
        lever_x = lever_probs(gate(hit, root_x, False), gate(hit, x, False))
        part_3 = unit_x * (others_x * unit_x)
        part_4 = share_x * torch.where(hit, part_3, part_2 * (lever_x * lever_x))
        grad_x = gain * part_4
    if needs[1]:
        unit_y = lever_logits(part, y)
        unit_y_gated = gate(hit, unit_y)
        root_y_gated = gate(hit, root_y)
        own_y = root_y_gated * root_y_gated
        others_y = gate(hit, excess_y) + (1.0 - hits * own_y)
        lever_y = lever_logits(gate(hit, root_y, False), gate(hit, y, False))
        part_5 = unit_y_gated * (unit_y_gated * others_y)
        part_6 = share_y * torch.where(hit, part_5, part_2 * (lever_y * lever_y))
        grad_y = -gain * part_6
    if needs[3]:
        rate = 8.0 / temperature
        part_7 = row_sum(root_y * (root_y * torch.where(root_y == 0.0, 0.0, u_y)))
        depth_y = row_sum(torch.where(hit, u_y, 0.0)) - hits * share_y * part_7
        part_8 = row_sum(root_x * (root_x * torch.where(root_x == 0.0, 0.0, u_x)))
        depth_x = row_sum(torch.where(hit, u_x, 0.0)) - hits * share_x * part_8
        grad_temperature = (gain * (rate * (depth_y - depth_x))).squeeze(-1)
    return grad_x, grad_y, grad_index, grad_temperature


def log_ratio_probs_probs(
    x: Elements,
    y: Elements,
    index: PerRow,
    temperature: PerRow = 1.0,
    base: float = math.e,
) -> Tensor:
    """log(p / q) at one class, for p from probs x and q from probs y.

        f/log(base)
        f = sum(s*log(p/q))
        p = x**(1/temperature)/sum(x**(1/temperature))
        q = y**(1/temperature)/sum(y**(1/temperature))
        s = (1 if position(x) == index else 0)

    Derived in "KL from samples". Its weakest step is bounded.
    """
    x, y, index, temperature = operands((x, y), (index, temperature))
    unit = 1.0 / math.log(base)
    hit = position(x) == index
    _, _, _, _, _, _, r = compare_probs_probs(gate(hit, x), y, gate(hit, temperature))
    part = r + torch.where(x == 0.0, x.new_full((), -math.inf), 0.0)
    part_2 = part + torch.where(y == 0.0, x.new_full((), math.inf), 0.0)
    picked = row_sum(torch.where(hit, part_2, 0.0))
    return (unit * picked).squeeze(-1)


def log_ratio_probs_probs_grad(
    x: Elements,
    y: Elements,
    index: PerRow,
    temperature: PerRow = 1.0,
    base: float = math.e,
    needs: tuple[bool, ...] = (True, True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `log_ratio_probs_probs` in x, y, index, temperature. Each is None if it is
    not needed, or a label.

        f/log(base)
        f = sum(s*log(p/q))
        p = x**(1/temperature)/sum(x**(1/temperature))
        q = y**(1/temperature)/sum(y**(1/temperature))
        s = (1 if position(x) == index else 0)

    Derived in "KL from samples". Its weakest step is bounded.
    """
    x, y, index, temperature = operands((x, y), (index, temperature))
    grad_x: Tensor | None = None
    grad_y: Tensor | None = None
    grad_index: Tensor | None = None
    grad_temperature: Tensor | None = None
    unit = 1.0 / math.log(base)
    gain = unit / temperature
    peak_x, peak_y, _, _, _, _, _ = compare_probs_probs(x, y, temperature)
    hit = position(x) == index
    hits = row_sum(torch.where(hit, x.new_full((), 1.0), 0.0))
    if needs[0] or needs[1]:
        part = x.new_full((), 1.0)
        part_2 = -hits
    if needs[0] or needs[3]:
        u_x, lo_x = offset_probs(x, peak_x)
        root_x = root_weight(u_x, lo_x, temperature)
        excess_x = total_less_one(x, root_x, peak_x)
        share_x = 1.0 / (1.0 + excess_x)
    if needs[1] or needs[3]:
        u_y, lo_y = offset_probs(y, peak_y)
        root_y = root_weight(u_y, lo_y, temperature)
        excess_y = total_less_one(y, root_y, peak_y)
        share_y = 1.0 / (1.0 + excess_y)
    if needs[0]:
        unit_x = lever_probs(part, gate(hit, x))
        root_x_gated = gate(hit, root_x)
        own_x = root_x_gated * root_x_gated
        others_x = gate(hit, excess_x) + (1.0 - hits * own_x)
        lever_x = lever_probs(gate(hit, root_x, False), gate(hit, x, False))
        part_3 = unit_x * (others_x * unit_x)
        part_4 = share_x * torch.where(hit, part_3, part_2 * (lever_x * lever_x))
        grad_x = gain * part_4
    if needs[1]:
        unit_y = lever_probs(part, gate(hit, y))
        root_y_gated = gate(hit, root_y)
        own_y = root_y_gated * root_y_gated
        others_y = gate(hit, excess_y) + (1.0 - hits * own_y)
        lever_y = lever_probs(gate(hit, root_y, False), gate(hit, y, False))
        part_5 = unit_y * (others_y * unit_y)
        part_6 = share_y * torch.where(hit, part_5, part_2 * (lever_y * lever_y))
        grad_y = -gain * part_6
    if needs[3]:
        rate = 8.0 / temperature
        part_7 = row_sum(root_y * (root_y * torch.where(root_y == 0.0, 0.0, u_y)))
        depth_y = row_sum(torch.where(hit, u_y, 0.0)) - hits * share_y * part_7
        part_8 = row_sum(root_x * (root_x * torch.where(root_x == 0.0, 0.0, u_x)))
        depth_x = row_sum(torch.where(hit, u_x, 0.0)) - hits * share_x * part_8
        grad_temperature = (gain * (rate * (depth_y - depth_x))).squeeze(-1)
    return grad_x, grad_y, grad_index, grad_temperature
