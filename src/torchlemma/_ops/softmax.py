"""The softmax and its relatives, with masks."""

from __future__ import annotations

import torch
from torch import Tensor

from ..runtime import planned, step
from . import arguments
from .along import along
from .arguments import TensorLike
from .groups import Dims, Groups, read_dims


def _read(
    x: TensorLike, mask: TensorLike | None, dtype: torch.dtype | None = None
) -> tuple[Tensor, Tensor | None]:
    arguments.refuse_sharded({"x": x})
    if dtype is not None:
        if not (isinstance(dtype, torch.dtype) and dtype.is_floating_point):
            raise TypeError(f"dtype must be a floating-point torch.dtype or None, not {dtype!r}")
        x = arguments.as_tensor("x", x, dtype=dtype)
        if not x.is_complex() and (dtype != torch.float32 or x.dtype.itemsize != 2):
            x = x.to(dtype)  # a kernel widens half precision as it reads
    (x,) = arguments.as_floats({"x": x})
    return x, mask if mask is None else arguments.as_mask(mask, x.shape, x.device, validate=True)


def _map(
    formula: str, x: TensorLike, dim: int, mask: TensorLike | None, dtype: torch.dtype | None
) -> Tensor:
    x, mask = _read(x, mask, dtype)
    dim, dtype = arguments.as_dim(dim, x.ndim), dtype or arguments.under_autocast(x.dtype, x.device)
    # The result is laid out as the input is, and programs count on a contiguous one.
    x = x if x.is_contiguous() else step(Tensor.contiguous, x)
    formula, masks = (formula, []) if mask is None else (f"masked_{formula}", [mask])
    found = along(f"logsumexp.{formula}", x, masks, [dim] if x.ndim else [], dtype=dtype)
    return found if dim == x.ndim - 1 else step(Tensor.contiguous, found)


def _total(
    formula: str, x: TensorLike, dim: Dims, keepdim: bool, mask: TensorLike | None
) -> Tensor:
    x, mask = _read(x, mask)
    dims, dtype = read_dims(dim, x), arguments.under_autocast(x.dtype, x.device)
    found = along(f"logsumexp.{formula}", x, [mask], dims, dtype=dtype)
    return Groups(x, mask, dims).shaped(found, keepdim)


@planned
def softmax(
    x: TensorLike, dim: int, *, mask: TensorLike | None = None, dtype: torch.dtype | None = None
) -> Tensor:
    r"""The probabilities :math:`e^{x_i} / \sum_j e^{x_j}` along ``dim``.

    A row with nothing kept, or with only ``-inf``, gives zeros with gradient 0. NaN or ``+inf``
    makes its own row NaN. Derived in :doc:`/notebooks/logsumexp`.

    Args:
        x: Logits: a tensor, a NumPy array, a number or nested lists.
        dim: The dimension of the classes.
        mask: True or 1 for the entries that count; it broadcasts to ``x``. Any other entry gives
            0 and gets gradient 0, whatever it holds.
        dtype: Cast ``x`` to this first. By default the result has the dtype of ``x``.

    Example:
        >>> torchlemma.softmax([[0, 0, 7], [1, 2, 3]], 1, mask=[[1, 1, 0], [0, 0, 0]])
        tensor([[0.5000, 0.5000, 0.0000],
                [0.0000, 0.0000, 0.0000]])
    """
    return _map("softmax", x, dim, mask, dtype)


@planned
def log_softmax(
    x: TensorLike, dim: int, *, mask: TensorLike | None = None, dtype: torch.dtype | None = None
) -> Tensor:
    """The logarithm of :func:`softmax`, and ``-inf`` for an entry that is masked.

    Derived in :doc:`/notebooks/logsumexp`.

    Example:
        >>> torchlemma.log_softmax([18, 0], 0)
        tensor([-1.5230e-08, -1.8000e+01])
    """
    return _map("log_softmax", x, dim, mask, dtype)


@planned
def logsumexp(
    x: TensorLike, dim: Dims, keepdim: bool = False, *, mask: TensorLike | None = None
) -> Tensor:
    r""":math:`\log \sum_i e^{x_i}` over the entries that count.

    It is ``-inf``, with gradient 0, where nothing is kept or all is ``-inf``. The arguments not
    listed here are those of :func:`softmax`. Derived in :doc:`/notebooks/logsumexp`.

    Args:
        dim: A dimension, several, or None for all.
        keepdim: Keep those dimensions, with size 1.

    Example:
        >>> torchlemma.logsumexp([0, -30, 5], 0, mask=[1, 1, 0])
        tensor(9.3576e-14)
    """
    return _total("logsumexp", x, dim, keepdim, mask)


@planned
def logmeanexp(
    x: TensorLike, dim: Dims, keepdim: bool = False, *, mask: TensorLike | None = None
) -> Tensor:
    r""":math:`\log \frac1n \sum_i e^{x_i}` over the *n* entries that count, ``-inf`` among them.

    The arguments are those of :func:`logsumexp`. Derived in :doc:`/notebooks/logsumexp`.

    Example:
        >>> torchlemma.logmeanexp([1e-8, 3e-8], 0)
        tensor(2.0000e-08)
    """
    return _total("logmeanexp", x, dim, keepdim, mask)
