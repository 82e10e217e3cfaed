"""The KL of two multivariate normals, and the sign of every other KL."""

import itertools
import warnings

import pytest
import torch
from helpers import DTYPES, with_gradients
from mpmath import mp
from torch import distributions as theirs
from torch import tensor
from torch.autograd import gradcheck, gradgradcheck
from torch.testing import assert_close

import torchlemma.distributions as D
from torchlemma.accuracy import error_in_eps

pytestmark = [pytest.mark.topic("multivariate"), pytest.mark.usefixtures("plain_code")]


def noise(*shape, seed=0):
    return torch.randn(shape, generator=torch.Generator().manual_seed(seed), dtype=torch.float64)


def factor(*shape, seed=0):
    lower = noise(*shape, shape[-1], seed=seed).tril(-1) / shape[-1] ** 0.5
    return lower + (noise(*shape, seed=seed + 1) / 3).exp().diag_embed()


def kl(m, A, n, B, modules=(D, D)):
    p, q = (
        module.MultivariateNormal(loc, scale_tril=L.tril(), validate_args=False)
        for module, loc, L in zip(modules, (m, n), (A, B), strict=True)
    )
    return theirs.kl_divergence(p, q)


def textbook(m, A, n, B):
    """From the covariances: the value, and the gradients in the means and in the factors."""
    m, A, n, B = (mp.matrix(x.tolist()) for x in (m, A, n, B))
    P, Q, d = A * A.T, B * B.T, m - n
    inverse, size = Q**-1, len(m)
    trace = mp.fsum((inverse * P)[i, i] for i in range(size))
    logs = 2 * mp.fsum(mp.log(B[i, i] / A[i, i]) for i in range(size))
    value = (trace - size + (d.T * inverse * d)[0] + logs) / 2
    slopes = (inverse - P**-1) * A, (inverse - inverse * (P + d * d.T) * inverse) * B
    in_A, in_B = ([G[i, j] * (j <= i) for i in range(size) for j in range(size)] for G in slopes)
    return [value], list(inverse * d), in_A, list(-inverse * d), in_B


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("size", [1, 5, 24])
@pytest.mark.interpreted(when=lambda size: size == 5)
@pytest.mark.sampled(when=lambda size, dtype: size == 5 and dtype == torch.float32)
def test_kl_is_right_relative_to_itself(size, dtype, place):
    units = torch.logspace(-9, 9, size, dtype=torch.float64)  # of the coordinates
    for step, moves in itertools.product([8 * torch.finfo(dtype).eps, 1e-3, 0.3], (0, 1)):
        m, A = noise(size), factor(size)
        n, B = m + moves * step * noise(size, seed=1), A * (step * noise(size, size, seed=5)).exp()
        inputs = [
            x.to(dtype) for x in (m * units, units[:, None] * A, n * units, units[:, None] * B)
        ]
        found = with_gradients(kl, *(x.to(place) for x in inputs))
        with mp.workprec(400):
            for ours, wanted in zip(found, textbook(*inputs), strict=True):
                assert error_in_eps(ours.flatten().tolist(), wanted, dtype) <= 100
    same = with_gradients(kl, *[x.to(place) for x in inputs[:2]] * 2)
    assert not any(x.any() for x in same)


@pytest.mark.parametrize(
    "batches",
    [((), (), (), ()), ((3,), (), (), (2, 1)), ((), (3,), (4, 1), ()), ((), (0,), (), ())],
)
def test_shapes_values_and_gradients_are_pytorchs(batches):
    inputs = [(noise, factor)[k % 2](*batch, 4, seed=k) for k, batch in enumerate(batches)]
    wanted = with_gradients(lambda *xs: kl(*xs, (theirs, theirs)), *inputs)
    for modules in [(D, D), (D, theirs), (theirs, D)]:
        assert_close(with_gradients(lambda *xs, m=modules: kl(*xs, m), *inputs), wanted)


def test_derivatives_and_transforms():
    inputs = [x.requires_grad_() for x in (noise(2, 3), factor(2, 3), noise(2, 3), factor(2, 3))]
    with torch.no_grad():
        inputs[3][1] *= 1.7  # the first pair is equal
    assert gradcheck(kl, inputs, check_forward_ad=True) and gradgradcheck(kl, inputs)
    assert_close(torch.vmap(kl)(*inputs), kl(*inputs))
    torch.compiler.reset()
    assert_close(torch.compile(kl, fullgraph=True, backend="aot_eager")(*inputs), kl(*inputs))
    with pytest.raises(ValueError, match="event shapes"):
        kl(noise(2), factor(2), noise(3), factor(3))


def _low_rank(module, t):
    W = factor(6)[:, :2].float()
    return module.LowRankMultivariateNormal(torch.zeros(6), t[:, None, None] * W, torch.ones(6))


def _full(module, t):
    covariance = _low_rank(theirs, t).covariance_matrix
    return module.MultivariateNormal(torch.zeros(6), covariance)


def _logistic(module, t):
    return module.LogisticNormal(torch.zeros(2), t[:, None])


def _wishart(module, t):
    return module.Wishart(9 * t, torch.eye(2), validate_args=False)


#: Two laws that are equal, or nearly so, if their arguments are.
TWINS = {
    "low rank": (_low_rank, _low_rank),
    "low rank, full": (_low_rank, _full),
    "full, low rank": (_full, _low_rank),
    "Wishart": (_wishart, _wishart),
    "Gamma, Exponential": (lambda m, t: m.Gamma(1.0, t), lambda m, t: m.Exponential(t)),
    "Gamma, Normal": (
        lambda m, t: m.Gamma(1e6 * t, 1.0),
        lambda m, t: m.Normal(1e6 * t, 1e3 * t**0.5),
    ),
    "Bernoulli, Poisson": (lambda m, t: m.Bernoulli(1e-7 * t), lambda m, t: m.Poisson(1e-7 * t)),
}


@pytest.mark.parametrize("name", TWINS)
def test_a_kl_of_pytorchs_is_held_at_zero_and_keeps_its_gradient(name):
    t = torch.linspace(1, 2, 200)

    def divergence(first, second):
        p, q = TWINS[name]
        return with_gradients(lambda s: theirs.kl_divergence(p(first, t), q(second, s)), t + 1e-6)

    value, gradient = divergence(theirs, theirs)
    assert (value < 0).any()  # or this would test nothing
    for modules in [(D, D), (D, theirs), (theirs, D)][: 1 if name == "Wishart" else 3]:
        assert (divergence(*modules)[0] >= 0).all()
    if name != "Wishart":  # PyTorch's generic rule takes one class only
        found, slopes = divergence(theirs, D)
        assert torch.equal(found, value.clamp(min=0)) and torch.equal(slopes, gradient)


def test_the_bound_leaves_nan_and_infinity_alone():
    p = D.Gamma(1.0, tensor([torch.nan, 1]), validate_args=False)
    assert D.kl_divergence(p, D.Exponential(2.0)).isnan().tolist() == [True, False]
    assert (D.kl_divergence(D.Normal(0, 1), p) == torch.inf).all()
    pair = (_logistic(D, torch.linspace(1, 2, 200) + step) for step in (0, 1e-6))
    assert (D.kl_divergence(*pair) >= 0).all()


def test_every_pair_that_pytorch_has_a_rule_for_has_one_rule_of_ours():
    def is_family(x):
        return isinstance(x, type) and issubclass(x, theirs.Distribution)

    def rule(p, q):
        return theirs.kl._dispatch_kl(p, q)

    names = [name for name in theirs.__all__ if is_family(getattr(theirs, name))]
    for p, q in itertools.product(names, repeat=2):
        with warnings.catch_warnings(action="error"):  # that the choice is ambiguous
            original = rule(getattr(theirs, p), getattr(theirs, q))
            ours = rule(getattr(D, p), getattr(D, q))
            rule(getattr(D, p), getattr(theirs, q)), rule(getattr(theirs, p), getattr(D, q))
        leaves_it_to_others = ("independent", "transformed", "expfamily")
        if original is not NotImplemented and not original.__name__.endswith(leaves_it_to_others):
            assert ours.__module__.startswith("torchlemma"), (p, q)
