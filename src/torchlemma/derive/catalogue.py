"""What a chapter has derived, as data for the book's page of all formulas."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import sympy

from ..codegen import ir
from .display import latex
from .formula import Formula, definitions_in
from .lemma import Lemma
from .steps import Derivation, Step
from .symbols import Name, Where, exact, names_in
from .translate import Translation

_MOST_OPERATIONS = 45  # that a reader can take in as one equation


def _plainest(chain: Derivation) -> tuple[sympy.Expr, bool]:
    """The shortest form that is mathematics alone, or else the computed one; and which it is."""
    meanings = [
        meaning.replace(_is_magnitude, lambda w: sympy.Abs(w.args[2], evaluate=False))
        for meaning in map(exact, chain.forms)
        if not any(name.role in ("guess", "machine") for name in names_in(meaning))
    ]
    best = min([*meanings, *map(sympy.factor_terms, meanings)], key=_size)
    if _size(best) > _MOST_OPERATIONS and _size(chain.last) < _size(best):
        return chain.last, False
    return best, True


def _is_magnitude(expr: sympy.Basic) -> bool:
    """Whether it is |x|, as `exact` spells that."""
    if not (isinstance(expr, Where) and isinstance(expr.args[0], sympy.Lt)):
        return False
    return bool(expr.args[0].args == (expr.args[2], 0) and expr.args[1] == -expr.args[2])


def _size(expr: sympy.Basic) -> int:
    return sum(len(part.args) - 1 or 1 for part in sympy.preorder_traversal(expr) if part.args)


def _support(graph: Translation, steps: Iterable[Step] = ()) -> dict[str, Any]:
    """How the steps under this code are known, and the lemmas that it calls."""
    counts = Counter(step.known for step in {*graph.steps, *steps})
    calls = {".".join(n.attr) for n in ir.walk(graph.outputs) if n.op == "call"}
    return {"steps": dict(sorted(counts.items())), "calls": sorted(calls)}


def _formula(formula: Formula) -> dict[str, Any]:
    chains = [formula.value, *(formula.gradients[x] for x in formula.variables)]
    forms = [_plainest(chain) for chain in chains[1:]]
    shown = sympy.Tuple(formula.definition, *(form for form, plain in forms if plain))
    lines = [
        f"{latex(name)} &= {latex(name.body)}" for name in dict.fromkeys(definitions_in(shown))
    ]
    if not isinstance(formula.definition, Name):
        lines.insert(0, formula.value.opening)
    upstream = [] if formula.upstream is None else [formula.upstream]
    graph = Translation([*upstream, *formula.inputs], [chain.last for chain in chains])
    return {
        "summary": formula.summary,
        "definition": lines,
        "gradients": [
            f"{chain.subject} &= {latex(form)}"
            for chain, (form, _) in zip(chains[1:], forms, strict=True)
        ],
        "self_contained": all(plain for _, plain in forms),
        **_support(graph, (step for chain in chains for step in chain.steps)),
    }


def catalogue(items: Sequence[Any], chapter: str, notebook: str) -> dict[str, Any]:
    return {
        "chapter": chapter,
        "notebook": notebook,
        "formulas": {item.name: _formula(item) for item in items if isinstance(item, Formula)},
        "lemmas": {item.name: _support(item.graph) for item in items if isinstance(item, Lemma)},
    }
