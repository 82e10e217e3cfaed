"""The divergences between two heads."""

from __future__ import annotations

from torch import Tensor

from ..arguments import TensorLike
from ..divergences import KL, jensen_shannon
from ..means import Reduction
from .entry import fulfil
from .request import Head, Request


def linear_kl_divergence(
    p_hidden: TensorLike,
    p_weight: TensorLike,
    q_hidden: TensorLike,
    q_weight: TensorLike,
    *,
    p_bias: TensorLike | None = None,
    q_bias: TensorLike | None = None,
    p_softcap: float | None = None,
    q_softcap: float | None = None,
    temperature: TensorLike = 1.0,
    base: float | None = None,
    mask: TensorLike | None = None,
    reduction: Reduction = "none",
    token_weights: TensorLike | None = None,
    token_count: TensorLike | None = None,
    validate: bool = True,
    chunk_size: int | None = None,
) -> Tensor:
    """:func:`kl_divergence` of the logits ``F.linear(hidden, weight, bias)``, without holding them.

    Every input that asks for a gradient gets one, so detach a teacher that is not trained. The
    logits are made as in :func:`linear_cross_entropy`, which describes ``token_weights``,
    ``token_count`` and ``chunk_size``. The other arguments that are not listed here are those of
    :func:`kl_divergence`. Derived in :doc:`/notebooks/heads`.

    Args:
        p_hidden: The teacher's last hidden states, ``(..., features)``.
        p_weight: Its output weights, ``(classes, features)``, as in ``torch.nn.Linear``.
        q_hidden: The student's, which may have another number of features.
        q_weight: The student's, for the same classes.
        p_bias: ``(classes,)``, or None.
        q_bias: The same for the student.
        p_softcap: A cap c replaces the teacher's logits x by ``c * tanh(x / c)``, before the
            temperature.
        q_softcap: The same for the student.

    Example:
        >>> hidden, weight = torch.tensor([[1.0, 2.0]]), torch.eye(3, 2)
        >>> torchlemma.linear_kl_divergence(hidden, weight, 0 * hidden, weight)
        tensor([0.2662])
    """
    p = Head("p_", p_hidden, p_weight, p_bias, p_softcap)
    q = Head("q_", q_hidden, q_weight, q_bias, q_softcap)
    request = Request(
        choose=lambda: KL,
        heads=(p, q),
        mask=mask,
        validate=validate,
        chunk_size=chunk_size,
        reduction=reduction,
        token_weights=token_weights,
        token_count=token_count,
        temperature=temperature,
        base=base,
    )
    return fulfil(request)[0]


def linear_js_divergence(
    p_hidden: TensorLike,
    p_weight: TensorLike,
    q_hidden: TensorLike,
    q_weight: TensorLike,
    *,
    p_bias: TensorLike | None = None,
    q_bias: TensorLike | None = None,
    p_softcap: float | None = None,
    q_softcap: float | None = None,
    mixture: float = 0.5,
    rescale: bool = False,
    temperature: TensorLike = 1.0,
    base: float | None = None,
    mask: TensorLike | None = None,
    reduction: Reduction = "none",
    token_weights: TensorLike | None = None,
    token_count: TensorLike | None = None,
    validate: bool = True,
    chunk_size: int | None = None,
) -> Tensor:
    """:func:`js_divergence` in the manner of :func:`linear_kl_divergence`.

    Derived in :doc:`/notebooks/heads`.

    Example:
        >>> hidden, weight = torch.tensor([[100.0, 0.0]]), torch.eye(2)
        >>> torchlemma.linear_js_divergence(hidden, weight, -hidden, weight, base=2)
        tensor([1.])
    """
    p = Head("p_", p_hidden, p_weight, p_bias, p_softcap)
    q = Head("q_", q_hidden, q_weight, q_bias, q_softcap)
    request = Request(
        choose=lambda: jensen_shannon(mixture, rescale),
        heads=(p, q),
        mask=mask,
        validate=validate,
        chunk_size=chunk_size,
        reduction=reduction,
        token_weights=token_weights,
        token_count=token_count,
        temperature=temperature,
        base=base,
    )
    return fulfil(request)[0]
