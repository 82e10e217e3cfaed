"""A drop-in for `torch.nn`: the losses in `DERIVED` are ours, and the rest PyTorch's.

Each loss is PyTorch's class, with its state, and another `forward`.
"""

from __future__ import annotations

import sys
from abc import ABCMeta
from typing import Any

import torch.nn as _theirs
from torch import Tensor

from .. import functional

__all__ = [
    "BCELoss",
    "BCEWithLogitsLoss",
    "CosineEmbeddingLoss",
    "CrossEntropyLoss",
    "GaussianNLLLoss",
    "HingeEmbeddingLoss",
    "HuberLoss",
    "KLDivLoss",
    "L1Loss",
    "MSELoss",
    "MarginRankingLoss",
    "MultiLabelSoftMarginLoss",
    "PoissonNLLLoss",
    "SmoothL1Loss",
    "SoftMarginLoss",
    "TripletMarginLoss",
    "TripletMarginWithDistanceLoss",
]
if hasattr(_theirs, "LinearCrossEntropyLoss"):  # from PyTorch 2.13 on
    __all__ += ["LinearCrossEntropyLoss"]
DERIVED = tuple(__all__)
__all__ += ["functional"]

_borrowed = {n: x for n, x in vars(_theirs).items() if not n.startswith("_") and n not in __all__}
globals().update(_borrowed)
__all__ += list(_borrowed)

# So that `import torchlemma.nn.functional` and `from torchlemma.nn.utils import ...` work.
for _name, _module in list(sys.modules.items()):
    if _name.startswith("torch.nn."):
        sys.modules[__name__ + _name.removeprefix("torch.nn")] = _module
sys.modules[f"{__name__}.functional"] = functional


def __getattr__(name: str) -> Any:
    return getattr(_theirs, name)


class _OncePyTorchs(ABCMeta):
    """For a name that release 0.1.0 passed through. PyTorch's own modules are still its instances.

    It derives from `ABCMeta` so that a user's subclass may be abstract too.
    """

    def __subclasscheck__(cls, other: type) -> bool:
        if cls.__module__ == __name__:
            return issubclass(other, getattr(_theirs, cls.__name__))
        return super().__subclasscheck__(other)


class MSELoss(_theirs.MSELoss):
    """:func:`~torchlemma.functional.mse_loss` as a module."""

    def forward(self, input: Tensor, target: Tensor) -> Tensor:
        return functional.mse_loss(input, target, reduction=self.reduction)


class L1Loss(_theirs.L1Loss):
    """:func:`~torchlemma.functional.l1_loss` as a module."""

    def forward(self, input: Tensor, target: Tensor) -> Tensor:
        return functional.l1_loss(input, target, reduction=self.reduction)


class SmoothL1Loss(_theirs.SmoothL1Loss):
    """:func:`~torchlemma.functional.smooth_l1_loss` as a module."""

    def forward(self, input: Tensor, target: Tensor) -> Tensor:
        return functional.smooth_l1_loss(input, target, beta=self.beta, reduction=self.reduction)


class HuberLoss(_theirs.HuberLoss):
    """:func:`~torchlemma.functional.huber_loss` as a module."""

    def forward(self, input: Tensor, target: Tensor) -> Tensor:
        return functional.huber_loss(input, target, delta=self.delta, reduction=self.reduction)


class BCELoss(_theirs.BCELoss):
    """:func:`~torchlemma.functional.binary_cross_entropy` as a module."""

    def forward(self, input: Tensor, target: Tensor) -> Tensor:
        return functional.binary_cross_entropy(
            input, target, weight=self.weight, reduction=self.reduction
        )


class BCEWithLogitsLoss(_theirs.BCEWithLogitsLoss):
    """:func:`~torchlemma.functional.binary_cross_entropy_with_logits` as a module."""

    def forward(self, input: Tensor, target: Tensor) -> Tensor:
        return functional.binary_cross_entropy_with_logits(
            input, target, weight=self.weight, pos_weight=self.pos_weight, reduction=self.reduction
        )


class SoftMarginLoss(_theirs.SoftMarginLoss):
    """:func:`~torchlemma.functional.soft_margin_loss` as a module."""

    def forward(self, input: Tensor, target: Tensor) -> Tensor:
        return functional.soft_margin_loss(input, target, reduction=self.reduction)


class CrossEntropyLoss(_theirs.CrossEntropyLoss):
    """:func:`~torchlemma.functional.cross_entropy` as a module."""

    def forward(self, input: Tensor, target: Tensor) -> Tensor:
        return functional.cross_entropy(
            input,
            target,
            weight=self.weight,
            ignore_index=self.ignore_index,
            label_smoothing=self.label_smoothing,
            reduction=self.reduction,
        )


class KLDivLoss(_theirs.KLDivLoss):
    """:func:`~torchlemma.functional.kl_div` as a module."""

    def forward(self, input: Tensor, target: Tensor) -> Tensor:
        return functional.kl_div(
            input, target, log_target=self.log_target, reduction=self.reduction
        )


class PoissonNLLLoss(_theirs.PoissonNLLLoss):
    """:func:`~torchlemma.functional.poisson_nll_loss` as a module."""

    def forward(self, log_input: Tensor, target: Tensor) -> Tensor:
        return functional.poisson_nll_loss(
            log_input,
            target,
            log_input=self.log_input,
            full=self.full,
            eps=self.eps,
            reduction=self.reduction,
        )


class HingeEmbeddingLoss(_theirs.HingeEmbeddingLoss):
    """:func:`~torchlemma.functional.hinge_embedding_loss` as a module."""

    def forward(self, input: Tensor, target: Tensor) -> Tensor:
        return functional.hinge_embedding_loss(
            input, target, margin=self.margin, reduction=self.reduction
        )


class MarginRankingLoss(_theirs.MarginRankingLoss):
    """:func:`~torchlemma.functional.margin_ranking_loss` as a module."""

    def forward(self, input1: Tensor, input2: Tensor, target: Tensor) -> Tensor:
        return functional.margin_ranking_loss(
            input1, input2, target, margin=self.margin, reduction=self.reduction
        )


class CosineEmbeddingLoss(_theirs.CosineEmbeddingLoss):
    """:func:`~torchlemma.functional.cosine_embedding_loss` as a module."""

    def forward(self, input1: Tensor, input2: Tensor, target: Tensor) -> Tensor:
        return functional.cosine_embedding_loss(
            input1, input2, target, margin=self.margin, reduction=self.reduction
        )


class TripletMarginLoss(_theirs.TripletMarginLoss):
    """:func:`~torchlemma.functional.triplet_margin_loss` as a module."""

    def forward(self, anchor: Tensor, positive: Tensor, negative: Tensor) -> Tensor:
        return functional.triplet_margin_loss(
            anchor,
            positive,
            negative,
            margin=self.margin,
            p=self.p,
            eps=self.eps,
            swap=self.swap,
            reduction=self.reduction,
        )


class GaussianNLLLoss(_theirs.GaussianNLLLoss, metaclass=_OncePyTorchs):
    """:func:`~torchlemma.functional.gaussian_nll_loss` as a module."""

    def forward(self, input: Tensor, target: Tensor, var: Tensor | float) -> Tensor:
        return functional.gaussian_nll_loss(
            input, target, var, full=self.full, eps=self.eps, reduction=self.reduction
        )


class MultiLabelSoftMarginLoss(_theirs.MultiLabelSoftMarginLoss, metaclass=_OncePyTorchs):
    """:func:`~torchlemma.functional.multilabel_soft_margin_loss` as a module."""

    def forward(self, input: Tensor, target: Tensor) -> Tensor:
        return functional.multilabel_soft_margin_loss(
            input, target, weight=self.weight, reduction=self.reduction
        )


class TripletMarginWithDistanceLoss(_theirs.TripletMarginWithDistanceLoss, metaclass=_OncePyTorchs):
    """:func:`~torchlemma.functional.triplet_margin_with_distance_loss` as a module."""

    def forward(self, anchor: Tensor, positive: Tensor, negative: Tensor) -> Tensor:
        return functional.triplet_margin_with_distance_loss(
            anchor,
            positive,
            negative,
            distance_function=self.distance_function,
            margin=self.margin,
            swap=self.swap,
            reduction=self.reduction,
        )


if "LinearCrossEntropyLoss" in DERIVED:

    class LinearCrossEntropyLoss(_theirs.LinearCrossEntropyLoss, metaclass=_OncePyTorchs):
        """:func:`~torchlemma.functional.linear_cross_entropy` as a module."""

        def forward(self, input: Tensor, target: Tensor) -> Tensor:
            shape, bias = (self.num_classes, *self.out_features), self.linear.bias
            return functional.linear_cross_entropy(
                input,
                self.linear.weight.reshape(*shape, self.linear.in_features),
                target,
                linear_bias=None if bias is None else bias.reshape(shape),
                weight=self.weight,
                reduction=self.reduction,
                ignore_index=self.ignore_index,
                label_smoothing=self.label_smoothing,
                options=self.options,
            )
