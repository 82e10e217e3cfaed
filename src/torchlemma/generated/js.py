# Generated from notebooks/js.py. Do not edit: change that file and run `make book`.
"""Derived in the chapter "Jensen-Shannon"."""

import math

import torch
from torch import Tensor

from ._prelude import Elements, PerRow, choose, fma, gate, horner, operands, row_max, row_sum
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
    root_weight,
)

S_SERIES = {
    torch.float32: (
        0.136293426156044,
        -0.14607584476470947,
        0.12022077292203903,
        -0.1389327198266983,
        0.16691498458385468,
        -0.20015814900398254,
        0.24999554455280304,
        -0.3333316445350647,
        0.5,
    ),
    torch.float64: (
        0.09618038351145083,
        -0.09710983749418718,
        0.030646675734677883,
        -0.03483681801673146,
        0.05945793293408072,
        -0.0621815077591814,
        0.062024008581789615,
        -0.06628778692390834,
        0.0714653820472487,
        -0.076949733091919,
        0.08333151892521773,
        -0.09090792390300849,
        0.10000005548694617,
        -0.11111114168339764,
        0.12499999901331021,
        -0.14285714241824518,
        0.16666666667564425,
        -0.20000000000288304,
        0.2499999999999682,
        -0.33333333333332776,
        0.5,
    ),
}
FAINT = {
    torch.float32: 8.470329472543003e-22,
    torch.float64: 1.1653657392500323e-156,
}
CAP = {
    torch.float32: 1.8014398509481984e+16,
    torch.float64: 1.3093562431584567e+151,
}
LIFT_SQUARED = {
    torch.float32: 3.2451855365842673e+32,
    torch.float64: 1.7144137714980277e+302,
}
LIFT = {
    torch.float32: 1.8014398509481984e+16,
    torch.float64: 1.3093562431584567e+151,
}
FLOOR = {
    torch.float32: 3.009265538105056e-36,
    torch.float64: 4.5569512622227484e-305,
}


def js_term(root_p: Tensor, root_q: Tensor, r: Tensor, mixture: float) -> Tensor:
    """One class's part of the Jensen-Shannon divergence, over w (1 - w).

        given r = log(root_p**2/root_q**2)
        term = (root_p**2*mixture*log(root_p**2/(root_p**2*mixture + root_q**2*(1 - mixture))) +
            root_q**2*(1 - mixture)*log(root_q**2/(root_p**2*mixture + root_q**2*(1 -
            mixture))))/(mixture*(1 - mixture))

    Derived in "Jensen-Shannon". Its weakest step is bounded.
    """
    dtype = root_p.dtype
    q_leads = r < 0.0
    depth = torch.where(q_leads, r, -r)
    lack = torch.expm1(depth)
    complement = 1.0 - mixture
    other = torch.where(q_leads, root_p.new_full((), mixture), complement)
    z = lack * other
    near_first = abs(z) < 0.375
    root = torch.where(q_leads, root_q, root_p)
    part = lack * root
    square = part * part
    part_2 = root * root
    rho = torch.exp(depth)
    omega = torch.where(q_leads, root_p.new_full((), complement), mixture)
    mu = fma(other, rho, omega)
    log_mu = torch.log(mu)
    part_3 = 1.0 / mixture
    part_4 = 1.0 / complement
    per_other = torch.where(q_leads, root_p.new_full((), part_3), part_4)
    part_5 = horner(gate(near_first, z), S_SERIES[dtype])
    part_6 = gate(near_first, log_mu, False) * per_other
    part_7 = gate(near_first, lack, False) - part_6
    part_8 = other * gate(near_first, square) * part_5
    part_9 = gate(near_first, part_2, False) * part_7
    first = torch.where(near_first, part_8, part_9)
    near_second = abs(lack * omega) < 0.375 * rho
    part_10 = -lack
    rho_gated = gate(near_second, rho)
    per_omega = torch.where(q_leads, root_p.new_full((), part_4), part_3)
    depth_2 = torch.where(rho == 0.0, 0.0, gate(near_second, depth, False))
    part_11 = horner(gate(near_second, part_10) * omega / rho_gated, S_SERIES[dtype])
    part_12 = depth_2 - gate(near_second, log_mu, False)
    part_13 = per_omega * gate(near_second, rho, False)
    part_14 = fma(part_13, part_12, gate(near_second, part_10, False))
    part_15 = gate(near_second, square) * part_11 * (omega / rho_gated)
    part_16 = gate(near_second, part_2, False) * part_14
    second = torch.where(near_second, part_15, part_16)
    term = first + second
    return term


def js_slope(
    root_p: Tensor,
    root_q: Tensor,
    r: Tensor,
    ratio0: Tensor,
    away: Tensor,
    mixture: float,
    complement: float,
) -> Tensor:
    """log(p / m), less its value where q / p is the square of ratio0.

        given r = log(root_p**2/root_q**2)
        given away = log(ratio0**2*root_p**2/root_q**2)
        given complement = 1 - mixture
        psi = log((mixture + ratio0**2*(1 - mixture))/(mixture + root_q**2*(1 - mixture)/root_p**2))

    Derived in "Jensen-Shannon". Its weakest step is bounded.
    """
    dtype = root_p.dtype
    test = root_p < FAINT[dtype]
    part = CAP[dtype] * root_p
    B = fma(complement, ratio0 * ratio0, mixture)
    fits = root_q < part
    part_2 = gate(fits, root_q) / gate(fits, gate(test, root_p, False))
    ratio = torch.where(fits, part_2, CAP[dtype])
    rho = ratio * ratio
    A = fma(complement, rho, mixture)
    huge = (part <= root_q) | (5.0 * B < A)
    ratio0_gated = gate(huge, gate(test, ratio0, False), False)
    change = complement * gap(ratio0_gated, away, gate(huge, ratio, False))
    rising = change > 0.0
    part_3 = torch.where(rising, change, -gate(rising, change, False))
    above = torch.where(huge, mixture, part_3)
    B_gated = gate(huge, gate(test, B, False), False)
    part_4 = torch.where(rising, B_gated, gate(huge, A, False))
    below = torch.where(huge, complement * gate(huge, rho), part_4)
    fraction = above / below
    size = torch.log1p(fraction)
    part_5 = (torch.log(B / complement) + r) - size
    signed = torch.where(huge, part_5, torch.where(rising, -size, size))
    psi = torch.where(test, 0.0, signed)
    return psi


def js_logits_logits(
    x: Elements,
    y: Elements,
    temperature: PerRow = 1.0,
    mixture: float = 0.5,
    rescale: float = False,
    distance: float = False,
    base: float = math.e,
) -> Tensor:
    """The JS divergence or distance, for logits x and logits y.

        (sqrt(R)*sqrt(c) if distance != 0 else R*c)
        c = (1 if rescale != 0 else mixture*(1 - mixture))/log(base)
        R = sum(mixture*p*log(p/m) + q*(1 - mixture)*log(q/m))/(mixture*(1 - mixture))
        p = exp(x/temperature)/sum(exp(x/temperature))
        q = exp(y/temperature)/sum(exp(y/temperature))
        m = mixture*p + q*(1 - mixture)

    Derived in "Jensen-Shannon". Its weakest step is bounded.
    """
    x, y, temperature = operands((x, y), (temperature,))
    dtype = x.dtype
    part = mixture * (1.0 - mixture)
    w = choose(part == 0.0, 0.5, mixture)
    part_2 = -w
    part_3 = 1.0 - w
    c = choose(rescale != 0.0, 1.0, part) / math.log(base)
    part_5 = part_2 * math.log(w) - part_3 * math.log1p(part_2)
    part_4 = LIFT_SQUARED[dtype] * part_5 * (c / (w * part_3))
    _, _, root_p, root_q, _, _, r = compare_logits_logits(x, y, temperature)
    lifted_p = LIFT[dtype] * root_p
    lifted_q = LIFT[dtype] * root_q
    total = row_sum(js_term(lifted_p, lifted_q, r, w))
    unbounded = c * total
    bounded = torch.where(part_4 < unbounded, part_4, unbounded)
    test = bounded == 0.0
    part_6 = torch.sqrt(gate(test, bounded, False)) / LIFT[dtype]
    root = torch.where(test, 0.0, part_6)
    return choose(distance != 0.0, root, bounded / LIFT_SQUARED[dtype]).squeeze(-1)


def js_logits_logits_grad(
    x: Elements,
    y: Elements,
    temperature: PerRow = 1.0,
    mixture: float = 0.5,
    rescale: float = False,
    distance: float = False,
    base: float = math.e,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `js_logits_logits` in x, y, temperature. Each is None if it is not needed.

        (sqrt(R)*sqrt(c) if distance != 0 else R*c)
        c = (1 if rescale != 0 else mixture*(1 - mixture))/log(base)
        R = sum(mixture*p*log(p/m) + q*(1 - mixture)*log(q/m))/(mixture*(1 - mixture))
        p = exp(x/temperature)/sum(exp(x/temperature))
        q = exp(y/temperature)/sum(exp(y/temperature))
        m = mixture*p + q*(1 - mixture)

    Derived in "Jensen-Shannon". Its weakest step is assumed.
    """
    x, y, temperature = operands((x, y), (temperature,))
    dtype = x.dtype
    grad_x: Tensor | None = None
    grad_y: Tensor | None = None
    grad_temperature: Tensor | None = None
    part = mixture * (1.0 - mixture)
    c = choose(rescale != 0.0, 1.0, part) / math.log(base)
    w = choose(part == 0.0, 0.5, mixture)
    part_2 = -w
    part_3 = 1.0 - w
    part_5 = part_2 * math.log(w) - part_3 * math.log1p(part_2)
    part_4 = LIFT_SQUARED[dtype] * part_5 * (c / (w * part_3))
    peak_x, peak_y, root_p, root_q, shift, _, r = compare_logits_logits(x, y, temperature)
    lifted_p = LIFT[dtype] * root_p
    lifted_q = LIFT[dtype] * root_q
    total = row_sum(js_term(lifted_p, lifted_q, r, w))
    unbounded = c * total
    bounded = torch.where(part_4 < unbounded, part_4, unbounded)
    test = bounded == 0.0
    part_6 = torch.sqrt(gate(test, bounded, False)) / LIFT[dtype]
    root = torch.where(test, 0.0, part_6)
    divisor = torch.where(root < FLOOR[dtype], FLOOR[dtype], root)
    part_7 = c * choose(distance != 0.0, 0.5 / divisor, 1.0)
    spread = 4.0 * total / LIFT_SQUARED[dtype]
    test_2 = spread < 1.0
    rate = 8.0 / temperature
    part_8 = 0.5 * rate
    if needs[0] or needs[1]:
        part_9 = 1.0 / temperature
    if needs[0] or needs[2]:
        match_x = row_max(torch.where(x == row_max(x), y, -math.inf)).detach()
        fall, _ = offset_logits(match_x, peak_y)
        close_x = test_2 & (spread < abs(rate * (fall - shift)))
        anchor_x = torch.where(close_x, peak_y, match_x).detach()
        drop, lo = offset_logits(anchor_x, peak_y)
        kept_x = torch.where(close_x, shift, 0.0).detach()
        part_10 = torch.exp(part_8 * (kept_x - shift))
        ratio_x = root_weight(drop, lo, temperature) * part_10
        away_x = rate * difference_logits_logits(x, y, peak_x, anchor_x, kept_x)
        part_11 = js_slope(lifted_p, lifted_q, r, ratio_x, away_x, w, part_3)
        psi_x = part_7 / part_3 * part_11
        mean_x = row_sum(root_p * (psi_x * root_p))
        deviation_x = psi_x - mean_x
    if needs[1] or needs[2]:
        match_y = row_max(torch.where(y == row_max(y), x, -math.inf)).detach()
        fall_2, _ = offset_logits(match_y, peak_x)
        close_y = test_2 & (spread < abs(rate * (fall_2 + shift)))
        anchor_y = torch.where(close_y, peak_x, match_y).detach()
        drop_2, lo_2 = offset_logits(anchor_y, peak_x)
        kept_y = torch.where(close_y, -shift, 0.0).detach()
        part_12 = root_weight(drop_2, lo_2, temperature)
        ratio_y = part_12 * torch.exp(part_8 * (kept_y + shift))
        away_y = -rate * difference_logits_logits(x, y, anchor_y, peak_y, -kept_y)
        part_13 = js_slope(lifted_q, lifted_p, -r, ratio_y, away_y, part_3, w)
        psi_y = part_7 / w * part_13
        mean_y = row_sum(root_q * (psi_y * root_q))
        deviation_y = psi_y - mean_y
    if needs[0]:
        lever_x = lever_logits(root_p, x)
        grad_x = deviation_x * lever_x * (part_9 * lever_x)
    if needs[1]:
        lever_y = lever_logits(root_q, y)
        grad_y = deviation_y * lever_y * (part_9 * lever_y)
    if needs[2]:
        test_3 = root_p == 0.0
        u_x, _ = offset_logits(gate(test_3, x, False), gate(test_3, peak_x, False))
        test_4 = root_q == 0.0
        u_y, _ = offset_logits(gate(test_4, y, False), gate(test_4, peak_y, False))
        part_14 = deviation_x * root_p * (root_p * torch.where(test_3, 0.0, u_x))
        part_15 = deviation_y * root_q * (root_q * torch.where(test_4, 0.0, u_y))
        heat = row_sum(part_14 + part_15)
        grad_temperature = (-heat * rate / temperature).squeeze(-1)
    return grad_x, grad_y, grad_temperature


def js_logits_probs(
    x: Elements,
    y: Elements,
    temperature: PerRow = 1.0,
    mixture: float = 0.5,
    rescale: float = False,
    distance: float = False,
    base: float = math.e,
) -> Tensor:
    """The JS divergence or distance, for logits x and probs y.

        (sqrt(R)*sqrt(c) if distance != 0 else R*c)
        c = (1 if rescale != 0 else mixture*(1 - mixture))/log(base)
        R = sum(mixture*p*log(p/m) + q*(1 - mixture)*log(q/m))/(mixture*(1 - mixture))
        p = exp(x/temperature)/sum(exp(x/temperature))
        q = y**(1/temperature)/sum(y**(1/temperature))
        m = mixture*p + q*(1 - mixture)

    Derived in "Jensen-Shannon". Its weakest step is bounded.
    """
    x, y, temperature = operands((x, y), (temperature,))
    dtype = x.dtype
    part = mixture * (1.0 - mixture)
    w = choose(part == 0.0, 0.5, mixture)
    part_2 = -w
    part_3 = 1.0 - w
    c = choose(rescale != 0.0, 1.0, part) / math.log(base)
    part_5 = part_2 * math.log(w) - part_3 * math.log1p(part_2)
    part_4 = LIFT_SQUARED[dtype] * part_5 * (c / (w * part_3))
    _, _, root_p, root_q, _, _, r = compare_logits_probs(x, y, temperature)
    lifted_p = LIFT[dtype] * root_p
    lifted_q = LIFT[dtype] * root_q
    total = row_sum(js_term(lifted_p, lifted_q, r, w))
    unbounded = c * total
    bounded = torch.where(part_4 < unbounded, part_4, unbounded)
    test = bounded == 0.0
    part_6 = torch.sqrt(gate(test, bounded, False)) / LIFT[dtype]
    root = torch.where(test, 0.0, part_6)
    return choose(distance != 0.0, root, bounded / LIFT_SQUARED[dtype]).squeeze(-1)


def js_logits_probs_grad(
    x: Elements,
    y: Elements,
    temperature: PerRow = 1.0,
    mixture: float = 0.5,
    rescale: float = False,
    distance: float = False,
    base: float = math.e,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `js_logits_probs` in x, y, temperature. Each is None if it is not needed.

        (sqrt(R)*sqrt(c) if distance != 0 else R*c)
        c = (1 if rescale != 0 else mixture*(1 - mixture))/log(base)
        R = sum(mixture*p*log(p/m) + q*(1 - mixture)*log(q/m))/(mixture*(1 - mixture))
        p = exp(x/temperature)/sum(exp(x/temperature))
        q = y**(1/temperature)/sum(y**(1/temperature))
        m = mixture*p + q*(1 - mixture)

    Derived in "Jensen-Shannon". Its weakest step is assumed.
    """
    x, y, temperature = operands((x, y), (temperature,))
    dtype = x.dtype
    grad_x: Tensor | None = None
    grad_y: Tensor | None = None
    grad_temperature: Tensor | None = None
    part = mixture * (1.0 - mixture)
    c = choose(rescale != 0.0, 1.0, part) / math.log(base)
    w = choose(part == 0.0, 0.5, mixture)
    part_2 = -w
    part_3 = 1.0 - w
    part_5 = part_2 * math.log(w) - part_3 * math.log1p(part_2)
    part_4 = LIFT_SQUARED[dtype] * part_5 * (c / (w * part_3))
    peak_x, peak_y, root_p, root_q, shift, _, r = compare_logits_probs(x, y, temperature)
    lifted_p = LIFT[dtype] * root_p
    lifted_q = LIFT[dtype] * root_q
    total = row_sum(js_term(lifted_p, lifted_q, r, w))
    unbounded = c * total
    bounded = torch.where(part_4 < unbounded, part_4, unbounded)
    test = bounded == 0.0
    part_6 = torch.sqrt(gate(test, bounded, False)) / LIFT[dtype]
    root = torch.where(test, 0.0, part_6)
    divisor = torch.where(root < FLOOR[dtype], FLOOR[dtype], root)
    part_7 = c * choose(distance != 0.0, 0.5 / divisor, 1.0)
    spread = 4.0 * total / LIFT_SQUARED[dtype]
    test_2 = spread < 1.0
    rate = 8.0 / temperature
    part_8 = 0.5 * rate
    if needs[0] or needs[1]:
        part_9 = 1.0 / temperature
    if needs[0] or needs[2]:
        match_x = row_max(torch.where(x == row_max(x), y, -math.inf)).detach()
        fall, _ = offset_probs(match_x, peak_y)
        close_x = test_2 & (spread < abs(rate * (fall - shift)))
        anchor_x = torch.where(close_x, peak_y, match_x).detach()
        drop, lo = offset_probs(anchor_x, peak_y)
        kept_x = torch.where(close_x, shift, 0.0).detach()
        part_10 = torch.exp(part_8 * (kept_x - shift))
        ratio_x = root_weight(drop, lo, temperature) * part_10
        away_x = rate * difference_logits_probs(x, y, peak_x, anchor_x, kept_x)
        part_11 = js_slope(lifted_p, lifted_q, r, ratio_x, away_x, w, part_3)
        psi_x = part_7 / part_3 * part_11
        mean_x = row_sum(root_p * (psi_x * root_p))
        deviation_x = psi_x - mean_x
    if needs[1] or needs[2]:
        match_y = row_max(torch.where(y == row_max(y), x, -math.inf)).detach()
        fall_2, _ = offset_logits(match_y, peak_x)
        close_y = test_2 & (spread < abs(rate * (fall_2 + shift)))
        anchor_y = torch.where(close_y, peak_x, match_y).detach()
        drop_2, lo_2 = offset_logits(anchor_y, peak_x)
        kept_y = torch.where(close_y, -shift, 0.0).detach()
        part_12 = root_weight(drop_2, lo_2, temperature)
        ratio_y = part_12 * torch.exp(part_8 * (kept_y + shift))
        away_y = -rate * difference_logits_probs(x, y, anchor_y, peak_y, -kept_y)
        part_13 = js_slope(lifted_q, lifted_p, -r, ratio_y, away_y, part_3, w)
        psi_y = part_7 / w * part_13
        mean_y = row_sum(root_q * (psi_y * root_q))
        deviation_y = psi_y - mean_y
    if needs[0]:
        lever_x = lever_logits(root_p, x)
        grad_x = deviation_x * lever_x * (part_9 * lever_x)
    if needs[1]:
        lever_y = lever_probs(root_q, y)
        grad_y = deviation_y * lever_y * (part_9 * lever_y)
    if needs[2]:
        test_3 = root_p == 0.0
        u_x, _ = offset_logits(gate(test_3, x, False), gate(test_3, peak_x, False))
        test_4 = root_q == 0.0
        u_y, _ = offset_probs(gate(test_4, y, False), gate(test_4, peak_y, False))
        part_14 = deviation_x * root_p * (root_p * torch.where(test_3, 0.0, u_x))
        part_15 = deviation_y * root_q * (root_q * torch.where(test_4, 0.0, u_y))
        heat = row_sum(part_14 + part_15)
        grad_temperature = (-heat * rate / temperature).squeeze(-1)
    return grad_x, grad_y, grad_temperature


def js_probs_logits(
    x: Elements,
    y: Elements,
    temperature: PerRow = 1.0,
    mixture: float = 0.5,
    rescale: float = False,
    distance: float = False,
    base: float = math.e,
) -> Tensor:
    """The JS divergence or distance, for probs x and logits y.

        (sqrt(R)*sqrt(c) if distance != 0 else R*c)
        c = (1 if rescale != 0 else mixture*(1 - mixture))/log(base)
        R = sum(mixture*p*log(p/m) + q*(1 - mixture)*log(q/m))/(mixture*(1 - mixture))
        p = x**(1/temperature)/sum(x**(1/temperature))
        q = exp(y/temperature)/sum(exp(y/temperature))
        m = mixture*p + q*(1 - mixture)

    Derived in "Jensen-Shannon". Its weakest step is bounded.
    """
    x, y, temperature = operands((x, y), (temperature,))
    dtype = x.dtype
    part = mixture * (1.0 - mixture)
    w = choose(part == 0.0, 0.5, mixture)
    part_2 = -w
    part_3 = 1.0 - w
    c = choose(rescale != 0.0, 1.0, part) / math.log(base)
    part_5 = part_2 * math.log(w) - part_3 * math.log1p(part_2)
    part_4 = LIFT_SQUARED[dtype] * part_5 * (c / (w * part_3))
    _, _, root_p, root_q, _, _, r = compare_probs_logits(x, y, temperature)
    lifted_p = LIFT[dtype] * root_p
    lifted_q = LIFT[dtype] * root_q
    total = row_sum(js_term(lifted_p, lifted_q, r, w))
    unbounded = c * total
    bounded = torch.where(part_4 < unbounded, part_4, unbounded)
    test = bounded == 0.0
    part_6 = torch.sqrt(gate(test, bounded, False)) / LIFT[dtype]
    root = torch.where(test, 0.0, part_6)
    return choose(distance != 0.0, root, bounded / LIFT_SQUARED[dtype]).squeeze(-1)


def js_probs_logits_grad(
    x: Elements,
    y: Elements,
    temperature: PerRow = 1.0,
    mixture: float = 0.5,
    rescale: float = False,
    distance: float = False,
    base: float = math.e,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `js_probs_logits` in x, y, temperature. Each is None if it is not needed.

        (sqrt(R)*sqrt(c) if distance != 0 else R*c)
        c = (1 if rescale != 0 else mixture*(1 - mixture))/log(base)
        R = sum(mixture*p*log(p/m) + q*(1 - mixture)*log(q/m))/(mixture*(1 - mixture))
        p = x**(1/temperature)/sum(x**(1/temperature))
        q = exp(y/temperature)/sum(exp(y/temperature))
        m = mixture*p + q*(1 - mixture)

    Derived in "Jensen-Shannon". Its weakest step is assumed.
    """
    x, y, temperature = operands((x, y), (temperature,))
    dtype = x.dtype
    grad_x: Tensor | None = None
    grad_y: Tensor | None = None
    grad_temperature: Tensor | None = None
    part = mixture * (1.0 - mixture)
    c = choose(rescale != 0.0, 1.0, part) / math.log(base)
    w = choose(part == 0.0, 0.5, mixture)
    part_2 = -w
    part_3 = 1.0 - w
    part_5 = part_2 * math.log(w) - part_3 * math.log1p(part_2)
    part_4 = LIFT_SQUARED[dtype] * part_5 * (c / (w * part_3))
    peak_x, peak_y, root_p, root_q, shift, _, r = compare_probs_logits(x, y, temperature)
    lifted_p = LIFT[dtype] * root_p
    lifted_q = LIFT[dtype] * root_q
    total = row_sum(js_term(lifted_p, lifted_q, r, w))
    unbounded = c * total
    bounded = torch.where(part_4 < unbounded, part_4, unbounded)
    test = bounded == 0.0
    part_6 = torch.sqrt(gate(test, bounded, False)) / LIFT[dtype]
    root = torch.where(test, 0.0, part_6)
    divisor = torch.where(root < FLOOR[dtype], FLOOR[dtype], root)
    part_7 = c * choose(distance != 0.0, 0.5 / divisor, 1.0)
    spread = 4.0 * total / LIFT_SQUARED[dtype]
    test_2 = spread < 1.0
    rate = 8.0 / temperature
    part_8 = 0.5 * rate
    if needs[0] or needs[1]:
        part_9 = 1.0 / temperature
    if needs[0] or needs[2]:
        match_x = row_max(torch.where(x == row_max(x), y, -math.inf)).detach()
        fall, _ = offset_logits(match_x, peak_y)
        close_x = test_2 & (spread < abs(rate * (fall - shift)))
        anchor_x = torch.where(close_x, peak_y, match_x).detach()
        drop, lo = offset_logits(anchor_x, peak_y)
        kept_x = torch.where(close_x, shift, 0.0).detach()
        part_10 = torch.exp(part_8 * (kept_x - shift))
        ratio_x = root_weight(drop, lo, temperature) * part_10
        away_x = rate * difference_probs_logits(x, y, peak_x, anchor_x, kept_x)
        part_11 = js_slope(lifted_p, lifted_q, r, ratio_x, away_x, w, part_3)
        psi_x = part_7 / part_3 * part_11
        mean_x = row_sum(root_p * (psi_x * root_p))
        deviation_x = psi_x - mean_x
    if needs[1] or needs[2]:
        match_y = row_max(torch.where(y == row_max(y), x, -math.inf)).detach()
        fall_2, _ = offset_probs(match_y, peak_x)
        close_y = test_2 & (spread < abs(rate * (fall_2 + shift)))
        anchor_y = torch.where(close_y, peak_x, match_y).detach()
        drop_2, lo_2 = offset_probs(anchor_y, peak_x)
        kept_y = torch.where(close_y, -shift, 0.0).detach()
        part_12 = root_weight(drop_2, lo_2, temperature)
        ratio_y = part_12 * torch.exp(part_8 * (kept_y + shift))
        away_y = -rate * difference_probs_logits(x, y, anchor_y, peak_y, -kept_y)
        part_13 = js_slope(lifted_q, lifted_p, -r, ratio_y, away_y, part_3, w)
        psi_y = part_7 / w * part_13
        mean_y = row_sum(root_q * (psi_y * root_q))
        deviation_y = psi_y - mean_y
    if needs[0]:
        lever_x = lever_probs(root_p, x)
        grad_x = deviation_x * lever_x * (part_9 * lever_x)
    if needs[1]:
        lever_y = lever_logits(root_q, y)
        grad_y = deviation_y * lever_y * (part_9 * lever_y)
    if needs[2]:
        test_3 = root_p == 0.0
        u_x, _ = offset_probs(gate(test_3, x, False), gate(test_3, peak_x, False))
        test_4 = root_q == 0.0
        u_y, _ = offset_logits(gate(test_4, y, False), gate(test_4, peak_y, False))
        part_14 = deviation_x * root_p * (root_p * torch.where(test_3, 0.0, u_x))
        part_15 = deviation_y * root_q * (root_q * torch.where(test_4, 0.0, u_y))
        heat = row_sum(part_14 + part_15)
        grad_temperature = (-heat * rate / temperature).squeeze(-1)
    return grad_x, grad_y, grad_temperature


def js_probs_probs(
    x: Elements,
    y: Elements,
    temperature: PerRow = 1.0,
    mixture: float = 0.5,
    rescale: float = False,
    distance: float = False,
    base: float = math.e,
) -> Tensor:
    """The JS divergence or distance, for probs x and probs y.

        (sqrt(R)*sqrt(c) if distance != 0 else R*c)
        c = (1 if rescale != 0 else mixture*(1 - mixture))/log(base)
        R = sum(mixture*p*log(p/m) + q*(1 - mixture)*log(q/m))/(mixture*(1 - mixture))
        p = x**(1/temperature)/sum(x**(1/temperature))
        q = y**(1/temperature)/sum(y**(1/temperature))
        m = mixture*p + q*(1 - mixture)

    Derived in "Jensen-Shannon". Its weakest step is bounded.
    """
    x, y, temperature = operands((x, y), (temperature,))
    dtype = x.dtype
    part = mixture * (1.0 - mixture)
    w = choose(part == 0.0, 0.5, mixture)
    part_2 = -w
    part_3 = 1.0 - w
    c = choose(rescale != 0.0, 1.0, part) / math.log(base)
    part_5 = part_2 * math.log(w) - part_3 * math.log1p(part_2)
    part_4 = LIFT_SQUARED[dtype] * part_5 * (c / (w * part_3))
    _, _, root_p, root_q, _, _, r = compare_probs_probs(x, y, temperature)
    lifted_p = LIFT[dtype] * root_p
    lifted_q = LIFT[dtype] * root_q
    total = row_sum(js_term(lifted_p, lifted_q, r, w))
    unbounded = c * total
    bounded = torch.where(part_4 < unbounded, part_4, unbounded)
    test = bounded == 0.0
    part_6 = torch.sqrt(gate(test, bounded, False)) / LIFT[dtype]
    root = torch.where(test, 0.0, part_6)
    return choose(distance != 0.0, root, bounded / LIFT_SQUARED[dtype]).squeeze(-1)


def js_probs_probs_grad(
    x: Elements,
    y: Elements,
    temperature: PerRow = 1.0,
    mixture: float = 0.5,
    rescale: float = False,
    distance: float = False,
    base: float = math.e,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `js_probs_probs` in x, y, temperature. Each is None if it is not needed.

        (sqrt(R)*sqrt(c) if distance != 0 else R*c)
        c = (1 if rescale != 0 else mixture*(1 - mixture))/log(base)
        R = sum(mixture*p*log(p/m) + q*(1 - mixture)*log(q/m))/(mixture*(1 - mixture))
        p = x**(1/temperature)/sum(x**(1/temperature))
        q = y**(1/temperature)/sum(y**(1/temperature))
        m = mixture*p + q*(1 - mixture)

    Derived in "Jensen-Shannon". Its weakest step is assumed.
    """
    x, y, temperature = operands((x, y), (temperature,))
    dtype = x.dtype
    grad_x: Tensor | None = None
    grad_y: Tensor | None = None
    grad_temperature: Tensor | None = None
    part = mixture * (1.0 - mixture)
    c = choose(rescale != 0.0, 1.0, part) / math.log(base)
    w = choose(part == 0.0, 0.5, mixture)
    part_2 = -w
    part_3 = 1.0 - w
    part_5 = part_2 * math.log(w) - part_3 * math.log1p(part_2)
    part_4 = LIFT_SQUARED[dtype] * part_5 * (c / (w * part_3))
    peak_x, peak_y, root_p, root_q, shift, _, r = compare_probs_probs(x, y, temperature)
    lifted_p = LIFT[dtype] * root_p
    lifted_q = LIFT[dtype] * root_q
    total = row_sum(js_term(lifted_p, lifted_q, r, w))
    unbounded = c * total
    bounded = torch.where(part_4 < unbounded, part_4, unbounded)
    test = bounded == 0.0
    part_6 = torch.sqrt(gate(test, bounded, False)) / LIFT[dtype]
    root = torch.where(test, 0.0, part_6)
    divisor = torch.where(root < FLOOR[dtype], FLOOR[dtype], root)
    part_7 = c * choose(distance != 0.0, 0.5 / divisor, 1.0)
    spread = 4.0 * total / LIFT_SQUARED[dtype]
    test_2 = spread < 1.0
    rate = 8.0 / temperature
    part_8 = 0.5 * rate
    if needs[0] or needs[1]:
        part_9 = 1.0 / temperature
    if needs[0] or needs[2]:
        match_x = row_max(torch.where(x == row_max(x), y, -math.inf)).detach()
        fall, _ = offset_probs(match_x, peak_y)
        close_x = test_2 & (spread < abs(rate * (fall - shift)))
        anchor_x = torch.where(close_x, peak_y, match_x).detach()
        drop, lo = offset_probs(anchor_x, peak_y)
        kept_x = torch.where(close_x, shift, 0.0).detach()
        part_10 = torch.exp(part_8 * (kept_x - shift))
        ratio_x = root_weight(drop, lo, temperature) * part_10
        away_x = rate * difference_probs_probs(x, y, peak_x, anchor_x, kept_x)
        part_11 = js_slope(lifted_p, lifted_q, r, ratio_x, away_x, w, part_3)
        psi_x = part_7 / part_3 * part_11
        mean_x = row_sum(root_p * (psi_x * root_p))
        deviation_x = psi_x - mean_x
    if needs[1] or needs[2]:
        match_y = row_max(torch.where(y == row_max(y), x, -math.inf)).detach()
        fall_2, _ = offset_probs(match_y, peak_x)
        close_y = test_2 & (spread < abs(rate * (fall_2 + shift)))
        anchor_y = torch.where(close_y, peak_x, match_y).detach()
        drop_2, lo_2 = offset_probs(anchor_y, peak_x)
        kept_y = torch.where(close_y, -shift, 0.0).detach()
        part_12 = root_weight(drop_2, lo_2, temperature)
        ratio_y = part_12 * torch.exp(part_8 * (kept_y + shift))
        away_y = -rate * difference_probs_probs(x, y, anchor_y, peak_y, -kept_y)
        part_13 = js_slope(lifted_q, lifted_p, -r, ratio_y, away_y, part_3, w)
        psi_y = part_7 / w * part_13
        mean_y = row_sum(root_q * (psi_y * root_q))
        deviation_y = psi_y - mean_y
    if needs[0]:
        lever_x = lever_probs(root_p, x)
        grad_x = deviation_x * lever_x * (part_9 * lever_x)
    if needs[1]:
        lever_y = lever_probs(root_q, y)
        grad_y = deviation_y * lever_y * (part_9 * lever_y)
    if needs[2]:
        test_3 = root_p == 0.0
        u_x, _ = offset_probs(gate(test_3, x, False), gate(test_3, peak_x, False))
        test_4 = root_q == 0.0
        u_y, _ = offset_probs(gate(test_4, y, False), gate(test_4, peak_y, False))
        part_14 = deviation_x * root_p * (root_p * torch.where(test_3, 0.0, u_x))
        part_15 = deviation_y * root_q * (root_q * torch.where(test_4, 0.0, u_y))
        heat = row_sum(part_14 + part_15)
        grad_temperature = (-heat * rate / temperature).squeeze(-1)
    return grad_x, grad_y, grad_temperature
