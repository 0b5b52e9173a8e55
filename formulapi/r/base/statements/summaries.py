"""R's `summary` of a vector, a table of data or a table of counts."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from ...._support.argument_names import checked
from ...._support.arguments import whole_number
from ....evaluate.source import known_numbers
from ....numerics.quantiles import quantiles_of
from ....report.layout import Grid, named_vector, pad_right, width_of
from ....report.numbers import Cell, format_number, format_numbers, missing_as_na, significant, zap_small
from ....report.printout import Part, Printout, TablePrintout, printable
from ....tables.columns import library_of
from ....tables.values import SECONDS_PER_DAY, Factor, Logical, Times, Value, is_missing
from ....vectors.counts import Counts, CrossCounts, axes_of
from .descriptive import mean
from .inputs import as_pandas, columns_of, is_table, pandas_array, value_of

_STATISTICS = ["Min.", "1st Qu.", "Median", "Mean", "3rd Qu.", "Max."]
_MISSING = "NA's"
_DIGITS, _ZAPPED_DIGITS = 4, 4
_LEVELS_OF_VECTOR, _LEVELS_OF_COLUMN = 100, 7


@dataclass(frozen=True)
class _Entries:
    """A vector's statistics, with the text of each."""

    labels: list[str]
    values: list[Any]
    texts: list[str]
    unit: str = ""
    is_quoted: bool = False

    def with_missing(self, count: int) -> "_Entries":
        if not count:
            return self
        return replace(
            self, labels=[*self.labels, _MISSING], values=[*self.values, count], texts=[*self.texts, str(count)]
        )

    def row(self) -> str:
        texts = [f'"{text}"' for text in self.texts] if self.is_quoted else self.texts
        heading = f"Time differences in {self.unit}\n" * bool(self.unit)
        return heading + named_vector(self.labels, texts) if texts else "integer(0)"

    def column(self, name: str) -> tuple[str, list[str]]:
        """The header, centred on the colons, and the cells."""
        width = max(map(width_of, self.labels), default=0)
        cells = [
            f"{pad_right(label, width)}:{text}{f' {self.unit}' * (bool(self.unit) and label != _MISSING)}  "
            for label, text in zip(self.labels, self.texts, strict=True)
        ]
        return " " * math.floor(width - width_of(name) / 2) + name, cells


class VectorSummary(pd.Series):
    """A Series that prints as R's summary does. What is computed from it is a plain Series."""

    _metadata = [*pd.Series._metadata, "_text"]  # noqa: RUF012

    def __repr__(self) -> str:
        return printable(self._text)


@dataclass(frozen=True, eq=False, repr=False)
class TableSummary(TablePrintout):
    """The summary of each column. Index it by a column's name for the numbers."""

    _columns: Sequence[tuple[str, _Entries]]

    def to_frame(self) -> pd.DataFrame:
        """A column for each of the data's, and a row for each statistic or level that any has."""
        table = pd.DataFrame([dict(zip(each.labels, each.values, strict=True)) for _, each in self._columns])
        return table.set_axis([name for name, _ in self._columns]).T.infer_objects()

    def _members(self) -> dict[str, pd.Series]:
        return {name: _series(entries) for name, entries in self._columns}

    def _parts(self) -> list[Part]:
        if not self._columns:
            return ["< table of extent 0 x 0 >"]
        headers, columns = zip(*(entries.column(name) for name, entries in self._columns), strict=True)
        height = max(map(len, columns))
        return [Grid([""] * height, headers, [cells + [""] * (height - len(cells)) for cells in columns], 1, True)]


@dataclass(frozen=True, eq=False, repr=False)
class CountsSummary(Printout):
    """The size of a table of counts and, for several variables, Pearson's test of their independence."""

    n_cases: float
    n_vars: int
    statistic: float
    parameter: int
    p_value: float
    approx_ok: bool

    def _parts(self) -> list[Part]:
        lines: list[Part] = [
            f"Number of cases in table: {format_number(self.n_cases, 15)} ",
            f"Number of factors: {self.n_vars} ",
        ]
        if self.n_vars > 1:
            statistic, p_value = format_number(self.statistic, _DIGITS), format_number(self.p_value, _DIGITS)
            lines.append("Test for independence of all factors:")
            lines.append(f"\tChisq = {statistic}, df = {self.parameter}, p-value = {p_value}")
            lines += ["\tChi-squared approximation may be incorrect"] * (not self.approx_ok)
        return lines


def is_data(thing: Any) -> bool:
    """Whether it is values, as against a fit or another of our results."""
    is_plain = isinstance(thing, list | tuple | range | dict | float | int | pd.Series | pd.DataFrame)
    return is_plain or library_of(thing) in ("numpy", "pandas", "polars", "pyarrow")


def _summary_of_data(data: Any, maxsum: int | None = None, digits: int | None = None, quantile_type: int = 7) -> Any:
    """`maxsum` is the most levels to show of a factor, and `digits` the significant digits of numbers."""
    if isinstance(data, Counts | CrossCounts):
        return _counts_summary(data)
    is_vector = not is_table(data) and pandas_array("object", data).ndim == 1
    default = _LEVELS_OF_VECTOR if is_vector else _LEVELS_OF_COLUMN
    most = default if maxsum is None else whole_number("maxsum", maxsum, 2)
    shown = _DIGITS if digits is None else whole_number("digits", digits, 1, 22)
    kind = whole_number("quantile_type", quantile_type, 1, 9)
    if is_vector:
        return _series(_entries(value_of("object", data), most, _DIGITS, kind, digits and shown))
    columns = columns_of(data if is_table(data) else pandas_array("object", data))
    return TableSummary([(name, _entries(value_of(name, column), most, shown, kind)) for name, column in columns])


summary_of_data = checked(_summary_of_data, "summary", completes=True)


def _series(entries: _Entries) -> pd.Series:
    result = VectorSummary(entries.values, entries.labels)
    result._text = entries.row()
    return result


def _entries(value: Value, most: int, digits: int, kind: int, rounding: int | None = None) -> _Entries:
    if isinstance(value, Factor):
        if value.is_text:
            described = [len(value.codes), "character", "character"]
            return _Entries(["Length", "Class", "Mode"], described, list(map(str, described)))
        return _level_entries(value, most)
    missing = int(is_missing(value).sum())
    if isinstance(value, Logical):
        counts = {label: int(np.sum(value.values == code)) for code, label in enumerate(("FALSE", "TRUE"))}
        shown = {"Mode": "logical"} | {label: count for label, count in counts.items() if count}
        return _Entries(list(shown), list(shown.values()), list(map(str, shown.values()))).with_missing(missing)
    known = known_numbers(value)
    quartiles = quantiles_of(known, np.arange(5) / 4, kind)
    found = np.array([*quartiles[:3], mean(known), *quartiles[3:]])
    if isinstance(value, Times) and not value.is_duration:
        return _moment_entries(value, found).with_missing(missing)
    cells: list[Cell] = missing_as_na(found.tolist())
    cells[3] = float(found[3])  # the mean of nothing is NaN, not NA
    cells = [significant(cell, rounding) for cell in cells] if rounding else cells
    texts = format_numbers(zap_small(cells, digits + _ZAPPED_DIGITS), digits)
    numbers = [np.nan if cell is None else cell for cell in cells]
    return _Entries(_STATISTICS, numbers, texts, "days" * isinstance(value, Times)).with_missing(missing)


def _moment_entries(like: Times, found: Any) -> _Entries:
    moments = as_pandas(replace(like, values=found * like.unit))
    has_clock = like.timezone is not None or (like.values % SECONDS_PER_DAY > 0).any()
    layout = "%Y-%m-%d %H:%M:%S" if has_clock else "%Y-%m-%d"
    texts = ["NA" if pd.isna(each) else each.strftime(layout) for each in moments]
    return _Entries(_STATISTICS, list(moments), texts, is_quoted=True)


def _level_entries(factor: Factor, most: int) -> _Entries:
    missing, *counts = np.bincount(factor.codes.astype(int) + 1, minlength=len(factor.levels) + 1).tolist()
    pairs, room = list(zip(factor.levels, counts, strict=True)), most - bool(missing)
    if len(pairs) > room:
        pairs.sort(key=lambda pair: -pair[1])
        pairs[room - 1 :] = [("(Other)", sum(count for _, count in pairs[room - 1 :]))]
    pairs += [(_MISSING, missing)] * bool(missing)
    width = max((len(str(count)) for _, count in pairs), default=0)
    return _Entries([label for label, _ in pairs], [n for _, n in pairs], [str(n).rjust(width) for _, n in pairs])


def _counts_summary(table: Any) -> CountsSummary:
    counts = table.to_numpy(float).reshape([len(each) for each in axes_of(table)])
    freedom = counts.size - sum(counts.shape) + counts.ndim - 1
    with np.errstate(all="ignore"):
        expected = stats.contingency.expected_freq(counts)
        statistic = float(np.sum((counts - expected) ** 2 / expected))
    p_value = float(stats.chi2.sf(statistic, freedom))
    return CountsSummary(float(counts.sum()), counts.ndim, statistic, freedom, p_value, bool((expected >= 5).all()))
