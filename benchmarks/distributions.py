"""Speed of the distributions, against `torch.distributions`."""

import torch
from families import FULL, METHODS
from measure import duration, interleaved, table

import torchlemma.distributions as ours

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


def _steps(name, method, size, scalar):
    torch.manual_seed(0)
    typical = PARAMETERS.get(name, (0.7, 1.3))
    shape, wider = () if scalar else (size,), (0.9, 1.1) if name != "Uniform" else (1.1, 1.1)
    own = [torch.full(shape, x, requires_grad=x != 20) for x in typical]
    other = [
        torch.full(shape, x * f, requires_grad=True) for x, f in zip(typical, wider, strict=False)
    ]
    value = getattr(theirs, name)(*typical).sample((size,))
    if method in ("icdf", "isf"):
        value = torch.rand(size).clamp(1e-6, 0.999)
    value.requires_grad_(not scalar and name not in ("Poisson", "Binomial", "Bernoulli"))
    upstream = torch.ones(size)

    def step_of(module, method):
        def step():
            p = getattr(module, name)(*own, validate_args=False)
            if method == "kl":
                result = theirs.kl_divergence(p, getattr(module, name)(*other, validate_args=False))
            else:
                result = p.entropy() if method == "entropy" else getattr(p, method)(value)
            result.backward(upstream)
            for x in (value, *own, *other):
                x.grad = None

        return step

    return [step_of(ours, method), step_of(theirs, NEAREST.get(method, method))]


def speed():
    rows = []
    for name, method in CASES:
        cells = ["", ""]
        for scalar in (False,) if method in ("entropy", "kl") else (False, True):
            steps = _steps(name, method, 2**22, scalar)
            mine, *other = interleaved(
                steps[: 1 if (name, method) == ("Weibull", "kl") else 2], 0.3
            )
            cells[scalar] = ", ".join([duration(mine), *(f"{t / mine:.2f}x" for t in other)])
        rows.append([f"`{name}.{method}`", *cells])
    return table(["", "tensor parameters", "scalar parameters"], rows)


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
