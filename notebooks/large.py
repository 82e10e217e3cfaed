# %% [markdown]
# # Large parameters
#
# A posterior after ten million observations is a Gamma or a Beta with parameters in the millions. It is very
# nearly a normal, and its log-density at the peak is an ordinary number, about 9 in size.

# %% tags=["nbval-ignore-output"]
import torch


def at_the_peak(D, dtype=torch.float32):
    n, one = torch.tensor(1e7, dtype=dtype), torch.ones((), dtype=dtype)
    found = {
        "Poisson": D.Poisson(n).log_prob(n),
        "Gamma": D.Gamma(n, one).log_prob(n),
        "Beta": D.Beta(n, n).log_prob(one / 2),
        "StudentT": D.StudentT(n).log_prob(0 * one),
    }
    return ", ".join(f"{name} {value:.4f}" for name, value in found.items())


print(f"PyTorch {torch.__version__}:", at_the_peak(torch.distributions))
print("in float64:", at_the_peak(torch.distributions, torch.float64))

# %% [markdown]
# The float32 answers are what is left when log-gammas of a hundred million cancel. No better `lgamma` could help,
# since floats of that size are whole multiples of 8 or more. The cancelling has to be done on paper.

# %% tags=["hide-cell"] mystnb={"code_prompt_show": "Show the imports"}
from functools import cache

from mpmath import mp
from sympy import EulerGamma, Rational, digamma, log, loggamma, oo, pi, polygamma, sqrt
from sympy.codegen.cfunctions import log1p

import torchlemma.distributions as D
from torchlemma import accuracy
from torchlemma.derive import (
    Formula,
    Lemma,
    Where,
    approximately,
    define,
    elements,
    emit,
    equal,
    fitted,
    fma,
    function,
    given,
    hold,
    identity,
    less,
    let,
    limit,
    machine,
    nearest,
    notation,
    recall,
    show,
    without_indices,
)

without_indices()
notation(k="k", m="m", r="r", x="x", a="a", b="b", n="n", e="e", df=r"\nu")
notation(rate=r"\lambda", loc=r"\mu", scale=r"\sigma", concentration="a")
HALF = Rational(1, 2)
log_ratio, deviance = recall("special.log_ratio"), recall("special.deviance")
stirling = recall("special.stirling")

# %% [markdown]
# ## Stirling's remainder, and the deviance
#
# {doc}`The Poisson loss <likelihood>` has shown the way. Write $\log k!$ as Stirling's formula plus its remainder
# $\delta(k)$, which this time we keep. In the log-probability of a count $k$ with mean $m$, the large terms then
# gather into $m - k + k \log(k / m)$. Statisticians call that the *deviance*. We know it already: it is $k$ times
# {doc}`KL's function <kl>` $h$, at the log-ratio of count and mean.

# %%
k, m, r = elements("k", positive=True), elements("m", positive=True), elements("r")
h = function("h", r, recall("kl.h").means(r))
delta = function("delta", k, recall("special.remainder").means(k))
regrouped = -k * h(log(k / m)) - log(2 * pi * k) / 2 - delta(k)
poisson_law = define("f", k * log(m) - m - loggamma(k + 1))
show(h, delta, poisson_law, identity(poisson_law, regrouped))

# %% [markdown]
# All three terms have one sign, so nothing is left to cancel. {doc}`special` computes $\delta$, and $k\,h$ from the
# difference $e = m - k$. A mean may be a product that underflows, so the caller also hands in its logarithm.

# %% tags=["hide-input"]
e, log_m = given("e", m - k), given("log_m", log(m))
floor = machine("floor", Rational(1, 10**25), Rational(1, 10**280))
faint = let("faint", m < floor)
r = Where(faint, log(k) - log_m, log_ratio(k, Where(faint, 1, m)))
r = let("r", r, means=log(k / m))
apart = let("D", deviance(k, r, e), means=k * h(r))
about = "The deviance of a count k from a mean m, and their log-ratio."
surprise = Lemma("large.surprise", about, [k, m, e, log_m], apart, r)

# %% [markdown]
# Near the peak the log-ratio is small, and that of two rounded numbers is right to an eps, but not to an eps of
# itself. A gradient may need it to be. There we read it back from the deviance, which is smaller still.

# %%
apart, r = surprise.let("D r", k, m, e, log_m)
r = let("r", Where(abs(e) < k / 3, (apart - e) / k, r), means=log(k / m))
about = "The deviance of k from m, and their log-ratio to all its digits."
mismatch = Lemma("large.mismatch", about, [k, m, e, log_m], apart, r)

# %% [markdown]
# ## The distance from a tangent
#
# A KL divergence between two Gammas, Betas or Dirichlets is made of the height of $\log\Gamma(c)$ above its tangent
# at $a$. For a convex function that height is never negative, and is called its *Bregman divergence*. The leading part of
# $\log\Gamma$ is $x \log x - x$, whose Bregman divergence is the deviance again. Each family
# cancels that part in its own way, so here we take what is left, $G$.

# %%
x, a, c = (elements(name, positive=True) for name in "xac")
G = function("G", x, loggamma(x) - x * log(x) + x)


def slope_of(f, at, order=1):
    return f.definition(x).diff(x, order).xreplace({x: at})


def above_tangent(f, a, c):
    return f(c) - f(a) - (c - a) * slope_of(f, a)


u = elements("u", domain=(-1, oo))
phi = function("varphi", u, u - log(1 + u))
parts = (x + 1) * log(1 + 1 / x) - log(x + 1) / 2 + delta(x + 1)
show(G, identity(G(x), parts + log(2 * pi) / 2 - 1), phi)

# %% [markdown]
# That is one step of the recurrence $\Gamma(x + 1) = x\,\Gamma(x)$, which keeps $\delta$ away from its pole. Each of the
# three parts is convex. The first two have Bregman divergences in closed form, by way of $\varphi$, the
# deviance of 1 from $1 + u$. Its caller hands in both $u$ and $1 + u$, since neither gives the other to all its digits.

# %%
ratio = given("ratio", 1 + u)
value = let("phi", deviance(1, -log(ratio), u), means=phi(u))
shortfall = Lemma("large.shortfall", "u - log(1 + u).", [u, ratio], value)

# %% [markdown]
# ## Differences of a polynomial
#
# That leaves $\delta$. Its height above a tangent is $(c - a)^2$ times a second *divided difference* $\delta[a, a, c]$,
# which is a weighted mean of $\delta'' / 2$. For a polynomial this needs no subtraction. The partial results of Horner's rule at
# $z_0$ are the coefficients of $(P(z) - P(z_0)) / (z - z_0)$, so each further sweep of the rule takes one more divided difference.
#
# We fit $\delta''(x + 1)$ as $v^3 W$, a polynomial in $v = 1 / (x + \tfrac32)$, or rather in $z = 1 - 3v$. If $P'' = W$, then
# $\delta[x_0, x_1, x_2] = v_0 v_1 v_2\, P[z_0, z_1, z_2]$.

# %%
z = elements("z", domain=(-1, 1))
W = fitted("W", slope_of(delta, 3 / (1 - z) - HALF, 2) * (3 / (1 - z)) ** 3, z)
highest_first = [*enumerate(reversed(W.polynomial.coefficients[1]))][::-1]
P = tuple(Rational(w) / ((j + 1) * (j + 2)) for j, w in highest_first)


@cache
def folded(x):
    return let("v", 1 / (x + Rational(3, 2)))


@cache
def swept(*nodes):
    """The partial results of the last of these sweeps of Horner's rule."""
    first, *others = swept(*nodes[:-1]) if nodes[1:] else P
    z, row = let("z", 1 - 3 * folded(nodes[-1])), [first]
    for coefficient in others:
        row.append(let("", fma(row[-1], z, coefficient)))
    return row


def chord_of(a, c):
    """The divided difference of delta at a + 1, a + 1 and c + 1."""
    mean = above_tangent(delta, a + 1, c + 1) / (c - a) ** 2
    return Where(equal(a, c), slope_of(delta, a + 1, 2) / 2, mean)


sizes = [mp.mpf(10) ** j for j in (-6, -1, 0, 1, 7)]
points = [{a: i, c: j} for i in sizes for j in sizes]
value = hold(folded(a) * folded(c)) * swept(a, a, c)[-1]
value = approximately("chord", value, chord_of(a, c) / folded(a), points, within=2)
about = "a + 3/2 times the divided difference of Stirling's remainder at a + 1, a + 1 and c + 1."
chord = Lemma("large.chord", about, [a, c], value)
show(W, value.step)

# %% [markdown]
# One factor $v$ is left for the caller, so that nothing underflows at a huge shape. Now the three parts add up, with no minus
# sign among them. The difference $t = c - a$ comes from the caller, who may know it better than $c$.

# %%
t = given("t", c - a)
u, w = let("u", t / (a + 1)), let("w", hold(t / (c + 1)) / a)
phi_u = let("phi_u", shortfall(u, (c + 1) / (a + 1)))
phi_w = let("phi_w", shortfall(w, hold(c / (c + 1)) / hold(a / (a + 1))))
up, down = (let("", hold(t * folded(i)) * chord(i, j)) for i, j in ((a, c), (c, a)))
B = let("B", (c + 1) * phi_w + phi_u / 2 + t * up, means=above_tangent(G, a, c))
rise = w / c + phi_w + u / (c + 1) / 2 + hold(up + down)
rise = let("rise", rise, means=slope_of(G, c) - slope_of(G, a))
about = "For G(x) = log Gamma(x) - x log x + x: its height at c above its tangent at a, and the rise of its slope."
bregman = Lemma("large.bregman", about, [a, c, t], B, rise)
show(u, w, B.step, rise.step)

# %% [markdown]
# The same polynomial gives the trigamma function $\psi_1$, less as many of its leading terms as a formula cancels.

# %%
v = folded(x)
value = 1 / (x + 1) ** 2 / 2 + hold(x * v) ** 2 * hold(v * W.at(1 - 3 * v))
curvature = let("curvature", value, means=x**2 * slope_of(delta, x, 2))
excess = let("excess", (HALF + curvature) / x, means=x * polygamma(1, x) - 1)
about = (
    "x trigamma(x) - 1, and x**2 times the second derivative of Stirling's remainder."
)
trigamma = Lemma("large.trigamma", about, [x], excess, curvature)
show(excess.step, curvature.step)

# %% [markdown]
# A Beta will ask how much $\delta[a, a, c]$ falls when $a$ grows by $b$ and $c$ by $d$, however small those are. We move the three
# points one at a time. Each move is a third divided difference, which takes one more sweep, and all have the same sign.

# %%
b, d = elements("b", positive=True), elements("d", positive=True)
n, m = let("n", a + b), let("m", c + d)


def third(*nodes):
    """Minus the third divided difference of delta, over the product of its four v."""
    return swept(*nodes[:3])[-1] - 3 * folded(nodes[3]) * swept(*nodes)[-2]


v_a, v_c, v_n, v_m = map(folded, (a, c, n, m))
moves = v_a * third(m, a, a, n) + v_n * third(m, a, n, n)
value = hold(d * v_m) * hold(v_a * v_c) * third(m, a, a, c)
value += hold(b * v_n) * v_m * hold(moves)
wanted = (chord_of(a, c) - chord_of(a + b, c + d)) / v_a
points = [{a: i, c: j, b: j / 3, d: i * j} for i in sizes[::2] for j in sizes[1::2]]
value = approximately("fall", value, wanted, points, within=200)
about = (
    "How much that divided difference falls as a grows by b and c by d, times a + 3/2."
)
chord_fall = Lemma("large.chord_fall", about, [a, c, b, d], value)
value.step

# %% [markdown]
# ## Poisson
#
# A count of 0 has the probability $e^{-\lambda}$, and a negative one has none. As in {doc}`tails`, an impossible
# value gets $-\infty$, and the gradient 0. People also feed this formula counts that are not whole, and differentiate
# in them, so we follow its continuous extension. Below a count of 1 nothing is large, and the textbook form is the better one.
#
# The slope in the count is $\log \lambda - \psi(k + 1)$. The digamma function $\psi$ is a logarithm less a small
# `lag`, so that is one log-ratio, plus the lag.

# %% tags=["hide-input"]
z = elements("z", positive=True)
lag = let(
    "lag", 1 / (2 * z) + stirling.let("delta epsilon", z)[1], means=log(z) - digamma(z)
)
digamma_lag = Lemma(
    "large.digamma_lag", "How far digamma lies below the logarithm.", [z], lag
)

count, rate = elements("count", tex="k", positive=True), elements("rate", positive=True)
none, few = let("none", equal(count, 0)), let("few", count < 1)
barred = equal(rate, 0) & less(0, count)
extreme = equal(rate, 0) | equal(rate, oo)
impossible = let("impossible", less(count, 0) | equal(count, oo) | barred)
remainder, _ = stirling.let("delta epsilon", count)
apart = let("D", deviance(count, log_ratio(count, rate), rate - count))
many = -apart - hold((log(count) + log(2 * pi)) / 2 + remainder)

u = let("u", Where(few, count, HALF))
bend, _ = recall("special.gamma_bend").let("bend lean", u)
log_factorial = hold((1 - EulerGamma) * u + bend) - log1p(u)
value = Where(few, hold(count * log(rate)) - rate - hold(log_factorial), many)
in_count = let("in_count", log_ratio(rate, count + 1) + digamma_lag(count + 1))
poisson = Formula.in_one_step(
    "poisson_log_prob",
    "The logarithm of the Poisson probability of a count.",
    [count, rate],
    define("f", count * log(rate) - rate - loggamma(count + 1)),
    Where(impossible, -oo, Where(none, -rate, value)),
    {
        count: Where(impossible | equal(rate, 0), 0, in_count),
        rate: Where(impossible, 0, Where(none & extreme, -1, (count - rate) / rate)),
    },
)
show(lag.step, poisson.gradients[count])

# %% [markdown]
# A formula of your own may take only whole counts. It can `recall` the test for one, derived here.

# %% tags=["hide-input"]
x = elements("x")
whole = machine("whole", 2**22, 2**51)  # where `nearest` stops working
flaw = Where(
    less(x, 0), 1, Where(x < whole, abs(x - nearest(x)), Where(equal(x, oo), 1, 0))
)
off_lattice = Lemma(
    "large.off_lattice", "Positive if x is no count.", [x], let("flaw", flaw)
)

# %% [markdown]
# The KL between two Poissons is the expectation of $k \log(\lambda_p / \lambda_q) - \lambda_p + \lambda_q$, and
# the expectation of $k$ is $\lambda_p$. So it is the deviance itself.

# %% tags=["hide-input"]
p, q = (
    elements("rate_p", tex=r"\lambda_p", positive=True),
    elements("rate_q", tex=r"\lambda_q", positive=True),
)
log_odds = poisson.definition.body.subs(rate, p) - poisson.definition.body.subs(rate, q)
r, idle, barred = let("r", log_ratio(p, q)), let("idle", equal(p, 0)), equal(q, 0)
poisson_kl = Formula.in_one_step(
    "poisson_kl",
    "KL(p || q) between two Poisson distributions.",
    [p, q],
    define("KL", log_odds.subs(count, p)),
    Where(idle, q, deviance(p, r, q - p)),
    {p: Where(idle | barred, 0, r), q: Where(idle, 1, Where(barred, 0, (q - p) / q))},
)
show(poisson_kl.definition, identity(poisson_kl.definition, p * h(log(p / q))))

# %% [markdown]
# ## Gamma
#
# At rate 1, the Gamma log-density $T$ of shape $a$ at the point $m$ is Poisson's formula for the "count" $a - 1$.
# That serves from $a = 2$ up. Below, nothing is large, and the textbook form is the better one. We call
# $T$ the *kernel*, for the Beta is made of it too.

# %% tags=["hide-input"]
a, m = elements("a", positive=True), elements("m", positive=True)
log_m = given("log_m", log(m))
e = given("e", m - (a - 1))
T = define("T", (a - 1) * log(m) - m - loggamma(a))
low = let("low", a < 2)

k = let("k", Where(low, 1, a - 1))
apart, r = surprise.let("D r", k, m, Where(low, m - 1, e), log_m)
remainder, fall = stirling.let("delta epsilon", k)
large = -apart - hold((log(k) + log(2 * pi)) / 2 + remainder)

u = let("u", a - 1)
bend, lean = recall("special.gamma_bend").let("bend lean", u)
log_gamma = let(
    "log_gamma", hold((1 - EulerGamma) * u + bend) - log(a), means=loggamma(a)
)
psi = let("psi", hold(lean + u / a) - EulerGamma, means=digamma(a))
small = Where(equal(u, 0) & equal(log_m, -oo), 0, u * log_m) - m - log_gamma

value = let("T", Where(low, small, large), means=T)
slope = let(
    "slope", Where(low, log_m - psi, fall - 1 / (2 * k) - r), means=log(m) - digamma(a)
)
about = "The log-density of the Gamma distribution of shape a and rate 1 at m, and its slope in a."
kernel = Lemma("large.gamma_kernel", about, [a, m, e, log_m], value, slope)
show(T, slope.step)

# %% [markdown]
# Another rate only stretches it. At $x = 0$ the density is infinite, $\lambda$ or 0, as $a$ is under 1, 1 or over.
# **Where a log-density is infinite, its gradients are 0**, and so is a slope in $a$ across that jump.

# %% tags=["hide-input"]
x, shape = elements("x", positive=True), elements("concentration", positive=True)
m, log_rate = let("m", rate * x), let("log_rate", log(rate))
log_m = let("log_m", Where(m < floor, log_rate + log(x), log(m)))
value, slope = kernel.let("T slope", shape, m, m - hold(shape - 1), log_m)
outside, edge = let("outside", less(x, 0) | equal(x, oo)), let("edge", equal(x, 0))
flat = equal(shape, 1)


def inside(gradient, if_flat):
    return Where(outside, 0, Where(edge, Where(flat, if_flat, 0), gradient))


gamma = Formula.in_one_step(
    "gamma_log_prob",
    "The logarithm of the Gamma density.",
    [x, shape, rate],
    define("f", shape * log(rate) + (shape - 1) * log(x) - rate * x - loggamma(shape)),
    Where(outside, -oo, log_rate + value),
    {
        x: inside(hold(shape - 1) / x - rate, -rate),
        shape: inside(slope, 0),
        rate: inside(shape / rate - x, 1 / rate),
    },
)
show(gamma.definition)

# %% [markdown]
# ## Beta
#
# A Beta variable is one Gamma's share of the sum of two, and its density is made of the same kernel. With
# $n = a + b$, its log-density is this.

# %%
x, b = elements("x", domain=(0, 1)), elements("b", positive=True)


def kernel_at(a, m):
    return (a - 1) * log(m) - m - loggamma(a)


log_beta = loggamma(a) + loggamma(b) - loggamma(a + b)
f = define("f", (a - 1) * log(x) + (b - 1) * log(1 - x) - log_beta)
n = define("n", a + b)
heads, tails = (
    define("T_a", kernel_at(a, n * x)),
    define("T_b", kernel_at(b, n * (1 - x))),
)
show(
    heads,
    tails,
    identity(f, heads + tails + 3 * log(n) / 2 + log(2 * pi) / 2 + delta(n)),
)

# %% [markdown]
# When $b$ is huge, $n (1 - x)$ is too coarse to subtract $b$ from. But both kernels miss their peaks by the same
# amount, $b x - a (1 - x)$, and that has no large part. The slopes in $a$ and $b$ are rises of the digamma function,
# which the appendix computes without subtracting.

# %% tags=["hide-input"]
n, y = let("n", a + b), let("y", 1 - x)
log_n, log_x, log_y = (
    let("log_n", log(n)),
    let("log_x", log(x)),
    let("log_y", log1p(-x)),
)
miss = let("miss", hold(b * x) - hold(a * y))
heads, _ = kernel.let("T_a slope_a", a, n * x, 1 + miss, log_n + log_x)
tails, _ = kernel.let("T_b slope_b", b, n * y, 1 - miss, log_n + log_y)
remainder, _ = stirling.let("delta epsilon", n)
outside = let("outside", less(x, 0) | less(1, x))
rise = recall("special.digamma_rise")


def pull(shape, place):
    return Where(equal(place, 0), 0, hold(shape - 1) / place)


infinite = (equal(x, 0) & less(0, abs(a - 1))) | (equal(y, 0) & less(0, abs(b - 1)))
still = let("still", outside | infinite)
beta = Formula.in_one_step(
    "beta_log_prob",
    "The logarithm of the Beta density.",
    [x, a, b],
    f,
    Where(
        outside,
        -oo,
        hold(heads + tails) + hold(3 * log_n / 2 + log(2 * pi) / 2 + remainder),
    ),
    {
        x: Where(still, 0, pull(a, x) - pull(b, y)),
        a: Where(still | equal(x, 0), 0, log_x + rise(a, b)),
        b: Where(still | equal(y, 0), 0, log_y + rise(b, a)),
    },
)

# %% [markdown]
# ## Student's $t$
#
# Here two log-gammas half a step apart cancel, and leave a constant $C$ that tends to the normal's. Stirling's
# formula cancels them on paper, and leaves the difference of its remainders at the upper and the lower argument.

# %% tags=["hide-input"]
x, nu, loc, scale = (
    elements("x"),
    elements("df", positive=True),
    elements("loc"),
    elements("scale", positive=True),
)
constant = define("C", loggamma((nu + 1) / 2) - loggamma(nu / 2) - log(nu * pi) / 2)
f = define(
    "f",
    constant - log(scale) - (nu + 1) / 2 * log(1 + (x - loc) ** 2 / (nu * scale**2)),
)

step = let(
    "step", Where(nu < 1, log1p(nu) - log(nu), log1p(1 / nu)), means=log(1 + 1 / nu)
)
upper, upper_fall = stirling.let("delta_up epsilon_up", (nu + 1) / 2)
lower, lower_fall = stirling.let("delta_down epsilon_down", nu / 2)
C = let(
    "C",
    hold(nu * step / 2 - HALF) + hold(upper - lower) - log(2 * pi) / 2,
    means=constant,
)
show(
    constant,
    step.step,
    identity(constant, C.body),
    limit(constant, nu, oo, -log(2 * pi) / 2),
)

# %% [markdown]
# The slope in $\nu$ falls like $1 / \nu^2$, while its textbook terms fall like $1 / \nu$. They pair off into two more
# values of $h$: one for the constant, and one for $L = \log(1 + z^2 / \nu)$.

# %% tags=["hide-input"]
width = let("width", scale * sqrt(nu))
L, share, rest, half_slope = recall("cauchy.log1p_square").let(
    "L share rest pull", x, loc, width
)
in_constant = let("in_constant", deviance(1, step, -1 / (nu + 1)), means=h(step))
in_body = let("in_body", deviance(1, L, -share), means=h(L))
in_nu = (
    hold(in_constant + hold(lower_fall - upper_fall)) + hold(share / nu - in_body)
) / 2
pull = let("pull", (nu + 1) * half_slope)
slopes = {x: -pull, nu: in_nu, loc: pull, scale: (nu * share - rest) / scale}
student = Formula.in_one_step(
    "student_t_log_prob",
    "The logarithm of Student's t density.",
    [x, nu, loc, scale],
    f,
    C - log(scale) - hold((nu + 1) / 2) * L,
    {name: Where(equal(abs(x), oo), 0, slope) for name, slope in slopes.items()},
)
z2 = define("z", (x - loc) / scale) ** 2
show(
    identity(log(1 + 1 / nu) - 1 / (nu + 1), h(step)),
    identity(L - z2 / (nu + z2), h(L)),
)

# %% [markdown]
# ## The code

# %%
formulas = {D.Poisson: poisson, D.Gamma: gamma, D.Beta: beta, D.StudentT: student}
items = [
    off_lattice,
    digamma_lag,
    surprise,
    kernel,
    mismatch,
    shortfall,
    chord,
    bregman,
    trigamma,
    chord_fall,
    poisson_kl,
    *formulas.values(),
]
emit("large", *items, chapter="Large parameters").listing("poisson_log_prob")

# %%
print(at_the_peak(D))


# %% tags=["hide-input"]
def near_the_peak(family, dtype):
    """Parameters from small to huge, and values a few standard deviations from the mean."""
    size = torch.logspace(-0.7, 8, 14, dtype=torch.float64)
    miss = torch.tensor([0.3, -0.2, 2, 0.01, -0.9, 4, -0.4]).repeat(2)
    value, *parameters = {
        D.Poisson: ((size + miss * size.sqrt()).round().clamp(min=1), size),
        D.Gamma: ((size + miss * size.sqrt()) / 0.3, size, 0.3 + 0 * size),
        D.Beta: ((1.2 + miss / (2 + size).sqrt()).sigmoid(), 3.3 * size, size),
        D.StudentT: (miss, size, 0.1 + 0 * size, 0.7 + 0 * size),
    }[family]
    return [x.to(dtype) for x in (value, *parameters)]


# %%
for family, formula in formulas.items():
    method = accuracy.method_of(family, "log_prob")
    accuracy.check(
        method, formula, lambda dtype, family=family: near_the_peak(family, dtype)
    )
accuracy.check(
    accuracy.method_of(D.Poisson, "kl"), poisson_kl, accuracy.spread_out(poisson_kl)
)

# %% tags=["hide-input"] mystnb={"image": {"alt": "Error of the Gamma log-density against the shape. PyTorch's error in the density grows with the shape; torchlemma's stays near one eps."}}
shapes = torch.logspace(0.1, 7, 80) + 0.5
inputs = (shapes + 0.7 * shapes.sqrt(), shapes, torch.ones(80))
tables = {
    name: accuracy.errors(
        accuracy.method_of(module.Gamma, "log_prob"), gamma, *inputs, slack=False
    )
    for name, module in {"PyTorch": torch.distributions, "torchlemma": D}.items()
}
titles = ("Gamma.log_prob, float32, relative error",)
accuracy.plot_errors(
    shapes, tables, budget=16, titles=titles, xscale="log", xlabel="shape"
)

# %% [markdown]
# ## Where it stops
#
# A narrow distribution is sensitive to its parameters. With a shape of $10^7$, rounding $\lambda x$ moves a value
# that is one standard deviation out by thousands of eps, and so would rounding either factor. The budget allows for
# that, and no formula can mend it. The other methods of these four families are PyTorch's.
#
# ## Exercises
#
# **1.** Show that the deviance is, to leading order, the exponent of a normal with variance $k$.

# %% tags=["hide-cell"]
k, t = elements("k", positive=True), elements("t", positive=True)
limit(k * h(-log(1 + t / sqrt(k))), k, oo, t**2 / 2)

# %% [markdown]
# **2.** How far is Student's constant from the normal's, for large $\nu$?

# %% tags=["hide-cell"]
limit(nu * (constant + log(2 * pi) / 2), nu, oo, -Rational(1, 4))
