"""`torchlemma.distributions` as a drop-in: values, validation, and PyTorch's machinery."""

import copy
import importlib
import itertools
import math
import pickle

import numpy as np
import pytest
import torch
from families import FULL
from helpers import python, with_gradients
from torch import distributions as theirs
from torch.testing import assert_close
from torch.utils._python_dispatch import TorchDispatchMode

import torchlemma.distributions as D
from torchlemma.accuracy import device
from torchlemma.distributions._values import tensors_in

SCALAR = {
    **dict.fromkeys(
        ["Bernoulli", "Chi2", "ContinuousBernoulli", "Exponential", "Geometric"], (0.3,)
    ),
    **dict.fromkeys(["HalfCauchy", "HalfNormal", "Poisson"], (1.3,)),
    **dict.fromkeys(
        ["Beta", "Cauchy", "FisherSnedecor", "Gamma", "Gumbel", "InverseGamma"], (0.7, 1.3)
    ),
    **dict.fromkeys(
        ["Kumaraswamy", "Laplace", "LogNormal", "Normal", "Pareto", "Uniform"], (0.7, 1.3)
    ),
    **dict.fromkeys(["VonMises", "Weibull"], (0.7, 1.3)),
    **dict.fromkeys(["Binomial", "NegativeBinomial", "RelaxedBernoulli"], (5, 0.3)),
    **dict.fromkeys(["GeneralizedPareto", "StudentT"], (2.5, 0.3, 1.3)),
    "Categorical": ([0.2, 0.5, 0.3],),
}
#: These turn PyTorch's uniform draws into samples by a formula of ours.
BY_QUANTILES = ("ContinuousBernoulli", "GeneralizedPareto", "Kumaraswamy", "RelaxedBernoulli")
#: In PyTorch.
NO_KL = {"FisherSnedecor", "GeneralizedPareto", "Kumaraswamy", "RelaxedBernoulli", "VonMises"}
every_derived = pytest.mark.parametrize("name", [name for name in D.DERIVED if name in SCALAR])

pytestmark = pytest.mark.gpu


def every_scalar(test):
    """These are about arguments and classes, which a kernel for each formula would not change."""
    return pytest.mark.parametrize("name", SCALAR)(pytest.mark.usefixtures("on_torch_code")(test))


@pytest.fixture(autouse=True)
def defaults(request, monkeypatch):
    monkeypatch.setattr(theirs.Distribution, "_validate_args", True)  # compiling turns it off
    if "GeneralizedPareto" in request.node.name:  # PyTorch's works only in the default dtype
        torch.set_default_dtype(torch.float64)
    yield
    torch.set_default_dtype(torch.float32)


def make(name, module=D, dtype=torch.float64, factor=1, batch=(), place=None, **options):
    own = [torch.tensor(x, dtype=dtype, device=place or device()) for x in SCALAR[name]]
    own[-1] = (factor * own[-1]).expand((*batch, *own[-1].shape))
    return getattr(module, name)(*own, **options)


def draws(family, *shape):
    with torch.random.fork_rng():
        torch.manual_seed(0)
        return family.sample(shape)


def methods(family):
    value = draws(family).item()
    for method in ("log_prob", "cdf", "log_cdf", "sf", "log_sf", "icdf", "isf"):
        point = 0.1 if method.startswith("i") else value
        try:
            wanted = getattr(family, method)(
                torch.tensor(point, dtype=torch.float64, device=device())
            )
        except (AttributeError, NotImplementedError):
            continue
        yield getattr(family, method), point, wanted


def test_it_has_every_name_and_every_family_is_a_subclass():
    for name in theirs.__all__:
        ours, original = getattr(D, name), getattr(theirs, name)
        is_family = isinstance(original, type) and issubclass(original, theirs.Distribution)
        if is_family and name not in ("Distribution", "ExponentialFamily"):
            assert ours is not original and issubclass(ours, original)
            assert all(issubclass(ours, getattr(D, b.__name__, object)) for b in original.__mro__)
        else:
            assert ours is original
    assert importlib.import_module("torchlemma.distributions.normal").Normal is D.Normal
    assert importlib.import_module("torchlemma.distributions.constraints") is theirs.constraints


def test_importing_it_changes_nothing_of_pytorchs():
    code = """
        import torch.distributions as T
        def state():
            classes = [x for x in vars(T).values() if isinstance(x, type)]
            modules = [x for x in vars(T).values() if type(x) is type(T)]
            rules = {(p, q): T.kl._dispatch_kl(p, q) for p in classes for q in classes}
            return [dict(vars(x)) for x in (T, *classes, *modules) if x is not T.kl], rules
        before = state()
        import torchlemma.distributions
        assert state() == before
    """
    python(code)


@every_scalar
@pytest.mark.parametrize("validate", [True, False])
@pytest.mark.sampled(when=lambda name: name not in {*FULL} - {"Normal"})
def test_every_method_takes_numbers_lists_and_numpy(name, validate):
    found = list(methods(make(name, validate_args=validate)))
    for method, point, wanted in found:
        for value in (point, np.float64(point), np.array(point)):
            assert_close(method(value), wanted, rtol=0, atol=0)  # float32 on the way would show
        for value in ([[point]], ((point,),), np.full((1, 1), point)):
            assert_close(method(value), wanted.reshape(1, 1), rtol=1e-14, atol=0)
    torch.set_default_dtype(torch.float32)
    narrow = make(name, dtype=torch.float32, validate_args=validate)
    assert found and narrow.log_prob(np.float64(draws(narrow).item())).dtype == torch.float32


@every_scalar
def test_it_agrees_with_pytorch_on_ordinary_values(name):
    ours, original = make(name, batch=(2,)), make(name, theirs, batch=(2,))
    assert repr(ours) == repr(original)
    values = draws(ours, 5)
    rounding = 1e-13 * (name in BY_QUANTILES)
    assert_close(values, draws(original, 5), rtol=rounding, atol=0)
    shares = torch.linspace(0.1, 0.9, 5, dtype=torch.float64, device=device())[:, None]
    for method, arguments in {
        "log_prob": [values],
        "cdf": [values],
        "icdf": [shares],
        "entropy": [],
    }.items():
        try:
            wanted = getattr(original, method)(*arguments)
        except NotImplementedError:
            continue
        assert_close(getattr(ours, method)(*arguments), wanted)
    assert_close(ours.expand((3, 2)).log_prob(values[0]), ours.log_prob(values[0]).expand(3, 2))
    assert type(ours.expand((3, 2))) is type(ours)
    for twin in (pickle.loads(pickle.dumps(ours)), copy.deepcopy(ours)):
        assert type(twin) is type(ours) and torch.equal(
            twin.log_prob(values), ours.log_prob(values)
        )


@every_scalar
def test_outside_the_support(name):
    checked, unchecked = make(name, validate_args=True), make(name, validate_args=False)
    low, high = (getattr(checked.support, end, None) for end in ("lower_bound", "upper_bound"))
    low, high = (0, 1) if name == "Bernoulli" else (low, high)
    cases = [
        (end + step, float(step > 0))
        for end, step in [(low, -1), (high, 1)]
        if end is not None and end < math.inf
    ]
    for value, below in cases:
        with pytest.raises(ValueError, match="to be within the support"):
            checked.log_prob(float(value))
        leaf = torch.tensor(float(value), dtype=torch.float64, device=device(), requires_grad=True)
        assert (found := unchecked.log_prob(leaf)) == -math.inf
        assert not found.requires_grad or torch.autograd.grad(found, leaf)[0] == 0
        if type(unchecked).cdf is not theirs.Distribution.cdf and name not in ("InverseGamma",):
            assert name == "RelaxedBernoulli" or unchecked.cdf(leaf) == below
    with pytest.raises(ValueError, match="to be within the support"):
        checked.log_prob(math.nan)


@every_derived
def test_with_validation_off_nothing_is_read_back(name):
    family = make(name, place="meta", validate_args=False)  # reading a meta tensor raises
    assert family.log_prob([1, 1]).shape == (2,) and family.log_prob(1).is_meta
    if name in FULL:
        assert family.log_sf(1).is_meta and family.isf(0.1).is_meta and family.entropy().is_meta
        assert D.kl_divergence(family, family).is_meta


@pytest.mark.parametrize(
    "name", sorted({*D.DERIVED} & {*SCALAR} - {"NegativeBinomial", "StudentT", "Weibull"} - NO_KL)
)
def test_kl_of_mixed_pairs(name, on_torch_code):
    (p, their_p), (q, their_q) = (
        (make(name), make(name, theirs)),
        (make(name, factor=1.1), make(name, theirs, factor=1.1)),
    )
    for pair in [(p, q), (p, their_q), (their_p, q)]:
        assert_close(theirs.kl_divergence(*pair), theirs.kl_divergence(their_p, their_q))
    assert_close(
        theirs.kl_divergence(D.Gumbel(0, 1), D.Normal(0, 2)),
        theirs.kl_divergence(theirs.Gumbel(0, 1), theirs.Normal(0, 2)),
    )


def test_a_sure_binomial_has_no_entropy():
    value, gradient = with_gradients(lambda p: D.Binomial(5, p).entropy(), torch.tensor([0.0, 1]))
    assert value.eq(0).all() and gradient.isfinite().all()


@pytest.mark.parametrize("name", ["Bernoulli", "Categorical"])
def test_cached_or_reassigned_parameters(name):
    family = getattr(D, name)(probs=torch.tensor([1 - 1e-7, 1e-10]))
    before = family.log_prob(1)
    assert family.logits.min() > -17 and before.min() < -23  # PyTorch's attribute is clamped
    assert torch.equal(family.expand(family.batch_shape).log_prob(1), before)
    pair = [getattr(module, name)(logits=torch.tensor([2.0, 0])) for module in (D, theirs)]
    for family in pair:
        family.logits = torch.tensor([0.25, 0.75]).log()
    assert_close(*(family.log_prob(torch.ones(())) for family in pair))


def test_the_quantiles_of_an_adopted_family_reach_its_ends():
    assert D.HalfCauchy(1.0).icdf([0, 0.5, 1]).tolist() == pytest.approx([0, 1, math.inf])


def test_kl_compiles_before_its_first_eager_call():
    code = """
        import torch, torchlemma.distributions as D
        for make in (lambda x: D.Laplace(x, 1.0), lambda x: D.Categorical(logits=x)):
            function = lambda x: D.kl_divergence(make(x), make(2 * x))
            found = torch.compile(function, fullgraph=True, backend="aot_eager")(torch.arange(3.0))
            assert torch.equal(found, function(torch.arange(3.0)))
    """
    python(code)


def test_binomials_with_unequal_counts_follow_pytorch():
    assert D.kl_divergence(D.Binomial(5, 0.3), D.Binomial(4, 0.3)) == math.inf
    with pytest.raises(NotImplementedError, match="total_count"):
        D.kl_divergence(D.Binomial(4, 0.3), D.Binomial(5, 0.3))


@pytest.mark.parametrize("wrappers", [D, theirs])
def test_inside_the_wrappers(wrappers):
    def built(module, wrappers):
        loc = torch.tensor([0.0, 3.0], dtype=torch.float64)
        normal, weights = module.Normal(loc, 0.5), module.Categorical(logits=loc)
        return [
            wrappers.Independent(normal, 1),
            wrappers.TransformedDistribution(
                normal, [theirs.AffineTransform(1, 2), theirs.ExpTransform()]
            ),
            wrappers.TransformedDistribution(normal, theirs.TanhTransform(cache_size=1), False),
            wrappers.MixtureSameFamily(weights, normal),
        ]

    for ours, original in zip(built(D, wrappers), built(theirs, theirs), strict=True):
        values = draws(original, 3)
        assert_close(ours.log_prob(values), original.log_prob(values))
        if wrappers is D:
            assert torch.equal(ours.log_prob(values.tolist()), ours.log_prob(values))
    first, second = built(D, wrappers)[0], built(theirs, theirs)[0]
    assert theirs.kl_divergence(first, second) == 0


LAYOUTS = {
    "flat": lambda x: x[::15].clone()[:40_001],
    "batched": lambda x: x[::25][:21_000].reshape(3, 7, 1000).contiguous(),
    "permuted": lambda x: x[::25][:21_000].clone().view(7, 3, 1000).permute(2, 0, 1),
    "sliced": lambda x: x.view(-1, 6)[:, 1:4],  # too large to be copied
    "expanded": lambda x: x[::600].expand(300, -1),
}


@pytest.mark.parametrize(("name", "method"), [("Normal", "log_prob"), ("Uniform", "icdf")])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_scalar_parameters_beside_many_values(name, method, layout):
    value = LAYOUTS[layout](torch.linspace(0.01, 0.99, 600_600, dtype=torch.float64))
    results = []
    for module in (D, theirs):
        leaves = [
            x.detach().requires_grad_()
            for x in (value, value.new_tensor(0.7), value.new_tensor([1.3]))
        ]
        found = getattr(getattr(module, name)(*leaves[1:]), method)(leaves[0])
        gradients = torch.autograd.grad(found, leaves, value, retain_graph=True)
        watched = torch.autograd.grad(found, leaves, value, create_graph=True)
        curvature = torch.autograd.grad(watched[2].square().sum(), leaves, materialize_grads=True)
        results.append([found, *gradients, *watched, *curvature])
    assert_close(*results)


def test_reparameterised_gradients_flow():
    loc = torch.zeros(3, requires_grad=True)
    family = D.Normal(loc, 2.0)
    value = family.rsample()
    assert torch.autograd.grad(family.log_prob(value).sum(), loc)[0].eq(0).all()  # they cancel


@pytest.mark.parametrize("value_dtype", [torch.float16, torch.float32, torch.float64, torch.int32])
@pytest.mark.parametrize("shapes", [((), ()), ((2,), ()), ((), (2,)), ((3, 1), (2,)), ((0,), ())])
@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float32, torch.float64])
def test_shapes_and_dtypes_are_pytorchs(dtype, shapes, value_dtype):
    loc, value = torch.zeros(shapes[0], dtype=dtype), torch.ones(shapes[1], dtype=value_dtype)
    found, wanted = (module.Normal(loc, 2).log_prob(value) for module in (D, theirs))
    assert_close(found, wanted, rtol=0.01, atol=0)


@pytest.mark.parametrize(
    "name", ["Normal", "Weibull", "Gamma", "Poisson", "Bernoulli", "Categorical", "HalfCauchy"]
)
def test_it_compiles_whole(name):
    def function(x):
        family = getattr(D, name)(*[x] * len(SCALAR[name]), validate_args=False)
        return family.log_prob(1) + family.log_prob(torch.ones_like(x[0]))

    torch.compiler.reset()
    x = torch.tensor([0.2, 0.7], device=device())
    compiled = torch.compile(function, fullgraph=True, backend="aot_eager")
    assert_close(with_gradients(compiled, x), with_gradients(function, x))


def test_a_subclass_of_tensor_keeps_its_own_operations():
    class Tagged(torch.Tensor):
        pass

    family = D.Normal(torch.zeros(2).as_subclass(Tagged), 1.0)
    results = (
        family.log_prob(0.5),
        family.entropy(),
        D.kl_divergence(family, family),
        family.sf(0.5),
    )
    assert all(isinstance(result, Tagged) for result in results)


def test_a_categorical_is_a_snapshot_and_sums_each_row_once():
    class Largest(TorchDispatchMode):
        size = 0

        def __torch_dispatch__(self, function, types, args=(), kwargs=None):
            result = function(*args, **kwargs or {})
            self.size = max(self.size, getattr(result, "numel", int)())
            return result

    logits = torch.zeros(1000, dtype=torch.bfloat16)
    dice = D.Categorical(logits=logits)
    logits[999] = 5
    assert dice.log_prob(999) == dice.log_prob(0)
    leaf = torch.zeros(1000, requires_grad=True)
    with Largest() as seen:
        D.Categorical(logits=leaf).log_prob(torch.arange(500)).sum().backward()
    assert seen.size == 1000


@pytest.mark.parametrize(
    ("question", "kind", "message"),
    [
        (lambda: D.Normal(0, 1).log_prob("1"), TypeError, "value must be a tensor, an array"),
        (lambda: D.Geometric(0.5).log_prob(None), TypeError, "not NoneType"),
        (lambda: D.Normal(0, 1).cdf([[1], [1, 2]]), ValueError, "all of one length"),
        (lambda: D.Normal(0, 1).cdf(np.array(1j)), TypeError, "must be real"),
        (lambda: D.Normal(0, 1, False).cdf(torch.tensor(1j)), TypeError, "not complex"),
        (lambda: D.Normal(torch.zeros(2), 1).sf([1, 2, 3]), ValueError, "not broadcastable"),
        (lambda: D.Normal(torch.zeros(2), 1, False).sf([1, 2, 3]), RuntimeError, "must match"),
        (
            lambda: D.Normal(torch.zeros(2), 1, False).sf(torch.ones(2, device="meta")),
            RuntimeError,
            "one device",
        ),
        (lambda: D.Normal(0, -1), ValueError, "Expected parameter scale"),
        (lambda: D.Weibull(1, 1).cdf(-1), ValueError, "within the support"),
        (lambda: D.Geometric(0.5).log_prob(x=1), TypeError, "unexpected keyword"),
    ],
)
def test_bad_input(question, kind, message):
    with pytest.raises(kind, match=message):
        question()


@pytest.mark.parametrize("name", ["Pareto", "Weibull", "Uniform", "HalfCauchy"])
def test_a_tail_that_pytorch_lacks_takes_any_value(name, on_torch_code):
    family = make(name, validate_args=True)
    assert family.sf([-1, math.inf]).tolist() == [1, 0]
    assert (family.log_cdf(-1), family.log_sf(-1)) == (-math.inf, 0)
    with pytest.raises(ValueError, match="within the support"):
        family.cdf(-1)


def test_a_number_that_the_dtype_would_lose(on_torch_code):
    normal, wanted = D.Normal(0, 1), torch.tensor([21.2734536, -6.36134089, 0])
    for shares in ([1e-100, 1 - 1e-10, 0.5], np.array([1e-100, 1 - 1e-10, 0.5])):
        assert torch.equal(normal.isf(shares), wanted)
    assert normal.isf(1e-100) == wanted[0] and normal.icdf(1 - 1e-10) == -wanted[1]
    assert normal.to(torch.float16).isf(1e-100) == wanted[0].half()
    mirror = D.TransformedDistribution(normal, D.AffineTransform(0, -1))
    assert mirror.icdf(1e-100) == -wanted[0]
    assert D.Exponential(1).log_cdf(1e-100) == torch.tensor(math.log(1e-100))
    assert D.Pareto(1, 1).log_sf(1e100) == torch.tensor(math.log(1e-100))
    assert with_gradients(lambda s: D.Normal(0, s).isf(1e-100), torch.tensor(2.0))[1] == wanted[0]
    with pytest.raises(ValueError, match="within the support"):
        D.Exponential(1).log_prob(-1e-100)


@every_scalar
def test_intervals_and_truncation_agree_with_the_tails(name):
    family = make(name, validate_args=True)
    if name == "VonMises":  # it has no cdf in closed form
        with pytest.raises(NotImplementedError):
            family.log_interval(0, 1)
        return
    points = draws(family, 40).double().unique()
    low, high = points[:-1], points[1:]
    assert_close(family.log_interval(low, high).exp(), family.cdf(high) - family.cdf(low))
    assert family.log_interval(-math.inf, math.inf) == 0
    rest = D.Truncated(family, points[0])
    assert_close(rest.sf(high), family.sf(high) / family.sf(points[0]))
    assert rest.log_prob(draws(rest, 5)).isfinite().all()


def inside(family):
    return [(x.dtype, x.device.type) for x in tensors_in(family) if x.is_floating_point()]


@every_scalar
def test_to_gives_the_family_of_the_moved_parameters(name):
    torch.set_default_dtype(torch.float32)
    for start, end in itertools.permutations([torch.float32, torch.float64]):
        family = make(name, dtype=start, batch=(2,), validate_args=False)
        before, moved = inside(family), family.to(dtype=end)
        assert type(moved) is type(family) and inside(family) == before
        assert {dtype for dtype, _ in inside(moved)} == {end}
        values = draws(moved, 3)
        wanted = make(name, dtype=end, batch=(2,)).log_prob(values)
        assert_close(moved.log_prob(values), wanted, rtol=1e-5, atol=1e-5)
    assert {place for _, place in inside(family.to("meta"))} == {"meta"}


def test_to_reaches_inside_and_keeps_gradients_and_digits(on_torch_code):
    def function(x):
        weights = D.Categorical(torch.stack([x, 1e-12 * x]))
        assert weights.logits.min() > -17  # PyTorch's clamped attribute, now cached
        mixture = D.MixtureSameFamily(weights, D.Normal(torch.tensor([0.0, 20]), x))
        family = D.TransformedDistribution(mixture, D.AffineTransform(0, x, cache_size=1).inv)
        moved = family.to(torch.float64)
        assert {dtype for dtype, _ in inside(moved)} == {torch.float64}
        return moved.log_prob(20 / x.detach().double())

    assert_close(
        with_gradients(function, torch.tensor(1.0))[0].item(), -28.5499597, atol=1e-6, rtol=0
    )
    assert with_gradients(function, torch.tensor(1.0))[1].abs() < 1e-9  # two scales that cancel
    assert (
        with_gradients(lambda x: D.Normal(0, x).to(torch.float64).entropy(), torch.ones(()))[1] == 1
    )
    vector = D.MultivariateNormal(torch.zeros(2), torch.eye(2)).to(dtype=torch.float64)
    assert vector.sample().dtype == vector.covariance_matrix.dtype == torch.float64
    assert D.Gumbel(torch.zeros(()).double(), 1).to(torch.float32).base_dist.high < 1
    with pytest.raises(TypeError, match="floating-point"):
        vector.to(dtype=torch.int64)


@pytest.mark.parametrize("method", ["cdf", "log_cdf", "sf", "log_sf", "icdf", "isf"])
def test_a_method_with_no_closed_form_says_so(method):
    with pytest.raises(NotImplementedError):
        getattr(D.Dirichlet(torch.ones(2)), method)([0.5, 0.5])


def test_a_small_categorical_may_be_changed_and_differentiated_again():
    results = []
    for module, space in itertools.product((D, theirs), ("logits", "probs")):
        leaf, index = torch.arange(1.0, 7).view(2, 3).requires_grad_(), torch.tensor([2, 0])
        log_prob = module.Categorical(**{space: (rows := leaf * 1)}).log_prob(index)
        if module is D:  # PyTorch's own backward reads them
            rows.mul_(3), index.zero_()
        found = [log_prob]
        for options in ({"retain_graph": True}, {"retain_graph": True}, {"create_graph": True}):
            found += torch.autograd.grad(log_prob, leaf, torch.tensor([1.0, 2]), **options)
        results.append([*found, *torch.autograd.grad(found[-1].square().sum(), leaf)])
    assert_close(results[:2], results[2:])


def test_a_small_call_may_be_changed_broadcast_and_differentiated_again():
    results = []
    for module in (D, theirs):
        leaves = [torch.tensor(x, requires_grad=True) for x in ([[0.5], [2]], [0.1, 0.2, 0.3], 1.5)]
        found = []
        for upstream in (torch.ones(()).expand(2, 3), torch.arange(6.0).view(3, 2).T._neg_view()):
            value = leaves[0] * 1
            log_prob = module.Normal(*leaves[1:]).log_prob(value)
            value.mul_(3)
            for options in ({"retain_graph": True}, {"create_graph": True}, {}):
                found += [log_prob, *torch.autograd.grad(log_prob, leaves, upstream, **options)]
            with pytest.raises(RuntimeError, match="second time"):
                log_prob.sum().backward()
        results.append(found)
    assert_close(*results)
