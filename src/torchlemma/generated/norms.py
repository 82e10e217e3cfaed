# Generated from notebooks/norms.py. Do not edit: change that file and run `make book`.
"""Derived in the chapter "Layer norm and its relatives"."""

import math

import torch
from torch import Tensor

from ._prelude import Elements, Weights, filled, fma, gate, operands, row_max, row_sum, scale
from .logsumexp import split_off
from .regression import exponent_of


def layer_norm(
    x: Elements,
    weight: Weights = 1.0,
    bias: Weights = 0.0,
    eps: float = 1e-05,
) -> Tensor:
    """Each entry's deviation from its row's mean, over their root mean square.

        f = bias + weight*y
        y = d/sigma
        d = x - sum(x)/n
        n = sum(1)
        sigma = sqrt(eps + sum(d**2)/n)

    Derived in "Layer norm and its relatives".
    """
    x, weight, bias = operands((x, weight, bias))
    root_eps = math.sqrt(eps)
    largest = row_max(abs(x))
    extent = torch.where(largest < root_eps, root_eps, largest)
    k = exponent_of(extent).detach()
    X = scale(x, -k)
    top = row_max(X).detach()
    n = row_sum(filled(bias, 1.0))
    centre = (top + row_sum(X - top) / n).detach()
    residual = X - centre
    D = residual - row_sum(residual) / n
    widest = row_max(abs(D))
    j = exponent_of(torch.where(widest == 0.0, root_eps, extent)).detach()
    pad = scale(root_eps, -j)
    E = scale(D, k - j)
    spread = torch.sqrt(pad * pad + row_sum(E * E) / n)
    score = 1.0 / spread * E
    return fma(weight, score, bias)


def layer_norm_grad(
    upstream: Elements,
    x: Elements,
    weight: Weights = 1.0,
    bias: Weights = 0.0,
    eps: float = 1e-05,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `layer_norm` in x, weight, bias. Each is None if it is not needed. They
    are those of the sum of its values times upstream.

        f = bias + weight*y
        y = d/sigma
        d = x - sum(x)/n
        n = sum(1)
        sigma = sqrt(eps + sum(d**2)/n)

    Derived in "Layer norm and its relatives".
    """
    upstream, x, weight, bias = operands((upstream, x, weight, bias))
    grad_x: Tensor | None = None
    grad_weight: Tensor | None = None
    grad_bias: Tensor | None = None
    if needs[0] or needs[1]:
        root_eps = math.sqrt(eps)
        largest = row_max(abs(x))
        extent = torch.where(largest < root_eps, root_eps, largest)
        k = exponent_of(extent).detach()
        X = scale(x, -k)
        top = row_max(X).detach()
        n = row_sum(filled(bias, 1.0))
        centre = (top + row_sum(X - top) / n).detach()
        residual = X - centre
        D = residual - row_sum(residual) / n
        widest = row_max(abs(D))
        j = exponent_of(torch.where(widest == 0.0, root_eps, extent)).detach()
        part = -j
        pad = scale(root_eps, part)
        E = scale(D, k - j)
        spread = torch.sqrt(pad * pad + row_sum(E * E) / n)
        part_2 = 1.0 / spread
        score = part_2 * E
    if needs[0]:
        h = upstream * weight
        top_h = row_max(h).detach()
        centre_h = (top_h + row_sum(h - top_h) / n).detach()
        residual_h = h - centre_h
        D_h = residual_h - row_sum(residual_h) / n
        size = torch.where(widest > 0.0, widest, 1.0).detach()
        u = E / size
        c, r = split_off(D_h, u, u)
        across = r - row_sum(r * score) / n * score
        part_3 = pad / spread
        felt = part_3 * (c * part_3)
        slope = scale(part_2 * (across + felt * u), part)
        grad_x = slope
    if needs[1]:
        grad_weight = score * upstream
    if needs[2]:
        grad_bias = upstream
    return grad_x, grad_weight, grad_bias


def layer_norm_tangent(
    upstream: Elements,
    x: Elements,
    weight: Weights = 1.0,
    bias: Weights = 0.0,
    eps: float = 1e-05,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The rates at which `layer_norm` changes while one of its inputs moves at the rates upstream.
    Each is None if it is not needed.

        f = bias + weight*y
        y = d/sigma
        d = x - sum(x)/n
        n = sum(1)
        sigma = sqrt(eps + sum(d**2)/n)

    Derived in "Layer norm and its relatives".
    """
    upstream, x, weight, bias = operands((upstream, x, weight, bias))
    grad_x: Tensor | None = None
    grad_weight: Tensor | None = None
    grad_bias: Tensor | None = None
    if needs[0] or needs[1]:
        root_eps = math.sqrt(eps)
        largest = row_max(abs(x))
        extent = torch.where(largest < root_eps, root_eps, largest)
        k = exponent_of(extent).detach()
        X = scale(x, -k)
        top = row_max(X).detach()
        n = row_sum(filled(bias, 1.0))
        centre = (top + row_sum(X - top) / n).detach()
        residual = X - centre
        D = residual - row_sum(residual) / n
        widest = row_max(abs(D))
        j = exponent_of(torch.where(widest == 0.0, root_eps, extent)).detach()
        part = -j
        pad = scale(root_eps, part)
        E = scale(D, k - j)
        spread = torch.sqrt(pad * pad + row_sum(E * E) / n)
        part_2 = 1.0 / spread
        score = part_2 * E
    if needs[0]:
        top_g = row_max(upstream).detach()
        centre_g = (top_g + row_sum(upstream - top_g) / n).detach()
        residual_g = upstream - centre_g
        D_g = residual_g - row_sum(residual_g) / n
        size = torch.where(widest > 0.0, widest, 1.0).detach()
        u = E / size
        c, r = split_off(D_g, u, u)
        across = r - row_sum(r * score) / n * score
        part_3 = pad / spread
        felt = part_3 * (c * part_3)
        slope = scale(part_2 * (across + felt * u), part)
        grad_x = slope * weight
    if needs[1]:
        grad_weight = score * upstream
    if needs[2]:
        grad_bias = upstream
    return grad_x, grad_weight, grad_bias


def rms_norm(x: Elements, weight: Weights = 1.0, eps: float = 1e-05) -> Tensor:
    """Each entry over its row's root mean square.

        f = weight*y
        y = x/sigma
        sigma = sqrt(eps + sum(x**2)/n)
        n = sum(1)

    Derived in "Layer norm and its relatives".
    """
    x, weight = operands((x, weight))
    root_eps = math.sqrt(eps)
    largest = row_max(abs(x))
    extent = torch.where(largest < root_eps, root_eps, largest)
    k = exponent_of(extent).detach()
    X = scale(x, -k)
    widest = row_max(abs(X))
    j = exponent_of(torch.where(widest == 0.0, root_eps, extent)).detach()
    pad = scale(root_eps, -j)
    E = scale(X, k - j)
    n = row_sum(filled(weight, 1.0))
    spread = torch.sqrt(pad * pad + row_sum(E * E) / n)
    score = 1.0 / spread * E
    return score * weight


def rms_norm_grad(
    upstream: Elements,
    x: Elements,
    weight: Weights = 1.0,
    eps: float = 1e-05,
    needs: tuple[bool, ...] = (True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `rms_norm` in x, weight. Each is None if it is not needed. They are those
    of the sum of its values times upstream.

        f = weight*y
        y = x/sigma
        sigma = sqrt(eps + sum(x**2)/n)
        n = sum(1)

    Derived in "Layer norm and its relatives".
    """
    upstream, x, weight = operands((upstream, x, weight))
    grad_x: Tensor | None = None
    grad_weight: Tensor | None = None
    root_eps = math.sqrt(eps)
    largest = row_max(abs(x))
    extent = torch.where(largest < root_eps, root_eps, largest)
    k = exponent_of(extent).detach()
    X = scale(x, -k)
    widest = row_max(abs(X))
    j = exponent_of(torch.where(widest == 0.0, root_eps, extent)).detach()
    part = -j
    pad = scale(root_eps, part)
    E = scale(X, k - j)
    n = row_sum(filled(weight, 1.0))
    spread = torch.sqrt(pad * pad + row_sum(E * E) / n)
    part_2 = 1.0 / spread
    score = part_2 * E
    if needs[0]:
        h = upstream * weight
        size = torch.where(widest > 0.0, widest, 1.0).detach()
        u = E / size
        c, r = split_off(h, u, u)
        across = r - row_sum(r * score) / n * score
        part_3 = pad / spread
        felt = part_3 * (c * part_3)
        slope = scale(part_2 * (across + felt * u), part)
        grad_x = slope
    if needs[1]:
        grad_weight = score * upstream
    return grad_x, grad_weight


def rms_norm_tangent(
    upstream: Elements,
    x: Elements,
    weight: Weights = 1.0,
    eps: float = 1e-05,
    needs: tuple[bool, ...] = (True, True),
) -> tuple[Tensor | None, ...]:
    """The rates at which `rms_norm` changes while one of its inputs moves at the rates upstream.
    Each is None if it is not needed.

        f = weight*y
        y = x/sigma
        sigma = sqrt(eps + sum(x**2)/n)
        n = sum(1)

    Derived in "Layer norm and its relatives".
    """
    upstream, x, weight = operands((upstream, x, weight))
    grad_x: Tensor | None = None
    grad_weight: Tensor | None = None
    root_eps = math.sqrt(eps)
    largest = row_max(abs(x))
    extent = torch.where(largest < root_eps, root_eps, largest)
    k = exponent_of(extent).detach()
    X = scale(x, -k)
    widest = row_max(abs(X))
    j = exponent_of(torch.where(widest == 0.0, root_eps, extent)).detach()
    part = -j
    pad = scale(root_eps, part)
    E = scale(X, k - j)
    n = row_sum(filled(weight, 1.0))
    spread = torch.sqrt(pad * pad + row_sum(E * E) / n)
    part_2 = 1.0 / spread
    score = part_2 * E
    if needs[0]:
        size = torch.where(widest > 0.0, widest, 1.0).detach()
        u = E / size
        c, r = split_off(upstream, u, u)
        across = r - row_sum(r * score) / n * score
        part_3 = pad / spread
        felt = part_3 * (c * part_3)
        slope = scale(part_2 * (across + felt * u), part)
        grad_x = slope * weight
    if needs[1]:
        grad_weight = score * upstream
    return grad_x, grad_weight


def normalize(x: Elements, eps: float = 1e-05) -> Tensor:
    """A row over its length, or over eps if that is larger.

        xhat = x/(eps if eps > N else N)
        N = sqrt(sum(x**2))

    Derived in "Layer norm and its relatives".
    """
    (x,) = operands((x,))
    largest_x = row_max(abs(x))
    size_x = torch.where(largest_x > 0.0, largest_x, 1.0).detach()
    u_x = x / size_x
    part = row_sum(u_x * u_x)
    ratio_x = size_x / eps * torch.sqrt(part)
    short_x = ratio_x < 1.0
    Q_x = torch.where(short_x, 1.0, gate(short_x, part, False))
    part_2 = 1.0 / torch.sqrt(Q_x) * gate(short_x, u_x, False)
    unit_x = torch.where(short_x, gate(short_x, x) / eps, part_2)
    return unit_x


def normalize_grad(
    upstream: Elements,
    x: Elements,
    eps: float = 1e-05,
    needs: tuple[bool, ...] = (True,),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `normalize` in x. Each is None if it is not needed. They are those of the
    sum of its values times upstream.

        xhat = x/(eps if eps > N else N)
        N = sqrt(sum(x**2))

    Derived in "Layer norm and its relatives".
    """
    upstream, x = operands((upstream, x))
    grad_x: Tensor | None = None
    if needs[0]:
        largest_x = row_max(abs(x))
        size_x = torch.where(largest_x > 0.0, largest_x, 1.0).detach()
        u_x = x / size_x
        part = row_sum(u_x * u_x)
        ratio_x = size_x / eps * torch.sqrt(part)
        short_x = ratio_x < 1.0
        Q_x = torch.where(short_x, 1.0, gate(short_x, part, False))
        u_x_gated = gate(short_x, u_x, False)
        _, r_x = split_off(gate(short_x, upstream, False), u_x_gated, u_x_gated)
        across_x = r_x - row_sum(r_x * u_x_gated) / Q_x * u_x_gated
        part_2 = 1.0 / torch.sqrt(Q_x) * across_x / size_x
        grad_x = torch.where(short_x, gate(short_x, upstream) / eps, part_2)
    return (grad_x,)


def p_normalize(x: Elements, eps: float, p: float) -> Tensor:
    """A row over its norm, or over eps if that is larger.

        f = x/(eps if eps > N else N)
        N = exp(log(sum(exp(p*log(x**2)/2)))/p)

    Derived in "Layer norm and its relatives".
    """
    (x,) = operands((x,))
    largest = row_max(abs(x))
    size = torch.where(largest > 0.0, largest, 1.0).detach()
    u = x / size
    test = u == 0.0
    log_u = torch.log(abs(gate(test, u, False)))
    part = torch.exp((p - 1.0) * log_u)
    v = torch.where(test, 0.0, torch.where(x < 0.0, -part, part))
    total = row_sum(u * v)
    length = torch.exp(torch.log(total) / p)
    short = length * size < eps
    total_2 = torch.where(short, 1.0, gate(short, total, False))
    length_2 = torch.exp(torch.log(total_2) / p)
    part_2 = 1.0 / length_2 * gate(short, u, False)
    return torch.where(short, gate(short, x) / eps, part_2)


def p_normalize_grad(
    upstream: Elements,
    x: Elements,
    eps: float,
    p: float,
    needs: tuple[bool, ...] = (True,),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `p_normalize` in x. Each is None if it is not needed. They are those of
    the sum of its values times upstream.

        f = x/(eps if eps > N else N)
        N = exp(log(sum(exp(p*log(x**2)/2)))/p)

    Derived in "Layer norm and its relatives".
    """
    upstream, x = operands((upstream, x))
    grad_x: Tensor | None = None
    if needs[0]:
        largest = row_max(abs(x))
        size = torch.where(largest > 0.0, largest, 1.0).detach()
        u = x / size
        test = u == 0.0
        log_u = torch.log(abs(gate(test, u, False)))
        part = torch.exp((p - 1.0) * log_u)
        v = torch.where(test, 0.0, torch.where(x < 0.0, -part, part))
        total = row_sum(u * v)
        length = torch.exp(torch.log(total) / p)
        short = length * size < eps
        total_2 = torch.where(short, 1.0, gate(short, total, False))
        length_2 = torch.exp(torch.log(total_2) / p)
        v_gated = gate(short, v, False)
        u_gated = gate(short, u, False)
        _, r = split_off(gate(short, upstream, False), v_gated, u_gated)
        across = r - row_sum(r * u_gated) / total_2 * v_gated
        part_2 = 1.0 / length_2 * across / size
        grad_x = torch.where(short, gate(short, upstream) / eps, part_2)
    return (grad_x,)


def p_normalize_tangent(
    upstream: Elements,
    x: Elements,
    eps: float,
    p: float,
    needs: tuple[bool, ...] = (True,),
) -> tuple[Tensor | None, ...]:
    """The rates at which `p_normalize` changes while one of its inputs moves at the rates upstream.
    Each is None if it is not needed.

        f = x/(eps if eps > N else N)
        N = exp(log(sum(exp(p*log(x**2)/2)))/p)

    Derived in "Layer norm and its relatives".
    """
    upstream, x = operands((upstream, x))
    grad_x: Tensor | None = None
    if needs[0]:
        largest = row_max(abs(x))
        size = torch.where(largest > 0.0, largest, 1.0).detach()
        u = x / size
        test = u == 0.0
        log_u = torch.log(abs(gate(test, u, False)))
        part = torch.exp((p - 1.0) * log_u)
        v = torch.where(test, 0.0, torch.where(x < 0.0, -part, part))
        total = row_sum(u * v)
        length = torch.exp(torch.log(total) / p)
        short = length * size < eps
        total_2 = torch.where(short, 1.0, gate(short, total, False))
        length_2 = torch.exp(torch.log(total_2) / p)
        u_gated = gate(short, u, False)
        v_gated = gate(short, v, False)
        _, r = split_off(gate(short, upstream, False), u_gated, v_gated)
        across = r - row_sum(r * v_gated) / total_2 * u_gated
        part_2 = 1.0 / length_2 * across / size
        grad_x = torch.where(short, gate(short, upstream) / eps, part_2)
    return (grad_x,)


def l1_normalize(x: Elements, eps: float = 1e-05) -> Tensor:
    """A row over its norm, or over eps if that is larger.

        f = x/(eps if eps > N else N)
        N = sum(Abs(x))

    Derived in "Layer norm and its relatives".
    """
    (x,) = operands((x,))
    largest = row_max(abs(x))
    size = torch.where(largest > 0.0, largest, 1.0).detach()
    u = x / size
    part = torch.where(x < 0.0, x.new_full((), -1.0), 1.0)
    total = row_sum(u * torch.where(x == 0.0, 0.0, part))
    short = total * size < eps
    total_2 = torch.where(short, 1.0, gate(short, total, False))
    part_2 = 1.0 / total_2 * gate(short, u, False)
    return torch.where(short, gate(short, x) / eps, part_2)


def l1_normalize_grad(
    upstream: Elements,
    x: Elements,
    eps: float = 1e-05,
    needs: tuple[bool, ...] = (True,),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `l1_normalize` in x. Each is None if it is not needed. They are those of
    the sum of its values times upstream.

        f = x/(eps if eps > N else N)
        N = sum(Abs(x))

    Derived in "Layer norm and its relatives".
    """
    upstream, x = operands((upstream, x))
    grad_x: Tensor | None = None
    if needs[0]:
        largest = row_max(abs(x))
        size = torch.where(largest > 0.0, largest, 1.0).detach()
        u = x / size
        part_2 = torch.where(x < 0.0, upstream.new_full((), -1.0), 1.0)
        part = torch.where(x == 0.0, 0.0, part_2)
        total = row_sum(u * part)
        short = total * size < eps
        total_2 = torch.where(short, 1.0, gate(short, total, False))
        u_gated = gate(short, u, False)
        _, r = split_off(gate(short, upstream, False), part, u_gated)
        across = r - row_sum(r * u_gated) / total_2 * part
        part_3 = 1.0 / total_2 * across / size
        grad_x = torch.where(short, gate(short, upstream) / eps, part_3)
    return (grad_x,)


def l1_normalize_tangent(
    upstream: Elements,
    x: Elements,
    eps: float = 1e-05,
    needs: tuple[bool, ...] = (True,),
) -> tuple[Tensor | None, ...]:
    """The rates at which `l1_normalize` changes while one of its inputs moves at the rates
    upstream. Each is None if it is not needed.

        f = x/(eps if eps > N else N)
        N = sum(Abs(x))

    Derived in "Layer norm and its relatives".
    """
    upstream, x = operands((upstream, x))
    grad_x: Tensor | None = None
    if needs[0]:
        largest = row_max(abs(x))
        size = torch.where(largest > 0.0, largest, 1.0).detach()
        u = x / size
        part_2 = torch.where(x < 0.0, upstream.new_full((), -1.0), 1.0)
        part = torch.where(x == 0.0, 0.0, part_2)
        total = row_sum(u * part)
        short = total * size < eps
        total_2 = torch.where(short, 1.0, gate(short, total, False))
        u_gated = gate(short, u, False)
        _, r = split_off(gate(short, upstream, False), u_gated, part)
        across = r - row_sum(r * part) / total_2 * u_gated
        part_3 = 1.0 / total_2 * across / size
        grad_x = torch.where(short, gate(short, upstream) / eps, part_3)
    return (grad_x,)


def cosine_similarity(x: Elements, z: Elements, eps: float = 1e-05) -> Tensor:
    """The dot product of two rows, each over its length or over eps.

        f = sum(xhat*zhat)
        xhat = x/(eps if eps > N else N)
        N = sqrt(sum(x**2))
        zhat = z/(eps if eps > M else M)
        M = sqrt(sum(z**2))

    Derived in "Layer norm and its relatives".
    """
    x, z = operands((x, z))
    largest_x = row_max(abs(x))
    size_x = torch.where(largest_x > 0.0, largest_x, 1.0).detach()
    u_x = x / size_x
    part = row_sum(u_x * u_x)
    ratio_x = size_x / eps * torch.sqrt(part)
    short_x = ratio_x < 1.0
    Q_x = torch.where(short_x, 1.0, gate(short_x, part, False))
    u_x_gated = gate(short_x, u_x, False)
    part_2 = 1.0 / torch.sqrt(Q_x) * u_x_gated
    unit_x = torch.where(short_x, gate(short_x, x) / eps, part_2)
    largest_z = row_max(abs(z))
    size_z = torch.where(largest_z > 0.0, largest_z, 1.0).detach()
    u_z = z / size_z
    part_3 = row_sum(u_z * u_z)
    ratio_z = size_z / eps * torch.sqrt(part_3)
    short_z = ratio_z < 1.0
    Q_z = torch.where(short_z, 1.0, gate(short_z, part_3, False))
    part_4 = 1.0 / torch.sqrt(Q_z) * gate(short_z, u_z, False)
    unit_z = torch.where(short_z, gate(short_z, z) / eps, part_4)
    part_5 = row_sum(unit_x * unit_z)
    u_z_gated = gate(short_z, gate(short_x, u_z, False), False)
    part_6 = torch.sqrt(gate(short_z, Q_x, False) * gate(short_x, Q_z, False))
    part_7 = row_sum(gate(short_z, u_x_gated, False) * u_z_gated) / part_6
    value = torch.where(short_x, part_5, torch.where(short_z, part_5, part_7))
    part_8 = torch.where(value > 1.0, 1.0, value)
    return torch.where(part_8 < -1.0, -1.0, part_8).squeeze(-1)


def cosine_similarity_grad(
    x: Elements,
    z: Elements,
    eps: float = 1e-05,
    needs: tuple[bool, ...] = (True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `cosine_similarity` in x, z. Each is None if it is not needed.

        f = sum(xhat*zhat)
        xhat = x/(eps if eps > N else N)
        N = sqrt(sum(x**2))
        zhat = z/(eps if eps > M else M)
        M = sqrt(sum(z**2))

    Derived in "Layer norm and its relatives".
    """
    x, z = operands((x, z))
    grad_x: Tensor | None = None
    grad_z: Tensor | None = None
    largest_x = row_max(abs(x))
    size_x = torch.where(largest_x > 0.0, largest_x, 1.0).detach()
    u_x = x / size_x
    part = row_sum(u_x * u_x)
    ratio_x = size_x / eps * torch.sqrt(part)
    short_x = ratio_x < 1.0
    largest_z = row_max(abs(z))
    size_z = torch.where(largest_z > 0.0, largest_z, 1.0).detach()
    u_z = z / size_z
    part_2 = row_sum(u_z * u_z)
    ratio_z = size_z / eps * torch.sqrt(part_2)
    short_z = ratio_z < 1.0
    Q_z = torch.where(short_z, 1.0, gate(short_z, part_2, False))
    part_3 = 1.0 / torch.sqrt(Q_z)
    u_z_gated = gate(short_z, u_z, False)
    Q_x = torch.where(short_x, 1.0, gate(short_x, part, False))
    part_4 = 1.0 / torch.sqrt(Q_x)
    u_x_gated = gate(short_x, u_x, False)
    if needs[0]:
        unit_z = torch.where(short_z, gate(short_z, z) / eps, part_3 * u_z_gated)
        _, r_x = split_off(gate(short_x, unit_z, False), u_x_gated, u_x_gated)
        across_x = r_x - row_sum(r_x * u_x_gated) / Q_x * u_x_gated
        part_5 = gate(short_x, unit_z) / eps
        grad_x = torch.where(short_x, part_5, part_4 * across_x / size_x)
    if needs[1]:
        unit_x = torch.where(short_x, gate(short_x, x) / eps, part_4 * u_x_gated)
        _, r_z = split_off(gate(short_z, unit_x, False), u_z_gated, u_z_gated)
        across_z = r_z - row_sum(r_z * u_z_gated) / Q_z * u_z_gated
        part_6 = gate(short_z, unit_x) / eps
        grad_z = torch.where(short_z, part_6, part_3 * across_z / size_z)
    return grad_x, grad_z
