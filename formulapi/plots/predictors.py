"""The place of a raw column on an axis."""

from typing import Any

import numpy as np

from .._support.arrays import Floats
from .._support.extras import require
from ..frame.raw_columns import RawColumn
from ..report.figures import canvas
from ..tables.levels import codes_in
from ..tables.values import SECONDS_PER_DAY, Times, Value, numbers


def positions(column: RawColumn, value: Value | None = None) -> Floats:
    """Where some values, by default the column's own, lie on an axis."""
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
