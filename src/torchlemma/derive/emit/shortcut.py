"""A cheaper way to a formula's results, which says for each row whether it may be believed."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from ...codegen.ir import Level
from ...codegen.store import Function
from ..language.symbols import Name, level_of, unfolded
from ..proof.steps import Derivation
from .formula import docstring, require_derivative, steps_of
from .lemma import Result, Statement, require_plain
from .translate import Translation


class Shortcut(Statement):
    """Kernels try it first, for a `Formula` that names it, and redo the rows that it doubts.

    `parts` are the value, and then the gradients in the first few inputs. Each is a derivation,
    and the condition on a row under which its rounding error is within the budget. Kernels may
    fuse a product into the sum that takes it.
    """

    def __init__(
        self, path: str, summary: str, inputs: Sequence[Name], *parts: tuple[Derivation, Any]
    ) -> None:
        require_plain(inputs)
        value, *gradients = chains = [chain for chain, _ in parts]
        if {level_of(x) for x in (value.last, *(test for _, test in parts))} != {Level.ROW}:
            raise ValueError("a shortcut has one value for each row, and decides for each row")
        for x, chain in zip(inputs, gradients, strict=False):
            require_derivative(chain, value.definition, x)
        self.summary, self.value = summary, value
        self.graph = Translation(inputs, [x for chain, test in parts for x in (chain.last, test)])
        self.steps = [*self.graph.steps, *steps_of(chains)]
        weak = [s for step in self.steps for s in (step, *step.rests_on) if s.own != "proved"]
        result = Result(inputs[0], unfolded(value.definition), Level.ROW, (), (*weak,))
        super().__init__(path, inputs, [result], reduces=True)

    def functions(self, chapter: str) -> Iterator[Function]:
        graph, count = self.graph, len(self.graph.outputs) // 2 - 1
        names = " and ".join(map(str, self.parameters[:count]))
        summary = (
            f"{self.summary} It returns the value and then the derivative in {names}, "
            "each followed by whether it is accurate, for each row."
        )
        pairs = zip(graph.parameters, self.parameters, strict=True)
        defaults = {node: x.default for node, x in pairs if x.default is not None}
        doc = docstring(summary, [], chapter, self.steps)
        yield Function(
            "shortcut", self.name, doc, graph.parameters, graph.outputs, graph.names, defaults
        )
