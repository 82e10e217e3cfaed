"""Speed of the statistics, and of sorting and selection, against PyTorch's."""

from functools import partial

import torch
from measure import COMPARED, compare, duration, interleaved, table, unreduced_step
from operators import usual_standardize

import torchlemma


def statistics():
    x, rows = torch.randn(4096, 4096, requires_grad=True), []
    for name in ("sum", "mean", "var", "std", "standardize"):
        for dim in (0, 1, None):
            functions = [getattr(torchlemma, name), getattr(torch, name, usual_standardize)]
            cells = compare(*(partial(f, dim=dim) for f in functions), [x], 1.5, unreduced_step)
            rows.append([f"`{name}`, {'all' if dim is None else f'dim={dim}'}", *cells])
    return table(["", *COMPARED], rows)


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
