"""Estimates with their intervals, one above another."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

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
    height = min(1.5 + _INCHES_PER_ROW * max(4, *(len(panel.labels) for panel in panels)), _TALLEST_INCHES)
    figure, axes = canvas.panels(len(panels), ax, (6.4 if len(panels) == 1 else 4.8, height))
    limits = canvas.limits_around([panel.numbers for panel in panels] + [np.array([reference], float)])
    for each, panel in zip(axes, panels, strict=True):
        centre, lower, upper = np.clip(panel.numbers, *limits).T
        rows, colours = np.arange(len(centre)), np.full(len(centre), canvas.FIT)
        if reference is not None:
            colours = np.where((lower > reference) | (upper < reference), canvas.ACCENT, canvas.DATA)
            each.axvline(reference, color=canvas.GUIDE, linestyle="--", linewidth=1, zorder=1)
        each.hlines(rows, lower, upper, colors=colours, linewidth=1.6, gid="interval")
        each.scatter(centre, rows, c=colours, s=22, zorder=3, gid="estimate")
        for row in rows[np.isnan(centre)]:
            each.text(np.mean(limits), row, "not estimable", color=canvas.GUIDE, ha="center", va="center", size="small")
        canvas.name_ticks(each.yaxis, rows, panel.labels)
        each.set(xlim=limits, ylim=(len(rows) - 0.4, -0.6))
        canvas.label(each, x, y, panel.title)
    return figure
