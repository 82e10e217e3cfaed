"""What a diagnosis finds, and what it leaves in peace."""

import re
from operator import attrgetter
from pathlib import Path

import mpmath
import pytest
import torch
import torch.distributions as D
import torch.nn.functional as F
from torch import nn

import torchlemma
from torchlemma import diagnose
from torchlemma.accuracy import device
from torchlemma.diagnosis import families, rules
from torchlemma.diagnosis.calls import Remedy
from torchlemma.diagnosis.functions import Plain

pytestmark = [pytest.mark.usefixtures("plain_code"), pytest.mark.filterwarnings("ignore")]


def draw(*shape, seed=0, scale=1.0, shift=0.0):
    found = torch.randn(shape, generator=torch.Generator().manual_seed(seed))
    return (found * scale + shift).to(device()).requires_grad_()


def tensor(*values, **options):
    return torch.tensor(values, device=device(), **options)


def found_in(program, **options):
    with diagnose(**options) as report:
        program()
    assert not report.unchecked and report.checked
    return report.findings


X, Y, Z = (draw(16, 10, seed=seed) for seed in range(3))
CLASSES, BITS = Y.argmax(-1), (Y > 0).float()
SIGNS, POSITIVE = 2 * BITS - 1, Y.exp().detach()
NEAR = (X + 1e-4 * Y).detach().requires_grad_()
CONFIDENT = (X + 20 * F.one_hot(CLASSES, 10)).detach().requires_grad_()

SOUND = {
    "mse_loss": lambda: F.mse_loss(X, Y),
    "l1_loss": lambda: nn.L1Loss(reduction="sum")(X, Y),
    "smooth_l1_loss": lambda: F.smooth_l1_loss(X, Y, beta=0.5),
    "huber_loss": lambda: F.huber_loss(X, Y, reduction="none", weight=POSITIVE),
    "poisson_nll_loss": lambda: F.poisson_nll_loss(X, POSITIVE.round(), full=True),
    "gaussian_nll_loss": lambda: F.gaussian_nll_loss(X, Z, POSITIVE[:, 0]),
    "soft_margin_loss": lambda: F.soft_margin_loss(X, SIGNS),
    "hinge_embedding_loss": lambda: F.hinge_embedding_loss(X, SIGNS),
    "margin_ranking_loss": lambda: F.margin_ranking_loss(X, Z, SIGNS, 0.1),
    "cosine_embedding_loss": lambda: F.cosine_embedding_loss(X, Z, SIGNS[:, 0]),
    "triplet_margin_loss": lambda: F.triplet_margin_loss(X, Y, Z, swap=True),
    "triplet_margin_with_distance_loss": lambda: F.triplet_margin_with_distance_loss(X, Y, Z),
    "multilabel_soft_margin_loss": lambda: F.multilabel_soft_margin_loss(X, BITS, POSITIVE[0]),
    "binary_cross_entropy_with_logits": lambda: nn.BCEWithLogitsLoss(pos_weight=POSITIVE[0])(
        X, BITS
    ),
    "cross_entropy": lambda: (
        F.cross_entropy(X, CLASSES, POSITIVE[0], ignore_index=3, label_smoothing=0.1),
        F.cross_entropy(X.T[None], Y.softmax(-1).T[None], size_average=False),
        F.cross_entropy(X.log_softmax(-1), CLASSES),
        F.cross_entropy(X.bfloat16().float(), CLASSES),
        F.cross_entropy(tensor(1.0, 0.0), CLASSES[0] % 2),
    ),
    "linear_cross_entropy": lambda: F.linear_cross_entropy(X, Z, CLASSES),
    "binary_cross_entropy": lambda: F.binary_cross_entropy(X.sigmoid(), BITS),
    "nll_loss": lambda: F.nll_loss(F.log_softmax(X, 1), CLASSES),
    "kl_div": lambda: (
        F.kl_div(X.log_softmax(-1), Y.softmax(-1), reduction="batchmean"),
        F.kl_div(X.log_softmax(0), Y.log_softmax(0), reduction="none", log_target=True),
        F.kl_div(X, POSITIVE, reduction="sum"),
    ),
    "softmax": lambda: (X.softmax(0), torch.softmax(X, -1, torch.float64), nn.Softmax()(X.half())),
    "log_softmax": lambda: torch.special.log_softmax(X, dim=1),
    "log": lambda: (X.softmax(-1).log(), torch.log(1 - torch.sigmoid(X))),
    "logsumexp": lambda: (X.logsumexp((0, 1)), X.log_softmax(-1).logsumexp(-1, keepdim=True)),
    "sum": lambda: (X.sum(), (X - X.mean()).sum(), torch.sum(X.bfloat16(), axis=0)),
    "mean": lambda: (X.mean((0, 1), True), (X - X.mean(0)).mean(0), X[0, 0].mean()),
    "var": lambda: (X.var(), X.var(False), torch.var(X, 1, correction=2), (0 * X).var()),
    "std": lambda: (X.std(0, unbiased=False), (0 * X).std()),
    "var_mean": lambda: torch.var_mean(X, 1),
    "std_mean": lambda: torch.std_mean(X),
    "layer_norm": lambda: nn.LayerNorm(10, device=device())(X),
    "rms_norm": lambda: F.rms_norm(X, (16, 10), POSITIVE),
    "normalize": lambda: (F.normalize(X), F.normalize(X, 1, 0)),
    "logsigmoid": lambda: F.logsigmoid(30 * X),
    "softplus": lambda: nn.Softplus(2)(30 * X),
    "cosine_similarity": lambda: (F.cosine_similarity(X, Y), F.cosine_similarity(X, X[0], -1)),
    "kl_divergence": lambda: (
        D.kl_divergence(D.Normal(X, POSITIVE), D.Normal(0.0, 1.0)),
        D.kl_divergence(D.Categorical(logits=X), D.Categorical(Y.softmax(-1))),
        D.kl_divergence(*(D.Independent(D.Laplace(x, POSITIVE), 1) for x in (X, Z))),
    ),
}


def test_each_rule_that_checks_has_a_sound_program():
    assert {rule.name for rule in rules.RULES if rule.pose} == {*SOUND, "method"}


@pytest.mark.gpu
@pytest.mark.parametrize("name", SOUND)
def test_nothing_is_found_in_a_sound_call(name):
    if name == "linear_cross_entropy" and not hasattr(F, name):
        pytest.skip("this PyTorch lacks it")
    with diagnose() as report:
        SOUND[name]()
    assert report.ok and not report.unchecked and "nothing found" in str(report)
    assert any(line.function == name and line.checked for line in report._lines)


def _family(name):
    positive, p = (X / 2).exp(), X.sigmoid().detach()
    match name:
        case "Uniform":
            return D.Uniform(X, X + 1 + positive)
        case "Binomial" | "NegativeBinomial":
            return getattr(D, name)(7, logits=X)
        case "Multinomial":
            return D.Multinomial(7, logits=X)
        case "RelaxedBernoulli":
            return D.RelaxedBernoulli(tensor(2.0), logits=X)
        case "MultivariateNormal":
            return D.MultivariateNormal(X, Z.T @ Z)
        case "MixtureSameFamily":
            return D.MixtureSameFamily(D.Categorical(logits=Z), D.Normal(X, positive))
        case "GeneralizedPareto":
            return D.GeneralizedPareto(X, positive, p)
    kind = getattr(D, name)
    choices = {"loc": X, "probs": p, "scale": positive, "logits": None}
    return kind(**{key: choices.get(key, positive + 1) for key in kind.arg_constraints})


@pytest.mark.gpu
@pytest.mark.parametrize("name", families.NAMES)
def test_each_family_is_checked_and_passes_at_ordinary_values(name):
    torch.manual_seed(0)
    family = _family(name)
    value = family.sample((2,))
    calls = {"log_prob": [value], "cdf": [value], "icdf": [X.detach().sigmoid()], "entropy": []}
    offered = []
    with diagnose() as report:
        for method, values in calls.items():
            try:
                getattr(family, method)(*values)
                offered.append(f"{name}.{method}")
            except NotImplementedError:
                continue
    assert report.ok and not report.unchecked
    assert [line.function for line in report._lines if line.checked] == offered


#: The function that is blamed, the cause, some words of the advice, and the program.
FAULTY = [
    (
        "cross_entropy",
        "formula",
        "torchlemma.nn.CrossEntropyLoss",
        lambda: nn.CrossEntropyLoss()(CONFIDENT, CLASSES),
    ),
    (
        "nll_loss",
        "formula",
        "cross_entropy(logits, target)",
        lambda: F.nll_loss(CONFIDENT.log_softmax(1), CLASSES),
    ),
    (
        "kl_div",
        "formula",
        "notebooks/kl.ipynb",
        lambda: F.kl_div(NEAR.log_softmax(-1), X.softmax(-1), reduction="batchmean"),
    ),
    (
        "soft_margin_loss",
        "formula",
        "functional.soft_margin_loss(",
        lambda: F.soft_margin_loss(100 * X, SIGNS),
    ),
    ("var", "formula", "torchlemma.var(input, dim=1)", lambda: (X + 1e6).var(1)),
    ("normalize", "formula", "layers.normalize(input)", lambda: F.normalize(1e20 * X)),
    ("Normal.cdf", "formula", "notebooks/normal.ipynb", lambda: D.Normal(0.0, 1.0).cdf(X - 5)),
    (
        "kl_divergence",
        "formula",
        "torchlemma.distributions.kl_divergence(",
        lambda: D.kl_divergence(D.Beta(X.exp(), 2.0), D.Beta(NEAR.exp(), 2.0)),
    ),
    (
        "binary_cross_entropy",
        "input",
        "torch.nn.functional.binary_cross_entropy_with_logits(logits, target)",
        lambda: F.binary_cross_entropy((30 * X).sigmoid(), BITS),
    ),
    ("log", "input", "torch.log_softmax(logits, dim=1)", lambda: (100 * X).softmax(-1).log()),
    ("log", "input", "logsigmoid(-logits)", lambda: torch.log(1 - torch.sigmoid(30 * X))),
    (
        "Bernoulli.log_prob",
        "input",
        "torch.distributions.Bernoulli(logits=logits)",
        lambda: D.Bernoulli((30 * X).sigmoid()).log_prob(BITS),
    ),
    (
        "cross_entropy",
        "input",
        "`logits.float()`",
        lambda: F.cross_entropy(X.bfloat16(), CLASSES, reduction="none"),
    ),
    (
        "cross_entropy",
        "input",
        "rounded to bfloat16",
        lambda: F.cross_entropy((X - 100).bfloat16(), CLASSES),
    ),
    (
        "kl_div",
        "usage",
        "probabilities where log-probabilities",
        lambda: F.kl_div(X.softmax(-1), Y.softmax(-1), reduction="sum"),
    ),
    ("kl_div", "usage", "batchmean", lambda: F.kl_div(X.log_softmax(-1), Y.softmax(-1))),
    (
        "kl_div",
        "usage",
        "log_target=True",
        lambda: F.kl_div(X.log_softmax(-1), Y.log_softmax(-1), reduction="sum"),
    ),
    (
        "kl_div",
        "usage",
        "Leave out log_target",
        lambda: F.kl_div(X.log_softmax(-1), Y.softmax(-1), reduction="sum", log_target=True),
    ),
    (
        "kl_div",
        "usage",
        "Pass their log_softmax",
        lambda: F.kl_div(X.log_softmax(-1), Y, reduction="sum", log_target=True),
    ),
    ("nll_loss", "usage", "such as logits", lambda: F.nll_loss(X, CLASSES)),
    ("cross_entropy", "usage", "softmax again", lambda: F.cross_entropy(X.softmax(-1), CLASSES)),
    (
        "binary_cross_entropy_with_logits",
        "usage",
        "sigmoid again",
        lambda: F.binary_cross_entropy_with_logits(X.sigmoid(), BITS),
    ),
    (
        "binary_cross_entropy_with_logits",
        "usage",
        "(target + 1) / 2",
        lambda: F.binary_cross_entropy_with_logits(X, SIGNS),
    ),
    ("soft_margin_loss", "usage", "2 * target - 1", lambda: F.soft_margin_loss(X, BITS)),
    ("mse_loss", "usage", "broadcast to [16, 16]", lambda: F.mse_loss(X[:, :1], Y[:, 0])),
    (
        "Normal.log_prob",
        "usage",
        "broadcast to [16, 16]",
        lambda: D.Normal(X[:, :1], 1.0).log_prob(Y[:, 0]),
    ),
    (
        "Categorical.entropy",
        "usage",
        "logits=",
        lambda: D.Categorical(logits=X.softmax(-1)).entropy(),
    ),
]


@pytest.mark.gpu
@pytest.mark.parametrize(("function", "cause", "words", "program"), FAULTY)
def test_a_fault_is_found_at_its_line_with_its_cause(function, cause, words, program):
    (finding,) = found_in(program)
    assert (finding.function, finding.cause, finding.calls) == (function, cause, 1)
    assert (finding.file, finding.line) == (__file__, program.__code__.co_firstlineno)
    assert words in finding.advice
    assert (max(finding.value_error, finding.gradient_error) > 1e-3) == (cause != "usage")


def _exact_kl(p, q):
    p, q = ([mpmath.exp(x) for x in row.tolist()] for row in (p, q))
    return sum(a * mpmath.log(a / b * sum(q) / sum(p)) for a, b in zip(p, q, strict=True)) / sum(p)


@pytest.mark.parametrize("reduction", ["sum", "batchmean"])
def test_the_error_is_the_true_one_and_the_advice_mends_it(reduction):
    with diagnose() as report:
        p, q = X.log_softmax(-1).view(4, 4, 10), NEAR.log_softmax(-1).clone().view(4, 4, 10)
        loss = F.kl_div(q, p, reduction=reduction, log_target=True)
    with mpmath.workdps(40):
        exact = float(sum(map(_exact_kl, X, NEAR))) / (4 if reduction == "batchmean" else 1)
    (finding,) = report.findings
    assert finding.value_error == pytest.approx(abs(loss.item() / exact - 1), rel=1e-3)
    names = {"target_logits": X.view(4, 4, 10), "input_logits": NEAR.view(4, 4, 10)}
    mended = eval(re.search("`(.*?)`", finding.advice)[1], {"torchlemma": torchlemma, **names})
    assert mended.item() == pytest.approx(exact, rel=1e-5, abs=0)


def test_a_gradient_counts_only_if_the_program_wants_one():
    x = tensor(*[[1e6, 1000000.0625, 1000000.0625]] * 2, requires_grad=True)
    (finding,) = found_in(lambda: x.var(1))
    exact = x.double() - x.double().mean()
    (theirs,) = torch.autograd.grad(x.var(1).sum(), x)
    assert finding.gradient_error == pytest.approx(((theirs - exact).norm() / exact.norm()).item())
    assert not found_in(lambda: x.detach().var(1))


def test_an_error_under_the_tolerance_is_no_finding():
    def program():
        F.cross_entropy(tensor(10.0, 0.0), tensor(0)[0])

    exact = mpmath.log1p(mpmath.exp(-10))
    error = abs(F.cross_entropy(tensor(10.0, 0.0), tensor(0)[0]).item() / float(exact) - 1)
    assert not found_in(program, tolerance=error * 1.01)
    assert found_in(program, tolerance=error * 0.99)


def test_a_few_confident_rows_do_not_make_a_mean_wrong():
    assert not found_in(lambda: F.cross_entropy(torch.cat([CONFIDENT, X]), CLASSES.repeat(2)))


def test_a_tensor_that_was_changed_is_not_judged_by_its_old_logits():
    def program():
        p = (30 * X).sigmoid().detach()
        F.binary_cross_entropy(p.clamp_(0.01, 0.99), BITS)

    assert not found_in(program)


def test_a_large_pair_is_judged_on_a_sample_that_has_the_same_rows_of_both():
    teacher = draw(300, 2000)
    student = teacher + 1e-4 * draw(300, 2000, seed=1)
    (finding,) = found_in(
        lambda: F.kl_div(student.log_softmax(-1), teacher.softmax(-1), reduction="batchmean")
    )
    assert finding.cause == "formula" and finding.value_error > 0.1


def test_roundings_that_cancel_in_the_whole_batch_are_no_finding():
    teacher = draw(1024, 4000).detach()
    student = teacher + 0.02 * draw(1024, 4000, seed=1).detach()

    def loss(p, q):
        return F.kl_div(q.log_softmax(-1), p.softmax(-1), reduction="batchmean")

    error = abs(loss(teacher, student) / loss(teacher.double(), student.double()) - 1).item()
    assert not found_in(lambda: loss(teacher, student), tolerance=max(2 * error, 2e-4))


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64, torch.bfloat16])
def test_a_saturated_sigmoid_is_known_without_its_logits(dtype):
    def program(scale):
        return lambda: F.binary_cross_entropy(
            (scale * X).to(dtype).sigmoid()[:9], BITS[:9].to(dtype)
        )

    (finding,) = found_in(program(50))
    assert finding.cause == "input" and "`torch.nn.functional.binary_cross" in finding.advice
    assert not found_in(program(1), tolerance=0.02)


def test_probabilities_next_to_1_are_not_taken_for_saturated():
    p = tensor(*(1 - k * 2**-24 for k in range(1, 20)), 0.3, requires_grad=True)
    assert not found_in(lambda: F.binary_cross_entropy(p, torch.zeros_like(p)))


def test_a_loss_that_is_nan_is_checked_out_of_turn():
    masked = X.detach().masked_fill(Y > 1, -torch.inf)
    with diagnose() as report:
        for step in range(400):
            x = masked if step == 351 else X.detach()
            F.kl_div(x.log_softmax(-1), (2 * x).softmax(-1), reduction="batchmean")
    (finding,) = report.findings
    assert (finding.failed, finding.value_error) == (1, float("inf"))


def test_an_error_beside_an_exact_zero_is_given_its_size():
    (finding,) = found_in(lambda: torch.full((7,), 0.3).std())
    assert f"{torch.full((7,), 0.3).std():.1e} for an exact 0" in finding.advice


@pytest.mark.parametrize(
    ("program", "names"),
    [
        (lambda x: F.nll_loss(x.log_softmax(1), CLASSES), {"logits": CONFIDENT, "target": CLASSES}),
        (lambda x: F.soft_margin_loss(x, SIGNS), {"input": 100 * X, "target": SIGNS}),
        (lambda x: x.var(1, False), {"input": X.detach().add(1e6).requires_grad_()}),
        (lambda x: torch.log(1 - x.sigmoid()), {"logits": 10 * X}),
        (lambda x: D.Normal(0.0, 1.0).cdf(x), {"value": X / 2 - 5, "loc": 0, "scale": 1}),
    ],
)
def test_the_advice_runs_as_written_and_agrees_with_float64(program, names):
    x = next(iter(names.values()))
    (finding,) = found_in(lambda: program(x))
    modules = {"torch": torch, "torchlemma": torchlemma}
    mended = eval(re.search("`(.*?)`", finding.advice)[1], modules | names)
    torch.testing.assert_close(mended.double(), program(x.double()), rtol=1e-3, atol=0)


def test_every_replacement_has_a_chapter():
    ours = [getattr(torchlemma.distributions, name) for name in families.NAMES]
    plain = [rule.pose.ours for rule in rules.RULES if isinstance(rule.pose, Plain)]
    for function in [*ours, *(attrgetter(path)(torchlemma) for path in plain)]:
        assert (Path(__file__).parents[2] / Remedy("", None, function).chapter).exists()


def test_one_overflow_among_many_entries_is_found():
    scores = draw(500_000).detach()
    scores[123_456] = -100
    (finding,) = found_in(lambda: F.soft_margin_loss(scores, torch.ones_like(scores)))
    assert finding.value_error == float("inf")


def test_a_fault_that_comes_late_is_found_although_few_calls_are_checked():
    with diagnose() as report:
        for step in range(1000):
            F.binary_cross_entropy((X * (30 if step > 400 else 1)).sigmoid(), BITS)
    (finding,) = report.findings
    assert (finding.calls, finding.cause) == (1000, "input")
    assert 0 < finding.failed < finding.checked < 40


@pytest.mark.gpu
def test_it_checks_under_autocast_as_autocast_ran():
    model = nn.Sequential(nn.Linear(10, 10), nn.LayerNorm(10)).to(device())
    with torch.autocast(device().type, torch.bfloat16):
        assert not found_in(lambda: F.cross_entropy(model(X), CLASSES))
        (finding,) = found_in(lambda: F.cross_entropy(model[0](X) - 100, CLASSES))
    assert finding.cause == "input"


@pytest.mark.parametrize(
    ("reason", "program"),
    [
        ("transformed", lambda: torch.vmap(lambda x: x.var())(X)),
        ("meta", lambda: F.mse_loss(X.to("meta"), Y.to("meta"))),
        ("not seen", lambda: F.nll_loss(-POSITIVE, CLASSES)),
        ("within a family", lambda: D.kl_divergence(D.Normal(X, 1), D.Laplace(X, 1))),
    ],
)
def test_what_cannot_be_checked_is_named(reason, program):
    with diagnose() as report:
        program()
    (unchecked,) = report.unchecked
    assert report.ok and reason in unchecked.reason and reason in str(report)


def test_our_own_functions_are_not_reported():
    with diagnose() as report:
        torchlemma.functional.cross_entropy(CONFIDENT, CLASSES).backward()
        torchlemma.distributions.Normal(0.0, 1.0).cdf(X - 5)
    assert report.ok and not report.calls


@pytest.mark.parametrize("tolerance", [0, -1, float("nan"), float("inf"), "1e-3", None, True])
def test_a_bad_tolerance_is_named(tolerance):
    with pytest.raises((TypeError, ValueError), match="tolerance"), diagnose(tolerance):
        pass
