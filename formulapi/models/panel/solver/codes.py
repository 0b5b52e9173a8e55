"""Factors as integer codes: their crossings, nestings and connected sets."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse import csgraph

from ...._support.arrays import Flags, Floats, Integers

FIRST_ROWS = 50_000  # these settle most questions about a large table
_MOST_SWEEPS = 40  # over all rows, for void levels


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


def informative_rows(factors: Sequence[Codes], fewest: int, marks: Sequence[Floats]) -> Integers | None:
    """The rows left when void levels are removed until there are none, or None for all.

    A level is void if it has under `fewest` rows, or none in which one of the `marks` is 1.
    """
    rows: Integers | None = None
    current, quiet = list(factors), 0
    for place in itertools.islice(itertools.cycle(range(len(factors))), _MOST_SWEEPS):
        factor, quiet = current[place], quiet + 1
        counts = factor.totals()
        void = np.logical_or.reduce([counts < fewest, *(factor.totals(each) == 0 for each in marks)])
        if (void & (counts > 0)).any():
            kept = np.flatnonzero(~void.take(factor.of_row))
            rows, quiet, marks = kept if rows is None else rows[kept], 1, [each[kept] for each in marks]
            current = [Codes(each.of_row.take(kept), each.size) for each in current]
        if quiet == len(factors):
            return rows
    is_kept = _unravelled(current, fewest, marks)
    return np.flatnonzero(is_kept) if rows is None else rows[is_kept]


def _unravelled(factors: Sequence[Codes], fewest: int, marks: Sequence[Floats]) -> Flags:
    """The same level by level, as for a graph's core (Batagelj and Zaveršnik 2003): a chain needs a sweep per link."""
    count, starts = len(factors[0].of_row), np.cumsum([0, *(factor.size for factor in factors)])
    levels = np.column_stack([factor.of_row + start for factor, start in zip(factors, starts, strict=False)])
    members, sizes = np.argsort(levels, axis=None) // len(factors), np.bincount(levels.ravel(), minlength=starts[-1])
    bounds, is_kept = np.append(0, np.cumsum(sizes)), np.ones(count, bool)
    shares = np.column_stack([np.ones(count), *marks])
    spare = np.concatenate([factor.totals(shares) for factor in factors]) - [fewest, *[1] * len(marks)]
    is_void = (spare < 0).any(axis=1)
    waiting, left = np.flatnonzero(is_void & (sizes > 0)).tolist(), spare.T.tolist()
    while waiting:
        void = waiting.pop()
        for row in members[bounds[void] : bounds[void + 1]].tolist():
            if is_kept[row]:
                is_kept[row] = False
                for level, (own, share) in itertools.product(
                    levels[row].tolist(), zip(left, shares[row].tolist(), strict=True)
                ):
                    own[level] -= share
                    if own[level] < 0 and not is_void[level]:
                        is_void[level] = True
                        waiting.append(level)
    return is_kept
