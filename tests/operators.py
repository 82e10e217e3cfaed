"""The table of operators. It drives the generic tests and the benchmarks."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

import textbook
import torch

import torchlemma
from torchlemma.accuracy import hard_pairs, magnitudes
from torchlemma.runtime import apply


@dataclass(frozen=True)
class Operator:
    name: str
    function: Callable  # of its floating tensors
    exact: Callable  # the same from textbook.py, of one row or one entry of each
    smooth: tuple[Callable, ...]  # for each input, a map from normal noise into its domain
    hard: Callable  # dtype -> inputs from the difficult regions, samples along the first dimension
    rows: bool = True  # it reduces the last dimension; otherwise it is elementwise
    slack: bool = False  # its budget allows for the damage that rounding its inputs could do
    thorough: bool = False  # one of each shape also takes the slow tests: torch.compile, threads
    options: dict = field(default_factory=dict)

    def __repr__(self):
        return self.name

    @property
    def label(self):
        options = ", ".join(f"{name}={value!r}" for name, value in self.options.items())
        return f"`{self.name.split('-')[0]}`" + f" with {options}".replace("space=", "") * bool(
            options
        )

    def sample(self, *shape, dtype=torch.float64, device="cpu", seed=0):
        generator = torch.Generator().manual_seed(seed)
        noise = [torch.randn(shape, dtype=torch.float64, generator=generator) for _ in self.smooth]
        return [into(x).to(device, dtype) for into, x in zip(self.smooth, noise, strict=True)]


def _divergence(name, space, thorough=False, **options):
    arity = 1 if name == "entropy" else 2
    spaces = [space] * arity if isinstance(space, str) else space
    label = "-".join([name, *dict.fromkeys(spaces), *options])
    return Operator(
        label,
        partial(getattr(torchlemma, name), space=space, **options),
        partial(getattr(textbook, name), space=space, **options),
        tuple(torch.exp if each == "probs" else torch.positive for each in spaces),
        lambda dtype: _hard_rows(dtype, spaces),
        slack=len(set(spaces)) > 1,
        thorough=thorough,
        options={"space": space, **options},
    )


def _hard_rows(dtype, spaces):
    if len(set(spaces)) == 1:
        return hard_pairs(dtype, spaces[0], seed=1)[: len(spaces)]
    pair = hard_pairs(dtype, "probs", seed=1)
    return [x if space == "probs" else x.log() for x, space in zip(pair, spaces, strict=True)]


OPERATORS = [
    Operator(
        "softplus",
        lambda x: apply("softplus.softplus", [x]),
        textbook.softplus,
        (torch.positive,),
        lambda dtype: [magnitudes(dtype, seed=1)],
        rows=False,
        slack=True,
        thorough=True,
    ),
    _divergence("entropy", "logits"),
    _divergence("entropy", "probs", temperature=0.75, base=2),
    _divergence("kl_divergence", "logits", thorough=True),
    _divergence("kl_divergence", "logits", temperature=2.625, base=10),
    _divergence("kl_divergence", "probs"),
    _divergence("kl_divergence", "probs", temperature=1.375),
    _divergence("kl_divergence", ("probs", "logits")),
    _divergence("kl_divergence", ("logits", "probs")),
    _divergence("js_divergence", "logits"),
    _divergence("js_divergence", "logits", mixture=1e-6, rescale=True),
    _divergence("js_divergence", "probs", mixture=0.9, temperature=0.625, base=2),
    _divergence("js_divergence", ("probs", "logits")),
    _divergence("js_distance", "logits"),
    _divergence("js_distance", "probs", mixture=0.3),
    _divergence("js_distance", ("logits", "probs")),
]
