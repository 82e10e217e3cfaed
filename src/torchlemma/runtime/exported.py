"""A formula in a program from `torch.export`.

The program holds one operator, and runs as a call of the library would. Decomposing the program
replaces that operator by the torch code, after which it needs no torchlemma.
"""

from __future__ import annotations

from collections.abc import Sequence

import torch
from torch import Tensor

from .autograd import run
from .operator import Operand, load


def _formula(name: str, backend: str, settings: Sequence[float], operands: list[Tensor]) -> Tensor:
    if torch.compiler.is_exporting():
        return load(name).value(*operands, *settings)
    return run(name, backend, tuple(settings), *operands)


_library = torch.library.Library("torchlemma", "FRAGMENT")
_library.define("formula(str name, str backend, float[] settings, Tensor[] operands) -> Tensor")
_library.impl("formula", _formula, "CompositeImplicitAutograd")


def run_exported(
    name: str, backend: str, settings: tuple[float, ...], *operands: Operand
) -> Tensor:
    if not all(isinstance(setting, float | int) for setting in settings):  # one is a symbol
        return run(name, backend, settings, *operands)
    from .traced import as_tensors  # registering its operators would slow start-up

    tensors = as_tensors(name, operands)
    return torch.ops.torchlemma.formula(name, backend, settings, tensors)  # type: ignore[no-any-return]
