"""Axes to draw on, the shared look, and labels in which users' text stays text. No rcParams are changed."""

import math
import textwrap
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from ..._support.arrays import Floats
from ..._support.errors import FormulapiError, escaped
from ..._support.extras import require
from . import pages

# From the palette of Okabe and Ito, which colour-blind readers can tell apart.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#999933")
FIT, ACCENT = COLOURS[:2]
DATA = "#404040"
GUIDE = "#8C8C8C"

# For any call that makes a Text. Break lines with textwrap: matplotlib's `wrap=True` parses `$` in spite of these.
PLAIN: dict[str, Any] = {"parse_math": False, "usetex": False}

BESIDE: dict[str, Any] = {"loc": "upper left", "bbox_to_anchor": (1, 1)}  # a legend's place, right of the axes
DASHES = ("-", "--", ":", "-.")
_CHARACTERS_PER_INCH = 12
_SINGLE_INCHES = (6.8, 4.6)


def panels(count: int, ax: Any = None, size: tuple[float, float] | None = None) -> tuple[Any, list[Any]]:
    """A figure and `count` axes: the user's `ax` as they are, or new ones, each of `size` inches."""
    pyplot = require("matplotlib.pyplot", "plot")
    if ax is not None:
        given = list(np.ravel(np.array(ax, dtype=object)))
        if len(given) != count or not all(isinstance(each, pyplot.Axes) for each in given):
            wanted = "one matplotlib Axes" if count == 1 else f"{count} matplotlib Axes, one for each panel"
            raise FormulapiError(f"`ax` must be {wanted}. Leave it out to get a new figure.")
        return given[0].figure.figure, given  # the second `.figure` leads out of a subfigure
    if pages.is_divided():
        cells = [pages.next_cell() for _ in range(count)]
        return cells[-1].figure, cells
    columns = count if count <= 3 else 2 if count == 4 else 3
    rows = math.ceil(count / columns)
    width, height = size or (_SINGLE_INCHES if count == 1 else pages.PANEL_INCHES)
    figure = pages.new_figure(width * columns, height * rows)
    return figure, [pages.add_axes(figure, rows, columns, place) for place in range(count)]


def single(ax: Any = None, size: tuple[float, float] | None = None) -> tuple[Any, Any]:
    """A figure and one axes: the user's `ax`, or a new one."""
    figure, (axes,) = panels(1, ax, size)
    return figure, axes


def label(ax: Any, x: str | None = None, y: str | None = None, title: str | None = None) -> None:
    """Set the axis labels and the title, as far as they are given."""
    for setter, text in ((ax.set_xlabel, x), (ax.set_ylabel, y), (ax.set_title, title)):
        if text is not None:
            setter(escaped(text, keep="\n" * (text is title)), **PLAIN)


def name_ticks(axis: Any, positions: Iterable[float], names: Iterable[object], **style: Any) -> None:
    """Put names at some positions of `ax.xaxis` or `ax.yaxis`."""
    axis.set_ticks(list(positions), [escaped(str(name)) for name in names], **PLAIN, **style)


def name_levels(ax: Any, positions: Iterable[float], names: Sequence[str]) -> None:
    """Name levels along the x axis, on a slant if they would not fit side by side."""
    room = _CHARACTERS_PER_INCH * ax.bbox.width / ax.figure.dpi
    is_crowded = len(names) * (max(map(len, names)) + 1) > room
    slant = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"} if is_crowded else {}
    name_ticks(ax.xaxis, positions, names, **slant)


def heading(figure: Any, text: str) -> None:
    """A title above all panels, cut to two lines. A divided page, which holds other plots too, gets none."""
    if pages.is_divided():
        return
    width = int(_CHARACTERS_PER_INCH * figure.get_figwidth())
    figure.suptitle(textwrap.fill(escaped(text), width, max_lines=2, placeholder=" …"), fontsize="medium", **PLAIN)


def legend(ax: Any, handles: Sequence[Any], names: Sequence[str], title: str | None = None, **style: Any) -> Any:
    """A legend of `handles`."""
    # The names are set afterwards, because matplotlib drops those that start with an underscore.
    box = ax.legend(
        handles,
        [" "] * len(handles),
        title=title and escaped(title),
        **{"frameon": False, "fontsize": "small", **style},
    )
    for text, name in zip(box.get_texts(), names, strict=True):
        text.set(text=escaped(name), **PLAIN)
    box.get_title().set(**PLAIN)
    return box


def date_ticks(axis: Any, timezone: Any = None) -> None:
    """Give an axis of dates short labels that do not overlap."""
    dates = require("matplotlib.dates", "plot")
    locator = dates.AutoDateLocator(tz=timezone)
    axis.set_major_locator(locator)
    axis.set_major_formatter(dates.ConciseDateFormatter(locator, tz=timezone))


def percent(share: float) -> str:
    """A level as it is shown in a legend, such as 95%."""
    return f"{100 * share:.10g}%"


def share_limits(axes: Sequence[Any], which: str) -> None:
    """Give the panels one range on "x", "y" or both, which holds what each shows."""
    for name in which:
        ends = [getattr(each, f"get_{name}lim")() for each in axes]
        for each in axes:
            each.set(**{f"{name}lim": (np.min(ends), np.max(ends))})


def limits_around(arrays: Sequence[Floats]) -> tuple[float, float]:
    """An axis that holds all the finite numbers."""
    found = np.concatenate([each[np.isfinite(each)] for each in arrays])
    low, high = (found.min(), found.max()) if len(found) else (0, 0)
    margin = 0.05 * (high - low or abs(high) or 1)
    return low - margin, high + margin
