"""The stored certificates: that they are fresh, that they hold, and that no sample beats one."""

import json
import math
from dataclasses import replace

import exhaustive
import pytest
import sampling
import torch
from certified import DTYPES, SCOPES, as_stored, certificates, digest, kernel
from certify import verdict
from mpmath import mp

from torchlemma.codegen.store import stored
from torchlemma.derive.rounding.claim import ELEMENTARY, ROOT, UNDERFLOW

pytestmark = pytest.mark.topic("rounding")

STORED = certificates()
CERTIFIED = [
    pytest.param(path, *key.split(), record, id=f"{path}-{key.replace(' ', '-')}")
    for path, entry in STORED.items()
    for key, record in entry.items()
    if key != "digest" and record["bound"] is not None
]
QUICK = 1500  # boxes


@pytest.mark.parametrize("path", SCOPES)
def test_no_certificate_is_stale(path):
    assert STORED[path]["digest"] == digest(path), "run `make certify`"


def test_a_changed_program_has_another_digest(monkeypatch):
    path, records = "sampled.k2", stored("sampled").records
    changed = json.loads(json.dumps(records["k2"]).replace("0.5", "0.25"))
    monkeypatch.setitem(records, "k2", changed)
    assert digest(path) != STORED[path]["digest"]


@pytest.mark.parametrize("name", ELEMENTARY)
@pytest.mark.parametrize("dtype", DTYPES)
def test_what_the_others_take_for_granted_is_certified(name, dtype):
    record = STORED[f"elementary.{name}"][f"(value) {dtype}"]
    assert record["bound"] <= ELEMENTARY[name] and not record["narrowed"]


@pytest.mark.sampled(when=lambda dtype, record: record["boxes"] < QUICK and dtype == "float32")
@pytest.mark.parametrize(("path", "output", "dtype", "record"), CERTIFIED)
def test_a_certificate_is_found_again(path, output, dtype, record):
    claim = replace(as_stored(path, output, dtype, record), boxes=10**6)
    found = verdict(path, claim)
    if found.bound is None or found.bound > record["bound"]:  # another machine steers another way
        found = verdict(path, replace(claim, budget=record["bound"]))
    assert found.bound is not None, found.why
    assert found.bound <= record["bound"]


@pytest.mark.parametrize("path", exhaustive.PATHS)
def test_no_float32_at_all_exceeds_its_bound(path):
    results = json.loads(exhaustive.RESULTS.read_text("utf-8"))[path]
    assert results["digest"] == digest(path, code_only=True), "run `make exhaustive`"
    bounds = [r["bound"] for key, r in STORED[path].items() if key.endswith("float32")]
    assert results["(value)"]["error"] <= bounds[0]
    if path in exhaustive.TEXTBOOK:
        assert results["(gradient)"]["error"] <= bounds[1]
    else:
        assert results["(torch)"]["error"] <= ELEMENTARY[path.partition(".")[2]]


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
@pytest.mark.parametrize("name", ELEMENTARY)
def test_what_is_assumed_at_the_edges(name, dtype, place):
    info = torch.finfo(dtype)
    step, top = info.tiny * info.eps, math.log(info.max)
    special = [math.inf, -math.inf, math.nan, 0, -1, -2, top * 1.000001, info.max, -info.max]
    x = torch.tensor([*special, top - 5e-4, *(k * step for k in range(-9, 10))], dtype=dtype)
    found = kernel(name)(x.to(place)).tolist()
    lost = step * {"exp": UNDERFLOW, "log1p": 1}.get(name, 0)
    for at, ours, peer in zip(x.tolist(), found, getattr(torch, name)(x).tolist(), strict=True):
        if not (math.isfinite(at) and math.isfinite(peer)):
            assert ours == pytest.approx(peer, nan_ok=True)
            continue
        with mp.workprec(1200):
            exact = getattr(mp, name)(at)
            assert abs(ours - exact) <= ELEMENTARY[name] * info.eps * abs(exact) + lost


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
def test_torchs_square_root_is_as_good_as_assumed(dtype):
    x, eps = torch.linspace(1, 4, 2000, dtype=dtype), torch.finfo(dtype).eps
    with mp.workprec(200):
        pairs = zip(x.sqrt().tolist(), x.tolist(), strict=True)
        assert max(abs(root / mp.sqrt(square) - 1) for root, square in pairs) <= ROOT * eps


def test_the_exhaustive_comparison_sees_a_wrong_result():
    exact = torch.tensor([1.0, 1.0, 1.0, 1e39], dtype=torch.float64)
    found = torch.tensor([1.0, 1 + 2**-21, math.nan, math.inf])
    assert exhaustive.errors(found, exact, 0, 0).tolist() == [0, 4, math.inf, 0]


@pytest.mark.sampled(when=lambda path, place: place != "cpp" or path.startswith("elementary"))
@pytest.mark.parametrize(("path", "output", "dtype", "record"), CERTIFIED)
def test_no_sample_exceeds_a_bound(path, output, dtype, record, place, request):
    claim = as_stored(path, output, dtype, record)
    theirs = claim.kernel and "torch" in request.node.callspec.id.split("-")
    bound = claim.budget if theirs else record["bound"]
    claim = replace(claim, underflow=1) if theirs and path.endswith("log1p") else claim
    with torch.device(place):
        found = sampling.errors(path, output, claim, 30)
    assert len(found) >= 10
    assert {point: error for point, error in found.items() if error > bound} == {}
