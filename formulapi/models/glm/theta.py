"""The maximum likelihood estimate of a negative binomial's theta, at given means (Lawless 1987)."""

import math
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
import pandas as pd
from scipy import special

from ..._support.arrays import Floats
from ...numerics.irls.distributions import NegativeBinomial

_POISSON_LIKE = 1e6  # a theta this many times the largest mean adds nothing that rounding does not


@dataclass(frozen=True, eq=False)
class ThetaProblem:
    y: Floats
    weights: Floats

    @cached_property
    def _tally(self) -> tuple[Floats, Floats]:
        """The distinct counts and their weights: the slow special functions need only these."""
        codes, distinct = pd.factorize(self.y)
        return distinct, np.bincount(codes, self.weights).astype(float)

    def score(self, mean: Floats, theta: float) -> float:
        distinct, totals = self._tally
        by_row = (mean - self.y) / (mean + theta) - np.log1p(mean / theta)
        return float(totals @ (special.digamma(distinct + theta) - special.digamma(theta)) + self.weights @ by_row)

    def standard_error(self, mean: Floats, theta: float) -> float:
        (distinct, totals), widened = self._tally, mean + theta
        information = totals @ (special.polygamma(1, theta) - special.polygamma(1, distinct + theta))
        information -= self.weights @ (mean / (theta * widened) + (self.y - mean) / widened**2)
        return 1 / math.sqrt(information) if information > 0 else math.inf

    def first(self, mean: Floats) -> float:
        """From the means of a Poisson fit. It is infinite if no theta does better than that."""
        if (excess := self.weights @ ((self.y - mean) ** 2 - self.y)) > 0 and self.y.any():
            return self.best(mean, float(self.weights @ mean**2 / excess))
        # A few large counts that are fitted closely can hide the spread of all the others.
        trials = np.geomspace(1e-2, 1e4, 19)
        logliks = [NegativeBinomial(theta).loglik(self.y, mean, self.weights, 0) for theta in trials]
        poisson = self.weights @ (self.y * np.log(mean) - mean - special.gammaln(self.y + 1))
        return self.best(mean, trials[np.argmax(logliks)]) if max(logliks) > poisson + 1e-6 else math.inf

    def best(self, mean: Floats, near: float) -> float:
        """The maximum uphill of `near`."""
        from scipy.optimize import brentq

        score = cache(lambda log_theta: self.score(mean, math.exp(log_theta)))
        start, limit = math.log(near), math.log(_POISSON_LIKE * max(1.0, float(mean.max())))
        step = math.copysign(0.01, score(start))
        while score(start + step) * step > 0:
            start, step = start + step, math.copysign(min(4 * abs(step), 2), step)
            if not -100 < start < limit:
                return math.inf
        return math.exp(brentq(score, start, start + step, xtol=1e-10))
