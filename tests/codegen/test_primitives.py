"""Each operation of the IR by itself, in each printing, against mpmath."""

import inspect
import itertools
import math
import operator
from dataclasses import replace
from functools import cache

import pytest
import torch
from helpers import DTYPES
from mpmath import mp
from torch.testing import assert_close

from torchlemma.codegen import ir
from torchlemma.codegen.printers.torch import prelude
from torchlemma.codegen.printers.torch.printer import print_module
from torchlemma.codegen.store import Function, Module
from torchlemma.runtime import apply
from torchlemma.runtime.operator import register

INF, NAN = math.inf, math.nan
INPUTS = X, Y, Z = [ir.variable(name, ir.Level.ELEMENT) for name in "xyz"]
REALS = [-37.25, -2.5, -0.7, -1e-3, -1e-9, 3e-12, 0.3, 0.5, 1.5, 2.0, 8.1]
POSITIVE = [1e-37, 1e-9, 0.3, 0.999, 1.0, 1.001, 2.0, 7.7, 1e30]
EDGES = [-INF, -1.5, -0.0, 0.0, 1.5, INF, NAN]

in_the_interpreter = pytest.mark.interpreted(when=lambda: True)
every_dtype = pytest.mark.parametrize("dtype", DTYPES)


@cache
def formula(root, updates=()):
    steps = [Function("lemma", "step", "", tuple(INPUTS), updates, {})] if updates else []
    inputs = tuple(x for x in INPUTS if x in ir.walk([root]))
    value = Function("value", "f", "", inputs, (root,), {})
    unused = replace(value, kind="gradient", name="f_grad", outputs=inputs)
    module = Module.of("", [*steps, value, unused])
    code = print_module(module).replace("from ._prelude import", "_ =")
    return f"{register(inspect.getsource(prelude) + code, [module])}.f"


def assert_computes(root, exact, columns, dtype, place, eps=0):
    """At every combination of the columns' entries. With `eps` 0, it is correctly rounded."""
    table = torch.tensor(list(itertools.product(*columns)), dtype=dtype)
    with mp.workprec(400):
        wanted = table.new_tensor([float(exact(*row)) for row in table.tolist()])
    found = apply(formula(root), table.to(place).T.contiguous().unbind()).cpu()
    assert_close(found, wanted, rtol=eps * torch.finfo(dtype).eps, atol=0, equal_nan=True)


def _rounded_product(a, b, dtype):
    with mp.workprec(1 - round(math.log2(torch.finfo(dtype).eps))):
        return mp.fmul(a, b)


#: The operation's meaning, the values of each operand, and the error allowed in eps.
ARITHMETIC = {
    "add": (mp.fadd, [REALS, REALS], 0),
    "sub": (mp.fsub, [REALS, REALS], 0),
    "mul": (mp.fmul, [REALS, REALS], 0),
    "div": (mp.fdiv, [REALS, REALS], 0),
    "neg": (operator.neg, [EDGES], 0),
    "abs": (abs, [EDGES], 0),
    "sqrt": (mp.sqrt, [[0, 1e-40, *POSITIVE]], 1),  # torch's own is not correctly rounded
    "fma": (lambda a, b, c: mp.fmul(a, b) + c, [POSITIVE[1:-1]] * 3, 1),
    "nearest": (round, [[*REALS, 2.5, 4e6 + 0.5]], 0),
    "exponent": (lambda x: math.frexp(x)[1] - 1, [[1e-44, *POSITIVE, *REALS]], 0),
    "scale": (lambda x, k: mp.ldexp(x, int(k)), [[-1e-30, 1.5, 1e30], [-200, -140, -1, 0, 200]], 0),
    "exponent_of_normal": (lambda x: math.frexp(x)[1] - 1, [POSITIVE], 0),
    "scale_by_normal": (lambda x, k: mp.ldexp(x, int(k)), [[-1e-9, 1.5], [-126, -1, 0, 127]], 0),
    "gpu_reciprocal": (lambda x: 1 / mp.mpf(x), [[*REALS, *POSITIVE]], 1),
    "sin": (mp.sin, [REALS], 4),
    "cos": (mp.cos, [REALS], 4),
}
FUNCTIONS = {
    "exp": (mp.exp, [[-INF, -80, *REALS, 80, INF, NAN]], 4),
    "expm1": (mp.expm1, [[-80, *REALS, 80, INF, NAN]], 4),
    "log": (mp.log, [[0, 1e-44, *POSITIVE, INF, NAN]], 4),
    "log1p": (mp.log1p, [[-1, -0.999, -1e-9, 0, *POSITIVE]], 4),
    "erf": (mp.erf, [REALS], 16),
    "erfc": (mp.erfc, [REALS[:-1]], 16),  # far out, its budget grows with 2 x**2
    "erfcx": (lambda x: mp.erfc(x) * mp.exp(mp.fmul(x, x)), [[*REALS[1:], 1e4]], 16),
    "atan": (mp.atan, [[*REALS, 1e30]], 16),
    "power": (mp.power, [POSITIVE[2:-1], [-2.5, 0.3, 1.5]], 16),
}


def test_every_operation_has_a_case():
    by_hand = {*ir.COMPARISONS, *ir.CONNECTIVES, *ir.REDUCTIONS, "product_error", "position"}
    by_hand.add("gpu_exp2")
    listed = {*ir.INFIX, *ir.ELEMENTARY, *ir.BORROWED, *ir.TRIGONOMETRIC, *ir.INSTRUCTIONS}
    assert listed <= {*ARITHMETIC, *FUNCTIONS, *by_hand}


@in_the_interpreter
@every_dtype
@pytest.mark.parametrize("name", [*ARITHMETIC, *FUNCTIONS])
@pytest.mark.topic(of=lambda name: "borrowed" if name in ir.BORROWED else "elementary")
def test_an_operation_on_each_entry(name, dtype, place):
    exact, columns, eps = (ARITHMETIC | FUNCTIONS)[name]
    assert_computes(ir.node(name, *INPUTS[: len(columns)]), exact, columns, dtype, place, eps)


@in_the_interpreter
@every_dtype
def test_the_error_of_a_product_is_exact(dtype, place):
    def exact(a, b):
        return mp.fmul(a, b) - _rounded_product(a, b, dtype)

    assert_computes(ir.node("product_error", X, Y), exact, [REALS, REALS], dtype, place)


@in_the_interpreter
@every_dtype
def test_a_power_of_two_by_instruction_or_otherwise(dtype, place):
    root = ir.node("gpu_exp2", X, ir.node("power", ir.node("filled", X, ir.constant(2)), X))
    assert_computes(root, lambda x: mp.power(2, x), [[-0.5, -1e-3, 0, 0.3, 0.5]], dtype, place, 2)


@in_the_interpreter
@pytest.mark.parametrize("name", ir.COMPARISONS)
def test_a_comparison_chooses_a_branch(name, place):
    def exact(x, y, z):
        return z if getattr(operator, name)(x, y) else x

    root = ir.node("where", ir.node(name, X, Y), Z, X)
    assert_computes(root, exact, [EDGES, EDGES, [7, NAN]], torch.float32, place)


@in_the_interpreter
@pytest.mark.parametrize("name", ir.CONNECTIVES)
def test_a_connective_joins_two_conditions(name, place):
    def exact(x, y, z):
        return z if getattr(operator, f"{name}_")(x < y, y < z) else x

    root = ir.node("where", ir.node(name, ir.node("lt", X, Y), ir.node("lt", Y, Z)), Z, X)
    assert_computes(root, exact, [EDGES] * 3, torch.float32, place)


@in_the_interpreter
@pytest.mark.parametrize(("name", "peer"), [("row_sum", torch.sum), ("row_max", torch.amax)])
@pytest.mark.parametrize("length", [3, 1500, 40_001])
def test_a_reduction_sees_each_position_once(name, peer, length, place):
    """In a row that shares a tile, one that takes several, and one that is cut into segments."""
    x = torch.randint(-9, 0, (4, length), generator=torch.Generator().manual_seed(0)).double()
    x[1, -1], x[2, length // 2], x[3, 0] = NAN, INF, -INF
    root = ir.node(name, ir.node("sub", X, ir.node("position", X)))
    found = apply(formula(root), [x.to(place)]).cpu()
    assert_close(found, peer(x - torch.arange(length), -1), rtol=0, atol=0, equal_nan=True)


@in_the_interpreter
@every_dtype
def test_a_loop_stops_for_each_entry_and_is_nan_past_its_cap(dtype, place):
    """x times, multiply y by z."""
    updates = ir.node("sub", X, ir.constant(1)), ir.node("mul", Y, Z)
    root = ir.node("item", ir.node("repeat", X, Y, Z, attr=("", "step", 2, 5)), attr=(1, 2))
    counts = torch.tensor([0, 3, -1, 5, 6, NAN, 1, INF] * 9, dtype=dtype)
    inputs = [x.to(place) for x in (counts, torch.full_like(counts, 3), torch.full_like(counts, 2))]
    wanted = counts.new_tensor([3, 24, 3, 96, NAN, 3, 6, NAN] * 9)
    assert_close(
        apply(formula(root, updates), inputs).cpu(), wanted, rtol=0, atol=0, equal_nan=True
    )
