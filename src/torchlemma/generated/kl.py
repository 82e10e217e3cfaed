# Generated from notebooks/kl.py. Do not edit: change that file and run `make book`.
"""Derived in the chapter "Entropy and KL"."""

import math

import torch
from torch import Tensor

from ._prelude import Elements, PerRow, fma, gate, horner, operands, row_max, row_sum
from .softmax import (
    compare_logits_logits,
    compare_logits_probs,
    compare_probs_logits,
    compare_probs_probs,
    difference_logits_logits,
    difference_logits_probs,
    difference_probs_logits,
    difference_probs_probs,
    gap,
    lever_logits,
    lever_probs,
    offset_logits,
    offset_probs,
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
EPS = {
    torch.float32: -0.9999990463256836,
    torch.float64: -0.9999999999999982,
}


def kl_logits_logits(
    x: Elements,
    y: Elements,
    temperature: PerRow = 1.0,
    base: float = math.e,
) -> Tensor:
    """KL(p || q), for p from logits x and q from logits y.

        KL/log(base)
        KL = sum(p*log(p/q))
        p = exp(x/temperature)/sum(exp(x/temperature))
        q = exp(y/temperature)/sum(exp(y/temperature))

    Derived in "Entropy and KL". Its weakest step is bounded.
    """
    x, y, temperature = operands((x, y), (temperature,))
    dtype = x.dtype
    unit = 1.0 / math.log(base)
    in_p = x > -math.inf
    not_in_q = y == -math.inf
    _, _, root_p, root_q, _, Delta, r = compare_logits_logits(x, y, temperature)
    near = abs(r) < 1.0
    r_gated = gate(near, r)
    scaled = r_gated * gate(near, root_p)
    series = scaled * scaled * horner(r_gated, S_SERIES[dtype])
    part = Delta * root_p
    rate = 8.0 / temperature
    root_p_gated = gate(near, root_p, False)
    pr = gate(near, part, False) * (gate(near, rate, False) * root_p_gated)
    root_q_gated = gate(near, root_q, False)
    direct = pr + (root_q_gated * root_q_gated - root_p_gated * root_p_gated)
    term = torch.where(near, series, direct)
    summed = row_sum(term)
    test = summed == math.inf
    shy = -EPS[dtype] * row_sum(gate(test, root_p) * gate(test, part))
    part_2 = row_sum(torch.where(in_p & not_in_q, x.new_full((), math.inf), 0.0))
    total = part_2 + torch.where(test, gate(test, rate) * shy, summed)
    return (unit * total).squeeze(-1)


def kl_logits_logits_grad(
    x: Elements,
    y: Elements,
    temperature: PerRow = 1.0,
    base: float = math.e,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `kl_logits_logits` in x, y, temperature. Each is None if it is not needed.

        KL/log(base)
        KL = sum(p*log(p/q))
        p = exp(x/temperature)/sum(exp(x/temperature))
        q = exp(y/temperature)/sum(exp(y/temperature))

    Derived in "Entropy and KL". Its weakest step is bounded.
    """
    x, y, temperature = operands((x, y), (temperature,))
    dtype = x.dtype
    grad_x: Tensor | None = None
    grad_y: Tensor | None = None
    grad_temperature: Tensor | None = None
    peak_x, peak_y, root_p, root_q, _, Delta, r = compare_logits_logits(x, y, temperature)
    unit = 1.0 / math.log(base)
    gain = unit / temperature
    if needs[0] or needs[2]:
        anchor = row_max(torch.where(x == row_max(x), y, -math.inf)).detach()
        rough = difference_logits_logits(x, y, peak_x, anchor, x.new_full((), 0.0))
        centre = row_sum(root_p * (root_p * rough)).detach()
        fine = difference_logits_logits(x, y, peak_x, anchor, -centre)
        mean = row_sum(root_p * (fine * root_p))
        deviation = fine - mean
        in_p = x > -math.inf
        not_in_q = y == -math.inf
        near = abs(r) < 1.0
        scaled = r * root_p
        series = scaled * scaled * horner(r, S_SERIES[dtype])
        part = Delta * root_p
        rate = 8.0 / temperature
        pr = part * (rate * root_p)
        direct = pr + (root_q * root_q - root_p * root_p)
        term = torch.where(near, series, direct)
        summed = row_sum(term)
        shy = -EPS[dtype] * row_sum(root_p * part)
        part_2 = row_sum(torch.where(in_p & not_in_q, x.new_full((), math.inf), 0.0))
        total = part_2 + torch.where(summed == math.inf, rate * shy, summed)
        finite = torch.where(total == math.inf, x.new_full((), 0.0), 1.0)
        root = finite * root_p
    if needs[1] or needs[2]:
        gap_qp = gap(root_p, r, root_q)
    if needs[0]:
        lever_x = lever_logits(root, x)
        steep = gain * rate
        grad_x = deviation * lever_x * (steep * lever_x)
    if needs[1]:
        part_3 = torch.sqrt(gain)
        lever_q = part_3 * lever_logits(root_q, y)
        drift = row_sum(gap_qp)
        lever_p = part_3 * lever_logits(root_p, y)
        grad_y = fma(lever_q, -drift * lever_q, gap(lever_p, r, lever_q))
    if needs[2]:
        pull = deviation * root * (rate * root)
        test = root_p == 0.0
        u, _ = offset_logits(gate(test, x, False), gate(test, peak_x, False))
        u_p = torch.where(test, 0.0, u)
        test_2 = root_q == 0.0
        v, _ = offset_logits(gate(test_2, y, False), gate(test_2, peak_y, False))
        v_q = torch.where(test_2, 0.0, v)
        heat = row_sum(pull * u_p + v_q * (finite * gap_qp))
        grad_temperature = (-gain * heat * rate).squeeze(-1)
    return grad_x, grad_y, grad_temperature


def kl_logits_probs(
    x: Elements,
    y: Elements,
    temperature: PerRow = 1.0,
    base: float = math.e,
) -> Tensor:
    """KL(p || q), for p from logits x and q from probs y.

        KL/log(base)
        KL = sum(p*log(p/q))
        p = exp(x/temperature)/sum(exp(x/temperature))
        q = y**(1/temperature)/sum(y**(1/temperature))

    Derived in "Entropy and KL". Its weakest step is bounded.
    """
    x, y, temperature = operands((x, y), (temperature,))
    dtype = x.dtype
    unit = 1.0 / math.log(base)
    in_p = x > -math.inf
    not_in_q = y == 0.0
    _, _, root_p, root_q, _, Delta, r = compare_logits_probs(x, y, temperature)
    near = abs(r) < 1.0
    r_gated = gate(near, r)
    scaled = r_gated * gate(near, root_p)
    series = scaled * scaled * horner(r_gated, S_SERIES[dtype])
    part = Delta * root_p
    rate = 8.0 / temperature
    root_p_gated = gate(near, root_p, False)
    pr = gate(near, part, False) * (gate(near, rate, False) * root_p_gated)
    root_q_gated = gate(near, root_q, False)
    direct = pr + (root_q_gated * root_q_gated - root_p_gated * root_p_gated)
    term = torch.where(near, series, direct)
    summed = row_sum(term)
    test = summed == math.inf
    shy = -EPS[dtype] * row_sum(gate(test, root_p) * gate(test, part))
    part_2 = row_sum(torch.where(in_p & not_in_q, x.new_full((), math.inf), 0.0))
    total = part_2 + torch.where(test, gate(test, rate) * shy, summed)
    return (unit * total).squeeze(-1)


def kl_logits_probs_grad(
    x: Elements,
    y: Elements,
    temperature: PerRow = 1.0,
    base: float = math.e,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `kl_logits_probs` in x, y, temperature. Each is None if it is not needed.

        KL/log(base)
        KL = sum(p*log(p/q))
        p = exp(x/temperature)/sum(exp(x/temperature))
        q = y**(1/temperature)/sum(y**(1/temperature))

    Derived in "Entropy and KL". Its weakest step is bounded.
    """
    x, y, temperature = operands((x, y), (temperature,))
    dtype = x.dtype
    grad_x: Tensor | None = None
    grad_y: Tensor | None = None
    grad_temperature: Tensor | None = None
    peak_x, peak_y, root_p, root_q, _, Delta, r = compare_logits_probs(x, y, temperature)
    unit = 1.0 / math.log(base)
    gain = unit / temperature
    if needs[0] or needs[2]:
        anchor = row_max(torch.where(x == row_max(x), y, -math.inf)).detach()
        rough = difference_logits_probs(x, y, peak_x, anchor, x.new_full((), 0.0))
        centre = row_sum(root_p * (root_p * rough)).detach()
        fine = difference_logits_probs(x, y, peak_x, anchor, -centre)
        mean = row_sum(root_p * (fine * root_p))
        deviation = fine - mean
        in_p = x > -math.inf
        not_in_q = y == 0.0
        near = abs(r) < 1.0
        scaled = r * root_p
        series = scaled * scaled * horner(r, S_SERIES[dtype])
        part = Delta * root_p
        rate = 8.0 / temperature
        pr = part * (rate * root_p)
        direct = pr + (root_q * root_q - root_p * root_p)
        term = torch.where(near, series, direct)
        summed = row_sum(term)
        shy = -EPS[dtype] * row_sum(root_p * part)
        part_2 = row_sum(torch.where(in_p & not_in_q, x.new_full((), math.inf), 0.0))
        total = part_2 + torch.where(summed == math.inf, rate * shy, summed)
        finite = torch.where(total == math.inf, x.new_full((), 0.0), 1.0)
        root = finite * root_p
    if needs[1] or needs[2]:
        gap_qp = gap(root_p, r, root_q)
    if needs[0]:
        lever_x = lever_logits(root, x)
        steep = gain * rate
        grad_x = deviation * lever_x * (steep * lever_x)
    if needs[1]:
        part_3 = torch.sqrt(gain)
        lever_q = part_3 * lever_probs(root_q, y)
        drift = row_sum(gap_qp)
        lever_p = part_3 * lever_probs(root_p, y)
        grad_y = fma(lever_q, -drift * lever_q, gap(lever_p, r, lever_q))
    if needs[2]:
        pull = deviation * root * (rate * root)
        test = root_p == 0.0
        u, _ = offset_logits(gate(test, x, False), gate(test, peak_x, False))
        u_p = torch.where(test, 0.0, u)
        test_2 = root_q == 0.0
        v, _ = offset_probs(gate(test_2, y, False), gate(test_2, peak_y, False))
        v_q = torch.where(test_2, 0.0, v)
        heat = row_sum(pull * u_p + v_q * (finite * gap_qp))
        grad_temperature = (-gain * heat * rate).squeeze(-1)
    return grad_x, grad_y, grad_temperature


def kl_probs_logits(
    x: Elements,
    y: Elements,
    temperature: PerRow = 1.0,
    base: float = math.e,
) -> Tensor:
    """KL(p || q), for p from probs x and q from logits y.

        KL/log(base)
        KL = sum(p*log(p/q))
        p = x**(1/temperature)/sum(x**(1/temperature))
        q = exp(y/temperature)/sum(exp(y/temperature))

    Derived in "Entropy and KL". Its weakest step is bounded.
    """
    x, y, temperature = operands((x, y), (temperature,))
    dtype = x.dtype
    unit = 1.0 / math.log(base)
    in_p = x > 0.0
    not_in_q = y == -math.inf
    _, _, root_p, root_q, _, Delta, r = compare_probs_logits(x, y, temperature)
    near = abs(r) < 1.0
    r_gated = gate(near, r)
    scaled = r_gated * gate(near, root_p)
    series = scaled * scaled * horner(r_gated, S_SERIES[dtype])
    part = Delta * root_p
    rate = 8.0 / temperature
    root_p_gated = gate(near, root_p, False)
    pr = gate(near, part, False) * (gate(near, rate, False) * root_p_gated)
    root_q_gated = gate(near, root_q, False)
    direct = pr + (root_q_gated * root_q_gated - root_p_gated * root_p_gated)
    term = torch.where(near, series, direct)
    summed = row_sum(term)
    test = summed == math.inf
    shy = -EPS[dtype] * row_sum(gate(test, root_p) * gate(test, part))
    part_2 = row_sum(torch.where(in_p & not_in_q, x.new_full((), math.inf), 0.0))
    total = part_2 + torch.where(test, gate(test, rate) * shy, summed)
    return (unit * total).squeeze(-1)


def kl_probs_logits_grad(
    x: Elements,
    y: Elements,
    temperature: PerRow = 1.0,
    base: float = math.e,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `kl_probs_logits` in x, y, temperature. Each is None if it is not needed.

        KL/log(base)
        KL = sum(p*log(p/q))
        p = x**(1/temperature)/sum(x**(1/temperature))
        q = exp(y/temperature)/sum(exp(y/temperature))

    Derived in "Entropy and KL". Its weakest step is bounded.
    """
    x, y, temperature = operands((x, y), (temperature,))
    dtype = x.dtype
    grad_x: Tensor | None = None
    grad_y: Tensor | None = None
    grad_temperature: Tensor | None = None
    peak_x, peak_y, root_p, root_q, _, Delta, r = compare_probs_logits(x, y, temperature)
    unit = 1.0 / math.log(base)
    gain = unit / temperature
    if needs[0] or needs[2]:
        anchor = row_max(torch.where(x == row_max(x), y, -math.inf)).detach()
        rough = difference_probs_logits(x, y, peak_x, anchor, x.new_full((), 0.0))
        centre = row_sum(root_p * (root_p * rough)).detach()
        fine = difference_probs_logits(x, y, peak_x, anchor, -centre)
        mean = row_sum(root_p * (fine * root_p))
        deviation = fine - mean
        in_p = x > 0.0
        not_in_q = y == -math.inf
        near = abs(r) < 1.0
        scaled = r * root_p
        series = scaled * scaled * horner(r, S_SERIES[dtype])
        part = Delta * root_p
        rate = 8.0 / temperature
        pr = part * (rate * root_p)
        direct = pr + (root_q * root_q - root_p * root_p)
        term = torch.where(near, series, direct)
        summed = row_sum(term)
        shy = -EPS[dtype] * row_sum(root_p * part)
        part_2 = row_sum(torch.where(in_p & not_in_q, x.new_full((), math.inf), 0.0))
        total = part_2 + torch.where(summed == math.inf, rate * shy, summed)
        finite = torch.where(total == math.inf, x.new_full((), 0.0), 1.0)
        root = finite * root_p
    if needs[1] or needs[2]:
        gap_qp = gap(root_p, r, root_q)
    if needs[0]:
        lever_x = lever_probs(root, x)
        steep = gain * rate
        grad_x = deviation * lever_x * (steep * lever_x)
    if needs[1]:
        part_3 = torch.sqrt(gain)
        lever_q = part_3 * lever_logits(root_q, y)
        drift = row_sum(gap_qp)
        lever_p = part_3 * lever_logits(root_p, y)
        grad_y = fma(lever_q, -drift * lever_q, gap(lever_p, r, lever_q))
    if needs[2]:
        pull = deviation * root * (rate * root)
        test = root_p == 0.0
        u, _ = offset_probs(gate(test, x, False), gate(test, peak_x, False))
        u_p = torch.where(test, 0.0, u)
        test_2 = root_q == 0.0
        v, _ = offset_logits(gate(test_2, y, False), gate(test_2, peak_y, False))
        v_q = torch.where(test_2, 0.0, v)
        heat = row_sum(pull * u_p + v_q * (finite * gap_qp))
        grad_temperature = (-gain * heat * rate).squeeze(-1)
    return grad_x, grad_y, grad_temperature


def kl_probs_probs(
    x: Elements,
    y: Elements,
    temperature: PerRow = 1.0,
    base: float = math.e,
) -> Tensor:
    """KL(p || q), for p from probs x and q from probs y.

        KL/log(base)
        KL = sum(p*log(p/q))
        p = x**(1/temperature)/sum(x**(1/temperature))
        q = y**(1/temperature)/sum(y**(1/temperature))

    Derived in "Entropy and KL". Its weakest step is bounded.
    """
    x, y, temperature = operands((x, y), (temperature,))
    dtype = x.dtype
    unit = 1.0 / math.log(base)
    in_p = x > 0.0
    not_in_q = y == 0.0
    _, _, root_p, root_q, _, Delta, r = compare_probs_probs(x, y, temperature)
    near = abs(r) < 1.0
    r_gated = gate(near, r)
    scaled = r_gated * gate(near, root_p)
    series = scaled * scaled * horner(r_gated, S_SERIES[dtype])
    part = Delta * root_p
    rate = 8.0 / temperature
    root_p_gated = gate(near, root_p, False)
    pr = gate(near, part, False) * (gate(near, rate, False) * root_p_gated)
    root_q_gated = gate(near, root_q, False)
    direct = pr + (root_q_gated * root_q_gated - root_p_gated * root_p_gated)
    term = torch.where(near, series, direct)
    summed = row_sum(term)
    test = summed == math.inf
    shy = -EPS[dtype] * row_sum(gate(test, root_p) * gate(test, part))
    part_2 = row_sum(torch.where(in_p & not_in_q, x.new_full((), math.inf), 0.0))
    total = part_2 + torch.where(test, gate(test, rate) * shy, summed)
    return (unit * total).squeeze(-1)


def kl_probs_probs_grad(
    x: Elements,
    y: Elements,
    temperature: PerRow = 1.0,
    base: float = math.e,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `kl_probs_probs` in x, y, temperature. Each is None if it is not needed.

        KL/log(base)
        KL = sum(p*log(p/q))
        p = x**(1/temperature)/sum(x**(1/temperature))
        q = y**(1/temperature)/sum(y**(1/temperature))

    Derived in "Entropy and KL". Its weakest step is bounded.
    """
    x, y, temperature = operands((x, y), (temperature,))
    dtype = x.dtype
    grad_x: Tensor | None = None
    grad_y: Tensor | None = None
    grad_temperature: Tensor | None = None
    peak_x, peak_y, root_p, root_q, _, Delta, r = compare_probs_probs(x, y, temperature)
    unit = 1.0 / math.log(base)
    gain = unit / temperature
    if needs[0] or needs[2]:
        anchor = row_max(torch.where(x == row_max(x), y, -math.inf)).detach()
        rough = difference_probs_probs(x, y, peak_x, anchor, x.new_full((), 0.0))
        centre = row_sum(root_p * (root_p * rough)).detach()
        fine = difference_probs_probs(x, y, peak_x, anchor, -centre)
        mean = row_sum(root_p * (fine * root_p))
        deviation = fine - mean
        in_p = x > 0.0
        not_in_q = y == 0.0
        near = abs(r) < 1.0
        scaled = r * root_p
        series = scaled * scaled * horner(r, S_SERIES[dtype])
        part = Delta * root_p
        rate = 8.0 / temperature
        pr = part * (rate * root_p)
        direct = pr + (root_q * root_q - root_p * root_p)
        term = torch.where(near, series, direct)
        summed = row_sum(term)
        shy = -EPS[dtype] * row_sum(root_p * part)
        part_2 = row_sum(torch.where(in_p & not_in_q, x.new_full((), math.inf), 0.0))
        total = part_2 + torch.where(summed == math.inf, rate * shy, summed)
        finite = torch.where(total == math.inf, x.new_full((), 0.0), 1.0)
        root = finite * root_p
    if needs[1] or needs[2]:
        gap_qp = gap(root_p, r, root_q)
    if needs[0]:
        lever_x = lever_probs(root, x)
        steep = gain * rate
        grad_x = deviation * lever_x * (steep * lever_x)
    if needs[1]:
        part_3 = torch.sqrt(gain)
        lever_q = part_3 * lever_probs(root_q, y)
        drift = row_sum(gap_qp)
        lever_p = part_3 * lever_probs(root_p, y)
        grad_y = fma(lever_q, -drift * lever_q, gap(lever_p, r, lever_q))
    if needs[2]:
        pull = deviation * root * (rate * root)
        test = root_p == 0.0
        u, _ = offset_probs(gate(test, x, False), gate(test, peak_x, False))
        u_p = torch.where(test, 0.0, u)
        test_2 = root_q == 0.0
        v, _ = offset_probs(gate(test_2, y, False), gate(test_2, peak_y, False))
        v_q = torch.where(test_2, 0.0, v)
        heat = row_sum(pull * u_p + v_q * (finite * gap_qp))
        grad_temperature = (-gain * heat * rate).squeeze(-1)
    return grad_x, grad_y, grad_temperature
