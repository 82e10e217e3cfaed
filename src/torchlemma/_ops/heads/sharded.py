"""Heads whose weights are DTensors."""

from __future__ import annotations

import math
import numbers
from typing import Any

import torch
from torch import Tensor
from torch.distributed.tensor import DTensor, Partial, Replicate, Shard

from ...runtime.autograd import needs_of
from ...runtime.team import Team
from ..sharding.placing import Placing, tensor_beside
from .chunks import chunk_size
from .request import Head, Request, floats, read, token_shape


class _Averaged(torch.autograd.Function):
    """Makes a sum of the ranks' gradients their mean. Not every back end can reduce to a mean."""

    @staticmethod
    def forward(_ctx: Any, x: DTensor) -> Tensor:
        return x.view_as(x)

    @staticmethod
    def backward(_ctx: Any, upstream: DTensor) -> Tensor:
        return upstream / upstream.device_mesh.size()


def gathered(head: Head) -> Head:
    """The whole weight and bias, for hidden states that are this rank's own.

    Their gradients are the mean over the ranks. That is FSDP's rule where the ranks have different
    tokens, and the plain gradient where they have the same, so nobody need say which it is.
    """

    def whole(x: Any) -> Any:
        if not isinstance(x, DTensor):
            return x
        shares = [Partial()] * x.device_mesh.ndim
        return _Averaged.apply(x).full_tensor(grad_placements=shares)

    return head._replace(weight=whole(head.weight), bias=whole(head.bias))


def _placing(heads: list[Head], mesh: Any) -> Placing:
    """Of the logits. A dimension of the mesh that cuts no tokens may cut the classes."""
    hidden = {f"{head.prefix}hidden": head.hidden for head in heads}
    shape = (*token_shape([head._replace(hidden=_outline(head.hidden)) for head in heads]), 1)
    cuts: list[int | None] = [None] * mesh.ndim
    for name, x in hidden.items():
        for m, d in enumerate(Placing.of(mesh, {name: x}).cuts):
            if d == x.ndim - 1:
                raise ValueError(f"{name} is sharded along its features; redistribute it")
            cuts[m] = cuts[m] if d is None else d + len(shape) - x.ndim
    classes = heads[0].weight.shape[0]
    for weight in (head.weight for head in heads if isinstance(head.weight, DTensor)):
        for m, placement in enumerate(weight.placements[: mesh.ndim]):
            if (
                cuts[m] is None
                and classes > 1
                and type(placement) is Shard
                and placement.dim % 2 == 0
            ):
                cuts[m] = len(shape) - 1
    return Placing(mesh, (*shape[:-1], classes), tuple(cuts))


def _outline(x: Tensor) -> Tensor:
    return torch.empty(x.shape, device="meta")


def _local(head: Head, logits: Placing) -> Head:
    """This rank's parts. Of tokens, classes and features, each is broadcast along what it lacks."""
    space, name = logits._replace(shape=(*logits.shape, head.weight.shape[1])), head.prefix
    classes = len(logits.shape) - 1
    wanted = [Shard(0) if d == classes else Replicate() for d in logits.cuts]

    def arranged(x: Any) -> Any:
        here = isinstance(x, DTensor) and x.device_mesh == logits.mesh
        return x.redistribute(logits.mesh, wanted) if here else x

    hidden = space.local(f"{name}hidden", head.hidden.unsqueeze(-2)).squeeze(-2)
    weight, bias = space.local(f"{name}weight", arranged(head.weight)), head.bias
    bias = bias if bias is None else logits.local(f"{name}bias", arranged(bias))
    return head._replace(hidden=hidden, weight=weight, bias=bias)


@torch.compiler.disable  # type: ignore[untyped-decorator]
def fulfil(request: Request) -> tuple[Tensor, ...]:
    """For hidden states that are a DTensor. So is the result."""
    like = next(head.hidden for head in request.heads if isinstance(head.hidden, DTensor))
    with Team(mesh := like.device_mesh) as team:
        heads = floats(request.heads)
        logits = _placing(heads, mesh)
        *tokens, classes = logits.shape
        by_token = logits.reduced([len(tokens)])
        options: dict[str, Any] = {}
        for field in ("mask", "temperature", "index", "token_weights"):
            name = request.label if field == "index" else field
            if (x := getattr(request, field)) is not None and (
                field == "index" or not isinstance(x, numbers.Real)
            ):
                options[field] = by_token.local(name, tensor_beside(name, x, like))
        if isinstance(request.token_count, DTensor):
            raise TypeError("token_count is a DTensor; it must be a plain one, from full_tensor()")
        team.begin(logits.shape, logits.cutting([len(tokens)]), logits.cuts)
        team.agree(
            [
                (x.shape, x.dtype, getattr(x, "placements", 0))
                for h in heads
                for x in h.named().values()
            ]
        )
        mine = logits.local("weight", torch.arange(classes, device=like.device))
        heads = [_local(head, logits) for head in heads]
        call = read(request._replace(**options), heads, classes, int(mine[:1].sum()))
        job, rows, needs = call.job, call.rows, needs_of(call.inputs)
        team.agree(
            (job._replace(backend=""), needs, rows.reduction, rows.validate, call.divisor is None)
        )
        kept = call.ones.bool() if rows.mask is None else rows.mask
        # The ranks that share rows must make the same chunks, however uneven their shards.
        if not team.is_common(kept.sum()):
            raise ValueError("ranks that hold parts of the same rows must mask the same tokens")
        team.agree("sweep")
        if team.sharing:
            share = math.ceil(classes / math.prod(group.size() for group in team.sharing))
            size = chunk_size(job, call.inputs, needs, share)
            call = call._replace(job=job._replace(chunk_size=size, merge=team.merge))
        others = [mesh.get_group(m) for m in by_token.cutting(range(len(tokens)))]
        if rows.reduction == "mean" and call.divisor is None:
            call = call._replace(divisor=team.add(kept.sum(), others))
        result = call.evaluate()
        call.check(result)
    if rows.reduction != "none":
        return (by_token.reduced(range(len(tokens))).whole(team.add(result, others)),)
    return tuple(map(by_token.whole, call.apart(result)))
