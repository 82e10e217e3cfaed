"""A chapter's definitions, and what else the certifier needs beside the code: domains and hints."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import sympy
import torch
from sympy import Expr, oo

from ...codegen.ir import Level, Node, node
from ...codegen.link import link
from ...codegen.store import Module, stored
from ..language.stored import dump, load, stored_definitions
from ..language.symbols import Name, Where, level_of, names_in, new_name, unfolded
from ..proof.limits import ends_of
from ..rounding.claim import Claim
from .formula import Formula
from .lemma import Definition, Lemma

_ELEMENTARY = (sympy.exp, sympy.log, Where)
_T = new_name("t", "input", Level.ELEMENT, {})


def _is_elementary(expr: Expr) -> bool:
    known = expr.atoms(sympy.NumberSymbol) <= {sympy.pi, sympy.E}
    return known and all(isinstance(call, _ELEMENTARY) for call in expr.atoms(sympy.Function))


def _limits(x: Name) -> Iterator[Any]:
    """Its domain, as triples: a smaller value, a larger one, and whether they must differ."""
    low, high = (unfolded(sympy.S(end)) for end in ends_of(x))
    for end, pair in (low, (low, x)), (high, (x, high)):
        if end not in (oo, -oo):
            yield *pair, bool(end != 0 or x.is_nonzero or 0 in (x.domain or ()))


def _stated(inputs: Sequence[Name], definition: Expr) -> dict[str, Any]:
    """Empty unless it is a function of the inputs alone."""
    meaning = unfolded(definition)
    return {"definition": dump(meaning, inputs)} if {*names_in(meaning)} <= {*inputs} else {}


def _claimed(inputs: Sequence[Name], definition: Expr) -> dict[str, Any]:
    """That and its domain. Empty unless the certifier can take it."""
    meaning, stated = unfolded(definition), _stated(inputs, definition)
    if not (stated and level_of(meaning) == Level.ELEMENT and _is_elementary(meaning)):
        return {}
    limits = [limit for x in inputs for limit in _limits(x)]
    domain = [[dump(low, inputs), dump(high, inputs), strict] for low, high, strict in limits]
    return stated | {"domain": domain}


def hints(items: Sequence[Any]) -> list[Any]:
    """What their rounded constants and their polynomials stand for."""
    found = []
    graphs = [item.graph for item in items if not isinstance(item, Definition)]
    for expr in (expr for graph in graphs for expr in graph.approximated):
        rounded = expr.is_finite and not (expr.is_Rational and expr.q.bit_count() == 1)
        if _is_elementary(expr) and len(expr.free_symbols) <= 1 and (rounded or expr.free_symbols):
            found.append(dump(expr, [*expr.free_symbols]))
    return [json.loads(text) for text in sorted({*map(json.dumps, found)})]


def definitions(items: Sequence[Any]) -> dict[str, Any]:
    """What is stored in `<topic>.definitions.json`."""
    found: dict[str, Any] = {}
    for item in items:
        if isinstance(item, Formula):
            claim = item.upstream is None and _claimed(item.inputs, item.definition)
            found[item.name] = claim or _stated(item.inputs, item.definition)
        elif isinstance(item, Lemma) and all(p.meaning is None for p in item.parameters):
            first, *others = item.results
            if first.meaning is not None and not others:
                found[item.name] = _claimed(item.parameters, first.meaning)
    return {"(hints)": hints(items)} | {name: entry for name, entry in found.items() if entry}


def _topics(module: Module, names: Iterable[str]) -> set[str]:
    """Those of the lemmas that these functions call, at any depth."""
    calls = module.calls(names)
    return {each for topic, name in calls for each in {topic} | _topics(stored(topic), [name])}


def claims(
    module: Module, name: str, known: Mapping[str, Any], dtype: str, budget: float
) -> dict[str, Claim]:
    """For a function's value, and for its derivative in each input, by that input's name.

    `known` is what `definitions` gave for the module.
    """
    names = [name, *[f"{name}_grad"] * (f"{name}_grad" in module.records)]
    value, *gradient = map(module.function, names)
    inputs = {p: sympy.Symbol(p.attr, real=True) for p in value.parameters}
    symbols = [*inputs.values()]
    variables = [x for p, x in inputs.items() if p.level > Level.SETTING and p not in value.labels]
    definition = load(known[name]["definition"], symbols)
    domain = [
        (load(a, symbols), load(b, symbols), strict) for a, b, strict in known[name]["domain"]
    ]
    sources = [known, *map(stored_definitions, sorted(_topics(module, names)))]
    meant = [*dict.fromkeys(load(hint, [_T]) for each in sources for hint in each["(hints)"])]
    programs = [
        output
        for function in (value, *gradient)
        for output in link(function, function.parameters, getattr(torch, dtype), horner=_whole)
    ]
    outputs = {"(value)": definition} | {x.name: definition.diff(x) for x in variables}
    return {
        output: Claim(program, inputs, exact, variables, dtype, budget, domain, hints=meant)
        for (output, exact), program in zip(outputs.items(), programs, strict=False)
    }


def _whole(x: Node, coefficients: Sequence[Node]) -> Node:
    return node("horner", x, attr=tuple(c.attr for c in coefficients))
