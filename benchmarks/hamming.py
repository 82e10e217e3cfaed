"""`to_torch` on the 28 problems from chapter 3 of Hamming's Numerical Methods.

The domains are those of Herbie's suite. A bound that ties two arguments cannot be given to
`to_torch`, which must then be right without it.
"""

import time
import warnings

from measure import table
from sympy import atan, cbrt, cos, exp, log, sin, sqrt, symbols, tan

from torchlemma.derive import AccuracyWarning, to_torch

x, h, n, a, b, c = symbols("x h n a b c", real=True)
SECONDS = 30
ABOVE_ONE, WITHIN_ONE = {x: (1, 1e308)}, {x: (-1, 1)}
ANGLES = {x: (-1e4, 1e4), h: (0, 1e4)}

PROBLEMS = {
    "2sqrt": (sqrt(x + 1) - sqrt(x), ABOVE_ONE),
    "2isqrt": (1 / sqrt(x) - 1 / sqrt(x + 1), ABOVE_ONE),
    "2cbrt": (cbrt(x + 1) - cbrt(x), ABOVE_ONE),
    "2log": (log(x + 1) - log(x), {x: (1, 1e40)}),
    "2atan": (atan(x + 1) - atan(x), {x: (1, 1e100)}),
    "logs": ((x + 1) * log(x + 1) - x * log(x) - 1, {x: (6.8e15, float("inf"))}),
    "2frac": (1 / (x + 1) - 1 / x, {}),
    "3frac": (1 / (x + 1) - 2 / x + 1 / (x - 1), {}),
    "2nthrt": ((x + 1) ** (1 / n) - x ** (1 / n), {}),
    "2sin": (sin(x + h) - sin(x), ANGLES),
    "2cos": (cos(x + h) - cos(x), ANGLES),
    "2tan": (tan(x + h) - tan(x), ANGLES),
    "tanhf": ((1 - cos(x)) / sin(x), {}),
    "cos2": ((1 - cos(x)) / x**2, {}),
    "invcot": (1 / x - 1 / tan(x), {x: (-0.026, 0.026)}),
    "sintan": ((x - sin(x)) / (x - tan(x)), {x: (-0.4, 0.4)}),
    "expm1": (exp(x) - 1, WITHIN_ONE),
    "qlog": (log(1 - x) / log(1 + x), WITHIN_ONE),
    "logq": (log((1 - x) / (1 + x)), WITHIN_ONE),
    "exp2": (exp(x) - 2 + exp(-x), {x: (-710, 710)}),
    "expax": (exp(a * x) - 1, {}),
    "expq2": (exp(x) / (exp(x) - 1), {x: (-float("inf"), 710)}),
    "sqrtexp": (sqrt((exp(2 * x) - 1) / (exp(x) - 1)), {x: (-float("inf"), 355)}),
    "expq3": (
        h * (exp((a + b) * h) - 1) / ((exp(a * h) - 1) * (exp(b * h) - 1)),
        {a: (-710, 710), b: (-710, 710), h: (0, 710)},
    ),
    "quadp": ((-b + sqrt(b**2 - 4 * a * c)) / (2 * a), {}),
    "quadm": ((-b - sqrt(b**2 - 4 * a * c)) / (2 * a), {}),
    "quad2p": ((-b + sqrt(b**2 - a * c)) / a, {}),
    "quad2m": ((-b - sqrt(b**2 - a * c)) / a, {}),
}


def score():
    rows = []
    for name, (expr, domain) in PROBLEMS.items():
        start, args = time.perf_counter(), sorted(expr.free_symbols, key=str)
        try:
            with warnings.catch_warnings(action="ignore", category=AccuracyWarning):
                found = to_torch(expr, args, domain=domain, time_limit=SECONDS, progress=False)
            verdict = "yes" if found.report.ok else "**no**"
        except TimeoutError:
            verdict = "**out of time**"
        rows.append([f"{name}: `{expr}`", f"{time.perf_counter() - start:.0f} s", verdict])
    met = sum(row[-1] == "yes" for row in rows)
    return table(["", "time", f"within the budget: {met} of {len(rows)}"], rows)
