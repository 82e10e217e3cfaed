"""What truncation, censoring and inflation share: arguments, shapes and printing."""

from __future__ import annotations

from typing import Any

import torch
from torch import Tensor
from torch import distributions as theirs

from .._ops.arguments import TensorLike, as_like
from .._ops.elementwise import dtype_of
from ._values import device_of, require_real, tensors_in


def _as_own(key: str, x: TensorLike, dtype: torch.dtype, device: torch.device) -> Tensor:
    if not isinstance(x, Tensor):
        return as_like(key, x, dtype, device)
    return x.to(device, x.dtype if x.is_floating_point() else dtype)


class Wrapper(theirs.Distribution):
    """A scalar base, and tensors of the wrapper's own that broadcast with its batch."""

    base_dist: Any
    _own: tuple[str, ...]

    def __init__(self, base: Any, given: dict[str, TensorLike], validate_args: bool | None) -> None:
        name = type(self).__name__
        if not isinstance(base, theirs.Distribution):
            raise TypeError(f"base must be a Distribution, not {type(base).__name__}")
        if base.event_shape:
            raise ValueError(
                f"base must be scalar, and has the event shape {tuple(base.event_shape)}; "
                f"put Independent around {name}, not inside it"
            )
        tensors = [*tensors_in(base), *(x for x in given.values() if isinstance(x, Tensor))]
        dtype, device = dtype_of(tensors), device_of(tensors)
        require_real(tensors, device)
        own = {key: _as_own(key, x, dtype, device) for key, x in given.items()}
        try:
            shape = torch.broadcast_shapes(base.batch_shape, *(x.shape for x in own.values()))
        except RuntimeError:
            shapes = " and ".join(f"{key} {tuple(x.shape)}" for key, x in own.items())
            raise ValueError(
                f"{shapes} must broadcast with the base's batch shape {tuple(base.batch_shape)}"
            ) from None
        self.base_dist = base if base.batch_shape == shape else base.expand(shape)
        self._own = (*own,)
        vars(self).update(own)
        super().__init__(shape, validate_args=validate_args)

    def _assigned(self, key: str, x: TensorLike) -> Tensor:
        tensors = [*tensors_in(self)]
        return _as_own(key, x, dtype_of(tensors), device_of(tensors))

    def expand(self, batch_shape: Any, _instance: Any = None) -> Any:
        family = next(each for each in type(self).__mro__ if each.__module__ == __package__)
        new, shape = self._get_checked_instance(family, _instance), torch.Size(batch_shape)
        new.base_dist, new._own = self.base_dist.expand(shape), self._own
        vars(new).update({key: getattr(self, key).expand(shape) for key in self._own})
        theirs.Distribution.__init__(new, shape, validate_args=False)
        new._validate_args = self._validate_args
        return new

    def __repr__(self) -> str:
        own = {key: getattr(self, key) for key in self._own}
        shown = [f"{key}: {x if x.numel() == 1 else x.size()}" for key, x in own.items()]
        return f"{type(self).__name__}({self.base_dist}, {', '.join(shown)})"
