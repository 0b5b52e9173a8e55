"""Weighted least squares by QR, with iterative refinement (Björck 1996) when rounding would show."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np

from ..._support.arrays import Floats
from .aliasing import Factorization, column_norms
from .blocks import BlockMatrix
from .compensated import Pair, accurate_dot, accurate_sum, add, two_product, two_sum

_EPSILON = np.finfo(float).eps
_WANTED_ERROR = 1e-13  # relative, in each coefficient
_CHEAP_NUMBERS = 100_000  # a matrix this small is refined whenever that helps
_ILL_CONDITIONED = 1e4  # and a larger one from this condition number on
_MOST_STEPS = 4


class Refinable(Protocol):
    def gradient(self, coefficients: Floats) -> Pair:
        """`Z' W (y - Z @ coefficients)`, in higher precision."""


@dataclass(frozen=True, eq=False)
class Solution:
    factorization: Factorization
    solved: Floats  # the coefficients of the shifted columns and response; zero where aliased
    correction: Floats | None  # what refinement found beyond the last digit of `solved`
    response_shift: float

    @property
    def working(self) -> Floats:
        """The coefficients that multiply a block to give predictions."""
        working = self.solved.copy()
        working[:1] += self.response_shift
        return working

    @property
    def effects(self) -> Floats:
        """The orthogonal effects of the response itself."""
        effects = self.factorization.effects.copy()
        effects[:1] += self.response_shift * self.factorization.upper.diagonal()[:1]
        return effects

    @cached_property
    def coefficients(self) -> Floats:
        """The coefficients of the original columns; NaN where aliased."""
        shifts = self.factorization.shifts
        if self.correction is None:
            return self.factorization.reported(shifts.original_coefficients(self.working))
        high, low = self.solved.copy(), shifts.original_coefficients(self.correction)
        high[:1], low[:1] = add((high[:1], low[:1]), (np.array([self.response_shift]), np.zeros(1)))
        for parent in sorted(set(shifts.parents.tolist())):  # an intercept can be a small difference of large numbers
            own, place = shifts.parents == parent, slice(parent, parent + 1)
            moved = accurate_dot(self.solved[None, shifts.children[own]], -shifts.amounts[own])
            high[place], low[place] = add((high[place], low[place]), moved)
        return self.factorization.reported(high + low)


@dataclass(frozen=True, eq=False)
class Problem:
    """Rows in memory: all of them, or one partition."""

    matrix: BlockMatrix
    response: Floats
    weights: Floats | None = None

    def triangle(self) -> Floats:
        return self.matrix.triangle(self.response, self.weights)

    def _exact_residuals(self, coefficients: Floats) -> Iterator[tuple[slice, Floats, Pair]]:
        for rows, block in self.matrix.blocks(spare=1):
            block[:, -1] = self.response[rows]
            yield rows, block[:, :-1], accurate_dot(block, np.append(-coefficients, 1))

    def gradient(self, coefficients: Floats) -> Pair:
        total: Pair = np.zeros(self.matrix.width), np.zeros(self.matrix.width)
        for rows, block, (high, low) in self._exact_residuals(coefficients):
            if self.weights is not None:
                high, error = two_product(high, self.weights[rows])
                low = error + low * self.weights[rows]
            product, error = two_product(block, high[:, None])
            total = add(total, accurate_sum(product, error + block * low[:, None], axis=0))
        return total

    def residuals(self, solution: Solution) -> Floats:
        if solution.correction is None:
            explained = self.matrix.times(solution.solved)
            return np.subtract(self.response, explained, out=explained)
        residuals = np.empty(self.matrix.row_count)
        for rows, block, (high, low) in self._exact_residuals(solution.solved):
            residuals[rows] = high + (low - block @ solution.correction)
        return residuals


def solve(problem: Refinable, factorization: Factorization, rows: int, response_shift: float = 0.0) -> Solution:
    """The solution of a factorized problem, from whose response `response_shift` was subtracted."""
    plain = Solution(factorization, factorization.solve(), None, response_shift)
    with np.errstate(all="ignore"):  # numbers near the limits of float64 overflow here, and go unrefined
        if not _needs_refinement(plain, rows):
            return plain
        solved, root = plain.solved, factorization.root
        for _ in range(_MOST_STEPS):
            step = root @ (problem.gradient(solved)[0] @ root)
            solved, correction = two_sum(solved, step)
            if not (np.abs(step) > 1e-12 * np.abs(solved)).any():
                break
    return Solution(factorization, solved, correction, response_shift) if np.isfinite(correction).all() else plain


def _needs_refinement(plain: Solution, rows: int) -> bool:
    """Judge by the first-order error bound of QR (Higham 2002, section 20.2)."""
    found = plain.factorization
    if not found.rank:
        return False
    norms = column_norms(found.triangle)
    spreads = column_norms(found.root.T)
    condition = (norms[:-1] * spreads).max()
    if rows * found.width > _CHEAP_NUMBERS and condition < _ILL_CONDITIONED:
        return False
    size = norms[-1] + norms[:-1].dot(np.abs(plain.solved)) + condition * math.sqrt(found.residual_sum)
    errors = (column_norms(found.original_root.T) if len(found.shifts.children) else spreads) * (_EPSILON * size)
    errors[0] += _EPSILON * abs(plain.response_shift)
    return bool(np.count_nonzero(errors > _WANTED_ERROR * np.abs(plain.coefficients)))
