"""A generalised additive model."""

import math
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from ..._support.arrays import Floats, Integers
from ..._support.errors import FormulapiError
from ...design.design import INTERCEPT, Design
from ...design.predictor import Estimate
from ...evaluate.expression import Constant
from ...frame.call import ModelCall
from ...frame.frame import Frame
from ...intervals.frequency_weights import are_whole, tally_of
from ...intervals.link_scale import LinkScale
from ...intervals.response_bounds import family_bounds, mixture_bounds
from ...numerics.degrees_of_freedom import NORMAL, FixedDf
from ...numerics.irls.distributions import Binomial, Gaussian, InverseGaussian
from ...numerics.irls.links import Link
from ...protocols import Band, Coverage, GaussianNoise, LinearBasis, Model, ResponseDistribution, Uncertainty
from ...structures.families import Family
from ...structures.glm_responses import trials_of
from ...structures.responses import Counts
from ...tables.values import Matrix
from .bases.smooths import Smooth
from .estimation import Estimates, estimate
from .setting import GamSetting
from .terms import READING, RandomEffect, learned, with_columns, with_terms

AVERAGED = "the posterior averaged over the smoothing parameters (Kass and Steffey 1989)"


@dataclass(frozen=True, eq=False, repr=False)
class GamModel(LinearBasis):
    """A penalised model: its coefficients are shrunk, so its degrees of freedom are fractions."""

    smooths: tuple[Smooth, ...]
    setting: GamSetting
    estimates: Estimates
    is_fold: bool = False  # its bases are not those of the frames that it is given
    excluded: tuple[str, ...] = ()  # the smooths that its predictions leave out

    reading = READING
    prediction_types = ("link", "response", "terms")
    is_flexible = True

    @staticmethod
    def estimate(
        call: ModelCall, frame: Frame, design: Design, smooths: tuple[Smooth, ...], setting: GamSetting
    ) -> "GamModel":
        found = estimate(frame, design, smooths, setting)
        return (LinearGam if setting.is_linear else FamilyGam)(call, frame, found.predictor, smooths, setting, found)

    def refit(self, frame: Frame) -> Self:
        found = estimate(frame := self._own(frame), self.design, self.smooths, self.setting)
        model = replace(self, frame=frame, predictor=found.predictor, estimates=found, supplied=None)
        return model.excluding(self.excluded) if self.excluded else model

    def fold_fit(self, frame: Frame, seen: Integers) -> Self:
        """The knots and constraints are the fold's own, where its rows allow as many columns."""
        smooths = {each.label: each for each in self.smooths}
        for term in dict.fromkeys(each.specification for each in self.smooths):
            with suppress(FormulapiError):
                for each in learned(term, self.call, frame):
                    if each.label in smooths:
                        smooths[each.label] = each.with_levels_of(smooths[each.label])
        own = tuple(smooths.values())
        predictor = replace(self.predictor, design=with_terms(self.parametric, own))
        return replace(self, predictor=predictor, smooths=own, is_fold=True).refit(frame)

    def _own(self, frame: Frame) -> Frame:
        return with_columns(frame, self.smooths) if self.is_fold and frame is not self.frame else frame

    def excluding(self, labels: Collection[str]) -> Self:
        """The model for predictions in which these smooths are zero, with no uncertainty."""
        is_kept = np.ones(self.factorization.width)
        for label in labels:
            is_kept[self.design.columns[label]] = 0
        predictor = replace(self.predictor, working=self.predictor.working * is_kept)
        uncertainty = replace(self.uncertainty, root=self.predictor_root * is_kept[:, None])
        return replace(self, predictor=predictor, supplied=uncertainty, excluded=tuple(labels))

    @property
    def frame_for_means(self) -> Frame:
        recipe = self.frame.recipe
        zeros = {each.label: Constant(Matrix(np.zeros((1, each.width)))) for each in self.smooths if each.is_random}
        return replace(self.frame, recipe=replace(recipe, variables={**recipe.variables, **zeros}))

    @property
    def tabled_coefficients(self) -> slice:
        return slice(len(self.parametric.column_names))

    @property
    def kind(self) -> type[Model]:
        return GamModel

    @cached_property
    def parametric(self) -> Design:
        """The design of the terms that are not smooth."""
        return self.design.keeping(self.design.columns.keys() - {each.label for each in self.smooths})

    @property
    def has_smoothing_splines(self) -> bool:
        """Whether it is a model of the package gam, all of whose smooths have a `df`."""
        return bool(self.smooths) and all(each.specification.df is not None for each in self.smooths)

    @property
    def centres_terms(self) -> bool:
        return self.has_smoothing_splines and self.design.has_intercept

    # The response

    @property
    def family(self) -> Family:
        return self.estimates.family

    @property
    def link(self) -> Link:
        return self.family.link_functions

    def observed(self, frame: Frame) -> Floats:
        return self.setting.observed(frame)

    def link_at(self, frame: Frame) -> Floats:
        return super().link_at(self._own(frame))

    def link_estimate(self, frame: Frame) -> Estimate:
        return super().link_estimate(self._own(frame))

    def on_scale(self, type: str | None, kind: str | None) -> Model:
        return self

    @cached_property
    def y(self) -> Floats:
        return self.observed(self.frame)

    @cached_property
    def eta(self) -> Floats:
        """The linear predictor in the fitted rows."""
        return self.link_at(self.frame)

    def fitted(self) -> Floats:
        return self.family.linkinv(self.eta)

    @property
    def working_weights(self) -> Floats:
        mean = self.fitted()
        return (
            self.frame.weights_or_ones * self.link.slope(self.eta, mean) ** 2 / self.family.distribution.variance(mean)
        )

    @property
    def working_residuals(self) -> Floats:
        return (self.y - (mean := self.fitted())) / self.link.slope(self.eta, mean)

    @property
    def pearson_residuals(self) -> Floats:
        mean = self.fitted()
        return (self.y - mean) * np.sqrt(self.frame.weights_or_ones / self.family.distribution.variance(mean))

    @property
    def deviance_residuals(self) -> Floats:
        squares = self.frame.weights_or_ones * self.family.distribution.unit_deviance(self.y, mean := self.fitted())
        return np.sign(self.y - mean) * np.sqrt(squares.clip(0))

    # Inference

    @cached_property
    def edf(self) -> Floats:
        """For each coefficient. As in the package gam, a smoothing spline counts for the `df` that it was given."""
        found = self.estimates.posterior.edf.copy()
        for each in self.smooths if self.has_smoothing_splines else ():
            own = self.design.columns[each.label]
            df = (each.specification.df or 1) - len(np.setdiff1d(own, self.factorization.kept))
            found[own] *= df / (found[own].sum() or 1)
        return found

    @property
    def df_residual(self) -> float:
        return round(self.nobs - float(self.edf.sum()), 10)

    @property
    def parameter_count(self) -> float:
        df = self.edf.sum() if self.has_smoothing_splines else self.estimates.posterior.corrected_df
        return float(df) + (self.setting.scale is None) + self.setting.estimates_theta

    @cached_property
    def dispersion(self) -> float:
        if self.has_smoothing_splines and self.setting.scale is None:
            return float(self.pearson_residuals @ self.pearson_residuals) / self.df_residual
        return self.estimates.posterior.scale

    @property
    def sigma(self) -> float:
        return math.sqrt(self.dispersion)

    @property
    def deviance(self) -> float:
        return self.estimates.deviance

    @cached_property
    def null_deviance(self) -> float:
        frame, design = self.frame.counted(), self.design.keeping([INTERCEPT])
        if design.has_intercept and frame.offset is not None:
            return estimate(frame, design, (), replace(self.setting, family=self.family, sp=np.zeros(0))).deviance
        y = self.observed(frame)
        mean = self.family.linkinv(np.zeros(len(y)) if frame.offset is None else frame.offset)
        if design.has_intercept:
            mean = np.full(len(y), np.average(y, weights=frame.weights))
        with np.errstate(all="ignore"):
            return float(
                frame.weights_or_ones @ np.where(y == mean, 0, self.family.distribution.unit_deviance(y, mean))
            )

    @cached_property
    def loglik(self) -> float:
        """As in mgcv, an unknown Gaussian scale is by maximum likelihood, and any other is the fit's."""
        if not self.family.has_likelihood:
            return math.nan
        distribution, used = self.family.distribution, self.frame.counted_rows
        y, mean, weights = self.y[used], self.fitted()[used], self.frame.weights_or_ones[used]
        if (trials := trials_of(self.frame, self.family)) is not None and isinstance(distribution, Binomial):
            return float(weights / trials[used] @ distribution.log_probabilities(y, mean, trials[used]))
        if self.setting.scale and isinstance(distribution, Gaussian | InverseGaussian):
            # Their formula takes the deviance to be its expectation, which a known scale need not make it.
            count = len(y) if isinstance(distribution, Gaussian) else weights.sum()
            expected = distribution.loglik(y, mean, weights, self.setting.scale * count)
            return float(expected + (count - self.deviance / self.setting.scale) / 2)
        is_plain = isinstance(distribution, Gaussian) or distribution.is_discrete or self.has_smoothing_splines
        return distribution.loglik(
            y, mean, weights, self.deviance if is_plain else self.estimates.likelihood_scale * weights.sum()
        )

    @cached_property
    def random_effects(self) -> list[RandomEffect]:
        found, ends = [], np.cumsum([len(each.diagonals) for each in self.smooths], dtype=int)
        for each, end in zip(self.smooths, ends, strict=True):
            if each.is_random:
                precision = float(self.estimates.sp[end - len(each.diagonals) : end] @ each.diagonals[:, 0])
                found.append(RandomEffect.of(each, self.frame, self.dispersion / precision if precision else math.nan))
        return found

    def new_level_variance(self, frame: Frame) -> Floats:
        """In each row, the variance of the random effects whose level the fit has not seen."""
        return sum((each.at_new_levels(frame) for each in self.random_effects), np.zeros(len(frame)))

    def estimate_uncertainty(self) -> Uncertainty:
        posterior = self.estimates.posterior
        if self.small_sample and len(posterior.rho):
            return self.uncertainty_with(posterior.averaged_root, AVERAGED)
        return self.uncertainty_with(posterior.root)

    def uncertainty_with(self, root: Floats, method: str = "") -> Uncertainty:
        """From one of the posterior's roots."""
        df = NORMAL if self.setting.scale else FixedDf(self.df_residual)
        return self.uncertainty_from(root * math.sqrt(self.dispersion / self.estimates.posterior.scale), df, method)


class LinearGam(GamModel, GaussianNoise):
    """An additive model with normal errors and the identity link."""

    theory_intervals = ("confidence", "prediction")

    def residuals(self) -> Floats:
        return self.y - self.eta

    def noise_scale(self, frame: Frame) -> Floats:
        return np.sqrt(super().noise_scale(frame) ** 2 + self.new_level_variance(frame) / self.dispersion)


class FamilyGam(GamModel, ResponseDistribution):
    theory_intervals = ("confidence", "prediction")
    resamplings = ("cases",)

    @property
    def response(self) -> Counts:
        return Counts(self.family)

    @property
    def mean_name(self) -> str:
        return self.family.mean_name

    def residuals(self) -> Floats:
        return self.deviance_residuals

    def mean_at(self, frame: Frame) -> Floats:
        return self.family.linkinv(self.link_at(frame))

    def estimate_at(self, frame: Frame) -> Estimate:
        return self.link_estimate(frame).through(self.link)

    def on_scale(self, type: str | None, kind: str | None) -> Model:
        is_of_mean = kind in (None, "confidence")
        if type == "link" and not is_of_mean:
            raise FormulapiError('An observation has no value on the link scale. Use type="response".')
        return LinkScale(self.call, self.frame, self) if is_of_mean and type in (None, "link") else self

    def theory_band(self, frame: Frame, coverage: Coverage) -> Band:
        (eta, error), df, family = self.link_estimate(frame), self.uncertainty.least_df, self.family
        mean = family.linkinv(eta)
        error = np.where(mean == family.mean_in_range(eta), error, np.nan)  # no such mean exists
        if coverage.kind == "prediction":
            tail, error = coverage.widened_tail(df), np.sqrt(error**2 + self.new_level_variance(frame))
            return coverage.band(mean, *family_bounds(family, eta, error, frame.weights_or_ones, self.dispersion, tail))
        return coverage.band(mean, *family.mean_bounds(eta, coverage.critical(df) * error))

    def response_bounds(self, frame: Frame, means: Floats, tail: float) -> Floats:
        masses = np.full(len(means), 1 / len(means))
        return mixture_bounds(self.family.distribution, means, masses, frame.weights_or_ones, self.dispersion, tail)

    def tally(self) -> Frame | None:
        if not self.family.has_fixed_dispersion:
            return None
        is_binomial = isinstance(self.family.distribution, Binomial)
        return tally_of(self.frame, self.y) if is_binomial else tally_of(self.frame) if are_whole(self.y) else None
