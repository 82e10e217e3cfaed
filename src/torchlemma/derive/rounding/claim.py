"""What the certifier is asked, what it answers, and what it takes for granted."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from sympy import Expr

from ...codegen.ir import Node

#: Relative errors, in eps. The kernels' functions are certified to these; torch's are assumed.
ELEMENTARY = {"exp": 2.0, "expm1": 6.0, "log": 2.25, "log1p": 3.5}
UNDERFLOW = 2  # the subnormal steps that exp may lose besides; torch's log1p may lose one
ROOT = 1.0  # eps: torch's square root is not always the nearest float
ROOM = 0.999  # the exact answer is at most this share of the largest float
KINK = 16  # eps of a comparison's terms: how far "away from kinks" is


@dataclass(frozen=True)
class Claim:
    """That `program` is within `budget` eps (|definition| + S) + tiny of `definition`."""

    program: Node
    inputs: Mapping[Node, Expr]  # a symbol for each, or a number
    definition: Expr
    sensitive: Sequence[Expr]  # the symbols that add to S
    dtype: str
    budget: float
    domain: Sequence[tuple[Expr, Expr, bool]] = ()  # less, more, and whether they must differ
    sizes: Sequence[tuple[Expr, float, float]] = ()  # each is 0, or has a size between these
    hints: Sequence[Expr] = ()  # what constants and polynomials may stand for; not trusted
    away_from_kinks: bool = False  # of the definition
    kernel: bool = False  # it never runs as torch code, and its bound is wanted finely
    underflow: float | None = None  # in place of tiny, so many steps of the subnormal numbers
    boxes: int = 100_000  # after which it gives up

    @cached_property
    def slopes(self) -> list[tuple[Expr, Expr]]:
        return [(x, self.definition.diff(x)) for x in self.sensitive]


@dataclass(frozen=True)
class Verdict:
    """A bound in eps; or None, with the reason and a point of the box where the search gave up."""

    bound: float | None
    cases: int
    boxes: int
    reason: str = ""
    near: dict[str, float] = field(default_factory=dict)

    @property
    def why(self) -> str:
        place = ", ".join(f"{name} = {x:g}" for name, x in self.near.items())
        return self.reason + f", near {place}" * bool(place)
