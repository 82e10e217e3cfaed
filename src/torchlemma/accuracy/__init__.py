"""Measure torch code against a definition that mpmath evaluates."""

from .. import _public
from .checks import check, device
from .distributions import method_of, spread_out
from .errors import errors
from .oracle import error_in_eps
from .plots import plot_curves, plot_errors
from .samplers import hard_pairs, hard_samples, magnitudes, nearby_rows

__all__ = [
    "check",
    "device",
    "error_in_eps",
    "errors",
    "hard_pairs",
    "hard_samples",
    "magnitudes",
    "method_of",
    "nearby_rows",
    "plot_curves",
    "plot_errors",
    "spread_out",
]

_public.publish(__name__)
