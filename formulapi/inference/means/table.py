"""A table of means, contrasts or joint tests, laid out as emmeans prints it."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ..._support.arrays import Floats, Integers
from ..._support.errors import FormulapiError, escaped, listing
from ...report.figures.canvas import percent
from ...report.figures.means import Intervals, plot_intervals
from ...report.layout import Grid, pad_right, width_of
from ...report.numbers import format_numbers, missing_as_na, rounded, significant, zap_small
from ...report.printout import Part
from ...report.tables import StatisticsTable
from ...tables.values import Factor, Logical
from .grid.axes import Axis, Codes, members_of

_NO_EFFECT = {"estimate": 0.0, "AME": 0.0, "ratio": 1.0, "odds.ratio": 1.0}
_TIDY_NAMES = {
    "SE": "std_error",
    **dict.fromkeys(["lower.CL", "asymp.LCL"], "conf_low"),
    **dict.fromkeys(["upper.CL", "asymp.UCL"], "conf_high"),
    **dict.fromkeys(["t.ratio", "z.ratio", "F.ratio"], "statistic"),
    "df1": "num_df",
    "df2": "den_df",
    "Chisq": "chisq",
    "p.value": "p_value",
    ".group": "group",
}


@dataclass(frozen=True, eq=False, repr=False)
class MeansTable(StatisticsTable):
    """Means or contrasts with their intervals or tests. Index it by emmeans's column name for the numbers."""

    _axes: Mapping[str, Axis]
    _codes: Codes
    _columns: Mapping[str, Any]
    _by: Sequence[str] = ()
    _notes: Sequence[str] = ()
    _estimate: str | None = None  # the heading of the estimates
    _level: float | None = None  # of the intervals, if there are any

    def __post_init__(self) -> None:
        if clashes := self._axes.keys() & self._columns.keys():
            raise FormulapiError(f"The predictor {listing(clashes)} has the name of a column of the table. Rename it.")

    def __len__(self) -> int:
        return len(next(iter(self._columns.values())))

    def __iter__(self) -> Iterator[str]:
        return iter(self.to_frame())

    def to_frame(self) -> pd.DataFrame:
        """The labels and the unrounded numbers, in emmeans's columns. What is not estimable is NaN."""
        labels = {name: axis.column(self._codes[name]) for name, axis in self._axes.items()}
        return pd.DataFrame({**labels, **self._columns})

    def tidy(self) -> pd.DataFrame:
        """The table with the snake_case names of R's broom."""
        names = {name: _TIDY_NAMES.get(name, name) for name in self._columns}
        return self.to_frame().rename(columns=names | {self._estimate: "estimate"})

    def plot(self, ax: Any = None) -> Any:
        """Draw the intervals, in a panel for each group, and return the figure."""
        if self._level is None:
            raise FormulapiError("This table has no intervals to draw. Plot the result of confint().")
        groups = members_of(self._codes, self._by, len(self))
        names = [name for name in self._axes if name not in self._by]
        titles = self._labels(self._by, np.array([rows[0] for rows in groups]), with_names=True)
        labels, numbers = self._labels(names, np.arange(len(self))), self._intervals()
        panels = [
            Intervals(title, [labels[row] for row in rows], numbers[rows])
            for title, rows in zip(titles, groups, strict=True)
        ]
        adjusted = "".join(f" ({note.split()[2]})" for note in self._notes if note.startswith("Conf-level"))
        x = f"{self._estimate}, with {percent(self._level)} confidence interval{adjusted}"
        return plot_intervals(panels, x, ", ".join(names), _NO_EFFECT.get(str(self._estimate)), ax)

    def _intervals(self) -> Floats:
        """The estimates, the lower and the upper bounds, in three columns."""
        centre, _, _, lower, upper, *_ = self._columns.values()
        return np.column_stack([centre, lower, upper])

    def _labels(self, names: Sequence[str], rows: Integers, with_names: bool = False) -> list[str]:
        texts = replace(self, _columns={}, _estimate=None)._texts(digits=4)
        return [", ".join(f"{name} = " * with_names + texts[name][row].strip() for name in names) for row in rows]

    def _parts(self) -> list[Part]:
        texts, parts = self._texts(), list[Part]()
        for name, cells in texts.items():
            if name not in self._by and (name == ".group" or self._holds_text(name)):
                width = max(map(width_of, [escaped(name), *cells]))
                texts[name] = [pad_right(cell, width) for cell in cells]
        shown = [name for name in texts if name not in self._by]
        headers = [
            pad_right(name, width_of(texts[name][0])) if self._holds_text(name) and len(self) else name
            for name in shown
        ]
        for rows in members_of(self._codes, self._by, len(self)):
            if self._by and len(rows):
                parts.append(", ".join(f"{escaped(name)} = {texts[name][rows[0]]}" for name in self._by) + ":")
            parts += [Grid([""] * len(rows), headers, [[texts[name][row] for row in rows] for name in shown]), ""]
        return [*parts, *(escaped(note, "\n") for note in self._notes)] if self._notes else parts[:-1]

    def _grids(self) -> list[Grid]:
        (_, first), *others = self._texts().items()
        return [Grid(first, [name for name, _ in others], [cells for _, cells in others])]

    def _holds_text(self, name: str) -> bool:
        return name in self._axes and isinstance(self._axes[name].values, Factor | Logical)

    def _texts(self, digits: int | None = None) -> dict[str, list[str]]:
        digits, texts = digits or self._digits(), {}
        for name, axis in self._axes.items():
            labels = [escaped(label) for label in axis.labels]
            if isinstance(axis.values, np.ndarray):
                labels = _label_numbers(axis, digits)
            elif isinstance(axis.values, Logical):
                labels = [label.rjust(max(map(len, labels))) for label in labels]
            texts[name] = [labels[code] for code in self._codes[name]]
        for name, values in self._columns.items():
            texts[name] = list(values) if name in (".group", "note") else _formatted(name, values, digits)
        if self._estimate is not None:
            texts[self._estimate] = ["nonEst" if cell.strip() == "NA" else cell for cell in texts[self._estimate]]
        if "Chisq" in texts:  # as the product of the two columns before it
            texts["Chisq"] = _formatted("Chisq", self._columns["F.ratio"].round(3) * self._columns["df1"], digits)
        return texts

    def _digits(self) -> int:
        """Enough to show a standard error's first digit in the estimates."""
        if self._estimate is None:
            return 7
        with np.errstate(all="ignore"):
            ratios = np.abs(self._columns[self._estimate]) / self._columns["SE"]
        return min(max(3, round(1 + math.log10(ratios[np.isfinite(ratios)].max(initial=1)))), 15)


def _label_numbers(axis: Axis, digits: int) -> list[str]:
    """A numeric axis's labels, with more digits if two would look alike."""
    values = np.asarray(axis.values).tolist()
    while len(set(texts := format_numbers(values, digits))) < len(set(values)) and digits < 15:
        digits += 1
    return texts


def _formatted(name: str, values: Floats, digits: int) -> list[str]:
    cells = missing_as_na(values.tolist())
    if name == "p.value":
        return ["NA" if p is None else "<0.0001" if p < 1e-4 else f"{p:.4f}" for p in cells]
    if name in ("t.ratio", "z.ratio", "F.ratio"):
        return [
            f"{round(cell, 3) + 0.0:.3f}" if cell is not None and math.isfinite(cell) else format_numbers([cell])[0]
            for cell in cells
        ]
    if name == "SE":
        return format_numbers(zap_small([significant(cell, 3) for cell in cells], 7), 3)
    return format_numbers(rounded(cells, 2) if name in ("df", "df2") else zap_small(cells, 7), digits)
