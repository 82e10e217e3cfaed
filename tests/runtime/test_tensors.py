"""Every operator, on every kind of tensor and in every mode."""

import threading
import warnings
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
from helpers import DTYPES, with_gradients
from operators import ONE_OF_EACH, OPERATORS
from torch._subclasses import FakeTensorMode
from torch.fx.experimental.proxy_tensor import make_fx
from torch.testing import assert_close
from torch.utils.checkpoint import checkpoint

import torchlemma

every = pytest.mark.parametrize("op", OPERATORS, ids=repr)
thorough = pytest.mark.parametrize("op", [op for op in OPERATORS if op.thorough], ids=repr)
#: Torch's compilers are slow, and to them all operators are alike.
to_compile = pytest.mark.sampled(when=lambda op: op.name in ("cross_entropy", "standardize"))

VIEWS = {
    "transposed": lambda x: x.transpose(0, -1).contiguous().transpose(0, -1),
    "channels first": lambda x: x.transpose(1, -1).contiguous().transpose(1, -1),
    "every other": lambda x: x.repeat_interleave(2, -1)[..., ::2],
    "sliced": lambda x: torch.nn.functional.pad(x, (3, 2, 1, 1))[:, 1:-1, 3:-2],
    "expanded rows": lambda x: x[:1].expand_as(x),
    "expanded entries": lambda x: x[..., :1].expand_as(x),
    "lazily negated": lambda x: torch.complex(x, -x).conj().imag,
}


def assert_same(found, wanted, slack=0):
    """Equal to within the budget, relative to each tensor's size, with `slack` for the first."""
    for a, b in zip(found, wanted, strict=True):
        assert (a.shape, a.dtype) == (b.shape, b.dtype)
        assert (a.cpu() - b.cpu()).norm() <= 100 * torch.finfo(b.dtype).eps * (
            b.norm().cpu() + slack
        )
        slack = 0


def by_torch_code(op, *inputs, **options):
    with torchlemma.use_backend("torch"):
        return with_gradients(
            op.function, *(x.cpu().resolve_neg().contiguous() for x in inputs), **options
        )


@every
@pytest.mark.parametrize("dtype", DTYPES)
def test_the_back_ends_agree(op, dtype):
    for shape in [(3, 2), (70, 33), (3, 129), (2, 5000)]:
        inputs = op.sample(*shape, dtype=dtype)
        wanted = by_torch_code(op, *inputs)
        damage = sum((x * g).abs() for x, g in zip(inputs, wanted[1:], strict=True))
        slack = damage.sum(-1).norm() if op.slack and op.rows else 0
        with torchlemma.use_backend("cpp"):
            assert_same(with_gradients(op.function, *inputs), wanted, slack)


@thorough
@pytest.mark.parametrize("view", VIEWS)
@pytest.mark.parametrize("shape", [(2, 3, 5), (2, 37, 200), (3, 2, 9000)])
@pytest.mark.sampled(when=lambda op, place: place == "cpp" or op.name == "kl_divergence-logits")
def test_any_strides(op, view, shape, place):
    plain = op.sample(*shape, dtype=torch.float32, device=place)
    for inputs in ([VIEWS[view](x) for x in plain], [VIEWS[view](plain[0]), *plain[1:]]):
        if view == "expanded entries" and len(inputs) > 1 and not inputs[1].is_contiguous():
            continue  # two uniform rows: everything is 0
        before = [x.clone() for x in inputs]
        upstream = torch.randn(op.function(*inputs).shape[::-1]).permute(
            *range(2 - op.rows, -1, -1)
        )
        found = with_gradients(op.function, *inputs, upstream=upstream.to(place))
        assert_same(found, by_torch_code(op, *inputs, upstream=upstream))
        assert all(map(torch.equal, inputs, before))


@thorough
@pytest.mark.parametrize("shape", [(1, 300_001), (5, 70_001), (999, 31), (40, 4097)])
def test_the_bits_do_not_depend_on_the_threads(op, shape):
    inputs, results, before = op.sample(*shape, dtype=torch.float32), [], torch.get_num_threads()
    try:
        for threads in (1, 2, 3, 3):
            torch.set_num_threads(threads)
            results.append(with_gradients(op.function, *inputs))
    finally:
        torch.set_num_threads(before)
    assert_same(results[0], by_torch_code(op, *inputs))
    for other in results[1:]:
        assert all(map(torch.equal, other, results[0]))


@every
@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
@pytest.mark.interpreted(when=lambda op: op.name in ("softplus", "mean"))
def test_half_precision_is_float32_rounded_once(op, dtype, place):
    inputs = op.sample(3, 300, dtype=dtype, device=place)
    value, *gradients = with_gradients(op.function, *inputs)
    wide, *wide_gradients = with_gradients(op.function, *(x.float() for x in inputs))
    assert torch.equal(value, wide.to(value.dtype))
    assert all(torch.equal(a, b.to(dtype)) for a, b in zip(gradients, wide_gradients, strict=True))


@every
@pytest.mark.interpreted(when=lambda op: op.thorough)
def test_empty_and_zero_dimensional(op, place):
    for shape in [(0, 3), (2, 0, 3), ()]:
        inputs = op.sample(*shape, device=place)
        value, *gradients = with_gradients(op.function, *inputs)
        assert value.shape == (shape[:-1] if op.rows else shape)
        assert all(g.shape == shape and g.isfinite().all() for g in gradients)


@every
@pytest.mark.sampled(when=lambda op: op in ONE_OF_EACH)
def test_meta_and_fake_tensors(op):
    found = with_gradients(op.function, *op.sample(4, 5, device="meta"))
    wanted = with_gradients(op.function, *op.sample(4, 5))
    assert [(x.shape, x.dtype, x.is_meta) for x in found] == [
        (x.shape, x.dtype, True) for x in wanted
    ]
    inputs = op.sample(4, 5)
    with FakeTensorMode() as mode:
        found = with_gradients(op.function, *map(mode.from_tensor, inputs))
    assert [x.shape for x in found] == [x.shape for x in wanted]


@every
@pytest.mark.sampled(when=lambda op: op in ONE_OF_EACH)
def test_autocast_and_inference_mode(op, place):
    inputs = op.sample(4, 5, dtype=torch.float32, device=place)
    wanted = with_gradients(op.function, *inputs)
    with torch.autocast(place.type, torch.bfloat16):
        assert all(map(torch.equal, with_gradients(op.function, *inputs), wanted))
    if op.thorough:
        with torch.inference_mode():
            assert torch.equal(op.function(*(x.clone() for x in inputs)), wanted[0])


@thorough
@pytest.mark.sampled(when=lambda op, place: (op.name, place) == ("kl_divergence-logits", "cpp"))
def test_compile(op, place):
    torch.compiler.reset()
    compiled = torch.compile(lambda *xs: 2 * op.function(*xs), fullgraph=True)
    for shape in [(4, 5), (6, 200), (3, 7)]:  # the second shape makes the sizes dynamic
        inputs = op.sample(*shape, dtype=torch.float32, device=place)
        wanted = with_gradients(op.function, *inputs)
        assert all(
            torch.equal(a, 2 * b)
            for a, b in zip(with_gradients(compiled, *inputs), wanted, strict=True)
        )


@every
@pytest.mark.sampled(when=lambda op: op in ONE_OF_EACH)
def test_dynamo_traces_it_whole(op):
    torch.compiler.reset()
    inputs = op.sample(4, 5)
    compiled = torch.compile(op.function, fullgraph=True, backend="aot_eager")
    assert_same(with_gradients(compiled, *inputs), with_gradients(op.function, *inputs))


@thorough
@to_compile
def test_compile_of_a_transform(op):
    torch.compiler.reset()
    inputs = op.sample(4, 5)
    per_sample = torch.func.vmap(torch.func.grad(lambda *xs: op.function(*xs).sum()))
    compiled = torch.compile(per_sample, fullgraph=True, backend="aot_eager")
    gradient = with_gradients(op.function, *inputs)[1]
    assert_close(compiled(*inputs), gradient)

    def slope(first, *others):
        return torch.func.jvp(lambda x: op.function(x, *others).sum(), (first,), (first,))[1]

    compiled = torch.compile(slope, fullgraph=True, backend="aot_eager")
    assert_close(compiled(*inputs), (gradient * inputs[0]).sum())


@thorough
@to_compile
def test_tracers_record_the_call_and_not_its_result(op):
    class Module(torch.nn.Module):
        def forward(self, *inputs):
            return op.function(*inputs)

    old, new = op.sample(4, 5), op.sample(4, 5, seed=1)
    for traced in (make_fx(Module())(*old), torch.export.export(Module(), tuple(old)).module()):
        assert_close(with_gradients(traced, *new), with_gradients(op.function, *new))
    with warnings.catch_warnings(action="ignore"):  # that it is deprecated, and sees the checks
        assert_close(torch.jit.trace(Module(), tuple(old))(*new), op.function(*new))


@thorough
def test_activation_checkpointing(op, place):
    inputs = op.sample(4, 5, device=place)
    found = with_gradients(lambda *xs: checkpoint(op.function, *xs, use_reentrant=False), *inputs)
    assert all(map(torch.equal, found, with_gradients(op.function, *inputs)))


@thorough
def test_several_threads_at_once(op):
    batches = [op.sample(8, 3000, seed=seed) for seed in range(4)]
    together = threading.Barrier(4)

    def work(inputs):
        together.wait()
        return [with_gradients(op.function, *inputs) for _ in range(5)][-1]

    with ThreadPoolExecutor(4) as pool:
        for inputs, found in zip(batches, pool.map(work, batches), strict=True):
            assert all(map(torch.equal, found, with_gradients(op.function, *inputs)))


@thorough
def test_in_a_forked_dataloader_worker(op):
    batches, before = (
        [op.sample(8, 30_000, seed=seed) for seed in range(2)],
        torch.get_num_threads(),
    )
    torch.set_num_threads(2)  # so that the parent has a thread pool, which the child must not use
    try:
        wanted = [op.function(*inputs) for inputs in batches]
        loader = torch.utils.data.DataLoader(
            batches,
            batch_size=None,
            collate_fn=lambda inputs: op.function(*inputs),
            num_workers=1,
            multiprocessing_context="fork",
            timeout=120,
        )
        assert all(torch.equal(a, b) for a, b in zip(loader, wanted, strict=True))
    finally:
        torch.set_num_threads(before)


def test_a_small_call_of_transposed_tensors_keeps_their_order():
    loc, x = torch.zeros(3, 2).T.requires_grad_(), torch.arange(6.0).view(3, 2).T
    value = torchlemma.distributions.Normal(loc, torch.ones(3, 2).T).log_prob(x)
    assert value.stride() == x.stride()
    for _ in range(2):
        assert torch.equal(torch.autograd.grad(value.sum(), loc, retain_graph=True)[0], x)
