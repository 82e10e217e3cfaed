# %% [markdown]
# # The incomplete gamma and beta functions
#
# A patient is still alive when a study ends. If lifetimes follow a Gamma distribution, the likelihood of that is a tail
# of it, and to fit the shape we need that tail's derivative in the shape.

# %% tags=["nbval-ignore-output"]
import torch

shape = torch.tensor(3.0, requires_grad=True)
try:
    torch.special.gammaincc(shape, torch.tensor(2.0)).backward()
except NotImplementedError as error:
    print(f"PyTorch {torch.__version__}: {error}")

# %% [markdown]
# The Beta's tail is not in PyTorch at all. Yet these two functions are also the tails of the chi-square, Student's $t$,
# $F$, the Poisson and both binomials. This chapter derives them, with their inverses and all their gradients.

# %% tags=["hide-cell"] mystnb={"code_prompt_show": "Show the imports"}
from functools import partial
from itertools import product

from mpmath import mp
from sympy import (
    QQ,
    And,
    EulerGamma,
    Le,
    Rational,
    exp,
    horner,
    log,
    loggamma,
    nan,
    oo,
    pi,
    ring,
    sqrt,
)
from sympy.codegen.cfunctions import expm1, log1p

from torchlemma import accuracy, special
from torchlemma.derive import (
    BetaI,
    BetaRoot,
    Derivation,
    Formula,
    GammaP,
    GammaQ,
    GammaRoot,
    Lemma,
    Where,
    approximately,
    define,
    elements,
    emit,
    equal,
    function,
    given,
    guess,
    hold,
    identity,
    less,
    let,
    machine,
    notation,
    recall,
    show,
    without_indices,
)
from torchlemma.derive.emit.loop import Loop, Rates

without_indices()
notation(gap=r"\lambda", skew=r"\kappa_1", taper=r"\kappa_2", xi=r"\xi")
HALF, items = Rational(1, 2), []


def keep(item):
    items.append(item)
    return item


# %% [markdown]
# ## One function, not two
#
# The lower tail of a Beta distribution with shapes $a$ and $b$, at a point $x$ with $y = 1 - x$, is
#
# $$I(a, b, x) = \int_0^x \frac{t^{a - 1} (1 - t)^{b - 1}}{B(a, b)} \, dt.$$
#
# Its upper tail is the same function in a mirror, $I(b, a, y)$. Let $b$ grow while $z = bx$ stays, and it becomes the Gamma's
# lower tail $P(a, z)$. In the mirror that is the upper tail $Q(a, z)$. So one algorithm serves all four, if it takes
# numbers that survive that limit:
#
# | | $u = 1/a$ | $v = 1/b$ | $s = bx$ | $x$ | the *gap* $\lambda = ay - bx$ |
# | :-- | :-: | :-: | :-: | :-: | :-: |
# | $P(a, z)$ | $1/a$ | 0 | $z$ | 0 | $a - z$ |
# | $Q(a, z)$ | 0 | $1/a$ | $a$ | 1 | $z - a$ |
#
# The gap says how far the point lies below the mean. We compute the *near* tail, the one that does not hold the
# mean, and get the other by subtracting. And we take out of it the *weight* $K = x^a y^b / B(a, b)$, which is the density of
# $\log(x / y)$ and holds all that is huge or tiny. What is left is the *hazard* $C = K / I$, a tame number that is close to $\lambda$ far out.

# %%
a, b, u, v, s, z = (elements(name, positive=True) for name in "abuvsz")
x, y = (elements(name, domain=(0, 1)) for name in "xy")
t = elements("t", domain=(0, x))
gap, going, C = map(elements, ["gap", "going", "C"])
m = elements("m", domain=(HALF, oo))

# %% [markdown]
# ## A continued fraction
#
# The function $\omega = t (x - t) / (1 - t)$ is 0 at both ends of the integral. Call $W_m$ the integral with a factor
# $\omega^m$ put in, so that $W_0 = I$. Three neighbouring $W_m$ are linearly dependent, because this combination of their
# integrands is a derivative. (Both sides are divided by the integrand of $W_m$.)


# %%
def coefficients(u, s, x, y, gap):
    rho, rho_next = (
        let("rho", u * let("shrink", 1 / (1 + (2 * m + j) * u))) for j in (-1, 1)
    )
    theta, rest = let("theta", 1 - m * rho), let("rest", m * hold(s - m * x))
    alpha = let("alpha", rest * theta * hold(theta * x + s * rho))
    beta = m + rest * rho + (1 - (m + 1) * rho_next) * (gap + 1 + m * (1 + y))
    return alpha, let("beta", beta)


alpha, beta = coefficients(1 / a, b * x, x, 1 - x, a * (1 - x) - b * x)
k = function("k", m, (b - m) * (a + b + m - 1) / (a + 2 * m - 1))
omega = t * (x - t) / (1 - t)
j = function("j", m, m * (a + m - 1) * x**2 / (a + 2 * m - 1))
combination = j(m) / omega - beta - k(m + 1) * omega
R = m * x / t / (a + 2 * m - 1) + (b - m - 1 - (1 - x) * (a + b + m) / (1 - t)) / (
    a + 2 * m + 1
)
log_slope = m * omega.diff(t) / omega + a / t - b / (1 - t)
step = Derivation(
    t * (1 - t) * (R.diff(t) + R * log_slope),
    r"t (1 - t) \frac{(\omega^m t^a (1 - t)^b R)'}{\omega^m t^a (1 - t)^b}",
).step(combination)
show(j, k, identity(alpha, j(m) * k(m)), define("R", R), step)

# %% [markdown]
# A derivative integrates to its values at the ends, which are 0, except that $m = 0$ leaves the weight. So each ratio
# $k(m) W_m / W_{m - 1}$ is $\alpha_m / (\beta_m + \text{the next ratio})$, and
#
# $$C = \beta_0 + \cfrac{\alpha_1}{\beta_1 + \cfrac{\alpha_2}{\beta_2 + \cdots}}.$$
#
# Steed's method sums that from the front, as a series of ever smaller changes. It is our first *loop*: each entry takes steps
# while its variable `going` is positive, and is NaN if it passes the cap.
#
# The gradients in the shapes come from the same loop. `Rates` applies the chain rule to each line, so that every variable
# gets a twin: its rate of change as $\log a$ grows, or $\log b$. The twins must settle too. For a whole $b$ the fraction ends, but they go on.

# %%
tolerance = machine("tolerance", Rational(1, 2**25), Rational(1, 2**54))


def directions(twins):
    """How the inputs move with log a, and with log b."""
    in_a, in_b = {a: a, u: -u, gap: gap + s}, {v: -v, s: s, gap: -s}
    return [Rates("a", in_a), Rates("b", in_b)] if twins else []


def loop(name, about, twins, moving, updates, unsettled, fixed, cap):
    """The loop of these updates, with a twin in each direction for each variable that is `moving`."""
    again = less(0, unsettled(lambda line: line))
    for rate in (rates := directions(twins)):
        updates |= {
            twin: rate(updates[x])
            for x, twin in [(x, rate.variable(x)) for x in moving]
        }
        again |= less(0, unsettled(rate))
    path = f"incomplete.{name}{'_twins' * twins}"
    updates = {going: Where(again, 1, 0), **updates}
    return keep(Loop(path, about, updates, fixed, cap)), rates


D, E = elements("D"), elements("E")


def fraction(twins):
    alpha, beta = coefficients(u, s, x, y, gap)
    next_D = let("next_D", 1 / (beta + alpha * D))
    change = let("change", hold(alpha * next_D) * E)
    updates = {m: m + 1, D: next_D, E: -next_D * change, C: C + change}

    def unsettled(of):
        return abs(of(change)) - tolerance * (abs(of(C)) + abs(of(gap)))

    about = "A step of the continued fraction for the hazard C."
    return loop(
        "fraction", about, twins, [D, E, C], updates, unsettled, [u, s, x, y, gap], 150
    )


# %% [markdown]
# It is slow in two places. Near the mean it needs more steps as both shapes grow. And for a tiny $a$ the near tail is almost 1, so
# that subtracting leaves nothing of the other. Each gets a method of its own.
#
# ## Large shapes: a uniform expansion
#
# Let $\tau^2 = u + v$, so that $\xi = -\lambda \tau$ counts standard deviations from the mean. The weight is $e^{-w^2 / 2}$ times
# its peak, where $w^2 / 2$ is a sum of two {doc}`deviances <large>`. Temme's idea is to integrate over $w$. The integrand becomes the
# normal density times $f = w / \xi$, and $\xi(w)$ obeys a simple equation.

# %%
xi = elements("xi", domain=(0, 1))
near_a, near_b = elements("alpha", positive=True), elements("beta", domain=(0, 1))
half_square = (near_a * xi - log(1 + near_a * xi)) / near_a / (near_a + near_b) - (
    near_b * xi + log(1 - near_b * xi)
) / near_b / (near_a + near_b)
skew, taper = define("skew", near_a - near_b), define("taper", near_a * near_b)
slope = Derivation(half_square.diff(xi), r"w \, dw / d\xi")
show(
    Derivation(half_square, "w^2 / 2"),
    skew,
    taper,
    slope.step(xi / (1 + skew * xi - taper * xi**2)),
)

# %% [markdown]
# Here $\alpha = u / \tau$ and $\beta = v / \tau$ are small. The equation gives the power series of $\xi$ term by term, and so that of $f$.

# %%
TERMS = 13
_, k1, k2 = ring([skew, taper], QQ)
of_xi, of_square, of_f = [0, k1**0], [0, 0, k1**0], [k1**0]
for n in range(2, TERMS + 1):
    of_square.append((k1 * of_xi[n - 1] - k2 * of_square[n - 1]) * 2 / (n + 1))
    of_xi.append(
        (of_square[n + 1] - sum(of_xi[j] * of_xi[n + 1 - j] for j in range(2, n))) / 2
    )
    of_f.append(-sum(of_xi[j + 1] * of_f[n - 1 - j] for j in range(1, n)))
w = elements("w")
Derivation(sum(of_f[n].as_expr() * w**n for n in range(4)), "f + O(w^4)")

# %% [markdown]
# Any polynomial $f$ can be written as $c + w g - g'$, for a constant $c$ and a polynomial $g$, by matching powers from the top. Against
# the normal density $\varphi$, that integrates to $c\,\Phi - \varphi g$. So $1 / C = \tau\,(c M - g)$, with
# {doc}`Mills' ratio <special>` $M$ at $-w$. We use this for $\tau < 1/20$, within three standard deviations. A loop with a cap of one step is
# a branch that a kernel skips when no entry in hand needs it.


# %%
def expansion(twins):
    tau = let("tau", sqrt(u + v))
    alpha, beta = let("alpha", u / tau), let("beta", v / tau)
    small = {skew: let("skew", alpha - beta), taper: let("taper", alpha * beta)}
    # (t - log(1 + t)) / t**2, for |t| under 0.15
    series = horner(sum((-t) ** j / (j + 2) for j in range(19)))
    bends = [
        let("bend", series.xreplace({t: let("t", e)})) for e in (-gap * u, gap * v)
    ]
    depth = let("depth", gap * let("stretch", sqrt(2 * (u * bends[0] + v * bends[1]))))
    g, total = [0, 0], 0
    for n in range(TERMS - 1, 0, -1):
        g.append(let("g", horner(of_f[n].as_expr()).xreplace(small) + (n + 1) * g[-2]))
        total = let("total", g[-1] - depth * total)
    M = let("M", recall("special.mills")(depth))
    hazard = let("hazard", 1 / hold(tau * ((1 + g[-2]) * M - total)))
    updates = {going: 0, C: hazard}
    for rate in (rates := directions(twins)):
        rate.known[M] = (depth * M - 1) * rate(depth)
        updates[rate.variable(C)] = rate(hazard)
    path, about = (
        f"incomplete.expansion{'_twins' * twins}",
        "The hazard C, for large shapes.",
    )
    return keep(Loop(path, about, updates, [u, v, s, gap], 1)), rates


# %% [markdown]
# ## A small shape: a power series
#
# For $a < 1/2$ we need $\log I$ to all its digits, though it is as small as $a$. Expand $(1 - t)^{b - 1}$ and integrate term by term:
#
# $$I = \frac{x^a}{a B(a, b)} \, (1 + a \Sigma), \qquad \Sigma = \sum_{m \ge 1} \frac{T_m}{a + m}, \qquad T_m = \frac{m x - s}{m} \, T_{m - 1}, \quad T_0 = 1.$$

# %%
T, total = elements("T"), elements("total", tex=r"\Sigma")


def power_series(twins):
    term = let("term", T * hold(x - s / m))
    updates = {m: m + 1, T: term, total: total + term * let("per", 1 / (a + m))}
    about = "A term of the power series."

    def unsettled(of):
        return abs(of(term)) - tolerance

    return loop("series", about, twins, [T, total], updates, unsettled, [a, s, x], 150)


# %% [markdown]
# Every term of the logarithm must now be of the size of $a$, or be harmless. The one that is not obviously so is how much $\log\Gamma$ rises
# from $c = b + 1$ to $c + a$, beyond $a \log c$. It is made of {doc}`a Bregman divergence <large>`, and is 0 for the Gamma.

# %%
log_I, log_s, log_decay = map(elements, ["log_I", "log_s", "log_decay"])


def small_shape(twins):
    c = let("c", Where(equal(v, 0), 1, 1 + 1 / v))
    above, rise = recall("large.bregman").let("above rise", c, c + a, a)
    lag, growth = (
        let("lag", recall("large.digamma_lag")(c)),
        let("growth", log1p(a / c)),
    )
    excess = Where(
        equal(v, 0), 0, above - a * lag + recall("special.deviance")(c + a, growth, -a)
    )
    bend, lean = recall("special.gamma_bend").let("bend lean", a)
    excess, log_factorial = (
        let("excess", excess),
        let("log_factorial", hold((1 - EulerGamma) * a + bend) - log1p(a)),
    )
    floor = machine("floor", Rational(1, 10**30), Rational(1, 10**290))
    lead = let("lead", Where(s + x < floor, log_s + log1p(v), log(s + x)))  # log(x c)
    series, odds = let("series", a * total), let("odds", a * v)
    value = let(
        "value", a * lead + excess - log_factorial + log1p(a * total) - log1p(a * v)
    )
    updates = {going: 0, log_I: value, C: a * exp(log_decay) / (1 + a * total)}
    fixed = [a, v, s, x, log_s, log_decay, total]
    slopes = [a * (rise + growth - lag), (rise + growth - a / c) / v]
    for rate, slope, in_a in zip(
        rates := directions(twins), slopes, (1, 0), strict=False
    ):
        fixed.append(rate.variable(total))
        rate.known[excess], rate.known[log_s] = Where(equal(v, 0), 0, slope), 1 - in_a
        rate.known[log_factorial] = in_a * a * (lean + a / (1 + a) - EulerGamma)
        updates[rate.variable(log_I)] = rate(value)
    path, about = (
        f"incomplete.small_shape{'_twins' * twins}",
        "log I and C, for a small shape.",
    )
    return keep(Loop(path, about, updates, fixed, 1)), rates


# %% [markdown]
# ## Together
#
# Each entry is started in one of the three methods, and the others let it pass. Every loop is made twice: with twins for the
# gradients, and without them for the value.

# %%
methods = {
    twins: [
        method(twins) for method in (fraction, expansion, power_series, small_shape)
    ]
    for twins in (False, True)
}


def run(method, values, twins_of):
    """Run a loop. `twins_of` has a list of twins for each name, and is brought up to date."""
    repeated, rates = method
    twins = [
        (x, k, rate.known[x])
        for k, rate in enumerate(rates)
        for x in twins_of
        if x in rate.known
    ]
    ends = repeated.run(values | {twin: twins_of[x][k] for x, k, twin in twins})
    for x, k, twin in twins:
        twins_of[x][k] = ends.get(twin, twins_of[x][k])
    return ends


def near_tail(at, small, log_K, rates_of_log_K):
    """log I, the hazard, and the rates of log I. `at` has the value of each input."""
    by_fraction, by_expansion, by_series, by_logarithm = methods[bool(rates_of_log_K)]
    variance = let("variance", at[u] + at[v])
    central = less(variance, Rational(1, 400)) & less(
        hold(at[gap] * variance) * at[gap], 9
    )
    at = at | {m: 1, E: 1, T: 1}
    first = let("first", (at[gap] + 1) * let("theta", 1 / (1 + at[u])))  # beta_0
    theta = 1 / (1 + at[u])
    twins_of = {
        C: [theta * (at[gap] + at[s] + at[u] * first), -theta * at[s]],
        total: [0, 0],
    }
    ends = run(
        by_fraction, at | {going: Where(small | central, 0, 1), C: first}, twins_of
    )
    hazard = run(
        by_expansion, at | {going: Where(central, 1, 0), C: ends[C]}, twins_of
    )[C]
    at[total] = run(by_series, at | {going: Where(small, 1, 0)}, twins_of)[total]
    twins_of[log_I] = [
        of_K - of_C / hazard
        for of_K, of_C in zip(rates_of_log_K, twins_of[C], strict=False)
    ]
    at |= {going: Where(small, 1, 0), C: hazard, log_I: log_K - log(hazard)}
    ends = run(by_logarithm, at, twins_of)
    return ends[log_I], ends[C], twins_of[log_I]


# %% [markdown]
# The near tail is then turned back into the lower and the upper one. The slope of a tail's logarithm in $\log z$, or in $\log(x / y)$, is
# its hazard: `up` for the lower tail, and minus `down` for the upper.
#
# The loops are checked against mpmath at points from every method's region. All that follows from them is proved.

# %%
log_complement = recall("exprel.log_complement")


def both_tails(lower, upper, mirror, log_K, found, shapes, points):
    """The tails, their logarithms and their slopes, from what `near_tail` has found."""
    check = partial(approximately, points=points, within=4, bits=160)
    log_near = check("log_near", found[0], Where(mirror, log(upper), log(lower)))
    near, far = (
        let("near", exp(log_near)),
        let("far", -expm1(log_near), Where(mirror, lower, upper)),
    )
    hazard = check("hazard", found[1], exp(log_K) / Where(mirror, upper, lower))

    def sides(names, of_near, of_far, meanings):
        pairs = zip(
            names.split(), [(of_far, of_near), (of_near, of_far)], meanings, strict=True
        )
        return [
            let(name, Where(mirror, *pair), meaning) for name, pair, meaning in pairs
        ]

    results = [
        *sides("lower upper", near, far, [lower, upper]),
        *sides(
            "log_lower log_upper",
            log_near,
            log_complement(log_near),
            [log(lower), log(upper)],
        ),
        let("root", exp(log_K / 2)),
        *sides(
            "up down",
            hazard,
            hazard * hold(near / far),
            [exp(log_K) / lower, exp(log_K) / upper],
        ),
    ]
    for shape, rate in zip(shapes, found[2], strict=False):
        logs = [log(tail).diff(shape) for tail in (lower, upper)]
        slope = check(f"log_near_{shape}", rate / shape, Where(mirror, *logs[::-1]))
        moved = let(f"near_{shape}", near * slope)
        results += [
            let(f"lower_{shape}", Where(mirror, -moved, moved), lower.diff(shape))
        ]
        results += sides(
            f"log_lower_{shape} log_upper_{shape}", slope, -moved / far, logs
        )
    return results


# %% [markdown]
# The weight has the trouble of {doc}`large`, and the same cure: a deviance $D$ for each shape, and Stirling's remainder $\delta$. The
# mirror is used beyond $x = (a + 1) / (a + b + 2)$, where the fraction converges faster, or for large shapes beyond the mean.

# %%
mismatch, stirling = recall("large.mismatch"), recall("special.stirling")
log_z, gamma_gap = given("log_z", log(z)), given("gap", a - z)
POINTS = [
    (1e-6, 0.9),
    (1e-6, 1.1),
    (0.4, 1.39),
    (0.5, 1e-9),
    (3, 2),
    (3, 9),
    (390, 390),
    (401, 460),
    (401, 345),
    (1e4, 9690),
]


def gamma(twins):
    D, r = mismatch.let("D r", a, z, -gamma_gap, log_z)
    delta, epsilon = stirling.let("delta epsilon", a)
    log_K = Where(equal(z, oo), -oo, (log(a) - log(2 * pi)) / 2 - delta - D)
    log_K = let("log_K", log_K, a * log(z) - z - loggamma(a))
    rate = let("rate", HALF + a * hold(epsilon - r))
    mirror = let("mirror", less(gamma_gap + Where(a > 400, 0, 1), 0))
    sides = {
        u: (0, 1 / a),
        v: (1 / a, 0),
        s: (a, z),
        x: (1, 0),
        y: (0, 1),
        gap: (-gamma_gap, gamma_gap),
    }
    at = {name: let(name.name, Where(mirror, *pair)) for name, pair in sides.items()}
    at |= {a: a, log_s: log_z, log_decay: -z}
    small = let("small", less(Where(mirror, 1, a), HALF))
    *found, rates = near_tail(at, small, log_K, [rate] * 2 * twins)
    found += [[Where(mirror, *rates[::-1])] if twins else []]
    points = [{a: i, z: j} for i, j in POINTS]
    return both_tails(GammaP(a, z), GammaQ(a, z), mirror, log_K, found, [a], points)


other = given("y", 1 - x)
log_x, log_y, beta_gap = (
    given("log_x", log(x)),
    given("log_y", log(1 - x)),
    given("gap", a * (1 - x) - b * x),
)
BETA_POINTS = [
    (1e-6, 1e-3, 0.4),
    (0.3, 40, 0.02),
    (2, 0.01, 0.9),
    (1e5, 0.01, 1 - 2e-5),
    (2, 3, 0.3),
    (7, 2.5, 0.9),
    (700, 800, 0.46),
    (801, 802, 0.535),
    (500, 9000, 0.047),
]


def beta(twins):
    n, least = let("n", a + b), let("least", Where(a < b, a, b))
    D_a, r_a = mismatch.let("D_a r_a", a, n * x, -beta_gap, log(n) + log_x)
    D_b, r_b = mismatch.let("D_b r_b", b, n * other, beta_gap, log(n) + log_y)
    (delta_a, e_a), (delta_b, e_b), (delta_n, e_n) = (
        stirling.let("delta epsilon", i) for i in (a, b, n)
    )
    peak = (
        log(least * hold(Where(a < b, b, a) / n)) / 2
        - log(2 * pi) / 2
        + hold(delta_n - delta_a - delta_b)
    )
    exact = a * log(x) + b * log(1 - x) + loggamma(a + b) - loggamma(a) - loggamma(b)
    log_K = let("log_K", hold(peak) - hold(D_a + D_b), exact)
    own = [
        let("rate", j / n / 2 + i * hold(e - e_n - r))
        for i, j, e, r in [(a, b, e_a, r_a), (b, a, e_b, r_b)]
    ]
    mirror = let(
        "mirror",
        less(beta_gap + Where(1 / a + 1 / b < Rational(1, 400), 0, other - x), 0),
    )

    def turned(name, *pair):
        return [
            let(each, Where(mirror, *order))
            for each, order in zip(name.split(), (pair[::-1], pair), strict=True)
        ]

    (A, B), (X, Y), logs = (
        turned("a b", a, b),
        turned("x y", x, other),
        turned("log_x log_y", log_x, log_y),
    )
    at = {a: A, u: let("u", 1 / A), v: let("v", 1 / B), s: let("s", B * X), x: X, y: Y}
    at |= {
        gap: let("gap", Where(mirror, -beta_gap, beta_gap)),
        log_s: log(B) + logs[0],
        log_decay: B * logs[1],
    }
    *found, rates = near_tail(
        at, let("small", less(A, HALF)), log_K, turned("rate rate", *own) * twins
    )
    found += [turned("rate rate", *rates) if twins else []]
    points = [{a: i, b: j, x: k} for i, j, k in BETA_POINTS]
    return both_tails(
        BetaI(a, b, x), BetaI(b, a, 1 - x), mirror, log_K, found, [a, b], points
    )


def lemma(name, about, inputs, *results):
    return keep(Lemma(f"incomplete.{name}", about, inputs, *results))


inputs = {
    gamma: [a, z, log_z, gamma_gap],
    beta: [a, b, x, other, log_x, log_y, beta_gap],
}
parts = {}
for family, given_inputs in inputs.items():
    for twins, about in enumerate(
        [
            "Both tails, their logarithms and their hazards.",
            "The same, and their slopes in each shape.",
        ]
    ):
        results = family(bool(twins))
        parts[family, twins] = lemma(
            f"{family.__name__}_parts{'_twins' * twins}", about, given_inputs, *results
        )
NAMES = "lower upper log_lower log_upper root up down"
IN_SHAPE = " lower_a log_lower_a log_upper_a lower_b log_lower_b log_upper_b"


def parts_of(family, twins, *args):
    names = (NAMES + IN_SHAPE).split()[: len(parts[family, twins].results)]
    return dict(
        zip(names, parts[family, twins].let(" ".join(names), *args), strict=True)
    )


# SPLIT
for family, given_inputs in inputs.items():
    name, found = family.__name__, parts_of(family, 0, *given_inputs)
    lemma(
        f"{name}_tails",
        "Both tails, and their logarithms.",
        given_inputs,
        *[*found.values()][:4],
    )
    found = parts_of(family, 1, *given_inputs)
    order = "root up down lower_a lower_b log_lower_a log_lower_b log_upper_a log_upper_b".split()
    lemma(
        f"{name}_slopes",
        "The slopes of both tails, and of their logarithms.",
        given_inputs,
        *(found[k] for k in order if k in found),
    )

# %% [markdown]
# ## The inverses
#
# To find the point with a given tail we solve for an *offset* $t$: $z = a e^t$, or $x / y = (a / b) \, e^t$. Near the mean $t$ is small, and gives the
# gap to more digits than a rounded $z$ could. That matters, since for a narrow distribution the density changes from one float to the next.

# %%
t, log_share, upper = elements("t"), elements("log_share"), elements("upper")
log_ratio = recall("special.log_ratio")


def gamma_point(t):
    return [
        a,
        let("z", a * exp(t)),
        let("log_z", log(a) + t),
        let("gap", -a * expm1(t)),
    ]


def beta_point(t):
    logit = let("logit", log_ratio(a, b) + t)
    low = let("low", less(logit, 0))
    odds = let("odds", exp(Where(low, logit, -logit)))
    X = a * exp(t) / (a * exp(t) + b)
    x, y = (
        let("x", Where(low, odds, 1) / (1 + odds), X),
        let("y", Where(low, 1, odds) / (1 + odds), 1 - X),
    )
    log_x = let("log_x", Where(low, logit, 0) - log1p(odds), log(X))
    log_y = let("log_y", Where(low, 0, -logit) - log1p(odds), log(1 - X))
    gap = let(
        "gap",
        Where(t < 0, -a * y, b * x) * expm1(Where(t < 0, t, -t)),
        a * (1 - X) - b * X,
    )
    return [a, b, x, y, log_x, log_y, gap]


# %% [markdown]
# We match the logarithm of the smaller tail, which is concave in $t$. Its slope is a hazard $h$, and its second derivative is $h (\lambda - h)$. Newton's step
# follows a line. Ours follows the exponential with the same curvature, which is what a Gamma's upper tail looks like. A step is the last once the miss was so small
# that its square is under an eps.

# %%
small_miss = machine("small_miss", Rational(1, 2**13), Rational(1, 2**28))
point = {gamma: gamma_point, beta: beta_point}


def newton(family, twins, t, log_share, upper):
    """The next offset, and how far this one missed."""
    at = parts_of(family, twins, *(args := point[family](t)))
    miss = let("miss", Where(0 < upper, at["log_upper"], at["log_lower"]) - log_share)
    h = let("h", Where(0 < upper, -at["down"], at["up"]))
    straight = let("straight", -miss / h)
    bend = let("bend", straight * hold(args[-1] - h))
    bend = let("bend", Where(less(bend, -Rational(9, 10)), -Rational(9, 10), bend))
    factor = Where(less(abs(bend), small_miss), 1 - bend / 2, log1p(bend) / bend)
    return let("next_t", t + straight * factor), miss


# %% [markdown]
# The start is Wilson and Hilferty's cube-root approximation, from the normal quantile $w$. It fails for a small shape. But there a tail is
# nearly a power, and since $K < (x / y)^a / B(a, b)$, that power bounds the root. A rough $\log\Gamma$ will do for both.

# %%
p = elements("p", domain=(0, 1))
q = given("q", 1 - p)


def start(family, log_p, log_q, w):
    def cube_root(u, v, skew):
        inside = let("inside", skew * (w * sqrt(u + v) / 3 - (u - v) / 9))
        return let(
            "cube_root",
            3
            * Where(less(-1, inside), log1p(inside), -1000 * (u + v) ** 2 - 1000)
            / skew,
        )

    def greater(i, j):
        return let("greater", Where(less(i, j), j, i))

    if family is gamma:
        log_factorial = a * log(a + HALF) - a + log1p(2 * a) / 2
        return greater(cube_root(1 / a, 0, 1), (log_p + log_factorial) / a - log(a))
    ways = let(
        "ways",
        a * log1p(b / (a + HALF))
        + b * log1p(a / (b + HALF))
        - log1p(2 * a * hold(b / (a + b + HALF))) / 2,
    )
    lowest = (log_p + log1p(a / b) - ways) / a - log_ratio(a, b)
    highest = (ways - log_q - log1p(b / a)) / b - log_ratio(a, b)
    skew = let("skew", (b - a) / (a + b))
    skew = let(
        "skew", Where(less(abs(skew), Rational(1, 1000)), Rational(1, 1000), skew)
    )
    return -greater(-greater(cube_root(1 / a, 1 / b, skew), lowest), -highest)


# %% [markdown]
# The root's derivatives need no loop: a tail that stays the same ties them to the tail's own slopes. Before we take those, one more
# step with the twins makes second derivatives right as well.

# %%
share = let("share", Where(p < q, p, q))
side, logs = (
    let("upper", Where(p < q, 0, 1)),
    [
        let("log_p", Where(p < q, log(p), log1p(-q))),
        let("log_q", Where(p < q, log1p(-p), log(q))),
    ],
)
odds = BetaRoot(a, b, p) / (1 - BetaRoot(a, b, p))
roots = {gamma: log(GammaRoot(a, p) / a), beta: log(odds.cancel() * b / a)}
SHARES = [
    (1e-6, 0.7, 1 - 1e-9),
    (0.3, 0.2, 0.7),
    (3, 2, 1e-30),
    (3, 50, 0.9),
    (500, 4000, 0.2),
]
quantiles = {}
for family, shapes in [(gamma, [a]), (beta, [a, b])]:
    name, points = family.__name__, [{a: i, b: j, p: k} for i, j, k in SHARES]
    following, miss = newton(family, 0, t, log_share, upper)
    again = Where(less(small_miss * (1 - log_share / 4), abs(miss)), 1, 0)
    search = keep(
        Loop(
            f"incomplete.{name}_newton",
            "A step towards the root.",
            {going: again, t: following},
            [*shapes, log_share, upper],
            16,
        )
    )
    fixed = {a: a, b: b, log_share: let("log_share", log(share)), upper: side}
    first = guess(
        "first",
        start(family, *logs, recall("special.probit").let("w M", p - q, 2 * share)[0]),
    )
    found = search.run(fixed | {going: share, t: first})[t]

    def settled(offset, family=family, points=points):
        offset = Where(
            less(0, share), offset, Where(equal(share, 0), Where(p < q, -oo, oo), nan)
        )
        return approximately("t", offset, roots[family], points, within=1, bits=160)

    root = settled(found)
    results = point[family](root)[len(shapes) : -1]
    quantiles[family] = [
        lemma(
            f"{name}_quantile",
            "The point with the tails p and q.",
            [*shapes, p, q],
            *results,
        )
    ]

    args = point[family](settled(newton(family, 1, root, fixed[log_share], side)[0]))
    at = parts_of(family, 1, *args)
    spread = let("spread", 1 / Where(p < q, at["up"], at["down"]))
    moves = [
        let(
            f"t_{i}", spread * Where(p < q, -at[f"log_lower_{i}"], at[f"log_upper_{i}"])
        )
        for i in shapes
    ]
    about = "That point, and the slopes of its logarithm or logit: in p, times the smaller tail, and in each shape."
    quantiles[family] += [
        lemma(
            f"{name}_quantile_slopes",
            about,
            [*shapes, p, q],
            *args[len(shapes) : -1],
            spread,
            *moves,
        )
    ]
root.step

# %% [markdown]
# ## The twelve functions
#
# What is left is the chain rule from $\log z$ or the logit to the argument, and the edges. Where the point or a shape is at an end of its range,
# the lower tail is its limit, 0 or 1, and if two ends disagree it is NaN. The gradients there are 0, except that a density which is finite
# at an end keeps its value.


# %%
def formula(name, about, inputs, definition, value, gradients):
    gradients = dict(zip(inputs, gradients, strict=True))
    return keep(
        Formula.in_one_step(
            name, about, inputs, define("f", definition), value, gradients
        )
    )


def at_least(low, x):
    return Le(low, x, evaluate=False)


def four_tails(family, inputs, args, exact, per_point, valid, empty, full, at_ends):
    values, at = (parts_of(family, twins, *args) for twins in (0, 1))
    valid, empty, full = let("valid", valid), let("empty", empty), let("full", full)

    def edged(if_empty, if_full, inside):
        inside = Where(empty, Where(full, nan, if_empty), Where(full, if_full, inside))
        return Where(valid, inside, nan)

    density = let("density", at["root"] * hold(at["root"] / per_point))
    for side, sign, hazard, suffix, tail in [
        ("lower", 1, "up", "", exact[0]),
        ("upper", -1, "down", "c", exact[1]),
    ]:
        name, limits = f"{family.__name__}inc{suffix}", (0, 1)[::sign]
        slopes = [edged(0, 0, sign * at[f"lower_{i}"]) for i in inputs[:-1]]
        slopes += [edged(*(sign * end for end in at_ends), sign * density)]
        about = f"the {side} tail of the {family.__name__.title()} distribution."
        formula(
            name, about.capitalize(), inputs, tail, edged(*limits, values[side]), slopes
        )

        # Beside a tail that is nearly 1, the hazard underflows before the density does.
        in_point = Where(at[side] < HALF, at[hazard] / per_point, density / at[side])
        slopes = [edged(0, 0, at[f"log_{side}_{i}"]) for i in inputs[:-1]]
        slopes += [
            edged(
                *(sign * i * j for i, j in zip(at_ends, limits, strict=True)),
                sign * in_point,
            )
        ]
        value = edged(*(-oo, 0)[::sign], values[f"log_{side}"])
        formula(
            f"log_{name}", f"The logarithm of {about}", inputs, log(tail), value, slopes
        )


z = elements("x", positive=True)
four_tails(
    gamma,
    [a, z],
    [a, z, log(z), a - z],
    [GammaP(a, z), GammaQ(a, z)],
    z,
    valid=at_least(0, a) & at_least(0, z),
    empty=equal(z, 0) | equal(a, oo),
    full=equal(z, oo) | equal(a, 0),
    at_ends=[Where(equal(a, 1), 1, 0), 0],
)
y = let("y", 1 - x)
four_tails(
    beta,
    [a, b, x],
    [a, b, x, y, log(x), log1p(-x), hold(a * y) - hold(b * x)],
    [BetaI(a, b, x), BetaI(b, a, 1 - x)],
    hold(x * y),
    valid=at_least(0, a) & at_least(0, b) & at_least(0, x) & at_least(0, y),
    empty=equal(x, 0) | equal(a, oo) | equal(b, 0),
    full=equal(y, 0) | equal(a, 0) | equal(b, oo),
    at_ends=[
        Where(equal(a, 1) & equal(x, 0), b, 0),
        Where(equal(b, 1) & equal(y, 0), a, 0),
    ],
)

# %% [markdown]
# An inverse's slope is a product of a huge and a tiny number when its root underflows, so the root enters as two square roots.

# %%
for (family, shapes, exact), lower in product(
    [(gamma, [a], GammaRoot), (beta, [a, b], BetaRoot)], (True, False)
):
    tails, (value, slopes) = (
        (p, let("q", 1 - p))[:: 1 if lower else -1],
        quantiles[family],
    )
    names = "z log_z" if family is gamma else "x y log_x log_y"
    found = value.let(names, *shapes, *tails)[0]
    results = slopes.let(
        names + " spread t_a t_b"[: 7 + 4 * len(shapes)], *shapes, *tails
    )
    spread, *moves = results[2 * len(shapes) :]
    root = let(
        "root", exp(sum(results[len(shapes) : 2 * len(shapes)]) / 2)
    )  # of dx / dt
    least = Where(tails[0] < tails[1], *tails)
    gradients = [root * hold(root * move) for move in moves] + [
        (1 if lower else -1) * hold(root / least) * hold(root * spread)
    ]
    valid = let(
        "valid",
        And(
            at_least(0, p), at_least(p, 1), *(less(0, i) & less(i, oo) for i in shapes)
        ),
    )
    formula(
        f"{family.__name__}inc{'' if lower else 'c'}inv",
        f"The point at which the {'lower' if lower else 'upper'} tail of the {family.__name__.title()} distribution is p.",
        [*shapes, p],
        exact(*shapes, p if lower else 1 - p),
        Where(valid, found, nan),
        [Where(valid, Where(equal(least, 0), 0, each), nan) for each in gradients],
    )

# %% [markdown]
# ## The code

# %%
emit("incomplete", *items, chapter="The incomplete gamma and beta functions")
