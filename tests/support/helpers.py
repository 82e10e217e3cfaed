"""What several test modules share."""

import os
import subprocess
import sys
import textwrap
from pathlib import Path

import torch
from mpmath import mp

from torchlemma.accuracy import error_in_eps

ROOT = Path(__file__).resolve().parents[2]
DTYPES = [torch.float32, torch.float64]
BITS = {torch.float32: 700, torch.float64: 4400}


def with_gradients(function, *inputs, upstream=None):
    """The value, and then the gradient in each input."""
    leaves = [x.detach().requires_grad_() for x in inputs]
    value = function(*leaves)
    upstream = torch.ones_like(value) if upstream is None else upstream
    return value.detach(), *torch.autograd.grad(value, leaves, upstream, materialize_grads=True)


def _flat(exact, point):
    value, gradients = exact(*point)
    return [[value], *gradients]


def _sensitivities(exact, point, centre, counts):
    """For each result, the sum over the inputs of |x d(result)/dx|."""
    nudge, totals = mp.ldexp(1, -80), [0] * len(centre)
    for k, row in enumerate(point):
        for i, x in enumerate(row):
            if (k and x.is_integer()) if counts is None else k < counts:  # a label or a count
                continue
            moved = [*point[:k], [*row[:i], x * (1 + nudge), *row[i + 1 :]], *point[k + 1 :]]
            for r, (a, b) in enumerate(zip(centre, _flat(exact, moved), strict=True)):
                totals[r] += mp.norm([u - v for u, v in zip(a, b, strict=True)]) / nudge
    return totals


def expected(exact, inputs, slack=False, bits=None, counts=None):
    """For each sample along the first dimension: the exact results, and the slack of each.

    The first `counts` inputs are exact; by default, any whole number after the first input is.
    """
    lines = []
    with mp.workprec(bits or BITS[inputs[0].dtype]):
        for point in zip(*(x.reshape(len(x), -1).tolist() for x in inputs), strict=True):
            centre = _flat(exact, point)
            lines.append(
                (
                    centre,
                    _sensitivities(exact, point, centre, counts) if slack else [0] * len(centre),
                )
            )
    return lines


def measured_errors(function, inputs, lines):
    """For each sample, the error in eps of the value and of each gradient, against `expected`."""
    results = [x.reshape(len(lines), -1).tolist() for x in with_gradients(function, *inputs)]
    dtype, length = inputs[0].dtype, inputs[0][0].numel()
    with mp.workprec(200):
        return [
            [error_in_eps(a, b, dtype, s, length) for a, b, s in zip(found, *line, strict=True)]
            for found, line in zip(zip(*results, strict=True), lines, strict=True)
        ]


def assert_within(budget, function, inputs, lines):
    for sample, errors in enumerate(measured_errors(function, inputs, lines)):
        assert max(errors) <= budget, f"{errors} eps at {[x[sample].tolist() for x in inputs]}"


def python(code, check=True, cwd=None, **environment):
    """Run code in a new interpreter, with these variables set, or unset if they are None."""
    merged = {**os.environ, **environment}
    done = subprocess.run(
        [sys.executable, "-c", textwrap.dedent(code)],
        env={name: str(value) for name, value in merged.items() if value is not None},
        cwd=cwd,
        capture_output=True,
        text=True,
        timeout=900,
    )
    assert not check or done.returncode == 0, done.stdout + done.stderr
    return done
