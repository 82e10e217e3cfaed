"""Release 0.1.0 handed out PyTorch's own objects under these names. What worked then still does."""

import abc
import io
import pickle

import pytest
import torch
from torch.testing import assert_close

import torchlemma

FUNCTIONS = {
    "GaussianNLLLoss": "gaussian_nll_loss",
    "MultiLabelSoftMarginLoss": "multilabel_soft_margin_loss",
    "TripletMarginWithDistanceLoss": "triplet_margin_with_distance_loss",
}
pytestmark = [
    pytest.mark.filterwarnings("ignore::DeprecationWarning"),  # TorchScript is
    pytest.mark.filterwarnings("ignore::torch.jit.TracerWarning"),
]
every = pytest.mark.parametrize("name", FUNCTIONS)


def sample(seed):
    return tuple(torch.rand(3, 4, 5, generator=torch.Generator().manual_seed(seed)))


def squared(u, v):
    return (u - v).square().sum(-1)


class OfTwo(torch.nn.Module):
    def __init__(self, loss):
        super().__init__()
        self.loss = loss

    def forward(self, x, y, z):
        return self.loss(x, y * z)


class OfThree(OfTwo):
    def forward(self, x, y, z):
        return self.loss(x, y, z)


def model(nn, name, kind):
    """A model that holds the loss's module, or its function."""
    options = {"distance_function": squared} if kind == "own distance" else {}
    loss = (
        getattr(nn.functional, FUNCTIONS[name])
        if kind == "function"
        else getattr(nn, name)(**options)
    )
    return (OfTwo if name == "MultiLabelSoftMarginLoss" else OfThree)(loss)


def reloaded(script):
    torch.jit.save(script, file := io.BytesIO())
    return torch.jit.load(io.BytesIO(file.getvalue()))


WAYS = {
    "script": lambda model: reloaded(torch.jit.script(model)),
    "trace": lambda model: reloaded(torch.jit.trace(model, sample(0))),
    "fx": torch.fx.symbolic_trace,
    "pickle": lambda model: pickle.loads(pickle.dumps(model)),
}
MODELS = [(name, kind) for name in FUNCTIONS for kind in ("module", "function")]
MODELS += [("TripletMarginWithDistanceLoss", "own distance")]


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize(("name", "kind"), MODELS)
def test_it_can_be_recorded_wherever_pytorchs_can(name, kind, way):
    try:
        theirs = WAYS[way](model(torch.nn, name, kind))
    except (torch.jit.frontend.FrontendError, RuntimeError):
        assert way == "script" and name != "MultiLabelSoftMarginLoss"
        pytest.skip("TorchScript refuses PyTorch's own")
    assert_close(WAYS[way](model(torchlemma.nn, name, kind))(*sample(1)), theirs(*sample(1)))


def test_a_scripted_function_may_call_it():
    def loss(x, y):
        return torchlemma.functional.multilabel_soft_margin_loss(x, y, reduction="sum")

    x, y, _ = sample(0)
    wanted = torch.nn.functional.multilabel_soft_margin_loss(x, y, reduction="sum")
    assert_close(torch.jit.script(loss)(x, y), wanted)


@every
def test_isinstance_holds_both_ways(name):
    ours, theirs = getattr(torchlemma.nn, name), getattr(torch.nn, name)

    class OfOurs(ours, abc.ABC):
        pass

    class OfTheirs(theirs):
        pass

    for kind in (ours, theirs, OfOurs, OfTheirs):
        assert all(isinstance(kind(), x) and issubclass(kind, x) for x in (ours, theirs))
        assert isinstance(kind(), OfOurs) == (kind is OfOurs)
    assert not isinstance(torch.nn.MSELoss(), ours)


@pytest.mark.parametrize("name", ["Softplus", "LogSigmoid", "NLLLoss", "CTCLoss"])
def test_the_others_are_still_pytorchs(name):
    assert getattr(torchlemma.nn, name) is getattr(torch.nn, name)


def test_a_gaussian_target_may_be_a_number():
    x, var, _ = sample(0)
    for arguments in [(x, 1.5, var), (x, 0, 1.0)]:
        wanted = torch.nn.functional.gaussian_nll_loss(*arguments)
        assert_close(torchlemma.functional.gaussian_nll_loss(*arguments), wanted)
