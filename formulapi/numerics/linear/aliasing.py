"""R's rule for redundant columns, run on the triangular factor: the later column goes."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
from scipy.linalg import lapack

from ..._support.arrays import Flags, Floats, Integers
from .shifts import Shifts

DEFAULT_TOLERANCE = 1e-7
_ROUNDING = 8 * float(np.finfo(float).eps)  # of a value as it was stored or computed
_QR_ROUNDING = 1e-13  # of a column's norm, after many blocks
_ESTIMABLE = 1e-6  # of a column's typical size


@dataclass(frozen=True, eq=False)
class Factorization:
    """The QR of weighted columns and a response, reduced to the columns that are `kept`.

    Matrices of `width` rows have zeros in the rows of aliased columns, so that they multiply blocks.
    """

    triangle: Floats  # of every column, then the response
    shifts: Shifts
    kept: Integers
    upper: Floats  # of the kept columns
    effects: Floats  # the response's part along each kept column, given the earlier ones
    residual_sum: float
    find_null_probe: Callable[[], Floats]

    @cached_property
    def null_probe(self) -> Floats:
        """A row is estimable if `row @ null_probe` is shorter than 1. The steps of an iteration never ask."""
        return self.find_null_probe()

    @property
    def width(self) -> int:
        return len(self.triangle) - 1

    @property
    def rank(self) -> int:
        return len(self.kept)

    @property
    def aliased(self) -> Integers:
        return np.delete(np.arange(self.width), self.kept)

    def places(self, columns: Integers) -> Integers:
        """The places among the kept columns, and so among the effects, of those of `columns` that are kept."""
        return np.bincount(columns, minlength=self.width)[self.kept].nonzero()[0]

    @cached_property
    def root(self) -> Floats:
        """`root @ root.T` is the inverse of the columns' cross-product."""
        return self._by_column(lapack.dtrtri(self.upper)[0] if self.rank else self.upper)

    @cached_property
    def original_root(self) -> Floats:
        """`root` for the coefficients of the columns before they were shifted."""
        return self.shifts.original_coefficients(self.root)

    def solve(self) -> Floats:
        """The least squares coefficients."""
        return self._by_column(lapack.dtrtrs(self.upper, self.effects)[0] if self.rank else np.zeros(0))

    def _by_column(self, of_kept: Floats) -> Floats:
        if len(of_kept) == self.width:
            return of_kept
        widened = np.zeros((self.width, *of_kept.shape[1:]))
        widened[self.kept] = of_kept
        return widened

    def null_directions(self, among: Integers) -> Floats:
        """The directions that the rows leave open: one for each of these columns that is aliased."""
        return self.null_probe[:, np.isin(self.aliased, among)]

    def entangled(self, among: Integers, scales: Floats | None = None) -> Flags:
        """Which original coefficients those directions move. `scales` are the sizes of the columns."""
        scales = column_norms(self.triangle[:, :-1]) if scales is None else scales
        scales = np.where(scales > 0, scales, 1)
        moves = self.shifts.original_coefficients(without_rounding(self.null_directions(among), scales))
        return np.any(without_rounding(moves, scales), axis=1)

    def aliasing_first(self, columns: Sequence[int]) -> Floats:
        """The matrix that turns the original coefficients into equivalent ones, with these columns aliased in turn."""
        scales = column_norms(self.triangle[:, :-1])
        scales, change = np.where(scales > 0, scales, 1), np.eye(self.width)
        moves = without_rounding(self.shifts.original_coefficients(without_rounding(self.null_probe, scales)), scales)
        for column in columns:
            if moves[column].any():
                pivot = np.argmax(np.abs(moves[column]) / np.abs(moves * scales[:, None]).max(axis=0))
                move, moves = moves[:, pivot] / moves[column, pivot], np.delete(moves, pivot, axis=1)
                change -= np.outer(move, change[column])
                moves = without_rounding(moves - np.outer(move, moves[column]), scales)
        return change

    def reported(self, original: Floats) -> Floats:
        """Values by column, with NaN for the aliased ones."""
        shown = original.copy()
        if self.rank < self.width:
            shown[self.aliased] = np.nan
        return shown


def column_norms(matrix: Floats) -> Floats:
    """Euclidean norms that neither overflow nor underflow."""
    if matrix.size < 256:
        return np.hypot.reduce(matrix, axis=0, initial=0.0)
    scales = np.maximum(np.abs(matrix).max(axis=0), np.finfo(float).tiny)  # for large ones, hypot is slow
    scaled = matrix / scales
    return scales * np.sqrt(np.einsum("i...,i...->...", scaled, scaled))


def without_rounding(directions: Floats, scales: Floats) -> Floats:
    """The directions, with zeros for the entries that are negligible for columns of these sizes."""
    sizes = np.abs(directions) * scales[:, None]
    return np.where(sizes > 1e-10 * sizes.max(axis=0), directions, 0)


def factorize(
    triangle: Floats, shifts: Shifts, has_intercept: bool, tolerance: float = DEFAULT_TOLERANCE, rows: int = 1
) -> Factorization:
    """Drop each column that the earlier ones explain, up to `tolerance` or to rounding.

    With an intercept, `tolerance` is relative to the centred column, so that an offset does not count.
    """
    width = len(triangle) - 1
    norms = column_norms(triangle[:, :width])
    stored = column_norms(shifts.original_columns(triangle)[:, :width]) if len(shifts.children) else norms
    centred = column_norms(triangle[1:, :width]) if has_intercept else norms
    floors = np.maximum(np.maximum(tolerance * centred, _QR_ROUNDING * norms), _ROUNDING * stored)
    # Rounding in columns with a large offset can pass for variation in a later one.
    noisy = _ROUNDING * stored > 1e-3 * tolerance * centred
    noisy[:1] = False
    kept: Integers = np.arange(width)
    reduced, upper = triangle, triangle[:width, :width]
    if len(doubtful := ((np.abs(upper.diagonal()) <= floors) | (noisy.cumsum() > noisy)).nonzero()[0]):
        kept, reduced = _eliminate(triangle, int(doubtful[0]), floors, np.where(noisy, _ROUNDING * stored, 0))
        upper = np.triu(reduced[: len(kept), kept])
    rank, upper = len(kept), np.asfortranarray(upper)
    probe = partial(_null_probe, reduced, kept, upper, norms, stored, rows)
    unexplained = math.hypot(*reduced[rank:, width].tolist())
    return Factorization(triangle, shifts, kept, upper, reduced[:rank, width], unexplained * unexplained, probe)


def _null_probe(reduced: Floats, kept: Integers, upper: Floats, norms: Floats, stored: Floats, rows: int) -> Floats:
    width, rank = len(norms), len(kept)
    probe = np.zeros((width, width - rank))
    if rank < width:
        dropped = np.setdiff1d(np.arange(width), kept)
        before = np.where(kept[:, None] < dropped, reduced[:rank, dropped], 0)
        probe[dropped, np.arange(len(dropped))] = 1
        if rank:
            probe[kept] = -lapack.dtrtrs(upper, before)[0]
        left = column_norms(reduced[:, dropped] - np.pad(before, ((0, width + 1 - rank), (0, 0))))
        slack = 2 * left + (_ESTIMABLE * norms + _ROUNDING * stored)[dropped] / math.sqrt(rows)
        probe /= np.where(slack > 0, slack * math.sqrt(len(dropped)), 1e-12)
    return probe


def _eliminate(triangle: Floats, first: int, floors: Floats, noise: Floats) -> tuple[Integers, Floats]:
    """The kept columns, and the triangle reflected so that they are triangular on their own."""
    reduced = np.array(triangle, order="C")
    kept = list(range(first))
    for column in range(first, len(floors)):
        rank = len(kept)
        rest = reduced[rank : column + 1, column]
        size = float(column_norms(rest))
        if size <= floors[column]:
            continue
        if rank and noise[:column].any():
            share = lapack.dtrtrs(reduced[:rank, kept], reduced[:rank, column])[0]
            if size <= np.abs(share) @ noise[kept]:
                continue
        if rank < column:
            mirror = rest / size
            mirror[0] += math.copysign(1, mirror[0])
            below = reduced[rank : column + 1, column:]
            below -= np.outer(mirror / abs(mirror[0]), mirror @ below)
        kept.append(column)
    return np.array(kept, int), reduced
