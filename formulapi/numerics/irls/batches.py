"""R's plain iteration for many small glms at once. A problem that needs any of `Scoring`'s safeguards drops out."""

from typing import NamedTuple

import numpy as np

from ..._support.arrays import Flags, Floats, float_errors
from ..linear.batches import solve_batch, times
from ..linear.shifts import Shifts
from .deviance import is_convex, linearised, means_and_deviance, predictor_range
from .distributions import Distribution
from .iteration import ALIASING_TOLERANCE, STILL_MOVING
from .links import Link
from .scoring import R_ITERATIONS, TINY_DEVIANCE, Control, has_settled, is_stuck


class BatchMaxima(NamedTuple):
    coefficients: Floats
    roots: Floats
    eta: Floats
    deviances: Floats
    pearson_sums: Floats
    is_regular: Flags  # the other problems' numbers mean nothing


@float_errors(all="ignore")
def score_batch(
    columns: Floats,
    shifts: Shifts,
    y: Floats,
    weights: Floats,
    offset: Floats,
    start: Floats,
    functions: tuple[Distribution, Link],
    control: Control,
) -> BatchMaxima:
    """The first index of every array is the problem's. `start` holds the first means."""
    (distribution, link), (count, _, width) = functions, columns.shape
    arrays = map(np.zeros, [(count, width), (count, width, width), y.shape, count, count])
    found = BatchMaxima._make([*arrays, np.zeros(count, bool)])
    if not is_convex(distribution, link) or distribution.allows_zero:
        return found
    low, high = predictor_range(distribution, link)
    going, eta, lowest = np.arange(count), link.apply(start), np.full(count, np.inf)
    mean, old = means_and_deviance(distribution, link, y, weights, eta)
    for _ in range(control.maxit or R_ITERATIONS):
        working, response = linearised(distribution, link, y, weights, eta, mean)
        step = solve_batch(columns, response - offset, working, shifts, ALIASING_TOLERANCE)
        before, eta = eta, times(columns, step.coefficients) + offset
        mean, new = means_and_deviance(distribution, link, y, weights, eta)
        goes_on = step.is_regular & np.isfinite(old + new) & (new > TINY_DEVIANCE)
        if (ends := goes_on & has_settled(old, new, control.epsilon)).any():
            last, change = eta[ends], np.abs(eta[ends] - before[ends])
            is_calm = change < STILL_MOVING * (np.minimum(np.abs(last), 1) if link.power else 1)
            if np.isfinite([low, high]).any():
                slacks = np.minimum(last - low, high - last)
                is_calm &= slacks > 100 * change + 1e-3 * slacks.max(axis=1, keepdims=True)
            pearson = (working[ends] * ((y[ends] - mean[ends]) / link.slope(last, mean[ends])) ** 2).sum(axis=1)
            is_regular = is_calm.all(axis=1) & np.logical_not(is_stuck(new[ends], lowest[ends]))
            values = step.coefficients[ends], step.roots[ends], last, new[ends], pearson, is_regular
            for store, value in zip(found, values, strict=True):
                store[going[ends]] = value
        old, lowest = new, np.minimum(lowest, new)
        if not (goes_on := goes_on & ~ends).any():
            break
        if not goes_on.all():
            going = going[goes_on]
            columns, y, weights, offset, eta, mean, old, lowest = (
                each[goes_on] for each in (columns, y, weights, offset, eta, mean, old, lowest)
            )
    return found
