"""The public functions, and their arguments."""

from __future__ import annotations

import math
from functools import reduce
from typing import Any

import torch
from torch import Tensor

from ...runtime.choice import chosen
from ...runtime.operator import working_dtype
from .. import arguments
from ..arguments import TensorLike
from ..divergences import KL, jensen_shannon
from ..means import Reduction, terms
from ..rows import Choice, read_rows
from .autograd import evaluate
from .chunks import Job

_CHUNK_ENTRIES, _FEWEST_TOKENS = 1 << 23, 128  # fewer tokens make a slow matrix product


def _named(name: str, hidden: TensorLike, weight: TensorLike, bias: TensorLike) -> dict[str, Any]:
    """One model's arguments under their public names, for the errors."""
    named = {f"{name}_hidden": hidden, f"{name}_weight": weight}
    return named if bias is None else named | {f"{name}_bias": bias}


def _model(name: str, hidden: Tensor, weight: Tensor, bias: Tensor | None = None) -> list[Any]:
    """Hidden states, weight and bias, in the dtype that their product is taken in."""
    if weight.ndim != 2 or not hidden.ndim or hidden.shape[-1] != weight.shape[1]:
        raise ValueError(
            f"{name}_hidden has shape {tuple(hidden.shape)} and {name}_weight "
            f"{tuple(weight.shape)}; they must be (..., features) and (classes, features)"
        )
    if bias is not None and bias.shape != weight.shape[:1]:
        raise ValueError(f"{name}_bias has shape {tuple(bias.shape)}; it must be ({len(weight)},)")
    dtype = reduce(torch.promote_types, [x.dtype for x in (hidden, weight, bias) if x is not None])
    place = weight.device.type
    if dtype != torch.float64 and place != "meta" and torch.is_autocast_enabled(place):
        dtype = torch.get_autocast_dtype(place)
    return [x if x is None else x.to(dtype) for x in (hidden, weight, bias)]


def _chunk_size(given: int | None, classes: int) -> int:
    if given is None:
        return max(_CHUNK_ENTRIES // classes // 32 * 32, _FEWEST_TOKENS)
    if (size := arguments.as_integer("chunk_size", given)) < 1:
        raise ValueError(f"chunk_size is {given}; it must be at least 1")
    return size


def _divergence(choice: Choice, p: Any, q: Any, chunk_size: Any, *options: Any) -> Tensor:
    """`p` and `q` each hold a model's hidden states, weight and bias."""
    p, q = _named("p", *p), _named("q", *q)
    arguments.refuse_sharded(p | q)
    given = arguments.as_floats(p | q)
    models = {"p": _model("p", *given[: len(p)]), "q": _model("q", *given[len(p) :])}
    classes, others = (len(weight) for _, weight, _ in models.values())
    if classes != others or not classes:
        raise ValueError(
            f"p_weight has {classes} classes and q_weight {others}; they must have the same "
            "number, and at least one"
        )
    # Only a bias can rule out every class, so its largest entry stands for a row in the checks.
    peaks = {}
    for name, (hidden, _, bias) in models.items():
        peak = hidden.new_zeros(()) if bias is None else bias.detach().amax()
        peaks[f"{name}_hidden's tokens"] = peak.expand(hidden.shape[:-1])
    p, q = arguments.broadcast(peaks)
    rows = read_rows({"p": p.unsqueeze(-1), "q": q.unsqueeze(-1)}, "logits", *options)
    shape, dtype = p.shape, working_dtype([p, q])
    tokens, inputs = math.prod(shape), []
    for name in choice.order:
        hidden, weight, bias = models[name]
        hidden = hidden.expand(*shape, hidden.shape[-1]).reshape(tokens, hidden.shape[-1])
        inputs += [hidden, weight, bias]
    ones = inputs[0].new_ones(shape, dtype=dtype)
    inputs.append((ones * rows.temperature).reshape(tokens))

    counts = None if rows.mask is None else rows.mask.reshape(tokens)
    formula, _, settings = rows.call(choice)
    job = Job(formula, settings, chosen.name, _chunk_size(chunk_size, classes))
    run = evaluate
    if torch.compiler.is_exporting():
        from .exported import exported as run  # registering an operator would slow every start
    if rows.reduction == "none":
        return rows.checked(run(job, inputs, counts, None).reshape(shape))
    shares = terms(ones.reshape(tokens), counts, rows.reduction)
    return rows.checked(run(job, inputs, counts, shares))


def linear_kl_divergence(
    p_hidden: TensorLike,
    p_weight: TensorLike,
    q_hidden: TensorLike,
    q_weight: TensorLike,
    *,
    p_bias: TensorLike | None = None,
    q_bias: TensorLike | None = None,
    temperature: TensorLike = 1.0,
    base: float | None = None,
    mask: TensorLike | None = None,
    reduction: Reduction = "none",
    validate: bool = True,
    chunk_size: int | None = None,
) -> Tensor:
    """:func:`kl_divergence` of the logits ``F.linear(hidden, weight, bias)``, without holding them.

    The logits are made for a chunk of tokens at a time. Every input that asks for a gradient gets
    one, so detach a teacher that is not trained. For ``"sum"`` and ``"mean"`` the gradients are
    computed during the call, except in float16 or under ``torch.no_grad()``. Second derivatives
    and ``torch.func`` work, but keep all the logits. The arguments not listed here are those of
    :func:`kl_divergence`. Derived in :doc:`/notebooks/vocabulary`.

    Args:
        p_hidden: The teacher's last hidden states, ``(..., features)``.
        p_weight: Its output weights, ``(classes, features)``, as in ``torch.nn.Linear``.
        q_hidden: The student's, which may have another number of features.
        q_weight: The student's, for the same classes.
        p_bias: ``(classes,)``, or None.
        q_bias: The same for the student.
        chunk_size: Tokens in a chunk. By default a chunk has about 8 million logits, and at least
            128 tokens. A GPU may be faster with more.

    Example:
        >>> hidden, weight = torch.tensor([[1.0, 2.0]]), torch.eye(3, 2)
        >>> torchlemma.linear_kl_divergence(hidden, weight, 0 * hidden, weight)
        tensor([0.2662])
    """
    p, q = (p_hidden, p_weight, p_bias), (q_hidden, q_weight, q_bias)
    options = (temperature, base, mask, reduction, validate)
    return _divergence(KL, p, q, chunk_size, *options)


def linear_js_divergence(
    p_hidden: TensorLike,
    p_weight: TensorLike,
    q_hidden: TensorLike,
    q_weight: TensorLike,
    *,
    p_bias: TensorLike | None = None,
    q_bias: TensorLike | None = None,
    mixture: float = 0.5,
    rescale: bool = False,
    temperature: TensorLike = 1.0,
    base: float | None = None,
    mask: TensorLike | None = None,
    reduction: Reduction = "none",
    validate: bool = True,
    chunk_size: int | None = None,
) -> Tensor:
    """:func:`js_divergence` in the manner of :func:`linear_kl_divergence`.

    Derived in :doc:`/notebooks/vocabulary`.

    Example:
        >>> hidden, weight = torch.tensor([[100.0, 0.0]]), torch.eye(2)
        >>> torchlemma.linear_js_divergence(hidden, weight, -hidden, weight, base=2)
        tensor([1.])
    """
    p, q = (p_hidden, p_weight, p_bias), (q_hidden, q_weight, q_bias)
    options = (temperature, base, mask, reduction, validate)
    return _divergence(jensen_shannon(mixture, rescale), p, q, chunk_size, *options)
