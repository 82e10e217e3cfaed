"""Values of the incomplete functions at thin intervals, for checks at points. They are no proof."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

from mpmath import libmp, mp
from mpmath.libmp import libmpi

from ...accuracy import incomplete as exact
from ...accuracy.intervals import Interval, size, width
from ..language import incomplete as heads
from .intervals import ANYTHING, ONE, UndefinedError

_MOST_BITS = 700
_MARGIN = 30  # bits: no shape that is checked makes these functions more sensitive than that


def _slope(tails: Callable[..., Any], a: Any, *others: Any) -> Any:
    """Of the lower tail in the first shape, by a central difference of the smaller tail."""
    step = mp.ldexp(a, -mp.prec // 2)
    with mp.extraprec(mp.prec // 2 + _MARGIN):
        (p, q), (r, s) = tails(a + step, *others), tails(a - step, *others)
        return (p - r if p < q else s - q) / (2 * step)


#: A tail comes with the other one.
_FUNCTIONS: dict[Any, Callable[..., Any]] = {
    heads.GammaP: exact.gamma_tails,
    heads.GammaQ: lambda *args: exact.gamma_tails(*args)[::-1],
    heads.GammaSlope: lambda *args: _slope(exact.gamma_tails, *args),
    heads.GammaRoot: exact.gamma_root,
    heads.BetaI: exact.beta_tails,
    heads.BetaSlope: lambda *args: _slope(exact.beta_tails, *args),
    heads.BetaOdds: lambda *args: mp.fdiv(*exact.beta_root(*args)),
}


@lru_cache(maxsize=4096)
def _value(head: Any, args: tuple[Any, ...], bits: int) -> Any:
    with mp.workprec(bits):
        return _FUNCTIONS[head](*args)


def enclose(head: Any, args: Sequence[Interval], bits: int) -> Any:
    args = [*args, *[libmpi.mpi_sub(ONE, args[-1], bits)] * head.bounded]
    if any(libmp.mpf_lt(high, libmp.fzero) for _, high in args):
        raise UndefinedError
    known = min(bits, _MOST_BITS, *(size(x) - width(x) for x in args if x[0] != x[1]))
    if known < 2 * _MARGIN or max(map(size, args)) == mp.inf:
        return ANYTHING
    known = int(known) // 16 * 16  # so that the same point, found another way, is remembered
    point = tuple(mp.make_mpf(libmp.mpf_pos(low, known, "n")) for low, _ in args)
    found = _value(head, point, known)
    value = min(found) if isinstance(found, tuple) else found
    with mp.workprec(bits):
        slack = mp.ldexp(abs(value), _MARGIN - known)
        ends = (value - slack)._mpf_, (value + slack)._mpf_
    is_other = isinstance(found, tuple) and found[1] < found[0]
    return libmpi.mpi_sub(ONE, ends, bits) if is_other else ends
