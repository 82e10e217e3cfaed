"""A call that was seen, and the problem that it poses."""

from __future__ import annotations

import inspect
import pkgutil
import re
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import torch
from torch import Tensor

from .origins import Kind, Origin, recognise
from .samples import CannotCheck, Rows

Arguments = dict[str, Any]
_NUMPY = {"axis": "dim", "keepdims": "keepdim"}
_OUTDATED = ("size_average", "reduce", "_stacklevel")


class Remedy(NamedTuple):
    """Another call with the same meaning: as the user would write it, and as it runs."""

    text: str
    run: Callable[[Arguments], Tensor]
    function: Any = None  # if it is ours

    @property
    def chapter(self) -> str | None:
        """A family names its formulas, and all else has its chapter in its docstring."""
        found = re.findall(r"/notebooks/(\w+)`", getattr(self.function, "__doc__", None) or "")
        topic = getattr(self.function, "_formulas", "").partition(".")[0] or "".join(found[:1])
        return f"notebooks/{topic}.ipynb" if topic else None


@dataclass(frozen=True)
class Problem:
    """What to compare. The last remedy is ours, and in float64 it gives the exact answer."""

    arguments: Arguments  # with `Rows` for each tensor that is sampled
    theirs: Callable[[Arguments], Tensor]
    remedies: Sequence[Remedy]
    result: Tensor  # the program's own
    origins: dict[str, Origin] = field(default_factory=dict)  # remedies get their sources instead
    logits: Sequence[str] = ()  # the arguments that are a model's logits, or came from them
    fixed: Sequence[str] = ()  # those in which the gradient is not compared
    cause: str = "formula"
    #: Errors are relative to no less than this, where a result near 0 is an accident.
    floor: Callable[[Arguments], Tensor | float] | None = None
    is_tail: bool = False  # each entry is a probability, and counts however small it is
    candidates: Tensor | None = None  # the rows that count, if not all do

    @property
    def rows(self) -> dict[str, Rows]:
        return {name: x for name, x in self.arguments.items() if isinstance(x, Rows)}


def _parameters(function: Any) -> Any:
    return inspect.signature(function).parameters if inspect.isfunction(function) else None


def _run(function: Any, arguments: Arguments, names: Any) -> Tensor:
    """The first argument has no common name. Of `var_mean`, only the variance can be wrong."""
    first, *others = arguments
    found = function(arguments[first], **{k: arguments[k] for k in others if k in names})
    return found[0] if isinstance(found, tuple) else found  # type: ignore[no-any-return]


@dataclass(frozen=True)
class Call:
    function: Any  # PyTorch's
    arguments: Arguments  # by name, with their defaults
    defaults: Arguments
    result: Tensor
    autocast: torch.dtype | None
    has_gradient: bool
    origins: Sequence[Origin]  # those of the latest tensors, latest first

    @classmethod
    def bind(cls, function: Any, signature: Any, args: Any, kwargs: Any, *rest: Any) -> Call:
        """`signature` is a function that takes what a function of C++ does."""
        known = inspect.signature(function if inspect.isfunction(function) else signature)
        if kwargs.get("out") is not None:
            raise CannotCheck("it has an out= argument")
        bound = known.bind(*args, **{_NUMPY.get(name, name): x for name, x in kwargs.items()})
        bound.apply_defaults()
        found = bound.arguments
        if any(found.get(name) is not None for name in _OUTDATED[:2]):
            legacy = torch.nn._reduction.legacy_get_string
            found["reduction"] = legacy(found["size_average"], found["reduce"], emit_warning=False)
        arguments = {name: x for name, x in found.items() if name not in _OUTDATED}
        return cls(function, arguments, {k: x.default for k, x in known.parameters.items()}, *rest)

    def __getitem__(self, name: str) -> Any:
        return self.arguments[name]

    def origin(
        self, x: Tensor, *kinds: Kind, dims: Any = None, change: Any = None
    ) -> Origin | None:
        dims = [None, *reversed(range(x.ndim))] if dims is None else dims
        return recognise((each for each in self.origins if each.kind in kinds), x, dims, change)

    def casting(self) -> Any:
        """The autocast that the program had."""
        device = self.result.device.type
        return nullcontext() if self.autocast is None else torch.autocast(device, self.autocast)

    def again(self, arguments: Arguments) -> Tensor:
        unset = [name for name, x in arguments.items() if x is None is self.defaults.get(name)]
        with self.casting():
            return _run(self.function, arguments, self.arguments.keys() - unset)

    def remedy(self, path: str, first: str | None = None, **more: Any) -> Remedy:
        """The function at `path`, with these arguments and `more`. `first` renames the first."""
        function = pkgutil.resolve_name(path)
        name, *others = arguments = self.arguments | more
        taken, words = _parameters(function), [first or name]
        names = [key for key in others if taken is None or key in taken]
        for key in names:
            if isinstance(x := arguments[key], Tensor):
                is_required = self.defaults[key] is inspect.Parameter.empty
                words.append(key if is_required and "=" not in words[-1] else f"{key}={key}")
            elif key in more or x != self.defaults[key]:
                words.append(f"{key}={x!r}")
        return Remedy(
            f"{path}({', '.join(words)})",
            lambda sample: _run(function, sample, names),
            function if path.startswith("torchlemma.") else None,
        )
