"""The problems that the methods of distributions pose.

A distribution is taken apart into its parameters, and built again from rows of them: once in
PyTorch's class and once in ours. A subclass counts as the family whose method it ran.
"""

from __future__ import annotations

import inspect
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache, partial
from typing import Any

import torch
from torch import Tensor
from torch import distributions as theirs

from .. import distributions as ours
from .calls import Arguments, Call, Problem, Remedy
from .origins import Kind, Origin
from .samples import CannotCheck, Rows
from .usage import crossed

METHODS = ("log_prob", "cdf", "icdf", "entropy")
NAMES = [name for name in (*ours.DERIVED, "MixtureSameFamily") if hasattr(theirs, name)]
_UNUSED = ("validate_args", "lims", "covariance_matrix", "precision_matrix")


def family_of(distribution: object) -> str | None:
    """The name of the derived family of PyTorch's that its class is, or descends from."""
    return _family(distribution.__class__)  # type: ignore[arg-type]


@cache
def _family(kind: type) -> str | None:
    if issubclass(kind, theirs.Distribution) and not kind.__module__.startswith("torchlemma."):
        for base in kind.__mro__:
            if base.__name__ in NAMES and getattr(theirs, base.__name__) is base:
                return str(base.__name__)
    return None


def owners() -> Iterator[tuple[type, str]]:
    """Each class that defines a method for a derived family, and that method."""
    classes = dict.fromkeys(base for name in NAMES for base in getattr(theirs, name).__mro__)
    del classes[theirs.Distribution]
    return ((kind, method) for kind in classes for method in METHODS if method in vars(kind))


def _given_space(family: Any) -> str:
    """`probs` or `logits`: the other is only made, and stored, when it is asked for."""
    inner = getattr(family, "_categorical", None) or getattr(family, "base_dist", family)
    return str(next(name for name in vars(inner) if name in ("probs", "logits")))


def _parameters(family: Any, name: str) -> Iterator[tuple[str, Any, int]]:
    """Each with the number of its dimensions that are not those of the batch."""
    for key in inspect.signature(getattr(theirs, name)).parameters:
        if key == "scale_tril":
            yield key, family._unbroadcasted_scale_tril, 2
        elif key not in _UNUSED and (key not in ("probs", "logits") or key == _given_space(family)):
            limits = family.arg_constraints.get(key)
            is_vector = name.startswith(("Categorical", "OneHot", "Multinomial"))
            yield key, getattr(family, key), int(is_vector or bool(limits and limits.event_dim))


@dataclass
class _Parts:
    """The arguments of one call, under names such as "self.loc"."""

    call: Call
    arguments: Arguments = field(default_factory=dict)
    origins: dict[str, Origin] = field(default_factory=dict)

    def add(self, path: str, family: Any, extra: int = 0) -> Any:
        """The plan to build `family` again. `extra` dimensions of its batch are an event."""
        if type(family) is theirs.Independent:
            more = family.reinterpreted_batch_ndims
            base = self.add(path, family.base_dist, extra + more)
            return "Independent", {"base_distribution": base, "reinterpreted_batch_ndims": more}
        if (name := family_of(family)) is None:
            raise CannotCheck(f"it has a {type(family).__name__}, which is not watched")
        if name == "MixtureSameFamily":
            weights = self.add(f"{path}.weights", family.mixture_distribution, extra)
            parts = self.add(f"{path}.parts", family.component_distribution, extra + 1)
            return name, {"mixture_distribution": weights, "component_distribution": parts}
        plan = {}
        for key, x, own in _parameters(family, name):
            plan[key] = f"{path}.{key}" if isinstance(x, Tensor) else x
            if isinstance(x, Tensor):
                shape = (*family.batch_shape, *x.shape[x.ndim - own :]) if extra else x.shape
                self.arguments[plan[key]] = Rows(x.expand(shape), own + extra)
                if key == "probs" and not extra and (origin := _behind(self.call, x, own)):
                    self.origins[plan[key]] = origin
        return name, plan

    def build(self, plan: Any, module: Any, sample: Arguments, from_logits: bool) -> Any:
        name, parts = plan
        arguments = {}
        for key, x in parts.items():
            key = "logits" if from_logits and isinstance(x, str) and x in self.origins else key
            if isinstance(x, tuple):
                x = self.build(x, module, sample, from_logits)
            arguments[key] = sample[x] if isinstance(x, str) else x
        if "scale_tril" in arguments:  # the two differ in the gradient above the diagonal
            arguments["scale_tril"] = arguments["scale_tril"].tril()
        return getattr(module, name)(**arguments, validate_args=False)

    def text(self, plan: Any, module: str) -> str:
        name, parts = plan
        words = []
        for key, x in parts.items():
            if isinstance(x, str) and x in self.origins:
                words.append(f"logits={'-' * self.origins[x].negated}logits")
            else:
                value = self.text(x, module) if isinstance(x, tuple) else x
                words.append(f"{key}={key if isinstance(x, str) else value}")
        return f"{module}.{name}({', '.join(words)})"

    def problem(self, plans: list[Any], ask: Any, spell: Any, **options: Any) -> Problem:
        def run(module: Any, from_logits: bool, sample: Arguments) -> Tensor:
            return ask(sample, *(self.build(p, module, sample, from_logits) for p in plans))  # type: ignore[no-any-return]

        def again(sample: Arguments) -> Tensor:
            with self.call.casting():
                return run(theirs, False, sample)

        def remedy(module: Any, function: Any) -> Remedy:
            text = spell(module.__name__, *(self.text(plan, module.__name__) for plan in plans))
            return Remedy(text, partial(run, module, True), function)

        name, parts = plans[0]
        while name == "Independent":
            name, parts = parts["base_distribution"]
        return Problem(
            self.arguments,
            again,
            [remedy(theirs, None)] * bool(self.origins) + [remedy(ours, getattr(ours, name))],
            self.call.result,
            self.origins,
            cause="input" if self.origins else "formula",
            **options,
        )


def _behind(call: Call, probs: Tensor, own: int) -> Origin | None:
    if own:
        return call.origin(probs, Kind.SOFTMAX, dims=[-1], change=lambda p: p / p.sum(-1, True))
    return call.origin(probs, Kind.SIGMOID, dims=[None])


def method(call: Call) -> Problem:
    family, *values = call.arguments.values()
    parts, name = _Parts(call), call.function.__name__
    plan = parts.add("self", family)
    for value in values:
        value = value if isinstance(value, Tensor) else torch.tensor(value, dtype=call.result.dtype)
        parts.arguments["value"] = Rows(value, len(family.event_shape))
    return parts.problem(
        [plan],
        lambda sample, made: getattr(made, name)(*[sample["value"] for _ in values]),
        lambda _, made: f"{made}.{name}({'value' * len(values)})",
        is_tail=name == "cdf",
    )


def divergence(call: Call) -> Problem:
    parts = _Parts(call)
    plans = [parts.add(name, call[name]) for name in "pq"]
    if plans[0][0] != plans[1][0]:
        raise CannotCheck("only the KL within a family is derived")
    return parts.problem(
        plans,
        lambda _, p, q: theirs.kl_divergence(p, q),
        lambda module, p, q: f"{module}.kl_divergence({p}, {q})",
    )


def broadcast(call: Call) -> str | None:
    family, *values = call.arguments.values()
    shapes = [x.shape[: x.ndim - len(family.event_shape)] for x in values if isinstance(x, Tensor)]
    # A column of draws against a row of distributions is how every pair is asked for.
    return (
        crossed(family.batch_shape, shapes[0])
        if shapes and family.batch_shape[-1:] == (1,)
        else None
    )


def probabilities_as_logits(call: Call) -> str | None:
    family = call["self"]
    inner = getattr(family, "_categorical", family)
    if "logits" not in vars(inner) or _given_space(family) != "logits":
        return None
    x = inner.logits
    if not isinstance(inner, theirs.Categorical):
        found = call.origin(x, Kind.SIGMOID)
    elif found := call.origin(x, Kind.SOFTMAX, dims=[-1], change=lambda p: p.log_softmax(-1)):
        found = found if found.result.diff().abs().gt(1e-3).any() else None  # zeros match anything
    return "Probabilities were passed as logits=. Pass the logits themselves." if found else None
