"""Compile kernels for a GPU that need not be there: python compile_triton.py ARCH JOB...

It runs in a process of its own, because the tests' has Triton's interpreter switched on.
A job is a formula's name, or one of SHAPES.
"""

import re
import sys

import torch
from absent_gpu import pretend

import torchlemma
from torchlemma.codegen.ir import Level
from torchlemma.runtime import apply
from torchlemma.runtime.backends import triton as backend
from torchlemma.runtime.operator import load

#: The approximate instructions whose errors the shortcuts allow for.
ALLOWED = {"ex2.approx.ftz.f32", "rcp.approx.ftz.f32"}


def formula(name):
    backend._TILE = 128  # an entry for each thread: the same code, without its unrolled copies
    inputs = load(name).inputs
    operands = [
        torch.ones((3, 5) if x.level == Level.ELEMENT else (3,), requires_grad=True)
        for x in inputs
        if x.level >= Level.ROW
    ]
    settings = tuple(2.0 if x.attr in ("base", "p") else 0.25 for x in inputs[len(operands) :])
    labels = [
        g is None
        for g in load(name).gradient(*[operands[0]] * load(name).is_map, *operands, *settings)
    ]
    operands = [x.detach() if label else x for x, label in zip(operands, labels, strict=True)]
    apply(name, operands, settings).sum().backward()


def leaf(*shape, dtype=torch.float32):
    return torch.ones((), dtype=dtype).expand(shape).clone().requires_grad_()


def kl(*shape, dtype=torch.float32, **options):
    q = leaf(*shape, dtype=dtype)
    return torchlemma.kl_divergence(q.detach(), q, space="logits", validate=False, **options)


SHAPES = {
    "bfloat16": lambda: kl(1024, 2048, dtype=torch.bfloat16, reduction="mean"),
    "float64": lambda: kl(3, 5, dtype=torch.float64, temperature=2),
    "split": lambda: torchlemma.var(leaf(100_000, dtype=torch.float16)),
    "compensated": lambda: torchlemma.std(leaf(600, 20_000), 1),
    "columns": lambda: torchlemma.standardize(leaf(70, 64), 0, mask=torch.ones(64).bool()),
    "runs": lambda: torchlemma.mean(leaf(4, 5, 6), (0, 2)),
    "huge": lambda: torchlemma.sum(leaf(1).expand(2**31 + 5)),
    "summed": lambda: torchlemma.functional.mse_loss(leaf(2**17), torch.zeros(2**17)),
    "indices": lambda: torchlemma.functional.cross_entropy(leaf(4, 9), torch.arange(4)),
    "shared": lambda: torchlemma.layers.layer_norm(leaf(4096, 768), 768, leaf(768), leaf(768)),
    "scalars": lambda: torchlemma.distributions.Normal(leaf(), 1.0, False).cdf(leaf(2**15)),
}


def is_vectorised(kernel):
    """On the way, it must have no instruction that is inexact or whose order is not fixed."""
    if "hsaco" in kernel.asm:
        assert not re.search(r"_atomic_|float_denorm_mode_32 [012]", kernel.asm["amdgcn"])
        return re.search(r"_load_dwordx[24] v", kernel.asm["amdgcn"])
    assert kernel.asm["cubin"]
    sloppy = {*re.findall(r"\S*\.(?:approx|ftz|full)\S*|\batom\.\S*", kernel.asm["ptx"])}
    assert sloppy <= ALLOWED, f"inexact or unordered instructions: {sloppy}"
    return re.search(r"ld\.global\.v[24]", kernel.asm["ptx"])


if __name__ == "__main__":
    compiled = pretend(int(sys.argv[1]) if sys.argv[1].isdigit() else sys.argv[1])
    with torchlemma.use_backend("triton"):
        for job in sys.argv[2:]:
            compiled.clear()
            if job == "huge":  # its gradient would not fit in memory
                SHAPES[job]()
            elif job in SHAPES:
                SHAPES[job]().sum().backward()
            else:
                formula(job)
            wide = any([*map(is_vectorised, compiled)])
            print(job, len(compiled), "vectorised" if wide else "scalar", flush=True)
