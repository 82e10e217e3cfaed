"""PyTorch's formulas, derived with SymPy and accurate over the whole range."""

from . import functional, nn
from ._divergences import entropy, js_distance, js_divergence, kl_divergence
from .runtime import use_backend

__all__ = [
    "entropy",
    "functional",
    "js_distance",
    "js_divergence",
    "kl_divergence",
    "nn",
    "use_backend",
]
__version__ = "0.1.0"
