"""The simplex method for quantile regression, with the long steps of Barrodale and Roberts (1973).

A vertex is a fit that passes through as many rows as there are columns, its basis. A step lets one of
them go and follows that edge for as long as the loss falls, which is a weighted quantile of the places
where other residuals change sign. The vertex is optimal when no edge leads down (Koenker 2005, theorem 2.1).

Where further residuals are zero, steps could go round in circles. So the response carries an infinitely
small random part, whose residuals `ties` decide the sign and order of those rows (Charnes 1952).
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from ...._support.arrays import Flags, Floats, Integers
from ...._support.errors import FormulapiError

SEED = 0x9E3779B97F4A7C15  # not one that users simulate with, or the random part could be a column of the data
_ROUNDING = 2e-14  # of a sum, relative to its terms
CANCELLED = 1e-12  # a number that falls to this share of its terms is zero
_STEPS_PER_COLUMN = 500
_FREE = -1  # a place in the basis that no row has taken yet


@dataclass(frozen=True, eq=False)
class Program:
    """The rows of a quantile regression. The columns are roughly orthonormal and the weights positive."""

    columns: Floats
    response: Floats
    weights: Floats

    @cached_property
    def row_norms(self) -> Floats:
        return np.sqrt(np.einsum("ij,ij->i", self.columns, self.columns))

    @cached_property
    def random_part(self) -> Floats:
        return np.random.default_rng(SEED).uniform(1, 2, len(self.response))

    @property
    def has_full_rank(self) -> bool:
        return bool(np.linalg.matrix_rank(self.columns.T @ self.columns, hermitian=True) == self.columns.shape[1])

    def residuals(self, coefficients: Floats) -> Floats:
        return self.response - self.columns.dot(coefficients)

    def rounding(self, coefficients: Floats) -> Floats:
        """How far each residual may be from its true value."""
        return _ROUNDING * (np.abs(self.response) + self.row_norms * np.hypot.reduce(coefficients))

    def take(self, rows: Integers, multiples: Floats | Integers | float = 1.0) -> "Program":
        return Program(self.columns.T.take(rows, axis=1).T, self.response[rows], self.weights[rows] * multiples)


class Vertex(NamedTuple):
    coefficients: Floats
    basis: Integers
    is_unique: bool  # False if the loss is flat along an edge


def inverse_of(square: Floats) -> Floats:
    """The inverse, or NaN if there is none."""
    if not square.size:  # which LAPACK refuses
        return square
    *_, inverse, is_singular = lapack.dgesv(square, np.eye(len(square)))
    return inverse * np.nan if is_singular else inverse


def not_converged(tau: float) -> FormulapiError:
    return FormulapiError(
        f"The quantile regression at tau = {tau:g} did not converge. Try dropping nearly collinear terms, "
        "transforming variables that span many orders of magnitude, or using less extreme weights."
    )


class Walk:
    """A descent from any coefficients. Column j of `edges` raises the fit by 1 at row j of the basis, and at no other.

    By default each step takes the steepest edge. With `axes`, the first steps run along its columns, and
    edges are compared without regard to their length, as in the original method.
    """

    def __init__(self, program: Program, tau: float, start: Floats, axes: Floats | None = None) -> None:
        self.program, self.tau = program, tau
        self.takes_steepest = axes is None
        self.edges: Floats = np.eye(len(start)) if axes is None else np.array(axes)
        self.basis = np.full(len(start), _FREE)
        self.free_count = len(start)
        self.weights = program.weights.copy()  # of the rows outside the basis
        self.own: Floats = np.zeros(len(start))  # the weights of those in it
        self.coefficients = np.array(start)
        self.residuals = program.residuals(start)
        self.ties = program.random_part.copy()
        self.is_below = self._below()

    def from_rows(self, rows: Integers) -> "Walk":
        """Start instead at the vertex through `rows`, if they are as many as a basis has."""
        if len(rows) == len(self.basis):
            self.basis, self.free_count, self.own, self.weights[rows] = rows.copy(), 0, self.weights[rows], 0
            self.invert_basis()
            self.ties -= self.program.columns.dot(self.edges.dot(self.ties[rows]))
            self.ties[rows] = 0
            self.recompute_residuals()
        return self

    def descend(self) -> Vertex:
        """A vertex that meets the conditions of optimality."""
        width, stale_steps = len(self.basis), 0
        for _ in range(_STEPS_PER_COLUMN * (width + 2)):
            slopes, slack = self.slopes()
            if (edge := self.choose_edge(slopes, slack)) is not None:
                self.follow(*edge, slopes[edge] + slack[edge[1]])
                stale_steps += 1
            if stale_steps > width + 50 or (edge is None and stale_steps):
                self.invert_basis()
                stale_steps = 0
            elif edge is None and self.has_drifted():
                self.recompute_residuals()
            elif edge is None:
                return Vertex(self.coefficients, self.basis, bool((slopes > slack).all()))
        raise not_converged(self.tau)

    def _below(self) -> Flags:
        return np.where(self.residuals, self.residuals, self.ties) < 0

    def slopes(self) -> tuple[Floats, Floats]:
        """The loss's slope backwards (row 0) and forwards (row 1) along each edge, and its rounding error."""
        program = self.program
        scores = self.weights * (self.tau - self.is_below)
        gains = scores.dot(program.columns).dot(self.edges)
        self.lengths = np.sqrt(np.add.reduce(self.edges * self.edges))
        slack = _ROUNDING * np.abs(scores).dot(program.row_norms) * self.lengths
        return np.array([self.own * self.tau + gains, self.own * (1 - self.tau) - gains]), slack

    def choose_edge(self, slopes: Floats, slack: Floats) -> tuple[int, int] | None:
        """The direction and place of the next edge; None at the optimum."""
        is_open = self.basis == _FREE if self.free_count else slopes < -slack
        if not np.count_nonzero(is_open):
            return None
        rates = slopes / self.lengths if self.takes_steepest else slopes * (np.abs(slopes) > slack)
        rates = np.where(is_open, rates, np.inf)[::-1].ravel("F")
        best = rates.item(rates.argmin())
        # Among edges that differ only by rounding, take the first.
        place, backwards = divmod(int((rates <= best + CANCELLED * abs(best)).argmax()), 2)
        return 1 - backwards, place

    def follow(self, forwards: int, place: int, slope: float) -> None:
        """Go to the lowest point of an edge, where another row takes `place` in the basis."""
        program = self.program
        direction = self.edges[:, place] if forwards else -self.edges[:, place]
        rises = program.columns.dot(direction)
        rises[np.abs(rises) <= CANCELLED * self.lengths[place] * program.row_norms] = 0
        rises[self.basis[self.basis != _FREE] if self.free_count else self.basis] = 0
        row = self._stopping_row(rises, -slope)
        if (leaving := self.basis[place]) == _FREE:
            self.free_count -= 1
        else:
            rises[leaving], self.weights[leaving] = 1 if forwards else -1, self.own[place]
        self.own[place], self.weights[row] = self.weights[row], 0
        if distance := self.residuals[row] / rises[row]:
            moved = self.residuals - distance * rises
            moved[np.abs(moved) <= CANCELLED * np.abs(self.residuals)] = 0
            self.residuals = moved
            self.coefficients += distance * direction
        self.ties -= self.ties[row] / rises[row] * rises
        self.residuals[row] = self.ties[row] = 0
        self.is_below = self._below()
        self.basis[place] = row
        shares = program.columns[row].dot(self.edges)
        pivot = self.edges[:, place] / shares[place]
        self.edges -= pivot[:, None] * shares
        self.edges[:, place] = pivot

    def _stopping_row(self, rises: Floats, descent: float) -> int:
        """The row at whose change of sign the loss stops falling."""
        rows = (((rises < 0) == self.is_below) & (rises != 0)).nonzero()[0]
        if not len(rows):
            raise not_converged(self.tau)
        rises, residuals = rises[rows], self.residuals[rows]
        costs = self.weights[rows] * np.abs(rises)
        if np.count_nonzero(residuals) < len(rows) and costs[tied := (residuals == 0).nonzero()[0]].sum() >= descent:
            return int(rows[tied[_first_to_reach(descent, self.ties[rows[tied]] / rises[tied], costs[tied])]])
        return int(rows[_first_to_reach(descent, residuals / rises, costs)])

    def invert_basis(self) -> None:
        self.edges = inverse_of(self.program.columns[self.basis])
        if np.isnan(self.edges[0, 0]):
            raise not_converged(self.tau)

    def has_drifted(self) -> bool:
        """Whether the residuals that the steps kept up are no longer those of the coefficients."""
        drift = np.abs(self.program.residuals(self.coefficients) - self.residuals)
        return not (drift <= self.program.rounding(self.coefficients)).all()

    def recompute_residuals(self) -> None:
        program = self.program
        self.coefficients = lapack.dgesv(program.columns[self.basis], program.response[self.basis])[2]
        self.residuals = program.residuals(self.coefficients)
        self.residuals[np.abs(self.residuals) <= program.rounding(self.coefficients) / 8] = 0
        self.residuals[self.basis] = 0
        self.is_below = self._below()


def _first_to_reach(total: float, keys: Floats, costs: Floats) -> int:
    """The place at which the costs, summed in the order of their keys, reach `total`."""
    if total <= 0:
        return int(keys.argmin())
    count = int(min(len(keys), 64 + 2 * len(keys) * total / costs.sum())) if len(keys) > 256 else len(keys)
    while True:  # most steps are short, so only the smallest keys are sorted
        if count < len(keys):
            nearest = keys.argpartition(count)[:count]
            order = nearest[keys[nearest].argsort(kind="stable")]
        else:
            order = keys.argsort(kind="stable")
        place = int(costs[order].cumsum().searchsorted(total))
        if place < count or count >= len(keys):
            return int(order[min(place, len(order) - 1)])
        count *= 4
