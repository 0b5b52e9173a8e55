"""Factors as integer codes: their crossings, nestings and connected sets."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse import csgraph

from ...._support.arrays import Flags, Floats, Integers

FIRST_ROWS = 50_000  # these settle most questions about a large table


class Codes(NamedTuple):
    """Each row's level, from 0 to `size` - 1. Every level occurs."""

    of_row: Integers
    size: int

    @classmethod
    def of(cls, numbers: Integers, bound: int) -> "Codes":
        """From whole numbers below `bound`, in their order."""
        if bound > 4 * len(numbers) + 1000:
            of_row, distinct = pd.factorize(numbers, sort=True)
            return cls(of_row, len(distinct))
        occurs = np.zeros(bound, bool)
        occurs[numbers] = True
        if occurs.all():
            return cls(numbers.astype(np.intp, copy=False), bound)
        return cls((np.cumsum(occurs) - 1).take(numbers), int(np.count_nonzero(occurs)))

    def take(self, rows: Integers) -> "Codes":
        return Codes.of(self.of_row[rows], self.size)

    def totals(self, values: Floats | None = None) -> Floats:
        """The sum in each level of a vector, or of each column of a matrix; by default, the number of rows."""
        if values is None or values.ndim == 1:
            return np.bincount(self.of_row, values, self.size).astype(float, copy=False)
        return np.array([self.totals(column) for column in values.T]).reshape(-1, self.size).T

    def means(self, values: Floats) -> Floats:
        return (self.totals(values).T / self.totals()).T

    def some_value(self, values: Integers) -> Integers:
        """For each level, the value in one of its rows."""
        found = np.empty(self.size, values.dtype)
        found[self.of_row] = values
        return found

    def differs_within(self, other: "Codes") -> Flags:
        """Whether a row's level of `other` differs from that of a fixed row of its own level."""
        return np.asarray(self.some_value(other.of_row).take(self.of_row) != other.of_row)

    def is_nested_in(self, other: "Codes") -> bool:
        if self.of_row is other.of_row:
            return True
        start = [Codes(each.of_row[:FIRST_ROWS], each.size) for each in (self, other)]
        return self.size >= other.size and not (
            start[0].differs_within(start[1]).any() or self.differs_within(other).any()
        )


def crossed(factors: Sequence[Codes]) -> Codes:
    """The combinations that occur, with the first factor varying slowest."""
    found = factors[0]
    for factor in factors[1:]:
        found = Codes.of(found.of_row * factor.size + factor.of_row, found.size * factor.size)
    return found


def connected_sets(first: Codes, second: Codes) -> Codes:
    """For each level of `second`, its set: those that levels of `first` link (Abowd, Creecy and Kramarz 2002)."""
    sets, ends = np.arange(second.size), (first.some_value(second.of_row).take(first.of_row), second.of_row)
    for rows in (slice(FIRST_ROWS), slice(FIRST_ROWS, None)):
        left, right = (sets.take(each[rows]) for each in ends)
        if (joins := left != right).any():
            graph = sparse.coo_array((np.ones(joins.sum()), (left[joins], right[joins])), (second.size,) * 2)
            sets = csgraph.connected_components(graph, directed=False)[1][sets]
        if sets.min() == sets.max():
            break
    return Codes.of(sets, second.size)


def informative_rows(
    factors: Sequence[Codes], is_void: Callable[[Floats, Codes, Integers | slice], Flags]
) -> Integers | None:
    """The rows left when void levels are removed until there are none, or None for all.

    `is_void` marks levels from their numbers of rows, and the factor in the given rows.
    """
    rows: Integers | None = None
    current, quiet, place = list(factors), 0, 0
    while quiet < len(factors):
        factor, quiet = current[place], quiet + 1
        counts = factor.totals()
        if (void := is_void(counts, factor, slice(None) if rows is None else rows) & (counts > 0)).any():
            kept = np.flatnonzero(~void.take(factor.of_row))
            rows, quiet = kept if rows is None else rows[kept], 1
            current = [Codes(each.of_row.take(kept), each.size) for each in current]
        place = (place + 1) % len(factors)
    return rows
