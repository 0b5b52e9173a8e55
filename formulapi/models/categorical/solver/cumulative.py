"""Cumulative link models (McCullagh 1980). The parameters are the slopes, then the thresholds.

A row's class is the bracket in which its mean plus latent noise falls. Probabilities are kept as logarithms, which
stay exact far into the tails.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import special

from ...._support.arrays import Floats, Integers
from .links import ClassLink, Derivatives

Elementwise = Callable[[Floats], Floats]


class LatentDistribution(NamedTuple):
    log_below: Elementwise
    log_above: Elementwise
    log_density: Elementwise
    score: Elementwise  # the derivative of the log density
    quantile: Elementwise

    def mirrored(self) -> "LatentDistribution":
        return LatentDistribution(
            lambda z: self.log_above(-z),
            lambda z: self.log_below(-z),
            lambda z: self.log_density(-z),
            lambda z: -self.score(-z),
            lambda p: -self.quantile(1 - p),
        )

    def log_between(self, lower: Floats, upper: Floats) -> Floats:
        near, far = self.log_below(upper), self.log_below(lower)
        if (is_high := lower > 3).any():
            near[is_high], far[is_high] = self.log_above(lower[is_high]), self.log_above(upper[is_high])
        return near + np.log(-np.expm1(far - near))

    def density_over(self, ends: Floats, log_divisor: Floats) -> Floats:
        return np.where(np.isinf(ends), 0, np.exp(self.log_density(ends) - log_divisor))


def _symmetric(
    log_below: Elementwise, log_density: Elementwise, score: Elementwise, quantile: Elementwise
) -> LatentDistribution:
    return LatentDistribution(log_below, lambda z: log_below(-z), log_density, score, quantile)


def _exp(z: Floats) -> Floats:
    return np.exp(np.where(np.isinf(z), z, np.minimum(z, 700)))


_SMALLEST = LatentDistribution(
    lambda z: np.where(z < -40, z, np.where(z < 0, np.log(-np.expm1(-_exp(z))), np.log1p(-np.exp(-_exp(z))))),
    lambda z: -_exp(z),
    lambda z: z - _exp(z),
    lambda z: 1 - _exp(z),
    lambda p: np.log(-np.log1p(-p)),
)
LATENT = {
    "logistic": _symmetric(
        lambda z: np.minimum(z, 0) - np.log1p(np.exp(-np.abs(z))),
        lambda z: -np.abs(z) - 2 * np.log1p(np.exp(-np.abs(z))),
        lambda z: -np.tanh(z / 2),
        special.logit,
    ),
    "probit": _symmetric(special.log_ndtr, lambda z: -(z * z + np.log(2 * np.pi)) / 2, np.negative, special.ndtri),
    "loglog": _SMALLEST.mirrored(),
    "cloglog": _SMALLEST,
    "cauchit": _symmetric(
        lambda z: np.log(np.arctan2(1, -z) / np.pi),
        lambda z: -np.log(np.pi * (1 + z * z)),
        lambda z: -2 * z / (1 + z * z),
        lambda p: np.tan(np.pi * (p - 0.5)),
    ),
}


@dataclass(frozen=True)
class Cumulative(ClassLink):
    """The first column is the intercept, for which the thresholds stand."""

    method: str

    def expanded(self, change: Floats) -> Floats:
        cuts = self.count - 1
        beside, below = np.zeros((len(change) - 1, cuts)), np.tile(-change[0, 1:], (cuts, 1))
        return np.block([[change[1:, 1:], beside], [below, change[0, 0] * np.eye(cuts)]])

    def column_of_parameter(self, width: int) -> Integers:
        return np.append(np.arange(1, width), np.zeros(self.count - 1, int))

    def start(self, shares: Floats, offset: Floats) -> Floats:
        return np.append(-offset[1:], LATENT[self.method].quantile(np.cumsum(shares)[:-1]) + offset[0])

    @property
    def is_concave(self) -> bool:
        """The other distributions have log-concave densities (Pratt 1981)."""
        return self.method != "cauchit"

    def is_valid(self, parameters: Floats) -> bool:
        return bool((np.diff(parameters[1 - self.count :]) > 0).all())

    def predictors(self, columns: Floats, offset: Floats | float, parameters: Floats) -> Floats:
        return parameters[1 - self.count :, None] - (columns[:, 1:] @ parameters[: 1 - self.count] + offset)

    def gradient(self, columns: Floats, by_predictor: Floats) -> Floats:
        return np.hstack([columns[:, 1:] * -by_predictor.sum(axis=0)[:, None], by_predictor.T])

    def log_odds(self, predictors: Floats, place: int) -> tuple[Floats, Floats]:
        latent, open_end = LATENT[self.method], np.full(predictors.shape[1], np.inf)
        lower = predictors[place - 1] if place else -open_end
        upper = predictors[place] if place < len(predictors) else open_end
        inside = latent.log_between(lower, upper)
        outside = np.logaddexp(latent.log_below(lower), latent.log_above(upper))
        by_predictor = np.zeros((self.count + 1, len(open_end)))
        by_predictor[place] = -latent.density_over(lower, inside + outside)
        by_predictor[place + 1] = latent.density_over(upper, inside + outside)
        return inside - outside, by_predictor[1:-1]

    def derivatives(
        self, columns: Floats, offset: Floats | float, parameters: Floats, codes: Integers, weights: Floats
    ) -> Derivatives:
        latent, x, size = LATENT[self.method], columns[:, 1:], columns.shape[1] - 1
        cuts, mean = np.concatenate([[-np.inf], parameters[size:], [np.inf]]), x @ parameters[:size] + offset
        lower, upper = cuts[codes] - mean, cuts[codes + 1] - mean
        log_chance = latent.log_between(lower, upper)
        low, high = latent.density_over(lower, log_chance), latent.density_over(upper, log_chance)
        by_lower = weights * np.where(low > 0, low * (low + latent.score(lower)), 0)
        by_upper = weights * np.where(high > 0, high * (high - latent.score(upper)), 0)
        by_both = -weights * low * high
        members = (codes == np.arange(self.count)[:, None]) * 1.0

        def by_threshold(as_lower: Floats, as_upper: Floats, values: Floats) -> Floats:
            """Each is the lower end of the class above it, and the upper end of the one below."""
            return (members[1:] * as_lower + members[:-1] * as_upper) @ values

        score = np.append((weights * (low - high)) @ x, by_threshold(-low, high, weights))
        information, neighbours = np.empty((len(score),) * 2), np.diag(members[1:-1] @ by_both, 1)
        information[:size, :size] = (x.T * (by_lower + by_upper + 2 * by_both)) @ x
        information[size:, :size] = -by_threshold(by_lower + by_both, by_upper + by_both, x)
        information[:size, size:] = information[size:, :size].T
        information[size:, size:] = (
            np.diag(members[1:] @ by_lower + members[:-1] @ by_upper) + neighbours + neighbours.T
        )
        return Derivatives(float(weights @ log_chance), score, information)

    def margins(self, codes: Integers) -> tuple[Integers, Integers, Integers]:
        below, above = np.flatnonzero(codes < self.count - 1), np.flatnonzero(codes > 0)
        return np.append(below, above), np.append(codes[below] + 1, 0 * above), np.append(0 * below, codes[above])
