# Generated from notebooks/softmax.py. Do not edit: change that file and run `make book`.
"""Derived in the chapter "From two rows to their log-ratio"."""

import math

import torch
from torch import Tensor

from ._prelude import exponent, fma, gate, horner, product_error, row_max, row_sum, scale

QUARTER_MAX = {
    torch.float32: 8.5070586659632215e+37,
    torch.float64: 4.4942328371557893e+307,
}
LN2_HI = {
    torch.float32: 0.693115234375,
    torch.float64: 0.6931471806019545,
}
LN2_LO = {
    torch.float32: 3.1946184945309415e-05,
    torch.float64: -4.2009150726810846e-11,
}
UNDERFLOW = {
    torch.float32: 110.0,
    torch.float64: 750.0,
}
G_SERIES = {
    torch.float32: (
        2.542880247347057e-05,
        -0.0002039946266449988,
        0.00138841662555933,
        -0.008329830132424831,
        0.041666798293590546,
        -0.1666673719882965,
        0.5,
        -1.0,
    ),
    torch.float64: (
        1.1651303630286581e-11,
        -1.6328813641686007e-10,
        2.0874041979216783e-09,
        -2.5048389314181516e-08,
        2.7557339988989405e-07,
        -2.7557344614531488e-06,
        2.4801587216577327e-05,
        -0.00019841269752333057,
        0.0013888888889067497,
        -0.008333333333481638,
        0.04166666666666501,
        -0.1666666666666574,
        0.5,
        -1.0,
    ),
}


def difference_error(a: Tensor, b: Tensor) -> Tensor:
    """What rounding a - b loses.

        lost = 0

    Derived in "From two rows to their log-ratio".
    """
    d = a - b
    taken = a - d
    lost = (taken - b) + (a - (d + taken))
    return lost


def peak_logits(x: Tensor) -> Tensor:
    """The largest logit, if it is finite.

    Derived in "From two rows to their log-ratio".
    """
    top = row_max(x)
    peak = torch.where(abs(top) < math.inf, top, math.nan).detach()
    return peak


def peak_probs(x: Tensor) -> Tensor:
    """The largest of valid weights.

    Derived in "From two rows to their log-ratio".
    """
    top = row_max(x)
    finite = top < math.inf
    some = top > 0.0
    part = torch.where(finite & some, top, math.nan)
    peak = torch.where(row_max(-x) > 0.0, math.nan, part).detach()
    return peak


def offset_logits(x: Tensor, anchor: Tensor) -> tuple[Tensor, ...]:
    """An eighth of the log-weight, measured from the anchor's, and what rounding it lost.

        u = -anchor/8 + x/8
        u_lo = 0

    Derived in "From two rows to their log-ratio".
    """
    dtype = x.dtype
    x8 = torch.where(x == -math.inf, -QUARTER_MAX[dtype], 0.125 * x)
    anchor8 = torch.where(anchor == -math.inf, -QUARTER_MAX[dtype], 0.125 * anchor)
    u = x8 - anchor8
    u_lo = difference_error(x8, anchor8)
    return u, u_lo


def offset_probs(x: Tensor, anchor: Tensor) -> tuple[Tensor, ...]:
    """An eighth of the log-weight, measured from the anchor's, and what rounding it lost.

        u = log(x/anchor)/8
        u_lo = 0

    Derived in "From two rows to their log-ratio".
    """
    dtype = x.dtype
    no_x = x == 0.0
    safe_x = torch.where(no_x, 1.0, x)
    k_x = exponent(safe_x)
    m_x = scale(safe_x, -k_x)
    no_anchor = anchor == 0.0
    safe_anchor = torch.where(no_anchor, 1.0, anchor)
    k_anchor = exponent(safe_anchor)
    m_anchor = scale(safe_anchor, -k_anchor)
    j = exponent(1.4142135623730951 * (m_x / m_anchor))
    k = (j - k_anchor) + k_x
    coarse = 0.125 * LN2_HI[dtype] * k
    part = torch.log1p((scale(m_x, -j) - m_anchor) / m_anchor)
    fine = -0.125 * fma(k, LN2_LO[dtype], part)
    part_2 = torch.where(no_anchor, x.new_full((), -QUARTER_MAX[dtype]), 0.0)
    part_3 = torch.where(no_x, x.new_full((), -QUARTER_MAX[dtype]), 0.0) - part_2
    u = (coarse - fine) + part_3
    u_lo = difference_error(coarse, fine)
    return u, u_lo


def root_weight(u: Tensor, u_lo: Tensor, temperature: Tensor) -> Tensor:
    """The square root of a class's weight.

        given u_lo = 0
        root = exp(4*u/temperature)

    Derived in "From two rows to their log-ratio". Its weakest step is bounded.
    """
    dtype = u.dtype
    rate = 4.0 / temperature
    a = rate * u
    test = a < -UNDERFLOW[dtype]
    e = torch.exp(gate(test, a, False))
    part = (4.0 - rate * temperature) - product_error(rate, temperature)
    rate_lo = part / temperature
    rate_lo_gated = gate(test, rate_lo, False)
    part_2 = fma(gate(test, u, False), rate_lo_gated, product_error(u, rate))
    a_lo = fma(u_lo, gate(test, rate, False), part_2)
    root = torch.where(test, 0.0, fma(e, a_lo, e))
    return root


def gap(root_p: Tensor, r: Tensor, root_q: Tensor) -> Tensor:
    """q - p from their roots, with all its digits.

        given root_q = root_p*exp(-r/2)
        gap = -root_p**2 + root_p**2*exp(-r)

    Derived in "From two rows to their log-ratio". Its weakest step is bounded.
    """
    dtype = root_p.dtype
    near = abs(r) < 1.0
    root_p_gated = gate(near, root_p)
    r_gated = gate(near, r)
    root_p_gated_2 = gate(near, root_p, False)
    part = root_p_gated * (r_gated * horner(r_gated, G_SERIES[dtype]))
    part_2 = (root_q - root_p_gated_2) * (root_p_gated_2 + root_q)
    gap_2 = torch.where(near, root_p_gated * part, part_2)
    return gap_2


def difference_logits_probs(x: Tensor, y: Tensor, x0: Tensor, y0: Tensor, shift: Tensor) -> Tensor:
    """The offset of x from its anchor, less that of y from its own, plus the shift.

        Delta = shift + x/8 - x0/8 - log(y/y0)/8

    Derived in "From two rows to their log-ratio".
    """
    u, u_lo = offset_logits(x, x0)
    v, v_lo = offset_probs(y, y0)
    lost = difference_error(u, v) + difference_error(u_lo, v_lo)
    low = u_lo - v_lo
    high = u - v
    d = high + low
    dust = lost + (low - (d - high))
    Delta = dust + (shift + d)
    return Delta


def difference_probs_logits(x: Tensor, y: Tensor, x0: Tensor, y0: Tensor, shift: Tensor) -> Tensor:
    """The offset of x from its anchor, less that of y from its own, plus the shift.

        Delta = shift - y/8 + y0/8 + log(x/x0)/8

    Derived in "From two rows to their log-ratio".
    """
    u, u_lo = offset_probs(x, x0)
    v, v_lo = offset_logits(y, y0)
    lost = difference_error(u, v) + difference_error(u_lo, v_lo)
    low = u_lo - v_lo
    high = u - v
    d = high + low
    dust = lost + (low - (d - high))
    Delta = dust + (shift + d)
    return Delta


def difference_logits_logits(x: Tensor, y: Tensor, x0: Tensor, y0: Tensor, shift: Tensor) -> Tensor:
    """The offset of x from its anchor, less that of y from its own, plus the shift.

        Delta = shift + x/8 - x0/8 - y/8 + y0/8

    Derived in "From two rows to their log-ratio".
    """
    u, u_lo = offset_logits(x, x0)
    v, v_lo = offset_logits(y, y0)
    lost = difference_error(u, v) + difference_error(u_lo, v_lo)
    low = u_lo - v_lo
    high = u - v
    d = high + low
    dust = lost + (low - (d - high))
    Delta = dust + (shift + d)
    return Delta


def difference_probs_probs(x: Tensor, y: Tensor, x0: Tensor, y0: Tensor, shift: Tensor) -> Tensor:
    """The offset of x from its anchor, less that of y from its own, plus the shift.

        Delta = shift + log(x*y0/(x0*y))/8

    Derived in "From two rows to their log-ratio".
    """
    dtype = x.dtype
    part = torch.where(shift > 4.0, 32.0, 8.0 * shift)
    inner = torch.where(shift < -4.0, -32.0, part).detach()
    no_y0 = y0 == 0.0
    safe_y0 = torch.where(no_y0, 1.0, y0)
    k_y0 = exponent(safe_y0)
    no_x0 = x0 == 0.0
    safe_x0 = torch.where(no_x0, 1.0, x0)
    k_x0 = exponent(safe_x0)
    slight = abs(inner) < 0.5
    m_y0 = scale(safe_y0, -k_y0)
    m_y0_gated = gate(slight, m_y0)
    bump = -m_y0_gated * torch.expm1(inner)
    part_2 = gate(slight, m_y0, False) * torch.exp(inner)
    moved = torch.where(slight, m_y0 - bump, part_2)
    no_x = x == 0.0
    safe_x = torch.where(no_x, 1.0, x)
    k_x = exponent(safe_x)
    m_x = scale(safe_x, -k_x)
    m_x0 = scale(safe_x0, -k_x0)
    no_y = y == 0.0
    safe_y = torch.where(no_y, 1.0, y)
    k_y = exponent(safe_y)
    m_y = scale(safe_y, -k_y)
    below = m_x0 * m_y
    j = exponent(1.4142135623730951 * (moved * m_x / below))
    k = ((k_y0 - k_x0) + j) + (k_x - k_y)
    aligned = scale(m_x, -j)
    moved_lo = torch.where(slight, difference_error(m_y0_gated, bump), 0.0)
    errors = product_error(aligned, moved) - product_error(m_y, m_x0)
    excess = fma(aligned, moved_lo, errors + (moved * aligned - below))
    inside = fma(k, 0.6931471805599453, torch.log1p(excess / below))
    part_3 = torch.where(no_y0, x.new_full((), -QUARTER_MAX[dtype]), 0.0)
    part_4 = torch.where(no_x, x.new_full((), -QUARTER_MAX[dtype]), 0.0)
    part_5 = part_3 - torch.where(no_x0, x.new_full((), -QUARTER_MAX[dtype]), 0.0)
    part_6 = part_4 - torch.where(no_y, x.new_full((), -QUARTER_MAX[dtype]), 0.0)
    Delta = ((shift - 0.125 * inner) + 0.125 * inside) + (part_5 + part_6)
    return Delta


def compare_probs_probs(x: Tensor, y: Tensor, temperature: Tensor) -> tuple[Tensor, ...]:
    """Two rows' peaks, the roots of their probabilities, and their log-ratio r = 8 Delta / T.

        root_p = x**(1/(2*temperature))/sqrt(sum(x**(1/temperature)))
        root_q = y**(1/(2*temperature))/sqrt(sum(y**(1/temperature)))
        shift =
            temperature*log(sum(exp(log(y/peak_y)/temperature))/sum(exp(log(x/peak_x)/temperature)))
            /8
        Delta =
            temperature*log(sum(exp(log(y/peak_y)/temperature))/sum(exp(log(x/peak_x)/temperature)))
            /8 + log(peak_y*x/(peak_x*y))/8
        r =
            log(x**(1/temperature)*sum(y**(1/temperature))/(y**(1/temperature)*sum(x**(1/temperature
            ))))

    Derived in "From two rows to their log-ratio". Its weakest step is bounded.
    """
    peak_x = peak_probs(x)
    peak_y = peak_probs(y)
    u_x, lo_x = offset_probs(x, peak_x)
    root_x = root_weight(u_x, lo_x, temperature)
    Z_x = row_sum(root_x * root_x)
    root_p = 1.0 / torch.sqrt(Z_x) * root_x
    u_y, lo_y = offset_probs(y, peak_y)
    root_y = root_weight(u_y, lo_y, temperature)
    Z_y = row_sum(root_y * root_y)
    root_q = 1.0 / torch.sqrt(Z_y) * root_y
    rate = 8.0 / temperature
    rough = rate * difference_probs_probs(x, y, peak_x, peak_y, x.new_full((), 0.0))
    surplus = row_sum(gap(root_x, rough, root_y)) / Z_x
    test = abs(surplus) < 0.5
    part = torch.log(gate(test, Z_y, False) / gate(test, Z_x, False))
    shift = torch.where(test, torch.log1p(gate(test, surplus)), part) / rate
    Delta = difference_probs_probs(x, y, peak_x, peak_y, shift)
    r = rate * Delta
    return peak_x, peak_y, root_p, root_q, shift, Delta, r


def compare_probs_logits(x: Tensor, y: Tensor, temperature: Tensor) -> tuple[Tensor, ...]:
    """Two rows' peaks, the roots of their probabilities, and their log-ratio r = 8 Delta / T.

        root_p = x**(1/(2*temperature))/sqrt(sum(x**(1/temperature)))
        root_q = exp(y/(2*temperature))/sqrt(sum(exp(y/temperature)))
        shift = temperature*log(sum(exp(8*(-peak_y/8 +
            y/8)/temperature))/sum(exp(log(x/peak_x)/temperature)))/8
        Delta = peak_y/8 + temperature*log(sum(exp(8*(-peak_y/8 +
            y/8)/temperature))/sum(exp(log(x/peak_x)/temperature)))/8 - y/8 + log(x/peak_x)/8
        r =
            log(x**(1/temperature)*exp(-
            y/temperature)*sum(exp(y/temperature))/sum(x**(1/temperature)))

    Derived in "From two rows to their log-ratio". Its weakest step is bounded.
    """
    peak_x = peak_probs(x)
    peak_y = peak_logits(y)
    u_x, lo_x = offset_probs(x, peak_x)
    root_x = root_weight(u_x, lo_x, temperature)
    Z_x = row_sum(root_x * root_x)
    root_p = 1.0 / torch.sqrt(Z_x) * root_x
    u_y, lo_y = offset_logits(y, peak_y)
    root_y = root_weight(u_y, lo_y, temperature)
    Z_y = row_sum(root_y * root_y)
    root_q = 1.0 / torch.sqrt(Z_y) * root_y
    rate = 8.0 / temperature
    part = difference_probs_logits(x, y, peak_x, peak_y, x.new_full((), 0.0))
    rough = rate * part
    surplus = row_sum(gap(root_x, rough, root_y)) / Z_x
    test = abs(surplus) < 0.5
    part_2 = torch.log(gate(test, Z_y, False) / gate(test, Z_x, False))
    shift = torch.where(test, torch.log1p(gate(test, surplus)), part_2) / rate
    Delta = difference_probs_logits(x, y, peak_x, peak_y, shift)
    r = rate * Delta
    return peak_x, peak_y, root_p, root_q, shift, Delta, r


def compare_logits_probs(x: Tensor, y: Tensor, temperature: Tensor) -> tuple[Tensor, ...]:
    """Two rows' peaks, the roots of their probabilities, and their log-ratio r = 8 Delta / T.

        root_p = exp(x/(2*temperature))/sqrt(sum(exp(x/temperature)))
        root_q = y**(1/(2*temperature))/sqrt(sum(y**(1/temperature)))
        shift = temperature*log(sum(exp(log(y/peak_y)/temperature))/sum(exp(8*(-peak_x/8 +
            x/8)/temperature)))/8
        Delta = -peak_x/8 + temperature*log(sum(exp(log(y/peak_y)/temperature))/sum(exp(8*(-peak_x/8
            + x/8)/temperature)))/8 + x/8 - log(y/peak_y)/8
        r =
            log(exp(x/temperature)*sum(y**(1/temperature))/(y**(1/temperature)*sum(exp(x/temperature
            ))))

    Derived in "From two rows to their log-ratio". Its weakest step is bounded.
    """
    peak_x = peak_logits(x)
    peak_y = peak_probs(y)
    u_x, lo_x = offset_logits(x, peak_x)
    root_x = root_weight(u_x, lo_x, temperature)
    Z_x = row_sum(root_x * root_x)
    root_p = 1.0 / torch.sqrt(Z_x) * root_x
    u_y, lo_y = offset_probs(y, peak_y)
    root_y = root_weight(u_y, lo_y, temperature)
    Z_y = row_sum(root_y * root_y)
    root_q = 1.0 / torch.sqrt(Z_y) * root_y
    rate = 8.0 / temperature
    part = difference_logits_probs(x, y, peak_x, peak_y, x.new_full((), 0.0))
    rough = rate * part
    surplus = row_sum(gap(root_x, rough, root_y)) / Z_x
    test = abs(surplus) < 0.5
    part_2 = torch.log(gate(test, Z_y, False) / gate(test, Z_x, False))
    shift = torch.where(test, torch.log1p(gate(test, surplus)), part_2) / rate
    Delta = difference_logits_probs(x, y, peak_x, peak_y, shift)
    r = rate * Delta
    return peak_x, peak_y, root_p, root_q, shift, Delta, r


def compare_logits_logits(x: Tensor, y: Tensor, temperature: Tensor) -> tuple[Tensor, ...]:
    """Two rows' peaks, the roots of their probabilities, and their log-ratio r = 8 Delta / T.

        root_p = exp(x/(2*temperature))/sqrt(sum(exp(x/temperature)))
        root_q = exp(y/(2*temperature))/sqrt(sum(exp(y/temperature)))
        shift = temperature*log(sum(exp(8*(-peak_y/8 + y/8)/temperature))/sum(exp(8*(-peak_x/8 +
            x/8)/temperature)))/8
        Delta = -peak_x/8 + peak_y/8 + temperature*log(sum(exp(8*(-peak_y/8 +
            y/8)/temperature))/sum(exp(8*(-peak_x/8 + x/8)/temperature)))/8 + x/8 - y/8
        r =
            log(exp(x/temperature)*exp(-
            y/temperature)*sum(exp(y/temperature))/sum(exp(x/temperature)))

    Derived in "From two rows to their log-ratio". Its weakest step is bounded.
    """
    peak_x = peak_logits(x)
    peak_y = peak_logits(y)
    u_x, lo_x = offset_logits(x, peak_x)
    root_x = root_weight(u_x, lo_x, temperature)
    Z_x = row_sum(root_x * root_x)
    root_p = 1.0 / torch.sqrt(Z_x) * root_x
    u_y, lo_y = offset_logits(y, peak_y)
    root_y = root_weight(u_y, lo_y, temperature)
    Z_y = row_sum(root_y * root_y)
    root_q = 1.0 / torch.sqrt(Z_y) * root_y
    rate = 8.0 / temperature
    part = difference_logits_logits(x, y, peak_x, peak_y, x.new_full((), 0.0))
    rough = rate * part
    surplus = row_sum(gap(root_x, rough, root_y)) / Z_x
    test = abs(surplus) < 0.5
    part_2 = torch.log(gate(test, Z_y, False) / gate(test, Z_x, False))
    shift = torch.where(test, torch.log1p(gate(test, surplus)), part_2) / rate
    Delta = difference_logits_logits(x, y, peak_x, peak_y, shift)
    r = rate * Delta
    return peak_x, peak_y, root_p, root_q, shift, Delta, r


def total_less_one(x: Tensor, root: Tensor, peak: Tensor) -> Tensor:
    """A row's total weight, less 1.

        excess = sum(root**2) - 1

    Derived in "From two rows to their log-ratio".
    """
    top = x == peak
    part = root * root
    rest = row_sum(torch.where(top, 0.0, part))
    ties = row_sum(torch.where(top, part, 0.0))
    excess = rest + (ties - 1.0)
    return excess


def lever_logits(root: Tensor, x: Tensor) -> Tensor:
    """The root of a probability's factor in a derivative with respect to x.

        lever = root

    Derived in "From two rows to their log-ratio".
    """
    return root


def lever_probs(root: Tensor, x: Tensor) -> Tensor:
    """The root of a probability's factor in a derivative with respect to x.

        lever = root/sqrt(x)

    Derived in "From two rows to their log-ratio".
    """
    test = x == 0.0
    lever = root * torch.where(test, 0.0, 1.0 / torch.sqrt(gate(test, x, False)))
    return lever
