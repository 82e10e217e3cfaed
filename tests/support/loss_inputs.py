"""Hard inputs for the losses, and adapters that give the row losses any leading dimensions."""

import math

import torch

import torchlemma.functional as F
from torchlemma.accuracy import hard_pairs, magnitudes

COUNT = 48


def _cycle(values, dtype):
    return torch.tensor(values, dtype=dtype).repeat(COUNT)[:COUNT]


def numbers(dtype, seed=1):
    return magnitudes(dtype, COUNT, seed)


def pairs(dtype):
    """Unrelated numbers, close ones, and a pair whose difference overflows."""
    x, y = numbers(dtype), numbers(dtype, 2)
    y[::3] = x[::3] * 1.0001
    x[1], y[1] = 0.9 * torch.finfo(dtype).max, -0.9 * torch.finfo(dtype).max
    return [x, y]


def labelled(*labels, weights=0):
    def sample(dtype):
        return [
            numbers(dtype),
            _cycle(labels, dtype),
            *[_cycle([0.5, 3.25, 1e-3], dtype)] * weights,
        ]

    return sample


def probabilities(dtype):
    return [numbers(dtype).clamp(-80, 15).sigmoid(), _cycle([0, 1, 0.3, 1e-6, 1], dtype)]


def log_probabilities(log_target):
    def sample(dtype):
        x, y = (-v.abs().clamp(max=80) for v in pairs(dtype))
        x[4], y[4] = -1e30, -100 if log_target else -80
        return [x, y if log_target else y.exp()]

    return sample


def counts(log_input):
    def sample(dtype):
        y = torch.logspace(0.3, 9, COUNT, dtype=torch.float64).round()
        y[:8] = torch.tensor([0, 0, 1 - 1e-4, 1e-3, 0.5, 1.5, 3, 3])
        rate = (y + _cycle([1e-6, 1, -2, 30, -1e9, 1e5, 0.01], y.dtype) * (y + 1).sqrt()).clamp(
            min=1e-3
        )
        return [(rate.log() if log_input else rate).to(dtype), y.to(dtype)]

    return sample


def predictions(dtype):
    """Means, targets and variances. Some of those are below the floor, and one miss overflows."""
    x, y = pairs(dtype)
    variances, largest = numbers(dtype, 3).abs(), torch.finfo(dtype).max
    x[1], y[1], variances[1] = 0.6 * largest, -0.6 * largest, 0.9 * largest
    x[2], y[2], variances[2] = 2 * math.sqrt(largest), 0, 1e10
    variances[4], variances[5] = 0, 1 / (2 * math.pi)
    return [x, y, variances]


def label_sets(dtype):
    x, y, weight = (v.reshape(-1, 3) for v in labelled(0, 1, 0.3, 1, 1e-5, weights=1)(dtype))
    x[0], y[0] = 0.2 * torch.finfo(dtype).max, 0  # the sum of these losses overflows
    x[1], y[1] = x.new_tensor([18, -18, 30]), x.new_tensor([1, 0, 1])
    weight[0] = 3.25
    return [x, y, weight]


def distances(dtype):
    """Unrelated ones, and close ones that are too large to feel the margin."""
    near, far = (x.abs() for x in pairs(dtype))
    near[1], far[1] = 1e18, 1e18
    return [near, far, 1.5 * numbers(dtype, 3).abs().clamp(min=1e-3, max=1e30)]


def ranked(dtype):
    return [*pairs(dtype), _cycle([1, -1, 1, 0.5], dtype)]


def logits(dtype):
    x = hard_pairs(dtype, length=4, seed=1)[0][::2]
    depth = -math.log(torch.finfo(dtype).tiny)
    return [
        torch.cat([x, x.new_tensor([[0, -0.97 * depth, -depth, -1e30], [-0.9 * depth, 0.1, 0, 3]])])
    ]


def logits_and_targets(dtype):
    x, y = hard_pairs(dtype, length=3, seed=1)
    return [x, y.softmax(-1)]


def vectors(dtype):
    x, y = hard_pairs(dtype, length=4, seed=1)
    big, eps = math.sqrt(torch.finfo(dtype).max) * 30, torch.finfo(dtype).eps
    special = [
        ([3 * big, 4 * big, 0, 0], [4, 3, 0, 0]),
        ([big, 7 * big, 5, 0], [3 * big, 21 * big, 15, 0]),
        ([1e-7, 2e-7, 0, 0], [1e-30, 3e-30, 0, 1e-31]),
        ([1, 2, 3, 4], [3, 6, 9, 12]),
        ([0.1, 0.7, 0.3, 1], [0.7, -0.1, 1, -0.3 + 20 * eps]),  # nearly orthogonal
    ]
    extra = torch.tensor(special, dtype=dtype)
    return [torch.cat([x[::2], extra[:, 0]]), torch.cat([y[::2], extra[:, 1]])]


def triples(dtype):
    rows = torch.randn(3, 12, 3, generator=torch.Generator().manual_seed(0), dtype=torch.float64)
    scales = [1, 1e-4, math.sqrt(torch.finfo(dtype).max) * 30, 100] * 3
    return list((rows * torch.tensor(scales, dtype=torch.float64)[:, None]).to(dtype))


def cross_entropy(x, y=None, module=F, **options):
    """Along the last dimension, against probabilities or else class 0."""

    def classes_second(v):
        return v.movedim(-1, 1) if v.ndim > 1 else torch.atleast_1d(v)

    target = x.new_zeros(x.shape[:-1], dtype=torch.int64) if y is None else classes_second(y)
    return module.cross_entropy(classes_second(x), target, **options)


def cosine_embedding_loss(x, y, label, module=F, **options):
    rows = [torch.atleast_2d(v).flatten(0, -2) for v in (x, y)]
    labels = x.new_full((len(rows[0]),), label, dtype=torch.int64)
    loss = module.cosine_embedding_loss(*rows, labels, **options)
    return loss.reshape(x.shape[:-1]) if loss.ndim else loss


def multilabel_soft_margin_loss(*tensors, module=F, **options):
    return module.multilabel_soft_margin_loss(*torch.atleast_1d(tensors), **options)


def triplet_of_distances(*given, module=F, **options):
    """The triplet loss, with a distance function that answers with these three in turn."""
    left = [*given]
    return module.triplet_margin_with_distance_loss(
        *given, distance_function=lambda *_: left.pop(0), swap=True, **options
    )


def hinge_embedding_loss(x, label, module=F, **options):
    return module.hinge_embedding_loss(x, torch.full_like(x, label), **options)


def binary_cross_entropy_with_logits(x, y, weight=None, pos_weight=None, module=F, **options):
    return module.binary_cross_entropy_with_logits(x, y, weight, pos_weight=pos_weight, **options)
