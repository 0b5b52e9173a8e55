"""The likelihood of a series with gaps, in which each missing value is an outlier of unknown size.

That is Gómez, Maravall and Peña's (1999) form of it. With Ansley's band, the equations of generalised least squares
for those sizes are a band too, and their determinant is the likelihood's. It is many times as quick as a Kalman filter.
"""

import math

import numpy as np
from scipy.linalg import lapack

from ..._support.arrays import Floats
from .innovations import covariance_band, filtered, innovations
from .orders import Orders


def bridged(values: Floats) -> Floats:
    """The series with its gaps filled by lines."""
    known = np.flatnonzero(np.isfinite(values))
    return np.interp(np.arange(len(values)), known, values[known])


class Gaps:
    """The unknowns, in the order of time, are a multiplier for each filtered value and a size for each missing one."""

    def __init__(self, values: Floats, orders: Orders) -> None:
        self._values, self._orders, self._missing = bridged(values), orders, np.flatnonzero(np.isnan(values))
        count, lags = len(values) - orders.lost, orders.ar_lag
        reached = self._missing[:, None] + np.arange(-orders.lost, lags + 1)  # the filtered values that each enters
        places = np.append(np.arange(count), reached.mean(axis=1)).argsort(kind="stable").argsort()
        self._of_values, self._of_missing = places[:count], places[count:]
        gaps, terms = np.nonzero((reached >= 0) & (reached < count))
        self._terms = terms + reached.shape[1] * (reached[gaps, terms] < lags)  # the first values are only differenced
        self._distinct = min(max(lags, orders.ma_lag) + 1, count)  # columns of the band; the later ones repeat
        distances, times = np.nonzero(np.arange(max(lags, orders.ma_lag + 1))[:, None] + np.arange(count) < count)
        self._entries = distances * self._distinct + np.minimum(times, self._distinct - 1)
        rows = places[np.append(distances + times, reached[gaps, terms])]
        columns = np.append(places[times], self._of_missing[gaps])
        self._width = width = int(np.abs(rows - columns).max())
        self._cells = np.array([rows + 3 * width * columns, columns + 3 * width * rows]) + 2 * width  # LAPACK's

    def whitened(self, ar: Floats, ma: Floats, *means: float) -> tuple[list[Floats], float]:
        """As a filter's `innovations`, in their sum of squares and, up to a constant, in their spread."""
        orders, width, size = self._orders, self._width, len(self._of_values) + len(self._missing)
        terms = np.concatenate([np.convolve(ar, orders.differencing), orders.differencing, np.zeros(len(ar))])
        covariances = covariance_band(self._distinct, ar, ma).take(self._entries)
        band, right = np.zeros((3 * width + 1) * size), np.zeros((len(means), size))
        band[self._cells] = np.concatenate([covariances, terms[self._terms]])
        series = [self._values - mean for mean in means]
        for side, values in zip(right, series, strict=True):
            side[self._of_values] = filtered(orders.differenced(values), ar)
        factor, _, solved, is_singular = lapack.dgbsv(width, width, band.reshape(size, -1).T, right.T, 1, 1)
        if is_singular or not math.isfinite(log_spread := float(np.log(np.abs(factor[2 * width])).sum()) / 2):
            raise ValueError("The missing values are not determined.")
        for sizes, values in zip(solved.T, series, strict=True):
            values[self._missing] -= sizes[self._of_missing]
        return innovations([orders.differenced(values) for values in series], ar, ma)[0], log_spread
