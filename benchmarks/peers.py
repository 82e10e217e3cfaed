"""The recipes that people write today, on logits, with one value for each row."""

import math

import torch
import torch.nn.functional as F


def _kl(log_target, log_input, reduction):
    if reduction == "mean":
        return F.kl_div(log_input, log_target, log_target=True, reduction="batchmean")
    return F.kl_div(log_input, log_target, log_target=True, reduction="none").sum(-1)


def kl_divergence(p, q, reduction="none"):
    return _kl(p.log_softmax(-1), q.log_softmax(-1), reduction)


def js_divergence(p, q, reduction="none"):
    """The mixture is taken in log space, which is safe for very unlikely classes."""
    log_p, log_q = p.log_softmax(-1), q.log_softmax(-1)
    log_m = torch.logaddexp(log_p, log_q) - math.log(2)
    return (_kl(log_p, log_m, reduction) + _kl(log_q, log_m, reduction)) / 2


def js_divergence_from_probabilities(p, q, reduction="none"):
    """Cheaper, and NaN as soon as one class underflows in both rows."""
    log_p, log_q = p.log_softmax(-1), q.log_softmax(-1)
    log_m = ((log_p.exp() + log_q.exp()) / 2).log()
    return (_kl(log_p, log_m, reduction) + _kl(log_q, log_m, reduction)) / 2


def js_distance(p, q):
    return js_divergence(p, q).sqrt()


def entropy(p, reduction="none"):
    log_p = p.log_softmax(-1)
    values = -(log_p.exp() * log_p).sum(-1)
    return values.mean() if reduction == "mean" else values


def log_ratio(p, q, index):
    return (
        p.log_softmax(-1).gather(-1, index[:, None]) - q.log_softmax(-1).gather(-1, index[:, None])
    )[:, 0]


def topk_kl_divergence(log_p, indices, logits):
    """With a bucket for each model, by subtraction from 1."""
    log_q = logits.log_softmax(-1).gather(-1, indices)
    rest_p, rest_q = ((1 - x.exp().sum(-1)).clamp(min=1e-12) for x in (log_p, log_q))
    return (log_p.exp() * (log_p - log_q)).sum(-1) + rest_p * (rest_p / rest_q).log()
