"""A linear model whose outlying rows count for less."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from ..._support.arrays import Floats
from ..._support.errors import FormulapiError
from ...design.blocks import model_matrix
from ...design.design import Design
from ...design.first_fit import FirstFit
from ...frame.call import ModelCall
from ...frame.frame import Frame
from ...numerics.degrees_of_freedom import FixedDf
from ...numerics.irls.distributions import gaussian_loglik
from ...numerics.newton import with_information
from ...protocols import Scored, Scores, Submodels, Uncertainty
from .psi import RobustSetting
from .solver.m_estimation import RobustProblem, effective_sd
from .solver.starts import capped_squares, resistant_fit, s_scale, trimmed_spread


@dataclass(frozen=True, eq=False, repr=False)
class RobustModel(Submodels, Scored):
    setting: RobustSetting
    scale: float
    effective_sd: float
    iterations: int
    is_exact: bool  # most rows lie on the fit, so the scale is only rounding
    by_row: Floats  # the robustness weights of the counted rows

    submodel_tests = ()
    theory_intervals = ("confidence",)  # errors with outliers are not normal, so new rows get conformal intervals

    @classmethod
    def estimate(cls, call: ModelCall, frame: Frame, design: Design, setting: RobustSetting) -> Self:
        counted = frame.counted()
        first = FirstFit.of(design, counted, counted.numeric_response(), counted.weights)
        problem = _problem(first, counted.weights)
        start, held = first.factorization.effects, None
        if setting.start != "ls":
            spread, start = resistant_fit(problem, s_scale if setting.start == "S" else trimmed_spread)
            held = spread if setting.start == "S" else None
        found = problem.solve(setting.psi, start, setting.accuracy, setting.most_iterations, held)
        predictor, sd = first.predictor(first.factorization.root @ found.coefficients), effective_sd(setting.psi, found)
        if (is_exact := found.scale <= 10 * problem.rounding) and np.abs(found.residuals).max() > 1e4 * found.scale:
            sd = math.nan  # a scale of zero says nothing of how the other rows vary
        return cls(call, frame, predictor, setting, found.scale, sd, found.iterations, is_exact, found.weights)

    def with_design(self, frame: Frame, design: Design) -> Self:
        return self.estimate(self.call, frame, design, self.setting)

    @property
    def parameter_count(self) -> int:
        return self.rank + 1

    @property
    def sigma(self) -> float:
        return self.scale

    def estimate_uncertainty(self) -> Uncertainty:
        return self.uncertainty_from(self.factorization.root * self.effective_sd, FixedDf(self.df_residual))

    @property
    def weighted_residuals(self) -> Floats:
        """The residuals of the counted rows, on a common scale."""
        return (self.residuals() * np.sqrt(self.frame.weights_or_ones))[self.frame.counted_rows]

    @property
    def deviance(self) -> float:
        return float(np.square(self.weighted_residuals).sum())

    @cached_property
    def loglik(self) -> float:
        """The normal log-likelihood at these coefficients, as in R, but with outliers' residuals capped."""
        if self.is_exact:
            return math.inf
        residuals = self.weighted_residuals
        squares = capped_squares(RobustProblem(np.empty((0, self.rank)), residuals, self.scale / 1e6), residuals)
        return gaussian_loglik(squares, self.nobs, float(np.log(self.frame.counted().weights_or_ones).sum()))

    def scores(self) -> Scores:
        if self.is_exact:
            raise FormulapiError("Most rows lie exactly on the fit, so it has no robust covariance. Use lm or glm.")
        found, weights, residuals = self.predictor.factorization, self.frame.weights_or_ones, self.residuals()
        units, psi = np.nan_to_num(residuals) * np.sqrt(weights) / self.scale, self.setting.psi
        columns = model_matrix(self.predictor.design, self.frame).times(found.root)
        try:
            bread = with_information(found, (columns.T * (weights * psi.derivative(units))) @ columns)
        except np.linalg.LinAlgError:
            raise FormulapiError(
                "Some coefficient rests on outlying rows alone, so it has no robust covariance. Merge rare levels."
            ) from None
        predictor, influence = replace(self.predictor, factorization=bread), residuals * psi.weight(units)
        return replace(Scores.of_regression(predictor, self.frame, self.frame.weights, influence), has_leverages=False)


def _problem(first: FirstFit, weights: Floats | None) -> RobustProblem:
    columns, y = first.matrix.times(first.factorization.root), first.response
    if weights is not None:
        columns *= np.sqrt(weights)[:, None]
        y = y * np.sqrt(weights)
    sizes = np.abs(y[y != 0])  # by a middling one, since the largest may be an outlier
    usual = float(np.median(sizes[:: 1 + len(sizes) // 1000])) if len(sizes) else math.sqrt(np.finfo(float).tiny)
    return RobustProblem(columns, y, 1e-13 * usual)
