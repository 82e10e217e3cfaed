"""Speed of the distributions, against `torch.distributions`."""

from functools import partial

import torch
from measure import COMPARED, compare, duration, interleaved, table, unreduced_step

import torchlemma.distributions as ours
from torchlemma import special
from torchlemma.accuracy import method_of

theirs = torch.distributions
SHAPES = [(48, 10), (384, 1000), (2048, 2048)]
PARAMETERS = {
    **dict.fromkeys(["Uniform", "Normal", "LogNormal", "Laplace", "Cauchy", "Gumbel"], (0.7, 1.3)),
    **dict.fromkeys(["HalfNormal", "HalfCauchy", "Exponential"], (1.3,)),
    **dict.fromkeys(["Pareto", "Weibull", "Kumaraswamy", "VonMises"], (0.7, 1.3)),
    "GeneralizedPareto": (0.3, 1.3, 0.4),
    "ContinuousBernoulli": (0.3,),
    "RelaxedBernoulli": (2.0, 0.3),
    **dict.fromkeys(["Gamma", "InverseGamma", "Beta", "FisherSnedecor"], (2.7, 1.3)),
    "Chi2": (2.7,),
    "StudentT": (4.0, 0.3, 1.3),
    **dict.fromkeys(["Bernoulli", "Geometric", "Poisson"], (0.3,)),
    **dict.fromkeys(["Binomial", "NegativeBinomial"], (20.0, 0.3)),
}


def _step_ratio(mine, peer, inputs, seconds):
    try:
        steps = [unreduced_step(f, inputs) for f in (mine, peer)]
        steps[1]()
    except NotImplementedError:  # PyTorch lacks the method, or one of its gradients
        return ""
    mine, eager = interleaved(steps, seconds)
    return f"{eager / mine:.2f}x"


def contest(name, method, size, scalar):
    """Our function and PyTorch's, and their inputs."""
    torch.manual_seed(0)
    typical = PARAMETERS[name]
    shape, wider = () if scalar else size, (0.9, 1.1) if name != "Uniform" else (0.9, 1.2)
    inputs = [torch.full(shape, x, requires_grad=name != "Binomial" or x < 1) for x in typical]
    family = getattr(ours, name)(*typical[:-1], torch.tensor(typical[-1]))
    if method == "kl":
        pairs = zip(typical, wider, strict=False)
        inputs += [torch.full(shape, x * f, requires_grad=True) for x, f in pairs]
    elif method != "entropy":
        value = torch.rand(size).clamp(1e-6, 0.999) if method == "icdf" else family.sample(size)
        inputs.insert(0, value.requires_grad_(not (scalar or family.support.is_discrete)))
    return *(method_of(getattr(module, name), method) for module in (ours, theirs)), inputs


def _of_rows(shape):
    """The log-probabilities that take a row of parameters."""
    x = torch.rand(shape).add(0.5).requires_grad_()

    def mixture(m, x):
        parts = m.Categorical(logits=x, validate_args=False), m.Normal(x, x, validate_args=False)
        return m.MixtureSameFamily(*parts, validate_args=False)

    families = {
        "Categorical": lambda m, x: m.Categorical(logits=x, validate_args=False),
        "OneHotCategorical": lambda m, x: m.OneHotCategorical(logits=x, validate_args=False),
        "Multinomial": lambda m, x: m.Multinomial(20, logits=x, validate_args=False),
        "Dirichlet": lambda m, x: m.Dirichlet(x, validate_args=False),
        "MixtureSameFamily": mixture,
    }
    for name, make in families.items():
        value = make(theirs, x).sample()

        def log_prob(module, x, make=make, value=value):
            return make(module, x).log_prob(value)

        yield name, (partial(log_prob, ours), partial(log_prob, theirs), [x])


def log_probs():
    rows = {}
    for shape in SHAPES:
        scalars = ((name, contest(name, "log_prob", shape, False)) for name in PARAMETERS)
        for part in (scalars, _of_rows(shape)):
            for name, each in part:
                rows.setdefault(name, [name]).append(_step_ratio(*each, 0.4))
    for name, row in rows.items():
        fit = name in PARAMETERS and contest(name, "log_prob", SHAPES[1], True)
        row.append(_step_ratio(*fit, 0.3) if fit else "")
    return table(["", *(f"{m:,} by {n:,}" for m, n in SHAPES), "in a fit"], rows.values())


def speed():
    methods, rows = ["cdf", "icdf", "entropy", "kl"], []
    for name in PARAMETERS:
        lacking = {"entropy": "Binomial" in name, "kl": len(PARAMETERS[name]) > 2 or "Bin" in name}
        cells = [
            "" if lacking.get(m) else _step_ratio(*contest(name, m, SHAPES[1], False), 0.2)
            for m in methods
        ]
        rows += [[name, *cells]] * any(cells)
    mine, peer, inputs = contest("Normal", "icdf", SHAPES[1], True)
    detached = [x.detach() for x in inputs]
    forward, eager = interleaved([partial(f, *detached) for f in (mine, peer)], 1)
    note = (
        f"\nWith scalar parameters, normal quantiles are at {_step_ratio(mine, peer, inputs, 1)}, "
        f"and at {eager / forward:.2f}x with no gradient.\n"
    )
    return table(["", *(f"`{m}`" for m in methods[:-1]), "KL"], rows) + note


def compiled():
    rows = [
        [f"`{name}.log_prob`", *compare(*inputs, 0.5, unreduced_step)]
        for name in ("Normal", "Gumbel", "Beta")
        for inputs in [contest(name, "log_prob", SHAPES[2], False)]
    ]
    return table(["", *COMPARED], rows)


def special_functions():
    """In float64, which SciPy computes in. It has one thread, so we are timed on one as well."""
    import scipy.special

    torch.manual_seed(0)
    torch.set_num_threads(1)
    a, b, p = torch.rand(3, 2**20, dtype=torch.float64)
    a, b = 0.5 + 19.5 * a, 0.5 + 19.5 * b
    x, share, large = theirs.Gamma(a, 1).sample(), theirs.Beta(a, b).sample(), 5e5 * a
    cases = {
        "gammainc": (a, x),
        "gammaincc": (a, x),
        "gammaincinv": (a, p),
        "betainc": (a, b, share),
        "betaincc": (a, b, share),
        "betaincinv": (a, b, p),
        "lbeta": (a, b),
        "exprel": (a - 10,),
        "gammainc, shapes up to $10^7$": (large, theirs.Gamma(large, 1).sample()),
    }
    rows = []
    for label, inputs in cases.items():
        name, comma, rest = label.partition(",")
        mine, peer = getattr(special, name), getattr(scipy.special, name.replace("lbeta", "betaln"))
        steps = [partial(mine, *inputs), partial(peer, *(x.numpy() for x in inputs))]
        steps.append(unreduced_step(mine, [x.clone().requires_grad_() for x in inputs]))
        forward, scipys, whole = interleaved(steps, 0, rounds=3)
        cells = duration(forward), f"{scipys / forward:.2f}x", f"{whole / scipys:.2f}"
        rows.append([f"`{name}`{comma}{rest}", *cells])
    return table(["", "time", "against SciPy", "with gradients, in SciPy's times"], rows)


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
