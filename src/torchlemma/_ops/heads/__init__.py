"""Divergences straight from hidden states and output weights."""

from .functions import linear_js_divergence, linear_kl_divergence

__all__ = ["linear_js_divergence", "linear_kl_divergence"]
