"""The Triton back end: on a GPU if there is one, and otherwise interpreted and compiled.

Tests elsewhere that are marked `interpreted` hold its kernels to the oracle.
"""

import importlib
import os
import pkgutil
import subprocess
import sys
import warnings
from functools import partial

import pytest
import torch
from helpers import ROOT, python, with_gradients
from operators import OPERATORS
from torch.testing import assert_close

import torchlemma
import torchlemma.distributions as D
import torchlemma.functional as F
from torchlemma import generated
from torchlemma.codegen.ir import Level
from torchlemma.runtime import apply, dispatch, planned
from torchlemma.runtime.backends import interface, probe
from torchlemma.runtime.backends import triton as backend
from torchlemma.runtime.backends.fused import Fused
from torchlemma.runtime.operator import load

pytest.importorskip("triton")
pytestmark = pytest.mark.gpu
HERE = torch.device("cuda" if torch.cuda.is_available() else "cpu")
needs_gpu = pytest.mark.skipif(HERE.type == "cpu", reason="no CUDA device")
BY_NAME = {op.name: op for op in OPERATORS}
KL = BY_NAME["kl_divergence-logits"]
TOPICS = {
    topic.name: [f"{topic.name}.{name[:-5]}" for name in names if name.endswith("_grad")]
    for topic in pkgutil.iter_modules(generated.__path__)
    for names in [dir(importlib.import_module(f"torchlemma.generated.{topic.name}"))]
}
TOPICS = {topic: names for topic, names in TOPICS.items() if names}
#: With a setting, with a label, and with a value for each row.
FEW = ("regression.huber", "counts.poisson_log_prob", "entropy.entropy_logits")
OF_NEGATIVE_NUMBERS = ("dice.categorical_logit", "exprel.log1mexp")


def on_both(function, *inputs):
    """The value and gradients from the Triton kernels, and from the torch code on the CPU."""
    with torchlemma.use_backend("triton"):
        found = with_gradients(function, *(x.to(HERE) for x in inputs))
    with torchlemma.use_backend("torch"):
        return [x.cpu() for x in found], list(with_gradients(function, *inputs))


def assert_agree(function, *inputs):
    for a, b in zip(*on_both(function, *inputs), strict=True):
        assert (a.shape, a.dtype) == (b.shape, b.dtype)
        assert (a - b).double().norm() <= 100 * torch.finfo(b.dtype).eps * b.double().norm()


@pytest.mark.parametrize("name", [name for names in TOPICS.values() for name in names])
@pytest.mark.sampled(when=lambda name: name in FEW)
def test_every_formula_agrees_with_its_torch_code(name):
    inputs, generator = load(name).inputs, torch.Generator().manual_seed(0)
    shapes = [(4, 9) if x.level == Level.ELEMENT else (4,) for x in inputs if x.level >= Level.ROW]
    operands = [
        torch.rand(shape, generator=generator, dtype=torch.float64) + 0.01 for shape in shapes
    ]
    for k, x in enumerate(inputs[: len(shapes)]):
        if x.attr in ("count", "k", "n", "index", "peak", "target"):
            operands[k] = (3 * operands[k]).floor() + 2 * (x.attr == "n")
    if name in OF_NEGATIVE_NUMBERS:
        operands = [-x for x in operands]
    settings = tuple(2.0 if x.attr in ("base", "p") else 0.25 for x in inputs[len(shapes) :])
    found, wanted = on_both(
        partial(_of_variables, name, operands, settings), *_variables(name, operands, settings)
    )
    assert_close(found, wanted, rtol=1e-11, atol=1e-13, equal_nan=True)
    assert wanted[0].isfinite().any()


def _differentiable(name, operands, settings):
    gradients = load(name).gradient(*operands[:1] * load(name).is_map, *operands, *settings)
    return [k for k, gradient in enumerate(gradients) if gradient is not None]


def _variables(name, operands, settings):
    return [operands[k] for k in _differentiable(name, operands, settings)]


def _of_variables(name, operands, settings, *variables):
    given = dict(zip(_differentiable(name, operands, settings), variables, strict=True))
    return apply(
        name, [given.get(k, x.to(variables[0].device)) for k, x in enumerate(operands)], settings
    )


def compiled(arch, jobs):
    environment = {name: value for name, value in os.environ.items() if name != "TRITON_INTERPRET"}
    environment["PYTHONPATH"] = os.pathsep.join(sys.path)
    command = [sys.executable, ROOT / "tests/runtime/compile_triton.py", str(arch), *jobs]
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-300:] + done.stderr[-3000:]
    return {job: (int(count), how) for job, count, how in map(str.split, done.stdout.splitlines())}


class _Compiles:
    """One class for each architecture, so that two workers can share the work."""

    pytestmark = pytest.mark.skipif(HERE.type == "cuda", reason="the GPU compiles what it runs")

    @pytest.mark.parametrize("topic", TOPICS)
    @pytest.mark.sampled(when=lambda topic: topic == "softplus")
    def test_every_formula_forward_and_backward(self, topic):
        found = compiled(self.arch, TOPICS[topic])
        assert {job: count for job, (count, _) in found.items()} == dict.fromkeys(TOPICS[topic], 2)

    def test_every_kind_of_launch(self):
        jobs = [
            "bfloat16",
            "float64",
            "split",
            "compensated",
            "columns",
            "runs",
            "huge",
            "summed",
            "indices",
            "scalars",
            "shared",
        ]
        found = compiled(self.arch, jobs)
        assert found["split"][0] > 2 and all(found[job][0] for job in jobs)
        assert found["bfloat16"][1] == found["summed"][1] == "vectorised"


@pytest.mark.exhaustive
class TestCompilesForAmpere(_Compiles):
    arch = 80


class TestCompilesForHopper(_Compiles):
    arch = 90


@pytest.mark.skipif(HERE.type == "cuda", reason="the GPU compiles what it runs")
@pytest.mark.parametrize("job", ["bfloat16", "float64", "split", "summed", "js.js_logits_logits"])
@pytest.mark.sampled(when=lambda job: job == "bfloat16")
def test_compiles_for_amd(job):
    assert compiled("gfx942", [job])[job][0] >= 2


@pytest.mark.parametrize("shape", [(700, 2), (5, 129), (2, 3000), (1, 40_001)])
@pytest.mark.parametrize("name", ["entropy-logits", "cross_entropy", "standardize", "mse_loss"])
@pytest.mark.sampled(when=lambda name: name != "entropy-logits")
def test_short_rows_long_rows_and_rows_in_segments(name, shape):
    assert_agree(BY_NAME[name].function, *BY_NAME[name].sample(*shape, dtype=torch.float32))


@pytest.mark.parametrize("reduction", ["mean", "sum"])
def test_reductions_and_numbers_in_double_precision(reduction):
    x, y = KL.sample(3, 70)
    assert_agree(partial(KL.function, temperature=0.1, base=3, reduction=reduction), x, y)
    x, y = KL.sample(2, 20_001)
    assert_agree(partial(F.huber_loss, delta=0.1, reduction=reduction), x, y)
    assert_agree(lambda x, y: F.huber_loss(x[:, 1:], y[:1, :-1].expand(2, -1), reduction), x, y)


def test_many_columns_are_shared_out_in_segments():
    (x,) = BY_NAME["sum"].sample(300, 130, dtype=torch.float32)
    x[:, 5] = 1  # a row in doubt
    assert_agree(partial(torchlemma.var, dim=0), x)


@pytest.mark.parametrize("dim", [0, 2, (0, 2), (1, 2), None])
def test_strided_rows_over_several_dimensions(dim):
    (x,) = BY_NAME["sum"].sample(5, 41, 14)
    for name in ("mean", "std"):
        assert_agree(lambda x, name=name: getattr(torchlemma, name)(x[:, 1:, ::2], dim), x)


def test_scalar_parameters_collect_their_gradients():
    (x,) = BY_NAME["sum"].sample(40_000)
    normal = torchlemma.distributions.Normal
    assert_agree(lambda x, m, s: normal(m, s).log_prob(x), x, x[0] + 1, x[1].exp())


def test_a_long_sum_in_one_instance_is_compensated(monkeypatch):
    monkeypatch.setattr(backend, "_ENOUGH_INSTANCES", 1)
    x = torch.full((500 * 1024,), 0.1, device=HERE)
    with torchlemma.use_backend("triton"):
        assert abs(torchlemma.mean(x) - x[0]) <= 2 * torch.finfo().eps * x[0]


@pytest.mark.exhaustive
def test_the_usual_row_is_cheap_on_hopper(monkeypatch):
    """Instructions are counted and not timed, so they are the same on any machine."""
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    counts, binaries = importlib.import_module("instructions").counted()
    for name, most in {"KL": 130, "JS": 220, "cross entropy": 60}.items():
        work, _, _, spilled = map(sum, zip(*counts[name], strict=True))
        assert most / 2 < work <= most and not spilled, name
    assert binaries <= 10


def test_a_tiling_covers_its_rows_at_any_size():
    with torchlemma.use_backend("triton"):
        with_gradients(KL.function, *KL.sample(2, 3, device=HERE))
    kernel = next(
        k
        for v, k in load("kl.kl_logits_logits").kernels.items()
        if v.backend == "triton" and any(v.needs)
    )
    for launcher in kernel.launch.values():
        for rows, length in [
            (1, 10**7),
            (1, 2**33),
            (2**31, 2),
            (8192, 131072),
            (7, 0),
            (40, 10**6),
        ]:
            for in_columns in (False, True):
                tiling = backend.Tiling.choose(launcher.program, rows, length, in_columns)
                assert tiling.segments * tiling.segment_length >= length
                assert tiling.segment_length % tiling.block == 0
                assert -(-rows // tiling.rows) * tiling.segments < 2**31  # CUDA's largest grid


@pytest.fixture
def auto(monkeypatch):
    """ "auto" as it is on CUDA, with no kernel yet made or probed. Gives the launches so far."""
    monkeypatch.setitem(dispatch._KERNELS, "cpu", "triton")
    monkeypatch.setattr(dispatch, "_out_of_order", set())
    monkeypatch.setattr(interface, "_warned", set())
    monkeypatch.setattr(torchlemma, "std", planned(torchlemma.std.__wrapped__))  # with no plans
    load.cache_clear()
    launches, launch = [], backend._Launcher.launch

    def counted(self, layout, values, device):
        launches.append(values[0].numel())
        launch(self, layout, values, device)

    monkeypatch.setattr(backend._Launcher, "launch", counted)
    with warnings.catch_warnings(action="error", category=RuntimeWarning):
        yield launches
    load.cache_clear()


def right_answer(*shape, function=lambda x: torchlemma.std(x, (0, 2))):
    (x,) = BY_NAME["sum"].sample(*shape, device=HERE)
    assert_close(with_gradients(function, x), with_gradients(partial(torch.std, dim=(0, 2)), x))


def test_auto_probes_each_binary_once(auto, monkeypatch):
    trusted, kernel = [], probe.torch_code.kernel
    monkeypatch.setattr(probe.torch_code, "kernel", lambda *a: trusted.append(a) or kernel(*a))
    for length, probes in [(1200, 4), (1200, 4), (1201, 4), (7, 8)]:
        right_answer(2, 5, length)
        assert len(trusted) == probes
    assert len(auto) == 8


@pytest.mark.parametrize("op", OPERATORS, ids=repr)
@pytest.mark.sampled(when=lambda op: op.name in ("softplus", "cross_entropy"))
def test_the_probe_raises_no_false_alarm_on_hard_inputs(op, auto):
    with_gradients(op.function, *(x.to(HERE) for x in op.hard(torch.float32)))
    assert len(auto) == 2


@pytest.mark.parametrize("length", [5, 20_000])
def test_nor_on_results_that_cancel_or_underflow(length, auto):
    x = torch.randn(length, generator=torch.Generator().manual_seed(0)).to(HERE)
    x = x - x.mean()
    torchlemma.sum(x)
    with_gradients(lambda loc: D.Normal(loc, 1.0).log_prob(x), x.new_zeros(()))
    F.mse_loss((x / 1000).half(), torch.zeros_like(x).half(), reduction="none")
    assert len(auto) == 4


@pytest.mark.parametrize("length", [5, 20_000])
def test_nor_on_sums_masks_and_scalars(length, auto):
    x, loc = torch.randn(length, generator=torch.Generator().manual_seed(0)), torch.tensor(0.3)
    x, loc, classes = x.to(HERE), loc.to(HERE), torch.tensor([0, -100, 0, 0, 0], device=HERE)
    with_gradients(lambda x, loc: D.Exponential(loc).log_prob(x.abs()), x, loc)
    with_gradients(lambda x: F.cross_entropy(x.reshape(5, -1), classes), x)
    with_gradients(lambda x: F.mse_loss(x, -x), x)
    assert len(auto) == 6


@pytest.mark.parametrize("broken", ["forward", "backward"])
def test_a_binary_that_disagrees_is_never_used(broken, auto, monkeypatch):
    right_answer(2, 5, 7)  # another binary of that kernel is right
    method = getattr(Fused, broken)

    def wrong(*args):
        results = method(*args)
        results[0].mul_(1.01)
        return results

    monkeypatch.setattr(Fused, broken, wrong)
    with pytest.warns(RuntimeWarning, match="kernel of std disagrees with the torch code"):
        right_answer(2, 5, 1200)
    right_answer(2, 5, 1200)
    assert auto[2:] == [12_000] * (1 if broken == "forward" else 2)


@pytest.mark.parametrize("after", [0, 1, 2])
def test_a_kernel_that_fails_to_compile_gives_one_warning(after, auto, monkeypatch):
    """In forward, only in backward, or in a later call."""
    jitted = backend.jitted

    class Broken:
        def __getitem__(self, _grid):
            raise OSError("ptxas is missing")

    monkeypatch.setattr(
        backend, "jitted", lambda *key: jitted(*key) if len(auto) <= after else Broken()
    )
    with pytest.warns(RuntimeWarning, match="ptxas is missing") as caught:
        right_answer(2, 5, 7)
        right_answer(2, 5, 7)
    assert len(caught) == 1
    with pytest.raises(RuntimeError, match="ptxas"), torchlemma.use_backend("triton"):
        right_answer(2, 5, 7)


def test_during_capture_an_unprobed_kernel_gives_way(auto, monkeypatch):
    with monkeypatch.context() as capture:
        capture.setattr(dispatch, "is_capturing", lambda x: True)
        right_answer(2, 5, 7)
        assert not auto
    right_answer(2, 5, 7)
    for module in (dispatch, probe):
        monkeypatch.setattr(module, "is_capturing", lambda x: True)
    right_answer(2, 5, 7)
    assert len(auto) == 4
    right_answer(2, 5, 1200)  # forward's binary is new, so backward is the torch code's
    assert len(auto) == 5


def test_under_compile(auto):
    torch.compiler.reset()
    function = torch.compile(
        lambda x: torchlemma.std(x, (0, 2)), fullgraph=True, backend="aot_eager"
    )
    right_answer(2, 5, 7, function=function)
    assert len(auto) == 2


def test_without_triton_or_without_a_gpu():
    code = """
        import sys, warnings, pytest, torch, torchlemma
        from torchlemma.runtime import dispatch
        if not torch.cuda.is_available():
            with pytest.raises(RuntimeError, match="needs a CUDA device"):
                torchlemma.use_backend("triton")
        sys.modules["triton"], dispatch._KERNELS["cpu"] = None, "triton"
        with pytest.warns(RuntimeWarning, match="Triton cannot be imported") as caught:
            assert torchlemma.var([1, 2, 3]) == 1 and torchlemma.mean([1, 2, 3]) == 2
        assert len(caught) == 1
    """
    python(code, TRITON_INTERPRET=None)


def test_the_self_check_passes_and_can_fail():
    main = "import runpy; runpy.run_module('torchlemma', run_name='__main__')"
    report = python(main).stdout
    assert report.count(": ok") == 4 * (1 + torch.cuda.device_count()) and "back end: cpp" in report
    code = f"import torch, torchlemma; torchlemma.std = torch.var; {main}"
    broken = python(code, check=False)
    assert broken.returncode == 1 and "std: FAILED" in broken.stdout


def test_make_gpu_says_when_there_is_none():
    environment = {**os.environ, "CUDA_VISIBLE_DEVICES": ""}
    done = subprocess.run(
        [sys.executable, ROOT / "tools/gpu.py"], env=environment, capture_output=True, text=True
    )
    assert done.returncode == 1 and "sees no CUDA device" in done.stderr


@needs_gpu
def test_graph_capture_on_a_side_stream_with_no_sync():
    p, q = KL.sample(64, 5000, dtype=torch.float32, device=HERE)
    step = partial(with_gradients, partial(KL.function, reduction="mean", validate=False), p, q)
    with torch.cuda.stream(side := torch.cuda.Stream()):
        side.wait_stream(torch.cuda.default_stream())
        step()  # compiles and probes
        torch.cuda.set_sync_debug_mode("error")
        try:
            step()
        finally:
            torch.cuda.set_sync_debug_mode("default")
    torch.cuda.synchronize()
    with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
        captured = step()
    q.mul_(2)
    graph.replay()
    assert all(map(torch.equal, captured, step()))


@needs_gpu
def test_more_than_two_billion_entries():
    if torch.cuda.mem_get_info()[0] < 20e9:
        pytest.skip("it needs 20 GB of device memory")
    x = torch.zeros(2**31 + 1024, dtype=torch.bfloat16, device=HERE)
    x[-1] = 3
    with torchlemma.use_backend("triton"):
        value, gradient = with_gradients(
            lambda x: F.l1_loss(x, torch.zeros_like(x), reduction="sum"), x
        )
        assert value == 3 and gradient[-2:].tolist() == [0, 1]
        assert torchlemma.sum(x.view(-1, 1024), 1)[-1] == 3


@pytest.mark.skipif(torch.cuda.device_count() < 2, reason="no second CUDA device")
def test_a_tensor_on_another_device_than_the_current():
    inputs = KL.sample(4, 300)
    with torchlemma.use_backend("triton"):
        found = with_gradients(KL.function, *(x.to("cuda:1") for x in inputs))
    assert_close(found, with_gradients(KL.function, *inputs), check_device=False)
