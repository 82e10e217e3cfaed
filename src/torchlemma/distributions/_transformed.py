"""A distribution carried through transforms."""

from __future__ import annotations

from torch import distributions as theirs

from ._adopted import adopt

__all__: list[str] = ["TransformedDistribution"]


@adopt
class TransformedDistribution(theirs.TransformedDistribution):
    __doc__ = theirs.TransformedDistribution.__doc__
