"""What the fits of hetlm and gls share: the frame of nlme's printout and summary."""

import math
from abc import abstractmethod
from typing import Any

import numpy as np

from ...._support.arrays import Floats
from ....fits.estimated import DesignFit
from ....inference.wald import correlation_of, summary_columns, uncertainty_of
from ....report import nlme
from ....report.numbers import format_number
from ....report.printout import Part
from ....report.summaries import value_row
from .model import ModelledVariance


class ModelledVarianceFit(DesignFit):
    """A fit of a linear mean and of its errors' covariance."""

    _model: ModelledVariance

    @property
    def bic(self) -> float:
        """The Bayesian information criterion; by maximum likelihood, or with `small_sample=False` nlme's."""
        count = self.nobs if self._model.small_sample else self._model.bic_rows
        return self.aic + (math.log(count) - 2) * self.parameter_count

    @abstractmethod
    def _structure_lines(self) -> list[str]:
        """The model of the errors, with its estimates."""

    def _pearson_residuals(self) -> Floats:
        return self._model.residuals() / self._model.noise_sd(self._model.frame)

    def _summary_fields(self, vcov: Any, has_correlation: bool) -> dict[str, Any]:
        """The fields of an `NlmeSummary`."""
        uncertainty = uncertainty_of(self, vcov)
        standardised = self._pearson_residuals()[self._model.frame.counted_rows]
        suffix = " (ML)" * bool(self._model.small_sample and self._model.is_restricted)
        return {
            "call": self.call.text(),
            "names": self._model.design.column_names,
            "columns": summary_columns(self, uncertainty, nlme.HEADERS, "DF"),
            "correlation": correlation_of(self, uncertainty) if has_correlation else None,
            "_method_note": uncertainty.note,
            **{name: getattr(self, name) for name in ("sigma", "aic", "bic", "loglik")},
            "residual_quartiles": np.quantile(standardised, np.linspace(0, 1, 5)).tolist(),
            "heading": self._heading(),
            "counts": self._counts(),
            "_criteria": (f"AIC{suffix}", f"BIC{suffix}", "logLik (REML)" if suffix else "logLik"),
        }

    def _heading(self) -> str:
        method = "REML" if self._model.is_restricted else "maximum likelihood"
        data = self.call.table.name if self.call.table else "NULL"
        return f"Generalized least squares fit by {method}\n  Model: {self.formula} \n  Data: {data} "

    def _counts(self) -> str:
        return f"Degrees of freedom: {self.nobs} total; {self.df_residual} residual"

    def _parts(self) -> list[Part]:
        return [
            self._heading(),
            f"  Log-{'restricted-' * self._model.is_restricted}likelihood: {format_number(self.loglik)}",
            f"\nCoefficients:\n{value_row(self.coef)}\n",
            *self._structure_lines(),
            f"{self._counts()}\nResidual standard error: {format_number(self.sigma)} ",
        ]
