"""Speed, memory and start-up time of the divergences."""

import tempfile
from functools import partial

import losses
import peers
import torch
from measure import (
    COMPARED,
    compare,
    duration,
    in_new_process,
    interleaved,
    peak_bytes,
    table,
    training_step,
    warm,
)

import torchlemma

VOCABULARY = (256, 50257)
RECIPES = {
    "KL": ("kl_divergence", peers.kl_divergence),
    "JS": ("js_divergence", peers.js_divergence),
    "JS, unsafe recipe": ("js_divergence", peers.js_divergence_from_probabilities),
    "entropy": ("entropy", peers.entropy),
}


def contest(label, shape):
    """The library's function, its recipe, and their inputs."""
    if label == "cross entropy":
        modules = torchlemma.functional, torch.nn.functional
        return *(m.cross_entropy for m in modules), losses.inputs_for("cross_entropy", shape)
    name, recipe = RECIPES[label]
    generator = torch.Generator().manual_seed(0)
    teacher = torch.randn(shape, generator=generator).mul_(3)
    noise = torch.logspace(-4, 0.4, shape[0])[:, None]  # from nearly equal to far apart
    student = torch.randn(shape, generator=generator).mul_(noise).add_(teacher).requires_grad_()
    ours = partial(getattr(torchlemma, name), space="logits", reduction="mean")
    inputs = [student] if name == "entropy" else [teacher, student]
    return ours, partial(recipe, reduction="mean"), inputs


def steps_for(label, shape):
    *functions, inputs = contest(label, shape)
    return [training_step(function, inputs) for function in functions]


LABELS = [*RECIPES, "cross entropy"]


def compared():
    rows = []
    for label in LABELS:
        *functions, inputs = contest(label, VOCABULARY)
        mine, eager = interleaved([training_step(f, inputs, torch.tensor(0.25)) for f in functions])
        rows.append([*compare(*functions, inputs, seconds=6), f"{eager / mine:.2f}x"])
    return rows


def speed():
    rows = []
    for label, cells in zip(LABELS, warm(compared)(), strict=True):
        mine, eager = interleaved(steps_for(label, VOCABULARY), 1)
        rows.append([label, *cells, f"{eager / mine:.2f}x"])
    return table(["", *COMPARED, "scaled", "default allocator"], rows)


def in_doubt():
    """The same rows with an offset that sends each of them to the careful formula."""
    rows = []
    for label in ("KL", "JS", "entropy"):
        ours, recipe, inputs = contest(label, VOCABULARY)
        hard = [(x.detach() + 5000).requires_grad_(x.requires_grad) for x in inputs]
        steps = [training_step(*pair) for pair in ((ours, inputs), (ours, hard), (recipe, hard))]
        usual, slow, eager = interleaved(steps, 1)
        rows.append([label, duration(slow), f"{slow / usual:.1f}", f"{eager / slow:.2f}x"])
    return table(["", "time", "times the usual", "against eager"], rows)


def shapes():
    rows = []
    for shape in [(1, 10**7), (10**6, 10)]:
        times = [interleaved(steps_for(label, shape)) for label in ("KL", "JS")]
        cells = [f"{duration(mine)}, {eager / mine:.2f}x" for mine, eager in times]
        rows.append([f"{shape[0]:,} by {shape[1]:,}", *cells])
    cells = []
    for label in ("KL", "JS"):
        few, many = interleaved(
            [steps_for(label, (count, VOCABULARY[1]))[0] for count in (256, 2560)]
        )
        cells.append(f"{many / few:.1f} times as long")
    return table(["", "KL", "JS"], [*rows, ["2,560 by 50,257, against 256", *cells]])


def peak_in_tensors(label, which, backend):
    with torchlemma.use_backend(backend):
        steps_for(label, (2, VOCABULARY[1]))[which]()  # loads the code and starts the threads
        return peak_bytes(steps_for(label, VOCABULARY)[which]) / (4 * VOCABULARY[0] * VOCABULARY[1])


def memory():
    rows = []
    for label in ("KL", "JS", "entropy"):
        runs = [(label, 0, "cpp"), (label, 0, "torch"), (label, 1, "auto")]
        peaks = [
            in_new_process(f"import divergences; print(divergences.peak_in_tensors{run})")
            for run in runs
        ]
        rows.append([label, *(f"{peak:.2f}" for peak in peaks)])
    return table(["", "kernel", "torch code", "eager recipe"], rows)


def start_up():
    # Torch's own first backward pass loads modules, whatever the function; that is not counted.
    timed = """
        import time, torch
        torch.ones(1, requires_grad=True).sum().backward()
        {before}
        start = time.perf_counter()
        {timed}
        print(time.perf_counter() - start)
    """
    rows = [
        [
            "`import torchlemma`, after torch",
            duration(in_new_process(timed.format(before="", timed="import torchlemma"))),
        ]
    ]
    for label in ("KL", "JS"):
        before = f"import divergences; step = divergences.steps_for({label!r}, {VOCABULARY})[0]"
        with tempfile.TemporaryDirectory() as empty:
            for when in ("with an empty cache", "in a later process"):
                seconds = in_new_process(
                    timed.format(before=before, timed="step()"), TORCHLEMMA_CACHE_DIR=empty
                )
                rows.append([f"first {label}, {when}", duration(seconds)])
    return table(["", "time"], rows)
