"""Maximises a likelihood, and finds the covariance of the estimates from its curvature."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from ..._support.arrays import Flags, Floats
from ..._support.errors import FormulapiError
from ...numerics.differences import central_differences, central_hessian, forward_differences, norm
from .orders import Orders

# The negative log-likelihood per observation, of a series scaled so that its parameters are of order 1.
Loss = Callable[[Floats], float]
LossAndGradient = Callable[[Floats], tuple[float, Floats]]
Value = TypeVar("Value")

_IMPOSSIBLE = 1e3  # finite, so that a line search can back away from it
_STEEPEST_AT_OPTIMUM = 2e-3
_SAME_LOSS = 1e-4
_ITERATIONS = 500
_MOST_CLIMBS = 8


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
    unit = norm(changes) / math.sqrt(len(changes))
    if unit <= 8 * np.finfo(float).eps * np.nanmax(np.abs(values)):
        raise FormulapiError(
            f"`y` is constant{' after differencing' * bool(orders.lost)}, so there is no noise to model. Use naive(y)."
        )
    return (values - level) / unit, level, unit


def log_size(errors: Floats, count: int = 0) -> float:
    """The logarithm of the root mean square, over `count` if that is not their number."""
    return float(np.log(errors.dot(errors) / (count or len(errors)))) / 2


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


def descend(loss: Loss, start: Floats, inverse_hessian: Floats | None = None) -> Peak:
    """A BFGS search, with the gradient by forward differences."""
    from scipy.optimize import minimize

    def with_gradient(point: Floats) -> tuple[float, Floats]:
        value = guarded(loss, point)
        return value, forward_differences(lambda moved: guarded(loss, moved), point, value)

    if not len(start):
        return Peak(start, guarded(loss, start), True)
    options = {"maxiter": _ITERATIONS, "gtol": 1e-6, "hess_inv0": inverse_hessian}
    found = minimize(with_gradient, start, method="BFGS", jac=True, options=options)
    return _judged(found.x, found.fun, found.jac)


def descend_within(with_gradient: LossAndGradient, start: Floats, bounds: Floats) -> Peak:
    """A quasi-Newton search between bounds (Byrd, Lu, Nocedal and Zhu 1995)."""
    from scipy.optimize import minimize

    def finite(point: Floats) -> tuple[float, Floats]:
        try:
            value, gradient = with_gradient(point)
        except ValueError:
            value, gradient = math.inf, point
        return (value, gradient) if math.isfinite(value + gradient.sum()) else (_IMPOSSIBLE, np.zeros(len(point)))

    options = {"maxiter": _ITERATIONS, "maxcor": 30, "ftol": 1e-14, "gtol": 1e-7, "maxfun": np.inf}
    found = minimize(finite, start, method="L-BFGS-B", jac=True, bounds=bounds, options=options)
    return _judged(found.x, found.fun, found.x - np.clip(found.x - found.jac, *bounds.T))


def _judged(point: Floats, value: float, gradient: Floats) -> Peak:
    return Peak(point, value, bool(value < _IMPOSSIBLE and np.abs(gradient).max() < _STEEPEST_AT_OPTIMUM))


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


@dataclass(frozen=True, eq=False)
class Curvature:
    """The observed information at a maximum. A parameter whose step is zero is held fixed, with no standard error."""

    steps: Floats  # for finite differences
    root: Floats  # of the inverse information on the parameters that vary; NaN if they have no maximum
    jacobian: Floats  # of the reported coefficients by those parameters

    @classmethod
    def at(cls, loss: Loss, point: Floats, count: int, reported: Callable[[Floats], ArrayLike], steps: Floats) -> Self:
        if not (varies := steps > 0).any():
            return cls(steps, np.zeros((0, 0)), np.zeros((0, 0)))
        try:
            hessian = central_hessian(_holding(loss, point, varies), point[varies], steps[varies])
            root = np.linalg.inv(np.linalg.cholesky(count * hessian)).T
        except ValueError:
            root = np.full((varies.sum(),) * 2, np.nan)
        of_varying = _holding(lambda free: np.asarray(reported(free), float)[varies], point, varies)
        return cls(steps, root, central_differences(of_varying, point[varies], steps[varies] / 10).T)

    def covariance(self) -> Floats:
        return self._reported(self.root)

    def sandwich(self, terms: Callable[[Floats], Floats], point: Floats) -> Floats:
        """White's (1982) covariance, from a function that gives each observation's log-likelihood."""
        varies = self.steps > 0
        scores = central_differences(_holding(terms, point, varies), point[varies], self.steps[varies] / 10)
        return self._reported(self.root @ self.root.T @ scores)

    def _reported(self, root: Floats) -> Floats:
        covariance, loadings = np.full((len(self.steps),) * 2, np.nan), self.jacobian @ root
        covariance[np.ix_(self.steps > 0, self.steps > 0)] = loadings @ loadings.T
        return covariance


def _holding(function: Callable[[Floats], Value], point: Floats, varies: Flags) -> Callable[[Floats], Value]:
    """The function of only the parameters that vary."""

    def of_varying(values: Floats) -> Value:
        moved = point.copy()
        moved[varies] = values
        return function(moved)

    return of_varying
