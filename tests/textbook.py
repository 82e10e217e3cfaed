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


def softplus(x):
    return mp.log1p(mp.exp(x[0])), [[1 / (1 + mp.exp(-x[0]))]]
