"""A `to_torch` function carries its IR, with every lemma that it calls."""

import pickle
import runpy
import shutil
from functools import cache

import pytest
import torch
from helpers import ROOT, python, with_gradients
from sympy import exp, log
from torch.testing import assert_close

import torchlemma
from torchlemma.derive import Formula, RowSum, TorchFunction, elements, per_row, recall, to_torch


@cache
def with_lemmas():
    a, b = elements("a", positive=True), elements("b", positive=True)
    ratio = recall("special.log_ratio")(b, a)
    slopes = {a: -1 / a, b: 1 / b}
    formula = Formula.in_one_step("f", "A log ratio.", [a, b], log(b / a), ratio, slopes)
    return to_torch(formula, domain={a: (1, 2), b: (1, 2)}, progress=False)


def test_a_pickle_holds_the_ir_and_needs_no_generated_lemma(tmp_path):
    function = with_lemmas()
    assert "def log_ratio(" in function.source and "def stirling(" not in function.source
    (tmp_path / "f.pickle").write_bytes(data := pickle.dumps(function))
    assert b"def formula" not in data and b'stirling": {' not in data
    shutil.copytree(ROOT / "src", tmp_path / "src", ignore=shutil.ignore_patterns("__pycache__"))
    for file in (tmp_path / "src/torchlemma/generated").glob("special.*"):
        file.unlink()
    code = """
        import math, pickle, torchlemma
        from torchlemma.derive.search import function
        del function.recovered
        f = pickle.load(open("f.pickle", "rb"))
        for backend in ("cpp", "torch"):
            with torchlemma.use_backend(backend):
                assert abs(f(1.25, 1.75) - math.log(1.4)) < 1e-7
        print(f.source, end="")
    """
    assert python(code, cwd=tmp_path, PYTHONPATH=tmp_path / "src").stdout == function.source


@pytest.mark.parametrize("backend", ["cpp", "torch"])
def test_source_alone_still_makes_a_function(backend):
    source = with_lemmas().source + "# by hand\n"
    function = TorchFunction(source, (1, 0))
    function.report = with_lemmas().report
    a, b = torch.tensor([[1.25, 1.5], [1.75, 1.0]], dtype=torch.float64)
    for each in (function, pickle.loads(pickle.dumps(function))):
        assert each.source == source
        with torchlemma.use_backend(backend):
            assert_close(with_gradients(each, b, a), ((b / a).log(), 1 / b, -1 / a))


@pytest.mark.filterwarnings("ignore::torchlemma.derive.AccuracyWarning")
def test_a_saved_module_takes_a_value_for_each_row(tmp_path):
    x, t = elements("x"), per_row("t")
    total, slopes = RowSum(exp(x + t)), {x: exp(x + t), t: RowSum(exp(x + t))}
    formula = Formula.in_one_step("f", "A shifted sum.", [x, t], total, total, slopes)
    to_torch(formula, progress=False).save(tmp_path / "shifted.py")
    rows, shifts = torch.arange(6.0).reshape(2, 3), torch.tensor([0.5, -1.0])
    assert_close(
        with_gradients(runpy.run_path(tmp_path / "shifted.py")["shifted"], rows, shifts),
        with_gradients(lambda x, t: (x + t[:, None]).exp().sum(-1), rows, shifts),
    )
