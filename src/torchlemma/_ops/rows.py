"""What every function of distributions does around its formula: shapes, masks and checks."""

from __future__ import annotations

import math
import numbers
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Literal, NamedTuple

from torch import Tensor

from ..runtime import apply, can_look, holds_nan, look
from ..runtime.operator import Operand, working_dtype
from . import arguments
from .arguments import TensorLike
from .means import REDUCTIONS, reduced, reducing

Space = Literal["logits", "probs"]

_COLDEST, _HOTTEST = 1e-12, 1e12  # the gradients divide by its square, and need room for that
_ALLOWED = f"it must be positive, from {_COLDEST:g} to {_HOTTEST:g}"


class Choice(NamedTuple):
    """A formula as "topic.function", its own settings, and the order in which it takes the rows."""

    formula: str
    settings: tuple[float, ...] = ()
    order: str = "pq"


class Rows(NamedTuple):
    """Checked arguments, with the classes along the last dimension."""

    tensors: dict[str, Tensor]
    spaces: dict[str, str]
    temperature: Operand
    base: float
    mask: Tensor | None
    reduction: str
    validate: bool
    #: Rows that the caller has made NaN, why, and the error to raise for them.
    faults: Sequence[tuple[Tensor, str, type[Exception]]] = ()

    def call(self, choice: Choice, *labels: Tensor) -> tuple[str, list[Operand], tuple[float, ...]]:
        """The arguments of `apply`, for the variant of the formula that reads these spaces."""
        names = [name for name in choice.order if name in self.tensors]
        variant = "_".join([choice.formula, *(self.spaces[name] for name in names)])
        operands = [*(self.tensors[name] for name in names), *labels, self.temperature]
        return variant, operands, (*choice.settings, self.base)

    def evaluate(self, choice: Choice) -> Tensor:
        *rows, classes = self.tensors["p"].shape
        if not classes:
            return self.finish(apply(*self.call(choice)))
        return self.checked(
            reducing(*self.call(choice), math.prod(rows), self.mask, self.reduction)
        )

    def finish(self, values: Tensor) -> Tensor:
        """From a value for each row to the result."""
        if not self.tensors["p"].shape[-1]:  # with no entries, none could carry the NaN
            values = values + math.nan
        return self.checked(reduced(values, self.mask, self.reduction))

    def checked(self, result: Tensor) -> Tensor:
        # A row that is no distribution comes out as NaN, so good input costs one look at a sum.
        if self.validate and look(holds_nan, result):
            self.explain()
        return result

    def explain(self) -> None:
        for rows, fault, kind in self.faults:
            arguments.refuse_rows(rows, self.mask, fault, kind)
        for name, x in self.tensors.items():
            for rows, fault in _faults(x.detach(), self.spaces[name]):
                arguments.refuse_rows(rows, self.mask, f"{name} {fault}", ValueError)


def _faults(x: Tensor, space: str) -> Iterator[tuple[Tensor, str]]:
    """The rows that are no distribution, for each way of not being one."""
    if not x.shape[-1]:
        yield x.all(-1), "has no entries along dim, so it is no distribution"
    elif space == "probs":
        yield (x < 0).any(-1), "has negative entries; for log-probabilities pass space='logits'"
        yield (x == 0).all(-1), "has a row of zeros, which is no distribution"
    else:
        yield (x == -math.inf).all(-1), "has a row that is all -inf, which is no distribution"


def _spaces(space: Any, names: list[str]) -> dict[str, str]:
    spaces = space if isinstance(space, tuple | list) and len(names) > 1 else [space] * len(names)
    if len(spaces) != len(names):
        raise ValueError(
            f"space is {space!r}; it must be one word, or a pair: one for p, one for q"
        )
    for each in spaces:
        arguments.check_choice("space", each, ("logits", "probs"))
    return dict(zip(names, spaces, strict=True))


def _temperature(value: TensorLike, rows: list[Tensor], validate: bool) -> Operand:
    if isinstance(value, float | numbers.Real):
        value = arguments.as_number("temperature", value)
        if not _COLDEST <= value <= _HOTTEST:
            raise ValueError(f"temperature is {value}; {_ALLOWED}")
        return value  # type: ignore[no-any-return]
    arguments.refuse_sharded({"temperature": value})
    if isinstance(value, Tensor) and value.ndim == 0:
        value = value.to(rows[0].device)
    dtype = working_dtype(rows)
    _, value = arguments.as_floats({"p": rows[0].new_empty(0, dtype=dtype), "temperature": value})
    value = value.to(dtype)
    bad = (value < _COLDEST) | (value > _HOTTEST)
    if validate and can_look(bad) and bad.any():
        raise ValueError(f"temperature holds {value[bad].flatten()[0].item()}; {_ALLOWED}")
    return arguments.expand("temperature", value.masked_fill(bad, math.nan), rows[0].shape[:-1])


def classes_last(inputs: Mapping[str, TensorLike], dim: int) -> dict[str, Tensor]:
    """The inputs as floats of one shape, with `dim` moved to the end."""
    rows = arguments.broadcast(dict(zip(inputs, arguments.as_floats(inputs), strict=True)))
    ndim = rows[0].ndim
    dim = arguments.as_dim(dim, ndim)
    if dim != ndim - 1:
        rows = [x.movedim(dim, -1) if ndim else x.unsqueeze(0) for x in rows]
    return dict(zip(inputs, rows, strict=True))


def read_rows(
    tensors: dict[str, Tensor],
    space: Any,
    temperature: TensorLike,
    base: float | None,
    mask: TensorLike | None,
    reduction: str,
    validate: bool,
) -> Rows:
    """Check the options, for tensors such as `classes_last` gives."""
    spaces, rows = _spaces(space, list(tensors)), list(tensors.values())
    arguments.check_choice("reduction", reduction, REDUCTIONS)
    validate = arguments.as_flag("validate", validate)
    base = math.e if base is None else arguments.as_number("base", base)
    if not 1 < base < math.inf:
        raise ValueError(f"base is {base}; it must be above 1: 2 for bits, or None for nats")
    if mask is not None:
        mask = arguments.as_mask(mask, rows[0].shape[:-1], rows[0].device, validate)
    temperature = _temperature(temperature, rows, validate)
    return Rows(tensors, spaces, temperature, base, mask, reduction, validate)
