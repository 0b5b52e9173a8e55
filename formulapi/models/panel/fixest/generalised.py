"""A generalised linear model with absorbed effects."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy import special

from ...._support.arrays import Floats
from ...._support.errors import FormulapiError
from ....design.design import Design
from ....design.predictor import Estimate
from ....frame.call import ModelCall
from ....frame.frame import Frame
from ....intervals.link_scale import LinkScale
from ....intervals.response_bounds import family_bounds
from ....numerics.irls.distributions import Binomial, Poisson
from ....protocols import Band, Coverage, Model
from ....structures.families import Family, binomial, family_of
from ....structures.glm_responses import observed_means, response_levels, with_trials_as_weights
from ....structures.responses import Counts
from ..covariance import Covariances
from ..predictor import EffectsPredictor, effects_of
from ..solver.bias import corrected
from ..solver.irls import GlmProblem, Maximum
from .model import FixestModel, Setting, Solved
from .reading import EFFECTS, FixestReading
from .sample import Sample


def family_named(given: Any) -> Family:
    """fixest also names a binomial family by its link."""
    return binomial(given) if isinstance(given, str) and given in ("logit", "probit") else family_of(given)


def _family_in(call: ModelCall) -> Family:
    return family_named(call.arguments.get("family", "poisson"))


def _off_edges(y: Floats, family: Family) -> list[Floats]:
    """For each edge of the means' range that takes an infinite effect to reach, 1 in the rows that are not at it."""
    link, distribution = family.link_functions, family.distribution
    edges = [0] * (link.reaches_zero and (distribution.is_discrete or distribution.allows_zero))
    return [
        (y != edge).astype(float) for edge in edges + [1] * (link.reaches_one and isinstance(distribution, Binomial))
    ]


@dataclass(frozen=True, eq=False, repr=False)
class FeglmModel(FixestModel):
    family: Family
    levels: tuple[str, ...] | None  # of a categorical response
    deviance: float = math.nan

    reading = FixestReading(
        parts=(EFFECTS,), finish=lambda call, frame: with_trials_as_weights(frame, _family_in(call))
    )
    prediction_types = ("response", "link")

    @classmethod
    def estimate(
        cls, call: ModelCall, sample: Sample, design_of: Callable[[Frame], Design], setting: Setting, singletons: bool
    ) -> Self:
        """Rows that are predicted perfectly go, and the fit to the others is the limit that the likelihood rises to."""
        family, small_sample = _family_in(call), call.arguments["small_sample"]
        levels = response_levels(sample.frame, family)
        design = None
        while True:
            edges = _off_edges(observed_means(sample.frame, family, levels), family)
            if any(not each.any() for each in edges):
                raise FormulapiError(
                    f"The response `{sample.frame.recipe.response_label}` never leaves the edge of its range, "
                    "so no estimate exists. Check how it is coded."
                )
            sample = sample.without_perfect_fits(singletons, edges)
            frame, design = sample.frame, design or design_of(sample.frame)
            y = observed_means(frame, family, levels)
            table, columns = setting.table(design, frame, y)
            problem = GlmProblem(
                y, frame.weights, frame.offset, family.distribution, family.link_functions, sample.absorber
            )
            if isinstance(found := problem.solve(table, columns), Maximum):
                if found.separated is None or not small_sample:  # fixest counts those rows
                    break
                found = found.separated
            sample = sample.keeping(~found, "separation")
        correction, is_binomial = None, len(edges) == 2
        if small_sample and is_binomial and sample.absorber is not None and found.regression.rank:
            found, correction = corrected(problem, found, columns, family.has_fixed_dispersion)
        effects = effects_of(sample.groups, sample.levels, sample.absorber, found.effects[:, :-1], found.effects[:, -1])
        names, solved = list(columns.names), Solved(found.regression, sample.absorber, found.mean, correction)
        linear = EffectsPredictor(design, names, found.regression.factorization, found.coefficients, effects)
        return cls(call, sample.frame, linear, setting, names, sample.removed, solved, family, levels, found.deviance)

    def refit(self, frame: Frame) -> Self:
        sample = Sample.of(frame.counted(), self.setting.effects)
        return self.estimate(self.call, sample, lambda _: self.design, self.setting, singletons=False)

    @cached_property
    def covariances(self) -> Covariances:
        correction, is_fixed = self.by_row.correction, self.family.has_fixed_dispersion
        bias = None if correction is None else correction.remainder
        return replace(super().covariances, is_glm=True, has_fixed_dispersion=is_fixed, bias=bias)

    @property
    def response(self) -> Counts:
        return Counts(self.family)

    def observed(self, frame: Frame) -> Floats:
        return observed_means(frame, self.family, self.levels)

    def fitted(self) -> Floats:
        assert self.by_row.mean is not None
        return self.by_row.mean

    def _loglik_at(self, mean: Floats, deviance: float) -> float:
        """A Poisson pseudo-likelihood also takes amounts that are not whole (Santos Silva and Tenreyro 2006)."""
        y, weights, distribution = self.observed(self.frame), self.frame.weights_or_ones, self.family.distribution
        if not self.family.has_likelihood:
            return math.nan
        if isinstance(distribution, Poisson):
            return self._saturated - deviance / 2
        if isinstance(distribution, Binomial) and ((y == 0) | (y == 1)).all():
            return -deviance / 2
        with np.errstate(all="ignore"):
            return distribution.loglik(y, mean, weights, deviance)

    @cached_property
    def _saturated(self) -> float:
        y = self.observed(self.frame)
        rows = np.flatnonzero(y)
        return float(
            self.frame.weights_or_ones[rows] @ (y[rows] * (np.log(y[rows]) - 1) - special.gammaln(y[rows] + 1))
        )

    @cached_property
    def loglik(self) -> float:
        correction = self.by_row.correction
        return self._loglik_at(self.fitted() if correction is None else correction.uncorrected_mean, self.deviance)

    @cached_property
    def shares(self) -> dict[str, float]:
        """McFadden's (1974), against one mean for all rows."""
        y, weights, mean = self.observed(self.frame), self.frame.weights_or_ones, self.fitted()
        common = np.full(len(y), np.average(y, weights=weights))
        null = self._loglik_at(common, float(weights @ self.family.distribution.unit_deviance(y, common))) or math.nan
        y, mean = y - y.mean(), mean - mean.mean()
        return {
            "pseudo_r_squared": 1 - self.loglik / null,
            "adj_pseudo_r_squared": 1 - (self.loglik - (self.nobs - self.df_residual - 1)) / null,
            "squared_correlation": float(y @ mean) ** 2 / (float(y @ y) * float(mean @ mean) or math.nan),
        }

    # Predictions

    def mean_at(self, frame: Frame) -> Floats:
        return np.asarray(self.family.linkinv(self.link_at(frame)))

    def estimate_at(self, frame: Frame) -> Estimate:
        return self.link_estimate(frame).through(self.family.link_functions)

    def on_scale(self, type: str | None, kind: str | None) -> Model:
        if type == "link" and kind not in (None, "confidence"):
            raise FormulapiError('An observation has no value on the link scale. Use type="response".')
        return LinkScale(self.call, self.frame, self) if type == "link" else self

    def theory_band(self, frame: Frame, coverage: Coverage) -> Band:
        (eta, error), df, family = self.link_estimate(frame), self.df_at(frame), self.family
        if coverage.kind == "prediction":
            tail = coverage.widened_tail(float(np.min(df, initial=np.inf)))
            bounds = family_bounds(family, eta, error, frame.weights_or_ones, self.sigma**2, tail)
            return coverage.band(family.linkinv(eta), *bounds)
        return coverage.band(family.linkinv(eta), *family.mean_bounds(eta, coverage.critical(df) * error))
