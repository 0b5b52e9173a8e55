"""Marks and axes that several plots share. Each mark has a `gid`, by which it can be found and restyled."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from .._support.arrays import Floats, Integers
from .._support.errors import escaped
from .._support.extras import require
from ..frame.raw_columns import RawColumn
from ..numerics.lowess import lowess
from ..report.figures import canvas
from ..report.figures.canvas import ACCENT, DATA, GUIDE, PLAIN
from ..tables.levels import codes_in
from ..tables.values import SECONDS_PER_DAY, Times, Value, numbers

MOST_POINTS = 5_000
_CELLS = (200, 140)  # across and up; a cell is about as large as a small marker
_LONGEST_NAME = 30


def draw_points(ax: Any, x: Floats, y: Floats, colour: str = DATA, shade_crowds: bool = True) -> Any:
    """A scatter. Of many points, one is drawn in each occupied cell of a fine grid, so no outlier is lost."""
    x, y = _finite(x, y)
    style = {"color": colour, "linewidths": 0, "gid": "data", "zorder": 2}
    if len(x) <= MOST_POINTS:
        crowding = max(len(x) / 200, 1)
        return ax.scatter(x, y, s=20 / crowding**0.4, alpha=0.7 / crowding**0.2, **style)
    cells = _bins(x, _CELLS[0]) * _CELLS[1] + _bins(y, _CELLS[1])
    counts = np.bincount(cells)
    member = np.empty(len(counts), int)
    member[cells] = np.arange(len(cells))
    shown, counts = member[counts > 0], counts[counts > 0]
    opacity = 0.3 + 0.45 * counts / counts.max() if shade_crowds else 0.7
    return ax.scatter(x[shown], y[shown], s=5, alpha=opacity, rasterized=True, **style)


def draw_smooth(ax: Any, x: Floats, y: Floats, iterations: int = 3) -> None:
    """The lowess curve of the finite points."""
    x, y = lowess(*_finite(x, y), iterations=iterations)
    shown = spaced_rows(x)
    ax.plot(x[shown], y[shown], color=ACCENT, linewidth=1.5, gid="smooth", zorder=3)


def draw_zero_line(ax: Any) -> None:
    ax.axhline(0, color=GUIDE, linestyle=":", linewidth=1, zorder=1)


def draw_rug(ax: Any, x: Floats) -> None:
    ax.vlines(x, 0, 0.025, transform=ax.get_xaxis_transform(), color=DATA, linewidth=0.6, alpha=0.6, gid="rug")


def spaced_rows(ordered: Floats) -> Integers:
    """Enough rows of a sorted array to draw a curve over it."""
    if len(ordered) <= MOST_POINTS:
        return np.arange(len(ordered))
    after = np.searchsorted(ordered, np.linspace(ordered[0], ordered[-1], MOST_POINTS // 2))
    return np.unique(np.clip([after - 1, after], 0, len(ordered) - 1))


def spread_out(x: Floats, half_width: float) -> Floats:
    """Jitter that is the same each time: steps of the golden ratio fill the width evenly."""
    return x + half_width * (2 * (np.arange(len(x)) * (np.sqrt(5) - 1) / 2 % 1) - 1)


def name_points(ax: Any, x: Floats, y: Floats, names: Sequence[object]) -> None:
    """Write names beside points, towards the middle and clear of each other. Set the limits first."""
    (left, right), (bottom, top) = ax.get_xlim(), ax.get_ylim()
    width, height = ax.bbox.size * 72 / ax.figure.dpi  # in typographic points, as is all that follows
    taken: list[tuple[float, float, float]] = []
    for place in np.argsort(-y, kind="stable"):
        name = escaped(str(names[place]))
        name = name if len(name) <= _LONGEST_NAME else name[: _LONGEST_NAME - 1] + "…"
        across, up = width * (x[place] - left) / (right - left), height * (y[place] - bottom) / (top - bottom)
        side = 1 if across < width / 2 else -1
        start, end = sorted((across, across + side * (6 + 5 * len(name))))
        level = min([up, *(other - 10 for low, high, other in taken if low < end and start < high)])
        taken.append((start, end, level))
        is_moved = up - level > 4
        leader = {"arrowstyle": "-", "color": GUIDE, "linewidth": 0.5, "relpos": (side < 0, 0.5), "shrinkA": 0}
        ax.annotate(
            name,
            (x[place], y[place]),
            (side * (9 if is_moved else 4), level - up),
            textcoords="offset points",
            ha="left" if side > 0 else "right",
            va="center",
            fontsize=8,
            arrowprops=leader if is_moved else None,
            gid="name",
            in_layout=False,
            **PLAIN,
        )


def _finite(x: Floats, y: Floats) -> tuple[Floats, Floats]:
    known = np.isfinite(x) & np.isfinite(y)
    return x[known], y[known]


def _bins(values: Floats, count: int) -> Integers:
    return np.minimum((values - values.min()) / (np.ptp(values) or 1) * count, count - 1).astype(int)


def positions(column: RawColumn, value: Value | None = None) -> Floats:
    """The positions on an axis of some values, by default the column's own."""
    value = column.value if value is None else value
    if column.is_discrete:
        codes = codes_in(value, column.factor.levels, None)
        return np.where(codes < 0, np.nan, codes)
    if isinstance(value, Times) and not value.is_duration:
        epoch = require("matplotlib.dates", "plot").date2num(np.datetime64("1970-01-01"))
        return epoch + value.values / SECONDS_PER_DAY
    return numbers(value)


def mark_axis(column: RawColumn, ax: Any) -> None:
    """Give the x axis the column's name, and its levels or dates."""
    unit = ""
    if column.is_discrete:
        canvas.name_levels(ax, range(len(column.factor.levels)), column.factor.levels)
        ax.set_xlim(-0.6, len(column.factor.levels) - 0.4)
    elif isinstance(column.value, Times) and column.value.is_duration:
        unit = " (seconds)" if column.value.unit == 1 else " (days)"
    elif isinstance(column.value, Times):
        ax.xaxis_date(column.value.timezone)
        canvas.date_ticks(ax.xaxis, column.value.timezone)
    canvas.label(ax, column.name + unit)


def mark_two_values(column: RawColumn, ax: Any) -> None:
    """Give a number such as 0 or 1 just those ticks, unless what is drawn goes beyond them."""
    if column.distinct_count == 2 and not column.is_discrete and not isinstance(column.value, Times):
        low, high = np.unique(numbers(column.value)[column.known])
        (left, right), margin = ax.get_xlim(), 0.3 * (high - low)
        if low - margin <= left <= low and high <= right <= high + margin:
            ax.set_xticks([low, high])
            ax.set_xlim(low - margin, high + margin)
