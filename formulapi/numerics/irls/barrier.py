"""Minimises a sum over rows of a function of a linear predictor that must stay between two edges.

Newton's method follows a logarithmic barrier as it fades (Boyd and Vandenberghe 2004, chapter 11).
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from ..._support.arrays import Floats, Integers
from ..linear.aliasing import column_norms
from ..linear.blocks import BlockMatrix
from ..linear.triangle import triangle_of
from ..profile import SearchError

_FADE = 100
_MOST_STAGES = 30
_NEAR_ENOUGH = 1e-5  # of the objective: what the last barrier may add to it for each row at an edge
_MOST_HALVINGS = 40
_ROWS_PER_ROUND = 500


class NoRoomError(SearchError):
    """No coefficients keep every row between the edges."""


class Arrival(NamedTuple):
    coefficients: Floats
    last_change: Floats  # in the predictor
    is_on_edge: bool
    iterations: int


@dataclass(frozen=True, eq=False)
class FeasibleRegion:
    """The `free` coefficients for which `matrix @ coefficients + offset` lies between `low` and `high`."""

    matrix: BlockMatrix
    offset: Floats
    free: Integers
    low: float
    high: float
    scale: float  # an ordinary distance from the edge

    @cached_property
    def columns(self) -> Floats:
        return self.matrix.dense()[:, self.free]

    @cached_property
    def _edges(self) -> Floats:
        return np.array([[[edge], [sign]] for edge, sign in ((self.low, 1), (self.high, -1)) if math.isfinite(edge)])

    def slacks(self, eta: Floats) -> tuple[Floats, Floats]:
        """A row of distances for each finite edge, and the sign with which the predictor moves them."""
        edges, signs = self._edges[:, 0], self._edges[:, 1]
        return signs * (eta - edges), signs

    def inner_point(self) -> Floats:
        """Coefficients well away from the edges: a linear programme, with violated rows added in rounds."""
        from scipy.optimize import linprog

        columns, coefficients = self.columns, np.zeros(self.matrix.width)
        units = self.scale * math.sqrt(len(columns)) / column_norms(columns)
        slacks, signs = self.slacks(self.offset)
        constraints, slacks = (
            np.concatenate(signs[:, None] * columns * (units / self.scale)),
            slacks.ravel() / self.scale,
        )
        active = np.zeros(len(slacks), bool)
        active[:: max(1, len(slacks) // _ROWS_PER_ROUND)] = True
        # Each coefficient is a difference of two positive parts, whose small cost keeps it moderate.
        costs, bounds = np.append(np.full(2 * len(units), 1e-6), -1), [(0, None)] * (2 * len(units)) + [(None, 1)]
        while True:
            rows = np.column_stack([-constraints[active], constraints[active], np.ones(active.sum())])
            result = linprog(costs, rows, slacks[active], bounds=bounds)
            if result.x is None:
                raise SearchError("The search for valid starting values failed. Pass `start`.")
            point, room = np.subtract(*np.split(result.x[:-1], 2)), result.x[-1]
            left = slacks + constraints @ point
            worst = np.argsort(np.where(active, np.inf, left))[:_ROWS_PER_ROUND]
            if room < 1e-9 or left[active].min() < 1e-9:
                raise NoRoomError(
                    "No coefficients keep every mean inside the family's range. Add an intercept, or use the "
                    "family's default link."
                )
            if left.min() > room / 2 or active[worst[0]]:
                coefficients[self.free] = point * units
                return coefficients
            active[worst] = True

    def minimise(
        self,
        objective: Callable[[Floats], float],
        derivatives: Callable[[Floats], tuple[Floats, Floats]],
        coefficients: Floats,
        floor: float,
        most_steps: int,
    ) -> Arrival | None:
        """`derivatives` gives two for each row, the second not negative. `floor` is a small objective."""

        def penalised(eta: Floats) -> float:
            shares = self.slacks(eta)[0] / self.scale
            return objective(eta) + strength * float((shares - np.log(shares)).sum())  # linear, so that none runs away

        eta, iterations = self.matrix.times(coefficients) + self.offset, 0
        value, coefficients = objective(eta), coefficients.copy()
        strength = stiffness = (value + floor) / len(eta)
        for stage in range(_MOST_STAGES):
            before, value_before = eta, value
            for _ in range(most_steps):
                iterations += 1
                (gradients, curvatures), (slacks, signs) = derivatives(eta), self.slacks(eta)
                gradients = gradients + strength * (signs * (1 / self.scale - 1 / slacks)).sum(axis=0)
                # The last stage's curvature takes the first step straight to the new distance from the edge.
                step, gain = self._newton(gradients, curvatures + stiffness * (slacks**-2).sum(axis=0))
                move, present = self.columns @ step, penalised(eta)
                share = 0.995 / max(0.995, float((-signs * move / slacks).max()))
                for _ in range(_MOST_HALVINGS):
                    if penalised(eta + share * move) <= present - 0.1 * share * gain + 1e-13 * (abs(present) + floor):
                        break
                    share /= 2
                else:
                    return None
                coefficients[self.free] += share * step
                eta = self.columns @ coefficients[self.free] + self.offset  # a running sum keeps the start's rounding
                if stiffness == strength and gain < 1e-2 * strength + 1e-13 * (value + floor):
                    break
                stiffness = strength
            else:
                return None
            value, slacks = objective(eta), self.slacks(eta)[0]
            is_settled = abs(value - value_before) < 1e-9 * (value + floor) and strength < 1e-9 * (value + floor)
            terms = np.abs(self.columns) @ np.abs(coefficients[self.free]) + np.abs(self.offset)
            if stage and (is_settled or (slacks < 1e-12 * terms).any()):  # any nearer, rounding would cross the edge
                if strength > _NEAR_ENOUGH * (value + floor):
                    raise SearchError(
                        "The means differ so much in size that rounding hides the smallest with this link. Use the "
                        "log link, or give each group its own coefficient, as in y ~ 0 + g."
                    )
                is_on_edge = bool((slacks < 0.5 * self.slacks(before)[0]).any())  # other rows have stopped moving
                return Arrival(coefficients, eta - before, is_on_edge, iterations)
            strength /= _FADE
        return None

    def is_inner_minimum(self, eta: Floats, derivatives: Callable[[Floats], tuple[Floats, Floats]]) -> bool:
        """Whether Newton's step is tiny beside each row's distance from the edge, however small that is."""
        return bool((np.abs(self.columns @ self._newton(*derivatives(eta))[0]) < 1e-2 * self.slacks(eta)[0]).all())

    def _newton(self, gradients: Floats, curvatures: Floats) -> tuple[Floats, float]:
        """The step, and twice the gain that it promises."""
        if not len(self.free):
            return np.zeros(0), 0.0
        rows = np.column_stack([self.columns, -gradients / curvatures]) * np.sqrt(curvatures)[:, None]
        triangle = triangle_of([rows], rows.shape[1])
        effects = triangle[:-1, -1]
        return lapack.dtrtrs(triangle[:-1, :-1], effects)[0], float(effects @ effects)
