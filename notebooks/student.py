# %% [markdown]
# # Student's t and Fisher's F
#
# A robust regression learns the degrees of freedom $\nu$ of its noise. If the noise is really normal, $\nu$ drifts off to infinity, and
# Student's $t$ should become the normal on the way.

# %% tags=["nbval-ignore-output"]
import torch


def nearly_normal(D):
    t = D.StudentT(1e7)
    return f"entropy {t.entropy():.4f}, log-density at 0 {t.log_prob(torch.tensor(0.0)):.4f}"


print(f"PyTorch {torch.__version__}:", nearly_normal(torch.distributions))

# %% [markdown]
# The normal's are 1.4189 and -0.9189. Everything in this chapter is a small difference of large terms when a number of degrees of
# freedom is large, and the slopes in that number most of all.

# %% tags=["hide-cell"] mystnb={"code_prompt_show": "Show the imports"}
from sympy import Rational, digamma, exp, log, loggamma, oo, pi, sqrt
from sympy.codegen.cfunctions import log1p

import torchlemma.distributions as D
from torchlemma import accuracy
from torchlemma.derive import (
    Lemma,
    Where,
    define,
    elements,
    emit,
    equal,
    function,
    given,
    hold,
    identity,
    less,
    let,
    limit,
    machine,
    notation,
    recall,
    show,
    without_indices,
)
from torchlemma.derive.emit.family import Family

without_indices()
notation(x="x", df=r"\nu", df1=r"\nu_1", df2=r"\nu_2", loc=r"\mu", scale=r"\sigma")
HALF = Rational(1, 2)
stirling, deviance = recall("special.stirling"), recall("special.deviance")
trigamma, bregman = recall("large.trigamma"), recall("large.bregman")

# %% [markdown]
# ## Student's density
#
# Two log-gammas half a step apart cancel, and leave a constant $C$ that tends to the normal's. Stirling's formula cancels them on paper, and
# leaves the difference of its remainders $\delta$ at the upper and the lower argument.
#
# The slope of $C$ falls like $1 / \nu^2$, while its textbook terms fall like $1 / \nu$. They pair off into a value of {doc}`KL's function <kl>` $h$,
# and the slopes $-\varepsilon$ of the remainders.

# %%
x, loc = elements("x"), elements("loc")
nu, scale = elements("df", positive=True), elements("scale", positive=True)
h = function("h", x, recall("kl.h").means(x))
wanted = loggamma((nu + 1) / 2) - loggamma(nu / 2) - log(nu * pi) / 2
step = let(
    "step", Where(nu < 1, log1p(nu) - log(nu), log1p(1 / nu)), means=log(1 + 1 / nu)
)
upper, upper_fall = stirling.let("delta_up epsilon_up", (nu + 1) / 2)
lower, lower_fall = stirling.let("delta_down epsilon_down", nu / 2)
C = let(
    "C",
    hold(nu * step / 2 - HALF) + hold(upper - lower) - log(2 * pi) / 2,
    means=wanted,
)
paired = let("paired", deviance(1, step, -1 / (nu + 1)), means=h(step))
C_nu = let("C_nu", (paired + hold(lower_fall - upper_fall)) / 2, means=wanted.diff(nu))
constant = Lemma(
    "student.constant",
    "The logarithm of Student's density at 0, and its slope.",
    [nu],
    C,
    C_nu,
)
show(step.step, C, paired.step, C_nu)

# %% [markdown]
# The rest of the log-density is a multiple of $L = \log(1 + z^2 / \nu)$, where $z = (x - \mu) / \sigma$. Cauchy's density has given us that, safe from
# overflow, with the shares of $z^2 / \nu$ and of 1 in the sum. Its slope in $\nu$ pairs off in the same way, into $h(L)$.

# %%
f = define(
    "f", wanted - log(scale) - (nu + 1) / 2 * log(1 + (x - loc) ** 2 / (nu * scale**2))
)
student = Family("student.student_t", x, [nu, loc, scale], exp(f.body))
C, C_nu = constant.let("C C_nu", nu)
width = let("width", scale * sqrt(nu))
L, share, rest, pull = recall("cauchy.log1p_square").let(
    "L share rest pull", x, loc, width
)
paired = let("paired", deviance(1, L, -share), means=h(L))
pull = let("pull", (nu + 1) * pull)
slopes = [
    -pull,
    C_nu + hold(share / nu - paired) / 2,
    pull,
    (nu * share - rest) / scale,
]
lines = student.log_prob(C - log(scale) - hold((nu + 1) / 2) * L, slopes, definition=f)
show(f, lines[0], lines[2])

# %% [markdown]
# The entropy has a rise of the digamma function, which {doc}`special` computes without subtracting. In its slope the terms in $1 / \nu$ cancel exactly, once
# each trigamma is written as $1/x + 1/(2x^2) + \delta''(x)$.

# %%
H = log(scale) + (nu + 1) / 2 * (digamma((nu + 1) / 2) - digamma(nu / 2)) - wanted
rise = let("rise", recall("special.digamma_rise")(nu / 2, HALF))
upper, lower = (trigamma.let("excess curvature", each / 2)[1] for each in (nu + 1, nu))
slope = hold(upper - HALF * (2 + 1 / nu) / nu) / (nu + 1) - lower * hold(
    (1 + 1 / nu) / nu
)
lines = student.entropy(
    H, log(scale) + hold(hold((nu + 1) / 2) * rise - C), [slope, 0, 1 / scale]
)
show(student["entropy"].definition, lines[0])

# %% [markdown]
# ## Fisher's density
#
# Fisher's $F$ is the ratio of two variances, with $\nu_1 = 2a$ and $\nu_2 = 2b$ degrees of freedom. The *odds* $a x / b$ are those of a Beta variable $X$ with the
# shapes $a$ and $b$. We need $X$ and $Y = 1 - X$ and their logarithms, even where the odds are too large or too small for a float. So the caller hands in a sum of
# logarithms as well, which is rougher, and is used only out there.

# %%
odds = elements("odds", positive=True)
floor = machine("floor", Rational(1, 10**25), Rational(1, 10**280))
rough, big = given("rough", log(odds)), let("big", odds > 1)
least = let("least", Where(big, 1 / odds, odds))
log_least = let(
    "log_least", Where(least < floor, Where(big, -rough, rough), log(least))
)
most, log_most = let("most", 1 / (1 + least)), let("log_most", -log1p(least))
pairs = [(most, least * most), (log_most, log_least + log_most)]
X, log_X, Y, log_Y = (Where(big, *pair[::side]) for side in (1, -1) for pair in pairs)
X, Y = let("X", X, means=odds / (1 + odds)), let("Y", Y, means=1 / (1 + odds))
log_X, log_Y = let("log_X", log_X, means=log(X)), let("log_Y", log_Y, means=log(Y))
about = "The two shares that have these odds, and their logarithms."
shares = Lemma("student.shares", about, [odds, rough], X, Y, log_X, log_Y)
show(X.step, Y.step)

# %% [markdown]
# With $n = a + b$, the large terms gather into the deviances of $a$ from $n X$ and of $b$ from $n Y$. Both miss by the same `gap` $a Y - b X$, which has the factor
# $1 - x$. The slope in a shape is its own deviance again, and a difference of two lags of the digamma function.

# %%
v, nu_1, nu_2 = (elements(name, positive=True) for name in ("x", "df1", "df2"))
a, b = let("a", nu_1 / 2), let("b", nu_2 / 2)
log_beta = loggamma(nu_1 / 2) + loggamma(nu_2 / 2) - loggamma((nu_1 + nu_2) / 2)
f = (
    (nu_1 * log(nu_1 * v / nu_2) - (nu_1 + nu_2) * log(1 + nu_1 * v / nu_2)) / 2
    - log(v)
    - log_beta
)
fisher = Family("student.fisher_snedecor", v, [nu_1, nu_2], exp(f))

n, ratio, log_v = let("n", a + b), let("ratio", a / b), let("log_x", log(v))
X, Y, log_X, log_Y = shares.let("X Y log_X log_Y", ratio * v, log(ratio) + log_v)
gap = let(
    "gap",
    Where(v < 1, a * Y * hold(1 - v), b * X * hold(hold(1 - v) / v)),
    means=a * Y - b * X,
)


def deviance_of(k, share, log_share, e):
    r = Where(share < floor, log(k / n) - log_share, -log(share * hold(n / k)))
    return let("D", deviance(k, let("r", r, means=log(k / (n * share))), e))


def closing(k, other):
    """lag(k) - lag(n)"""
    return bregman.let("B_G closing", k, n, other)[1]


heads, tails = deviance_of(a, X, log_X, -gap), deviance_of(b, Y, log_Y, gap)
remainders = [stirling.let("delta epsilon", k)[0] for k in (a, b, n)]
width = let(
    "width",
    log(a * hold(b / n) / (2 * pi)) / 2
    - hold(hold(remainders[0] - remainders[2]) + remainders[1]),
)
value = hold(width - log_v) - hold(heads + tails)
zero, flat = let("zero", equal(v, 0)), let("flat", equal(nu_1, 2))
at_zero = Where(flat, 0, Where(less(nu_1, 2), oo, -oo))
in_x = hold(a - 1) * hold(Y / v) - hold(b + 1) * Where(v < 1, ratio * Y, X / v)
slopes = [in_x, (closing(a, b) - heads / a) / 2, (closing(b, a) - tails / b) / 2]
slopes = [Where(zero, 0, slope) for slope in slopes]
lines = fisher.log_prob(Where(zero, at_zero, value), slopes, definition=f)
show(fisher["log_prob"].definition, gap.step, width)

# %% [markdown]
# PyTorch has no entropy for $F$. Stirling's formula takes the logarithms out of this one too, and leaves the lags. Neither family has a KL in closed form.

# %%
H = log_beta + log(b / a) + (1 - a) * digamma(a) - (1 + b) * digamma(b) + n * digamma(n)
lag_a, lag_b, lag_n = (let("lag", recall("large.digamma_lag")(k)) for k in (a, b, n))
value = hold((a - 1) * lag_a + (b + 1) * lag_b - n * lag_n) - width


def in_shape(k, other, sign):
    excess, curvature = trigamma.let("excess curvature", k)
    _, of_total = trigamma.let("excess curvature", n)
    return ((sign * excess - hold(other / n) / 2 - curvature) / k + of_total / n) / 2


fisher.entropy(H, value, [in_shape(a, b, 1), in_shape(b, a, -1)])
show(fisher["entropy"].definition)

# TAILS
# %% [markdown]
# ## The code

# %%
chapter = "Student's t and Fisher's F"
emit("student", constant, shares, *student, *fisher, chapter=chapter).listing(
    "student_t_log_prob"
)

# %%
print(nearly_normal(D))
for method in ("log_prob", "entropy"):
    formula = student[method]
    accuracy.check(
        accuracy.method_of(D.StudentT, method), formula, accuracy.spread_out(formula)
    )

# %% tags=["hide-input"] mystnb={"image": {"alt": "Error of Student's log-density and of its slope in the degrees of freedom, against their number. PyTorch's errors grow until no digit is left; torchlemma's stay near one eps."}}
dfs, ones = torch.logspace(-2, 7, 50) * 1.1, torch.ones(50)
tables = {
    name: accuracy.errors(
        accuracy.method_of(module.StudentT, "log_prob"),
        student["log_prob"],
        0.7 * ones,
        dfs,
        0 * ones,
        ones,
    )[:, [0, 2]]
    for name, module in {"PyTorch": torch.distributions, "torchlemma": D}.items()
}
titles = ("StudentT.log_prob, float32", "its slope in the degrees of freedom")
accuracy.plot_errors(
    dfs, tables, budget=16, titles=titles, xscale="log", xlabel="degrees of freedom"
)

# %% [markdown]
# ## Where it stops
#
# With a small fraction of a degree of freedom, most of either distribution lies beyond the range of floats. Samples are then held at its ends, as {doc}`gamma` explains.
#
# ## Exercises
#
# **1.** How far is Student's constant from the normal's, for large $\nu$? Its slope falls like $1 / \nu^2$, so expect a multiple of $1 / \nu$.

# %% tags=["hide-cell"]
limit(nu * (wanted + log(2 * pi) / 2), nu, oo, -Rational(1, 4))

# %% [markdown]
# **2.** Swapping the two variances turns $F$ upside down. Show that $1 / x$ has the density of $F$ with the degrees of freedom exchanged.

# %% tags=["hide-cell"]
identity(f.xreplace({v: 1 / v}) - 2 * log(v), f.xreplace({nu_1: nu_2, nu_2: nu_1}))
