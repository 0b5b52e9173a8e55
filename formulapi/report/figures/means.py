"""Estimates with their intervals, one above another."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..._support.arrays import Floats
from ..._support.errors import FormulapiError
from . import canvas

_INCHES_PER_ROW = 0.26
_TALLEST_INCHES = 40
_MOST_PANELS = 24
_MOST_INTERVALS = 500  # in a panel


class Intervals(NamedTuple):
    """`numbers` has the estimates, the lower and the upper bounds in its columns."""

    title: str
    labels: Sequence[str]
    numbers: Floats


def check_panel_count(count: int) -> None:
    if count > _MOST_PANELS:
        raise FormulapiError(f"The figure would have {count:,} panels; the limit is {_MOST_PANELS}. Ask for fewer.")


def plot_intervals(panels: Sequence[Intervals], x: str, y: str, reference: float | None, ax: Any = None) -> Any:
    """Intervals that miss the `reference` stand out. An infinite bound runs to the edge."""
    check_panel_count(len(panels))
    if max(len(panel.labels) for panel in panels) > _MOST_INTERVALS:
        raise FormulapiError(
            f"A panel has room for {_MOST_INTERVALS} intervals. Split them with `by`, or ask for fewer."
        )
    figure, axes = _axes([len(panel.labels) for panel in panels], ax)
    limits = canvas.limits_around([panel.numbers for panel in panels] + [np.array([reference], float)])
    for each, panel in zip(axes, panels, strict=True):
        _draw(each, np.clip(panel.numbers, *limits), panel.labels, reference)
        for row in np.flatnonzero(np.isnan(panel.numbers[:, 0])):
            each.text(np.mean(limits), row, "not estimable", color=canvas.GUIDE, ha="center", va="center", size="small")
        each.set_xlim(limits)
        canvas.label(each, x, y, panel.title)
    return figure


def plot_tukey(tables: Mapping[str, pd.DataFrame], level: float, ax: Any = None) -> Any:
    """Draw a panel for each term, from its table of `diff`, `lwr` and `upr`. Intervals that miss 0 stand out."""
    figure, axes = _axes(list(map(len, tables.values())), ax)
    title = f"{canvas.percent(level)} family-wise confidence level"
    for each, (term, table) in zip(axes, tables.items(), strict=True):
        _draw(each, table[["diff", "lwr", "upr"]].to_numpy(float), table.index, 0)
        canvas.label(each, f"Differences in mean levels of {term}", title=title)
    return figure


def _axes(row_counts: Sequence[int], ax: Any) -> tuple[Any, list[Any]]:
    height = min(1.5 + _INCHES_PER_ROW * max(4, *row_counts), _TALLEST_INCHES)
    return canvas.panels(len(row_counts), ax, (6.4 if len(row_counts) == 1 else 4.8, height))


def _draw(ax: Any, numbers: Floats, labels: Sequence[str], reference: float | None) -> None:
    centre, lower, upper = numbers.T
    rows, colours = np.arange(len(centre)), np.full(len(centre), canvas.FIT)
    if reference is not None:
        colours = np.where((lower > reference) | (upper < reference), canvas.ACCENT, canvas.DATA)
        ax.axvline(reference, color=canvas.GUIDE, linestyle="--", linewidth=1, zorder=1)
    ax.hlines(rows, lower, upper, colors=colours, linewidth=1.6, gid="interval")
    ax.scatter(centre, rows, c=colours, s=22, zorder=3, gid="estimate")
    canvas.name_ticks(ax.yaxis, rows, labels)
    ax.set_ylim(len(rows) - 0.4, -0.6)
