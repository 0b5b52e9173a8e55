"""Confidence limits from inverting the regression rank score test, for errors of one distribution (Koenker 1994)."""

import copy
import math

import numpy as np
from scipy import special

from ..._support.arrays import Floats
from ..._support.errors import FormulapiError
from .solver.simplex import Program, Walk, not_converged

_STEPS_PER_ROW = 50
_LEVEL_EDGE = 1e-10  # along such an edge the combination changes only by rounding


def rank_limits(program: Program, tau: float, start: Floats, rows: Floats, level: float) -> Floats:
    """Lower and upper limits, in two columns, for combinations of the coefficients of an orthonormal program."""
    count, width = program.columns.shape
    critical = special.stdtrit(count - width, (1 + level) / 2) * math.sqrt(tau * (1 - tau))
    optimum, lengths = Walk(program, tau, start, None), np.hypot.reduce(rows, axis=1)
    optimum.descend()
    ends = [
        [sign * _upper_limit(optimum, sign * unit, critical) for sign in (-1, 1)] for unit in rows / lengths[:, None]
    ]
    return np.array(ends) * lengths[:, None]


def _upper_limit(optimum: Walk, direction: Floats, critical: float) -> float:
    """Follow the minimum of the loss less a rising multiple of the combination. That multiple is the rank score."""
    walk = copy.deepcopy(optimum, {id(optimum.program): optimum.program})
    before, score = float(direction @ walk.coefficients), 0.0
    for _ in range(_STEPS_PER_ROW * len(walk.residuals)):
        value, rates, slopes = float(direction @ walk.coefficients), direction @ walk.edges, walk.slopes()[0]
        with np.errstate(divide="ignore", invalid="ignore"):
            scores = np.where(rates > 0, slopes[1], slopes[0]) / np.abs(rates)
        scores[np.abs(rates) < _LEVEL_EDGE * walk.lengths] = np.inf
        place = int(scores.argmin())
        if scores[place] > critical:
            return before + (value - before) * float((critical - score) / (scores[place] - score))
        try:
            walk.follow(int(rates[place] > 0), place, 0.0)
        except FormulapiError:  # no row lies ahead
            return math.inf
        before, score = value, scores[place]
    raise not_converged(walk.tau)
