"""The divergences and the statistics, when an argument is a DTensor."""

from __future__ import annotations

import math
import numbers
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.distributed.tensor import DTensor

from ...runtime.team import Team, gathered
from .. import arguments
from ..groups import Dims, read_dims, read_groups
from ..means import terms
from ..rows import Choice, Rows, classes_last, read_rows
from .placing import Placing, tensor_beside


def _explain(rows: Rows, team: Team) -> None:
    """A row's least and greatest entry on each rank have all the faults that the row has."""
    summaries = {}
    for name, x in rows.tensors.items():
        ends = x.new_full((2, *x.shape[:-1]), 0 if rows.spaces[name] == "probs" else -math.inf)
        if x.shape[-1]:
            ends = torch.stack([x.detach().amin(-1), x.detach().amax(-1)])
        for group in team.sharing:
            ends = gathered(ends.double(), group).flatten(0, 1)
        summaries[name] = ends.movedim(0, -1)
    rows._replace(tensors=summaries).explain()


@torch.compiler.disable  # type: ignore[untyped-decorator]
def divergence(
    choose: Callable[[], Choice],
    inputs: dict[str, Any],
    dim: int,
    space: Any,
    temperature: Any,
    base: float | None,
    mask: Any,
    reduction: str,
    validate: bool,
) -> Any:
    like = next(x for x in inputs.values() if isinstance(x, DTensor))
    with Team(like.device_mesh) as team:
        tensors = {name: tensor_beside(name, x, like) for name, x in inputs.items()}
        placing = Placing.of(like.device_mesh, tensors)
        dims = [arguments.as_dim(dim, len(placing.shape))]
        by_row = placing.reduced(dims)
        if mask is not None:
            mask = by_row.local("mask", tensor_beside("mask", mask, like))
        if not isinstance(temperature, numbers.Real):
            temperature = tensor_beside("temperature", temperature, like)
            temperature = by_row.local("temperature", temperature)
        parts = classes_last({name: placing.local(name, x) for name, x in tensors.items()}, dim)
        rows = read_rows(parts, space, temperature, base, mask, reduction, validate)
        call = (placing.cuts, dims, mask is None, reduction, rows.validate)
        team.begin(placing.shape, placing.cutting(dims), call)
        values = team.apply(*rows.call(choose()))
        values = values if placing.shape[dims[0] :][:1] != (0,) else values + math.nan
        # The ranks that share a row have the same values, so they all look into it, or none does.
        if rows.validate and values.isnan().any():
            _explain(rows, team)
    if reduction == "none":
        return by_row.whole(terms(values, rows.mask, "none"))
    every = range(len(by_row.shape))
    others = [placing.mesh.get_group(m) for m in by_row.cutting(every)]
    count: Tensor | int = math.prod(by_row.shape)
    if reduction == "mean" and rows.mask is not None:
        count = team.add(rows.mask.sum(), others)
    total = terms(values, rows.mask, reduction, count).sum()
    return by_row.reduced(every).whole(team.add(total, others))


@torch.compiler.disable  # type: ignore[untyped-decorator]
def statistic(
    compute: Any, keepdim: bool | None, input: Any, dim: Dims, mask: Any, nan: str, **how: Any
) -> tuple[Tensor, ...]:
    with Team(input.device_mesh) as team:
        placing = Placing.of(input.device_mesh, {"input": input})
        dims = sorted(read_dims(dim, input))
        if mask is not None:
            mask = placing.local("mask", tensor_beside("mask", mask, input))
        team.begin(placing.shape, placing.cutting(dims), (placing.cuts, dims, keepdim))
        groups = read_groups(placing.local("input", input), dim, mask, nan, **how)
        found = compute(groups._replace(team=team))
    result = placing if keepdim is None else placing.reduced(dims, keepdim)
    return tuple(map(result.whole, found))
