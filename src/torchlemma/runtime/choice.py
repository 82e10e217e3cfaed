"""Which code runs a formula."""

from __future__ import annotations

import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Literal, get_args

import torch

from .backends import backend_named

Backend = Literal["auto", "torch", "cpp", "triton"]
_NAMES = get_args(Backend)


class _Choice(threading.local):
    def __init__(self) -> None:
        self.name = "auto"


chosen = _Choice()


@contextmanager
def chosen_as(name: str) -> Iterator[None]:
    previous, chosen.name = chosen.name, name
    try:
        yield
    finally:
        chosen.name = previous


def use_backend(name: Backend) -> AbstractContextManager[None]:
    """Choose the code that runs inside a ``with`` block, in this thread.

    A backward pass runs on the back end that its forward pass ran on.

    Args:
        name: ``"torch"`` is the generated torch code, for any device. ``"cpp"`` is a fused
            kernel for the CPU, compiled on first use. ``"auto"``, the default, takes a kernel
            where it can. ``"triton"`` is a fused kernel for CUDA.

    Raises:
        RuntimeError: if the named back end cannot run, on this machine or on the tensors given.

    Example:
        >>> with torchlemma.use_backend("torch"):
        ...     torchlemma.entropy([1, 1, 2], space="probs", base=2)
        tensor(1.5000)
    """
    if name not in _NAMES:
        raise ValueError(f"the back end must be one of {_NAMES}, not {name!r}")
    if name != "auto" and not torch.compiler.is_compiling():
        backend_named(name).require()
    return chosen_as(name)
