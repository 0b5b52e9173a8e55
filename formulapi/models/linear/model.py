"""The fit of a linear model by least squares."""

import functools
import math
from collections.abc import Callable, Collection
from dataclasses import dataclass
from numbers import Real
from typing import Any, Self

import numpy as np
import pandas as pd

from ...arrays import Floats, read_only
from ...design.blocks import model_matrix
from ...design.design import Design
from ...design.predictor import Estimate, LinearPredictor, identify
from ...errors import FormulapiError
from ...fits.regression import RegressionFit
from ...frame.call import ModelCall
from ...frame.frame import Frame
from ...inference.anova.sequential import compare_variances, sequential_anova
from ...intervals.request import Band, Coverage, Options
from ...intervals.tolerance import tolerance_band
from ...protocols import Submodel
from ...report.printout import Part
from ...report.summaries import coefficient_row
from ...report.tables import AnovaTable
from ...solve.glm.distributions import gaussian_loglik
from ...solve.linear.aliasing import DEFAULT_TOLERANCE, factorize
from ...solve.linear.least_squares import Problem, Solution, solve
from ...solve.linear.shifts import exact_shift
from ...solve.linear.triangle import triangle_of
from .summary import LinearSummary, ShownResiduals, shown_residuals, summarise


def tolerance_of(call: ModelCall) -> float:
    tol: Any = call.arguments.get("tol", DEFAULT_TOLERANCE)
    if not isinstance(tol, Real) or not 0 <= float(tol) < 1:
        raise FormulapiError(f"`tol` must be a small number such as 1e-7, not {tol!r}.")
    return float(tol)


@dataclass(frozen=True)
class Totals:
    """What a summary needs from the rows."""

    nobs: int
    missing: int
    residual_sum: float
    log_weight_sum: float
    weight_range: tuple[float, float]

    @classmethod
    def of(cls, frame: Frame, residuals: Floats) -> "Totals":
        weights = frame.weights
        return cls(
            frame.weighted_count,
            frame.rows.missing_count,
            float(np.einsum("i,i", residuals, residuals if weights is None else weights * residuals)),
            0.0 if weights is None else float(np.log(weights[weights > 0]).sum()),
            (1.0, 1.0) if weights is None else (weights.min(initial=np.inf), weights.max(initial=0)),
        )

    def merged(self, other: "Totals") -> "Totals":
        """Those of two partitions together."""
        lows, highs = zip(self.weight_range, other.weight_range, strict=True)
        return Totals(
            self.nobs + other.nobs,
            self.missing + other.missing,
            self.residual_sum + other.residual_sum,
            self.log_weight_sum + other.log_weight_sum,
            (min(lows), max(highs)),
        )


@dataclass(frozen=True, eq=False, repr=False)
class LinearFit(RegressionFit):
    """The result of `lm`.

    Examples
    --------
    >>> import formulapi as fp
    >>> fit = fp.lm("dist ~ speed", fp.data("cars"))
    >>> fit.coef.round(3).to_dict(), round(fit.sigma, 2)
    ({'(Intercept)': -17.579, 'speed': 3.932}, 15.38)
    """

    solution: Solution
    totals: Totals
    working_residuals: Floats

    theory_intervals = ("confidence", "prediction", "tolerance")
    family_name = None
    has_fixed_dispersion = False

    @classmethod
    def estimate(cls, call: ModelCall, frame: Frame, design: Design) -> Self:
        response = frame.net_response()
        shift = exact_shift(float(response.min()), float(response.max())) if design.has_intercept else 0.0
        response = response - shift if shift else response
        design, matrix, found = identify(design, frame, response, frame.weights, tolerance_of(call))
        problem = Problem(matrix, response, frame.weights)
        solution = solve(problem, found, len(frame), shift)
        residuals = problem.residuals(solution)
        if frame.weighted_count == found.rank:  # the fit passes through every point
            residuals[slice(None) if frame.weights is None else frame.weights > 0] = 0
        predictor = LinearPredictor(design, found, solution.working)
        return cls(call, frame, predictor, solution, Totals.of(frame, residuals), read_only(residuals))

    def refit(self, frame: Frame) -> Self:
        return self.estimate(self.call, frame, self.predictor.design)

    def estimate_at(self, frame: Frame, covariance: Floats | None = None) -> Estimate:
        return self.predictor.estimate_at(frame, self.sigma, covariance)

    def theory_band(self, frame: Frame, coverage: Coverage, options: Options) -> Band:
        if coverage.kind == "tolerance":
            return tolerance_band(self, frame, coverage)
        return super().theory_band(frame, coverage, options)

    @property
    def working_weights(self) -> Floats | None:
        return self.frame.weights

    @property
    def deviance_residuals(self) -> Floats:
        weights = self.frame.weights
        return self.working_residuals if weights is None else np.sqrt(weights) * self.working_residuals

    @property
    def pearson_residuals(self) -> Floats:
        return self.deviance_residuals

    @property
    def coef(self) -> pd.Series:
        """The coefficients, with NaN for those that are aliased."""
        return pd.Series(self.solution.coefficients, self.predictor.design.column_names)

    @property
    def nobs(self) -> int:
        """The number of rows that were used, not counting those of weight zero."""
        return self.totals.nobs

    @property
    def fitted(self) -> pd.Series:
        """The fitted values."""
        return self.frame.rows.series(self.frame.numeric_response() - self.working_residuals)

    @property
    def residuals(self) -> pd.Series:
        """The response minus the fitted values."""
        return self.frame.rows.series(self.working_residuals)

    @property
    def deviance(self) -> float:
        """The weighted residual sum of squares."""
        return self.totals.residual_sum

    @property
    def dispersion(self) -> float:
        """The residual variance."""
        return self.deviance / self.df_residual if self.df_residual else math.nan

    @property
    def sigma(self) -> float:
        """The residual standard deviation."""
        return math.sqrt(self.dispersion)

    @property
    def loglik(self) -> float:
        """The log-likelihood."""
        return gaussian_loglik(self.deviance, self.nobs, self.totals.log_weight_sum)

    def vcov(self) -> pd.DataFrame:
        """The covariance matrix of the coefficients.

        Examples
        --------
        >>> import formulapi as fp
        >>> float(fp.lm("dist ~ speed", fp.data("cars")).vcov().loc["speed", "speed"].round(4))
        0.1727
        """
        return self.predictor.covariance(self.sigma)

    def anova(self, *others: "LinearFit", test: str | None = None) -> AnovaTable:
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
        return compare_variances([self, *others], test) if others else sequential_anova(self)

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
        return summarise(self, vcov, correlation)

    def _statistics(self) -> dict[str, Any]:
        summary = summarise(self, None, with_correlation=False)
        return {
            "r_squared": summary.r_squared,
            "adj_r_squared": summary.adj_r_squared,
            "sigma": self.sigma,
            "statistic": summary.f_value,
            "p_value": summary.p_value,
            "df": summary.f_df or math.nan,
        } | super()._statistics()

    def submodels(
        self, frame: Frame | None = None, design: Design | None = None
    ) -> Callable[[Collection[str]], Submodel]:
        if frame is None or design is None:
            design, triangle, shift = (
                self.predictor.design,
                self.solution.factorization.triangle,
                self.solution.response_shift,
            )
        else:
            triangle, shift = model_matrix(design, frame).triangle(frame.net_response(), frame.weights), 0.0
        return functools.partial(_submodel, design, triangle, shift, tolerance_of(self.call))

    def shown_residuals(self) -> ShownResiduals:
        return shown_residuals(self.deviance_residuals, self.frame.rows, self.df_residual)

    def _parts(self) -> list[Part]:
        coefficients = self.coef
        body = f"Coefficients:\n{coefficient_row(coefficients)}" if len(coefficients) else "No coefficients"
        return [f"\nCall:\n{self.call.text()}\n\n{body}\n"]


def _submodel(
    design: Design, triangle: Floats, response_shift: float, tolerance: float, labels: Collection[str]
) -> Submodel:
    """Fit some terms to the triangle of all, which stands in for the rows."""
    smaller = design.keeping(labels)
    columns = np.array([column for term in smaller.terms for column in design.columns[term.label]], int)
    lost = np.isin(np.arange(len(triangle)), design.shifts.orphans(columns))
    rows = np.where(lost, design.shifts.original_columns(triangle), triangle)
    if not smaller.has_intercept:
        rows[:, -1] += response_shift * triangle[:, 0]
    found = factorize(
        triangle_of([rows[:, [*columns, -1]]], len(columns) + 1),
        smaller.shifts,
        smaller.has_intercept,
        tolerance,
    )
    return Submodel(found.residual_sum, found.rank)
