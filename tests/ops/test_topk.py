"""KL from a teacher's top k classes."""

import math
from functools import cache, partial

import pytest
import textbook
import torch
from helpers import DTYPES, assert_within, expected, with_gradients
from operators import stored_teachers
from torch.autograd import gradcheck, gradgradcheck
from torch.testing import assert_close

from torchlemma import kl_divergence, topk_kl_divergence

pytestmark = pytest.mark.topic("vocabulary")

TAILS = pytest.mark.parametrize("tail", ["bucket", "renormalize"])
INF = math.inf


def sample(*shape, k=3, dtype=torch.float64):
    generator = torch.Generator().manual_seed(0)
    teacher, student = 2 * torch.randn(2, *shape, generator=generator, dtype=dtype)
    return teacher, *teacher.log_softmax(-1).topk(k), student


def at(indices, **options):
    return lambda log_probs, logits: topk_kl_divergence(log_probs, indices, logits, **options)


@cache
def hard(tail, dtype):
    indices, *inputs = stored_teachers(dtype)
    exact = partial(textbook.topk_kl_divergence, indices=indices, tail=tail)
    return indices, inputs, expected(exact, inputs, slack=True, counts=0, bits=2200)


@TAILS
@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.interpreted
def test_hard_inputs(tail, dtype, place):
    indices, inputs, lines = hard(tail, dtype)
    assert_within(100, at(indices, tail=tail), [x.to(place) for x in inputs], lines)


def test_the_bucket_rises_with_k_to_the_full_kl():
    teacher, *_, student = sample(20, 12)
    bounds = torch.stack(
        [topk_kl_divergence(*teacher.log_softmax(-1).topk(k), student) for k in range(1, 13)]
    )
    assert (bounds[0] >= 0).all() and (bounds.diff(dim=0) > -1e-14).all()
    usual = (teacher.softmax(-1) * (teacher.log_softmax(-1) - student.log_softmax(-1))).sum(-1)
    assert_close(bounds[-1], usual)


def test_a_bucket_that_rounding_makes_negative_is_empty(place):
    log_probs = torch.tensor([0.75, 0.2500002], device=place).log()
    found = with_gradients(at([2, 0]), log_probs, torch.zeros(4, device=place))
    assert found[0].item() == pytest.approx(0.75 * math.log(3), rel=1e-5)
    assert_close(found[2].cpu(), torch.tensor([0, 0.25, -0.5, 0.25]))
    assert found[1].isfinite().all()


@pytest.mark.parametrize("masked", [-INF, -1e9, -1e4])
def test_a_model_that_masks_all_but_k_classes_agrees_with_itself(masked, place):
    logits = sample(300, 8, dtype=torch.float32)[0].to(place)
    logits[:, 5:] = masked
    log_probs, indices = logits.log_softmax(-1).topk(5)
    value, *gradients = with_gradients(at(indices), log_probs, logits)
    assert value.max() < 1e-12 and all(g.abs().max() < 1e-6 for g in gradients)


def test_infinite_logits(place):
    log_probs = torch.tensor([[0.5, 0.5], [1, 0], [0.5, 0.25], [0, 0]], device=place).log()
    logits = torch.tensor([0, 0, -INF], device=place).expand(4, 3)
    value, *gradients = with_gradients(at([0, 1]), log_probs, logits)
    assert_close(value.cpu(), torch.tensor([0, math.log(2), INF, INF]))
    assert all(g.isfinite().all() for g in gradients)
    for poison in (INF, math.nan):
        assert at([0, 1])(log_probs[0], [0, 0, poison]).isnan()
        assert at([0, 1])([poison, 0], logits[0]).isnan()


@TAILS
def test_derivatives(tail, place):
    _, log_probs, indices, student = (x.to(place) for x in sample(2, 6))
    inputs = [log_probs.requires_grad_(), student.requires_grad_()]
    function = at(indices, tail=tail)
    assert gradcheck(function, inputs, check_forward_ad=True, check_batched_grad=True)
    upstream = torch.tensor([0.0, 1.0], dtype=torch.float64, device=place, requires_grad=True)
    assert gradgradcheck(function, inputs, [upstream])


@TAILS
def test_transforms_dims_and_dtypes(tail):
    _, log_probs, indices, student = sample(4, 2, 7, dtype=torch.float32)
    function, inputs = partial(topk_kl_divergence, tail=tail), (log_probs, indices, student)
    wanted = with_gradients(at(indices, tail=tail), log_probs, student)
    assert_close(torch.vmap(function)(*inputs), wanted[0])
    assert_close(function(*(x.movedim(-1, 0) for x in inputs), dim=0), wanted[0])
    assert_close(function(log_probs[0, 0], indices[0, 0].int(), student)[0, 0], wanted[0][0, 0])
    assert function(*(x.to("meta") for x in inputs)).shape == (4, 2)
    assert function(*(x[:0] for x in inputs), reduction="mean") == 0
    torch.compiler.reset()
    compiled = torch.compile(at(indices, tail=tail), fullgraph=True, backend="aot_eager")
    assert_close(with_gradients(compiled, log_probs, student), wanted)
    half = with_gradients(at(indices, tail=tail), log_probs.bfloat16(), student.bfloat16())
    wide = with_gradients(at(indices, tail=tail), *(x.bfloat16().float() for x in inputs[::2]))
    assert torch.equal(half[0], wide[0]) and torch.equal(half[2], wide[2].bfloat16())


def test_renormalising_takes_a_temperature_and_a_bucket_does_not():
    teacher, log_probs, indices, student = sample(3, 8)
    kept = (x.gather(-1, indices) for x in (teacher, student))
    wanted = kl_divergence(*kept, space="logits", temperature=2, base=2)
    assert_close(at(indices, tail="renormalize", temperature=2, base=2)(log_probs, student), wanted)
    with pytest.raises(ValueError, match="store the teacher's log-probabilities at that"):
        at(indices, temperature=2)(log_probs, student)


@TAILS
def test_a_masked_row_may_hold_anything(tail, place):
    _, log_probs, indices, student = (x.to(place) for x in sample(3, 8))
    wanted = at(indices, tail=tail)(log_probs, student)[[0, 2]].mean()
    log_probs[1], student[1], indices[1] = 7, math.nan, -100
    mean = at(indices, tail=tail, mask=[1, 0, 1], reduction="mean")
    value, *gradients = with_gradients(mean, log_probs, student)
    assert_close(value, wanted)
    assert all(g[1].eq(0).all() and g.isfinite().all() for g in gradients)


@TAILS
@pytest.mark.parametrize(
    ("row", "message"), [([0, 8, 1], "0 to 7"), ([-1, 0, 1], "0 to 7"), ([3, 1, 3], "repeated")]
)
def test_bad_indices(tail, row, message):
    _, log_probs, indices, student = sample(2, 8)
    indices[1] = torch.tensor(row)
    with pytest.raises(IndexError, match=rf"{message}.*row \[1\]"):
        at(indices, tail=tail)(log_probs, student)
    assert at(indices, tail=tail, validate=False)(log_probs, student).isnan().tolist() == [0, 1]


def test_other_bad_input():
    teacher, log_probs, indices, student = sample(2, 8)
    for arguments, error, message in [
        ((teacher.topk(3).values, indices, student), ValueError, "log_softmax"),
        ((log_probs, indices[:, :2], student), ValueError, "same number"),
        ((log_probs, indices, student[:, :2]), ValueError, "2 classes"),
        ((log_probs, indices, student.repeat(2, 1)), ValueError, "broadcast"),
        ((log_probs, indices, student - INF), ValueError, "q_logits is -inf"),
        ((log_probs, indices.float(), student), TypeError, "integers"),
    ]:
        with pytest.raises(error, match=message):
            topk_kl_divergence(*arguments)
    with pytest.raises(ValueError, match="'bucket', 'renormalize'"):
        topk_kl_divergence(log_probs, indices, student, tail="drop")


@TAILS
@pytest.mark.parametrize("width", [4, 7])
def test_rows_that_keep_different_numbers_of_classes(tail, width, place):
    _, log_probs, indices, student = sample(4, 7, k=width)
    counts = [1, width, 2, 3]
    padding = torch.arange(width) >= torch.tensor(counts)[:, None]

    def textbook_row(x, y, kept):
        p, q = x.exp(), y.softmax(0)[kept]
        if tail == "renormalize":
            p, q = p / p.sum(), q / q.sum()
        elif len(kept) < len(y):
            p, q = (torch.cat([v, 1 - v.sum(0, keepdim=True)]) for v in (p, q))
        else:
            p = p / p.sum()
        return (p * (p / q).log()).sum()

    def row_by_row(xs, ys):
        rows = zip(xs, ys, indices, counts, strict=True)
        return torch.stack([textbook_row(x[:k], y, kept[:k]) for x, y, kept, k in rows])

    padded = at(indices.masked_fill(padding, -1).to(place), tail=tail)
    found = with_gradients(
        padded, log_probs.masked_fill(padding, -INF).to(place), student.to(place)
    )
    assert_close(found, with_gradients(row_by_row, log_probs, student), check_device=False)


def test_a_row_that_keeps_nothing():
    nothing = [-INF, -INF], [-1, -1], [1.0, 2.0, 3.0]
    assert topk_kl_divergence(*nothing) == 0
    with pytest.raises(ValueError, match="p_log_probs has a row that is all -inf"):
        topk_kl_divergence(*nothing, tail="renormalize")
