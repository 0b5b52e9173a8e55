"""The non-central t, F and chi-squared: SciPy's, mended where those overflow or cancel.

Johnson, Kotz and Balakrishnan (1995), Continuous Univariate Distributions 2, chapters 29 to 31.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy import special

from .._support.arrays import Floats
from .central import CHISQ, Distribution, F, T

_SMALL_TAIL = 1e-4


def noncentral(central: Distribution) -> Distribution:
    """The distribution with one more parameter, the non-centrality."""
    from scipy import stats  # slow to import, and seldom needed

    family = {CHISQ: stats.ncx2, F: stats.ncf, T: stats.nct}[central]

    def log_density(x: Floats, *parameters: Floats) -> Floats:
        # At 0 only the first, central, term of the Poisson mixture is left.
        *dfs, ncp = parameters
        return np.where(x == 0, central.log_density(x, *dfs) - ncp / 2, family.logpdf(x, *parameters))

    def tail(x: Floats, lower: bool, *parameters: Floats) -> Floats:
        return (family.cdf if lower else family.sf)(x, *parameters)

    def quantile(p: Floats, lower: bool, *parameters: Floats) -> Floats:
        return (family.ppf if lower else family.isf)(p, *parameters)

    def t_tail(x: Floats, lower: bool, df: Floats, ncp: Floats) -> Floats:
        # Across 0 from ncp, SciPy finds a small tail by subtraction, and may give NaN.
        p = tail(x, lower, df, ncp)
        lost = (x * ncp < 0) & ~(np.minimum(p, 1 - p) > _SMALL_TAIL)
        if lost.any():
            beyond = _t_tail_across_zero(-np.abs(x[lost]), df[lost], np.abs(ncp[lost]))
            p[lost] = np.where((x[lost] < 0) == lower, beyond, 1 - beyond)
        return p

    distribution = Distribution(log_density, tail, quantile, central.least)
    return replace(distribution, log_density=_t_log_density, tail=t_tail) if central is T else distribution


def _t_log_density(x: Floats, df: Floats, ncp: Floats) -> Floats:
    return _log_mean_over_sd(lambda z: -z * z / 2 - np.log(2 * np.pi) / 2, 1, x, df, ncp)


def _t_tail_across_zero(x: Floats, df: Floats, ncp: Floats) -> Floats:
    return np.exp(_log_mean_over_sd(special.log_ndtr, 0, x, df, ncp))


def _log_mean_over_sd(log_normal: Callable[[Floats], Floats], power: int, x: Floats, df: Floats, ncp: Floats) -> Floats:
    """The log of the mean of s^power * normal(x s - ncp), where df s^2 is chi-squared.

    The trapezoid rule in log s, about the peak. To the left the terms end as a geometric series.
    """
    rise, reach = df + power, np.hypot(np.sqrt(df), x)
    peak = np.sqrt(rise) * np.exp(np.arcsinh(x / reach * ncp / (2 * np.sqrt(rise))))
    step = 0.2 / np.sqrt(peak**2 + df + 1)

    def term(node: int) -> Floats:
        log_sd = np.log(peak / reach) + node * step
        return rise * log_sd - df / 2 * np.expm1(2 * log_sd) + log_normal(x * np.exp(log_sd) - ncp)

    total = term(-250) - np.log(-np.expm1(-rise * step))
    for node in range(-249, 60):
        total = np.logaddexp(total, term(node))
    return total + np.log(2 * step) + df / 2 * (np.log(df / 2) - 1) - special.gammaln(df / 2)
