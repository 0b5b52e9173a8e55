"""Quantiles and draws of counts in two parts."""

import math

import numpy as np

from ..._support.arrays import Floats, float_errors
from ...protocols import Variates
from .probabilities import COUNT, TwoParts, survival

_LARGEST_COUNT = 2.0**52
_LARGEST_ERROR = 3  # of the zero part's predictor. Where its estimate runs off, the curvature says nothing.
_COUNT_RULE, _ZERO_RULE = map(np.polynomial.hermite_e.hermegauss, (5, 2))


def mixed_over_errors(etas: Floats, of_count: Floats, of_zero: Floats) -> tuple[list[Floats], Floats]:
    """Gauss-Hermite nodes and masses for the two predictors, whose errors have these loadings."""
    count, zero = np.linalg.norm(of_count, axis=1), np.linalg.norm(of_zero, axis=1)
    with np.errstate(all="ignore"):
        correlation = np.nan_to_num(np.einsum("ij,ij->i", of_count, of_zero) / (count * zero)).clip(-1, 1)
    errors = np.array([count, np.minimum(zero, _LARGEST_ERROR)])
    nodes = [
        etas + errors * [np.full(len(count), a), a * correlation + b * np.sqrt(1 - correlation**2)]
        for a in _COUNT_RULE[0]
        for b in _ZERO_RULE[0]
    ]
    return nodes, np.outer(_COUNT_RULE[1], _ZERO_RULE[1]).ravel() / (2 * math.pi)


@float_errors(all="ignore")
def exceeded(parts: TwoParts, nodes: list[Floats], masses: Floats, log_thetas: Floats, chance: float) -> Floats:
    """The least count that a mixture over the `nodes` exceeds with at most this chance, by doubling and bisection."""
    factors = masses[:, None] * np.exp([parts.factor(each, log_thetas).value for each in nodes])
    means, theta = np.exp([each[COUNT] for each in nodes]), parts.theta(COUNT, log_thetas)
    # The nodes that differ only in the zero part share their count's tail.
    factors, means = factors.reshape(len(_COUNT_RULE[0]), -1, means.shape[1]).sum(axis=1), means[:: len(_ZERO_RULE[0])]
    low, high = np.full(means.shape[1], -1.0), np.where(np.isnan(factors + means).any(axis=0), np.nan, np.inf)
    while (rows := np.flatnonzero((high - low > 1) & (low < _LARGEST_COUNT))).size:
        tried = np.where(np.isinf(high[rows]), np.maximum(3 * low[rows] + 3, 0), (low[rows] + high[rows]) // 2)
        is_enough = (factors[:, rows] * survival(tried, means[:, rows], theta)).sum(axis=0) <= chance
        high[rows[is_enough]], low[rows[~is_enough]] = tried[is_enough], tried[~is_enough]
    return high


@float_errors(all="ignore")
def drawn_counts(parts: TwoParts, etas: Floats, log_thetas: Floats, source: Variates, count: int) -> Floats:
    """A positive count is a Poisson process's first arrival, given that there is one, plus those that follow it."""
    mean, theta, shape = np.exp(etas[COUNT]), parts.theta(COUNT, log_thetas), (count, etas.shape[1])
    is_positive = source.random(shape) >= np.exp(parts.of_zeros(etas, log_thetas).value)
    mean = np.broadcast_to(mean, shape)[is_positive]
    log_none = -mean if math.isinf(theta) else -theta * np.log1p(mean / theta)
    waited = -np.log1p(source.random(mean.shape) * np.expm1(log_none))  # the cumulative hazard at the first arrival
    if math.isinf(theta):
        expected = mean - waited
    else:  # given that arrival, the gamma-distributed rate has one more unit of shape
        before = theta * np.expm1(waited / theta)
        expected = (mean - before) / (theta + before) * source.standard_gamma(np.full(len(mean), theta + 1))
    found = np.zeros(shape)
    found[is_positive] = 1 + source.poisson(np.maximum(expected, 0))
    return found
