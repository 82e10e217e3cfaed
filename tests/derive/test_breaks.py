"""A sum that is wider than the page is broken between its terms."""

import re

from sympy import log, loggamma

from torchlemma.derive import define, elements, show


def rows(expr):
    source = show(define("f", expr))._repr_markdown_()
    return re.search(r"(?s)aligned\}\n(.*)\n\\end", source)[1].split("\\\\\n")


def test_a_long_sum_keeps_its_terms_and_its_brackets():
    x = elements("x", positive=True)
    found = rows(sum((-1) ** k * loggamma(x + k) for k in range(1, 13)))
    assert 1 < len(found) < 6 and "".join(found).count(r"\Gamma") == 12
    for row in found[1:]:
        assert re.match(r"&\\qquad [+-] ", row) and row.count(r"\left") == row.count(r"\right")
    assert len(rows(x + log(x) + 1)) == 1
