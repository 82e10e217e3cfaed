"""mpmath and SymPy use gmpy2's integers wherever it is installed, as it is beside conda's SymPy."""

import json

import pytest
from helpers import python

EXAMPLE = """
import json, pickle, pickletools
import mpmath, sympy, torch
from sympy.external.gmpy import GROUND_TYPES
from torchlemma.derive import to_torch

x = sympy.Symbol("x", real=True)
f = to_torch(sympy.log(sympy.cosh(x)), [x], progress=False)
print(json.dumps({
    "backends": [mpmath.libmp.BACKEND, GROUND_TYPES],
    "source": f.source,
    "report": repr(f.report),
    "values": f(torch.tensor([1e-5, 1000.0])).tolist(),
    "pickled": [str(argument) for _, argument, _ in pickletools.genops(pickle.dumps(f))],
}))
"""


def test_to_torch_gives_the_same_function_with_gmpy2_and_without():
    pytest.importorskip("gmpy2")
    fast, plain = (
        json.loads(python(EXAMPLE, MPMATH_NOGMPY=off, SYMPY_GROUND_TYPES=types).stdout)
        for off, types in [(None, "gmpy"), (1, "python")]
    )
    assert fast.pop("backends") == ["gmpy", "gmpy"] and plain.pop("backends") == ["python"] * 2
    assert not [text for text in fast["pickled"] if "gmpy" in text or "mpz" in text]
    assert fast == plain
    assert fast["values"] == pytest.approx([5e-11, 999.306853], rel=1e-6, abs=0)
