"""Back ends, the fallback, and the C++ under the formulas."""

import platform
import shutil
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
from helpers import ROOT, python, with_gradients

import torchlemma
from torchlemma.runtime import apply, dispatch
from torchlemma.runtime.backends import interface, toolchain
from torchlemma.runtime.backends import torch as plain
from torchlemma.runtime.backends.fused import Fused
from torchlemma.runtime.backends.interface import BackendError
from torchlemma.runtime.choice import chosen
from torchlemma.runtime.operator import load

CALLS = """
import math, sys, warnings, torch, torchlemma
sys.modules["ziglang"] = None
with warnings.catch_warnings(record=True) as caught:
    warnings.simplefilter("always")
    for space in SPACES:
        assert abs(torchlemma.entropy([1, 1], space=space).item() - math.log(2)) < 1e-6
    for warning in caught:
        print("warning:", warning.message)
"""


def kl(p, q):
    return torchlemma.kl_divergence(p, q, space="logits")


class TestChoosing:
    def test_an_unknown_name_raises(self):
        with pytest.raises(ValueError, match=r"'auto', 'torch', 'cpp', 'triton'.*'gpu'"):
            torchlemma.use_backend("gpu")

    def test_the_choice_nests_and_belongs_to_its_thread(self):
        with torchlemma.use_backend("torch"):
            with pytest.raises(KeyError), torchlemma.use_backend("cpp"):
                raise KeyError
            with ThreadPoolExecutor(1) as pool:
                assert (chosen.name, pool.submit(lambda: chosen.name).result()) == ("torch", "auto")
        assert chosen.name == "auto"

    @pytest.mark.parametrize(("first", "second"), [("cpp", "torch"), ("torch", "cpp")])
    def test_backward_runs_where_forward_ran(self, first, second, monkeypatch):
        monkeypatch.setattr(plain.kernel if first == "cpp" else Fused, "backward", None)
        p, q = torch.randn(2, 5).requires_grad_()
        with torchlemma.use_backend(first):
            value = kl(p, q)
        with torchlemma.use_backend(second):
            torch.testing.assert_close(
                torch.autograd.grad(value, q)[0], q.softmax(0) - p.softmax(0)
            )


class TestFallback:
    @pytest.mark.parametrize(
        ("environment", "reason"),
        [
            ({"PATH": "", "CXX": None}, "pip install 'torchlemma[compiler]'"),
            ({"CXX": "g++ '"}, "No closing quotation"),
            ({"CXX": "c++ -c"}, "compiled but cannot be loaded"),
            ({"CXX": "no-such-compiler"}, "CXX=no-such-compiler was not found"),
            ({"CXX": "false"}, "could not compile"),
            ({"TORCHLEMMA_CACHE_DIR": ROOT / "README.md" / "cache"}, "cannot be used"),
        ],
    )
    def test_one_warning_says_why_and_naming_the_back_end_raises(
        self, environment, reason, tmp_path
    ):
        code = CALLS.replace("SPACES", "['logits', 'probs']") + "torchlemma.use_backend('cpp')"
        done = python(code, check=False, **{"TORCHLEMMA_CACHE_DIR": tmp_path, **environment})
        assert done.stdout.count("warning:") == 1 and reason in done.stdout
        assert "BackendError" in done.stderr and reason in done.stderr

    def test_a_fault_that_passes_costs_only_a_while(self, monkeypatch):
        def fail(*_):
            raise BackendError("no memory")

        def backend():
            value = torchlemma.kl_estimate(torch.ones(3, requires_grad=True), estimator="k2")
            return value.grad_fn.plan.kernel.variant.backend

        load.cache_clear()
        monkeypatch.setattr(interface, "_warned", set())
        with monkeypatch.context() as patch, pytest.warns(RuntimeWarning, match="no memory"):
            patch.setattr(toolchain, "build", fail)
            assert backend() == "torch"
        assert backend() == "torch"
        monkeypatch.setattr(time, "monotonic", lambda clock=time.monotonic: clock() + 3600)
        assert backend() == "cpp" == dispatch.backend_for(torch.device("cpu"))

    @pytest.mark.parametrize("shape", [(7, 5), (2, 3, 4, 5), (3, 50)])
    def test_chunks_cover_every_row_once(self, shape, monkeypatch):
        p, q = torch.randn(2, *shape)
        with torchlemma.use_backend("torch"):
            whole = with_gradients(kl, p, q)
            monkeypatch.setitem(plain._SMALLEST_CHUNK, "cpu", 12)
            torch.testing.assert_close(with_gradients(kl, p, q), whole)


class TestKernels:
    @pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
    def test_every_half_precision_pattern_is_read_and_written_as_torch_does(self, dtype):
        x = torch.arange(-(2**15), 2**15).to(torch.int16).view(dtype)
        # The upstream gradients take the result through the subnormals, ties and overflow.
        upstream = (2.0 ** torch.linspace(-30, 20, len(x))).roll(20_000)
        upstream[::2] = upstream[::2].bfloat16().float() * (1 + torch.finfo(dtype).eps / 2)

        def softplus(x):
            return apply("softplus.softplus", [x])

        with torchlemma.use_backend("cpp"):
            value, gradient = with_gradients(softplus, x, upstream=upstream)
            wide, wide_gradient = with_gradients(softplus, x.float(), upstream=upstream)
        exactly = {"rtol": 0, "atol": 0, "equal_nan": True}
        torch.testing.assert_close((value, gradient), (wide, wide_gradient.to(dtype)), **exactly)

    @pytest.mark.parametrize(
        "operands",
        [
            [torch.ones(2, 3), torch.ones(2, 4), 1.0],
            [torch.ones(2, 3), torch.ones(2, 3), torch.ones(3)],
            [torch.ones(2, 3), torch.ones(2, 3, dtype=torch.int8), 1.0],
        ],
    )
    def test_mismatched_operands_never_reach_a_kernel(self, operands):
        with (
            torchlemma.use_backend("cpp"),
            pytest.raises(ValueError, match="expected floats of shape"),
        ):
            apply("kl.kl_logits_logits", operands, (2.0,))

    def test_nor_does_a_tensor_whose_storage_has_shrunk(self):
        for size in (0, 8):
            p = torch.ones(4, 100)
            p.untyped_storage().resize_(size)
            with torchlemma.use_backend("cpp"), pytest.raises(RuntimeError, match="storage"):
                kl(p, torch.ones(4, 100))

    def test_offsets_are_64_bit(self):
        # Only the pages that are written take memory.
        rows = torch.empty(2**31 + 300, dtype=torch.bfloat16).as_strided((2, 200), (2**31, 1))
        rows.copy_(torch.randn(2, 200))
        with torchlemma.use_backend("cpp"):
            assert torch.equal(kl(rows, rows.flip(0)), kl(rows.contiguous(), rows.flip(0)))

    @pytest.mark.skipif(platform.machine() != "x86_64", reason="the flags are for x86")
    @pytest.mark.parametrize(
        "compiler", ["c++ -mno-avx512f", "c++ -march=x86-64", "clang++", "python-zig cc"]
    )
    @pytest.mark.exhaustive
    def test_other_processors_and_compilers(self, compiler):
        if not shutil.which(compiler.split()[0]):
            pytest.skip(f"{compiler} is not installed")
        selection = "cpp and js_distance-probs and (hard_inputs or ends_of_the_range)"
        file = "tests/accuracy/test_accuracy.py"
        arguments = ["-q", "-p", "no:cacheprovider", file, "-k", selection]
        done = python(
            f"import pytest; raise SystemExit(pytest.main({arguments}))", cwd=ROOT, CXX=compiler
        )
        assert "4 passed" in done.stdout
