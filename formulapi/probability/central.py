"""The t, F and chi-squared distributions on arrays, as far as SciPy's functions reach.

Each has a log density, a tail probability and a first guess at a quantile, which take the
parameters last. `tails` carries them on to where probabilities underflow.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import special

from .._support.arrays import Floats


@dataclass(frozen=True)
class Distribution:
    log_density: Callable[..., Floats]  # (x, *parameters)
    tail: Callable[..., Floats]  # (x, lower, *parameters)
    quantile: Callable[..., Floats]  # (p, lower, *parameters)
    least: float


def _chisq_log_density(x: Floats, df: Floats) -> Floats:
    inside = special.xlogy(df / 2 - 1, x / 2) - x / 2 - special.gammaln(df / 2) - np.log(2)
    return np.where(x < 0, -np.inf, inside)


def _chisq_tail(x: Floats, lower: bool, df: Floats) -> Floats:
    return (special.gammainc if lower else special.gammaincc)(df / 2, x / 2)


def _chisq_quantile(p: Floats, lower: bool, df: Floats) -> Floats:
    return 2 * (special.gammaincinv if lower else special.gammainccinv)(df / 2, p)


def _f_log_density(x: Floats, df1: Floats, df2: Floats) -> Floats:
    log_odds = np.log(x) + np.log(df1 / df2)
    kernel = df1 / 2 * special.log_expit(log_odds) + df2 / 2 * special.log_expit(-log_odds)
    inside = kernel - np.log(x) - special.betaln(df1 / 2, df2 / 2)
    return np.select([x < 0, x == 0], [-np.inf, special.xlogy(df1 / 2 - 1, 0)], inside)


def _f_tail(x: Floats, lower: bool, df1: Floats, df2: Floats) -> Floats:
    # The incomplete beta gets whichever of the two shares is small, since only that one is exact.
    odds = x * (df1 / df2)
    small = odds < 1
    a, b = np.where(small, df1, df2) / 2, np.where(small, df2, df1) / 2
    share = np.where(small, odds, 1) / (1 + odds)
    p = special.betainc(a, b, share)
    other = small != lower
    p[other] = 1 - p[other]
    cancelled = other & (p < 0.01)  # betaincc is exact but slow
    p[cancelled] = special.betaincc(a[cancelled], b[cancelled], share[cancelled])
    return p


def _f_quantile(p: Floats, lower: bool, df1: Floats, df2: Floats) -> Floats:
    direct, mirrored = (special.betaincinv, special.betainccinv)[:: 1 if lower else -1]
    share = direct(df1 / 2, df2 / 2, p)
    rest, cancelled = 1 - share, share > 0.9
    rest[cancelled] = mirrored(df2[cancelled] / 2, df1[cancelled] / 2, p[cancelled])
    return df2 / df1 * share / rest


def _t_log_density(x: Floats, df: Floats) -> Floats:
    log_kernel = special.log_expit(np.log(df) - 2 * np.log(np.abs(x)))
    return (df + 1) / 2 * log_kernel + np.log(special.poch(df / 2, 0.5) / np.sqrt(df * np.pi))


def _t_tail(x: Floats, lower: bool, df: Floats) -> Floats:
    beyond = _f_tail(x * x, False, np.ones_like(df), df) / 2
    return np.where((x < 0) == lower, beyond, 1 - beyond)


def _t_quantile(p: Floats, lower: bool, df: Floats) -> Floats:
    distance = np.sqrt(_f_quantile(2 * np.minimum(p, 1 - p), False, np.ones_like(df), df))
    return np.where(p == 0.5, 0, np.where((p < 0.5) == lower, -distance, distance))


CHISQ = Distribution(_chisq_log_density, _chisq_tail, _chisq_quantile, least=0)
F = Distribution(_f_log_density, _f_tail, _f_quantile, least=0)
T = Distribution(_t_log_density, _t_tail, _t_quantile, least=-np.inf)
