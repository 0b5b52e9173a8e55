"""Profile confidence limits (Bates and Watts 1988, section 6.1), for any model."""

import math
from collections.abc import Callable

from .._support.arrays import Floats
from .._support.errors import FormulapiError

# Given starts that agree in the held parameter: the best parameters, and the rise in the criterion as a
# share of the rise that the level allows. The rise is infinite where the model is not defined. A failed
# search raises SearchError.
HeldMinimum = Callable[[tuple[Floats, ...]], tuple[Floats, float]]

_MOST_STRIDES = 200
_FARTHEST = 1e6  # distances are in multiples of the margin


class SearchError(FormulapiError):
    """A search did not arrive."""


def profile_limit(
    held_minimum: HeldMinimum, estimate: Floats, column: int, margins: Floats, name: str, bound: float | None = None
) -> float:
    """The value of one parameter at which the criterion, minimised over the others, has risen as far as allowed.

    `margins` is the move of all parameters that would reach the limit in a linear model, and so gives the side.
    The limit is infinite if the criterion never rises that far. A `bound` on the parameter ends the interval.
    """
    origin, margin = float(estimate[column]), float(margins[column])
    if abs(margin) <= 1e-12 * abs(origin):
        return origin + margin
    end = math.copysign(math.inf, margin) if bound is None else bound
    room = (end - origin) / margin
    # A parameter's sign often parts two regions of good fits, so no stride jumps over zero.
    near_zero = -0.999 * origin / margin
    path = _Path(held_minimum, estimate, column, margins)
    inside, stride, slope, has_levelled = 0.0, 0.5, 1.0, False
    for _ in range(_MOST_STRIDES):
        if inside >= min(room, _FARTHEST):
            return end
        outside = min(inside + stride, room, near_zero if near_zero > max(inside, 1e-6) else math.inf)
        try:
            if (excess := path.excess(outside)) <= 0:
                gain, length = excess - path.excess(inside), outside - inside
                if gain < slope * length - 0.1 and length > 1e-4 * outside:  # it may have jumped over a ridge
                    path.forget_beyond(inside)
                    stride = length / 3
                    continue
                is_flat = abs(gain) < 1e-3 * min(1, -10 * excess) and outside > 1.3 * inside
                has_levelled |= is_flat and inside > (1 if excess > -0.99 else 50)
                inside, slope = outside, max(gain / length, 1e-300)
                stride = min(1.5 * stride, (0.15 - excess) / slope)
                continue
            crossing = path.crossing(inside, outside)
            if abs(path.excess(crossing)) < 1e-5:
                return origin + margin * crossing
            # A jump is the edge of the model's domain, unless it came from a poor start or from rounding far out.
            inside, outside = path.sides_of(crossing)
            path.forget_beyond(inside)
            if path.excess(outside) > 0:
                return end if has_levelled else origin + margin * inside
            inside, stride, slope = outside, stride / 2, 0.0
        except SearchError:
            path.forget_beyond(inside)
            stride = (outside - inside) / 4
            if has_levelled or stride < 1e-6 * max(inside, 1e-3):
                break
    if has_levelled:
        return end
    raise SearchError(
        f"The profile of `{name}` could not be followed beyond {origin + margin * inside:.4g}: the search for the "
        'other parameters failed. Leave it out with `parm`, try a lower `level`, or use method="bootstrap".'
    )


class _Path:
    """The profile by distance from the estimate. Each search starts from the nearest points inside the interval."""

    def __init__(self, held_minimum: HeldMinimum, estimate: Floats, column: int, margins: Floats) -> None:
        self.held_minimum, self.column, self.margins = held_minimum, column, margins
        self.inside, self.excesses = {0.0: estimate}, {0.0: -1.0}

    def excess(self, distance: float) -> float:
        """Zero at the limit, and nearly linear."""
        if distance not in self.excesses:
            near, *others = sorted(self.inside, key=lambda known: abs(known - distance))
            other = next((known for known in others if abs(known - near) > 1e-3 * abs(distance - near)), None)
            slope = self.margins if other is None else (self.inside[near] - self.inside[other]) / (near - other)
            starts = self.inside[near] + (distance - near) * slope, self.inside[near].copy()
            for start in starts:
                start[self.column] = self.inside[0.0][self.column] + distance * self.margins[self.column]
            point, rise = self.held_minimum(starts)
            excess = math.sqrt(min(max(rise, 0), 1e4)) - 1
            self.excesses[distance] = excess if abs(excess) > 1e-8 else 0.0
            if self.excesses[distance] <= 0:
                self.inside[distance] = point
        return self.excesses[distance]

    def crossing(self, inside: float, outside: float) -> float:
        from scipy.optimize import brentq

        return float(brentq(self.excess, inside, outside, xtol=1e-9, rtol=1e-9, maxiter=500))

    def sides_of(self, jump: float) -> tuple[float, float]:
        outside = min(known for known, excess in self.excesses.items() if excess > 0 and known >= jump)
        return max(known for known in self.inside if known < outside), outside

    def forget_beyond(self, distance: float) -> None:
        self.inside = {known: point for known, point in self.inside.items() if known <= distance}
        self.excesses = {known: self.excesses[known] for known in self.inside}
