"""Stand between a program and some of PyTorch's functions, and step aside again.

A `TorchFunctionMode` would slow every operation, and turn off the fast path of a transformer,
which changes its results. So only the watched functions are touched, and each stays what it was to
a dictionary, a pickle, TorchScript and the compiler.
"""

from __future__ import annotations

import copy
import functools
import inspect
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from types import CodeType, FrameType, FunctionType, MethodType, ModuleType
from typing import Any, NamedTuple

import torch
from torch._C._dynamo import eval_frame
from torch.jit import _builtins

Function = Callable[..., Any]
RELAY = "<watched>"  # the name of the frame between a hook and its original


class Hook(NamedTuple):
    """`around(original, args, kwargs)` runs in place of each call to which the hook `applies`."""

    owner: Any
    name: str
    around: Function
    applies: Callable[[tuple[Any, ...]], Any]


def _hooked(original: Function, around: Function, applies: Function) -> Function:
    def hooked(*args: Any, **kwargs: Any) -> Any:
        if torch.compiler.is_compiling() or not applies(args):
            return original(*args, **kwargs)
        return around(original, args, kwargs)

    return hooked


@functools.cache
def _call_at(file: str, line: int) -> CodeType:
    code = (lambda function, args, kwargs: function(*args, **kwargs)).__code__
    return code.replace(co_filename=file, co_firstlineno=line, co_name=RELAY)


def call_from(frame: FrameType, function: Function, args: Any, kwargs: Any) -> Any:
    """As if from that frame, so that a warning has its line and meets its module's filters."""
    code = _call_at(frame.f_code.co_filename, frame.f_lineno or 1)
    return FunctionType(code, frame.f_globals)(function, args, kwargs)


def _forward(*args: Any, _hooked: Function, **kwargs: Any) -> Any:
    return _hooked(*args, **kwargs)


class _StandIn:
    """For a function that cannot be changed in place, as one of C++. It is equal to that one."""

    def __init__(self, original: Function, hooked: Function) -> None:
        self.original, self.hooked = original, hooked
        functools.update_wrapper(self, original)

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return self.hooked(*args, **kwargs)

    def __get__(self, instance: Any, owner: Any = None) -> Any:
        is_bound = instance is not None and hasattr(self.original, "__get__")
        return MethodType(self, instance) if is_bound else self

    def __eq__(self, other: object) -> bool:
        return other is self or other == self.original

    def __hash__(self) -> int:
        return hash(self.original)

    def __repr__(self) -> str:
        return repr(self.original)

    def __reduce__(self) -> Any:
        return copy.copy, (self.original,)


def _forget(function: FunctionType) -> None:
    """The compiler remembers the parameters of each function that it has traced."""
    getattr(sys.modules.get("torch._dynamo.variables.functions"), "_spec_cache", {}).pop(
        function, 0
    )


@contextmanager
def _in_place(function: FunctionType, hook: Hook) -> Iterator[None]:
    """With its code exchanged, every reference that the program already holds is watched too."""
    original = FunctionType(function.__code__, function.__globals__, None, function.__defaults__)
    functools.update_wrapper(original, function)
    original.__kwdefaults__, state = function.__kwdefaults__, vars(function).copy()
    vars(original).pop("__wrapped__")
    try:
        vars(function).update(__wrapped__=original, __prepare_scriptable__=lambda: original)
        vars(function).update(__signature__=inspect.signature(original))
        hooked = _hooked(original, hook.around, hook.applies)
        function.__kwdefaults__ = {**(original.__kwdefaults__ or {}), "_hooked": hooked}
        function.__code__ = _forward.__code__
        _forget(function)
        yield
    finally:
        function.__code__, function.__kwdefaults__ = original.__code__, original.__kwdefaults__
        function.__dict__ = state
        _forget(function)


_stand_ins: dict[int, _StandIn] = {}  # for good: a model that is built while watched may hold one


def _stand_in(original: Function, hook: Hook) -> _StandIn:
    if id(original) not in _stand_ins:
        found = _StandIn(original, _hooked(original, hook.around, hook.applies))
        _stand_ins[id(original)], scripted = found, _builtins._get_builtin_table()
        if id(original) in scripted:  # TorchScript knows an operator by its id
            scripted[id(found)] = scripted[id(original)]
    return _stand_ins[id(original)]


@contextmanager
def _replaced(original: Function, hook: Hook) -> Iterator[None]:
    is_own = hook.name in vars(hook.owner)
    hooked: Function
    if isinstance(original, FunctionType) and isinstance(hook.owner, type):
        hooked = functools.wraps(original)(_hooked(original, hook.around, hook.applies))
    else:
        hooked = _stand_in(original, hook)
    try:
        setattr(hook.owner, hook.name, hooked)
        yield
    finally:
        setattr(hook.owner, hook.name, original)
        if not is_own:
            delattr(hook.owner, hook.name)


def _rebind(changes: Callable[[Any], Any], places: Iterable[ModuleType]) -> None:
    """For the names that `from torch import sigmoid` has made."""
    for module in places:
        # Not `vars`, which would load a lazy module.
        names = object.__getattribute__(module, "__dict__")
        names.update({name: new for name, x in [*names.items()] if (new := changes(x))})


def _modules(but: tuple[str, ...] = ()) -> list[ModuleType]:
    found = [x for name, x in [*sys.modules.items()] if name.partition(".")[0] not in but]
    return [x for x in found if issubclass(type(x), ModuleType)]


@contextmanager
def installed(hooks: Iterable[Hook]) -> Iterator[None]:
    # A hook that an uncompiled frame calls must not become a compiled region of its own.
    skip = eval_frame._FrameExecStrategy(*[eval_frame._FrameAction.SKIP] * 2)
    for function in _StandIn.__call__, _StandIn.__get__, _hooked(print, print, print):
        eval_frame.set_code_exec_strategy(function.__code__, skip)
    with ExitStack() as undo:
        undo.callback(lambda: _rebind(lambda x: type(x) is _StandIn and x.original, _modules()))
        for hook in hooks:
            original = getattr(hook.owner, hook.name)
            is_plain = isinstance(original, FunctionType) and not original.__closure__
            put = _in_place if is_plain and isinstance(hook.owner, ModuleType) else _replaced
            undo.enter_context(put(original, hook))
        _rebind(lambda x: _stand_ins.get(id(x)), _modules(but=("torch", "torchlemma")))
        yield
