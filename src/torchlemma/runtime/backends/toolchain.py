"""Compile C++ into a cache on disk, and load it."""

from __future__ import annotations

import ctypes
import hashlib
import os
import platform
import shlex
import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from functools import cache
from itertools import islice
from pathlib import Path

from ..atomic import write_atomically
from .interface import BackendError

# The formulas count on each operation being rounded as written: nothing may be fused or reordered.
_FLAGS = ("-std=c++17", "-O2", "-shared", "-fPIC", "-ffp-contract=off", "-fno-math-errno")
_TIMEOUT_SECONDS = 300


def cache_folder() -> Path:
    if explicit := os.environ.get("TORCHLEMMA_CACHE_DIR"):
        return Path(explicit).expanduser().absolute()
    return Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "torchlemma")


def _compiler() -> list[str]:
    named = shlex.split(os.environ.get("CXX", ""))
    for command in [named] if named else [["c++"], ["g++"], ["clang++"]]:
        if path := shutil.which(command[0]):
            return [path, *command[1:]]
    raise BackendError(
        f"the C++ compiler CXX={named[0]} was not found"
        if named
        else "no C++ compiler was found (install g++ or clang++, or set CXX)"
    )


@cache
def _processor() -> str:
    """What -march=native depends on. Machines that share a home folder share the cache."""
    try:
        with open("/proc/cpuinfo", encoding="utf-8") as lines:
            first = islice(iter(lines.readline, "\n"), 99)
            keys = ("model name", "flags", "Features", "CPU part")
            return "".join(line for line in first if line.startswith(keys)) or platform.node()
    except OSError:
        return platform.node()


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:24]


def _load_cached(folder: Path, key: str) -> ctypes.CDLL | None:
    for path in folder.glob(f"{key}-*.so"):
        try:
            # The name carries a checksum, because loading a truncated library can crash.
            if path.stem == f"{key}-{_digest(path.read_bytes())}":
                return ctypes.CDLL(str(path))
            path.unlink()
        except OSError:
            continue
    return None


def _compile(
    command: list[str], attempts: Sequence[Sequence[str]], source: str, target: Path
) -> None:
    file = target.with_suffix(".cpp")
    file.write_text(source, "utf-8")
    for options in attempts:
        try:
            done = subprocess.run(
                [*command, *options, str(file), "-o", str(target)],
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                errors="replace",
                timeout=_TIMEOUT_SECONDS,
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            raise BackendError(f"{command[0]} could not be run: {error}") from error
        if done.returncode == 0 and target.exists():
            return
    raise BackendError(f"{command[0]} could not compile a kernel: {done.stderr.strip()[:500]}")


def build(source: str, attempts: Sequence[Sequence[str]] = ((),)) -> ctypes.CDLL:
    """The library of this source, compiled with the first of the sets of options that works."""
    compiler, folder = _compiler(), cache_folder()
    native = "-march=native" if platform.machine() in ("x86_64", "AMD64") else "-mcpu=native"
    command = [*compiler, *_FLAGS]
    if not any(option.startswith(("-march=", "-mcpu=")) for option in compiler):
        command.append(native)
    try:
        status = os.stat(compiler[0])
        identity = (source, command, attempts, status.st_size, status.st_mtime_ns, _processor())
        key = _digest(repr(identity).encode())
        if library := _load_cached(folder, key):
            return library
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder, prefix=".building-") as scratch:
            draft = Path(scratch, "kernel.so")
            _compile(command, attempts, source, draft)
            data = draft.read_bytes()
        write_atomically(path := folder / f"{key}-{_digest(data)}.so", data)
        return ctypes.CDLL(str(path))
    except OSError as error:
        raise BackendError(
            f"the kernel cache {folder} cannot be used (set TORCHLEMMA_CACHE_DIR): {error}"
        ) from error
