"""Correlations by lag."""

from typing import Any

from ..._support.arrays import Floats, Integers
from . import canvas


def plot_correlogram(
    lags: Integers, values: Floats, limits: Floats | None, labels: tuple[str, str, str], ylim: Any, ax: Any
) -> Any:
    figure, ax = canvas.single(ax)
    ax.axhline(0, color=canvas.GUIDE, linewidth=0.8)
    ax.vlines(lags, 0, values, color=canvas.DATA, linewidth=1.8 if len(lags) < 80 else 0.8, gid="data")
    for side in () if limits is None else (-limits, limits):
        ax.plot(lags, side, color=canvas.FIT, linestyle="--", linewidth=1, gid="limit")
    ax.locator_params(axis="x", integer=True)
    ax.set_ylim(ylim)
    canvas.label(ax, *labels)
    return figure
