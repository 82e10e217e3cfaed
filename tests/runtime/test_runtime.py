"""Back ends, the kernel cache, the fallback, and the C++ under the formulas."""

import platform
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
from helpers import ROOT, python, with_gradients

import torchlemma
from torchlemma.runtime import apply
from torchlemma.runtime.backends import toolchain
from torchlemma.runtime.backends import torch as plain
from torchlemma.runtime.backends.fused import Fused
from torchlemma.runtime.choice import chosen

CALLS = """
import math, warnings, torch, torchlemma
with warnings.catch_warnings(record=True) as caught:
    warnings.simplefilter("always")
    for space in SPACES:
        assert abs(torchlemma.entropy([1, 1], space=space).item() - math.log(2)) < 1e-6
    for warning in caught:
        print("warning:", warning.message)
"""
CALL = CALLS.replace("SPACES", "['logits']")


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
            ({"PATH": "", "CXX": None}, "no C++ compiler"),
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

    @pytest.mark.parametrize("shape", [(7, 5), (2, 3, 4, 5), (3, 50)])
    def test_chunks_cover_every_row_once(self, shape, monkeypatch):
        p, q = torch.randn(2, *shape)
        with torchlemma.use_backend("torch"):
            whole = with_gradients(kl, p, q)
            monkeypatch.setitem(plain._SMALLEST_CHUNK, "cpu", 12)
            torch.testing.assert_close(with_gradients(kl, p, q), whole)


class TestCache:
    SOURCE = 'extern "C" int answer() { return %d; }'

    @pytest.fixture(autouse=True)
    def folder(self, tmp_path, monkeypatch):
        monkeypatch.setenv("TORCHLEMMA_CACHE_DIR", str(tmp_path))

    def test_the_key_covers_source_compiler_and_processor(self, tmp_path, monkeypatch):
        assert [toolchain.build(self.SOURCE % k).answer() for k in (1, 2, 1)] == [1, 2, 1]
        assert len(list(tmp_path.iterdir())) == 2
        monkeypatch.setenv("CXX", f"{toolchain._compiler()[0]} -g0")
        toolchain.build(self.SOURCE % 1)
        monkeypatch.setattr(toolchain, "_processor", lambda: "another")
        toolchain.build(self.SOURCE % 1)
        assert len(list(tmp_path.iterdir())) == 4

    def test_builders_can_race(self, tmp_path):
        together = threading.Barrier(4)

        def build(_):
            together.wait()
            return toolchain.build(self.SOURCE % 3).answer()

        with ThreadPoolExecutor(4) as pool:
            assert list(pool.map(build, range(4))) == [3] * 4
        assert {path.suffix for path in tmp_path.iterdir()} == {".so"}

    def test_a_later_process_reuses_entries_and_rebuilds_a_damaged_one(self, tmp_path):
        assert python(CALL).stdout == ""
        intact, damaged = sorted(tmp_path.iterdir(), key=lambda path: -path.stat().st_size)
        written, size = intact.stat().st_mtime_ns, damaged.stat().st_size
        damaged.write_bytes(damaged.read_bytes()[:5000])
        assert python(CALL).stdout == ""
        assert intact.stat().st_mtime_ns == written
        assert sorted(path.stat().st_size for path in tmp_path.iterdir()) == [
            size,
            intact.stat().st_size,
        ]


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
    @pytest.mark.parametrize("compiler", ["c++ -mno-avx512f", "c++ -march=x86-64", "clang++"])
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
