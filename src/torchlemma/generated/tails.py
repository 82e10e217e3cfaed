# Generated from notebooks/tails.py. Do not edit: change that file and run `make book`.
"""Derived in the chapter "Tails and quantiles"."""

import math

import torch
from torch import Tensor

from ._prelude import Elements, gate, operands
from .densities import halving
from .special import arctangent, capped, central, log_ratio, mills, probit, standard, turn

VAST = {
    torch.float32: 1e+20,
    torch.float64: 1e+150,
}
FAINT = {
    torch.float32: 1e-20,
    torch.float64: 1e-150,
}


def normal_cdf(x: Elements, loc: Elements, scale: Elements) -> Tensor:
    """The cdf of the normal distribution.

        f = Phi(Z)
        Z = (-loc + x)/scale

    Derived in "Tails and quantiles". Its weakest step is bounded.
    """
    x, loc, scale = operands((x, loc, scale))
    z = standard(x, loc, scale)
    part = z * z
    near = part < 0.5
    root = torch.exp(-0.25 * part)
    height = 0.3989422804014327 * root
    middle = gate(near, root) * (gate(near, height) * central(gate(near, z)))
    left = z < 0.0
    M = mills(gate(near, z, False))
    tail = gate(near, root, False) * (M * gate(near, height, False))
    F = torch.where(near, 0.5 + middle, torch.where(left, tail, 1.0 - tail))
    return F


def normal_cdf_grad(
    x: Elements,
    loc: Elements,
    scale: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `normal_cdf` in x, loc, scale. Each is None if it is not needed.

        f = Phi(Z)
        Z = (-loc + x)/scale

    Derived in "Tails and quantiles".
    """
    x, loc, scale = operands((x, loc, scale))
    grad_x: Tensor | None = None
    grad_loc: Tensor | None = None
    grad_scale: Tensor | None = None
    z = standard(x, loc, scale)
    root = torch.exp(-0.25 * (z * z))
    height = 0.3989422804014327 * root
    part = height / scale
    if needs[1] or needs[2]:
        part_2 = -root
    if needs[0]:
        grad_x = root * part
    if needs[1]:
        grad_loc = part_2 * part
    if needs[2]:
        grad_scale = part * (part_2 * capped(z))
    return grad_x, grad_loc, grad_scale


def normal_sf(x: Elements, loc: Elements, scale: Elements) -> Tensor:
    """The sf of the normal distribution.

        f = Phi(-Z)
        Z = (-loc + x)/scale

    Derived in "Tails and quantiles". Its weakest step is bounded.
    """
    x, loc, scale = operands((x, loc, scale))
    z = standard(x, loc, scale)
    z_2 = -z
    part = z_2 * z_2
    near = part < 0.5
    root = torch.exp(-0.25 * part)
    height = 0.3989422804014327 * root
    middle = gate(near, root) * (gate(near, height) * central(gate(near, z_2)))
    left = z_2 < 0.0
    M = mills(gate(near, z_2, False))
    tail = gate(near, root, False) * (M * gate(near, height, False))
    F = torch.where(near, 0.5 + middle, torch.where(left, tail, 1.0 - tail))
    return F


def normal_sf_grad(
    x: Elements,
    loc: Elements,
    scale: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `normal_sf` in x, loc, scale. Each is None if it is not needed.

        f = Phi(-Z)
        Z = (-loc + x)/scale

    Derived in "Tails and quantiles".
    """
    x, loc, scale = operands((x, loc, scale))
    grad_x: Tensor | None = None
    grad_loc: Tensor | None = None
    grad_scale: Tensor | None = None
    z = standard(x, loc, scale)
    z_2 = -z
    root = torch.exp(-0.25 * (z_2 * z_2))
    height = 0.3989422804014327 * root
    part = height / scale
    if needs[0]:
        grad_x = -root * part
    if needs[1]:
        grad_loc = root * part
    if needs[2]:
        grad_scale = part * (root * capped(z))
    return grad_x, grad_loc, grad_scale


def normal_log_cdf(x: Elements, loc: Elements, scale: Elements) -> Tensor:
    """The log_cdf of the normal distribution.

        f = log(Phi(Z))
        Z = (-loc + x)/scale

    Derived in "Tails and quantiles". Its weakest step is bounded.
    """
    x, loc, scale = operands((x, loc, scale))
    z = standard(x, loc, scale)
    left = z < 0.0
    M = mills(z)
    z_gated = gate(left, z)
    z_gated_2 = gate(left, z, False)
    root = torch.exp(-0.25 * (z_gated_2 * z_gated_2))
    height = 0.3989422804014327 * root
    tail = root * (gate(left, M, False) * height)
    part = torch.log(0.3989422804014327 * gate(left, M))
    log_F = torch.where(left, part - z_gated * (0.5 * z_gated), torch.log1p(-tail))
    return log_F


def normal_log_cdf_grad(
    x: Elements,
    loc: Elements,
    scale: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `normal_log_cdf` in x, loc, scale. Each is None if it is not needed.

        f = log(Phi(Z))
        Z = (-loc + x)/scale

    Derived in "Tails and quantiles". Its weakest step is bounded.
    """
    x, loc, scale = operands((x, loc, scale))
    grad_x: Tensor | None = None
    grad_loc: Tensor | None = None
    grad_scale: Tensor | None = None
    test = x == -math.inf
    z = standard(gate(test, x, False), loc, scale)
    left = z < 0.0
    z_gated = gate(left, z, False)
    root = torch.exp(-0.25 * (z_gated * z_gated))
    a = torch.where(left, 1.0, root)
    M = mills(z)
    height = 0.3989422804014327 * root
    tail = root * (gate(left, M, False) * height)
    b = torch.where(left, 1.0 / gate(left, M), height / (1.0 - tail))
    part = b / scale
    if needs[1] or needs[2]:
        part_2 = -a
    if needs[0]:
        grad_x = torch.where(test, 0.0, a * part)
    if needs[1]:
        grad_loc = torch.where(test, 0.0, part_2 * part)
    if needs[2]:
        grad_scale = torch.where(test, 0.0, part * (part_2 * capped(z)))
    return grad_x, grad_loc, grad_scale


def normal_log_sf(x: Elements, loc: Elements, scale: Elements) -> Tensor:
    """The log_sf of the normal distribution.

        f = log(Phi(-Z))
        Z = (-loc + x)/scale

    Derived in "Tails and quantiles". Its weakest step is bounded.
    """
    x, loc, scale = operands((x, loc, scale))
    z = standard(x, loc, scale)
    z_2 = -z
    left = z_2 < 0.0
    M = mills(z_2)
    z_gated = gate(left, z_2)
    z_gated_2 = gate(left, z_2, False)
    root = torch.exp(-0.25 * (z_gated_2 * z_gated_2))
    height = 0.3989422804014327 * root
    tail = root * (gate(left, M, False) * height)
    part = torch.log(0.3989422804014327 * gate(left, M))
    log_F = torch.where(left, part - z_gated * (0.5 * z_gated), torch.log1p(-tail))
    return log_F


def normal_log_sf_grad(
    x: Elements,
    loc: Elements,
    scale: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `normal_log_sf` in x, loc, scale. Each is None if it is not needed.

        f = log(Phi(-Z))
        Z = (-loc + x)/scale

    Derived in "Tails and quantiles". Its weakest step is bounded.
    """
    x, loc, scale = operands((x, loc, scale))
    grad_x: Tensor | None = None
    grad_loc: Tensor | None = None
    grad_scale: Tensor | None = None
    test = x == math.inf
    z = standard(gate(test, x, False), loc, scale)
    z_2 = -z
    left = z_2 < 0.0
    z_gated = gate(left, z_2, False)
    root = torch.exp(-0.25 * (z_gated * z_gated))
    a = torch.where(left, 1.0, root)
    M = mills(z_2)
    height = 0.3989422804014327 * root
    tail = root * (gate(left, M, False) * height)
    b = torch.where(left, 1.0 / gate(left, M), height / (1.0 - tail))
    part = b / scale
    if needs[0]:
        grad_x = torch.where(test, 0.0, -a * part)
    if needs[1]:
        grad_loc = torch.where(test, 0.0, a * part)
    if needs[2]:
        grad_scale = torch.where(test, 0.0, part * (a * capped(z)))
    return grad_x, grad_loc, grad_scale


def log_normal_cdf(x: Elements, loc: Elements, scale: Elements) -> Tensor:
    """The cdf of the log-normal distribution.

        f = Phi(Z)
        Z = (-loc + log(x))/scale

    Derived in "Tails and quantiles". Its weakest step is bounded.
    """
    x, loc, scale = operands((x, loc, scale))
    test = x <= 0.0
    z = (torch.log(gate(test, x, False)) - loc) / scale
    part = z * z
    near = part < 0.5
    root = torch.exp(-0.25 * part)
    height = 0.3989422804014327 * root
    middle = gate(near, root) * (gate(near, height) * central(gate(near, z)))
    left = z < 0.0
    M = mills(gate(near, z, False))
    tail = gate(near, root, False) * (M * gate(near, height, False))
    F = torch.where(near, 0.5 + middle, torch.where(left, tail, 1.0 - tail))
    return torch.where(test, 0.0, F)


def log_normal_cdf_grad(
    x: Elements,
    loc: Elements,
    scale: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `log_normal_cdf` in x, loc, scale. Each is None if it is not needed.

        f = Phi(Z)
        Z = (-loc + log(x))/scale

    Derived in "Tails and quantiles".
    """
    x, loc, scale = operands((x, loc, scale))
    grad_x: Tensor | None = None
    grad_loc: Tensor | None = None
    grad_scale: Tensor | None = None
    test = x <= 0.0
    x_gated = gate(test, x, False)
    z = (torch.log(x_gated) - loc) / scale
    root = torch.exp(-0.25 * (z * z))
    height = 0.3989422804014327 * root
    if needs[1] or needs[2]:
        part = -root
        part_2 = height / scale
    if needs[0]:
        per_root = 1.0 / torch.sqrt(x_gated)
        grad_x = torch.where(test, 0.0, height * per_root * (per_root * root / scale))
    if needs[1]:
        grad_loc = torch.where(test, 0.0, part * part_2)
    if needs[2]:
        grad_scale = torch.where(test, 0.0, part_2 * (part * capped(z)))
    return grad_x, grad_loc, grad_scale


def log_normal_sf(x: Elements, loc: Elements, scale: Elements) -> Tensor:
    """The sf of the log-normal distribution.

        f = Phi(-Z)
        Z = (-loc + log(x))/scale

    Derived in "Tails and quantiles". Its weakest step is bounded.
    """
    x, loc, scale = operands((x, loc, scale))
    test = x <= 0.0
    z = (torch.log(gate(test, x, False)) - loc) / scale
    z_2 = -z
    part = z_2 * z_2
    near = part < 0.5
    root = torch.exp(-0.25 * part)
    height = 0.3989422804014327 * root
    middle = gate(near, root) * (gate(near, height) * central(gate(near, z_2)))
    left = z_2 < 0.0
    M = mills(gate(near, z_2, False))
    tail = gate(near, root, False) * (M * gate(near, height, False))
    F = torch.where(near, 0.5 + middle, torch.where(left, tail, 1.0 - tail))
    return torch.where(test, 1.0, F)


def log_normal_sf_grad(
    x: Elements,
    loc: Elements,
    scale: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `log_normal_sf` in x, loc, scale. Each is None if it is not needed.

        f = Phi(-Z)
        Z = (-loc + log(x))/scale

    Derived in "Tails and quantiles".
    """
    x, loc, scale = operands((x, loc, scale))
    grad_x: Tensor | None = None
    grad_loc: Tensor | None = None
    grad_scale: Tensor | None = None
    test = x <= 0.0
    x_gated = gate(test, x, False)
    z = (torch.log(x_gated) - loc) / scale
    z_2 = -z
    root = torch.exp(-0.25 * (z_2 * z_2))
    height = 0.3989422804014327 * root
    if needs[1] or needs[2]:
        part = height / scale
    if needs[0]:
        per_root = 1.0 / torch.sqrt(x_gated)
        grad_x = torch.where(test, 0.0, height * per_root * (-per_root * root / scale))
    if needs[1]:
        grad_loc = torch.where(test, 0.0, root * part)
    if needs[2]:
        grad_scale = torch.where(test, 0.0, part * (root * capped(z)))
    return grad_x, grad_loc, grad_scale


def log_normal_log_cdf(x: Elements, loc: Elements, scale: Elements) -> Tensor:
    """The log_cdf of the log-normal distribution.

        f = log(Phi(Z))
        Z = (-loc + log(x))/scale

    Derived in "Tails and quantiles". Its weakest step is bounded.
    """
    x, loc, scale = operands((x, loc, scale))
    test = x <= 0.0
    z = (torch.log(gate(test, x, False)) - loc) / scale
    left = z < 0.0
    M = mills(z)
    z_gated = gate(left, z)
    z_gated_2 = gate(left, z, False)
    root = torch.exp(-0.25 * (z_gated_2 * z_gated_2))
    height = 0.3989422804014327 * root
    tail = root * (gate(left, M, False) * height)
    part = torch.log(0.3989422804014327 * gate(left, M))
    log_F = torch.where(left, part - z_gated * (0.5 * z_gated), torch.log1p(-tail))
    return torch.where(test, -math.inf, log_F)


def log_normal_log_cdf_grad(
    x: Elements,
    loc: Elements,
    scale: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `log_normal_log_cdf` in x, loc, scale. Each is None if it is not needed.

        f = log(Phi(Z))
        Z = (-loc + log(x))/scale

    Derived in "Tails and quantiles". Its weakest step is bounded.
    """
    x, loc, scale = operands((x, loc, scale))
    grad_x: Tensor | None = None
    grad_loc: Tensor | None = None
    grad_scale: Tensor | None = None
    test = (x == 0.0) | (x <= 0.0)
    x_gated = gate(test, x, False)
    z = (torch.log(x_gated) - loc) / scale
    left = z < 0.0
    M = mills(z)
    z_gated = gate(left, z, False)
    root = torch.exp(-0.25 * (z_gated * z_gated))
    height = 0.3989422804014327 * root
    tail = root * (gate(left, M, False) * height)
    b = torch.where(left, 1.0 / gate(left, M), height / (1.0 - tail))
    a = torch.where(left, 1.0, root)
    if needs[1] or needs[2]:
        part = -a
        part_2 = b / scale
    if needs[0]:
        per_root = 1.0 / torch.sqrt(x_gated)
        grad_x = torch.where(test, 0.0, b * per_root * (a * per_root / scale))
    if needs[1]:
        grad_loc = torch.where(test, 0.0, part * part_2)
    if needs[2]:
        grad_scale = torch.where(test, 0.0, part_2 * (part * capped(z)))
    return grad_x, grad_loc, grad_scale


def log_normal_log_sf(x: Elements, loc: Elements, scale: Elements) -> Tensor:
    """The log_sf of the log-normal distribution.

        f = log(Phi(-Z))
        Z = (-loc + log(x))/scale

    Derived in "Tails and quantiles". Its weakest step is bounded.
    """
    x, loc, scale = operands((x, loc, scale))
    test = x <= 0.0
    z = (torch.log(gate(test, x, False)) - loc) / scale
    z_2 = -z
    left = z_2 < 0.0
    M = mills(z_2)
    z_gated = gate(left, z_2)
    z_gated_2 = gate(left, z_2, False)
    root = torch.exp(-0.25 * (z_gated_2 * z_gated_2))
    height = 0.3989422804014327 * root
    tail = root * (gate(left, M, False) * height)
    part = torch.log(0.3989422804014327 * gate(left, M))
    log_F = torch.where(left, part - z_gated * (0.5 * z_gated), torch.log1p(-tail))
    return torch.where(test, 0.0, log_F)


def log_normal_log_sf_grad(
    x: Elements,
    loc: Elements,
    scale: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `log_normal_log_sf` in x, loc, scale. Each is None if it is not needed.

        f = log(Phi(-Z))
        Z = (-loc + log(x))/scale

    Derived in "Tails and quantiles". Its weakest step is bounded.
    """
    x, loc, scale = operands((x, loc, scale))
    grad_x: Tensor | None = None
    grad_loc: Tensor | None = None
    grad_scale: Tensor | None = None
    test = (x == math.inf) | (x <= 0.0)
    x_gated = gate(test, x, False)
    z = (torch.log(x_gated) - loc) / scale
    z_2 = -z
    left = z_2 < 0.0
    M = mills(z_2)
    z_gated = gate(left, z_2, False)
    root = torch.exp(-0.25 * (z_gated * z_gated))
    height = 0.3989422804014327 * root
    tail = root * (gate(left, M, False) * height)
    b = torch.where(left, 1.0 / gate(left, M), height / (1.0 - tail))
    a = torch.where(left, 1.0, root)
    if needs[1] or needs[2]:
        part = b / scale
    if needs[0]:
        per_root = 1.0 / torch.sqrt(x_gated)
        grad_x = torch.where(test, 0.0, b * per_root * (-a * per_root / scale))
    if needs[1]:
        grad_loc = torch.where(test, 0.0, a * part)
    if needs[2]:
        grad_scale = torch.where(test, 0.0, part * (a * capped(z)))
    return grad_x, grad_loc, grad_scale


def laplace_cdf(x: Elements, loc: Elements, scale: Elements) -> Tensor:
    """The cdf of the laplace distribution.

        f = (exp(Z)/2 if Z < 0 else 1 - exp(-Z)/2)
        Z = (-loc + x)/scale

    Derived in "Tails and quantiles".
    """
    x, loc, scale = operands((x, loc, scale))
    z = standard(x, loc, scale)
    left = z < 0.0
    root = torch.exp(0.5 * torch.where(left, z, -z))
    tail = 0.5 * (root * root)
    F = torch.where(left, tail, 1.0 - tail)
    return F


def laplace_cdf_grad(
    x: Elements,
    loc: Elements,
    scale: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `laplace_cdf` in x, loc, scale. Each is None if it is not needed.

        f = (exp(Z)/2 if Z < 0 else 1 - exp(-Z)/2)
        Z = (-loc + x)/scale

    Derived in "Tails and quantiles".
    """
    x, loc, scale = operands((x, loc, scale))
    grad_x: Tensor | None = None
    grad_loc: Tensor | None = None
    grad_scale: Tensor | None = None
    z = standard(x, loc, scale)
    left = z < 0.0
    root = torch.exp(0.5 * torch.where(left, z, -z))
    part = 0.5 * root / scale
    if needs[1] or needs[2]:
        part_2 = -root
    if needs[0]:
        grad_x = root * part
    if needs[1]:
        grad_loc = part_2 * part
    if needs[2]:
        grad_scale = part * (part_2 * capped(z))
    return grad_x, grad_loc, grad_scale


def laplace_sf(x: Elements, loc: Elements, scale: Elements) -> Tensor:
    """The sf of the laplace distribution.

        f = (exp(-Z)/2 if -Z < 0 else 1 - exp(Z)/2)
        Z = (-loc + x)/scale

    Derived in "Tails and quantiles".
    """
    x, loc, scale = operands((x, loc, scale))
    z = standard(x, loc, scale)
    z_2 = -z
    left = z_2 < 0.0
    root = torch.exp(0.5 * torch.where(left, z_2, -z_2))
    tail = 0.5 * (root * root)
    F = torch.where(left, tail, 1.0 - tail)
    return F


def laplace_sf_grad(
    x: Elements,
    loc: Elements,
    scale: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `laplace_sf` in x, loc, scale. Each is None if it is not needed.

        f = (exp(-Z)/2 if -Z < 0 else 1 - exp(Z)/2)
        Z = (-loc + x)/scale

    Derived in "Tails and quantiles".
    """
    x, loc, scale = operands((x, loc, scale))
    grad_x: Tensor | None = None
    grad_loc: Tensor | None = None
    grad_scale: Tensor | None = None
    z = standard(x, loc, scale)
    z_2 = -z
    left = z_2 < 0.0
    root = torch.exp(0.5 * torch.where(left, z_2, -z_2))
    part = 0.5 * root / scale
    if needs[0]:
        grad_x = -root * part
    if needs[1]:
        grad_loc = root * part
    if needs[2]:
        grad_scale = part * (root * capped(z))
    return grad_x, grad_loc, grad_scale


def laplace_log_cdf(x: Elements, loc: Elements, scale: Elements) -> Tensor:
    """The log_cdf of the laplace distribution.

        f = log((exp(Z)/2 if Z < 0 else 1 - exp(-Z)/2))
        Z = (-loc + x)/scale

    Derived in "Tails and quantiles".
    """
    x, loc, scale = operands((x, loc, scale))
    z = standard(x, loc, scale)
    left = z < 0.0
    z_gated = gate(left, z, False)
    root = torch.exp(0.5 * torch.where(left, z_gated, -z_gated))
    tail = 0.5 * (root * root)
    log_F = torch.where(left, z - 0.6931471805599453, torch.log1p(-tail))
    return log_F


def laplace_log_cdf_grad(
    x: Elements,
    loc: Elements,
    scale: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `laplace_log_cdf` in x, loc, scale. Each is None if it is not needed.

        f = log((exp(Z)/2 if Z < 0 else 1 - exp(-Z)/2))
        Z = (-loc + x)/scale

    Derived in "Tails and quantiles".
    """
    x, loc, scale = operands((x, loc, scale))
    grad_x: Tensor | None = None
    grad_loc: Tensor | None = None
    grad_scale: Tensor | None = None
    test = x == -math.inf
    z = standard(gate(test, x, False), loc, scale)
    left = z < 0.0
    z_gated = gate(left, z, False)
    root = torch.exp(0.5 * torch.where(left, z_gated, -z_gated))
    a = torch.where(left, 1.0, root)
    b = torch.where(left, 1.0, root / (2.0 - root * root))
    part = b / scale
    if needs[1] or needs[2]:
        part_2 = -a
    if needs[0]:
        grad_x = torch.where(test, 0.0, a * part)
    if needs[1]:
        grad_loc = torch.where(test, 0.0, part_2 * part)
    if needs[2]:
        grad_scale = torch.where(test, 0.0, part * (part_2 * capped(z)))
    return grad_x, grad_loc, grad_scale


def laplace_log_sf(x: Elements, loc: Elements, scale: Elements) -> Tensor:
    """The log_sf of the laplace distribution.

        f = log((exp(-Z)/2 if -Z < 0 else 1 - exp(Z)/2))
        Z = (-loc + x)/scale

    Derived in "Tails and quantiles".
    """
    x, loc, scale = operands((x, loc, scale))
    z = standard(x, loc, scale)
    z_2 = -z
    left = z_2 < 0.0
    z_gated = gate(left, z_2, False)
    root = torch.exp(0.5 * torch.where(left, z_gated, -z_gated))
    tail = 0.5 * (root * root)
    log_F = torch.where(left, z_2 - 0.6931471805599453, torch.log1p(-tail))
    return log_F


def laplace_log_sf_grad(
    x: Elements,
    loc: Elements,
    scale: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `laplace_log_sf` in x, loc, scale. Each is None if it is not needed.

        f = log((exp(-Z)/2 if -Z < 0 else 1 - exp(Z)/2))
        Z = (-loc + x)/scale

    Derived in "Tails and quantiles".
    """
    x, loc, scale = operands((x, loc, scale))
    grad_x: Tensor | None = None
    grad_loc: Tensor | None = None
    grad_scale: Tensor | None = None
    test = x == math.inf
    z = standard(gate(test, x, False), loc, scale)
    z_2 = -z
    left = z_2 < 0.0
    z_gated = gate(left, z_2, False)
    root = torch.exp(0.5 * torch.where(left, z_gated, -z_gated))
    a = torch.where(left, 1.0, root)
    b = torch.where(left, 1.0, root / (2.0 - root * root))
    part = b / scale
    if needs[0]:
        grad_x = torch.where(test, 0.0, -a * part)
    if needs[1]:
        grad_loc = torch.where(test, 0.0, a * part)
    if needs[2]:
        grad_scale = torch.where(test, 0.0, part * (a * capped(z)))
    return grad_x, grad_loc, grad_scale


def cauchy_cdf(x: Elements, loc: Elements, scale: Elements) -> Tensor:
    """The cdf of the cauchy distribution.

        f = atan(Z)/pi + 1/2
        Z = (-loc + x)/scale

    Derived in "Tails and quantiles". Its weakest step is bounded.
    """
    x, loc, scale = operands((x, loc, scale))
    z = standard(x, loc, scale)
    far = z * z > 1.0
    left = z < 0.0
    small = torch.where(far, 1.0 / gate(far, z), z)
    angle = 0.3183098861837907 * arctangent(small)
    part = torch.where(left, x.new_full((), 0.0), 1.0) - angle
    F = torch.where(far, part, 0.5 + angle)
    return F


def cauchy_cdf_grad(
    x: Elements,
    loc: Elements,
    scale: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `cauchy_cdf` in x, loc, scale. Each is None if it is not needed.

        f = atan(Z)/pi + 1/2
        Z = (-loc + x)/scale

    Derived in "Tails and quantiles".
    """
    x, loc, scale = operands((x, loc, scale))
    grad_x: Tensor | None = None
    grad_loc: Tensor | None = None
    grad_scale: Tensor | None = None
    z = standard(x, loc, scale)
    far = z * z > 1.0
    small = torch.where(far, 1.0 / gate(far, z), z)
    bulk = 0.3183098861837907 / (1.0 + small * small)
    part = gate(far, x) - gate(far, loc)
    outer = gate(far, bulk) / part
    bulk_gated = gate(far, bulk, False)
    scale_gated = gate(far, scale, False)
    if needs[0] or needs[1]:
        part_2 = gate(far, scale) / part
    if needs[0] or needs[2]:
        part_3 = bulk_gated / scale_gated
    if needs[1] or needs[2]:
        part_4 = -outer
    if needs[0]:
        grad_x = torch.where(far, outer * part_2, part_3)
    if needs[1]:
        grad_loc = torch.where(far, part_4 * part_2, -bulk_gated / scale_gated)
    if needs[2]:
        grad_scale = torch.where(far, part_4, part_3 * -capped(gate(far, z, False)))
    return grad_x, grad_loc, grad_scale


def cauchy_sf(x: Elements, loc: Elements, scale: Elements) -> Tensor:
    """The sf of the cauchy distribution.

        f = -atan(Z)/pi + 1/2
        Z = (-loc + x)/scale

    Derived in "Tails and quantiles". Its weakest step is bounded.
    """
    x, loc, scale = operands((x, loc, scale))
    z = standard(x, loc, scale)
    z_2 = -z
    far = z_2 * z_2 > 1.0
    left = z_2 < 0.0
    small = torch.where(far, 1.0 / gate(far, z_2), z_2)
    angle = 0.3183098861837907 * arctangent(small)
    part = torch.where(left, x.new_full((), 0.0), 1.0) - angle
    F = torch.where(far, part, 0.5 + angle)
    return F


def cauchy_sf_grad(
    x: Elements,
    loc: Elements,
    scale: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `cauchy_sf` in x, loc, scale. Each is None if it is not needed.

        f = -atan(Z)/pi + 1/2
        Z = (-loc + x)/scale

    Derived in "Tails and quantiles".
    """
    x, loc, scale = operands((x, loc, scale))
    grad_x: Tensor | None = None
    grad_loc: Tensor | None = None
    grad_scale: Tensor | None = None
    z = standard(x, loc, scale)
    z_2 = -z
    far = z_2 * z_2 > 1.0
    small = torch.where(far, 1.0 / gate(far, z_2), z_2)
    bulk = 0.3183098861837907 / (1.0 + small * small)
    part = -bulk
    part_2 = gate(far, x) - gate(far, loc)
    outer = gate(far, part) / part_2
    scale_gated = gate(far, scale, False)
    if needs[0] or needs[1]:
        part_3 = gate(far, scale) / part_2
    if needs[1] or needs[2]:
        part_4 = -outer
        part_5 = gate(far, bulk, False) / scale_gated
    if needs[0]:
        grad_x = torch.where(far, outer * part_3, gate(far, part, False) / scale_gated)
    if needs[1]:
        grad_loc = torch.where(far, part_4 * part_3, part_5)
    if needs[2]:
        grad_scale = torch.where(far, part_4, part_5 * capped(gate(far, z, False)))
    return grad_x, grad_loc, grad_scale


def cauchy_log_cdf(x: Elements, loc: Elements, scale: Elements) -> Tensor:
    """The log_cdf of the cauchy distribution.

        f = log(atan(Z)/pi + 1/2)
        Z = (-loc + x)/scale

    Derived in "Tails and quantiles". Its weakest step is bounded.
    """
    x, loc, scale = operands((x, loc, scale))
    dtype = x.dtype
    z = standard(x, loc, scale)
    far = z * z > 1.0
    left = z < 0.0
    lost = abs(z) > VAST[dtype]
    small = torch.where(far, 1.0 / gate(far, z), z)
    angle = 0.3183098861837907 * arctangent(small)
    part = torch.where(left, x.new_full((), 0.0), 1.0) - angle
    F = torch.where(far, part, 0.5 + angle)
    part_2 = torch.log(F)
    part_3 = 0.5 * gate(lost, gate(left, gate(far, loc)))
    part_4 = torch.log(gate(lost, gate(left, gate(far, scale)))) - 1.8378770664093456
    part_5 = torch.log(abs(part_3 - 0.5 * gate(lost, gate(left, gate(far, x)))))
    log_left = torch.where(lost, part_4 - part_5, part_2)
    part_6 = torch.log1p(-gate(left, gate(far, angle), False))
    log_F = torch.where(far, torch.where(left, log_left, part_6), part_2)
    return log_F


def cauchy_log_cdf_grad(
    x: Elements,
    loc: Elements,
    scale: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `cauchy_log_cdf` in x, loc, scale. Each is None if it is not needed.

        f = log(atan(Z)/pi + 1/2)
        Z = (-loc + x)/scale

    Derived in "Tails and quantiles". Its weakest step is bounded.
    """
    x, loc, scale = operands((x, loc, scale))
    dtype = x.dtype
    grad_x: Tensor | None = None
    grad_loc: Tensor | None = None
    grad_scale: Tensor | None = None
    test = x == -math.inf
    x_gated = gate(test, x, False)
    z = standard(x_gated, loc, scale)
    far = z * z > 1.0
    left = z < 0.0
    test_2 = far & left
    lost = abs(z) > VAST[dtype]
    small = torch.where(far, 1.0 / gate(far, z), z)
    bulk = 0.3183098861837907 / (1.0 + small * small)
    part = -bulk
    angle = 0.3183098861837907 * arctangent(small)
    small_gated = gate(lost, gate(test_2, small), False)
    part_2 = small_gated / gate(lost, gate(test_2, angle), False)
    deep = torch.where(lost, -1.0, gate(lost, gate(test_2, part), False) * part_2)
    part_3 = x_gated - loc
    bulk_gated = gate(test_2, bulk, False)
    part_gated = gate(far, gate(test_2, part_3, False))
    outer = gate(far, bulk_gated) / part_gated
    scale_gated = gate(test_2, scale, False)
    scale_gated_2 = gate(far, scale_gated, False)
    angle_gated = gate(test_2, angle, False)
    part_4 = torch.where(left, x.new_full((), 0.0), 1.0) - gate(far, angle_gated)
    F = torch.where(far, part_4, 0.5 + gate(far, angle_gated, False))
    if needs[0] or needs[1]:
        part_gated_2 = gate(test_2, part_3)
        part_5 = gate(far, scale_gated) / part_gated
    if needs[0] or needs[2]:
        part_6 = gate(far, bulk_gated, False) / scale_gated_2
    if needs[1] or needs[2]:
        part_7 = -deep
        part_8 = -outer
    if needs[0]:
        part_9 = torch.where(far, outer * part_5, part_6) / F
        grad_x = torch.where(test, 0.0, torch.where(test_2, deep / part_gated_2, part_9))
    if needs[1]:
        part_10 = gate(far, gate(test_2, part, False), False) / scale_gated_2
        part_11 = torch.where(far, part_8 * part_5, part_10) / F
        part_12 = torch.where(test_2, part_7 / part_gated_2, part_11)
        grad_loc = torch.where(test, 0.0, part_12)
    if needs[2]:
        part_13 = part_6 * -capped(gate(far, gate(test_2, z, False), False))
        part_14 = torch.where(far, part_8, part_13) / F
        part_15 = torch.where(test_2, part_7 / gate(test_2, scale), part_14)
        grad_scale = torch.where(test, 0.0, part_15)
    return grad_x, grad_loc, grad_scale


def cauchy_log_sf(x: Elements, loc: Elements, scale: Elements) -> Tensor:
    """The log_sf of the cauchy distribution.

        f = log(-atan(Z)/pi + 1/2)
        Z = (-loc + x)/scale

    Derived in "Tails and quantiles". Its weakest step is bounded.
    """
    x, loc, scale = operands((x, loc, scale))
    dtype = x.dtype
    z = standard(x, loc, scale)
    z_2 = -z
    far = z_2 * z_2 > 1.0
    left = z_2 < 0.0
    lost = abs(z_2) > VAST[dtype]
    small = torch.where(far, 1.0 / gate(far, z_2), z_2)
    angle = 0.3183098861837907 * arctangent(small)
    part = torch.where(left, x.new_full((), 0.0), 1.0) - angle
    F = torch.where(far, part, 0.5 + angle)
    part_2 = torch.log(F)
    part_3 = 0.5 * gate(lost, gate(left, gate(far, loc)))
    part_4 = torch.log(gate(lost, gate(left, gate(far, scale)))) - 1.8378770664093456
    part_5 = torch.log(abs(part_3 - 0.5 * gate(lost, gate(left, gate(far, x)))))
    log_left = torch.where(lost, part_4 - part_5, part_2)
    part_6 = torch.log1p(-gate(left, gate(far, angle), False))
    log_F = torch.where(far, torch.where(left, log_left, part_6), part_2)
    return log_F


def cauchy_log_sf_grad(
    x: Elements,
    loc: Elements,
    scale: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `cauchy_log_sf` in x, loc, scale. Each is None if it is not needed.

        f = log(-atan(Z)/pi + 1/2)
        Z = (-loc + x)/scale

    Derived in "Tails and quantiles". Its weakest step is bounded.
    """
    x, loc, scale = operands((x, loc, scale))
    dtype = x.dtype
    grad_x: Tensor | None = None
    grad_loc: Tensor | None = None
    grad_scale: Tensor | None = None
    test = x == math.inf
    x_gated = gate(test, x, False)
    z = standard(x_gated, loc, scale)
    z_2 = -z
    far = z_2 * z_2 > 1.0
    left = z_2 < 0.0
    test_2 = far & left
    lost = abs(z_2) > VAST[dtype]
    small = torch.where(far, 1.0 / gate(far, z_2), z_2)
    bulk = 0.3183098861837907 / (1.0 + small * small)
    part = -bulk
    angle = 0.3183098861837907 * arctangent(small)
    small_gated = gate(lost, gate(test_2, small), False)
    part_2 = small_gated / gate(lost, gate(test_2, angle), False)
    deep = torch.where(lost, -1.0, gate(lost, gate(test_2, part), False) * part_2)
    part_3 = x_gated - loc
    part_gated = gate(test_2, part, False)
    part_gated_2 = gate(far, gate(test_2, part_3, False))
    outer = gate(far, part_gated) / part_gated_2
    scale_gated = gate(test_2, scale, False)
    scale_gated_2 = gate(far, scale_gated, False)
    angle_gated = gate(test_2, angle, False)
    part_4 = torch.where(left, x.new_full((), 0.0), 1.0) - gate(far, angle_gated)
    F = torch.where(far, part_4, 0.5 + gate(far, angle_gated, False))
    if needs[0] or needs[1]:
        part_gated_3 = gate(test_2, part_3)
        part_5 = gate(far, scale_gated) / part_gated_2
    if needs[1] or needs[2]:
        part_6 = -deep
        part_7 = -outer
        part_8 = gate(far, gate(test_2, bulk, False), False) / scale_gated_2
    if needs[0]:
        part_9 = gate(far, part_gated, False) / scale_gated_2
        part_10 = torch.where(far, outer * part_5, part_9) / F
        part_11 = torch.where(test_2, deep / part_gated_3, part_10)
        grad_x = torch.where(test, 0.0, part_11)
    if needs[1]:
        part_12 = torch.where(far, part_7 * part_5, part_8) / F
        part_13 = torch.where(test_2, part_6 / part_gated_3, part_12)
        grad_loc = torch.where(test, 0.0, part_13)
    if needs[2]:
        part_14 = part_8 * capped(gate(far, gate(test_2, z, False), False))
        part_15 = torch.where(far, part_7, part_14) / F
        part_16 = torch.where(test_2, part_6 / gate(test_2, scale), part_15)
        grad_scale = torch.where(test, 0.0, part_16)
    return grad_x, grad_loc, grad_scale


def exponential_cdf(x: Elements, rate: Elements) -> Tensor:
    """The cdf of the exponential distribution.

        f = 1 - exp(-Z)
        Z = rate*x

    Derived in "Tails and quantiles".
    """
    x, rate = operands((x, rate))
    test = x < 0.0
    z = rate * gate(test, x, False)
    F = -torch.expm1(-z)
    return torch.where(test, 0.0, F)


def exponential_cdf_grad(
    x: Elements,
    rate: Elements,
    needs: tuple[bool, ...] = (True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `exponential_cdf` in x, rate. Each is None if it is not needed.

        f = 1 - exp(-Z)
        Z = rate*x

    Derived in "Tails and quantiles".
    """
    x, rate = operands((x, rate))
    grad_x: Tensor | None = None
    grad_rate: Tensor | None = None
    test = x < 0.0
    x_gated = gate(test, x, False)
    z = rate * x_gated
    root = torch.exp(-0.5 * z)
    if needs[0]:
        grad_x = torch.where(test, 0.0, root * (rate * root))
    if needs[1]:
        grad_rate = torch.where(test, 0.0, root * (root * capped(x_gated)))
    return grad_x, grad_rate


def exponential_sf(x: Elements, rate: Elements) -> Tensor:
    """The sf of the exponential distribution.

        f = exp(-Z)
        Z = rate*x

    Derived in "Tails and quantiles".
    """
    x, rate = operands((x, rate))
    test = x < 0.0
    z = rate * gate(test, x, False)
    S = torch.exp(-z)
    return torch.where(test, 1.0, S)


def exponential_sf_grad(
    x: Elements,
    rate: Elements,
    needs: tuple[bool, ...] = (True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `exponential_sf` in x, rate. Each is None if it is not needed.

        f = exp(-Z)
        Z = rate*x

    Derived in "Tails and quantiles".
    """
    x, rate = operands((x, rate))
    grad_x: Tensor | None = None
    grad_rate: Tensor | None = None
    test = x < 0.0
    x_gated = gate(test, x, False)
    z = rate * x_gated
    root = torch.exp(-0.5 * z)
    if needs[0]:
        grad_x = torch.where(test, 0.0, root * (-rate * root))
    if needs[1]:
        grad_rate = torch.where(test, 0.0, root * (-root * capped(x_gated)))
    return grad_x, grad_rate


def exponential_log_cdf(x: Elements, rate: Elements) -> Tensor:
    """The log_cdf of the exponential distribution.

        f = log(1 - exp(-Z))
        Z = rate*x

    Derived in "Tails and quantiles". Its weakest step is bounded.
    """
    x, rate = operands((x, rate))
    dtype = x.dtype
    test = x < 0.0
    x_gated = gate(test, x, False)
    z = rate * x_gated
    part = -z
    F = -torch.expm1(part)
    test_2 = F < 0.5
    lost = z < FAINT[dtype]
    part_2 = torch.sqrt(gate(lost, gate(test_2, x_gated)))
    part_3 = 2.0 * torch.log(torch.sqrt(gate(lost, gate(test_2, rate))) * part_2)
    log_low = torch.where(lost, part_3, torch.log(gate(lost, gate(test_2, F), False)))
    S = torch.exp(gate(test_2, part, False))
    log_F = torch.where(test_2, log_low, torch.log1p(-S))
    return torch.where(test, -math.inf, log_F)


def exponential_log_cdf_grad(
    x: Elements,
    rate: Elements,
    needs: tuple[bool, ...] = (True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `exponential_log_cdf` in x, rate. Each is None if it is not needed.

        f = log(1 - exp(-Z))
        Z = rate*x

    Derived in "Tails and quantiles". Its weakest step is bounded.
    """
    x, rate = operands((x, rate))
    dtype = x.dtype
    grad_x: Tensor | None = None
    grad_rate: Tensor | None = None
    test = (x == 0.0) | (x < 0.0)
    x_gated = gate(test, x, False)
    z = rate * x_gated
    root = torch.exp(-0.5 * z)
    lost = z < FAINT[dtype]
    z_gated = gate(lost, z, False)
    F = -torch.expm1(-z_gated)
    reach = torch.where(lost, 1.0, capped(z_gated) / F)
    part = reach * root
    if needs[0]:
        grad_x = torch.where(test, 0.0, root / x_gated * part)
    if needs[1]:
        grad_rate = torch.where(test, 0.0, root / rate * part)
    return grad_x, grad_rate


def exponential_log_sf(x: Elements, rate: Elements) -> Tensor:
    """The log_sf of the exponential distribution.

        f = -Z
        Z = rate*x

    Derived in "Tails and quantiles".
    """
    x, rate = operands((x, rate))
    test = x < 0.0
    z = rate * gate(test, x, False)
    log_F = -z
    return torch.where(test, 0.0, log_F)


def exponential_log_sf_grad(
    x: Elements,
    rate: Elements,
    needs: tuple[bool, ...] = (True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `exponential_log_sf` in x, rate. Each is None if it is not needed.

        f = -Z
        Z = rate*x

    Derived in "Tails and quantiles".
    """
    x, rate = operands((x, rate))
    grad_x: Tensor | None = None
    grad_rate: Tensor | None = None
    test = (x == math.inf) | (x < 0.0)
    if needs[0]:
        grad_x = torch.where(test, 0.0, -rate)
    if needs[1]:
        grad_rate = torch.where(test, 0.0, -capped(gate(test, x, False)))
    return grad_x, grad_rate


def pareto_cdf(x: Elements, scale: Elements, alpha: Elements) -> Tensor:
    """The cdf of the pareto distribution.

        f = 1 - exp(-Z)
        Z = alpha*log(x/scale)

    Derived in "Tails and quantiles".
    """
    x, scale, alpha = operands((x, scale, alpha))
    test = x < scale
    L = log_ratio(gate(test, x, False), gate(test, scale, False))
    z = L * alpha
    F = -torch.expm1(-z)
    return torch.where(test, 0.0, F)


def pareto_cdf_grad(
    x: Elements,
    scale: Elements,
    alpha: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `pareto_cdf` in x, scale, alpha. Each is None if it is not needed.

        f = 1 - exp(-Z)
        Z = alpha*log(x/scale)

    Derived in "Tails and quantiles".
    """
    x, scale, alpha = operands((x, scale, alpha))
    grad_x: Tensor | None = None
    grad_scale: Tensor | None = None
    grad_alpha: Tensor | None = None
    test = x < scale
    x_gated = gate(test, x, False)
    scale_gated = gate(test, scale, False)
    L = log_ratio(x_gated, scale_gated)
    z = L * alpha
    root = torch.exp(-0.5 * z)
    if needs[0]:
        grad_x = torch.where(test, 0.0, root / x_gated * (alpha * root))
    if needs[1]:
        grad_scale = torch.where(test, 0.0, root / scale_gated * (-alpha * root))
    if needs[2]:
        grad_alpha = torch.where(test, 0.0, root * (root * capped(L)))
    return grad_x, grad_scale, grad_alpha


def pareto_sf(x: Elements, scale: Elements, alpha: Elements) -> Tensor:
    """The sf of the pareto distribution.

        f = exp(-Z)
        Z = alpha*log(x/scale)

    Derived in "Tails and quantiles".
    """
    x, scale, alpha = operands((x, scale, alpha))
    test = x < scale
    L = log_ratio(gate(test, x, False), gate(test, scale, False))
    z = L * alpha
    S = torch.exp(-z)
    return torch.where(test, 1.0, S)


def pareto_sf_grad(
    x: Elements,
    scale: Elements,
    alpha: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `pareto_sf` in x, scale, alpha. Each is None if it is not needed.

        f = exp(-Z)
        Z = alpha*log(x/scale)

    Derived in "Tails and quantiles".
    """
    x, scale, alpha = operands((x, scale, alpha))
    grad_x: Tensor | None = None
    grad_scale: Tensor | None = None
    grad_alpha: Tensor | None = None
    test = x < scale
    x_gated = gate(test, x, False)
    scale_gated = gate(test, scale, False)
    L = log_ratio(x_gated, scale_gated)
    z = L * alpha
    root = torch.exp(-0.5 * z)
    if needs[0]:
        grad_x = torch.where(test, 0.0, root / x_gated * (-alpha * root))
    if needs[1]:
        grad_scale = torch.where(test, 0.0, root / scale_gated * (alpha * root))
    if needs[2]:
        grad_alpha = torch.where(test, 0.0, root * (-root * capped(L)))
    return grad_x, grad_scale, grad_alpha


def pareto_log_cdf(x: Elements, scale: Elements, alpha: Elements) -> Tensor:
    """The log_cdf of the pareto distribution.

        f = log(1 - exp(-Z))
        Z = alpha*log(x/scale)

    Derived in "Tails and quantiles". Its weakest step is bounded.
    """
    x, scale, alpha = operands((x, scale, alpha))
    dtype = x.dtype
    test = x < scale
    L = log_ratio(gate(test, x, False), gate(test, scale, False))
    z = L * alpha
    part = -z
    F = -torch.expm1(part)
    test_2 = F < 0.5
    lost = z < FAINT[dtype]
    part_2 = torch.log(gate(lost, gate(test_2, alpha)))
    part_3 = torch.log(gate(lost, gate(test_2, L))) + part_2
    log_low = torch.where(lost, part_3, torch.log(gate(lost, gate(test_2, F), False)))
    S = torch.exp(gate(test_2, part, False))
    log_F = torch.where(test_2, log_low, torch.log1p(-S))
    return torch.where(test, -math.inf, log_F)


def pareto_log_cdf_grad(
    x: Elements,
    scale: Elements,
    alpha: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `pareto_log_cdf` in x, scale, alpha. Each is None if it is not needed.

        f = log(1 - exp(-Z))
        Z = alpha*log(x/scale)

    Derived in "Tails and quantiles". Its weakest step is bounded.
    """
    x, scale, alpha = operands((x, scale, alpha))
    dtype = x.dtype
    grad_x: Tensor | None = None
    grad_scale: Tensor | None = None
    grad_alpha: Tensor | None = None
    test = (x == scale) | (x < scale)
    x_gated = gate(test, x, False)
    scale_gated = gate(test, scale, False)
    L = log_ratio(x_gated, scale_gated)
    z = L * alpha
    root = torch.exp(-0.5 * z)
    lost = z < FAINT[dtype]
    z_gated = gate(lost, z, False)
    F = -torch.expm1(-z_gated)
    reach = torch.where(lost, 1.0, capped(z_gated) / F)
    if needs[0] or needs[2]:
        part = reach * root
    if needs[0]:
        grad_x = torch.where(test, 0.0, root / x_gated * (part / L))
    if needs[1]:
        grad_scale = torch.where(test, 0.0, root / scale_gated * (-reach * root / L))
    if needs[2]:
        grad_alpha = torch.where(test, 0.0, root / alpha * part)
    return grad_x, grad_scale, grad_alpha


def pareto_log_sf(x: Elements, scale: Elements, alpha: Elements) -> Tensor:
    """The log_sf of the pareto distribution.

        f = -Z
        Z = alpha*log(x/scale)

    Derived in "Tails and quantiles".
    """
    x, scale, alpha = operands((x, scale, alpha))
    test = x < scale
    L = log_ratio(gate(test, x, False), gate(test, scale, False))
    z = L * alpha
    log_F = -z
    return torch.where(test, 0.0, log_F)


def pareto_log_sf_grad(
    x: Elements,
    scale: Elements,
    alpha: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `pareto_log_sf` in x, scale, alpha. Each is None if it is not needed.

        f = -Z
        Z = alpha*log(x/scale)

    Derived in "Tails and quantiles".
    """
    x, scale, alpha = operands((x, scale, alpha))
    grad_x: Tensor | None = None
    grad_scale: Tensor | None = None
    grad_alpha: Tensor | None = None
    test = (x == math.inf) | (x < scale)
    if needs[0] or needs[2]:
        x_gated = gate(test, x, False)
    if needs[1] or needs[2]:
        scale_gated = gate(test, scale, False)
    if needs[0]:
        grad_x = torch.where(test, 0.0, -alpha * (1.0 / x_gated))
    if needs[1]:
        grad_scale = torch.where(test, 0.0, 1.0 / scale_gated * alpha)
    if needs[2]:
        L = log_ratio(x_gated, scale_gated)
        grad_alpha = torch.where(test, 0.0, -capped(L))
    return grad_x, grad_scale, grad_alpha


def half_normal_cdf(x: Elements, scale: Elements) -> Tensor:
    """The cdf of the half-normal distribution.

        f = erf(sqrt(2)*Z/2)
        Z = x/scale

    Derived in "Tails and quantiles". Its weakest step is bounded.
    """
    x, scale = operands((x, scale))
    test = x < 0.0
    z = gate(test, x, False) / scale
    part = z * z
    near = part < 0.5
    root = torch.exp(-0.25 * part)
    height = 0.3989422804014327 * root
    middle = gate(near, root) * (gate(near, height) * central(gate(near, z)))
    M = mills(gate(near, z, False))
    tail = gate(near, root, False) * (M * gate(near, height, False))
    F = torch.where(near, 2.0 * middle, 1.0 - 2.0 * tail)
    return torch.where(test, 0.0, F)


def half_normal_cdf_grad(
    x: Elements,
    scale: Elements,
    needs: tuple[bool, ...] = (True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `half_normal_cdf` in x, scale. Each is None if it is not needed.

        f = erf(sqrt(2)*Z/2)
        Z = x/scale

    Derived in "Tails and quantiles".
    """
    x, scale = operands((x, scale))
    grad_x: Tensor | None = None
    grad_scale: Tensor | None = None
    test = x < 0.0
    z = gate(test, x, False) / scale
    root = torch.exp(-0.25 * (z * z))
    height = 0.3989422804014327 * root
    part = 2.0 * height / scale
    if needs[0]:
        grad_x = torch.where(test, 0.0, root * part)
    if needs[1]:
        grad_scale = torch.where(test, 0.0, part * (-root * capped(z)))
    return grad_x, grad_scale


def half_normal_sf(x: Elements, scale: Elements) -> Tensor:
    """The sf of the half-normal distribution.

        f = 2*Phi(-Z)
        Z = x/scale

    Derived in "Tails and quantiles". Its weakest step is bounded.
    """
    x, scale = operands((x, scale))
    test = x < 0.0
    z = gate(test, x, False) / scale
    part = z * z
    near = part < 0.5
    root = torch.exp(-0.25 * part)
    height = 0.3989422804014327 * root
    middle = gate(near, root) * (gate(near, height) * central(gate(near, z)))
    M = mills(gate(near, z, False))
    tail = gate(near, root, False) * (M * gate(near, height, False))
    S = torch.where(near, 1.0 - 2.0 * middle, 2.0 * tail)
    return torch.where(test, 1.0, S)


def half_normal_sf_grad(
    x: Elements,
    scale: Elements,
    needs: tuple[bool, ...] = (True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `half_normal_sf` in x, scale. Each is None if it is not needed.

        f = 2*Phi(-Z)
        Z = x/scale

    Derived in "Tails and quantiles".
    """
    x, scale = operands((x, scale))
    grad_x: Tensor | None = None
    grad_scale: Tensor | None = None
    test = x < 0.0
    z = gate(test, x, False) / scale
    root = torch.exp(-0.25 * (z * z))
    height = 0.3989422804014327 * root
    part = 2.0 * height / scale
    if needs[0]:
        grad_x = torch.where(test, 0.0, -root * part)
    if needs[1]:
        grad_scale = torch.where(test, 0.0, part * (root * capped(z)))
    return grad_x, grad_scale


def half_normal_log_cdf(x: Elements, scale: Elements) -> Tensor:
    """The log_cdf of the half-normal distribution.

        f = log(erf(sqrt(2)*Z/2))
        Z = x/scale

    Derived in "Tails and quantiles". Its weakest step is bounded.
    """
    x, scale = operands((x, scale))
    dtype = x.dtype
    test = x < 0.0
    x_gated = gate(test, x, False)
    z = x_gated / scale
    part = z * z
    near = part < 0.5
    root = torch.exp(-0.25 * part)
    height = 0.3989422804014327 * root
    middle = gate(near, root) * (gate(near, height) * central(gate(near, z)))
    part_2 = 2.0 * middle
    M = mills(gate(near, z, False))
    tail = gate(near, root, False) * (M * gate(near, height, False))
    part_3 = 2.0 * tail
    F = torch.where(near, part_2, 1.0 - part_3)
    test_2 = F < 0.5
    lost = z < FAINT[dtype]
    x_gated_2 = gate(lost, gate(test_2, x_gated))
    part_4 = log_ratio(x_gated_2, gate(lost, gate(test_2, scale)))
    part_5 = torch.log(gate(lost, gate(test_2, F), False))
    log_low = torch.where(lost, -0.22579135264472744 + part_4, part_5)
    part_6 = 1.0 - gate(test_2, part_2, False)
    S = torch.where(near, part_6, gate(test_2, part_3, False))
    log_F = torch.where(test_2, log_low, torch.log1p(-S))
    return torch.where(test, -math.inf, log_F)


def half_normal_log_cdf_grad(
    x: Elements,
    scale: Elements,
    needs: tuple[bool, ...] = (True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `half_normal_log_cdf` in x, scale. Each is None if it is not needed.

        f = log(erf(sqrt(2)*Z/2))
        Z = x/scale

    Derived in "Tails and quantiles". Its weakest step is bounded.
    """
    x, scale = operands((x, scale))
    dtype = x.dtype
    grad_x: Tensor | None = None
    grad_scale: Tensor | None = None
    test = (x == 0.0) | (x < 0.0)
    x_gated = gate(test, x, False)
    z = x_gated / scale
    part = z * z
    root = torch.exp(-0.25 * part)
    height = 0.3989422804014327 * root
    part_2 = 2.0 * height
    lost = z < FAINT[dtype]
    z_gated = gate(lost, z, False)
    near = part < 0.5
    root_gated = gate(lost, root, False)
    height_gated = gate(lost, height, False)
    part_3 = gate(near, height_gated) * central(gate(near, z_gated))
    middle = gate(near, root_gated) * part_3
    M = mills(gate(near, z_gated, False))
    tail = gate(near, root_gated, False) * (M * gate(near, height_gated, False))
    F = torch.where(near, 2.0 * middle, 1.0 - 2.0 * tail)
    reach = torch.where(lost, 1.2533141373155003, capped(z_gated) / F)
    if needs[0]:
        grad_x = torch.where(test, 0.0, part_2 / x_gated * (reach * root))
    if needs[1]:
        grad_scale = torch.where(test, 0.0, part_2 / scale * (-reach * root))
    return grad_x, grad_scale


def half_normal_log_sf(x: Elements, scale: Elements) -> Tensor:
    """The log_sf of the half-normal distribution.

        f = log(2*Phi(-Z))
        Z = x/scale

    Derived in "Tails and quantiles". Its weakest step is bounded.
    """
    x, scale = operands((x, scale))
    test = x < 0.0
    z = gate(test, x, False) / scale
    part = z * z
    near = part < 0.5
    root = torch.exp(-0.25 * gate(near, part))
    height = 0.3989422804014327 * root
    middle = root * (height * central(gate(near, z)))
    z_gated = gate(near, z, False)
    M = mills(z_gated)
    tail = gate(near, root, False) * (gate(near, M) * gate(near, height, False))
    F = torch.where(near, 2.0 * middle, 1.0 - 2.0 * tail)
    part_2 = torch.log(0.7978845608028654 * M) - z_gated * (0.5 * z_gated)
    log_F = torch.where(near, torch.log1p(-F), part_2)
    return torch.where(test, 0.0, log_F)


def half_normal_log_sf_grad(
    x: Elements,
    scale: Elements,
    needs: tuple[bool, ...] = (True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `half_normal_log_sf` in x, scale. Each is None if it is not needed.

        f = log(2*Phi(-Z))
        Z = x/scale

    Derived in "Tails and quantiles". Its weakest step is bounded.
    """
    x, scale = operands((x, scale))
    grad_x: Tensor | None = None
    grad_scale: Tensor | None = None
    test = (x == math.inf) | (x < 0.0)
    z = gate(test, x, False) / scale
    M = mills(z)
    part = M * scale
    if needs[0]:
        grad_x = torch.where(test, 0.0, -1.0 / part)
    if needs[1]:
        grad_scale = torch.where(test, 0.0, 1.0 / part * capped(z))
    return grad_x, grad_scale


def gumbel_cdf(x: Elements, loc: Elements, scale: Elements) -> Tensor:
    """The cdf of the gumbel distribution.

        f = exp(-exp(-Z))
        Z = (-loc + x)/scale

    Derived in "Tails and quantiles".
    """
    x, loc, scale = operands((x, loc, scale))
    z = standard(x, loc, scale)
    w = torch.exp(-z)
    F = torch.exp(-w)
    return F


def gumbel_cdf_grad(
    x: Elements,
    loc: Elements,
    scale: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `gumbel_cdf` in x, loc, scale. Each is None if it is not needed.

        f = exp(-exp(-Z))
        Z = (-loc + x)/scale

    Derived in "Tails and quantiles".
    """
    x, loc, scale = operands((x, loc, scale))
    grad_x: Tensor | None = None
    grad_loc: Tensor | None = None
    grad_scale: Tensor | None = None
    z = standard(x, loc, scale)
    w = torch.exp(-z)
    part = capped(z)
    root = torch.exp(-0.5 * w - 0.5 * part)
    part_2 = root / scale
    if needs[1] or needs[2]:
        part_3 = -root
    if needs[0]:
        grad_x = root * part_2
    if needs[1]:
        grad_loc = part_3 * part_2
    if needs[2]:
        grad_scale = part_2 * (part_3 * part)
    return grad_x, grad_loc, grad_scale


def gumbel_sf(x: Elements, loc: Elements, scale: Elements) -> Tensor:
    """The sf of the gumbel distribution.

        f = 1 - exp(-exp(-Z))
        Z = (-loc + x)/scale

    Derived in "Tails and quantiles".
    """
    x, loc, scale = operands((x, loc, scale))
    z = standard(x, loc, scale)
    w = torch.exp(-z)
    S = -torch.expm1(-w)
    return S


def gumbel_sf_grad(
    x: Elements,
    loc: Elements,
    scale: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `gumbel_sf` in x, loc, scale. Each is None if it is not needed.

        f = 1 - exp(-exp(-Z))
        Z = (-loc + x)/scale

    Derived in "Tails and quantiles".
    """
    x, loc, scale = operands((x, loc, scale))
    grad_x: Tensor | None = None
    grad_loc: Tensor | None = None
    grad_scale: Tensor | None = None
    z = standard(x, loc, scale)
    w = torch.exp(-z)
    part = capped(z)
    root = torch.exp(-0.5 * w - 0.5 * part)
    part_2 = root / scale
    if needs[0]:
        grad_x = -root * part_2
    if needs[1]:
        grad_loc = root * part_2
    if needs[2]:
        grad_scale = part_2 * (root * part)
    return grad_x, grad_loc, grad_scale


def gumbel_log_cdf(x: Elements, loc: Elements, scale: Elements) -> Tensor:
    """The log_cdf of the gumbel distribution.

        f = -exp(-Z)
        Z = (-loc + x)/scale

    Derived in "Tails and quantiles".
    """
    x, loc, scale = operands((x, loc, scale))
    z = standard(x, loc, scale)
    w = torch.exp(-z)
    log_F = -w
    return log_F


def gumbel_log_cdf_grad(
    x: Elements,
    loc: Elements,
    scale: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `gumbel_log_cdf` in x, loc, scale. Each is None if it is not needed.

        f = -exp(-Z)
        Z = (-loc + x)/scale

    Derived in "Tails and quantiles".
    """
    x, loc, scale = operands((x, loc, scale))
    grad_x: Tensor | None = None
    grad_loc: Tensor | None = None
    grad_scale: Tensor | None = None
    test = x == -math.inf
    z = standard(gate(test, x, False), loc, scale)
    half = torch.exp(-0.5 * z)
    part = half / scale
    if needs[1] or needs[2]:
        part_2 = -half
    if needs[0]:
        grad_x = torch.where(test, 0.0, half * part)
    if needs[1]:
        grad_loc = torch.where(test, 0.0, part_2 * part)
    if needs[2]:
        grad_scale = torch.where(test, 0.0, part * (part_2 * capped(z)))
    return grad_x, grad_loc, grad_scale


def gumbel_log_sf(x: Elements, loc: Elements, scale: Elements) -> Tensor:
    """The log_sf of the gumbel distribution.

        f = log(1 - exp(-exp(-Z)))
        Z = (-loc + x)/scale

    Derived in "Tails and quantiles". Its weakest step is bounded.
    """
    x, loc, scale = operands((x, loc, scale))
    dtype = x.dtype
    z = standard(x, loc, scale)
    part = -z
    w = torch.exp(part)
    part_2 = -w
    S = -torch.expm1(part_2)
    test = S < 0.5
    lost = w < FAINT[dtype]
    log_low = torch.where(lost, part, torch.log(gate(lost, gate(test, S), False)))
    F = torch.exp(gate(test, part_2, False))
    log_F = torch.where(test, log_low, torch.log1p(-F))
    return log_F


def gumbel_log_sf_grad(
    x: Elements,
    loc: Elements,
    scale: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `gumbel_log_sf` in x, loc, scale. Each is None if it is not needed.

        f = log(1 - exp(-exp(-Z)))
        Z = (-loc + x)/scale

    Derived in "Tails and quantiles". Its weakest step is bounded.
    """
    x, loc, scale = operands((x, loc, scale))
    dtype = x.dtype
    grad_x: Tensor | None = None
    grad_loc: Tensor | None = None
    grad_scale: Tensor | None = None
    test = x == math.inf
    z = standard(gate(test, x, False), loc, scale)
    w = torch.exp(-z)
    decay = torch.exp(-0.5 * w)
    part = decay / scale
    lost = w < FAINT[dtype]
    w_gated = gate(lost, w, False)
    S = -torch.expm1(-w_gated)
    reach = torch.where(lost, 1.0, capped(w_gated) / S)
    if needs[1] or needs[2]:
        part_2 = decay * reach
    if needs[0]:
        grad_x = torch.where(test, 0.0, part * (-decay * reach))
    if needs[1]:
        grad_loc = torch.where(test, 0.0, part * part_2)
    if needs[2]:
        grad_scale = torch.where(test, 0.0, part * (part_2 * capped(z)))
    return grad_x, grad_loc, grad_scale


def weibull_cdf(x: Elements, scale: Elements, concentration: Elements) -> Tensor:
    """The cdf of the weibull distribution.

        f = 1 - exp(-exp(-Z))
        Z = -concentration*log(x/scale)

    Derived in "Tails and quantiles".
    """
    x, scale, concentration = operands((x, scale, concentration))
    test = x <= 0.0
    L = log_ratio(gate(test, x, False), scale)
    z = -L * concentration
    w = torch.exp(-z)
    S = -torch.expm1(-w)
    return torch.where(test, 0.0, S)


def weibull_cdf_grad(
    x: Elements,
    scale: Elements,
    concentration: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `weibull_cdf` in x, scale, concentration. Each is None if it is not
    needed.

        f = 1 - exp(-exp(-Z))
        Z = -concentration*log(x/scale)

    Derived in "Tails and quantiles".
    """
    x, scale, concentration = operands((x, scale, concentration))
    grad_x: Tensor | None = None
    grad_scale: Tensor | None = None
    grad_concentration: Tensor | None = None
    test = x <= 0.0
    x_gated = gate(test, x, False)
    L = log_ratio(x_gated, scale)
    z = -L * concentration
    w = torch.exp(-z)
    root = torch.exp(-0.5 * w - 0.5 * capped(z))
    if needs[0]:
        grad_x = torch.where(test, 0.0, root / x_gated * (concentration * root))
    if needs[1]:
        grad_scale = torch.where(test, 0.0, root / scale * (-concentration * root))
    if needs[2]:
        grad_concentration = torch.where(test, 0.0, root * (root * capped(L)))
    return grad_x, grad_scale, grad_concentration


def weibull_sf(x: Elements, scale: Elements, concentration: Elements) -> Tensor:
    """The sf of the weibull distribution.

        f = exp(-exp(-Z))
        Z = -concentration*log(x/scale)

    Derived in "Tails and quantiles".
    """
    x, scale, concentration = operands((x, scale, concentration))
    test = x <= 0.0
    L = log_ratio(gate(test, x, False), scale)
    z = -L * concentration
    w = torch.exp(-z)
    F = torch.exp(-w)
    return torch.where(test, 1.0, F)


def weibull_sf_grad(
    x: Elements,
    scale: Elements,
    concentration: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `weibull_sf` in x, scale, concentration. Each is None if it is not needed.

        f = exp(-exp(-Z))
        Z = -concentration*log(x/scale)

    Derived in "Tails and quantiles".
    """
    x, scale, concentration = operands((x, scale, concentration))
    grad_x: Tensor | None = None
    grad_scale: Tensor | None = None
    grad_concentration: Tensor | None = None
    test = x <= 0.0
    x_gated = gate(test, x, False)
    L = log_ratio(x_gated, scale)
    z = -L * concentration
    w = torch.exp(-z)
    root = torch.exp(-0.5 * w - 0.5 * capped(z))
    if needs[0]:
        grad_x = torch.where(test, 0.0, root / x_gated * (-concentration * root))
    if needs[1]:
        grad_scale = torch.where(test, 0.0, root / scale * (concentration * root))
    if needs[2]:
        grad_concentration = torch.where(test, 0.0, root * (-root * capped(L)))
    return grad_x, grad_scale, grad_concentration


def weibull_log_cdf(x: Elements, scale: Elements, concentration: Elements) -> Tensor:
    """The log_cdf of the weibull distribution.

        f = log(1 - exp(-exp(-Z)))
        Z = -concentration*log(x/scale)

    Derived in "Tails and quantiles". Its weakest step is bounded.
    """
    x, scale, concentration = operands((x, scale, concentration))
    dtype = x.dtype
    test = x <= 0.0
    L = log_ratio(gate(test, x, False), scale)
    z = -L * concentration
    part = -z
    w = torch.exp(part)
    part_2 = -w
    S = -torch.expm1(part_2)
    test_2 = S < 0.5
    lost = w < FAINT[dtype]
    log_low = torch.where(lost, part, torch.log(gate(lost, gate(test_2, S), False)))
    F = torch.exp(gate(test_2, part_2, False))
    log_F = torch.where(test_2, log_low, torch.log1p(-F))
    return torch.where(test, -math.inf, log_F)


def weibull_log_cdf_grad(
    x: Elements,
    scale: Elements,
    concentration: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `weibull_log_cdf` in x, scale, concentration. Each is None if it is not
    needed.

        f = log(1 - exp(-exp(-Z)))
        Z = -concentration*log(x/scale)

    Derived in "Tails and quantiles". Its weakest step is bounded.
    """
    x, scale, concentration = operands((x, scale, concentration))
    dtype = x.dtype
    grad_x: Tensor | None = None
    grad_scale: Tensor | None = None
    grad_concentration: Tensor | None = None
    test = (x == 0.0) | (x <= 0.0)
    x_gated = gate(test, x, False)
    L = log_ratio(x_gated, scale)
    z = -L * concentration
    w = torch.exp(-z)
    decay = torch.exp(-0.5 * w)
    lost = w < FAINT[dtype]
    w_gated = gate(lost, w, False)
    S = -torch.expm1(-w_gated)
    reach = torch.where(lost, 1.0, capped(w_gated) / S)
    if needs[0]:
        part = decay / x_gated * (concentration * decay * reach)
        grad_x = torch.where(test, 0.0, part)
    if needs[1]:
        grad_scale = torch.where(test, 0.0, decay / scale * (-concentration * decay * reach))
    if needs[2]:
        grad_concentration = torch.where(test, 0.0, decay * (decay * reach * capped(L)))
    return grad_x, grad_scale, grad_concentration


def weibull_log_sf(x: Elements, scale: Elements, concentration: Elements) -> Tensor:
    """The log_sf of the weibull distribution.

        f = -exp(-Z)
        Z = -concentration*log(x/scale)

    Derived in "Tails and quantiles".
    """
    x, scale, concentration = operands((x, scale, concentration))
    test = x <= 0.0
    L = log_ratio(gate(test, x, False), scale)
    z = -L * concentration
    w = torch.exp(-z)
    log_F = -w
    return torch.where(test, 0.0, log_F)


def weibull_log_sf_grad(
    x: Elements,
    scale: Elements,
    concentration: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `weibull_log_sf` in x, scale, concentration. Each is None if it is not
    needed.

        f = -exp(-Z)
        Z = -concentration*log(x/scale)

    Derived in "Tails and quantiles".
    """
    x, scale, concentration = operands((x, scale, concentration))
    grad_x: Tensor | None = None
    grad_scale: Tensor | None = None
    grad_concentration: Tensor | None = None
    test = (x == math.inf) | (x <= 0.0)
    x_gated = gate(test, x, False)
    L = log_ratio(x_gated, scale)
    z = -L * concentration
    half = torch.exp(-0.5 * z)
    if needs[0]:
        grad_x = torch.where(test, 0.0, half / x_gated * (-concentration * half))
    if needs[1]:
        grad_scale = torch.where(test, 0.0, half / scale * (concentration * half))
    if needs[2]:
        grad_concentration = torch.where(test, 0.0, half * (-half * capped(L)))
    return grad_x, grad_scale, grad_concentration


def uniform_cdf(x: Elements, low: Elements, high: Elements) -> Tensor:
    """The cdf of the uniform distribution.

        f = (-low + x)/(high - low)

    Derived in "Tails and quantiles".
    """
    x, low, high = operands((x, low, high))
    test = x < low
    over = high < x
    half = halving(low, high).detach()
    part = half * gate(over, gate(test, low, False), False)
    gone = half * gate(over, gate(test, x, False), False) - part
    width = half * gate(over, high, False) - part
    F = gone / width
    F_2 = torch.where(over, 1.0, F)
    return torch.where(test, 0.0, F_2)


def uniform_cdf_grad(
    x: Elements,
    low: Elements,
    high: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `uniform_cdf` in x, low, high. Each is None if it is not needed.

        f = (-low + x)/(high - low)

    Derived in "Tails and quantiles".
    """
    x, low, high = operands((x, low, high))
    grad_x: Tensor | None = None
    grad_low: Tensor | None = None
    grad_high: Tensor | None = None
    test = x < low
    over = high < x
    half = halving(low, high).detach()
    part = half * gate(over, high, False)
    part_2 = half * gate(over, gate(test, low, False), False)
    width = part - part_2
    per_width = half / width
    if needs[1] or needs[2]:
        part_3 = half * gate(over, gate(test, x, False), False)
    if needs[0]:
        grad_x = torch.where(test, 0.0, torch.where(over, 0.0, per_width))
    if needs[1]:
        left = part - part_3
        S = left / width
        grad_low = torch.where(test, 0.0, torch.where(over, 0.0, -S * per_width))
    if needs[2]:
        gone = part_3 - part_2
        F = gone / width
        grad_high = torch.where(test, 0.0, torch.where(over, 0.0, -F * per_width))
    return grad_x, grad_low, grad_high


def uniform_sf(x: Elements, low: Elements, high: Elements) -> Tensor:
    """The sf of the uniform distribution.

        f = (high - x)/(high - low)

    Derived in "Tails and quantiles".
    """
    x, low, high = operands((x, low, high))
    test = x < low
    over = high < x
    half = halving(low, high).detach()
    part = half * gate(over, high, False)
    left = part - half * gate(over, gate(test, x, False), False)
    width = part - half * gate(over, gate(test, low, False), False)
    S = left / width
    F = torch.where(over, 0.0, S)
    return torch.where(test, 1.0, F)


def uniform_sf_grad(
    x: Elements,
    low: Elements,
    high: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `uniform_sf` in x, low, high. Each is None if it is not needed.

        f = (high - x)/(high - low)

    Derived in "Tails and quantiles".
    """
    x, low, high = operands((x, low, high))
    grad_x: Tensor | None = None
    grad_low: Tensor | None = None
    grad_high: Tensor | None = None
    test = x < low
    over = high < x
    half = halving(low, high).detach()
    part = half * gate(over, high, False)
    part_2 = half * gate(over, gate(test, low, False), False)
    width = part - part_2
    per_width = half / width
    if needs[1] or needs[2]:
        part_3 = half * gate(over, gate(test, x, False), False)
    if needs[0]:
        grad_x = torch.where(test, 0.0, torch.where(over, 0.0, -per_width))
    if needs[1]:
        left = part - part_3
        S = left / width
        grad_low = torch.where(test, 0.0, torch.where(over, 0.0, S * per_width))
    if needs[2]:
        gone = part_3 - part_2
        F = gone / width
        grad_high = torch.where(test, 0.0, torch.where(over, 0.0, F * per_width))
    return grad_x, grad_low, grad_high


def uniform_log_cdf(x: Elements, low: Elements, high: Elements) -> Tensor:
    """The log_cdf of the uniform distribution.

        f = log((-low + x)/(high - low))

    Derived in "Tails and quantiles".
    """
    x, low, high = operands((x, low, high))
    test = x < low
    over = high < x
    half = halving(low, high).detach()
    part = half * gate(over, gate(test, x, False), False)
    part_2 = half * gate(over, gate(test, low, False), False)
    gone = part - part_2
    part_3 = half * gate(over, high, False)
    width = part_3 - part_2
    F = gone / width
    test_2 = F < 0.5
    left = gate(test_2, part_3, False) - gate(test_2, part, False)
    S = left / gate(test_2, width, False)
    part_4 = log_ratio(gate(test_2, gone), gate(test_2, width))
    log_F = torch.where(over, 0.0, torch.where(test_2, part_4, torch.log1p(-S)))
    return torch.where(test, -math.inf, log_F)


def uniform_log_cdf_grad(
    x: Elements,
    low: Elements,
    high: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `uniform_log_cdf` in x, low, high. Each is None if it is not needed.

        f = log((-low + x)/(high - low))

    Derived in "Tails and quantiles".
    """
    x, low, high = operands((x, low, high))
    grad_x: Tensor | None = None
    grad_low: Tensor | None = None
    grad_high: Tensor | None = None
    test = (x == low) | (x < low)
    over = high < x
    half = halving(low, high).detach()
    part = half * gate(over, gate(test, low, False), False)
    if needs[0] or needs[1]:
        part_2 = half * gate(over, gate(test, x, False), False)
        gone = part_2 - part
    if needs[1] or needs[2]:
        part_3 = half * gate(over, high, False)
        width = part_3 - part
    if needs[0]:
        grad_x = torch.where(test, 0.0, torch.where(over, 0.0, half / gone))
    if needs[1]:
        left = part_3 - part_2
        S = left / width
        grad_low = torch.where(test, 0.0, torch.where(over, 0.0, -S * half / gone))
    if needs[2]:
        per_width = half / width
        grad_high = torch.where(test, 0.0, torch.where(over, 0.0, -per_width))
    return grad_x, grad_low, grad_high


def uniform_log_sf(x: Elements, low: Elements, high: Elements) -> Tensor:
    """The log_sf of the uniform distribution.

        f = log((high - x)/(high - low))

    Derived in "Tails and quantiles".
    """
    x, low, high = operands((x, low, high))
    test = x < low
    over = high < x
    half = halving(low, high).detach()
    part = half * gate(over, high, False)
    part_2 = half * gate(over, gate(test, x, False), False)
    left = part - part_2
    part_3 = half * gate(over, gate(test, low, False), False)
    width = part - part_3
    S = left / width
    test_2 = S < 0.5
    gone = gate(test_2, part_2, False) - gate(test_2, part_3, False)
    F = gone / gate(test_2, width, False)
    part_4 = log_ratio(gate(test_2, left), gate(test_2, width))
    part_5 = torch.where(test_2, part_4, torch.log1p(-F))
    log_F = torch.where(over, -math.inf, part_5)
    return torch.where(test, 0.0, log_F)


def uniform_log_sf_grad(
    x: Elements,
    low: Elements,
    high: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `uniform_log_sf` in x, low, high. Each is None if it is not needed.

        f = log((high - x)/(high - low))

    Derived in "Tails and quantiles".
    """
    x, low, high = operands((x, low, high))
    grad_x: Tensor | None = None
    grad_low: Tensor | None = None
    grad_high: Tensor | None = None
    test = (x == math.inf) | (x < low)
    over = high < x
    half = halving(low, high).detach()
    part = half * gate(over, high, False)
    part_2 = half * gate(over, gate(test, x, False), False)
    left = part - part_2
    full = left == 0.0
    if needs[0] or needs[2]:
        left_gated = gate(full, left, False)
    if needs[1] or needs[2]:
        part_3 = half * gate(full, gate(over, gate(test, low, False), False), False)
        width = gate(full, part, False) - part_3
    if needs[0]:
        part_4 = torch.where(over, 0.0, torch.where(full, 0.0, -half / left_gated))
        grad_x = torch.where(test, 0.0, part_4)
    if needs[1]:
        per_width = half / width
        part_5 = torch.where(over, 0.0, torch.where(full, 0.0, per_width))
        grad_low = torch.where(test, 0.0, part_5)
    if needs[2]:
        gone = gate(full, part_2, False) - part_3
        F = gone / width
        part_6 = torch.where(over, 0.0, torch.where(full, 0.0, F * half / left_gated))
        grad_high = torch.where(test, 0.0, part_6)
    return grad_x, grad_low, grad_high


def normal_icdf(p: Elements, loc: Elements, scale: Elements) -> Tensor:
    """The icdf of the normal distribution.

        f = loc + sqrt(2)*scale*erfinv(2*p - 1)

    Derived in "Tails and quantiles". Its weakest step is only checked numerically.
    """
    p, loc, scale = operands((p, loc, scale))
    given = torch.where(p < 0.0, math.nan, torch.where(p > 1.0, math.nan, abs(p)))
    rest = 1.0 - given
    least = torch.where(given < rest, given, rest)
    z, _ = probit(given - rest, 2.0 * least)
    plain = z * scale + loc
    test = abs(plain) < math.inf
    part = gate(test, z, False) * (0.5 * gate(test, scale, False)) + 0.5 * loc
    return torch.where(test, plain, 2.0 * part)


def normal_icdf_grad(
    p: Elements,
    loc: Elements,
    scale: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `normal_icdf` in p, loc, scale. Each is None if it is not needed.

        f = loc + sqrt(2)*scale*erfinv(2*p - 1)

    Derived in "Tails and quantiles". Its weakest step is only checked numerically.
    """
    p, loc, scale = operands((p, loc, scale))
    grad_p: Tensor | None = None
    grad_loc: Tensor | None = None
    grad_scale: Tensor | None = None
    given = torch.where(p < 0.0, math.nan, torch.where(p > 1.0, math.nan, abs(p)))
    rest = 1.0 - given
    least = torch.where(given < rest, given, rest)
    z, M = probit(given - rest, 2.0 * least)
    test = abs(z) == math.inf
    if needs[0]:
        part = gate(test, M, False) * scale / gate(test, least, False)
        grad_p = torch.where(test, 0.0, part)
    if needs[1]:
        grad_loc = torch.where(test, p.new_full((), 0.0), 1.0)
    if needs[2]:
        grad_scale = torch.where(test, 0.0, z)
    return grad_p, grad_loc, grad_scale


def laplace_icdf(p: Elements, loc: Elements, scale: Elements) -> Tensor:
    """The icdf of the laplace distribution.

        f = loc + scale*(log(2*p) if p < 1 - p else -log(2 - 2*p))

    Derived in "Tails and quantiles".
    """
    p, loc, scale = operands((p, loc, scale))
    given = torch.where(p < 0.0, math.nan, torch.where(p > 1.0, math.nan, abs(p)))
    rest = 1.0 - given
    test = given < rest
    least = torch.where(test, given, rest)
    size = torch.log(2.0 * least)
    Q = torch.where(test, size, -size)
    plain = Q * scale + loc
    test_2 = abs(plain) < math.inf
    part = gate(test_2, Q, False) * (0.5 * gate(test_2, scale, False)) + 0.5 * loc
    return torch.where(test_2, plain, 2.0 * part)


def laplace_icdf_grad(
    p: Elements,
    loc: Elements,
    scale: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `laplace_icdf` in p, loc, scale. Each is None if it is not needed.

        f = loc + scale*(log(2*p) if p < 1 - p else -log(2 - 2*p))

    Derived in "Tails and quantiles".
    """
    p, loc, scale = operands((p, loc, scale))
    grad_p: Tensor | None = None
    grad_loc: Tensor | None = None
    grad_scale: Tensor | None = None
    given = torch.where(p < 0.0, math.nan, torch.where(p > 1.0, math.nan, abs(p)))
    rest = 1.0 - given
    test = given < rest
    least = torch.where(test, given, rest)
    size = torch.log(2.0 * least)
    Q = torch.where(test, size, -size)
    test_2 = abs(Q) == math.inf
    if needs[0]:
        grad_p = torch.where(test_2, 0.0, scale / gate(test_2, least, False))
    if needs[1]:
        grad_loc = torch.where(test_2, p.new_full((), 0.0), 1.0)
    if needs[2]:
        grad_scale = torch.where(test_2, 0.0, Q)
    return grad_p, grad_loc, grad_scale


def cauchy_icdf(p: Elements, loc: Elements, scale: Elements) -> Tensor:
    """The icdf of the cauchy distribution.

        f = loc - scale*cos(p*pi)/sin(p*pi)

    Derived in "Tails and quantiles". Its weakest step is bounded.
    """
    p, loc, scale = operands((p, loc, scale))
    given = torch.where(p < 0.0, math.nan, torch.where(p > 1.0, math.nan, abs(p)))
    rest = 1.0 - given
    sine, cosine = turn(given, rest)
    Q = -cosine / sine
    plain = Q * scale + loc
    test = abs(plain) < math.inf
    part = gate(test, Q, False) * (0.5 * gate(test, scale, False)) + 0.5 * loc
    return torch.where(test, plain, 2.0 * part)


def cauchy_icdf_grad(
    p: Elements,
    loc: Elements,
    scale: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `cauchy_icdf` in p, loc, scale. Each is None if it is not needed.

        f = loc - scale*cos(p*pi)/sin(p*pi)

    Derived in "Tails and quantiles". Its weakest step is bounded.
    """
    p, loc, scale = operands((p, loc, scale))
    grad_p: Tensor | None = None
    grad_loc: Tensor | None = None
    grad_scale: Tensor | None = None
    given = torch.where(p < 0.0, math.nan, torch.where(p > 1.0, math.nan, abs(p)))
    rest = 1.0 - given
    sine, cosine = turn(given, rest)
    Q = -cosine / sine
    test = abs(Q) == math.inf
    if needs[0]:
        cosine_gated = gate(test, cosine, False)
        sine_gated = gate(test, sine, False)
        part = cosine_gated * cosine_gated / sine_gated + sine_gated
        grad_p = torch.where(test, 0.0, 3.141592653589793 * scale * part / sine_gated)
    if needs[1]:
        grad_loc = torch.where(test, p.new_full((), 0.0), 1.0)
    if needs[2]:
        grad_scale = torch.where(test, 0.0, Q)
    return grad_p, grad_loc, grad_scale


def gumbel_icdf(p: Elements, loc: Elements, scale: Elements) -> Tensor:
    """The icdf of the gumbel distribution.

        f = loc - scale*log(-log(p))

    Derived in "Tails and quantiles".
    """
    p, loc, scale = operands((p, loc, scale))
    given = torch.where(p < 0.0, math.nan, torch.where(p > 1.0, math.nan, abs(p)))
    rest = 1.0 - given
    test = given < rest
    part = torch.log1p(-gate(test, rest, False))
    minus_log_p = -torch.where(test, torch.log(gate(test, given)), part)
    Q = -torch.log(minus_log_p)
    plain = Q * scale + loc
    test_2 = abs(plain) < math.inf
    part_2 = gate(test_2, Q, False) * (0.5 * gate(test_2, scale, False)) + 0.5 * loc
    return torch.where(test_2, plain, 2.0 * part_2)


def gumbel_icdf_grad(
    p: Elements,
    loc: Elements,
    scale: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `gumbel_icdf` in p, loc, scale. Each is None if it is not needed.

        f = loc - scale*log(-log(p))

    Derived in "Tails and quantiles".
    """
    p, loc, scale = operands((p, loc, scale))
    grad_p: Tensor | None = None
    grad_loc: Tensor | None = None
    grad_scale: Tensor | None = None
    given = torch.where(p < 0.0, math.nan, torch.where(p > 1.0, math.nan, abs(p)))
    rest = 1.0 - given
    test = given < rest
    part = torch.log1p(-gate(test, rest, False))
    minus_log_p = -torch.where(test, torch.log(gate(test, given)), part)
    Q = -torch.log(minus_log_p)
    test_2 = abs(Q) == math.inf
    if needs[0]:
        bottom = gate(test_2, given, False) * gate(test_2, minus_log_p, False)
        grad_p = torch.where(test_2, 0.0, scale / bottom)
    if needs[1]:
        grad_loc = torch.where(test_2, p.new_full((), 0.0), 1.0)
    if needs[2]:
        grad_scale = torch.where(test_2, 0.0, Q)
    return grad_p, grad_loc, grad_scale


def exponential_icdf(p: Elements, rate: Elements) -> Tensor:
    """The icdf of the exponential distribution.

        f = -log(1 - p)/rate

    Derived in "Tails and quantiles".
    """
    p, rate = operands((p, rate))
    given = torch.where(p < 0.0, math.nan, torch.where(p > 1.0, math.nan, abs(p)))
    rest = 1.0 - given
    test = rest < given
    part = torch.log1p(-gate(test, given, False))
    Q = -torch.where(test, torch.log(gate(test, rest)), part)
    return Q / rate


def exponential_icdf_grad(
    p: Elements,
    rate: Elements,
    needs: tuple[bool, ...] = (True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `exponential_icdf` in p, rate. Each is None if it is not needed.

        f = -log(1 - p)/rate

    Derived in "Tails and quantiles".
    """
    p, rate = operands((p, rate))
    grad_p: Tensor | None = None
    grad_rate: Tensor | None = None
    given = torch.where(p < 0.0, math.nan, torch.where(p > 1.0, math.nan, abs(p)))
    rest = 1.0 - given
    test = rest < given
    part = torch.log1p(-gate(test, given, False))
    Q = -torch.where(test, torch.log(gate(test, rest)), part)
    test_2 = abs(Q) == math.inf
    if needs[0]:
        grad_p = torch.where(test_2, 0.0, 1.0 / rate / gate(test_2, rest, False))
    if needs[1]:
        grad_rate = torch.where(test_2, 0.0, -(gate(test_2, Q, False) / rate) / rate)
    return grad_p, grad_rate


def half_normal_icdf(p: Elements, scale: Elements) -> Tensor:
    """The icdf of the half-normal distribution.

        f = sqrt(2)*scale*erfinv(p)

    Derived in "Tails and quantiles". Its weakest step is only checked numerically.
    """
    p, scale = operands((p, scale))
    given = torch.where(p < 0.0, math.nan, torch.where(p > 1.0, math.nan, abs(p)))
    rest = 1.0 - given
    z, _ = probit(given, rest)
    return z * scale


def half_normal_icdf_grad(
    p: Elements,
    scale: Elements,
    needs: tuple[bool, ...] = (True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `half_normal_icdf` in p, scale. Each is None if it is not needed.

        f = sqrt(2)*scale*erfinv(p)

    Derived in "Tails and quantiles". Its weakest step is only checked numerically.
    """
    p, scale = operands((p, scale))
    grad_p: Tensor | None = None
    grad_scale: Tensor | None = None
    given = torch.where(p < 0.0, math.nan, torch.where(p > 1.0, math.nan, abs(p)))
    rest = 1.0 - given
    z, M = probit(given, rest)
    test = abs(z) == math.inf
    if needs[0]:
        part = gate(test, M, False) * scale / gate(test, rest, False)
        grad_p = torch.where(test, 0.0, part)
    if needs[1]:
        grad_scale = torch.where(test, 0.0, z)
    return grad_p, grad_scale


def log_normal_icdf(p: Elements, loc: Elements, scale: Elements) -> Tensor:
    """The icdf of the log-normal distribution.

        f = exp(loc + sqrt(2)*scale*erfinv(2*p - 1))

    Derived in "Tails and quantiles". Its weakest step is only checked numerically.
    """
    p, loc, scale = operands((p, loc, scale))
    given = torch.where(p < 0.0, math.nan, torch.where(p > 1.0, math.nan, abs(p)))
    rest = 1.0 - given
    least = torch.where(given < rest, given, rest)
    z, _ = probit(given - rest, 2.0 * least)
    root = torch.exp(0.5 * z * scale + 0.5 * loc)
    return root * root


def log_normal_icdf_grad(
    p: Elements,
    loc: Elements,
    scale: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `log_normal_icdf` in p, loc, scale. Each is None if it is not needed.

        f = exp(loc + sqrt(2)*scale*erfinv(2*p - 1))

    Derived in "Tails and quantiles". Its weakest step is only checked numerically.
    """
    p, loc, scale = operands((p, loc, scale))
    grad_p: Tensor | None = None
    grad_loc: Tensor | None = None
    grad_scale: Tensor | None = None
    given = torch.where(p < 0.0, math.nan, torch.where(p > 1.0, math.nan, abs(p)))
    rest = 1.0 - given
    least = torch.where(given < rest, given, rest)
    z, M = probit(given - rest, 2.0 * least)
    test = abs(z) == math.inf
    z_gated = gate(test, z, False)
    root = torch.exp(0.5 * z_gated * scale + 0.5 * loc)
    if needs[0]:
        part = root / gate(test, least, False) * (gate(test, M, False) * root * scale)
        grad_p = torch.where(test, 0.0, part)
    if needs[1]:
        grad_loc = torch.where(test, 0.0, root * root)
    if needs[2]:
        grad_scale = torch.where(test, 0.0, root * (z_gated * root))
    return grad_p, grad_loc, grad_scale


def weibull_icdf(p: Elements, scale: Elements, concentration: Elements) -> Tensor:
    """The icdf of the weibull distribution.

        f = scale*exp(log(-log(1 - p))/concentration)

    Derived in "Tails and quantiles".
    """
    p, scale, concentration = operands((p, scale, concentration))
    given = torch.where(p < 0.0, math.nan, torch.where(p > 1.0, math.nan, abs(p)))
    rest = 1.0 - given
    test = rest < given
    part = torch.log1p(-gate(test, given, False))
    minus_log_p = -torch.where(test, torch.log(gate(test, rest)), part)
    Q = -torch.log(minus_log_p)
    y = -Q / concentration
    root = torch.exp(0.5 * y)
    part_2 = root * scale
    return part_2 * root


def weibull_icdf_grad(
    p: Elements,
    scale: Elements,
    concentration: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `weibull_icdf` in p, scale, concentration. Each is None if it is not
    needed.

        f = scale*exp(log(-log(1 - p))/concentration)

    Derived in "Tails and quantiles".
    """
    p, scale, concentration = operands((p, scale, concentration))
    grad_p: Tensor | None = None
    grad_scale: Tensor | None = None
    grad_concentration: Tensor | None = None
    given = torch.where(p < 0.0, math.nan, torch.where(p > 1.0, math.nan, abs(p)))
    rest = 1.0 - given
    test = rest < given
    part = torch.log1p(-gate(test, given, False))
    minus_log_p = -torch.where(test, torch.log(gate(test, rest)), part)
    Q = -torch.log(minus_log_p)
    test_2 = abs(Q) == math.inf
    Q_gated = gate(test_2, Q, False)
    y = -Q_gated / concentration
    root = torch.exp(0.5 * y)
    if needs[0] or needs[2]:
        part_2 = root * scale
    if needs[0]:
        bottom = gate(test_2, minus_log_p, False) * gate(test_2, rest, False)
        half = torch.sqrt(bottom)
        part_3 = root / half * (-(-1.0 / concentration) * (part_2 / half))
        grad_p = torch.where(test_2, 0.0, part_3)
    if needs[1]:
        grad_scale = torch.where(test_2, 0.0, root * root)
    if needs[2]:
        part_4 = root * (Q_gated * (part_2 / concentration) / concentration)
        grad_concentration = torch.where(test_2, 0.0, part_4)
    return grad_p, grad_scale, grad_concentration


def pareto_icdf(p: Elements, scale: Elements, alpha: Elements) -> Tensor:
    """The icdf of the pareto distribution.

        f = scale*exp(-log(1 - p)/alpha)

    Derived in "Tails and quantiles".
    """
    p, scale, alpha = operands((p, scale, alpha))
    given = torch.where(p < 0.0, math.nan, torch.where(p > 1.0, math.nan, abs(p)))
    rest = 1.0 - given
    test = rest < given
    part = torch.log1p(-gate(test, given, False))
    Q = -torch.where(test, torch.log(gate(test, rest)), part)
    y = Q / alpha
    root = torch.exp(0.5 * y)
    part_2 = root * scale
    return part_2 * root


def pareto_icdf_grad(
    p: Elements,
    scale: Elements,
    alpha: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `pareto_icdf` in p, scale, alpha. Each is None if it is not needed.

        f = scale*exp(-log(1 - p)/alpha)

    Derived in "Tails and quantiles".
    """
    p, scale, alpha = operands((p, scale, alpha))
    grad_p: Tensor | None = None
    grad_scale: Tensor | None = None
    grad_alpha: Tensor | None = None
    given = torch.where(p < 0.0, math.nan, torch.where(p > 1.0, math.nan, abs(p)))
    rest = 1.0 - given
    test = rest < given
    part = torch.log1p(-gate(test, given, False))
    Q = -torch.where(test, torch.log(gate(test, rest)), part)
    test_2 = abs(Q) == math.inf
    Q_gated = gate(test_2, Q, False)
    y = Q_gated / alpha
    root = torch.exp(0.5 * y)
    if needs[0] or needs[2]:
        part_2 = root * scale
    if needs[0]:
        half = torch.sqrt(gate(test_2, rest, False))
        grad_p = torch.where(test_2, 0.0, root / half * (1.0 / alpha * (part_2 / half)))
    if needs[1]:
        grad_scale = torch.where(test_2, 0.0, root * root)
    if needs[2]:
        grad_alpha = torch.where(test_2, 0.0, -root * (Q_gated * (part_2 / alpha) / alpha))
    return grad_p, grad_scale, grad_alpha


def uniform_icdf(p: Elements, low: Elements, high: Elements) -> Tensor:
    """The icdf of the uniform distribution.

        f = low + p*(high - low)

    Derived in "Tails and quantiles".
    """
    p, low, high = operands((p, low, high))
    given = torch.where(p < 0.0, math.nan, torch.where(p > 1.0, math.nan, abs(p)))
    rest = 1.0 - given
    test = given < rest
    half = halving(low, high).detach()
    width = half * high - half * low
    part = high - gate(test, rest, False) * gate(test, width, False) / half
    part_2 = low + gate(test, given) * gate(test, width) / half
    return torch.where(test, part_2, part)


def uniform_icdf_grad(
    p: Elements,
    low: Elements,
    high: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `uniform_icdf` in p, low, high. Each is None if it is not needed.

        f = low + p*(high - low)

    Derived in "Tails and quantiles".
    """
    p, low, high = operands((p, low, high))
    grad_p: Tensor | None = None
    grad_low: Tensor | None = None
    grad_high: Tensor | None = None
    if needs[1] or needs[2]:
        given = torch.where(p < 0.0, math.nan, torch.where(p > 1.0, math.nan, abs(p)))
    if needs[0]:
        half = halving(low, high).detach()
        width = half * high - half * low
        grad_p = width / half
    if needs[1]:
        rest = 1.0 - given
        grad_low = rest
    if needs[2]:
        grad_high = given
    return grad_p, grad_low, grad_high


def normal_isf(p: Elements, loc: Elements, scale: Elements) -> Tensor:
    """The isf of the normal distribution.

        f = loc + sqrt(2)*scale*erfinv(1 - 2*p)

    Derived in "Tails and quantiles". Its weakest step is only checked numerically.
    """
    p, loc, scale = operands((p, loc, scale))
    given = torch.where(p < 0.0, math.nan, torch.where(p > 1.0, math.nan, abs(p)))
    rest = 1.0 - given
    least = torch.where(rest < given, rest, given)
    z, _ = probit(rest - given, 2.0 * least)
    plain = z * scale + loc
    test = abs(plain) < math.inf
    part = gate(test, z, False) * (0.5 * gate(test, scale, False)) + 0.5 * loc
    return torch.where(test, plain, 2.0 * part)


def normal_isf_grad(
    p: Elements,
    loc: Elements,
    scale: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `normal_isf` in p, loc, scale. Each is None if it is not needed.

        f = loc + sqrt(2)*scale*erfinv(1 - 2*p)

    Derived in "Tails and quantiles". Its weakest step is only checked numerically.
    """
    p, loc, scale = operands((p, loc, scale))
    grad_p: Tensor | None = None
    grad_loc: Tensor | None = None
    grad_scale: Tensor | None = None
    given = torch.where(p < 0.0, math.nan, torch.where(p > 1.0, math.nan, abs(p)))
    rest = 1.0 - given
    least = torch.where(rest < given, rest, given)
    z, M = probit(rest - given, 2.0 * least)
    test = abs(z) == math.inf
    if needs[0]:
        part = -gate(test, M, False) * scale / gate(test, least, False)
        grad_p = torch.where(test, 0.0, part)
    if needs[1]:
        grad_loc = torch.where(test, p.new_full((), 0.0), 1.0)
    if needs[2]:
        grad_scale = torch.where(test, 0.0, z)
    return grad_p, grad_loc, grad_scale


def laplace_isf(p: Elements, loc: Elements, scale: Elements) -> Tensor:
    """The isf of the laplace distribution.

        f = loc + scale*(log(2 - 2*p) if 1 - p < p else -log(2*p))

    Derived in "Tails and quantiles".
    """
    p, loc, scale = operands((p, loc, scale))
    given = torch.where(p < 0.0, math.nan, torch.where(p > 1.0, math.nan, abs(p)))
    rest = 1.0 - given
    test = rest < given
    least = torch.where(test, rest, given)
    size = torch.log(2.0 * least)
    Q = torch.where(test, size, -size)
    plain = Q * scale + loc
    test_2 = abs(plain) < math.inf
    part = gate(test_2, Q, False) * (0.5 * gate(test_2, scale, False)) + 0.5 * loc
    return torch.where(test_2, plain, 2.0 * part)


def laplace_isf_grad(
    p: Elements,
    loc: Elements,
    scale: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `laplace_isf` in p, loc, scale. Each is None if it is not needed.

        f = loc + scale*(log(2 - 2*p) if 1 - p < p else -log(2*p))

    Derived in "Tails and quantiles".
    """
    p, loc, scale = operands((p, loc, scale))
    grad_p: Tensor | None = None
    grad_loc: Tensor | None = None
    grad_scale: Tensor | None = None
    given = torch.where(p < 0.0, math.nan, torch.where(p > 1.0, math.nan, abs(p)))
    rest = 1.0 - given
    test = rest < given
    least = torch.where(test, rest, given)
    size = torch.log(2.0 * least)
    Q = torch.where(test, size, -size)
    test_2 = abs(Q) == math.inf
    if needs[0]:
        grad_p = torch.where(test_2, 0.0, -scale / gate(test_2, least, False))
    if needs[1]:
        grad_loc = torch.where(test_2, p.new_full((), 0.0), 1.0)
    if needs[2]:
        grad_scale = torch.where(test_2, 0.0, Q)
    return grad_p, grad_loc, grad_scale


def cauchy_isf(p: Elements, loc: Elements, scale: Elements) -> Tensor:
    """The isf of the cauchy distribution.

        f = loc - scale*cos(pi*(1 - p))/sin(pi*(1 - p))

    Derived in "Tails and quantiles". Its weakest step is bounded.
    """
    p, loc, scale = operands((p, loc, scale))
    given = torch.where(p < 0.0, math.nan, torch.where(p > 1.0, math.nan, abs(p)))
    rest = 1.0 - given
    sine, cosine = turn(rest, given)
    Q = -cosine / sine
    plain = Q * scale + loc
    test = abs(plain) < math.inf
    part = gate(test, Q, False) * (0.5 * gate(test, scale, False)) + 0.5 * loc
    return torch.where(test, plain, 2.0 * part)


def cauchy_isf_grad(
    p: Elements,
    loc: Elements,
    scale: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `cauchy_isf` in p, loc, scale. Each is None if it is not needed.

        f = loc - scale*cos(pi*(1 - p))/sin(pi*(1 - p))

    Derived in "Tails and quantiles". Its weakest step is bounded.
    """
    p, loc, scale = operands((p, loc, scale))
    grad_p: Tensor | None = None
    grad_loc: Tensor | None = None
    grad_scale: Tensor | None = None
    given = torch.where(p < 0.0, math.nan, torch.where(p > 1.0, math.nan, abs(p)))
    rest = 1.0 - given
    sine, cosine = turn(rest, given)
    Q = -cosine / sine
    test = abs(Q) == math.inf
    if needs[0]:
        cosine_gated = gate(test, cosine, False)
        sine_gated = gate(test, sine, False)
        part = cosine_gated * cosine_gated / sine_gated + sine_gated
        grad_p = torch.where(test, 0.0, -3.141592653589793 * scale * part / sine_gated)
    if needs[1]:
        grad_loc = torch.where(test, p.new_full((), 0.0), 1.0)
    if needs[2]:
        grad_scale = torch.where(test, 0.0, Q)
    return grad_p, grad_loc, grad_scale


def gumbel_isf(p: Elements, loc: Elements, scale: Elements) -> Tensor:
    """The isf of the gumbel distribution.

        f = loc - scale*log(-log(1 - p))

    Derived in "Tails and quantiles".
    """
    p, loc, scale = operands((p, loc, scale))
    given = torch.where(p < 0.0, math.nan, torch.where(p > 1.0, math.nan, abs(p)))
    rest = 1.0 - given
    test = rest < given
    part = torch.log1p(-gate(test, given, False))
    minus_log_p = -torch.where(test, torch.log(gate(test, rest)), part)
    Q = -torch.log(minus_log_p)
    plain = Q * scale + loc
    test_2 = abs(plain) < math.inf
    part_2 = gate(test_2, Q, False) * (0.5 * gate(test_2, scale, False)) + 0.5 * loc
    return torch.where(test_2, plain, 2.0 * part_2)


def gumbel_isf_grad(
    p: Elements,
    loc: Elements,
    scale: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `gumbel_isf` in p, loc, scale. Each is None if it is not needed.

        f = loc - scale*log(-log(1 - p))

    Derived in "Tails and quantiles".
    """
    p, loc, scale = operands((p, loc, scale))
    grad_p: Tensor | None = None
    grad_loc: Tensor | None = None
    grad_scale: Tensor | None = None
    given = torch.where(p < 0.0, math.nan, torch.where(p > 1.0, math.nan, abs(p)))
    rest = 1.0 - given
    test = rest < given
    part = torch.log1p(-gate(test, given, False))
    minus_log_p = -torch.where(test, torch.log(gate(test, rest)), part)
    Q = -torch.log(minus_log_p)
    test_2 = abs(Q) == math.inf
    if needs[0]:
        bottom = gate(test_2, minus_log_p, False) * gate(test_2, rest, False)
        grad_p = torch.where(test_2, 0.0, -scale / bottom)
    if needs[1]:
        grad_loc = torch.where(test_2, p.new_full((), 0.0), 1.0)
    if needs[2]:
        grad_scale = torch.where(test_2, 0.0, Q)
    return grad_p, grad_loc, grad_scale


def exponential_isf(p: Elements, rate: Elements) -> Tensor:
    """The isf of the exponential distribution.

        f = -log(p)/rate

    Derived in "Tails and quantiles".
    """
    p, rate = operands((p, rate))
    given = torch.where(p < 0.0, math.nan, torch.where(p > 1.0, math.nan, abs(p)))
    rest = 1.0 - given
    test = given < rest
    part = torch.log1p(-gate(test, rest, False))
    Q = -torch.where(test, torch.log(gate(test, given)), part)
    return Q / rate


def exponential_isf_grad(
    p: Elements,
    rate: Elements,
    needs: tuple[bool, ...] = (True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `exponential_isf` in p, rate. Each is None if it is not needed.

        f = -log(p)/rate

    Derived in "Tails and quantiles".
    """
    p, rate = operands((p, rate))
    grad_p: Tensor | None = None
    grad_rate: Tensor | None = None
    given = torch.where(p < 0.0, math.nan, torch.where(p > 1.0, math.nan, abs(p)))
    rest = 1.0 - given
    test = given < rest
    part = torch.log1p(-gate(test, rest, False))
    Q = -torch.where(test, torch.log(gate(test, given)), part)
    test_2 = abs(Q) == math.inf
    if needs[0]:
        grad_p = torch.where(test_2, 0.0, -1.0 / rate / gate(test_2, given, False))
    if needs[1]:
        grad_rate = torch.where(test_2, 0.0, -(gate(test_2, Q, False) / rate) / rate)
    return grad_p, grad_rate


def half_normal_isf(p: Elements, scale: Elements) -> Tensor:
    """The isf of the half-normal distribution.

        f = sqrt(2)*scale*erfinv(1 - p)

    Derived in "Tails and quantiles". Its weakest step is only checked numerically.
    """
    p, scale = operands((p, scale))
    given = torch.where(p < 0.0, math.nan, torch.where(p > 1.0, math.nan, abs(p)))
    rest = 1.0 - given
    z, _ = probit(rest, given)
    return z * scale


def half_normal_isf_grad(
    p: Elements,
    scale: Elements,
    needs: tuple[bool, ...] = (True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `half_normal_isf` in p, scale. Each is None if it is not needed.

        f = sqrt(2)*scale*erfinv(1 - p)

    Derived in "Tails and quantiles". Its weakest step is only checked numerically.
    """
    p, scale = operands((p, scale))
    grad_p: Tensor | None = None
    grad_scale: Tensor | None = None
    given = torch.where(p < 0.0, math.nan, torch.where(p > 1.0, math.nan, abs(p)))
    rest = 1.0 - given
    z, M = probit(rest, given)
    test = abs(z) == math.inf
    if needs[0]:
        part = -gate(test, M, False) * scale / gate(test, given, False)
        grad_p = torch.where(test, 0.0, part)
    if needs[1]:
        grad_scale = torch.where(test, 0.0, z)
    return grad_p, grad_scale


def log_normal_isf(p: Elements, loc: Elements, scale: Elements) -> Tensor:
    """The isf of the log-normal distribution.

        f = exp(loc + sqrt(2)*scale*erfinv(1 - 2*p))

    Derived in "Tails and quantiles". Its weakest step is only checked numerically.
    """
    p, loc, scale = operands((p, loc, scale))
    given = torch.where(p < 0.0, math.nan, torch.where(p > 1.0, math.nan, abs(p)))
    rest = 1.0 - given
    least = torch.where(rest < given, rest, given)
    z, _ = probit(rest - given, 2.0 * least)
    root = torch.exp(0.5 * z * scale + 0.5 * loc)
    return root * root


def log_normal_isf_grad(
    p: Elements,
    loc: Elements,
    scale: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `log_normal_isf` in p, loc, scale. Each is None if it is not needed.

        f = exp(loc + sqrt(2)*scale*erfinv(1 - 2*p))

    Derived in "Tails and quantiles". Its weakest step is only checked numerically.
    """
    p, loc, scale = operands((p, loc, scale))
    grad_p: Tensor | None = None
    grad_loc: Tensor | None = None
    grad_scale: Tensor | None = None
    given = torch.where(p < 0.0, math.nan, torch.where(p > 1.0, math.nan, abs(p)))
    rest = 1.0 - given
    least = torch.where(rest < given, rest, given)
    z, M = probit(rest - given, 2.0 * least)
    test = abs(z) == math.inf
    z_gated = gate(test, z, False)
    root = torch.exp(0.5 * z_gated * scale + 0.5 * loc)
    if needs[0]:
        part = root / gate(test, least, False) * (-gate(test, M, False) * root * scale)
        grad_p = torch.where(test, 0.0, part)
    if needs[1]:
        grad_loc = torch.where(test, 0.0, root * root)
    if needs[2]:
        grad_scale = torch.where(test, 0.0, root * (z_gated * root))
    return grad_p, grad_loc, grad_scale


def weibull_isf(p: Elements, scale: Elements, concentration: Elements) -> Tensor:
    """The isf of the weibull distribution.

        f = scale*exp(log(-log(p))/concentration)

    Derived in "Tails and quantiles".
    """
    p, scale, concentration = operands((p, scale, concentration))
    given = torch.where(p < 0.0, math.nan, torch.where(p > 1.0, math.nan, abs(p)))
    rest = 1.0 - given
    test = given < rest
    part = torch.log1p(-gate(test, rest, False))
    minus_log_p = -torch.where(test, torch.log(gate(test, given)), part)
    Q = -torch.log(minus_log_p)
    y = -Q / concentration
    root = torch.exp(0.5 * y)
    part_2 = root * scale
    return part_2 * root


def weibull_isf_grad(
    p: Elements,
    scale: Elements,
    concentration: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `weibull_isf` in p, scale, concentration. Each is None if it is not
    needed.

        f = scale*exp(log(-log(p))/concentration)

    Derived in "Tails and quantiles".
    """
    p, scale, concentration = operands((p, scale, concentration))
    grad_p: Tensor | None = None
    grad_scale: Tensor | None = None
    grad_concentration: Tensor | None = None
    given = torch.where(p < 0.0, math.nan, torch.where(p > 1.0, math.nan, abs(p)))
    rest = 1.0 - given
    test = given < rest
    part = torch.log1p(-gate(test, rest, False))
    minus_log_p = -torch.where(test, torch.log(gate(test, given)), part)
    Q = -torch.log(minus_log_p)
    test_2 = abs(Q) == math.inf
    Q_gated = gate(test_2, Q, False)
    y = -Q_gated / concentration
    root = torch.exp(0.5 * y)
    if needs[0] or needs[2]:
        part_2 = root * scale
    if needs[0]:
        bottom = gate(test_2, given, False) * gate(test_2, minus_log_p, False)
        half = torch.sqrt(bottom)
        part_3 = root / half * (-(1.0 / concentration) * (part_2 / half))
        grad_p = torch.where(test_2, 0.0, part_3)
    if needs[1]:
        grad_scale = torch.where(test_2, 0.0, root * root)
    if needs[2]:
        part_4 = root * (Q_gated * (part_2 / concentration) / concentration)
        grad_concentration = torch.where(test_2, 0.0, part_4)
    return grad_p, grad_scale, grad_concentration


def pareto_isf(p: Elements, scale: Elements, alpha: Elements) -> Tensor:
    """The isf of the pareto distribution.

        f = scale*exp(-log(p)/alpha)

    Derived in "Tails and quantiles".
    """
    p, scale, alpha = operands((p, scale, alpha))
    given = torch.where(p < 0.0, math.nan, torch.where(p > 1.0, math.nan, abs(p)))
    rest = 1.0 - given
    test = given < rest
    part = torch.log1p(-gate(test, rest, False))
    Q = -torch.where(test, torch.log(gate(test, given)), part)
    y = Q / alpha
    root = torch.exp(0.5 * y)
    part_2 = root * scale
    return part_2 * root


def pareto_isf_grad(
    p: Elements,
    scale: Elements,
    alpha: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `pareto_isf` in p, scale, alpha. Each is None if it is not needed.

        f = scale*exp(-log(p)/alpha)

    Derived in "Tails and quantiles".
    """
    p, scale, alpha = operands((p, scale, alpha))
    grad_p: Tensor | None = None
    grad_scale: Tensor | None = None
    grad_alpha: Tensor | None = None
    given = torch.where(p < 0.0, math.nan, torch.where(p > 1.0, math.nan, abs(p)))
    rest = 1.0 - given
    test = given < rest
    part = torch.log1p(-gate(test, rest, False))
    Q = -torch.where(test, torch.log(gate(test, given)), part)
    test_2 = abs(Q) == math.inf
    Q_gated = gate(test_2, Q, False)
    y = Q_gated / alpha
    root = torch.exp(0.5 * y)
    if needs[0] or needs[2]:
        part_2 = root * scale
    if needs[0]:
        half = torch.sqrt(gate(test_2, given, False))
        grad_p = torch.where(test_2, 0.0, root / half * (-1.0 / alpha * (part_2 / half)))
    if needs[1]:
        grad_scale = torch.where(test_2, 0.0, root * root)
    if needs[2]:
        grad_alpha = torch.where(test_2, 0.0, -root * (Q_gated * (part_2 / alpha) / alpha))
    return grad_p, grad_scale, grad_alpha


def uniform_isf(p: Elements, low: Elements, high: Elements) -> Tensor:
    """The isf of the uniform distribution.

        f = low + (1 - p)*(high - low)

    Derived in "Tails and quantiles".
    """
    p, low, high = operands((p, low, high))
    given = torch.where(p < 0.0, math.nan, torch.where(p > 1.0, math.nan, abs(p)))
    rest = 1.0 - given
    test = rest < given
    half = halving(low, high).detach()
    width = half * high - half * low
    part = high - gate(test, given, False) * gate(test, width, False) / half
    part_2 = low + gate(test, rest) * gate(test, width) / half
    return torch.where(test, part_2, part)


def uniform_isf_grad(
    p: Elements,
    low: Elements,
    high: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `uniform_isf` in p, low, high. Each is None if it is not needed.

        f = low + (1 - p)*(high - low)

    Derived in "Tails and quantiles".
    """
    p, low, high = operands((p, low, high))
    grad_p: Tensor | None = None
    grad_low: Tensor | None = None
    grad_high: Tensor | None = None
    if needs[1] or needs[2]:
        given = torch.where(p < 0.0, math.nan, torch.where(p > 1.0, math.nan, abs(p)))
    if needs[0]:
        half = halving(low, high).detach()
        width = half * high - half * low
        grad_p = -width / half
    if needs[1]:
        grad_low = given
    if needs[2]:
        rest = 1.0 - given
        grad_high = rest
    return grad_p, grad_low, grad_high
