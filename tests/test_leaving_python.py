"""Programs that go on without torchlemma, or inside another library."""

import io
import warnings

import pytest
import torch
from helpers import python, with_gradients
from torch.testing import assert_close

import torchlemma
import torchlemma.distributions as D
import torchlemma.functional as F
from torchlemma import nn

CALLS = {
    "losses": lambda x, y: (
        F.cross_entropy(x, y.argmax(-1), ignore_index=2, label_smoothing=0.1),
        F.binary_cross_entropy_with_logits(x, y.sigmoid()),
        F.mse_loss(x, y),
        F.gaussian_nll_loss(x, y, y.exp()),
        F.multilabel_soft_margin_loss(x, y.sigmoid()),
        F.cosine_embedding_loss(x, y, y[:, 0].sign()),
    ),
    "divergences": lambda x, y: (
        torchlemma.kl_divergence(x, y, space="logits", temperature=2),
        torchlemma.js_distance(x.exp(), y.exp(), space="probs", reduction="mean"),
        torchlemma.std(x, -1),
    ),
    "densities": lambda x, y: (
        D.Normal(x, y.exp(), validate_args=False).log_prob(y),
        D.Gamma(x.exp(), 2.0, validate_args=False).log_prob(y.exp()),
        D.Bernoulli(logits=x, validate_args=False).log_prob(y.sigmoid()),
        D.Categorical(logits=x, validate_args=False).log_prob(y.argmax(-1)),
    ),
    "heads": lambda x, y: (torchlemma.linear_kl_divergence(x, y, y, x, reduction="mean"),),
}


def sample(seed, rows=6):
    return torch.randn(2, rows, 5, generator=torch.Generator().manual_seed(seed)).unbind()


def model(name):
    class Model(torch.nn.Module):
        def forward(self, x, y):
            return torch.cat([each.reshape(-1) for each in CALLS[name](x, y)])

    return Model().eval()


@pytest.mark.parametrize("name", CALLS)
@pytest.mark.parametrize("strict", [False, True])
@pytest.mark.sampled(when=lambda name, strict: name in ("losses", "heads") and not strict)
def test_a_decomposed_program_needs_only_torch(name, strict, tmp_path):
    examples = tuple(x.clone() for x in sample(0))
    program = torch.export.export(model(name), examples, strict=strict)
    assert_close(*(with_gradients(f, *sample(1)) for f in (program.module(), model(name))))
    torch.export.save(program.run_decompositions(), tmp_path / "program.pt2")
    torch.save((sample(1), model(name)(*sample(1))), tmp_path / "case.pt")
    code = """
        import sys, torch
        sys.modules["torchlemma"] = None
        inputs, wanted = torch.load("case.pt")
        torch.testing.assert_close(torch.export.load("program.pt2").module()(*inputs), wanted)
    """
    python(code, cwd=tmp_path)


@pytest.mark.exhaustive
@pytest.mark.parametrize("name", CALLS)
def test_onnx(name):
    runtime, _ = map(pytest.importorskip, ("onnxruntime", "onnxscript"))
    program = torch.onnx.export(model(name), tuple(x.clone() for x in sample(0)), verbose=False)
    session = runtime.InferenceSession(program.model_proto.SerializeToString())
    (found,) = session.run(None, {n: x.numpy() for n, x in zip("xy", sample(1), strict=True)})
    assert_close(torch.from_numpy(found), model(name)(*sample(1)), rtol=1e-5, atol=1e-5)


#: TorchScript refuses PyTorch's own. release/test_passed_through.py holds ours to the same.
UNSCRIPTABLE = ("GaussianNLLLoss", "LinearCrossEntropyLoss", "TripletMarginWithDistanceLoss")


@pytest.mark.parametrize("name", [name for name in nn.DERIVED if name not in UNSCRIPTABLE])
def test_a_model_that_holds_a_loss_can_be_scripted(name):
    x, y = sample(0)
    inputs = {
        "CosineEmbeddingLoss": (x, y, y[:, 0].sign()),
        "MarginRankingLoss": (x, y, y.sign()),
        "TripletMarginLoss": (x, y, -y),
    }.get(name, (x.sigmoid(), y.sigmoid()))
    holder, file = torch.nn.ModuleDict({"loss": getattr(nn, name)()}), io.BytesIO()
    with warnings.catch_warnings(action="ignore"):  # TorchScript is deprecated
        torch.jit.save(torch.jit.script(holder), file)
        scripted = torch.jit.load(io.BytesIO(file.getvalue()))
        assert_close(scripted.loss(*inputs), holder.loss(*inputs))
    assert type(holder.loss) is getattr(nn, name)


@pytest.mark.exhaustive
def test_a_pyro_model_finds_a_conjugate_posterior():
    pyro = pytest.importorskip("pyro")
    mixin = pyro.distributions.torch_distribution.TorchDistributionMixin
    Gamma, Poisson = (type(base.__name__, (base, mixin), {}) for base in (D.Gamma, D.Poisson))
    counts = torch.tensor([3.0, 7, 4, 6, 5])

    def prior():
        rate = pyro.sample("rate", Gamma(2.0, 1.0))
        with pyro.plate("days", len(counts)):
            pyro.sample("counts", Poisson(rate), obs=counts)

    def guide():
        shape, mean = pyro.param("logs", torch.tensor([1.0, 1.0])).exp()
        pyro.sample("rate", Gamma(shape, shape / mean))

    pyro.set_rng_seed(0)
    elbo = pyro.infer.Trace_ELBO(num_particles=64, vectorize_particles=True)
    fit = pyro.infer.SVI(prior, guide, pyro.optim.Adam({"lr": 0.02}), elbo)
    for _ in range(500):
        fit.step()
    assert pyro.param("logs").exp().tolist() == pytest.approx([27, 27 / 6], rel=0.15)
