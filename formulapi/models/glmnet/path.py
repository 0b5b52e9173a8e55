"""The elastic net (Friedman, Hastie and Tibshirani 2010), on the scale of R's glmnet."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from ..._support.arrays import Floats
from ..._support.errors import FormulapiError
from ...numerics.linear.aliasing import column_norms
from ...numerics.linear.blocks import BlockMatrix
from .abreast import minima, suits
from .active_set import ActiveSet
from .descent import Descent
from .ridge import principal_axes

CONSTANT = 1e-13  # a column's spread over its size, at which it is only rounding
LEAST_ALPHA = 1e-3  # no finite penalty makes a ridge's coefficients zero, so its path starts as if from this
LEAST_STEPS, LEAST_GAIN, MOST_EXPLAINED = 5, 1e-5, 0.999  # where a path ends early, as in `glmnet.control`


@dataclass(frozen=True, eq=False)
class Path:
    penalties: Floats  # falling
    coefficients: Floats  # a column for each
    explained: Floats

    def between(self, penalties: Floats) -> Floats:
        """The coefficients by linear interpolation; beyond the path, those of its end."""
        places = np.interp(-penalties, -self.penalties, np.arange(len(self.penalties)))
        before, after, share = np.floor(places).astype(int), np.ceil(places).astype(int), places % 1
        return self.coefficients[:, before] * (1 - share) + self.coefficients[:, after] * share


@dataclass(frozen=True, eq=False)
class ElasticNet:
    """`columns` and `response` are no more rows than needed to have the weighted mean products of the scaled data."""

    columns: Floats
    response: Floats  # of length 1
    scales: Floats  # of the columns, infinite if one is constant; then of the response
    means: Floats | None  # of the same, if there is an intercept
    alpha: float
    threshold: float | None = None  # at which R's descent stops

    @classmethod
    def of(cls, matrix: BlockMatrix, response: Floats, weights: Floats, alpha: float, standardize: bool) -> Self:
        shares, first = weights / weights.sum(), int(matrix.has_intercept)
        if first and matrix.row_count > matrix.width:
            triangle = matrix.quick_triangle(response, shares)
            means, rows = triangle[0, 1:] / triangle[0, 0], triangle[1:, 1:]
            spreads = column_norms(rows)
        else:
            whole = np.column_stack([matrix.dense()[:, first:], response])
            means, roots = shares @ whole, np.sqrt(shares)[:, None]
            rows = (whole - means * first) * roots
            spreads = column_norms((whole - means) * roots)
        varies, size = spreads > CONSTANT * np.abs(means), float(column_norms(rows[:, -1]))
        if not varies[:-1].any() or not size > CONSTANT * abs(means[-1]):
            raise FormulapiError("The response, or every predictor, is constant, so there is nothing to fit.")
        scales = np.append(np.where(varies, spreads if standardize else 1, np.inf)[:-1], size)
        rows = np.asfortranarray(rows / scales)
        return cls(rows[:, :-1], rows[:, -1], scales, means if first else None, alpha)

    def penalties(self, count: int, least_ratio: float) -> Floats:
        """Evenly on a log scale, from the least at which every coefficient is zero."""
        largest = np.abs(self.response @ self.columns).max() * self.scales[-1] / max(self.alpha, LEAST_ALPHA)
        return largest * np.geomspace(1, least_ratio, count)

    def path(self, penalties: Floats, may_stop: bool = False) -> Path:
        """The solutions. A path that `may_stop` ends once a step explains hardly more, or nearly all is explained."""
        steps, explained = [], [0.0]
        scaled = penalties / self.scales[-1]
        for slopes, left in self._descents(scaled, may_stop) if self.threshold else self._fits(scaled):
            steps.append(slopes)
            explained.append(now := 1 - left)
            is_end = now - explained[-2] < LEAST_GAIN * now or now > MOST_EXPLAINED
            if may_stop and is_end and len(steps) >= LEAST_STEPS:
                break
        found = np.array(steps).T * (self.scales[-1] / self.scales[:-1, None]) + 0.0
        if self.means is not None:
            found = np.vstack([self.means[-1] - self.means[:-1] @ found, found])
        shares = np.array(explained[1:])
        return Path(penalties[: len(steps)], found, np.where(shares > 1e-14, shares, 0))

    def _descents(self, penalties: Floats, starts_at_zero: bool) -> Iterator[tuple[Floats, float]]:
        """R's approximations of `_fits`. Its own path starts with no slopes, even for a ridge."""
        descent = Descent(self.columns, self.response, self.threshold or 0)
        yield from [(np.zeros(self.columns.shape[1]), 1.0)] * starts_at_zero
        for penalty in penalties[int(starts_at_zero) :].tolist():
            yield descent.settle(self.alpha * penalty, (1 - self.alpha) * penalty)

    def _abreast(self, penalties: Floats) -> list[tuple[Floats, float] | None]:
        if not suits(self.columns, penalties):
            return [None] * len(penalties)
        products, scores = self.columns.T @ self.columns, self.response @ self.columns
        zeros, each = np.zeros(len(scores)), np.outer(penalties, np.ones(len(scores)))
        slopes = minima(lambda points: (scores - points @ products, products), zeros, each, self.alpha, zeros)
        lefts = np.square(self.response - slopes @ self.columns.T).sum(axis=1).tolist()
        return [(own, left) if left >= 0 else None for own, left in zip(slopes, lefts, strict=True)]

    def _fits(self, penalties: Floats) -> Iterator[tuple[Floats, float]]:
        """The slopes and residual sum of squares at each penalty. Without an L1 part they have a closed form."""
        count, active = np.count_nonzero(penalties * self.alpha), ActiveSet(self.columns, self.response)
        for penalty, known in zip(penalties[:count].tolist(), self._abreast(penalties[:count]), strict=True):
            yield known or active.settle(self.alpha * penalty, (1 - self.alpha) * penalty)
        if len(smooth := penalties[count:]):
            left, sizes, right = principal_axes(self.columns)
            gains = sizes / (sizes**2 + smooth[:, None])
            slopes = gains * (self.response @ left) @ right * np.isfinite(self.scales[:-1])
            yield from zip(slopes, np.square(self.response - slopes @ self.columns.T).sum(axis=1), strict=True)
