# Generated from notebooks/multivariate.py. Do not edit: change that file and run `make book`.
"""Derived in the chapter "Two multivariate normals"."""

import torch
from torch import Tensor

from ._prelude import Elements, PerRow, filled, operands, row_sum
from .special import deviance, log_ratio


def sum_of_squares(z: Elements) -> Tensor:
    """The sum of the squares of a row.

        s = sum(z**2)

    Derived in "Two multivariate normals".
    """
    (z,) = operands((z,))
    return row_sum(z * z).squeeze(-1)


def sum_of_squares_grad(
    z: Elements,
    needs: tuple[bool, ...] = (True,),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `sum_of_squares` in z. Each is None if it is not needed.

        s = sum(z**2)

    Derived in "Two multivariate normals".
    """
    (z,) = operands((z,))
    grad_z: Tensor | None = None
    if needs[0]:
        grad_z = 2.0 * z
    return (grad_z,)


def multivariate_normal_kl(a: Elements, b: Elements, shear: PerRow, distance: PerRow) -> Tensor:
    """KL from the diagonals of two factors, their shear, and the squared distance of the means.

        KL = distance/2 + shear/2 + sum(a**2/b**2 - 2*log(a/b) - 1)/2

    Derived in "Two multivariate normals". Its weakest step is bounded.
    """
    a, b, shear, distance = operands((a, b), (shear, distance))
    u = (a - b) / b
    e = u * (2.0 + u)
    term = deviance(a.new_full((), 1.0), 2.0 * log_ratio(b, a), e)
    return (0.5 * (distance + shear) + 0.5 * row_sum(term)).squeeze(-1)


def multivariate_normal_kl_grad(
    a: Elements,
    b: Elements,
    shear: PerRow,
    distance: PerRow,
    needs: tuple[bool, ...] = (True, True, True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `multivariate_normal_kl` in a, b, shear, distance. Each is None if it is
    not needed.

        KL = distance/2 + shear/2 + sum(a**2/b**2 - 2*log(a/b) - 1)/2

    Derived in "Two multivariate normals".
    """
    a, b, shear, distance = operands((a, b), (shear, distance))
    grad_a: Tensor | None = None
    grad_b: Tensor | None = None
    grad_shear: Tensor | None = None
    grad_distance: Tensor | None = None
    if needs[0] or needs[1]:
        u = (a - b) / b
        e = u * (2.0 + u)
    if needs[0]:
        grad_a = e / a
    if needs[1]:
        grad_b = -e / b
    if needs[2]:
        grad_shear = filled(shear, 0.5).squeeze(-1)
    if needs[3]:
        grad_distance = filled(distance, 0.5).squeeze(-1)
    return grad_a, grad_b, grad_shear, grad_distance


def not_negative(kl: Elements) -> Tensor:
    """A divergence, held at 0 if rounding has taken it below.

        f = kl

    Derived in "Two multivariate normals".
    """
    (kl,) = operands((kl,))
    return torch.where(kl < 0.0, 0.0, kl)


def not_negative_grad(kl: Elements, needs: tuple[bool, ...] = (True,)) -> tuple[Tensor | None, ...]:
    """The derivatives of `not_negative` in kl. Each is None if it is not needed.

        f = kl

    Derived in "Two multivariate normals".
    """
    (kl,) = operands((kl,))
    grad_kl: Tensor | None = None
    if needs[0]:
        grad_kl = filled(kl, 1.0)
    return (grad_kl,)
