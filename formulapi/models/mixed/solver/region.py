"""The region in which a deviance lies within some rise of its least value."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from ...._support.arrays import Floats
from ....numerics.differences import central_differences
from .search import Deviance, Minimum, principal_axes, steps_at

_LONGEST = 30  # a move, in sizes of the parameters
_MOST_TRIALS = 12
_ROUNDING = 1e-12  # of a deviance. A search that asks for more never ends.


def _distance_to(deviance: Deviance, least: Minimum, direction: Floats, rise: float) -> float:
    """The multiple of `direction`, a standard error if the deviance is quadratic, at which it has risen that far."""
    sizes = np.maximum(np.abs(least.parameters), 0.5)
    longest = _LONGEST / np.abs(direction / sizes).max()
    low, high, length = 0.0, math.inf, min(math.sqrt(rise), longest / _LONGEST)
    for _ in range(_MOST_TRIALS):
        ratio = math.sqrt(max(deviance(least.parameters + length * direction)[0] - least.value, 1e-6 * rise) / rise)
        if abs(ratio - 1) < 0.02 or (ratio < 1 and length >= longest):
            return length
        low, high = (length, high) if ratio < 1 else (low, length)
        length = min(length / ratio, 2.5 * length, longest)
        length = length if low < length < high else (low + high) / 2
    return low


def _standard_axes(least: Minimum) -> Floats:
    """Conjugate directions of one standard error each; long ones where the deviance is flat."""
    curvatures, axes = principal_axes(least.hessian)
    return axes * np.sqrt(2 / np.maximum(curvatures, 1e-4))


class ProfileRegion:
    """Profile limits of any function of the parameters: its extremes over the region.

    An extreme at which the first `count` parameters have reached the length `farthest` is infinite.
    """

    def __init__(self, deviance: Deviance, least: Minimum, rise: float, count: int, farthest: float) -> None:
        self.deviance, self.least, self.rise, self.count, self.farthest = deviance, least, rise, count, farthest
        axes = _standard_axes(least)
        lengths = np.array([[_distance_to(deviance, least, sign * each, rise) for each in axes.T] for sign in (1, -1)])
        self.axes = axes * lengths.min(axis=0)  # in these the region is about the unit ball
        self.edge = np.vstack([np.diag(lengths[0]), -np.diag(lengths[1])]) / lengths.min(axis=0)

    def highest(self, function: Callable[[Floats], float], is_rough: bool) -> float:
        """The function's maximum; NaN if no search arrives. A function that `is_rough` gets more starts."""

        def value(point: Floats) -> float:
            return function(self.least.parameters + self.axes @ point)

        def gradient(point: Floats) -> Floats:
            return central_differences(value, point, steps_at(point))

        centre = np.zeros(len(self.axes))
        heights = np.array([value(point) for point in self.edge])
        unit, uphill = np.abs(heights - value(centre)).max(), gradient(centre)
        if not unit:
            return value(centre)
        starts = [uphill / np.linalg.norm(uphill)] if np.linalg.norm(uphill) > 1e-3 * unit else []
        starts += [self.edge[place] + 0.01 for place in np.argsort(-heights)[:3]]
        found: list[float] = []
        for start in starts:
            if is_rough or not found:
                ends = self._climbed(lambda at: -value(at) / unit, lambda at: -gradient(at) / unit, start)
                found += [value(end) if self._reach_left(end)[0] > 1e-3 else math.inf for end in ends]
        return max(found, default=math.nan)

    def _reach_left(self, point: Floats) -> tuple[float, Floats]:
        shares = (self.least.parameters + self.axes @ point)[: self.count] / self.farthest
        return 1 - float(shares @ shares), -2 * shares @ self.axes[: self.count] / self.farthest

    def _climbed(
        self, loss: Callable[[Floats], float], gradient: Callable[[Floats], Floats], start: Floats
    ) -> Sequence[Floats]:
        from scipy.optimize import minimize

        known: dict[bytes, tuple[float, Floats]] = {}

        def room(point: Floats) -> tuple[float, Floats]:
            if (key := point.tobytes()) not in known:
                found, by_parameter = self.deviance(self.least.parameters + self.axes @ point)
                is_defined = math.isfinite(found)
                left = 1 - (found - self.least.value) / self.rise if is_defined else -1e6
                known[key] = left, -by_parameter @ self.axes / self.rise if is_defined else -1e6 * point
            return known[key]

        inside = [
            {
                "type": "ineq",
                "fun": lambda point, left=left: left(point)[0],
                "jac": lambda point, left=left: left(point)[1],
            }
            for left in (room, self._reach_left)
        ]
        options = {"ftol": max(1e-9, _ROUNDING * abs(self.least.value) / max(self.rise, 1)), "maxiter": 200}
        with np.errstate(all="ignore"):
            result = minimize(loss, start, jac=gradient, method="SLSQP", constraints=inside, options=options)
        return [result.x] if result.status in (0, 8) and room(result.x)[0] > -1e-4 else []
