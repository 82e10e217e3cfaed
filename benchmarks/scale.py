"""The functions for language models: their speed, their memory, and what crosses ranks."""

import math
import time
from functools import partial

import peers
import torch
import torch.nn.functional as F
from divergences import VOCABULARY
from measure import (
    COMPARED,
    compare,
    duration,
    in_new_process,
    peak_bytes,
    table,
    training_step,
)
from ranks import Ranks, mesh
from torch.distributed.tensor import Shard, distribute_tensor

import torchlemma

FEATURES, CLASSES = 768, VOCABULARY[1]


def sampled():
    generator = torch.Generator().manual_seed(0)
    teacher = torch.randn(VOCABULARY, generator=generator).mul_(3)
    student = torch.randn(VOCABULARY, generator=generator).add_(teacher).requires_grad_()
    index = torch.randint(CLASSES, VOCABULARY[:1], generator=generator)
    ratios = torch.randn(2**24, generator=generator).mul_(0.1).requires_grad_()
    contests = {
        "`log_ratio`": (
            partial(torchlemma.log_ratio, space="logits", reduction="mean"),
            lambda *inputs: peers.log_ratio(*inputs).mean(),
            [student, teacher, index],
        ),
        "`kl_estimate`, 2²⁴ ratios": (
            partial(torchlemma.kl_estimate, reduction="mean"),
            lambda r: ((-r).exp() - 1 + r).mean(),
            [ratios],
        ),
        "`topk_kl_divergence`, k = 64": (
            partial(torchlemma.topk_kl_divergence, reduction="mean"),
            lambda *inputs: peers.topk_kl_divergence(*inputs).mean(),
            [*teacher.log_softmax(-1).topk(64), student],
        ),
    }
    return table(["", *COMPARED], [[name, *compare(*c, seconds=4)] for name, c in contests.items()])


def _linear_steps(name, tokens, reduction, trained=(2, 3)):
    generator = torch.Generator().manual_seed(0)
    shapes = [(tokens, FEATURES), (CLASSES, FEATURES)] * 2
    inputs = [
        torch.randn(shape, generator=generator).mul_(0.3).requires_grad_(k in trained)
        for k, shape in enumerate(shapes)
    ]

    def ours(*heads):
        return getattr(torchlemma, f"linear_{name}")(*heads, reduction=reduction).sum()

    def usual(*heads):
        logits = (F.linear(*heads[k : k + 2]) for k in (0, 2))
        return getattr(peers, name)(*logits, reduction).sum()

    gradients = sum(x.nbytes for x in inputs if x.requires_grad)
    return [training_step(function, inputs) for function in (ours, usual)], gradients


def linear_step(which, name, tokens, *options):
    """The seconds of one step, and its megabytes beyond the inputs and their gradients."""
    _linear_steps(name, 8, *options)[0][which]()  # loads the code and starts the threads
    steps, gradients = _linear_steps(name, tokens, *options)
    start = time.perf_counter()
    peak = peak_bytes(steps[which])
    return time.perf_counter() - start, (peak - gradients) / 1e6


def linear():
    cases = {
        "KL": ("kl_divergence", 4096, "mean"),
        "KL, 16,384 tokens": ("kl_divergence", 16384, "mean"),
        "KL, both models trained": ("kl_divergence", 4096, "mean", (0, 1, 2, 3)),
        "KL, unreduced": ("kl_divergence", 4096, "none"),
        "JS": ("js_divergence", 4096, "mean"),
    }
    rows = []
    for label, case in cases.items():
        code = "import scale; print(scale.linear_step({}, *{}))"
        seconds, peak = in_new_process(code.format(0, case))
        rows.append([label, f"{peak:,.0f} MB", "", duration(seconds), ""])
        if case[1] <= 4096:  # beyond that the recipe needs tens of gigabytes
            theirs, peak = in_new_process(code.format(1, case))
            rows[-1][2::2] = f"{peak:,.0f} MB", f"{theirs / seconds:.2f}x"
        print(rows[-1], flush=True)
    return table(["", "memory", "the recipe's", "time", "against the recipe"], rows)


def _sent(name, rows):
    """The collectives of one step on this rank, and the float32 numbers that it put into them."""
    p, q = (distribute_tensor(x, mesh(2), [Shard(1)]) for x in torch.randn(2, rows, 1000))
    options = {"dim": 1} if name in ("mean", "var", "std") else {"space": "logits"}
    inputs = [*[p] * name.endswith("divergence"), q.requires_grad_()]
    with torch.profiler.profile(record_shapes=True, acc_events=True) as profile:
        getattr(torchlemma, name)(*inputs, **options).sum().backward()
    shapes = [e.input_shapes[0] for e in profile.events() if e.name.startswith("gloo:")]
    return len(shapes), sum(map(math.prod, shapes))


def traffic():
    ranks, rows = Ranks(2), []
    for name in ("kl_divergence", "js_divergence", "entropy", "mean", "var", "std"):
        (count, few), (_, many) = (ranks(_sent, name, size)[0] for size in (100, 200))
        each = 4 * (many - few) // 100
        rows.append([f"`{name}`", count, each, f"{7 * each * 8192 / 1e6:.2f} MB"])
    ranks.close()
    return table(["", "collectives", "bytes a row", "received, on 8 devices"], rows)
