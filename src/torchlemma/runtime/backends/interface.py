"""What every back end offers, and what it is given."""

from __future__ import annotations

import time
import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import torch
from torch import Tensor

from ...codegen.interpreter import evaluate
from ...codegen.ir import Node
from ...codegen.schedule import Program
from ..layout import Role
from ..operator import Operand, Operator, Variant

#: From the statistics of a part of each row, and which of them are maxima, to the whole rows'.
Merge = Callable[[Tensor, Sequence[bool]], Tensor]
#: A launch over again, on inputs of the same kind. It gives False, and does nothing, if it cannot.
Again = Callable[[Sequence[Operand], Sequence[Tensor]], bool]
#: Runs a task. It takes the inputs, the settings, the outputs to fill, and the span.
Launch = Callable[[Sequence[Operand], tuple[float, ...], Sequence[Tensor], int], Again | None]


class BackendError(RuntimeError):
    """A back end cannot run here."""


_warned: set[str] = set()


def warn_of_fallback(backend: str, error: BackendError) -> None:
    """Once for each back end."""
    if backend not in _warned:
        _warned.add(backend)
        message = f"torchlemma is running its slower torch code, because {error}"
        warnings.warn(message, RuntimeWarning, stacklevel=2)


@dataclass(slots=True)
class Call:
    """What may differ between two calls of one kernel. The first five are those of `apply`."""

    settings: tuple[float, ...]
    weight: float | None
    span: int
    dtype: torch.dtype | None  # a kernel may round its entries to it
    kept: Tensor | None
    dense: bool  # a gradient that is the same along its row is still worth writing out
    optional: bool  # the torch code may stand in for the back end
    merge: Merge | None  # for rows that are cut into parts
    again: Again | None = None  # forward's launch


class Task(NamedTuple):
    """A program, the settings that a call gives it, and the tensors that it reads and writes."""

    program: Program
    settings: Sequence[Node]
    reads: Sequence[Role]
    writes: Sequence[Role]
    by_rows: bool = False  # even if no tensor has a value for each

    def numbers(self, settings: tuple[float, ...]) -> list[float]:
        """What the program needs that depends on the settings alone."""
        given = dict(zip(self.settings, settings, strict=True))
        return [float(evaluate(setting, given)) for setting in self.program.settings]


class Kernel(ABC):
    """The forward and backward pass of one variant of a formula."""

    statistics = 0  # that forward saves for each row
    gave_way = False  # to the torch code, in some forward pass
    failed = 0.0  # if it has, when to try it again

    def __init__(self, operator: Operator, variant: Variant) -> None:
        self.operator, self.variant = operator, variant
        #: On each device, the binaries that have agreed with the torch code.
        self.probed: dict[torch.device, set[Hashable]] = {}

    def fail(self, error: BackendError) -> None:
        self.failed = time.monotonic() + 600
        warn_of_fallback(self.variant.backend, error)

    @abstractmethod
    def forward(self, operands: Sequence[Operand], call: Call) -> tuple[Tensor, Sequence[Tensor]]:
        """The value, and what backward needs beside the operands."""

    @abstractmethod
    def backward(
        self, operands: Sequence[Any], upstream: Tensor, saved: Sequence[Tensor], call: Call
    ) -> list[Tensor | None]:
        """For each operand its gradient, if the variant needs it."""


class Interface(Protocol):
    """A back end's module. Each of its functions raises BackendError if it cannot run here."""

    def require(self) -> object: ...

    def kernel(self, operator: Operator, variant: Variant) -> Kernel: ...

    def build(self, tasks: Mapping[str, Task], variant: Variant) -> Mapping[str, Launch]: ...
