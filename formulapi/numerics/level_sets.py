"""Where curves cross given heights, found on a grid and then to full precision. Arrays in, arrays out."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from .._support.arrays import Flags, Floats, Integers

_INNER_POINTS = 257
_HALVINGS = 30
_POINTS_A_ROUND, _MOST_SECTIONS = 2048, 64
_BITS = 56

Curves = Callable[[Floats], Floats]  # from points to an array with a row for each curve


class Crossings(NamedTuple):
    """A curve's crossings by height, then by x. `starts_below` is for each height, at the grid's first point."""

    height: Integers
    x: Floats
    is_root: Flags  # and not a pole, or the edge of the curve's domain
    starts_below: Flags

    def part(self, height: int) -> slice:
        return slice(*np.searchsorted(self.height, [height, height + 1]))

    def stretches(self, height: int) -> list[tuple[float, float]]:
        """The intervals in which the curve is at or below this height."""
        ends = [-np.inf] * bool(self.starts_below[height]) + self.x[self.part(height)].tolist()
        return list(zip(ends[::2], [*ends[1::2], np.inf], strict=False))


def search_grid(low: float, high: float, reach: int) -> Floats:
    """Even between the two values. It then thins outwards for `reach` doublings, and thickens towards zero."""
    inner = np.linspace(low, high, _INNER_POINTS)
    if not reach:
        return inner
    doublings = 2 ** np.arange(-8, reach, 0.25)
    towards_zero = np.outer([low, high], 2.0 ** -np.arange(_HALVINGS)).ravel()
    left, right = low - (high - low) * doublings, high + (high - low) * doublings
    return np.unique(np.concatenate([inner, left, right, np.clip([*towards_zero, 0], left[-1], right[-1])]))


def crossings(curves: Curves, grid: Floats, heights: Floats) -> list[Crossings]:
    """Where each curve crosses its own row of `heights`. An undefined value counts as above every height."""
    values = curves(grid)
    is_below = values[:, None, :] <= heights[:, :, None]
    curve, height, place = np.nonzero(is_below[:, :, 1:] != is_below[:, :, :-1])
    left, right, target = grid[place], grid[place + 1], heights[curve, height]
    ends = np.column_stack([values[curve, place], values[curve, place + 1]])
    first_gap, each = np.abs(ends[:, 1] - ends[:, 0]), np.arange(len(curve))
    # A call costs far more than a point, so a few brackets are cut into many sections at once.
    sections = int(np.clip(_POINTS_A_ROUND // max(len(curve), 1), 2, _MOST_SECTIONS))
    for _ in range(int(np.ceil(_BITS / np.log2(sections))) if len(curve) else 0):
        points = np.linspace(left, right, sections + 1, axis=1)
        inner = curves(points[:, 1:-1].ravel()).reshape(len(values), len(curve), -1)[curve, each]
        found = np.column_stack([ends[:, 0], inner, ends[:, 1]])
        below = found <= target[:, None]
        pair = each[:, None], np.argmax(below != below[:, :1], axis=1)[:, None] + [-1, 0]
        (left, right), ends = points[pair].T, found[pair]
    gap = np.abs(ends[:, 1] - ends[:, 0])
    is_root, x = np.isfinite(gap) & ~(gap > first_gap), np.where(ends[:, 0] <= target, left, right)
    return [
        Crossings(height[curve == number], x[curve == number], is_root[curve == number], is_below[number, :, 0])
        for number in range(len(values))
    ]
