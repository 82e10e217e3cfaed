"""Which line made a call, and whether its turn has come."""

from __future__ import annotations

import math
import os
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import cache
from numbers import Real
from typing import Any

import torch

from . import examine, families, hooks
from .calls import Call
from .origins import Origin
from .report import Line, Report
from .rules import RULES, Rule

#: After its nth call, a line is checked again at n times this; at the second, if time is short.
_GROWTH, _HASTY_GROWTH = 1.2, 2.0
_FREE_SECONDS, _SHARE_OF_TIME = 1.0, 0.05
_RECORDS, _KEPT = 32, 4  # results that a line samples for one check, and how many of them it keeps


@dataclass(eq=False)
class _Site:
    line: Line
    due: int = 1  # the call that is checked next
    records: int = _RECORDS  # that it may still make
    alarms: int = 3  # checks out of turn that it may still have, for a loss that is not finite
    origins: deque[tuple[float, Origin]] = field(default_factory=lambda: deque(maxlen=_KEPT))


class _Watch:
    def __init__(self, report: Report) -> None:
        self.report, self.start, self.spent = report, time.perf_counter(), 0.0
        self.sites: dict[tuple[str, str, int], _Site] = {}
        self.waiting: set[_Site] = set()  # those whose next call is checked, and looks back

    def saw(self, rule: Rule, place: tuple[str, str, int], *call: Any) -> None:
        if (site := self.sites.get(place)) is None:
            site = self.sites[place] = _Site(Line(*place), 1 if rule.pose else sys.maxsize)
            self.report._lines.append(site.line)
        site.line.calls = calls = site.line.calls + 1
        is_due = calls >= site.due
        if not is_due and rule.owners == "F" and site.alarms and examine.is_not_finite(call[-1]):
            is_due, site.alarms = True, site.alarms - 1
        records = rule.makes and site.records > 0 and (self.waiting or calls <= _RECORDS)
        if is_due or records:
            with _lock:
                start = time.perf_counter()
                self._examine(rule, site, is_due, bool(records), *call)
                self.spent += time.perf_counter() - start
        if is_due:
            has_time = self.spent < _FREE_SECONDS + _SHARE_OF_TIME * (start - self.start)
            site.due = math.ceil(calls * (_GROWTH if has_time or calls < 5 else _HASTY_GROWTH))
            self.waiting.discard(site)
        if rule.looks_back and calls + 1 == site.due:
            self.waiting.add(site)
            for other in [*self.sites.values()]:
                other.records = _RECORDS

    def _examine(
        self, rule: Rule, site: _Site, is_due: bool, records: bool, module: str | None, *call: Any
    ) -> None:
        @site.line.attempt(is_due)
        def work(bind: Callable[[], Call]) -> None:
            made = bind()
            if records and rule.makes and (origin := rule.makes(made)):
                site.origins.append((time.perf_counter(), origin))
            if is_due:
                examine.check(rule, made, site.line, self.report.tolerance, module)

        site.records -= records
        dated = [each for other in [*self.sites.values()] for each in other.origins]
        origins = [origin for _, origin in sorted(dated, key=lambda each: -each[0])]
        with site.line.attempt(is_due), torch._C.DisableTorchFunction():
            if bind := examine.seen(rule, origins, *call):
                examine.apart(lambda: work(bind))


_lock, _hooks = threading.RLock(), ExitStack()
_watches: list[_Watch] = []
if hasattr(os, "register_at_fork"):  # what a DataLoader's worker found would be lost
    os.register_at_fork(after_in_child=_watches.clear)


@cache
def _whose(file: str, name: str) -> str:
    if name == hooks.RELAY:  # the call is part of one that is watched
        return "ours"
    if file == hooks.__file__:
        return "hook"
    theirs, ours = (
        os.path.dirname(x) + os.sep for x in (torch.__file__, os.path.dirname(__file__))
    )
    if file.startswith(theirs) or file.startswith("<eval_with_key>"):
        return "module" if file.startswith(os.path.join(theirs, "nn", "modules")) else "torch"
    return "ours" if file.startswith(ours) else "user"


def _hook(rule: Rule, owner: Any, name: str) -> hooks.Hook:
    is_method, is_family = rule.owners == "families", rule.owners in ("families", "kl")

    def around(function: Any, args: Any, kwargs: Any) -> Any:
        frame: Any = sys._getframe(2)
        while (whose := _whose(frame.f_code.co_filename, frame.f_code.co_name)) == "hook":
            frame = frame.f_back
        result = hooks.call_from(frame, function, args, kwargs)
        # The user cannot change how PyTorch uses a function, but did choose a module or a family.
        if (whose == "torch" and not is_family) or torch._C._current_graph_task_id() != -1:
            return result
        module = frame.f_code.co_qualname.partition(".")[0] if whose == "module" else None
        while whose not in ("user", "ours") and frame.f_back:
            frame = frame.f_back
            whose = _whose(frame.f_code.co_filename, frame.f_code.co_name)
        if whose == "user":
            called = f"{families.family_of(args[0])}.{name}" if is_method else name
            place = called, frame.f_code.co_filename, frame.f_lineno
            for watch in _watches:
                watch.saw(rule, place, module, function, args, kwargs, result)
        return result

    def applies(args: Any) -> Any:
        return args and families.family_of(args[0]) if is_method else _watches

    return hooks.Hook(owner, name, around, applies)


def _compiled_graphs() -> int:
    counters = getattr(sys.modules.get("torch._dynamo.utils"), "counters", {})
    return int(counters.get("stats", {}).get("unique_graphs", 0))


def _hidden(before: int, after: int) -> list[str]:
    if not after:
        return []
    which = "The program compiled some code" if after > before else "Some code was compiled earlier"
    return [
        f"{which}, and the calls inside compiled regions are hidden. To check them too, "
        "set TORCH_COMPILE_DISABLE=1."
    ]


def check_tolerance(tolerance: float) -> float:
    if isinstance(tolerance, bool) or not isinstance(tolerance, Real):
        raise TypeError(f"tolerance must be a number, such as 1e-3, not {tolerance!r}")
    if not 0 < tolerance < math.inf:
        raise ValueError(f"tolerance is {tolerance}; it must be a positive relative error")
    return float(tolerance)


@contextmanager
def watching(report: Report) -> Iterator[Report]:
    watch, graphs = _Watch(report), _compiled_graphs()
    with _lock:
        if not _watches:
            every = (_hook(rule, *place) for rule in RULES for place in rule.places())
            _hooks.enter_context(hooks.installed(every))
        _watches.append(watch)
    try:
        yield report
    finally:
        with _lock:
            _watches[:] = [other for other in _watches if other is not watch]
            if not _watches:
                _hooks.close()
        report.notes += _hidden(graphs, _compiled_graphs())


@contextmanager
def diagnose(tolerance: float = 1e-3) -> Iterator[Report]:
    """Check the calls of PyTorch inside a ``with`` block, and report those that lose digits.

    It watches the functions, modules and distributions that this book derives, in every thread,
    and computes samples of their values and gradients again. The program's own results do not
    change. If the block raises, the report is printed first. See :doc:`/book/diagnose`.

    Args:
        tolerance: The relative error under which there is no finding.

    Returns:
        A :class:`~torchlemma.diagnosis.Report`, which fills while the block runs.

    Example:
        >>> with torchlemma.diagnose() as report:
        ...     loss = torch.nn.functional.cross_entropy(torch.tensor([20.0, 0.0]), torch.tensor(0))
        >>> report.ok, report.findings[0].value_error, report.findings[0].cause
        (False, 1.0, 'formula')
    """
    report = Report(check_tolerance(tolerance))
    try:
        with watching(report):
            yield report
    except (Exception, KeyboardInterrupt):
        print(report)
        raise
