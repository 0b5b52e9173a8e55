"""Log probabilities and quantiles of a distribution, out to where the probabilities themselves underflow."""

from collections.abc import Sequence

import numpy as np
from scipy import special

from .._support.arrays import Flags, Floats, Integers
from .central import Distribution

_NEAR_UNDERFLOW = 1e-280
_LAGUERRE_NODES = 12
_QUANTILE_TOLERANCE = 1e-13


def probability(distribution: Distribution, x: Floats, lower: bool, parameters: Sequence[Floats]) -> Floats:
    """The probability below or above `x`."""
    p = _plain_tail(distribution, x, lower, parameters)
    if (far := _is_far(distribution, x, p)).any():
        p[far] = np.exp(_integrated_log_tail(distribution, x[far], _rows(parameters, far)))
    return p


def log_probability(distribution: Distribution, x: Floats, lower: bool, parameters: Sequence[Floats]) -> Floats:
    """The log of `probability`, exact near 1 and finite where that is 0."""
    p = _plain_tail(distribution, x, lower, parameters)
    log_p = np.log(p)
    if (large := p > 0.5).any():
        log_p[large] = np.log1p(-probability(distribution, x[large], not lower, _rows(parameters, large)))
    if (far := _is_far(distribution, x, p)).any():
        log_p[far] = _integrated_log_tail(distribution, x[far], _rows(parameters, far))
    return log_p


def quantile(distribution: Distribution, p: Floats, lower: bool, is_log: bool, parameters: Sequence[Floats]) -> Floats:
    """The point with probability `p` below or above it, found from the smaller tail."""
    near, log_near, far = (np.exp(p), p, -np.expm1(p)) if is_log else (p, np.log(p), 1 - p)
    small = near <= 0.5
    x = np.empty_like(p)
    if small.any():
        x[small] = _solve(distribution, near[small], log_near[small], lower, _rows(parameters, small))
    if not small.all():
        x[~small] = _solve(distribution, far[~small], np.log(far[~small]), not lower, _rows(parameters, ~small))
    return x


def _rows(parameters: Sequence[Floats], chosen: Flags) -> list[Floats]:
    return [values[chosen] for values in parameters]


def _plain_tail(distribution: Distribution, x: Floats, lower: bool, parameters: Sequence[Floats]) -> Floats:
    inside = (x > distribution.least) & (x < np.inf)
    p = ((x == np.inf) == lower).astype(float)
    p[inside] = distribution.tail(x[inside], lower, *_rows(parameters, inside))
    return p


def _is_far(distribution: Distribution, x: Floats, p: Floats) -> Flags:
    return (p < _NEAR_UNDERFLOW) & (x > distribution.least) & (x != 0) & np.isfinite(x)


def _integrated_log_tail(distribution: Distribution, x: Floats, parameters: Sequence[Floats]) -> Floats:
    """The log of the mass beyond `x`, by Gauss-Laguerre quadrature.

    This far out, the density of log|x| falls almost exactly exponentially, which is the very
    shape that the rule integrates without error.
    """

    def log_density(shift: Floats | float) -> Floats:
        moved = x * np.exp(shift)
        return distribution.log_density(moved, *parameters) + np.log(np.abs(moved))

    gradient = (log_density(1e-6) - log_density(-1e-6)) / 2e-6
    terms = [
        log_density(-node / gradient) + node + np.log(weight)
        for node, weight in zip(*special.roots_laguerre(_LAGUERRE_NODES), strict=True)
    ]
    mass = np.logaddexp.reduce(np.nan_to_num(terms, nan=-np.inf, neginf=-np.inf)) - np.log(np.abs(gradient))
    # Where even the gradient overflows, the log density is so large that it is the answer.
    return np.where(np.isfinite(mass), mass, np.fmax(log_density(0.0), -np.inf))


def _solve(distribution: Distribution, p: Floats, log_p: Floats, lower: bool, parameters: Sequence[Floats]) -> Floats:
    """SciPy's quantile where it passes a check, which in the far tails it may not; else a search."""
    x = np.full_like(p, distribution.least if lower else np.inf)
    reachable = p > _NEAR_UNDERFLOW
    x[reachable] = distribution.quantile(p[reachable], lower, *_rows(parameters, reachable))
    error = np.abs(log_probability(distribution, x, lower, parameters) - log_p)
    if (wrong := np.isfinite(log_p) & ~(error <= _QUANTILE_TOLERANCE * -log_p)).any():
        x[wrong] = _bisect(distribution, log_p[wrong], lower, _rows(parameters, wrong))
    return x


def _bisect(distribution: Distribution, log_p: Floats, lower: bool, parameters: Sequence[Floats]) -> Floats:
    """Doubles sort as their bit patterns do, so 64 halvings search them all."""

    def as_doubles(ranks: Integers) -> Floats:
        return np.copysign(np.abs(ranks).view(np.float64), ranks)

    high = np.full(log_p.shape, np.inf).view(np.int64)
    low = -high if distribution.least < 0 else np.zeros_like(high)
    for _ in range(64):
        middle = (low >> 1) + (high >> 1) + (low & high & 1)
        too_low = (log_probability(distribution, as_doubles(middle), lower, parameters) < log_p) == lower
        low, high = np.where(too_low, middle, low), np.where(too_low, high, middle)
    return as_doubles(np.where(high > 0, high, low) * (np.abs(high) > 1))
