"""The maximum-likelihood curve of left- and interval-censored times (Turnbull 1976).

It is found by alternating steps of EM and of the iterative convex minorant (Wellner and Zhan 1997).
"""

import numpy as np
from scipy import optimize

from ...._support.arrays import Floats, Integers
from ...._support.errors import FormulapiError
from ..response import FollowUp
from ..risk_sets import ranked

_MOST_STEPS = 5000
_SETTLED = 1e-7  # the most that a unit of the rows' weight could still gain in log-likelihood


def redistributed(lower: Floats, upper: Floats, weights: Floats) -> tuple[FollowUp, Floats]:
    """Right-censored times and their weights, whose Kaplan-Meier curve is the estimate for times in (lower, upper].

    As in R, the probability of an interval that holds no other's end is put at its middle.
    """
    lower, upper = np.split(_without_rounding(np.append(lower, upper)), 2)
    starts, ends, first, last = _innermost(lower, upper)
    masses = _masses(first, last + 1, weights / weights.sum(), len(starts))
    is_open, running = np.isinf(upper), np.append(0, np.cumsum(masses))
    shares = np.where(is_open, 0, weights / (running[last + 1] - running[first]))
    events = masses * _covering(first, last + 1, shares, len(masses))
    kept = np.flatnonzero((events > _SETTLED * weights.min()) & np.isfinite(ends))
    times = np.where(np.isinf(starts[kept]), ends[kept], starts[kept] / 2 + ends[kept] / 2)
    is_event = np.arange(len(kept) + is_open.sum()) < len(kept)
    return FollowUp(None, np.append(times, lower[is_open]), is_event), np.append(events[kept], weights[is_open])


def _without_rounding(ends: Floats) -> Floats:
    """Two intervals that overlap only by rounding would otherwise put all their probability there."""
    found, is_finite = ends.copy(), np.isfinite(ends)
    distinct, places = ranked(ends[is_finite])
    found[is_finite] = distinct[places]
    return found


def _innermost(lower: Floats, upper: Floats) -> tuple[Floats, Floats, Integers, Integers]:
    """The ends of the intervals that alone can have probability, and the first and last of them in each row's."""
    size, values = len(lower), np.append(lower, upper)
    order = np.lexsort((np.append(np.where(lower == upper, 0, 2), np.ones(size)), values))  # only exact ends are closed
    places = np.flatnonzero((order[:-1] < size) & (order[1:] >= size))
    before = np.searchsorted(places, np.argsort(order))
    return values[order[places]], values[order[places + 1]], before[:size], before[size:] - 1


def _covering(first: Integers, end: Integers, values: Floats, count: int) -> Floats:
    """For each interval, the sum of the values of the rows that hold it."""
    return np.cumsum(np.bincount(first, values, count + 1) - np.bincount(end, values, count + 1), dtype=float)[:-1]


def _masses(first: Integers, end: Integers, shares: Floats, count: int) -> Floats:
    def loglik(cdf: Floats) -> float:
        with np.errstate(divide="ignore"):
            return float(shares @ np.log(cdf[end] - cdf[first]))

    cdf: Floats = np.linspace(0, 1, count + 1)
    for _ in range(_MOST_STEPS):
        gains = _covering(first, end, shares / (cdf[end] - cdf[first]), count)
        if gains.max() < 1 + _SETTLED:
            return np.diff(cdf)
        cdf = np.append(0, np.cumsum(np.diff(cdf) * np.maximum(gains, 0)))
        chances = cdf[end] - cdf[first]
        gradient = -np.diff(_covering(first, end, shares / chances, count))
        curvature = np.bincount(np.append(first, end), np.tile(shares / chances**2, 2), count + 1)[1:-1]
        inner = optimize.isotonic_regression(cdf[1:-1] + gradient / curvature, weights=curvature).x
        step, reached = np.concatenate([[0], np.clip(inner, 0, 1), [1]]), loglik(cdf)
        trials = (np.maximum.accumulate(cdf + (step - cdf) * length) for length in 0.5 ** np.arange(10))
        cdf = next((trial for trial in trials if loglik(trial) >= reached), cdf)
    raise FormulapiError("Turnbull's estimate did not converge. Round the times, or use survreg.")
