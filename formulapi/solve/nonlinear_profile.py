"""Profile confidence limits for nonlinear least squares (Bates and Watts 1988, section 6.1)."""

import math
from dataclasses import dataclass

import numpy as np

from ..arrays import Floats
from .differences import Bounds, Function, norm
from .nonlinear import Control, Minimum, minimise

_MOST_STRIDES = 60
_FARTHEST = 1e6  # in multiples of the Wald margin


class _LostError(Exception):
    """The other parameters have no best values here."""


@dataclass(frozen=True, eq=False)
class Profile:
    """The least residuals that can be had with one parameter held away from its estimate."""

    function: Function
    target: Floats
    bounds: Bounds
    best: Minimum
    covariance: Floats

    def limit(self, j: int, margin: float, allowed_rise: float) -> float:
        """Where the root of the rise in the sum of squares reaches `allowed_rise`; NaN if nowhere.

        `margin` is the signed distance at which a linear model would reach it. A bound ends the interval.
        """
        from scipy.optimize import brentq

        estimate = self.best.parameters[j]
        if abs(margin) <= 1e-12 * abs(estimate) or not allowed_rise:
            return estimate + margin
        bound = (self.bounds.upper if margin > 0 else self.bounds.lower)[j]
        room = (bound - estimate) / margin
        if not room:
            return bound
        # The best values found so far, by distance; a linear model's path starts it off.
        path = {0.0: self.best.parameters}
        rises = {0.0: 0.0}
        tangent = self.covariance[j] / self.covariance[j, j] * margin

        def excess(distance: float) -> float:
            if distance not in rises:
                near, *others = sorted(path, key=lambda known: abs(known - distance))
                slope = (path[near] - path[others[0]]) / (near - others[0]) if others else tangent
                starts = path[near] + (distance - near) * slope, path[near].copy()
                path[distance], rises[distance] = self._held_at(j, estimate + distance * margin, starts)
            return rises[distance] - allowed_rise

        inside, stride = 0.0, 0.5
        for _ in range(_MOST_STRIDES):
            outside = min(inside + stride, room)
            try:
                if excess(outside) > 0:
                    return estimate + margin * brentq(excess, inside, outside, xtol=1e-10, rtol=1e-9)
            except _LostError:
                stride /= 4
            else:
                if outside == room:
                    return bound
                inside, stride = outside, 1.5 * stride
            if inside > _FARTHEST or stride < 1e-6 * max(inside, 1e-3):
                break
        return math.nan

    def _held_at(self, j: int, value: float, starts: tuple[Floats, ...]) -> tuple[Floats, float]:
        others = np.arange(len(self.best.parameters)) != j
        bounds = Bounds(self.bounds.lower[others], self.bounds.upper[others])
        point = np.full(len(others), value)

        def function(rest: Floats) -> Floats:
            point[others] = rest
            return self.function(point)

        clipped = [np.clip(start[others], *bounds) for start in starts]
        sizes = np.nan_to_num([norm(function(start) - self.target) for start in clipped], nan=np.inf, posinf=np.inf)
        size = float(sizes.min())
        if size == math.inf:
            raise _LostError
        if others.any():
            start = clipped[int(sizes.argmin())]
            found = minimise(function, self.target, start, bounds, Control(100), self.best.steps[others])
            if found.verdict != "converged":
                raise _LostError
            point[others], size = found.parameters, found.residual_norm
        least = self.best.residual_norm
        return point, math.sqrt(max(size - least, 0)) * math.sqrt(size + least)
