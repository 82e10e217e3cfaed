"""Calls that compute what they were asked to, where something else was surely meant.

Each check gives its advice, or nothing. It needs evidence that a sound program would not give.
"""

from __future__ import annotations

import torch
from torch import Tensor

from .calls import Call
from .origins import Kind
from .samples import along, spread

_SLACK = 0.01  # a row of bfloat16 probabilities adds up to 1 this nearly


def _some(x: Tensor, dim: int | None = None) -> Tensor:
    rows = along(x, dim)
    return rows.take(spread(rows.batch.numel(), rows.row.numel())).double()


def _adds_up(rows: Tensor, slack: float = _SLACK) -> bool:
    return bool((rows >= 0).all() and ((rows.sum(-1) - 1).abs() <= slack).all())


def class_dim(x: Tensor, is_log: bool = False, slack: float = _SLACK) -> int | None:
    """A dimension along which x holds distributions."""
    for dim in reversed(range(x.ndim)):
        if 1 < x.shape[dim] <= 2**20:
            rows = _some(x, dim)
            if _adds_up(rows.exp() if is_log else rows, slack):
                return dim
    return None


def _are_probabilities(x: Tensor, dim: int) -> bool:
    """Rows such as [1, 0] and [0.5, 0.5] could as well be logits that someone typed."""
    if not x.ndim:
        return False
    rows = _some(x, dim)
    slack = max(1e-5, torch.finfo(x.dtype).eps)
    return _adds_up(rows, slack) and bool(((rows % 0.5 != 0) & (rows != rows[:, :1])).any())


def softmax_twice(call: Call) -> str | None:
    x = call["input"]
    dim = call.arguments.get("dim", min(x.ndim - 1, 1))
    if dim is not None and (_are_probabilities(x, dim) or call.origin(x, Kind.SOFTMAX, dims=[dim])):
        return "The input holds probabilities, and this takes their softmax again. Pass the logits."
    return None


def sigmoid_twice(call: Call) -> str | None:
    if call.origin(call["input"], Kind.SIGMOID):
        return "The input came from a sigmoid, and this takes its sigmoid again. Pass the logits."
    return None


def not_logarithms(call: Call) -> str | None:
    """Of a loss that takes log-probabilities. The generalised KL may have any logarithms."""
    x, target = call["input"], call["target"]
    if not (_some(x) > _SLACK).any():
        return None
    if class_dim(x) is not None or call.origin(x, Kind.SOFTMAX, Kind.SIGMOID):
        held = "probabilities"
    elif "log_target" not in call.arguments or class_dim(target, call["log_target"]) is not None:
        held = "positive numbers, such as logits"
    else:
        return None
    return f"The input holds {held} where log-probabilities belong. Pass log_softmax of the logits."


def wrong_target_space(call: Call) -> str | None:
    target = call["target"]
    if call["log_target"]:
        if (_some(target) > _SLACK).any() and class_dim(call["input"], is_log=True) is not None:
            if class_dim(target) is not None:
                return "The target holds probabilities. Leave out log_target=True."
            return "The target holds positive numbers, such as logits. Pass their log_softmax."
    elif (_some(target) < 0).any():
        return (
            "The target has negative entries where probabilities belong. Pass softmax of its "
            "logits, or log-probabilities with log_target=True."
        )
    return None


def mean_over_classes(call: Call) -> str | None:
    if call["reduction"] == "mean" and call["input"].shape[-1:].numel() > 1:
        return (
            'reduction="mean", the default, divides by the number of classes too, so this is not '
            'the KL divergence. Pass reduction="batchmean".'
        )
    return None


def labels_are_not_signs(call: Call) -> str | None:
    labels = _some(call["target"])
    if (labels == 0).any() and ((labels == 0) | (labels == 1)).all():
        return "The labels are 0 and 1, where this loss means -1 and 1. Pass 2 * target - 1."
    return None


def labels_are_signs(call: Call) -> str | None:
    labels = _some(call["target"])
    if (labels == -1).any() and (labels.abs() == 1).all():
        return "The labels are -1 and 1, where this loss means 0 and 1. Pass (target + 1) / 2."
    return None


def crossed(first: torch.Size, second: torch.Size) -> str | None:
    """Two shapes that differ only in their ones, and so set each entry against every other."""
    alike = [size for size in first if size != 1] == [size for size in second if size != 1]
    if alike and len(first) != len(second):
        both = torch.broadcast_shapes(first, second)
        if both.numel() > first.numel():
            return (
                f"The shapes {[*first]} and {[*second]} broadcast to {[*both]}, which sets each "
                "sample against the others. Give the two one shape."
            )
    return None


def broadcast(call: Call) -> str | None:
    first, *others = (
        call[k] for k in ("input", "input1", "input2", "target") if k in call.defaults
    )
    return next(filter(None, (crossed(first.shape, x.shape) for x in others)), None)
