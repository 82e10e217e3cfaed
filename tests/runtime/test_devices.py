"""What other devices ask of us, as far as it can be checked without one."""

from functools import cache
from importlib import import_module
from importlib.resources import files
from pkgutil import iter_modules

import pytest
import torch
from torch._subclasses import FakeTensorMode
from torch.utils._python_dispatch import TorchDispatchMode

import torchlemma
import torchlemma.distributions as D
import torchlemma.functional as F
from torchlemma import generated
from torchlemma.codegen.ir import Level
from torchlemma.runtime import modes, planning
from torchlemma.runtime.operator import load


def test_nothing_is_read_back_while_a_graph_is_captured(monkeypatch):
    @torchlemma.use_backend("torch")
    def calls():
        negative = torchlemma.entropy(rows, space="probs")
        return negative, F.cross_entropy(rows, classes, reduction="none")

    rows, classes = torch.tensor([[1.0, 2], [3, 4]]), torch.tensor([0, 1])
    monkeypatch.setattr(torch.Tensor, "is_cpu", False)
    calls()  # as in a warm-up, which leaves a plan that looks at values
    rows[1, 0], classes[1] = -1, 7
    for module in (modes, planning):
        monkeypatch.setattr(module, "is_capturing", lambda x: True)
    assert [x.isnan().tolist() for x in calls()] == [[False, True]] * 2


@pytest.mark.skipif(torch.__version__ < "2.13", reason="each setting is compiled anew")
@pytest.mark.parametrize("scheduled", [False, True])
def test_a_cuda_graph_may_hold_a_formula_unless_its_settings_change(scheduled):
    from functorch.compile import make_boxed_func
    from torch._dynamo.backends.common import aot_autograd
    from torch._inductor.utils import get_first_incompatible_cudagraph_node

    def judge(graph, _inputs):
        unsafe.append(get_first_incompatible_cudagraph_node(graph) is not None)
        return make_boxed_func(graph)

    def loss(x, mixture):
        return torchlemma.js_divergence(x, -x, space="logits", mixture=mixture)

    unsafe, x = [], torch.arange(3.0).requires_grad_()
    torch.compiler.reset()
    step = torch.compile(loss, backend=aot_autograd(fw_compiler=judge), dynamic=scheduled)
    for mixture in (0.3, 0.6 if scheduled else 0.3):
        found, wanted = (torch.autograd.grad(f(x, mixture), x) for f in (step, loss))
        torch.testing.assert_close(found, wanted)
    assert unsafe == [scheduled] * 2  # forward and backward


@pytest.mark.parametrize("autocast", [False, True])
def test_cuda_autocast_widens_what_it_widens_in_pytorch(autocast):
    def dtypes(statistics, module):
        normal = module.Normal(x, x, validate_args=False)
        results = statistics.sum(x), statistics.mean(x), normal.log_prob(x), normal.entropy()
        return [each.dtype for each in (*results, module.kl_divergence(normal, normal))]

    with FakeTensorMode():
        x = torch.empty(3, dtype=torch.float16, device="cuda")
        torch.set_autocast_enabled("cuda", autocast)
        try:
            found, wanted = dtypes(torchlemma, D), dtypes(torch, torch.distributions)
        finally:
            torch.set_autocast_enabled("cuda", False)
    assert found == wanted and (torch.float32 in wanted) == autocast


@cache
def operators_of_mps():
    """From the list that ships with torch. A composite operator runs on any device."""
    yaml = pytest.importorskip("yaml")
    text = files("torchgen").joinpath("packaged/ATen/native/native_functions.yaml").read_text()
    entries = {x["func"].split("(")[0]: x for x in yaml.load(text, yaml.CSafeLoader)}

    def runs(entry):
        places = " ".join(entry.get("dispatch", ()))
        if "structured_delegate" in entry:
            return "MPS" in places.replace("SparseMPS", "") or runs(
                entries[entry["structured_delegate"]]
            )
        return not places or "Composite" in places or "MPS" in places.replace("SparseMPS", "")

    return {name for name, entry in entries.items() if runs(entry)}


def test_the_torch_code_uses_only_operators_that_mps_has():
    used = set()

    class Listing(TorchDispatchMode):
        def __torch_dispatch__(self, operator, _types, args=(), kwargs=None):
            used.add(operator.name().removeprefix("aten::"))
            return operator(*args, **kwargs or {})

    for topic in (each.name for each in iter_modules(generated.__path__)):
        for name in dir(import_module(f"torchlemma.generated.{topic}")):
            if name.endswith("_grad"):
                formula = load(f"{topic}.{name.removesuffix('_grad')}")
                given = {Level.ELEMENT: torch.ones(2, 3), Level.ROW: torch.ones(2)}
                inputs = [given.get(x.level, 0.5) for x in formula.inputs]
                with Listing():
                    formula.value(*inputs)
                    formula.gradient(*inputs[: formula.is_map], *inputs)
    assert "frexp.Tensor_out" not in operators_of_mps() and len(used) > 20
    assert used <= operators_of_mps()
