"""`accuracy.errors` against errors that are known in closed form."""

import pytest
import torch
from sympy import exp, log

from torchlemma import accuracy
from torchlemma.derive import Formula, RowSum, elements

x = elements("x")
EPS = torch.finfo(torch.float64).eps


def formula(definition, slope):
    return Formula.in_one_step("f", "A test.", [x], definition, definition, {x: slope})


def doubles(*values):
    return torch.tensor(values, dtype=torch.float64)


def test_the_sum_s_is_added_to_the_exact_value():
    cube, inputs = formula(x**3, 3 * x**2), doubles(2.0, -(2.0**341))  # S overflows at the second
    for slack, wanted in [(False, [24, 24]), (True, [24 / (1 + 3), 24 / (1 + 2)])]:
        found = accuracy.errors(lambda t: t**3 * (1 + 24 * EPS), cube, inputs, slack=slack)
        assert found.tolist() == [pytest.approx(wanted, rel=0.03)] * 2


def test_a_definition_gets_as_many_digits_as_it_cancels():
    softplus, inputs = formula(log(1 + exp(x)), exp(x) / (1 + exp(x))), doubles(-40, -300, -700)
    assert accuracy.errors(torch.exp, softplus, inputs, slack=False).max() < 1
    naive = accuracy.errors(lambda t: (1 + t.exp()).log(), softplus, inputs, slack=False)
    assert naive[:, 0].tolist() == pytest.approx([1 / EPS] * 3, rel=1e-3)


def test_a_row_is_judged_by_norm():
    squares, row = formula(RowSum(x**2), 2 * x), doubles([3.0, 4.0])
    found = accuracy.errors(lambda t: (t * t).sum(-1) + 2**-40 * t[:, 0], squares, row)
    assert found.tolist() == [pytest.approx([3 * 2**-40 / 25 / EPS, 2**-40 / 10 / EPS])]


def test_a_point_with_no_exact_answer_never_passes():
    positive = elements("p", positive=True)
    logarithm = Formula.in_one_step(
        "f", "A test.", [positive], log(positive), log(positive), {positive: 1 / positive}
    )
    with pytest.raises(ValueError, match="exact answer is NaN"):
        accuracy.errors(torch.log, logarithm, doubles(-1.0))
    lost = log(log(1 + exp(x)))  # no precision holds 1 + exp(-1e30)
    slope = exp(x) / (1 + exp(x)) / log(1 + exp(x))
    assert accuracy.errors(torch.clone, formula(lost, slope), doubles(-1e30)).isnan().all()
