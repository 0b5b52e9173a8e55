"""The profile likelihood of the Box-Cox power."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import special

from ..._support.arrays import Floats
from . import canvas


def plot_boxcox(
    lambdas: Floats, loglik: Floats, best: float, interval: Sequence[float], level: float, ax: Any = None
) -> Any:
    """Draw the profile, its best power, the interval, and the height at which the interval is cut."""
    order = np.argsort(lambdas)
    lambdas, loglik = np.asarray(lambdas, float)[order], np.asarray(loglik, float)[order]
    lower, upper = interval
    figure, ax = canvas.single(ax)
    ax.plot(lambdas, loglik, color=canvas.FIT, linewidth=1.8, gid="profile")
    ax.set_xlim(ax.get_xlim())
    start, end = np.clip(interval, lambdas[0], lambdas[-1])
    height = np.nanmax(loglik) - special.chdtri(1, 1 - level) / 2
    handles = [
        ax.axvline(best, color=canvas.ACCENT, linewidth=1.2, gid="best"),
        ax.axvspan(start, end, color=canvas.FIT, alpha=0.15, linewidth=0, gid="interval"),
    ]
    ax.axhline(height, color=canvas.GUIDE, linestyle="--", linewidth=1, gid="cutoff")
    names = [f"λ = {best:.3g}", f"{canvas.percent(level)} interval: {lower:.3g} to {upper:.3g}"]
    canvas.legend(ax, handles, names, loc="lower center", frameon=True, framealpha=0.95)
    canvas.label(ax, "λ", "log-Likelihood")
    return figure
