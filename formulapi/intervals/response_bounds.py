"""Prediction intervals of a glm: quantiles of its response distribution, mixed over the uncertain mean."""

import numpy as np

from ..arrays import Floats
from ..families.family import Family
from ..solve.glm.distributions import Distribution

_BATCH_NUMBERS = 2**18
_MOST_DOUBLINGS = 60
_HALVINGS = 36
# The less sure the mean is beside the noise, the finer the grid over it must be.
_GRIDS = ((0.25, 1.0), (1.0, 0.4), (4.0, 0.1), (np.inf, 0.02))


def family_bounds(
    family: Family, eta: Floats, error: Floats, weights: Floats, dispersion: float, tail: float
) -> Floats:
    """Both `tail` quantiles of a new response, whose linear predictor is normal with this `error`."""
    distribution, to_mean, centre = family.distribution, family.mean_in_range, family.mean_in_range(eta)
    with np.errstate(all="ignore"):
        doubt = np.abs(to_mean(eta + error) - to_mean(eta - error)) / 2
        doubt = np.nan_to_num(doubt / np.sqrt(dispersion * distribution.variance(centre) / weights), nan=np.inf)
    bounds = np.full((2, len(eta)), np.nan)
    grid_of_row = np.where(np.isnan(eta + error), -1, np.searchsorted([limit for limit, _ in _GRIDS[:-1]], doubt))
    for grid, (_, spacing) in enumerate(_GRIDS):
        nodes = np.arange(-6, 6 + spacing / 2, spacing)
        masses = np.exp(-(nodes**2) / 2)
        chosen = np.flatnonzero(grid_of_row == grid)
        for rows in np.array_split(chosen, 1 + len(chosen) * len(nodes) // _BATCH_NUMBERS):
            means = to_mean(eta[rows] + np.outer(nodes, error[rows]))
            bounds[:, rows] = mixture_bounds(
                distribution, means, masses / masses.sum(), weights[rows], dispersion, tail
            )
    return bounds


def mixture_bounds(
    distribution: Distribution, means: Floats, masses: Floats, weights: Floats, dispersion: float, tail: float
) -> Floats:
    """Both `tail` quantiles of each column's mixture, whose components are the rows of `means`."""
    bounds = np.tile([[distribution.lowest], [distribution.highest]], means.shape[1])
    known = weights > 0  # a weightless observation can lie anywhere
    with np.errstate(all="ignore"):
        for bound, probability in zip(bounds, (tail, 1 - tail), strict=True):
            bound[known] = _quantile(distribution, means[:, known], masses, weights[known], dispersion, probability)
    return bounds


def _quantile(
    distribution: Distribution, means: Floats, masses: Floats, weights: Floats, dispersion: float, probability: float
) -> Floats:
    """By bisection: over counts if the distribution is discrete."""
    unit = 1 / weights if distribution.is_discrete else 1

    def reaches(points: Floats) -> np.ndarray:
        values = np.clip(points * unit, distribution.lowest, distribution.highest)
        return (masses @ np.nan_to_num(distribution.cdf(values, means, weights, dispersion)) >= probability) & (
            points * unit >= distribution.lowest
        )

    middle = np.minimum(np.median(means, axis=0), 1e300)
    spread = 3 * np.sqrt(dispersion * distribution.variance(middle) / weights) + 1e-12 * np.abs(middle) + 1e-300
    low, high = (middle - spread) / unit, (middle + spread) / unit
    if distribution.is_discrete:
        low, high = np.floor(low) - 1, np.ceil(high)
    for _ in range(_MOST_DOUBLINGS):
        too_high, too_low = reaches(low), ~reaches(high)
        if not (too_high | too_low).any():
            break
        low, high = np.where(too_high, 2 * low - high, low), np.where(too_low, 2 * high - low, high)
    for _ in range(_HALVINGS + _MOST_DOUBLINGS):
        if not (
            high - low > (1 if distribution.is_discrete else 2.0**-_HALVINGS * spread + 1e-15 * np.abs(high))
        ).any():
            break
        between = np.ceil((low + high) / 2) if distribution.is_discrete else (low + high) / 2
        is_above = reaches(between)
        low, high = np.where(is_above, low, between), np.where(is_above, between, high)
    return np.where(too_low, distribution.highest, np.clip(high * unit, distribution.lowest, distribution.highest))
