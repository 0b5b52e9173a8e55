"""Exact quantile regression.

On many rows, a fit to a sample tells which rows lie well above or below the solution. Each of those two
groups is merged into one row, and the small problem is solved. Merging can only lower the loss, so if every
merged row stays on its side, the solution is that of the whole problem (Portnoy and Koenker 1997).
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from ...._support.arrays import Flags, Floats, Integers
from ....numerics.linear.blocks import array_matrix
from ....numerics.linear.compensated import accurate_dot
from .interior import near_optimum
from .simplex import SEED, Program, Vertex, Walk, inverse_of, not_converged

_EPSILON = np.finfo(float).eps
_LEAST_TAU = 1e-11  # stands in for 0, where every fit below the data has no loss
_FEW_ROWS = 3000
_FEW_COLUMNS = 25


class Quantile(NamedTuple):
    coefficients: Floats
    is_unique: bool


@dataclass(frozen=True, eq=False)
class QuantileProblem:
    """A matrix of full column rank, a response and positive weights, to be solved for any tau."""

    matrix: Floats
    response: Floats
    weights: Floats

    @cached_property
    def upper(self) -> Floats:
        """The triangular factor of the weighted matrix."""
        return array_matrix(self.matrix).triangle(self.response, self.weights / self.weights.max())[:-1, :-1]

    @cached_property
    def root(self) -> Floats:
        """The map from the program's coefficients to the matrix's."""
        return inverse_of(self.upper)

    @cached_property
    def program(self) -> Program:
        """The problem in orthonormal columns, so that their units and correlations do not matter."""
        return Program((self.root.T @ self.matrix.T).T, self.response, self.weights / self.weights.max())

    @cached_property
    def scores(self) -> tuple[Floats, Floats]:
        """The weighted columns, of which the scores are multiples, and their triangular factor."""
        weighted = self.program.columns * self.program.weights[:, None]
        return weighted, array_matrix(weighted).triangle(np.zeros(len(weighted)))[:-1, :-1]

    def exact_difference(self, values: Floats, coefficients: Floats) -> Floats:
        """`values` less a fit, and zero where they differ only by rounding."""
        difference = values - self.matrix @ coefficients
        terms = np.abs(values) + np.abs(self.matrix) @ np.abs(coefficients)
        return np.where(np.abs(difference) > 1e-13 * terms, difference, 0)

    def solve(self, tau: float) -> Quantile:
        """An optimal vertex."""
        count, width = self.matrix.shape
        if not width:
            return Quantile(np.zeros(0), True)
        tau = min(max(tau, _LEAST_TAU), 1 - _LEAST_TAU)
        if count > _FEW_ROWS or width > _FEW_COLUMNS:
            vertex = solve_program(self.program, tau)
        else:
            vertex = Walk(self.program, tau, np.zeros(width)).from_rows(_likely_basis(self.program, tau)).descend()
        if not vertex.is_unique and count <= _FEW_ROWS:
            # Of several solutions, R gives the one that Barrodale and Roberts's path from zero comes to.
            axes = self.upper / np.abs(self.upper).max()
            vertex = Walk(self.program, tau, np.zeros(width), axes).descend()
        coefficients = _interpolate(self.matrix[vertex.basis], self.response[vertex.basis])
        if not np.isfinite(coefficients).all():
            raise not_converged(tau)
        return Quantile(coefficients, vertex.is_unique)


def solve_program(program: Program, tau: float) -> Vertex:
    """An optimal vertex, by the route that suits the program's size."""
    count, width = program.columns.shape
    sample_size = max(int((count * width) ** (2 / 3) / 2), 20 * width)
    start: Floats = np.zeros(width)
    if count > max(_FEW_ROWS, 4 * sample_size):
        sample = _sample(program, sample_size)
        if sample.has_full_rank:
            start = _solve_whole(sample, tau, start).coefficients
            band_size = int(3 * count * math.sqrt(width / sample_size))
            while band_size < count / 2:
                if (vertex := _solve_in_band(program, tau, start, band_size)) is not None:
                    return vertex
                band_size *= 2
    return _solve_whole(program, tau, start)


def _likely_basis(program: Program, tau: float) -> Integers:
    """Rows that are far apart, and near the fit after a few rounds of Hunter and Lange's (2000) reweighting."""
    columns, response = program.columns, program.response / (np.abs(program.response).max() or 1)
    weighted, place = columns.T * program.weights, int(tau * len(response))
    residuals = response - columns.dot(weighted.dot(response))
    sizes = np.abs(residuals - np.partition(residuals, place)[place])
    least = 0.03 * sizes.sum() / len(sizes) + _EPSILON
    linear_term = (2 * tau - 1) * weighted.sum(axis=1)  # the check loss less the absolute value is linear
    for _ in range(6):
        reweighted = weighted / (sizes + least)
        coefficients = lapack.dposv(reweighted.dot(columns), reweighted.dot(response) + linear_term)[1]
        sizes = np.abs(response - columns.dot(coefficients))
    return lapack.dgeqp3(columns.T * (np.sqrt(program.weights) / (sizes + least / 5)))[1][: len(weighted)] - 1


def _solve_whole(program: Program, tau: float, start: Floats) -> Vertex:
    return Walk(program, tau, near_optimum(program, tau, start) if len(start) > _FEW_COLUMNS else start).descend()


def _sample(program: Program, size: int) -> Program:
    """Rows drawn by their influence, so that rare levels and heavy rows are among them, and weighted back."""
    influence = program.weights * program.row_norms
    chances = np.minimum(1, size / 2 * (influence / influence.sum() + influence**2 / (influence @ influence)))
    rows = np.flatnonzero(np.random.default_rng(SEED).random(len(chances)) < chances)
    return program.take(rows, 1 / chances[rows])


def _solve_in_band(program: Program, tau: float, start: Floats, size: int) -> Vertex | None:
    """The solution, if about `size` rows nearest to the fit `start` are enough to find it."""
    residuals = program.residuals(start)
    distances = np.maximum(np.abs(residuals) - 100 * program.rounding(start), 0)
    distances = np.divide(
        distances, program.row_norms, out=np.full_like(distances, np.inf), where=program.row_norms > 0
    )
    is_merged = distances > np.partition(distances, size)[size]
    sides = np.sign(residuals)
    for _ in range(4):
        rows = np.flatnonzero(~is_merged)
        small = _with_merged_rows(program.take(rows), program, [is_merged & (sides == side) for side in (-1, 1)])
        if not small.has_full_rank:
            break
        vertex = _solve_whole(small, tau, start)
        start = vertex.coefficients
        has_crossed = is_merged & (sides * program.residuals(start) <= 0) & (program.row_norms > 0)
        if not has_crossed.any() and vertex.basis.max() < len(rows):
            return vertex._replace(basis=rows[vertex.basis])
        if np.count_nonzero(has_crossed) > size:
            break
        is_merged &= ~has_crossed
    return None


def _with_merged_rows(kept: Program, program: Program, groups: list[Flags]) -> Program:
    """`kept`, and the weighted mean of each group of the program's rows."""
    shares = np.array([program.weights * group for group in groups if group.any()]).reshape(-1, len(program.weights))
    totals = shares.sum(axis=1)
    return Program(
        np.hstack([kept.columns.T, (shares @ program.columns).T / totals]).T,
        np.append(kept.response, shares @ program.response / totals),
        np.append(kept.weights, totals),
    )


def _interpolate(rows: Floats, response: Floats) -> Floats:
    """The coefficients that pass through the rows, refined so that round numbers come out round."""
    units = np.ldexp(1.0, np.frexp(np.abs(rows).max(axis=0))[1])
    rows = rows / units
    inverse = inverse_of(rows)
    solved, whole = inverse @ response, np.concatenate([rows, response[:, None]], axis=1)
    for _ in range(3):
        before, solved = solved, solved + inverse @ accurate_dot(whole, np.concatenate([-solved, [1.0]]))[0]
        if (np.abs(solved - before) <= 1e-10 * np.abs(solved).min()).all():  # the next would gain as many digits again
            break
    solved[np.abs(solved) <= _EPSILON**1.5 * np.abs(solved).max()] = 0
    return solved / units
