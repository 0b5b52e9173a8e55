"""The fit of a linear mean and a linear log variance."""

import math
from typing import Any, Literal, Self

import pandas as pd

from ...arguments import choose
from ...fits.likelihood import LikelihoodFit
from ...fits.variances import ModelledVarianceFit
from ...formula.deparse import wrapped
from ...inference.anova.sequential import sequential_wald_anova
from ...inference.wald import correlation_of, wald_columns
from ...report import nlme
from ...report.tables import AnovaTable, Columns
from ...solve.linear.aliasing import column_norms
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

    def anova(self, *others: Self, test: Literal["Chisq", "LRT"] | None = None) -> AnovaTable:
        """Tests of the mean's terms in sequence, or likelihood-ratio tests of this fit and nested `others`.

        Parameters
        ----------
        *others
            Fits of the same kind to the same rows. Unless all are by REML and have one mean, they are
            compared by maximum likelihood.
        test : {"F", "Chisq", "LRT"}, optional
            Wald F tests, the default for one fit by REML, or likelihood-ratio tests.

        Examples
        --------
        >>> import formulapi as fp
        >>> fp.hetlm("dist ~ speed", fp.data("cars")).anova().to_frame().round(2)
                Df  Den Df  F value  Pr(>F)
        speed  1.0   38.81    83.29     0.0
        """
        model = self._model
        if others or choose("test", test or ("F" if model.is_restricted else "Chisq"), ("F", "Chisq", "LRT")) != "F":
            return super().anova(*others, test=test)
        if (sensitivity := model.sensitivity) is None:
            return sequential_wald_anova(model, lambda _: float(self.df_residual))
        whitener = sensitivity.unadjusted.root[model.factorization.kept]
        return sequential_wald_anova(model, lambda rows: sensitivity.joint_df(rows @ whitener))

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

    def _mean_columns(self, vcov: Any) -> Columns:
        columns = list(super()._mean_columns(vcov).items())
        if self._model.is_restricted:
            dfs = zip(self.coef, self._model.coefficient_df, strict=True)
            columns.insert(2, ("DF", [None if math.isnan(estimate) else float(df) for estimate, df in dfs]))
        return dict(columns)

    def _variance_text(self) -> str:
        return wrapped(variance_terms(self.call).formula())

    def _model_text(self) -> str:
        return f"{wrapped(self.call.formula)}, variance {self._variance_text()}"

    def _structure_lines(self) -> list[str]:
        return [f"Log variance: {self._variance_text()}\n{nlme.value_row(self.variance_coef)}\n"]
