"""The covariance of quantile regression coefficients by induced smoothing (Brown and Wang 2005).

Averaging the scores over normal errors in the coefficients smooths each row's by the standard error of its fitted
value. The Hessian of the smoothed loss gives a sandwich, which gives new bandwidths, until the two agree
(Wang, Shao and Zhu 2009). Close values would draw the bandwidths to zero, so none is less than the rounding error.
"""

import math

import numpy as np
from scipy import special
from scipy.linalg import blas, lapack

from ..._support.arrays import Floats
from ...protocols.uncertainty import HotellingDf
from .covariance import normal_density, too_many_ties

_TOLERANCE = 1e-4  # of a standard error
_MOST_ROUNDS = 1000
_REACH = 7  # bandwidths, beyond which a row's score is not smoothed
_METHOD = "induced smoothing"


class KernelDf(HotellingDf):
    name = "effective rows of induced smoothing"


def rounding_error(response: Floats) -> float:
    """Sheppard's standard deviation for rounding to the median step between the distinct values."""
    steps = np.diff(np.unique(response))
    return float(np.median(steps)) / math.sqrt(12) if len(steps) else 0.0


def _largest(values: Floats) -> float:
    return abs(values.item(blas.idamax(values)))


def smoothed_root(columns: Floats, residuals: Floats, least: Floats, tau: float) -> tuple[Floats, float]:
    """The symmetric root of the covariance for orthonormal columns, and the effective number of rows behind it.

    `least` is each row's smallest bandwidth. The number is Welch and Satterthwaite's, for the rows' kernel weights.
    """
    if not (unit := float(np.ptp(residuals)) or float(np.abs(residuals).max())):
        raise too_many_ties(_METHOD, tau)
    residuals, least, spread = residuals / unit, least / unit, math.sqrt(tau * (1 - tau))
    norms, signs = np.sqrt(np.einsum("ij,ij->i", columns, columns)), tau - (residuals < 0)
    distances = np.divide(np.abs(residuals) - _REACH * least, norms, out=np.full_like(norms, np.inf), where=norms > 0)
    deviation, width = 1.5 * np.median(np.abs(residuals[residuals != 0])), columns.shape[1]
    first = deviation * spread / normal_density(special.ndtri(tau))  # the standard error under normal errors
    total, shift, root, largest, reach = signs @ columns, np.zeros(width), first * np.eye(width), first, 0.0
    move, damping, ones = np.zeros_like(root), 1.0, np.ones(width)
    for _ in range(_MOST_ROUNDS):
        if not reach / 4 < (needed := _REACH * largest + math.hypot(*shift)) <= reach:
            near = np.flatnonzero(distances <= (reach := 1.3 * needed))
            rows, values, floors = columns[near], residuals[near], least[near]
            far_total = total - signs[near] @ rows
        loadings = rows.dot(root)
        loadings *= loadings
        bandwidths = np.minimum(np.maximum(np.sqrt(loadings.dot(ones)), floors), 1)  # at most the residuals' range
        below = (rows.dot(shift) - values) / bandwidths
        densities = normal_density(below) / bandwidths
        curvatures, axes, _ = lapack.dsyevd((rows.T * densities).dot(rows))
        if not curvatures[0] > 1e-14 * curvatures[-1]:
            break
        sizes = spread / curvatures
        following = (axes * sizes).dot(axes.T)
        step = following.dot(far_total + (tau - special.ndtr(below)).dot(rows)) / spread
        length = _largest(rows.dot(step) / (bandwidths * np.maximum(np.abs(below) - 3, 1)))
        change = _largest((root.dot(axes) / sizes - axes).ravel())
        if max(length, change) < _TOLERANCE:
            return following * unit, float(densities.sum() ** 2 / (densities @ densities))
        shift += step / max(length, 1)  # the Hessian holds until a row moves by a bandwidth within the kernel
        if length < min(change, 1) / 2:  # new bandwidths any sooner make the iteration circle in the tails
            last, move = move, following - root
            if np.vdot(move, last) < 0 and np.vdot(move, move) > np.vdot(last, last) / 4:  # it overshoots, as at ties
                damping /= 2
            share = min(damping, 1 if change < 1 else 0.3)  # a kernel that narrows faster may lose all its rows
            root, largest = root + share * move, largest + share * (sizes[0] - largest)
    raise too_many_ties(_METHOD, tau)
