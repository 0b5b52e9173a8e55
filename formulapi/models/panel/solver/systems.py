"""The normal equations of the smaller factors, once the largest is swept out (Guimarães and Portugal 2010).

With D the dummies of the smaller factors, E those of the largest and W the weights, the matrix is the Schur complement
S = D'WD - C'(E'WE)⁻¹C, where C = E'WD is their cross-table. It is singular, and any solution will do. Both solvers
scale it by the diagonal of D'WD, so that a residual is measured as the rows' own are.
"""

from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse
from scipy.linalg import lapack
from scipy.sparse import csgraph, linalg

from ...._support.arrays import Floats, Integers
from ...._support.errors import FormulapiError

_NULL_PIVOT = 1e-11
# Of a column's length, what may be left in the levels' means. Poor links magnify it, so they get the second.
_QUICK_SLACK, _SLACK = 1e-11, 1e-13
_RIDGE, _REFINEMENTS = 1e-12, 100
_QUICK_STEPS, _MOST_STEPS = 25, 100_000
_FILL = 8  # the most entries that S may have for each one of C
_MOST_ENVELOPE = 50_000_000  # entries of a triangular factor


def _scales(own: Any) -> Floats:
    return np.asarray(1 / np.sqrt(np.where((diagonal := own.diagonal()) > 0, diagonal, np.inf)))


class DenseSystem:
    """By Cholesky's factorization with pivoting, which also gives the rank."""

    def __init__(self, own: Floats, cross: Any, totals: Floats) -> None:
        scales = _scales(own)
        swept = cross.T @ (_diagonal(1 / totals) @ cross if sparse.issparse(cross) else cross / totals[:, None])
        matrix = (own - (swept.toarray() if sparse.issparse(swept) else swept)) * scales * scales[:, None]
        upper, pivots, rank, _ = lapack.dpstrf(matrix, _NULL_PIVOT)
        self.rank = int(rank) if matrix.diagonal().max() > _NULL_PIVOT else 0
        self._upper, self._kept = upper[: self.rank, : self.rank], pivots[: self.rank] - 1
        self._scales = scales[self._kept]

    def solve(self, right: Floats, lengths: Floats, forcing: float) -> Floats:
        found, scales = np.zeros_like(right), self._scales[:, None]
        if self.rank:
            found[self._kept] = lapack.dpotrs(self._upper, right[self._kept] * scales)[0] * scales
        return found

    def inverse(self, size: int) -> Floats:
        """A generalised inverse."""
        found = np.zeros((size, size))
        if self.rank:
            upper = np.triu(lapack.dpotri(self._upper)[0]) * self._scales * self._scales[:, None]
            found[np.ix_(self._kept, self._kept)] = upper + np.triu(upper, 1).T
        return found


class SparseSystem:
    """By conjugate gradients (Hestenes and Stiefel 1952), which take a few steps where the levels are well linked.

    Where they are not, S is sparse: it is formed, and factored once the steps have cost as much as that will.
    """

    def __init__(self, own: Any, cross: Any, totals: Floats, is_hard: bool) -> None:
        self._own, self._cross, self._totals, self._scales = own, cross, totals, _scales(own)
        self._factors: Any = None
        self.is_hard = is_hard

    def solve(self, right: Floats, lengths: Floats, forcing: float) -> Floats:
        """For columns of these `lengths`. If the levels are well linked, a residual may fall only by `forcing`."""
        right, found = right * self._scales[:, None], np.zeros(right.shape)
        if not self.is_hard:  # all columns as one system, with each in units of what may be left of it
            units = np.maximum(_QUICK_SLACK * lengths, forcing * np.linalg.norm(right, axis=0)) + (lengths == 0)
            operator = self._operator(self._cross, len(units))
            flat, has_failed = linalg.cg(operator, (right / units).ravel(), rtol=0, atol=1, maxiter=_QUICK_STEPS)
            found, self.is_hard = flat.reshape(right.shape) * units, bool(has_failed)
        for place in np.flatnonzero(np.linalg.norm(right, axis=0) > _SLACK * lengths) if self.is_hard else ():
            found[:, place] = self._persevere(right[:, place], found[:, place].copy(), _SLACK * lengths[place])
        return found * self._scales[:, None]

    def _operator(self, cross: Any, width: int) -> Any:
        own, totals, scales, transposed = self._own, self._totals[:, None], self._scales[:, None], cross.T

        def times(flat: Floats) -> Floats:
            columns = flat.reshape(-1, width) * scales
            return np.ravel((own @ columns - transposed @ (cross @ columns / totals)) * scales)

        return linalg.LinearOperator((len(scales) * width,) * 2, times, dtype=float)

    @cached_property
    def _formed(self) -> tuple[Any, Any]:
        """S if it is sparse enough, or else its product; and the inverse of its diagonal."""
        cross, scales = self._cross.copy(), _diagonal(self._scales)
        cross.sum_duplicates()
        scaled = _diagonal(self._totals**-0.5) @ cross @ scales
        diagonal = (self._scales > 0) - np.bincount(scaled.indices, scaled.data**2, len(self._scales))
        jacobi = _diagonal(1 / np.where(diagonal > _NULL_PIVOT, diagonal, 1))
        if np.square(np.diff(cross.indptr), dtype=float).sum() > _FILL * cross.nnz + 1e6:
            return self._operator(cross, 1), jacobi
        return sparse.csr_array(scales @ self._own @ scales - scaled.T @ scaled), jacobi

    @cached_property
    def _plan(self) -> tuple[Integers | None, int]:
        """The order in which to factor S, if that is possible, and the steps that cost as much."""
        if not sparse.issparse(matrix := self._formed[0]):
            return None, _MOST_STEPS
        order, widths = _narrow_order(matrix)
        if widths.sum() > _MOST_ENVELOPE:
            return None, _MOST_STEPS
        return order, int(min(widths @ widths / (matrix.nnz + 20_000), _MOST_STEPS)) + 1

    def _persevere(self, right: Floats, found: Floats, slack: float) -> Floats:
        (matrix, jacobi), (order, steps) = self._formed, self._plan
        if self._factors is None:
            found, has_failed = linalg.cg(matrix, right, found, rtol=0, atol=slack, maxiter=steps, M=jacobi)
            if not has_failed:
                return found
            if order is not None:
                ridged = sparse.csc_matrix(matrix[order][:, order] + _diagonal(np.full(len(order), _RIDGE)))
                self._factors, found = linalg.splu(ridged, "NATURAL", diag_pivot_thresh=0), np.zeros(len(right))
        factors: Any = self._factors
        for _ in range(0 if factors is None else _REFINEMENTS):  # these undo the ridge
            if np.linalg.norm(left := right - matrix @ found) <= slack:
                return found
            found[order] += factors.solve(left[order])
        raise FormulapiError(
            "The search for the fixed effects did not converge, since too few rows link their levels. "
            "Absorb fewer factors, or merge their rare levels."
        )


def _diagonal(values: Floats) -> Any:
    return sparse.dia_array((values[None], [0]), shape=(len(values),) * 2)


def _narrow_order(matrix: Any) -> tuple[Integers, Floats]:
    """The reverse Cuthill-McKee order with crowded rows, such as years, last; and the width of each row's envelope."""
    size = matrix.shape[0]
    is_crowded = np.diff(matrix.indptr) > 5 * size**0.5
    order = np.flatnonzero(~is_crowded)
    if len(order):
        order = order[csgraph.reverse_cuthill_mckee(sparse.csr_matrix(matrix[order][:, order]), symmetric_mode=True)]
    order = np.concatenate([order, np.flatnonzero(is_crowded)])
    places, entries = np.argsort(order), matrix.tocoo()
    firsts = np.arange(size)
    np.minimum.at(firsts, places[entries.row], places[entries.col])
    return order, np.cumsum(np.bincount(firsts, minlength=size)) - np.arange(size, dtype=float)
