"""From a public function's arguments to a sweep, and from its values to the result."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import torch
from torch import Tensor

from ...runtime import holds_nan, look
from ...runtime.choice import chosen
from ...runtime.operator import working_dtype
from .. import arguments
from ..arguments import BadIndexError, TensorLike
from ..means import terms
from ..rows import Choice, Rows, read_rows
from .autograd import evaluate, times
from .exported import exported
from .job import Job
from .products import autocast_factors

_LEAST_CAP, _GREATEST_CAP = 1e-12, 1e12


class Head(NamedTuple):
    """One model's arguments, whose public names begin with the `prefix`."""

    prefix: str
    hidden: TensorLike
    weight: TensorLike
    bias: TensorLike | None
    softcap: float | None

    def named(self) -> dict[str, Any]:
        named = {f"{self.prefix}hidden": self.hidden, f"{self.prefix}weight": self.weight}
        return named if self.bias is None else named | {f"{self.prefix}bias": self.bias}


class Request(NamedTuple):
    """A public function's arguments, unchecked. `choose` checks those of its own formula."""

    choose: Callable[[], Choice]
    heads: tuple[Head, ...]
    mask: TensorLike | None
    validate: bool
    chunk_size: int | None
    reduction: str = "none"
    token_weights: TensorLike | None = None
    token_count: TensorLike | None = None
    temperature: TensorLike = 1.0
    base: float | None = None
    label: str = ""  # the public name of the `index`, if the formula takes one
    index: TensorLike = None
    ignore_index: int | None = None
    tempered: bool = True  # whether the formula takes the temperature
    entropy: bool = False


def floats(heads: tuple[Head, ...]) -> list[Head]:
    """The heads as tensors that fit each other."""
    named: dict[str, Any] = {}
    for head in heads:
        named.update(head.named())
    given, found = arguments.as_floats(named), []
    for name, _, _, bias, softcap in heads:
        hidden, weight, bias = given.pop(0), given.pop(0), None if bias is None else given.pop(0)
        if weight.ndim != 2 or not hidden.ndim or hidden.shape[-1] != weight.shape[1]:
            raise ValueError(
                f"{name}hidden has shape {tuple(hidden.shape)} and {name}weight "
                f"{tuple(weight.shape)}; they must be (..., features) and (classes, features)"
            )
        if bias is not None and bias.shape != weight.shape[:1]:
            raise ValueError(
                f"{name}bias has shape {tuple(bias.shape)}; it must be ({weight.shape[0]},)"
            )
        found.append(Head(name, hidden, weight, bias, softcap))
    classes, others = found[0].weight.shape[0], found[-1].weight.shape[0]
    if classes != others:
        raise ValueError(
            f"p_weight has {classes} classes and q_weight {others}; they must have the same number"
        )
    return found


def token_shape(heads: list[Head]) -> torch.Size:
    outlines = {
        f"{head.prefix}hidden's tokens": torch.empty(head.hidden.shape[:-1], device="meta")
        for head in heads
    }
    return arguments.broadcast(outlines)[0].shape


def _cap(head: Head) -> float:
    if head.softcap is None:
        return 0.0
    cap = arguments.as_number(f"{head.prefix}softcap", head.softcap)
    if not _LEAST_CAP <= cap <= _GREATEST_CAP:
        raise ValueError(
            f"{head.prefix}softcap is {cap}; it must be from {_LEAST_CAP:g} to {_GREATEST_CAP:g}, "
            "or None for no cap"
        )
    return cap


def _chunk_size(given: int | None) -> int:
    if given is not None and (given := arguments.as_integer("chunk_size", given)) < 1:
        raise ValueError(f"chunk_size is {given}; it must be at least 1")
    return given or 0


def _factors(head: Head, shape: torch.Size) -> list[Any]:
    """Hidden states by token, weight and bias."""
    hidden, *others = autocast_factors(head.hidden, head.weight, head.bias)
    features = hidden.shape[-1]
    hidden = arguments.expand("hidden", hidden, torch.Size([*shape, features]))
    return [hidden.reshape(math.prod(shape), features), *others]


def _beside(name: str, value: TensorLike, ones: Tensor) -> Tensor:
    """A number for each token, or for all of them."""
    if isinstance(value, Tensor) and value.ndim == 0:
        value = value.to(ones.device)
    return arguments.as_floats({"hidden": ones, name: value})[1].to(ones.dtype)


def _token_count(given: TensorLike, reduction: str, ones: Tensor) -> Tensor:
    if reduction != "mean":
        raise ValueError(f"token_count is what a mean divides by, and reduction is {reduction!r}")
    if isinstance(given, int | float) and not isinstance(given, bool):
        if not 0 <= given < math.inf:
            raise ValueError(f"token_count is {given}; it must be finite, and not negative")
        # A product is the one way into a tensor that leaves a symbolic number symbolic.
        return ones.new_ones(()) * given
    count = _beside("token_count", given, ones)
    if count.numel() != 1:
        raise ValueError(f"token_count has shape {tuple(count.shape)}; it must be one number")
    return count.masked_fill(count < 0, math.nan).reshape(())


class Call(NamedTuple):
    """Checked arguments. The mask, the `ones` and the `weights` have the shape of the tokens."""

    job: Job
    inputs: list[Any]
    heads: list[Head]
    rows: Rows
    ones: Tensor
    weights: Tensor | None
    divisor: Tensor | None

    def evaluate(self) -> Tensor:
        rows, ones, weights = self.rows, self.ones, self.weights
        counts = None if rows.mask is None else rows.mask.flatten()
        run = exported if torch.compiler.is_exporting() else evaluate
        if rows.reduction == "none":
            result = run(self.job, self.inputs, counts, None)
            result = result.reshape((*result.shape[:-1], *ones.shape))
            result = result if weights is None else times(terms(weights, rows.mask, "none"), result)
        else:
            shares = (ones if weights is None else weights).flatten()
            shares = terms(shares, counts, rows.reduction, self.divisor)
            result = run(self.job, self.inputs, counts, shares)
        for bad, *_ in rows.faults:
            bad = bad if rows.mask is None else bad & rows.mask
            if rows.reduction == "none":
                result = result.masked_fill(bad, math.nan)
            else:  # filled in, a NaN would pass on a gradient of 0, which nothing notices
                result = result * torch.ones_like(result).masked_fill(bad.any(), math.nan)
        return result.to(ones.dtype)

    def apart(self, result: Tensor) -> tuple[Tensor, ...]:
        """The result, and the entropy if there is one. Autograd lets nobody change views of two."""
        return (result[0].clone(), result[1].clone()) if self.job.entropy else (result,)

    def check(self, result: Tensor) -> None:
        """Raise for bad input, which has made the result NaN."""
        if not (self.rows.validate and look(holds_nan, result)):
            return
        peaks = {}  # only a bias can rule out every class, so its largest entry stands for a row
        for head in self.heads:
            if head.bias is not None and head.softcap is None:
                peak = torch.nn.functional.pad(head.bias.detach(), (0, 1), value=-math.inf).amax()
                peak = peak.to(self.ones.dtype).view(1, 1)
                peak = self.job.merge(peak, [True]) if self.job.merge else peak
                peaks[f"{head.prefix}bias"] = peak.view(1).expand(*self.ones.shape, 1)
        self.rows._replace(tensors=peaks, spaces=dict.fromkeys(peaks, "logits")).explain()


def _labelled(rows: Rows, request: Request, ones: Tensor, classes: int) -> tuple[Rows, Tensor]:
    """Each token's class, and the rows without those that are ignored."""
    name = request.label
    index = arguments.as_indices(name, request.index, ones.device)
    index = arguments.expand(name, index, ones.shape)
    # Nothing is raised in a compiled call, and the number of classes may be a symbol there.
    fault = (
        "" if torch.compiler.is_compiling() else f"{name} must be a class from 0 to {classes - 1}"
    )
    if request.ignore_index is not None:
        kept, fault = index != request.ignore_index, f"{fault}, or ignore_index"
        rows = rows._replace(mask=kept if rows.mask is None else rows.mask & kept)
    return rows._replace(faults=[((index < 0) | (index >= classes), fault, BadIndexError)]), index


def read(request: Request, heads: list[Head], classes: int, first: int = 0) -> Call:
    """The `heads` may have a part of the `classes`, from the `first` on."""
    choice, shape = request.choose(), token_shape(heads)
    if not classes:
        raise ValueError(f"{heads[0].prefix}weight has no classes; it must have at least one")
    heads = heads[::-1] if choice.order == "qp" else heads
    inputs = [x for head in heads for x in _factors(head, shape)]
    ones = inputs[0].new_ones(shape, dtype=working_dtype(inputs))
    options = (request.temperature, request.base, request.mask, request.reduction, request.validate)
    # The options are those of the divergences, and rows of one class do for checking them.
    rows = read_rows({"p": ones.unsqueeze(-1), "q": ones.unsqueeze(-1)}, "logits", *options)
    if request.label:
        formula, settings = choice.formula, choice.settings
        rows, index = _labelled(rows, request, ones, classes)
        inputs.append((index - first).flatten())
        if classes > 2**24:  # formulas compare indices as floats, and float32 counts only so far
            inputs[0] = inputs[0].double()
    else:
        formula, _, settings = rows.call(choice)
    if request.tempered:
        inputs.append((ones * rows.temperature).flatten())

    weights, count = request.token_weights, request.token_count
    if weights is not None:
        weights = arguments.expand("token_weights", _beside("token_weights", weights, ones), shape)
    if count is not None:
        count = _token_count(count, rows.reduction, ones)
        some = (ones.bool() if rows.mask is None else rows.mask).any()
        count = count.masked_fill((count == 0) & some, math.nan)
    caps = tuple(_cap(head) for head in heads)
    entropy = arguments.as_flag("entropy", request.entropy)
    job = Job(formula, settings, chosen.name, _chunk_size(request.chunk_size), caps, entropy)
    return Call(job, inputs, heads, rows, ones, weights, count)
