"""Maximises a likelihood, and finds the covariance of the estimates from its curvature."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from ..arrays import Floats
from ..errors import FormulapiError
from ..extras import require
from .orders import Orders

# The negative log-likelihood per observation, of a series scaled so that its parameters are of order 1.
Loss = Callable[[Floats], float]

_IMPOSSIBLE = 1e3  # finite, so that a line search can back away from it
_STEEPEST_AT_OPTIMUM = 2e-3
_ITERATIONS = 500


def standardised(values: Floats, orders: Orders, has_mean: bool) -> tuple[Floats, float, float]:
    """The series with no level or unit for the optimiser to trip on, and the level and unit taken out."""
    level = float(np.nanmean(values)) if has_mean or orders.lost else 0.0
    changes = orders.differenced(values - level)
    if np.isnan(changes).all():  # no two observations are neighbours
        changes = values - level
    changes = changes[np.isfinite(changes)]
    unit = float(np.hypot.reduce(changes, initial=0) / np.sqrt(len(changes)))
    if unit <= 8 * np.finfo(float).eps * np.nanmax(np.abs(values)):
        raise FormulapiError(
            f"`y` is constant{' after differencing' * bool(orders.lost)}, so there is no noise to model. Use naive(y)."
        )
    return (values - level) / unit, level, unit


def descend(loss: Loss, start: Floats, bounds: Any = None) -> tuple[Floats, float, bool]:
    """Where the search from `start` ends, the loss there, and whether that is a minimum."""
    from scipy.optimize import minimize

    def guarded(point: Floats) -> float:
        try:
            value = loss(point)
        except ValueError:  # the parameters are on the edge of stationarity
            return _IMPOSSIBLE
        return value if np.isfinite(value) else _IMPOSSIBLE

    if not len(start):
        return start, guarded(start), True
    if bounds is None:
        found = minimize(guarded, start, method="BFGS", options={"maxiter": _ITERATIONS, "gtol": 1e-6})
        slope = found.jac
    else:
        options = {"maxiter": _ITERATIONS, "maxcor": 30, "ftol": 1e-14, "gtol": 1e-7, "maxfun": np.inf}
        found = minimize(guarded, start, method="L-BFGS-B", jac="3-point", bounds=bounds, options=options)
        slope = found.x - np.clip(found.x - found.jac, *np.transpose(bounds))
    return found.x, found.fun, bool(found.fun < _IMPOSSIBLE and np.abs(slope).max() < _STEEPEST_AT_OPTIMUM)


def best_of(searches: Iterable[tuple[Floats, float, bool]], advice: str) -> Floats:
    """The lowest of the minima that `descend` found."""
    minima = [(value, point) for point, value, is_minimum in searches if is_minimum]
    if not minima:
        raise FormulapiError(f"The fit did not converge. {advice}")
    return min(minima, key=lambda minimum: minimum[0])[1]


def covariance_at(loss: Loss, point: Floats, count: int, reported: Callable[[Floats], Floats], steps: Floats) -> Floats:
    """The covariance of `reported(point)`; NaN if the likelihood has no peak there.

    A parameter whose finite-difference step is zero is held fixed, and has no standard error.
    """
    numdiff = require("statsmodels.tools.numdiff", "forecast")
    covariance, varies = np.full((len(point),) * 2, np.nan), steps > 0
    if not varies.any():
        return covariance

    def moved(part: Floats) -> Floats:
        whole = point.copy()
        whole[varies] = part
        return whole

    try:
        curvature = numdiff.approx_hess3(point[varies], lambda part: loss(moved(part)), steps[varies])
        root = np.linalg.cholesky(count * curvature)
    except ValueError:
        return covariance
    slopes = numdiff.approx_fprime(point[varies], lambda part: reported(moved(part))[varies], centered=True)
    half = np.linalg.solve(root, slopes.reshape(len(root), -1).T)
    covariance[np.ix_(varies, varies)] = half.T @ half
    return covariance
