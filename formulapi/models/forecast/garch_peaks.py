"""Finds the peaks of a GARCH likelihood: volatility that passes, volatility that lasts, and a drift in the variance.

Given the errors and beta, the variance is linear in omega and alpha. So the likelihood is quickly profiled over beta,
and a search starts from each peak of the profile.
"""

from collections.abc import Iterator
from itertools import product

import numpy as np

from ..._support.arrays import Floats
from .arima_peaks import rough_peaks
from .garch import Garch, GarchLikelihood
from .lags import divided, multiplied
from .search import Peak, climbed

_BETAS = np.array([0, 0.2, 0.4, 0.55, 0.7, 0.8, 0.87, 0.92, 0.95, 0.97, 0.985, 0.993, 0.998, 0.9999])
_PROMISING = 3  # in units of log-likelihood below the best start
_MOST_MEANS = 4  # peaks of the ARIMA model with a constant variance
_SCORING_STEPS = 5
_OUTLYING_SHARE = 0.25  # of the sum of squares, in one error
_LEAST_OMEGA = 1e-5  # as a share of the variance; at zero its logarithm could not move


def garch_peaks(likelihood: GarchLikelihood) -> list[Peak]:
    starts = [
        np.concatenate([peak.point, variance])
        for peak in rough_peaks(likelihood.arima)[:_MOST_MEANS]
        for variance in _starts(likelihood.arima.innovations(peak.point)[0], likelihood.garch)
    ]
    peaks = climbed(likelihood.loss, likelihood.climb, starts, _PROMISING / likelihood.arima.count)
    return peaks + [likelihood.climb(start) for start in _outlier_starts(likelihood, starts[0])]


def _outlier_starts(likelihood: GarchLikelihood, start: Floats) -> Iterator[Floats]:
    """A gross outlier adds peaks, at which a shifted mean and a large alpha anticipate it (Doornik and Ooms 2008)."""
    squares, omega = likelihood.innovations(start)[0] ** 2, likelihood.omega
    if likelihood.arima.has_mean and squares.max() > _OUTLYING_SHARE * squares.sum():
        alphas, betas = np.eye(1, likelihood.garch.alphas)[0], np.eye(1, likelihood.garch.betas)[0]
        for shift in (-0.25, 0.25):
            yield np.array([*start[: omega - 1], start[omega - 1] + shift, np.log(0.05), *0.9 * alphas, *0.5 * betas])


def _starts(errors: Floats, garch: Garch) -> Iterator[Floats]:
    """The logarithm of omega, the alphas and the betas. Beta is at one lag; alpha is at one, or spread over all."""
    variance, betas = np.mean(errors**2), _BETAS if garch.betas else _BETAS[:1]
    squares = errors**2 / variance
    spreads = np.unique([*np.eye(garch.alphas), [1 / garch.alphas] * garch.alphas], axis=0)
    for spread, lag in product(spreads, range(1, max(garch.betas, 1) + 1)):
        past = 1 + multiplied(squares - 1, np.append(0, spread))
        profile = np.array([_given_beta(squares, past, lag, beta) for beta in betas])
        losses = np.pad(profile[:, 0], 1, constant_values=np.inf)
        for at in np.flatnonzero((losses[1:-1] <= losses[:-2]) & (losses[1:-1] <= losses[2:])):
            _, omega, alpha = profile[at]
            yield np.array([np.log(variance * omega), *alpha * spread, *betas[at] * np.eye(1, garch.betas, lag - 1)[0]])


def _given_beta(squares: Floats, past: Floats, lag: int, beta: float) -> tuple[float, ...]:
    """The least loss, with its omega and alpha, by Fisher scoring. The squared errors have a mean of 1."""
    recursion = np.array([1, *[0] * (lag - 1), -beta])
    columns = divided(np.array([np.ones(len(past)), past]), recursion)
    from_start = 1 - (1 - beta) * columns[0]
    found, tried = (1 - beta) * np.array([0.6, 0.4]), []
    for _ in range(_SCORING_STEPS):
        variances = from_start + found @ columns
        tried.append((float(np.mean(np.log(variances) + squares / variances)), *found))
        weighted = columns / variances**2
        ((a, b), (_, c)), (u, v) = (weighted @ columns.T).tolist(), (weighted @ (squares - from_start)).tolist()
        alpha = min(max((a * v - b * u) / (a * c - b * b or np.inf), 0), 1)
        if (omega := (u - b * alpha) / a) < _LEAST_OMEGA:
            omega, alpha = _LEAST_OMEGA, min(max((v - b * _LEAST_OMEGA) / c, 0), 1)
        found = np.array([omega, alpha])
    return min(tried)
