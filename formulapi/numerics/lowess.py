"""Robust locally weighted regression (Cleveland 1979, JASA 74, 829–836; Cleveland 1981, Am. Stat. 35, 54).

A line is fitted around each anchor, with tricube weights, and the anchors are joined by straight lines.

Between its joints the tricube is a polynomial of degree 9, so every sum that a local line needs is a sum
of a polynomial of degree 11 at most. A run of points with no joint of any anchor inside it can therefore
be replaced, exactly, by 12 weighted nodes. A pass then reads the data once, not once for each anchor.
"""

from collections.abc import Callable

import numpy as np
from numpy.polynomial import chebyshev

from .._support.arrays import Floats, Integers

_NEAR, _FAR = 0.001, 0.999  # within these shares of its radius, a weight function is 1; and beyond, 0
_BLOCK_NUMBERS = 2**14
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
    neighbours = max(2, int(min(span, 1) * len(x) + 1e-7))
    radii = neighbourhood_radii(centred, centred[anchors], neighbours)
    nodes, condensed = _condensing(centred, _joints(centred, anchors, radii))
    nodes = nodes[in_order := nodes.argsort()]
    firsts, lasts = nodes.searchsorted(centred[anchors] - radii), nodes.searchsorted(centred[anchors] + radii, "right")
    step = max(1, _BLOCK_NUMBERS // min(len(nodes), neighbours + 128))
    blocks = [slice(start, start + step) for start in range(0, len(anchors), step)]
    robustness: Floats = np.ones(len(x))
    for _ in range(iterations + 1):
        sums, heights = condensed(np.column_stack([robustness, robustness * y]))[in_order], y[anchors]
        for some in blocks:
            near = slice(firsts[some].min(), lasts[some].max())
            offsets = nodes[near] - centred[anchors[some], None]
            heights[some] = _local_heights(offsets, sums[near], radii[some], x[-1] - x[0], heights[some])
        smooth = np.interp(x, x[anchors], heights)
        misses = np.abs(y - smooth)
        cutoff = 6 * float(np.median(misses))
        if cutoff <= 1e-7 * misses.mean():  # most points are fitted exactly, so the weights would be noise
            break
        robustness = taper(misses, cutoff, 2)
    return x, smooth


def _anchors(x: Floats, delta: float) -> Integers:
    """Each anchor is the last point within `delta` of the one before, or else the next distinct point."""
    anchors = [0]
    while (here := x[anchors[-1]]) < x[-1]:
        anchors.append(int(max(x.searchsorted(here, "right"), x.searchsorted(here + delta, "right") - 1)))
    return np.array(anchors)


def neighbourhood_radii(x: Floats, centres: Floats, neighbours: int) -> Floats:
    """The distance from each centre to the farthest of its nearest neighbours in the sorted `x`."""
    first = np.searchsorted(x[:-neighbours] + x[neighbours:], 2 * centres)
    return np.maximum(centres - x[first], x[first + neighbours - 1] - centres)


def _joints(x: Floats, anchors: Integers, radii: Floats) -> Integers:
    """The positions at which some anchor's weight changes its formula, and both ends."""
    reach = np.outer([_NEAR, _FAR], radii).ravel()
    centres = np.tile(x[anchors], 2)
    below, above = np.searchsorted(x, centres - reach), np.searchsorted(x, centres + reach, side="right")
    return np.unique(np.concatenate([[0, len(x)], below, above]))


def _condensing(x: Floats, edges: Integers) -> tuple[Floats, Callable[[Floats], Floats]]:
    """Fewer points, and what gives them the same sums as some columns, times any polynomial of degree 11 in a run."""
    lengths = np.diff(edges)
    is_long = lengths > len(_NODES)
    in_long, starts, lengths = np.repeat(is_long, lengths), edges[:-1][is_long], lengths[is_long]
    lows, widths = x[starts], x[starts + lengths - 1] - x[starts]
    places = 2 * (x[in_long] - np.repeat(lows, lengths)) / np.repeat(np.where(widths, widths, 1), lengths) - 1
    polynomials = np.split(chebyshev.chebvander(places, len(_NODES) - 1), np.cumsum(lengths)[:-1])

    def condensed(columns: Floats) -> Floats:
        moments = (own.T @ columns[start : start + len(own)] for start, own in zip(starts, polynomials, strict=False))
        return np.concatenate([columns[~in_long], *(_MOMENTS_TO_NODES @ each for each in moments)])

    return np.append(x[~in_long], lows[:, None] + widths[:, None] * (_NODES + 1) / 2), condensed


def taper(distances: Floats, radius: Floats | float, power: int) -> Floats:
    """The bisquare (power 2) or tricube (power 3) weights."""
    shares = np.minimum(distances / np.where(radius, radius, 1), 1)
    rest = 1 - shares * shares ** (power - 1)  # NumPy squares quickly, but cubes slowly
    weights = rest * rest ** (power - 1)
    weights[distances > _FAR * radius] = 0
    weights[distances <= _NEAR * radius] = 1
    return weights


def _local_heights(offsets: Floats, sums: Floats, radii: Floats, extent: float, own: Floats) -> Floats:
    """Each row's weighted line at offset 0: flat if the neighbours hardly spread, and `own` if none has weight."""
    weights, (mass, weighted_y) = taper(np.abs(offsets), radii[:, None], 3), sums.T
    totals, levels = (weights @ sums).T
    with np.errstate(divide="ignore", invalid="ignore"):
        centres = (weights * offsets) @ mass / totals
        deviations = offsets - centres[:, None]
        weights *= deviations
        variances = (weights * deviations) @ mass / totals
        slopes = np.where(variances > (_NEAR * extent) ** 2, weights @ weighted_y / totals / variances, 0)
        return np.where(totals > 0, levels / totals - slopes * centres, own)
