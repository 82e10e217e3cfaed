"""The chapter on long sums bounds one order of additions, and assumes how good a weight is."""

import pytest
import torch
from helpers import DTYPES
from mpmath import mp

import torchlemma
from torchlemma.generated import shortcuts

pytestmark = [pytest.mark.topic("summation"), pytest.mark.parametrize("dtype", DTYPES)]
BLOCK, SEGMENT = 16, 2**15


def compensated(terms):
    total = error = 0
    for term in terms:
        new = total + term
        taken = new - total
        total, error = new, error + ((total - (new - taken)) + (term - taken))
    return total + error


def as_in_the_chapter(rows, lanes):
    """The sums of rows that are whole segments."""
    terms = rows.reshape(len(rows), -1, SEGMENT // (BLOCK * lanes), BLOCK, lanes)
    blocks = sum(terms.unbind(3))
    totals = compensated(compensated(blocks.unbind(2)).unbind(1))
    while totals.shape[1] > 1:
        totals = sum(totals.chunk(2, 1))
    return totals[:, 0]


def test_the_kernel_adds_in_the_order_that_is_bounded(dtype):
    rows = torch.randn(32, 3 * SEGMENT, dtype=dtype, generator=torch.Generator().manual_seed(0))
    with torchlemma.use_backend("cpp"):
        along, across = torchlemma.sum(rows, 1), torchlemma.sum(rows.T.contiguous(), 0)
    assert torch.equal(across, as_in_the_chapter(rows, 1))
    assert any(torch.equal(along, as_in_the_chapter(rows, lanes)) for lanes in (4, 8, 16, 32))


@mp.workdps(30)
def test_a_weight_is_as_good_as_is_assumed(dtype):
    x = torch.linspace(2520, 2600, 2001, dtype=dtype)
    found = shortcuts.plain_weight(x, x.new_tensor(3751))
    pairs = zip(x.tolist(), found.tolist(), strict=True)
    assert (
        max(abs(mp.ldexp(w, 3751) / mp.exp(t) - 1) for t, w in pairs) < 4 * torch.finfo(dtype).eps
    )
