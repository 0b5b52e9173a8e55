"""The random effects of each group, in order, with their uncertainty."""

from typing import Any

import numpy as np
import pandas as pd

from ..._support.arrays import Floats
from . import canvas

_MOST_NAMED = 60
_INCHES_PER_ROW = 0.17


def plot_caterpillar(effects: pd.DataFrame, margins: Floats, group: str, ax: Any = None) -> Any:
    """Draw a panel for each column. The groups are sorted by the first."""
    order, rows = np.argsort(effects.iloc[:, 0].to_numpy(), kind="stable"), np.arange(len(effects))
    is_named = len(rows) <= _MOST_NAMED
    height = max(3.7, 1 + _INCHES_PER_ROW * len(rows) * is_named)
    figure, axes = canvas.panels(effects.shape[1], ax, (4.6, height))
    for each, name, values, margin in zip(axes, effects, effects.to_numpy()[order].T, margins[order].T, strict=True):
        each.axvline(0, color=canvas.GUIDE, linestyle="--", linewidth=1, zorder=1)
        each.hlines(rows, values - margin, values + margin, colors=canvas.GUIDE, linewidth=1.2, gid="interval")
        each.scatter(values, rows, color=canvas.FIT, s=18 if is_named else 4, zorder=3, gid="estimate")
        canvas.name_ticks(each.yaxis, rows[: len(rows) * is_named], effects.index[order][: len(rows) * is_named])
        canvas.label(each, name, group)
    return figure
