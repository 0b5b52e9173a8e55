"""The fit of a linear mean and a linear log variance."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from ...._support.pandas_objects import named_columns
from ....fits.likelihood import LikelihoodFit
from ....fits.predictors import PredictorsFit
from ....formula.deparse import wrapped
from ....inference.wald import coefficient_columns, uncertainty_of
from ....report import nlme
from ....report.printout import Part
from ....report.summaries import correlation_parts, missing_note, value_row
from ....report.tables import Columns
from ..common.fit import ModelledVarianceFit
from .model import VarianceModel, variance_terms


@dataclass(frozen=True, eq=False, repr=False)
class VarianceSummary(nlme.NlmeSummary):
    """The summary of a `hetlm` fit, laid out as that of nlme's `gls`.

    Attributes
    ----------
    coefficients, variance_coefficients : DataFrame
        Estimates, standard errors, test statistics and p-values, of the mean and of the log variance.
    sigma, aic, bic, loglik : float
    """

    variance: str
    variance_names: Sequence[str]
    variance_columns: Columns
    missing_count: int
    _variance_note: Sequence[str]

    @property
    def variance_coefficients(self) -> pd.DataFrame:
        """The table of the log variance's coefficients that could be estimated."""
        return named_columns(self.variance_columns, self.variance_names).dropna(subset="Value")

    def _parts(self) -> list[Part]:
        middle: list[Part] = [
            "\nCoefficients:",
            nlme.estimates_grid(self.names, self.columns),
            *self._method_note,
            *correlation_parts(self.correlation),
            f"\nLog variance: {self.variance}",
            nlme.estimates_grid(self.variance_names, self.variance_columns),
            *self._variance_note,
        ]
        return [*self._framed(middle), *missing_note(self.missing_count)]


class VarianceFit(ModelledVarianceFit, LikelihoodFit, PredictorsFit):
    """The result of `hetlm`, whose prediction intervals follow the variance."""

    _model: VarianceModel

    @property
    def variance_coef(self) -> pd.Series:
        """The coefficients of the log variance, with NaN for those that are aliased."""
        return self._model.log_variance.coefficients()

    def summary(self, *, vcov: Any = None, correlation: bool = False) -> VarianceSummary:
        """The tables of the mean's and the log variance's coefficients, laid out as by gls.

        Parameters
        ----------
        vcov, correlation
            As for a linear model. They apply to the mean's coefficients.

        Examples
        --------
        >>> import formulapi as fp
        >>> fp.hetlm("dist ~ speed", fp.data("cars")).summary().coefficients["Value"].round(2).tolist()
        [-12.12, 3.54]
        """
        variance = self.predictor("variance")
        tests, method = coefficient_columns(variance), uncertainty_of(variance).method
        note = [f"The log variance has {method}."] if method else []
        headers = "Value", "Std.Error", "t-value" if note else "z-value", "p-value"
        return VarianceSummary(
            **self._summary_fields(vcov, correlation),
            _variance_note=note,
            variance=self._variance_text(),
            variance_names=self._model.log_variance.design.column_names,
            variance_columns=dict(zip(headers, tests.values(), strict=True)),
            missing_count=self._model.frame.rows.missing_count,
        )

    def _variance_text(self) -> str:
        return wrapped(variance_terms(self.call).formula())

    def _model_text(self) -> str:
        return f"{wrapped(self.call.formula)}, variance {self._variance_text()}"

    def _structure_lines(self) -> list[str]:
        return [f"Log variance: {self._variance_text()}\n{value_row(self.variance_coef)}\n"]
