"""The upper tail of a weighted sum of chi-squared variables."""

import math

import numpy as np

from ..._support.arrays import Floats

_NODES = np.arange(0, 40, 0.04)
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

    saddle = brentq(slope, 1e-300, 0.5 - 1e-14, xtol=1e-9)
    width = 1 / math.sqrt(2 * dfs @ (weights / (1 - 2 * saddle * weights)) ** 2 + saddle**-2)
    path = saddle + width * (_TILT * (np.cosh(_NODES) - 1) + 1j * np.sinh(_NODES))
    logs = -np.log(1 - 2 * np.outer(path, weights)) @ dfs / 2 - path * value - np.log(path)
    terms = (np.exp(logs) * width * (_TILT * np.sinh(_NODES) + 1j * np.cosh(_NODES))).imag
    return float(np.clip((terms.sum() - terms[0] / 2) * _NODES[1] / math.pi, 0, 1))
