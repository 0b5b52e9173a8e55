"""The response distributions of generalised linear models (McCullagh and Nelder 1989)."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from scipy import special

from ..._support.arrays import Floats
from ..._support.errors import FormulapiError

_HUGE_COUNT = 1e6
_TINY = float(np.finfo(float).tiny)


class Variates(Protocol):
    """A source of random numbers: NumPy's generator, or R's stream under the same names."""

    def random(self, size: Any, /) -> Any: ...
    def standard_normal(self, size: Any, /) -> Any: ...
    def standard_gamma(self, shape: Any, /) -> Any: ...
    def poisson(self, mean: Any, /) -> Any: ...
    def binomial(self, trials: Any, chance: Any, /) -> Any: ...


class Distribution(ABC):
    """A row's variance is `dispersion * variance(mean) / weight`."""

    lowest, highest = 0.0, math.inf  # of the mean
    is_discrete = False  # then the response times its weight is a count
    allows_zero = False  # in a response that is not discrete
    power: int  # of the mean, where the variance is one

    def variance(self, mean: Floats) -> Floats:
        return mean**self.power

    @abstractmethod
    def unit_deviance(self, y: Floats, mean: Floats) -> Floats: ...

    @abstractmethod
    def loglik(self, y: Floats, mean: Floats, weights: Floats, deviance: float) -> float:
        """As R has it: a dispersion is set to the mean deviance."""

    @abstractmethod
    def cdf(self, y: Floats, mean: Floats, weights: Floats, dispersion: float) -> Floats: ...

    @abstractmethod
    def draw(self, mean: Floats, weights: Floats, dispersion: float, source: Variates) -> Floats:
        """A response for each mean. Weights are trials, exposures of rates, or divisors of the variance."""

    def variance_elasticity(self, mean: Floats) -> Floats | float:
        """The derivative of the log of the variance by the log of the mean."""
        return self.power

    def start(self, y: Floats, weights: Floats) -> Floats:
        """The means from which R starts."""
        return y


class Gaussian(Distribution):
    lowest = -math.inf
    power = 0

    def unit_deviance(self, y: Floats, mean: Floats) -> Floats:
        return (y - mean) ** 2

    def loglik(self, y: Floats, mean: Floats, weights: Floats, deviance: float) -> float:
        return gaussian_loglik(deviance, len(y), float(np.log(weights).sum()))

    def cdf(self, y: Floats, mean: Floats, weights: Floats, dispersion: float) -> Floats:
        return special.ndtr((y - mean) * np.sqrt(weights / dispersion))

    def draw(self, mean: Floats, weights: Floats, dispersion: float, source: Variates) -> Floats:
        return np.asarray(mean + source.standard_normal(mean.shape) / np.sqrt(weights / dispersion))


def gaussian_loglik(residual_sum: float, count: int, log_weight_sum: float) -> float:
    if not residual_sum:
        return math.inf
    return (log_weight_sum - count * (math.log(2 * math.pi * residual_sum / count) + 1)) / 2


def _x_log_ratio(x: Floats, y: Floats) -> Floats:
    """x log(x / y), which is 0 at x = 0."""
    return x * np.log(np.maximum(x / y, _TINY))


def _effective_count(count: Floats, dispersion: float) -> Floats:
    """One more than `count`; with overdispersion, in units of the dispersion about the same midpoint."""
    return (count + 0.5) / dispersion + 0.5


class Binomial(Distribution):
    highest = 1.0
    is_discrete = True

    def variance(self, mean: Floats) -> Floats:
        return mean * (1 - mean)

    def variance_elasticity(self, mean: Floats) -> Floats:
        return (1 - 2 * mean) / (1 - mean)

    def unit_deviance(self, y: Floats, mean: Floats) -> Floats:
        if not np.vdot(y, failures := 1 - y):  # each is 0 or 1, and one logarithm will do
            return -2 * np.log(np.abs(failures - mean))
        return 2 * (_x_log_ratio(y, mean) + _x_log_ratio(failures, 1 - mean))

    def loglik(self, y: Floats, mean: Floats, weights: Floats, deviance: float) -> float:
        if (weights == 1).all() and ((y == 0) | (y == 1)).all():
            return -deviance / 2
        return float(self.log_probabilities(y, mean, weights).sum())

    def log_probabilities(self, y: Floats, mean: Floats, trials: Floats) -> Floats:
        successes = np.rint(trials * y)
        failures = np.rint(trials) - successes
        ways = -np.log1p(successes + failures) - special.betaln(successes + 1, failures + 1)
        return ways + successes * np.log(mean) + failures * np.log1p(-mean)

    def cdf(self, y: Floats, mean: Floats, weights: Floats, dispersion: float) -> Floats:
        above = _effective_count(y * weights, dispersion)
        return np.where(y >= 1 - 1e-12, 1.0, special.betainc(weights / dispersion + 1 - above, above, 1 - mean))

    def draw(self, mean: Floats, weights: Floats, dispersion: float, source: Variates) -> Floats:
        if not np.allclose(trials := np.rint(weights), weights):
            raise FormulapiError("Binomial responses cannot be simulated for weights that are not whole numbers.")
        return np.asarray(source.binomial(trials.astype(int), mean) / trials)

    def start(self, y: Floats, weights: Floats) -> Floats:
        return (weights * y + 0.5) / (weights + 1)


class Poisson(Distribution):
    power = 1
    is_discrete = True

    def unit_deviance(self, y: Floats, mean: Floats) -> Floats:
        if y.max(initial=0) > _HUGE_COUNT:  # the rounding of y / mean, times y, would swamp the other rows
            return 2 * (special.xlog1py(y, np.maximum((y - mean) / mean, -1 + 1e-16)) - (y - mean))
        return 2 * (_x_log_ratio(y, mean) - (y - mean))

    def loglik(self, y: Floats, mean: Floats, weights: Floats, deviance: float) -> float:
        if (np.abs(y - (whole := np.rint(y))) > 1e-7 * (1 + whole)).any():
            return -math.inf
        return float(weights @ (y * np.log(mean) - mean - special.gammaln(y + 1)))

    def cdf(self, y: Floats, mean: Floats, weights: Floats, dispersion: float) -> Floats:
        return special.gammaincc(_effective_count(y * weights, dispersion), mean * weights / dispersion)

    def draw(self, mean: Floats, weights: Floats, dispersion: float, source: Variates) -> Floats:
        return np.asarray(source.poisson(mean * weights) / weights)

    def start(self, y: Floats, weights: Floats) -> Floats:
        return y + 0.1


@dataclass(frozen=True)
class NegativeBinomial(Distribution):
    theta: float

    is_discrete = True

    def variance(self, mean: Floats) -> Floats:
        return mean * (1 + mean / self.theta)

    def variance_elasticity(self, mean: Floats) -> Floats:
        return 1 + mean / (mean + self.theta)

    def unit_deviance(self, y: Floats, mean: Floats) -> Floats:
        return 2 * (_x_log_ratio(y, mean) - (y + self.theta) * np.log1p((y - mean) / (mean + self.theta)))

    def loglik(self, y: Floats, mean: Floats, weights: Floats, deviance: float) -> float:
        ways = special.gammaln(y + self.theta) - special.gammaln(self.theta) - special.gammaln(y + 1)
        return float(weights @ (ways - y * np.log1p(self.theta / mean) - self.theta * np.log1p(mean / self.theta)))

    def cdf(self, y: Floats, mean: Floats, weights: Floats, dispersion: float) -> Floats:
        above = _effective_count(y * weights, dispersion)
        return special.betainc(self.theta * weights / dispersion, above, self.theta / (self.theta + mean))

    def draw(self, mean: Floats, weights: Floats, dispersion: float, source: Variates) -> Floats:
        return Poisson().draw(Gamma().draw(mean, self.theta * weights, 1, source), weights, 1, source)

    def start(self, y: Floats, weights: Floats) -> Floats:
        return y + (y == 0) / 6


class Gamma(Distribution):
    power = 2

    def unit_deviance(self, y: Floats, mean: Floats) -> Floats:
        return 2 * ((y - mean) / mean - np.log(y / mean))

    def loglik(self, y: Floats, mean: Floats, weights: Floats, deviance: float) -> float:
        shape = weights.sum() / np.float64(deviance)
        scaled = shape * y / mean
        return float(weights @ (shape * np.log(scaled) - scaled - np.log(y) - special.gammaln(shape)))

    def cdf(self, y: Floats, mean: Floats, weights: Floats, dispersion: float) -> Floats:
        return special.gammainc(weights / dispersion, y / mean * weights / dispersion)

    def draw(self, mean: Floats, weights: Floats, dispersion: float, source: Variates) -> Floats:
        shapes = np.broadcast_to(weights / dispersion, mean.shape)
        return np.asarray(mean * source.standard_gamma(shapes) / shapes)


class QuasiBinomial(Binomial):
    def start(self, y: Floats, weights: Floats) -> Floats:
        return np.clip(y, 0.001, 0.999)


class QuasiPoisson(Poisson):
    def start(self, y: Floats, weights: Floats) -> Floats:
        return y + 0.1 * (y == 0)


class QuasiGamma(Gamma):
    """A zero's deviance is infinite, so it is counted less a constant and may be negative."""

    allows_zero = True

    def unit_deviance(self, y: Floats, mean: Floats) -> Floats:
        return 2 * ((y - mean) / mean - np.log((y + (y == 0)) / mean))

    def start(self, y: Floats, weights: Floats) -> Floats:
        return y + 0.1 * (y == 0)


class InverseGaussian(Distribution):
    power = 3

    def unit_deviance(self, y: Floats, mean: Floats) -> Floats:
        return (y - mean) ** 2 / (y * mean**2)

    def variance(self, mean: Floats) -> Floats:
        return mean * mean * mean  # NumPy's cube is many times slower

    def loglik(self, y: Floats, mean: Floats, weights: Floats, deviance: float) -> float:
        total = weights.sum()
        return -float(total * (np.log(2 * np.pi * deviance / total) + 1) + 3 * weights @ np.log(y)) / 2

    def cdf(self, y: Floats, mean: Floats, weights: Floats, dispersion: float) -> Floats:
        shape = weights / dispersion
        root = np.sqrt(shape / y)
        mirrored = np.exp(2 * shape / mean + special.log_ndtr(-root * (y / mean + 1)))
        return special.ndtr(root * (y / mean - 1)) + mirrored

    def draw(self, mean: Floats, weights: Floats, dispersion: float, source: Variates) -> Floats:
        """Michael, Schucany and Haas (1976)."""
        half = mean * source.standard_normal(mean.shape) ** 2 / (2 * weights / dispersion)
        ratio = 1 + half + np.sqrt(half * (2 + half))
        return np.asarray(mean * np.where(source.random(mean.shape) < ratio / (1 + ratio), 1 / ratio, ratio))
