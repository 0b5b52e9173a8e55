"""The knots of R's smoothing splines."""

import numpy as np

from ...._support.arrays import Floats

_DISTINCT, _KNOTS = (50, 200, 800, 3200), (50, 100, 140, 200)


def knot_count(distinct: int) -> int:
    """R's `.nknots.smspl`: every value up to 49, then geometric between four sizes, then a fifth root."""
    if distinct < _DISTINCT[0]:
        return distinct
    if distinct >= _DISTINCT[-1]:
        return int(_KNOTS[-1] + (distinct - _DISTINCT[-1]) ** 0.2)
    return int(2.0 ** float(np.interp(distinct, _DISTINCT, np.log2(_KNOTS))))


def default_knots(distinct: Floats, count: int | None = None) -> Floats:
    """Some of the distinct values, evenly spaced in rank."""
    return distinct[np.linspace(1, len(distinct), count or knot_count(len(distinct))).astype(int) - 1]
