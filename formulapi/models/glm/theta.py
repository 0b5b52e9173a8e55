"""Estimates of a negative binomial's theta at given means, by maximum likelihood (Lawless 1987) or adjusted."""

import math
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
import pandas as pd
from scipy import special

from ..._support.arrays import Floats
from ...numerics.irls.distributions import NegativeBinomial
from ...numerics.linear.aliasing import Factorization
from ...numerics.linear.blocks import BlockMatrix
from ...numerics.newton import with_information
from ...numerics.profile import SearchError

_MOST_ROUNDS = 100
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
        """Theta at the means of a Poisson fit; infinite if none does better than that fit."""
        if (excess := self.weights @ ((self.y - mean) ** 2 - self.y)) > 0 and self.y.any():
            return self.best(mean, float(self.weights @ mean**2 / excess))
        # A few large counts that are fitted closely can hide the spread of all the others.
        trials = np.geomspace(1e-2, 1e4, 19)
        logliks = [NegativeBinomial(theta).loglik(self.y, mean, self.weights, 0) for theta in trials]
        poisson = self.weights @ (self.y * np.log(mean) - mean - special.gammaln(self.y + 1))
        return self.best(mean, trials[np.argmax(logliks)]) if max(logliks) > poisson + 1e-6 else math.inf

    def best(self, mean: Floats, near: float, leverages: Floats | None = None) -> float:
        """The maximum uphill of `near`. With `leverages`, the score is that of the adjusted likelihood."""
        from scipy.optimize import brentq

        @cache
        def score(log_theta: float) -> float:
            theta = math.exp(log_theta)
            adjustment = 0.0 if leverages is None else float(leverages @ (mean / (mean + theta))) / (2 * theta)
            return self.score(mean, theta) - adjustment

        start, limit = math.log(near), math.log(_POISSON_LIKE * max(1.0, float(mean.max())))
        step = math.copysign(0.01, score(start))
        while score(start + step) * step > 0:
            start, step = start + step, math.copysign(min(4 * abs(step), 2), step)
            if not -100 < start < limit:
                return math.inf
        return math.exp(brentq(score, start, start + step, xtol=1e-10))

    def adjusted(
        self, mean: Floats, theta: float, matrix: BlockMatrix, working_weights: Floats, found: Factorization
    ) -> tuple[float, Factorization]:
        """Cox and Reid's (1987) estimate, and the coefficients' information there; from those by maximum likelihood.

        It maximises the log-likelihood less half the log determinant of that information, with the means held
        (Love, Huber and Anders 2014).
        """
        share = min(1, self.weights.sum() / np.count_nonzero(self.weights))  # however light, each row is one
        adjusted, informed, weights = theta, found, working_weights
        for _ in range(_MOST_ROUNDS):
            before, adjusted = (
                adjusted,
                self.best(mean, adjusted, share * weights * matrix.squared_norms(informed.root)),
            )
            if math.isinf(adjusted):
                break
            weights = working_weights * (1 + mean / theta) / (1 + mean / adjusted)
            half = matrix.quick_triangle(self.y, weights)[:-1, :-1] @ found.root
            informed = with_information(found, half.T @ half)
            if math.isclose(before, adjusted, rel_tol=1e-3):  # the leverages barely move, so far less is left
                return adjusted, informed
        raise SearchError("Too few counts are positive to adjust theta. Use fewer terms, or small_sample=False.")
