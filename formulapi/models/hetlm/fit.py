"""The fit of a linear mean and a linear log variance."""

import math
from typing import Any, Literal, Self

import numpy as np
import pandas as pd

from ...arguments import choose
from ...fits.likelihood import LikelihoodFit
from ...formula.deparse import wrapped
from ...inference.anova.sequential import wald_sequence
from ...inference.anova.tables import f_tail
from ...inference.wald import coefficient_columns, correlation_of, wald_columns
from ...report import nlme
from ...report.numbers import format_number
from ...report.printout import Part
from ...report.tables import AnovaTable, Columns
from ...solve.linear.aliasing import column_norms
from .model import VarianceModel, variance_terms
from .summary import VarianceSummary


class VarianceFit(LikelihoodFit):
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
        model, design, found = self._model, self._model.predictor.design, self._model.predictor.factorization
        if others or choose("test", test or ("F" if model.is_restricted else "Chisq"), ("F", "Chisq", "LRT")) != "F":
            return super().anova(*others, test=test)
        table: dict[str, tuple[float, ...]] = {}
        for label, rows, statistic in wald_sequence(model):
            if label in design.labels:
                df = float(self.df_residual)
                if model.sensitivity is not None:
                    df = model.sensitivity.joint_df(rows @ model.sensitivity.unadjusted.root[found.kept])
                table[label] = len(rows), df, statistic, f_tail(statistic, len(rows), df)
        headers = "Df", "Den Df", "F value", "Pr(>F)"
        return AnovaTable(
            f"Analysis of Variance Table\n\n{self._sequence_heading()}",
            list(table),
            {header: [row[place] for row in table.values()] for place, header in enumerate(headers)},
        )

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
        counted = self._model.frame.counted()
        variance_errors = column_norms(self._model.log_variance.factorization.original_root.T)
        tests = wald_columns(self.variance_coef.to_numpy(), variance_errors, math.inf)
        standardised = (self._model.observed(counted) - self._model.mean_at(counted)) / self._model.noise_sd(counted)
        return VarianceSummary(
            call=self.call.text(),
            names=self._model.predictor.design.column_names,
            columns=self._mean_columns(vcov),
            is_restricted=self._model.is_restricted,
            heading=self._heading(),
            variance=self._variance_text(),
            variance_names=self._model.log_variance.design.column_names,
            variance_columns=dict(zip(("Value", "Std.Error", "z-value", "p-value"), tests.values(), strict=True)),
            sigma=self.sigma,
            aic=self.aic,
            bic=self.bic,
            loglik=self.loglik,
            residual_quartiles=np.quantile(standardised, np.linspace(0, 1, 5)).tolist(),
            counts=self._counts(),
            missing_count=self._model.frame.rows.missing_count,
            correlation=correlation_of(self, vcov) if correlation else None,
        )

    def _mean_columns(self, vcov: Any) -> Columns:
        columns = list(zip(nlme.HEADERS, coefficient_columns(self, vcov).values(), strict=True))
        if self._model.is_restricted:
            dfs = zip(self.coef, self._model.coefficient_df, strict=True)
            columns.insert(2, ("DF", [None if math.isnan(estimate) else float(df) for estimate, df in dfs]))
        return dict(columns)

    def _variance_text(self) -> str:
        return wrapped(variance_terms(self.call).formula())

    def _model_text(self) -> str:
        return f"{wrapped(self.call.formula)}, variance {self._variance_text()}"

    def _heading(self) -> str:
        return nlme.heading(
            self.formula, self.call.table.name if self.call.table else "NULL", self._model.is_restricted
        )

    def _counts(self) -> str:
        return f"Degrees of freedom: {self.nobs} total; {self.df_residual} residual"

    def _parts(self) -> list[Part]:
        mean, variance = map(nlme.value_row, (self.coef, self.variance_coef))
        return [
            self._heading(),
            nlme.loglik_line(self.loglik, self._model.is_restricted),
            f"\nCoefficients:\n{mean}\n\nLog variance: {self._variance_text()}\n{variance}\n",
            f"{self._counts()}\nResidual standard error: {format_number(self.sigma)} ",
        ]
