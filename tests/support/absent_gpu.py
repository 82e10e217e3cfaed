"""Compile Triton kernels for a GPU that need not be there.

Triton's interpreter must be off, so this is for a process of its own.
"""

import torch
import triton
from triton.backends.compiler import GPUTarget

from torchlemma.runtime.backends import triton as backend


def pretend(arch):
    """Make each launch compile its kernel and stop there. Gives the list that they are added to.

    `arch` is NVIDIA's number, or AMD's name.
    """
    compiled, torch.version.hip = [], "7.0" if isinstance(arch, str) else None

    class AbsentGPU:
        """As much of a driver as Triton needs to bind arguments, specialise and compile."""

        def get_current_device(self):
            return 0

        def get_current_stream(self, _device):
            return 0

        def get_current_target(self):
            return GPUTarget("hip", arch, 64) if torch.version.hip else GPUTarget("cuda", arch, 32)

    class Compiling:
        def __init__(self, *key):
            self.function, self.key = jitted(*key), key

        def __getitem__(self, _grid):
            return self.compile

        def compile(self, *arguments, **options):
            compiled.append(self.function.warmup(*arguments, grid=(1,), **options))
            compiled[-1].printed_from = self.key

    triton.runtime.driver.set_active(AbsentGPU())
    jitted, backend.jitted = backend.jitted, Compiling
    backend.require = lambda: triton
    backend._on = lambda device: torch.no_grad()
    return compiled
