"""Tables of counts: pandas objects that print as R's tables do."""

import itertools
from typing import Any

import numpy as np
import pandas as pd

from .._support.errors import escaped
from ..report.layout import Grid, named_vector, pad_right, width_of
from ..report.numbers import format_numbers, missing_as_na
from ..report.printout import printable
from .labelled import LabelledMatrix

_INDENT = 2


class Counts(pd.Series):
    """A table of one variable or, with a level of the index for each, of three or more."""

    @property
    def _constructor(self) -> type["Counts"]:
        return Counts

    def __repr__(self) -> str:
        if self.empty:
            return "< table of extent 0 >"
        if self.dtype.kind not in "iuf":
            return super().__repr__()
        if self.index.nlevels == 1:
            return printable(f"{_title(self.index)}\n{named_vector(_labels(self.index), _cells(self))}")
        levels = axes_of(self)
        if self.index.nlevels == 2 or not self.index.equals(pd.MultiIndex.from_product(levels)):
            return super().__repr__()
        return printable(_layers(levels, np.reshape(_cells(self), [len(each) for each in levels])))


class CrossCounts(pd.DataFrame):
    """A table of two variables."""

    @property
    def _constructor(self) -> type["CrossCounts"]:
        return CrossCounts

    def __repr__(self) -> str:
        is_flat = self.index.nlevels == self.columns.nlevels == 1
        if self.empty:
            return f"< table of extent {len(self)} x {len(self.columns)} >"
        if not is_flat or any(dtype.kind not in "iuf" for dtype in self.dtypes):
            return super().__repr__()
        return printable(_two_way(self.index, self.columns, np.reshape(_cells(self), self.shape)))


def labelled_cells(cells: np.ndarray, levels: list[pd.Index], counts: bool) -> pd.Series | pd.DataFrame:
    """An array with a dimension for each of `levels`, as a table of counts or as a plain pandas object."""
    if len(levels) == 2:
        return (CrossCounts if counts else LabelledMatrix)(cells, *levels)
    index = levels[0] if len(levels) == 1 else pd.MultiIndex.from_product(levels)
    return (Counts if counts else pd.Series)(cells.ravel(), index)


def axes_of(table: pd.Series | pd.DataFrame) -> list[pd.Index]:
    """The levels of each variable."""
    if isinstance(table, pd.DataFrame):
        return [table.index, table.columns]
    return [table.index.unique(level) for level in range(table.index.nlevels)]


def _title(axis: pd.Index) -> str:
    return "" if axis.name is None else escaped(str(axis.name))


def _labels(axis: pd.Index) -> list[str]:
    return ["<NA>" if pd.isna(label) else escaped(str(label)) for label in axis]


def _cells(table: Any) -> list[str]:
    numbers = table.to_numpy(float, na_value=np.nan).ravel()
    if np.asarray(table).dtype.kind in "iu":  # R's integers never turn to scientific notation
        texts = [str(count) for count in np.asarray(table).ravel().tolist()]
        width = max(map(len, texts))
        return [text.rjust(width) for text in texts]
    texts = format_numbers(missing_as_na(numbers.tolist()))
    return ["" if np.isnan(number) else text for number, text in zip(numbers, texts, strict=True)]


def _two_way(rows: pd.Index, columns: pd.Index, cells: Any) -> str:
    labels, corner = _labels(rows), _title(rows)
    widest = max(map(width_of, labels))
    width = max(widest + _INDENT, width_of(corner))
    lines = Grid([" " * (width - widest) + label for label in labels], _labels(columns), cells.T.tolist()).text()
    return "\n".join(
        line if place % (len(rows) + 1) else f"{' ' * width}{_title(columns)}\n{pad_right(corner, width)}{line[width:]}"
        for place, line in enumerate(lines.split("\n"))
    )


def _layers(levels: list[pd.Index], cells: Any) -> str:
    further, layers = levels[2:], []
    for backwards in itertools.product(*(range(len(each)) for each in reversed(further))):
        places = backwards[::-1]
        names = (f"{_title(each)} = {_labels(each)[place]}" for each, place in zip(further, places, strict=True))
        layers.append(f", , {', '.join(names)}\n\n{_two_way(levels[0], levels[1], cells[:, :, *places])}\n")
    return "\n".join(layers)
