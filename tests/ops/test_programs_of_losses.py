"""What programs do with PyTorch's losses, though its manual does not promise it."""

from contextlib import nullcontext
from functools import partial

import pytest
import torch
import torch.nn.functional as theirs
from helpers import with_gradients
from operators import OPERATORS
from torch.testing import assert_close

import torchlemma
import torchlemma.distributions as D
import torchlemma.functional as F
from torchlemma.runtime.operator import load


@pytest.mark.parametrize("reduction", ["none", "mean"])
def test_a_teacher_may_have_run_under_inference_mode(reduction, place):
    x, y = torch.randn(2, 3, 7, generator=torch.Generator().manual_seed(0)).to(place)
    with torch.inference_mode():
        made = y.clone()
    for loss in (
        lambda x, y: F.l1_loss(x, y, reduction=reduction),
        lambda x, y: torchlemma.kl_divergence(y[0], x, space="logits", reduction=reduction),
        lambda x, y: D.Normal(x, 1.0).log_prob(y),
    ):
        wanted = with_gradients(lambda x, loss=loss: loss(x, y), x)
        for _ in range(2):
            assert_close(with_gradients(lambda x, loss=loss: loss(x, made), x), wanted)


@pytest.mark.parametrize(("rows", "reduction"), [(3, "none"), (3, "mean"), (70_000, "mean")])
@pytest.mark.parametrize("context", [nullcontext, torch.autograd.graph.save_on_cpu])
def test_logits_may_change_in_place_before_backward(rows, reduction, context):
    def loss(module, x):
        logits = x + 0
        with context():
            value = module.cross_entropy(logits, torch.arange(rows) % 4, reduction=reduction)
        logits.mul_(3)
        return value

    x = torch.randn(rows, 4, generator=torch.Generator().manual_seed(0))
    assert_close(*(with_gradients(partial(loss, module), x) for module in (F, theirs)))


def test_so_they_may_when_compiled():
    def loss(module, x):
        logits = x + 0
        return module.cross_entropy(logits, torch.tensor([1])) + logits.mul_(3).sum()

    torch.compiler.reset()
    compiled, x = torch.compile(loss, backend="aot_eager", fullgraph=True), torch.tensor([[0.0, 3]])
    assert_close(with_gradients(partial(compiled, F), x), with_gradients(partial(loss, theirs), x))


def test_a_large_input_is_not_copied_and_its_change_is_refused():
    logits = torch.zeros(70_000, 4, requires_grad=True) + 0
    loss = F.cross_entropy(logits, torch.zeros(70_000, dtype=torch.int64), reduction="none").sum()
    logits.add_(1)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()


def test_one_kernel_serves_batches_with_and_without_padding():
    x, operator = torch.zeros(2, 3), load("classification.cross_entropy_of_class")
    with torchlemma.use_backend("cpp"):
        with_gradients(lambda x: F.cross_entropy(x, torch.tensor([0, 1])), x)
        built = len(operator.kernels)
        with_gradients(lambda x: F.cross_entropy(x, torch.tensor([0, -100])), x)
    assert all(v.masked for v in operator.kernels if v.early) and len(operator.kernels) == built


@pytest.mark.parametrize("dtype", [torch.int8, torch.int16, torch.int32, torch.int64])
def test_an_integer_is_rounded_once(dtype, place):
    y = torch.tensor([torch.iinfo(dtype).max // 2 + 64], dtype=dtype, device=place)
    assert F.mse_loss(y.double(), y) == 0 == F.l1_loss(y, y.double())


def test_a_large_sum_does_not_depend_on_the_threads():
    x = torch.randn(300_000, 4, generator=torch.Generator().manual_seed(0))
    classes = (torch.arange(len(x)) % 4).masked_fill(torch.arange(len(x)) % 3 == 0, -100)
    found, before = set(), torch.get_num_threads()
    try:
        for threads in (1, 2, 3, 5):
            torch.set_num_threads(threads)
            losses = [F.cross_entropy(x, classes, weight) for weight in (None, x[0].abs())]
            losses.append(F.mse_loss(x, -x, weight=x.abs()))
            losses.append(torchlemma.log_ratio(x, -x, 0, space="logits", reduction="mean"))
            found.add(tuple(map(float, losses)))
    finally:
        torch.set_num_threads(before)
    assert len(found) == 1
    assert_close(losses[1], theirs.cross_entropy(x.double(), classes, x[0].abs().double()).float())


@pytest.fixture
def flushing():
    if not torch.set_flush_denormal(False):
        pytest.skip("this processor cannot flush subnormal numbers")
    yield lambda: torch.set_flush_denormal(True)
    torch.set_flush_denormal(False)


def test_the_clamp_of_bce_with_subnormals_flushed(flushing, place):
    flushing()
    p, y = torch.tensor([[0.0, 0], [1, 0]], device=place)
    assert F.binary_cross_entropy(p, y, reduction="none").tolist() == [100, 0]


@pytest.mark.parametrize("op", OPERATORS, ids=repr)
def test_what_is_finite_stays_so_with_subnormals_flushed(op, flushing, place):
    inputs = [x.where(~(x.abs() < 2**-126), 0).to(place) for x in op.hard(torch.float32)]
    usual = with_gradients(op.function, *inputs)
    flushing()
    for before, after in zip(usual, with_gradients(op.function, *inputs), strict=True):
        assert after[before.isfinite()].isfinite().all()
