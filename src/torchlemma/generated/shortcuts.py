# Generated from notebooks/shortcuts.py. Do not edit: change that file and run `make book`.
"""Derived in the chapter "What accuracy costs"."""

import math

import torch
from torch import Tensor

from ._prelude import (
    Elements,
    PerRow,
    Weights,
    choose,
    exponent,
    exponent_of_normal,
    fma,
    gate,
    gpu_exp2,
    gpu_reciprocal,
    horner,
    nearest,
    operands,
    position,
    product_error,
    row_max,
    row_sum,
    scale,
    scale_by_normal,
)
from .softmax import difference_error

DEPTH = {
    torch.float32: 126.25,
    torch.float64: 1022.25,
}
LN2_LO = {
    torch.float32: 3.1946184945309415e-05,
    torch.float64: -4.2009150726810846e-11,
}
LN2_HI = {
    torch.float32: 0.693115234375,
    torch.float64: 0.6931471806019545,
}
DIGITS = {
    torch.float32: 11.0,
    torch.float64: 31.0,
}
W_SERIES = {
    torch.float32: (
        0.008375868201255798,
        0.04192252457141876,
        0.16666406393051147,
        0.49998822808265686,
        1.0,
        1.0000001192092896,
    ),
    torch.float64: (
        2.5116043453717065e-08,
        2.7634139206489603e-07,
        2.7557221323412594e-06,
        2.4801481389075837e-05,
        0.00019841269913226762,
        0.001388888895617723,
        0.008333333333307623,
        0.04166666666647345,
        0.16666666666666707,
        0.500000000000002,
        1.0,
        1.0,
    ),
}
PER_STEP = {
    torch.float32: 1.4426950408889634,
    torch.float64: 1.4426950408889634,
}
B_SERIES = {
    torch.float32: (
        0.0013934462331235409,
        0.008363769389688969,
        0.04166645556688309,
        0.16666573286056519,
        0.5,
    ),
    torch.float64: (
        2.510620728936701e-08,
        2.762132529707264e-07,
        2.7557252952828583e-06,
        2.4801518669708286e-05,
        0.00019841269876787039,
        0.0013888888918920886,
        0.008333333333325563,
        0.04166666666662067,
        0.1666666666666667,
        0.5000000000000001,
    ),
}
A_SERIES = {
    torch.float32: (
        -0.07984106987714767,
        0.1295439451932907,
        -0.13119538128376007,
        0.14172276854515076,
        -0.16624270379543304,
        0.20002566277980804,
        -0.250008761882782,
        0.33333316445350647,
        -0.4999999701976776,
    ),
    torch.float64: (
        0.027920727120362695,
        -0.06198161696558286,
        0.06520712121425415,
        -0.05606892365326068,
        0.05648922448113515,
        -0.06206307259926654,
        0.06688183648918856,
        -0.07148715395514409,
        0.07691206521241241,
        -0.08332948457992423,
        0.0909094054982588,
        -0.10000014011905582,
        0.11111110644783406,
        -0.12499999719887285,
        0.14285714288609994,
        -0.16666666669449956,
        0.199999999999974,
        -0.24999999999989364,
        0.3333333333333332,
        -0.5000000000000001,
    ),
}
LONGEST = {
    torch.float32: 3800.0,
    torch.float64: 1048576.0,
}
DEPTH_2 = {
    torch.float32: 63.125,
    torch.float64: 511.125,
}
LEAST = {
    torch.float32: 5.684341886080802e-14,
    torch.float64: 3.522101828684134e-133,
}
MANY_TINY = {
    torch.float32: 2.117582368135751e-22,
    torch.float64: 2.151959390479123e-283,
}
LOWEST = {
    torch.float32: 1.7014118346046923e+38,
    torch.float64: 8.98846567431158e+307,
}
MARGIN = {
    torch.float32: 7.62939453125e-06,
    torch.float64: 1.4210854715202004e-14,
}


def weight(x: Tensor, temperature: Tensor, K: Tensor) -> Tensor:
    """An exponential over a power of two.

        w = exp((-K + x/(temperature*log(2)))*log(2))

    Derived in "What accuracy costs". Its weakest step is bounded.
    """
    dtype = x.dtype
    part = 0.6931471805599453 * temperature
    test = x < part * (K - DEPTH[dtype])
    per_step = 1.4426950408889634 / temperature
    k = nearest(per_step * x)
    shift = (DIGITS[dtype] - exponent(part)).detach()
    step_hi = scale(nearest(scale(part, shift)), -shift).detach()
    part_2 = product_error(temperature, LN2_HI[dtype])
    part_3 = fma(temperature, LN2_LO[dtype], part_2)
    step_lo = part_3 + (LN2_HI[dtype] * temperature - step_hi)
    part_4 = fma(k, -step_hi, gate(test, x, False))
    r = fma(k, gate(test, -step_lo, False), part_4)
    rate = 1.0 / temperature
    part_5 = horner(gate(test, rate, False) * r, W_SERIES[dtype])
    part_6 = gpu_exp2(gate(test, per_step, False) * r, part_5)
    w = scale_by_normal(part_6, k - gate(test, K, False))
    w_2 = torch.where(test, 0.0, w)
    return w_2


def plain_weight(x: Tensor, K: Tensor) -> Tensor:
    """An exponential over a power of two.

        w = exp((-K + x/log(2))*log(2))

    Derived in "What accuracy costs". Its weakest step is bounded.
    """
    dtype = x.dtype
    test = x < 0.6931471805599453 * (K - DEPTH[dtype])
    k = nearest(PER_STEP[dtype] * x)
    r = fma(k, -LN2_LO[dtype], fma(k, -LN2_HI[dtype], gate(test, x, False)))
    part = gpu_exp2(PER_STEP[dtype] * r, horner(r, W_SERIES[dtype]))
    w = scale_by_normal(part, k - gate(test, K, False))
    w_2 = torch.where(test, 0.0, w)
    return w_2


def exponential(t: Tensor) -> tuple[Tensor, ...]:
    """exp(t), that less 1, and that less t too, for a t whose exponential is normal.

        growth = exp(t)
        g = exp(t) - 1
        h = -t + exp(t) - 1

    Derived in "What accuracy costs". Its weakest step is bounded.
    """
    dtype = t.dtype
    k = nearest(1.4426950408889634 * t)
    power = scale_by_normal(1.0, k)
    r = fma(k, -0.6931471805599453, t)
    part = r * r
    part_2 = horner(r, B_SERIES[dtype])
    small = fma(part, part_2, r)
    growth = fma(power, small, power)
    g = fma(power, small, power - 1.0)
    test = k == 0.0
    bend = gate(test, part) * gate(test, part_2)
    h = torch.where(test, bend, g - t)
    return growth, g, h


def logarithm(z: Tensor) -> tuple[Tensor, ...]:
    """log(1 + z), and z less that.

        log = log(z + 1)
        N = z - log(z + 1)

    Derived in "What accuracy costs". Its weakest step is bounded.
    """
    dtype = z.dtype
    part = exponent_of_normal(fma(z, 1.4142135623730951, 1.4142135623730951))
    k = part.detach()
    power = scale_by_normal(1.0, -k)
    f = fma(z, power, power - 1.0)
    part_2 = f * f
    part_3 = horner(f, A_SERIES[dtype])
    log = fma(k, 0.6931471805599453, fma(part_2, part_3, f))
    N = fma(-part_2, part_3, fma(k, -0.6931471805599453, z - f))
    return log, N


def kl(
    x: Elements,
    y: Elements,
    temperature: PerRow = 1.0,
    base: float = math.e,
) -> tuple[Tensor, ...]:
    """KL(p || q), for ordinary logits x and y. It returns the value and then the derivative in x
    and y, each followed by whether it is accurate, for each row.

    Derived in "What accuracy costs". Its weakest step is bounded.
    """
    x, y, temperature = operands((x, y), (temperature,))
    dtype = x.dtype
    unit = 1.0 / math.log(base)
    peak = row_max(x).detach()
    K = nearest(peak * (1.4426950408889634 / temperature))
    w = weight(x, temperature, K)
    rate = 1.0 / temperature
    alike = x == y
    apart = y - x
    Z = row_sum(w)
    c = (row_sum(w * torch.where(alike, 0.0, apart)) / Z).detach()
    lost = difference_error(gate(alike, y, False), gate(alike, x, False))
    gap = torch.where(alike, -c, lost + (apart - c))
    s = rate * gap
    _, g, h = exponential(s)
    u = row_sum(w * g) / Z
    close = u < 1.0
    bent = row_sum(gate(close, w) * gate(close, h)) / gate(close, Z)
    L = torch.log1p(u)
    _, _, correction = exponential(gate(close, L))
    drift = row_sum(w * s) / Z
    kl_2 = torch.where(close, bent - correction, L - drift)
    in_range = abs(K) < LONGEST[dtype]
    part = abs(s)
    widest = row_max(part)
    test = widest == 0.0
    test_2 = widest < DEPTH_2[dtype]
    part_2 = abs(u)
    slip = fma(2.5, abs(g), fma(part, g, part))
    slip_u = 16.0 * part_2 + 2.0 * row_sum(w * slip) / Z
    part_3 = 1.0 + u
    part_4 = g * w
    part_5 = 16.0 * abs(drift)
    part_6 = (16.0 * bent + 16.0 * correction) + slip_u * part_2 / part_3
    part_7 = part_6 + 2.0 * row_sum(s * part_4) / Z
    error = torch.where(close, part_7, (20.0 * L + slip_u / part_3) + part_5)
    underflow = LEAST[dtype] + MANY_TINY[dtype] * torch.exp(widest)
    part_8 = unit * rate
    part_9 = row_sum(w * w)
    part_10 = s * w
    part_11 = row_sum(part_10 * part_10)
    part_12 = (drift * drift * part_9 - 2.0 * drift * row_sum(w * part_10)) + part_11
    norm = torch.sqrt(part_12)
    slip_drift = part_5 + 5.0 * row_sum(w * part) / Z
    part_13 = torch.sqrt(part_9)
    error_2 = (16.0 * norm + slip_drift * part_13) + 5.0 * torch.sqrt(part_11)
    part_14 = u * u * part_9 - 2.0 * u * row_sum(w * part_4)
    norm_2 = torch.sqrt(part_14 + row_sum(part_4 * part_4))
    part_15 = slip * w
    part_16 = 2.0 * torch.sqrt(row_sum(part_15 * part_15))
    error_3 = (16.0 * norm_2 + slip_u * part_13) + part_16
    return (
        (unit * kl_2).squeeze(-1),
        (in_range & (test | test_2 & (error + underflow < 100.0 * kl_2))).squeeze(-1),
        part_8 / Z * (w * (drift - s)),
        (in_range & (test | test_2 & (error_2 + underflow < 100.0 * norm))).squeeze(-1),
        part_8 / (Z * part_3) * (w * (g - u)),
        (in_range & (test | test_2 & (error_3 + underflow < 100.0 * norm_2))).squeeze(-1),
    )


def log_ratio(
    x: Elements,
    y: Elements,
    index: PerRow,
    temperature: PerRow = 1.0,
    base: float = math.e,
) -> tuple[Tensor, ...]:
    """log(p / q) at one class, for ordinary logits x and y. It returns the value and then the
    derivative in x and y, each followed by whether it is accurate, for each row.

    Derived in "What accuracy costs". Its weakest step is bounded.
    """
    x, y, index, temperature = operands((x, y), (index, temperature))
    dtype = x.dtype
    unit = 1.0 / math.log(base)
    peak = row_max(x).detach()
    K = nearest(peak * (1.4426950408889634 / temperature))
    w = weight(x, temperature, K)
    rate = 1.0 / temperature
    alike = x == y
    hit = position(x) == index
    apart = y - x
    c = row_sum(torch.where(hit, apart, 0.0)).detach()
    lost = difference_error(y, x)
    c_lo = row_sum(torch.where(hit, lost, 0.0)).detach()
    gap = torch.where(alike, -c - c_lo, (lost - c_lo) + (apart - c))
    s = rate * gap
    growth, g, _ = exponential(s)
    Z = row_sum(w)
    u = row_sum(w * g) / Z
    near = u > -0.6666666666666666
    v = growth * w
    others = row_sum(torch.where(hit, 0.0, v))
    part = row_sum(torch.where(hit, v, 0.0))
    V = others + part
    part_2 = torch.log(gate(near, V, False) / gate(near, Z, False))
    L = torch.where(near, torch.log1p(gate(near, u)), part_2)
    hits = row_sum(torch.where(hit, x.new_full((), 1.0), 0.0))
    r = L * hits - row_sum(torch.where(hit, s, 0.0))
    in_range = abs(K) < LONGEST[dtype]
    part_3 = abs(s)
    widest = row_max(part_3)
    part_4 = torch.where(near, widest, widest - L)
    slip_v = 37.0 + 2.0 * widest
    underflow = LEAST[dtype] + MANY_TINY[dtype] * torch.exp(part_4)
    part_5 = abs(L)
    part_6 = row_sum(w * part_3) / Z
    others_2 = row_sum(torch.where(hit, 0.0, w))
    part_7 = -hits
    test = in_range & (widest < DEPTH_2[dtype])
    part_8 = 5.0 + slip_v
    underflow_2 = LEAST[dtype] + MANY_TINY[dtype] * torch.exp(widest)
    part_9 = slip_v * torch.where(near, row_sum(w * abs(g)) / (Z * (1.0 + u)), 1.0)
    part_10 = 100.0 * torch.where(part_5 < part_6, part_6, part_5)
    test_2 = (part_4 < DEPTH_2[dtype]) & (part_9 + underflow < part_10)
    part_11 = others_2 + (row_sum(torch.where(hit, w, 0.0)) - hits * gate(hit, w))
    part_12 = torch.where(hit, part_11, part_7 * gate(hit, w, False))
    part_13 = others + (part - hits * gate(hit, v))
    part_14 = torch.where(hit, part_13, part_7 * gate(hit, v, False))
    return (
        (unit * r).squeeze(-1),
        (in_range & ((part_4 == 0.0) | test_2)).squeeze(-1),
        unit * rate / Z * part_12,
        (test & (others_2 * part_8 + underflow_2 < 100.0 * others_2)).squeeze(-1),
        -unit * rate / V * part_14,
        (test & (others * part_8 + underflow_2 < 100.0 * others)).squeeze(-1),
    )


def js(
    x: Elements,
    y: Elements,
    temperature: PerRow = 1.0,
    mixture: float = 0.5,
    rescale: float = False,
    distance: float = False,
    base: float = math.e,
) -> tuple[Tensor, ...]:
    """JS, for ordinary logits x and y. It returns the value and then the derivative in x and y,
    each followed by whether it is accurate, for each row.

    Derived in "What accuracy costs". Its weakest step is bounded.
    """
    x, y, temperature = operands((x, y), (temperature,))
    dtype = x.dtype
    test = distance == 0.0
    part = mixture * (1.0 - mixture)
    factor = choose(rescale == 0.0, part, 1.0) / math.log(base)
    peak = row_max(x).detach()
    part_2 = 1.4426950408889634 / temperature
    K = nearest(peak * part_2)
    w = weight(x, temperature, K)
    a = choose(part == 0.0, 0.5, mixture)
    part_3 = 1.0 - a
    rate = 1.0 / temperature
    alike = x == y
    peak_y = row_max(y).detach()
    c = peak_y - peak
    lost = difference_error(gate(alike, y, False), gate(alike, x, False))
    apart = y - x
    gap = torch.where(alike, -c, lost + (apart - c))
    lost_c = difference_error(peak_y, peak)
    K_y = nearest(peak_y * part_2)
    Z = row_sum(w)
    w_top = weight(peak, temperature, K)
    part_4 = row_sum(weight(y, temperature, K_y)) / weight(peak_y, temperature, K_y)
    L = lost_c * rate + torch.log(part_4 / (Z / w_top))
    part_5 = -L
    d = fma(rate, gap, part_5)
    rho, e, _ = exponential(d)
    z_p = part_3 * e
    log_p, N_p = logarithm(z_p)
    KL_p = row_sum(w * N_p) / Z
    v = rho * w
    part_6 = -a
    z_q = gpu_reciprocal(rho) * (part_6 * e)
    log_q, N_q = logarithm(z_q)
    KL_q = row_sum(v * N_q) / Z
    summed = KL_p / part_3 + KL_q / a
    u = row_sum(w * e) / Z
    js_2 = summed - 0.5 * (u * u)
    scaled = factor * js_2
    part_7 = torch.sqrt(scaled)
    in_range = abs(K) < LONGEST[dtype]
    coin = (part_6 * math.log(a) - part_3 * math.log1p(part_6)) / (a * part_3)
    usable = (abs(K_y) < LONGEST[dtype]) & (js_2 < 0.99 * coin) & (part != 0.0)
    test_2 = in_range & usable
    part_8 = abs(d)
    widest = row_max(part_8)
    test_3 = widest == 0.0
    test_4 = widest < DEPTH_2[dtype]
    part_9 = abs(L)
    common = 38.0 + 2.0 * part_9
    part_10 = abs(e)
    per_m = gpu_reciprocal(1.0 + z_p)
    rounding = per_m * part_10
    in_s = torch.where(temperature == 1.0, x.new_full((), 1.0), 1.5)
    part_11 = 0.5 * in_s
    part_12 = 0.375 + part_11
    part_13 = part_11 * part_9
    slip_d = fma(part_12, part_8, part_13)
    part_14 = 2.0 * row_sum(w * part_10 * fma(3.0, rounding, slip_d)) / Z
    error = common * summed + part_14
    underflow = LEAST[dtype] + MANY_TINY[dtype] * torch.exp(widest)
    gain = -factor * rate * choose(test, 1.0, 0.5 / part_7) / Z
    y_top = row_max(torch.where(x == peak, y, -LOWEST[dtype])).detach()
    d_top = fma(rate, difference_error(y_top, peak) + ((y_top - peak) - c), part_5)
    rho_top, e_top, _ = exponential(d_top)
    top = torch.log1p(part_3 * e_top).detach()
    f = log_p - top
    centre_x = row_sum(w * f) / Z
    test_5 = test & test_3
    m_top = a + part_3 * rho_top
    part_15 = 3.0 * a
    part_16 = 3.0 - part_15
    part_17 = fma(part_16, abs(e_top) / m_top, abs(top))
    part_18 = fma(part_12, abs(d_top), part_13)
    a_top = w_top * fma(part_18, part_3 * (rho_top / m_top), part_17)
    part_19 = Z - w_top
    part_20 = row_sum(w * w)
    part_21 = Z * Z
    part_22 = f * w
    part_23 = centre_x * centre_x * part_20 - 2.0 * centre_x * row_sum(w * part_22)
    norm = torch.sqrt(part_23 + row_sum(part_22 * part_22))
    slip_gain = common + choose(test, 0.0, 0.5 * error / js_2)
    part_24 = per_m * rho
    part_25 = fma(part_16, rounding, abs(log_p))
    part_26 = w * fma(slip_d, part_3 * part_24, part_25)
    part_27 = w * fma(slip_d, -(a - 1.0) * part_24, part_25)
    part_28 = abs(part_19 * part_19 + (part_20 - w_top * w_top)) / part_21
    part_29 = abs(a_top * a_top - row_sum(part_27 * part_27))
    part_30 = 2.0 * torch.sqrt(MARGIN[dtype] * row_sum(part_26 * part_26) + part_29)
    part_31 = 2.0 * a_top * torch.sqrt(MARGIN[dtype] + part_28) + norm * slip_gain
    part_32 = 16.0 * abs(centre_x) + 2.0 * abs(a_top / Z - row_sum(part_27) / Z)
    error_2 = (part_31 + part_30) + part_32 * torch.sqrt(part_20)
    x_top = row_max(torch.where(y == peak_y, x, -LOWEST[dtype])).detach()
    part_33 = difference_error(peak_y, x_top) + ((peak_y - x_top) - c)
    d_top_2 = fma(rate, part_33, part_5)
    rho_top_2, e_top_2, _ = exponential(d_top_2)
    top_2 = torch.log1p(part_6 * e_top_2 / rho_top_2).detach()
    f_2 = log_q - top_2
    centre_y = row_sum(v * f_2) / Z
    w_top_2 = rho_top_2 * weight(x_top, temperature, K)
    m_top_2 = a + part_3 * rho_top_2
    part_34 = fma(part_15, abs(e_top_2) / m_top_2, abs(top_2))
    part_35 = fma(part_12, abs(d_top_2), part_13)
    a_top_2 = w_top_2 * fma(part_35, fma(a, 1.0 / m_top_2, 0.0), part_34)
    part_36 = Z - w_top_2
    part_37 = row_sum(v * v)
    part_38 = f_2 * v
    part_39 = centre_y * centre_y * part_37 - 2.0 * centre_y * row_sum(v * part_38)
    norm_2 = torch.sqrt(part_39 + row_sum(part_38 * part_38))
    part_41 = fma(slip_d, fma(a, per_m, abs(f_2)), fma(part_15, rounding, abs(log_q)))
    part_40 = v * part_41
    part_42 = row_sum(part_40 * part_40)
    part_43 = abs(centre_y)
    part_44 = slip_d * v
    part_45 = abs(part_36 * part_36 + (part_37 - w_top_2 * w_top_2)) / part_21
    part_46 = torch.sqrt(MARGIN[dtype] * part_42 + abs(a_top_2 * a_top_2 - part_42))
    part_47 = 2.0 * a_top_2 * torch.sqrt(MARGIN[dtype] + part_45) + norm_2 * slip_gain
    part_48 = 16.0 * part_43 + 2.0 * abs(a_top_2 / Z - row_sum(part_40) / Z)
    part_49 = (part_47 + 2.0 * part_46) + part_48 * torch.sqrt(part_37)
    error_3 = part_49 + 2.0 * part_43 * torch.sqrt(row_sum(part_44 * part_44))
    return (
        choose(test, scaled, part_7).squeeze(-1),
        (test_2 & (test_3 | test_4 & (error + underflow < 100.0 * js_2))).squeeze(-1),
        gain / part_3 * (w * (f - centre_x)),
        (test_2 & (test_5 | test_4 & (error_2 + underflow < 100.0 * norm))).squeeze(-1),
        gain / a * (v * (f_2 - centre_y)),
        (test_2 & (test_5 | test_4 & (error_3 + underflow < 100.0 * norm_2))).squeeze(-1),
    )


def entropy(x: Elements, temperature: PerRow = 1.0, base: float = math.e) -> tuple[Tensor, ...]:
    """The entropy of ordinary logits. It returns the value and then the derivative in x, each
    followed by whether it is accurate, for each row.

    Derived in "What accuracy costs". Its weakest step is bounded.
    """
    x, temperature = operands((x,), (temperature,))
    dtype = x.dtype
    unit = 1.0 / math.log(base)
    peak = row_max(x).detach()
    K = nearest(peak * (1.4426950408889634 / temperature))
    w = weight(x, temperature, K)
    test = w == 0.0
    at_peak = x == peak
    w_peak = weight(peak, temperature, K)
    part = row_sum(torch.where(at_peak, w, 0.0)) - w_peak
    beside = part + row_sum(torch.where(at_peak, 0.0, w))
    Z = beside + w_peak
    drop = row_sum(w * torch.where(test, 0.0, peak - x)) / Z
    rate = 1.0 / temperature
    excess = beside / w_peak
    entropy_2 = drop * rate + torch.log1p(excess)
    in_range = abs(K) < LONGEST[dtype]
    centre = (peak - drop).detach()
    f = torch.where(test, 0.0, centre - x)
    mean = row_sum(w * f) / Z
    part_2 = row_sum(w * w)
    part_3 = f * w
    part_4 = row_sum(part_3 * part_3)
    part_5 = (mean * mean * part_2 - 2.0 * mean * row_sum(w * part_3)) + part_4
    norm = torch.sqrt(part_5)
    part_6 = (16.0 * abs(mean) + 5.0 * row_sum(w * abs(f)) / Z) * torch.sqrt(part_2)
    error = (16.0 * norm + part_6) + 5.0 * torch.sqrt(part_4)
    return (
        (unit * entropy_2).squeeze(-1),
        (in_range & (entropy_2 > LEAST[dtype])).squeeze(-1),
        unit * (rate * rate) / Z * (w * (f - mean)),
        (in_range & (LEAST[dtype] + error < 100.0 * norm)).squeeze(-1),
    )


def cross_entropy_of_class(
    x: Elements,
    weight_2: Elements,
    index: PerRow,
    smoothing: float = 0.0,
) -> tuple[Tensor, ...]:
    """The cross entropy of ordinary logits. It returns the value and then the derivative in x, each
    followed by whether it is accurate, for each row.

    Derived in "What accuracy costs". Its weakest step is bounded.
    """
    x, weight_2, index = operands((x, weight_2), (index,))
    dtype = x.dtype
    test = smoothing == 0.0
    part = position(x)
    test_2 = part == index
    classes = 1.0 + row_max(part)
    part_2 = smoothing / classes
    weight_2_gated = gate(test_2, weight_2)
    part_4 = ((1.0 - smoothing) + part_2) * weight_2_gated
    part_3 = torch.where(test_2, part_4, part_2 * gate(test_2, weight_2, False))
    t = choose(test, torch.where(test_2, weight_2, 0.0), part_3)
    mass = row_sum(t)
    peak = row_max(x).detach()
    at_peak = x == peak
    K = nearest(1.4426950408889634 * peak)
    w = plain_weight(x, K)
    w_peak = plain_weight(peak, K)
    part_5 = row_sum(torch.where(at_peak, w, 0.0)) - w_peak
    beside = part_5 + row_sum(torch.where(at_peak, 0.0, w))
    excess = beside / w_peak
    part_6 = peak - x
    test_3 = (x == -math.inf) & (part_3 == 0.0)
    part_7 = gate(test_3, part_6, False) * gate(test_3, part_3, False)
    part_8 = torch.where(test_2, weight_2_gated * gate(test_2, part_6), 0.0)
    cost = choose(test, part_8, torch.where(test_3, 0.0, part_7))
    loss = mass * torch.log1p(excess) + row_sum(cost)
    test_4 = (excess > MANY_TINY[dtype]) & (abs(K) < LONGEST[dtype])
    sure = test_4 & (abs(loss) + 4.0 * abs(mass) < math.inf)
    others = beside + (w_peak - w)
    return (
        loss.squeeze(-1),
        sure.squeeze(-1),
        1.0 / (beside + w_peak) * fma(mass - t, w, others * -t),
        sure.squeeze(-1),
    )


def cross_entropy(
    x: Elements,
    y: Elements,
    weight_2: Elements,
    smoothing: float = 0.0,
) -> tuple[Tensor, ...]:
    """The cross entropy of ordinary logits. It returns the value and then the derivative in x, each
    followed by whether it is accurate, for each row.

    Derived in "What accuracy costs". Its weakest step is bounded.
    """
    x, y, weight_2 = operands((x, y, weight_2))
    dtype = x.dtype
    classes = 1.0 + row_max(position(x))
    t = weight_2 * (smoothing / classes + (1.0 - smoothing) * y)
    mass = row_sum(t)
    peak = row_max(x).detach()
    at_peak = x == peak
    K = nearest(1.4426950408889634 * peak)
    w = plain_weight(x, K)
    w_peak = plain_weight(peak, K)
    part = row_sum(torch.where(at_peak, w, 0.0)) - w_peak
    beside = part + row_sum(torch.where(at_peak, 0.0, w))
    excess = beside / w_peak
    test = (x == -math.inf) & (t == 0.0)
    part_2 = (peak - gate(test, x, False)) * gate(test, t, False)
    cost = torch.where(test, 0.0, part_2)
    loss = mass * torch.log1p(excess) + row_sum(cost)
    test_2 = (excess > MANY_TINY[dtype]) & (abs(K) < LONGEST[dtype])
    sure = test_2 & (abs(loss) + 4.0 * abs(mass) < math.inf)
    others = beside + (w_peak - w)
    return (
        loss.squeeze(-1),
        sure.squeeze(-1),
        1.0 / (beside + w_peak) * fma(mass - t, w, others * -t),
        sure.squeeze(-1),
    )


def var(x: Elements, mask: Weights = 1.0, correction: float = 1.0) -> tuple[Tensor, ...]:
    """The var of an ordinary row. It returns the value and then the derivative in x, each followed
    by whether it is accurate, for each row.

    Derived in "What accuracy costs".
    """
    x, mask = operands((x, mask))
    dtype = x.dtype
    test = mask == 0.0
    n = row_sum(mask)
    c = (row_sum(torch.where(test, 0.0, mask * x)) / n).detach()
    r = torch.where(test, 0.0, x - c)
    part = mask * r
    squares = row_sum(r * part)
    delta = row_sum(part) / n
    Q = squares - delta * delta * n
    nu = torch.where(n < correction, 0.0, n - correction)
    variance = Q / nu
    sure = (variance < math.inf) & (LEAST[dtype] + 32.0 * squares < 50.0 * Q)
    part_2 = gate(test, r, False) - gate(test, delta, False)
    part_3 = gate(test, 2.0 / nu, False) * (gate(test, mask, False) * part_2)
    return variance.squeeze(-1), sure.squeeze(-1), torch.where(test, 0.0, part_3), sure.squeeze(-1)


def std(x: Elements, mask: Weights = 1.0, correction: float = 1.0) -> tuple[Tensor, ...]:
    """The std of an ordinary row. It returns the value and then the derivative in x, each followed
    by whether it is accurate, for each row.

    Derived in "What accuracy costs".
    """
    x, mask = operands((x, mask))
    dtype = x.dtype
    test = mask == 0.0
    n = row_sum(mask)
    c = (row_sum(torch.where(test, 0.0, mask * x)) / n).detach()
    r = torch.where(test, 0.0, x - c)
    part = mask * r
    squares = row_sum(r * part)
    delta = row_sum(part) / n
    Q = squares - delta * delta * n
    nu = torch.where(n < correction, 0.0, n - correction)
    variance = Q / nu
    part_2 = torch.sqrt(variance)
    sure = (variance < math.inf) & (LEAST[dtype] + 32.0 * squares < 50.0 * Q)
    part_3 = gate(test, r, False) - gate(test, delta, False)
    part_gated = gate(test, 1.0 / (nu * part_2), False)
    return (
        part_2.squeeze(-1),
        sure.squeeze(-1),
        torch.where(test, 0.0, part_gated * (gate(test, mask, False) * part_3)),
        sure.squeeze(-1),
    )
