"""The fit of a linear mean and a linear log variance."""

import math
from typing import Any

import pandas as pd

from ....fits.likelihood import LikelihoodFit
from ....formula.deparse import wrapped
from ....inference.wald import correlation_of, wald_columns
from ....numerics.linear.aliasing import column_norms
from ..common import layout as nlme
from ..common.fit import ModelledVarianceFit
from .model import VarianceModel, variance_terms
from .summary import VarianceSummary


class VarianceFit(ModelledVarianceFit, LikelihoodFit):
    """The result of `hetlm`. Its prediction intervals follow the variance.

    Examples
    --------
    >>> import formulapi as fp
    >>> bands = fp.hetlm("dist ~ speed", fp.data("cars")).predict({"speed": [10, 20]}, interval="prediction")
    >>> (bands["upr"] - bands["lwr"]).round().tolist()
    [45.0, 79.0]
    """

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
        variance_errors = column_norms(self._model.log_variance.factorization.original_root.T)
        tests = wald_columns(self.variance_coef.to_numpy(), variance_errors, math.inf)
        return VarianceSummary(
            **self._summary_fields(vcov),
            is_restricted=self._model.is_restricted,
            variance=self._variance_text(),
            variance_names=self._model.log_variance.design.column_names,
            variance_columns=dict(zip(("Value", "Std.Error", "z-value", "p-value"), tests.values(), strict=True)),
            missing_count=self._model.frame.rows.missing_count,
            correlation=correlation_of(self, vcov) if correlation else None,
        )

    def _variance_text(self) -> str:
        return wrapped(variance_terms(self.call).formula())

    def _model_text(self) -> str:
        return f"{wrapped(self.call.formula)}, variance {self._variance_text()}"

    def _structure_lines(self) -> list[str]:
        return [f"Log variance: {self._variance_text()}\n{nlme.value_row(self.variance_coef)}\n"]
