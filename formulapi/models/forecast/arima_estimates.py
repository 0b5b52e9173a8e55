"""Estimates an ARIMA model by exact Gaussian maximum likelihood."""

import math
from dataclasses import replace

import numpy as np

from ..._support.arrays import Floats
from ..._support.errors import FormulapiError
from .arima_likelihood import ArimaLikelihood
from .arima_peaks import arima_peaks
from .filters import State
from .model import Estimates
from .orders import Orders
from .search import best_of, covariance_at, standardised

_ADVICE = "Try lower orders, or difference a series that has a trend or a fixed cycle."
_SUSPECT_VARIANCE = 1e-4  # of the errors, as a share of the series'


def estimate_arima(values: Floats, orders: Orders, has_mean: bool) -> tuple[Estimates, State, float]:
    """The estimates, the final state, and the level from which that state is measured."""
    scaled, level, unit = standardised(values, orders, has_mean)
    likelihood = ArimaLikelihood(scaled, orders, has_mean)
    best, count, has_error = best_of(arima_peaks(likelihood), _ADVICE), likelihood.count, likelihood.filter.has_error
    ar, ma, mean = likelihood.equation(best)
    residuals = np.full(len(has_error), np.nan)
    residuals[has_error] = errors = likelihood.innovations(best)[0]
    variance = errors @ errors / count
    if variance < _SUSPECT_VARIANCE and _repeats_exactly(orders.differenced(scaled), orders.ar_lag):
        raise FormulapiError(f"The fit did not converge, since `y` follows from its past with no noise. {_ADVICE}")
    units = np.append(np.ones(orders.count), [unit] * has_mean)
    covariance = covariance_at(likelihood.loss, best, count, orders.constrained, 1e-4 * np.maximum(1, np.abs(best)))
    estimates = Estimates(
        names=orders.names + ["intercept"] * has_mean,
        values=np.array(orders.constrained(best)[: orders.count] + [level + unit * mean] * has_mean),
        covariance=covariance * np.outer(units, units),
        residuals=unit * residuals,
        sigma=unit * math.sqrt(variance),
        loglik=-count * (likelihood.loss(best) + math.log(unit) + (1 + math.log(2 * math.pi)) / 2),
        nobs=count,
    )
    state = likelihood.filter.final_state(ar, ma, mean)
    return estimates, replace(state, mean=unit * state.mean), level + unit * mean


def _repeats_exactly(changes: Floats, lags: int) -> bool:
    """Then the likelihood rises without end towards a unit root, where the search merely stalls."""
    windows = np.lib.stride_tricks.sliding_window_view(changes, min(lags + 1, len(changes)))
    windows = windows[np.isfinite(windows).all(axis=1)]
    if not lags or len(windows) <= lags + 2:
        return False
    past = np.column_stack([np.ones(len(windows)), windows[:, :-1]])
    return bool(np.abs(windows[:, -1] - past @ np.linalg.lstsq(past, windows[:, -1], rcond=None)[0]).max() < 1e-12)
