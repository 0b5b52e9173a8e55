"""The normal likelihood with a linear mean and a linear log variance (Harvey 1976), or its REML (Verbyla 1993).

Given the variances the best mean is a weighted regression, so the search is over the log variance alone.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.linalg import solve_triangular

from ...._support.arrays import Floats, Integers
from ....numerics.linear.aliasing import Factorization
from ....numerics.linear.blocks import BLOCK_ROWS, BlockMatrix, sample_of
from ....numerics.linear.triangle import triangle_of
from ....numerics.newton import with_information
from ..common.model import Sensitivity
from ..common.peaks import SAMPLE_ROWS, tilts

_LARGEST_CHANGE = 6.0  # of any row's log variance in one step
_CHEAP = 10**8  # multiplications, up to which each step of REML takes the exact information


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
    is_restricted: bool

    def at(self, variance_coefficients: Floats, is_final: bool = False) -> "VariancePoint":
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
        is_exact = self.is_restricted and (is_final or count * self.whitener.shape[1] * rank**2 <= _CHEAP)
        score, information, derivatives = self._derivatives(standardised, roots, root, is_exact)
        loglik = -(math.log(2 * math.pi) + log_variances.mean() + standardised @ standardised / count) / 2
        if self.is_restricted:
            log_determinant = np.log(np.abs(upper.diagonal())).sum() - rank * least / 2
            loglik += (rank * math.log(2 * math.pi) / 2 - log_determinant) / count
        return VariancePoint(
            self,
            variance_coefficients,
            coefficients,
            upper / least_sd,
            weights,
            least_sd,
            root,
            derivatives,
            float(loglik),
            score / count,
            information / count,
            float(self.rounding / least_sd),
        )

    def _derivatives(
        self, standardised: Floats, roots: Floats, mean_root: Floats, is_exact: bool
    ) -> tuple[Floats, Floats, Floats]:
        """The score, the observed information, and if `is_exact` the derivatives of the mean's whitened covariance.

        REML's information needs the squares of the hat matrix, whose sums are products of those derivatives. The
        diagonal's squares alone overstate the information a little, which only shortens the steps.
        """
        rank, mean_rank = self.whitener.shape[1], len(self.kept)
        score, information, shared = np.zeros(rank), np.zeros((rank, rank)), np.zeros((len(mean_root), rank))
        derivatives = np.zeros((rank if is_exact else 0, mean_rank, mean_rank))
        size = BLOCK_ROWS if max(self.mean_matrix.width, self.variance_matrix.width) < 512 else BLOCK_ROWS // 8
        blocks = zip(self.mean_matrix.blocks(size=size), self.variance_matrix.blocks(size=size), strict=True)
        for (rows, mean_block), (_, variance_block) in blocks:
            columns, residuals = variance_block @ self.whitener, standardised[rows]
            weighted, squares = mean_block * roots[rows, None], residuals**2
            curvatures = squares
            if self.is_restricted:
                orthonormal = weighted @ mean_root
                leverages = np.einsum("ij,ij->i", orthonormal, orthonormal)
                squares = squares + leverages
                curvatures = squares if is_exact else squares - leverages**2
                for place, derivative in enumerate(derivatives):
                    derivative += (orthonormal.T * columns[:, place]) @ orthonormal
            score += (squares - 1) @ columns / 2
            information += (columns.T * curvatures) @ columns / 2
            shared += weighted.T @ (columns * residuals[:, None])
        if is_exact:
            information -= np.tensordot(derivatives, derivatives, ((1, 2), (1, 2))) / 2
        shared = mean_root.T @ shared
        return score, information - shared.T @ shared, derivatives


@dataclass(frozen=True, eq=False)
class VariancePoint:
    """The coordinates are the whitened coefficients of the log variance."""

    problem: VarianceProblem
    variance_coefficients: Floats
    mean_coefficients: Floats
    mean_upper: Floats  # the triangular factor of the information about the mean's kept columns
    weights: Floats  # of the rows, relative to the largest
    least_sd: float  # that of the row with the largest
    mean_root: Floats  # makes the columns orthonormal under those weights
    derivatives: Floats
    loglik: float
    score: Floats
    information: Floats
    rounding: float

    def moved(self, step: Floats) -> "VariancePoint | None":
        change = self.problem.whitener @ step
        if np.abs(self.problem.variance_matrix.times(change)).max() > _LARGEST_CHANGE:
            return None
        return self.problem.at(self.variance_coefficients + change)

    def rivals(self) -> Iterator["VariancePoint"]:
        """Starts from which another peak may be reached."""
        problem, rows = self.problem, sample_of(len(self.weights), SAMPLE_ROWS)
        mean, variance = problem.mean_matrix.rows_at(rows), problem.variance_matrix.rows_at(rows)
        roots = np.sqrt(self.weights[rows]) / self.least_sd
        residuals = (problem.response[rows] - mean @ self.mean_coefficients) * roots
        mean = mean @ self.mean_root * roots[:, None]
        for change in tilts(mean, residuals, variance @ problem.whitener, variance @ self.variance_coefficients):
            yield problem.at(self.variance_coefficients + problem.whitener @ change)

    def sensitivity(self, mean: Factorization, variance: Factorization) -> tuple[Factorization, Sensitivity]:
        """At REML's maximum: the information about the variance's coefficients, and the mean's sensitivity."""
        problem, count = self.problem, len(self.weights)
        exact = self if len(self.derivatives) else problem.at(self.variance_coefficients, is_final=True)
        # The observed information, since with the expected one 95% intervals cover two points less in few rows.
        variance = with_information(variance, exact.information)
        whitener = np.linalg.inv(np.linalg.cholesky(exact.information * count))
        weights = self.weights * problem.variance_matrix.squared_norms(variance.root)
        half = problem.mean_matrix.triangle(problem.response, weights)[:-1, :-1] @ self.mean_root
        return variance, Sensitivity(mean, np.tensordot(whitener, exact.derivatives, 1), half.T @ half)
