"""The one-step errors of a complete ARMA series, by a banded Cholesky factor (Ansley 1979)."""

import numpy as np
from scipy.linalg import lapack

from ..arrays import Floats


def innovations(values: Floats, ar: Floats, ma: Floats) -> tuple[Floats, Floats]:
    """The errors, and their variances if the shocks have variance 1. Both polynomials start with 1.

    Applying the autoregression after its first lags leaves a moving average, whose covariance matrix is a band.
    """
    lags = len(ar) - 1
    filtered = np.convolve(values, ar)[: len(values)]
    filtered[:lags] = values[:lags]
    factor, failed = lapack.dpbtrf(_covariance_band(len(values), ar, ma), lower=1, overwrite_ab=1)
    if failed or not np.isfinite(factor[0]).all():
        raise ValueError("The autoregression is on the edge of stationarity.")
    return lapack.dtbtrs(factor, filtered, uplo="L")[0] * factor[0], factor[0] ** 2


def _covariance_band(count: int, ar: Floats, ma: Floats) -> Floats:
    """Entry (h, t) is the covariance of the filtered values at t + h and t."""
    from scipy.signal import lfilter

    lags, size = len(ar) - 1, max(len(ar), len(ma))

    def moving_average_with(weights: Floats) -> Floats:
        found = np.zeros(size)
        found[: len(ma)] = np.correlate(ma, weights, "full")[len(ma) - 1 :]
        return found

    height = min(max(lags, len(ma)), count)
    band = np.empty((height, count), order="F")
    band[:] = moving_average_with(ma)[:height, None]
    if lags:
        with_series = moving_average_with(lfilter([1.0], ar, ma))
        of_series = np.zeros(size)
        of_series[: lags + 1] = _autocovariances(ar, with_series[: lags + 1])
        is_unfiltered = np.arange(height)[:, None] + np.arange(min(lags, count)) < lags
        band[:, :lags] = np.where(is_unfiltered, of_series[:height, None], with_series[:height, None])
    return band


def _autocovariances(ar: Floats, right_side: Floats) -> Floats:
    """Those that the autoregression turns into the covariances of the moving average with the series."""
    lags, equations = np.arange(len(ar)), np.zeros((len(ar), len(ar)))
    np.add.at(equations, (lags[:, None], np.abs(lags[:, None] - lags)), np.broadcast_to(ar, equations.shape))
    return np.linalg.solve(equations, right_side)
