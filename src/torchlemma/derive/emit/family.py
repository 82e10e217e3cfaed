"""The bookkeeping of a family of distributions: a standard law, carried along by a map.

The mathematics is in the chapter `tails` and in each family's own. This puts their pieces together,
adds the conventions for the edges, and has every formula checked. A whole family::

    x, rate = elements("x", positive=True), elements("rate", positive=True)
    family = Family("exponential.exponential", x, [rate], rate * exp(-rate * x))
    family.log_prob(log(rate) - rate * x, [-rate, 1 / rate - x])
    by_rate = Map(
        rate * x, {x: (rate, 1), rate: (capped(x), 1)},  # z, and its slopes as two factors each
        log(rate) + log(x), {x: (1, 1 / x), rate: (1, 1 / rate)},  # the same of log z
        undo=lambda z, top, bottom: Quantile(z / rate, top / rate / bottom, {rate: -z / rate**2}),
    )
    family.carry(Law.recall("tails.decay"), by_rate)
    emit("exponential", *family, chapter="Exponential, Laplace and Pareto")

A law with shapes puts its own `Tails` together, and gives `quantiles` a function of p and 1 - p::

    family.tails(Tails(
        P, Q, log_P, log_Q,
        by_rate.log_chain(root, root) + {a: P_a},
        by_rate.log_chain(up) + {a: log_P_a},
        by_rate.log_chain(-down) + {a: log_Q_a},
    ))
    family.quantiles(lambda p, q: Quantile(value, slope_in_p, {a: ..., rate: ...}, still))
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import sympy
from sympy import Expr, S, log, oo

from ..language.display import latex
from ..language.marks import Step
from ..language.symbols import Name, Where, elements, equal, exact, hold, less, unfolded
from ..proof.integrals import integral
from ..proof.limits import ends_of
from ..proof.lines import define, let
from ..proof.samples import StepError
from ..proof.steps import Derivation, identity
from .formula import Formula
from .lemma import Definition, Statement, recall


class Gradients(dict[Name, Any]):
    """A derivative for each input, which is 0 where none is given."""

    def __missing__(self, _x: Name) -> Expr:
        return S.Zero

    def __add__(self, other: Mapping[Name, Any]) -> Gradients:
        return Gradients({x: self[x] + other.get(x, 0) for x in [*self, *other]})

    def __neg__(self) -> Gradients:
        return Gradients({x: -slope for x, slope in self.items()})


#: The slopes of a map: two factors for each input, or a function that applies the chain rule.
Slopes = Mapping[Name, tuple[Any, Any]] | Callable[[Any, Any], Mapping[Name, Any]]


class Tails(NamedTuple):
    """Both tails, their logarithms, and the gradients of F, of log F and of log S."""

    F: Expr
    S: Expr
    log_F: Expr
    log_S: Expr
    slopes: Mapping[Name, Any]
    log_F_slopes: Mapping[Name, Any]
    log_S_slopes: Mapping[Name, Any]

    def swapped(self) -> Tails:
        """The tails in a mirror, or behind a decreasing map."""
        slopes = -Gradients(self.slopes), self.log_S_slopes, self.log_F_slopes
        return Tails(self.S, self.F, self.log_S, self.log_F, *slopes)


class Quantile(NamedTuple):
    """A quantile, its slope in the lower tail, its other gradients, and where all of those are 0.

    What the value means is the formula's definition, so `let` it with a plain meaning.
    """

    value: Expr
    slope: Expr
    gradients: Mapping[Name, Any]
    still: Any = False


def either(condition: Any, first: Any, second: Any) -> Any:
    """`Where`, for two expressions, two sets of gradients or two `Tails`."""
    if isinstance(first, Tails):
        return Tails(*(either(condition, *pair) for pair in zip(first, second, strict=True)))
    if isinstance(first, Mapping):
        pairs = {x: (first.get(x, 0), second.get(x, 0)) for x in [*first, *second]}
        return Gradients({x: Where(condition, *pair) for x, pair in pairs.items()})
    return Where(condition, first, second)


def _chain(slopes: Slopes, a: Any, b: Any) -> Gradients:
    if callable(slopes):
        return Gradients(slopes(a, b))
    pairs = {x: (S(a * u), S(b * v)) for x, (u, v) in slopes.items()}
    return Gradients(
        {x: u * v if {u, v} & {1, -1} else hold(u) * hold(v) for x, (u, v) in pairs.items()}
    )


@dataclass(frozen=True)
class Map:
    """A standard value z as a function of the inputs; on a half-line, log z as well.

    `undo` takes a standard quantile, whose slope is top / bottom, back to the family's.
    """

    z: Expr
    slopes: Slopes
    log_z: Expr | None = None
    log_slopes: Slopes | None = None
    undo: Callable[[Expr, Expr, Expr], Quantile] | None = None
    decreasing: bool = False

    def chain(self, a: Any, b: Any = 1) -> Gradients:
        """The gradients of what has the slope a b in z. Factors u, v give (a u) (b v)."""
        return _chain(self.slopes, a, b)

    def log_chain(self, a: Any, b: Any = 1) -> Gradients:
        """The same for a slope in log |z|."""
        return _chain(self.log_slopes or {}, a, b)


def location_scale(x: Name, loc: Name, scale: Name) -> Map:
    """The map z = (x - loc) / scale, from the lemmas of the chapter `tails`."""
    z = recall("special.standard")(x, loc, scale)
    z = let("z", z, means=define("Z", exact(z), tex="z"))

    def slopes(lemma: str, *args: Expr) -> Slopes:
        def apply(a: Any, b: Any) -> Mapping[Name, Any]:
            in_x, in_scale = recall(lemma).let("in_x in_scale", a, b, *args, scale)
            return {x: in_x, loc: -in_x, scale: in_scale}

        return apply

    def undo(z: Expr, top: Expr, bottom: Expr) -> Quantile:
        value, slope = recall("tails.unshifted").let("x slope", z, top, bottom, loc, scale)
        return Quantile(value, slope, {loc: 1, scale: z}, equal(abs(z), oo))

    plain, logarithmic = slopes("tails.shifted", z), slopes("tails.shifted_log", x, loc)
    return Map(z, plain, None, logarithmic, undo)


class Law(NamedTuple):
    """A distribution with no parameters, as three lemmas: `<name>_tails`, `_slopes`, `_quantile`.

    `tails(z)` gives F, S, log F and log S. `slopes(z)` gives two factors each of the slopes of F,
    log F and -log S. On a half-line `tails` takes log z too, and the slope of log F is in log z.
    `quantile(p, 1 - p)` gives z, and the bottom and the top of its slope. Factors of 1 at the end
    of a lemma's results are left out.
    """

    tails: Statement
    slopes: Statement
    quantile: Statement

    @classmethod
    def recall(cls, path: str) -> Law:
        return cls(*(recall(f"{path}_{part}") for part in cls._fields))

    def tails_at(self, at: Map) -> Tails:
        half_line = len(self.tails.parameters) == 2
        F, S, log_F, log_S = self.tails.let("F S log_F log_S", at.z, *[at.log_z] * half_line)
        a, b, c, d, e, f = _padded(self.slopes, "f f_2 up up_2 down down_2", at.z)
        up = (at.log_chain if half_line else at.chain)(c, d)
        down = at.chain(-1, e) if f == 1 else at.chain(-e, f)  # a lone factor goes last
        tails = Tails(F, S, log_F, log_S, at.chain(a, b), up, down)
        return tails.swapped() if at.decreasing else tails

    def quantile_at(self, at: Map, p: Expr, q: Expr) -> Quantile:
        if at.undo is None:
            raise ValueError("a quantile needs a map that can be undone")
        shares = (q, p) if at.decreasing else (p, q)
        z, bottom, top = _padded(self.quantile, "z bottom top", *shares)
        found = at.undo(z, -top if at.decreasing else top, bottom)
        return found._replace(still=equal(abs(z), oo)) if found.still is False else found


def _padded(lemma: Statement, names: str, *args: Expr) -> list[Expr]:
    wanted, count = names.split(), len(lemma.results)
    return [*lemma.let(" ".join(wanted[:count]), *args), *[S.One] * (len(wanted) - count)]


class Family:
    """The formulas of one family, which `emit` takes as `*family`. `path` is "topic.name".

    The support is the domain of x with its ends, unless conditions say what is `below` and `above`
    it. Outside it every gradient is 0, and so is that of a logarithm at an end where it is -inf.
    A `discrete` family's tails have no such ends, and no density to be checked against.
    Gradients are a mapping, or a list in the order of the formula's inputs.
    """

    def __init__(
        self,
        path: str,
        x: Name,
        parameters: Sequence[Name],
        density: Any = None,
        *,
        below: Any = None,
        above: Any = None,
        discrete: bool = False,
    ) -> None:
        self.path, self.name = path, path.split(".")[1]
        self.x, self.parameters, self.inputs = x, list(parameters), [x, *parameters]
        self.density, self.discrete = density, discrete
        low, high = self.ends = tuple(map(S, ends_of(x)))
        self.below = (low != -oo and less(x, low)) if below is None else below
        self.above = (high != oo and less(high, x)) if above is None else above
        self.p, self.q = self._tagged("_p"), self._tagged("_q")  # the parameters of a KL
        self.formulas: dict[str, Formula] = {}
        self._definitions: list[Definition] = []

    def __iter__(self) -> Iterator[Formula | Definition]:
        return iter([*self.formulas.values(), *self._definitions])

    def __getitem__(self, method: str) -> Formula:
        return self.formulas[method]

    def _tagged(self, tag: str) -> list[Name]:
        new: dict[Name, Name] = {}
        for x in self.parameters:
            domain = x.domain and sympy.Tuple(*x.domain).xreplace(new)
            tex = x.tex and x.tex + tag
            new[x] = elements(x.name + tag, domain=domain, tex=tex, **x.assumptions0)
        return list(new.values())

    def _summary(self, method: str) -> str:
        *words, last = self.name.split("_")
        space = f", given {last}" * (last in ("logits", "probs"))
        law = "".join(map(str.title, words if space else [*words, last]))
        if method == "kl":
            return f"KL(p || q) between two {law} distributions{space}."
        return f"The {method} of the {law} distribution{space}."

    def add(
        self,
        method: str,
        inputs: Sequence[Name],
        definition: Expr,
        value: Any,
        gradients: Any,
        edges: Sequence[tuple[Any, Any]] = (),
        still: Any = False,
    ) -> list[Step]:
        """Any formula. It is constant on its `edges`, and has no slope there or where `still`.

        Returned for display are the steps of its value and gradients, away from those.
        """
        if not isinstance(gradients, Mapping):
            gradients = dict(zip([x for x in inputs if x.differentiable], gradients, strict=True))
        tests = [test for test in (*(test for test, _ in edges), still) if test is not False]
        still = let("still", sympy.Or(*tests)) if len(tests) > 1 else tests[0] if tests else False
        slopes = {x: Where(still, 0, gradients.get(x, 0)) for x in inputs if x.differentiable}
        whole = value
        for test, constant in edges:
            whole = Where(test, constant, whole)
        if not isinstance(definition, Name):
            definition = define({"entropy": "H", "kl": "KL"}.get(method, "f"), definition)
        formula = self.formulas[method] = Formula.in_one_step(
            f"{self.name}_{method}", self._summary(method), inputs, definition, whole, slopes
        )
        inside = [value, *(gradients.get(x, 0) for x in slopes)]
        return [
            replace(chain.steps[-1], tex=f"{chain.subject} &= {latex(S(code))}")
            for chain, code in zip(formula.chains, inside, strict=True)
        ]

    def log_prob(
        self, value: Any, gradients: Any, outside: Any = None, definition: Expr | None = None
    ) -> list[Step]:
        """It is -inf at an infinite x, and `outside`, which by default is outside the support."""
        outside = sympy.Or(self.below, self.above) if outside is None else outside
        edges = [(let("outside", equal(abs(self.x), oo) | outside), -oo)]
        definition = log(self.density) if definition is None else definition
        return self.add("log_prob", self.inputs, definition, value, gradients, edges)

    def entropy(self, definition: Expr, value: Any, gradients: Any) -> list[Step]:
        return self.add("entropy", self.parameters, definition, value, gradients)

    def kl(self, definition: Expr, value: Any, gradients: Any, infinite: Any = False) -> list[Step]:
        """In the parameters `p` and `q`."""
        return self.add("kl", [*self.p, *self.q], definition, value, gradients, [(infinite, oo)])

    def tails(self, tails: Tails, still: Any = False) -> Step:
        """cdf, sf and their logarithms, whose definitions are what F and S mean.

        Returned is the proof that F' is the density; for a discrete family, that F + S = 1.
        """
        for method, side, start in (("cdf", tails, 0), ("sf", tails.swapped(), 1)):
            near, far = (self.above, self.below) if start else (self.below, self.above)
            end = S.false if self.discrete else equal(self.x, self.ends[start])
            definition, ends = exact(side.F), [(far, 1), (near, 0)]
            self.add(method, self.inputs, definition, side.F, side.slopes, ends, still)
            ends, flat = [(far, 0), (near, -oo)], end | still
            logs = log(definition), side.log_F, side.log_F_slopes
            self.add(f"log_{method}", self.inputs, *logs, ends, flat is not S.false and flat)
        self._cdf = unfolded(tails.F)
        total = identity(exact(tails.F) + exact(tails.S), 1)
        if self.discrete:
            return total
        slope = Derivation(self._cdf.diff(self.x), "F'")
        return slope.step(self.density).steps[-1]

    def quantiles(self, quantile: Callable[[Expr, Expr], Quantile], undone: Any = None) -> None:
        """icdf and isf, from a function of both tails' probabilities. Call `tails` first.

        Where the checker cannot see that it undoes the cdf, `undone(F, Q, p)` must show that.
        """
        p = elements("p", domain=(0, 1))
        given, rest = recall("tails.chances").let("given rest", p)
        for method, shares, sign in (("icdf", (given, rest), 1), ("isf", (rest, given), -1)):
            value, slope, gradients, still = quantile(*shares)
            if method == "icdf":
                (undone or self._undone)(self._cdf, unfolded(value), p)
            gradients = {p: sign * slope, **gradients}
            self.add(method, [p, *self.parameters], exact(value), value, gradients, still=still)

    def _undone(self, F: Expr, Q: Expr, p: Name) -> None:
        """Of two inverse functions, SymPy may know only one order, or one branch at a time."""
        for cuts in ([(0, 1)], [(0, S.Half), (S.Half, 1)]):
            with suppress(StepError):
                for share in (elements("p", domain=ends) for ends in cuts):
                    identity(F.xreplace({self.x: Q}).xreplace({p: share}), share)
                return
        identity(sympy.expand(Q.xreplace({p: F})), self.x)

    def carry(self, law: Law, at: Map) -> Step:
        """All six formulas of tails and quantiles, and the proof that F' is the density."""
        proof = self.tails(law.tails_at(at))
        self.quantiles(lambda p, q: law.quantile_at(at, p, q))
        return proof

    def comes_from(self, shape: Expr, z: Name, point: Expr, decreasing: bool = False) -> Step:
        """Check that x = `point` has this family's density, if z has the density `shape`."""
        self._source = shape, z, point
        self._definitions = [
            Definition(self.path, self.inputs, self.density),
            Definition(f"{self.path}_shape", [z], shape),
            Definition(f"{self.path}_point", [z, *self.parameters], point),
        ]
        stretch = -point.diff(z) if decreasing else point.diff(z)
        return identity(self.density.xreplace({self.x: point}) * stretch, shape)

    def cross_entropy(self, p: Sequence[Any], q: Sequence[Any]) -> Expr:
        """-E_p log q, as an integral over the z that the family `comes_from`."""
        shape, z, point = self._source
        x = point.xreplace(dict(zip(self.parameters, map(S, p), strict=True)))
        density = self.density.xreplace(dict(zip(self.inputs, map(S, [x, *q]), strict=True)))
        return -integral(shape * sympy.expand_log(log(density), force=True), z, *ends_of(z)).value

    def information(self, cross_entropy: Expr | None = None) -> tuple[Name, Name]:
        """The entropy and the KL, from the cross entropy of the parameters `p` and `q`."""
        C = self.cross_entropy(self.p, self.q) if cross_entropy is None else cross_entropy
        own = dict(zip([*self.p, *self.q], self.parameters * 2, strict=True))
        H = sympy.simplify(C.xreplace(own))
        at_p = dict(zip(self.parameters, self.p, strict=True))
        return define("H", H), define("KL", C - H.xreplace(at_p))
