# %% [markdown]
# # Ten densities
#
# What is the density of a uniform distribution on $[0, 4)$, at a half? Try asking, and a few more
# questions like it.

# %% tags=["nbval-ignore-output"]
import torch


def ask(D):
    questions = {
        "Uniform.log_prob": lambda: D.Uniform(0, 4).log_prob(0.5),
        "Normal.log_prob": lambda: D.Normal(0, 1, False).log_prob(0.5),
        "Laplace.log_prob": lambda: D.Laplace(0, 1, False).log_prob([0.5])[0],
        "Exponential.log_prob": lambda: D.Exponential(1, False).log_prob(-3.0),
    }
    for name, question in questions.items():
        try:
            print(f"{name:21}{question():.4f}")
        except (TypeError, ValueError) as error:
            print(f"{name:21}{type(error).__name__}")


print(f"PyTorch {torch.__version__}")
ask(torch.distributions)

# %% [markdown]
# PyTorch documents these methods as taking tensors, and whether a Python number works all the same depends
# on the family, the method and `validate_args`. The last answer is worse than an error. With validation
# off, a negative waiting time gets a density far above that of any real one.
#
# `torchlemma.distributions` has two rules instead. **Any method takes a number, a list, a NumPy value or a
# tensor**, and gives all but a tensor the parameters' dtype and device. And **outside the support the density is 0.** This
# chapter derives `log_prob` for ten families. {doc}`information` and {doc}`tails` take the rest from the same
# ten densities.

# %% tags=["hide-cell"] mystnb={"code_prompt_show": "Show the imports"}
from dataclasses import replace
from types import SimpleNamespace

from sympy import Le, Rational, exp, log, nan, oo, pi, sqrt
from sympy.codegen.cfunctions import expm1, log1p

import torchlemma.distributions as D
from torchlemma import accuracy
from torchlemma.derive import (
    Definition,
    Derivation,
    Formula,
    Lemma,
    Where,
    define,
    elements,
    emit,
    equal,
    guess,
    hold,
    identity,
    integral,
    less,
    let,
    limit,
    notation,
    recall,
    show,
    without_indices,
)

without_indices()
notation(x="x", z="z", low="a", high="b", loc=r"\mu", scale=r"\sigma")
notation(rate=r"\lambda", concentration="k", alpha=r"\alpha")
standard, log_ratio = recall("special.standard"), recall("special.log_ratio")

# %% [markdown]
# ## Six shapes
#
# Ten families need only six shapes, each a density with no parameters. SymPy integrates every one to 1.

# %%
z, positive_z = elements("z"), elements("z", positive=True)
shapes = {
    "flat": (Rational(1), elements("z", domain=(0, 1)), 0, 1),
    "bell": (exp(-(z**2) / 2) / sqrt(2 * pi), z, -oo, oo),
    "half_bell": (2 * exp(-(positive_z**2) / 2) / sqrt(2 * pi), positive_z, 0, oo),
    "decay": (exp(-positive_z), positive_z, 0, oo),
    "tent": (exp(-abs(z)) / 2, z, -oo, oo),
    "witch": (1 / (pi * (1 + z**2)), z, -oo, oo),
}
totals = [integral(*shape) for shape in shapes.values()]
assert all(total.value == 1 for total in totals)
show(*totals)

# %% tags=["hide-input"] mystnb={"image": {"alt": "The normal, Laplace and Cauchy densities on a logarithmic axis. The normal falls as a parabola, the Laplace as a line, and the Cauchy hardly at all."}}
grid = torch.linspace(-8, 8, 321, dtype=torch.float64)
curves = {
    name: getattr(torch.distributions, name)(0, 1).log_prob(grid).exp()
    for name in ("Normal", "Laplace", "Cauchy")
}
accuracy.plot_curves(grid, curves, yscale="log", xlabel="z", ylabel="density")

# %% [markdown]
# ## Ten families
#
# A family is a shape $g$ carried along by a monotone map $x(z)$. Probability is conserved on the way, so
# the family's density $p$ must satisfy $p(x(z)) \, |x'(z)| = g(z)$. We write down each density as the
# textbook has it, and check just that. It follows that each integrates to 1.

# %% tags=["hide-input"]
x, positive_x = elements("x"), elements("x", positive=True)
loc, low = elements("loc"), elements("low")
high = elements("high", domain=(low, oo))
scale, rate, k, alpha = (
    elements(name, positive=True)
    for name in ("scale", "rate", "concentration", "alpha")
)
families, checks = {}, []


def family(name, x, parameters, density, shape, point, direction=1):
    f, z, *_ = shapes[shape]
    carried = density.xreplace({x: point(z)}) * direction * point(z).diff(z)
    checks.append(identity(carried, f))
    families[name] = SimpleNamespace(**locals())
    return Derivation(
        density, rf"\text{{{name.replace('_', '-').capitalize()}}}:\quad p"
    )


def moved(z):
    return loc + scale * z


u, v = (x - loc) / scale, positive_x
between, beyond = elements("x", domain=(low, high)), elements("x", domain=(scale, oo))
lines = [
    family(
        "uniform",
        between,
        [low, high],
        1 / (high - low),
        "flat",
        lambda z: low + (high - low) * z,
    ),
    family(
        "normal",
        x,
        [loc, scale],
        exp(-(u**2) / 2) / (scale * sqrt(2 * pi)),
        "bell",
        moved,
    ),
    family(
        "laplace",
        x,
        [loc, scale],
        exp(-abs(x - loc) / scale) / (2 * scale),
        "tent",
        moved,
    ),
    family("cauchy", x, [loc, scale], 1 / (pi * scale * (1 + u**2)), "witch", moved),
    family(
        "gumbel",
        x,
        [loc, scale],
        exp(-u - exp(-u)) / scale,
        "decay",
        lambda z: moved(-log(z)),
        -1,
    ),
    family(
        "exponential", v, [rate], rate * exp(-rate * v), "decay", lambda z: z / rate
    ),
    family(
        "half_normal",
        v,
        [scale],
        2 * exp(-(v**2) / (2 * scale**2)) / (scale * sqrt(2 * pi)),
        "half_bell",
        lambda z: scale * z,
    ),
    family(
        "log_normal",
        v,
        [loc, scale],
        exp(-((log(v) - loc) ** 2) / (2 * scale**2)) / (v * scale * sqrt(2 * pi)),
        "bell",
        lambda z: exp(moved(z)),
    ),
    family(
        "weibull",
        v,
        [scale, k],
        k / scale * (v / scale) ** (k - 1) * exp(-((v / scale) ** k)),
        "decay",
        lambda z: scale * z ** (1 / k),
    ),
    family(
        "pareto",
        beyond,
        [scale, alpha],
        alpha * scale**alpha / beyond ** (alpha + 1),
        "decay",
        lambda z: scale * exp(z / alpha),
    ),
]
show(
    *(
        replace(check, tex=line.opening)
        for line, check in zip(lines, checks, strict=True)
    )
)

# %% [markdown]
# ## Their logarithms
#
# Write $f$ for $\log p$. Taking that logarithm on paper removes most of the danger. What is left is
# overflow on the way: a squared scale, say, where only the ratio matters. So we form $z$ first, and halve
# it before it is squared.
#
# Where the density is 0 its logarithm is $-\infty$, and **every gradient is 0**. At the tip of the Laplace
# density the slope is 0 too, as in PyTorch: the tip is {doc}`a case of its own <regression>`. The page shows only the branch inside the support, and
# begins with the normal.

# %% tags=["hide-input"]
formulas = {}


def log_prob(name, value, gradients, outside=False, definition=None):
    f = families[name]
    inputs = [f.x, *f.parameters]
    outside = let("outside", equal(abs(f.x), oo) | outside)
    value = Where(outside, -oo, value)
    gradients = [Where(outside, 0, gradient) for gradient in gradients]
    formulas[name] = Formula.in_one_step(
        f"{name}_log_prob",
        f"The logarithm of the {name.replace('_', '-')} density.",
        inputs,
        define("f", definition or log(f.density)),
        value,
        dict(zip(inputs, gradients, strict=True)),
    )
    return formulas[name]


def inside(*chains):
    """These derivations, without their branch for the outside of the support."""
    return [Derivation(c.definition, c.subject).step(c.last.args[2]) for c in chains]


def bell(z, constant):
    """The value, the slope in the value, and the slope in the scale."""
    pull = let("pull", z / scale)
    return -z * hold(z / 2) - hold(log(scale) + constant), -pull, z * pull - 1 / scale


z = let("z", standard(x, loc, scale))
value, slope, in_scale = bell(z, log(2 * pi) / 2)
normal = log_prob("normal", value, [slope, -slope, in_scale])
show(
    identity(z, u),
    identity(-slope, z / scale),
    *inside(normal.value, *normal.gradients.values()),
)

# %% [markdown]
# The half-normal and the log-normal are the same bell, at another $z$. The exponential, Laplace, Gumbel,
# uniform and Pareto are as plain. The page shows the last, where $L = \log(x / \sigma)$, and `log_ratio` is
# {doc}`a logarithm of a quotient <special>` that cannot overflow. A uniform's width can, and is then halved.

# %% tags=["hide-input"]
value, slope, in_scale = bell(let("z", v / scale), log(pi / 2) / 2)
log_prob("half_normal", value, [slope, in_scale], less(v, 0))

log_x, ends = let("log_x", log(v)), Le(v, 0, evaluate=False)
value, slope, in_scale = bell(let("z", (log_x - loc) / scale), log(2 * pi) / 2)
log_prob("log_normal", value - log_x, [(slope - 1) / v, -slope, in_scale], ends)

log_prob("exponential", log(rate) - rate * v, [-rate, 1 / rate - v], less(v, 0))

tip = equal(x - loc, 0)
slope = let("slope", Where(tip, 0, Where(loc < x, -1, 1)) / scale)
value = -abs(z) - hold(log(scale) + log(2))
kinked = -recall("regression.magnitude").means(x - loc) / scale - log(2 * scale)
identity(kinked, log(families["laplace"].density))
log_prob("laplace", value, [slope, -slope, (abs(z) - 1) / scale], definition=kinked)

excess = let("excess", expm1(-z))
value, slope = -hold(z + exp(-z)) - log(scale), let("slope", excess / scale)
log_prob("gumbel", value, [slope, -slope, -z * slope - 1 / scale])

first, last = elements("low"), elements("high")
fits = let("fits", less(last - first, oo))
half = guess("half", Where(fits, 1, Rational(1, 2)), positive=True)
about = "A half if high - low overflows, and else 1."
halving = Lemma("densities.halving", about, [first, last], half)
half = halving.let("half", low, high)
width = let("width", half * high - half * low)
off = less(between, low) | Le(high, between, evaluate=False)
nan_stays = Where(equal(between, between), 0, nan)
log_prob(
    "uniform",
    log_ratio(half, width) + nan_stays,
    [nan_stays, half / width, -half / width],
    off,
)

L = let("L", log_ratio(beyond, scale))
value = log_ratio(alpha, beyond) - alpha * L
gradients = [-(alpha + 1) / beyond, alpha / scale, 1 / alpha - L]
pareto = log_prob("pareto", value, gradients, less(beyond, scale))
show(*inside(pareto.value, *pareto.gradients.values()))

# %% [markdown]
# Weibull's density has the factor $(x/\sigma)^{k - 1}$. We keep $k - 1$ together, so that at $k = 1$ it is the
# exponential's to the last digits, however small $x$ is.

# %%
L = let("L", log_ratio(v, scale))
w = let("w", k * L)
power, excess = let("power", exp(w)), let("excess", expm1(w))
value = log_ratio(k, scale) + hold(k - 1) * L - power
in_x = (hold(k - 1) - k * power) / v
weibull = log_prob(
    "weibull", value, [in_x, k * excess / scale, 1 / k - L * excess], ends
)
show(w, power, *inside(weibull.value, weibull.gradients[v]))

# %% [markdown]
# ## Heavy tails
#
# Cauchy's tails fall so slowly that $\log(1 + z^2)$ is a modest number long after $z^2$, or $z$ itself, has
# overflowed. Out there we go back to $x - \mu$ and $\sigma$. Student's $t$ will want the same pieces, so they
# are a lemma.

# %% tags=["hide-input"]
far, huge = let("far", z**2 > 1), let("huge", z**2 > 2**100)
small = let("small", Where(far, scale / (x - loc), z))
bulk = let("bulk", 1 / (1 + small**2))
log_size = log(abs(x / 2 - loc / 2)) - log(scale) + log(2)
L = Where(huge, 2 * log_size, 0) + log1p(Where(huge, 1 / z**2, z**2))
L = let("L", L, means=log(1 + u**2))
share = let("share", Where(far, bulk, small**2 * bulk), means=u**2 / (1 + u**2))
rest = let("rest", Where(far, small**2 * bulk, bulk), means=1 / (1 + u**2))
pull = Where(far, bulk / (x - loc), hold(z * bulk) / scale)
pull = let("pull", pull, means=u / (1 + u**2) / scale)
about = (
    "log(1 + z**2), the shares of z**2 and of 1 in that sum, and half its slope in x."
)
heavy = Lemma("densities.log1p_square", about, [x, loc, scale], L, share, rest, pull)

L, share, rest, pull = heavy.let("L share rest pull", x, loc, scale)
value = -L - hold(log(scale) + log(pi))
cauchy = log_prob("cauchy", value, [-2 * pull, 2 * pull, (share - rest) / scale])
show(identity(L, log(1 + u**2)), *inside(cauchy.value))

# %% [markdown]
# ## The code
#
# Beside the code we store each density, shape and map, for the next chapters to recall.

# %%
definitions = []
for name, f in families.items():
    definitions += [
        Definition(f"densities.{name}", [f.x, *f.parameters], f.density),
        Definition(f"densities.{name}_shape", [f.z], f.f),
        Definition(f"densities.{name}_point", [f.z, *f.parameters], f.point(f.z)),
    ]
items = [halving, heavy, *formulas.values(), *definitions]
emit("densities", *items, chapter="Ten densities").listing("exponential_log_prob")

# %%
ask(D)
precise = D.Normal(torch.tensor(0.1, dtype=torch.float64), 1e-12)
print("no detour through float32:", precise.log_prob(0.1) > 0)

# %%
for name, formula in formulas.items():
    method = accuracy.method_of(getattr(D, name.title().replace("_", "")), "log_prob")
    accuracy.check(method, formula, accuracy.spread_out(formula))

# %% tags=["hide-input"] mystnb={"image": {"alt": "Error of the normal log-density and its gradient against the scale. PyTorch's is NaN or infinite for very small and very large scales; torchlemma's stays under one eps."}}
scales = torch.logspace(-30, 30, 120)
inputs = (1.7 * scales, 0.3 * scales, scales)
tables = {
    name: accuracy.errors(
        accuracy.method_of(module.Normal, "log_prob"), formulas["normal"], *inputs
    )
    for name, module in {
        "PyTorch (× is inf or NaN)": torch.distributions,
        "torchlemma": D,
    }.items()
}
titles = ("Normal.log_prob, float32", "gradient in the value")
accuracy.plot_errors(
    scales, tables, budget=16, titles=titles, xscale="log", xlabel="scale"
)

# %% [markdown]
# ## What validation costs
#
# `validate_args` means what it does in PyTorch, and is on by default. The constructor then checks each
# parameter, and a method its value. Every check is a pass over a tensor, and a read of the verdict, for
# which a GPU must stop and wait. Here is a `Normal` being made and asked for one `log_prob`, as `make bench`
# measured it on a CPU.
#
# ```{include} ../benchmarks/results/validation.md
# ```
#
# With validation off nothing is read back, and a value outside the support gives $-\infty$. An invalid
# *parameter* then goes unnoticed, and its results mean nothing.
#
# ## Exercises
#
# **1.** Show that Weibull's density at $k = 1$ is the exponential's.

# %% tags=["hide-cell"]
identity(
    families["weibull"].density.subs(k, 1),
    families["exponential"].density.subs(rate, 1 / scale),
)

# %% [markdown]
# **2.** An outlier pulls on the location of a normal ever harder. What becomes of its pull on a Cauchy's?

# %% tags=["hide-cell"]
limit(log(families["cauchy"].density).diff(loc), x, oo, 0)
