"""The model of one conditional quantile."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from ..._support.arrays import Floats
from ..._support.errors import FormulapiError
from ...design.design import Design
from ...design.first_fit import FirstFit
from ...design.predictor import LinearPredictor
from ...frame.call import ModelCall
from ...frame.frame import Frame
from ...numerics.degrees_of_freedom import FixedDf
from ...numerics.linear.aliasing import column_norms
from ...protocols import Quantiles, RFunctions, Scored, Scores, Submodels, Uncertainty
from .covariance import estimate_root, exact_difference, score_triangle, steadied_uncertainty
from .solver.interior import check_loss
from .solver.problem import QuantileProblem

MOST_NUMBERS = 200_000_000  # of the model matrix, which is held whole


@dataclass(frozen=True, eq=False)
class _Regression:
    """The rows that count and the columns that can be estimated, ready for any tau."""

    first: FirstFit
    problem: QuantileProblem

    @classmethod
    def of(cls, frame: Frame, design: Design) -> Self:
        if len(frame) * len(design.column_names) > MOST_NUMBERS:
            raise FormulapiError(
                f"rq holds the model matrix in memory, and {len(frame):,} × {len(design.column_names):,} is more "
                f"than its limit of {MOST_NUMBERS:,} numbers. Fit a sample of the rows, or fewer terms."
            )
        if not frame.weighted_count:
            raise FormulapiError("Every weight is zero, so there are no rows to fit. Check `weights`.")
        frame = frame.counted()
        first = FirstFit.of(design, frame, frame.numeric_response(), frame.weights)
        found, columns = first.factorization, first.matrix.dense()
        columns = columns if found.rank == found.width else columns[:, found.kept]
        return cls(first, QuantileProblem(columns, first.response, frame.weights_or_ones))

    def widened(self, values: Floats) -> Floats:
        """Values by estimable column, with zeros for the aliased ones."""
        wide = np.zeros((self.first.factorization.width, *values.shape[1:]))
        wide[self.first.factorization.kept] = values
        return wide

    def fit(self, call: ModelCall, frame: Frame, tau: float) -> "QuantileModel":
        solved, is_unique = self.problem.solve(tau)
        return QuantileModel(call, frame, self.first.predictor(self.widened(solved)), tau, is_unique, solved)


def fit_quantiles(call: ModelCall, frame: Frame, design: Design, taus: Sequence[float]) -> tuple["QuantileModel", ...]:
    regression = _Regression.of(frame, design)
    return tuple(regression.fit(call, frame, tau) for tau in taus)


@dataclass(frozen=True, eq=False, repr=False)
class QuantileModel(Submodels, Scored, Quantiles):
    tau: float
    is_unique: bool
    solved: Floats  # the coefficients as the solver has them

    theory_intervals = ("confidence",)
    resamplings = ("cases", "residual")  # random signs would move any quantile but the median
    submodel_tests = ()

    def with_design(self, frame: Frame, design: Design) -> "QuantileModel":
        return _Regression.of(frame, design).fit(self.call, frame, self.tau)

    def noise_scale(self, frame: Frame) -> Floats:
        return super().noise_scale(frame) ** 2  # a weight multiplies the residual, not its square

    def needs_weights(self, method: str) -> bool:
        return method not in ("conformal", "quantile")  # they only share out the loss, and move no true quantile

    @property
    def plot_labels(self) -> tuple[str, str]:
        return super().plot_labels[0], f"tau= {self.tau}"

    @cached_property
    def _other_quantiles(self) -> dict[float, LinearPredictor]:
        return {self.tau: self.predictor}

    def quantiles_at(self, frame: Frame, probabilities: Sequence[float]) -> Floats:
        """The fits at other tau. True quantiles cannot cross, so they are sorted, with this one if it lies between."""
        taus = sorted({*probabilities, *[self.tau] * (min(probabilities) <= self.tau <= max(probabilities))})
        if unknown := [tau for tau in taus if tau not in self._other_quantiles]:
            for other in fit_quantiles(self.call, self.frame, self.predictor.design, unknown):
                self._other_quantiles[other.tau] = other.predictor
        curves = np.sort([self._other_quantiles[tau].at(frame) for tau in taus], axis=0)
        return curves[np.searchsorted(taus, probabilities)]

    @property
    def _weighted_residuals(self) -> Floats:
        residuals, weights = self.observed(self.frame) - self.mean_at(self.frame), self.frame.weights
        if self.df_residual == 0:  # the fit passes through every point
            return np.zeros(self.nobs)
        return residuals if weights is None else (weights * residuals)[weights > 0]

    @property
    def rho(self) -> float:
        return check_loss(self._weighted_residuals, self.tau, None)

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

    def estimate_uncertainty(self) -> Uncertainty:
        if not self.small_sample:
            return self.uncertainty_by("nid")
        regression = _Regression.of(self.frame, self.predictor.design)
        root, df = steadied_uncertainty(regression.problem, self.tau, self.solved)
        return self.uncertainty_from(regression.widened(root), FixedDf(df), "a steadied sandwich")

    def uncertainty_in_r(self, functions: RFunctions) -> Uncertainty:
        return self.uncertainty

    def uncertainty_by(self, se: str, resamples: int | None = None, seed: Any = None) -> Uncertainty:
        """By one of quantreg's estimators."""
        regression = _Regression.of(self.frame, self.predictor.design)
        root = estimate_root(regression.problem, self.tau, self.solved, se, resamples, seed)
        return self.uncertainty_from(regression.widened(root), FixedDf(self.df_residual))

    def scores(self) -> Scores:
        """The bread is that of "nid" (Parente and Santos Silva 2016)."""
        regression, signs = _Regression.of(self.frame, self.predictor.design), np.zeros(len(self.frame))
        problem = regression.problem
        signs[self.frame.counted_rows] = self.tau - (exact_difference(problem, problem.response, self.solved) < 0)
        root = self.predictor.design.shifts.original_coefficients(self.uncertainty_by("nid").root)
        triangle = score_triangle(problem) * problem.weights.max()  # the solver's weights are shares of the largest
        return replace(
            Scores.of_regression(self.predictor, self.frame, self.frame.weights, signs),
            whitener=regression.widened(problem.root @ np.linalg.inv(triangle)),
            root=root / math.sqrt(self.tau * (1 - self.tau)),
            has_leverages=False,
        )
