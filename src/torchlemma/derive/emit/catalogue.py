"""What a chapter has derived, as data for the book's page of all formulas."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import sympy

from ..language.display import latex
from ..language.marks import Step, assumptions, weakest
from ..language.symbols import Name, Where, exact, names_in
from ..proof.steps import Derivation
from .formula import Formula, definitions_in, steps_of
from .lemma import Lemma
from .loop import Loop
from .shortcut import Shortcut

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


def _steps(item: Formula | Lemma | Shortcut | Loop) -> list[Step]:
    if not isinstance(item, Formula):
        return item.steps
    return [*item.graph.steps, *steps_of(item.chains)]


def _mathematics(formula: Formula) -> dict[str, Any]:
    chains = formula.chains
    forms = [_plainest(chain) for chain in chains[1:]]
    shown = sympy.Tuple(formula.definition, *(form for form, plain in forms if plain))
    lines = [
        f"{latex(name)} &= {latex(name.body)}" for name in dict.fromkeys(definitions_in(shown))
    ]
    if not isinstance(formula.definition, Name):
        lines.insert(0, f"f &= {latex(formula.definition)}")
    return {
        "summary": formula.summary,
        "definition": lines,
        "gradients": [
            f"{chain.subject} &= {latex(form)}"
            for chain, (form, _) in zip(chains[1:], forms, strict=True)
        ],
        "self_contained": all(plain for _, plain in forms),
    }


def catalogue(items: Sequence[Any], chapter: str, notebook: str) -> dict[str, Any]:
    entries: dict[str, dict[str, Any]] = {"formulas": {}, "lemmas": {}}
    for item in items:
        if isinstance(item, Formula | Lemma | Shortcut | Loop):
            steps = _steps(item)
            entry = {"known": weakest(step.known for step in steps), "assumes": assumptions(steps)}
            if isinstance(item, Formula):
                entries["formulas"][item.name] = _mathematics(item) | entry
            else:
                entries["lemmas"][item.name] = entry
    return {"chapter": chapter, "notebook": notebook, **entries}
