"""The package, as a user gets it."""

import doctest
import re
import subprocess
import sys
import zipfile
from importlib.metadata import requires

import pytest
import sympy
import torch
from helpers import ROOT, python

import torchlemma
from torchlemma import layers
from torchlemma.derive import audit, to_torch


def test_importing_it_loads_no_heavy_module_and_compiles_nothing(tmp_path):
    code = """
        import sys, torch
        before = set(sys.modules)
        import torchlemma
        print(*set(sys.modules) - before)
    """
    loaded = python(code, TORCHLEMMA_CACHE_DIR=tmp_path / "cache").stdout.split()
    assert {name.split(".")[0] for name in loaded} <= {"torchlemma", *sys.stdlib_module_names}
    assert not [name for name in loaded if re.search("generated|derive|accuracy|cpp", name)]
    assert not (tmp_path / "cache").exists()


def test_the_wheel_works_outside_the_checkout_without_sympy(tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    (wheel,) = tmp_path.glob("*-py3-none-any.whl")
    zipfile.ZipFile(wheel).extractall(tmp_path / "site")
    (metadata,) = tmp_path.glob("site/*.dist-info/METADATA")
    needs = re.findall(r"Requires-Dist: ([^;\n]*)\n", metadata.read_text())
    assert needs == ["filelock", "torch>=2.11"] and "filelock" in requires("torch")
    code = """
        import sys, torch, torchlemma
        sys.modules["sympy"] = sys.modules["matplotlib"] = None
        q = torch.tensor([1.0, 0.0], requires_grad=True)
        with torchlemma.use_backend("cpp"):
            torchlemma.kl_divergence([0, 2], q, space="logits").backward()
        print(torchlemma.__file__, f"{q.grad[0]:.5f}")
    """
    found = python(code, cwd=tmp_path, PYTHONPATH=tmp_path / "site").stdout.split()
    assert found == [str(tmp_path / "site/torchlemma/__init__.py"), "0.61186"]


PUBLIC = [getattr(torchlemma, name) for name in torchlemma.__all__]
PUBLIC += [getattr(torchlemma.distributions, name) for name in torchlemma.distributions.DERIVED]
PUBLIC += [getattr(torchlemma.functional, name) for name in torchlemma.functional.DERIVED]
PUBLIC += [to_torch, audit, *(getattr(layers, name) for name in layers.__all__ if name.islower())]


@pytest.mark.parametrize("function", list(filter(callable, PUBLIC)))
def test_each_public_function_has_an_example_that_runs(function):
    names = {"torch": torch, "torchlemma": torchlemma, "F": torchlemma.functional}
    names |= {"D": torchlemma.distributions, "sympy": sympy, "to_torch": to_torch, "audit": audit}
    (examples,) = doctest.DocTestFinder(recurse=False).find(
        function, function.__name__, globs=names
    )
    failed, attempted = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(examples)
    assert attempted and not failed


PAGES = [ROOT / "README.md", *sorted((ROOT / "book").glob("*.md"))]


@pytest.mark.parametrize(
    "page", [str(page.relative_to(ROOT)) for page in PAGES if "```pycon" in page.read_text()]
)
def test_the_examples_in_the_manual_run(page):
    text = "\n".join(re.findall(r"```pycon\n(.*?)```", (ROOT / page).read_text(), re.DOTALL))
    examples = doctest.DocTestParser().get_doctest(text, {}, page, page, 0)
    failed, attempted = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(examples)
    assert attempted and not failed
