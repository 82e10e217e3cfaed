"""Turn any text into a name that is safe to print."""

from __future__ import annotations

import keyword
import re
from collections.abc import Container


def identifier(
    text: str,
    taken: set[str],
    reserved: Container[str] = (),
    *,
    longest: int = 24,
    initial: str = "v",
    trim: bool = False,
) -> str:
    """A new Python name like `text`, of ASCII letters, digits and underscores. It joins `taken`.

    A name that would not start with a letter gets the `initial`. With `trim`, one that is cut
    short does not end in an underscore. Callers see these names as keywords.
    """
    stem = re.sub(r"[^A-Za-z0-9]+", "_", text).strip("_")[:longest]
    stem = stem.rstrip("_") if trim else stem
    stem = stem if stem[:1].isalpha() else initial + stem
    name, count = stem, 1
    while name in taken or name in reserved or keyword.iskeyword(name):
        count += 1
        name = f"{stem}_{count}"
    taken.add(name)
    return name
