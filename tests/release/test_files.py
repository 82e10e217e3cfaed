"""Files that release 0.1.0 wrote still load, and give the right answers."""

import gzip
import io
import json
import pickle
import pkgutil
from pathlib import Path

import pytest
import torch
from mpmath import mp
from torch.testing import assert_close

import torchlemma
from torchlemma.derive import Report, TorchFunction


def read(name):
    return gzip.decompress((Path(__file__).parent / "fixtures" / f"{name}.gz").read_bytes())


def number(*values):
    return torch.tensor(values, dtype=torch.float64)


FUNCTIONS = pickle.loads(read("functions.pickle"))
DISTRIBUTIONS = pickle.loads(read("distributions.pickle"))


@pytest.mark.parametrize("path", FUNCTIONS)
def test_a_pickled_function_is_the_public_one(path):
    module, _, name = path.rpartition(".")
    assert pickle.loads(FUNCTIONS[path]) is pkgutil.resolve_name(f"{module}:{name}")


def test_a_pickled_function_computes():
    p, q = number(0.5, -1, 2), number(1, 0.25, -3)
    kl = pickle.loads(FUNCTIONS["torchlemma.kl_divergence"])
    exact = (p.softmax(0) * (p.log_softmax(0) - q.log_softmax(0))).sum()
    with pickle.loads(FUNCTIONS["torchlemma.use_backend"])("torch"):
        assert_close(kl(p, q, space="logits"), exact, rtol=1e-14, atol=0)


def test_a_loss_module_and_its_state():
    logits, labels = number([0.5, -1, 2], [1, 0.25, -3], [4, 4, 0]), torch.tensor([2, 1, 0])
    options = {"ignore_index": 1, "label_smoothing": 0.125}
    exact = torch.nn.functional.cross_entropy(logits, labels, number(0.5, 1, 2), **options)
    loaded = torch.load(io.BytesIO(read("loss.pt")), weights_only=False)
    fresh = torchlemma.nn.CrossEntropyLoss(number(1, 1, 1), **options)
    fresh.load_state_dict(torch.load(io.BytesIO(read("state_dict.pt"))))
    for loss in (loaded, fresh):
        assert type(loss) is torchlemma.nn.CrossEntropyLoss
        assert_close(loss(logits, labels), exact, rtol=1e-14, atol=0)


D = torch.distributions
_NORMAL = D.Normal(number(0.5, -1), number(2, 0.25))
PEERS = {
    "Normal": _NORMAL,
    "LogNormal": D.LogNormal(number(0.5, -1), number(2, 0.25)),
    "Gamma": D.Gamma(number(3, 0.5), number(2, 0.25)),
    "Bernoulli": D.Bernoulli(logits=number(0.5, -1)),
    "Binomial": D.Binomial(7, probs=number(0.25, 0.5)),
    "Categorical": D.Categorical(logits=number(0.5, -1, 2)),
    "Chi2": D.Chi2(number(3, 5)),
    "Independent": D.Independent(_NORMAL, 1),
}


@pytest.mark.parametrize("name", DISTRIBUTIONS)
def test_a_pickled_distribution(name):
    loaded, peer, value = pickle.loads(DISTRIBUTIONS[name]), PEERS[name], number(1, 1)
    assert type(loaded) is getattr(torchlemma.distributions, name)
    assert_close(loaded.log_prob(value), peer.log_prob(value), rtol=1e-13, atol=0)
    assert_close(loaded.entropy(), peer.entropy(), rtol=1e-13, atol=0)
    assert loaded.sample((3,)).shape == peer.sample((3,)).shape


def _sharp(x, sharpness=2):
    return mp.log1p(mp.exp(sharpness * x)) / sharpness


# The definition, and points on each of its branches. `pooled` takes a point as one row.
FORMULAS = {
    "log_cosh": (lambda x: mp.log(mp.cosh(x)), [[-800], [-3], [1e-9], [0.125], [2], [30], [800]]),
    "hypot": (lambda y, x: mp.hypot(x, y), [[3, -4], [1e-3, 2], [-1e200, 1e200]]),
    "pooled": (lambda *x: mp.log(sum(map(mp.exp, x))), [[0.5, -1, 2], [900, 901, 880]]),
    "sharp": (_sharp, [[-100], [-1], [0.25], [500]]),
}


def check_against_mpmath(name, function, definition):
    for point in FORMULAS[name][1]:
        x = number(*point).requires_grad_()
        value = function(x) if name == "pooled" else function(*x)
        (gradient,) = torch.autograd.grad(value, x, create_graph=True)
        hessian = torch.stack([torch.autograd.grad(g, x, retain_graph=True)[0] for g in gradient])
        units = torch.eye(len(point), dtype=torch.int64)

        def exact(orders, point=point):
            with mp.workdps(300):
                return float(mp.diff(definition, point, orders.tolist()))

        assert_close(value.item(), exact(0 * units[0]), rtol=1e-14, atol=0)
        assert_close(gradient, number(*map(exact, units)), rtol=1e-13, atol=0)
        second = number(*([exact(a + b) for a in units] for b in units))
        assert_close(hessian, second, rtol=1e-9, atol=1e-14)


@pytest.mark.parametrize("name", FORMULAS)
@pytest.mark.parametrize("backend", ["cpp", "torch"])
def test_a_pickled_formula(name, backend):
    function = pickle.loads(read(f"{name}.pickle"))
    assert type(function) is TorchFunction
    with torchlemma.use_backend(backend):
        for each in (function, pickle.loads(pickle.dumps(function))):
            check_against_mpmath(name, each, FORMULAS[name][0])


def test_a_pickled_formula_keeps_its_setting_and_names():
    sharp = pickle.loads(read("sharp.pickle"))
    check_against_mpmath("sharp", lambda x: sharp(sharpness=0.5, x=x), lambda x: _sharp(x, 0.5))
    assert repr(pickle.loads(read("hypot.pickle"))).startswith("<TorchFunction (y, x): ")


@pytest.mark.parametrize("name", FORMULAS)
def test_a_pickled_report(name):
    report = pickle.loads(read(f"{name}.pickle")).report
    assert type(report) is Report and report.ok
    assert {each.dtype for each in report.errors} == {"float32", "float64"}
    assert all(each.worst <= each.budget and each.worst_input for each in report.errors)
    assert "$$" in report.steps()._repr_markdown_()
    # It may come to print more, but not less.
    printed = iter(str(report).splitlines())
    for line in json.loads(read("printed.json"))[name].splitlines():
        assert any(now.startswith(line) for now in printed), line


def test_a_pickled_audit():
    report = pickle.loads(read("audit.pickle"))
    assert type(report) is Report and not report.ok
    assert "log(cosh(x)): NOT within 16 eps" in str(report) and "<= x <=" in str(report)


# A module that 0.1.0 saved from a formula with a setting raises in backward, so none is kept.
@pytest.mark.parametrize("name", ["log_cosh", "hypot", "pooled"])
def test_a_saved_formula_module(name):
    exec(compile(read(f"{name}.py"), f"{name}.py", "exec"), names := {"__name__": name})
    check_against_mpmath(name, names[name], FORMULAS[name][0])


@pytest.mark.parametrize("name", FORMULAS)
def test_a_pickled_formula_can_be_saved(name, tmp_path):
    pickle.loads(read(f"{name}.pickle")).save(path := tmp_path / f"{name}.py")
    exec(compile(path.read_text("utf-8"), path, "exec"), names := {"__name__": name})
    check_against_mpmath(name, names[name], FORMULAS[name][0])
