"""The raw columns behind a formula: their levels, their typical values, and grids over their ranges."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from .._support.arrays import Integers
from .._support.errors import FormulapiError
from ..evaluate.expression import Column, blamed_on, columns_in
from ..tables.columns import as_array
from ..tables.decode import conform, decode
from ..tables.levels import as_factor, codes_in, label_of
from ..tables.values import Factor, Logical, Matrix, Times, Value, is_missing, length, numbers, take
from .frame import Frame

_GRID_POINTS = 150


@dataclass(frozen=True, eq=False)
class RawColumn:
    """A column in the rows that were fitted. `level_count` is that of the largest factor made from it."""

    name: str
    value: Value
    level_count: int = 0

    @cached_property
    def known(self) -> Integers:
        """The rows with a finite value. A formula can use the others, as in `is.na(x)` or `pmin(x, 9)`."""
        if isinstance(self.value, Factor | Matrix):
            return np.flatnonzero(~is_missing(self.value))
        return np.flatnonzero(np.isfinite(numbers(self.value)))

    @cached_property
    def is_discrete(self) -> bool:
        """Whether each value is a level of its own: so with `factor(cyl)`, but not with `cut(x, 3)`."""
        if isinstance(self.value, Factor | Logical | Matrix):
            return not isinstance(self.value, Matrix)
        return self.level_count > 0 and self.distinct_count <= self.level_count

    @cached_property
    def distinct_count(self) -> int:
        values = self.value.codes if isinstance(self.value, Factor) else numbers(self.value)
        return len(pd.unique(values[self.known].ravel()))

    @cached_property
    def factor(self) -> Factor:
        """The column with only the levels that occur, in R's order."""
        factor = as_factor(self.value)
        levels = factor.in_order()
        return Factor(codes_in(factor, levels, None), levels)

    def level_rows(self) -> Integers:
        """The first row of each level."""
        return self.known[np.unique(self.factor.codes[self.known], return_index=True)[1]]

    def typical(self) -> Value:
        """The commonest level, or the median: an observed one where a value in between would mean nothing."""
        if self.is_discrete:
            return take(self.value, self.level_rows()[[np.bincount(self.factor.codes[self.known]).argmax()]])
        if isinstance(self.value, Matrix):
            return Matrix(np.median(self.value.values[self.known], axis=0, keepdims=True), self.value.names)
        found = numbers(self.value)[self.known]
        if isinstance(self.value, Times) or self.level_count or self.distinct_count == 2:
            middle = (len(found) - 1) // 2
            return take(self.value, self.known[np.argpartition(found, middle)[[middle]]])
        return np.median(found, keepdims=True)

    def read(self, given: Any) -> Value:
        """The user's values for this column."""
        with blamed_on(f"at[{self.name!r}]"):
            value = conform(decode(as_array(given)), self.value, self.name)
        if not length(value) or is_missing(value).any() or (not self.is_discrete and np.isinf(numbers(value)).any()):
            raise FormulapiError(f"`at` gives `{self.name}` a missing or infinite value. Give it a real one.")
        return value

    def grid(self, rows: Integers, span: Value | None = None) -> Value:
        """Values over the range of some rows or of `span`: evenly spaced, and closer where the data are."""
        seen = numbers(self.value)[rows]
        seen = seen[np.isfinite(seen)]
        ends = seen if span is None else numbers(span)
        points = np.quantile(seen, np.linspace(0, 1, _GRID_POINTS), method="nearest") if len(seen) else seen
        if len(ends) and (span is not None or not self.level_count):  # else a new value might be a new level
            points = points[(ends.min() <= points) & (points <= ends.max())]
            points = np.append(points, np.linspace(ends.min(), ends.max(), _GRID_POINTS))
        points = np.unique(points)
        if isinstance(self.value, Times):
            return Times(points * self.value.unit, self.value.unit, self.value.timezone, self.value.is_duration)
        return points


def raw_column(frame: Frame, column: Column) -> RawColumn:
    """`column` in the rows of the frame."""
    counts = [
        int(store.present().sum())
        for label, store in frame.stores.items()
        if isinstance(store, Factor)
        and column.name in (each.name for each in columns_in(frame.recipe.variables[label]))
    ]
    return RawColumn(column.name, frame.evaluate(column), max(counts, default=0))


def as_data(value: Value) -> Any:
    """The values as a column of new data."""
    if isinstance(value, Factor):
        return np.array(value.levels, dtype=object)[value.codes]
    if isinstance(value, Times):
        elapsed = pd.TimedeltaIndex(np.round(value.values * 1e6).astype("timedelta64[us]"))
        if value.is_duration:
            return elapsed
        moments = pd.DatetimeIndex(elapsed.to_numpy() + np.datetime64("1970-01-01"))
        return moments if value.timezone is None else moments.tz_localize("UTC").tz_convert(value.timezone)
    return value.values.astype(bool) if isinstance(value, Logical) else numbers(value)


def shown(value: Value) -> str:
    """One value, for a caption."""
    if isinstance(value, Factor | Logical | Times):
        return label_of(as_data(value)[0])
    return ", ".join(f"{number:.6g}" for number in numbers(value).ravel())
