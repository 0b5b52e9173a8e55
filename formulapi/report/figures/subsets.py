"""Which columns the best subsets have."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..._support.arrays import Flags, Floats
from ..numbers import format_numbers
from . import canvas

_MOST_TICKS = 25


def plot_subsets(which: Flags, values: Floats, names: Sequence[str], scale: str, title: str | None, ax: Any) -> Any:
    """A row for each subset, from the best down, fading as its criterion gets worse."""
    figure, axes = canvas.single(ax, (min(max(6.8, 0.22 * len(names)), 30), 5.2))
    distances = np.abs(values - values[0])
    shades = np.ma.masked_where(~which, np.broadcast_to((distances / (distances[-1] or 1))[:, None], which.shape))
    edges = [np.arange(size + 1) - 0.5 for size in which.shape[::-1]]
    axes.pcolormesh(*edges, shades, cmap="gray", vmin=0, vmax=1.25, edgecolors="white", linewidth=0.5, gid="subsets")
    axes.set_ylim(len(values) - 0.5, -0.5)
    rows = range(0, len(values), -(-len(values) // _MOST_TICKS))
    canvas.name_ticks(axes.yaxis, rows, format_numbers(values[rows].tolist(), 2))
    canvas.name_levels(axes, range(len(names)), [str(name) for name in names])
    canvas.label(axes, y=scale, title=title)
    return figure
