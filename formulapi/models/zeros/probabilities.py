"""Log probabilities of zero-inflated (Lambert 1992) and hurdle (Mullahy 1986) counts, with two derivatives.

A row's parameters are the count's linear predictor, the zero part's, and then the log of each theta that is estimated.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import special

from ..._support.arrays import Floats
from ...numerics.negative_binomial import rising_terms

COUNT, ZERO = 0, 1
KNOWN_THETAS = {"poisson": math.inf, "geometric": 1.0}
_LARGEST_LOG_MEAN = 300


class LogChance(NamedTuple):
    """A log probability in each row, with its gradient and Hessian in the row's parameters. Rows are the last axis."""

    value: Floats
    gradient: Floats
    hessian: Floats

    @classmethod
    def of(cls, size: int, place: int, value: Floats, first: Floats | float, second: Floats | float) -> "LogChance":
        """A function of one of `size` parameters."""
        found = cls(value, np.zeros((size, len(value))), np.zeros((size, size, len(value))))
        found.gradient[place], found.hessian[place, place] = first, second
        return found

    def times(self, other: "LogChance") -> "LogChance":
        return LogChance(*map(np.add, self, other))

    def over(self, other: "LogChance") -> "LogChance":
        return LogChance(*map(np.subtract, self, other))

    def plus(self, other: "LogChance") -> "LogChance":
        value, apart = np.logaddexp(self.value, other.value), self.gradient - other.gradient
        own, its = np.exp(self.value - value), np.exp(other.value - value)
        hessian = own * self.hessian + its * other.hessian + (own * apart)[:, None] * (its * apart)
        return LogChance(value, own * self.gradient + its * other.gradient, hessian)

    def complement(self) -> "LogChance":
        rest = -np.expm1(self.value)
        odds = np.exp(self.value) / rest
        gradient = -odds * self.gradient
        return LogChance(np.log(rest), gradient, gradient[:, None] * (self.gradient / rest) - odds * self.hessian)


def _binary(link: str, eta: Floats, is_event: bool, size: int) -> LogChance:
    """The chance of the event whose link is `eta`, or of the other outcome."""
    if link in ("log", "cloglog"):
        minus_rate = -np.exp(np.clip(eta, -_LARGEST_LOG_MEAN, 6))
        own = (np.minimum(eta, 0), 1.0, 0.0) if link == "log" else (minus_rate,) * 3
        found = LogChance.of(size, ZERO, *own)
        return found if is_event == (link == "log") else found.complement()
    x = eta if is_event else -eta
    if link == "logit":
        value = np.minimum(x, 0) - np.log1p(np.exp(-np.abs(x)))
        first = np.exp(value - x)
        second = -first * np.exp(value)
    elif link == "probit":
        value = special.log_ndtr(x)
        first = np.exp(-(x**2) / 2 - value) / math.sqrt(2 * math.pi)
        second = -first * (x + first)
    else:
        chance = np.arctan2(1, -x) / np.pi
        value, first = np.log(chance), 1 / (np.pi * (1 + x**2) * chance)
        second = -first * (2 * x / (1 + x**2) + first)
    return LogChance.of(size, ZERO, value, first if is_event else -first, second)


@dataclass(frozen=True)
class TwoParts:
    """The distribution of a row. `zero_dist` is None for zero inflation."""

    dist: str
    zero_dist: str | None
    link: str

    @property
    def estimated_thetas(self) -> list[int]:
        """The parts that have one."""
        return [part for part, name in enumerate((self.dist, self.zero_dist)) if name == "negbin"]

    @property
    def size(self) -> int:
        return 2 + len(self.estimated_thetas)

    def theta(self, part: int, log_thetas: Floats) -> float:
        if part in self.estimated_thetas:
            return math.exp(log_thetas[self.estimated_thetas.index(part)])
        return KNOWN_THETAS.get(str((self.dist, self.zero_dist)[part]), math.nan)

    def _count(self, part: int, y: Floats, etas: Floats, log_thetas: Floats) -> LogChance:
        """The plain count's probability, without the factor 1 / y!."""
        theta, eta = self.theta(part, log_thetas), np.clip(etas[part], -_LARGEST_LOG_MEAN, _LARGEST_LOG_MEAN)
        mean = np.exp(eta)
        if math.isinf(theta):
            return LogChance.of(self.size, part, y * eta - mean, y - mean, -mean)
        rising, log_ratio, total = rising_terms(y, theta), np.log1p(mean / theta), y + theta
        share, rest = mean / (mean + theta), theta / (mean + theta)
        first = y * rest - mean * rest
        found = LogChance.of(self.size, part, rising[0] + y * eta - total * log_ratio, first, -total * share * rest)
        if part in self.estimated_thetas:
            place, of_zero = 2 + self.estimated_thetas.index(part), theta * (share - log_ratio)
            found.gradient[place] = rising[1] + y * share + of_zero
            found.hessian[place, part] = found.hessian[part, place] = first * share
            found.hessian[place, place] = rising[2] + of_zero - first * share
        return found

    def _passes(self, passes: bool, etas: Floats, log_thetas: Floats) -> LogChance:
        """The chance that the zero part leaves the row to the count part, or that it makes it zero."""
        if self.zero_dist in (None, "binomial"):
            return _binary(self.link, etas[ZERO], passes == bool(self.zero_dist), self.size)
        zero = self._count(ZERO, np.zeros(etas.shape[1]), etas, log_thetas)
        return zero.complement() if passes else zero

    def factor(self, etas: Floats, log_thetas: Floats) -> LogChance:
        """What multiplies the plain count's probability of each positive value, and so its mean."""
        passes = self._passes(True, etas, log_thetas)
        if self.zero_dist is None:
            return passes
        return passes.over(self._count(COUNT, np.zeros(etas.shape[1]), etas, log_thetas).complement())

    def of_positives(self, y: Floats, etas: Floats, log_thetas: Floats) -> LogChance:
        """Without the factor 1 / y!."""
        return self.factor(etas, log_thetas).times(self._count(COUNT, y, etas, log_thetas))

    def of_zeros(self, etas: Floats, log_thetas: Floats) -> LogChance:
        stops = self._passes(False, etas, log_thetas)
        return stops if self.zero_dist else stops.plus(self.of_positives(np.zeros(etas.shape[1]), etas, log_thetas))


def survival(y: Floats, mean: Floats, theta: float) -> Floats:
    """The chance that a plain count exceeds `y`."""
    if math.isinf(theta):
        return np.asarray(special.gammainc(y + 1, mean))
    return np.asarray(special.betainc(y + 1, theta, mean / (mean + theta)))
