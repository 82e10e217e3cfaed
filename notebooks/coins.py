# %% [markdown]
# # Coins and dice
#
# An event has a probability of one in ten billion, and it happens. Its log-probability is $-23.03$.

# %% tags=["nbval-ignore-output"]
import torch


def rare(D):
    kl = torch.distributions.kl_divergence
    sure, masked = torch.tensor([20.0, 0.0]), torch.tensor(-torch.inf)
    found = {
        "a rare event": D.Bernoulli(probs=1e-10).log_prob(torch.ones(())),
        "an impossible one": D.Categorical(torch.tensor([1.0, 0.0])).log_prob(
            torch.ones(())
        ),
        "a near-certain one": D.Categorical(logits=sure).log_prob(torch.zeros(())),
        "entropy of a masked coin": D.Bernoulli(logits=masked).entropy(),
        "KL of two close coins": kl(D.Bernoulli(0.3), D.Bernoulli(0.30001)),
    }
    for name, value in found.items():
        print(f"{name:25}{value + 0:.4g}")


print(f"PyTorch {torch.__version__}")
rare(torch.distributions)

# %% [markdown]
# PyTorch turns probabilities into logits first, and by design clamps them to $[\mathrm{eps}, 1 - \mathrm{eps}]$ on the
# way. So in float32 nothing is less likely than $e^{-15.94}$, not even the impossible. We never convert. Each formula
# reads whichever of the two was given.

# %% tags=["hide-cell"] mystnb={"code_prompt_show": "Show the imports"}
from itertools import product
from types import SimpleNamespace

from sympy import exp, log, loggamma, oo, pi
from sympy.codegen.cfunctions import expm1, log1p

import torchlemma.distributions as D
from torchlemma import accuracy
from torchlemma.derive import (
    Formula,
    Lemma,
    RowSum,
    Where,
    define,
    elements,
    emit,
    equal,
    function,
    hold,
    identity,
    label,
    less,
    let,
    limit,
    notation,
    per_row,
    position,
    recall,
    show,
    without_indices,
)

without_indices()
notation(k="k", n="n", p="p", q="q", r="r", x="x", y="y", e="e")
SPACES = ("logits", "probs")
log_ratio, capped = recall("special.log_ratio"), recall("special.capped")
deviance, stirling = recall("special.deviance"), recall("special.stirling")
formulas = {}

# %% [markdown]
# ## A coin
#
# Everything below needs four numbers: the probabilities $p$ of heads and $q$ of tails, and their logarithms. From a
# logit they come as they did for {doc}`softplus <softplus>`, from the one exponential that cannot overflow. That is
# `small`, $e^{-|x|}$, and the likelier side has the probability `likely`, $1 / (1 + e^{-|x|})$.


# %% tags=["hide-input"]
def coin(space, name="x"):
    if space == "probs":
        x = elements(name, domain=(0, 1))
        P, pieces = x, (x, 1 - x, log(x), log1p(-x))
    else:
        x = elements(name)
        negative = let("negative", x < 0)
        small = let("small", exp(Where(negative, x, -x)))
        likely, log_likely = (
            let("likely", 1 / (1 + small)),
            let("log_likely", -log1p(small)),
        )
        P, pieces = (
            1 / (1 + exp(-x)),
            (
                Where(negative, small, 1) * likely,
                Where(negative, 1, small) * likely,
                Where(negative, x, 0) + log_likely,
                Where(negative, 0, -x) + log_likely,
            ),
        )
    meanings = {"p": P, "q": 1 - P, "log_p": log(P), "log_q": log(1 - P)}
    named = {
        key: let(key, piece, means=meaning)
        for (key, meaning), piece in zip(meanings.items(), pieces, strict=True)
    }
    return SimpleNamespace(space=space, x=x, P=P, **named)


c = coin("logits")
show(c.p, c.log_p)

# %% [markdown]
# A toss $k$ has the log-probability $k \log p + (1 - k) \log q$, which also serves for a soft label between 0 and 1.
# Any other value has none. A slope that is infinite, as in a probability that is 0 or nearly so, is 0 by convention.
# For the entropy, $0 \log 0$ is its limit 0, and the gradient at a sure coin is 0 too.


# %% tags=["hide-input"]
def add(name, about, inputs, definition, value, gradients):
    formulas[name] = Formula.in_one_step(
        name, about, inputs, define("f", definition), value, gradients
    )
    return formulas[name]


def unless_zero(size, term):
    return Where(equal(size, 0), 0, term)


def finite(slope):
    return Where(equal(abs(hold(slope)), oo), 0, hold(slope))


def times(count, term):
    """0 times an infinity is 0. Any other product is left alone, for its derivative in the count."""
    return Where(equal(count, 0) & equal(abs(term), oo), 0, count * term)


k = elements("k", domain=(0, 1))
stray = let("stray", less(k, 0) | less(1, k))
for c in map(coin, SPACES):

    def toss(heads, tails):
        return times(k, heads) + times(1 - k, tails)

    slopes = {
        "logits": (k * c.q - (1 - k) * c.p, c.x, -capped(c.x) * hold(c.p * c.q)),
        "probs": (
            finite(toss(hold(1 / c.p), hold(-1 / c.q))),
            c.log_p - c.log_q,
            unless_zero(c.p * c.q, c.log_q - c.log_p),
        ),
    }[c.space]
    add(
        f"bernoulli_{c.space}_log_prob",
        "The logarithm of the probability of a toss k.",
        [k, c.x],
        k * log(c.P) + (1 - k) * log(1 - c.P),
        Where(stray, -oo, toss(c.log_p, c.log_q)),
        {k: Where(stray, 0, finite(slopes[1])), c.x: Where(stray, 0, slopes[0])},
    )
    entropy = add(
        f"bernoulli_{c.space}_entropy",
        "The entropy of a coin.",
        [c.x],
        -c.P * log(c.P) - (1 - c.P) * log(1 - c.P),
        unless_zero(c.p, -c.p * c.log_p) + unless_zero(c.q, -c.q * c.log_q),
        {c.x: slopes[2]},
    )
show(entropy.definition, entropy.gradients[c.x])

# %% [markdown]
# ## Two coins
#
# As in {doc}`the chapter on KL <kl>`, KL regroups into terms of $h$ that cannot be negative: one
# {doc}`deviance <large>` for heads, and one for tails. Let the two coins have the probabilities $a$ and $b$ of heads.

# %%
r = elements("r")
h = function("h", r, recall("kl.h").means(r))
p, q = elements("a", domain=(0, 1)), elements("b", domain=(0, 1))


def divergence(p, q):
    return p * log(p / q) + (1 - p) * log((1 - p) / (1 - q))


regrouped = p * h(log(p / q)) + (1 - p) * h(log((1 - p) / (1 - q)))
identity(define("KL", divergence(p, q)), regrouped)

# %% [markdown]
# Both hang on one difference, $e = b - a$. Between two close probabilities it is exact. Between two close logits it comes
# from their own difference, through `expm1`. A side that the first coin rules out adds just $e$, and one that only
# the second rules out makes KL infinite. The gradient is 0 in a first coin that is sure, and in a second whose probability is 0 or 1.

# %% tags=["hide-input"]
for spaces in product(reversed(SPACES), repeat=2):
    a, b = coin(spaces[0], "x"), coin(spaces[1], "y")
    e = Where(a.p < a.q, b.p - a.p, a.q - b.q)
    r_p, r_q = a.log_p - b.log_p, a.log_q - b.log_q
    if spaces == ("probs", "probs"):
        e, r_p, r_q = b.p - a.p, log_ratio(a.p, b.p), log_ratio(a.q, b.q)
    if spaces == ("logits", "logits"):
        e = Where(abs(b.x - a.x) < 1, hold(a.p * b.q) * expm1(b.x - a.x), e)
    e = let("e", e, means=b.P - a.P)
    r_p = let("r_p", r_p, means=log(a.P / b.P))
    r_q = let("r_q", r_q, means=log((1 - a.P) / (1 - b.P)))

    def term(weight, log_weight, r, e):
        found = Where(equal(r, oo), oo, deviance(weight, r, e))
        return Where(equal(log_weight, -oo), e, found)

    sure = let("sure", equal(a.log_p, -oo) | equal(a.log_q, -oo))
    lead = let("lead", a.x - b.x if spaces == ("logits", "logits") else r_p - r_q)
    in_x = Where(
        sure, 0, finite(lead) * (hold(a.p * a.q) if a.space == "logits" else 1)
    )
    in_y = e
    if b.space == "probs":
        in_y = Where(equal(b.p * b.q, 0), 0, e / hold(b.p * b.q))
    add(
        f"bernoulli_{a.space}_{b.space}_kl",
        "KL between a coin x and a coin y.",
        [a.x, b.x],
        divergence(a.P, b.P),
        term(a.p, a.log_p, r_p, e) + term(a.q, a.log_q, r_q, -e),
        {a.x: in_x, b.x: in_y},
    )
show(e.step, formulas["bernoulli_logits_logits_kl"].gradients[b.x])

# %% [markdown]
# ## Many tosses
#
# The binomial coefficient has the trouble of {doc}`large`, and the same cure: Stirling's remainder $\delta$, and a
# deviance each for the heads and the tails.

# %%
k = elements("k", positive=True)
n = elements("n", positive=True, domain=(k, oo))
t, p = elements("t", positive=True), elements("p", domain=(0, 1))
delta = function("delta", t, recall("special.remainder").means(t))


def binomial(p):
    ways = loggamma(n + 1) - loggamma(k + 1) - loggamma(n - k + 1)
    return ways + k * log(p) + (n - k) * log(1 - p)


heads, tails = (
    define("D_1", k * h(log(k / (n * p)))),
    define("D_0", (n - k) * h(log((n - k) / (n * (1 - p))))),
)
width = define("W", 2 * pi * k * (n - k) / n)
f = define("f", binomial(p))
show(
    heads,
    tails,
    width,
    identity(f, -heads - tails - log(width) / 2 + delta(n) - delta(k) - delta(n - k)),
)

# %% [markdown]
# Again one difference serves both, $e = np - k$, and minus it is the gradient in the logit. It is measured from
# whichever is rarer. Near a logit of 0 it is measured from the middle, since a rounded $p$ would lose the logit's digits.
#
# Neither count need be whole. Their slopes are differences of the digamma function $\psi$, which we take as a
# log-ratio and two {doc}`lags <large>`.

# %% tags=["hide-input"]
lag = recall("large.digamma_lag")
for c in map(coin, reversed(SPACES)):
    others = let("others", n - k)
    e = Where(c.p < c.q, n * c.p - k, others - n * c.q)
    if c.space == "logits":
        rise = let("rise", expm1(c.x))
        e = Where(abs(c.x) < 1, hold(n / 2 - k) + n / 2 * hold(rise / (rise + 2)), e)
    e, log_n = let("e", e, means=n * c.P - k), let("log_n", log(n))
    surprise = recall("large.surprise")
    heads, _ = surprise.let("heads r_1", k, n * c.p, e, log_n + c.log_p)
    tails, _ = surprise.let("tails r_0", others, n * c.q, -e, log_n + c.log_q)
    whole, first, second = (
        stirling.let("delta epsilon", size)[0] for size in (n, k, others)
    )
    width = let("width", log(k * hold(others / n)) / 2 + log(2 * pi) / 2)
    value = -hold(heads + tails) - hold(width + hold(first + second - whole))

    none, every = let("none", equal(k, 0)), let("every", equal(others, 0))
    value = Where(none, Where(every, 0, n * c.log_q), Where(every, n * c.log_p, value))
    stray = less(k, 0) | less(others, 0)
    barred = (equal(c.log_p, -oo) & less(0, k)) | (
        equal(c.log_q, -oo) & less(0, others)
    )
    impossible, slope = let("impossible", stray | barred), -e
    lags_k = let("lags_k", lag(k + 1) - lag(others + 1))
    lags_n = let("lags_n", lag(others + 1) - lag(n + 1))
    in_n = c.log_q + hold(log1p(k / (others + 1)) + lags_n)
    if c.space == "probs":
        one_sided = times(k, hold(1 / c.p)) - times(others, hold(1 / c.q))
        slope = finite(Where(none | every, one_sided, -e / hold(c.p * c.q)))
        in_k = log_ratio(c.p * (others + 1), c.q * (k + 1)) + lags_k
    else:
        in_k = c.x + hold(log_ratio(others + 1, k + 1) + lags_k)
        near_even = log1p(-(e + c.p) / (others + 1)) + lags_n
        in_n = Where((abs(c.x) < 1) & (abs(e) < others / 2), near_even, in_n)
    add(
        f"binomial_{c.space}_log_prob",
        "The logarithm of the probability of k heads in n tosses.",
        [k, n, c.x],
        binomial(c.P),
        Where(impossible, -oo, value),
        {
            wrt: Where(impossible, 0, local)
            for wrt, local in [(k, finite(in_k)), (n, finite(in_n)), (c.x, slope)]
        },
    )
show(e)

# %% [markdown]
# Two binomials with the same $n$ share their coefficient, so it drops out of their log-ratio. What is left is linear in
# $k$. Its mean, which is their KL, is therefore its value at the mean $k = na$: $n$ times the KL of their coins. With no
# toss at all it is 0, even for coins whose KL is infinite.

# %%
a, b = elements("a", domain=(0, 1)), elements("b", domain=(0, 1))
tossed = label("n", positive=True)
one_toss = elements("coin_kl")


def ratio(k, n):
    return k * log(a / b) + (n - k) * log((1 - a) / (1 - b))


total = let(
    "total", tossed * Where(less(0, tossed), one_toss, 0), means=tossed * one_toss
)
about = "KL between two binomials of n tosses, from that between their coins."
binomial_kl = Lemma("coins.binomial_kl", about, [tossed, one_toss], total)
show(
    identity(binomial(a) - binomial(b), ratio(k, n)),
    identity(ratio(n * a, n), binomial_kl.means(n, divergence(a, b))),
)

# %% [markdown]
# ## Dice
#
# A categorical distribution's entropy and KL are those of {doc}`kl`, and its `log_prob` of logits is minus a
# {doc}`cross entropy <classification>`. Given weights $x$ instead, a class has the share $1 / (1 + \text{odds})$, where
# the *odds* against it are the other classes' weight over its own. Neither the logarithm of that nor its gradient
# subtracts anything. The steps are marked as assumed because they divide by the class's own weight, which is positive only
# if the index names a class. For any other index, `log_prob` does not use this formula's result.

# %%
x, drawn = elements("x", positive=True), label("index", each_row=True, integer=True)
chosen = equal(position(x), drawn)
own, rest = RowSum(Where(chosen, x, 0)), RowSum(Where(chosen, 0, x))
odds = let("odds", rest / own)
of_class = add(
    "categorical_of_class",
    "The logarithm of the share of the weight at one index.",
    [x, drawn],
    log(own / RowSum(x)),
    -log1p(odds),
    {
        x: Where(
            chosen,
            finite(hold(odds / (1 + odds)) / own),
            finite(hold(-1 / (1 + odds)) / own),
        )
    },
)
show(odds, of_class.value)

# %% [markdown]
# Those odds can overflow. And a sampler may ask about thousands of draws from one row, which we should not sum for each.
# Then the row is summed once, for its most likely class, and any other is measured from that. Both terms are negative.

# %% tags=["hide-input"]
peak = label("peak", each_row=True)
chosen = equal(position(x), peak)
top = per_row("top", positive=True)
rest = let("rest", RowSum(Where(chosen, 0, x / top)))
slope = let("slope", hold(1 / (1 + rest)) / top)
at_peak = add(
    "categorical_peak",
    "The logarithm of the share of the largest weight, `top`, which is at the index `peak`.",
    [x, top, peak],
    log(top / (top + RowSum(Where(chosen, 0, x)))),
    -log1p(rest),
    {x: Where(chosen, 0, -slope), top: rest * slope},
)

other, log_top = label("other", positive=True), elements("log_top")
for space in SPACES:
    x, top = (
        elements(name, **{"positive": True} if space == "probs" else {})
        for name in ("x", "top")
    )
    if space == "probs":
        lag, code, slopes, absent = (
            log(x / top),
            log_ratio(x, top),
            (finite(1 / x), finite(-1 / top)),
            equal(x, 0),
        )
    else:
        lag, code, slopes, absent = x - top, hold(x - top), (1, -1), equal(x, -oo)
    # At the peak itself, 1 - 1 would swamp its small gradient.
    still = equal(other, 0) | absent
    add(
        f"categorical_{space}_log_prob",
        "A class's log-probability from that of the peak; `other` is 0 if it is the peak.",
        [x, top, log_top, other],
        lag + log_top,
        code + log_top,
        {
            x: Where(still, 0, slopes[0]),
            top: Where(still, 0, slopes[1]),
            log_top: Where(absent, 0, 1),
        },
    )
show(rest, at_peak.value)

# %% [markdown]
# ## The code

# %%
emit("coins", binomial_kl, *formulas.values(), chapter="Coins and dice").listing(
    "bernoulli_probs_log_prob"
)

# %%
rare(D)


# %% tags=["hide-input"]
def chances(space, dtype, seed=0):
    logits = accuracy.magnitudes(dtype, 32, seed)[16:].clamp(-80, 15)
    return logits if space == "logits" else logits.sigmoid()


def made(family, space, x, *counts):
    return family(*counts, **{space: x}, validate_args=False)


# %%
for space in SPACES:
    accuracy.check(
        lambda x, space=space: made(D.Bernoulli, space, x).entropy(),
        formulas[f"bernoulli_{space}_entropy"],
        lambda dtype, space=space: [chances(space, dtype)],
    )
    accuracy.check(
        lambda x, y, s=space: D.kl_divergence(
            made(D.Bernoulli, s, x), made(D.Bernoulli, s, y)
        ),
        formulas[f"bernoulli_{space}_{space}_kl"],
        lambda dtype, space=space: [chances(space, dtype, seed) for seed in (0, 1)],
    )

    def tosses(dtype, space=space):
        x, n = chances(space, dtype), torch.logspace(0.5, 7, 16, dtype=dtype).round()
        mean = n * (x.sigmoid() if space == "logits" else x)
        return (mean + mean.sqrt()).round().clamp(min=1).minimum(n - 1), n, x

    accuracy.check(
        lambda k, n, x, space=space: made(D.Binomial, space, x, n).log_prob(k),
        formulas[f"binomial_{space}_log_prob"],
        tosses,
    )

# %% tags=["hide-input"] mystnb={"image": {"alt": "Error of the log-probability of heads, and of its gradient, against the probability. PyTorch's is large below its clamp at one eps; torchlemma's stays under one eps."}}
probs = torch.logspace(-15, -0.01, 120)
tables = {
    name: accuracy.errors(
        lambda k, p, module=module: module.Bernoulli(p).log_prob(k),
        formulas["bernoulli_probs_log_prob"],
        torch.ones(120),
        probs,
        slack=False,
    )
    for name, module in {"PyTorch": torch.distributions, "torchlemma": D}.items()
}
assert tables["torchlemma"].max() < 16
titles = ("Bernoulli.log_prob(1), float32", "gradient")
accuracy.plot_errors(
    probs, tables, budget=16, titles=titles, xscale="log", xlabel="probability"
)

# %% [markdown]
# ## Where it stops
#
# The `logits` attribute of a distribution made from probabilities is still PyTorch's, clamp and all, and
# `MixtureSameFamily` reads that. And a toss of 0.3 is impossible even with validation off. For soft labels there is
# `binary_cross_entropy`.
#
# ## Exercises
#
# **1.** Show that many tosses of a rare coin are Poisson: with $p = t / n$, no heads has the log-probability $-t$.

# %% tags=["hide-cell"]
many = elements("n", positive=True)
limit(many * log(1 - t / many), many, oo, -t)

# %% [markdown]
# **2.** Prove that the slope of a coin's entropy is minus its logit.

# %% tags=["hide-cell"]
identity((-p * log(p) - (1 - p) * log(1 - p)).diff(p), -log(p / (1 - p)))
