"""Draw a call of a loss or of a distribution, as a program written for PyTorch might make it."""

import math
from collections.abc import Callable
from typing import NamedTuple

import torch

SHAPES = [(), (1,), (5,), (4, 3), (4, 3), (1, 7), (2, 3, 4), (0, 3), (3, 70)]
#: Each kind of entry, from a normal draw.
KINDS = {
    "real": lambda z: 3 * z,
    "positive": lambda z: z.exp(),
    "negative": lambda z: -z.exp(),
    "share": lambda z: (2 * z).sigmoid().clamp(0.01, 0.99),
    "bit": lambda z: (z > 0).to(z.dtype),
    "sign": lambda z: z.sign(),
    "count": lambda z: (2 * z).abs().round().clamp(max=5),
    "fraction": lambda z: (2 * z).abs().clamp(0.1, 4.9),
    "trials": lambda z: (3 * z).abs().round() + 5,
    "tosses": lambda z: (3 * z).abs().round(),  # never learnt: a support has no derivative
    "beyond one": lambda z: 1.1 + z.exp(),
}
WHOLE = ("bit", "sign", "count", "trials", "tosses", "class")
#: The kinds that each tensor may be of, and the values of each option.
LOSSES = {
    "mse_loss": (["real", "real count"], {"weight": "positive"}),
    "l1_loss": (["real", "real count"], {"weight": "positive"}),
    "smooth_l1_loss": (["real", "real count"], {"beta": [0, 0.5, 2]}),
    "huber_loss": (["real", "real"], {"delta": [0.5, 2], "weight": "positive"}),
    "binary_cross_entropy": (["share", "share bit"], {"weight": "positive"}),
    "binary_cross_entropy_with_logits": (
        ["real", "share bit"],
        {"weight": "positive", "pos_weight": "positive"},
    ),
    "soft_margin_loss": (["real", "sign"], {}),
    "cross_entropy": (
        ["real", "class class share"],
        {"weight": "positive", "ignore_index": [0], "label_smoothing": [0.1]},
    ),
    "kl_div": (["negative", "share"], {"log_target": [True], "reduction": ["batchmean"]}),
    "poisson_nll_loss": (["positive", "count fraction"], {"log_input": [False], "full": [True]}),
    "gaussian_nll_loss": (["real", "real count", "positive"], {"full": [True], "eps": [0.4]}),
    "multilabel_soft_margin_loss": (["real", "share bit"], {"weight": "positive"}),
    "hinge_embedding_loss": (["real", "sign"], {"margin": [0.3]}),
    "margin_ranking_loss": (["real", "real", "sign"], {"margin": [0.3]}),
    "cosine_embedding_loss": (["real", "real", "sign"], {"margin": [0.3]}),
    "triplet_margin_loss": (["real"] * 3, {"p": [1, 3], "swap": [True], "margin": [4]}),
    "triplet_margin_with_distance_loss": (
        ["real"] * 3,
        {
            "distance_function": [torch.nn.PairwiseDistance(1), lambda u, v: (u - v).square()],
            "swap": [True],
            "margin": [4],
        },
    ),
}
COIN = [{"probs": "share"}, {"logits": "real"}]
PLACED = [{"loc": "real", "scale": "positive"}]
#: The kinds of value, and the ways to give the parameters.
FAMILIES = {
    **dict.fromkeys(("Normal", "Laplace", "Cauchy"), ("real", PLACED)),
    "Gumbel": ("share", [{"loc": "share", "scale": "beyond one"}]),  # so that no KL overflows
    "LogNormal": ("positive", [{"loc": "share", "scale": "beyond one"}]),
    "Uniform": ("share", [{"low": "negative", "high": "beyond one"}]),
    "Exponential": ("positive", [{"rate": "positive"}]),
    "HalfNormal": ("positive", [{"scale": "positive"}]),
    "Weibull": ("share", [{"scale": "beyond one", "concentration": "beyond one"}]),
    "Pareto": ("beyond one", [{"scale": "share", "alpha": "beyond one"}]),
    "Gamma": ("positive", [{"concentration": "positive", "rate": "positive"}]),
    "Beta": ("share", [{"concentration1": "positive", "concentration0": "positive"}]),
    "StudentT": ("real", [{"df": "positive", **PLACED[0]}]),
    "Poisson": ("count fraction", [{"rate": "positive"}]),
    "Bernoulli": ("bit share", COIN),
    "Binomial": ("count fraction", [{"total_count": "trials", **way} for way in COIN]),
    "Categorical": ("class", COIN),
    "Geometric": ("count fraction", COIN),
    "NegativeBinomial": ("count fraction", [{"total_count": "positive", **way} for way in COIN]),
    "HalfCauchy": ("positive", [{"scale": "positive"}]),
    "Chi2": ("positive", [{"df": "positive"}]),
}


class Tensors(list):
    """Those of one call, in float64, each with its kind."""

    def add(self, rng, kinds, shape, classes=1):
        kind = rng.choice([kinds] if kinds in KINDS else kinds.split())
        if rng.random() < 0.15 and shape:  # one that broadcasts
            shape = rng.choice([(), shape[1:], (1, *shape[1:])])
        normal = [rng.gauss(0, 1) for _ in range(math.prod(shape))]
        z = torch.tensor(normal, dtype=torch.float64).reshape(shape)
        self.append((kind, (z.abs() * 99).long() % classes if kind == "class" else KINDS[kind](z)))


class Call(NamedTuple):
    words: str
    function: Callable  # of `functional`, `distributions` and the tensors
    tensors: Tensors


def loss(rng, name):
    (kinds, options), shape, tensors = LOSSES[name], rng.choice(SHAPES), Tensors()
    shapes = dict.fromkeys([*range(len(kinds)), *options], shape)
    kinds = [rng.choice(each.split()) for each in kinds]
    if name == "cross_entropy" and shape:
        axis = min(1, len(shape) - 1)
        shapes["weight"] = shape[axis : axis + 1]
        shapes[1] = shape[:axis] + shape[axis + 1 :] if kinds[1] == "class" else shape
    elif name == "cosine_embedding_loss":
        shapes[2] = shape[:-1]
    elif name == "gaussian_nll_loss":
        shapes[2] = rng.choice([shape, shape, shape[:-1], (*shape[:-1], 1)])
    chosen = {"reduction": rng.choice(["none", "mean", "sum"])}
    chosen |= {key: values for key, values in options.items() if rng.random() < 0.35}
    weights = [key for key in chosen if key.endswith("weight")]
    for key, kind in [*enumerate(kinds), *((key, chosen.pop(key)) for key in weights)]:
        tensors.add(rng, kind, shapes[key], *shapes.get("weight", ())[:1])
    chosen = {key: rng.choice(x) if isinstance(x, list) else x for key, x in chosen.items()}

    def function(F, _D, *xs):
        named = dict(zip(weights, xs[len(kinds) :], strict=True))
        return getattr(F, name)(*xs[: len(kinds)], **named, **chosen)

    return Call(f"{name} {weights} {chosen}", function, tensors)


def distribution(rng, name):
    (values, ways), shape, tensors = FAMILIES[name], rng.choice(SHAPES), Tensors()
    method = rng.choice(["log_prob"] * 4 + ["cdf", "icdf", "entropy", "kl_divergence"])
    validate, expand = rng.random() < 0.5, rng.random() < 0.2
    given = [rng.choice(ways) for _ in range(2 if method == "kl_divergence" else 1)]
    for kind in (kind for way in given for kind in way.values()):
        kind = "tosses" if kind == "trials" and method == "entropy" else kind
        tensors.add(rng, kind, (*shape, 4) if name == "Categorical" else shape)
    if method.endswith(("prob", "cdf")):
        tensors.add(rng, "share" if method == "icdf" else values, shape, 4)

    def function(_F, D, *xs):
        rest = iter(xs)
        made = [
            getattr(D, name)(**dict(zip(way, rest, strict=False)), validate_args=validate)
            for way in given
        ]
        first = made[0].expand((2, *made[0].batch_shape)) if expand else made[0]
        return D.kl_divergence(first, made[1]) if made[1:] else getattr(first, method)(*rest)

    return Call(f"{name}.{method} {given} {validate=} {expand=}", function, tensors)


def draw(rng, name):
    return (loss if name in LOSSES else distribution)(rng, name)
