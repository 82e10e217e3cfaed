"""Clocks, a memory gauge and tables."""

import ast
import os
import platform
import re
import statistics
import subprocess
import sys
import textwrap
import time
from pathlib import Path

import torch

HERE = Path(__file__).resolve().parent
#: glibc then keeps the memory that is freed, as jemalloc and tcmalloc do.
WARM = {"MALLOC_MMAP_MAX_": "0", "MALLOC_TRIM_THRESHOLD_": str(2**34)}


def warm(function):
    """The function of a benchmark module, run in a process with warm memory."""
    module = function.__module__
    code = f"import {module}; print(repr({module}.{function.__name__}()))"
    return lambda: in_new_process(code, **WARM)


def training_step(function, inputs, upstream=None):
    """A callable that runs forward and backward, and drops the gradients as an optimiser would."""

    def step():
        function(*inputs).backward(upstream)
        for x in inputs:
            x.grad = None

    return step


def unreduced_step(function, inputs):
    return training_step(function, inputs, torch.randn_like(function(*inputs)))


def floor(inputs):
    """A plain pass over the bytes of a training step: each input in twice, each gradient out once.

    It writes to memory that is already mapped, which a real gradient is not.
    """
    tensors = [x.detach() for x in inputs]
    targets = [torch.zeros_like(x) if x.requires_grad else None for x in inputs]

    def step():
        for x in tensors:
            x.sum()
        for x, target in zip(tensors, targets, strict=True):
            x.sum() if target is None else target.copy_(x)

    return step


def in_dtype(inputs, dtype):
    return [
        x.detach().to(dtype).requires_grad_(x.requires_grad) if x.is_floating_point() else x
        for x in inputs
    ]


#: The columns that `compare` fills.
COMPARED = ["time", "floor", "against eager", "against compiled", "bfloat16"]


def compare(ours, theirs, inputs, seconds, step=training_step):
    """Our time and the floor's, the speed against both peers, and that of bfloat16 against ours."""
    torch.compiler.reset()
    compiled = torch.compile(lambda *xs: theirs(*xs), dynamic=False)
    steps = [step(ours, inputs), floor(inputs), step(theirs, inputs), step(compiled, inputs)]
    steps.append(step(ours, in_dtype(inputs, torch.bfloat16)))
    mine, least, eager, compiled, half = interleaved(steps, seconds)
    ratios = (eager / mine, compiled / mine, mine / half)
    return [duration(mine), duration(least), *(f"{ratio:.2f}x" for ratio in ratios)]


def interleaved(steps, seconds=3.0, rounds=9):
    """The median time of each step, run in turn so that all meet the same disturbances."""
    for step in steps * 2:
        step()
    times, stop = [[] for _ in steps], time.perf_counter() + seconds
    while len(times[0]) < rounds or time.perf_counter() < stop:
        for step, record in zip(steps, times, strict=True):
            start = time.perf_counter()
            step()
            record.append(time.perf_counter() - start)
    return [statistics.median(record) for record in times]


def in_new_process(code, **environment):
    """The number, or the tuple of them, that the code prints."""
    command = [sys.executable, "-c", textwrap.dedent(code)]
    inherited = {name: value for name, value in os.environ.items() if name not in WARM}
    environment = {**inherited, "PYTHONPATH": os.pathsep.join(sys.path), **environment}
    options = {"cwd": HERE, "env": environment}
    return ast.literal_eval(subprocess.check_output(command, text=True, **options))


def peak_bytes(step):
    """How far the resident memory of this process rises during the step. Linux only."""

    def status(field):
        return 1024 * int(re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[1])

    Path("/proc/self/clear_refs").write_text("5")  # resets the high-water mark
    before = status("VmRSS")
    step()
    return status("VmHWM") - before


def duration(seconds):
    for unit, size in (("s", 1), ("ms", 1e-3), ("µs", 1e-6)):
        if seconds >= size or unit == "µs":
            return f"{float(f'{seconds / size:.3g}'):g} {unit}"


def table(header, rows):
    lines = [header, [":--", *["--:"] * (len(header) - 1)], *rows]
    return "".join(f"| {' | '.join(map(str, line))} |\n" for line in lines)


def machine():
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    compiler = subprocess.run(
        [*os.environ.get("CXX", "c++").split(), "--version"], stdout=subprocess.PIPE, text=True
    )
    return (
        f"{model[1] if model else platform.machine()} with "
        f"{torch.backends.cpu.get_cpu_capability()}, "
        f"{torch.get_num_threads()} threads; Python {platform.python_version()}, "
        f"PyTorch {torch.__version__}, {compiler.stdout.splitlines()[0]}.\n"
    )
