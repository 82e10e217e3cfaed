"""Activations and norms with PyTorch's signatures, for a program that chooses them.

Each module is PyTorch's class, with its state, and another `forward`; once scripted, it runs
PyTorch's. `torchlemma.functional` and `torchlemma.nn` hand out PyTorch's own.
"""

from __future__ import annotations

import torch
import torch.nn.functional as F
from torch import Tensor

from . import _public
from ._ops.activations import logsigmoid, softplus
from ._ops.norms import cosine_similarity, layer_norm, normalize, rms_norm

__all__ = [
    "CosineSimilarity",
    "LayerNorm",
    "LogSigmoid",
    "RMSNorm",
    "Softplus",
    "cosine_similarity",
    "layer_norm",
    "logsigmoid",
    "normalize",
    "rms_norm",
    "softplus",
]


class LogSigmoid(torch.nn.LogSigmoid):
    """:func:`logsigmoid` as a module."""

    def forward(self, input: Tensor) -> Tensor:
        if not torch.jit.is_scripting():  # type: ignore[attr-defined]
            return logsigmoid(input)
        return F.logsigmoid(input)


class Softplus(torch.nn.Softplus):
    """:func:`softplus` as a module."""

    def forward(self, input: Tensor) -> Tensor:
        if not torch.jit.is_scripting():  # type: ignore[attr-defined]
            return softplus(input, self.beta, self.threshold)
        return F.softplus(input, self.beta, self.threshold)


class LayerNorm(torch.nn.LayerNorm):
    """:func:`layer_norm` as a module."""

    def forward(self, input: Tensor) -> Tensor:
        if not torch.jit.is_scripting():  # type: ignore[attr-defined]
            return layer_norm(input, self.normalized_shape, self.weight, self.bias, self.eps)
        return F.layer_norm(input, self.normalized_shape, self.weight, self.bias, self.eps)


class RMSNorm(torch.nn.RMSNorm):
    """:func:`rms_norm` as a module."""

    def forward(self, x: Tensor) -> Tensor:
        if not torch.jit.is_scripting():  # type: ignore[attr-defined]
            return rms_norm(x, self.normalized_shape, self.weight, self.eps)
        return F.rms_norm(x, self.normalized_shape, self.weight, self.eps)


class CosineSimilarity(torch.nn.CosineSimilarity):
    """:func:`cosine_similarity` as a module."""

    def forward(self, x1: Tensor, x2: Tensor) -> Tensor:
        if not torch.jit.is_scripting():  # type: ignore[attr-defined]
            return cosine_similarity(x1, x2, self.dim, self.eps)
        return F.cosine_similarity(x1, x2, self.dim, self.eps)


_public.publish(__name__)
