"""The summary of a fit by generalised least squares."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from ...report import nlme
from ...report.layout import Grid
from ...report.numbers import format_number
from ...report.printout import Part
from ...report.summaries import CoefficientSummary


@dataclass(frozen=True, eq=False, repr=False)
class GlsSummary(CoefficientSummary):
    """What `summary()` of a `gls` fit returns. It prints as nlme's does.

    Attributes
    ----------
    coefficients, correlation : DataFrame
        The table of coefficients, and their correlations.
    sigma, aic, bic, loglik : float
    residual_quartiles : list

    Examples
    --------
    >>> import formulapi as fp
    >>> fp.gls("dist ~ speed", fp.data("cars")).summary().coefficients["Std.Error"].round(3).tolist()
    [6.758, 0.416]
    """

    sigma: float
    aic: float
    bic: float
    loglik: float
    residual_quartiles: Sequence[float]
    correlation: pd.DataFrame
    _heading: str
    _structures: Sequence[str]
    _counts: str

    @property
    def tTable(self) -> pd.DataFrame:
        """nlme's name for `coefficients`."""
        return self.coefficients

    def _parts(self) -> list[Part]:
        criteria = [[format_number(value)] for value in (self.aic, self.bic, self.loglik)]
        return [
            self._heading,
            Grid([" "], ["AIC", "BIC", "logLik"], criteria).text(),
            *(["", *self._structures] if self._structures else []),
            "\nCoefficients:",
            nlme.estimates_grid(self.names, self.columns),
            *nlme.correlation_text(self.correlation),
            nlme.quartile_text(self.residual_quartiles),
            f"\nResidual standard error: {format_number(self.sigma)} \n{self._counts}",
        ]
