"""Which tests `make test` leaves to `make test-all`, and which belong to a chapter."""

import inspect
import re
import sys
from pathlib import Path

import torchlemma


def _parameters(item):
    return item.callspec.params if hasattr(item, "callspec") else {}


def _ask(question, item):
    """Call a function of some of the test's parameters."""
    return question(*map(_parameters(item).__getitem__, inspect.signature(question).parameters))


def is_exhaustive(item):
    """Whether a `sampled` mark leaves this case out, or no `interpreted` mark asks for it."""
    marks = list(item.iter_markers("sampled"))
    if _parameters(item).get("place") == "triton":
        marks.append(item.get_closest_marker("interpreted"))
    return not all("when" in mark.kwargs and _ask(mark.kwargs["when"], item) for mark in marks)


def chapter_of(function, inputs):
    """The chapter that derives the first formula that this call enters."""
    files = []

    def watch(frame, _event, _argument):
        generated = frame.f_globals.get("__name__", "").startswith("torchlemma.generated.")
        if generated and f"{frame.f_code.co_name}_grad" in frame.f_globals:
            files.append(frame.f_code.co_filename)

    with torchlemma.use_backend("torch"):
        sys.setprofile(watch)
        try:
            function(*inputs)
        finally:
            sys.setprofile(None)
    return re.match(r"# Generated from notebooks/(\w+)", Path(files[0]).read_text("utf-8"))[1]


_OF_OPERATORS = {}


def topics(item):
    """The chapters that a test checks. A row of the operator table shows its own, by running."""
    if item.path.suffix == ".ipynb":
        return {item.path.stem}
    if op := _parameters(item).get("op"):
        if op.name not in _OF_OPERATORS:
            _OF_OPERATORS[op.name] = chapter_of(op.function, op.sample(2, 3))
        return {_OF_OPERATORS[op.name]}
    if mark := item.get_closest_marker("topic"):
        return {_ask(mark.kwargs["of"], item)} if mark.kwargs else set(mark.args)
    return set()
