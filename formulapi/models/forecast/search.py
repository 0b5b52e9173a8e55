"""Maximises a likelihood, and finds the covariance of the estimates from its curvature."""

import math
from collections.abc import Callable, Iterable
from itertools import combinations_with_replacement
from typing import Any, NamedTuple

import numpy as np

from ..._support.arrays import Floats
from ..._support.errors import FormulapiError
from .orders import Orders

# The negative log-likelihood per observation, of a series scaled so that its parameters are of order 1.
Loss = Callable[[Floats], float]
Sloped = Callable[[Floats], tuple[float, Floats]]  # a loss and its gradient

_IMPOSSIBLE = 1e3  # finite, so that a line search can back away from it
_STEEPEST_AT_OPTIMUM = 2e-3
_SAME_LOSS = 1e-4
_ITERATIONS = 500
_MOST_CLIMBS = 8
_STEP = math.sqrt(np.finfo(float).eps)


class Peak(NamedTuple):
    """Where a search ended, the loss there, and whether that is a minimum."""

    point: Floats
    loss: float
    is_reached: bool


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


def guarded(loss: Loss, point: Floats) -> float:
    """The loss, or a very large one where it has none."""
    try:
        value = loss(point)
    except ValueError:  # the parameters are on the edge of stationarity
        return _IMPOSSIBLE
    return value if math.isfinite(value) else _IMPOSSIBLE


def least_squares(residuals: Callable[[Floats], Floats], start: Floats, count: int, steps: int = 25) -> Floats:
    """Levenberg and Marquardt's search over `count` residuals, until a step gains little likelihood."""
    from scipy.optimize import leastsq

    def finite(moved: Floats) -> Floats:
        try:
            found = residuals(moved - 1)  # MINPACK sizes its differences by the parameters, so they are kept off zero
        except ValueError:
            return impossible
        return found if math.isfinite(found.dot(found)) else impossible

    if not len(start):
        return start
    impossible, limits = np.full(count, 1e10), {"ftol": 0.01 / count, "maxfev": steps * (len(start) + 1)}
    return leastsq(finite, start + 1, full_output=True, factor=0.1, diag=np.ones(len(start)), **limits)[0] - 1


def descend(loss: Loss, start: Floats) -> Peak:
    """A quasi-Newton search, with the gradient by forward differences."""
    from scipy.optimize import minimize

    def sloped(point: Floats) -> tuple[float, Floats]:
        value = guarded(loss, point)
        return value, forward_gradient(lambda moved: guarded(loss, moved), point, value)

    if not len(start):
        return Peak(start, guarded(loss, start), True)
    found = minimize(sloped, start, method="BFGS", jac=True, options={"maxiter": _ITERATIONS, "gtol": 1e-6})
    return _judged(found.x, found.fun, found.jac)


def descend_within(sloped: Sloped, start: Floats, bounds: Any) -> Peak:
    """The same between bounds."""
    from scipy.optimize import minimize

    def finite(point: Floats) -> tuple[float, Floats]:
        try:
            value, slope = sloped(point)
        except ValueError:
            value, slope = math.inf, point
        return (value, slope) if math.isfinite(value + slope.sum()) else (_IMPOSSIBLE, np.zeros(len(point)))

    options = {"maxiter": _ITERATIONS, "maxcor": 30, "ftol": 1e-14, "gtol": 1e-7, "maxfun": np.inf}
    found = minimize(finite, start, method="L-BFGS-B", jac=True, bounds=bounds, options=options)
    return _judged(found.x, found.fun, found.x - np.clip(found.x - found.jac, *np.transpose(bounds)))


def _judged(point: Floats, value: float, slope: Floats) -> Peak:
    return Peak(point, value, bool(value < _IMPOSSIBLE and np.abs(slope).max() < _STEEPEST_AT_OPTIMUM))


def forward_gradient(function: Loss, point: Floats, value: float) -> Floats:
    """By forward differences from the `value` at the point."""
    neighbours = point + _STEP * np.eye(len(point))
    return np.array([function(each) - value for each in neighbours]) / (neighbours.diagonal() - point)


def _central_slopes(function: Callable[[Floats], Any], point: Floats, places: Iterable[int]) -> Floats:
    """A row for each of these parameters."""
    steps = np.diag(6e-6 * np.maximum(np.abs(point), 1))
    return np.array(
        [np.subtract(function(point + steps[j]), function(point - steps[j])) / (2 * steps[j, j]) for j in places]
    )


def climbed(loss: Loss, climb: Callable[[Floats], Peak], starts: list[Floats], margin: float) -> list[Peak]:
    """The searches from the starts whose loss is within `margin` of the least, and from more until one converges."""
    losses, peaks = np.array([guarded(loss, start) for start in starts]), list[Peak]()
    for at in losses.argsort()[:_MOST_CLIMBS]:
        if losses[at] < losses.min() + margin or not any(peak.is_reached for peak in peaks):
            peaks.append(climb(starts[at]))
    return peaks


def best_of(peaks: list[Peak], advice: str) -> Floats:
    """The highest peak. A search that ended clearly higher without converging shows that it is not the maximum."""
    best = min(peaks, key=lambda peak: peak.loss - _SAME_LOSS * peak.is_reached)
    if not best.is_reached:
        raise FormulapiError(f"The fit did not converge. {advice}")
    return best.point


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
    half = np.linalg.solve(root, _central_slopes(reported, point, varies)[:, varies])
    covariance[np.ix_(varies, varies)] = half.T @ half
    return covariance
