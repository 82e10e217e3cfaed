"""StudentT and its relatives."""

from __future__ import annotations

from typing import Any

from torch import Tensor
from torch import distributions as theirs

from ._adopted import adopt
from ._base import HasDensity

__all__: list[str] = ["StudentT"]


@adopt
class StudentT(HasDensity, theirs.StudentT):
    """``StudentT(df, loc, scale)``, with a derived ``log_prob``.

    >>> D.StudentT(1e8).log_prob(0)
    tensor(-0.9189)
    """

    _formulas, _parameters = "large.student_t", ("df", "loc", "scale")

    def __init__(
        self,
        df: Tensor | float,
        loc: Tensor | float = 0.0,
        scale: Tensor | float = 1.0,
        validate_args: bool | None = None,
    ) -> None:
        # PyTorch's validates its sampler, and so syncs, even when told not to.
        self.df, self.loc, self.scale = theirs.utils.broadcast_all(df, loc, scale)
        self._chi2 = theirs.Chi2(self.df, validate_args=False)
        theirs.Distribution.__init__(self, self.df.shape, validate_args=validate_args)

    def expand(self, batch_shape: Any, _instance: Any = None) -> Any:
        return super().expand(batch_shape, self._get_checked_instance(StudentT, _instance))
