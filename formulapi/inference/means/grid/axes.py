"""The values that each predictor takes in a reference grid, and tables of their combinations."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from ...._support.arrays import Integers, rows_by_group
from ...._support.errors import FormulapiError
from ....frame.raw_columns import as_data, shown
from ....report.numbers import as_character
from ....tables.levels import as_factor
from ....tables.values import Factor, Matrix, Value, length, take

MOST_CELLS = 1_000_000
MOST_NUMBERS = 50_000_000  # in the rows of the model matrix, or the points that they average
Codes = Mapping[str, Integers]  # a table: for each axis, each row's place on it


@dataclass(frozen=True, eq=False)
class Axis:
    """`observed` is the fitted column, if its rows can be counted by these values."""

    values: Value
    observed: Value | None = None
    is_factor: bool = False  # in the model, even if it holds numbers
    is_chosen: bool = False  # by the user

    @classmethod
    def of_labels(cls, labels: Sequence[str]) -> Self:
        return cls(Factor(np.arange(len(labels)), tuple(labels)))

    def __len__(self) -> int:
        return length(self.values)

    @cached_property
    def labels(self) -> list[str]:
        if isinstance(self.values, Matrix):
            return [shown(take(self.values, np.array([row]))) for row in range(len(self))]
        if isinstance(self.values, np.ndarray) and not self.is_factor:
            return [as_character(value) for value in self.values]
        factor = as_factor(self.values)
        return [factor.levels[code] for code in factor.codes]

    def for_tables(self) -> "Axis":
        """The axis without its data. As in R, numbers chosen as a factor's levels become labels."""
        if self.is_factor and self.is_chosen and isinstance(self.values, np.ndarray):
            return Axis.of_labels(self.labels)
        return replace(self, observed=None)

    def column(self, codes: Integers) -> Any:
        """Some of the values, as a column of a DataFrame."""
        if isinstance(self.values, Factor | Matrix):
            return categorical(codes, self.labels)
        return as_data(take(self.values, codes))


def categorical(codes: Integers, labels: Sequence[str]) -> pd.Categorical:
    places, distinct = pd.factorize(np.array(labels, object))
    return pd.Categorical.from_codes(places[codes], distinct, validate=False)


def every_combination(sizes: Mapping[str, int]) -> dict[str, Integers]:
    """The full factorial grid, in which the first axis varies fastest."""
    check_cell_count(count := math.prod(sizes.values()), sizes)
    rest, codes = np.arange(count), {}
    for name, size in sizes.items():
        rest, codes[name] = np.divmod(rest, size)
    return codes


def check_cell_count(count: int, names: Iterable[str], most: int = MOST_CELLS) -> None:
    if count > most:
        raise FormulapiError(
            f"The values of {', '.join(names):.200} make {count:,} combinations; the limit is {most:,}. "
            "Name fewer predictors, or give them fewer values with `at`."
        )


def groups_of(columns: Iterable[Integers], count: int) -> tuple[Integers, Integers]:
    """Each row's number among the distinct rows, and one row of each. They are in order, the first column fastest."""
    keys, size = np.zeros(count, np.int64), 1
    for column in columns:
        keys += column * np.int64(size)
        size *= int(column.max(initial=0)) + 1
        if size > 4 * count + 1000:
            keys, distinct = pd.factorize(keys, sort=True)
            size = len(distinct)
    examples = np.full(size, -1)
    examples[keys] = np.arange(count)
    occupied = examples >= 0
    return (np.cumsum(occupied) - 1)[keys], examples[occupied]


def members_of(codes: Codes, names: Iterable[str], count: int) -> list[Integers]:
    """The rows of each combination of some axes."""
    return rows_by_group(groups_of([codes[name] for name in names], count)[0])


def matches(left: Codes, count: int, right: Codes, size: int, on: Sequence[str]) -> tuple[Integers, Integers]:
    """The pairs of rows of two tables that agree `on` some axes."""
    groups, examples = groups_of([np.concatenate([left[name], right[name]]) for name in on], count + size)
    sizes = np.bincount(groups[count:], minlength=len(examples))
    partners = sizes[groups[:count]]
    check_cell_count(int(partners.sum()), {**left, **right}, MOST_NUMBERS)
    left_rows = np.repeat(np.arange(count), partners)
    starts = (np.cumsum(sizes) - sizes)[groups[:count]] - (np.cumsum(partners) - partners)
    return left_rows, np.argsort(groups[count:], kind="stable")[starts[left_rows] + np.arange(len(left_rows))]
