"""The categorical distribution, which keeps the row that it was given."""

from __future__ import annotations

import math
from typing import Any

import torch
from torch import Tensor
from torch import distributions as theirs

from .._ops.arguments import TensorLike, are_classes, as_like, wide_enough_to_index
from .._ops.divergences import entropy, kl_divergence
from ..runtime import apply, has_values, holds_nan, is_finite, look, planned, step
from ._adopted import adopt
from ._base import register_kl
from ._spaces import TwoSpaces, counting_changes, given, warn_if_saturated
from ._values import evaluate, is_foreign

__all__ = ["Categorical"]


@adopt
class Categorical(TwoSpaces, theirs.Categorical):
    """``Categorical(probs, logits)``, with no clamp; see :doc:`/notebooks/coins`.

    >>> D.Categorical(logits=torch.tensor([20, 0, -torch.inf])).log_prob([0, 1, 2])
    tensor([-2.0612e-09, -2.0000e+01,        -inf])
    """

    def __init__(
        self,
        probs: Tensor | None = None,
        logits: Tensor | None = None,
        validate_args: bool | None = None,
    ) -> None:
        # A subclass may have constraints of its own.
        screened = type(self) is Categorical and (validate_args or validate_args is None)
        with counting_changes():
            super().__init__(probs, logits, False if screened else validate_args)
        if screened:
            self._validate_parameter(validate_args, probs is None)
        # PyTorch keeps only the normalised row, whose rounding is what the formulas avoid.
        space, row = ("logits", logits) if probs is None else ("probs", probs)
        self._given: tuple[str, Tensor] = space, row.to(self._param.dtype, copy=True)  # type: ignore[union-attr]
        self._note(space, self._param)

    def _validate_parameter(self, validate_args: bool | None, of_logits: bool) -> None:
        """PyTorch's check, unless one look at the normalised row shows that it is needless."""
        del self._validate_args
        if validate_args or self._validate_args:
            test = holds_nan if of_logits else _has_no_share
            if is_foreign([self._param]) or look(test, self._param) is not False:
                theirs.Distribution.__init__(self, self._batch_shape, validate_args=validate_args)
        if validate_args:
            self._validate_args = validate_args

    def expand(self, batch_shape: Any, _instance: Any = None) -> Categorical:
        new = super().expand(batch_shape, self._get_checked_instance(Categorical, _instance))
        space, rows = given(self, clamp=False)
        new._given = space, rows.expand(new._param.shape)
        for each in vars(new).keys() & {"logits", "probs"}:
            new._note(each, vars(new)[each])
        return new  # type: ignore[no-any-return]

    def log_prob(self, value: TensorLike) -> Tensor:
        space, rows = given(self)
        if not isinstance(value, Tensor):  # a narrow dtype would round an index to another
            value = as_like(
                "value", value, torch.promote_types(rows.dtype, torch.float32), rows.device
            )
        if is_foreign((value, rows)):
            return super().log_prob(value)  # type: ignore[no-any-return]
        if self._validate_args and type(self) is not Categorical:
            self._validate_sample(value)
        direct = _of_classes(space, rows, value) if _one_class_each(rows, value) else None
        if direct is not None and is_finite(direct):
            return direct
        if self._validate_args and type(self) is Categorical:
            self._validate_sample(value)
        result = warn_if_saturated(self, _from_the_peak(space, rows, value))
        return result if direct is None else torch.where(direct.isfinite(), direct, result)

    def entropy(self) -> Tensor:
        space, rows = given(self)
        if is_foreign([rows]):
            return super().entropy()  # type: ignore[no-any-return]
        return entropy(rows, space=space, validate=False).to(rows.dtype)  # type: ignore[arg-type]


def _has_no_share(probs: Tensor) -> bool:
    return not (probs.numel() and probs.detach().min().item() > 0)


def _one_class_each(rows: Tensor, value: Tensor) -> bool:
    usual = rows.is_cpu and value.is_cpu and value.dtype == torch.int64
    return usual and has_values(rows) and value.shape == rows.shape[:-1]


@planned
def _of_classes(space: str, rows: Tensor, index: Tensor) -> Tensor:
    """One kernel for the usual case. A result that is not finite is left to `_from_the_peak`."""
    wide, held = wide_enough_to_index(rows), step(torch.clone, index)
    if space == "probs":
        found = apply("coins.categorical_of_class", [wide, held])
    else:
        loss = apply("classification.cross_entropy_of_class", [wide, 1.0, held], (0.0,))
        found = step(torch.rsub, loss, 0)  # minus 0 would print as -0
        if not look(are_classes, index, rows.shape[-1]):
            found = found.masked_fill((index < 0) | (index >= rows.shape[-1]), math.nan)
    return found if found.dtype == rows.dtype else step(Tensor.to, found, rows.dtype)


def _from_the_peak(space: str, rows: Tensor, value: Tensor) -> Tensor:
    """Each row is normalised once, at its peak, however many values are drawn from it."""
    peak = rows.argmax(-1)
    top = rows.gather(-1, peak.unsqueeze(-1)).squeeze(-1)
    wide = wide_enough_to_index(rows)
    if space == "logits":
        at_peak = -apply("classification.cross_entropy_of_class", [wide, 1.0, peak], (0.0,))
    else:
        at_peak = apply("coins.categorical_peak", [wide, top, peak])
    index = value.long().clamp(0, rows.shape[-1] - 1)
    entry, others = _entries(rows, index), (index != peak).to(at_peak.dtype)
    result = evaluate(f"coins.categorical_{space}_log_prob", entry, top, at_peak, others)
    result = result.masked_fill(index != value, -math.inf)
    return result.masked_fill(value != value, math.nan).to(rows.dtype)


def _entries(rows: Tensor, index: Tensor) -> Tensor:
    """Each index's entry of its row. The gradient is no larger than the rows are."""
    starts = torch.arange(0, rows.numel(), rows.shape[-1], device=rows.device)
    places = starts.reshape(rows.shape[:-1]) + index
    return rows.reshape(-1).gather(0, places.reshape(-1)).reshape(places.shape)


def _categorical(p: Any, q: Any) -> Tensor:
    (first, x), (second, y) = given(p), given(q)
    x, y = torch.broadcast_tensors(x, y)  # for PyTorch's error
    found = kl_divergence(x, y, space=(first, second), validate=False)  # type: ignore[arg-type]
    return found.to(torch.promote_types(x.dtype, y.dtype))


register_kl(Categorical, _categorical)
