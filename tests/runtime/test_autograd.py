"""Every operator, under every way that torch differentiates and transforms."""

import math

import pytest
import torch
from helpers import with_gradients
from operators import ONE_OF_EACH, OPERATORS
from torch import func
from torch.autograd import gradcheck, gradgradcheck
from torch.testing import assert_close

from torchlemma.functional import DERIVED

pytestmark = pytest.mark.parametrize("op", OPERATORS, ids=repr)


def leaves(op, place, *shape):
    return [x.requires_grad_() for x in op.sample(*shape, device=place)]


def differentiated(op, result, inputs):
    """The gradients of a function of the operator's gradients. A lost graph raises."""
    if op.piecewise_linear and not result.requires_grad:
        return [torch.zeros_like(x) for x in inputs]
    return torch.autograd.grad(result, inputs, materialize_grads=op.piecewise_linear)


def test_gradcheck(op, place):
    inputs = leaves(op, place, 2, 3)
    assert gradcheck(
        op.function, inputs, check_forward_ad=True, check_batched_grad=True, fast_mode=True
    )


@pytest.mark.sampled(when=lambda op, place: op.thorough if place == "cpp" else op in ONE_OF_EACH)
def test_gradgradcheck_with_a_zero_upstream_gradient(op, place):
    inputs = leaves(op, place, 2, 3)
    upstream = torch.ones_like(op.function(*inputs))
    upstream[0] = 0
    upstream.requires_grad_()
    assert gradgradcheck(op.function, inputs, [upstream], check_fwd_over_rev=True, fast_mode=True)


@pytest.mark.sampled(when=lambda op: op in ONE_OF_EACH)
def test_the_four_ways_to_a_hessian_agree(op):
    first, *others = op.sample(3)

    def total(x):
        return op.function(x, *others).sum()

    def gradient(x):
        return with_gradients(total, x)[1]

    steps = 1e-6 * torch.eye(3, dtype=first.dtype)
    differences = torch.stack([(gradient(first + h) - gradient(first - h)) / 2e-6 for h in steps])
    assert not (op.piecewise_linear and differences.abs().max() > 1e-7)
    for outer in (func.jacfwd, func.jacrev):
        for inner in (func.jacfwd, func.jacrev):
            assert_close(outer(inner(total))(first), differences, atol=1e-7, rtol=1e-6)


@pytest.mark.sampled(when=lambda op, place: place != "cpp" or op.thorough)
def test_func_transforms_agree_with_autograd(op, place):
    inputs = op.sample(4, 2, 5, device=place)
    value, *gradients = with_gradients(op.function, *inputs)
    every = tuple(range(len(inputs)))
    assert_close(func.vmap(op.function, in_dims=1, out_dims=1)(*inputs), value)
    per_sample = func.vmap(func.grad(lambda *xs: op.function(*xs).sum(), argnums=every))
    assert_close(list(per_sample(*inputs)), gradients)
    tangents = op.sample(4, 2, 5, device=place, seed=1)
    slope = sum((g * t).sum() for g, t in zip(gradients, tangents, strict=True))
    assert_close(func.jvp(op.function, tuple(inputs), tuple(tangents))[1].sum(), slope)


@pytest.mark.sampled(when=lambda op: op in ONE_OF_EACH)
def test_vmap_over_one_argument_and_then_backward(op):
    first, *others = op.sample(4, 5)
    others = [x[0] for x in others]
    mapped = with_gradients(func.vmap(lambda x: op.function(x, *others)), first)
    assert_close(
        mapped, with_gradients(lambda x: op.function(x, *(y.expand(4, 5) for y in others)), first)
    )


def test_a_zero_upstream_gradient_silences_nan(op, place):
    inputs = op.sample(2, 3, device=place)
    inputs[0][1] = 0 if op.name == "binary_cross_entropy" else math.nan  # it raises for NaN
    inputs = [x.requires_grad_() for x in inputs]
    for create_graph in (False, True):
        gradients = torch.autograd.grad(
            op.function(*inputs)[0].sum(), inputs, create_graph=create_graph
        )
        assert all(g[1].eq(0).all() and g[0].isfinite().all() for g in gradients)
    second = differentiated(op, sum(g.square().sum() for g in gradients), inputs)
    assert all(g[1].eq(0).all() and g[0].isfinite().all() for g in second)


def test_second_derivatives_are_finite_on_hard_inputs(op):
    inputs = [x.requires_grad_() for x in op.hard(torch.float64)]
    if "probs" in str(op.options.get("space")):  # where 1 / x**2 fits a float
        keep = torch.stack([x.abs().amin(-1) > 1e-100 for x in inputs]).all(0)
        inputs = [x[keep].detach().requires_grad_() for x in inputs]
    if op.name.startswith(("std", "standardize")):  # where 1 / sigma**2 fits a float
        inputs = [x[x.abs().amax(-1) > 1e-100].detach().requires_grad_() for x in inputs]
    if op.name == "kl_estimate-k3":  # where exp(-r) fits a float
        inputs = [x[x > -700].detach().requires_grad_() for x in inputs]
    gradients = torch.autograd.grad(op.function(*inputs).sum(), inputs, create_graph=True)
    second = differentiated(op, sum(g[..., 0].sum() for g in gradients), inputs)
    assert all(g.isfinite().all() for g in second)


def test_the_result_can_be_changed_in_place_and_differentiated_twice_over(op, place):
    inputs = leaves(op, place, 2, 3)
    once = with_gradients(op.function, *inputs)[1]
    value = op.function(*inputs)
    value *= 2
    value.sum().backward(retain_graph=True)
    value.sum().backward()
    assert_close(inputs[0].grad, 4 * once)


def test_changing_an_input_before_backward_is_harmless_or_an_error(op, place):
    originals = leaves(op, place, 2, 3)
    inputs = [x * 1 for x in originals]
    value = op.function(*inputs)
    inputs[0].mul_(0.5)
    # A loss copies a small input. As in torch, a sum and a mean have no need of theirs.
    if op.name.split("-")[0] in (*DERIVED, "sum", "mean"):
        untouched = with_gradients(op.function, *originals)[1:]
        assert_close(list(torch.autograd.grad(value.sum(), originals)), list(untouched))
        return
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        value.sum().backward()
