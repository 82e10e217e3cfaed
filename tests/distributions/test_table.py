"""The book's table of families says whose formula runs."""

import re
import sys

import pytest
import torch
from helpers import ROOT
from test_distributions import SCALAR
from torch import distributions as theirs

import torchlemma
import torchlemma.distributions as D

COLUMNS = [["log_prob"], ["entropy"], ["kl"], ["cdf", "sf", "log_cdf", "log_sf", "log_interval"]]
COLUMNS += [["icdf", "isf"]]
TEXT = (ROOT / "book/families.md").read_text("utf-8")
LINES = re.findall(r"(?m)^\| (?:\{doc\}`)?([A-Z]\w+)[^|]*\|(.*)\|$", TEXT)
TABLE = {name: [*map(str.strip, cells.split("|"))] for name, cells in LINES}
ROW, EYE = [0.2, 0.5, 0.3], torch.eye(3).tolist()
PARAMETERS = {
    **SCALAR,
    **dict.fromkeys(["Dirichlet", "OneHotCategorical", "OneHotCategoricalStraightThrough"], (ROW,)),
    "LogitRelaxedBernoulli": (2, 0.3),
    "TanhNormal": (0.7, 1.3),
    "Multinomial": (ROW,),
    "MultivariateNormal": (ROW, EYE),
    "LowRankMultivariateNormal": (ROW, EYE, ROW),
    "LogisticNormal": (ROW, ROW),
    "RelaxedOneHotCategorical": (2, ROW),
    "Wishart": (5, EYE),
    "LKJCholesky": (2,),
}


def whose(family, other, method):
    value, derived = family.sample(), []

    def watch(frame, _event, _argument):
        generated = frame.f_globals.get("__name__", "").startswith("torchlemma.generated.")
        name = frame.f_code.co_name
        derived.append(generated and f"{name}_grad" in frame.f_globals and name != "not_negative")

    arguments = {"entropy": (), "log_interval": (value - 1, value), "kl": (family, other)}
    arguments |= dict.fromkeys(COLUMNS[-1], (0.3,))
    function = D.kl_divergence if method == "kl" else getattr(family, method)
    with torchlemma.use_backend("torch"):
        sys.setprofile(watch)
        try:
            function(*arguments.get(method, (value,)))
        except NotImplementedError:
            return ""
        finally:
            sys.setprofile(None)
    return "●" if any(derived) else "PyTorch"


def test_it_lists_every_class():
    classes = {name: getattr(D, name) for name in D.__all__ if isinstance(getattr(D, name), type)}
    families = {name for name, it in classes.items() if issubclass(it, theirs.Distribution)}
    assert {*TABLE} == families - {"Distribution", "ExponentialFamily"}


@pytest.mark.filterwarnings("ignore:Singular sample")
@pytest.mark.parametrize("name", [name for name, cells in TABLE.items() if len(cells) == 5])
def test_each_cell(name):
    size = [3] * (name in ("Multinomial", "LKJCholesky"))
    parameters = [torch.tensor(x, dtype=torch.float32) for x in PARAMETERS[name]]
    with torch.random.fork_rng():
        torch.manual_seed(0)
        pair = [getattr(D, name)(*size, *parameters, validate_args=False) for _ in range(2)]
        if name == "Kumaraswamy":  # PyTorch has the KL of equal ones, which is 0, and no other
            pair[1] = D.Kumaraswamy(*(2 * x for x in parameters))
        found = [{whose(*pair, method) for method in column} for column in COLUMNS]
    assert found == [{cell} for cell in TABLE[name]]
