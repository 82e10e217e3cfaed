# Generated from notebooks/tails.py. Do not edit: change that file and run `make book`.
"""Derived in the chapter "Tails and quantiles"."""

import math

import torch
from torch import Tensor

from ._prelude import Elements, gate, operands
from .special import capped, deviance, log_ratio

CUTOFF = {
    torch.float32: 1e-20,
    torch.float64: 1e-150,
}


def decay_tails(z: Tensor, log_z: Tensor) -> tuple[Tensor, ...]:
    """The tails of the standard exponential, and their logarithms.

        given log_z = log(z)
        F = 1 - exp(-z)
        S = exp(-z)
        log_F = log(1 - exp(-z))
        log_S = -z

    Derived in "Tails and quantiles". Its weakest step is bounded.
    """
    dtype = z.dtype
    log_S = -z
    F = -torch.expm1(log_S)
    S = torch.exp(log_S)
    test = F < 0.5
    test_2 = z < CUTOFF[dtype]
    part = torch.log(gate(test_2, gate(test, F), False))
    log_low = torch.where(test_2, log_z, part)
    log_F = torch.where(test, log_low, torch.log1p(-gate(test, S, False)))
    return F, S, log_F, log_S


def decay_slopes(z: Tensor) -> tuple[Tensor, ...]:
    """Two factors each of the density, and of the slope of log F in log z.

        root = exp(-z/2)
        root = exp(-z/2)
        up = z*exp(-z/2)/(1 - exp(-z))
        root = exp(-z/2)

    Derived in "Tails and quantiles". Its weakest step is bounded.
    """
    dtype = z.dtype
    root = torch.exp(-0.5 * z)
    test = z < CUTOFF[dtype]
    z_gated = gate(test, z, False)
    F = -torch.expm1(-z_gated)
    ratio = torch.where(test, 1.0, capped(z_gated) / F)
    up = ratio * root
    return root, root, up, root


def decay_quantile(p: Tensor, q: Tensor) -> tuple[Tensor, ...]:
    """The quantile of the standard exponential, and 1 over its slope.

        given q = 1 - p
        z = -log(1 - p)
        q = 1 - p

    Derived in "Tails and quantiles".
    """
    test = q < p
    part = torch.log1p(-gate(test, p, False))
    z = -torch.where(test, torch.log(gate(test, q)), part)
    return z, q


def chances(p: Tensor) -> tuple[Tensor, ...]:
    """A probability and its complement, or NaN.

        valid = p
        rest = 1 - p

    Derived in "Tails and quantiles".
    """
    valid = torch.where(p < 0.0, math.nan, torch.where(p > 1.0, math.nan, abs(p)))
    rest = 1.0 - valid
    return valid, rest


def shifted(a: Tensor, b: Tensor, z: Tensor, scale: Tensor) -> tuple[Tensor, ...]:
    """The gradients in x and in the scale, of what has the slope a b in z.

        in_x = a*b/scale
        in_scale = -a*b*z/scale

    Derived in "Tails and quantiles".
    """
    part = b / scale
    in_x = a * part
    in_scale = -part * (a * capped(z))
    return in_x, in_scale


def shifted_log(a: Tensor, b: Tensor, x: Tensor, loc: Tensor, scale: Tensor) -> tuple[Tensor, ...]:
    """The same, of what has the slope a b in log |z|.

        in_x = a*b/(-loc + x)
        in_scale = -a*b/scale

    Derived in "Tails and quantiles".
    """
    in_x = a * (b / (x - loc))
    in_scale = -a * (b / scale)
    return in_x, in_scale


def unshifted(z: Tensor, a: Tensor, b: Tensor, loc: Tensor, scale: Tensor) -> tuple[Tensor, ...]:
    """loc + scale z, and its slope if that of z is a / b.

        x = loc + scale*z
        slope = a*scale/b

    Derived in "Tails and quantiles".
    """
    plain = loc + scale * z
    test = abs(plain) < math.inf
    part = 0.5 * loc + gate(test, z, False) * (0.5 * gate(test, scale, False))
    x = torch.where(test, plain, 2.0 * part)
    slope = a * scale / b
    return x, slope


def mismatch(a: Tensor, b: Tensor) -> tuple[Tensor, ...]:
    """b/a - 1 - log(b/a), the relative difference b/a - 1, and the slope in b.

        mismatch = log(a/b) - 1 + b/a
        u = (-a + b)/a
        in_b = -1/b + 1/a

    Derived in "Tails and quantiles". Its weakest step is bounded.
    """
    part = b - a
    u = part / a
    mismatch_2 = deviance(a.new_full((), 1.0), log_ratio(a, b), u)
    test = a < b
    part_2 = gate(test, part) / gate(test, b) / gate(test, a)
    in_b = torch.where(test, part_2, gate(test, u, False) / gate(test, b, False))
    return mismatch_2, u, in_b


def placed(z: Elements, loc: Elements, scale: Elements) -> Tensor:
    """The quantile of a family, from that of its law.

        loc + scale*z

    Derived in "Tails and quantiles".
    """
    z, loc, scale = operands((z, loc, scale))
    part = z.new_full((), 1.0)
    x, _ = unshifted(z, part, part, loc, scale)
    return x


def placed_grad(
    z: Elements,
    loc: Elements,
    scale: Elements,
    needs: tuple[bool, ...] = (True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `placed` in z, loc, scale. Each is None if it is not needed.

        loc + scale*z

    Derived in "Tails and quantiles".
    """
    z, loc, scale = operands((z, loc, scale))
    grad_z: Tensor | None = None
    grad_loc: Tensor | None = None
    grad_scale: Tensor | None = None
    test = abs(z) == math.inf
    if needs[0]:
        grad_z = torch.where(test, 0.0, scale)
    if needs[1]:
        grad_loc = torch.where(test, z.new_full((), 0.0), 1.0)
    if needs[2]:
        grad_scale = torch.where(test, 0.0, z)
    return grad_z, grad_loc, grad_scale


from ._moved import forwarding  # noqa: E402

__getattr__ = forwarding("tails")
