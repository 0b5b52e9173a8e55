"""The negative binomial's theta, estimated along with the smoothing parameters (Wood, Pya and Säfken 2016)."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...._support.arrays import Floats
from .derivatives import Derivatives
from .search import Objective, Point, descend, lowest

_STEP = 1e-3


@dataclass(frozen=True, eq=False)
class ThetaPoint:
    """A point whose last coordinate is the log of theta. The derivatives by that one are central differences."""

    objective_at: Callable[[float], Objective]
    point: Point
    log_theta: float
    limits: tuple[float, float]

    @property
    def value(self) -> float:
        return self.point.value

    @property
    def position(self) -> Floats:
        return np.append(self.point.rho, self.log_theta)

    @property
    def bounds(self) -> tuple[Floats, Floats]:
        low, high = self.point.bounds
        return np.append(low, self.limits[0]), np.append(high, self.limits[1])

    @cached_property
    def neighbours(self) -> tuple[Point, Point]:
        step = _STEP * np.eye(len(self.position))[-1]
        below, above = ((self.moved(self.position + each) or self).point for each in (-step, step))
        return below, above

    @cached_property
    def derivatives(self) -> Derivatives:
        (below, above), (gradient, hessian) = self.neighbours, self.point.derivatives
        mixed = (above.derivatives.gradient - below.derivatives.gradient) / (2 * _STEP)
        hessian = np.pad(hessian, (0, 1))
        hessian[-1] = hessian[:, -1] = np.append(mixed, (above.value + below.value - 2 * self.value) / _STEP**2)
        return Derivatives(np.append(gradient, (above.value - below.value) / (2 * _STEP)), hessian)

    @property
    def slopes(self) -> Floats:
        """The derivatives of the coefficients."""
        below, above = (each.solution.coefficients for each in self.neighbours)
        return np.vstack([self.point.sensitivity.slopes, (above - below) / (2 * _STEP)])

    def moved(self, position: Floats) -> "ThetaPoint | None":
        point = self.objective_at(math.exp(position[-1])).at(position[:-1], self.point.solution.coefficients)
        return None if point is None else ThetaPoint(self.objective_at, point, position[-1], self.limits)


def with_best_theta(start: ThetaPoint) -> ThetaPoint:
    """The joint minimum, from which no other valley of the smoothing parameters is lower."""
    while True:
        best = descend(start)
        if (other := lowest(best.point)).value > best.value - 1e-4:
            return best
        start = ThetaPoint(best.objective_at, other, best.log_theta, best.limits)
