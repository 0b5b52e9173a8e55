"""Takes the effects of any number of factors out of columns, by weighted least squares (Frisch and Waugh 1933).

The factor with most levels is swept out exactly, and `systems` solves for the others. The levels of all the factors
are stacked, in the factors' order, as the rows of a table of effects.
"""

import itertools
from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from ...._support import limits
from ...._support.arrays import Floats, Integers
from ...._support.errors import FormulapiError
from .codes import FIRST_ROWS, Codes, connected_sets
from .systems import DenseSystem, SparseSystem

_COLUMNS_AT_ONCE = 8
_FEW_LEVELS, _SMALL_TABLE = 300, 300_000  # for dense equations
_RANKED_LEVELS = 1000
_BATCH_NUMBERS = 2**21


class Links(NamedTuple):
    """The rows that link levels, with the factors in them."""

    rows: Integers | slice
    main: Codes
    others: list[Codes]
    entries: tuple[Integers, Integers] | None  # their places in a sparse cross-table
    stayers: Integers  # the levels of the largest factor that have no such rows
    homes: Integers  # for each smaller factor, the stayers' places among the smaller factors' levels


class Absorber:
    def __init__(self, factors: Sequence[Codes]) -> None:
        self.factors = list(factors)
        self.starts = [0, *itertools.accumulate(factor.size for factor in factors)]
        self.largest = max(range(len(factors)), key=lambda place: factors[place].size)
        self.others = [place for place in range(len(factors)) if place != self.largest]
        self.main, self.other_count = factors[self.largest], self.starts[-1] - factors[self.largest].size
        self.is_hard = False  # whether the levels have proved to be poorly linked

    def __reduce__(self) -> tuple[Any, ...]:
        return Absorber, (self.factors,)

    @property
    def is_dense(self) -> bool:
        size = self.main.size * self.other_count
        return self.other_count <= _FEW_LEVELS and size <= max(_SMALL_TABLE, 2 * len(self.main.of_row))

    @property
    def is_quick(self) -> bool:
        """Whether it is solved by a few steps of conjugate gradients, so that a rough answer costs less."""
        return bool(self.others) and not self.is_dense and not self.is_hard

    @cached_property
    def links(self) -> Links:
        """A worker who never moves says nothing about firms, so if most are such, their rows are set aside."""
        others = [self.factors[place] for place in self.others]
        if not self.is_dense and self._may_be_still(others[0]):
            differs = np.logical_or.reduce([self.main.differs_within(other) for other in others])
            if np.count_nonzero(differs) < len(differs) / 3:
                moves = np.zeros(self.main.size, bool)
                moves[self.main.of_row[differs]] = True
                rows, stayers = np.flatnonzero(moves.take(self.main.of_row)), np.flatnonzero(~moves)
                homes = _entries(
                    self.main, [Codes(self.main.some_value(each.of_row)[stayers], each.size) for each in others]
                )[1]
                main, *others = (Codes(each.of_row.take(rows), each.size) for each in (self.main, *others))
                return Links(rows, main, others, _entries(main, others), stayers, homes.reshape(len(others), -1))
        none = np.zeros(0, int)
        return Links(
            slice(None), self.main, others, None if self.is_dense else _entries(self.main, others), none, none[None]
        )

    def _may_be_still(self, other: Codes) -> bool:
        """A look at the first rows: whether most that repeat a level of the largest factor keep that of `other`."""
        main, other = (Codes(each.of_row[:FIRST_ROWS], each.size) for each in (self.main, other))
        repeats = len(main.of_row) - np.count_nonzero(main.totals())
        return bool(np.count_nonzero(main.differs_within(other)) <= repeats / 2)

    @cached_property
    def rank(self) -> int:
        """The rank of all the dummies. For three or more large factors, a bound from their pairs (Correia 2016)."""
        if not self.others:
            return self.main.size
        if self.is_dense or (len(self.others) > 1 and self.other_count <= _RANKED_LEVELS):
            return self.main.size + Projection(self, None).dense_system.rank
        ordered = sorted(self.factors, key=lambda factor: -factor.size)
        redundant = (
            max(connected_sets(earlier, factor).size for earlier in ordered[:place])
            for place, factor in enumerate(ordered[1:], 1)
        )
        return self.starts[-1] - sum(redundant)

    def split(self, stacked: Floats) -> list[Floats]:
        return [stacked[start:end] for start, end in itertools.pairwise(self.starts)]

    def null_effects(self) -> Floats:
        """Two random sets of effects that sum to zero in every row. They do so in no row that cannot be estimated."""
        drawn = np.random.default_rng(0).normal(size=(self.starts[-1], 2))
        sums = sum(own[factor.of_row] for own, factor in zip(self.split(drawn), self.factors, strict=True))
        return drawn - Projection(self, None).absorb(np.asfortranarray(sums))


def _entries(main: Codes, others: Sequence[Codes]) -> tuple[Integers, Integers]:
    starts = itertools.accumulate((other.size for other in others), initial=0)
    columns = [other.of_row + start if start else other.of_row for other, start in zip(others, starts, strict=False)]
    return np.concatenate([main.of_row] * len(others), dtype=np.int32), np.concatenate(columns, dtype=np.int32)


def _dense_table(first: Codes, second: Codes, weights: Floats | None) -> Floats:
    cells = Codes(first.of_row * second.size + second.of_row, first.size * second.size)
    return cells.totals(weights).reshape(first.size, second.size)


class Projection:
    """An absorber with weights, which are positive."""

    def __init__(self, absorber: Absorber, weights: Floats | None) -> None:
        self.absorber, self.weights, self.totals = absorber, weights, absorber.main.totals(weights)

    def absorb(self, table: Floats, forcing: float = 0.0) -> Floats:
        """Replaces each column by its residuals, and returns its effects. With `forcing`, both are that rough."""
        absorber = self.absorber
        stacked = np.zeros((absorber.starts[-1], table.shape[1]), order="F")
        for start in range(0, table.shape[1], _COLUMNS_AT_ONCE):
            columns, found = (each[:, start : start + _COLUMNS_AT_ONCE] for each in (table, stacked))
            effects, centres = absorber.split(found), columns[0].copy()
            columns -= centres  # exactly, for a column that lies far from zero
            weighted = columns if self.weights is None else columns * self.weights[:, None]
            effects[absorber.largest][:] = absorber.main.totals(weighted) / self.totals[:, None]
            if absorber.others:
                self._solve_others(weighted, np.sqrt(np.einsum("ij,ij->j", columns, weighted)), effects, forcing)
            for own, factor in zip(effects, absorber.factors, strict=True):
                for column, values in zip(columns.T, own.T, strict=True):
                    column -= values.take(factor.of_row)
            effects[0] += centres
        return stacked

    def _solve_others(self, weighted: Floats, lengths: Floats, effects: list[Floats], forcing: float) -> None:
        absorber, links, system = self.absorber, self.absorber.links, self._system
        means, linking = effects[absorber.largest], weighted[links.rows]
        right = np.concatenate([other.totals(linking) for other in links.others]) - self._cross.T @ means
        solution = system.solve(right, lengths, forcing)
        absorber.is_hard = isinstance(system, SparseSystem) and system.is_hard
        means -= self._cross @ solution / self.totals[:, None]
        means[links.stayers] -= solution[links.homes].sum(axis=0)
        ends = itertools.accumulate(other.size for other in links.others)
        for place, other, end in zip(absorber.others, links.others, ends, strict=True):
            effects[place][:] = solution[end - other.size : end]

    @cached_property
    def _linking_weights(self) -> Floats:
        links = self.absorber.links
        return np.ones(len(links.main.of_row)) if self.weights is None else self.weights[links.rows]

    @cached_property
    def _cross(self) -> Any:
        links, weights = self.absorber.links, self._linking_weights
        if links.entries is None:
            return np.hstack([_dense_table(links.main, other, weights) for other in links.others])
        values = weights if len(links.others) == 1 else np.tile(weights, len(links.others))
        table = sparse.coo_array((values, links.entries), (links.main.size, self.absorber.other_count))
        table.has_canonical_format = True  # adding up a cell's rows would cost more than a few products do
        return table.tocsr()

    def _own_table(self, is_dense: bool) -> Any:
        """The smaller factors' cross-tables with each other."""
        others, weights = self.absorber.links.others, self._linking_weights
        blocks: list[list[Any]] = [[None] * len(others) for _ in others]
        for (row, first), (column, second) in itertools.combinations(enumerate(others), 2):
            if is_dense or first.size * second.size <= len(weights):
                block = _dense_table(first, second, weights)
                block = block if is_dense else sparse.coo_array(block)
            else:
                block = sparse.coo_array((weights, (first.of_row, second.of_row)), (first.size, second.size))
            blocks[row][column], blocks[column][row] = block, block.T
        for place, other in enumerate(others):
            totals = other.totals(weights)
            blocks[place][place] = np.diag(totals) if is_dense else sparse.diags(totals)
        return np.block(blocks) if is_dense else sparse.csr_array(sparse.bmat(blocks))

    @cached_property
    def dense_system(self) -> DenseSystem:
        return DenseSystem(self._own_table(True), self._cross, self.totals)

    @cached_property
    def _system(self) -> DenseSystem | SparseSystem:
        if self.absorber.is_dense:
            return self.dense_system
        is_hard = self.absorber.is_hard or bool(len(self.absorber.links.stayers))
        return SparseSystem(self._own_table(False), self._cross, self.totals, is_hard)

    def variances(self, levels: Sequence[Integers]) -> Floats:
        """For rows with these levels, d'(D'WD)⁻d: the variance of their summed effects, in units of the errors'."""
        absorber, size = self.absorber, self.absorber.other_count
        main = levels[absorber.largest]
        found = 1 / self.totals[main]
        if not absorber.others:
            return found
        if size > limits.DENSE_EFFECTS:
            raise FormulapiError(
                f"This needs the covariance of the fixed effects, whose limit is {limits.DENSE_EFFECTS:,} levels "
                f'beside the largest factor\'s; there are {size:,}. For predictions use method="conformal", and '
                'for standard errors "hetero" or clusters.'
            )
        others = [absorber.factors[place] for place in absorber.others]
        shares = (1 if self.weights is None else self.weights) / self.totals[absorber.main.of_row]
        means = sparse.csr_array(
            (np.tile(shares, len(others)), _entries(absorber.main, others)), (len(self.totals), size)
        )
        inverse, batch = self.dense_system.inverse(size), max(1, _BATCH_NUMBERS // size)
        for rows in (slice(start, start + batch) for start in range(0, len(main), batch)):
            count = len(main[rows])
            own = [Codes(levels[place][rows], absorber.factors[place].size) for place in absorber.others]
            dummies = sparse.csr_array(
                (np.ones(count * len(own)), _entries(Codes(np.arange(count), count), own)), (count, size)
            )
            centred = dummies - means[main[rows]]
            found[rows] += np.ravel(centred.multiply(centred @ inverse).sum(axis=1))
        return found
