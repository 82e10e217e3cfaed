"""Decide once for each kind of call.

Most of a small call goes on checking arguments and choosing a kernel, and a training loop makes
the same call each time. So a `planned` function is watched. If all that it did was to run one
formula on its own tensors, later calls of that kind go straight to the formula's plan.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import wraps
from typing import Any, NamedTuple, ParamSpec, TypeVar

import torch
from torch import Tensor

from .autograd import run_plan
from .choice import chosen
from .dispatch import Plan
from .modes import Look, Run, is_concrete, is_transformed, saving_is_hooked, watch

P = ParamSpec("P")
Result = TypeVar("Result")
_PLAIN = frozenset([type(None), bool, int, float, str, torch.dtype])
_TENSORS = (Tensor, torch.nn.Parameter)
_MOST_KINDS = 256


def _kind_of(values: Sequence[Any]) -> list[Any] | None:
    """All that a function may decide by, short of a `look` at a tensor's values."""
    if is_transformed() or not is_concrete(values):
        return None
    kind: list[Any] = [chosen.name, torch.is_grad_enabled(), saving_is_hooked()]
    if torch._C._is_any_autocast_enabled():
        kind += map(torch.is_autocast_enabled, ("cpu", "cuda"))
    for x in values:
        if (of := type(x)) in _PLAIN:
            kind += of, x  # 1, 1.0 and True are equal
        elif of in _TENSORS and not x.is_nested:
            kind += x.dtype, x.shape, x.stride(), x.device, x.requires_grad
        elif of is tuple and all(type(item) in (int, str) for item in x):
            kind.append(x)
        else:
            return None
    return kind


class _Replay(NamedTuple):
    plan: Plan
    numbers: tuple[float, ...]  # the operands that are not among the arguments
    places: list[int]  # of each operand, among the arguments and then those numbers
    before: list[tuple[int, Look]]  # at arguments
    after: list[Look]  # at the result

    @classmethod
    def of(cls, steps: list[Any], values: Sequence[Any], result: Any) -> _Replay | None:
        runs = [step for step in steps if isinstance(step, Run)]
        if None in steps or len(runs) != 1 or runs[0].result is not result:
            return None
        (plan, operands, _), looks = runs[0], [step for step in steps if isinstance(step, Look)]
        given = {id(x): k for k, x in enumerate(values) if isinstance(x, Tensor)}
        # A tensor that is no operand was read in some other way, perhaps as a number.
        if given.keys() != {id(x) for x in operands if isinstance(x, Tensor)}:
            return None
        if any(look.at not in given and look.at != id(result) for look in looks):
            return None
        numbers = tuple(0.0 if isinstance(x, Tensor) else x for x in operands)
        places = [given.get(id(x), len(values) + k) for k, x in enumerate(operands)]
        before = [(given[look.at], look) for look in looks if look.at in given]
        return cls(plan, numbers, places, before, [x for x in looks if x.at == id(result)])

    def run(self, values: tuple[Any, ...]) -> Tensor | None:
        """The result, unless a look finds something else than it did at first."""
        for k, (test, _, numbers, found) in self.before:
            if test(values[k], *numbers) != found:
                return None
        values += self.numbers
        result = run_plan(self.plan, [values[k] for k in self.places])
        for test, _, numbers, found in self.after:
            if test(result, *numbers) != found:
                return None
        return result


def planned(function: Callable[P, Result]) -> Callable[P, Result]:
    """For a function that reads values only after `can_look` or `look`, and warns by `warn`."""
    known: dict[tuple[Any, ...], _Replay | None] = {}

    def call(*args: Any, **keywords: Any) -> Any:
        if torch.compiler.is_compiling():
            return function(*args, **keywords)
        values = (*args, *keywords.values())
        if (kind := _kind_of(values)) is None:
            return function(*args, **keywords)
        result: Any
        replay = known.get(key := (*kind, tuple(keywords)))
        if replay and not replay.plan.kernel.failed and (result := replay.run(values)) is not None:
            return result
        steps: list[Any] = []
        outer, watch.steps = watch.steps, steps
        try:
            result = function(*args, **keywords)
        finally:
            watch.steps = outer
        tensors = [id(x) for x in values if isinstance(x, Tensor)]
        if len({*tensors}) == len(tensors) and (replay := _Replay.of(steps, values, result)):
            if len(known) >= _MOST_KINDS:
                known.clear()
            known[key] = replay
        return result

    # torch.compile allows each code object a few recompilations, and must not pool them.
    call.__code__ = call.__code__.replace(co_name=function.__name__)
    return wraps(function)(call)
