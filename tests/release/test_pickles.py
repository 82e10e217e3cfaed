"""A pickle written today names public paths only, so it will load wherever the code moves."""

import gzip
import importlib
import pickle
import pickletools
import pkgutil
from pathlib import Path

import pytest
import torch
from helpers import python

import torchlemma
from torchlemma._public import RELEASED

FIXTURES = Path(__file__).parent / "fixtures"
PUBLIC = [
    f"torchlemma{suffix}"
    for suffix in ("", ".functional", ".nn", ".distributions", ".derive", ".accuracy")
]


def read(name):
    return gzip.decompress((FIXTURES / f"{name}.pickle.gz").read_bytes())


def named_in(item):
    """Each module and name of ours in its pickle. Protocol 3 writes the two in one opcode."""
    opcodes = pickletools.genops(pickle.dumps(item, protocol=3))
    found = {tuple(text.split()) for opcode, text, _ in opcodes if opcode.name == "GLOBAL"}
    return {(module, name) for module, name in found if module.startswith("torchlemma")}


def is_public(module, name):
    return module in PUBLIC and name in importlib.import_module(module).__all__


@pytest.mark.parametrize("path", PUBLIC)
def test_each_function_and_class_is_pickled_by_its_public_path(path):
    module = importlib.import_module(path)
    items = {name: getattr(module, name) for name in module.__all__}
    ours = {
        name: item
        for name, item in items.items()
        if callable(item) and item.__module__.startswith("torchlemma")
    }
    assert len(ours) >= 12
    for name, item in ours.items():
        assert named_in(item) == {(path, name)}
        assert pickle.loads(pickle.dumps(item)) is item


def test_losses_and_distributions_hold_nothing_private():
    families = [pickle.loads(each) for each in pickle.loads(read("distributions")).values()]
    sizes = {"LinearCrossEntropyLoss": (3, 5)}
    losses = [getattr(torchlemma.nn, name)(*sizes.get(name, ())) for name in torchlemma.nn.DERIVED]
    wrapper = torch.nn.TripletMarginWithDistanceLoss(distance_function=torchlemma.js_distance)
    for item in [*families, *losses, wrapper]:
        found = named_in(item)
        assert found and all(is_public(*each) for each in found), found


@pytest.mark.parametrize("name", ["log_cosh", "hypot", "pooled", "sharp"])
def test_a_formula_and_its_report_hold_nothing_private(name):
    found = named_in(pickle.loads(read(name)))
    assert all(is_public(*each) for each in found), found
    assert {"TorchFunction", "Report", "Errors"} <= {name for _, name in found}


@pytest.mark.parametrize(
    ("old", "name", "public"),
    [
        ("_losses.regression", "mse_loss", "torchlemma.functional"),
        ("derive.automatic.report", "Rewrite", "torchlemma.derive"),
        ("derive.series", "series", "torchlemma.derive"),  # the old module had its function's name
    ],
)
def test_an_old_path_loads_before_the_library_is_imported(old, name, public):
    python(f"""
        import pickle, sys
        loaded = pickle.loads(b"ctorchlemma.{old}\\n{name}\\n.")
        assert loaded is sys.modules["{public}"].{name} and callable(loaded)
    """)


def test_what_the_released_notebooks_imported_is_still_there():
    python("""
        import importlib.util
        from torchlemma.derive.series import EPS, assemble
        from torchlemma.derive.steps import Step
        from torchlemma.derive.symbols import Name
        assert Step("x = x", "bounded", "a note").known == "bounded"
        assert importlib.util.find_spec("torchlemma.derive.series")
    """)


def test_safe_loading_takes_a_function_under_its_old_path(tmp_path, monkeypatch):
    function, old = torchlemma.kl_divergence, "torchlemma._divergences"
    with monkeypatch.context() as patch:
        patch.setattr(function, "__module__", old)
        torch.save({"loss": function}, tmp_path / "old.pt")
    with torch.serialization.safe_globals([(function, f"{old}.kl_divergence")]):
        assert torch.load(tmp_path / "old.pt")["loss"] is function


def test_no_old_path_hides_a_module():
    root = Path(torchlemma.__file__).parent
    for public, modules in RELEASED.items():
        importlib.import_module(public)
        for old in modules:
            place = root.joinpath(*old.split("."))
            exists = old.split(".")[-1] in {m.name for m in pkgutil.iter_modules([place.parent])}
            assert exists == hasattr(importlib.import_module(f"torchlemma.{old}"), "__file__"), old
