"""The fit of one conditional quantile."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from ...arrays import Floats
from ...design.blocks import model_matrix
from ...design.design import Design
from ...design.predictor import Estimate, LinearPredictor, identify
from ...errors import FormulapiError
from ...fits.estimated import DesignFit
from ...frame.call import ModelCall
from ...frame.frame import Frame
from ...inference.wald import wald_columns, wald_intervals
from ...intervals.methods import method_name
from ...intervals.request import Band, Coverage, Options, Request
from ...report.printout import Part
from ...report.tables import AnovaTable
from ...solve.linear.aliasing import Factorization, column_norms
from ...solve.linear.shifts import exact_shift
from ...solve.quantile.interior import check_loss
from ...solve.quantile.problem import QuantileProblem
from .anova import compare_nested
from .confidence import Uncertainty, steadied_uncertainty
from .covariance import estimate_root
from .summary import QuantileSummary, fit_parts

MOST_NUMBERS = 200_000_000  # of the model matrix, which is held whole


@dataclass(frozen=True, eq=False)
class _Regression:
    """The rows that count and the columns that can be estimated, ready for any tau."""

    design: Design
    found: Factorization
    problem: QuantileProblem
    response_shift: float

    @classmethod
    def of(cls, frame: Frame, design: Design) -> Self:
        if len(frame) * len(design.column_names) > MOST_NUMBERS:
            raise FormulapiError(
                f"rq holds the model matrix in memory, and {len(frame):,} × {len(design.column_names):,} is more "
                f"than its limit of {MOST_NUMBERS:,} numbers. Fit a sample of the rows, or fewer terms."
            )
        if not frame.weighted_count:
            raise FormulapiError("Every weight is zero, so there are no rows to fit. Check `weights`.")
        response = frame.net_response()
        design, matrix, found = identify(design, frame, response, frame.weights)
        columns = matrix.dense() if found.rank == found.width else matrix.dense()[:, found.kept]
        weights = frame.weights_or_ones
        if not (counts := weights > 0).all():
            columns, response, weights = columns[counts], response[counts], weights[counts]
        shift = exact_shift(float(response.min()), float(response.max())) if design.has_intercept else 0.0
        return cls(design, found, QuantileProblem(columns, response - shift, weights), shift)

    def widened(self, values: Floats) -> Floats:
        """Values by estimable column, with zeros for the aliased ones."""
        wide = np.zeros((self.found.width, *values.shape[1:]))
        wide[self.found.kept] = values
        return wide

    def fit(self, call: ModelCall, frame: Frame, tau: float) -> "QuantileFit":
        solved, is_unique = self.problem.solve(tau)
        working = self.widened(solved)
        working[:1] += self.response_shift
        return QuantileFit(call, frame, LinearPredictor(self.design, self.found, working), tau, is_unique, solved)


def fit_quantiles(call: ModelCall, frame: Frame, design: Design, taus: Sequence[float]) -> tuple["QuantileFit", ...]:
    regression = _Regression.of(frame, design)
    return tuple(regression.fit(call, frame, tau) for tau in taus)


@dataclass(frozen=True, eq=False, repr=False)
class QuantileFit(DesignFit):
    """The result of `rq` for one tau.

    Attributes
    ----------
    tau : float
    is_unique : bool
        False if other coefficients may fit equally well.

    Examples
    --------
    >>> import formulapi as fp
    >>> fit = fp.rq("dist ~ speed", data=fp.data("cars"))
    >>> fit.coef.to_dict(), round(fit.rho, 1)
    ({'(Intercept)': -11.6, 'speed': 3.4}, 281.9)
    """

    tau: float
    is_unique: bool
    solved: Floats  # the coefficients as the solver has them

    theory_intervals = ("confidence",)
    resamplings = ("cases", "residual")  # random signs would move any quantile but the median

    def refit(self, frame: Frame) -> Any:
        return fit_quantiles(self.call, frame, self.predictor.design, [self.tau])[0]

    def noise_scale(self, frame: Frame) -> Floats:
        return super().noise_scale(frame) ** 2  # a weight multiplies the residual, not its square

    def estimate_at(self, frame: Frame, covariance: Floats | None = None) -> Estimate:
        if covariance is not None:
            return self.predictor.estimate_at(frame, 1.0, covariance)
        return self._estimate_by(self.covariance_root(), frame)

    def _estimate_by(self, root: Floats, frame: Frame) -> Estimate:
        mean, variances = self.mean_at(frame), model_matrix(self.predictor.design, frame).squared_norms(root)
        return Estimate(mean, np.where(np.isnan(mean), np.nan, np.sqrt(variances)))

    @cached_property
    def _uncertainty(self) -> Uncertainty:
        regression = _Regression.of(self.frame, self.predictor.design)
        root, df = steadied_uncertainty(regression.problem, self.tau, self.solved)
        return Uncertainty(regression.widened(root), df)

    def theory_band(self, frame: Frame, coverage: Coverage, options: Options) -> Band:
        if options.vcov is not None:
            return super().theory_band(frame, coverage, options)
        return coverage.around(*self._estimate_by(self._uncertainty.root, frame), self._uncertainty.df)

    @cached_property
    def _other_quantiles(self) -> dict[float, LinearPredictor]:
        return {self.tau: self.predictor}

    def quantiles_at(self, frame: Frame, probabilities: Sequence[float]) -> Floats:
        """The fits at other tau. True quantiles cannot cross, so they are sorted, with this one if it lies between."""
        taus = sorted({*probabilities, *[self.tau] * (min(probabilities) <= self.tau <= max(probabilities))})
        if unknown := [tau for tau in taus if tau not in self._other_quantiles]:
            for fit in fit_quantiles(self.call, self.frame, self.predictor.design, unknown):
                self._other_quantiles[fit.tau] = fit.predictor
        curves = np.sort([self._other_quantiles[tau].at(frame) for tau in taus], axis=0)
        return curves[np.searchsorted(taus, probabilities)]

    def _predict(self, newdata: Any, request: Request) -> Any:
        method = request.coverage and method_name(self, request.coverage.kind, request.method)
        if method in ("conformal", "quantile") and request.weights is None and newdata is not None:
            request = replace(request, weights=1.0)  # a quantile does not depend on the new row's weight
        return super()._predict(newdata, request)

    @property
    def _weighted_residuals(self) -> Floats:
        residuals, weights = self.observed(self.frame) - self.mean_at(self.frame), self.frame.weights
        if self.df_residual == 0:  # the fit passes through every point
            return np.zeros(self.nobs)
        return residuals if weights is None else (weights * residuals)[weights > 0]

    @property
    def rho(self) -> float:
        """The loss that was minimized: the weighted residuals, times tau if positive and tau - 1 if not."""
        return check_loss(self._weighted_residuals, self.tau, None)

    @property
    def deviance(self) -> float:
        """The same as `rho`."""
        return self.rho

    @property
    def sigma(self) -> float:
        """The root mean square of the weighted residuals. The standard errors do not use it."""
        size = float(column_norms(self._weighted_residuals))
        return size / math.sqrt(self.df_residual) if self.df_residual else math.nan

    @property
    def loglik(self) -> float:
        """The log-likelihood of asymmetric Laplace errors, whose scale is inverse to the weight."""
        rho, weights = self.rho, self.frame.weights
        if self.tau in (0, 1):
            return math.nan
        if not rho:
            return math.inf
        log_weight_sum = 0.0 if weights is None else float(np.log(weights[weights > 0]).sum())
        return self.nobs * (math.log(self.tau * (1 - self.tau) * self.nobs / rho) - 1) + log_weight_sum

    @property
    def parameter_count(self) -> int:
        """The degrees of freedom of the likelihood. As in R, the scale is not counted."""
        return self.rank

    @cached_property
    def _default_root(self) -> Floats:
        return self._estimate_root("nid", None, None)

    def covariance_root(self, se: str = "nid", resamples: int | None = None, seed: Any = None) -> Floats:
        """A root of the covariance of the predictor's working coefficients."""
        return self._default_root.copy() if se == "nid" else self._estimate_root(se, resamples, seed)

    def _estimate_root(self, se: str, resamples: int | None, seed: Any) -> Floats:
        regression = _Regression.of(self.frame, self.predictor.design)
        return regression.widened(estimate_root(regression.problem, self.tau, self.solved, se, resamples, seed))

    def vcov(self, se: str = "nid", *, R: int = 200, seed: Any = None) -> pd.DataFrame:
        """The covariance matrix of the coefficients. The arguments are those of `summary`.

        Examples
        --------
        >>> import formulapi as fp
        >>> float(fp.rq("dist ~ speed", data=fp.data("cars")).vcov().loc["speed", "speed"].round(4))
        0.3274
        """
        return self._covariance_by(self.covariance_root(se, R, seed))

    def _covariance_by(self, working_root: Floats) -> pd.DataFrame:
        root = self.predictor.design.shifts.original_coefficients(working_root)
        return self.predictor.labelled_covariance(root @ root.T)

    def confint(
        self, parm: Any = None, level: float = 0.95, *, vcov: Any = None, method: str | None = None, **options: Any
    ) -> pd.DataFrame:
        """Confidence intervals for the coefficients, from "nid" errors that are corrected for few rows.

        Parameters
        ----------
        parm, level, method, **options
            As for a linear model.
        vcov : matrix or function, optional
            A covariance to use as it is. `fit.vcov()` gives the intervals that go with `summary`.

        Examples
        --------
        >>> import formulapi as fp
        >>> fp.rq("dist ~ speed", data=fp.data("cars")).confint("speed").round(1)
               2.5 %  97.5 %
        speed    2.2     4.6
        """
        if vcov is not None or method is not None or options:
            return super().confint(parm, level, vcov=vcov, method=method, **options)
        root, df = self._uncertainty
        return wald_intervals(self, parm, level, self._covariance_by(root).to_numpy(), df)

    def summary(self, se: str = "nid", *, R: int = 200, seed: Any = None) -> QuantileSummary:
        """The coefficient table, as quantreg prints it.

        Parameters
        ----------
        se : {"nid", "iid", "ker", "boot"}
            Standard errors from neighbouring quantile fits, from one density for all rows, from a kernel
            estimate of the densities, or from resampling the rows.
        R : int
            The number of bootstrap resamples.
        seed : int, optional
            Makes the resamples reproducible.

        Examples
        --------
        >>> import formulapi as fp
        >>> fp.rq("dist ~ speed", data=fp.data("cars")).summary().coefficients.round(3)
                     Value  Std. Error  t value  Pr(>|t|)
        (Intercept)  -11.6       8.265   -1.403     0.167
        speed          3.4       0.572    5.942     0.000
        """
        design = self.predictor.design
        errors = column_norms(design.shifts.original_coefficients(self.covariance_root(se, R, seed)).T)
        columns = wald_columns(self.coef.to_numpy(), errors, self.df_residual, "Value")
        return QuantileSummary(self.call.text(), design.column_names, columns, self.tau, self.df_residual)

    def anova(self, *others: "QuantileFit") -> AnovaTable:
        """Wald tests of nested fits at the same tau, each against the largest.

        Examples
        --------
        >>> import formulapi as fp
        >>> fit = fp.rq("mpg ~ wt + hp", data=fp.data("mtcars"))
        >>> fit.anova(fit.update(". ~ wt"))["F value"].round(2).tolist()
        [14.06]
        """
        return compare_nested([self, *others])

    def _statistics(self) -> dict[str, Any]:
        return {"tau": self.tau} | super()._statistics()

    def _parts(self) -> list[Part]:
        return fit_parts(self.call.text(), self.coef, self.nobs, self.df_residual)
