"""Which rows of a table a fit uses, and how its results get their labels back."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from .._support.arrays import Flags, Floats, Integers
from .._support.pandas_objects import index_of
from ..tables.pairing import Role, counts_from_zero, printed_labels

_HIDES_LABELS = ContextVar("hides_labels", default=False)


@contextmanager
def unlabelled() -> Iterator[None]:
    """In this thread, printouts number the rows in use from 1."""
    token = _HIDES_LABELS.set(True)
    try:
        yield
    finally:
        _HIDES_LABELS.reset(token)


@dataclass(frozen=True, eq=False)
class Rows:
    """`selected` are the positions that `subset` picks, and `complete` marks those with nothing missing.

    None means all. With `pads`, as under na.exclude, results have NaN in the incomplete rows.
    """

    table_index: pd.Index
    selected: Integers | None = None
    complete: Flags | None = None
    pads: bool = False
    were_numbered: bool | None = None  # before the table was cut down to these rows
    argument_role: Role = "argument"  # how a Series that describes these rows pairs with them

    @property
    def are_numbered(self) -> bool:
        """Whether the table had pandas' row numbers for labels."""
        return counts_from_zero(self.table_index) if self.were_numbered is None else self.were_numbered

    @property
    def printed(self) -> pd.Index:
        """The names of the rows in use, in printouts and plots."""
        return (
            pd.RangeIndex(1, self.count + 1) if _HIDES_LABELS.get() else printed_labels(self.index, self.are_numbered)
        )

    @cached_property
    def positions(self) -> Integers | None:
        """The table positions of the rows in use; None for all."""
        if self.complete is None:
            return self.selected
        return np.flatnonzero(self.complete) if self.selected is None else self.selected[self.complete]

    @property
    def count(self) -> int:
        return len(self.table_index if self.positions is None else self.positions)

    @property
    def missing_count(self) -> int:
        return 0 if self.complete is None else len(self.complete) - self.count

    @property
    def index(self) -> pd.Index:
        """The labels of the rows in use."""
        return self.table_index if self.positions is None else self.table_index[self.positions]

    def take(self, rows: Integers) -> "Rows":
        selected = rows if self.positions is None else self.positions[rows]
        return Rows(self.table_index, selected, were_numbered=self.were_numbered, argument_role=self.argument_role)

    def among(self, complete: Flags) -> "Rows":
        """All of the table's rows, as the `complete` ones among others that it no longer has."""
        return replace(self, selected=np.maximum(np.cumsum(complete) - 1, 0), complete=complete)

    def series(self, values: Any, name: str | None = None) -> pd.Series:
        """A labelled copy of one value for each row in use."""
        padded, index = self.padded(values)
        return pd.Series(padded, index, name=name, copy=False)

    def table(self, values: Any, columns: Sequence[str]) -> pd.DataFrame:
        """A labelled copy of one row of values for each row in use."""
        padded, index = self.padded(values)
        return pd.DataFrame(padded, index, index_of(columns), copy=False)

    def padded(self, values: Any, missing: ArrayLike = np.nan) -> tuple[Floats, pd.Index]:
        """A copy of the values, with `missing` in the rows that na.exclude keeps, and the labels."""
        # A view of the index, so that renaming a result's index does not reach the fit.
        if self.complete is None or not self.pads:
            return np.array(values, dtype=float), self.index.view()
        padded = np.full((len(self.complete), *np.shape(values)[1:]), missing, float)
        padded[self.complete] = values
        return padded, self.table_index.view() if self.selected is None else self.table_index[self.selected]
