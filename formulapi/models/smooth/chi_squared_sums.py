"""The upper tail of a weighted sum of chi-squared variables."""

import math

import numpy as np

from ..._support.arrays import Floats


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

    # The smaller tail is integrated. For the lower one, the path passes the pole at 0 on its left.
    is_lower, count = value < dfs @ weights, dfs[weights > 0].sum()
    if not is_lower:
        saddle = brentq(slope, 0.25 / (count + 1), 0.5 - 1e-14)
    elif slope(least := max(-1e25, (0.5 - 1e-14) / min(weights.min(), -1e-30))) >= 0:
        return 1.0
    else:
        saddle = -math.exp(brentq(lambda log: slope(-math.exp(log)), -40, math.log(-least) - 1e-14))
    width = 1 / math.sqrt(2 * dfs @ (weights / (1 - 2 * saddle * weights)) ** 2 + saddle**-2)
    # The tilt damps the oscillations that few df leave; far out, the integrand falls by half the df for each unit.
    tilt, step = min(0.4, 1 / math.sqrt(count)), min(0.08, 0.5 / math.sqrt(count))
    nodes = np.arange(0, 6 + 36 / count - min(math.log(width), 0), step)
    rise, run = np.sinh(nodes), np.cosh(nodes)
    path = saddle + width * (tilt * (run - 1) + 1j * rise)
    logs = -np.log(1 - 2 * np.outer(path, weights)) @ dfs / 2 - path * value
    terms = (np.exp(logs) / path * width * (tilt * rise + 1j * run)).imag
    return min(max(is_lower + float(terms.sum() - terms[0] / 2) * step / math.pi, 0.0), 1.0)
