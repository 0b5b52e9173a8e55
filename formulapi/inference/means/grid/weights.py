"""How much each combination of the predictors that are averaged over counts.

A weighting is a chain of small tables, each of which shares weight among the values of some axes, given others.
"""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ...._support.arguments import choose
from ...._support.arrays import Floats, Integers
from ...._support.errors import FormulapiError, listing
from ....vectors.inputs import as_numbers
from ...labelled_values import values_by_label
from .axes import Codes, every_combination, groups_of, matches
from .reference import ReferenceGrid

WEIGHTINGS = ("equal", "proportional", "outer", "cells", "flat")


class Shares(NamedTuple):
    codes: Codes
    weights: Floats
    given: Sequence[str] = ()

    def margin(self, names: Collection[str]) -> "Shares":
        """The marginal shares of some axes, which sum to 1 for each combination that is given."""
        kept = [name for name in self.codes if name in names or name in self.given]
        groups, examples = groups_of([self.codes[name] for name in kept], len(self.weights))
        codes, weights = {name: self.codes[name][examples] for name in kept}, np.bincount(groups, self.weights)
        conditions, _ = groups_of([codes[name] for name in self.given], len(weights))
        return Shares(codes, weights / np.bincount(conditions, weights)[conditions], self.given)


class Points(NamedTuple):
    """Places in the grid, each with the cell whose average it is part of."""

    codes: Codes
    owners: Integers
    weights: Floats


def averaged_over(grid: ReferenceGrid, names: Collection[str]) -> list[str]:
    others = [name for name, axis in grid.axes.items() if name not in names and len(axis) > 1]
    return sorted(others, key=lambda name: any(name in outer for outer in grid.parents.values()))


def weighting(grid: ReferenceGrid, names: Collection[str], weights: Any) -> list[Shares]:
    """The chain that averages over all axes but `names`."""
    others = averaged_over(grid, names)
    if not isinstance(weights, str):
        return [_given(grid, others, weights)]
    kind = choose("weights", weights, WEIGHTINGS)
    counted = [name for name in others if grid.axes[name].observed is not None]
    varying = {*names, *others}
    nested = [name for name in grid.parents if name in others]
    crossed = [name for name in counted if name not in nested]

    def even(name: str) -> Shares:
        return Shares({name: np.arange(len(grid.axes[name]))}, np.ones(len(grid.axes[name])))

    def tallied(own: Sequence[str], given: Sequence[str] = ()) -> Shares:
        given = [name for name in given if name in varying]
        codes, totals = grid.tally([*given, *own])
        return Shares(codes, np.ones(len(totals)) if kind in ("equal", "flat") else totals, given)

    chain = [even(name) for name in others if name not in counted]
    if not counted:
        return chain
    if kind in ("cells", "flat"):
        return [*chain, tallied(counted, [name for name in names if grid.axes[name].observed is not None])]
    if kind == "equal":
        for family in grid.linked_steps():
            if own := [name for name in family if name in crossed]:
                chain.append(tallied(own, [] if grid.crosses_steps else [name for name in family if name in names]))
                crossed = [name for name in crossed if name not in own]
        return [*chain, *map(even, crossed), *(tallied([name], grid.parents[name]) for name in nested)]
    # As in R, frequencies are taken within the parents of what is nested.
    outer = list(dict.fromkeys(parent for name in nested for parent in grid.parents[name]))
    first, rest = [name for name in counted if name in outer], [name for name in counted if name not in outer]
    chain += [tallied(first, [name for name in outer if name not in first])] if first else []
    return chain + [tallied(own, outer) for own in ([rest] if kind == "proportional" else [[name] for name in rest])]


def _given(grid: ReferenceGrid, others: list[str], weights: Any) -> Shares:
    codes = every_combination({name: len(grid.axes[name]) for name in others})
    count = len(next(iter(codes.values()), [0]))
    if isinstance(weights, pd.DataFrame):  # one column, or a table of two factors
        weights = weights.iloc[:, 0] if weights.shape[1] == 1 else weights.T.unstack()
    if isinstance(weights, Mapping | pd.Series):
        names = list(weights.index.names) if isinstance(weights, pd.Series) else []
        order = names if set(names) == set(others) else others
        labels = [
            [" ".join(grid.axes[name].labels[codes[name][row]] for name in each) for row in range(count)]
            for each in (order, order[::-1])
        ]
        # A table of several factors' counts may leave out the empty cells.
        weights = values_by_label(weights, "weights", *labels, absent=0.0 if len(others) > 1 else None)
    values = as_numbers("weights", weights).ravel(order="F")
    if len(values) != count or not np.isfinite(values).all() or values.min() < 0 or not values.any():
        raise FormulapiError(
            f"`weights` must be one of {listing(WEIGHTINGS)}, or {count} numbers that are not negative: one for "
            f"each combination of what is averaged over ({listing(others) or 'nothing'}), the first fastest."
        )
    return Shares({name: each[values > 0] for name, each in codes.items()}, values[values > 0])


def points_of(cells: Codes, count: int, chain: Sequence[Shares], names: Collection[str]) -> Points:
    """Each cell spread over the values of the axes that one term needs."""
    needed = set(names)
    links: list[Shares] = []
    for shares in reversed(chain):
        if needed & (shares.codes.keys() - shares.given):
            links.insert(0, shares)
            needed.update(shares.given)
    points = Points({name: cells[name] for name in cells if name in needed}, np.arange(count), np.ones(count))
    for shares in (each.margin(needed) for each in links):
        left, right = matches(points.codes, len(points.owners), shares.codes, len(shares.weights), shares.given)
        codes = {name: each[left] for name, each in points.codes.items()}
        codes |= {name: each[right] for name, each in shares.codes.items()}
        points = Points(codes, points.owners[left], points.weights[left] * shares.weights[right])
    return points
