"""From DTensors to this rank's parts of them, and back. Nothing here communicates going forward."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.distributed.device_mesh import DeviceMesh
from torch.distributed.tensor import DTensor, Partial, Placement, Replicate, Shard

from .. import arguments


def tensor_beside(name: str, value: Any, like: Tensor) -> Tensor:
    """A list or an array, as it would be read beside a plain tensor."""
    if isinstance(value, Tensor):
        return value.to(like.device) if name == "temperature" and not value.ndim else value
    if name in ("mask", "index", "target"):
        return arguments.as_tensor(name, value).to(like.device)
    beside = torch.empty(0, dtype=like.dtype, device=like.device)
    return arguments.as_floats({"": beside, name: value})[1]


def _cuts(name: str, x: DTensor, ndim: int) -> list[int | None]:
    for placement in x.placements:
        if type(placement) not in (Shard, Replicate):
            raise ValueError(
                f"{name} has the placement {placement!r}; redistribute it to Shard or Replicate"
            )
    return [p.dim % x.ndim + ndim - x.ndim if isinstance(p, Shard) else None for p in x.placements]


class Placing(NamedTuple):
    """A tensor's whole shape, and the dimension of it that each dimension of the mesh cuts."""

    mesh: DeviceMesh
    shape: tuple[int, ...]
    cuts: tuple[int | None, ...]

    @classmethod
    def of(cls, mesh: DeviceMesh, tensors: Mapping[str, Tensor]) -> Placing:
        """Of these tensors, broadcast together."""
        shapes = {name: torch.empty(x.shape, device="meta") for name, x in tensors.items()}
        shape = tuple(arguments.broadcast(shapes)[0].shape)
        each = [_cuts(n, x, len(shape)) for n, x in tensors.items() if isinstance(x, DTensor)]
        cuts = [next((d for d in ds if d is not None), None) for ds in zip(*each, strict=False)]
        return cls(mesh, shape, tuple(cuts))

    def reduced(self, dims: Sequence[int], keepdim: bool = False) -> Placing:
        kept = [d for d in range(len(self.shape)) if keepdim or d not in dims]
        cuts = [None if d is None or d in dims else kept.index(d) for d in self.cuts]
        return Placing(self.mesh, tuple(1 if d in dims else self.shape[d] for d in kept), (*cuts,))

    def cutting(self, dims: Sequence[int]) -> list[int]:
        """The dimensions of the mesh that cut any of these."""
        return [m for m, d in enumerate(self.cuts) if d in dims and self.mesh.size(m) > 1]

    def local(self, name: str, x: Tensor) -> Tensor:
        """This rank's part of what broadcasts to the shape. A plain tensor counts as replicated."""
        arguments.expand(name, torch.empty(x.shape, device="meta"), self.shape)
        if not isinstance(x, DTensor):
            if x.device.type != self.mesh.device_type:
                raise ValueError(f"{name} is on {x.device}; move it to {self.mesh.device_type}")
            x = DTensor.from_local(x, self.mesh, [Replicate()] * self.mesh.ndim, run_check=False)
        if x.device_mesh != self.mesh:
            raise ValueError(f"{name} is on another device mesh; all must be on {self.mesh}")
        wanted: list[Placement] = []
        gradient: list[Placement] = []
        for d, given in zip(self.cuts, _cuts(name, x, len(self.shape)), strict=True):
            own = -1 if d is None else d - len(self.shape) + x.ndim
            spans = d is not None and own >= 0 and x.shape[own] == self.shape[d]
            wanted.append(Shard(own) if spans else Replicate())
            gradient.append(wanted[-1] if spans or d is None else Partial())
            if given is not None and not (spans and given == d):
                raise ValueError(
                    f"{name} is placed as {x.placements}, unlike the other arguments, and would "
                    "have to be sent between ranks; shard them alike, or replicate it"
                )
        if tuple(wanted) != x.placements:
            x = x.redistribute(self.mesh, wanted)
        return x.to_local(grad_placements=gradient)

    def whole(self, local: Tensor) -> Any:
        placements = [Replicate() if d is None else Shard(d) for d in self.cuts]
        like = torch.empty(self.shape, device="meta")
        options: Any = {"run_check": False, "shape": like.shape, "stride": like.stride()}
        return DTensor.from_local(local.contiguous(), self.mesh, placements, **options)
