"""How long `to_torch` takes on some formulas, and how accurate its functions are."""

import time
import warnings

from errors import shown
from measure import duration, table
from own_formulas import FORMULAS, HARD

from torchlemma.derive import AccuracyWarning, to_torch


def derivations():
    rows = []
    for label, case in (FORMULAS | HARD).items():
        start = time.perf_counter()
        with warnings.catch_warnings(action="ignore", category=AccuracyWarning):
            report = to_torch(case.expr, case.args, domain=case.domain, progress=False).report
        seconds = duration(time.perf_counter() - start)
        worst = [
            max(each.worst for each in report.errors if (each.output == "value") == wanted)
            for wanted in (True, False)
        ]
        rows.append([label, seconds, *map(shown, worst), "yes" if report.ok else "**no**"])
    return table(["", "time", "value", "gradients", "`report.ok`"], rows)
