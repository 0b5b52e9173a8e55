"""R's console layout of named vectors and matrices."""

import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import pandas as pd

from .._support.errors import escaped
from .numbers import format_numbers, missing_as_na

LINE_WIDTH = 80


def width_of(text: str) -> int:
    """The console columns that `text` takes."""
    if text.isascii():
        return len(text)
    return sum(
        0 if unicodedata.combining(letter) else 2 if unicodedata.east_asian_width(letter) in "WF" else 1
        for letter in text
    )


def pad_left(text: str, width: int) -> str:
    return text.rjust(width) if text.isascii() else " " * (width - width_of(text)) + text


def pad_right(text: str, width: int) -> str:
    return text.ljust(width) if text.isascii() else text + " " * (width - width_of(text))


def _escaped(texts: Sequence[str]) -> Sequence[str]:
    return texts if "".join(texts).isprintable() else [escaped(text) for text in texts]


def named_vector(names: Sequence[str], cells: Sequence[str], gap: int = 1) -> str:
    """Names above their values, in columns of one width, wrapped."""
    names, cells = _escaped(names), _escaped(cells)
    width = max(map(width_of, [*names, *cells]))
    per_line = max(1, LINE_WIDTH // (width + gap))
    return "\n".join(
        "".join(pad_left(text, width) + " " * gap for text in texts[start : start + per_line])
        for start in range(0, len(names), per_line)
        for texts in (names, cells)
    )


@dataclass(frozen=True)
class Grid:
    """A table of formatted cells, held by column."""

    row_labels: Sequence[str]
    headers: Sequence[str]
    columns: Sequence[Sequence[str]]
    gap: int = 1
    align_left: bool = False

    def text(self) -> str:
        """The table as R prints a matrix: columns that do not fit continue below."""
        row_labels = _escaped(self.row_labels)
        label_width = max(map(width_of, row_labels), default=0)
        labels = [pad_right(label, label_width) for label in ("", *row_labels)]
        pad = pad_right if self.align_left else pad_left
        panels: list[list[list[str]]] = [[]]
        used = label_width
        for header, column in zip(_escaped(self.headers), map(_escaped, self.columns), strict=True):
            cells = [header, *column]
            is_plain = not self.align_left and "".join(cells).isascii()  # which spares a long table two calls a cell
            width = max(map(len if is_plain else width_of, cells))
            if panels[-1] and used + width + self.gap >= LINE_WIDTH:
                panels.append([])
                used = label_width
            panels[-1].append(list(map(str.rjust if is_plain else pad, cells, [width] * len(cells))))
            used += width + self.gap
        between = " " * self.gap
        return "\n".join(between.join(line) for panel in panels for line in zip(labels, *panel, strict=True))


def number_grid(table: pd.DataFrame, digits: int = 7, gap: int = 1) -> Grid:
    """A numeric matrix as R prints it: each column in its own layout."""
    columns = [format_numbers(missing_as_na(column), digits) for column in table.to_numpy(float).T.tolist()]
    return Grid([str(row) for row in table.index], [str(name) for name in table.columns], columns, gap)


def matrix_grid(table: pd.DataFrame, cells_of: Callable[[list[float]], Sequence[str]], gap: int = 1) -> Grid:
    """A matrix as R prints it once it is text, aligned left. `cells_of` formats all its numbers, column by column."""
    cells, size = cells_of(table.to_numpy(float).T.ravel().tolist()), len(table)
    columns = [cells[place * size : (place + 1) * size] for place in range(table.shape[1])]
    return Grid(list(map(str, table.index)), list(table.columns), columns, gap, align_left=True)
