"""Estimates an ARIMA model by exact Gaussian maximum likelihood."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ..arrays import Floats
from ..errors import FormulapiError
from .filters import BandFilter, KalmanFilter, State
from .model import Estimates
from .orders import Orders
from .search import Loss, best_of, covariance_at, descend, log_size, standardised

_ADVICE = "Try lower orders, or difference a series that has a trend or a fixed cycle."
_SUSPECT_VARIANCE = 1e-4  # of the errors, as a share of the series'


def estimate_arima(values: Floats, orders: Orders, has_mean: bool) -> tuple[Estimates, State, float]:
    """The estimates, the final state, and the level from which that state is measured."""
    scaled, level, unit = standardised(values, orders, has_mean)
    series_filter = (KalmanFilter if np.isnan(scaled).any() else BandFilter)(scaled, orders)
    count = int(series_filter.has_error.sum())

    def reported(free: Floats) -> list[float]:
        return orders.constrained(free, invertible=False)

    def equation(free: Floats) -> tuple[Floats, Floats, float]:
        return *orders.polynomials(reported(free)), float(free[-1]) if has_mean else 0.0

    def loss(free: Floats) -> float:
        errors, log_spread = series_filter.innovations(*equation(free))
        return log_size(errors) + log_spread / count

    best = best_of((_search(loss, start, orders) for start in _starts(scaled, orders, has_mean)), _ADVICE)
    ar, ma, mean = equation(best)
    residuals = np.full(len(series_filter.has_error), np.nan)
    residuals[series_filter.has_error] = errors = series_filter.innovations(ar, ma, mean)[0]
    variance = errors @ errors / count
    if variance < _SUSPECT_VARIANCE and _repeats_exactly(orders.differenced(scaled), orders.ar_lag):
        raise FormulapiError(f"The fit did not converge, since `y` follows from its past with no noise. {_ADVICE}")
    units = np.append(np.ones(orders.count), [unit] * has_mean)
    covariance = covariance_at(loss, best, count, reported, 1e-4 * np.maximum(1, np.abs(best)))
    estimates = Estimates(
        names=orders.names + ["intercept"] * has_mean,
        values=np.array(reported(best)[: orders.count] + [level + unit * mean] * has_mean),
        covariance=covariance * np.outer(units, units),
        residuals=unit * residuals,
        sigma=unit * math.sqrt(variance),
        loglik=-count * (loss(best) + math.log(unit) + (1 + math.log(2 * math.pi)) / 2),
        nobs=count,
    )
    state = series_filter.final_state(ar, ma, mean)
    return estimates, replace(state, mean=unit * state.mean), level + unit * mean


def _repeats_exactly(changes: Floats, lags: int) -> bool:
    """Then the likelihood rises without end towards a unit root, where the search merely stalls."""
    windows = np.lib.stride_tricks.sliding_window_view(changes, min(lags + 1, len(changes)))
    windows = windows[np.isfinite(windows).all(axis=1)]
    if not lags or len(windows) <= lags + 2:
        return False
    past = np.column_stack([np.ones(len(windows)), windows[:, :-1]])
    return bool(np.abs(windows[:, -1] - past @ np.linalg.lstsq(past, windows[:, -1], rcond=None)[0]).max() < 1e-12)


def _starts(scaled: Floats, orders: Orders, has_mean: bool) -> Iterator[Floats]:
    """White noise, and the conditional least-squares estimates: the likelihood may have several peaks."""
    zeros = np.zeros(orders.count + has_mean)
    yield zeros
    known = np.flatnonzero(np.isfinite(scaled))
    changes = orders.differenced(np.interp(np.arange(len(scaled)), known, scaled[known]))

    def loss(free: Floats) -> float:
        centred = changes - (free[-1] if has_mean else 0)
        errors = orders.conditional_residuals(orders.constrained(free, invertible=False), centred, orders.ar_lag)
        return log_size(errors)

    if orders.count and len(changes) > orders.ar_lag + len(zeros):
        start = orders.inverted(descend(loss, zeros)[0])
        # Least squares can run to a unit root, where the mean is arbitrary and the search cannot move.
        start[: orders.count] = start[: orders.count].clip(-10, 10)
        start[orders.count :] = 0
        yield start


def _search(loss: Loss, start: Floats, orders: Orders) -> tuple[Floats, float, bool]:
    """The moving average roams freely, so that a root on the unit circle is a peak like any other."""
    point, value, is_minimum = descend(loss, start)
    if not is_minimum or not np.array_equal(point, orders.inverted(point)):
        point, value, is_minimum = descend(loss, orders.inverted(point))
    return orders.inverted(point), value, is_minimum
