"""A generalised linear model."""

import math
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import special

from ..._support.arrays import Floats, read_only
from ..._support.errors import FormulapiError
from ..._support.pandas_objects import named_series
from ...design.blocks import model_matrix
from ...design.design import INTERCEPT, Design
from ...design.predictor import Estimate, LinearPredictor
from ...design.prepare import Reading
from ...formula.nodes import Formula
from ...frame.call import ModelCall
from ...frame.frame import Frame
from ...inference.anova.tables import ratio
from ...intervals.frequency_weights import are_whole, tally_of
from ...intervals.link_scale import LinkScale
from ...intervals.response_bounds import FARTHEST_SCORE, family_bounds, mixture_bounds
from ...numerics.degrees_of_freedom import NORMAL, FixedDf
from ...numerics.irls.distributions import Binomial, Gaussian
from ...numerics.irls.iteration import Converged
from ...numerics.irls.links import Link
from ...numerics.irls.separation import Separation, find_separation, separated_limits
from ...numerics.profile import SearchError
from ...protocols import Band, Coverage, Model, Regression, ResponseDistribution, Submodel, Uncertainty
from ...structures.families import Family, family_of
from ...structures.glm_responses import trials_of, with_trials_as_weights
from ...structures.responses import Counts
from ...tables.values import Matrix
from .setting import GlmSetting, if_several

_WELL_RESOLVED = 4.5  # a normal score


@dataclass(frozen=True, eq=False, repr=False)
class GlmModel(Regression, ResponseDistribution):
    setting: GlmSetting
    separation: Separation | None
    estimated_dispersion: float
    by_row: Converged  # a row of weight zero has the values of its stand-in
    root_off_edge: Floats | None  # for a maximum on the boundary, where the information would leave no uncertainty

    reading = Reading(finish=lambda call, frame: with_trials_as_weights(frame, family_of(call.arguments["family"])))
    prediction_types = ("link", "response", "terms")
    theory_intervals = ("confidence", "prediction")
    has_profile = True
    resamplings = ("cases",)

    @classmethod
    def estimate(
        cls, call: ModelCall, frame: Frame, design: Design, setting: GlmSetting, start: Floats | None = None
    ) -> Self:
        design, problem, state = setting.fit(frame, design, start)
        predictor, dispersion = LinearPredictor(design, state.factorization, state.coefficients), 1.0
        if not setting.family.has_fixed_dispersion:
            df = frame.weighted_count - state.factorization.rank
            residuals = setting.working_residuals(problem.y, state.eta, state.mean)
            dispersion = float(state.weights @ residuals**2) / (df or math.nan)
        root = problem.factorization_off_edge(state.eta).root * dispersion**0.5 if state.is_on_boundary else None
        return cls(call, frame, predictor, setting, find_separation(problem, state), dispersion, state, root)

    def with_design(self, frame: Frame, design: Design) -> Self:
        return self.estimate(self.call, frame, design, self.setting)

    def refit(self, frame: Frame) -> Self:
        if self.separation is None:
            with suppress(SearchError):
                return self.estimate(self.call, frame, self.predictor.design, self.setting, self.predictor.working)
        return super().refit(frame)

    def arguments_for(self, formula: Formula, is_nested: bool) -> dict[str, Any]:
        changes = super().arguments_for(formula, is_nested) | {"start": None}
        if not (is_nested and self.setting.has_start):
            return changes
        call = replace(self.call, arguments={**self.call.arguments, **changes})
        frame, design = self.reading.prepare(call.with_formula(formula))
        design, _, state = self.setting.fit_near(frame, design, lambda: self._means_to_start(frame))
        return changes | {"start": design.shifts.original_coefficients(state.coefficients).tolist()}

    def _means_to_start(self, frame: Frame) -> Floats:
        """The fitted means, in a frame that may hold other variables and rows."""
        return self.by_row.mean if len(frame) == len(self.frame) else np.full(len(frame), self.by_row.mean.mean())

    def submodels(self, frame: Frame, design: Design) -> Callable[[Collection[str]], Submodel]:
        return lambda labels: self.setting.submodel(frame, design.keeping(labels), lambda: self._means_to_start(frame))

    def misfit(self, deviance: float, rows: int, scale: float) -> float:
        if isinstance(self.family.distribution, Gaussian):
            return super().misfit(deviance, rows, scale)
        return ratio(deviance, scale or self.dispersion)

    def criterion(self, k: float, scale: float) -> float:
        return self.aic + (k - 2) * self.rank

    # Predictions

    @property
    def response(self) -> Counts:
        return Counts(self.family)

    def observed(self, frame: Frame) -> Floats:
        return self.setting.observed(frame)

    def limit(self, eta: Floats, frame: Frame) -> Floats:
        """The linear predictor, infinite in the rows that separation drives to a boundary."""
        if self.separation is None:
            return eta
        matrix = model_matrix(self.predictor.design, frame)
        diverges = (matrix.squared_norms(self.separation.probe) > 1) & ~np.isnan(eta)
        return np.where(diverges, np.copysign(np.inf, matrix.times(self.separation.direction)), eta)

    def link_at(self, frame: Frame) -> Floats:
        return self.limit(self.predictor.at(frame), frame)

    def link_estimate(self, frame: Frame) -> Estimate:
        if self.uncertainty.matrix is None and self.root_off_edge is not None:
            eta, error = self.predictor.estimate_at(frame, self.root_off_edge)
        else:
            eta, error = super().link_estimate(frame)
        eta = self.limit(eta, frame)
        is_undefined = np.isinf(eta) | (self.uncertainty.matrix is not None and self.separation is not None)
        return Estimate(eta, np.where(is_undefined, np.nan, error))

    def mean_at(self, frame: Frame) -> Floats:
        return self.family.linkinv(self.link_at(frame))

    def estimate_at(self, frame: Frame) -> Estimate:
        return self.link_estimate(frame).through(self.link)

    def on_scale(self, type: str | None, kind: str | None) -> Model:
        if kind in (None, "confidence"):
            return LinkScale(self.call, self.frame, self) if type in (None, "link") else self
        if type == "link":
            raise FormulapiError('An observation has no value on the link scale. Use type="response".')
        return self

    def theory_band(self, frame: Frame, coverage: Coverage) -> Band:
        (eta, error), df, family = self.link_estimate(frame), self.df_at(frame), self.family
        error = np.where(family.linkinv(eta) == family.mean_in_range(eta), error, np.nan)  # no such mean exists
        if coverage.kind == "prediction":
            bounds = self._prediction_bounds(eta, error, frame.weights_or_ones, coverage, float(np.min(df)))
            return coverage.band(family.linkinv(eta), *bounds)
        return coverage.band(family.linkinv(eta), *family.mean_bounds(eta, coverage.critical(df) * error))

    def _prediction_bounds(self, eta: Floats, error: Floats, weights: Floats, coverage: Coverage, df: float) -> Floats:
        """The bounds of a new response. With very few df, the matching normal tail is too small to compute."""
        distribution, critical = self.family.distribution, coverage.critical(df) if df < math.inf else 0.0
        if isinstance(distribution, Gaussian) and abs(critical) > _WELL_RESOLVED:  # a wider spread is the same
            stretch, tail = abs(critical) / _WELL_RESOLVED, special.ndtr(-math.copysign(_WELL_RESOLVED, critical))
            return family_bounds(self.family, eta, stretch * error, weights, stretch**2 * self.dispersion, tail)
        if critical > FARTHEST_SCORE:
            return np.where(np.isnan(eta + error), np.nan, [[distribution.lowest], [distribution.highest]])
        return family_bounds(self.family, eta, error, weights, self.dispersion, coverage.widened_tail(df))

    def response_bounds(self, frame: Frame, means: Floats, tail: float) -> Floats:
        masses = np.full(len(means), 1 / len(means))
        return mixture_bounds(self.family.distribution, means, masses, frame.weights_or_ones, self.dispersion, tail)

    def tally(self) -> Frame | None:
        """Beside a free dispersion or a Poisson rate, the weights count no individuals."""
        if self.has_fixed_dispersion and isinstance(self.family.distribution, Binomial):
            return tally_of(self.frame, self.y)
        return tally_of(self.frame) if self.has_fixed_dispersion and are_whole(self.y) else None

    @property
    def plot_labels(self) -> tuple[str, str]:
        """The axis's label, which for a binomial fit says what the proportion is of."""
        label, levels = self.frame.recipe.response_label, self.setting.levels
        if levels is not None:
            return f"P({label} = {levels[1]})" if len(levels) == 2 else f"P({label} ≠ {levels[0]})", "fit"
        return f"Proportion of successes in {label}" if isinstance(self.frame.response, Matrix) else label, "fit"

    # The last weighted regression

    @property
    def family(self) -> Family:
        return self.setting.family

    @property
    def link(self) -> Link:
        return self.family.link_functions

    @property
    def mean_name(self) -> str:
        return self.family.mean_name

    @property
    def divergence(self) -> Separation | None:
        return self.separation

    @cached_property
    def y(self) -> Floats:
        return self.observed(self.frame)

    @property
    def is_linear(self) -> bool:
        return isinstance(self.family.distribution, Gaussian) and self.family.link == "identity"

    @property
    def has_fixed_dispersion(self) -> bool:
        return self.family.has_fixed_dispersion

    @property
    def dispersion(self) -> float:
        return self.estimated_dispersion

    @property
    def working_weights(self) -> Floats:
        return read_only(self.by_row.weights)

    @property
    def eta(self) -> Floats:
        """The linear predictor, also in the rows of weight zero."""
        if self.nobs == len(self.frame):
            return self.by_row.eta
        return np.where(self.frame.weights_or_ones > 0, self.by_row.eta, self.predictor.at(self.frame))

    @property
    def working_residuals(self) -> Floats:
        if self.nobs == len(self.frame):
            return self.setting.working_residuals(self.y, self.by_row.eta, self.by_row.mean)
        with np.errstate(all="ignore"):
            residuals = self.setting.working_residuals(self.y, eta := self.eta, self.link.inverse(eta))
        return np.where(np.isfinite(residuals), residuals, 0)  # so that a weight of zero still cancels it

    @property
    def deviance_residuals(self) -> Floats:
        residuals = self.setting.deviance_residuals(self.y, self.by_row.mean, self.frame.weights_or_ones)
        return residuals * bool(self.df_residual)

    @property
    def pearson_residuals(self) -> Floats:
        return (self.y - self.by_row.mean) * np.sqrt(
            self.frame.weights_or_ones / self.family.distribution.variance(self.by_row.mean)
        )

    def residuals(self) -> Floats:
        return self.deviance_residuals

    # Inference

    def estimate_uncertainty(self) -> Uncertainty:
        df = NORMAL if self.has_fixed_dispersion else FixedDf(self.df_residual)
        return self.uncertainty_from(self.factorization.root * self.sigma, df)

    @property
    def anova_tests(self) -> tuple[str, ...]:
        return ("LR", "F", "Wald")

    @property
    def estimates(self) -> Floats:
        """The coefficients: NaN if aliased, and infinite if separation leaves no finite estimate."""
        finite, found = self.predictor.reported(), self.separation
        return finite if found is None else np.where(found.signs != 0, np.copysign(np.inf, found.signs), finite)

    @property
    def coef(self) -> pd.Series:
        return named_series(self.estimates, self.predictor.design.column_names)

    @property
    def deviance(self) -> float:
        return self.by_row.deviance

    @cached_property
    def null_deviance(self) -> float:
        return self.setting.null_deviance(self.frame, self.predictor.design.keeping([INTERCEPT]), self.by_row.mean)

    @property
    def missing_count(self) -> int:
        return self.frame.rows.missing_count

    @property
    def df_null(self) -> int:
        return self.nobs - self.predictor.design.has_intercept

    @property
    def parameter_count(self) -> int:
        return self.rank + (self.family.has_likelihood and not self.family.distribution.is_discrete)

    @cached_property
    def loglik(self) -> float:
        trials = if_several(trials_of(self.frame, self.family))
        return self.setting.loglik(self.y, self.by_row.mean, self.frame.weights_or_ones, trials, self.deviance)

    def limits(self, places: Sequence[int], level: float) -> tuple[Floats, Floats]:
        return self.profile_limits(places, level)

    def profile_limits(self, places: Sequence[int], level: float) -> tuple[Floats, Floats]:
        return self.limits_at_distance(places, float(special.ndtri((1 - level) / 2)))

    def limits_at_distance(self, places: Sequence[int], z: float) -> tuple[Floats, Floats]:
        """Where the profile of the scaled deviance has risen by the square of `z`."""
        design, found = self.predictor.design.unshifted(), self.predictor.factorization
        problem = replace(self.setting.problem(self.frame, design), held=(aliased := found.aliased))
        estimate = found.shifts.original_coefficients(self.predictor.working)
        if self.by_row.is_on_boundary:
            found = problem.factorization_off_edge(self.by_row.eta)
        rise = z**2 * self.dispersion
        bounds = np.full((2, len(places)), np.nan)
        for row, column in enumerate(places):
            if column in aliased or not rise > 0:
                continue
            covariances = found.original_root @ found.original_root[column] * rise
            held, name = problem.held_minimum(column, self.deviance, rise), design.column_names[column]
            bounds[:, row] = separated_limits(held, estimate, column, covariances, name, self.separation, column)
        return bounds[0], bounds[1]
