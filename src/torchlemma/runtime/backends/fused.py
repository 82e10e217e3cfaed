"""What the C++ and the Triton kernels share: their programs, their operands and their outputs."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import compress, zip_longest
from typing import Any

import torch
from torch import Tensor

from ...codegen import ir
from ...codegen.ir import Level, Node
from ...codegen.link import link
from ...codegen.schedule import Program, joined, split, split_map
from ...codegen.sharing import share_calls
from ...codegen.store import stored
from ...codegen.switches import decide
from ..layout import Layout, Role, describe
from ..operator import UPSTREAM, Operand, Operator, Variant, first_tensor
from .interface import BackendError, Call, Kernel, Launch, Task

Build = Callable[[Mapping[str, Task], Variant], Mapping[str, Launch]]
ROLES: dict[Level, Role] = {Level.ELEMENT: "elements", Level.ROW: "rows"}
_POLYNOMIALS = dict.fromkeys(ir.ELEMENTARY, "elementary") | dict.fromkeys(ir.BORROWED, "borrowed")
_WEIGHT = ir.variable("(weight)", Level.SETTING)


def _expand(roots: Sequence[Node], dtype: torch.dtype) -> list[Node]:
    """Replace exp, log and their kin by the polynomials that the book derives."""

    def rule(_old: Node, new: Node) -> Node:
        if new.op == "loop":
            body = new.attr._replace(updates=(*_expand(new.attr.updates, dtype),))
            return ir.node("loop", *new.args, attr=body)
        if new.op not in _POLYNOMIALS or new.level == Level.SETTING:
            return new
        return link(stored(_POLYNOMIALS[new.op]).function(new.op), new.args, dtype)[0]

    return ir.rewrite(roots, rule)


def _inputs(operator: Operator, variant: Variant) -> list[Node]:
    """A kernel's tensor operands: the formula's, and then the mask of a sum."""
    return [
        *operator.inputs[: len(variant.needs)],
        *[ir.variable("(kept)", operator.level)] * variant.masked,
    ]


def _roles(operator: Operator, variant: Variant) -> list[Role]:
    pairs = zip_longest(_inputs(operator, variant), variant.shared)
    return ["columns" if shared else ROLES[x.level] for x, shared in pairs]


def programs(operator: Operator, variant: Variant) -> tuple[Program, Program]:
    dtype, needs, inputs = variant.dtype, variant.needs, _inputs(operator, variant)
    truths = dict(zip(operator.switches, variant.truths, strict=False))
    roots = decide(list(compress(operator.graphs(dtype), (True, *needs))), truths)
    for _ in range(2):  # a borrowed function is made of elementary ones
        # Rows must keep the reductions that forward and backward have in common.
        groups = [roots] if operator.rows else [roots[:1], roots[1:]]
        roots = _expand([root for group in groups for root in share_calls(group)], dtype)
    # Sharded rows would have to agree on each test, for the price of another collective.
    quick = [] if variant.staged else _expand(decide(operator.quick(dtype, needs), truths), dtype)
    left_out = ir.node("eq", inputs[-1], ir.constant(0)) if variant.masked else None
    tests = [ir.node("or", test, left_out) if left_out else test for test in quick[1::2]]
    if quick:
        roots = [ir.node("where", *each) for each in zip(tests, quick[::2], roots, strict=True)]
    value, *derivatives = roots
    if operator.is_map:
        forward, backward = split_map(inputs, value, derivatives, UPSTREAM, tests)
        shared = compress(variant.shared, needs)
        return forward, replace(backward, columns=tuple(k for k, s in enumerate(shared) if s))
    weight = _WEIGHT if variant.summed else None
    masks = [inputs[k] for k in operator.masks]
    forward, backward = split(inputs, value, derivatives, weight, masks, tests, left_out)
    # A scalar that served every entry collects all their gradients.
    pairs = zip(backward.outputs, compress(inputs, needs), strict=True)
    gradients = [ir.node("row_sum", g) if g.level > x.level else g for g, x in pairs]
    return forward, replace(backward, outputs=tuple(gradients))


def in_memory(x: Tensor, device: torch.device) -> Tensor:
    """The tensor with its values really stored: torch has lazy negations and lazy zeros."""
    if x.device != device:
        raise BackendError(
            f"this back end needs tensors on the {str(device).upper()}, not on {x.device}"
        )
    if x._is_zerotensor():
        return torch.empty_strided(x.shape, x.stride(), dtype=x.dtype, device=device).zero_()
    return x.resolve_neg()


class Launcher:
    """Remembers the layouts of the tensors that a task has met, and what its settings came to."""

    def __init__(self, task: Task) -> None:
        self.program = program = task.program
        self.operands = len(program.inputs) + len(program.settings) + len(program.outputs)
        self.task, self.summed = task, task.writes[0] == "one"
        self.layouts: dict[tuple[Any, ...], Layout | None] = {}
        self.numbers = lru_cache(maxsize=64)(task.numbers)

    def describe(self, key: tuple[Any, ...], outputs: Sequence[Tensor]) -> Layout | None:
        """The key is the span, the first output's dtype, and the views of the inputs.

        All else about the outputs follows, because they were allocated to match.
        """
        fresh = [(x.dtype, x.shape, x.stride()) for x in outputs]
        ones: list[Role] = ["one" for _ in self.program.settings]
        roles = (*self.task.reads, *ones, *self.task.writes)
        views = (*key[2:], *[None] * len(ones), *fresh)
        layout = describe(roles, views, len(self.task.reads), key[0], self.task.by_rows)
        if layout and layout.operands != self.operands:
            raise ValueError("the saved statistics are not those of this kernel")
        if len(self.layouts) > 256:
            self.layouts.clear()
        self.layouts[key] = layout
        return layout


def _launch_forward(
    launch: Launch, operands: Sequence[Operand], outputs: Sequence[Tensor], call: Call
) -> None:
    operands = operands if call.kept is None else (*operands, call.kept)
    if not (call.again and call.again(operands, outputs)):
        settings = call.settings if call.weight is None else (*call.settings, call.weight)
        call.again = launch(operands, settings, outputs, call.span)


class Early(Kernel):
    """One launch for a sum and its gradients, while their inputs are in cache."""

    def __init__(self, build: Build, operator: Operator, variant: Variant) -> None:
        super().__init__(operator, variant)
        count, inputs = len(variant.needs), _roles(operator, variant)
        program, settings = (
            joined(*programs(operator, variant)),
            [*operator.inputs[count:], _WEIGHT],
        )
        task = Task(
            program, settings, inputs, ["one", *compress(inputs, variant.needs)], operator.rows
        )
        self.launch = build({"forward": task}, variant)["forward"]
        self.scalar = torch.empty((), dtype=variant.dtype, device="cpu")

    def forward(self, operands: Sequence[Any], call: Call) -> tuple[Tensor, Sequence[Tensor]]:
        gradients = [*map(torch.empty_like, compress(operands, self.variant.needs))]
        value = torch.empty_like(self.scalar)
        if self.variant.masked and call.kept is None:
            operands = (*operands, 1.0)
        _launch_forward(self.launch, operands, (value, *gradients), call)
        return value, gradients

    def backward(
        self, operands: Sequence[Any], upstream: Tensor, saved: Sequence[Tensor], call: Call
    ) -> list[Tensor | None]:
        """It gives away the `saved` gradients, and computes them again if there are none."""
        # What autograd hands back need not be of the kind that it was given.
        gradients = [*(saved or self.forward(operands, replace(call, again=None))[1])]
        if (factor := upstream.item()) != 1:
            for gradient in gradients:
                gradient.mul_(factor) if factor else gradient.zero_()
        return [gradients.pop(0) if needed else None for needed in self.variant.needs]


class Fused(Kernel):
    """One launch each way. Forward saves a stack of row statistics, if there are any."""

    def __init__(
        self,
        build: Build,
        operator: Operator,
        variant: Variant,
    ) -> None:
        super().__init__(operator, variant)
        forward, backward = programs(operator, variant)
        needs, self.statistics = variant.needs, len(forward.outputs) - 1
        inputs = _roles(operator, variant)
        results: list[Role] = ["one" if variant.summed else ROLES[operator.level]]
        if self.statistics:
            results.append("stack")
        settings = [*operator.inputs[len(needs) :], *[_WEIGHT] * variant.summed]
        tasks = {"forward": Task(forward, settings, inputs, results, operator.rows)}
        if gradients := list(compress(inputs, needs)):
            tasks["backward"] = Task(backward, settings, inputs + results, gradients, operator.rows)
        self.launch = build(tasks, variant)

    def forward(self, operands: Sequence[Operand], call: Call) -> tuple[Tensor, Sequence[Tensor]]:
        like, dtype = first_tensor(operands), self.variant.dtype
        if self.variant.summed or self.operator.level == Level.ROW:
            shape = () if self.variant.summed else tuple(like.shape)[: -call.span]
            value = like.new_empty(shape, dtype=dtype)
        elif like.dtype is (call.dtype or dtype):
            value = torch.empty_like(like)  # a keyword takes as long again
        else:
            value = torch.empty_like(like, dtype=call.dtype or dtype)
        saved = []
        if self.statistics:
            shape = (self.statistics, *like.shape)[: -call.span]
            saved.append(like.new_empty(shape, dtype=dtype))
        _launch_forward(self.launch["forward"], operands, (value, *saved), call)
        return value, saved

    def backward(
        self, operands: Sequence[Any], upstream: Tensor, saved: Sequence[Tensor], call: Call
    ) -> list[Tensor | None]:
        settings = call.settings if call.weight is None else (*call.settings, call.weight)
        needs, first, span = self.variant.needs, operands[0], call.span
        # A gradient that reads no entries is the same along its row, and one entry will do.
        # The private name is torch's test for `.backward()`, as against `autograd.grad`.
        repeats = (
            self.operator.linear
            and not (call.dense and torch.autograd._is_checkpoint_valid())
            and not any(isinstance(x, Tensor) for x in operands[1:])
        )
        if repeats:
            operands = [first[(..., *[slice(1)] * span)], *operands[1:]]
        outputs = [*map(torch.empty_like, compress(operands, needs))]
        operands = operands if call.kept is None else (*operands, call.kept)
        self.launch["backward"]((*operands, upstream, *saved), settings, outputs, span)
        if repeats:
            outputs[0] = outputs[0].expand(first.shape)
        return [outputs.pop(0) if needed else None for needed in needs]
