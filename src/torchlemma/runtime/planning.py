"""Decide once for each kind of call.

Most of a small call goes on checking arguments and choosing a kernel, and a training loop makes
the same call each time. So a `planned` function is watched. If its result came from its own tensors
by steps that can be repeated, later calls of that kind take only those steps.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import wraps
from typing import Any, NamedTuple, ParamSpec, TypeVar

import torch
from torch import Tensor

from .choice import chosen
from .dispatch import Plan, picker
from .modes import PLAIN_TENSORS, Step, is_capturing, is_observed, watch

P = ParamSpec("P")
Result = TypeVar("Result")
_PLAIN = frozenset([type(None), bool, int, float, str, torch.dtype])
_SEQUENCES, _WORDS = (tuple, list, torch.Size), frozenset([int, str])
_MOST_KINDS = 256


def _kind_of(values: Sequence[Any], names: Iterable[str]) -> tuple[Any, ...] | None:
    """All that a function may decide by, short of a `look` at a tensor's values."""
    # A checkpoint counts what is saved, and a replay that gives up half way would save it twice.
    if is_observed():
        return None
    kind: list[Any] = [*names, chosen.name, recording := torch.is_grad_enabled()]
    if torch._C._is_any_autocast_enabled():
        kind += map(torch.is_autocast_enabled, ("cpu", "cuda"))
    for x in values:
        if (of := type(x)) in _PLAIN:
            kind += of, x  # 1, 1.0 and True are equal
        elif of in PLAIN_TENSORS and torch._C._has_storage(x) and not x.is_nested:
            place = x.is_cpu or (x.device, is_capturing(x))
            unsavable = recording and x.is_inference()
            kind += x.dtype, x.shape, x.stride(), place, x.requires_grad, unsavable
        elif of in _SEQUENCES and _WORDS.issuperset(map(type, x)):
            kind += of, tuple(x)
        else:
            return None
    return tuple(kind)


class _Replay(NamedTuple):
    """Steps that pick what they take from the arguments, the constants, and the results so far."""

    constants: tuple[Any, ...]
    steps: list[tuple[Callable[..., Any], Callable[..., Any], bool, Any]]
    plans: list[Plan]

    @classmethod
    def of(cls, steps: Sequence[Step], values: Sequence[Any], result: Any) -> _Replay | None:
        given = {id(x): k for k, x in enumerate(values) if isinstance(x, Tensor)}
        made = [step for step in steps if not step.is_test]
        if not made or made[-1].result is not result:
            return None
        # A tensor that no step took was read in some other way, perhaps as a number.
        if given.keys() - {id(x) for step in made for x in step.arguments}:
            return None
        known = given.keys() | {id(step.result) for step in made}
        constants = {id(x): x for step in steps for x in step.arguments if id(x) not in known}
        if any(isinstance(x, Tensor) for x in constants.values()):
            return None
        order = [*constants, *(id(step.result) for step in made)]
        places = {key: len(values) + order.index(key) for key in order} | given
        again = [
            (f, picker(*(places[id(x)] for x in arguments)), is_test, found if is_test else None)
            for f, arguments, found, is_test in steps
        ]
        plans = [x for x in constants.values() if isinstance(x, Plan)]
        return cls(tuple(constants.values()), again, plans)

    def run(self, values: tuple[Any, ...]) -> Any:
        """The result, or None if a test finds something else than it did at first."""
        constants, steps, plans = self
        for plan in plans:
            if plan.kernel.failed or not plan.lasting:
                return None
        values += constants
        for function, pick, is_test, found in steps:
            result = function(*pick(values))
            if not is_test:
                values += (result,)
            elif result != found:
                return None
        return values[-1]


def planned(function: Callable[P, Result]) -> Callable[P, Result]:
    """For a function that reads values only after `can_look` or `look`, and warns by `warn`."""
    known: dict[tuple[Any, ...], _Replay] = {}

    def call(*args: Any, **keywords: Any) -> Any:
        values = (*args, *keywords.values()) if keywords else args
        if torch.compiler.is_compiling() or (kind := _kind_of(values, keywords)) is None:
            return function(*args, **keywords)
        if (replay := known.get(kind)) and (result := replay.run(values)) is not None:
            return result
        steps: list[Any] = []
        outer, watch.steps = watch.steps, steps
        try:
            result = function(*args, **keywords)
        finally:
            watch.steps = outer
        tensors = [id(x) for x in values if isinstance(x, Tensor)]
        repeatable = all(steps) and len({*tensors}) == len(tensors)
        if repeatable and (replay := _Replay.of(steps, values, result)):
            if len(known) >= _MOST_KINDS and kind not in known:
                known.clear()
            known[kind] = replay
        return result

    # torch.compile allows each code object a few recompilations, and must not pool them.
    call.__code__ = call.__code__.replace(co_name=function.__name__)
    return wraps(function)(call)
