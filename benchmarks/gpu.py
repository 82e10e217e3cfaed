"""Speed and memory on a GPU, beside the time that the same bytes take to copy."""

import importlib.metadata
import sys
from functools import partial

import maps_of_rows
import peers
import torch
from measure import duration, interleaved, table, training_step, unreduced_step

import torchlemma
import torchlemma.functional as F

LOGITS, ENTRIES = (8192, 131072), 2**28


def _waiting(step, device):
    def run():
        step()
        if device.type == "cuda":
            torch.cuda.synchronize()

    return run


def _bandwidth(device, entries):
    """Bytes read and written in a second by a plain copy."""
    source = torch.ones(entries, device=device)
    (seconds,) = interleaved([_waiting(partial(source.clone().copy_, source), device)], 0.5)
    return 2 * source.nbytes / seconds


def _extra_bytes(step, device):
    if device.type != "cuda":
        return float("nan")
    torch.cuda.reset_peak_memory_stats()
    before = torch.cuda.memory_allocated()
    step()
    return torch.cuda.max_memory_allocated() - before


def _liger(name):
    """Its losses take log-probabilities, the student's first."""
    try:
        from liger_kernel.transformers import LigerJSD, LigerKLDIVLoss
    except ImportError:
        return None
    loss = LigerJSD() if name == "js_divergence" else LigerKLDIVLoss(log_target=True)
    return lambda p, q: loss(q.log_softmax(-1), p.log_softmax(-1))


def _row(label, ours, others, inputs, bandwidth):
    """Forward reads every input, and backward reads them again and writes one gradient."""
    device, size = inputs[0].device, inputs[0].nbytes
    step = _waiting(training_step(ours, inputs), device)
    (mine,), floor = interleaved([step], 0.5), (2 * len(inputs) + 1) * size / bandwidth
    cells = [
        label,
        duration(mine),
        f"{mine / floor:.2f}x",
        f"{_extra_bytes(step, device) / size:.2f}",
    ]
    for other in others:
        try:
            times = other and interleaved(
                [step, _waiting(training_step(other, inputs), device)], 0.5
            )
            cells.append(f"{times[1] / times[0]:.2f}x" if other else "not installed")
        except torch.OutOfMemoryError:
            cells.append("out of memory")
    print(cells, flush=True)
    return cells


def _maps(device, shape):
    rows = []
    for name, (*functions, inputs) in maps_of_rows.contests(shape, device):
        steps = [_waiting(unreduced_step(f, inputs), device) for f in functions]
        mine, eager = interleaved(steps, 0.2)
        rows.append([name, duration(mine), f"{eager / mine:.2f}x"])
    return table([f"{shape[0]:,} by {shape[1]:,}", "time", "against eager"], rows)


def tables(device, logits, entries):
    bandwidth, rows = _bandwidth(device, entries), []
    for dtype in (torch.bfloat16, torch.float32):
        inputs = [
            torch.randn(logits, dtype=dtype, device=device, requires_grad=g) for g in (False, True)
        ]
        for name in ("kl_divergence", "js_divergence"):
            torch.compiler.reset()
            ours = partial(
                getattr(torchlemma, name), space="logits", reduction="mean", validate=False
            )
            recipe = partial(getattr(peers, name), reduction="mean")
            others = [recipe, torch.compile(recipe, dynamic=False), _liger(name)]
            rows.append(_row(f"`{name}`, {str(dtype)[6:]}", ours, others, inputs, bandwidth))
    header = ["", "time", "over the copy", "extra memory", "against eager", "against compiled"]
    first, rows = table([*header, "against Liger"], rows), []
    inputs = [
        torch.randn(entries, device=device, requires_grad=True),
        torch.rand(entries, device=device),
    ]
    for name in ("mse_loss", "binary_cross_entropy_with_logits", "poisson_nll_loss"):
        theirs = getattr(torch.nn.functional, name)
        others = [theirs, torch.compile(lambda *xs, f=theirs: f(*xs), dynamic=False)]
        rows.append(_row(f"`{name}`", getattr(F, name), others, inputs, bandwidth))
    found = [first, table(header, rows), _maps(device, (logits[0], logits[1] // 32))]
    return "\n".join([f"A copy moves {bandwidth / 1e9:,.0f} GB/s.\n", *found])


def speed():
    if not torch.cuda.is_available():
        sys.exit("The GPU benchmark needs a CUDA device, and torch sees none.")
    with torchlemma.use_backend("triton"):
        found = tables(torch.device("cuda"), LOGITS, ENTRIES)
    versions = f"PyTorch {torch.__version__}, Triton {importlib.metadata.version('triton')}"
    return f"{torch.cuda.get_device_name()}; CUDA {torch.version.cuda}, {versions}. {found}"
