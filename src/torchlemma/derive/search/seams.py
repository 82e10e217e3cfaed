"""Choose among the forms, and place the seams between them, by their measured errors."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import Any, NamedTuple

import sympy
import torch
from sympy import Expr, Rational
from sympy.codegen.cfunctions import expm1
from torch import Tensor

from ..language.symbols import Name, erfc, erfcx, hold, less
from .search import GOOD, PASSABLE, Candidate
from .trials import Trials

_SHORTLIST, _DEEPEST, _MOST_FEATURES = 40, 6, 16
_SIZES = [
    Rational(2) ** k
    for k in (*range(-8, 11), *(s * k for k in (12, 16, 24, 32, 48, 60, 100) for s in (-1, 1)))
]
_SIZES += [Rational(3, 8), Rational(3, 4), Rational(3, 2), Rational(80), Rational(700)]
#: The places where a seam may lie.
_GRID = sorted([Rational(0), *_SIZES, *(-size for size in _SIZES)])
_FAILURE, _INEXACT = 1000.0, 100.0  # a failed point and an asymptotic form; a doubtful point is 1


class Seam(NamedTuple):
    """`below` serves where the feature is under the threshold."""

    feature: Expr
    threshold: Expr
    below: Candidate | Seam
    above: Candidate | Seam

    @property
    def test(self) -> Any:
        return less(self.feature, self.threshold)


def _features(inputs: Sequence[Name], forms: Sequence[Candidate]) -> list[Expr]:
    """Quantities that a seam may test, the plainest first."""
    signed = [*inputs, *(x - y for x, y in combinations(inputs, 2))]
    guarded = [
        guard.lhs for candidate in forms for guard in candidate.guards if guard.rel_op == "<"
    ]
    if len(inputs) == 1:  # the input itself says as much, and is not rounded
        guarded = [u for u in guarded if not u.has(sympy.exp, expm1)]
    calls = (sympy.exp, expm1, sympy.erf, erfc, erfcx)
    inner = [c.args[0] for each in forms for c in sympy.ordered(each.form.atoms(*calls))]
    inner = [-u if u.could_extract_minus_sign() else u for u in inner if not u.has(hold)]
    inner = [u for u in inner if len(u.free_symbols) > 1 or not u.is_polynomial()]
    ratios = [abs(x / y) for x, y in combinations(inputs, 2)]
    found = [*signed, *map(abs, signed), *guarded, *ratios, *inner, *map(abs, inner)]
    usable = [
        u
        for u in dict.fromkeys(found)
        if not u.is_number and not u.has(sympy.re, sympy.im, sympy.arg)
    ]
    # Which side 0 belongs to matters only beside another argument.
    return usable[: _MOST_FEATURES + 3 * len(ratios)] + [-x for x in inputs if ratios]


def _shortlist(penalties: Tensor, costs: Tensor) -> list[int]:
    """Forms that between them are as good as all, and then the best of the rest."""
    chosen: list[int] = []
    best = penalties.amax(0)
    while (gains := (best - penalties).clamp(min=0).sum(1)).max() > 0 and len(chosen) < _SHORTLIST:
        chosen.append(int((gains - costs).where(gains > 0, -torch.inf).argmax()))
        best = torch.minimum(best, penalties[chosen[-1]])
    ranked = (penalties.sum(1) + costs).argsort(stable=True).tolist()
    return list(dict.fromkeys([0, *chosen, *ranked]))[: _SHORTLIST + 1]


def place_seams(
    errors: Mapping[Candidate, Tensor], trials: Trials, region: Tensor, inputs: Sequence[Name]
) -> Candidate | Seam:
    forms, table = list(errors), torch.stack(list(errors.values()))[:, region]
    if not table.shape[1] or table[0].max() <= GOOD:
        return forms[0]
    # Only what some form does better counts against a form.
    penalties = (table / GOOD).clamp(0.5, PASSABLE / GOOD) ** 2 / 2 + _FAILURE * (table > PASSABLE)
    penalties = penalties - penalties.amin(0)
    costs = table.new_tensor(
        [trials.cost(c.form) / 20 + len(c.path) / 100 + 2 * len(c.guards) for c in forms]
    ) + _INEXACT * table.new_tensor([not c.is_exact for c in forms])
    kept = _shortlist(penalties, costs)
    forms, penalties, costs = [forms[k] for k in kept], penalties[kept], costs[kept]
    grid = torch.tensor([float(t) for t in _GRID], dtype=torch.float64)
    remoteness = (grid.abs().log2().nan_to_num(neginf=0).abs() - 10).clamp(min=0) / 10
    bins = {
        u: torch.bucketize(trials.values(u).double()[region].nan_to_num(1e308), grid, right=True)
        for u in _features(inputs, forms)
    }

    def split(points: Tensor) -> tuple[Expr, int]:
        """The one seam that leaves least, with the best form on each side."""
        options = []
        for rank, (u, where) in enumerate(bins.items()):
            totals = penalties.new_zeros(len(forms), len(_GRID) + 1)
            totals = totals.index_add_(1, where[points], penalties[:, points]).cumsum(1)
            sides = (totals[:, :-1], totals[:, -1:] - totals[:, :-1])
            scores = sum((side + costs[:, None]).amin(0) for side in sides) + remoteness
            # Of the thresholds that do as well as any, 0 or else the middle one.
            tied = (scores <= scores.min() + 0.25).nonzero().flatten().tolist()
            k = len(_GRID) // 2 if len(_GRID) // 2 in tied else tied[len(tied) // 2]
            options.append((float(scores[k]) + rank / 10, rank, u, k))
        return min(options)[2:]

    def grow(points: Tensor, depth: int) -> tuple[float, Candidate | Seam]:
        alone = penalties[:, points].sum(1) + costs
        leaf = float(alone.min()), forms[int(alone.argmin())]
        if depth == _DEEPEST or leaf[0] - costs[alone.argmin()] < 3:
            return leaf
        u, k = split(points)
        under = bins[u] <= k
        if not (points & under).any() or not (points & ~under).any():
            return leaf
        (a, below), (b, above) = grow(points & under, depth + 1), grow(points & ~under, depth + 1)
        return (a + b + 2, Seam(u, _GRID[k], below, above)) if a + b + 2 < leaf[0] else leaf

    return grow(torch.ones(table.shape[1], dtype=torch.bool), 0)[1]
