"""The parts of some columns that lie in each of a sequence of error strata (Nelder 1965; Bailey 2008, chapter 10)."""

import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..._support.arrays import Floats, Integers


class Projection(NamedTuple):
    df: int
    columns: Floats


def crossed(codes: Sequence[Integers], count: int) -> Integers:
    """Each row's combination of the codes, numbered in order of appearance."""
    cells = np.zeros(count, np.int64)
    for each in codes:
        cells = pd.factorize(cells * (int(each.max()) + 1) + each)[0]
    return cells


def are_orthogonal(groupings: Sequence[Integers]) -> bool:
    """Whether taking means by any two of the groupings gives the same in either order."""

    def sizes(groups: Integers) -> Integers:
        return np.bincount(groups)[groups]

    return all(
        np.array_equal(sizes(crossed([a, b], len(a))) * sizes(_joined(a, b)), sizes(a) * sizes(b))
        for a, b in itertools.combinations(groupings, 2)
    )


def by_means(columns: Floats, groupings: Sequence[Integers]) -> Iterator[Projection]:
    """The stratum of each orthogonal grouping, then what is left. The cost is linear in the rows."""
    from scipy import sparse  # slow to import, and every lm loads this module

    count, spent = len(columns), 0
    for groups, df in zip(groupings, _new_dimensions(groupings), strict=True):
        totals = sparse.csr_array((np.ones(count), (groups, np.arange(count)))) @ columns
        means = (totals / np.bincount(groups)[:, None])[groups]
        columns, spent = columns - means, spent + df
        yield Projection(df, means)
    yield Projection(count - spent, columns)


def by_bases(columns: Floats, bases: Sequence[Floats]) -> Iterator[Projection]:
    """The stratum of each orthonormal basis, then what is left."""
    for basis in bases:
        part = basis @ (basis.T @ columns)
        columns = columns - part
        yield Projection(basis.shape[1], part)
    yield Projection(len(columns) - sum(basis.shape[1] for basis in bases), columns)


def _joined(first: Integers, second: Integers) -> Integers:
    """The finest grouping that splits no group of either."""
    for fine, coarse in ((first, second), (second, first)):  # mostly one is nested in the other
        owners = np.zeros(int(fine.max()) + 1, int)
        owners[fine] = coarse
        if np.array_equal(owners[fine], coarse):
            return coarse
    from scipy.sparse import csgraph, csr_matrix

    start = int(first.max()) + 1
    size = start + int(second.max()) + 1
    links = csr_matrix((np.ones(len(first)), (first, second + start)), (size, size))
    return pd.factorize(csgraph.connected_components(links, directed=False)[1][first])[0]


def _new_dimensions(groupings: Sequence[Integers]) -> list[int]:
    """The dimension that each grouping adds to the span of those before: its groups, less those it shares."""
    found = []
    for place, groups in enumerate(groupings):
        shared = {each.tobytes(): each for each in (_joined(groups, earlier) for earlier in groupings[:place])}
        found.append(int(groups.max()) + 1 - sum(_new_dimensions(list(shared.values()))))
    return found
