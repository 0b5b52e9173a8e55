"""Components of centred predictors, from any rows that have their cross-products."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from ..._support.arrays import Floats
from ...numerics.linear.aliasing import column_norms
from ...numerics.linear.axes import householder_triangle, principal_axes

_ROUNDING = 1e-12  # a length over that of what it came from, at which it is only rounding


@dataclass(frozen=True, eq=False)
class Components:
    """A column for each component. Those beyond the predictors' rank are zero, and so add nothing."""

    means: Floats  # of the predictors, then of the response
    scales: Floats  # of the predictors; infinite for a constant one
    projection: Floats  # from the scaled predictors to the scores
    loadings: Floats
    weights: Floats  # the directions in what the earlier components leave
    slopes: Floats  # of the response on each score
    squares: Floats  # of each score
    totals: tuple[float, float]  # the sums of squares of the scaled predictors, and of the response

    @classmethod
    def of(cls, centred: Floats, means: Floats, total: float, count: int, scale: bool, is_pls: bool) -> Self:
        """`centred` has the response last, and stands for rows whose weights sum to `total`."""
        spreads = column_norms(centred[:, :-1]) / np.sqrt(total - 1)
        scales = np.where(spreads > _ROUNDING * np.abs(means[:-1]), spreads if scale else 1, np.inf)
        columns, response = centred[:, :-1] / scales, centred[:, -1]
        found = _partial_least_squares(columns, response, count) if is_pls else _principal(columns, count)
        projection, loadings, weights = found
        scores = columns @ projection
        squares = np.square(scores).sum(axis=0)
        slopes = response @ scores / np.where(squares > 0, squares, 1)
        totals = float(np.square(columns).sum()), float(response @ response)
        return cls(means, scales, projection, loadings, weights, slopes, squares, totals)

    @classmethod
    def of_triangle(cls, triangle: Floats, count: int, scale: bool, is_pls: bool) -> Self:
        """From the QR of ones, the predictors and the response, whose first row centres the others."""
        return cls.of(triangle[1:, 1:], triangle[0, 1:] / triangle[0, 0], triangle[0, 0] ** 2, count, scale, is_pls)

    @property
    def scaled_coefficients(self) -> Floats:
        """The slopes of the scaled predictors, with a column for each number of components from 0."""
        return np.cumsum(np.column_stack([np.zeros(len(self.scales)), self.projection * self.slopes]), axis=1)

    @property
    def coefficients(self) -> Floats:
        """The same on the scale of the data, below the intercept."""
        slopes = self.scaled_coefficients / self.scales[:, None]
        return np.vstack([self.means[-1] - self.means[:-1] @ slopes, slopes])


def _principal(columns: Floats, count: int) -> Floats:
    """The directions of most variance (Massy 1965)."""
    (sizes, axes), found = principal_axes(columns), np.zeros((3, columns.shape[1], count))
    rank = min(count, np.count_nonzero(sizes > _ROUNDING * sizes[0]))
    found[:, :, :rank] = axes[:, :rank]
    return found


def _partial_least_squares(columns: Floats, response: Floats, count: int) -> Floats:
    """The directions of most covariance with the response, by NIPALS (Wold, Sjöström and Eriksson 2001).

    Both sides are deflated, which keeps it stable (Björck and Indahl 2017).
    """
    projection, loadings, weights = found = np.zeros((3, count, columns.shape[1]))
    columns, floor = columns.copy(), _ROUNDING**2 * np.square(columns).sum()
    for place in range(count):
        direction = response @ columns
        direction /= np.sqrt(direction @ direction) or 1
        score = columns @ direction
        if (square := score @ score) <= floor:
            break
        weights[place], loadings[place] = direction, score @ columns / square
        projection[place] = direction - loadings[:place] @ direction @ projection[:place]
        columns -= score[:, None] * loadings[place]
        response = response - score * (score @ response / square)
    return found.transpose(0, 2, 1)


def triangles_without(parts: Sequence[Floats], outside: Sequence[Floats] = ()) -> Iterator[Floats]:
    """For each part, the triangle of all other rows. Halving costs n log n, and unlike downdating loses no digits."""
    half = len(parts) // 2
    for own, other in ((parts[:half], parts[half:]), (parts[half:], parts[:half])):
        triangle = householder_triangle(np.concatenate([*outside, *other]))
        yield from [triangle] if len(own) == 1 else triangles_without(own, [triangle])
