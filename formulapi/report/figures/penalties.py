"""Coefficients, and cross-validated errors, along a path of penalties."""

from typing import Any

import numpy as np
import pandas as pd

from ..._support.arrays import Floats
from . import canvas


def plot_path(x: Floats, x_label: str, slopes: pd.DataFrame, ax: Any = None) -> Any:
    """A line for each row of `slopes`. Those that leave zero first have colours and names."""
    figure, ax = canvas.single(ax)
    values = slopes.to_numpy()
    order = np.lexsort((-np.abs(values).max(axis=1), -np.count_nonzero(values, axis=1)))
    named, others = np.split(order, [len(canvas.COLOURS)])
    ax.plot(x, values[others].T, color=canvas.GUIDE, linewidth=0.8)
    lines = [ax.plot(x, values[row], color=colour)[0] for row, colour in zip(named, canvas.COLOURS, strict=False)]
    canvas.legend(ax, lines, list(slopes.index[named]))
    canvas.label(ax, x_label, "Coefficients")
    return figure


def plot_errors(x: Floats, errors: Floats, spreads: Floats, label: str, chosen: dict[str, int], ax: Any = None) -> Any:
    """The errors with one standard error on each side, and a line at each chosen place."""
    figure, ax = canvas.single(ax)
    ax.errorbar(x, errors, spreads, fmt="o", markersize=3, color=canvas.FIT, ecolor=canvas.GUIDE, elinewidth=0.8)
    styles = zip(chosen.values(), (":", "--"), strict=True)
    canvas.legend(ax, [ax.axvline(x[at], color=canvas.ACCENT, linestyle=style) for at, style in styles], list(chosen))
    canvas.label(ax, "log(λ)", label)
    return figure
