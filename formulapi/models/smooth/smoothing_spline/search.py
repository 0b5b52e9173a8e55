"""The search for a smoothing spline's `spar`."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ...._support.errors import FormulapiError
from ....numerics.profile import SearchError
from .solver import BandedSpline, SplineSolution

_SPARS = np.linspace(-0.5, 1.5, 11)


class Found(NamedTuple):
    """R reports the best `spar` with the fit at the last one tried, which is within the tolerance of it."""

    spar: float
    last: float
    value: float


def lambda_at(spline: BandedSpline, spar: float) -> float:
    return spline.ratio * 256 ** min(3 * spar - 1, 100)


def _brent(function: Callable[[float], float], low: float = -1.5, high: float = 1.5) -> Found:
    """Brent's (1973) search, with R's range and tolerance."""
    from scipy.optimize import minimize_scalar  # slow to import

    tried = []

    def noted(spar: float) -> float:
        tried.append((float(spar), min(function(spar), 1e300)))
        return tried[-1][1]

    with np.errstate(all="ignore"):
        found = minimize_scalar(noted, bounds=(low, high), method="bounded", options={"xatol": 1e-4})
    return Found(float(found.x), *tried[-1])


def best_spar(spline: BandedSpline, score: Callable[[SplineSolution], float]) -> Found:
    """R's minimum, unless a grid shows a lower one. Only R's may be one that passes through every point."""

    def at(spar: float) -> float:
        found = spline.at(lambda_at(spline, spar))
        return math.inf if found is None else score(found)

    best = _brent(at)
    values = np.array([*map(at, _SPARS), math.inf])
    is_valley = np.isfinite(values[:-2]) & (values[1:-1] < values[:-2] * (1 - 1e-4)) & (values[1:-1] <= values[2:])
    for place in (np.flatnonzero(is_valley) + 1).tolist():
        low, high = _SPARS[place - 1], _SPARS[min(place + 1, len(_SPARS) - 1)]
        is_elsewhere = not low < best.spar < high or values[place] < best.value
        if is_elsewhere and (found := _brent(at, low, high)).value < best.value * (1 - 1e-4):
            best = found
    if best.spar > 1.499 and (end := spline.at(lambda_at(spline, 1.5))) is not None and end.df > 3:
        further = _brent(at, 1.4, 2.1)  # with very uneven values, R's range ends far from a straight line
        best = further if further.value < best.value * (1 - 1e-3) else best
    if not best.value < 1e300:
        raise SearchError("Cross-validation is undefined at every smoothness. Give `df` or `spar`.")
    return best


def spar_for_df(spline: BandedSpline, df: float) -> Found:
    """Unlike R, it looks beyond a spar of 1.5 if the df ask for that."""
    most = min(spline.size, int(np.count_nonzero(spline.weights)))
    if not 1 < df <= most:
        raise FormulapiError(f"`df` must be above 1, and at most {most} for these values and knots. See `all_knots`.")

    def miss(spar: float) -> float:
        found = spline.at(lambda_at(spline, spar))
        return math.inf if found is None else 3 + (found.df - max(df, 2)) ** 2  # R's criterion

    for low, high in ((-1.5, 1.5), (0, 1.5), (1.4, 2), (1.9, 2.5)):
        if (found := _brent(miss, low, high)).value < 3 + (0.005 * df) ** 2:
            return found
    raise SearchError(f"No smoothing spline with {df:g} df can be computed from these values. Use fewer `nknots`.")
