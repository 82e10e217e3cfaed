"""Prove a rewrite that the search chose, or find that it can only be checked numerically."""

from __future__ import annotations

from collections.abc import Sequence

import sympy
from mpmath.libmp import libmpi
from sympy import Expr

from ...accuracy.intervals import Interval, sign
from ..language.symbols import Name, Where, exact, names_in, new_name
from ..proof.intervals import Enclosure, UndefinedError
from ..proof.prover import vanishes
from ..proof.steps import Known, StepError
from .algebra import TooLargeError, as_fraction, bottom_up, size_of

_LARGEST_PROOF, _CHECK_BITS = 160, 1200


def positive_twin(x: Name) -> Name:
    return new_name(x.name, "input", x.level, {"positive": True})


def _split_root(e: Expr) -> Expr:
    is_root = e.is_Pow and e.base.is_Add and not e.exp.is_Integer
    return sympy.expand_power_base(as_fraction(e.base) ** e.exp, deep=False) if is_root else e


def _is_zero(difference: Expr) -> bool:
    tested = [x for w in difference.atoms(Where) for x in names_in(w.args[0])]
    if unsigned := [x for x in sympy.ordered(tested) if not (x.is_positive or x.domain)]:
        x = unsigned[0]
        return all(_is_zero(difference.xreplace({x: side * positive_twin(x)})) for side in (1, -1))
    try:
        if size_of(difference) <= 4 * _LARGEST_PROOF and 0 in (
            as_fraction(difference),
            as_fraction(bottom_up(difference, _split_root)),
        ):
            return True
    except TooLargeError:
        return False
    powers = [c.args[0].as_content_primitive()[0] for c in difference.atoms(sympy.exp)]
    awkward = any(
        max(r.p, r.q) > 100 for e in difference.atoms(sympy.exp) for r in e.atoms(sympy.Rational)
    )
    if size_of(difference) > _LARGEST_PROOF or awkward or len(set(powers)) > 6:
        return False
    if difference.has(sympy.sin, sympy.cos):
        waves = difference.rewrite([sympy.sin, sympy.cos], sympy.exp)
        return bool(sympy.expand(sympy.numer(sympy.together(waves))) == 0)
    return vanishes(difference)


def check(
    before: Expr, after: Expr, points: Sequence[dict[Name, Interval]], signs: dict[Name, Name]
) -> Known:
    """Refute the step at the points if it is wrong there, and then try to prove it."""
    for point in points:
        at = Enclosure(point, _CHECK_BITS)
        try:
            if sign(libmpi.mpi_sub(at(before), at(after), _CHECK_BITS)):
                raise StepError(f"a rule went wrong: {before} is not {after}")
        except UndefinedError:
            continue
    return "proved" if _is_zero((exact(before) - exact(after)).xreplace(signs)) else "numerical"
