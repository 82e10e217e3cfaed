"""DTensors on four real gloo ranks, against the same call in one process."""

import math
from functools import partial

import pytest
import torch
import torch.distributed as dist
from helpers import with_gradients
from ranks import Ranks, mesh
from torch.distributed.device_mesh import init_device_mesh
from torch.distributed.tensor import DTensor, Partial, Replicate, Shard, distribute_tensor
from torch.testing import assert_close

import torchlemma

INF = math.inf
KL = partial(torchlemma.kl_divergence, space="logits")
#: The shape of the mesh, and the dimension that each of its dimensions cuts.
LAYOUTS = {
    "classes": ((4,), (1,)),
    "rows": ((4,), (0,)),
    "both": ((2, 2), (0, 1)),
    "classes twice": ((2, 2), (1, 1)),
    "classes and copies": ((2, 2), (None, 1)),
}
every_layout = pytest.mark.parametrize("layout", LAYOUTS)


@pytest.fixture(scope="module")
def ranks():
    pool = Ranks(4)
    yield pool
    pool.close()


def cut(x, layout):
    shape, dims = LAYOUTS[layout]
    placements = [Replicate() if d is None or d >= x.ndim else Shard(d) for d in dims]
    return distribute_tensor(x, mesh(*shape), placements, src_data_rank=None)


def sample(*shape, noise=1.0):
    generator = torch.Generator().manual_seed(0)
    p = 3 * torch.randn(shape, generator=generator)
    return p, p + noise * torch.randn(shape, generator=generator)


def agree(function, inputs, layout, plain=(), reference=None):
    """The value and each gradient, under an uneven upstream gradient, to within the budget."""

    def results(function, *xs):
        leaves = [x.detach().requires_grad_() for x in xs]
        value = function(*leaves)
        whole = value.full_tensor() if isinstance(value, DTensor) else value
        weights = torch.arange(whole.numel()).cos().view(whole.shape)
        gradients = torch.autograd.grad(whole, leaves, weights.to(whole.dtype))
        assert isinstance(value, DTensor) == any(isinstance(x, DTensor) for x in xs)
        return [whole, *(g.full_tensor() if isinstance(g, DTensor) else g for g in gradients)]

    found = results(function, *(x if k in plain else cut(x, layout) for k, x in enumerate(inputs)))
    for a, b in zip(found, results(reference or function, *inputs), strict=True):
        assert (a.shape, a.dtype) == (b.shape, b.dtype) and torch.equal(a.isfinite(), b.isfinite())
        a, b, eps = a.nan_to_num(0, 0, 0).double(), b.nan_to_num(0, 0, 0), torch.finfo(b.dtype).eps
        assert (a - b).norm() <= max(20 * 2**-23, eps) * b.double().norm(), (a, b)


def _divergences(layout, backend):
    functions = [KL, partial(torchlemma.js_divergence, space="logits", mixture=0.3, temperature=2)]
    with torchlemma.use_backend(backend):
        for shape in [(6, 1001), (5, 5), (1, 2), (0, 3)]:  # uneven, and some shards empty
            for function in functions:
                agree(function, sample(*shape), layout)
                agree(function, sample(*shape, noise=1e-5), layout)
            agree(partial(torchlemma.entropy, space="logits"), sample(*shape)[:1], layout)


@every_layout
@pytest.mark.parametrize("backend", ["cpp", "torch"])
@pytest.mark.sampled(
    when=lambda layout, backend: backend == "torch" and layout in ("both", "classes twice")
)
def test_divergences(ranks, layout, backend):
    ranks(_divergences, layout, backend)


def _statistics(layout, name):
    function, (x, _) = getattr(torchlemma, name), sample(5, 9)
    mask = torch.arange(45).view(5, 9) % 9 > 2  # a rank has nothing that counts
    for options in ({"dim": 1}, {"dim": 0}, {}, {"dim": -1, "mask": mask}):
        agree(partial(function, **options), [x], layout)
    agree(partial(function, nan="omit", dim=1), [x.masked_fill(~mask, math.nan)], layout)
    agree(function, [1e6 + x / 8], layout)
    if name != "standardize":
        agree(partial(function, dim=1, keepdim=True), [x], layout)
        agree(partial(function, dim=1), [x[:, :2]], layout)
    else:
        agree(partial(function, dim=1, mask=mask, eps=0.5), [x], layout)


@pytest.mark.parametrize("layout", ["classes", "both"])
@pytest.mark.parametrize("name", ["mean", "var", "std", "sum", "standardize"])
@pytest.mark.sampled(when=lambda layout: layout == "both")
def test_statistics(ranks, layout, name):
    ranks(_statistics, layout, name)


def _exact_cases():
    found = torchlemma.std_mean(cut(torch.tensor([[2e38, 3e38]]), "classes"))
    assert_close(
        [x.full_tensor() for x in found], [torch.tensor(7.0710683e37), torch.tensor(2.5e38)]
    )
    whole = torch.arange(35).view(5, 7) + 2**55
    assert torchlemma.sum(cut(whole, "both")).full_tensor() == whole.sum()
    p = cut(sample(3, 50)[0], "classes")
    assert all(x.full_tensor().eq(0).all() for x in with_gradients(KL, p, p))
    return KL(*(cut(x, "classes") for x in sample(3, 999))).to_local().tolist()


def test_exact_cases_and_the_same_bits_on_every_rank(ranks):
    first, *others = ranks(_exact_cases)
    assert others == [first] * 3


def _special_rows(layout):
    p, q = sample(6, 8)
    p[:, :4], q[:2, :2], q[2, 7] = -INF, -INF, -INF  # whole shards of -inf, and an infinite KL
    p[3, 5] = math.nan
    agree(KL, (p, q), layout)
    p[3, 5] = 0
    agree(partial(torchlemma.js_distance, space=("probs", "logits")), (p.exp(), q), layout)
    agree(KL, [x.bfloat16() for x in sample(6, 8)], layout)
    agree(partial(KL, dim=0), sample(6, 8), layout)


@pytest.mark.parametrize("layout", ["classes", "both"])
@pytest.mark.exhaustive
def test_special_rows(ranks, layout):
    ranks(_special_rows, layout)


def _masks(layout):
    p, q = sample(7, 10)
    mask = torch.tensor([0, 0, 0, 0, 1, 0, 1])  # the first ranks have no row that counts
    p[mask == 0] = math.nan
    for reduction in ("none", "sum", "mean"):
        agree(partial(KL, mask=mask, reduction=reduction), (p, q), layout)
        agree(partial(KL, reduction=reduction), sample(7, 10), layout)
    agree(partial(KL, mask=0 * mask, reduction="mean"), (p, q), layout)
    found = KL(cut(p, layout), cut(q, layout), mask=cut(mask, layout), reduction="mean")
    assert_close(found.to_local(), KL(p, q, mask=mask, reduction="mean"))


@every_layout
def test_a_masked_mean_divides_by_the_global_count(ranks, layout):
    ranks(_masks, layout)


def _kl_in_float64(p, q):
    log_p, log_q = p.double().log_softmax(-1), q.double().log_softmax(-1)
    return (log_p.exp() * (log_p - log_q)).sum(-1).float()


def _broadcasting(layout):
    p, q = sample(5, 7)
    agree(KL, (p, q), layout, plain=[0])
    # The rows' gradients in p cancel, so a float32 reference would use up half of the tolerance.
    agree(KL, (p[0], q), layout, plain=[0], reference=_kl_in_float64)
    for given in (p.double().numpy(), p.tolist()):
        agree(partial(KL, given), [q], layout)
    for heat in (torch.tensor(1.5), torch.linspace(1, 2, 5)):
        agree(lambda p, q, t: KL(p, q, temperature=t, reduction="mean"), (p, q, heat), layout, [2])


@pytest.mark.parametrize("layout", ["classes", "rows", "both"])
@pytest.mark.sampled(when=lambda layout: layout == "rows")
def test_plain_tensors_count_as_replicated(ranks, layout):
    ranks(_broadcasting, layout)


def _bad_input(layout):
    p, q = (cut(x.exp(), layout) for x in sample(6, 8))
    last = dist.get_rank() == 3

    def spoilt(value, where=last):
        local = p.to_local().clone()
        local[0, 0] = value if where else 1
        return DTensor.from_local(
            local, p.device_mesh, p.placements, shape=p.shape, stride=p.stride()
        )

    calls = [
        (ValueError, "negative", lambda: KL(spoilt(-1), q, space="probs")),
        (ValueError, "zeros", lambda: KL(p * 0, q, space="probs")),
        (ValueError, "space", lambda: KL(p, q, space="prob" if last else "probs")),
        (ValueError, "temperature", lambda: KL(p, q, temperature=-1 if last else 1)),
        (ValueError, "different", lambda: KL(p, q, temperature=2 if last else 1)),
        (ValueError, "different", lambda: KL(p, q, reduction="sum" if last else "mean")),
        (
            ValueError,
            "mixture",
            lambda: torchlemma.js_divergence(p, q, space="probs", mixture=2 * last),
        ),
        (ValueError, "mask", lambda: KL(p, q, mask=torch.ones(5 if last else 6, dtype=torch.bool))),
        (
            TypeError,
            "mask",
            lambda: KL(p, q, mask=torch.ones(6, dtype=torch.cfloat if last else torch.bool)),
        ),
        (IndexError, "dim", lambda: torchlemma.var(p, 2 if last else 1)),
        (ValueError, "NaN", lambda: torchlemma.mean(spoilt(math.nan), nan="raise")),
    ]
    if layout == "rows":  # the last rank has no rows
        del calls[0], calls[-1]
    for error, message, call in calls:
        with pytest.raises(error, match=message):
            call()
    agree(KL, sample(6, 8), layout)  # and the ranks are still in step


@pytest.mark.parametrize("layout", ["classes", "rows", "both"])
def test_bad_input_on_one_rank_raises_on_all(ranks, layout):
    ranks(_bad_input, layout)


def _refusals():
    p, q = sample(4, 8)
    with pytest.raises(ValueError, match="shard them alike"):
        KL(cut(p, "classes"), cut(q, "rows"))
    with pytest.raises(ValueError, match="redistribute"):
        KL(DTensor.from_local(p, mesh(4), [Partial()]), q)
    with pytest.raises(TypeError, match="DTensor"):
        torchlemma.log_ratio(cut(p, "classes"), q, 0, space="logits")
    with pytest.raises(TypeError, match="mask is a DTensor"):
        KL(p, q, mask=cut(torch.ones(4, dtype=torch.bool), "rows"))
    leaf = cut(q, "classes").requires_grad_()
    with pytest.raises(RuntimeError, match="create_graph"):
        torch.autograd.grad(KL(p, leaf, reduction="sum"), leaf, create_graph=True)


def test_what_would_move_the_logits_is_refused(ranks):
    ranks(_refusals)


def _traffic(classes):
    p, q = (cut(x, "classes") for x in sample(16, classes))
    with torch.profiler.profile(record_shapes=True, acc_events=True) as profile:
        KL(p, q.requires_grad_(), reduction="mean").backward()
    return [e.input_shapes for e in profile.events() if e.name.startswith("gloo:")]


def test_what_crosses_ranks_does_not_grow_with_the_classes(ranks):
    few, many = ranks(_traffic, 40)[0], ranks(_traffic, 40_000)[0]
    assert few == many and 0 < sum(math.prod(shapes[0]) for shapes in many) <= 16 * 12


def head_sample(classes):
    """Hidden states, weight, bias and a number for each token; and targets, of which some count."""
    generator = torch.Generator().manual_seed(0)
    shapes = [(5, 3, 4), (classes, 4), (classes,), (5, 3)]
    *model, numbers = (torch.randn(shape, generator=generator) for shape in shapes)
    target = torch.randint(classes, (5, 3), generator=generator)
    target[:2], target[3, 1] = -100, -100  # a rank may have no token that counts
    return [*model, numbers.exp()], target


def heads_for(target):
    def loss(hidden, weight, bias, weights, reduction="mean"):
        options = {"label_smoothing": 0.1, "softcap": 3, "z_loss": 0.01, "reduction": reduction}
        given = {"bias": bias, "token_weights": weights, "chunk_size": 4}
        return torchlemma.linear_cross_entropy(hidden, weight, target, **given, **options)

    def policy(hidden, weight, bias, heat):
        given = {"bias": bias, "temperature": heat, "mask": target >= 0, "entropy": True}
        return torch.add(*torchlemma.linear_log_probs(hidden, weight, target, **given))

    def kl(hidden, weight, bias, heat):
        given = {"q_bias": bias, "temperature": heat, "mask": target >= 0, "reduction": "sum"}
        return torchlemma.linear_kl_divergence(2 * hidden, weight, hidden, weight, **given)

    return [loss, partial(loss, reduction="none"), policy, kl]


#: The shape of the mesh, and how it holds the hidden states and the weight.
HEAD_LAYOUTS = {
    "vocabulary": ((4,), [Replicate()], [Shard(0)]),
    "tokens and vocabulary": ((2, 2), [Shard(0), Replicate()], [Replicate(), Shard(0)]),
    "tokens, and the weight on the same ranks": ((4,), [Shard(0)], [Shard(0)]),
    "vocabulary twice": ((2, 2), [Replicate()] * 2, [Shard(0)] * 2),
    "features": ((4,), [Replicate()], [Shard(1)]),
}


def _heads(layout, backend):
    shape, of_hidden, of_weight = HEAD_LAYOUTS[layout]

    def distributed(head, hidden, weight, bias, numbers):
        hidden, weight = (
            DTensor.from_local(x, mesh(*shape)).redistribute(placements=placements)
            for x, placements in ((hidden, of_hidden), (weight, of_weight))
        )
        return head(hidden, weight, bias, numbers).full_tensor()

    with torchlemma.use_backend(backend):
        for classes in (37, 3):  # uneven, and a shard that is empty
            inputs, target = head_sample(classes)
            for head in heads_for(target):
                agree(partial(distributed, head), inputs, None, range(4), reference=head)


@pytest.mark.topic("heads")
@pytest.mark.parametrize("layout", HEAD_LAYOUTS)
@pytest.mark.parametrize("backend", ["cpp", "torch"])
@pytest.mark.sampled(when=lambda layout, backend: backend == "torch" and "tokens" in layout)
def test_heads(ranks, layout, backend):
    ranks(_heads, layout, backend)


def _head_traffic(classes):
    (hidden, weight, *_), target = head_sample(classes)
    hidden = DTensor.from_local(hidden, mesh(4))
    weight = cut(weight, "rows").requires_grad_()
    with torch.profiler.profile(record_shapes=True, acc_events=True) as profile:
        torchlemma.linear_cross_entropy(hidden, weight, target).backward()
    assert weight.grad.placements == weight.placements
    return [e.input_shapes for e in profile.events() if e.name.startswith("gloo:")]


@pytest.mark.topic("heads")
def test_a_weight_that_is_cut_along_the_vocabulary_stays_where_it_is(ranks):
    assert [] != ranks(_head_traffic, 40)[0] == ranks(_head_traffic, 4000)[0]


class Tied(torch.nn.Module):
    def __init__(self, tied):
        super().__init__()
        torch.manual_seed(0)
        self.embedding, self.head = torch.nn.Embedding(37, 4), torch.nn.Linear(4, 37)
        self.head.weight = self.embedding.weight if tied else self.head.weight

    def forward(self, tokens):
        return self.embedding(tokens).tanh()


def _fsdp(tied):
    from torch.distributed.fsdp import fully_shard

    model, alone = Tied(tied), Tied(tied)
    target = head_sample(37)[1][1:]
    tokens = target.abs() % 30
    logits = alone.head(alone(tokens))
    wanted = torch.nn.functional.cross_entropy(logits.mT, target)
    wanted.backward()

    if not tied:
        fully_shard(model.head, mesh=mesh(4))
    fully_shard(model, mesh=mesh(4), reshard_after_forward=True)
    hidden, head = model(tokens[dist.get_rank()]), model.head
    assert isinstance(head.weight, DTensor)
    options = {"bias": head.bias, "token_count": (target >= 0).sum() / 4}
    loss = torchlemma.linear_cross_entropy(hidden, head.weight, target[dist.get_rank()], **options)
    loss.backward()
    dist.all_reduce(total := loss.detach() / 4)
    assert_close(total, wanted.detach())
    found = [x.grad.full_tensor() for x in model.parameters()]
    assert_close(found, [x.grad for x in alone.parameters()])


@pytest.mark.topic("heads")
@pytest.mark.parametrize("tied", [False, True])
def test_a_head_that_fsdp_holds(ranks, tied):
    ranks(_fsdp, tied)


def _fsdp_and_tensor_parallelism():
    from torch.distributed.fsdp import fully_shard
    from torch.distributed.tensor.parallel import ColwiseParallel, parallelize_module

    both = init_device_mesh("cpu", (2, 2), mesh_dim_names=("data", "tensor"))
    torch.manual_seed(0)
    head, hidden, target = (
        torch.nn.Linear(4, 8, False),
        torch.randn(2, 3, 4),
        torch.randint(8, (2, 3)),
    )
    wanted = torch.nn.functional.cross_entropy(head(hidden).mT, target)
    (slope,) = torch.autograd.grad(wanted, head.weight)

    spread = distribute_tensor(hidden, both["data"], [Shard(0)])
    with torch.inference_mode():
        count = distribute_tensor(target >= 0, both["data"], [Shard(0)]).sum()
        loss = torchlemma.linear_cross_entropy(spread, head.weight, target, token_count=count)
    assert_close(loss.to_local(), wanted.detach())

    fully_shard(parallelize_module(head, both["tensor"], ColwiseParallel()), mesh=both["data"])
    mine = both["data"].get_local_rank()
    hidden = DTensor.from_local(hidden[mine], both["tensor"])
    torchlemma.linear_cross_entropy(hidden, head.weight, target[mine]).to_local().backward()
    assert_close(head.weight.grad.full_tensor(), slope)


@pytest.mark.topic("heads")
def test_a_head_on_a_mesh_for_both_and_a_sharded_count(ranks):
    ranks(_fsdp_and_tensor_parallelism)


def _plain_hidden_states(layout, compiled):
    inputs, target = head_sample(37)
    head, (shape, _, placements) = heads_for(target)[0], HEAD_LAYOUTS[layout]
    weight = distribute_tensor(inputs[1], mesh(*shape), placements, src_data_rank=None)
    ours = torch.compile(head, backend="aot_eager", fullgraph=True) if compiled else head
    found = list(with_gradients(ours, inputs[0], weight, *inputs[2:]))
    assert found[2].placements == weight.placements
    found[2] = found[2].full_tensor()
    assert_close(found, list(with_gradients(head, *inputs)))


@pytest.mark.topic("heads")
@pytest.mark.parametrize("layout", ["vocabulary", "tokens and vocabulary"])
@pytest.mark.parametrize("compiled", [False, True])
@pytest.mark.sampled(when=lambda compiled: not compiled)
def test_plain_hidden_states_that_every_rank_shares(ranks, layout, compiled):
    ranks(_plain_hidden_states, layout, compiled)


def _bad_heads():
    (hidden, weight, bias, _), target = head_sample(37)
    whole, last = DTensor.from_local(hidden, mesh(4)), dist.get_rank() == 3
    weight = cut(weight, "rows").requires_grad_()
    head = partial(torchlemma.linear_cross_entropy, hidden=whole, weight=weight, target=target)
    for error, message, options in [
        (IndexError, "target must be a class from 0 to 36", {"target": target.abs()}),
        (ValueError, "z_loss", {"z_loss": -1 if last else 0}),
        (ValueError, "different", {"softcap": 2 if last else 3}),
        (ValueError, "same tokens", {"mask": target >= 20 * last}),
        (ValueError, "bias has shape", {"bias": bias[last:]}),
        (ValueError, "all -inf", {"bias": bias - INF}),
        (ValueError, "features", {"hidden": whole.redistribute(placements=[Shard(2)])}),
        (TypeError, "target is a DTensor", {"hidden": hidden, "target": cut(target, "rows")}),
    ]:
        with pytest.raises(error, match=message):
            head(**options)
    with pytest.raises(RuntimeError, match="create_graph"):
        torch.autograd.grad(head(), weight, create_graph=True)
    # One rank's classes are all ruled out, which is no fault.
    bias[:10], hidden[4] = -INF, math.nan
    assert head(bias=bias).full_tensor().isnan()


@pytest.mark.topic("heads")
def test_a_bad_head_on_one_rank_raises_on_all(ranks):
    ranks(_bad_heads)


def _mixed_back_ends():
    with torchlemma.use_backend(["torch", "cpp", "triton", "cpp"][dist.get_rank()]):
        agree(KL, sample(3, 41), "classes")
        agree(torchlemma.standardize, sample(3, 41)[:1], "classes")


@pytest.mark.skipif(torch.cuda.is_available(), reason="Triton is not being interpreted")
def test_each_rank_may_have_its_own_back_end(ranks):
    pytest.importorskip("triton")
    ranks(_mixed_back_ends)
