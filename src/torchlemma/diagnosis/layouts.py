"""How the arguments of each kind of function fall into rows.

A layout gives the arguments that change for a sample, in which the rows lie along dimension 0.
"""

from __future__ import annotations

from collections.abc import Callable

import torch
from torch import Tensor

from .calls import Arguments, Call
from .samples import CannotCheck, Rows, along, shortened

Layout = Callable[[Call], Arguments]


def entries(call: Call) -> Arguments:
    return {name: Rows(x) for name, x in call.arguments.items() if isinstance(x, Tensor)}


def gaussian(call: Call) -> Arguments:
    """A variance may lack the last dimension."""
    var, shape = call["var"], call["input"].shape
    if isinstance(var, Tensor) and var.shape == shape[:-1] != shape:
        return entries(call) | {"var": Rows(var[..., None])}
    return entries(call)


def vectors(call: Call) -> Arguments:
    """Along the last dimension, but for a label of a pair."""
    if call.arguments.get("distance_function") is not None:
        raise CannotCheck("it has a distance_function, which is not called twice")
    found = {name: Rows(torch.atleast_1d(x.tensor), 1) for name, x in entries(call).items()}
    return found | ({"target": Rows(call["target"])} if "input2" in found else {})


def classes(call: Call) -> Arguments:
    x, target = call["input"], call["target"]
    dim = min(x.ndim - 1, 1)
    if target.is_floating_point():
        return {"input": along(x, dim), "target": along(target, dim)}
    return {"input": along(x, dim), "target": Rows(target.reshape(along(x, dim).batch))}


def head(call: Call) -> Arguments:
    if call["linear_weight"].ndim > 2 or call["options"] is not None:
        raise CannotCheck("it has options, or a weight of more than two dimensions")
    return classes(call)


def dim_of(call: Call) -> int:
    """The old default of a softmax too."""
    dim: int | None = call["dim"]
    return int(call["input"].ndim not in (0, 1, 3)) if dim is None else dim


def one_dim(call: Call) -> Arguments:
    tensors = {name: x.tensor for name, x in entries(call).items()}
    pairs = zip(tensors, torch.broadcast_tensors(*tensors.values()), strict=True)
    found = {name: along(torch.atleast_1d(x), dim_of(call)) for name, x in pairs}
    own = next(iter(found.values())).own
    return found | {"dim": -1 if own == 1 else tuple(range(-own, 0))}


def groups(call: Call) -> Arguments:
    """Of a statistic, over some dimensions or all."""
    x, dim, changes = torch.atleast_1d(call["input"]), call["dim"], {}
    if isinstance(dim, bool):
        dim, changes = None, {"unbiased": dim}
    rows = shortened(along(x, range(x.ndim) if dim in (None, (), []) else dim))
    given = call.arguments | changes
    if "correction" in given:
        lacking = given["correction"] or (given["correction"] is None and given["unbiased"] != 0)
        if rows.row.numel() <= lacking:
            raise CannotCheck("it has no degrees of freedom")
    return changes | {"input": rows, "dim": tuple(range(-rows.own, 0))}


def normalized(call: Call) -> Arguments:
    shape = call["normalized_shape"]
    return {"input": Rows(call["input"], 1 if isinstance(shape, int) else len(shape))}
