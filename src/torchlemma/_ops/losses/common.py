"""What the drop-in losses share.

Which arguments are valid, and what dtype comes out, differs from loss to loss and from release to
release. So PyTorch itself is asked, on miniature tensors, once for each kind of call.
"""

from __future__ import annotations

import math
import numbers
import warnings
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

import torch
from torch import Tensor
from torch.nn import _reduction

from ...runtime import apply, held, step
from ...runtime.layout import TYPES
from ...runtime.modes import watch
from ..arguments import ORDINARY, broadcast, expand, has_shape
from ..means import weight_among

_PLAIN = (str, int, float)
_HALVES = (torch.float16, torch.bfloat16)
Described = tuple[torch.dtype, Sequence[int], torch.device, torch.layout]


def reduction_from(size_average: bool | None, reduce: bool | None, reduction: str) -> str:
    """The reduction, with PyTorch's warnings for the deprecated ways to name it."""
    if size_average is None and reduce is None and reduction != "elementwise_mean":
        return reduction
    if not torch.compiler.is_compiling():
        watch.note(None)  # a plan would skip the warning
    if size_average is not None or reduce is not None:
        return _reduction.legacy_get_string(size_average, reduce)
    _reduction.get_enum(reduction)
    return "mean"


def _is_ours(function: Callable[..., Tensor], described: Sequence[Described]) -> bool:
    dtypes = [dtype for dtype, *_ in described]
    if any(dtype.is_complex for dtype in dtypes):
        inexact = function is torch.nn.functional.l1_loss
    else:
        inexact = any(dtype.is_floating_point for dtype in dtypes)
    alike = all(d == described[0][2] and layout == torch.strided for _, _, d, layout in described)
    return inexact and alike


@lru_cache(maxsize=512)
def _probe(
    function: Callable[..., Tensor], key: tuple[Any, ...], _types: Any, autocast: bool
) -> torch.dtype | None:
    """The types are part of the cache's key, because 1, 1.0 and True are equal."""
    described = [argument for argument in key if isinstance(argument, tuple)]
    if not _is_ours(function, described):
        return None
    # Sizes keep their equalities, 0 its emptiness, and 1 its right to broadcast.
    sizes = sorted({0, 1, *(size for _, shape, *_ in described for size in shape)})

    on_cpu = described[0][2].type == "cpu"  # elsewhere, autocast widens what every loss is made of

    def miniature(dtype: torch.dtype, shape: Sequence[int], *_: Any) -> Tensor:
        dtype = torch.float32 if autocast and not on_cpu and dtype in _HALVES else dtype
        return torch.zeros([sizes.index(size) for size in shape], dtype=dtype, device="cpu")

    try:
        with (
            warnings.catch_warnings(action="ignore"),
            torch.autocast("cpu", enabled=autocast and on_cpu),
        ):
            dtype = function(*(miniature(*a) if isinstance(a, tuple) else a for a in key)).dtype
    except Exception:  # the real call will raise it again, about the real tensors
        return None
    return dtype if dtype.is_floating_point else None


def result_dtype(function: Callable[..., Tensor], *arguments: Any) -> torch.dtype | None:
    """The dtype of PyTorch's `function(*arguments)`, or None if that call should be made instead.

    That is so when it would raise, and when it has no rounding to improve on or no rule of ours to
    follow: integers throughout, complex numbers outside L1, or tensors that are on two devices,
    sparse, nested or of a subclass.
    """
    key: list[Any] = []
    for x in arguments:
        if x is None or isinstance(x, _PLAIN):
            key.append(x)
        elif type(x) in ORDINARY and not x.is_nested:
            key.append((x.dtype, x.shape, x.device, x.layout))
        elif isinstance(x, numbers.Real):
            key.append(int(x) if isinstance(x, numbers.Integral) else float(x))
        else:
            return None
    if torch.compiler.is_compiling() or torch._C._len_torch_dispatch_stack():
        if not _is_ours(function, [argument for argument in key if isinstance(argument, tuple)]):
            return None
        # Sizes may be symbols here. A compiler drops this call, since only its dtype is used.
        dtype = function(*(x.detach() if isinstance(x, Tensor) else x for x in arguments)).dtype
        return dtype if dtype.is_floating_point else None
    if torch._C._get_tracing_state():  # torch.jit.trace, whose exporters know only PyTorch's
        return None
    autocast = torch._C._is_any_autocast_enabled() and _is_autocast(arguments[0])
    return _probe(function, tuple(key), tuple(map(type, key)), autocast)


def _is_autocast(x: Any) -> bool:
    return isinstance(x, Tensor) and not x.is_meta and torch.is_autocast_enabled(x.device.type)


def _readable(x: Tensor) -> Tensor:
    """In a dtype that kernels read. An integer is rounded only once they know to what."""
    return x if x.dtype in TYPES else x.float() if x.is_floating_point() else x.long()


def evaluate(
    formula: str,
    elements: Sequence[Tensor | float | None],
    settings: tuple[float, ...],
    reduction: str,
    dtype: torch.dtype | None = None,
    *,
    rows: bool = False,
    labels: Tensor | None = None,
    divisor: int | None = None,
    kept: Tensor | None = None,
) -> Tensor:
    """A formula of broadcast tensors, reduced. None stands for a weight of 1.

    With `rows` it reduces the last dimension first, and `labels` has a value for each row.
    A mean divides by the number of values, unless it is given a `divisor`. It and a sum leave out
    the values where `kept` is False, which must not be all of them.
    """
    *elements, labels = held([*elements, labels], summed=reduction != "none")
    operands: list[Any] = [
        _readable(x) if isinstance(x, Tensor) else 1.0 if x is None else x for x in elements
    ]
    shape = operands[0].shape
    for x in elements:
        if isinstance(x, Tensor) and not has_shape(x, shape):
            tensors = {str(k): x for k, x in enumerate(operands) if isinstance(x, Tensor)}
            shape = broadcast(tensors)[0].shape
            for k, narrow in tensors.items():
                if not has_shape(narrow, shape):
                    operands[int(k)] = step(expand, k, narrow, shape)
            break
    count = operands[0].numel() // shape[-1] if rows else operands[0].numel()
    if labels is not None:
        labels = _readable(labels)
        whole = labels.ndim == len(shape) - 1 and labels.numel() == count
        operands.append(labels if whole else labels.expand(shape[:-1]))
    weight = None if reduction == "none" else 1.0
    if reduction == "mean" and kept is not None:
        weight = step(weight_among, kept)
    elif reduction == "mean":
        count = count if divisor is None else divisor
        if not count:
            return apply(formula, operands, settings, weight, 1, dtype) * math.nan
        weight = 1 / count
    return apply(formula, operands, settings, weight, 1, dtype, kept)
