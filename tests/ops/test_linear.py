"""Divergences from hidden states, against the same divergences of the whole logits."""

import math
from functools import partial

import pytest
import torch
import torch.nn.functional as F
from helpers import with_gradients
from torch.autograd import gradcheck, gradgradcheck
from torch.testing import assert_close

import torchlemma

pytestmark = pytest.mark.topic("heads")

REDUCTIONS = pytest.mark.parametrize("reduction", ["none", "sum", "mean"])
MASK = torch.tensor([[1, 1, 0, 1, 1], [0, 0, 0, 0, 1]])


def sample(dtype=torch.float64, device="cpu", classes=9):
    """Two models' hidden states, weights and biases, and a temperature."""
    generator = torch.Generator().manual_seed(0)
    shapes = [(2, 5, 4), (classes, 4), (classes,), (2, 5, 3), (classes, 3), (classes,)]
    inputs = [torch.randn(shape, generator=generator) for shape in shapes]
    return [x.to(device, dtype) for x in (*inputs, torch.tensor(1.5))]


def chunked(name="kl", chunk_size=3, **options):
    function = getattr(torchlemma, f"linear_{name}_divergence")

    def call(ph, pw, pb, qh, qw, qb, heat):
        given = {"p_bias": pb, "q_bias": qb, "temperature": heat, "chunk_size": chunk_size}
        return function(ph, pw, qh, qw, **given, **options)

    return call


def usual(name="kl", mask=None, reduction="none", mixture=0.5):
    """In plain torch."""

    def kl(a, b):
        return (a * (a / b).log()).sum(-1)

    def call(*inputs):
        p, q = ((F.linear(*inputs[k : k + 3]) / inputs[6]).softmax(-1) for k in (0, 3))
        m = mixture * p + (1 - mixture) * q
        values = kl(p, q) if name == "kl" else mixture * kl(p, m) + (1 - mixture) * kl(q, m)
        counts = torch.ones_like(values) if mask is None else mask.to(values)
        values = values * counts
        return {"none": values, "sum": values.sum(), "mean": values.sum() / counts.sum()}[reduction]

    return call


def any_upstream(reduction, like):
    return (
        like.new_tensor(-2.5) if reduction != "none" else like.new_tensor(range(10)).view(2, 5) - 3
    )


@REDUCTIONS
@pytest.mark.parametrize("mask", [None, MASK])
@pytest.mark.parametrize(("name", "options"), [("kl", {}), ("js", {"mixture": 0.25})])
@pytest.mark.interpreted
def test_value_and_every_gradient(name, options, mask, reduction, place):
    inputs = sample(device=place)
    options = {**options, "mask": mask if mask is None else mask.to(place), "reduction": reduction}
    upstream = any_upstream(reduction, inputs[0])
    found = with_gradients(chunked(name, **options), *inputs, upstream=upstream)
    assert_close(found, with_gradients(usual(name, **options), *inputs, upstream=upstream))


@REDUCTIONS
@pytest.mark.parametrize("which", range(7))
def test_one_input_alone_gets_its_gradient(which, reduction):
    inputs = sample()
    inputs[which].requires_grad_()
    found, wanted = (
        torch.autograd.grad(make(reduction=reduction)(*inputs).sum(), inputs[which])
        for make in (chunked, usual)
    )
    assert_close(found, wanted)


@pytest.mark.parametrize("caps", [(2.0, None), (None, 0.5), (3.0, 2.0)])
def test_caps_weights_and_a_count(caps):
    inputs, weights = sample(), torch.linspace(-1, 2, 5, dtype=torch.float64)
    given = {
        "p_softcap": caps[0],
        "q_softcap": caps[1],
        "token_weights": weights,
        "token_count": 40,
    }

    def wanted(*inputs):
        p, q = (
            ((x if c is None else c * (x / c).tanh()) / inputs[6]).softmax(-1)
            for x, c in zip((F.linear(*inputs[:3]), F.linear(*inputs[3:6])), caps, strict=True)
        )
        return ((q * (q / p).log()).sum(-1) * weights * MASK).sum() / 40

    # At this end the two models change places, and each must keep its own cap.
    reverse = chunked("js", mixture=1, rescale=True, mask=MASK, reduction="mean", **given)
    assert_close(with_gradients(reverse, *inputs), with_gradients(wanted, *inputs))


def test_the_ends_of_the_rescaled_js():
    inputs = sample()
    swapped = [*inputs[3:6], *inputs[:3], inputs[6]]
    assert_close(chunked("js", mixture=0, rescale=True)(*inputs), usual()(*inputs))
    assert_close(chunked("js", mixture=1, rescale=True)(*inputs), usual()(*swapped))


@REDUCTIONS
@pytest.mark.sampled(when=lambda reduction: reduction == "mean")
def test_higher_derivatives_with_tied_weights(reduction):
    hidden, weight, *_ = (x.requires_grad_() for x in sample(classes=3))

    def function(a, b, w):
        return torchlemma.linear_kl_divergence(a, w, b, w, reduction=reduction, chunk_size=2)

    inputs = [
        hidden[0, :3].detach().requires_grad_(),
        hidden[1, :3].detach().requires_grad_(),
        weight,
    ]
    assert gradcheck(function, inputs, check_forward_ad=True, check_batched_grad=True)
    assert gradgradcheck(function, inputs)
    plain, graphed = (
        torch.autograd.grad(function(*inputs).sum(), inputs, create_graph=flag)
        for flag in (False, True)
    )
    assert_close(plain, graphed)


@REDUCTIONS
def test_backward_twice_and_in_place(reduction):
    inputs = [x.requires_grad_() for x in sample()]
    value = chunked(reduction=reduction)(*inputs)
    value *= 3
    for _ in range(2):
        value.sum().backward(retain_graph=True)
    wanted = with_gradients(usual(reduction=reduction), *inputs)[1:]
    assert_close([x.grad for x in inputs], [6 * g for g in wanted])


@REDUCTIONS
def test_nan_stays_out_of_the_weights_where_a_token_does_not_count(reduction, place):
    inputs = sample(device=place)
    wanted = with_gradients(usual(mask=MASK, reduction=reduction), *inputs)
    inputs[0][MASK == 0], inputs[3][MASK == 0] = math.nan, math.inf
    found = with_gradients(chunked(mask=MASK.to(place), reduction=reduction), *inputs)
    assert_close(found, wanted)
    if reduction == "none":
        assert_close(
            with_gradients(chunked(), *inputs, upstream=MASK.to(inputs[0]))[1:], wanted[1:]
        )
    else:
        zero = inputs[0].new_zeros(())
        value, *gradients = with_gradients(chunked(reduction=reduction), *inputs, upstream=zero)
        assert value.isnan() and all(g.eq(0).all() for g in gradients)


def test_an_unused_nan_token_stays_out_of_a_graphed_gradient():
    inputs = sample()
    wanted = with_gradients(lambda *xs: usual()(*xs)[1].sum(), *inputs)[1:]
    inputs[3][0, 0] = math.nan
    every = partial(torch.func.grad, argnums=tuple(range(7)))
    assert_close(every(lambda *xs: chunked()(*xs)[1].sum())(*inputs), wanted)
    assert every(chunked(reduction="sum"))(*inputs)[4].isnan().all()


def test_a_teacher_from_inference_mode():
    inputs = sample()
    with torch.inference_mode():
        teacher = [x.clone() for x in inputs[:3]]
    found = with_gradients(partial(chunked(), *teacher), *inputs[3:])
    assert_close(found, with_gradients(partial(usual(), *inputs[:3]), *inputs[3:]))


def test_nothing_to_average():
    inputs = sample()
    found = with_gradients(chunked(mask=0 * MASK, reduction="mean"), *inputs)
    assert all(x.eq(0).all() for x in found)
    inputs[0], inputs[3] = inputs[0][:0], inputs[3][:0]
    assert all(x.eq(0).all() for x in with_gradients(chunked(reduction="mean"), *inputs))


def test_equal_models_give_exactly_zero():
    hidden, weight, *_ = sample(torch.float32)
    function = partial(torchlemma.linear_kl_divergence, reduction="sum")
    assert all(x.eq(0).all() for x in with_gradients(function, hidden, weight, hidden, weight))


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
def test_autocast_and_a_loss_scale(dtype, place):
    inputs = sample(torch.float32, place)
    with torch.autocast(place.type, dtype):
        values = chunked(chunk_size=None)(*inputs)
        # In float16 each logit's gradient underflows unless the scale reaches it first.
        small = chunked(reduction="mean", base=1e300)
        hot = [*inputs[:6], inputs[6] * 20]
        found = with_gradients(small, *hot, upstream=inputs[0].new_tensor(2.0**20))
    assert_close(values, usual()(*(x.to(dtype).double() for x in inputs)).float())
    wanted = with_gradients(usual(reduction="mean"), *(x.double() for x in hot))
    for a, b in zip(found[1:], wanted[1:], strict=True):
        b = b * 2**20 / math.log(1e300)
        assert a.dtype == torch.float32 and (a - b).norm() < 4 * torch.finfo(dtype).eps * b.norm()


@REDUCTIONS
@pytest.mark.sampled(when=lambda reduction: reduction == "mean")
def test_transforms(reduction):
    inputs, function = sample(), chunked(mask=MASK, reduction=reduction)
    wanted = with_gradients(function, *inputs)
    gradient = torch.func.grad(lambda *xs: function(*xs).sum(), argnums=tuple(range(7)))
    assert_close(gradient(*inputs), wanted[1:])
    mapped = torch.vmap(lambda h: function(h, *inputs[1:]))(inputs[0].expand(2, -1, -1, -1))
    assert_close(mapped[1], wanted[0])
    meta = chunked(reduction=reduction)(*(x.to("meta") for x in inputs))
    assert meta.is_meta and meta.shape == wanted[0].shape
    with torch.inference_mode():
        assert_close(function(*inputs), wanted[0])
    torch.compiler.reset()
    assert_close(with_gradients(torch.compile(function, fullgraph=True), *inputs), wanted)


def test_compile_with_tied_weights_and_no_bias():
    hidden, weight, *_ = sample()

    def function(h, w):
        return torchlemma.linear_js_divergence(h, w, 2 * h, w, reduction="mean", temperature=2.0)

    torch.compiler.reset()
    compiled = torch.compile(function, fullgraph=True, backend="aot_eager")
    for h in (hidden, hidden[:, :3], hidden[:, :4]):
        assert_close(with_gradients(compiled, h, weight), with_gradients(function, h, weight))


@REDUCTIONS
def test_no_tensor_is_as_large_as_the_logits(reduction):
    inputs = sample(classes=50)
    inputs[0], inputs[3] = inputs[0].repeat(10, 1, 1), inputs[3].repeat(10, 1, 1)
    with torch.profiler.profile(profile_memory=True, acc_events=True) as profile:
        with_gradients(chunked(reduction=reduction, chunk_size=4), *inputs)
    largest = max(event.self_cpu_memory_usage for event in profile.events())
    assert 4 * 50 * 8 <= largest < 100 * 50 * 8 / 4


def test_bad_input():
    ph, pw, pb, qh, qw, qb, heat = sample()
    for arguments, message in [
        ((ph, pw.T, pb, qh, qw, qb, heat), r"\(classes, features\)"),
        ((ph, pw, pb, qh, qw[:5], qb[:5], heat), "9 classes and q_weight 5"),
        ((ph, pw, pb[:3], qh, qw, qb, heat), r"p_bias.*\(9,\)"),
        ((ph, pw, pb, qh[:, :2], qw, qb, heat), "tokens.*broadcast"),
        ((ph, pw, pb - math.inf, qh, qw, qb, heat), "all -inf"),
        ((ph, pw, pb, qh, qw, qb, -1.0), "temperature"),
    ]:
        with pytest.raises(ValueError, match=message):
            chunked()(*arguments)
    with pytest.raises(ValueError, match="at least 1"):
        chunked(chunk_size=0)(*sample())
