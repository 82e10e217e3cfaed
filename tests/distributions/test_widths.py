"""Log-densities in which the logarithm of an extreme scale cancels against another."""

import pytest
import torch
from helpers import DTYPES
from mpmath import mp

import torchlemma.distributions as D

pytestmark = pytest.mark.topic("cauchy", "normal")

#: A value near which the density is 1, and the density, by the scale.
FAMILIES = {
    "Cauchy": (lambda s: (s / 3).sqrt(), lambda x, s: s / (mp.pi * (s**2 + x**2))),
    "LogNormal": (lambda s: 0.4 / s, lambda x, s: mp.npdf(mp.log(x), 0, s) / x),
}


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("name", FAMILIES)
@pytest.mark.sampled(when=lambda place: place != "cpp")
def test_a_density_near_1_at_an_extreme_scale(name, dtype, place):
    (value_at, density), info = FAMILIES[name], torch.finfo(dtype)
    scale = (info.tiny ** torch.linspace(0.3, 0.95, 50, dtype=dtype)).to(place)
    scale = scale if name == "Cauchy" else 1 / scale
    found = getattr(D, name)(torch.zeros_like(scale), scale).log_prob(value := value_at(scale))
    with mp.workprec(200):
        for x, s, ours in zip(value.tolist(), scale.tolist(), found.tolist(), strict=True):
            assert abs(ours - mp.log(density(mp.mpf(x), mp.mpf(s)))) < 4 * info.eps
