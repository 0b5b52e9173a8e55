"""Limits that invert the regression rank score test for errors of one distribution (Koenker 1994).

Parametric programming follows the minimum of the loss less a rising multiple of a combination of the coefficients. That
multiple is the rank score. Each step ends at the very next vertex, so the paths to all the limits can go abreast.
"""

from collections.abc import Sequence

import numpy as np
from scipy import special

from ...._support.arrays import Floats, float_errors
from .simplex import CANCELLED, Program, Walk, not_converged

_STEPS_PER_ROW = 50
_LEVEL_EDGE = 1e-10  # along such an edge a combination changes only by rounding
_TIE = 1e-9  # between rank scores
_CACHED_NUMBERS = 2**14  # in one array, so that it stays in the processor's cache


def rank_limits(programs: Sequence[Program], taus: Sequence[float], rows: Floats, level: float) -> Floats:
    """At each tau, two columns of limits for combinations. The programs share orthonormal columns and weights of 1.

    Their responses are the residuals of a solution.
    """
    (count, width), lengths = programs[0].columns.shape, np.hypot.reduce(rows, axis=1)[:, None]
    aims, size, paths = np.vstack([-rows / lengths, rows / lengths]), max(_CACHED_NUMBERS // count, 1), []
    for program, tau in zip(programs, taus, strict=True):
        optimum = Walk(program, tau, np.zeros(width)).from_rows((program.response == 0).nonzero()[0])
        optimum.descend()
        paths += [(optimum, aim) for aim in aims]
    quantile = special.stdtrit(count - width, (1 + level) / 2)
    ends = [_upper_limits(paths[start : start + size], quantile) for start in range(0, len(paths), size)]
    return np.concatenate(ends).reshape(len(taus), 2, -1).swapaxes(1, 2) * [-1, 1] * lengths


@float_errors(divide="ignore", invalid="ignore")
def _upper_limits(paths: Sequence[tuple[Walk, Floats]], quantile: float) -> Floats:
    """Each path has an optimum and an aim. The first axis of each array is that of the paths which are still going."""
    program, limits, going = paths[0][0].program, np.full(len(paths), np.inf), np.arange(len(paths))
    starts = [
        (aim, [own.tau], own.edges, own.basis, own.residuals, own.ties, aim @ own.coefficients) for own, aim in paths
    ]
    aims, tau, edges, basis, residuals, ties, value = map(np.array, zip(*starts, strict=True))
    columns, before, score = program.columns, value, np.zeros(len(aims))
    critical = quantile * np.sqrt(tau * (1 - tau))[:, 0]
    for _ in range(_STEPS_PER_ROW * len(columns)):
        each, is_below = np.arange(len(going)), np.where(residuals, residuals, ties) < 0
        signs = tau - is_below
        signs[each[:, None], basis] = 0
        rates, gains = (aims[:, None] @ edges)[:, 0], (signs.dot(columns)[:, None] @ edges)[:, 0]
        lengths, sizes = np.sqrt((edges * edges).sum(axis=1)), np.abs(rates)
        scores = np.where(rates > 0, 1 - tau - gains, tau + gains) / sizes
        scores[sizes < _LEVEL_EDGE * lengths] = np.inf
        # Edges tie, as at the median of an even count. The steepest is taken, or the order of the rows would decide.
        at = each, np.where(scores <= scores.min(axis=1, keepdims=True) + _TIE, sizes / lengths, -1).argmax(axis=1)
        following, forwards, edge = scores[at], np.sign(rates[at]), edges[each, :, at[1]]
        if np.count_nonzero(has_passed := following > critical):
            crossings = before + (value - before) * (critical - score) / (following - score)
            limits[going[has_passed]] = crossings[has_passed]
        rises = (forwards[:, None] * edge).dot(columns.T)
        rises[each[:, None], basis] = 0
        is_moved = np.abs(rises) > (CANCELLED * lengths[at])[:, None] * program.row_norms
        rises *= is_moved
        distances = np.where(((rises < 0) == is_below) & is_moved, residuals / rises, np.inf)
        distance = distances.min(axis=1)
        met = each, np.where(distances == distance[:, None], ties / rises, np.inf).argmin(axis=1)
        rises[each, basis[at]], basis[at] = forwards, met[1]
        moved = residuals - distance[:, None] * rises
        residuals = moved * (np.abs(moved) > CANCELLED * np.abs(residuals))
        ties -= (ties[met] / rises[met])[:, None] * rises
        residuals[met] = ties[met] = 0
        shares = (columns[met[1], None] @ edges)[:, 0]
        pivots = edge / shares[at][:, None]
        edges -= pivots[:, :, None] * shares[:, None]
        edges[each, :, at[1]] = pivots
        before, value, score = value, value + distance * sizes[at], following
        if not (count := np.count_nonzero(goes_on := ~has_passed & (distance < np.inf))):  # no row ahead, no limit
            return limits
        if count < len(going):
            state = going, aims, tau, critical, edges, basis, residuals, ties, before, value, score
            going, aims, tau, critical, edges, basis, residuals, ties, before, value, score = (
                own.compress(goes_on, axis=0) for own in state
            )
    raise not_converged(tau[0, 0])
