"""Keep pickles loading when the code moves.

A pickle names a function or a class by its module. So each public one claims the module that
users import it from, and the modules that release 0.1.0 wrote into pickles still answer.
"""

from __future__ import annotations

import sys
from importlib.machinery import ModuleSpec
from importlib.util import module_from_spec
from types import ModuleType

#: For each public module, where release 0.1.0 defined its names. Nothing is ever added here.
RELEASED = {
    "torchlemma": {
        "_divergences": "entropy js_distance js_divergence kl_divergence",
        "_linear.functions": "linear_js_divergence linear_kl_divergence",
        "_ordering": "argsort kthvalue sort topk",
        "_sampled": "kl_estimate log_ratio",
        "_statistics": "mean standardize std std_mean sum var var_mean",
        "_topk": "topk_kl_divergence",
        "runtime.backend": "use_backend",
    },
    "torchlemma.functional": {
        "_losses.classification": "binary_cross_entropy binary_cross_entropy_with_logits "
        "cross_entropy soft_margin_loss",
        "_losses.likelihood": "kl_div poisson_nll_loss",
        "_losses.margins": "cosine_embedding_loss hinge_embedding_loss margin_ranking_loss "
        "triplet_margin_loss",
        "_losses.regression": "huber_loss l1_loss mse_loss smooth_l1_loss",
    },
    "torchlemma.derive": {
        "derive.automatic.api": "AccuracyWarning audit to_torch",
        "derive.automatic.function": "TorchFunction",
        "derive.automatic.report": "Branch Errors Report Rewrite",
        "derive.calculus": "derivative",
        "derive.chebyshev": "fitted solution",
        "derive.display": "notation show without_indices",
        "derive.emit": "emit",
        "derive.formula": "Formula",
        "derive.inequalities": "inequality",
        "derive.integrals": "integral",
        "derive.lemma": "Definition Lemma recall",
        "derive.names": "approximately assume define function given guess let machine",
        "derive.series": "EPS assemble series",
        "derive.steps": "Derivation Step StepError by_cases identity limit",
        "derive.symbols": "Name Phi RowMax RowSum Where elements equal exponent fma hold label "
        "less nearest per_row position product_error scale setting",
    },
    "torchlemma.accuracy": {
        "accuracy.checks": "check device",
        "accuracy.distributions": "method_of spread_out",
        "accuracy.errors": "error_in_eps errors",
        "accuracy.plots": "plot_curves plot_errors",
        "accuracy.samplers": "hard_pairs hard_samples magnitudes nearby_rows",
    },
}


def _module(path: str) -> ModuleType:
    """The loaded module of this name, or else an empty one, in packages that may be empty too.

    It is not made an attribute of its package, where `series` is a function, say.
    """
    if path not in sys.modules:
        _module(path.rpartition(".")[0])
        sys.modules[path] = module_from_spec(ModuleSpec(path, None))
    return sys.modules[path]


def publish(public: str, **others: object) -> None:
    """A public module calls this as it loads, which is before Python looks for an old path.

    `others` are not public, but the release's pickles or notebooks name them.
    """
    exported = vars(sys.modules[public])
    for name in exported["__all__"]:
        if str(getattr(exported[name], "__module__", "")).startswith("torchlemma."):
            exported[name].__module__ = public
    found = exported | others
    for old, names in RELEASED.get(public, {}).items():
        vars(_module(f"torchlemma.{old}")).update({name: found[name] for name in names.split()})
