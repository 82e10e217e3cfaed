"""Tell the reader what is happening, and stop when the time is up."""

from __future__ import annotations

import sys
import time
from dataclasses import dataclass, field


@dataclass
class Progress:
    seconds: float
    shown: bool
    stage: str = ""
    _start: float = field(default_factory=time.monotonic)

    def __post_init__(self) -> None:
        if isinstance(self.seconds, bool) or not isinstance(self.seconds, int | float):
            raise TypeError(f"time_limit must be a number of seconds, not {self.seconds!r}")
        if not self.seconds > 0:
            raise ValueError(f"time_limit is {self.seconds}; it must be positive")

    def tick(self) -> None:
        if time.monotonic() - self._start > self.seconds:
            raise TimeoutError(
                f"the time_limit of {self.seconds:g} s ran out while {self.stage}. Raise it, "
                "narrow the domain, or give the steps by hand."
            )

    def begin(self, stage: str) -> None:
        self.stage = stage
        self.tick()
        if self.shown:
            print(f"torchlemma: {time.monotonic() - self._start:4.1f} s, {stage}", file=sys.stderr)
