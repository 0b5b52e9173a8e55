"""Robust locally weighted regression (Cleveland 1979, JASA 74, 829–836; Cleveland 1981, Am. Stat. 35, 54).

A line is fitted around each anchor, with tricube weights, and the anchors are joined by straight lines.

Between its joints the tricube is a polynomial of degree 9, so every sum that a local line needs is a sum
of a polynomial of degree 11 at most. A run of points with no joint of any anchor inside it can therefore
be replaced, exactly, by 12 weighted nodes. A pass then reads the data once, not once for each anchor.
"""

from itertools import pairwise

import numpy as np
from numpy.polynomial import chebyshev

from ..arrays import Floats, Integers

_NEAR, _FAR = 0.001, 0.999  # within these shares of its radius, a weight function is 1; and beyond, 0
_NODES = chebyshev.chebpts1(12)
_MOMENTS_TO_NODES = np.linalg.inv(chebyshev.chebvander(_NODES, len(_NODES) - 1)).T


def lowess(
    x: Floats, y: Floats, span: float = 2 / 3, iterations: int = 3, delta: float | None = None
) -> tuple[Floats, Floats]:
    """The sorted `x` and the smooth at each. Both must be finite. Anchors are about `delta` apart."""
    order = np.argsort(x, kind="stable")
    x, y = x[order], y[order]
    if len(x) < 2:
        return x, y
    anchors = _anchors(x, 0.01 * (x[-1] - x[0]) if delta is None else delta)
    centred = x - x[len(x) // 2]
    radii = _radii(centred, anchors, max(2, min(len(x), int(span * len(x) + 1e-7))))
    edges = _joints(centred, anchors, radii)
    robustness: Floats = np.ones(len(x))
    for _ in range(iterations + 1):
        nodes, sums = _condensed(centred, np.column_stack([robustness, robustness * y]), edges)
        heights = [
            _local_height(nodes - centred[anchor], sums, radius, x[-1] - x[0], y[anchor])
            for anchor, radius in zip(anchors, radii, strict=True)
        ]
        smooth = np.interp(x, x[anchors], heights)
        misses = np.abs(y - smooth)
        cutoff = 6 * float(np.median(misses))
        if cutoff <= 1e-7 * misses.mean():  # most points are fitted exactly, so the weights would be noise
            break
        robustness = _taper(misses, cutoff, 2)
    return x, smooth


def _anchors(x: Floats, delta: float) -> Integers:
    """Each anchor is the last point within `delta` of the one before, or else the next distinct point."""
    anchors = [0]
    while (here := x[anchors[-1]]) < x[-1]:
        after_ties, beyond = np.searchsorted(x, [here, here + delta], side="right")
        anchors.append(int(max(after_ties, beyond - 1)))
    return np.array(anchors)


def _radii(x: Floats, anchors: Integers, neighbours: int) -> Floats:
    """The distance from each anchor to the farthest of its nearest neighbours."""
    first = np.searchsorted(x[:-neighbours] + x[neighbours:], 2 * x[anchors])
    return np.maximum(x[anchors] - x[first], x[first + neighbours - 1] - x[anchors])


def _joints(x: Floats, anchors: Integers, radii: Floats) -> Integers:
    """The positions at which some anchor's weight changes its formula, and both ends."""
    reach = np.outer([_NEAR, _FAR], radii).ravel()
    centres = np.tile(x[anchors], 2)
    below, above = np.searchsorted(x, centres - reach), np.searchsorted(x, centres + reach, side="right")
    return np.unique(np.concatenate([[0, len(x)], below, above]))


def _condensed(x: Floats, columns: Floats, edges: Integers) -> tuple[Floats, Floats]:
    """Fewer points with the same sums of `columns` times any polynomial of degree 11, run by run."""
    nodes, sums = [], []
    for start, stop in pairwise(edges):
        run, values = x[start:stop], columns[start:stop]
        middle, half = (run[0] + run[-1]) / 2, (run[-1] - run[0]) / 2
        if half == 0:
            run, values = run[:1], values.sum(axis=0, keepdims=True)
        elif len(run) > len(_NODES):
            moments = chebyshev.chebvander(2 * (run - run[0]) / (run[-1] - run[0]) - 1, len(_NODES) - 1).T @ values
            run, values = middle + half * _NODES, _MOMENTS_TO_NODES @ moments
        nodes.append(run)
        sums.append(values)
    return np.concatenate(nodes), np.concatenate(sums)


def _taper(distances: Floats, radius: float, power: int) -> Floats:
    """The bisquare (power 2) or tricube (power 3) weights."""
    weights = (1 - np.minimum(distances / (radius or 1), 1) ** power) ** power
    weights[distances > _FAR * radius] = 0
    weights[distances <= _NEAR * radius] = 1
    return weights


def _local_height(offsets: Floats, sums: Floats, radius: float, extent: float, own: float) -> float:
    """The weighted line at offset 0: flat if the neighbours hardly spread, and `own` if none has weight."""
    mass, weighted_y = _taper(np.abs(offsets), radius, 3) * sums.T
    if (total := mass.sum()) <= 0:
        return own
    centre = mass @ offsets / total
    deviations = offsets - centre
    variance = mass @ deviations**2 / total
    slope = weighted_y @ deviations / total / variance if variance > (_NEAR * extent) ** 2 else 0
    return float(weighted_y.sum() / total - slope * centre)
