"""What a derived family's class is made of: a mixin for each group of methods that it has."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, ClassVar

from torch import Tensor
from torch import distributions as theirs

from .._ops.arguments import TensorLike
from ._values import as_value, evaluate, is_foreign, tensors_in


class Derived:
    """A family whose methods are generated formulas of its parameters.

    Each takes a tensor, a Python number, nested lists or a NumPy value, and has derivatives in
    the value and in every parameter.
    """

    #: The start of its formulas' paths, and the attributes that they take after the value.
    _formulas: ClassVar[str]
    _parameters: ClassVar[tuple[str, ...]]
    _validate_args: bool

    @classmethod
    def _read(cls, instance: Any) -> tuple[str, list[Tensor]]:
        """Those two for an instance, which may be of PyTorch's class."""
        return cls._formulas, [getattr(instance, name) for name in cls._parameters]

    @classmethod
    def _path(cls, stem: str, method: str) -> str:
        return f"{stem}_{method}"

    def _check(self, method: str, value: Tensor) -> None:
        if method not in ("icdf", "isf"):  # PyTorch does not check a probability either
            self._validate_sample(value)  # type: ignore[attr-defined]

    def _at(self, method: str, value: TensorLike) -> Tensor:
        stem, parameters = self._read(self)
        value = as_value(value, parameters)
        if is_foreign((value, *parameters)) and hasattr(theirs.Distribution, method):
            return getattr(super(), method)(value)  # type: ignore[no-any-return]
        if self._validate_args:
            self._check(method, value)
        return evaluate(self._path(stem, method), value, *parameters)


class OpenAtZero(Derived):
    def _check(self, method: str, value: Tensor) -> None:
        # 0 is not in the support, but as in PyTorch it has a cdf.
        super()._check(method, value if method == "log_prob" else value.masked_fill(value == 0, 1))


class HasDensity(Derived):
    def log_prob(self, value: TensorLike) -> Tensor:
        """The logarithm of the density, or of the probability of a count."""
        return self._at("log_prob", value)


class HasEntropy(Derived):
    def entropy(self) -> Tensor:
        """The entropy, in nats."""
        stem, parameters = self._read(self)
        if is_foreign(parameters):
            return super().entropy()  # type: ignore[misc,no-any-return]
        return evaluate(self._path(stem, "entropy"), *parameters)


class HasTails(Derived):
    def cdf(self, value: TensorLike) -> Tensor:
        r""":math:`P(X \le x)`."""
        return self._at("cdf", value)

    def log_cdf(self, value: TensorLike) -> Tensor:
        """The logarithm of :meth:`cdf`, even where that is too small for a float."""
        return self._at("log_cdf", value)

    def sf(self, value: TensorLike) -> Tensor:
        """The survival function :math:`P(X > x)`, with none of the loss of ``1 - cdf``."""
        return self._at("sf", value)

    def log_sf(self, value: TensorLike) -> Tensor:
        """The logarithm of :meth:`sf`: the log-likelihood of a right-censored value."""
        return self._at("log_sf", value)


class HasQuantiles(Derived):
    def icdf(self, value: TensorLike) -> Tensor:
        """The inverse of :meth:`cdf`: the ends of the support at 0 and 1, and NaN beyond them."""
        return self._at("icdf", value)

    def isf(self, value: TensorLike) -> Tensor:
        """The inverse of :meth:`sf`, for quantiles too high for ``icdf(1 - value)``."""
        return self._at("isf", value)


class FullyDerived(HasDensity, HasEntropy, HasTails, HasQuantiles):
    pass


def original_of(family: type) -> type | None:
    """PyTorch's class of the same name, if this is a subclass of one."""
    for base in family.__mro__[1:]:
        if base.__name__ == family.__name__ and base.__module__.startswith("torch."):
            return base
    return None


#: The rules of KL that have been registered, by the pair of classes.
KL_RULES: dict[tuple[type, type], Callable[[Any, Any], Tensor]] = {}


def register_kl(family: Any, rule: Callable[[Any, Any], Tensor] | None = None) -> Any:
    """Give every pair with our class in it this rule: by default, the formula of the parameters."""
    original = original_of(family) or family

    def divergence(p: Any, q: Any) -> Tensor:
        if original is not family and is_foreign(tensors_in([p, q])):
            fallback = theirs.kl._dispatch_kl(original, original)
            if fallback is not NotImplemented:
                return fallback(p, q)  # type: ignore[no-any-return]
        if rule is not None:
            return rule(p, q)
        (stem, first), (_, second) = family._read(p), family._read(q)
        return evaluate(family._path(stem, "kl"), *first, *second)

    for pair in [(family, family), (family, original), (original, family)]:
        theirs.register_kl(*pair)(divergence)
        KL_RULES[pair] = divergence
    return family
