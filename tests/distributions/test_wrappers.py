"""Distributions made of others: subclasses, copies, mixed dtypes, empty weights and assignment."""

import math
import pickle

import pytest
import scipy.stats
import torch
from helpers import with_gradients
from masses import double
from torch import distributions as theirs
from torch import tensor
from torch.autograd.functional import hessian
from torch.testing import assert_close

import torchlemma.distributions as D

INF, NORMAL = math.inf, scipy.stats.norm()
pytestmark = pytest.mark.usefixtures("on_torch_code")


def test_a_subclass_with_its_own_cdf():
    class Shift(D.Normal):
        def log_prob(self, value):
            return super().log_prob(value - 1)

        def cdf(self, value):
            return super().cdf(value - 1)

        def icdf(self, value):
            return super().icdf(value) + 1

    mixture = D.MixtureSameFamily(D.Categorical(torch.ones(2)), Shift(torch.zeros(2), 1))
    assert mixture.cdf(2) == pytest.approx(NORMAL.cdf(1))
    mirror = D.TransformedDistribution(Shift(0, 1), D.AffineTransform(0, -1))
    assert mirror.cdf(-1) == 0.5 and mirror.icdf(0.5) == -1
    assert D.Truncated(Shift(0, 1), 1).log_prob(2) == pytest.approx(NORMAL.logpdf(1) + math.log(2))


@pytest.mark.parametrize("parent", [D.Normal, D.LogNormal, D.TransformedDistribution])
def test_the_other_tails_of_a_subclass_follow_its_cdf(parent):
    class Shift(parent):
        def log_prob(self, value):
            return super().log_prob(value - 1)

        def cdf(self, value):
            return 1 - super().sf(value - 1)

        def icdf(self, value):
            return super().icdf(value) + 1

    class Heir(Shift):
        def log_sf(self, value):
            return super().log_sf(value)

    own = double(0, 1)
    own = (D.Normal(*own), []) if parent is D.TransformedDistribution else own
    exact = scipy.stats.lognorm(1, 1) if parent is D.LogNormal else scipy.stats.norm(1)
    for family in (Shift(*own), Heir(*own)):
        found = [family.sf(2.5), family.log_cdf(2.5), family.isf(0.2), family.log_interval(2, 4)]
        wanted = [exact.sf(2.5), exact.logcdf(2.5), exact.isf(0.2)]
        assert found == pytest.approx([*wanted, math.log(exact.cdf(4) - exact.cdf(2))])
        assert family.log_sf(2.5) == pytest.approx(exact.logsf(2.5))


def test_a_tail_leaves_a_transforms_cache_alone():
    squash = D.TanhTransform(cache_size=1)
    family = D.TransformedDistribution(D.Normal(20.0, 1, False), squash, validate_args=False)
    saturated = family.sample()
    family.cdf(tensor(0.5))
    assert family.log_prob(saturated).isfinite()


def test_a_copy_forgets_caches_and_keeps_parameters():
    circle = D.VonMises(0.0, 1e7)
    circle.sample()
    assert circle.to(torch.float32)._proposal_r.dtype == torch.float64  # or its sampler never ends
    (matrix,) = double([[2, 1], [1, 2]])
    family = D.MultivariateNormal(matrix[0], precision_matrix=matrix)
    assert torch.equal(vars(family.to(torch.float32))["precision_matrix"], matrix.float())


@pytest.mark.parametrize("bound", [0.3, 0.7])  # float32 rounds one up, and one down
@pytest.mark.parametrize("wide_data", [True, False])
def test_a_bound_meets_a_value_in_the_narrower_dtype(bound, wide_data):
    narrow, wide = tensor([bound]), *double([bound])
    x, end = (wide, bound) if wide_data else (narrow, wide)
    base, below = D.Exponential(5.0), math.log(-math.expm1(-5 * bound))
    for kind, side, wanted in [
        (D.Censored, "high", -5 * bound),
        (D.Censored, "low", below),
        (D.Truncated, "high", math.log(5) - 5 * bound - below),
        (D.Truncated, "low", math.log(5)),
    ]:
        family = kind(base, **{side: end})
        assert family.support.check(x) and family.log_prob(x) == pytest.approx(wanted, rel=1e-5)
    family = D.Independent(D.Censored(base, high=end), 0)
    assert family.cdf(x) == 1 and family.log_interval(0.1, bound) == pytest.approx(-0.5)


@pytest.mark.parametrize("method", ["log_prob", "cdf", "sf", "log_cdf", "log_sf"])
def test_the_slopes_in_an_empty_component(method):
    (loc,), (weights,) = double([1, 0, 3]), double([0, 1, 2])
    name = "pdf" if method == "log_prob" else method.removeprefix("log_")
    cases = [(lambda w: D.MixtureSameFamily(D.Categorical(w), D.Normal(loc, 1)), 1 - loc)]
    cases += [(D.Categorical, tensor([INF, INF, -INF]))] * (method != "log_prob")
    for make, points in cases:

        def ours(w, make=make):
            return getattr(make(w), method)(1)

        def plain(w, points=points):
            mean = w @ tensor(getattr(NORMAL, name)(points.double())) / w.sum()
            return mean.log() if method.startswith("log") else mean

        assert_close(with_gradients(ours, weights), with_gradients(plain, weights))
        assert_close(hessian(ours, weights), hessian(plain, weights))


def test_an_empty_component_that_is_far_likelier():
    def function(w):
        return D.MixtureSameFamily(D.Categorical(w), D.Normal(tensor([0.0, 50]), 1)).log_prob(0)

    value, gradient = with_gradients(function, tensor([0.0, 1]))
    assert value == pytest.approx(NORMAL.logpdf(50)) and 1e30 < gradient[0] < INF
    assert gradient[1] == 0
    _, gradient = with_gradients(lambda w: D.Categorical(w).sf(0), tensor([1.0, 0]))
    assert gradient.tolist() == [0, 1]


@pytest.mark.parametrize(
    "wrap",
    [lambda d: D.Independent(d, 1), lambda d: D.TransformedDistribution(d, D.ExpTransform())],
)
def test_kl_of_pytorchs_families_inside_ours(wrap):
    pair = [theirs.Beta(tensor([a]), 200.0) for a in (100.0, 100.1)]
    wanted = theirs.kl_divergence(*(theirs.Beta(d.concentration1.double(), 200.0) for d in pair))
    assert D.kl_divergence(*map(wrap, pair)).item() == pytest.approx(wanted.item(), rel=1e-5)


def test_assignment():
    inflated = D.ZeroInflated(D.Poisson(1.0), gate_logits=0.0)
    inflated.gate = tensor(1.0)
    assert (inflated.log_prob(0), inflated.mean, inflated.gate_logits) == (0, 0, INF)
    inflated.gate_logits = 0
    assert inflated.gate == inflated.mean == 0.5
    cut = D.Truncated(D.Normal(0, 1), 0)
    cut.high = 1
    assert not cut.support.check(tensor(2.0)) and cut.cdf(1) == 1
    assert not pickle.loads(pickle.dumps(cut.support)).check(tensor(2.0))
    cut.high = None
    assert D.biject_to(cut.support)(tensor(0.0)) == 1


def test_an_impossible_truncation_has_no_sample():
    assert D.Truncated(D.Binomial(5, 1.0), high=3).sample().isnan()
    found = D.Truncated(D.Poisson(tensor([0.0, 1])), low=0).sample()
    assert found[0].isnan() and found[1] > 0
    with pytest.raises(ValueError, match="no class"):
        D.Truncated(D.Categorical(tensor([0.0, 0, 1])), high=1).sample()


def test_the_bounds_of_an_interval():
    normal, n = D.Normal(0.0, 1.0), 2**24
    assert normal.log_interval(0.5, 0.5 + 1e-9) == pytest.approx(math.log(NORMAL.pdf(0.5) * 1e-9))
    wanted = scipy.stats.poisson(n).logpmf(n + 1)
    assert D.Poisson(float(n)).log_interval([n], n + 1) == pytest.approx(wanted)
    assert normal.log_interval(None, 0) == normal.log_interval(0, None) == -math.log(2)
    with pytest.raises(ValueError, match=r"low has shape \[2\] and high has shape \[3\]"):
        normal.log_interval([0, 1], [2, 3, 4])
    with pytest.raises(ValueError, match=r"0\.0 and 0\.0 as torch\.float32"):
        D.Truncated(normal, 0, 1e-50)


def test_a_transform_keeps_its_cache():
    parts = [D.TanhTransform(cache_size=1), D.AffineTransform(1, 2, cache_size=1)]
    family = D.TransformedDistribution(D.Normal(12.0, 0.1), parts)
    x = family.sample((4,))
    wanted = theirs.TransformedDistribution(theirs.Normal(12.0, 0.1), parts).cdf(x)
    assert (x == 3).all() and (wanted < 1).all()
    assert_close([family.cdf(x), family.sf(x)], [wanted, 1 - wanted])


def test_a_weibull_samples_from_its_present_concentration():
    def draw(family):
        torch.manual_seed(0)
        return family.sample((5,))

    k = tensor(1.0)
    family = D.Weibull(tensor(2.0), k)
    k.fill_(3)
    assert torch.equal(draw(family), draw(theirs.Weibull(2.0, 3.0)))
    wide, wanted = family.to(torch.float64), theirs.Weibull(*double(2, 3))
    assert torch.equal(draw(wide), draw(wanted)) and wide.mean == wanted.mean


def test_infinite_bounds_classes_and_missing_methods():
    cut = D.Truncated(D.Normal(0, 1), 0.0, INF)
    assert D.biject_to(cut.support)(tensor(0.0)) == 1
    die = D.Categorical(torch.ones(3))
    for family in (D.Truncated(die, high=1), D.Censored(die, high=1)):
        x = family.sample((50,))
        assert x.dtype == torch.int64 and {*x.tolist()} == {0, 1}
    with pytest.raises(NotImplementedError, match="Truncated has no entropy"):
        cut.entropy()
    with pytest.raises(NotImplementedError, match="Truncated has no mean"):
        _ = cut.mean
    with pytest.raises(NotImplementedError, match="ZeroInflated has no icdf"):
        D.ZeroInflated(die, 0.5).icdf(0.5)
