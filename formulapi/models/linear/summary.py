"""The summary of a linear model."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ...fits.regression import RegressionSummary, ShownResiduals, residual_text
from ...inference.anova.sequential import warn_if_perfect
from ...inference.anova.tables import ratio
from ...inference.anova.wald_tables import slopes_test
from ...inference.wald import correlation_of, summary_columns, uncertainty_of, wald_columns
from ...protocols import Fitted, FTest
from ...protocols.uncertainty import f_tail
from ...report.numbers import format_general, format_number, format_p_values, significant
from ...report.printout import Part
from ...report.summaries import correlation_parts, missing_note
from .model import LinearModel


@dataclass(frozen=True, eq=False, repr=False)
class LinearSummary(RegressionSummary):
    """The summary of a linear model, which prints as R's does.

    Attributes
    ----------
    coefficients, coef : DataFrame
        Estimates, standard errors, t values and p-values.
    sigma, r_squared, adj_r_squared : float
    fstatistic : Series or None
        The overall F test: `value`, `numdf` and `dendf`.
    df : tuple
        The rank, the residual degrees of freedom and the number of coefficients.
    """

    sigma: float
    r_squared: float
    adj_r_squared: float
    df: tuple[int, float, int]
    f_value: float
    f_df: int
    f_denominator_df: float
    shown_residuals: ShownResiduals
    is_weighted: bool

    @property
    def residuals(self) -> pd.Series:
        """The residuals times the roots of the weights."""
        return self._residuals()

    @property
    def fstatistic(self) -> pd.Series | None:
        """The test that every coefficient but the intercept is zero."""
        values = [self.f_value, self.f_df, self.f_denominator_df]
        return pd.Series(values, ["value", "numdf", "dendf"], dtype=float) if self.f_df else None

    @property
    def p_value(self) -> float:
        """The p-value of the F statistic."""
        return f_tail(self.f_value, self.f_df, self.f_denominator_df) if self.f_df else math.nan

    def _parts(self) -> list[Part]:
        sigma = format_number(significant(self.sigma, 4))
        return [
            f"\nCall:\n{self.call}\n",
            f"{'Weighted ' * self.is_weighted}Residuals:\n{residual_text(self.shown_residuals, *self.df[:2])}\n",
            *self._table_parts(),
            f"\nResidual standard error: {sigma} on {self.df[1]} degrees of freedom",
            *missing_note(self.missing_count),
            *self._fit_lines(),
            *correlation_parts(self.correlation),
            "",
        ]

    def _fit_lines(self) -> list[str]:
        if not self.f_df:
            return []
        return [
            f"Multiple R-squared:  {format_general(self.r_squared, 4)},\t"
            f"Adjusted R-squared:  {format_general(self.adj_r_squared, 4)} ",
            f"F-statistic: {format_general(self.f_value, 4)} on {self.f_df} and {round(self.f_denominator_df, 2):.15g} "
            f"DF,  p-value: {format_p_values([self.p_value], 4)[0]}",
        ]


def summarise(
    fit: Fitted, model: LinearModel, vcov: Any, with_correlation: bool, shown: ShownResiduals
) -> LinearSummary:
    warn_if_perfect(model)
    design, found = model.predictor.design, model.predictor.factorization
    slopes = found.kept[design.has_intercept :]
    explained = float(np.square(found.effects[design.has_intercept :]).sum())
    uncertainty = uncertainty_of(fit, vcov)
    overall = FTest(ratio(explained, len(slopes) * model.dispersion), len(slopes), model.df_residual)
    if vcov is not None and len(slopes):
        overall = slopes_test(model, uncertainty)
    total = explained + model.deviance
    unexplained = ratio(ratio(model.deviance, total) * (model.nobs - design.has_intercept), model.df_residual)
    return LinearSummary(
        call=model.call.text(),
        names=tuple(design.column_names),
        columns=wald_columns(model.solution.coefficients, uncertainty.standard_errors, model.df_residual)
        if vcov is None
        else summary_columns(fit, uncertainty),
        sigma=model.sigma,
        r_squared=ratio(explained, total) if len(slopes) else 0.0,
        adj_r_squared=1 - unexplained if len(slopes) else 0.0,
        df=(model.rank, model.df_residual, found.width),
        f_value=overall.statistic,
        f_df=len(slopes),
        f_denominator_df=overall.denominator_df,
        shown_residuals=shown,
        is_weighted=len(set(model.totals.weight_range)) > 1,
        missing_count=model.totals.missing if found.width else 0,
        _method_note=uncertainty.note,
        correlation=correlation_of(fit, uncertainty) if with_correlation else None,
        _predictor=model.predictor,
        _residuals=lambda: pd.Series(model.deviance_residuals, model.frame.rows.index.view(), copy=True),
    )
