# Generated from notebooks/logsumexp.py. Do not edit: change that file and run `make book`.
"""Derived in the chapter "Softmax and logsumexp"."""

import math

import torch
from torch import Tensor

from ._prelude import (
    Elements,
    Weights,
    fma,
    gate,
    nearest,
    operands,
    product_error,
    row_max,
    row_sum,
)
from .shortcuts import plain_weight

LONGEST = {
    torch.float32: 3800.0,
    torch.float64: 1048576.0,
}
HALF_MAX = {
    torch.float32: 1.7014118346046923e+38,
    torch.float64: 8.98846567431158e+307,
}
MANY_TINY = {
    torch.float32: 2.117582368135751e-22,
    torch.float64: 2.151959390479123e-283,
}
LEAST = {
    torch.float32: 8.077935669463161e-28,
    torch.float64: 1.1830521861667747e-271,
}


def softmax(upstream: Elements, x: Elements) -> tuple[Tensor, ...]:
    """The softmax of ordinary logits. It returns the value and then the derivative in x, each
    followed by whether it is accurate, for each row.

    Derived in "Softmax and logsumexp". Its weakest step is bounded.
    """
    upstream, x = operands((upstream, x))
    dtype = upstream.dtype
    peak = row_max(x).detach()
    K = (nearest(1.4426950408889634 * peak) - 1.0).detach()
    w = plain_weight(x, K)
    Z = row_sum(w)
    per_Z = 1.0 / Z
    lost = (1.0 - Z * per_Z) - product_error(Z, per_Z)
    in_range = abs(K) < LONGEST[dtype]
    w_peak = plain_weight(peak, K)
    confident = Z < 2.0 * w_peak
    at_peak = x == peak
    lead = row_max(torch.where(at_peak, upstream, -HALF_MAX[dtype])).detach()
    rough = (per_Z * row_sum(upstream * w)).detach()
    apart = 0.000244140625 * abs(rough) < abs(lead - rough)
    c = torch.where(confident, lead, torch.where(apart, rough, lead)).detach()
    r = upstream - c
    remains = per_Z * row_sum(r * w)
    test = in_range & (abs(remains) < math.inf)
    return (
        fma(w, per_Z, lost * per_Z * w),
        in_range.squeeze(-1),
        (r - remains) * (per_Z * w),
        (test & (apart | confident | (remains == 0.0))).squeeze(-1),
    )


def masked_softmax(upstream: Elements, x: Elements, mask: Weights = 1.0) -> tuple[Tensor, ...]:
    """The softmax of ordinary logits. It returns the value and then the derivative in x, each
    followed by whether it is accurate, for each row.

    Derived in "Softmax and logsumexp". Its weakest step is bounded.
    """
    upstream, x, mask = operands((upstream, x, mask))
    dtype = upstream.dtype
    kept = torch.where(mask == 0.0, -math.inf, x)
    peak = row_max(kept).detach()
    K = (nearest(1.4426950408889634 * peak) - 1.0).detach()
    w = plain_weight(kept, K)
    Z = row_sum(w)
    per_Z = 1.0 / Z
    lost = (1.0 - Z * per_Z) - product_error(Z, per_Z)
    in_range = abs(K) < LONGEST[dtype]
    w_peak = plain_weight(peak, K)
    confident = Z < 2.0 * w_peak
    at_peak = kept == peak
    lead = row_max(torch.where(at_peak, upstream, -HALF_MAX[dtype])).detach()
    rough = (per_Z * row_sum(upstream * w)).detach()
    apart = 0.000244140625 * abs(rough) < abs(lead - rough)
    c = torch.where(confident, lead, torch.where(apart, rough, lead)).detach()
    r = upstream - c
    remains = per_Z * row_sum(r * w)
    test = in_range & (abs(remains) < math.inf)
    return (
        fma(w, per_Z, lost * per_Z * w),
        in_range.squeeze(-1),
        (r - remains) * (per_Z * w),
        (test & (apart | confident | (remains == 0.0))).squeeze(-1),
    )


def log_softmax(upstream: Elements, x: Elements) -> tuple[Tensor, ...]:
    """For ordinary logits. It returns the value and then the derivative in x, each followed by
    whether it is accurate, for each row.

    Derived in "Softmax and logsumexp". Its weakest step is bounded.
    """
    upstream, x = operands((upstream, x))
    dtype = upstream.dtype
    peak = row_max(x).detach()
    at_peak = x == peak
    K = (nearest(1.4426950408889634 * peak) - 1.0).detach()
    w = plain_weight(x, K)
    part = row_sum(torch.where(at_peak, w, 0.0))
    w_peak = plain_weight(peak, K)
    w_rest = torch.where(at_peak, 0.0, w)
    beside = (part - w_peak) + row_sum(w_rest)
    excess = beside / w_peak
    in_range = abs(K) < LONGEST[dtype]
    test = in_range & (excess > MANY_TINY[dtype])
    own = row_sum(torch.where(at_peak, upstream, 0.0))
    Z = beside + w_peak
    up = beside * own / Z
    h_rest = torch.where(at_peak, 0.0, upstream)
    others = row_sum(h_rest)
    down = others * w_peak / Z
    part_2 = up - down
    c = (others + own) / Z
    squares = c * c * row_sum(w_rest * w_rest) + row_sum(h_rest * h_rest)
    result = (squares - 2.0 * c * row_sum(h_rest * w)) + part_2 * part_2
    pieces = (down * down + squares) + up * up
    h_gated = gate(at_peak, upstream, False)
    part_3 = fma(gate(at_peak, -c, False), gate(at_peak, w, False), h_gated)
    test_2 = (row_sum(abs(upstream)) == 0.0) | (LEAST[dtype] + pieces < 9.0 * result)
    return (
        (x - peak) - torch.log1p(excess),
        test.squeeze(-1),
        torch.where(at_peak, part_2 + (upstream - own), part_3),
        (test & (result < math.inf) & (part < 2.0 * w_peak) & test_2).squeeze(-1),
    )


def masked_log_softmax(upstream: Elements, x: Elements, mask: Weights = 1.0) -> tuple[Tensor, ...]:
    """For ordinary logits. It returns the value and then the derivative in x, each followed by
    whether it is accurate, for each row.

    Derived in "Softmax and logsumexp". Its weakest step is bounded.
    """
    upstream, x, mask = operands((upstream, x, mask))
    dtype = upstream.dtype
    test = mask == 0.0
    kept = torch.where(test, -math.inf, x)
    peak = row_max(kept).detach()
    at_peak = kept == peak
    K = (nearest(1.4426950408889634 * peak) - 1.0).detach()
    w = plain_weight(kept, K)
    part = row_sum(torch.where(at_peak, w, 0.0))
    w_peak = plain_weight(peak, K)
    w_rest = torch.where(at_peak, 0.0, w)
    beside = (part - w_peak) + row_sum(w_rest)
    excess = beside / w_peak
    in_range = abs(K) < LONGEST[dtype]
    test_2 = in_range & (excess > MANY_TINY[dtype])
    h = torch.where(test, 0.0, upstream)
    own = row_sum(torch.where(at_peak, h, 0.0))
    Z = beside + w_peak
    up = beside * own / Z
    h_rest = torch.where(at_peak, 0.0, h)
    others = row_sum(h_rest)
    down = others * w_peak / Z
    part_2 = up - down
    c = (others + own) / Z
    squares = c * c * row_sum(w_rest * w_rest) + row_sum(h_rest * h_rest)
    result = (squares - 2.0 * c * row_sum(h_rest * w)) + part_2 * part_2
    pieces = (down * down + squares) + up * up
    part_gated = gate(at_peak, -c, False)
    part_3 = fma(part_gated, gate(at_peak, w, False), gate(at_peak, h, False))
    test_3 = (row_sum(abs(h)) == 0.0) | (LEAST[dtype] + pieces < 9.0 * result)
    return (
        (kept - peak) - torch.log1p(excess),
        test_2.squeeze(-1),
        torch.where(at_peak, part_2 + (h - own), part_3),
        (test_2 & (result < math.inf) & (part < 2.0 * w_peak) & test_3).squeeze(-1),
    )
