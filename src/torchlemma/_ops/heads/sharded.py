"""Heads whose weights are DTensors."""

from __future__ import annotations

import math
import numbers
from typing import Any

import torch
from torch import Tensor
from torch.distributed.device_mesh import DeviceMesh
from torch.distributed.tensor import DTensor, Partial, Replicate, Shard

from ...runtime.autograd import needs_of
from ...runtime.team import Team
from ..sharding.placing import Placing, tensor_beside
from .chunks import chunk_size
from .request import Call, Head, Request, floats, read, token_shape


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


def _reaches_beyond(head: Head, mesh: DeviceMesh) -> bool:
    """Whether the weight's mesh has more dimensions, as when FSDP2 holds a tensor-parallel head."""
    return isinstance(head.weight, DTensor) and head.weight.device_mesh.ndim > mesh.ndim


def _placing(heads: list[Head], mesh: DeviceMesh) -> Placing:
    """Of the logits. A dimension of the mesh that cuts no tokens may cut the classes."""
    tokens, classes = token_shape(heads), heads[0].weight.shape[0]
    cuts: list[int | None] = [None] * mesh.ndim
    for head in heads:
        # A lone class would be taken for a dimension that broadcasts.
        if isinstance(head.weight, DTensor) and head.weight.device_mesh == mesh and classes > 1:
            for m, placement in enumerate(head.weight.placements):
                cuts[m] = len(tokens) if placement == Shard(0) else cuts[m]
    for name, hidden in ((f"{head.prefix}hidden", head.hidden) for head in heads):
        for m, d in enumerate(Placing.of(mesh, {name: hidden}).cuts):
            if d == hidden.ndim - 1:
                raise ValueError(f"{name} is sharded along its features; redistribute it")
            cuts[m] = cuts[m] if d is None else d + len(tokens) + 1 - hidden.ndim
    return Placing(mesh, (*tokens, classes), tuple(cuts))


def _local(head: Head, logits: Placing) -> Head:
    """This rank's parts. Of tokens, classes and features, each is broadcast along what it lacks."""
    space, name = logits._replace(shape=(*logits.shape, head.weight.shape[1])), head.prefix
    classes = len(logits.shape) - 1
    wanted = [Shard(0) if d == classes else Replicate() for d in logits.cuts]

    def arranged(x: Any) -> Any:
        here = isinstance(x, DTensor) and x.device_mesh == logits.mesh
        return x.redistribute(logits.mesh, wanted) if here else x

    # Under inference_mode, PyTorch takes no view of a DTensor that was made outside it.
    hidden = head.hidden.clone() if torch.is_inference_mode_enabled() else head.hidden
    hidden = space.local(f"{name}hidden", hidden.unsqueeze(-2)).squeeze(-2)
    weight, bias = space.local(f"{name}weight", arranged(head.weight)), head.bias
    bias = bias if bias is None else logits.local(f"{name}bias", arranged(bias))
    return head._replace(hidden=hidden, weight=weight, bias=bias)


def _for_these_tokens(request: Request, by_token: Placing, like: Tensor) -> Request:
    """With this rank's part of each argument that has a value for each token."""

    def local(name: str, x: Any) -> Any:
        return x if x is None else by_token.local(name, tensor_beside(name, x, like))

    heat = request.temperature
    return request._replace(
        mask=local("mask", request.mask),
        index=local(request.label, request.index),
        token_weights=local("token_weights", request.token_weights),
        temperature=heat if isinstance(heat, numbers.Real) else local("temperature", heat),
    )


def _in_step(call: Call, team: Team, kept: Tensor, classes: int) -> Call:
    """Ranks that hold parts of the same rows must make the same chunks of `kept` tokens."""
    job, rows, needs = call.job, call.rows, needs_of(call.inputs)
    team.agree(
        (job._replace(backend=""), needs, rows.reduction, rows.validate, call.divisor is None)
    )
    if not team.is_common(kept):
        raise ValueError("ranks that hold parts of the same rows must mask the same tokens")
    team.agree("sweep")
    if not team.sharing:
        return call
    share = math.ceil(classes / math.prod(group.size() for group in team.sharing))
    size = chunk_size(job, call.inputs, needs, share)
    return call._replace(job=job._replace(chunk_size=size, merge=team.merge))


@torch.compiler.disable  # type: ignore[untyped-decorator]
def fulfil(request: Request) -> tuple[Tensor, ...]:
    """For hidden states that are a DTensor. So is the result."""
    like = next(head.hidden for head in request.heads if isinstance(head.hidden, DTensor))
    with Team(mesh := like.device_mesh) as team:
        heads = floats(tuple(gathered(h) if _reaches_beyond(h, mesh) else h for h in request.heads))
        logits = _placing(heads, mesh)
        last, classes = len(logits.shape) - 1, logits.shape[-1]
        by_token = logits.reduced([last])
        request = _for_these_tokens(request, by_token, like)
        team.begin(logits.shape, logits.cutting([last]), logits.cuts)
        given = [x for head in heads for x in head.named().values()]
        team.agree([(x.shape, x.dtype, getattr(x, "placements", None)) for x in given])

        mine = logits.local("weight", torch.arange(classes, device=like.device))
        heads = [_local(head, logits) for head in heads]  # this may gather a weight
        call = read(request, heads, classes, int(mine[0]) if len(mine) else 0)
        kept = (call.ones.bool() if call.rows.mask is None else call.rows.mask).sum()
        call = _in_step(call, team, kept, classes)
        others = [mesh.get_group(m) for m in by_token.cutting(range(last))]
        if call.rows.reduction == "mean" and call.divisor is None:
            call = call._replace(divisor=team.add(kept, others))
        result = call.evaluate()
        call.check(result)
    if call.rows.reduction == "none":
        return tuple(map(by_token.whole, call.apart(result)))
    return (by_token.reduced(range(last)).whole(team.add(result, others)),)
