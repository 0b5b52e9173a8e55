"""Plots of counts: bars for one factor, and a spine plot for two."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ...._support.errors import FormulapiError
from ....report.figures import canvas
from .axes import finish, new_axes
from .histograms import draw_bars
from .pairing import for_groups
from .parameters import Parameters
from .scales import Scale
from .vocabulary import colours

_GAP = 0.02
_MOST_NAMED = 60


def bar_plot(counts: pd.Series, given: Parameters, border: Any = "black") -> Any:
    """Draw bars at R's places: of width 1, and 0.2 apart."""
    ax, left = new_axes(given), 0.2 + 1.2 * np.arange(len(counts))
    given = replace(given, col=for_groups("col", given.otherwise(col="gray").col, counts.index))
    draw_bars(ax, left, left + 1, 0, counts.to_numpy(float), given, for_groups("border", border, counts.index))
    name_places(ax, left + 0.5, counts.index)
    ax.locator_params(axis="y", integer=True, steps=[1, 2, 5, 10])
    return finish(ax, given)


def spine_plot(counts: pd.DataFrame, given: Parameters, breaks: Any = None) -> Any:
    """A bar for each row, as wide as its share and split by the columns, of which the first is on top.

    With `breaks`, the rows are the cells between them.
    """
    cells = counts.to_numpy(float)
    if not cells.sum():
        raise FormulapiError("There is nothing to draw: every row has a missing value.")
    totals, gap = cells.sum(axis=1), _GAP * (breaks is None)
    widths, shares = totals / totals.sum(), cells / np.maximum(totals, 1e-300)[:, None]
    right, bottom = np.cumsum(widths + gap) - gap, 1 - np.cumsum(shares, axis=1)
    ax, levels = new_axes(given), cells.shape[1]
    greys = [f"{level:.3f}" for level in np.linspace(0.9**2.2, 0.3**2.2, levels) ** (1 / 2.2)]
    named = for_groups("col", given.col, counts.columns[::-1])  # R's colours run from the bottom up
    inks = greys if named is None else colours("col", named, levels)[::-1]
    starts, ends = np.repeat([right - widths, right], levels, axis=1)
    draw_bars(ax, starts, ends, bottom.ravel(), (bottom + shares).ravel(), replace(given, col=inks), "black")
    if breaks is None:
        name_places(ax, right - widths / 2, counts.index)
    else:
        places = np.r_[0, right]
        is_clear = np.r_[np.diff(places) > 0.04, True]
        canvas.name_ticks(ax.xaxis, places[is_clear], [f"{each:g}" for each in breaks[is_clear]])
    overall = cells.sum(axis=0) / cells.sum()
    first = shares[np.flatnonzero(totals)[0]]
    heights = first if first.min() > 0.05 else overall  # the names stand beside the first bar, if it has room
    canvas.name_ticks(ax.yaxis, 1 - np.cumsum(heights) + heights / 2, counts.columns)
    ax.secondary_yaxis("right")
    return finish(ax, replace(given, xaxs="i", yaxs="i"))


def name_places(ax: Any, places: Any, names: pd.Index) -> None:
    every = -(-len(names) // _MOST_NAMED) or 1
    Scale.of_levels(names, places).mark(ax.xaxis)
    if len(names):
        canvas.name_levels(ax, places[::every], [str(name) for name in names[::every]])
