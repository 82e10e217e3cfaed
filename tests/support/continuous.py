"""Checks for a continuous family with all its tails and quantiles."""

import pytest
import torch
from families import TAILS
from helpers import with_gradients
from torch.testing import assert_close

from torchlemma.accuracy import method_of


def assert_sound(make, parameters, values):
    """No NaN in a result or a gradient, tails that add up to 1, and quantiles that stay inside.

    The first of the values is below the support, and the last above it.
    """
    values = parameters[0].new_tensor(values)
    levels = values.new_tensor([0, torch.finfo(values.dtype).tiny, 1e-9, 0.5, 1 - 1e-7, 1])
    found = {}
    for method in ("log_prob", *TAILS, "icdf", "isf"):
        at = levels if method in ("icdf", "isf") else values
        inputs = [x.contiguous() for x in torch.broadcast_tensors(at[:, None], *parameters)]
        found[method], *gradients = with_gradients(method_of(make, method), *inputs)
        assert not any(x.isnan().any() for x in (found[method], *gradients)), method
        impossible = (found[method] == -torch.inf) & method.startswith("log")
        assert all(x[impossible].eq(0).all() for x in gradients), method
        assert method_of(make, method)(at[:1] * torch.nan, *parameters).isnan().all(), method
    assert_close(found["cdf"] + found["sf"], torch.ones_like(found["cdf"]))
    assert found["cdf"].min() >= 0 and found["cdf"].max() <= 1
    assert found["log_cdf"].max() <= 0 and found["log_sf"].max() <= 0
    assert found["cdf"][0].eq(0).all() and found["log_cdf"][-1].eq(0).all()
    assert found["log_prob"][[0, -1]].eq(-torch.inf).all()
    support = make(*parameters).support
    assert all(support.check(found[method]).all() for method in ("icdf", "isf"))
    assert_close(found["icdf"][[0, -1]], found["isf"][[-1, 0]])
    assert method_of(make, "icdf")(values.new_tensor([[-0.1], [1.1]]), *parameters).isnan().all()
    assert make(*parameters).log_interval(-torch.inf, torch.inf).eq(0).all()


def assert_like_scipy(ours, theirs, values):
    names = {"log_prob": "logpdf", "log_cdf": "logcdf", "log_sf": "logsf", "icdf": "ppf"}
    for method in ("log_prob", *TAILS, "icdf", "isf"):
        at = [0, 0.01, 0.25, 0.5, 0.6, 0.97, 1] if method in ("icdf", "isf") else values
        wanted = torch.tensor(getattr(theirs, names.get(method, method))(at))
        assert_close(getattr(ours, method)(at), wanted, rtol=1e-11, atol=1e-14)
    assert float(ours.entropy()) == pytest.approx(float(theirs.entropy()), rel=1e-9)


def seeded(family, count=1000):
    with torch.random.fork_rng():
        torch.manual_seed(0)
        return family.sample((count,))
