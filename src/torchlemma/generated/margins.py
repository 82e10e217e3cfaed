# Generated from notebooks/margins.py. Do not edit: change that file and run `make book`.
"""Derived in the chapter "Margins and embeddings"."""

import math

import torch
from torch import Tensor

from ._prelude import (
    Elements,
    PerRow,
    choose,
    gate,
    operands,
    product_error,
    row_max,
    row_sum,
    scale,
)
from .regression import exponent_of

FAINT = {
    torch.float32: 1.1754943508222875e-38,
    torch.float64: 2.2250738585072014e-308,
}


def margin_ranking(x1: Elements, x2: Elements, y: Elements, margin: float = 0.0) -> Tensor:
    """How far x1 falls short of leading x2 by the margin, in the direction of y.

        (0 if margin - y*(x1 - x2) < 0 else margin - y*(x1 - x2))

    Derived in "Margins and embeddings".
    """
    x1, x2, y = operands((x1, x2, y))
    lead = x1 - x2
    short = margin - lead * y
    return torch.where(short < 0.0, 0.0, short)


def margin_ranking_grad(
    x1: Elements,
    x2: Elements,
    y: Elements,
    margin: float = 0.0,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `margin_ranking` in x1, x2, y. Each is None if it is not needed.

        (0 if margin - y*(x1 - x2) < 0 else margin - y*(x1 - x2))

    Derived in "Margins and embeddings".
    """
    x1, x2, y = operands((x1, x2, y))
    grad_x1: Tensor | None = None
    grad_x2: Tensor | None = None
    grad_y: Tensor | None = None
    lead = x1 - x2
    short = margin - lead * y
    active = torch.where(short >= 0.0, x1.new_full((), 1.0), 0.0)
    if needs[0]:
        grad_x1 = -active * y
    if needs[1]:
        grad_x2 = active * y
    if needs[2]:
        grad_y = active * x2 - active * x1
    return grad_x1, grad_x2, grad_y


def hinge_embedding(x: Elements, y: Elements, margin: float = 1.0) -> Tensor:
    """A distance x for the label 1, and what it lacks of the margin for -1.

        (0 if y == -1 else x) + (0 if y == 1 else (0 if margin - x < 0 else margin - x))

    Derived in "Margins and embeddings".
    """
    x, y = operands((x, y))
    part = margin - x
    part_2 = torch.where(x <= margin, margin, x)
    part_3 = torch.where(y == -1.0, torch.where(part < 0.0, 0.0, part), part_2)
    return torch.where(y == 1.0, x, part_3)


def hinge_embedding_grad(
    x: Elements,
    y: Elements,
    margin: float = 1.0,
    needs: tuple[bool, ...] = (True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `hinge_embedding` in x, y. Each is None if it is not needed, or a label.

        (0 if y == -1 else x) + (0 if y == 1 else (0 if margin - x < 0 else margin - x))

    Derived in "Margins and embeddings".
    """
    x, y = operands((x, y))
    grad_x: Tensor | None = None
    grad_y: Tensor | None = None
    if needs[0]:
        part = torch.where(x <= margin, x.new_full((), 1.0), 0.0)
        part_2 = torch.where(y == -1.0, x.new_full((), 0.0), 1.0) - part
        grad_x = torch.where(y == 1.0, 1.0, part_2)
    return grad_x, grad_y


def cosine_embedding(x: Elements, y: Elements, target: PerRow, margin: float = 0.0) -> Tensor:
    """1 - cos for the target 1, and the excess of cos over the margin for -1.

        f = (1 - cos if target == 1 else ((0 if cos - margin < 0 else cos - margin) if target == -1
            else 0))
        cos = sum(x*y)/(sqrt(sum(x**2) + 1/1000000000000)*sqrt(sum(y**2) + 1/1000000000000))

    Derived in "Margins and embeddings".
    """
    x, y, target = operands((x, y), (target,))
    test = target == 1.0
    top_y = row_max(abs(y)).detach()
    k_y = exponent_of(top_y).detach()
    j_y = torch.where(k_y < -20.0, -20.0, k_y).detach()
    rho_y = scale(1.0, k_y - j_y)
    part = abs(x)
    part_2 = row_max(part)
    top_x = part_2.detach()
    k_x = exponent_of(top_x).detach()
    X = scale(x, -k_x)
    Y = scale(y, -k_y)
    product = X * Y
    sigma = (8.0 * row_sum(abs(product))).detach()
    coarse = (sigma + product) - sigma
    c = row_sum(coarse) + row_sum((product - coarse) + product_error(X, Y))
    j_x = torch.where(k_x < -20.0, -20.0, k_x).detach()
    rho_x = scale(1.0, k_x - j_x)
    dot = rho_y * (c * rho_x)
    a = row_sum(X * X)
    own_a = rho_x * rho_x * a
    unit_x = scale(1.0, -j_x)
    pad_x = unit_x * (1e-12 * unit_x)
    A = own_a + pad_x
    part_3 = rho_y * rho_y
    b = row_sum(Y * Y)
    unit_y = scale(1.0, -j_y)
    pad_y = unit_y * (1e-12 * unit_y)
    B = part_3 * b + pad_y
    norms = torch.sqrt(A) * torch.sqrt(B)
    cosine = dot / norms
    test_2 = cosine < 0.0
    B_gated = gate(test_2, gate(test, B), False)
    X0 = row_max(abs(X))
    X0_2 = torch.where(X0 > 0.0, X0, 1.0).detach()
    part_4 = torch.where(part == part_2, torch.where(x < 0.0, -Y, Y), -math.inf)
    Y0 = row_max(part_4).detach()
    dust = product_error(Y, X0_2) - product_error(X, Y0)
    test_3 = a == 0.0
    part_5 = 1.0 / gate(test_3, gate(test_2, gate(test, a), False), False)
    per_a = torch.where(test_3, 0.0, part_5)
    X_gated = gate(test_2, gate(test, X), False)
    cross = X0_2 * gate(test_2, gate(test, Y), False) - Y0 * X_gated
    along = (per_a * row_sum(X * (cross + dust))).detach()
    e = (dust - product_error(along, X)) + (cross - along * X_gated)
    perp = 1.0 / X0_2 * (e - per_a * row_sum(X_gated * e) * X_gated)
    P = row_sum(perp * perp)
    own_P = part_3 * P + pad_y
    part_6 = B_gated * pad_x + own_P * gate(test_2, gate(test, own_a), False)
    sine_squared = part_6 / (gate(test_2, gate(test, A), False) * B_gated)
    part_7 = sine_squared / (1.0 + gate(test_2, gate(test, cosine), False))
    apart = torch.where(test_2, 1.0 - cosine, part_7)
    part_8 = cosine - margin
    part_9 = torch.where(target == -1.0, torch.where(part_8 < 0.0, 0.0, part_8), 0.0)
    return torch.where(test, apart, part_9).squeeze(-1)


def cosine_embedding_grad(
    x: Elements,
    y: Elements,
    target: PerRow,
    margin: float = 0.0,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `cosine_embedding` in x, y, target. Each is None if it is not needed, or a
    label.

        f = (1 - cos if target == 1 else ((0 if cos - margin < 0 else cos - margin) if target == -1
            else 0))
        cos = sum(x*y)/(sqrt(sum(x**2) + 1/1000000000000)*sqrt(sum(y**2) + 1/1000000000000))

    Derived in "Margins and embeddings".
    """
    x, y, target = operands((x, y), (target,))
    grad_x: Tensor | None = None
    grad_y: Tensor | None = None
    grad_target: Tensor | None = None
    part = abs(x)
    part_2 = row_max(part)
    top_x = part_2.detach()
    k_x = exponent_of(top_x).detach()
    j_x = torch.where(k_x < -20.0, -20.0, k_x).detach()
    unit_x = scale(1.0, -j_x)
    top_y = row_max(abs(y)).detach()
    k_y = exponent_of(top_y).detach()
    j_y = torch.where(k_y < -20.0, -20.0, k_y).detach()
    rho_y = scale(1.0, k_y - j_y)
    X = scale(x, -k_x)
    Y = scale(y, -k_y)
    product = X * Y
    sigma = (8.0 * row_sum(abs(product))).detach()
    coarse = (sigma + product) - sigma
    c = row_sum(coarse) + row_sum((product - coarse) + product_error(X, Y))
    rho_x = scale(1.0, k_x - j_x)
    dot = rho_y * (c * rho_x)
    a = row_sum(X * X)
    pad_x = unit_x * (1e-12 * unit_x)
    A = rho_x * rho_x * a + pad_x
    part_3 = rho_y * rho_y
    b = row_sum(Y * Y)
    unit_y = scale(1.0, -j_y)
    pad_y = unit_y * (1e-12 * unit_y)
    B = part_3 * b + pad_y
    norms = torch.sqrt(A) * torch.sqrt(B)
    cosine = dot / norms
    part_4 = torch.where(cosine - margin < 0.0, x.new_full((), 0.0), 1.0)
    part_5 = torch.where(target == -1.0, part_4, 0.0)
    sign = torch.where(target == 1.0, -1.0, part_5)
    part_6 = sign / norms
    test = a == 0.0
    per_a = torch.where(test, 0.0, 1.0 / gate(test, a, False))
    X0 = row_max(abs(X))
    X0_2 = torch.where(X0 > 0.0, X0, 1.0).detach()
    part_7 = torch.where(part == part_2, torch.where(x < 0.0, -Y, Y), -math.inf)
    Y0 = row_max(part_7).detach()
    dust = product_error(Y, X0_2) - product_error(X, Y0)
    cross = X0_2 * Y - Y0 * X
    along = (per_a * row_sum(X * (cross + dust))).detach()
    e = (dust - product_error(along, X)) + (cross - along * X)
    perp = 1.0 / X0_2 * (e - per_a * row_sum(X * e) * X)
    if needs[0]:
        grad_x = unit_x * (part_6 * (rho_y * (c * per_a * (pad_x / A) * X + perp)))
    if needs[1]:
        P = row_sum(perp * perp)
        own_P = part_3 * P + pad_y
        grad_y = unit_y * (part_6 * (rho_x * (own_P / B) * X - dot * rho_y / B * perp))
    return grad_x, grad_y, grad_target


def triplet_l2(
    anchor: Elements,
    positive: Elements,
    negative: Elements,
    margin: float = 1.0,
    eps: float = 1e-06,
    swap: float = False,
) -> Tensor:
    """The triplet loss, in the l2 norm.

        (0 if margin + hold(D_ap - (D_an if swap == 0 else (D_an if D_an < D_pn else (D_pn if D_pn <
            D_an else D_an/2 + D_pn/2)))) < 0 else margin + hold(D_ap - (D_an if swap == 0 else
            (D_an if D_an < D_pn else (D_pn if D_pn < D_an else D_an/2 + D_pn/2)))))
        D_ap = sqrt(sum(d_ap**2))
        d_ap = eps + hold(anchor - positive)
        D_an = sqrt(sum(d_an**2))
        d_an = eps + hold(anchor - negative)
        D_pn = sqrt(sum(d_pn**2))
        d_pn = eps + hold(-negative + positive)

    Derived in "Margins and embeddings".
    """
    anchor, positive, negative = operands((anchor, positive, negative))
    d_ap = eps + (anchor - positive)
    k = exponent_of(row_max(abs(d_ap))).detach()
    part = scale(d_ap, -k)
    square = row_sum(part * part)
    norm_ap = scale(torch.sqrt(square), k)
    d_an = eps + (anchor - negative)
    k_2 = exponent_of(row_max(abs(d_an))).detach()
    part_2 = scale(d_an, -k_2)
    square_2 = row_sum(part_2 * part_2)
    norm_an = scale(torch.sqrt(square_2), k_2)
    d_pn = eps + (positive - negative)
    k_3 = exponent_of(row_max(abs(d_pn))).detach()
    part_3 = scale(d_pn, -k_3)
    square_3 = row_sum(part_3 * part_3)
    norm_pn = scale(torch.sqrt(square_3), k_3)
    part_4 = torch.where(norm_pn < norm_an, norm_pn, 0.5 * norm_an + 0.5 * norm_pn)
    part_5 = torch.where(norm_an < norm_pn, norm_an, part_4)
    short = margin + (norm_ap - choose(swap == 0.0, norm_an, part_5))
    return torch.where(short < 0.0, 0.0, short).squeeze(-1)


def triplet_l2_grad(
    anchor: Elements,
    positive: Elements,
    negative: Elements,
    margin: float = 1.0,
    eps: float = 1e-06,
    swap: float = False,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `triplet_l2` in anchor, positive, negative. Each is None if it is not
    needed.

        (0 if margin + hold(D_ap - (D_an if swap == 0 else (D_an if D_an < D_pn else (D_pn if D_pn <
            D_an else D_an/2 + D_pn/2)))) < 0 else margin + hold(D_ap - (D_an if swap == 0 else
            (D_an if D_an < D_pn else (D_pn if D_pn < D_an else D_an/2 + D_pn/2)))))
        D_ap = sqrt(sum(d_ap**2))
        d_ap = eps + hold(anchor - positive)
        D_an = sqrt(sum(d_an**2))
        d_an = eps + hold(anchor - negative)
        D_pn = sqrt(sum(d_pn**2))
        d_pn = eps + hold(-negative + positive)

    Derived in "Margins and embeddings".
    """
    anchor, positive, negative = operands((anchor, positive, negative))
    grad_anchor: Tensor | None = None
    grad_positive: Tensor | None = None
    grad_negative: Tensor | None = None
    d_ap = eps + (anchor - positive)
    k = exponent_of(row_max(abs(d_ap))).detach()
    part = scale(d_ap, -k)
    square = row_sum(part * part)
    norm_ap = scale(torch.sqrt(square), k)
    test = swap == 0.0
    d_an = eps + (anchor - negative)
    k_2 = exponent_of(row_max(abs(d_an))).detach()
    part_2 = scale(d_an, -k_2)
    square_2 = row_sum(part_2 * part_2)
    norm_an = scale(torch.sqrt(square_2), k_2)
    d_pn = eps + (positive - negative)
    k_3 = exponent_of(row_max(abs(d_pn))).detach()
    part_3 = scale(d_pn, -k_3)
    square_3 = row_sum(part_3 * part_3)
    norm_pn = scale(torch.sqrt(square_3), k_3)
    test_2 = norm_an < norm_pn
    test_3 = norm_pn < norm_an
    part_4 = torch.where(test_3, norm_pn, 0.5 * norm_an + 0.5 * norm_pn)
    part_5 = norm_ap - choose(test, norm_an, torch.where(test_2, norm_an, part_4))
    short = margin + part_5
    active = torch.where(short < 0.0, anchor.new_full((), 0.0), 1.0)
    part_6 = torch.where(test_3, anchor.new_full((), 1.0), 0.5)
    share = choose(test, 0.0, torch.where(test_2, 0.0, part_6))
    if needs[0] or needs[1]:
        direction_ap = 1.0 / torch.sqrt(torch.where(square == 0.0, 1.0, square)) * part
        pull = active * direction_ap
    if needs[0] or needs[2]:
        direction_an = 1.0 / torch.sqrt(torch.where(square_2 == 0.0, 1.0, square_2)) * part_2
        push_a = active * (1.0 - share) * direction_an
    if needs[1] or needs[2]:
        direction_pn = 1.0 / torch.sqrt(torch.where(square_3 == 0.0, 1.0, square_3)) * part_3
        push_p = choose(test, 0.0, active * share * direction_pn)
    if needs[0]:
        grad_anchor = pull - push_a
    if needs[1]:
        grad_positive = -pull - push_p
    if needs[2]:
        grad_negative = push_a + push_p
    return grad_anchor, grad_positive, grad_negative


def triplet_l1(
    anchor: Elements,
    positive: Elements,
    negative: Elements,
    margin: float = 1.0,
    eps: float = 1e-06,
    swap: float = False,
) -> Tensor:
    """The triplet loss, in the l1 norm.

        (0 if margin + hold(D_ap - (D_an if swap == 0 else (D_an if D_an < D_pn else (D_pn if D_pn <
            D_an else D_an/2 + D_pn/2)))) < 0 else margin + hold(D_ap - (D_an if swap == 0 else
            (D_an if D_an < D_pn else (D_pn if D_pn < D_an else D_an/2 + D_pn/2)))))
        D_ap = sum((-d_ap if d_ap < 0 else (0 if d_ap == 0 else d_ap)))
        d_ap = eps + hold(anchor - positive)
        D_an = sum((-d_an if d_an < 0 else (0 if d_an == 0 else d_an)))
        d_an = eps + hold(anchor - negative)
        D_pn = sum((-d_pn if d_pn < 0 else (0 if d_pn == 0 else d_pn)))
        d_pn = eps + hold(-negative + positive)

    Derived in "Margins and embeddings".
    """
    anchor, positive, negative = operands((anchor, positive, negative))
    d_ap = eps + (anchor - positive)
    part = torch.where(d_ap < 0.0, -d_ap, torch.where(d_ap == 0.0, 0.0, d_ap))
    D_ap = row_sum(part)
    d_an = eps + (anchor - negative)
    part_2 = torch.where(d_an < 0.0, -d_an, torch.where(d_an == 0.0, 0.0, d_an))
    D_an = row_sum(part_2)
    d_pn = eps + (positive - negative)
    part_3 = torch.where(d_pn < 0.0, -d_pn, torch.where(d_pn == 0.0, 0.0, d_pn))
    D_pn = row_sum(part_3)
    part_4 = torch.where(D_pn < D_an, D_pn, 0.5 * D_an + 0.5 * D_pn)
    part_5 = D_ap - choose(swap == 0.0, D_an, torch.where(D_an < D_pn, D_an, part_4))
    short = margin + part_5
    return torch.where(short < 0.0, 0.0, short).squeeze(-1)


def triplet_l1_grad(
    anchor: Elements,
    positive: Elements,
    negative: Elements,
    margin: float = 1.0,
    eps: float = 1e-06,
    swap: float = False,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `triplet_l1` in anchor, positive, negative. Each is None if it is not
    needed.

        (0 if margin + hold(D_ap - (D_an if swap == 0 else (D_an if D_an < D_pn else (D_pn if D_pn <
            D_an else D_an/2 + D_pn/2)))) < 0 else margin + hold(D_ap - (D_an if swap == 0 else
            (D_an if D_an < D_pn else (D_pn if D_pn < D_an else D_an/2 + D_pn/2)))))
        D_ap = sum((-d_ap if d_ap < 0 else (0 if d_ap == 0 else d_ap)))
        d_ap = eps + hold(anchor - positive)
        D_an = sum((-d_an if d_an < 0 else (0 if d_an == 0 else d_an)))
        d_an = eps + hold(anchor - negative)
        D_pn = sum((-d_pn if d_pn < 0 else (0 if d_pn == 0 else d_pn)))
        d_pn = eps + hold(-negative + positive)

    Derived in "Margins and embeddings".
    """
    anchor, positive, negative = operands((anchor, positive, negative))
    grad_anchor: Tensor | None = None
    grad_positive: Tensor | None = None
    grad_negative: Tensor | None = None
    d_ap = eps + (anchor - positive)
    test = d_ap < 0.0
    test_2 = d_ap == 0.0
    D_ap = row_sum(torch.where(test, -d_ap, torch.where(test_2, 0.0, d_ap)))
    test_3 = swap == 0.0
    d_an = eps + (anchor - negative)
    test_4 = d_an < 0.0
    test_5 = d_an == 0.0
    D_an = row_sum(torch.where(test_4, -d_an, torch.where(test_5, 0.0, d_an)))
    d_pn = eps + (positive - negative)
    test_6 = d_pn < 0.0
    test_7 = d_pn == 0.0
    D_pn = row_sum(torch.where(test_6, -d_pn, torch.where(test_7, 0.0, d_pn)))
    test_8 = D_an < D_pn
    test_9 = D_pn < D_an
    part = torch.where(test_9, D_pn, 0.5 * D_an + 0.5 * D_pn)
    short = margin + (D_ap - choose(test_3, D_an, torch.where(test_8, D_an, part)))
    active = torch.where(short < 0.0, anchor.new_full((), 0.0), 1.0)
    part_2 = torch.where(test_9, anchor.new_full((), 1.0), 0.5)
    share = choose(test_3, 0.0, torch.where(test_8, 0.0, part_2))
    if needs[0] or needs[1]:
        part_3 = torch.where(test_2, anchor.new_full((), 0.0), 1.0)
        direction_ap = torch.where(test, -1.0, part_3)
        pull = active * direction_ap
    if needs[0] or needs[2]:
        part_4 = torch.where(test_5, anchor.new_full((), 0.0), 1.0)
        direction_an = torch.where(test_4, -1.0, part_4)
        push_a = active * (1.0 - share) * direction_an
    if needs[1] or needs[2]:
        part_5 = torch.where(test_7, anchor.new_full((), 0.0), 1.0)
        direction_pn = torch.where(test_6, -1.0, part_5)
        push_p = choose(test_3, 0.0, active * share * direction_pn)
    if needs[0]:
        grad_anchor = pull - push_a
    if needs[1]:
        grad_positive = -pull - push_p
    if needs[2]:
        grad_negative = push_a + push_p
    return grad_anchor, grad_positive, grad_negative


def triplet_lp(
    anchor: Elements,
    positive: Elements,
    negative: Elements,
    margin: float = 1.0,
    eps: float = 1e-06,
    swap: float = False,
    p: float = 2.0,
) -> Tensor:
    """The triplet loss, in the lp norm.

        (0 if margin + hold(D_ap - (D_an if swap == 0 else (D_an if D_an < D_pn else (D_pn if D_pn <
            D_an else D_an/2 + D_pn/2)))) < 0 else margin + hold(D_ap - (D_an if swap == 0 else
            (D_an if D_an < D_pn else (D_pn if D_pn < D_an else D_an/2 + D_pn/2)))))
        D_ap = exp(log(sum(exp(p*log(d_ap**2)/2)))/p)
        d_ap = eps + hold(anchor - positive)
        D_an = exp(log(sum(exp(p*log(d_an**2)/2)))/p)
        d_an = eps + hold(anchor - negative)
        D_pn = exp(log(sum(exp(p*log(d_pn**2)/2)))/p)
        d_pn = eps + hold(-negative + positive)

    Derived in "Margins and embeddings". Its weakest step is assumed.
    """
    anchor, positive, negative = operands((anchor, positive, negative))
    dtype = anchor.dtype
    test = p < 0.0
    order = choose(test, -1.0, 1.0)
    d_ap = eps + (anchor - positive)
    top = order * row_max(order * abs(d_ap))
    top_2 = torch.where((top > 0.0) & (top < math.inf), top, 1.0).detach()
    part = d_ap / top_2
    part_2 = abs(part)
    vanished = part_2 < FAINT[dtype]
    part_3 = choose(test, math.inf, 0.0)
    size = torch.log(gate(vanished, part_2, False))
    term = torch.where(vanished, part_3, torch.exp(p * size))
    log_total = torch.log(row_sum(term))
    norm_ap = top_2 * torch.exp(log_total / p)
    d_an = eps + (anchor - negative)
    top_3 = order * row_max(order * abs(d_an))
    top_4 = torch.where((top_3 > 0.0) & (top_3 < math.inf), top_3, 1.0).detach()
    part_4 = d_an / top_4
    part_5 = abs(part_4)
    vanished_2 = part_5 < FAINT[dtype]
    size_2 = torch.log(gate(vanished_2, part_5, False))
    term_2 = torch.where(vanished_2, part_3, torch.exp(p * size_2))
    log_total_2 = torch.log(row_sum(term_2))
    norm_an = top_4 * torch.exp(log_total_2 / p)
    d_pn = eps + (positive - negative)
    top_5 = order * row_max(order * abs(d_pn))
    top_6 = torch.where((top_5 > 0.0) & (top_5 < math.inf), top_5, 1.0).detach()
    part_6 = d_pn / top_6
    part_7 = abs(part_6)
    vanished_3 = part_7 < FAINT[dtype]
    size_3 = torch.log(gate(vanished_3, part_7, False))
    term_3 = torch.where(vanished_3, part_3, torch.exp(p * size_3))
    log_total_3 = torch.log(row_sum(term_3))
    norm_pn = top_6 * torch.exp(log_total_3 / p)
    part_8 = torch.where(norm_pn < norm_an, norm_pn, 0.5 * norm_an + 0.5 * norm_pn)
    part_9 = torch.where(norm_an < norm_pn, norm_an, part_8)
    short = margin + (norm_ap - choose(swap == 0.0, norm_an, part_9))
    return torch.where(short < 0.0, 0.0, short).squeeze(-1)


def triplet_lp_grad(
    anchor: Elements,
    positive: Elements,
    negative: Elements,
    margin: float = 1.0,
    eps: float = 1e-06,
    swap: float = False,
    p: float = 2.0,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `triplet_lp` in anchor, positive, negative. Each is None if it is not
    needed.

        (0 if margin + hold(D_ap - (D_an if swap == 0 else (D_an if D_an < D_pn else (D_pn if D_pn <
            D_an else D_an/2 + D_pn/2)))) < 0 else margin + hold(D_ap - (D_an if swap == 0 else
            (D_an if D_an < D_pn else (D_pn if D_pn < D_an else D_an/2 + D_pn/2)))))
        D_ap = exp(log(sum(exp(p*log(d_ap**2)/2)))/p)
        d_ap = eps + hold(anchor - positive)
        D_an = exp(log(sum(exp(p*log(d_an**2)/2)))/p)
        d_an = eps + hold(anchor - negative)
        D_pn = exp(log(sum(exp(p*log(d_pn**2)/2)))/p)
        d_pn = eps + hold(-negative + positive)

    Derived in "Margins and embeddings". Its weakest step is assumed.
    """
    anchor, positive, negative = operands((anchor, positive, negative))
    dtype = anchor.dtype
    grad_anchor: Tensor | None = None
    grad_positive: Tensor | None = None
    grad_negative: Tensor | None = None
    test = p < 0.0
    order = choose(test, -1.0, 1.0)
    d_ap = eps + (anchor - positive)
    top = order * row_max(order * abs(d_ap))
    top_2 = torch.where((top > 0.0) & (top < math.inf), top, 1.0).detach()
    part = d_ap / top_2
    part_2 = abs(part)
    vanished = part_2 < FAINT[dtype]
    part_3 = choose(test, math.inf, 0.0)
    size = torch.log(gate(vanished, part_2, False))
    term = torch.where(vanished, part_3, torch.exp(p * size))
    log_total = torch.log(row_sum(term))
    norm_ap = top_2 * torch.exp(log_total / p)
    test_2 = swap == 0.0
    d_an = eps + (anchor - negative)
    top_3 = order * row_max(order * abs(d_an))
    top_4 = torch.where((top_3 > 0.0) & (top_3 < math.inf), top_3, 1.0).detach()
    part_4 = d_an / top_4
    part_5 = abs(part_4)
    vanished_2 = part_5 < FAINT[dtype]
    size_2 = torch.log(gate(vanished_2, part_5, False))
    term_2 = torch.where(vanished_2, part_3, torch.exp(p * size_2))
    log_total_2 = torch.log(row_sum(term_2))
    norm_an = top_4 * torch.exp(log_total_2 / p)
    d_pn = eps + (positive - negative)
    top_5 = order * row_max(order * abs(d_pn))
    top_6 = torch.where((top_5 > 0.0) & (top_5 < math.inf), top_5, 1.0).detach()
    part_6 = d_pn / top_6
    part_7 = abs(part_6)
    vanished_3 = part_7 < FAINT[dtype]
    size_3 = torch.log(gate(vanished_3, part_7, False))
    term_3 = torch.where(vanished_3, part_3, torch.exp(p * size_3))
    log_total_3 = torch.log(row_sum(term_3))
    norm_pn = top_6 * torch.exp(log_total_3 / p)
    test_3 = norm_an < norm_pn
    test_4 = norm_pn < norm_an
    part_8 = torch.where(test_4, norm_pn, 0.5 * norm_an + 0.5 * norm_pn)
    part_9 = norm_ap - choose(test_2, norm_an, torch.where(test_3, norm_an, part_8))
    short = margin + part_9
    active = torch.where(short < 0.0, anchor.new_full((), 0.0), 1.0)
    part_10 = 0.5 * p - 1.0
    part_11 = 0.5 * (p - 1.0) / p
    part_12 = torch.where(test_4, anchor.new_full((), 1.0), 0.5)
    share = choose(test_2, 0.0, torch.where(test_3, 0.0, part_12))
    if needs[0] or needs[1]:
        part_13 = torch.exp(part_10 * size - gate(vanished, part_11 * log_total, False))
        part_14 = gate(vanished, part, False) * part_13 * part_13
        direction_ap = torch.where(vanished, 0.0, part_14)
        pull = active * direction_ap
    if needs[0] or needs[2]:
        part_16 = part_10 * size_2 - gate(vanished_2, part_11 * log_total_2, False)
        part_15 = torch.exp(part_16)
        part_17 = gate(vanished_2, part_4, False) * part_15 * part_15
        direction_an = torch.where(vanished_2, 0.0, part_17)
        push_a = active * (1.0 - share) * direction_an
    if needs[1] or needs[2]:
        part_19 = part_10 * size_3 - gate(vanished_3, part_11 * log_total_3, False)
        part_18 = torch.exp(part_19)
        part_20 = gate(vanished_3, part_6, False) * part_18 * part_18
        direction_pn = torch.where(vanished_3, 0.0, part_20)
        push_p = choose(test_2, 0.0, active * share * direction_pn)
    if needs[0]:
        grad_anchor = pull - push_a
    if needs[1]:
        grad_positive = -pull - push_p
    if needs[2]:
        grad_negative = push_a + push_p
    return grad_anchor, grad_positive, grad_negative


def triplet_max(
    anchor: Elements,
    positive: Elements,
    negative: Elements,
    margin: float = 1.0,
    eps: float = 1e-06,
    swap: float = False,
    p: float = 2.0,
) -> Tensor:
    """The triplet loss, in the max norm.

        (0 if margin + hold(D_ap - (D_an if swap == 0 else (D_an if D_an < D_pn else (D_pn if D_pn <
            D_an else D_an/2 + D_pn/2)))) < 0 else margin + hold(D_ap - (D_an if swap == 0 else
            (D_an if D_an < D_pn else (D_pn if D_pn < D_an else D_an/2 + D_pn/2)))))
        D_ap = order*RowMax(order*(-d_ap if d_ap < 0 else (0 if d_ap == 0 else d_ap)))
        d_ap = eps + hold(anchor - positive)
        D_an = order*RowMax(order*(-d_an if d_an < 0 else (0 if d_an == 0 else d_an)))
        d_an = eps + hold(anchor - negative)
        D_pn = order*RowMax(order*(-d_pn if d_pn < 0 else (0 if d_pn == 0 else d_pn)))
        d_pn = eps + hold(-negative + positive)

    Derived in "Margins and embeddings".
    """
    anchor, positive, negative = operands((anchor, positive, negative))
    order = choose(p < 0.0, -1.0, 1.0)
    d_ap = eps + (anchor - positive)
    part = torch.where(d_ap < 0.0, -d_ap, torch.where(d_ap == 0.0, 0.0, d_ap))
    D_ap = order * row_max(order * part)
    d_an = eps + (anchor - negative)
    part_2 = torch.where(d_an < 0.0, -d_an, torch.where(d_an == 0.0, 0.0, d_an))
    D_an = order * row_max(order * part_2)
    d_pn = eps + (positive - negative)
    part_3 = torch.where(d_pn < 0.0, -d_pn, torch.where(d_pn == 0.0, 0.0, d_pn))
    D_pn = order * row_max(order * part_3)
    part_4 = torch.where(D_pn < D_an, D_pn, 0.5 * D_an + 0.5 * D_pn)
    part_5 = D_ap - choose(swap == 0.0, D_an, torch.where(D_an < D_pn, D_an, part_4))
    short = margin + part_5
    return torch.where(short < 0.0, 0.0, short).squeeze(-1)


def triplet_max_grad(
    anchor: Elements,
    positive: Elements,
    negative: Elements,
    margin: float = 1.0,
    eps: float = 1e-06,
    swap: float = False,
    p: float = 2.0,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `triplet_max` in anchor, positive, negative. Each is None if it is not
    needed.

        (0 if margin + hold(D_ap - (D_an if swap == 0 else (D_an if D_an < D_pn else (D_pn if D_pn <
            D_an else D_an/2 + D_pn/2)))) < 0 else margin + hold(D_ap - (D_an if swap == 0 else
            (D_an if D_an < D_pn else (D_pn if D_pn < D_an else D_an/2 + D_pn/2)))))
        D_ap = order*RowMax(order*(-d_ap if d_ap < 0 else (0 if d_ap == 0 else d_ap)))
        d_ap = eps + hold(anchor - positive)
        D_an = order*RowMax(order*(-d_an if d_an < 0 else (0 if d_an == 0 else d_an)))
        d_an = eps + hold(anchor - negative)
        D_pn = order*RowMax(order*(-d_pn if d_pn < 0 else (0 if d_pn == 0 else d_pn)))
        d_pn = eps + hold(-negative + positive)

    Derived in "Margins and embeddings".
    """
    anchor, positive, negative = operands((anchor, positive, negative))
    grad_anchor: Tensor | None = None
    grad_positive: Tensor | None = None
    grad_negative: Tensor | None = None
    order = choose(p < 0.0, -1.0, 1.0)
    d_ap = eps + (anchor - positive)
    test = d_ap < 0.0
    test_2 = d_ap == 0.0
    part = order * torch.where(test, -d_ap, torch.where(test_2, 0.0, d_ap))
    part_2 = row_max(part)
    D_ap = order * part_2
    test_3 = swap == 0.0
    d_an = eps + (anchor - negative)
    test_4 = d_an < 0.0
    test_5 = d_an == 0.0
    part_3 = order * torch.where(test_4, -d_an, torch.where(test_5, 0.0, d_an))
    part_4 = row_max(part_3)
    D_an = order * part_4
    d_pn = eps + (positive - negative)
    test_6 = d_pn < 0.0
    test_7 = d_pn == 0.0
    part_5 = order * torch.where(test_6, -d_pn, torch.where(test_7, 0.0, d_pn))
    part_6 = row_max(part_5)
    D_pn = order * part_6
    test_8 = D_an < D_pn
    test_9 = D_pn < D_an
    part_7 = torch.where(test_9, D_pn, 0.5 * D_an + 0.5 * D_pn)
    part_8 = D_ap - choose(test_3, D_an, torch.where(test_8, D_an, part_7))
    short = margin + part_8
    active = torch.where(short < 0.0, anchor.new_full((), 0.0), 1.0)
    part_9 = order * order
    part_10 = torch.where(test_9, anchor.new_full((), 1.0), 0.5)
    share = choose(test_3, 0.0, torch.where(test_8, 0.0, part_10))
    if needs[0] or needs[1]:
        part_11 = torch.where(part == part_2, anchor.new_full((), 1.0), 0.0)
        part_12 = torch.where(test_2, anchor.new_full((), 0.0), 1.0)
        direction_ap = part_9 * part_11 * torch.where(test, -1.0, part_12) / row_sum(part_11)
        pull = active * direction_ap
    if needs[0] or needs[2]:
        part_13 = torch.where(part_3 == part_4, anchor.new_full((), 1.0), 0.0)
        part_14 = torch.where(test_5, anchor.new_full((), 0.0), 1.0)
        direction_an = part_9 * part_13 * torch.where(test_4, -1.0, part_14) / row_sum(part_13)
        push_a = active * (1.0 - share) * direction_an
    if needs[1] or needs[2]:
        part_15 = torch.where(part_5 == part_6, anchor.new_full((), 1.0), 0.0)
        part_16 = torch.where(test_7, anchor.new_full((), 0.0), 1.0)
        direction_pn = part_9 * part_15 * torch.where(test_6, -1.0, part_16) / row_sum(part_15)
        push_p = choose(test_3, 0.0, active * share * direction_pn)
    if needs[0]:
        grad_anchor = pull - push_a
    if needs[1]:
        grad_positive = -pull - push_p
    if needs[2]:
        grad_negative = push_a + push_p
    return grad_anchor, grad_positive, grad_negative


def triplet_of_distances(
    ap: Elements,
    an: Elements,
    pn: Elements,
    margin: float = 1.0,
    swap: float = False,
) -> Tensor:
    """The triplet loss, given the distances between anchor, positive and negative.

        (0 if margin + hold(ap - (an if swap == 0 else (an if an < pn else (pn if pn < an else an/2
            + pn/2)))) < 0 else margin + hold(ap - (an if swap == 0 else (an if an < pn else (pn if
            pn < an else an/2 + pn/2)))))

    Derived in "Margins and embeddings".
    """
    ap, an, pn = operands((ap, an, pn))
    part = torch.where(an < pn, an, torch.where(pn < an, pn, 0.5 * an + 0.5 * pn))
    short = margin + (ap - choose(swap == 0.0, an, part))
    return torch.where(short < 0.0, 0.0, short)


def triplet_of_distances_grad(
    ap: Elements,
    an: Elements,
    pn: Elements,
    margin: float = 1.0,
    swap: float = False,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `triplet_of_distances` in ap, an, pn. Each is None if it is not needed.

        (0 if margin + hold(ap - (an if swap == 0 else (an if an < pn else (pn if pn < an else an/2
            + pn/2)))) < 0 else margin + hold(ap - (an if swap == 0 else (an if an < pn else (pn if
            pn < an else an/2 + pn/2)))))

    Derived in "Margins and embeddings".
    """
    ap, an, pn = operands((ap, an, pn))
    grad_ap: Tensor | None = None
    grad_an: Tensor | None = None
    grad_pn: Tensor | None = None
    test = swap == 0.0
    test_2 = an < pn
    test_3 = pn < an
    part = torch.where(test_2, an, torch.where(test_3, pn, 0.5 * an + 0.5 * pn))
    short = margin + (ap - choose(test, an, part))
    active = torch.where(short < 0.0, ap.new_full((), 0.0), 1.0)
    if needs[1] or needs[2]:
        part_2 = -active
        part_3 = torch.where(test_2, 0.0, torch.where(test_3, ap.new_full((), 1.0), 0.5))
        share = choose(test, 0.0, part_3)
    if needs[0]:
        grad_ap = active
    if needs[1]:
        grad_an = part_2 * (1.0 - share)
    if needs[2]:
        grad_pn = part_2 * share
    return grad_ap, grad_an, grad_pn
