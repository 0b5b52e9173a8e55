"""Who is at risk when, as running sums over the distinct times of each stratum. All take linear time after one sort."""

import copy
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from ..._support.arrays import Flags, Floats, Integers
from ..._support.errors import FormulapiError
from .response import FollowUp

_SAME_TIME = np.finfo(float).eps ** 0.5  # the tolerance of R's `all.equal`
_CACHED_ROWS = 1024
_MOST_CANCELLED = 1e8  # the largest sum over the least, beyond which a running difference keeps too few digits


def ranked(values: Floats, tolerance: float = _SAME_TIME) -> tuple[Floats, Integers]:
    """The distinct values, and the place of each among them. Those that differ only by rounding are the least one."""
    order = np.argsort(values)
    rising, is_new = values[order], np.ones(len(values), bool)
    if len(values):
        sizes = np.abs(rising)
        typical = min(sizes.mean(), rising[-1] - rising[0])
        rounding = np.maximum(1e-13 * typical, 4 * np.spacing(sizes[1:]))
        is_new[1:] = np.diff(rising) > np.maximum(tolerance * np.minimum(sizes[1:], typical), rounding)
    places = np.empty(len(values), np.intp)
    places[order] = np.cumsum(is_new) - 1
    return rising[is_new], places


class Ties(NamedTuple):
    """Efron's (1977) sums over each time's events.

    The k-th of d has the fraction f = k / d of their risk taken from the risk set, which divides its total by q.
    Each sum is weighted by the events' mean weight. Breslow's method has f = 0.
    """

    log_q: Floats
    q: Floats
    fq: Floats
    qq: Floats
    fqq: Floats
    ffqq: Floats


@dataclass(frozen=True, eq=False)
class RiskSets:
    """A cell is a time in a stratum, in rising order of both. A row is at risk in the cells `first` to `last`."""

    times: Floats  # of each cell
    bounds: Integers  # where each stratum's cells begin, and the last one's end
    first: Integers
    last: Integers  # before `first`, if the row is in no risk set
    is_event: Flags  # in the cell `last`
    weights: Floats

    @classmethod
    def of(cls, follow_up: FollowUp, strata: Integers, count: int, weights: Floats, only_events: bool = True) -> Self:
        """With a cell for each time of an event, or else for each time at which a row ends."""
        start, stop, is_event = follow_up
        size, is_event = len(stop), is_event & (weights > 0)
        distinct, keys = ranked(stop if start is None else np.concatenate([stop, start]))
        if start is not None and (keys[:size] == keys[size:]).any():
            raise FormulapiError("A row's start and stop differ only by rounding. Leave it out with `subset`.")
        places: Floats | Integers = np.arange(len(distinct))
        if count > 1:
            places, keys = np.unique(np.resize(strata, len(keys)) * len(distinct) + keys, return_inverse=True)
        is_cell = np.zeros(len(places), bool)
        is_cell[keys[:size][is_event if only_events else weights > 0]] = True
        passed = np.cumsum(is_cell)
        of_cells, times = np.divmod(places[is_cell].astype(np.intp), len(distinct))
        bounds = np.searchsorted(of_cells, np.arange(count + 1))
        first = bounds[strata] if start is None else passed[keys[size:]]
        return cls(distinct[times], bounds, first, passed[keys[:size]] - 1, is_event, weights)

    def reordered(self, rows: Integers) -> Self:
        return replace(self, **{name: getattr(self, name)[rows] for name in ("first", "last", "is_event", "weights")})

    def __len__(self) -> int:
        return len(self.times)

    @cached_property
    def is_at_risk(self) -> Flags:
        """Which rows count in some risk set."""
        return (self.last >= self.first) & (self.weights > 0)

    @cached_property
    def event_rows(self) -> Integers:
        return np.flatnonzero(self.is_event)

    @cached_property
    def event_cells(self) -> Integers:
        return self.last[self.event_rows]

    @cached_property
    def event_counts(self) -> Integers:
        return np.bincount(self.event_cells, minlength=len(self))

    @cached_property
    def events(self) -> Floats:
        """The weight of each cell's events."""
        return self.ending(self.weights)

    @cached_property
    def strata(self) -> Integers:
        """The stratum of each cell."""
        return np.repeat(np.arange(len(self.bounds) - 1), np.diff(self.bounds))

    def ending(self, values: Floats) -> Floats:
        """For each cell, the sum of the rows' values over its events."""
        return np.bincount(self.event_cells, values[self.event_rows], len(self)).astype(float, copy=False)

    @cached_property
    def _changes(self) -> tuple[sparse.csc_array, Integers]:
        """Going back in time, a row joins the risk set at `last` and leaves before `first`. Also each entry's row."""
        joins = self.is_at_risk
        leaves = joins & (self.first > 0)
        rows, is_leaving = np.nonzero(np.column_stack([joins, leaves]))
        cells = np.where(is_leaving, self.first[rows] - 1, self.last[rows])
        starts = np.append(0, np.cumsum(joins.astype(np.intp) + leaves))
        return sparse.csc_array((1.0 - 2 * is_leaving, cells, starts), (len(self), len(joins))), rows

    def at_risk(self, values: Floats, columns: Floats | None = None, by_halves: bool = False) -> Floats:
        """For each cell, the sum over its risk set of the rows' values, or of those times their `columns`."""
        if by_halves:
            return self._at_risk_by_halves(values if columns is None else values[:, None] * columns)
        changes, rows = self._changes
        net = product_with(changes, changes.data * values[rows], columns)
        _accumulate(net[::-1])
        return net

    def over_follow_up(self, by_cell: Floats, by_halves: bool = False) -> Floats:
        """For each row, the sum of the cells' values over the risk sets that it is in."""
        if by_halves:
            return self._over_follow_up_by_halves(by_cell)
        running = np.zeros((len(self) + 1, *by_cell.shape[1:]))
        running[1:] = by_cell
        _accumulate(running)
        sums = running.take(self.last + 1, axis=0)
        return sums - running.take(self.first, axis=0) if self._has_late_entries else sums

    @cached_property
    def _has_late_entries(self) -> bool:
        return bool(self.first.any())

    def cancels(self, totals: Floats) -> bool:
        """Whether these results of `at_risk` are too uneven for running differences, so that sums go `by_halves`."""
        return self._has_late_entries and not totals.max(initial=0) < _MOST_CANCELLED * totals.min(initial=np.inf)

    @cached_property
    def _levels(self) -> list[tuple[int, Integers]]:
        """A row's cells are the end of an aligned block and the start of the next. Each size of block, and its rows."""
        rows = np.flatnonzero(self.last >= self.first)
        levels = np.frexp(self.first[rows] ^ self.last[rows])[1]
        return [(2**level // 2, rows[levels == level]) for level in np.unique(levels).tolist()]

    def _halves(self) -> Iterator[tuple[int, Integers, Integers, int]]:
        """The size of the blocks, some rows, the cell at one end of each, and the way from it to its block's edge."""
        for size, rows in self._levels:
            yield max(size, 1), rows, self.first[rows], 1
            if size:
                yield size, rows, self.last[rows], -1

    def _at_risk_by_halves(self, values: Floats) -> Floats:
        totals = np.zeros((len(self), *values.shape[1:]))
        for size, rows, cells, way in self._halves():
            placed = np.zeros_like(totals)
            np.add.at(placed, cells, values[rows])
            totals += _running_in_blocks(placed, size, way)
        return totals

    def _over_follow_up_by_halves(self, by_cell: Floats) -> Floats:
        sums = np.zeros((len(self.first), *by_cell.shape[1:]))
        for size, rows, cells, way in self._halves():
            sums[rows] += _running_in_blocks(by_cell, size, -way)[cells]
        return sums

    def accumulated(self, by_cell: Floats) -> Floats:
        """Running sums that start afresh in each stratum."""
        if len(self.bounds) == 2:
            return np.cumsum(by_cell, axis=0)
        return np.concatenate([np.cumsum(part, axis=0) for part in np.split(by_cell, self.bounds[1:-1])])

    @cached_property
    def tied(self) -> Integers:
        """The cells that have several events."""
        return np.flatnonzero(self.event_counts > 1)

    @cached_property
    def _fractions(self) -> tuple[Integers, Floats]:
        """Where each tied cell's events start, and their fractions."""
        counts = self.event_counts[self.tied]
        starts = np.cumsum(counts) - counts
        return starts, (np.arange(counts.sum()) - np.repeat(starts, counts)) / np.repeat(counts, counts)

    def efron_sums(self, shares: Floats) -> Ties:
        """For the `tied` cells, whose events have these shares of the risk."""
        (starts, f), counts = self._fractions, self.event_counts[self.tied]
        q = 1 / (1 - f * shares.repeat(counts))
        fq = f * q
        sums = np.add.reduceat(np.array([np.log(q), q, fq, q * q, fq * q, fq * fq]), starts, axis=1)
        return Ties(*(sums * (self.events[self.tied] / counts)))


def product_with(pattern: sparse.csc_array, entries: Floats, columns: Floats | None = None) -> Floats:
    """The matrix with these entries times the `columns`, or else its rows' sums. It beats scaling the columns."""
    if columns is None:
        return np.bincount(pattern.indices, entries, pattern.shape[0]).astype(float, copy=False)
    pattern = copy.copy(pattern)
    pattern.data = entries
    return np.asarray(pattern @ columns)


def _accumulate(values: Floats) -> None:
    """A running sum in place. NumPy goes down one column at a time, so it gets cached blocks, and pairs of columns."""
    size = _CACHED_ROWS if values.ndim > 1 else len(values) + 1
    paired = values.view(complex) if values.ndim > 1 and values.size and not values.shape[1] % 2 else values
    for start in range(0, len(values), size):
        block = paired[max(start - 1, 0) : start + size]
        np.add.accumulate(block, out=block)


def _running_in_blocks(values: Floats, size: int, way: int) -> Floats:
    padded = np.zeros((-(-len(values) // size), size, *values.shape[1:]))
    flat = padded.reshape(len(padded) * size, *values.shape[1:])
    flat[: len(values)] = values
    np.cumsum(padded[:, ::way], axis=1, out=padded[:, ::way])
    return flat[: len(values)]


def summed_by(codes: Integers, values: Floats, count: int) -> Floats:
    """The sum of the rows of `values` in each of `count` groups."""
    members = sparse.csc_array((np.ones(len(codes)), codes, np.arange(len(codes) + 1)), (count, len(codes)))
    return np.asarray(members @ values)
