"""Maximises a likelihood, and finds the covariance of the estimates from its curvature."""

import math
from collections.abc import Callable, Iterable
from itertools import combinations_with_replacement
from typing import Any

import numpy as np

from ..arrays import Floats
from ..errors import FormulapiError
from .orders import Orders

# The negative log-likelihood per observation, of a series scaled so that its parameters are of order 1.
Loss = Callable[[Floats], float]
Sloped = Callable[[Floats], tuple[float, Floats]]  # a loss and its gradient

_IMPOSSIBLE = 1e3  # finite, so that a line search can back away from it
_STEEPEST_AT_OPTIMUM = 2e-3
_ITERATIONS = 500
_STEP = math.sqrt(np.finfo(float).eps)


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


def log_size(errors: Floats) -> float:
    """The logarithm of the root mean square."""
    return float(np.log(errors.dot(errors) / len(errors))) / 2


def descend(loss: Loss, start: Floats) -> tuple[Floats, float, bool]:
    """Where the search from `start` ends, the loss there, and whether that is a minimum."""
    from scipy.optimize import minimize

    def guarded(point: Floats) -> float:
        try:
            value = loss(point)
        except ValueError:  # the parameters are on the edge of stationarity
            return _IMPOSSIBLE
        return value if math.isfinite(value) else _IMPOSSIBLE

    def sloped(point: Floats) -> tuple[float, Floats]:
        value, neighbours = guarded(point), point + steps
        return value, np.array([guarded(each) - value for each in neighbours]) / (neighbours.diagonal() - point)

    if not len(start):
        return start, guarded(start), True
    steps = _STEP * np.eye(len(start))
    found = minimize(sloped, start, method="BFGS", jac=True, options={"maxiter": _ITERATIONS, "gtol": 1e-6})
    return _judged(found.x, found.fun, found.jac)


def descend_within(sloped: Sloped, start: Floats, bounds: Any) -> tuple[Floats, float, bool]:
    """The same between bounds."""
    from scipy.optimize import minimize

    def guarded(point: Floats) -> tuple[float, Floats]:
        value, slope = sloped(point)
        return (value, slope) if math.isfinite(value + slope.sum()) else (_IMPOSSIBLE, np.zeros(len(point)))

    options = {"maxiter": _ITERATIONS, "maxcor": 30, "ftol": 1e-14, "gtol": 1e-7, "maxfun": np.inf}
    found = minimize(guarded, start, method="L-BFGS-B", jac=True, bounds=bounds, options=options)
    return _judged(found.x, found.fun, found.x - np.clip(found.x - found.jac, *np.transpose(bounds)))


def _judged(point: Floats, value: float, slope: Floats) -> tuple[Floats, float, bool]:
    return point, value, bool(value < _IMPOSSIBLE and np.abs(slope).max() < _STEEPEST_AT_OPTIMUM)


def central_slopes(function: Callable[[Floats], Any], point: Floats, places: Iterable[int]) -> Floats:
    """A row for each of these parameters."""
    steps = np.diag(6e-6 * np.maximum(np.abs(point), 1))
    return np.array(
        [np.subtract(function(point + steps[j]), function(point - steps[j])) / (2 * steps[j, j]) for j in places]
    )


def best_of(searches: Iterable[tuple[Floats, float, bool]], advice: str) -> Floats:
    """The lowest of the minima that `descend` found."""
    minima = [(value, point) for point, value, is_minimum in searches if is_minimum]
    if not minima:
        raise FormulapiError(f"The fit did not converge. {advice}")
    return min(minima, key=lambda minimum: minimum[0])[1]


def covariance_at(loss: Loss, point: Floats, count: int, reported: Callable[[Floats], Any], steps: Floats) -> Floats:
    """The covariance of `reported(point)`; NaN if the likelihood has no peak there.

    A parameter whose finite-difference step is zero is held fixed, and has no standard error.
    """
    covariance, varies = np.full((len(point),) * 2, np.nan), np.flatnonzero(steps > 0)
    if not len(varies):
        return covariance
    moves, curvature, centre = np.diag(steps)[varies], np.zeros((len(varies),) * 2), loss(point)
    try:
        for j, i in combinations_with_replacement(range(len(varies)), 2):
            along, across = moves[i] + moves[j], moves[i] - moves[j]
            sides = 2 * centre if i == j else loss(point + across) + loss(point - across)
            curvature[i, j] = (loss(point + along) + loss(point - along) - sides) / 4
        root = np.linalg.cholesky(count * curvature / np.outer(steps[varies], steps[varies]))
    except ValueError:
        return covariance
    half = np.linalg.solve(root, central_slopes(reported, point, varies)[:, varies])
    covariance[np.ix_(varies, varies)] = half.T @ half
    return covariance
