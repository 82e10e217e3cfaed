"""Gamma and its relatives."""

from mpmath import mp

import torchlemma.distributions as D
from torchlemma.accuracy import method_of

from .case import SIZES, Case, near

SMOOTH = {"Gamma": [[0.4, 1.3, 9.0], [0.6, 2.0, 7.5], [1.2, 1.2, 1.2]]}


def cases(dtype):
    table = {
        "Gamma.log_prob": (
            method_of(D.Gamma, "log_prob"),
            lambda x, a, r: a * mp.log(r) + (a - 1) * mp.log(x) - r * x - mp.loggamma(a),
            0,
            [
                (x / r, a, r)
                for a in SIZES
                for r in [0.3 if a < 2 else 1e-9]
                for x in near(a, a**0.5)
            ]
            + [(1e-30, 3.5, 1e-30), (1e-30, 0.5, 1e-30)],
        ),
    }
    return {
        label: Case(ours, exact, rows, SMOOTH[label.split(".")[0]], counts, quick=True)
        for label, (ours, exact, counts, rows) in table.items()
    }
