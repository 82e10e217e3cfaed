"""Compilers, and the cache of what they build."""

import logging
import os
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec

import pytest
from helpers import python

from torchlemma.runtime.backends import compiler, toolchain
from torchlemma.runtime.backends.interface import BackendError

CALL = """
    import math, sys, warnings, torch, torchlemma
    {before}
    warnings.simplefilter("error")
    torch.set_num_threads(2)
    found = torchlemma.entropy(torch.ones(64, 1000), space="logits")
    assert (found - math.log(1000)).abs().max() < 1e-5
"""
NO_ZIG = 'sys.modules["ziglang"] = None'


@pytest.fixture(autouse=True)
def libraries(tmp_path, monkeypatch):
    monkeypatch.setenv("TORCHLEMMA_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.delenv("CXX", raising=False)
    return lambda: sorted(tmp_path.glob("cache/*.so"), key=lambda path: -path.stat().st_size)


@pytest.fixture
def wrapped(tmp_path, monkeypatch):
    """Makes CXX a script that runs this line before each build."""

    def wrap(line):
        script = tmp_path / "compile"
        script.write_text(f'#!/bin/sh\n[ "$1" = --version ] || {{ {line}; }}\nexec c++ "$@"\n')
        script.chmod(0o755)
        monkeypatch.setenv("CXX", str(script))

    return wrap


def answer(number):
    source = f'extern "C" int answer() {{ return {number}; }}'
    return toolchain.build("an answer", source)[0].answer()


def test_the_key_covers_source_compiler_and_level(libraries, monkeypatch):
    assert [answer(k) for k in (1, 2, 1)] == [1, 2, 1] and len(libraries()) == 2
    monkeypatch.setenv("CXX", "c++ -g0")
    answer(1)
    monkeypatch.setattr(compiler, "levels", lambda: ["another"])
    answer(1)
    assert len(libraries()) == 4


def test_with_no_compiler_a_lower_level_serves_and_a_higher_one_does_not(monkeypatch):
    for number, levels in enumerate([["low"], ["middle", "low"], ["high", "middle", "low"]]):
        monkeypatch.setattr(compiler, "levels", levels.copy)
        answer(number)
    monkeypatch.setattr(compiler, "levels", ["middle", "low"].copy)
    monkeypatch.setenv("CXX", "no-such-compiler")
    assert [answer(0), answer(1)] == [0, 1]
    with pytest.raises(BackendError, match="not found"):
        answer(2)


def test_those_who_ask_together_get_one_build(wrapped, tmp_path):
    wrapped(f"echo >> '{tmp_path}/builds'")
    together = threading.Barrier(4)
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda _: (together.wait(), answer(3))[1], range(4))) == [3] * 4
    assert (tmp_path / "builds").read_text() == "\n"


def test_an_interrupt_stops_the_compiler_and_leaves_nothing(wrapped, libraries, tmp_path):
    wrapped(f"echo $$ > '{tmp_path}/process'; sleep 0.2; kill -INT {os.getpid()}; sleep 200")
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            answer(4)
    finally:
        signal.signal(signal.SIGINT, previous)
    with pytest.raises(ProcessLookupError):
        os.kill(int((tmp_path / "process").read_text()), 0)
    assert not libraries() and not list(tmp_path.glob("cache/.building-*"))
    wrapped("true")
    assert answer(4) == 4


def test_a_build_is_a_warning_once_the_wait_is_long(caplog, monkeypatch):
    caplog.set_level(logging.INFO, "torchlemma")
    for number, so_far in [(5, -time.monotonic()), (6, 2.0), (6, 2.0)]:
        monkeypatch.setattr(toolchain._Wait, "so_far", so_far)
        answer(number)
    assert [record.levelname for record in caplog.records] == ["INFO", "WARNING"]
    assert "compiling an answer" in caplog.text


def test_later_processes_mend_a_damaged_entry_and_need_no_compiler(libraries):
    python(CALL.format(before=""))
    intact, damaged = libraries()
    written, size = intact.stat().st_mtime_ns, damaged.stat().st_size
    damaged.write_bytes(damaged.read_bytes()[:5000])
    python(CALL.format(before=""))
    assert intact.stat().st_mtime_ns == written
    assert [path.stat().st_size for path in libraries()] == [intact.stat().st_size, size]
    # A kernel that the cache lacks does not cost it the others.
    other = 'warnings.simplefilter("ignore"); torchlemma.var([1, 2])'
    touched = intact.parent.stat().st_mtime_ns
    python(CALL.format(before=f"{NO_ZIG}; {other}"), PATH="")
    assert intact.parent.stat().st_mtime_ns == touched


@pytest.mark.skipif(not find_spec("ziglang"), reason="the compiler extra is not installed")
def test_zig_stands_in_for_a_system_compiler(libraries):
    python(CALL.format(before=""), PATH="")
    assert len(libraries()) == 2
