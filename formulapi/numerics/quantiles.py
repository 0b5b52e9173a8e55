"""The nine sample quantiles of Hyndman and Fan (1996), The American Statistician 50, 361-365."""

import numpy as np

from .._support.arrays import Floats, Integers

_EPSILON = np.finfo(float).eps
# The k-th of n values stands at the probability (k - a) / (n + 1 - a - b).
_PLOTTING_POSITIONS = {4: (0, 1), 5: (1 / 2, 1 / 2), 6: (0, 0), 7: (1, 1), 8: (1 / 3, 1 / 3), 9: (3 / 8, 3 / 8)}


def quantiles_of(known: Floats, probabilities: Floats, kind: int = 7) -> Floats:
    """The quantiles of values that are not missing. Unlike NumPy's, they allow infinite values."""
    count, wanted = len(known), np.minimum(np.fmax(probabilities, 0), 1)
    if not count:
        return np.full(len(wanted), np.nan)
    below, weight = _ranks(count, wanted, kind)
    lower, upper = np.minimum(np.maximum([below - 1, below], 0), count - 1)
    ordered = np.partition(known, np.union1d(lower, upper)) if 0 < len(wanted) < 4 else np.sort(known)
    return np.where(np.isnan(probabilities), np.nan, between(ordered[lower], ordered[upper], weight))


def between(low: Floats, high: Floats, weight: Floats) -> Floats:
    """The weighted mean of two order statistics, in which an infinite one of no weight does not count."""
    with np.errstate(invalid="ignore"):
        mean = (1 - weight) * low + weight * high
    return np.where((weight == 0) | (low == high), low, np.where(weight == 1, high, mean))


def _ranks(count: int, wanted: Floats, kind: int) -> tuple[Integers, Floats]:
    """The rank at or below each quantile, and the weight of the next."""
    a, b = _PLOTTING_POSITIONS.get(kind, (0, 1))
    place = a + wanted * (count + 1 - a - b) - (kind == 3) / 2
    if kind > 3:  # so that rounding gives no weight to an infinite neighbour
        place = np.where(np.abs(place - np.rint(place)) <= 4 * _EPSILON * np.abs(place), np.rint(place), place)
    below = np.floor(place * (1 + 4 * _EPSILON)).astype(int)  # the `fuzz` of R's help page
    if kind > 3:
        return below, place - below
    return below, np.where(place != below if kind == 3 else place > below, 1.0, {1: 0.0, 2: 0.5, 3: below % 2}[kind])
