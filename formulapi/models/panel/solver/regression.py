"""Least squares and two-stage least squares (Theil 1953) among the columns of one table.

The rows are read once, for the triangle of the table's QR. A regressor or response is a combination of the table's
columns, so the two stages and every auxiliary regression are solved on that triangle.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple, Self

import numpy as np
from scipy.linalg import lapack

from ...._support.arrays import Floats, Integers
from ...._support.errors import FormulapiError, listing
from ....numerics.linear.aliasing import DEFAULT_TOLERANCE, Factorization, column_norms, factorize
from ....numerics.linear.shifts import Shifts
from ....numerics.linear.triangle import triangle_of

_BLOCK_NUMBERS = 2**16
_ROUNDING = 1e-14  # of a column's values
_ESTIMABLE = 1e-6  # of a column's spread


class Columns(NamedTuple):
    """What a table holds: the regressors, any further instruments, and the response."""

    names: Sequence[str]  # of all but the response
    regressor_count: int
    instruments: Sequence[int] | None = None  # all of them, the exogenous regressors too
    has_intercept: bool = False  # as the first column


class Instruments(NamedTuple):
    endogenous: Integers  # places among the regressors
    included: Integers  # places in the table, like the excluded ones; together they are independent
    excluded: Integers

    @property
    def every(self) -> Integers:
        return np.concatenate([self.included, self.excluded])


def negligible_sizes(table: Floats, weights: Floats | None) -> Floats:
    """For each column, the length below which what a transformation leaves of it is nothing."""
    total, some = len(table) if weights is None else weights.sum(), table[:: 1 + len(table) // 2000]
    spreads = column_norms(some - some.mean(axis=0)) / len(some) ** 0.5
    highs, lows = table.max(axis=0), table.min(axis=0)
    spreads = np.maximum(spreads, (highs - lows) / (2 * len(table)) ** 0.5)  # a rare value may not be among some
    return np.asarray((DEFAULT_TOLERANCE * spreads + _ROUNDING * np.maximum(highs, -lows)) * total**0.5)


def _triangle(table: Floats, weights: Floats | None) -> Floats:
    size = max(_BLOCK_NUMBERS // table.shape[1], table.shape[1])
    places = (slice(start, start + size) for start in range(0, len(table), size))
    blocks = (
        np.array(table[rows], order="F") if weights is None else table[rows] * np.sqrt(weights[rows])[:, None]
        for rows in places
    )
    return triangle_of(blocks, table.shape[1])


def _factorized(triangle: Floats, regressors: Floats, response: Floats, has_intercept: bool) -> Factorization:
    columns = triangle @ np.column_stack([regressors, response])
    return factorize(triangle_of([columns], columns.shape[1]), Shifts(), has_intercept)


@dataclass(frozen=True, eq=False)
class Regression:
    table: Floats
    weights: Floats | None
    triangle: Floats
    regressors: Floats  # a column for each, of its loadings on the table's columns
    projected: Floats  # the same for the first stage's fitted values
    response: Floats
    factorization: Factorization  # of the projected regressors
    has_intercept: bool
    instruments: Instruments | None = None

    @classmethod
    def of(cls, table: Floats, weights: Floats | None, columns: Columns, floors: Floats | None = None) -> Self:
        """`floors` are the `negligible_sizes` of the table before it was transformed."""
        triangle, unit = _triangle(table, weights), np.eye(table.shape[1])
        if floors is not None:
            triangle[:, :-1] *= (column_norms(triangle) > floors)[:-1]
        regressors, response = unit[:, : columns.regressor_count], unit[:, -1]
        found = _factorized(triangle, regressors, response, columns.has_intercept)
        if floors is not None and found.rank:  # what is left of a column after the earlier ones may be nothing too
            while len(lost := found.kept[np.abs(found.upper.diagonal()) <= floors[found.kept]]):
                regressors = regressors * (np.arange(found.width) != lost[0])
                found = _factorized(triangle, regressors, response, columns.has_intercept)
        plain = cls(table, weights, triangle, regressors, regressors, response, found, columns.has_intercept)
        fitted = plain if columns.instruments is None else plain._instrumented(columns)
        probe = partial(np.asarray, plain._null_probe(floors))
        return replace(fitted, factorization=replace(fitted.factorization, find_null_probe=probe))

    def auxiliary(self, regressors: Floats, response: Floats) -> Self:
        """Ordinary least squares of other combinations of the table's columns."""
        has_intercept = self.has_intercept and regressors.size > 0 and not regressors[1:, 0].any()
        found = _factorized(self.triangle, regressors, response, has_intercept)
        return type(self)(
            self.table, self.weights, self.triangle, regressors, regressors, response, found, has_intercept
        )

    def units(self, places: Sequence[int] | Integers) -> Floats:
        """The loadings of some of the table's own columns."""
        return np.eye(len(self.triangle))[:, places]

    def _fitted(self, predictors: Integers, responses: Integers) -> Floats:
        """The loadings of some of the table's columns, as fitted by others that are independent."""
        found, count = np.zeros((len(self.triangle), len(responses))), len(predictors)
        if count and len(responses):
            upper = triangle_of([self.triangle[:, np.concatenate([predictors, responses])]], count + len(responses))
            found[predictors] = lapack.dtrtrs(upper[:count, :count], upper[:count, count:])[0]
        return found

    def _instrumented(self, columns: Columns) -> Self:
        kept, given = self.factorization.kept, np.array(columns.instruments, int)
        first = self.auxiliary(self.units(given), self.response)
        fitted = self._fitted(given[first.factorization.kept], kept)
        left = column_norms(self.triangle @ fitted - self.triangle[:, kept])
        whole, centred = (
            column_norms(self.triangle[:, kept]),
            column_norms(self.triangle[int(self.has_intercept) :, kept]),
        )
        is_endogenous = (left > DEFAULT_TOLERANCE * centred + 100 * _ROUNDING * whole) & ~np.isin(kept, given)
        endogenous, included = kept[is_endogenous], kept[~is_endogenous]
        every = np.concatenate([included, given[~np.isin(given, included)]])
        excluded = every[self.auxiliary(self.units(every), self.response).factorization.kept[len(included) :]]
        projected = np.zeros_like(self.regressors)
        projected[included, included], projected[:, endogenous] = 1, fitted[:, is_endogenous]
        found = _factorized(self.triangle, projected, self.response, self.has_intercept)
        is_lost = found.rank < len(kept) or (np.abs(found.upper.diagonal()) < 1e-3 * DEFAULT_TOLERANCE * centred).any()
        if is_lost or len(excluded) < len(endogenous):
            raise _unidentified(columns, endogenous, excluded)
        instruments = Instruments(endogenous, included, excluded) if len(endogenous) else None
        return replace(self, projected=projected, factorization=found, instruments=instruments)

    def _null_probe(self, floors: Floats | None) -> Floats:
        """A new row can be estimated if its dropped columns follow from the others as they do in the table."""
        found = self.factorization
        if found.rank == found.width:
            return np.zeros((found.width, 0))
        dropped, columns = np.setdiff1d(np.arange(found.width), found.kept), self.triangle[:, : found.width]
        directions = (self.units(dropped) - self._fitted(found.kept, dropped))[: found.width]
        slack = _ESTIMABLE * column_norms(columns[:, dropped]) + (0 if floors is None else 10 * floors[dropped])
        total = len(self.table) if self.weights is None else self.weights.sum()
        return np.asarray(directions / np.where(slack > 0, slack * (len(dropped) / total) ** 0.5, 1e-12))

    @property
    def rank(self) -> int:
        return self.factorization.rank

    @property
    def nobs(self) -> int:
        return len(self.table) if self.weights is None else int(np.count_nonzero(self.weights))

    @cached_property
    def coefficients(self) -> Floats:
        """Zero for the regressors that were dropped."""
        return self.factorization.solve()

    @property
    def root(self) -> Floats:
        """Times its transpose, the inverse cross-product of the projected regressors that were kept."""
        return self.factorization.root[self.factorization.kept]

    @property
    def residual_loadings(self) -> Floats:
        return self.response - self.regressors @ self.coefficients

    def sum_of_squares(self, loadings: Floats) -> float:
        return float(np.square(self.triangle @ loadings).sum())

    @cached_property
    def residual_sum(self) -> float:
        return self.sum_of_squares(self.residual_loadings)

    def residuals(self) -> Floats:
        return self.table @ self.residual_loadings

    def weighted_residuals(self) -> Floats:
        return self.residuals() if self.weights is None else self.residuals() * np.sqrt(self.weights)

    def orthonormal(self) -> Floats:
        """The weighted projected regressors, times `root`."""
        columns = ((self.projected @ self.factorization.root).T @ self.table.T).T
        if self.weights is not None:
            columns *= np.sqrt(self.weights)[:, None]
        return columns


def _unidentified(columns: Columns, endogenous: Integers, excluded: Integers) -> FormulapiError:
    wanting, given = ([columns.names[place] for place in places] for places in (endogenous, excluded))
    if len(given) >= len(wanting):
        return FormulapiError(
            f"The instruments {listing(given)} do not predict {listing(wanting)} apart from the other regressors, so "
            "the model is not identified. Add an instrument, or leave out an endogenous regressor."
        )
    idle = [name for name in columns.names[columns.regressor_count :] if name not in given]
    return FormulapiError(
        f"There are too few instruments: {len(wanting)} endogenous regressor(s), {listing(wanting)}, but {len(given)} "
        f"excluded instrument(s){f', {listing(given)}' * bool(given)}. "
        + f"The other terms or the fixed effects explain {listing(idle)}. " * bool(idle)
        + "Add instruments. In y ~ x + e | x + z, an exogenous regressor stands on both sides of the bar."
    )
