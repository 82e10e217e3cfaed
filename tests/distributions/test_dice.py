"""Categorical's tails, the one-hot families, and the multinomial."""

import copy
import itertools
import math
import pickle

import numpy as np
import pytest
import scipy.stats
import textbook
import torch
from families import TAILS
from helpers import DTYPES, assert_within, expected, with_gradients
from mpmath import mp
from torch import distributions as theirs
from torch import tensor
from torch.autograd import gradcheck, gradgradcheck
from torch.testing import assert_close

import torchlemma.distributions as D
from torchlemma.distributions._dice import mixing_weights

INF, NAN = math.inf, math.nan
pytestmark = [pytest.mark.topic("dice"), pytest.mark.usefixtures("plain_code")]
every_space = pytest.mark.parametrize("space", ["logits", "probs"])
every_dtype = pytest.mark.parametrize("dtype", DTYPES)
NAMES = ["Multinomial", "OneHotCategorical", "OneHotCategoricalStraightThrough"]
ROWS = [[0.3, 1, -2], [1020, 1000, 1000.5], [-50, 0, -70], [-3, -3.1, -2.9]]


def in_space(space, logits, dtype=torch.float64):
    rows = tensor(logits, dtype=torch.float64)
    return (rows if space == "logits" else 7 * (rows - rows.amax(-1, True)).exp()).to(dtype)


def shares(space, row):
    weights = [mp.exp(x) if space == "logits" else x for x in row]
    return [w / mp.fsum(weights) for w in weights]


def multinomial(space, x, n=1, module=D):
    return module.Multinomial(n, **{space: x}, validate_args=False)


def on_rows(definition):
    return textbook._by_differences(definition)


def test_the_reported_cases():
    found = D.Multinomial(10**7, tensor([0.5, 0.5])).log_prob([5e6, 5e6])
    assert found.item() == pytest.approx(-8.28483920, rel=1e-6)
    for family in (D.OneHotCategorical, D.OneHotCategoricalStraightThrough):
        found = family(tensor([1, 1e-12])).log_prob([0, 1])
        assert found.item() == pytest.approx(-27.6310211, rel=1e-6)


@every_space
@every_dtype
@pytest.mark.interpreted
@pytest.mark.sampled(when=lambda dtype, space: (dtype, space) == (torch.float32, "logits"))
def test_a_multinomials_log_prob(space, dtype, place):
    def exact(k, x):
        ways = mp.loggamma(mp.fsum(k) + 1) - mp.fsum(mp.loggamma(each + 1) for each in k)
        return ways + mp.fdot(k, map(mp.log, shares(space, x)))

    counts, rows = [], []
    for row, n in itertools.product([*ROWS, [0, 0, 0], [0, 1e-3, -1e-3]], (1, 10, 10**4, 10**7)):
        means = n * in_space("logits", row).softmax(0)
        near = (means + means.sqrt() * tensor([0.8, -0.3, -0.6])).round().clamp(min=0).tolist()
        counts += [near, [n, 0, 0], [0.5, n, 2]]
        rows += [row] * 3
    inputs = [tensor([*counts, [0, 0, 0]], dtype=dtype), in_space(space, [*rows, row], dtype)]
    lines = expected(on_rows(exact), inputs, slack=True, bits=500, counts=1)
    assert_within(
        100, lambda k, x: multinomial(space, x).log_prob(k), [x.to(place) for x in inputs], lines
    )


def entropy_by_classes(space, n):
    """The textbook's sum, in which each class's count is binomial."""

    def exact(x):
        total = -mp.loggamma(n + 1)
        for p in shares(space, x):
            total, weight = total - n * p * mp.log(p), (1 - p) ** n
            for k in range(1, n + 1):
                weight *= p / (1 - p) * (n - k + 1) / k
                total += weight * factorials[k]
        return total

    with mp.workprec(500):
        factorials = [0, *itertools.accumulate(map(mp.log, range(1, n + 1)))]
    return on_rows(exact)


@every_space
@every_dtype
@pytest.mark.parametrize("n", [0, 1, 7, 150, 1000])
@pytest.mark.sampled(
    when=lambda n, dtype, space, place: (n, dtype) == (150, torch.float32) and place == "torch"
)
def test_a_multinomials_entropy(n, space, dtype, place):
    rows = in_space(space, ROWS, dtype)
    lines = expected(entropy_by_classes(space, n), [rows], slack=True, bits=500, counts=0)
    if n:
        assert_within(100, lambda x: multinomial(space, x, n).entropy(), [rows.to(place)], lines)
    else:
        results = with_gradients(lambda x: multinomial(space, x, 0).entropy(), rows.to(place))
        assert not any(x.any() for x in results)


def test_the_entropy_of_many_throws_is_a_normals():
    n, p = 10**7, np.array([0.2, 0.3, 0.5])
    wanted = np.log((2 * np.pi * np.e * n) ** 2 * p.prod()) / 2
    wanted += (3 * 3 - 2 - (1 / p).sum()) / (12 * n)
    for dtype in DTYPES:
        found = D.Multinomial(n, tensor(p, dtype=dtype)).entropy().item()
        assert found == pytest.approx(wanted, rel=100 * torch.finfo(dtype).eps)
    # The chapter names this gradient as over its budget. It must not get worse than it says.
    slopes = with_gradients(
        lambda x: multinomial("logits", x, n).entropy(), tensor(p).log().float()
    )
    assert np.linalg.norm(slopes[1].numpy() - (1 - 3 * p) / 2) < 200 * 2**-23


@every_space
def test_scipy_agrees_with_a_class_ruled_out(space):
    x, p = in_space(space, [0, -INF, 1]), np.array([1, 0, math.e]) / (1 + math.e)
    counts = tensor([[2, 0, 3], [5, 0, 0], [2, 1, 2], [6, 0, -1], [INF, 0, 0]], dtype=x.dtype)
    value, *gradients = with_gradients(
        lambda k, x: multinomial(space, x, 5).log_prob(k), counts, x.expand(5, 3)
    )
    wanted = [*scipy.stats.binom(5, p[0]).logpmf([2, 5]), -INF, -INF, -INF]
    assert value.tolist() == pytest.approx(wanted, rel=1e-13)
    assert all(g.isfinite().all() and not g[2:].any() for g in gradients)
    for row in (x, in_space(space, [0, torch.finfo(x.dtype).min, 1])):
        value, gradient = with_gradients(lambda x: multinomial(space, x, 5).entropy(), row)
        assert value.item() == pytest.approx(scipy.stats.binom(5, p[0]).entropy(), rel=1e-13)
        assert gradient.isfinite().all()
    for row in ([0, -INF], [3]):
        sure = with_gradients(lambda x: multinomial(space, x, 5).entropy(), in_space(space, row))
        assert not any(each.any() for each in sure)
    assert multinomial(space, x).log_prob([NAN, 0, 1]).isnan()


@every_space
def test_first_and_second_derivatives(space):
    x = in_space(space, [[0.3, 1, -2], [0, 0, 0]]).requires_grad_()
    k = tensor([[0.5, 4, 1], [2, 2, 3]], dtype=x.dtype, requires_grad=True)
    calls = [
        (lambda k, x: multinomial(space, x).log_prob(k), [k, x]),
        (lambda x: multinomial(space, x).log_prob([0, 3, 0]), [x]),
        (lambda x: multinomial(space, x, 4).entropy(), [x]),
        (lambda x: mixing_weights(D.Categorical(**{space: x}))[0], [x]),
        (lambda x: D.Categorical(**{space: x}).log_sf([0, 1.5]), [x]),
    ]
    for call, inputs in calls:
        assert gradcheck(call, inputs, check_forward_ad=True, fast_mode=True)
        assert gradgradcheck(call, inputs, fast_mode=True)


@every_space
@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float32, torch.float64])
def test_it_agrees_with_pytorch_on_ordinary_values(name, space, dtype):
    def make(module, logits):
        own = [6] * (name == "Multinomial")
        return getattr(module, name)(*own, **{space: in_space(space, logits, dtype)})

    rows, close = [[0, 0, 0, 0], [1, 0.5, 1, 0]], {"rtol": 0.05, "atol": 0}
    if dtype == torch.bfloat16 and space == "probs":  # PyTorch refuses a rounded simplex
        rows = [[0, 0, 0, 0]] * 2
    elif dtype != torch.bfloat16:
        close["rtol"] = 1e-5
    ours, original = make(D, rows), make(theirs, rows)
    draws = []
    for each in (ours, original):
        torch.manual_seed(0)
        draws.append(each.sample((5,)))
    assert torch.equal(*draws) and repr(ours) == repr(original)
    for value in (draws[0], draws[0].long(), draws[0][0, 0]):
        assert_close(ours.log_prob(value), original.log_prob(value), **close)
    if dtype != torch.bfloat16:
        assert_close(ours.entropy(), original.entropy(), **close)
    for twin in (pickle.loads(pickle.dumps(ours)), copy.deepcopy(ours), ours.expand((1, 2))):
        assert type(twin) is type(ours)
        assert torch.equal(twin.log_prob(draws[0].tolist()), ours.log_prob(draws[0]))
        assert torch.equal(twin.entropy().flatten(), ours.entropy())


@pytest.mark.parametrize("name", NAMES)
def test_validation_is_pytorchs_and_reads_nothing_when_it_is_off(name):
    family = getattr(D, name)
    with pytest.raises(ValueError, match="Expected parameter probs"):
        family(probs=tensor([-1.0, 2]), validate_args=True)
    with pytest.raises(ValueError, match="within the support"):
        family(probs=tensor([1.0, 2]), validate_args=True).log_prob([1, 1])
    unread = family(logits=torch.zeros(3, 2, device="meta"), validate_args=False)
    found = unread.log_prob([0, 1]), unread.entropy(), D.kl_divergence(unread, unread)
    assert all(x.shape == (3,) for x in found)


@pytest.mark.parametrize("name", NAMES)
def test_a_logit_that_is_masked_afterwards_is_read(name):
    dice = getattr(D, name)(logits=tensor([0.0, 1]))
    dice.logits[0] = -INF
    assert dice.log_prob([1, 0]) == -INF


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.sampled(when=lambda name: name == "Multinomial")
def test_it_compiles_whole(name):
    def function(x):
        p, q = (getattr(D, name)(logits=row, validate_args=False) for row in (x, 2 * x))
        return p.log_prob(tensor([0.0, 1])) + p.entropy() + D.kl_divergence(p, q)

    torch.compiler.reset()
    x, compiled = tensor([0.2, 0.7]), torch.compile(function, fullgraph=True, backend="aot_eager")
    assert_close(with_gradients(compiled, x), with_gradients(function, x))
    assert_close(torch.vmap(function)(x[None])[0], function(x))


@pytest.mark.parametrize("name", NAMES)
def test_kl_of_close_dice(name):
    own, x, y = [9] * (name == "Multinomial"), tensor([0.0, 1, 2]), tensor([0.0, 1, 2.0002])
    with mp.workprec(200):
        p, q = (shares("logits", row.tolist()) for row in (x, y))
        wanted = math.prod(own) * mp.fsum(a * mp.log(a / b) for a, b in zip(p, q, strict=True))
    ours = [getattr(D, name)(*own, logits=row) for row in (x, y)]
    assert D.kl_divergence(*ours).item() == pytest.approx(float(wanted), rel=100 * 2**-23)
    assert 0 < D.kl_divergence(getattr(theirs, name)(*own, logits=x), ours[1]) < 2 * float(wanted)


def test_kl_of_multinomials_with_other_counts():
    def kl(n, m):
        return D.kl_divergence(
            D.Multinomial(n, tensor([1.0, 1])), D.Multinomial(m, tensor([1.0, 0]))
        )

    assert kl(0, 0) == 0 and kl(1, 1) == kl(0, 1) == INF


@every_space
@every_dtype
@pytest.mark.parametrize("method", TAILS)
@pytest.mark.sampled(when=lambda dtype, place: dtype == torch.float32 and place == "torch")
def test_a_categoricals_tails(method, space, dtype, place):
    rows = in_space(space, ROWS, dtype)
    for k in (0, 1):

        def exact(x, k=k):
            p = shares(space, x)
            total = mp.fsum(p[k + 1 :] if "sf" in method else p[: k + 1])
            return mp.log(total) if "log" in method else total

        def ours(x, k=k):
            return getattr(D.Categorical(**{space: x}), method)(k + 0.7)

        lines = expected(on_rows(exact), [rows], slack=True, bits=500, counts=0)
        assert_within(100, ours, [rows.to(place)], lines)


@every_space
def test_a_categoricals_tails_at_their_ends(space):
    values = tensor([-INF, -0.5, 0, 1, 2, 3, 7, INF, NAN], dtype=torch.float64)
    cdf = values.new_tensor([0, 0, 0, 0.5, 1, 1, 1, 1, NAN])
    wanted = {"cdf": cdf, "sf": 1 - cdf, "log_cdf": cdf.log(), "log_sf": (1 - cdf).log()}
    x = in_space(space, [-INF, 1, 1, -INF])
    for method in TAILS:

        def ours(k, x, method=method):
            return getattr(D.Categorical(**{space: x}, validate_args=True), method)(k)

        assert_close(ours(values, x), wanted[method], equal_nan=True)
        _, in_value, in_row = with_gradients(ours, values[:-1], x)
        assert not in_value.any() and in_row.isfinite().all()
    found = D.Categorical(**{space: x}).log_interval(-1, [1, 9])
    assert_close(found, values.new_tensor([0.5, 1]).log())


@every_space
@pytest.mark.parametrize("module", [D, theirs])
def test_log_weights_have_no_clamp(space, module):
    found, _ = mixing_weights(module.Categorical(**{space: in_space(space, [[-60, 0, -INF]])}))
    assert found.tolist() == [pytest.approx([-60, -math.exp(-60), -INF], rel=1e-13, abs=0)]
