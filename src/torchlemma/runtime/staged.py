"""Run a formula on a part of each row, a pass at a time, and let the caller merge the parts."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from itertools import compress
from typing import Any

import torch
from torch import Tensor

from ..codegen.interpreter import evaluate
from ..codegen.ir import Level, Node
from ..codegen.schedule import Program
from .backend import BackendError
from .backends.kernel import ROLES, Kernel, Launcher, programs
from .dispatch import Plan
from .operator import Operand, Operator, Variant, first_tensor, flattened, truths, working_dtype

#: From this part's stack of statistics, and which of them are maxima, to the whole rows'.
Merge = Callable[[Tensor, Sequence[bool]], Tensor]
_CHUNK = 1 << 16  # entries for the interpreter, which keeps every intermediate


def _stages(program: Program) -> list[Program]:
    """One for each pass of reductions, and one for the outputs. Each reads all earlier results."""
    stages, known = [], program.inputs
    for reductions in filter(None, program.passes):
        stages.append(Program(known, tuple(reductions)))
        known = (*known, *reductions)
    return [*stages, Program(known, program.outputs)]


@cache
def _schedule(operator: Operator, variant: Variant) -> tuple[list[Program], list[Program]]:
    forward, backward = programs(operator, variant)
    return _stages(forward), _stages(backward) if any(variant.needs) else []


@cache
def _launchers(kernel: Kernel, stages: tuple[Program, ...]) -> dict[Program, Launcher]:
    named = {f"stage{k}": stage for k, stage in enumerate(stages) if stage.passes}
    roles = {
        name: ([ROLES[x.level] for x in stage.inputs], [ROLES[x.level] for x in stage.outputs])
        for name, stage in named.items()
    }
    built = kernel.build(named, kernel.settings, roles)
    return {stage: built[name] for name, stage in named.items()}


class Staged:
    """One call. Every part runs the same programs, whichever back end it has."""

    def __init__(
        self,
        operator: Operator,
        backend: str,
        operands: Sequence[Operand],
        settings: tuple[float, ...],
        needs: tuple[bool, ...],
        span: int,
    ) -> None:
        self.operator, self.settings, self.needs, self.span = operator, settings, needs, span
        self.dtype, like = working_dtype(operands), first_tensor(operands)
        self.shape, self.device = like.shape, like.device
        variant = Variant(self.dtype, needs, truths=truths(operator, settings) if settings else ())
        self._forward, self._backward = _schedule(operator, variant)
        plan, self._launch = Plan(operator, backend, operands, settings, needs, None, span), {}
        if plan.kernel:
            self._launch = _launchers(plan.kernel, (*self._forward, *self._backward))
        self._optional = plan.optional

    def forward(self, operands: Sequence[Operand], merge: Merge) -> list[Tensor]:
        """The value, and the statistics that backward takes."""
        return self._run(
            self._forward, operands, merge, [self.dtype] * len(self._forward[-1].outputs)
        )

    def backward(
        self, operands: Sequence[Any], upstream: Tensor, saved: Sequence[Tensor], merge: Merge
    ) -> list[Tensor | None]:
        dtypes = [x.dtype for x in compress(operands, self.needs)]
        found = self._run(self._backward, [*operands, upstream, *saved], merge, dtypes)
        return [found.pop(0) if needed else None for needed in self.needs]

    def _run(
        self,
        stages: Sequence[Program],
        inputs: Sequence[Operand],
        merge: Merge,
        dtypes: Sequence[torch.dtype],
    ) -> list[Tensor]:
        rows = self.shape[: -self.span]
        for stage in stages[:-1]:
            stack = torch.empty(len(stage.outputs), *rows, dtype=self.dtype, device=self.device)
            self._fill(stage, inputs, stack.unbind())
            inputs = [*inputs, *merge(stack, [x.op == "row_max" for x in stage.outputs])]
        outputs = [
            torch.empty(
                self.shape if x.level == Level.ELEMENT else rows, dtype=t, device=self.device
            )
            for x, t in zip(stages[-1].outputs, dtypes, strict=True)
        ]
        self._fill(stages[-1], inputs, outputs)
        return outputs

    def _fill(self, stage: Program, inputs: Sequence[Operand], outputs: Sequence[Tensor]) -> None:
        if stage in self._launch and self.shape.numel():
            with suppress(*[BackendError] * self._optional):
                return self._launch[stage](inputs, self.settings, outputs, self.span)
        given = dict(zip(self.operator.inputs[len(self.needs) :], self.settings, strict=True))
        values = [float(evaluate(setting, given)) for setting in stage.settings]
        numbers: dict[Node, Operand] = dict(zip(stage.settings, values, strict=True))
        count, length = self.shape[: -self.span].numel(), self.shape[-self.span :].numel()
        tables = [
            y.view(count, length if x.level == Level.ELEMENT else 1)
            for x, y in zip(stage.outputs, outputs, strict=True)
        ]
        named = numbers | dict(zip(stage.inputs, flattened(inputs, self.span), strict=True))
        used = {x: self._table(x, y, count, length) for x, y in named.items() if x in stage.nodes}
        wide = any(x.level == Level.ELEMENT for x in used)
        step = max(_CHUNK // max(length if wide else 1, 1), 1)
        for k in range(0, count, step):
            known = {
                x: y[k : k + step].to(torch.bool if x.is_boolean else self.dtype)
                for x, y in used.items()
            }
            for output, table in zip(stage.outputs, tables, strict=True):
                table[k : k + step] = evaluate(output, known, self.dtype)

    def _table(self, node: Node, value: Operand, count: int, length: int) -> Tensor:
        shape = count, length if node.level == Level.ELEMENT else 1
        if isinstance(value, Tensor):
            return value.reshape(shape)
        return torch.full((), value, dtype=torch.float64, device=self.device).expand(shape)
