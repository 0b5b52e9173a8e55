"""A section through a model: one predictor varies, perhaps by groups, and the others are held."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from .._support.arguments import named_key
from .._support.arrays import Floats, Integers
from .._support.errors import FormulapiError, listing, nearest
from ..evaluate.expression import columns_in
from ..frame.frame import Frame
from ..frame.raw_columns import RawColumn, as_data, raw_column
from ..tables.values import Matrix, Value, length, stretched, take

_MOST_GROUPS = 64


@dataclass(frozen=True, eq=False)
class Group:
    """`rows` are its rows in the fit's frame, and `grid` the values of x at which it is predicted."""

    name: str | None
    rows: Integers
    grid: Value


@dataclass(frozen=True, eq=False)
class Section:
    x: RawColumn
    by: RawColumn | None
    held: dict[str, Value]
    groups: list[Group]

    def newdata(self) -> dict[str, Any]:
        """The grids of all groups in one table, so that one bootstrap serves them all."""
        sizes = [length(group.grid) for group in self.groups]
        data = {name: as_data(stretched(value, sum(sizes))) for name, value in self.held.items()}
        grids = [pd.Series(as_data(group.grid)) for group in self.groups]
        data[self.x.name] = pd.concat(grids, ignore_index=True)
        if self.by is not None:
            data[self.by.name] = as_data(take(self.by.value, np.repeat(self.by.level_rows(), sizes)))
        return data

    def split(self, values: Floats) -> list[Floats]:
        """One entry for each row of `newdata`, group by group."""
        return np.split(values, np.cumsum([length(group.grid) for group in self.groups])[:-1])


def section_of(frame: Frame, x: str | None, by: str | None, at: Mapping[str, Any] | None) -> Section:
    """Check the user's choices, and fill in the rest."""
    columns = {column.name: raw_column(frame, column) for column in frame.recipe.predictors()}
    if at is not None and not isinstance(at, Mapping):
        raise FormulapiError('`at` must be a dict of predictors and their values, such as {"hp": 100}.')
    given = {
        str(named_key(name, columns)): _chosen(columns, "at", name).read(value) for name, value in (at or {}).items()
    }
    grouping = None if by is None else _chosen(columns, "by", by)
    varying = _default_x(frame, columns, grouping, given) if x is None else _chosen(columns, "x", x)
    if varying is grouping:
        raise FormulapiError(f"`x` and `by` are both `{varying.name}`. Choose two different predictors.")
    for column in filter(None, (varying, grouping)):
        if isinstance(column.value, Matrix):
            raise FormulapiError(f"`{column.name}` is a matrix. Put its columns in the data to plot against one.")
    span = given.pop(varying.name, None)
    if span is not None and (varying.is_discrete or length(span) < 2):
        raise FormulapiError(f"`{varying.name}` is on the x axis, so `at` can give it only a range, as in [0, 10].")
    for name, value in given.items():
        if length(value) > 1 or columns[name] is grouping:
            raise FormulapiError(f"`at` holds `{name}` at one value. For a curve at each level, use only by={name!r}.")
    held = {
        name: given[name] if name in given else column.typical()
        for name, column in columns.items()
        if column not in (varying, grouping)
    }
    groups = [
        Group(
            name, rows, take(varying.value, varying.level_rows()) if varying.is_discrete else varying.grid(rows, span)
        )
        for name, rows in _members(grouping, len(frame)).items()
    ]
    return Section(varying, grouping, held, groups)


def _chosen(columns: dict[str, RawColumn], argument: str, name: Any) -> RawColumn:
    name = named_key(name, columns)
    if isinstance(name, str | int) and str(name) in columns:
        return columns[str(name)]
    guess = nearest(str(name), columns)
    raise FormulapiError(
        f"`{argument}` must name a column that the model predicts from ({listing(columns, 12) or 'it has none'}), "
        f"not {name!r:.60}." + (f" Did you mean `{guess}`?" if guess else "")
    )


def _default_x(frame: Frame, columns: dict[str, RawColumn], by: RawColumn | None, given: dict[str, Value]) -> RawColumn:
    """The first continuous predictor, or else the first factor. One that is only in an offset comes last."""
    in_terms = {column.name for bound in frame.recipe.variables.values() for column in columns_in(bound)}
    is_held = {name for name, value in given.items() if length(value) == 1}
    free = [column for name, column in columns.items() if column is not by and name not in is_held]
    if not free:
        raise FormulapiError(
            "No predictor is left for the x axis. The model needs one that is not in `by` or `at`; "
            "for a constant, use predict()."
        )
    return min(free, key=lambda each: (isinstance(each.value, Matrix), each.name not in in_terms, each.is_discrete))


def _members(by: RawColumn | None, count: int) -> dict[str | None, Integers]:
    if by is None:
        return {None: np.arange(count)}
    if by.distinct_count > _MOST_GROUPS:
        raise FormulapiError(
            f"`by` can tell {_MOST_GROUPS} groups apart, but `{by.name}` has {by.distinct_count:,} values. "
            f"Hold it at one with at={{{by.name!r}: ...}}."
        )
    return {level: np.flatnonzero(by.factor.codes == code) for code, level in enumerate(by.factor.levels)}
