"""Activations and norms with PyTorch's signatures, for a program that chooses them.

Each module is PyTorch's class, with its state, and another `forward`. `torchlemma.functional` and
`torchlemma.nn` hand out PyTorch's own.
"""

from __future__ import annotations

from functools import partial as _partial

import torch.nn as _theirs
from torch import Tensor

from . import _public
from ._ops.norms import cosine_similarity, layer_norm, normalize, rms_norm

__all__ = [
    "CosineSimilarity",
    "LayerNorm",
    "RMSNorm",
    "cosine_similarity",
    "layer_norm",
    "normalize",
    "rms_norm",
]


class LayerNorm(_theirs.LayerNorm):
    """:func:`layer_norm` as a module."""

    def forward(self, input: Tensor) -> Tensor:
        return layer_norm(input, self.normalized_shape, self.weight, self.bias, self.eps)


class RMSNorm(_theirs.RMSNorm):
    """:func:`rms_norm` as a module."""

    def forward(self, x: Tensor) -> Tensor:
        return rms_norm(x, self.normalized_shape, self.weight, self.eps)


class CosineSimilarity(_theirs.CosineSimilarity):
    """:func:`cosine_similarity` as a module."""

    def forward(self, x1: Tensor, x2: Tensor) -> Tensor:
        return cosine_similarity(x1, x2, self.dim, self.eps)


_public.publish(__name__)

# TorchScript runs no Python, so it is handed PyTorch's own.
for _name in filter(str.islower, __all__):
    globals()[_name].__prepare_scriptable__ = _partial(getattr, _theirs.functional, _name)
