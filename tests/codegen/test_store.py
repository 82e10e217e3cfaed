"""The stored IR: what is printed from it, and what is linked from it."""

import inspect
import json
import math
from dataclasses import replace

import pytest
import torch
from helpers import ROOT, with_gradients
from torch.testing import assert_close

import torchlemma
from torchlemma.codegen import ir
from torchlemma.codegen.interpreter import evaluate
from torchlemma.codegen.link import link
from torchlemma.codegen.names import identifier
from torchlemma.codegen.printers.torch import prelude
from torchlemma.codegen.printers.torch.printer import print_module
from torchlemma.codegen.store import Function, Module, stored
from torchlemma.runtime import apply
from torchlemma.runtime.operator import load, register

GENERATED = ROOT / "src/torchlemma/generated"
X, FLAG = ir.variable("x", ir.Level.ELEMENT), ir.variable("flag", ir.Level.SETTING)


@pytest.mark.parametrize("topic", sorted(f.name.split(".")[0] for f in GENERATED.glob("*.ir.json")))
def test_the_committed_torch_code_is_the_printing_of_the_stored_ir(topic):
    module, text = stored(topic), (GENERATED / f"{topic}.ir.json").read_text("utf-8")
    code = (GENERATED / f"{topic}.py").read_text("utf-8")
    assert print_module(module) == code.partition("\n\nfrom ._moved import")[0]
    functions = [module.function(name) for name in module.records]
    assert Module.of(topic, functions, module.header, module.doc).dumps() == text


def test_every_number_survives_in_strict_json():
    numbers = [0.0, -0.0, 5e-324, 0.1, math.inf, -math.inf, math.nan]
    table = ir.node("table", attr=("reach", -math.inf, (1.0, 0.1)), level=ir.Level.CONSTANT)
    outputs = (*map(ir.constant, numbers), table)
    function = Function("lemma", "f", "Größe", (X, FLAG), outputs, {table: "t"}, {FLAG: math.inf})
    text = Module.of("demo", [function]).dumps()
    json.loads(text, parse_constant=pytest.fail)
    assert Module.loads(text).function("f") == function


def test_another_format_is_refused():
    with pytest.raises(ValueError, match="format 2"):
        Module.loads(stored("softplus").dumps().replace('"format": 1', '"format": 2'))


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
def test_linking_writes_out_calls_tables_and_polynomials(dtype):
    (root,) = link(stored("borrowed").function("erfc"), [X], dtype)
    assert {n.op for n in ir.walk([root])}.isdisjoint({"call", "item", "table", "horner", "detach"})
    x = torch.linspace(-3, 3, 25, dtype=dtype)
    wanted = torch.tensor([math.erfc(each) for each in x.tolist()], dtype=dtype)
    assert_close(evaluate(root, {X: x}, dtype), wanted, rtol=16 * torch.finfo(dtype).eps, atol=0)


def test_a_lemma_works_out_a_constant_setting_in_double_precision():
    third = ir.node("div", FLAG, ir.constant(3))
    lemma = Function("lemma", "f", "", (X, FLAG), (ir.node("mul", X, third),), {})
    assert link(lemma, [X, ir.constant(1)], torch.float32) == [
        ir.node("mul", X, ir.constant(1 / 3))
    ]


@pytest.mark.parametrize("backend", ["cpp", "torch"])
@pytest.mark.parametrize(("name", "is_mask"), [("kept", True), ("mask", False)])
def test_a_mask_is_known_by_its_role_and_not_by_its_name(name, is_mask, backend):
    w = ir.variable(name, ir.Level.ELEMENT)
    total = ir.node("row_sum", ir.node("mul", ir.node("mul", X, X), w))
    value = Function("value", "f", "", (X, w), (total,), {}, labels=(w,), masks=(w,) * is_mask)
    slope = ir.node("mul", ir.node("add", X, X), w)
    module = Module.of(
        "", [value, replace(value, kind="gradient", name="f_grad", outputs=(slope,))]
    )
    code = print_module(module).replace("from ._prelude import", "_ =")
    formula = f"{register(inspect.getsource(prelude) + code, [module])}.f"
    with torchlemma.use_backend(backend):
        _, gradient = with_gradients(
            lambda x: apply(formula, [x, torch.tensor([1.0, 0.0])]),
            torch.ones(2),
            upstream=torch.tensor(math.nan),
        )
    assert gradient.isnan().tolist() == [True, not is_mask]


def test_the_chapters_declare_their_masks():
    names = ["variance.mean", "variance.var_complex", "vocabulary.lump", "sampled.k3"]
    assert [load(name).masks for name in names] == [(1,), (1, 2), (1,), ()]


def test_a_name_is_safe_and_new():
    taken, texts = {"a"}, ["a", "a", "lambda", "sum", "x'; import os", "2b", "\N{MICRO SIGN}"]
    found = [identifier(text, taken, {"sum"}) for text in texts]
    assert found == ["a_2", "a_3", "lambda_2", "sum_2", "x_import_os", "v2b", "v"]
    assert [identifier("ab c", set(), longest=3, trim=t) for t in (False, True)] == ["ab_", "ab"]
