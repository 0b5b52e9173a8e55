"""The model of one conditional quantile."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from ..._support.arguments import choose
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
from .covariance import METHODS, estimate_root
from .jittering import jitter, refuse_point_mass, with_bias
from .smoothing import KernelDf, rounding_error, smoothed_root
from .solver.interior import check_loss
from .solver.problem import QuantileProblem, solve_program
from .solver.ranks import rank_limits
from .solver.simplex import Program, inverse_of

_ROWS_FOR_NID = 10  # rows beyond the quantile for each coefficient; with fewer, "nid" intervals fall short
_KEPT_NUMBERS = 3000  # of a model matrix that stays with the fit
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

    @cached_property
    def _scaled_columns(self) -> tuple[Floats, Floats]:
        weighted, triangle = self.problem.scores
        inverse = inverse_of(triangle)
        return weighted @ inverse, self.widened(self.problem.root @ inverse)

    def scaled(self, solved: Floats) -> tuple[Program, Floats]:
        """The rows times their weights, in orthonormal columns, for changes from `solved`; and the map back."""
        problem, (columns, back) = self.problem, self._scaled_columns
        residuals = problem.program.weights * problem.exact_difference(problem.response, solved)
        return Program(columns, residuals, np.ones(len(residuals))), back

    @cached_property
    def jittered(self) -> tuple[Floats, Floats]:
        """What spreads the response's ties, and each weighted row's rounding error after that."""
        offsets = jitter(self.problem)
        return offsets, self.problem.program.weights * rounding_error(self.problem.response + offsets)

    def fit(self, call: ModelCall, frame: Frame, tau: float) -> "QuantileModel":
        solved, is_unique = self.problem.solve(tau)
        model = QuantileModel(call, frame, self.first.predictor(self.widened(solved)), tau, is_unique, solved)
        if model.is_small:
            object.__setattr__(model, "_small_regression", self)  # fills the cache, which no copy or pickle has
        return model


def _refitted(program: Program, offsets: Floats, tau: float) -> tuple[Floats, Floats]:
    """The residuals and coefficients once `offsets` are added to a response whose own fit is zero."""
    moved = replace(program, response=program.response + offsets)
    if (np.sign(moved.response) == np.sign(program.response)).all():  # the fit stays optimal
        return moved.response, np.zeros(program.columns.shape[1])
    vertex = solve_program(moved, tau)
    residuals = moved.residuals(vertex.coefficients)
    residuals[vertex.basis] = 0
    return residuals, vertex.coefficients


def fit_quantiles(call: ModelCall, frame: Frame, design: Design, taus: Sequence[float]) -> tuple["QuantileModel", ...]:
    regression = _Regression.of(frame, design)
    return tuple(regression.fit(call, frame, tau) for tau in taus)


def limits_by_rank(models: Sequence["QuantileModel"], level: float) -> Floats:
    """For each tau of one regression, the coefficients and their limits by rank inversion, in three columns."""
    first, estimates = models[0], np.array([model.predictor.reported() for model in models])
    changes, kept = np.full((*estimates.shape, 3), [0, np.nan, np.nan]), first.factorization.kept
    if all(model.has_errors() for model in models):
        regression = first.regression
        programs, backs = zip(*(regression.scaled(model.solved) for model in models), strict=True)
        rows = first.design.shifts.original_coefficients(backs[0])[kept]
        changes[:, kept, 1:] = rank_limits(programs, [model.tau for model in models], rows, level)
    return np.asarray(estimates[:, :, None] + changes)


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

    @cached_property
    def _small_regression(self) -> _Regression:
        return _Regression.of(self.frame, self.design)

    @property
    def is_small(self) -> bool:
        return len(self.frame) * self.factorization.width <= _KEPT_NUMBERS

    @property
    def regression(self) -> _Regression:
        """A large one is built for each use, so that the fit does not hold its model matrix."""
        return self._small_regression if self.is_small else _Regression.of(self.frame, self.design)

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
        """The degrees of freedom of the likelihood. R leaves out the scale, which other models' criteria count."""
        return self.rank + bool(self.small_sample)

    def estimate_uncertainty(self) -> Uncertainty:
        if not (self.small_sample and self.has_errors()):
            return self.uncertainty_by("nid")
        regression = self.regression
        (program, back), (offsets, least) = regression.scaled(self.solved), regression.jittered
        refuse_point_mass(program.response, offsets, self.rank, self.tau)
        residuals, bias = _refitted(program, regression.problem.program.weights * offsets, self.tau)
        root, rows = smoothed_root(program.columns, residuals, least, self.tau)
        df = KernelDf(min(max(rows, self.rank), self.df_residual))
        method = f"induced smoothing (Brown and Wang), with {df.value:.1f} df"
        if offsets.any():
            method += ".\nThey are mean squared errors about a fit with the ties jittered (Machado and Santos Silva)"
        return self.uncertainty_from(back @ with_bias(root, bias), df, method)

    @property
    def df_of_given_covariance(self) -> FixedDf:
        return FixedDf(self.df_residual)

    def uncertainty_in_r(self, functions: RFunctions) -> Uncertainty:
        return self.uncertainty

    @property
    def poor_approximation(self) -> str:
        beyond = self.nobs * min(self.tau, 1 - self.tau)
        if beyond >= _ROWS_FOR_NID * self.rank:
            return ""
        return f'about {beyond:.0f} rows lie beyond the quantile, too few for "nid" errors of {self.rank} coefficients'

    def has_errors(self) -> bool:
        if self.rank and self.df_residual and self.tau in (0, 1):
            raise FormulapiError(f"The fit at tau = {self.tau:g} has no standard errors. Use a tau between 0 and 1.")
        return bool(self.rank and self.df_residual)

    def uncertainty_by(self, se: str, resamples: int | None = None, seed: Any = None) -> Uncertainty:
        """The uncertainty by one of quantreg's estimators."""
        se, regression = choose("se", se, METHODS), self.regression
        root = np.full((self.rank, self.rank), np.nan)
        if self.has_errors():
            root = estimate_root(regression.problem, self.tau, self.solved, se, resamples, seed)
        return self.uncertainty_from(regression.widened(root), FixedDf(self.df_residual))

    def scores(self) -> Scores:
        """The scores of Parente and Santos Silva (2016), with the bread of the fit's own sandwich."""
        regression, signs = self.regression, np.zeros(len(self.frame))
        program, back = regression.scaled(self.solved)
        offsets = regression.problem.program.weights * regression.jittered[0] * bool(self.small_sample)
        signs[self.frame.counted_rows] = self.tau - (_refitted(program, offsets, self.tau)[0] < 0)
        root = self.design.shifts.original_coefficients(self.estimate_uncertainty().root)
        return replace(
            Scores.of_regression(self.predictor, self.frame, self.frame.weights, signs),
            whitener=back / self.frame.weights_or_ones.max(),  # the solver's weights are shares of the largest
            root=root / math.sqrt(self.tau * (1 - self.tau)),
            has_leverages=False,
        )
