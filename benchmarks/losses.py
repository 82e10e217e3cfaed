"""Speed and memory of the losses, against `torch.nn.functional`."""

import sys
import warnings
from functools import partial

import torch
import torch.nn.functional as theirs
from measure import COMPARED, compare, in_new_process, peak_bytes, table, training_step

import torchlemma.functional as ours

LARGE = (2**14, 2**10)
VARIANTS = {
    "cross_entropy, of probabilities": {},
    "kl_div, log_target": {"log_target": True},
    "poisson_nll_loss, of rates, full": {"log_input": False, "full": True},
    "triplet_margin_loss, p=3": {"p": 3},
    "triplet_margin_with_distance_loss, squared": {
        "distance_function": lambda u, v: (u - v).square().sum(-1)
    },
}
LOSSES = sorted({*ours.DERIVED} - {"linear_cross_entropy"})  # scale.py has that one
CASES = sorted([*LOSSES, *VARIANTS])


def inputs_for(case, shape):
    """Typical arguments. The model's outputs need gradients, and the targets do not."""
    generator = torch.Generator().manual_seed(0)

    def normal():
        return torch.randn(shape, generator=generator)

    def signs(*size):
        return torch.randint(2, size, generator=generator).mul_(2).sub_(1).float()

    def counts():
        return torch.poisson(torch.full(shape, 3.0), generator=generator)

    makers = {
        "binary_cross_entropy": lambda: ([normal().sigmoid_()], [signs(*shape).relu_()]),
        "binary_cross_entropy_with_logits": lambda: ([normal()], [signs(*shape).relu_()]),
        "soft_margin_loss": lambda: ([normal()], [signs(*shape)]),
        "hinge_embedding_loss": lambda: ([normal()], [signs(*shape)]),
        "cross_entropy": lambda: (
            [normal()],
            [torch.randint(shape[1], shape[:1], generator=generator)],
        ),
        "cross_entropy, of probabilities": lambda: ([normal()], [normal().softmax(-1)]),
        "kl_div": lambda: ([normal().log_softmax(-1)], [normal().softmax(-1)]),
        "kl_div, log_target": lambda: ([normal().log_softmax(-1)], [normal().log_softmax(-1)]),
        "poisson_nll_loss": lambda: ([normal()], [counts()]),
        "poisson_nll_loss, of rates, full": lambda: ([normal().exp_()], [counts()]),
        "gaussian_nll_loss": lambda: ([normal()], [normal(), normal().exp_().requires_grad_()]),
        "multilabel_soft_margin_loss": lambda: ([normal()], [signs(*shape).relu_()]),
        "margin_ranking_loss": lambda: ([normal(), normal()], [signs(*shape)]),
        "cosine_embedding_loss": lambda: ([normal(), normal()], [signs(shape[0])]),
        "triplet_margin_loss": lambda: ([normal(), normal(), normal()], []),
        "triplet_margin_with_distance_loss": lambda: ([normal(), normal(), normal()], []),
    }
    make = makers.get(case) or makers.get(case.split(",")[0], lambda: ([normal()], [normal()]))
    outputs, targets = make()
    return [x.requires_grad_() for x in outputs] + targets


def loss(module, case):
    warnings.filterwarnings("ignore", "reduction: 'mean' divides")
    return partial(getattr(module, case.split(",")[0]), **VARIANTS.get(case, {}))


def peak_beyond_gradients(case):
    training_step(loss(ours, case), inputs_for(case, (64, LARGE[1])))()
    inputs = inputs_for(case, LARGE)
    gradients = sum(x.requires_grad for x in inputs)
    return peak_bytes(training_step(loss(ours, case), inputs)) / inputs[0].nbytes - gradients


def speed():
    rows = []
    for case in CASES:
        functions = [loss(ours, case), loss(theirs, case)]
        cells = compare(*functions, inputs_for(case, LARGE), seconds=2)
        extra = in_new_process(f"import losses; print(losses.peak_beyond_gradients({case!r}))")
        name, _, variant = case.partition(",")
        rows.append([f"`{name}`{variant}", *cells, f"{abs(extra):.2f}"])
        print(rows[-1], file=sys.stderr)
    return table(["", *COMPARED, "memory"], rows)
