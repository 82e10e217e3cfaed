"""Compile C++ into a cache on disk, and load it.

A library's name is made of three digests: of its source and the instructions that it needs, of
CXX, and of its own bytes. None is of the compiler itself, so a warm cache can do without one.
"""

from __future__ import annotations

import ctypes
import hashlib
import logging
import os
import signal
import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from ..atomic import write_atomically
from . import compiler
from .interface import BackendError

_TIMEOUT, _PATIENCE = 300, 2  # seconds
_log = logging.getLogger("torchlemma")
if level := os.environ.get("TORCHLEMMA_LOG"):
    _log.setLevel(logging.getLevelNamesMapping().get(level.upper(), logging.NOTSET))


def cache_folder() -> Path:
    if explicit := os.environ.get("TORCHLEMMA_CACHE_DIR"):
        return Path(explicit).expanduser().absolute()
    return Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "torchlemma")


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:24]


def _stem(source: str, target: str) -> str:
    return _digest(repr((source, target)).encode())


def _key(source: str) -> str:
    return f"{_stem(source, compiler.target())}-{_digest(repr(compiler.named()).encode())[:8]}"


def _load(path: Path) -> ctypes.CDLL:
    try:
        return ctypes.CDLL(str(path))
    except OSError as error:
        raise BackendError(f"a kernel was compiled but cannot be loaded: {error}") from error


def _cached(start: str) -> ctypes.CDLL | None:
    for path in sorted(cache_folder().glob(f"{start}-*.so")):
        with suppress(OSError, BackendError):
            # Loading a truncated library can crash.
            if path.stem.endswith(_digest(path.read_bytes())):
                return _load(path)
            path.unlink()
    return None


class _Wait:
    """One build's part in the time that this process has waited, and its line in the log."""

    so_far = 0.0

    def __init__(self, name: str) -> None:
        self.name, self.start, self.said = name, time.monotonic(), False

    def say(self, level: int) -> None:
        if not self.said:
            self.said, line = True, "torchlemma is compiling %s, to keep in %s"
            _log.log(level, line, self.name, cache_folder())

    def ticks(self) -> Iterator[float]:
        """Short times to wait for."""
        while (waited := time.monotonic() - self.start) < _TIMEOUT:
            if self.so_far + waited > _PATIENCE:
                self.say(logging.WARNING)
            yield 0.1
        raise BackendError(f"compiling {self.name} took more than {_TIMEOUT} seconds")

    def end(self) -> None:
        _Wait.so_far += time.monotonic() - self.start
        self.say(logging.INFO)


@contextmanager
def _alone(key: str, wait: _Wait) -> Iterator[None]:
    """Threads and ranks that want one library take turns, and so all but the first find it."""
    import filelock  # torch brings it, and only a build needs it

    lock = filelock.FileLock(cache_folder() / f".{key}.lock")
    for tick in wait.ticks():
        # A file system with no locks costs only the same work done twice.
        with suppress(filelock.Timeout):
            with suppress(NotImplementedError):
                lock.acquire(tick)
            break
    try:
        yield
    finally:
        lock.release()


@contextmanager
def _compiling(command: list[str], source: str) -> Iterator[tuple[subprocess.Popen[bytes], Path]]:
    """A compiler at work in a folder. On the way out it is stopped, with all its children."""
    with tempfile.TemporaryDirectory(dir=cache_folder(), prefix=".building-") as name:
        scratch = Path(name)
        (scratch / "kernel.cpp").write_text(source, "utf-8")
        zig = {"ZIG_GLOBAL_CACHE_DIR": str(cache_folder() / ".zig"), "ZIG_LOCAL_CACHE_DIR": name}
        with (scratch / "errors").open("wb") as errors:
            process = subprocess.Popen(
                [
                    *command,
                    "-shared",
                    "-pthread",
                    scratch / "kernel.cpp",
                    "-o",
                    scratch / "kernel.so",
                ],
                stdin=subprocess.DEVNULL,
                stdout=errors,
                stderr=errors,
                env={**zig, **os.environ, "TMPDIR": name},
                start_new_session=True,
            )
        try:
            yield process, scratch
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)
                process.wait()


def _finish(process: subprocess.Popen[bytes], scratch: Path, key: str, wait: _Wait) -> ctypes.CDLL:
    for tick in wait.ticks():
        with suppress(subprocess.TimeoutExpired):
            process.wait(tick)
            break
    if process.returncode or not (scratch / "kernel.so").exists():
        said = (scratch / "errors").read_text("utf-8", "replace").strip()[:500]
        cause = said or f"its exit status was {process.returncode}"
        raise BackendError(f"{compiler.find()[0]} could not compile a kernel: {cause}")
    data = (scratch / "kernel.so").read_bytes()
    write_atomically(path := cache_folder() / f"{key}-{_digest(data)}.so", data)
    try:
        return _load(path)
    except BackendError:
        path.unlink(missing_ok=True)
        raise


def _built(name: str, sources: Sequence[str]) -> list[ctypes.CDLL]:
    keys = {_key(source): source for source in sources}
    found = {key: library for key in keys if (library := _cached(key))}
    if missing := sorted(keys.keys() - found):  # locks are taken in one order
        command, wait, jobs = compiler.command(), _Wait(name), {}
        try:
            cache_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
            with ExitStack() as stack:
                for key in missing:
                    stack.enter_context(_alone(key, wait))
                    if library := _cached(key):
                        found[key] = library
                    else:
                        jobs[key] = stack.enter_context(_compiling(command, keys[key]))
                found |= {key: _finish(*job, key, wait) for key, job in jobs.items()}
        except OSError as error:
            raise BackendError(
                f"the kernel cache {cache_folder()} cannot be used "
                f"(set TORCHLEMMA_CACHE_DIR): {error}"
            ) from error
        wait.end()
    return [found[key] for key in keys]


def build(name: str, *sources: str) -> list[ctypes.CDLL]:
    """Libraries that work together. Those that the cache lacks are compiled side by side."""
    try:
        return _built(name, sources)
    except BackendError:
        # Any compiler's will do, if they are of one level: the width of a vector goes with it.
        for level in compiler.levels():
            found = [library for text in sources if (library := _cached(_stem(text, level)))]
            if len(found) == len(sources):
                return found
        raise
