"""R's layouts of coefficient tables, analysis of variance tables and plain numeric matrices."""

import math
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from .._support.pandas_objects import named_columns
from .layout import Grid, matrix_grid, pad_right
from .numbers import Cell, format_numbers, format_p_values, missing_as_na, rounded, stars, zap_small
from .printout import Part, TablePrintout

SIGNIFICANCE_LEGEND = "---\nSignif. codes:  0 ‘***’ 0.001 ‘**’ 0.01 ‘*’ 0.05 ‘.’ 0.1 ‘ ’ 1"
_TIDY_ANOVA_HEADERS = {
    **dict.fromkeys(["F", "F value", "Chisq", "LR Chisq", "LRT", "scaled dev."], "statistic"),
    **dict.fromkeys(["Rao", "approx F", "Rao score", "scaled Rao sc."], "statistic"),
    **dict.fromkeys(["Sum Sq", "Sum of Sq"], "sumsq"),
    **dict.fromkeys(["Res.Df", "Resid. Df"], "df_residual"),
    "Mean Sq": "meansq",
    "num Df": "num_df",
    "den Df": "den_df",
    "Resid. Dev": "residual_deviance",
}
_TIDY_HEADERS = {
    **dict.fromkeys(["Estimate", "Value", "diff"], "estimate"),
    **dict.fromkeys(["Std. Error", "Std.Error", "SE"], "std_error"),
    **dict.fromkeys(["t value", "z value", "t-value", "z-value", "z"], "statistic"),
    **dict.fromkeys(["lwr", "lower bd"], "conf_low"),
    **dict.fromkeys(["upr", "upper bd"], "conf_high"),
    "p adj": "adj_p_value",
}
Columns = Mapping[str, Sequence[Cell]]


def coefficient_table(rows: Sequence[str], columns: Columns, digits: int = 4) -> list[Part]:
    """The table and legend of R's `printCoefmat`: estimate, standard error, statistic and p-value."""
    headers = [name for name in columns if name != "df"]
    return statistics_table(rows, columns, digits, estimates=headers[:2], statistics=headers[2:3], na="NA")


def statistics_table(
    rows: Sequence[str],
    columns: Columns,
    digits: int,
    *,
    estimates: Sequence[str] = (),
    statistics: Collection[str] = (),
    zapped: Collection[str] = (),
    na: str = "",
) -> list[Part]:
    """A table in which each column is rounded according to its role, with stars for a last p-value.

    `estimates` share one layout, `statistics` get fixed decimals, and `zapped` lose negligible digits.
    """
    test_digits = max(1, min(5, digits - 1))
    values = {name: zap_small(cells, digits) if name in zapped else cells for name, cells in columns.items()}
    last = list(values)[-1]
    p_values = values.pop(last) if re.match(r"Pr?\(", last) else None
    shared = _format_estimates([cell for name in estimates for cell in values[name]], digits)
    texts = {}
    for name, cells in values.items():
        if name in estimates:
            texts[name], shared = shared[: len(rows)], shared[len(rows) :]
        else:
            texts[name] = format_numbers(rounded(cells, test_digits) if name in statistics else cells, digits)
    legend: list[Part] = []
    if p_values is not None:
        known = [math.nan if value is None else value for value in p_values]
        formatted = format_p_values(known, test_digits)
        texts[last] = ["NaN" if text == "NA" else text for text in formatted]
    shown = [
        [na if cell is None else text for cell, text in zip(columns[name], texts[name], strict=True)]
        for name in columns
    ]
    if p_values is not None and any(value < 0.1 for value in known):
        codes = [stars(value) for value in p_values]
        width = max(map(len, codes))
        shown.append([code.ljust(width) for code in codes])
        legend = [SIGNIFICANCE_LEGEND]
    return [Grid(rows, [*columns, *[""] * len(legend)], shown), *legend]


def _format_estimates(cells: Sequence[Cell], digits: int) -> list[str]:
    smallest = min((abs(cell) for cell in cells if cell and math.isfinite(cell)), default=0.1)
    return format_numbers(rounded(cells, max(1, digits - 1 - math.floor(math.log10(smallest)))), digits)


def rounded_grid(table: pd.DataFrame, decimals: int) -> Grid:
    """A numeric matrix as R prints it after `format(round(...))`."""
    return matrix_grid(table, lambda values: format_numbers(rounded(missing_as_na(values), decimals)))


def tidy_table(table: pd.DataFrame, row_name: str = "term") -> pd.DataFrame:
    """A table of estimates with its row labels as columns, and the snake_case headers of R's broom."""

    def renamed(header: str) -> str:
        is_p_value = re.match(r"Pr?\(|p.value|p$", header)
        return "p_value" if is_p_value else _TIDY_HEADERS.get(header, re.sub(r"\W+", "_", header.lower()))

    is_unnamed = table.index.names == [None]
    return table.rename(columns=renamed).reset_index(names=row_name if is_unnamed else None)


def _tidy_column(*names: str) -> Any:
    def column(table: "StatisticsTable") -> pd.Series | None:
        tidy = table.tidy()
        return next((tidy[name].set_axis(table.to_frame().index) for name in names if name in tidy), None)

    return property(column, doc=f"The `{names[0]}` of each row, as in `tidy()`; None if the table has none.")


class StatisticsTable(TablePrintout):
    """A table of estimates or tests, whose columns are also attributes."""

    estimate = _tidy_column("estimate")
    std_error = _tidy_column("std_error")
    statistic = _tidy_column("statistic")
    p_value = _tidy_column("p_value", "adj_p_value")
    conf_low = _tidy_column("conf_low")
    conf_high = _tidy_column("conf_high")

    def tidy(self) -> pd.DataFrame:
        """The table as plain data, with the snake_case names of R's broom."""
        return tidy_table(self.to_frame())


@dataclass(frozen=True, eq=False, repr=False)
class AnovaTable(StatisticsTable):
    """An analysis of variance or deviance table. Index it by R's column name for the numbers."""

    heading: str
    rows: Sequence[str]
    columns: Columns
    digits: int = 5
    _label_width: int = field(default=0, kw_only=True)  # the least
    _footer: Sequence[str] = field(default=(), kw_only=True)

    def to_frame(self) -> pd.DataFrame:
        """The table's numbers, unrounded."""
        return named_columns(self.columns, self.rows)

    def tidy(self) -> pd.DataFrame:
        """The table as plain data, with the snake_case names of R's broom."""
        headers = _TIDY_ANOVA_HEADERS | ({"Chisq": "chisq"} if "F" in self.columns else {})  # the p-value is F's
        names = ["p_value" if re.match(r"Pr?\(", name) else headers.get(name, name.lower()) for name in self.columns]
        return self.to_frame().set_axis(names, axis=1).rename_axis("term").reset_index()

    def _parts(self) -> list[Part]:
        columns = self.columns
        statistics = [name for name in columns if re.fullmatch(r". value|F|Cp|Chisq", name)]
        zapped = [name for name in columns if name not in statistics and not re.match(r"Pr?\(", name)]
        rows = [pad_right(row, self._label_width) for row in self.rows]
        table = statistics_table(rows, columns, self.digits, statistics=statistics, zapped=zapped)
        return [*[self.heading] * bool(self.heading), *table, *self._footer]


@dataclass(frozen=True, eq=False, repr=False)
class PrintedSummary(StatisticsTable):
    """A fit's printout and table, without its rows."""

    _printed: Sequence[Part]
    _table: pd.DataFrame

    def tidy(self) -> pd.DataFrame:
        """The table of the fit's `tidy`."""
        return self._table.copy()

    to_frame = tidy

    def _parts(self) -> Sequence[Part]:
        return self._printed
