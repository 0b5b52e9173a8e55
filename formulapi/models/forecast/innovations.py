"""The one-step errors of a complete ARMA series, by a banded Cholesky factor (Ansley 1979).

Applying the autoregression after its first lags leaves a moving average, whose covariance matrix is a band. The
shocks have variance 1, and both polynomials start with 1.
"""

import math
from functools import lru_cache

import numpy as np
from scipy.linalg import lapack

from ..._support.arrays import Floats, Integers
from .lags import carried, divided, multiplied

_EDGE = "The autoregression is on the edge of stationarity."
_SETTLED = 1e-15  # the relative change at which the columns of the factor repeat


def innovations(series: list[Floats], ar: Floats, ma: Floats) -> tuple[list[Floats], float]:
    """Each series' errors over their standard deviations, and the sum of the logarithms of those."""
    if len(ar) == len(ma) == 1:
        return series, 0.0
    factor = _factor(count := len(series[0]), ar, ma)
    log_spread = float(np.add.reduce(np.log(factor[0]))) + (count - factor.shape[1]) * math.log(factor[0, -1])
    if not math.isfinite(log_spread):
        raise ValueError(_EDGE)
    return [_errors(values, ar, ma, factor) for values in series], log_spread


def filtered(values: Floats, ar: Floats) -> Floats:
    """The first values as they are, and then what the autoregression leaves."""
    left = multiplied(values, ar)
    left[: len(ar) - 1] = values[: len(ar) - 1]
    return left


def _errors(values: Floats, ar: Floats, ma: Floats, factor: Floats) -> Floats:
    errors, known = filtered(values, ar), factor.shape[1]
    errors[:known] = lapack.dtbtrs(factor, errors[:known], "L")[0]
    if known < len(values):
        settled = factor[: len(ma), -1]
        errors[known : known + len(ma) - 1] -= carried(errors[:known], settled)
        errors[known:] = divided(errors[known:], settled)
    return errors


def moving_average_ahead(values: Floats, ar: Floats, ma: Floats) -> tuple[Floats, Floats]:
    """The mean and covariance of what the shocks up to the next add to the next `len(ma)` values."""
    count, size = len(values), len(ma)
    factor = _factor(count + size, ar, ma)
    steps = np.arange(max(count - size, 0), count + size)
    lags = np.arange(count, count + size)[:, None] - steps
    is_within, lags = (lags >= 0) & (lags < size), lags % size
    rows = factor[lags, np.minimum(steps, factor.shape[1] - 1)] * is_within
    past, ahead, later = rows[:, :-size], rows[:, -size:], (ma[lags] * is_within)[:, len(steps) - size + 1 :]
    return past @ _errors(values, ar, ma, factor[:, :count])[steps[0] :], ahead @ ahead.T - later @ later.T


def _factor(count: int, ar: Floats, ma: Floats) -> Floats:
    """The first columns of the factor, as a band. The last of them stands for all that follow."""
    size = 150 + 20 * (len(ar) + len(ma))
    while True:
        size = count if count <= 4 * size else size  # a second try would cost more than the columns left
        factor, failed = lapack.dpbtrf(covariance_band(min(count, size), ar, ma), lower=1, overwrite_ab=1)
        if failed:
            raise ValueError(_EDGE)
        if size >= count:
            return factor
        factor = factor[:, : -len(factor)]  # the last columns are cut short
        # Columns that far apart agree only once they have stopped changing.
        if not np.abs(factor[:, -1] - factor[:, size // 2]).max() > _SETTLED * factor[0, -1]:
            return factor
        size *= 8


def covariance_band(count: int, ar: Floats, ma: Floats) -> Floats:
    """Entry (h, t) is the covariance of the filtered values at t + h and t."""
    lags, terms = len(ar) - 1, len(ma)
    band = np.zeros((max(lags, terms), max(count, lags)), order="F")
    band[:terms] = np.correlate(ma, ma, "full")[terms - 1 :, None]
    if lags:
        weights = lapack.dtbtrs(ar[None].repeat(terms, axis=0).T, ma, "L")[0]  # of past shocks in the series
        with_series = np.zeros(max(lags + 1, terms))
        with_series[:terms] = np.correlate(ma, weights, "full")[terms - 1 :]
        cells, entries, rows, columns = _places(lags)
        # The autoregression turns the autocovariances into the covariances of the moving average with the series.
        equations = np.bincount(cells, ar[entries], len(cells)).reshape(lags + 1, -1)
        *_, of_series, is_singular = lapack.dgesv(equations, with_series[: lags + 1])
        if is_singular:
            raise ValueError(_EDGE)
        band[:, :lags] = with_series[: len(band), None]
        band[rows, columns] = of_series[rows]
    return band[:count, :count]


@lru_cache(maxsize=8)
def _places(lags: int) -> tuple[Integers, ...]:
    """Each term's cell in the equations and its coefficient; and the band's entries between unfiltered values."""
    rows, entries = np.indices((lags + 1, lags + 1)).reshape(2, -1)
    is_unfiltered = rows + entries < lags
    return rows * (lags + 1) + np.abs(rows - entries), entries, rows[is_unfiltered], entries[is_unfiltered]
