"""`torchlemma.functional` and `torchlemma.nn` against PyTorch's own samples, errors and names."""

import copy
import inspect
import pickle
import warnings
from functools import partial

import pytest
import torch
import torch.nn.functional as theirs
from helpers import python
from opinfo import opinfos, outcome, tolerance_of, widened
from torch.testing import assert_close

import torchlemma
import torchlemma.functional as F
from torchlemma import nn

# The linear head has a file of its own.
every_loss = pytest.mark.parametrize("name", sorted({*F.DERIVED} - {"linear_cross_entropy"}))
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def rounded(function, dtype, *args, **options):
    """So that the upstream gradient is rounded as ours was. A sum of gradients can magnify that."""
    return function(*args, **options).to(dtype)


@every_loss
@pytest.mark.sampled(
    when=lambda name, place: place != "cpp" or name in ("mse_loss", "cross_entropy")
)
def test_pytorchs_samples_in_every_dtype(name, place):
    op, count = opinfos(f"nn.functional.{name}")[0], 0
    for dtype in sorted(op.supported_dtypes(place.type), key=str):
        inexact = dtype.is_floating_point or dtype.is_complex
        for sample in op.reference_inputs(place, dtype, requires_grad=inexact):
            found, wanted = (
                outcome(getattr(F, name), sample),
                outcome(getattr(theirs, name), sample),
            )
            assert [(x.shape, x.dtype) for x in found] == [(x.shape, x.dtype) for x in wanted]
            # In a narrow dtype PyTorch rounds at every step, so its float64 is the fairer judge.
            judge = partial(rounded, getattr(theirs, name), wanted[0].dtype)
            for ours, exact in zip(found, outcome(judge, widened(sample)), strict=True):
                tolerance = tolerance_of(ours)
                exact = exact.to(ours.dtype)
                if name == "poisson_nll_loss" and ours.shape == sample.args[0].shape:
                    # A listed difference: at a count of 0, PyTorch's derivative in it is NaN.
                    listed = exact.isnan() & (sample.args[0] == 0) & ours.isfinite()
                    exact = torch.where(listed, ours, exact)
                assert_close(ours, exact, rtol=tolerance, atol=tolerance, equal_nan=True)
            count += 1
    assert count >= 12


@pytest.mark.parametrize(
    "name",
    [
        "l1_loss",
        "huber_loss",
        "soft_margin_loss",
        "poisson_nll_loss",
        "hinge_embedding_loss",
        "margin_ranking_loss",
        "triplet_margin_loss",
        "triplet_margin_with_distance_loss",
        "gaussian_nll_loss",
    ],
)
def test_pytorchs_error_inputs(name):
    cases = list(opinfos(f"nn.functional.{name}")[0].error_inputs("cpu"))
    assert cases
    for case in cases:
        with pytest.raises(case.error_type, match=case.error_regex):
            outcome(getattr(F, name), case.sample_input)


ones = torch.ones


@pytest.mark.parametrize(
    ("name", "arguments", "options"),
    [
        ("mse_loss", [ones(3), ones(4)], {}),
        ("mse_loss", [ones(3), ones(3)], {"weight": ones(1)}),
        ("mse_loss", [ones(3), 1.0], {}),
        ("mse_loss", [ones(3), ones(3)], {"reduction": "batchmean"}),
        ("smooth_l1_loss", [ones(3), ones(3)], {"beta": -1}),
        ("huber_loss", [ones(3), ones(3)], {"delta": 0}),
        ("binary_cross_entropy", [ones(3), ones(3).long()], {}),
        ("binary_cross_entropy_with_logits", [ones(3), ones(3, 1)], {}),
        ("binary_cross_entropy_with_logits", [ones(3), ones(3)], {"pos_weight": ones(2, 3)}),
        ("cross_entropy", [ones(2, 3), ones(3).long()], {}),
        ("cross_entropy", [ones(2, 3), ones(2).int()], {}),
        ("cross_entropy", [ones(2, 3), ones(2).long()], {"weight": ones(2)}),
        ("cross_entropy", [ones(2, 3), ones(2).long()], {"label_smoothing": 1.5}),
        ("cross_entropy", [ones(2, 3), ones(2, 3)], {"ignore_index": 0}),
        ("kl_div", [ones(3), ones(3).long()], {}),
        ("cosine_embedding_loss", [ones(2, 3), ones(2, 3), ones(2, 1)], {}),
        ("triplet_margin_loss", [ones(3)] * 3, {"margin": 0}),
        ("gaussian_nll_loss", [ones(3), ones(3), -1.0], {}),
        ("gaussian_nll_loss", [ones(3), ones(3), 1], {}),
        ("gaussian_nll_loss", [ones(3), ones(4), ones(3)], {}),
        ("gaussian_nll_loss", [ones(2, 3), ones(2, 3), ones(1, 1)], {}),
        ("gaussian_nll_loss", [ones(2, 0), ones(2, 0), -ones(2)], {"reduction": "sum"}),
        ("gaussian_nll_loss", [ones(3), ones(3), ones(3)], {"reduction": "batchmean"}),
        ("multilabel_soft_margin_loss", [ones(2, 3), ones(2, 3)], {"weight": ones(2)}),
        ("multilabel_soft_margin_loss", [ones(()), ones(())], {}),
        *(
            ("triplet_margin_with_distance_loss", inputs, {"distance_function": torch.sub} | more)
            for inputs, more in [
                ([ones(3)] * 3, {"margin": 0}),
                ([ones(3)] * 3, {"reduction": "batchmean"}),
                ([ones(3), ones(3), ones(1, 3)], {}),
                ([ones(1), ones(2), ones(3)], {}),
            ]
        ),
    ],
)
def test_more_errors_are_pytorchs_too(name, arguments, options):
    with pytest.raises(Exception) as expected:
        getattr(theirs, name)(*arguments, **options)
    with pytest.raises(expected.type) as found:
        getattr(F, name)(*arguments, **options)
    assert str(found.value) == str(expected.value)


def arguments_for(name):
    """Valid arguments, whose last is a target of zeros and ones."""
    x, y, z = torch.rand(3, 4, 3, generator=torch.Generator().manual_seed(0))
    special = {
        "cross_entropy": [x, y[:, 0].round().long()],
        "margin_ranking_loss": [x, y, z.round()],
        "cosine_embedding_loss": [x, y, z[:, 0].round()],
        "triplet_margin_loss": [x, y, z.round()],
        "triplet_margin_with_distance_loss": [x, y, z.round()],
        "gaussian_nll_loss": [x, y, z.round()],
    }
    return special.get(name, [x, y.round()])


def attempt(function, x, *rest, **options):
    """The value and gradient, or the type of the error; and the kinds of warning."""
    x = x.clone().requires_grad_()
    with warnings.catch_warnings(record=True, action="always") as caught:
        try:
            value = function(x, *rest, **options)
        except Exception as error:
            return type(error), None
    try:
        return (value, *torch.autograd.grad(value.sum(), x)), len(caught)
    except RuntimeError:  # PyTorch has a forward pass for some dtypes, and no backward
        return (value,), len(caught)


@every_loss
@pytest.mark.parametrize(
    "dtype", [torch.bool, torch.uint8, torch.int32, torch.int64, torch.float64, torch.bfloat16]
)
def test_labels_of_any_dtype_that_pytorch_takes(name, dtype):
    *inputs, target = arguments_for(name)
    found, wanted = (attempt(getattr(m, name), *inputs, target.to(dtype))[0] for m in (F, theirs))
    if isinstance(wanted, type):
        assert found is wanted
    else:
        plain = attempt(getattr(theirs, name), *inputs, target)[0]
        assert found[0].dtype == wanted[0].dtype
        assert_close((found[0], found[1]), (plain[0].to(found[0].dtype), plain[1]))


@every_loss
@pytest.mark.parametrize(
    "options",
    [{}, {"reduce": False}, {"size_average": False}, {"reduction": "elementwise_mean"}],
    ids=str,
)
def test_deprecated_options_and_their_warnings(name, options):
    found, wanted = (
        attempt(getattr(m, name), *arguments_for(name), **options) for m in (F, theirs)
    )
    if isinstance(wanted[0], type):
        assert found[0] is wanted[0] or "reduction" in options  # we take the old name everywhere
    else:
        assert_close(found, wanted)


def test_broadcasting_warns_at_the_callers_line():
    for loss in (F.mse_loss, F.l1_loss, F.smooth_l1_loss, F.huber_loss):
        with pytest.warns(UserWarning, match="Using a target size") as caught:
            loss(ones(3, 1), ones(3))
        assert [warning.filename for warning in caught] == [__file__]


@every_loss
def test_autocast_gives_float32_as_pytorchs_does(name):
    arguments = [x.bfloat16() if x.is_floating_point() else x for x in arguments_for(name)]
    with torch.autocast("cpu", torch.bfloat16):
        assert_close(getattr(F, name)(*arguments), getattr(theirs, name)(*arguments))


@every_loss
def test_signatures(name):
    def parameters(function):
        return [
            (p.name, p.kind, p.default) for p in inspect.signature(function).parameters.values()
        ]

    assert getattr(F, name) is not getattr(theirs, name)
    assert parameters(getattr(F, name)) == parameters(getattr(theirs, name))


MODULES = {
    "MSELoss": ("mse_loss", {}),
    "L1Loss": ("l1_loss", {}),
    "SmoothL1Loss": ("smooth_l1_loss", {"beta": 0.3}),
    "HuberLoss": ("huber_loss", {"delta": 0.3}),
    "BCELoss": ("binary_cross_entropy", {"weight": torch.rand(3)}),
    "BCEWithLogitsLoss": (
        "binary_cross_entropy_with_logits",
        {"weight": torch.rand(4, 1), "pos_weight": torch.rand(3)},
    ),
    "SoftMarginLoss": ("soft_margin_loss", {}),
    "CrossEntropyLoss": (
        "cross_entropy",
        {"weight": torch.rand(3), "ignore_index": 0, "label_smoothing": 0.1},
    ),
    "KLDivLoss": ("kl_div", {"log_target": True}),
    "PoissonNLLLoss": ("poisson_nll_loss", {"log_input": False, "full": True, "eps": 0.1}),
    "HingeEmbeddingLoss": ("hinge_embedding_loss", {"margin": 0.5}),
    "MarginRankingLoss": ("margin_ranking_loss", {"margin": 0.5}),
    "CosineEmbeddingLoss": ("cosine_embedding_loss", {"margin": 0.5}),
    "TripletMarginLoss": (
        "triplet_margin_loss",
        {"margin": 2.0, "p": 3.0, "eps": 0.1, "swap": True},
    ),
    "GaussianNLLLoss": ("gaussian_nll_loss", {"full": True, "eps": 0.1}),
    "MultiLabelSoftMarginLoss": ("multilabel_soft_margin_loss", {"weight": torch.rand(3)}),
    "TripletMarginWithDistanceLoss": (
        "triplet_margin_with_distance_loss",
        {"margin": 2.0, "swap": True, "distance_function": torch.nn.PairwiseDistance(3, 0.1)},
    ),
}


@pytest.mark.parametrize("name", sorted({*nn.DERIVED} - {"LinearCrossEntropyLoss"}))
def test_modules(name):
    function, options = MODULES[name]
    ours, original = (getattr(m, name)(reduction="sum", **options) for m in (nn, torch.nn))
    assert isinstance(ours, type(original)) and repr(ours) == repr(original)
    assert list(inspect.signature(ours.forward).parameters) == list(
        inspect.signature(original.forward).parameters
    )
    ours.load_state_dict(original.state_dict())
    original.load_state_dict(ours.state_dict())
    arguments = arguments_for(function)
    wanted = getattr(F, function)(*arguments, reduction="sum", **options)
    assert_close(wanted, original(*arguments))
    # The pickle names the public module, so that files outlive a move of the private one.
    assert type(ours).__module__ == "torchlemma.nn"
    for module in (ours, copy.deepcopy(ours), pickle.loads(pickle.dumps(ours))):
        assert type(module) is getattr(nn, name) and torch.equal(module(*arguments), wanted)


def test_every_other_name_is_pytorchs():
    for ours, original in [(F, theirs), (nn, torch.nn)]:
        for name in set(dir(original)) - {*ours.DERIVED, "functional"}:
            assert name.startswith("__") or getattr(ours, name) is getattr(original, name)
        assert not hasattr(ours, "no_such_name")
    assert nn.functional is F is torchlemma.functional


def test_every_way_to_import():
    python("""
        import torchlemma.nn.functional as A
        from torchlemma.nn.functional import mse_loss, relu
        from torchlemma.nn import functional as B, Linear, init
        from torchlemma.nn.utils.rnn import pad_sequence
        from torchlemma.nn import *
        import torch, torchlemma.functional as C
        assert A is B is C is functional
        assert mse_loss is C.mse_loss and relu is torch.nn.functional.relu
        assert MSELoss is not torch.nn.MSELoss and Conv2d is torch.nn.Conv2d
        assert torch.nn.functional.mse_loss is not mse_loss
        assert torch.nn.utils.__name__ == "torch.nn.utils"
    """)


def test_a_subclass_keeps_its_own_rules():
    class Tagged(torch.Tensor):
        pass

    assert type(F.mse_loss(ones(3).as_subclass(Tagged), ones(3))) is Tagged


def train(nn, compiled=False):
    torch.manual_seed(0)
    points = torch.randn(256, 2)
    classes = (points[:, 1].atan2(points[:, 0]) + points.norm(dim=1)).remainder(3).long()
    model = nn.Sequential(nn.Linear(2, 32), nn.GELU(), nn.Linear(32, 5))
    optimizer, curve = torch.optim.SGD(model.parameters(), lr=0.2, momentum=0.5), []
    criterion = nn.CrossEntropyLoss(weight=torch.tensor([1.0, 2.0, 0.5]), label_smoothing=0.05)

    def loss():
        logits, side, radius = model(points).split([3, 1, 1], 1)
        total = criterion(logits, classes) + nn.functional.huber_loss(
            radius[:, 0], points.norm(dim=1)
        )
        return total + nn.functional.binary_cross_entropy_with_logits(
            side, (points[:, :1] > 0).float()
        )

    step = torch.compile(loss, fullgraph=True, backend="aot_eager") if compiled else loss
    for _ in range(150):
        optimizer.zero_grad()
        curve.append(step())
        curve[-1].backward()
        optimizer.step()
    return torch.stack(curve).detach()


@pytest.mark.parametrize("compiled", [False, True])
def test_a_training_run_follows_pytorchs_curve(compiled):
    torch.compiler.reset()
    wanted = train(torch.nn)
    assert wanted[-1] < 0.6 * wanted[0]
    assert_close(train(nn, compiled), wanted, rtol=1e-4, atol=0)
