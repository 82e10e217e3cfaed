"""Student's t and its relatives."""

from mpmath import mp

import torchlemma.distributions as D
from torchlemma.accuracy import method_of

from .case import SIZES, Case

SMOOTH = {"StudentT": [[0.1, 0.5, 9.0], [0.6, 2.0, 7.5], [0.1, 0.1, 0.1], [1.2, 1.2, 1.2]]}


def cases(dtype):
    def student(x, df, m, s):
        body = (df + 1) / 2 * mp.log1p(((x - m) / s) ** 2 / df)
        return -body - mp.log(s * mp.sqrt(df) * mp.beta(0.5, df / 2))

    table = {
        "StudentT.log_prob": (
            method_of(D.StudentT, "log_prob"),
            student,
            0,
            [(x, df, 0.1, 0.7) for df in SIZES for x in (0.1, -0.3, 2, 1e4, 1e30)]
            + [(1e30, 3, 0, 1e-30)],
        ),
    }
    return {
        label: Case(ours, exact, rows, SMOOTH[label.split(".")[0]], counts, quick=True)
        for label, (ours, exact, counts, rows) in table.items()
    }
