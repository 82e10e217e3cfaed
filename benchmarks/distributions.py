"""Speed of the distributions, against `torch.distributions`."""

import sys

import torch
from families import FULL, METHODS
from measure import COMPARED, compare, duration, interleaved, table, unreduced_step

import torchlemma.distributions as ours
from torchlemma.accuracy import method_of

theirs = torch.distributions
NEAREST = {"sf": "cdf", "log_cdf": "cdf", "log_sf": "cdf", "isf": "icdf"}
PARAMETERS = {
    **dict.fromkeys(["Exponential", "HalfNormal", "Poisson"], (1.3,)),
    "Uniform": (-1.0, 1.3),
    "StudentT": (4.0, 0.3, 1.3),
    "Bernoulli": (0.3,),
    "Binomial": (20.0, 0.3),
}
CASES = [(name, method) for name in FULL for method in METHODS]
CASES += [(name, "log_prob") for name in ("Gamma", "Beta", "StudentT", "Poisson", "Binomial")]
CASES += [("Bernoulli", method) for method in ("log_prob", "entropy", "kl")]


def contest(name, method, size, scalar):
    """Our function and PyTorch's, and their inputs."""
    torch.manual_seed(0)
    typical = PARAMETERS.get(name, (0.7, 1.3))
    shape, wider = () if scalar else size, (0.9, 1.1) if name != "Uniform" else (1.1, 1.1)
    inputs = [torch.full(shape, x, requires_grad=x != 20) for x in typical]
    if method == "kl":
        pairs = zip(typical, wider, strict=False)
        inputs += [torch.full(shape, x * f, requires_grad=True) for x, f in pairs]
    elif method != "entropy":
        value = getattr(theirs, name)(*typical).sample(size)
        if method in ("icdf", "isf"):
            value = torch.rand(size).clamp(1e-6, 0.999)
        counts = name in ("Poisson", "Binomial", "Bernoulli")
        inputs.insert(0, value.requires_grad_(not (scalar or counts)))
    peer = method_of(getattr(theirs, name), NEAREST.get(method, method))
    return method_of(getattr(ours, name), method), peer, inputs


def speed():
    rows = []
    for name, method in CASES:
        if (name, method) == ("Weibull", "kl"):  # PyTorch has none
            continue
        cells, fit = compare(*contest(name, method, (2**22,), False), 0.3, unreduced_step), ""
        if method not in ("entropy", "kl"):
            *functions, inputs = contest(name, method, (2**22,), True)
            mine, eager = interleaved([unreduced_step(f, inputs) for f in functions], 0.2)
            fit = f"{eager / mine:.2f}x"
        rows.append([f"`{name}.{method}`", *cells, fit])
        print(rows[-1], file=sys.stderr)
    return table(["", *COMPARED, "scalar parameters"], rows)


def validation():
    rows = []
    for size in (1024, 2**22):
        x, loc, scale = torch.randn(size), torch.zeros(size), torch.ones(size)
        steps = [
            lambda m=module, v=validate, xs=(x, loc, scale): m.Normal(*xs[1:], v).log_prob(xs[0])
            for module in (ours, theirs)
            for validate in (False, True)
        ]
        rows.append([f"{size:,}", *map(duration, interleaved(steps, 1.5))])
    return table(["values", "torchlemma", "validating", "PyTorch", "validating"], rows)
