"""The k-d tree at whose vertices loess is fitted, and the blending of those fits (Cleveland and Grosse 1991).

Points are the columns of an array, here and in the modules beside this one.
"""

import itertools
from dataclasses import dataclass
from typing import Self

import numpy as np

from ...._support.arrays import Floats, Integers

_MARGIN = 0.005  # of each range, between the data and the outer vertices
_LEAST_ROOM = 200  # a tree has no more cells or vertices than this or the number of points


@dataclass(frozen=True, eq=False)
class KdTree:
    """A cell is cut along `axes` at `cuts`, into the cell `lower` and the next. A leaf is its own `lower`."""

    axes: Integers
    cuts: Floats
    lower: Integers
    corners: Integers  # a column of vertices for each cell, of which the last is opposite the first
    vertices: Floats
    depth: int

    @classmethod
    def of(cls, x: Floats, local: int, capacity: int) -> Self:
        """Cut the widest of the first `local` predictors near its median, until cells hold `capacity` points."""
        vertices: dict[tuple[float, ...], int] = {}

        def cell(points: Floats, box: list[list[float]], depth: int) -> tuple[Floats, list[list[float]], int]:
            corners.append([vertices.setdefault(each, len(vertices)) for each in itertools.product(*box)])
            return points, box, depth

        corners: list[list[int]] = []
        margin, room = _MARGIN * np.ptp(x, axis=1), max(_LEAST_ROOM, x.shape[1])
        cells = [cell(x[:local], np.column_stack([x.min(axis=1) - margin, x.max(axis=1) + margin]).tolist(), 0)]
        splits: list[tuple[int, float, int]] = []
        while len(splits) < len(corners):
            points, box, depth = cells.pop(0)
            splits.append((0, np.inf, len(splits)))
            if points.shape[1] <= capacity or max(len(vertices) + 2 ** (len(x) - 1), len(corners) + 2) > room:
                continue
            axis = int(np.argmax(points.max(axis=1) - points.min(axis=1)))
            ordered = points.take(points[axis].argsort(), axis=1) if local > 1 else points
            count = _lower_count(ordered[axis])
            if (cut := float(ordered[axis, count - 1])) not in box[axis]:
                splits[-1] = (axis, cut, len(corners))
                for part, side in (ordered[:, :count], [box[axis][0], cut]), (ordered[:, count:], [cut, box[axis][1]]):
                    cells.append(cell(part, [*box[:axis], side, *box[axis + 1 :]], depth + 1))
        axes, cuts, lower = map(np.array, zip(*splits, strict=True))
        return cls(axes, cuts, lower, np.array(corners).T.copy(), np.array(list(vertices)).T.copy(), depth)

    def leaves(self, x: Floats) -> Integers:
        cells, places = np.zeros(x.shape[1], int), np.arange(x.shape[1])
        for _ in range(self.depth):
            cells = self.lower[cells] + ((x[self.axes[cells], places] if len(x) > 1 else x[0]) > self.cuts[cells])
        return cells

    def blend(self, x: Floats) -> tuple[Integers, Floats]:
        """The vertices that bear on each point, and the weights of their values and gradients.

        The shapes are (vertex, point) and (1 + predictors, vertex, point).
        """
        used = self.corners.take(self.leaves(x), axis=1)
        near = self.vertices.take(used, axis=1)
        weights = hermite_weights(x, near, near[:, ::-1])
        if len(x) != 2:
            return used, weights
        # Gordon's Boolean sum, in which a cell's side also has its smaller neighbours' vertices, keeps a plane smooth.
        parts = [(used, -weights), *(self._sides(x, used, near, axis) for axis in (0, 1))]
        return np.vstack([each[0] for each in parts]), np.hstack([each[1] for each in parts])

    def _sides(self, x: Floats, corners: Integers, near: Floats, axis: int) -> tuple[Integers, Floats]:
        """The blend between the two sides that run along `axis`, each cut down to its piece beside the point."""
        keys = self.vertices[1 - axis] + 1j * self.vertices[axis]  # complex numbers sort by line, then along it
        order = keys.argsort()
        ends = keys[order].searchsorted(near[1 - axis, ::3] + 1j * x[axis])
        ends = np.maximum(ends, order.argsort()[corners[[0, 1 + axis]]] + 1)
        used = order[np.vstack([ends - 1, ends])]
        near = self.vertices.take(used, axis=1)
        far = near[:, [2, 3, 0, 1]]
        far[1 - axis] = near[1 - axis, ::-1]
        return used, hermite_weights(x, near, far)


def _lower_count(ordered: Floats) -> int:
    """Half of the values, or the nearest count that keeps ties together."""
    half = (len(ordered) + 1) // 2
    below, through = (int(ordered.searchsorted(ordered[half - 1], side)) for side in ("left", "right"))
    if through - half > half - below:
        return below
    return through if through < len(ordered) else half


def hermite_weights(x: Floats, near: Floats, far: Floats) -> Floats:
    """Products of cubics that have value 1 or derivative 1 at `near`, and vanish with their derivatives at `far`."""
    offsets = x[:, None] - near
    shares = offsets / (far - near)
    rising = 1 + 2 * shares
    weights = np.empty((len(x) + 1, *near.shape[1:]))
    np.prod((1 - shares) ** 2 * rising, axis=0, out=weights[0])
    np.multiply(weights[0], offsets / rising, out=weights[1:])
    return weights
