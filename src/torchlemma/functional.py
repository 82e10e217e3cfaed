"""A drop-in for `torch.nn.functional`: the losses in `DERIVED` are ours, and the rest PyTorch's."""

from __future__ import annotations

from functools import partial as _partial
from typing import Any

import torch.nn.functional as _theirs

from . import _public
from ._ops.losses.classification import (
    binary_cross_entropy,
    binary_cross_entropy_with_logits,
    cross_entropy,
    multilabel_soft_margin_loss,
    soft_margin_loss,
)
from ._ops.losses.likelihood import gaussian_nll_loss, kl_div, poisson_nll_loss
from ._ops.losses.margins import (
    cosine_embedding_loss,
    hinge_embedding_loss,
    margin_ranking_loss,
    triplet_margin_loss,
    triplet_margin_with_distance_loss,
)
from ._ops.losses.regression import huber_loss, l1_loss, mse_loss, smooth_l1_loss

__all__ = [
    "binary_cross_entropy",
    "binary_cross_entropy_with_logits",
    "cosine_embedding_loss",
    "cross_entropy",
    "gaussian_nll_loss",
    "hinge_embedding_loss",
    "huber_loss",
    "kl_div",
    "l1_loss",
    "margin_ranking_loss",
    "mse_loss",
    "multilabel_soft_margin_loss",
    "poisson_nll_loss",
    "smooth_l1_loss",
    "soft_margin_loss",
    "triplet_margin_loss",
    "triplet_margin_with_distance_loss",
]
if hasattr(_theirs, "linear_cross_entropy"):  # from PyTorch 2.13 on
    from ._ops.losses.linear import linear_cross_entropy as linear_cross_entropy

    __all__ += ["linear_cross_entropy"]
DERIVED = tuple(__all__)
_public.publish(__name__)

# TorchScript runs no Python, so it is handed PyTorch's own.
for _name in DERIVED:
    globals()[_name].__prepare_scriptable__ = _partial(getattr, _theirs, _name)

# Copied now, so that using them costs no lookup and a compiler sees the functions it knows.
_borrowed = {n: f for n, f in vars(_theirs).items() if not n.startswith("_") and n not in DERIVED}
globals().update(_borrowed)
__all__ += list(_borrowed)


def __getattr__(name: str) -> Any:
    return getattr(_theirs, name)
