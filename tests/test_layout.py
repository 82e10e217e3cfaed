"""Imports go one way. The contracts are in pyproject.toml, and `make lint` runs them too."""

import ast
import graphlib
import json
import re
import shutil
import tomllib

import grimp
import pytest
from helpers import ROOT, python

PACKAGE = ROOT / "src/torchlemma"
CONFIG = ROOT / "pyproject.toml"
CONTRACTS = tomllib.loads(CONFIG.read_text())["tool"]["importlinter"]["contracts"]


def lint(contract, source):
    code = f"""
        from importlinter.cli import lint_imports
        raise SystemExit(lint_imports({str(CONFIG)!r}, ({contract!r},), no_cache=True))
    """
    return python(code, check=False, cwd=source, PYTHONPATH=source, COLUMNS=200)


@pytest.mark.parametrize("contract", [each["id"] for each in CONTRACTS])
def test_the_contract_is_kept(contract):
    done = lint(contract, PACKAGE.parent)
    assert done.returncode == 0 and "1 kept" in done.stdout, done.stdout + done.stderr


PLANTED = {
    "upward": (
        "package",
        {"runtime/planted.py": "from .._ops import arguments"},
        "torchlemma.runtime.planted -> torchlemma._ops.arguments",
    ),
    "inside a function": (
        "package",
        {"codegen/planted.py": "def hidden():\n    from ..runtime import apply"},
        "torchlemma.codegen.planted -> torchlemma.runtime",
    ),
    "for the type checker": (
        "derive",
        {"derive/proof/planted.py": "if TYPE_CHECKING:\n    from .. import search"},
        "torchlemma.derive.proof.planted -> torchlemma.derive.search",
    ),
    "in no layer": ("package", {"planted.py": ""}, "torchlemma.planted"),
    "a circle": (
        "circles",
        {
            "_ops/losses/one.py": "from . import other",
            "_ops/losses/other.py": "def hidden():\n    from . import one",
        },
        "No cycles are allowed in torchlemma._ops.losses",
    ),
    "SymPy": (
        "sympy",
        {"_ops/planted.py": "from sympy.abc import x"},
        "torchlemma._ops.planted -> sympy",
    ),
    "mpmath": ("sympy", {"nn/planted.py": "import mpmath"}, "torchlemma.nn.planted -> mpmath"),
}


@pytest.mark.parametrize(("contract", "files", "complaint"), PLANTED.values(), ids=PLANTED)
def test_a_planted_import_breaks_its_contract(contract, files, complaint, tmp_path):
    skip = shutil.ignore_patterns("__pycache__", "*.json")
    copy = shutil.copytree(PACKAGE, tmp_path / "torchlemma", ignore=skip)
    for path, text in files.items():
        (copy / path).write_text(text + "\n")
    done = lint(contract, tmp_path)
    assert done.returncode == 1 and complaint in done.stdout, done.stdout + done.stderr


def test_no_module_imports_a_package_that_imports_it():
    """The contract on siblings does not see a circle through an `__init__.py`."""
    graph = grimp.build_graph("torchlemma", cache_dir=None)
    imports = {name: graph.find_modules_directly_imported_by(name) for name in graph.modules}
    graphlib.TopologicalSorter(imports).prepare()


def formulas_named_in(source):
    """The topics and formulas that the code names. Comments and docstrings may give examples."""
    names = set()
    for file in (PACKAGE / "generated").glob("*.catalogue.json"):
        names |= {file.name.split(".")[0], *json.loads(file.read_text("utf-8"))["formulas"]}
    # The kernels' own exp and log come from these two topics.
    names -= {"elementary", "borrowed"}
    tree = ast.parse(source)
    for node in ast.walk(tree):
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
            node.value.value = None
    # These uses of the same words are those of torch, Python and the compiler.
    theirs = r"torch\.special|\bsum\b|-std="
    return names & set(re.findall(r"\w+", re.sub(theirs, "", ast.unparse(tree))))


@pytest.mark.parametrize("package", ["codegen", "runtime"])
def test_the_lower_layers_name_no_formula(package):
    files = list((PACKAGE / package).rglob("*.py"))
    found = {file.name: formulas_named_in(file.read_text("utf-8")) for file in files}
    assert files and not any(found.values()), found


@pytest.mark.parametrize(
    ("source", "named"),
    [
        ("if name == 'variance.sum': ...", {"variance"}),
        ("from ..generated import kl", {"kl"}),
        ("name.endswith('bce_with_logits')", {"bce_with_logits"}),
        ("'Such as softmax.'\ntorch.special.erfcx(x).sum()  # as in kl", set()),
    ],
)
def test_a_formula_that_is_named_is_found(source, named):
    assert formulas_named_in(source) == named
