"""The distribution of the studentized range, for many values at once.

SciPy integrates each value adaptively, which takes seconds for a factor with a few dozen levels.
Both integrands here are smooth and die away quickly, so the trapezoidal rule gives ten digits.
"""

from collections.abc import Callable

import numpy as np
from scipy import special

from .._support.arrays import Floats

_NORMAL_GRID = np.arange(-8.5, 8.5, 0.125)
_NEGLIGIBLE = 1e-15
_NODES = 600


def upper_tail(q: Floats, means: float, df: float) -> Floats:
    """The chance that the range of `means` normal values exceeds `q` estimated standard deviations."""
    if np.count_nonzero(is_finite := np.isfinite(q)) > 2 * _NODES:
        found = np.where(q == np.inf, 0, np.nan)
        found[is_finite] = _interpolated(q[is_finite], means, df)
        return found
    return np.array([*map(tail_function(means, df), q)])


def tail_function(means: float, df: float, ranges: float = 1, lower: bool = False) -> Callable[[float], float]:
    """Either tail of the largest of several such ranges, which share the estimate."""
    log_sd, sd_mass = _estimated_sd(df)
    below = special.ndtr(_NORMAL_GRID)
    largest_mass = np.exp(-(_NORMAL_GRID**2) / 2) * below ** (means - 1)
    sd_mass, largest_mass, sds = sd_mass / sd_mass.sum(), largest_mass / largest_mass.sum(), np.exp(log_sd)[:, None]

    def tail(q: float) -> float:
        # Given the largest value, the chance that no other lies more than the range below it.
        with np.errstate(divide="ignore"):
            log_near = (means - 1) * np.log1p(-np.minimum(special.ndtr(_NORMAL_GRID - q * sds) / below, 1))
        if lower:
            return float(sd_mass @ (np.exp(log_near) @ largest_mass) ** ranges)
        beyond = np.minimum(-np.expm1(log_near) @ largest_mass, 1)
        return float(sd_mass @ -special.expm1(special.xlog1py(ranges, -beyond)))

    return tail


def _interpolated(q: Floats, means: float, df: float) -> Floats:
    """The logarithm of the tail is smooth, so a spline through a few hundred values serves any number of them."""
    from scipy.interpolate import make_interp_spline

    nodes = np.linspace(0, np.arcsinh(max(q.max(), 1)), _NODES)
    tails = upper_tail(np.sinh(nodes), means, df)
    nodes, places = nodes[tails > 1e-250], np.arcsinh(q)
    spline = make_interp_spline(nodes, np.log(tails[: len(nodes)]), k=min(7, len(nodes) - 1))
    return np.where(places > nodes[-1], 0, np.exp(np.minimum(spline(np.minimum(places, nodes[-1])), 0)))


def _estimated_sd(df: float) -> tuple[Floats, Floats]:
    """A grid of the log of the estimated standard deviation, and numbers proportional to its density."""
    if df > 1e12:
        return np.zeros(1), np.ones(1)
    low, high = (
        np.log(2 * inverse(df / 2, _NEGLIGIBLE) / df) / 2 for inverse in (special.gammaincinv, special.gammainccinv)
    )
    log_sd = np.linspace(low, high, max(50, int((high - low) / 0.04)))
    return log_sd, np.exp(df * (log_sd - np.expm1(2 * log_sd) / 2))


def quantile(probability: float, means: float, df: float, ranges: float = 1, lower: bool = True) -> float:
    from scipy.optimize import brentq

    above, below = (1 - probability, probability) if lower else (probability, 1 - probability)
    tail = tail_function(means, df, ranges, lower=below < above)
    # Bonferroni's bound over all pairs lies above the quantile.
    bound = -np.sqrt(2) * special.stdtrit(df, min(above, 0.5) / (ranges * means * (means - 1)))
    return float(brentq(lambda q: tail(q) - min(above, below), 0, 1.01 * bound, xtol=1e-12))
