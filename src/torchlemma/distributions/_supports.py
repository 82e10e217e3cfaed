"""The supports of truncated, censored and inflated distributions."""

from __future__ import annotations

import torch
from torch import Tensor
from torch.distributions import biject_to, constraints, transform_to

from ._values import narrower


def _in_order(a: Tensor, b: Tensor) -> Tensor:
    """a <= b, in the narrower of their dtypes."""
    a, b = torch.as_tensor(a), torch.as_tensor(b)
    dtype = narrower(a.dtype, b.dtype)
    return a.to(dtype) <= b.to(dtype)


class Between(constraints.interval):
    def check(self, value: Tensor) -> Tensor:
        return _in_order(self.lower_bound, value) & _in_order(value, self.upper_bound)


class AtLeast(constraints.greater_than_eq):
    def check(self, value: Tensor) -> Tensor:
        return _in_order(self.lower_bound, value)


class AtMost(constraints.less_than):
    def check(self, value: Tensor) -> Tensor:
        return _in_order(value, self.upper_bound)


for _kind in (Between, AtLeast, AtMost):
    _kind.__name__ = f"_{_kind.__name__}"  # PyTorch's repr drops the first letter
    for _registry in (biject_to, transform_to):
        _registry.register(_kind, _registry._registry[_kind.__base__])


class OrZero(constraints.Constraint):
    def __init__(self, others: constraints.Constraint) -> None:
        self.others, self.is_discrete = others, others.is_discrete
        for name, sign in (("lower_bound", 1), ("upper_bound", -1)):
            if (end := getattr(others, name, None)) is not None:
                beyond = sign * end > 0
                setattr(
                    self,
                    name,
                    end.masked_fill(beyond, 0) if isinstance(end, Tensor) else 0 if beyond else end,
                )

    def check(self, value: Tensor) -> Tensor:
        return self.others.check(value) | (value == 0)  # type: ignore[no-any-return]

    def __repr__(self) -> str:
        return f"{self.others} or 0"
