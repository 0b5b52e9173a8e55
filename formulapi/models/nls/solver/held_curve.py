"""Nonlinear least squares with one parameter held, for its profile."""

import math

import numpy as np

from ...._support.arrays import Floats
from ....numerics.differences import Bounds, Function, norm
from ....numerics.profile import HeldMinimum, SearchError
from .search import Control, Minimum, minimise

_NEAR_OVERFLOW = 1e300


def held_curve(
    function: Function, target: Floats, bounds: Bounds, best: Minimum, column: int, allowed: float
) -> HeldMinimum:
    """`allowed` is the root of the rise in the sum of squares at the limit."""
    others = np.arange(len(best.parameters)) != column
    rest_bounds = Bounds(bounds.lower[others], bounds.upper[others])

    def rise(size: float) -> float:
        return (size - best.residual_norm) / allowed * ((size + best.residual_norm) / allowed)

    def held_minimum(starts: tuple[Floats, ...]) -> tuple[Floats, float]:
        point = starts[0].clip(*bounds)

        def of_rest(rest: Floats) -> Floats:
            point[others] = rest
            return function(point)

        clipped = [start[others].clip(*rest_bounds) for start in starts]
        sizes = np.fmin([norm(of_rest(start) - target) for start in clipped], np.inf)
        size = float(sizes.min())
        if size < math.inf and others.any():
            found = minimise(of_rest, target, clipped[sizes.argmin()], rest_bounds, Control(100), best.steps[others])
            point[others], size = found.parameters, found.residual_norm
            # Any good enough fit shows that the value is inside. A singular one has a parameter at infinity.
            has_failed = found.verdict not in ("converged", "singular") or np.abs(point).max() > _NEAR_OVERFLOW
            if has_failed and rise(size) > 1:
                raise SearchError
        return point, rise(size)

    return held_minimum
