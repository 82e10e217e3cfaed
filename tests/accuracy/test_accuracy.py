"""The accuracy budgets, against mpmath on the textbook definitions."""

import math
from functools import cache, partial

import pytest
import textbook
import torch
from helpers import DTYPES, assert_within, expected, with_gradients
from mpmath import mp
from operators import OPERATORS

import torchlemma

BY_NAME = {op.name: op for op in OPERATORS}
SAME_SPACE = [op for op in OPERATORS if "space" in op.options and not op.slack]
INF = math.inf


@cache
def hard(name, dtype):
    op = BY_NAME[name]
    inputs = op.hard(dtype)
    if op.slack and "space" in op.options:  # the slack of a row takes one evaluation for each entry
        inputs = [x[::3] for x in inputs]
    return inputs, expected(op.exact, inputs, op.slack)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("op", OPERATORS, ids=repr)
@pytest.mark.interpreted(when=lambda op: op.thorough)
def test_hard_inputs(op, dtype, place):
    inputs, lines = hard(op.name, dtype)
    assert_within(100 if op.rows else 16, op.function, [x.to(place) for x in inputs], lines)


@pytest.mark.parametrize("op", OPERATORS, ids=repr)
def test_the_textbook_gradients_are_the_derivatives_of_the_textbook_values(op):
    point = [x.tolist() for x in op.sample(3 if op.rows else 1)]
    with mp.workdps(60):
        for k, gradient in enumerate(op.exact(*point)[1]):

            def value(x, k=k):
                return op.exact(*point[:k], [x, *point[k][1:]], *point[k + 1 :])[0]

            assert mp.almosteq(mp.diff(value, point[k][0]), gradient[0], 1e-30)


def extremes(dtype, space):
    info = torch.finfo(dtype)
    big, tiny, depth = info.max, info.tiny, -math.log(info.tiny)
    if space == "probs":
        return [
            ([big, big, big / 3], [big, big / 2, big]),
            ([1, tiny * info.eps * 5, 0.5], [1, 1e-3, 0.25]),  # a subnormal count
            ([1, 1e-10, 0.5], [1, tiny * 1e-4, 0.25]),
            ([tiny * 1e3, tiny * 2e3, tiny * 5e3], [3, 6, 15.000001]),
            ([1e20, 1e-20, 1], [1e-20, 1e20, 1]),
            ([0.25, 0.75, 0], [0.5, 0.5, 0]),
            ([0.25, 0.75, 0], [0.1, 0.3000001, 0.6]),
            ([1, 1e-30, 0], [3, 1e-30, 0]),
        ]
    return [
        ([big, big, 0], [big, -big, 0]),
        ([0, 1, -big], [1, 0, -big]),
        ([0, 1, -big], [0, 1.0001, 5]),
        ([0, 1, -INF], [0, 1.0001, 5]),
        ([0, -1.2 * depth, 1], [0, -big, 1]),  # p underflows, and p r does not
        ([0, -1.1 * depth, -INF], [0, -1.2 * depth, -INF]),
        ([0, 0.5, -50], [0, 0.5, -40]),
        ([0, math.sqrt(tiny) / 1e3, 0], [0, 0, 0]),  # a distance whose square underflows
        ([1, info.eps / 4 * (1 + info.eps), -3], [1, info.eps / 4 * (1 - info.eps / 2), -3]),
        ([1e10, 1e10, 1e10], [0, 1e-3, -1e-3]),
        ([0, 0, -60], [-60, -61, 0]),
        ([0, -0.95 * depth, -1], [-0.9 * depth, 0, -0.92 * depth]),
    ]


@cache
def extreme(name, dtype):
    op = BY_NAME[name]
    rows = torch.tensor(extremes(dtype, op.options["space"]), dtype=dtype)
    inputs = rows.unbind(1)[: len(op.smooth)]
    return inputs, expected(op.exact, inputs)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("op", SAME_SPACE, ids=repr)
@pytest.mark.interpreted
def test_the_ends_of_the_range(op, dtype, place):
    inputs, lines = extreme(op.name, dtype)
    assert_within(100, op.function, [x.to(place) for x in inputs], lines)


@cache
def vocabulary(name, noise):
    generator = torch.Generator().manual_seed(0)
    x = 3 * torch.randn(1, 5003, generator=generator) - 100
    inputs = [x, x + noise * torch.randn(x.shape, generator=generator)]
    with mp.workprec(150):
        value, gradients = getattr(textbook, name)(*(v[0].tolist() for v in inputs), space="logits")
    return inputs, [([[value], *gradients], [0, 0, 0])]


@pytest.mark.parametrize("noise", [1e-5, 1.0])
@pytest.mark.parametrize("name", ["kl_divergence", "js_distance"])
def test_rows_of_thousands_of_different_classes(name, noise, place):
    inputs, lines = vocabulary(name, noise)
    function = partial(getattr(torchlemma, name), space="logits")
    assert_within(100, function, [x.to(place) for x in inputs], lines)


LONG_ROWS = {  # the first class occurs once, and the others share the rest of the row
    "nearly equal": ([2, 0.3, 0.1, -1], [2, 0.30001, 0.09999, -1.00002]),
    "one outlier in a flat row": ([0, 0, 0, 0], [1, 0, 0, 0]),
    "one tiny outlier at the peak": ([1e-3, 0, 0, 0], [1.0001e-3, 0, 0, 0]),
    "confident": ([30, 0.3, 0.1, -1], [29, 0.5, 0.1, -2]),
}


@pytest.mark.parametrize("case", LONG_ROWS)
@pytest.mark.parametrize("name", ["kl_divergence", "js_divergence", "entropy"])
@pytest.mark.sampled(when=lambda name, case: name == "kl_divergence" or case == "nearly equal")
def test_error_does_not_grow_with_length(name, case, place, request):
    # The torch code holds temporaries for a whole row, and is slow at the full length.
    length = 10**7 if "cpp" in request.node.name else 10**6
    classes = torch.arange(length) % 3 + 1
    classes[length // 3] = 0
    rows = torch.tensor(LONG_ROWS[case], dtype=torch.float32)[: 1 if name == "entropy" else 2]
    with mp.workprec(300):
        counts = classes.bincount().tolist()
        value, gradients = getattr(textbook, name)(*rows.tolist(), space="logits", counts=counts)
    function = partial(getattr(torchlemma, name), space="logits")
    found = with_gradients(function, *rows[:, classes].to(place))
    budget = 100 * torch.finfo(torch.float32).eps
    assert abs(found[0].item() - value) <= budget * value
    for ours, exact in zip(found[1:], gradients, strict=True):
        exact = torch.tensor([float(g) for g in exact], dtype=torch.float64)[classes]
        assert (ours.cpu() - exact).norm() <= budget * exact.norm() + 1e-60


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("space", ["logits", "probs"])
@pytest.mark.parametrize("name", ["kl_divergence", "js_distance", "entropy"])
@pytest.mark.interpreted
@pytest.mark.sampled(when=lambda name, place: place != "cpp" or name != "js_distance")
def test_the_derivative_in_the_temperature(name, space, dtype, place):
    rows = torch.tensor([[0.5, 2.0, 1.25], [3.0, 0.25, 1.0]], dtype=dtype)[
        : 1 if name == "entropy" else 2
    ]
    with mp.workdps(50):
        exact = partial(getattr(textbook, name), *rows.tolist(), space=space)
        wanted = float(mp.diff(lambda t: exact(temperature=t)[0], 1.5))
    temperature = torch.tensor(1.5, dtype=dtype, device=place, requires_grad=True)
    getattr(torchlemma, name)(*rows.to(place), space=space, temperature=temperature).backward()
    assert temperature.grad.item() == pytest.approx(wanted, rel=100 * torch.finfo(dtype).eps, abs=0)
