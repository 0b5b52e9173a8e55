"""The exact p-value of a table of any shape, by the network method of Mehta and Patel (1983).

The table is filled a column at a time. Part-filled tables that leave the same row sums are one node, and those of
them that are equally likely are one path. A path is settled as soon as no way to finish it is likelier than the
observed table. Each step works on all nodes at once.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from ...._support.arrays import Floats, Integers
from ...._support.errors import FormulapiError

TIED = 1e-7  # log probabilities nearer than this are equal
_MOST_CASES = 1_000_000
_MOST_FILLINGS = 500_000
_MOST_PATHS = 5_000_000  # held at one time
_MOST_STEPS = 40_000_000
_BATCH = 50_000


class _Paths(NamedTuple):
    """Sorted by node, and within a node by cost: the sum of log(count!) over the cells, so the dearer the rarer."""

    nodes: Integers  # a row of the row sums that are left, in rising order, for each
    keys: np.ndarray  # node + 1j * cost, since complex numbers sort by their real part first
    onward: Floats  # the chance of this path and the dearer ones of its node
    chances: Floats
    bounds: Integers  # where each node's paths start, and the last one's end


class _Edges(NamedTuple):
    """Ways to fill the first cells of the next column."""

    node: Integers
    left: Integers  # of the column's sum
    log_chance: Floats
    least_cost: Floats  # a bound on the cost of the rest of the table; after the last choice, that cost
    cells: Integers


def exact_p_value(table: Integers) -> float:
    """The probability, given the margins, of a table no likelier than this one. No margin may be zero."""
    table = table if table.shape[0] <= table.shape[1] else table.T
    rows, least = sorted(table.sum(axis=1).tolist())[:-1], int(table.sum(axis=0).min())
    fillings = min(math.comb(least + len(rows), least), math.prod(row + 1 for row in rows))  # of the least column
    if table.sum() > _MOST_CASES or fillings > _MOST_FILLINGS:
        raise _too_large()
    return min(_Network(table).p_value(), 1.0)


def _too_large() -> FormulapiError:
    return FormulapiError("The table is too large for the exact test. Pass simulate_p_value=True, or use chisq_test.")


def _ranges(starts: Integers, counts: Integers) -> tuple[Integers, Integers]:
    """The members of several ranges end to end, after the index of the range that each belongs to."""
    owners = np.repeat(np.arange(len(counts)), counts)
    return owners, np.arange(len(owners)) + (starts + counts - np.cumsum(counts))[owners]


def _merged(remaining: Integers, costs: Floats, chances: Floats) -> _Paths:
    node = np.zeros(len(costs), np.int64)
    for sums in remaining.T:
        node = pd.factorize(node * (sums.max() + 1) + sums)[0]
    nodes = np.empty((node.max() + 1, remaining.shape[1]), np.int64)
    nodes[node] = remaining
    order = np.lexsort((costs, node))
    node, costs = node[order], costs[order]
    firsts = np.flatnonzero(np.append(True, (np.diff(node) > 0) | (np.diff(costs) > 1e-10)))
    node, chances = node[firsts], np.add.reduceat(chances[order], firsts)
    onward = pd.Series(chances[::-1]).groupby(node[::-1]).cumsum().to_numpy()[::-1]
    return _Paths(nodes, node + 1j * costs[firsts], onward, chances, np.searchsorted(node, np.arange(len(nodes) + 1)))


class _Network:
    def __init__(self, table: Integers) -> None:
        self.rows, self.columns = np.sort(table.sum(axis=1)), np.sort(table.sum(axis=0))
        self.cost = special.gammaln(np.arange(table.sum() + 1) + 1.0)
        self.threshold = self.cost[table].sum() - TIED
        self.settled, self.steps = 0.0, 0

    def p_value(self) -> float:
        paths = _merged(self.rows[None], np.zeros(1), np.ones(1))
        for place in range(len(self.columns) - 1):
            found, count = [], 0
            for edges in self._fillings(paths, self.columns[place:]):
                found.append(self._followed(paths, edges, self.columns[place + 1 :]))
                if (count := count + len(found[-1][1])) > _MOST_PATHS:
                    raise _too_large()
            if not count:
                break
            paths = _merged(*map(np.concatenate, zip(*found, strict=True)))
        return self.settled

    def _log_choose(self, total: Integers, chosen: Integers) -> Floats:
        return self.cost[total] - self.cost[chosen] - self.cost[total - chosen]

    def _least_costs(self, nodes: Integers, columns: Integers) -> tuple[Floats, Floats, Floats]:
        """A bound on each node's cost, and for the next two columns each cell's tilt and least tilted cost.

        Less count * log(expected), which sums to the same in every table, a cell's cost is least at its mode.
        """
        bounds = np.zeros(len(nodes))
        tilts: list[Floats] = []
        lowest: list[Floats] = []
        for column in columns:
            expected = nodes * column / columns.sum()
            mode, tilt = expected.astype(np.int64), np.log(np.where(expected > 0, expected, 1))
            tilted = self.cost[mode] - mode * tilt
            bounds += (tilted + expected * tilt).sum(axis=1)
            if len(tilts) < 2:
                tilts.append(tilt)
                lowest.append(tilted)
        return bounds, np.array(tilts), np.array(lowest)

    def _fillings(self, paths: _Paths, columns: Integers) -> Iterator[_Edges]:
        """Batches of the ways to fill the next column, less those that settle all their node's paths."""
        nodes, count = paths.nodes, len(paths.nodes)
        below = nodes.sum(axis=1, keepdims=True) - nodes.cumsum(axis=1)
        bounds, tilts, lowest = self._least_costs(nodes, columns)
        enough, totals = self.threshold - paths.keys.imag[paths.bounds[:-1]], paths.onward[paths.bounds[:-1]]
        start = _Edges(np.arange(count), np.full(count, columns[0]), np.zeros(count), bounds, np.empty((count, 0), int))
        pending = [start]
        while pending:
            edges = pending.pop()
            row = edges.cells.shape[1]
            if row == nodes.shape[1]:
                yield edges
                continue
            fewest = np.maximum(edges.left - below[edges.node, row], 0)
            choices = np.minimum(nodes[edges.node, row], edges.left) - fewest + 1
            if choices.sum() > _BATCH and len(choices) > 1:
                half = len(choices) // 2
                pending += [_Edges._make(field[part] for field in edges) for part in (slice(half), slice(half, None))]
                continue
            self.steps += int(choices.sum())
            if self.steps > _MOST_STEPS:
                raise _too_large()
            parent, cell = _ranges(fewest, choices)
            node, left = edges.node[parent], edges.left[parent]
            own, rest = nodes[:, row][node], below[:, row][node]
            log_chance = edges.log_chance[parent]
            if row + 1 < nodes.shape[1]:  # the last cell is forced
                log_chance += self._log_choose(own, cell) + self._log_choose(rest, left - cell)
                log_chance -= self._log_choose(own + rest, left)
            least = edges.least_cost[parent]
            for place, counts in enumerate((cell, own - cell) if len(columns) == 2 else (cell,)):
                least += self.cost[counts] - counts * tilts[place, :, row][node] - lowest[place, :, row][node]
            is_settled = least >= enough[node]
            self.settled += float(np.exp(log_chance[is_settled]) @ totals[node[is_settled]])
            if len(kept := np.flatnonzero(~is_settled)):
                cells = np.column_stack([edges.cells[parent[kept]], cell[kept]])
                pending.append(_Edges(node[kept], (left - cell)[kept], log_chance[kept], least[kept], cells))

    def _followed(self, paths: _Paths, edges: _Edges, columns: Integers) -> tuple[Integers, Floats, Floats]:
        """Settle what can be, and give the row sums, costs and chances of the longer paths that are left."""
        chances, is_last = np.exp(edges.log_chance), len(columns) == 1
        if is_last:
            least = edges.least_cost
        else:
            remaining = np.sort(paths.nodes[edges.node] - edges.cells, axis=1)
            cost = self.cost[edges.cells].sum(axis=1)
            least = cost + self._least_costs(remaining, columns)[0]
        ends = np.searchsorted(paths.keys, edges.node + 1j * (self.threshold - least))
        has_settled = ends < paths.bounds[edges.node + 1]
        self.settled += float(chances[has_settled] @ paths.onward[ends[has_settled]])
        if is_last:
            return paths.nodes[:0], np.empty(0), np.empty(0)
        # No table costs more than one with each row, or each column, in a single cell.
        most = cost + np.minimum(self.cost[remaining].sum(axis=1), self.cost[columns].sum())
        starts = np.minimum(np.searchsorted(paths.keys, edges.node + 1j * (self.threshold - most)), ends)
        if (ends - starts).sum() > _MOST_PATHS:
            raise _too_large()
        edge, path = _ranges(starts, ends - starts)
        return remaining[edge], cost[edge] + paths.keys.imag[path], chances[edge] * paths.chances[path]
