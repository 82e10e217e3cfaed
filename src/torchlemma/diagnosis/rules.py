"""What is watched: one row for each function."""

from __future__ import annotations

import pkgutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

from . import divergences, families, functions, layouts, usage
from .calls import Call
from .functions import After, Plain, Pose
from .origins import Kind, Origin

_OWNERS = {"F": "torch.nn.functional", "Tensor": "torch:Tensor", "torch": "torch"}
_OWNERS |= {"special": "torch.special", "kl": "torch.distributions.kl"}


@dataclass(frozen=True)
class Rule:
    name: str
    pose: Pose | None
    mistakes: tuple[Callable[[Call], str | None], ...] = ()
    owners: str = "F"  # keys of `_OWNERS`
    takes: Callable[..., Any] = lambda input: ...  # the signature, if the function is of C++
    makes: Callable[[Call], Origin | None] | None = None
    looks_back: bool = False  # it asks where its arguments came from

    def places(self) -> Iterator[tuple[Any, str]]:
        if self.owners == "families":
            return families.owners()
        owners = (pkgutil.resolve_name(_OWNERS[key]) for key in self.owners.split())
        return ((owner, self.name) for owner in owners if hasattr(owner, self.name))


def _loss(name: str, *mistakes: Any, layout: Any = layouts.entries, logits: bool = False) -> Rule:
    return Rule(name, Plain(f"functional.{name}", layout, logits), mistakes, looks_back=logits)


def _softmax(input: Any, dim: Any = None, dtype: Any = None) -> None: ...
def _sum(input: Any, dim: Any = None, keepdim: Any = False, *, dtype: Any = None) -> None: ...
def _var(
    input: Any,
    dim: Any = None,
    unbiased: Any = None,
    keepdim: Any = False,
    *,
    correction: Any = None,
) -> None: ...


_ALL, _SIGNS = "torch Tensor F special", usage.labels_are_not_signs

RULES = [
    _loss("mse_loss", usage.broadcast),
    _loss("l1_loss", usage.broadcast),
    _loss("smooth_l1_loss", usage.broadcast),
    _loss("huber_loss", usage.broadcast),
    _loss("poisson_nll_loss", usage.broadcast),
    _loss("gaussian_nll_loss", usage.broadcast, layout=layouts.gaussian),
    _loss("soft_margin_loss", _SIGNS),
    _loss("hinge_embedding_loss", _SIGNS, usage.broadcast),
    _loss("margin_ranking_loss", _SIGNS),
    _loss("cosine_embedding_loss", _SIGNS, layout=layouts.vectors),
    _loss("triplet_margin_loss", layout=layouts.vectors),
    _loss("triplet_margin_with_distance_loss", layout=layouts.vectors),
    _loss("multilabel_soft_margin_loss", usage.sigmoid_twice, layout=layouts.vectors, logits=True),
    _loss(
        "binary_cross_entropy_with_logits", usage.sigmoid_twice, usage.labels_are_signs, logits=True
    ),
    _loss("cross_entropy", usage.softmax_twice, layout=layouts.classes, logits=True),
    _loss("linear_cross_entropy", layout=layouts.head),
    Rule(
        "binary_cross_entropy",
        After(Kind.SIGMOID, "binary_cross_entropy_with_logits", "input", layouts.entries),
        looks_back=True,
    ),
    Rule(
        "nll_loss",
        After(Kind.LOG_SOFTMAX, "cross_entropy", "formula", layouts.classes),
        (usage.not_logarithms,),
        looks_back=True,
    ),
    Rule(
        "kl_div",
        divergences.kl_div,
        (usage.not_logarithms, usage.wrong_target_space, usage.mean_over_classes, usage.broadcast),
        looks_back=True,
    ),
    Rule(
        "softmax",
        Plain("softmax", layouts.one_dim),
        owners=_ALL,
        takes=_softmax,
        makes=partial(functions.made_by_softmax, Kind.SOFTMAX),
    ),
    Rule(
        "log_softmax",
        Plain("log_softmax", layouts.one_dim),
        (usage.softmax_twice,),
        _ALL,
        _softmax,
        partial(functions.made_by_softmax, Kind.LOG_SOFTMAX),
    ),
    Rule("sigmoid", None, owners=_ALL, makes=functions.made_by_sigmoid),
    Rule("__rsub__", None, owners="Tensor", makes=functions.made_by_complement),
    Rule("log", functions.logarithm, owners=_ALL, makes=functions.made_by_log, looks_back=True),
    Rule("logsumexp", Plain("logsumexp", layouts.groups, floor=functions.one), (), _ALL, _sum),
    Rule("sum", Plain("sum", layouts.groups, floor=functions.sum_of_sizes), (), _ALL, _sum),
    Rule("mean", Plain("mean", layouts.groups, floor=functions.mean_size), (), _ALL, _sum),
    Rule("var", Plain("var", layouts.groups), (), _ALL, _var),
    Rule("std", Plain("std", layouts.groups), (), _ALL, _var),
    Rule("var_mean", Plain("var_mean", layouts.groups), (), _ALL, _var),
    Rule("std_mean", Plain("std_mean", layouts.groups), (), _ALL, _var),
    Rule("layer_norm", Plain("layers.layer_norm", layouts.normalized)),
    Rule("rms_norm", Plain("layers.rms_norm", layouts.normalized)),
    Rule("normalize", Plain("layers.normalize", layouts.one_dim)),
    Rule("logsigmoid", Plain("layers.logsigmoid")),
    Rule("softplus", Plain("layers.softplus"), takes=lambda input, beta=1, threshold=20: ...),
    Rule(
        "cosine_similarity",
        Plain("layers.cosine_similarity", layouts.one_dim, floor=functions.one),
        owners="F torch",
        takes=lambda x1, x2, dim=1, eps=1e-8: ...,
    ),
    Rule("kl_divergence", families.divergence, owners="kl", looks_back=True),
    Rule(
        "method",
        families.method,
        (families.broadcast, families.probabilities_as_logits),
        "families",
        looks_back=True,
    ),
]
