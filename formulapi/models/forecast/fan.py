"""The fan chart: a series, its forecast, and bands that fade as they widen."""

import textwrap
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from ..._support.arrays import Floats
from ..._support.errors import escaped
from ..._support.extras import require
from ...report.figures import canvas


def fan_chart(
    past: pd.Index,
    observed: Floats,
    future: pd.Index,
    centre: Floats,
    bands: Mapping[float, Floats],
    title: str,
    name: str,
    ax: Any = None,
) -> Any:
    """Draw the chart and return its figure. `bands` maps each level to a column of lower and one of upper bounds."""
    figure, ax = canvas.single(ax)
    before, after = _positions(past), _positions(future)
    ax.plot(before, observed, color=canvas.DATA, linewidth=1)
    known = np.pad(np.isfinite(observed), 1)
    if (alone := known[1:-1] & ~known[:-2] & ~known[2:]).any():  # a line cannot show a value between two gaps
        ax.plot(before[alone], observed[alone], ".", color=canvas.DATA, markersize=3)

    handles, levels = [], sorted(bands, reverse=True)
    colour = np.array(require("matplotlib.colors", "plot").to_rgb(canvas.FIT))
    is_one_step = len(after) == 1
    for level, strength in zip(levels, np.linspace(0.18, 0.55, len(levels)), strict=True):
        tint = tuple(1 - strength * (1 - colour))  # opaque, so that the legend's colours are the bands'
        draw = ax.vlines if is_one_step else ax.fill_between
        handles.append(draw(after, *bands[level].T, color=tint, linewidth=8 * is_one_step, zorder=1))
    handles += ax.plot(after, centre, color=canvas.FIT, linewidth=1.6, marker="o" if is_one_step else "")

    names = ["Forecast", *map(canvas.percent, levels[::-1])]
    canvas.legend(ax, handles[::-1], names, loc="upper left" if is_one_step else "best")  # "best" overlooks bars
    canvas.label(ax, "Time" if past.name is None else str(past.name), name)
    ax.set_title(textwrap.fill(escaped(title), 70), fontsize="medium", **canvas.PLAIN)
    if isinstance(before, pd.DatetimeIndex):
        canvas.date_ticks(ax.xaxis, before.tz)
    elif isinstance(past, pd.TimedeltaIndex):
        canvas.label(ax, x="Hours")
    return figure


def _positions(index: pd.Index) -> pd.Index:
    if isinstance(index, pd.PeriodIndex):
        # Not to_timestamp, which ends with the year 2262 in pandas 2.
        return pd.DatetimeIndex(index.asfreq("us", "start").asi8.astype("datetime64[us]"))
    return index / pd.Timedelta(hours=1) if isinstance(index, pd.TimedeltaIndex) else index
