"""The least of a deviance's minima. There can be several where levels are few, or differ much in size."""

import contextlib
import math
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from ...._support.arrays import Floats
from ....numerics.profile import SearchError
from .effects import Roots
from .search import CLOSE, NEGLIGIBLE_ROOT, Deviance, Minimum, minimise

_MANY_LEVELS = 500
_UNEQUAL = 4  # the most information in a level, over the least
_PROBE_RATIO = 2.2  # between one standard deviation that is tried and the next
_LARGEST_PROBE = 4


def least_of(
    deviance: Deviance,
    start: Floats,
    roots: Roots,
    information: Sequence[Floats],
    is_false: Callable[[Minimum], bool] = lambda _: False,
) -> Minimum:
    """`information` is that in each factor's effects × levels. A minimum that `is_false` is the last choice."""
    found = [minimise(deviance, start, roots)]

    def search_from(other: Floats) -> None:
        with contextlib.suppress(SearchError):
            least = minimise(deviance, other, roots, known=found)
            if all(abs(least.value - each.value) > CLOSE for each in found):
                found.append(least)
                found.sort(key=lambda each: each.value)

    if _has_few_levels(found[0], roots, [each.shape[1] for each in information]):
        for size in (0.1, 1.0, 5.0):
            search_from(np.append(size * roots.identity(), start[roots.count :]))
        for places in (each for each in roots.places() if len(each) > 1):  # a slope may do an intercept's work
            swapped = found[0].parameters.copy()
            deviations, axes = np.linalg.eigh(swapped[places])
            swapped[places] = axes * np.maximum(deviations[::-1], 0.1) @ axes.T
            search_from(swapped)
    for other in _other_basins(deviance, found[0], roots, information):
        search_from(other)
    return next((each for each in found if len(found) > 1 and not is_false(each)), found[0])


def _has_few_levels(least: Minimum, roots: Roots, levels: Sequence[int]) -> bool:
    if sum(levels) > _MANY_LEVELS:  # searches are costly, and the factors hardly compete
        counts = np.bincount([factor for factor, _ in roots.terms], [len(np.unique(each)) for each in roots.places()])
        return bool((levels <= 5 * counts).any())
    return min(levels) <= (40 if roots.least(least.parameters) < NEGLIGIBLE_ROOT else 5) * roots.count


def _other_basins(deviance: Deviance, least: Minimum, roots: Roots, information: Sequence[Floats]) -> Iterator[Floats]:
    """Points, along each axis of each term, from which the deviance falls away from its `least`.

    Large levels that are alike and small ones that differ each favour their own variance (Liu and Hodges 2003).
    """
    for (factor, own), places in zip(roots.terms, roots.places(), strict=True):
        deviations, axes = np.linalg.eigh(least.parameters[places])
        for deviation, axis in zip(deviations, axes.T, strict=True):
            sizes, direction = axis**2 @ information[factor][own], np.zeros(len(least.parameters))
            if sizes.max() <= _UNEQUAL * sizes.min():
                continue
            direction[places] = np.outer(axis, axis)
            # From where the largest level's effect begins to show, to where the smallest's is plain.
            low, high = 0.3 / math.sqrt(sizes.max()), 2 / math.sqrt(max(sizes.min(), 4 / _LARGEST_PROBE**2))
            probes = low * _PROBE_RATIO ** np.arange(math.log(high / low, _PROBE_RATIO))
            for side in (probes[probes < deviation / 1.3][::-1], probes[probes > deviation * 1.3]):
                for probe in side:
                    value, gradient = deviance(at := least.parameters + (probe - deviation) * direction)
                    if value < least.value or (probe - deviation) * (gradient @ direction) < 0:
                        yield at
                        break
                    # Towards zero, the deviance can fall by no more than this term's log determinant.
                    if probe < deviation and value - np.log1p(sizes * probe**2).sum() > least.value:
                        break
