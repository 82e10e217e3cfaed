"""Seeded random programs: whatever works with PyTorch's function must work with ours."""

import random
from contextlib import nullcontext
from functools import partial
from typing import NamedTuple

import pytest
import torch
from random_calls import FAMILIES, LOSSES, WHOLE, draw
from torch.utils.checkpoint import checkpoint

import torchlemma.distributions
import torchlemma.functional

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
OURS = torchlemma.functional, torchlemma.distributions
THEIRS = torch.nn.functional, torch.distributions
CONTEXTS = {
    "no_grad": torch.no_grad,
    "inference_mode": torch.inference_mode,
    "autocast": partial(torch.autocast, "cpu", torch.bfloat16),
    "offloaded": torch.autograd.graph.save_on_cpu,
}
MODES = [*CONTEXTS, "checkpoint", "create_graph", "retain_graph", *["plain"] * 4]


class Given(NamedTuple):
    """How a program makes one tensor, and whether it changes it before backward."""

    dtype: torch.dtype
    learnt: bool
    inferred: bool
    strided: bool
    changed: bool

    @classmethod
    def draw(cls, rng, kind, dtype, mode):
        if kind == "class" or (kind in WHOLE and rng.random() < 0.25):
            dtype = torch.int64
        learnt = dtype.is_floating_point and kind != "tosses"
        learnt &= rng.random() < (0.2 if kind in WHOLE else 0.7)
        inferred = not learnt and rng.random() < 0.3
        # A sum's forward keeps enough for one ordinary backward.
        changed = not inferred and mode in ("plain", "autocast") and rng.random() < 0.3
        return cls(dtype, learnt, inferred, rng.random() < 0.2, changed)

    def make(self, x):
        """The leaf, and what the call is given."""
        with torch.inference_mode(self.inferred):
            leaf = x.to(self.dtype, copy=True).requires_grad_(self.learnt)
            spread = torch.stack([leaf, leaf], -1)[..., 0] if self.strided else leaf.clone()
        return leaf, spread


def run(function, modules, tensors, ways, mode="plain"):
    """The value, and the gradient in each learnt tensor."""
    leaves, given = zip(*map(Given.make, ways, tensors), strict=True)
    call = partial(function, *modules)
    with CONTEXTS.get(mode, nullcontext)():
        value = (
            checkpoint(call, *given, use_reentrant=False) if mode == "checkpoint" else call(*given)
        )
    result = value.detach().clone()
    for x, way in zip(given, ways, strict=True):
        if way.changed:
            x.mul_(3)
    learnt = [x for x in leaves if x.requires_grad]
    if not value.requires_grad:
        return [result, *[None] * len(learnt)]
    upstream = (torch.arange(value.numel()) % 4 * -0.5 + 1).reshape(value.shape).to(value)
    gradients = partial(torch.autograd.grad, value, learnt, upstream, allow_unused=True)
    if mode == "retain_graph":
        gradients(retain_graph=True)
    return [result, *gradients(create_graph=mode == "create_graph")]


def exactly(function, kinds, tensors, ways, rng):
    """PyTorch's results in float64, each with what nudging the inputs does to it."""
    wide = [
        Given(torch.int64 if kind == "class" else torch.float64, way.learnt, False, False, False)
        for kind, way in zip(kinds, ways, strict=True)
    ]
    centre, slack = run(function, THEIRS, tensors, wide), [0.0] * (1 + len(ways))
    for k in [k for k, kind in enumerate(kinds) if kind not in WHOLE] * 2:
        signs = torch.tensor([rng.choice((-1, 1)) for _ in range(tensors[k].numel())]).double()
        nudged = [*tensors]
        nudged[k] = tensors[k] * (1 + 1e-9 * signs.reshape(tensors[k].shape))
        for r, (a, b) in enumerate(zip(centre, run(function, THEIRS, nudged, wide), strict=True)):
            slack[r] += 0 if a is None else (a - b).nan_to_num(0, 0, 0).norm() / 1e-9
    # A gradient that cancels to nothing is judged by the others, as the accuracy page says.
    others = sum(x.norm() for x in centre if x is not None)
    return [
        (x, others if x is not None and x.norm() < 1e-12 else s)
        for x, s in zip(centre, slack, strict=False)
    ]


def compare(name, seed):
    """Whether PyTorch ran the program that this seed draws."""
    rng = random.Random(f"{name} {seed}")
    words, function, drawn = draw(rng, name)
    kinds, mode = [kind for kind, _ in drawn], rng.choice(MODES)
    dtype = rng.choice([torch.float32] * 4 + [torch.float64, torch.bfloat16])
    ways = [Given.draw(rng, kind, dtype, mode) for kind in kinds]
    tensors = [x.to(dtype).double() for _, x in drawn]
    try:
        theirs = run(function, THEIRS, tensors, ways, mode)
        exact = exactly(function, kinds, tensors, ways, rng)
    except (RuntimeError, ValueError, TypeError, IndexError):
        return False
    try:
        for _ in range(2):  # the second call follows the first one's plan
            ours = run(function, OURS, tensors, ways, mode)
            for found, usual, (wanted, slack) in zip(ours, theirs, exact, strict=True):
                if usual is not None:
                    check(found, usual, wanted, slack, dtype)
    except Exception as error:
        shapes = [tuple(x.shape) for x in tensors]
        error.add_note(f"seed {seed}: {words}, {mode}, {kinds}, {shapes}, {ways}")
        raise
    return True


def check(found, usual, wanted, slack, dtype):
    assert found is not None, "no gradient"
    assert (found.shape, found.dtype) == (usual.shape, usual.dtype)
    if torch.allclose(found, usual, 0, 0, equal_nan=True):  # as in a family that is not derived
        return
    finite = wanted.to(found.dtype).isfinite()
    assert found[finite].isfinite().all()
    # The judge is PyTorch's float64, which loses digits of its own.
    budget = {torch.bfloat16: 2**-6, torch.float32: 100 * 2**-23, torch.float64: 1e-9}[dtype]
    error = (found.double() - wanted)[finite].norm()
    assert error <= budget * (wanted[finite].norm() + slack) + 1e-13


@pytest.mark.parametrize("name", [*LOSSES, *FAMILIES])
@pytest.mark.sampled(when=lambda name, place: place == "torch" or name == "l1_loss")
def test_what_works_with_pytorch_works_with_ours(name, place):
    if place.type != "cpu":
        pytest.skip("these programs make their tensors on the CPU")
    assert sum(compare(name, seed) for seed in range(40)) >= 5
