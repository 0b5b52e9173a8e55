"""The deviance as a function of the linear predictor. The last index of an array is the row's."""

import math

import numpy as np

from ..._support.arrays import Floats
from .distributions import Distribution
from .links import LINKS, Link


def predictor_range(distribution: Distribution, link: Link) -> tuple[float, float]:
    """The linear predictors that give a valid mean."""
    if link.power is None:
        return -math.inf, math.inf
    low = 0 if link.needs_positive or (link.power and distribution.lowest == 0) else -math.inf
    return low, float(link.apply(np.ones(1))[0]) if distribution.highest == 1 else math.inf


def means_and_deviance(
    distribution: Distribution, link: Link, y: Floats, weights: Floats, eta: Floats
) -> tuple[Floats, Floats]:
    """The deviance is NaN outside the family's range."""
    mean = link.inverse(eta)
    deviances = distribution.unit_deviance(y, mean)
    total = deviances.dot(weights) if weights.ndim == 1 else np.einsum("gi,gi->g", deviances, weights)
    is_valid = abs(total) < math.inf
    if link.power is not None:  # the others keep their means inside (0, 1)
        is_valid &= (distribution.lowest < mean.min(axis=-1)) & (mean.max(axis=-1) < distribution.highest)
    if link.needs_positive:
        is_valid &= eta.min(axis=-1) > 0
    return mean, np.where(is_valid, total, math.nan)


def linearised(
    distribution: Distribution, link: Link, y: Floats, weights: Floats, eta: Floats, mean: Floats
) -> tuple[Floats, Floats]:
    """The working weights and the working response."""
    mu_eta = link.slope(eta, mean)
    return weights * mu_eta * mu_eta / distribution.variance(mean), eta + (y - mean) / mu_eta


def deviance_derivatives(
    distribution: Distribution, link: Link, y: Floats, weights: Floats, eta: Floats, mean: Floats, least: float
) -> tuple[Floats, Floats]:
    """Two derivatives of each row's deviance. For a power link the second is at `least` this share of Fisher's."""
    mu_eta = link.slope(eta, mean)
    factor = 2 * weights * mu_eta / distribution.variance(mean)
    if link.power is None:
        return factor * (mean - y), factor * mu_eta
    excess = 1 - link.power - distribution.variance_elasticity(mean)
    return factor * (errors := mean - y), factor * mu_eta * np.maximum(1 + errors / mean * excess, least)


def is_convex(distribution: Distribution, link: Link) -> bool:
    """Whether every row's deviance is convex in the linear predictor, whatever its response (Wedderburn 1976)."""
    if distribution.highest == 1:
        return link is not LINKS["cauchit"] and (link.power or 0) >= 0
    if link.power is None:
        return False
    powers = link.power + distribution.variance_elasticity(np.array([1e-100, 1e100]))
    return bool(np.all((powers >= 1) & (powers <= (2 if distribution.lowest == 0 else 1))))
