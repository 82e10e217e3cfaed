"""Tell the reader what is happening, and stop when the time is up."""

from __future__ import annotations

import ctypes
import sys
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TypeVar

Found = TypeVar("Found")
_GRACE = 0.25  # seconds, in which the work may reach a `tick` by itself


class _Expired(BaseException):
    """Like Ctrl-C, it passes every `except Exception` on its way out."""


@dataclass
class Progress:
    seconds: float
    shown: bool
    stage: str = "reading the expression"
    _start: float = field(default_factory=time.monotonic)

    def __post_init__(self) -> None:
        if isinstance(self.seconds, bool) or not isinstance(self.seconds, int | float):
            raise TypeError(f"time_limit must be a number of seconds, not {self.seconds!r}")
        if not self.seconds > 0:
            raise ValueError(f"time_limit is {self.seconds}; it must be positive")

    def _timeout(self) -> TimeoutError:
        return TimeoutError(
            f"the time_limit of {self.seconds:g} s ran out while {self.stage}. Raise it, "
            "narrow the domain, or give the steps by hand."
        )

    def tick(self) -> None:
        if time.monotonic() - self._start > self.seconds:
            raise self._timeout()

    def run(self, work: Callable[[], Found]) -> Found:
        """SymPy can spend minutes in one call, with no `tick`. So another thread interrupts it."""
        interrupt = ctypes.pythonapi.PyThreadState_SetAsyncExc
        target = [ctypes.c_ulong(threading.get_ident()), ctypes.py_object(_Expired)]
        left = self.seconds + _GRACE - (time.monotonic() - self._start)
        alarm = threading.Timer(min(left, threading.TIMEOUT_MAX), interrupt, target)
        try:
            try:
                alarm.start()
                return work()
            finally:
                alarm.cancel()
                alarm.join()
        except _Expired:
            raise self._timeout() from None

    def begin(self, stage: str) -> None:
        self.stage = stage
        self.tick()
        self.say(stage)

    def say(self, stage: str) -> None:
        if self.shown:
            print(f"torchlemma: {time.monotonic() - self._start:4.1f} s, {stage}", file=sys.stderr)
