"""The summary and the printout of a generalised linear model."""

import math
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from ...errors import FormulapiError
from ...families.family import Family
from ...fits.regression import RegressionSummary
from ...inference.wald import correlation_of, standard_errors, wald_columns
from ...protocols import Fitted
from ...report.numbers import format_number, format_numbers, significant
from ...report.printout import Part
from ...report.summaries import coefficient_row, correlation_parts, missing_note
from .model import GlmModel


@dataclass(frozen=True, eq=False, repr=False)
class GlmSummary(RegressionSummary):
    """What `summary()` of a glm returns. It prints as R does.

    Attributes
    ----------
    coefficients : DataFrame
    dispersion, deviance, null_deviance, aic : float
    df_residual, df_null, iter : int
    boundary : bool

    Examples
    --------
    >>> import formulapi as fp
    >>> round(fp.glm("am ~ wt", "binomial", fp.data("mtcars")).summary().deviance, 3)
    19.176
    """

    family: Family
    dispersion: float
    deviance: float
    null_deviance: float
    df_residual: int
    df_null: int
    aic: float
    iter: int
    boundary: bool
    missing_count: int
    has_given_covariance: bool
    correlation: pd.DataFrame | None

    @property
    def deviance_resid(self) -> pd.Series:
        """The deviance residuals."""
        return self._residuals()

    @property
    def cov_scaled(self) -> pd.DataFrame:
        """That times the dispersion."""
        return self.cov_unscaled * self.dispersion

    def _parts(self) -> list[Part]:
        deviances = format_numbers([self.null_deviance, self.deviance], 5)
        dfs = [str(df).rjust(len(str(max(self.df_null, self.df_residual)))) for df in (self.df_null, self.df_residual)]
        infinite = [
            name
            for name, value in zip(self.names, self.columns["Estimate"], strict=True)
            if value and math.isinf(value)
        ]
        return [
            f"\nCall:\n{self.call}\n",
            *self._table_parts(),
            f"\n(Dispersion parameter for {self.family.family} family taken to be {format_number(self.dispersion)})\n",
            f"    Null deviance: {deviances[0]}  on {dfs[0]}  degrees of freedom",
            f"Residual deviance: {deviances[1]}  on {dfs[1]}  degrees of freedom",
            *missing_note(self.missing_count),
            f"AIC: {format_number(None if math.isnan(self.aic) else self.aic, 5)}\n",
            f"Number of Fisher Scoring iterations: {self.iter}",
            *[f"Separation: {len(infinite)} coefficient(s) have no finite estimate."] * bool(infinite),
            *["The maximum lies on the boundary, where standard errors and Wald tests do not hold."] * self.boundary,
            *["Standard errors and tests use the given covariance matrix."] * self.has_given_covariance,
            *correlation_parts(self.correlation),
            "",
        ]


def glm_text(model: GlmModel) -> list[Part]:
    def rounded(value: float) -> str:
        return format_number(None if math.isnan(value) else significant(value, 4))

    coefficients = model.coef
    return [
        f"\nCall:  {model.call.text()}\n",
        f"Coefficients:\n{coefficient_row(coefficients)}\n" if len(coefficients) else "No coefficients\n\n",
        f"Degrees of Freedom: {model.df_null} Total (i.e. Null);  {model.df_residual} Residual",
        *missing_note(model.frame.rows.missing_count),
        f"Null Deviance:\t    {rounded(model.null_deviance)} ",
        f"Residual Deviance: {rounded(model.deviance)} \tAIC: {rounded(model.aic)}",
    ]


def summarise(fit: Fitted, model: GlmModel, dispersion: float | None, vcov: Any, with_correlation: bool) -> GlmSummary:
    errors = standard_errors(fit, vcov)
    if dispersion is not None:
        if vcov is not None or not isinstance(dispersion, Real) or not float(dispersion) > 0:
            raise FormulapiError("`dispersion` must be a positive number, and cannot be combined with `vcov`.")
        errors = np.sqrt(
            dispersion * model.predictor.covariance(model.predictor.factorization.root).to_numpy().diagonal()
        )
    return GlmSummary(
        call=model.call.text(),
        names=tuple(model.predictor.design.column_names),
        columns=wald_columns(model.coef.to_numpy(), errors, model.test_df if dispersion is None else math.inf),
        family=model.family,
        dispersion=dispersion or model.dispersion,
        deviance=model.deviance,
        null_deviance=model.null_deviance,
        df_residual=model.df_residual,
        df_null=model.df_null,
        aic=model.aic,
        iter=model.by_row.iterations,
        boundary=model.by_row.is_on_boundary,
        missing_count=model.frame.rows.missing_count,
        has_given_covariance=vcov is not None,
        correlation=correlation_of(fit, vcov) if with_correlation else None,
        _predictor=model.predictor,
        _residuals=lambda: model.frame.rows.series(model.residuals()),
    )
