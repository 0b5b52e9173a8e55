"""The normal likelihood with a linear mean and a linear log variance (Harvey 1976).

Given the variances the best mean is a weighted regression, so the search is over the log variance alone.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.linalg import solve_triangular

from ..arrays import Floats, Integers
from .blocks import BLOCK_ROWS, BlockMatrix
from .triangle import triangle_of

_LARGEST_CHANGE = 6.0  # of any row's log variance in one step


@dataclass(frozen=True, eq=False)
class VarianceProblem:
    """`response` is what a first fit left, so that the search only adds to that fit."""

    mean_matrix: BlockMatrix
    kept: Integers
    variance_matrix: BlockMatrix
    whitener: Floats  # `variance_matrix @ whitener` has orthogonal columns whose mean square is 1
    response: Floats
    log_weights: Floats | float
    rounding: float

    def at(self, variance_coefficients: Floats) -> "VariancePoint":
        count, rank = len(self.response), len(self.kept)
        log_variances = self.variance_matrix.times(variance_coefficients) - self.log_weights
        least = float(log_variances.min())
        weights, least_sd = np.exp(least - log_variances), np.exp(least / 2)
        whole = self.mean_matrix.triangle(self.response, weights)
        triangle = triangle_of([whole[:, np.append(self.kept, -1)]], rank + 1)
        upper, coefficients = triangle[:-1, :-1], np.zeros(self.mean_matrix.width)
        root = np.zeros((self.mean_matrix.width, rank))
        if rank:
            root[self.kept] = solve_triangular(upper, np.eye(rank), check_finite=False)
            coefficients = root @ triangle[:-1, -1]
        roots = np.sqrt(weights)
        standardised = (self.response - self.mean_matrix.times(coefficients)) * roots / least_sd
        score, information = self._derivatives(standardised, roots, root)
        loglik = -(math.log(2 * math.pi) + log_variances.mean() + standardised @ standardised / count) / 2
        return VariancePoint(
            self,
            variance_coefficients,
            coefficients,
            upper / least_sd,
            float(loglik),
            score / count,
            information / count,
            float(self.rounding / least_sd),
        )

    def _derivatives(self, standardised: Floats, roots: Floats, mean_root: Floats) -> tuple[Floats, Floats]:
        rank = self.whitener.shape[1]
        score, information, shared = np.zeros(rank), np.zeros((rank, rank)), np.zeros((len(mean_root), rank))
        size = BLOCK_ROWS if max(self.mean_matrix.width, self.variance_matrix.width) < 512 else BLOCK_ROWS // 8
        blocks = zip(self.mean_matrix.blocks(size=size), self.variance_matrix.blocks(size=size), strict=True)
        for (rows, mean_block), (_, variance_block) in blocks:
            columns, residuals = variance_block @ self.whitener, standardised[rows]
            score += (residuals**2 - 1) @ columns / 2
            columns *= residuals[:, None]
            information += columns.T @ columns / 2
            shared += (mean_block.T * roots[rows]) @ columns
        shared = mean_root.T @ shared
        return score, information - shared.T @ shared


@dataclass(frozen=True, eq=False)
class VariancePoint:
    """The coordinates are the whitened coefficients of the log variance."""

    problem: VarianceProblem
    variance_coefficients: Floats
    mean_coefficients: Floats
    mean_upper: Floats  # the triangular factor of the information about the mean's kept columns
    loglik: float
    score: Floats
    information: Floats
    rounding: float

    def moved(self, step: Floats) -> "VariancePoint | None":
        change = self.problem.whitener @ step
        if np.abs(self.problem.variance_matrix.times(change)).max() > _LARGEST_CHANGE:
            return None
        return self.problem.at(self.variance_coefficients + change)
