"""The elastic net (Friedman, Hastie and Tibshirani 2010), on the scale of R's glmnet. scikit-learn does the descent."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.linalg import lapack

from ...arrays import Floats
from ...errors import FormulapiError
from ...extras import require
from .aliasing import column_norms
from .blocks import BlockMatrix

_CONSTANT = 1e-13  # a column's spread over its size, at which it is only rounding
_LEAST_ALPHA = 1e-3  # no finite penalty makes a ridge's coefficients zero, so its path starts as if from this
_LEAST_STEPS, _LEAST_GAIN, _MOST_EXPLAINED = 5, 1e-5, 0.999  # where a path ends early, as in `glmnet.control`
_STEPS_AT_ONCE = 20
_LIKELY = 0.9  # a column's product with the residuals, over that at which it enters
_TOLERANCE, _MOST_SWEEPS = 1e-9, 10**6
_MOST_ACTIVE = 200  # columns, beyond which the descent is quicker than solving for them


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
        varies, size = spreads > _CONSTANT * np.abs(means), float(column_norms(rows[:, -1]))
        if not varies[:-1].any() or not size > _CONSTANT * abs(means[-1]):
            raise FormulapiError("The response, or every predictor, is constant, so there is nothing to fit.")
        scales = np.append(np.where(varies, spreads if standardize else 1, np.inf)[:-1], size)
        rows = np.asfortranarray(rows / scales)
        return cls(rows[:, :-1], rows[:, -1], scales, means if first else None, alpha)

    def penalties(self, count: int, least_ratio: float) -> Floats:
        """Evenly on a log scale, from the least at which every coefficient is zero."""
        largest = np.abs(self.response @ self.columns).max() * self.scales[-1] / max(self.alpha, _LEAST_ALPHA)
        return largest * np.geomspace(1, least_ratio, count)

    def path(self, penalties: Floats, may_stop: bool = False) -> Path:
        """If it `may_stop`, it does so once a step explains hardly more, or nearly all is explained."""
        slopes, explained = np.empty((len(self.scales) - 1, 0)), np.empty(0)
        for batch in self._slopes(penalties / self.scales[-1]):
            slopes = np.hstack([slopes, batch])
            explained = np.append(explained, 1 - np.square(self.response[:, None] - self.columns @ batch).sum(axis=0))
            is_end = (np.diff(explained, prepend=0) < _LEAST_GAIN * explained) | (explained > _MOST_EXPLAINED)
            if may_stop and len(ends := np.flatnonzero(is_end[_LEAST_STEPS - 1 :])):
                slopes, explained = slopes[:, : ends[0] + _LEAST_STEPS], explained[: ends[0] + _LEAST_STEPS]
                break
        slopes = slopes * (self.scales[-1] / self.scales[:-1, None]) + 0.0
        if self.means is not None:
            slopes = np.vstack([self.means[-1] - self.means[:-1] @ slopes, slopes])
        return Path(penalties[: len(explained)], slopes, np.where(explained > 1e-14, explained, 0))

    def _slopes(self, penalties: Floats) -> Iterator[Floats]:
        """In batches. A ridge, and no penalty at all, have a closed form."""
        sparse, smooth = np.split(penalties, [np.count_nonzero(penalties * self.alpha)])
        if len(sparse):
            yield from self._descents(sparse)
        if len(smooth):
            left, sizes, right = np.linalg.svd(self.columns, full_matrices=False)
            kept = (sizes > 1e-10 * sizes[0])[:, None]
            gains = np.divide(
                sizes[:, None], sizes[:, None] ** 2 + smooth, where=kept, out=np.zeros((len(sizes), len(smooth)))
            )
            yield right.T @ (gains * (self.response @ left)[:, None]) * np.isfinite(self.scales[:-1, None])

    def _descents(self, penalties: Floats) -> Iterator[Floats]:
        start: Floats = np.zeros(self.columns.shape[1])
        largest = np.abs(self.response @ self.columns).max()
        for batch in np.array_split(penalties, math.ceil(len(penalties) / _STEPS_AT_ONCE)):
            if (slopes := self._walk(batch, start)) is None:
                slopes = self._screened_descent(batch, start)
            slopes[:, batch * self.alpha >= largest * (1 - 1e-12)] = 0  # whatever rounding left
            start = slopes[:, -1]
            yield slopes

    def _walk(self, penalties: Floats, start: Floats) -> Floats | None:
        """The active set method (Osborne, Presnell and Turlach 2000); None if the set grows large or collinear.

        The descent crawls with nearly as many columns in use as rows, but given their signs the slopes are linear.
        """
        found, slopes, signs, step = np.empty((len(start), len(penalties))), start.copy(), np.sign(start), 0
        for _ in range(_MOST_ACTIVE + len(penalties)):
            if len(active := np.flatnonzero(signs)) > _MOST_ACTIVE:
                break
            own, bound, now = self.columns[:, active], self.alpha * penalties[step], slopes[active]
            products, best = own.T @ own, now
            products.flat[:: len(active) + 1] += penalties[step] - bound
            if len(active):
                upper, best, failure = lapack.dposv(products, self.response @ own - bound * signs[active])
                if failure or (upper.diagonal() ** 2 < 1e-8 * products.diagonal()).any():
                    break
            if len(turned := np.flatnonzero(best * signs[active] < 0)):  # go as far as the first to reach zero
                shares = now[turned] / (now - best)[turned]
                slopes[active] += shares.min() * (best - now)
                leaving = active[turned[shares.argmin()]]
                slopes[leaving] = signs[leaving] = 0
                continue
            slopes[active] = best
            pulls = (self.response - own @ best) @ self.columns
            pulls[active] = 0
            if abs(pulls[entering := np.abs(pulls).argmax()]) > bound * (1 + _TOLERANCE):
                signs[entering] = np.sign(pulls[entering])
                continue
            found[:, step], step = slopes, step + 1
            if step == len(penalties):
                return found
        return None

    def _screened_descent(self, penalties: Floats, start: Floats) -> Floats:
        """On the columns that are likely to enter, and again if another should have."""
        pulls = np.abs((self.response - self.columns @ start) @ self.columns)
        is_tried = (start != 0) | (pulls >= min(_LIKELY * self.alpha * penalties[-1], pulls.max()))
        slopes = np.zeros((len(start), len(penalties)))
        while True:
            slopes[is_tried] = self._descent(self.columns[:, is_tried], penalties, start[is_tried])
            each = np.abs(self.columns.T @ (self.response[:, None] - self.columns @ slopes))
            if not (is_missed := (each > self.alpha * penalties).any(axis=1) & ~is_tried).any():
                return slopes
            is_tried |= is_missed

    def _descent(self, columns: Floats, penalties: Floats, start: Floats) -> Floats:
        count, width = columns.shape
        _, slopes, _, sweeps = require("sklearn.linear_model", "trees").enet_path(
            np.asfortranarray(columns),
            self.response,
            l1_ratio=self.alpha,
            alphas=penalties / count,
            coef_init=start,
            precompute=np.ascontiguousarray(columns.T @ columns) if width <= 4 * count else False,
            Xy=self.response @ columns,
            tol=_TOLERANCE,
            max_iter=_MOST_SWEEPS,
            check_input=False,
            return_n_iter=True,
        )
        if max(sweeps) >= _MOST_SWEEPS:
            raise FormulapiError("The descent did not converge. Use a larger penalty, or an `alpha` below 1.")
        return slopes
