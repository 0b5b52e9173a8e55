"""The distribution of the studentized range, for many values at once.

SciPy integrates each value adaptively, which takes seconds for a factor with a few dozen levels.
Both integrands here are smooth and die away quickly, so the trapezoidal rule gives ten digits.
"""

import numpy as np
from scipy import special

from ..arrays import Floats

_NORMAL_GRID = np.arange(-8.5, 8.5, 0.125)
_NEGLIGIBLE = 1e-15


def upper_tail(q: Floats, means: float, df: float) -> Floats:
    """The chance that the range of `means` normal values exceeds `q` estimated standard deviations."""
    log_sd, sd_mass = _estimated_sd(df)
    below = special.ndtr(_NORMAL_GRID)
    largest_mass = np.exp(-(_NORMAL_GRID**2) / 2) * below ** (means - 1)

    def tail(one: float) -> float:
        # Given the largest value, the chance that some other lies more than the range below it.
        far = special.ndtr(_NORMAL_GRID - one * np.exp(log_sd)[:, None]) / below
        return sd_mass @ -special.expm1(special.xlog1py(means - 1, -np.minimum(far, 1))) @ largest_mass

    return np.array([tail(one) for one in q]) / (sd_mass.sum() * largest_mass.sum())


def _estimated_sd(df: float) -> tuple[Floats, Floats]:
    """Its logarithm on a grid, and numbers proportional to the density there."""
    if df > 1e12:
        return np.zeros(1), np.ones(1)
    low, high = (
        np.log(2 * inverse(df / 2, _NEGLIGIBLE) / df) / 2 for inverse in (special.gammaincinv, special.gammainccinv)
    )
    log_sd = np.linspace(low, high, max(50, int((high - low) / 0.04)))
    return log_sd, np.exp(df * (log_sd - np.expm1(2 * log_sd) / 2))


def quantile(probability: float, means: float, df: float) -> float:
    from scipy.optimize import brentq

    # Bonferroni's bound over all pairs lies above the quantile.
    bound = -np.sqrt(2) * special.stdtrit(df, (1 - probability) / (means * (means - 1)))
    return float(
        brentq(lambda q: upper_tail(np.array([q]), means, df)[0] - (1 - probability), 0, 1.01 * bound, xtol=1e-12)
    )
