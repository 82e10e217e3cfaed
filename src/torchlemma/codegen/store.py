"""The IR as it is stored: in `generated/<topic>.ir.json`, and in the pickles of `to_torch`.

A function is a list of nodes, its parameters first. A node is [op, level, operands, attr, name],
less what it lacks at the end. An operand is given by how many lines earlier it stands, so that an
edit to a formula changes few lines.
"""

from __future__ import annotations

import json
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from importlib import resources
from typing import Any, Literal

from .ir import Level, Node, node, walk
from .names import identifier

FORMAT = 1


@dataclass(frozen=True)
class Function:
    """One function of a generated module.

    A "value" returns its one output, and a "gradient" one output for each tensor parameter;
    both take their arguments as a user has them. A "lemma" is called by other generated code.
    A "shortcut" returns a value and its first few gradients, each followed by a test of its row.
    """

    kind: Literal["value", "gradient", "lemma", "shortcut"]
    name: str
    doc: str
    parameters: tuple[Node, ...]
    outputs: tuple[Node, ...]
    names: Mapping[Node, str]
    defaults: Mapping[Node, float] = field(default_factory=dict)
    labels: tuple[Node, ...] = ()  # tensor parameters that have no gradient, and so no output
    upstream: Node | None = None  # the first parameter of the gradient of a map of rows
    masks: tuple[Node, ...] = ()  # labels; where all are 0, so is the gradient, whatever arrives
    shortcut: tuple[str, str] | None = None  # the topic and the name of what kernels try first


def _packed(value: Any) -> Any:
    if isinstance(value, tuple):
        return [_packed(part) for part in value]
    if value is None or isinstance(value, str | int):
        return value
    return float(value) if math.isfinite(value) else {"float": str(value)}  # JSON has no inf


def _unpacked(data: Any) -> Any:
    if isinstance(data, list):
        return tuple(map(_unpacked, data))
    return float(data["float"]) if isinstance(data, dict) else data


def _record(function: Function, tables: Mapping[Node, str]) -> dict[str, Any]:
    lines = {n: k for k, n in enumerate(walk([*function.parameters, *function.outputs]))}
    rows = []
    for current, k in lines.items():
        operands = [k - lines[arg] for arg in current.args]
        attr = tables.get(current) or _packed(current.attr)
        rows.append([current.op, int(current.level), operands, attr, function.names.get(current)])
        while rows[-1][-1] is None:
            rows[-1].pop()
    roles = dict.fromkeys(function.labels, "label") | dict.fromkeys(function.masks, "mask")
    return {
        "kind": function.kind,
        "doc": function.doc,
        "roles": [
            "upstream" if p is function.upstream else roles.get(p, "input")
            for p in function.parameters
        ],
        "defaults": [_packed(function.defaults.get(p)) for p in function.parameters],
        "nodes": rows,
        "outputs": [len(rows) - lines[output] for output in function.outputs],
    } | ({"shortcut": function.shortcut} if function.shortcut else {})


def _lines(data: Any) -> str:
    """JSON with a line for each field and for each node."""
    if isinstance(data, dict) and data:
        return "{\n" + ",\n".join(f'"{key}": {_lines(x)}' for key, x in data.items()) + "\n}"
    if isinstance(data, list) and data and isinstance(data[0], list):
        return "[\n" + ",\n".join(map(_lines, data)) + "\n]"
    return json.dumps(data, separators=(",", ":"), allow_nan=False)


@dataclass(frozen=True)
class Module:
    """One topic's functions. They stay plain data until one is asked for."""

    header: str
    topic: str
    doc: str
    names: list[str]  # of its functions, tables and imports, which no variable may hide
    tables: dict[str, Any]  # constants that depend on the dtype
    records: dict[str, Any]

    @classmethod
    def of(
        cls, topic: str, functions: Sequence[Function], header: str = "", doc: str = ""
    ) -> Module:
        nodes = walk(output for function in functions for output in function.outputs)
        taken = {f.name for f in functions} | {n.attr[1] for n in nodes if n.op == "call"}
        tables = {n: identifier(n.attr[0].upper(), taken) for n in nodes if n.op == "table"}
        values = {name: _packed(table.attr) for table, name in tables.items()}
        records = {function.name: _record(function, tables) for function in functions}
        return cls(header, topic, doc, sorted(taken), values, records)

    @classmethod
    def loads(cls, text: str) -> Module:
        data = json.loads(text)
        if (found := data.pop("format")) != FORMAT:
            raise ValueError(f"this IR has format {found}, and this torchlemma reads {FORMAT}")
        return cls(**data)

    def dumps(self) -> str:
        return _lines({"format": FORMAT, **vars(self)}) + "\n"

    def table(self, name: str) -> Node:
        return node("table", attr=_unpacked(self.tables[name]), level=Level.CONSTANT)

    def function(self, name: str) -> Function:
        record, names = self.records[name], {}
        nodes: list[Node] = []
        for op, level, operands, *rest in record["nodes"]:
            attr, called = [*rest, None, None][:2]
            args = [nodes[-k] for k in operands]
            if op == "table":
                nodes.append(self.table(rest[0]))
            else:
                nodes.append(node(op, *args, attr=_unpacked(attr), level=Level(level)))
            if called is not None:
                names[nodes[-1]] = called
        roles = dict(zip(nodes, record["roles"], strict=False))
        defaults = zip(roles, map(_unpacked, record["defaults"]), strict=True)
        return Function(
            record["kind"],
            name,
            record["doc"],
            parameters=tuple(roles),
            outputs=tuple(nodes[-k] for k in record["outputs"]),
            names=names,
            defaults={p: default for p, default in defaults if default is not None},
            labels=tuple(p for p in roles if roles[p] in ("label", "mask")),
            upstream=nodes[0] if roles[nodes[0]] == "upstream" else None,
            masks=tuple(p for p in roles if roles[p] == "mask"),
            shortcut=tuple(record.get("shortcut", ())) or None,
        )

    def _attributes(self, op: str, names: Iterable[str]) -> set[Any]:
        rows = (row for name in names for row in self.records[name]["nodes"])
        return {_unpacked(row[3]) for row in rows if row[0] == op}

    def calls(self, names: Iterable[str]) -> list[tuple[str, str]]:
        """The topic and the name of each lemma that these functions call."""
        loops = {attr[:2] for attr in self._attributes("repeat", names)}
        return sorted(self._attributes("call", names) | loops)

    def only(self, names: set[str]) -> Module:
        """These functions and their tables, which print as they do in the whole module."""
        used = self._attributes("table", names)
        tables = {name: values for name, values in self.tables.items() if name in used}
        records = {name: record for name, record in self.records.items() if name in names}
        return replace(self, tables=tables, records=records)


@cache
def stored(topic: str) -> Module:
    """What a chapter has emitted."""
    file = resources.files("torchlemma") / "generated" / f"{topic}.ir.json"
    return Module.loads(file.read_text("utf-8"))
