"""Softmax and the norms from the textbooks, in mpmath, and their errors as the budgets count them.

A function takes the upstream gradient and one list for each input. It returns the values, and then
the gradient in each input.
"""

from helpers import BITS, with_gradients
from mpmath import mp

from torchlemma.accuracy import error_in_eps


def _chances(x):
    weights = [mp.exp(v - max(x)) for v in x]
    return [w / mp.fsum(weights) for w in weights]


def softmax(g, x):
    p = _chances(x)
    return p, [a * mp.fdot(p, [b - c for c in g]) for a, b in zip(p, g, strict=True)]


def log_softmax(g, x):
    p = _chances(x)
    return [*map(mp.log, p)], [b - a * mp.fsum(g) for a, b in zip(p, g, strict=True)]


def logsumexp(g, x):
    p = _chances(x)
    return [max(x) - mp.log(max(p))], [g[0] * a for a in p]


def logmeanexp(g, x):
    (total,), gradient = logsumexp(g, x)
    return [total - mp.log(len(x))], gradient


def centred(x):
    return [v - mp.fsum(x) / len(x) for v in x]


def from_peak(x):
    return [v - max(x) for v in x]


def rms_norm(g, x, weight=None, eps=1e-5, centre=list):
    w, d = weight or [1] * len(x), centre(x)
    sigma = mp.sqrt(mp.fdot(d, d) / len(x) + eps)
    y, h = [v / sigma for v in d], centre([a * b for a, b in zip(g, w, strict=True)])
    in_x = [(a - v * mp.fdot(h, y) / len(x)) / sigma for a, v in zip(h, y, strict=True)]
    values, in_w = ([a * v for a, v in zip(each, y, strict=True)] for each in (w, g))
    return values, in_x, *[in_w] * bool(weight)


def layer_norm(g, x, weight=None, bias=None, eps=1e-5):
    values, *gradients = rms_norm(g, x, weight, eps, centred)
    if not bias:
        return values, *gradients
    return [v + b for v, b in zip(values, bias, strict=True)], *gradients, g


def normalize(g, x, p=2, eps=1e-12):
    length = mp.fsum(abs(v) ** p for v in x) ** (1 / mp.mpf(p))
    if length < eps:
        return [v / eps for v in x], [a / eps for a in g]
    y = [v / length for v in x]
    slopes = [mp.sign(v) * abs(v) ** (p - 1) for v in y]
    return y, [(a - s * mp.fdot(g, y)) / length for a, s in zip(g, slopes, strict=True)]


def cosine_similarity(g, x, y, eps=1e-8):
    u, v = (normalize(row, row, eps=eps)[0] for row in (x, y))
    pairs = [([g[0] * a for a in other], row) for other, row in ((v, x), (u, y))]
    return [mp.fdot(u, v)], *(normalize(*pair, eps=eps)[1] for pair in pairs)


def _slacks(exact, g, point, results):
    """For each result, the sum over all entries of the inputs of |x d(result)/dx|."""
    nudge, totals = mp.ldexp(1, -80), [0] * len(results)
    for k, row in enumerate(point):
        for i, x in enumerate(row):
            moved = [*point[:k], [*row[:i], x * (1 + nudge), *row[i + 1 :]], *point[k + 1 :]]
            for r, pair in enumerate(zip(results, exact(g, *moved), strict=True)):
                totals[r] += mp.norm([a - b for a, b in zip(*pair, strict=True) if a != b]) / nudge
    return totals


def expected(exact, upstream, inputs, origin=list):
    """For each row the exact results and their slacks, with x measured from its `origin`."""
    lines = []
    with mp.workprec(BITS[inputs[0].dtype]):
        for line in zip(
            *(x.reshape(len(x), -1).tolist() for x in (upstream, *inputs)), strict=True
        ):
            g, x, *others = ([*map(mp.mpf, row)] for row in line)
            results = exact(g, *(point := [origin(x), *others]))
            lines.append((results, _slacks(exact, g, point, results)))
    return lines


def errors(function, upstream, inputs, lines, each_entry=False):
    """In eps, for each row: of the values, by norm or the worst entry's, and of each gradient."""
    found = with_gradients(function, *inputs, upstream=upstream)
    rows = zip(*(x.reshape(len(lines), -1).tolist() for x in found), strict=True)
    dtype, length, table = inputs[0].dtype, inputs[0].shape[-1], []
    with mp.workprec(200):
        for row, (results, slacks) in zip(rows, lines, strict=True):
            triples = zip(row, results, slacks, strict=True)
            table.append([error_in_eps(a, b, dtype, s, length) for a, b, s in triples])
            if each_entry:
                pairs = zip(row[0], results[0], strict=True)
                table[-1][0] = max(error_in_eps([a], [b], dtype) for a, b in pairs)
    return table
