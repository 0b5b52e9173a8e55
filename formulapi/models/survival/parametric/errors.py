"""The standard distributions of the errors (Kalbfleisch and Prentice 2002, section 2.2).

Each gives the six rows of `normal_brackets.bracket_terms`. The logistic and the extreme-value probabilities of a
bracket are written as products, so that no difference of two close numbers is taken.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import special

from ...._support.arrays import Floats
from .normal_brackets import bracket_terms


def _of_one_end(z: Floats, value: Floats, slope: Floats, curvature: Floats) -> Floats:
    """The terms of a function of t z - u, from its value, its derivative and minus its second derivative."""
    mixed = z * curvature
    return np.array([value, -slope, z * slope, curvature, -mixed, z * mixed])


def _of_width(width: Floats) -> tuple[Floats, Floats, Floats]:
    """log(1 - exp(-t width)), its derivative in t and minus the second; zeros for an open bracket."""
    width = np.minimum(width, 700)
    slope = width / np.expm1(width)
    return np.log(-np.expm1(-width)), slope, slope * (width + slope)


def _logistic_terms(lower: Floats, upper: Floats, width: Floats) -> Floats:
    """The probability is F(upper) (1 - F(lower)) (1 - exp(-width)), and the density F (1 - F)."""
    terms = np.zeros((6, len(lower)))
    for end, sign in ((lower, -1), (upper, 1)):
        z = np.where(is_closed := np.isfinite(end), end, 0)
        rest = special.expit(-sign * z)
        terms += _of_one_end(z, special.log_expit(sign * z), sign * rest, rest * (1 - rest)) * is_closed
    terms[2::3] += width == 0
    if len(rows := np.flatnonzero((width > 0) & (width < np.inf))):
        terms[np.array([[0], [2], [5]]), rows] += _of_width(width[rows])
    return terms


def _extreme_terms(lower: Floats, upper: Floats, width: Floats) -> Floats:
    """The probability is exp(-e^lower) (1 - exp(-e^s)), where e^s = e^upper - e^lower."""
    z, hazard, is_exact = np.where(lower > -np.inf, lower, 0), np.exp(lower), width == 0
    terms = _of_one_end(z, is_exact * z - hazard, is_exact - hazard, hazard)
    terms[2::3] += is_exact
    if len(rows := (~is_exact & (upper < np.inf)).nonzero()[0]):
        log_share, share_slope, share_curvature = _of_width(width[rows])
        s = upper[rows] + log_share
        value, slope, curvature = _of_width(np.exp(np.maximum(s, -700)))
        found = _of_one_end(upper[rows] + share_slope, np.where(s < -700, s, value), slope, curvature - slope)
        found[5] += slope * share_curvature
        terms[:, rows] += found
    return terms


@dataclass(frozen=True)
class Errors:
    terms: Callable[[Floats, Floats, Floats], Floats]
    survival: Callable[[Floats], Floats]
    density: Callable[[Floats], Floats]
    quantile: Callable[[Floats], Floats]
    likeliest_start: Callable[[Floats], Floats] = lambda width: -width / 2  # of a bracket of this width


NORMAL_ERRORS = Errors(
    bracket_terms, lambda z: special.ndtr(-z), lambda z: np.exp(-z * z / 2) / (2 * np.pi) ** 0.5, special.ndtri
)
LOGISTIC = Errors(
    _logistic_terms, lambda z: special.expit(-z), lambda z: special.expit(z) * special.expit(-z), special.logit
)
EXTREME = Errors(
    _extreme_terms,
    lambda z: np.exp(-np.exp(z)),
    lambda z: np.exp(z - np.exp(z)),
    lambda p: np.log(-np.log1p(-p)),
    lambda width: -width - np.log(special.exprel(-width)),
)


@dataclass(frozen=True)
class Distribution:
    title: str
    errors: Errors
    is_logged: bool = False  # the errors are those of the log time
    scale: float = 0.0  # if it is fixed


DISTRIBUTIONS = {
    "weibull": Distribution("Weibull", EXTREME, True),
    "exponential": Distribution("Exponential", EXTREME, True, 1.0),
    "rayleigh": Distribution("Rayleigh", EXTREME, True, 0.5),
    "lognormal": Distribution("Log Normal", NORMAL_ERRORS, True),
    "loggaussian": Distribution("Log Normal", NORMAL_ERRORS, True),
    "loglogistic": Distribution("Log logistic", LOGISTIC, True),
    "gaussian": Distribution("Gaussian", NORMAL_ERRORS),
    "logistic": Distribution("Logistic", LOGISTIC),
    "extreme": Distribution("Extreme value", EXTREME),
}
