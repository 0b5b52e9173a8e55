"""Limits that invert the regression rank score test for errors of one distribution (Koenker 1994).

Parametric programming follows the minimum of the loss less a rising multiple of a combination of the coefficients. That
multiple is the rank score. Each step ends at the very next vertex, so the paths to all the limits can go abreast.
"""

import math

import numpy as np
from scipy import special

from ...._support.arrays import Floats
from .simplex import CANCELLED, Program, Walk, not_converged

_STEPS_PER_ROW = 50
_LEVEL_EDGE = 1e-10  # along such an edge a combination changes only by rounding
_TIE = 1e-9  # between rank scores
_CACHED_NUMBERS = 2**14  # in one array, so that it stays in the processor's cache


def rank_limits(program: Program, tau: float, rows: Floats, level: float) -> Floats:
    """Lower and upper limits, in two columns, for combinations of an orthonormal program whose weights are 1."""
    count, width = program.columns.shape
    critical = special.stdtrit(count - width, (1 + level) / 2) * math.sqrt(tau * (1 - tau))
    optimum, lengths = Walk(program, tau, np.zeros(width), None), np.hypot.reduce(rows, axis=1)[:, None]
    optimum.descend()
    aims, size = np.vstack([-rows / lengths, rows / lengths]), max(_CACHED_NUMBERS // count, 1)
    ends = [_upper_limits(optimum, aims[start : start + size], critical) for start in range(0, len(aims), size)]
    return np.concatenate(ends).reshape(2, -1).T * [-1, 1] * lengths


@np.errstate(divide="ignore", invalid="ignore")
def _upper_limits(optimum: Walk, aims: Floats, critical: float) -> Floats:
    """The first axis of each array is that of the paths which are still going."""
    columns, tau, limits, going = optimum.program.columns, optimum.tau, np.full(len(aims), np.inf), np.arange(len(aims))
    edges, basis, residuals, ties = (
        np.repeat([own], len(aims), axis=0) for own in (optimum.edges, optimum.basis, optimum.residuals, optimum.ties)
    )
    before = value = aims @ optimum.coefficients
    score = np.zeros(len(aims))
    for _ in range(_STEPS_PER_ROW * len(columns)):
        each, is_below = np.arange(len(going)), np.where(residuals, residuals, ties) < 0
        signs = tau - is_below
        signs[each[:, None], basis] = 0
        rates, gains = (np.einsum("wi,wij->wj", own, edges) for own in (aims[going], signs @ columns))
        lengths, sizes = np.sqrt(np.einsum("wij,wij->wj", edges, edges)), np.abs(rates)
        scores = np.where(rates > 0, 1 - tau - gains, tau + gains) / sizes
        scores[sizes < _LEVEL_EDGE * lengths] = np.inf
        # Edges tie, as at the median of an even count. The steepest is taken, or the order of the rows would decide.
        at = each, np.where(scores <= scores.min(axis=1, keepdims=True) + _TIE, sizes / lengths, -1).argmax(axis=1)
        following, forwards, edge = scores[at], np.sign(rates[at]), edges[each, :, at[1]]
        has_passed = following > critical
        limits[going[has_passed]] = (before + (value - before) * (critical - score) / (following - score))[has_passed]
        rises = forwards[:, None] * edge @ columns.T
        rises *= (np.abs(rises) > CANCELLED * lengths[at][:, None] * optimum.program.row_norms) & (signs != 0)
        distances = np.where(((rises < 0) == is_below) & (rises != 0), residuals / rises, np.inf)
        distance = distances.min(axis=1)
        met = each, np.where(distances == distance[:, None], ties / rises, np.inf).argmin(axis=1)
        rises[each, basis[at]], basis[at] = forwards, met[1]
        moved = residuals - distance[:, None] * rises
        residuals = moved * (np.abs(moved) > CANCELLED * np.abs(residuals))
        ties -= (ties[met] / rises[met])[:, None] * rises
        residuals[met] = ties[met] = 0
        shares = np.einsum("wi,wij->wj", columns[met[1]], edges)
        pivots = edge / shares[at][:, None]
        edges -= pivots[:, :, None] * shares[:, None]
        edges[each, :, at[1]] = pivots
        before, value, score = value, value + distance * sizes[at], following
        if not (goes_on := ~has_passed & (distance < np.inf)).any():  # with no row ahead, there is no limit
            return limits
        if not goes_on.all():
            going, edges, basis, residuals, ties, before, value, score = (
                own[goes_on] for own in (going, edges, basis, residuals, ties, before, value, score)
            )
    raise not_converged(tau)
