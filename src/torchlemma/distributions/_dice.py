"""Throws of a die. Each family keeps the row that it was given."""

from __future__ import annotations

import math
from typing import Any

import torch
from torch import Tensor
from torch import distributions as theirs
from torch.distributions.utils import lazy_property

from .._ops.arguments import TensorLike, are_classes, as_like, wide_enough_to_index
from .._ops.divergences import entropy, kl_divergence
from .._ops.softmax import log_softmax, logsumexp, softmax
from ..runtime import (
    apply,
    apply_small,
    has_values,
    holds_nan,
    is_finite,
    is_short,
    look,
    planned,
    step,
)
from ._adopted import adopt
from ._base import OPPOSITE, HasTails, register_kl
from ._coins import widened
from ._counts import Binomial, as_count, repeated
from ._mass import may_hold
from ._spaces import TwoSpaces, counting_changes, given, warn_if_saturated
from ._values import as_value, evaluate, is_foreign

__all__ = ["Categorical", "Multinomial", "OneHotCategorical", "OneHotCategoricalStraightThrough"]
#: The formula of one class of each row, its weight and its smoothing. That of logits is a loss.
_OF_CLASS = {
    "probs": ("dice.categorical_of_class", (), ()),
    "logits": ("classification.cross_entropy_of_class", (1.0,), (0.0,)),
}


@adopt
class Categorical(TwoSpaces, HasTails, theirs.Categorical):
    """``Categorical(probs, logits)``, with no clamp; see :doc:`/notebooks/dice`.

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
        self._given: tuple[str, Tensor] = space, _copy_as(row, self._param.dtype)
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
        value = _as_class(value, rows)
        if is_foreign((value, rows)):
            return super().log_prob(value)  # type: ignore[no-any-return]
        if self._validate_args and type(self) is not Categorical:
            self._validate_sample(value)
        direct = self._of_classes(space, rows, value) if _one_class_each(rows, value) else None
        if direct is not None and is_finite(direct):
            return direct
        if self._validate_args and type(self) is Categorical:
            self._validate_sample(value)
        result = warn_if_saturated(self, _from_the_peak(space, rows, value))
        return result if direct is None else torch.where(direct.isfinite(), direct, result)

    def _of_classes(self, space: str, rows: Tensor, index: Tensor) -> Tensor:
        """One kernel for the usual case. What is not finite is left to `_from_the_peak`."""
        name, numbers, settings = _OF_CLASS[space]
        private = "_given" in vars(self) and rows is self._given[1] and rows.is_contiguous()
        found = apply_small(name, (rows, index), numbers, settings, private)
        found = _of_any_size(space, rows, index) if found is None else found
        if space == "probs":
            return found
        if is_short(found) and min(found.tolist(), default=0) > 0:  # what is no class costs 0
            return -found
        found = torch.rsub(found, 0)  # minus 0 would print as -0
        if are_classes(index, rows.shape[-1]):
            return found
        return found.masked_fill((index < 0) | (index >= rows.shape[-1]), math.nan)

    def entropy(self) -> Tensor:
        space, rows = given(self)
        if is_foreign([rows]):
            return super().entropy()  # type: ignore[no-any-return]
        return entropy(rows, space=space, validate=False).to(rows.dtype)  # type: ignore[arg-type]

    def _at(self, method: str, value: TensorLike) -> Tensor:
        """A tail of the coin that says whether the class is above the value."""
        space, rows = given(self)
        (logs, weights), value = _shares(space, rows), _as_class(value, rows)
        value = value.to(logs.device, torch.promote_types(value.dtype, logs.dtype))
        above = torch.arange(logs.shape[-1], device=logs.device) > value.unsqueeze(-1)
        logs, above = torch.broadcast_tensors(logs, above)
        logit = logsumexp(logs, -1, mask=above) - logsumexp(logs, -1, mask=~above)
        tails = value.detach().clamp(0, 0).to(logs.dtype)  # a NaN stays
        found = evaluate(f"coins.bernoulli_logits_{method}", tails, logit)
        if weights is None:
            return found.to(rows.dtype)
        inside = ~above if "cdf" in method else above
        if method.startswith("log"):
            return log_with_empty(weights, inside.to(logs.dtype).log(), found).to(rows.dtype)
        other = evaluate(f"coins.bernoulli_logits_{OPPOSITE[method]}", tails, logit)
        gaps = torch.where(inside, other[..., None], -found[..., None])
        return with_empty(weights, gaps, found).to(rows.dtype)


def mixing_weights(dice: Any) -> tuple[Tensor, Tensor | None]:
    """`_shares`, with no clamp, in the die's dtype. The class may be PyTorch's."""
    space, rows = given(dice)
    if is_foreign([rows]):
        return dice.logits, None
    logs, weights = _shares(space, rows)
    return logs.to(rows.dtype), weights


def _shares(space: str, rows: Tensor) -> tuple[Tensor, Tensor | None]:
    """The log-probabilities of all classes, and their relative weights if one of those may be 0.

    A logarithm cannot carry the gradient in an empty class. `with_empty` adds that.
    """
    if space == "logits" or not may_hold(empty := rows == 0):
        return _log_shares(space, rows), None
    weights = widened(rows) / rows.detach().amax(-1, keepdim=True)
    return _log_shares(space, rows.masked_fill(empty, 0)), weights


def with_empty(weights: Tensor, gaps: Tensor, mean: Tensor) -> Tensor:
    """A mean over the classes, with its slopes in the empty ones, which exceed it by `gaps`."""
    from ..generated import intervals  # generated code loads on first use

    return _along_rows(intervals.with_empty, weights, gaps, mean)


def log_with_empty(weights: Tensor, logs: Tensor, log_mean: Tensor) -> Tensor:
    """The same for the logarithm of a mean, from the logarithms of its terms."""
    from ..generated import intervals

    return _along_rows(intervals.log_with_empty, weights, logs, log_mean)


def _along_rows(lemma: Any, weights: Tensor, each: Tensor, mean: Tensor) -> Tensor:
    wide = widened(mean)[..., None]
    found: Tensor = lemma(weights.to(wide.dtype), each.to(wide.dtype), wide)
    return found[..., 0].to(mean.dtype)


def _log_shares(space: str, rows: Tensor) -> Tensor:
    """In float32 at least."""
    rows = widened(rows)
    if space == "logits":
        return log_softmax(rows, -1)
    top, peak = rows.max(-1, keepdim=True)
    at_peak = apply("dice.categorical_peak", [rows, top.squeeze(-1), peak.squeeze(-1)])
    others = (torch.arange(rows.shape[-1], device=rows.device) != peak).to(rows.dtype)
    return evaluate("dice.categorical_probs_log_prob", rows, top, at_peak.unsqueeze(-1), others)


def _as_class(value: TensorLike, rows: Tensor) -> Tensor:
    if isinstance(value, Tensor):
        return value
    wide = torch.promote_types(rows.dtype, torch.float32)  # or an index could round to another
    return as_like("value", value, wide, rows.device)


def _copy_as(x: Any, dtype: torch.dtype) -> Tensor:
    return x.clone() if x.dtype == dtype else x.to(dtype)  # type: ignore[no-any-return]


def _has_no_share(probs: Tensor) -> bool:
    return not (probs.numel() and probs.detach().min().item() > 0)


def _one_class_each(rows: Tensor, value: Tensor) -> bool:
    usual = rows.is_cpu and value.is_cpu and value.dtype == torch.int64
    return usual and has_values(rows) and value.shape == rows.shape[:-1]


@planned
def _of_any_size(space: str, rows: Tensor, index: Tensor) -> Tensor:
    name, numbers, settings = _OF_CLASS[space]
    found = apply(name, [wide_enough_to_index(rows), *numbers, step(torch.clone, index)], settings)
    return found if found.dtype == rows.dtype else step(Tensor.to, found, rows.dtype)


def _from_the_peak(space: str, rows: Tensor, value: Tensor) -> Tensor:
    """Each row is normalised once, at its peak, however many values are drawn from it."""
    peak = rows.argmax(-1)
    top = rows.gather(-1, peak.unsqueeze(-1)).squeeze(-1)
    wide = wide_enough_to_index(rows)
    if space == "logits":
        at_peak = -apply("classification.cross_entropy_of_class", [wide, 1.0, peak], (0.0,))
    else:
        at_peak = apply("dice.categorical_peak", [wide, top, peak])
    index = value.long().clamp(0, rows.shape[-1] - 1)
    entry, others = _entries(rows, index), (index != peak).to(at_peak.dtype)
    result = evaluate(f"dice.categorical_{space}_log_prob", entry, top, at_peak, others)
    result = result.masked_fill(index != value, -math.inf)
    return result.masked_fill(value != value, math.nan).to(rows.dtype)


def _entries(rows: Tensor, index: Tensor) -> Tensor:
    """Each index's entry of its row. The gradient is no larger than the rows are."""
    starts = torch.arange(0, rows.numel(), rows.shape[-1], device=rows.device)
    places = starts.reshape(rows.shape[:-1]) + index
    return rows.reshape(-1).gather(0, places.reshape(-1)).reshape(places.shape)


@adopt
class OneHotCategorical(theirs.OneHotCategorical):
    """``OneHotCategorical(probs, logits)``: a :class:`Categorical` whose values are rows.

    Derived in :doc:`/notebooks/dice`.

    >>> D.OneHotCategorical(torch.tensor([1, 1e-12])).log_prob([0, 1])
    tensor(-27.6310)
    """

    def __init__(
        self,
        probs: Tensor | None = None,
        logits: Tensor | None = None,
        validate_args: bool | None = None,
    ) -> None:
        _around_a_die(self, probs, logits, validate_args)

    def expand(self, batch_shape: Any, _instance: Any = None) -> Any:
        return super().expand(batch_shape, self._get_checked_instance(OneHotCategorical, _instance))


@adopt
class OneHotCategoricalStraightThrough(theirs.OneHotCategoricalStraightThrough, OneHotCategorical):
    """A :class:`OneHotCategorical` whose ``rsample`` has the gradient of ``probs``.

    Derived in :doc:`/notebooks/dice`.

    >>> D.OneHotCategoricalStraightThrough(logits=torch.tensor([20.0, 0])).log_prob([1, 0])
    tensor(-2.0612e-09)
    """


@adopt
class Multinomial(theirs.Multinomial):
    """``Multinomial(total_count, probs, logits)``, with a derived ``log_prob``, entropy and KL.

    See :doc:`/notebooks/dice`.

    >>> D.Multinomial(10**7, torch.tensor([0.5, 0.5])).log_prob([5e6, 5e6])
    tensor(-8.2848)
    """

    def __init__(
        self,
        total_count: int = 1,
        probs: Tensor | None = None,
        logits: Tensor | None = None,
        validate_args: bool | None = None,
    ) -> None:
        if not isinstance(total_count, int):
            raise NotImplementedError("inhomogeneous total_count is not supported")
        if total_count < 0:
            raise ValueError(f"total_count must not be negative, but is {total_count}")
        self.total_count = total_count
        _around_a_die(self, probs, logits, validate_args)

    def expand(self, batch_shape: Any, _instance: Any = None) -> Any:
        return super().expand(batch_shape, self._get_checked_instance(Multinomial, _instance))

    @lazy_property
    def _binomial(self) -> Binomial:  # type: ignore[override]
        """Only PyTorch's `entropy` reads it."""
        return Binomial(self.total_count, self.probs, validate_args=False)

    def _given(self) -> tuple[str, Tensor]:
        if type(self).logits is not theirs.Multinomial.logits:  # a subclass has its own
            return "logits", self.logits
        return given(self._categorical)

    def log_prob(self, value: TensorLike) -> Tensor:
        space, rows = self._given()
        value = as_count(as_value(value, [rows]), rows)
        if is_foreign((value, rows)):
            return super().log_prob(value)  # type: ignore[no-any-return]
        if self._validate_args:
            self._validate_sample(value)
        found = evaluate(
            f"dice.multinomial_{space}_log_prob", *torch.broadcast_tensors(value, rows)
        )
        return warn_if_saturated(self._categorical, found)

    def entropy(self) -> Tensor:
        space, rows = self._given()
        if is_foreign([rows]):
            return super().entropy()  # type: ignore[no-any-return]
        n, logs = self.total_count, _log_shares(space, rows)
        logit = evaluate("dice.categorical_logit", logs)
        # Each class's counts, as far from their mean as they have any weight.
        width = min(n, 2 * math.ceil(5 * math.sqrt(n)) + 2)
        first = (n * logs.detach().exp() - width / 2).round().clamp(0, n - width)
        counts = first.unsqueeze(-1) + torch.arange(width + 1, device=rows.device)
        counts, throws = counts.clamp(max=n), torch.full_like(first, n)
        weights = evaluate(
            "counts.binomial_logits_log_prob", counts, throws.unsqueeze(-1), logit.unsqueeze(-1)
        )
        parts = apply("dice.multinomial_entropy", [softmax(weights, -1), counts, throws, logit])
        return parts.sum(-1)  # in float32 at least, as PyTorch's is


def _around_a_die(self: Any, probs: Any, logits: Any, validate_args: bool | None) -> None:
    """PyTorch's constructor, with our class inside, which has checked the row."""
    self._categorical = dice = Categorical(probs, logits, validate_args)
    own_rules = self.arg_constraints != dice.arg_constraints
    shapes = dice.batch_shape, dice.param_shape[-1:]
    theirs.Distribution.__init__(self, *shapes, validate_args if own_rules else False)
    self._validate_args = dice._validate_args


def _categorical(p: Any, q: Any) -> Tensor:
    (first, x), (second, y) = given(p), given(q)
    x, y = torch.broadcast_tensors(x, y)  # for PyTorch's error
    found = kl_divergence(x, y, space=(first, second), validate=False)  # type: ignore[arg-type]
    return found.to(torch.promote_types(x.dtype, y.dtype))


def _multinomial(p: Any, q: Any) -> Tensor:
    """Different numbers of throws have no outcome in common."""
    one = _categorical(p._categorical, q._categorical)
    total = repeated(torch.full_like(widened(one), p.total_count), one).to(one.dtype)
    return total if p.total_count == q.total_count else torch.full_like(total, math.inf)


register_kl(Categorical, _categorical)
for _family in (OneHotCategorical, OneHotCategoricalStraightThrough):
    register_kl(_family, lambda p, q: _categorical(p._categorical, q._categorical))
register_kl(Multinomial, _multinomial)
