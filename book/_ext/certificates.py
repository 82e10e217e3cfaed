"""A Sphinx extension that shows the certificates: on their page, and in each function's entry."""

from __future__ import annotations

import json
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from formulas import behind_public_names
from sphinx.application import Sphinx

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "tools"))

from certified import DTYPES, SCOPES, certificates  # noqa: E402

STORED = certificates()


def _records(path: str, gradient: bool, dtypes: tuple[str, ...] = DTYPES) -> dict[str, Any]:
    return {
        key: record
        for key, record in STORED[path].items()
        if key.endswith(dtypes) and key.startswith("(value)") != gradient
    }


def _bound(records: dict[str, Any]) -> str:
    bounds = [record["bound"] for record in records.values()]
    if not bounds or None in bounds:
        return "none" * bool(bounds)
    marks = "†" * any(record["narrowed"] for record in records.values())
    marks += "‡" * any(record["away_from_kinks"] for record in records.values())
    return f"{-(-max(bounds) * 10 // 1) / 10:g}{marks}"


def _measured(records: dict[str, Any]) -> str:
    errors = [record["measured"] for record in records.values() if "measured" in record]
    return f"{max(errors):.1f}" if errors else ""


def _bounds() -> Iterator[str]:
    yield "| | Value: certified | measured | Gradients: certified | measured |"
    yield "| :-- | --: | --: | --: | --: |"
    for path in STORED:
        both = [_records(path, gradient) for gradient in (False, True)]
        cells = [cell for each in both for cell in (_bound(each), _measured(each))]
        name = path if path.startswith(("elementary", "softplus")) else path.partition(".")[2]
        yield f"| {{py:func}}`{name} <torchlemma.generated.{path}>` | {' | '.join(cells)} |"


def _number(text: str) -> str:
    text = re.sub(r"\*\*(-?\d+)", r"<sup>\1</sup>", text).replace("*", " · ")
    return text.replace("-", "\N{MINUS SIGN}").replace("Max(", "the larger of (")


def _region(path: str) -> str:
    groups: dict[tuple[str, str], list[str]] = {}
    for name, ends in SCOPES[path].sizes.items():
        groups.setdefault(ends, []).append(name if name in ("f", "answer") else f"`{name}`")
    limits = []
    for (low, high), names in groups.items():
        above = f" {'=' if low == high else '≤'} {_number(high)}" * bool(high)
        limits.append(f"{_number(low)} ≤ " * (low not in ("", high)) + ", ".join(names) + above)
    return "; ".join(limits)


def _regions() -> Iterator[str]:
    for path, entry in STORED.items():
        short = {key: r for key, r in entry.items() if key != "digest" and "gave_up" in r}
        for certified in (True, False):
            found = {k: r for k, r in short.items() if (r["bound"] is not None) == certified}
            if found:
                outputs = dict.fromkeys(key.split()[0] for key in found)
                names = ", ".join("value" if x == "(value)" else f"∂`{x}`" for x in outputs)
                dtypes = " or ".join(sorted({key.split()[1] for key in found}))
                key, record = next(iter(found.items()))
                near = ", ".join(
                    _number(f"{k}\xa0=\xa0{x:g}") for k, x in record["gave_up"]["near"].items()
                )
                why = f"{record['gave_up']['reason']}, in {key.split()[1]} near {near}"
                region = f"where {_region(path)}" if certified else f"**nowhere** in {dtypes}"
                yield f"- **`{path.partition('.')[2]}`**, {names}: {region}.<br>"
                yield f'  <span class="aside">First given up: {why}.</span>'


def _exhaustive() -> Iterator[str]:
    results = json.loads((ROOT / "certificates" / "exhaustive.json").read_text("utf-8"))
    yield "| | Value: certified | worst | Gradient: certified | worst | torch's own |"
    yield "| :-- | --: | --: | --: | --: | --: |"
    for path, found in results.items():
        value, gradient, theirs = (
            f"{found[key]['error']:.2f}" if key in found else ""
            for key in ("(value)", "(gradient)", "(torch)")
        )
        bounds = [_bound(_records(path, each, ("float32",))) for each in (False, True)]
        name = path.partition(".")[2]
        yield f"| `{name}` | {bounds[0]} | {value} | {bounds[1]} | {gradient} | {theirs} |"


def _fill(_app: Sphinx, _docname: str, source: list[str]) -> None:
    for table in (_bounds, _regions, _exhaustive):
        if (placeholder := f"<!-- certificates:{table.__name__[1:]} -->") in source[0]:
            source[0] = source[0].replace(placeholder, "\n".join(table()))


def _entry(_app: Sphinx, _what: str, name: str, _obj: Any, _options: Any, lines: list[str]) -> None:
    if (paths := behind_public_names().get(name)) in (None, ["ordering.key"]):  # nothing is rounded
        return
    said = []
    for path in filter(STORED.__contains__, paths):
        both = [_records(path, gradient) for gradient in (False, True)]
        if all(None in [record["bound"] for record in each.values()] for each in both):
            continue
        bounds = " / ".join(map(_bound, both))
        measured = " / ".join(_measured(each) or "none" for each in both)
        said.append(f"``{path.partition('.')[2]}`` {bounds} (measured {measured})")
    if said:
        text = ":doc:`Certified </book/certificates>` in eps, as value / gradient: "
        text += "; ".join(said) + "."
        text += " The others have no certificate." * (len(said) < len(paths))
    else:
        text = "No certificate; it is only :doc:`measured </book/accuracy>`."
    lines += [f":Rounding: {text}", ""]


def setup(app: Sphinx) -> None:
    app.connect("source-read", _fill)
    app.connect("autodoc-process-docstring", _entry, priority=600)
