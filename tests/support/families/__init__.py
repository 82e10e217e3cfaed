"""The distributions: their textbook formulas in mpmath, and hard inputs for each method.

Each module's `cases(dtype)` gives a `Case` for each label, which starts "Family.method".
"""

import importlib
import pkgutil
from functools import cache

import textbook
import torch
from helpers import expected

from .case import METHODS, TAILS, Case
from .elementary import FULL, nudges, parameters

__all__ = ["FULL", "METHODS", "TAILS", "Case", "nudges", "parameters"]
_MODULES = [importlib.import_module(f"{__name__}.{m.name}") for m in pkgutil.iter_modules(__path__)]


@cache
def cases(dtype):
    tables = [module.cases(dtype) for module in _MODULES if hasattr(module, "cases")]
    return {label: each for table in tables for label, each in table.items()}


CASES = cases(torch.float32)
NAMES = list(CASES)


def _tensor(numbers):
    return torch.tensor(numbers() if callable(numbers) else numbers, dtype=torch.float64)


def case(label, dtype):
    """Our function, the textbook's, how many of the inputs are counts, and the inputs."""
    it = cases(dtype)[label]
    inputs = _tensor(it.hard).to(dtype).unbind(1)
    return it.ours, textbook.elementwise(it.exact), it.counts, list(inputs)


def smooth(label):
    return [x.clone() for x in _tensor(cases(torch.float64)[label].smooth)]


@cache
def measured_against(label, dtype):
    """Our function, its hard inputs, and what `helpers.measured_errors` compares it with."""
    ours, exact, counts, inputs = case(label, dtype)
    # The slope of a bell at a tiny x is a difference of squares, and needs twice the range.
    bits = 600 if dtype == torch.float32 else 2400 if label.endswith("log_prob") else 1700
    return ours, inputs, expected(exact, inputs, True, cases(dtype)[label].bits or bits, counts)
