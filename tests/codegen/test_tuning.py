"""The shortcuts that kernels take change their work, and not their results."""

import pytest
import torch
from helpers import with_gradients
from torch.testing import assert_close

import torchlemma
import torchlemma.functional as F
from torchlemma.codegen import ir
from torchlemma.codegen.interpreter import evaluate
from torchlemma.codegen.sharing import share_calls
from torchlemma.codegen.switches import decide, switches
from torchlemma.runtime.backends import fused
from torchlemma.runtime.operator import load

X, ZERO = ir.variable("x", ir.Level.ELEMENT), ir.constant(0)
NEGATIVE = ir.node("lt", X, ZERO)
RISE, FALL = ir.node("exp", X), ir.node("exp", ir.node("neg", X))


def exponentials(roots):
    return sum(node.op == "exp" for node in ir.walk(roots))


def test_two_branches_share_one_exponential():
    root, x = ir.node("where", NEGATIVE, RISE, FALL), torch.tensor([-2.0, 0.0, 3.0])
    (shared,) = share_calls([root])
    assert exponentials([shared]) == 1
    assert torch.equal(evaluate(shared, {X: x}, torch.float32), (-x.abs()).exp())
    assert exponentials(share_calls([root, RISE])) == 2  # it is needed on both sides now


def test_a_setting_that_turns_work_off_is_a_switch():
    wanted = ir.node("lt", ZERO, ir.variable("flag", ir.Level.SETTING))
    root = ir.node("where", wanted, ir.node("add", RISE, FALL), X)
    assert switches([root]) == [wanted] and not switches([ir.node("where", NEGATIVE, RISE, X)])
    assert decide([root], {wanted: False}) == [X]


@pytest.mark.interpreted(when=lambda: True)
def test_each_position_of_a_switch_gets_its_own_kernel(place, monkeypatch, request):
    forwards, programs = [], fused.programs

    def recorded(*arguments):
        forward, backward = programs(*arguments)
        forwards.append(forward)
        return forward, backward

    monkeypatch.setattr(fused, "programs", recorded)
    load.cache_clear()  # and with it the kernels
    x = torch.randn(3, 20, 5, generator=torch.Generator().manual_seed(0)).to(place)
    for swap, margin in [(False, 1.0), (True, 1.0), (False, 2.0), (True, 2.0)]:
        options = {"swap": swap, "margin": margin, "p": 1, "reduction": "none"}
        assert_close(*(m.triplet_margin_loss(*x, **options) for m in (F, torch.nn.functional)))
    # Only a swap needs the third distance. The margin is no switch, and makes no kernel.
    distances = [sum(node.op == "row_sum" for node in forward.nodes) for forward in forwards]
    assert distances == ([] if request.node.callspec.params["place"] == "torch" else [2, 3])


def test_the_gradient_of_a_sum_is_a_leafs_own_memory(place):
    x = torch.ones(3, 4, device=place, requires_grad=True)
    for _ in range(2):
        torchlemma.mean(x, 1).backward(torch.tensor([4.0, 8.0, 12.0], device=place))
    x.grad[:, 0] = 0
    assert x.grad.tolist() == [[0, 2, 2, 2], [0, 4, 4, 4], [0, 6, 6, 6]]


def test_a_kernel_that_rounds_its_own_output_rounds_once(place):
    x = torch.randn(5, 300, generator=torch.Generator().manual_seed(0)).to(place, torch.bfloat16)
    found, wide = (with_gradients(torchlemma.standardize, y)[0] for y in (x, x.float()))
    assert found.dtype == torch.bfloat16 and torch.equal(found, wide.bfloat16())
