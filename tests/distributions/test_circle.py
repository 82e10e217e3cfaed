"""The von Mises distribution."""

import math

import families
import pytest
import scipy.stats
import torch
from helpers import DTYPES, assert_within, expected, with_gradients
from torch.testing import assert_close

import torchlemma.distributions as D
from torchlemma.accuracy import method_of

pytestmark = [pytest.mark.topic("circle"), pytest.mark.usefixtures("on_torch_code")]


@pytest.mark.parametrize("concentration", [0.01, 2, 5, 40])
def test_scipy_agrees_and_kl_is_an_integral(concentration):
    ours = D.VonMises(torch.tensor(0.5, dtype=torch.float64), concentration)
    p, q = scipy.stats.vonmises(concentration, 0.5), scipy.stats.vonmises(3, -1)
    x = torch.arange(400, dtype=torch.float64) * (math.tau / 400)  # exact for a periodic function
    log_p, log_q = (torch.tensor(each.logpdf(x)) for each in (p, q))
    terms = [1 - (x - 0.5).cos(), -log_p, log_p - log_q]
    found = [ours.variance, ours.entropy(), D.kl_divergence(ours, D.VonMises(-1, 3))]
    assert_close(ours.log_prob(x), log_p, rtol=1e-13, atol=1e-13)
    assert_close(found, [math.tau * (log_p.exp() * f).mean() for f in terms], rtol=1e-12, atol=0)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.sampled(when=lambda dtype: dtype == torch.float32)
def test_kl_between_nearly_equal_parameters_is_right_relative_to_itself(dtype):
    ours, exact, _, _ = families.case("VonMises.kl", dtype)
    sizes = [1e-10, 0.9, 2.1, 4.9, 13, 1e9]
    steps = [2 * torch.finfo(dtype).eps, -1e-4, 0.05, -0.5, 0.9]
    rows = [(0.3, k, 0.3, k * (1 + step)) for k in sizes for step in steps]
    rows += [(0.3, k, 0.3 * (1 + step), k) for k in sizes for step in steps[:2]]
    inputs = torch.tensor(rows, dtype=dtype).unbind(1)
    assert_within(100, ours, inputs, expected(exact, inputs, bits=500))
    assert all(x.eq(0).all() for x in with_gradients(ours, *inputs[:2], *inputs[:2]))
    assert ours(inputs[0], inputs[1], inputs[2][:, None], inputs[3][:, None]).min() >= 0


@pytest.mark.parametrize("dtype", DTYPES)
def test_many_turns_lose_no_digit(dtype):
    x = torch.tensor([100.0, -1001, 54321], dtype=dtype)
    turns = D.VonMises(0, x.new_tensor(2)).log_prob(x) - D.VonMises(0, x.new_tensor(2)).log_prob(0)
    wanted = x.new_tensor([2 * (math.cos(angle) - 1) for angle in x.tolist()])
    assert_close(turns, wanted, rtol=0, atol=16 * torch.finfo(dtype).eps)


@pytest.mark.parametrize("dtype", DTYPES)
def test_extreme_input_is_finite(dtype):
    top = torch.finfo(dtype).max
    angles = torch.tensor([-top, 0, 1e20, top], dtype=dtype)
    inputs = torch.cartesian_prod(angles, angles, angles.new_tensor([0, 1e-37, 1, top / 4])).T
    log_prob = method_of(D.VonMises, "log_prob")
    assert all(x.isfinite().all() for x in with_gradients(log_prob, *inputs))
    assert log_prob(*angles.new_tensor([math.nan, 0, 1])).isnan()
