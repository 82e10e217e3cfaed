# Generated from notebooks/kl.py. Do not edit: change that file and run `make book`.
"""Derived in the chapter "Entropy and KL"."""

import math

import torch
from torch import Tensor

from ._prelude import Elements, PerRow, operands, row_sum
from .softmax import (
    lever_logits,
    lever_probs,
    offset_logits,
    offset_probs,
    peak_logits,
    peak_probs,
    root_weight,
    total_less_one,
)


def entropy_logits(x: Elements, temperature: PerRow = 1.0, base: float = math.e) -> Tensor:
    """The entropy of rows of logits.

        H/log(base)
        H = -sum(p*log(p))
        p = exp(x/temperature)/sum(exp(x/temperature))

    Derived in "Entropy and KL". Its weakest step is bounded.
    """
    x, temperature = operands((x,), (temperature,))
    unit = 1.0 / math.log(base)
    peak = peak_logits(x)
    u, u_lo = offset_logits(x, peak)
    root = root_weight(u, u_lo, temperature)
    excess = total_less_one(x, root, peak)
    rate = 8.0 / temperature
    Z = 1.0 + excess
    depth = row_sum(rate * root * (root * u)) / Z
    return (unit * (torch.log1p(excess) - depth)).squeeze(-1)


def entropy_logits_grad(
    x: Elements,
    temperature: PerRow = 1.0,
    base: float = math.e,
    needs: tuple[bool, ...] = (True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `entropy_logits` in x, temperature. Each is None if it is not needed.

        H/log(base)
        H = -sum(p*log(p))
        p = exp(x/temperature)/sum(exp(x/temperature))

    Derived in "Entropy and KL". Its weakest step is bounded.
    """
    x, temperature = operands((x,), (temperature,))
    grad_x: Tensor | None = None
    grad_temperature: Tensor | None = None
    peak = peak_logits(x)
    u, u_lo = offset_logits(x, peak)
    rate = 8.0 / temperature
    root = root_weight(u, u_lo, temperature)
    excess = total_less_one(x, root, peak)
    Z = 1.0 + excess
    depth = row_sum(rate * root * (root * u)) / Z
    centre = (depth / rate).detach()
    fine = u_lo + (u - centre)
    root_p = 1.0 / torch.sqrt(Z) * root
    mean = row_sum(root_p * (fine * root_p))
    deviation = fine - mean
    unit = 1.0 / math.log(base)
    gain = unit / temperature
    if needs[0]:
        lever = lever_logits(root_p, x)
        steep = gain * rate
        grad_x = deviation * lever * (-steep * lever)
    if needs[1]:
        part = rate * (deviation * root_p)
        grad_temperature = (gain * row_sum(part * part)).squeeze(-1)
    return grad_x, grad_temperature


def entropy_probs(x: Elements, temperature: PerRow = 1.0, base: float = math.e) -> Tensor:
    """The entropy of rows of probs.

        H/log(base)
        H = -sum(p*log(p))
        p = x**(1/temperature)/sum(x**(1/temperature))

    Derived in "Entropy and KL". Its weakest step is bounded.
    """
    x, temperature = operands((x,), (temperature,))
    unit = 1.0 / math.log(base)
    peak = peak_probs(x)
    u, u_lo = offset_probs(x, peak)
    root = root_weight(u, u_lo, temperature)
    excess = total_less_one(x, root, peak)
    rate = 8.0 / temperature
    Z = 1.0 + excess
    depth = row_sum(rate * root * (root * u)) / Z
    return (unit * (torch.log1p(excess) - depth)).squeeze(-1)


def entropy_probs_grad(
    x: Elements,
    temperature: PerRow = 1.0,
    base: float = math.e,
    needs: tuple[bool, ...] = (True, True),
) -> tuple[Tensor | None, ...]:
    """The derivatives of `entropy_probs` in x, temperature. Each is None if it is not needed.

        H/log(base)
        H = -sum(p*log(p))
        p = x**(1/temperature)/sum(x**(1/temperature))

    Derived in "Entropy and KL". Its weakest step is bounded.
    """
    x, temperature = operands((x,), (temperature,))
    grad_x: Tensor | None = None
    grad_temperature: Tensor | None = None
    peak = peak_probs(x)
    u, u_lo = offset_probs(x, peak)
    rate = 8.0 / temperature
    root = root_weight(u, u_lo, temperature)
    excess = total_less_one(x, root, peak)
    Z = 1.0 + excess
    depth = row_sum(rate * root * (root * u)) / Z
    centre = (depth / rate).detach()
    fine = u_lo + (u - centre)
    root_p = 1.0 / torch.sqrt(Z) * root
    mean = row_sum(root_p * (fine * root_p))
    deviation = fine - mean
    unit = 1.0 / math.log(base)
    gain = unit / temperature
    if needs[0]:
        lever = lever_probs(root_p, x)
        steep = gain * rate
        grad_x = deviation * lever * (-steep * lever)
    if needs[1]:
        part = rate * (deviation * root_p)
        grad_temperature = (gain * row_sum(part * part)).squeeze(-1)
    return grad_x, grad_temperature
