"""The summary of a generalised linear model."""

import math
from dataclasses import dataclass

import pandas as pd

from ...fits.regression import RegressionSummary
from ...report.numbers import format_number, format_numbers
from ...report.printout import Part
from ...report.summaries import correlation_parts, missing_note
from ...structures.families import Family


@dataclass(frozen=True, eq=False, repr=False)
class GlmSummary(RegressionSummary):
    """The summary of a glm, in R's layout.

    Attributes
    ----------
    coefficients, coef : DataFrame
    dispersion, deviance, null_deviance, aic : float
    df_residual, df_null, iter : int
    boundary : bool
    """

    family: Family
    dispersion: float
    deviance: float
    null_deviance: float
    df_residual: float
    df_null: int
    aic: float
    iter: int
    boundary: bool

    @property
    def deviance_resid(self) -> pd.Series:
        """The deviance residuals."""
        return self._residuals()

    @property
    def cov_scaled(self) -> pd.DataFrame:
        """`cov_unscaled` times the dispersion."""
        return self.cov_unscaled * self.dispersion

    def _parts(self) -> list[Part]:
        deviances = format_numbers([self.null_deviance, self.deviance], 5)
        dfs = [str(df).rjust(len(str(max(self.df_null, self.df_residual)))) for df in (self.df_null, self.df_residual)]
        infinite = sum(math.isinf(value or 0) for value in self.columns["Estimate"])
        return [
            f"\nCall:\n{self.call}\n",
            *self._table_parts(),
            f"\n(Dispersion parameter for {self.family.family} family taken to be {format_number(self.dispersion)})\n",
            f"    Null deviance: {deviances[0]}  on {dfs[0]}  degrees of freedom",
            f"Residual deviance: {deviances[1]}  on {dfs[1]}  degrees of freedom",
            *missing_note(self.missing_count),
            f"AIC: {format_number(None if math.isnan(self.aic) else self.aic, 5)}\n",
            f"Number of Fisher Scoring iterations: {self.iter}",
            *[f"Separation: {infinite} coefficient(s) have no finite estimate."] * bool(infinite),
            *["The maximum lies on the boundary, where standard errors and Wald tests do not hold."] * self.boundary,
            *correlation_parts(self.correlation),
            "",
        ]
