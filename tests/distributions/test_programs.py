"""What programs do with PyTorch's distributions, though its manual does not promise it."""

import copy
import itertools
import math
import pickle
import warnings

import pytest
import torch
from helpers import DTYPES, with_gradients
from mpmath import mp
from torch import tensor
from torch.testing import assert_close

import torchlemma
import torchlemma.distributions as D
from torchlemma.accuracy import error_in_eps
from torchlemma.distributions import _spaces

BOTH = (D, torch.distributions)
COUNTS = {
    "Bernoulli": lambda F, n, x: F(logits=x, validate_args=False),
    "Binomial": lambda F, n, x: F(n, x.sigmoid(), validate_args=False),
    "NegativeBinomial": lambda F, n, x: F(n, logits=x, validate_args=False),
    "Geometric": lambda F, n, x: F(x.sigmoid(), validate_args=False),
    "Poisson": lambda F, n, x: F(x.exp(), validate_args=False),
}


@pytest.mark.parametrize("name", COUNTS)
def test_fractions_and_gradients_in_counts_are_pytorchs(name, place):
    def log_prob(module):
        return lambda k, n, x: COUNTS[name](getattr(module, name), n, x).log_prob(k) + 0 * n

    k = tensor([0, 0.3, 1, 1.5, 2, 4.75, 5]) / (5 if name == "Bernoulli" else 1)
    inputs = [x.to(place, torch.float64) for x in (k, 5 + 0 * k, torch.linspace(-2, 2.5, 7))]
    assert_close(*(with_gradients(log_prob(module), *inputs) for module in BOTH))
    assert (log_prob(D)(inputs[0] - 5.5, *inputs[1:]) == -math.inf).all()


def binomial(space):
    def exact(k, n, x):
        p, q = (x, 1 - x) if space == "probs" else (mp.sigmoid(x), mp.sigmoid(-x))
        rest, slope = mp.psi(0, n - k + 1), p * q if space == "logits" else 1
        in_k = mp.log(p / q) + (rest - mp.psi(0, k + 1))
        in_n = mp.log(q) + (mp.psi(0, n + 1) - rest)
        return (in_k, x * slope / (p * q)), (in_n, x * slope / q)

    def ours(k, n, x):
        return D.Binomial(n, **{space: x}, validate_args=False).log_prob(k)

    xs = [1e-6, 0.3, 0.5, 0.999] if space == "probs" else [-17, -0.9, 0, 1e-3, 1.1, 9]
    means = [
        (n, x, n * x if space == "probs" else n * mp.sigmoid(x)) for n in (1, 7, 1e7) for x in xs
    ]
    rows = [(k, n, x) for n, x, m in means for k in (0, 0.5, min(n, int(m + m**0.5)), n)]
    return ours, exact, rows


def poisson():
    rows = itertools.product((0, 1e-9, 0.3, 1, 2.5, 1e7), (1e-8, 0.7, 1e7))
    return (
        lambda k, rate: D.Poisson(rate, validate_args=False).log_prob(k),
        lambda k, rate: [(mp.log(rate) - mp.psi(0, k + 1), 1)],
        list(rows),
    )


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("case", [binomial("probs"), binomial("logits"), poisson()])
def test_a_gradient_in_a_count_is_within_the_budget(case, dtype, place):
    """Each exact slope comes with what rounding the parameter could do to it."""
    ours, exact, rows = case
    rows = tensor(rows, dtype=dtype)
    _, *gradients = with_gradients(ours, *rows.to(place).T)
    with mp.workprec(200):
        for row, *found in zip(rows.tolist(), *(g.tolist() for g in gradients), strict=True):
            for got, (wanted, slack) in zip(found, exact(*map(mp.mpf, row)), strict=False):
                assert error_in_eps([got], [wanted], dtype, abs(slack)) <= 16, row


@pytest.mark.parametrize("dtype", DTYPES)
def test_a_fractional_poisson_count_is_within_the_budget(dtype, place):
    rows = tensor(poisson()[2], dtype=dtype)
    found = poisson()[0](*rows.to(place).T).tolist()
    with mp.workprec(200):
        for (k, rate), got in zip(rows.tolist(), found, strict=True):
            wanted = k * mp.log(rate) - rate - mp.loggamma(mp.mpf(k) + 1)
            assert error_in_eps([got], [wanted], dtype, abs(k - rate)) <= 16, (k, rate)


CHECKED = {"validate_args": True}  # torch.compile turns the default off, for the whole process
SATURATING = {
    "Bernoulli": lambda x: D.Bernoulli(x.sigmoid(), **CHECKED).log_prob(tensor([0.0, 1.0])),
    "Binomial": lambda x: D.Binomial(3, x.sigmoid(), **CHECKED).log_prob(tensor([0.0, 1.0])),
    "Categorical": lambda x: D.Categorical(x.softmax(0), **CHECKED).log_prob(tensor(1)),
}


@pytest.mark.parametrize("name", SATURATING)
class TestASaturatedProbability:
    @pytest.fixture(autouse=True)
    def _at_first(self, monkeypatch):
        monkeypatch.setattr(_spaces, "_state", {"clamp": False, "warned": False})

    @pytest.mark.filterwarnings("ignore:.*saturated")
    @pytest.mark.parametrize("x", [[95.0, 0], [200, -95], [17, -200]])
    def test_has_a_finite_gradient(self, name, x, place):
        assert with_gradients(SATURATING[name], tensor(x).float().to(place))[1].isfinite().all()

    def test_is_named_once_if_it_is_being_learnt(self, name):
        x = tensor([200.0, -200])
        with warnings.catch_warnings(record=True, action="always") as caught:
            assert (SATURATING[name](x) == -math.inf).all() and not caught
            for _ in range(2):
                SATURATING[name](x.requires_grad_())
        (warning,) = caught
        assert warning.filename == __file__
        assert "logits=" in str(warning.message) and "set_default_clamp(True)" in str(
            warning.message
        )

    def test_alone_is_moved_by_the_clamp(self, name):
        rare = with_gradients(SATURATING[name], tensor([10.0, -60]))
        D.set_default_clamp(True)
        assert_close(with_gradients(SATURATING[name], tensor([10.0, -60])), rare, rtol=0, atol=0)
        value, gradient = with_gradients(SATURATING[name], tensor([200.0, -200]))
        ways = math.log(3) * (name == "Binomial")
        assert value.flatten()[-1].item() == pytest.approx(math.log(2**-126) + ways)
        assert value.isfinite().all() and not gradient.any()


COPIES = {
    "itself": lambda d: d,
    "deep": copy.deepcopy,
    "pickled": lambda d: pickle.loads(pickle.dumps(d)),
    "expanded": lambda d: d.expand((1, *d.batch_shape)),
}


@pytest.mark.parametrize("mode", [torch.no_grad, torch.inference_mode])
@pytest.mark.parametrize("copied", COPIES)
@pytest.mark.parametrize("space", ["probs", "logits"])
@pytest.mark.parametrize("name", ["Bernoulli", "Binomial", "Categorical"])
class TestAParameter:
    def make(self, module, name, space, *row):
        return getattr(module, name)(**{space: tensor(row)}, validate_args=False)

    @pytest.mark.parametrize("in_place", [False, True])
    def test_that_is_changed_is_read(self, name, space, copied, mode, in_place):
        found, new = [], tensor([0.1, 0.9]).log()
        for module in BOTH:
            with mode():
                d = self.make(module, name, space, 0.3, 0.7)
                d.logits.copy_(new) if in_place else setattr(d, "logits", new.clone())
                found.append(COPIES[copied](d).log_prob(tensor(1.0)))
        assert_close(*found)

    def test_that_is_only_converted_is_not(self, name, space, copied, mode):
        rare_first = tensor([0.0, 1.0] if name == "Categorical" else [1.0, 0.0])
        with mode():
            d = self.make(D, name, space, *((1e-20, 1.0) if space == "probs" else (-46.0, 0.0)))
            wanted = d.log_prob(rare_first)
            assert d.logits.isfinite().all() and d.probs.isfinite().all()
            found = COPIES[copied](d).log_prob(rare_first)
        assert found.flatten()[0] < -45 and torch.equal(found.flatten(), wanted)


@pytest.mark.parametrize("name", ["Bernoulli", "Binomial", "Poisson"])
def test_mixed_second_derivatives_at_the_ends_of_the_support(name):
    def hessian(module):
        family, n = getattr(module, name), tensor(1.0).double()
        return torch.autograd.functional.hessian(
            lambda k, x: COUNTS[name](family, n, x).log_prob(k).sum(),
            (tensor([0.0, 1]).double(), tensor([0.7, -0.4]).double()),
        )

    with torchlemma.use_backend("torch"):
        assert_close(*map(hessian, BOTH))


def masked(x):
    d = D.Categorical(logits=x, validate_args=False)
    before = d.log_prob(tensor(1))
    d.logits[0] = -math.inf
    return torch.stack([before, d.log_prob(tensor(0))])


def test_a_change_is_seen_under_compile_and_vmap():
    torch.compiler.reset()
    x, wanted = tensor([0.0, 20]), tensor([-math.exp(-20), -math.inf])
    compiled = torch.compile(masked, backend="aot_eager", fullgraph=True)
    for found in (masked(x), compiled(x), torch.vmap(masked)(x[None])[0]):
        assert_close(found, wanted, atol=0, rtol=1e-6)


@pytest.mark.parametrize("name", ["Bernoulli", "Categorical"])
def test_probs_are_converted_under_compile(name):
    def logits(module, p):
        return getattr(module, name)(p, validate_args=False).logits

    torch.compiler.reset()
    compiled, p = torch.compile(logits, backend="eager", fullgraph=True), tensor([0.3, 0.7])
    assert_close(compiled(D, p), logits(torch.distributions, p))


def test_logits_that_retain_their_gradient_get_one():
    d = D.Categorical(logits=tensor([0.0, 0], requires_grad=True))
    d.logits.retain_grad()
    d.log_prob(tensor(0)).backward()
    assert d.logits.grad.tolist() == pytest.approx([0.5, -0.5])


def test_a_subclass_may_have_its_own_logits_and_state():
    class Sharp(D.Bernoulli):
        logits = property(lambda self: 40 * self.probs)

    class Restored(D.Categorical):
        def __setstate__(self, state):
            vars(self).update(state)

    assert Sharp(1.0).log_prob(0) == -40
    assert copy.deepcopy(Restored(logits=tensor([0.0, 200]))).log_prob(0) == -200


@pytest.mark.filterwarnings("ignore::torch.jit.TracerWarning", "ignore::DeprecationWarning")
def test_a_policy_that_is_being_learnt_can_be_traced():
    def policy(x):
        return D.Categorical(logits=x).log_prob(tensor(1)) + D.Normal(x, 1.0).log_prob(tensor(0.5))

    traced, x = torch.jit.trace(policy, tensor([0.0, 1], requires_grad=True)), tensor([3.0, -1])
    assert_close(with_gradients(traced, x), with_gradients(policy, x))
