"""Many small least squares problems at once. The first index of every array is the problem's."""

from typing import NamedTuple

import numpy as np

from ..._support.arrays import Flags, Floats
from .shifts import Shifts

_MOST_CONDITION = 1e4  # of the scaled columns; up to here no column is aliased, and ten digits need no refinement
_MOST_STORED_CONDITION = 1e11  # before their shifts; up to here no variation is mere rounding


class BatchSolution(NamedTuple):
    coefficients: Floats
    roots: Floats  # each times its transpose is the inverse cross-product
    effects: Floats
    is_regular: Flags  # the other problems' numbers mean nothing


def solve_batch(columns: Floats, responses: Floats, weights: Floats, shifts: Shifts, tolerance: float) -> BatchSolution:
    """Householder's QR of each problem. Problems that share their columns and weights may pass them once.

    Rows of weight zero pad the shorter problems. `tolerance` is that of aliasing.
    """
    scales = np.sqrt(weights)
    axes, upper = np.linalg.qr(columns * scales[:, :, None])
    with np.errstate(all="ignore"):
        norms = np.linalg.norm(upper, axis=1)
        is_regular = np.all((np.abs(upper.diagonal(0, 1, 2)) > 1e-9 * norms) & (norms > 1e-100), axis=1)
        roots = np.linalg.inv(np.where(is_regular[:, None, None], upper, np.eye(upper.shape[1])))
        spreads = np.linalg.norm(roots, axis=2)
        condition = (norms * spreads).max(axis=1)
        is_regular &= (condition < _MOST_CONDITION) & (10 * tolerance * condition < 1)
        if len(shifts.children):
            offsets = norms[:, shifts.parents] * np.abs(shifts.amounts)
            is_regular &= (offsets * spreads[:, shifts.children]).max(axis=1) < _MOST_STORED_CONDITION
        effects = ((responses * scales)[:, None] @ axes)[:, 0]
        return BatchSolution(times(roots, effects), roots, effects, is_regular)


def times(matrices: Floats, vectors: Floats) -> Floats:
    return (matrices @ vectors[:, :, None])[:, :, 0]
