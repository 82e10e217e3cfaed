"""KL from a teacher of which only the best classes were kept."""

from __future__ import annotations

import math
import numbers
from typing import Literal

import torch
from torch import Tensor

from ..runtime import apply
from ..runtime.operator import working_dtype
from . import arguments
from .arguments import BadIndexError, TensorLike
from .divergences import KL
from .means import Reduction
from .rows import read_rows

_MOST_EXCESS = 0.1  # of the kept probabilities over 1; rounding to bfloat16 does far less


def _aligned(teacher: Tensor, indices: Tensor, student: Tensor, dim: int) -> list[Tensor]:
    """The three with the classes last, and with one shape before that."""
    named = {"p_log_probs": teacher, "p_indices": indices, "q_logits": student}
    ndim = max(1, *(x.ndim for x in named.values()))
    dim = arguments.as_dim(dim, ndim)
    moved = {n: x[(None,) * (ndim - x.ndim)].movedim(dim, -1) for n, x in named.items()}
    k, given, classes = (x.shape[-1] for x in moved.values())
    if k != given or not 0 < k <= classes:
        raise ValueError(
            f"along dim, p_log_probs has {k} entries and p_indices {given}; they must have the "
            f"same number, from 1 to the {classes} classes of q_logits"
        )
    leading = {f"{n} without dim": x[..., 0].detach() for n, x in moved.items()}
    shape = arguments.broadcast(leading)[0].shape
    return [arguments.expand(n, x, (*shape, x.shape[-1])) for n, x in moved.items()]


def topk_kl_divergence(
    p_log_probs: TensorLike,
    p_indices: TensorLike,
    q_logits: TensorLike,
    *,
    tail: Literal["bucket", "renormalize"] = "bucket",
    dim: int = -1,
    temperature: TensorLike = 1.0,
    base: float | None = None,
    mask: TensorLike | None = None,
    reduction: Reduction = "none",
    validate: bool = True,
) -> Tensor:
    r""":math:`\mathrm{KL}(p \| q)` for a teacher p that is stored as its top k classes.

    The arguments not listed here are those of :func:`kl_divergence`.
    Derived in :doc:`/notebooks/vocabulary`.

    Args:
        p_log_probs: k log-probabilities along ``dim``, in any order, normalised over *all* the
            classes: ``teacher.log_softmax(-1).topk(k)`` gives them and their indices.
        p_indices: Their classes. One that is out of range, or repeated in its row, raises
            ``IndexError``, or gives NaN where bad rows do. A masked row may hold any. If rows keep
            different numbers of classes, pad them with the index -1 and the log-probability -inf.
        q_logits: The student's logits, for all the classes.
        tail: ``"bucket"`` treats all the other classes as one, which gives a lower bound of the
            full KL, up to the rounding of ``p_log_probs``. The bucket is empty if that rounding
            makes it negative, or if it is within rounding of 0 and the student has masked all its
            classes. ``"renormalize"`` never reads them, and normalises both models over the k.
        temperature: Only with ``"renormalize"``, since a bucket is known at one temperature only.

    Example:
        >>> log_probs, indices = torch.tensor([0.5, 0.3, 0.1, 0.1]).log().topk(2)
        >>> torchlemma.topk_kl_divergence(log_probs, indices, torch.zeros(4))
        tensor(0.2180)
    """
    arguments.check_choice("tail", tail, ("bucket", "renormalize"))
    if tail == "bucket" and not (isinstance(temperature, numbers.Real) and temperature == 1):
        raise ValueError(
            "temperature needs tail='renormalize'. For a bucket, store the teacher's "
            "log-probabilities at that temperature, and divide q_logits by it"
        )
    named = {"p_log_probs": p_log_probs, "q_logits": q_logits}
    arguments.refuse_sharded({**named, "p_indices": p_indices})
    teacher, student = arguments.as_floats(named)
    indices = arguments.as_indices("p_indices", p_indices, student.device)
    teacher, indices, student = _aligned(teacher, indices, student, dim)
    dtype, classes = working_dtype([teacher, student]), student.shape[-1]
    padding, ordered = (indices < 0) & (teacher == -math.inf), indices.sort(-1).values
    strays = ((indices < 0) & ~padding).any(-1) | (ordered[..., -1] >= classes)
    repeats = ((ordered[..., 1:] == ordered[..., :-1]) & (ordered[..., 1:] >= 0)).any(-1)
    # Padding points at a class that its row keeps anyway, so it takes none from the bucket.
    indices = torch.where(padding, ordered[..., -1:], indices).clamp(0, classes - 1)

    x, y = teacher.to(dtype), student.gather(-1, indices).to(dtype).masked_fill(padding, -math.inf)
    overfull = torch.zeros_like(strays)
    if tail == "bucket":
        from ..generated.vocabulary import without_noise  # generated code loads on first use

        leftover = apply("vocabulary.leftover", [x])
        if x.shape[-1] == classes:  # a row that keeps every class leaves nothing over
            leftover = torch.where(padding.any(-1), leftover, 0.0)
        overfull = (leftover < -_MOST_EXCESS) & (x < math.inf).all(-1)
        dropped = indices.new_ones((), dtype=torch.bool).expand(student.shape)
        dropped = dropped.scatter(-1, indices, False)
        wide = student.double() if dtype == torch.float64 else student
        lump = apply("vocabulary.lump", [wide, dropped])
        eps = (torch.finfo(teacher.dtype).eps, torch.finfo(dtype).eps)
        leftover = without_noise(leftover, lump, y.amax(-1), *eps)
        x = torch.cat([x, apply("vocabulary.log_mass", [leftover]).unsqueeze(-1)], -1)
        y = torch.cat([y, lump.unsqueeze(-1)], -1)
    rows = read_rows({"p": x, "q": y}, "logits", temperature, base, mask, reduction, validate)
    how_to_pad = "; padding is -1, with -inf in p_log_probs"
    faults = [
        (strays, f"p_indices must be classes from 0 to {classes - 1}{how_to_pad}", BadIndexError),
        (repeats, f"p_indices has a class that is repeated in its row{how_to_pad}", BadIndexError),
        ((x == -math.inf).all(-1), "p_log_probs has a row that is all -inf", ValueError),
        (overfull, "p_log_probs sum to more than 1; take the top k of log_softmax", ValueError),
        ((y == -math.inf).all(-1), "q_logits is -inf at every class that counts", ValueError),
    ]
    bad = strays | repeats | overfull
    values = apply(*rows.call(KL)).masked_fill(bad, math.nan)
    return rows._replace(faults=faults).finish(values)
