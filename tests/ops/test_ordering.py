"""sort, argsort, topk and kthvalue, against Python's stable sort, NumPy and PyTorch's samples."""

import math
from functools import partial

import numpy as np
import pytest
import torch
from helpers import with_gradients
from opinfo import opinfos, outcome
from torch.autograd import gradcheck, gradgradcheck
from torch.testing import assert_close

import torchlemma
from torchlemma.accuracy import device

NAN, INF = math.nan, math.inf
FLOATS = [torch.float16, torch.bfloat16, torch.float32, torch.float64]
RULES = ["largest", "smallest", "last"]
FUNCTIONS = {
    "sort": lambda x: torchlemma.sort(x, nan="last").values,
    "topk": lambda x: torchlemma.topk(x, 2, nan="last").values,
    "kthvalue": lambda x: torchlemma.kthvalue(x, 2).values,
}
every = pytest.mark.parametrize("function", FUNCTIONS.values(), ids=FUNCTIONS)

pytestmark = [pytest.mark.gpu, pytest.mark.topic("ordering")]


def by_python(row, descending, nan):
    side = {"largest": 1, "smallest": -1, "last": -1 if descending else 1}[nan]
    places = [(side, 0) if x != x else (0, x) for x in row]
    return sorted(range(len(row)), key=places.__getitem__, reverse=descending)


def same(a, b):
    """Equal, with every NaN alike and the two zeros apart."""
    return repr(a.tolist()) == repr(b if isinstance(b, list) else b.tolist())


def assert_ordered(x, ks, nan="largest"):
    """Every function gives its part of the one right order of these rows."""
    x = x.to(device())
    for descending in (False, True):
        wanted = torch.tensor([by_python(row, descending, nan) for row in x.tolist()]).to(x.device)
        whole = torchlemma.sort(x, descending=descending, nan=nan)
        assert torch.equal(whole.indices, wanted)
        assert torch.equal(torchlemma.argsort(x.T, 0, descending, nan=nan).T, wanted)
        pairs = zip(x.tolist(), wanted.tolist(), strict=True)
        assert same(whole.values, [[row[i] for i in order] for row, order in pairs])
        for k in ks:
            top = torchlemma.topk(x, k, largest=descending, nan=nan)
            assert torch.equal(top.indices, wanted[:, :k])
            assert same(top.values, whole.values[:, :k])
            if k and not descending:
                entry = torchlemma.kthvalue(x, k, keepdim=True, nan=nan)
                assert torch.equal(entry.indices, wanted[:, k - 1 : k])
                assert same(entry.values, whole.values[:, k - 1 : k])


@pytest.mark.parametrize("nan", RULES)
@pytest.mark.parametrize("dtype", FLOATS[:2])
def test_every_pattern_of_sixteen_bits(dtype, nan):
    shuffled = torch.randperm(2**16, generator=torch.Generator().manual_seed(0)) - 2**15
    assert_ordered(shuffled.short().view(dtype)[None], [1, 50, 3000, 2**15], nan)


@pytest.mark.parametrize("nan", RULES)
@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("length", [1, 9, 3001])
def test_rows_of_nan_infinity_and_ties(dtype, nan, length):
    info, generator = torch.finfo(dtype), torch.Generator().manual_seed(length)
    specials = [NAN, INF, info.max, 1, 1 + info.eps, info.tiny * info.eps, 0.0]
    specials = torch.tensor(specials + [-x for x in specials], dtype=dtype)
    rows = specials[torch.randint(len(specials), (9, length), generator=generator)]
    rows[0], rows[1], rows[2], rows[3] = NAN, INF, NAN, NAN
    rows[2, -1], rows[3, length // 2] = 3, -INF
    rows[4:7] = torch.randn(3, length, generator=generator).mul(3).round()
    rows[5, ::700], rows[6] = NAN, rows[6].sort().values
    assert_ordered(rows, {0, 1, min(3, length), length // 60, length // 2, length}, nan)


@pytest.mark.parametrize(
    "name", ["bool", "uint8", "int8", "int16", "int32", "int64", "uint16", "uint32", "uint64"]
)
def test_integers(name):
    info = np.iinfo("uint8" if name == "bool" else name)
    choices = np.array([info.min, info.min + 1, 0, 1, info.max - 1, info.max], info.dtype)
    rows = np.random.default_rng(0).choice(choices, (3, 2500)).astype(name)
    assert_ordered(torch.from_numpy(rows), [0, 1, 7, 900, 2500])


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float32])
def test_a_vocabulary_in_many_rows(dtype):
    x = torch.randn(3, 70, 50257, generator=torch.Generator().manual_seed(0)).to(device(), dtype)
    for largest in (True, False):
        wanted = x[:, ::23].sort(descending=largest, stable=True).indices[..., :50]
        assert torch.equal(torchlemma.topk(x, 50, largest=largest).indices[:, ::23], wanted)


def test_the_default_agrees_with_torch_and_numpy():
    x = torch.tensor([NAN, INF, INF, 3, INF, -0.0, 0.0, -NAN, -INF, -0.0])
    assert torchlemma.argsort(x).tolist() == np.argsort(x.numpy(), kind="stable").tolist()
    for descending in (False, True):
        wanted = x.argsort(descending=descending, stable=True)
        assert torch.equal(torchlemma.argsort(x, descending=descending), wanted)
    assert torchlemma.topk(torch.zeros(10), 3).indices.tolist() == [0, 1, 2]


def by_stable_sort(name):
    def sort(input, dim=-1, descending=False, stable=None):
        return torch.sort(input, dim=dim, descending=descending, stable=True)

    def topk(input, k, dim=-1, largest=True, sorted=True):
        return tuple(x.narrow(dim, 0, k) if x.ndim else x for x in sort(input, dim, largest))

    def kthvalue(input, k, dim=-1, keepdim=False):
        parts = [x.narrow(dim, k - 1, 1) if x.ndim else x for x in sort(input, dim)]
        return tuple(x if keepdim else x.squeeze(dim) for x in parts)

    def argsort(*args, **options):
        return sort(*args, **options).indices

    return locals()[name]


@pytest.mark.parametrize("name", ["sort", "argsort", "topk", "kthvalue"])
def test_pytorchs_samples_in_every_dtype(name):
    (op,), count = opinfos(name), 0
    for dtype in sorted(op.supported_dtypes(device().type), key=str):
        for sample in op.reference_inputs(device(), dtype, requires_grad=dtype.is_floating_point):
            found = outcome(getattr(torchlemma, name), sample)
            assert_close(found, outcome(by_stable_sort(name), sample), rtol=0, atol=0)
            ours, theirs = (
                getattr(m, name)(sample.input, *sample.args, **sample.kwargs)
                for m in (torchlemma, torch)
            )
            assert type(ours) is type(theirs)
            assert name == "argsort" or torch.equal(ours.values, theirs.values)
            count += 1
    assert count > 50


def test_pytorchs_error_inputs():
    cases = opinfos("kthvalue")[0].error_inputs("cpu")
    for case in (cases := [case for case in cases if "out" not in case.sample_input.kwargs]):
        with pytest.raises(case.error_type, match=case.error_regex):
            outcome(torchlemma.kthvalue, case.sample_input)
    assert cases


@every
def test_derivatives_and_transforms(function):
    x = torch.randn(2, 5, dtype=torch.float64, generator=torch.Generator().manual_seed(0))
    inputs = [x.to(device()).requires_grad_()]
    assert gradcheck(function, inputs, check_forward_ad=True, check_batched_grad=True)
    assert gradgradcheck(lambda x: function(x) ** 2, inputs, check_fwd_over_rev=True)


@every
@pytest.mark.parametrize("length", [5, 3000])
def test_every_way_to_call_it(function, length):
    x = torch.randn(4, length, generator=torch.Generator().manual_seed(0)).round().to(device())
    x[1, 2] = NAN
    wanted, agree = with_gradients(function, x), partial(assert_close, equal_nan=True)
    agree(with_gradients(torch.func.vmap(function), x), wanted)
    agree(torch.func.vmap(torch.func.grad(lambda x: function(x).sum()))(x), wanted[1])
    torch.compiler.reset()
    compiled = torch.compile(function, fullgraph=True, backend="aot_eager")
    agree(with_gradients(compiled, x), wanted)
    agree(with_gradients(compiled, x[:3, 1:]), with_gradients(function, x[:3, 1:]))
    agree(function(torch.complex(x, -x).conj().imag), wanted[0])
    with torch.inference_mode(), torch.autocast(x.device.type, torch.bfloat16):
        agree(function(x), wanted[0])
    assert function(x.to("meta")).shape == wanted[0].shape
    assert function(x[:0]).shape == wanted[0][:0].shape


@every
def test_one_compilation_serves_every_length(function):
    torch.compiler.reset()
    compiled = torch.compile(function, fullgraph=True, backend="aot_eager", dynamic=True)
    with torch._dynamo.config.patch(error_on_recompile=True):
        for length in (11, 170, 4097):
            x = torch.arange(3.0 * length).cos().round().reshape(3, length).clone()
            assert torch.equal(compiled(x), function(x))


@every
def test_the_input_may_change_before_backward(function):
    leaf = torch.tensor([[2.0, 5.0, 1.0]], requires_grad=True)
    x = leaf * 1
    value = function(x)
    x.add_(1)
    assert torch.equal(torch.autograd.grad(value.sum(), leaf)[0], with_gradients(function, leaf)[1])


def test_inductor_keeps_the_order():
    x = torch.tensor([[NAN, 0.0, -0.0, -INF, 1, 1] * 200], dtype=torch.bfloat16, device=device())
    compiled = torch.compile(lambda x: torchlemma.topk(x, 3, nan="last").indices, fullgraph=True)
    assert compiled(x).tolist() == [[4, 5, 10]]


def test_the_gradient_at_a_tie_follows_the_index():
    x = torch.tensor([2.0, 5.0, 2.0, NAN])
    assert with_gradients(FUNCTIONS["topk"], x)[1].tolist() == [1, 1, 0, 0]
    assert with_gradients(FUNCTIONS["kthvalue"], x)[1].tolist() == [0, 0, 1, 0]


@pytest.mark.parametrize(
    ("name", "options", "kind", "message"),
    [
        ("topk", {"k": 4}, RuntimeError, "out of range: k is 4; it must be from 0 to 3"),
        ("topk", {"k": -1}, RuntimeError, "k is -1"),
        ("topk", {"k": 1.0}, TypeError, "k must be an integer"),
        ("topk", {"k": 1, "largest": "no"}, TypeError, "largest must be True or False"),
        ("kthvalue", {"k": 0}, RuntimeError, "it must be from 1 to 3"),
        ("kthvalue", {"k": 1, "input": torch.ones(0)}, IndexError, "non-zero size"),
        ("sort", {"dim": -3}, IndexError, "dim is -3"),
        ("sort", {"nan": "first"}, ValueError, "'largest', 'smallest', 'last', 'raise'"),
        ("argsort", {"nan": "raise", "dim": 0}, ValueError, r"NaN, first at \[0, 2\]"),
        ("sort", {"nan": "raise", "input": NAN}, ValueError, r"NaN, first at \[\]"),
        ("sort", {"input": [1j]}, RuntimeError, "complex numbers have no order"),
    ],
)
def test_bad_input(name, options, kind, message):
    with pytest.raises(kind, match=message):
        getattr(torchlemma, name)(**{"input": torch.tensor([[0, 1, NAN], [NAN, 2, 3]]), **options})
