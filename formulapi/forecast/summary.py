"""What fitting any model to a series yields, and its table."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..arrays import Floats
from ..report.printout import Part
from ..report.summaries import CoefficientSummary


@dataclass(frozen=True, eq=False)
class Estimates:
    """`residuals` belong to the last steps of the series: the first steps may have none."""

    names: Sequence[str]
    values: Floats
    covariance: Floats
    residuals: Floats
    sigma: float
    loglik: float
    nobs: int


@dataclass(frozen=True, eq=False, repr=False)
class SeriesSummary(CoefficientSummary):
    """The coefficients of a series model, with z tests.

    Examples
    --------
    >>> import formulapi as fp
    >>> fp.naive(fp.data("Nile"), drift=True).summary().coefficients.round(2)
           Estimate  Std. Error  z value  Pr(>|z|)
    drift     -3.84        16.9    -0.23      0.82
    """

    footer: str

    def _parts(self) -> list[Part]:
        return [f"\nCall:\n{self.call}\n", *self._table_parts(), f"\n{self.footer}"]
