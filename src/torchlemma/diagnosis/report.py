"""What a diagnosis found, as data, text, HTML and JSON."""

from __future__ import annotations

import html
import json
import linecache
import math
import re
import sys
import textwrap
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import PurePath

from .judge import Errors, Fault
from .samples import CannotCheck

_COLUMNS = ("", "line", "function", "calls", "value", "gradient", "cause")


@dataclass(frozen=True)
class Finding:
    """What is wrong at one line.

    Attributes:
        function: The name of PyTorch's function, such as ``"kl_div"`` or ``"Normal.cdf"``.
        file: The file that called it: the innermost one that is not PyTorch's.
        line: The line in that file.
        calls: How often that line called it.
        value_error: The worst relative error of the value; infinite for a NaN or an overflow.
        gradient_error: The same for the gradient. It is 0 if the program wanted none, and both
            are 0 for a mistake of usage.
        cause: ``"formula"``, ``"input"`` or ``"usage"``.
        advice: What to write instead.
        checked: How many of the calls were checked.
        failed: How many of those had this fault.
    """

    function: str
    file: str
    line: int
    calls: int
    value_error: float
    gradient_error: float
    cause: str
    advice: str
    checked: int
    failed: int


@dataclass(frozen=True)
class Unchecked:
    """A ``function`` at a ``file`` and ``line``, and the ``reason`` why ``calls`` had no check."""

    function: str
    file: str
    line: int
    calls: int
    reason: str


@dataclass
class Line:
    """The record of one function at one line."""

    function: str
    file: str
    line: int
    calls: int = 0
    checked: int = 0
    faults: dict[object, tuple[Fault, int]] = field(default_factory=dict)
    reasons: Counter[str] = field(default_factory=Counter)

    @contextmanager
    def attempt(self, is_check: bool) -> Iterator[None]:
        """Whatever goes wrong in a check becomes a reason, and the program goes on."""
        try:
            yield
        except Exception as error:
            reason = str(error).partition("\n")[0].rstrip(".")
            if not isinstance(error, CannotCheck):
                reason = f"the check raised {type(error).__name__}: {reason}"
            self.reasons.update([reason] * is_check)

    def add(self, kind: object, fault: Fault) -> None:
        """The advice is that of the worst call."""
        old, count = self.faults.get(kind, (fault, 0))
        worst = max(old, fault, key=lambda each: max(each.errors))
        errors = Errors(*map(max, old.errors, fault.errors))
        self.faults[kind] = worst._replace(errors=errors), count + 1


def _count(n: int, noun: str) -> str:
    return f"{n:,} {noun}{'s' * (n != 1)}"


def _place(item: Finding | Unchecked) -> str:
    return f"{PurePath(item.file).name}:{item.line}"


def _size(error: float) -> str:
    return "not finite" if error == math.inf else f"{error:.1e}" if error else "-"


def _wrapped(text: str) -> list[str]:
    """A call stays on one line, to be copied."""
    kept = re.sub("`[^`]*`", lambda code: code[0].replace(" ", "\0"), text)
    lines = textwrap.wrap(kept, 85, break_long_words=False, break_on_hyphens=False)
    return ["   " + line.replace("\0", " ") for line in lines]


@dataclass(repr=False)
class Report:
    """What :func:`~torchlemma.diagnose` found. Print it, or end a notebook's cell with it.

    Attributes:
        tolerance: The relative error under which there is no finding.
        notes: Sentences on what could not be seen.
    """

    tolerance: float
    notes: list[str] = field(default_factory=list)
    _lines: list[Line] = field(default_factory=list)

    @property
    def findings(self) -> list[Finding]:
        """Mistakes of usage come first, and then the largest errors."""
        found = [
            Finding(x.function, x.file, x.line, x.calls, *errors, cause, advice, x.checked, failed)
            for x in self._lines
            for (cause, advice, errors), failed in x.faults.values()
        ]
        return sorted(
            found, key=lambda x: (x.cause != "usage", -max(x.value_error, x.gradient_error))
        )

    @property
    def ok(self) -> bool:
        """Whether nothing was found."""
        return not self.findings

    @property
    def calls(self) -> int:
        """How many calls of derived functions were seen."""
        return sum(x.calls for x in self._lines if x.checked or x.reasons)

    @property
    def checked(self) -> int:
        """How many of them were checked."""
        return sum(x.checked for x in self._lines)

    @property
    def unchecked(self) -> list[Unchecked]:
        """The calls whose turn had come, and that could not be checked."""
        return [
            Unchecked(x.function, x.file, x.line, calls, reason)
            for x in self._lines
            for reason, calls in x.reasons.items()
        ]

    def to_json(self) -> str:
        """All of it, on one line. An infinite error is given as the largest float."""
        findings = [
            {k: sys.float_info.max if x == math.inf else x for k, x in asdict(each).items()}
            for each in self.findings
        ]
        found = {name: getattr(self, name) for name in ("ok", "tolerance", "calls", "checked")}
        unchecked = [*map(asdict, self.unchecked)]
        return json.dumps(
            found | {"findings": findings, "unchecked": unchecked, "notes": self.notes}
        )

    def _title(self) -> str:
        found = "nothing found" if self.ok else _count(len(self.findings), "finding")
        return f"torchlemma diagnose: {found}"

    def _table(self) -> list[tuple[str, ...]]:
        return [
            (str(k), _place(x), x.function, f"{x.calls:,}", *map(_size, errors), x.cause)
            for k, x in enumerate(self.findings, 1)
            for errors in [(x.value_error, x.gradient_error)]
        ]

    def _details(self) -> list[tuple[str, str, str]]:
        """The place, the source and the advice of each finding."""
        return [
            (
                f"{x.file}:{x.line}, in {x.failed:,} of {_count(x.checked, 'checked call')}",
                linecache.getline(x.file, x.line).strip(),
                x.advice,
            )
            for x in self.findings
        ]

    def _summary(self) -> list[str]:
        lines = _count(sum(bool(x.checked) for x in self._lines), "line")
        checked = f"Checked {self.checked:,} of {_count(self.calls, 'call')}, at {lines}"
        return [
            f"{checked}, to a relative error of {self.tolerance:g}."
            if self.calls
            else "No call was checked: the program made none that is watched.",
            *(
                f"Could not check {_count(x.calls, 'call')} of {x.function} at {_place(x)}: "
                f"{x.reason}."
                for x in self.unchecked
            ),
            *self.notes,
        ]

    def __repr__(self) -> str:
        lines = [self._title(), ""]
        if rows := self._table():
            widths = [max(map(len, column)) for column in zip(_COLUMNS, *rows, strict=True)]
            lines += ["  ".join(map(str.ljust, row, widths)).rstrip() for row in (_COLUMNS, *rows)]
            lines.append("")
        for k, (place, source, advice) in enumerate(self._details(), 1):
            lines += [f"{k}  {place}", *[f"     {source}"] * bool(source), *_wrapped(advice), ""]
        return "\n".join(lines + self._summary())

    def _repr_html_(self) -> str:
        def tagged(tag: str, text: str) -> str:
            return f"<{tag}>{html.escape(text)}</{tag}>"

        parts = [f"<p>{tagged('b', self._title())}</p>"]
        if rows := self._table():
            cells = [
                [tagged("th", x) for x in _COLUMNS],
                *([tagged("td", x) for x in r] for r in rows),
            ]
            parts += ["<table>", *(f"<tr>{''.join(row)}</tr>" for row in cells), "</table><ol>"]
            for place, source, advice in self._details():
                advice = re.sub("`([^`]*)`", r"<code>\1</code>", tagged("p", advice))
                parts.append(f"<li>{html.escape(place)}{tagged('pre', source)}{advice}</li>")
            parts.append("</ol>")
        return "".join(parts + [tagged("p", line) for line in self._summary()])
