"""The upper tail of a weighted sum of chi-squared variables."""

import math

import numpy as np

from ..._support.arrays import Floats

_STEP = 0.08
_TILT = 0.4  # of the path towards the side on which the integrand decays


def chi_squared_sum_tail(value: float, weights: Floats, dfs: Floats) -> float:
    """P(sum of weights * chi-squared(dfs) > value), for a value that is not negative. Some weight is positive.

    The moment generating function is inverted along a hyperbola through its saddle point, by the trapezoid rule
    (Rice 1980). Unlike Davies's method, which mgcv uses, that keeps its relative accuracy far out in the tail.
    """
    from scipy.optimize import brentq  # slow to import

    value, weights = value / weights.max(), weights / weights.max()
    if value <= 0 and weights.min() >= 0:
        return 1.0
    if value > 1e4 * dfs.sum() or weights.min() < -1e100:
        return 0.0

    def slope(t: float) -> float:
        return float(dfs @ (weights / (1 - 2 * t * weights))) - value - 1 / t

    saddle = brentq(slope, 0.25 / (dfs[weights > 0].sum() + 1), 0.5 - 1e-14, xtol=1e-9)
    width = 1 / math.sqrt(2 * dfs @ (weights / (1 - 2 * saddle * weights)) ** 2 + saddle**-2)
    nodes = np.arange(0, 5 + 36 / dfs[weights > 0].sum(), _STEP)  # the integrand falls by half the df for each unit
    rise, run = np.sinh(nodes), np.cosh(nodes)
    path = saddle + width * (_TILT * (run - 1) + 1j * rise)
    logs = -np.log(1 - 2 * np.outer(path, weights)) @ dfs / 2 - path * value
    terms = (np.exp(logs) / path * width * (_TILT * rise + 1j * run)).imag
    return min(max(float(terms.sum() - terms[0] / 2) * _STEP / math.pi, 0.0), 1.0)
