"""Measured errors, against the mpmath definitions that the tests use."""

from functools import partial

import families
import map_cases
import peers
import textbook
import torch
from helpers import DTYPES, expected, measured_errors, with_gradients
from measure import table
from mpmath import mp
from operators import OPERATORS, Operator, score, stored_teachers

import torchlemma
from torchlemma.accuracy import nearby_rows

EPS = torch.finfo(torch.float32).eps


def shown(error):
    return (
        "NaN or inf"
        if error == float("inf")
        else f"{error:.1f}"
        if error < 1000
        else f"{error:.0e}"
    )


def _peer_error(op, inputs, lines):
    peer = op.peer or getattr(peers, op.name.removesuffix("-logits"), None)
    try:
        return shown(max(map(max, measured_errors(peer, inputs, lines)))) if peer else ""
    except RuntimeError as error:
        if "not differentiable with respect to" not in str(error):
            raise
        return ""


def _top_k(tail):
    """Its two inputs differ in length, so it is not in the tests' table."""
    kept = torch.tensor(stored_teachers(torch.float32)[0])

    def recipe(log_p, logits):
        return peers.topk_kl_divergence(log_p, kept.expand(len(log_p), -1), logits)

    return Operator(
        f"topk_kl_divergence-{tail}",
        lambda log_p, logits: torchlemma.topk_kl_divergence(log_p, kept, logits, tail=tail),
        partial(textbook.topk_kl_divergence, indices=kept.tolist(), tail=tail),
        (),
        lambda dtype: stored_teachers(dtype)[1:],
        slack=True,
        peer=recipe if tail == "bucket" else None,
    )


def worst():
    rows = []
    for op in [*OPERATORS, *map(_top_k, ("bucket", "renormalize"))]:
        cells = {}
        for dtype in DTYPES:
            inputs = op.hard(dtype)
            lines, errors = expected(op.exact, inputs, op.slack), []
            for backend in ("cpp", "torch"):
                with torchlemma.use_backend(backend):
                    errors += measured_errors(op.function, inputs, lines)
            value, *gradients = map(max, zip(*errors, strict=True))
            cells[dtype] = f"{shown(value)} / {shown(max(gradients))}"
            if dtype == torch.float32:
                theirs = _peer_error(op, inputs, lines)
        rows.append([op.label, *cells.values(), theirs])
    rows += map(_of_map, map_cases.MAPS)
    return table(["", "float32", "float64", "PyTorch, float32"], rows)


def _of_map(name):
    cells = [map_cases.LABELS.get(name, f"`{name}`")]
    for dtype in DTYPES:
        errors = []
        for backend in ("cpp", "torch"):
            with torchlemma.use_backend(backend):
                errors += map_cases.hard_errors(name, dtype, 5)
        value, *gradients = map(max, zip(*errors, strict=True))
        cells.append(f"{shown(value)} / {shown(max(gradients))}")
    theirs = map_cases.hard_errors(name, torch.float32, 5, function=map_cases.MAPS[name].peer)
    return [*cells, shown(max(map(max, theirs)))]


def _long_row(name, space, classes, length, which):
    """One gradient's error on a long row: the first two classes once, then the others in turn."""
    index = torch.arange(length) % (len(classes[0]) - 2) + 2
    index[:2] = torch.arange(2)
    rows = torch.tensor(classes)
    with mp.workprec(300):
        exact = getattr(textbook, name)(
            *rows.tolist(), space=space, counts=index.bincount().tolist()
        )
    exact = torch.tensor([float(g) for g in exact[1][which]], dtype=torch.float64)[index]
    found = with_gradients(partial(getattr(torchlemma, name), space=space), *rows[:, index])[
        1 + which
    ]
    return ((found - exact).norm() / exact.norm()).item() / EPS


def limits():
    rows = []
    for distance in (1.0, 1e-2, 1e-4):
        x, y = nearby_rows(torch.full((50,), distance))
        mixed = partial(torchlemma.kl_divergence, space=("probs", "logits"))
        inputs = [x.softmax(-1), y]
        lines = expected(partial(textbook.kl_divergence, space=("probs", "logits")), inputs)
        mixed_error = max(map(max, measured_errors(mixed, inputs, lines)))
        heat = with_gradients(
            lambda t, x=x, y=y: torchlemma.kl_divergence(x, y, space="logits", temperature=t),
            torch.ones(len(x)),
        )[1]
        with mp.workdps(60):
            exact = [
                mp.diff(
                    lambda t, a=a, b=b: textbook.kl_divergence(a, b, space="logits", temperature=t)[
                        0
                    ],
                    1,
                )
                for a, b in zip(x.tolist(), y.tolist(), strict=True)
            ]
        heat_error = (
            max(float(abs(a / b - 1)) for a, b in zip(heat.tolist(), exact, strict=True)) / EPS
        )
        rows.append([f"{distance:g}", shown(mixed_error), shown(heat_error)])
    first = table(
        ["distance between the rows", "KL of probabilities and logits", "KL's derivative in T"],
        rows,
    )

    rows = []
    for length in (10**3, 10**5, 10**7):
        rare = 0.5 / length
        swapped = [[0.31, 0.19, rare, rare], [0.19, 0.31, rare, rare]]
        flat = [[0.01, -100, 0, 0], [-1.3, float(mp.log(length)), 0, 1e-6]]
        errors = [
            _long_row("kl_divergence", "probs", swapped, length, 1),
            _long_row("js_divergence", "logits", flat, length, 0),
        ]
        rows.append([f"{length:,}", *map(shown, errors)])
    return (
        first
        + "\n"
        + table(["classes", "KL's gradient in probabilities", "JS's gradient on a flat row"], rows)
    )


def outlier():
    """The gradient of the score of an entry that stands alone."""
    rows = []
    for size in (1e-1, 1e-3, 1e-5):
        x = size * torch.randn(20, 8, generator=torch.Generator().manual_seed(0))
        x[:, 0] = 1
        lines = expected(partial(textbook.score, entry=0), [x], slack=True)
        errors = measured_errors(partial(score, entry=0), [x], lines)
        rows.append([f"{size:g}", shown(max(gradient for _, gradient in errors))])
    return table(["the other seven entries, beside a 1", "error of the gradient"], rows)


def _theirs_of_family(name):
    """The worst of PyTorch's `log_prob`, the one method that every family has."""
    errors = []
    for label in families.NAMES:
        if label.startswith(f"{name}.log_prob") and hasattr(torch.distributions, name):
            _, inputs, lines = families.measured_against(label, torch.float32)
            family, space = getattr(torch.distributions, name), label.partition("-")[2]

            def theirs(x, *parameters, family=family, space=space):
                named = {space: parameters[-1]} if space else {}
                given = parameters[: len(parameters) - len(named)]
                return family(*given, **named, validate_args=False).log_prob(x)

            counts = families.case(label, torch.float32)[2]  # PyTorch lacks some of their gradients
            errors += [(e[0], max(e[1 + counts :])) for e in measured_errors(theirs, inputs, lines)]
    return _worst_pair(errors) if errors else ""


def _worst_pair(errors):
    return " / ".join(shown(max(column)) for column in zip(*errors, strict=True))


def _of_case(label, dtype):
    """In the torch code. Kernels for all the cases would take most of an hour to compile."""
    with torchlemma.use_backend("torch"):
        found = measured_errors(*families.measured_against(label, dtype))
    return max(e[0] for e in found), max(max(e[1:]) for e in found)


def of_families():
    labels = {}
    for label in sorted(families.NAMES):
        labels.setdefault(label.split(".")[0].replace("special", "`special`"), []).append(label)
    rows = [
        [
            name,
            *(_worst_pair([_of_case(label, dtype) for label in own]) for dtype in DTYPES),
            _theirs_of_family(name),
        ]
        for name, own in labels.items()
    ]
    return table(["", "float32", "float64", "PyTorch, float32"], rows)
