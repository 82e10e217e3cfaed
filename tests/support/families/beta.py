"""Beta and its relatives."""

import itertools

import torch
from mpmath import mp

import torchlemma.distributions as D
from torchlemma.accuracy import method_of

from .case import Case, near

SMOOTH = {"Beta": [[0.2, 0.5, 0.7], [0.6, 1.0, 7.5], [2.0, 1.0, 3.5]]}


def cases(dtype):
    eps = torch.finfo(dtype).eps

    def beta(x, a, b):
        return (a - 1) * mp.log(x) + (b - 1) * mp.log1p(-x) - mp.log(mp.beta(a, b))

    table = {
        "Beta.log_prob": (
            method_of(D.Beta, "log_prob"),
            beta,
            0,
            [
                (x, a, b)
                for a, b in itertools.product([1e-3, 1, 2.3, 1e7], [0.02, 1.7, 1e3, 3e7, 1e12])
                for x in [*near(a / (a + b), (a * b / (a + b) ** 3) ** 0.5)[::2], 1 - 4 * eps]
                if x < 1 - eps
            ],
        ),
    }
    return {
        label: Case(ours, exact, rows, SMOOTH[label.split(".")[0]], counts, quick=True)
        for label, (ours, exact, counts, rows) in table.items()
    }
