"""What `to_torch` returns."""

from __future__ import annotations

import inspect
import os
from collections.abc import Sequence
from functools import reduce
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from ..._ops import arguments
from ...codegen.ir import Level
from ...codegen.store import Module
from ...runtime import apply, apply_broadcasting
from ...runtime.atomic import write_atomically
from ...runtime.operator import load, register
from .legacy import recovered
from .report import Report
from .standalone import module_text, print_bundle

_PICKLE_FORMAT = 2


class TorchFunction:
    """A formula as a function of tensors, with its derived gradient attached.

    Its arguments are in the order of ``args``, and broadcast together. It runs on every back end,
    and under ``torch.func`` and ``torch.compile``. Outside a ``domain=``, it computes the formula
    as that was written.

    Attributes:
        report (Report): The measured errors and the rewrites.
        source: The generated torch code.
    """

    report: Report
    _former: tuple[str, ...] = ()  # other names of the parameters, if they once had others

    def __init__(self, source: str, order: tuple[int, ...]) -> None:
        """`order` has, for each parameter of the generated function, its place in a call."""
        self._load([recovered(source)], order, source)

    @classmethod
    def _of(cls, modules: Sequence[Module], order: tuple[int, ...]) -> TorchFunction:
        function = cls.__new__(cls)
        function._load(modules, order, None)
        return function

    def _load(self, modules: Sequence[Module], order: tuple[int, ...], given: str | None) -> None:
        """Source that is `given` is kept, since the IR recovered from it has no names or docs."""
        self._modules, self._order, self._given = modules, order, given
        self.source = given or print_bundle(modules)
        self._name = f"{register(self.source, modules)}.formula"
        operator = load(self._name)
        self._rows, self._levels = operator.rows, [int(x.level) for x in operator.inputs]
        generated = list(inspect.signature(operator.value).parameters.values())
        self._parameters = [generated[order.index(k)] for k in range(len(order))]
        self._names = [parameter.name for parameter in self._parameters]
        self._defaults = {p.name: p.default for p in self._parameters if p.default is not p.empty}

    def _bind(self, args: tuple[Any, ...], keywords: dict[str, Any]) -> list[tuple[str, Any]]:
        given = dict(zip(self._names, args, strict=False))
        if keywords and keywords.keys() == {*self._former[len(args) :]}:
            keywords = {self._names[self._former.index(name)]: x for name, x in keywords.items()}
        values = {**self._defaults, **given, **keywords}
        if (
            len(args) > len(self._names)
            or set(values) != set(self._names)
            or set(given) & set(keywords)
        ):
            raise TypeError(f"the function takes ({', '.join(self._names)}), each once")
        return [(self._names[k], values[self._names[k]]) for k in self._order]

    def __call__(self, /, *args: Any, **keywords: Any) -> Tensor:
        bound = self._bind(args, keywords)
        count = len([level for level in self._levels if level >= Level.ROW])
        settings = tuple(arguments.as_number(name, value) for name, value in bound[count:])
        named = dict(bound[:count])
        tensors = dict(zip(named, arguments.as_floats(named), strict=True))
        floats = [x for x in named.values() if isinstance(x, Tensor) and x.is_floating_point()]
        dtype = reduce(torch.promote_types, [x.dtype for x in floats or tensors.values()])
        if not (self._rows or settings):
            wide = arguments.broadcast(tensors)  # for its clear error
            halves = any(x.element_size() < 4 for x in tensors.values())
            return apply_broadcasting(self._name, wide if halves else list(tensors.values()), dtype)
        each_row = [level == Level.ROW for level in self._levels[:count]]
        pairs = zip(tensors.items(), each_row, strict=True)
        wide = arguments.broadcast(
            {name: x.unsqueeze(-1) if one else x for (name, x), one in pairs}
        )
        if self._rows and not wide[0].ndim:
            raise ValueError(
                "the formula sums along the last dimension, and its arguments have none"
            )
        operands = [
            arguments.expand(name, x, full.shape[:-1]) if one else full
            for (name, x), full, one in zip(tensors.items(), wide, each_row, strict=True)
        ]
        return apply(self._name, operands, settings, dtype=dtype)

    def save(self, path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Write a module that imports only torch. Its function has the name of the file.

        Raises:
            FileExistsError: if the file holds something else, unless ``overwrite`` is true.
        """
        path = Path(path)
        levels = {self._names[k]: level for k, level in zip(self._order, self._levels, strict=True)}
        text = module_text(
            self.source, path.stem, self._parameters, levels, self.report, self._former
        )
        if path.exists() and not arguments.as_flag("overwrite", overwrite):
            if path.read_bytes() == text.encode():
                return
            raise FileExistsError(f"{path} exists; pass overwrite=True to replace it")
        write_atomically(path, text.encode())

    def __getstate__(self) -> dict[str, Any]:
        state = {
            "source": self._given,
            "order": self._order,
            "report": self.report,
            "former": self._former,
        }
        return {"format": _PICKLE_FORMAT, "ir": [m.dumps() for m in self._modules], **state}

    def __setstate__(self, state: dict[str, Any]) -> None:
        if state["format"] > _PICKLE_FORMAT:
            raise ValueError("this function was pickled by a newer torchlemma")
        if state["format"] == 1:
            TorchFunction.__init__(self, state["source"], state["order"])
        else:
            self._load([*map(Module.loads, state["ir"])], state["order"], state["source"])
        self.report, self._former = state["report"], state.get("former", ())

    def __repr__(self) -> str:
        return f"<TorchFunction ({', '.join(self._names)}): {self.report.formula}>"
