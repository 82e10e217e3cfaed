"""The generalised Pareto distribution, through a concentration of 0 and at its ends."""

import math

import pytest
import scipy.stats
import torch
from continuous import assert_like_scipy, assert_sound, seeded
from helpers import DTYPES, with_gradients
from torch.testing import assert_close

import torchlemma.distributions as D
from torchlemma.accuracy import method_of

pytestmark = [pytest.mark.topic("excess"), pytest.mark.usefixtures("on_torch_code")]


@pytest.mark.parametrize("concentration", [-2, -1, -0.5, 0, 1e-12, 0.5])
def test_scipy_agrees_in_float64(concentration):
    ours = D.GeneralizedPareto(torch.tensor(1.0).double(), 2, concentration, validate_args=False)
    values = [-math.inf, 0, 1, 1.1, 1.9, 2.5, 4.9, 40, math.inf]
    assert_like_scipy(ours, scipy.stats.genpareto(concentration, 1, 2), values)
    assert torch.equal(ours.log_survival_function(values), ours.log_sf(values))


def test_the_reported_case():
    family = D.GeneralizedPareto(*torch.tensor([0, 1, 0.5], dtype=torch.float64))
    assert family.log_prob(2).item() == pytest.approx(-2.07944154, rel=1e-8)
    with pytest.raises(ValueError, match="within the support"):
        family.log_survival_function(-1)


def test_the_gradient_at_a_concentration_of_zero():
    z, zero = torch.tensor([0.5, 2, 5]), torch.zeros(3)
    found = with_gradients(method_of(D.GeneralizedPareto, "log_prob"), z, zero, zero + 1, zero)
    assert_close(found[-1], z * (z - 2) / 2)


def test_the_density_at_the_upper_end_is_its_limit():
    concentration = torch.tensor([-2, -1, -0.5])
    found = D.GeneralizedPareto(0, 4, concentration).log_prob(-4 / concentration)
    assert found.tolist() == pytest.approx([math.inf, -math.log(4), -math.inf])


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.sampled(when=lambda: False)
def test_the_edges_in_kernels(dtype, place):
    test_the_edges(dtype, place)


@pytest.mark.parametrize("dtype", DTYPES)
def test_the_edges(dtype, device="cpu"):
    sizes = torch.tensor([-1e20, -2, -1, -0.3, -1e-30, 0, 1e-30, 0.5, 1e20], dtype=dtype)
    scales = torch.tensor([1e-30, 1, 1e15], dtype=dtype)
    own = [x.to(device) for x in torch.cartesian_prod(sizes.new_zeros(1), scales, sizes).T]
    top = torch.finfo(dtype).max
    assert_sound(D.GeneralizedPareto, own, [-math.inf, -1, 0, 1e-30, 0.5, 1, top, math.inf])


def test_no_sample_is_beyond_the_upper_end():
    family = D.GeneralizedPareto(0.1, 0.7, -torch.linspace(1, 9, 50), validate_args=True)
    assert family.support.check(seeded(family)).all()
