# Generated from notebooks/logsumexp.py. Do not edit: change that file and run `make book`.
"""Derived in the chapter "Softmax and logsumexp"."""

import math

import torch
from torch import Tensor

from ._prelude import Elements, Weights, fma, gate, operands, product_error, row_max, row_sum
from .softmax import difference_error

HALF_MAX = {
    torch.float32: 1.7014118346046923e+38,
    torch.float64: 8.98846567431158e+307,
}


def total_less_one(x: Tensor, w: Tensor, peak: Tensor) -> Tensor:
    """The total of a row's weights w, less the peak's, which is 1.

        excess = sum(w) - 1

    Derived in "Softmax and logsumexp".
    """
    at_peak = x == peak
    rest = row_sum(torch.where(at_peak, 0.0, w))
    ties = row_sum(torch.where(at_peak, w, 0.0))
    excess = rest + (ties - 1.0)
    return excess


def split_off(h: Tensor, u: Tensor, v: Tensor) -> tuple[Tensor, ...]:
    """h as c u + r, with the sum of r v near 0. At its peak, u v must be 1.

        r = -c*u + h

    Derived in "Softmax and logsumexp".
    """
    dtype = h.dtype
    part = u * v
    total = row_sum(part)
    lead = row_max(torch.where(part == 1.0, h * u, -HALF_MAX[dtype])).detach()
    remains = row_sum(v * (h - lead * u))
    c = torch.where(total == 0.0, 0.0, lead + remains / total).detach()
    r = (h - c * u) - product_error(c, u)
    return c, r


def softmax(x: Elements) -> Tensor:
    """The probabilities of a row of logits.

        p = exp(x)/sum(exp(x))

    Derived in "Softmax and logsumexp".
    """
    (x,) = operands((x,))
    top = row_max(x)
    empty = top == -math.inf
    peak = torch.where(empty, 0.0, top).detach()
    d = x - peak
    e = torch.exp(d)
    test = e == 0.0
    e_gated = gate(test, e, False)
    lost = difference_error(gate(test, x, False), peak)
    w = torch.where(test, 0.0, fma(e_gated, lost, e_gated))
    item = total_less_one(gate(empty, x, False), gate(empty, w, False), peak)
    excess = torch.where(empty, 0.0, item)
    Z = 1.0 + excess
    return w / Z


def softmax_grad(
    upstream: Elements,
    x: Elements,
    needs: tuple[bool, ...] = (True,),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `softmax` in x. Each is None if it is not needed. They are those of the
    sum of its values times upstream.

        p = exp(x)/sum(exp(x))

    Derived in "Softmax and logsumexp".
    """
    upstream, x = operands((upstream, x))
    dtype = upstream.dtype
    grad_x: Tensor | None = None
    if needs[0]:
        top = row_max(x)
        empty = top == -math.inf
        peak = torch.where(empty, 0.0, top).detach()
        d = x - peak
        e = torch.exp(d)
        test = e == 0.0
        e_gated = gate(test, e, False)
        lost = difference_error(gate(test, x, False), peak)
        w = torch.where(test, 0.0, fma(e_gated, lost, e_gated))
        h = torch.where(w == 0.0, 0.0, upstream)
        total = row_sum(w)
        lead = row_max(torch.where(w == 1.0, h, -HALF_MAX[dtype])).detach()
        remains = row_sum(w * (h - lead))
        c = torch.where(total == 0.0, 0.0, lead + remains / total).detach()
        r = (h - c) - 0.0
        item = total_less_one(gate(empty, x, False), gate(empty, w, False), peak)
        excess = torch.where(empty, 0.0, item)
        Z = 1.0 + excess
        centred = r - row_sum(r * w) / Z
        grad_x = centred * (w / Z)
    return (grad_x,)


def log_softmax(x: Elements) -> Tensor:
    """The log-probabilities of a row of logits.

        log_p = -lse + x
        lse = log(sum(exp(x)))

    Derived in "Softmax and logsumexp".
    """
    (x,) = operands((x,))
    top = row_max(x)
    empty = top == -math.inf
    peak = torch.where(empty, 0.0, top).detach()
    d = x - peak
    kept_gated = gate(empty, x, False)
    e = torch.exp(gate(empty, d, False))
    test = e == 0.0
    e_gated = gate(test, e, False)
    lost = difference_error(gate(test, kept_gated, False), peak)
    w = torch.where(test, 0.0, fma(e_gated, lost, e_gated))
    item = total_less_one(kept_gated, w, peak)
    excess = torch.where(empty, 0.0, item)
    return d - torch.log1p(excess)


def log_softmax_grad(
    upstream: Elements,
    x: Elements,
    needs: tuple[bool, ...] = (True,),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `log_softmax` in x. Each is None if it is not needed. They are those of
    the sum of its values times upstream.

        log_p = -lse + x
        lse = log(sum(exp(x)))

    Derived in "Softmax and logsumexp".
    """
    upstream, x = operands((upstream, x))
    dtype = upstream.dtype
    grad_x: Tensor | None = None
    if needs[0]:
        top = row_max(x)
        empty = top == -math.inf
        peak = torch.where(empty, 0.0, top).detach()
        d = x - peak
        e = torch.exp(d)
        test = e == 0.0
        e_gated = gate(test, e, False)
        lost = difference_error(gate(test, x, False), peak)
        w = torch.where(test, 0.0, fma(e_gated, lost, e_gated))
        total = row_sum(w)
        none = total == 0.0
        lead = row_max(torch.where(w == 1.0, upstream * w, -HALF_MAX[dtype])).detach()
        remains = row_sum(upstream - lead * w)
        c = torch.where(none, 0.0, lead + remains / total).detach()
        w_gated = gate(none, w, False)
        test_2 = d > -0.5
        part = torch.expm1(gate(test_2, gate(none, d, False)))
        u_lo = torch.where(test_2, part - (gate(test_2, w_gated) - 1.0), 0.0)
        r = (upstream - c * w_gated) - (c * u_lo + product_error(c, w))
        kept_gated = gate(empty, gate(none, x, False), False)
        item = total_less_one(kept_gated, gate(empty, w_gated, False), peak)
        excess = torch.where(empty, 0.0, item)
        Z = 1.0 + excess
        grad_x = torch.where(none, 0.0, r - row_sum(r) / Z * w_gated)
    return (grad_x,)


def log_softmax_tangent(
    upstream: Elements,
    x: Elements,
    needs: tuple[bool, ...] = (True,),
) -> tuple[Tensor | None, ...]:
    """The rates at which `log_softmax` changes while one of its inputs moves at the rates upstream.
    Each is None if it is not needed.

        log_p = -lse + x
        lse = log(sum(exp(x)))

    Derived in "Softmax and logsumexp".
    """
    upstream, x = operands((upstream, x))
    dtype = upstream.dtype
    grad_x: Tensor | None = None
    if needs[0]:
        top = row_max(x)
        empty = top == -math.inf
        peak = torch.where(empty, 0.0, top).detach()
        d = x - peak
        e = torch.exp(d)
        test = e == 0.0
        e_gated = gate(test, e, False)
        lost = difference_error(gate(test, x, False), peak)
        w = torch.where(test, 0.0, fma(e_gated, lost, e_gated))
        total = row_sum(w)
        none = total == 0.0
        lead = row_max(torch.where(w == 1.0, upstream, -HALF_MAX[dtype])).detach()
        remains = row_sum(w * (upstream - lead))
        c = torch.where(none, 0.0, lead + remains / total).detach()
        r = (upstream - c) - 0.0
        w_gated = gate(none, w, False)
        kept_gated = gate(empty, gate(none, x, False), False)
        item = total_less_one(kept_gated, gate(empty, w_gated, False), peak)
        excess = torch.where(empty, 0.0, item)
        Z = 1.0 + excess
        centred = r - row_sum(r * w_gated) / Z
        grad_x = torch.where(none, 0.0, centred)
    return (grad_x,)


def masked_softmax(x: Elements, mask: Weights = 1.0) -> Tensor:
    """The probabilities of a row of logits.

        p = exp(x)/sum(exp(x))

    Derived in "Softmax and logsumexp".
    """
    x, mask = operands((x, mask))
    test = mask == 0.0
    kept = torch.where(test, -math.inf, x)
    top = row_max(kept)
    empty = top == -math.inf
    peak = torch.where(empty, 0.0, top).detach()
    d = kept - peak
    e = torch.exp(d)
    test_2 = e == 0.0
    e_gated = gate(test_2, e, False)
    lost = difference_error(gate(test_2, kept, False), peak)
    w = torch.where(test_2, 0.0, fma(e_gated, lost, e_gated))
    item = total_less_one(gate(empty, kept, False), gate(empty, w, False), peak)
    excess = torch.where(empty, 0.0, item)
    Z = 1.0 + excess
    return torch.where(test, 0.0, gate(test, w, False) / gate(test, Z, False))


def masked_softmax_grad(
    upstream: Elements,
    x: Elements,
    mask: Weights = 1.0,
    needs: tuple[bool, ...] = (True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `masked_softmax` in x, mask. Each is None if it is not needed, or a label.
    They are those of the sum of its values times upstream.

        p = exp(x)/sum(exp(x))

    Derived in "Softmax and logsumexp".
    """
    upstream, x, mask = operands((upstream, x, mask))
    dtype = upstream.dtype
    grad_x: Tensor | None = None
    grad_mask: Tensor | None = None
    if needs[0]:
        test = mask == 0.0
        kept = torch.where(test, -math.inf, x)
        top = row_max(kept)
        empty = top == -math.inf
        peak = torch.where(empty, 0.0, top).detach()
        d = kept - peak
        e = torch.exp(d)
        test_2 = e == 0.0
        e_gated = gate(test_2, e, False)
        lost = difference_error(gate(test_2, kept, False), peak)
        w = torch.where(test_2, 0.0, fma(e_gated, lost, e_gated))
        h = torch.where(w == 0.0, 0.0, upstream)
        total = row_sum(w)
        lead = row_max(torch.where(w == 1.0, h, -HALF_MAX[dtype])).detach()
        remains = row_sum(w * (h - lead))
        c = torch.where(total == 0.0, 0.0, lead + remains / total).detach()
        r = (h - c) - 0.0
        item = total_less_one(gate(empty, kept, False), gate(empty, w, False), peak)
        excess = torch.where(empty, 0.0, item)
        Z = 1.0 + excess
        centred = gate(test, r, False) - gate(test, row_sum(r * w) / Z, False)
        part = centred * (gate(test, w, False) / gate(test, Z, False))
        grad_x = torch.where(test, 0.0, part)
    return grad_x, grad_mask


def masked_log_softmax(x: Elements, mask: Weights = 1.0) -> Tensor:
    """The log-probabilities of a row of logits.

        log_p = -lse + x
        lse = log(sum(exp(x)))

    Derived in "Softmax and logsumexp".
    """
    x, mask = operands((x, mask))
    test = mask == 0.0
    kept = torch.where(test, -math.inf, x)
    top = row_max(kept)
    empty = top == -math.inf
    peak = torch.where(empty, 0.0, top).detach()
    d = kept - peak
    kept_gated = gate(empty, kept, False)
    e = torch.exp(gate(empty, d, False))
    test_2 = e == 0.0
    e_gated = gate(test_2, e, False)
    lost = difference_error(gate(test_2, kept_gated, False), peak)
    w = torch.where(test_2, 0.0, fma(e_gated, lost, e_gated))
    item = total_less_one(kept_gated, w, peak)
    excess = torch.where(empty, 0.0, item)
    return torch.where(test, -math.inf, d - torch.log1p(excess))


def masked_log_softmax_grad(
    upstream: Elements,
    x: Elements,
    mask: Weights = 1.0,
    needs: tuple[bool, ...] = (True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `masked_log_softmax` in x, mask. Each is None if it is not needed, or a
    label. They are those of the sum of its values times upstream.

        log_p = -lse + x
        lse = log(sum(exp(x)))

    Derived in "Softmax and logsumexp".
    """
    upstream, x, mask = operands((upstream, x, mask))
    dtype = upstream.dtype
    grad_x: Tensor | None = None
    grad_mask: Tensor | None = None
    if needs[0]:
        test = mask == 0.0
        kept = torch.where(test, -math.inf, x)
        top = row_max(kept)
        empty = top == -math.inf
        peak = torch.where(empty, 0.0, top).detach()
        d = kept - peak
        e = torch.exp(d)
        test_2 = e == 0.0
        e_gated = gate(test_2, e, False)
        lost = difference_error(gate(test_2, kept, False), peak)
        w = torch.where(test_2, 0.0, fma(e_gated, lost, e_gated))
        total = row_sum(w)
        none = total == 0.0
        h = torch.where(test, 0.0, upstream)
        lead = row_max(torch.where(w == 1.0, h * w, -HALF_MAX[dtype])).detach()
        remains = row_sum(h - lead * w)
        c = torch.where(none, 0.0, lead + remains / total).detach()
        w_gated = gate(none, w, False)
        test_3 = d > -0.5
        part = torch.expm1(gate(test_3, gate(none, d, False)))
        u_lo = torch.where(test_3, part - (gate(test_3, w_gated) - 1.0), 0.0)
        r = (h - c * w_gated) - (c * u_lo + product_error(c, w))
        kept_gated = gate(empty, gate(none, kept, False), False)
        item = total_less_one(kept_gated, gate(empty, w_gated, False), peak)
        excess = torch.where(empty, 0.0, item)
        Z = 1.0 + excess
        w_gated_2 = gate(none, gate(test, w, False), False)
        part_2 = r - gate(test, row_sum(r) / Z, False) * w_gated_2
        grad_x = torch.where(test, 0.0, torch.where(none, 0.0, part_2))
    return grad_x, grad_mask


def masked_log_softmax_tangent(
    upstream: Elements,
    x: Elements,
    mask: Weights = 1.0,
    needs: tuple[bool, ...] = (True, True),
) -> tuple[Tensor | None, ...]:
    """The rates at which `masked_log_softmax` changes while one of its inputs moves at the rates
    upstream. Each is None if it is not needed.

        log_p = -lse + x
        lse = log(sum(exp(x)))

    Derived in "Softmax and logsumexp".
    """
    upstream, x, mask = operands((upstream, x, mask))
    dtype = upstream.dtype
    grad_x: Tensor | None = None
    grad_mask: Tensor | None = None
    if needs[0]:
        test = mask == 0.0
        kept = torch.where(test, -math.inf, x)
        top = row_max(kept)
        empty = top == -math.inf
        peak = torch.where(empty, 0.0, top).detach()
        d = kept - peak
        e = torch.exp(d)
        test_2 = e == 0.0
        e_gated = gate(test_2, e, False)
        lost = difference_error(gate(test_2, kept, False), peak)
        w = torch.where(test_2, 0.0, fma(e_gated, lost, e_gated))
        total = row_sum(w)
        none = total == 0.0
        h = torch.where(test, 0.0, upstream)
        lead = row_max(torch.where(w == 1.0, h, -HALF_MAX[dtype])).detach()
        remains = row_sum(w * (h - lead))
        c = torch.where(none, 0.0, lead + remains / total).detach()
        r = (h - c) - 0.0
        w_gated = gate(none, w, False)
        kept_gated = gate(empty, gate(none, kept, False), False)
        item = total_less_one(kept_gated, gate(empty, w_gated, False), peak)
        excess = torch.where(empty, 0.0, item)
        Z = 1.0 + excess
        centred = r - row_sum(r * w_gated) / Z
        grad_x = torch.where(test, 0.0, torch.where(none, 0.0, centred))
    return grad_x, grad_mask


def logsumexp(x: Elements, mask: Weights = 1.0) -> Tensor:
    """The logarithm of the sum of the exponentials whose mask is 1.

        lse = log(sum(mask*exp(x)))

    Derived in "Softmax and logsumexp".
    """
    x, mask = operands((x, mask))
    kept = torch.where(mask == 0.0, -math.inf, x)
    top = row_max(kept)
    empty = top == -math.inf
    peak = torch.where(empty, 0.0, top).detach()
    w = mask * torch.exp(kept - peak)
    excess = total_less_one(kept, w, peak)
    return (peak + torch.log1p(excess)).squeeze(-1)


def logsumexp_grad(
    x: Elements,
    mask: Weights = 1.0,
    needs: tuple[bool, ...] = (True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `logsumexp` in x, mask. Each is None if it is not needed, or a label.

        lse = log(sum(mask*exp(x)))

    Derived in "Softmax and logsumexp".
    """
    x, mask = operands((x, mask))
    grad_x: Tensor | None = None
    grad_mask: Tensor | None = None
    if needs[0]:
        test = mask == 0.0
        kept = torch.where(test, -math.inf, x)
        top = row_max(kept)
        empty = top == -math.inf
        peak = torch.where(empty, 0.0, top).detach()
        w = mask * torch.exp(kept - peak)
        excess = total_less_one(gate(empty, kept, False), gate(empty, w, False), peak)
        part_gated = gate(test, torch.where(empty, 0.0, 1.0 / (1.0 + excess)), False)
        grad_x = torch.where(test, 0.0, part_gated * gate(test, w, False))
    return grad_x, grad_mask


def logmeanexp(x: Elements, mask: Weights = 1.0) -> Tensor:
    """The logarithm of the mean of the exponentials whose mask is 1.

        f = log(sum(mask*exp(x))/n)
        n = sum(mask)

    Derived in "Softmax and logsumexp".
    """
    x, mask = operands((x, mask))
    test = mask == 0.0
    n = row_sum(mask)
    part = torch.where(test, 0.0, gate(test, mask, False) * torch.expm1(x))
    growth = row_sum(part) / n
    test_2 = abs(growth) < 0.5
    kept = torch.where(test, -math.inf, gate(test_2, x, False))
    top = row_max(kept)
    empty = top == -math.inf
    peak = torch.where(empty, 0.0, top).detach()
    kept_gated = gate(empty, kept, False)
    mask_gated = gate(empty, gate(test_2, mask, False), False)
    w = mask_gated * torch.exp(kept_gated - peak)
    excess = total_less_one(kept_gated, w, peak)
    part_2 = torch.log((1.0 + excess) / gate(empty, gate(test_2, n, False), False))
    part_3 = torch.where(empty, -math.inf, peak + part_2)
    return torch.where(test_2, torch.log1p(gate(test_2, growth)), part_3).squeeze(-1)


def logmeanexp_grad(
    x: Elements,
    mask: Weights = 1.0,
    needs: tuple[bool, ...] = (True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `logmeanexp` in x, mask. Each is None if it is not needed, or a label.

        f = log(sum(mask*exp(x))/n)
        n = sum(mask)

    Derived in "Softmax and logsumexp".
    """
    x, mask = operands((x, mask))
    grad_x: Tensor | None = None
    grad_mask: Tensor | None = None
    if needs[0]:
        test = mask == 0.0
        kept = torch.where(test, -math.inf, x)
        top = row_max(kept)
        empty = top == -math.inf
        peak = torch.where(empty, 0.0, top).detach()
        w = mask * torch.exp(kept - peak)
        excess = total_less_one(gate(empty, kept, False), gate(empty, w, False), peak)
        part_gated = gate(test, torch.where(empty, 0.0, 1.0 / (1.0 + excess)), False)
        grad_x = torch.where(test, 0.0, part_gated * gate(test, w, False))
    return grad_x, grad_mask
