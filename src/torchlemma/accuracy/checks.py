"""The check that ends a chapter."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence

import torch
from torch import Tensor

from ..runtime import use_backend
from .budgets import BUDGETS
from .errors import errors
from .formula import Formula


def device() -> torch.device:
    """The device to check on: TORCHLEMMA_DEVICE if it is set, or else CUDA if there is one."""
    name = os.environ.get("TORCHLEMMA_DEVICE") or ("cuda" if torch.cuda.is_available() else "cpu")
    try:
        return torch.empty(0, device=name).device
    except (RuntimeError, AssertionError) as error:
        raise RuntimeError(
            f"TORCHLEMMA_DEVICE is {name!r}, which cannot be used: {error}"
        ) from error


def check(
    function: Callable[..., Tensor],
    formula: Formula,
    sampler: Callable[[torch.dtype], Sequence[Tensor]],
    slack: bool | None = None,
    *,
    kind: str | None = None,
    **options: float,
) -> None:
    """Assert that the function and its gradients are within budget of the formula's definition.

    It runs on the CPU and on `device()`, as the default back end and as torch code. What it
    prints is the same on every machine, and covers both dtypes. `kind` names a budget in
    `BUDGETS`, if the formula's shape does not tell it.
    """
    by_shape = "elementwise" if formula.per_entry and formula.upstream is None else "row"
    budget = BUDGETS[kind or by_shape]
    for dtype in (torch.float32, torch.float64):
        inputs = sampler(dtype)
        for place in dict.fromkeys([torch.device("cpu"), device()]):
            for backend in ("auto", "torch"):
                with use_backend(backend):
                    found = errors(
                        function, formula, *(x.to(place) for x in inputs), slack=slack, **options
                    )
                worst = int(found.amax(1).argmax())
                if not found.max() <= budget:
                    raise AssertionError(
                        f"{formula.name} is off by {found[worst].tolist()} eps (value, gradients) "
                        f"in {dtype} on {place} with {backend!r}, "
                        f"at {[x[worst].tolist() for x in inputs]}"
                    )
    label = " ".join([formula.name, *(f"{name}={value}" for name, value in options.items())])
    print(f"{label}: within {budget} eps")
