# Generated from notebooks/heads.py. Do not edit: change that file and run `make book`.
"""Derived in the chapter "A head without its logits"."""

import math

import torch
from torch import Tensor

from ._prelude import Elements, PerRow, choose, gate, nearest, operands, position, row_max, row_sum
from .shortcuts import plain_weight, weight

LONGEST = {
    torch.float32: 3800.0,
    torch.float64: 1048576.0,
}
MANY_TINY = {
    torch.float32: 2.117582368135751e-22,
    torch.float64: 2.151959390479123e-283,
}


def token_log_prob(x: Elements, index: PerRow, temperature: PerRow = 1.0) -> tuple[Tensor, ...]:
    """One token's result, for ordinary logits. It returns the value and then the derivative in x,
    each followed by whether it is accurate, for each row.

    Derived in "A head without its logits". Its weakest step is bounded.
    """
    x, index, temperature = operands((x,), (index, temperature))
    dtype = x.dtype
    hit = position(x) == index
    peak = row_max(x).detach()
    half_depth = 0.5 * peak - 0.5 * x
    at_token = row_sum(torch.where(hit, half_depth, 0.0))
    y = torch.where(hit, x.new_full((), 1.0), 0.0)
    hits = row_sum(y)
    at_peak = x == peak
    K = nearest(peak * (1.4426950408889634 / temperature))
    w = weight(x, temperature, K)
    top = weight(peak, temperature, K)
    part = row_sum(torch.where(at_peak, w, 0.0)) - top
    beside = part + row_sum(torch.where(at_peak, 0.0, w))
    part_2 = beside / top
    log_Z = torch.log1p(part_2)
    part_3 = at_token * (2.0 / temperature) + hits * log_Z
    test = (abs(K) < LONGEST[dtype]) & (part_2 > MANY_TINY[dtype])
    sure = test & (abs(part_3) < math.inf)
    others = beside + (top - w)
    part_4 = others + (1.0 - hits) * gate(hit, w)
    miss = torch.where(hit, part_4, -hits * gate(hit, w, False))
    return (
        (-part_3).squeeze(-1),
        sure.squeeze(-1),
        1.0 / (temperature * (beside + top)) * miss,
        sure.squeeze(-1),
    )


def token_loss(
    x: Elements,
    index: PerRow,
    smoothing: float = 0.0,
    z_loss: float = 0.0,
) -> tuple[Tensor, ...]:
    """One token's result, for ordinary logits. It returns the value and then the derivative in x,
    each followed by whether it is accurate, for each row.

    Derived in "A head without its logits". Its weakest step is bounded.
    """
    x, index = operands((x,), (index,))
    dtype = x.dtype
    peak = row_max(x).detach()
    at_peak = x == peak
    K = nearest(1.4426950408889634 * peak)
    w = plain_weight(x, K)
    top = plain_weight(peak, K)
    part = row_sum(torch.where(at_peak, w, 0.0)) - top
    beside = part + row_sum(torch.where(at_peak, 0.0, w))
    part_2 = beside / top
    log_Z = torch.log1p(part_2)
    L = log_Z + peak
    part_3 = 1.0 - smoothing
    hit = position(x) == index
    half_depth = 0.5 * peak - 0.5 * x
    at_token = row_sum(torch.where(hit, half_depth, 0.0))
    y = torch.where(hit, x.new_full((), 1.0), 0.0)
    hits = row_sum(y)
    aimed = choose(smoothing == 1.0, 0.0, part_3 * (2.0 * at_token + hits * log_Z))
    test = smoothing == 0.0
    classes = hits + row_sum(1.0 - y)
    even = choose(test, 0.0, smoothing / classes)
    spread = choose(test, 0.0, row_sum(even * half_depth))
    part_4 = (L * (z_loss * L) + aimed) + (smoothing * log_Z + 2.0 * spread)
    test_2 = (abs(K) < LONGEST[dtype]) & (part_2 > MANY_TINY[dtype])
    sure = test_2 & (abs(part_4) < math.inf)
    pull = smoothing + 2.0 * z_loss * L
    others = beside + (top - w)
    part_5 = others + (1.0 - hits) * gate(hit, w)
    miss = torch.where(hit, part_5, -hits * gate(hit, w, False))
    return (
        part_4.squeeze(-1),
        sure.squeeze(-1),
        1.0 / (beside + top) * (pull * w - part_3 * miss) - even,
        sure.squeeze(-1),
    )
