"""Tukey's intervals for the differences between levels."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from . import canvas

_INCHES_PER_ROW = 0.24
_TALLEST_INCHES = 40


def plot_tukey(tables: Mapping[str, pd.DataFrame], level: float, ax: Any = None) -> Any:
    """Draw a panel for each term, from its table of `diff`, `lwr` and `upr`. Intervals that miss 0 stand out."""
    height = min(1.6 + _INCHES_PER_ROW * max(5, *map(len, tables.values())), _TALLEST_INCHES)
    figure, axes = canvas.panels(len(tables), ax, (6.4 if len(tables) == 1 else 4.8, height))
    for each, (term, table) in zip(axes, tables.items(), strict=True):
        difference, lower, upper = table[["diff", "lwr", "upr"]].to_numpy(float).T
        rows = np.arange(len(table))
        colours = np.where((lower > 0) | (upper < 0), canvas.ACCENT, canvas.DATA)
        each.axvline(0, color=canvas.GUIDE, linestyle="--", linewidth=1, zorder=1)
        each.hlines(rows, lower, upper, colors=colours, linewidth=1.6, gid="interval")
        each.scatter(difference, rows, c=colours, s=22, zorder=3, gid="estimate")
        canvas.name_ticks(each.yaxis, rows, table.index)
        each.set_ylim(len(table) - 0.4, -0.6)
        title = f"{canvas.percent(level)} family-wise confidence level"
        canvas.label(each, f"Differences in mean levels of {term}", title=title)
    return figure
