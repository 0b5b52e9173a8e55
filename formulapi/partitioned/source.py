"""A Dask table as the training data from which a formula's functions learn."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from .._support.arrays import Floats
from .._support.errors import BadValueError, FormulapiError, listing
from ..design.variables import Categorical, Survey
from ..evaluate.expression import Bound, Column, Reader, blamed_on, columns_in, empty_like
from ..evaluate.source import MemorySource, Result, known_numbers
from ..tables.columns import as_array
from ..tables.decode import decode, is_plain_numeric
from ..tables.table import Table
from ..tables.text_numbers import PLAIN_NUMBER
from ..tables.values import Factor, Value, is_missing
from .quantiles import exact_quantiles
from .table import DaskTable

_PRINTED_OBJECT = re.compile(rf"\d{{4}}-\d\d-\d\d([ T]\d.*)?|-?\d+ days?\b.*:.*|{PLAIN_NUMBER.pattern}")


class DaskSource(MemorySource):
    """Expressions that read no column of the table are evaluated here, as in memory."""

    def __init__(self, table: DaskTable) -> None:
        super().__init__(table)
        self.table = table

    def column(self, name: str) -> Column:
        array = self.reader.array(name)
        if is_plain_numeric(array) or array.dtype.kind == "b" or isinstance(array.dtype, pd.StringDtype):
            return super().column(name)
        with blamed_on(name):
            kinds = [kind for kind in self.table.each([name], _kind_in_partition) if kind is not None]
        return Column(name, _common_kind(name, kinds) if kinds else np.zeros(0))

    def partitioned_names(self, bound: Bound) -> list[str]:
        """The table's columns that `bound` reads. It cannot also read arrays that are in memory."""
        names = [column.name for column in columns_in(bound)]
        if (local := [name for name in names if name in self.reader.beside]) and len(local) < len(names):
            raise not_a_column(local)
        return [] if local else names

    def each(self, bound: Bound, function: Callable[[Value], Result]) -> list[Result]:
        if not (names := self.partitioned_names(bound)):
            return super().each(bound, function)
        return self.table.each(names, lambda partition: function(Reader(Table(partition)).evaluate(bound)))

    def like(self, bound: Bound) -> Value:
        return empty_like(super().whole(bound))

    def quantiles(self, bound: Bound, probabilities: Sequence[float]) -> Floats:
        return exact_quantiles(
            lambda function: self.each(bound, lambda value: function(known_numbers(value))), probabilities
        )

    def whole(self, bound: Bound) -> Value:
        if names := self.partitioned_names(bound):
            raise BadValueError(
                f"all of {listing(names)} would have to be in memory at once. "
                "Compute this part as a column of the Dask DataFrame, or write its values out."
            )
        return super().whole(bound)


def not_a_column(names: Sequence[str]) -> FormulapiError:
    return FormulapiError(
        f"{listing(names)} cannot be matched to the rows of a Dask DataFrame, which have no positions. "
        "Make it a column, and name that column or a condition on it in a string."
    )


def _kind_in_partition(partition: pd.DataFrame) -> Any:
    """An empty value of the column's kind, or its categorical dtype; None if the partition cannot tell."""
    column = partition.iloc[:, 0]
    value = decode(as_array(column))
    if is_missing(value).all():
        return None
    if isinstance(column.dtype, pd.CategoricalDtype):
        return column.dtype
    return np.zeros(0) if isinstance(value, np.ndarray) else empty_like(value)


def _common_kind(name: str, kinds: list[Any]) -> Value:
    first = kinds[0]
    if len(set(map(type, kinds))) > 1:
        raise FormulapiError(
            f"`{name}` holds different kinds of value in different partitions. Convert it with astype."
        )
    if isinstance(first, pd.CategoricalDtype):
        each = [kind.categories for kind in kinds]
        if all(own.is_monotonic_increasing for own in each):  # as astype("category") orders them
            return decode(pd.Categorical([], each[0].append(each[1:]).unique().sort_values(), first.ordered))
        kinds = [decode(pd.Categorical([], dtype=kind)) for kind in kinds]
    if not isinstance(kinds[0], Factor) or kinds[0].is_text:
        return kinds[0]
    fullest = max(kinds, key=lambda kind: len(kind.levels))
    if any(fullest.in_order(kind.levels) != kind.levels for kind in kinds):
        raise FormulapiError(
            f"The partitions order the categories of `{name}` differently. "
            "Give it one order with .astype(pd.CategoricalDtype([...])), or make it text with .astype(str)."
        )
    return fullest


def refuse_converted_objects(found: Survey, variables: Mapping[str, Bound]) -> None:
    """Dask turns columns of Python objects into text, which would make a factor of dates or numbers."""
    for label, variable in found.items():
        if not (isinstance(variable, Categorical) and variable.like.is_text and isinstance(variables[label], Column)):
            continue
        if all(map(_PRINTED_OBJECT.fullmatch, variable.counts)):
            raise FormulapiError(
                f"`{label}` is text such as {listing(list(variable.counts)[:3])}, which is what Dask makes of Python's "
                "dates, durations and decimals. Convert it with dd.to_datetime, dd.to_timedelta or dd.to_numeric. "
                f"If these are categories, write factor({label})."
            )
