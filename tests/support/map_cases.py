"""The maps from rows to rows, and their hard inputs. They drive tests and benchmarks."""

import math
from functools import cache, partial
from typing import NamedTuple

import maps
import torch
import torch.nn.functional as theirs

import torchlemma
from torchlemma import layers
from torchlemma.accuracy import hard_pairs, hard_samples

KEPT = torch.tensor([True, False, True, True, False])


class Map(NamedTuple):
    function: object  # of rows, and then of its parameters
    exact: object
    peer: object
    origin: object = list  # from where its budget measures a row
    parameters: int = 0


def of_logits(name, origin=list):
    ours, peer = (partial(getattr(module, name), dim=-1) for module in (torchlemma, torch))
    return Map(ours, getattr(maps, name), peer, origin)


def layer(name, parameters, origin=list):
    def call(module, x, *rest):
        return getattr(module, name)(x, x.shape[-1:], *rest, eps=1e-5)

    return Map(
        partial(call, layers), getattr(maps, name), partial(call, theirs), origin, parameters
    )


def unit(p):
    ours, peer = (partial(module.normalize, p=p, dim=-1) for module in (layers, theirs))
    return Map(ours, partial(maps.normalize, p=p), peer)


MAPS = {
    "softmax": of_logits("softmax", maps.from_peak),
    "log_softmax": of_logits("log_softmax", maps.from_peak),
    "layer_norm": layer("layer_norm", 2, maps.centred),
    "bare_layer_norm": layer("layer_norm", 0, maps.centred),
    "rms_norm": layer("rms_norm", 1),
    "normalize": unit(2),
    "normalize_1": unit(1),
    "normalize_3": unit(3),
}
LABELS = {
    "bare_layer_norm": "`layer_norm` no weight",
    **{f"normalize_{p}": f"`normalize` p={p}" for p in (1, 3)},
}
MASKED = {
    f"masked_{name}": Map(
        lambda x, name=name: getattr(torchlemma, name)(x, -1, mask=KEPT.to(x.device)).exp(),
        None,
        lambda x, name=name: getattr(torch, name)(x.where(KEPT, -math.inf), -1).exp(),
    )
    for name in ("softmax", "log_softmax")
}
EVERY = MAPS | MASKED


def sample(name, *shape, dtype=torch.float64, device="cpu", seed=0):
    generator = torch.Generator().manual_seed(seed)
    shapes = [shape, *[shape[-1:]] * EVERY[name].parameters]
    return [torch.randn(each, generator=generator).to(device, dtype) for each in shapes]


def hard_rows(name, dtype, length):
    if "softmax" in name:
        return hard_pairs(dtype, length=length, seed=1)[0]
    spiked = torch.linspace(1, 2, length, dtype=dtype).repeat(4, 1)
    spiked[:, 0] = torch.tensor([1e3, -1e6, 1e12, 0])
    return torch.cat([hard_samples(dtype, length, seed=1)[:-5], spiked, 7 + 0 * spiked[:1]])


def hard_upstreams(x):
    """In turn: noise, one entry at the largest, and each direction that a function cannot feel."""
    noise = torch.randn(x.shape, generator=torch.Generator().manual_seed(0), dtype=x.dtype)
    largest = (x.abs() == x.abs().amax(-1, True)) | (x == x.amax(-1, True))
    kinds = [noise, largest.to(x.dtype), 0.1 + 0 * noise, x / x.abs().amax(-1, True), x.softmax(-1)]
    return torch.stack([*kinds, 1 + 1e-6 * noise])[torch.arange(len(x)) % 6, torch.arange(len(x))]


@cache
def hard(name, dtype, length):
    x = hard_rows(name, dtype, length)
    inputs = [x, *sample(name, *x.shape, dtype=dtype)[1:]]
    upstream, each = hard_upstreams(x), [y.expand_as(x) for y in inputs]
    return upstream, each, maps.expected(MAPS[name].exact, upstream, each, MAPS[name].origin)


def hard_errors(name, dtype, length, place="cpu", function=None):
    """In eps, for each hard row: of the value and of each gradient, which has that row's own."""
    upstream, inputs, lines = hard(name, dtype, length)
    call = function = function or MAPS[name].function
    if len(inputs) > 1:
        upstream, inputs, lines = upstream[::2], [x[::2] for x in inputs], lines[::2]

        def call(*xs):
            return torch.stack([*map(function, *xs)])

    inputs = [x.to(place) for x in inputs]
    return maps.errors(call, upstream.to(place), inputs, lines, each_entry="softmax" in name)
