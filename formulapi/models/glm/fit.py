"""The fit of a generalised linear model."""

import math
from numbers import Real
from typing import TYPE_CHECKING, Any

import pandas as pd

from ..._support.errors import FormulapiError
from ...fits.foreign_names import OF_GLM
from ...fits.regression import RegressionFit
from ...inference.anova.tables import comparable
from ...inference.wald import correlation_of, summary_columns, uncertainty_of, wald_columns
from ...numerics.degrees_of_freedom import NORMAL
from ...report.numbers import format_number, significant
from ...report.printout import Part
from ...report.summaries import coefficient_row, missing_note
from ...report.tables import AnovaTable
from ...structures.families import Family
from .deviance import DevianceTest, compare_deviances, sequential_deviance
from .model import GlmModel
from .summary import GlmSummary

if TYPE_CHECKING:
    from ...fits.many.fit import ManyFits


class GlmFit(RegressionFit):
    """The result of `glm`, whose `residuals` are deviance residuals, as R's `residuals()` gives."""

    _model: GlmModel
    _foreign_names = OF_GLM

    @property
    def family(self) -> Family:
        """The family and its link."""
        return self._model.family

    @property
    def prior_weights(self) -> pd.Series:
        """The weights that were given, times the trials of a binomial response; 1 by default."""
        return self._by_row(self._model.frame.weights_or_ones)

    @property
    def linear_predictors(self) -> pd.Series:
        """The fitted values on the link scale."""
        return self._by_row(self._model.limit(self._model.eta, self._model.frame))

    @property
    def y(self) -> pd.Series:
        """The response as numbers; for binomial, proportions."""
        return self._by_row(self._model.y)

    @property
    def null_deviance(self) -> float:
        """The deviance of the intercept and the offset alone."""
        return self._model.null_deviance

    @property
    def df_null(self) -> int:
        """The degrees of freedom of the null deviance."""
        return self._model.df_null

    @property
    def iter(self) -> int:
        """The number of Fisher scoring iterations."""
        return self._model.by_row.iterations

    @property
    def boundary(self) -> bool:
        """Whether the maximum has some means at the edge of their range."""
        return self._model.by_row.is_on_boundary

    def anova(self, *others: "GlmFit", test: DevianceTest | bool | None = None) -> AnovaTable:
        """The sequential analysis of deviance, or the comparison of this fit with nested `others`.

        Parameters
        ----------
        *others : GlmFit
            Fits to the same rows.
        test : {"Chisq", "LRT", "F", "Rao", "Cp", False}, optional
            By default "Chisq" if the dispersion is fixed, and "F" if it is estimated.

        Examples
        --------
        >>> import formulapi as fp
        >>> fp.glm("am ~ wt + hp", "binomial", fp.data("mtcars")).anova()["Deviance"].round(2).tolist()
        [nan, 24.05, 9.12]
        """
        model = self._model
        return compare_deviances(comparable(model, others), test) if others else sequential_deviance(model, test)

    def summary(self, *, dispersion: float | None = None, vcov: Any = None, correlation: bool = False) -> GlmSummary:
        """R's summary: the coefficient table, the dispersion, the deviances and the AIC.

        Parameters
        ----------
        dispersion : float, optional
            A known dispersion, in place of the family's or the estimate.
        vcov, correlation
            As for a linear model.

        Examples
        --------
        >>> import formulapi as fp
        >>> fp.glm("am ~ wt", "binomial", fp.data("mtcars")).summary().coefficients.round(3)
                     Estimate  Std. Error  z value  Pr(>|z|)
        (Intercept)    12.040       4.510    2.670     0.008
        wt             -4.024       1.436   -2.801     0.005
        """
        model, uncertainty = self._model, uncertainty_of(self, vcov)
        if dispersion is not None:
            if vcov is not None or not isinstance(dispersion, Real) or not float(dispersion) > 0:
                raise FormulapiError("`dispersion` must be a positive number, and cannot be combined with `vcov`.")
            uncertainty = model.uncertainty_from(model.factorization.root * math.sqrt(dispersion), NORMAL)
        return GlmSummary(
            call=model.call.text(),
            names=tuple(model.predictor.design.column_names),
            columns=wald_columns(model.estimates, uncertainty.standard_errors, uncertainty.coefficient_df)
            if vcov is None
            else summary_columns(self, uncertainty),
            family=model.family,
            dispersion=dispersion or model.dispersion,
            deviance=model.deviance,
            null_deviance=model.null_deviance,
            df_residual=model.df_residual,
            df_null=model.df_null,
            aic=model.aic,
            iter=model.by_row.iterations,
            boundary=model.by_row.is_on_boundary,
            missing_count=model.missing_count,
            _method_note=uncertainty.note,
            correlation=correlation_of(self, uncertainty) if correlation else None,
            _predictor=model.predictor,
            _residuals=lambda: model.frame.rows.series(model.residuals()),
        )

    def refit(self, responses: Any) -> "ManyFits":
        """Fit the same call to each of many responses, such as those of `simulate`.

        Parameters
        ----------
        responses : table or array
            A column for each, on the scale of the formula's left side, and a row for each fitted row.

        Examples
        --------
        >>> import formulapi as fp
        >>> cars = fp.data("cars")
        >>> fit = fp.glm("dist ~ speed", "poisson", cars)
        >>> fit.refit({"same": cars.dist, "twice": 2 * cars.dist}).coef["speed"].round(3).tolist()
        [0.097, 0.097]
        """
        from ...fits.many.fit import fit_new_responses  # here, so that other scripts start sooner
        from .many import GlmBatches

        is_plain = type(self._model) is GlmModel and not self._model.setting.has_start
        return fit_new_responses(self._model, responses, GlmBatches(self.family) if is_plain else None)

    def _statistics(self) -> dict[str, float]:
        return {"null_deviance": self.null_deviance, "df_null": self.df_null} | super()._statistics()

    def _parts(self) -> list[Part]:
        def rounded(value: float) -> str:
            return format_number(None if math.isnan(value) else significant(value, 4))

        coefficients = self.coef
        return [
            f"\nCall:  {self.call.text()}\n",
            f"Coefficients:\n{coefficient_row(coefficients)}\n" if len(coefficients) else "No coefficients\n\n",
            f"Degrees of Freedom: {self.df_null} Total (i.e. Null);  {self.df_residual} Residual",
            *missing_note(self._model.missing_count),
            f"Null Deviance:\t    {rounded(self.null_deviance)} ",
            f"Residual Deviance: {rounded(self.deviance)} \tAIC: {rounded(self.aic)}",
        ]
