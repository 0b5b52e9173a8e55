"""The distribution of the largest of several correlated t statistics: the multivariate t of simultaneous inference.

The statistics are a radius, whose square is an F variable, times their loadings on a uniform direction. Only the
direction is sampled, so one quasi-random sample serves every p-value and quantile. The sum of the statistics' tails
is known exactly, and scaling to it keeps small p-values accurate. The split into radius and direction is the
spherical-radial method of Genz and Bretz (2009), Computation of Multivariate Normal and t Probabilities.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy import special

from .._support.arrays import Floats

MOST_STATISTICS = 1000
_BATCH, _BATCHES = 2**13, 4
_BINS = 400  # on each side of zero


class _Histogram(NamedTuple):
    """A histogram of loadings, with each bin at its own mean."""

    loadings: Floats
    shares: Floats

    def beyond(self, statistic: float, rank: int, df: float) -> float:
        """The chance that the radius carries a loading beyond the statistic, away from zero."""
        is_on_its_side = self.loadings < 0 if statistic < 0 else self.loadings > 0
        squares = (statistic / self.loadings[is_on_its_side]) ** 2
        tails = special.chdtrc(rank, squares) if df == np.inf else special.fdtrc(rank, df, squares / rank)
        return float(tails @ self.shares[is_on_its_side])


@dataclass(frozen=True, eq=False)
class LargestT:
    count: int
    rank: int
    sides: int
    largest: _Histogram
    every: _Histogram

    @classmethod
    def of(cls, covariance: Floats, is_two_sided: bool, generator: np.random.Generator) -> Self:
        """The distribution for estimates of this covariance, which may be singular but has a positive diagonal."""
        from scipy.stats import qmc

        errors = np.sqrt(covariance.diagonal())
        variances, axes = np.linalg.eigh(covariance / np.outer(errors, errors))
        root = (axes * np.sqrt(np.abs(variances)))[:, variances > 1e-10 * variances[-1]][:, ::-1]
        sampler, sums = qmc.Sobol(root.shape[1], seed=generator), np.zeros((2, 2, 2 * _BINS + 2))
        for _ in range(_BATCHES):
            directions = special.ndtri(sampler.random(_BATCH) + 2.0**-31)  # the middle of the sampler's cell
            loadings = root @ (directions / np.linalg.norm(directions, axis=1, keepdims=True)).T
            for signed in [np.abs(loadings)] if is_two_sided else [loadings, -loadings]:
                for total, sample in zip(sums, (signed.max(axis=0), signed.ravel()), strict=True):
                    bins = (sample * _BINS + (_BINS + 1)).astype(np.intp)
                    total += np.bincount(bins, None, total.shape[1]), np.bincount(bins, sample, total.shape[1])
        largest, every = (_Histogram(total[n > 0] / n[n > 0], n[n > 0] / n.sum()) for n, total in sums)
        return cls(len(root), root.shape[1], 1 + is_two_sided, largest, every)

    def upper_tail(self, statistic: float, df: float) -> float:
        """The chance that the largest statistic, or for two sides the largest in size, exceeds this one."""
        sampled = self.largest.beyond(statistic, self.rank, df)
        if statistic < 0:
            return 1 - sampled
        single, each = self.sides * special.stdtr(df, -statistic), self.every.beyond(statistic, self.rank, df)
        return float(min(single * (sampled / each if each > 0 else self.count), 1))

    def quantile(self, probability: float, df: float) -> float:
        from scipy.optimize import brentq

        # It lies between one statistic's quantile and Bonferroni's.
        low, high = -special.stdtrit(df, (1 - probability) / self.sides / np.array([1, self.count]))
        bracket = low - 0.01 * abs(low) - 1e-3, high + 0.01 * abs(high) + 1e-3
        return float(brentq(lambda t: self.upper_tail(t, df) - (1 - probability), *bracket, xtol=1e-10))
