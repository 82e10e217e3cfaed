"""Look at one call, out of the program's sight."""

from __future__ import annotations

import math
import threading
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import torch
from torch import Tensor

from .. import layers, nn
from ..runtime import use_backend
from ..runtime.modes import PLAIN_TENSORS, is_capturing, is_observed, is_transformed
from .calls import Call
from .judge import Fault, judge
from .origins import Origin
from .report import Line
from .rules import Rule
from .samples import CannotCheck


def _obstacles(tensors: Sequence[Tensor]) -> Iterator[str]:
    if is_transformed() or torch._C._is_tracing():
        yield "it is being traced or transformed"
    for x in tensors:
        if type(x) not in PLAIN_TENSORS:
            yield f"it has a tensor of the class {type(x).__name__}"
        if x.is_meta or x.is_nested or x.layout != torch.strided or x.is_complex():
            yield "it has a meta, nested, sparse or complex tensor"
        if is_capturing(x):
            yield "a CUDA graph is being captured"


def seen(
    rule: Rule, origins: Sequence[Origin], function: Any, args: Any, kwargs: Any, result: Any
) -> Callable[[], Call] | None:
    """What only the program's thread knows. None if the call has no digits to lose."""
    result = result[0] if isinstance(result, tuple) else result
    if not isinstance(result, Tensor):
        return None
    tensors = [x for x in (*args, *kwargs.values(), result) if isinstance(x, Tensor)]
    if obstacle := next(_obstacles(tensors), None):
        raise CannotCheck(obstacle)
    if not (result.is_floating_point() and all(x.numel() for x in tensors)):
        return None
    first, device = (*args, *kwargs.values())[0], result.device
    if isinstance(first, Tensor) and not first.is_floating_point():
        return None
    if device.type != "cpu":  # the other thread has another stream
        torch.accelerator.synchronize(device)
    is_cast = torch.amp.is_autocast_available(device.type) and torch.is_autocast_enabled(
        device.type
    )
    state = torch.get_autocast_dtype(device.type) if is_cast else None, torch.is_grad_enabled()
    return partial(Call.bind, function, rule.takes, args, kwargs, result, *state, origins)


def is_not_finite(result: Any) -> bool:
    """Of a single loss on the CPU, where looking costs next to nothing."""
    if type(result) is not Tensor or torch._C._len_torch_function_stack() or is_observed():
        return False
    return result.is_cpu and not result.ndim and not math.isfinite(abs(result.item()))


def apart(work: Callable[[], None]) -> None:
    """In a new thread, which has none of the program's modes, autocast or hooks for checkpoints."""

    def run() -> None:
        with use_backend("torch"), torch.autograd.set_detect_anomaly(False):  # it needs no compiler
            work()

    (thread := threading.Thread(target=run)).start()
    try:
        thread.join()
    finally:  # after Ctrl-C too
        thread.join()


def check(rule: Rule, call: Call, line: Line, tolerance: float, module: str | None) -> None:
    """`module` is the class in `torch.nn` that made the call."""
    mistakes = {k: advice for k, test in enumerate(rule.mistakes) if (advice := test(call))}
    for kind, advice in mistakes.items():
        line.add(kind, Fault("usage", advice))
    try:
        if not rule.pose or (problem := rule.pose(call)) is None:
            return
        fault = judge(problem, call.has_gradient, tolerance)
    except CannotCheck:
        if not mistakes:
            raise
        fault = None
    line.checked += 1
    if fault:
        line.add("error", fault._replace(advice=fault.advice + _as_module(module, rule, fault)))


def _as_module(name: str | None, rule: Rule, fault: Fault) -> str:
    for functions, ours in ("functional", nn), ("layers", layers):
        path = f"{ours.__name__}.{name}"
        is_ours = getattr(getattr(ours, name or "", None), "__module__", None) == ours.__name__
        if is_ours and f"torchlemma.{functions}.{rule.name}(" in fault.advice:
            return f" As a module, that is `{path}`."
    return ""
