"""The replicates of a bootstrapped statistic."""

from typing import Any

import numpy as np
from scipy import special

from ..._support.arrays import Floats
from . import canvas


def plot_replicates(values: Floats, original: float, ax: Any = None) -> Any:
    """A histogram with the original value marked, and a normal quantile plot."""
    figure, (histogram, quantiles) = canvas.panels(2, ax)
    bins = min(max(len(values) // 25, 10), 100)
    histogram.hist(values, bins, density=True, color=canvas.GUIDE, edgecolor="white", linewidth=0.4)
    histogram.axvline(original, color=canvas.ACCENT, linestyle="--", gid="original")
    canvas.label(histogram, "t*", "Density", "Histogram of t")
    normal = special.ndtri(np.arange(1, len(values) + 1) / (len(values) + 1))
    quantiles.scatter(normal, np.sort(values), s=10, color=canvas.DATA, linewidths=0, gid="replicates")
    quantiles.plot(normal, values.mean() + values.std(ddof=1) * normal, color=canvas.FIT, linestyle="--")
    canvas.label(quantiles, "Quantiles of Standard Normal", "t*")
    return figure
