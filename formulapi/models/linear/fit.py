"""The fit of a linear model."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

from ...fits.foreign_names import OF_LM
from ...fits.regression import RegressionFit, ShownResiduals, shown_residuals
from ...inference.anova.sequential import compare_variances, sequential_anova
from ...inference.anova.tables import comparable
from ...report.tables import AnovaTable
from .model import LinearModel
from .summary import LinearSummary, summarise

if TYPE_CHECKING:
    from ...fits.many.fit import ManyFits


@dataclass(frozen=True, eq=False, repr=False)
class LinearFit(RegressionFit):
    """The result of `lm`."""

    _model: LinearModel
    _foreign_names = OF_LM

    def anova(self, *others: "LinearFit", test: Literal["F", "Chisq", "LRT"] | None = None) -> AnovaTable:
        """The sequential analysis of variance, or the comparison of this fit with nested `others`.

        Parameters
        ----------
        *others : LinearFit
            Fits to the same rows.
        test : {"F", "Chisq"}, optional
            The test that compares fits.

        Examples
        --------
        >>> import formulapi as fp
        >>> fp.lm("weight ~ group", fp.data("PlantGrowth")).anova()
        Analysis of Variance Table
        <BLANKLINE>
        Response: weight
                  Df  Sum Sq Mean Sq F value  Pr(>F)
        group      2  3.7663  1.8832  4.8461 0.01591 *
        Residuals 27 10.4921  0.3886
        ...
        """
        return compare_variances(comparable(self._model, others), test) if others else sequential_anova(self._model)

    def summary(self, *, vcov: Any = None, correlation: bool = False) -> LinearSummary:
        """R's summary: the coefficient table, the residual standard error, R-squared and the F test.

        Parameters
        ----------
        vcov : matrix or function, optional
            A robust covariance, such as `vcov_hc`, for the standard errors and the F test.
        correlation : bool
            Also print the correlations of the coefficients.

        Examples
        --------
        >>> import formulapi as fp
        >>> fp.lm("dist ~ speed", fp.data("cars")).summary().coefficients.round(3)
                     Estimate  Std. Error  t value  Pr(>|t|)
        (Intercept)   -17.579       6.758   -2.601     0.012
        speed           3.932       0.416    9.464     0.000
        """
        return summarise(self, self._model, vcov, correlation, self._shown_residuals)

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
        >>> fit = fp.lm("dist ~ speed", cars)
        >>> fit.refit({"same": cars.dist, "twice": 2 * cars.dist}).coef["speed"].round(3).tolist()
        [3.932, 7.865]
        """
        from ...fits.many.fit import fit_new_responses  # here, so that other scripts start sooner
        from .many import LinearBatches

        return fit_new_responses(self._model, responses, LinearBatches())

    @property
    def _shown_residuals(self) -> ShownResiduals:
        return shown_residuals(self._model.deviance_residuals, self._model.frame.rows, self.df_residual)

    def _statistics(self) -> dict[str, float]:
        summary = summarise(self, self._model, None, False, ([], []))
        return {
            "r_squared": summary.r_squared,
            "adj_r_squared": summary.adj_r_squared,
            "sigma": self.sigma,
            "statistic": summary.f_value,
            "p_value": summary.p_value,
            "df": summary.f_df or math.nan,
        } | super()._statistics()
