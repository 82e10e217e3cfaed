"""Describe tensors to the C++ driver. Its memory safety rests on the checks made here."""

from __future__ import annotations

import math
from array import array
from functools import lru_cache

import torch

from ..codegen.ir import Level

_NUMBER = 0
_TYPES = {torch.float16: 1, torch.bfloat16: 2, torch.float32: 3, torch.float64: 4}  # as in tiles.h

#: A tensor's dtype, shape and strides, or None for a number.
View = tuple[torch.dtype, tuple[int, ...], tuple[int, ...]] | None


def _merge(sizes: list[int], strides: list[list[int]]) -> list[tuple[int, list[int]]]:
    """As few dimensions as cover the same entries: (size, each operand's stride), outermost first."""
    dims = [(size, [each[d] for each in strides]) for d, size in enumerate(sizes) if size != 1]
    dims.sort(key=lambda dim: -max(dim[1]))
    merged: list[tuple[int, list[int]]] = []
    for size, steps in dims:
        if merged and merged[-1][1] == [size * step for step in steps]:
            size *= merged.pop()[0]
        merged.append((size, steps))
    return merged or [(1, [0] * len(strides))]


@lru_cache(maxsize=1024)
def describe(levels: tuple[Level, ...], views: tuple[View, ...]) -> tuple[array[int], str] | None:
    """The driver's layout and the struct format of its arguments; None if there is no work."""
    shape = next(view[1] for view in views if view)
    has_rows = Level.ROW in levels
    strides = []
    for level, view in zip(levels, views, strict=True):
        expected = shape if level == Level.ELEMENT else shape[:-1]
        if view and (view[1] != expected or view[0] not in _TYPES or (has_rows and not shape)):
            raise ValueError(f"expected floats of shape {tuple(expected)}, not {view[:2]}")
        strides.append([*(view[2] if view else ()), *[0] * len(shape)][: len(shape)])
    if has_rows:
        dims = _merge(list(shape[:-1]), strides)
        length, steps = shape[-1], [each[-1] for each in strides]
    else:  # entries are independent, so the innermost dimension in memory serves as the row
        *dims, (length, steps) = _merge(list(shape), strides)
        dims = dims or [(1, [0] * len(views))]
    if not math.prod(shape[:-1] if has_rows else shape):
        return None
    layout = [len(dims), length, *(size for size, _ in dims)]
    for k, view in enumerate(views):
        layout += [_TYPES[view[0]] if view else _NUMBER, steps[k], *(each[k] for _, each in dims)]
    return array("q", layout), "".join("Q" if view else "d" for view in views)
