"""The definitions, typed from the textbooks into mpmath. Nothing here comes from the library.

A function takes one list for each input, and returns the value and a gradient for each input.
`counts[i]` repeats class i, so that a few numbers can stand for a very long row.
"""

from mpmath import mp


def _probabilities(row, space, temperature, counts):
    logs = [mp.mpf(v) if space == "logits" else mp.log(v) for v in row]
    weights = [mp.exp((v - max_log) / temperature) for max_log in [max(logs)] for v in logs]
    total = mp.fdot(counts, weights)
    return [weight / total for weight in weights]


def _log_ratio(a, b):
    """log(a / b), where it is about to be multiplied by a."""
    return mp.zero if not a else mp.log(a / b) if b else mp.inf


def _of_distributions(terms_and_slopes):
    """Add the softmax to a sum of terms, given each term's derivatives times its probabilities."""

    def function(*rows, space, temperature=1, base=None, counts=None, root=False, **options):
        counts = counts or [1] * len(rows[0])
        spaces = [space] * len(rows) if isinstance(space, str) else space
        ps = [_probabilities(r, s, temperature, counts) for r, s in zip(rows, spaces, strict=True)]
        classes = [terms_and_slopes(*p, **options) for p in zip(*ps, strict=True)]
        terms, *slopes = zip(*classes, strict=True)
        factor = 1 / mp.log(base) if base else mp.one
        value = factor * mp.fdot(counts, terms)
        if root:
            value = mp.sqrt(abs(value))
            factor = factor / (2 * value) if value > mp.ldexp(1, 20 - mp.prec // 2) else 0
        gradients = []
        for row, space, p, slope in zip(rows, spaces, ps, slopes, strict=True):
            total = mp.fdot(counts, slope)
            in_logits = [
                factor * (s - v * total) / temperature for s, v in zip(slope, p, strict=True)
            ]
            pairs = zip(in_logits, row, strict=True)
            gradients.append(
                in_logits if space == "logits" else [g / x if x else 0 for g, x in pairs]
            )
        return value, gradients

    return function


@_of_distributions
def entropy(p):
    return -p * _log_ratio(p, 1), -p * (_log_ratio(p, 1) + 1)


@_of_distributions
def kl_divergence(p, q):
    return p * _log_ratio(p, q), p * (_log_ratio(p, q) + 1), -p


@_of_distributions
def js_divergence(p, q, mixture=0.5, rescale=False):
    w = mp.mpf(mixture)
    m, factor = w * p + (1 - w) * q, 1 / (w * (1 - w)) if rescale else 1
    a, b = factor * w * p * _log_ratio(p, m), factor * (1 - w) * q * _log_ratio(q, m)
    return a + b, a, b


def js_distance(*rows, **options):
    return js_divergence(*rows, root=True, **options)


def log_ratio(x, y, space):
    """At the last class."""
    spaces, ones = [space] * 2 if isinstance(space, str) else space, [1] * len(x)
    p, q = (_probabilities(row, s, 1, ones) for row, s in zip((x, y), spaces, strict=True))
    gradients = []
    for sign, row, each, chances in zip((1, -1), (x, y), spaces, (p, q), strict=True):
        slopes = [*(-sign * v for v in chances[:-1]), sign * mp.fsum(chances[:-1])]
        gradients.append(
            [g if each == "logits" else g / v for g, v in zip(slopes, row, strict=True)]
        )
    return mp.log(p[-1] / q[-1]), gradients


def kl_estimate(r, estimator):
    r = mp.mpf(r[0])
    value, slope = {
        "k1": (r, mp.one),
        "k2": (r**2 / 2, r),
        "k3": (mp.exp(-r) - 1 + r, 1 - mp.exp(-r)),
    }[estimator]
    return value, [[slope]]


def softplus(x):
    return mp.log1p(mp.exp(x[0])), [[1 / (1 + mp.exp(-x[0]))]]


def _by_differences(definition):
    """Add gradients to a definition on rows, by central differences at the working precision."""

    def function(*rows, **options):
        rows = [list(map(mp.mpf, row)) for row in rows]

        def slope(k, i):
            step = mp.ldexp(abs(rows[k][i]) or 1, -100)
            low, high = (
                definition(
                    *rows[:k],
                    [*rows[k][:i], rows[k][i] + h, *rows[k][i + 1 :]],
                    *rows[k + 1 :],
                    **options,
                )
                for h in (-step, step)
            )
            return (high - low) / (2 * step)

        return definition(*rows, **options), [
            [slope(k, i) for i in range(len(row))] for k, row in enumerate(rows)
        ]

    return function


@_by_differences
def topk_kl_divergence(log_probs, logits, indices, tail="bucket"):
    every = _probabilities(logits, "logits", 1, [1] * len(logits))
    p, q = [mp.exp(v) for v in log_probs], [every[i] for i in indices]
    if tail == "bucket" and len(p) < len(every):
        p.append(max(1 - mp.fsum(p), 0))
        q.append(mp.fsum(v for i, v in enumerate(every) if i not in indices))
    pairs = [(a / mp.fsum(p), b / mp.fsum(q)) for a, b in zip(p, q, strict=True)]
    return mp.fsum(a * _log_ratio(a, b) for a, b in pairs)


def elementwise(definition):
    return _by_differences(
        lambda *rows, **options: definition(*(row[0] for row in rows), **options)
    )


@elementwise
def mse_loss(x, y):
    return (x - y) ** 2


@elementwise
def l1_loss(x, y):
    return abs(x - y)


@elementwise
def smooth_l1_loss(x, y, beta=1):
    return (x - y) ** 2 / (2 * beta) if abs(x - y) < beta else abs(x - y) - beta / 2


@elementwise
def huber_loss(x, y, delta=1):
    return (x - y) ** 2 / 2 if abs(x - y) < delta else delta * (abs(x - y) - delta / 2)


@elementwise
def binary_cross_entropy(x, y):
    return -y * mp.log(x) - (1 - y) * mp.log1p(-x)


@elementwise
def binary_cross_entropy_with_logits(x, y, weight=1, pos_weight=1):
    return weight * (pos_weight * y * mp.log1p(mp.exp(-x)) + (1 - y) * mp.log1p(mp.exp(x)))


@elementwise
def soft_margin_loss(x, y):
    return mp.log1p(mp.exp(-x * y))


def multilabel_soft_margin_loss(x, y, weight):
    yes, no = ([1 / (1 + mp.exp(sign * v)) for v in x] for sign in (-1, 1))
    terms = [
        -t * mp.log(p) - (1 - mp.mpf(t)) * mp.log(q) for t, p, q in zip(y, yes, no, strict=True)
    ]
    shares = [mp.mpf(w) / len(x) for w in weight]
    return mp.fdot(shares, terms), [
        [w * (p - t) for w, p, t in zip(shares, yes, y, strict=True)],
        [-w * v for w, v in zip(shares, x, strict=True)],
        [term / len(x) for term in terms],
    ]


def logsigmoid(x):
    return -mp.log1p(mp.exp(-x[0])), [[1 / (1 + mp.exp(x[0]))]]


def sharpened_softplus(x, beta=1, threshold=20):
    z = beta * mp.mpf(x[0])
    if z > threshold:
        return mp.mpf(x[0]), [[mp.one]]
    return mp.log1p(mp.exp(z)) / beta, [[1 / (1 + mp.exp(-z))]]


def gaussian_nll_loss(x, y, var, full=False, eps=1e-6):
    """As in PyTorch, a variance below eps has the derivative that eps has."""
    miss, v = mp.mpf(x[0]) - y[0], mp.mpf(max(var[0], eps))
    value = (mp.log(v) + miss**2 / v + full * mp.log(2 * mp.pi)) / 2
    return value, [[miss / v], [-miss / v], [(1 / v - miss**2 / v**2) / 2]]


@elementwise
def kl_div(x, y, log_target=False):
    return mp.exp(y) * (y - x) if log_target else y * (mp.log(y) - x)


@elementwise
def poisson_nll_loss(x, y, log_input=True, full=False):
    loss = mp.exp(x) - y * x if log_input else x - y * mp.log(x + 1e-8)
    return loss + (y * mp.log(y) - y + mp.log(2 * mp.pi * y) / 2 if full and y > 1 else 0)


@elementwise
def hinge_embedding_loss(x, label):
    return (x if label != -1 else 0) + (max(0, 1 - x) if label != 1 else 0)


@elementwise
def margin_ranking_loss(a, b, y, margin=0):
    return max(0, margin - y * (a - b))


@_by_differences
def cross_entropy(x, y=None, label_smoothing=0):
    y = y or [1] + [0] * (len(x) - 1)
    log_total, share = mp.log(mp.fsum(map(mp.exp, x))), mp.mpf(label_smoothing)
    return mp.fsum(
        ((1 - share) * t + share / len(x)) * (log_total - v) for v, t in zip(x, y, strict=True)
    )


@_by_differences
def cosine_embedding_loss(x, y, label):
    pad = mp.mpf(10) ** -12
    cos = mp.fdot(x, y) / mp.sqrt((mp.fdot(x, x) + pad) * (mp.fdot(y, y) + pad))
    return 1 - cos if label == 1 else max(0, cos)


@_by_differences
def triplet_margin_loss(anchor, positive, negative, p=2, swap=False):
    def distance(u, v):
        sizes = [abs(a - b + 1e-6) for a, b in zip(u, v, strict=True)]
        return max(sizes) if p == mp.inf else mp.fsum(s**p for s in sizes) ** (1 / mp.mpf(p))

    far = min(distance(anchor, negative), distance(positive, negative) if swap else mp.inf)
    return max(0, 1 + distance(anchor, positive) - far)


triplet_margin_with_distance_loss = triplet_margin_loss


@elementwise
def triplet_of_distances(to_positive, to_negative, between):
    return max(0, 1 + to_positive - min(to_negative, between))


def _mean(x):
    return mp.fsum(x) / len(x)


def _var(x, correction=1):
    return mp.fsum((v - _mean(x)) ** 2 for v in x) / (len(x) - correction)


def total(x):
    return mp.fsum(x), [[mp.one] * len(x)]


def mean(x):
    return _mean(x), [[mp.one / len(x)] * len(x)]


def var(x, correction=1):
    return _var(x, correction), [[2 * (v - _mean(x)) / (len(x) - correction) for v in x]]


def std(x, correction=1):
    variance, (gradient,) = var(x, correction)
    return mp.sqrt(variance), [[g / (2 * mp.sqrt(variance)) for g in gradient]]


def score(x, entry=-1, correction=1, eps=0):
    """One entry of the standardized row, and its gradient by the quotient rule."""
    sigma, (slopes,) = std(x, correction)
    entry, shift, sigma = entry % len(x), mp.one / len(x), sigma + eps
    value = (x[entry] - _mean(x)) / sigma
    return value, [[((i == entry) - shift - value * s) / sigma for i, s in enumerate(slopes)]]
