"""What the GPU kernels execute, counted from their compiled code. It needs Triton and no GPU."""

import re
import subprocess
import tempfile
from functools import partial
from typing import NamedTuple

import torch
from measure import duration, in_new_process, table

import torchlemma
from torchlemma.codegen import ir

ROWS, CLASSES = 8192, 131072
#: An H100 SXM: bytes of memory, and instructions over all its threads, in a second.
BYTES, INSTRUCTIONS = 3.35e12, 33.5e12
_STRETCH = 32  # blocks between two compensated additions
_MEAN = {"space": "logits", "reduction": "mean", "validate": False}
LOSSES = {
    "KL": partial(torchlemma.kl_divergence, **_MEAN),
    "JS": partial(torchlemma.js_divergence, **_MEAN),
    "cross entropy": lambda _, q: torchlemma.functional.cross_entropy(
        q, torch.zeros(len(q)).long()
    ),
}


class Loop(NamedTuple):
    first: int
    last: int
    code: list[str]

    def holds(self, other):
        return self != other and self.first <= other.first and other.last <= self.last

    @property
    def loads(self):
        """The bits of each load from memory."""
        found = re.findall(r"\bLDG\.E(?:\.U?(\d+))?", " ".join(self.code))
        return [int(bits or 32) for bits in found]


def _dump(kernel, option):
    import triton

    with tempfile.NamedTemporaryFile() as file:
        file.write(kernel.asm["cubin"])
        file.flush()
        command = [triton.knobs.nvidia.cuobjdump.path, option, file.name]
        return subprocess.check_output(command, text=True, stderr=subprocess.DEVNULL)


def _loops(kernel):
    lines = re.findall(r"/\*([0-9a-f]{4,})\*/\s+(.*?);", _dump(kernel, "-sass"))
    code = {int(address, 16): text for address, text in lines}
    jumps = [(at, re.search(r"BRA.*0x(\w+)", text)) for at, text in code.items()]
    ends = [(int(to[1], 16), at) for at, to in jumps if to and int(to[1], 16) < at]
    return [Loop(a, b, [text for at, text in code.items() if a <= at <= b]) for a, b in ends]


def _tensors_read(program, form):
    """By each pass of a row that takes the shortcut."""
    tensors = {x for x, number in zip(program.inputs, form.numbers, strict=False) if not number}
    for k in range(len(program.passes)):
        if program.when(k) is not False:
            nodes = ir.walk(program.roots(k), lambda node: node.level < ir.Level.ELEMENT)
            yield sum(x.level == ir.Level.ELEMENT for x in tensors.intersection(nodes))


def count(kernel):
    """Instructions and bytes for each logit of a row that takes the shortcut; registers; spills.

    Its passes are the loops with wide loads. Each has a main loop over blocks, and a pass of sums
    has one around that, which adds up the threads' parts.
    """
    loops, passes = _loops(kernel), {}
    for loop in loops:
        if not any(map(loop.holds, loops)) and min(loop.loads, default=0) >= 64:
            outer = [other for other in loops if other.holds(loop)]
            passes.setdefault(outer[0].first if outer else None, []).append(loop)
    reads, total = list(_tensors_read(*kernel.printed_from)), 0
    for (start, inner), tensors in zip(passes.items(), reads, strict=True):
        main = max(inner, key=lambda loop: len(loop.code))
        total += len(main.code) / (sum(main.loads) / 16 / tensors)
        for outer in (loop for loop in loops if loop.first == start):
            around = len(outer.code) - sum(len(loop.code) for loop in filter(outer.holds, loops))
            total += around / (_STRETCH * main.loads[0] / 16)
    usage = dict(re.findall(r"(REG|STACK):(\d+)", _dump(kernel, "-res-usage")))
    return total, 2 * (sum(reads) + (None in passes)), int(usage["REG"]), int(usage["STACK"])


def _compile(compiled, name, rows):
    p, q = (torch.empty(CLASSES, dtype=torch.bfloat16).expand(rows, -1) for _ in "pq")
    p, q = (torch.empty_like(x) for x in (p, q))  # memory that is never touched
    compiled.clear()
    with torchlemma.use_backend("triton"):
        torch.autograd.grad(LOSSES[name](p, q.requires_grad_()), q)
    return list(compiled)


def _counted():
    from absent_gpu import pretend

    compiled = pretend(90)
    counts = {name: [*map(count, _compile(compiled, name, ROWS))] for name in LOSSES}
    binaries = {kernel.hash for rows in range(1, 1024) for kernel in _compile(compiled, "KL", rows)}
    return counts, len(binaries)


def counted():
    """For each loss, `count` of forward and of backward; and KL's binaries for 1 to 1,023 rows."""
    code = "import instructions; print(instructions._counted())"
    return in_new_process(code, TRITON_INTERPRET="0")


def model():
    (counts, binaries), rows = counted(), []
    for name, (forward, backward) in counts.items():
        work, traffic = forward[0] + backward[0], forward[1] + backward[1]
        times = [duration(ROWS * CLASSES * x) for x in (work / INSTRUCTIONS, traffic / BYTES)]
        cells = [f"{forward[0]:.0f} + {backward[0]:.0f}", times[0], traffic, times[1]]
        rows.append([name, *cells, max(forward[2], backward[2]), forward[3] + backward[3]])
    header = ["", "instructions", "their time", "bytes", "their time", "registers", "spilled bytes"]
    return f"{table(header, rows)}\nFrom 1 to 1,023 rows, KL needs {binaries} binaries in all.\n"
