"""Where a nested factor's levels meet the other columns: a dense matrix if most do, and otherwise a sparse one."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ...._support.arrays import Floats, Integers
from .effects import Grouped, parents_of, spans_of

_SMALL = 2**13  # entries, up to which sparsity is not looked for
_FEW_PAIRS = 2**11  # of two factors' levels, up to which nesting is not looked for
_SPARSE_SHARE = 0.12  # below which sparse products are quicker
BATCH_NUMBERS = 2**21


class Coupling:
    """The pattern of a levels × columns matrix whose columns are the crossed effects and then `extra` full ones.

    Its `values` have a row for each effect, and a column for each entry. If the first factor is nested in the second,
    `outer` is the second's pattern, and so on outwards. The factors after those are the crossed ones.
    """

    def __init__(self, factors: Sequence[Grouped], extra: int) -> None:
        first = factors[0]
        is_large = len(factors) > 1 and first.count * factors[1].count > _FEW_PAIRS
        parents = parents_of(first.codes, factors[1].codes) if is_large else None
        self.outer = None if parents is None else Coupling(factors[1:], extra)
        self.depth: int = 1 if self.outer is None else 1 + self.outer.depth  # the count of nested factors
        crossed = factors[self.depth :]
        self.spans = spans_of(crossed)
        self.rest = self.spans[-1].stop if self.spans else 0
        self.effects, self.levels, self.width = first.width, first.count, self.rest + extra
        starts = np.arange(self.levels) * self.width
        full = starts[:, None] + np.arange(self.rest, self.width)
        met = [
            starts[first.codes] + span.start + f.codes * f.width for f, span in zip(crossed, self.spans, strict=True)
        ]
        self.size = self.levels * self.width
        self.counts = np.full(self.levels, self.width)
        self.columns: Integers | None = None  # of each entry, if it is sparse
        must_be_sparse = self.outer is not None and self.outer.columns is not None  # to lie within the outer pattern
        if must_be_sparse or (met and self.size > _SMALL and not self._is_crowded(met, full.size)):
            widened = [np.unique(at)[:, None] + np.arange(f.width) for at, f in zip(met, crossed, strict=True)]
            entries = np.sort(np.concatenate([each.ravel() for each in (full, *widened)]))
            full, met = np.searchsorted(entries, full), [np.searchsorted(entries, each) for each in met]
            self.size, self.columns = len(entries), entries % self.width
            self.counts = np.bincount(entries // self.width, minlength=self.levels)
        self.full = full  # the entries of the extra columns, by level
        self.met = met  # for each crossed factor, the entry of each row's first effect
        self._ends = np.append(0, np.cumsum(self.counts))
        if parents is not None and self.outer is not None:
            self.parents = parents  # each level's in the outer factor
            self.outer_entries = self._cells(parents)
            if must_be_sparse:
                self.outer_entries = self.outer.cells.searchsorted(self.outer_entries)

    @property
    def cells(self) -> Integers:
        """Each entry's place in the dense levels × columns matrix."""
        return self._cells(np.arange(self.levels))

    def _cells(self, rows: Integers) -> Integers:
        """Each entry's place in a dense matrix that has the levels in these rows."""
        columns = np.tile(np.arange(self.width), self.levels) if self.columns is None else self.columns
        return (rows * self.width).repeat(self.counts) + columns

    def _is_crowded(self, met: list[Integers], full: int) -> bool:
        wanted = _SPARSE_SHARE * self.size - full
        return sum(map(len, met)) > wanted and sum(len(np.bincount(at).nonzero()[0]) for at in met) > wanted

    def matrix(self, row: Floats) -> Any:
        """The levels × columns matrix of one effect."""
        if self.columns is None:
            return row.reshape(self.levels, self.width)
        from scipy import sparse

        return sparse.csr_array((row, self.columns, self._ends), shape=(self.levels, self.width))

    def mixed(self, stack: Floats, values: Floats) -> Floats:
        """Each level's values, multiplied by its matrix."""
        return np.einsum("abe,be->ae", stack.repeat(self.counts, axis=2), values)

    def cross(self, left: Floats, right: Floats) -> Floats:
        """The cross-product of two effects' matrices."""
        found = self.matrix(left).T @ self.matrix(right)
        return found if self.columns is None else found.toarray()

    def gram(self, values: Floats) -> Floats:
        return np.asarray(sum(self.cross(row, row) for row in values))

    def times(self, values: Floats, vector: Floats) -> Floats:
        """Effects × levels."""
        return np.array([self.matrix(row) @ vector for row in values])

    def transposed_times(self, values: Floats, effects: Floats) -> Floats:
        return np.asarray(sum(self.matrix(row).T @ each for row, each in zip(values, effects, strict=True)))

    def sampled(self, values: Floats, square: Floats) -> Floats:
        """The product with a square matrix, at the pattern's entries."""
        if self.columns is None:
            return (values.reshape(len(values) * self.levels, self.width) @ square).reshape(values.shape)
        found, step = np.empty_like(values), max(1, BATCH_NUMBERS // self.width)
        level = np.arange(self.levels).repeat(self.counts)
        for matrix, out in zip(map(self.matrix, values), found, strict=True):
            for start in range(0, self.levels, step):
                own = slice(self._ends[start], self._ends[min(start + step, self.levels)])
                out[own] = (matrix[start : start + step] @ square)[level[own] - start, self.columns[own]]
        return found

    def by_level(self, left: Floats, right: Floats) -> Floats:
        """Each level's `left @ right.T`."""
        if self.columns is not None:
            return np.add.reduceat(left[:, None] * right, self._ends[:-1], axis=2)
        shape = self.levels, self.width
        return np.einsum("amc,bmc->abm", left.reshape(len(left), *shape), right.reshape(len(right), *shape))

    def rows(self, values: Floats, codes: Integers, columns: Floats) -> Floats:
        """For rows of these levels, the effects' matrices combined by `columns`."""
        picked = (self.matrix(row)[codes] for row in values)
        dense = picked if self.columns is None else (each.toarray() for each in picked)
        return np.asarray(sum(each * column[:, None] for each, column in zip(dense, columns, strict=True)))
