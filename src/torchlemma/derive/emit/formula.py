"""A finished derivation: a value and its gradients, ready to become two functions."""

from __future__ import annotations

import textwrap
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import sympy

from ...codegen.ir import Level, node
from ...codegen.printers.torch.printer import WIDTH
from ...codegen.store import Function, stored
from ..language.display import text
from ..language.marks import MARKS, Shown, Step, show, weakest
from ..language.symbols import Name, RowMax, RowSum, elements, exact, level_of, names_in, unfolded
from ..proof.prover import vanishes
from ..proof.samples import StepError
from ..proof.steps import Derivation, derivative, prove_equal
from .reference import Reference
from .translate import Translation

_KIND = ("role", "level", "meaning", "domain", "assumptions0")


def docstring(summary: str, equations: Sequence[str], chapter: str, steps: Sequence[Step]) -> str:
    lines = [
        textwrap.fill(line, WIDTH - 4, initial_indent="    ", subsequent_indent="        ")
        for line in equations
    ]
    origin = f'Derived in "{chapter}".'
    if (known := weakest(step.known for step in steps)) != "proved":
        origin = textwrap.fill(f"{origin} Its weakest step is {MARKS[known]}.", WIDTH - 4)
    parts = [textwrap.fill(summary, WIDTH - 7), "\n".join(lines), origin]
    return "\n\n".join(filter(None, parts)).replace("\\", "\\\\").replace('"""', "'''")


def steps_of(chains: Sequence[Derivation]) -> list[Step]:
    """Their steps. A definition that is its own code still has to be fit to run."""
    return [step for chain in chains for step in chain.steps or chain.step(chain.last).steps]


def require_derivative(
    chain: Derivation,
    definition: sympy.Expr,
    x: Name,
    upstream: Name | None = None,
    along: Name | None = None,
) -> None:
    wanted = derivative(definition, x, upstream, along=along)
    if chain.definition != wanted.definition or not chain.facts <= wanted.facts:
        raise StepError(f"the gradient in {x} does not start from the derivative of {definition}")
    if level_of(chain.last) not in (x.level, Level.CONSTANT):
        raise ValueError(f"the gradient in {x} must have the shape of {x}")


def require_free(upstream: Name) -> None:
    if any(getattr(upstream, fact) != getattr(elements("v"), fact) for fact in _KIND):
        raise StepError(f"the upstream gradient {upstream} must be free to be any row of reals")


def _require_symmetric(gradient: Derivation, u: Name) -> None:
    """Then one function multiplies by the Jacobian from either side."""
    # Any form of the gradient would do. The first step is usually the tidiest.
    times_u, v = exact(gradient.forms[:2][-1]), elements("v")
    times_u = times_u.xreplace({n: unfolded(n) for n in names_in(times_u) if unfolded(n).has(u)})
    prove_equal(RowSum(v * times_u), RowSum(u * times_u.xreplace({u: v})))


def definitions_in(expr: sympy.Basic) -> Iterator[Name]:
    for name in names_in(expr):
        if name.role in ("defined", "assumed"):
            yield name
            yield from definitions_in(name.body)


@dataclass(frozen=True, repr=False)
class Formula(Shown):
    """A function to emit. Each tensor but a label needs a derivation from `derivative`.

    A map from rows to rows names the `upstream` gradient that its derivation used. For forward
    mode it needs `tangents` too, derived `along` that same symbol, unless a Jacobian is symmetric.
    A `shortcut` is what `recall` gives for a `Shortcut` with the same inputs and definition.
    """

    name: str
    summary: str
    inputs: Sequence[Name]
    value: Derivation
    gradients: Mapping[Name, Derivation]
    upstream: Name | None = None
    shortcut: Any = field(default=None, kw_only=True)
    tangents: Mapping[Name, Derivation] = field(default_factory=dict, kw_only=True)

    def __post_init__(self) -> None:
        levels = [x.level for x in self.inputs]
        if levels != sorted(levels, reverse=True) or levels[0] != Level.ELEMENT:
            raise ValueError("list the inputs as elements, then values per row, then settings")
        chains = (self.value, *self.gradients.values(), *self.tangents.values())
        if not all(isinstance(chain, Derivation) for chain in chains):
            raise TypeError("only the end of a Derivation can be emitted, not a bare expression")
        if claims := [x for x in self.inputs if x.role != "input" or x.meaning is not None]:
            raise StepError(f"nothing would check what proofs believe of the input {claims[0]}")
        masks = {x: sympy.S.Zero for x in self.inputs if x.mask}
        for x in self.variables:
            if x not in self.gradients:
                raise StepError(f"{self.name} has no gradient in {x}")
            require_derivative(found := self.gradients[x], self.definition, x, self.upstream)
            if masks and self.upstream is None:
                sums = {total: total for total in unfolded(found.definition).atoms(RowSum, RowMax)}
                if not vanishes(unfolded(found.definition).xreplace(sums | masks)):
                    raise StepError(
                        f"the gradient in {x} is not known to be 0 where {list(masks)} are"
                    )
        if self.upstream is not None:
            self._check_forward_mode(self.upstream)
        elif self.tangents:
            raise ValueError("only a map of rows has tangents; it names its upstream gradient")
        if shortcut := self.shortcut:
            if stored(shortcut.topic).records.get(shortcut.name, {}).get("kind") != "shortcut":
                raise StepError(f"{shortcut.name} has not been emitted as a Shortcut")
            stated = shortcut.means(*shortcut.check(self.inputs).values())
            prove_equal(unfolded(self.definition), stated, tuple(self.value.facts))
        steps_of([*self.chains, *self.tangents.values()])

    def _check_forward_mode(self, u: Name) -> None:
        require_free(u)
        if any(x.level != Level.ELEMENT for x in self.tensors):
            raise ValueError("a map of rows takes rows and settings alone")
        for x in self.variables:
            if x in self.tangents:
                require_derivative(self.tangents[x], self.definition, x, along=u)
            else:
                _require_symmetric(self.gradients[x], u)

    @classmethod
    def in_one_step(
        cls,
        name: str,
        summary: str,
        inputs: Sequence[Name],
        definition: sympy.Expr,
        value: sympy.Expr,
        gradients: Mapping[Name, sympy.Expr],
        *,
        shortcut: Any = None,
    ) -> Formula:
        """A formula whose value and gradients are each one checked step from the definition."""
        chains = {x: derivative(definition, x).step(local) for x, local in gradients.items()}
        chain = Derivation(definition, None if isinstance(definition, Name) else "f").step(value)
        return cls(name, summary, inputs, chain, chains, shortcut=shortcut)

    def _repr_markdown_(self) -> str:
        return show(self.value, *self.gradients.values())._repr_markdown_()

    @property
    def definition(self) -> sympy.Expr:
        return self.value.definition

    @property
    def per_entry(self) -> bool:
        return level_of(self.definition) == Level.ELEMENT

    def reference(self, count: int, options: Mapping[str, float]) -> Reference:
        return Reference.of(self, count, options)

    @property
    def tensors(self) -> list[Name]:
        return [x for x in self.inputs if x.level >= Level.ROW]

    @property
    def variables(self) -> list[Name]:
        return [x for x in self.tensors if x.differentiable]

    @property
    def chains(self) -> list[Derivation]:
        """The value's derivation, and then each gradient's."""
        return [self.value, *(self.gradients[x] for x in self.variables)]

    @property
    def graph(self) -> Translation:
        """Of the value and the gradients together."""
        upstream = [] if self.upstream is None else [self.upstream]
        chains = [*self.chains, *self.tangents.values()]
        graph = Translation([*upstream, *self.inputs], [chain.last for chain in chains])
        if self.shortcut:
            graph.calls.append(self.shortcut)
            graph.steps += self.shortcut.results[0].rests_on
        return graph

    def functions(self, chapter: str) -> Iterator[Function]:
        equations = [
            f"{n} = {text(n.body)}" for n in dict.fromkeys(definitions_in(self.definition))
        ]
        if not isinstance(self.definition, Name):
            equations.insert(0, text(self.definition))
        about_gradient = (
            f"The derivatives of `{self.name}` in {', '.join(map(str, self.tensors))}. "
            f"Each is None if it is not needed{', or a label' * (self.tensors != self.variables)}."
        )
        if self.upstream is not None:
            about_gradient += f" They are those of the sum of its values times {self.upstream}."
        chains = self.chains[1:]
        yield self._function("value", self.name, self.summary, equations, chapter, [self.value])
        yield self._function(
            "gradient", f"{self.name}_grad", about_gradient, equations, chapter, chains
        )
        if self.tangents:
            about = (
                f"The rates at which `{self.name}` changes while one of its inputs moves at the "
                f"rates {self.upstream}. Each is None if it is not needed."
            )
            chains = [self.tangents.get(x, self.gradients[x]) for x in self.variables]
            yield self._function(
                "gradient", f"{self.name}_tangent", about, equations, chapter, chains
            )

    def _function(
        self,
        kind: Literal["value", "gradient"],
        name: str,
        summary: str,
        equations: Sequence[str],
        chapter: str,
        chains: Sequence[Derivation],
    ) -> Function:
        leading = [self.upstream] if kind == "gradient" and self.upstream is not None else []
        parameters = [*leading, *self.inputs]
        graph = Translation(parameters, [chain.last for chain in chains])
        outputs = graph.outputs
        if kind == "gradient":  # one that is a number still has the shape of its input
            pairs = zip(outputs, map(graph.node, self.variables), strict=True)
            outputs = tuple(node("filled", x, y) if y.level < x.level else y for y, x in pairs)
        steps = [*graph.steps, *steps_of(chains)]
        inputs = dict(zip(graph.parameters, parameters, strict=True))
        defaults = {node: x.default for node, x in inputs.items() if x.default is not None}
        labels = tuple(node for node, x in inputs.items() if not x.differentiable)
        doc = docstring(summary, equations, chapter, steps)
        upstream = graph.parameters[0] if leading else None
        return Function(
            kind,
            name,
            doc,
            graph.parameters,
            outputs,
            graph.names,
            defaults,
            labels,
            upstream,
            tuple(node for node, x in inputs.items() if x.mask),
            self.shortcut and (self.shortcut.topic, self.shortcut.name),
        )
