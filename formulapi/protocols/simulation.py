"""New responses from a fitted model. Each array of them has a row for a simulation and a column for a counted row."""

import math
from abc import abstractmethod

import numpy as np
from scipy import special

from .._support.arrays import Floats
from .._support.errors import FormulapiError
from ..numerics.irls.distributions import Distribution, Gamma, Variates
from ..structures.families import Family
from ..structures.responses import Counts
from .capabilities import NamedPredictors
from .classes import Classifier
from .coefficients import Estimated, GaussianNoise
from .model import Model


class Simulated(Model):
    """A model that draws its own responses. Independent normal errors, a family and classes need no such method."""

    @abstractmethod
    def drawn(self, source: Variates, count: int) -> Floats:
        """`count` new responses for each counted row, on the scale of `observed`."""


class LatentEffects(Simulated):
    """A model whose `drawn` responses come from new random effects."""

    @abstractmethod
    def drawn_at_modes(self, source: Variates, count: int) -> Floats:
        """Responses of the fitted groups, whose effects are their conditional modes."""

    @abstractmethod
    def drawn_given_data(self, random: np.random.Generator, count: int) -> Floats:
        """Responses that share one draw of the effects from their distribution given the data."""


def drawn_responses(model: Model, source: Variates, count: int) -> Floats:
    """Responses at the estimates; for classes, their places among the levels."""
    if isinstance(model, Simulated):
        return model.drawn(source, count)
    frame, response = model.frame.counted(), model.response
    if isinstance(model, Classifier):
        if (model.counts().sum(axis=1) > 1).any():
            raise FormulapiError("A row that counts several individuals has no one class. Fit to a row for each.")
        thresholds = model.mean_at(frame).cumsum(axis=1)[:, :-1].T
        uniforms = source.random((count, len(frame)))
        return sum((uniforms > each for each in thresholds), np.zeros(uniforms.shape))
    if isinstance(response, Counts) and not isinstance(model, NamedPredictors):  # which mix distributions
        y, mean, weights = model.observed(frame), model.mean_at(frame), frame.weights_or_ones
        distribution = response.family.distribution
        df = model.df_residual if isinstance(model, Estimated) else len(y)
        dispersion = _dispersion(distribution, y, mean, weights, df)
        weights = weights_of_rates(response.family, y, weights)
        return family_draws(response.family, np.tile(mean, (count, 1)), weights, dispersion, source)
    # Without a likelihood, as with instruments or differences, the errors are not independent normal ones.
    if isinstance(model, GaussianNoise) and model.has_response and not math.isnan(model.loglik):
        return model.mean_at(frame) + model.noise_sd(frame) * source.standard_normal((count, len(frame)))
    raise FormulapiError(
        f"A fit from {model.title} has no distribution of the response to simulate. To resample, use boot."
    )


def _dispersion(distribution: Distribution, y: Floats, mean: Floats, weights: Floats, df: float) -> float:
    """Pearson's estimate; for the gamma family, as in R, that by maximum likelihood."""
    if distribution.is_discrete:
        return 1.0
    pearson = float(weights @ ((y - mean) ** 2 / distribution.variance(mean))) / (df or math.nan)
    if not (isinstance(distribution, Gamma) and pearson > 1e-8):
        return pearson
    half_deviance, dispersion = weights @ distribution.unit_deviance(y, mean) / 2, pearson
    for _ in range(100):  # the score equation's left side is nearly proportional to the dispersion
        shapes = weights / dispersion
        ratio = half_deviance / (weights @ (np.log(shapes) - special.digamma(shapes)))
        dispersion *= ratio
        if abs(ratio - 1) < 1e-10:
            break
    return dispersion


def weights_of_rates(family: Family, y: Floats, weights: Floats) -> Floats:
    """The weights for `family_draws`: those of whole counts only repeat rows, so each row keeps its own variance."""
    is_of_counts = family.distribution.is_discrete and family.distribution.highest > 1
    return np.ones(len(y)) if is_of_counts and np.allclose(y, np.rint(y)) else weights


def family_draws(family: Family, means: Floats, weights: Floats, dispersion: float, source: Variates) -> Floats:
    """A response for each of the `means`."""
    distribution = family.distribution
    if not family.has_likelihood:
        raise FormulapiError(f"The {family.family} family has no distribution to simulate. For counts, use glm_nb.")
    if not np.isfinite(means).all() or (means > 1e15).any() & distribution.is_discrete:
        raise FormulapiError("Some means are too large to simulate. Simplify the model.")
    return distribution.draw(means, weights, dispersion, source)
