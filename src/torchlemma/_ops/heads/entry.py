"""The way in, for all four heads."""

from __future__ import annotations

from torch import Tensor

from ..arguments import is_sharded, refuse_sharded
from .request import Request, floats, read


def fulfil(request: Request) -> tuple[Tensor, ...]:
    """The result, and the entropy if it is asked for."""
    if is_sharded(count := request.token_count):  # a sum over sharded tokens is partial
        request = request._replace(token_count=count.full_tensor())  # type: ignore[union-attr]
    if any(is_sharded(x) for head in request.heads for x in head.named().values()):
        from . import sharded  # DTensor takes a second to import

        if any(is_sharded(head.hidden) for head in request.heads):
            return sharded.fulfil(request)  # type: ignore[no-any-return]
        request = request._replace(heads=tuple(map(sharded.gathered, request.heads)))
    refuse_sharded({"token_weights": request.token_weights, request.label: request.index})
    heads = floats(request.heads)
    call = read(request, heads, heads[0].weight.shape[0])
    result = call.evaluate()
    call.check(result)
    return call.apart(result)
