"""Plots of counts: bars for one factor, and a spine plot for two."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ...._support.errors import FormulapiError
from ....report.figures import canvas
from .axes import finish, new_axes
from .bars import name_places
from .histograms import draw_bars
from .pairing import for_groups
from .palettes import gray_ramp
from .parameters import Parameters
from .vocabulary import colours

_GAP = 0.02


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
    named = for_groups("col", given.col, counts.columns[::-1])  # R's colours run from the bottom up
    inks = (gray_ramp(levels) if named is None else colours("col", named, levels))[::-1]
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
