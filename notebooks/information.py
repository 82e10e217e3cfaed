# %% [markdown]
# # Entropy and KL within a family
#
# A trust region, or the regulariser of a variational autoencoder, measures how far one distribution has
# moved from another. Often that is not far. Here one parameter moves by a ten-thousandth.

# %% tags=["nbval-ignore-output"]
import torch


def nudged(D):
    for name in ("Normal", "Laplace", "Cauchy", "Gumbel", "Pareto"):
        p, q = getattr(D, name)(1.0, 0.7), getattr(D, name)(1.0, 0.70007)
        print(f"{name:8}{torch.distributions.kl_divergence(p, q):10.2e}")


print(f"PyTorch {torch.__version__}")
nudged(torch.distributions)

# %% [markdown]
# All five should be near $10^{-8}$. The closed forms are sums of terms of size 1 that cancel to second
# order, just as in {doc}`the discrete case <kl>`. The cure is the same too: regroup them into parts that
# cannot be negative.

# %% tags=["hide-cell"] mystnb={"code_prompt_show": "Show the imports"}
from types import SimpleNamespace

from sympy import (
    EulerGamma,
    I,
    Rational,
    cancel,
    exp,
    expand_log,
    factor,
    log,
    loggamma,
    oo,
    pi,
    simplify,
)
from sympy.codegen.cfunctions import expm1, log1p

import torchlemma.distributions as D
from torchlemma import accuracy
from torchlemma.derive import (
    Derivation,
    Formula,
    Where,
    define,
    elements,
    emit,
    function,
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
notation(z="z", a="a", b="b", r="r", u="u", rho=r"\rho")
for stem, letter in {
    "loc": r"\mu",
    "scale": r"\sigma",
    "rate": r"\lambda",
    "alpha": r"\alpha",
    "concentration": "k",
    "low": "a",
    "high": "b",
}.items():
    notation(**{stem: letter, f"{stem}_p": f"{letter}_p", f"{stem}_q": f"{letter}_q"})
standard, log_ratio = recall("special.standard"), recall("special.log_ratio")
deviance = recall("special.deviance")

# %% [markdown]
# ## One integral for both
#
# The cross entropy $C = -\mathbb{E}_p \log q$ gives the entropy when $q = p$, and KL is the difference of
# the two. We recall each family from {doc}`densities` as a shape and a map, and take the expectation over
# the shape.

# %% tags=["hide-input"]
HALF_LINE = {"gumbel", "exponential", "half_normal", "weibull", "pareto"}


def parameters(name, tag=""):
    _, *kinds = recall(f"densities.{name}").parameters
    return [elements(x.name + tag, **x.assumptions0) for x in kinds]


def cross_entropy(name, p, q):
    z = elements("z", positive=True) if name in HALF_LINE else elements("z")
    ends = (0, 1) if name == "uniform" else (0 if name in HALF_LINE else -oo, oo)
    x = recall(f"densities.{name}_point").means(z, *p)
    log_q = expand_log(log(recall(f"densities.{name}").means(x, *q)), force=True)
    return -integral(recall(f"densities.{name}_shape").means(z) * log_q, z, *ends).value


def family(name, cross=cross_entropy):
    own, p, q = (parameters(name, tag) for tag in ("", "_p", "_q"))
    C = cross(name, p, q)
    H = simplify(C.xreplace(dict(zip([*p, *q], own * 2, strict=True))))
    KL = C - H.xreplace(dict(zip(own, p, strict=True)))
    return SimpleNamespace(
        name=name, own=own, p=p, q=q, H=define("H", H), KL=define("KL", KL)
    )


names = [
    "normal",
    "half_normal",
    "log_normal",
    "exponential",
    "gumbel",
    "weibull",
    "pareto",
]
normal, half_normal, log_normal, exponential, gumbel, weibull, pareto = map(
    family, names
)
show(
    *(
        Derivation(f.KL.body, rf"\mathrm{{KL}}_\text{{{f.name}}}")
        for f in (normal, exponential)
    )
)

# %% [markdown]
# Laplace's integrand has a kink at each location, so SymPy needs to know which is on the left. The shape
# is symmetric, so only the distance between them can matter.


# %%
def laplace_cross(name, p, q):
    gap = elements("gap", positive=True)
    found = cross_entropy(name, [0, p[1]], [gap, q[1]])
    return found.xreplace({gap: abs(p[0] - q[0])})


laplace = family("laplace", laplace_cross)
show(laplace.KL)

# %% [markdown]
# Cauchy's needs $J = \mathbb{E} \log((z - a)^2 + b^2)$, which is beyond SymPy as it stands. But its derivative in
# $b$ is the integral of a rational function, and so a sum of residues at the two poles above the real line.
# That fixes $J$ up to a constant, and for large $b$ it must approach $\log b^2$.

# %%
z, a, b = elements("z"), elements("a"), elements("b", positive=True)
inside = (z - a) ** 2 + b**2
slope = factor(recall("densities.cauchy_shape").means(z) * log(inside).diff(b))
above, below = slope.as_numer_denom()
residues = sum((above / below.diff(z)).subs(z, pole) for pole in (I, a + I * b))
J = log(a**2 + (1 + b) ** 2)


def cauchy_cross(_, p, q):
    moved = J.xreplace({a: (q[0] - p[0]) / p[1], b: q[1] / p[1]})
    return log(pi * p[1] ** 2 / q[1]) + moved


cauchy = family("cauchy", cauchy_cross)
found = Derivation(cancel(2 * pi * I * residues), r"\partial J / \partial b")
show(found.step(J.diff(b)), limit(J - log(b**2), b, oo, 0))

# %% [markdown]
# ## Entropies
#
# These are sums of logarithms, and need only care that no product of parameters overflows.

# %% tags=["hide-input"]
formulas = {}


def finish(f, kind, value, gradients):
    inputs, definition = (f.own, f.H) if kind == "entropy" else ([*f.p, *f.q], f.KL)
    about = (
        "The entropy of a"
        if kind == "entropy"
        else "KL(p || q) within the family of the"
    )
    formulas[f.name, kind] = Formula.in_one_step(
        f"{f.name}_{kind}",
        f"{about} {f.name.replace('_', '-')} distribution.",
        inputs,
        definition,
        value,
        dict(zip(inputs, gradients, strict=True)),
    )
    return formulas[f.name, kind].value


lines = []
for f in (normal, half_normal, laplace, cauchy, gumbel, log_normal):
    *locs, scale = f.own
    shift = locs[0] if f is log_normal else 0
    rest = simplify(expand_log(f.H.body - log(scale) - shift))
    slopes = [int(f is log_normal)] * len(locs)
    lines.append(
        finish(f, "entropy", log(scale) + hold(rest) + shift, [*slopes, 1 / scale])
    )

(rate,) = exponential.own
lines.append(finish(exponential, "entropy", 1 - log(rate), [-1 / rate]))
scale, k = weibull.own
value = log_ratio(scale, k) + hold(1 + EulerGamma - EulerGamma / k)
lines.append(
    finish(weibull, "entropy", value, [1 / scale, hold(EulerGamma / k - 1) / k])
)
scale, alpha = pareto.own
value = log_ratio(scale, alpha) + hold(1 + 1 / alpha)
lines.append(
    finish(pareto, "entropy", value, [1 / scale, -hold(1 / alpha + 1) / alpha])
)
order = [
    "normal",
    "half-normal",
    "Laplace",
    "Cauchy",
    "Gumbel",
    "log-normal",
    "exponential",
    "Weibull",
    "Pareto",
]
show(
    *(
        Derivation(line.definition.body, rf"\text{{{name}}}:\quad H")
        for name, line in zip(order, lines, strict=True)
    )
)

# %% [markdown]
# ## KL, in parts that cannot be negative
#
# Two scales $a$ and $b$ nearly always meet in the same way: as $b/a - 1 - \log(b/a)$, which is
# {doc}`KL's function <kl>` $h(r) = e^{-r} - 1 + r$ at $r = \log(a/b)$. Call it their *mismatch*.
# {doc}`An appendix <special>` computes it from the relative difference $u$, which has all its digits. Between two
# exponentials it is the whole answer.

# %%
r = elements("r")
h = function("h", r, recall("kl.h").means(r))


def mismatch(a, b):
    u = let("u", (b - a) / a)
    return let("mismatch", deviance(1, log_ratio(a, b), u), means=h(log(a / b))), u


def in_second(a, b, u):
    """The slope of that in b. Dividing by the larger one first cannot overflow."""
    return Where(a < b, hold((b - a) / b) / a, u / b)


(a,), (b,) = exponential.p, exponential.q
scales, u = mismatch(a, b)
show(
    u,
    scales.step,
    finish(exponential, "kl", scales, [-u / a, in_second(a, b, u)]),
)

# %% [markdown]
# A Pareto's logarithm is a shifted exponential. Its KL is infinite if $p$ starts before $q$ does, and otherwise
# has one more term for the shift.
#
# For the normal and its two relatives, add two squares: one for the scales, and one for the distance $z$
# between the locations.

# %% tags=["hide-input"]
(free, a), (n, b) = pareto.p, pareto.q
m = elements("scale_p", positive=True, domain=(n, oo))
pareto.p, pareto.KL = [m, a], define("KL", pareto.KL.body.xreplace({free: m}))
(scales, u), shift = mismatch(a, b), let("shift", log_ratio(m, n))
early = let("early", less(m, n))
slopes = [b / m, -u / a, -b / n, shift + in_second(a, b, u)]
finish(
    pareto,
    "kl",
    Where(early, oo, scales + b * shift),
    [Where(early, 0, slope) for slope in slopes],
)

for f in (half_normal, log_normal, normal):
    (*m, b), (*n, a) = f.p, f.q
    (scales, u), rho = mismatch(a, b), let("rho", b / a)
    z = let("z", standard(*m, *n, a)) if m else Rational(0)
    pull = [let("pull", z / a)] * len(m)
    in_b, in_a = hold(u / b) * (rho + 1), -hold(u / a) * (rho + 1) - z * sum(pull)
    value = scales + u * hold(u / 2) + z * hold(z / 2)
    line = finish(f, "kl", value, [*pull, in_b, *(-each for each in pull), in_a])
show(identity(z, (m[0] - n[0]) / a), line)

# %% [markdown]
# For Laplace the distance between the locations enters through $h$ as well, as $t = |\mu_p - \mu_q| / \sigma_p$.

# %% tags=["hide-input"]
(m, b), (n, a) = laplace.p, laplace.q
(scales, u), rho = mismatch(a, b), let("rho", b / a)
left = let("left", m < n)
t, t_q = (let("t", Where(left, -1, 1) * standard(m, n, s)) for s in (b, a))
close, fall, root = (
    let("close", t < 1),
    let("fall", expm1(-t)),
    let("root", exp(-t / 2)),
)
bend = let("bend", deviance(1, t, fall))
apart = let("apart", Where(close, rho * bend, t_q + rho * fall))
pull = let("pull", Where(left, fall, -fall) / a)
capped = recall("special.capped")
in_b = Where(
    close,
    u / b + (bend + t * fall) / a,
    hold(root * (1 + capped(t))) * hold(root / a) - 1 / b,
)
line = finish(laplace, "kl", scales + apart, [pull, in_b, -pull, -(u + apart) / a])
show(rho, Derivation(apart, r"\mathrm{apart}").step(rho * h(t)), line)

# %% [markdown]
# Cauchy's KL, alone among these, is symmetric. It splits into a logarithm for the locations and one for the
# scales, each of 1 plus a square.

# %% tags=["hide-input"]
(m, b), (n, a) = cauchy.p, cauchy.q
both = let("both", a + b)
L, share, _, pull = recall("densities.log1p_square").let(
    "L share rest pull", m, n, both
)
w = let("w", hold((b - a) / a) * hold((b - a) / b) / 4)
least = Where(a < b, a / b, b / a)
far = Where(a < b, -1, 1) * log_ratio(a, b) + 2 * log((1 + least) / 2)
scales = let("scales", Where(w < 1, log1p(w), far), means=log(1 + w))
lean, spread = let("lean", (b - a) / both), let("spread", 2 * share / both)
slopes = [2 * pull, lean / b - spread, -2 * pull, -lean / a - spread]
show(
    identity(L, log(1 + (m - n) ** 2 / (a + b) ** 2)),
    w,
    scales.step,
    finish(cauchy, "kl", L + scales, slopes),
)

# %% [markdown]
# Gumbel's has three parts, and none is negative.
#
# - The mismatch of the scales, as before.
# - $h(r)$, where $r$ is the shift of the location, less $\log\Gamma(2 + u)$.
# - $B$, the height of that log-gamma above its tangent at 2. A convex function stays above its tangents.
#
# Minus the logarithm of a Weibull is a Gumbel. KL does not change under such a map, so one
# derivation serves both. PyTorch has no KL between two Weibulls.


# %% tags=["hide-input"]
def extreme(a, b, z):
    """KL, and its derivatives in z and in log(b / a)."""
    (scales, u), rho = mismatch(a, b), let("rho", b / a)
    B, lean = recall("special.gamma_bend").let("B lean", u)
    B_0, _ = recall("special.gamma_bend").let(
        "B_0 lean_0", rho
    )  # log Gamma is 0 at 1 too
    from_0 = hold((1 - EulerGamma) * rho + B_0) - log1p(rho)
    G = Where(rho < Rational(1, 2), from_0, (1 - EulerGamma) * u + B)
    r = let(
        "r", z - let("G", G, means=loggamma(1 + b / a)), means=z - loggamma(1 + b / a)
    )
    fall, psi = let("fall", expm1(-r)), let("psi", lean + hold(1 - EulerGamma))
    near = u + rho * hold(lean + psi * fall)
    far = rho * hold(EulerGamma + psi * exp(-r)) - 1
    shifts = let("shifts", deviance(1, r, fall), means=h(r))
    return (
        r,
        shifts,
        shifts + scales + B,
        -fall,
        let("stretch", Where(r < 1, near, far)),
    )


(m, a), (n, b) = weibull.p, weibull.q
z = let("z", b * log_ratio(n, m))
*_, value, push, stretch = extreme(a, b, z)
slopes = [
    -hold(push * b) / m,
    -stretch / a,
    hold(push * b) / n,
    (stretch + z * push) / b,
]
finish(weibull, "kl", value, slopes)

(m, b), (n, a) = gumbel.p, gumbel.q
z = let("z", standard(m, n, a))
r, shifts, value, push, stretch = extreme(a, b, z)
line = finish(
    gumbel, "kl", value, [push / a, stretch / b, -push / a, -(stretch + z * push) / a]
)
show(r.step, shifts.step, line)

# %% [markdown]
# That leaves the uniform. Its entropy is the logarithm of its width. If $q$ covers $p$, KL is the logarithm of
# the ratio of the widths, and we take it from the two margins by which $q$ is wider. If not, it is infinite.

# %% tags=["hide-input"]
low_q = elements("low_q")
low_p = elements("low_p", domain=(low_q, oo))
high_p = elements("high_p", domain=(low_p, oo))
high_q = elements("high_q", domain=(high_p, oo))
low = elements("low")
own, p, q = [low, elements("high", domain=(low, oo))], [low_p, high_p], [low_q, high_q]
H, KL = (
    cross_entropy("uniform", own, own),
    cross_entropy("uniform", p, q) - cross_entropy("uniform", p, p),
)
uniform = SimpleNamespace(
    name="uniform", own=own, p=p, q=q, H=define("H", H), KL=define("KL", KL)
)


def halved_if_need_be(low, high):
    half = recall("densities.halving").let("half", low, high)
    return half, lambda a, b: let("width", half * b - half * a)


half, width = halved_if_need_be(*own)
slope = let("slope", half / width(*own))
finish(uniform, "entropy", log_ratio(width(*own), half), [-slope, slope])

half, width = halved_if_need_be(*q)
inner, outer = width(*p), width(*q)
margins = let("margins", width(low_q, low_p) + width(high_p, high_q))
value = Where(margins < inner, log1p(margins / inner), log_ratio(outer, inner))
uncovered = let("uncovered", less(low_p, low_q) | less(high_q, high_p))
slopes = [half / inner, -half / inner, -half / outer, half / outer]
finish(
    uniform,
    "kl",
    Where(uncovered, oo, value),
    [Where(uncovered, 0, slope) for slope in slopes],
)
show(uniform.H, uniform.KL)

# %% [markdown]
# ## The code

# %%
chapter = "Entropy and KL within a family"
emit("information", *formulas.values(), chapter=chapter).listing("normal_kl")

# %%
nudged(D)

# %%
for (name, kind), formula in formulas.items():
    if kind == "kl":  # the tests take the entropies too
        method = accuracy.method_of(getattr(D, name.title().replace("_", "")), kind)
        accuracy.check(method, formula, accuracy.spread_out(formula, 6))

# %% [markdown]
# That budget allows for the rounding of the parameters, which near equality is most of the answer. We promise
# more: when one parameter differs, however little, KL is right to 100 eps of its own size. The figure makes no
# allowance.

# %% tags=["hide-input"] mystnb={"image": {"alt": "Relative error of KL between two distributions against the relative difference of their scales, for the normal, Cauchy and Gumbel families. PyTorch's grows as they approach, and torchlemma's stays within a few eps."}}
steps = torch.logspace(-6.5, 0, 60)
one = torch.ones(60)
inputs, shown = (one, 0.7 * one, one, 0.7 * (1 + steps)), ("Normal", "Cauchy", "Gumbel")


def relative_errors(module, name):
    method = accuracy.method_of(getattr(module, name), "kl")
    return accuracy.errors(method, formulas[name.lower(), "kl"], *inputs, slack=False)[
        :, 0
    ]


tables = {
    label: torch.stack([relative_errors(module, name) for name in shown], 1)
    for label, module in {"PyTorch": torch.distributions, "torchlemma": D}.items()
}
assert tables["torchlemma"].max() < 100
accuracy.plot_errors(
    steps, tables, budget=100, titles=shown, xscale="log", xlabel="scales differ by"
)

# %% [markdown]
# ## Where it stops
#
# An infinite KL has gradient 0. Two equal uniforms or Paretos stand at the edge of that cliff, and there the
# gradient in an end of the support is the one-sided one, which is not 0. The KL between *different* families is
# PyTorch's, as is that between two Gammas or two Betas.
#
# ## Exercises
#
# **1.** For a small shift $d$, KL is $I d^2 / 2$, where $I$ is the Fisher information. Find it for the location of
# a Cauchy.

# %% tags=["hide-cell"]
(m, b), (n, a) = cauchy.p, cauchy.q
d = elements("d", positive=True)
limit(2 * factor(cauchy.KL.body.subs({n: m + d, a: b})) / d**2, d, 0, 1 / (2 * b**2))

# %% [markdown]
# **2.** Prove that Cauchy's KL is symmetric.

# %% tags=["hide-cell"]
identity(cauchy.KL, cauchy.KL.body.xreplace({m: n, n: m, a: b, b: a}))
