"""Copies of a distribution: moved to another dtype or device, or made fit to compute with."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import torch
from torch import Tensor
from torch import distributions as theirs
from torch.distributions.constraints import Constraint
from torch.distributions.transforms import _InverseTransform

from ._spaces import TwoSpaces, counting_changes
from ._values import is_lazy, moved

#: Our subclass of each of PyTorch's families.
OURS: dict[type, type] = {}
_PARTS = (theirs.Distribution, theirs.Transform, Constraint, torch.nn.Module)


def _is_parameter(part: Any, name: str) -> bool:
    with suppress(AttributeError, NotImplementedError):
        return name in part.arg_constraints
    return False


class _Copier:
    """Copies the objects inside a distribution, and converts its tensors. What is shared stays so.

    With `marks`, each distribution gets those attributes, and PyTorch's classes become ours.
    """

    def __init__(self, convert: Callable[[Tensor], Tensor] | None, marks: dict[str, Any]) -> None:
        self.convert, self.marks = convert, marks
        self.made: list[tuple[Any, Any]] = []

    def __call__(self, part: Any) -> Any:
        if type(part) in (list, tuple):
            return type(part)([self(item) for item in part])
        if type(part) is dict:
            return {name: self(item) for name, item in part.items()}
        if not isinstance(part, (Tensor, *_PARTS)):
            return part
        for old, new in self.made:
            if old is part:
                return new
        if not isinstance(part, Tensor):
            return self._object(part)
        self.made.append((part, part if self.convert is None else self.convert(part)))
        return self.made[-1][1]

    def _object(self, old: Any) -> Any:
        kind: Any = OURS.get(type(old), type(old)) if self.marks else type(old)
        new = object.__new__(kind)
        self.made.append((old, new))
        state = TwoSpaces.__getstate__(old) if isinstance(old, TwoSpaces) else {**vars(old)}
        # A cache may need another dtype than the parameters have.
        state = {k: x for k, x in state.items() if not is_lazy(old, k) or _is_parameter(old, k)}
        if isinstance(old, theirs.Transform):
            if "_cached_x_y" in state and self.convert is not None:
                state["_cached_x_y"] = None, None
            if not isinstance(old, _InverseTransform):
                state["_inv"] = None
        state = self(state)
        if isinstance(old, theirs.Distribution):
            state.update(self.marks)
        if isinstance(new, TwoSpaces):
            TwoSpaces.__setstate__(new, state)
        else:
            vars(new).update(state)
        if not self.marks:  # our class speaks for PyTorch's too
            ours: Any = next((OURS[base] for base in kind.__mro__ if base in OURS), None)
            if hasattr(ours, "_after_moving"):
                ours._after_moving(new)
        return new


def _copy(family: Any, device: Any, dtype: torch.dtype | None, marks: dict[str, Any]) -> Any:
    def convert(x: Tensor) -> Tensor:
        wanted = dtype if dtype is not None and x.is_floating_point() else x.dtype
        if wanted.itemsize < x.dtype.itemsize:  # only one of the devices may have float64
            x = x.to(wanted)
        return (x if device is None else moved(x, device)).to(wanted)

    with counting_changes():
        return _Copier(None if device is None and dtype is None else convert, marks)(family)


def to(self: Any, device: Any = None, dtype: torch.dtype | None = None) -> Any:
    """A copy on another device or in another dtype. Gradients flow back to the original.

    As for a tensor, a dtype may come first. What is inside moves too; integers keep their dtype.

    >>> D.Normal(0, 1).to(torch.float64).sf(30)
    tensor(4.9067e-198, dtype=torch.float64)
    """
    if isinstance(device, torch.dtype) and dtype is None:
        device, dtype = None, device
    if not (dtype is None or (isinstance(dtype, torch.dtype) and dtype.is_floating_point)):
        raise TypeError(f"dtype must be a floating-point torch.dtype or None, not {dtype!r}")
    return _copy(self, None if device is None else torch.device(device), dtype, {})


def is_unchecked(part: Any) -> bool:
    """Whether it needs no `unchecked` copy. That would also keep a transform's cache safe."""
    if type(part) in (list, tuple):
        return all(map(is_unchecked, part))
    if isinstance(part, _InverseTransform):
        return is_unchecked(part._inv)
    if isinstance(part, theirs.Distribution):
        plain = not (part._validate_args or type(part) in OURS)
    elif isinstance(part, theirs.Transform):
        plain = not part._cache_size
    else:
        return not isinstance(part, torch.nn.Module)
    return plain and all(is_unchecked(x) for name, x in vars(part).items() if name != "_inv")


def unchecked(
    family: Any, device: torch.device | None = None, dtype: torch.dtype | None = None, **marks: Any
) -> Any:
    """A copy that validates nothing, and has our formulas in place of PyTorch's."""
    return _copy(family, device, dtype, {"_validate_args": False, **marks})
