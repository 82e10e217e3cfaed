"""Programs that are wrong in floating point must lose their certificates."""

import math
import pickle
import random
import sys
from dataclasses import replace

import pytest
import sympy
import torch
from certified import whole
from flint import arb

from torchlemma.codegen import ir
from torchlemma.codegen.link import link
from torchlemma.codegen.store import stored
from torchlemma.derive import Where, to_torch
from torchlemma.derive.rounding.boxes import Box, Empty
from torchlemma.derive.rounding.cases import Cases
from torchlemma.derive.rounding.certifier import certify
from torchlemma.derive.rounding.claim import Claim
from torchlemma.derive.rounding.facts import ONE, Size, number

pytestmark = pytest.mark.topic("rounding")

x, y, z = sympy.symbols("x y z", real=True)
X, Y, Z = (ir.variable(name, ir.Level.ELEMENT) for name in "xyz")
op, constant = ir.node, ir.constant


def value_claim(path):
    return whole(path, "float32")["(value)"]


def mutated(claim, rule):
    (program,) = ir.rewrite([claim.program], lambda _old, new: rule(new) or new)
    assert program is not claim.program
    return replace(claim, program=program)


def claim_of(program, definition, **options):
    inputs = {X: x, Y: y, Z: z}
    options = {"sensitive": [x, y, z], "dtype": "float32", "budget": 16} | options
    return Claim(program, inputs, sympy.S(definition), **options)


def test_log_of_a_sum_is_no_log1p():
    claim = value_claim("softplus.softplus")
    assert certify(claim).bound < 8

    def rule(node):
        return node.op == "log1p" and op("log", op("add", constant(1), *node.args))

    found = certify(mutated(claim, rule))
    assert found.bound is None and found.near["x"] < -2


@pytest.mark.parametrize("path", ["sampled.k3", "elementary.log"])
def test_a_polynomial_needs_its_last_term(path):
    def rule(node):
        return node.op == "horner" and op("horner", *node.args, attr=node.attr[1:])

    claim = value_claim(path)
    bound = certify(claim).bound
    assert certify(replace(mutated(claim, rule), budget=bound)).bound is None


@pytest.mark.parametrize("moved", [3, 0.01])
def test_a_threshold_cannot_be_moved(moved):
    """Further out the series is poor, and further in the plain form cancels."""

    def rule(node):
        seam = node.op == "lt" and node.args[0].op == "abs"
        return seam and op("lt", node.args[0], constant(moved))

    assert certify(mutated(value_claim("sampled.k3"), rule)).bound is None


def test_a_constant_needs_all_its_digits():
    def claim(c):
        return claim_of(op("mul", X, constant(c)), x * sympy.log(2), hints=[sympy.log(2)])

    assert certify(claim(math.log(2))).bound < 1
    assert certify(claim(0.69314)).bound is None


class TestTwoSum:
    """(x - y) - z, where that is a millionth of the inputs and nothing is allowed for them."""

    def bound(self, change):
        (lost,) = link(stored("softmax").function("difference_error"), [X, Y], torch.float32)
        program = op("add", op("sub", op("sub", X, Y), Z), change(lost))
        sizes = [(symbol, 0, 1000) for symbol in (x, y, z)]
        domain = [(sympy.Rational(1, 1000), x - y - z, True)]
        return certify(claim_of(program, x - y - z, sensitive=[], sizes=sizes, domain=domain)).bound

    def test_it_is_certified(self):
        assert self.bound(lambda lost: lost) < 2

    def test_it_is_not_with_a_sign_flipped(self):
        assert self.bound(lambda lost: op("sub", *lost.args)) is None
        assert self.bound(lambda lost: op("neg", lost)) is None

    def test_it_is_not_without_the_correction(self):
        assert self.bound(lambda _: constant(0)) is None


HALVES = op("add", *(op("mul", constant(0.5), each) for each in (X, Y)))
PRODUCT = op("mul", op("mul", X, Y), Z)
MODEST = [(symbol, 1e-9, 1e9) for symbol in (x, y, z)]
SIX = op("add", constant(7), constant(-1), level=ir.Level.ELEMENT)


@pytest.mark.parametrize(
    ("program", "definition", "options", "certified"),
    [
        (HALVES, (x + y) / 2, {}, True),
        (op("mul", constant(0.5), op("add", X, Y)), (x + y) / 2, {}, False),  # it overflows
        (PRODUCT, x * y * z, {"sizes": MODEST}, True),
        (PRODUCT, x * y * z, {"sizes": [(x, 0, 1), (y, 0, 1)]}, False),  # it underflows
        (op("div", X, X), 1, {"sizes": [(x, 1, 2)], "domain": [(sympy.S.Zero, x, True)]}, True),
        (op("div", X, X), 1, {}, False),  # 0 / 0
        (op("where", op("eq", X, constant(3)), constant(0), X), x, {}, False),  # one point
        (op("mul", X, SIX), 6 * x, {"sensitive": [], "budget": 0.25}, False),  # not a power of 2
        (op("sub", op("add", X, constant(1)), constant(1)), x, {}, False),
        (op("sin", X), sympy.sin(x), {}, False),
    ],
)
def test_small_programs(program, definition, options, certified):
    assert (certify(claim_of(program, definition, **options)).bound is not None) == certified


def test_a_zero_with_no_neighbour_in_the_domain_is_not_skipped():
    domain = [(sympy.S.Zero, x, False)]
    roots = op("mul", op("sqrt", X), op("sqrt", Y))  # NaN at (0, -1)
    assert certify(claim_of(roots, sympy.sqrt(x * y), domain=domain)).bound is None
    power = op("exp", op("mul", Y, op("log", X)))
    options = {"domain": [*domain, (sympy.S.One, y, True)], "sizes": [(y, 0, 2)]}
    for at_0, certified in (0, True), (7, False):
        program = op("where", op("eq", X, constant(0)), constant(at_0), power)
        assert (certify(claim_of(program, x**y, **options)).bound is not None) == certified


def test_a_setting_is_rounded_to_float32():
    setting = ir.variable("y", ir.Level.SETTING)
    claim = claim_of(op("sub", X, setting), x - y, sensitive=[], sizes=MODEST[:2])
    claim = replace(claim, inputs={X: x, setting: y})
    assert certify(claim).bound is None
    assert certify(replace(claim, dtype="float64")).bound < 1


def test_nothing_is_certified_of_an_empty_domain():
    assert "no value" in certify(claim_of(constant(5), sympy.log(-1 - x**2))).reason


def test_an_argument_that_is_all_error_is_refused():
    noise = op("sub", op("sub", op("add", X, Y), X), Y)
    assert certify(claim_of(op("sqrt", op("abs", noise)), 0, sizes=MODEST)).bound is None


def test_rounding_can_flip_a_branch():
    """That is harmless where the two sides meet, and not where they jump."""
    gap = op("sub", op("mul", X, Y), Z)
    below, options = op("lt", gap, constant(0)), {"sizes": MODEST}
    size, step = op("where", below, op("neg", gap), gap), op("where", below, *map(constant, (0, 1)))
    exact = Where(x * y - z < 0, z - x * y, x * y - z)
    assert certify(claim_of(size, exact, **options)).bound < 2
    jump = claim_of(step, Where(x * y - z < 0, 0, 1), **options)
    assert certify(jump).bound is None
    assert certify(replace(jump, away_from_kinks=True)).bound == 0


def test_the_search_never_rules_out_a_real_point():
    rng = random.Random(0)
    for _ in range(40):
        case = next(iter(Cases()))
        algebra, values = case.algebra, {}
        for name in "ab":
            values[algebra.variable(name)] = arb(rng.gauss(0, 1) * 10 ** rng.uniform(-2, 1))
        values[ONE] = arb(1)
        for _ in range(5):
            (a, u), (b, v) = rng.sample(list(values.items()), 2)
            kind = rng.choice(["add", "add", "mul", "exp"])
            if kind == "exp" and abs(u) < 50:
                values[algebra.exp(a)] = u.exp()
            elif kind == "mul" or algebra.add(a, b):
                values |= {a * b: u * v} if kind == "mul" else {algebra.add(a, b): u + v}
        facts = [t.within(abs(v) * 0.999, abs(v) * 1.001) for t, v in values.items()]
        facts += [t.positive if v > 0 else ~t.positive for t, v in values.items()]
        assert case.possible(facts)


def test_the_search_rules_out_what_is_false():
    case = next(iter(Cases()))
    a = case.algebra.variable("a")
    power, line = case.algebra.exp(a), case.algebra.add(a, number(0.9))
    facts = [a.within(high=1e300), line.positive, (line / power).within(1)]
    assert not case.possible(facts, (0.001, 2000))


def test_wrong_multipliers_prove_nothing():
    a, b, ratio = ((1, 1),), ((2, 1),), ((1, 1), (2, -1))
    box = Box()
    box.add([Size(a, 2, 3), Size(b, 0, 1), Size(ratio, -1, 0)], 1)
    box.refute({a: 1, b: -1})
    box.refute({a: 1, b: -2, ratio: -1})
    with pytest.raises(Empty):
        box.refute({a: 1, b: -1, ratio: -1})


@pytest.mark.usefixtures("plain_code")
class TestToTorch:
    def test_a_formula_gets_a_bound_for_each_dtype(self):
        report = to_torch(1 - sympy.exp(-x), [x], certify=True, progress=False).report
        for dtype in (torch.float32, torch.float64):
            name = str(dtype).removeprefix("torch.")
            worst = max(each.worst for each in report.errors if each.dtype == name)
            assert worst <= report.certified[dtype] == report.certified[name] <= 16
        assert "gradient in x, float64: certified to" in repr(report)
        assert pickle.loads(pickle.dumps(report)).certified == report.certified

    def test_what_it_cannot_certify_says_why(self):
        report = to_torch(sympy.atan(x), [x], certify=True, progress=False).report
        assert report.ok and report.certified == {torch.float32: None, torch.float64: None}
        assert "not certified: the certifier knows no" in repr(report)

    def test_a_missing_extra_is_named_at_once(self, monkeypatch):
        for name in [name for name in sys.modules if ".rounding." in name and "claim" not in name]:
            monkeypatch.delitem(sys.modules, name)
        monkeypatch.setitem(sys.modules, "flint", None)
        with pytest.raises(ModuleNotFoundError, match=r"torchlemma\[certify\]"):
            to_torch(x**2, [x], certify=True)
