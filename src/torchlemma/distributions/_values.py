"""The one rule for what a distribution's methods take, and the call of a formula on it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.distributions import Distribution, Transform
from torch.distributions.transforms import _InverseTransform
from torch.distributions.utils import lazy_property

from .._ops.arguments import ORDINARY, TensorLike, as_like, under_autocast
from .._ops.elementwise import dtype_of
from ..runtime import apply_broadcasting, apply_small, has_values, held, planned

_ORDINARY = frozenset(ORDINARY)


def tensors_in(part: Any) -> Iterator[Tensor]:
    """The parameters of a distribution, and of the distributions and transforms inside it."""
    if isinstance(part, Tensor):
        yield part
    elif isinstance(part, list | tuple):
        for item in part:
            yield from tensors_in(item)
    elif isinstance(part, Distribution | Transform):
        inverse = isinstance(part, _InverseTransform)
        for name, item in vars(part).items():
            # A cache holds no parameter, and a transform's inverse leads back to it.
            cache = name == "_cached_x_y" or is_lazy(part, name)
            if not (cache or (name == "_inv" and not inverse)):
                yield from tensors_in(item)


def is_lazy(part: Any, name: str) -> bool:
    """Whether this attribute is made again if it is missing."""
    known = name in ("probs", "logits") or torch.compiler.is_compiling()
    return not known and isinstance(getattr(type(part), name, None), lazy_property)


def narrower(*dtypes: torch.dtype) -> torch.dtype:
    """The floating dtype with the fewest digits, or float64 if there is none."""
    found = torch.float64
    for dtype in dtypes:
        if dtype.is_floating_point and torch.finfo(dtype).eps > torch.finfo(found).eps:
            found = dtype
    return found


def device_of(tensors: Iterable[Tensor]) -> torch.device:
    return next((x.device for x in tensors if not x.is_cpu), torch.device("cpu"))


def as_value(value: TensorLike, parameters: Iterable[Tensor]) -> Tensor:
    """A tensor as it is, and anything else in the parameters' dtype and on their device."""
    if isinstance(value, Tensor):
        return value
    parameters = list(parameters)
    return as_like("value", value, dtype_of(parameters), device_of(parameters))


def is_foreign(tensors: Iterable[Tensor]) -> bool:
    """Whether one is of a subclass, whose operations are its own business."""
    return not torch.compiler.is_compiling() and not _ORDINARY.issuperset(map(type, tensors))


def moved(x: Tensor, device: torch.device) -> Tensor:
    if x.device == device or x.ndim or x.requires_grad or not (x.is_cpu and has_values(x)):
        return x.to(device)
    return torch.full((), x.item(), dtype=x.dtype, device=device)  # a copy to a GPU would sync


def require_real(tensors: Sequence[Tensor], device: torch.device) -> None:
    """And on this device, but for single numbers."""
    if any(x.ndim and x.device != device for x in tensors):
        places = sorted({str(x.device) for x in tensors})
        raise RuntimeError(f"the value and the parameters are on {places}; use one device")
    if any(x.is_complex() for x in tensors):
        raise TypeError("the value and the parameters must be real, not complex")


def evaluate(formula: str, *tensors: Tensor) -> Tensor:
    """An elementwise formula, with torch's rules for shapes, dtypes and devices."""
    found = apply_small(formula, tensors)
    return evaluate_any(formula, *tensors) if found is None else found


@planned
def evaluate_any(formula: str, *tensors: Tensor) -> Tensor:
    first = tensors[0]
    dtype = first.dtype
    if not all(x.dtype == dtype and x.device == first.device for x in tensors):
        dtype, device = dtype_of(tensors), device_of(tensors)
        require_real(tensors, device)
        tensors = tuple(moved(x, device) for x in tensors)
    if not all(x.is_floating_point() for x in tensors):
        require_real(tensors, tensors[0].device)
        dtype = dtype_of(tensors)
        wide = torch.promote_types(dtype, torch.float32)
        tensors = tuple(x if x.is_floating_point() else x.to(wide) for x in tensors)
    return apply_broadcasting(formula, held(tensors), under_autocast(dtype, tensors[0].device))
