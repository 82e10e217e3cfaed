"""Speed of the statistics, and of sorting and selection, against PyTorch's."""

from functools import partial

import torch
from measure import duration, interleaved, table
from operators import usual_standardize

import torchlemma


def _step(function, x, dim):
    upstream = torch.randn(function(x, dim).shape)

    def step():
        function(x, dim).backward(upstream)
        x.grad = None

    return step


def statistics():
    x, rows = torch.randn(4096, 4096, requires_grad=True), []
    for name in ("sum", "mean", "var", "std", "standardize"):
        theirs, cells = getattr(torch, name, usual_standardize), []
        for dim in (0, 1, None):
            torch.compiler.reset()
            compiled = torch.compile(lambda x, dim, f=theirs: f(x, dim), dynamic=False)
            functions = [getattr(torchlemma, name), theirs, compiled]
            mine, *others = interleaved([_step(f, x, dim) for f in functions], seconds=1.5)
            cells.append(", ".join([duration(mine), *(f"{other / mine:.2f}x" for other in others)]))
        rows.append([f"`{name}`", *cells])
    return table(["", "`dim=0`", "`dim=1`", "all"], rows)


def ordering():
    logits, rows = torch.randn(256, 50257), []
    cases = [("topk", 1), ("topk", 50), ("topk", 1000), ("kthvalue", 25000), ("sort",)]
    for name, *k in cases:
        cells = []
        for x in (logits, logits.bfloat16()):
            steps = [partial(getattr(module, name), x, *k) for module in (torchlemma, torch)]
            mine, theirs = interleaved(steps, seconds=1.5)
            cells.append(f"{duration(mine)}, {theirs / mine:.2f}x")
        rows.append([f"`{name}`" + "".join(f", k = {each:,}" for each in k), *cells])
    return table(["", "float32", "bfloat16"], rows)
