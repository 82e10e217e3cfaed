"""Kumaraswamy's distribution, at its ends and against the Beta."""

import math

import pytest
import scipy.stats
import torch
from continuous import assert_like_scipy, assert_sound, seeded
from helpers import DTYPES
from torch.testing import assert_close

import torchlemma.distributions as D

pytestmark = [pytest.mark.topic("kumaraswamy"), pytest.mark.usefixtures("on_torch_code")]


@pytest.mark.parametrize("shapes", [(1, 1), (0.3, 1), (4, 1), (1, 0.3), (1, 4)])
def test_with_a_shape_of_one_it_is_a_beta(shapes):
    ours = D.Kumaraswamy(*torch.tensor(shapes, dtype=torch.float64), validate_args=False)
    assert_like_scipy(ours, scipy.stats.beta(*shapes), [-1, 0, 0.01, 0.2, 0.9, 1, 2])


def test_the_textbook_entropy_is_an_integral():
    family = D.Kumaraswamy(torch.tensor(2.5, dtype=torch.float64), 3.5)
    log_p = family.log_prob((torch.arange(20000, dtype=torch.float64) + 0.5) / 20000)
    assert_close(family.entropy(), -(log_p.exp() * log_p).mean())


@pytest.mark.parametrize("dtype", DTYPES)
def test_the_edges(dtype, device="cpu"):
    sizes = torch.tensor([1e-30, 0.3, 1, 7, 1e30], dtype=dtype, device=device)
    values = [-math.inf, -1, 0, 1e-37, 0.5, 1 - 1e-7, 1, 2, math.inf]
    assert_sound(D.Kumaraswamy, torch.cartesian_prod(sizes, sizes).unbind(1), values)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.sampled(when=lambda: False)
def test_the_edges_in_kernels(dtype, place):
    test_the_edges(dtype, place)


def test_samples_are_pytorchs_and_keep_their_digits():
    shapes = torch.tensor([[0.5, 1, 7], [2, 0.4, 30]], dtype=torch.float64)
    assert_close(*(seeded(module.Kumaraswamy(*shapes)) for module in (D, torch.distributions)))
    assert scipy.stats.kstest(1e8 * seeded(D.Kumaraswamy(1, 1e8)), "expon").pvalue > 0.01
    family = D.Kumaraswamy(*shapes.requires_grad_())
    assert family.rsample().requires_grad and not family.sample().requires_grad
