"""Write a chapter's formulas into `generated/`, or check that they are there already."""

from __future__ import annotations

import ast
import difflib
import importlib.util
import inspect
import json
import os
import sys
import warnings
from collections.abc import Mapping
from pathlib import Path
from types import ModuleType

from ...codegen.printers.torch import prelude
from ...codegen.printers.torch.printer import print_module
from ...codegen.store import Module, stored
from ...runtime.atomic import write_atomically
from ...runtime.operator import load
from ..language.marks import Page
from . import moved
from .catalogue import catalogue
from .claims import definitions
from .formula import Formula
from .lemma import Definition, Lemma, require_linked
from .loop import Loop
from .shortcut import Shortcut

Item = Formula | Lemma | Definition | Shortcut | Loop
_PACKAGE = Path(__file__).resolve().parents[2]
_INIT = '''"""The book's formulas as plain functions, which need nothing but torch.

Rows lie along the last dimension. Nothing here checks its arguments.
"""
'''
_EMPTIED = '''
"""These formulas are now with their families. They can still be imported from here."""

from ._moved import forwarding

__getattr__ = forwarding("{}")
'''


class StaleCodeError(Exception):
    """What is in `generated/` is not what its chapter derives."""


def _header(source: str) -> str:
    return f"# Generated from {source}. Do not edit: change that file and run `make book`."


def _forwarding(topic: str) -> str:
    """The end of a module that some released names have left."""
    if topic not in moved.MOVED:
        return ""
    return (
        f'\n\nfrom ._moved import forwarding  # noqa: E402\n\n__getattr__ = forwarding("{topic}")\n'
    )


def _by_line(entries: Mapping[str, object]) -> str:
    lines = (f'"{name}": {json.dumps(entry)}' for name, entry in entries.items())
    return "{\n" + ",\n".join(lines) + "\n}\n"


def _files(topic: str, chapter: str, notebook: str, items: tuple[Item, ...]) -> dict[str, str]:
    lemmas = [item for item in items if not isinstance(item, Formula)]
    if strays := [lemma.name for lemma in lemmas if lemma.topic != topic]:
        raise ValueError(f"{strays} belong to another topic than {topic!r}")
    require_linked(topic, items)
    functions = [function for item in items for function in item.functions(chapter)]
    header, doc = _header(f"notebooks/{notebook}.py"), f'Derived in the chapter "{chapter}".'
    ir = Module.of(topic, functions, header, doc).dumps()
    files = {
        "__init__.py": f"{_header('derive/emit/files.py')}\n{_INIT}",
        "_prelude.py": f"{_header('printers/torch/prelude.py')}\n{inspect.getsource(prelude)}",
        "_moved.py": f"{_header('derive/emit/moved.py')}\n{inspect.getsource(moved)}",
        f"{topic}.ir.json": ir,
        f"{topic}.py": print_module(Module.loads(ir)) + _forwarding(topic),
        f"{topic}.catalogue.json": json.dumps(catalogue(items, chapter, notebook), indent=1) + "\n",
    }
    files[f"{topic}.definitions.json"] = _by_line(definitions(items))
    for old in moved.EMPTIED:
        files[f"{old}.py"] = _header("derive/emit/moved.py") + _EMPTIED.format(old)
    if stated := [lemma for lemma in lemmas if not isinstance(lemma, Loop)]:
        files[f"{topic}.json"] = _by_line({lemma.name: lemma.record() for lemma in stated})
    return files


def _differences(folder: Path, files: Mapping[str, str]) -> dict[str, str]:
    found = {}
    for name, text in files.items():
        path = folder / name
        old = path.read_text("utf-8") if path.exists() else ""
        if old != text:
            lines = difflib.unified_diff(
                old.splitlines(True), text.splitlines(True), f"{name}, stored", "derived", n=1
            )
            found[name] = "".join(list(lines)[:40])
    return found


def _synchronise(files: Mapping[str, str]) -> None:
    folder, root = _PACKAGE / "generated", _PACKAGE.parent.parent
    differences = _differences(folder, files)
    if not differences:
        return
    report = "the chapter derives other code than is stored:\n" + "".join(differences.values())
    if "PYTEST_VERSION" in os.environ:  # pytest sets it, and a notebook's kernel inherits it
        raise StaleCodeError(f"{report}\nRun `make book`, and never edit generated code.")
    if not (_PACKAGE.parent.name == "src" and (root / "notebooks").is_dir()):
        warnings.warn(f"{report}\nThe installed library stays as it is.", stacklevel=3)
        return
    folder.mkdir(exist_ok=True)
    for name in differences:
        write_atomically(folder / name, files[name].encode())
        Path(importlib.util.cache_from_source(str(folder / name))).unlink(missing_ok=True)
    importlib.invalidate_caches()
    for name in [name for name in sys.modules if name.startswith("torchlemma.generated.")]:
        del sys.modules[name]
    stored.cache_clear()
    load.cache_clear()


class Emitted(ModuleType):
    """A generated module, exactly as its chapter has just derived it."""

    def __init__(self, topic: str, source: str) -> None:
        super().__init__(f"torchlemma.generated.{topic}")
        self.__package__, self._source = "torchlemma.generated", source
        exec(compile(source, f"<{self.__name__}>", "exec"), vars(self))

    def listing(self, *names: str) -> Page:
        """Display the source of these functions."""
        functions = {getattr(node, "name", ""): node for node in ast.parse(self._source).body}
        texts = [str(ast.get_source_segment(self._source, functions[name])) for name in names]
        return Page("```python\n" + "\n\n\n".join(texts) + "\n```")


def emit(topic: str, *items: Item, chapter: str, notebook: str | None = None) -> Emitted:
    """Make `torchlemma.generated.<topic>` from these formulas and lemmas.

    In a checkout this stores their IR, and the torch code that is printed from it.
    Under pytest it only compares, and a difference is an error. An installed package is never
    written to.
    """
    if not (topic.isidentifier() and topic.isascii()) or topic.startswith("_"):
        raise ValueError(f"the topic must be a plain module name, not {topic!r}")
    files = _files(topic, chapter, notebook or topic, items)
    _synchronise(files)
    return Emitted(topic, files[f"{topic}.py"])
