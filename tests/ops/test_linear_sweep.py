"""What the sweep under all four heads costs, and in what precision it works."""

from functools import partial
from itertools import accumulate

import pytest
import torch
import torch.nn.functional as F
from helpers import with_gradients
from torch.testing import assert_close

import torchlemma
from torchlemma._ops.heads import chunks, products

pytestmark = pytest.mark.topic("heads")
HALVES = pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])


def sample(tokens=48, features=16, classes=100):
    generator = torch.Generator().manual_seed(0)
    hidden, weight = (torch.randn(n, features, generator=generator) for n in (tokens, classes))
    return hidden, weight, torch.randint(classes, (tokens,), generator=generator)


def profiled(step):
    options = {"profile_memory": True, "record_shapes": True, "acc_events": True}
    with torch.profiler.profile(**options) as profile:
        step()
    return profile


def multiplications(step):
    factors = [
        e.input_shapes[e.name != "aten::mm" :][:2]
        for e in profiled(step).events()
        if e.name in ("aten::mm", "aten::addmm", "aten::addmm_")
    ]
    return sum(rows * inner * columns for (rows, inner), (_, columns) in factors)


def peak_bytes(step):
    """The most that torch's allocator holds at once."""
    events = sorted(profiled(step).profiler.kineto_results.events(), key=lambda e: e.start_ns())
    return max(accumulate(e.nbytes() for e in events if e.name() == "[memory]"))


def cross_entropy(hidden, weight, target, **options):
    return torchlemma.linear_cross_entropy(hidden, weight, target, **options)


def log_probs(hidden, weight, target, **options):
    return torchlemma.linear_log_probs(hidden, weight, target, mask=target >= 0, **options)


def frozen(hidden, weight, target):
    return log_probs(hidden, weight.detach(), target)


def kl(hidden, weight, target, **options):
    teacher, options = (2 * hidden.detach(), weight.detach()), {"mask": target >= 0, **options}
    return torchlemma.linear_kl_divergence(*teacher, hidden, weight, reduction="mean", **options)


@pytest.mark.parametrize(
    ("head", "count"), [(cross_entropy, 3), (log_probs, 4), (frozen, 2), (kl, 4)]
)
@pytest.mark.parametrize("compiled", [False, True])
@pytest.mark.sampled(when=lambda head, compiled: head is cross_entropy or not compiled)
def test_only_the_tokens_that_count_are_multiplied(head, count, compiled):
    hidden, weight, target = sample()
    target[torch.arange(48) % 4 > 0] = -100
    torch.compiler.reset()
    head = torch.compile(head, fullgraph=True, backend="aot_eager") if compiled else head
    step = partial(with_gradients, partial(head, target=target), hidden, weight)
    step()
    assert multiplications(step) == count * 12 * weight.numel()


def test_while_a_graph_is_captured_nothing_is_read_back(monkeypatch):
    hidden, weight, target = sample()
    target[::3] = -100
    wanted = with_gradients(lambda h, w: F.cross_entropy(h @ w.T, target), hidden, weight)
    hidden[::3] = torch.nan
    monkeypatch.setattr(chunks, "is_capturing", lambda _: True)
    head = partial(cross_entropy, target=target, chunk_size=20)
    step = partial(with_gradients, head, hidden, weight)
    assert_close(step(), wanted)
    assert "aten::nonzero" not in {event.name for event in profiled(step).events()}


def with_entropy(hidden, weight, target, **options):
    return sum(log_probs(hidden, weight, target, entropy=True, **options))


@pytest.mark.parametrize(
    "head",
    [
        cross_entropy,
        partial(cross_entropy, softcap=30),
        with_entropy,
        partial(with_entropy, softcap=30),
        kl,
        partial(kl, p_softcap=30, q_softcap=30),
    ],
)
def test_memory_keeps_to_the_budget_however_many_tokens_there_are(head, monkeypatch):
    monkeypatch.setattr(chunks, "_CPU_BUDGET", budget := 6 << 20)
    for tokens in (1000, 4000):
        hidden, weight, target = sample(tokens, 2, 2048)
        peak = peak_bytes(partial(with_gradients, partial(head, target=target), hidden, weight))
        assert budget / 2 < peak < budget + 100 * tokens


def test_a_gpu_takes_a_thousand_tokens_of_a_large_vocabulary():
    model = [torch.empty(n, 4096, dtype=torch.bfloat16, device="meta") for n in (8192, 131072)]
    needs, job = [False] * 3 + [True, True, False, False], chunks.Job("", (), "auto", 0)
    assert chunks.chunk_size(job, [*model, None, *model, None], needs, 131072) >= 1024


def close_models(dtype):
    """A teacher, and a student whose weights are mostly its own. Their logits share an offset."""
    hidden, weight, _ = sample()
    hidden[:, 0], weight[:, 0] = 1, 60
    student = weight + 0.002 * weight.roll(1, 0) * (torch.arange(16) > 0)
    return [x.to(dtype) for x in (hidden, weight, hidden, student)]


def kl_in_torch(*models):
    log_p, log_q = (F.linear(*models[k : k + 2]).log_softmax(-1) for k in (0, 2))
    return (log_p.exp() * (log_p - log_q)).sum(-1).mean()


def relative_errors(function, models):
    """Of the value, and of the gradient in the student's weight."""
    found = with_gradients(function, *models, upstream=torch.tensor(4096.0))
    wide = [x.double() for x in models]
    wanted = with_gradients(kl_in_torch, *wide, upstream=torch.tensor(4096.0))
    assert [x.dtype for x in found[1:]] == [x.dtype for x in models]
    return [(found[k] - wanted[k]).norm() / wanted[k].norm() for k in (0, 4)]


@HALVES
def test_a_student_near_its_teacher_in_half_precision(dtype, place, monkeypatch):
    monkeypatch.setattr(products, "_CPU_BLOCK", 16 * 30)
    models = [x.to(place) for x in close_models(dtype)]
    head = partial(torchlemma.linear_kl_divergence, reduction="mean", chunk_size=20)
    value, gradient = relative_errors(head, models)
    # Logits of 60 in float32 still have an error of a thousandth of the models' difference.
    assert value < 1e-3 and gradient < max(torch.finfo(dtype).eps, 3e-3)
    assert relative_errors(kl_in_torch, models)[1] > 0.5


def test_logits_that_bfloat16_cannot_hold():
    hidden, weight = torch.tensor([[1.0, 1.0]]), torch.tensor([[256.0, 1.0], [256.0, 0.0]])
    head, half = partial(cross_entropy, target=[0]), (hidden.bfloat16(), weight.bfloat16())
    with torch.autocast("cpu", torch.bfloat16):
        found = [head(hidden, weight), torch.func.grad_and_value(head)(hidden, weight)[1]]
    found += [head(*half), head(hidden, half[1]), head(half[0], weight)]
    assert_close(found, [torch.tensor(0.313261688)] * 5)


@pytest.mark.exhaustive
def test_autocast_inside_a_compiled_step():
    hidden, weight, target = sample()

    def step(hidden, weight):
        with torch.autocast("cpu", torch.bfloat16):
            return cross_entropy(hidden, weight, target)

    rounded = [x.bfloat16().float() for x in (hidden, weight)]
    wanted = with_gradients(lambda h, w: F.cross_entropy(h @ w.T, target), *rounded)
    found = with_gradients(torch.compile(step, fullgraph=True), hidden, weight)
    assert_close(found[0], wanted[0])
    assert_close(found[1:], wanted[1:], rtol=2**-8, atol=1e-6)


def test_a_frozen_half_precision_weight_is_never_widened_whole(monkeypatch):
    monkeypatch.setattr(products, "_CPU_BLOCK", 4096)
    hidden, weight, target = sample(4, 256, 1000)
    head = partial(cross_entropy, weight=weight.bfloat16(), target=target)
    assert peak_bytes(partial(with_gradients, head, hidden.bfloat16())) < weight.nbytes / 8


@HALVES
def test_a_device_whose_products_widen_their_output(dtype, monkeypatch):
    """CUDA's `out_dtype`, played by the CPU. The meta kernel checks each call's arguments."""
    calls, plain = [], torch.mm

    def mm(a, b, out_dtype=None, out=None):
        if out_dtype is None:
            return plain(a, b, out=out)
        calls.append(plain(a.to("meta"), b.to("meta"), out_dtype=out_dtype).dtype)
        assert a.dtype == b.dtype == dtype
        return plain(a.to(out_dtype), b.to(out_dtype), out=out)

    monkeypatch.setattr(torch, "mm", mm)
    monkeypatch.setattr(products, "_has_wide_output", products._has_wide_output.__wrapped__)
    monkeypatch.setattr(products, "_CPU_BLOCK", 16 * 30)
    head = partial(torchlemma.linear_kl_divergence, reduction="mean", chunk_size=20)
    value, gradient = relative_errors(head, close_models(dtype))
    assert value < 1e-3 and gradient < max(torch.finfo(dtype).eps, 3e-3)
    assert {*calls} == {torch.float32}


def test_the_operator_of_release_0_1_0_takes_its_old_arguments():
    from torchlemma._ops.heads import traced  # noqa: F401

    ph, pw, qh, qw = close_models(torch.float64)
    inputs, needs = [ph, pw, None, qh, qw, None, ph.new_ones(48)], [k == 4 for k in range(7)]
    call = ("kl.kl_logits_logits", "auto", 128, [torch.e], needs, inputs, None, inputs[6] / 48)
    values, gradient = torch.ops.torchlemma.linear(*call)
    assert_close((values.mean(), gradient), with_gradients(kl_in_torch, ph, pw, qh, qw)[::4])
