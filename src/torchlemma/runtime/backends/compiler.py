"""Find a C++ compiler, and the options that it needs."""

from __future__ import annotations

import os
import platform
import shlex
import shutil
import subprocess
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import torch

from .interface import BackendError

# The formulas count on each operation being rounded as written: nothing may be fused or reordered.
_FLAGS = ("-std=c++17", "-O2", "-fPIC", "-ffp-contract=off", "-fno-math-errno", "-fno-exceptions")
# g++ leaves independent chains one after the other unless asked. clang lacks the options.
_INTERLEAVE = ("-fschedule-insns", "-fsched-pressure")
_AVX2 = ("-mavx2", "-mfma", "-mf16c")
#: Levels of x86 instructions as torch names them, best first.
_LEVELS = {
    "AVX512": (*_AVX2, "-mavx512f", "-mavx512dq", "-mavx512bw", "-mavx512vl"),
    "AVX2": _AVX2,
}


def named() -> list[str]:
    """The command in CXX, if there is one."""
    try:
        return shlex.split(os.environ.get("CXX", ""))
    except ValueError as error:
        raise BackendError(f"CXX={os.environ['CXX']} is no command: {error}") from error


def levels() -> list[str]:
    """The kinds of library that this processor can run, best first."""
    best = torch.backends.cpu.get_cpu_capability()
    return [*[*_LEVELS][[*_LEVELS, best].index(best) :], platform.machine()]


def _own_target() -> list[str]:
    return [option for option in named() if option.startswith(("-march=", "-mcpu="))]


def target() -> str:
    """What a new library will need of a processor. Machines that share a home share the cache."""
    options = " ".join(option for option in named() if option.startswith("-m"))
    return f"{levels()[0]} {options} {platform.node() * ('native' in options)}".strip()


def find() -> list[str]:
    for command in [named()] if named() else [["c++"], ["g++"], ["clang++"]]:
        if path := shutil.which(command[0]):
            return [path, *command[1:]]
    if named():
        raise BackendError(f"the C++ compiler CXX={named()[0]} was not found")
    if (zig := find_spec("ziglang")) and zig.origin:
        return [str(Path(zig.origin).with_name("zig")), "cc", "-mcpu=baseline", "-w"]
    raise BackendError(
        "no C++ compiler was found (pip install 'torchlemma[compiler]' brings one; "
        "or install g++ or clang++, or set CXX)"
    )


@cache
def _is_gcc(*compiler: str) -> bool:
    try:
        said = subprocess.run(
            [*compiler, "--version"], stdin=subprocess.DEVNULL, capture_output=True
        )
    except OSError as error:
        raise BackendError(f"{compiler[0]} could not be run: {error}") from error
    return b"Free Software Foundation" in said.stdout


def command() -> list[str]:
    """The compiler and its options. Those in CXX may take instructions away again."""
    compiler = find()
    level = () if _own_target() else _LEVELS.get(levels()[0], ())
    tuning = (*_INTERLEAVE, "-mtune=native") if _is_gcc(*compiler) else ()
    return [*compiler, *_FLAGS, *tuning, *level, *(x for x in compiler if x.startswith("-mno-"))]
