"""Cross entropy and log-probabilities from hidden states, against PyTorch in float64 and mpmath."""

import math
from functools import partial

import pytest
import torch
import torch.nn.functional as F
from helpers import DTYPES, assert_within, expected, with_gradients
from mpmath import mp
from torch.autograd import gradcheck, gradgradcheck
from torch.testing import assert_close
from torch.utils.checkpoint import checkpoint, create_selective_checkpoint_contexts

import torchlemma
from torchlemma import linear_cross_entropy, linear_log_probs
from torchlemma.accuracy import hard_pairs

pytestmark = pytest.mark.topic("heads")

INF = math.inf
TARGET = torch.tensor([[3, 0, -100, 8, 1], [-100, -100, 2, 2, 7]])
KEPT = TARGET >= 0
EVERYTHING = {"label_smoothing": 0.1, "softcap": 2.0, "z_loss": 0.05}
REDUCTIONS = pytest.mark.parametrize("reduction", ["none", "sum", "mean"])


@pytest.fixture(autouse=True)
def _no_kernels():
    """Each set of gradients is a kernel to build. A test that is about those asks for a `place`."""
    with torchlemma.use_backend("torch"):
        yield


def sample(dtype=torch.float64, device="cpu"):
    """Hidden states, weight, bias, and a positive number for each token."""
    generator = torch.Generator().manual_seed(0)
    *inputs, last = (torch.randn(s, generator=generator) for s in [(2, 5, 4), (9, 4), 9, (2, 5)])
    return [x.to(device, dtype) for x in (*inputs, last.exp())]


def logits_of(hidden, weight, bias, softcap=None):
    logits = F.linear(hidden, weight, bias)
    return logits if softcap is None else softcap * (logits / softcap).tanh()


def loss(target=TARGET, chunk_size=3, **options):
    def call(hidden, weight, bias, weights):
        given = {"bias": bias, "token_weights": weights - 1, "chunk_size": chunk_size}
        return linear_cross_entropy(hidden, weight, target.to(hidden.device), **given, **options)

    return call


def usual_loss(reduction="mean", label_smoothing=0.0, softcap=None, z_loss=0.0):
    def call(hidden, weight, bias, weights):
        logits, target = logits_of(hidden, weight, bias, softcap), TARGET.to(hidden.device)
        each = F.cross_entropy(logits.mT, target, label_smoothing=label_smoothing, reduction="none")
        each = (each + z_loss * logits.logsumexp(-1) ** 2) * (target >= 0) * (weights - 1)
        return {"none": each, "sum": each.sum(), "mean": each.sum() / KEPT.sum()}[reduction]

    return call


def policy(softcap=None):
    def call(hidden, weight, bias, heat):
        given = {"bias": bias, "temperature": heat, "softcap": softcap, "chunk_size": 3}
        index, mask = TARGET.to(hidden.device), KEPT.to(hidden.device)
        return torch.stack(
            linear_log_probs(hidden, weight, index, mask=mask, entropy=True, **given)
        )

    return call


def usual_policy(softcap=None):
    def call(hidden, weight, bias, heat):
        log_p = (logits_of(hidden, weight, bias, softcap) / heat[..., None]).log_softmax(-1)
        chosen = log_p.gather(-1, TARGET.clamp(min=0)[..., None].to(hidden.device))[..., 0]
        return torch.stack([chosen, -(log_p.exp() * log_p).sum(-1)]) * KEPT.to(hidden.device)

    return call


HEADS = {
    "loss": (loss(**EVERYTHING), usual_loss(**EVERYTHING)),
    "policy": (policy(2), usual_policy(2)),
}
every_head = pytest.mark.parametrize("head", HEADS)


def uneven(function, *inputs):
    """`with_gradients`, under an upstream gradient of both signs and with a 0."""
    shape = function(*inputs).shape
    upstream = torch.arange(shape.numel()).view(shape) % 7 - 3
    return with_gradients(function, *inputs, upstream=upstream.to(inputs[0]))


@REDUCTIONS
@pytest.mark.parametrize("options", [{}, EVERYTHING, {"label_smoothing": 1.0}])
@pytest.mark.interpreted
@pytest.mark.sampled(when=lambda options, place: place != "cpp" or options == EVERYTHING)
def test_the_loss_and_every_gradient(options, reduction, place):
    inputs, options = sample(device=place), {**options, "reduction": reduction}
    assert_close(uneven(loss(**options), *inputs), uneven(usual_loss(**options), *inputs))


@pytest.mark.parametrize("softcap", [None, 2.0])
@pytest.mark.interpreted
def test_log_probs_entropy_and_every_gradient(softcap, place):
    inputs = sample(device=place)
    assert_close(uneven(policy(softcap), *inputs), uneven(usual_policy(softcap), *inputs))


@pytest.mark.parametrize("output", [0, 1])
def test_only_one_of_the_two_results_is_used(output):
    ours, usual = (lambda *xs, f=f: f(*xs)[output] for f in HEADS["policy"])
    assert_close(uneven(ours, *sample()), uneven(usual, *sample()))


@pytest.mark.parametrize("which", range(4))
def test_one_input_alone_gets_its_gradient(which):
    inputs = sample()
    inputs[which].requires_grad_()
    pair = [f(reduction="none", **EVERYTHING) for f in (loss, usual_loss)]
    for functions in (pair, HEADS["loss"]):
        found, wanted = (
            torch.autograd.grad(f(*inputs).sin().sum(), inputs[which]) for f in functions
        )
        assert_close(found, wanted)


def _textbook(x, *, temperature=1, smoothing=0, z_loss=0, softcap=None):
    """The loss of the first class, and its gradient."""
    capped = [softcap * mp.tanh(mp.mpf(v) / softcap) if softcap else mp.mpf(v) for v in x]
    chain = [(mp.sech(mp.mpf(v) / softcap) ** 2 if softcap else 1) / mp.mpf(temperature) for v in x]
    logits = [v / temperature for v in capped]
    level = mp.log(mp.fsum(map(mp.exp, logits)))
    target = [mp.mpf(smoothing) / len(x) + (1 - smoothing) * (k == 0) for k in range(len(x))]
    value = mp.fdot(target, [level - v for v in logits]) + z_loss * level**2
    rows = zip(logits, target, chain, strict=True)
    return value, [[(mp.exp(v - level) * (1 + 2 * z_loss * level) - t) * c for v, t, c in rows]]


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize(
    "options",
    [{}, {"temperature": 0.75}, {"smoothing": 2**-20}, {"z_loss": 2**-10}, {"softcap": 30}],
    ids=str,
)
@pytest.mark.sampled(when=lambda dtype: dtype == torch.float32)
def test_hard_rows(options, dtype, place):
    """With the identity for a weight the logits are exact. Hard labels get no slack."""
    logits = torch.cat(hard_pairs(dtype))[::2]
    eye, first = torch.eye(6, dtype=dtype, device=place), torch.tensor(0, device=place)
    given = {name.replace("smoothing", "label_smoothing"): x for name, x in options.items()}

    def head(x):
        if "temperature" in options:
            return -linear_log_probs(x, eye, first, **options)
        return linear_cross_entropy(x, eye, first, reduction="none", **given)

    slack = "z_loss" in options or "softcap" in options
    lines = expected(partial(_textbook, **options), [logits], slack=slack)
    assert_within(100, head, [logits.to(place)], lines)


@pytest.mark.sampled(when=lambda place: place != "cpp")
def test_classes_that_are_ruled_out(place):
    hidden, weight, bias, weights = sample(device=place)
    bias[4:7] = -INF
    for ours, usual in ((loss(z_loss=0.1), usual_loss(z_loss=0.1)), HEADS["loss"]):
        found, wanted = (with_gradients(f, hidden, weight, bias, weights) for f in (ours, usual))
        assert_close(found, wanted)

    def ruled_out(hidden, heat):
        return linear_log_probs(hidden, weight, 5, bias=bias, temperature=heat)

    value, in_hidden, in_heat = with_gradients(ruled_out, hidden, weights)
    assert value.eq(-INF).all() and in_hidden.isfinite().all() and in_heat.eq(0).all()
    assert linear_cross_entropy(hidden, weight, 0, bias=bias, label_smoothing=0.1) == INF


def test_logits_at_the_end_of_the_range(place):
    hidden, eye = torch.tensor([3e38, -3e38], device=place), torch.eye(2, device=place)
    assert linear_log_probs(hidden, eye, 1, temperature=4.0).item() == pytest.approx(-1.5e38)
    assert linear_cross_entropy(hidden, eye, 0) == 0
    assert linear_cross_entropy(hidden, eye, 0, label_smoothing=0.5).item() == pytest.approx(1.5e38)


@every_head
def test_a_masked_token_may_hold_anything_and_a_bad_one_spoils_only_itself(head, place):
    (ours, usual), inputs = HEADS[head], sample(device=place)
    wanted = with_gradients(usual, *inputs)
    inputs[0][~KEPT], inputs[3][~KEPT] = math.nan, math.nan
    assert_close(with_gradients(ours, *inputs), wanted)
    inputs[0][0, 1, 0] = INF
    spoilt = linear_log_probs(*inputs[:2], TARGET.to(place), mask=KEPT.to(place)).isnan()
    assert spoilt.nonzero().tolist() == [[0, 1]]


def test_nothing_counts():
    inputs = sample()
    assert all(x.eq(0).all() for x in with_gradients(loss(0 * TARGET - 100), *inputs))
    assert all(x.eq(0).all() for x in with_gradients(loss(mask=~KEPT), *inputs))
    inputs[0], inputs[3] = inputs[0][:0], inputs[3][:0]
    assert all(x.eq(0).all() for x in with_gradients(loss(TARGET[:0]), *inputs))
    both = linear_log_probs(*inputs[:2], TARGET[:0], entropy=True)
    assert [x.shape for x in both] == [(0, 5)] * 2


@pytest.mark.parametrize("count", [7, 7.0, torch.tensor(7), torch.tensor([7.0])])
def test_micro_batches_with_the_whole_count_add_up_to_the_mean(count):
    def accumulated(hidden, weight, bias, weights):
        parts = zip(TARGET, hidden, weights, strict=True)
        return sum(loss(t, token_count=count)(h, weight, bias, w) for t, h, w in parts)

    assert_close(with_gradients(accumulated, *sample()), with_gradients(usual_loss(), *sample()))


def test_lists_arrays_and_strides():
    hidden, weight, bias, _ = sample()
    wanted = F.cross_entropy(F.linear(hidden, weight, bias).mT, TARGET)
    found = linear_cross_entropy(
        hidden.numpy(), weight.tolist(), TARGET.tolist(), bias=bias.numpy()
    )
    assert_close(found, wanted)
    strided = [x.mT.contiguous().mT for x in (hidden, weight, TARGET.int())]
    assert_close(linear_cross_entropy(*strided, bias=bias), wanted)
    one = linear_log_probs(hidden[0, 0], weight, 3)
    assert_close(one, (weight @ hidden[0, 0]).log_softmax(0)[3])
    assert_close(linear_log_probs(hidden[0, 0].expand(4, 4), weight, 3), one.expand(4))


@every_head
@pytest.mark.sampled(when=lambda head: head == "loss")
def test_derivatives(head):
    inputs = [x.requires_grad_() for x in sample()]
    checks = {"check_forward_ad": True, "check_batched_grad": True, "fast_mode": True}
    assert gradcheck(HEADS[head][0], inputs, **checks)
    assert gradgradcheck(HEADS[head][0], inputs, fast_mode=True)


@every_head
def test_transforms(head):
    (ours, usual), inputs = HEADS[head], sample()
    wanted = with_gradients(usual, *inputs)
    gradient = torch.func.grad(lambda *xs: ours(*xs).sum(), argnums=(0, 1, 2, 3))
    assert_close(gradient(*inputs), wanted[1:])
    tangents = tuple(x.flip(0) for x in inputs)
    assert_close(*(torch.func.jvp(f, tuple(inputs), tangents) for f in (ours, usual)))
    mapped = torch.vmap(ours, (None, 0, None, None))(
        *inputs[:1], inputs[1].expand(2, 9, 4), *inputs[2:]
    )
    assert_close(mapped[1], wanted[0])
    meta = with_gradients(ours, *(x.to("meta") for x in inputs))
    assert [(x.shape, x.is_meta) for x in meta] == [(x.shape, True) for x in wanted]
    selective = partial(create_selective_checkpoint_contexts, [torch.ops.aten.mm.default])
    for options in ({}, {"use_reentrant": True}, {"context_fn": selective}):
        leaves = [x.clone().requires_grad_() for x in inputs]
        checkpoint(ours, *leaves, **{"use_reentrant": False, **options}).sum().backward()
        assert_close(tuple(x.grad for x in leaves), wanted[1:])
    with torch.inference_mode():
        assert_close(ours(*inputs), wanted[0])
        frozen = [x.clone() for x in inputs[1:]]
    assert_close(with_gradients(lambda h: ours(h, *frozen), inputs[0]), wanted[:2])


def test_targets_and_masks_may_change_after_the_call_but_never_give_a_wrong_gradient():
    hidden, weight, *_ = sample()
    wanted = with_gradients(
        lambda w: -F.cross_entropy(F.linear(hidden, w).mT, TARGET, reduction="sum"), weight
    )
    target, mask = TARGET.clone(), KEPT.clone()
    log_probs = linear_log_probs(hidden, weight.requires_grad_(), target, mask=mask)
    target.zero_()
    assert_close(torch.autograd.grad(log_probs.sum(), weight, retain_graph=True)[0], wanted[1])
    hidden += 1
    with pytest.raises(RuntimeError, match="modified by an inplace"):
        log_probs.sum().backward()


def one_call(hidden, weight, target, count):
    options = {"token_count": count, "token_weights": hidden[..., 0], **EVERYTHING}
    return linear_cross_entropy(hidden, weight, target, **options)


def every_call(hidden, weight, target, count):
    return (
        one_call(hidden, weight, target, count)
        + sum(linear_log_probs(hidden, weight, target, mask=target >= 0, entropy=True)).sum()
        + linear_log_probs(hidden, weight.detach(), 0, temperature=0.5).sin().sum()
        + torchlemma.linear_kl_divergence(hidden, weight, 2 * hidden, weight, reduction="mean")
    )


def batch(sequences, length):
    generator = torch.Generator().manual_seed(length)
    hidden = torch.randn(sequences, length, 4, generator=generator, dtype=torch.float64)
    target = torch.randint(-3, 9, (sequences, length), generator=generator)
    return hidden, target.masked_fill(target < 0, -100)


@pytest.mark.parametrize(("step", "backend"), [(one_call, "aot_eager"), (every_call, "inductor")])
@pytest.mark.parametrize("dynamic", [True, None])
@pytest.mark.sampled(when=lambda step, dynamic: step is one_call and dynamic)
def test_a_new_token_count_does_not_recompile(step, backend, dynamic):
    torch.compiler.reset()
    compiled = torch.compile(step, fullgraph=True, dynamic=dynamic, backend=backend)
    for k, shape in enumerate([(2, 5), (3, 6), (5, 7), (6, 300)]):
        hidden, target = batch(*shape)
        given = {"target": target, "count": 11 + k}
        with torch._dynamo.config.patch(error_on_recompile=k > (not dynamic)):
            found = with_gradients(partial(compiled, **given), hidden, sample()[1])
        assert_close(found, with_gradients(partial(step, **given), hidden, sample()[1]))


@pytest.mark.parametrize("strict", [False, True])
@pytest.mark.exhaustive
def test_export_with_any_number_of_tokens(strict):
    class Model(torch.nn.Module):
        def forward(self, hidden, weight, target):
            return every_call(hidden, weight, target, 11)

    (hidden, target), weight, free = batch(2, 5), sample()[1], {1: torch.export.Dim("length")}
    options = {"dynamic_shapes": (free, None, free), "strict": strict}
    program = torch.export.export(Model(), (hidden, weight, target), **options)
    hidden, target = batch(2, 8)
    found, wanted = (
        with_gradients(lambda h, w, f=f: f(h, w, target), hidden, weight)
        for f in (program.module(), Model())
    )
    assert_close(found, wanted)
    assert_close(program.run_decompositions().module()(hidden, weight, target), wanted[0])


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"target": TARGET + 1}, IndexError, r"target must be a class from 0 to 8.*row \[0, 2\]"),
        ({"target": TARGET.float()}, TypeError, "target is torch.float32"),
        ({"target": TARGET[:, 1:]}, ValueError, r"target has shape \(2, 4\)"),
        ({"target": TARGET.to("meta")}, ValueError, "target is on meta"),
        ({"weight": torch.ones(4, 9)}, ValueError, r"weight \(4, 9\)"),
        ({"weight": torch.ones(0, 4)}, ValueError, "weight has no classes"),
        ({"hidden": "states"}, TypeError, "hidden must be a tensor"),
        ({"bias": torch.ones(8)}, ValueError, r"bias has shape \(8,\)"),
        ({"bias": torch.full((9,), -INF)}, ValueError, "bias has a row that is all -inf"),
        ({"label_smoothing": 1.5}, ValueError, "label_smoothing is 1.5"),
        ({"z_loss": -1}, ValueError, "z_loss is -1"),
        ({"softcap": 0}, ValueError, "softcap is 0.*None for no cap"),
        ({"softcap": math.nan}, ValueError, "softcap is nan"),
        ({"ignore_index": None}, TypeError, "ignore_index must be an integer"),
        ({"mask": TARGET}, ValueError, "mask holds 3"),
        ({"reduction": "batchmean"}, ValueError, "reduction is 'batchmean'"),
        ({"token_weights": [1.0, 2.0]}, ValueError, r"token_weights has shape \(2,\)"),
        ({"token_count": -1}, ValueError, "token_count is -1"),
        ({"token_count": [3, 4]}, ValueError, "token_count has shape"),
        ({"token_count": 3, "reduction": "sum"}, ValueError, "token_count.*'sum'"),
        ({"chunk_size": 0}, ValueError, "chunk_size is 0"),
    ],
)
def test_bad_input(options, error, message):
    hidden, weight, *_ = sample()
    with pytest.raises(error, match=message):
        linear_cross_entropy(**{"hidden": hidden, "weight": weight, "target": TARGET, **options})


def test_an_index_that_is_no_class():
    hidden, weight, *_ = sample()
    with pytest.raises(IndexError, match=r"index must be a class from 0 to 8 .*row \[0, 2\]"):
        linear_log_probs(hidden, weight, TARGET)
    assert torch.equal(linear_log_probs(hidden, weight, TARGET, validate=False).isnan(), ~KEPT)
    unused = partial(linear_log_probs, index=TARGET, validate=False)
    found = with_gradients(unused, hidden, weight, upstream=KEPT.double())
    wanted = with_gradients(
        lambda *xs: usual_policy()(*xs, None, torch.ones(2, 5))[0], hidden, weight
    )
    assert_close(found[1:], wanted[1:])
    assert linear_cross_entropy(hidden, weight, 2**40, validate=False).isnan()
    with pytest.raises(TypeError, match="entropy must be True or False"):
        linear_log_probs(hidden, weight, 0, entropy="yes")


@pytest.mark.exhaustive
def test_more_classes_than_float32_can_count():
    weight = torch.zeros(2**24 + 2, 1)
    weight[-1] = 20
    found = linear_log_probs([[1.0]] * 2, weight, [2**24, 2**24 + 1])
    level = math.log(2**24 + 1 + math.exp(20))
    assert_close(found, torch.tensor([-level, 20 - level]))


def test_nothing_that_went_wrong_looks_right():
    hidden, weight, *_ = sample()
    stray = partial(linear_cross_entropy, target=TARGET.where(KEPT, -1), validate=False)
    assert all(x.isnan().any() for x in with_gradients(stray, hidden, weight))
    assert linear_cross_entropy([[INF, 1]], [[1, 0], [-1, 1]], [1], softcap=30).isnan()
    assert linear_cross_entropy(hidden, weight, TARGET, token_count=0).isnan()
    assert linear_cross_entropy(hidden, weight, TARGET * 0 - 100, token_count=0) == 0


@REDUCTIONS
def test_a_weight_of_zero_silences_an_infinite_loss(reduction):
    options = {"bias": [0, -INF], "token_weights": [1, 0], "reduction": reduction}
    head = partial(linear_cross_entropy, target=[0, 1], **options)
    assert not any(x.any() for x in with_gradients(head, torch.ones(2, 3), torch.ones(2, 3)))
