"""The six diagnostic panels."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from .._support.arrays import Floats, Integers
from .._support.extras import require
from ..report.figures import canvas
from ..tables.values import Factor
from .marks import MOST_POINTS, draw_points, draw_smooth, draw_zero_line, name_points
from .quantiles import draw_reference_line, half_normal_quantile, matching_quantiles
from .residuals import Leverages, Residuals

_CONTOUR: dict[str, Any] = {"color": canvas.GUIDE, "linestyle": "--", "linewidth": 0.9, "gid": "contour", "zorder": 1}
_MOST_NAMED_LEVELS = 30


@dataclass(frozen=True, eq=False)
class Panels:
    """Each public method draws one panel. `iterations` is None for no smoother."""

    residuals: Residuals
    id_n: int
    iterations: int | None

    def against_fitted(self, ax: Any) -> None:
        fitted, raw = self.residuals.fitted, self.residuals.raw
        draw_zero_line(ax)
        self._scatter(ax, fitted.values, raw.values)
        self._name_largest(ax, fitted.values, raw.values, np.abs(raw.values))
        canvas.label(ax, fitted.label, raw.label, "Residuals vs Fitted")

    def quantiles(self, ax: Any) -> None:
        sample = self.residuals.for_quantiles
        quantile = half_normal_quantile if self.residuals.is_glm else special.ndtri
        expected = matching_quantiles(sample.values, quantile)
        draw_points(ax, expected, sample.values, shade_crowds=False)
        draw_reference_line(ax, sample.values, quantile)
        self._name_largest(ax, expected, sample.values, np.abs(sample.values))
        canvas.label(ax, "Theoretical Quantiles", sample.label, "Q-Q Residuals")

    def scale_location(self, ax: Any) -> None:
        fitted, standardized = self.residuals.fitted, self.residuals.standardized
        roots = np.sqrt(np.abs(standardized.values))
        self._scatter(ax, fitted.values, roots)
        ax.set_ylim(bottom=0)
        self._name_largest(ax, fitted.values, roots, roots)
        canvas.label(ax, fitted.label, f"√|{standardized.label}|", "Scale-Location")

    def cooks_distances(self, ax: Any, leverages: Leverages) -> None:
        distances = leverages.cooks_distance
        numbers = np.arange(1.0, len(distances) + 1)
        shown = _tallest(distances)
        ax.vlines(numbers[shown], 0, distances[shown], color=canvas.DATA, linewidth=1, gid="data")
        ax.set_ylim(bottom=0)
        ax.locator_params(axis="x", integer=True, nbins=5)
        self._name_largest(ax, numbers, distances, distances)
        canvas.label(ax, "Obs. number", "Cook's distance", "Cook's distance")

    def against_leverage(self, ax: Any, leverages: Leverages, cook_levels: list[float]) -> None:
        standardized = self.residuals.standardized
        hat = np.where(leverages.hat < 1, leverages.hat, np.nan)
        draw_zero_line(ax)
        self._scatter(ax, hat, standardized.values)
        bottom, top = ax.get_ylim()
        bottom -= 0.06 * (top - bottom)  # room for the legend
        ax.set(xlim=(0, min(1.05 * np.nanmax(hat), 1) or 1), ylim=(bottom, top))
        if leverages.rank and cook_levels:
            _draw_cook_contours(ax, leverages.rank, cook_levels)
        self._name_largest(ax, hat, standardized.values, leverages.cooks_distance)
        canvas.label(ax, "Leverage", standardized.label, "Residuals vs Leverage")

    def against_levels(self, ax: Any, leverages: Leverages, factors: dict[str, Factor]) -> None:
        """Each combination of levels has its own place, with the first factor varying slowest."""
        standardized = self.residuals.standardized
        places: Floats = np.zeros(len(standardized.values))
        for factor in factors.values():
            places = places * len(factor.levels) + factor.codes
        name, first = next(iter(factors.items()))
        count = math.prod(float(len(factor.levels)) for factor in factors.values())
        block = count / len(first.levels)
        draw_zero_line(ax)
        self._scatter(ax, places, standardized.values)
        ax.set_xlim(-0.5, count - 0.5)
        named = np.arange(0, len(first.levels), math.ceil(len(first.levels) / _MOST_NAMED_LEVELS))
        canvas.name_levels(ax, (named + 0.5) * block - 0.5, [first.levels[code] for code in named])
        for code in named[1:]:
            ax.axvline(code * block - 0.5, color=canvas.GUIDE, linewidth=0.5, zorder=1)
        self._name_largest(ax, places, standardized.values, leverages.cooks_distance)
        title = "Constant Leverage:\nResiduals vs Factor Levels"
        canvas.label(ax, f"Factor Level Combinations, by {name}", standardized.label, title)

    def cook_against_leverage(self, ax: Any, leverages: Leverages) -> None:
        """Against h / (1 - h), points with the same size of standardized residual lie on one ray."""
        ticker = require("matplotlib.ticker", "plot")
        hat, distances = np.where(leverages.hat < 1, leverages.hat, np.nan), leverages.cooks_distance
        odds = hat / (1 - hat)
        self._scatter(ax, odds, distances)
        right, top = 1.05 * np.nanmax(odds) or 1, ax.get_ylim()[1]
        ticks = ticker.MaxNLocator(5, steps=[1, 2, 5, 10]).tick_values(0, np.nanmax(hat))
        ticks = ticks[(ticks >= 0) & (ticks < 1)]
        canvas.name_ticks(ax.xaxis, ticks / (1 - ticks), [f"{tick:g}" for tick in ticks])
        ax.set(xlim=(0, right), ylim=(0, top))
        largest = np.nanmax(np.abs(self.residuals.standardized.values))
        last_named = np.inf
        for size in ticker.MaxNLocator(5, steps=[1, 2, 5, 10]).tick_values(0, largest):
            if size > 0 and leverages.rank:
                slope = size**2 / leverages.rank
                end = min(right, 0.95 * top / slope)
                ax.plot([0, end], [0, slope * end], **_CONTOUR)
                if last_named - end > 0.07 * right or end == right:  # steep rays end too close to be named
                    _name_contour(ax, size, end, slope * end)
                    last_named = end
        self._name_largest(ax, odds, distances, distances)
        canvas.label(ax, "Leverage h", "Cook's distance", "Cook's dist vs Leverage h / (1 − h)")

    def _scatter(self, ax: Any, x: Floats, y: Floats) -> None:
        ax.margins(y=0.08)
        draw_points(ax, x, y)
        if self.iterations is not None:
            draw_smooth(ax, x, y, self.iterations)

    def _name_largest(self, ax: Any, x: Floats, y: Floats, sizes: Floats) -> None:
        known = np.flatnonzero(np.isfinite(x) & np.isfinite(y) & np.isfinite(sizes))
        rows = known[pd.Series(sizes[known]).nlargest(self.id_n).index]
        name_points(ax, x[rows], y[rows], list(self.residuals.names[rows]))


def _tallest(heights: Floats) -> Integers:
    """The tallest in each run of rows too short to be told apart; it hides the others."""
    run = math.ceil(len(heights) / MOST_POINTS)
    padded = np.pad(np.nan_to_num(heights, nan=-1), (0, -len(heights) % run), constant_values=-1)
    rows = np.arange(0, len(padded), run) + padded.reshape(-1, run).argmax(axis=1)
    return rows[padded[rows] >= 0]


def _draw_cook_contours(ax: Any, rank: int, levels: list[float]) -> None:
    right, (bottom, top) = ax.get_xlim()[1], ax.get_ylim()
    hat = np.linspace(0, right, 201)[1:]
    for level in levels:
        sizes = np.sqrt(level * rank * (1 - hat) / hat)
        for residuals in (sizes, -sizes):
            (line,) = ax.plot(hat, residuals, **_CONTOUR)
            if bottom < residuals[-1] < top and right < 1:
                _name_contour(ax, level, right, residuals[-1])
    canvas.legend(ax, [line], ["Cook's distance"], loc="lower left", labelcolor=canvas.GUIDE, borderaxespad=0)


def _name_contour(ax: Any, value: float, x: float, y: float) -> None:
    style = {"color": canvas.GUIDE, "fontsize": 8, "va": "center", "annotation_clip": False}
    ax.annotate(f"{value:g}", (x, y), (2, 2), textcoords="offset points", **style)
