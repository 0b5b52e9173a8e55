"""The summary of a linear model with a model for the variance, after that of nlme's `gls`."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from ...report.layout import Grid
from ...report.numbers import Cell, format_number, format_numbers, rounded, zap_small
from ...report.printout import Part
from ...report.summaries import CoefficientSummary, correlation_parts, missing_note, number_row
from ...report.tables import Columns, frame_of

_QUARTILE_NAMES = ("Min", "Q1", "Med", "Q3", "Max")
_REML_CRITERIA = ("AIC (ML)", "BIC (ML)", "logLik")
_REML_NOTE = "Kenward-Roger standard errors, with Satterthwaite's degrees of freedom"
_ML_NOTE = 'These standard errors take the variances as known; method="REML" does not.'


@dataclass(frozen=True, eq=False, repr=False)
class VarianceSummary(CoefficientSummary):
    """What `summary()` of a `hetlm` fit returns.

    Attributes
    ----------
    coefficients, variance_coefficients : DataFrame
        Estimates, standard errors, test statistics and p-values, of the mean and of the log variance.
    sigma, aic, bic, loglik : float

    Examples
    --------
    >>> import formulapi as fp
    >>> fp.hetlm("dist ~ speed", fp.data("cars")).summary().variance_coefficients["Value"].round(3).to_dict()
    {'(Intercept)': 3.522, 'speed': 0.117}
    """

    is_restricted: bool
    heading: str
    variance: str
    variance_names: Sequence[str]
    variance_columns: Columns
    sigma: float
    aic: float
    bic: float
    loglik: float
    residual_quartiles: Sequence[float]
    counts: str
    missing_count: int
    correlation: pd.DataFrame | None

    @property
    def variance_coefficients(self) -> pd.DataFrame:
        """The table of the log variance's coefficients that could be estimated."""
        return frame_of(self.variance_names, self.variance_columns).dropna(subset="Value")

    def _parts(self) -> list[Part]:
        criteria = [[format_number(value)] for value in (self.aic, self.bic, self.loglik)]
        return [
            self.heading,
            Grid([" "], _REML_CRITERIA if self.is_restricted else ["AIC", "BIC", "logLik"], criteria).text(),
            "\nCoefficients:",
            _table(self.names, self.columns),
            _REML_NOTE if self.is_restricted else _ML_NOTE,
            *correlation_parts(self.correlation),
            f"\nLog variance: {self.variance}",
            _table(self.variance_names, self.variance_columns),
            f"\nStandardized residuals:\n{number_row(_QUARTILE_NAMES, self.residual_quartiles, digits=7)}",
            f"\nResidual standard error: {format_number(self.sigma)} \n{self.counts}",
            *missing_note(self.missing_count),
        ]


def _table(names: Sequence[str], columns: Columns) -> Grid:
    *others, p_values = columns.values()
    return Grid(names, list(columns), [*map(_column, others), format_numbers(rounded(p_values, 4))])


def _column(cells: Sequence[Cell]) -> list[str]:
    """Seven digits of the largest, unless that leaves a small value fewer than three."""
    zapped = zap_small(cells, 7)
    is_faithful = all(
        not cell or abs((short or 0) / cell - 1) < 1e-3 for cell, short in zip(cells, zapped, strict=True)
    )
    return format_numbers(zapped if is_faithful else cells)
