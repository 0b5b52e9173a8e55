"""Finds the coefficients of a glm that have no finite estimate (Albert and Anderson 1984).

They exist if some direction moves the means of some rows towards their observed 0 or 1 and leaves all
other rows as they are: along it the likelihood rises for ever. A fit that has such a direction is
still moving along it when its deviance has settled, so other fits are cleared at a glance.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..._support.arrays import Flags, Floats, Integers
from ..linear.aliasing import Factorization, column_norms, factorize, without_rounding
from ..linear.blocks import BlockMatrix
from ..profile import HeldMinimum, SearchError, profile_limit
from .iteration import STILL_MOVING, Converged, GlmProblem

_NEAR_BOUNDARY = 0.05
_ZERO = 1e-8
_VANISHED = 1e-15  # a mean, where the link clips it
_ROWS_PER_ROUND = 500


@dataclass(frozen=True, eq=False)
class Separation:
    direction: Floats  # along which the shifted columns' coefficients diverge
    probe: Floats  # a row's predictor is finite if `row @ probe` is shorter than 1
    signs: Floats  # for R's coefficients: 1 or -1 where infinite, else 0
    constraints: Floats  # `d` separates if `constraints @ d >= 0`
    moves: Floats  # and then changes R's coefficients by `moves @ d`

    def is_open(self, column: int, sign: int) -> bool:
        """Whether a coefficient can go to infinity on this side at no cost in likelihood."""
        if not self.signs[column] or self.signs[column] == sign:
            return bool(self.signs[column])
        objective = sign * self.moves[column] / np.abs(self.moves[column]).max()
        return bool(objective @ _maximise(objective, self.constraints) > 100 * _ZERO)


class Suspects(NamedTuple):
    sides: Floats
    rows: Flags  # that may be separated
    are_moving: bool  # some of them
    have_vanished: bool  # the means of some zeros, whose deviance then falls without bound

    @classmethod
    def of(cls, problem: GlmProblem, fit: Converged) -> "Suspects":
        sides = problem.sides()
        has_vanished = problem.link.reaches_zero & (fit.mean < _VANISHED) & (problem.weights > 0)
        if problem.distribution.lowest < 0:  # negative responses can take positive ones along
            sides[has_vanished] = -1
        is_moving = sides * fit.last_change > STILL_MOVING
        rows = is_moving | ((sides != 0) & (np.abs(problem.y - fit.mean) < _NEAR_BOUNDARY))
        is_unbounded = problem.distribution.allows_zero and (has_vanished & (problem.y == 0)).any()
        return cls(sides, rows, bool(is_moving.any()), bool(is_unbounded))


def find_separation(problem: GlmProblem, fit: Converged) -> Separation | None:
    if np.abs(fit.last_change).max() < STILL_MOVING and not problem.distribution.allows_zero:
        return None
    suspects, kept, found = Suspects.of(problem, fit), fit.factorization.kept, None
    if suspects.are_moving:
        found = separation_among(problem.matrix, *suspects[:2], problem.weights > 0, kept, fit.coefficients)
    refuse_vanishing(found, suspects.have_vanished)
    return found


def refuse_vanishing(separation: Separation | None, have_vanished: bool) -> None:
    if separation is None and have_vanished:
        raise SearchError(
            'The zeros drive the means to zero, so no estimate exists. Use variance="mu", or fewer terms.'
        )


def separation_among(
    matrix: BlockMatrix, sides: Floats, suspects: Flags, counted: Flags, kept: Integers, coefficients: Floats
) -> Separation | None:
    """A row gains as its predictor moves to its side. Only the `suspects` may be separated."""
    if not (free := _factorized(matrix, kept, counted & ~suspects).null_directions(kept)).size or not suspects.any():
        return None
    scales = column_norms(matrix.triangle(sides)[:, :-1])
    free = without_rounding(free, scales)
    constraints = matrix.times(free)[suspects] * sides[suspects, None]
    units = column_norms(constraints)
    units[units == 0] = 1
    free, constraints = free / units, constraints / units
    lengths = np.abs(constraints).max(axis=1, keepdims=True)
    constraints = np.where(lengths > _ZERO / len(constraints), constraints / np.maximum(lengths, 1e-300), 0)
    mixture, separated = _widest_direction(constraints)
    if not separated.any():
        return None
    suspects[suspects] = separated
    overlap = _factorized(matrix, kept, counted & ~suspects)
    probe = overlap.null_directions(kept)
    direction = free @ mixture
    # Where several directions separate, the one that the fit took agrees best with the data's margin.
    taken = probe @ np.linalg.lstsq(probe * scales[:, None], coefficients * scales, rcond=None)[0]
    if (matrix.times(taken)[suspects] * sides[suspects] > 0).all():
        direction = taken
    # A coefficient that need not move is infinite on both sides, and rounding must not choose one.
    signs = np.where(
        without_rounding(matrix.shifts.original_coefficients(direction)[:, None], scales)[:, 0] < 0, -1.0, 1.0
    )
    moves = matrix.shifts.original_coefficients(free)
    return Separation(direction, probe, signs * overlap.entangled(kept, scales), constraints, moves)


def separated_limits(
    held: HeldMinimum,
    estimate: Floats,
    column: int,
    covariances: Floats,
    name: str,
    separation: Separation | None,
    place: int,
) -> list[float]:
    """Both profile limits of `estimate[column]`, which is the coefficient at `place`.

    Its `covariances` with all of `estimate` are scaled so that one standard error reaches Wald's limit.
    """
    step = math.sqrt(covariances[column])
    if separation is not None and separation.signs[place]:
        step = min(step, max(abs(estimate[column]) / 4, 1e-6 * step))
    return [
        sign * math.inf
        if separation is not None and separation.is_open(place, sign)
        else profile_limit(held, estimate, column, sign * step * covariances / covariances[column], name)
        for sign in (-1, 1)
    ]


def _factorized(matrix: BlockMatrix, kept: Integers, rows: Flags) -> Factorization:
    """The factorization of the `kept` columns in some rows."""
    return factorized_among(matrix.triangle(np.zeros(len(rows)), rows.astype(float)), matrix, kept)


def factorized_among(triangle: Floats, matrix: BlockMatrix, kept: Integers) -> Factorization:
    triangle[:, np.setdiff1d(np.arange(matrix.width), kept)] = 0
    return factorize(triangle, matrix.shifts, matrix.has_intercept, rows=matrix.row_count)


def _widest_direction(constraints: Floats) -> tuple[Floats, Flags]:
    """A `d` with `constraints @ d >= 0` that is positive in as many rows as can be, and those rows."""
    direction, separated = np.zeros(constraints.shape[1]), np.zeros(len(constraints), bool)
    while not separated.all():
        step = _maximise(constraints[~separated].mean(axis=0), constraints)
        if not (gained := ~separated & (constraints @ step > _ZERO)).any():
            break
        direction, separated = direction + step, separated | gained
    return direction, separated


def _maximise(objective: Floats, constraints: Floats) -> Floats:
    """The linear programme over a unit box, with the violated constraints added in rounds."""
    from scipy.optimize import linprog

    active = np.zeros(len(constraints), bool)
    active[:: max(1, len(constraints) // _ROWS_PER_ROUND)] = True
    while True:
        rows = constraints[active]
        tight = {"primal_feasibility_tolerance": 1e-10, "dual_feasibility_tolerance": 1e-10}
        result = linprog(-objective, -rows, np.zeros(len(rows)), bounds=(-1, 1), options=tight)
        step = np.zeros(len(objective)) if result.x is None else result.x
        slack = np.where(active, 0, constraints @ step)
        worst = np.argsort(slack)[:_ROWS_PER_ROUND]
        if slack[worst[0]] > -1e-10:
            return step
        active[worst] = True
