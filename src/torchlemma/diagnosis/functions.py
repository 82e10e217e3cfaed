"""The problems that calls of functions pose, and the origins of their results."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import torch
from torch import Tensor

from . import layouts
from .calls import Arguments, Call, Problem
from .origins import Kind, Origin
from .samples import CannotCheck, along

Pose = Callable[[Call], Problem | None]


@dataclass(frozen=True)
class Plain:
    """A call that `ours` replaces, with the same arguments."""

    ours: str
    layout: layouts.Layout = layouts.entries
    logits: bool = False  # its input is a model's logits
    floor: Callable[[Arguments], Tensor | float] | None = None

    def __call__(self, call: Call) -> Problem:
        arguments, counted = call.arguments | self.layout(call), None
        if (
            isinstance(ignored := arguments.get("ignore_index"), int)
            and not arguments["target"].own
        ):
            counted = arguments["target"].tensor != ignored
        return Problem(
            arguments,
            call.again,
            [call.remedy(f"torchlemma.{self.ours}")],
            call.result,
            logits=["input"] * self.logits,
            floor=self.floor,
            candidates=counted,
        )


@dataclass(frozen=True)
class After:
    """A loss whose input may be of this `kind`: then the loss `fused` takes the logits instead."""

    kind: Kind
    fused: str
    cause: str
    layout: layouts.Layout

    def __call__(self, call: Call) -> Problem:
        arguments = call.arguments | self.layout(call)
        rows = arguments["input"]
        origin = call.origin(rows.tensor, self.kind, dims=[-1 if rows.own else None])
        if not origin and self.kind is Kind.SIGMOID:
            origin = Origin.supposed(rows.tensor)
        if not origin:
            raise CannotCheck("the logits behind its input were not seen")
        paths = f"torch.nn.functional.{self.fused}", f"torchlemma.functional.{self.fused}"
        remedies = [call.remedy(path, _source(origin)) for path in paths]
        origins = {"input": origin}
        return Problem(
            arguments, call.again, remedies, call.result, origins, ["input"], (), self.cause
        )


def _source(origin: Origin) -> str:
    return "-logits" if origin.negated else "logits"


def one(_: Arguments) -> float:
    return 1.0


def sum_of_sizes(sample: Arguments) -> Tensor:
    return sample["input"].abs().sum(sample["dim"])  # type: ignore[no-any-return]


def mean_size(sample: Arguments) -> Tensor:
    return sample["input"].abs().mean(sample["dim"])  # type: ignore[no-any-return]


def logarithm(call: Call) -> Problem | None:
    """It loses nothing itself, but a probability may have been rounded to 0 or 1."""
    if not (origin := call.origin(call["input"], Kind.SOFTMAX, Kind.SIGMOID)):
        return None
    arguments: Arguments = {"input": along(call["input"], origin.dim), "dim": -1}
    if origin.kind is Kind.SOFTMAX:
        paths = "torch.log_softmax", "torchlemma.log_softmax"
        remedies = [call.remedy(path, "logits", dim=origin.dim) for path in paths]
    else:
        paths = "torch.nn.functional.logsigmoid", "torchlemma.layers.logsigmoid"
        remedies = [call.remedy(path, _source(origin)) for path in paths]
    return Problem(arguments, call.again, remedies, call.result, {"input": origin}, cause="input")


def made_by_softmax(kind: Kind, call: Call) -> Origin | None:
    step = partial(torch.softmax if kind is Kind.SOFTMAX else torch.log_softmax, dim=-1)
    x = call["input"]
    return Origin.of(kind, step, x, call.result, layouts.dim_of(call)) if x.ndim else None


def made_by_sigmoid(call: Call) -> Origin:
    return Origin.of(Kind.SIGMOID, torch.sigmoid, call["input"], call.result, None)


def made_by_log(call: Call) -> Origin | None:
    x = call["input"]
    if origin := call.origin(x, Kind.SOFTMAX):
        return origin.then(Kind.LOG_SOFTMAX, torch.log, call.result)
    return Origin.of(Kind.LOG, torch.log, x, call.result, -1) if x.ndim else None


def made_by_complement(call: Call) -> Origin | None:
    """One less a sigmoid is the sigmoid of the negated logits."""
    if call["other"] != 1 or not (origin := call.origin(call["self"], Kind.SIGMOID)):
        return None
    origin = origin.then(Kind.SIGMOID, lambda p: 1 - p, call.result)
    steps = ((torch.neg, origin.source.dtype), *origin.steps)
    return replace(origin, source=-origin.source, steps=steps, negated=not origin.negated)
