"""The table of operators. It drives the generic tests and the benchmarks."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial

import loss_inputs
import maps
import textbook
import torch
from mpmath import mp

import torchlemma
import torchlemma.functional as F
from torchlemma import layers
from torchlemma.accuracy import hard_pairs, hard_samples, magnitudes
from torchlemma.runtime import apply


@dataclass(frozen=True)
class Operator:
    name: str
    function: Callable  # of its floating tensors
    exact: Callable  # the same from textbook.py, of one row or one entry of each
    smooth: tuple[Callable, ...]  # for each input, a map from normal noise into its domain
    hard: Callable  # dtype -> inputs from the difficult regions, samples along the first dimension
    rows: bool = True  # it reduces the last dimension; otherwise it is elementwise
    slack: bool = False  # its budget allows for the damage that rounding its inputs could do
    thorough: bool = False  # one of each shape also takes the slow tests: torch.compile, threads
    options: dict = field(default_factory=dict)
    peer: Callable | None = None  # PyTorch's own version
    piecewise_linear: bool = False  # so its gradient may have no graph

    def __repr__(self):
        return self.name

    @property
    def label(self):
        name, *tags = (part for part in self.name.split("-") if "=" not in part)
        words = [tag for tag in tags if tag not in self.options and not tag.isdigit()]
        words += [f"{key}={value}" for key, value in self.options.items() if key != "space"]
        return " ".join([f"`{name}`", ", ".join(words)]).strip()

    def sample(self, *shape, dtype=torch.float64, device="cpu", seed=0):
        generator = torch.Generator().manual_seed(seed)
        noise = [torch.randn(shape, dtype=torch.float64, generator=generator) for _ in self.smooth]
        return [into(x).to(device, dtype) for into, x in zip(self.smooth, noise, strict=True)]


def _divergence(name, space, thorough=False, **options):
    arity = 1 if name == "entropy" else 2
    spaces = [space] * arity if isinstance(space, str) else space
    label = "-".join([name, *dict.fromkeys(spaces), *options])
    return Operator(
        label,
        partial(getattr(torchlemma, name), space=space, **options),
        partial(getattr(textbook, name), space=space, **options),
        tuple(torch.exp if each == "probs" else torch.positive for each in spaces),
        lambda dtype: _hard_rows(dtype, spaces),
        slack=len(set(spaces)) > 1,
        thorough=thorough,
        options={"space": space, **options},
    )


def _at_last_class(p, q, space):
    return torchlemma.log_ratio(p, q, torch.atleast_1d(p).shape[-1] - 1, space=space)


def _log_ratio(space, **fields):
    spaces = [space] * 2 if isinstance(space, str) else space
    return Operator(
        "-".join(["log_ratio", *dict.fromkeys(spaces)]),
        partial(_at_last_class, space=space),
        partial(textbook.log_ratio, space=space),
        tuple(torch.exp if each == "probs" else torch.positive for each in spaces),
        lambda dtype: _hard_rows(dtype, spaces),
        slack=len(set(spaces)) > 1,
        **fields,
    )


def _estimate(estimator, peer):
    return Operator(
        f"kl_estimate-{estimator}",
        partial(torchlemma.kl_estimate, estimator=estimator),
        partial(textbook.kl_estimate, estimator=estimator),
        (ANY,),
        lambda dtype: [magnitudes(dtype, 60, seed=1)],
        rows=False,
        slack=True,
        peer=peer,
    )


def _linear(op):
    return replace(op, piecewise_linear=True)


def _loss(name, smooth, hard, tag="", rows=False, slack=True, thorough=False, **options):
    label = "-".join(
        filter(None, [name, tag, *(f"{key}={value}" for key, value in options.items())])
    )
    function = partial(getattr(loss_inputs, name, getattr(F, name)), reduction="none", **options)
    exact = partial(getattr(textbook, name), **options)
    peer = partial(getattr(torch.nn.functional, name), reduction="none", **options)
    if hasattr(loss_inputs, name):
        peer = partial(function, module=torch.nn.functional)
    return Operator(label, function, exact, smooth, hard, rows, slack, thorough, options, peer)


def _activation(name, exact, **options):
    function, peer = (partial(getattr(m, name), **options) for m in (layers, torch.nn.functional))
    label = "-".join([f"layers.{name}", *(f"{key}={value}" for key, value in options.items())])
    return Operator(
        label,
        function,
        partial(exact, **options),
        (ANY,),
        lambda dtype: [
            torch.cat([loss_inputs.numbers(dtype), torch.tensor([-90, 38, 90], dtype=dtype)])
        ],
        rows=False,
        slack=True,
        options=options,
        peer=peer,
    )


def _of_rows(function, peer, hard, count=1):
    def exact(*rows):
        (value,), *gradients = getattr(maps, name)([1], *([*map(mp.mpf, row)] for row in rows))
        return value, gradients

    name, (ours, peer) = function.__name__, (partial(f, dim=-1) for f in (function, peer))
    return Operator(name, ours, exact, (ANY,) * count, hard, slack=True, peer=peer)


def usual_logmeanexp(x, dim):
    return x.logsumexp(dim) - math.log(x.shape[dim])


def _statistic(name, exact, slack=False, thorough=False, **options):
    function, peer = (partial(getattr(m, name), dim=-1, **options) for m in (torchlemma, torch))
    label = "-".join([name, *(f"{key}={value}" for key, value in options.items())])
    exact = partial(exact, **options)
    return Operator(label, function, exact, (ANY,), _samples, True, slack, thorough, options, peer)


def usual_standardize(x, dim, eps=1e-8):
    return (x - x.mean(dim, keepdim=True)) / (x.std(dim, keepdim=True) + eps)


def _samples(dtype):
    return [hard_samples(dtype, seed=1)]


def score(x, entry=-1, standardize=torchlemma.standardize, **options):
    return torch.atleast_1d(standardize(x, -1, **options))[..., entry]


def _hard_rows(dtype, spaces):
    if len(set(spaces)) == 1:
        return hard_pairs(dtype, spaces[0], seed=1)[: len(spaces)]
    pair = hard_pairs(dtype, "probs", seed=1)
    return [x if space == "probs" else x.log() for x, space in zip(pair, spaces, strict=True)]


ANY, POSITIVE, UNIT = torch.positive, torch.exp, torch.sigmoid
OPERATORS = [
    Operator(
        "softplus",
        lambda x: apply("softplus.softplus", [x]),
        textbook.softplus,
        (torch.positive,),
        lambda dtype: [magnitudes(dtype, seed=1)],
        rows=False,
        slack=True,
        thorough=True,
    ),
    _divergence("entropy", "logits"),
    _divergence("entropy", "probs", temperature=0.75, base=2),
    _divergence("kl_divergence", "logits", thorough=True),
    _divergence("kl_divergence", "logits", temperature=2.625, base=10),
    _divergence("kl_divergence", "probs"),
    _divergence("kl_divergence", "probs", temperature=1.375),
    _divergence("kl_divergence", ("probs", "logits")),
    _divergence("kl_divergence", ("logits", "probs")),
    _divergence("js_divergence", "logits"),
    _divergence("js_divergence", "logits", mixture=1e-6, rescale=True),
    _divergence("js_divergence", "probs", mixture=0.9, temperature=0.625, base=2),
    _divergence("js_divergence", ("probs", "logits")),
    _divergence("js_distance", "logits"),
    _divergence("js_distance", "probs", mixture=0.3),
    _divergence("js_distance", ("logits", "probs")),
    _log_ratio("logits", peer=lambda p, q: (p.log_softmax(-1) - q.log_softmax(-1))[..., -1]),
    _log_ratio("probs"),
    _log_ratio(("probs", "logits")),
    _estimate("k2", lambda r: r**2 / 2),
    _estimate("k3", lambda r: (-r).exp() - 1 + r),
    _loss("mse_loss", (ANY, ANY), loss_inputs.pairs),
    _linear(_loss("l1_loss", (ANY, ANY), loss_inputs.pairs)),
    _loss("smooth_l1_loss", (ANY, ANY), loss_inputs.pairs, beta=0.75),
    _loss("huber_loss", (ANY, ANY), loss_inputs.pairs, delta=0.375),
    _loss("binary_cross_entropy", (UNIT, UNIT), loss_inputs.probabilities),
    _loss(
        "binary_cross_entropy_with_logits",
        (ANY, UNIT),
        loss_inputs.labelled(0, 1, 0.3, 1e-5),
        thorough=True,
    ),
    _loss(
        "binary_cross_entropy_with_logits",
        (ANY, UNIT, POSITIVE, POSITIVE),
        loss_inputs.labelled(0, 1, 0.3, 1, weights=2),
        "weights",
    ),
    _loss("soft_margin_loss", (ANY, ANY), loss_inputs.labelled(1, -1, 0.3)),
    _loss("multilabel_soft_margin_loss", (ANY, UNIT, POSITIVE), loss_inputs.label_sets, rows=True),
    _activation("logsigmoid", textbook.logsigmoid),
    _activation("softplus", textbook.sharpened_softplus, beta=2.5, threshold=100),
    _loss("cross_entropy", (ANY,), loss_inputs.logits, rows=True, slack=False, thorough=True),
    _loss(
        "cross_entropy",
        (ANY, UNIT),
        loss_inputs.logits_and_targets,
        "soft",
        rows=True,
        label_smoothing=0.125,
    ),
    _loss("kl_div", (ANY, UNIT), loss_inputs.log_probabilities(False)),
    _loss("kl_div", (ANY, ANY), loss_inputs.log_probabilities(True), log_target=True),
    _loss("poisson_nll_loss", (ANY, POSITIVE), loss_inputs.counts(True)),
    _loss("poisson_nll_loss", (ANY, POSITIVE), loss_inputs.counts(True), full=True),
    _loss("poisson_nll_loss", (POSITIVE, POSITIVE), loss_inputs.counts(False), log_input=False),
    _loss(
        "poisson_nll_loss",
        (POSITIVE, POSITIVE),
        loss_inputs.counts(False),
        log_input=False,
        full=True,
    ),
    _loss("gaussian_nll_loss", (ANY, ANY, POSITIVE), loss_inputs.predictions, full=True),
    _linear(
        _loss("hinge_embedding_loss", (ANY,), lambda dtype: [loss_inputs.numbers(dtype)], label=-1)
    ),
    _loss("margin_ranking_loss", (ANY, ANY, ANY), loss_inputs.ranked, margin=0.25),
    _loss(
        "cosine_embedding_loss", (ANY, ANY), loss_inputs.vectors, rows=True, slack=False, label=1
    ),
    _loss(
        "cosine_embedding_loss", (ANY, ANY), loss_inputs.vectors, rows=True, slack=False, label=-1
    ),
    _loss("triplet_margin_loss", (ANY,) * 3, loss_inputs.triples, rows=True, swap=True),
    _loss("triplet_margin_loss", (ANY,) * 3, loss_inputs.triples, rows=True, p=1.5),
    *(
        _linear(_loss("triplet_margin_loss", (ANY,) * 3, loss_inputs.triples, rows=True, p=p))
        for p in (1, torch.inf)
    ),
    _loss(
        "triplet_margin_with_distance_loss", (ANY,) * 3, loss_inputs.triples, rows=True, swap=True
    ),
    Operator(
        "triplet_margin_with_distance_loss-own distance",
        partial(loss_inputs.triplet_of_distances, reduction="none"),
        textbook.triplet_of_distances,
        (POSITIVE,) * 3,
        loss_inputs.distances,
        rows=False,
        slack=True,
        peer=partial(
            loss_inputs.triplet_of_distances, module=torch.nn.functional, reduction="none"
        ),
        piecewise_linear=True,
    ),
    _of_rows(torchlemma.logsumexp, torch.logsumexp, loss_inputs.logits),
    _of_rows(torchlemma.logmeanexp, usual_logmeanexp, loss_inputs.logits),
    _of_rows(layers.cosine_similarity, torch.cosine_similarity, loss_inputs.vectors, 2),
    _linear(_statistic("sum", textbook.total, slack=True)),
    _linear(_statistic("mean", textbook.mean, slack=True, thorough=True)),
    _statistic("var", textbook.var, correction=0),
    _statistic("std", textbook.std, correction=0.5),
    Operator(
        "standardize",
        score,
        textbook.score,
        (ANY,),
        _samples,
        slack=True,
        thorough=True,
        peer=partial(score, standardize=usual_standardize),
    ),
    Operator(
        "standardize-eps=0.0001",
        partial(score, eps=1e-4),
        partial(textbook.score, eps=1e-4),
        (ANY,),
        _samples,
        slack=True,
        options={"eps": 1e-4},
        peer=partial(score, standardize=usual_standardize, eps=1e-4),
    ),
]

#: One row for each function, where its options only bring more kernels to compile.
ONE_OF_EACH = list({op.name.split("-")[0]: op for op in reversed(OPERATORS)}.values())


def stored_teachers(dtype):
    """The classes kept, a teacher's log-probabilities of them, and a student's logits."""
    teacher, student = (x[::2] for x in hard_pairs(dtype, seed=1))
    gaps = teacher.double() - teacher.amax(-1, keepdim=True)
    # log_softmax would round a confident class to 0, which is on the kink of the empty bucket.
    log_probs = gaps - gaps.sort(-1).values[:, :-1].exp().sum(-1, keepdim=True).log1p()
    return [0, 4], log_probs[:, [0, 4]].to(dtype), student
