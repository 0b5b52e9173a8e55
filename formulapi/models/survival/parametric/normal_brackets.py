"""The log probability that a standard normal lies in a bracket, and its derivatives.

They are taken in `u` and `t` of the bracket `[t * lower - u, t * upper - u]`, at u = 0 and t = 1. In these
parameters the log probability is concave (Olsen 1978; Burridge 1981). All are moments of the truncated normal.
"""

import math

import numpy as np
from scipy import special

from ...._support.arrays import Floats

_LOG_ROOT_TWO_PI = math.log(2 * math.pi) / 2
_NARROW = 0.25  # the most that the log density may vary by on each side of a narrow bracket's middle
_NODES, _NODE_WEIGHTS = np.polynomial.legendre.leggauss(8)


def bracket_terms(lower: Floats, upper: Floats, width: Floats) -> Floats:
    """Six rows: the log probability, its derivatives in u and t, and minus those in uu, ut and tt.

    `width` is `upper - lower` without their rounding. Where it is zero, the log density is given.
    """
    terms = np.empty((6, len(lower)))
    with np.errstate(all="ignore"):
        is_exact = width == 0
        is_narrow = ~is_exact & (width / 2 * (np.abs(lower + width / 2) + width / 2) < _NARROW)
        for is_of_kind, terms_of in ((is_exact, _exact), (is_narrow, _narrow), (~(is_exact | is_narrow), _wide)):
            if len(rows := is_of_kind.nonzero()[0]):
                for row, found in zip(terms, terms_of(lower[rows], upper[rows], width[rows]), strict=True):
                    row[rows] = found
    return terms


def _exact(z: Floats, upper: Floats, width: Floats) -> list[Floats]:
    return [-z * z / 2 - _LOG_ROOT_TWO_PI, z, 1 - z * z, np.ones(len(z)), -z, 1 + z * z]


def _narrow(lower: Floats, upper: Floats, width: Floats) -> list[Floats]:
    """The terms by quadrature, because the difference of two close probabilities would lose its digits."""
    half = width / 2
    middle, offsets = lower + half, _NODES[:, None] * half
    gains = offsets * (2 * middle + offsets)  # of the square, over that of the middle
    masses = _NODE_WEIGHTS[:, None] * np.exp(-gains / 2)
    total = masses.sum(axis=0)

    def expected(values: Floats) -> Floats:
        return np.asarray(np.einsum("ij,ij->j", masses, values) / total)

    offset, gain = expected(offsets), expected(gains)
    mean, square = middle + offset, middle * middle + gain
    offsets, gains = offsets - offset, gains - gain
    log_probability = np.log(half * total) - middle * middle / 2 - _LOG_ROOT_TWO_PI
    information = 1 - expected(offsets**2), expected(offsets * gains) - mean, 1 + square - expected(gains**2)
    return [log_probability, mean, 1 - square, *information]


def _wide(lower: Floats, upper: Floats, width: Floats) -> list[Floats]:
    sign = np.where(upper < -lower, -1.0, 1.0)  # mirrored, so that the bracket leans to the upper tail
    near, far = np.maximum(lower, -upper), np.maximum(upper, -lower)
    # In the tail, the density at the near end is factored out, since it may underflow.
    falls = np.exp(-width * (near + far) / 2)
    mills = math.sqrt(math.pi / 2) * (special.erfcx(near / 2**0.5) - falls * special.erfcx(far / 2**0.5))
    log_near = -near * near / 2 - _LOG_ROOT_TWO_PI
    in_tail = near > 0
    log_probability = np.where(in_tail, log_near + np.log(mills), np.log1p(-special.ndtr(near) - special.ndtr(-far)))
    at_near = np.where(in_tail, 1 / mills, np.exp(log_near - log_probability))
    at_far = np.where(at_near > 0, at_near * falls, 0)
    near, far = np.where(at_near > 0, near, 0), np.where(at_far > 0, far, 0)
    moments = []
    for _ in range(4):
        moments.append(at_near - at_far)
        at_near, at_far = near * at_near, far * at_far
    k0, k1, k2, k3 = moments
    return [log_probability, sign * k0, -k1, k0 * k0 - k1, sign * (k2 - k0 * k1), k1 * k1 - k3]
