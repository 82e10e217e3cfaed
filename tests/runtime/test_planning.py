"""A call that repeats an earlier one skips its checks, and must still do all that it did."""

import math
import warnings
from functools import partial

import pytest
import torch
import torch.nn.functional as theirs
from helpers import with_gradients
from torch.testing import assert_close
from torch.utils.checkpoint import checkpoint

import torchlemma
import torchlemma.functional as F
from torchlemma.runtime import entry
from torchlemma.runtime.backends import fused


def sample(*shape, dtype=torch.float32):
    return torch.randn(shape, generator=torch.Generator().manual_seed(0)).to(dtype)


def calls_of(monkeypatch, module, name):
    calls, function = [], getattr(module, name)
    monkeypatch.setattr(module, name, lambda *args: calls.append(args) or function(*args))
    return calls


@pytest.fixture
def plans(monkeypatch):
    return calls_of(monkeypatch, entry, "Plan")


def test_a_kind_of_call_is_planned_once(plans):
    x, y = sample(2, 3, 17)
    for a, b in [(x, y), (y, x), (2 * x, y)]:
        assert_close(F.huber_loss(a, b, delta=0.3), theirs.huber_loss(a, b, delta=0.3))
    assert len(plans) == 1
    for a, delta in [(x, 0.4), (x.double(), 0.3), (x.T.contiguous().T, 0.3)]:
        assert_close(F.huber_loss(a, y, delta=delta), theirs.huber_loss(a, y, delta=delta))
    assert len(plans) == 4


@pytest.mark.parametrize("rows", [7, 300])
@pytest.mark.parametrize("ignored", [-100, 0])
def test_one_plan_serves_any_number_of_ignored_targets(rows, ignored, plans):
    x = sample(rows, 23)
    for count in (1, 5, 2, rows - 1):
        classes = (1 + torch.arange(rows) % 22).index_fill(0, torch.arange(count), ignored)
        losses = [
            partial(m.cross_entropy, target=classes, ignore_index=ignored) for m in (F, theirs)
        ]
        assert_close(*(with_gradients(loss, x) for loss in losses))
    assert len(plans) == 1
    assert F.cross_entropy(x, classes.fill_(ignored), ignore_index=ignored).isnan()
    classes[-1] = 23
    with pytest.raises(IndexError, match="Target 23"):
        with_gradients(losses[0], x)


def test_and_any_mask(plans):
    x = sample(4, 29)
    for mask in torch.tensor([[1, 0, 1, 1], [0, 0, 0, 0], [0, 1, 0, 0]]).bool():
        each = torch.distributions.Categorical(logits=x).entropy()[mask]
        found = torchlemma.entropy(x, space="logits", mask=mask, reduction="mean")
        assert_close(found, each.sum() / max(len(each), 1))
    assert len(plans) == 1


def test_slices_of_one_tensor_share_a_layout(monkeypatch):
    layouts = calls_of(monkeypatch, fused, "describe")
    for x in sample(5, 31, 3):
        assert_close(torchlemma.var(x, 0), x.var(0))
    assert len(layouts) == 1


def test_a_repeated_launch_still_looks_at_the_memory():
    x, y = sample(2, 37).clone().unbind()
    x = x.clone()
    for _ in range(2):
        F.mse_loss(x, y)
    assert_close(F.mse_loss(torch._neg_view(x), y), theirs.mse_loss(-x, y))
    assert_close(F.mse_loss(torch._efficientzerotensor(37), y), y.square().mean())
    y.untyped_storage().resize_(4 * 73)  # it begins at entry 37
    with pytest.raises(RuntimeError, match="storage"):
        F.mse_loss(x, y)


def test_a_nan_that_was_the_weights_excuses_no_later_one():
    p, q = sample(2, 41).sigmoid()
    assert F.binary_cross_entropy(p, q, torch.full((41,), math.nan)).isnan()
    with pytest.raises(RuntimeError, match="between 0 and 1"):
        F.binary_cross_entropy(p + 2, q, torch.ones(41))


def test_the_ignored_index_may_be_a_tensor():
    call = sample(4, 3), torch.tensor([0, 1, 2, 0]), None, None, torch.tensor(0)
    assert_close(F.cross_entropy(*call), theirs.cross_entropy(*call))


def test_a_checkpoint_recomputes_what_it_computed():
    p, q = sample(2, 2, 4, 43)
    q[0, 0, 0] = math.inf

    def loss(p, q):
        return torchlemma.kl_divergence(p, q, space="logits").square().sum()

    chunks = zip(p, q.requires_grad_(), strict=True)
    (found,) = torch.autograd.grad(
        sum(checkpoint(loss, *c, use_reentrant=False) for c in chunks), q
    )
    assert_close(found, with_gradients(loss, p, q.detach())[2], equal_nan=True)


def test_ties_are_settled_each_time():
    for x in (torch.arange(40.0), torch.arange(40.0) % 2, torch.full((40,), math.nan)):
        assert torch.equal(
            torchlemma.topk(x, 3).indices, x.argsort(stable=True, descending=True)[:3]
        )
        assert torchlemma.kthvalue(x, 3).indices == x.argsort(stable=True)[2]


def test_one_tensor_given_twice_leaves_no_plan():
    x, y = sample(2, 19)
    assert F.mse_loss(x, x) == 0
    assert_close(F.mse_loss(x, y), theirs.mse_loss(x, y))


def test_a_number_in_a_tensor_is_read_each_time():
    x = torch.zeros(4)
    found = [torchlemma.entropy(x, space="logits", base=torch.tensor(b)) for b in (2.0, 4.0)]
    assert_close(found, [torch.tensor(2.0), torch.tensor(1.0)])


def test_values_are_checked_each_time():
    x, classes = sample(3, 5), torch.tensor([0, 1, 2])
    for _ in range(2):
        F.cross_entropy(x, classes), torchlemma.entropy(x.abs(), space="probs")
    with pytest.raises(IndexError, match="Target 5"):
        F.cross_entropy(x, classes + 3)
    with pytest.raises(ValueError, match="negative"):
        torchlemma.entropy(x, space="probs")
    classes[1] = -100
    assert_close(F.cross_entropy(x, classes), theirs.cross_entropy(x, classes))


@pytest.mark.parametrize(
    "call",
    [
        lambda x: F.kl_div(x, x.exp()),
        lambda x: torchlemma.var(x[:1]),
        lambda x: F.l1_loss(x, -x, reduce=False),
    ],
)
def test_a_warning_is_given_each_time(call):
    with warnings.catch_warnings(record=True, action="always") as caught:
        for _ in range(3):
            call(sample(4))
    assert [warning.filename for warning in caught].count(caught[0].filename) == len(caught) == 3


class TestAGradientWrittenDuringForward:
    x, classes = sample(6, 40), torch.tensor([0, 1, -100, 3, 39, -100])

    def loss(self, x, module=F):
        return module.cross_entropy(x, self.classes)

    def wanted(self, upstream=1.0):
        loss = lambda x: self.loss(x, theirs)  # noqa: E731
        return with_gradients(loss, self.x, upstream=torch.tensor(upstream))[1]

    @pytest.mark.parametrize("upstream", [1.0, -2.5, 0.0])
    def test_is_scaled_and_can_be_asked_for_twice(self, upstream):
        x = self.x.clone().requires_grad_()
        loss = self.loss(x)
        for _ in range(2):
            (found,) = torch.autograd.grad(loss, x, torch.tensor(upstream), retain_graph=True)
            assert_close(found, self.wanted(upstream))
            found.fill_(7)

    @pytest.mark.parametrize("upstream", [math.nan, math.inf])
    def test_stays_zero_in_a_row_that_is_left_out(self, upstream):
        x = self.x.clone()
        x[2] = math.nan
        value, found = with_gradients(self.loss, x, upstream=torch.tensor(upstream))
        assert_close(value, self.loss(self.x, theirs))
        assert not found[[2, 5]].any() and not found[0].isfinite().any()

    def test_lets_the_input_change_before_the_first_backward_only(self):
        leaf = self.x.clone().requires_grad_()
        loss = self.loss(x := leaf * 1)
        x.mul_(3)
        assert_close(torch.autograd.grad(loss, leaf, retain_graph=True)[0], self.wanted())
        with pytest.raises(RuntimeError, match="inplace"):
            torch.autograd.grad(loss, leaf)

    def test_is_not_held_under_a_checkpoint(self):
        x = self.x.clone().requires_grad_()
        assert hasattr(self.loss(x).grad_fn, "gradients")
        loss = checkpoint(self.loss, x, use_reentrant=False)
        assert not hasattr(loss.grad_fn, "gradients")
        assert_close(torch.autograd.grad(loss, x)[0], self.wanted())

    def test_does_not_underflow_in_float16_before_a_scaler_scales_it(self):
        x = torch.full((2**14,), 2.0**-13, dtype=torch.float16, requires_grad=True)
        (F.mse_loss(x, torch.zeros_like(x)).float() * 2**15).backward()
        assert (x.grad == 2.0**-11).all()


def test_a_categorical_keeps_its_own_copy_of_the_classes():
    x, classes = sample(3, 4).requires_grad_(), torch.tensor([0, 1, 2])
    wanted = torch.autograd.grad(-theirs.cross_entropy(x, classes, reduction="sum"), x)
    found = torchlemma.distributions.Categorical(logits=x).log_prob(classes)
    classes.zero_()
    assert_close(torch.autograd.grad(found.sum(), x), wanted)
