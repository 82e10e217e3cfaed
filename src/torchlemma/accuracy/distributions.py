"""A distribution's methods as functions of tensors, and seeded inputs for them."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from .formula import Formula


def method_of(family: Any, method: str) -> Callable[..., Tensor]:
    """A function of the value, if there is one, and of the parameters; "kl" takes two sets."""

    def function(*inputs: Tensor) -> Tensor:
        if method == "kl":
            half = len(inputs) // 2
            pair = [family(*part, validate_args=False) for part in (inputs[:half], inputs[half:])]
            return torch.distributions.kl_divergence(*pair)
        count = int(method != "entropy")
        instance = family(*inputs[count:], validate_args=False)
        return getattr(instance, method)(*inputs[:count])  # type: ignore[no-any-return]

    return function


def spread_out(formula: Formula, count: int = 12) -> Callable[[torch.dtype], list[Tensor]]:
    """A sampler over each input's domain, with distances from its ends of a tenth to ten or so.

    The first input goes further, to 1e-6 of an end or some hundreds from it.
    """

    def sample(dtype: torch.dtype) -> list[Tensor]:
        generator = torch.Generator().manual_seed(0)
        drawn: dict[Any, Any] = {}
        for x in sorted(formula.inputs, key=lambda name: name.dummy_index):
            noise = torch.rand(count, generator=generator, dtype=torch.float64) * 2 - 1
            first = x is formula.inputs[0]
            size = (noise * 10 - 4 if first else noise * 2).exp()
            ends = x.domain or (0 if x.is_positive else -math.inf, math.inf)
            low, high = (drawn[end] if end in drawn else float(end) for end in ends)
            if isinstance(high, Tensor) or high < math.inf:
                drawn[x] = low + (high - low) * (noise * 10).sigmoid()
            elif isinstance(low, Tensor) or low > -math.inf:
                drawn[x] = low + size * (1 + abs(low) * 10)
            else:
                drawn[x] = (noise * (4 if first else 1)).sinh()
        return [drawn[x].to(dtype) for x in formula.inputs]

    return sample
