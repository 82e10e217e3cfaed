"""What the kernels of every back end share: their programs, their operands and their outputs."""

from __future__ import annotations

import sys
from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import compress
from typing import Any

import torch
from torch import Tensor

from ...codegen import ir
from ...codegen.interpreter import evaluate
from ...codegen.ir import Level, Node
from ...codegen.link import link
from ...codegen.schedule import Program, split, split_map
from ...codegen.sharing import share_calls
from ...codegen.store import stored
from ...codegen.switches import decide
from ..backend import BackendError
from ..layout import Layout, Role, describe
from ..operator import UPSTREAM, Operand, Operator, Variant, first_tensor

#: Of the tensors that a program reads, and of those that it writes.
Roles = tuple[Sequence[Role], Sequence[Role]]

ROLES: dict[Level, Role] = {Level.ELEMENT: "elements", Level.ROW: "rows"}
_POLYNOMIALS = dict.fromkeys(ir.ELEMENTARY, "elementary") | dict.fromkeys(ir.BORROWED, "borrowed")
_WEIGHT = ir.variable("(weight)", Level.SETTING)


def _expand(roots: Sequence[Node], dtype: torch.dtype) -> list[Node]:
    """Replace exp, log and their kin by the polynomials that the book derives."""

    def rule(_old: Node, new: Node) -> Node:
        if new.op not in _POLYNOMIALS or new.level == Level.SETTING:
            return new
        return link(stored(_POLYNOMIALS[new.op]).function(new.op), new.args, dtype)[0]

    return ir.rewrite(roots, rule)


def programs(operator: Operator, variant: Variant) -> tuple[Program, Program]:
    dtype, needs = variant.dtype, variant.needs
    roots = list(compress(operator.graphs(dtype), (True, *needs)))
    roots = decide(roots, dict(zip(operator.switches, variant.truths, strict=False)))
    for _ in range(2):  # a borrowed function is made of elementary ones
        # Rows must keep the reductions that forward and backward have in common.
        groups = [roots] if operator.rows else [roots[:1], roots[1:]]
        roots = _expand([root for group in groups for root in share_calls(group)], dtype)
    value, *derivatives = roots
    if operator.is_map:
        return split_map(operator.inputs[: len(needs)], value, derivatives, UPSTREAM)
    weight = _WEIGHT if variant.summed else None
    masks = [operator.inputs[k] for k in operator.masks]
    inputs = operator.inputs[: len(needs)]
    forward, backward = split(inputs, value, derivatives, weight, masks)
    # A scalar that served every entry collects all their gradients.
    pairs = zip(backward.outputs, compress(inputs, needs), strict=True)
    gradients = [ir.node("row_sum", g) if g.level > x.level else g for g, x in pairs]
    return forward, Program(backward.inputs, tuple(gradients))


def in_memory(x: Tensor, device: torch.device) -> Tensor:
    """The tensor with its values really stored: torch has lazy negations and lazy zeros."""
    if x.device != device:
        raise BackendError(
            f"this back end needs tensors on the {str(device).upper()}, not on {x.device}"
        )
    if x._is_zerotensor():
        return torch.zeros(x.shape, dtype=x.dtype, device=device)
    return x.resolve_neg()


class Launcher:
    """Runs one program, and remembers the layouts of the tensors that it has seen."""

    def __init__(self, program: Program, settings: Sequence[Node], roles: Roles) -> None:
        self.operands = len(program.inputs) + len(program.settings) + len(program.outputs)
        one: Role = "one"
        self.roles = (*roles[0], *[one] * len(program.settings), *roles[1])
        self.layouts: dict[tuple[Any, ...], Layout | None] = {}
        self.setting_views = [None] * len(program.settings)
        self.summed = roles[1][0] == "one"

        @lru_cache(maxsize=64)
        def derive_settings(values: tuple[float, ...]) -> list[float]:
            given = dict(zip(settings, values, strict=True))
            return [float(evaluate(setting, given)) for setting in program.settings]

        self.derive_settings = derive_settings

    def __call__(
        self,
        inputs: Sequence[Operand],
        settings: tuple[float, ...],
        outputs: Sequence[Tensor],
        span: int,
    ) -> None:
        raise NotImplementedError

    def describe(self, key: tuple[Any, ...], outputs: Sequence[Tensor]) -> Layout | None:
        """The key is the span, the first output's dtype, and the views of the inputs.

        All else about the outputs follows, because they were allocated to match.
        """
        fresh = [(x.dtype, x.shape, x.stride(), sys.maxsize) for x in outputs]
        layout = describe(self.roles, (*key[2:], *self.setting_views, *fresh), key[0])
        if layout and layout.operands != self.operands:
            raise ValueError("the saved statistics are not those of this kernel")
        if len(self.layouts) > 256:
            self.layouts.clear()
        self.layouts[key] = layout
        return layout


class Kernel:
    """The forward and backward pass of one variant of a formula.

    The settings that its methods take end with the weight of the sum, if there is one.
    """

    def __init__(self, operator: Operator, variant: Variant) -> None:
        self.operator, self.variant = operator, variant
        forward, backward = programs(operator, variant)
        needs, self.statistics = variant.needs, len(forward.outputs) - 1
        named = {"forward": forward, "backward": backward} if any(needs) else {"forward": forward}
        inputs = [ROLES[x.level] for x in operator.inputs[: len(needs)]]
        results: list[Role] = ["one" if variant.summed else ROLES[operator.level]]
        if operator.rows:
            results.append("stack")
        gradients = [role for role, needed in zip(inputs, needs, strict=True) if needed]
        roles: dict[str, Roles] = {
            "forward": (inputs, results),
            "backward": (inputs + results, gradients),
        }
        self.settings = [*operator.inputs[len(needs) :], *[_WEIGHT] * variant.summed]
        self.launch = self.build(named, self.settings, roles)
        self.probed: set[torch.device] = set()  # where it has agreed with the torch code
        self.gave_way = False  # to the torch code, in some forward pass
        self.failed = False

    def build(
        self, programs: Mapping[str, Program], settings: Sequence[Node], roles: Mapping[str, Roles]
    ) -> dict[str, Launcher]:
        raise NotImplementedError

    def forward(
        self,
        operands: Sequence[Operand],
        settings: tuple[float, ...],
        span: int,
        rounded: torch.dtype | None,
    ) -> tuple[Tensor, Sequence[Tensor]]:
        """The value, and what backward needs: a stack of row statistics, if there are rows."""
        like, dtype = first_tensor(operands), self.variant.dtype
        saved = []
        if self.operator.rows:
            rows = [*like.shape][:-span]
            saved.append(torch.empty(self.statistics, *rows, dtype=dtype, device=like.device))
        if self.variant.summed:
            value = torch.empty((), dtype=dtype, device=like.device)
        elif self.operator.level == Level.ROW:
            value = torch.empty(rows, dtype=dtype, device=like.device)
        else:
            value = torch.empty_like(like, dtype=rounded or dtype)
        self.launch["forward"](operands, settings, (value, *saved), span)
        return value, saved

    def backward(
        self,
        operands: Sequence[Any],
        settings: tuple[float, ...],
        upstream: Tensor,
        saved: Sequence[Tensor],
        span: int,
        dense: bool,
    ) -> list[Tensor | None]:
        needs, first = self.variant.needs, operands[0]
        # A gradient that reads no entries is the same along its row, and one entry will do.
        repeats = self.operator.linear and not any(isinstance(x, Tensor) for x in operands[1:])
        repeats = repeats and not dense
        if repeats:
            operands = [first[(..., *[slice(1)] * span)], *operands[1:]]
        gradients = [
            torch.empty_like(x) if n else None for x, n in zip(operands, needs, strict=True)
        ]
        outputs = [gradient for gradient in gradients if gradient is not None]
        self.launch["backward"]((*operands, upstream, *saved), settings, outputs, span)
        if repeats:
            gradients[0] = outputs[0].expand(first.shape)
        return gradients
