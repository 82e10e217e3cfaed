"""A formula run a pass at a time, as rows that are cut across ranks need it."""

import warnings

import pytest
import torch
from torch.testing import assert_close

from torchlemma.runtime import dispatch
from torchlemma.runtime.backends import cpp, interface, triton
from torchlemma.runtime.operator import load


@pytest.fixture(autouse=True)
def no_kernel_yet():
    load.cache_clear()
    yield
    load.cache_clear()


def check_a_row_that_repeats_its_part(backend):
    """Each of two parts holds x, so the merge is known without another rank."""

    def merge(stack, maxima):
        return torch.stack([x if m else 2 * x for x, m in zip(stack, maxima, strict=True)])

    x, operator = torch.linspace(-3, 5, 35).reshape(5, 7), load("vocabulary.lump")
    plan = dispatch.Plan(operator, backend, [x, 1.0], (), (True, False), merge=merge)
    value, saved = plan.forward([x, 1.0])
    with torch.no_grad():
        gradient, _ = plan.backward([x, 1.0], torch.ones(5), saved)
    whole = torch.cat([x, x], 1)
    assert_close((value, gradient), (whole.logsumexp(1), whole.softmax(1)[:, :7]))
    return "torch" if plan.kernel.failed else plan.kernel.variant.backend


@pytest.mark.parametrize("backend", ["torch", "cpp"])
def test_only_the_stages_are_compiled(backend, monkeypatch):
    printed, print_kernels = [], cpp.print_kernels
    monkeypatch.setattr(cpp, "print_kernels", lambda *a: printed.append(a) or print_kernels(*a))
    assert check_a_row_that_repeats_its_part(backend) == backend
    assert len(printed) == (backend == "cpp")


@pytest.mark.skipif(torch.cuda.is_available(), reason="Triton takes CPU tensors when it interprets")
@pytest.mark.parametrize(("factor", "backend"), [(1, "triton"), (1.01, "torch")])
def test_triton_stages_are_probed_before_they_are_trusted(factor, backend, monkeypatch):
    pytest.importorskip("triton")
    launch = triton._Launcher.__call__

    def scaled(self, inputs, settings, outputs, span):
        launch(self, inputs, settings, outputs, span)
        outputs[0].mul_(factor)

    monkeypatch.setattr(triton._Launcher, "__call__", scaled)
    monkeypatch.setitem(dispatch._KERNELS, "cpu", "triton")
    monkeypatch.setattr(interface, "_warned", set())
    with warnings.catch_warnings(record=True, action="always") as caught:
        assert check_a_row_that_repeats_its_part("auto") == backend
    assert any("disagrees" in str(each.message) for each in caught) == (factor != 1)


def test_a_launch_that_gives_way_says_so(monkeypatch):
    def refuse(*_):
        raise interface.BackendError("of this test")

    monkeypatch.setattr(cpp._Launcher, "__call__", refuse)
    monkeypatch.setattr(interface, "_warned", set())
    with pytest.warns(RuntimeWarning, match="slower torch code, because of this test"):
        check_a_row_that_repeats_its_part("auto")


def test_a_part_that_fails_still_takes_part_in_every_merge(monkeypatch):
    def exhausted(*_):
        raise MemoryError

    def merge(stack, _maxima):
        merged.append(stack)
        return stack

    operands, merged = [torch.ones(5, 7), 1.0], []
    plan = dispatch.Plan(load("vocabulary.lump"), "cpp", operands, (), (True, False), merge=merge)
    plan.forward(operands)
    usual, merged = merged, []
    monkeypatch.setattr(cpp._Launcher, "__call__", exhausted)
    with pytest.raises(MemoryError):
        plan.forward(operands)
    assert len(usual) > 1 and [x.shape for x in merged] == [x.shape for x in usual]
    assert all(x.isnan().all() for x in merged)
