"""Run a formula on a part of each row, a pass at a time, and let the caller merge the parts."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from itertools import compress, repeat
from typing import Any

import torch
from torch import Tensor

from ..codegen.ir import Level, Node
from ..codegen.schedule import Program
from .backends import backend_named
from .backends.fused import ROLES, programs
from .backends.interface import BackendError, Call, Kernel, Task
from .backends.probe import Cut, NotProbed, launched, probe
from .layout import Role
from .operator import Operand, Operator, Variant, first_tensor


def _stages(program: Program) -> list[Program]:
    """One for each pass of reductions, and one for the outputs. Each reads all earlier results."""
    stages, known = [], program.inputs
    for reductions in filter(None, program.passes):
        stages.append(Program(known, tuple(reductions)))
        known = (*known, *reductions)
    return [*stages, Program(known, program.outputs)]


def _roles(nodes: Sequence[Node]) -> list[Role]:
    return [ROLES[x.level] for x in nodes]


class Staged(Kernel):
    """Every part runs the same programs, whichever back end it has."""

    def __init__(self, operator: Operator, variant: Variant) -> None:
        super().__init__(operator, variant)
        forward, backward = programs(operator, variant)
        self._forward = {f"forward{k}": stage for k, stage in enumerate(_stages(forward))}
        stages = _stages(backward) if any(variant.needs) else []
        self._backward = {f"backward{k}": stage for k, stage in enumerate(stages)}
        settings = operator.inputs[len(variant.needs) :]
        tasks = {
            name: Task(p, settings, _roles(p.inputs), _roles(p.outputs), operator.rows)
            for name, p in (self._forward | self._backward).items()
        }
        self._interpret = backend_named("torch").build(tasks, variant)
        sweeps = {name: task for name, task in tasks.items() if task.program.passes}
        self.launch = backend_named(variant.backend).build(sweeps, variant)

    def forward(self, operands: Sequence[Operand], call: Call) -> tuple[Tensor, Sequence[Tensor]]:
        value, *saved = self._run(self._forward, operands, call, repeat(self.variant.dtype))
        return value, saved

    def backward(
        self, operands: Sequence[Any], upstream: Tensor, saved: Sequence[Tensor], call: Call
    ) -> list[Tensor | None]:
        dtypes = [x.dtype for x in compress(operands, self.variant.needs)]
        found = self._run(self._backward, [*operands, upstream, *saved], call, dtypes)
        return [found.pop(0) if needed else None for needed in self.variant.needs]

    def _run(
        self,
        stages: dict[str, Program],
        inputs: Sequence[Operand],
        call: Call,
        dtypes: Iterable[torch.dtype],
    ) -> list[Tensor]:
        like, (*reducing, last) = first_tensor(inputs), stages
        shapes = {Level.ELEMENT: like.shape, Level.ROW: like.shape[: -call.span]}
        failure = None
        for name in reducing:
            maxima = [x.op == "row_max" for x in stages[name].outputs]
            stack = like.new_empty((len(maxima), *shapes[Level.ROW]), dtype=self.variant.dtype)
            try:
                self._fill(name, inputs, stack.unbind(), call)
            except Exception as error:  # the other parts wait for this one in every merge
                failure = failure or error
                stack.fill_(math.nan)
            inputs = [*inputs, *(call.merge(stack, maxima) if call.merge else stack)]
        if failure:
            raise failure
        pairs = zip(stages[last].outputs, dtypes, strict=False)
        outputs = [like.new_empty(shapes[x.level], dtype=dtype) for x, dtype in pairs]
        self._fill(last, inputs, outputs, call)
        return outputs

    def _fill(
        self, name: str, inputs: Sequence[Operand], outputs: Sequence[Tensor], call: Call
    ) -> None:
        def trusted(cut: Cut) -> Sequence[Tensor]:
            wanted = [cut(x).new_empty(cut(x).shape) for x in outputs]
            self._interpret[name]([*map(cut, inputs)], call.settings, wanted, call.span)
            return wanted

        like = first_tensor(inputs)
        if name in self.launch and like.numel() and not (self.failed and call.optional):
            # The other parts have come this far, so the call cannot start again in the torch code.
            try:
                launched.binaries.clear()
                self.launch[name](inputs, call.settings, outputs, call.span)
                if call.optional:
                    probe(self, like, call.span, outputs, trusted)
                return
            except BackendError as error:
                if not call.optional:
                    raise
                if not isinstance(error, NotProbed):
                    self.fail(error)
        self._interpret[name](inputs, call.settings, outputs, call.span)
