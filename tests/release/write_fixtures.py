"""Wrote `fixtures/` from release 0.1.0, commit b75c508. Never run it on a later tree.

git worktree add ../released b75c508
PYTHONPATH=../released/src python tests/release/write_fixtures.py
"""

import dataclasses
import gzip
import importlib
import inspect
import io
import json
import pickle
import pkgutil
import tempfile
from pathlib import Path

import sympy
import torch
from sympy import cosh, exp, log, sqrt

import torchlemma
from torchlemma import accuracy, derive, distributions, functional, generated, nn

FIXTURES = Path(__file__).parent / "fixtures"


def written(function):
    """The signature as Python source, without annotations and with each default as its text."""
    parameters = [
        p.replace(
            annotation=p.empty, default=p.default if p.default is p.empty else repr(p.default)
        )
        for p in inspect.signature(function).parameters.values()
    ]
    return str(inspect.Signature(parameters))


def ours(item):
    return getattr(item, "__module__", "").startswith("torchlemma")


def members(cls):
    """What the library itself defines in a class. PyTorch's and SymPy's parts are theirs."""
    own = {name: x for base in cls.__mro__[::-1] if ours(base) for name, x in vars(base).items()}
    fields = dataclasses.fields(cls) if dataclasses.is_dataclass(cls) else ()
    yield from ((field.name, None) for field in fields if not field.name.startswith("_"))
    for name in own:
        # Only `to_torch` makes a TorchFunction, so its constructor is no part of the interface.
        special = name == "__call__" or (name == "__init__" and cls is not derive.TorchFunction)
        if special or not name.startswith("_"):
            member = getattr(cls, name)
            if inspect.isroutine(member):
                yield name, written(member) if ours(member) else None
            elif isinstance(member, property):
                yield name, None


def interface():
    families = [n for n in distributions.__all__ if ours(getattr(distributions, n))]
    exported = {
        torchlemma: [*torchlemma.__all__, "__version__"],
        functional: [*functional.DERIVED, "DERIVED"],
        nn: [*nn.DERIVED, "DERIVED", "functional"],
        distributions: [*families, "DERIVED"],
        derive: derive.__all__,
        accuracy: accuracy.__all__,
    }
    for topic in pkgutil.iter_modules(generated.__path__):
        module = importlib.import_module(f"{generated.__name__}.{topic.name}")
        twins = [name for name in vars(module) if hasattr(module, f"{name}_grad")]
        exported[module] = [each for name in twins for each in (name, f"{name}_grad")]
    table = {}
    for module, names in exported.items():
        for name in names:
            item, entries = getattr(module, name), table.setdefault(module.__name__, {})
            entries[name] = written(item) if inspect.isroutine(item) else None
            if inspect.isclass(item):
                entries.update({f"{name}.{member}": text for member, text in members(item)})
    return table


def functions():
    modules = {torchlemma: torchlemma.__all__, functional: functional.DERIVED}
    modules |= {derive: derive.__all__, accuracy: accuracy.__all__}
    items = {f"{m.__name__}.{n}": getattr(m, n) for m, names in modules.items() for n in names}
    return {path: item for path, item in items.items() if ours(item) and callable(item)}


def by_hand():
    x, sharpness = derive.elements("x"), derive.setting("sharpness", default=2.0, positive=True)
    definition = derive.define("f", log(1 + exp(sharpness * x)) / sharpness)
    negative = derive.let("negative", x < 0)
    small = derive.let("small", exp(sharpness * derive.Where(negative, x, -x)))
    rest = derive.recall("elementary.log1p")(small)
    value = derive.Derivation(definition).step(derive.Where(negative, 0, x) + rest / sharpness)
    slope = derive.derivative(definition, x).step(derive.Where(negative, small, 1) / (1 + small))
    return derive.Formula("sharp", "Softplus with a sharpness.", [x, sharpness], value, {x: slope})


def derived():
    x, y, row = sympy.Symbol("x", real=True), sympy.Symbol("y", real=True), derive.elements("x")
    return {
        "log_cosh": derive.to_torch(log(cosh(x)), [x]),
        "hypot": derive.to_torch(sqrt(x**2 + y**2), [y, x]),
        "pooled": derive.to_torch(log(derive.RowSum(exp(row))), [row]),
        "sharp": derive.to_torch(by_hand()),
    }


def families():
    def number(*values):
        return torch.tensor(values, dtype=torch.float64)

    D = distributions
    normal = D.Normal(number(0.5, -1), number(2, 0.25))
    return {
        "Normal": normal,
        "LogNormal": D.LogNormal(number(0.5, -1), number(2, 0.25)),
        "Gamma": D.Gamma(number(3, 0.5), number(2, 0.25)),
        "Bernoulli": D.Bernoulli(logits=number(0.5, -1)),
        "Binomial": D.Binomial(7, probs=number(0.25, 0.5)),
        "Categorical": D.Categorical(logits=number(0.5, -1, 2)),
        "Chi2": D.Chi2(number(3, 5)),
        "Independent": D.Independent(normal, 1),
    }


def write(name, content):
    (FIXTURES / f"{name}.gz").write_bytes(gzip.compress(content, mtime=0))


def saved(item):
    torch.save(item, buffer := io.BytesIO())
    return buffer.getvalue()


def main():
    FIXTURES.mkdir(exist_ok=True)
    (FIXTURES / "interface.json").write_text(json.dumps(interface(), indent=1) + "\n")
    # Each is pickled by itself, so that one lost path does not hide the others.
    for name, items in {"functions": functions(), "distributions": families()}.items():
        write(f"{name}.pickle", pickle.dumps({key: pickle.dumps(x) for key, x in items.items()}))
    weight = torch.tensor([0.5, 1, 2], dtype=torch.float64)
    loss = nn.CrossEntropyLoss(weight, ignore_index=1, label_smoothing=0.125)
    write("loss.pt", saved(loss))
    write("state_dict.pt", saved(loss.state_dict()))
    reports = {}
    for name, function in derived().items():
        write(f"{name}.pickle", pickle.dumps(function))
        reports[name] = repr(function.report)
        if name == "sharp":  # the release saves a module with a setting that raises in backward
            continue
        with tempfile.TemporaryDirectory() as folder:
            function.save(path := Path(folder, f"{name}.py"))
            write(path.name, path.read_bytes())
    x = sympy.Symbol("x", real=True)
    write("audit.pickle", pickle.dumps(derive.audit(lambda x: x.cosh().log(), log(cosh(x)), [x])))
    write("printed.json", json.dumps(reports).encode())


if __name__ == "__main__":
    main()
