# Generated from notebooks/variance.py. Do not edit: change that file and run `make book`.
"""Derived in the chapter "Variance and its backward"."""

import math

import torch
from torch import Tensor

from ._prelude import Elements, Weights, gate, operands, row_max, row_sum, scale
from .regression import exponent_of

HUGE = {
    torch.float32: 1.8446744073709552e+19,
    torch.float64: 1.8446744073709552e+19,
}
SHRINK = {
    torch.float32: 5.421010862427522e-20,
    torch.float64: 5.421010862427522e-20,
}
REACH = {
    torch.float32: 126.0,
    torch.float64: 1022.0,
}


def sum(x: Elements, mask: Weights = 1.0) -> Tensor:
    """The sum of the entries of each row whose mask is 1.

        sum(mask*x)

    Derived in "Variance and its backward".
    """
    x, mask = operands((x, mask))
    dtype = x.dtype
    test = mask == 0.0
    kept = torch.where(test, 0.0, gate(test, mask, False) * x)
    plain = row_sum(kept)
    fits = abs(plain) < math.inf
    spare = row_sum(SHRINK[dtype] * kept)
    return torch.where(fits, plain, HUGE[dtype] * spare).squeeze(-1)


def sum_grad(
    x: Elements,
    mask: Weights = 1.0,
    needs: tuple[bool, ...] = (True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `sum` in x, mask. Each is None if it is not needed, or a label.

        sum(mask*x)

    Derived in "Variance and its backward".
    """
    x, mask = operands((x, mask))
    grad_x: Tensor | None = None
    grad_mask: Tensor | None = None
    if needs[0]:
        grad_x = torch.where(mask == 0.0, 0.0, mask)
    return grad_x, grad_mask


def mean(x: Elements, mask: Weights = 1.0) -> Tensor:
    """The mean of the entries of each row whose mask is 1.

        sum(mask*x)/n
        n = sum(mask)

    Derived in "Variance and its backward".
    """
    x, mask = operands((x, mask))
    dtype = x.dtype
    test = mask == 0.0
    kept = torch.where(test, 0.0, gate(test, mask, False) * x)
    plain = row_sum(kept)
    fits = abs(plain) < math.inf
    n = row_sum(mask)
    spare = row_sum(SHRINK[dtype] * gate(fits, kept, False))
    part = HUGE[dtype] * (spare / gate(fits, n, False))
    return torch.where(fits, gate(fits, plain) / gate(fits, n), part).squeeze(-1)


def mean_grad(
    x: Elements,
    mask: Weights = 1.0,
    needs: tuple[bool, ...] = (True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `mean` in x, mask. Each is None if it is not needed, or a label.

        sum(mask*x)/n
        n = sum(mask)

    Derived in "Variance and its backward".
    """
    x, mask = operands((x, mask))
    grad_x: Tensor | None = None
    grad_mask: Tensor | None = None
    if needs[0]:
        test = mask == 0.0
        n = row_sum(mask)
        grad_x = torch.where(test, 0.0, gate(test, mask, False) / gate(test, n, False))
    return grad_x, grad_mask


def var(x: Elements, mask: Weights = 1.0, correction: float = 1.0) -> Tensor:
    """The variance of the entries of each row whose mask is 1.

        V = S/freedom
        S = sum(mask*(-mu + x)**2)
        mu = sum(mask*x)/n
        n = sum(mask)
        freedom = (0 if n < correction else -correction + n)

    Derived in "Variance and its backward".
    """
    x, mask = operands((x, mask))
    dtype = x.dtype
    test = mask == 0.0
    top = row_max(torch.where(test, -math.inf, x)).detach()
    low = (-row_max(torch.where(test, -math.inf, -x))).detach()
    j = torch.where(top - low < math.inf, x.new_full((), 0.0), 1.0).detach()
    half = scale(1.0, -j)
    start = half * top
    width = (start - half * low).detach()
    k = exponent_of(width).detach()
    part = torch.where(k > REACH[dtype], REACH[dtype], k)
    k_2 = torch.where(k < -REACH[dtype], -REACH[dtype], part).detach()
    K = j + k_2
    size = scale(1.0, K)
    unit = scale(1.0, -k_2)
    part_2 = half * x
    u = torch.where(test, 0.0, unit * (part_2 - start))
    n = row_sum(mask)
    lag = row_sum(mask * u) / n
    m = (lag / unit + start).detach()
    r = torch.where(test, 0.0, unit * (part_2 - m))
    delta = row_sum(mask * r) / n
    Q = row_sum(r * r * mask) - delta * delta * n
    freedom = torch.where(n < correction, 0.0, n - correction)
    ratio = Q / freedom
    return (size * (ratio * size)).squeeze(-1)


def var_grad(
    x: Elements,
    mask: Weights = 1.0,
    correction: float = 1.0,
    needs: tuple[bool, ...] = (True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `var` in x, mask. Each is None if it is not needed, or a label.

        V = S/freedom
        S = sum(mask*(-mu + x)**2)
        mu = sum(mask*x)/n
        n = sum(mask)
        freedom = (0 if n < correction else -correction + n)

    Derived in "Variance and its backward".
    """
    x, mask = operands((x, mask))
    dtype = x.dtype
    grad_x: Tensor | None = None
    grad_mask: Tensor | None = None
    if needs[0]:
        test = mask == 0.0
        top = row_max(torch.where(test, -math.inf, x)).detach()
        low = (-row_max(torch.where(test, -math.inf, -x))).detach()
        j = torch.where(top - low < math.inf, x.new_full((), 0.0), 1.0).detach()
        half = scale(1.0, -j)
        start = half * top
        width = (start - half * low).detach()
        k = exponent_of(width).detach()
        part = torch.where(k > REACH[dtype], REACH[dtype], k)
        k_2 = torch.where(k < -REACH[dtype], -REACH[dtype], part).detach()
        K = j + k_2
        size = scale(1.0, K)
        n = row_sum(mask)
        freedom = torch.where(n < correction, 0.0, n - correction)
        unit = scale(1.0, -k_2)
        part_2 = half * x
        u = torch.where(test, 0.0, unit * (part_2 - start))
        lag = row_sum(mask * u) / n
        m = (lag / unit + start).detach()
        r = torch.where(test, 0.0, unit * (part_2 - m))
        delta = row_sum(mask * r) / n
        d = torch.where(test, 0.0, gate(test, r, False) - gate(test, delta, False))
        d_2 = d * gate(test, mask, False)
        grad_x = torch.where(test, 0.0, size * (gate(test, 2.0 / freedom, False) * d_2))
    return grad_x, grad_mask


def std(x: Elements, mask: Weights = 1.0, correction: float = 1.0) -> Tensor:
    """The standard deviation of the entries of each row whose mask is 1.

        sigma = sqrt(S/freedom)
        S = sum(mask*(-mu + x)**2)
        mu = sum(mask*x)/n
        n = sum(mask)
        freedom = (0 if n < correction else -correction + n)

    Derived in "Variance and its backward".
    """
    x, mask = operands((x, mask))
    dtype = x.dtype
    test = mask == 0.0
    top = row_max(torch.where(test, -math.inf, x)).detach()
    low = (-row_max(torch.where(test, -math.inf, -x))).detach()
    j = torch.where(top - low < math.inf, x.new_full((), 0.0), 1.0).detach()
    half = scale(1.0, -j)
    start = half * top
    width = (start - half * low).detach()
    k = exponent_of(width).detach()
    part = torch.where(k > REACH[dtype], REACH[dtype], k)
    k_2 = torch.where(k < -REACH[dtype], -REACH[dtype], part).detach()
    K = j + k_2
    size = scale(1.0, K)
    unit = scale(1.0, -k_2)
    part_2 = half * x
    u = torch.where(test, 0.0, unit * (part_2 - start))
    n = row_sum(mask)
    lag = row_sum(mask * u) / n
    m = (lag / unit + start).detach()
    r = torch.where(test, 0.0, unit * (part_2 - m))
    delta = row_sum(mask * r) / n
    Q = row_sum(r * r * mask) - delta * delta * n
    freedom = torch.where(n < correction, 0.0, n - correction)
    ratio = Q / freedom
    flat = ratio <= 0.0
    root = torch.sqrt(torch.where(flat, 1.0, gate(flat, ratio, False)))
    return (size * torch.where(flat, 0.0, root)).squeeze(-1)


def std_grad(
    x: Elements,
    mask: Weights = 1.0,
    correction: float = 1.0,
    needs: tuple[bool, ...] = (True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `std` in x, mask. Each is None if it is not needed, or a label.

        sigma = sqrt(S/freedom)
        S = sum(mask*(-mu + x)**2)
        mu = sum(mask*x)/n
        n = sum(mask)
        freedom = (0 if n < correction else -correction + n)

    Derived in "Variance and its backward".
    """
    x, mask = operands((x, mask))
    dtype = x.dtype
    grad_x: Tensor | None = None
    grad_mask: Tensor | None = None
    if needs[0]:
        test = mask == 0.0
        top = row_max(torch.where(test, -math.inf, x)).detach()
        low = (-row_max(torch.where(test, -math.inf, -x))).detach()
        j = torch.where(top - low < math.inf, x.new_full((), 0.0), 1.0).detach()
        half = scale(1.0, -j)
        start = half * top
        width = (start - half * low).detach()
        k = exponent_of(width).detach()
        part = torch.where(k > REACH[dtype], REACH[dtype], k)
        k_2 = torch.where(k < -REACH[dtype], -REACH[dtype], part).detach()
        unit = scale(1.0, -k_2)
        part_2 = half * x
        u = torch.where(test, 0.0, unit * (part_2 - start))
        n = row_sum(mask)
        lag = row_sum(mask * u) / n
        m = (lag / unit + start).detach()
        r = torch.where(test, 0.0, unit * (part_2 - m))
        delta = row_sum(mask * r) / n
        Q = row_sum(r * r * mask) - delta * delta * n
        freedom = torch.where(n < correction, 0.0, n - correction)
        ratio = Q / freedom
        flat = ratio <= 0.0
        root = torch.sqrt(torch.where(flat, 1.0, gate(flat, ratio, False)))
        d = torch.where(test, 0.0, gate(test, r, False) - gate(test, delta, False))
        d_2 = d * gate(test, mask, False)
        part_3 = torch.where(flat, 0.0, 1.0 / (gate(flat, freedom, False) * root))
        grad_x = torch.where(test, 0.0, gate(test, part_3, False) * d_2)
    return grad_x, grad_mask


def standardize(x: Elements, mask: Weights = 1.0, correction: float = 1.0) -> Tensor:
    """Each entry's deviation over its row's standard deviation, or 0 if its mask is.

        y = mask*(-mu + x)/sigma
        mu = sum(mask*x)/n
        n = sum(mask)
        sigma = sqrt(S/freedom)
        S = sum(mask*(-mu + x)**2)
        freedom = (0 if n < correction else -correction + n)

    Derived in "Variance and its backward".
    """
    x, mask = operands((x, mask))
    dtype = x.dtype
    test = mask == 0.0
    top = row_max(torch.where(test, -math.inf, x)).detach()
    low = (-row_max(torch.where(test, -math.inf, -x))).detach()
    j = torch.where(top - low < math.inf, x.new_full((), 0.0), 1.0).detach()
    half = scale(1.0, -j)
    start = half * top
    width = (start - half * low).detach()
    k = exponent_of(width).detach()
    part = torch.where(k > REACH[dtype], REACH[dtype], k)
    k_2 = torch.where(k < -REACH[dtype], -REACH[dtype], part).detach()
    unit = scale(1.0, -k_2)
    part_2 = half * x
    u = torch.where(test, 0.0, unit * (part_2 - start))
    n = row_sum(mask)
    lag = row_sum(mask * u) / n
    m = (lag / unit + start).detach()
    r = torch.where(test, 0.0, unit * (part_2 - m))
    delta = row_sum(mask * r) / n
    Q = row_sum(r * r * mask) - delta * delta * n
    flat = Q <= 0.0
    test_2 = n < correction
    part_3 = gate(test_2, gate(flat, n, False), False) - correction
    freedom = torch.where(test_2, 0.0, part_3)
    safe_Q = torch.where(flat, 1.0, gate(flat, Q, False))
    per_sigma = torch.where(flat, 0.0, torch.sqrt(freedom) / torch.sqrt(safe_Q))
    d = torch.where(test, 0.0, gate(test, r, False) - gate(test, delta, False))
    d_2 = d * gate(test, mask, False)
    return torch.where(test, 0.0, gate(test, per_sigma, False) * d_2)


def standardize_grad(
    upstream: Elements,
    x: Elements,
    mask: Weights = 1.0,
    correction: float = 1.0,
    needs: tuple[bool, ...] = (True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `standardize` in x, mask. Each is None if it is not needed, or a label.
    They are those of the sum of its values times upstream.

        y = mask*(-mu + x)/sigma
        mu = sum(mask*x)/n
        n = sum(mask)
        sigma = sqrt(S/freedom)
        S = sum(mask*(-mu + x)**2)
        freedom = (0 if n < correction else -correction + n)

    Derived in "Variance and its backward". Its weakest step is assumed.
    """
    upstream, x, mask = operands((upstream, x, mask))
    dtype = upstream.dtype
    grad_x: Tensor | None = None
    grad_mask: Tensor | None = None
    if needs[0]:
        test = mask == 0.0
        n = row_sum(mask)
        test_2 = n <= 2.0
        top = row_max(torch.where(test, -math.inf, x)).detach()
        low = (-row_max(torch.where(test, -math.inf, -x))).detach()
        part = torch.where(top - low < math.inf, upstream.new_full((), 0.0), 1.0)
        j = part.detach()
        half = scale(1.0, -j)
        start = half * top
        width = (start - half * low).detach()
        k = exponent_of(width).detach()
        part_2 = torch.where(k > REACH[dtype], REACH[dtype], k)
        k_2 = torch.where(k < -REACH[dtype], -REACH[dtype], part_2).detach()
        unit = scale(1.0, -k_2)
        part_3 = half * gate(test_2, x, False)
        u = torch.where(test, 0.0, unit * (part_3 - start))
        lag = row_sum(mask * u) / n
        m = (lag / unit + start).detach()
        r = torch.where(test, 0.0, unit * (part_3 - m))
        mask_gated = gate(test_2, mask, False)
        n_gated = gate(test_2, n, False)
        delta = row_sum(mask_gated * r) / n_gated
        Q = row_sum(r * r * mask_gated) - delta * delta * n_gated
        flat = Q <= 0.0
        test_3 = n < correction
        part_4 = gate(test_3, gate(flat, n_gated, False), False) - correction
        freedom = torch.where(test_3, 0.0, part_4)
        safe_Q = torch.where(flat, 1.0, Q)
        part_5 = torch.sqrt(freedom) / torch.sqrt(gate(flat, safe_Q, False))
        per_sigma = torch.where(flat, 0.0, part_5)
        top_g = row_max(torch.where(test, -math.inf, upstream)).detach()
        low_g = (-row_max(torch.where(test, -math.inf, -upstream))).detach()
        part_6 = torch.where(top_g - low_g < math.inf, upstream.new_full((), 0.0), 1.0)
        j_g = part_6.detach()
        half_g = scale(1.0, -j_g)
        start_g = half_g * top_g
        width_g = (start_g - half_g * low_g).detach()
        k_g = exponent_of(width_g).detach()
        part_7 = torch.where(k_g > REACH[dtype], REACH[dtype], k_g)
        k_g_2 = torch.where(k_g < -REACH[dtype], -REACH[dtype], part_7).detach()
        unit_g = scale(1.0, -k_g_2)
        part_8 = half_g * gate(test_2, upstream, False)
        u_g = torch.where(test, 0.0, unit_g * (part_8 - start_g))
        lag_g = row_sum(mask * u_g) / n
        m_g = (lag_g / unit_g + start_g).detach()
        r_g = torch.where(test, 0.0, unit_g * (part_8 - m_g))
        delta_g = row_sum(mask_gated * r_g) / n_gated
        part_9 = gate(test, r_g, False) - gate(test, delta_g, False)
        d_g = torch.where(test, 0.0, part_9)
        e = d_g * gate(test_2, gate(test, mask, False), False)
        d = torch.where(test, 0.0, gate(test, r, False) - gate(test, delta, False))
        d_2 = d * mask_gated
        along = row_sum(d_2 * r_g) / safe_Q
        part_10 = e - gate(test, along, False) * gate(test, d_2, False)
        free = torch.where(test_2, 0.0, gate(test, per_sigma, False) * part_10)
        K_g = j_g + k_g_2
        K = j + k_2
        grad_x = torch.where(test, 0.0, scale(free, K_g - K))
    return grad_x, grad_mask


def var_complex(
    x: Elements,
    real_mask: Elements,
    imaginary_mask: Elements,
    correction: float = 1.0,
) -> Tensor:
    """The variance of the entries of each row whose mask is 1.

        V = (S + S)/freedom
        S = sum(real_mask*(-mu + x)**2)
        mu = sum(real_mask*x)/n
        n = sum(real_mask)
        S = sum(imaginary_mask*(-mu + x)**2)
        mu = sum(imaginary_mask*x)/n
        n = sum(imaginary_mask)
        freedom = (0 if n/2 + n/2 < correction else -correction + n/2 + n/2)

    Derived in "Variance and its backward".
    """
    x, real_mask, imaginary_mask = operands((x, real_mask, imaginary_mask))
    dtype = x.dtype
    test = real_mask == 0.0
    top = row_max(torch.where(test, -math.inf, x)).detach()
    part = -x
    low = (-row_max(torch.where(test, -math.inf, part))).detach()
    part_2 = top - low
    test_2 = imaginary_mask == 0.0
    top_2 = row_max(torch.where(test_2, -math.inf, x)).detach()
    low_2 = (-row_max(torch.where(test_2, -math.inf, part))).detach()
    part_3 = top_2 - low_2
    test_3 = torch.where(part_2 < part_3, part_3, part_2) < math.inf
    j = torch.where(test_3, x.new_full((), 0.0), 1.0).detach()
    half = scale(1.0, -j)
    start = half * top
    part_4 = start - half * low
    start_2 = half * top_2
    part_5 = start_2 - half * low_2
    width = torch.where(part_4 < part_5, part_5, part_4).detach()
    k = exponent_of(width).detach()
    part_6 = torch.where(k > REACH[dtype], REACH[dtype], k)
    k_2 = torch.where(k < -REACH[dtype], -REACH[dtype], part_6).detach()
    K = j + k_2
    size = scale(1.0, K)
    unit = scale(1.0, -k_2)
    part_7 = half * x
    u = torch.where(test, 0.0, unit * (part_7 - start))
    n = row_sum(real_mask)
    lag = row_sum(real_mask * u) / n
    m = (lag / unit + start).detach()
    r = torch.where(test, 0.0, unit * (gate(test, part_7, False) - m))
    delta = row_sum(r * real_mask) / n
    Q = row_sum(r * r * real_mask) - delta * delta * n
    u_2 = torch.where(test_2, 0.0, unit * (part_7 - start_2))
    n_2 = row_sum(imaginary_mask)
    lag_2 = row_sum(imaginary_mask * u_2) / n_2
    m_2 = (lag_2 / unit + start_2).detach()
    r_2 = torch.where(test_2, 0.0, unit * (gate(test_2, part_7, False) - m_2))
    delta_2 = row_sum(imaginary_mask * r_2) / n_2
    Q_2 = row_sum(r_2 * r_2 * imaginary_mask) - delta_2 * delta_2 * n_2
    Q_3 = Q + Q_2
    part_8 = 0.5 * n
    part_9 = 0.5 * n_2
    part_10 = (part_8 - correction) + part_9
    freedom = torch.where(part_8 + part_9 < correction, 0.0, part_10)
    ratio = Q_3 / freedom
    return (size * (ratio * size)).squeeze(-1)


def var_complex_grad(
    x: Elements,
    real_mask: Elements,
    imaginary_mask: Elements,
    correction: float = 1.0,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `var_complex` in x, real_mask, imaginary_mask. Each is None if it is not
    needed, or a label.

        V = (S + S)/freedom
        S = sum(real_mask*(-mu + x)**2)
        mu = sum(real_mask*x)/n
        n = sum(real_mask)
        S = sum(imaginary_mask*(-mu + x)**2)
        mu = sum(imaginary_mask*x)/n
        n = sum(imaginary_mask)
        freedom = (0 if n/2 + n/2 < correction else -correction + n/2 + n/2)

    Derived in "Variance and its backward".
    """
    x, real_mask, imaginary_mask = operands((x, real_mask, imaginary_mask))
    dtype = x.dtype
    grad_x: Tensor | None = None
    grad_real_mask: Tensor | None = None
    grad_imaginary_mask: Tensor | None = None
    if needs[0]:
        test = imaginary_mask + real_mask == 0.0
        test_2 = real_mask == 0.0
        top = row_max(torch.where(test_2, -math.inf, x)).detach()
        part = -x
        low = (-row_max(torch.where(test_2, -math.inf, part))).detach()
        part_2 = top - low
        test_3 = imaginary_mask == 0.0
        top_2 = row_max(torch.where(test_3, -math.inf, x)).detach()
        low_2 = (-row_max(torch.where(test_3, -math.inf, part))).detach()
        part_3 = top_2 - low_2
        test_4 = torch.where(part_2 < part_3, part_3, part_2) < math.inf
        j = torch.where(test_4, x.new_full((), 0.0), 1.0).detach()
        half = scale(1.0, -j)
        start = half * top
        part_4 = start - half * low
        start_2 = half * top_2
        part_5 = start_2 - half * low_2
        width = torch.where(part_4 < part_5, part_5, part_4).detach()
        k = exponent_of(width).detach()
        part_6 = torch.where(k > REACH[dtype], REACH[dtype], k)
        k_2 = torch.where(k < -REACH[dtype], -REACH[dtype], part_6).detach()
        K = j + k_2
        size = scale(1.0, K)
        n = row_sum(real_mask)
        part_7 = 0.5 * n
        n_2 = row_sum(imaginary_mask)
        part_8 = 0.5 * n_2
        part_9 = (part_7 - correction) + part_8
        freedom = torch.where(part_7 + part_8 < correction, 0.0, part_9)
        unit = scale(1.0, -k_2)
        part_10 = half * x
        u = torch.where(test_2, 0.0, unit * (part_10 - start))
        lag = row_sum(real_mask * u) / n
        m = (lag / unit + start).detach()
        r = torch.where(test_2, 0.0, unit * (gate(test_2, part_10, False) - m))
        delta = row_sum(r * real_mask) / n
        delta_gated = gate(test_2, gate(test, delta, False), False)
        part_11 = gate(test_2, gate(test, r, False), False) - delta_gated
        d = torch.where(test_2, 0.0, part_11)
        u_2 = torch.where(test_3, 0.0, unit * (part_10 - start_2))
        lag_2 = row_sum(imaginary_mask * u_2) / n_2
        m_2 = (lag_2 / unit + start_2).detach()
        r_2 = torch.where(test_3, 0.0, unit * (gate(test_3, part_10, False) - m_2))
        delta_2 = row_sum(imaginary_mask * r_2) / n_2
        delta_gated_2 = gate(test_3, gate(test, delta_2, False), False)
        part_12 = gate(test_3, gate(test, r_2, False), False) - delta_gated_2
        d_2 = torch.where(test_3, 0.0, part_12)
        part_13 = d_2 * gate(test, imaginary_mask, False)
        d_3 = d * gate(test, real_mask, False) + part_13
        grad_x = torch.where(test, 0.0, size * (gate(test, 2.0 / freedom, False) * d_3))
    return grad_x, grad_real_mask, grad_imaginary_mask


def std_complex(
    x: Elements,
    real_mask: Elements,
    imaginary_mask: Elements,
    correction: float = 1.0,
) -> Tensor:
    """The standard deviation of the entries of each row whose mask is 1.

        sigma = sqrt((S + S)/freedom)
        S = sum(real_mask*(-mu + x)**2)
        mu = sum(real_mask*x)/n
        n = sum(real_mask)
        S = sum(imaginary_mask*(-mu + x)**2)
        mu = sum(imaginary_mask*x)/n
        n = sum(imaginary_mask)
        freedom = (0 if n/2 + n/2 < correction else -correction + n/2 + n/2)

    Derived in "Variance and its backward".
    """
    x, real_mask, imaginary_mask = operands((x, real_mask, imaginary_mask))
    dtype = x.dtype
    test = real_mask == 0.0
    top = row_max(torch.where(test, -math.inf, x)).detach()
    part = -x
    low = (-row_max(torch.where(test, -math.inf, part))).detach()
    part_2 = top - low
    test_2 = imaginary_mask == 0.0
    top_2 = row_max(torch.where(test_2, -math.inf, x)).detach()
    low_2 = (-row_max(torch.where(test_2, -math.inf, part))).detach()
    part_3 = top_2 - low_2
    test_3 = torch.where(part_2 < part_3, part_3, part_2) < math.inf
    j = torch.where(test_3, x.new_full((), 0.0), 1.0).detach()
    half = scale(1.0, -j)
    start = half * top
    part_4 = start - half * low
    start_2 = half * top_2
    part_5 = start_2 - half * low_2
    width = torch.where(part_4 < part_5, part_5, part_4).detach()
    k = exponent_of(width).detach()
    part_6 = torch.where(k > REACH[dtype], REACH[dtype], k)
    k_2 = torch.where(k < -REACH[dtype], -REACH[dtype], part_6).detach()
    K = j + k_2
    size = scale(1.0, K)
    unit = scale(1.0, -k_2)
    part_7 = half * x
    u = torch.where(test, 0.0, unit * (part_7 - start))
    n = row_sum(real_mask)
    lag = row_sum(real_mask * u) / n
    m = (lag / unit + start).detach()
    r = torch.where(test, 0.0, unit * (gate(test, part_7, False) - m))
    delta = row_sum(r * real_mask) / n
    Q = row_sum(r * r * real_mask) - delta * delta * n
    u_2 = torch.where(test_2, 0.0, unit * (part_7 - start_2))
    n_2 = row_sum(imaginary_mask)
    lag_2 = row_sum(imaginary_mask * u_2) / n_2
    m_2 = (lag_2 / unit + start_2).detach()
    r_2 = torch.where(test_2, 0.0, unit * (gate(test_2, part_7, False) - m_2))
    delta_2 = row_sum(imaginary_mask * r_2) / n_2
    Q_2 = row_sum(r_2 * r_2 * imaginary_mask) - delta_2 * delta_2 * n_2
    Q_3 = Q + Q_2
    part_8 = 0.5 * n
    part_9 = 0.5 * n_2
    part_10 = (part_8 - correction) + part_9
    freedom = torch.where(part_8 + part_9 < correction, 0.0, part_10)
    ratio = Q_3 / freedom
    flat = ratio <= 0.0
    root = torch.sqrt(torch.where(flat, 1.0, gate(flat, ratio, False)))
    return (size * torch.where(flat, 0.0, root)).squeeze(-1)


def std_complex_grad(
    x: Elements,
    real_mask: Elements,
    imaginary_mask: Elements,
    correction: float = 1.0,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `std_complex` in x, real_mask, imaginary_mask. Each is None if it is not
    needed, or a label.

        sigma = sqrt((S + S)/freedom)
        S = sum(real_mask*(-mu + x)**2)
        mu = sum(real_mask*x)/n
        n = sum(real_mask)
        S = sum(imaginary_mask*(-mu + x)**2)
        mu = sum(imaginary_mask*x)/n
        n = sum(imaginary_mask)
        freedom = (0 if n/2 + n/2 < correction else -correction + n/2 + n/2)

    Derived in "Variance and its backward".
    """
    x, real_mask, imaginary_mask = operands((x, real_mask, imaginary_mask))
    dtype = x.dtype
    grad_x: Tensor | None = None
    grad_real_mask: Tensor | None = None
    grad_imaginary_mask: Tensor | None = None
    if needs[0]:
        test = imaginary_mask + real_mask == 0.0
        test_2 = real_mask == 0.0
        top = row_max(torch.where(test_2, -math.inf, x)).detach()
        part = -x
        low = (-row_max(torch.where(test_2, -math.inf, part))).detach()
        part_2 = top - low
        test_3 = imaginary_mask == 0.0
        top_2 = row_max(torch.where(test_3, -math.inf, x)).detach()
        low_2 = (-row_max(torch.where(test_3, -math.inf, part))).detach()
        part_3 = top_2 - low_2
        test_4 = torch.where(part_2 < part_3, part_3, part_2) < math.inf
        j = torch.where(test_4, x.new_full((), 0.0), 1.0).detach()
        half = scale(1.0, -j)
        start = half * top
        part_4 = start - half * low
        start_2 = half * top_2
        part_5 = start_2 - half * low_2
        width = torch.where(part_4 < part_5, part_5, part_4).detach()
        k = exponent_of(width).detach()
        part_6 = torch.where(k > REACH[dtype], REACH[dtype], k)
        k_2 = torch.where(k < -REACH[dtype], -REACH[dtype], part_6).detach()
        unit = scale(1.0, -k_2)
        part_7 = half * x
        u = torch.where(test_2, 0.0, unit * (part_7 - start))
        n = row_sum(real_mask)
        lag = row_sum(real_mask * u) / n
        m = (lag / unit + start).detach()
        r = torch.where(test_2, 0.0, unit * (gate(test_2, part_7, False) - m))
        delta = row_sum(r * real_mask) / n
        Q = row_sum(r * r * real_mask) - delta * delta * n
        u_2 = torch.where(test_3, 0.0, unit * (part_7 - start_2))
        n_2 = row_sum(imaginary_mask)
        lag_2 = row_sum(imaginary_mask * u_2) / n_2
        m_2 = (lag_2 / unit + start_2).detach()
        r_2 = torch.where(test_3, 0.0, unit * (gate(test_3, part_7, False) - m_2))
        delta_2 = row_sum(imaginary_mask * r_2) / n_2
        Q_2 = row_sum(r_2 * r_2 * imaginary_mask) - delta_2 * delta_2 * n_2
        Q_3 = Q + Q_2
        part_8 = 0.5 * n
        part_9 = 0.5 * n_2
        part_10 = (part_8 - correction) + part_9
        freedom = torch.where(part_8 + part_9 < correction, 0.0, part_10)
        ratio = Q_3 / freedom
        flat = ratio <= 0.0
        root = torch.sqrt(torch.where(flat, 1.0, gate(flat, ratio, False)))
        delta_gated = gate(test_2, gate(test, delta, False), False)
        part_11 = gate(test_2, gate(test, r, False), False) - delta_gated
        d = torch.where(test_2, 0.0, part_11)
        delta_gated_2 = gate(test_3, gate(test, delta_2, False), False)
        part_12 = gate(test_3, gate(test, r_2, False), False) - delta_gated_2
        d_2 = torch.where(test_3, 0.0, part_12)
        part_13 = d_2 * gate(test, imaginary_mask, False)
        d_3 = d * gate(test, real_mask, False) + part_13
        part_14 = torch.where(flat, 0.0, 1.0 / (gate(flat, freedom, False) * root))
        grad_x = torch.where(test, 0.0, gate(test, part_14, False) * d_3)
    return grad_x, grad_real_mask, grad_imaginary_mask


def standardize_complex(
    x: Elements,
    real_mask: Elements,
    imaginary_mask: Elements,
    correction: float = 1.0,
) -> Tensor:
    """Each entry's deviation over its row's standard deviation, or 0 if its mask is.

        y = (imaginary_mask*(-mu + x) + real_mask*(-mu + x))/sigma
        mu = sum(real_mask*x)/n
        n = sum(real_mask)
        mu = sum(imaginary_mask*x)/n
        n = sum(imaginary_mask)
        sigma = sqrt((S + S)/freedom)
        S = sum(real_mask*(-mu + x)**2)
        S = sum(imaginary_mask*(-mu + x)**2)
        freedom = (0 if n/2 + n/2 < correction else -correction + n/2 + n/2)

    Derived in "Variance and its backward".
    """
    x, real_mask, imaginary_mask = operands((x, real_mask, imaginary_mask))
    dtype = x.dtype
    test = imaginary_mask + real_mask == 0.0
    test_2 = real_mask == 0.0
    top = row_max(torch.where(test_2, -math.inf, x)).detach()
    part = -x
    low = (-row_max(torch.where(test_2, -math.inf, part))).detach()
    part_2 = top - low
    test_3 = imaginary_mask == 0.0
    top_2 = row_max(torch.where(test_3, -math.inf, x)).detach()
    low_2 = (-row_max(torch.where(test_3, -math.inf, part))).detach()
    part_3 = top_2 - low_2
    test_4 = torch.where(part_2 < part_3, part_3, part_2) < math.inf
    j = torch.where(test_4, x.new_full((), 0.0), 1.0).detach()
    half = scale(1.0, -j)
    start = half * top
    part_4 = start - half * low
    start_2 = half * top_2
    part_5 = start_2 - half * low_2
    width = torch.where(part_4 < part_5, part_5, part_4).detach()
    k = exponent_of(width).detach()
    part_6 = torch.where(k > REACH[dtype], REACH[dtype], k)
    k_2 = torch.where(k < -REACH[dtype], -REACH[dtype], part_6).detach()
    unit = scale(1.0, -k_2)
    part_7 = half * x
    u = torch.where(test_2, 0.0, unit * (part_7 - start))
    n = row_sum(real_mask)
    lag = row_sum(real_mask * u) / n
    m = (lag / unit + start).detach()
    r = torch.where(test_2, 0.0, unit * (gate(test_2, part_7, False) - m))
    delta = row_sum(r * real_mask) / n
    Q = row_sum(r * r * real_mask) - delta * delta * n
    u_2 = torch.where(test_3, 0.0, unit * (part_7 - start_2))
    n_2 = row_sum(imaginary_mask)
    lag_2 = row_sum(imaginary_mask * u_2) / n_2
    m_2 = (lag_2 / unit + start_2).detach()
    r_2 = torch.where(test_3, 0.0, unit * (gate(test_3, part_7, False) - m_2))
    delta_2 = row_sum(imaginary_mask * r_2) / n_2
    Q_2 = row_sum(r_2 * r_2 * imaginary_mask) - delta_2 * delta_2 * n_2
    Q_3 = Q + Q_2
    flat = Q_3 <= 0.0
    part_8 = 0.5 * gate(flat, n, False)
    part_9 = 0.5 * gate(flat, n_2, False)
    test_5 = part_8 + part_9 < correction
    part_10 = (gate(test_5, part_8, False) - correction) + gate(test_5, part_9, False)
    freedom = torch.where(test_5, 0.0, part_10)
    safe_Q = torch.where(flat, 1.0, gate(flat, Q_3, False))
    per_sigma = torch.where(flat, 0.0, torch.sqrt(freedom) / torch.sqrt(safe_Q))
    delta_gated = gate(test_2, gate(test, delta, False), False)
    part_11 = gate(test_2, gate(test, r, False), False) - delta_gated
    d = torch.where(test_2, 0.0, part_11)
    delta_gated_2 = gate(test_3, gate(test, delta_2, False), False)
    part_12 = gate(test_3, gate(test, r_2, False), False) - delta_gated_2
    d_2 = torch.where(test_3, 0.0, part_12)
    part_13 = d_2 * gate(test, imaginary_mask, False)
    d_3 = d * gate(test, real_mask, False) + part_13
    return torch.where(test, 0.0, gate(test, per_sigma, False) * d_3)


def standardize_complex_grad(
    upstream: Elements,
    x: Elements,
    real_mask: Elements,
    imaginary_mask: Elements,
    correction: float = 1.0,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `standardize_complex` in x, real_mask, imaginary_mask. Each is None if it
    is not needed, or a label. They are those of the sum of its values times upstream.

        y = (imaginary_mask*(-mu + x) + real_mask*(-mu + x))/sigma
        mu = sum(real_mask*x)/n
        n = sum(real_mask)
        mu = sum(imaginary_mask*x)/n
        n = sum(imaginary_mask)
        sigma = sqrt((S + S)/freedom)
        S = sum(real_mask*(-mu + x)**2)
        S = sum(imaginary_mask*(-mu + x)**2)
        freedom = (0 if n/2 + n/2 < correction else -correction + n/2 + n/2)

    Derived in "Variance and its backward".
    """
    upstream, x, real_mask, imaginary_mask = operands((upstream, x, real_mask, imaginary_mask))
    dtype = upstream.dtype
    grad_x: Tensor | None = None
    grad_real_mask: Tensor | None = None
    grad_imaginary_mask: Tensor | None = None
    if needs[0]:
        test = imaginary_mask + real_mask == 0.0
        test_2 = real_mask == 0.0
        top = row_max(torch.where(test_2, -math.inf, x)).detach()
        part = -x
        low = (-row_max(torch.where(test_2, -math.inf, part))).detach()
        part_2 = top - low
        test_3 = imaginary_mask == 0.0
        top_2 = row_max(torch.where(test_3, -math.inf, x)).detach()
        low_2 = (-row_max(torch.where(test_3, -math.inf, part))).detach()
        part_3 = top_2 - low_2
        test_4 = torch.where(part_2 < part_3, part_3, part_2) < math.inf
        j = torch.where(test_4, upstream.new_full((), 0.0), 1.0).detach()
        half = scale(1.0, -j)
        start = half * top
        part_4 = start - half * low
        start_2 = half * top_2
        part_5 = start_2 - half * low_2
        width = torch.where(part_4 < part_5, part_5, part_4).detach()
        k = exponent_of(width).detach()
        part_6 = torch.where(k > REACH[dtype], REACH[dtype], k)
        k_2 = torch.where(k < -REACH[dtype], -REACH[dtype], part_6).detach()
        unit = scale(1.0, -k_2)
        part_7 = half * x
        u = torch.where(test_2, 0.0, unit * (part_7 - start))
        n = row_sum(real_mask)
        lag = row_sum(real_mask * u) / n
        m = (lag / unit + start).detach()
        r = torch.where(test_2, 0.0, unit * (gate(test_2, part_7, False) - m))
        delta = row_sum(r * real_mask) / n
        Q = row_sum(r * r * real_mask) - delta * delta * n
        u_2 = torch.where(test_3, 0.0, unit * (part_7 - start_2))
        n_2 = row_sum(imaginary_mask)
        lag_2 = row_sum(imaginary_mask * u_2) / n_2
        m_2 = (lag_2 / unit + start_2).detach()
        r_2 = torch.where(test_3, 0.0, unit * (gate(test_3, part_7, False) - m_2))
        delta_2 = row_sum(imaginary_mask * r_2) / n_2
        Q_2 = row_sum(r_2 * r_2 * imaginary_mask) - delta_2 * delta_2 * n_2
        Q_3 = Q + Q_2
        flat = Q_3 <= 0.0
        part_8 = 0.5 * gate(flat, n, False)
        part_9 = 0.5 * gate(flat, n_2, False)
        test_5 = part_8 + part_9 < correction
        part_10 = (gate(test_5, part_8, False) - correction) + gate(test_5, part_9, False)
        freedom = torch.where(test_5, 0.0, part_10)
        safe_Q = torch.where(flat, 1.0, Q_3)
        part_11 = torch.sqrt(freedom) / torch.sqrt(gate(flat, safe_Q, False))
        per_sigma = torch.where(flat, 0.0, part_11)
        top_g = row_max(torch.where(test_2, -math.inf, upstream)).detach()
        part_12 = -upstream
        low_g = (-row_max(torch.where(test_2, -math.inf, part_12))).detach()
        part_13 = top_g - low_g
        top_g_2 = row_max(torch.where(test_3, -math.inf, upstream)).detach()
        low_g_2 = (-row_max(torch.where(test_3, -math.inf, part_12))).detach()
        part_14 = top_g_2 - low_g_2
        test_6 = torch.where(part_13 < part_14, part_14, part_13) < math.inf
        j_g = torch.where(test_6, upstream.new_full((), 0.0), 1.0).detach()
        half_g = scale(1.0, -j_g)
        start_g = half_g * top_g
        part_15 = start_g - half_g * low_g
        start_g_2 = half_g * top_g_2
        part_16 = start_g_2 - half_g * low_g_2
        width_g = torch.where(part_15 < part_16, part_16, part_15).detach()
        k_g = exponent_of(width_g).detach()
        part_17 = torch.where(k_g > REACH[dtype], REACH[dtype], k_g)
        k_g_2 = torch.where(k_g < -REACH[dtype], -REACH[dtype], part_17).detach()
        unit_g = scale(1.0, -k_g_2)
        part_18 = half_g * upstream
        u_g = torch.where(test_2, 0.0, unit_g * (part_18 - start_g))
        lag_g = row_sum(real_mask * u_g) / n
        m_g = (lag_g / unit_g + start_g).detach()
        r_g = torch.where(test_2, 0.0, unit_g * (gate(test_2, part_18, False) - m_g))
        delta_g = row_sum(r_g * real_mask) / n
        delta_g_gated = gate(test_2, gate(test, delta_g, False), False)
        part_19 = gate(test_2, gate(test, r_g, False), False) - delta_g_gated
        d_g = torch.where(test_2, 0.0, part_19)
        real_mask_gated = gate(test, real_mask, False)
        u_g_2 = torch.where(test_3, 0.0, unit_g * (part_18 - start_g_2))
        lag_g_2 = row_sum(imaginary_mask * u_g_2) / n_2
        m_g_2 = (lag_g_2 / unit_g + start_g_2).detach()
        part_20 = unit_g * (gate(test_3, part_18, False) - m_g_2)
        r_g_2 = torch.where(test_3, 0.0, part_20)
        delta_g_2 = row_sum(imaginary_mask * r_g_2) / n_2
        delta_g_gated_2 = gate(test_3, gate(test, delta_g_2, False), False)
        part_21 = gate(test_3, gate(test, r_g_2, False), False) - delta_g_gated_2
        d_g_2 = torch.where(test_3, 0.0, part_21)
        e = d_g * real_mask_gated + d_g_2 * gate(test, imaginary_mask, False)
        d = torch.where(test_2, 0.0, r - delta)
        d_2 = torch.where(test_3, 0.0, r_2 - delta_2)
        part_22 = d_2 * imaginary_mask
        along = (row_sum(d * r_g * real_mask) + row_sum(part_22 * r_g_2)) / safe_Q
        d_3 = gate(test, d, False) * real_mask_gated + gate(test, part_22, False)
        K_g = j_g + k_g_2
        K = j + k_2
        part_23 = gate(test, per_sigma, False) * (e - gate(test, along, False) * d_3)
        grad_x = torch.where(test, 0.0, scale(part_23, K_g - K))
    return grad_x, grad_real_mask, grad_imaginary_mask


def standardize_damped(x: Elements, mask: Elements, correction: float, eps: float) -> Tensor:
    """Each entry's deviation over sigma plus eps, or 0 if its mask is.

        y = mask*(-mu + x)/D
        mu = sum(mask*x)/n
        n = sum(mask)
        D = eps + sigma
        sigma = sqrt(S/freedom)
        S = sum(mask*(-mu + x)**2)
        freedom = (0 if n < correction else -correction + n)

    Derived in "Variance and its backward".
    """
    x, mask = operands((x, mask))
    dtype = x.dtype
    test = mask == 0.0
    top = row_max(torch.where(test, -math.inf, x)).detach()
    low = (-row_max(torch.where(test, -math.inf, -x))).detach()
    j = torch.where(top - low < math.inf, x.new_full((), 0.0), 1.0).detach()
    half = scale(1.0, -j)
    start = half * top
    width = (start - half * low).detach()
    k = exponent_of(width).detach()
    part = torch.where(k > REACH[dtype], REACH[dtype], k)
    k_2 = torch.where(k < -REACH[dtype], -REACH[dtype], part).detach()
    unit = scale(1.0, -k_2)
    part_2 = half * x
    u = torch.where(test, 0.0, unit * (part_2 - start))
    n = row_sum(mask)
    lag = row_sum(mask * u) / n
    m = (lag / unit + start).detach()
    r = torch.where(test, 0.0, unit * (part_2 - m))
    delta = row_sum(mask * r) / n
    Q = row_sum(r * r * mask) - delta * delta * n
    flat = Q <= 0.0
    K = j + k_2
    size = scale(1.0, K)
    larger = torch.where(flat | (size < eps), eps, size).detach()
    J = exponent_of(larger).detach()
    pad = scale(eps, -J)
    safe_Q = torch.where(flat, 1.0, gate(flat, Q, False))
    freedom = torch.where(n < correction, 0.0, n - correction)
    part_3 = K - J
    part_4 = scale(torch.sqrt(safe_Q / gate(flat, freedom, False)), part_3)
    spread = torch.where(flat, 0.0, part_4)
    divisor = pad + spread
    idle = (divisor == 0.0) | (divisor == math.inf) | (freedom == 0.0)
    gain = torch.where(idle, 0.0, 1.0 / gate(idle, divisor, False))
    d = torch.where(test, 0.0, gate(test, r, False) - gate(test, delta, False))
    d_2 = d * gate(test, mask, False)
    return torch.where(test, 0.0, scale(gate(test, gain, False) * d_2, part_3))


def standardize_damped_grad(
    upstream: Elements,
    x: Elements,
    mask: Elements,
    correction: float,
    eps: float,
    needs: tuple[bool, ...] = (True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `standardize_damped` in x, mask. Each is None if it is not needed, or a
    label. They are those of the sum of its values times upstream.

        y = mask*(-mu + x)/D
        mu = sum(mask*x)/n
        n = sum(mask)
        D = eps + sigma
        sigma = sqrt(S/freedom)
        S = sum(mask*(-mu + x)**2)
        freedom = (0 if n < correction else -correction + n)

    Derived in "Variance and its backward". Its weakest step is assumed.
    """
    upstream, x, mask = operands((upstream, x, mask))
    dtype = upstream.dtype
    grad_x: Tensor | None = None
    grad_mask: Tensor | None = None
    if needs[0]:
        test = mask == 0.0
        top = row_max(torch.where(test, -math.inf, x)).detach()
        low = (-row_max(torch.where(test, -math.inf, -x))).detach()
        part = torch.where(top - low < math.inf, upstream.new_full((), 0.0), 1.0)
        j = part.detach()
        half = scale(1.0, -j)
        start = half * top
        width = (start - half * low).detach()
        k = exponent_of(width).detach()
        part_2 = torch.where(k > REACH[dtype], REACH[dtype], k)
        k_2 = torch.where(k < -REACH[dtype], -REACH[dtype], part_2).detach()
        unit = scale(1.0, -k_2)
        part_3 = half * x
        u = torch.where(test, 0.0, unit * (part_3 - start))
        n = row_sum(mask)
        lag = row_sum(mask * u) / n
        m = (lag / unit + start).detach()
        r = torch.where(test, 0.0, unit * (part_3 - m))
        delta = row_sum(mask * r) / n
        Q = row_sum(r * r * mask) - delta * delta * n
        flat = Q <= 0.0
        K = j + k_2
        size = scale(1.0, K)
        larger = torch.where(flat | (size < eps), eps, size).detach()
        J = exponent_of(larger).detach()
        pad = scale(eps, -J)
        safe_Q = torch.where(flat, 1.0, gate(flat, Q, False))
        freedom = torch.where(n < correction, 0.0, n - correction)
        part_4 = scale(torch.sqrt(safe_Q / gate(flat, freedom, False)), K - J)
        spread = torch.where(flat, 0.0, part_4)
        divisor = pad + spread
        idle = (divisor == 0.0) | (divisor == math.inf) | (freedom == 0.0)
        gain = torch.where(idle, 0.0, 1.0 / gate(idle, divisor, False))
        top_g = row_max(torch.where(test, -math.inf, upstream)).detach()
        low_g = (-row_max(torch.where(test, -math.inf, -upstream))).detach()
        part_5 = torch.where(top_g - low_g < math.inf, upstream.new_full((), 0.0), 1.0)
        j_g = part_5.detach()
        half_g = scale(1.0, -j_g)
        start_g = half_g * top_g
        width_g = (start_g - half_g * low_g).detach()
        k_g = exponent_of(width_g).detach()
        part_6 = torch.where(k_g > REACH[dtype], REACH[dtype], k_g)
        k_g_2 = torch.where(k_g < -REACH[dtype], -REACH[dtype], part_6).detach()
        unit_g = scale(1.0, -k_g_2)
        part_7 = half_g * upstream
        u_g = torch.where(test, 0.0, unit_g * (part_7 - start_g))
        lag_g = row_sum(mask * u_g) / n
        m_g = (lag_g / unit_g + start_g).detach()
        r_g = torch.where(test, 0.0, unit_g * (part_7 - m_g))
        delta_g = row_sum(mask * r_g) / n
        part_8 = gate(test, r_g, False) - gate(test, delta_g, False)
        d_g = torch.where(test, 0.0, part_8)
        e = d_g * gate(test, mask, False)
        felt = torch.where(idle, 0.0, gate(idle, gate(flat, gain, False), False) * pad)
        delta_gated = gate(test, gate(flat, delta, False), False)
        part_9 = gate(test, gate(flat, r, False), False) - delta_gated
        d = torch.where(test, 0.0, part_9)
        d_2 = d * gate(flat, mask, False)
        along = row_sum(d_2 * gate(flat, r_g, False)) / safe_Q
        stretch = gate(test, along, False) * gate(test, d_2, False)
        test_2 = n <= 2.0
        part_10 = gate(test_2, gate(flat, e, False), False) - gate(test_2, stretch, False)
        free = torch.where(test_2, 0.0, part_10)
        kept = torch.where(flat, e, gate(test, felt, False) * stretch + free)
        K_g = j_g + k_g_2
        grad_x = torch.where(test, 0.0, scale(gate(test, gain, False) * kept, K_g - J))
    return grad_x, grad_mask


def standardize_damped_complex(
    x: Elements,
    real_mask: Elements,
    imaginary_mask: Elements,
    correction: float,
    eps: float,
) -> Tensor:
    """Each entry's deviation over sigma plus eps, or 0 if its mask is.

        y = (imaginary_mask*(-mu + x) + real_mask*(-mu + x))/D
        mu = sum(real_mask*x)/n
        n = sum(real_mask)
        mu = sum(imaginary_mask*x)/n
        n = sum(imaginary_mask)
        D = eps + sigma
        sigma = sqrt((S + S)/freedom)
        S = sum(real_mask*(-mu + x)**2)
        S = sum(imaginary_mask*(-mu + x)**2)
        freedom = (0 if n/2 + n/2 < correction else -correction + n/2 + n/2)

    Derived in "Variance and its backward".
    """
    x, real_mask, imaginary_mask = operands((x, real_mask, imaginary_mask))
    dtype = x.dtype
    test = imaginary_mask + real_mask == 0.0
    test_2 = real_mask == 0.0
    top = row_max(torch.where(test_2, -math.inf, x)).detach()
    part = -x
    low = (-row_max(torch.where(test_2, -math.inf, part))).detach()
    part_2 = top - low
    test_3 = imaginary_mask == 0.0
    top_2 = row_max(torch.where(test_3, -math.inf, x)).detach()
    low_2 = (-row_max(torch.where(test_3, -math.inf, part))).detach()
    part_3 = top_2 - low_2
    test_4 = torch.where(part_2 < part_3, part_3, part_2) < math.inf
    j = torch.where(test_4, x.new_full((), 0.0), 1.0).detach()
    half = scale(1.0, -j)
    start = half * top
    part_4 = start - half * low
    start_2 = half * top_2
    part_5 = start_2 - half * low_2
    width = torch.where(part_4 < part_5, part_5, part_4).detach()
    k = exponent_of(width).detach()
    part_6 = torch.where(k > REACH[dtype], REACH[dtype], k)
    k_2 = torch.where(k < -REACH[dtype], -REACH[dtype], part_6).detach()
    unit = scale(1.0, -k_2)
    part_7 = half * x
    u = torch.where(test_2, 0.0, unit * (part_7 - start))
    n = row_sum(real_mask)
    lag = row_sum(real_mask * u) / n
    m = (lag / unit + start).detach()
    r = torch.where(test_2, 0.0, unit * (gate(test_2, part_7, False) - m))
    delta = row_sum(r * real_mask) / n
    Q = row_sum(r * r * real_mask) - delta * delta * n
    u_2 = torch.where(test_3, 0.0, unit * (part_7 - start_2))
    n_2 = row_sum(imaginary_mask)
    lag_2 = row_sum(imaginary_mask * u_2) / n_2
    m_2 = (lag_2 / unit + start_2).detach()
    r_2 = torch.where(test_3, 0.0, unit * (gate(test_3, part_7, False) - m_2))
    delta_2 = row_sum(imaginary_mask * r_2) / n_2
    Q_2 = row_sum(r_2 * r_2 * imaginary_mask) - delta_2 * delta_2 * n_2
    Q_3 = Q + Q_2
    flat = Q_3 <= 0.0
    K = j + k_2
    size = scale(1.0, K)
    larger = torch.where(flat | (size < eps), eps, size).detach()
    J = exponent_of(larger).detach()
    pad = scale(eps, -J)
    safe_Q = torch.where(flat, 1.0, gate(flat, Q_3, False))
    part_8 = 0.5 * n
    part_9 = 0.5 * n_2
    part_10 = (part_8 - correction) + part_9
    freedom = torch.where(part_8 + part_9 < correction, 0.0, part_10)
    part_11 = K - J
    part_12 = scale(torch.sqrt(safe_Q / gate(flat, freedom, False)), part_11)
    spread = torch.where(flat, 0.0, part_12)
    divisor = pad + spread
    idle = (divisor == 0.0) | (divisor == math.inf) | (freedom == 0.0)
    gain = torch.where(idle, 0.0, 1.0 / gate(idle, divisor, False))
    delta_gated = gate(test_2, gate(test, delta, False), False)
    part_13 = gate(test_2, gate(test, r, False), False) - delta_gated
    d = torch.where(test_2, 0.0, part_13)
    delta_gated_2 = gate(test_3, gate(test, delta_2, False), False)
    part_14 = gate(test_3, gate(test, r_2, False), False) - delta_gated_2
    d_2 = torch.where(test_3, 0.0, part_14)
    part_15 = d_2 * gate(test, imaginary_mask, False)
    d_3 = d * gate(test, real_mask, False) + part_15
    return torch.where(test, 0.0, scale(gate(test, gain, False) * d_3, part_11))


def standardize_damped_complex_grad(
    upstream: Elements,
    x: Elements,
    real_mask: Elements,
    imaginary_mask: Elements,
    correction: float,
    eps: float,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `standardize_damped_complex` in x, real_mask, imaginary_mask. Each is None
    if it is not needed, or a label. They are those of the sum of its values times upstream.

        y = (imaginary_mask*(-mu + x) + real_mask*(-mu + x))/D
        mu = sum(real_mask*x)/n
        n = sum(real_mask)
        mu = sum(imaginary_mask*x)/n
        n = sum(imaginary_mask)
        D = eps + sigma
        sigma = sqrt((S + S)/freedom)
        S = sum(real_mask*(-mu + x)**2)
        S = sum(imaginary_mask*(-mu + x)**2)
        freedom = (0 if n/2 + n/2 < correction else -correction + n/2 + n/2)

    Derived in "Variance and its backward".
    """
    upstream, x, real_mask, imaginary_mask = operands((upstream, x, real_mask, imaginary_mask))
    dtype = upstream.dtype
    grad_x: Tensor | None = None
    grad_real_mask: Tensor | None = None
    grad_imaginary_mask: Tensor | None = None
    if needs[0]:
        test = imaginary_mask + real_mask == 0.0
        test_2 = real_mask == 0.0
        top = row_max(torch.where(test_2, -math.inf, x)).detach()
        part = -x
        low = (-row_max(torch.where(test_2, -math.inf, part))).detach()
        part_2 = top - low
        test_3 = imaginary_mask == 0.0
        top_2 = row_max(torch.where(test_3, -math.inf, x)).detach()
        low_2 = (-row_max(torch.where(test_3, -math.inf, part))).detach()
        part_3 = top_2 - low_2
        test_4 = torch.where(part_2 < part_3, part_3, part_2) < math.inf
        j = torch.where(test_4, upstream.new_full((), 0.0), 1.0).detach()
        half = scale(1.0, -j)
        start = half * top
        part_4 = start - half * low
        start_2 = half * top_2
        part_5 = start_2 - half * low_2
        width = torch.where(part_4 < part_5, part_5, part_4).detach()
        k = exponent_of(width).detach()
        part_6 = torch.where(k > REACH[dtype], REACH[dtype], k)
        k_2 = torch.where(k < -REACH[dtype], -REACH[dtype], part_6).detach()
        unit = scale(1.0, -k_2)
        part_7 = half * x
        u = torch.where(test_2, 0.0, unit * (part_7 - start))
        n = row_sum(real_mask)
        lag = row_sum(real_mask * u) / n
        m = (lag / unit + start).detach()
        r = torch.where(test_2, 0.0, unit * (gate(test_2, part_7, False) - m))
        delta = row_sum(r * real_mask) / n
        Q = row_sum(r * r * real_mask) - delta * delta * n
        u_2 = torch.where(test_3, 0.0, unit * (part_7 - start_2))
        n_2 = row_sum(imaginary_mask)
        lag_2 = row_sum(imaginary_mask * u_2) / n_2
        m_2 = (lag_2 / unit + start_2).detach()
        r_2 = torch.where(test_3, 0.0, unit * (gate(test_3, part_7, False) - m_2))
        delta_2 = row_sum(imaginary_mask * r_2) / n_2
        Q_2 = row_sum(r_2 * r_2 * imaginary_mask) - delta_2 * delta_2 * n_2
        Q_3 = Q + Q_2
        flat = Q_3 <= 0.0
        K = j + k_2
        size = scale(1.0, K)
        larger = torch.where(flat | (size < eps), eps, size).detach()
        J = exponent_of(larger).detach()
        pad = scale(eps, -J)
        safe_Q = torch.where(flat, 1.0, gate(flat, Q_3, False))
        part_8 = 0.5 * n
        part_9 = 0.5 * n_2
        part_10 = (part_8 - correction) + part_9
        freedom = torch.where(part_8 + part_9 < correction, 0.0, part_10)
        part_11 = scale(torch.sqrt(safe_Q / gate(flat, freedom, False)), K - J)
        spread = torch.where(flat, 0.0, part_11)
        divisor = pad + spread
        idle = (divisor == 0.0) | (divisor == math.inf) | (freedom == 0.0)
        gain = torch.where(idle, 0.0, 1.0 / gate(idle, divisor, False))
        top_g = row_max(torch.where(test_2, -math.inf, upstream)).detach()
        part_12 = -upstream
        low_g = (-row_max(torch.where(test_2, -math.inf, part_12))).detach()
        part_13 = top_g - low_g
        top_g_2 = row_max(torch.where(test_3, -math.inf, upstream)).detach()
        low_g_2 = (-row_max(torch.where(test_3, -math.inf, part_12))).detach()
        part_14 = top_g_2 - low_g_2
        test_5 = torch.where(part_13 < part_14, part_14, part_13) < math.inf
        j_g = torch.where(test_5, upstream.new_full((), 0.0), 1.0).detach()
        half_g = scale(1.0, -j_g)
        start_g = half_g * top_g
        part_15 = start_g - half_g * low_g
        start_g_2 = half_g * top_g_2
        part_16 = start_g_2 - half_g * low_g_2
        width_g = torch.where(part_15 < part_16, part_16, part_15).detach()
        k_g = exponent_of(width_g).detach()
        part_17 = torch.where(k_g > REACH[dtype], REACH[dtype], k_g)
        k_g_2 = torch.where(k_g < -REACH[dtype], -REACH[dtype], part_17).detach()
        unit_g = scale(1.0, -k_g_2)
        part_18 = half_g * upstream
        u_g = torch.where(test_2, 0.0, unit_g * (part_18 - start_g))
        lag_g = row_sum(real_mask * u_g) / n
        m_g = (lag_g / unit_g + start_g).detach()
        r_g = torch.where(test_2, 0.0, unit_g * (gate(test_2, part_18, False) - m_g))
        delta_g = row_sum(r_g * real_mask) / n
        delta_g_gated = gate(test_2, gate(test, delta_g, False), False)
        part_19 = gate(test_2, gate(test, r_g, False), False) - delta_g_gated
        d_g = torch.where(test_2, 0.0, part_19)
        real_mask_gated = gate(test, real_mask, False)
        u_g_2 = torch.where(test_3, 0.0, unit_g * (part_18 - start_g_2))
        lag_g_2 = row_sum(imaginary_mask * u_g_2) / n_2
        m_g_2 = (lag_g_2 / unit_g + start_g_2).detach()
        part_20 = unit_g * (gate(test_3, part_18, False) - m_g_2)
        r_g_2 = torch.where(test_3, 0.0, part_20)
        delta_g_2 = row_sum(imaginary_mask * r_g_2) / n_2
        delta_g_gated_2 = gate(test_3, gate(test, delta_g_2, False), False)
        part_21 = gate(test_3, gate(test, r_g_2, False), False) - delta_g_gated_2
        d_g_2 = torch.where(test_3, 0.0, part_21)
        e = d_g * real_mask_gated + d_g_2 * gate(test, imaginary_mask, False)
        felt = torch.where(idle, 0.0, gate(idle, gate(flat, gain, False), False) * pad)
        delta_gated = gate(test_2, gate(flat, delta, False), False)
        part_22 = gate(test_2, gate(flat, r, False), False) - delta_gated
        d = torch.where(test_2, 0.0, part_22)
        delta_gated_2 = gate(test_3, gate(flat, delta_2, False), False)
        part_23 = gate(test_3, gate(flat, r_2, False), False) - delta_gated_2
        d_2 = torch.where(test_3, 0.0, part_23)
        part_24 = d_2 * gate(flat, imaginary_mask, False)
        part_25 = row_sum(d * gate(flat, r_g, False) * gate(flat, real_mask, False))
        along = (part_25 + row_sum(part_24 * gate(flat, r_g_2, False))) / safe_Q
        part_26 = gate(test, d, False) * gate(flat, real_mask_gated, False)
        d_3 = part_26 + gate(test, part_24, False)
        stretch = gate(test, along, False) * d_3
        part_27 = gate(test, felt, False) * stretch + (gate(flat, e, False) - stretch)
        kept = torch.where(flat, e, part_27)
        K_g = j_g + k_g_2
        grad_x = torch.where(test, 0.0, scale(gate(test, gain, False) * kept, K_g - J))
    return grad_x, grad_real_mask, grad_imaginary_mask
