"""Ranks whose ties do not depend on the unit: 5.3 - 5.0 and 7.4 - 7.1 are equal, though not as doubles."""

import numpy as np

from ..._support.arrays import Floats
from ...report.numbers import EPSILON
from ...tables.stored import as_decimals, is_narrow
from ...tables.values import Factor, Value, vector

_CANCELLED = 1e-11  # the relative error of a difference between numbers some 10,000 times its size


def rounding_in(values: Floats) -> Floats:
    """A bound on each value's rounding error. The spread caps it, so that a large offset ties nothing."""
    sizes = np.where(np.isfinite(values), np.abs(values), 0)
    spread = np.ptp(finite) if len(finite := values[np.isfinite(values)]) else 0
    is_whole = sizes == np.rint(sizes)  # as counts and time stamps are, which have lost nothing
    return np.asarray(np.where(is_whole, 0, _CANCELLED * np.minimum(sizes, spread)) + 2 * EPSILON * sizes)


def ranks_of(values: Floats, rounding: Floats | None = None) -> Floats:
    """Values within `rounding` of each other are tied, and share the mean of their ranks. NaN stays."""
    order = np.argsort(values)
    ordered = values[order]
    slack = rounding_in(ordered) if rounding is None else rounding[order]
    is_tied = ordered[1:] <= ordered[:-1] + np.maximum(slack[1:], slack[:-1])
    ends = np.append(np.flatnonzero(~is_tied) + 1, len(values))
    counts, ranks = np.diff(ends, prepend=0), np.empty(len(values))
    ranks[order] = np.repeat(ends - (counts - 1) / 2, counts)
    return np.where(np.isnan(values), np.nan, ranks)


def decimals_of(value: Value) -> Floats:
    """The numbers; of a float32 column, the decimals that were stored, whose differences can tie."""
    with np.errstate(all="ignore"):
        return vector(as_decimals(value) if isinstance(value, np.ndarray) and is_narrow(value) else value)


def scores_of(value: Value) -> Floats:
    """The numbers, or the codes of an ordered factor."""
    if isinstance(value, Factor) and value.is_ordered:
        return np.where(value.codes < 0, np.nan, value.codes)
    return vector(value)
