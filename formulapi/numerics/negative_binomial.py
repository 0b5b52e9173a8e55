"""The part of a negative binomial's log probability that needs special functions, accurate up to Poisson's limit."""

import numpy as np
from scipy import special

from .._support.arrays import Floats

_LONGEST_SUM = 20_000


def rising_terms(y: Floats, theta: float) -> Floats:
    """log Γ(y + θ) − log Γ(θ) − y log θ for whole `y`, and its first two derivatives by log θ, as three rows.

    It is the sum of log(1 + j / θ) over j < y (Lawless 1987), which does not cancel however large θ is.
    """
    if (largest := y.max(initial=0)) <= _LONGEST_SUM:
        steps = np.arange(largest)
        shares, sums = steps / (steps + theta), np.zeros((3, len(steps) + 1))
        np.cumsum([np.log1p(steps / theta), -shares, shares * theta / (steps + theta)], axis=1, out=sums[:, 1:])
        return sums.take(y.astype(np.intp), axis=1)
    first = theta * (special.digamma(y + theta) - special.digamma(theta))
    second = theta**2 * (special.polygamma(1, y + theta) - special.polygamma(1, theta))
    value = special.gammaln(y + theta) - special.gammaln(theta) - y * np.log(theta)
    return np.array([value, first - y, first + second])
