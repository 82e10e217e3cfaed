"""Losses straight from hidden states and output weights."""

from .divergences import linear_js_divergence, linear_kl_divergence
from .labels import linear_cross_entropy, linear_log_probs

__all__ = [
    "linear_cross_entropy",
    "linear_js_divergence",
    "linear_kl_divergence",
    "linear_log_probs",
]
