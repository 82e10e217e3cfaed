"""The drop-in `linear_cross_entropy` and its module, against PyTorch's."""

import copy
import inspect
import math
import pickle
import warnings
from functools import partial

import pytest
import torch
import torch.nn.functional as F
from helpers import python, with_gradients
from opinfo import opinfos, outcome, tolerance_of, widened
from torch.testing import assert_close

import torchlemma
from torchlemma._ops.losses import linear

pytestmark = [
    pytest.mark.topic("heads"),
    pytest.mark.skipif(not hasattr(F, "linear_cross_entropy"), reason="this PyTorch lacks it"),
    pytest.mark.filterwarnings("ignore::UserWarning"),
]
TARGET = torch.tensor([3, -100, 0, 4, 4, -100])


@pytest.fixture(params=["at once", "swept"])
def ours(request, monkeypatch):
    if request.param == "swept":
        monkeypatch.setattr(linear, "_WORTH_A_SWEEP", 0)
    with torchlemma.use_backend("torch"):  # the kernels have tests of their own
        yield torchlemma.functional.linear_cross_entropy


def sample():
    generator = torch.Generator().manual_seed(0)
    return [torch.randn(shape, generator=generator) for shape in [(6, 3), (5, 3), 5]]


def test_the_signature_is_pytorchs():
    def described(function):
        return [
            (p.name, p.kind, p.default) for p in inspect.signature(function).parameters.values()
        ]

    assert described(linear.linear_cross_entropy) == described(F.linear_cross_entropy)


@pytest.mark.parametrize("variant", range(3))
@pytest.mark.parametrize("dtype", [torch.float32, torch.float64, torch.bfloat16, torch.float16])
@pytest.mark.sampled(when=lambda variant, dtype: (variant, dtype) == (0, torch.bfloat16))
def test_pytorchs_samples(ours, variant, dtype):
    op, count = opinfos("nn.functional.linear_cross_entropy")[variant], 0
    for given in op.sample_inputs("cpu", dtype, requires_grad=True):
        found = outcome(ours, given)
        wanted = outcome(F.linear_cross_entropy, given)
        assert [(x.shape, x.dtype) for x in found] == [(x.shape, x.dtype) for x in wanted]
        wide = widened(given)
        wide.kwargs.pop("options", None)
        for a, b in zip(found, outcome(F.linear_cross_entropy, wide), strict=True):
            # Gradients are sums that cancel, and are judged by their largest entry.
            scale = max([1.0, *b.detach().nan_to_num().abs().flatten().tolist()])
            tolerance = tolerance_of(a)
            assert_close(a, b.to(dtype), rtol=tolerance, atol=scale * tolerance, equal_nan=True)
        count += 1
    assert count >= 12


@pytest.mark.parametrize("reduction", ["none", "sum", "mean"])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"label_smoothing": 0.2},
        {"weight": torch.tensor([1.0, 2, 3, 0, -4])},
        {"weight": torch.tensor([1.0, 2, 3, 4, 5]), "label_smoothing": 0.2},
        {"target": 0 * TARGET + 2, "ignore_index": 2},
        {"target": TARGET.clamp(min=1).byte(), "ignore_index": 4},
    ],
)
def test_options_and_a_mean_of_nothing(ours, options, reduction):
    def call(function, x, w, b):
        return function(x, w, **{"target": TARGET, **options}, linear_bias=b, reduction=reduction)

    found, wanted = (
        with_gradients(partial(call, f), *sample()) for f in (ours, F.linear_cross_entropy)
    )
    assert_close(found, wanted, equal_nan=True)


@pytest.mark.parametrize(
    "options",
    [
        {"input": torch.ones(2, 3, 3)},
        {"input": torch.ones(6, 4)},
        {"input": torch.ones(6, 3).double()},
        {"input": torch.ones(6, 3).half()},
        {"linear_weight": torch.ones(3)},
        {"linear_bias": torch.ones(1)},
        {"target": TARGET[1:]},
        {"target": TARGET + 1},
        {"target": TARGET.int()},
        {"target": TARGET.float()},
        {"target": torch.ones(6, 5), "ignore_index": 0},
        {"weight": torch.ones(4)},
        {"weight": torch.ones(5).double()},
        {"reduction": "batchmean"},
        {"label_smoothing": 1.5},
    ],
)
def test_errors_are_pytorchs(ours, options):
    x, w, _ = sample()
    given = {"input": x, "linear_weight": w, "target": TARGET, **options}
    with pytest.raises(Exception) as expected:
        F.linear_cross_entropy(**given)
    with pytest.raises(expected.type) as found:
        ours(**given)
    assert str(found.value).startswith(str(expected.value))


def test_logits_that_bfloat16_cannot_hold(ours):
    x, w, target = torch.ones(1, 2), torch.tensor([[256.0, 1], [256, 0]]), torch.tensor([0])
    exact = torch.tensor(math.log1p(math.exp(-1)))
    assert_close(ours(x.bfloat16(), w.bfloat16(), target), exact.bfloat16())
    with torch.autocast("cpu", torch.bfloat16):
        assert F.linear_cross_entropy(x, w, target).dtype == torch.float32
        assert_close(ours(x, w, target), exact)
        assert_close(ours(x.bfloat16(), w, torch.eye(1, 2)), exact)


def test_a_large_call_makes_one_chunk_of_logits_at_a_time():
    x, w, target = torch.ones(4096, 2), torch.ones(1024, 2), torch.zeros(4096, dtype=torch.long)
    options = torch.nn.LinearCrossEntropyOptions(batch_chunk_size=256)
    with torch.profiler.profile(profile_memory=True, acc_events=True) as profile:
        with_gradients(partial(linear.linear_cross_entropy, target=target, options=options), x, w)
    assert max(event.self_cpu_memory_usage for event in profile.events()) == 256 * 1024 * 4


@pytest.mark.exhaustive
def test_compiled_for_any_number_of_samples():
    (x, w, b), weight = sample(), torch.arange(1.0, 6)
    torch.compiler.reset()
    options = {"fullgraph": True, "dynamic": True, "backend": "aot_eager"}
    functions = torch.compile(linear.linear_cross_entropy, **options), F.linear_cross_entropy
    for count in (6, 4):
        given = {"target": TARGET[:count].clone(), "linear_bias": b, "weight": weight}
        with torch._dynamo.config.patch(error_on_recompile=True):
            assert_close(
                *(with_gradients(partial(f, **given), x[:count].clone(), w) for f in functions)
            )


@pytest.mark.parametrize("out_features", [(), (2,)])
def test_the_module(out_features):
    options = {"out_features": out_features, "bias": True, "label_smoothing": 0.1}
    theirs = torch.nn.LinearCrossEntropyLoss(3, 5, **options)
    module = torchlemma.nn.LinearCrossEntropyLoss(3, 5, **options)
    assert isinstance(torch.nn.LinearCrossEntropyLoss(3, 5), type(module))  # as in release 0.1.0
    module.load_state_dict(theirs.state_dict())
    inputs = sample()[0], torch.stack([TARGET] * 2, 1) if out_features else TARGET
    with warnings.catch_warnings(action="ignore"):  # TorchScript is deprecated
        traced = torch.jit.trace(module, inputs)
    for twin in (module, copy.deepcopy(module), pickle.loads(pickle.dumps(module)), traced):
        assert_close(twin(*inputs), theirs(*inputs))
    assert isinstance(module, type(theirs)) and repr(module) == repr(theirs)


@pytest.mark.exhaustive
def test_a_pytorch_without_it_still_imports():
    code = """
        import torch
        del torch.nn.functional.linear_cross_entropy, torch.nn.LinearCrossEntropyLoss
        import torchlemma
        assert not hasattr(torchlemma.functional, "linear_cross_entropy")
        assert not hasattr(torchlemma.nn, "LinearCrossEntropyLoss")
        print(f"{torchlemma.linear_cross_entropy([0.0], [[1.0], [2.0]], 0):.4f}")
    """
    assert python(code).stdout == "0.6931\n"


def test_with_options_autocast_rounds_nothing_and_sparse_input_is_pytorchs():
    (hidden, weight, _), options = sample(), torch.nn.LinearCrossEntropyOptions()
    head = partial(torchlemma.functional.linear_cross_entropy, target=TARGET)
    wanted = F.linear_cross_entropy(hidden, weight, TARGET)
    with torch.autocast("cpu"):
        assert_close(head(hidden, weight, options=options), wanted)
    assert_close(head(hidden.to_sparse(), weight), wanted)


def test_a_saved_program_loads_once_the_library_is_imported(tmp_path):
    class Module(torch.nn.Module):
        def forward(self, hidden, weight):
            hidden = torchlemma.softmax(hidden, -1)
            return torchlemma.functional.linear_cross_entropy(hidden, weight, TARGET)

    inputs = (*sample()[:2],)
    torch.export.save(torch.export.export(Module(), inputs), tmp_path / "head.pt2")
    code = """
        import torch, torchlemma
        program = torch.export.load("head.pt2")
        print(program.module()(*program.example_inputs[0]).item())
    """
    found = float(python(code, cwd=tmp_path).stdout)
    assert found == pytest.approx(Module()(*inputs).item(), rel=1e-6)
