"""PyTorch's formulas, derived with SymPy and accurate over the whole range."""

from . import _public, diagnosis, distributions, functional, layers, nn, special
from ._ops.divergences import entropy, js_distance, js_divergence, kl_divergence
from ._ops.heads import (
    linear_cross_entropy,
    linear_js_divergence,
    linear_kl_divergence,
    linear_log_probs,
)
from ._ops.ordering import argsort, kthvalue, sort, topk
from ._ops.sampled import kl_estimate, log_ratio
from ._ops.softmax import log_softmax, logmeanexp, logsumexp, softmax
from ._ops.statistics import mean, standardize, std, std_mean, sum, var, var_mean
from ._ops.topk import topk_kl_divergence
from .diagnosis import diagnose
from .runtime import use_backend

__all__ = [
    "argsort",
    "diagnose",
    "diagnosis",
    "distributions",
    "entropy",
    "functional",
    "js_distance",
    "js_divergence",
    "kl_divergence",
    "kl_estimate",
    "kthvalue",
    "layers",
    "linear_cross_entropy",
    "linear_js_divergence",
    "linear_kl_divergence",
    "linear_log_probs",
    "log_ratio",
    "log_softmax",
    "logmeanexp",
    "logsumexp",
    "mean",
    "nn",
    "softmax",
    "sort",
    "special",
    "standardize",
    "std",
    "std_mean",
    "sum",
    "topk",
    "topk_kl_divergence",
    "use_backend",
    "var",
    "var_mean",
]
__version__ = "0.1.0"

_public.publish(__name__)
