"""What the examples share: how much memory a step takes."""

import ctypes
import re
from collections.abc import Callable
from pathlib import Path

import torch


def _status(field: str) -> int:
    return 1024 * int(re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[1])


def peak_megabytes(step: Callable[[], object], device: str) -> float:
    """How far memory rises during the step. On the CPU this needs Linux."""
    if device == "cuda":
        torch.cuda.reset_peak_memory_stats()
        before, peak = torch.cuda.memory_allocated(), torch.cuda.max_memory_allocated
    else:
        ctypes.CDLL(None).malloc_trim(0)  # or memory that was freed earlier would be used unseen
        Path("/proc/self/clear_refs").write_text("5")  # Linux forgets its high-water mark
        before, peak = _status("VmRSS"), lambda: _status("VmHWM")
    step()
    return (peak() - before) / 1e6
