"""Takes the effects of any number of factors out of columns, by weighted least squares (Frisch and Waugh 1933).

The factor with most levels is swept out exactly, and `systems` solves for the others. The levels of all the factors
are stacked, in the factors' order, as the rows of a table of effects.
"""

import itertools
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from ...._support import limits
from ...._support.arrays import Floats, Integers
from ...._support.errors import FormulapiError
from .codes import Codes, connected_sets
from .systems import DenseSystem, SparseSystem

_SLACK = 1e-13  # of a column's length: what may be left of it in the levels' means
_FEW_LEVELS, _SMALL_TABLE = 300, 300_000  # for dense equations
_RANKED_LEVELS = 1000
_BATCH_NUMBERS = 2**21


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

    @cached_property
    def links(self) -> tuple[Integers | slice, Codes, list[Codes]]:
        """The rows that link levels, and the factors in them. A worker who never moves says nothing about firms."""
        others = [self.factors[place] for place in self.others]
        if not self.is_dense:
            differs = np.logical_or.reduce([self.main.differs_within(other) for other in others])
            if np.count_nonzero(differs) < len(differs) / 3:
                moves = np.zeros(self.main.size, bool)
                moves[self.main.of_row[differs]] = True
                rows = np.flatnonzero(moves.take(self.main.of_row))
                main, *others = (Codes(each.of_row.take(rows), each.size) for each in (self.main, *others))
                return rows, main, others
        return slice(None), self.main, others

    @cached_property
    def entries(self) -> tuple[Integers, Integers]:
        """The places in the cross-table of each linking row, for one smaller factor after another."""
        _, main, others = self.links
        return _entries(main, others)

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
    columns = [other.of_row.astype(np.int32) + np.int32(start) for other, start in zip(others, starts, strict=False)]
    return np.concatenate([main.of_row] * len(others), dtype=np.int32), np.concatenate(columns)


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
        for column, found in zip(table.T, stacked.T, strict=True):
            effects = absorber.split(found)
            column -= (centre := column[0])  # exactly, if the column lies far from zero
            weighted = column if self.weights is None else column * self.weights
            effects[absorber.largest][:] = absorber.main.totals(weighted) / self.totals
            if absorber.others:
                self._solve_others(column, weighted, effects, forcing)
            for own, factor in zip(effects, absorber.factors, strict=True):
                column -= own.take(factor.of_row)
            effects[0] += centre
        return stacked

    def _solve_others(self, column: Floats, weighted: Floats, effects: list[Floats], forcing: float) -> None:
        absorber, (rows, _, others) = self.absorber, self.absorber.links
        means, linking, system = effects[absorber.largest], weighted[rows], self._system
        right = np.concatenate([other.totals(linking) for other in others]) - self._transposed @ means
        solution = system.solve(right, _SLACK * float(column @ weighted) ** 0.5, forcing)
        absorber.is_hard = isinstance(system, SparseSystem) and bool(system.is_hard)
        means -= self._cross @ solution / self.totals
        ends = itertools.accumulate(other.size for other in others)
        for place, other, end in zip(absorber.others, others, ends, strict=True):
            effects[place][:] = solution[end - other.size : end]

    @cached_property
    def _linking_weights(self) -> Floats:
        rows, main, _ = self.absorber.links
        return np.ones(len(main.of_row)) if self.weights is None else self.weights[rows]

    @cached_property
    def _cross(self) -> Any:
        """A sparse table keeps an entry for each row, since adding them up costs more than a few products do."""
        absorber, (_, main, others), weights = self.absorber, self.absorber.links, self._linking_weights
        if absorber.is_dense:
            return np.hstack([_dense_table(main, other, weights) for other in others])
        values = weights if len(others) == 1 else np.tile(weights, len(others))
        return sparse.coo_array((values, absorber.entries), (main.size, absorber.other_count))

    @cached_property
    def _transposed(self) -> Any:
        return self._cross.T

    def _own_table(self, is_dense: bool) -> Any:
        """The smaller factors' cross-tables with each other."""
        others, weights = self.absorber.links[2], self._linking_weights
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
        return DenseSystem(
            self._own_table(True), self._cross if self.absorber.is_dense else self._cross.tocsr(), self.totals
        )

    @cached_property
    def _system(self) -> DenseSystem | SparseSystem:
        if self.absorber.is_dense:
            return self.dense_system
        return SparseSystem(self._own_table(False), self._cross, self.totals, self.absorber.is_hard)

    def variances(self, levels: Sequence[Integers]) -> Floats:
        """For rows with these levels, d'(D'WD)⁻d: the variance of their summed effects, in units of the errors'."""
        absorber, size = self.absorber, self.absorber.other_count
        main = levels[absorber.largest]
        found = 1 / self.totals[main]
        if not absorber.others:
            return found
        if size > limits.DENSE_EFFECTS:
            raise FormulapiError(
                f"This needs the covariance of the fixed effects, whose limit is {limits.DENSE_EFFECTS:,} levels beside "
                f'the largest factor\'s; there are {size:,}. For predictions use method="conformal", and '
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
