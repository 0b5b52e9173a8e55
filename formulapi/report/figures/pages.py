"""New figures, and the pages that R's `par(mfrow=)` divides among the plots that follow."""

import weakref
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from ..._support.extras import require

PANEL_INCHES = (4.6, 3.7)
_LARGEST_INCHES = (14.0, 11.0)


@dataclass
class _Layout:
    rows: int = 1
    columns: int = 1
    by_column: bool = False
    spans: Sequence[tuple[slice, slice]] = ()  # the rows and columns of each plot, if not one cell each
    ratios: dict[str, Any] = field(default_factory=dict)  # of the grid's sizes
    page: weakref.ref[Any] | None = None
    used: int = 0


_layout = _Layout()


def new_figure(width: float, height: float) -> Any:
    pyplot = require("matplotlib.pyplot", "plot")
    from .figure import ShownOnce

    return pyplot.figure(figsize=(width, height), layout="constrained", FigureClass=ShownOnce)


def add_axes(figure: Any, rows: int, columns: int, place: int | tuple[slice, slice], **ratios: Any) -> Any:
    """`place` counts along the rows, from 0. Axes share one grid, which the layout needs to line them up."""
    grid = figure.axes[0].get_gridspec() if figure.axes else figure.add_gridspec(rows, columns, **ratios)
    ax = figure.add_subplot(grid[place])
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def divide(rows: int, columns: int, by_column: bool = False, **unequal: Any) -> None:
    """From now on, give each new plot the next cell of a page."""
    global _layout
    _layout = _Layout(rows, columns, by_column, **unequal)


def division() -> tuple[int, int, bool]:
    return _layout.rows, _layout.columns, _layout.by_column


def is_divided() -> bool:
    return _layout.rows * _layout.columns > 1


def next_cell() -> Any:
    """The next free axes, on a new page if the last is full or is no longer the current figure."""
    pyplot, (rows, columns, by_column) = require("matplotlib.pyplot", "plot"), division()
    page = _layout.page and _layout.page()
    if _layout.used == (len(_layout.spans) or rows * columns) or not pyplot.get_fignums() or page is not pyplot.gcf():
        page = new_figure(*map(min, (PANEL_INCHES[0] * columns, PANEL_INCHES[1] * rows), _LARGEST_INCHES))
        _layout.page, _layout.used = weakref.ref(page), 0
    place, _layout.used = _layout.used, _layout.used + 1
    if _layout.spans:
        return add_axes(page, rows, columns, _layout.spans[place], **_layout.ratios)
    return add_axes(page, rows, columns, place % rows * columns + place // rows if by_column else place)
