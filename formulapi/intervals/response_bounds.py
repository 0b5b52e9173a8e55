"""Prediction intervals of a glm: quantiles of its response distribution, mixed over the uncertain mean."""

import numpy as np
from scipy import special

from .._support.arrays import Floats, Integers
from ..numerics.irls.distributions import Distribution
from ..structures.families import Family

FARTHEST_SCORE = 6  # to which the grids reach
_BATCH_NUMBERS = 2**18
_MOST_DOUBLINGS = 60
_HALVINGS = 36
_MOST_SECANTS = 15
# The less sure the mean is beside the noise, the finer the grid over it must be. The first is for a nearly sure one.
_DOUBTS = (0.25, 1.0, 4.0)
_EVEN_NODES = [np.arange(-FARTHEST_SCORE, FARTHEST_SCORE + spacing / 2, spacing) for spacing in (1.0, 0.4, 0.1, 0.02)]
_GRIDS = [np.polynomial.hermite_e.hermegauss(4), *((nodes, np.exp(-(nodes**2) / 2)) for nodes in _EVEN_NODES)]


def family_bounds(
    family: Family, eta: Floats, error: Floats, weights: Floats, dispersion: float, tail: float
) -> Floats:
    """Both `tail` quantiles of a new response, whose linear predictor is normal with this `error`."""
    distribution, to_mean, centre = family.distribution, family.mean_in_range, family.mean_in_range(eta)
    with np.errstate(all="ignore"):
        noise = np.sqrt(dispersion * distribution.variance(centre) / weights)
        doubt, widest = (np.abs(to_mean(eta + z * error) - to_mean(eta - z * error)) / 2 for z in (1, FARTHEST_SCORE))
        is_sure = widest < 0.3 * np.minimum(noise, np.minimum(np.abs(centre), distribution.highest - centre))
        grid_of_row = np.where(is_sure, 0, 1 + np.searchsorted(_DOUBTS, np.nan_to_num(doubt / noise, nan=np.inf)))
    bounds = np.full((2, len(eta)), np.nan)
    for grid, (nodes, masses) in enumerate(_GRIDS):
        chosen, size = np.flatnonzero((grid_of_row == grid) & ~np.isnan(eta + error)), _BATCH_NUMBERS // len(nodes)
        for rows in (chosen[start : start + size] for start in range(0, len(chosen), size)):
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
    """By secants of the normal score, which is nearly linear, and by bisection where they stray or over counts."""
    unit = 1 / weights if distribution.is_discrete else np.ones(len(weights))

    def excess(points: Floats, rows: Integers | slice = slice(None)) -> Floats:
        values = points * unit[rows]
        inside = np.clip(values, distribution.lowest, distribution.highest)
        reached = masses @ np.fmax(distribution.cdf(inside, means[:, rows], weights[rows], dispersion), 0)
        return special.ndtri(np.minimum(reached, 1) * (values >= distribution.lowest)) - special.ndtri(probability)

    middle = np.minimum(np.median(means, axis=0), 1e300)
    spread = 3 * np.sqrt(dispersion * distribution.variance(middle) / weights) + 1e-12 * np.abs(middle) + 1e-300
    low, high = (middle - spread) / unit, (middle + spread) / unit
    if distribution.is_discrete:
        low, high = np.floor(low) - 1, np.ceil(high)
    for _ in range(_MOST_DOUBLINGS):
        too_high, too_low = (at_low := excess(low)) >= 0, ~((at_high := excess(high)) >= 0)
        if not (too_high | too_low).any():
            break
        low, high = np.where(too_high, 2 * low - high, low), np.where(too_low, 2 * high - low, high)
    rows, quantiles = np.arange(len(low)), high.copy()
    (before, at_before), (last, at_last) = (low, at_low), (high, at_high)  # the latest two points, with their excesses
    for step in range(_MOST_SECANTS + _HALVINGS + _MOST_DOUBLINGS):
        size = np.abs(high)
        slack = 1 if distribution.is_discrete else np.minimum(spread[rows], size) / 2**_HALVINGS + 1e-15 * size
        if not (is_open := high - low > slack).any():
            break
        between = (low + high) / 2
        if distribution.is_discrete:
            between = np.ceil(between)
        elif step < _MOST_SECANTS:
            # It goes a little too far, so that the last step closes the bracket.
            move = at_last * (before - last) / (at_last - at_before)
            secant = last + move + np.where(at_last < 0, slack, -slack) / 4
            between = np.where((low < secant) & (secant < high) & np.isfinite(at_before), secant, between)
        rows, low, high = rows[is_open], low[is_open], high[is_open]
        before, at_before, last = last[is_open], at_last[is_open], between[is_open]
        is_above = (at_last := excess(last, rows)) >= 0
        low, high = np.where(is_above, low, last), np.where(is_above, last, high)
        quantiles[rows] = high
    quantiles = np.clip(quantiles * unit, distribution.lowest, distribution.highest) + 0.0  # not -0
    return np.where(too_low, distribution.highest, quantiles)
