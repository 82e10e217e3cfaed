# %% [markdown]
# # Tails and quantiles
#
# A six-sigma event has a probability of about one in a billion. Float32 can hold that number with room to spare.

# %% tags=["nbval-ignore-output"]
import torch


def far_out(D):
    ends = torch.tensor([0, 1e-9, 1])
    print("Normal.cdf(-6):     ", D.Normal(0, 1).cdf(torch.tensor(-6.0)))
    print("Exponential.cdf(1e-9):", D.Exponential(1).cdf(torch.tensor(1e-9)))
    print("Cauchy.icdf:        ", D.Cauchy(0, 1).icdf(ends))


print(f"PyTorch {torch.__version__}")
far_out(torch.distributions)

# %% [markdown]
# The first two are computed as the distance from something to 1, and floats near 1 are an eps apart. The third subtracts
# a half from the probability, with the same effect, and its ends come out with the wrong signs.
#
# The rule that mends them all is to **compute whichever tail is small, directly.** The right tail then needs a name of its
# own, the *survival function* `sf`, and so does its inverse `isf`. And since even a small tail underflows in the end,
# `log_cdf` and `log_sf` never form it.

# %% tags=["hide-cell"] mystnb={"code_prompt_show": "Show the imports"}
from dataclasses import dataclass, replace
from types import SimpleNamespace

from sympy import (
    Le,
    Rational,
    atan,
    cos,
    erf,
    erfinv,
    exp,
    expand,
    log,
    nan,
    oo,
    pi,
    sin,
    sqrt,
)
from sympy.codegen.cfunctions import expm1, log1p

import torchlemma.distributions as D
from torchlemma import accuracy
from torchlemma.derive import (
    Derivation,
    Formula,
    Phi,
    Where,
    cut_off,
    define,
    derivative,
    elements,
    emit,
    equal,
    function,
    hold,
    identity,
    integral,
    less,
    let,
    limit,
    machine,
    notation,
    recall,
    show,
    without_indices,
)

without_indices()
notation(
    x="x", z="z", p="p", q="q", t="t", loc=r"\mu", scale=r"\sigma", rate=r"\lambda"
)
notation(concentration="k", alpha=r"\alpha", low="a", high="b")
HALF = Rational(1, 2)
standard, log_ratio = recall("special.standard"), recall("special.log_ratio")
capped, mills = recall("special.capped"), recall("special.mills")

# %% [markdown]
# ## Standard distributions
#
# Ten families with six methods each make sixty formulas, but they rest on a few ideas. The first is that
# every family is a standard one in disguise. Each standard cdf $F$ is the integral of a density from
# {doc}`densities`. SymPy integrates, and we say how we would like the answer written.

# %% tags=["hide-input"]
z, t, p = elements("z"), elements("t", positive=True), elements("p", domain=(0, 1))
s = elements("s")
standards = {  # the parameters, where the support starts, a point, F there, and Q
    "normal": ((0, 1), -oo, z, Phi(z), sqrt(2) * erfinv(2 * p - 1)),
    "cauchy": ((0, 1), -oo, z, HALF + atan(z) / pi, -cos(pi * p) / sin(pi * p)),
    "gumbel": ((0, 1), -oo, z, exp(-exp(-z)), -log(-log(p))),
    "exponential": ((1,), 0, t, 1 - exp(-t), -log(1 - p)),
    "half_normal": ((1,), 0, t, erf(t / sqrt(2)), sqrt(2) * erfinv(p)),
}
lines = []
for name, (values, start, point, F, _) in standards.items():
    density = recall(f"densities.{name}").means(s, *values)
    found = integral(density, s, start, point).value
    lines.append(
        Derivation(
            found, rf"\text{{{name.replace('_', '-').capitalize()}}}:\quad F"
        ).step(F)
    )
show(*lines)

# %% [markdown]
# Laplace's is an exponential tail on each side, and the uniform's is a straight line.
#
# The disguise is a map $z(x)$, so that a family's cdf is $F(z)$. For the normal, Laplace, Cauchy and Gumbel it is
# $z = (x - \mu) / \sigma$. The five families on a half-line each have a map of their own. Pareto's leads to the
# exponential. Weibull's leads, backwards, to the Gumbel, because the logarithm of $(x / \sigma)^k$ is safe where the
# power itself is not.


# %% tags=["hide-input"]
@dataclass(frozen=True)
class Map:
    """z as it is meant and as it is computed, and its derivative in each input."""

    inputs: list
    Z: object
    z: object
    slopes: list  # of z, each as two factors
    log_slopes: list = None  # of log |z|
    log_z: object = None
    below: object = False  # x is left of the support

    def chain(self, a, b, logarithmic=False):
        """The gradients, where the slope in z (or in log |z|) is a times b."""
        pairs = self.log_slopes if logarithmic else self.slopes
        return [times(a * u, b * v) for u, v in pairs]

    def mirrored(self):
        slopes = [(-u, v) for u, v in self.slopes]
        return replace(self, Z=-self.Z, z=let("z", -self.z), slopes=slopes)


def times(a, b):
    return a * b if a in (1, -1) or b in (1, -1) else hold(a) * hold(b)


def either(condition, first, second):
    return [Where(condition, a, b) for a, b in zip(first, second, strict=True)]


def made(inputs, meaning, code):
    Z = define("Z", meaning, tex="z")
    return inputs, Z, let("z", code, means=Z)


x, loc = elements("x"), elements("loc")
scale, rate, k, alpha = (
    elements(name, positive=True)
    for name in ("scale", "rate", "concentration", "alpha")
)
inputs, Z, z = made([x, loc, scale], (x - loc) / scale, standard(x, loc, scale))
shifted = Map(
    inputs,
    Z,
    z,
    slopes=[(1, 1 / scale), (-1, 1 / scale), (-capped(z), 1 / scale)],
    log_slopes=[(1, 1 / (x - loc)), (-1, 1 / (x - loc)), (-1, 1 / scale)],
)

v, beyond = (
    elements("x", positive=True),
    elements("x", positive=True, domain=(scale, oo)),
)
by_rate = Map(
    *made([v, rate], rate * v, rate * v),
    slopes=[(rate, 1), (capped(v), 1)],
    log_slopes=[(1, 1 / v), (1, 1 / rate)],
    log_z=2 * log(sqrt(rate) * hold(sqrt(v))),
    below=less(v, 0),
)
inputs, Z, z = made([v, scale], v / scale, v / scale)
by_scale = Map(
    inputs,
    Z,
    z,
    slopes=[(1, 1 / scale), (-capped(z), 1 / scale)],
    log_slopes=[(1, 1 / v), (-1, 1 / scale)],
    log_z=log_ratio(v, scale),
    below=less(v, 0),
)
inputs, Z, z = made([v, loc, scale], (log(v) - loc) / scale, (log(v) - loc) / scale)
per_root = let("per_root", 1 / sqrt(v))
slopes = [(per_root / scale, per_root), (-1, 1 / scale), (-capped(z), 1 / scale)]
by_log = Map(inputs, Z, z, slopes, below=Le(v, 0, evaluate=False))

L = let("L", log_ratio(v, scale))
slopes = [(-k, 1 / v), (k, 1 / scale), (-capped(L), 1)]
by_power = Map(
    *made([v, scale, k], -k * log(v / scale), -k * L), slopes, below=by_log.below
)

L = let("L", log_ratio(beyond, scale))
by_log_ratio = Map(
    *made([beyond, scale, alpha], alpha * log(beyond / scale), alpha * L),
    slopes=[(alpha, 1 / beyond), (-alpha, 1 / scale), (capped(L), 1)],
    log_slopes=[(1 / L, 1 / beyond), (-1 / L, 1 / scale), (1, 1 / alpha)],
    log_z=log(alpha) + log(L),
    below=less(beyond, scale),
)
maps = {
    "exponential": by_rate,
    "half-normal": by_scale,
    "log-normal": by_log,
    "Weibull": by_power,
    "Pareto": by_log_ratio,
}
show(*(Derivation(m.Z.body, rf"\text{{{name}}}:\quad z") for name, m in maps.items()))

# %% [markdown]
# ## One chain rule for all
#
# Each gradient of $F(z)$ is then the standard density times a derivative of $z$. That product has a trap in it.
# Take a normal with a tiny scale, far out in its tail. The density underflows, although dividing it by $\sigma$ would
# have brought it back into range. So we keep the density as *two* factors, here two square roots, and let the
# derivative in between them.

# %%
far, narrow = torch.tensor(-15.0), torch.tensor(1e-30)
root = (-(far**2) / 4).exp()
print(f"density first: {root * root / narrow:.2e}")
print(f"in between:    {root * (root / narrow):.2e}")

# %% [markdown]
# The gradients below are all put together that way. What is left for each standard distribution is to find its
# two tails, their logarithms, and a pair of factors for each slope.
#
# ## The normal tail
#
# The tail $S$ beyond $t$ is the density times {doc}`Mills' ratio <special>` $M$, a tame function that falls like $1/t$. All that is
# violent about the tail is in the density, and there the logarithm can be taken on paper. So the logarithm of the
# tail is right however far out we go, and its slope is simply $-1/M$.

# %%
M = function("M", t, mills.means(t))
tail = define("S", Phi(-t))
show(
    identity(tail, exp(-(t**2) / 2) * M(t) / sqrt(2 * pi)),
    identity(log(tail), log(M(t)) - t**2 / 2 - log(2 * pi) / 2),
    Derivation(derivative(log(tail), t).last, r"(\log S)'").step(-1 / M(t)),
)

# %% [markdown]
# On the side where the cdf is near 1, its logarithm is `log1p` of the small tail. The survival function is the cdf in
# a mirror, and the log-normal is the same code behind another map.


# %% tags=["hide-input"]
def Tail(exact, value, gradients, log_value, log_gradients):
    value, log_value = (
        let("F", value, means=exact),
        let("log_F", log_value, means=log(exact)),
    )
    return SimpleNamespace(**locals())


def bell(z):
    root, M = let("root", exp(-(z**2) / 4)), let("M", mills(z))
    height = let("height", root / sqrt(2 * pi))  # times root, the density
    tail = let("tail", root * hold(height * M))
    middle = let("middle", root * hold(height * recall("special.central")(z)))
    return root, M, height, tail, middle, let("near", z**2 < HALF)


def normal(m):
    root, M, height, tail, middle, near = bell(m.z)
    left = let("left", m.z < 0)
    F = Where(near, HALF + middle, Where(left, tail, 1 - tail))
    log_F = Where(left, log(M / sqrt(2 * pi)) - m.z * hold(m.z / 2), log1p(-tail))
    a, b = (
        let("a", Where(left, 1, root)),
        let("b", Where(left, 1 / M, height / (1 - tail))),
    )
    return Tail(Phi(m.Z), F, m.chain(root, height), log_F, m.chain(a, b))


def both_sides(tail, m):
    return tail(m), tail(m.mirrored())


tails = {"normal": (shifted, *both_sides(normal, shifted))}
tails["log_normal"] = by_log, *both_sides(normal, by_log)

# %% [markdown]
# ## Heavier tails
#
# Laplace's tail is half an exponential, and needs no help. Cauchy's is an arctangent, which we take of $1/z$ once
# $|z| > 1$, so that nothing is subtracted from a half. It falls so slowly that its logarithm is still a modest number
# after $z$ has overflowed. Beyond a `vast` $|z|$ we take the tail for $t / \pi$, with $t = 1 / |z|$, and its logarithm
# from $x - \mu$ and $\sigma$. Here is what that drops, from the logarithm and from its slope.

# %%
vast = machine("vast", Rational(10**20), Rational(10**150))


def near_zero(f, instead, below):
    return cut_off(f, t, Where(t < below, instead, f))


far_tail = near_zero(log(atan(t) / pi), log(t / pi), 1 / vast)
far_slope = near_zero(-t / ((1 + t**2) * atan(t)), -1, 1 / vast)
show(far_tail, far_slope)


# %% tags=["hide-input"]
def laplace(m):
    left = let("left", m.z < 0)
    root = let("root", exp(Where(left, m.z, -m.z) / 2))
    tail = let("tail", root**2 / 2)
    exact = Where(m.Z < 0, exp(m.Z) / 2, 1 - exp(-m.Z) / 2)
    a, b = (
        let("a", Where(left, 1, root)),
        let("b", Where(left, 1, root / (2 - root**2))),
    )
    log_F = Where(left, m.z - log(2), log1p(-tail))
    return Tail(
        exact,
        Where(left, tail, 1 - tail),
        m.chain(root, root / 2),
        log_F,
        m.chain(a, b),
    )


def cauchy(m):
    left, far, lost = (
        let("left", m.z < 0),
        let("far", m.z**2 > 1),
        let("lost", less(vast, abs(m.z))),
    )
    small = let("small", Where(far, 1 / m.z, m.z))
    angle = let("angle", recall("special.arctangent")(small) / pi)
    F = let("F", Where(far, Where(left, 0, 1) - angle, HALF + angle))
    log_far = log(scale) - log(abs(x / 2 - loc / 2)) - log(2 * pi)
    log_left = Where(lost, log_far, log(F))
    log_left = far_tail.let("log_left", log_left, at=-small, where=far & left)
    log_F = Where(far, Where(left, log_left, log1p(-angle)), log(F))
    bulk, side = let("bulk", 1 / (pi * (1 + small**2))), m.slopes[0][0]
    outer = let("outer", side * bulk / (x - loc))  # times the scale, z f(z)
    gradients = either(far, m.chain(outer, scale, True), m.chain(1, bulk))
    deep = Where(lost, -1, -bulk * hold(small / angle))  # z f(z) / F(z)
    deep = far_slope.let("deep", deep, at=-small, where=far & left)
    log_gradients = either(
        far & left, m.chain(1, deep, True), [g / F for g in gradients]
    )
    return Tail(HALF + atan(m.Z) / pi, F, gradients, log_F, log_gradients)


tails["laplace"] = shifted, *both_sides(laplace, shifted)
tails["cauchy"] = shifted, *both_sides(cauchy, shifted)

# %% [markdown]
# ## Near the end of a half-line
#
# A distribution on a half-line has a small tail at its start, too. There the cdf is the density at 0, times $z$.

# %%
show(limit((1 - exp(-t)) / t, t, 0, 1), limit(erf(t / sqrt(2)) / t, t, 0, sqrt(2 / pi)))

# %% [markdown]
# For the cdf itself, `expm1` or the area from the centre keeps those digits. Its logarithm asks for more. A $z$ such as
# $\lambda x$ may underflow, so for a tiny one we take $\log z$ from its factors. And the slope of $\log F$ is like $1/z$,
# which may overflow, so its chain rule goes through $\log z$, whose derivatives are tame.

# %%
faint = machine("faint", Rational(1, 10**20), Rational(1, 10**150))


def start(F):
    """The cut-offs for log F and for t / F, where F is its tangent at 0."""
    density = F.diff(t).subs(t, 0)
    log_F = near_zero(log(F), log(t) + log(density), faint)
    return density, log_F, near_zero(t / F, 1 / density, faint)


exponential_start, normal_start = start(1 - exp(-t)), start(erf(t / sqrt(2)))
show(*exponential_start[1:])


# %% tags=["hide-input"]
def log_of_start(z, log_z, F, S, start):
    """log F, and z / F."""
    lost, (density, logarithm, ratio) = let("lost", z < faint), start
    low = logarithm.let("log_low", Where(lost, log_z + log(density), log(F)), at=z)
    reach = ratio.let("reach", Where(lost, 1 / density, capped(z) / F), at=z)
    return Where(F < HALF, low, log1p(-S)), reach


def exponential(m):
    root, S, F = let("root", exp(-m.z / 2)), let("S", exp(-m.z)), let("F", -expm1(-m.z))
    log_F, reach = log_of_start(m.z, m.log_z, F, S, exponential_start)
    return (
        Tail(
            1 - exp(-m.Z),
            F,
            m.chain(root, root),
            log_F,
            m.chain(root * reach, root, True),
        ),
        Tail(exp(-m.Z), S, m.chain(-root, root), -m.z, m.chain(-1, 1)),
    )


def half_normal(m):
    root, M, height, tail, middle, near = bell(m.z)
    F, S = (
        let("F", Where(near, 2 * middle, 1 - 2 * tail)),
        let("S", Where(near, 1 - 2 * middle, 2 * tail)),
    )
    log_F, reach = log_of_start(m.z, m.log_z, F, S, normal_start)
    log_S = Where(near, log1p(-F), log(M * sqrt(2 / pi)) - m.z * hold(m.z / 2))
    return (
        Tail(
            erf(m.Z / sqrt(2)),
            F,
            m.chain(root, 2 * height),
            log_F,
            m.chain(root * reach, 2 * height, True),
        ),
        Tail(2 * Phi(-m.Z), S, m.chain(-root, 2 * height), log_S, m.chain(-1, 1 / M)),
    )


tails["exponential"] = by_rate, *exponential(by_rate)
tails["pareto"] = by_log_ratio, *exponential(by_log_ratio)
tails["half_normal"] = by_scale, *half_normal(by_scale)

# %% [markdown]
# The same code serves Gumbel's right tail, $1 - e^{-w}$ at $w = e^{-z}$, and through it the start of a Weibull. The
# uniform needs no map: each tail is a distance over the width.


# %% tags=["hide-input"]
def gumbel(m):
    w, half = let("w", exp(-m.z)), let("half", exp(-m.z / 2))
    F, S, decay = let("F", exp(-w)), let("S", -expm1(-w)), let("decay", exp(-w / 2))
    root = let("root", exp(-capped(m.z) / 2 - w / 2))
    log_S, reach = log_of_start(w, -m.z, S, F, exponential_start)
    return (
        Tail(exp(-exp(-m.Z)), F, m.chain(root, root), -w, m.chain(half, half)),
        Tail(
            1 - exp(-exp(-m.Z)),
            S,
            m.chain(-root, root),
            log_S,
            m.chain(-decay * reach, decay),
        ),
    )


tails["gumbel"] = shifted, *gumbel(shifted)
tails["weibull"] = by_power, *reversed(gumbel(by_power))

low = elements("low")
high = elements("high", domain=(low, oo))
between = elements("x", domain=(low, high))
half = recall("densities.halving").let("half", low, high)
width = let("width", half * high - half * low)
gone, left = (
    let("gone", half * between - half * low),
    let("left", half * high - half * between),
)
F, S, per_width = (
    let("F", gone / width),
    let("S", left / width),
    let("per_width", half / width),
)
over = let("over", less(high, between))


def straight(exact, own, share, rest, slopes, log_slopes, top):
    log_share = Where(share < HALF, log_ratio(own, width), log1p(-rest))
    gradients, log_gradients = (
        either(over, [0] * 3, each) for each in (slopes, log_slopes)
    )
    return Tail(
        exact,
        Where(over, top, share),
        gradients,
        Where(over, log(top) if top else -oo, log_share),
        log_gradients,
    )


slopes = [per_width, -S * per_width, -F * per_width]
full = let("full", equal(left, 0))
tails["uniform"] = (
    Map([between, low, high], None, None, None, below=less(between, low)),
    straight(
        (between - low) / (high - low),
        gone,
        F,
        S,
        slopes,
        [half / gone, -S * half / gone, -per_width],
        1,
    ),
    straight(
        (high - between) / (high - low),
        left,
        S,
        F,
        [-g for g in slopes],
        either(full, [0] * 3, [-half / left, per_width, F * half / left]),
        0,
    ),
)

# %% [markdown]
# ## Back to the densities
#
# Now the proof that ties all this to the ten textbook densities: each cdf has the density as its derivative, and the two
# tails add up to 1. The page shows three of the ten. Left of the support the tails are 0 and 1, and as for `log_prob`,
# **where a logarithm is $-\infty$, its gradients are 0.**

# %% tags=["hide-input"]
formulas, proofs = {}, {}


def add(name, method, inputs, definition, value, gradients):
    about = f"The {method} of the {name.replace('_', '-')} distribution."
    gradients = dict(zip(inputs, gradients, strict=True))
    formulas[name, method] = Formula.in_one_step(
        f"{name}_{method}", about, inputs, define("f", definition), value, gradients
    )


for name, (m, lower, upper) in tails.items():
    value = m.inputs[0]
    F = lower.exact.xreplace(
        {n: n.body for n in lower.exact.free_symbols if n.role == "defined"}
    )
    slope = Derivation(F.diff(value), rf"\text{{{name.capitalize()}}}:\quad F'")
    proofs[name] = slope.step(recall(f"densities.{name}").means(*m.inputs))
    identity(lower.exact + upper.exact, 1)

    def emit_one(
        method, definition, code, gradients, outside, still=False, name=name, m=m
    ):
        still = m.below | still if m.below is not False else still
        add(
            name,
            method,
            m.inputs,
            definition,
            Where(m.below, outside, code),
            either(still, [0] * len(gradients), gradients),
        )

    start = equal(value, -oo) if m.below is False else equal(value, m.below.rhs)
    emit_one("cdf", lower.exact, lower.value, lower.gradients, 0)
    emit_one("sf", upper.exact, upper.value, upper.gradients, 1)
    emit_one(
        "log_cdf", log(lower.exact), lower.log_value, lower.log_gradients, -oo, start
    )
    emit_one(
        "log_sf",
        log(upper.exact),
        upper.log_value,
        upper.log_gradients,
        0,
        equal(value, oo),
    )

show(*(proofs[name] for name in ("normal", "weibull", "pareto")))

# %% [markdown]
# ## Quantiles
#
# A quantile $Q$ undoes a cdf, and the same rule holds backwards: start from whichever tail is small. So $Q$ is handed both
# $p$ and $1 - p$, and uses the smaller. The caller gave one of them exactly. If that is not the smaller, it is at least a
# half, and the subtraction was exact. One derivation therefore serves both `icdf` and `isf`.
#
# The slope of $Q$ is 1 over the density. We keep it as a fraction with the small probability below, so that the scale can
# come in between, as it did above.


# %% tags=["hide-input"]
def standard_quantiles(p, q):
    """For each shape, Q and the two parts of its slope in p."""
    least, probit = let("least", Where(p < q, p, q)), recall("special.probit")
    z, M = probit.let("z M", p - q, 2 * least)
    half_z, half_M = probit.let("z M", p, q)
    sine, cosine = recall("special.turn").let("sine cosine", p, q)
    minus_log_p = let("minus_log_p", -Where(p < q, log(p), log1p(-q)))
    size = let("size", log(2 * least))
    return {
        "normal": (z, M, least),
        "half_normal": (half_z, half_M, q),
        "cauchy": (-cosine / sine, pi * hold(sine + cosine**2 / sine), sine),
        "laplace": (Where(p < q, size, -size), 1, least),
        "gumbel": (-log(minus_log_p), 1, let("bottom", p * minus_log_p)),
        "exponential": (-Where(q < p, log(q), log1p(-p)), 1, q),
    }


exact_quantiles = {name: row[-1] for name, row in standards.items()}
exact_quantiles["laplace"] = Where(p < 1 - p, log(2 * p), -log(2 - 2 * p))
show(
    *(
        Derivation(Q, rf"\text{{{name.replace('_', '-').capitalize()}}}:\quad Q")
        for name, Q in exact_quantiles.items()
    )
)

# %% [markdown]
# Then the map is undone. At 0 and 1 the result is the end of the support, and where the standard quantile is infinite the
# gradients are 0. Each result, bar the uniform's straight line, is checked to be the inverse of the cdf above.


# %% tags=["hide-input"]
def moved(Q, top, bottom):
    plain = let("plain", loc + scale * Q)
    value = Where(less(abs(plain), oo), plain, 2 * hold(loc / 2 + hold(scale / 2) * Q))
    return value, [hold(scale * top) / bottom, 1, Q]


def of_log(Q, top, bottom):
    root = let("root", exp((loc + scale * Q) / 2))
    return root**2, [
        hold(root * scale * top) * hold(root / bottom),
        root**2,
        root * hold(root * Q),
    ]


def of_power(sign, order):
    def undo(Q, top, bottom):
        y = let("y", sign * Q / order)
        root = let("root", exp(y / 2))
        part, half = let("part", scale * root), let("half", sqrt(bottom))
        in_p = hold(sign * hold(part / half) * hold(top / order)) * hold(root / half)
        return part * root, [
            in_p,
            root**2,
            -sign * hold(hold(hold(part / order) * Q) / order) * root,
        ]

    return undo


inverses = {  # the shape, the map as it is meant, and as it is computed
    **{
        name: (name, lambda Q: loc + scale * Q, moved)
        for name in ("normal", "laplace", "cauchy", "gumbel")
    },
    "exponential": (
        "exponential",
        lambda Q: Q / rate,
        lambda Q, top, bottom: (
            Q / rate,
            [hold(top / rate) / bottom, -hold(Q / rate) / rate],
        ),
    ),
    "half_normal": (
        "half_normal",
        lambda Q: scale * Q,
        lambda Q, top, bottom: (scale * Q, [hold(scale * top) / bottom, Q]),
    ),
    "log_normal": ("normal", lambda Q: exp(loc + scale * Q), of_log),
    "weibull": ("gumbel", lambda Q: scale * exp(-Q / k), of_power(-1, k)),
    "pareto": ("exponential", lambda Q: scale * exp(Q / alpha), of_power(1, alpha)),
}
given_p = let("given", Where(less(p, 0), nan, Where(less(1, p), nan, abs(p))), means=p)
rest = let("rest", 1 - given_p)
sides = {
    True: (p, standard_quantiles(given_p, rest)),
    False: (1 - p, standard_quantiles(rest, given_p)),
}


def undoes(name, quantile, tail, x):
    if name == "cauchy":
        # SymPy knows the tangent of an arctangent, but not the reverse.
        return identity(expand(quantile.xreplace({p: tail})), x)
    halves = [elements("p", domain=ends) for ends in ((0, HALF), (HALF, 1))]
    for share in halves if name == "laplace" else [p]:
        identity(tail.xreplace({x: quantile}).xreplace({p: share}), share)


for method in ("icdf", "isf"):
    for name, (shape, meant, undo) in inverses.items():
        forward = (method == "icdf") != (name == "weibull")
        share, quantiles = sides[forward]
        Q, top, bottom = quantiles[shape]
        exact = exact_quantiles[shape].xreplace({p: share})
        Q = let("Q", Q, means=exact)
        value, gradients = undo(Q, top if forward else -top, bottom)
        m, lower, upper = tails[name]
        tail = (lower if method == "icdf" else upper).exact.xreplace({m.Z: m.Z.body})
        undoes(name, meant(exact), tail, m.inputs[0])
        add(
            name,
            method,
            [p, *m.inputs[1:]],
            meant(exact),
            value,
            either(equal(abs(Q), oo), [0] * len(gradients), gradients),
        )

    up, down = (given_p, rest) if method == "icdf" else (rest, given_p)
    value = Where(
        up < down, low + hold(up * width) / half, high - hold(down * width) / half
    )
    slope = width / half if method == "icdf" else -width / half
    add(
        "uniform",
        method,
        [p, low, high],
        low + (high - low) * (p if method == "icdf" else 1 - p),
        value,
        [slope, down, up],
    )

# %% [markdown]
# ## The code

# %%
emit("tails", *formulas.values(), chapter="Tails and quantiles").listing(
    "normal_log_cdf"
)

# %%
far_out(D)

# %% [markdown]
# The tests hold all sixty formulas to their budgets. Here we try one from each family.

# %%
methods = ["cdf", "log_cdf", "isf", "sf", "log_sf", "icdf"]
for turn, name in enumerate(tails):
    formula = formulas[name, methods[turn % 6]]
    method = accuracy.method_of(
        getattr(D, name.title().replace("_", "")), methods[turn % 6]
    )
    accuracy.check(method, formula, accuracy.spread_out(formula))

# %% tags=["hide-input"] mystnb={"image": {"alt": "Error of the normal cdf and its gradient from minus 13 to 3. PyTorch's cdf loses all its digits left of minus 5; torchlemma's stays near one eps."}}
grid = torch.linspace(-13, 3, 130)
inputs = (grid, torch.zeros(130), torch.ones(130))
tables = {
    name: accuracy.errors(
        accuracy.method_of(module.Normal, "cdf"), formulas["normal", "cdf"], *inputs
    )
    for name, module in {"PyTorch": torch.distributions, "torchlemma": D}.items()
}
titles = ("Normal.cdf, float32", "gradient in the value")
accuracy.plot_errors(grid, tables, budget=16, titles=titles, xlabel="z")

# %% [markdown]
# ## Lamps that have not failed yet
#
# A factory burns 2,000 lamps for 1,000 hours. Those that fail give their lifetimes. The others are *censored*: all we know is
# that they lasted longer, and the likelihood of that is the survival function. We fit a Weibull by maximum likelihood, from a
# poor first guess of 100 hours.

# %%
draws = torch.rand(2000, generator=torch.Generator().manual_seed(0))
lives = D.Weibull(900.0, 2.0).icdf(draws)
failures, survivors = lives[lives < 1000], torch.full_like(lives[lives >= 1000], 1000)


def fit(log_survival):
    logs = torch.tensor([100.0, 1.5]).log().requires_grad_()
    optimiser = torch.optim.LBFGS([logs], max_iter=100, line_search_fn="strong_wolfe")

    def loss():
        model = D.Weibull(*logs.exp(), validate_args=False)
        total = model.log_prob(failures).sum() + log_survival(model, survivors).sum()
        logs.grad = torch.autograd.grad(-total / len(lives), logs)[0]
        return -total.detach() / len(lives)

    start = -loss()
    if not start.isfinite():
        return f"the log-likelihood is {start}, with gradient {logs.grad.tolist()}"
    optimiser.step(loss)
    hours, shape = logs.exp().tolist()
    return f"from {start:.1f} to {-loss():.2f}: {round(hours, -1):.0f} hours, shape {shape:.1f}"


print("log(1 - cdf):", fit(lambda model, t: (1 - model.cdf(t)).log()))
print("log_sf:      ", fit(lambda model, t: model.log_sf(t)))

# %% [markdown]
# Under the first guess a survivor is so unlikely that its cdf rounds to 1. The likelihood is then $-\infty$, and there is no
# way downhill. `log_sf` says how unlikely, and the fit walks to the truth: 900 hours, and shape 2.
#
# ## Where it stops
#
# The probability of an *interval* far out in a tail is a difference of two values of `sf`, and cancels if the interval is
# short. A subnormal scale, or a subnormal probability in Cauchy's quantile, can overflow a reciprocal on the way.
#
# ## Exercises
#
# **1.** The slope of $-\log S$ is the *hazard*: the rate of failing, for a lamp that has lasted so far. Find Weibull's.

# %% tags=["hide-cell"]
survival = exp(-((v / scale) ** k))
identity(tails["weibull"][2].exact, survival)
Derivation(-log(survival).diff(v), r"\text{hazard}").step(k / v * (v / scale) ** k)

# %% [markdown]
# **2.** How many sigmas is a one-in-a-googol event? It takes float64 to ask.

# %% tags=["hide-cell"]
print(f"{D.Normal(torch.zeros((), dtype=torch.float64), 1).isf(1e-100):.3f}")
