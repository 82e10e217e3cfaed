"""A cheaper way to a formula's results, which says for each row whether it may be believed."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from ...codegen.ir import Level
from ...codegen.store import Function
from ..language.symbols import Name, level_of, unfolded
from ..proof.steps import Derivation
from .formula import docstring, require_derivative, require_free, steps_of
from .lemma import Result, Statement, require_plain
from .translate import Translation


class Shortcut(Statement):
    """Kernels try it first, for a `Formula` that names it, and redo the rows that it doubts.

    `parts` are the value, and then the gradients in the first few inputs. Each is a derivation,
    and the condition on a row under which its rounding error is within the budget. Kernels may
    fuse a product into the sum that takes it. A map of rows names its `upstream` gradient, as a
    `Formula` does, and only the gradients' conditions may read that.
    """

    def __init__(
        self,
        path: str,
        summary: str,
        inputs: Sequence[Name],
        *parts: tuple[Derivation, Any],
        upstream: Name | None = None,
    ) -> None:
        require_plain(inputs)
        value, *gradients = chains = [chain for chain, _ in parts]
        level = Level.ROW if upstream is None else Level.ELEMENT
        if level_of(value.last) != level or {level_of(test) for _, test in parts} != {Level.ROW}:
            raise ValueError("a shortcut has one value for each row, and decides for each row")
        if upstream is not None:
            require_free(upstream)
            Translation(inputs, [value.last, parts[0][1]])  # forward has no upstream gradient
        for x, chain in zip(inputs, gradients, strict=False):
            require_derivative(chain, value.definition, x, upstream)
        self.summary, self.value = summary, value
        self.given = [*([] if upstream is None else [upstream]), *inputs]
        results = [x for chain, test in parts for x in (chain.last, test)]
        self.graph = Translation(self.given, results)
        self.steps = [*self.graph.steps, *steps_of(chains)]
        weak = [s for step in self.steps for s in (step, *step.rests_on) if s.own != "proved"]
        result = Result(inputs[0], unfolded(value.definition), level, (), (*weak,))
        super().__init__(path, inputs, [result], reduces=True)

    def functions(self, chapter: str) -> Iterator[Function]:
        graph, count = self.graph, len(self.graph.outputs) // 2 - 1
        names = " and ".join(map(str, self.parameters[:count]))
        summary = (
            f"{self.summary} It returns the value and then the derivative in {names}, "
            "each followed by whether it is accurate, for each row."
        )
        pairs = zip(graph.parameters, self.given, strict=True)
        defaults = {node: x.default for node, x in pairs if x.default is not None}
        doc = docstring(summary, [], chapter, self.steps)
        yield Function(
            "shortcut", self.name, doc, graph.parameters, graph.outputs, graph.names, defaults
        )
