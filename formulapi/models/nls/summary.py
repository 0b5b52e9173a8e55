"""The summary of a nonlinear least squares fit."""

from dataclasses import dataclass

import pandas as pd

from ...report.numbers import format_number
from ...report.printout import Part
from ...report.summaries import CoefficientSummary, correlation_parts, missing_note


@dataclass(frozen=True, eq=False, repr=False)
class NonlinearSummary(CoefficientSummary):
    """What `summary()` of an `nls` fit returns. It prints as R does.

    Attributes
    ----------
    coefficients, parameters : DataFrame
        Estimates, standard errors, t values and p-values.
    sigma : float
    df : tuple
        The number of parameters and the residual degrees of freedom.
    """

    formula: str
    sigma: float
    df: tuple[int, int]
    convergence: str
    missing_count: int
    correlation: pd.DataFrame | None

    parameters = CoefficientSummary.coefficients

    def _parts(self) -> list[Part]:
        correlations = correlation_parts(self.correlation)[1:]
        return [
            f"\nFormula: {self.formula}\n",
            *self._table_parts("Parameters:"),
            f"\nResidual standard error: {format_number(self.sigma, 4)} on {self.df[1]} degrees of freedom",
            *["\nCorrelation of Parameter Estimates:"] * len(correlations),
            *correlations,
            f"\n{self.convergence}",
            *missing_note(self.missing_count),
            "",
        ]
